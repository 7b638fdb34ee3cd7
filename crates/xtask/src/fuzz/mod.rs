//! `cargo xtask fuzz`: runs seeded random inputs in several ways, and shrinks each one on which those disagree.

mod coverage;
mod grammar;
mod parsers;
mod targets;
mod worker;

use std::collections::BTreeSet;
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use coverage::Coverage;
use fastrand::Rng;
use grammar::Grammar;
use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;
use targets::{TARGETS, Target};
use worker::{CRASHED, NODE, TOO_COSTLY, Worker};
pub use worker::{WORKER, serve};

use crate::{Result, root};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(120);

struct Options {
    targets: Vec<&'static Target>,
    /// That of the first input. Each next one has the next seed.
    seed: u64,
    count: Option<u64>,
    duration: Option<Duration>,
    jobs: usize,
    /// A target stops after this many.
    findings: u64,
    prints: bool,
    shrinks: bool,
    /// The words of the command that stands for this program in a worker.
    worker: Vec<String>,
    node: Option<String>,
}

impl Options {
    fn parse(mut parser: lexopt::Parser) -> Result<Options> {
        let node = std::env::var("NODE").unwrap_or("node".into());
        let mut options = Options {
            targets: Vec::new(),
            seed: SystemTime::UNIX_EPOCH.elapsed()?.as_micros() as u64,
            count: None,
            duration: None,
            jobs: 1,
            findings: 5,
            prints: false,
            shrinks: true,
            worker: vec![crate::this_program()?.to_string_lossy().into()],
            node: Command::new(&node).arg("--version").output().is_ok().then_some(node),
        };
        while let Some(argument) = parser.next()? {
            match argument {
                Value(name) if let Some(target) = TARGETS.iter().find(|it| name == it.name) => {
                    options.targets.push(target)
                }
                Long("seed") => options.seed = parser.value()?.parse()?,
                Long("count") => options.count = Some(parser.value()?.parse()?),
                Long("seconds") => options.duration = Some(Duration::from_secs(parser.value()?.parse()?)),
                Long("jobs") | Short('j') => options.jobs = parser.value()?.parse::<usize>()?.max(1),
                Long("findings") => options.findings = parser.value()?.parse()?,
                Long("print") => options.prints = true,
                Long("no-shrink") => options.shrinks = false,
                Long("no-node") => options.node = None,
                Long("worker") => options.worker = parser.value()?.string()?.split(' ').map(String::from).collect(),
                _ => return Err(argument.unexpected().into()),
            }
        }
        if options.targets.is_empty() {
            options.targets.extend(&TARGETS);
        }
        options.count = options.count.or(options.duration.is_none().then_some(1000));
        Ok(options)
    }
}

struct Finding {
    mode: &'static str,
    is_crash: bool,
    description: String,
}

enum Verdict {
    /// With whether the input was taken without an error, and what it covered.
    Agreed(bool, BTreeSet<String>),
    TooCostly,
    Failed(Finding),
}

struct Judge {
    engine: Worker,
    node: Option<Worker>,
}

fn first_difference(expected: &str, found: &str) -> String {
    let index = expected.lines().zip(found.lines()).take_while(|(expected, found)| expected == found).count();
    let [expected, found] = [expected, found].map(|output| output.lines().nth(index).unwrap_or("nothing"));
    format!("value {} is {found:.80}, and in the interpreter {expected:.80}", index + 1)
}

impl Judge {
    fn new(options: &Options) -> Judge {
        let mut engine = Command::new(&options.worker[0]);
        engine.args(&options.worker[1..]).arg(WORKER);
        let node = options.node.as_ref().map(|node| {
            let mut node = Command::new(node);
            node.args(["--jitless", "--single-threaded", "--eval", include_str!("node.js")]);
            Worker::new(node)
        });
        Judge { engine: Worker::new(engine), node }
    }

    fn judge(&mut self, program: &str, modes: &[&'static str]) -> Result<Verdict> {
        let (mut expected, mut covered) = (None::<String>, BTreeSet::new());
        for &mode in modes {
            let Some(worker) = (if mode == NODE { self.node.as_mut() } else { Some(&mut self.engine) }) else {
                continue;
            };
            let (output, events) = worker.ask(mode, program)?;
            let is_crash = output.starts_with(CRASHED);
            let description = match &expected {
                _ if mode == NODE && (is_crash || output == TOO_COSTLY) => continue,
                _ if is_crash || output == "'wrong'\n" => output.lines().take(2).collect::<Vec<_>>().join(" "),
                None if output == TOO_COSTLY => return Ok(Verdict::TooCostly),
                Some(expected) if *expected != output => first_difference(expected, &output),
                _ => {
                    expected = Some(output);
                    covered.extend(events);
                    continue;
                }
            };
            return Ok(Verdict::Failed(Finding { mode, is_crash, description }));
        }
        let is_refused = expected.is_some_and(|output| output.ends_with("threw\n") || output == "refused");
        Ok(Verdict::Agreed(!is_refused, covered))
    }
}

#[derive(Default)]
struct Tally {
    agreed: u64,
    accepted: u64,
    too_costly: u64,
    findings: u64,
    coverage: Coverage,
    reported: Option<Instant>,
}

struct Campaign<'a> {
    options: &'a Options,
    target: &'a Target,
    grammar: Grammar,
    started: Instant,
    next: AtomicU64,
    tally: Mutex<Tally>,
}

