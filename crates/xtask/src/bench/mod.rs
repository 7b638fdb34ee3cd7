//! `cargo xtask bench`: measures propfan beside other engines. Their runs alternate, so that they share any noise.

mod scores;
pub mod setup;
mod table;
mod workloads;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;
use table::{Figures, Table, median};
use wait4::Wait4;
use workloads::Caches;

use crate::{Result, root};

const SUITES: [&str; 9] =
    ["octane", "jetstream", "workloads", "warm", "first-run", "breadth", "breadth-more", "breadth-tools", "json"];

/// A run that succeeded.
#[derive(Clone)]
struct Run {
    milliseconds: f64,
    cpu_milliseconds: f64,
    peak_megabytes: f64,
    output: String,
}

impl Run {
    fn of(command: &mut Command) -> Result<Option<Run>> {
        let start = Instant::now();
        let mut child = command.stdout(Stdio::piped()).spawn().map_err(|error| format!("{command:?}: {error}"))?;
        let output = child.stdout.take().map(std::io::read_to_string).transpose()?.unwrap_or_default();
        let ended = child.wait4()?;
        Ok(ended.status.success().then(|| Run {
            milliseconds: start.elapsed().as_secs_f64() * 1e3,
            cpu_milliseconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64() * 1e3,
            peak_megabytes: ended.rusage.maxrss as f64 / f64::from(1 << 20),
            output,
        }))
    }
}

/// For each command.
type Runs = Vec<Vec<Option<Run>>>;

struct Bench {
    filters: Vec<String>,
    runs: usize,
    propfan: PathBuf,
    /// For propfan.
    flags: Vec<String>,
    /// For the suites that score themselves.
    peers: Vec<String>,
}

impl Bench {
    fn wants(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }

    fn propfan(&self) -> Command {
        let mut command = Command::new(&self.propfan);
        command.args(&self.flags);
        command
    }

    fn peer(&self, name: &str) -> Result<Command> {
        let mut command = Command::new(setup::peer(name)?);
        command.args(self.flags.iter().filter(|&flag| flag == "--jitless" && name == "node"));
        Ok(command)
    }

    fn engines(&self) -> Vec<&str> {
        ["propfan"].into_iter().chain(self.peers.iter().map(String::as_str)).collect()
    }

    fn alternate(&self, commands: &mut [Command]) -> Result<Runs> {
        self.alternate_after(commands, || Ok(()))
    }

    fn alternate_after(&self, commands: &mut [Command], prepare_round: impl Fn() -> Result<()>) -> Result<Runs> {
        let mut all = vec![Vec::new(); commands.len()];
        for _ in 0..self.runs {
            prepare_round()?;
            for (command, runs) in commands.iter_mut().zip(&mut all) {
                runs.push(Run::of(command)?);
            }
        }
        Ok(all)
    }

    /// Runs a file of `benchmarks`. Each line of its output is a name, two times and a checksum, which must be Node's.
    fn operations(&self, suite: &str, variables: &[(&str, PathBuf)]) -> Result<bool> {
        let read = |name: &str| fs::read_to_string(root().join(format!("benchmarks/{name}.js")));
        let program = setup::workshop()?.join(format!("{suite}.cjs"));
        fs::write(&program, format!("{}\n{}\nmain({:?});\n", read("harness")?, read(suite)?, self.filters))?;
        let mut commands = [self.propfan(), self.peer("node")?];
        commands[0].arg("--no-cache");
        commands.iter_mut().for_each(|command| _ = command.arg(&program).envs(variables.iter().cloned()));
        let runs = self.alternate(&mut commands)?;
        let reference = &runs[1][0].as_ref().ok_or_else(|| format!("Node could not run {suite}.js"))?.output;
        let mut table = Table::new(&format!("{suite} (ms)"), &["propfan", "node"], false);
        let mut steepest = (0.0, "");
        for expected in reference.lines().filter_map(fields) {
            let times = |output: &str| -> Option<(f64, f64)> {
                let is_right = |found: &[&str; 4]| found[0] == expected[0] && found[3] == expected[3];
                let found = output.lines().filter_map(fields).find(is_right)?;
                found[1].parse().ok().zip(found[2].parse().ok())
            };
            table.row(expected[0], &figures(&runs, |run| Some(times(&run.output)?.1)));
            let growth = figures(&runs[..1], |run| times(&run.output).map(|(small, large)| large / small))[0];
            steepest = growth.filter(|&growth| growth > steepest.0).map_or(steepest, |growth| (growth, expected[0]));
        }
        let ran_all = table.finish();
        if variables.is_empty() {
            println!("ten times the work takes at most {:.1} times as long ({})", steepest.0, steepest.1);
        }
        Ok(ran_all)
    }
}

fn fields(line: &str) -> Option<[&str; 4]> {
    line.split('\t').collect::<Vec<_>>().try_into().ok()
}

fn figures(all: &[Vec<Option<Run>>], measure: impl Fn(&Run) -> Option<f64>) -> Figures {
    all.iter().map(|runs| median(runs.iter().map(|run| run.as_ref().and_then(&measure)))).collect()
}

pub fn run(mut parser: lexopt::Parser) -> Result<ExitCode> {
    let (mut words, mut flags, mut runs) = (Vec::new(), Vec::new(), 3);
    let mut peers = vec![String::from("node")];
    while let Some(argument) = parser.next()? {
        match argument {
            Value(word) => words.push(word.string()?),
            Long("runs") => runs = parser.value()?.parse::<usize>()?.max(1),
            Long("peers") => peers = parser.value()?.string()?.split(',').map(String::from).collect(),
            Long(name) => {
                let flag = format!("--{name}");
                flags.push(parser.optional_value().map_or(flag.clone(), |value| format!("{flag}={}", value.display())));
            }
            Short(_) => return Err(argument.unexpected().into()),
        }
    }
    let (suites, filters): (Vec<_>, _) = words.into_iter().partition(|word| SUITES.contains(&word.as_str()));
    let bench = Bench { filters, runs, flags, propfan: setup::propfan()?, peers };
    let mut ran_all = true;
    let is_default = |name: &str| name != "jetstream" || std::env::var_os("JETSTREAM_DIR").is_some();
    let is_wanted =
        |&name: &&str| if suites.is_empty() { is_default(name) } else { suites.iter().any(|it| it == name) };
    for name in SUITES.into_iter().filter(is_wanted) {
        ran_all &= match name {
            "octane" => bench.octane()?,
            "jetstream" => bench.jetstream()?,
            "workloads" => bench.workloads(Caches::Off)?,
            "warm" => bench.workloads(Caches::Warm)?,
            "first-run" => bench.workloads(Caches::Empty)?,
            "json" => bench.operations(name, &setup::json_files()?)?,
            _ => bench.operations(name, &[])?,
        };
    }
    Ok(if ran_all { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
