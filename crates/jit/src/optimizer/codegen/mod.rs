//! From the graph to machine code: register allocation, block layout, exits and their side tables.

mod lower;
mod nodes;

use super::deopt::{Cause, ExitRecord, Place, Tables};
use super::ir::{BlockId, Exit, Graph, Id, Op, Repr, StateId};
use crate::emit::Emitter;
use crate::stubs::Stubs;
use lower::{Instruction, Lowered};
use propfan_asm::{AluOp, Assembly, Cond, Fpr, Gpr, Label, Mem, Operand, Width::*, abi};
use propfan_vm::tiering::{CodeId, SITE_BITS};
use regalloc2::{Allocation, Block, Edit, Function, InstOrEdit, RegClass, RegallocOptions};
use smallvec::SmallVec;

/// More would not fit the margin below the native stack's limit.
const MAX_SPILL_SLOTS: usize = 4096;

/// Where an operand is.
#[derive(Clone, Copy)]
enum At {
    Gpr(Gpr),
    Fpr(Fpr),
    Spill(u32),
    Immediate(u64),
}

impl From<Allocation> for At {
    fn from(allocation: Allocation) -> At {
        match (allocation.as_reg(), allocation.as_stack()) {
            (Some(register), _) if register.class() == RegClass::Int => At::Gpr(Gpr::from_index(register.hw_enc())),
            (Some(register), _) => At::Fpr(Fpr::from_index(register.hw_enc())),
            (None, slot) => At::Spill(slot.expect("every operand is allocated").index() as u32),
        }
    }
}

fn spill_slot(index: u32) -> Mem {
    Mem::at(abi::SP, index as i32 * 8)
}

impl At {
    fn gpr(self) -> Gpr {
        let At::Gpr(gpr) = self else { unreachable!("the constraint asks for a general register") };
        gpr
    }

    fn fpr(self) -> Fpr {
        let At::Fpr(fpr) = self else { unreachable!("the constraint asks for a floating-point register") };
        fpr
    }

    fn operand(self) -> Operand {
        match self {
            At::Spill(index) => spill_slot(index).into(),
            At::Immediate(bits) => bits.into(),
            At::Gpr(_) | At::Fpr(_) => self.gpr().into(),
        }
    }
}

/// The operands of the instruction being emitted. Those that it lacks are immediates that nothing reads.
struct Operands<'a> {
    inputs: SmallVec<[At; 4]>,
    result: At,
    temp: At,
    float_temp: At,
    checkpoint: &'a [Allocation],
}

impl<'a> Operands<'a> {
    fn new(graph: &Graph, op: Op, inputs: &[Id], has_result: bool, mut allocations: &'a [Allocation]) -> Self {
        let mut next = |exists: bool| {
            if exists {
                At::from(*allocations.split_off_first().expect("one for each operand"))
            } else {
                At::Immediate(0)
            }
        };
        let (general, float) = lower::temporaries(op, graph, inputs);
        let input = |(index, &input): (usize, &Id)| match graph
            .bits(input)
            .filter(|_| lower::is_immediate(graph, lower::use_of(op, index), input))
        {
            Some(bits) => At::Immediate(bits),
            None => next(true),
        };
        let inputs = inputs.iter().enumerate().map(input).collect();
        let (result, temp, float_temp) = (next(has_result), next(general), next(float));
        Operands { inputs, result, temp, float_temp, checkpoint: allocations }
    }
}

struct Generator<'a> {
    e: Emitter,
    graph: &'a Graph,
    id: CodeId,
    tables: Tables,
    labels: Vec<Label>,
    spill_bytes: i32,
    /// Takes an exit whose number has been pushed.
    deoptimize: Label,
    /// Returns what the result register holds.
    leave: Label,
    /// A cell that is still young for certain, so that stores to it need no barrier.
    fresh: Option<Id>,
}

