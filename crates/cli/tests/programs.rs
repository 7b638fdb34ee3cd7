//! Runs every program in `tests/js` and `tests/wasm` in each of the engine's modes. A program passes if it ends with
//! status 0 and, when there is a `.out` file beside it, prints exactly that. `PROGRAM=name` runs only those whose names
//! contain it, and `OTHER_BUILD` is a command to test in place of this build's, such as one that starts an emulator.

use std::fs;
use std::path::Path;
use std::process::Command;

fn check(program: &Path, flags: &[&str]) -> Option<String> {
    let other = std::env::var("OTHER_BUILD").unwrap_or_default();
    let mut words = other.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or(env!("CARGO_BIN_EXE_propfan")));
    let output =
        command.args(words).arg("--timeout=120").args(flags).arg(program).output().expect("the command starts");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let name = program.display();
    if !output.status.success() {
        return Some(format!("{name}: {}\n{stderr}", output.status));
    }
    let expected = fs::read_to_string(program.with_extension("out")).ok().filter(|expected| *expected != stdout)?;
    let line = expected.lines().zip(stdout.lines()).take_while(|(expected, found)| expected == found).count();
    let [expected, found] = [expected.as_str(), &stdout].map(|text| text.lines().nth(line).unwrap_or("<the end>"));
    Some(format!("{name}: line {} differs\n  expected: {expected}\n     found: {found}", line + 1))
}

fn check_all(flags: &[&str]) {
    check_folder("js", flags);
    if cfg!(feature = "wasm") && !flags.contains(&"--jitless") {
        check_folder("wasm", flags);
    }
}

fn check_folder(name: &str, flags: &[&str]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests").join(name);
    let filter = std::env::var("PROGRAM").unwrap_or_default();
    let files = fs::read_dir(folder).expect("the folder exists").map(|entry| entry.expect("it can be listed").path());
    let programs: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|extension| extension == "js" || extension == "mjs"))
        .filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().contains(&filter)))
        .collect();
    assert!(!programs.is_empty() || name != "js", "no program matches");
    let failures: Vec<_> = programs.iter().filter_map(|program| check(program, flags)).collect();
    assert!(failures.is_empty(), "with {flags:?}:\n{}", failures.join("\n"));
}

#[test]
fn interpreter() {
    check_all(&["--jitless"]);
}

#[test]
fn baseline() {
    check_all(&["--max-tier=baseline", "--eager-tier-up"]);
}

#[test]
fn optimizer() {
    check_all(&[]);
}

#[test]
fn eager_optimizer() {
    check_all(&["--eager-tier-up"]);
}

#[test]
fn deopt_stress() {
    check_all(&["--deopt-stress", "--eager-tier-up"]);
}

#[test]
fn gc_stress() {
    check_all(&["--gc-stress", "--eager-tier-up"]);
}

/// The compilers know nothing of these libraries, but the collector does.
#[test]
fn optional_libraries() {
    for (folder, is_built) in [("intl", cfg!(feature = "intl")), ("temporal", cfg!(feature = "temporal"))] {
        if is_built {
            check_folder(folder, &[]);
            check_folder(folder, &["--gc-stress", "--eager-tier-up"]);
        }
    }
}

/// These are too heavy to run in every mode.
#[test]
fn limits() {
    check_folder("limits", &[]);
}
