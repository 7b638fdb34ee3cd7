//! <https://tc39.es/ecma262/#sec-json-object>

mod parse;
mod revive;
mod scan;
mod stringify;

use parse::{Leaves, parse_text};
use propfan_macros::{Trace, builtin};
use propfan_vm::{
    Attributes, Class, Cx, Field, Integrity, Internal, Intrinsic, JsResult, JsString, List, Member, Object, ObjectSpec,
    PropertyKey, Storage, Value, key,
};
use scan::Unit;

static JSON: ObjectSpec = ObjectSpec::plain(&[
    Member::method(&PARSE),
    Member::method(&stringify::STRINGIFY),
    Member::method(&RAW_JSON),
    Member::method(&IS_RAW_JSON),
    Member::to_string_tag("JSON"),
]);

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    (intrinsic == Intrinsic::Json).then_some(&JSON)
}

/// The value of a JSON text, or a SyntaxError.
pub fn parse_json(cx: &mut Cx, text: JsString) -> JsResult<Value> {
    parse_text(cx, text, Leaves::Values)
}

#[builtin("parse", length = 2)]
fn parse(cx: &mut Cx, _this: Value, text: Value, reviver: Value) -> JsResult<Value> {
    let text = text.to_js_string(cx)?;
    match reviver.as_object().filter(|reviver| reviver.is_callable()) {
        Some(reviver) => revive::parse(cx, text, reviver),
        None => parse_json(cx, text),
    }
}

/// The text that `stringify` writes for the object.
#[derive(Trace)]
struct RawJson {
    text: Field<JsString>,
}

impl Class for RawJson {
    const NAME: &'static str = "Object";
}

#[builtin("rawJSON", length = 1)]
fn raw_json(cx: &mut Cx, _this: Value, text: Value) -> JsResult<Object> {
    let text = text.to_js_string(cx)?;
    let (source, length) = (parse_text(cx, text, Leaves::Sources)?, text.len());
    if source.as_string().is_none_or(|source| source.len() != length) {
        return Err(cx.syntax_error("Invalid value for JSON.rawJSON"));
    }
    let object = Internal::with_prototype(cx, None, RawJson { text: text.into() }).object();
    object.put(cx, key!("rawJSON"), text, Attributes::DEFAULT);
    object.ordinary_set_integrity(cx, Integrity::Frozen);
    Ok(object)
}

#[builtin("isRawJSON", length = 1)]
fn is_raw_json(_this: Value, value: Value) -> JsResult<bool> {
    Ok(value.cast::<Internal<RawJson>>().is_some())
}

/// The object in which a reviver or a replacer finds the whole value, and its key there.
fn root_holder(cx: &mut Cx, value: Value) -> (Object, PropertyKey) {
    let (holder, key) = (Object::new(cx), PropertyKey::from_atom(JsString::empty()));
    holder.put(cx, key, value, Attributes::DEFAULT);
    (holder, key)
}

/// The packed keys of an object's enumerable own properties, without symbols.
fn enumerable_keys(cx: &mut Cx, object: Object) -> JsResult<Storage> {
    if let Some(names) = object.enumerable_names(cx) {
        return Ok(names);
    }
    let keys = List::new(cx);
    for field in object.own_keys(cx)?.fields() {
        let key = PropertyKey::unpack(field.get());
        if key.as_symbol().is_none() && object.get_own(cx, key)?.is_some_and(|property| property.is_enumerable()) {
            keys.push(cx, key.pack());
        }
    }
    Ok(Storage::copy_of(cx, keys.values(), keys.len()))
}

/// Each control character or mark that has a short escape, and the letter after its backslash.
const ESCAPES: [(u8, u8); 7] =
    [(b'"', b'"'), (b'\\', b'\\'), (b'\n', b'n'), (b'\r', b'r'), (b'\t', b't'), (8, b'b'), (12, b'f')];
