//! The registers that generated code reserves, and where it finds the fields of the virtual machine's structures.
//!
//! Generated code is entered like an [`Entry`](propfan_vm::Entry), with `CX` and `TAG` already set. It preserves these
//! three registers and no others.

use propfan_asm::{Gpr, Mem, abi};
use propfan_bytecode::Reg;
use propfan_heap::{Header, Heap};
use propfan_vm::string::IndirectString;
use propfan_vm::*;
use std::mem::offset_of;

pub const FRAME: Gpr = abi::CALLEE_SAVED[0];
pub const CX: Gpr = abi::CALLEE_SAVED[3];
/// Holds [`Value::NUMBER_TAG`].
pub const TAG: Gpr = abi::CALLEE_SAVED[4];

/// Generated code keeps no native frame pointer, so that register is free too.
pub fn allocatable() -> impl Iterator<Item = Gpr> {
    abi::ALLOCATABLE.into_iter().chain([abi::FP]).filter(|gpr| ![FRAME, CX, TAG].contains(gpr))
}

const fn in_cx(offset: usize) -> Mem {
    Mem::at(CX, offset as i32)
}
pub const CURRENT_FRAME: Mem = in_cx(offset_of!(Cx, frame));
pub const STACK_LIMIT: Mem = in_cx(offset_of!(Cx, stack_limit));
pub const NATIVE_LIMIT: Mem = in_cx(offset_of!(Cx, native_limit));
pub const EXIT_COUNTDOWN: Mem = in_cx(offset_of!(Cx, exit_countdown));
pub const NOT_CELL_MASK: Mem = in_cx(offset_of!(Cx, not_cell_mask));
pub const FIRST_NOT_DOUBLE: Mem = in_cx(offset_of!(Cx, first_not_double));
/// Each of these has its limit in the next word.
pub const NURSERY_TOP: Mem = in_cx(offset_of!(Cx, heap) + Heap::NURSERY_OFFSET);
pub const PRETENURED_TOP: Mem = in_cx(offset_of!(Cx, heap) + Heap::PRETENURED_OFFSET);
pub const LOG_TOP: Mem = in_cx(offset_of!(Cx, heap) + Heap::LOG_OFFSET);
pub const BARRIER_MASK: Mem = in_cx(offset_of!(Cx, heap) + Heap::BARRIER_MASK_OFFSET);

pub const ARGUMENT_COUNT: Mem = Mem::at(FRAME, offset_of!(FrameHeader, count) as i32);
pub const SITE: Mem = Mem::at(FRAME, offset_of!(FrameHeader, site) as i32);

pub const fn register(reg: Reg) -> Mem {
    Mem::at(FRAME, reg.slot() as i32 * 8)
}

macro_rules! offsets {
    ($($name:ident = $offset:expr;)*) => { $(pub const $name: i32 = $offset as i32;)* };
}

offsets! {
    LINK = offset_of!(Header, link);
    FLAGS = Header::FLAGS_OFFSET;
    KIND = Header::KIND_OFFSET;
    OVERFLOW = offset_of!(ObjectCell, overflow);
    OVERFLOW_ELEMENTS = offset_of!(OverflowCell, elements);
    FIRST_SLOT = size_of::<ObjectCell>();
    SHAPE_PROTOTYPE = offset_of!(ShapeCell, prototype);
    ARRAY_DATA = offset_of!(ArrayCell, data);
    ARRAY_LENGTH = offset_of!(ArrayCell, length);
    ARRAY_CAPACITY = offset_of!(ArrayCell, capacity);
    VIEW_BUFFER = offset_of!(TypedArrayCell, view.buffer);
    VIEW_DATA = offset_of!(TypedArrayCell, view.data);
    VIEW_LENGTH = offset_of!(TypedArrayCell, view.fast_length);
    STRING_LENGTH = offset_of!(StringCell, length);
    STRING_UNITS = size_of::<StringCell>();
    SLICE_BASE = offset_of!(IndirectString, first);
    SLICE_OFFSET = offset_of!(IndirectString, second);
    SCOPE_PARENT = offset_of!(ScopeCell, parent);
    FIRST_VARIABLE = size_of::<ScopeCell>();
    CALLABLE_CODE = function::ENTRY_POINTER_OFFSET;
    CLOSURE_SCOPE = offset_of!(ClosureCell, scope);
    CODE_ENTRY = function::ENTRY_OFFSET;
    FIRST_ARGUMENT = size_of::<FrameHeader>();
}

pub fn address<T>(reference: &T) -> u64 {
    std::ptr::from_ref(reference) as u64
}

/// The address of a function that generated code calls.
macro_rules! function {
    ($path:expr) => {
        $path as *const () as u64
    };
}
pub(crate) use function;
