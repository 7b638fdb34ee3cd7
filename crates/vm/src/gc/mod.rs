//! Typed pointers into the heap, and allocation.
//!
//! The rules for code that holds cells:
//! - A [`Gc`] or [`Value`] in a local, and a reference into a cell, are found by the stack scan. Nothing is rooted.
//! - The scan cannot see into a `Vec`, a `Box` or a boxed closure. Keep such values in a [`List`](crate::List).
//! - In a cell, a pointer is a [`Field`], whose `set` is the write barrier. Any other pointer that is written to a cell
//!   after it was made is first given to [`Heap::pin`](propfan_heap::Heap::pin), and is traced as fixed.
//! - An old cell may move too, so an address is no key unless the cell is fixed.

mod collect;
pub(crate) mod idle_code;
mod kind;
mod record;
mod sites;

pub(crate) use kind::KINDS;
pub use kind::Kind;
pub(crate) use record::{Payload, Vtable};
pub use record::{Record, Trace};
pub use sites::AllocationSite;
pub(crate) use sites::Samples;

use crate::{Cx, Value};
use propfan_heap::{Header, MAX_SMALL_WORDS, RawCell, Slot, Tracer};
use std::marker::PhantomData;
use std::ptr::NonNull;

/// A pointer to a cell.
#[repr(transparent)]
pub struct Gc<T>(NonNull<T>);

/// A layout that the cells of some kinds have.
///
/// # Safety
/// `describes` is true only of cells with this layout.
pub unsafe trait CellType {
    fn describes(cell: Gc<Header>) -> bool;
}

/// The cell in a value that the engine itself put aside, and whose type it therefore knows.
#[inline(always)]
#[track_caller]
pub fn trusted<T: CellType>(value: Value) -> Gc<T> {
    value.cast().expect("the engine stored a cell of this type")
}

/// Implements [`CellType`] for layouts that a range of kinds share.
macro_rules! cell_types {
    ($($type:ty: $kinds:pat,)*) => {$(
        // SAFETY: the table of kinds gives these kinds this layout.
        unsafe impl $crate::CellType for $type {
            #[inline(always)]
            fn describes(cell: $crate::Gc<propfan_heap::Header>) -> bool { matches!(cell.kind(), $kinds) }
        }
    )*};
}
pub(crate) use cell_types;

impl<T> Gc<T> {
    /// # Safety
    /// `address` is that of a live cell with the layout `T`.
    #[inline(always)]
    pub unsafe fn from_address(address: u64) -> Gc<T> {
        // SAFETY: no cell lies at address zero.
        Gc(unsafe { NonNull::new_unchecked(address as *mut T) })
    }

    #[inline(always)]
    pub fn address(self) -> u64 {
        self.0.as_ptr() as u64
    }

    #[inline(always)]
    pub(crate) fn raw(self) -> RawCell {
        // SAFETY: this is the address of a cell.
        unsafe { RawCell::from_address(self.address()) }
    }

    #[inline(always)]
    pub fn header<'a>(self) -> &'a Header {
        // SAFETY: every cell starts with a header, and the reference keeps the cell where it is.
        unsafe { self.0.cast().as_ref() }
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        // SAFETY: only a `Kind` is ever written to this byte.
        unsafe { std::mem::transmute::<u8, Kind>(self.header().kind.get()) }
    }

    #[inline(always)]
    pub fn cast<U: CellType>(self) -> Option<Gc<U>> {
        U::describes(Gc(self.0.cast())).then_some(Gc(self.0.cast()))
    }

    /// The `count` slots that follow the fixed part.
    ///
    /// # Safety
    /// The cell has that many.
    #[inline(always)]
    pub(crate) unsafe fn tail<'a>(self, count: usize) -> &'a [Field<Value>] {
        // SAFETY: the caller vouches for the length, and the slice keeps the cell where it is.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(1).cast(), count) }
    }
}

impl<T> Clone for Gc<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> std::fmt::Debug for Gc<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Value::from(*self).fmt(f)
    }
}

