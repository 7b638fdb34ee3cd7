//! Doubles.

use super::abi::{ADDRESS, FLOAT_SCRATCH, LEFT};
use super::control::{EQUAL, NEGATIVE, NO_OVERFLOW, OVERFLOW, code};
use super::encode::{Access, registers, size_bit};
use crate::Masm;
use crate::operand::Width::{self, W32, W64};
use crate::operand::{Cond, FloatCond, FloatOp, FloatUnaryOp, Fpr, Gpr, Label, Mem, Operand};

const FMOV: u32 = 0x1E60_4000;
const NARROW: u32 = 0x1E62_4000;
const WIDEN: u32 = 0x1E22_C000;
const FMOV_FROM_GPR: u32 = 0x9E67_0000;
const FMOV_TO_GPR: u32 = 0x9E66_0000;
const SCVTF: u32 = 0x1E62_0000;
const FCVTZS: u32 = 0x1E78_0000;
const FCMP: u32 = 0x1E60_2000;
/// Each compares if its condition holds, and otherwise sets the flags that it names.
const FCCMP: u32 = 0x1E60_0400;
const CCMN_IMMEDIATE: u32 = 0x3A40_0800;
const CCMP_IMMEDIATE: u32 = 0x7A40_0800;
const OVERFLOW_FLAG: u8 = 1;
const ZERO_FLAG: u8 = 4;

impl Masm {
    #[inline]
    pub fn load_f64(&mut self, dst: Fpr, src: Mem) {
        self.access(Access::load(W64).float(), dst.0, src, ADDRESS);
    }

    #[inline]
    pub fn store_f64(&mut self, dst: Mem, src: Fpr) {
        self.access(Access::store(W64).float(), src.0, dst, ADDRESS);
    }

    pub fn load_f32(&mut self, dst: Fpr, src: Mem) {
        self.access(Access::load(W32).float(), dst.0, src, ADDRESS);
        self.word(WIDEN | registers(dst.0, dst.0, 0));
    }

    pub fn store_f32(&mut self, dst: Mem, src: Fpr) {
        self.word(NARROW | registers(FLOAT_SCRATCH.0, src.0, 0));
        self.access(Access::store(W32).float(), FLOAT_SCRATCH.0, dst, ADDRESS);
    }

    #[inline]
    pub fn mov_f64(&mut self, dst: Fpr, src: Fpr) {
        if dst != src {
            self.word(FMOV | registers(dst.0, src.0, 0));
        }
    }

    pub fn const_f64(&mut self, dst: Fpr, value: f64) {
        let bits = self.source(W64, value.to_bits().into(), LEFT);
        self.bits_to_f64(dst, bits);
    }

    #[inline]
    pub fn alu_f64(&mut self, op: FloatOp, dst: Fpr, lhs: Fpr, rhs: Fpr) {
        let opcode = match op {
            FloatOp::Mul => 0x1E60_0800,
            FloatOp::Div => 0x1E60_1800,
            FloatOp::Add => 0x1E60_2800,
            FloatOp::Sub => 0x1E60_3800,
        };
        self.word(opcode | registers(dst.0, lhs.0, rhs.0));
    }

    pub fn unary_f64(&mut self, op: FloatUnaryOp, dst: Fpr, src: Fpr) {
        let opcode = match op {
            FloatUnaryOp::Abs => 0x1E60_C000,
            FloatUnaryOp::Neg => 0x1E61_4000,
            FloatUnaryOp::Sqrt => 0x1E61_C000,
            FloatUnaryOp::RoundTiesEven => 0x1E64_4000,
            FloatUnaryOp::Ceil => 0x1E64_C000,
            FloatUnaryOp::Floor => 0x1E65_4000,
            FloatUnaryOp::Trunc => 0x1E65_C000,
            FloatUnaryOp::RoundToF32 => NARROW,
        };
        self.word(opcode | registers(dst.0, src.0, 0));
        if op == FloatUnaryOp::RoundToF32 {
            self.word(WIDEN | registers(dst.0, dst.0, 0));
        }
    }

    pub fn int_to_f64(&mut self, width: Width, dst: Fpr, src: impl Into<Operand>) {
        let src = self.source(width, src.into(), LEFT);
        self.word(size_bit(width) | SCVTF | registers(dst.0, src.0, 0));
    }

    #[inline]
    pub fn truncate_f64(&mut self, width: Width, dst: Gpr, src: Fpr) {
        self.word(size_bit(width) | FCVTZS | registers(dst.0, src.0, 0));
    }

    pub fn truncate_f64_checked(&mut self, width: Width, dst: Gpr, src: Fpr, out_of_range: Label) {
        self.truncate_f64(width, dst, src);
        self.word(FCMP | registers(0, src.0, src.0));
        // The conversion saturates, to the only integers for which adding or taking 1 overflows.
        for opcode in [CCMN_IMMEDIATE, CCMP_IMMEDIATE] {
            self.word(size_bit(width) | opcode | NO_OVERFLOW << 12 | registers(OVERFLOW_FLAG, dst.0, 1));
        }
        self.jump_if(OVERFLOW, out_of_range);
    }

    #[inline]
    pub fn bits_to_f64(&mut self, dst: Fpr, src: Gpr) {
        self.word(FMOV_FROM_GPR | registers(dst.0, src.0, 0));
    }

    #[inline]
    pub fn f64_to_bits(&mut self, dst: Gpr, src: Fpr) {
        self.word(FMOV_TO_GPR | registers(dst.0, src.0, 0));
    }

    /// Sets the flags, and returns the condition to test in them.
    fn compare_f64(&mut self, cond: FloatCond, lhs: Fpr, rhs: Fpr) -> u32 {
        // With a NaN, the comparison reports carry and overflow.
        let code = match cond {
            FloatCond::Eq | FloatCond::EqOrUnordered => EQUAL,
            FloatCond::Lt => NEGATIVE,
            FloatCond::Le => code(Cond::BelowEq),
            FloatCond::Gt => code(Cond::Gt),
            FloatCond::Ge => code(Cond::Ge),
            FloatCond::Ordered => NO_OVERFLOW,
            _ => return self.compare_f64(cond.invert(), lhs, rhs) ^ 1,
        };
        self.word(FCMP | registers(0, lhs.0, rhs.0));
        if cond == FloatCond::EqOrUnordered {
            self.word(FCCMP | NO_OVERFLOW << 12 | registers(ZERO_FLAG, lhs.0, rhs.0));
        }
        code
    }

    pub fn branch_f64(&mut self, cond: FloatCond, lhs: Fpr, rhs: Fpr, target: Label) {
        let code = self.compare_f64(cond, lhs, rhs);
        self.jump_if(code, target);
    }

    pub fn set_f64(&mut self, cond: FloatCond, dst: Gpr, lhs: Fpr, rhs: Fpr) {
        let code = self.compare_f64(cond, lhs, rhs);
        self.set_if(code, dst);
    }
}
