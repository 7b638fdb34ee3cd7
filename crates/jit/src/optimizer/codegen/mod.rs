//! From the graph and its registers to machine code: block layout, exits and their side tables.

mod elements;
mod fresh;
mod nodes;
mod numbers;

use super::deopt::{Cause, ExitRecord, Home, Tables};
use super::ir::{BlockId, Exit, Graph, Id, Op, Span, StateId};
use super::registers::{self, At, Plan, Step};
use crate::emit::Emitter;
use crate::helpers;
use crate::layout::*;
use crate::stubs::Stubs;
use propfan_asm::{AluOp, Assembly, Cond, Label, Width::*, abi};
use propfan_vm::tiering::{CodeId, SITE_BITS};
use smallvec::SmallVec;

/// More would not fit the margin below the native stack's limit.
const MAX_SPILL_SLOTS: u32 = 4096;

/// The operands of the instruction being emitted. Those that it lacks are immediates that nothing reads.
struct Operands<'a> {
    inputs: &'a [At],
    result: At,
    temp: At,
    float_temp: At,
    dirty: Span,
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
    /// By node.
    is_to_fresh_cell: Vec<bool>,
}

pub fn generate(graph: &mut Graph, id: CodeId, stubs: Stubs) -> Option<(Assembly, Tables)> {
    let plan = registers::allocate(graph).filter(|plan| plan.spill_slots <= MAX_SPILL_SLOTS)?;
    let mut e = Emitter::new(stubs);
    let (deoptimize, leave, leave_early) = (e.new_label(), e.new_label(), e.new_label());
    let steps = |block: BlockId| plan.blocks[block.index()].iter().flat_map(|span| span.of(&plan.steps));
    // A block that only jumps forward takes its target's label.
    let (mut labels, mut is_skipped): (Vec<_>, Vec<_>) = graph.blocks.iter().map(|_| (e.new_label(), false)).unzip();
    for block in graph.block_ids().rev() {
        if let Exit::Jump(target) = graph[block].exit
            && block.0 != 0
            && target > block
            && steps(block).next().is_none()
        {
            (labels[block.index()], is_skipped[block.index()]) = (labels[target.index()], true);
        }
    }
    let mut order: Vec<_> = graph.block_ids().filter(|block| !is_skipped[block.index()]).collect();
    order.sort_by_key(|&block| graph[block].is_cold);

    let spill_bytes = (plan.spill_slots as usize * 8).next_multiple_of(abi::STACK_ALIGNMENT) as i32;
    let (tables, is_to_fresh_cell) = (Tables::default(), fresh::find(graph));
    let mut generator = Generator { e, graph, id, tables, labels, spill_bytes, deoptimize, leave, is_to_fresh_cell };
    generator.prologue(leave_early);
    for (index, &block) in order.iter().enumerate() {
        let next = order.get(index + 1).map(|next| generator.labels[next.index()]);
        generator.start_block(block);
        steps(block).for_each(|&step| generator.step(step, &plan, block, next));
        if let Exit::Jump(target) = graph[block].exit {
            generator.jump(target, target <= block, next);
        }
    }
    generator.epilogue(leave_early);
    let Generator { e, tables, .. } = generator;
    let homes = graph.nodes.iter().zip(&plan.homes).map(|(node, &home)| Home::of(node, home)).collect();
    let (checkpoints, shape_sets) = (std::mem::take(&mut graph.checkpoints), std::mem::take(&mut graph.shape_sets));
    let assembly = e.finish(graph.origins.as_deref_mut()).filter(|_| tables.sites.len() < 1 << SITE_BITS)?;
    Some((assembly, Tables { checkpoints, shape_sets, homes, dirty: plan.dirty, ..tables }))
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
        self.adjust_stack(2 * abi::PUSH_BYTES as i32);
        self.e.bind(self.leave);
        self.adjust_stack(self.spill_bytes);
        self.e.bind(leave_early);
        self.e.leave();
    }

    fn start_block(&mut self, block: BlockId) {
        if self.graph.back_edge(block).is_some() {
            self.e.align(16);
        }
        self.e.bind(self.labels[block.index()]);
    }

    fn step(&mut self, step: Step, plan: &Plan, block: BlockId, next: Option<Label>) {
        let (node, first, dirty) = match step {
            Step::Move(from, to) => return self.transfer(from, to),
            Step::Do { node, operands, dirty } => (node, operands as usize, dirty),
        };
        let count = node.map_or(&self.graph[block].exit_inputs, |id| &self.graph[id].inputs).len();
        let (inputs, rest) = plan.operands[first..].split_at(count);
        let operands = Operands { inputs, result: rest[0], temp: rest[1], float_temp: rest[2], dirty };
        if let Some(origin) = self.graph.origins.as_ref().and_then(|origins| origins.of_value(node?.0)) {
            self.e.mark(origin);
        }
        match node {
            Some(id) => self.node(id, &operands),
            None => self.block_exit(block, &operands, next),
        }
    }

    fn transfer(&mut self, from: At, to: At) {
        match (from, from.memory(), to, to.memory()) {
            (At::Fpr(from), _, At::Fpr(to), _) => self.e.mov_f64(to, from),
            (At::Fpr(from), _, _, Some(to)) => self.e.store_f64(to, from),
            (_, Some(from), At::Fpr(to), _) => self.e.load_f64(to, from),
            (At::Immediate(bits), _, At::Fpr(to), _) => self.e.const_f64(to, f64::from_bits(bits)),
            (.., Some(to)) => self.e.store(W64, to, from.operand()),
            _ => self.e.mov(W64, to.gpr(), from.operand()),
        }
    }

    /// A label that leaves for the interpreter.
    fn exit(&mut self, state: StateId, cause: Cause, operands: &Operands<'_>) -> Label {
        let (number, deoptimize) = (self.tables.exits.len() as u32, self.deoptimize);
        self.tables.exits.push(ExitRecord { cause, state, dirty: operands.dirty, is_forced: false });
        self.e.defer(move |e| {
            e.push(number);
            e.jump(deoptimize);
        })
    }

    /// Under deopt stress, takes an exit whenever the countdown ends here.
    fn force_exit(&mut self, id: Id, cause: Cause, operands: &Operands<'_>) {
        if let Some(state) =
            self.graph[id].state.filter(|_| self.graph.forces_exits && !self.graph.unforceable.contains(&id))
        {
            let exit = self.exit(state, cause, operands);
            self.tables.exits.last_mut().expect("it has just been added").is_forced = true;
            self.e.sub_branch_negative(W32, EXIT_COUNTDOWN, 1, exit);
        }
    }

    fn jump(&mut self, target: BlockId, is_backward: bool, next: Option<Label>) {
        let (target, leave) = (self.labels[target.index()], self.leave);
        if is_backward {
            self.e.branch(W64, Cond::AboveEq, FRAME, STACK_LIMIT, target);
            self.e.preserving_call_or_throw(function!(helpers::poll), leave);
        }
        if next != Some(target) || is_backward {
            self.e.jump(target);
        }
    }

    fn block_exit(&mut self, block: BlockId, operands: &Operands<'_>, next: Option<Label>) {
        let (exit, inputs) = (&self.graph[block].exit, &self.graph[block].exit_inputs);
        let labels: SmallVec<Label, 2> = exit.successors().iter().map(|block| self.labels[block.index()]).collect();
        let target = match *exit {
            Exit::Jump(_) => unreachable!("a jump has no operands"),
            Exit::Branch(condition, [if_true, _]) => {
                let when = next == Some(labels[1]) || (next != Some(labels[0]) && self.graph[if_true].is_cold);
                self.branch(condition, inputs, operands, when, labels[usize::from(!when)]);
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
            Exit::Unreached(state) => self.exit(state, Cause::Unreached, operands),
            Exit::Trap => return self.e.trap(),
        };
        if next != Some(target) {
            self.e.jump(target);
        }
    }
}
