//! The x86-64 instruction formats: prefixes, opcodes, ModRM, SIB and immediates.

use crate::operand::{Fpr, Gpr, Mem, Width};
use crate::{Masm, buffer::Cursor};

/// What the r/m field names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rm {
    Reg(u8),
    Mem(Mem),
}

impl From<Gpr> for Rm {
    #[inline]
    fn from(reg: Gpr) -> Rm {
        Rm::Reg(reg.0)
    }
}

impl From<Fpr> for Rm {
    #[inline]
    fn from(reg: Fpr) -> Rm {
        Rm::Reg(reg.0)
    }
}

impl From<Mem> for Rm {
    #[inline]
    fn from(mem: Mem) -> Rm {
        Rm::Mem(mem)
    }
}

impl Rm {
    /// The X and B bits of a REX prefix.
    #[inline(always)]
    fn extension(self) -> u8 {
        match self {
            Rm::Reg(reg) => reg >> 3,
            Rm::Mem(mem) => mem.base.0 >> 3 | mem.index.map_or(0, |index| index.0 >> 3 << 1),
        }
    }

    /// Without a REX prefix, registers 4 to 7 as bytes would be `ah` to `bh`.
    #[inline(always)]
    pub fn byte_needs_rex(self) -> bool {
        matches!(self, Rm::Reg(4..))
    }
}

/// An opcode of the VEX format, for scalars and 128-bit vectors.
#[derive(Clone, Copy)]
pub(super) struct Vex {
    prefix: u8,
    map: u8,
    opcode: u8,
    wide: bool,
}

impl Vex {
    /// Takes the manual's notation: a prefix or zero, an escape (`0F`, `0F38` or `0F3A`) and an opcode.
    pub const fn new(prefix: u8, escape: u16, opcode: u8) -> Vex {
        let prefix = match prefix {
            0x66 => 1,
            0xF3 => 2,
            0xF2 => 3,
            _ => 0,
        };
        let map = match escape {
            0x0F38 => 2,
            0x0F3A => 3,
            _ => 1,
        };
        Vex { prefix, map, opcode, wide: false }
    }

    /// Sets the width of its integer operands.
    pub const fn with(self, width: Width) -> Vex {
        Vex { wide: matches!(width, Width::W64), ..self }
    }
}

#[inline(always)]
pub(super) fn fits_i8(value: i64) -> bool {
    i8::try_from(value).is_ok()
}

#[inline(always)]
pub(super) fn fits_i32(value: i64) -> bool {
    i32::try_from(value).is_ok()
}

#[inline(always)]
fn mod_rm(out: &mut Cursor, reg: u8, rm: Rm) {
    const SIB_FOLLOWS: u8 = 4;
    const NO_INDEX: u8 = 4;
    const NEEDS_DISPLACEMENT: u8 = 5;
    let reg = (reg & 7) << 3;
    match rm {
        Rm::Reg(rm) => out.byte(0xC0 | reg | rm & 7),
        Rm::Mem(Mem { base, index, scale_log2, disp }) => {
            let base = base.0 & 7;
            let (mode, disp_size) = match disp {
                0 if base != NEEDS_DISPLACEMENT => (0x00, 0),
                -128..=127 => (0x40, 1),
                _ => (0x80, 4),
            };
            let has_sib = index.is_some() || base == SIB_FOLLOWS;
            out.byte(mode | reg | if has_sib { SIB_FOLLOWS } else { base });
            out.byte_if(has_sib, scale_log2 << 6 | index.map_or(NO_INDEX, |index| index.0 & 7) << 3 | base);
            out.bytes(disp.into(), disp_size);
        }
    }
}

#[inline(always)]
fn prefixes(out: &mut Cursor, width: Width, extensions: u8, force_rex: bool) {
    let rex = u8::from(width == Width::W64) << 3 | extensions;
    out.byte_if(width == Width::W16, 0x66);
    out.byte_if(rex != 0 || force_rex, 0x40 | rex);
}

impl Masm {
    /// An instruction with a ModRM byte. An opcode above 0xFF includes its `0F` escape.
    #[inline(always)]
    pub(super) fn encode(&mut self, width: Width, force_rex: bool, opcode: u16, reg: u8, rm: Rm) {
        self.buffer.emit(
            #[inline(always)]
            |out| {
                prefixes(out, width, reg >> 3 << 2 | rm.extension(), force_rex);
                out.byte_if(opcode > 0xFF, 0x0F);
                out.byte(opcode as u8);
                mod_rm(out, reg, rm);
            },
        );
    }

    /// An instruction on a register and an r/m of one width. The 8-bit opcode is one below `opcode`.
    #[inline]
    pub(super) fn op(&mut self, width: Width, opcode: u16, reg: Gpr, rm: Rm) {
        let is_byte = width == Width::W8;
        let force_rex = is_byte && (Rm::from(reg).byte_needs_rex() || rm.byte_needs_rex());
        self.encode(width, force_rex, opcode - u16::from(is_byte), reg.0, rm);
    }

    /// Like `op`, for an instruction whose reg field holds `digit`, a part of its opcode.
    #[inline]
    pub(super) fn op_digit(&mut self, width: Width, opcode: u16, digit: u8, rm: Rm) {
        let is_byte = width == Width::W8;
        self.encode(width, is_byte && rm.byte_needs_rex(), opcode - u16::from(is_byte), digit, rm);
    }

    /// An instruction with no ModRM byte, and a register in the low bits of its opcode.
    #[inline]
    pub(super) fn op_short(&mut self, width: Width, opcode: u8, reg: Gpr) {
        self.buffer.emit(
            #[inline(always)]
            |out| {
                prefixes(out, width, reg.0 >> 3, false);
                out.byte(opcode | reg.0 & 7);
            },
        );
    }

    #[inline]
    pub(super) fn vex(&mut self, vex: Vex, reg: u8, second: u8, rm: Rm) {
        self.buffer.emit(
            #[inline(always)]
            |out| {
                let extensions = reg >> 3 << 2 | rm.extension();
                let last = (!second & 15) << 3 | vex.prefix;
                if vex.map == 1 && !vex.wide && rm.extension() == 0 {
                    out.byte(0xC5);
                    out.byte(!extensions << 5 & 0x80 | last);
                } else {
                    out.byte(0xC4);
                    out.byte(!extensions << 5 | vex.map);
                    out.byte(u8::from(vex.wide) << 7 | last);
                }
                out.byte(vex.opcode);
                mod_rm(out, reg, rm);
            },
        );
    }

    /// The low `count` bytes of `value`.
    #[inline]
    pub(super) fn raw(&mut self, value: i64, count: usize) {
        self.buffer.emit(
            #[inline(always)]
            |out| out.bytes(value, count),
        );
    }

    /// The immediate of an instruction of this width, which is never longer than 32 bits.
    #[inline]
    pub(super) fn immediate(&mut self, width: Width, value: i64) {
        self.raw(value, 1 << width.min(Width::W32).bytes_log2());
    }
}
