//! Runs a program without compiling it. Choices live on a stack of its own, never on the native one.

use crate::budget::{Budget, Stop};
use crate::memo::{Key, Memo};
use crate::program::{Assertion, Backreference, Inst, Pc, Program, Reg, SetId};
use crate::search::Search;
use crate::text::{self, Unit, unit_at};
use crate::{
    case::Case,
    regex::{Start, UNSET},
};

/// What failing has to do.
#[derive(Clone, Copy)]
pub(crate) enum Frame {
    Resume {
        pc: Pc,
        position: u32,
    },
    /// Resumes a `Run` at `pc` with one unit fewer, while it is past `floor`.
    GiveBack {
        pc: Pc,
        position: u32,
        floor: u32,
    },
    Restore {
        reg: Reg,
        value: u32,
    },
    /// Only holds the position at which a positive lookaround began.
    Look {
        position: u32,
    },
    /// Records that a state in a lookaround has failed.
    Visited {
        site: u32,
        position: u32,
    },
}

/// Finds the first match from `start` on, and leaves its captures in `registers`.
pub(crate) fn search<U: Unit>(
    program: &Program,
    input: &[U],
    Start { position: mut start, sticky }: Start,
    registers: &mut Vec<u32>,
    stack: &mut Vec<Frame>,
    budget: &mut Budget,
) -> Result<bool, Stop> {
    registers.clear();
    registers.resize(program.register_count as usize, UNSET);
    stack.clear();
    let (fuel, memo) = (Budget::TANK, Memo::default());
    let mut machine = Machine { program, input, registers, stack, budget, fuel, memo, leading_run_end: 0 };
    loop {
        if !sticky {
            let Some(candidate) = machine.next_candidate(start)? else { return Ok(false) };
            start = candidate;
        }
        if !(program.join_pairs && text::is_inside_pair(input, start))
            && let Some(end) = machine.attempt(start)?
        {
            machine.registers[..2].copy_from_slice(&[start as u32, end as u32]);
            return Ok(true);
        }
        if sticky {
            return Ok(false);
        }
        start = machine.leading_run_end.max(start + 1);
    }
}

/// The most units that are scanned between two polls.
const WINDOW: usize = 1 << 18;

struct Machine<'a, 'b, U> {
    program: &'a Program,
    input: &'a [U],
    registers: &'a mut [u32],
    stack: &'a mut Vec<Frame>,
    budget: &'a mut Budget<'b>,
    fuel: isize,
    memo: Memo,
    leading_run_end: usize,
}

