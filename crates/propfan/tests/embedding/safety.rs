//! Limits, panics, threads and handles: nothing that a script or the host does may break the process.

use std::sync::mpsc;
use std::time::Duration;

use propfan::{Error, ErrorKind, Function, Result, Runtime, Tier, Value};

#[test]
fn a_time_limit_stops_every_kind_of_work_in_every_tier() -> Result<()> {
    for tier in [Tier::Interpreter, Tier::Baseline, Tier::Optimizer] {
        let limit = Duration::from_millis(200);
        let mut js = Runtime::builder().max_tier(tier).eager_tier_up(true).time_limit(limit).build();
        for endless in [
            "function spin(n) { let x = 0; for (let i = 0; i !== n; i = i + 1 & 0xffff) x ^= i; return x }
             for (let i = 0; i < 200; i++) spin(50);
             try { spin(-1) } finally { globalThis.resumed = true }",
            "var resumed; Promise.resolve().then(() => resumed = 1); (async () => resumed = await 1)();
             (async function* () { resumed = await 1 })().next(); for (;;);",
            "/(a*)*\\1b/.test('a'.repeat(100))",
            "Array.prototype.indexOf.call({ length: 2 ** 53 }, 1)",
            "for (const _ of [1, 2]) (async () => { for (;;) try { await 0 } catch {} })()",
            "for (const _ of [1, 2]) (function again() { Promise.resolve().then(again) })()",
        ] {
            assert_eq!(js.eval::<()>(endless).map_err(|error| error.kind()), Err(ErrorKind::TimedOut), "{endless}");
            assert_eq!(js.eval::<String>("typeof resumed")?, "undefined", "{endless}");
        }
    }
    Ok(())
}

#[test]
fn another_thread_interrupts_a_hot_loop() -> Result<()> {
    let mut js = Runtime::builder().eager_tier_up(true).build();
    let ((sender, receiver), interrupter) = (mpsc::channel(), js.interrupter());
    js.set_function("isHot", move || sender.send(()).is_ok())?;
    let thread = std::thread::spawn(move || receiver.recv().map(|()| interrupter.interrupt()));
    let spin = "function spin(n) { for (let i = 0; i !== n; i = i + 1 & 0xffff); }
                for (let i = 0; i < 2000; i++) spin(50);
                isHot(); spin(-1)";
    assert_eq!(js.eval::<()>(spin).unwrap_err().kind(), ErrorKind::Interrupted);
    thread.join().unwrap().unwrap();
    assert_eq!(js.eval::<i32>("spin(9); 1")?, 1);
    Ok(())
}

#[test]
fn the_memory_limit_covers_strings_buffers_and_tables() -> Result<()> {
    let mut js = Runtime::builder().memory_limit(8 << 20).build();
    for hoard in [
        "{ const all = []; for (let i = 0; i < 5000; i++) all.push(String(i).padEnd(1e5, 'x').toUpperCase()) }",
        "{ const all = []; for (let i = 0; i < 5000; i++) all.push(new Uint8Array(1e5)) }",
        "{ const all = new Map; for (let i = 0; i < 1e7; i++) all.set(i, i) }",
        // The text takes over half of the limit, and the match's stack would fit only without it.
        "{ const text = 'x'.repeat(5e6); /(?:a|ab)*c/.test('a'.repeat(3e5)); text.length }",
    ] {
        assert_eq!(js.eval::<()>(hoard).map_err(|error| error.kind()), Err(ErrorKind::OutOfMemory), "{hoard}");
        js.collect_garbage();
        assert!(js.heap_size() < 8 << 20, "{hoard}");
        assert_eq!(js.eval::<i32>("6 * 7")?, 42);
    }
    Ok(())
}

#[test]
fn what_lies_outside_the_heap_is_counted_before_it_is_made() {
    for hoard in [
        "new Uint8Array(2e6).sort(() => { throw 'sorting' })",
        "new RegExp('a|'.repeat(1e6))",
        "eval('1;'.repeat(1e6))",
        "Function('1;'.repeat(1e6))",
        "'\\ufdfa'.repeat(11e5).normalize('NFKD')",
    ] {
        let mut js = Runtime::builder().memory_limit(8 << 20).build();
        assert_eq!(js.eval::<()>(hoard).map_err(|error| error.kind()), Err(ErrorKind::OutOfMemory), "{hoard}");
    }
}

#[test]
fn a_resizable_buffer_counts_what_it_has_touched_and_some_of_what_it_has_reserved() {
    for buffer in [
        "(b => (b.resize(0), b))(new ArrayBuffer(2e6, { maxByteLength: 2e6 }))",
        "new ArrayBuffer(0, { maxByteLength: 1e9 })",
    ] {
        let mut js = Runtime::builder().memory_limit(8 << 20).build();
        let error = js.eval::<()>(&format!("Array.from({{ length: 20 }}, () => {buffer})")).unwrap_err();
        assert_eq!(error.to_string(), "RangeError: Array buffer allocation failed", "{buffer}");
    }
}

#[test]
fn ropes_that_are_read_past_the_memory_limit_do_not_keep_their_text() -> Result<()> {
    let mut js = Runtime::builder().memory_limit(8 << 20).build();
    let hoard = "const text = 'x'.repeat(1e6), ropes = Array.from({ length: 200 }, (_, n) => text + (n + 100));
                 ropes.includes(text + 'end'); for (;;);";
    assert_eq!(js.eval::<()>(hoard).unwrap_err().kind(), ErrorKind::OutOfMemory);
    js.collect_garbage();
    assert!(js.heap_size() < 32 << 20);
    Ok(())
}

