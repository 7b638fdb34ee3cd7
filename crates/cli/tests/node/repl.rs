//! The REPL, through pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use crate::PROPFAN;

fn start(entries: &str) -> Child {
    let mut command = Command::new(PROPFAN);
    command.args(["--timeout=20", "-i"]).env("PROPFAN_HISTORY", "").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(entries.as_bytes()).unwrap();
    child
}

#[test]
fn entries_share_variables_span_lines_and_may_await() {
    let entries = "let a = 1\nfunction f(x) {\nreturn x + a\n}\nconst { b } = await { b: f(1) }; b * 2\n{ b, c: _ }\nthrow 5\nawait Promise.reject(_error + 1)\nprocess.exit(7)\n";
    let output = start(entries).wait_with_output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let expected = "undefined\nundefined\n4\n{ b: 2, c: 4 }\nUncaught 5\nUncaught 6\n";
    assert_eq!((text.split_once('\n').unwrap().1, output.status.code()), (expected, Some(7)));
}

#[test]
fn an_interrupt_stops_a_loop_or_a_wait_and_keeps_the_session() {
    let mut child =
        start("var kept = 1; console.log('now'); for (;;);\nconsole.log('now'); await new Promise(() => {})\nkept\n");
    let mut last = String::new();
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        last = line.unwrap();
        if last == "now" {
            Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        }
    }
    assert_eq!((last.as_str(), child.wait().unwrap().code()), ("1", Some(0)));
}
