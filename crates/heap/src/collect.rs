//! The two collections, from the roots to the freeing of blocks.

use crate::blocks::{BLOCK_BYTES, Blocks, State};
use crate::tracer::{Mode, Survivors, Tracer};
use crate::{Header, Heap, RawCell, old_space, os};
use std::mem::take;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Collection {
    Minor,
    Major,
}

pub trait Roots {
    /// The address above the outermost native frame that may hold a cell.
    fn native_stack_base(&self) -> usize;
    /// The addresses of the owner's own stack that are in use.
    fn stack(&self) -> Range<usize>;
    fn trace(&mut self, tracer: &mut Tracer<'_>);
    /// After marking, drops what tables hold weakly.
    fn sweep(&mut self, survivors: Survivors<'_>);
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub bytes_before: usize,
    pub bytes_after: usize,
}

impl Heap {
    /// # Safety
    /// Every cell is initialized, and `roots` covers every pointer outside the heap that will be used again.
    #[inline(never)]
    pub unsafe fn collect(&mut self, collection: Collection, roots: &mut dyn Roots) -> Report {
        let (registers, stack_pointer) = os::callee_saved_registers();
        let mut suspects = registers.to_vec();
        for stack in [stack_pointer..roots.native_stack_base(), roots.stack()] {
            // SAFETY: both ranges are parts of stacks that are in use.
            let words = stack.step_by(8).map(|address| unsafe { (address as *const u64).read_volatile() });
            suspects.extend(words.filter(|word| self.may_point_into_heap(*word)));
        }
        // A pointer just past a slice keeps the slice's cell too.
        suspects = suspects.iter().flat_map(|&word| [word.wrapping_sub(1), word]).collect();
        suspects.append(&mut self.pinned);
        suspects.sort_unstable();
        suspects.dedup();

        self.nursery.close(&mut self.blocks);
        let bytes_before = self.used_bytes();
        if self.pacing.stress && collection == Collection::Major {
            self.verify();
        }
        self.minor(&suspects, roots);
        if collection == Collection::Major {
            self.major(&suspects, roots);
            if self.pacing.stress {
                self.verify();
            }
        }
        Report { bytes_before, bytes_after: self.used_bytes() }
    }

    fn may_point_into_heap(&self, word: u64) -> bool {
        [word, word.wrapping_sub(1)].iter().any(|&word| self.blocks.state_of(word) != State::Free)
    }

    fn minor(&mut self, suspects: &[u64], roots: &mut dyn Roots) {
        let pinned = young_cells_at(&self.blocks, suspects);
        let (mut slots, mut cells) = (take(&mut self.remembered_slots), take(&mut self.remembered_cells));
        let mut tracer = Tracer::new(self, Mode::Evacuate);
        pinned.into_iter().for_each(|cell| tracer.promote_in_place(cell));
        cells.drain(..).for_each(|cell| tracer.scan(cell, false, Tracer::evacuate));
        roots.trace(&mut tracer);
        for slot in slots.drain(..) {
            // SAFETY: memory that holds remembered slots is freed only after this list has been emptied.
            tracer.evacuate(unsafe { &*slot });
            // Following each pointer at once keeps a structure together.
            tracer.evacuate_reachable();
        }
        tracer.evacuate_reachable();
        let promoted = tracer.bytes;
        (self.remembered_slots, self.remembered_cells) = (slots, cells);

        self.finalize_dead_young();
        self.sweep_young_large();
        self.pacing.after_minor(promoted);
        self.reset_nursery();
    }

    fn finalize_dead_young(&mut self) {
        for cell in self.young_finalizable.drain(..) {
            if cell.header().kind.get() == 0 {
                // SAFETY: a moved cell's header is its new address.
                self.old_finalizable.push(unsafe { RawCell::from_address(cell.header_word().get()) });
            } else if cell.header().has(Header::YOUNG) {
                // SAFETY: the cell was not reached, and has left the list.
                unsafe { cell.finalize(self.kinds) };
            } else {
                self.old_finalizable.push(cell);
            }
        }
    }

    fn sweep_young_large(&mut self) {
        for cell in take(&mut self.young_large) {
            if cell.header().has(Header::YOUNG) {
                self.free_large(cell);
            } else {
                self.blocks.set_state(self.blocks.span_of_large(cell), State::OldLarge);
                self.old_large.push(cell);
            }
        }
    }

    fn free_large(&mut self, cell: RawCell) {
        let span = self.blocks.span_of_large(cell);
        if self.pacing.stress {
            self.blocks.poison(span.start, 0..BLOCK_BYTES / 2);
        }
        self.blocks.give_back(span);
    }

    fn reset_nursery(&mut self) {
        while let Some(block) = self.nursery.used.pop() {
            let used_bytes = take(&mut self.blocks.get_mut(block).words) * 8;
            if self.blocks.get(block).lines.iter().any(|&lines| lines != 0) {
                if self.pacing.stress {
                    old_space::poison_free_lines(&mut self.blocks, block);
                }
                self.blocks.set_state(block..block + 1, State::Old);
                self.old.recycle(&self.blocks, block);
                // Until its free lines are used, the block holds memory that only a major collection gives back.
                self.pacing.old_bytes += if self.pacing.stress { 0 } else { BLOCK_BYTES / 2 };
                continue;
            }
            if self.pacing.stress {
                self.blocks.poison(block, 0..used_bytes);
            }
            if self.nursery.spare.len() * BLOCK_BYTES < self.pacing.nursery_bytes {
                self.nursery.spare.push(block);
            } else {
                self.blocks.give_back(block..block + 1);
            }
        }
    }

    fn major(&mut self, suspects: &[u64], roots: &mut dyn Roots) {
        let pinned: Vec<_> = suspects.iter().filter_map(|&word| old_cell_at(&self.blocks, word)).collect();
        for block in 0..self.blocks.frontier() {
            if self.blocks.state(block) == State::Old {
                self.blocks.get_mut(block).clear();
            }
        }
        let mut tracer = Tracer::new(self, Mode::Mark);
        pinned.into_iter().for_each(|cell| tracer.mark(cell.address()));
        roots.trace(&mut tracer);
        tracer.mark_reachable();
        tracer.clear_dead_weak_slots();
        let live = tracer.bytes;

        let survivors = Survivors(&self.blocks);
        roots.sweep(survivors);
        for cell in self.old_finalizable.extract_if(.., |cell| !survivors.contains(cell.address())) {
            // SAFETY: the cell was not marked, and has left the list.
            unsafe { cell.finalize(self.kinds) };
        }
        for cell in take(&mut self.old_large) {
            let (first, _) = self.blocks.locate(cell.address());
            if take(&mut self.blocks.get_mut(first).starts[0]) != 0 {
                self.old_large.push(cell)
            } else {
                self.free_large(cell)
            }
        }
        self.old.sweep(&mut self.blocks, self.pacing.stress);
        self.pacing.after_major(live);
        self.blocks.release_free(self.pacing.major_threshold.saturating_sub(live) + self.pacing.nursery_bytes);
    }
}

/// The distinct young cells that the sorted `addresses` point into. Each nursery block is walked at most once.
fn young_cells_at(blocks: &Blocks, addresses: &[u64]) -> Vec<RawCell> {
    let mut cells = Vec::new();
    let (mut walked_block, mut start) = (0, 0);
    for &address in addresses {
        match blocks.state_of(address) {
            State::YoungLarge => cells.push(blocks.cell(blocks.get(blocks.locate(address).0).first, 0)),
            State::Nursery => {
                let (block, word) = blocks.locate(address);
                if word >= blocks.get(block).words {
                    continue;
                }
                if block != walked_block {
                    (walked_block, start) = (block, 0);
                }
                loop {
                    let end = start + blocks.cell(block, start).header().small_words();
                    if word < end {
                        break;
                    }
                    start = end;
                }
                cells.push(blocks.cell(block, start));
            }
            State::Free | State::Old | State::OldLarge => {}
        }
    }
    cells.dedup();
    cells
}

pub(crate) fn old_cell_at(blocks: &Blocks, address: u64) -> Option<RawCell> {
    match blocks.state_of(address) {
        State::OldLarge => Some(blocks.cell(blocks.get(blocks.locate(address).0).first, 0)),
        State::Old => {
            let (block, word) = blocks.locate(address);
            let start = blocks.get(block).start_before(word)?;
            let cell = blocks.cell(block, start);
            (word < start + cell.header().small_words()).then_some(cell)
        }
        State::Free | State::Nursery | State::YoungLarge => None,
    }
}