impl Campaign<'_> {
    fn tally(&self) -> std::sync::MutexGuard<'_, Tally> {
        self.tally.lock().expect("a supervisor does not panic")
    }

    fn next_seed(&self) -> Option<u64> {
        let (index, options) = (self.next.fetch_add(1, Relaxed), self.options);
        let goes_on = options.count.is_none_or(|count| index < count)
            && options.duration.is_none_or(|duration| self.started.elapsed() < duration)
            && self.tally().findings < options.findings;
        goes_on.then(|| options.seed.wrapping_add(index))
    }

    fn try_seed(&self, seed: u64, judge: &mut Judge) -> Result<()> {
        let (target, grammar, random) = (self.target, &self.grammar, &mut Rng::with_seed(seed));
        let tree = grammar.generate(random);
        let mut input = grammar.text(&tree);
        if target.mutates {
            input = targets::mutate(&input, &grammar.text(&grammar.generate(random)), random);
        }
        if self.options.prints {
            println!("{}", target.program(&input));
        }
        let mut finding = match judge.judge(&target.program(&input), target.modes)? {
            Verdict::Failed(finding) => finding,
            Verdict::TooCostly => {
                self.tally().too_costly += 1;
                return Ok(());
            }
            Verdict::Agreed(is_accepted, covered) => {
                let mut tally = self.tally();
                tally.agreed += 1;
                tally.accepted += u64::from(is_accepted);
                tally.coverage.add(covered);
                if tally.reported.get_or_insert(self.started).elapsed() > PROGRESS_INTERVAL {
                    tally.reported = Some(Instant::now());
                    self.report(&tally);
                }
                return Ok(());
            }
        };
        self.tally().findings += 1;
        let modes = [target.modes[0], finding.mode];
        let mut fails = |input: &str| match judge.judge(&target.program(input), &modes) {
            Ok(Verdict::Failed(smaller)) if (smaller.mode, smaller.is_crash) == (finding.mode, finding.is_crash) => {
                finding = smaller;
                true
            }
            _ => false,
        };
        if self.options.shrinks {
            input =
                if target.mutates { targets::shorten(&input, &mut fails) } else { grammar.shrink(tree, &mut fails) };
        }
        let (folder, summary) = (root().join("target/fuzz"), format!("with {}: {}", finding.mode, finding.description));
        let path = folder.join(format!("{}-{seed}.js", target.name));
        std::fs::create_dir_all(folder)?;
        std::fs::write(&path, format!("{}\n// {summary}\n", target.program(&input)))?;
        println!("FAIL {} {summary}", path.display());
        Ok(())
    }

    fn report(&self, tally: &Tally) {
        let Tally { agreed, accepted, too_costly, findings, ref coverage, .. } = *tally;
        let Campaign { options, target, started, .. } = self;
        let peer = if options.node.is_some() && target.modes.contains(&NODE) { ", also with Node" } else { "" };
        println!(
            "{}: from seed {}, in {:.0?}: {findings} failed, {agreed} agreed{peer} ({accepted} without an error), \
         {too_costly} too costly to compare",
            target.name,
            options.seed,
            started.elapsed()
        );
        coverage.print(agreed);
    }

    fn work(&self) -> Result<()> {
        let mut judge = Judge::new(self.options);
        std::iter::from_fn(|| self.next_seed()).try_for_each(|seed| self.try_seed(seed, &mut judge))
    }
}

/// Says whether nothing was found.
fn fuzz(target: &Target, options: &Options) -> Result<bool> {
    let (grammar, started) = (Grammar::new(target.grammar), Instant::now());
    let campaign = Campaign { options, target, grammar, started, next: AtomicU64::new(0), tally: Mutex::default() };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..options.jobs).map(|_| scope.spawn(|| campaign.work())).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a supervisor does not panic"))
    })?;
    let tally = campaign.tally();
    campaign.report(&tally);
    Ok(tally.findings == 0)
}

pub fn run(parser: lexopt::Parser) -> Result<ExitCode> {
    let (options, mut is_clean) = (Options::parse(parser)?, true);
    for target in &options.targets {
        is_clean &= fuzz(target, &options)?;
    }
    Ok(if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
