//! Vectors of 16 bytes, held in the floating-point registers, for scanning text.

use super::{Masm, encode::Vex, float::NO_SECOND};
use crate::operand::{Fpr, Gpr, Mem, VectorOp, Width};

const VMOVDQU: Vex = Vex::new(0xF3, 0x0F, 0x6F);
const VPMOVMSKB: Vex = Vex::new(0x66, 0x0F, 0xD7);

impl Masm {
    /// The address needs no alignment.
    pub fn load_vector(&mut self, dst: Fpr, src: Mem) {
        self.vex(VMOVDQU, dst.0, NO_SECOND, src.into());
    }

    /// `dst = lhs op rhs`, in each lane of 8 or 16 bits.
    pub fn alu_vector(&mut self, lane: Width, op: VectorOp, dst: Fpr, lhs: Fpr, rhs: Fpr) {
        debug_assert!(lane <= Width::W16);
        let opcode = match op {
            VectorOp::And => 0xDB,
            VectorOp::Or => 0xEB,
            VectorOp::Eq => 0x74 + lane.bytes_log2(),
            VectorOp::Gt => 0x64 + lane.bytes_log2(),
            VectorOp::Sub => 0xF8 + lane.bytes_log2(),
        };
        self.vex(Vex::new(0x66, 0x0F, opcode), dst.0, lhs.0, rhs.into());
    }

    /// Bit `n` of `dst` is the top bit of byte `n` of `src`.
    pub fn vector_mask(&mut self, dst: Gpr, src: Fpr) {
        self.vex(VPMOVMSKB, dst.0, NO_SECOND, src.into());
    }
}
