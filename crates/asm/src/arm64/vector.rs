//! Vectors of 16 bytes, held in the floating-point registers, for scanning text.

use super::abi::{ADDRESS, FLOAT_SCRATCH};
use super::encode::{Access, registers};
use crate::Masm;
use crate::operand::{Fpr, Gpr, Mem, VectorOp, Width};

const LOAD_VECTOR: Access = Access(0x3CC0_0000, 4);
const USHR: u32 = 0x6F00_0400;
const USRA: u32 = 0x6F00_1400;
const COPY_BYTE_8_TO_1: u32 = 0x6E03_4400;
const READ_FIRST_16_BITS: u32 = 0x0E02_3C00;

impl Masm {
    pub fn load_vector(&mut self, dst: Fpr, src: Mem) {
        self.access(LOAD_VECTOR, dst.0, src, ADDRESS);
    }

    pub fn alu_vector(&mut self, lane: Width, op: VectorOp, dst: Fpr, lhs: Fpr, rhs: Fpr) {
        let size = u32::from(lane.bytes_log2()) << 22;
        let opcode = match op {
            VectorOp::And => 0x4E20_1C00,
            VectorOp::Or => 0x4EA0_1C00,
            VectorOp::Eq => 0x6E20_8C00 | size,
            VectorOp::Gt => 0x4E20_3400 | size,
            VectorOp::Sub => 0x6E20_8400 | size,
        };
        self.word(opcode | registers(dst.0, lhs.0, rhs.0));
    }

    /// There is no such instruction. Each step gathers, in the low byte of a lane, the bits of both of its halves.
    pub fn vector_mask(&mut self, dst: Gpr, src: Fpr) {
        let bits = FLOAT_SCRATCH.0;
        for (opcode, lane, shift, src) in
            [(USHR, 8, 7, src.0), (USRA, 16, 7, bits), (USRA, 32, 14, bits), (USRA, 64, 28, bits)]
        {
            self.word(opcode | (2 * lane - shift) << 16 | registers(bits, src, 0));
        }
        self.word(COPY_BYTE_8_TO_1 | registers(bits, bits, 0));
        self.word(READ_FIRST_16_BITS | registers(dst.0, bits, 0));
    }
}
