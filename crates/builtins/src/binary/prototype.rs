//! The members of `%TypedArray%.prototype`, and those of its methods that move elements in bulk.
//! <https://tc39.es/ecma262/#sec-properties-of-the-%typedarrayprototype%-object>

use super::constructors::create;
use super::{ArrayBuffer, TypedArray, search, sort};
use crate::array::iterator::{Yields, create_array_iterator};
use crate::array::text::{join_elements, join_for_locale, to_separator};
use propfan_macros::builtin;
use propfan_vm::{Cx, Intrinsic, JsResult, JsString, Member, ObjectSpec, Value, WellKnown};

pub(super) static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::TypedArray),
    Member::getter(&BUFFER),
    Member::getter(&BYTE_LENGTH),
    Member::getter(&BYTE_OFFSET),
    Member::getter(&LENGTH),
    Member::method(&ENTRIES),
    Member::method(&KEYS),
    Member::link("values", Intrinsic::TypedArrayValues),
    Member::method(&AT),
    Member::method(&COPY_WITHIN),
    Member::method(&search::EVERY),
    Member::method(&FILL),
    Member::method(&search::FIND),
    Member::method(&search::FIND_INDEX),
    Member::method(&search::FIND_LAST),
    Member::method(&search::FIND_LAST_INDEX),
    Member::method(&search::INCLUDES),
    Member::method(&search::INDEX_OF),
    Member::method(&JOIN),
    Member::method(&search::LAST_INDEX_OF),
    Member::method(&REVERSE),
    Member::method(&SET),
    Member::method(&SLICE),
    Member::method(&search::SOME),
    Member::method(&sort::SORT),
    Member::method(&SUBARRAY),
    Member::method(&TO_REVERSED),
    Member::method(&sort::TO_SORTED),
    Member::method(&WITH),
    Member::method(&search::FILTER),
    Member::method(&search::FOR_EACH),
    Member::method(&search::MAP),
    Member::method(&search::REDUCE),
    Member::method(&search::REDUCE_RIGHT),
    Member::method(&TO_LOCALE_STRING),
    Member::link("toString", Intrinsic::ArrayToString),
    Member::getter(&TO_STRING_TAG).under(WellKnown::ToStringTag),
    Member::link("values", Intrinsic::TypedArrayValues).under(WellKnown::Iterator),
]);

pub(super) static VALUES_FUNCTION: ObjectSpec = ObjectSpec::function(&VALUES, &[]);

#[inline(always)]
pub(super) fn this_array(cx: &mut Cx, this: Value) -> JsResult<TypedArray> {
    TypedArray::of(this).ok_or_else(|| cx.type_error("this is not a typed array."))
}

/// <https://tc39.es/ecma262/#sec-validatetypedarray>, with the length.
#[inline(always)]
pub(super) fn validate(cx: &mut Cx, this: Value) -> JsResult<(TypedArray, usize)> {
    let array = this_array(cx, this)?;
    Ok((array, array.valid_length(cx)?))
}

#[inline(always)]
pub(super) fn relative(cx: &mut Cx, index: Value, length: usize, default: usize) -> JsResult<usize> {
    index.to_relative_index(cx, length as u64, default as u64).map(|index| index as usize)
}

/// The start and the count that two relative indices select.
#[inline(always)]
fn selection(cx: &mut Cx, start: Value, end: Value, length: usize) -> JsResult<(usize, usize)> {
    let start = relative(cx, start, length, 0)?;
    Ok((start, relative(cx, end, length, length)?.saturating_sub(start)))
}

/// An index that counts from the end if negative; past any end if that is before the start.
fn position(cx: &mut Cx, index: Value, length: usize) -> JsResult<usize> {
    let index = index.to_integer_or_infinity(cx)? as isize;
    Ok(if index < 0 { length.checked_add_signed(index).unwrap_or(usize::MAX) } else { index as usize })
}

#[builtin("get buffer")]
fn buffer(cx: &mut Cx, this: Value) -> JsResult<ArrayBuffer> {
    this_array(cx, this).map(TypedArray::buffer)
}

