//! Generators and async functions, which return at each suspension and are called again to go on: see [`ResumeMode`].
//!
//! While code is generated, a suspension falls through to its resume point. That is the flow in which liveness tells
//! what must be saved; only then are the returns, and the jumps that lead back in, patched into place. A resume point
//! in a loop is reached by way of the loop's header, which keeps every loop reducible.

use propfan_syntax::ast::Expr;

use super::control::Exit;
use super::loops::Iteration;
use super::{Dest, Generator};
use crate::builder::{Mark, OpenLoop, Patch};
use crate::{
    CompareOp, DefList, Fault, Instruction, Label, Liveness, PointKind, Predicate, Reg, ResumeMode, RuntimeFunction,
    Src,
};

const SENT: Reg = Reg::argument(0);
const MODE: Reg = Reg::argument(1);
const POINT: Reg = Reg::argument(2);
const STORAGE: Reg = Reg::argument(3);

pub struct Coroutine {
    /// The resume point being sought, and otherwise `undefined`.
    point: Reg,
    storage: Reg,
    /// For each resume point, the outermost label so far that leads to it.
    entries: Vec<Label>,
    suspensions: Vec<Suspension>,
    /// What replaces placeholders once liveness is known.
    deferred: Vec<(Patch, Instruction)>,
    prologue: [Patch; 4],
    /// Where a first call goes.
    start: Label,
    creation: Option<Creation>,
}

struct Suspension {
    save: Patch,
    restore: Patch,
}

struct Creation {
    storage: Patch,
    coroutine: Patch,
}

pub struct Loop {
    open: OpenLoop,
    /// In a coroutine: the place for the dispatch, the first resume point inside, and the registers in use.
    dispatch: Option<(Patch, usize, Mark)>,
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn begin_coroutine(&mut self) {
        if self.info.is_async || self.info.is_generator {
            let (point, storage) = (self.code.temporary(), self.code.temporary());
            let prologue = [(); 4].map(|()| self.code.placeholder());
            let (entries, suspensions, deferred) = Default::default();
            let start = self.code.here();
            self.coroutine =
                Some(Coroutine { point, storage, entries, suspensions, deferred, prologue, start, creation: None });
        }
    }

    fn coroutine(&mut self) -> &mut Coroutine {
        self.coroutine.as_mut().expect("only a coroutine suspends")
    }

    fn create_coroutine(&mut self) {
        if !self.code.is_reachable() {
            return;
        }
        let storage = self.coroutine().storage;
        let placeholder = self.code.placeholder();
        let arguments = self.code.list(&[Reg::CALLEE.into(), storage.into()]);
        let create = Instruction::Runtime { dst: Reg::NEW_TARGET, function: RuntimeFunction::NewCoroutine, arguments };
        self.coroutine().creation = Some(Creation { storage: placeholder, coroutine: self.code.patchable(create) });
    }

    pub(super) fn start_generator(&mut self) {
        self.create_coroutine();
        self.suspend(Reg::NEW_TARGET.into(), None);
    }

    /// Turns whatever ends `body` into the settling of the function's promise.
    pub(super) fn async_function(&mut self, body: impl FnOnce(&mut Self)) {
        self.create_coroutine();
        let outcome = self.code.temporary();
        let escapes = self.protect(outcome, body);
        let settle = |this: &mut Self, function| {
            this.code.runtime(outcome, function, &[Reg::NEW_TARGET.into(), outcome.into()]);
            this.code.emit(Instruction::Return { value: outcome.into() });
        };
        for (_, returned) in escapes.exits {
            self.code.bind(returned);
            settle(self, RuntimeFunction::AsyncResolve);
        }
        if let Some(handler) = escapes.handler {
            self.code.catch(handler, outcome);
            settle(self, RuntimeFunction::AsyncReject);
        }
    }

    pub(super) fn begin_loop(&mut self) -> Loop {
        let open = self.code.begin_loop();
        let first = self.coroutine.as_ref().map(|coroutine| coroutine.entries.len());
        Loop { open, dispatch: first.map(|first| (self.code.placeholder(), first, self.code.mark())) }
    }

