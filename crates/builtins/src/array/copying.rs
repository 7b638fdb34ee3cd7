//! The methods that make a new array from the elements of others.

use super::elements::{ArrayLike, create_element, dense_range, relative_range, safe_length, tabulate};
use super::mutating::splice_arguments;
use super::searching::absolute_index;
use propfan_macros::builtin;
use propfan_vm::element_flags::HOLEY;
use propfan_vm::{Array, ArrayCell, Cx, JsResult, Object, Value, key};
use std::ops::Range;

/// A new array of the same species, with the elements and holes in `range`.
#[inline]
pub fn copy_range(cx: &mut Cx, array: ArrayLike, range: Range<u64>) -> JsResult<Object> {
    if let Some(simple) = array.simple(cx).filter(|simple| simple.has_default_species(cx)) {
        return Ok(simple.slice(cx, dense_range(range)).object());
    }
    // An `arguments` object, most often. What is not an array has no species.
    if let Some(elements) = array.object.elements().filter(|elements| !elements.has(HOLEY))
        && array.object.exotic().is_none()
        && array.object.cast::<ArrayCell>().is_none()
        && let Some(values) = elements.values().get(dense_range(range.clone()))
    {
        return Ok(Array::from_values(cx, values).object());
    }
    let count = range.end - range.start;
    let result = array.object.array_species_create(cx, count)?;
    copy_into(cx, array, range, result, 0)?;
    result.set(cx, key!("length"), count)?;
    Ok(result)
}

fn copy_into(cx: &mut Cx, source: ArrayLike, range: Range<u64>, target: Object, start: u64) -> JsResult<()> {
    let first = range.start;
    // Defining an element runs no script unless the target is exotic.
    let indices = if target.exotic().is_none() && target != source.object {
        source.candidates(cx, range)
    } else {
        Box::new(range)
    };
    for index in indices {
        if let Some(value) = source.get_present(cx, index)? {
            create_element(cx, target, start + (index - first), value)?;
        }
    }
    Ok(())
}

#[builtin("slice", length = 2)]
pub fn slice(cx: &mut Cx, this: Value, start: Value, end: Value) -> JsResult<Object> {
    let array = ArrayLike::of(cx, this)?;
    let range = relative_range(cx, array.length, start, end)?;
    copy_range(cx, array, range)
}

/// <https://tc39.es/ecma262/#sec-isconcatspreadable>
fn spreadable(cx: &mut Cx, item: Value) -> JsResult<Option<ArrayLike>> {
    let Some(object) = item.as_object() else { return Ok(None) };
    let flag = object.get_often(cx, key!(@IsConcatSpreadable))?;
    let is_spreadable = if flag.is_undefined() { item.is_array(cx)? } else { flag.is_truthy() };
    is_spreadable.then(|| ArrayLike::of(cx, item)).transpose()
}

#[builtin("concat", length = 1)]
pub fn concat(cx: &mut Cx, this: Value, items: &[Value]) -> JsResult<Object> {
    let first = this.to_object(cx)?;
    let items = || std::iter::once(first.into()).chain(items.iter().copied());
    // No script can see an array of the default species until it is returned.
    let private = first.cast::<ArrayCell>().filter(|array| array.has_default_species(cx)).map(|_| {
        let size = |item: Value| item.cast::<ArrayCell>().map_or(1, |array| array.values().len());
        Array::with_capacity(cx, items().map(size).sum::<usize>().min(Array::MAX_PREALLOCATED as usize))
    });
    let result = private.map_or_else(|| first.array_species_create(cx, 0), |array| Ok(array.object()))?;
    let mut length = 0;
    for item in items() {
        let source = spreadable(cx, item)?;
        let end = safe_length(cx, length + source.map_or(1, |source| source.length))?;
        let appendable = private.filter(|array| array.is_dense() && u64::from(array.len()) == length);
        match (source, source.and_then(|source| source.simple(cx)).zip(appendable)) {
            (_, Some((simple, array))) => array.splice(cx, dense_range(length..length), simple.values())?,
            (Some(source), None) => copy_into(cx, source, 0..source.length, result, length)?,
            (None, None) => create_element(cx, result, length, item)?,
        }
        length = end;
    }
    if private.is_none_or(|array| u64::from(array.len()) != length) {
        result.set(cx, key!("length"), length)?;
    }
    Ok(result)
}

