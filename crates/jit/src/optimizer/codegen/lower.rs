//! The graph as `regalloc2` sees it: instructions, with a constraint for each operand.
//!
//! An instruction's operands are its inputs, its result, its temporaries, then the values of its checkpoint. A
//! constant is an immediate where the instruction allows one, and is otherwise made afresh for each use.

use crate::layout::allocatable;
use crate::optimizer::ir::{BlockId, Condition, Element, Exit, Graph, Id, Op, Repr, StateId};
use propfan_asm::{Gpr, abi};
use propfan_bytecode::Reg;
use regalloc2::{
    Block, Inst, InstRange, MachineEnv, Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, RegClass,
    VReg,
};
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Instruction {
    Node(Id),
    Constant(Id),
    Exit(BlockId),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Register,
    RegisterOrImmediate,
    Anywhere,
    Fixed(PReg),
}

fn gpr(gpr: Gpr) -> PReg {
    PReg::new(gpr.index(), RegClass::Int)
}

fn fpr(index: usize) -> PReg {
    PReg::new(index, RegClass::Float)
}

fn class(repr: Repr) -> RegClass {
    if repr == Repr::Float64 { RegClass::Float } else { RegClass::Int }
}

fn float_registers() -> PRegSet {
    abi::FLOAT_ALLOCATABLE.iter().fold(PRegSet::empty(), |set, register| set.with(fpr(register.index())))
}

