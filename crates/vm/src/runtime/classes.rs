//! Class definitions, methods and `super`.

use propfan_bytecode::MethodRole;

use crate::{
    Attributes, Cx, Descriptor, Intrinsic, JsResult, JsString, Object, StringBuilder, Symbol, Value, key, trusted,
};

/// <https://tc39.es/ecma262/#sec-runtime-semantics-classdefinitionevaluation>, from the check of the heritage.
pub fn new_class(cx: &mut Cx, constructor: Value, heritage: Value) -> JsResult<Value> {
    let constructor: Object = trusted(constructor);
    let inherited = match heritage.as_object().filter(|parent| parent.is_constructor()) {
        Some(parent) => {
            let inherited = parent.get(cx, key!("prototype"))?;
            if !inherited.is_object() && !inherited.is_null() {
                let inherited = inherited.describe(cx);
                return Err(cx.type_error(format_args!(
                    "Class extends value does not have valid prototype property {inherited}"
                )));
            }
            constructor.own_shape(cx);
            constructor.replace_prototype(cx, Some(parent));
            inherited.as_object()
        }
        None if heritage.is_hole() => Some(cx.intrinsic(Intrinsic::ObjectPrototype)),
        None if heritage.is_null() => None,
        None => {
            return Err(cx.type_error(format_args!(
                "Class extends value {} is not a constructor or null",
                heritage.describe(cx)
            )));
        }
    };
    let prototype = Object::with_prototype(cx, inherited);
    // No other object will have these methods, so shared shapes for them would be wasted.
    prototype.own_shape(cx);
    prototype.put(cx, key!("constructor"), constructor, Attributes::HIDDEN);
    constructor.put(cx, key!("prototype"), prototype, Attributes::NONE);
    Ok(prototype.into())
}

fn role_of(role: Value) -> MethodRole {
    MethodRole::ALL[role.as_int32().unwrap_or_default() as usize]
}

fn define(cx: &mut Cx, object: Value, key: Value, function: Value, role: Value, enumerable: bool) -> JsResult<Value> {
    let common = Descriptor { enumerable: Some(enumerable), configurable: Some(true), ..Descriptor::default() };
    let descriptor = match role_of(role) {
        MethodRole::Method => Descriptor { value: Some(function), writable: Some(true), ..common },
        MethodRole::Getter => Descriptor { getter: Some(function), ..common },
        MethodRole::Setter => Descriptor { setter: Some(function), ..common },
    };
    let (object, key): (Object, _) = (trusted(object), key.to_property_key(cx)?);
    object.define_or_throw(cx, key, &descriptor).map(Value::from)
}

pub fn define_method(cx: &mut Cx, object: Value, key: Value, function: Value, role: Value) -> JsResult<Value> {
    define(cx, object, key, function, role, false)
}

pub fn define_accessor(cx: &mut Cx, object: Value, key: Value, function: Value, role: Value) -> JsResult<Value> {
    define(cx, object, key, function, role, true)
}

/// <https://tc39.es/ecma262/#sec-setfunctionname>
pub fn set_function_name(cx: &mut Cx, function: Value, key: Value, role: Value) -> JsResult<Value> {
    let mut name = StringBuilder::with_capacity(32);
    name.push_str(role_of(role).prefix());
    match key.as_symbol().map(Symbol::description) {
        Some(None) => {}
        Some(Some(description)) => {
            name.push_str("[");
            name.push_string(cx, description);
            name.push_str("]");
        }
        None => {
            let text = key.to_js_string(cx)?;
            name.push_string(cx, text);
        }
    }
    let (function, name): (Object, _) = (trusted(function), name.finish(cx)?);
    function.put(cx, key!("name"), name, Attributes::CONFIGURABLE);
    Ok(Value::UNDEFINED)
}

pub fn new_private_name(cx: &mut Cx, description: Value) -> JsResult<Value> {
    let description: JsString = trusted(description);
    Ok(Symbol::private(cx, description).into())
}

pub fn get_super_keyed(cx: &mut Cx, object: Value, key: Value, receiver: Value) -> JsResult<Value> {
    let (object, key) = (object.to_object(cx)?, key.to_property_key(cx)?);
    object.get_with_receiver(cx, key, receiver)
}

pub fn set_super<const STRICT: bool>(
    cx: &mut Cx,
    object: Value,
    key: Value,
    value: Value,
    receiver: Value,
) -> JsResult<Value> {
    let (object, key) = (object.to_object(cx)?, key.to_property_key(cx)?);
    if !object.set_with_receiver(cx, key, value, receiver)? && STRICT {
        return Err(object.refused_assignment(cx, key, receiver));
    }
    Ok(Value::UNDEFINED)
}
