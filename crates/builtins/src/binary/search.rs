//! The methods of typed arrays that visit each element: to compare it, or to pass it to a callback.

use super::TypedArray;
use super::prototype::{relative, validate};
use Direction::{Backward, Forward};
use propfan_macros::builtin;
use propfan_vm::{Args, Cx, JsResult, List, Object, Value};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
}

impl Direction {
    #[inline(always)]
    fn walk(self, mut range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || if self == Forward { range.next() } else { range.next_back() })
    }
}

/// The receiver and arguments of a method that takes a callback and its `this`.
struct Visit {
    array: TypedArray,
    length: usize,
    callback: Object,
    this: Value,
}

impl Visit {
    fn begin(cx: &mut Cx, args: Args) -> JsResult<Visit> {
        let (array, length) = validate(cx, args.this())?;
        Ok(Visit { array, length, callback: args.get(0).to_callable(cx)?, this: args.get(1) })
    }

    /// The element, and what the callback makes of it.
    #[inline]
    fn call(&self, cx: &mut Cx, index: usize) -> JsResult<(Value, Value)> {
        let value = self.array.get(cx, index);
        Ok((value, self.callback.call(cx, self.this, &[value, index.into(), self.array.into()])?))
    }
}

/// The first element for which the callback's result `stops` the walk.
fn first_where(
    cx: &mut Cx,
    args: Args,
    direction: Direction,
    stops: fn(Value) -> bool,
) -> JsResult<Option<(usize, Value)>> {
    let visit = Visit::begin(cx, args)?;
    for index in direction.walk(0..visit.length) {
        let (value, result) = visit.call(cx, index)?;
        if stops(result) {
            return Ok(Some((index, value)));
        }
    }
    Ok(None)
}

#[builtin("find", length = 1)]
pub(super) fn find(cx: &mut Cx, args: Args) -> JsResult<Value> {
    Ok(first_where(cx, args, Forward, Value::is_truthy)?.map_or(Value::UNDEFINED, |(_, value)| value))
}

#[builtin("findIndex", length = 1)]
pub(super) fn find_index(cx: &mut Cx, args: Args) -> JsResult<Value> {
    Ok(first_where(cx, args, Forward, Value::is_truthy)?.map_or(Value::int32(-1), |(index, _)| index.into()))
}

#[builtin("findLast", length = 1)]
pub(super) fn find_last(cx: &mut Cx, args: Args) -> JsResult<Value> {
    Ok(first_where(cx, args, Backward, Value::is_truthy)?.map_or(Value::UNDEFINED, |(_, value)| value))
}

#[builtin("findLastIndex", length = 1)]
pub(super) fn find_last_index(cx: &mut Cx, args: Args) -> JsResult<Value> {
    Ok(first_where(cx, args, Backward, Value::is_truthy)?.map_or(Value::int32(-1), |(index, _)| index.into()))
}

#[builtin("every", length = 1)]
pub(super) fn every(cx: &mut Cx, args: Args) -> JsResult<bool> {
    Ok(first_where(cx, args, Forward, |result| !result.is_truthy())?.is_none())
}

#[builtin("some", length = 1)]
pub(super) fn some(cx: &mut Cx, args: Args) -> JsResult<bool> {
    Ok(first_where(cx, args, Forward, Value::is_truthy)?.is_some())
}

#[builtin("forEach", length = 1)]
pub(super) fn for_each(cx: &mut Cx, args: Args) -> JsResult<()> {
    first_where(cx, args, Forward, |_| false).map(drop)
}

#[builtin("map", length = 1)]
pub(super) fn map(cx: &mut Cx, args: Args) -> JsResult<TypedArray> {
    let visit = Visit::begin(cx, args)?;
    let mapped = visit.array.species_create(cx, visit.length)?;
    for index in 0..visit.length {
        let (_, result) = visit.call(cx, index)?;
        mapped.set(cx, index, result)?;
    }
    Ok(mapped)
}

#[builtin("filter", length = 1)]
pub(super) fn filter(cx: &mut Cx, args: Args) -> JsResult<TypedArray> {
    let (visit, kept) = (Visit::begin(cx, args)?, List::new(cx));
    for index in 0..visit.length {
        let (value, result) = visit.call(cx, index)?;
        if result.is_truthy() {
            kept.push(cx, value);
        }
    }
    let filtered = visit.array.species_create(cx, kept.len())?;
    (0..kept.len()).try_for_each(|index| filtered.set(cx, index, kept.at(index))).map(|()| filtered)
}

