//! What is measured of propfan alone. The memory figures need Linux.

use std::time::{Duration, Instant};

use propfan::{ErrorKind, Runtime};

use crate::median;

const HOT: &str = "function f(n) { return { n }.n + 1 } let n = 0; for (let i = 0; i < 2e4; i++) n = f(n); n";

/// A number from the process's status; sizes are in KB.
fn status(field: &str) -> usize {
    let text = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let line = text.lines().find_map(|line| line.strip_prefix(field)).expect("the field exists");
    line.split_whitespace().find_map(|word| word.parse().ok()).expect("it has a number")
}

/// In KB, with the kernel's page tables.
fn resident() -> usize {
    status("VmRSS:") + status("VmPTE:")
}

fn used(source: &str) -> Runtime {
    let mut js = Runtime::builder().time_limit(Duration::from_secs(10)).build();
    js.eval::<()>(source).unwrap();
    js
}

pub fn memory() {
    // One in a hundred runs long enough to be compiled.
    let after_each_tenth = [(); 10].map(|()| {
        (0..10_000).for_each(|index| drop(used(if index % 100 == 0 { HOT } else { "[1, 2].map(String).join()" })));
        resident()
    });
    println!("KB resident after each 10,000 runtimes: {after_each_tenth:?}");

    let before = resident();
    let idle: Vec<_> = (0..1000).map(|_| used("1 + 1")).collect();
    let each = (resident() - before) / idle.len();
    std::thread::sleep(Duration::from_millis(1500));
    println!("{} idle runtimes: {each} KB each, {} threads besides main", idle.len(), status("Threads:") - 1);
}

pub fn threads() {
    const TREE: &str =
        "const tree = depth => depth ? [tree(depth - 1), tree(depth - 1)] : String(depth), seen = new Map()";
    // Alone, a runtime that fills its old space has the other core for marking.
    for (name, work) in [
        ("short-lived objects", "for (let i = 0; i < 1e6; i++) seen.set('key' + i % 50, tree(3))"),
        ("long-lived objects", "for (let i = 0; i < 8e3; i++) seen.set('key' + i % 50, tree(10))"),
    ] {
        let (source, mut ratios) = (format!("{TREE}; {work}"), Vec::new());
        for _ in 0..15 {
            let [one, two] = [1, 2].map(|threads| {
                let start = Instant::now();
                std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(|| drop(used(&source))))));
                start.elapsed().as_secs_f64()
            });
            ratios.push(2.0 * one / two);
        }
        println!("Two threads do {:.2}x the work of one, making {name}", median(ratios));
    }
}

pub fn deadlines() {
    const LIMIT: Duration = Duration::from_millis(50);
    let numbers = "Array.from({ length: 3e6 }, Math.random)";
    for (name, input, work) in [
        ("Optimized loop", "0", "for (let n = 0; ; ) n = n * 3 + 1 | 0"),
        ("Allocating loop", "0", "for (let n = 0; ; n++) input = { n, text: 'a' + n }"),
        ("Regexp", "'a'.repeat(60) + 'b'", r"/^(a*)*\1$/.test(input)"),
        ("Promise jobs", "0", "(async () => { for (;;) await 0 })()"),
        ("`Array.prototype.indexOf`", "{ length: 2 ** 50 }", "[].indexOf.call(input, 1)"),
        ("`Array.prototype.sort`", numbers, "input.toSorted((a, b) => a - b)"),
        ("`Array.prototype.join`", numbers, "input.join()"),
        ("`JSON.stringify`", numbers, "JSON.stringify(input)"),
        ("`JSON.parse`", "`[${'1.25e-7,'.repeat(1e7)}1]`.toLowerCase()", "JSON.parse(input)"),
        ("`String.prototype.replaceAll`", "'ab'.repeat(2e7)", "input.replaceAll('a', 'cd')"),
        ("A loop of `toUpperCase` on 1 MB", "'ab'.repeat(5e5)", "for (;;) input.toUpperCase()"),
        ("Typed array `sort`", "new Float64Array(6e6).map(Math.random)", "input.toSorted()"),
        ("A loop of `7n ** 10000000n`", "7n", "for (;;) input ** 10000000n"),
    ] {
        let mut js = Runtime::new();
        js.eval::<()>(&format!("let input = {input}; function run() {{ {work}; }}")).unwrap();
        js.set_time_limit(Some(LIMIT));
        let lateness = [(); 5].map(|()| {
            js.collect_garbage();
            let start = Instant::now();
            assert_eq!(js.eval::<()>("run()").unwrap_err().kind(), ErrorKind::TimedOut);
            (start.elapsed() - LIMIT).as_secs_f64() * 1e3
        });
        println!("| {name} | {:.1} ms |", lateness.into_iter().fold(0.0, f64::max));
    }
}
