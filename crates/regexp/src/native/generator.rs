//! Turns a program into machine code: the search loop, control flow and the backtracking stack.
//!
//! The stack grows upward. The last word of each frame is the address of its handler, which pops
//! the frame and acts on it. Failing is a jump to the handler on top, and a direct one wherever all
//! paths agree on which that is. The bottom frame's handler tries the next start position.

use std::mem::offset_of;

use propfan_asm::Width::{self, W8, W16, W32, W64};
use propfan_asm::{AluOp, Assembly, Cond, Gpr, Label, Masm, Mem, abi};
use rustc_hash::FxHashMap;

use super::{Context, Data, Helper};
use crate::program::{Inst, Pc, Program, Reg};
use crate::{search::Search, text::Encoding};

/// Programs with more instructions and capture stores than this stay in the interpreter.
const MAX_SIZE: usize = 1 << 16;

pub(super) const CONTEXT: Gpr = abi::CALLEE_SAVED[0];
pub(super) const INPUT: Gpr = abi::CALLEE_SAVED[1];
pub(super) const LENGTH: Gpr = abi::CALLEE_SAVED[2];
pub(super) const POSITION: Gpr = abi::CALLEE_SAVED[3];
/// Where to search from if this attempt fails.
pub(super) const NEXT_START: Gpr = abi::CALLEE_SAVED[4];
pub(super) const CHARACTER: Gpr = abi::CALLER_SAVED[0];
/// A temporary, which testing a set overwrites.
pub(super) const FIRST: Gpr = abi::CALLER_SAVED[1];
pub(super) const SECOND: Gpr = abi::CALLER_SAVED[2];
pub(super) const REGISTERS: Gpr = abi::CALLER_SAVED[3];
pub(super) const STACK: Gpr = abi::CALLER_SAVED[4];
pub(super) const DATA: Gpr = abi::CALLER_SAVED[5];
pub(super) const FUEL: Gpr = abi::CALLER_SAVED[6];

const SAVED: [Gpr; 5] = [CONTEXT, INPUT, LENGTH, POSITION, NEXT_START];

macro_rules! field {
    ($name:ident) => {
        Mem::at(CONTEXT, offset_of!(Context, $name) as i32)
    };
}

const STATE: [(Gpr, Mem); 4] =
    [(REGISTERS, field!(registers)), (STACK, field!(stack_top)), (DATA, field!(data)), (FUEL, field!(fuel))];
const TEMPORARIES: [(Gpr, Mem); 3] = [(CHARACTER, field!(character)), (FIRST, field!(first)), (SECOND, field!(second))];

pub(super) fn register(reg: Reg) -> Mem {
    Mem::at(REGISTERS, 4 * reg.0 as i32)
}

/// A frame of 32-bit slots, and then the address of its handler.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub handler: Label,
    bytes: i32,
}

impl Frame {
    /// A slot of the frame, while the frame is on top.
    pub fn slot(self, index: usize) -> Mem {
        Mem::at(STACK, 4 * index as i32 - self.bytes)
    }
}

/// What is known of an instruction that is jumped to.
#[derive(Clone, Copy)]
struct Target {
    label: Label,
    /// Where failing goes, on the paths seen so far.
    fail: Option<Label>,
}

type Deferred<'a> = Box<dyn FnOnce(&mut Generator<'a>) + 'a>;

pub(super) struct Generator<'a> {
    pub program: &'a Program,
    pub masm: Masm,
    pub data: Data,
    /// The offset in `data` of each table and vector.
    pub constants: FxHashMap<Vec<u8>, i32>,
    pub unit: Width,
    /// Where failing goes from the current point.
    pub fail: Label,
    /// Jumps to whichever handler is on top.
    fail_indirectly: Label,
    pub no_match: Label,
    targets: Vec<Option<Target>>,
    /// For each open lookaround, its frame and where failing went before it.
    looks: Vec<(Frame, Label)>,
    /// The stub of each helper that is used.
    stubs: Vec<(Helper, Label)>,
    /// Handlers and slow paths, which go after the main path.
    deferred: Vec<Deferred<'a>>,
}

