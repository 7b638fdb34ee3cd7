//! The nursery: bump allocation for young cells. Deciding when to collect is not its job.
//!
//! Invariant: each block in `used` holds initialized cells back to back from its start, so it can be walked. The last
//! one is filled up to `top`; the others record their length.

use crate::RawCell;
use crate::blocks::{BLOCK_BYTES, Blocks, State};

#[derive(Default)]
#[repr(C)]
pub struct Nursery {
    pub top: u64,
    pub limit: u64,
    pub used: Vec<usize>,
    /// Emptied blocks, which are still in the processor's caches.
    pub spare: Vec<usize>,
}

impl Nursery {
    #[inline(always)]
    pub fn try_reserve(&mut self, words: usize) -> Option<RawCell> {
        let (cell, end) = (self.top, self.top + words as u64 * 8);
        if end > self.limit {
            return None;
        }
        self.top = end;
        // SAFETY: the room lies below `limit`, in a nursery block.
        Some(unsafe { RawCell::from_address(cell) })
    }

    /// Makes the next allocation take the slow path.
    pub fn end_run(&mut self) {
        self.limit = self.top;
    }

    /// Starts a run of `bytes` in another block, and returns its length.
    pub fn refill(&mut self, blocks: &mut Blocks, bytes: usize) -> Option<usize> {
        let block = self.spare.pop().or_else(|| blocks.take(1, State::Nursery))?;
        self.close(blocks);
        self.used.push(block);
        self.top = blocks.address(block);
        self.limit = self.top + bytes.min(BLOCK_BYTES) as u64;
        Some(bytes)
    }

    /// Records how far the last block is filled.
    pub fn close(&mut self, blocks: &mut Blocks) {
        if let Some(&block) = self.used.last() {
            blocks.get_mut(block).words = (self.top - blocks.address(block)) as usize / 8;
        }
        (self.top, self.limit) = (0, 0);
    }
}
