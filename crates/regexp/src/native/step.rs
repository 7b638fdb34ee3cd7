//! Emits the instructions that move by an amount not known beforehand: steps, runs and backreferences.

use propfan_asm::Width::{W32, W64};
use propfan_asm::{AluOp, Cond, Gpr, Label};

use super::generator::{CHARACTER, FIRST, Generator, LENGTH, NEXT_START, POSITION, SECOND, register};
use super::scan::Probe;
use crate::budget::Budget;
use crate::program::{Backreference, Reg, Run, SetId};
use crate::text::{FIRST_ASTRAL, FIRST_LEAD, FIRST_TRAIL, LAST_CODE_POINT};
use crate::{ast::UNBOUNDED, case::Case, lookahead::Next, regex::UNSET};

const SURROGATE_BITS: u32 = 10;

impl Generator<'_> {
    /// Jumps unless the unit at `offset` is a surrogate of the half that starts at `first`. Leaves its bits in `bits`.
    fn require_half(&mut self, bits: Gpr, offset: i32, first: u32, otherwise: Label) {
        self.masm.load(self.unit, bits, self.unit_at(POSITION, offset));
        self.masm.alu(W32, AluOp::Sub, bits, bits, first);
        self.masm.branch(W32, Cond::AboveEq, bits, 1 << SURROGATE_BITS, otherwise);
    }

    /// Jumps unless a pair surrounds the position at `offset`. Leaves the bits of its halves in `FIRST` and `SECOND`.
    fn require_pair_around(&mut self, offset: i32, otherwise: Label) {
        self.branch_on_end(offset, Cond::AboveEq, otherwise);
        self.require_half(SECOND, offset, FIRST_TRAIL, otherwise);
        if offset <= 0 {
            self.masm.branch(W64, Cond::Eq, POSITION, -offset, otherwise);
        }
        self.require_half(FIRST, offset - 1, FIRST_LEAD, otherwise);
    }

    pub fn fail_inside_pair(&mut self, offset: i32, fail: Label) {
        let outside = self.masm.new_label();
        self.require_pair_around(offset, outside);
        self.masm.jump(fail);
        self.masm.bind(outside);
    }

    pub fn step(&mut self, set: SetId, backward: bool, join_pairs: bool) {
        let direction = if backward { -1 } else { 1 };
        if backward {
            self.masm.branch(W64, Cond::Eq, POSITION, 0, self.fail);
        } else {
            self.masm.branch(W64, Cond::AboveEq, POSITION, LENGTH, self.fail);
        }
        self.masm.load(self.unit, CHARACTER, self.unit_at(POSITION, -i32::from(backward)));
        self.add(POSITION, POSITION, direction);
        if join_pairs {
            let single = self.masm.new_label();
            self.require_pair_around(0, single);
            self.masm.alu(W32, AluOp::Shl, FIRST, FIRST, SURROGATE_BITS);
            self.masm.alu(W32, AluOp::Add, CHARACTER, FIRST, SECOND);
            self.add(CHARACTER, CHARACTER, FIRST_ASTRAL.into());
            self.add(POSITION, POSITION, direction);
            self.masm.bind(single);
        }
        let last = if join_pairs { LAST_CODE_POINT } else { self.program.encoding.last_unit() };
        self.branch_on_character(&self.program.set(set).members, last, false, self.fail);
    }

    /// `next` is what the instruction after the run needs.
    pub fn run(&mut self, run: Run, next: Next) {
        let (members, stopped) = (&self.program.set(run.set).members, self.masm.new_label());
        self.masm.mov(W64, SECOND, POSITION);
        if run.max == UNBOUNDED {
            self.scan(&[Probe { offset: 0, units: members.complement() }], stopped);
        } else {
            let again = self.masm.here();
            self.masm.branch(W64, Cond::AboveEq, POSITION, LENGTH, stopped);
            self.branch_on_unit(self.unit_at(POSITION, 0), members, false, stopped);
            self.add(POSITION, POSITION, 1);
            if run.max as isize > Budget::TANK {
                self.burn(1);
            }
            self.masm.alu(W64, AluOp::Sub, FIRST, POSITION, SECOND);
            self.masm.branch(W32, Cond::Below, FIRST, run.max, again);
        }
        self.masm.bind(stopped);
        self.masm.alu(W64, AluOp::Sub, FIRST, POSITION, SECOND);
        self.burn(FIRST);
        if run.leading {
            self.masm.select(W64, Cond::Above, NEXT_START, POSITION, NEXT_START, (POSITION, NEXT_START));
        }
        if run.min > 0 {
            self.masm.branch(W32, Cond::Below, FIRST, run.min, self.fail);
        }
        if !run.possessive {
            self.add(SECOND, SECOND, run.min.into());
            self.leave_choice_to_give_back(next);
        }
    }

    /// The run may shrink until it ends at `SECOND`.
    fn leave_choice_to_give_back(&mut self, next: Next) {
        let frame = self.push_frame(2);
        self.masm.store(W32, frame.slot(0), SECOND);
        let resume = self.masm.here();
        self.masm.store(W32, frame.slot(1), POSITION);
        let outer = std::mem::replace(&mut self.fail, frame.handler);
        self.defer(move |this| {
            let exhausted = this.masm.new_label();
            this.masm.bind(frame.handler);
            this.masm.load(W32, SECOND, frame.slot(0));
            this.masm.load(W32, POSITION, frame.slot(1));
            let again = this.masm.here();
            this.burn(1);
            this.masm.branch(W64, Cond::BelowEq, POSITION, SECOND, exhausted);
            this.add(POSITION, POSITION, -1);
            this.branch_on_unit(this.unit_at(POSITION, 0), &next.to_set(), false, again);
            this.masm.jump(resume);
            this.masm.bind(exhausted);
            this.pop_frame(frame);
            this.masm.jump(outer);
        });
    }

    pub fn backreference(&mut self, reference: Backreference, pc: usize) {
        let Backreference { capture, case, backward, join_pairs } = reference;
        if case != Case::Sensitive || backward {
            self.masm.mov(W64, FIRST, pc);
            self.masm.mov(W64, SECOND, POSITION);
            self.call(super::backreference);
            self.burn(1);
            self.masm.branch(W64, Cond::Lt, SECOND, 0, self.fail);
            return self.masm.mov(W64, POSITION, SECOND);
        }
        let ([again, done], end) = (self.labels(), register(Reg(2 * capture + 1)));
        self.masm.load(W32, SECOND, register(Reg(2 * capture)));
        self.masm.branch(W32, Cond::Eq, end, UNSET, done);
        self.masm.bind(again);
        self.masm.branch(W32, Cond::AboveEq, SECOND, end, done);
        self.masm.branch(W64, Cond::AboveEq, POSITION, LENGTH, self.fail);
        self.masm.branch(self.unit, Cond::Ne, self.unit_at(POSITION, 0), self.unit_at(SECOND, 0), self.fail);
        self.add(POSITION, POSITION, 1);
        self.add(SECOND, SECOND, 1);
        self.burn(1);
        self.masm.jump(again);
        self.masm.bind(done);
        if join_pairs {
            self.fail_inside_pair(0, self.fail);
        }
    }
}
