//! Comparisons, jumps, calls and the stack.

use super::abi::{RAX, SCRATCH};
use super::encode::{Rm, fits_i8, fits_i32};
use super::{Masm, Reference, integer::Basic};
use crate::operand::Width::{self, W8, W32, W64};
use crate::operand::{Cond, Gpr, Label, Mem, Operand};

pub(super) const OVERFLOW: u8 = 0x0;
const SIGN: u8 = 0x8;
pub(super) const PARITY: u8 = 0xA;
pub(super) const NO_PARITY: u8 = 0xB;

/// The CPU's number for a condition.
#[inline]
pub(super) const fn code(cond: Cond) -> u8 {
    match cond {
        Cond::Below => 0x2,
        Cond::AboveEq => 0x3,
        Cond::Eq => 0x4,
        Cond::Ne => 0x5,
        Cond::BelowEq => 0x6,
        Cond::Above => 0x7,
        Cond::Lt => 0xC,
        Cond::Ge => 0xD,
        Cond::Le => 0xE,
        Cond::Gt => 0xF,
    }
}

impl Masm {
    #[inline]
    pub(super) fn jump_if(&mut self, code: u8, target: Label) {
        self.refer(Reference::Branch(code), target);
    }

    /// Sets the flags, and returns the condition to test in them.
    fn compare(&mut self, width: Width, cond: Cond, lhs: Operand, rhs: Operand) -> Cond {
        match (lhs, rhs) {
            (Operand::Imm(_), Operand::Reg(_) | Operand::Mem(_)) => return self.compare(width, cond.swap(), rhs, lhs),
            (Operand::Imm(lhs), Operand::Imm(rhs)) => {
                // Two small numbers that are ordered in the same way stand in for them.
                let order = match cond {
                    Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge => width.sign_extend(lhs).cmp(&width.sign_extend(rhs)),
                    _ => width.zero_extend(lhs).cmp(&width.zero_extend(rhs)),
                };
                self.mov(W32, SCRATCH, 1 + order as i32);
                self.basic(W32, Basic::Cmp, SCRATCH.into(), Operand::Imm(1));
            }
            (Operand::Reg(reg), Operand::Imm(0)) => self.op(width, 0x85, reg, reg.into()),
            (Operand::Reg(reg), _) => self.basic(width, Basic::Cmp, reg.into(), rhs),
            (Operand::Mem(mem), _) => self.basic(width, Basic::Cmp, mem.into(), rhs),
        }
        cond
    }

    /// Jumps if `lhs cond rhs`.
    #[inline]
    pub fn branch(
        &mut self,
        width: Width,
        cond: Cond,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
        target: Label,
    ) {
        let cond = self.compare(width, cond, lhs.into(), rhs.into());
        self.jump_if(code(cond), target);
    }

    /// Jumps if `(lhs & mask == 0) == if_zero`. `lhs` is a register or memory.
    #[inline]
    pub fn branch_test(
        &mut self,
        width: Width,
        if_zero: bool,
        lhs: impl Into<Operand>,
        mask: impl Into<Operand>,
        target: Label,
    ) {
        let lhs = lhs.into();
        debug_assert!(!matches!(lhs, Operand::Imm(_)));
        let lhs = self.rm(width, lhs);
        self.test(width, lhs, mask.into());
        self.jump_if(code(if if_zero { Cond::Eq } else { Cond::Ne }), target);
    }

    fn test(&mut self, width: Width, lhs: Rm, mask: Operand) {
        match (lhs, mask) {
            (_, Operand::Imm(mask)) => self.test_bits(width, lhs, width.zero_extend(mask)),
            (Rm::Reg(lhs), Operand::Mem(mask)) => self.op(width, 0x85, Gpr(lhs), mask.into()),
            _ => {
                let mask = self.in_register(width, mask);
                self.op(width, 0x85, mask, lhs);
            }
        }
    }

    /// Tests no more bytes than the mask needs.
    fn test_bits(&mut self, width: Width, lhs: Rm, mask: u64) {
        let byte = mask.trailing_zeros() % 64 / 8;
        let (width, lhs, mask) = match lhs {
            Rm::Mem(mem) if mask >> (8 * byte) <= 0xFF => (W8, mem.offset(byte as i32).into(), mask >> (8 * byte)),
            _ if mask <= 0xFF => (W8, lhs, mask),
            _ if mask <= 0xFFFF_FFFF => (width.min(W32), lhs, mask),
            _ if fits_i32(mask as i64) => (width, lhs, mask),
            _ => {
                self.mov(width, SCRATCH, mask);
                return self.op(width, 0x85, SCRATCH, lhs);
            }
        };
        if lhs == RAX.into() {
            self.op_short(width, 0xA8 | u8::from(width != W8), RAX);
        } else {
            self.op_digit(width, 0xF7, 0, lhs);
        }
        self.immediate(width, mask as i64);
    }

