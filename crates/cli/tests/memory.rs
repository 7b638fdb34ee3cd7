//! What the collector frees, and gives back to the system.

use std::process::Command;

/// The numbers that the program prints. Its `used()` and `resident()` are megabytes after a full collection.
fn figures(flags: &[&str], program: &str) -> Vec<f64> {
    let prelude = "const after = (what) => (gc(), gc(), process.memoryUsage()[what] / 2 ** 20);
        const used = () => after('heapUsed'), resident = () => after('rss');";
    let mut command = Command::new(env!("CARGO_BIN_EXE_propfan"));
    let output = command.args(flags).args(["--expose-gc", "-e", &format!("{prelude}{program}")]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).split_whitespace().map(|word| word.parse().unwrap()).collect()
}

#[test]
#[cfg(target_os = "linux")]
fn a_fragmented_heap_gives_its_memory_back() {
    let program = "let all = Array.from({ length: 3e6 }, (_, id) => ({ id, a: 0, b: 0, c: 0, d: 0, e: 0 }));
        console.log(resident());
        all = all.filter(({ id }) => id % 10 === 0);
        setTimeout(() => console.log(resident(), all.reduce((sum, { id }) => sum + id, 0)))";
    let [before, after, sum] = figures(&[], program)[..] else { panic!("three numbers") };
    assert!(after < before / 3.0, "{before} MB, then {after} MB");
    assert_eq!(sum, 449_998_500_000.0);
}

#[test]
fn a_short_slice_lets_go_of_a_long_string() {
    let program = "const cut = (n) => (n + 'x'.repeat(4e6)).toUpperCase().slice(0, 40);
        const slices = Array.from({ length: 20 }, (_, n) => cut(n));
        console.log(used(), slices.filter((slice, n) => slice === String(n).padEnd(40, 'X')).length)";
    let [used, intact] = figures(&[], program)[..] else { panic!("two numbers") };
    assert!(used < 12.0, "{used} MB");
    assert_eq!(intact, 20.0);
}

#[test]
fn a_dead_variable_keeps_nothing_alive() {
    let program = "const lengthOf = (list) => list.length, fill = () => Array.from({ length: 1e6 }, (_, id) => ({ id }));
        function work() { const large = fill(); const length = lengthOf(large); setImmediate(() => 0); return [length, used()]; }
        console.log(...work())";
    for flags in [&["--jitless"][..], &["--eager-tier-up", "--max-tier=baseline"]] {
        let [length, used] = figures(flags, program)[..] else { panic!("two numbers") };
        assert!(length == 1e6 && used < 12.0, "{used} MB with {flags:?}");
    }
}

#[test]
fn idle_functions_lose_their_code_and_still_work() {
    let program = "const body = (n) => `function f${n}(x) { ${'x = (x.next ?? x + 1);'.repeat(400)} return x }`;
        const names = Array.from({ length: 300 }, (_, n) => `f${n}`);
        const all = Function(`${names.map((_, n) => body(n)).join('')} return [${names}]`)();
        const run = () => all.reduce((sum, f) => sum + f(0), 0);
        const first = run(), before = process.memoryUsage().heapUsed / 2 ** 20;
        gc();
        console.log(before, used(), first, run())";
    let [before, after, first, again] = figures(&["--jitless"], program)[..] else { panic!("four numbers") };
    assert!(after < before / 2.0, "{before} MB, then {after} MB");
    assert_eq!([first, again], [120_000.0; 2]);
}

#[test]
fn a_global_lets_go_of_a_value_that_was_read() {
    let program = "let all = Array.from({ length: 1e6 }, (_, id) => ({ id }));
        console.log(all.length);
        all = null;
        setTimeout(() => console.log(used()))";
    let [length, after] = figures(&[], program)[..] else { panic!("two numbers") };
    assert!(length == 1e6 && after < 5.0, "{after} MB");
}
