//! Sets of code points.
//!
//! Invariant: the ranges are inclusive and sorted, and no two of them touch.

use crate::text::LAST_CODE_POINT;

pub(crate) const DIGITS: &[(u32, u32)] = &[(0x30, 0x39)];
pub(crate) const WORD: &[(u32, u32)] = &[(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)];
pub(crate) const LINE_TERMINATORS: &[(u32, u32)] = &[(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)];
pub(crate) const SPACES: &[(u32, u32)] = &[
    (0x09, 0x0D),
    (0x20, 0x20),
    (0xA0, 0xA0),
    (0x1680, 0x1680),
    (0x2000, 0x200A),
    (0x2028, 0x2029),
    (0x202F, 0x202F),
    (0x205F, 0x205F),
    (0x3000, 0x3000),
    (0xFEFF, 0xFEFF),
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CharSet(Vec<(u32, u32)>);

impl CharSet {
    /// Takes ranges in any order, which may overlap.
    pub fn new(ranges: impl Into<Vec<(u32, u32)>>) -> CharSet {
        let mut ranges = ranges.into();
        ranges.sort();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        CharSet(ranges)
    }

    pub fn range(first: u32, last: u32) -> CharSet {
        CharSet(vec![(first, last)])
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    /// How many members are in Latin-1.
    pub fn latin1_count(&self) -> u32 {
        self.0.iter().map(|&(first, last)| (last.min(0xFF) + 1).saturating_sub(first)).sum()
    }

    pub fn contains(&self, character: u32) -> bool {
        self.overlaps(character, character)
    }

    pub fn overlaps(&self, first: u32, last: u32) -> bool {
        self.range_reaching(first).is_some_and(|range| range.0 <= last)
    }

    pub fn covers(&self, first: u32, last: u32) -> bool {
        self.range_reaching(first).is_some_and(|range| range.0 <= first && last <= range.1)
    }

    /// The first range that does not end before `character`.
    fn range_reaching(&self, character: u32) -> Option<&(u32, u32)> {
        self.0.get(self.0.partition_point(|range| range.1 < character))
    }

    pub fn complement(&self) -> CharSet {
        let starts = [0].into_iter().chain(self.0.iter().map(|range| range.1 + 1));
        let ends = self.0.iter().map(|range| range.0).chain([LAST_CODE_POINT + 1]);
        CharSet(starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| (start, end - 1)).collect())
    }

    pub fn union(&self, other: &CharSet) -> CharSet {
        CharSet::new([self.ranges(), other.ranges()].concat())
    }

    pub fn difference(&self, other: &CharSet) -> CharSet {
        self.complement().union(other).complement()
    }

    /// Drops the members above `limit`.
    pub fn up_to(mut self, limit: u32) -> CharSet {
        self.0.truncate(self.0.partition_point(|range| range.0 <= limit));
        if let Some(last) = self.0.last_mut() {
            last.1 = last.1.min(limit);
        }
        self
    }

    /// If the set is one character, or two that differ in one bit: the highest, and that bit or zero.
    pub fn as_masked(&self) -> Option<(u32, u32)> {
        let (low, high) = match self.0[..] {
            [(low, high)] if high - low <= 1 => (low, high),
            [(low, low_end), (high, high_end)] if low == low_end && high == high_end => (low, high),
            _ => return None,
        };
        ((low ^ high).count_ones() <= 1).then_some((high, low ^ high))
    }
}
