//! The visitor that cells and roots show their pointers to: it evacuates, marks or verifies.

use crate::blocks::{Blocks, State};
use crate::verify::Verifier;
use crate::{FIRST_CELL_ID, Header, Heap, RawCell, Slot};
use std::collections::HashMap;

pub(crate) enum Mode {
    Evacuate,
    Mark,
    Verify(Box<Verifier>),
}

pub struct Tracer<'a> {
    pub(crate) heap: &'a mut Heap,
    pub(crate) mode: Mode,
    /// The bytes promoted or marked.
    pub(crate) bytes: usize,
    /// Slots that get the paired word if their cell dies.
    weak: Vec<(*const Slot, u64)>,
    /// For each key that is not marked yet, the values that wait for it.
    ephemerons: HashMap<u64, Vec<u64>>,
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(heap: &'a mut Heap, mode: Mode) -> Self {
        Tracer { heap, mode, bytes: 0, weak: Vec::new(), ephemerons: HashMap::new() }
    }

    /// Whether this is a major collection's marking.
    pub fn is_marking(&self) -> bool {
        matches!(self.mode, Mode::Mark)
    }

    #[inline]
    pub fn slot(&mut self, slot: &Slot) {
        match &mut self.mode {
            Mode::Evacuate => self.evacuate(slot),
            Mode::Mark => self.mark(slot.load()),
            Mode::Verify(verifier) => verifier.check(&self.heap.blocks, slot.load(), Some(slot)),
        }
    }

    /// Visits a pointer that is not kept in a slot, and returns where its cell is now.
    #[inline]
    pub fn relocate(&mut self, word: u64) -> u64 {
        let slot = Slot::new(word);
        match &mut self.mode {
            Mode::Verify(verifier) => verifier.check(&self.heap.blocks, word, None),
            Mode::Evacuate | Mode::Mark => self.slot(&slot),
        }
        slot.load()
    }

    /// Visits a pointer to a cell that is old or pinned.
    #[inline]
    pub fn fixed(&mut self, word: u64) {
        if !self.heap.is_young(word) {
            self.relocate(word);
        }
    }

    /// Visits the cell with this id, if the id names one.
    #[inline]
    pub fn id(&mut self, id: u32) {
        if id >= FIRST_CELL_ID {
            self.fixed(self.heap.address_of(id));
        }
    }

    /// Visits a slot that does not keep its cell alive through a major collection, and then holds `cleared`.
    pub fn weak(&mut self, slot: &Slot, cleared: u64) {
        if self.is_marking() { self.weak.push((slot, cleared)) } else { self.slot(slot) }
    }

    /// Visits an entry whose value lives only as long as its key. Both slots then hold `cleared`.
    pub fn ephemeron(&mut self, key: &Slot, value: &Slot, cleared: u64) {
        if self.is_marking() && !Survivors(&self.heap.blocks).contains(key.load()) {
            self.ephemerons.entry(key.load()).or_default().push(value.load());
            self.weak.extend([(std::ptr::from_ref(key), cleared), (std::ptr::from_ref(value), cleared)]);
        } else {
            self.slot(key);
            self.slot(value);
        }
    }

    /// Counts memory outside the heap that the cell being traced keeps alive.
    pub fn external_bytes(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    #[inline(always)]
    pub(crate) fn evacuate(&mut self, slot: &Slot) {
        let word = slot.load();
        if !self.heap.is_young(word) {
            return;
        }
        // SAFETY: a slot that points into a young block points at a cell.
        let cell = unsafe { RawCell::from_address(word) };
        let header = cell.header_word().get();
        if header >> 56 == 0 {
            slot.store_unbarriered(header);
        } else if cell.header().has(Header::YOUNG) {
            slot.store_unbarriered(self.promote(cell).address());
        }
    }

    #[inline(always)]
    fn promote(&mut self, cell: RawCell) -> RawCell {
        let words = cell.header().small_words();
        let copy = if words == 0 { None } else { self.heap.old.reserve(&mut self.heap.blocks, words) };
        let Some(copy) = copy else {
            self.promote_in_place(cell);
            return cell;
        };
        let (from, to) = (cell.as_ptr::<u64>(), copy.as_ptr::<u64>());
        // SAFETY: both cells have `words` words, and the copy lies in another block.
        unsafe {
            to.write(from.read() & !(u64::from(Header::YOUNG) << 48));
            if words <= 8 {
                // Volatile, or the loop becomes a call that costs more than the copy.
                (1..words).for_each(|word| to.add(word).write(from.add(word).read_volatile()));
            } else {
                to.add(1).copy_from_nonoverlapping(from.add(1), words - 1);
            }
        }
        cell.header_word().set(copy.address());
        self.bytes += words * 8;
        self.heap.worklist.push(copy);
        copy
    }

    /// Makes a young cell old where it is. Its block leaves the nursery when the collection ends.
    #[cold]
    pub(crate) fn promote_in_place(&mut self, cell: RawCell) {
        cell.header().remove_flags(Header::YOUNG);
        let words = cell.header().small_words();
        if words != 0 {
            let (block, word) = self.heap.blocks.locate(cell.address());
            let block = self.heap.blocks.get_mut(block);
            block.set_start(word);
            block.use_lines(word, words);
        }
        self.bytes += self.heap.blocks.words_of(cell) * 8;
        self.heap.worklist.push(cell);
    }

    #[inline(always)]
    pub(crate) fn mark(&mut self, word: u64) {
        if self.heap.blocks.state_of(word) != State::Free {
            let (block, start) = self.heap.blocks.locate(word);
            if self.heap.blocks.get_mut(block).set_start(start) {
                self.heap.worklist.push(self.heap.blocks.cell(block, start));
            }
        }
    }

    /// Shows each pointer of `cell` to the tracer, its plain slots through `visit`.
    #[inline(always)]
    pub(crate) fn scan(&mut self, cell: RawCell, with_old: bool, visit: impl Fn(&mut Self, &Slot)) {
        let header = cell.header();
        let kind = &self.heap.kinds[usize::from(header.kind.get())];
        let end = self.heap.blocks.words_of(cell).min(kind.slots_end as usize);
        for word in kind.slots_start as usize..end {
            // SAFETY: the kind says that this word of the cell is a slot.
            visit(self, unsafe { &*cell.as_ptr::<Slot>().add(word) });
        }
        if with_old && kind.has_link {
            self.id(header.link.get());
        }
        if let Some(trace) = kind.trace
            && (with_old || !kind.traces_only_old)
        {
            // SAFETY: the function belongs to the cell's kind.
            unsafe { trace(cell, self) };
        }
    }

    pub(crate) fn evacuate_reachable(&mut self) {
        while let Some(cell) = self.heap.worklist.pop() {
            self.scan(cell, false, Self::evacuate);
        }
    }

    pub(crate) fn mark_reachable(&mut self) {
        // Cells wait in a short queue while their memory is fetched.
        const QUEUE: usize = 8;
        let mut queue = [None; QUEUE];
        let (mut position, mut waiting) = (0, 0);
        while waiting > 0 || !self.heap.worklist.is_empty() {
            let incoming = self.heap.worklist.pop().inspect(|&cell| prefetch(cell));
            waiting += usize::from(incoming.is_some());
            if let Some(cell) = std::mem::replace(&mut queue[position], incoming) {
                waiting -= 1;
                self.visit_marked(cell);
            }
            position = (position + 1) % QUEUE;
        }
    }

    #[inline(always)]
    fn visit_marked(&mut self, cell: RawCell) {
        let words = cell.header().small_words();
        if words != 0 {
            let (block, word) = self.heap.blocks.locate(cell.address());
            self.heap.blocks.get_mut(block).use_lines(word, words);
        }
        self.bytes += self.heap.blocks.words_of(cell) * 8;
        self.scan(cell, true, |tracer, slot| tracer.mark(slot.load()));
        if !self.ephemerons.is_empty() {
            for value in self.ephemerons.remove(&cell.address()).unwrap_or_default() {
                self.mark(value);
            }
        }
    }

    pub(crate) fn clear_dead_weak_slots(&mut self) {
        for &(slot, cleared) in &self.weak {
            // SAFETY: the slot belongs to a marked cell or a root, and nothing has been freed yet.
            let slot = unsafe { &*slot };
            if !Survivors(&self.heap.blocks).contains(slot.load()) {
                slot.store_unbarriered(cleared);
            }
        }
    }
}

#[inline(always)]
fn prefetch(cell: RawCell) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect that a program can see.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(cell.as_ptr());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = cell;
}

/// The result of marking.
#[derive(Clone, Copy)]
pub struct Survivors<'a>(pub(crate) &'a Blocks);

impl Survivors<'_> {
    /// Whether `word` is anything but a pointer to a dead cell.
    pub fn contains(self, word: u64) -> bool {
        self.0.state_of(word) == State::Free || {
            let (block, start) = self.0.locate(word);
            self.0.get(block).has_start(start)
        }
    }
}
