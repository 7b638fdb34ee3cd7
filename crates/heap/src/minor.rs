//! The minor collection: copies the young cells that are reachable, but for those that the stacks pin.
//!
//! A cell that only roots and young cells reach stays young through one collection, while there is room for it. One
//! that an old cell reaches is promoted at once, since it lives at least until that cell is found dead.

use crate::block::{BLOCK_BYTES, BLOCK_WORDS, State};
use crate::nursery::Run;
use crate::tracer::{Mode, Tracer};
use crate::{Header, Heap, RawCell, Roots, Slot, stacks};
use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;

/// The state of a minor collection.
#[derive(Default)]
pub(crate) struct Evacuation {
    /// The survivors that have not been scanned.
    worklist: Vec<RawCell>,
    /// Where cells that stay young are copied to.
    run: Run,
    staying: Vec<usize>,
    /// How many more blocks those may take.
    room: usize,
    /// The pointers being visited belong to an old cell.
    is_in_old: bool,
    /// One of them still leads to a young cell.
    holds_young: bool,
    pub outcome: Outcome,
}

/// In bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    pub promoted: usize,
    pub kept_young: usize,
    /// The part of what was promoted that had survived before.
    pub promoted_by_age: usize,
    /// The parts of `promoted` and `kept_young` that lie outside the heap.
    pub promoted_external: usize,
    pub kept_external: usize,
}

impl Evacuation {
    /// Counts bytes that belong to the cell being scanned.
    #[inline(always)]
    pub fn count(&mut self, bytes: usize) {
        *if self.is_in_old { &mut self.outcome.promoted } else { &mut self.outcome.kept_young } += bytes;
    }

    pub fn count_external(&mut self, bytes: usize) {
        self.count(bytes);
        *if self.is_in_old { &mut self.outcome.promoted_external } else { &mut self.outcome.kept_external } += bytes;
    }
}

/// What became of the young cells.
#[derive(Clone, Copy)]
pub struct YoungSurvivors(crate::block::BlockTable);

impl YoungSurvivors {
    /// Where a cell that was young is now, if it lives.
    pub fn find(self, cell: RawCell) -> Option<RawCell> {
        let (block, word) = self.0.locate(cell.address());
        let stays = || self.0.state(block) == State::Staying && self.0.bitmap(block).has_start(word);
        cell.moved_to().or_else(|| (!cell.header().has(Header::YOUNG) || stays()).then_some(cell))
    }
}

impl Heap {
    /// `suspects` are the sorted words of the stacks. With no `room` for survivors, every one is promoted.
    pub(crate) fn minor(&mut self, suspects: &[u64], roots: &mut dyn Roots, room: usize) {
        let table = self.blocks.table;
        self.evacuation.room = room / BLOCK_BYTES;
        let (mut slots, mut cells) = (take(&mut self.remembered_slots), take(&mut self.remembered_cells));
        let (pinned, on_stacks) = (take(&mut self.pinned), stacks::young_cells_at(table, suspects));
        self.nursery.aged.iter().for_each(|&block| table.bitmap(block).clear());
        pinned.iter().for_each(|&cell| self.promote_in_place(cell));
        on_stacks.into_iter().filter(|cell| cell.header().has(Header::YOUNG)).for_each(|cell| self.keep_in_place(cell));
        let in_place = take(&mut self.evacuation.worklist);

        // These cells are counted already.
        let outcome = self.evacuation.outcome;
        self.adopt_pretenured();
        cells.iter().for_each(|&cell| _ = self.evacuate_from(cell));
        self.evacuation.outcome = outcome;
        for &slot in &slots {
            (self.evacuation.is_in_old, self.evacuation.holds_young) = (true, false);
            // SAFETY: memory that holds remembered slots is freed only after this list has been emptied.
            self.evacuate(unsafe { &*slot });
            if self.evacuation.holds_young {
                self.remembered_slots.push(slot);
            }
            // Following each pointer at once keeps a structure together.
            self.evacuate_reachable();
        }
        self.evacuate_reachable();
        self.evacuation.worklist.extend(in_place);
        self.evacuation.is_in_old = false;
        roots.trace(&mut Tracer(Mode::Evacuate(self)));
        self.evacuate_reachable();

        roots.sweep_young(YoungSurvivors(table));
        self.finalize_dead_young();
        self.sweep_young_large();
        self.pacing.after_minor(take(&mut self.evacuation.outcome), room);
        self.reset_nursery();

        if self.is_marking() {
            // SAFETY: as above.
            slots.iter().for_each(|&slot| self.marker.visit(unsafe { &*slot }));
            pinned.iter().for_each(|cell| self.marker.visit_fixed(cell.address()));
            self.marker.grey.extend(cells.iter().map(|cell| cell.address()).filter(|&cell| table.is_marked(cell)));
        }
        // The lists keep their capacity.
        slots.splice(.., self.remembered_slots.drain(..));
        cells.splice(.., self.remembered_cells.drain(..));
        (self.remembered_slots, self.remembered_cells) = (slots, cells);
    }

