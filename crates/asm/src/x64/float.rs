//! Doubles, in AVX's three-operand forms.

use super::Masm;
use super::abi::{FLOAT_SCRATCH, SCRATCH};
use super::control::{NO_PARITY, OVERFLOW, PARITY, code};
use super::{encode::Vex, integer::Basic};
use crate::operand::Width::{self, W32, W64};
use crate::operand::{AluOp, Cond, FloatCond, FloatOp, FloatUnaryOp, Fpr, Gpr, Label, Mem, Operand};

/// The VEX field for a second source, in an instruction that has none.
pub(super) const NO_SECOND: u8 = 0;

const VMOVSD_LOAD: Vex = Vex::new(0xF2, 0x0F, 0x10);
const VMOVSD_STORE: Vex = Vex::new(0xF2, 0x0F, 0x11);
const VMOVSS_LOAD: Vex = Vex::new(0xF3, 0x0F, 0x10);
const VMOVSS_STORE: Vex = Vex::new(0xF3, 0x0F, 0x11);
const VMOVAPS_LOAD: Vex = Vex::new(0, 0x0F, 0x28);
const VMOVAPS_STORE: Vex = Vex::new(0, 0x0F, 0x29);
const VMOVD_FROM_GPR: Vex = Vex::new(0x66, 0x0F, 0x6E);
const VMOVD_TO_GPR: Vex = Vex::new(0x66, 0x0F, 0x7E);
const VCVTSS2SD: Vex = Vex::new(0xF3, 0x0F, 0x5A);
const VCVTSD2SS: Vex = Vex::new(0xF2, 0x0F, 0x5A);
const VCVTSI2SD: Vex = Vex::new(0xF2, 0x0F, 0x2A);
const VCVTTSD2SI: Vex = Vex::new(0xF2, 0x0F, 0x2C);
const VSQRTSD: Vex = Vex::new(0xF2, 0x0F, 0x51);
const VROUNDSD: Vex = Vex::new(0x66, 0x0F3A, 0x0B);
const VANDPS: Vex = Vex::new(0, 0x0F, 0x54);
const VXORPS: Vex = Vex::new(0, 0x0F, 0x57);
const VPCMPEQD: Vex = Vex::new(0x66, 0x0F, 0x76);
const VPSHIFTQ: Vex = Vex::new(0x66, 0x0F, 0x73);
const VUCOMISD: Vex = Vex::new(0x66, 0x0F, 0x2E);
const VCMPSD: Vex = Vex::new(0xF2, 0x0F, 0xC2);

impl Masm {
    #[inline]
    pub fn load_f64(&mut self, dst: Fpr, src: Mem) {
        self.vex(VMOVSD_LOAD, dst.0, NO_SECOND, src.into());
    }

    #[inline]
    pub fn store_f64(&mut self, dst: Mem, src: Fpr) {
        self.vex(VMOVSD_STORE, src.0, NO_SECOND, dst.into());
    }

    /// Loads an `f32` and widens it.
    pub fn load_f32(&mut self, dst: Fpr, src: Mem) {
        self.vex(VMOVSS_LOAD, dst.0, NO_SECOND, src.into());
        self.vex(VCVTSS2SD, dst.0, dst.0, dst.into());
    }

    /// Rounds to an `f32` and stores that.
    pub fn store_f32(&mut self, dst: Mem, src: Fpr) {
        self.vex(VCVTSD2SS, FLOAT_SCRATCH.0, src.0, src.into());
        self.vex(VMOVSS_STORE, FLOAT_SCRATCH.0, NO_SECOND, dst.into());
    }

    #[inline]
    pub fn mov_f64(&mut self, dst: Fpr, src: Fpr) {
        // A high register is a byte shorter in the reg field than in the r/m field.
        if src > dst {
            self.vex(VMOVAPS_STORE, src.0, NO_SECOND, dst.into());
        } else if src < dst {
            self.vex(VMOVAPS_LOAD, dst.0, NO_SECOND, src.into());
        }
    }

    pub fn const_f64(&mut self, dst: Fpr, value: f64) {
        if value.to_bits() == 0 {
            self.vex(VXORPS, dst.0, dst.0, dst.into());
        } else {
            self.mov(W64, SCRATCH, value.to_bits());
            self.bits_to_f64(dst, SCRATCH);
        }
    }

    /// `dst = lhs op rhs`
    #[inline]
    pub fn alu_f64(&mut self, op: FloatOp, dst: Fpr, lhs: Fpr, rhs: Fpr) {
        let opcode = match op {
            FloatOp::Add => 0x58,
            FloatOp::Mul => 0x59,
            FloatOp::Sub => 0x5C,
            FloatOp::Div => 0x5E,
        };
        self.vex(Vex::new(0xF2, 0x0F, opcode), dst.0, lhs.0, rhs.into());
    }

    /// `dst = op(src)`
    pub fn unary_f64(&mut self, op: FloatUnaryOp, dst: Fpr, src: Fpr) {
        const SHIFT_RIGHT: u8 = 2;
        const SHIFT_LEFT: u8 = 6;
        match op {
            FloatUnaryOp::Sqrt => self.vex(VSQRTSD, dst.0, src.0, src.into()),
            FloatUnaryOp::Abs => self.apply_mask(VANDPS, SHIFT_RIGHT, 1, dst, src),
            FloatUnaryOp::Neg => self.apply_mask(VXORPS, SHIFT_LEFT, 63, dst, src),
            FloatUnaryOp::RoundTiesEven => self.round(0, dst, src),
            FloatUnaryOp::Floor => self.round(1, dst, src),
            FloatUnaryOp::Ceil => self.round(2, dst, src),
            FloatUnaryOp::Trunc => self.round(3, dst, src),
            FloatUnaryOp::RoundToF32 => {
                self.vex(VCVTSD2SS, dst.0, src.0, src.into());
                self.vex(VCVTSS2SD, dst.0, dst.0, dst.into());
            }
        }
    }