pub fn generate(
    graph: &mut Graph,
    id: CodeId,
    stubs: Stubs,
    context: &mut regalloc2::Ctx,
) -> Option<(Assembly, Tables)> {
    let lowered = Some(Lowered::new(graph)).filter(Lowered::fits)?;
    let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
    let output = regalloc2::run_with_ctx(&lowered, &lower::machine(), &options, context);
    debug_assert!(output.is_ok(), "{:?} in\n{graph}", output.as_ref().err());
    let output = output.ok().filter(|output| output.num_spillslots <= MAX_SPILL_SLOTS)?;

    let mut e = Emitter::new(stubs);
    let (deoptimize, leave, leave_early) = (e.new_label(), e.new_label(), e.new_label());
    let steps = |block: BlockId| output.block_insts_and_edits(&lowered, Block::new(block.0 as usize));
    // A block that only jumps forward takes its target's label.
    let (mut labels, mut is_skipped): (Vec<_>, Vec<_>) = graph.blocks.iter().map(|_| (e.new_label(), false)).unzip();
    for block in graph.block_ids().rev() {
        if let Exit::Jump(target) = graph[block].exit
            && block.0 != 0
            && target > block
            && steps(block).count() == 1
        {
            (labels[block.0 as usize], is_skipped[block.0 as usize]) = (labels[target.0 as usize], true);
        }
    }
    let mut order: Vec<_> = graph.block_ids().filter(|block| !is_skipped[block.0 as usize]).collect();
    order.sort_by_key(|&block| {
        block.0 != 0 && (graph[block].is_cold || matches!(graph[block].exit, Exit::Unreached(_) | Exit::Trap))
    });

    let spill_bytes = (output.num_spillslots * 8).next_multiple_of(abi::STACK_ALIGNMENT) as i32;
    let mut generator =
        Generator { e, graph, id, tables: Tables::default(), labels, spill_bytes, deoptimize, leave, fresh: None };
    generator.prologue(leave_early);
    for (index, &block) in order.iter().enumerate() {
        let next = order.get(index + 1).map(|next| generator.labels[next.0 as usize]);
        generator.start_block(block);
        for step in steps(block) {
            match step {
                InstOrEdit::Edit(&Edit::Move { from, to }) => generator.transfer(from.into(), to.into()),
                InstOrEdit::Inst(inst) => {
                    debug_assert_eq!(output.inst_allocs(inst).len(), lowered.inst_operands(inst).len());
                    generator.instruction(lowered.instructions[inst.index()].0, output.inst_allocs(inst), next);
                }
            }
        }
    }
    generator.epilogue(leave_early);
    let Generator { e, mut tables, .. } = generator;
    tables.states = std::mem::take(&mut graph.states);
    (tables.sites.len() < 1 << SITE_BITS).then(|| (e.finish(), tables))
}

