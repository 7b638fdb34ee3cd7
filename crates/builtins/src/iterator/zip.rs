//! `Iterator.zip` and `Iterator.zipKeyed`. A helper's arguments are the list of padding, and any list of keys.

use super::adapters::{choose, list_of};
use super::flattenable;
use super::helper::{Advance, Helper, Sources};
use crate::common::{drain, require_object};
use crate::object::{Keys, for_each_enumerable};
use propfan_macros::builtin;
use propfan_vm::{Array, Cx, Iteration, JsResult, List, Object, PropertyKey, Value, key};

/// What happens when the first source ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Shortest,
    Longest,
    Strict,
}

/// How to advance, and any object that gives the padding.
fn read_options(cx: &mut Cx, options: Value) -> JsResult<(Advance, Option<Object>)> {
    let read = |cx: &mut Cx, key| {
        if options.is_undefined() { Ok(options) } else { require_object(cx, options, "Reading options")?.get(cx, key) }
    };
    let mode = read(cx, key!("mode"))?;
    Ok(match [Mode::Shortest, Mode::Longest, Mode::Strict][choose(cx, mode, &["shortest", "longest", "strict"])?] {
        Mode::Shortest => (|cx, helper| advance(cx, helper, Mode::Shortest), None),
        Mode::Strict => (|cx, helper| advance(cx, helper, Mode::Strict), None),
        Mode::Longest => {
            let padding = read(cx, key!("padding"))?;
            if !padding.is_undefined() && !padding.is_object() {
                return Err(cx.type_error("The padding must be an object"));
            }
            (|cx, helper| advance(cx, helper, Mode::Longest), padding.as_object())
        }
    })
}

fn advance(cx: &mut Cx, helper: &Helper, mode: Mode) -> JsResult<Option<Value>> {
    let (sources, row, mut has_value) = (&helper.sources, Array::with_capacity(cx, helper.sources.len()), false);
    for index in 0..sources.len() {
        let value = sources.step(cx, index)?;
        if value.is_none() && mode != Mode::Longest {
            let mut is_uneven = mode == Mode::Strict && index > 0;
            for other in (1..sources.len()).filter(|_| mode == Mode::Strict) {
                is_uneven = is_uneven || sources.skip(cx, other)?;
            }
            return if is_uneven { Err(cx.type_error("The iterators have different lengths")) } else { Ok(None) };
        }
        has_value |= value.is_some();
        row.push(cx, value.or(list_of(helper.arguments[0].get()).get(index).copied()).unwrap_or_default())?;
    }
    let keys = helper.arguments[1].get();
    if !has_value || keys.is_undefined() {
        return Ok(has_value.then_some(row.into()));
    }
    let record = Object::with_prototype(cx, None);
    for (&key, &value) in list_of(keys).iter().zip(row.values()) {
        record.create_data_property_or_throw(cx, PropertyKey::unpack(key), value)?;
    }
    Ok(Some(record.into()))
}

/// Makes the helper, once `open` has added the sources and the padding.
fn create(
    cx: &mut Cx,
    advance: Advance,
    keys: Value,
    open: impl FnOnce(&mut Cx, &Sources, List) -> JsResult<()>,
) -> JsResult<Object> {
    let (sources, padding) = (Sources::new(cx), List::new(cx));
    open(cx, &sources, padding).or_else(|throw| sources.close(cx, Err(throw)))?;
    Ok(Helper::create(cx, sources, [padding.into(), keys], advance))
}

#[builtin("zip", length = 1)]
pub fn zip(cx: &mut Cx, _: Value, iterables: Value, options: Value) -> JsResult<Object> {
    require_object(cx, iterables, "Iterator.zip")?;
    let (advance, filler) = read_options(cx, options)?;
    create(cx, advance, Value::UNDEFINED, |cx, sources, padding| {
        let iteration = Iteration::open(cx, iterables)?;
        drain(cx, iteration, |cx, iterable, _| {
            // The sources close before the iterator that they came from.
            flattenable(cx, iterable)
                .map(|source| sources.add(cx, source))
                .or_else(|throw| sources.close(cx, Err(throw)))
        })?;
        let Some(filler) = filler else { return Ok(()) };
        let mut filler = Iteration::open(cx, filler.into())?;
        while padding.len() < sources.len() {
            let Some(value) = filler.step(cx)? else { return Ok(()) };
            padding.push(cx, value);
        }
        filler.close(cx)
    })
}

#[builtin("zipKeyed", length = 1)]
pub fn zip_keyed(cx: &mut Cx, _: Value, iterables: Value, options: Value) -> JsResult<Object> {
    let iterables = require_object(cx, iterables, "Iterator.zipKeyed")?;
    let ((advance, filler), keys) = (read_options(cx, options)?, List::new(cx));
    create(cx, advance, keys.into(), |cx, sources, padding| {
        for_each_enumerable(cx, iterables, Keys::All, |cx, key, iterable| {
            if !iterable.is_undefined() {
                let source = flattenable(cx, iterable)?;
                sources.add(cx, source);
                keys.push(cx, key.pack());
            }
            Ok(())
        })?;
        let Some(filler) = filler else { return Ok(()) };
        keys.values()
            .iter()
            .try_for_each(|&key| filler.get(cx, PropertyKey::unpack(key)).map(|value| padding.push(cx, value)))
    })
}