#[builtin("get byteLength")]
fn byte_length(cx: &mut Cx, this: Value) -> JsResult<usize> {
    Ok(this_array(cx, this)?.window().span().map_or(0, |span| span.length))
}

#[builtin("get byteOffset")]
fn byte_offset(cx: &mut Cx, this: Value) -> JsResult<usize> {
    let array = this_array(cx, this)?;
    Ok(array.window().span().map_or(0, |_| array.window().offset()))
}

#[builtin("get length", inline = TypedArrayLength)]
fn length(cx: &mut Cx, this: Value) -> JsResult<usize> {
    this_array(cx, this).map(TypedArray::length)
}

#[builtin("get [Symbol.toStringTag]")]
fn to_string_tag(cx: &mut Cx, this: Value) -> JsResult<Value> {
    Ok(TypedArray::of(this)
        .map_or(Value::UNDEFINED, |array| JsString::from_utf8(cx, array.element().array_name()).into()))
}

fn iterate(cx: &mut Cx, this: Value, yields: Yields) -> JsResult<Value> {
    let (array, _) = validate(cx, this)?;
    Ok(create_array_iterator(cx, array.object(), yields).into())
}

#[builtin("entries")]
fn entries(cx: &mut Cx, this: Value) -> JsResult<Value> {
    iterate(cx, this, Yields::Entries)
}

#[builtin("keys")]
fn keys(cx: &mut Cx, this: Value) -> JsResult<Value> {
    iterate(cx, this, Yields::Keys)
}

#[builtin("values")]
fn values(cx: &mut Cx, this: Value) -> JsResult<Value> {
    iterate(cx, this, Yields::Values)
}

#[builtin("at", length = 1)]
fn at(cx: &mut Cx, this: Value, index: Value) -> JsResult<Value> {
    let (array, length) = validate(cx, this)?;
    let index = position(cx, index, length)?;
    Ok(if index < length { array.get(cx, index) } else { Value::UNDEFINED })
}

#[builtin("copyWithin", length = 2)]
fn copy_within(cx: &mut Cx, this: Value, target: Value, start: Value, end: Value) -> JsResult<Value> {
    let (array, length) = validate(cx, this)?;
    let target = relative(cx, target, length, 0)?;
    let (start, count) = selection(cx, start, end, length)?;
    let count = count.min(length - target);
    if count > 0 {
        array.range(cx, target, count)?.copy_from(array.range(cx, start, count)?);
    }
    Ok(this)
}

#[builtin("fill", length = 1)]
fn fill(cx: &mut Cx, this: Value, value: Value, start: Value, end: Value) -> JsResult<Value> {
    let (array, length) = validate(cx, this)?;
    let bits = array.element().encode(cx, value)?;
    let (start, count) = selection(cx, start, end, length)?;
    let span = array.range(cx, start, count)?;
    match if bits == 0 { 1 } else { array.element().size() } {
        1 => span.with(|elements| elements.fill(bits as u8)),
        2 => span.with(|elements| elements.fill(bits as u16)),
        4 => span.with(|elements| elements.fill(bits as u32)),
        _ => span.with(|elements| elements.fill(bits)),
    }
    Ok(this)
}

#[builtin("join", length = 1)]
fn join(cx: &mut Cx, this: Value, separator: Value) -> JsResult<JsString> {
    let (array, length) = validate(cx, this)?;
    let separator = to_separator(cx, separator)?;
    join_elements(cx, array.object(), length as u64, separator, |_, element| Ok(element))
}

#[builtin("toLocaleString")]
fn to_locale_string(cx: &mut Cx, this: Value, locales: Value, options: Value) -> JsResult<JsString> {
    let (array, length) = validate(cx, this)?;
    join_for_locale(cx, array.object(), length as u64, [locales, options])
}

