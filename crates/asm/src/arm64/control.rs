//! Comparisons, jumps, calls and the stack.

use super::Reference;
use super::abi::{LEFT, LINK, RIGHT, SP, ZERO};
use super::encode::{ANDS, SETS_FLAGS, SUB, registers, size_bit};
use crate::Masm;
use crate::operand::Width::{self, W32, W64};
use crate::operand::{AluOp, Cond, Gpr, Label, Mem, Operand};

pub const EQUAL: u32 = 0;
pub const NOT_EQUAL: u32 = 1;
pub const NEGATIVE: u32 = 4;
pub const OVERFLOW: u32 = 6;
pub const NO_OVERFLOW: u32 = 7;

const B_COND: u32 = 0x5400_0000;
const CBNZ: u32 = 0x3500_0000;
const TBNZ: u32 = 0x3700_0000;
const CSEL: u32 = 0x1A80_0000;
const CSINC: u32 = 0x1A80_0400;
const BR: u32 = 0xD61F_0000;
const BLR: u32 = 0xD63F_0000;
const RET: u32 = 0xD65F_03C0;
const BRK: u32 = 0xD420_0000;
/// Each moves its base by 16 bytes, before a store or after a load.
const PUSH: u32 = 0xF81F_0C00;
const POP: u32 = 0xF841_0400;
const PUSH_PAIR: u32 = 0xA9BF_0000;
const POP_PAIR: u32 = 0xA8C1_0000;

/// The CPU's number for a condition. The lowest bit inverts it.
#[inline]
pub const fn code(cond: Cond) -> u32 {
    match cond {
        Cond::Eq => EQUAL,
        Cond::Ne => NOT_EQUAL,
        Cond::AboveEq => 2,
        Cond::Below => 3,
        Cond::Above => 8,
        Cond::BelowEq => 9,
        Cond::Ge => 10,
        Cond::Lt => 11,
        Cond::Gt => 12,
        Cond::Le => 13,
    }
}

impl Masm {
    #[inline]
    pub(super) fn jump_if(&mut self, code: u32, target: Label) {
        self.refer(Reference::Branch(B_COND | code), target);
    }

    pub(super) fn set_if(&mut self, code: u32, dst: Gpr) {
        self.op(W32, CSINC | (code ^ 1) << 12, dst, ZERO, ZERO);
    }

    fn branch_bit(&mut self, if_zero: bool, src: Gpr, bit: u32, target: Label) {
        let fields = bit >> 5 << 31 | (bit & 31) << 19 | registers(src.0, 0, 0);
        self.refer(Reference::Branch(TBNZ ^ u32::from(if_zero) << 24 | fields), target);
    }

    /// The operand as a register or an immediate of at least 32 bits, which `cond` orders as it does the original.
    fn widened(&mut self, width: Width, cond: Cond, operand: Operand, scratch: Gpr) -> Operand {
        let is_signed = matches!(cond, Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge);
        match operand {
            Operand::Imm(value) if is_signed => return width.sign_extend(value).into(),
            Operand::Imm(value) => return width.zero_extend(value).into(),
            Operand::Reg(_) if width >= W32 => return operand,
            _ if is_signed => self.sign_extend(width, width.max(W32), scratch, operand),
            _ => self.mov(width, scratch, operand),
        }
        scratch.into()
    }

    /// Prepares a comparison, with any immediate on its right.
    fn comparison(&mut self, width: Width, cond: Cond, lhs: Operand, rhs: Operand) -> (Cond, Gpr, Operand) {
        let (cond, lhs, rhs) = if matches!(lhs, Operand::Imm(_)) { (cond.swap(), rhs, lhs) } else { (cond, lhs, rhs) };
        let lhs = self.widened(width, cond, lhs, LEFT);
        (cond, self.source(W64, lhs, LEFT), self.widened(width, cond, rhs, RIGHT))
    }

    /// Sets the flags, and returns the condition to test in them.
    fn compare(&mut self, width: Width, (cond, lhs, rhs): (Cond, Gpr, Operand)) -> u32 {
        self.arithmetic(width.max(W32), SUB | SETS_FLAGS, ZERO, lhs, rhs);
        code(cond)
    }

    #[inline]
    pub fn branch(
        &mut self,
        width: Width,
        cond: Cond,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
        target: Label,
    ) {
        let comparison = self.comparison(width, cond, lhs.into(), rhs.into());
        self.branch_on(width, comparison, target);
    }