    /// Subtracts `amount` from a counter in memory or a register, and jumps if that leaves it negative.
    #[inline]
    pub fn sub_branch_negative(
        &mut self,
        width: Width,
        counter: impl Into<Operand>,
        amount: impl Into<Operand>,
        target: Label,
    ) {
        let counter = counter.into();
        debug_assert!(matches!(counter, Operand::Mem(_)) || matches!(counter, Operand::Reg(_)) && width >= W32);
        let counter = self.rm(width, counter);
        self.basic(width, Basic::Sub, counter, amount.into());
        self.jump_if(SIGN, target);
    }

    /// `dst = lhs cond rhs`, as 0 or 1.
    pub fn set(&mut self, width: Width, cond: Cond, dst: Gpr, lhs: impl Into<Operand>, rhs: impl Into<Operand>) {
        let (lhs, rhs) = (lhs.into(), rhs.into());
        // Clearing first spares the byte write a dependency on the register's old value.
        let can_clear = !lhs.uses(dst) && !rhs.uses(dst);
        if can_clear {
            self.mov(W32, dst, 0);
        }
        let cond = self.compare(width, cond, lhs, rhs);
        self.encode(W32, Rm::from(dst).byte_needs_rex(), 0x0F90 | u16::from(code(cond)), 0, dst.into());
        if !can_clear {
            self.mov(W8, dst, dst);
        }
    }

    /// `dst = if lhs cond rhs { if_true } else { if_false }`. It compares `width` bits and moves all 64.
    pub fn select(
        &mut self,
        width: Width,
        cond: Cond,
        dst: Gpr,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
        (if_true, if_false): (Gpr, Gpr),
    ) {
        let cond = self.compare(width, cond, lhs.into(), rhs.into());
        let (cond, chosen, other) =
            if dst == if_true { (cond.invert(), if_false, if_true) } else { (cond, if_true, if_false) };
        self.mov(W64, dst, other);
        self.op(W64, 0x0F40 | u16::from(code(cond)), dst, chosen.into());
    }

    /// Jumps to the address in a register or in memory, or to an absolute one.
    pub fn jump_to(&mut self, address: impl Into<Operand>) {
        let address = self.rm(W64, address.into());
        self.op_digit(W32, 0xFF, 4, address);
    }

    /// Jumps to `targets[index]`. The caller checks the bounds, on all 64 bits of `index`.
    pub fn jump_table(&mut self, index: Gpr, targets: &[Label]) {
        let table = self.new_label();
        self.label_address(SCRATCH, table);
        self.lea(SCRATCH, Mem::indexed(SCRATCH, index, 3, 0));
        self.basic(W64, Basic::Add, SCRATCH.into(), Mem::at(SCRATCH, 0).into());
        self.jump_to(SCRATCH);
        self.table(table, targets);
    }

    /// Calls the address in a register or in memory, or an absolute one.
    #[inline]
    pub fn call(&mut self, address: impl Into<Operand>) {
        let address = self.rm(W64, address.into());
        self.op_digit(W32, 0xFF, 2, address);
    }

    #[inline]
    pub fn call_label(&mut self, target: Label) {
        self.raw(0xE8, 1);
        self.refer(Reference::Relative, target);
    }

    /// `dst` = the address that `label` has when the code runs.
    pub fn label_address(&mut self, dst: Gpr, label: Label) {
        self.buffer.emit(|out| {
            out.byte(0x48 | dst.0 >> 3 << 2);
            out.byte(0x8D);
            out.byte((dst.0 & 7) << 3 | 0x05);
        });
        self.refer(Reference::Relative, label);
    }

    #[inline]
    pub fn ret(&mut self) {
        self.raw(0xC3, 1);
    }

    /// Pushes 64 bits, at the start of `PUSH_BYTES`.
    pub fn push(&mut self, src: impl Into<Operand>) {
        match src.into() {
            Operand::Imm(value) if fits_i8(value) => self.raw(0x6A | value << 8, 2),
            Operand::Imm(value) if fits_i32(value) => self.raw(0x68 | value << 8, 5),
            Operand::Mem(mem) => self.op_digit(W32, 0xFF, 6, mem.into()),
            src => {
                let src = self.in_register(W64, src);
                self.op_short(W32, 0x50, src);
            }
        }
    }

    pub fn pop(&mut self, dst: Gpr) {
        self.op_short(W32, 0x58, dst);
    }

    /// Starts code that makes calls: the stack then has `src`, and the return address above it, in `LINK_BYTES`.
    #[inline]
    pub fn push_with_link(&mut self, src: Gpr) {
        self.push(src);
    }

    /// Undoes `push_with_link`, so that `ret` may follow.
    #[inline]
    pub fn pop_with_link(&mut self, dst: Gpr) {
        self.pop(dst);
    }

    /// Stops the process, if it is reached.
    pub fn trap(&mut self) {
        self.raw(0xCC, 1);
    }
}
