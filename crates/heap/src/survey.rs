//! A look at the heap for tools: which cell an address names, and what a cell or a root points to. It changes nothing.

use crate::block::State;
use crate::tracer::{Mode, Tracer};
use crate::{FIRST_CELL_ID, Heap, RawCell, Slot};
use std::sync::atomic::Ordering::Relaxed;

/// A word that may point to a cell.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pointer {
    Strong(u64),
    Weak(u64),
    /// The value lives for as long as the key does.
    Ephemeron {
        key: u64,
        value: u64,
    },
}

/// What a cell or a root shows to a tracer.
#[derive(Default)]
pub struct Survey {
    pub pointers: Vec<Pointer>,
    pub external_bytes: usize,
    base: u64,
}

impl Survey {
    #[cold]
    #[inline(never)]
    pub(crate) fn note(&mut self, pointer: Pointer) {
        self.pointers.push(pointer);
    }

    pub(crate) fn note_id(&mut self, id: u32) {
        if id >= FIRST_CELL_ID {
            self.note(Pointer::Strong(self.base + u64::from(id) * 8));
        }
    }

    pub(crate) fn note_ephemeron(&mut self, key: &Slot, value: &Slot) {
        self.note(Pointer::Ephemeron { key: key.load(), value: value.load() });
    }
}

impl Heap {
    pub fn survey(&self, trace: impl FnOnce(&mut Tracer<'_>)) -> Survey {
        let mut survey = Survey { base: self.address_of(0), ..Survey::default() };
        trace(&mut Tracer(Mode::Survey(&mut survey)));
        survey
    }

    /// # Safety
    /// The cell is alive.
    pub unsafe fn survey_cell(&self, cell: RawCell) -> Survey {
        self.survey(|tracer| tracer.scan(self.blocks.table, self.kinds, cell))
    }

    /// Whether a word that came from a slot is the address of a cell, and not a number or static data.
    pub fn contains(&self, word: u64) -> bool {
        word.is_multiple_of(8) && self.blocks.table.state_of(word) != State::Free
    }

    /// The cell that starts at `word`, which may be any number. Every cell is initialized.
    pub fn cell_at(&self, word: u64) -> Option<RawCell> {
        let (table, nursery) = (self.blocks.table, &self.nursery);
        let (block, index) = self.contains(word).then(|| table.locate(word))?;
        if table.state(block) != State::Nursery {
            return table.cell_around(word).filter(|cell| cell.address() == word);
        }
        let filled = if nursery.used.last() == Some(&block) && nursery.run.top != 0 {
            (nursery.run.top - table.address(block)) as usize / 8
        } else if nursery.used.contains(&block) || nursery.aged.contains(&block) {
            table.summary(block).words.load(Relaxed)
        } else {
            0
        };
        let next = |&start: &usize| (start < index).then(|| start + table.cell(block, start).header().small_words());
        (index < filled && std::iter::successors(Some(0), next).last() == Some(index)).then(|| table.cell(block, index))
    }
}