pub(super) fn generate(program: &Program) -> Option<(Assembly, Data)> {
    let size = |inst: &Inst| if let Inst::Clear { first, end } = inst { 2 * (end - first) as usize } else { 1 };
    if program.insts.iter().map(size).sum::<usize>() > MAX_SIZE {
        return None;
    }
    let mut masm = Masm::new();
    let (fail_indirectly, no_match) = (masm.new_label(), masm.new_label());
    let mut targets = vec![None; program.insts.len()];
    for inst in &program.insts {
        let (target, fail) = match *inst {
            // What a later iteration has on top is not known when the head is reached.
            Inst::Loop(head) => (head, Some(fail_indirectly)),
            Inst::BeginLook { negated: true, end, .. } => (end + 1, None),
            Inst::Split { other: target, .. }
            | Inst::Jump(target)
            | Inst::JumpIfBelow { target, .. }
            | Inst::JumpIfReached { target, .. } => (target, None),
            _ => continue,
        };
        targets[target as usize] = Some(Target { label: masm.new_label(), fail });
    }
    let mut generator = Generator {
        program,
        masm,
        data: Data::default(),
        constants: FxHashMap::default(),
        unit: if program.encoding == Encoding::Latin1 { W8 } else { W16 },
        fail: no_match,
        fail_indirectly,
        no_match,
        targets,
        looks: Vec::new(),
        stubs: Vec::new(),
        deferred: Vec::new(),
    };
    generator.function();
    Some((generator.masm.finish(), generator.data))
}

impl<'a> Generator<'a> {
    fn function(&mut self) {
        self.masm.enter_frame(8 * SAVED.len() as u32);
        let saved = SAVED.into_iter().zip((0..).map(|slot| Mem::at(abi::SP, 8 * slot)));
        saved.clone().for_each(|(reg, slot)| self.masm.store(W64, slot, reg));
        self.masm.mov(W64, CONTEXT, abi::ARGS[0]);
        let arguments = [(INPUT, field!(input)), (LENGTH, field!(length)), (POSITION, field!(position))];
        arguments.into_iter().chain(STATE).for_each(|(reg, field)| self.masm.load(W64, reg, field));

        self.search();
        self.instructions();
        self.masm.store(W32, register(Reg(1)), POSITION);
        for found in [true, false] {
            if !found {
                self.masm.bind(self.no_match);
            }
            self.masm.mov(W32, abi::RETURN, u8::from(found));
            saved.clone().for_each(|(reg, slot)| self.masm.load(W64, reg, slot));
            self.masm.leave_frame();
            self.masm.ret();
        }

        self.masm.bind(self.fail_indirectly);
        self.masm.jump_to(Mem::at(STACK, -8));
        while !self.deferred.is_empty() {
            std::mem::take(&mut self.deferred).into_iter().for_each(|emit| emit(self));
        }
        std::mem::take(&mut self.stubs).into_iter().for_each(|(helper, label)| self.stub(helper, label));
    }

    /// Emits the loop over start positions, which falls through to an attempt.
    fn search(&mut self) {
        for capture in 1..self.program.capture_count {
            self.masm.store(W64, register(Reg(2 * capture)), -1);
        }
        let bottom = self.push_frame(0);
        self.fail = bottom.handler;
        if matches!(self.program.search, Search::Anchored) {
            self.masm.branch(W64, Cond::Ne, POSITION, 0, self.no_match);
            self.defer(move |this| {
                this.masm.bind(bottom.handler);
                this.masm.jump(this.no_match);
            });
        } else {
            let [scan, attempt] = self.labels();
            self.masm.branch(W64, Cond::Eq, POSITION, field!(last_start), attempt);
            self.masm.jump(scan);
            self.masm.bind(bottom.handler);
            self.masm.mov(W64, POSITION, NEXT_START);
            self.masm.branch(W64, Cond::Above, POSITION, field!(last_start), self.no_match);
            self.burn(1);
            self.masm.bind(scan);
            self.scan_for_start();
            self.masm.bind(attempt);
            self.add(NEXT_START, POSITION, 1);
            if self.program.join_pairs {
                self.fail_inside_pair(0, self.fail);
            }
        }
        self.masm.store(W32, register(Reg(0)), POSITION);
    }

