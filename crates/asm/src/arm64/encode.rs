//! Instruction formats, and what to do when an immediate or an address does not fit one.

use super::abi::{RIGHT, SP, ZERO};
use crate::Masm;
use crate::operand::Width::{self, W32, W64};
use crate::operand::{Gpr, Mem, Operand};

pub const SIXTY_FOUR: u32 = 1 << 31;
pub const MOVZ: u32 = 0x5280_0000;
pub const MOVK: u32 = 0x7280_0000;
const MOVN: u32 = 0x1280_0000;

pub const ADD: u32 = 0x0B00_0000;
pub const SUB: u32 = ADD | NEGATES;
const NEGATES: u32 = 1 << 30;
pub const SETS_FLAGS: u32 = 1 << 29;
/// The form of `ADD` and `SUB` that extends its last operand, and that takes `SP`.
pub const EXTENDED: u32 = 1 << 21;
const UXTX: u32 = 3 << 13;
pub const SXTW: u32 = 6 << 13;

pub const AND: u32 = 0x0A00_0000;
pub const ORR: u32 = 0x2A00_0000;
pub const EOR: u32 = 0x4A00_0000;
pub const ANDS: u32 = 0x6A00_0000;

/// The fields that most instructions have in the same places.
#[inline]
pub const fn registers(dst: u8, first: u8, second: u8) -> u32 {
    (second as u32 & 31) << 16 | (first as u32 & 31) << 5 | dst as u32 & 31
}

#[inline]
pub const fn size_bit(width: Width) -> u32 {
    if matches!(width, W64) { SIXTY_FOUR } else { 0 }
}

/// The fields for a number of 12 bits, which may be shifted by 12.
fn arithmetic_immediate(value: u64) -> Option<u32> {
    match value {
        ..0x1000 => Some((value as u32) << 10),
        ..0x100_0000 if value.is_multiple_of(0x1000) => Some(1 << 22 | value as u32 >> 2),
        _ => None,
    }
}

/// The fields for a pattern that repeats one run of ones.
fn logical_immediate(width: Width, value: i64) -> Option<u32> {
    let value = if width == W64 { value as u64 } else { W32.zero_extend(value) * 0x1_0000_0001 };
    let starts = value & !value.rotate_left(1);
    let runs = Some(starts.count_ones()).filter(|runs| runs.is_power_of_two())?;
    let (period, ones) = (64 / runs, value.count_ones() / runs);
    (value.rotate_left(period) == value).then(|| {
        let rotation = (period - starts.trailing_zeros()) % period;
        period >> 6 << 22 | rotation << 16 | (!(2 * period - 1) & 0x3F | (ones - 1)) << 10
    })
}

/// A load or a store, without its operands, and the logarithm of its size.
#[derive(Clone, Copy)]
pub struct Access(pub u32, pub u8);

impl Access {
    pub const fn store(width: Width) -> Access {
        Access(0x3800_0000 | (width as u32) << 30, width.bytes_log2())
    }

    pub const fn load(width: Width) -> Access {
        Access::store(width).with(1 << 22)
    }

    pub const fn load_signed(from: Width, to: Width) -> Access {
        Access::store(from).with(if matches!(to, W64) { 2 << 22 } else { 3 << 22 })
    }

    pub const fn float(self) -> Access {
        self.with(1 << 26)
    }

    const fn with(self, bits: u32) -> Access {
        Access(self.0 | bits, self.1)
    }

    /// The fields for a displacement, scaled if it can be.
    fn displacement(self, disp: i32) -> Option<u32> {
        if disp & ((1 << self.1) - 1) == 0 && (0..0x1000).contains(&(disp >> self.1)) {
            Some(1 << 24 | (disp as u32) >> self.1 << 10)
        } else {
            (-256..256).contains(&disp).then_some((disp as u32 & 0x1FF) << 12)
        }
    }
}

impl Masm {
    #[inline]
    pub(super) fn word(&mut self, word: u32) {
        self.buffer.emit(|out| out.bytes(word.into(), 4));
    }

    #[inline]
    pub(super) fn op(&mut self, width: Width, opcode: u32, dst: Gpr, first: Gpr, second: Gpr) {
        self.word(size_bit(width) | opcode | registers(dst.0, first.0, second.0));
    }

    /// An instruction with one source. `opcode` has its other fields.
    #[inline]
    pub(super) fn unary(&mut self, width: Width, opcode: u32, dst: Gpr, src: Gpr) {
        self.word(size_bit(width) | opcode | registers(dst.0, src.0, 0));
    }

