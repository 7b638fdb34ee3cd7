//! Loops, and the closing of iterators.

use propfan_syntax::VarKind;
use propfan_syntax::ast::{Expr, For, ForEach, ForEachKind, Stmt, StmtKind, Target};

use super::control::{Control, Escapes};
use super::statements::{binding_of, disposal};
use super::variables::Binding;
use super::{Dest, Generator};
use crate::{Fault, Instruction, Label, Predicate, Reg, RuntimeFunction, Src, UnaryOp};

#[derive(Clone, Copy)]
pub enum Iteration {
    /// What `IteratorOpen` gave. It is not closed while `done` is true.
    Sync { iterator: Reg, done: Option<Reg> },
    /// An iterator object, which the bytecode drives itself.
    Object { iterator: Reg, is_async: bool },
}

impl<'a> Generator<'_, 'a> {
    /// `tail` ends each iteration, and is given the label that leaves the loop.
    pub(super) fn conditional_loop(
        &mut self,
        test: Option<&'a Expr<'a>>,
        body: &'a Stmt<'a>,
        tail: impl FnOnce(&mut Self, Label),
    ) {
        self.breakable(None, |this, done| {
            let open = this.begin_loop();
            if let Some(test) = test {
                this.debug_step(test.span.start);
                this.branch(test, false, done);
            }
            this.loop_body(body);
            tail(this, done);
            this.end_loop(open);
        });
    }

    fn loop_body(&mut self, body: &'a Stmt<'a>) {
        let next = self.code.label();
        self.debug_loop_body(body);
        self.within(Control::Continue(next), |this| this.statement(body));
        self.code.bind(next);
    }

    pub(super) fn for_loop(&mut self, &For { scope, init, test, update, body }: &'a For<'a>) {
        let open = self.enter_scope(scope);
        let has_captured_let =
            self.scopes.variables(scope).any(|(_, variable)| variable.kind == VarKind::Let && variable.slot.is_some());
        let renewed = self.scopes.heap_slots(scope).filter(|_| has_captured_let);
        self.disposing(init.as_slice(), |this, resources| {
            let closures = |this: &Self| this.functions.len() + this.eval_sites.len();
            let before = closures(this);
            match init {
                Some(Stmt { kind: StmtKind::Expression(expr), .. }) => this.effect(expr),
                Some(declaration) => this.statement_in(declaration, resources),
                None => {}
            }
            renewed.filter(|_| closures(this) > before).inspect(|&size| this.renew_scope(size));
            this.conditional_loop(test, body, |this, _| {
                renewed.inspect(|&size| this.renew_scope(size));
                if let Some(update) = update {
                    this.debug_step(update.span.start);
                    this.effect(update);
                }
            });
        });
        self.leave_scope(open);
    }

    /// Where a value for the target can be put before its scope has started.
    pub(super) fn early_dest(&self, target: &Target<'a>, binding: Binding) -> Dest {
        self.named_variable(target).map_or(Dest::Any, |variable| self.variable_dest(&variable, binding))
    }

    pub(super) fn for_each(&mut self, statement: &'a ForEach<'a>) {
        let ForEach { kind, scope, element, subject, .. } = *statement;
        // `cursor` is the count of steps, or the `next` method. Once the loop is left it holds the outcome.
        let (iterator, cursor) = (self.code.temporary(), self.code.temporary());
        let open = self.enter_scope(scope);
        element.initializer.inspect(|value| _ = self.assign(element.target, Binding::Assign, value));
        let value = self.value(subject);
        self.code.at_subject(subject.span.start, subject.span.start..subject.span.end);
        let iteration = match kind {
            ForEachKind::In => {
                self.code.runtime(iterator, RuntimeFunction::ForInOpen, &[value]);
                None
            }
            ForEachKind::Of => {
                let hint = self.code.hint();
                self.code.emit(Instruction::IteratorOpen { dst: iterator, iterable: value, hint });
                self.code.set_int(cursor, 0);
                Some(Iteration::Sync { iterator, done: None })
            }
            ForEachKind::AwaitOf => {
                self.open_iterator_object(iterator, cursor, value, true);
                Some(Iteration::Object { iterator, is_async: true })
            }
        };
        self.leave_scope(open);

        self.breakable(None, |this, done| {
            let open_loop = this.begin_loop();
            let open = this.reserve_scope(scope);
            let item = this.scratch(this.early_dest(element.target, binding_of(statement.declaration)));
            this.next_item(kind, item, iterator, cursor, done);
            let escapes = match iteration {
                Some(iteration) => Some((iteration, this.protect(cursor, |this| this.iteration(statement, item)))),
                None => {
                    this.iteration(statement, item);
                    None
                }
            };
            this.leave_scope(open);
            this.end_loop(open_loop);
            if let Some((iteration, escapes)) = escapes {
                this.code.at(subject.span.start);
                this.close_on_escape(iteration, escapes, cursor);
            }
        });
    }

    fn next_item(&mut self, kind: ForEachKind, item: Reg, iterator: Reg, cursor: Reg, done: Label) {
        match kind {
            ForEachKind::In => self.code.runtime(item, RuntimeFunction::ForInStep, &[iterator.into()]),
            ForEachKind::Of => {
                let hint = self.code.hint();
                self.code.emit(Instruction::IteratorStep {
                    dst: item,
                    iterator: iterator.into(),
                    index: cursor.into(),
                    hint,
                });
            }
            ForEachKind::AwaitOf => {
                self.code.call(item, cursor, iterator, &[]);
                self.branch_if_done(item, true, done);
                return self.code.get_named(item, item, "value");
            }
        }
        self.code.jump_if_test(Predicate::Hole, item, true, done);
        if kind == ForEachKind::Of {
            self.code.unary(cursor, UnaryOp::Increment, cursor);
        }
    }

    fn iteration(&mut self, statement: &'a ForEach<'a>, item: Reg) {
        self.start_scope(statement.scope);
        let run = |this: &mut Self| {
            this.bind_target(statement.element.target, binding_of(statement.declaration), |_, _| item.into());
            this.loop_body(statement.body);
        };
        match statement.declaration.and_then(disposal) {
            Some(is_async) => self.with_resources(is_async, |this, resources| {
                this.add_resource(resources, item.into(), is_async);
                run(this);
            }),
            None => run(self),
        }
    }

    pub(super) fn open_iterator_object(&mut self, iterator: Reg, next: Reg, iterable: Src, is_async: bool) {
        let is_async = self.code.boolean(is_async);
        self.code.runtime(iterator, RuntimeFunction::GetIterator, &[iterable, is_async]);
        self.code.get_named(next, iterator, "next");
    }

    /// Awaits what an iterator's method returned, if need be, and checks it.
    fn settle_result(&mut self, result: Reg, is_async: bool) {
        if is_async {
            self.await_value(result.into(), Dest::Scratch(result));
        }
        self.code.raise_if(Predicate::Object, result.into(), false, Fault::IteratorResult, Some(result.into()));
    }

    pub(super) fn branch_if_done(&mut self, result: Reg, is_async: bool, target: Label) {
        self.settle_result(result, is_async);
        let (mark, done) = (self.code.mark(), self.code.temporary());
        self.code.get_named(done, result, "done");
        self.code.jump_if(done, true, target);
        self.code.release(mark);
    }

    /// <https://tc39.es/ecma262/#sec-iteratorclose>, after anything but a throw.
    pub(super) fn close(&mut self, iteration: Iteration) {
        self.close_with(iteration, RuntimeFunction::IteratorClose);
    }

    fn close_with(&mut self, iteration: Iteration, function: RuntimeFunction) {
        let (mark, closed) = (self.code.mark(), self.code.label());
        match iteration {
            Iteration::Sync { iterator, done } => {
                done.inspect(|&done| self.code.jump_if(done, true, closed));
                self.code.runtime_effect(function, &[iterator.into()]);
            }
            Iteration::Object { iterator, is_async } => {
                let result = self.code.temporary();
                self.code.get_named(result, iterator, "return");
                self.code.jump_if_test(Predicate::Nullish, result, true, closed);
                self.code.call(result, result, iterator, &[]);
                self.settle_result(result, is_async);
            }
        }
        self.code.bind(closed);
        self.code.release(mark);
    }

    /// Emits the stubs that close an iterator on each way out of the code that used it.
    pub(super) fn close_on_escape(&mut self, iteration: Iteration, Escapes { exits, handler }: Escapes, outcome: Reg) {
        let done = self.code.label();
        self.code.jump(done);
        for (exit, stub) in exits {
            self.code.bind(stub);
            self.close(iteration);
            self.leave(exit, outcome.into());
        }
        if let Some(handler) = handler {
            self.code.catch(handler, outcome);
            match iteration {
                Iteration::Sync { .. } => self.close_with(iteration, RuntimeFunction::IteratorCloseQuietly),
                Iteration::Object { .. } => self.try_catch(
                    |this| this.close(iteration),
                    |this, handler| {
                        let ignored = this.code.temporary();
                        this.code.catch(handler, ignored);
                    },
                ),
            }
            self.code.throw(outcome);
        }
        self.code.bind(done);
    }
}
