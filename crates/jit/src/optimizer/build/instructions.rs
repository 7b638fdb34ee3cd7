//! What each instruction becomes.

use super::calls::Invocation;
use super::{Builder, Ids};
use crate::helpers;
use crate::layout::*;
use crate::optimizer::ir::{Condition, Exit, Id, OnThrow, Op, Region, Repr, Types};
use propfan_asm::AluOp;
use propfan_bytecode::{Instruction as I, JumpTable, Label, Place, Predicate, Reg, RuntimeFunction, Src, any_binary};
use propfan_vm::element_flags::{ANY, INT32};
use propfan_vm::feedback::Hint;
use propfan_vm::{ArrayCell, Inline, Intrinsic, Kind, Protector, ScopeCell, Storage, Value, cache, key, ops, runtime};

/// A larger scope is filled by a loop in the virtual machine.
const MAX_INLINE_SCOPE: u32 = 32;
const MAX_INLINE_ARRAY: usize = 256;

impl Builder<'_> {
    fn jump_if(&mut self, predicate: Predicate, value: Id, when: bool, target: Label) {
        let ((condition, inputs), holds) = self.question(predicate, value);
        let taken = self.branch(condition, &inputs, holds == when);
        self.jump_from(taken, target);
    }

    fn outer_scope(&mut self, depth: u32) -> Id {
        let scope = self.closure_scope();
        (0..depth).fold(scope, |scope, _| self.parent_scope(scope))
    }

    pub(super) fn new_array(&mut self, values: &[Id]) -> Option<Id> {
        let realm = self.f.code.realm;
        let shape = realm.root_shape(self.cx, Intrinsic::ArrayPrototype, Kind::Array);
        self.constant(shape.into());
        let head = &values[..values.len().min(MAX_INLINE_ARRAY)];
        let storage = if head.is_empty() {
            self.constant(Storage::empty().into())
        } else {
            self.allocate(Kind::Storage, 0, head.len() as u32, head)
        };
        let inputs = [storage, self.word(8)];
        let (no_overflow, data, extent) =
            (self.word(0), self.emit(Op::AddWord, Repr::Tagged, &inputs), self.word(head.len() as u64 * 0x1_0000_0001));
        let kind = if head.iter().all(|&value| self.natural_repr(value) == Repr::Int32) { INT32 } else { ANY };
        let holey = if values.iter().any(|&value| self.known(value) == Some(Value::HOLE)) {
            propfan_vm::element_flags::HOLEY
        } else {
            0
        };
        let array = self.allocate(Kind::Array, kind | holey, shape.id(), &[no_overflow, data, extent]);
        for &value in &values[head.len()..] {
            self.leaf(function!(helpers::append), u64::MAX, &[array, value]);
        }
        Some(array)
    }

    fn new_closure(&mut self, index: u32, scope: Id) -> Option<Id> {
        let code = self.f.body.function(self.cx, self.f.code, index);
        if code.closures.get() < 2 {
            let inputs = [self.constant(self.f.code.into()), self.word(index.into()), scope];
            // This may be the second closure, which breaks the code that is specialized on the first.
            return self.call_helper(function!(helpers::new_closure), &inputs);
        }
        let words = [self.word(0), self.constant(code.into()), scope];
        Some(self.allocate(Kind::Closure, code.closure_flags, code.closure_shape.id(), &words))
    }

    fn table_switch(&mut self, value: Id, low: Id, JumpTable(table): JumpTable) -> Option<()> {
        let (targets, boxed) = (&self.f.body.bytecode().jump_tables[table as usize], self.boxed(value));
        let index_of = |b: &mut Self, int: Id| {
            let int = b.emit(Op::Pin, Repr::Tagged, &[int]);
            let int = b.emit_guessing(Op::ToInt32, Repr::Int32, &[int]);
            Some(b.emit(Op::Int(AluOp::Sub), Repr::Int32, &[int, low]))
        };
        let none = self.int(-1);
        let of_double = |b: &mut Self| {
            b.mark_cold();
            let case = b.leaf(function!(helpers::switch_case), 0, &[boxed]);
            b.select(Condition::IsInt32, &[case], |b| index_of(b, case), |_| Some(none))
        };
        let of_other = |b: &mut Self| b.select(Condition::Is(Predicate::Number), &[boxed], of_double, |_| Some(none));
        // A coroutine switches on its resume point, which is often `undefined`.
        let index = if self.has_failed_here() || self.f.code.template.kind().is_coroutine() {
            self.select(Condition::IsInt32, &[boxed], |b| index_of(b, boxed), of_other)?
        } else {
            self.int32(value).map(|int| self.emit(Op::Int(AluOp::Sub), Repr::Int32, &[int, low]))?
        };
        let index = self.emit_guessing(Op::ToInt32, Repr::Int32, &[index]);
        self.switch(index, targets.len())
            .into_iter()
            .zip(targets)
            .for_each(|(block, &target)| self.jump_from(Some(block), target));
        Some(())
    }

    fn runtime(&mut self, function: RuntimeFunction, mut arguments: Ids) -> Option<Id> {
        self.require_run(!function.is_rare())?;
        let undefined = self.undefined();
        arguments.resize(4, undefined);
        let known = self.known(arguments[0]).and_then(Value::as_object);
        let general = |b: &mut Self| b.call_helper(function!(runtime::implementation(function)), &arguments);
        let unless = |b: &mut Self, condition, result| {
            let value = b.boxed(arguments[0]);
            b.select(condition, &[value], |_| Some(result), general)
        };
        match (function, known) {
            (RuntimeFunction::TypeOf, _) => {
                let value = self.boxed(arguments[0]);
                let name =
                    self.emit(Op::CallPure(function!(helpers::type_of), Region::Immutable), Repr::Tagged, &[value]);
                Some(self.typed(name, Types::STRING))
            }
            (RuntimeFunction::ToString, _) => {
                let value = self.boxed(arguments[0]);
                let pinned = |b: &mut Self| Some(b.emit(Op::Pin, Repr::Tagged, &[value]));
                let string = self.select(Condition::Is(Predicate::String), &[value], pinned, general)?;
                Some(self.typed(string, Types::STRING))
            }
            (RuntimeFunction::ForInStep, _) => self.for_in_step(arguments[0], general),
            (RuntimeFunction::SpreadArguments, _)
                if self.fresh_elements(arguments[0]).is_some()
                    && self.assume_intact(Protector::ArrayIteration).is_some() =>
            {
                Some(arguments[0])
            }
            (RuntimeFunction::CallSpread, _)
                if let Some(elements) = self.fresh_elements(arguments[2]).filter(|_| self.may_guess()) =>
            {
                self.call_unprofiled(Invocation::call(arguments[0], arguments[1], elements))
            }
            (RuntimeFunction::ToObject, _) => unless(self, Condition::Is(Predicate::Object), arguments[0]),
            (RuntimeFunction::IsFunctionApply, Some(object)) => {
                Some(self.constant((object.inline_id() == Some(Inline::FunctionApply)).into()))
            }
            (RuntimeFunction::GetPrototype, Some(object)) => {
                match object.watch(self.cx, key!(@PrototypeLink)).and_then(|watch| self.assume(watch)) {
                    Some(()) => Some(self.constant(object.prototype(self.cx).map_or(Value::NULL, Value::from))),
                    None => general(self),
                }
            }
            (RuntimeFunction::IteratorClose, _) if self.assume_intact(Protector::ArrayIteration).is_some() => {
                unless(self, Condition::Is(Predicate::Object), undefined)
            }
            _ => general(self),
        }
    }

    /// Builds `fast` if the instruction has only taken its common path, and otherwise calls `helper`.
    pub(super) fn hinted(
        &mut self,
        hint: &Hint,
        helper: u64,
        inputs: &[Id],
        fast: impl FnOnce(&mut Self) -> Option<Id>,
    ) -> Option<Id> {
        self.require_run(hint.get() != 0)?;
        let general = |b: &mut Self| {
            let mut inputs = [inputs, &[b.word(address(hint))]].concat();
            inputs.push(b.frame());
            b.call_helper(helper, &inputs)
        };
        if hint.get() == Hint::FAST { self.speculate(fast, general) } else { general(self) }
    }

    fn get_import(&mut self, binding: Id) -> Id {
        let Some(binding) = self.known(binding).and_then(Value::cast::<ScopeCell>) else {
            return self.leaf(function!(ops::get_import), 0, &[binding]);
        };
        let (scope, [slot, is_constant]) =
            (self.constant(binding.parent.get()), [0, 1].map(|index| binding.fields()[index].get()));
        self.get_variable(scope, slot.as_int32().unwrap_or_default() as u32, is_constant.is_truthy())
    }

    fn get_all<const N: usize>(&mut self, sources: [Src; N]) -> [Id; N] {
        sources.map(|src| self.get(src))
    }

    pub(super) fn instruction(&mut self, instruction: I) -> Option<()> {
        let body = self.f.body;
        let hint = |slot: propfan_bytecode::HintSlot| &body.hints[slot.0 as usize];
        let cache = |slot: propfan_bytecode::CacheSlot| &body.caches[slot.0 as usize];
        let site = |slot: propfan_bytecode::CallSlot| &body.calls[slot.0 as usize];
        let with_cache = |helper: u64, slot, inputs: Ids| {
            move |b: &mut Self| {
                let inputs: Ids = inputs.into_iter().chain([b.word(address(cache(slot)))]).collect();
                b.call_helper(helper, &inputs)
            }
        };
        let (dst, value) = match instruction {
            I::Move { dst, src } => (dst, self.get(src)),
            any_binary!() => {
                let binary = instruction.as_binary()?;
                let [left, right] = self.get_all([binary.lhs, binary.rhs]);
                (binary.dst, self.binary(binary.op, left, right, hint(binary.hint))?)
            }
            I::Unary { dst, op, value, hint: slot } => {
                let value = self.get(value);
                (dst, self.unary(op, value, hint(slot))?)
            }
            I::Compare { dst, op, lhs, rhs, when, hint: slot } => {
                let [left, right] = self.get_all([lhs, rhs]);
                (dst, self.compare(op, left, right, when, hint(slot))?)
            }
            I::Test { dst, predicate, value, when } => {
                let value = self.get(value);
                let (question, holds) = self.question(predicate, value);
                (dst, self.answer(question, holds == when))
            }
            I::InstanceOf { dst, value, constructor, site: slot } => {
                let [value, constructor] = self.get_all([value, constructor]);
                (dst, self.instance_of(value, constructor, site(slot))?)
            }
            I::Jump { target } | I::Loop { header: target } => {
                let block = self.block.take();
                self.jump_from(block, target);
                return None;
            }
            I::JumpIf { value, when, target } => {
                return self.instruction(I::JumpIfTest { predicate: Predicate::Truthy, value, when, target });
            }
            I::JumpIfTest { predicate, value, when, target } => {
                let value = self.get(value);
                self.jump_if(predicate, value, when, target);
                return Some(());
            }
            I::JumpIfCompare { op, lhs, rhs, when, hint: slot, target } => {
                let [left, right] = self.get_all([lhs, rhs]);
                let holds = self.compare(op, left, right, true, hint(slot))?;
                self.jump_if(Predicate::Truthy, holds, when, target);
                return Some(());
            }
            I::Switch { value, low, table } => {
                let [value, low] = self.get_all([value, low]);
                return self.table_switch(value, low, table);
            }
            I::LoopHeader { .. } => {
                self.open_loop();
                return Some(());
            }
            I::Return { value } if self.f.inlined.is_some() => {
                let value = self.get(value);
                let arm = self.arm(Some(value));
                self.f.inlined.as_mut()?.returns.extend(arm);
                return None;
            }
            I::Return { value } => {
                let value = self.get_boxed(value);
                self.end(Exit::Return, &[value]);
                return None;
            }
            I::Throw { value } => {
                let value = self.get(value);
                self.call_helper(function!(ops::throw), &[value]);
                self.end(Exit::Trap, &[]);
                return None;
            }
            I::Catch { dst, hint: slot } => {
                // This fails only when the script is being stopped, which no handler sees.
                let (hint, state) = (self.word(address(hint(slot))), self.state_after(None));
                let exception =
                    self.emit(Op::CallHelper(function!(helpers::catch), OnThrow::Propagate), Repr::Tagged, &[hint]);
                self.graph[exception].state = Some(state);
                (dst, exception)
            }

            I::ClosureScope { dst } => (dst, self.closure_scope()),
            I::NewScope { dst, parent, size, fill } => {
                let [parent, fill] = self.get_all([parent, fill]);
                if size > MAX_INLINE_SCOPE {
                    let inputs = [parent, self.word(size.into()), fill];
                    (dst, self.leaf(function!(helpers::new_scope), 0, &inputs))
                } else {
                    (dst, self.allocate(Kind::Scope, 0, size, &[vec![parent], vec![fill; size as usize]].concat()))
                }
            }
            I::GetScoped { dst, scope, slot, constant } => {
                let scope = self.get(scope);
                (dst, self.get_variable(scope, slot, constant))
            }
            I::GetOuter { dst, depth, slot, constant } => {
                let scope = self.outer_scope(depth);
                (dst, self.get_variable(scope, slot, constant))
            }
            I::SetScoped { scope, slot, value } => {
                let [scope, value] = self.get_all([scope, value]);
                self.set_variable(scope, slot, value);
                return Some(());
            }
            I::SetOuter { depth, slot, value } => {
                let (scope, value) = (self.outer_scope(depth), self.get(value));
                self.set_variable(scope, slot, value);
                return Some(());
            }
            I::GetImport { dst, binding } => {
                let binding = self.get(binding);
                (dst, self.get_import(binding))
            }
            I::CheckInitialized { value, name } => {
                let inputs = self.get_all([value, name]);
                let general = |b: &mut Self| b.call_helper(function!(ops::check_initialized), &inputs);
                return self.speculate(|b| b.satisfying(inputs[0], Predicate::Hole, false), general).map(drop);
            }

            I::GetGlobal { dst, cache: slot } => (dst, self.global(cache(slot), None)?),
            I::SetGlobal { value, cache: slot } => {
                let value = self.get(value);
                return self.global(cache(slot), Some(value)).map(drop);
            }
            I::GetNamed { dst, object, cache: slot } => {
                let object = self.get(object);
                self.note_lookup(dst, object, &self.cases_for(object, cache(slot)));
                (
                    dst,
                    self.get_named(
                        (object, object),
                        None,
                        cache(slot),
                        with_cache(function!(cache::get_named), slot, Ids::from([object])),
                    )?,
                )
            }
            I::GetSuper { dst, object, receiver, cache: slot } => {
                let [object, receiver] = self.get_all([object, receiver]);
                (
                    dst,
                    self.get_named(
                        (object, receiver),
                        None,
                        cache(slot),
                        with_cache(function!(cache::get_super), slot, Ids::from([object, receiver])),
                    )?,
                )
            }
            I::SetNamed { object, value, cache: slot } => {
                let [object, value] = self.get_all([object, value]);
                return self
                    .set_named(
                        (object, value),
                        None,
                        cache(slot),
                        with_cache(function!(cache::set_named), slot, Ids::from([object, value])),
                    )
                    .map(drop);
            }
            I::GetKeyed { dst, object, key, cache: slot } => {
                let [object, key] = self.get_all([object, key]);
                (dst, self.get_keyed(object, key, cache(slot))?)
            }
            I::SetKeyed { object, key, value, cache: slot } => {
                let [object, key, value] = self.get_all([object, key, value]);
                return self.set_keyed(object, key, value, cache(slot)).map(drop);
            }

            I::NewObject { dst, shape, values } => {
                let Place::Constant(index) = shape.place() else { unreachable!("a literal's shape is a constant") };
                let (shape, values) = (body.literal_shape(self.cx, index), self.get_list(values));
                (dst, self.new_plain_object(shape, &values))
            }
            I::NewArray { dst, values } => {
                let values = self.get_list(values);
                (dst, self.new_array(&values)?)
            }
            I::NewConstArray { dst, elements } => {
                let template = self.get(elements);
                let (template, realm) = (self.known(template)?.cast::<ArrayCell>()?, self.f.code.realm);
                let shape = realm.root_shape(self.cx, Intrinsic::ArrayPrototype, Kind::Array);
                self.constant(shape.into());
                let words = [0, template.data.get() as u64, u64::from(template.len()) * 0x1_0000_0001]
                    .map(|word| self.word(word));
                (dst, self.allocate(Kind::Array, template.flags(), shape.id(), &words))
            }
            I::NewClosure { dst, function, scope } => {
                let scope = self.get(scope);
                (dst, self.new_closure(function, scope)?)
            }

            I::Call { dst, callee, this, arguments, site: slot } => {
                let call = Invocation::call(self.get(callee), self.get(this), self.get_list(arguments));
                (dst, self.call_method(callee, call, site(slot))?)
            }
            I::Construct { dst, callee, new_target, arguments, site: slot } => {
                let ([callee, new_target], arguments) = (self.get_all([callee, new_target]), self.get_list(arguments));
                (dst, self.construct(callee, new_target, arguments, site(slot))?)
            }
            I::CallForward { dst, callee, this: second, site: slot }
            | I::ConstructForward { dst, callee, new_target: second, site: slot } => {
                let ([callee, second], is_call) =
                    (self.get_all([callee, second]), matches!(instruction, I::CallForward { .. }));
                let result = match self.inlined_arguments() {
                    Some(arguments) if is_call => self.call(Invocation::call(callee, second, arguments), site(slot)),
                    Some(arguments) => self.construct(callee, second, arguments, site(slot)),
                    None => {
                        let inputs = [callee, second, self.word(address(site(slot))), self.frame()];
                        self.call_helper(
                            if is_call { function!(ops::call_forward) } else { function!(ops::construct_forward) },
                            &inputs,
                        )
                    }
                };
                (dst, result?)
            }
            I::Runtime { dst, function, arguments } => {
                let arguments = self.get_list(arguments);
                (dst, self.runtime(function, arguments)?)
            }

            I::CoerceThis { dst, hint: slot } => {
                let this = self.get(Reg::THIS.into());
                (
                    dst,
                    self.hinted(hint(slot), function!(ops::coerce_this), &[this], |b| {
                        b.satisfying(this, Predicate::Object, true)
                    })?,
                )
            }
            I::ArgumentCount { dst } => (dst, self.argument_count()),
            I::GetArgument { dst, index } => {
                let (undefined, position) = (self.undefined(), self.int(index as i32));
                (dst, self.actual_argument(position, Some(undefined))?)
            }
            I::IndexArguments { dst, key, hint: slot } => {
                let key = self.get(key);
                (
                    dst,
                    self.hinted(hint(slot), function!(ops::index_arguments), &[key], |b| {
                        b.int32(key).and_then(|index| b.actual_argument(index, None))
                    })?,
                )
            }
            I::NewArguments { dst } => (dst, self.new_arguments()?),
            I::NewRest { dst, first } => (dst, self.new_rest(first)?),
            I::IteratorOpen { dst, iterable, hint: slot } => {
                let iterable = self.get(iterable);
                (dst, self.iterator_open(iterable, hint(slot))?)
            }
            I::IteratorStep { dst, iterator, index, hint: slot } => {
                let [iterator, index] = self.get_all([iterator, index]);
                (dst, self.iterator_step(iterator, index, hint(slot))?)
            }
            I::SaveRegisters { storage, values } => {
                let (storage, values) = (self.get(storage), self.get_list(values));
                (0..).zip(values).for_each(|(slot, value)| self.set_variable(storage, slot, value));
                return Some(());
            }
            I::RestoreRegisters { storage, registers } => {
                let storage = self.get(storage);
                for (slot, reg) in (0..).zip(body.bytecode().def_list(registers)) {
                    let value = self.get_variable(storage, slot, false);
                    self.set(reg, value);
                }
                return Some(());
            }
        };
        self.set(dst, value);
        Some(())
    }
}
