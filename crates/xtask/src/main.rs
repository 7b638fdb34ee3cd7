//! Development chores, run as `cargo xtask NAME`.

mod bench;
mod cross;
mod fuzz;
mod startup;
mod test262;
mod tools;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const USAGE: &str = "\
cargo xtask test262 [PATH-FILTER...] [--jobs N] [--sample N] [--timeout SECONDS] [--verbose] [--update] [ENGINE FLAGS]
cargo xtask fuzz [programs] [syntax] [regexp] [json] [date] [--seed N] [--count N] [--seconds N] [--jobs N] [--worker COMMAND]
cargo xtask bench [SUITE...] [NAME-FILTER...] [--runs N] [--peers NAMES] [ENGINE FLAGS]
cargo xtask cross [--short]
cargo xtask tools
cargo xtask startup";

/// The repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in crates/xtask")
}

/// What a worker process is started from. Cargo may replace the executable while a task runs.
fn this_program() -> std::io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

fn run(command: &mut Command) -> Result<()> {
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{command:?} failed: {status}").into()),
        Err(error) => Err(format!("cannot run {command:?}: {error}").into()),
    }
}

fn main() -> ExitCode {
    let mut words = std::env::args_os().skip(1);
    let (task, parser) = (words.next().unwrap_or_default(), lexopt::Parser::from_args(words));
    let outcome = match task.to_str() {
        Some("bench") => bench::run(parser),
        Some("cross") => cross::check(parser).map(|()| ExitCode::SUCCESS),
        Some("fuzz") => fuzz::run(parser),
        Some(fuzz::WORKER) => fuzz::serve(),
        Some("startup") => startup::list_functions(),
        Some("tools") => tools::run().map(|()| ExitCode::SUCCESS),
        Some("test262") => test262::run(parser),
        Some(test262::WORKER) => test262::serve(parser),
        _ => Err(format!("usage:\n{USAGE}").into()),
    };
    outcome.inspect_err(|error| eprintln!("xtask: {error}")).unwrap_or(ExitCode::from(2))
}
