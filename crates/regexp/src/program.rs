//! The instructions of the backtracking machine.
//!
//! The machine has a position in the input, registers, and a stack of choices that it has not tried
//! yet. An instruction either continues or fails; failing resumes the latest choice, with the
//! position and the registers as they were. Capture `n` is in registers `2n` and `2n + 1`.

use crate::{case::Case, charset::CharSet, lookahead::Next, memo::Site, search::Search, text::Encoding};

/// The index of an instruction.
pub(crate) type Pc = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reg(pub u32);

/// An index into `Program::sets`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SetId(pub u32);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Inst {
    /// Consumes a unit for which `unit | ignored == value`.
    Unit {
        value: u16,
        ignored: u16,
    },
    /// Consumes a unit of the set.
    Set(SetId),
    /// Consumes a character of the set, in either direction, and optionally reading surrogate pairs as one.
    Step {
        set: SetId,
        backward: bool,
        join_pairs: bool,
    },
    Run(Run),
    /// Consumes the text of a capture. One that is unset is empty.
    Backreference(Backreference),
    Assert(Assertion),
    /// Continues, leaving `other` as a choice. If `exclusive`, the next unit rules out one of the two.
    Split {
        other: Pc,
        exclusive: bool,
    },
    Jump(Pc),
    /// Jumps back to the head of a loop.
    Loop(Pc),
    /// Stores the position. Without `undo`, failing does not restore the register.
    Save {
        reg: Reg,
        undo: bool,
    },
    /// Unsets the captures from `first` up to `end`.
    Clear {
        first: u32,
        end: u32,
    },
    ResetCount(Reg),
    /// Adds one to a counter that is below `limit`.
    Count {
        counter: Reg,
        limit: u32,
    },
    JumpIfBelow {
        counter: Reg,
        bound: u32,
        target: Pc,
    },
    JumpIfReached {
        counter: Reg,
        bound: u32,
        target: Pc,
    },
    /// Fails if the position is the one in the register.
    CheckProgress(Reg),
    /// Starts a lookaround, whose `EndLook` is at `end`. It keeps the height of the stack in `mark`.
    BeginLook {
        mark: Reg,
        behind: bool,
        negated: bool,
        end: Pc,
    },
    /// Drops the choices made in a lookaround, then returns to its position or, if `negated`, fails.
    EndLook {
        mark: Reg,
        negated: bool,
    },
    /// Takes the known outcome of this state, if it has been met before. Indexes `Program::sites`.
    Memo(u32),
    Fail,
    Match,
}

/// Consumes as many units of a set as it can, and gives them back one at a time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub set: SetId,
    pub min: u32,
    pub max: u32,
    /// Giving back cannot help, so it leaves no choice.
    pub possessive: bool,
    /// It opens the pattern, so if this attempt fails, so would any other that starts inside the run.
    pub leading: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Backreference {
    pub capture: u32,
    pub case: Case,
    pub backward: bool,
    pub join_pairs: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Assertion {
    Start,
    End,
    /// At the start, or after a unit of the set.
    LineStart(SetId),
    /// At the end, or before a unit of the set.
    LineEnd(SetId),
    Boundary {
        word: SetId,
        negated: bool,
    },
    /// Not between the halves of a surrogate pair.
    OutsidePair,
}

pub(crate) struct Set {
    pub members: CharSet,
    /// The same members, as far as one unit of lookahead tells them apart.
    pub first_units: Next,
}

impl Set {
    #[inline]
    pub fn contains(&self, character: u32) -> bool {
        self.first_units.admits(Some(character)) && (character < Next::SHARED || self.members.contains(character))
    }
}

pub(crate) struct Program {
    pub encoding: Encoding,
    /// Whether a match may not start inside a surrogate pair.
    pub join_pairs: bool,
    pub insts: Vec<Inst>,
    pub sets: Vec<Set>,
    pub sites: Vec<Site>,
    /// For each instruction, what may come next in the input if a match is to be reached from it.
    pub next: Vec<Next>,
    pub search: Search,
    pub capture_count: u32,
    pub register_count: u32,
    /// How many instructions can leave a choice.
    pub choice_count: u32,
}

impl Program {
    #[inline]
    pub fn set(&self, id: SetId) -> &Set {
        &self.sets[id.0 as usize]
    }
}
