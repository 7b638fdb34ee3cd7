//! Objects: their layout, and where the value of each slot is kept.
//!
//! ```text
//! plain object   header | overflow | inline slots...
//! overflow       header (link: identity hash) | elements | further slots...
//! ```

mod array;
mod class;
mod descriptor;
mod methods;
mod ordinary;
mod reshape;
mod typed_array;
mod wrapper;

pub use array::{Array, ArrayCell, element_flags};
pub(crate) use class::InternalHead;
pub use class::{Class, Exotic, Internal, KnownLayout, Step};
pub use descriptor::{Accessor, AccessorCell, Descriptor, Property};
pub(crate) use ordinary::Location;
pub use reshape::Integrity;
pub(crate) use reshape::KeyOrigin;
pub use typed_array::{BUFFER_DETACHED, TypedArrayCell, View};

use crate::gc::{Age, Tag};
use crate::{CellType, Cx, Field, Gc, Intrinsic, Kind, Shape, Value};
use propfan_heap::Header;

/// In the header of a callable object: it has `[[Construct]]`.
pub const CONSTRUCTOR: u8 = 2;

#[repr(C)]
pub struct ObjectCell {
    /// The link is the shape.
    header: Header,
    pub overflow: Field<Option<Gc<OverflowCell>>>,
}
pub type Object = Gc<ObjectCell>;

// SAFETY: every kind of object starts with these fields.
unsafe impl CellType for ObjectCell {
    #[inline(always)]
    fn describes(cell: Gc<Header>) -> bool {
        cell.kind().is_object()
    }
}

#[repr(C)]
pub struct OverflowCell {
    header: Header,
    /// The dense elements of an object that is not an array, in an array that scripts never see.
    pub elements: Field<Option<Array>>,
}

impl ObjectCell {
    #[inline(always)]
    pub(crate) fn new(header: Header) -> ObjectCell {
        ObjectCell { header, overflow: Field::default() }
    }
}

impl Shape {
    #[inline(always)]
    pub(crate) fn tag(self, flags: u8) -> Tag {
        Tag { kind: self.object_kind.get(), flags, link: self.id() }
    }
}

/// An object with `slots` overflow slots has room for at least this many, so its shape says when it must grow.
#[inline(always)]
pub fn overflow_capacity(slots: u32) -> u32 {
    if slots == 0 { 0 } else { slots.next_power_of_two().max(4) }
}

impl Object {
    /// The inline slots of `{}`, which tends to get some properties later.
    pub const DEFAULT_CAPACITY: u8 = 4;

    /// `{}`
    #[inline]
    pub fn new(cx: &mut Cx) -> Object {
        let shape = cx.root_shape(Intrinsic::ObjectPrototype, Kind::Plain);
        Object::with_shape(cx, shape, &[])
    }

    pub fn with_prototype(cx: &mut Cx, prototype: Option<Object>) -> Object {
        let shape = Shape::root_for(cx, prototype, Kind::Plain, Self::DEFAULT_CAPACITY);
        Object::with_shape(cx, shape, &[])
    }

    /// A plain object of a shared `shape`, with a value for each of its keys.
    #[inline(always)]
    pub fn with_shape(cx: &mut Cx, shape: Shape, values: &[Value]) -> Object {
        assert!(shape.object_kind.get() == Kind::Plain && values.len() == shape.count() as usize);
        let capacity = shape.inline_capacity() as usize;
        let object = cx.alloc(Age::Young, shape.tag(0), capacity, ObjectCell::new);
        // SAFETY: the cell was made with this many slots.
        for (index, slot) in unsafe { object.tail(capacity) }.iter().enumerate() {
            slot.set_unbarriered(values.get(index).copied().unwrap_or_default());
        }
        if values.len() > capacity {
            object.fill_overflow(cx, &values[capacity..]);
        }
        object
    }

    /// Gives an object without inline slots, which is fresh, a shared `shape` and a value for each key.
    #[inline(always)]
    pub fn adopt_shape(self, cx: &mut Cx, shape: Shape, values: &[Value]) {
        assert!(
            shape.object_kind.get() == self.kind()
                && shape.inline_capacity() == 0
                && values.len() == shape.count() as usize
        );
        self.fill_overflow(cx, values);
        self.set_shape(cx, shape);
    }

    /// Gives a fresh object its overflow.
    #[inline(always)]
    fn fill_overflow(self, cx: &mut Cx, values: &[Value]) {
        debug_assert!(self.overflow.get().is_none());
        let capacity = overflow_capacity(values.len() as u32) as usize;
        let overflow = cx
            .alloc(Age::Young, Kind::Overflow, capacity, |header| OverflowCell { header, elements: Field::new(None) });
        // SAFETY: the cell was made with this many slots.
        for (index, slot) in unsafe { overflow.tail(capacity) }.iter().enumerate() {
            slot.set_unbarriered(values.get(index).copied().unwrap_or(Value::UNDEFINED));
        }
        self.overflow.set(cx, Some(overflow));
    }