    fn instructions(&mut self) {
        let (mut pc, mut falls_through) = (0, true);
        while let Some(&inst) = self.program.insts.get(pc) {
            if let Some(Target { label, fail }) = self.targets[pc] {
                let agreed = fail.filter(|&fail| !falls_through || fail == self.fail);
                self.fail = agreed.unwrap_or(self.fail_indirectly);
                self.masm.bind(label);
            }
            falls_through =
                !matches!(inst, Inst::Jump(_) | Inst::Loop(_) | Inst::Fail | Inst::EndLook { negated: true, .. });
            pc = self.instruction(pc, inst);
        }
    }

    /// Emits the instruction at `pc`, maybe with some after it, and returns the next one to emit.
    fn instruction(&mut self, pc: usize, inst: Inst) -> usize {
        match inst {
            Inst::Unit { .. }
            | Inst::Set(_)
            | Inst::Assert(_)
            | Inst::Split { .. }
            | Inst::Save { .. }
            | Inst::Clear { .. }
            | Inst::ResetCount(_)
            | Inst::Count { .. } => return self.block(pc),
            Inst::Step { set, backward, join_pairs } => self.step(set, backward, join_pairs),
            Inst::Run(run) => self.run(run, self.program.next[pc + 1]),
            Inst::Backreference(reference) => self.backreference(reference, pc),
            Inst::Jump(target) => {
                let target = self.edge_to(target);
                self.masm.jump(target);
            }
            Inst::Loop(head) => {
                let (slow, head) = (self.masm.new_label(), self.edge_to(head));
                self.masm.sub_branch_negative(W64, FUEL, 1, slow);
                self.masm.branch(W64, Cond::BelowEq, STACK, field!(stack_limit), head);
                self.replenish(slow, head);
            }
            Inst::JumpIfBelow { counter, bound, target } | Inst::JumpIfReached { counter, bound, target } => {
                let cond = if matches!(inst, Inst::JumpIfBelow { .. }) { Cond::Below } else { Cond::AboveEq };
                let target = self.edge_to(target);
                self.masm.branch(W32, cond, register(counter), bound, target);
            }
            Inst::CheckProgress(start) => self.masm.branch(W32, Cond::Eq, register(start), POSITION, self.fail),
            Inst::BeginLook { mark, negated, end, .. } => self.begin_look(mark, negated.then_some(end + 1)),
            Inst::EndLook { mark, negated } => self.end_look(mark, negated),
            Inst::Fail => self.masm.jump(self.fail),
            Inst::Memo(_) => unreachable!("memoizing programs are interpreted"),
            // It is the last instruction, and the epilogue follows.
            Inst::Match => {}
        }
        pc + 1
    }

    fn begin_look(&mut self, mark: Reg, on_failure: Option<Pc>) {
        let (outer, resume) = (self.fail, on_failure.map(|pc| self.edge_to(pc)));
        let frame = self.push_frame(1);
        self.masm.store(W32, frame.slot(0), POSITION);
        self.masm.alu(W64, AluOp::Sub, FIRST, STACK, field!(stack_base));
        self.masm.store(W32, register(mark), FIRST);
        self.looks.push((frame, outer));
        self.fail = frame.handler;
        self.defer(move |this| {
            this.masm.bind(frame.handler);
            this.masm.load(W32, POSITION, frame.slot(0));
            this.pop_frame(frame);
            this.masm.jump(resume.unwrap_or(outer));
        });
    }

