//! A generational heap: a copying nursery, a mark-region old space that is marked while the program runs, and large
//! cells on their own blocks.
//!
//! It knows nothing of JavaScript. Its owner supplies a table of [`CellKind`]s and the [`Roots`]. A word is a pointer
//! if it is aligned and lies in the heap's reservation, so cells may point at static data and hold tagged numbers.
//!
//! Invariants:
//! - A cell is initialized before the next allocation.
//! - Stacks are scanned conservatively. What they point to, or into, does not move; neither do fixed or large cells.
//! - Every slot outside the young generation that holds a young cell is remembered, or lies in a remembered cell.
//! - While the old space is being marked, every pointer that is written to an old cell goes through a barrier.

mod barrier;
mod block;
mod blocks;
mod cell;
mod collect;
mod compact;
mod helper;
mod marker;
mod minor;
mod nursery;
mod old_space;
mod os;
mod pacing;
mod pages;
mod stacks;
mod survey;
mod sweep;
mod tracer;
mod verify;

pub use cell::{CellKind, Header, RawCell, Slot};
pub use collect::{Collection, Report, Roots, Shedder};
pub use minor::YoungSurvivors;
pub use os::{Mapping, native_stack_bounds, native_stack_pointer};
pub use survey::{Pointer, Survey};
pub use tracer::{Survivors, Tracer};

use barrier::Log;
use block::{BLOCK_BYTES, BLOCK_WORDS, State};
use blocks::Blocks;
use nursery::{Nursery, Run};
use old_space::OldSpace;
use pacing::Pacing;
use std::mem::offset_of;
use std::ops::Range;

/// Cells of more words than this get blocks of their own.
pub const MAX_SMALL_WORDS: usize = BLOCK_WORDS / 2;

/// Ids below this name no cell, so the owner may give them other meanings.
pub const FIRST_CELL_ID: u32 = BLOCK_WORDS as u32;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most bytes, on and off the heap, that may stay live.
    pub limit: usize,
    /// Collect very often, move all that may move, verify, and poison what is freed.
    pub stress: bool,
}

/// The state of a heap. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    /// What cells take, on and off the heap, with the dead ones that have not been found yet.
    pub used: usize,
    /// The part of that in the young generation.
    pub young: usize,
    /// The part of `used` that lies outside the heap, such as the bytes of buffers.
    pub external: usize,
    /// The memory that the heap's blocks hold.
    pub committed: usize,
    /// The most that may stay alive.
    pub limit: usize,
    /// How often the young generation has been collected.
    pub minor_collections: usize,
    /// How often the whole heap has been collected.
    pub major_collections: usize,
}

#[repr(C)]
pub struct Heap {
    log: Log,
    /// Where machine code puts the cells that it expects to live long.
    pretenured: Run,
    nursery: Nursery,
    blocks: Blocks,
    old: OldSpace,
    fixed: OldSpace,
    kinds: &'static [CellKind; 256],
    pacing: Pacing,
    remembered_slots: Vec<*const Slot>,
    remembered_cells: Vec<RawCell>,
    /// The cells that the next minor collection records and scans. The last run ends with `pretenured`.
    pretenured_runs: Vec<Range<u64>>,
    /// Young cells that the next collection promotes where they are.
    pinned: Vec<RawCell>,
    young_large: Vec<RawCell>,
    old_large: Vec<RawCell>,
    young_finalizable: Vec<RawCell>,
    old_finalizable: Vec<RawCell>,
    evacuation: minor::Evacuation,
    marker: marker::Marker,
    helper: helper::Helper,
    finish_words: usize,
    sweep: Option<sweep::Sweep>,
}

impl Heap {
    /// Where generated code finds the bump pointers. Each has its limit in the next word.
    pub const NURSERY_OFFSET: usize = offset_of!(Heap, nursery.run.top);
    pub const PRETENURED_OFFSET: usize = offset_of!(Heap, pretenured.top);
    pub const LOG_OFFSET: usize = offset_of!(Heap, log.top);
    pub const BARRIER_MASK_OFFSET: usize = offset_of!(Heap, log.mask);

