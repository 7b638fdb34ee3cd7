//! The visitor that cells and roots show their pointers to: it evacuates, marks, mends, verifies or surveys.

use crate::block::{BlockTable, State};
use crate::marker::Marker;
use crate::verify::Verifier;
use crate::{CellKind, Heap, Pointer, RawCell, Slot, Survey};

pub(crate) enum Mode<'a> {
    Evacuate(&'a mut Heap),
    Mark(&'a mut Marker),
    /// After marking: follows the cells that have moved, and clears the weak pointers to dead ones.
    Mend(Survivors),
    Verify(&'a mut Verifier),
    Survey(&'a mut Survey),
}

pub struct Tracer<'a>(pub(crate) Mode<'a>);

impl Tracer<'_> {
    /// Whether pointers to old cells that do not move matter to this visit.
    #[inline]
    pub fn is_marking(&self) -> bool {
        matches!(self.0, Mode::Mark(_) | Mode::Verify(_) | Mode::Survey(_))
    }

    /// Whether only pointers to young cells matter to this visit.
    #[inline]
    pub fn is_minor(&self) -> bool {
        matches!(self.0, Mode::Evacuate(_))
    }

    /// For data that only the heap's own thread may read. If true, this is another thread, and the caller must visit
    /// nothing; the cell will be traced again.
    #[inline]
    pub fn leaves_to_owner(&mut self) -> bool {
        if let Mode::Mark(marker) = &mut self.0 { marker.leave_to_owner() } else { false }
    }

    #[inline]
    pub fn slot(&mut self, slot: &Slot) {
        match &mut self.0 {
            Mode::Evacuate(heap) => heap.evacuate(slot),
            Mode::Mark(marker) => marker.visit(slot),
            Mode::Mend(survivors) => survivors.follow(slot),
            Mode::Verify(verifier) => verifier.check(slot.load(), Some(slot)),
            Mode::Survey(survey) => survey.note(Pointer::Strong(slot.load())),
        }
    }

    /// Visits a pointer that is not kept in a slot. Yields where its cell is now, if it has moved.
    #[inline]
    pub fn relocate(&mut self, word: u64) -> Option<u64> {
        let slot = Slot::new(word);
        match &mut self.0 {
            Mode::Mark(marker) => marker.visit_derived(word),
            Mode::Verify(verifier) => verifier.check(word, None),
            Mode::Evacuate(_) | Mode::Mend(_) | Mode::Survey(_) => self.slot(&slot),
        }
        Some(slot.load()).filter(|&now| now != word)
    }

    /// Visits a pointer that cannot be updated: to a cell that was reserved as fixed, or given to [`Heap::pin`].
    #[inline]
    pub fn fixed(&mut self, word: u64) {
        match &mut self.0 {
            Mode::Mark(marker) => marker.visit_fixed(word),
            Mode::Verify(verifier) => verifier.check_fixed(word),
            Mode::Survey(survey) => survey.note(Pointer::Strong(word)),
            Mode::Evacuate(_) | Mode::Mend(_) => {}
        }
    }

    /// Visits the cell with this id, if the id names one.
    #[inline]
    pub fn id(&mut self, id: u32) {
        match &mut self.0 {
            Mode::Mark(marker) => marker.visit_id(id),
            Mode::Verify(verifier) => verifier.check_id(id),
            Mode::Survey(survey) => survey.note_id(id),
            Mode::Evacuate(_) | Mode::Mend(_) => {}
        }
    }

    /// Visits a slot that does not keep its cell alive through a major collection, and then holds `cleared`.
    #[inline]
    pub fn weak(&mut self, slot: &Slot, cleared: u64) {
        match &mut self.0 {
            Mode::Mark(marker) => marker.visit_weak(slot.load()),
            Mode::Survey(survey) => survey.note(Pointer::Weak(slot.load())),
            Mode::Mend(survivors) if !survivors.contains(slot.load()) => slot.store_unbarriered(cleared),
            Mode::Evacuate(_) | Mode::Mend(_) | Mode::Verify(_) => self.slot(slot),
        }
    }

    /// Visits an entry whose value lives only as long as its key. Both slots then hold `cleared`.
    pub fn ephemeron(&mut self, key: &Slot, value: &Slot, cleared: u64) {
        match &mut self.0 {
            Mode::Mark(marker) => marker.visit_ephemeron(key, value),
            Mode::Survey(survey) => survey.note_ephemeron(key, value),
            Mode::Mend(survivors) if !survivors.contains(key.load()) => {
                [key, value].iter().for_each(|slot| slot.store_unbarriered(cleared))
            }
            Mode::Evacuate(_) | Mode::Mend(_) | Mode::Verify(_) => [key, value].iter().for_each(|slot| self.slot(slot)),
        }
    }

    /// Visits a pointer to a leaf of which the cell needs only a little. If nothing else keeps the leaf alive, the cell
    /// is given to [`Roots::shed`](crate::Roots::shed).
    #[inline]
    pub fn sheddable(&mut self, slot: &Slot) {
        match &mut self.0 {
            Mode::Mark(marker) => marker.visit_sheddable(slot),
            Mode::Evacuate(_) | Mode::Mend(_) | Mode::Verify(_) | Mode::Survey(_) => self.slot(slot),
        }
    }

    /// Counts memory outside the heap that the cell being traced keeps alive.
    #[inline]
    pub fn external_bytes(&mut self, bytes: usize) {
        match &mut self.0 {
            Mode::Evacuate(heap) => heap.evacuation.count_external(bytes),
            Mode::Mark(marker) => marker.found.external_bytes += bytes,
            Mode::Survey(survey) => survey.external_bytes += bytes,
            Mode::Mend(_) | Mode::Verify(_) => {}
        }
    }

    /// Shows every pointer of `cell` to the tracer.
    pub(crate) fn scan(&mut self, table: BlockTable, kinds: &[CellKind; 256], cell: RawCell) {
        let kind = &kinds[usize::from(cell.header().kind.get())];
        kind.slots(cell, table.words_of(cell)).iter().for_each(|slot| self.slot(slot));
        if kind.has_link {
            self.id(cell.header().link.get());
        }
        kind.trace(cell, self);
    }
}

/// The result of marking.
#[derive(Clone, Copy)]
pub struct Survivors(pub(crate) BlockTable);

impl Survivors {
    /// Whether `word` is anything but a pointer to a dead cell.
    #[inline]
    pub fn contains(self, word: u64) -> bool {
        !self.0.state_of(word).is_old() || self.0.is_marked(word)
    }

    /// Where a living cell is after compaction.
    #[inline]
    pub(crate) fn current(self, cell: RawCell) -> RawCell {
        if self.0.state_of(cell.address()) == State::Evacuating { cell.moved_to().unwrap_or(cell) } else { cell }
    }

    #[inline]
    pub(crate) fn follow(self, slot: &Slot) {
        if self.0.state_of(slot.load()) == State::Evacuating {
            // SAFETY: a slot that points into the heap points at a cell, and no block has been freed since.
            slot.store_unbarriered(self.current(unsafe { RawCell::from_address(slot.load()) }).address());
        }
    }
}
