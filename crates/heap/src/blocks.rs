//! One reservation of address space, handed out in blocks and given back to the system when they stay free.

use crate::RawCell;
use crate::block::{BLOCK_BYTES, BLOCK_WORDS, BlockTable, State};
use crate::os::Mapping;
use crate::pages::{HUGE_PAGE, PagePolicy};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// No system that we run on has larger base pages.
const PAGE_BLOCKS: usize = (64 << 10) / BLOCK_BYTES;
/// As much as a 32-bit count of words can name.
const MAX_RESERVATION: usize = 32 << 30;
/// Room for what is allocated between passing the limit and the owner's next chance to stop.
const SLACK: usize = 4 << 30;
const MIN_RESERVATION: usize = 256 << 20;
/// A heap that never grew past this leaves its reservation to the next.
const MAX_REUSED_BLOCKS: usize = 16;

pub struct Blocks {
    pub table: BlockTable,
    /// The blocks from here on have never been used.
    frontier: usize,
    /// Runs of free blocks below the frontier, by first block.
    free: BTreeMap<usize, usize>,
    taken: usize,
    /// The free blocks that still have their memory.
    spare: usize,
    pages: PagePolicy,
    mapping: Mapping,
}

impl Drop for Blocks {
    fn drop(&mut self) {
        if self.frontier <= MAX_REUSED_BLOCKS {
            // SAFETY: the heap has ended its helper and run its finalizers.
            unsafe { self.table.reset(self.frontier) };
            self.mapping.keep_for_reuse();
        }
    }
}

impl Blocks {
    /// Reserves room for `limit` live bytes with their garbage, or as much of that as the system allows.
    pub fn reserve(limit: usize) -> std::io::Result<Blocks> {
        let mut bytes = limit.saturating_mul(2).saturating_add(SLACK).min(MAX_RESERVATION);
        loop {
            let count = bytes / BLOCK_BYTES;
            let table_bytes = count * BlockTable::BYTES_PER_BLOCK;
            match Mapping::new(table_bytes + 2 * HUGE_PAGE + bytes) {
                Ok(mapping) => {
                    let start = mapping.range().start;
                    let base = (start + table_bytes).next_multiple_of(HUGE_PAGE);
                    // SAFETY: the mapping has room for the zeroed tables below `base`, and is kept with the table.
                    let table = unsafe { BlockTable::new(start, base, count) };
                    let pages = PagePolicy::new(base..base + count * BLOCK_BYTES);
                    // Block zero is never used, which frees the smallest ids.
                    return Ok(Blocks {
                        table,
                        frontier: 1,
                        free: BTreeMap::new(),
                        taken: 0,
                        spare: 0,
                        pages,
                        mapping,
                    });
                }
                Err(error) if bytes / 2 < MIN_RESERVATION => return Err(error),
                Err(_) => bytes /= 2,
            }
        }
    }

    /// The blocks whose state passes `test`, lowest first.
    pub fn matching(&self, test: impl Fn(State) -> bool) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.frontier).filter(move |&block| test(self.table.state(block)))
    }

    /// The memory that the blocks hold, in use or spare.
    pub fn committed_bytes(&self) -> usize {
        (self.taken + self.spare) * BLOCK_BYTES
    }

    pub fn spare_bytes(&self) -> usize {
        self.spare * BLOCK_BYTES
    }

    /// Whether `words` of small cells are sure to fit.
    pub fn has_room(&self, words: usize) -> bool {
        self.table.count() - self.taken > words / BLOCK_WORDS + 4
    }

    /// Takes the lowest run of `count` free blocks.
    pub fn take(&mut self, count: usize, state: State) -> Option<usize> {
        let first = if let Some((&first, &length)) = self.free.iter().find(|&(_, &length)| length >= count) {
            self.free.remove(&first);
            if length > count {
                self.free.insert(first + count, length - count);
            }
            self.forget_spare(first..first + count);
            first
        } else if count <= self.table.count() - self.frontier {
            self.frontier += count;
            self.pages.prepare(self.table.address(self.frontier) as usize);
            self.frontier - count
        } else {
            return None;
        };
        self.taken += count;
        self.table.set_state(first..first + count, state);
        Some(first)
    }

    fn forget_spare(&mut self, blocks: Range<usize>) {
        self.spare -= blocks.filter(|&block| self.table.summary(block).is_spare.swap(false, Relaxed)).count();
    }

    pub fn take_large(&mut self, words: usize, state: State) -> Option<RawCell> {
        let count = words.div_ceil(BLOCK_WORDS);
        let first = self.take(count, state)?;
        (first..first + count).for_each(|block| self.table.summary(block).first.store(first as u32, Relaxed));
        self.table.summary(first).words.store(words, Relaxed);
        Some(self.table.cell(first, 0))
    }

    /// Frees blocks whose bitmaps and lines are clear.
    pub fn give_back(&mut self, blocks: Range<usize>) {
        self.table.set_state(blocks.clone(), State::Free);
        blocks.clone().for_each(|block| self.table.summary(block).is_spare.store(true, Relaxed));
        self.taken -= blocks.len();
        self.spare += blocks.len();
        let length = blocks.len() + self.free.remove(&blocks.end).unwrap_or(0);
        match self.free.range_mut(..blocks.start).next_back() {
            Some((&first, before)) if first + *before == blocks.start => *before += length,
            _ => drop(self.free.insert(blocks.start, length)),
        }
    }

    /// Returns about `bytes` of spare memory to the system, the highest first. False if there was less.
    pub fn release(&mut self, bytes: usize) -> bool {
        let (table, goal) = (self.table, self.spare.saturating_sub(bytes / BLOCK_BYTES));
        let is_spare = |block: &usize| table.summary(*block).is_spare.load(Relaxed);
        let runs: Vec<_> = self.free.iter().rev().map(|(&first, &length)| first..first + length).collect();
        for run in runs {
            let first = run.start.next_multiple_of(PAGE_BLOCKS);
            let mut end = run.end / PAGE_BLOCKS * PAGE_BLOCKS;
            while let Some(last) = (first..end).rfind(is_spare) {
                if self.spare <= goal {
                    return true;
                }
                let top = (last + 1).next_multiple_of(PAGE_BLOCKS);
                end = top.saturating_sub(self.spare - goal).max(first) / PAGE_BLOCKS * PAGE_BLOCKS;
                self.forget_spare(end..top);
                // SAFETY: the range is whole pages of free blocks.
                unsafe { self.mapping.release(table.address(end) as usize..table.address(top) as usize) };
            }
        }
        false
    }
}
