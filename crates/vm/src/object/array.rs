//! Arrays, and the dense elements of other objects.
//!
//! Elements are always boxed values, so any reader can ignore the element kind. The kind is a fact about them, kept in
//! the array's header, that lets optimized code skip checks; it only widens.
//!
//! Invariants of a dense array: `length <= capacity`, and the slots from `length` on are holes. The word before `data`
//! is the storage's header or, after a `shift`, the number of slots skipped as an int32.

use super::ObjectCell;
use crate::gc::{Age, Tag, cell_types};
use crate::list::SHORT;
use crate::{Cx, Degradation, Field, Gc, Intrinsic, JsResult, Kind, Object, Shape, Storage, Trace, Value, values_of};
use element_flags::*;
use propfan_heap::{Slot, Tracer};
use std::cell::Cell;
use std::sync::atomic::{AtomicPtr, Ordering::Acquire, Ordering::Release, fence};

/// The flags in an array's header. Exactly one of the first three is set.
pub mod element_flags {
    pub const INT32: u8 = 2;
    /// Every element is a number. The virtual machine stores even a whole one as a double, so that a reader meets one form.
    pub const DOUBLE: u8 = 4;
    pub const ANY: u8 = 8;
    pub const KIND: u8 = INT32 | DOUBLE | ANY;
    /// There may be holes below the length.
    pub const HOLEY: u8 = 16;
    /// The elements are frozen, or shared with a literal until they are written.
    pub const READ_ONLY: u8 = 32;
    /// The length cannot be written; nor, in a dense array, can anything else.
    pub const FROZEN: u8 = 64;
    /// The prototype may not be a realm's `Array.prototype`.
    pub const DERIVED: u8 = 128;
}

#[repr(C)]
pub struct ArrayCell {
    object: ObjectCell,
    pub data: Cell<*const Field<Value>>,
    pub length: Cell<u32>,
    pub capacity: Cell<u32>,
}
pub type Array = Gc<ArrayCell>;
cell_types! { ArrayCell: Kind::Array | Kind::SparseArray, }

impl Trace for ArrayCell {
    const IS_SHARED: bool = true;

    #[inline]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        // SAFETY: the cell is aligned, and the pointer is only ever written whole.
        let data = unsafe { AtomicPtr::from_ptr(self.data.as_ptr().cast::<*mut Slot>()) }.load(Acquire);
        // SAFETY: the word before `data` is in the storage, and a move leaves all but a cell's header in place.
        let before = unsafe { &*data.sub(1) }.load();
        let skipped = if before >= Value::NUMBER_TAG { before as u32 } else { 0 };
        let offset = (u64::from(skipped) + 1) * 8;
        if let Some(storage) = tracer.relocate(data as u64 - offset) {
            self.data.set((storage + offset) as *const _);
        }
    }
}

/// The element kind of a single value.
#[inline(always)]
fn kind_of(value: Value) -> u8 {
    if value.is_int32() {
        INT32
    } else if value.is_number() {
        DOUBLE
    } else {
        ANY
    }
}

impl Cx {
    /// The header of a new array of the current realm.
    #[inline(always)]
    fn array_tag(&mut self, flags: u8) -> Tag {
        if self.array_shape_id == 0 || self.has_several_realms {
            return self.find_array_tag(flags);
        }
        Tag { kind: Kind::Array, flags, link: self.array_shape_id }
    }

    #[inline(never)]
    fn find_array_tag(&mut self, flags: u8) -> Tag {
        let shape = self.root_shape(Intrinsic::ArrayPrototype, Kind::Array);
        self.array_shape_id = shape.id();
        shape.tag(flags)
    }
}

impl Array {
    /// A longer array starts out sparse.
    pub const MAX_PREALLOCATED: u32 = 1 << 25;

    /// `[]`
    #[inline]
    pub fn new(cx: &mut Cx) -> Array {
        Array::from_storage(cx, Storage::empty(), 0, INT32)
    }

