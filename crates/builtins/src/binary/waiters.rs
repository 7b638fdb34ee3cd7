//! Who waits on which address of shared memory, across all the runtimes of the process.

use propfan_vm::{Cx, JsResult};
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
}

/// Joins the queue if `should_wait`, with no notification between the two.
pub fn enlist(address: usize, should_wait: impl FnOnce() -> bool) -> Option<Waiter> {
    let mut waiters = waiters();
    should_wait().then(|| {
        let (id, (wake, woken)) = (waiters.last_id + 1, mpsc::channel());
        waiters.last_id = id;
        waiters.entries.push(Entry { id, address, wake });
        Waiter { id, woken }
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

impl Waiter {
    /// Whether a notification came before the deadline.
    pub fn block(self, cx: &mut Cx, deadline: Option<Instant>) -> JsResult<bool> {
        loop {
            let remaining =
                deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
            if remaining.is_zero() || self.woken.recv_timeout(remaining.min(POLL_INTERVAL)).is_ok() {
                return Ok(!self.leave());
            }
            cx.poll()?;
        }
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
