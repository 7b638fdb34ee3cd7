//! The pauses, and the cycle that collects the old space: marking that starts and ends in a pause and goes on between
//! them, then compaction, then sweeping.

use crate::helper::TURN_WORDS;
use crate::minor::YoungSurvivors;
use crate::tracer::{Mode, Survivors, Tracer};
use crate::{Heap, RawCell, stacks};
use std::mem::take;
use std::ops::Range;

/// The words of marking that a pause does to end a cycle, before it leaves the rest for later. Each try doubles it.
const FINISH_WORDS: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Collection {
    /// Collects the young cells. It also starts or ends the marking of the old space, when that is due.
    Minor,
    /// Finds all that is dead, and frees it, before it returns.
    Major,
    /// A major collection that also compacts all that is sparse, and returns all free memory to the system.
    Shrink,
}

pub trait Roots {
    /// The address above the outermost native frame that may hold a cell.
    fn native_stack_base(&self) -> usize;
    /// The addresses of the owner's own stack that are in use.
    fn stack(&self) -> Range<usize>;
    fn trace(&mut self, tracer: &mut Tracer<'_>);
    /// At the end of a minor collection.
    fn sweep_young(&mut self, survivors: YoungSurvivors);
    /// The cells whose [sheddable](Tracer::sheddable) pointers were not followed. Each must be visited, or replaced.
    fn shed(&mut self, cells: Vec<RawCell>, shedder: &mut Shedder<'_>);
    /// After marking, drops what tables hold weakly. Those cells do not move.
    fn sweep(&mut self, survivors: Survivors);
}

/// What the owner may do to a cell at the end of marking.
pub struct Shedder<'a>(&'a mut Heap);

impl Shedder<'_> {
    pub fn survivors(&self) -> Survivors {
        Survivors(self.0.blocks.table)
    }

    /// Room for a leaf, which the caller initializes and then stores in a slot.
    pub fn reserve(&mut self, words: usize) -> Option<RawCell> {
        self.0.reserve_movable(words)
    }

    pub fn visit(&mut self, slot: &crate::Slot) {
        self.0.marker.visit(slot);
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// The old space was collected.
    pub is_major: bool,
    pub bytes_before: usize,
    pub bytes_after: usize,
}

impl Heap {
    /// # Safety
    /// Every cell is initialized, and `roots` covers every pointer outside the heap that will be used again.
    #[inline(never)]
    pub unsafe fn collect(&mut self, collection: Collection, roots: &mut dyn Roots) -> Report {
        let suspects = stacks::suspects(self.blocks.table, roots);
        self.nursery.close(self.blocks.table);
        self.flush_log();
        let bytes_before = self.used_bytes();
        let starts = !self.is_marking() && (collection != Collection::Minor || self.pacing.wants_cycle());
        if self.is_marking() {
            self.helper.pause();
        } else if starts {
            self.finish_sweeping();
        }
        let may_finish = self.is_marking() && (self.has_little_to_mark() || self.pacing.is_overdue());
        if self.pacing.stress && (starts || may_finish) {
            self.verify();
        }
        // The marker does not look into young cells, so while it works none outlives a collection.
        let room = if starts || self.is_marking() { 0 } else { self.pacing.survivor_room() };
        self.minor(&suspects, roots, room);

        let is_major = if collection == Collection::Minor {
            if starts {
                self.start_marking(false);
            }
            self.is_marking() && self.advance_marking(&suspects, roots, may_finish)
        } else {
            self.collect_all(&suspects, roots, collection == Collection::Shrink);
            true
        };
        Report { is_major, bytes_before, bytes_after: self.used_bytes() }
    }

    fn collect_all(&mut self, suspects: &[u64], roots: &mut dyn Roots, shrinks: bool) {
        let mut cycle = |heap: &mut Heap, compacts_all: bool| {
            if !heap.is_marking() {
                heap.start_marking(compacts_all);
            }
            heap.mark_roots(suspects, roots);
            heap.try_to_finish(suspects, roots, usize::MAX);
            heap.finish_sweeping();
        };
        // A cycle that is under way may have marked what has died since.
        if self.is_marking() {
            cycle(self, false);
        }
        cycle(self, shrinks);
        // Which blocks are sparse is known only now.
        if shrinks && self.is_fragmented() {
            cycle(self, true);
        }
        if shrinks {
            self.nursery.spare.drain(..).for_each(|block| self.blocks.give_back(block..block + 1));
        }
        self.blocks.release(self.blocks.spare_bytes().saturating_sub(if shrinks {
            0
        } else {
            self.pacing.wanted_spare
        }));
    }

