//! The methods that find one element.

use super::elements::{ArrayLike, or_undefined};
use crate::guards::{on_array, searching_array};
use propfan_macros::builtin;
use propfan_vm::element_flags::INT32;
use propfan_vm::{Cx, JsResult, Value};
use std::ops::Range;

#[builtin("at", length = 1, leaf(Any, on_array))]
pub fn at(cx: &mut Cx, this: Value, index: Value) -> JsResult<Value> {
    let array = ArrayLike::of(cx, this)?;
    let index = absolute_index(cx, index, array.length)?;
    index.map_or(Ok(Value::UNDEFINED), |index| array.object.get_index(cx, index))
}

/// The index below `length` that a relative one stands for.
#[inline]
pub fn absolute_index(cx: &mut Cx, index: Value, length: u64) -> JsResult<Option<u64>> {
    let relative =
        index.as_int32().map_or_else(|| Ok(index.to_integer_or_infinity(cx)? as i64), |int| Ok(int.into()))?;
    let absolute = if relative < 0 { length.checked_add_signed(relative) } else { Some(relative as u64) };
    Ok(absolute.filter(|&absolute| absolute < length))
}

#[inline(always)]
fn position(values: &[Value], is_last: bool, test: impl FnMut(&Value) -> bool) -> Option<usize> {
    if is_last { values.iter().rposition(test) } else { values.iter().position(test) }
}

fn position_of_bits(values: &[Value], is_last: bool, wanted: Value) -> Option<usize> {
    const CHUNK: usize = 8;
    // Without an early exit, the test of a chunk is a few vector instructions.
    let lacks = |chunk: &&[Value; CHUNK]| !chunk.iter().fold(false, |seen, &value| seen | (value == wanted));
    let skipped = if is_last { 0 } else { values.as_chunks().0.iter().take_while(lacks).count() * CHUNK };
    Some(skipped + position(&values[skipped..], is_last, |&value| value == wanted)?)
}

/// The first index in `range`, or the last, whose element is strictly equal to `wanted`.
fn search(cx: &mut Cx, array: ArrayLike, range: Range<u64>, wanted: Value, is_last: bool) -> JsResult<Option<u64>> {
    if let Some(simple) = array.simple(cx) {
        let values = &simple.values()[range.start as usize..range.end as usize];
        let found = match wanted.as_number() {
            // Adding zero drops the sign of a zero, and a number that is then no int32 has bits that no element has.
            Some(number) if simple.has(INT32) => position_of_bits(values, is_last, (number + 0.0).into()),
            Some(number) => position(values, is_last, |value| value.as_number() == Some(number)),
            None if let Some(text) = wanted.as_string() => position(
                values,
                is_last,
                #[inline(always)]
                |value| matches!(value.as_string(), Some(other) if text.equals(cx, other)),
            ),
            None if wanted.as_bigint().is_some() => {
                position(values, is_last, |&value| wanted.strictly_equals(cx, value))
            }
            None => position_of_bits(values, is_last, wanted),
        };
        return Ok(found.map(|offset| range.start + offset as u64));
    }
    let mut indices = array.candidates(cx, range);
    while let Some(index) = if is_last { indices.next_back() } else { indices.next() } {
        if array.get_present(cx, index)?.is_some_and(|value| value.strictly_equals(cx, wanted)) {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn index_or_minus_one(index: Option<u64>) -> Value {
    index.map_or(Value::int32(-1), Value::from)
}

/// The indices from a relative `start` on. An empty array does not convert it.
fn tail(cx: &mut Cx, array: ArrayLike, start: Value) -> JsResult<Range<u64>> {
    Ok(if array.length == 0 { 0 } else { start.to_relative_index(cx, array.length, 0)? }..array.length)
}

#[builtin("indexOf", length = 1, leaf(Int32, searching_array))]
pub fn index_of(cx: &mut Cx, this: Value, wanted: Value, start: Value) -> JsResult<Value> {
    let array = ArrayLike::of(cx, this)?;
    let range = tail(cx, array, start)?;
    search(cx, array, range, wanted, false).map(index_or_minus_one)
}

#[builtin("lastIndexOf", length = 1)]
pub fn last_index_of(cx: &mut Cx, this: Value, wanted: Value, rest: &[Value]) -> JsResult<Value> {
    let array = ArrayLike::of(cx, this)?;
    let last = rest.first().filter(|_| array.length > 0).map_or(Ok(-1.0), |last| last.to_integer_or_infinity(cx))?;
    let end = if last < 0.0 { array.length as f64 + last } else { last } + 1.0;
    search(cx, array, 0..array.length.min(end as u64), wanted, true).map(index_or_minus_one)
}

#[builtin("includes", length = 1, leaf(Boolean, searching_array))]
pub fn includes(cx: &mut Cx, this: Value, wanted: Value, start: Value) -> JsResult<bool> {
    let array = ArrayLike::of(cx, this)?;
    let range = tail(cx, array, start)?;
    if let Some(simple) = array.simple(cx) {
        if wanted.is_undefined() || wanted.as_number().is_some_and(f64::is_nan) {
            return Ok(simple.values()[range.start as usize..]
                .iter()
                .any(|&value| or_undefined(value).same_value(cx, wanted)));
        }
        return Ok(search(cx, array, range, wanted, false)?.is_some());
    }
    for index in if wanted.is_undefined() { Box::new(range) } else { array.candidates(cx, range) } {
        if array.get(cx, index)?.same_value_zero(cx, wanted) {
            return Ok(true);
        }
    }
    Ok(false)
}