    pub(super) fn mov_immediate(&mut self, dst: Gpr, value: u64) {
        let width = if value >> 32 == 0 { W32 } else { W64 };
        let halves = (0..width.bits() / 16).map(|index| (index, (value >> (16 * index)) as u16));
        let other_than = |filler: u16| halves.clone().filter(move |&(_, half)| half != filler);
        let (first, filler) = if other_than(0).count() <= other_than(!0).count() { (MOVZ, 0) } else { (MOVN, !0) };
        if other_than(filler).count() > 1
            && let Some(pattern) = logical_immediate(width, value as i64)
        {
            return self.unary(width, ORR ^ 0x1800_0000 | pattern, dst, ZERO);
        }
        let mut wanted = other_than(filler);
        let fields = |index: u32, half: u16| size_bit(width) | index << 21 | u32::from(half) << 5 | u32::from(dst.0);
        let (index, half) = wanted.next().unwrap_or((0, filler));
        self.word(first | fields(index, half ^ filler));
        wanted.for_each(|(index, half)| self.word(MOVK | fields(index, half)));
    }

    /// A register with the operand's low `width` bits, for a field in which 31 means zero.
    #[inline]
    pub(super) fn source(&mut self, width: Width, operand: Operand, scratch: Gpr) -> Gpr {
        match operand {
            Operand::Reg(reg) if reg != SP => return reg,
            Operand::Imm(0) => return ZERO,
            _ => self.mov(width, scratch, operand),
        }
        scratch
    }

    /// `ADD` or `SUB`. It may change `RIGHT`.
    pub(super) fn arithmetic(&mut self, width: Width, opcode: u32, dst: Gpr, lhs: Gpr, rhs: Operand) {
        self.arithmetic_with(RIGHT, width, opcode, dst, lhs, rhs);
    }

    fn arithmetic_with(&mut self, scratch: Gpr, width: Width, opcode: u32, dst: Gpr, lhs: Gpr, rhs: Operand) {
        if let Operand::Imm(value) = rhs
            && let value = width.sign_extend(value)
            && let Some(fields) = arithmetic_immediate(value.unsigned_abs()).filter(|_| lhs != ZERO)
        {
            let opcode = opcode ^ 0x1A00_0000 ^ if value < 0 { NEGATES } else { 0 };
            return self.unary(width, opcode | fields, dst, lhs);
        }
        let rhs = self.source(width, rhs, scratch);
        self.add_shifted(width, opcode, dst, lhs, rhs, 0);
    }

    fn add_shifted(&mut self, width: Width, opcode: u32, dst: Gpr, lhs: Gpr, rhs: Gpr, shift: u8) {
        let form = if dst == SP || lhs == SP { EXTENDED | UXTX } else { 0 };
        self.op(width, opcode | form | u32::from(shift) << 10, dst, lhs, rhs);
    }

    /// `AND`, `ORR`, `EOR` or `ANDS`. It may change `RIGHT`.
    pub(super) fn logical(&mut self, width: Width, opcode: u32, dst: Gpr, lhs: Gpr, rhs: Operand) {
        if let Operand::Imm(value) = rhs
            && let Some(pattern) = logical_immediate(width, value)
        {
            return self.unary(width, opcode ^ 0x1800_0000 | pattern, dst, lhs);
        }
        let rhs = self.source(width, rhs, RIGHT);
        self.op(width, opcode, dst, lhs, rhs);
    }

    /// `dst` = the address. `scratch` is no part of that, and may be `dst`.
    pub(super) fn compute_address(&mut self, dst: Gpr, mem: Mem, scratch: Gpr) {
        let Some(index) = mem.index else {
            return self.arithmetic_with(scratch, W64, ADD, dst, mem.base, mem.disp.into());
        };
        let mut base = mem.base;
        if mem.disp != 0 {
            self.arithmetic_with(scratch, W64, ADD, scratch, base, mem.disp.into());
            base = scratch;
        }
        self.add_shifted(W64, ADD, dst, base, index, mem.scale_log2);
    }

    /// Loads or stores the register with this number.
    pub(super) fn access(&mut self, access: Access, reg: u8, mem: Mem, scratch: Gpr) {
        const REGISTER_OFFSET: u32 = 1 << 21 | UXTX | 2 << 10;
        let (fields, base) = match (mem.index, access.displacement(mem.disp)) {
            (None, Some(fields)) => (fields, mem.base),
            (Some(index), _) if mem.disp == 0 && [0, access.1].contains(&mem.scale_log2) => {
                (REGISTER_OFFSET | u32::from(mem.scale_log2 != 0) << 12 | registers(0, 0, index.0), mem.base)
            }
            (Some(_), Some(fields)) => {
                self.compute_address(scratch, Mem { disp: 0, ..mem }, scratch);
                (fields, scratch)
            }
            (_, None) => {
                self.compute_address(scratch, mem, scratch);
                (0, scratch)
            }
        };
        self.word(access.0 | fields | registers(reg, base.0, 0));
    }
}
