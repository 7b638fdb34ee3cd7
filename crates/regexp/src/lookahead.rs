//! Finds what the next unit must be for each instruction to lead to a match, and marks the choices
//! that this makes needless. Every answer errs on the side of admitting too much.

use std::ops::{BitAnd, BitOr};

use crate::program::{Assertion, Inst, Set};
use crate::{charset::CharSet, text::LAST_CODE_POINT};

/// A set of the things that can follow a position: a unit, or the end of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Next {
    units: [u64; 4],
    pub end: bool,
}

impl Next {
    /// This unit and all above it share one bit.
    pub const SHARED: u32 = 0xFF;
    pub const NOTHING: Next = Next { units: [0; 4], end: false };
    pub const END: Next = Next { units: [0; 4], end: true };
    pub const ANYTHING: Next = Next { units: [u64::MAX; 4], end: true };

    pub fn of(set: &CharSet) -> Next {
        set.ranges().iter().fold(Next::NOTHING, |next, &(first, last)| next.with_range(first, last))
    }

    pub fn of_masked(value: u16, ignored: u16) -> Next {
        [value, value ^ ignored].into_iter().fold(Next::NOTHING, |next, unit| next.with_range(unit.into(), unit.into()))
    }

    fn with_range(mut self, first: u32, last: u32) -> Next {
        let (first, last) = (first.min(Next::SHARED), last.min(Next::SHARED));
        for word in first / 64..=last / 64 {
            let (low, high) = (first.saturating_sub(word * 64), (last - word * 64).min(63));
            self.units[word as usize] |= (u64::MAX << low) & (u64::MAX >> (63 - high));
        }
        self
    }

    #[inline]
    pub fn admits(&self, unit: Option<u32>) -> bool {
        unit.map_or(self.end, |unit| {
            let bit = unit.min(Next::SHARED);
            self.units[bit as usize / 64] >> (bit % 64) & 1 != 0
        })
    }

    pub fn unit_count(&self) -> u32 {
        self.units.iter().map(|word| word.count_ones()).sum()
    }

    /// The units that it admits.
    pub fn to_set(self) -> CharSet {
        let widen = |unit: u32| (unit, if unit == Next::SHARED { LAST_CODE_POINT } else { unit });
        CharSet::new(self.units().map(|unit| widen(unit.into())).collect::<Vec<_>>())
    }

    pub fn units(&self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).filter(|&unit| self.admits(Some(unit.into())))
    }
}

impl BitOr for Next {
    type Output = Next;

    fn bitor(self, other: Next) -> Next {
        Next { units: std::array::from_fn(|at| self.units[at] | other.units[at]), end: self.end | other.end }
    }
}

impl BitAnd for Next {
    type Output = Next;

    fn bitand(self, other: Next) -> Next {
        Next { units: std::array::from_fn(|at| self.units[at] & other.units[at]), end: self.end & other.end }
    }
}

/// Returns what may come next at each instruction, and sets `exclusive` and `possessive`.
pub(crate) fn analyze(insts: &mut [Inst], sets: &[Set]) -> Vec<Next> {
    let has_loops = insts.iter().any(|inst| matches!(inst, Inst::Loop(_)));
    let mut next = vec![Next::NOTHING; insts.len()];
    // The sets only grow, and each pass carries them over one more back edge.
    loop {
        let mut changed = false;
        for pc in (0..insts.len()).rev() {
            let found = next_at(insts[pc], &next, pc, sets);
            changed |= found != std::mem::replace(&mut next[pc], found);
        }
        if !(changed && has_loops) {
            break;
        }
    }
    for (pc, inst) in insts.iter_mut().enumerate() {
        match inst {
            Inst::Split { other, exclusive } => *exclusive = next[pc + 1] & next[*other as usize] == Next::NOTHING,
            Inst::Run(run) => run.possessive |= sets[run.set.0 as usize].first_units & next[pc + 1] == Next::NOTHING,
            _ => {}
        }
    }
    next
}

fn next_at(inst: Inst, next: &[Next], pc: usize, sets: &[Set]) -> Next {
    let after = || next[pc + 1];
    match inst {
        Inst::Unit { value, ignored } => Next::of_masked(value, ignored),
        Inst::Set(set) | Inst::Step { set, backward: false, .. } => sets[set.0 as usize].first_units,
        Inst::Run(run) => sets[run.set.0 as usize].first_units | if run.min == 0 { after() } else { Next::NOTHING },
        Inst::Assert(Assertion::End) => Next::END & after(),
        Inst::Assert(Assertion::LineEnd(set)) => (Next::END | sets[set.0 as usize].first_units) & after(),
        Inst::Split { other: target, .. } | Inst::JumpIfBelow { target, .. } | Inst::JumpIfReached { target, .. } => {
            after() | next[target as usize]
        }
        Inst::Jump(target) | Inst::Loop(target) => next[target as usize],
        Inst::BeginLook { behind: false, negated: false, end, .. } => after() & next[end as usize + 1],
        Inst::BeginLook { end, .. } => next[end as usize + 1],
        Inst::Assert(
            Assertion::Start | Assertion::LineStart(_) | Assertion::Boundary { .. } | Assertion::OutsidePair,
        )
        | Inst::Save { .. }
        | Inst::Clear { .. }
        | Inst::ResetCount(_)
        | Inst::Count { .. }
        | Inst::CheckProgress(_)
        | Inst::Memo(_) => after(),
        Inst::Step { backward: true, .. } | Inst::Backreference(_) | Inst::EndLook { .. } | Inst::Match => {
            Next::ANYTHING
        }
        Inst::Fail => Next::NOTHING,
    }
}
