//! `setTimeout` and its kin, and waiting for them without an executor.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use propfan_vm::{self as vm, Cx, State};

use crate::{Call, Context, Error, FromJs, Function, IntoJs, Promise, Result, Value};

/// How long a sleeping runtime takes to notice that it is being stopped.
const NAP: Duration = Duration::from_millis(4);
/// What the tables take for each timer, roughly.
const TIMER_BYTES: usize = 192;

struct Timer {
    /// The callback with its arguments bound, so that the heap counts them.
    callback: Function,
    period: Option<Duration>,
}

#[derive(Default)]
pub struct Timers {
    queue: BTreeMap<(Instant, u64), Timer>,
    due: HashMap<u64, Instant>,
    last_id: u64,
}

impl State for Timers {}

impl Timers {
    fn insert(&mut self, id: u64, delay: Duration, timer: Timer) {
        let due = Instant::now() + delay;
        self.due.insert(id, due);
        self.queue.insert((due, id), timer);
    }

    fn remove(&mut self, id: u64) -> Option<Timer> {
        self.queue.remove(&(self.due.remove(&id)?, id))
    }

    fn take_due(&mut self, now: Instant) -> Option<Function> {
        let &(_, id) = self.queue.keys().next().filter(|(due, _)| *due < now)?;
        let timer = self.remove(id)?;
        let callback = timer.callback.clone();
        if let Some(period) = timer.period {
            self.insert(id, period, timer);
        }
        Some(callback)
    }

    pub fn cancel_all(cx: &mut Cx) {
        let timers = cx.state::<Timers>();
        *timers = Timers { last_id: timers.last_id, ..Timers::default() };
    }
}

fn set(js: &mut Context, call: &Call, repeats: bool) -> Result<Value> {
    let callback: Function = call.argument(js, 0)?;
    let callback = js.run_for_value(|cx| {
        let arguments = Value::raw_list(cx, call.rest(2))?;
        let table_bytes = cx.state::<Timers>().queue.len() * TIMER_BYTES;
        cx.ensure_room(table_bytes)?;
        callback.0.raw_object(cx)?.bind(cx, vm::Value::UNDEFINED, arguments.values())
    })?;
    let delay = Duration::from_millis(u64::from(call.get(1).to_number(js)? as u32));
    let timers = js.cx.state::<Timers>();
    timers.last_id += 1;
    let id = timers.last_id;
    timers.insert(id, delay, Timer { callback: Function(callback), period: repeats.then_some(delay) });
    id.into_js(js)
}

impl Context {
    /// Defines `setTimeout`, `setInterval`, their `clear` functions and `queueMicrotask`.
    ///
    /// Timers fire during [`Context::run_until_idle`], [`Promise::finish`] and `Promise::wait`, which return the error
    /// that a callback throws. A script that is stopped takes all timers with it.
    pub fn enable_timers(&mut self) -> Result<()> {
        for (kind, repeats) in [("Timeout", false), ("Interval", true)] {
            let name = format!("set{kind}");
            let function = self.function(&name, move |js, call| set(js, call, repeats));
            self.global().define(self, &name, &function)?;
            self.set_function(&format!("clear{kind}"), |js: &mut Context, id: Value| {
                js.cx.state::<Timers>().remove(id.as_number().unwrap_or_default() as u64);
            })?;
        }
        self.set_function("queueMicrotask", |js: &mut Context, job: Function| js.enqueue_job(&job))
    }

    /// Runs promise jobs, and each timer that is due.
    pub(crate) fn run_turn(&mut self) -> Result<()> {
        self.run_jobs()?;
        let now = Instant::now();
        while let Some(callback) = self.cx.state::<Timers>().take_due(now) {
            callback.call::<()>(self, ())?;
            self.run_jobs()?;
        }
        Ok(())
    }

    /// How soon another turn will have something to do, if ever.
    pub(crate) fn time_until_turn(&mut self) -> Option<Duration> {
        let timer = self.cx.state::<Timers>().queue.keys().next().map(|(due, _)| due.duration_since(Instant::now()));
        timer.into_iter().chain(self.time_until_jobs()).min()
    }

    fn run_until(&mut self, outcome: impl Fn(&mut Context) -> Result<Option<Value>>) -> Result<Option<Value>> {
        self.as_one_call(|js| {
            loop {
                js.run_turn()?;
                js.run(Cx::poll)?;
                match (outcome(js)?, js.time_until_turn()) {
                    (None, Some(delay)) => std::thread::sleep(delay.min(NAP)),
                    (outcome, _) => return Ok(outcome),
                }
            }
        })
    }

    /// Runs promise jobs and timers, sleeping in between, until none is left. The time limit covers the whole.
    pub fn run_until_idle(&mut self) -> Result<()> {
        self.run_until(|_| Ok(None)).map(drop)
    }
}

impl Promise {
    /// Blocks as [`Context::run_until_idle`] does, until this promise settles. A rejection is an error, and so is
    /// running out of work first. The host's futures need `wait` instead.
    pub fn finish<T: FromJs>(&self, js: &mut Context) -> Result<T> {
        self.mark_handled(js)?;
        let value = js.run_until(|js| self.outcome(js))?.ok_or_else(Error::stalled)?;
        T::from_js(js, value)
    }
}
