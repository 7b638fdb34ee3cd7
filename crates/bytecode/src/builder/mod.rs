//! Collects the instructions of one function, with labels for jumps and a stack discipline for registers.
//!
//! Code that nothing reaches is dropped as it is emitted. Until [`Builder::assemble`], a `Label` is a number that
//! indexes `labels`, not an offset.

mod assemble;
mod constants;
mod emit;

use std::ops::Range;

pub use constants::{ConstantKey, number_constant, string_constant};
pub use emit::Key;
use rustc_hash::FxHashMap;

use crate::{CacheInfo, Constant, Handler, Instruction, JumpTable, Label, List, Place, Position, Reg, Src};

/// Holds a place in the code, and is left out of the result.
const NOTHING: Instruction = Instruction::Jump { target: Label(u32::MAX) };

#[derive(Clone, Copy)]
struct LabelState {
    index: u32,
    /// The facts that hold on every jump here, once there is one.
    facts: Option<u64>,
}

/// An instruction that can be replaced later.
#[derive(Clone, Copy)]
pub struct Patch(usize);

/// The top of the register stack at some moment.
#[derive(Clone, Copy)]
pub struct Mark(u32);

pub struct OpenLoop {
    pub header: Label,
    instruction: Option<Patch>,
}

pub struct OpenTry {
    start: Label,
    facts: u64,
    outer_can_throw: bool,
    outermost_handlers: usize,
}

#[derive(Default)]
pub struct Builder {
    code: Vec<Instruction>,
    labels: Vec<LabelState>,
    /// Where a label was last bound. Instructions from here on run in sequence.
    block_start: usize,
    unreachable: bool,
    /// Bits that the generator sets, and that stay set wherever every path has set them.
    pub facts: u64,
    /// Whether anything may throw to the innermost open `try`.
    can_throw: bool,
    /// Whether the instructions that cannot throw get positions too.
    pub places_all: bool,
    position: Position,
    positions: Vec<(usize, Position)>,
    constants: Vec<Constant>,
    constant_indices: FxHashMap<ConstantKey, u32>,
    lists: Vec<Src>,
    jump_tables: Vec<Vec<Label>>,
    handlers: Vec<Handler>,
    /// The indices of the handlers that no other covers so far.
    outermost_handlers: Vec<usize>,
    caches: Vec<CacheInfo>,
    call_slots: u32,
    hint_slots: u32,
    next_local: u32,
    /// For each register by dense number, whether it holds a variable that an expression may assign.
    assignable: Vec<bool>,
    cleared_locals: u32,
    pub parameters: u32,
}

impl Builder {
    pub fn new() -> Self {
        // Room for most functions, which then never grow a table.
        const ROOM: usize = 48;
        let mut builder = Builder {
            code: Vec::with_capacity(2 * ROOM),
            labels: Vec::with_capacity(ROOM),
            positions: Vec::with_capacity(ROOM),
            constants: Vec::with_capacity(ROOM / 2),
            constant_indices: FxHashMap::with_capacity_and_hasher(ROOM / 2, Default::default()),
            lists: Vec::with_capacity(ROOM),
            caches: Vec::with_capacity(ROOM / 2),
            assignable: Vec::with_capacity(ROOM),
            ..Builder::default()
        };
        builder.lists.push(Src::constant(0));
        builder.assignable.resize(Reg::FIXED, false);
        builder
    }

    pub fn temporary(&mut self) -> Reg {
        let reg = Reg::local(self.next_local);
        self.next_local += 1;
        match self.assignable.get_mut(reg.dense()) {
            Some(assignable) => *assignable = false,
            None => self.assignable.push(false),
        }
        reg
    }

    pub fn mark(&self) -> Mark {
        Mark(self.next_local)
    }

    /// Frees every register taken since the mark.
    pub fn release(&mut self, Mark(top): Mark) {
        self.next_local = top;
    }

    /// Has the registers below the mark start as `undefined`.
    pub fn clear_below(&mut self, Mark(top): Mark) {
        self.cleared_locals = self.cleared_locals.max(top);
    }

    pub fn set_assignable(&mut self, reg: Reg, assignable: bool) {
        self.assignable[reg.dense()] = assignable;
    }

    pub fn as_assignable(&self, value: Src) -> Option<Reg> {
        match value.place() {
            Place::Reg(reg) if self.assignable[reg.dense()] => Some(reg),
            _ => None,
        }
    }

    pub fn is_reachable(&self) -> bool {
        !self.unreachable
    }

    /// Sets the position of the instructions that follow.
    pub fn at(&mut self, at: u32) {
        self.at_subject(at, 0..0);
    }

    pub fn position(&self) -> u32 {
        self.position.at
    }

    /// Gives the instruction that has just made a literal the literal's position, and not that of its last part.
    #[inline]
    pub fn place_literal(&mut self, at: u32) {
        use Instruction::{NewArray, NewClosure, NewConstArray, NewObject};
        if self.places_all
            && matches!(
                self.code.last(),
                Some(NewObject { .. } | NewArray { .. } | NewConstArray { .. } | NewClosure { .. })
            )
        {
            let last = self.code.len() - 1;
            self.positions.pop_if(|(index, _)| *index == last);
            self.positions.push((last, Position { at, subject: 0..0 }));
        }
    }

    pub fn at_subject(&mut self, at: u32, subject: Range<u32>) {
        self.position = Position { at, subject };
    }

