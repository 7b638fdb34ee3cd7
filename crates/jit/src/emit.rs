//! The sequences that both compilers emit: type tests, frames, allocation and the write barrier.

use crate::helpers;
use crate::layout::*;
use crate::origins::Origins;
use crate::stubs::{PRESERVING_BYTES, Stubs};
use propfan_asm::{AluOp, Assembly, Cond, Fpr, Gpr, Label, Masm, Mem, Operand, Width::*, abi};
use propfan_bytecode::{BinaryOp, CompareOp, Predicate, Reg};
use propfan_heap::{Header, Heap};
use propfan_vm::cache::{Action, Case, PropertyCache, SharedCaches, SharedEntry};
use propfan_vm::element_flags::{ANY, DOUBLE, INT32};
use propfan_vm::{Cx, Frame, Kind, Value, WatchCell, ops};
use std::mem::offset_of;

type Deferred = Box<dyn FnOnce(&mut Emitter)>;

/// Where in the shared table one key's cases are.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Probe {
    table: u64,
    tag: u64,
    seed: u32,
}

impl Probe {
    pub fn of(cx: &mut Cx, cache: &PropertyCache) -> Option<Probe> {
        let key = cache.key.get().filter(|_| cache.is_megamorphic())?;
        let table = address(cx.shared_caches.entries());
        Some(Probe { table, tag: SharedCaches::tag(key, cache.access), seed: SharedCaches::seed(key, cache.access) })
    }
}

pub struct Emitter {
    masm: Masm,
    pub stubs: Stubs,
    /// Slow paths, which go after all the code that usually runs.
    deferred: Vec<(Label, Option<u32>, Deferred)>,
    /// Where the code of each origin starts.
    marks: Vec<(Label, u32)>,
}

impl std::ops::Deref for Emitter {
    type Target = Masm;

    fn deref(&self) -> &Masm {
        &self.masm
    }
}

impl std::ops::DerefMut for Emitter {
    fn deref_mut(&mut self) -> &mut Masm {
        &mut self.masm
    }
}

/// The bump pointer for a cell with this header, and the function that reserves one when that is at its limit.
fn space_of(header: u64) -> (Mem, u64) {
    if (header >> (8 * FLAGS)) as u8 & Header::YOUNG != 0 {
        (NURSERY_TOP, function!(Cx::reserve_young))
    } else {
        (PRETENURED_TOP, function!(Cx::reserve_pretenured))
    }
}

pub fn int_condition(op: CompareOp) -> Cond {
    match op {
        CompareOp::Less => Cond::Lt,
        CompareOp::LessEqual => Cond::Le,
        CompareOp::Greater => Cond::Gt,
        CompareOp::GreaterEqual => Cond::Ge,
        CompareOp::Equal | CompareOp::StrictEqual => Cond::Eq,
    }
}

/// The machine operation of an operator that truncates its operands.
pub fn bitwise_op(op: BinaryOp) -> Option<AluOp> {
    match op {
        BinaryOp::BitAnd => Some(AluOp::And),
        BinaryOp::BitOr => Some(AluOp::Or),
        BinaryOp::BitXor => Some(AluOp::Xor),
        BinaryOp::Shl => Some(AluOp::Shl),
        BinaryOp::Sar => Some(AluOp::Sar),
        BinaryOp::Shr => Some(AluOp::Shr),
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Mod | BinaryOp::Pow => None,
    }
}

impl Emitter {
    pub fn new(stubs: Stubs) -> Emitter {
        Emitter { masm: Masm::new(), stubs, deferred: Vec::new(), marks: Vec::new() }
    }

    /// A label for code that is emitted at the end.
    pub fn defer(&mut self, emit: impl FnOnce(&mut Emitter) + 'static) -> Label {
        let label = self.new_label();
        self.deferred.push((label, self.marks.last().map(|&(_, origin)| origin), Box::new(emit)));
        label
    }

    /// Says what the code from here on is made for: see [`Origins`].
    pub fn mark(&mut self, origin: u32) {
        let label = self.here();
        self.marks.push((label, origin));
    }

    /// None if the code is too large for its jumps.
    pub fn finish(mut self, origins: Option<&mut Origins>) -> Option<Assembly> {
        while let Some((label, origin, emit)) = self.deferred.pop() {
            self.bind(label);
            self.marks.extend(origin.map(|origin| (label, origin)));
            emit(&mut self);
        }
        let assembly = (self.size_bound() <= Masm::MAX_CODE_BYTES).then(|| self.masm.finish())?;
        if let Some(origins) = origins {
            origins.marks.extend(self.marks.iter().map(|&(label, origin)| (assembly.offset(label), origin)));
        }
        Some(assembly)
    }

