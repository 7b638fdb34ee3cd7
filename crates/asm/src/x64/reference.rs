//! The instructions whose bytes depend on where things are.

use crate::buffer::Reach;

const SHORT_JUMP: u32 = 2;

#[derive(Clone, Copy)]
pub(crate) enum Reference {
    Jump,
    /// A conditional jump, with the CPU's number for its condition.
    Branch(u8),
    /// The 32-bit distance from its own end.
    Relative,
}

impl Reference {
    #[inline]
    pub fn max_size(self) -> u32 {
        match self {
            Reference::Jump => 5,
            Reference::Branch(_) => 6,
            Reference::Relative => 4,
        }
    }

    #[inline]
    pub fn size(self, reach: Reach) -> u32 {
        match (self, reach) {
            (Reference::Jump | Reference::Branch(_), Reach::Ahead(0)) => 0,
            (Reference::Jump | Reference::Branch(_), Reach::Ahead(..=127) | Reach::Behind(..=126)) => SHORT_JUMP,
            _ => self.max_size(),
        }
    }

    /// `distance` is from the instruction's start.
    #[inline]
    pub fn write(self, distance: i32, size: u32, out: &mut Vec<u8>) {
        let [a, b, c, d] = (distance - size as i32).to_le_bytes();
        match (self, size) {
            (Reference::Jump, SHORT_JUMP) => out.extend([0xEB, a]),
            (Reference::Jump, _) => out.extend([0xE9, a, b, c, d]),
            (Reference::Branch(code), SHORT_JUMP) => out.extend([0x70 | code, a]),
            (Reference::Branch(code), _) => out.extend([0x0F, 0x80 | code, a, b, c, d]),
            (Reference::Relative, _) => out.extend([a, b, c, d]),
        }
    }
}

/// The recommended no-ops, by length less one.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0x00],
    &[0x0F, 0x1F, 0x40, 0x00],
    &[0x0F, 0x1F, 0x44, 0x00, 0x00],
    &[0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00],
    &[0x0F, 0x1F, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

pub(crate) fn pad(bytes: usize, out: &mut Vec<u8>) {
    for left in (1..=bytes).rev().step_by(NOPS.len()) {
        out.extend(NOPS[left.min(NOPS.len()) - 1]);
    }
}
