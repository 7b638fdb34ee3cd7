//! The methods that make an iterator from others, and read those only on demand.

use super::helper::{Advance, Helper, Sources};
use super::{flattenable, receive};
use crate::common::require_object;
use propfan_macros::builtin;
use propfan_vm::{Array, Cx, Iteration, JsResult, JsString, List, ListCell, MAX_SAFE_INTEGER, Object, Value, key};

fn adapt(
    cx: &mut Cx,
    this: Value,
    validate: impl FnOnce(&mut Cx) -> JsResult<[Value; 2]>,
    advance: Advance,
) -> JsResult<Object> {
    let ((iteration, arguments), sources) = (receive(cx, this, validate)?, Sources::new(cx));
    sources.add(cx, iteration);
    Ok(Helper::create(cx, sources, arguments, advance))
}

fn with_callback(cx: &mut Cx, this: Value, callback: Value, advance: Advance) -> JsResult<Object> {
    adapt(cx, this, |cx| callback.to_callable(cx).map(|_| [callback, Value::UNDEFINED]), advance)
}

/// The next value, and what the callback makes of it.
#[inline(always)]
fn step_and_call(cx: &mut Cx, helper: &Helper) -> JsResult<Option<(Value, Value)>> {
    let Some(value) = helper.sources.step(cx, 0)? else { return Ok(None) };
    Ok(Some((
        value,
        helper.arguments[0].get().to_callable(cx)?.call_back(cx, Value::UNDEFINED, [value, helper.tick().into()])?,
    )))
}

#[builtin("map", length = 1)]
pub fn map(cx: &mut Cx, this: Value, mapper: Value) -> JsResult<Object> {
    with_callback(cx, this, mapper, |cx, helper| Ok(step_and_call(cx, helper)?.map(|(_, mapped)| mapped)))
}

#[builtin("filter", length = 1)]
pub fn filter(cx: &mut Cx, this: Value, predicate: Value) -> JsResult<Object> {
    with_callback(cx, this, predicate, |cx, helper| {
        while let Some((value, verdict)) = step_and_call(cx, helper)? {
            if verdict.is_truthy() {
                return Ok(Some(value));
            }
        }
        Ok(None)
    })
}

/// The next value of the source at `index`, which `open` replaces whenever it ends.
fn chain(
    cx: &mut Cx,
    helper: &Helper,
    index: usize,
    open: fn(&mut Cx, &Helper) -> JsResult<Option<Iteration>>,
) -> JsResult<Option<Value>> {
    loop {
        if let Some(value) = helper.sources.step(cx, index)? {
            return Ok(Some(value));
        }
        helper.sources.truncate(index);
        let Some(inner) = open(cx, helper)? else { return Ok(None) };
        helper.sources.add(cx, inner);
    }
}

#[builtin("flatMap", length = 1)]
pub fn flat_map(cx: &mut Cx, this: Value, mapper: Value) -> JsResult<Object> {
    with_callback(cx, this, mapper, |cx, helper| {
        chain(cx, helper, 1, |cx, helper| {
            step_and_call(cx, helper)?.map(|(_, mapped)| flattenable(cx, mapped)).transpose()
        })
    })
}

#[builtin("concat")]
pub fn concat(cx: &mut Cx, _: Value, items: &[Value]) -> JsResult<Object> {
    let (pairs, sources) = (List::new(cx), Sources::new(cx));
    for &item in items {
        let method = require_object(cx, item, "Iterator.concat")?.get(cx, key!(@Iterator))?.to_callable(cx)?;
        pairs.push(cx, item);
        pairs.push(cx, method);
    }
    Ok(Helper::create(cx, sources, [pairs.into(), Value::UNDEFINED], |cx, helper| {
        chain(cx, helper, 0, |cx, helper| {
            let pair = list_of(helper.arguments[0].get()).chunks(2).nth(helper.tick() as usize);
            pair.map(|pair| Iteration::from_method(cx, pair[0], pair[1])).transpose()
        })
    }))
}

/// The values of an argument that is a [`List`].
pub fn list_of<'a>(argument: Value) -> &'a [Value] {
    argument.cast::<ListCell>().map_or(&[], List::values)
}

