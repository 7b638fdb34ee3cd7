//! Which characters are the same when case is ignored.

use std::sync::LazyLock;

use icu_casemap::CaseMapper;
use icu_properties::{CodePointSetData, props::ChangesWhenCasemapped};

use crate::{charset::CharSet, flags::Flags, text::FIRST_ASTRAL};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Case {
    Sensitive,
    /// The `i` flag alone, which compares upper cases.
    Upper,
    /// The `i` flag with `u` or `v`, which compares simple case foldings.
    Fold,
}

/// The characters that equal an ASCII one under `Case::Fold` but are not ASCII, each with its letter.
const FOLDS_TO_ASCII: [(u32, u8); 2] = [(0x17F, b's'), (0x212A, b'k')];

static UPPER_CYCLES: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| Case::Upper.cycles());
static FOLD_CYCLES: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| Case::Fold.cycles());

impl Case {
    pub fn of(flags: Flags) -> Case {
        match flags.contains(Flags::IGNORE_CASE) {
            false => Case::Sensitive,
            true if flags.is_unicode() => Case::Fold,
            true => Case::Upper,
        }
    }

    /// <https://tc39.es/ecma262/#sec-runtime-semantics-canonicalize-ch>
    pub fn canonicalize(self, code: u32) -> u32 {
        let Some(character) = char::from_u32(code) else { return code };
        match self {
            Case::Sensitive => code,
            Case::Fold => CaseMapper::new().simple_fold(character).into(),
            Case::Upper => {
                let mut upper = character.to_uppercase();
                match (upper.next(), upper.next()) {
                    (Some(upper), None) if code < FIRST_ASTRAL && upper.is_ascii() == character.is_ascii() => {
                        upper.into()
                    }
                    _ => code,
                }
            }
        }
    }

    /// Adds to `set` everything that equals one of its members.
    pub fn close(self, set: CharSet) -> CharSet {
        if self == Case::Sensitive {
            return set;
        }
        let mut ranges = set.ranges().to_vec();
        if ranges.last().is_none_or(|range| range.1 < 0x80) {
            self.add_ascii_equals(&set, &mut ranges);
        } else {
            self.add_equals(&set, &mut ranges);
        }
        CharSet::new(ranges)
    }

    /// Spares most programs the building of a table.
    fn add_ascii_equals(self, set: &CharSet, ranges: &mut Vec<(u32, u32)>) {
        for &(first, last) in set.ranges() {
            for a in [u32::from(b'A'), u32::from(b'a')] {
                let (first, last) = (first.max(a), last.min(a + 25));
                if first <= last {
                    ranges.push((first ^ 0x20, last ^ 0x20));
                }
            }
        }
        for (other, letter) in FOLDS_TO_ASCII {
            if self == Case::Fold && (set.contains(letter.into()) || set.contains((letter ^ 0x20).into())) {
                ranges.push((other, other));
            }
        }
    }

    fn add_equals(self, set: &CharSet, ranges: &mut Vec<(u32, u32)>) {
        let cycles = if self == Case::Fold { &*FOLD_CYCLES } else { &*UPPER_CYCLES };
        let from = |character| &cycles[cycles.partition_point(|link| link.0 < character)..];
        for &(first, last) in set.ranges() {
            for &(_, mut next) in from(first).iter().take_while(|link| link.0 <= last) {
                while !(first..=last).contains(&next) {
                    ranges.push((next, next));
                    next = from(next)[0].1;
                }
            }
        }
    }

    /// Links each character that has equals to the next of them, in a ring. Sorted by character.
    fn cycles(self) -> Vec<(u32, u32)> {
        let cased = CodePointSetData::new::<ChangesWhenCasemapped>().iter_ranges().flatten();
        let mut members: Vec<_> = cased.map(|code| (self.canonicalize(code), code)).collect();
        members.sort_unstable();
        let rings = members.chunk_by(|a, b| a.0 == b.0).filter(|ring| ring.len() > 1);
        let mut links: Vec<_> =
            rings.flat_map(|ring| (0..ring.len()).map(|at| (ring[at].1, ring[(at + 1) % ring.len()].1))).collect();
        links.sort_unstable();
        links
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ascii_shortcut_agrees_with_the_tables() {
        for case in [Case::Upper, Case::Fold] {
            for code in 0..0x80 {
                let mut ranges = vec![(code, code)];
                case.add_equals(&CharSet::range(code, code), &mut ranges);
                assert_eq!(case.close(CharSet::range(code, code)), CharSet::new(ranges));
            }
        }
    }

    #[test]
    fn the_tables_hold_every_character_that_has_another_canonical_form() {
        for case in [Case::Upper, Case::Fold] {
            for code in (0..0x2_0000).filter(|&code| case.canonicalize(code) != code) {
                assert!(case.close(CharSet::range(code, code)).contains(case.canonicalize(code)), "{code:X}");
            }
        }
    }
}
