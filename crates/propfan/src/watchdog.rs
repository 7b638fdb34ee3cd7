//! The thread that enforces a runtime's time limit. It lasts only as long as the runtime is busy.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use propfan_vm::{Interrupter, Termination};

/// How often the thread looks whether it is still needed.
const LINGER: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Orders {
    deadline: Option<Instant>,
    has_expired: bool,
    has_thread: bool,
}

struct Shared {
    orders: Mutex<Orders>,
    interrupter: Interrupter,
}

impl Shared {
    fn orders(&self) -> MutexGuard<'_, Orders> {
        self.orders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each deadline is later than the last, so the thread never needs waking.
    fn watch(&self) {
        while let Some(remaining) = self.check() {
            std::thread::sleep(remaining.min(LINGER));
        }
    }

    fn check(&self) -> Option<Duration> {
        let (mut orders, now) = (self.orders(), Instant::now());
        if orders.deadline.take_if(|deadline| *deadline <= now).is_some() {
            orders.has_expired = true;
            self.interrupter.terminate(Termination::TimedOut);
        }
        orders.has_thread = orders.deadline.is_some();
        orders.deadline.map(|deadline| deadline - now)
    }
}

pub struct Watchdog {
    limit: Duration,
    shared: Arc<Shared>,
}

impl Watchdog {
    pub fn new(limit: Duration, interrupter: Interrupter) -> Watchdog {
        Watchdog { limit, shared: Arc::new(Shared { orders: Mutex::default(), interrupter }) }
    }

    pub fn arm(&self) {
        let mut orders = self.shared.orders();
        orders.deadline = Instant::now().checked_add(self.limit);
        if !orders.has_thread {
            let (shared, thread) = (self.shared.clone(), std::thread::Builder::new().name("propfan watchdog".into()));
            orders.has_thread = thread.spawn(move || shared.watch()).is_ok();
        }
        // The system has no room for a thread, and a script must not run unwatched.
        if !orders.has_thread {
            orders.has_expired = true;
            self.shared.interrupter.terminate(Termination::OutOfMemory);
        }
    }

    /// Whether it has asked the script to stop.
    pub fn disarm(&self) -> bool {
        let mut orders = self.shared.orders();
        orders.deadline = None;
        std::mem::take(&mut orders.has_expired)
    }
}
