//! The optimizer's graph: SSA values in basic blocks. It names cells only by address, so any thread can work on it.
//!
//! Invariants:
//! - Blocks are in reverse postorder, and a loop is the blocks from its header to its one back edge.
//! - Only a `Jump` leads to a block with several predecessors, so no edge is critical.
//! - Constants belong to no block.
//! - An operation that relies on a check takes that check's result as its input, and so cannot move above it.
//! - Until representations are chosen, only phis, conversions and checkpoints use a phi.

mod fold;
mod op;
mod types;
mod verify;

pub use fold::{boxed_bits, compute_float, exact_op, wrapping_op};
pub use op::{Condition, Element, OnThrow, Op, Region, Repr, Room, Shapes, regions};
pub use types::Types;

use propfan_bytecode::{Label, Reg};
use smallvec::SmallVec;

macro_rules! ids {
    ($($name:ident in $($field:ident).+: $type:ty, $prefix:literal;)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            #[inline(always)]
            pub fn index(self) -> usize { self.0 as usize }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { write!(f, "{}{}", $prefix, self.0) }
        }

        impl std::ops::Index<$name> for Graph {
            type Output = $type;
            #[inline(always)]
            fn index(&self, id: $name) -> &$type { &self.$($field).+[id.index()] }
        }

        impl std::ops::IndexMut<$name> for Graph {
            #[inline(always)]
            fn index_mut(&mut self, id: $name) -> &mut $type { &mut self.$($field).+[id.index()] }
        }
    )*};
}
ids! { Id in nodes: Node, "v"; BlockId in blocks: Block, "b"; StateId in checkpoints.states: State, "s"; }

pub type Inputs = SmallVec<Id, 4>;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub repr: Repr,
    /// What it may be, once boxed, wherever it is used.
    pub types: Types,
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

/// A part of a shared vector.
#[derive(Clone, Copy, Default, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// What has been pushed to `vector` since it had `start` items.
    pub fn since<T>(start: usize, vector: &[T]) -> Span {
        Span { start: start as u32, end: vector.len() as u32 }
    }

    #[inline]
    pub fn of<T>(self, vector: &[T]) -> &[T] {
        &vector[self.start as usize..self.end as usize]
    }
}

/// An interpreter frame, as a checkpoint describes it.
#[derive(Clone, Copy, Debug)]
pub struct State {
    /// The address of the function's code.
    pub code: u64,
    pub offset: Label,
    pub resume: Resume,
    /// The frame that this one is inlined into.
    pub parent: Option<StateId>,
    pub registers: Span,
    /// One for each register; then, for an inlined frame, its actual arguments; then any object under construction.
    pub values: Span,
    /// In the innermost frame: the cells that any frame names and that have not been made.
    pub unmade: Span,
    /// Of an inlined frame.
    pub argument_count: u32,
    pub saved_arguments: u32,
    pub is_construct: bool,
}

/// What a cell holds at a checkpoint. With no header, it is the data of the storage that is its one word.
#[derive(Clone, Copy, Debug)]
pub struct Unmade {
    pub id: Id,
    pub header: u64,
    pub words: Span,
}

#[derive(Default)]
pub struct Checkpoints {
    pub states: Vec<State>,
    pub registers: Vec<Reg>,
    pub values: Vec<Id>,
    pub unmade: Vec<Unmade>,
}

impl Checkpoints {
    /// A state, and those that it is inlined into.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &State> {
        std::iter::successors(Some(&self.states[state.index()]), |state| {
            state.parent.map(|parent| &self.states[parent.index()])
        })
    }

    /// Visits the values of a state and its parents, but for the states that `is_new` refuses and all beyond them.
    #[inline]
    pub fn for_each_value(&self, state: StateId, mut is_new: impl FnMut(StateId) -> bool, mut visit: impl FnMut(Id)) {
        let mut next = Some(state);
        while let Some(state) = next.filter(|&state| is_new(state)).map(|state| &self.states[state.index()]) {
            state.values.of(&self.values).iter().for_each(|&value| visit(value));
            state
                .unmade
                .of(&self.unmade)
                .iter()
                .flat_map(|cell| cell.words.of(&self.values))
                .for_each(|&value| visit(value));
            next = state.parent;
        }
    }
}

#[derive(Clone, Debug)]
pub enum Exit {
    /// A jump backwards also serves interrupts.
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

