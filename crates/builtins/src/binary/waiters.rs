//! Who waits on which address of shared memory, across all the runtimes of the process.

use propfan_vm::{Cx, JsResult, JsString, Promise, Root, State, Tracer, Value};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a blocked runtime may take to notice that it is being stopped.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

struct Entry {
    id: u64,
    address: usize,
    wake: Sender<()>,
}

struct Waiters {
    last_id: u64,
    /// Oldest first.
    entries: Vec<Entry>,
}

fn waiters() -> MutexGuard<'static, Waiters> {
    static WAITERS: Mutex<Waiters> = Mutex::new(Waiters { last_id: 0, entries: Vec::new() });
    WAITERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A place in the queue, which dropping gives up.
pub struct Waiter {
    id: u64,
    woken: Receiver<()>,
    start: Instant,
    /// The longest there is, for a wait without one.
    pub timeout: Duration,
}

/// Joins the queue if `should_wait`, with no notification between the two.
pub fn enlist(address: usize, timeout: Duration, should_wait: impl FnOnce() -> bool) -> Option<Waiter> {
    let mut waiters = waiters();
    should_wait().then(|| {
        let (id, (wake, woken)) = (waiters.last_id + 1, mpsc::channel());
        waiters.last_id = id;
        waiters.entries.push(Entry { id, address, wake });
        Waiter { id, woken, start: Instant::now(), timeout }
    })
}

/// Wakes up to `count` waiters, and says how many there were.
pub fn notify(address: usize, count: usize) -> usize {
    waiters()
        .entries
        .extract_if(.., |entry| entry.address == address)
        .take(count)
        .filter(|entry| entry.wake.send(()).is_ok())
        .count()
}

/// What a wait gives.
fn outcome(cx: &mut Cx, was_notified: bool) -> Value {
    JsString::from_utf8(cx, if was_notified { "ok" } else { "timed-out" }).into()
}

/// Whether the embedder has forbidden `Atomics.wait`: the opposite of an agent's `[[CanBlock]]`.
#[derive(Default)]
pub struct NeverBlocks(pub bool);

impl State for NeverBlocks {}

/// The calls of `Atomics.waitAsync` that have not ended.
#[derive(Default)]
struct Pending(Vec<(Waiter, Root<Promise>)>);

impl State for Pending {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.iter().for_each(|(_, promise)| promise.trace(tracer));
    }
}

/// Fulfils the promises of the waits that have been notified or have timed out.
pub(crate) fn settle_waits(cx: &mut Cx) -> JsResult<()> {
    while let Some(index) = cx.state::<Pending>().0.iter().position(|(waiter, _)| waiter.ends_within(Duration::ZERO)) {
        let (waiter, promise) = cx.state::<Pending>().0.remove(index);
        let promise = promise.get();
        let outcome = outcome(cx, !waiter.leave());
        promise.settle(cx, Ok(outcome))?;
    }
    Ok(())
}

/// How long a host may sleep before it runs jobs again for `Atomics.waitAsync`; `None` if no wait has a timeout.
pub fn time_until_waits_end(cx: &mut Cx) -> Option<Duration> {
    let timed = cx.state::<Pending>().0.iter().filter(|(waiter, _)| waiter.timeout != Duration::MAX);
    timed.map(|(waiter, _)| waiter.remaining().min(POLL_INTERVAL)).min()
}

impl Waiter {
    fn remaining(&self) -> Duration {
        self.timeout.saturating_sub(self.start.elapsed())
    }

    fn ends_within(&self, patience: Duration) -> bool {
        self.woken.recv_timeout(self.remaining().min(patience)).is_ok() || self.remaining().is_zero()
    }

    pub fn block(self, cx: &mut Cx) -> JsResult<Value> {
        while !self.ends_within(POLL_INTERVAL) {
            cx.poll()?;
        }
        Ok(outcome(cx, !self.leave()))
    }

    pub fn into_promise(self, cx: &mut Cx) -> Promise {
        let promise = Promise::pending(cx);
        cx.state::<Pending>().0.push((self, Root::new(promise)));
        promise
    }

    /// False if a notification has taken the waiter out already.
    fn leave(&self) -> bool {
        waiters().entries.extract_if(.., |entry| entry.id == self.id).next().is_some()
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.leave();
    }
}
