//! The optimizer's graph: SSA values in basic blocks. It names cells only by address, so any thread can work on it.
//!
//! Invariants:
//! - Blocks are in reverse postorder, and a loop is the blocks from its header to its one back edge.
//! - Only a `Jump` leads to a block with several predecessors, so no edge is critical.
//! - Constants belong to no block.
//! - An operation that relies on a check takes that check's result as its input, and so cannot move above it.

use propfan_asm::{AluOp, CheckedOp, Cond, FloatCond, FloatOp, FloatUnaryOp};
use propfan_bytecode::{Label, Predicate, Reg};
use propfan_vm::Kind;
use smallvec::SmallVec;

macro_rules! ids {
    ($($name:ident in $field:ident: $type:ty, $prefix:literal;)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { write!(f, "{}{}", $prefix, self.0) }
        }

        impl std::ops::Index<$name> for Graph {
            type Output = $type;
            fn index(&self, id: $name) -> &$type { &self.$field[id.0 as usize] }
        }

        impl std::ops::IndexMut<$name> for Graph {
            fn index_mut(&mut self, id: $name) -> &mut $type { &mut self.$field[id.0 as usize] }
        }
    )*};
}
ids! { Id in nodes: Node, "v"; BlockId in blocks: Block, "b"; StateId in states: State, "s"; }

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
    /// Shapes, kinds and flags.
    Header,
    Overflow,
    /// The length, capacity and data pointer of arrays.
    Extent,
    Elements,
    TypedElements,
    Field(u32),
    Variable(u32),
}

impl Region {
    pub const COUNT: usize = 64;

    pub fn index(self) -> Option<usize> {
        match self {
            Region::Immutable => None,
            Region::Header => Some(0),
            Region::Overflow => Some(1),
            Region::Extent => Some(2),
            Region::Elements => Some(3),
            Region::TypedElements => Some(4),
            Region::Field(index) => Some(5 + index as usize % 31),
            Region::Variable(index) => Some(36 + index as usize % 28),
        }
    }

    fn mask(self) -> u64 {
        self.index().map_or(0, |index| 1 << index)
    }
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
    HasShape(u32),
    HasKind(Cond, Kind),
    HasAnyFlag(u8),
    Overflows(CheckedOp),
}

/// The type of an element in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Element {
    Value,
    /// A `Float64`, stored as a value.
    BoxedDouble,
    Typed(Kind),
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

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Constant(u64),
    /// What the frame held on entry.
    Parameter(Reg),
    Frame,
    Phi,
    /// Its input, but only here: what uses it relies on the branches that lead to this block.
    Pin,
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
    /// Of a value that its second input shows to be stored as a double.
    UnboxDouble,

    Int(AluOp),
    /// Exits on overflow, and on a negative zero.
    CheckedInt(CheckedOp),
    /// Of operands that cannot trap.
    Divide {
        is_signed: bool,
        is_remainder: bool,
    },
    CountLeadingZeros,
    Float(FloatOp),
    FloatUnary(FloatUnaryOp),
    /// A C function of two doubles.
    FloatCall(u64),
    /// Adds words.
    AddWord,

    /// 32 bits if the result is an `Int32`.
    Load(i32, Region),
    Store(i32, Region),
    /// Gives an object this shape.
    SetShape(u32),
    /// Inputs: the data, the index, and what keeps the data alive.
    LoadElement(Element),
    /// Inputs: the data, the index, the value, and what keeps the data alive.
    StoreElement(Element),
    /// Stores at any index near a simple array's end, or exits.
    StoreDense,
    /// The code unit at an index that is in bounds.
    CharCode,
    /// A cell with this header, from the allocation site at this address. Its other words are the inputs.
    Allocate(u64, u64),
    /// A megamorphic site's property, or zero if the shared table does not have it.
    Probe(crate::emit::Probe),
    /// Serves interrupts.
    Poll,

    /// Calls a helper that runs no script and cannot throw, and that writes these regions.
    CallLeaf(u64, u64),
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

