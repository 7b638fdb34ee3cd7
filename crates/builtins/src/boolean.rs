//! <https://tc39.es/ecma262/#sec-boolean-objects>

use crate::common::{incompatible_receiver, unboxed};
use propfan_macros::builtin;
use propfan_vm::{Args, Base, Cx, Intrinsic, JsResult, JsString, Member, Object, ObjectSpec, Value};

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    match intrinsic {
        Intrinsic::Boolean => Some(&CONSTRUCTOR),
        Intrinsic::BooleanPrototype => Some(&PROTOTYPE),
        _ => None,
    }
}

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(&BOOLEAN, &[Member::prototype(Intrinsic::BooleanPrototype)]);

static PROTOTYPE: ObjectSpec = ObjectSpec {
    base: Base::With(|cx, realm| {
        let parent = realm.intrinsic(cx, Intrinsic::ObjectPrototype);
        Object::wrapping(cx, Value::FALSE, parent)
    }),
    members: &[Member::link("constructor", Intrinsic::Boolean), Member::method(&TO_STRING), Member::method(&VALUE_OF)],
};

#[builtin("Boolean", length = 1, constructor)]
fn boolean(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let value = args.get(0).is_truthy().into();
    let Some(new_target) = args.new_target() else { return Ok(value) };
    let prototype = cx.prototype_from_constructor(new_target, Intrinsic::BooleanPrototype)?;
    Ok(Object::wrapping(cx, value, prototype).into())
}

fn this_boolean(cx: &mut Cx, this: Value, method: &str) -> JsResult<bool> {
    unboxed(this).as_boolean().ok_or_else(|| incompatible_receiver(cx, method, this))
}

#[builtin("toString")]
fn to_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    Value::from(this_boolean(cx, this, "Boolean.prototype.toString")?).to_js_string(cx)
}

#[builtin("valueOf")]
fn value_of(cx: &mut Cx, this: Value) -> JsResult<bool> {
    this_boolean(cx, this, "Boolean.prototype.valueOf")
}
