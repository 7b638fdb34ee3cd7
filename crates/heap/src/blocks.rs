//! One reservation of address space, handed out in blocks, with side tables that describe each block.

use crate::RawCell;
use crate::os::Mapping;
use std::collections::BTreeMap;
use std::ops::Range;

pub const BLOCK_BYTES: usize = 32 << 10;
pub const LINE_BYTES: usize = 128;
pub const LINES: usize = BLOCK_BYTES / LINE_BYTES;

const HUGE_PAGE: usize = 2 << 20;
/// As much as a 32-bit count of words can name.
const MAX_RESERVATION: usize = 32 << 30;
/// Room for what is allocated between passing the limit and the owner's next chance to stop.
const SLACK: usize = 4 << 30;
const MIN_RESERVATION: usize = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum State {
    Free = 0,
    Old,
    OldLarge,
    Nursery,
    YoungLarge,
}

impl State {
    #[inline(always)]
    pub fn is_young(self) -> bool {
        self as u8 >= State::Nursery as u8
    }
}

/// All zeros is the description of a free block.
#[repr(C)]
pub struct Block {
    /// In an old block, a bit for each word at which a cell starts. A major collection clears it and marks in it.
    pub starts: [u64; BLOCK_BYTES / 8 / 64],
    /// In an old block, a bit for each line that is in use.
    pub lines: [u64; LINES / 64],
    /// The words in use in a nursery block, or the size of a large cell in its first block.
    pub words: usize,
    /// In each block of a large cell, its first block.
    pub first: usize,
}

impl Block {
    pub fn clear(&mut self) {
        self.starts.fill(0);
        self.lines.fill(0);
    }

    /// Records a cell at `word`, and says whether it was new.
    #[inline(always)]
    pub fn set_start(&mut self, word: usize) -> bool {
        let (bits, bit) = (&mut self.starts[word / 64], 1 << (word % 64));
        let is_new = *bits & bit == 0;
        *bits |= bit;
        is_new
    }

    #[inline(always)]
    pub fn has_start(&self, word: usize) -> bool {
        self.starts[word / 64] >> (word % 64) & 1 != 0
    }

    /// The last cell that starts at or before `word`.
    pub fn start_before(&self, word: usize) -> Option<usize> {
        (0..=word / 64).rev().find_map(|index| {
            let mask = if index == word / 64 { u64::MAX >> (63 - word % 64) } else { u64::MAX };
            (self.starts[index] & mask).checked_ilog2().map(|bit| index * 64 + bit as usize)
        })
    }

    #[inline(always)]
    pub fn use_lines(&mut self, word: usize, words: usize) {
        for line in word * 8 / LINE_BYTES..=((word + words) * 8 - 1) / LINE_BYTES {
            self.lines[line / 64 % (LINES / 64)] |= 1 << (line % 64);
        }
    }

    pub fn line_is_used(&self, line: usize) -> bool {
        self.lines[line / 64] >> (line % 64) & 1 != 0
    }

    pub fn used_lines(&self) -> usize {
        self.lines.iter().map(|bits| bits.count_ones() as usize).sum()
    }
}

pub struct Blocks {
    base: u64,
    /// The blocks from here on have never been used.
    frontier_bytes: u64,
    states: *mut State,
    descriptions: *mut Block,
    count: usize,
    /// Runs of free blocks below the frontier, by first block.
    free: BTreeMap<usize, usize>,
    mapping: Mapping,
}

impl Blocks {
    /// Reserves room for `limit` live bytes with their garbage, or as much of that as the system allows.
    pub fn reserve(limit: usize) -> std::io::Result<Blocks> {
        let mut bytes = limit.saturating_mul(2).saturating_add(SLACK).min(MAX_RESERVATION);
        loop {
            let count = bytes / BLOCK_BYTES;
            let descriptions_bytes = count * size_of::<Block>();
            match Mapping::new(descriptions_bytes + count + HUGE_PAGE + bytes) {
                Ok(mapping) => {
                    let Range { start, end } = mapping.range();
                    let base = (start + descriptions_bytes + count).next_multiple_of(HUGE_PAGE);
                    // A small heap stays on small pages.
                    mapping.prefer_huge_pages(base + HUGE_PAGE..end);
                    return Ok(Blocks {
                        base: base as u64,
                        // Block zero is never used, which frees the smallest ids.
                        frontier_bytes: BLOCK_BYTES as u64,
                        states: (start + descriptions_bytes) as *mut State,
                        descriptions: start as *mut Block,
                        count,
                        free: BTreeMap::new(),
                        mapping,
                    });
                }
                Err(error) if bytes / 2 < MIN_RESERVATION => return Err(error),
                Err(_) => bytes /= 2,
            }
        }
    }

    pub fn capacity(&self) -> usize {
        self.count * BLOCK_BYTES
    }

    #[inline(always)]
    pub fn base(&self) -> u64 {
        self.base
    }

