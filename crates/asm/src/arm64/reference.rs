//! The instructions whose bytes depend on where things are.

use super::abi::RIGHT;
use super::encode::{ADD, EXTENDED, MOVK, MOVZ, SIXTY_FOUR, SXTW, registers};
use crate::{buffer::Reach, operand::Gpr};

const B: u32 = 0x1400_0000;
const BL: u32 = 0x9400_0000;
const ADR: u32 = 0x1000_0000;
const NOP: u32 = 0xD503_201F;

#[derive(Clone, Copy)]
pub(crate) enum Reference {
    Jump,
    Call,
    /// `b.cond`, `cbz` or `tbz`, without its distance. Out of its range, its opposite skips a jump.
    Branch(u32),
    Address(Gpr),
}

impl Reference {
    #[inline]
    pub fn max_size(self) -> u32 {
        match self {
            Reference::Jump | Reference::Call => 4,
            Reference::Branch(_) => 8,
            Reference::Address(_) => 16,
        }
    }

    /// The width of its distance, in instructions and with the sign.
    #[inline]
    fn bits(self) -> u32 {
        match self {
            Reference::Jump | Reference::Call => 26,
            Reference::Branch(word) if word >> 25 & 0x3F == 0x1B => 14,
            Reference::Branch(_) | Reference::Address(_) => 19,
        }
    }

    #[inline]
    pub fn size(self, reach: Reach) -> u32 {
        match (self, reach) {
            (Reference::Jump | Reference::Branch(_), Reach::Ahead(0)) => 0,
            (_, Reach::Ahead(bytes) | Reach::Behind(bytes)) if bytes + 4 < 2 << self.bits() => 4,
            _ => self.max_size(),
        }
    }

    fn field(self, distance: i32) -> u32 {
        assert!(distance.unsigned_abs() < 2 << self.bits(), "the code is larger than `MAX_CODE_BYTES`");
        (distance >> 2) as u32 & ((1 << self.bits()) - 1)
    }

    /// `distance` is from the instruction's start.
    #[inline]
    pub fn write(self, distance: i32, size: u32, out: &mut Vec<u8>) {
        let words: &[u32] = match (self, size) {
            (Reference::Jump, _) => &[B | self.field(distance)],
            (Reference::Call, _) => &[BL | self.field(distance)],
            (Reference::Branch(word), 4) => &[word | self.field(distance) << 5],
            (Reference::Branch(word), _) => {
                let opposite = word ^ if word >> 24 == 0x54 { 1 } else { 1 << 24 };
                &[opposite | self.field(8) << 5, B | Reference::Jump.field(distance - 4)]
            }
            (Reference::Address(dst), 4) => &[ADR | self.field(distance) << 5 | u32::from(dst.0)],
            (Reference::Address(dst), _) => &[
                ADR | u32::from(dst.0),
                MOVZ | (distance as u32 & 0xFFFF) << 5 | u32::from(RIGHT.0),
                MOVK | 1 << 21 | distance as u32 >> 16 << 5 | u32::from(RIGHT.0),
                SIXTY_FOUR | ADD | EXTENDED | SXTW | registers(dst.0, dst.0, RIGHT.0),
            ],
        };
        out.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }
}

pub(crate) fn pad(bytes: usize, out: &mut Vec<u8>) {
    out.extend(NOP.to_le_bytes().into_iter().cycle().take(bytes));
}
