//! The queue of timers. Those that fall due together run in the order in which they were set.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use crate::event_loop::Callback;

pub struct Timer {
    pub callback: Callback,
    pub period: Option<Duration>,
    /// Whether the program waits for it.
    pub is_referenced: bool,
}

#[derive(Default)]
pub struct Timers {
    queue: BTreeMap<(Instant, u64), Timer>,
    due: HashMap<u64, Instant>,
    referenced: usize,
}

impl Timers {
    pub fn insert(&mut self, id: u64, due: Instant, timer: Timer) {
        self.referenced += usize::from(timer.is_referenced);
        self.due.insert(id, due);
        self.queue.insert((due, id), timer);
    }

    pub fn remove(&mut self, id: u64) -> Option<(Instant, Timer)> {
        let due = self.due.remove(&id)?;
        let timer = self.queue.remove(&(due, id))?;
        self.referenced -= usize::from(timer.is_referenced);
        Some((due, timer))
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.queue.first_key_value().map(|(&(due, _), _)| due)
    }

    /// The first callback that was due at `now`. An interval is set again.
    pub fn take_due(&mut self, now: Instant) -> Option<Callback> {
        let (&(_, id), _) = self.queue.first_key_value().filter(|((due, _), _)| *due <= now)?;
        let (_, timer) = self.remove(id)?;
        let Some(period) = timer.period else { return Some(timer.callback) };
        let callback = timer.callback.clone();
        self.insert(id, Instant::now() + period, timer);
        Some(callback)
    }

    pub fn keep_program_alive(&self) -> bool {
        self.referenced > 0
    }
}
