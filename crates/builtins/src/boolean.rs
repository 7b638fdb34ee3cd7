//! <https://tc39.es/ecma262/#sec-boolean-objects>

use crate::common::{box_if_constructing, this_primitive};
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

#[builtin("Boolean", length = 1, constructor, inline = Boolean)]
fn boolean(cx: &mut Cx, args: Args) -> JsResult<Value> {
    box_if_constructing(cx, args, args.get(0).is_truthy().into(), Intrinsic::BooleanPrototype)
}

#[builtin("toString")]
fn to_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    Value::from(this_primitive(cx, this, "Boolean.prototype.toString", Value::as_boolean)?).to_js_string(cx)
}

#[builtin("valueOf")]
fn value_of(cx: &mut Cx, this: Value) -> JsResult<bool> {
    this_primitive(cx, this, "Boolean.prototype.valueOf", Value::as_boolean)
}