    /// Combines `src` with a word of ones that has been shifted.
    fn apply_mask(&mut self, op: Vex, shift: u8, count: i64, dst: Fpr, src: Fpr) {
        self.vex(VPCMPEQD, FLOAT_SCRATCH.0, src.0, src.into());
        self.vex(VPSHIFTQ, shift, FLOAT_SCRATCH.0, FLOAT_SCRATCH.into());
        self.raw(count, 1);
        self.vex(op, dst.0, FLOAT_SCRATCH.0, src.into());
    }

    fn round(&mut self, mode: i64, dst: Fpr, src: Fpr) {
        const QUIET: i64 = 8;
        self.vex(VROUNDSD, dst.0, src.0, src.into());
        self.raw(mode | QUIET, 1);
    }

    /// Converts a signed integer of 32 or 64 bits.
    pub fn int_to_f64(&mut self, width: Width, dst: Fpr, src: impl Into<Operand>) {
        debug_assert!(width >= W32);
        let src = self.rm(width, src.into());
        // The conversion keeps the upper lane, and would wait for whatever last wrote it.
        self.const_f64(dst, 0.0);
        self.vex(VCVTSI2SD.with(width), dst.0, dst.0, src);
    }

    /// Rounds toward zero to a signed integer of 32 or 64 bits. What NaN or too large a value gives depends on the CPU.
    #[inline]
    pub fn truncate_f64(&mut self, width: Width, dst: Gpr, src: Fpr) {
        debug_assert!(width >= W32);
        self.vex(VCVTTSD2SI.with(width), dst.0, NO_SECOND, src.into());
    }

    /// Like `truncate_f64`, but jumps for NaN and for too large a value, and may for the least or greatest integer.
    pub fn truncate_f64_checked(&mut self, width: Width, dst: Gpr, src: Fpr, out_of_range: Label) {
        self.truncate_f64(width, dst, src);
        // A failed conversion gives the least integer, the only one from which taking 1 overflows.
        self.basic(width, Basic::Cmp, dst.into(), Operand::Imm(1));
        self.jump_if(OVERFLOW, out_of_range);
    }

    #[inline]
    pub fn bits_to_f64(&mut self, dst: Fpr, src: Gpr) {
        self.vex(VMOVD_FROM_GPR.with(W64), dst.0, NO_SECOND, src.into());
    }

    #[inline]
    pub fn f64_to_bits(&mut self, dst: Gpr, src: Fpr) {
        self.vex(VMOVD_TO_GPR.with(W64), src.0, NO_SECOND, dst.into());
    }

    /// Jumps if `lhs cond rhs`.
    pub fn branch_f64(&mut self, cond: FloatCond, lhs: Fpr, rhs: Fpr, target: Label) {
        // With a NaN, the comparison reports equal, below and parity at once.
        let (flags, swapped) = match cond {
            FloatCond::Eq | FloatCond::EqOrUnordered => (code(Cond::Eq), false),
            FloatCond::Ne | FloatCond::NeOrUnordered => (code(Cond::Ne), false),
            FloatCond::Gt | FloatCond::Lt => (code(Cond::Above), cond == FloatCond::Lt),
            FloatCond::Ge | FloatCond::Le => (code(Cond::AboveEq), cond == FloatCond::Le),
            FloatCond::LtOrUnordered | FloatCond::GtOrUnordered => {
                (code(Cond::Below), cond == FloatCond::GtOrUnordered)
            }
            FloatCond::LeOrUnordered | FloatCond::GeOrUnordered => {
                (code(Cond::BelowEq), cond == FloatCond::GeOrUnordered)
            }
            FloatCond::Ordered => (NO_PARITY, false),
            FloatCond::Unordered => (PARITY, false),
        };
        let (lhs, rhs) = if swapped { (rhs, lhs) } else { (lhs, rhs) };
        self.vex(VUCOMISD, lhs.0, NO_SECOND, rhs.into());
        let unordered = (cond == FloatCond::Eq).then(|| self.new_label());
        if let Some(on_nan) = unordered.or((cond == FloatCond::NeOrUnordered).then_some(target)) {
            self.jump_if(PARITY, on_nan);
        }
        self.jump_if(flags, target);
        if let Some(unordered) = unordered {
            self.bind(unordered);
        }
    }

    /// `dst = lhs cond rhs`, as 0 or 1.
    pub fn set_f64(&mut self, cond: FloatCond, dst: Gpr, lhs: Fpr, rhs: Fpr) {
        let predicate = match cond {
            FloatCond::Eq => 0,
            FloatCond::Lt => 1,
            FloatCond::Le => 2,
            FloatCond::Unordered => 3,
            FloatCond::NeOrUnordered => 4,
            FloatCond::GeOrUnordered => 5,
            FloatCond::GtOrUnordered => 6,
            FloatCond::Ordered => 7,
            FloatCond::EqOrUnordered => 8,
            FloatCond::LtOrUnordered => 9,
            FloatCond::LeOrUnordered => 10,
            FloatCond::Ne => 12,
            FloatCond::Ge => 13,
            FloatCond::Gt => 14,
        };
        self.vex(VCMPSD, FLOAT_SCRATCH.0, lhs.0, rhs.into());
        self.raw(predicate, 1);
        self.vex(VMOVD_TO_GPR, FLOAT_SCRATCH.0, NO_SECOND, dst.into());
        self.alu(W32, AluOp::And, dst, dst, 1);
    }
}