pub fn regions(regions: &[Region]) -> u64 {
    regions.iter().fold(0, |mask, region| mask | region.mask())
}

impl Op {
    pub fn effects(self) -> Effects {
        let reading = |reads| Effects { reads, writes: 0, is_movable: true, is_removable: true };
        let writing = |writes| Effects { reads: Region::Immutable, writes, is_movable: false, is_removable: false };
        let region_of =
            |element| if let Element::Typed(_) = element { Region::TypedElements } else { Region::Elements };
        let asking = |condition| match condition {
            // Only the kinds of arrays and strings ever change, and then by running the slow path of a store or a read.
            Condition::HasShape(_) | Condition::HasAnyFlag(_) | Condition::HasKind(_, Kind::Array) => {
                reading(Region::Header)
            }
            Condition::Int(_)
            | Condition::Float(_)
            | Condition::Same
            | Condition::StrictlyEqual
            | Condition::Is(_)
            | Condition::IsInt32
            | Condition::IsCell
            | Condition::HasKind(..)
            | Condition::Overflows(_) => reading(Region::Immutable),
        };
        match self {
            Op::Constant(_)
            | Op::Frame
            | Op::Box
            | Op::Uint32ToFloat64
            | Op::UnboxDouble
            | Op::Int(_)
            | Op::CheckedInt(_)
            | Op::Divide { .. }
            | Op::CountLeadingZeros
            | Op::Float(_)
            | Op::FloatUnary(_)
            | Op::FloatCall(_)
            | Op::AddWord
            | Op::CharCode => reading(Region::Immutable),
            // These also stand for "the operand has no `valueOf` to call".
            Op::ToInt32 | Op::ToFloat64 | Op::Truncate => Effects { is_removable: false, ..reading(Region::Immutable) },
            Op::Parameter(_) | Op::Phi | Op::Pin | Op::Allocate(..) | Op::Probe(_) => {
                Effects { is_movable: false, ..reading(Region::Immutable) }
            }
            Op::Check(condition, _) => Effects { is_removable: false, ..asking(condition) },
            Op::Test(condition, _) => asking(condition),
            Op::Load(_, region) => reading(region),
            Op::LoadElement(element) => reading(region_of(element)),
            Op::Store(_, region) => writing(region.mask()),
            Op::SetShape(_) => writing(Region::Header.mask()),
            Op::StoreElement(element) => writing(region_of(element).mask()),
            Op::StoreDense => writing(regions(&[Region::Header, Region::Extent, Region::Elements])),
            Op::Poll => writing(0),
            Op::CallLeaf(_, writes) => writing(writes),
            Op::CallHelper(..) | Op::Call(_) => writing(u64::MAX),
        }
    }
}

pub type Inputs = SmallVec<[Id; 3]>;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub repr: Repr,
    pub inputs: Inputs,
    /// Where to go on if it exits.
    pub state: Option<StateId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Resume {
    /// Run the instruction.
    Before,
    /// Finish the instruction with the result of its call.
    After,
}

/// An interpreter frame, as a checkpoint describes it.
#[derive(Clone, Debug)]
pub struct State {
    /// The address of the function's code.
    pub code: u64,
    pub offset: Label,
    pub resume: Resume,
    /// The frame that this one is inlined into.
    pub parent: Option<StateId>,
    pub registers: Vec<Reg>,
    /// One for each register; then, for an inlined frame, its actual arguments; then any object under construction.
    pub values: Vec<Id>,
    /// Of an inlined frame.
    pub argument_count: u32,
    pub saved_arguments: u32,
    pub is_construct: bool,
}

#[derive(Clone, Debug)]
pub enum Exit {
    Jump(BlockId),
    /// To the first block if the condition holds.
    Branch(Condition, [BlockId; 2]),
    /// By an index; the last block is the default.
    Switch(Vec<BlockId>),
    Return,
    /// Code that has never run.
    Unreached(StateId),
    Trap,
}

