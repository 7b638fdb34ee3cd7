//! Stable sorting that ends, with some permutation, whatever the comparator answers.

use super::elements::{ArrayLike, tabulate};
use propfan_macros::builtin;
use propfan_vm::{Array, Cx, JsResult, List, Object, Value};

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
    let (mut right, mut out) = (middle, 0);
    for &left in spare.iter() {
        while right < items.len() && precedes(items[right], left)? {
            items[out] = items[right];
            (right, out) = (right + 1, out + 1);
        }
        items[out] = left;
        out += 1;
    }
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
            if precedes(item, items[middle])? { high = middle } else { low = middle + 1 }
        }
        items.copy_within(low..next, low + 1);
        items[low] = item;
    }
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-comparearrayelements>. It sorts positions, which the collector need not see.
fn sorted(cx: &mut Cx, values: &[Value], comparator: Option<Object>) -> JsResult<Array> {
    let values = List::from_values(cx, values);
    let is_sortable = |&index: &u32| values.at(index as usize).present().is_some_and(|value| !value.is_undefined());
    let mut order: Vec<u32> = (0..values.len() as u32).filter(is_sortable).collect();
    if let Some(comparator) = comparator {
        merge_sort(&mut order, |later, earlier| {
            let pair = [later, earlier].map(|index| values.at(index as usize));
            Ok(comparator.call(cx, Value::UNDEFINED, &pair)?.to_number(cx)? < 0.0)
        })?;
    } else if order.len() > 1 {
        let texts = List::from_values(cx, values.values());
        for &index in &order {
            let text = values.at(index as usize).to_js_string(cx)?;
            texts.fields()[index as usize].set(cx, text.into());
        }
        merge_sort(&mut order, |later, earlier| {
            cx.poll()?;
            let [later, earlier] =
                [later, earlier].map(|index| texts.at(index as usize).as_string().map(|text| text.chars(cx)));
            Ok(later < earlier)
        })?;
    }
    let present = values.values().iter().filter(|value| !value.is_hole()).count();
    tabulate(cx, present as u64, |_, rank| {
        Ok(order.get(rank as usize).map_or(Value::UNDEFINED, |&index| values.at(index as usize)))
    })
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
    let elements = tabulate(cx, array.length, |cx, index| array.get(cx, index))?;
    sorted(cx, elements.values(), comparator)
}
