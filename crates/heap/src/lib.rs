//! A generational heap: a copying nursery, a mark-region old space, and large cells on their own blocks.
//!
//! It knows nothing of JavaScript. Its owner supplies a table of [`CellKind`]s and the [`Roots`]. A word is a pointer
//! if it is aligned and lies in the heap's reservation, so cells may point at static data and hold tagged numbers.
//!
//! Invariants:
//! - A cell is initialized before the next allocation.
//! - Stacks are scanned conservatively. What they point to, or into, does not move; neither do old or large cells.
//! - Every slot outside the nursery that holds a young cell is remembered, or lies in a remembered cell.
//! - A minor collection promotes every survivor, and a major one starts with a minor one.

mod blocks;
mod cell;
mod collect;
mod nursery;
mod old_space;
mod os;
mod pacing;
mod tracer;
mod verify;

pub use cell::{CellKind, Header, RawCell, Slot};
pub use collect::{Collection, Report, Roots};
pub use os::{Mapping, native_stack_bounds, native_stack_pointer};
pub use tracer::{Survivors, Tracer};

use blocks::{BLOCK_BYTES, Blocks, State};
use nursery::Nursery;
use old_space::OldSpace;
use pacing::Pacing;
use std::mem::offset_of;

/// Cells of more words than this get blocks of their own.
pub const MAX_SMALL_WORDS: usize = BLOCK_BYTES / 2 / 8;

/// Ids below this name no cell, so the owner may give them other meanings.
pub const FIRST_CELL_ID: u32 = (BLOCK_BYTES / 8) as u32;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most bytes, on and off the heap, that may stay live.
    pub limit: usize,
    /// Collect very often, verify, and poison what is freed.
    pub stress: bool,
}

#[repr(C)]
pub struct Heap {
    nursery: Nursery,
    blocks: Blocks,
    old: OldSpace,
    kinds: &'static [CellKind; 256],
    pacing: Pacing,
    remembered_slots: Vec<*const Slot>,
    remembered_cells: Vec<RawCell>,
    /// Young cells that the next collection promotes where they are.
    pinned: Vec<u64>,
    young_large: Vec<RawCell>,
    old_large: Vec<RawCell>,
    young_finalizable: Vec<RawCell>,
    old_finalizable: Vec<RawCell>,
    /// Kept between collections for its capacity.
    worklist: Vec<RawCell>,
}

impl Heap {
    /// Where generated code finds the nursery's bump pointer.
    pub const TOP_OFFSET: usize = offset_of!(Heap, nursery) + offset_of!(Nursery, top);
    pub const LIMIT_OFFSET: usize = offset_of!(Heap, nursery) + offset_of!(Nursery, limit);

    pub fn new(kinds: &'static [CellKind; 256], options: Options) -> std::io::Result<Heap> {
        let blocks = Blocks::reserve(options.limit)?;
        let limit = options.limit.min(blocks.capacity() / 2);
        Ok(Heap {
            nursery: Nursery::default(),
            blocks,
            old: OldSpace::default(),
            kinds,
            pacing: Pacing::new(limit, options.stress),
            remembered_slots: Vec::new(),
            remembered_cells: Vec::new(),
            pinned: Vec::new(),
            young_large: Vec::new(),
            old_large: Vec::new(),
            young_finalizable: Vec::new(),
            old_finalizable: Vec::new(),
            worklist: Vec::new(),
        })
    }

    /// Reserves `words` in the nursery's current run.
    #[inline(always)]
    pub fn try_bump(&mut self, words: usize) -> Option<RawCell> {
        self.nursery.try_reserve(words)
    }

    /// The collection that is due before more is allocated.
    pub fn collection_due(&self) -> Option<Collection> {
        self.pacing.due(self.remembered_slots.len())
    }

    /// Reserves a young cell of any size without collecting. Fails only when the address space is used up.
    pub fn reserve_young(&mut self, words: usize) -> Option<RawCell> {
        if words > MAX_SMALL_WORDS {
            let cell = self.blocks.take_large(words, State::YoungLarge)?;
            self.pacing.young_bytes += words * 8;
            self.young_large.push(cell);
            return Some(cell);
        }
        self.pacing.young_bytes += self.nursery.refill(&mut self.blocks, self.pacing.run_bytes(words))?;
        self.nursery.try_reserve(words)
    }