    pub fn new(kinds: &'static [CellKind; 256], options: Options) -> std::io::Result<Heap> {
        let blocks = Blocks::reserve(options.limit)?;
        let limit = options.limit.min(blocks.table.count() * BLOCK_BYTES / 2);
        Ok(Heap {
            log: Log::default(),
            pretenured: Run::default(),
            nursery: Nursery::default(),
            marker: marker::Marker::new(blocks.table, kinds, true),
            blocks,
            old: OldSpace::new(State::Old),
            fixed: OldSpace::new(State::Fixed),
            kinds,
            pacing: Pacing::new(limit, options.stress),
            remembered_slots: Vec::new(),
            remembered_cells: Vec::new(),
            pretenured_runs: Vec::new(),
            pinned: Vec::new(),
            young_large: Vec::new(),
            old_large: Vec::new(),
            young_finalizable: Vec::new(),
            old_finalizable: Vec::new(),
            evacuation: Default::default(),
            helper: Default::default(),
            finish_words: 0,
            sweep: None,
        })
    }

    /// Reserves `words` in the nursery's current run.
    #[inline(always)]
    pub fn try_bump(&mut self, words: usize) -> Option<RawCell> {
        self.nursery.run.try_reserve(words)
    }

    /// The collection that is due before more is allocated.
    pub fn collection_due(&self) -> Option<Collection> {
        let is_due =
            self.pacing.wants_minor(self.is_marking()) || self.remembered_slots.len() > pacing::MAX_REMEMBERED_SLOTS;
        is_due.then_some(Collection::Minor)
    }

    /// Does a little of a cycle's work, if that is due. Every cell is initialized.
    #[inline]
    pub fn step_if_due(&mut self) {
        if (self.is_marking() || self.sweep.is_some()) && self.pacing.take_step() {
            self.step();
        }
    }

    /// Has the next minor collection start marking the old space.
    pub fn request_cycle(&mut self) {
        self.pacing.is_cycle_requested = true;
    }

    /// Whether the next minor collection starts marking the old space.
    pub fn is_cycle_due(&self) -> bool {
        !self.is_marking() && self.pacing.wants_cycle()
    }

    fn note_allocated(&mut self, bytes: usize) {
        self.pacing.young_bytes += bytes;
        self.pacing.count_toward_step(bytes);
    }

    /// Reserves a young cell of any size without collecting. Fails only when the address space is used up.
    pub fn reserve_young(&mut self, words: usize) -> Option<RawCell> {
        if words > MAX_SMALL_WORDS {
            self.note_allocated(words * 8);
            let cell = self.blocks.take_large(words, State::YoungLarge)?;
            self.young_large.push(cell);
            return Some(cell);
        }
        let bytes = self.pacing.run_bytes(words);
        self.note_allocated(bytes);
        self.nursery.refill(&mut self.blocks, bytes)?;
        self.try_bump(words)
    }

    /// Reserves a small old cell, in a new run for more like it. Each may start with young pointers.
    pub fn reserve_pretenured(&mut self, words: usize) -> Option<RawCell> {
        self.close_pretenured_run();
        let mut run = self.old.take_run(&mut self.blocks, words)?;
        run.limit = run.limit.min(run.top + self.pacing.run_bytes(words) as u64);
        self.note_allocated((run.limit - run.top) as usize);
        self.pretenured_runs.push(run.top..run.limit);
        self.pretenured = run;
        self.pretenured.try_reserve(words)
    }

    fn close_pretenured_run(&mut self) {
        let run = std::mem::take(&mut self.pretenured);
        self.pretenured_runs.last_mut().filter(|_| run.top != 0).into_iter().for_each(|last| last.end = run.top);
    }

