//! When to collect, how large the nursery is, and how much of a cycle's work the program's thread must do.

use crate::block::BLOCK_BYTES;
use crate::minor::Outcome;

const MB: usize = 1 << 20;
const MIN_NURSERY: usize = MB;
const MAX_NURSERY: usize = 16 * MB;
/// The nursery is kept small enough that about this much survives, which bounds a minor pause.
const MAX_SURVIVORS: usize = 6 * MB;
/// Below this, the time that a cycle takes is worth more than the memory that it frees.
const MIN_HEADROOM: usize = 48 * MB;
/// A smaller heap is marked before a thread would have started.
const MIN_HELPED: usize = 4 * MB;
const STEP_INTERVAL: usize = 128 << 10;
/// More remembered slots than this bring the next minor collection forward.
pub const MAX_REMEMBERED_SLOTS: usize = 1 << 18;

#[derive(Default)]
pub struct Pacing {
    pub limit: usize,
    pub stress: bool,
    /// Allocated since the last minor collection.
    pub young_bytes: usize,
    pub aged_bytes: usize,
    /// Live at the end of the last cycle, or promoted since.
    pub old_bytes: usize,
    /// The part of what was live that lay outside the heap.
    pub external_bytes: usize,
    pub young_external_bytes: usize,
    pub nursery_bytes: usize,
    /// The free memory that is likely to be needed before the next cycle ends.
    pub wanted_spare: usize,
    pub uses_helper: bool,
    pub is_fragmented: bool,
    pub is_cycle_requested: bool,
    pub minors: usize,
    pub majors: usize,
    live_bytes: usize,
    /// Marking starts when the old space passes `trigger`, and should end before it reaches `goal`.
    trigger: usize,
    goal: usize,
    old_bytes_at_start: usize,
    allocated_since_cycle: usize,
    /// A program that promotes nothing gets a cycle after allocating this many times the old space.
    quiet_factor: usize,
    minors_since_cycle: usize,
    /// The minor collections to come that promote every survivor.
    hasty_minors: usize,
    since_step: usize,
}

impl Pacing {
    pub fn new(limit: usize, stress: bool) -> Pacing {
        let mut pacing = Pacing { limit, stress, nursery_bytes: MIN_NURSERY, quiet_factor: 4, ..Pacing::default() };
        pacing.set_goal();
        pacing
    }

    /// The length of the next nursery run, which must hold `words`.
    pub fn run_bytes(&self, words: usize) -> usize {
        // The lengths vary so that a loop does not always collect at the same point.
        if self.stress { (words * 8 + self.minors * 40 % 1016).min(BLOCK_BYTES) } else { BLOCK_BYTES }
    }

    pub fn wants_minor(&self, is_marking: bool) -> bool {
        self.young_bytes >= self.nursery_bytes
            || self.stress
            || if is_marking { self.is_overdue() } else { self.old_bytes > self.trigger }
    }

    pub fn wants_cycle(&self) -> bool {
        let factor = if self.is_fragmented { 1 } else { self.quiet_factor };
        let may_have_shrunk = self.is_fragmented || self.old_bytes > MIN_HEADROOM / 2;
        self.old_bytes > self.trigger
            || self.is_cycle_requested
            || (may_have_shrunk && self.allocated_since_cycle > self.old_bytes * factor)
            // A cycle costs in proportion to the heap, so stress spaces them out as it grows.
            || (self.stress && self.minors_since_cycle > 8 + self.old_bytes / 2048)
    }

    /// Whether marking has fallen so far behind that the program must wait for it.
    pub fn is_overdue(&self) -> bool {
        let slack = (self.goal - self.live_bytes) / 2;
        self.old_bytes > (self.goal + slack).min(self.ceiling()).max(self.old_bytes_at_start + slack / 2)
    }

    pub fn count_toward_step(&mut self, allocated: usize) {
        self.since_step += allocated;
    }

    pub fn take_step(&mut self) -> bool {
        let is_due = self.since_step >= STEP_INTERVAL || self.stress;
        if is_due {
            self.since_step = 0;
        }
        is_due
    }

    /// The most words of marking in one step: about half a millisecond.
    pub fn step_words(&self) -> usize {
        if self.stress { 256 + self.old_bytes / 64 } else { 256 << 10 }
    }

