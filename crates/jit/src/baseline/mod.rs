//! The baseline compiler: one pass over the bytecode, with every register in the interpreter's frame.
//!
//! An instruction gets an inline fast path if it has run and the path would have applied; all else is a call of the
//! function that the interpreter uses, which goes on collecting feedback.

mod arithmetic;
mod cells;
mod properties;

use crate::emit::Emitter;
use crate::layout::*;
use crate::origins::Origins;
use crate::stubs::Stubs;
use crate::{entry_at, helpers};
use propfan_asm::{AluOp, CodeSpace, Cond, Gpr, Label, Mem, Operand, Width::*, abi};
use propfan_bytecode::{
    self as bytecode, CallSlot, HintSlot, Instruction as I, List, Place, Predicate, Reg, Src, any_binary,
};
use propfan_vm::feedback::{Body, CallSite, Hint};
use propfan_vm::tiering::BaselineCode;
use propfan_vm::{Cx, FunctionCode, FunctionCodeCell, Kind, Spot, Tier, Value, cache, interpreter, ops, runtime};
use smallvec::SmallVec;
use std::mem::offset_of;

const RESULT: Gpr = abi::RETURN;
/// These hold a helper's arguments after the context, so a fast path can leave its operands where its slow path wants them.
const A: Gpr = abi::ARGS[1];
const B: Gpr = abi::ARGS[2];
const C: Gpr = abi::ARGS[3];
const D: Gpr = abi::ARGS[4];
const TEMP: Gpr = if abi::ARGS[0].index() == RESULT.index() { abi::CALL_TARGET } else { abi::ARGS[0] };

struct Baseline<'a> {
    e: Emitter,
    code: FunctionCode,
    body: &'a Body,
    offset: bytecode::Label,
    /// By offset.
    labels: Vec<Option<Label>>,
    cells: Vec<u64>,
    heap_base: u64,
    /// Looks for a handler.
    threw: Label,
    /// Returns `RESULT`.
    exit: Label,
}

/// A call of a helper that may throw.
struct HelperCall {
    helper: u64,
    arguments: SmallVec<Operand, 4>,
    offset: bytecode::Label,
    threw: Label,
}

impl HelperCall {
    fn emit(&self, e: &mut Emitter) {
        abi::ARGS[1..].iter().zip(&self.arguments).for_each(|(&gpr, &argument)| e.mov(W64, gpr, argument));
        e.store(W32, SITE, self.offset.0);
        e.call_helper(self.helper);
        e.branch(W64, Cond::Eq, RESULT, 0, self.threw);
    }
}

pub fn compile(cx: &mut Cx, code: FunctionCode, stubs: Stubs, space: &CodeSpace) -> Option<BaselineCode> {
    let (body, mut e) = (code.linked(), Emitter::new(stubs));
    let bytecode = body.bytecode();
    let (threw, exit) = (e.new_label(), e.new_label());
    let mut b = Baseline {
        e,
        code,
        body,
        offset: bytecode::Label(0),
        labels: vec![None; bytecode.words() as usize + 1],
        cells: Vec::new(),
        heap_base: cx.heap.address_of(0),
        threw,
        exit,
    };
    b.prologue();
    let (mut loops, mut origins) = (Vec::new(), Origins::if_observed(cx));
    for (offset, instruction) in bytecode.instructions() {
        b.offset = offset;
        if matches!(instruction, I::LoopHeader { .. } | I::Catch { .. }) {
            b.label(offset);
        }
        b.labels[offset.0 as usize].into_iter().for_each(|label| b.e.bind(label));
        origins.iter_mut().for_each(|origins| b.e.mark(origins.begin(0, code, offset, 0)));
        b.instruction(instruction);
        if let I::LoopHeader { .. } = instruction {
            let header = b.e.here();
            let entry = b.e.defer(move |e| {
                e.enter();
                e.jump(header);
            });
            loops.push((offset, entry));
        }
    }
    b.epilogue();
    let assembly = b.e.finish(origins.as_deref_mut())?;
    let machine_code = space.install(assembly.bytes()).ok()?;
    origins.inspect(|origins| origins.report(cx, Spot(code, None), Tier::Baseline, &machine_code));
    let handler = |handler: &bytecode::Handler| {
        (
            handler.target,
            machine_code.address_at(
                assembly.offset(b.labels[handler.target.0 as usize].expect("a handler starts with `Catch`")),
            ) as usize,
        )
    };
    let mut handlers: Vec<_> = bytecode.handlers.iter().map(handler).collect();
    handlers.sort_unstable();
    let loops =
        loops.into_iter().map(|(offset, label)| (offset, entry_at(&machine_code, assembly.offset(label)))).collect();
    Some(BaselineCode { entry: entry_at(&machine_code, 0), code: machine_code, loops, handlers, cells: b.cells })
}

