//! The side tables that describe each block of the heap. Both threads read them, so they are atomics.

use crate::RawCell;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

pub const BLOCK_BYTES: usize = 32 << 10;
pub const BLOCK_WORDS: usize = BLOCK_BYTES / 8;
pub const LINE_WORDS: usize = 16;
pub const LINES: usize = BLOCK_WORDS / LINE_WORDS;

const YOUNG: u8 = 0x10;
const OLD: u8 = 0x20;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum State {
    Free = 0,
    /// New cells, back to back from the block's start.
    Nursery = YOUNG,
    /// Young cells that have survived once.
    Aged,
    /// During a minor collection: the cells whose starts are recorded stay here, and stay young.
    Staying,
    YoungLarge,
    Old = OLD,
    /// Cells that never move.
    Fixed,
    OldLarge,
    /// An old block that this cycle empties, unless something in it is pinned.
    Evacuating,
}

impl State {
    #[inline(always)]
    pub fn is_young(self) -> bool {
        self as u8 & YOUNG != 0
    }

    #[inline(always)]
    pub fn is_old(self) -> bool {
        self as u8 & OLD != 0
    }

    /// Whether the block holds small old cells.
    pub fn has_lines(self) -> bool {
        self.is_old() && self != State::OldLarge
    }
}

/// A bit for each line of a block.
#[repr(transparent)]
pub struct Lines([AtomicU64; LINES / 64]);

impl Lines {
    /// Adds the lines that some words touch.
    #[inline(always)]
    pub fn add(&self, words: Range<usize>) {
        let (first, last) = (words.start / LINE_WORDS, (words.end - 1) / LINE_WORDS);
        for group in first / 64..=last / 64 {
            let from = if group == first / 64 { u64::MAX << (first % 64) } else { u64::MAX };
            let mask = if group == last / 64 { from & u64::MAX >> (63 - last % 64) } else { from };
            let bits = &self.0[group % (LINES / 64)];
            if bits.load(Relaxed) & mask != mask {
                bits.fetch_or(mask, Relaxed);
            }
        }
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|bits| bits.load(Relaxed).count_ones() as usize).sum()
    }

    /// The first line at or after `from` whose bit is as `wanted`; `LINES` if there is none.
    fn find(&self, from: usize, wanted: bool) -> usize {
        let in_group = |group: usize| {
            let bits = self.0[group].load(Relaxed) ^ if wanted { 0 } else { u64::MAX };
            let bits = if group == from / 64 { bits & u64::MAX << (from % 64) } else { bits };
            (bits != 0).then(|| group * 64 + bits.trailing_zeros() as usize)
        };
        (from / 64..LINES / 64).find_map(in_group).unwrap_or(LINES)
    }

    /// The words of each run of lines that are not in the set.
    pub fn gaps(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = self.find(end, false);
            end = self.find(start, true);
            (start < end).then_some(start * LINE_WORDS..end * LINE_WORDS)
        })
    }

    /// Becomes what `other` is, and empties that.
    pub fn take_from(&self, other: &Lines) {
        for (to, from) in self.0.iter().zip(&other.0) {
            to.store(from.load(Relaxed), Relaxed);
            from.store(0, Relaxed);
        }
    }

    pub fn clear(&self) {
        self.0.iter().for_each(|bits| bits.store(0, Relaxed));
    }
}

#[repr(C)]
pub struct Summary {
    pub marked_lines: Lines,
    /// Two markers may lose each other's additions, which only makes the block look sparser.
    pub marked_words: AtomicU32,
    /// What was live at the last sweep, and all that has been handed out since.
    pub used_words: AtomicU32,
    pub used_lines: Lines,
    /// The words in use in a nursery block, or the size of a large cell in its first block.
    pub words: AtomicUsize,
    /// In each block of a large cell, its first block.
    pub first: AtomicU32,
    /// Something needs one of its cells to stay where it is.
    pub is_pinned: AtomicBool,
    /// It is free, and the system has not been given its memory back.
    pub is_spare: AtomicBool,
}