    fn end_look(&mut self, mark: Reg, negated: bool) {
        let (frame, outer) = self.looks.pop().expect("a lookaround is open");
        self.masm.load(W32, STACK, register(mark));
        self.masm.alu(W64, AluOp::Add, STACK, STACK, field!(stack_base));
        self.masm.load(W32, POSITION, frame.slot(0));
        self.pop_frame(frame);
        self.fail = outer;
        if negated {
            self.masm.jump(outer);
        }
    }

    pub fn is_target(&self, pc: usize) -> bool {
        self.targets[pc].is_some()
    }

    /// The label of `pc`, for a jump that is taken with the stack as it is now.
    pub fn edge_to(&mut self, pc: Pc) -> Label {
        let target = self.targets[pc as usize].as_mut().expect("all targets have labels");
        target.fail =
            Some(if target.fail.is_none_or(|fail| fail == self.fail) { self.fail } else { self.fail_indirectly });
        target.label
    }

    pub fn labels<const N: usize>(&mut self) -> [Label; N] {
        std::array::from_fn(|_| self.masm.new_label())
    }

    pub fn defer(&mut self, emit: impl FnOnce(&mut Generator<'a>) + 'a) {
        self.deferred.push(Box::new(emit));
    }

    pub fn add(&mut self, dst: Gpr, src: Gpr, amount: i64) {
        if amount == 0 { self.masm.mov(W64, dst, src) } else { self.masm.alu(W64, AluOp::Add, dst, src, amount) }
    }

    /// The unit `offset` after the index in `position`.
    pub fn unit_at(&self, position: Gpr, offset: i32) -> Mem {
        Mem::indexed(INPUT, position, self.unit.bytes_log2(), offset << self.unit.bytes_log2())
    }

    /// The caller fills the slots and emits the handler. Overwrites `FIRST`.
    pub fn push_frame(&mut self, slots: usize) -> Frame {
        let frame = Frame { handler: self.masm.new_label(), bytes: (4 * slots).next_multiple_of(8) as i32 + 8 };
        self.data.slack += frame.bytes as usize;
        self.add(STACK, STACK, frame.bytes.into());
        self.masm.label_address(FIRST, frame.handler);
        self.masm.store(W64, Mem::at(STACK, -8), FIRST);
        frame
    }

    pub fn pop_frame(&mut self, frame: Frame) {
        self.add(STACK, STACK, (-frame.bytes).into());
    }

    pub fn burn(&mut self, fuel: impl Into<propfan_asm::Operand>) {
        let slow = self.masm.new_label();
        self.masm.sub_branch_negative(W64, FUEL, fuel, slow);
        let resume = self.masm.here();
        self.defer(move |this| this.replenish(slow, resume));
    }

    fn replenish(&mut self, entry: Label, resume: Label) {
        self.masm.bind(entry);
        self.call(super::replenish);
        self.masm.branch(W64, Cond::Ge, FUEL, 0, resume);
        self.masm.jump(self.no_match);
    }

    /// Calls a helper, which changes only the registers whose fields it writes.
    pub fn call(&mut self, helper: Helper) {
        let known = self.stubs.iter().find(|stub| std::ptr::fn_addr_eq(stub.0, helper)).map(|stub| stub.1);
        let stub = known.unwrap_or_else(|| {
            let label = self.masm.new_label();
            self.stubs.push((helper, label));
            label
        });
        self.masm.call_label(stub);
    }

    fn stub(&mut self, helper: Helper, label: Label) {
        self.masm.bind(label);
        self.masm.enter_frame(0);
        STATE.into_iter().chain(TEMPORARIES).for_each(|(reg, field)| self.masm.store(W64, field, reg));
        self.masm.mov(W64, abi::ARGS[0], CONTEXT);
        self.masm.call(helper as usize);
        STATE.into_iter().chain(TEMPORARIES).for_each(|(reg, field)| self.masm.load(W64, reg, field));
        self.masm.leave_frame();
        self.masm.ret();
    }
}
