//! The operations of the graph, and the one table of their effects.

use propfan_asm::{AluOp, CheckedOp, Cond, FloatCond, FloatOp, FloatUnaryOp};
use propfan_bytecode::{Predicate, Reg};
use propfan_vm::Kind;

/// How a value is held. Anything narrower than a word is zero-extended.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Repr {
    Nothing,
    Bool,
    Int32,
    Float64,
    /// A value, or a raw pointer.
    Tagged,
}

/// A part of memory that no store to another part can change.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Region {
    Immutable,
    /// Shapes, and the kinds of arrays.
    Shape,
    Flags,
    Overflow,
    /// The length, capacity and data pointer of arrays.
    Extent,
    Elements,
    TypedElements,
    /// The properties whose keys have this hash.
    Field(u8),
    /// The same, in an object whose shape says that the property is never assigned again.
    ConstantField(u8),
    Variable(u8),
}

impl Region {
    pub const COUNT: usize = 64;

    pub fn index(self) -> Option<usize> {
        match self {
            Region::Immutable | Region::ConstantField(_) => None,
            Region::Shape => Some(0),
            Region::Flags => Some(1),
            Region::Overflow => Some(2),
            Region::Extent => Some(3),
            Region::Elements => Some(4),
            Region::TypedElements => Some(5),
            Region::Field(hash) => Some(6 + usize::from(hash) % 38),
            Region::Variable(slot) => Some(44 + usize::from(slot) % 20),
        }
    }

    pub fn mask(self) -> u64 {
        self.index().map_or(0, |index| 1 << index)
    }
}

pub fn regions(regions: &[Region]) -> u64 {
    regions.iter().fold(0, |mask, region| mask | region.mask())
}

/// An index into the graph's sets of shapes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Shapes {
    pub index: u32,
    /// The code is discarded if any object leaves one of them.
    pub are_stable: bool,
}

/// A question about one or two inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Condition {
    Int(Cond),
    Float(FloatCond),
    /// Two words have the same bits.
    Same,
    StrictlyEqual,
    Is(Predicate),
    IsInt32,
    IsCell,
    /// Of a cell.
    HasShape(Shapes),
    HasKind(Cond, Kind),
    HasAnyFlag(u8),
    Overflows(CheckedOp),
}

impl Condition {
    pub fn reads(self) -> Region {
        match self {
            Condition::HasShape(Shapes { are_stable: false, .. })
            | Condition::HasKind(_, Kind::Array | Kind::SparseArray) => Region::Shape,
            Condition::HasAnyFlag(_) => Region::Flags,
            // The kind of a string changes too, but only to another that all these conditions treat alike.
            Condition::Int(_)
            | Condition::Float(_)
            | Condition::Same
            | Condition::StrictlyEqual
            | Condition::Is(_)
            | Condition::IsInt32
            | Condition::IsCell
            | Condition::HasShape(_)
            | Condition::HasKind(..)
            | Condition::Overflows(_) => Region::Immutable,
        }
    }
}

/// The type of an element in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Element {
    Value,
    /// A `Float64`, stored as a value.
    BoxedDouble,
    Typed(Kind),
    /// The same at an index that counts bytes, and whether those are in the other order.
    Viewed(Kind, bool),
}

/// What follows a call that throws.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum OnThrow {
    Propagate,
    /// The call yields zero, and the graph tests for that.
    Continue,
    /// The interpreter finds the handler, which has never run.
    Exit,
}

