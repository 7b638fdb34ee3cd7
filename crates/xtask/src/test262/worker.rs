//! The processes that run tests. Each runs many, one at a time; one that crashes or hangs fails only its current test.
//!
//! A worker reads a test's name on each line and answers with a line: `pass`, `skip`, or `fail` and why.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, ExitCode, Stdio};

use super::case::{Suite, Verdict};
use super::{Options, suite_folder};
use crate::Result;

/// The task that a worker is started with, followed by its parent's flags.
pub const WORKER: &str = "test262-worker";

fn fail(reason: &str) {
    println!("fail {}", reason.replace(['\n', '\r'], " "));
}

pub fn serve(parser: lexopt::Parser) -> Result<ExitCode> {
    let options = Options::parse(parser)?;
    let suite = Suite::open(suite_folder()?, options.engine)?;
    std::panic::set_hook(Box::new(|panic| {
        fail(&format!("crashed: {panic}"));
        std::process::exit(1);
    }));
    for name in std::io::stdin().lines() {
        // SAFETY: `alarm` touches no memory. Its signal ends the process.
        unsafe { libc::alarm(options.timeout) };
        match suite.judge(&name?)? {
            Verdict::Passed => println!("pass"),
            Verdict::Skipped => println!("skip"),
            Verdict::Failed(reason) => fail(&reason),
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The parent's end, which starts a process whenever it has none.
#[derive(Default)]
pub struct Worker(Option<(Child, BufReader<ChildStdout>)>);

impl Worker {
    fn start(other: Option<&str>) -> Result<(Child, BufReader<ChildStdout>)> {
        let mut words = other.into_iter().flat_map(str::split_whitespace);
        let mut command = Command::new(words.next().map_or_else(crate::this_program, |program| Ok(program.into()))?);
        let mut child = command
            .args(words)
            .arg(WORKER)
            .args(std::env::args_os().skip(2))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or("a worker has no output")?);
        Ok((child, answers))
    }

    pub fn judge(&mut self, other: Option<&str>, name: &str) -> Result<Verdict> {
        let (mut child, mut answers) = self.0.take().map_or_else(|| Worker::start(other), Ok)?;
        child.stdin.as_mut().ok_or("a worker has no input")?.write_all(format!("{name}\n").as_bytes())?;
        let mut answer = String::new();
        answers.read_line(&mut answer)?;
        let verdict = match answer.trim_end() {
            "pass" => Verdict::Passed,
            "skip" => Verdict::Skipped,
            "" => match child.wait()? {
                status if status.signal() == Some(libc::SIGALRM) => Verdict::Failed("timed out".into()),
                status => Verdict::Failed(format!("crashed: {status}")),
            },
            failure => Verdict::Failed(failure.trim_start_matches("fail ").into()),
        };
        if answer.is_empty() || answer.starts_with("fail crashed") {
            child.wait()?;
        } else {
            self.0 = Some((child, answers));
        }
        Ok(verdict)
    }
}
