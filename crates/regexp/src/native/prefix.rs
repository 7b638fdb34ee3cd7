//! Finds what the first few units of any match can be, over all paths through a program.

use rustc_hash::FxHashSet;

use crate::charset::CharSet;
use crate::program::{Assertion, Inst, Program};

const MAX_LENGTH: usize = 12;
/// Bounds the work on large programs.
const MAX_PATHS: usize = 512;

/// What a `Unit` or a `Set` consumes.
pub(super) fn consumed_by(inst: Inst, program: &Program) -> Option<CharSet> {
    match inst {
        Inst::Unit { value, ignored } => {
            Some(CharSet::new([value, value ^ ignored].map(|unit| (unit.into(), unit.into()))))
        }
        Inst::Set(set) => Some(program.set(set).members.clone()),
        _ => None,
    }
}

/// Every match is at least as long as the result, and its unit at each offset is in the set for that offset.
pub(super) fn units_by_offset(program: &Program) -> Vec<CharSet> {
    let mut paths = vec![0];
    std::iter::from_fn(|| advance(program, &mut paths)).take(MAX_LENGTH).collect()
}

/// Moves every path over one unit, and returns what that can be. Gives `None` if some path may not consume one.
fn advance(program: &Program, paths: &mut Vec<usize>) -> Option<CharSet> {
    let (mut pending, mut seen, mut ranges) = (std::mem::take(paths), FxHashSet::default(), Vec::new());
    while let Some(pc) = pending.pop() {
        if !seen.insert(pc) {
            continue;
        }
        match program.insts[pc] {
            _ if seen.len() > MAX_PATHS => return None,
            inst @ (Inst::Unit { .. } | Inst::Set(_)) => {
                ranges.extend(consumed_by(inst, program)?.ranges());
                paths.push(pc + 1);
            }
            Inst::Run(run) => {
                ranges.extend(program.set(run.set).members.ranges());
                paths.push(pc + 1);
                paths.extend((run.max > 1).then_some(pc));
                pending.extend((run.min == 0).then_some(pc + 1));
            }
            Inst::Split { other: target, .. }
            | Inst::JumpIfBelow { target, .. }
            | Inst::JumpIfReached { target, .. } => {
                pending.extend([pc + 1, target as usize]);
            }
            Inst::Jump(target) | Inst::Loop(target) => pending.push(target as usize),
            Inst::BeginLook { end, .. } => pending.push(end as usize + 1),
            Inst::Assert(Assertion::End | Assertion::LineEnd(_)) => return None,
            Inst::Assert(_)
            | Inst::Save { .. }
            | Inst::Clear { .. }
            | Inst::ResetCount(_)
            | Inst::Count { .. }
            | Inst::CheckProgress(_)
            | Inst::Memo(_) => pending.push(pc + 1),
            Inst::Fail => {}
            Inst::Step { .. } | Inst::Backreference(_) | Inst::EndLook { .. } | Inst::Match => return None,
        }
    }
    Some(CharSet::new(ranges))
}
