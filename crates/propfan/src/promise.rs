//! Promises and the job queue.

use propfan_vm::{self as vm, Cx, Internal, JsResult, PromiseData};

use crate::{Context, Function, Result, Value};

/// A value that is known to be a promise.
#[derive(Clone, Debug)]
pub struct Promise(pub(crate) Value);

/// How far a promise has come.
#[derive(Clone, Debug)]
pub enum PromiseState {
    /// It has not settled.
    Pending,
    /// It has this value.
    Fulfilled(Value),
    /// It failed for this reason.
    Rejected(Value),
}

impl Promise {
    pub(crate) fn raw(&self, cx: &mut Cx) -> JsResult<vm::Promise> {
        self.0.raw(cx).map(vm::trusted)
    }

    /// Its state now. This runs no jobs.
    pub fn state(&self, js: &mut Context) -> Result<PromiseState> {
        js.run(|cx| {
            Ok(match self.raw(cx)?.result() {
                None => PromiseState::Pending,
                Some(Ok(value)) => PromiseState::Fulfilled(Value::new(cx, value)),
                Some(Err(reason)) => PromiseState::Rejected(Value::new(cx, reason)),
            })
        })
    }

    /// Whether anything has ever waited for it.
    pub fn is_handled(&self, js: &mut Context) -> Result<bool> {
        js.run(|cx| self.raw(cx).map(vm::Promise::is_handled))
    }

    /// Keeps it out of [`Context::take_unhandled_rejection`].
    pub fn mark_handled(&self, js: &mut Context) -> Result<()> {
        js.run(|cx| self.raw(cx).map(vm::Promise::mark_handled))
    }
}

impl Value {
    /// The value as a promise, if it is one. Other thenables are not.
    pub fn as_promise(&self, js: &mut Context) -> Result<Option<Promise>> {
        js.run(|cx| Ok(self.raw(cx)?.cast::<Internal<PromiseData>>().map(|_| Promise(self.clone()))))
    }
}

impl Context {
    /// Runs promise jobs until there are none, or one throws.
    pub fn run_jobs(&mut self) -> Result<()> {
        self.run(propfan_builtins::run_jobs)
    }

    /// While an `Atomics.waitAsync` has a timeout to come: how soon to call [`Context::run_jobs`] again.
    pub fn time_until_jobs(&mut self) -> Option<std::time::Duration> {
        propfan_builtins::binary::time_until_waits_end(&mut self.cx)
    }

    /// `queueMicrotask(function)`
    pub fn enqueue_job(&mut self, function: &Function) -> Result<()> {
        self.run(|cx| function.0.raw_object(cx).map(|function| cx.enqueue_job(function)))
    }

    /// The oldest rejected promise that has no handler and has not been taken before. Each is kept until it is taken.
    pub fn take_unhandled_rejection(&mut self) -> Option<Promise> {
        self.cx.enter(|cx| cx.take_unhandled_rejection().map(|promise| Promise(Value::new(cx, promise.into()))))
    }
}
