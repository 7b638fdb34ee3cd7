//! The methods that read an iterator at once.

use super::adapters::{require_integer, to_count};
use super::receive;
use crate::array::text::{append, to_separator};
use crate::common::drain;
use propfan_macros::builtin;
use propfan_vm::{Array, Cx, Iteration, JsResult, JsString, StringBuilder, Value};

/// The first value that passes `test`, after which the iterator is closed.
fn first(
    cx: &mut Cx,
    mut iteration: Iteration,
    test: impl Fn(&mut Cx, Value, u64) -> JsResult<bool>,
) -> JsResult<Option<Value>> {
    let mut index = 0;
    while let Some(value) = iteration.step(cx)? {
        if test(cx, value, index).map_err(|throw| iteration.close_after(cx, throw))? {
            return iteration.close(cx).map(|()| Some(value));
        }
        index += 1;
    }
    Ok(None)
}

/// The first value for which the callback's result passes `stops`.
fn search(cx: &mut Cx, this: Value, callback: Value, stops: fn(Value) -> bool) -> JsResult<Option<Value>> {
    let (iteration, callback) = receive(cx, this, |cx| callback.to_callable(cx))?;
    first(cx, iteration, |cx, value, index| callback.call(cx, Value::UNDEFINED, &[value, index.into()]).map(stops))
}

#[builtin("every", length = 1)]
pub fn every(cx: &mut Cx, this: Value, predicate: Value) -> JsResult<bool> {
    Ok(search(cx, this, predicate, |verdict| !verdict.is_truthy())?.is_none())
}

#[builtin("some", length = 1)]
pub fn some(cx: &mut Cx, this: Value, predicate: Value) -> JsResult<bool> {
    Ok(search(cx, this, predicate, Value::is_truthy)?.is_some())
}

#[builtin("find", length = 1)]
pub fn find(cx: &mut Cx, this: Value, predicate: Value) -> JsResult<Value> {
    Ok(search(cx, this, predicate, Value::is_truthy)?.unwrap_or_default())
}

#[builtin("forEach", length = 1)]
pub fn for_each(cx: &mut Cx, this: Value, callback: Value) -> JsResult<()> {
    search(cx, this, callback, |_| false).map(drop)
}

#[builtin("includes", length = 1)]
pub fn includes(cx: &mut Cx, this: Value, wanted: Value, skipped: Value) -> JsResult<bool> {
    let (iteration, skipped) = receive(cx, this, |cx| {
        let special =
            if skipped.is_undefined() { Some(0.0) } else { skipped.as_number().filter(|number| number.is_infinite()) };
        let number = special.map_or_else(|| require_integer(cx, skipped), Ok)?;
        to_count(cx, number)
    })?;
    Ok(first(cx, iteration, |cx, value, index| Ok(index >= skipped && value.same_value_zero(cx, wanted)))?.is_some())
}

#[builtin("join", length = 1)]
pub fn join(cx: &mut Cx, this: Value, separator: Value) -> JsResult<JsString> {
    let (iteration, separator) = receive(cx, this, |cx| to_separator(cx, separator))?;
    let mut text = StringBuilder::default();
    drain(cx, iteration, |cx, value, index| {
        if index > 0 {
            text.push_string(cx, separator);
        }
        if value.is_nullish() { text.check(cx) } else { append(cx, &mut text, value) }
    })?;
    text.finish(cx)
}

#[builtin("reduce", length = 1)]
pub fn reduce(cx: &mut Cx, this: Value, reducer: Value, initial: &[Value]) -> JsResult<Value> {
    let (iteration, reducer) = receive(cx, this, |cx| reducer.to_callable(cx))?;
    let mut result = initial.first().copied();
    drain(cx, iteration, |cx, value, index| {
        result = Some(
            result.map_or(Ok(value), |result| reducer.call(cx, Value::UNDEFINED, &[result, value, index.into()]))?,
        );
        Ok(())
    })?;
    result.ok_or_else(|| cx.type_error("Reduce of a done iterator with no initial value"))
}

#[builtin("toArray")]
pub fn to_array(cx: &mut Cx, this: Value) -> JsResult<Array> {
    let ((iteration, ()), array) = (receive(cx, this, |_| Ok(()))?, Array::new(cx));
    drain(cx, iteration, |cx, value, _| array.push(cx, value))?;
    Ok(array)
}