    /// Reserves a cell that never moves. The next minor collection traces it, so it may start with young pointers.
    pub fn reserve_fixed(&mut self, words: usize) -> Option<RawCell> {
        let cell = if words > MAX_SMALL_WORDS {
            self.reserve_large(words)
        } else {
            self.fixed.reserve(&mut self.blocks, words)
        }?;
        // Marked before it has a start, it is safe from the helper until that collection makes it grey.
        if self.is_marking() {
            let (block, word) = self.blocks.table.locate(cell.address());
            self.blocks.table.bitmap(block).mark(word);
        }
        self.blocks.table.set_start(cell);
        self.pacing.old_bytes += words * 8;
        self.remembered_cells.push(cell);
        Some(cell)
    }

    fn reserve_large(&mut self, words: usize) -> Option<RawCell> {
        self.blocks.take_large(words, State::OldLarge).inspect(|&cell| self.old_large.push(cell))
    }

    /// In a pause: an old cell of any size.
    fn reserve_movable(&mut self, words: usize) -> Option<RawCell> {
        let cell =
            if words > MAX_SMALL_WORDS { self.reserve_large(words) } else { self.old.reserve(&mut self.blocks, words) };
        cell.inspect(|&cell| self.blocks.table.set_start(cell))
    }

    /// Has the cell's finalizer run when it dies, or when the heap is dropped.
    pub fn register_finalizer(&mut self, cell: RawCell) {
        if self.is_young(cell.address()) { &mut self.young_finalizable } else { &mut self.old_finalizable }.push(cell);
    }

    /// Counts memory outside the heap that a cell keeps alive. Its `trace` must report it with
    /// [`Tracer::external_bytes`] for it to be counted beyond the next collection.
    pub fn add_external_bytes(&mut self, bytes: usize) {
        self.note_allocated(bytes);
        self.pacing.young_external_bytes += bytes;
    }

    /// The same, for memory that an old cell owns.
    pub fn add_old_external_bytes(&mut self, bytes: usize) {
        self.pacing.old_bytes += bytes;
        self.pacing.external_bytes += bytes;
    }

    pub fn used_bytes(&self) -> usize {
        self.pacing.old_bytes + self.pacing.aged_bytes + self.pacing.young_bytes
    }

    pub fn limit(&self) -> usize {
        self.pacing.limit
    }

    pub fn statistics(&self) -> Statistics {
        Statistics {
            used: self.used_bytes(),
            young: self.pacing.aged_bytes + self.pacing.young_bytes,
            external: self.pacing.external_bytes + self.pacing.young_external_bytes,
            committed: self.blocks.committed_bytes(),
            limit: self.limit(),
            minor_collections: self.pacing.minors,
            major_collections: self.pacing.majors,
        }
    }

    #[inline(always)]
    pub fn is_young(&self, word: u64) -> bool {
        self.blocks.table.state_of(word).is_young()
    }

    #[inline(always)]
    pub fn words_of(&self, cell: RawCell) -> usize {
        self.blocks.table.words_of(cell)
    }

    /// A 32-bit name for a fixed cell.
    #[inline(always)]
    pub fn id_of(&self, cell: RawCell) -> u32 {
        ((cell.address() - self.blocks.table.address(0)) / 8) as u32
    }

    /// The address of the cell that [`Heap::id_of`] named.
    #[inline(always)]
    pub fn address_of(&self, id: u32) -> u64 {
        self.blocks.table.address(0) + u64::from(id) * 8
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.helper.end();
        let survivors = Survivors(self.blocks.table);
        let unchecked = if let Some(sweep::Sweep::Finalizing { cells, .. }) = &self.sweep { &cells[..] } else { &[] };
        for &cell in self.young_finalizable.iter().chain(&self.old_finalizable).chain(unchecked) {
            // SAFETY: a registered cell is finalized once, when it leaves its list.
            unsafe { survivors.current(cell).finalize(self.kinds) };
        }
    }
}
