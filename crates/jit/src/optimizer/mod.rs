//! The optimizing compiler.
//!
//! The main thread builds a graph from bytecode and feedback; that graph is the snapshot, and nothing after it touches
//! the heap. A background thread then chooses representations, numbers values, hoists from loops, allocates registers
//! and assembles. The main thread installs the result if the watches that the graph relied on are still valid.

mod build;
mod codegen;
mod control;
mod deopt;
mod escape;
mod facts;
mod ir;
mod numbering;
mod prune;
mod registers;
mod representations;
mod testing;

pub use deopt::deoptimize;

use crate::stubs::Stubs;
use deopt::{Compiled, Tables};
use ir::Graph;
use propfan_asm::{Assembly, CodeSpace};
use propfan_vm::tiering::{Artifact, CodeId, OPTIMIZED_SITE, Optimized, SITE_BITS};
use propfan_vm::{Cx, Event, Frame, Interrupter, Spot};
use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The thread ends after this long without work, so that an idle runtime holds none.
const LINGER: Duration = Duration::from_millis(200);
const POLLING: Duration = Duration::from_millis(10);
const POLL_INTERVAL: Duration = Duration::from_micros(250);
const THREAD_STACK: usize = 16 << 20;

struct Task {
    id: CodeId,
    graph: Graph,
    stubs: Stubs,
    wants_listing: bool,
    wants_coverage: bool,
}

struct Finished {
    id: CodeId,
    output: Option<(Assembly, Tables)>,
    listing: Option<String>,
    origins: Option<Box<crate::origins::Origins>>,
    operations: BTreeSet<String>,
}

#[derive(Default)]
struct Queues {
    waiting: VecDeque<Task>,
    finished: VecDeque<Finished>,
    has_thread: bool,
    is_asleep: bool,
}

#[derive(Default)]
struct Shared {
    queues: Mutex<Queues>,
    has_work: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, interrupter: &Interrupter) {
        let mut last_task = Instant::now();
        loop {
            let mut queues = self.lock();
            let Some(task) = queues.waiting.pop_front() else {
                // Waking a thread costs the program more than a compilation saves it, so for a while this one looks.
                if last_task.elapsed() < POLLING {
                    drop(queues);
                    std::thread::sleep(POLL_INTERVAL);
                    continue;
                }
                queues.is_asleep = true;
                queues = self.has_work.wait_timeout(queues, LINGER).unwrap_or_else(PoisonError::into_inner).0;
                queues.is_asleep = false;
                if queues.waiting.is_empty() {
                    queues.has_thread = false;
                    return;
                }
                continue;
            };
            drop(queues);
            let finished = task.run();
            self.lock().finished.push_back(finished);
            interrupter.wake();
            last_task = Instant::now();
        }
    }
}

impl Task {
    fn run(mut self) -> Finished {
        const PASSES: [fn(&mut Graph); 8] = [
            control::remove_trivial_phis,
            escape::replace_scalars,
            control::thread_jumps,
            representations::select,
            numbering::number_and_hoist,
            prune::remove_dead_code,
            prune::fold_allocations,
            control::spread_cold,
        ];
        let graph = &mut self.graph;
        for (index, pass) in PASSES.iter().enumerate() {
            pass(graph);
            debug_assert_eq!(graph.verify(), Ok(()), "after pass {index}:\n{graph}");
        }
        let listing = self.wants_listing.then(|| graph.to_string());
        let operations = if self.wants_coverage { testing::operations(graph) } else { BTreeSet::new() };
        Finished {
            id: self.id,
            output: codegen::generate(graph, self.id, self.stubs),
            listing,
            operations,
            origins: graph.origins.take(),
        }
    }
}

/// The first site of the code with this id.
fn site_of(CodeId(id): CodeId) -> u32 {
    OPTIMIZED_SITE | id << SITE_BITS
}

#[derive(Default)]
pub struct Worker(Arc<Shared>);

impl Worker {
    pub fn start(&mut self, cx: &mut Cx, job: Optimized, frame: Frame, stubs: Option<Stubs>) {
        let Some((stubs, graph)) = stubs.zip(build::build(cx, job, frame)) else {
            let refused =
                Finished { id: job.id, output: None, listing: None, operations: BTreeSet::new(), origins: None };
            return self.0.lock().finished.push_back(refused);
        };
        let (wants_listing, wants_coverage) = (job.code.matches(&cx.options.traces.ir), cx.options.traces.coverage);
        let task = Task { id: job.id, graph, stubs, wants_listing, wants_coverage };
        let mut queues = self.0.lock();
        if !queues.has_thread && !cx.options.eager_tier_up {
            let (shared, interrupter) = (self.0.clone(), cx.interrupter());
            let thread = std::thread::Builder::new().name("optimizer".into()).stack_size(THREAD_STACK);
            queues.has_thread = thread.spawn(move || shared.serve(&interrupter)).is_ok();
        }
        if queues.has_thread {
            queues.waiting.push_back(task);
            if queues.is_asleep {
                self.0.has_work.notify_one();
            }
        } else {
            queues.finished.push_back(task.run());
        }
    }

    /// Moves a job one place up the queue, so that the hottest come first.
    pub fn hasten(&mut self, id: CodeId) {
        let waiting = &mut self.0.lock().waiting;
        if let Some(place @ 1..) = waiting.iter().position(|task| task.id == id) {
            waiting.swap(place, place - 1);
        }
    }

    pub fn take_finished(&mut self, cx: &mut Cx, space: &CodeSpace) -> Option<(CodeId, Option<Box<dyn Artifact>>)> {
        let Finished { id, output, listing, operations, origins } = self.0.lock().finished.pop_front()?;
        let job = cx.optimized_at_site(site_of(id))?;
        let spot = Spot(job.code, job.osr);
        listing.iter().for_each(|text| cx.emit(&Event::Listing { spot, what: "IR", text }));
        operations.iter().for_each(|name| cx.emit(&Event::Covered { what: "operation", name }));
        let artifact = output.and_then(|(assembly, tables)| {
            if cx.options.traces.coverage {
                tables.exits.iter().for_each(|exit| testing::report_exit(cx, "exit", exit.cause));
            }
            let code = space.install(assembly.bytes()).ok()?;
            crate::list_code(cx, spot, "optimized code", &code);
            origins.inspect(|origins| origins.report(cx, spot, propfan_vm::Tier::Optimizer, &code));
            Some(Box::new(Compiled::new(code, tables)) as _)
        });
        Some((id, artifact))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.lock().waiting.clear();
    }
}