    pub(super) fn end_loop(&mut self, Loop { open, dispatch }: Loop) {
        if let (Some(coroutine), Some((patch, first, in_use))) = (&mut self.coroutine, dispatch)
            && first < coroutine.entries.len()
        {
            let inner = coroutine.entries[first..].to_vec();
            coroutine.entries[first..].fill(open.header);
            coroutine.deferred.push((patch, self.code.switch_instruction(coroutine.point.into(), first as i32, inner)));
            // A resume passes the header before it has restored the registers that are live there.
            self.code.clear_below(in_use);
        }
        self.code.end_loop(open);
    }

    /// Returns `value`, or what `function` makes of it, and goes on when resumed.
    fn suspend(&mut self, mut value: Src, function: Option<RuntimeFunction>) {
        if !self.code.is_reachable() {
            return;
        }
        let (mark, point) = (self.code.mark(), self.coroutine().point);
        if function == Some(RuntimeFunction::Await) {
            self.debug_point(PointKind::Await, self.code.position(), None);
        }
        let save = self.code.placeholder();
        if let Some(function) = function {
            value = self.code.runtime_value(function, &[Reg::NEW_TARGET.into(), value]);
        }
        // Until it is a return, this stands for the use of the value.
        let exit = self.code.patchable(Instruction::Move { dst: point, src: value });
        let (entry, restore) = (self.code.here(), self.code.placeholder());
        let coroutine = self.coroutine();
        coroutine.deferred.push((exit, Instruction::Return { value }));
        coroutine.entries.push(entry);
        coroutine.suspensions.push(Suspension { save, restore });
        self.debug_point(PointKind::Resume, self.code.position(), None);
        self.code.release(mark);
    }

    pub(super) fn finish_coroutine(&mut self) {
        let Some(coroutine) = self.coroutine.take() else { return };
        let Coroutine { point, storage, entries, suspensions, deferred, prologue, start, creation } = coroutine;
        let Some(creation) = creation else { return };
        if suspensions.is_empty() {
            return self.code.remove(creation.coroutine);
        }
        let draft = self.code.draft();
        let liveness = Liveness::new(&draft.bytecode);
        let mut size = 0;
        for (Suspension { save, restore }, index) in suspensions.into_iter().zip(0..) {
            let live = liveness.live_in(draft.offset_of(restore));
            let mut registers = vec![self.code.int(index)];
            registers.extend(live.iter().filter(|reg| reg.slot() < 0).map(Src::from));
            size = size.max(registers.len() as u32);
            let values = self.code.list(&registers);
            self.code.patch(save, Instruction::SaveRegisters { storage: storage.into(), values });
            registers[0] = point.into();
            let registers = DefList(self.code.list(&registers).0);
            self.code.patch(restore, Instruction::RestoreRegisters { storage: storage.into(), registers });
        }
        let undefined = self.code.undefined();
        self.code
            .patch(creation.storage, Instruction::NewScope { dst: storage, parent: undefined, size, fill: undefined });
        let dispatch = [
            Instruction::JumpIfTest {
                predicate: Predicate::Undefined,
                value: Reg::NEW_TARGET.into(),
                when: true,
                target: start,
            },
            Instruction::Move { dst: point, src: POINT.into() },
            Instruction::Move { dst: storage, src: STORAGE.into() },
            self.code.switch_instruction(point.into(), 0, entries),
        ];
        for (patch, instruction) in deferred.into_iter().chain(prologue.into_iter().zip(dispatch)) {
            self.code.patch(patch, instruction);
        }
        self.code.parameters = self.code.parameters.max(4);
    }

    pub(super) fn await_expression(&mut self, operand: &'a Expr<'a>, start: u32, dest: Dest) -> Src {
        let mark = self.code.mark();
        let value = self.value(operand);
        self.code.at(start);
        let dest = if dest == Dest::Any { Dest::Scratch(self.result(mark, dest)) } else { dest };
        self.await_value(value, dest)
    }

    pub(super) fn await_value(&mut self, value: Src, dest: Dest) -> Src {
        self.suspend(value, Some(RuntimeFunction::Await));
        let fulfilled = self.code.label();
        self.code.jump_if(MODE, false, fulfilled);
        self.code.throw(SENT);
        self.code.bind(fulfilled);
        self.take_sent(dest)
    }

