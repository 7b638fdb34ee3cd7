use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{REPOSITORY, items};
use crate::{PROPFAN, Project};

fn explain(name: &str, program: &str, flags: &[&str]) -> Value {
    let project = Project::new(&format!("explain-{name}"), &[("a.js", program)]);
    project.run(&[flags, &["explain", "a.js", "--json"]].concat()).mentions("wrote the report");
    project.json("propfan-report.json")
}

fn tour(name: &str) -> Value {
    explain(name, &std::fs::read_to_string(format!("{REPOSITORY}/examples/tour/{name}.js")).unwrap(), &[])
}

#[track_caller]
fn finding<'r>(report: &'r Value, kind: &str, line: u32, function: &str, title: &str) -> &'r Value {
    let found = items(&report["findings"])
        .iter()
        .find(|it| it["kind"] == kind && it["line"] == line && it["function"] == function);
    found
        .filter(|it| it["title"].as_str().unwrap().contains(title))
        .unwrap_or_else(|| panic!("{:#}", report["findings"]))
}

#[test]
fn failed_guesses_are_found_at_their_lines() {
    assert_eq!(finding(&tour("speculation"), "deopt", 2, "combine", "")["causes"][0]["seen"], "a string");
    finding(&tour("shape-change"), "deopt", 4, "total", "expected shape {width}, got {height, width}");
}

#[test]
fn a_megamorphic_site_has_its_shapes_and_where_they_were_made() {
    let report = tour("cache-states");
    let shape = &finding(&report, "megamorphic", 2, "readSize", "`.size`")["shapes"][1];
    assert_eq!((&shape["keys"], &shape["madeAt"]["line"]), (&"{tag2, size}".into(), &5.into()));
}

#[test]
fn leaks_have_their_lines_and_paths() {
    let report = tour("leaks");
    finding(&report, "retained", 2, "forgetsToDeclare", "`accidentalGlobal` is an accidental global");
    finding(&report, "retained", 12, "(top level)", "Map `unboundedCache`");
    let path = items(&finding(&report, "retained", 5, "holdsTooMuch", "`bulkyRecord`")["path"]);
    assert_eq!(
        Vec::from_iter(path.iter().map(|it| &it["step"])),
        ["globalThis", ".readId", "variable bulkyRecord", ".rows"]
    );
}

#[test]
fn memory_outside_the_heap_and_a_long_list_are_each_one_finding() {
    let program = "globalThis.bytes = new Uint8Array(1 << 21);
        globalThis.list = null; for (let i = 0; i < 1e5; i++) globalThis.list = { next: list };";
    let report = explain("holders", program, &[]);
    finding(&report, "retained", 1, "(top level)", "under `bytes` holds 2.0 MB");
    finding(&report, "retained", 2, "(top level)", "under `list`");
    assert_eq!(items(&report["findings"]).iter().filter(|it| it["kind"] == "retained").count(), 2);
}

#[test]
fn slow_layouts_and_allocation_are_found_and_a_clean_program_has_nothing() {
    let program = "const point = { x: 1, y: 2 }; delete point.x;
        const sparse = [1]; sparse[5] = 1;
        function make(n) { return { n,
            twice: n * 2 }; }
        for (let i = 0; i < 2e6; i++) globalThis.last = make(i);";
    let report = explain("layouts", program, &[]);
    finding(&report, "dictionary", 1, "(top level)", "`delete`");
    finding(&report, "holey", 2, "(top level)", "past the end");
    finding(&report, "allocation", 3, "make", "of objects");
    assert_eq!(
        explain("clean", "new Array(9).fill(0).map(x => ({ x }))", &["--gc-stress"])["findings"],
        Value::Array(Vec::new())
    );
}

#[test]
fn scopes_say_where_variables_live_and_skipped_functions_are_only_preparsed() {
    let report =
        explain("scopes", "function outer(kept) { var plain = 1; return () => kept + 1; }\nouter(1); throw 1", &[]);
    assert_eq!(
        Vec::from_iter(items(&report["functions"]).iter().map(|it| &it["state"])),
        ["interpreter", "interpreter", "preparsed"]
    );
    let scopes = report["details"][1]["scopes"].to_string();
    assert!(scopes.contains(r#""kept","parameter","heap slot 0","captured by an anonymous function""#), "{scopes}");
    assert!(scopes.contains(r#""plain","var","register","hoisted as undefined""#), "{scopes}");
    assert_eq!(report["ending"], "exited with status 1");
}

#[test]
fn a_stopped_program_gets_its_report() {
    for (name, rest) in [("busy", "for (;;);"), ("waiting", "setTimeout(() => {}, 1e6)")] {
        let project = Project::new(&format!("explain-{name}"), &[("a.js", &format!("console.log('ready'); {rest}"))]);
        let mut command = Command::new(PROPFAN);
        let mut child = command
            .args(["explain", "--json", "a.js"])
            .current_dir(&project.0)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        BufReader::new(child.stdout.take().unwrap()).lines().next();
        // SAFETY: the child has not been waited for, so the id is still its own.
        unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_eq!(project.json("propfan-report.json")["ending"], "was interrupted");
    }
    assert_eq!(explain("timeout", "for (;;);", &["--timeout=0.2"])["ending"], "timed out");
}