impl<U: Unit> Machine<'_, '_, U> {
    /// Returns the end of the match that starts at `position`.
    fn attempt(&mut self, mut position: usize) -> Result<Option<usize>, Stop> {
        let (program, input) = (self.program, self.input);
        let mut pc = 0;
        loop {
            let inst = &program.insts[pc];
            pc += 1;
            let passed = match *inst {
                Inst::Unit { value, ignored } => {
                    position += 1;
                    unit_at(input, position - 1).is_some_and(|unit| unit | u32::from(ignored) == value.into())
                }
                Inst::Set(set) => {
                    position += 1;
                    self.is_in(set, position - 1)
                }
                Inst::Step { set, backward, join_pairs } => text::step(input, position, backward, join_pairs)
                    .is_some_and(|(character, past)| {
                        position = past;
                        program.set(set).contains(character)
                    }),
                Inst::Run(run) => {
                    let (set, floor) = (program.set(run.set), position.saturating_add(run.min as usize));
                    for units in input[position..input.len().min(position + run.max as usize)].chunks(WINDOW) {
                        let length = units.iter().take_while(|&&unit| set.contains(unit.into())).count();
                        self.burn(length)?;
                        position += length;
                        if length < units.len() {
                            break;
                        }
                    }
                    if run.leading {
                        self.leading_run_end = position;
                    }
                    if position > floor && !run.possessive {
                        self.push(Frame::GiveBack { pc: pc as Pc, position: position as u32, floor: floor as u32 })?;
                    }
                    position >= floor
                }
                Inst::Backreference(reference) => {
                    let (past, compared) = match_backreference(reference, input, self.registers, position);
                    self.burn(compared)?;
                    past.map(|past| position = past).is_some()
                }
                Inst::Assert(assertion) => self.holds(assertion, position),
                Inst::Split { other, .. } => {
                    let unit = unit_at(input, position);
                    if !program.next[pc].admits(unit) {
                        pc = other as usize;
                    } else if program.next[other as usize].admits(unit) {
                        self.push(Frame::Resume { pc: other, position: position as u32 })?;
                    }
                    continue;
                }
                Inst::Jump(target) => {
                    pc = target as usize;
                    continue;
                }
                Inst::Loop(head) => {
                    self.burn(1)?;
                    pc = head as usize;
                    continue;
                }
                Inst::Save { reg, undo: false } => {
                    self.registers[reg.0 as usize] = position as u32;
                    continue;
                }
                Inst::Save { reg, undo: true } => {
                    self.store(reg, position as u32)?;
                    continue;
                }
                Inst::Clear { first, end } => {
                    (2 * first..2 * end).try_for_each(|reg| self.store(Reg(reg), UNSET))?;
                    continue;
                }
                Inst::ResetCount(counter) => {
                    self.store(counter, 0)?;
                    continue;
                }
                Inst::Count { counter, limit } => {
                    self.store(counter, self.load(counter).saturating_add(1).min(limit))?;
                    continue;
                }
                Inst::JumpIfBelow { counter, bound, target } | Inst::JumpIfReached { counter, bound, target } => {
                    if (self.load(counter) < bound) == matches!(inst, Inst::JumpIfBelow { .. }) {
                        pc = target as usize;
                    }
                    continue;
                }
                Inst::CheckProgress(start) => self.load(start) != position as u32,
                Inst::BeginLook { mark, negated, end, .. } => {
                    let position = position as u32;
                    self.registers[mark.0 as usize] = self.stack.len() as u32;
                    self.push(if negated {
                        Frame::Resume { pc: end + 1, position }
                    } else {
                        Frame::Look { position }
                    })?;
                    continue;
                }
                Inst::EndLook { mark, negated } => {
                    position = self.end_look(self.load(mark) as usize);
                    !negated
                }
                Inst::Memo(site) => self.visit(site, position as u32, &mut pc)?,
                Inst::Fail => false,
                Inst::Match => return Ok(Some(position)),
            };
            if !passed {
                let Some(choice) = self.backtrack()? else { return Ok(None) };
                (pc, position) = choice;
            }
        }
    }

    /// Returns the instruction and the position of the latest choice.
    #[inline]
    fn backtrack(&mut self) -> Result<Option<(usize, usize)>, Stop> {
        self.burn(1)?;
        while let Some(frame) = self.stack.pop() {
            match frame {
                Frame::Resume { pc, position } => return Ok(Some((pc as usize, position as usize))),
                Frame::GiveBack { pc, position, floor } => {
                    let next = &self.program.next[pc as usize];
                    let low = floor.max(position.saturating_sub(WINDOW as u32));
                    let given = &self.input[low as usize..position as usize];
                    if let Some(kept) = given.iter().rposition(|&unit| next.admits(Some(unit.into()))) {
                        self.stack.push(Frame::GiveBack { pc, position: low + kept as u32, floor });
                        return Ok(Some((pc as usize, low as usize + kept)));
                    }
                    if low > floor {
                        self.stack.push(Frame::GiveBack { pc, position: low, floor });
                        self.burn(WINDOW)?;
                    }
                }
                Frame::Restore { reg, value } => self.registers[reg.0 as usize] = value,
                Frame::Look { .. } => {}
                Frame::Visited { site, position } => self.record(site, position, false),
            }
        }
        Ok(None)
    }

    /// The first position from `start` on that is worth an attempt.
    fn next_candidate(&mut self, mut start: usize) -> Result<Option<usize>, Stop> {
        loop {
            // A prefix is shorter than its program, so one that starts in the window ends before `end`.
            let end = self.input.len().min(start + WINDOW + self.program.insts.len());
            let found = self.program.search.find(U::text(&self.input[..end]), start);
            if found.is_some() || end == self.input.len() || matches!(self.program.search, Search::Anchored) {
                self.burn(found.map_or(0, |found| found - start))?;
                return Ok(found);
            }
            self.burn(WINDOW)?;
            start += WINDOW;
        }
    }

