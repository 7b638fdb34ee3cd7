//! Promises and the job queue.

use std::sync::Arc;

use propfan_vm::{self as vm, Cx, Internal, JsResult, PromiseData};

use crate::error::call_out;
use crate::{Context, Error, Function, Result, Value};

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

    /// Its value, if it has one yet.
    pub(crate) fn outcome(&self, js: &mut Context) -> Result<Option<Value>> {
        match self.state(js)? {
            PromiseState::Fulfilled(value) => Ok(Some(value)),
            PromiseState::Rejected(reason) => Err(js.throw(&reason)),
            PromiseState::Pending => Ok(None),
        }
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

type Hook = dyn Fn(&mut Context, Error) -> Result<()> + Send + Sync;

#[derive(Default)]
struct RejectionHook(Option<Arc<Hook>>);

impl Context {
    /// Has `hook` called for each rejection that has no handler when the promise jobs run out. The call that ran the
    /// jobs fails with the hook's error, so `|_, error| Err(error)` makes every such rejection a failure.
    ///
    /// A promise that [`Context::eval`] returns to the host counts as handled.
    pub fn on_unhandled_rejection(&mut self, hook: impl Fn(&mut Context, Error) -> Result<()> + Send + Sync + 'static) {
        self.data::<RejectionHook>().0 = Some(Arc::new(hook));
    }

    pub(crate) fn report_rejections(&mut self, returned: Option<&Value>) -> Result<()> {
        let Some(hook) = self.data::<RejectionHook>().0.clone() else { return Ok(()) };
        if let Some(promise) = returned.map_or(Ok(None), |value| value.as_promise(self))? {
            promise.mark_handled(self)?;
        }
        while let Some(promise) = self.take_unhandled_rejection() {
            let Err(error) = promise.outcome(self) else { continue };
            self.run(|cx| call_out(cx, |js| hook(js, error)).and_then(|()| propfan_builtins::run_jobs(cx)))?;
        }
        Ok(())
    }

    /// Runs promise jobs until there are none, or one throws.
    pub fn run_jobs(&mut self) -> Result<()> {
        self.as_one_call(|js| js.run(propfan_builtins::run_jobs).and_then(|()| js.report_rejections(None)))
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
