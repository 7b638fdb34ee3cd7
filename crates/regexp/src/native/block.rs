//! Emits a straight stretch of a program as a whole.
//!
//! Its tests come first, under one bounds check and with neighbouring units compared together. Only
//! if they pass does it push one frame, for its choice and for all that it must undo, and advance.

use propfan_asm::Width::{W8, W16, W32, W64};
use propfan_asm::{AluOp, Cond, Label};

use super::generator::{CHARACTER, FIRST, Generator, LENGTH, POSITION, SECOND, register};
use super::prefix;
use crate::program::{Assertion, Inst, Program, Reg};
use crate::{charset::CharSet, lookahead::Next, regex::UNSET};

#[derive(Clone, Copy)]
enum Value {
    /// The position at this offset from the start of the block.
    Position(i32),
    Constant(u32),
    /// One more than before, up to a limit.
    Successor(u32),
}

struct Store {
    reg: Reg,
    value: Value,
    undo: bool,
}

#[derive(Default)]
struct Block {
    /// The `Unit` or `Set` for each unit that it consumes.
    consumed: Vec<Inst>,
    assertions: Vec<(i32, Assertion)>,
    stores: Vec<Store>,
}

impl Block {
    /// Takes in an instruction, if it is of a kind that belongs in a block.
    fn absorb(&mut self, inst: Inst) -> bool {
        let offset = self.consumed.len() as i32;
        let undone = |reg, value| Store { reg, value, undo: true };
        match inst {
            Inst::Unit { .. } | Inst::Set(_) => self.consumed.push(inst),
            Inst::Assert(assertion) => self.assertions.push((offset, assertion)),
            Inst::Save { reg, undo } => self.stores.push(Store { reg, value: Value::Position(offset), undo }),
            Inst::Clear { first, end } => {
                self.stores.extend((2 * first..2 * end).map(|reg| undone(Reg(reg), Value::Constant(UNSET))));
            }
            Inst::ResetCount(counter) => self.stores.push(undone(counter, Value::Constant(0))),
            Inst::Count { counter, limit } => self.stores.push(undone(counter, Value::Successor(limit))),
            _ => return false,
        }
        true
    }

    /// What the unit at `offset` must be, if the block consumes it.
    fn units_at(&self, offset: i32, program: &Program) -> Option<CharSet> {
        prefix::consumed_by(*self.consumed.get(usize::try_from(offset).ok()?)?, program)
    }
}