    pub fn successors_mut(&mut self) -> &mut [BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch(_, targets) => targets,
            Exit::Switch(targets) => targets,
            Exit::Return | Exit::Unreached(_) | Exit::Trap => &mut [],
        }
    }

    pub fn state(&self) -> Option<StateId> {
        if let Exit::Unreached(state) = *self { Some(state) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub predecessors: SmallVec<BlockId, 4>,
    pub phis: Vec<Id>,
    pub nodes: SmallVec<Id, 6>,
    pub exit: Exit,
    pub exit_inputs: Inputs,
    /// Of a loop header: the state on entry, if checks may be made there on a guess.
    pub entry_state: Option<StateId>,
    /// It goes after the code that usually runs.
    pub is_cold: bool,
}

impl Block {
    pub fn new(predecessors: &[BlockId]) -> Block {
        let (phis, nodes, exit_inputs) = Default::default();
        let predecessors = SmallVec::from(predecessors);
        Block { predecessors, phis, nodes, exit: Exit::Trap, exit_inputs, entry_state: None, is_cold: false }
    }
}

#[derive(PartialEq)]
pub struct ShapeSet {
    pub ids: SmallVec<u32, 4>,
    /// An array with a shared shape keeps its kind.
    pub is_dense_array: bool,
    pub types: Types,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub checkpoints: Checkpoints,
    pub shape_sets: Vec<ShapeSet>,
    constants: rustc_hash::FxHashMap<(u64, Repr), Id>,
    /// For each OSR parameter, the representation of its value when it was compiled.
    pub observed: rustc_hash::FxHashMap<Id, Repr>,
    /// Integers whose ranges have decided a condition. Their checks for overflow must stay.
    pub relied_on: Vec<Id>,
    pub has_representations: bool,
    pub origins: Option<Box<crate::origins::Origins>>,
    pub forces_exits: bool,
    /// The checkpoints at which no exit may be forced, since their instruction has had an effect that would be repeated.
    pub unforceable: Vec<Id>,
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
    /// Makes room for what so many words of bytecode usually come to.
    pub fn reserve(&mut self, words: usize) {
        self.nodes.reserve(words);
        self.blocks.reserve(words / 4);
        self.constants.reserve(words / 6);
        self.checkpoints.states.reserve(words / 6);
        self.checkpoints.registers.reserve(words);
        self.checkpoints.values.reserve(words);
    }

    #[inline]
    pub fn add(&mut self, op: Op, repr: Repr, inputs: &[Id], state: Option<StateId>) -> Id {
        let types = match op {
            Op::Box | Op::Pin => self[inputs[0]].types,
            Op::Check(condition, answer) => self[inputs[0]].types & Types::given(self, condition, answer),
            Op::Allocate { header, .. } => Types::of_kind((header >> 56) as u8),
            _ => Types::of_repr(repr),
        };
        self.nodes.push(Node { op, repr, types, inputs: SmallVec::from(inputs), state });
        Id(self.nodes.len() as u32 - 1)
    }

    pub fn constant(&mut self, bits: u64, repr: Repr) -> Id {
        let next = Id(self.nodes.len() as u32);
        let id = *self.constants.entry((bits, repr)).or_insert(next);
        if id == next { self.add(Op::Constant(bits), repr, &[], None) } else { id }
    }

    /// A tagged constant that is a value.
    pub fn value_constant(&mut self, bits: u64, types: Types) -> Id {
        let id = self.constant(bits, Repr::Tagged);
        self[id].types = types;
        id
    }

    pub fn int_constant(&mut self, int: i32) -> Id {
        self.constant(int.cast_unsigned().into(), Repr::Int32)
    }

    pub fn float_constant(&mut self, number: f64) -> Id {
        self.constant(if number.is_nan() { f64::NAN } else { number }.to_bits(), Repr::Float64)
    }

    #[inline]
    pub fn bits(&self, id: Id) -> Option<u64> {
        if let Op::Constant(bits) = self[id].op { Some(bits) } else { None }
    }

    #[inline]
    pub fn int(&self, id: Id) -> Option<i32> {
        self.bits(id).filter(|_| matches!(self[id].repr, Repr::Int32 | Repr::Bool)).map(|bits| bits as i32)
    }

    pub fn shape_ids(&self, shapes: Shapes) -> &[u32] {
        &self.shape_sets[shapes.index as usize].ids
    }

    /// The value behind any checks and pins.
    #[inline]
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

    /// Which of the inputs of its target's phis a block that jumps supplies.
    pub fn edge_index(&self, from: BlockId, to: BlockId) -> usize {
        self[to].predecessors.iter().position(|&predecessor| predecessor == from).expect("edges go both ways")
    }

    /// The immediate dominator of each block.
    pub fn dominators(&self) -> Vec<BlockId> {
        let mut dominators = Vec::with_capacity(self.blocks.len());
        for block in self.block_ids() {
            let forward = self[block].predecessors.iter().copied().filter(|&predecessor| predecessor < block);
            dominators.push(common_dominator(&dominators, forward).unwrap_or(BlockId(0)));
        }
        dominators
    }

    /// Replaces every use of a value.
    pub fn rewrite(&mut self, replace: impl Fn(Id) -> Id) {
        self.nodes.iter_mut().for_each(|node| node.inputs.iter_mut().for_each(|id| *id = replace(*id)));
        self.blocks.iter_mut().for_each(|block| block.exit_inputs.iter_mut().for_each(|id| *id = replace(*id)));
        self.checkpoints.values.iter_mut().chain(&mut self.relied_on).for_each(|id| *id = replace(*id));
    }
}

pub fn common_dominator(dominators: &[BlockId], blocks: impl Iterator<Item = BlockId>) -> Option<BlockId> {
    blocks.reduce(|mut left, mut right| {
        while left != right {
            let later = if left > right { &mut left } else { &mut right };
            *later = dominators[later.index()];
        }
        left
    })
}

/// Values that stand for others, until a pass ends by rewriting the graph.
pub struct Replacements(Vec<Id>);

impl Replacements {
    pub fn new(graph: &Graph) -> Replacements {
        Replacements((0..graph.nodes.len() as u32).map(Id).collect())
    }

    pub fn set(&mut self, old: Id, new: Id) {
        self.0[old.index()] = new;
    }

    #[inline]
    pub fn resolve(&self, mut id: Id) -> Id {
        while let Some(&next) = self.0.get(id.index()).filter(|&&next| next != id) {
            id = next;
        }
        id
    }

    pub fn apply(self, graph: &mut Graph) {
        graph.rewrite(|id| self.resolve(id));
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
            writeln!(f, "{id:?}: from {:?}{}", block.predecessors, if block.is_cold { " cold" } else { "" })?;
            for &id in block.phis.iter().chain(&block.nodes) {
                let Node { op, repr, inputs, state, .. } = &self[id];
                let exit = state.map_or(String::new(), |state| format!("  exit @{}", self[state].offset.0));
                writeln!(f, "  {id:?}: {repr:?} = {op:?} {}{exit}", list(inputs))?;
            }
            writeln!(f, "  {:?} {}", block.exit, list(&block.exit_inputs))?;
        }
        Ok(())
    }
}