impl Baseline<'_> {
    fn prologue(&mut self) {
        let (bytecode, exit) = (self.body.bytecode(), self.exit);
        self.e.enter();
        self.e.check_room(self.body.frame_words, exit);
        self.e.pad_arguments(bytecode.parameters);
        (0..bytecode.cleared_locals)
            .for_each(|index| self.e.store(W64, register(Reg::local(index)), Value::UNDEFINED.bits()));
        let call =
            HelperCall { threw: exit, ..self.helper_call(function!(helpers::call_budget_spent), &[FRAME.into()]) };
        let done = self.e.new_label();
        let spent = self.e.defer(move |e| {
            call.emit(e);
            e.jump(done);
        });
        self.e.mov(W64, TEMP, self.code.address());
        self.e.alu_mem(W32, AluOp::Add, Mem::at(TEMP, offset_of!(FunctionCodeCell, calls) as i32), 1);
        let budget = Mem::at(TEMP, offset_of!(FunctionCodeCell, budget) as i32);
        self.e.sub_branch_negative(W32, budget, FunctionCode::call_cost(bytecode.words()), spent);
        self.e.bind(done);
    }

    fn spend(&mut self, cost: i32, spent: Label) {
        self.e.mov(W64, TEMP, address(&self.code.budget));
        self.e.sub_branch_negative(W32, Mem::at(TEMP, 0), cost, spent);
    }

    fn epilogue(&mut self) {
        self.e.bind(self.threw);
        if !self.body.bytecode().handlers.is_empty() {
            self.e.mov(W64, A, FRAME);
            self.e.call_helper(function!(helpers::find_handler));
            self.e.branch(W64, Cond::Eq, RESULT, 0, self.exit);
            self.e.jump_to(RESULT);
        }
        self.e.bind(self.exit);
        self.e.leave();
    }

    fn label(&mut self, target: bytecode::Label) -> Label {
        *self.labels[target.0 as usize].get_or_insert_with(|| self.e.new_label())
    }

    fn constant(&self, src: Src) -> Option<Value> {
        match src.place() {
            Place::Constant(index) => Some(self.body.constants[index as usize].get()),
            Place::Reg(_) => None,
        }
    }

    fn operand(&self, src: Src) -> Operand {
        match src.place() {
            Place::Reg(reg) => register(reg).into(),
            Place::Constant(index) => self.body.constants[index as usize].get().bits().into(),
        }
    }

    fn load(&mut self, gpr: Gpr, src: Src) {
        let operand = self.operand(src);
        self.e.mov(W64, gpr, operand);
    }

    fn put(&mut self, dst: Reg) {
        self.e.store(W64, register(dst), RESULT);
    }

    fn hint(&self, HintSlot(index): HintSlot) -> &Hint {
        &self.body.hints[index as usize]
    }

    fn helper_call(&self, helper: u64, arguments: &[Operand]) -> HelperCall {
        HelperCall { helper, arguments: arguments.into(), offset: self.offset, threw: self.threw }
    }

    fn call(&mut self, helper: u64, arguments: &[Operand]) {
        self.helper_call(helper, arguments).emit(&mut self.e);
    }

    /// Emits `fast`, which leaves its result in `RESULT` or jumps to the label that it is given to have the helper called.
    fn fast_or_call(
        &mut self,
        is_wanted: bool,
        helper: u64,
        arguments: &[Operand],
        fast: impl FnOnce(&mut Self, Label),
    ) {
        let call = self.helper_call(helper, arguments);
        if !is_wanted {
            return call.emit(&mut self.e);
        }
        let done = self.e.new_label();
        let slow = self.e.defer(move |e| {
            call.emit(e);
            e.jump(done);
        });
        fast(self, slow);
        self.e.bind(done);
    }

    fn outer_scope(&mut self, depth: u32) {
        self.e.load(W64, A, register(Reg::CALLEE));
        self.e.load(W64, A, Mem::at(A, CLOSURE_SCOPE));
        (0..depth).for_each(|_| self.e.load(W64, A, Mem::at(A, SCOPE_PARENT)));
    }

    /// Of the scope in `A`.
    fn get_variable(&mut self, dst: Reg, slot: u32) {
        self.e.load(W64, RESULT, Mem::at(A, FIRST_VARIABLE + slot as i32 * 8));
        self.put(dst);
    }

    fn set_variable(&mut self, slot: u32, value: Src) {
        self.load(B, value);
        self.store(Mem::at(A, 0), Mem::at(A, FIRST_VARIABLE + slot as i32 * 8), B, value, TEMP);
    }

    /// Stores `gpr`, which holds `value`, in a slot of the cell whose header is at `holder`.
    fn store(&mut self, holder: Mem, slot: Mem, gpr: Gpr, value: Src, temp: Gpr) {
        match self.constant(value).is_some_and(|constant| !constant.is_cell()) {
            true => self.e.store(W64, slot, gpr),
            false => self.e.store_with_barrier(holder, slot, gpr, temp),
        }
    }

    fn call_site(&self, CallSlot(index): CallSlot) -> u64 {
        address(&self.body.calls[index as usize])
    }

    /// Calls the callable in `A`.
    fn invoke(&mut self, new_target: Operand, this: Operand, arguments: List) -> Mem {
        let bytecode = self.body.bytecode();
        let arguments = bytecode.list(arguments).iter().map(|&src| self.operand(src));
        let values: SmallVec<Operand, 12> = [A.into(), new_target, this].into_iter().chain(arguments).collect();
        let frame = self.e.push_frame(bytecode.locals, &values);
        self.e.store(W32, SITE, self.offset.0);
        self.e.load(W64, abi::CALL_TARGET, Mem::at(A, CALLABLE_CODE));
        self.e.call_entry(frame, false);
        self.e.branch(W64, Cond::Eq, RESULT, 0, self.threw);
        frame
    }

    fn prepare_call(&mut self, callee: Src, site: CallSlot) {
        let learn = self.helper_call(function!(ops::prepare_call), &[A.into(), B.into()]);
        let (count, ready) = (self.e.new_label(), self.e.new_label());
        let other_callee = self.e.defer(move |e| {
            let slow = e.new_label();
            e.branch_kind(A, Cond::AboveEq, Kind::FIRST_CALLABLE, false, slow);
            e.branch(W8, Cond::Ne, Mem::at(B, offset_of!(CallSite, is_megamorphic) as i32), 0, count);
            e.branch(W64, Cond::Ne, Mem::at(B, offset_of!(CallSite, target) as i32), 0, slow);
            e.load(W64, RESULT, Mem::at(A, CALLABLE_CODE));
            e.branch(W64, Cond::Eq, RESULT, Mem::at(B, offset_of!(CallSite, code) as i32), count);
            e.bind(slow);
            learn.emit(e);
            e.mov(W64, A, RESULT);
            e.jump(ready);
        });
        self.load(A, callee);
        self.e.mov(W64, B, self.body.calls.as_ptr().wrapping_add(site.0 as usize) as u64);
        self.e.branch(W64, Cond::Ne, A, Mem::at(B, offset_of!(CallSite, target) as i32), other_callee);
        self.e.bind(count);
        self.e.alu_mem(W32, AluOp::Add, Mem::at(B, offset_of!(CallSite, count) as i32), 1);
        self.e.bind(ready);
    }

    fn loop_header(&mut self, weight: u32) {
        // One turn may take long and spend little, so an interrupt cannot wait for the budget.
        let (poll, polled) = (self.helper_call(function!(helpers::poll), &[]), self.e.new_label());
        let serve = self.e.defer(move |e| {
            poll.emit(e);
            e.jump(polled);
        });
        self.e.branch(W64, Cond::Below, FRAME, crate::layout::STACK_LIMIT, serve);
        self.e.bind(polled);
        let (call, done, exit) =
            (self.helper_call(function!(helpers::loop_budget_spent), &[FRAME.into()]), self.e.new_label(), self.exit);
        let spent = self.e.defer(move |e| {
            call.emit(e);
            e.branch(W64, Cond::Eq, RESULT, 1, done);
            e.mov(W64, abi::CALL_TARGET, RESULT);
            e.mov(W64, abi::ARGS[0], CX);
            e.mov(W64, abi::ARGS[1], FRAME);
            e.call(abi::CALL_TARGET);
            e.jump(exit);
        });
        self.spend(weight as i32, spent);
        self.e.bind(done);
    }

    fn switch(&mut self, value: Src, low: Src, table: bytecode::JumpTable) {
        let targets: Vec<_> =
            self.body.bytecode().jump_tables[table.0 as usize].iter().map(|&target| self.label(target)).collect();
        let (low, default) = (self.constant(low).and_then(Value::as_int32).unwrap_or_default(), self.e.new_label());
        self.fast_or_call(true, function!(helpers::switch_case), &[RESULT.into()], |b, slow| {
            b.load(RESULT, value);
            b.e.branch_predicate(Predicate::Number, RESULT, TEMP, false, default);
            b.e.branch_int32(RESULT, false, slow);
        });
        self.e.branch_int32(RESULT, false, default);
        self.e.alu(W32, AluOp::Sub, A, RESULT, low);
        self.e.mov(W32, A, A);
        self.e.branch(W32, Cond::AboveEq, A, targets.len() as u64, default);
        self.e.jump_table(A, &targets);
        self.e.bind(default);
    }

    /// Sets `dst` to whether `branch` jumps to the label that it is given.
    fn set_by_branch(&mut self, dst: Reg, branch: impl FnOnce(&mut Self, Label)) {
        let (taken, done) = (self.e.new_label(), self.e.new_label());
        branch(self, taken);
        self.e.store(W64, register(dst), Value::FALSE.bits());
        self.e.jump(done);
        self.e.bind(taken);
        self.e.store(W64, register(dst), Value::TRUE.bits());
        self.e.bind(done);
    }

    fn test(&mut self, predicate: Predicate, value: Src, when: bool, target: Label) {
        self.load(A, value);
        self.e.branch_predicate(predicate, A, TEMP, when, target);
    }

    fn call_into(&mut self, dst: Reg, helper: u64, arguments: &[Operand]) {
        self.call(helper, arguments);
        self.put(dst);
    }

    fn instruction(&mut self, instruction: I) {
        let bytecode = self.body.bytecode();
        match instruction {
            I::Move { dst, src } => {
                let value = self.operand(src);
                self.e.store(W64, register(dst), value);
            }
            any_binary!() => instruction.as_binary().into_iter().for_each(|binary| self.binary(binary)),
            I::Unary { dst, op, value, hint } => self.unary(dst, op, value, hint),
            I::Compare { dst, op, lhs, rhs, when, hint } => {
                self.set_by_branch(dst, |b, taken| b.compare(op, (lhs, rhs), when, hint, taken))
            }
            I::Test { dst, predicate, value, when } => {
                self.set_by_branch(dst, |b, taken| b.test(predicate, value, when, taken))
            }
            I::InstanceOf { dst, value, constructor, site } => {
                self.call_into(
                    dst,
                    function!(ops::instance_of),
                    &[self.operand(value), self.operand(constructor), self.call_site(site).into()],
                );
            }
            I::Jump { target } | I::Loop { header: target } => {
                let target = self.label(target);
                self.e.jump(target);
            }
            I::JumpIf { value, when, target } => {
                self.instruction(I::JumpIfTest { predicate: Predicate::Truthy, value, when, target })
            }
            I::JumpIfTest { predicate, value, when, target } => {
                let target = self.label(target);
                self.test(predicate, value, when, target);
            }
            I::JumpIfCompare { op, lhs, rhs, when, hint, target } => {
                let target = self.label(target);
                self.compare(op, (lhs, rhs), when, hint, target);
            }
            I::Switch { value, low, table } => self.switch(value, low, table),
            I::LoopHeader { weight } => self.loop_header(weight),
            I::Return { value } => {
                self.load(RESULT, value);
                self.e.leave();
            }
            I::Throw { value } => self.call(function!(ops::throw), &[self.operand(value)]),
            I::Catch { dst, hint } => self.call_into(dst, function!(ops::catch), &[address(self.hint(hint)).into()]),

            I::ClosureScope { dst } => {
                self.outer_scope(0);
                self.e.store(W64, register(dst), A);
            }
            I::NewScope { dst, parent, size, fill } => self.new_scope(dst, parent, size, fill),
            I::GetScoped { dst, scope, slot, .. } => {
                self.load(A, scope);
                self.get_variable(dst, slot);
            }
            I::SetScoped { scope, slot, value } => {
                self.load(A, scope);
                self.set_variable(slot, value);
            }
            I::GetOuter { dst, depth, slot, .. } => {
                self.outer_scope(depth);
                self.get_variable(dst, slot);
            }
            I::SetOuter { depth, slot, value } => {
                self.outer_scope(depth);
                self.set_variable(slot, value);
            }
            I::GetImport { dst, binding } => {
                self.load(A, binding);
                self.e.load(W32, B, Mem::at(A, FIRST_VARIABLE));
                self.e.load(W64, A, Mem::at(A, SCOPE_PARENT));
                self.e.load(W64, RESULT, Mem::indexed(A, B, 3, FIRST_VARIABLE));
                self.put(dst);
            }
            I::CheckInitialized { value, name } => {
                self.fast_or_call(
                    true,
                    function!(ops::check_initialized),
                    &[A.into(), self.operand(name)],
                    |b, slow| b.test(Predicate::Hole, value, true, slow),
                );
            }

            I::GetGlobal { dst, cache } => self.get_global(dst, cache),
            I::SetGlobal { value, cache } => {
                self.call(function!(cache::set_global), &[self.operand(value), self.cache_address(cache)])
            }
            I::GetNamed { dst, object, cache } => self.get_named(dst, object, cache),
            I::SetNamed { object, value, cache } => self.set_named(object, value, cache),
            I::GetSuper { dst, object, receiver, cache } => {
                self.call_into(
                    dst,
                    function!(cache::get_super),
                    &[self.operand(object), self.operand(receiver), self.cache_address(cache)],
                );
            }
            I::GetKeyed { dst, object, key, cache } => self.get_keyed(dst, object, key, cache),
            I::SetKeyed { object, key, value, cache } => self.set_keyed(object, key, value, cache),

            I::NewConstArray { dst, elements } => {
                self.call_into(dst, function!(ops::new_const_array), &[self.operand(elements)])
            }
            I::NewClosure { dst, function, scope } => self.new_closure(dst, function, scope),
            I::NewObject { dst, shape, values } => self.new_object(dst, shape, values),
            I::NewArray { dst, values } => self.new_array(dst, values),
            I::Call { dst, callee, this, arguments, site } => {
                self.prepare_call(callee, site);
                self.invoke(Value::UNDEFINED.bits().into(), self.operand(this), arguments);
                self.put(dst);
            }
            I::Construct { dst, callee, new_target, arguments, site } => {
                self.call(
                    function!(ops::prepare_construct),
                    &[self.operand(callee), self.operand(new_target), self.call_site(site).into()],
                );
                self.load(A, callee);
                let (frame, is_object) =
                    (self.invoke(self.operand(new_target), RESULT.into(), arguments), self.e.new_label());
                self.e.branch_predicate(Predicate::Object, RESULT, TEMP, true, is_object);
                self.e.load(W64, RESULT, frame.offset(Reg::THIS.slot() as i32 * 8));
                self.e.bind(is_object);
                self.put(dst);
            }
            I::Runtime { dst, function, arguments } => {
                let mut arguments: SmallVec<_, 4> =
                    bytecode.list(arguments).iter().map(|&src| self.operand(src)).collect();
                arguments.resize(4, Value::UNDEFINED.bits().into());
                self.call_into(dst, function!(runtime::implementation(function)), &arguments);
            }
            I::CoerceThis { dst, hint } => {
                let is_object = self.hint(hint).get() & Hint::FAST != 0;
                self.load(RESULT, Reg::THIS.into());
                self.fast_or_call(
                    is_object,
                    function!(ops::coerce_this),
                    &[RESULT.into(), address(self.hint(hint)).into()],
                    |b, slow| {
                        b.e.branch_predicate(Predicate::Object, RESULT, TEMP, false, slow);
                    },
                );
                self.put(dst);
            }
            I::ArgumentCount { dst } => {
                self.e.load(W32, RESULT, ARGUMENT_COUNT);
                self.e.box_int32(RESULT, RESULT);
                self.put(dst);
            }
            I::IndexArguments { dst, key, hint } => {
                self.call_into(
                    dst,
                    function!(ops::index_arguments),
                    &[self.operand(key), address(self.hint(hint)).into(), FRAME.into()],
                );
            }
            I::IteratorOpen { dst, iterable, hint } => {
                self.call_into(
                    dst,
                    function!(propfan_vm::iterator_open),
                    &[self.operand(iterable), address(self.hint(hint)).into()],
                );
            }
            I::IteratorStep { dst, iterator, index, hint } => {
                self.call_into(
                    dst,
                    function!(propfan_vm::iterator_step),
                    &[self.operand(iterator), self.operand(index), address(self.hint(hint)).into()],
                );
            }
            I::NewArguments { dst } => self.call_into(dst, function!(ops::new_arguments), &[FRAME.into()]),
            I::NewRest { dst, first } => self.call_into(dst, function!(ops::new_rest), &[FRAME.into(), first.into()]),
            I::SaveRegisters { storage, values } => {
                self.load(A, storage);
                (0..).zip(bytecode.list(values)).for_each(|(slot, &value)| self.set_variable(slot, value));
            }
            I::RestoreRegisters { storage, registers } => {
                self.load(A, storage);
                (0..).zip(bytecode.def_list(registers)).for_each(|(slot, dst)| self.get_variable(dst, slot));
            }
            I::GetArgument { .. } | I::CallForward { .. } | I::ConstructForward { .. } => {
                self.call(function!(interpreter::execute), &[FRAME.into()])
            }
        }
    }
}
