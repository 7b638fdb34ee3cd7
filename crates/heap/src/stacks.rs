//! The conservative scan of the stacks: any word that points into a cell is taken for a pointer to it.

use crate::block::{BlockTable, State};
use crate::{RawCell, Roots, os};
use std::sync::atomic::Ordering::Relaxed;

/// The addresses in the heap that the registers and stacks hold, sorted.
#[inline(always)]
pub fn suspects(table: BlockTable, roots: &dyn Roots) -> Vec<u64> {
    let (registers, stack_pointer) = os::callee_saved_registers();
    let stacks = [stack_pointer..roots.native_stack_base(), roots.stack()];
    // SAFETY: both ranges are parts of stacks that are in use.
    let read = |address: usize| unsafe { (address as *const u64).read_volatile() };
    let words = registers.into_iter().chain(stacks.into_iter().flat_map(|stack| stack.step_by(8)).map(read));
    // A pointer just past a slice keeps the slice's cell too.
    let candidates = words.flat_map(|word| [word.wrapping_sub(1), word]);
    let mut suspects: Vec<_> = candidates.filter(|&word| table.state_of(word) != State::Free).collect();
    suspects.sort_unstable();
    suspects.dedup();
    suspects
}

/// The distinct young cells that the sorted `addresses` point into. Each nursery block is walked at most once.
pub fn young_cells_at(table: BlockTable, addresses: &[u64]) -> Vec<RawCell> {
    let mut cells = Vec::new();
    let (mut walked_block, mut start) = (0, 0);
    for &address in addresses.iter().filter(|&&address| table.state_of(address).is_young()) {
        let (block, word) = table.locate(address);
        if table.state(block) != State::Nursery {
            cells.extend(table.cell_around(address));
        } else if word < table.summary(block).words.load(Relaxed) {
            if block != walked_block {
                (walked_block, start) = (block, 0);
            }
            while let end = start + table.cell(block, start).header().small_words()
                && end <= word
            {
                start = end;
            }
            cells.push(table.cell(block, start));
        }
    }
    cells.dedup();
    cells
}

pub fn old_cells_at(table: BlockTable, addresses: &[u64]) -> impl Iterator<Item = RawCell> {
    let old = addresses.iter().filter(move |&&address| table.state_of(address).is_old());
    old.filter_map(move |&address| table.cell_around(address))
}
