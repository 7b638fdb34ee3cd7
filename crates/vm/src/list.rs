//! Sequences of values in the heap.

use crate::gc::{Age, Tag, cell_types};
use crate::{Cx, Field, Gc, Kind, Value};
use propfan_heap::Header;

cell_types! { StorageCell: Kind::Storage, ListCell: Kind::List, ScopeCell: Kind::Scope, }

/// A fixed number of values. The header's link is the count.
#[repr(C)]
pub struct StorageCell {
    header: Header,
}
pub type Storage = Gc<StorageCell>;

/// Up to this many values are copied one by one: the C library's masked stores would stall the loads that follow.
pub(crate) const SHORT: usize = 16;

static EMPTY: u64 = Header::bits(Kind::Storage as u8, 0, 1, 0);

impl Storage {
    /// The most values in one storage, and so in a list or a dense array.
    pub const MAX_LENGTH: usize = 1 << 27;

    #[inline(always)]
    pub fn empty() -> Storage {
        // SAFETY: the word is the header of a storage with no slots, which nothing writes to.
        unsafe { Gc::from_address(&raw const EMPTY as u64) }
    }

    #[inline(always)]
    pub fn filled(cx: &mut Cx, length: usize, fill: Value) -> Storage {
        Self::with_age(cx, Age::Young, length, fill)
    }

    #[inline(always)]
    pub(crate) fn with_age(cx: &mut Cx, age: Age, length: usize, fill: Value) -> Storage {
        let tag = Tag { kind: Kind::Storage, flags: 0, link: u32::try_from(length).expect("callers bound the length") };
        cx.alloc_with_slots(age, tag, length, fill, |header| StorageCell { header })
    }

    /// `values`, then holes up to `capacity`.
    #[inline(always)]
    pub fn copy_of(cx: &mut Cx, values: &[Value], capacity: usize) -> Storage {
        let storage =
            cx.alloc(Age::Young, Tag { kind: Kind::Storage, flags: 0, link: capacity as u32 }, capacity, |header| {
                StorageCell { header }
            });
        // SAFETY: the cell was made with this many slots.
        let (copied, rest) = unsafe { storage.tail(capacity) }.split_at(values.len());
        if values.len() <= SHORT {
            copied.iter().zip(values).for_each(|(slot, &value)| slot.set_unbarriered(value));
        } else {
            // SAFETY: `copied` is as long as `values`, and lies in a new cell.
            unsafe {
                copied.as_ptr().cast::<Value>().cast_mut().copy_from_nonoverlapping(values.as_ptr(), values.len())
            };
        }
        rest.iter().for_each(|slot| slot.set_unbarriered(Value::HOLE));
        storage
    }

    #[inline(always)]
    pub fn fields<'a>(self) -> &'a [Field<Value>] {
        // SAFETY: the link is the number of slots.
        unsafe { self.tail(self.header.link.get() as usize) }
    }
}

/// Reads fields as plain values. Nothing may write to the fields while the result is in use.
#[inline(always)]
pub fn values_of(fields: &[Field<Value>]) -> &[Value] {
    // SAFETY: a field has the layout of its value. The collector may update one, but never one that has been read
    // into a register, since that pins it.
    unsafe { std::slice::from_raw_parts(fields.as_ptr().cast(), fields.len()) }
}

/// A growable sequence: what `Vec<Value>` would be if the collector could see into it. The link is the length.
#[repr(C)]
pub struct ListCell {
    header: Header,
    storage: Field<Storage>,
}
pub type List = Gc<ListCell>;

impl List {
    pub fn new(cx: &mut Cx) -> List {
        cx.alloc(Age::Young, Kind::List, 0, |header| ListCell { header, storage: Storage::empty().into() })
    }

    pub fn with_capacity(cx: &mut Cx, capacity: usize) -> List {
        let storage = Storage::filled(cx, capacity, Value::HOLE);
        cx.alloc(Age::Young, Kind::List, 0, |header| ListCell { header, storage: storage.into() })
    }

    pub fn from_values(cx: &mut Cx, values: &[Value]) -> List {
        let storage = Storage::copy_of(cx, values, values.len());
        let tag = Tag { kind: Kind::List, flags: 0, link: values.len() as u32 };
        cx.alloc(Age::Young, tag, 0, |header| ListCell { header, storage: storage.into() })
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.header.link.get() as usize
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn fields<'a>(self) -> &'a [Field<Value>] {
        &self.storage.get().fields()[..self.len()]
    }

    /// See [`values_of`].
    #[inline(always)]
    pub fn values<'a>(self) -> &'a [Value] {
        values_of(self.fields())
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> Value {
        self.fields()[index].get()
    }

    /// Passing the memory limit here stops the script at its next [`Cx::poll`].
    #[inline(always)]
    pub fn push(self, cx: &mut Cx, value: impl Into<Value>) {
        let length = self.len();
        if length == self.storage.get().fields().len() {
            self.grow(cx);
        }
        self.storage.get().fields()[length].set(cx, value.into());
        self.header.link.set(length as u32 + 1);
    }

    #[inline(never)]
    fn grow(self, cx: &mut Cx) {
        let grown = Storage::copy_of(cx, self.values(), (self.len() * 2).max(4));
        self.storage.set(cx, grown);
    }

    pub fn pop(self) -> Option<Value> {
        let last = self.fields().last()?.get();
        self.truncate(self.len() - 1);
        Some(last)
    }

    #[inline]
    pub fn truncate(self, length: usize) {
        self.fields().iter().skip(length).for_each(|slot| slot.set_unbarriered(Value::HOLE));
        self.header.link.set(length.min(self.len()) as u32);
    }
}

/// The captured variables of one scope. The link is their count.
#[repr(C)]
pub struct ScopeCell {
    header: Header,
    /// A scope, or `undefined`.
    pub parent: Field<Value>,
}
pub type Scope = Gc<ScopeCell>;

impl Scope {
    #[inline(always)]
    pub fn new(cx: &mut Cx, parent: Value, size: u32, fill: Value) -> Scope {
        let tag = Tag { kind: Kind::Scope, flags: 0, link: size };
        cx.alloc_with_slots(Age::Young, tag, size as usize, fill, |header| ScopeCell { header, parent: parent.into() })
    }

    #[inline(always)]
    pub fn fields<'a>(self) -> &'a [Field<Value>] {
        // SAFETY: the link is the number of slots.
        unsafe { self.tail(self.header.link.get() as usize) }
    }
}

impl Scope {
    /// A scope with no parent that never moves.
    pub(crate) fn fixed(cx: &mut Cx, values: &[Value]) -> Scope {
        let tag = Tag { kind: Kind::Scope, flags: 0, link: values.len() as u32 };
        let scope = cx.alloc(Age::Fixed, tag, values.len(), |header| ScopeCell { header, parent: Field::default() });
        scope.fields().iter().zip(values).for_each(|(slot, &value)| slot.set_unbarriered(value));
        scope
    }
}