    #[inline(always)]
    pub fn shape(self, cx: &Cx) -> Shape {
        // SAFETY: an object keeps its shape alive.
        unsafe { cx.shape_by_id(self.shape_id()) }
    }

    #[inline(always)]
    pub fn shape_id(self) -> u32 {
        self.header.link.get()
    }

    #[inline(always)]
    pub(crate) fn set_shape(self, cx: &mut Cx, shape: Shape) {
        if self.shape_id() != shape.id() {
            self.shape(cx).note_departure(cx);
        }
        cx.heap.note_id(shape.id());
        self.header.link.set(shape.id());
    }

    #[inline(always)]
    pub fn is_callable(self) -> bool {
        self.kind().is_callable()
    }

    #[inline(always)]
    pub fn is_constructor(self) -> bool {
        self.is_callable() && self.header.has(CONSTRUCTOR)
    }

    #[inline(always)]
    fn overflow_slots<'a>(self, cx: &Cx) -> &'a [Field<Value>] {
        let Some(overflow) = self.overflow.get() else { return &[] };
        // SAFETY: all of the cell after its fixed part is slots.
        unsafe { overflow.tail(cx.heap.words_of(overflow.raw()) - size_of::<OverflowCell>() / 8) }
    }

    /// Where the value of one of the shape's entries is.
    #[inline(always)]
    pub fn slot<'a>(self, cx: &Cx, slot: u32) -> &'a Field<Value> {
        let capacity = if self.kind() == Kind::Plain { self.shape(cx).inline_capacity() } else { 0 };
        match slot.checked_sub(capacity) {
            // SAFETY: an object has at least the inline slots that its shape says.
            None => unsafe { &self.tail(capacity as usize)[slot as usize] },
            Some(index) => &self.overflow_slots(cx)[index as usize],
        }
    }

    /// The value of a slot, made now if it is a builtin's lazy member.
    #[inline(always)]
    pub fn materialized(self, cx: &mut Cx, slot: u32) -> Value {
        let value = self.slot(cx, slot).get();
        value.as_lazy().map_or(value, |member| member.materialize(cx, self, slot))
    }

    /// Makes room for `slots` overflow slots.
    #[inline]
    pub fn reserve_overflow(self, cx: &mut Cx, slots: u32) {
        if self.overflow_slots(cx).len() < slots as usize {
            self.resize_overflow(cx, overflow_capacity(slots));
        }
    }

    fn resize_overflow(self, cx: &mut Cx, capacity: u32) -> Gc<OverflowCell> {
        let old = self.overflow.get();
        let tag = Tag { kind: Kind::Overflow, flags: 0, link: old.map_or(0, |old| old.header.link.get()) };
        let new = cx.alloc(Age::Young, tag, capacity as usize, |header| OverflowCell {
            header,
            elements: old.and_then(|old| old.elements.get()).into(),
        });
        let kept = self.overflow_slots(cx);
        // SAFETY: the cell was made with this many slots.
        for (index, slot) in unsafe { new.tail(capacity as usize) }.iter().enumerate() {
            slot.set_unbarriered(kept.get(index).map_or(Value::UNDEFINED, Field::get));
        }
        self.overflow.set(cx, Some(new));
        new
    }

    fn overflow_or_new(self, cx: &mut Cx) -> Gc<OverflowCell> {
        self.overflow.get().unwrap_or_else(|| self.resize_overflow(cx, 0))
    }

    /// Gives a fresh object, which has no elements, those of an array that scripts never see.
    #[inline]
    pub(crate) fn adopt_elements(self, cx: &mut Cx, elements: Array) {
        self.overflow_or_new(cx).elements.set(cx, Some(elements));
    }

    /// The array that holds this object's dense elements: itself, if it is a dense array.
    #[inline(always)]
    pub fn elements(self) -> Option<Array> {
        self.cast::<ArrayCell>().filter(|array| array.is_dense()).or_else(|| self.overflow.get()?.elements.get())
    }

    /// The identity hash, if the object has been given one.
    #[inline]
    pub fn existing_hash(self) -> Option<u32> {
        self.overflow.get().map(|overflow| overflow.header.link.get()).filter(|&hash| hash != 0)
    }

    /// A well-mixed number that is the same for as long as the object lives.
    #[inline]
    pub fn identity_hash(self, cx: &mut Cx) -> u32 {
        self.existing_hash().unwrap_or_else(|| {
            cx.last_hash = cx.last_hash.wrapping_add(0x9E37_79B9);
            let hash = (cx.last_hash ^ cx.last_hash >> 15).max(1);
            self.overflow_or_new(cx).header.link.set(hash);
            hash
        })
    }
}
