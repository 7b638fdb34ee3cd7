//! <https://tc39.es/ecma262/#sec-string-iterator-objects>

use super::{code_point, this_string};
use crate::{common::require_slots, iterator};
use propfan_macros::{Trace, builtin};
use propfan_vm::{
    Class, Cx, Field, Internal, Intrinsic, JsResult, JsString, Member, NativeSpec, Object, ObjectSpec, Step, Value,
};
use std::cell::Cell;

pub(super) static PROTOTYPE: ObjectSpec =
    iterator::prototype(&[Member::method(&NEXT), Member::to_string_tag("String Iterator")]);

#[derive(Trace)]
struct StringIterator {
    string: Field<JsString>,
    position: Cell<usize>,
}

impl Class for StringIterator {
    const NAME: &'static str = "String Iterator";
    const STEP: Option<(&'static NativeSpec, Step)> = Some((&NEXT, |cx, object| step(cx, object.into())));
}

#[builtin("[Symbol.iterator]")]
pub(super) fn iterate(cx: &mut Cx, this: Value) -> JsResult<Object> {
    let string = this_string(cx, this, "[Symbol.iterator]")?.into();
    Ok(Internal::new(cx, Intrinsic::StringIteratorPrototype, StringIterator { string, position: 0.into() }).object())
}

fn step(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let iterator = require_slots::<StringIterator>(cx, this, "String Iterator.prototype.next")?;
    let (chars, start) = (iterator.string.get().chars(cx), iterator.position.get());
    let Some((_, length)) = code_point(chars, start) else { return Ok(Value::HOLE) };
    iterator.position.set(start + length);
    Ok(JsString::new(cx, chars.slice(start..start + length)).into())
}

#[builtin("next")]
fn next(cx: &mut Cx, this: Value) -> JsResult<Value> {
    step(cx, this).map(|value| iterator::step_result(cx, value))
}
