//! What the optimizer makes of small functions, read from its listings and traces.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

use std::process::Command;

fn traces(flag: &str, program: &str) -> String {
    let output =
        Command::new(env!("CARGO_BIN_EXE_propfan")).args(["--eager-tier-up", flag, "-e", program]).output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

/// The last graph that was made for `f`, once `call` has run a few times.
fn optimized(source: &str, call: &str) -> String {
    let listings = traces("--print-ir=f", &format!("{source}; {}", format!("{call};").repeat(8)));
    listings.rsplit_once("IR of f").expect("f is optimized").1.into()
}

#[track_caller]
fn assert_count(graph: &str, operation: &str, count: usize) {
    assert_eq!(graph.matches(operation).count(), count, "{operation} in {graph}");
}

#[test]
fn a_second_load_reuses_the_first() {
    let graph = optimized("function f(p) { return p.x + p.x }", "f({ x: 1 })");
    assert_count(&graph, "HasShape", 1);
    assert_count(&graph, "= Load(", 1);
    assert_count(&graph, "CheckedInt(Add)", 1);
}

#[test]
fn a_store_to_what_may_be_the_same_object_keeps_the_second_load() {
    let graph = optimized("function f(p, q) { const x = p.x; q.x = 2; return x + p.x }", "f({ x: 1 }, { x: 1 })");
    assert_count(&graph, "= Load(", 2);
}

#[test]
fn a_truncated_sum_has_no_overflow_check() {
    let graph = optimized("function f(a, b) { return (a + b) | 0 }", "f(1, 2)");
    assert_count(&graph, "CheckedInt", 0);
    assert_count(&graph, "= Int(Add)", 1);
}

#[test]
fn a_loop_keeps_its_numbers_unboxed_and_its_checks_outside() {
    let source = "function f(p, n) { let sum = 0.5; for (let i = 0; i < n; i++) sum += p.x; return sum }";
    let graph = optimized(source, "f({ x: 1.25 }, 1)");
    assert_count(&graph, "Float64 = Phi", 1);
    assert_count(&graph, "Int32 = Phi", 1);
    assert!(graph.rfind("HasShape") < graph.find("= Phi"), "{graph}");
}

#[test]
fn a_constructor_is_inlined_and_its_object_allocated_in_place() {
    let source = "function Point(x) { this.x = x } function f(x) { return new Point(x) }";
    let graph = optimized(source, "f(1)");
    assert_count(&graph, "= Allocate", 1);
    assert_count(&graph, "= Call", 0);
}

#[test]
fn a_deoptimization_names_the_inlined_function_and_the_cause() {
    let program = "const add = (a, b) => a + b; function f(a) { return add(a, 1) } f(1); f(1); f(1); f(1); f(1); f('')";
    let trace = traces("--trace-deopt", program);
    assert!(
        trace.lines().any(|line| line.starts_with("[deopt] add ") && line.ends_with("expected a number, got a string")),
        "{trace}"
    );
}

#[test]
fn an_object_that_does_not_escape_is_not_made() {
    let source = "const pair = (x) => ({ x, y: 2 }); function f(x) { const p = pair(x); return p.x + p.y }";
    assert_count(&optimized(source, "f(1)"), "= Allocate", 0);
    assert_count(&optimized(&source.replace("p.x + p.y", "p"), "f(1)"), "= Allocate", 1);
}

#[test]
fn an_inlined_arguments_object_is_not_made() {
    let source = "function g() { const all = arguments; return all.length } function f(x) { return g(x, x) }";
    assert_count(&optimized(source, "f(1)"), "= Allocate", 0);
}

#[test]
fn a_site_whose_cells_survive_is_compiled_again_to_allocate_old() {
    let program = "const kept = []; function f(id) { kept.push({ id }) }
        const call = new Proxy(f, {});
        for (let id = 0; id < 2e6; id++) call(id)";
    let listings = traces("--print-ir=f", program);
    let headers = listings.split("Allocate { header: ").skip(1).filter_map(|rest| rest.split(',').next()?.parse().ok());
    let ages: Vec<_> = headers.map(|header: u64| header >> 48 & 1).collect();
    assert_eq!((ages.first(), ages.last()), (Some(&1), Some(&0)), "{listings}");
}
