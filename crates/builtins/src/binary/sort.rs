//! Sorting typed arrays.

use super::memory::{Scalar, Span};
use super::prototype::this_array;
use super::{Element, TypedArray};
use crate::array::sort::merge_sort;
use crate::common::optional_callback;
use propfan_macros::builtin;
use propfan_vm::{Cx, JsResult, Object, Value};
use std::ops::{BitAnd, BitXor, Not};

#[builtin("sort", length = 1)]
pub(super) fn sort(cx: &mut Cx, this: Value, comparator: Value) -> JsResult<TypedArray> {
    let comparator = optional_callback(cx, comparator)?;
    let array = this_array(cx, this)?;
    if comparator.is_none() && !array.buffer().is_shared() {
        return sort_own(cx, array, None);
    }
    // A comparator, or another thread, could change the array meanwhile.
    let sorted = array.duplicate(cx).and_then(|copy| sort_own(cx, copy, comparator))?;
    if let Some(span) = array.window().span() {
        span.copy_from(sorted.window().valid_span(cx)?);
    }
    Ok(array)
}

#[builtin("toSorted", length = 1)]
pub(super) fn to_sorted(cx: &mut Cx, this: Value, comparator: Value) -> JsResult<TypedArray> {
    let comparator = optional_callback(cx, comparator)?;
    this_array(cx, this)?.duplicate(cx).and_then(|copy| sort_own(cx, copy, comparator))
}

/// Sorts an array that nothing else changes.
fn sort_own(cx: &mut Cx, array: TypedArray, comparator: Option<Object>) -> JsResult<TypedArray> {
    if let Some(comparator) = comparator {
        let mut elements: Vec<u64> = (0..array.length()).filter_map(|index| array.load(index)).collect();
        merge_sort(&mut elements, |later, earlier| {
            let pair = [array.element().decode(cx, later), array.element().decode(cx, earlier)];
            Ok(comparator.call(cx, Value::UNDEFINED, &pair)?.to_number(cx)? < 0.0)
        })?;
        elements.iter().enumerate().for_each(|(index, &bits)| array.store(index, bits));
        return Ok(array);
    }
    let span = array.window().valid_span(cx)?;
    match array.element() {
        Element::Int8 => span.with(<[i8]>::sort_unstable),
        Element::Uint8 | Element::Uint8Clamped => span.with(<[u8]>::sort_unstable),
        Element::Int16 => span.with(<[i16]>::sort_unstable),
        Element::Uint16 => span.with(<[u16]>::sort_unstable),
        Element::Int32 => span.with(<[i32]>::sort_unstable),
        Element::Uint32 => span.with(<[u32]>::sort_unstable),
        Element::BigInt64 => span.with(<[i64]>::sort_unstable),
        Element::BigUint64 => span.with(<[u64]>::sort_unstable),
        Element::Float16 => sort_floats(span, i16::MAX, 0x7C00),
        Element::Float32 => sort_floats(span, i32::MAX, f32::INFINITY.to_bits() as i32),
        Element::Float64 => sort_floats(span, i64::MAX, f64::INFINITY.to_bits() as i64),
    }
    Ok(array)
}

/// Floats order as signed integers do, once NaNs have lost their signs and negative magnitudes are inverted.
fn sort_floats<T>(span: Span, magnitude: T, infinity: T)
where
    T: Scalar + Ord + BitAnd<Output = T> + BitXor<Output = T> + Not<Output = T>,
{
    let invert = |bits: T| if bits & !magnitude == !magnitude { bits ^ magnitude } else { bits };
    span.with(|floats: &mut [T]| {
        floats
            .iter_mut()
            .for_each(|bits| *bits = if *bits & magnitude > infinity { *bits & magnitude } else { invert(*bits) });
        floats.sort_unstable();
        floats.iter_mut().for_each(|bits| *bits = invert(*bits));
    });
}
