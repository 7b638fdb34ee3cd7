//! Moves and arithmetic on general-purpose registers.

use super::Masm;
use super::abi::{RAX, RDX, SCRATCH, SP};
use super::control::OVERFLOW;
use super::encode::{Rm, Vex, fits_i8, fits_i32};
use crate::operand::Width::{self, W8, W16, W32, W64};
use crate::operand::{AluOp, CheckedOp, Gpr, Label, Mem, Operand};

/// The instructions that share the encodings of `add`, with their number in that group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Basic {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

impl Basic {
    #[inline]
    fn of(op: AluOp) -> Option<Basic> {
        match op {
            AluOp::Add => Some(Basic::Add),
            AluOp::Sub => Some(Basic::Sub),
            AluOp::And => Some(Basic::And),
            AluOp::Or => Some(Basic::Or),
            AluOp::Xor => Some(Basic::Xor),
            AluOp::Mul | AluOp::Shl | AluOp::Shr | AluOp::Sar | AluOp::Rol => None,
        }
    }
}

impl Masm {
    /// `dst = src`, zero-extended from `width`.
    #[inline]
    pub fn mov(&mut self, width: Width, dst: Gpr, src: impl Into<Operand>) {
        match src.into() {
            Operand::Reg(src) if width == W64 && src == dst => {}
            Operand::Reg(src) => self.mov_rm(width, dst, src.into()),
            Operand::Mem(src) => self.mov_rm(width, dst, src.into()),
            Operand::Imm(value) => self.mov_immediate(dst, width.zero_extend(value) as i64),
        }
    }

    fn mov_rm(&mut self, width: Width, dst: Gpr, src: Rm) {
        let opcode = match width {
            W8 => 0x0FB6,
            W16 => 0x0FB7,
            W32 | W64 => 0x8B,
        };
        self.encode(width.max(W32), width == W8 && src.byte_needs_rex(), opcode, dst.0, src);
    }

    fn mov_immediate(&mut self, dst: Gpr, value: i64) {
        if value == 0 {
            self.op(W32, 0x33, dst, dst.into());
        } else if u32::try_from(value).is_ok() {
            self.op_short(W32, 0xB8, dst);
            self.raw(value, 4);
        } else if fits_i32(value) {
            self.op_digit(W64, 0xC7, 0, dst.into());
            self.raw(value, 4);
        } else {
            self.op_short(W64, 0xB8, dst);
            self.raw(value, 8);
        }
    }

    /// `dst = src`, sign-extended from `from` to `to`, which is 32 or 64 bits.
    pub fn sign_extend(&mut self, from: Width, to: Width, dst: Gpr, src: impl Into<Operand>) {
        debug_assert!(to >= W32 && to >= from);
        let opcode = match from {
            _ if from == to => return self.mov(to, dst, src),
            W8 => 0x0FBE,
            W16 => 0x0FBF,
            W32 | W64 => 0x63,
        };
        let src = self.rm(from, src.into());
        self.encode(to, from == W8 && src.byte_needs_rex(), opcode, dst.0, src);
    }

    /// Stores the low `width` bits of `src`.
    #[inline]
    pub fn store(&mut self, width: Width, dst: Mem, src: impl Into<Operand>) {
        match src.into() {
            Operand::Imm(value) if fits_i32(width.sign_extend(value)) => {
                self.op_digit(width, 0xC7, 0, dst.into());
                self.immediate(width, value);
            }
            src => {
                let src = self.in_register(width, src);
                self.op(width, 0x89, src, dst.into());
            }
        }
    }

    /// `dst` = the address `src`.
    #[inline]
    pub fn lea(&mut self, dst: Gpr, src: Mem) {
        self.op(W64, 0x8D, dst, src.into());
    }

    /// `dst = lhs op rhs`, at 32 or 64 bits.
    #[inline]
    pub fn alu(&mut self, width: Width, op: AluOp, dst: Gpr, lhs: Gpr, rhs: impl Into<Operand>) {
        debug_assert!(width >= W32);
        let rhs = match rhs.into() {
            Operand::Imm(value) => Operand::Imm(width.sign_extend(value)),
            rhs => rhs,
        };
        match Basic::of(op) {
            Some(op) => self.basic_unchecked(width, op, dst, lhs, rhs),
            None if op == AluOp::Mul => self.multiply(width, dst, lhs, rhs),
            None => self.shift(width, op, dst, lhs, rhs),
        }
    }

