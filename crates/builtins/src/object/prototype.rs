//! <https://tc39.es/ecma262/#sec-properties-of-the-object-prototype-object>

use super::{get_prototype_of, is_enumerable, require_coercible, set_prototype_or_throw};
use propfan_macros::builtin;
use propfan_vm::{
    Base, Cx, Descriptor, Intrinsic, JsResult, JsString, Member, Object, ObjectSpec, Value, Variant, key, string,
};

pub(super) static PROTOTYPE: ObjectSpec = ObjectSpec {
    base: Base::Plain(None),
    members: &[
        Member::link("constructor", Intrinsic::Object),
        Member::method(&DEFINE_GETTER),
        Member::method(&DEFINE_SETTER),
        Member::method(&HAS_OWN_PROPERTY),
        Member::method(&LOOKUP_GETTER),
        Member::method(&LOOKUP_SETTER),
        Member::method(&IS_PROTOTYPE_OF),
        Member::method(&PROPERTY_IS_ENUMERABLE),
        Member::method(&TO_STRING),
        Member::method(&VALUE_OF),
        Member::accessor("__proto__", &GET_PROTO, Some(&SET_PROTO)),
        Member::method(&TO_LOCALE_STRING),
    ],
};

#[builtin("hasOwnProperty", length = 1, inline = HasOwnProperty)]
fn has_own_property(cx: &mut Cx, this: Value, key: Value) -> JsResult<bool> {
    let key = key.to_property_key(cx)?;
    this.to_object(cx)?.has_own(cx, key)
}

#[builtin("isPrototypeOf", length = 1)]
fn is_prototype_of(cx: &mut Cx, this: Value, value: Value) -> JsResult<bool> {
    if !value.is_object() {
        return Ok(false);
    }
    let prototype = this.to_object(cx)?;
    value.inherits_from(cx, prototype)
}

#[builtin("propertyIsEnumerable", length = 1)]
fn property_is_enumerable(cx: &mut Cx, this: Value, key: Value) -> JsResult<bool> {
    let (key, object) = (key.to_property_key(cx)?, this.to_object(cx)?);
    is_enumerable(cx, object, key)
}

#[builtin("toLocaleString")]
fn to_locale_string(cx: &mut Cx, this: Value) -> JsResult<Value> {
    this.invoke(cx, key!("toString"), &[])
}

/// The result of `toString` for a value with no `Symbol.toStringTag`.
fn builtin_description(cx: &mut Cx, value: Value) -> JsResult<JsString> {
    Ok(match crate::common::unboxed(value).variant() {
        Variant::Undefined => string!("[object Undefined]"),
        Variant::Null => string!("[object Null]"),
        Variant::Boolean(_) => string!("[object Boolean]"),
        Variant::Number(_) => string!("[object Number]"),
        Variant::String(_) => string!("[object String]"),
        Variant::Symbol(_) | Variant::BigInt(_) => string!("[object Object]"),
        Variant::Object(_) if value.is_array(cx)? => string!("[object Array]"),
        Variant::Object(object) if object.is_callable() => string!("[object Function]"),
        Variant::Object(object) => match object.class_name() {
            Some("Arguments") => string!("[object Arguments]"),
            Some("Date") => string!("[object Date]"),
            Some("Error") => string!("[object Error]"),
            Some("RegExp") => string!("[object RegExp]"),
            _ => string!("[object Object]"),
        },
    })
}

#[builtin("toString")]
pub fn to_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    let builtin = builtin_description(cx, this)?;
    if this.is_nullish() {
        return Ok(builtin);
    }
    let Some(tag) = this.to_object(cx)?.get_often(cx, key!(@ToStringTag))?.as_string() else { return Ok(builtin) };
    string!("[object ").concat(cx, tag)?.concat(cx, JsString::from_byte(b']'))
}

#[builtin("valueOf")]
fn value_of(cx: &mut Cx, this: Value) -> JsResult<Object> {
    this.to_object(cx)
}

#[builtin("get __proto__")]
fn get_proto(cx: &mut Cx, this: Value) -> JsResult<Value> {
    get_prototype_of(cx, Value::UNDEFINED, this)
}

#[builtin("set __proto__", length = 1)]
fn set_proto(cx: &mut Cx, this: Value, prototype: Value) -> JsResult<()> {
    require_coercible(cx, this, "set Object.prototype.__proto__")?;
    if prototype.is_object() || prototype.is_null() {
        set_prototype_or_throw(cx, this, prototype.as_object())
    } else {
        Ok(())
    }
}

fn define_accessor(cx: &mut Cx, this: Value, key: Value, getter: Option<Value>, setter: Option<Value>) -> JsResult<()> {
    let object = this.to_object(cx)?;
    getter.or(setter).unwrap_or_default().to_callable(cx)?;
    let key = key.to_property_key(cx)?;
    let descriptor =
        Descriptor { getter, setter, enumerable: Some(true), configurable: Some(true), ..Descriptor::default() };
    object.define_or_throw(cx, key, &descriptor)
}

#[builtin("__defineGetter__", length = 2)]
fn define_getter(cx: &mut Cx, this: Value, key: Value, getter: Value) -> JsResult<()> {
    define_accessor(cx, this, key, Some(getter), None)
}

#[builtin("__defineSetter__", length = 2)]
fn define_setter(cx: &mut Cx, this: Value, key: Value, setter: Value) -> JsResult<()> {
    define_accessor(cx, this, key, None, Some(setter))
}

/// The nearest property with this key; an empty descriptor if there is none.
fn look_up(cx: &mut Cx, this: Value, key: Value) -> JsResult<Descriptor> {
    let (mut next, key) = (Some(this.to_object(cx)?), key.to_property_key(cx)?);
    while let Some(object) = next {
        cx.poll()?;
        if let Some(property) = object.get_own(cx, key)? {
            return Ok(property.into());
        }
        next = object.get_prototype(cx)?;
    }
    Ok(Descriptor::default())
}

#[builtin("__lookupGetter__", length = 1)]
fn lookup_getter(cx: &mut Cx, this: Value, key: Value) -> JsResult<Value> {
    Ok(look_up(cx, this, key)?.getter.unwrap_or_default())
}

#[builtin("__lookupSetter__", length = 1)]
fn lookup_setter(cx: &mut Cx, this: Value, key: Value) -> JsResult<Value> {
    Ok(look_up(cx, this, key)?.setter.unwrap_or_default())
}