impl Exit {
    pub fn successors(&self) -> &[BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::Switch(targets) => targets,
            Exit::Return | Exit::Unreached(_) | Exit::Trap => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub predecessors: SmallVec<[BlockId; 2]>,
    pub phis: Vec<Id>,
    pub nodes: Vec<Id>,
    pub exit: Exit,
    pub exit_inputs: Inputs,
    /// Of a loop header: the state on entry, if checks may be made there on a guess.
    pub entry_state: Option<StateId>,
    /// It goes after the code that usually runs.
    pub is_cold: bool,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub states: Vec<State>,
    constants: rustc_hash::FxHashMap<(u64, Repr), Id>,
    /// For each OSR parameter, the representation of its value when it was compiled.
    pub observed: rustc_hash::FxHashMap<Id, Repr>,
    /// The address from which the ids of shapes count words.
    pub heap_base: u64,
    /// The compiled function's locals.
    pub locals: u32,
    /// The parameters to pad on entry.
    pub parameters: u32,
    /// The room that calls and deoptimization need.
    pub frame_words: usize,
}

impl Graph {
    pub fn add(&mut self, op: Op, repr: Repr, inputs: &[Id], state: Option<StateId>) -> Id {
        self.nodes.push(Node { op, repr, inputs: inputs.into(), state });
        Id(self.nodes.len() as u32 - 1)
    }

    pub fn constant(&mut self, bits: u64, repr: Repr) -> Id {
        self.constants.get(&(bits, repr)).copied().unwrap_or_else(|| {
            let id = self.add(Op::Constant(bits), repr, &[], None);
            self.constants.insert((bits, repr), id);
            id
        })
    }

    pub fn bits(&self, id: Id) -> Option<u64> {
        if let Op::Constant(bits) = self[id].op { Some(bits) } else { None }
    }

    pub fn int(&self, id: Id) -> Option<i32> {
        self.bits(id).filter(|_| matches!(self[id].repr, Repr::Int32 | Repr::Bool)).map(|bits| bits as i32)
    }

    /// The value behind any checks and pins.
    pub fn origin(&self, mut id: Id) -> Id {
        while matches!(self[id].op, Op::Check(..) | Op::Pin) {
            id = self[id].inputs[0];
        }
        id
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// The last block of the loop that `header` starts, if it starts one.
    pub fn back_edge(&self, header: BlockId) -> Option<BlockId> {
        self[header].predecessors.last().copied().filter(|&last| last >= header)
    }

    /// A state, and those that it is inlined into.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &State> {
        std::iter::successors(Some(&self[state]), |state| state.parent.map(|parent| &self[parent]))
    }

    /// Replaces every use of a value.
    pub fn rewrite(&mut self, replace: impl Fn(Id) -> Id) {
        let inputs = self.nodes.iter_mut().flat_map(|node| &mut node.inputs);
        let exit_inputs = self.blocks.iter_mut().flat_map(|block| &mut block.exit_inputs);
        inputs
            .chain(exit_inputs)
            .chain(self.states.iter_mut().flat_map(|state| &mut state.values))
            .for_each(|id| *id = replace(*id));
    }
}

impl std::fmt::Display for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let list = |ids: &[Id]| {
            let show = |&id: &Id| {
                self.bits(id)
                    .map_or(format!("{id:?}"), |bits| self.int(id).map_or(format!("{bits:#x}"), |int| int.to_string()))
            };
            ids.iter().map(show).collect::<Vec<_>>().join(", ")
        };
        for (id, block) in self.block_ids().zip(&self.blocks) {
            writeln!(f, "{id:?}: from {:?}", block.predecessors)?;
            for &id in block.phis.iter().chain(&block.nodes) {
                let Node { op, repr, inputs, state } = &self[id];
                let exit = state.map_or(String::new(), |state| format!("  exit @{}", self[state].offset.0));
                writeln!(f, "  {id:?}: {repr:?} = {op:?} {}{exit}", list(inputs))?;
            }
            writeln!(f, "  {:?} {}", block.exit, list(&block.exit_inputs))?;
        }
        Ok(())
    }
}