/// <https://tc39.es/ecma262/#sec-flattenintoarray>; `mapper` is a function and its receiver.
fn flatten(
    cx: &mut Cx,
    target: Object,
    length: &mut u64,
    source: ArrayLike,
    depth: f64,
    mapper: Option<(Object, Value)>,
) -> JsResult<()> {
    cx.check_stack()?;
    for index in 0..source.length {
        let Some(mut element) = source.get_present(cx, index)? else { continue };
        if let Some((mapper, receiver)) = mapper {
            element = mapper.call(cx, receiver, &[element, index.into(), source.object.into()])?;
        }
        if depth > 0.0 && element.is_array(cx)? {
            let inner = ArrayLike::of(cx, element)?;
            flatten(cx, target, length, inner, depth - 1.0, None)?;
        } else {
            create_element(cx, target, *length, element)?;
            *length += 1;
        }
    }
    Ok(())
}

fn flattened(cx: &mut Cx, source: ArrayLike, depth: f64, mapper: Option<(Object, Value)>) -> JsResult<Object> {
    let result = source.object.array_species_create(cx, 0)?;
    flatten(cx, result, &mut 0, source, depth, mapper)?;
    Ok(result)
}

#[builtin("flat")]
pub fn flat(cx: &mut Cx, this: Value, depth: Value) -> JsResult<Object> {
    let source = ArrayLike::of(cx, this)?;
    let depth = if depth.is_undefined() { 1.0 } else { depth.to_integer_or_infinity(cx)? };
    flattened(cx, source, depth, None)
}

#[builtin("flatMap", length = 1)]
pub fn flat_map(cx: &mut Cx, this: Value, mapper: Value, receiver: Value) -> JsResult<Object> {
    let (source, mapper) = (ArrayLike::of(cx, this)?, mapper.to_callable(cx)?);
    flattened(cx, source, 1.0, Some((mapper, receiver)))
}

#[builtin("toReversed")]
pub fn to_reversed(cx: &mut Cx, this: Value) -> JsResult<Array> {
    let source = ArrayLike::of(cx, this)?;
    if let Some(copy) = source.packed_copy(cx) {
        return copy.edit(cx, <[Value]>::reverse).map(|()| copy);
    }
    tabulate(cx, source.length, |cx, index| source.get(cx, source.length - 1 - index))
}

#[builtin("toSpliced", length = 2)]
pub fn to_spliced(cx: &mut Cx, this: Value, arguments: &[Value]) -> JsResult<Array> {
    let source = ArrayLike::of(cx, this)?;
    let (removed, items, length) = splice_arguments(cx, source.length, arguments)?;
    if let Some(copy) = source.packed_copy(cx) {
        return copy.splice(cx, dense_range(removed), items).map(|()| copy);
    }
    tabulate(cx, length, |cx, index| match index.checked_sub(removed.start) {
        None => source.get(cx, index),
        Some(offset) if offset < items.len() as u64 => Ok(items[offset as usize]),
        Some(offset) => source.get(cx, removed.end + offset - items.len() as u64),
    })
}

#[builtin("with", length = 2)]
pub fn with(cx: &mut Cx, this: Value, index: Value, value: Value) -> JsResult<Array> {
    let source = ArrayLike::of(cx, this)?;
    let replaced = absolute_index(cx, index, source.length)?.ok_or_else(|| cx.range_error("Invalid index"))?;
    if let Some(copy) = source.packed_copy(cx) {
        return copy.store(cx, replaced as u32, value).map(|()| copy);
    }
    tabulate(cx, source.length, |cx, index| if index == replaced { Ok(value) } else { source.get(cx, index) })
}
