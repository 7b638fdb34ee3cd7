//! Marking the old space. Each thread that marks has a `Marker`; they share the mark bits and trade grey cells.
//!
//! Young cells are skipped: the slots that hold them are remembered, and the next minor collection shows the marker
//! what it promotes for them. The helper thread never marks during a minor collection.

use crate::block::{BlockTable, State};
use crate::tracer::{Mode, Survivors, Tracer};
use crate::{CellKind, FIRST_CELL_ID, RawCell, Slot};
use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

/// In a grey entry: it is the next slot of a large cell, which is scanned a piece at a time.
const WITHIN_LARGE: u64 = 1;
const PIECE_WORDS: usize = 2048;
/// What a cell's visit costs beyond its words.
const CELL_COST: usize = 4;

/// What marking has turned up, beside the marks.
#[derive(Default)]
pub(crate) struct Findings {
    pub heap_bytes: usize,
    pub external_bytes: usize,
    /// Cells whose `trace` the helper thread could not run.
    pub for_owner: Vec<RawCell>,
    /// Cells to trace again once it is known what died and what moved.
    pub to_mend: Vec<RawCell>,
    /// Cells that had an ephemeron whose key was not marked.
    pub with_ephemerons: Vec<RawCell>,
    pub shedding: Vec<RawCell>,
    /// The slots that point into blocks that are to be evacuated.
    pub slots: Vec<*const Slot>,
}

impl Findings {
    pub fn absorb(&mut self, other: &mut Findings) {
        self.heap_bytes += std::mem::take(&mut other.heap_bytes);
        self.external_bytes += std::mem::take(&mut other.external_bytes);
        self.for_owner.append(&mut other.for_owner);
        self.to_mend.append(&mut other.to_mend);
        self.with_ephemerons.append(&mut other.with_ephemerons);
        self.shedding.append(&mut other.shedding);
        self.slots.append(&mut other.slots);
    }
}

// SAFETY: only the heap's own thread follows these pointers.
unsafe impl Send for Findings {}

pub(crate) struct Marker {
    table: BlockTable,
    kinds: &'static [CellKind; 256],
    /// The cells that are marked and not yet scanned.
    pub grey: Vec<u64>,
    pub found: Findings,
    is_owner: bool,
    /// The cell whose `trace` is running.
    current: Option<RawCell>,
    /// Roots are mended by tracing them again, and may lie in memory that moves.
    pub is_in_roots: bool,
    /// The roots had an ephemeron whose key was not marked.
    pub roots_wait: bool,
    /// In the last pause: for each key that is not marked yet, the values that wait for it.
    pub waiting: Option<HashMap<u64, Vec<u64>>>,
}

fn push_once(list: &mut Vec<RawCell>, cell: Option<RawCell>) {
    list.extend(cell.filter(|cell| list.last() != Some(cell)));
}

impl Marker {
    pub fn new(table: BlockTable, kinds: &'static [CellKind; 256], is_owner: bool) -> Marker {
        let (grey, found) = Default::default();
        Marker {
            table,
            kinds,
            grey,
            found,
            is_owner,
            current: None,
            is_in_roots: false,
            roots_wait: false,
            waiting: None,
        }
    }

    /// `word` lies in an old block.
    #[inline(always)]
    pub fn shade(&mut self, word: u64) {
        let (block, start) = self.table.locate(word);
        let bitmap = self.table.bitmap(block);
        // A cell with no start yet is one that the next minor collection marks.
        if bitmap.has_start(start) && bitmap.mark(start) {
            self.grey.push(word);
        }
    }

    #[inline(always)]
    pub fn visit(&mut self, slot: &Slot) {
        let word = slot.load();
        let state = self.table.state_of(word);
        if state.is_old() {
            if state == State::Evacuating && !self.is_in_roots {
                self.found.slots.push(slot);
            }
            self.shade(word);
        }
    }

    #[inline]
    pub fn visit_derived(&mut self, word: u64) {
        let state = self.table.state_of(word);
        if state == State::Evacuating {
            push_once(&mut self.found.to_mend, self.current);
        }
        if state.is_old() {
            self.shade(word);
        }
    }

    pub fn visit_fixed(&mut self, word: u64) {
        let state = self.table.state_of(word);
        if state == State::Evacuating {
            self.table.summary(self.table.locate(word).0).is_pinned.store(true, Relaxed);
        }
        if state.is_old() {
            self.shade(word);
        }
    }

    #[inline]
    pub fn visit_id(&mut self, id: u32) {
        if id >= FIRST_CELL_ID {
            self.shade(self.table.address(0) + u64::from(id) * 8);
        }
    }