    /// Uses shorter forms that do not set the flags.
    fn basic_unchecked(&mut self, width: Width, op: Basic, dst: Gpr, lhs: Gpr, rhs: Operand) {
        let sum = match (op, rhs) {
            (Basic::And, Operand::Imm(0xFF)) => return self.mov(W8, dst, lhs),
            (Basic::And, Operand::Imm(0xFFFF)) => return self.mov(W16, dst, lhs),
            (Basic::And, Operand::Imm(0xFFFF_FFFF)) => return self.mov(W32, dst, lhs),
            (Basic::And, Operand::Imm(0..=0x7FFF_FFFF)) => return self.basic_into(W32, op, dst, lhs, rhs),
            _ if dst == lhs => None,
            (Basic::Add, Operand::Reg(rhs)) if rhs != dst && rhs != SP => Some(Mem::indexed(lhs, rhs, 0, 0)),
            (Basic::Add, Operand::Imm(value)) => i32::try_from(value).ok().map(|disp| Mem::at(lhs, disp)),
            (Basic::Sub, Operand::Imm(value)) => {
                i32::try_from(value.wrapping_neg()).ok().map(|disp| Mem::at(lhs, disp))
            }
            _ => None,
        };
        match sum {
            Some(sum) => self.op(width, 0x8D, dst, sum.into()),
            None => self.basic_into(width, op, dst, lhs, rhs),
        }
    }

    fn basic_into(&mut self, width: Width, op: Basic, dst: Gpr, lhs: Gpr, rhs: Operand) {
        self.two_address(width, op != Basic::Sub, dst, lhs, rhs, |masm, dst, src| {
            masm.basic(width, op, dst.into(), src)
        });
    }

    /// Makes a three-operand operation of `apply`, which overwrites its left operand.
    #[inline]
    fn two_address(
        &mut self,
        width: Width,
        commutes: bool,
        dst: Gpr,
        lhs: Gpr,
        rhs: Operand,
        apply: impl FnOnce(&mut Masm, Gpr, Operand),
    ) {
        if dst == lhs {
            apply(self, dst, rhs);
        } else if !rhs.uses(dst) {
            self.mov(width, dst, lhs);
            apply(self, dst, rhs);
        } else if commutes {
            if rhs != Operand::Reg(dst) {
                self.mov(width, dst, rhs);
            }
            apply(self, dst, lhs.into());
        } else {
            self.mov(width, SCRATCH, lhs);
            apply(self, SCRATCH, rhs);
            self.mov(width, dst, SCRATCH);
        }
    }

    /// `dst op= src`, setting the flags.
    pub(super) fn basic(&mut self, width: Width, op: Basic, dst: Rm, src: Operand) {
        let group = (op as u8) << 3;
        match (dst, src) {
            (_, Operand::Imm(value)) if width != W8 && fits_i8(width.sign_extend(value)) => {
                self.op_digit(width, 0x83, op as u8, dst);
                self.raw(value, 1);
            }
            (_, Operand::Imm(value)) if fits_i32(width.sign_extend(value)) => {
                if dst == RAX.into() {
                    self.op_short(width, group | 4 | u8::from(width != W8), RAX);
                } else {
                    self.op_digit(width, 0x81, op as u8, dst);
                }
                self.immediate(width, value);
            }
            (Rm::Reg(dst), Operand::Mem(src)) => self.op(width, (group | 3).into(), Gpr(dst), src.into()),
            _ => {
                let src = self.in_register(width, src);
                self.op(width, (group | 1).into(), src, dst);
            }
        }
    }

    fn multiply(&mut self, width: Width, dst: Gpr, lhs: Gpr, rhs: Operand) {
        match rhs {
            Operand::Imm(value) if fits_i32(value) => {
                self.op(width, if fits_i8(value) { 0x6B } else { 0x69 }, dst, lhs.into());
                self.raw(value, if fits_i8(value) { 1 } else { 4 });
            }
            _ => self.two_address(width, true, dst, lhs, rhs, |masm, dst, src| {
                let src = masm.rm(width, src);
                masm.op(width, 0x0FAF, dst, src);
            }),
        }
    }

    fn shift(&mut self, width: Width, op: AluOp, dst: Gpr, lhs: Gpr, count: Operand) {
        let (digit, prefix) = match op {
            AluOp::Shl => (4, 0x66),
            AluOp::Shr => (5, 0xF2),
            AluOp::Sar => (7, 0xF3),
            _ => return self.rotate_left(width, dst, lhs, count),
        };
        let Operand::Imm(count) = count else {
            let count = self.in_register(width, count);
            return self.vex(Vex::new(prefix, 0x0F38, 0xF7).with(width), dst.0, count.0, lhs.into());
        };
        let count = count & i64::from(width.bits() - 1);
        if dst != lhs || count == 0 {
            self.mov(width, dst, lhs);
        }
        if count != 0 {
            self.op_digit(width, if count == 1 { 0xD1 } else { 0xC1 }, digit, dst.into());
            self.raw(count, usize::from(count != 1));
        }
    }

    fn rotate_left(&mut self, width: Width, dst: Gpr, lhs: Gpr, count: Operand) {
        if let Operand::Imm(count) = count {
            self.vex(Vex::new(0xF2, 0x0F3A, 0xF0).with(width), dst.0, 0, lhs.into());
            return self.raw(count.wrapping_neg() & i64::from(width.bits() - 1), 1);
        }
        // The count has to be in `cl`, so rcx is lent while the value is rotated in the scratch register.
        let rcx = Gpr(1);
        self.mov(width, SCRATCH, count);
        self.op(W64, 0x87, SCRATCH, rcx.into());
        self.push(SCRATCH);
        if lhs != rcx {
            self.mov(width, SCRATCH, lhs);
        }
        self.op_digit(width, 0xD3, 0, SCRATCH.into());
        self.pop(rcx);
        self.mov(width, dst, SCRATCH);
    }