    /// The next resume overwrites the argument, so the value moves out of it.
    fn take_sent(&mut self, dest: Dest) -> Src {
        if dest == Dest::Discard {
            SENT.into()
        } else {
            self.produce(dest, |dst| Instruction::Move { dst, src: SENT.into() })
        }
    }

    pub(super) fn yield_expression(&mut self, operand: Option<&'a Expr<'a>>, start: u32, dest: Dest) -> Src {
        let mark = self.code.mark();
        let mut value = self.value_or_undefined(operand);
        self.code.at(start);
        if self.info.is_async {
            value = self.await_value(value, Dest::Any);
        }
        self.suspend(value, None);
        let [next, thrown] = [(); 2].map(|()| self.code.label());
        self.code.switch(MODE, ResumeMode::Next as i32, vec![next, thrown]);
        self.return_on_request(SENT.into());
        self.code.bind(thrown);
        self.code.throw(SENT);
        self.code.bind(next);
        self.code.release(mark);
        self.take_sent(dest)
    }

    fn return_on_request(&mut self, mut value: Src) {
        if self.info.is_async {
            value = self.await_value(value, Dest::Any);
        }
        self.leave(Exit::Return, value);
    }

    /// <https://tc39.es/ecma262/#sec-generator-function-definitions-runtime-semantics-evaluation>
    pub(super) fn yield_all(&mut self, operand: &'a Expr<'a>, dest: Dest) -> Src {
        let (is_async, result) = (self.info.is_async, self.scratch(dest));
        let mark = self.code.mark();
        let [iterator, next, received, mode] = [(); 4].map(|()| self.code.temporary());
        let iterable = self.value(operand);
        self.code.at_subject(operand.span.start, operand.span.start..operand.span.end);
        self.open_iterator_object(iterator, next, iterable, is_async);
        self.code.at(operand.span.start);
        self.code.set_undefined(received);
        self.code.set_int(mode, ResumeMode::Next as i32);
        let returning = self.code.int(ResumeMode::Return as i32);

        let open = self.begin_loop();
        let [on_throw, on_return, call, finished] = [(); 4].map(|()| self.code.label());
        self.code.switch(mode, ResumeMode::Throw as i32, vec![on_throw, on_return]);
        self.code.copy(result, next);
        self.code.jump(call);
        for (label, name) in [(on_throw, "throw"), (on_return, "return")] {
            self.code.bind(label);
            self.code.get_named(result, iterator, name);
            self.code.jump_if_test(Predicate::Nullish, result, false, call);
            if label == on_throw {
                self.close(Iteration::Object { iterator, is_async });
                self.code.raise(Fault::IteratorHasNoThrow, None);
            } else {
                self.return_on_request(received.into());
            }
        }
        self.code.bind(call);
        self.code.call(result, result, iterator, &[received.into()]);
        self.branch_if_done(result, is_async, finished);
        if is_async {
            self.code.get_named(result, result, "value");
        }
        self.suspend(result.into(), (!is_async).then_some(RuntimeFunction::YieldResult));
        self.code.copy(received, SENT);
        self.code.copy(mode, MODE);
        if is_async {
            self.await_returned_value(received, mode, returning);
        }
        self.end_loop(open);

        self.code.bind(finished);
        self.code.get_named(result, result, "value");
        let proceed = self.code.label();
        self.code.jump_if_compare(CompareOp::StrictEqual, mode.into(), returning, false, proceed);
        self.leave(Exit::Return, result.into());
        self.code.bind(proceed);
        self.code.release(mark);
        result.into()
    }

    /// <https://tc39.es/ecma262/#sec-asyncgeneratorunwrapyieldresumption>
    fn await_returned_value(&mut self, received: Reg, mode: Reg, returning: Src) {
        let done = self.code.label();
        self.code.jump_if_compare(CompareOp::StrictEqual, mode.into(), returning, false, done);
        self.try_catch(
            |this| _ = this.await_value(received.into(), Dest::Final(received)),
            |this, handler| {
                this.code.catch(handler, received);
                this.code.set_int(mode, ResumeMode::Throw as i32);
            },
        );
        self.code.bind(done);
    }
}
