//! WebAssembly under the command's limits, and in its cache.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{PROPFAN, run};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/wasm/support/limits.js");

#[test]
fn time_limits_hold() {
    for case in ["spin", "spinAtStart"] {
        run(&["--timeout=1", CASES, case]).prints(1, "").mentions("timed out");
    }
    run(&["--timeout=60", CASES, "nestedTimeout"]).prints(0, "done\n");
}

#[test]
fn endless_recursion_is_a_range_error() {
    run(&[CASES, "recursion"]).prints(0, "done\n");
}

#[test]
fn the_memory_limit_holds() {
    run(&["--max-heap=32", CASES, "refused"]).prints(0, "done\n");
}

#[test]
fn what_cannot_be_reached_is_freed() {
    run(&["--max-heap=32", CASES, "freed"]).prints(0, "done\n");
    run(&["--max-heap=32", CASES, "linkedAcrossStores"]).prints(0, "done\n");
}

#[test]
fn there_is_none_without_executable_memory() {
    run(&["--jitless", "-p", "typeof WebAssembly"]).prints(0, "undefined\n");
}

#[test]
fn compiled_code_is_kept_and_damage_to_it_is_harmless() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wasm-cache");
    _ = fs::remove_dir_all(&folder);
    let run_and_find_code = || {
        let output = Command::new(PROPFAN).args([CASES, "grow"]).env("PROPFAN_CACHE_DIR", &folder).output().unwrap();
        assert_eq!(output.stdout, b"done\n");
        let mut files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let path = files.find(|path| fs::read(path).unwrap().starts_with(b"\x7fELF")).unwrap();
        (path.metadata().unwrap().modified().unwrap(), fs::read(&path).unwrap(), path)
    };
    let (first, second) = (run_and_find_code(), run_and_find_code());
    assert!(first == second, "the module was compiled again");
    let (_, whole, path) = first;
    let mut damaged = whole.clone();
    damaged[whole.len() / 2] ^= 1;
    fs::write(path, damaged).unwrap();
    assert!(run_and_find_code().1 == whole);
}
