//! Functions that suspend: generators, async functions and async generators. [`ResumeMode`] has the convention by which
//! their bytecode is resumed.

mod async_generator;
mod awaiters;
mod from_sync;
mod generator;

pub use async_generator::{AsyncGenerator, AsyncGeneratorData};
pub use from_sync::ASYNC_FROM_SYNC_METHODS;
pub(crate) use from_sync::get_iterator;
pub use generator::GENERATOR_METHODS;
pub(crate) use generator::yield_result;
use propfan_bytecode::ResumeMode;

use crate::{
    Closure, Cx, Field, Gc, Internal, Intrinsic, JsResult, Kind, Outcome, Promise, PromiseData, Record, Scope, Trace,
    Value, trusted,
};

/// A call that has not ended, or what is left of one that has.
#[derive(Trace)]
struct Activation {
    closure: Field<Closure>,
    /// None once the call has ended.
    storage: Field<Option<Scope>>,
}

impl Activation {
    /// Where it is suspended, unless it is running or has ended.
    #[inline]
    fn point(&self) -> Option<i32> {
        self.storage.get()?.fields()[0].get().as_int32()
    }

    fn has_ended(&self) -> bool {
        self.storage.get().is_none()
    }

    fn end(&self) {
        self.storage.set_unbarriered(None);
    }

    /// A generator that has not started has no handlers, so it ends without running.
    #[inline]
    fn end_if_unstarted(&self, mode: ResumeMode) {
        if mode != ResumeMode::Next && self.point() == Some(0) {
            self.end();
        }
    }

    /// Runs a suspended call until it suspends again or ends. `owner` is the cell that holds this.
    #[inline(always)]
    fn resume(&self, cx: &mut Cx, owner: Value, mode: ResumeMode, value: Value) -> JsResult<Value> {
        let storage = self.storage.get().expect("the call is suspended");
        let point = storage.fields()[0].get();
        storage.fields()[0].set_unbarriered(Value::UNDEFINED);
        let arguments = [value, Value::int32(mode as i32), point, storage.into()];
        let result = self.closure.get().object().enter(cx, owner, Value::UNDEFINED, &[], &arguments);
        if result.is_err() || self.point().is_none() {
            self.end();
        }
        result
    }

    /// <https://tc39.es/ecma262/#await>
    #[inline]
    fn wait_for(&self, cx: &mut Cx, owner: Value, value: Value) -> JsResult<()> {
        if !value.is_object() {
            let reaction = cx.in_async_context(owner);
            cx.enqueue(reaction, Ok(value));
            return Ok(());
        }
        // If this throws, the call goes on in its handler and is not suspended after all.
        let cancel = |_: &_| {
            self.storage.get().into_iter().for_each(|storage| storage.fields()[0].set_unbarriered(Value::UNDEFINED))
        };
        Promise::coerce(cx, value).inspect_err(cancel)?.add_reaction(cx, owner);
        Ok(())
    }
}

fn resumption(outcome: Outcome) -> (ResumeMode, Value) {
    match outcome {
        Ok(value) => (ResumeMode::Next, value),
        Err(error) => (ResumeMode::Throw, error),
    }
}

/// One call of an async function.
#[derive(Trace)]
pub(crate) struct AsyncCall {
    activation: Activation,
    promise: Field<Promise>,
}

impl Gc<Record<AsyncCall>> {
    #[inline]
    pub(crate) fn resume(self, cx: &mut Cx, outcome: Outcome) -> JsResult<()> {
        let (mode, value) = resumption(outcome);
        self.activation.resume(cx, self.into(), mode, value).map(drop)
    }
}

pub(crate) fn new_coroutine(cx: &mut Cx, callee: Value, storage: Value) -> JsResult<Value> {
    let (closure, storage): (Closure, Scope) = (trusted(callee), trusted(storage));
    let (kind, activation) =
        (closure.code.template.kind(), || Activation { closure: closure.into(), storage: Some(storage).into() });
    if !kind.is_generator() {
        let promise = Promise::pending(cx);
        return Ok(Record::new(cx, AsyncCall { activation: activation(), promise: promise.into() }).into());
    }
    let default = if kind.is_async() { Intrinsic::AsyncGeneratorPrototype } else { Intrinsic::GeneratorPrototype };
    let shape = cx.shape_from_constructor(Some(closure.object()), default, Kind::Internal)?;
    Ok(match kind.is_async() {
        true => Internal::with_shape(cx, shape, AsyncGeneratorData::new(activation())).into(),
        false => Internal::with_shape(cx, shape, generator::GeneratorData::new(activation())).into(),
    })
}

pub(crate) fn await_value(cx: &mut Cx, coroutine: Value, value: Value) -> JsResult<Value> {
    match coroutine.cast::<Record<AsyncCall>>() {
        Some(call) => call.activation.wait_for(cx, coroutine, value).map(|()| call.promise.get().into()),
        None => trusted::<Internal<AsyncGeneratorData>>(coroutine).wait_for(cx, value).map(Value::from),
    }
}

/// Ends an async function, which has no [`AsyncCall`] if it has no `await`.
pub(crate) fn end_async(cx: &mut Cx, coroutine: Value, outcome: Outcome) -> JsResult<Value> {
    let promise: Gc<Internal<PromiseData>> = match coroutine.cast::<Record<AsyncCall>>() {
        Some(call) => call.promise.get(),
        None => Promise::pending(cx),
    };
    promise.settle(cx, outcome).map(|()| promise.into())
}
