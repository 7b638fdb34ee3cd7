//! What the command promises about its arguments, its errors and its exit status.

mod cache;
mod node;
mod tools;
#[cfg(feature = "wasm")]
mod wasm;

use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

const PROPFAN: &str = env!("CARGO_BIN_EXE_propfan");

#[derive(Debug)]
struct Outcome {
    status: i32,
    out: String,
    err: String,
}

/// A folder of files to run the command in.
struct Project(PathBuf);

impl Project {
    fn new(name: &str, files: &[(&str, &str)]) -> Project {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        for (name, text) in files {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Project(folder)
    }

    fn run(&self, words: &[&str]) -> Outcome {
        let output = Command::new(PROPFAN).args(words).current_dir(&self.0).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code().unwrap_or_else(|| panic!("{}: {err}", output.status)), out, err }
    }
}

fn run(words: &[&str]) -> Outcome {
    Project(env!("CARGO_TARGET_TMPDIR").into()).run(words)
}

impl Outcome {
    #[track_caller]
    fn prints(&self, status: i32, out: &str) -> &Outcome {
        assert_eq!((self.status, self.out.as_str()), (status, out), "{}", self.err);
        self
    }

    #[track_caller]
    fn complains(&self, start: &str) -> &Outcome {
        assert!(self.err.starts_with(start), "{}", self.err);
        self
    }

    #[track_caller]
    fn mentions(&self, text: &str) -> &Outcome {
        assert!(self.err.contains(text), "{}", self.err);
        self
    }
}

#[test]
fn code_comes_from_a_flag_or_standard_input() {
    run(&["-p", "({ sum: [1 + 2] })"]).prints(0, "{ sum: [ 3 ] }\n");
    run(&["-e", "console.log(process.argv.slice(1))", "a", "--b"]).prints(0, "[ 'a', '--b' ]\n");
    let mut child = Command::new(PROPFAN).arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"console.log(typeof require)").unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"function\n");
}

#[test]
fn words_after_the_file_are_the_programs() {
    let project =
        Project::new("words", &[("a.js", "\u{FEFF}#!/usr/bin/env propfan\r\nconsole.log(process.argv.slice(2))\r\n")]);
    project.run(&["--jitless", "a.js", "--help", "-e"]).prints(0, "[ '--help', '-e' ]\n");
}

#[test]
fn an_uncaught_error_shows_its_line_and_stack() {
    let project = Project::new("uncaught", &[("a.js", "function fail() {\n  throw new TypeError('no');\n}\nfail();")]);
    let outcome = project.run(&["a.js"]);
    outcome
        .prints(1, "")
        .complains("TypeError: no\n")
        .mentions("a.js:2:9\n  throw new TypeError('no');\n        ^\n    at fail (");
    run(&["-e", "function Own(m) { this.message = m } throw new Own('why')"]).prints(1, "").complains("Own: why\n");
    run(&["-e", "1;require('nowhere')"]).complains("Error: Cannot find module 'nowhere'").mentions("\n[eval]:1:3\n");
    run(&["-e", "throw new Error('a', { cause: { code: 1 } })"]).mentions("Caused by: { code: 1 }\n");
    run(&["-e", "throw 42"]).prints(1, "").complains("Uncaught 42\n");
    run(&["-e", "try { throw 42 } finally { print = 1 }"]).mentions("[eval]:1:7\n");
    run(&["-e", "(function f() { f() })()"]).prints(1, "").complains("RangeError: Maximum call stack size exceeded");
}

#[test]
fn a_syntax_error_shows_its_place() {
    let project = Project::new(
        "syntax",
        &[("a.js", "console.log(1);\nlet x = ;"), ("b.mjs", "import './c.mjs'"), ("c.mjs", "\n  )")],
    );
    project.run(&["a.js"]).prints(1, "").complains("SyntaxError: ").mentions("a.js:2:9\nlet x = ;\n        ^\n");
    project.run(&["b.mjs"]).prints(1, "").complains("SyntaxError: ").mentions("c.mjs:2:3\n");
}

#[test]
fn bad_input_is_one_line_and_status_2() {
    let cases: [(&[&str], &str); 7] = [
        (&["missing.js"], "cannot read missing.js: no such file"),
        (&["--script", "missing.js"], "cannot read missing.js"),
        (&["."], "directory"),
        (&["--script"], "needs a file"),
        (&["--fast", "a.js"], "--fast"),
        (&["--max-tier=best", "a.js"], "interpreter, baseline or optimizer"),
        (&["--timeout=-1", "a.js"], "a number of seconds"),
    ];
    for (words, cause) in cases {
        assert_eq!(run(words).prints(2, "").complains("propfan: ").mentions(cause).err.lines().count(), 1);
    }
}

#[test]
fn limits_end_a_program() {
    run(&["--timeout=0.2", "-e", "for (;;) try { for (;;); } catch {}"]).prints(1, "").mentions("timed out");
    run(&["--timeout=0.2", "-e", "setTimeout(() => {}, 1e6)"]).prints(1, "").mentions("timed out");
    run(&["--max-heap=16", "-e", "for (const all = []; ; ) all.push({ all })"]).prints(1, "").mentions("out of memory");
}

