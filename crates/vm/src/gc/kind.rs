//! The kinds of cell, and where each keeps its pointers.

use super::record::trace_where_safe;
use super::{Gc, Payload};
use crate::Trace;
use crate::function::FunctionCodeCell;
use crate::object::{ArrayCell, InternalHead};
use crate::shape::ShapeCell;
use crate::string::{IndirectString, StringCell};
use crate::watch::WatchCell;
use propfan_heap::{CellKind, RawCell, Tracer};

const END: u32 = u32::MAX;

const fn slots(slots_start: u32, slots_end: u32) -> CellKind {
    CellKind { slots_start, slots_end, ..CellKind::LEAF }
}

const fn object(slots_end: u32) -> CellKind {
    CellKind { has_link: true, ..slots(1, slots_end) }
}

const fn traced<T: Trace>(kind: CellKind) -> CellKind {
    unsafe fn trace<T: Trace>(cell: RawCell, tracer: &mut Tracer<'_>) {
        // SAFETY: the table pairs this function with kinds whose layout is `T`.
        trace_where_safe(&*unsafe { Gc::<T>::from_address(cell.address()) }, tracer);
    }
    CellKind { trace: Some(trace::<T>), ..kind }
}

const fn old_traced<T: Trace>(kind: CellKind) -> CellKind {
    CellKind { traces_only_old: true, ..traced::<T>(kind) }
}

const fn dropped<T>(kind: CellKind) -> CellKind {
    unsafe fn finalize<T>(cell: RawCell) {
        // SAFETY: the table pairs this function with kinds whose layout is `T`, and a cell is finalized once.
        unsafe { cell.as_ptr::<T>().drop_in_place() };
    }
    CellKind { finalize: Some(finalize::<T>), ..kind }
}

const INTERNAL: CellKind = dropped::<InternalHead>(traced::<InternalHead>(object(2)));

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident => $description:expr,)*) => {
        /// Related kinds are neighbours, so that machine code tests for a family with one comparison.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[repr(u8)]
        pub enum Kind {
            /// What a moved cell's header reads as.
            Moved,
            $($(#[$doc])* $name,)*
        }

        pub(crate) static KINDS: [CellKind; 256] = {
            let mut table = [CellKind::LEAF; 256];
            $(table[Kind::$name as usize] = $description;)*
            table
        };
    };
}

kinds! {
    FlatString => old_traced::<StringCell>(CellKind::LEAF),
    /// Part or all of a flat string.
    SliceString => traced::<IndirectString>(CellKind::LEAF),
    RopeString => old_traced::<StringCell>(slots(2, 4)),
    Symbol => slots(1, 2),
    BigInt => CellKind::LEAF,

    Storage => slots(1, END),
    Overflow => slots(1, END),
    Scope => slots(1, END),
    Accessor => slots(1, 3),
    List => slots(1, 2),
    Record => dropped::<Payload>(traced::<Payload>(CellKind::LEAF)),
    Shape => traced::<ShapeCell>(CellKind::LEAF),
    Watch => dropped::<WatchCell>(traced::<WatchCell>(CellKind::LEAF)),
    FunctionCode => dropped::<FunctionCodeCell>(traced::<FunctionCodeCell>(CellKind::LEAF)),

    /// The only objects with inline slots.
    Plain => object(END),
    Array => traced::<ArrayCell>(object(2)),
    /// An array whose elements are in its property table.
    SparseArray => object(2),
    /// An ordinary object with internal slots.
    Internal => INTERNAL,
    Int8Array => INTERNAL,
    Uint8Array => INTERNAL,
    Uint8ClampedArray => INTERNAL,
    Int16Array => INTERNAL,
    Uint16Array => INTERNAL,
    Int32Array => INTERNAL,
    Uint32Array => INTERNAL,
    Float32Array => INTERNAL,
    Float64Array => INTERNAL,
    Float16Array => INTERNAL,
    BigInt64Array => INTERNAL,
    BigUint64Array => INTERNAL,
    /// An object with internal slots and its own internal methods.
    Exotic => INTERNAL,
    CallableExotic => INTERNAL,
    // The spec pointer of a native function lies outside the heap, so tracing it does nothing.
    NativeFunction => object(END),
    Closure => object(END),
}

impl Kind {
    pub const LAST_STRING: Kind = Kind::RopeString;
    pub const FIRST_OBJECT: Kind = Kind::Plain;
    pub const FIRST_CALLABLE: Kind = Kind::CallableExotic;

    #[inline(always)]
    pub fn is_string(self) -> bool {
        self <= Kind::LAST_STRING
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        self >= Kind::FIRST_OBJECT
    }

    #[inline(always)]
    pub fn is_callable(self) -> bool {
        self >= Kind::FIRST_CALLABLE
    }

    #[inline(always)]
    pub fn is_typed_array(self) -> bool {
        (Kind::Int8Array..=Kind::BigUint64Array).contains(&self)
    }

    /// Whether some keys bypass the object's shape and elements.
    #[inline(always)]
    pub fn is_exotic(self) -> bool {
        (Kind::Int8Array..=Kind::CallableExotic).contains(&self)
    }
}