    pub fn branch_if(
        &mut self,
        when: bool,
        width: propfan_asm::Width,
        cond: Cond,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
        target: Label,
    ) {
        self.branch(width, if when { cond } else { cond.invert() }, lhs, rhs, target);
    }

    pub fn branch_cell(&mut self, value: Gpr, when: bool, target: Label) {
        self.branch_test(W64, when, value, NOT_CELL_MASK, target);
    }

    pub fn branch_int32(&mut self, value: Gpr, when: bool, target: Label) {
        self.branch_if(when, W64, Cond::AboveEq, value, TAG, target);
    }

    /// Jumps if "the value is a cell whose kind compares so" is `when`.
    pub fn branch_kind(&mut self, value: Gpr, cond: Cond, kind: Kind, when: bool, target: Label) {
        let skip = self.new_label();
        self.branch_cell(value, false, if when { skip } else { target });
        self.branch_if(when, W8, cond, Mem::at(value, KIND), kind as i32, target);
        self.bind(skip);
    }

    pub fn branch_predicate(&mut self, predicate: Predicate, value: Gpr, temp: Gpr, when: bool, target: Label) {
        let skip = self.new_label();
        let (yes, no) = if when { (target, skip) } else { (skip, target) };
        let is = |e: &mut Self, value: Gpr, constant: Value| {
            e.branch_if(when, W64, Cond::Eq, value, constant.bits(), target)
        };
        match predicate {
            Predicate::Undefined => is(self, value, Value::UNDEFINED),
            Predicate::Null => is(self, value, Value::NULL),
            Predicate::Hole => is(self, value, Value::HOLE),
            Predicate::Nullish => {
                self.alu(W64, AluOp::And, temp, value, !Value::UNDEFINED_BIT);
                is(self, temp, Value::NULL);
            }
            Predicate::Boolean => {
                self.alu(W64, AluOp::Or, temp, value, 1);
                is(self, temp, Value::TRUE);
            }
            Predicate::Number => self.branch_test(W64, !when, value, TAG, target),
            Predicate::Object => self.branch_kind(value, Cond::AboveEq, Kind::FIRST_OBJECT, when, target),
            Predicate::Callable => self.branch_kind(value, Cond::AboveEq, Kind::FIRST_CALLABLE, when, target),
            Predicate::String => self.branch_kind(value, Cond::BelowEq, Kind::LAST_STRING, when, target),
            Predicate::Symbol => self.branch_kind(value, Cond::Eq, Kind::Symbol, when, target),
            Predicate::BigInt => self.branch_kind(value, Cond::Eq, Kind::BigInt, when, target),
            Predicate::TypeofObject => {
                self.branch(W64, Cond::Eq, value, Value::NULL.bits(), yes);
                self.branch_kind(value, Cond::AboveEq, Kind::FIRST_OBJECT, false, no);
                self.branch_if(when, W8, Cond::Below, Mem::at(value, KIND), Kind::FIRST_CALLABLE as i32, target);
            }
            Predicate::Truthy => self.branch_truthy(value, temp, yes, no, when),
        }
        self.bind(skip);
    }

    fn branch_truthy(&mut self, value: Gpr, temp: Gpr, yes: Label, no: Label, when: bool) {
        let by_helper = self.defer(move |e| {
            e.preserving_call(function!(ops::is_truthy), &[value.into()], Some(temp));
            e.branch(W32, Cond::Eq, temp, Value::TRUE.bits(), yes);
            e.jump(no);
        });
        let number = self.defer(move |e| {
            let double = e.new_label();
            e.branch_int32(value, false, double);
            e.branch(W32, Cond::Ne, value, 0, yes);
            e.jump(no);
            // Without its sign, a double that is true lies above zero and at most at infinity.
            e.bind(double);
            e.lea(temp, Mem::indexed(TAG, value, 0, 0));
            e.lea(temp, Mem::indexed(temp, temp, 0, -1));
            e.branch(W64, Cond::Below, temp, f64::INFINITY.to_bits() << 1, yes);
            e.jump(no);
        });
        let primitive = self.defer(move |e| {
            e.branch(W8, Cond::Above, Mem::at(value, KIND), Kind::LAST_STRING as i32, by_helper);
            e.branch(W32, Cond::Ne, Mem::at(value, STRING_LENGTH), 0, yes);
            e.jump(no);
        });
        self.branch(W64, Cond::Eq, value, Value::TRUE.bits(), yes);
        self.branch(W64, Cond::BelowEq, value, Value::HOLE.bits(), no);
        self.branch_cell(value, false, number);
        self.branch(W8, Cond::Below, Mem::at(value, KIND), Kind::FIRST_OBJECT as i32, primitive);
        if when {
            self.jump(yes);
        }
    }

