//! The heap verifier: every pointer in the old space leads to a cell, and every young one is remembered. Run after a
//! sweep, it finds whatever a missing barrier has hidden from the marker.

use crate::block::{BlockTable, State};
use crate::tracer::{Mode, Tracer};
use crate::{FIRST_CELL_ID, Header, Heap, RawCell, Slot};
use std::collections::HashSet;

pub(crate) struct Verifier {
    table: BlockTable,
    remembered_slots: HashSet<*const Slot>,
    remembered_cells: HashSet<RawCell>,
    /// Young cells that will not move, and old ones whose starts are not recorded yet.
    pinned: HashSet<u64>,
    pretenured: Vec<std::ops::Range<u64>>,
    owner: RawCell,
}

impl Verifier {
    pub(crate) fn check(&self, word: u64, slot: Option<&Slot>) {
        let (table, kind) = (self.table, self.owner.header().kind.get());
        let state = table.state_of(word);
        if state.is_young() {
            let is_remembered = self.remembered_cells.contains(&self.owner)
                || self.pinned.contains(&word)
                || slot.is_some_and(|slot| self.remembered_slots.contains(&std::ptr::from_ref(slot)));
            assert!(is_remembered, "a cell of kind {kind} was written without a barrier");
        } else if state.is_old() {
            let is_cell = table.cell_around(word).is_some_and(|cell| cell.address() == word)
                || self.pretenured.iter().any(|run| run.contains(&word));
            assert!(is_cell, "a cell of kind {kind} points at no cell");
        } else {
            let is_in_heap = (table.address(0)..table.address(table.count())).contains(&word);
            assert!(!is_in_heap, "a cell of kind {kind} points into a free block");
        }
    }

    pub(crate) fn check_fixed(&self, word: u64) {
        let kind = self.owner.header().kind.get();
        let may_move = self.table.state_of(word).is_young() && !self.pinned.contains(&word);
        assert!(!may_move, "a cell of kind {kind} cannot follow a cell that is not pinned");
        self.check(word, None);
    }

    pub(crate) fn check_id(&self, id: u32) {
        if id >= FIRST_CELL_ID {
            self.check_fixed(self.table.address(0) + u64::from(id) * 8);
        }
    }
}

impl Heap {
    /// Panics if the old space breaks an invariant.
    pub fn verify(&mut self) {
        if matches!(self.sweep, Some(crate::sweep::Sweep::Finalizing { .. } | crate::sweep::Sweep::Blocks)) {
            self.finish_sweeping();
        }
        self.flush_log();
        let table = self.blocks.table;
        let blocks = self.blocks.matching(State::has_lines);
        let small = blocks.flat_map(|block| table.bitmap(block).starts().map(move |word| table.cell(block, word)));
        let mut verifier = Verifier {
            table,
            remembered_slots: self.remembered_slots.iter().copied().collect(),
            remembered_cells: self.remembered_cells.iter().copied().collect(),
            pinned: self.pinned.iter().map(|cell| cell.address()).collect(),
            pretenured: self.pretenured_runs.clone(),
            owner: table.cell(0, 0),
        };
        for cell in small.chain(self.old_large.iter().copied()) {
            let header = cell.header();
            assert!(header.kind.get() != 0 && !header.has(Header::YOUNG), "an old cell has a bad header");
            verifier.owner = cell;
            Tracer(Mode::Verify(&mut verifier)).scan(table, self.kinds, cell);
        }
    }
}