    #[inline]
    pub fn visit_weak(&mut self, word: u64) {
        let state = self.table.state_of(word);
        if state == State::Evacuating || (state.is_old() && !self.table.is_marked(word)) {
            push_once(&mut self.found.to_mend, self.current);
        }
    }

    pub fn visit_ephemeron(&mut self, key: &Slot, value: &Slot) {
        if Survivors(self.table).contains(key.load()) {
            self.visit(key);
            self.visit(value);
        } else if let Some(waiting) = &mut self.waiting {
            waiting.entry(key.load()).or_default().push(value.load());
            push_once(&mut self.found.to_mend, self.current);
        } else {
            self.roots_wait |= self.is_in_roots;
            push_once(&mut self.found.with_ephemerons, self.current);
        }
    }

    pub fn visit_sheddable(&mut self, slot: &Slot) {
        if Survivors(self.table).contains(slot.load()) {
            self.visit(slot)
        } else {
            push_once(&mut self.found.shedding, self.current)
        }
    }

    #[inline]
    pub fn leave_to_owner(&mut self) -> bool {
        if !self.is_owner {
            self.found.for_owner.extend(self.current);
        }
        !self.is_owner
    }

    /// Runs the `trace` of a marked cell.
    pub fn trace(&mut self, cell: RawCell) {
        self.current = Some(cell);
        self.kinds[usize::from(cell.shared_header().kind.get())].trace(cell, &mut Tracer(Mode::Mark(self)));
        self.current = None;
    }

    /// Scans grey cells until there are none, or about `budget` words are done. Yields what is left of the budget.
    pub fn drain(&mut self, mut budget: usize) -> usize {
        // Cells wait in a short queue while their memory is fetched.
        const QUEUE: usize = 8;
        let (mut queue, mut head, mut tail) = ([0; QUEUE], 0, 0);
        let mut last_link = 0;
        loop {
            while tail - head < QUEUE
                && budget > 0
                && let Some(entry) = self.grey.pop()
            {
                crate::os::prefetch(entry);
                queue[tail % QUEUE] = entry;
                tail += 1;
            }
            if head == tail {
                return budget;
            }
            let entry = queue[head % QUEUE];
            head += 1;
            let words =
                if entry & WITHIN_LARGE == 0 { self.scan(entry, &mut last_link) } else { self.scan_piece(entry) };
            budget = budget.saturating_sub(words + CELL_COST);
        }
    }

    /// Yields the words of work.
    #[inline(always)]
    fn scan(&mut self, address: u64, last_link: &mut u32) -> usize {
        let (block, start) = self.table.locate(address);
        let cell = self.table.cell(block, start);
        let header = cell.shared_header();
        let (kind, words) = (&self.kinds[usize::from(header.kind.get())], header.small_words());
        let slots = kind.slots(cell, words);
        if words == 0 {
            self.found.heap_bytes += self.table.words_of(cell) * 8;
            self.grey.push((address + u64::from(kind.slots_start) * 8) | WITHIN_LARGE);
        } else {
            self.occupy(block, start, words);
            slots.iter().for_each(|slot| self.visit(slot));
        }
        if kind.has_link && std::mem::replace(last_link, header.link.get()) != header.link.get() {
            self.visit_id(header.link.get());
        }
        let before = self.found.external_bytes;
        if kind.trace.is_some() {
            self.trace(cell);
        }
        if self.waiting.is_some() {
            self.release_waiting(address);
        }
        slots.len() + ((self.found.external_bytes - before) / 8).min(PIECE_WORDS)
    }

    /// Records the room that a small marked cell takes.
    #[inline(always)]
    pub fn occupy(&mut self, block: usize, start: usize, words: usize) {
        let summary = self.table.summary(block);
        summary.marked_lines.add(start..start + words);
        summary.marked_words.store(summary.marked_words.load(Relaxed) + words as u32, Relaxed);
        self.found.heap_bytes += words * 8;
    }

    #[cold]
    fn scan_piece(&mut self, entry: u64) -> usize {
        let Some(cell) = self.table.cell_around(entry) else { return 0 };
        let kind = &self.kinds[usize::from(cell.shared_header().kind.get())];
        let done = (entry - cell.address()) as usize / 8 - kind.slots_start as usize;
        let rest = &kind.slots(cell, self.table.words_of(cell))[done..];
        let (piece, later) = rest.split_at(rest.len().min(PIECE_WORDS));
        self.grey.extend(later.first().map(|next| next.address() | WITHIN_LARGE));
        piece.iter().for_each(|slot| self.visit(slot));
        piece.len()
    }

    #[cold]
    fn release_waiting(&mut self, key: u64) {
        for value in self.waiting.as_mut().and_then(|waiting| waiting.remove(&key)).unwrap_or_default() {
            self.visit_derived(value);
        }
    }
}
