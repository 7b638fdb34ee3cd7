//! Whether new memory gets huge pages.
//!
//! One huge page usually costs a tenth of what its small pages would. But where the system must first compact memory,
//! or a hypervisor must back it, it costs ten times as much. So each is timed, and a slow one is followed by small pages.

use crate::os::Mapping;
use std::time::{Duration, Instant};

pub const HUGE_PAGE: usize = 2 << 20;
/// About twice what its small pages take.
const SLOW_FAULT: Duration = Duration::from_micros(1200);
const MIN_BACKOFF: usize = 8 * HUGE_PAGE;
/// A cell that is larger may never be touched in full.
const MAX_TOUCHED: usize = 4 * HUGE_PAGE;

pub struct PagePolicy {
    /// The pages below this have been decided on.
    decided: usize,
    backoff: usize,
}

impl PagePolicy {
    /// A small heap stays on small pages.
    pub fn new(base: usize) -> PagePolicy {
        PagePolicy { decided: base + HUGE_PAGE, backoff: MIN_BACKOFF }
    }

    /// The memory up to `end` is about to be used for the first time.
    pub fn prepare(&mut self, mapping: &Mapping, end: usize) {
        while self.decided < end {
            let stretch = if end - self.decided > MAX_TOUCHED { end - self.decided } else { HUGE_PAGE };
            let (first, started) = (self.decided, Instant::now());
            self.decided += stretch.next_multiple_of(HUGE_PAGE);
            mapping.prefer_huge_pages(first..self.decided);
            // SAFETY: the address is in the mapping, and nothing uses it yet.
            unsafe { (first as *mut u8).write_volatile(0) };
            if started.elapsed() > SLOW_FAULT {
                self.decided += self.backoff;
                self.backoff *= 2;
            }
        }
    }
}
