//! Skips the positions at which no match can start.

use memchr::memmem::Finder;

use crate::lookahead::Next;
use crate::program::{Assertion, Inst};
use crate::text::{Encoding, Text};

pub(crate) enum Search {
    /// A match can only start at the start of the input.
    Anchored,
    /// Every match starts with these Latin-1 units.
    Prefix(Box<Finder<'static>>),
    /// Every match starts with one of these Latin-1 units, which need not differ.
    FewUnits([u8; 3]),
    /// Each position has to be looked at.
    Scan(Next),
}

impl Search {
    pub fn plan(insts: &[Inst], first: Next, encoding: Encoding) -> Search {
        if is_anchored(insts) {
            return Search::Anchored;
        }
        if encoding == Encoding::Utf16 || first.end || first.unit_count() > 3 {
            return Search::Scan(first);
        }
        let consuming = insts.iter().filter(|inst| !matches!(inst, Inst::Save { .. } | Inst::Assert(_)));
        let literal = |inst: &Inst| if let &Inst::Unit { value, ignored: 0 } = inst { Some(value as u8) } else { None };
        let prefix: Vec<u8> = consuming.map_while(literal).collect();
        if prefix.len() > 1 {
            return Search::Prefix(Box::new(Finder::new(&prefix).into_owned()));
        }
        match first.units().collect::<Vec<_>>()[..] {
            [] => Search::Anchored,
            ref units => Search::FewUnits(std::array::from_fn(|at| units[at % units.len()])),
        }
    }

    /// The first position from `start` on at which a match might begin.
    #[inline]
    pub fn find(&self, input: Text, start: usize) -> Option<usize> {
        let offset = match (self, input) {
            (Search::Anchored, _) => (start == 0).then_some(0),
            (Search::Prefix(finder), Text::Latin1(units)) => finder.find(units.get(start..)?),
            (&Search::FewUnits([a, b, _]), Text::Latin1(units)) if a == b => memchr::memchr(a, units.get(start..)?),
            (&Search::FewUnits([a, b, c]), Text::Latin1(units)) => memchr::memchr3(a, b, c, units.get(start..)?),
            (Search::Scan(first), Text::Latin1(units)) => scan(first, units.get(start..)?),
            (Search::Scan(first), Text::Utf16(units)) => scan(first, units.get(start..)?),
            (Search::Prefix(_) | Search::FewUnits(_), Text::Utf16(_)) => unreachable!("planned for Latin-1"),
        };
        Some(start + offset?)
    }
}

fn scan<U: Copy + Into<u32>>(first: &Next, units: &[U]) -> Option<usize> {
    units.iter().position(|&unit| first.admits(Some(unit.into()))).or(first.end.then_some(units.len()))
}

/// Whether every path asserts the start of the input before it does anything else.
fn is_anchored(insts: &[Inst]) -> bool {
    let mut paths = vec![0];
    while let Some(pc) = paths.pop() {
        match insts[pc] {
            Inst::Assert(Assertion::Start) | Inst::Fail => {}
            Inst::Save { .. } | Inst::Memo(_) => paths.push(pc + 1),
            Inst::Split { other, .. } => paths.extend([pc + 1, other as usize]),
            _ => return false,
        }
    }
    true
}