/// Where a new cell goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Room {
    /// It takes its own words and this many more, for the cells that follow.
    Reserve(u16),
    /// It lies in what an earlier cell reserved, with this many words after it.
    Reserved(u16),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Constant(u64),
    /// What the frame held on entry.
    Parameter(Reg),
    Frame,
    Phi,
    /// Its input, but only here: what uses it relies on the branches that lead to this block.
    Pin,
    /// A cell that is made only if the code exits.
    Virtual,
    /// Yields its first input, or exits unless the condition is as given.
    Check(Condition, bool),
    Test(Condition, bool),

    // The conversions take any representation.
    Box,
    ToInt32,
    ToFloat64,
    /// `ToInt32` of the language, of a number, a boolean, `null` or `undefined`.
    Truncate,
    Uint32ToFloat64,

    Int(AluOp),
    /// Exits on overflow, and on a negative zero. Without a checkpoint, it is known to do neither.
    CheckedInt(CheckedOp),
    /// Of operands that cannot trap.
    Divide {
        is_signed: bool,
        is_remainder: bool,
    },
    /// The first of two integers if they compare so, and otherwise the second.
    Choose(Cond),
    CountLeadingZeros,
    Float(FloatOp),
    FloatUnary(FloatUnaryOp),
    /// A C function of one or two doubles.
    FloatCall(u64),
    /// Adds words.
    AddWord,

    /// 32 bits if the result is an `Int32`.
    Load(i32, Region),
    Store(i32, Region),
    /// Gives an object this shape, which is the only one of the set.
    SetShape(Shapes),
    /// Inputs: the data, the index, and what keeps the data alive.
    LoadElement(Element),
    /// Inputs: the data, the index, the value, and what keeps the data alive.
    StoreElement(Element),
    /// The slot at an index from this offset of an object, whatever its key.
    LoadSlot(i32),
    /// Widens the element kind of a dense array to take a value. No other operation asks about kinds.
    Admit,
    /// Whether an object has the second input as a prototype: one if so, zero if not, and two if a proxy must be asked.
    Inherits,
    /// Stores at any index near a simple array's end, or exits.
    StoreDense,
    /// The code unit at an index that is in bounds.
    CharCode,
    /// A cell whose other words are the inputs. `site` is the address of its allocation site.
    Allocate {
        header: u64,
        site: u64,
        room: Room,
    },
    /// A megamorphic site's property, or zero if the shared table does not have it.
    Probe(crate::emit::Probe),

    /// Calls a helper that runs no script, and that writes these regions. If it throws, it has done nothing else.
    CallLeaf(u64, u64),
    /// The same, for one that only reads this region.
    CallPure(u64, Region),
    CallHelper(u64, OnThrow),
    /// Inputs: the callee's code pointer, the callee, `new.target`, `this` and the arguments.
    Call(OnThrow),
}

#[derive(Clone, Copy)]
pub struct Effects {
    pub reads: Region,
    /// A bit for each region.
    pub writes: u64,
    /// Whether it may be merged with an equal operation, and moved out of a loop.
    pub is_movable: bool,
    /// Whether it may be dropped when its result is unused.
    pub is_removable: bool,
}

impl Op {
    #[inline]
    pub fn effects(self) -> Effects {
        let reading = |reads| Effects { reads, writes: 0, is_movable: true, is_removable: true };
        let writing = |writes| Effects { reads: Region::Immutable, writes, is_movable: false, is_removable: false };
        let region_of = |element| {
            if let Element::Typed(_) | Element::Viewed(..) = element { Region::TypedElements } else { Region::Elements }
        };
        match self {
            Op::Constant(_)
            | Op::Frame
            | Op::Box
            | Op::Uint32ToFloat64
            | Op::Int(_)
            | Op::CheckedInt(_)
            | Op::Divide { .. }
            | Op::Choose(_)
            | Op::CountLeadingZeros
            | Op::Float(_)
            | Op::FloatUnary(_)
            | Op::FloatCall(_)
            | Op::AddWord
            | Op::CharCode => reading(Region::Immutable),
            // These also stand for "the operand has no `valueOf` to call".
            Op::ToInt32 | Op::ToFloat64 | Op::Truncate => Effects { is_removable: false, ..reading(Region::Immutable) },
            Op::Parameter(_)
            | Op::Phi
            | Op::Pin
            | Op::Virtual
            | Op::Allocate { .. }
            | Op::Probe(_)
            | Op::LoadSlot(_) => Effects { is_movable: false, ..reading(Region::Immutable) },
            Op::Check(condition, _) => Effects { is_removable: false, ..reading(condition.reads()) },
            Op::Test(condition, _) => reading(condition.reads()),
            Op::Load(_, region) | Op::CallPure(_, region) => reading(region),
            Op::LoadElement(element) => reading(region_of(element)),
            Op::Store(_, region) => writing(region.mask()),
            Op::Inherits => reading(Region::Shape),
            Op::Admit => writing(0),
            Op::SetShape(_) => writing(Region::Shape.mask()),
            Op::StoreElement(element) => writing(region_of(element).mask()),
            Op::StoreDense => writing(regions(&[Region::Flags, Region::Extent, Region::Elements])),
            Op::CallLeaf(_, writes) => writing(writes),
            Op::CallHelper(..) | Op::Call(_) => writing(u64::MAX),
        }
    }

    pub fn is_call(self) -> bool {
        matches!(self, Op::CallLeaf(..) | Op::CallPure(..) | Op::CallHelper(..) | Op::Call(_) | Op::FloatCall(_))
    }

    pub fn is_conversion(self) -> bool {
        matches!(self, Op::Box | Op::ToInt32 | Op::ToFloat64 | Op::Truncate)
    }
}