    /// An empty array with room for `capacity` elements, which the caller has bounded.
    #[inline]
    pub fn with_capacity(cx: &mut Cx, capacity: usize) -> Array {
        let storage = if capacity == 0 { Storage::empty() } else { Storage::filled(cx, capacity, Value::HOLE) };
        Array::from_storage(cx, storage, 0, INT32)
    }

    /// The caller has bounded `length`.
    #[inline]
    pub fn of_holes(cx: &mut Cx, length: u32) -> Array {
        if length == 0 {
            return Array::new(cx);
        }
        let storage = Storage::filled(cx, length as usize, Value::HOLE);
        Array::filling(cx, storage, length as usize, INT32 | HOLEY)
    }

    /// `values` may include holes.
    pub fn from_values(cx: &mut Cx, values: &[Value]) -> Array {
        // A copy that knows the length has no loops.
        match *values {
            [] => Array::new(cx),
            [only] => Array::copy_of(cx, &[only]),
            [first, second] => Array::copy_of(cx, &[first, second]),
            [first, second, third] => Array::copy_of(cx, &[first, second, third]),
            [first, second, third, fourth] => Array::copy_of(cx, &[first, second, third, fourth]),
            _ => Array::copy_of(cx, values),
        }
    }

    /// `[first, second]`
    #[inline(always)]
    pub fn pair(cx: &mut Cx, first: Value, second: Value) -> Array {
        Array::copy_of(cx, &[first, second])
    }

    #[inline(always)]
    fn copy_of(cx: &mut Cx, values: &[Value]) -> Array {
        let storage = Storage::copy_of(cx, values, values.len());
        Array::filling(cx, storage, values.len(), settle_kind(values, storage))
    }

    /// An array of all the `length` values in `storage`. A load from a cell so soon after its stores is slow, so this
    /// makes none.
    #[inline(always)]
    fn filling(cx: &mut Cx, storage: Storage, length: usize, flags: u8) -> Array {
        let tag = cx.array_tag(flags);
        let (length, capacity) = (Cell::new(length as u32), Cell::new(length as u32));
        cx.alloc(Age::Young, tag, 0, |header| ArrayCell {
            object: ObjectCell::new(header),
            data: storage.fields().as_ptr().into(),
            length,
            capacity,
        })
    }

    /// An array of the `length` values that `element` gives, of which none is a hole or a number.
    #[inline(always)]
    pub fn of_references(cx: &mut Cx, length: usize, mut element: impl FnMut(&mut Cx, usize) -> Value) -> Array {
        let storage = Storage::filled(cx, length, Value::UNDEFINED);
        // SAFETY: the cell was made with this many slots.
        for (index, slot) in unsafe { storage.tail(length) }.iter().enumerate() {
            let value = element(cx, index);
            slot.set(cx, value);
        }
        Array::filling(cx, storage, length, ANY)
    }

    /// A copy of some dense elements. Those of a packed array need no second look to know their kind.
    #[inline]
    pub fn slice(self, cx: &mut Cx, range: std::ops::Range<usize>) -> Array {
        let values = &self.values()[range];
        if self.has(HOLEY) || values.len() <= SHORT {
            return Array::from_values(cx, values);
        }
        let storage = Storage::copy_of(cx, values, values.len());
        Array::filling(cx, storage, values.len(), self.flags() & KIND)
    }

    /// <https://tc39.es/ecma262/#sec-arraycreate>
    #[inline]
    pub fn with_length(cx: &mut Cx, length: u64) -> JsResult<Array> {
        let length = u32::try_from(length).map_err(|_| cx.range_error("Invalid array length"))?;
        if (1..1 << 16).contains(&length) {
            return Ok(Array::of_holes(cx, length));
        }
        let array = Array::new(cx);
        array.set_length(cx, length)?;
        Ok(array)
    }

    #[inline(always)]
    pub(crate) fn from_storage(cx: &mut Cx, storage: Storage, length: u32, flags: u8) -> Array {
        let tag = cx.array_tag(flags);
        Array::with_tag(cx, Age::Young, tag, storage, length)
    }

