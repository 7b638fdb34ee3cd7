//! Real programs, from start to exit.

use std::fs;
use std::process::Command;

use super::table::Table;
use super::{Bench, Run, figures, setup};
use crate::Result;

/// What the engines' code caches hold when a timed run starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Caches {
    Off,
    /// What two runs have left. Node's is `NODE_COMPILE_CACHE`; Bun has its own by default.
    Warm,
    /// Nothing; the peer is propfan with its cache off.
    Empty,
}

type Measure = (&'static str, fn(&Run) -> f64);
const MEASURES: [Measure; 3] = [
    ("ms, start to exit", |run| run.milliseconds),
    ("ms of CPU", |run| run.cpu_milliseconds),
    ("MB at the peak", |run| run.peak_megabytes),
];

impl Bench {
    fn contenders(&self, caches: Caches) -> Result<(Vec<&str>, Vec<Command>)> {
        let folder = setup::workshop()?.join("caches");
        _ = fs::remove_dir_all(&folder);
        let [mut cached, mut uncached] = [self.propfan(), self.propfan()];
        cached.env("PROPFAN_CACHE_DIR", folder.join("propfan"));
        uncached.arg("--no-cache");
        let mut node = self.peer("node")?;
        if caches == Caches::Warm {
            node.env("NODE_COMPILE_CACHE", folder.join("node"));
        }
        Ok(match caches {
            Caches::Empty => (vec!["propfan", "no cache"], vec![cached, uncached]),
            Caches::Off => (vec!["propfan", "node", "bun"], vec![uncached, node, self.peer("bun")?]),
            Caches::Warm => (vec!["propfan", "node", "bun"], vec![cached, node, self.peer("bun")?]),
        })
    }

    pub(super) fn workloads(&self, caches: Caches) -> Result<bool> {
        let folder = setup::workloads()?;
        let mut programs = fs::read_dir(&folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        programs.retain(|path| path.extension().is_some_and(|extension| extension == "js" || extension == "mjs"));
        programs.sort();
        let mut rows = Vec::new();
        for program in programs {
            let name = program.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if !self.wants(&name) {
                continue;
            }
            let ready = || -> Result<Vec<Command>> {
                let mut commands = self.contenders(caches)?.1;
                commands.iter_mut().for_each(|command| _ = command.arg(&program).current_dir(&folder));
                Ok(commands)
            };
            let mut commands = ready()?;
            if caches == Caches::Warm {
                (0..2).try_for_each(|_| commands.iter_mut().try_for_each(|command| Run::of(command).map(drop)))?;
            }
            let runs = self
                .alternate_after(&mut commands, || if caches == Caches::Empty { ready().map(drop) } else { Ok(()) })?;
            rows.push((name, fs::read_to_string(program.with_extension("out"))?, runs));
        }
        let mut ran_all = true;
        for (unit, measure) in MEASURES {
            let mut table = Table::new(&format!("Workloads ({unit})"), &self.contenders(caches)?.0, false);
            for (name, expected, runs) in &rows {
                table.row(name, &figures(runs, |run| (run.output == *expected).then(|| measure(run))));
            }
            ran_all &= table.finish();
        }
        Ok(ran_all)
    }
}