    /// Decides `===` where the bits tell, and otherwise goes to `unknown`.
    pub fn branch_strictly_equal(
        &mut self,
        (left, right, temp): (Gpr, Gpr, Gpr),
        yes: Label,
        no: Label,
        unknown: Label,
    ) {
        let (numbers, different) = (self.new_label(), self.new_label());
        self.alu(W64, AluOp::Or, temp, left, right);
        self.branch_test(W64, false, temp, TAG, numbers);
        self.branch(W64, Cond::Eq, left, right, yes);
        self.branch_cell(temp, false, no);
        self.branch(W8, Cond::Above, Mem::at(left, KIND), Kind::BigInt as i32, no);
        self.branch(W8, Cond::Above, Mem::at(left, KIND), Kind::LAST_STRING as i32, unknown);
        self.load(W8, temp, Mem::at(left, FLAGS));
        self.branch(W8, Cond::Above, Mem::at(right, KIND), Kind::LAST_STRING as i32, no);
        self.branch_test(W8, true, temp, i32::from(propfan_vm::string::ATOM), different);
        self.branch_test(W8, false, Mem::at(right, FLAGS), i32::from(propfan_vm::string::ATOM), no);
        self.bind(different);
        self.load(W32, temp, Mem::at(left, STRING_LENGTH));
        self.branch(W32, Cond::Ne, temp, Mem::at(right, STRING_LENGTH), no);
        self.branch_if_first_units_differ(left, right, temp, no);
        self.jump(unknown);
        self.bind(numbers);
        self.branch_test(W64, true, left, TAG, no);
        self.branch_test(W64, true, right, TAG, no);
        self.alu(W64, AluOp::And, temp, left, right);
        self.branch_int32(temp, false, unknown);
        self.branch(W32, Cond::Eq, left, right, yes);
        self.jump(no);
    }

    /// Of two strings of one length, which are not the same cell. It may not jump where it could.
    pub fn branch_if_first_units_differ(&mut self, left: Gpr, right: Gpr, temp: Gpr, target: Label) {
        let unknown = self.new_label();
        [left, right]
            .into_iter()
            .for_each(|string| self.branch(W8, Cond::Ne, Mem::at(string, KIND), Kind::FlatString as i32, unknown));
        self.branch(W32, Cond::Eq, Mem::at(left, STRING_LENGTH), 0, unknown);
        // In either width, a unit's first byte is its low one.
        self.load(W8, temp, Mem::at(left, STRING_UNITS));
        self.branch(W8, Cond::Ne, Mem::at(right, STRING_UNITS), temp, target);
        self.bind(unknown);
    }

    /// `src` is zero-extended.
    pub fn box_int32(&mut self, dst: Gpr, src: Gpr) {
        self.lea(dst, Mem::indexed(TAG, src, 0, 0));
    }

    /// `src` is no NaN with a payload.
    pub fn box_double(&mut self, dst: Gpr, src: Fpr) {
        self.f64_to_bits(dst, src);
        self.alu(W64, AluOp::Sub, dst, dst, TAG);
    }

    pub fn unbox_double(&mut self, dst: Fpr, src: Gpr, temp: Gpr) {
        self.lea(temp, Mem::indexed(TAG, src, 0, 0));
        self.bits_to_f64(dst, temp);
    }

    pub fn unbox_number(&mut self, dst: Fpr, src: Gpr, temp: Gpr, not_number: Label) {
        let done = self.new_label();
        let other = self.defer(move |e| {
            e.branch_int32(src, false, not_number);
            e.int_to_f64(W32, dst, src);
            e.jump(done);
        });
        self.unbox_double(dst, src, temp);
        self.branch(W64, Cond::AboveEq, temp, FIRST_NOT_DOUBLE, other);
        self.bind(done);
    }