    #[inline(always)]
    fn with_tag(cx: &mut Cx, age: Age, tag: Tag, storage: Storage, length: u32) -> Array {
        let fields = storage.fields();
        let (data, length, capacity) = (fields.as_ptr().into(), length.into(), (fields.len() as u32).into());
        cx.alloc(age, tag, 0, |header| ArrayCell { object: ObjectCell::new(header), data, length, capacity })
    }

    /// An empty array whose root `shape` has any prototype.
    pub fn with_shape(cx: &mut Cx, shape: Shape) -> Array {
        assert!(shape.object_kind.get() == Kind::Array && shape.count() == 0);
        Array::with_tag(cx, Age::Young, shape.tag(INT32 | DERIVED), Storage::empty(), 0)
    }

    /// A holder of elements that has no shape, and that no script sees.
    pub(super) fn hidden(cx: &mut Cx) -> Array {
        Array::with_tag(cx, Age::Young, Tag { kind: Kind::Array, flags: INT32, link: 0 }, Storage::empty(), 0)
    }

    /// An array that never moves, for literals to share. It has no shape.
    pub fn template(cx: &mut Cx, values: &[Value]) -> Array {
        let storage = Storage::with_age(cx, Age::Fixed, values.len(), Value::HOLE);
        storage.fields().iter().zip(values).for_each(|(slot, &value)| slot.set_unbarriered(value));
        let tag = Tag { kind: Kind::Array, flags: settle_kind(values, storage) | READ_ONLY, link: 0 };
        Array::with_tag(cx, Age::Fixed, tag, storage, values.len() as u32)
    }

    /// An array that shares this template's elements.
    #[inline]
    pub fn instantiate(self, cx: &mut Cx) -> Array {
        // SAFETY: a template is never shifted, so the storage's header is just before its data.
        let storage = unsafe { Gc::from_address(self.data.get() as u64 - 8) };
        Array::from_storage(cx, storage, self.len(), self.flags())
    }

    #[inline(always)]
    pub fn object(self) -> Object {
        // SAFETY: the cell starts with an `ObjectCell`.
        unsafe { Gc::from_address(self.address()) }
    }