fn fold(cx: &mut Cx, args: Args, direction: Direction) -> JsResult<Value> {
    let Visit { array, length, callback, .. } = Visit::begin(cx, args)?;
    let mut indices = direction.walk(0..length);
    let initial = args.all().get(1).copied().or_else(|| Some(array.get(cx, indices.next()?)));
    let initial = initial.ok_or_else(|| cx.type_error("Reduce of empty array with no initial value"))?;
    indices.try_fold(initial, |accumulator, index| {
        let value = array.get(cx, index);
        callback.call(cx, Value::UNDEFINED, &[accumulator, value, index.into(), array.into()])
    })
}

#[builtin("reduce", length = 1)]
pub(super) fn reduce(cx: &mut Cx, args: Args) -> JsResult<Value> {
    fold(cx, args, Forward)
}

#[builtin("reduceRight", length = 1)]
pub(super) fn reduce_right(cx: &mut Cx, args: Args) -> JsResult<Value> {
    fold(cx, args, Backward)
}

/// Where an element in `range` is the same as `wanted`, by `SameValueZero`.
fn search(
    cx: &mut Cx,
    array: TypedArray,
    wanted: Value,
    range: Range<usize>,
    direction: Direction,
) -> JsResult<Option<usize>> {
    let (element, range) = (array.element(), range.start..range.end.min(array.length()));
    if range.is_empty() || !(if element.is_bigint() { wanted.as_bigint().is_some() } else { wanted.is_number() }) {
        return Ok(None);
    }
    let bits = element.encode(cx, wanted)?;
    if !element.decode(cx, bits).same_value_zero(cx, wanted) {
        return Ok(None);
    }
    let (span, number) = (array.range(cx, range.start, range.len())?, element.decode_number(bits));
    let found = match (element.size(), direction) {
        (1, Forward) => span.with(|bytes| memchr::memchr(bits as u8, bytes)),
        (1, Backward) => span.with(|bytes| memchr::memrchr(bits as u8, bytes)),
        (size, _) => direction.walk(0..range.len()).find(|index| {
            let other = span.load(element, index * size).unwrap_or_default();
            let is_same_float = |other: f64| other == number || (other.is_nan() && number.is_nan());
            if element.is_float() { is_same_float(element.decode_number(other)) } else { other == bits }
        }),
    };
    Ok(found.map(|index| range.start + index))
}

/// The indices from a relative one on, which an empty array does not even convert.
fn onward(cx: &mut Cx, from: Value, length: usize) -> JsResult<Range<usize>> {
    Ok(if length == 0 { 0 } else { relative(cx, from, length, 0)? }..length)
}

fn strict_search(
    cx: &mut Cx,
    array: TypedArray,
    wanted: Value,
    range: Range<usize>,
    direction: Direction,
) -> JsResult<i64> {
    let found =
        if wanted.as_number().is_some_and(f64::is_nan) { None } else { search(cx, array, wanted, range, direction)? };
    Ok(found.map_or(-1, |index| index as i64))
}

#[builtin("includes", length = 1)]
pub(super) fn includes(cx: &mut Cx, this: Value, wanted: Value, from: Value) -> JsResult<bool> {
    let (array, length) = validate(cx, this)?;
    let range = onward(cx, from, length)?;
    // Elements that were lost while `from` was converted read as `undefined`.
    let has_lost_some = !range.is_empty() && array.length() < length;
    Ok(if wanted.is_undefined() { has_lost_some } else { search(cx, array, wanted, range, Forward)?.is_some() })
}

#[builtin("indexOf", length = 1)]
pub(super) fn index_of(cx: &mut Cx, this: Value, wanted: Value, from: Value) -> JsResult<i64> {
    let (array, length) = validate(cx, this)?;
    let range = onward(cx, from, length)?;
    strict_search(cx, array, wanted, range, Forward)
}

#[builtin("lastIndexOf", length = 1)]
pub(super) fn last_index_of(cx: &mut Cx, this: Value, wanted: Value, rest: &[Value]) -> JsResult<i64> {
    let (array, length) = validate(cx, this)?;
    let last = rest.first().filter(|_| length > 0).map_or(Ok(-1.0), |from| from.to_integer_or_infinity(cx))?;
    let end = if last < 0.0 { length as f64 + last + 1.0 } else { last + 1.0 };
    strict_search(cx, array, wanted, 0..length.min(end as usize), Backward)
}
