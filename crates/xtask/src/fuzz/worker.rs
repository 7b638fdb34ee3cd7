//! The processes that run inputs. Each runs many, one at a time; one that crashes or hangs fails only its current input.
//!
//! A worker reads a line of JSON, `[mode, text]`, and answers with another, `[output, what was covered]`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, ExitCode, Stdio};
use std::sync::mpsc;

use propfan::{Builder, Call, Context, Runtime, Tier, Traces, Type, Value};

use crate::Result;

/// The task that a worker is started with.
pub const WORKER: &str = "fuzz-worker";
/// What an output starts with if the worker did not survive.
pub const CRASHED: &str = "crashed";
/// The output of an input that takes too much time or memory.
pub const TOO_COSTLY: &str = "too costly";

/// The mode that the others are compared with.
pub const REFERENCE: &str = "--jitless";
pub const BASELINE: &str = "--max-tier=baseline --eager-tier-up";
/// Baseline code has its inline paths only where the interpreter has run first.
pub const WARM_BASELINE: &str = "--max-tier=baseline";
pub const OPTIMIZER: &str = "--eager-tier-up";
pub const DEOPT_STRESS: &str = "--eager-tier-up --deopt-stress";
pub const GC_STRESS: &str = "--eager-tier-up --gc-stress";
pub const NODE: &str = "node";
/// Parses the text in every way, and does not run it.
pub const PARSERS: &str = "parsers";

pub type Answer = (String, BTreeSet<String>);

#[derive(Default)]
struct Printed(String);

/// `node.js` has its twin.
fn log(js: &mut Context, call: &Call) -> propfan::Result<Value> {
    for value in call.arguments.iter() {
        let text = match value.type_of() {
            Type::Number if value.to_number(js)?.to_bits() == (-0.0f64).to_bits() => "-0".into(),
            Type::Object | Type::Function | Type::Symbol => "object".into(),
            Type::String => format!("'{}'", value.to_string(js)?),
            _ => value.to_string(js)?,
        };
        js.data::<Printed>().0.extend([&text, "\n"]);
    }
    Ok(Value::UNDEFINED)
}

fn builder(mode: &str) -> Builder {
    Runtime::builder()
        .memory_limit(64 << 20)
        .jitless(mode == REFERENCE)
        .max_tier(if mode.starts_with(WARM_BASELINE) { Tier::Baseline } else { Tier::Optimizer })
        .eager_tier_up(mode.contains(OPTIMIZER))
        .deopt_stress(mode == DEOPT_STRESS)
        .gc_stress(mode == GC_STRESS)
}

fn run(mode: &str, text: &str) -> Result<Answer> {
    let (sender, events) = mpsc::channel();
    let traces = Traces { coverage: mode == OPTIMIZER, ..Traces::default() };
    let mut js = builder(mode).trace(traces, move |event| drop(sender.send(event.to_string()))).try_build()?;
    let (console, log) = (js.object(), js.function("log", log));
    console.define(&mut js, "log", &log)?;
    js.global().define(&mut js, "console", &console)?;
    let outcome = js.compile_script("input.js", text).and_then(|script| script.run(&mut js));
    let ending = match outcome.map(drop).and(js.run_jobs()) {
        Ok(()) => "",
        Err(error) if error.value().is_some() => "threw\n",
        Err(_) => return Ok((TOO_COSTLY.into(), BTreeSet::new())),
    };
    Ok((std::mem::take(&mut js.data::<Printed>().0) + ending, events.try_iter().collect()))
}

/// Ends the process after this much processor time, which unlike real time does not depend on the machine's load.
fn limit_time(milliseconds: i32) {
    let timeval = |time: i32| libc::timeval { tv_sec: (time / 1000).into(), tv_usec: (time % 1000 * 1000) as _ };
    let timer = libc::itimerval { it_interval: timeval(0), it_value: timeval(milliseconds) };
    // SAFETY: the first pointer is to a timer, and the second may be null.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
}

fn reply(answer: &Answer) {
    println!("{}", serde_json::json!(answer));
}

pub fn serve() -> Result<ExitCode> {
    std::panic::set_hook(Box::new(|panic| {
        reply(&(format!("{CRASHED}: {panic}"), BTreeSet::new()));
        std::process::exit(1);
    }));
    for line in std::io::stdin().lines() {
        let (mode, text): (String, String) = serde_json::from_str(&line?)?;
        limit_time(if mode == REFERENCE { 500 } else { 20_000 });
        if mode == PARSERS {
            reply(&(super::parsers::compare(&text), BTreeSet::new()));
        } else {
            reply(&run(&mode, &text)?);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The parent's end, which starts a process whenever it has none.
pub struct Worker {
    command: Command,
    process: Option<(Child, BufReader<ChildStdout>)>,
}

impl Worker {
    pub fn new(mut command: Command) -> Worker {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        Worker { command, process: None }
    }

    fn start(&mut self) -> Result<(Child, BufReader<ChildStdout>)> {
        let mut child = self.command.spawn().map_err(|error| format!("cannot run {:?}: {error}", self.command))?;
        let answers = BufReader::new(child.stdout.take().ok_or("a worker has no output")?);
        Ok((child, answers))
    }

    pub fn ask(&mut self, mode: &str, text: &str) -> Result<Answer> {
        let (mut child, mut answers) = self.process.take().map_or_else(|| self.start(), Ok)?;
        // Node takes these two for line breaks.
        let request = format!("{}\n", serde_json::json!([mode, text]));
        let request = request.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029");
        child.stdin.as_mut().ok_or("a worker has no input")?.write_all(request.as_bytes())?;
        let mut line = String::new();
        if answers.read_line(&mut line)? == 0 {
            let status = child.wait()?;
            let is_slow = status.signal() == Some(libc::SIGPROF);
            return Ok((if is_slow { TOO_COSTLY.into() } else { format!("{CRASHED}: {status}") }, BTreeSet::new()));
        }
        let answer: Answer = serde_json::from_str(&line)?;
        if answer.0.starts_with(CRASHED) {
            child.wait()?;
        } else {
            self.process = Some((child, answers));
        }
        Ok(answer)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.process.iter_mut().for_each(|(child, _)| drop(child.wait()));
    }
}