#[test]
fn recursion_is_an_error_on_a_small_thread() {
    let recurse = |tier| {
        let mut js = Runtime::builder().max_tier(tier).eager_tier_up(true).build();
        js.eval::<()>(include_str!("../../../../tests/limits/end-of-the-stack.js")).map_err(|error| error.to_string())
    };
    for tier in [Tier::Interpreter, Tier::Optimizer] {
        let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(move || recurse(tier));
        assert_eq!(thread.unwrap().join().unwrap(), Ok(()), "{tier:?}");
    }
}

#[test]
fn a_panic_stops_the_script_and_not_the_runtime() -> Result<()> {
    let mut js = Runtime::builder().eager_tier_up(true).build();
    js.set_function("check", |n: u32| assert!(n < 500, "{n} is too many"))?;
    let swallow = js.function("swallow", |js, call| Ok(call.get(0).call(js, &call.this, &[]).is_ok().into()));
    js.global().set(&mut js, "swallow", swallow)?;
    for script in ["try { for (let i = 0; ; i++) [i].forEach(check) } catch {}", "swallow(() => check(500))"] {
        let error = js.eval::<()>(script).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Panicked);
        assert_eq!(error.to_string(), "the host panicked: 500 is too many");
    }
    let bytes = js.bytes(&[])?;
    assert_eq!(bytes.with_bytes(&mut js, |bytes| bytes[0]).unwrap_err().kind(), ErrorKind::Panicked);
    js.interrupter().interrupt();
    assert_eq!(js.eval::<()>("for (;;);").unwrap_err().kind(), ErrorKind::Interrupted);
    assert_eq!(js.eval::<i32>("check(1); 1")?, 1);
    Ok(())
}

#[test]
fn handles_and_errors_outlive_their_runtime() -> Result<()> {
    fn shareable<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let (mut first, mut second) = (Runtime::new(), Runtime::new());
    let function: Function = shareable(first.eval("() => 1")?);
    let error: Error = shareable(first.eval::<()>("function fail() { throw Error('no') }\nfail()").unwrap_err());
    let interrupter = shareable(first.interrupter());
    drop(first);
    interrupter.interrupt();
    assert_eq!(error.to_string(), "Error: no");
    assert_eq!(error.stack().iter().map(|location| location.line).collect::<Vec<_>>(), [1, 2]);
    let foreign = "TypeError: The value belongs to another runtime";
    assert_eq!(function.call::<Value>(&mut second, ()).unwrap_err().to_string(), foreign);
    assert_eq!(second.global().set(&mut second, "f", function.clone()).unwrap_err().to_string(), foreign);
    std::thread::spawn(move || drop((function, error))).join().unwrap();
    Ok(())
}

#[test]
fn a_stopped_script_says_where_it_was() -> Result<()> {
    let mut js = Runtime::builder().memory_limit(4 << 20).build();
    let error = js.eval::<()>("function fill() {\n  return 'x'.padEnd(1e8).toUpperCase() }\nfill()").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert_eq!(error.stack().iter().map(|place| place.line).collect::<Vec<_>>(), [2, 3]);
    assert_eq!(js.heap_statistics().limit, 4 << 20);
    Ok(())
}

#[test]
fn a_runtime_finds_nothing_of_the_one_before() -> Result<()> {
    for round in 0..40 {
        let mut js = Runtime::builder().memory_limit(5 << 20).gc_stress(round % 2 == 0).build();
        let source =
            format!("(globalThis.rows ??= []).push(...Array.from({{ length: {round} }}, (_, n) => ({{ n }})))");
        js.eval::<()>(&source)?;
        js.collect_garbage();
        assert_eq!(js.eval::<i32>("rows.filter((row, index) => row.n === index).length")?, round);
    }
    Ok(())
}

#[test]
fn a_typed_array_that_is_sorted_in_pieces_is_in_order() -> Result<()> {
    let source = "[i => i * 7919 % 300007, i => i % 3, i => -i].every(element => {
        const items = new Float64Array(300007).map((_, index) => element(index)), sorted = items.toSorted();
        const sum = items => items.reduce((sum, item) => sum + item);
        return sum(items) === sum(sorted) && sorted.every((item, index) => !(item < sorted[index - 1]));
    })";
    assert!(Runtime::new().eval::<bool>(source)?);
    Ok(())
}

#[test]
fn a_loop_stops_at_its_next_turn_in_every_tier() -> Result<()> {
    for tier in [Tier::Interpreter, Tier::Baseline, Tier::Optimizer] {
        // A clock asks for the interrupt, since a host function's return would notice it at once.
        let (send, interrupters) = mpsc::channel::<propfan::Interrupter>();
        let clock = move || {
            interrupters.try_iter().for_each(|interrupter| interrupter.interrupt());
            std::time::UNIX_EPOCH
        };
        let mut js = Runtime::builder().max_tier(tier).eager_tier_up(true).clock(clock).build();
        send.send(js.interrupter()).expect("the clock listens");
        let stopped = js.eval::<()>("var turns = 0; for (;;) if (++turns === 50) Date.now()");
        assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Interrupted);
        assert_eq!(js.eval::<u32>("turns")?, 50, "{tier:?}");
    }
    Ok(())
}
