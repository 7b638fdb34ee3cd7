//! The event loop, in Node's order: timers, finished work, immediates, and after each callback the ticks, the promise
//! jobs and the report of unhandled rejections.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use propfan::{Call, Context, Error, ErrorClass, Function, IntoJs, Result, Value};

use crate::timers::{Timer, Timers};
use crate::{Native, output};

#[derive(Clone)]
pub struct Callback {
    function: Value,
    arguments: Vec<Value>,
}

impl Callback {
    /// The call's first argument, to be called with those from `first` on.
    fn new(js: &mut Context, call: &Call, first: usize) -> Result<Callback> {
        let function = call.argument::<Function>(js, 0)?.into_js(js)?;
        Ok(Callback { function, arguments: call.rest(first).to_vec() })
    }

    fn run(&self, js: &mut Context) -> Result<()> {
        self.function.call(js, &Value::UNDEFINED, &self.arguments).map(drop)
    }
}

/// What the main thread does with the outcome of background work.
pub type Completion = Box<dyn FnOnce(&mut Context) -> Result<()> + Send>;
type Work = Box<dyn FnOnce() -> Completion + Send>;

struct Worker {
    work: Sender<Work>,
    completions: Receiver<Completion>,
}

impl Worker {
    fn start() -> std::io::Result<Worker> {
        let ((work, queue), (done, completions)) = (channel::<Work>(), channel());
        std::thread::Builder::new().spawn(move || queue.into_iter().try_for_each(|work| done.send(work())).is_ok())?;
        Ok(Worker { work, completions })
    }
}

#[derive(Default)]
struct Queues {
    last_id: u64,
    ticks: VecDeque<Callback>,
    timers: Timers,
    immediates: BTreeMap<u64, Callback>,
    worker: Option<Worker>,
    unfinished_work: usize,
}

impl Queues {
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn is_alive(&self) -> bool {
        self.timers.keep_program_alive() || !self.immediates.is_empty() || self.unfinished_work > 0
    }

    /// Waits for finished work, but not past the time when something else can run.
    fn poll(&mut self, until_jobs: Option<Duration>) -> Option<Completion> {
        let until_timer = self.timers.next_due().map(|due| due.saturating_duration_since(Instant::now()));
        let may_wait = self.immediates.is_empty() && (self.is_alive() || until_jobs.is_some());
        let until_due = until_timer.into_iter().chain(until_jobs).min();
        let patience = if may_wait { until_due.unwrap_or(Duration::MAX) } else { Duration::ZERO };
        if !patience.is_zero() {
            output::flush();
        }
        let Some(worker) = self.worker.as_ref().filter(|_| self.unfinished_work > 0) else {
            std::thread::sleep(patience);
            return None;
        };
        worker.completions.recv_timeout(patience).ok().inspect(|_| self.unfinished_work -= 1)
    }
}

fn queues(js: &mut Context) -> &mut Queues {
    js.data()
}

/// Runs `work` off the main thread, and then what it returns on it.
pub fn spawn(js: &mut Context, work: impl FnOnce() -> Completion + Send + 'static) -> Result<()> {
    let worker = queues(js).worker.take().map_or_else(Worker::start, Ok);
    let worker = worker.map_err(|error| js.error(ErrorClass::Error, error))?;
    let queues = queues(js);
    queues.unfinished_work += usize::from(queues.worker.insert(worker).work.send(Box::new(work)).is_ok());
    Ok(())
}

/// What a kind of host does about failures. An `Err` from either ends the loop.
pub struct Policy {
    pub uncaught: fn(&mut Context, Error) -> Result<()>,
    /// Deals with unhandled rejections, and says whether that ran script.
    pub rejections: fn(&mut Context) -> Result<bool>,
}

impl Policy {
    /// Takes the outcome of a task, then runs all that is to happen before the next.
    pub fn finish_task(&self, js: &mut Context, mut outcome: Result<()>) -> Result<()> {
        loop {
            outcome.or_else(|error| (self.uncaught)(js, error))?;
            outcome = self.drain(js);
            if outcome.is_ok() {
                return outcome;
            }
        }
    }

    fn drain(&self, js: &mut Context) -> Result<()> {
        loop {
            while let Some(tick) = queues(js).ticks.pop_front() {
                tick.run(js)?;
            }
            js.run_jobs()?;
            if queues(js).ticks.is_empty() && !(self.rejections)(js)? {
                return Ok(());
            }
        }
    }

    /// Runs until nothing is left to wait for.
    pub fn run(&self, js: &mut Context) -> Result<()> {
        while is_alive(js) {
            let now = Instant::now();
            while let Some(callback) = queues(js).timers.take_due(now) {
                let outcome = callback.run(js);
                self.finish_task(js, outcome)?;
            }
            let until_jobs = js.time_until_jobs();
            let outcome = queues(js).poll(until_jobs).map(|completion| completion(js));
            if outcome.is_some() || until_jobs.is_some() {
                self.finish_task(js, outcome.unwrap_or(Ok(())))?;
            }
            let last = queues(js).last_id;
            while let Some(entry) = queues(js).immediates.first_entry().filter(|entry| *entry.key() <= last) {
                let outcome = entry.remove().run(js);
                self.finish_task(js, outcome)?;
            }
        }
        Ok(())
    }
}

pub fn is_alive(js: &mut Context) -> bool {
    queues(js).is_alive() || js.time_until_jobs().is_some()
}

fn set_timer(js: &mut Context, call: &Call, repeats: bool) -> Result<Value> {
    let callback = Callback::new(js, call, 2)?;
    let milliseconds = Some(call.get(1).to_number(js)?).filter(|delay| (1.0..=i32::MAX.into()).contains(delay));
    let delay = Duration::from_millis(milliseconds.unwrap_or(1.0) as u64);
    let id = queues(js).next_id();
    let timer = Timer { callback, period: repeats.then_some(delay), is_referenced: true };
    queues(js).timers.insert(id, Instant::now() + delay, timer);
    id.into_js(js)
}

fn id_of(call: &Call) -> u64 {
    call.get(0).as_number().unwrap_or_default() as u64
}

fn clear(js: &mut Context, call: &Call) -> Result<Value> {
    queues(js).timers.remove(id_of(call));
    queues(js).immediates.remove(&id_of(call));
    Ok(Value::UNDEFINED)
}

/// The timers as a page has them, known by numbers.
pub const TIMERS: &[Native] = &[
    ("setTimeout", |js, call| set_timer(js, call, false)),
    ("setInterval", |js, call| set_timer(js, call, true)),
    ("clearTimeout", clear),
    ("clearInterval", clear),
    QUEUE_MICROTASK,
];

pub const QUEUE_MICROTASK: Native = ("queueMicrotask", |js, call| {
    let function = call.argument(js, 0)?;
    js.enqueue_job(&function)?.into_js(js)
});

/// What Node has besides.
pub const NATIVES: &[Native] = &[
    ("setImmediate", |js, call| {
        let (callback, id) = (Callback::new(js, call, 1)?, queues(js).next_id());
        queues(js).immediates.insert(id, callback);
        id.into_js(js)
    }),
    ("nextTick", |js, call| {
        let callback = Callback::new(js, call, 1)?;
        queues(js).ticks.push_back(callback);
        Ok(Value::UNDEFINED)
    }),
    ("referenceTimer", |js, call| {
        let is_referenced = call.argument(js, 1)?;
        if let Some((due, timer)) = queues(js).timers.remove(id_of(call)) {
            queues(js).timers.insert(id_of(call), due, Timer { is_referenced, ..timer });
        }
        Ok(Value::UNDEFINED)
    }),
];
