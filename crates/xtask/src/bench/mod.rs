//! `cargo xtask bench`: measures propfan beside other engines. Their runs alternate, so that they share any noise.

mod setup;
mod table;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;
use table::{Figures, Table, median};

use crate::{Result, root};

const SUITES: [&str; 5] = ["octane", "workloads", "breadth", "breadth-more", "json"];

/// The files of each program, whose first names it.
const OCTANE: [&[&str]; 15] = [
    &["richards"],
    &["deltablue"],
    &["crypto"],
    &["raytrace"],
    &["earley-boyer"],
    &["regexp"],
    &["splay"],
    &["navier-stokes"],
    &["pdfjs"],
    &["mandreel"],
    &["gbemu-part1", "gbemu-part2"],
    &["code-load"],
    &["box2d"],
    &["zlib", "zlib-data"],
    &["typescript", "typescript-input", "typescript-compiler"],
];

const OCTANE_DRIVER: &str = "BenchmarkSuite.RunSuites({
  NotifyResult(name, score) { if (!name.endsWith('Latency')) print('score ' + score); },
  NotifyError(name, error) { throw error; },
});";

/// Has Node run classic scripts as a shell does.
const NODE_SHELL: &str = "const { readFileSync } = require('fs');
Object.assign(globalThis, { print: console.log, read: (file) => readFileSync(file, 'utf8') });
for (const file of process.argv.slice(2)) require('vm').runInThisContext(read(file), file);";

/// The milliseconds and the output of a run that succeeded.
type Run = Option<(f64, String)>;

struct Bench {
    filters: Vec<String>,
    runs: usize,
    propfan: PathBuf,
    /// For propfan.
    flags: Vec<String>,
    node: PathBuf,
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

    /// The runs of each command.
    fn alternate(&self, commands: &mut [Command]) -> Result<Vec<Vec<Run>>> {
        let mut all = vec![Vec::new(); commands.len()];
        for _ in 0..self.runs {
            for (command, runs) in commands.iter_mut().zip(&mut all) {
                let start = Instant::now();
                let output =
                    command.stderr(Stdio::inherit()).output().map_err(|error| format!("{command:?}: {error}"))?;
                let run = (start.elapsed().as_secs_f64() * 1e3, String::from_utf8_lossy(&output.stdout).into_owned());
                runs.push(output.status.success().then_some(run));
            }
        }
        Ok(all)
    }

    fn octane(&self) -> Result<bool> {
        let (folder, workshop) = (setup::octane()?, setup::workshop()?);
        let (driver, shell) = (workshop.join("octane-driver.js"), workshop.join("shell.cjs"));
        fs::write(&driver, OCTANE_DRIVER)?;
        fs::write(&shell, NODE_SHELL)?;
        let mut table = Table::new("Octane (score)", &["propfan", "node"], true);
        for files in OCTANE.iter().filter(|files| self.wants(files[0])) {
            let mut commands = [self.propfan(), Command::new(&self.node)];
            for (command, launcher) in commands.iter_mut().zip([Path::new("--script"), &shell]) {
                let scripts = ["base"].iter().chain(*files).map(|name| folder.join(format!("{name}.js")));
                command.arg(launcher).args(scripts).arg(&driver);
            }
            let score = |_, output: &str| output.lines().find_map(|line| line.strip_prefix("score ")?.parse().ok());
            table.row(files[0].trim_end_matches("-part1"), &figures(&self.alternate(&mut commands)?, score));
        }
        Ok(table.finish())
    }

    fn workloads(&self) -> Result<bool> {
        let (folder, bun) = (setup::workloads()?, setup::bun()?);
        let mut programs = fs::read_dir(&folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        programs.retain(|path| path.extension().is_some_and(|extension| extension == "js" || extension == "mjs"));
        programs.sort();
        let mut table = Table::new("Workloads (ms, start to exit)", &["propfan", "node", "bun"], false);
        for program in programs {
            let name = program.file_stem().unwrap_or_default().to_string_lossy();
            if self.wants(&name) {
                let expected = fs::read_to_string(program.with_extension("out"))?;
                let mut commands = [self.propfan(), Command::new(&self.node), Command::new(&bun)];
                commands.iter_mut().for_each(|command| _ = command.arg(&program).current_dir(&folder));
                table.row(
                    &name,
                    &figures(&self.alternate(&mut commands)?, |time, output| (output == expected).then_some(time)),
                );
            }
        }
        Ok(table.finish())
    }

    /// Runs a file of `benchmarks`. Each line of its output is a name, two times and a checksum, which must be Node's.
    fn operations(&self, suite: &str, variables: &[(&str, PathBuf)]) -> Result<bool> {
        let read = |name: &str| fs::read_to_string(root().join(format!("benchmarks/{name}.js")));
        let program = setup::workshop()?.join(format!("{suite}.cjs"));
        fs::write(&program, format!("{}\n{}\nmain({:?});\n", read("harness")?, read(suite)?, self.filters))?;
        let mut commands = [self.propfan(), Command::new(&self.node)];
        commands.iter_mut().for_each(|command| _ = command.arg(&program).envs(variables.iter().cloned()));
        let runs = self.alternate(&mut commands)?;
        let (_, reference) = runs[1][0].as_ref().ok_or_else(|| format!("Node could not run {suite}.js"))?;
        let mut table = Table::new(&format!("{suite} (ms)"), &["propfan", "node"], false);
        let mut steepest = (0.0, "");
        for expected in reference.lines().filter_map(fields) {
            let times = |output: &str| -> Option<(f64, f64)> {
                let is_right = |found: &[&str; 4]| found[0] == expected[0] && found[3] == expected[3];
                let found = output.lines().filter_map(fields).find(is_right)?;
                found[1].parse().ok().zip(found[2].parse().ok())
            };
            table.row(expected[0], &figures(&runs, |_, output| Some(times(output)?.1)));
            let growth = figures(&runs[..1], |_, output| times(output).map(|(small, large)| large / small))[0];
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

fn figures(all: &[Vec<Run>], measure: impl Fn(f64, &str) -> Option<f64>) -> Figures {
    let of_run = |run: &Run| run.as_ref().and_then(|(time, output)| measure(*time, output));
    all.iter().map(|runs| median(runs.iter().map(of_run))).collect()
}

pub fn run(mut parser: lexopt::Parser) -> Result<ExitCode> {
    let (mut words, mut flags, mut runs) = (Vec::new(), Vec::new(), 3);
    while let Some(argument) = parser.next()? {
        match argument {
            Value(word) => words.push(word.string()?),
            Long("runs") => runs = parser.value()?.parse::<usize>()?.max(1),
            Long(name) => {
                let flag = format!("--{name}");
                flags.push(parser.optional_value().map_or(flag.clone(), |value| format!("{flag}={}", value.display())));
            }
            Short(_) => return Err(argument.unexpected().into()),
        }
    }
    let (suites, filters): (Vec<_>, _) = words.into_iter().partition(|word| SUITES.contains(&word.as_str()));
    let bench = Bench { filters, runs, flags, propfan: setup::propfan()?, node: setup::node()? };
    let mut ran_all = true;
    for name in SUITES.into_iter().filter(|name| suites.is_empty() || suites.iter().any(|suite| suite == name)) {
        ran_all &= match name {
            "octane" => bench.octane()?,
            "workloads" => bench.workloads()?,
            "json" => bench.operations(name, &setup::json_files()?)?,
            _ => bench.operations(name, &[])?,
        };
    }
    Ok(if ran_all { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