    /// `*dst = *dst op src`, not atomically, for `Add`, `Sub`, `And`, `Or` and `Xor`.
    #[inline]
    pub fn alu_mem(&mut self, width: Width, op: AluOp, dst: Mem, src: impl Into<Operand>) {
        self.basic(width, Basic::of(op).expect("the operation has a memory form"), dst.into(), src.into());
    }

    /// `dst = lhs op rhs` in 32 bits. On overflow it jumps with the sources intact, even one that is also `dst`.
    pub fn checked(&mut self, op: CheckedOp, dst: Gpr, lhs: Gpr, rhs: impl Into<Operand>, overflow: Label) {
        let rhs = match rhs.into() {
            Operand::Imm(value) => Operand::Imm(W32.sign_extend(value)),
            rhs => rhs,
        };
        let result = if dst == lhs || rhs.uses(dst) { SCRATCH } else { dst };
        match op {
            CheckedOp::Add => self.basic_into(W32, Basic::Add, result, lhs, rhs),
            CheckedOp::Sub => self.basic_into(W32, Basic::Sub, result, lhs, rhs),
            CheckedOp::Mul => self.multiply(W32, result, lhs, rhs),
        }
        self.jump_if(OVERFLOW, overflow);
        self.mov(W64, dst, result);
    }

    pub fn neg(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.unary(width, 3, dst, src);
    }

    pub fn not(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.unary(width, 2, dst, src);
    }

    fn unary(&mut self, width: Width, digit: u8, dst: Gpr, src: Gpr) {
        debug_assert!(width >= W32);
        if dst != src {
            self.mov(width, dst, src);
        }
        self.op_digit(width, 0xF7, digit, dst.into());
    }

    /// Reverses the order of 4 or 8 bytes.
    pub fn swap_bytes(&mut self, width: Width, dst: Gpr, src: Gpr) {
        debug_assert!(width >= W32);
        self.mov(W64, dst, src);
        self.buffer.emit(|out| {
            out.byte_if(width == W64 || dst.0 > 7, 0x40 | u8::from(width == W64) << 3 | dst.0 >> 3);
            out.bytes(0xC80F | i64::from(dst.0 & 7) << 8, 2);
        });
    }

    /// Counts the leading zeros of 32 bits. Zero has 32.
    pub fn clz32(&mut self, dst: Gpr, src: Gpr) {
        self.raw(0xF3, 1);
        self.op(W32, 0x0FBD, dst, src.into());
    }

    /// Counts the trailing zeros of 32 bits, which are not all zero.
    pub fn ctz32(&mut self, dst: Gpr, src: Gpr) {
        self.raw(0xF3, 1);
        self.op(W32, 0x0FBC, dst, src.into());
    }

    /// `dst = lhs / rhs`, rounded toward zero. The caller rules out a zero divisor and `MIN / -1`, which trap.
    pub fn div(&mut self, width: Width, signed: bool, dst: Gpr, lhs: Gpr, rhs: impl Into<Operand>) {
        self.divide(width, signed, dst, lhs, rhs.into(), RAX);
    }

    /// `dst = lhs % rhs`, with the sign of `lhs`. It traps where `div` does.
    pub fn rem(&mut self, width: Width, signed: bool, dst: Gpr, lhs: Gpr, rhs: impl Into<Operand>) {
        self.divide(width, signed, dst, lhs, rhs.into(), RDX);
    }

    fn divide(&mut self, width: Width, signed: bool, dst: Gpr, lhs: Gpr, rhs: Operand, result: Gpr) {
        debug_assert!(width >= W32);
        let divisor = match rhs {
            Operand::Reg(reg) if reg != RAX && reg != RDX => reg,
            _ => {
                self.mov(width, SCRATCH, rhs);
                SCRATCH
            }
        };
        let borrowed = [RAX, RDX].into_iter().filter(|&reg| reg != dst);
        borrowed.clone().for_each(|reg| self.push(reg));
        self.mov(W64, RAX, lhs);
        if signed {
            // `cdq` or `cqo`.
            self.op_short(width, 0x99, RAX);
        } else {
            self.mov(W32, RDX, 0);
        }
        self.op_digit(width, 0xF7, 6 + u8::from(signed), divisor.into());
        self.mov(W64, dst, result);
        borrowed.rev().for_each(|reg| self.pop(reg));
    }

    /// The operand's own register, or the scratch register with its value.
    #[inline]
    pub(super) fn in_register(&mut self, width: Width, operand: Operand) -> Gpr {
        if let Operand::Reg(reg) = operand {
            return reg;
        }
        self.mov(width, SCRATCH, operand);
        SCRATCH
    }

    /// Puts an immediate in the scratch register.
    #[inline]
    pub(super) fn rm(&mut self, width: Width, operand: Operand) -> Rm {
        match operand {
            Operand::Mem(mem) => mem.into(),
            _ => self.in_register(width, operand).into(),
        }
    }
}
