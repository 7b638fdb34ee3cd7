//! `cargo xtask test262`: runs the conformance suite and compares the outcome with the list of known failures.

mod case;
mod metadata;
mod worker;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use case::Verdict;
use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;
use propfan_host::flags::EngineFlags;
use worker::Worker;
pub use worker::{WORKER, serve};

use crate::{Result, root};

const KNOWN_FAILURES: &str = "tests/test262-failures.txt";
const ARCHIVE: &str = "../shared/test262.tar.xz";
/// The folders that are run, each with the part of the suite that it is counted in.
const FOLDERS: &[(&str, &str)] = &[
    ("annexB", "core"),
    ("built-ins", "core"),
    #[cfg(feature = "intl")]
    ("intl402", "intl402"),
    ("language", "core"),
    ("staging", "staging"),
];
/// No more surprises of each kind are listed.
const MAX_LISTED: usize = 25;

struct Options {
    filters: Vec<String>,
    jobs: usize,
    sample: Option<usize>,
    /// In seconds, for each test.
    timeout: u32,
    verbose: bool,
    update: bool,
    /// What starts another build of this program.
    worker: Option<String>,
    engine: EngineFlags,
}

impl Options {
    fn parse(mut parser: lexopt::Parser) -> Result<Options> {
        let (jobs, engine) = (std::thread::available_parallelism()?.get(), EngineFlags::default());
        let mut options = Options {
            filters: Vec::new(),
            jobs,
            sample: None,
            timeout: 30,
            verbose: false,
            update: false,
            worker: None,
            engine,
        };
        while let Some(argument) = parser.next()? {
            match argument {
                Value(filter) => options.filters.push(filter.string()?.trim_start_matches("test/").into()),
                Long("jobs") | Short('j') => options.jobs = parser.value()?.parse::<usize>()?.max(1),
                Long("sample") => options.sample = Some(parser.value()?.parse()?),
                Long("timeout") => options.timeout = parser.value()?.parse()?,
                Long("verbose") | Short('v') => options.verbose = true,
                Long("worker") => options.worker = Some(parser.value()?.string()?),
                Long("update") => options.update = true,
                Long(name) => options.engine.take(&String::from(name), &mut parser)?,
                Short(_) => return Err(argument.unexpected().into()),
            }
        }
        Ok(options)
    }
}

/// The folder that holds `test/`, `harness/` and `features.txt`.
fn suite_folder() -> Result<PathBuf> {
    if let Some(folder) = std::env::var_os("TEST262_DIR") {
        return fs::canonicalize(&folder).map_err(|error| format!("TEST262_DIR={}: {error}", folder.display()).into());
    }
    let (archive, folder) = (root().join(ARCHIVE), root().join("target/test262"));
    if !folder.exists() {
        if !archive.exists() {
            return Err(format!("set TEST262_DIR to a checkout of tc39/test262, or put an archive at {ARCHIVE}").into());
        }
        let unfinished = folder.with_extension("partial");
        fs::create_dir_all(&unfinished)?;
        crate::run(Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(&unfinished))?;
        fs::rename(unfinished, &folder)?;
    }
    Ok(folder.canonicalize()?)
}

fn find_tests(folder: &Path, prefix: &str, names: &mut Vec<String>) -> Result<()> {
    for entry in fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.file_type()?.is_dir() {
            if cfg!(feature = "temporal") || entry.file_name() != "Temporal" {
                find_tests(&entry.path(), &format!("{name}/"), names)?;
            }
        } else if name.ends_with(".js") && !name.contains("_FIXTURE") {
            names.push(name);
        }
    }
    Ok(())
}

fn choose_tests(options: &Options) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for (folder, _) in FOLDERS {
        find_tests(&suite_folder()?.join("test").join(folder), &format!("{folder}/"), &mut names)?;
    }
    names.retain(|name| options.filters.is_empty() || options.filters.iter().any(|filter| name.contains(filter)));
    names.sort();
    let count = options.sample.map_or(names.len(), |count| count.min(names.len()));
    if count == 0 {
        return Err("no test matches".into());
    }
    Ok((0..count).map(|index| names[index * names.len() / count].clone()).collect())
}

fn judge_all<'a>(names: &'a [String], options: &Options) -> Result<Vec<(&'a str, Verdict)>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worker = Worker::default();
        let judge = |name: &'a String| {
            let verdict = worker.judge(options.worker.as_deref(), name)?;
            if let Verdict::Failed(reason) = &verdict
                && (options.verbose || reason.starts_with("crashed"))
            {
                println!("FAIL {name}: {reason}");
            }
            Ok((name.as_str(), verdict))
        };
        std::iter::from_fn(|| names.get(next.fetch_add(1, Relaxed))).map(judge).collect::<Result<Vec<_>>>()
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..options.jobs).map(|_| scope.spawn(work)).collect();
        let shares = threads.into_iter().map(|thread| thread.join().expect("a supervisor does not panic"));
        Ok(shares.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    })
}

fn list(title: &str, mut lines: Vec<String>) {
    lines.sort();
    lines.iter().take(MAX_LISTED).for_each(|line| println!("{title}: {line}"));
    if lines.len() > MAX_LISTED {
        println!("{title}: {} more", lines.len() - MAX_LISTED);
    }
}

fn print_counts(verdicts: &[(&str, Verdict)]) {
    let mut counts = BTreeMap::<&str, (u32, u32)>::new();
    for &(folder, part) in FOLDERS {
        for (name, verdict) in verdicts.iter().filter(|(name, _)| name.starts_with(folder)) {
            let part = if name.starts_with("built-ins/Temporal/") { "Temporal" } else { part };
            match verdict {
                Verdict::Passed => counts.entry(part).or_default().0 += 1,
                Verdict::Failed(_) => counts.entry(part).or_default().1 += 1,
                Verdict::Skipped => {}
            }
        }
    }
    for (part, (passed, failed)) in counts {
        let percent = 100.0 * f64::from(passed) / f64::from(passed + failed);
        println!("{part}: {passed} of {} passed ({percent:.2}%), {failed} failed", passed + failed);
    }
}

pub fn run(parser: lexopt::Parser) -> Result<ExitCode> {
    let options = Options::parse(parser)?;
    let names = choose_tests(&options)?;
    let known = fs::read_to_string(root().join(KNOWN_FAILURES))?;
    let mut failing: BTreeSet<&str> = known.lines().collect();
    if cfg!(all(feature = "intl", feature = "temporal")) && options.filters.is_empty() && options.sample.is_none() {
        failing.retain(|name| names.binary_search_by_key(name, String::as_str).is_ok());
    }
    let (verdicts, mut new_passes, mut new_failures) = (judge_all(&names, &options)?, Vec::new(), Vec::new());
    for &(name, ref verdict) in &verdicts {
        if let Verdict::Failed(reason) = verdict {
            new_failures.extend(failing.insert(name).then(|| format!("{name}: {reason}")));
        } else {
            new_passes.extend(failing.remove(name).then(|| name.to_owned()));
        }
    }
    let is_as_known = new_passes.is_empty() && new_failures.is_empty();
    if options.update {
        fs::write(root().join(KNOWN_FAILURES), failing.iter().flat_map(|name| [name, "\n"]).collect::<String>())?;
    } else if !is_as_known {
        println!("{} new failures and {} new passes; --update records them", new_failures.len(), new_passes.len());
        list("new pass", new_passes);
        list("new failure", if options.verbose { Vec::new() } else { new_failures });
    }
    print_counts(&verdicts);
    Ok(if is_as_known || options.update { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