    /// Reserves a cell that never moves. The next minor collection traces it, so it may start with young pointers.
    pub fn reserve_old(&mut self, words: usize) -> Option<RawCell> {
        let cell = if words > MAX_SMALL_WORDS {
            let cell = self.blocks.take_large(words, State::OldLarge)?;
            self.old_large.push(cell);
            cell
        } else {
            self.old.reserve(&mut self.blocks, words)?
        };
        self.pacing.old_bytes += words * 8;
        self.remembered_cells.push(cell);
        Some(cell)
    }

    /// Has the cell's finalizer run when it dies, or when the heap is dropped.
    pub fn register_finalizer(&mut self, cell: RawCell) {
        if self.is_young(cell.address()) { &mut self.young_finalizable } else { &mut self.old_finalizable }.push(cell);
    }

    /// Counts memory outside the heap that a cell keeps alive. Its `trace` must report it with
    /// [`Tracer::external_bytes`] for it to be counted beyond the next collection.
    pub fn add_external_bytes(&mut self, bytes: usize) {
        self.pacing.young_bytes += bytes;
    }

    /// The same, for memory that an old cell owns.
    pub fn add_old_external_bytes(&mut self, bytes: usize) {
        self.pacing.old_bytes += bytes;
    }

    pub fn used_bytes(&self) -> usize {
        self.pacing.old_bytes + self.pacing.young_bytes
    }

    pub fn limit(&self) -> usize {
        self.pacing.limit
    }

    #[inline(always)]
    pub fn is_young(&self, word: u64) -> bool {
        self.blocks.state_of(word).is_young()
    }

    /// Stores `word` with the write barrier. `slot` lies in a cell, or in memory that a cell owns and never moves.
    #[inline(always)]
    pub fn store(&mut self, slot: &Slot, word: u64) {
        if self.is_young(word) && !self.is_young(slot.address()) {
            self.remember_slot(slot);
        }
        slot.store_unbarriered(word);
    }

    /// The slow half of the barrier, before a young cell is stored in a slot that may be old.
    #[inline]
    pub fn remember_slot(&mut self, slot: &Slot) {
        // A slot that holds a young cell has been remembered already.
        if !self.is_young(slot.load()) {
            self.remembered_slots.push(slot);
            if self.remembered_slots.len() > pacing::MAX_REMEMBERED_SLOTS {
                self.nursery.end_run();
            }
        }
    }

    /// The barrier for slots that were written in bulk.
    pub fn remember_written(&mut self, slots: &[Slot]) {
        if slots.first().is_some_and(|first| !self.is_young(first.address())) {
            let young = slots.iter().filter(|slot| self.blocks.state_of(slot.load()).is_young());
            self.remembered_slots.extend(young.map(std::ptr::from_ref));
            if self.remembered_slots.len() > pacing::MAX_REMEMBERED_SLOTS {
                self.nursery.end_run();
            }
        }
    }

    /// The barrier for a pointer that only the cell's `trace` understands.
    #[inline]
    pub fn remember_cell(&mut self, cell: RawCell) {
        if !self.is_young(cell.address()) && self.remembered_cells.last() != Some(&cell) {
            self.remembered_cells.push(cell);
        }
    }

    /// Makes sure that the cell, if `word` is one, never moves.
    pub fn pin(&mut self, word: u64) {
        if self.is_young(word) {
            self.pinned.push(word);
        }
    }

    #[inline(always)]
    pub fn words_of(&self, cell: RawCell) -> usize {
        self.blocks.words_of(cell)
    }

    /// A 32-bit name for an old cell.
    #[inline(always)]
    pub fn id_of(&self, cell: RawCell) -> u32 {
        ((cell.address() - self.blocks.base()) / 8) as u32
    }

    /// The address of the cell that [`Heap::id_of`] named.
    #[inline(always)]
    pub fn address_of(&self, id: u32) -> u64 {
        self.blocks.base() + u64::from(id) * 8
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        for &cell in self.young_finalizable.iter().chain(&self.old_finalizable) {
            // SAFETY: a registered cell is finalized once, when it leaves its list.
            unsafe { cell.finalize(self.kinds) };
        }
    }
}
