//! The methods that change an array in place.

use super::copying::copy_range;
use super::elements::{
    ArrayLike, check_dense_length, dense_range, or_undefined, relative_range, safe_length, writable,
};
use propfan_macros::builtin;
use propfan_vm::{ArrayCell, Cx, JsResult, Object, Value};
use std::ops::Range;

/// Replaces the elements in `range` with `items`, and returns the new length.
fn replace(cx: &mut Cx, array: ArrayLike, range: Range<u64>, items: &[Value]) -> JsResult<u64> {
    let end = range.start + items.len() as u64;
    let length = safe_length(cx, end + array.length - range.end)?;
    if let Some(simple) = array.writable(cx) {
        simple.splice(cx, dense_range(range), items)?;
        return Ok(length);
    }
    if end != range.end {
        array.copy(cx, range.end..array.length, end, end > range.end)?;
        (length..array.length).rev().try_for_each(|index| array.set(cx, index, None))?;
    }
    array.set_all(cx, range.start, items)?;
    array.set_length(cx, length)?;
    Ok(length)
}

#[builtin("push", length = 1, inline = ArrayPush)]
pub fn push(cx: &mut Cx, this: Value, items: &[Value]) -> JsResult<u64> {
    if let Some(array) = writable(cx, this) {
        if let &[item] = items {
            array.push(cx, item)?
        } else {
            array.append(cx, items)?
        }
        return Ok(array.len().into());
    }
    let array = ArrayLike::of(cx, this)?;
    replace(cx, array, array.length..array.length, items)
}

#[builtin("unshift", length = 1)]
pub fn unshift(cx: &mut Cx, this: Value, items: &[Value]) -> JsResult<u64> {
    if let Some(array) = writable(cx, this) {
        return array.unshift(cx, items).map(|()| array.len().into());
    }
    let array = ArrayLike::of(cx, this)?;
    replace(cx, array, 0..0, items)
}

/// Removes the element that `pick` chooses given the length, if there is any.
#[inline(never)]
fn remove(cx: &mut Cx, this: Value, pick: fn(u64) -> u64) -> JsResult<Value> {
    let array = ArrayLike::of(cx, this)?;
    if array.length == 0 {
        return array.set_length(cx, 0).map(Value::from);
    }
    let index = pick(array.length);
    let value = array.get(cx, index)?;
    replace(cx, array, index..index + 1, &[])?;
    Ok(value)
}

#[builtin("pop", inline = ArrayPop)]
pub fn pop(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let Some(array) = writable(cx, this) else { return remove(cx, this, |length| length - 1) };
    let Some(&last) = array.values().last() else { return Ok(Value::UNDEFINED) };
    array.set_length(cx, array.len() - 1)?;
    Ok(or_undefined(last))
}

#[builtin("shift")]
pub fn shift(cx: &mut Cx, this: Value) -> JsResult<Value> {
    match writable(cx, this) {
        Some(array) if array.is_empty() => Ok(Value::UNDEFINED),
        Some(array) => array.shift(cx).map(or_undefined),
        None => remove(cx, this, |_| 0),
    }
}

/// The range that the arguments of `splice` remove, the items that they insert, and the resulting length.
pub fn splice_arguments<'a>(
    cx: &mut Cx,
    length: u64,
    arguments: &'a [Value],
) -> JsResult<(Range<u64>, &'a [Value], u64)> {
    let start = arguments.first().map_or(Ok(0), |start| start.to_relative_index(cx, length, 0))?;
    let (count, items) = match arguments {
        [] => (0, arguments),
        [_] => (length - start, &[][..]),
        [_, count, items @ ..] => ((count.to_integer_or_infinity(cx)? as u64).min(length - start), items),
    };
    Ok((start..start + count, items, safe_length(cx, length - count + items.len() as u64)?))
}

#[builtin("splice", length = 2)]
pub fn splice(cx: &mut Cx, this: Value, arguments: &[Value]) -> JsResult<Object> {
    let array = ArrayLike::of(cx, this)?;
    let (range, items, _) = splice_arguments(cx, array.length, arguments)?;
    let removed = copy_range(cx, array, range.clone())?;
    replace(cx, array, range, items)?;
    Ok(removed)
}

#[builtin("fill", length = 1)]
pub fn fill(cx: &mut Cx, this: Value, value: Value, start: Value, end: Value) -> JsResult<Object> {
    let array = ArrayLike::of(cx, this)?;
    let mut range = relative_range(cx, array.length, start, end)?;
    if let Some(simple) = array.writable(cx) {
        simple.fill(cx, dense_range(range), value)?;
        return Ok(array.object);
    }
    if array.object.cast::<ArrayCell>().is_some() {
        check_dense_length(cx, range.end - range.start)?;
    }
    range.try_for_each(|index| array.set(cx, index, Some(value)))?;
    Ok(array.object)
}

#[builtin("copyWithin", length = 2)]
pub fn copy_within(cx: &mut Cx, this: Value, target: Value, start: Value, end: Value) -> JsResult<Object> {
    let array = ArrayLike::of(cx, this)?;
    let to = target.to_relative_index(cx, array.length, 0)?;
    let Range { start, end } = relative_range(cx, array.length, start, end)?;
    let end = end.min(start + array.length - to);
    match array.writable(cx) {
        Some(simple) => simple.edit(cx, |values| values.copy_within(dense_range(start..end), to as usize))?,
        None => array.copy(cx, start..end, to, start < to && to < end)?,
    }
    Ok(array.object)
}

#[builtin("reverse")]
pub fn reverse(cx: &mut Cx, this: Value) -> JsResult<Object> {
    let array = ArrayLike::of(cx, this)?;
    if let Some(simple) = array.writable(cx) {
        simple.edit(cx, <[Value]>::reverse)?;
        return Ok(array.object);
    }
    for lower in 0..array.length / 2 {
        let upper = array.length - 1 - lower;
        let (low, high) = (array.get_present(cx, lower)?, array.get_present(cx, upper)?);
        if low.or(high).is_some() {
            array.set(cx, lower, high)?;
            array.set(cx, upper, low)?;
        }
    }
    Ok(array.object)
}