/// For 64 words: where cells start, and which of those are marked. Side by side, they take one cache miss.
#[repr(C)]
struct Bits {
    starts: AtomicU64,
    marks: AtomicU64,
}

#[repr(C)]
pub struct Bitmap([Bits; BLOCK_WORDS / 64]);

impl Bitmap {
    #[inline(always)]
    fn at(&self, word: usize) -> (&Bits, u64) {
        (&self.0[word / 64 % (BLOCK_WORDS / 64)], 1 << (word % 64))
    }

    /// Only the heap's own thread records starts.
    #[inline(always)]
    pub fn set_start(&self, word: usize) {
        let (bits, bit) = self.at(word);
        bits.starts.store(bits.starts.load(Relaxed) | bit, Release);
    }

    #[inline(always)]
    pub fn has_start(&self, word: usize) -> bool {
        let (bits, bit) = self.at(word);
        bits.starts.load(Acquire) & bit != 0
    }

    #[inline(always)]
    pub fn is_marked(&self, word: usize) -> bool {
        let (bits, bit) = self.at(word);
        bits.marks.load(Relaxed) & bit != 0
    }

    /// Says whether this call was the one that marked the word.
    #[inline(always)]
    pub fn mark(&self, word: usize) -> bool {
        let (bits, bit) = self.at(word);
        bits.marks.load(Relaxed) & bit == 0 && bits.marks.fetch_or(bit, Relaxed) & bit == 0
    }

    /// The last cell that starts at or before `word`.
    pub fn start_before(&self, word: usize) -> Option<usize> {
        (0..=word / 64).rev().find_map(|index| {
            let mask = if index == word / 64 { u64::MAX >> (63 - word % 64) } else { u64::MAX };
            (self.0[index].starts.load(Relaxed) & mask).checked_ilog2().map(|bit| index * 64 + bit as usize)
        })
    }

    pub fn starts(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, bits)| {
            let nonzero = |bits: u64| (bits != 0).then_some(bits);
            std::iter::successors(nonzero(bits.starts.load(Relaxed)), move |bits| nonzero(bits & (bits - 1)))
                .map(move |bits| index * 64 + bits.trailing_zeros() as usize)
        })
    }

    /// Forgets the cells that are not marked, and unmarks the rest.
    pub fn keep_marked(&self) {
        for bits in &self.0 {
            bits.starts.store(bits.marks.load(Relaxed), Relaxed);
            bits.marks.store(0, Relaxed);
        }
    }

    pub fn clear(&self) {
        for bits in &self.0 {
            bits.starts.store(0, Relaxed);
            bits.marks.store(0, Relaxed);
        }
    }
}

/// Where the heap and its tables are. All zeros in each table describes a free block.
#[derive(Clone, Copy)]
pub struct BlockTable {
    base: u64,
    bytes: u64,
    states: *const AtomicU8,
    summaries: *const Summary,
    bitmaps: *const Bitmap,
}

// SAFETY: the tables are atomics, and the heap ends its helper thread before it unmaps them.
unsafe impl Send for BlockTable {}

impl BlockTable {
    pub const BYTES_PER_BLOCK: usize = size_of::<Bitmap>() + size_of::<Summary>() + 1;

    /// # Safety
    /// `tables` is aligned, zeroed memory for `count` blocks, which like them outlasts every copy of the result.
    pub unsafe fn new(tables: usize, base: usize, count: usize) -> BlockTable {
        let summaries = tables + count * size_of::<Bitmap>();
        BlockTable {
            base: base as u64,
            bytes: (count * BLOCK_BYTES) as u64,
            states: (summaries + count * size_of::<Summary>()) as *const _,
            summaries: summaries as *const _,
            bitmaps: tables as *const _,
        }
    }

    /// Makes the entries of the first `count` blocks as they are in a new table.
    ///
    /// # Safety
    /// The table has that many, and nothing else is using it.
    pub unsafe fn reset(self, count: usize) {
        // SAFETY: the caller vouches for the range, and a new table is zeros.
        unsafe {
            self.states.cast_mut().write_bytes(0, count);
            self.summaries.cast_mut().write_bytes(0, count);
            self.bitmaps.cast_mut().write_bytes(0, count);
        }
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.bytes as usize / BLOCK_BYTES
    }

