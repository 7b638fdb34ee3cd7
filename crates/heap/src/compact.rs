//! Compaction: a few sparse blocks are chosen when marking starts, marking records the slots that point into them, and
//! the last pause moves their cells out.

use crate::block::{BLOCK_BYTES, BLOCK_WORDS, State};
use crate::marker::Findings;
use crate::tracer::{Mode, Survivors, Tracer};
use crate::{Heap, Roots, stacks};
use std::sync::atomic::Ordering::Relaxed;

/// A block with more in use than this is not worth moving.
const MAX_SPARSE_WORDS: usize = BLOCK_WORDS / 2;
/// Less waste than this is left alone.
const MIN_WASTE: usize = 4 << 20;

impl Heap {
    fn used_words(&self, block: usize) -> usize {
        self.blocks.table.summary(block).used_words.load(Relaxed) as usize
    }

    /// Whether emptying the sparse blocks would free much of the old space.
    pub(crate) fn is_fragmented(&self) -> bool {
        let (mut total, mut waste) = (0, 0);
        for block in self.blocks.matching(|state| state == State::Old) {
            let is_pinned = self.blocks.table.summary(block).is_pinned.load(Relaxed);
            total += BLOCK_BYTES;
            if self.used_words(block) <= MAX_SPARSE_WORDS && !is_pinned {
                waste += BLOCK_BYTES - self.used_words(block) * 8;
            }
        }
        waste > MIN_WASTE.max(total / 4)
    }

    pub(crate) fn choose_evacuees(&mut self, is_unbounded: bool) {
        let (table, stress) = (self.blocks.table, self.pacing.stress);
        if !stress && !self.is_fragmented() {
            return;
        }
        let mut budget = if is_unbounded || stress { usize::MAX } else { self.pacing.compaction_bytes() / 8 };
        // The highest blocks go first, so that free memory comes in long runs.
        for block in self.blocks.matching(|state| state == State::Old).rev() {
            // What was pinned in the last cycle is likely to be pinned again.
            let was_pinned = table.summary(block).is_pinned.swap(false, Relaxed);
            if stress || (!was_pinned && self.used_words(block) <= MAX_SPARSE_WORDS.min(budget)) {
                budget -= self.used_words(block);
                table.set_state(block..block + 1, State::Evacuating);
            }
        }
        self.old.avoid_evacuating(table);
    }

    /// Moves the marked cells of the chosen blocks, and mends every pointer to a cell that moved or died.
    pub(crate) fn compact(&mut self, suspects: &[u64], roots: &mut dyn Roots, found: Findings) {
        let (table, survivors) = (self.blocks.table, Survivors(self.blocks.table));
        stacks::old_cells_at(table, suspects).for_each(|cell| self.marker.visit_fixed(cell.address()));
        let mut to_mend = found.to_mend;
        for block in self.blocks.matching(|state| state == State::Evacuating).collect::<Vec<_>>() {
            let summary = table.summary(block);
            let words = summary.marked_lines.count() * crate::block::LINE_WORDS;
            if summary.is_pinned.load(Relaxed) || !self.blocks.has_room(words * 2) {
                table.set_state(block..block + 1, State::Old);
                continue;
            }
            for word in table.bitmap(block).starts().filter(|&word| table.bitmap(block).is_marked(word)) {
                let (cell, words) = (table.cell(block, word), table.cell(block, word).header().small_words());
                let copy = self.reserve_movable(words).expect("there is room for the block's cells");
                // SAFETY: the copy has room for the cell, in another block.
                unsafe { cell.move_to(copy, words, 0) };
                let (block, word) = table.locate(copy.address());
                table.bitmap(block).mark(word);
                self.marker.occupy(block, word, words);
                to_mend.push(copy);
            }
        }
        self.marker.found = Findings::default();

        // SAFETY: a recorded slot lies in a cell or in memory that one owns, and nothing has been freed since.
        found.slots.into_iter().for_each(|slot| survivors.follow(unsafe { &*slot }));
        let mut tracer = Tracer(Mode::Mend(survivors));
        to_mend.into_iter().for_each(|cell| tracer.scan(table, self.kinds, survivors.current(cell)));
        roots.trace(&mut tracer);
    }
}