    /// Marking should have come as far as the old space has on its way to the goal.
    pub fn marking_is_behind(&self, marked: usize) -> bool {
        let room = self.goal.saturating_sub(self.old_bytes_at_start).max(self.nursery_bytes);
        let grown = self.old_bytes.saturating_sub(self.old_bytes_at_start);
        !self.uses_helper || marked as f64 / (self.old_bytes as f64) < grown as f64 / room as f64
    }

    /// The most that a cycle moves.
    pub fn compaction_bytes(&self) -> usize {
        (self.live_bytes / 16).clamp(2 * MB, 8 * MB)
    }

    /// How much may stay young through the next minor collection.
    pub fn survivor_room(&self) -> usize {
        if self.hasty_minors > 0 { 0 } else { self.nursery_bytes / 4 }
    }

    pub fn after_minor(&mut self, outcome: Outcome, survivor_room: usize) {
        /// Copying twice is tried again after this many collections.
        const HASTY_MINORS: usize = 8;
        let survivors = outcome.promoted + outcome.kept_young;
        let was_full = self.young_bytes >= self.nursery_bytes;
        // A larger nursery gives cells longer to die, and a smaller one stays in the caches.
        if survivors > MAX_SURVIVORS {
            self.nursery_bytes = (self.nursery_bytes - self.nursery_bytes / 4).max(MIN_NURSERY * 4);
        } else if was_full && survivors > self.nursery_bytes / 100 && survivors < MAX_SURVIVORS / 2 {
            self.nursery_bytes = (self.nursery_bytes * 2).min(MAX_NURSERY);
        } else if survivors < self.nursery_bytes / 1000 && self.nursery_bytes > MIN_NURSERY {
            self.nursery_bytes -= self.nursery_bytes / 8;
        }
        self.nursery_bytes = self.nursery_bytes.min(self.limit / 8).max(MIN_NURSERY);
        if survivor_room > 0 && outcome.promoted_by_age > self.aged_bytes / 2 + BLOCK_BYTES {
            self.hasty_minors = HASTY_MINORS;
        } else {
            self.hasty_minors = self.hasty_minors.saturating_sub(1);
        }
        self.old_bytes += outcome.promoted;
        self.aged_bytes = outcome.kept_young;
        self.external_bytes += outcome.promoted_external;
        self.young_external_bytes = outcome.kept_external;
        self.allocated_since_cycle += std::mem::take(&mut self.young_bytes);
        self.minors += 1;
        self.minors_since_cycle += 1;
    }

    /// Until its free lines are used, a block that left the nursery holds memory that only a cycle gives back.
    pub fn note_pinned_block(&mut self) {
        self.old_bytes += if self.stress { 0 } else { BLOCK_BYTES / 2 };
    }

    pub fn start_cycle(&mut self) {
        // Stress must repeat exactly.
        let is_worthwhile = !self.stress && (self.old_bytes > MIN_HELPED || self.is_cycle_requested);
        self.uses_helper = is_worthwhile && crate::os::STORES_KEEP_ORDER && crate::os::has_several_cores();
        self.is_cycle_requested = false;
        self.old_bytes_at_start = self.old_bytes;
    }

    pub fn end_cycle(&mut self, heap_bytes: usize, external_bytes: usize) {
        let (live, grown) = (heap_bytes + external_bytes, self.old_bytes.saturating_sub(self.live_bytes));
        let was_fruitful = live < self.old_bytes - self.old_bytes / 4;
        self.quiet_factor =
            if was_fruitful && self.old_bytes <= self.trigger { 4 } else { (self.quiet_factor * 2).min(32) };
        (self.old_bytes, self.live_bytes, self.external_bytes) = (live, live, external_bytes);
        self.set_goal();
        self.wanted_spare = grown.min(self.goal - live);
        (self.allocated_since_cycle, self.minors_since_cycle, self.is_fragmented) = (0, 0, false);
        self.majors += 1;
    }

    /// Near the limit, the margin keeps a full heap from being collected at every allocation.
    fn ceiling(&self) -> usize {
        self.limit.max(self.live_bytes + self.limit / 16)
    }

    fn set_goal(&mut self) {
        // Headroom that grows with the square root of the heap makes the best trade of memory for marking.
        let headroom = (14 * MB * (self.live_bytes / MB).isqrt()).max(self.live_bytes / 3).max(MIN_HEADROOM);
        self.goal = (self.live_bytes + headroom).min(self.ceiling());
        self.trigger = self.goal - (self.goal - self.live_bytes) / 3;
    }
}
