//! Running modules in order, with cycles and top-level `await`. <https://tc39.es/ecma262/#sec-moduleevaluation>

use std::cell::{Cell, RefCell};

use super::{Module, Modules};
use crate::{Cx, Field, JsResult, Outcome, Promise, Trace, Value, trusted};

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Status {
    #[default]
    Waiting,
    /// On the stack of the search.
    Evaluating,
    EvaluatingAsync,
    Evaluated,
}

#[derive(Default, Trace)]
pub(super) struct Evaluation {
    #[trace(skip)]
    status: Cell<Status>,
    error: Field<Option<Value>>,
    promise: Field<Option<Promise>>,
    #[trace(skip)]
    ancestor_index: Cell<usize>,
    #[trace(skip)]
    cycle_root: Cell<Option<Module>>,
    /// When it began to wait; none if it never did, or has finished.
    #[trace(skip)]
    async_order: Cell<Option<u32>>,
    #[trace(skip)]
    async_parents: RefCell<Vec<Module>>,
    #[trace(skip)]
    pending_dependencies: Cell<u32>,
}

impl Module {
    /// Loads, links and runs the module. Only the first two throw; the promise tells how it ran.
    pub fn evaluate(self, cx: &mut Cx) -> JsResult<Promise> {
        self.link(cx)?;
        let module = self.cycle_root();
        let state = &module.evaluation;
        if let Some(promise) = state.promise.get() {
            return Ok(promise);
        }
        let (promise, mut stack) = (Promise::pending(cx), Vec::new());
        state.promise.set(cx, Some(promise));
        if let Err(throw) = module.visit(cx, &mut stack) {
            let error = cx.catch(throw)?;
            for failed in stack {
                failed.evaluation.status.set(Status::Evaluated);
                failed.evaluation.error.set(cx, Some(error));
            }
            promise.settle(cx, Err(error))?;
        } else if state.status.get() != Status::EvaluatingAsync && promise.result().is_none() {
            promise.settle(cx, Ok(Value::UNDEFINED))?;
        }
        Ok(promise)
    }

    fn cycle_root(self) -> Module {
        self.evaluation.cycle_root.get().unwrap_or(self)
    }

    fn rethrow(self, cx: &mut Cx) -> JsResult<()> {
        self.evaluation.error.get().map_or(Ok(()), |error| Err(cx.throw(error)))
    }

    /// <https://tc39.es/ecma262/#sec-innermoduleevaluation>. A module's place on the stack serves as its index.
    fn visit(self, cx: &mut Cx, stack: &mut Vec<Module>) -> JsResult<()> {
        let (state, index) = (&self.evaluation, stack.len());
        if state.status.get() != Status::Waiting {
            return self.rethrow(cx);
        }
        cx.check_stack()?;
        state.status.set(Status::Evaluating);
        state.ancestor_index.set(index);
        stack.push(self);
        for request in 0..self.requests().len() {
            let mut required = self.dependency(request);
            required.visit(cx, stack)?;
            if required.evaluation.status.get() == Status::Evaluating {
                state.ancestor_index.update(|index| index.min(required.evaluation.ancestor_index.get()));
            } else {
                required = required.cycle_root();
                required.rethrow(cx)?;
            }
            if required.evaluation.async_order.get().is_some() {
                state.pending_dependencies.update(|count| count + 1);
                required.evaluation.async_parents.borrow_mut().push(self);
            }
        }
        let is_blocked = state.pending_dependencies.get() > 0;
        if is_blocked || self.declared.has_await {
            let count = &mut cx.state::<Modules>().async_evaluations;
            *count += 1;
            state.async_order.set(Some(*count));
        }
        if !is_blocked {
            self.execute(cx)?;
        }
        if state.ancestor_index.get() >= index {
            for member in stack.drain(index..) {
                let member = &member.evaluation;
                member.status.set(if member.async_order.get().is_some() {
                    Status::EvaluatingAsync
                } else {
                    Status::Evaluated
                });
                member.cycle_root.set(Some(self));
            }
        }
        Ok(())
    }

    fn execute(self, cx: &mut Cx) -> JsResult<()> {
        let result = self.run_body(cx)?;
        if self.declared.has_await {
            let promise: Promise = trusted(result);
            promise.when_settled(cx, after_body, [self.into(); 3]);
        }
        Ok(())
    }

    fn finish(self, cx: &mut Cx, outcome: Outcome) -> JsResult<()> {
        let state = &self.evaluation;
        state.status.set(Status::Evaluated);
        state.async_order.set(None);
        state.error.set(cx, outcome.err());
        state
            .promise
            .get()
            .filter(|promise| promise.result().is_none())
            .map_or(Ok(()), |promise| promise.settle(cx, outcome))
    }

    /// <https://tc39.es/ecma262/#sec-async-module-execution-fulfilled>
    fn succeed(self, cx: &mut Cx) -> JsResult<()> {
        self.finish(cx, Ok(Value::UNDEFINED))?;
        for module in self.available_ancestors() {
            if module.evaluation.status.get() != Status::Evaluated {
                let result = module.execute(cx).map(Value::from);
                match cx.outcome(result)? {
                    Err(error) => module.fail(cx, error)?,
                    Ok(_) if module.declared.has_await => {}
                    finished => module.finish(cx, finished)?,
                }
            }
        }
        Ok(())
    }

    /// <https://tc39.es/ecma262/#sec-gather-available-ancestors>, in the order in which they are to run.
    fn available_ancestors(self) -> Vec<Module> {
        let (mut available, mut pending) = (Vec::new(), vec![self]);
        while let Some(module) = pending.pop() {
            for &parent in module.evaluation.async_parents.borrow().iter() {
                let waiting = &parent.evaluation.pending_dependencies;
                if waiting.get() > 0
                    && parent.cycle_root().evaluation.error.get().is_none()
                    && waiting.replace(waiting.get() - 1) == 1
                {
                    available.push(parent);
                    pending.extend((!parent.declared.has_await).then_some(parent));
                }
            }
        }
        available.sort_unstable_by_key(|module| module.evaluation.async_order.get());
        available
    }

    /// <https://tc39.es/ecma262/#sec-async-module-execution-rejected>
    fn fail(self, cx: &mut Cx, error: Value) -> JsResult<()> {
        let mut pending = vec![self];
        while let Some(module) = pending.pop() {
            if module.evaluation.status.get() != Status::Evaluated {
                module.finish(cx, Err(error))?;
                pending.extend(module.evaluation.async_parents.borrow().iter().rev());
            }
        }
        Ok(())
    }
}

fn after_body(cx: &mut Cx, [module, ..]: [Value; 3], outcome: Outcome) -> JsResult<()> {
    let module: Module = trusted(module);
    match outcome {
        _ if module.evaluation.status.get() == Status::Evaluated => Ok(()),
        Ok(_) => module.succeed(cx),
        Err(error) => module.fail(cx, error),
    }
}
