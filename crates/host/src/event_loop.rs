//! The event loop, in Node's order: timers, finished work, immediates, and after each callback the ticks, the promise
//! jobs and the report of unhandled rejections.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use propfan::{Call, Context, Error, FromJs, Function, IntoJs, Result, Value};
use rustc_hash::FxHashMap;

use crate::system::errors::checked;
use crate::timers::{Timer, Timers};
use crate::workers::{self, Lane};
use crate::{Native, output};

/// A call to be made later, in the asynchronous context of the code that asked for it.
#[derive(Clone)]
pub struct Callback {
    function: Value,
    arguments: Vec<Value>,
    context: Value,
}

impl Callback {
    pub fn new(js: &mut Context, function: &Value, arguments: &[Value]) -> Result<Callback> {
        let function = Function::from_js(js, function.clone())?.into_js(js)?;
        Ok(Callback { function, arguments: arguments.to_vec(), context: js.async_context() })
    }

    fn run(&self, js: &mut Context) -> Result<()> {
        js.set_async_context(&self.context)?;
        self.function.call(js, &Value::UNDEFINED, &self.arguments).map(drop)
    }
}

/// What another thread has the main one do.
type Message = Box<dyn FnOnce(&mut Context) -> Result<()> + Send>;
/// Makes a callback's arguments of the outcome of background work.
pub type Delivery = Box<dyn FnOnce(&mut Context) -> Result<Vec<Value>> + Send>;

#[derive(Clone)]
pub struct Inbox(Sender<Message>);

impl Inbox {
    /// Wakes the loop, which runs `task` if the program is still going.
    pub fn post(&self, task: impl FnOnce(&mut Context) -> Result<()> + Send + 'static) {
        _ = self.0.send(Box::new(task));
    }
}

#[derive(Default)]
struct Queues {
    last_id: u64,
    ticks: VecDeque<Callback>,
    timers: Timers,
    /// Each with whether the program waits for it, as in `waits`.
    immediates: BTreeMap<u64, (Callback, bool)>,
    waits: FxHashMap<u64, (Callback, bool)>,
    /// How many immediates and waits keep the program alive, and how many other things do.
    references: isize,
    messages: Option<(Inbox, Receiver<Message>)>,
}

impl Queues {
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn is_alive(&self) -> bool {
        self.timers.keep_program_alive() || self.references > 0
    }

    fn release(&mut self, entry: Option<(Callback, bool)>) -> Option<Callback> {
        let (callback, is_referenced) = entry?;
        self.references -= isize::from(is_referenced);
        Some(callback)
    }

    /// The messages that have come. It waits for one, but not past the time when something else can run.
    fn poll(&mut self, until_jobs: Option<Duration>) -> Vec<Message> {
        let until_timer = self.timers.next_due().map(|due| due.saturating_duration_since(Instant::now()));
        let may_wait = self.immediates.is_empty() && (self.is_alive() || until_jobs.is_some());
        let until_due = until_timer.into_iter().chain(until_jobs).min();
        let patience = if may_wait { until_due.unwrap_or(Duration::MAX) } else { Duration::ZERO };
        if !patience.is_zero() {
            output::flush();
        }
        let Some((_, messages)) = &self.messages else {
            std::thread::sleep(patience);
            return Vec::new();
        };
        messages.recv_timeout(patience).into_iter().chain(messages.try_iter()).collect()
    }
}

fn queues(js: &mut Context) -> &mut Queues {
    js.data()
}

pub fn inbox(js: &mut Context) -> Inbox {
    let open = || {
        let (sender, receiver) = channel();
        (Inbox(sender), receiver)
    };
    queues(js).messages.get_or_insert_with(open).0.clone()
}

/// Keeps the loop running until a task fails.
pub fn hold_open(js: &mut Context) {
    queues(js).references += 1;
}

/// Runs `work` off the main thread and then `callback` on it. Returns the id of the wait.
pub fn spawn(
    js: &mut Context,
    lane: Lane,
    callback: Callback,
    work: impl FnOnce() -> Delivery + Send + 'static,
) -> Result<u64> {
    let (id, inbox) = (queues(js).next_id(), inbox(js));
    let work = move || {
        let delivery = work();
        inbox.post(move |js| {
            let entry = queues(js).waits.remove(&id);
            let Some(callback) = queues(js).release(entry) else { return Ok(()) };
            Callback { arguments: delivery(js)?, ..callback }.run(js)
        });
    };
    checked(js, "pthread_create", workers::start(lane, Box::new(work)))?;
    queues(js).waits.insert(id, (callback, true));
    queues(js).references += 1;
    Ok(id)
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
                js.note_task("tick");
                tick.run(js)?;
            }
            js.run_jobs()?;
            js.set_async_context(&Value::UNDEFINED)?;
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
                js.note_task("timer");
                let outcome = callback.run(js);
                self.finish_task(js, outcome)?;
            }
            let until_jobs = js.time_until_jobs();
            js.note_task("idle");
            for message in queues(js).poll(until_jobs) {
                js.note_task("I/O");
                let outcome = message(js);
                self.finish_task(js, outcome)?;
            }
            if until_jobs.is_some() {
                self.finish_task(js, Ok(()))?;
            }
            let last = queues(js).last_id;
            while let Some(entry) = queues(js).immediates.first_entry().filter(|entry| *entry.key() <= last) {
                let entry = entry.remove();
                js.note_task("immediate");
                let outcome = queues(js).release(Some(entry)).map_or(Ok(()), |callback| callback.run(js));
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
    let callback = Callback::new(js, call.get(0), call.rest(2))?;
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
    let queues = queues(js);
    queues.timers.remove(id_of(call));
    let entry = queues.immediates.remove(&id_of(call));
    queues.release(entry);
    Ok(Value::UNDEFINED)
}

/// `(id, isReferenced)`, for a timer, an immediate or a wait.
fn reference(js: &mut Context, call: &Call) -> Result<Value> {
    let (id, is_referenced, queues) = (id_of(call), call.argument(js, 1)?, queues(js));
    if let Some((due, timer)) = queues.timers.remove(id) {
        queues.timers.insert(id, due, Timer { is_referenced, ..timer });
    } else if let Some((_, flag)) = queues.immediates.get_mut(&id).or_else(|| queues.waits.get_mut(&id)) {
        queues.references += isize::from(is_referenced) - isize::from(std::mem::replace(flag, is_referenced));
    }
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
        let (callback, id) = (Callback::new(js, call.get(0), call.rest(1))?, queues(js).next_id());
        queues(js).immediates.insert(id, (callback, true));
        queues(js).references += 1;
        id.into_js(js)
    }),
    ("nextTick", |js, call| {
        let callback = Callback::new(js, call.get(0), call.rest(1))?;
        queues(js).ticks.push_back(callback);
        Ok(Value::UNDEFINED)
    }),
    ("reference", reference),
    ("context", |js, _| Ok(js.async_context())),
    ("setContext", |js, call| js.set_async_context(call.get(0)).into_js(js)),
];
