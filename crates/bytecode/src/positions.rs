//! Maps instructions back to source. Entries are stored as variable-length differences, in runs that are found by
//! binary search.

use std::ops::Range;

use crate::Label;

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Position {
    /// The byte that a stack trace points to.
    pub at: u32,
    /// The source of the callee or of the iterated value, for messages. Empty for other instructions.
    pub subject: Range<u32>,
}

#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Positions {
    #[serde(with = "serde_bytes")]
    bytes: Box<[u8]>,
    /// For each run but the first: its first instruction, and where it starts in `bytes`.
    runs: Box<[(Label, u32)]>,
}

const RUN_LENGTH: usize = 64;

impl Positions {
    /// `entries` are in the order of the code, and each lasts until the next.
    pub(crate) fn new(entries: impl ExactSizeIterator<Item = (Label, Position)>) -> Self {
        let mut bytes = Vec::with_capacity(entries.len() * 4);
        let mut runs = Vec::new();
        let (mut last_offset, mut last_at) = (0, 0);
        for (index, (Label(offset), Position { at, subject })) in entries.enumerate() {
            if index > 0 && index % RUN_LENGTH == 0 {
                runs.push((Label(offset), bytes.len() as u32));
                (last_offset, last_at) = (0, 0);
            }
            write(&mut bytes, (offset - last_offset) << 1 | u32::from(!subject.is_empty()));
            write(&mut bytes, difference(last_at, at));
            if !subject.is_empty() {
                write(&mut bytes, difference(at, subject.start));
                write(&mut bytes, subject.end - subject.start);
            }
            (last_offset, last_at) = (offset, at);
        }
        Self { bytes: bytes.into(), runs: runs.into() }
    }

    pub(crate) fn at(&self, target: Label) -> Position {
        let run = self.runs.partition_point(|&(first, _)| first <= target);
        let start = run.checked_sub(1).map_or(0, |previous| self.runs[previous].1 as usize);
        let end = self.runs.get(run).map_or(self.bytes.len(), |next| next.1 as usize);
        let mut bytes = &self.bytes[start..end];
        let (mut offset, mut position) = (0, Position::default());
        while !bytes.is_empty() {
            let head = read(&mut bytes);
            offset += head >> 1;
            if offset > target.0 {
                break;
            }
            position = Position { at: apply(position.at, read(&mut bytes)), subject: 0..0 };
            if head & 1 != 0 {
                let start = apply(position.at, read(&mut bytes));
                position.subject = start..start + read(&mut bytes);
            }
        }
        position
    }
}

/// Puts the sign in the lowest bit, so that small steps either way are small numbers.
fn difference(from: u32, to: u32) -> u32 {
    let step = to.wrapping_sub(from) as i32;
    ((step << 1) ^ (step >> 31)) as u32
}

fn apply(from: u32, difference: u32) -> u32 {
    from.wrapping_add((difference >> 1) ^ (difference & 1).wrapping_neg())
}

fn write(bytes: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn read(bytes: &mut &[u8]) -> u32 {
    let length = bytes.iter().take_while(|&&byte| byte >= 0x80).count() + 1;
    let (digits, rest) = bytes.split_at(length);
    *bytes = rest;
    digits.iter().rfold(0, |value, &byte| value << 7 | u32::from(byte & 0x7F))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_lasts_until_the_next() {
        let position = |index: u32| {
            let at = index.wrapping_mul(2_654_435_761) % 4_000_000_000;
            Position { at, subject: if index.is_multiple_of(3) { at / 2..at / 2 + index + 1 } else { 0..0 } }
        };
        let positions = Positions::new((0..1000).map(|index| (Label(index * 5), position(index))));
        for offset in 0..5000 {
            assert_eq!(positions.at(Label(offset)), position(offset / 5));
        }
    }
}