    /// Calls a helper that runs no script, with the context and up to three registers or immediates.
    pub fn preserving_call(&mut self, helper: u64, arguments: &[Operand], result: Option<Gpr>) {
        self.start_preserving_call(helper, arguments);
        result.into_iter().for_each(|result| self.load(W64, result, Mem::at(abi::SP, 0)));
        self.alu(W64, AluOp::Add, abi::SP, abi::SP, PRESERVING_BYTES);
    }

    fn start_preserving_call(&mut self, helper: u64, arguments: &[Operand]) {
        self.push(helper);
        (0..3).rev().for_each(|index| self.push(arguments.get(index).copied().unwrap_or(Operand::Imm(0))));
        self.masm.call(self.stubs.preserving_call);
    }

    /// The same with no arguments, for a helper that may throw. `threw` returns the result register.
    pub fn preserving_call_or_throw(&mut self, helper: u64, threw: Label) {
        let failed = self.defer(move |e| {
            e.alu(W64, AluOp::Add, abi::SP, abi::SP, PRESERVING_BYTES);
            e.mov(W64, abi::RETURN, 0);
            e.jump(threw);
        });
        self.start_preserving_call(helper, &[]);
        self.branch(W64, Cond::Eq, Mem::at(abi::SP, 0), 0, failed);
        self.alu(W64, AluOp::Add, abi::SP, abi::SP, PRESERVING_BYTES);
    }

    /// Converts a value that is no int32 with one of the stubs that do so, and jumps on.
    pub fn convert_by_stub(&mut self, stub: u64, value: Gpr, int: Gpr, done: Label, failure: Label) {
        let failed = self.new_label();
        self.push(value);
        self.masm.call(stub);
        self.branch(W32, Cond::Ne, Mem::at(abi::SP, 4), 0, failed);
        self.pop(int);
        self.jump(done);
        self.bind(failed);
        self.alu(W64, AluOp::Add, abi::SP, abi::SP, abi::PUSH_BYTES);
        self.jump(failure);
    }

    /// Calls a helper with the context, once the other arguments are in place.
    pub fn call_helper(&mut self, helper: u64) {
        self.store(W64, CURRENT_FRAME, FRAME);
        self.mov(W64, abi::ARGS[0], CX);
        self.call(helper);
    }

    /// Stores `value` in `slot`, which lies in the cell whose header is at `holder`.
    pub fn store_with_barrier(&mut self, holder: Mem, slot: Mem, value: Gpr, temp: Gpr) {
        let store = self.new_label();
        let log = self.defer(move |e| {
            let (append, has_room) = (e.new_label(), e.new_label());
            // A slot that holds a young cell has been remembered already, and is looked at again when that is promoted.
            e.load(W64, temp, slot);
            e.branch_cell(temp, false, append);
            e.branch(W64, Cond::Eq, temp, 0, append);
            e.branch_young(Mem::at(temp, 0), store);
            e.bind(append);
            e.load(W64, temp, LOG_TOP);
            e.branch(W64, Cond::Below, temp, LOG_TOP.offset(8), has_room);
            e.preserving_call(function!(Cx::flush_barrier_log), &[], None);
            e.load(W64, temp, LOG_TOP);
            e.bind(has_room);
            e.push(value);
            e.lea(value, slot);
            e.store(W64, Mem::at(temp, 0), value);
            e.pop(value);
            e.alu_mem(W64, AluOp::Add, LOG_TOP, 8);
            e.jump(store);
        });
        self.branch_cell(value, false, store);
        self.branch_young(holder, store);
        self.load(W32, temp, BARRIER_MASK);
        self.branch_test(W32, false, Mem::at(value, 4), temp, log);
        self.bind(store);
        self.store(W64, slot, value);
    }

    fn branch_young(&mut self, header: Mem, target: Label) {
        self.branch_test(W8, false, header.offset(FLAGS), i32::from(Header::YOUNG), target);
    }

    /// The barrier for a constant cell, which is old or pinned, that the cell whose header is at `holder` is given.
    pub fn constant_barrier(&mut self, holder: Mem, cell: u64) {
        let done = self.new_label();
        let marking = self.defer(move |e| {
            e.branch_young(holder, done);
            e.preserving_call(function!(Cx::note_stored_constant), &[cell.into()], None);
            e.jump(done);
        });
        self.branch(W32, Cond::Ne, BARRIER_MASK, Heap::IDLE_MASK, marking);
        self.bind(done);
    }

