//! The thread that enforces a runtime's time limit.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use propfan_vm::{Interrupter, Termination};

#[derive(Default)]
struct Orders {
    deadline: Option<Instant>,
    /// The thread has no deadline to wake up for.
    is_idle: bool,
    is_dismissed: bool,
}

#[derive(Default)]
struct Shared {
    orders: Mutex<Orders>,
    changed: Condvar,
}

impl Shared {
    fn orders(&self) -> MutexGuard<'_, Orders> {
        self.orders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn watch(&self, interrupter: &Interrupter) {
        let mut orders = self.orders();
        while !orders.is_dismissed {
            let now = Instant::now();
            if orders.deadline.take_if(|deadline| *deadline <= now).is_some() {
                interrupter.terminate(Termination::TimedOut);
            }
            orders.is_idle = orders.deadline.is_none();
            let patience = orders.deadline.map_or(Duration::MAX, |deadline| deadline - now);
            orders = self.changed.wait_timeout(orders, patience).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

pub struct Watchdog {
    limit: Duration,
    shared: Arc<Shared>,
}

impl Watchdog {
    pub fn start(limit: Duration, interrupter: Interrupter) -> std::io::Result<Watchdog> {
        let shared = Arc::new(Shared::default());
        let watched = shared.clone();
        std::thread::Builder::new().name("propfan watchdog".into()).spawn(move || watched.watch(&interrupter))?;
        Ok(Watchdog { limit, shared })
    }

    pub fn arm(&self) {
        let mut orders = self.shared.orders();
        orders.deadline = Instant::now().checked_add(self.limit);
        // A thread that waits for an earlier deadline finds this one when it wakes.
        if orders.is_idle {
            self.shared.changed.notify_one();
        }
    }

    pub fn disarm(&self) {
        self.shared.orders().deadline = None;
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.shared.orders().is_dismissed = true;
        self.shared.changed.notify_one();
    }
}
