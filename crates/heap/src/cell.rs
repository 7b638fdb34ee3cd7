//! What every cell has: a header, and a kind that says where its pointers are.

use crate::{MAX_SMALL_WORDS, Tracer};
use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The first word of a cell.
///
/// ```text
/// byte  0..4   4..6    6      7
///       link   words   flags  kind
/// ```
/// A moved cell's header is its new address, so its kind and flags read as zero.
#[repr(C, align(8))]
pub struct Header {
    /// The id of a cell that this one keeps alive, if its kind says so; free for any use otherwise.
    pub link: Cell<u32>,
    /// Zero for a large cell, whose size is with its blocks.
    words: u16,
    /// All but [`Header::YOUNG`] are the owner's.
    pub flags: Cell<u8>,
    pub kind: Cell<u8>,
}

impl Header {
    pub const YOUNG: u8 = 1;
    pub const FLAGS_OFFSET: usize = std::mem::offset_of!(Header, flags);
    pub const KIND_OFFSET: usize = std::mem::offset_of!(Header, kind);

    /// `kind` is not zero. `flags` has [`Header::YOUNG`] if the cell was reserved as young.
    #[inline(always)]
    pub const fn bits(kind: u8, flags: u8, words: usize, link: u32) -> u64 {
        let words = if words > MAX_SMALL_WORDS { 0 } else { words as u64 };
        link as u64 | words << 32 | (flags as u64) << 48 | (kind as u64) << 56
    }

    /// The size of a cell that is not large.
    #[inline(always)]
    pub fn small_words(&self) -> usize {
        self.words.into()
    }

    #[inline(always)]
    pub fn has(&self, flags: u8) -> bool {
        self.flags.get() & flags != 0
    }

    #[inline(always)]
    pub fn add_flags(&self, flags: u8) {
        self.flags.set(self.flags.get() | flags);
    }

    #[inline(always)]
    pub fn remove_flags(&self, flags: u8) {
        self.flags.set(self.flags.get() & !flags);
    }
}

/// A word that may hold a pointer to a cell.
#[repr(transparent)]
#[derive(Default)]
pub struct Slot(AtomicU64);

impl Slot {
    #[inline(always)]
    pub const fn new(word: u64) -> Slot {
        Slot(AtomicU64::new(word))
    }

    #[inline(always)]
    pub fn load(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// For a word that is no cell, a slot that is young or a root, or ahead of a bulk barrier.
    #[inline(always)]
    pub fn store_unbarriered(&self, word: u64) {
        self.0.store(word, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn address(&self) -> u64 {
        std::ptr::from_ref(self) as u64
    }
}

/// How the collector treats the cells of one kind.
#[derive(Clone, Copy)]
pub struct CellKind {
    /// The words from here to `slots_end`, or to the end of the cell if that is sooner, are [`Slot`]s.
    pub slots_start: u32,
    pub slots_end: u32,
    /// Whether [`Header::link`] is a cell id.
    pub has_link: bool,
    /// Whether `trace` finds only old cells, so that a minor collection can skip it.
    pub traces_only_old: bool,
    /// Visits what the slots and the link do not cover. It may run on another thread while the cell changes, so it
    /// reads only slots and what never changes, or first asks [`Tracer::leaves_to_owner`].
    pub trace: Option<unsafe fn(RawCell, &mut Tracer<'_>)>,
    /// Runs for registered cells. It must not follow pointers to other cells.
    pub finalize: Option<unsafe fn(RawCell)>,
}

impl CellKind {
    pub const LEAF: CellKind =
        CellKind { slots_start: 0, slots_end: 0, has_link: false, traces_only_old: false, trace: None, finalize: None };

    /// The slots of a cell of this kind that has `words`.
    #[inline(always)]
    pub(crate) fn slots<'a>(&self, cell: RawCell, words: usize) -> &'a [Slot] {
        let (start, end) = (self.slots_start as usize, words.min(self.slots_end as usize));
        // SAFETY: the kind says that these words of the cell are slots.
        unsafe { std::slice::from_raw_parts(cell.as_ptr::<Slot>().wrapping_add(start), end.saturating_sub(start)) }
    }

    /// `cell` is of this kind.
    #[inline(always)]
    pub(crate) fn trace(&self, cell: RawCell, tracer: &mut Tracer<'_>) {
        if let Some(trace) = self.trace {
            // SAFETY: the function belongs to the cell's kind.
            unsafe { trace(cell, tracer) };
        }
    }
}

/// The address of a cell of any kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct RawCell(NonNull<u64>);

impl RawCell {
    /// # Safety
    /// `address` is that of a cell, or of room for one.
    #[inline(always)]
    pub unsafe fn from_address(address: u64) -> RawCell {
        // SAFETY: no cell lies at address zero.
        RawCell(unsafe { NonNull::new_unchecked(address as *mut u64) })
    }

    #[inline(always)]
    pub fn address(self) -> u64 {
        self.0.as_ptr() as u64
    }

    #[inline(always)]
    pub fn as_ptr<T>(self) -> *mut T {
        self.0.as_ptr().cast()
    }

    #[inline(always)]
    pub(crate) fn header<'a>(self) -> &'a Header {
        // SAFETY: the collector asks only about initialized cells, in a mapping that outlives the collection.
        unsafe { &*self.as_ptr() }
    }

    /// A copy of the header, for a thread that reads it while the heap's own thread may write parts of it.
    #[inline(always)]
    pub fn shared_header(self) -> Header {
        // SAFETY: the cell is initialized, and a header is any eight bytes.
        unsafe { std::mem::transmute::<u64, Header>((*self.as_ptr::<AtomicU64>()).load(Relaxed)) }
    }

    #[inline(always)]
    pub(crate) fn moved_to(self) -> Option<RawCell> {
        // SAFETY: as for `header`; and a header with no kind is the address of the cell's copy.
        unsafe {
            Some(self.as_ptr::<u64>().read()).filter(|word| word >> 56 == 0).map(|word| RawCell::from_address(word))
        }
    }

    /// Copies the cell without the flags `lost`, and leaves the copy's address in its place.
    ///
    /// # Safety
    /// The cell has `words`, and `copy` is as much room somewhere else.
    #[inline(always)]
    pub(crate) unsafe fn move_to(self, copy: RawCell, words: usize, lost: u8) {
        let (from, to) = (self.as_ptr::<u64>(), copy.as_ptr::<u64>());
        // SAFETY: the caller vouches for the sizes.
        unsafe {
            to.write(from.read() & !(u64::from(lost) << (8 * Header::FLAGS_OFFSET)));
            if words <= 8 {
                // Volatile, or the loop becomes a call that costs more than the copy.
                (1..words).for_each(|word| to.add(word).write(from.add(word).read_volatile()));
            } else {
                to.add(1).copy_from_nonoverlapping(from.add(1), words - 1);
            }
            from.write(copy.address());
        }
    }

    /// # Safety
    /// The cell is dead, and has not been finalized.
    pub(crate) unsafe fn finalize(self, kinds: &[CellKind; 256]) {
        if let Some(finalize) = kinds[usize::from(self.header().kind.get())].finalize {
            // SAFETY: the function belongs to the cell's kind.
            unsafe { finalize(self) };
        }
    }
}
