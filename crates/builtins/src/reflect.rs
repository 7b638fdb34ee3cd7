//! <https://tc39.es/ecma262/#sec-reflect-object>

use crate::common::{object_or_null, require_constructor, require_object};
use crate::object::{describe_own, keys_where, to_prototype};
use propfan_macros::builtin;
use propfan_vm::{Array, Cx, Descriptor, Intrinsic, JsResult, Member, Object, ObjectSpec, PropertyKey, Value};

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    (intrinsic == Intrinsic::Reflect).then_some(&REFLECT)
}

static REFLECT: ObjectSpec = ObjectSpec::plain(&[
    Member::method(&DEFINE_PROPERTY),
    Member::method(&DELETE_PROPERTY),
    Member::method(&APPLY),
    Member::method(&CONSTRUCT),
    Member::method(&GET),
    Member::method(&GET_OWN_PROPERTY_DESCRIPTOR),
    Member::method(&GET_PROTOTYPE_OF),
    Member::method(&HAS),
    Member::method(&IS_EXTENSIBLE),
    Member::method(&OWN_KEYS),
    Member::method(&PREVENT_EXTENSIONS),
    Member::method(&SET),
    Member::method(&SET_PROTOTYPE_OF),
    Member::to_string_tag("Reflect"),
]);

fn property(cx: &mut Cx, target: Value, key: Value, method: &str) -> JsResult<(Object, PropertyKey)> {
    Ok((require_object(cx, target, method)?, key.to_property_key(cx)?))
}

#[builtin("apply", length = 3)]
fn apply(cx: &mut Cx, _: Value, target: Value, receiver: Value, list: Value) -> JsResult<Value> {
    let (target, arguments) = (target.to_callable(cx)?, list.to_arguments(cx)?);
    target.call(cx, receiver, arguments)
}

#[builtin("construct", length = 2)]
fn construct(cx: &mut Cx, _: Value, target: Value, list: Value, rest: &[Value]) -> JsResult<Object> {
    let constructor = require_constructor(cx, target)?;
    let new_target = require_constructor(cx, rest.first().copied().unwrap_or(target))?;
    let arguments = list.to_arguments(cx)?;
    constructor.construct(cx, arguments, new_target)
}

#[builtin("defineProperty", length = 3)]
fn define_property(cx: &mut Cx, _: Value, target: Value, key: Value, descriptor: Value) -> JsResult<bool> {
    let (target, key) = property(cx, target, key, "Reflect.defineProperty")?;
    let descriptor = Descriptor::from_value(cx, descriptor)?;
    target.define(cx, key, &descriptor)
}

#[builtin("deleteProperty", length = 2)]
fn delete_property(cx: &mut Cx, _: Value, target: Value, key: Value) -> JsResult<bool> {
    let (target, key) = property(cx, target, key, "Reflect.deleteProperty")?;
    target.delete(cx, key)
}

#[builtin("get", length = 2)]
fn get(cx: &mut Cx, _: Value, target: Value, key: Value, rest: &[Value]) -> JsResult<Value> {
    let (object, key) = property(cx, target, key, "Reflect.get")?;
    object.get_with_receiver(cx, key, rest.first().copied().unwrap_or(target))
}

#[builtin("set", length = 3)]
fn set(cx: &mut Cx, _: Value, target: Value, key: Value, value: Value, rest: &[Value]) -> JsResult<bool> {
    let (object, key) = property(cx, target, key, "Reflect.set")?;
    object.set_with_receiver(cx, key, value, rest.first().copied().unwrap_or(target))
}

#[builtin("getOwnPropertyDescriptor", length = 2)]
fn get_own_property_descriptor(cx: &mut Cx, _: Value, target: Value, key: Value) -> JsResult<Value> {
    let (target, key) = property(cx, target, key, "Reflect.getOwnPropertyDescriptor")?;
    describe_own(cx, target, key)
}

#[builtin("has", length = 2)]
fn has(cx: &mut Cx, _: Value, target: Value, key: Value) -> JsResult<bool> {
    let (target, key) = property(cx, target, key, "Reflect.has")?;
    target.has(cx, key)
}

#[builtin("getPrototypeOf", length = 1)]
fn get_prototype_of(cx: &mut Cx, _: Value, target: Value) -> JsResult<Value> {
    require_object(cx, target, "Reflect.getPrototypeOf")?.get_prototype(cx).map(object_or_null)
}

#[builtin("setPrototypeOf", length = 2)]
fn set_prototype_of(cx: &mut Cx, _: Value, target: Value, prototype: Value) -> JsResult<bool> {
    let (target, prototype) = (require_object(cx, target, "Reflect.setPrototypeOf")?, to_prototype(cx, prototype)?);
    target.set_prototype(cx, prototype)
}

#[builtin("isExtensible", length = 1)]
fn is_extensible(cx: &mut Cx, _: Value, target: Value) -> JsResult<bool> {
    require_object(cx, target, "Reflect.isExtensible")?.is_extensible(cx)
}

#[builtin("preventExtensions", length = 1)]
fn prevent_extensions(cx: &mut Cx, _: Value, target: Value) -> JsResult<bool> {
    require_object(cx, target, "Reflect.preventExtensions")?.prevent_extensions(cx)
}

#[builtin("ownKeys", length = 1)]
fn own_keys(cx: &mut Cx, _: Value, target: Value) -> JsResult<Array> {
    let target = require_object(cx, target, "Reflect.ownKeys")?;
    keys_where(cx, target, |_, _| Ok(true))
}