    fn start_marking(&mut self, compacts_all: bool) {
        self.choose_evacuees(compacts_all);
        self.pacing.start_cycle();
        self.finish_words = FINISH_WORDS;
        self.set_marking(true);
    }

    /// Says whether the cycle has ended.
    fn advance_marking(&mut self, suspects: &[u64], roots: &mut dyn Roots, may_finish: bool) -> bool {
        self.mark_roots(suspects, roots);
        if may_finish {
            let budget = if self.pacing.is_overdue() { usize::MAX } else { self.finish_words };
            self.finish_words = self.finish_words.saturating_mul(2);
            if self.try_to_finish(suspects, roots, budget) {
                return true;
            }
        }
        self.share_marking();
        false
    }

    fn mark_roots(&mut self, suspects: &[u64], roots: &mut dyn Roots) {
        stacks::old_cells_at(self.blocks.table, suspects).for_each(|cell| self.marker.shade(cell.address()));
        self.marker.is_in_roots = true;
        roots.trace(&mut Tracer(Mode::Mark(&mut self.marker)));
        self.marker.is_in_roots = false;
    }

    /// Whether all that was grey at the last pause has been scanned.
    fn has_little_to_mark(&self) -> bool {
        const FEW: usize = 256;
        let work = self.helper.work();
        !work.is_busy && !work.has_grey() && work.found.for_owner.len() + self.marker.found.for_owner.len() < FEW
    }

    fn share_marking(&mut self) {
        self.helper.exchange(&mut self.marker);
        self.wake_helper();
    }

    pub(crate) fn wake_helper(&mut self) {
        if self.pacing.uses_helper && !self.helper.wake(self.blocks.table, self.kinds) {
            self.pacing.uses_helper = false;
        }
    }

    /// Traces cells that the helper left, and yields what remains of the budget.
    fn trace_left_over(&mut self, mut budget: usize) -> usize {
        const COST: usize = 32;
        while budget > 0
            && let Some(cell) = self.marker.found.for_owner.pop()
        {
            self.marker.trace(cell);
            budget = budget.saturating_sub(COST);
        }
        budget
    }

    /// Marks for up to `budget` words, beside the helper. Says whether it ran out of grey cells.
    fn mark(&mut self, mut budget: usize, may_wait: bool) -> bool {
        while budget > 0 {
            if self.marker.grey.is_empty() {
                self.helper.take_grey(&mut self.marker, may_wait);
                if self.marker.grey.is_empty() && self.marker.found.for_owner.is_empty() {
                    return true;
                }
            }
            let turn = budget.min(TURN_WORDS);
            let left = self.trace_left_over(turn);
            budget -= turn - self.marker.drain(left);
            self.share_marking();
        }
        false
    }

    /// In a pause, with no young cells and the roots marked: ends the cycle, if about `budget` words of marking do.
    fn try_to_finish(&mut self, suspects: &[u64], roots: &mut dyn Roots, budget: usize) -> bool {
        if !self.mark(budget, true) {
            return false;
        }
        self.helper.pause();
        self.marker.waiting = Some(Default::default());
        let (tables, counted) = (take(&mut self.marker.found.with_ephemerons), self.marker.found.external_bytes);
        tables.iter().for_each(|&table| self.marker.trace(table));
        if take(&mut self.marker.roots_wait) {
            self.mark_roots(suspects, roots);
        }
        self.marker.found.external_bytes = counted;
        self.marker.drain(usize::MAX);
        self.marker.waiting = None;
        roots.shed(take(&mut self.marker.found.shedding), &mut Shedder(self));
        self.marker.drain(usize::MAX);
        self.set_marking(false);

        roots.sweep(Survivors(self.blocks.table));
        let found = take(&mut self.marker.found);
        self.pacing.end_cycle(found.heap_bytes, found.external_bytes);
        self.compact(suspects, roots, found);
        self.start_sweeping();
        true
    }

    /// Does a bounded amount of marking or sweeping. Says whether a minor collection would now end the marking.
    #[cold]
    pub fn step(&mut self) -> bool {
        if !self.is_marking() {
            self.sweep_some();
            return false;
        }
        self.flush_log();
        self.helper.exchange(&mut self.marker);
        self.trace_left_over(self.pacing.step_words());
        let marked = self.marker.found.heap_bytes + self.marker.found.external_bytes;
        if self.pacing.marking_is_behind(marked) {
            self.mark(self.pacing.step_words(), false);
        }
        self.share_marking();
        self.has_little_to_mark()
    }
}
