//! `JSON.parse` with a reviver, which also sees the source text of each primitive that it has not changed.

use super::parse::{Leaves, parse_text};
use super::{enumerable_keys, root_holder};
use propfan_vm::{Attributes, ClosureCell, Cx, JsResult, JsString, List, ListCell, Object, PropertyKey, Value, key};

/// A value as it was parsed, then its source text or an object with the record of each of its properties.
type ParseRecord = List;

pub(super) fn parse(cx: &mut Cx, text: JsString, reviver: Object) -> JsResult<Value> {
    let value = parse_text(cx, text, Leaves::Values)?;
    let ((holder, key), reviver) =
        (root_holder(cx, value), Reviver { function: reviver, sees_context: sees_context(cx, reviver) });
    let sources = reviver.sees_context.then(|| parse_text(cx, text, Leaves::Sources)).transpose()?;
    let record = sources.map(|sources| record(cx, value, sources)).transpose()?;
    internalize(cx, holder, key, reviver, record)
}

#[derive(Clone, Copy)]
struct Reviver {
    function: Object,
    sees_context: bool,
}

/// False for a function whose code has no way to read a third argument, and so cannot tell that it gets none.
fn sees_context(cx: &Cx, reviver: Object) -> bool {
    reviver.cast::<ClosureCell>().is_none_or(|closure| {
        let bytecode = closure.code.template.bytecode(cx.native_limit);
        !bytecode.is_ok_and(|bytecode| bytecode.parameters <= 2 && !bytecode.reads_arguments)
            || !closure.code.template.has_simple_parameters()
            || closure.code.template.length() > 2
    })
}

/// `sources` has the structure of `value`, and becomes part of the record.
fn record(cx: &mut Cx, value: Value, sources: Value) -> JsResult<ParseRecord> {
    cx.check_stack()?;
    cx.poll()?;
    if let Some((object, children)) = value.as_object().zip(sources.as_object()) {
        for field in enumerable_keys(cx, object)?.fields() {
            let key = PropertyKey::unpack(field.get());
            let (value, sources) = (object.get(cx, key)?, children.get(cx, key)?);
            let child = record(cx, value, sources)?;
            children.set(cx, key, child)?;
        }
    }
    Ok(List::from_values(cx, &[value, sources]))
}

/// <https://tc39.es/ecma262/#sec-internalizejsonproperty>
fn internalize(
    cx: &mut Cx,
    holder: Object,
    key: PropertyKey,
    reviver: Reviver,
    record: Option<ParseRecord>,
) -> JsResult<Value> {
    cx.check_stack()?;
    let value = holder.get(cx, key)?;
    let sources = record.filter(|record| record.at(0).same_value(cx, value)).map(|record| record.at(1));
    if let Some(object) = value.as_object() {
        let revise = |cx: &mut Cx, key: PropertyKey| {
            let record =
                sources.and_then(|sources| sources.as_object()?.ordinary_get_own(cx, key)?.value.cast::<ListCell>());
            match internalize(cx, object, key, reviver, record)? {
                Value::UNDEFINED => object.delete(cx, key),
                revised => object.create_data_property(cx, key, revised),
            }
        };
        if value.is_array(cx)? {
            for index in 0..object.length_of_array_like(cx)? {
                let key = PropertyKey::from_integer(cx, index);
                revise(cx, key)?;
            }
        } else {
            for field in enumerable_keys(cx, object)?.fields() {
                revise(cx, PropertyKey::unpack(field.get()))?;
            }
        }
    }
    let name = key.to_value(cx);
    if !reviver.sees_context {
        return reviver.function.call(cx, holder.into(), &[name, value]);
    }
    let context = Object::new(cx);
    if let Some(source) = sources.filter(|_| !value.is_object()) {
        context.put(cx, key!("source"), source, Attributes::DEFAULT);
    }
    reviver.function.call(cx, holder.into(), &[name, value, context.into()])
}