impl<T> std::ops::Deref for Gc<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: a cell that the stack points to, or into, neither dies nor moves.
        unsafe { self.0.as_ref() }
    }
}

/// A type that fits a [`Field`].
///
/// # Safety
/// Its word is the address of a cell, or no address in the heap.
pub unsafe trait Word: Copy + 'static {
    fn to_word(self) -> u64;

    /// # Safety
    /// `word` came from `to_word`, or from the collector's update of such a word.
    unsafe fn from_word(word: u64) -> Self;
}

macro_rules! transparent_words {
    ($(<$($generic:ident)?> $type:ty,)*) => {$(
        // SAFETY: the type is one word: a value's bits, or zero for `None`.
        unsafe impl<$($generic: 'static)?> Word for $type {
            #[inline(always)]
            fn to_word(self) -> u64 {
                // SAFETY: as above.
                unsafe { std::mem::transmute_copy(&self) }
            }

            #[inline(always)]
            unsafe fn from_word(word: u64) -> Self {
                // SAFETY: the word came from this type.
                unsafe { std::mem::transmute_copy(&word) }
            }
        }
    )*};
}
transparent_words! { <> Value, <> Option<Value>, <> crate::PropertyKey, <T> Gc<T>, <T> Option<Gc<T>>, }

/// A pointer in a cell, or in memory that a fixed cell owns and never moves or frees before it dies. A young owner
/// could die, and free the memory, while the marker still has the field's address.
#[repr(transparent)]
pub struct Field<T>(Slot, PhantomData<T>);

impl<T: Word> Field<T> {
    /// For a cell that is being made; anywhere else, `value` must have been given to [`Heap::pin`](propfan_heap::Heap::pin).
    #[inline(always)]
    pub fn new(value: T) -> Field<T> {
        Field(Slot::new(value.to_word()), PhantomData)
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: the slot is only ever given a `T`.
        unsafe { T::from_word(self.0.load()) }
    }

    #[inline(always)]
    pub fn set(&self, cx: &mut Cx, value: T) {
        cx.heap.store(&self.0, value.to_word());
    }

    /// For a value that is no cell, or a field of a cell that was reserved with no allocation since.
    #[inline(always)]
    pub fn set_unbarriered(&self, value: T) {
        self.0.store_unbarriered(value.to_word());
    }

    /// For [`Tracer::weak`] and [`Tracer::ephemeron`].
    #[inline(always)]
    pub fn slot(&self) -> &Slot {
        &self.0
    }
}

impl<T: Word + Default> Default for Field<T> {
    fn default() -> Self {
        Field::new(T::default())
    }
}

impl<T: Word> From<T> for Field<T> {
    #[inline(always)]
    fn from(value: T) -> Self {
        Field::new(value)
    }
}

impl<T: Word> Trace for Field<T> {
    const IS_SHARED: bool = true;

    #[inline]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.slot(&self.0);
    }
}

/// A pointer in something that every collection traces, such as a [`Cx::state`]. It may live in a `Vec`.
#[repr(transparent)]
pub struct Root<T>(Field<T>);

impl<T: Word> Root<T> {
    #[inline(always)]
    pub fn new(value: T) -> Root<T> {
        Root(Field::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        self.0.get()
    }

    #[inline(always)]
    pub fn set(&self, value: T) {
        self.0.set_unbarriered(value);
    }

    #[inline]
    pub fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace(tracer);
    }

    #[inline(always)]
    pub fn slot(&self) -> &Slot {
        self.0.slot()
    }
}

