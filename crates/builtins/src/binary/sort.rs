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
        // Merging takes half as much again.
        cx.ensure_room(array.length() * size_of::<[u64; 3]>() / 2)?;
        let mut elements: Vec<u64> = (0..array.length()).map(|index| array.load(index).unwrap_or_default()).collect();
        merge_sort(&mut elements, |later, earlier| {
            let pair = [array.element().decode(cx, later), array.element().decode(cx, earlier)];
            Ok(comparator.call(cx, Value::UNDEFINED, &pair)?.to_number(cx)? < 0.0)
        })?;
        elements.iter().enumerate().for_each(|(index, &bits)| array.store(index, bits));
        return Ok(array);
    }
    let span = array.window().valid_span(cx)?;
    match array.element() {
        Element::Int8 => span.with(|items| sort_stoppably::<i8>(cx, items, MAX_SPLITS)),
        Element::Uint8 | Element::Uint8Clamped => span.with(|items| sort_stoppably::<u8>(cx, items, MAX_SPLITS)),
        Element::Int16 => span.with(|items| sort_stoppably::<i16>(cx, items, MAX_SPLITS)),
        Element::Uint16 => span.with(|items| sort_stoppably::<u16>(cx, items, MAX_SPLITS)),
        Element::Int32 => span.with(|items| sort_stoppably::<i32>(cx, items, MAX_SPLITS)),
        Element::Uint32 => span.with(|items| sort_stoppably::<u32>(cx, items, MAX_SPLITS)),
        Element::BigInt64 => span.with(|items| sort_stoppably::<i64>(cx, items, MAX_SPLITS)),
        Element::BigUint64 => span.with(|items| sort_stoppably::<u64>(cx, items, MAX_SPLITS)),
        Element::Float16 => sort_floats(cx, span, i16::MAX, 0x7C00),
        Element::Float32 => sort_floats(cx, span, i32::MAX, f32::INFINITY.to_bits() as i32),
        Element::Float64 => sort_floats(cx, span, i64::MAX, f64::INFINITY.to_bits() as i64),
    }
    cx.poll().map(|()| array)
}

/// Past this depth the pivots have been chosen against, and the library's sort bounds the rest.
const MAX_SPLITS: u32 = 64;
/// As many elements as are sorted in about a millisecond.
const PIECE: usize = 1 << 17;

/// Splits as quicksort does into pieces for the library's sort, and gives up when the script is being stopped.
fn sort_stoppably<T: Scalar + Ord>(cx: &Cx, items: &mut [T], splits: u32) {
    if cx.is_stop_requested() || items.is_sorted() {
        return;
    }
    if items.len() <= PIECE || splits == 0 {
        return items.sort_unstable();
    }
    let mut samples: [T; 63] = std::array::from_fn(|index| items[items.len() / 63 * index]);
    let pivot = *samples.select_nth_unstable(31).1;
    let lower = partition(cx, items, |item| item < pivot);
    // With nothing below the pivot, its equals are in place once they are in front.
    let upper = if lower == 0 { partition(cx, items, |item| item == pivot) } else { lower };
    sort_stoppably(cx, &mut items[..lower], splits - 1);
    sort_stoppably(cx, &mut items[upper..], splits - 1);
}

/// Moves the items that pass `test` to the front, and counts them.
fn partition<T: Copy>(cx: &Cx, items: &mut [T], test: impl Fn(T) -> bool) -> usize {
    let mut count = 0;
    for start in (0..items.len()).step_by(PIECE).take_while(|_| !cx.is_stop_requested()) {
        for index in start..items.len().min(start + PIECE) {
            let item = items[index];
            items.swap(count, index);
            count += usize::from(test(item));
        }
    }
    count
}

/// Floats order as signed integers do, once NaNs have lost their signs and negative magnitudes are inverted.
fn sort_floats<T>(cx: &Cx, span: Span, magnitude: T, infinity: T)
where
    T: Scalar + Ord + BitAnd<Output = T> + BitXor<Output = T> + Not<Output = T>,
{
    let invert = |bits: T| if bits & !magnitude == !magnitude { bits ^ magnitude } else { bits };
    span.with(|floats: &mut [T]| {
        floats
            .iter_mut()
            .for_each(|bits| *bits = if *bits & magnitude > infinity { *bits & magnitude } else { invert(*bits) });
        sort_stoppably(cx, floats, MAX_SPLITS);
        floats.iter_mut().for_each(|bits| *bits = invert(*bits));
    });
}
