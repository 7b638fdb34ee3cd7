//! Bump allocation, and the blocks of the young generation. Deciding when to collect is not its job.
//!
//! Invariant: each block in `used` holds initialized cells back to back from its start, so it can be walked. The last
//! one is filled up to the run's `top`; the others record their length.

use crate::RawCell;
use crate::block::{BLOCK_BYTES, BlockTable, State};
use crate::blocks::Blocks;
use std::sync::atomic::Ordering::Relaxed;

/// Free addresses within one block.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Run {
    pub top: u64,
    pub limit: u64,
}

impl Run {
    pub fn new(table: BlockTable, block: usize, words: std::ops::Range<usize>) -> Run {
        Run { top: table.cell(block, words.start).address(), limit: table.cell(block, words.end).address() }
    }

    #[inline(always)]
    pub fn try_reserve(&mut self, words: usize) -> Option<RawCell> {
        let (cell, end) = (self.top, self.top + words as u64 * 8);
        if end > self.limit {
            return None;
        }
        self.top = end;
        // SAFETY: the room lies below `limit`, in a block.
        Some(unsafe { RawCell::from_address(cell) })
    }

    /// Makes the next allocation take the slow path.
    pub fn end(&mut self) {
        self.limit = self.top;
    }
}

#[derive(Default)]
#[repr(C)]
pub struct Nursery {
    pub run: Run,
    pub used: Vec<usize>,
    /// The blocks of the cells that survived the last collection and are still young.
    pub aged: Vec<usize>,
    /// Emptied blocks, which are still in the processor's caches.
    pub spare: Vec<usize>,
}

impl Nursery {
    pub fn take_block(&mut self, blocks: &mut Blocks) -> Option<usize> {
        self.spare.pop().or_else(|| blocks.take(1, State::Nursery))
    }

    /// Starts a run of `bytes` in another block.
    pub fn refill(&mut self, blocks: &mut Blocks, bytes: usize) -> Option<()> {
        let block = self.take_block(blocks)?;
        self.close(blocks.table);
        self.used.push(block);
        self.run = Run::new(blocks.table, block, 0..bytes.min(BLOCK_BYTES) / 8);
        Some(())
    }

    /// Records how far the last block is filled.
    pub fn close(&mut self, table: BlockTable) {
        if let Some(&block) = self.used.last() {
            table.summary(block).words.store((self.run.top - table.address(block)) as usize / 8, Relaxed);
        }
        self.run = Run::default();
    }
}