    /// Records and scans the cells that have been allocated straight in the old space.
    fn adopt_pretenured(&mut self) {
        self.close_pretenured_run();
        for std::ops::Range { mut start, end } in take(&mut self.pretenured_runs) {
            self.pacing.old_bytes += (end - start) as usize;
            while start < end {
                // SAFETY: a run is filled with cells, back to back.
                let cell = unsafe { RawCell::from_address(start) };
                self.blocks.table.set_start(cell);
                self.evacuate_from(cell);
                if self.is_marking() {
                    self.marker.shade(start);
                }
                start += cell.header().small_words() as u64 * 8;
            }
        }
    }

    #[inline(always)]
    pub(crate) fn evacuate(&mut self, slot: &Slot) {
        let word = slot.load();
        let state = self.blocks.table.state_of(word);
        if !state.is_young() {
            return;
        }
        // SAFETY: a slot that points into a young block points at a cell.
        let cell = unsafe { RawCell::from_address(word) };
        let survivor = match cell.moved_to() {
            Some(copy) => copy,
            None if state == State::Nursery && cell.header().has(Header::YOUNG) => self.copy(cell, true),
            None => self.evacuate_unusual(cell, state),
        };
        slot.store_unbarriered(survivor.address());
        self.evacuation.holds_young |= survivor.header().has(Header::YOUNG);
    }

    #[inline(never)]
    fn evacuate_unusual(&mut self, cell: RawCell, state: State) -> RawCell {
        if YoungSurvivors(self.blocks.table).find(cell).is_some() {
            return cell;
        }
        if state == State::YoungLarge {
            self.promote_in_place(cell);
            return cell;
        }
        if state == State::Aged {
            self.evacuation.outcome.promoted_by_age += cell.header().small_words() * 8;
        }
        self.copy(cell, state != State::Aged)
    }

    #[inline(always)]
    fn copy(&mut self, cell: RawCell, is_new: bool) -> RawCell {
        let words = cell.header().small_words();
        let young = if is_new && !self.evacuation.is_in_old { self.reserve_survivor(words) } else { None };
        let Some(copy) = young.or_else(|| self.old.reserve(&mut self.blocks, words)) else {
            self.promote_in_place(cell);
            return cell;
        };
        // SAFETY: the copy has room for the cell, in another block.
        unsafe { cell.move_to(copy, words, if young.is_some() { 0 } else { Header::YOUNG }) };
        self.blocks.table.set_start(copy);
        self.evacuation.worklist.push(copy);
        copy
    }

    #[inline(always)]
    fn reserve_survivor(&mut self, words: usize) -> Option<RawCell> {
        let cell = self.evacuation.run.try_reserve(words);
        if cell.is_some() || self.evacuation.room == 0 { cell } else { self.reserve_in_survivor_block(words) }
    }

    #[cold]
    fn reserve_in_survivor_block(&mut self, words: usize) -> Option<RawCell> {
        let block = self.nursery.take_block(&mut self.blocks)?;
        self.keep_block_young(block);
        self.evacuation.run = Run::new(self.blocks.table, block, 0..BLOCK_WORDS);
        self.evacuation.run.try_reserve(words)
    }

    fn keep_block_young(&mut self, block: usize) {
        self.blocks.table.set_state(block..block + 1, State::Staying);
        self.evacuation.staying.push(block);
        self.evacuation.room -= 1;
    }