    /// The state of the block that `word` points into; `Free` if it is no address in the heap.
    #[inline(always)]
    pub fn state_of(self, word: u64) -> State {
        let offset = word.wrapping_sub(self.base);
        if offset >= self.bytes {
            return State::Free;
        }
        // SAFETY: the table has an entry for each block, and only states are stored in it.
        unsafe { std::mem::transmute::<u8, State>((*self.states.add(offset as usize / BLOCK_BYTES)).load(Relaxed)) }
    }

    pub fn state(self, block: usize) -> State {
        self.state_of(self.address(block))
    }

    pub fn set_state(self, blocks: Range<usize>, state: State) {
        assert!(blocks.end <= self.count());
        // SAFETY: the table has an entry for each block.
        blocks.for_each(|block| unsafe { &*self.states.add(block) }.store(state as u8, Relaxed));
    }

    #[inline(always)]
    pub fn summary<'a>(self, block: usize) -> &'a Summary {
        assert!(block < self.count());
        // SAFETY: the table has an entry for each block.
        unsafe { &*self.summaries.add(block) }
    }

    #[inline(always)]
    pub fn bitmap<'a>(self, block: usize) -> &'a Bitmap {
        assert!(block < self.count());
        // SAFETY: the table has an entry for each block.
        unsafe { &*self.bitmaps.add(block) }
    }

    #[inline(always)]
    pub fn address(self, block: usize) -> u64 {
        self.base + (block * BLOCK_BYTES) as u64
    }

    /// The block of an address in the heap, and the word within it.
    #[inline(always)]
    pub fn locate(self, address: u64) -> (usize, usize) {
        let offset = (address - self.base) as usize;
        (offset / BLOCK_BYTES, offset % BLOCK_BYTES / 8)
    }

    #[inline(always)]
    pub fn cell(self, block: usize, word: usize) -> RawCell {
        // SAFETY: the address lies in the reservation.
        unsafe { RawCell::from_address(self.address(block) + word as u64 * 8) }
    }

    #[inline(always)]
    pub fn set_start(self, cell: RawCell) {
        let (block, word) = self.locate(cell.address());
        self.bitmap(block).set_start(word);
    }

    #[inline(always)]
    pub fn is_marked(self, address: u64) -> bool {
        let (block, word) = self.locate(address);
        self.bitmap(block).is_marked(word)
    }

    #[inline(always)]
    pub fn words_of(self, cell: RawCell) -> usize {
        match cell.header().small_words() {
            0 => self.summary(self.locate(cell.address()).0).words.load(Relaxed),
            words => words,
        }
    }

    pub fn span_of_large(self, cell: RawCell) -> Range<usize> {
        let (first, _) = self.locate(cell.address());
        first..first + self.summary(first).words.load(Relaxed).div_ceil(BLOCK_WORDS)
    }

    /// The cell that `address` points into, in a block that records its cells' starts or belongs to a large cell.
    pub fn cell_around(self, address: u64) -> Option<RawCell> {
        let (block, word) = self.locate(address);
        if matches!(self.state(block), State::YoungLarge | State::OldLarge) {
            return Some(self.cell(self.summary(block).first.load(Relaxed) as usize, 0));
        }
        let start = self.bitmap(block).start_before(word)?;
        let cell = self.cell(block, start);
        (word < start + cell.header().small_words()).then_some(cell)
    }

    /// Overwrites dead memory, so that a dangling pointer shows.
    pub fn poison(self, block: usize, words: Range<usize>) {
        // SAFETY: the callers pass ranges of the reservation that hold no live cell.
        unsafe { self.cell(block, words.start).as_ptr::<u64>().write_bytes(0xDE, words.len()) };
    }

    pub fn poison_free_lines(self, block: usize) {
        self.summary(block).used_lines.gaps().for_each(|gap| self.poison(block, gap));
    }
}
