//! Allocation in the old space: bump pointers through the runs of free lines in partly used blocks.
//!
//! Invariant: a run's lines count as used from when it is taken.

use crate::RawCell;
use crate::block::{BLOCK_WORDS, BlockTable, LINE_WORDS, LINES, State};
use crate::blocks::Blocks;
use crate::nursery::Run;
use std::sync::atomic::Ordering::Relaxed;

/// A block with fewer free lines is not worth searching.
const MIN_FREE_LINES: usize = LINES / 8;

pub struct OldSpace {
    /// What its blocks are: `Old` or `Fixed`.
    state: State,
    small: Run,
    /// For cells of more than a line that miss the current run, so that they do not skip many short runs.
    medium: Run,
    recyclable: Vec<usize>,
}

impl OldSpace {
    pub fn new(state: State) -> OldSpace {
        OldSpace { state, small: Run::default(), medium: Run::default(), recyclable: Vec::new() }
    }

    /// The caller records the cell's start.
    #[inline(always)]
    pub fn reserve(&mut self, blocks: &mut Blocks, words: usize) -> Option<RawCell> {
        self.small.try_reserve(words).or_else(|| self.reserve_in_next_run(blocks, words))
    }

    #[cold]
    fn reserve_in_next_run(&mut self, blocks: &mut Blocks, words: usize) -> Option<RawCell> {
        if words <= LINE_WORDS {
            self.small = self.take_run(blocks, words)?;
            return self.small.try_reserve(words);
        }
        self.medium.try_reserve(words).or_else(|| {
            self.medium = self.take_run(blocks, words)?;
            self.medium.try_reserve(words)
        })
    }

    /// Takes a run of at least `words` from one of the next few recyclable blocks, or else a whole block.
    pub fn take_run(&mut self, blocks: &mut Blocks, words: usize) -> Option<Run> {
        const TRIES: usize = 4;
        let table = blocks.table;
        let gaps = |block: usize| table.summary(block).used_lines.gaps();
        while self.recyclable.pop_if(|block| gaps(*block).next().is_none()).is_some() {}
        let mut nearest = self.recyclable.iter().rev().take(TRIES);
        let recycled = nearest.find_map(|&block| Some((block, gaps(block).find(|gap| gap.len() >= words)?)));
        let (block, run) = recycled.or_else(|| Some((blocks.take(1, self.state)?, 0..BLOCK_WORDS)))?;
        table.summary(block).used_lines.add(run.clone());
        table.summary(block).used_words.fetch_add(run.len() as u32, Relaxed);
        Some(Run::new(table, block, run))
    }

    /// Offers the free lines of a block for allocation.
    pub fn recycle(&mut self, table: BlockTable, block: usize) {
        if LINES - table.summary(block).used_lines.count() >= MIN_FREE_LINES {
            self.recyclable.push(block);
        }
    }

    /// Stops allocating in the current runs, and in the blocks that have been chosen for evacuation.
    pub fn avoid_evacuating(&mut self, table: BlockTable) {
        (self.small, self.medium) = Default::default();
        self.recyclable.retain(|&block| table.state(block) == self.state);
    }

    /// Has the lowest blocks used first, so that the highest ones empty.
    pub fn sort(&mut self) {
        self.recyclable.sort_unstable_by_key(|&block| std::cmp::Reverse(block));
    }
}
