//! Remembers where the machine has been, so that no state is explored twice.
//!
//! Without backreferences, whether a state leads to a match depends only on its instruction, its
//! position, the counters of the loops around it, and which of those loops have consumed nothing in
//! this iteration. So the work is linear in the input, and skipping a known failure changes no
//! capture. The one exception is a lookaround whose captures are kept: its successes are done again.

use rustc_hash::FxHashMap;

use crate::program::{Pc, Reg};

/// A register that decides how a loop goes on.
#[derive(Clone, Copy)]
pub(crate) enum LoopState {
    /// A counter and its highest value.
    Counter(Reg, u32),
    /// Where the iteration began.
    Start(Reg),
}

/// What a `Memo` instruction needs to know of its surroundings.
pub(crate) struct Site {
    loops: Box<[LoopState]>,
    /// The `BeginLook` of the nearest lookaround.
    pub look: Option<Pc>,
    /// Whether a known success can skip to the end of that lookaround.
    pub may_skip: bool,
}

impl Site {
    pub fn new(loops: &[LoopState], look: Option<(Pc, bool)>) -> Site {
        Site { loops: loops.into(), look: look.map(|look| look.0), may_skip: look.is_some_and(|look| !look.1) }
    }

    /// Numbers the state of the loops, if the number fits.
    pub fn state(&self, registers: &[u32], position: u32) -> Option<u64> {
        let (mut counts, mut starts, mut unmoved) = (0u64, 0, 0);
        for &state in &self.loops {
            match state {
                LoopState::Counter(reg, limit) => {
                    counts = counts.checked_mul(u64::from(limit) + 1)?.checked_add(registers[reg.0 as usize].into())?;
                }
                // If a loop has not moved, nor have those inside it, so their number says which they are.
                LoopState::Start(reg) => {
                    starts += 1;
                    unmoved += u64::from(registers[reg.0 as usize] == position);
                }
            }
        }
        counts.checked_mul(starts + 1)?.checked_add(unmoved)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Key {
    pub site: u32,
    pub position: u32,
    pub state: u64,
}

/// Outcomes for 64 neighbouring positions, a bit each.
#[derive(Clone, Copy, Default)]
struct Block {
    known: u64,
    succeeded: u64,
}

#[derive(Default)]
pub(crate) struct Memo {
    blocks: FxHashMap<(u32, u32, u64), Block>,
}

impl Memo {
    /// What a block costs, with the table's spare room.
    const BLOCK_BYTES: usize = 80;

    /// Whether the state succeeded, if that is known.
    pub fn outcome(&self, key: Key) -> Option<bool> {
        let block = self.blocks.get(&(key.site, key.position / 64, key.state))?;
        let bit = 1 << (key.position % 64);
        (block.known & bit != 0).then_some(block.succeeded & bit != 0)
    }

    /// Forgets everything when it would pass `memory_limit`, which costs only time.
    pub fn record(&mut self, key: Key, succeeded: bool, memory_limit: usize) {
        if self.blocks.len() * Memo::BLOCK_BYTES > memory_limit {
            self.blocks.clear();
        }
        let block = self.blocks.entry((key.site, key.position / 64, key.state)).or_default();
        block.known |= 1 << (key.position % 64);
        block.succeeded |= u64::from(succeeded) << (key.position % 64);
    }
}
