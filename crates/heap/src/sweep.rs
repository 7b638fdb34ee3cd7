//! What follows marking, a little at a time: finalizers run, blocks learn which of their lines are free, and memory that
//! will not be needed soon goes back to the system. The helper thread sweeps too, and no one allocates in a block until
//! it has been swept.

use crate::block::{BlockTable, State};
use crate::old_space::OldSpace;
use crate::tracer::Survivors;
use crate::{Heap, RawCell};
use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;

const FINALIZERS_PER_STEP: usize = 8192;
const RELEASE_BYTES_PER_STEP: usize = 16 << 20;

pub(crate) enum Sweep {
    /// A dead cell's memory must last until its finalizer has run, so the blocks wait.
    Finalizing {
        cells: Vec<RawCell>,
        large: Vec<RawCell>,
        blocks: Vec<usize>,
    },
    Blocks,
    Releasing,
}

pub(crate) fn sweep_block(table: BlockTable, block: usize) {
    let summary = table.summary(block);
    if table.state(block) == State::Evacuating {
        table.bitmap(block).clear();
        summary.marked_lines.clear();
        summary.marked_words.store(0, Relaxed);
    } else {
        table.bitmap(block).keep_marked();
    }
    summary.used_lines.take_from(&summary.marked_lines);
    summary.used_words.store(summary.marked_words.swap(0, Relaxed), Relaxed);
}

impl Heap {
    pub(crate) fn start_sweeping(&mut self) {
        (self.old, self.fixed) = (OldSpace::new(State::Old), OldSpace::new(State::Fixed));
        let (cells, large) = (take(&mut self.old_finalizable), take(&mut self.old_large));
        self.sweep =
            Some(Sweep::Finalizing { cells, large, blocks: self.blocks.matching(State::has_lines).rev().collect() });
        self.sweep_some();
        if self.pacing.stress {
            self.finish_sweeping();
            self.verify();
        }
    }

    pub(crate) fn finish_sweeping(&mut self) {
        while matches!(self.sweep, Some(Sweep::Finalizing { .. } | Sweep::Blocks)) {
            drop(self.helper.wait(|work| work.unswept.is_empty()));
            self.sweep_some();
        }
        self.sweep = None;
    }

    pub(crate) fn sweep_some(&mut self) {
        self.sweep = match self.sweep.take() {
            None => None,
            Some(Sweep::Finalizing { mut cells, large, blocks }) => {
                cells
                    .drain(cells.len().saturating_sub(FINALIZERS_PER_STEP)..)
                    .for_each(|cell| self.finalize_if_dead(cell));
                if !cells.is_empty() {
                    Some(Sweep::Finalizing { cells, large, blocks })
                } else {
                    large.into_iter().for_each(|cell| self.sweep_large(cell));
                    self.helper.work().unswept = blocks;
                    self.wake_helper();
                    Some(Sweep::Blocks)
                }
            }
            Some(Sweep::Blocks) => Some(if self.sweep_blocks() { Sweep::Releasing } else { Sweep::Blocks }),
            Some(Sweep::Releasing) => {
                let excess = self.blocks.spare_bytes().saturating_sub(self.pacing.wanted_spare);
                let has_more =
                    self.blocks.release(excess.min(RELEASE_BYTES_PER_STEP)) && excess > RELEASE_BYTES_PER_STEP;
                has_more.then_some(Sweep::Releasing)
            }
        };
    }

    fn finalize_if_dead(&mut self, cell: RawCell) {
        let survivors = Survivors(self.blocks.table);
        if survivors.contains(cell.address()) {
            self.old_finalizable.push(survivors.current(cell));
        } else {
            // SAFETY: the cell was not marked, and has left the list.
            unsafe { cell.finalize(self.kinds) };
        }
    }

    fn sweep_large(&mut self, cell: RawCell) {
        let bitmap = self.blocks.table.bitmap(self.blocks.table.locate(cell.address()).0);
        bitmap.keep_marked();
        if bitmap.has_start(0) { self.old_large.push(cell) } else { self.free_large(cell) }
    }

    /// Sweeps some blocks, and puts the swept ones to use. Says whether none is left.
    fn sweep_blocks(&mut self) -> bool {
        const MAX_ADOPTED: usize = 4096;
        let table = self.blocks.table;
        let mut work = self.helper.work();
        let kept = work.swept.len().saturating_sub(MAX_ADOPTED);
        let (own, mut swept) = (work.take_unswept(), work.swept.split_off(kept));
        let is_done = work.unswept.is_empty() && work.swept.is_empty() && !work.is_busy;
        drop(work);
        own.iter().for_each(|&block| sweep_block(table, block));
        swept.extend(own);
        for block in swept {
            if self.pacing.stress {
                table.poison_free_lines(block);
            }
            if table.summary(block).used_lines.count() == 0 {
                table.summary(block).is_pinned.store(false, Relaxed);
                self.blocks.give_back(block..block + 1);
            } else {
                if table.state(block) == State::Fixed { &mut self.fixed } else { &mut self.old }.recycle(table, block);
            }
        }
        if is_done {
            self.old.sort();
            self.fixed.sort();
            self.pacing.is_fragmented = self.is_fragmented();
        }
        is_done
    }
}
