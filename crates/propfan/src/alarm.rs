//! The one thread that keeps time for all runtimes. It lasts only as long as some alarm is set.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::error::ignore_panic;

/// How often the thread looks whether it is still needed.
pub const LINGER: Duration = Duration::from_millis(100);

type Key = (Instant, u64);

struct Alarms {
    queue: BTreeMap<Key, Box<dyn FnOnce() + Send>>,
    last_id: u64,
    /// When the thread next looks at the queue, if there is a thread.
    next_look: Option<Instant>,
}

static EARLIER: Condvar = Condvar::new();

fn alarms() -> MutexGuard<'static, Alarms> {
    static ALARMS: Mutex<Alarms> = Mutex::new(Alarms { queue: BTreeMap::new(), last_id: 0, next_look: None });
    ALARMS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn keep_time() {
    let (mut state, mut id_at_last_sleep) = (alarms(), 0);
    loop {
        let now = Instant::now();
        if let Some(due) = state.queue.first_entry().filter(|first| first.key().0 <= now) {
            let action = due.remove();
            drop(state);
            ignore_panic(action);
            state = alarms();
        } else if state.queue.is_empty() && state.last_id == id_at_last_sleep {
            state.next_look = None;
            return;
        } else {
            let next = state.queue.keys().take(1).fold(now + LINGER, |next, &(due, _)| next.min(due));
            (state.next_look, id_at_last_sleep) = (Some(next), state.last_id);
            state = EARLIER.wait_timeout(state, next - now).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

/// Dropping it cancels it.
pub struct Alarm(Key);

impl Alarm {
    /// Fails if the system has no room for a thread.
    pub fn set(due: Instant, action: impl FnOnce() + Send + 'static) -> std::io::Result<Alarm> {
        let mut state = alarms();
        match state.next_look {
            None => drop(std::thread::Builder::new().name("propfan alarms".into()).spawn(keep_time)?),
            Some(next) if due < next => EARLIER.notify_one(),
            Some(_) => {}
        }
        state.next_look.get_or_insert(due);
        state.last_id += 1;
        let key = (due, state.last_id);
        state.queue.insert(key, Box::new(action));
        Ok(Alarm(key))
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        // The action may own other alarms, so it is dropped after the lock.
        let action = alarms().queue.remove(&self.0);
        drop(action);
    }
}
