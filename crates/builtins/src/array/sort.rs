//! Stable sorting that ends, with some permutation, whatever the comparator answers.

use super::elements::{ArrayLike, tabulate};
use propfan_macros::builtin;
use propfan_vm::{Array, Chars, Cx, JsResult, Object, Storage, StringCell, Value, trusted, values_of};
use smallvec::SmallVec;
use std::hint::select_unpredictable;

/// A shorter slice is sorted by insertion.
const MIN_MERGED: usize = 32;

/// Sorts with few calls of `precedes(later, earlier)`, which are what costs.
pub fn merge_sort<T: Copy>(items: &mut [T], mut precedes: impl FnMut(T, T) -> JsResult<bool>) -> JsResult<()> {
    sort_with(items, &mut Vec::new(), &mut precedes)
}

fn sort_with<T: Copy>(
    items: &mut [T],
    spare: &mut Vec<T>,
    precedes: &mut impl FnMut(T, T) -> JsResult<bool>,
) -> JsResult<()> {
    if items.len() <= MIN_MERGED {
        return insertion_sort(items, precedes);
    }
    let middle = items.len() / 2;
    sort_with(&mut items[..middle], spare, precedes)?;
    sort_with(&mut items[middle..], spare, precedes)?;
    if !precedes(items[middle], items[middle - 1])? {
        return Ok(());
    }
    spare.clear();
    spare.extend_from_slice(&items[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle && right < items.len() {
        // No predictor can guess the answer, so nothing branches on it.
        let takes_right = precedes(items[right], spare[left])?;
        items[left + right - middle] = select_unpredictable(takes_right, items[right], spare[left]);
        (left, right) = select_unpredictable(takes_right, (left, right + 1), (left + 1, right));
    }
    items[left + right - middle..right].copy_from_slice(&spare[left..]);
    Ok(())
}

/// Takes the run that the items start with, then inserts the rest by binary search.
fn insertion_sort<T: Copy>(items: &mut [T], precedes: &mut impl FnMut(T, T) -> JsResult<bool>) -> JsResult<()> {
    let &mut [first, second, ..] = items else { return Ok(()) };
    let (is_descending, mut sorted) = (precedes(second, first)?, 2);
    while sorted < items.len() && precedes(items[sorted], items[sorted - 1])? == is_descending {
        sorted += 1;
    }
    if is_descending {
        items[..sorted].reverse();
    }
    for next in sorted..items.len() {
        let (item, mut low, mut high) = (items[next], 0, next);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = select_unpredictable(precedes(item, items[middle])?, (low, middle), (middle + 1, high));
        }
        items[low..=next].iter_mut().fold(item, |carried, slot| std::mem::replace(slot, carried));
    }
    Ok(())
}

/// A number that orders texts as their first units do. Where two are equal, only the texts can tell.
fn leading_units(chars: Chars<'_>) -> u64 {
    let mut bytes = [0; 8];
    for (byte, unit) in bytes.iter_mut().zip(chars.units()) {
        *byte = unit.min(0xFF) as u8;
        if *byte == 0xFF {
            break;
        }
    }
    u64::from_be_bytes(bytes)
}

/// Sorts the positions of some `values` by the values' texts.
fn sort_by_text(cx: &mut Cx, values: Storage, order: &mut [u32]) -> JsResult<()> {
    let (texts, mut keyed) = (Storage::filled(cx, values.fields().len(), Value::UNDEFINED).fields(), Vec::new());
    for &index in order.iter() {
        cx.poll()?;
        let text = values.fields()[index as usize].get().to_js_string(cx)?;
        texts[index as usize].set(cx, text.into());
        keyed.push((leading_units(text.chars(cx)), index));
    }
    merge_sort(&mut keyed, |later, earlier| {
        cx.poll()?;
        let mut text = |index: u32| trusted::<StringCell>(texts[index as usize].get()).chars(cx);
        Ok(if later.0 == earlier.0 { text(later.1) < text(earlier.1) } else { later.0 < earlier.0 })
    })?;
    order.iter_mut().zip(keyed).for_each(|(slot, (_, index))| *slot = index);
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-comparearrayelements>. It sorts positions, which the collector need not see.
fn sorted(cx: &mut Cx, values: &[Value], comparator: Option<Object>) -> JsResult<Array> {
    let storage = Storage::copy_of(cx, values, values.len());
    let fields = storage.fields();
    let at = |index: u32| fields[index as usize].get();
    let mut order = SmallVec::<u32, MIN_MERGED>::with_capacity(fields.len());
    order.extend((0..fields.len() as u32).filter(|&index| !at(index).is_hole() && !at(index).is_undefined()));
    if let Some(comparator) = comparator {
        merge_sort(
            &mut order,
            #[inline(always)]
            |later, earlier| {
                let answer = comparator.call_back(cx, Value::UNDEFINED, [at(later), at(earlier)])?;
                answer.as_int32().map_or_else(|| Ok(answer.to_number(cx)? < 0.0), |int| Ok(int < 0))
            },
        )?;
    } else if order.len() > 1 {
        sort_by_text(cx, storage, &mut order)?;
    }
    let present = fields.iter().filter(|field| !field.get().is_hole()).count();
    let result = Storage::filled(cx, present, Value::UNDEFINED).fields();
    result.iter().zip(order).for_each(|(slot, index)| slot.set_unbarriered(at(index)));
    Ok(Array::from_values(cx, values_of(result)))
}

fn to_comparator(cx: &mut Cx, value: Value) -> JsResult<Option<Object>> {
    if !value.is_undefined() && !value.is_callable() {
        return Err(cx.type_error("The comparison function must be either a function or undefined"));
    }
    Ok(value.as_object())
}

#[builtin("sort", length = 1)]
pub fn sort(cx: &mut Cx, this: Value, comparator: Value) -> JsResult<Object> {
    let (comparator, array) = (to_comparator(cx, comparator)?, ArrayLike::of(cx, this)?);
    let elements = array.simple(cx).map_or_else(|| present_elements(cx, array), Ok)?;
    let result = sorted(cx, elements.values(), comparator)?;
    match array.writable(cx) {
        Some(simple) => simple.splice(cx, 0..result.len() as usize, result.values())?,
        None => array.set_all(cx, 0, result.values())?,
    }
    if u64::from(result.len()) < array.length {
        array.candidates(cx, result.len().into()..array.length).try_for_each(|index| array.set(cx, index, None))?;
    }
    Ok(array.object)
}

fn present_elements(cx: &mut Cx, array: ArrayLike) -> JsResult<Array> {
    let elements = Array::new(cx);
    for index in array.candidates(cx, 0..array.length) {
        array.get_present(cx, index)?.map_or(Ok(()), |value| elements.push(cx, value))?;
    }
    Ok(elements)
}

#[builtin("toSorted", length = 1)]
pub fn to_sorted(cx: &mut Cx, this: Value, comparator: Value) -> JsResult<Array> {
    let (comparator, array) = (to_comparator(cx, comparator)?, ArrayLike::of(cx, this)?);
    let elements = match array.simple(cx).filter(|simple| !simple.values().contains(&Value::HOLE)) {
        Some(packed) => packed,
        None => tabulate(cx, array.length, |cx, index| array.get(cx, index))?,
    };
    sorted(cx, elements.values(), comparator)
}