    pub fn frontier(&self) -> usize {
        self.frontier_bytes as usize / BLOCK_BYTES
    }

    /// The state of the block that `word` points into; `Free` if it is no address in the heap.
    #[inline(always)]
    pub fn state_of(&self, word: u64) -> State {
        let offset = word.wrapping_sub(self.base);
        if offset < self.frontier_bytes {
            // SAFETY: the table has an entry for each block below the frontier.
            unsafe { *self.states.add(offset as usize / BLOCK_BYTES) }
        } else {
            State::Free
        }
    }

    pub fn state(&self, block: usize) -> State {
        self.state_of(self.address(block))
    }

    pub fn set_state(&mut self, blocks: Range<usize>, state: State) {
        assert!(blocks.end <= self.count);
        // SAFETY: the table has `count` entries.
        unsafe { std::slice::from_raw_parts_mut(self.states.add(blocks.start), blocks.len()) }.fill(state);
    }

    #[inline(always)]
    pub fn address(&self, block: usize) -> u64 {
        self.base + (block * BLOCK_BYTES) as u64
    }

    /// The block of an address in the heap, and the word within it.
    #[inline(always)]
    pub fn locate(&self, address: u64) -> (usize, usize) {
        let offset = (address - self.base) as usize;
        (offset / BLOCK_BYTES, offset % BLOCK_BYTES / 8)
    }

    #[inline(always)]
    pub fn cell(&self, block: usize, word: usize) -> RawCell {
        // SAFETY: the address lies in the reservation.
        unsafe { RawCell::from_address(self.address(block) + word as u64 * 8) }
    }

    #[inline(always)]
    pub fn get(&self, block: usize) -> &Block {
        assert!(block < self.count);
        // SAFETY: the table has `count` entries, and zeroed memory is a valid `Block`.
        unsafe { &*self.descriptions.add(block) }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, block: usize) -> &mut Block {
        assert!(block < self.count);
        // SAFETY: as in `get`, and `self` is borrowed uniquely.
        unsafe { &mut *self.descriptions.add(block) }
    }

    #[inline(always)]
    pub fn words_of(&self, cell: RawCell) -> usize {
        match cell.header().small_words() {
            0 => self.get(self.locate(cell.address()).0).words,
            words => words,
        }
    }

    /// Takes the lowest run of `count` free blocks.
    pub fn take(&mut self, count: usize, state: State) -> Option<usize> {
        let first = if let Some((&first, &length)) = self.free.iter().find(|&(_, &length)| length >= count) {
            self.free.remove(&first);
            if length > count {
                self.free.insert(first + count, length - count);
            }
            first
        } else {
            let first = self.frontier();
            if count > self.count - first {
                return None;
            }
            self.frontier_bytes += (count * BLOCK_BYTES) as u64;
            first
        };
        self.set_state(first..first + count, state);
        Some(first)
    }

    pub fn take_large(&mut self, words: usize, state: State) -> Option<RawCell> {
        let count = words.div_ceil(BLOCK_BYTES / 8);
        let first = self.take(count, state)?;
        (first..first + count).for_each(|block| self.get_mut(block).first = first);
        self.get_mut(first).words = words;
        Some(self.cell(first, 0))
    }

    pub fn span_of_large(&self, cell: RawCell) -> Range<usize> {
        let (first, _) = self.locate(cell.address());
        first..first + self.get(first).words.div_ceil(BLOCK_BYTES / 8)
    }

    /// Frees blocks whose bitmaps are clear.
    pub fn give_back(&mut self, blocks: Range<usize>) {
        self.set_state(blocks.clone(), State::Free);
        let length = blocks.len() + self.free.remove(&blocks.end).unwrap_or(0);
        match self.free.range_mut(..blocks.start).next_back() {
            Some((&first, before)) if first + *before == blocks.start => *before += length,
            _ => drop(self.free.insert(blocks.start, length)),
        }
    }

    /// Returns free memory to the system, but for the lowest `keep_bytes`, which will be needed again soon.
    pub fn release_free(&mut self, mut keep_bytes: usize) {
        for (&first, &length) in &self.free {
            let kept = keep_bytes.min(length * BLOCK_BYTES);
            keep_bytes -= kept;
            let start = (self.address(first) as usize + kept).next_multiple_of(HUGE_PAGE);
            let end = self.address(first + length) as usize / HUGE_PAGE * HUGE_PAGE;
            if start < end {
                // SAFETY: the range is whole pages of free blocks.
                unsafe { self.mapping.release(start..end) };
            }
        }
    }

    /// Overwrites dead memory, so that a dangling pointer shows.
    pub fn poison(&mut self, block: usize, bytes: Range<usize>) {
        // SAFETY: the callers pass ranges of the reservation that hold no live cell.
        unsafe { (self.address(block) as *mut u8).add(bytes.start).write_bytes(0xDE, bytes.len()) };
    }
}