    fn branch_on(&mut self, width: Width, comparison: (Cond, Gpr, Operand), target: Label) {
        match comparison {
            (cond @ (Cond::Eq | Cond::Ne), lhs, Operand::Imm(0)) => {
                let word = size_bit(width) | CBNZ ^ u32::from(cond == Cond::Eq) << 24 | registers(lhs.0, 0, 0);
                self.refer(Reference::Branch(word), target);
            }
            (cond @ (Cond::Lt | Cond::Ge), lhs, Operand::Imm(0)) => {
                self.branch_bit(cond == Cond::Ge, lhs, width.bits() - 1, target);
            }
            _ => {
                let code = self.compare(width, comparison);
                self.jump_if(code, target);
            }
        }
    }

    #[inline]
    pub fn branch_test(
        &mut self,
        width: Width,
        if_zero: bool,
        lhs: impl Into<Operand>,
        mask: impl Into<Operand>,
        target: Label,
    ) {
        let lhs = self.source(width, lhs.into(), LEFT);
        match self.widened(width, Cond::Eq, mask.into(), RIGHT) {
            Operand::Imm(mask) if mask.count_ones() == 1 => {
                self.branch_bit(if_zero, lhs, mask.trailing_zeros(), target)
            }
            mask => {
                self.logical(width.max(W32), ANDS, ZERO, lhs, mask);
                self.jump_if(if if_zero { EQUAL } else { NOT_EQUAL }, target);
            }
        }
    }

    pub fn sub_branch_negative(
        &mut self,
        width: Width,
        counter: impl Into<Operand>,
        amount: impl Into<Operand>,
        target: Label,
    ) {
        let result = match counter.into() {
            Operand::Mem(counter) => {
                self.alu_mem(width, AluOp::Sub, counter, amount);
                LEFT
            }
            Operand::Reg(counter) => {
                self.alu(width, AluOp::Sub, counter, counter, amount);
                counter
            }
            Operand::Imm(_) => unreachable!("a counter can be written"),
        };
        self.branch_bit(false, result, width.bits() - 1, target);
    }

    pub fn set(&mut self, width: Width, cond: Cond, dst: Gpr, lhs: impl Into<Operand>, rhs: impl Into<Operand>) {
        let comparison = self.comparison(width, cond, lhs.into(), rhs.into());
        let code = self.compare(width, comparison);
        self.set_if(code, dst);
    }

    pub fn select(
        &mut self,
        width: Width,
        cond: Cond,
        dst: Gpr,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
        (if_true, if_false): (Gpr, Gpr),
    ) {
        let comparison = self.comparison(width, cond, lhs.into(), rhs.into());
        let code = self.compare(width, comparison);
        self.op(W64, CSEL | code << 12, dst, if_true, if_false);
    }

    pub fn jump_to(&mut self, address: impl Into<Operand>) {
        let address = self.source(W64, address.into(), LEFT);
        self.word(BR | registers(0, address.0, 0));
    }

    pub fn jump_table(&mut self, index: Gpr, targets: &[Label]) {
        let table = self.new_label();
        self.label_address(LEFT, table);
        self.lea(LEFT, Mem::indexed(LEFT, index, 3, 0));
        self.alu(W64, AluOp::Add, LEFT, LEFT, Mem::at(LEFT, 0));
        self.jump_to(LEFT);
        self.table(table, targets);
    }

    #[inline]
    pub fn call(&mut self, address: impl Into<Operand>) {
        let address = self.source(W64, address.into(), LEFT);
        self.word(BLR | registers(0, address.0, 0));
    }

    #[inline]
    pub fn call_label(&mut self, target: Label) {
        self.refer(Reference::Call, target);
    }

    pub fn label_address(&mut self, dst: Gpr, label: Label) {
        self.refer(Reference::Address(dst), label);
    }

    #[inline]
    pub fn ret(&mut self) {
        self.word(RET);
    }

    pub fn push(&mut self, src: impl Into<Operand>) {
        let src = self.source(W64, src.into(), LEFT);
        self.word(PUSH | registers(src.0, SP.0, 0));
    }

    pub fn pop(&mut self, dst: Gpr) {
        self.word(POP | registers(dst.0, SP.0, 0));
    }

    #[inline]
    pub fn push_with_link(&mut self, src: Gpr) {
        self.word(PUSH_PAIR | u32::from(LINK.0) << 10 | registers(src.0, SP.0, 0));
    }

    #[inline]
    pub fn pop_with_link(&mut self, dst: Gpr) {
        self.word(POP_PAIR | u32::from(LINK.0) << 10 | registers(dst.0, SP.0, 0));
    }

    pub fn trap(&mut self) {
        self.word(BRK);
    }
}