pub fn machine() -> MachineEnv {
    let gprs = allocatable().fold(PRegSet::empty(), |set, register| set.with(gpr(register)));
    let none = PRegSet::empty();
    MachineEnv {
        preferred_regs_by_class: [gprs, float_registers(), none],
        non_preferred_regs_by_class: [none; 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

pub fn use_of(op: Op, index: usize) -> Use {
    match (op, index) {
        (Op::CallLeaf(..) | Op::CallHelper(..), _) => Use::Fixed(gpr(abi::ARGS[index + 1])),
        (Op::FloatCall(_), _) => Use::Fixed(fpr(abi::FLOAT_ARGS[index].index())),
        (Op::Call(_) | Op::Allocate(..), _)
        | (Op::UnboxDouble, 1)
        | (Op::LoadElement(_), 2)
        | (Op::StoreElement(_), 3) => Use::Anywhere,
        (
            Op::Check(Condition::Int(_) | Condition::Same | Condition::Overflows(_), _)
            | Op::Test(Condition::Int(_) | Condition::Same | Condition::Overflows(_), _),
            1,
        )
        | (
            Op::Int(_)
            | Op::CheckedInt(_)
            | Op::Divide { .. }
            | Op::AddWord
            | Op::Store(..)
            | Op::LoadElement(_)
            | Op::StoreElement(_),
            1,
        ) => Use::RegisterOrImmediate,
        _ => Use::Register,
    }
}

pub fn is_immediate(graph: &Graph, usage: Use, input: Id) -> bool {
    graph.bits(input).is_some()
        && usage != Use::Register
        && !matches!(usage, Use::Fixed(register) if register.class() == RegClass::Float)
}

/// The operation whose constraints a block's exit has.
pub fn exit_as_op(exit: &Exit) -> Op {
    if let Exit::Branch(condition, _) = *exit { Op::Check(condition, true) } else { Op::Pin }
}

/// Whether it needs a general and a floating-point temporary.
pub fn temporaries(op: Op, graph: &Graph, inputs: &[Id]) -> (bool, bool) {
    let from_float = inputs.first().is_some_and(|&input| graph[input].repr == Repr::Float64);
    match op {
        Op::Check(condition, _) | Op::Test(condition, _) => {
            (matches!(condition, Condition::StrictlyEqual | Condition::Is(_) | Condition::Overflows(_)), false)
        }
        Op::Box => (from_float, from_float),
        Op::ToInt32 | Op::Truncate => (true, true),
        Op::ToFloat64
        | Op::UnboxDouble
        | Op::CheckedInt(_)
        | Op::Store(..)
        | Op::StoreDense
        | Op::CharCode
        | Op::Allocate(..)
        | Op::Probe(_)
        | Op::Poll => (true, false),
        Op::StoreElement(element) => (!matches!(element, Element::Typed(_)), false),
        _ => (false, false),
    }
}

/// Each value of a checkpoint from the innermost frame out, or `None` if the frame holds it already.
pub fn checkpoint_values(graph: &Graph, state: StateId) -> impl Iterator<Item = Option<Id>> {
    graph.frames(state).flat_map(move |state| {
        let is_in_place = move |value: Id, reg: Option<&Reg>| {
            state.parent.is_none() && reg.is_some_and(|&reg| graph[value].op == Op::Parameter(reg))
        };
        state
            .values
            .iter()
            .enumerate()
            .map(move |(index, &value)| (!is_in_place(value, state.registers.get(index))).then_some(value))
    })
}

#[derive(Default)]
struct LoweredBlock {
    instructions: Range<usize>,
    predecessors: Vec<Block>,
    successors: Vec<Block>,
    parameters: Vec<VReg>,
    arguments: Vec<VReg>,
}

pub struct Lowered<'a> {
    graph: &'a Graph,
    pub instructions: Vec<(Instruction, Range<usize>)>,
    operands: Vec<Operand>,
    blocks: Vec<LoweredBlock>,
    vregs: usize,
}

impl<'a> Lowered<'a> {
    pub fn new(graph: &'a Graph) -> Lowered<'a> {
        let mut lowered = Lowered {
            graph,
            instructions: Vec::new(),
            operands: Vec::new(),
            blocks: Vec::new(),
            vregs: graph.nodes.len(),
        };
        graph.block_ids().for_each(|block| lowered.lower_block(block));
        lowered
    }

    /// The allocator can name only so many values.
    pub fn fits(&self) -> bool {
        self.vregs < VReg::MAX
    }

    fn vreg(&self, id: Id) -> VReg {
        VReg::new(id.0 as usize % VReg::MAX, class(self.graph[id].repr))
    }

    fn fresh(&mut self, class: RegClass) -> VReg {
        self.vregs += 1;
        VReg::new((self.vregs - 1) % VReg::MAX, class)
    }

    fn push(&mut self, instruction: Instruction, operands: &[Operand]) {
        self.instructions.push((instruction, self.operands.len()..self.operands.len() + operands.len()));
        self.operands.extend_from_slice(operands);
    }

    fn in_register(&mut self, input: Id) -> VReg {
        if self.graph.bits(input).is_none() {
            return self.vreg(input);
        }
        let vreg = self.fresh(class(self.graph[input].repr));
        self.push(Instruction::Constant(input), &[Operand::reg_def(vreg)]);
        vreg
    }

    fn lower(&mut self, instruction: Instruction, op: Op, inputs: &[Id], result: Option<Id>, state: Option<StateId>) {
        let graph = self.graph;
        let is_call = matches!(op, Op::CallLeaf(..) | Op::CallHelper(..) | Op::Call(_) | Op::FloatCall(_));
        // These write their result only once they have read their inputs and can no longer exit.
        let reads_early = is_call
            || matches!(
                op,
                Op::Int(_)
                    | Op::Divide { .. }
                    | Op::Float(_)
                    | Op::FloatUnary(_)
                    | Op::Load(..)
                    | Op::LoadElement(_)
                    | Op::AddWord
                    | Op::Box
                    | Op::CheckedInt(propfan_asm::CheckedOp::Add | propfan_asm::CheckedOp::Sub)
            )
            || (matches!(op, Op::ToInt32 | Op::Truncate) && graph[inputs[0]].repr == Repr::Tagged);
        let position = |is_early| if is_early { OperandPos::Early } else { OperandPos::Late };
        let mut operands = smallvec::SmallVec::<[Operand; 16]>::new();
        for (index, &input) in inputs.iter().enumerate() {
            let constraint = match use_of(op, index) {
                usage if is_immediate(graph, usage, input) => continue,
                Use::Register | Use::RegisterOrImmediate => OperandConstraint::Reg,
                Use::Anywhere => OperandConstraint::Any,
                Use::Fixed(register) => OperandConstraint::FixedReg(register),
            };
            operands.push(Operand::new(self.in_register(input), constraint, OperandKind::Use, position(reads_early)));
        }
        operands.extend(result.map(|result| match op {
            Op::FloatCall(_) => Operand::reg_fixed_def(self.vreg(result), fpr(abi::FLOAT_RETURN.index())),
            _ if is_call => Operand::reg_fixed_def(self.vreg(result), gpr(abi::RETURN)),
            _ => Operand::reg_def(self.vreg(result)),
        }));
        let (general, float) = temporaries(op, graph, inputs);
        operands.extend(general.then(|| Operand::reg_temp(self.fresh(RegClass::Int))));
        operands.extend(float.then(|| Operand::reg_temp(self.fresh(RegClass::Float))));
        let values = state
            .into_iter()
            .flat_map(|state| checkpoint_values(graph, state))
            .flatten()
            .filter(|&value| graph.bits(value).is_none());
        // Checked arithmetic keeps its own inputs intact when it overflows, but may have written any other register.
        let is_early =
            |value: Id| reads_early && !is_call && (!matches!(op, Op::CheckedInt(_)) || inputs.contains(&value));
        let anywhere =
            |value| Operand::new(self.vreg(value), OperandConstraint::Any, OperandKind::Use, position(is_early(value)));
        operands.extend(values.map(anywhere));
        self.push(instruction, &operands);
    }

    fn lower_block(&mut self, id: BlockId) {
        let (graph, start) = (self.graph, self.instructions.len());
        let block = &graph[id];
        for &id in &block.nodes {
            self.lower(
                Instruction::Node(id),
                graph[id].op,
                &graph[id].inputs,
                has_result(graph, id).then_some(id),
                graph[id].state,
            );
        }
        let mut arguments = Vec::new();
        if let Exit::Jump(target) = block.exit {
            let index = graph[target]
                .predecessors
                .iter()
                .position(|&predecessor| predecessor == id)
                .expect("edges go both ways");
            arguments.extend(graph[target].phis.iter().map(|&phi| self.in_register(graph[phi].inputs[index])));
        }
        let state = if let Exit::Unreached(state) = block.exit { Some(state) } else { None };
        self.lower(Instruction::Exit(id), exit_as_op(&block.exit), &block.exit_inputs, None, state);
        let blocks = |ids: &[BlockId]| ids.iter().map(|id| Block::new(id.0 as usize)).collect();
        self.blocks.push(LoweredBlock {
            instructions: start..self.instructions.len(),
            predecessors: blocks(&block.predecessors),
            successors: blocks(block.exit.successors()),
            parameters: block.phis.iter().map(|&phi| self.vreg(phi)).collect(),
            arguments,
        });
    }

    fn exit(&self, instruction: Inst) -> Option<&Exit> {
        if let Instruction::Exit(block) = self.instructions[instruction.index()].0 {
            Some(&self.graph[block].exit)
        } else {
            None
        }
    }
}

pub fn has_result(graph: &Graph, id: Id) -> bool {
    graph[id].repr != Repr::Nothing && !matches!(graph[id].op, Op::Check(..))
}

impl regalloc2::Function for Lowered<'_> {
    fn num_insts(&self) -> usize {
        self.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let Range { start, end } = self.blocks[block.index()].instructions;
        InstRange::new(Inst::new(start), Inst::new(end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].parameters
    }

    fn is_ret(&self, instruction: Inst) -> bool {
        self.exit(instruction).is_some_and(|exit| exit.successors().is_empty())
    }

    fn is_branch(&self, instruction: Inst) -> bool {
        self.exit(instruction).is_some_and(|exit| !exit.successors().is_empty())
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    fn inst_operands(&self, instruction: Inst) -> &[Operand] {
        &self.operands[self.instructions[instruction.index()].1.clone()]
    }

    fn inst_clobbers(&self, instruction: Inst) -> PRegSet {
        let Instruction::Node(id) = self.instructions[instruction.index()].0 else { return PRegSet::empty() };
        let everything: smallvec::SmallVec<[Gpr; Gpr::COUNT]> = allocatable().collect();
        let (gprs, result) = match self.graph[id].op {
            Op::Call(_) => (&everything[..], gpr(abi::RETURN)),
            Op::CallLeaf(..) | Op::CallHelper(..) => (&abi::CALLER_SAVED[..], gpr(abi::RETURN)),
            Op::FloatCall(_) => (&abi::CALLER_SAVED[..], fpr(abi::FLOAT_RETURN.index())),
            _ => return PRegSet::empty(),
        };
        let mut clobbers = gprs.iter().fold(float_registers(), |set, &register| set.with(gpr(register)));
        clobbers.remove(result);
        clobbers
    }

    fn num_vregs(&self) -> usize {
        self.vregs
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.graph.blocks[block.index()].is_cold
    }
}