    #[inline]
    fn burn(&mut self, fuel: usize) -> Result<(), Stop> {
        self.fuel -= fuel as isize;
        if self.fuel < 0 {
            self.fuel = self.budget.refuel(self.fuel, self.program)?;
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, frame: Frame) -> Result<(), Stop> {
        if self.stack.len() == self.stack.capacity() {
            self.budget.grow(self.stack)?;
        }
        self.stack.push(frame);
        Ok(())
    }

    fn load(&self, reg: Reg) -> u32 {
        self.registers[reg.0 as usize]
    }

    #[inline]
    fn store(&mut self, reg: Reg, new: u32) -> Result<(), Stop> {
        let value = std::mem::replace(&mut self.registers[reg.0 as usize], new);
        self.push(Frame::Restore { reg, value })
    }

    #[inline]
    fn is_in(&self, set: SetId, position: usize) -> bool {
        unit_at(self.input, position).is_some_and(|unit| self.program.set(set).contains(unit))
    }

    fn holds(&self, assertion: Assertion, position: usize) -> bool {
        let before = position.wrapping_sub(1);
        match assertion {
            Assertion::Start => position == 0,
            Assertion::End => position == self.input.len(),
            Assertion::LineStart(set) => position == 0 || self.is_in(set, before),
            Assertion::LineEnd(set) => position == self.input.len() || self.is_in(set, position),
            Assertion::Boundary { word, negated } => {
                (self.is_in(word, before) == self.is_in(word, position)) == negated
            }
            Assertion::OutsidePair => !text::is_inside_pair(self.input, position),
        }
    }

    /// Drops the frames of a lookaround whose body has matched, and returns where it began.
    fn end_look(&mut self, height: usize) -> usize {
        let (Frame::Look { position } | Frame::Resume { position, .. }) = self.stack[height] else {
            unreachable!("`BeginLook` pushed this frame")
        };
        if !self.program.sites.is_empty() {
            // The states still on the stack are the ones that led here. Naming them needs their loop registers back.
            for at in (height..self.stack.len()).rev() {
                match self.stack[at] {
                    Frame::Restore { reg, value } if reg.0 >= 2 * self.program.capture_count => {
                        self.registers[reg.0 as usize] = value;
                    }
                    Frame::Visited { site, position } if self.program.sites[site as usize].may_skip => {
                        self.record(site, position, true);
                    }
                    _ => {}
                }
            }
        }
        self.stack.truncate(height);
        position as usize
    }

    fn key(&self, site: u32, position: u32) -> Option<Key> {
        Some(Key { site, position, state: self.program.sites[site as usize].state(self.registers, position)? })
    }

    fn record(&mut self, site: u32, position: u32, succeeded: bool) {
        if let Some(key) = self.key(site, position) {
            self.memo.record(key, succeeded, self.budget.memory_limit);
        }
    }

    /// Returns false if the state is known to fail. If it is known to succeed, moves `pc` to its `EndLook`.
    #[inline(never)]
    fn visit(&mut self, site: u32, position: u32, pc: &mut usize) -> Result<bool, Stop> {
        let outcome = self.key(site, position).and_then(|key| self.memo.outcome(key));
        match (outcome, self.program.sites[site as usize].look.map(|begin| self.program.insts[begin as usize])) {
            (Some(true), Some(Inst::BeginLook { end, .. })) => *pc = end as usize,
            (Some(_), _) => return Ok(false),
            (None, Some(_)) => self.push(Frame::Visited { site, position })?,
            // Outside lookarounds a success ends the search, so the state is only met again if it fails.
            (None, None) => self.record(site, position, false),
        }
        Ok(true)
    }
}

/// Returns the position past the capture's text, if that is what the input has, and how many units were compared.
pub(crate) fn match_backreference<U: Unit>(
    reference: Backreference,
    input: &[U],
    registers: &[u32],
    position: usize,
) -> (Option<usize>, usize) {
    let Backreference { capture, case, backward, join_pairs } = reference;
    let (start, end) = (registers[2 * capture as usize], registers[2 * capture as usize + 1]);
    if start == UNSET || end == UNSET {
        return (Some(position), 0);
    }
    let expected = &input[start as usize..end as usize];
    let past = if backward { position.checked_sub(expected.len()) } else { Some(position + expected.len()) };
    let Some(past) = past.filter(|&past| past <= input.len()) else { return (None, 0) };
    let found = &input[past.min(position)..past.max(position)];
    let equal = if case == Case::Sensitive {
        expected == found
    } else {
        let canonical = |units, at| text::step(units, at, false, join_pairs).map(|(code, _)| case.canonicalize(code));
        (0..expected.len()).all(|at| {
            join_pairs && text::is_inside_pair(expected, at) || canonical(expected, at) == canonical(found, at)
        })
    };
    ((equal && !(join_pairs && text::is_inside_pair(input, past))).then_some(past), expected.len())
}
