//! Leaving code early: `break`, `continue`, `return` and exceptions, and the clean-up that they must pass through.
//!
//! A jump out of a protected region goes to a stub after it, one for each destination, which cleans up and jumps on. So
//! clean-up code is never covered by the handlers of the region that it ends.

use propfan_syntax::Name;
use propfan_syntax::ast::{Block, Catch, Try};

use super::variables::Binding;
use super::{Dest, Generator};
use crate::{Instruction, Label, Predicate, Reg, RuntimeFunction, Src};

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    /// To the label of entry `depth` of the control stack.
    Jump {
        depth: usize,
        label: Label,
    },
    Return,
}

pub enum Control {
    /// Where `break name` goes; with no name, the end of a loop or a `switch`.
    Break(Option<Name>, Label),
    Continue(Label),
    /// A value being returned waits in `outcome`.
    Cleanup {
        outcome: Reg,
        exits: Vec<(Exit, Label)>,
    },
}

/// The ways out of a protected region other than its end. The caller binds each label.
pub struct Escapes {
    pub exits: Vec<(Exit, Label)>,
    pub handler: Option<Label>,
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn break_to(&mut self, name: Option<Name>) {
        let found = self.controls.iter().enumerate().rev().find_map(|(depth, control)| match *control {
            Control::Break(known, label) if known == name => Some(Exit::Jump { depth, label }),
            _ => None,
        });
        self.leave(found.expect("the parser has found the target"), Reg::CALLEE.into());
    }

    pub(super) fn continue_to(&mut self, name: Option<Name>) {
        let mut loops = self.controls.iter().enumerate().filter_map(|(depth, control)| match *control {
            Control::Continue(label) => Some((depth, label)),
            _ => None,
        });
        let labelled = |control: &Control| matches!(control, Control::Break(known @ Some(_), _) if *known == name);
        let found = match name.and_then(|_| self.controls.iter().rposition(labelled)) {
            Some(start) => loops.find(|&(depth, _)| depth > start),
            None => loops.next_back(),
        };
        let (depth, label) = found.expect("the parser has found the target");
        self.leave(Exit::Jump { depth, label }, Reg::CALLEE.into());
    }

    /// Only a return uses `value`.
    pub(super) fn leave(&mut self, exit: Exit, value: Src) {
        if !self.code.is_reachable() {
            return;
        }
        let depth = if let Exit::Jump { depth, .. } = exit { depth } else { 0 };
        for control in self.controls[depth..].iter_mut().rev() {
            let Control::Cleanup { outcome, exits } = control else { continue };
            if exit == Exit::Return {
                self.code.copy(*outcome, value);
            }
            let stub = exits.iter().find(|&&(known, _)| known == exit).map(|&(_, stub)| stub);
            let stub = stub.unwrap_or_else(|| exits.push_mut((exit, self.code.label())).1);
            return self.code.jump(stub);
        }
        match exit {
            Exit::Jump { label, .. } => self.code.jump(label),
            Exit::Return => {
                self.debug_point(crate::PointKind::Return, self.info.span.end.saturating_sub(1), Some(value));
                self.code.emit(Instruction::Return { value })
            }
        }
    }

    pub(super) fn within(&mut self, control: Control, body: impl FnOnce(&mut Self)) -> Option<Control> {
        self.controls.push(control);
        body(self);
        self.controls.pop()
    }

    /// Catches the jumps and returns that leave `body`.
    pub(super) fn intercept(&mut self, outcome: Reg, body: impl FnOnce(&mut Self)) -> Vec<(Exit, Label)> {
        match self.within(Control::Cleanup { outcome, exits: Vec::new() }, body) {
            Some(Control::Cleanup { exits, .. }) => exits,
            _ => unreachable!("the control stack is balanced"),
        }
    }

    /// Catches everything that leaves `body`.
    pub(super) fn protect(&mut self, outcome: Reg, body: impl FnOnce(&mut Self)) -> Escapes {
        let open = self.code.begin_try();
        let exits = self.intercept(outcome, body);
        Escapes { exits, handler: self.code.end_try(open) }
    }

    /// `handle` starts the handler with [`Builder::catch`](crate::builder::Builder::catch).
    pub(super) fn try_catch(&mut self, body: impl FnOnce(&mut Self), handle: impl FnOnce(&mut Self, Label)) {
        let open = self.code.begin_try();
        body(self);
        let Some(handler) = self.code.end_try(open) else { return };
        let (mark, done) = (self.code.mark(), self.code.label());
        self.code.jump(done);
        handle(self, handler);
        self.code.bind(done);
        self.code.release(mark);
    }

