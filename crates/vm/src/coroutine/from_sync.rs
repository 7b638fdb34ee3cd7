//! Iterator objects for `yield*` and `for await`, which may need a synchronous one wrapped.
//! <https://tc39.es/ecma262/#sec-async-from-sync-iterator-objects>

use propfan_bytecode::ResumeMode;

use crate::{
    Args, Class, Cx, Field, Gc, Internal, Intrinsic, JsResult, NativeSpec, Object, Outcome, Promise, Trace, Value, key,
    trusted,
};

#[derive(Trace)]
struct AsyncFromSync {
    iterator: Field<Value>,
    next: Field<Value>,
}

impl Class for AsyncFromSync {
    const NAME: &'static str = "Async-from-Sync Iterator";
}

/// <https://tc39.es/ecma262/#sec-getiterator>, without reading `next`.
pub(crate) fn get_iterator(cx: &mut Cx, iterable: Value, is_async: Value) -> JsResult<Value> {
    let is_async = is_async == Value::TRUE;
    let method = |cx: &mut Cx, key| if iterable.is_nullish() { Ok(None) } else { iterable.get_method(cx, key) };
    let open = |cx: &mut Cx, method: Object| match method.call(cx, iterable, &[])? {
        iterator if iterator.is_object() => Ok(iterator),
        other => Err(cx.type_error(format_args!("Iterator {} is not an object", other.describe(cx)))),
    };
    if is_async && let Some(method) = method(cx, key!(@AsyncIterator))? {
        return open(cx, method);
    }
    let complaint = if is_async { "is not async iterable" } else { "is not iterable" };
    let method = method(cx, key!(@Iterator))?.ok_or_else(|| cx.culprit_error(iterable, complaint))?;
    let iterator = open(cx, method)?;
    if !is_async {
        return Ok(iterator);
    }
    let next = iterator.get_often(cx, key!("next"))?;
    Ok(Internal::new(
        cx,
        Intrinsic::AsyncFromSyncIteratorPrototype,
        AsyncFromSync { iterator: iterator.into(), next: next.into() },
    )
    .into())
}

/// `next`, `throw` and `return`.
pub static ASYNC_FROM_SYNC_METHODS: [NativeSpec; 3] = [
    NativeSpec::new("next", 1, method::<0>),
    NativeSpec::new("throw", 1, method::<1>),
    NativeSpec::new("return", 1, method::<2>),
];

extern "C" fn method<const MODE: usize>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let argument = &args.all()[..args.all().len().min(1)];
    Promise::driven(cx, |cx, promise| forward(cx, trusted(args.this()), ResumeMode::ALL[MODE], argument, promise))
        .map(Value::from)
}

fn forward(
    cx: &mut Cx,
    wrapper: Gc<Internal<AsyncFromSync>>,
    mode: ResumeMode,
    argument: &[Value],
    promise: Promise,
) -> JsResult<()> {
    let iterator = wrapper.iterator.get();
    let method = match mode {
        ResumeMode::Next => Some(wrapper.next.get()),
        ResumeMode::Throw => iterator.get_method(cx, key!("throw"))?.map(Value::from),
        ResumeMode::Return => iterator.get_method(cx, key!("return"))?.map(Value::from),
    };
    let Some(method) = method else {
        if mode == ResumeMode::Throw {
            close(cx, iterator)?;
            return Err(cx.type_error("The iterator does not provide a 'throw' method"));
        }
        let result = cx.iterator_result(argument.first().copied().unwrap_or_default(), true);
        return promise.settle(cx, Ok(result.into()));
    };
    let result = call_for_result(cx, method, iterator, argument)?;
    let done = result.get_often(cx, key!("done"))?.is_truthy();
    let value = result.get_often(cx, key!("value"))?;
    let data =
        [promise.into(), done.into(), if done || mode == ResumeMode::Return { Value::UNDEFINED } else { iterator }];
    match Promise::coerce(cx, value) {
        Ok(value) => value.when_settled(cx, unwrap, data),
        Err(throw) => {
            let error = cx.catch(throw)?;
            unwrap(cx, data, Err(error))?;
        }
    }
    Ok(())
}

fn unwrap(cx: &mut Cx, [promise, done, unfinished]: [Value; 3], outcome: Outcome) -> JsResult<()> {
    if outcome.is_err() && unfinished.is_object() {
        close(cx, unfinished).or_else(|throw| cx.catch(throw).map(drop))?;
    }
    let (promise, outcome): (Promise, _) =
        (trusted(promise), outcome.map(|value| cx.iterator_result(value, done == Value::TRUE).into()));
    promise.settle(cx, outcome)
}

fn call_for_result(cx: &mut Cx, method: Value, iterator: Value, argument: &[Value]) -> JsResult<Object> {
    let result = method.call(cx, iterator, argument)?;
    result
        .as_object()
        .ok_or_else(|| cx.type_error(format_args!("Iterator result {} is not an object", result.describe(cx))))
}

fn close(cx: &mut Cx, iterator: Value) -> JsResult<()> {
    iterator
        .get_method(cx, key!("return"))?
        .map_or(Ok(()), |method| call_for_result(cx, method.into(), iterator, &[]).map(drop))
}
