//! The heap verifier: every pointer in the old space leads to a cell, and every young one is remembered.

use crate::blocks::{BLOCK_BYTES, Blocks, State};
use crate::collect::old_cell_at;
use crate::tracer::{Mode, Tracer};
use crate::{Header, Heap, RawCell, Slot};
use std::collections::HashSet;

pub(crate) struct Verifier {
    remembered_slots: HashSet<*const Slot>,
    remembered_cells: HashSet<RawCell>,
    owner: Option<RawCell>,
}

impl Verifier {
    pub(crate) fn check(&self, blocks: &Blocks, word: u64, slot: Option<&Slot>) {
        let Some(owner) = self.owner else { return };
        let kind = owner.header().kind.get();
        match blocks.state_of(word) {
            State::Free => {
                let is_in_heap = (blocks.base()..blocks.address(blocks.frontier())).contains(&word);
                assert!(!is_in_heap, "a cell of kind {kind} points into a free block");
            }
            State::Old | State::OldLarge => {
                let is_cell = old_cell_at(blocks, word).is_some_and(|cell| cell.address() == word);
                assert!(is_cell, "a cell of kind {kind} points at no cell");
            }
            State::Nursery | State::YoungLarge => {
                let is_remembered = self.remembered_cells.contains(&owner)
                    || slot.is_some_and(|slot| self.remembered_slots.contains(&std::ptr::from_ref(slot)));
                assert!(is_remembered, "a cell of kind {kind} was written without a barrier");
            }
        }
    }
}

impl Heap {
    /// Panics if the old space breaks an invariant.
    pub fn verify(&mut self) {
        let mut cells = self.old_large.clone();
        for block in (0..self.blocks.frontier()).filter(|&block| self.blocks.state(block) == State::Old) {
            let description = self.blocks.get(block);
            let groups = (0..BLOCK_BYTES / 8).step_by(64).filter(|word| description.starts[word / 64] != 0);
            let starts = groups.flat_map(|word| word..word + 64).filter(|&word| description.has_start(word));
            cells.extend(starts.map(|word| self.blocks.cell(block, word)));
        }
        let verifier = Verifier {
            remembered_slots: self.remembered_slots.iter().copied().collect(),
            remembered_cells: self.remembered_cells.iter().copied().collect(),
            owner: None,
        };
        let mut tracer = Tracer::new(self, Mode::Verify(Box::new(verifier)));
        for cell in cells {
            let header = cell.header();
            assert!(header.kind.get() != 0 && !header.has(Header::YOUNG), "an old cell has a bad header");
            if let Mode::Verify(verifier) = &mut tracer.mode {
                verifier.owner = Some(cell);
            }
            tracer.scan(cell, true, Tracer::slot);
        }
    }
}
