//! Control flow: blocks, merges, loops, checkpoints, guards and exceptions.

use super::{Builder, Edge, OpenLoop};
use crate::optimizer::ir::{
    Block, BlockId, Condition, Exit, Id, OnThrow, Op, Repr, Resume, Span, State, StateId, Types,
};
use propfan_bytecode::{Instruction, Label, Reg, RegisterSet};
use propfan_vm::cache::CacheState;
use smallvec::SmallVec;

const MAX_PEELED_WORDS: u32 = 120;

impl Builder<'_> {
    pub(super) fn current(&self) -> BlockId {
        self.block.expect("only reachable code is built")
    }

    fn new_block(&mut self, predecessors: &[BlockId]) -> BlockId {
        let is_cold = !predecessors.is_empty() && predecessors.iter().all(|&block| self.graph[block].is_cold);
        self.graph.blocks.push(Block { is_cold, ..Block::new(predecessors) });
        BlockId(self.graph.blocks.len() as u32 - 1)
    }

    /// Goes on in a new block that these jump to.
    pub(super) fn start(&mut self, predecessors: &[BlockId]) -> BlockId {
        let block = self.new_block(predecessors);
        predecessors.iter().for_each(|&predecessor| self.graph[predecessor].exit = Exit::Jump(block));
        *self.block.insert(block)
    }

    /// Like `start`, if anything leads here.
    pub(super) fn resume(&mut self, predecessors: &[BlockId]) -> Option<()> {
        self.block = None;
        (!predecessors.is_empty()).then(|| _ = self.start(predecessors))
    }

    pub(super) fn mark_cold(&mut self) {
        let block = self.current();
        self.graph[block].is_cold = true;
    }

    pub(super) fn end(&mut self, exit: Exit, inputs: &[Id]) {
        let block = self.current();
        (self.graph[block].exit, self.graph[block].exit_inputs, self.block) = (exit, inputs.into(), None);
    }

    /// Yields the empty block that is reached if the condition is `when`, and goes on where it is not.
    pub(super) fn branch(&mut self, condition: Condition, inputs: &[Id], when: bool) -> Option<BlockId> {
        match self.decide(condition, inputs) {
            Some(known) if known == when => self.block.take(),
            Some(_) => None,
            None => {
                let from = [self.current()];
                let (taken, next) = (self.new_block(&from), self.new_block(&from));
                self.end(Exit::Branch(condition, if when { [taken, next] } else { [next, taken] }), inputs);
                self.block = Some(next);
                Some(taken)
            }
        }
    }

    /// Yields a block for each case, and goes on for any other index.
    pub(super) fn switch(&mut self, index: Id, cases: usize) -> Vec<BlockId> {
        let from = [self.current()];
        let mut targets: Vec<_> = (0..=cases).map(|_| self.new_block(&from)).collect();
        self.end(Exit::Switch(targets.clone()), &[index]);
        self.block = targets.pop();
        targets
    }

    fn phi(&mut self, inputs: &[Id]) -> Id {
        let (phi, block) = (self.graph.add(Op::Phi, Repr::Tagged, inputs, None), self.current());
        self.graph[block].phis.push(phi);
        phi
    }

    fn choose(&mut self, inputs: &[Id]) -> Id {
        if inputs.iter().all(|&input| input == inputs[0]) {
            return inputs[0];
        }
        let phi = self.phi(inputs);
        let types = inputs.iter().fold(Types::NONE, |all, &input| all | self.graph[input].types);
        // An integer that meets a double becomes one.
        self.graph[phi].types =
            if types.meets(Types::NUMBER) && types != Types::INT32 { types | Types::NUMBER } else { types };
        phi
    }

    /// Ends one arm of a choice within an instruction.
    pub(super) fn arm(&mut self, result: Option<Id>) -> Option<(BlockId, Id)> {
        self.block.take().zip(result)
    }

    pub(super) fn join(&mut self, arms: impl IntoIterator<Item = (BlockId, Id)>) -> Option<Id> {
        let (blocks, values): (SmallVec<_, 4>, SmallVec<_, 4>) = arms.into_iter().unzip();
        if let [only] = blocks[..]
            && only.0 as usize + 1 == self.graph.blocks.len()
        {
            self.block = Some(only);
        } else {
            self.resume(&blocks)?;
        }
        Some(self.choose(&values))
    }

    /// `then` if the condition holds, and otherwise `otherwise`.
    pub(super) fn select(
        &mut self,
        condition: Condition,
        inputs: &[Id],
        then: impl FnOnce(&mut Self) -> Option<Id>,
        otherwise: impl FnOnce(&mut Self) -> Option<Id>,
    ) -> Option<Id> {
        let other = self.branch(condition, inputs, false);
        let result = self.block.and_then(|_| then(self));
        let first = self.arm(result);
        let result = self.resume(other.as_slice()).and_then(|()| otherwise(self));
        let second = self.arm(result);
        self.join(first.into_iter().chain(second))
    }

    pub(super) fn jump_from(&mut self, block: Option<BlockId>, target: Label) {
        let edge = block.map(|block| Edge { block, registers: self.f.registers.clone() });
        self.f.pending.entry(target).or_default().extend(edge);
    }

    fn merge(&mut self, offset: Label) {
        if self.f.pending.first_key_value().is_none_or(|(&next, _)| next > offset) {
            return;
        }
        let Some(mut edges) = self.f.pending.remove(&offset).filter(|edges| !edges.is_empty()) else { return };
        edges.extend(self.block.map(|block| Edge { block, registers: self.f.registers.clone() }));
        self.start(&edges.iter().map(|edge| edge.block).collect::<SmallVec<_, 4>>());
        self.f.registers.fill(None);
        let undefined = self.undefined();
        for reg in self.f.liveness.live_in(offset).iter().filter(|&reg| reg != Reg::CALLEE).chain([Reg::CALLEE]) {
            let first = edges[0].registers[reg.dense()];
            if edges.iter().all(|edge| edge.registers[reg.dense()] == first) {
                self.f.registers[reg.dense()] = first;
                continue;
            }
            let inputs: SmallVec<Id, 4> =
                edges.iter().map(|edge| edge.registers[reg.dense()].unwrap_or(undefined)).collect();
            self.f.registers[reg.dense()] = Some(self.choose(&inputs));
        }
    }

    /// Builds the current function from `offset` to its end.
    pub(super) fn run(&mut self, mut offset: Label) {
        let bytecode = self.f.body.bytecode();
        while offset.0 < bytecode.words() {
            let instruction = bytecode.instruction_at(offset);
            self.merge(offset);
            if let Some(origins) = &mut self.graph.origins {
                origins.begin(self.callers.len(), self.f.code, offset, self.graph.nodes.len());
            }
            (self.f.offset, self.f.state, self.f.first_node) = (offset, None, self.graph.nodes.len());
            offset.0 += instruction.opcode().words() as u32;
            match instruction {
                Instruction::Loop { header } if self.f.loops.last().is_some_and(|open| open.offset == header) => {
                    self.close_loop()
                }
                // A turn has been peeled off, or the code was entered inside one. Now the loop itself is built.
                Instruction::Loop { header } if self.block.is_some() => offset = header,
                Instruction::GetNamed { dst, object, cache }
                    if self.block.is_some()
                        && let cache = &self.f.body.caches[cache.0 as usize]
                        && cache.state.get() == CacheState::Polymorphic
                        && self.call_in_each_arm(dst, object, cache, offset) =>
                {
                    offset.0 += bytecode.instruction_at(offset).opcode().words() as u32
                }
                _ if self.block.is_some() => _ = self.instruction(instruction),
                _ => {}
            }
        }
    }

    pub(super) fn open_loop(&mut self) {
        let (bytecode, offset) = (self.f.body.bytecode(), self.f.offset);
        let mut is_assigned = vec![false; self.f.registers.len()];
        let (mut at, mut is_innermost) = (offset, true);
        loop {
            let instruction = bytecode.instruction_at(at);
            if instruction == (Instruction::Loop { header: offset }) {
                break;
            }
            is_innermost &= !matches!(instruction, Instruction::Loop { .. });
            bytecode.for_each_output(instruction, |reg| is_assigned[reg.dense()] = true);
            at.0 += instruction.opcode().words() as u32;
        }
        // Where checks may not be hoisted, a first turn that is built on its own makes them for all the rest.
        let is_worth_peeling = is_innermost && at.0 - offset.0 <= MAX_PEELED_WORDS && self.has_failed_here();
        if is_worth_peeling && self.f.peeled.replace(offset) != Some(offset) {
            return;
        }
        let entry_state = (!self.has_failed_here()).then(|| self.state_before());
        let header = self.start(&[self.current()]);
        self.graph[header].entry_state = entry_state;
        self.last_loop_start = self.graph.nodes.len();
        let mut phis = Vec::new();
        for reg in self.f.liveness.live_in(offset).iter().filter(|reg| is_assigned[reg.dense()]) {
            let entry = self.get(reg.into());
            let phi = self.phi(&[entry]);
            self.set(reg, phi);
            phis.push((reg, phi));
        }
        self.f.loops.push(OpenLoop { offset, header, phis });
    }

    fn close_loop(&mut self) {
        let Some((OpenLoop { header, phis, .. }, block)) = self.f.loops.pop().zip(self.block) else { return };
        let last = self.start(&[block]);
        for (reg, phi) in phis {
            let value = self.get(reg.into());
            self.graph[phi].inputs.push(value);
        }
        self.graph[header].predecessors.push(last);
        self.end(Exit::Jump(header), &[]);
    }

    fn new_state(&mut self, resume: Resume, live: impl Iterator<Item = Reg>, constructed: Option<Id>) -> StateId {
        let (f, bytecode) = (&self.f, self.f.body.bytecode());
        // The callee of the compiled function stays in its frame.
        let callee = f.inlined.as_ref().map(|_| Reg::CALLEE);
        let live = callee.into_iter().chain(live.filter(|&reg| reg != Reg::CALLEE));
        let checkpoints = &mut self.graph.checkpoints;
        let (first_register, first_value) = (checkpoints.registers.len(), checkpoints.values.len());
        live.for_each(|reg| {
            if let Some(value) = f.registers[reg.dense()] {
                checkpoints.registers.push(reg);
                checkpoints.values.push(value);
            }
        });
        let arguments = f.inlined.as_ref().map_or(&[][..], |inlined| &inlined.arguments);
        let saved = if bytecode.reads_arguments { arguments } else { &[] };
        checkpoints.values.extend(saved.iter().copied().chain(constructed));
        checkpoints.states.push(State {
            code: f.code.address(),
            offset: f.offset,
            resume,
            parent: f.inlined.as_ref().map(|inlined| inlined.caller),
            registers: Span::since(first_register, &checkpoints.registers),
            values: Span::since(first_value, &checkpoints.values),
            unmade: Span::default(),
            argument_count: arguments.len() as u32,
            saved_arguments: saved.len() as u32,
            is_construct: f.inlined.as_ref().is_some_and(|inlined| inlined.is_construct),
        });
        StateId(checkpoints.states.len() as u32 - 1)
    }

    pub(super) fn state_before(&mut self) -> StateId {
        let state = self.f.state.unwrap_or_else(|| {
            let live = self.f.liveness.live_in(self.f.offset);
            self.new_state(Resume::Before, live.iter(), None)
        });
        *self.f.state.insert(state)
    }

    /// The state while the current instruction's last call runs.
    pub(super) fn state_after(&mut self, constructed: Option<Id>) -> StateId {
        let (bytecode, offset) = (self.f.body.bytecode(), self.f.offset);
        let instruction = bytecode.instruction_at(offset);
        let (mut live, liveness) = (RegisterSet::default(), self.f.liveness);
        if instruction.opcode().flow().falls_through() {
            live.union(liveness.live_in(Label(offset.0 + instruction.opcode().words() as u32)));
        }
        bytecode.for_each_target(instruction, |target| live.union(liveness.live_in(target)));
        bytecode.for_each_output(instruction, |dst| live.remove(dst));
        bytecode.handler_at(offset).into_iter().for_each(|handler| live.union(liveness.live_in(handler)));
        self.new_state(Resume::After, live.iter(), constructed)
    }

    /// Leaves for the interpreter if the instruction has never run and that may still be taken as a sign.
    pub(super) fn require_run(&mut self, has_run: bool) -> Option<()> {
        if has_run || !self.f.body.promotion.may_skip_unreached() {
            return Some(());
        }
        let state = self.state_before();
        self.end(Exit::Unreached(state), &[]);
        None
    }

    /// Whether a guess has failed at this instruction, or so many elsewhere that none is made.
    pub(super) fn has_failed_here(&self) -> bool {
        let promotion = &self.f.body.promotion;
        !promotion.may_guess() || promotion.failures.borrow().contains(&self.f.offset)
    }

    pub(super) fn may_guess(&self) -> bool {
        let promotion = &self.f.body.promotion;
        // After one failure, a site's feedback has usually learnt what it missed.
        promotion.may_guess()
            && promotion.failures.borrow().iter().filter(|&&offset| offset == self.f.offset).count() < 2
    }

    /// Builds `fast`, whose guards exit or, once guessing has failed here, lead to `general`.
    pub(super) fn speculate(
        &mut self,
        fast: impl FnOnce(&mut Self) -> Option<Id>,
        general: impl FnOnce(&mut Self) -> Option<Id>,
    ) -> Option<Id> {
        if self.may_guess() {
            return fast(self);
        }
        let outer = self.f.fallback.replace(Vec::new());
        let result = fast(self);
        let first = self.arm(result);
        let failures = std::mem::replace(&mut self.f.fallback, outer).unwrap_or_default();
        failures.iter().for_each(|&block| self.graph[block].is_cold |= first.is_some());
        let result = self.resume(&failures).and_then(|()| general(self));
        let second = self.arm(result);
        self.join(first.into_iter().chain(second))
    }

    /// Yields the first input, of which the condition is now known to be `expected`.
    pub(super) fn guard(&mut self, condition: Condition, inputs: &[Id], expected: bool) -> Option<Id> {
        if self.decide(condition, inputs) == Some(expected) {
            return Some(inputs[0]);
        }
        let repr = self.graph[inputs[0]].repr;
        if self.f.fallback.is_none() {
            return Some(self.emit_guessing(Op::Check(condition, expected), repr, inputs));
        }
        let failure = self.branch(condition, inputs, !expected);
        self.f.fallback.iter_mut().for_each(|failures| failures.extend(failure));
        self.block.map(|_| self.emit(Op::Pin, repr, &inputs[..1]))
    }

    /// The handler of the current instruction, if the graph is to have an edge to it.
    pub(super) fn live_handler(&self) -> Option<Label> {
        let body = self.f.body;
        let has_run = |&handler: &Label| matches!(body.bytecode().instruction_at(handler), Instruction::Catch { hint, .. } if body.hints[hint.0 as usize].get() != 0);
        body.bytecode()
            .handler_at(self.f.offset)
            .filter(|handler| has_run(handler) || !body.promotion.may_skip_unreached())
    }

    pub(super) fn is_in_try(&self) -> bool {
        self.f.body.bytecode().handler_at(self.f.offset).is_some()
            || self.f.inlined.as_ref().is_some_and(|inlined| inlined.is_in_try)
    }

    /// Emits a call that may run script and throw.
    pub(super) fn emit_call(&mut self, op: impl FnOnce(OnThrow) -> Op, inputs: &[Id], state: StateId) -> Id {
        let mut likely = std::mem::take(&mut self.likely_shapes);
        likely.retain(|_, &mut id| self.shape(id).is_some_and(|shape| shape.is_stable()));
        self.likely_shapes = likely;
        let handler = self.live_handler();
        let on_throw = if handler.is_some() {
            OnThrow::Continue
        } else if self.is_in_try() {
            OnThrow::Exit
        } else {
            OnThrow::Propagate
        };
        let inputs = self.all_boxed(inputs);
        let result = self.emit(op(on_throw), Repr::Tagged, &inputs);
        self.graph[result].state = Some(state);
        let Some(handler) = handler else { return result };
        let zero = self.word(0);
        let threw = self.branch(Condition::Same, &[result, zero], true);
        self.jump_from(threw, handler);
        self.emit(Op::Pin, Repr::Tagged, &[result])
    }

    /// Finishes the current instruction with a helper of the virtual machine.
    pub(super) fn call_helper(&mut self, helper: u64, inputs: &[Id]) -> Option<Id> {
        let state = self.state_after(None);
        Some(self.emit_call(|on_throw| Op::CallHelper(helper, on_throw), inputs, state))
    }
}