impl Generator<'_> {
    /// Emits the block that starts at `start`, and returns the instruction after it.
    pub fn block(&mut self, start: usize) -> usize {
        let insts = &self.program.insts;
        let split = if let Inst::Split { other, exclusive } = insts[start] { Some((other, exclusive)) } else { None };
        let (mut block, mut end) = (Block::default(), start + usize::from(split.is_some()));
        while (end == start || !self.is_target(end)) && block.absorb(insts[end]) {
            end += 1;
        }

        let reject = split.map_or(self.fail, |(other, _)| self.edge_to(other));
        self.tests(&block, reject);
        if split.is_some() && block.consumed.is_empty() {
            self.guard(self.program.next[end], reject);
        }
        let choice = split.is_some_and(|(_, exclusive)| !exclusive).then_some(reject);
        self.push_undo(&block, choice);
        for &Store { reg, value, .. } in &block.stores {
            self.store(reg, value);
        }
        self.add(POSITION, POSITION, block.consumed.len() as i64);
        end
    }

    /// Rejects a choice by the next unit, before anything is pushed for it.
    fn guard(&mut self, next: Next, reject: Label) {
        if next == Next::ANYTHING {
            return;
        }
        let accept = self.masm.new_label();
        self.masm.branch(W64, Cond::AboveEq, POSITION, LENGTH, if next.end { accept } else { reject });
        self.branch_on_unit(self.unit_at(POSITION, 0), &next.to_set(), false, reject);
        self.masm.bind(accept);
    }

    fn tests(&mut self, block: &Block, reject: Label) {
        let (anchors, others): (Vec<_>, Vec<_>) =
            block.assertions.iter().partition(|(_, assertion)| matches!(assertion, Assertion::Start | Assertion::End));
        anchors.into_iter().for_each(|(offset, assertion)| self.assertion(block, offset, assertion, reject));
        if !block.consumed.is_empty() {
            self.branch_on_end(block.consumed.len() as i32 - 1, Cond::AboveEq, reject);
        }
        let mut offset = 0;
        while let Some(&inst) = block.consumed.get(offset) {
            if let Inst::Set(set) = inst {
                self.branch_on_unit(
                    self.unit_at(POSITION, offset as i32),
                    &self.program.set(set).members,
                    false,
                    reject,
                );
                offset += 1;
            } else {
                offset += self.literal(&block.consumed[offset..], offset as i32, reject);
            }
        }
        others.into_iter().for_each(|(offset, assertion)| self.assertion(block, offset, assertion, reject));
    }

    /// Jumps if the position at `offset` compares so with the length.
    pub fn branch_on_end(&mut self, offset: i32, cond: Cond, target: Label) {
        let position = if offset == 0 { POSITION } else { FIRST };
        self.add(position, POSITION, offset.into());
        self.masm.branch(W64, cond, position, LENGTH, target);
    }

    /// Tests as many of the leading `Unit`s as one load holds, and returns how many that is.
    fn literal(&mut self, insts: &[Inst], offset: i32, reject: Label) -> usize {
        let unit = |inst: &Inst| if let &Inst::Unit { value, ignored } = inst { Some((value, ignored)) } else { None };
        let units = insts.iter().map_while(unit).take((64 / self.unit.bits()) as usize);
        let count_log2 = units.clone().count().ilog2();
        let width = [W8, W16, W32, W64][count_log2 as usize + usize::from(self.unit.bytes_log2())];
        let (mut values, mut ignored) = (0u64, 0u64);
        for (unit, shift) in units.take(1 << count_log2).zip((0..).step_by(self.unit.bits() as usize)) {
            values |= u64::from(unit.0) << shift;
            ignored |= u64::from(unit.1) << shift;
        }
        let address = self.unit_at(POSITION, offset);
        // A 16-bit immediate stalls the decoders of some CPUs.
        if ignored == 0 && width != W16 {
            self.masm.branch(width, Cond::Ne, address, values, reject);
        } else {
            self.masm.load(width, CHARACTER, address);
            if ignored != 0 {
                self.masm.alu(width.max(W32), AluOp::Or, CHARACTER, CHARACTER, ignored);
            }
            self.masm.branch(width.max(W32), Cond::Ne, CHARACTER, values, reject);
        }
        1 << count_log2
    }

    fn assertion(&mut self, block: &Block, offset: i32, assertion: Assertion, reject: Label) {
        let (accept, program) = (self.masm.new_label(), self.program);
        match assertion {
            Assertion::Start if offset > 0 => self.masm.jump(reject),
            Assertion::Start => self.masm.branch(W64, Cond::Ne, POSITION, 0, reject),
            Assertion::End => self.branch_on_end(offset, Cond::Ne, reject),
            Assertion::LineStart(set) | Assertion::LineEnd(set) => {
                let offset = offset - i32::from(matches!(assertion, Assertion::LineStart(_)));
                self.branch_if_outside(block, offset, accept);
                self.branch_on_unit(self.unit_at(POSITION, offset), &program.set(set).members, false, reject);
            }
            Assertion::Boundary { word, negated } => {
                self.boundary(block, offset, &program.set(word).members, negated, reject)
            }
            Assertion::OutsidePair => self.fail_inside_pair(offset, reject),
        }
        self.masm.bind(accept);
    }

    /// Jumps if the input has no unit at `offset`, which is at most one outside the block.
    fn branch_if_outside(&mut self, block: &Block, offset: i32, target: Label) {
        if offset < 0 {
            self.masm.branch(W64, Cond::Eq, POSITION, 0, target);
        } else if offset as usize == block.consumed.len() {
            self.branch_on_end(offset, Cond::AboveEq, target);
        }
    }

    fn boundary(&mut self, block: &Block, offset: i32, word: &CharSet, negated: bool, reject: Label) {
        // Rejects unless the unit at `offset` is a word character exactly if `is_word`.
        let require = |this: &mut Self, offset, is_word: bool, reject| {
            let accept = this.masm.new_label();
            this.branch_if_outside(block, offset, if is_word { reject } else { accept });
            this.branch_on_unit(this.unit_at(POSITION, offset), word, !is_word, reject);
            this.masm.bind(accept);
        };
        for (known, other) in [(offset, offset - 1), (offset - 1, offset)] {
            if block.units_at(known, self.program).is_some_and(|units| units.difference(word).ranges().is_empty()) {
                return require(self, other, negated, reject);
            }
        }
        let [after_non_word, done] = self.labels();
        require(self, offset - 1, true, after_non_word);
        require(self, offset, negated, reject);
        self.masm.jump(done);
        self.masm.bind(after_non_word);
        require(self, offset, !negated, reject);
        self.masm.bind(done);
    }

    /// Pushes a frame that restores what the block overwrites, and then resumes `choice` or goes on failing.
    fn push_undo(&mut self, block: &Block, choice: Option<Label>) {
        let mut saved: Vec<Reg> = block.stores.iter().filter(|store| store.undo).map(|store| store.reg).collect();
        saved.sort_unstable_by_key(|reg| reg.0);
        saved.dedup();
        if saved.is_empty() && choice.is_none() {
            return;
        }
        let frame = self.push_frame(saved.len() + usize::from(choice.is_some()));
        for (slot, &reg) in saved.iter().enumerate() {
            self.masm.store(W32, frame.slot(slot), register(reg));
        }
        if choice.is_some() {
            self.masm.store(W32, frame.slot(saved.len()), POSITION);
        }
        let outer = std::mem::replace(&mut self.fail, frame.handler);
        self.defer(move |this| {
            this.masm.bind(frame.handler);
            for (slot, &reg) in saved.iter().enumerate() {
                this.masm.store(W32, register(reg), frame.slot(slot));
            }
            if choice.is_some() {
                this.masm.load(W32, POSITION, frame.slot(saved.len()));
                this.burn(1);
            }
            this.pop_frame(frame);
            this.masm.jump(choice.unwrap_or(outer));
        });
    }

    fn store(&mut self, reg: Reg, value: Value) {
        match value {
            Value::Position(0) => self.masm.store(W32, register(reg), POSITION),
            Value::Position(offset) => {
                self.add(FIRST, POSITION, offset.into());
                self.masm.store(W32, register(reg), FIRST);
            }
            Value::Constant(value) => self.masm.store(W32, register(reg), value),
            Value::Successor(limit) => {
                self.masm.set(W32, Cond::Below, SECOND, register(reg), limit);
                self.masm.alu_mem(W32, AluOp::Add, register(reg), SECOND);
            }
        }
    }
}