    #[inline(always)]
    pub fn len(self) -> u32 {
        self.length.get()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn is_dense(self) -> bool {
        self.kind() == Kind::Array
    }

    #[inline(always)]
    pub fn flags(self) -> u8 {
        self.header().flags.get() & !propfan_heap::Header::YOUNG
    }

    #[inline(always)]
    pub fn has(self, flags: u8) -> bool {
        self.header().has(flags)
    }

    #[inline(always)]
    fn slots<'a>(self) -> &'a [Field<Value>] {
        // SAFETY: there are `capacity` slots at `data`, and the slice pins their storage.
        unsafe { std::slice::from_raw_parts(self.data.get(), self.capacity.get() as usize) }
    }

    /// The dense elements, holes included; none if the array is sparse. Script may replace them, so take them anew
    /// after every call. Write only through [`Array::edit`] or `store`.
    #[inline(always)]
    pub fn fields<'a>(self) -> &'a [Field<Value>] {
        &self.slots()[..self.len().min(self.capacity.get()) as usize]
    }

    /// See [`Array::fields`] and [`values_of`].
    #[inline(always)]
    pub fn values<'a>(self) -> &'a [Value] {
        values_of(self.fields())
    }

    /// The dense element at `index`, unless it is a hole.
    #[inline(always)]
    pub fn element(self, index: u32) -> Option<Value> {
        self.slots().get(index as usize)?.get().present()
    }

    /// Whether the array is dense, and a missing element is missing from its prototypes too; so reading, or adding, any
    /// element runs no script.
    #[inline]
    pub fn is_simple(self, cx: &mut Cx) -> bool {
        self.is_dense()
            && if self.has(DERIVED) {
                !self.object().may_inherit_elements(cx)
            } else {
                cx.is_intact(crate::Protector::NoElements)
            }
    }

    /// Whether the array is simple and not frozen, so that the methods below, which change it, apply.
    #[inline]
    pub fn is_simple_and_writable(self, cx: &mut Cx) -> bool {
        !self.has(FROZEN) && self.is_simple(cx)
    }

    #[inline(always)]
    fn set_data(self, fields: &[Field<Value>]) {
        // The collector's thread reads the word before the data.
        fence(Release);
        self.data.set(fields.as_ptr());
    }

    #[inline(always)]
    pub(super) fn replace_storage(self, cx: &mut Cx, storage: Storage) {
        self.set_data(storage.fields());
        self.capacity.set(storage.fields().len() as u32);
        cx.heap.remember_cell(self.raw());
    }

    /// Makes the elements of a dense array that is not frozen its own, with room for `capacity`.
    #[inline(always)]
    pub fn reserve(self, cx: &mut Cx, capacity: usize) -> JsResult<()> {
        if capacity > self.capacity.get() as usize || self.has(READ_ONLY) { self.grow(cx, capacity) } else { Ok(()) }
    }

    #[inline(never)]
    fn grow(self, cx: &mut Cx, needed: usize) -> JsResult<()> {
        const FIRST_CAPACITY: usize = 4;
        debug_assert!(self.is_dense() && !self.has(FROZEN));
        if needed > Storage::MAX_LENGTH {
            return Err(cx.range_error("Invalid array length"));
        }
        if self.capacity.get() == 0 && (1..=FIRST_CAPACITY).contains(&needed) {
            let storage = Storage::filled(cx, FIRST_CAPACITY, Value::HOLE);
            self.replace_storage(cx, storage);
            self.header().remove_flags(READ_ONLY);
            return Ok(());
        }
        let length = self.len() as usize;
        let roomy = if length < 1024 { length * 2 } else { length + length / 2 };
        let capacity =
            if needed <= length { length } else { needed.max(roomy.clamp(FIRST_CAPACITY, Storage::MAX_LENGTH)) };
        cx.ensure_room(capacity * 8)?;
        let storage = Storage::copy_of(cx, self.values(), capacity);
        self.replace_storage(cx, storage);
        self.header().remove_flags(READ_ONLY);
        Ok(())
    }

    /// Widens the element kind to take `value`, and returns the form in which to store it.
    #[inline(always)]
    fn admit(self, value: Value) -> Value {
        if self.has(ANY | kind_of(value)) { value } else { self.widen(value) }
    }

    fn widen(self, value: Value) -> Value {
        let number = value.as_number();
        if number.is_some() && self.has(INT32) {
            store_as_doubles(self.fields());
        }
        self.header().remove_flags(KIND);
        self.header().add_flags(if number.is_some() { DOUBLE } else { ANY });
        number.map_or(value, Value::double)
    }

    /// Whether a dense array stays dense when it gets an element at `index`.
    #[inline]
    pub fn is_near(self, index: u32) -> bool {
        index.saturating_sub(self.capacity.get()) <= super::reshape::MAX_GAP && (index as usize) < Storage::MAX_LENGTH
    }

    /// Stores an element in a dense array that is not frozen, which grows to hold it.
    #[inline(always)]
    pub fn store(self, cx: &mut Cx, index: u32, value: Value) -> JsResult<()> {
        self.reserve(cx, index as usize + 1)?;
        self.slots()[index as usize].set(cx, self.admit(value));
        if index >= self.len() {
            if index > self.len() {
                self.allow_holes(cx, Degradation::StorePastEnd);
            }
            self.length.set(index + 1);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn push(self, cx: &mut Cx, value: impl Into<Value>) -> JsResult<()> {
        self.store(cx, self.len(), value.into())
    }

    /// Replaces `range` of a dense array that is not frozen with `values`, which may include holes and must not be
    /// this array's own.
    pub fn splice(self, cx: &mut Cx, range: std::ops::Range<usize>, values: &[Value]) -> JsResult<()> {
        let (old_length, new_end) = (self.len() as usize, range.start + values.len());
        let length = old_length - range.len() + values.len();
        if range.start == old_length {
            return self.append(cx, values);
        }
        self.reserve(cx, length)?;
        if length != old_length {
            let (to, from) = (&self.slots()[new_end..length], &self.slots()[range.end..old_length]);
            if self.has(ANY) {
                cx.copy_fields(to, from);
            } else {
                // SAFETY: the two are equally long, and numbers need no barrier.
                unsafe { std::ptr::copy(from.as_ptr(), to.as_ptr().cast_mut(), to.len()) };
            }
            self.slots()[length.min(old_length)..old_length].iter().for_each(|slot| slot.set_unbarriered(Value::HOLE));
            self.length.set(length as u32);
        }
        self.overwrite(cx, range.start, values);
        Ok(())
    }

    /// [`Array::splice`] at the end.
    #[inline]
    pub fn append(self, cx: &mut Cx, values: &[Value]) -> JsResult<()> {
        let start = self.len() as usize;
        self.reserve(cx, start + values.len())?;
        self.length.set((start + values.len()) as u32);
        self.overwrite(cx, start, values);
        Ok(())
    }

    #[inline(always)]
    fn overwrite(self, cx: &mut Cx, start: usize, values: &[Value]) {
        let slots = &self.slots()[start..start + values.len()];
        if self.has(INT32) && values.iter().all(|value| value.is_int32()) {
            return slots.iter().zip(values).for_each(|(slot, &value)| slot.set_unbarriered(value));
        }
        for (slot, &value) in slots.iter().zip(values) {
            if value.is_hole() {
                self.header().add_flags(HOLEY);
                slot.set(cx, value);
            } else {
                slot.set(cx, self.admit(value));
            }
        }
    }

    /// Stores `value` in `range` of a dense array that is not frozen.
    pub fn fill(self, cx: &mut Cx, range: std::ops::Range<usize>, value: Value) -> JsResult<()> {
        self.reserve(cx, 0)?;
        let (fields, value) = (&self.fields()[range], self.admit(value));
        fields.iter().for_each(|slot| slot.set_unbarriered(value));
        if value.is_cell() {
            cx.remember_written(fields);
        }
        if fields.len() == self.len() as usize {
            self.header().remove_flags(HOLEY);
        }
        Ok(())
    }

    /// Lets `rearrange` move the elements of a dense array that is not frozen among themselves.
    pub fn edit(self, cx: &mut Cx, rearrange: impl FnOnce(&mut [Value])) -> JsResult<()> {
        self.reserve(cx, 0)?;
        // SAFETY: the storage is this array's own, and `rearrange` cannot reach the heap.
        rearrange(unsafe {
            std::slice::from_raw_parts_mut(self.data.get().cast::<Value>().cast_mut(), self.len() as usize)
        });
        if self.has(ANY) {
            cx.remember_written(self.fields());
        }
        Ok(())
    }

    /// Removes the first element of a dense array that is neither frozen nor empty, in constant time.
    pub fn shift(self, cx: &mut Cx) -> JsResult<Value> {
        self.reserve(cx, 0)?;
        let first = &self.fields()[0];
        let value = first.get();
        first.set_unbarriered((self.skipped() + 1).into());
        self.set_data(&self.slots()[1..]);
        self.length.set(self.len() - 1);
        self.capacity.set(self.capacity.get() - 1);
        Ok(value)
    }

    #[inline]
    fn allow_holes(self, cx: &mut Cx, why: Degradation) {
        if cx.is_observed() && !self.has(HOLEY) && self.object().shape_id() != 0 {
            cx.observe(crate::Observation::Degraded(self.object(), why));
        }
        self.header().add_flags(HOLEY);
    }

    /// How many slots of the storage lie before the elements.
    #[inline(always)]
    fn skipped(self) -> usize {
        // SAFETY: the word before `data` is in the storage.
        let before = unsafe { self.data.get().sub(1).cast::<u64>().read() };
        if before >= Value::NUMBER_TAG { before as u32 as usize } else { 0 }
    }

    /// Inserts `values` before the elements of a dense array that is not frozen. A long array keeps room there, so
    /// that each takes constant time on average.
    pub fn unshift(self, cx: &mut Cx, values: &[Value]) -> JsResult<()> {
        const MIN_ROOMY_LENGTH: usize = 64;
        let (length, count) = (self.len() as usize, values.len());
        // The collector's thread may be about to read the word before the data, which this would overwrite.
        if length < MIN_ROOMY_LENGTH || length + count > Storage::MAX_LENGTH / 2 || cx.heap.is_marking() {
            return self.splice(cx, 0..0, values);
        }
        if self.has(READ_ONLY) || self.skipped() < count {
            // The room behind stays, so that adding at either end in turn does not copy each time.
            let (room, capacity) = (count + length / 2, (self.capacity.get() as usize).min(length + length / 2));
            cx.ensure_room((room + capacity) * 8)?;
            let storage = Storage::filled(cx, room + capacity, Value::HOLE);
            if cx.heap.is_marking() {
                return self.splice(cx, 0..0, values);
            }
            let (front, slots) = storage.fields().split_at(room);
            slots.iter().zip(self.values()).for_each(|(slot, &value)| slot.set_unbarriered(value));
            front[room - 1].set_unbarriered(room.into());
            self.set_data(slots);
            self.capacity.set(capacity as u32);
            self.header().remove_flags(READ_ONLY);
            cx.heap.remember_cell(self.raw());
        }
        let (skipped, capacity) = (self.skipped(), self.capacity.get() as usize);
        // SAFETY: the storage has this many slots before `data`.
        let all = unsafe { std::slice::from_raw_parts(self.data.get().sub(skipped), skipped + capacity) };
        let (front, slots) = all.split_at(skipped - count);
        front.last().into_iter().for_each(|last| last.set_unbarriered(front.len().into()));
        self.set_data(slots);
        self.capacity.set(slots.len() as u32);
        self.length.set((length + count) as u32);
        self.overwrite(cx, 0, values);
        Ok(())
    }

    /// Makes the element of a dense array that is not frozen a hole.
    pub(super) fn punch(self, cx: &mut Cx, index: u32) -> JsResult<()> {
        self.reserve(cx, 0)?;
        self.fields()[index as usize].set_unbarriered(Value::HOLE);
        self.allow_holes(cx, Degradation::DeletedElement);
        Ok(())
    }

    /// Sets a writable length. False if an element that cannot be deleted kept it longer.
    #[inline]
    pub fn set_length(self, cx: &mut Cx, length: u32) -> JsResult<bool> {
        if self.is_dense() && length > self.capacity.get().max(Self::MAX_PREALLOCATED) {
            self.object().make_elements_sparse(cx);
        }
        if !self.is_dense() {
            return Ok(self.set_sparse_length(cx, length));
        }
        if length > self.len() {
            self.reserve(cx, length as usize)?;
            self.allow_holes(cx, Degradation::GrownLength);
        } else if self.has(READ_ONLY) || (self.capacity.get() > 64 && length < self.capacity.get() / 8) {
            let storage = Storage::copy_of(cx, &self.values()[..length as usize], length as usize * 2);
            self.replace_storage(cx, storage);
            self.header().remove_flags(READ_ONLY);
        } else {
            self.fields()[length as usize..].iter().for_each(|slot| slot.set_unbarriered(Value::HOLE));
        }
        self.length.set(length);
        Ok(true)
    }
}

fn store_as_doubles(fields: &[Field<Value>]) {
    for field in fields {
        field.get().as_int32().into_iter().for_each(|int| field.set_unbarriered(Value::double(int.into())));
    }
}

/// The flags of an array of these values. It brings their copies in `elements` into the form that the flags promise.
#[inline(always)]
fn settle_kind(values: &[Value], elements: Storage) -> u8 {
    if values.iter().all(|value| value.is_int32()) {
        return INT32;
    }
    let holes = if values.iter().any(|value| value.is_hole()) { HOLEY } else { 0 };
    holes | if values.iter().all(|value| value.is_number() || value.is_hole()) { settle_numbers(elements) } else { ANY }
}

#[inline(never)]
fn settle_numbers(elements: Storage) -> u8 {
    if elements.fields().iter().all(|field| field.get().is_int32() || field.get().is_hole()) {
        return INT32;
    }
    store_as_doubles(elements.fields());
    DOUBLE
}
