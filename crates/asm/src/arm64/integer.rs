//! Moves and arithmetic on general-purpose registers.

use super::abi::{ADDRESS, LEFT, RIGHT, SP, ZERO};
use super::control::{NOT_EQUAL, OVERFLOW};
use super::encode::{ADD, AND, Access, EOR, EXTENDED, ORR, SETS_FLAGS, SUB, SXTW, registers};
use crate::Masm;
use crate::operand::Width::{self, W32, W64};
use crate::operand::{AluOp, CheckedOp, Gpr, Label, Mem, Operand};

const ORN: u32 = 0x2A20_0000;
const MUL: u32 = 0x1B00_7C00;
const MSUB: u32 = 0x1B00_8000;
const SMULL: u32 = 0x9B20_7C00;
const UDIV: u32 = 0x1AC0_0800;
const SDIV: u32 = 0x1AC0_0C00;
const LSLV: u32 = 0x1AC0_2000;
const LSRV: u32 = 0x1AC0_2400;
const ASRV: u32 = 0x1AC0_2800;
const RORV: u32 = 0x1AC0_2C00;
const SBFM: u32 = 0x1300_0000;
const UBFM: u32 = 0x5300_0000;
const EXTR: u32 = 0x1380_0000;
const RBIT: u32 = 0x5AC0_0000;
const REV: u32 = 0x5AC0_0800;
const CLZ: u32 = 0x5AC0_1000;

impl Masm {
    #[inline]
    pub fn mov(&mut self, width: Width, dst: Gpr, src: impl Into<Operand>) {
        self.mov_operand(width, dst, src.into());
    }

    fn mov_operand(&mut self, width: Width, dst: Gpr, src: Operand) {
        match src {
            Operand::Reg(src) if width == W64 && src == dst => {}
            Operand::Reg(src) if src == SP || dst == SP => self.arithmetic(width, ADD, dst, src, Operand::Imm(0)),
            Operand::Reg(src) if width >= W32 => self.op(width, ORR, dst, ZERO, src),
            Operand::Reg(src) => self.bit_field(W32, UBFM, dst, src, 0, width.bits() - 1),
            Operand::Mem(src) => self.access(Access::load(width), dst.0, src, ADDRESS),
            Operand::Imm(value) => self.mov_immediate(dst, width.zero_extend(value)),
        }
    }

    fn bit_field(&mut self, width: Width, opcode: u32, dst: Gpr, src: Gpr, rotation: u32, top: u32) {
        self.unary(width, opcode | u32::from(width == W64) << 22 | rotation << 16 | top << 10, dst, src);
    }

    pub fn sign_extend(&mut self, from: Width, to: Width, dst: Gpr, src: impl Into<Operand>) {
        debug_assert!(to >= W32 && to >= from);
        match src.into() {
            src if from == to => self.mov(to, dst, src),
            Operand::Reg(src) => self.bit_field(to, SBFM, dst, src, 0, from.bits() - 1),
            Operand::Mem(src) => self.access(Access::load_signed(from, to), dst.0, src, ADDRESS),
            Operand::Imm(value) => self.mov(to, dst, from.sign_extend(value)),
        }
    }

    #[inline]
    pub fn store(&mut self, width: Width, dst: Mem, src: impl Into<Operand>) {
        let src = self.source(width, src.into(), LEFT);
        self.access(Access::store(width), src.0, dst, ADDRESS);
    }

    #[inline]
    pub fn lea(&mut self, dst: Gpr, src: Mem) {
        self.compute_address(dst, src, ADDRESS);
    }

    #[inline]
    pub fn alu(&mut self, width: Width, op: AluOp, dst: Gpr, lhs: Gpr, rhs: impl Into<Operand>) {
        debug_assert!(width >= W32);
        let rhs = rhs.into();
        match op {
            AluOp::Add => self.arithmetic(width, ADD, dst, lhs, rhs),
            AluOp::Sub => self.arithmetic(width, SUB, dst, lhs, rhs),
            AluOp::And => self.logical(width, AND, dst, lhs, rhs),
            AluOp::Or => self.logical(width, ORR, dst, lhs, rhs),
            AluOp::Xor => self.logical(width, EOR, dst, lhs, rhs),
            AluOp::Mul => self.on_registers(width, MUL, dst, lhs, rhs),
            AluOp::Shl | AluOp::Shr | AluOp::Sar | AluOp::Rol => self.shift(width, op, dst, lhs, rhs),
        }
    }

