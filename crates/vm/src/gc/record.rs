//! Cells that hold any Rust value and are not objects.

use super::{Age, CellType, Gc, Kind};
use crate::Cx;
use propfan_heap::{Header, Tracer};
use std::any::TypeId;
use std::cell::{Cell, OnceCell};

/// Shows the collector every [`Field`](crate::Field) in a value.
///
/// A `Field` in a growable container would leave the barrier with a dangling address, so none implements this.
pub trait Trace: 'static {
    /// Whether `trace` may run on the collector's thread while the value changes: it reads only fields, and what is
    /// never written again.
    const IS_SHARED: bool = false;

    fn trace(&self, tracer: &mut Tracer<'_>);
}

macro_rules! trace_nothing {
    ($($type:ty),*) => {$(
        impl Trace for $type {
            const IS_SHARED: bool = true;

            fn trace(&self, _: &mut Tracer<'_>) {}
        }
    )*};
}
trace_nothing!((), bool, u8, u16, u32, u64, usize, i32, i64, f64, String);

impl<T: Trace + Copy> Trace for Cell<T> {
    const IS_SHARED: bool = true;

    // No `Copy` type holds a field.
    fn trace(&self, _: &mut Tracer<'_>) {}
}

impl<T: Trace> Trace for Option<T> {
    const IS_SHARED: bool = T::IS_SHARED;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.iter().for_each(|item| item.trace(tracer));
    }
}

impl<T: Trace> Trace for OnceCell<T> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.get().into_iter().for_each(|item| item.trace(tracer));
    }
}

impl<T: Trace, const N: usize> Trace for [T; N] {
    const IS_SHARED: bool = T::IS_SHARED;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.iter().for_each(|item| item.trace(tracer));
    }
}

#[inline(always)]
pub(super) fn trace_where_safe<T: Trace>(value: &T, tracer: &mut Tracer<'_>) {
    if T::IS_SHARED || !tracer.leaves_to_owner() {
        value.trace(tracer);
    }
}

/// How to handle a Rust value whose type the cell's kind does not tell.
pub(crate) struct Vtable {
    pub type_id: TypeId,
    pub trace: unsafe fn(*const u8, &mut Tracer<'_>),
    pub drop: unsafe fn(*mut u8),
}

impl Vtable {
    pub const fn of<T: Trace>() -> Vtable {
        assert!(align_of::<T>() <= 8);
        Vtable {
            type_id: TypeId::of::<T>(),
            // SAFETY: the callers pass a `T`.
            trace: |data, tracer| trace_where_safe(unsafe { &*data.cast::<T>() }, tracer),
            // SAFETY: the callers pass a `T`, once.
            drop: |data| unsafe { data.cast::<T>().drop_in_place() },
        }
    }
}

/// The fixed part of every [`Record`].
#[repr(C)]
pub(crate) struct Payload {
    header: Header,
    vtable: &'static Vtable,
}

impl Trace for Payload {
    const IS_SHARED: bool = true;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        // SAFETY: the value that the vtable describes follows.
        unsafe { (self.vtable.trace)(std::ptr::from_ref(self).add(1).cast(), tracer) };
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        // SAFETY: as in `trace`; only the collector drops a `Payload`.
        unsafe { (self.vtable.drop)(std::ptr::from_mut(self).add(1).cast()) };
    }
}

/// A Rust value in the heap, for the engine's own use.
#[repr(C)]
pub struct Record<T> {
    head: Payload,
    data: T,
}

// SAFETY: the type id is that of the value that the record was made with.
unsafe impl<T: Trace> CellType for Record<T> {
    #[inline]
    fn describes(cell: Gc<Header>) -> bool {
        // SAFETY: a cell of this kind starts with a `Payload`.
        cell.kind() == Kind::Record
            && unsafe { Gc::<Payload>::from_address(cell.address()) }.vtable.type_id == TypeId::of::<T>()
    }
}

impl<T: Trace> Record<T> {
    #[inline]
    pub fn new(cx: &mut Cx, data: T) -> Gc<Record<T>> {
        Self::with_age(cx, Age::Young, data)
    }

    /// A record that never moves.
    pub fn fixed(cx: &mut Cx, data: T) -> Gc<Record<T>> {
        Self::with_age(cx, Age::Fixed, data)
    }

    #[inline(always)]
    fn with_age(cx: &mut Cx, age: Age, data: T) -> Gc<Record<T>> {
        let vtable = const { &Vtable::of::<T>() };
        let record = cx.alloc(age, Kind::Record, 0, |header| Record { head: Payload { header, vtable }, data });
        if std::mem::needs_drop::<T>() {
            cx.heap.register_finalizer(record.raw());
        }
        record
    }
}

impl<T> std::ops::Deref for Record<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.data
    }
}