impl Generator<'_> {
    fn prologue(&mut self, leave_early: Label) {
        let calls = |&id: &Id| matches!(self.graph[id].op, Op::Call(_) | Op::CallHelper(..));
        self.e.enter();
        // A small function that calls nothing fits the margins below the limits.
        if self.graph.frame_words > 1024 || self.graph.blocks.iter().any(|block| block.nodes.iter().any(calls)) {
            self.e.check_room(self.graph.frame_words, leave_early);
        }
        self.e.pad_arguments(self.graph.parameters);
        self.adjust_stack(-self.spill_bytes);
    }

    fn adjust_stack(&mut self, bytes: i32) {
        if bytes != 0 {
            self.e.alu(W64, AluOp::Add, abi::SP, abi::SP, bytes);
        }
    }

    fn epilogue(&mut self, leave_early: Label) {
        self.e.bind(self.deoptimize);
        self.e.push(self.id.0);
        let stub = self.e.stubs.deoptimize;
        self.e.call(stub);
        self.adjust_stack(16);
        self.e.bind(self.leave);
        self.adjust_stack(self.spill_bytes);
        self.e.bind(leave_early);
        self.e.leave();
    }

    fn start_block(&mut self, block: BlockId) {
        if self.graph.back_edge(block).is_some() {
            self.e.align(16);
        }
        self.e.bind(self.labels[block.0 as usize]);
        self.fresh = None;
    }

    fn transfer(&mut self, from: At, to: At) {
        match (from, to) {
            (At::Fpr(from), At::Fpr(to)) => self.e.mov_f64(to, from),
            (At::Fpr(from), At::Spill(to)) => self.e.store_f64(spill_slot(to), from),
            (At::Spill(from), At::Fpr(to)) => self.e.load_f64(to, spill_slot(from)),
            (At::Immediate(bits), At::Fpr(to)) => self.e.const_f64(to, f64::from_bits(bits)),
            (_, At::Spill(to)) => self.e.store(W64, spill_slot(to), from.operand()),
            _ => self.e.mov(W64, to.gpr(), from.operand()),
        }
    }

    fn place(&mut self, at: At) -> Place {
        match at {
            At::Gpr(gpr) => Place::Gpr(gpr.index() as u8),
            At::Fpr(fpr) => Place::Fpr(fpr.index() as u8),
            At::Spill(index) => Place::Spill(index),
            At::Immediate(bits) => {
                self.tables.constants.push(bits);
                Place::Constant(self.tables.constants.len() as u32 - 1)
            }
        }
    }

    /// A label that leaves for the interpreter. `subject` is the value that a failed guess was about.
    fn exit(&mut self, state: StateId, cause: Cause, subject: Option<(At, Repr)>, checkpoint: &[Allocation]) -> Label {
        let (graph, number, deoptimize) = (self.graph, self.tables.exits.len() as u32, self.deoptimize);
        self.tables.exits.push(ExitRecord { cause, state: state.0, places: self.tables.places.len() as u32 });
        let mut allocations = checkpoint.iter().copied();
        let mut locate = |value: Id| {
            (
                graph
                    .bits(value)
                    .map(At::Immediate)
                    .or_else(|| allocations.next().map(At::from))
                    .expect("one for each value"),
                graph[value].repr,
            )
        };
        for value in
            std::iter::once(subject).chain(lower::checkpoint_values(graph, state).map(|value| value.map(&mut locate)))
        {
            let place = value.map_or((Place::Unchanged, Repr::Tagged), |(at, repr)| (self.place(at), repr));
            self.tables.places.push(place);
        }
        self.e.defer(move |e| {
            e.push(number);
            e.jump(deoptimize);
        })
    }

    fn instruction(&mut self, instruction: Instruction, allocations: &[Allocation], next: Option<Label>) {
        let graph = self.graph;
        match instruction {
            Instruction::Constant(id) => {
                self.transfer(At::Immediate(graph.bits(id).unwrap_or_default()), allocations[0].into())
            }
            Instruction::Node(id) => self.node(
                id,
                &Operands::new(graph, graph[id].op, &graph[id].inputs, lower::has_result(graph, id), allocations),
            ),
            Instruction::Exit(block) => {
                let operands = Operands::new(
                    graph,
                    lower::exit_as_op(&graph[block].exit),
                    &graph[block].exit_inputs,
                    false,
                    allocations,
                );
                self.block_exit(&graph[block].exit, &operands, next);
            }
        }
    }

    fn block_exit(&mut self, exit: &Exit, operands: &Operands<'_>, next: Option<Label>) {
        let labels: SmallVec<[Label; 2]> =
            exit.successors().iter().map(|block| self.labels[block.0 as usize]).collect();
        let target = match *exit {
            Exit::Jump(_) => labels[0],
            Exit::Branch(condition, _) => {
                let when = next != Some(labels[0]);
                self.branch(condition, operands, when, labels[usize::from(!when)]);
                labels[usize::from(when)]
            }
            Exit::Switch(_) => {
                let (index, cases) = (operands.inputs[0].gpr(), labels.len() - 1);
                self.e.branch(W32, Cond::AboveEq, index, cases as u64, labels[cases]);
                return self.e.jump_table(index, &labels[..cases]);
            }
            Exit::Return => {
                self.transfer(operands.inputs[0], At::Gpr(abi::RETURN));
                self.adjust_stack(self.spill_bytes);
                return self.e.leave();
            }
            Exit::Unreached(state) => self.exit(state, Cause::Unreached, None, operands.checkpoint),
            Exit::Trap => return self.e.trap(),
        };
        if next != Some(target) {
            self.e.jump(target);
        }
    }
}
