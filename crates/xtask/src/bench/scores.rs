//! The suites that score themselves, each program in a process of its own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::table::Table;
use super::{Bench, figures, setup};
use crate::{Result, root};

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

const JETSTREAM_LISTER: &str = "for (const { name, tags } of BENCHMARKS)
  if (tags.has('default')) print(`default test\\t${tags.has('js') ? 'js' : 'wasm'}\\t${name}`);";

impl Bench {
    /// For propfan and each peer, a command that runs the classic scripts that are added to it.
    fn shells(&self) -> Result<Vec<Command>> {
        let shell = root().join("crates/xtask/src/bench/shell.cjs");
        let mut commands = vec![self.propfan()];
        commands[0].args(["--no-cache", "--script"]);
        for peer in &self.peers {
            let command = commands.push_mut(self.peer(peer)?);
            if matches!(peer.as_str(), "node" | "bun") {
                command.arg(&shell);
            }
        }
        Ok(commands)
    }

    pub(super) fn octane(&self) -> Result<bool> {
        let (folder, program) = (setup::octane()?, setup::workshop()?.join("octane-program.js"));
        let mut table = Table::new("Octane (score)", &self.engines(), true);
        for files in OCTANE.iter().filter(|files| self.wants(files[0])) {
            let texts = ["base"].iter().chain(*files).map(|name| fs::read_to_string(folder.join(format!("{name}.js"))));
            let texts = texts.collect::<std::io::Result<Vec<_>>>()?;
            // zlib's glue takes any engine that is not Node for a shell that has `read`.
            fs::write(&program, format!("globalThis.read ??= () => {{}};\n{}\n{OCTANE_DRIVER}", texts.join("\n")))?;
            let mut commands = self.shells()?;
            commands.iter_mut().for_each(|command| _ = command.arg(&program));
            let score = |output: &str| output.lines().find_map(|line| line.strip_prefix("score ")?.parse().ok());
            let runs = self.alternate(&mut commands)?;
            table.row(files[0].trim_end_matches("-part1"), &figures(&runs, |run| score(&run.output)));
        }
        Ok(table.finish())
    }

    pub(super) fn jetstream(&self) -> Result<bool> {
        let folder = PathBuf::from(std::env::var_os("JETSTREAM_DIR").ok_or("set JETSTREAM_DIR to a checkout")?);
        let commands = |arguments: &[&str]| -> Result<Vec<Command>> {
            let mut commands = self.shells()?;
            commands.iter_mut().for_each(|it| _ = it.args(["cli.js", "--"]).args(arguments).current_dir(&folder));
            Ok(commands)
        };
        let lister = setup::workshop()?.join("jetstream-tests.js");
        fs::write(&lister, JETSTREAM_LISTER)?;
        let listed = self
            .propfan()
            .args(["--script", "cli.js"])
            .arg(lister)
            .args(["--", "--help"])
            .current_dir(&folder)
            .output()?;
        let listed = String::from_utf8(listed.stdout)?;
        let tests = listed.lines().filter_map(|line| line.strip_prefix("default test\t")?.split_once('\t'));
        let mut table = Table::new("JetStream 3 (score)", &self.engines(), true);
        for (_, name) in
            tests.filter(|&(kind, name)| if self.filters.is_empty() { kind == "js" } else { self.wants(name) })
        {
            let score = |output: &str| {
                let line = output.lines().rfind(|line| line.trim_start().starts_with("Overall Score"))?;
                line.split_whitespace().find_map(|word| word.parse().ok())
            };
            table.row(name, &figures(&self.alternate(&mut commands(&[name])?)?, |run| score(&run.output)));
        }
        Ok(table.finish())
    }
}