    fn on_registers(&mut self, width: Width, opcode: u32, dst: Gpr, lhs: Gpr, rhs: Operand) {
        let rhs = self.source(width, rhs, RIGHT);
        self.op(width, opcode, dst, lhs, rhs);
    }

    fn shift(&mut self, width: Width, op: AluOp, dst: Gpr, lhs: Gpr, count: Operand) {
        let top = width.bits() - 1;
        let constant = if let Operand::Imm(count) = count { Some(count as u32 & top) } else { None };
        match (op, constant) {
            (AluOp::Shl, Some(count)) => self.bit_field(width, UBFM, dst, lhs, count.wrapping_neg() & top, top - count),
            (AluOp::Shr, Some(count)) => self.bit_field(width, UBFM, dst, lhs, count, top),
            (AluOp::Sar, Some(count)) => self.bit_field(width, SBFM, dst, lhs, count, top),
            (_, Some(count)) => self.bit_field(width, EXTR, dst, lhs, lhs.0.into(), count.wrapping_neg() & top),
            (AluOp::Shl, None) => self.on_registers(width, LSLV, dst, lhs, count),
            (AluOp::Shr, None) => self.on_registers(width, LSRV, dst, lhs, count),
            (AluOp::Sar, None) => self.on_registers(width, ASRV, dst, lhs, count),
            (_, None) => {
                self.on_registers(width, SUB, RIGHT, ZERO, count);
                self.op(width, RORV, dst, lhs, RIGHT);
            }
        }
    }

    /// It leaves the result in `LEFT`.
    pub fn alu_mem(&mut self, width: Width, op: AluOp, dst: Mem, src: impl Into<Operand>) {
        self.load(width, LEFT, dst);
        let src = match src.into() {
            Operand::Mem(src) => self.source(width, src.into(), RIGHT).into(),
            src => src,
        };
        self.alu(width.max(W32), op, LEFT, LEFT, src);
        self.store(width, dst, LEFT);
    }

    pub fn checked(&mut self, op: CheckedOp, dst: Gpr, lhs: Gpr, rhs: impl Into<Operand>, overflow: Label) {
        let rhs = rhs.into();
        let result = if dst == lhs || rhs.uses(dst) { LEFT } else { dst };
        match op {
            CheckedOp::Add => self.arithmetic(W32, ADD | SETS_FLAGS, result, lhs, rhs),
            CheckedOp::Sub => self.arithmetic(W32, SUB | SETS_FLAGS, result, lhs, rhs),
            CheckedOp::Mul => {
                self.on_registers(W32, SMULL, RIGHT, lhs, rhs);
                self.op(W64, SUB | SETS_FLAGS | EXTENDED | SXTW, ZERO, RIGHT, RIGHT);
                self.mov(W32, result, RIGHT);
            }
        }
        self.jump_if(if op == CheckedOp::Mul { NOT_EQUAL } else { OVERFLOW }, overflow);
        self.mov(W64, dst, result);
    }

    pub fn neg(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.op(width, SUB, dst, ZERO, src);
    }

    pub fn not(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.op(width, ORN, dst, ZERO, src);
    }

    pub fn swap_bytes(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.unary(width, REV | u32::from(width == W64) << 10, dst, src);
    }

    pub fn clz32(&mut self, dst: Gpr, src: Gpr) {
        self.unary(W32, CLZ, dst, src);
    }

    pub fn ctz32(&mut self, dst: Gpr, src: Gpr) {
        self.unary(W32, RBIT, dst, src);
        self.clz32(dst, dst);
    }

    pub fn div(&mut self, width: Width, signed: bool, dst: Gpr, lhs: Gpr, rhs: impl Into<Operand>) {
        self.on_registers(width, if signed { SDIV } else { UDIV }, dst, lhs, rhs.into());
    }

    pub fn rem(&mut self, width: Width, signed: bool, dst: Gpr, lhs: Gpr, rhs: impl Into<Operand>) {
        let rhs = self.source(width, rhs.into(), RIGHT);
        self.div(width, signed, LEFT, lhs, rhs);
        self.op(width, MSUB | registers(lhs.0, 0, 0) << 10, dst, LEFT, rhs);
    }
}
