//! `ast`, `explain`, profiles, heap snapshots and the inspector. `cargo xtask tools` has outside programs judge them too.

mod explain;
mod inspector;

use std::fs;

use serde_json::{Value, json};

use crate::{Project, run};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

impl Project {
    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.0.join(name)).unwrap()).unwrap()
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn ast_counts_utf16_units_and_keeps_parentheses_out_of_operands() {
    let project =
        Project::new("ast", &[("a.js", "\u{FEFF}'😀'; (a) + b"), ("m.js", "export default 1"), ("bad.js", "\nlet 1")]);
    let tree: Value = serde_json::from_str(&project.run(&["ast", "a.js"]).out).unwrap();
    let name = |name, start| json!({ "type": "Identifier", "start": start, "end": start + 1, "name": name });
    let sum = json!({ "type": "BinaryExpression", "start": 6, "end": 13, "left": name("a", 7), "operator": "+", "right": name("b", 12) });
    assert_eq!((&tree["body"][0]["directive"], &tree["body"][1]["expression"]), (&json!("😀"), &sum));
    assert!(project.run(&["ast", "--module", "m.js"]).out.contains("ExportDefaultDeclaration"));
    project.run(&["ast", "bad.js"]).prints(1, "").complains("SyntaxError").mentions("bad.js:2:5");
    project.run(&["ast", "none.js"]).prints(2, "").mentions("no such file");
}

#[test]
fn ast_takes_long_chains_and_refuses_deep_nesting() {
    let project =
        Project::new("ast-depth", &[("long.js", &("a+".repeat(200_000) + "a")), ("deep.js", &"[".repeat(1_000_000))]);
    assert_eq!(project.run(&["ast", "long.js"]).out.matches("BinaryExpression").count(), 200_000);
    project.run(&["ast", "deep.js"]).prints(1, "").complains("RangeError");
}

#[test]
fn a_profile_has_the_time_in_an_inlined_function() {
    let project = Project::new("profile", &[("empty.js", "")]);
    let program = format!("{REPOSITORY}/tests/tools/inputs/inlined.js");
    project.run(&["--no-cache", "--cpu-prof=a.cpuprofile", &program]).prints(0, "");
    let profile = project.json("a.cpuprofile");
    let named = |name: &'static str| {
        items(&profile["nodes"]).iter().filter(move |node| node["callFrame"]["functionName"] == name)
    };
    let [heavy, outer] =
        ["heavy", "outer"].map(|name| named(name).max_by_key(|node| node["hitCount"].as_u64()).unwrap());
    assert!(items(&outer["children"]).contains(&heavy["id"]));
    assert!(heavy["hitCount"].as_u64() > outer["hitCount"].as_u64(), "{heavy} {outer}");
    assert!(items(&heavy["positionTicks"]).iter().any(|ticks| ticks["line"] == 2));
    assert_eq!(items(&profile["samples"]).len(), items(&profile["timeDeltas"]).len());
}

#[test]
fn a_snapshot_names_properties_and_captured_variables() {
    let program =
        "class Kept {} globalThis.read = ((secret) => () => secret)(new Kept()); process.chdir('..'); throw 1";
    let project = Project::new("snapshot", &[("a.js", program)]);
    project.run(&["--heap-snapshot=a.heapsnapshot", "a.js"]).prints(1, "");
    let snapshot = project.json("a.heapsnapshot");
    let [nodes, edges] = ["nodes", "edges"]
        .map(|name| Vec::from_iter(items(&snapshot[name]).iter().map(|it| it.as_u64().unwrap() as usize)));
    let follow = |node: usize, name: &&str| {
        let first: usize = nodes[..node].chunks(6).map(|node| node[4]).sum();
        let mut own = edges.chunks(3).skip(first).take(nodes[node + 4]);
        own.find(|edge| edge[0] != 1 && snapshot["strings"][edge[1]] == *name).unwrap_or_else(|| panic!("no {name}"))[2]
    };
    let kept = ["globalThis", "read", "context", "secret"].iter().fold(0, follow);
    assert_eq!(snapshot["strings"][nodes[kept + 1]], "Kept");
}

#[test]
fn a_tool_refuses_bad_requests_before_the_run() {
    let project = Project::new("tool-requests", &[("a.js", "console.log(1)")]);
    project.run(&["explain", "a.js", "-o", "./a.js"]).prints(2, "").mentions("it is the program");
    project.run(&["--cpu-prof=none/a", "a.js"]).prints(2, "").mentions("cannot write none/a");
    project.run(&["a.js"]).prints(0, "1\n");
    run(&["explain"]).prints(2, "").mentions("needs a file");
    run(&["--inspect=everywhere:1", "-e", ""]).prints(2, "").mentions("127.0.0.1 only");
}