    /// Emits an instruction that has no label operand.
    pub fn emit(&mut self, instruction: Instruction) {
        if self.unreachable {
            return;
        }
        let flow = instruction.opcode().flow();
        if flow.can_throw() || self.places_all {
            self.can_throw |= flow.can_throw();
            if self.positions.last().is_none_or(|(_, last)| *last != self.position) {
                self.positions.push((self.code.len(), self.position.clone()));
            }
        }
        self.code.push(instruction);
        self.unreachable = !flow.falls_through();
    }

    /// Emits an instruction that falls through, to be replaced later. The code must be reachable.
    pub fn patchable(&mut self, instruction: Instruction) -> Patch {
        debug_assert!(self.is_reachable());
        self.emit(instruction);
        Patch(self.code.len() - 1)
    }

    pub fn placeholder(&mut self) -> Patch {
        self.code.push(NOTHING);
        self.block_start = self.code.len();
        Patch(self.code.len() - 1)
    }

    pub fn patch(&mut self, Patch(index): Patch, instruction: Instruction) {
        self.code[index] = instruction;
    }

    pub fn remove(&mut self, patch: Patch) {
        self.patch(patch, NOTHING);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState { index: u32::MAX, facts: None });
        Label(self.labels.len() as u32 - 1)
    }

    /// A label for the next instruction.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    /// Ends a label that only earlier code jumps to.
    pub fn bind(&mut self, label: Label) {
        let Some(facts) = self.labels[label.0 as usize].facts else { return };
        self.facts = if self.unreachable { facts } else { self.facts & facts };
        self.unreachable = false;
        self.shorten_jumps_to(label);
        self.place(label);
    }

    fn place(&mut self, label: Label) {
        self.block_start = self.code.len();
        self.labels[label.0 as usize].index = self.code.len() as u32;
    }

    /// Drops a jump to the next instruction, and turns a branch over a jump into one branch.
    fn shorten_jumps_to(&mut self, label: Label) {
        use Instruction::{Jump, JumpIf, JumpIfCompare, JumpIfTest};
        let Some(&Jump { target: far }) = self.code.last() else { return };
        let last = self.code.len() - 1;
        if far == label {
            self.code[last] = NOTHING;
        } else if self.block_start < last
            && self.code[last] != NOTHING
            && let JumpIf { when, target, .. } | JumpIfTest { when, target, .. } | JumpIfCompare { when, target, .. } =
                &mut self.code[last - 1]
            && *target == label
        {
            (*when, *target) = (!*when, far);
            self.code[last] = NOTHING;
        }
    }

    fn reach(&mut self, label: Label, facts: u64) {
        let known = &mut self.labels[label.0 as usize].facts;
        *known = Some(known.map_or(facts, |known| known & facts));
    }

    fn emit_jump(&mut self, instruction: Instruction, target: Label) {
        if !self.unreachable {
            self.reach(target, self.facts);
            self.emit(instruction);
        }
    }

    pub fn switch(&mut self, value: impl Into<Src>, low: i32, targets: Vec<Label>) {
        if !self.unreachable {
            targets.iter().for_each(|&target| self.reach(target, self.facts));
            let instruction = self.switch_instruction(value.into(), low, targets);
            self.emit(instruction);
        }
    }

    pub fn switch_instruction(&mut self, value: Src, low: i32, targets: Vec<Label>) -> Instruction {
        self.jump_tables.push(targets);
        Instruction::Switch { value, low: self.int(low), table: JumpTable(self.jump_tables.len() as u32 - 1) }
    }

    pub fn begin_loop(&mut self) -> OpenLoop {
        let header = self.here();
        OpenLoop { header, instruction: self.is_reachable().then(|| self.placeholder()) }
    }

    /// Jumps back to the header. If nothing gets this far, it was no loop.
    pub fn end_loop(&mut self, OpenLoop { header, instruction }: OpenLoop) {
        if let (false, Some(instruction)) = (self.unreachable, instruction) {
            // The weight holds the index of the loop's end until offsets are known.
            self.patch(instruction, Instruction::LoopHeader { weight: self.code.len() as u32 + 1 });
            self.emit(Instruction::Loop { header });
        }
    }

    pub fn begin_try(&mut self) -> OpenTry {
        OpenTry {
            start: self.here(),
            facts: self.facts,
            outer_can_throw: std::mem::take(&mut self.can_throw),
            outermost_handlers: self.outermost_handlers.len(),
        }
    }

    /// Gives the label for [`Builder::catch`], unless nothing since `begin_try` can throw.
    pub fn end_try(&mut self, open: OpenTry) -> Option<Label> {
        std::mem::replace(&mut self.can_throw, open.outer_can_throw).then(|| {
            let (end, target) = (self.here(), self.label());
            self.reach(target, open.facts);
            let index = self.handlers.len();
            for inner in self.outermost_handlers.splice(open.outermost_handlers.., [index]) {
                self.handlers[inner].outer = Some(index as u32);
            }
            self.handlers.push(Handler { start: open.start, end, target, outer: None });
            target
        })
    }

    pub fn list(&mut self, items: &[Src]) -> List {
        if items.is_empty() {
            return List(0);
        }
        let start = self.lists.len() as u32;
        self.lists.push(Src::constant(items.len() as u32));
        self.lists.extend_from_slice(items);
        List(start)
    }
}