    /// For a cell that a stack points to. All such cells of a block stay young, or none does.
    fn keep_in_place(&mut self, cell: RawCell) {
        let table = self.blocks.table;
        let (block, _) = table.locate(cell.address());
        let has_old = table.summary(block).used_lines.count() > 0;
        if table.state(block) == State::Nursery && !has_old && self.evacuation.room > 0 {
            self.keep_block_young(block);
        }
        if table.state(block) == State::Staying {
            table.set_start(cell);
            self.evacuation.worklist.push(cell);
        } else {
            self.promote_in_place(cell);
        }
    }

    /// Makes a cell old where it is. Its block leaves the nursery when the collection ends.
    #[cold]
    fn promote_in_place(&mut self, cell: RawCell) {
        cell.header().remove_flags(Header::YOUNG);
        let (table, words) = (self.blocks.table, cell.header().small_words());
        let (block, word) = table.locate(cell.address());
        table.set_start(cell);
        if words != 0 {
            table.summary(block).used_lines.add(word..word + words);
            table.summary(block).used_words.fetch_add(words as u32, Relaxed);
        }
        self.evacuation.worklist.push(cell);
    }

    /// Evacuates what the cell points to, and yields its words.
    #[inline(always)]
    fn evacuate_from(&mut self, cell: RawCell) -> usize {
        let (kind, words) = (&self.kinds[usize::from(cell.header().kind.get())], self.blocks.table.words_of(cell));
        let is_old = !cell.header().has(Header::YOUNG);
        (self.evacuation.is_in_old, self.evacuation.holds_young) = (is_old, false);
        kind.slots(cell, words).iter().for_each(|slot| self.evacuate(slot));
        if !kind.traces_only_old {
            kind.trace(cell, &mut Tracer(Mode::Evacuate(self)));
        }
        if is_old && self.evacuation.holds_young {
            self.remembered_cells.push(cell);
        }
        words
    }

    fn evacuate_reachable(&mut self) {
        while let Some(cell) = self.evacuation.worklist.pop() {
            let words = self.evacuate_from(cell);
            self.evacuation.count(words * 8);
        }
    }

    fn finalize_dead_young(&mut self) {
        let survivors = YoungSurvivors(self.blocks.table);
        self.young_finalizable.retain_mut(|cell| {
            match survivors.find(*cell) {
                Some(survivor) if survivor.header().has(Header::YOUNG) => {
                    *cell = survivor;
                    return true;
                }
                Some(survivor) => self.old_finalizable.push(survivor),
                // SAFETY: the cell was not reached, and leaves the list.
                None => unsafe { cell.finalize(self.kinds) },
            }
            false
        });
    }

    fn sweep_young_large(&mut self) {
        for cell in take(&mut self.young_large) {
            if cell.header().has(Header::YOUNG) {
                self.free_large(cell);
            } else {
                self.blocks.table.set_state(self.blocks.table.span_of_large(cell), State::OldLarge);
                self.old_large.push(cell);
            }
        }
    }

    pub(crate) fn free_large(&mut self, cell: RawCell) {
        let span = self.blocks.table.span_of_large(cell);
        if self.pacing.stress {
            self.blocks.table.poison(span.start, 0..BLOCK_WORDS / 2);
        }
        self.blocks.give_back(span);
    }

    fn reset_nursery(&mut self) {
        let table = self.blocks.table;
        let mut blocks = std::mem::replace(&mut self.nursery.aged, take(&mut self.evacuation.staying));
        blocks.extend(self.nursery.used.drain(..).rev());
        for block in blocks.into_iter().filter(|&block| table.state(block) != State::Staying) {
            let used =
                if table.state(block) == State::Aged { BLOCK_WORDS } else { table.summary(block).words.load(Relaxed) };
            table.summary(block).words.store(0, Relaxed);
            if table.summary(block).used_lines.count() > 0 {
                if self.pacing.stress {
                    table.poison_free_lines(block);
                }
                table.set_state(block..block + 1, State::Old);
                self.old.recycle(table, block);
                self.pacing.note_pinned_block();
                continue;
            }
            if self.pacing.stress {
                table.poison(block, 0..used);
            }
            if self.nursery.spare.len() * BLOCK_BYTES < self.pacing.nursery_bytes {
                table.set_state(block..block + 1, State::Nursery);
                self.nursery.spare.push(block);
            } else {
                self.blocks.give_back(block..block + 1);
            }
        }
        self.nursery.aged.iter().for_each(|&block| table.set_state(block..block + 1, State::Aged));
        self.evacuation.run = Run::default();
    }
}
