//! The write barrier. It remembers old slots that get young cells and, while the old space is being marked, shows the
//! marker every cell that is stored in an old one. Overwriting a pointer, or reading a weak one, needs nothing.

use crate::pacing::MAX_REMEMBERED_SLOTS;
use crate::{Header, Heap, RawCell, Slot};

const LOG_ENTRIES: usize = 512;

/// The slots that machine code has written to, or is about to, and that the barrier has yet to look at.
#[repr(C)]
pub(crate) struct Log {
    pub top: *mut *const Slot,
    pub end: *mut *const Slot,
    /// A store needs the barrier if the upper half of the stored cell's header has one of these bits.
    pub mask: u32,
    entries: Vec<*const Slot>,
}

impl Default for Log {
    fn default() -> Log {
        Log { top: std::ptr::null_mut(), end: std::ptr::null_mut(), mask: Heap::IDLE_MASK, entries: Vec::new() }
    }
}

impl Heap {
    /// The barrier's mask while nothing is being marked.
    pub const IDLE_MASK: u32 = (Header::YOUNG as u32) << (8 * (Header::FLAGS_OFFSET - 4));

    #[inline(always)]
    pub fn is_marking(&self) -> bool {
        self.log.mask != Self::IDLE_MASK
    }

    pub(crate) fn set_marking(&mut self, is_marking: bool) {
        // No kind is zero, so every header has one of these bits.
        self.log.mask = if is_marking { u32::MAX } else { Self::IDLE_MASK };
    }

    /// Stores `word` with the write barrier. `slot` lies in a cell, or in memory that an old cell owns and never moves.
    #[inline(always)]
    pub fn store(&mut self, slot: &Slot, word: u64) {
        let needs_barrier = (self.is_young(word) || self.is_marking()) && !self.is_young(slot.address());
        let before = if needs_barrier { slot.load() } else { 0 };
        slot.store_unbarriered(word);
        // A slot that held a young cell has been remembered already.
        if needs_barrier && !self.may_move_young(before) {
            self.note_written(slot);
        }
    }

    #[inline(always)]
    fn may_move_young(&self, word: u64) -> bool {
        // SAFETY: the callers pass what a slot may hold.
        self.is_young(word) && unsafe { RawCell::from_address(word) }.header().has(Header::YOUNG)
    }

    /// `slot` is old.
    #[inline(never)]
    fn note_written(&mut self, slot: &Slot) {
        if self.is_young(slot.load()) {
            self.remembered_slots.push(slot);
            if self.remembered_slots.len() > MAX_REMEMBERED_SLOTS {
                self.nursery.run.end();
            }
        } else if self.is_marking() {
            self.marker.visit(slot);
        }
    }

    /// The barrier for slots that were written in bulk.
    pub fn remember_written(&mut self, slots: &[Slot]) {
        if slots.first().is_some_and(|first| !self.is_young(first.address())) {
            for slot in slots {
                if self.is_young(slot.load()) || self.is_marking() {
                    self.note_written(slot);
                }
            }
        }
    }

    /// Applies the barrier to the logged slots, and makes room for more.
    pub fn flush_log(&mut self) {
        let mut entries = std::mem::take(&mut self.log.entries);
        if !self.log.top.is_null() {
            // SAFETY: machine code has filled the vector's spare capacity up to `top`.
            unsafe { entries.set_len(self.log.top.offset_from_unsigned(entries.as_ptr())) };
        }
        for slot in entries.drain(..) {
            if !self.is_young(slot as u64) {
                // SAFETY: the log is emptied before anything is freed.
                self.note_written(unsafe { &*slot });
            }
        }
        entries.reserve(LOG_ENTRIES);
        self.log.top = entries.as_mut_ptr();
        self.log.end = self.log.top.wrapping_add(LOG_ENTRIES);
        self.log.entries = entries;
    }

    /// The barrier for a pointer that only the cell's `trace` understands.
    #[inline]
    pub fn remember_cell(&mut self, cell: RawCell) {
        if !self.is_young(cell.address()) && self.remembered_cells.last() != Some(&cell) {
            self.remembered_cells.push(cell);
        }
    }

    /// The barrier for a pointer that is traced with [`Tracer::fixed`](crate::Tracer::fixed): the cell, if `word` is
    /// one, stays where it is for as long as such a pointer lasts.
    #[inline]
    pub fn pin(&mut self, word: u64) {
        if self.may_move_young(word) {
            // SAFETY: the word is a cell.
            let cell = unsafe { RawCell::from_address(word) };
            // It counts as old from now on, so that storing it needs no more than storing an old cell does.
            cell.header().remove_flags(Header::YOUNG);
            self.pinned.push(cell);
        } else if self.is_marking() {
            self.marker.visit_fixed(word);
        }
    }

    /// The barrier for the id of a cell, such as a header's link.
    #[inline(always)]
    pub fn note_id(&mut self, id: u32) {
        if self.is_marking() {
            self.marker.visit_id(id);
        }
    }
}