/// A number of values, which may be infinite.
pub fn to_count(cx: &mut Cx, number: f64) -> JsResult<u64> {
    if number != f64::INFINITY && !(0.0..=MAX_SAFE_INTEGER as f64).contains(&number.trunc()) {
        return Err(
            cx.range_error(format_args!("{} must be positive and below 2^53", Value::from(number).describe(cx)))
        );
    }
    Ok(number as u64)
}

pub fn require_integer(cx: &mut Cx, value: Value) -> JsResult<f64> {
    let integer = value.as_number().filter(|number| number.fract() == 0.0);
    integer.ok_or_else(|| cx.type_error(format_args!("{} is not an integer", value.describe(cx))))
}

fn with_limit(cx: &mut Cx, this: Value, limit: Value, advance: Advance) -> JsResult<Object> {
    let validate = |cx: &mut Cx| {
        let limit = limit.to_number(cx)?;
        Ok([to_count(cx, limit)?.into(), Value::UNDEFINED])
    };
    adapt(cx, this, validate, advance)
}

/// The first argument, of a method that takes a count.
fn limit_of(helper: &Helper) -> u64 {
    helper.arguments[0].get().as_number().unwrap_or_default() as u64
}

#[builtin("take", length = 1)]
pub fn take(cx: &mut Cx, this: Value, limit: Value) -> JsResult<Object> {
    with_limit(
        cx,
        this,
        limit,
        |cx, helper| if helper.tick() < limit_of(helper) { helper.sources.step(cx, 0) } else { Ok(None) },
    )
}

#[builtin("drop", length = 1)]
pub fn drop(cx: &mut Cx, this: Value, limit: Value) -> JsResult<Object> {
    with_limit(cx, this, limit, |cx, helper| {
        while helper.tick() < limit_of(helper) && helper.sources.skip(cx, 0)? {}
        helper.sources.step(cx, 0)
    })
}

fn to_size(cx: &mut Cx, size: Value) -> JsResult<Value> {
    let is_valid = (1.0..=u32::MAX.into()).contains(&require_integer(cx, size)?);
    if is_valid { Ok(size) } else { Err(cx.range_error("The size must be between 1 and 2^32 - 1")) }
}

/// An array of `first`, then of further values up to the size.
fn gather(cx: &mut Cx, helper: &Helper, first: &[Value]) -> JsResult<Array> {
    let array = Array::from_values(cx, first);
    while u64::from(array.len()) < limit_of(helper)
        && let Some(value) = helper.sources.step(cx, 0)?
    {
        array.push(cx, value)?;
    }
    Ok(array)
}

#[builtin("chunks", length = 1)]
pub fn chunks(cx: &mut Cx, this: Value, size: Value) -> JsResult<Object> {
    adapt(
        cx,
        this,
        |cx| Ok([to_size(cx, size)?, Value::UNDEFINED]),
        |cx, helper| gather(cx, helper, &[]).map(|chunk| (!chunk.is_empty()).then_some(chunk.into())),
    )
}

/// Which of `choices` an option names; the first if it is `undefined`.
pub fn choose(cx: &mut Cx, option: Value, choices: &[&str]) -> JsResult<usize> {
    let text = option.as_string().as_ref().map(JsString::to_string);
    let choice = choices.iter().position(|&choice| option.is_undefined() || text.as_deref() == Some(choice));
    choice.ok_or_else(|| cx.type_error(format_args!("{} is not one of {choices:?}", option.describe(cx))))
}

#[builtin("windows", length = 1)]
pub fn windows(cx: &mut Cx, this: Value, size: Value, undersized: Value) -> JsResult<Object> {
    let validate =
        |cx: &mut Cx| Ok([to_size(cx, size)?, (choose(cx, undersized, &["only-full", "allow-partial"])? == 1).into()]);
    adapt(cx, this, validate, |cx, helper| {
        // Only the first window can be partial, so its overlap with the next takes the place of that option.
        let overlap = helper.arguments[1].get();
        let window = gather(cx, helper, list_of(overlap))?;
        if window.is_empty() || (u64::from(window.len()) < limit_of(helper) && overlap != Value::TRUE) {
            return Ok(None);
        }
        let overlap = List::from_values(cx, &window.values()[1..]);
        helper.arguments[1].set(cx, overlap.into());
        Ok(Some(window.into()))
    })
}
