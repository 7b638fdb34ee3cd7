//! `cargo xtask startup`: lists the functions that short programs run, for the linker to put side by side. Scattered,
//! each would cost a page fault, and those are most of such a program's time.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, ExitCode, Stdio};

use crate::bench::setup;
use crate::{Result, root, run};

const PROGRAMS: [(&str, &str); 2] =
    [("one.js", "console.log('hello', 1 + 1, [1, 2].map((n) => `${n}`).join())"), ("one.mjs", "console.log(await 1)")];
/// The first run of a program fills the code cache, and the second reads it.
const RUNS: [&[&str]; 5] = [&["one.js"], &["one.js"], &["one.mjs"], &["-p", "1"], &["--script", "one.js"]];

/// What matches a symbol in any build: its names, without the hashes and back-references between them.
fn pattern(symbol: &str) -> String {
    let (mut names, mut rest) = (Vec::new(), symbol);
    while let Some(start) = rest.find(|char: char| char.is_ascii_digit() || matches!(char, 's' | 'B')) {
        rest = &rest[start..];
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        rest = match rest[..digits].parse::<usize>() {
            Ok(length) => {
                let (name, after) =
                    rest.split_at((digits + usize::from(rest[digits..].starts_with('_')) + length).min(rest.len()));
                names.push(name);
                after
            }
            Err(_) => rest.split_once('_').map_or("", |(_, after)| after),
        };
    }
    // What follows is type arguments.
    names.truncate(7);
    format!(".text.*{}*", names.join("*"))
}

pub fn list_functions() -> Result<ExitCode> {
    let (propfan, folder) = (setup::propfan()?, setup::workshop()?.join("startup"));
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    PROGRAMS.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    let mut patterns = BTreeSet::new();
    for words in RUNS {
        run(Command::new("valgrind")
            .args(["-q", "--tool=callgrind", "--demangle=no", "--compress-strings=no", "--callgrind-out-file=calls"])
            .arg(&propfan)
            .args(words)
            .env("PROPFAN_CACHE_DIR", "cache")
            .current_dir(&folder)
            .stdout(Stdio::null()))?;
        let calls = fs::read_to_string(folder.join("calls"))?;
        let symbols = calls.lines().filter_map(|line| line.strip_prefix("fn=_R")?.split(['\'', '.']).next());
        patterns.extend(symbols.map(pattern));
    }
    let lines: String = patterns.iter().map(|pattern| format!("  {pattern}\n")).collect();
    let script = format!(
        "/* Made by `cargo xtask startup`. */\nSECTIONS {{ .text.first : {{ *(\n{lines}) }} }} INSERT BEFORE .text;\n"
    );
    fs::write(root().join("crates/cli/startup.ld"), script)?;
    Ok(ExitCode::SUCCESS)
}

#[test]
fn a_pattern_keeps_only_the_names() {
    assert_eq!(
        pattern("NvMs_NtCsbWH0f86tepa_12propfan_heap7collectNtB6_4Heap7collect"),
        ".text.*12propfan_heap*7collect*4Heap*7collect*"
    );
}
