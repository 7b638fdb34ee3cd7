//! Allocation in the old space: bump pointers through the runs of free lines in partly used blocks.
//!
//! Invariant: a run's lines count as used from when it is taken, and each cell's start is recorded when it is reserved.

use crate::RawCell;
use crate::blocks::{BLOCK_BYTES, Blocks, LINE_BYTES, LINES, State};
use std::ops::Range;

const LINE_WORDS: usize = LINE_BYTES / 8;
/// A block with fewer free lines is not worth searching.
const MIN_FREE_LINES: usize = LINES / 8;

#[derive(Default)]
struct Run {
    block: usize,
    words: Range<usize>,
}

impl Run {
    #[inline(always)]
    fn reserve(&mut self, blocks: &mut Blocks, words: usize) -> Option<RawCell> {
        let start = self.words.start;
        if start + words > self.words.end {
            return None;
        }
        self.words.start += words;
        blocks.get_mut(self.block).set_start(start);
        Some(blocks.cell(self.block, start))
    }

    fn fresh_block(blocks: &mut Blocks) -> Option<Run> {
        let block = blocks.take(1, State::Old)?;
        blocks.get_mut(block).lines.fill(u64::MAX);
        Some(Run { block, words: 0..BLOCK_BYTES / 8 })
    }
}

#[derive(Default)]
pub struct OldSpace {
    small: Run,
    /// For cells of more than a line that miss the current run, so that they do not skip many short runs.
    medium: Run,
    recyclable: Vec<usize>,
}

impl OldSpace {
    #[inline(always)]
    pub fn reserve(&mut self, blocks: &mut Blocks, words: usize) -> Option<RawCell> {
        self.small.reserve(blocks, words).or_else(|| self.reserve_in_next_run(blocks, words))
    }

    #[cold]
    fn reserve_in_next_run(&mut self, blocks: &mut Blocks, words: usize) -> Option<RawCell> {
        if words > LINE_WORDS {
            if self.medium.words.len() < words {
                self.medium = self.take_run(blocks, words, 4).or_else(|| Run::fresh_block(blocks))?;
            }
            return self.medium.reserve(blocks, words);
        }
        self.small = self.take_run(blocks, words, usize::MAX).or_else(|| Run::fresh_block(blocks))?;
        self.small.reserve(blocks, words)
    }

    /// Takes a run of at least `words` from one of the next `tries` recyclable blocks.
    fn take_run(&mut self, blocks: &mut Blocks, words: usize, tries: usize) -> Option<Run> {
        for index in (0..self.recyclable.len()).rev().take(tries) {
            let block = self.recyclable[index];
            let description = blocks.get_mut(block);
            let mut end = 0;
            while let Some(start) = (end..LINES).find(|&line| !description.line_is_used(line)) {
                end = (start..LINES).find(|&line| description.line_is_used(line)).unwrap_or(LINES);
                let run = start * LINE_WORDS..end * LINE_WORDS;
                if run.len() >= words {
                    description.use_lines(run.start, run.len());
                    return Some(Run { block, words: run });
                }
            }
            if words <= LINE_WORDS {
                self.recyclable.pop();
            }
        }
        None
    }

    /// Offers the free lines of a block for allocation.
    pub fn recycle(&mut self, blocks: &Blocks, block: usize) {
        if LINES - blocks.get(block).used_lines() >= MIN_FREE_LINES {
            self.recyclable.push(block);
        }
    }

    /// After marking: frees the empty blocks, and lists those with room, the lowest to be used first.
    pub fn sweep(&mut self, blocks: &mut Blocks, poison: bool) {
        *self = OldSpace::default();
        for block in (0..blocks.frontier()).rev() {
            if blocks.state(block) != State::Old {
                continue;
            }
            if poison {
                poison_free_lines(blocks, block);
            }
            if blocks.get(block).used_lines() == 0 {
                blocks.give_back(block..block + 1);
            } else {
                self.recycle(blocks, block);
            }
        }
    }
}

pub fn poison_free_lines(blocks: &mut Blocks, block: usize) {
    for line in 0..LINES {
        if !blocks.get(block).line_is_used(line) {
            blocks.poison(block, line * LINE_BYTES..(line + 1) * LINE_BYTES);
        }
    }
}