    /// Reads a megamorphic site's property of a cell, if the shared table has it as a slot or a constant.
    pub fn probe(&mut self, probe: Probe, (cell, result, entry): (Gpr, Gpr, Gpr), miss: Label) {
        let case = move |offset: usize| Mem::at(entry, (offset_of!(SharedEntry, case) + offset) as i32);
        let (watched, done) = (self.new_label(), self.new_label());
        let not_inline = self.defer(move |e| {
            let not_overflow = e.new_label();
            e.branch(W8, Cond::Ne, case(offset_of!(Case, action)), Action::Overflow as i32, not_overflow);
            e.load(W64, entry, Mem::at(cell, OVERFLOW));
            e.load(W64, result, Mem::indexed(entry, result, 3, FIRST_SLOT));
            e.jump(done);
            e.bind(not_overflow);
            e.branch(W8, Cond::Ne, case(offset_of!(Case, action)), Action::Watched as i32, miss);
            e.mov(W64, result, Value::UNDEFINED.bits());
            e.jump(done);
        });
        self.find_shared_case(probe, (cell, result, entry), miss);
        self.load(W64, result, case(offset_of!(Case, watch)));
        self.branch(W64, Cond::Ne, result, 0, watched);
        self.load(W32, result, case(offset_of!(Case, index)));
        self.branch(W8, Cond::Ne, case(offset_of!(Case, action)), Action::Inline as i32, not_inline);
        self.load(W64, result, Mem::indexed(cell, result, 3, FIRST_SLOT));
        self.jump(done);
        self.bind(watched);
        self.branch(W8, Cond::Ne, case(offset_of!(Case, action)), Action::Watched as i32, miss);
        self.branch(W8, Cond::Eq, Mem::at(result, offset_of!(WatchCell, valid) as i32), 0, miss);
        self.load(W64, result, Mem::at(result, offset_of!(WatchCell, constant) as i32));
        self.branch(W64, Cond::Eq, result, 0, miss);
        self.bind(done);
    }

    fn find_shared_case(
        &mut self,
        Probe { table, tag, seed }: Probe,
        (cell, shape, entry): (Gpr, Gpr, Gpr),
        miss: Label,
    ) {
        self.load(W32, shape, Mem::at(cell, LINK));
        self.alu(W32, AluOp::Add, entry, shape, seed);
        self.alu(W32, AluOp::And, entry, entry, SharedCaches::ENTRIES as u32 - 1);
        const { assert!(size_of::<SharedEntry>().is_power_of_two()) };
        self.alu(W32, AluOp::Shl, entry, entry, size_of::<SharedEntry>().ilog2());
        self.alu(W64, AluOp::Add, entry, entry, table);
        self.branch(W32, Cond::Ne, shape, Mem::at(entry, offset_of!(SharedEntry, case.shape) as i32), miss);
        self.branch(W64, Cond::Ne, Mem::at(entry, offset_of!(SharedEntry, tag) as i32), tag, miss);
    }

    /// Widens the element kind of the dense `array` to take `value`.
    pub fn admit(&mut self, array: Gpr, value: Gpr) {
        let (flags, done) = (Mem::at(array, FLAGS), self.new_label());
        let widen = self.defer(move |e| {
            let other = e.new_label();
            e.branch_test(W64, true, value, TAG, other);
            e.widen(array, DOUBLE, done);
            e.bind(other);
            e.widen(array, ANY, done);
        });
        self.branch_test(W8, false, flags, i32::from(ANY), done);
        self.branch_int32(value, false, widen);
        self.bind(done);
    }

    /// The same, for a value that is known to be a number.
    pub fn admit_number(&mut self, array: Gpr) {
        let done = self.new_label();
        let widen = self.defer(move |e| e.widen(array, DOUBLE, done));
        self.branch_test(W8, false, Mem::at(array, FLAGS), i32::from(INT32), widen);
        self.bind(done);
    }

    fn widen(&mut self, array: Gpr, kind: u8, done: Label) {
        self.branch_test(W8, false, Mem::at(array, FLAGS), i32::from(kind), done);
        self.alu_mem(W8, AluOp::And, Mem::at(array, FLAGS), i32::from(!(INT32 | DOUBLE) as i8));
        self.alu_mem(W8, AluOp::Or, Mem::at(array, FLAGS), i32::from(kind));
        self.jump(done);
    }

