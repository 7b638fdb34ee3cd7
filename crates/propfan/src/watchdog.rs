//! A runtime's time limit. Each deadline is later than the last, so one alarm serves many calls.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use propfan_vm::{Interrupter, Termination};

use crate::alarm::{Alarm, LINGER};

#[derive(Default)]
struct Orders {
    deadline: Option<Instant>,
    has_expired: bool,
    alarm: Option<Alarm>,
}

struct Shared {
    orders: Mutex<Orders>,
    interrupter: Interrupter,
}

impl Shared {
    fn orders(&self) -> MutexGuard<'_, Orders> {
        self.orders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn check(self: &Arc<Self>, orders: &mut Orders, now: Instant) {
        orders.alarm = None;
        let Some(deadline) = orders.deadline else { return };
        if deadline > now {
            let shared = Arc::downgrade(self);
            let ring = move || shared.upgrade().iter().for_each(|it| it.check(&mut it.orders(), Instant::now()));
            orders.alarm = Alarm::set(deadline.min(now + LINGER), ring).ok();
        }
        // Where the system has no room for a thread, a script must not run unwatched.
        if orders.alarm.is_none() {
            (orders.deadline, orders.has_expired) = (None, true);
            self.interrupter.terminate(if deadline > now { Termination::OutOfMemory } else { Termination::TimedOut });
        }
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
        let (mut orders, now) = (self.shared.orders(), Instant::now());
        orders.deadline = now.checked_add(self.limit);
        if orders.alarm.is_none() {
            self.shared.check(&mut orders, now);
        }
    }

    /// Whether it has asked the script to stop.
    pub fn disarm(&self) -> bool {
        let mut orders = self.shared.orders();
        orders.deadline = None;
        std::mem::take(&mut orders.has_expired)
    }
}