#[test]
fn a_limit_names_the_function_that_met_it() {
    run(&["--timeout=1", "-e", "function spin() { for (;;); } spin()"]).prints(1, "").mentions("at spin ([eval]:1:");
    let hoard = "function hoard() { for (const all = []; ; ) all.push({ all }); } hoard()";
    run(&["--max-heap=16", "-e", hoard]).prints(1, "").mentions("at hoard ([eval]:1:");
}

#[test]
fn memory_usage_tells_buffers_from_the_heap() {
    let code = "const bytes = new Uint8Array(5e7), { external, heapUsed, heapTotal } = process.memoryUsage();
        [external >= bytes.length, heapUsed > 0, heapUsed <= heapTotal, heapTotal < 5e7].join()";
    run(&["-p", code]).prints(0, "true,true,true,true\n");
}

#[test]
fn a_program_chooses_its_status() {
    let early = "process.on('exit', console.log); try { process.exit(3) } finally { console.log('unwound') }";
    run(&["-e", early]).prints(3, "3\n");
    run(&["-e", "process.exitCode = 4; setTimeout(() => console.log('never'), 1e6).unref()"]).prints(4, "");
    run(&["-e", "process.on('uncaughtException', console.log); setTimeout(() => { throw 5 })"])
        .prints(0, "5 uncaughtException\n");
    run(&["-e", "Promise.reject(new RangeError('lost')); setTimeout(console.log)"])
        .prints(1, "")
        .complains("RangeError: lost");
    let project =
        Project::new("status", &[("waits.mjs", "await new Promise(() => {})"), ("fails.mjs", "await 0; null.x")]);
    project.run(&["waits.mjs"]).prints(13, "").mentions("top-level await");
    project.run(&["fails.mjs"]).prints(1, "").complains("TypeError: ");
}

#[test]
fn scripts_share_a_global_and_fail_alone() {
    let files = [
        ("a.js", "var kept = 1; Promise.reject(); missing()"),
        ("b.js", "print(kept, typeof process, arguments, runString('var kept = 2').kept)"),
        ("c.js", "print(typeof this, kept)"),
    ];
    let outcome =
        Project::new("scripts", &files).run(&["--script", "a.js", "b.js", "--module", "c.js", "--", "x", "-y"]);
    outcome.prints(1, "1 undefined x,-y 2\nundefined 1\n").complains("ReferenceError: missing is not defined");
}

#[test]
fn packages_resolve_as_in_node() {
    let exports = r#"{ "exports": { ".": { "import": "./e.mjs", "require": "./c.js" }, "./x/*": "./lib/*.js" } }"#;
    let main =
        "console.log(require('old'), require('@s/new'), require('@s/new/x/y'), require('./data').n, require('#own'));
        try { require('@s/new/c.js') } catch (error) { console.log(error.code) }
        import('@s/new').then(({ kind }) => console.log(kind));";
    let files = [
        ("package.json", r##"{ "imports": { "#own": "./src/own.js" } }"##),
        ("src/main.js", main),
        ("src/own.js", "module.exports = 'own'"),
        ("src/data.json", "\u{FEFF}{ \"n\": 7 }"),
        ("node_modules/old/package.json", r#"{ "main": "lib" }"#),
        ("node_modules/old/lib/index.js", "module.exports = 'old'"),
        ("node_modules/@s/new/package.json", exports),
        ("node_modules/@s/new/c.js", "module.exports = 'required'"),
        ("node_modules/@s/new/e.mjs", "import old from 'old'; export const kind = `imported ${old}`"),
        ("node_modules/@s/new/lib/y.js", "module.exports = 'y'"),
    ];
    let expected = "old required y 7 own\nERR_PACKAGE_PATH_NOT_EXPORTED\nimported old\n";
    Project::new("packages", &files).run(&["src/main.js"]).prints(0, expected);
}

#[test]
fn the_two_streams_keep_their_order() {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let code = "console.log(1); console.log(2); console.error(3); console.log(4)";
    Command::new(PROPFAN).args(["-e", code]).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    assert_eq!(text, "1\n2\n3\n4\n");
}

#[test]
fn only_called_functions_are_compiled() {
    let code = "function called() {} function idle() {} called()";
    run(&["--print-bytecode=called", "-e", code]).prints(0, "").mentions("called");
    assert_eq!(run(&["--print-bytecode=idle", "-e", code]).err, "");
}

#[test]
fn the_examples_run() {
    let examples = Project(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples").into());
    assert!(examples.run(&["mandelbrot.js"]).out.contains("@@@@"));
    examples.run(&["deoptimize.js"]).prints(0, "9999900000\n0one\n");
    assert!(examples.run(&["word-count.mjs", "word-count.mjs"]).out.contains(" const\n"));
}

#[test]
fn a_shell_takes_the_completions() {
    let script = run(&["completions", "bash"]).out;
    let shown = Command::new("bash").arg("-c").arg(script + "complete -p propfan").output().unwrap();
    let shown = String::from_utf8(shown.stdout).unwrap();
    assert!([" explain ", " --max-heap ", " --trace-deopt "].iter().all(|word| shown.contains(word)), "{shown}");
    assert_eq!(run(&["completions", "cmd"]).status, 2);
}
