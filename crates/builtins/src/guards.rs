//! The guards of builtins that are also a [`Shortcut::Leaf`](propfan_vm::Shortcut::Leaf). Each is true of the calls in
//! which the builtin's conversions and reads can run no script.
//!
//! A refusal costs the caller its optimized code once, so a builtin is a leaf only if its usual calls pass.

use propfan_vm::{ArrayCell, Cx, Kind, Value};

#[inline(always)]
pub fn always(_: &mut Cx, _: Value, _: &[Value]) -> bool {
    true
}

#[inline(always)]
pub fn of_primitives(_: &mut Cx, _: Value, arguments: &[Value]) -> bool {
    arguments.iter().all(|argument| !argument.is_object())
}

#[inline(always)]
pub fn on_string(cx: &mut Cx, this: Value, arguments: &[Value]) -> bool {
    this.is_string() && of_primitives(cx, this, arguments)
}

#[inline(always)]
pub fn on_number(cx: &mut Cx, this: Value, arguments: &[Value]) -> bool {
    this.is_number() && of_primitives(cx, this, arguments)
}

#[inline(always)]
pub fn on_array(cx: &mut Cx, this: Value, arguments: &[Value]) -> bool {
    this.cast::<ArrayCell>().is_some_and(|array| array.is_simple(cx)) && of_primitives(cx, this, arguments)
}

/// The first argument is only compared.
#[inline(always)]
pub fn searching_array(cx: &mut Cx, this: Value, arguments: &[Value]) -> bool {
    on_array(cx, this, &arguments[1..])
}

/// The first argument is a plain object or an array. With no frame, a result would belong to the caller's realm.
#[inline(always)]
pub fn of_plain_object(cx: &mut Cx, this: Value, arguments: &[Value]) -> bool {
    matches!(arguments[0].kind(), Some(Kind::Plain | Kind::Array))
        && !cx.has_several_realms()
        && of_primitives(cx, this, &arguments[1..])
}

/// The first argument is an object, and no proxy.
#[inline(always)]
pub fn of_inert_object(_: &mut Cx, _: Value, arguments: &[Value]) -> bool {
    arguments[0].as_object().is_some_and(|object| object.exotic().is_none_or(|exotic| !exotic.runs_script()))
}