#[builtin("reverse")]
fn reverse(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let array = this_array(cx, this)?;
    let span = array.window().valid_span(cx)?;
    match array.element().size() {
        1 => span.with(<[u8]>::reverse),
        2 => span.with(<[u16]>::reverse),
        4 => span.with(<[u32]>::reverse),
        _ => span.with(<[u64]>::reverse),
    }
    Ok(this)
}

#[builtin("toReversed")]
fn to_reversed(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let copy = this_array(cx, this)?.duplicate(cx)?;
    reverse(cx, copy.into())
}

/// <https://tc39.es/ecma262/#sec-%typedarray%.prototype.set>
#[builtin("set", length = 1)]
fn set(cx: &mut Cx, this: Value, source: Value, offset: Value) -> JsResult<()> {
    let (array, offset) = (this_array(cx, this)?, offset.to_integer_or_infinity(cx)?);
    let check = |cx: &mut Cx, fits| if fits { Ok(()) } else { Err(cx.range_error("offset is out of bounds")) };
    check(cx, offset >= 0.0)?;
    let room = array.valid_length(cx)? as f64 - offset;
    if let Some(source) = TypedArray::of(source) {
        let count = source.valid_length(cx)?;
        array.check_content(cx, source)?;
        check(cx, count as f64 <= room)?;
        return array.copy_from(cx, offset as usize, source);
    }
    let source = source.to_object(cx)?;
    let count = source.length_of_array_like(cx)?;
    check(cx, count as f64 <= room)?;
    array.copy_from_array_like(cx, offset as usize, source, count)
}

/// <https://tc39.es/ecma262/#sec-%typedarray%.prototype.slice>
#[builtin("slice", length = 2)]
fn slice(cx: &mut Cx, this: Value, start: Value, end: Value) -> JsResult<TypedArray> {
    let (array, length) = validate(cx, this)?;
    let (start, count) = selection(cx, start, end, length)?;
    let copy = array.species_create(cx, count)?;
    if count > 0 {
        let (from, to) = (array.range(cx, start, count)?, copy.range(cx, 0, count)?);
        if copy.element() == array.element() && !from.overlaps(to) {
            to.copy_from(from);
        } else {
            for index in 0..array.count_in(from) {
                let value = array.get(cx, start + index);
                copy.set(cx, index, value)?;
            }
        }
    }
    Ok(copy)
}

/// <https://tc39.es/ecma262/#sec-%typedarray%.prototype.subarray>
#[builtin("subarray", length = 2)]
fn subarray(cx: &mut Cx, this: Value, start: Value, end: Value) -> JsResult<TypedArray> {
    let array = this_array(cx, this)?;
    let (element, (start, count)) = (array.element(), selection(cx, start, end, array.length())?);
    let offset = (array.window().offset() + start * element.size()) as u64;
    let is_bounded = !(array.window().tracks_length() && end.is_undefined());
    let Some(species) = array.custom_species(cx)? else {
        let shape = cx.root_shape(element.prototype(), element.kind());
        return TypedArray::with_shape(cx, shape, array.buffer(), offset, is_bounded.then_some(count as u64));
    };
    let result =
        create(cx, species, &[array.buffer().into(), offset.into(), count.into()][..2 + usize::from(is_bounded)])?;
    array.check_content(cx, result).map(|()| result)
}

/// <https://tc39.es/ecma262/#sec-%typedarray%.prototype.with>
#[builtin("with", length = 2)]
fn with(cx: &mut Cx, this: Value, index: Value, value: Value) -> JsResult<TypedArray> {
    let (array, length) = validate(cx, this)?;
    let (index, bits) = (position(cx, index, length)?, array.element().encode(cx, value)?);
    if index >= array.length() {
        return Err(cx.range_error("Invalid typed array index"));
    }
    let copy = TypedArray::zeroed(cx, array.element(), length as u64)?;
    copy.range(cx, 0, length)?.copy_from(array.range(cx, 0, length)?);
    (array.length()..length).try_for_each(|lost| copy.set(cx, lost, Value::UNDEFINED))?;
    copy.store(index, bits);
    Ok(copy)
}
