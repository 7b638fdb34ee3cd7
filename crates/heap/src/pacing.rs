//! When to collect, and how large the nursery is.

use crate::Collection;
use crate::blocks::BLOCK_BYTES;

const MIN_NURSERY: usize = 1 << 20;
const MAX_NURSERY: usize = 32 << 20;
/// Below this, the time that a major collection takes is worth more than the memory that it frees.
const MIN_MAJOR_THRESHOLD: usize = 96 << 20;
/// More remembered slots than this bring the next minor collection forward.
pub const MAX_REMEMBERED_SLOTS: usize = 1 << 20;

pub struct Pacing {
    pub limit: usize,
    pub stress: bool,
    /// Allocated since the last minor collection.
    pub young_bytes: usize,
    /// Live at the last major collection, or promoted since.
    pub old_bytes: usize,
    pub nursery_bytes: usize,
    pub major_threshold: usize,
    minors: usize,
    minors_since_major: usize,
}

impl Pacing {
    pub fn new(limit: usize, stress: bool) -> Pacing {
        Pacing {
            limit,
            stress,
            young_bytes: 0,
            old_bytes: 0,
            nursery_bytes: MIN_NURSERY,
            major_threshold: MIN_MAJOR_THRESHOLD.min(limit),
            minors: 0,
            minors_since_major: 0,
        }
    }

    /// The length of the next nursery run, which must hold `words`.
    pub fn run_bytes(&self, words: usize) -> usize {
        // The lengths vary so that a loop does not always collect at the same point.
        if self.stress { words * 8 + self.minors * 40 % 1016 } else { BLOCK_BYTES }
    }

    pub fn due(&self, remembered_slots: usize) -> Option<Collection> {
        // A major collection costs in proportion to the heap, so stress spaces them out as it grows.
        let stress_wants_major = self.stress && self.minors_since_major > 8 + self.old_bytes / 2048;
        if self.old_bytes > self.major_threshold || stress_wants_major {
            Some(Collection::Major)
        } else if self.young_bytes >= self.nursery_bytes || remembered_slots > MAX_REMEMBERED_SLOTS || self.stress {
            Some(Collection::Minor)
        } else {
            None
        }
    }

    pub fn after_minor(&mut self, promoted: usize) {
        // A larger nursery gives cells longer to die, and a smaller one stays in the caches.
        if promoted > self.nursery_bytes / 200 {
            self.nursery_bytes = (self.nursery_bytes * 2).min(MAX_NURSERY).min((self.limit / 8).max(MIN_NURSERY));
        } else if promoted < self.nursery_bytes / 2000 {
            self.nursery_bytes = (self.nursery_bytes - self.nursery_bytes / 8).max(MIN_NURSERY * 4);
        }
        self.old_bytes += promoted;
        self.young_bytes = 0;
        self.minors += 1;
        self.minors_since_major += 1;
    }

    pub fn after_major(&mut self, live: usize) {
        self.old_bytes = live;
        let growth = if live < 256 << 20 { live * 2 } else { live };
        // Near the limit, the headroom keeps a full heap from being collected at every allocation.
        let ceiling = self.limit.max(live + self.limit / 16);
        self.major_threshold = (live + growth).max(MIN_MAJOR_THRESHOLD).min(ceiling);
        self.minors_since_major = 0;
    }
}