    /// Reserves a cell, young or old as its header says, and writes the header. `site` is an address, or zero.
    pub fn allocate(&mut self, dst: Gpr, temp: Gpr, header: u64, words: usize, site: u64) {
        let (top, reserve) = space_of(header);
        let reserved = self.new_label();
        let slow = self.defer(move |e| {
            e.preserving_call(reserve, &[(words as u64).into(), site.into()], Some(dst));
            e.jump(reserved);
        });
        self.bump(dst, temp, top, words, slow);
        self.bind(reserved);
        self.store(W64, Mem::at(dst, 0), header);
    }

    /// The same, if there is room in the current run.
    pub fn allocate_or(&mut self, dst: Gpr, temp: Gpr, header: u64, words: usize, full: Label) {
        self.bump(dst, temp, space_of(header).0, words, full);
        self.store(W64, Mem::at(dst, 0), header);
    }

    fn bump(&mut self, dst: Gpr, temp: Gpr, top: Mem, words: usize, full: Label) {
        self.load(W64, dst, top);
        self.lea(temp, Mem::at(dst, words as i32 * 8));
        self.branch(W64, Cond::Above, temp, top.offset(8), full);
        self.store(W64, top, temp);
    }

    /// Starts a cell in room that has been reserved, `words` before its end.
    pub fn allocate_reserved(&mut self, dst: Gpr, header: u64, words: usize) {
        self.load(W64, dst, space_of(header).0);
        self.alu(W64, AluOp::Sub, dst, dst, words as i32 * 8);
        self.store(W64, Mem::at(dst, 0), header);
    }

    /// Takes over the frame that an entry was given.
    pub fn enter(&mut self) {
        self.push_with_link(FRAME);
        self.mov(W64, FRAME, abi::ARGS[1]);
    }

    pub fn leave(&mut self) {
        self.pop_with_link(FRAME);
        self.ret();
    }

    /// Checks both stacks, and serves interrupts. Clobbers the registers that calls do.
    pub fn check_room(&mut self, words: usize, threw: Label) {
        let done = self.new_label();
        let slow = self.defer(move |e| {
            e.mov(W64, abi::ARGS[1], FRAME);
            e.mov(W64, abi::ARGS[2], words as u64);
            e.call_helper(function!(helpers::check_room));
            e.branch(W64, Cond::Eq, abi::RETURN, 0, threw);
            e.jump(done);
        });
        self.lea(abi::RETURN, Mem::at(FRAME, -8 * words as i32));
        self.branch(W64, Cond::Below, abi::RETURN, STACK_LIMIT, slow);
        self.branch(W64, Cond::Below, abi::SP, NATIVE_LIMIT, slow);
        self.bind(done);
    }

    pub fn pad_arguments(&mut self, parameters: u32) {
        if parameters == 0 {
            return;
        }
        let done = self.new_label();
        let pad = self.defer(move |e| {
            for index in (0..parameters).rev() {
                e.store(W64, register(Reg::argument(index)), Value::UNDEFINED.bits());
                e.branch(W32, Cond::Eq, ARGUMENT_COUNT, index, done);
            }
            e.trap();
        });
        self.branch(W32, Cond::Below, ARGUMENT_COUNT, parameters, pad);
        self.bind(done);
    }

    /// Writes the frame of a call below this function's. `values` are the callee, `new.target`, `this` and the arguments.
    pub fn push_frame(&mut self, bytecode_locals: u32, values: &[Operand]) -> Mem {
        let count = values.len() - 3;
        let frame = Mem::at(FRAME, -8 * (bytecode_locals as usize + Frame::call_words(count)) as i32);
        self.store(W64, frame, FRAME);
        self.store(W64, frame.offset(8), count as u64);
        (Reg::CALLEE.slot() as i32..)
            .zip(values)
            .for_each(|(slot, &value)| self.store(W64, frame.offset(slot * 8), value));
        frame
    }

    /// Calls with a pushed `frame`. `CALL_TARGET` holds the callee's code pointer.
    pub fn call_entry(&mut self, frame: Mem, is_closure: bool) {
        self.lea(abi::ARGS[1], frame);
        self.mov(W64, abi::ARGS[0], CX);
        // In every tier, a closure makes its frame the current one when that is needed.
        if !is_closure {
            self.store(W64, CURRENT_FRAME, abi::ARGS[1]);
        }
        self.call(Mem::at(abi::CALL_TARGET, CODE_ENTRY));
    }
}