impl<T: Word + Default> Default for Root<T> {
    fn default() -> Self {
        Root::new(T::default())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Age {
    Young,
    /// Old from the start. Only machine code makes these.
    Pretenured,
    /// The cell never moves.
    Fixed,
}

/// What a new cell's header says.
#[derive(Clone, Copy)]
pub(crate) struct Tag {
    pub kind: Kind,
    pub flags: u8,
    pub link: u32,
}

impl From<Kind> for Tag {
    #[inline(always)]
    fn from(kind: Kind) -> Tag {
        Tag { kind, flags: 0, link: 0 }
    }
}

impl Cx {
    /// Allocates a `T` followed by `extra_words`, which the caller fills before the next allocation.
    ///
    /// `T` is `repr(C)`, starts with a header, and is the layout of the tag's kind.
    #[inline(always)]
    pub(crate) fn alloc<T>(
        &mut self,
        age: Age,
        tag: impl Into<Tag>,
        extra_words: usize,
        make: impl FnOnce(Header) -> T,
    ) -> Gc<T> {
        const { assert!(align_of::<T>() == 8) };
        let Tag { kind, flags, link } = tag.into();
        let words = size_of::<T>() / 8 + extra_words;
        let bumped = if age == Age::Young && words <= MAX_SMALL_WORDS { self.heap.try_bump(words) } else { None };
        let cell = bumped.unwrap_or_else(|| self.reserve_for_link(age, words, if kind.is_object() { link } else { 0 }));
        let flags = if age == Age::Young { flags | Header::YOUNG } else { flags };
        // SAFETY: a header is any eight bytes, and the cell has room for a `T`.
        unsafe {
            let header = std::mem::transmute::<u64, Header>(Header::bits(kind as u8, flags, words, link));
            cell.as_ptr::<T>().write(make(header));
            Gc::from_address(cell.address())
        }
    }

    /// The caller may have nothing left of the new object's shape but its id, which the stack scan does not recognize.
    #[cold]
    #[inline(never)]
    fn reserve_for_link(&mut self, age: Age, words: usize, shape_id: u32) -> RawCell {
        let shape = std::hint::black_box(self.heap.address_of(shape_id));
        let cell = self.reserve_slowly(age, words);
        std::hint::black_box(shape);
        cell
    }

    /// Allocates a `T` followed by `count` slots that hold `fill`.
    #[inline(always)]
    pub(crate) fn alloc_with_slots<T>(
        &mut self,
        age: Age,
        tag: impl Into<Tag>,
        count: usize,
        fill: Value,
        make: impl FnOnce(Header) -> T,
    ) -> Gc<T> {
        let cell = self.alloc(age, tag, count, make);
        // SAFETY: the cell was made with `count` more words.
        unsafe { cell.tail(count) }.iter().for_each(|slot| slot.set_unbarriered(fill));
        cell
    }

    /// A young cell like one that machine code makes with `header`, followed by `words` that `word` gives.
    ///
    /// # Safety
    /// The words are what the header's kind needs, and the caller keeps any shape that the header names alive.
    pub unsafe fn cell_with_header(&mut self, header: u64, words: usize, word: impl Fn(usize) -> u64) -> Value {
        let cell = self.heap.try_bump(words + 1).unwrap_or_else(|| self.reserve_slowly(Age::Young, words + 1));
        // SAFETY: the cell has room, and the caller vouches for the contents.
        unsafe {
            cell.as_ptr::<u64>().write(header | u64::from(Header::YOUNG) << (8 * Header::FLAGS_OFFSET));
            (0..words).for_each(|index| cell.as_ptr::<u64>().add(index + 1).write(word(index)));
            Value::from_bits(cell.address())
        }
    }

    /// The barrier for fields that were written without one.
    #[inline]
    pub fn remember_written(&mut self, fields: &[Field<Value>]) {
        // SAFETY: a field is a slot.
        self.heap.remember_written(unsafe { std::slice::from_raw_parts(fields.as_ptr().cast(), fields.len()) });
    }

    /// Copies between fields, which may overlap.
    #[inline]
    pub fn copy_fields(&mut self, to: &[Field<Value>], from: &[Field<Value>]) {
        assert_eq!(to.len(), from.len());
        // SAFETY: both have this length, and a field may be written through a shared reference.
        unsafe { std::ptr::copy(from.as_ptr(), to.as_ptr().cast_mut(), to.len()) };
        self.remember_written(to);
    }

    #[inline(always)]
    pub(crate) fn id_of<T>(&self, old_cell: Gc<T>) -> u32 {
        self.heap.id_of(old_cell.raw())
    }
}