    /// The finalizer is emitted once. A number in `route` says how to go on after it.
    fn try_finally(&mut self, body: impl FnOnce(&mut Self), finalizer: impl FnOnce(&mut Self)) {
        let mark = self.code.mark();
        let (route, outcome) = (self.code.temporary(), self.code.temporary());
        self.code.set_undefined(route);
        self.code.set_undefined(outcome);
        let Escapes { exits, handler } = self.protect(outcome, body);
        let (ends_normally, start) = (self.code.is_reachable(), self.code.label());
        let routes: Vec<_> = exits
            .iter()
            .map(|&(exit, stub)| (Some(exit), stub))
            .chain(handler.map(|handler| (None, handler)))
            .collect();
        for (&(exit, stub), index) in routes.iter().zip(0..) {
            self.code.jump(start);
            match exit {
                Some(_) => self.code.bind(stub),
                None => self.code.catch(stub, outcome),
            }
            self.code.set_int(route, index);
        }
        self.code.bind(start);
        finalizer(self);

        let (done, labels) = (self.code.label(), routes.iter().map(|_| self.code.label()).collect::<Vec<_>>());
        if routes.len() + usize::from(ends_normally) > 1 {
            self.code.switch(route, 0, labels.clone());
        }
        if ends_normally {
            self.code.jump(done);
        }
        for ((exit, _), label) in routes.into_iter().zip(labels) {
            self.code.bind(label);
            match exit {
                Some(exit) => self.leave(exit, outcome.into()),
                None => self.code.throw(outcome),
            }
        }
        self.code.bind(done);
        self.code.release(mark);
    }

    pub(super) fn try_statement(&mut self, statement: &'a Try<'a>) {
        let body = |this: &mut Self| match &statement.catch {
            Some(catch) => {
                let guarded = |this: &mut Self| {
                    this.debugging.guards += 1;
                    this.block(&statement.block);
                    this.debugging.guards -= 1;
                };
                this.try_catch(guarded, |this, handler| this.catch_clause(catch, handler))
            }
            None => this.block(&statement.block),
        };
        match &statement.finally {
            Some(block) => self.try_finally(body, |this| this.finally_clause(block)),
            None => body(self),
        }
    }

    fn catch_clause(&mut self, catch: &'a Catch<'a>, handler: Label) {
        let open = self.reserve_scope(catch.scope);
        let error =
            self.scratch(catch.parameter.map_or(Dest::Any, |target| self.early_dest(target, Binding::Initialize)));
        self.code.catch(handler, error);
        self.start_scope(catch.scope);
        if let Some(target) = catch.parameter {
            self.bind_target(target, Binding::Initialize, |_, _| error.into());
        }
        self.reset_completion();
        self.block(&catch.body);
        self.leave_scope(open);
    }

    /// A `finally` block that ends normally leaves the completion value as it was.
    fn finally_clause(&mut self, block: &'a Block<'a>) {
        let Some(completion) = self.completion else { return self.block(block) };
        let saved = self.code.temporary();
        self.code.copy(saved, completion);
        self.reset_completion();
        self.block(block);
        self.code.copy(completion, saved);
    }

    /// Runs `body` with a list for its `using` declarations, and disposes of what they add however it ends.
    pub(super) fn with_resources(&mut self, is_async: bool, body: impl FnOnce(&mut Self, Src)) {
        let mark = self.code.mark();
        let resources = self.code.runtime_value(RuntimeFunction::NewResources, &[]);
        let keep_error = |this: &mut Self, handler| {
            let error = this.code.temporary();
            this.code.catch(handler, error);
            this.code.runtime_effect(RuntimeFunction::KeepError, &[resources, error.into()]);
        };
        self.try_finally(
            |this| this.try_catch(|this| body(this, resources), keep_error),
            |this| {
                if is_async {
                    let (open, done) = (this.begin_loop(), this.code.label());
                    let pending = this.code.runtime_value(RuntimeFunction::Dispose, &[resources]);
                    this.code.jump_if_test(Predicate::Hole, pending, true, done);
                    this.try_catch(|this| _ = this.await_value(pending, Dest::Discard), keep_error);
                    this.end_loop(open);
                    this.code.bind(done);
                } else {
                    this.code.runtime_effect(RuntimeFunction::Dispose, &[resources]);
                }
                this.code.runtime_effect(RuntimeFunction::ThrowKeptError, &[resources]);
            },
        );
        self.code.release(mark);
    }
}
