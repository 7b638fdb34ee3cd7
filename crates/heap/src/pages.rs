//! New memory: whether it gets huge pages, and who waits for the system to supply them.
//!
//! One huge page usually costs a tenth of what its small pages would. But where the system must first compact memory,
//! or a hypervisor must back it, it costs ten times as much. So each is timed, and a slow one is followed by small pages.
//! While a heap grows, a thread touches the next few megabytes before they are needed.

use crate::os;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub const HUGE_PAGE: usize = 2 << 20;
const SMALL_PAGE: usize = 4 << 10;
/// About twice what its small pages take.
const SLOW_FAULT: Duration = Duration::from_micros(1200);
const MIN_BACKOFF: usize = 8 * HUGE_PAGE;
/// A cell that is larger may never be touched in full.
const MAX_TOUCHED: usize = 4 * HUGE_PAGE;
/// How far ahead the thread works. It starts when the heap is this large.
const LEAD: usize = 2 * HUGE_PAGE;
const LINGER: Duration = Duration::from_millis(100);

struct Supply {
    /// The pages from here on are in no one's hands, and have never been touched.
    decided: usize,
    /// The thread stops here; at zero, for good.
    wanted: usize,
    small_until: usize,
    backoff: usize,
    /// Where the pages that the thread is touching start.
    in_progress: Option<usize>,
    has_thread: bool,
}

#[derive(Default)]
struct Signals {
    has_work: Condvar,
    has_ended_page: Condvar,
}

type Shared = (Mutex<Supply>, Signals);

fn lock(shared: &Shared) -> MutexGuard<'_, Supply> {
    shared.0.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has the system supply the next `bytes`, or at least their first page.
fn supply_next<'a>(
    shared: &'a Shared,
    mut supply: MutexGuard<'a, Supply>,
    bytes: usize,
    is_ahead: bool,
) -> MutexGuard<'a, Supply> {
    let (pages, started) = (supply.decided..supply.decided + bytes, Instant::now());
    let is_huge = pages.start >= supply.small_until;
    supply.decided = pages.end;
    supply.in_progress = supply.in_progress.or(is_ahead.then_some(pages.start));
    drop(supply);
    if is_huge {
        os::prefer_huge_pages(pages.clone());
    }
    // SAFETY: the pages are in the heap's mapping, and no one else has them yet.
    let touch = |address: usize| unsafe { (address as *mut u8).write_volatile(0) };
    touch(pages.start);
    let was_slow = is_huge && started.elapsed() > SLOW_FAULT;
    pages.step_by(SMALL_PAGE).take_while(|_| is_ahead).for_each(touch);
    let mut supply = lock(shared);
    if was_slow {
        supply.small_until = supply.decided + supply.backoff;
        supply.backoff *= 2;
    }
    supply
}

fn work_ahead(shared: &Shared) {
    let is_idle = |supply: &mut Supply| supply.wanted != 0 && supply.decided >= supply.wanted;
    let mut supply = lock(shared);
    loop {
        supply =
            shared.1.has_work.wait_timeout_while(supply, LINGER, is_idle).unwrap_or_else(PoisonError::into_inner).0;
        if supply.decided >= supply.wanted {
            return supply.has_thread = false;
        }
        supply = supply_next(shared, supply, HUGE_PAGE, true);
        supply.in_progress = None;
        shared.1.has_ended_page.notify_one();
    }
}

/// It is dropped before the memory is unmapped.
pub struct PagePolicy {
    memory: std::ops::Range<usize>,
    /// The heap may use the pages below this.
    ready: usize,
    shared: Arc<Shared>,
}

impl PagePolicy {
    /// A small heap stays on small pages. `memory` starts at a huge page, and one more may be touched after its end.
    pub fn new(memory: std::ops::Range<usize>) -> PagePolicy {
        let ready = memory.start + HUGE_PAGE;
        let supply = Supply {
            decided: ready,
            wanted: 0,
            small_until: 0,
            backoff: MIN_BACKOFF,
            in_progress: None,
            has_thread: false,
        };
        PagePolicy { memory, ready, shared: Arc::new((Mutex::new(supply), Signals::default())) }
    }

    fn wait_for_thread(&self, end: usize) -> MutexGuard<'_, Supply> {
        let is_in_the_way = |supply: &mut Supply| supply.in_progress.is_some_and(|start| start < end);
        self.shared
            .1
            .has_ended_page
            .wait_while(lock(&self.shared), is_in_the_way)
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// The memory up to `end` is about to be used for the first time.
    pub fn prepare(&mut self, end: usize) {
        if end <= self.ready {
            return;
        }
        self.ready = end.next_multiple_of(HUGE_PAGE);
        // Until this ends, the thread takes no more.
        lock(&self.shared).wanted = 1;
        let mut supply = self.wait_for_thread(self.ready);
        while let Some(rest @ 1..) = self.ready.checked_sub(supply.decided) {
            supply = supply_next(&self.shared, supply, if rest > MAX_TOUCHED { rest } else { HUGE_PAGE }, false);
        }
        if end - self.memory.start > LEAD && os::has_several_cores() {
            supply.wanted = (self.ready + LEAD).min(self.memory.end);
            self.shared.1.has_work.notify_one();
            let (shared, thread) = (self.shared.clone(), std::thread::Builder::new().name("pages".into()));
            supply.has_thread = supply.has_thread || thread.spawn(move || work_ahead(&shared)).is_ok();
        }
    }
}

impl Drop for PagePolicy {
    fn drop(&mut self) {
        if std::mem::take(&mut lock(&self.shared).wanted) != 0 {
            self.shared.1.has_work.notify_one();
            drop(self.wait_for_thread(usize::MAX));
        }
    }
}
