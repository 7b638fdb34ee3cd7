//! What instructions do when no tier's fast path applies, in a form that machine code can call. Each records what it
//! saw for the optimizer.

use crate::feedback::{CallSite, Hint};
use crate::operators::{int32_binary, number_binary, satisfies};
use crate::{Array, ArrayCell, Cx, Frame, JsResult, Object, Throw, Value, string};
use propfan_bytecode::{BinaryOp, CompareOp, UnaryOp};

pub(crate) const THIS_BEFORE_SUPER: &str =
    "Must call super constructor in derived class before accessing 'this' or returning from derived constructor";

#[inline(always)]
fn note_overflow(hint: &Hint, operands: u8, result: Value) -> Value {
    if operands == Hint::INT32 && !result.is_int32() {
        hint.add(Hint::OVERFLOW);
    }
    result
}

pub extern "C" fn binary(cx: &mut Cx, left: Value, right: Value, hint: &Hint, op: BinaryOp) -> JsResult<Value> {
    if let Some((left, right)) = left.as_bigint().zip(right.as_bigint()) {
        hint.add(Hint::BIGINT);
        return left.binary(cx, op, right).map(Value::from);
    }
    let operands = Hint::of(left) | Hint::of(right);
    hint.add(operands);
    let int = |value: Value| value.as_int32().or_else(|| value.as_boolean().map(i32::from));
    if let Some(result) = int(left).zip(int(right)).and_then(|(left, right)| int32_binary(op, left, right)) {
        return Ok(result.into());
    }
    if let Some((left, right)) = left.as_number().zip(right.as_number()) {
        return Ok(note_overflow(hint, operands, number_binary(op, left, right).into()));
    }
    match left.as_string().zip(right.as_string()).filter(|_| op == BinaryOp::Add) {
        Some((left, right)) => left.concat(cx, right).map(Value::from),
        None => left.binary(cx, op, right),
    }
}

pub extern "C" fn unary(cx: &mut Cx, value: Value, hint: &Hint, op: UnaryOp) -> JsResult<Value> {
    hint.add(Hint::of(value));
    value.unary(cx, op).map(|result| note_overflow(hint, Hint::of(value), result))
}

pub extern "C" fn compare(cx: &mut Cx, left: Value, right: Value, hint: &Hint, op: CompareOp) -> JsResult<Value> {
    if let Some((left, right)) = left.as_bigint().zip(right.as_bigint()) {
        hint.add(Hint::BIGINT);
        return Ok(satisfies(op, Some(left.compare(right))).into());
    }
    hint.add(Hint::of(left) | Hint::of(right));
    match left.as_number().zip(right.as_number()) {
        Some((left, right)) => Ok(satisfies(op, left.partial_cmp(&right)).into()),
        None => left.compare(cx, op, right).map(Value::from),
    }
}

pub extern "C" fn strictly_equal(cx: &mut Cx, left: Value, right: Value) -> Value {
    left.strictly_equals(cx, right).into()
}

pub extern "C" fn is_truthy(_: &mut Cx, value: Value) -> Value {
    value.is_truthy().into()
}

pub extern "C" fn instance_of(cx: &mut Cx, value: Value, constructor: Value, site: &CallSite) -> JsResult<Value> {
    site.record(cx, constructor);
    value.instance_of(cx, constructor).map(Value::from)
}

#[cold]
pub fn uninitialized(cx: &mut Cx, name: Value) -> Throw {
    if name == string!("this").into() {
        return cx.reference_error(THIS_BEFORE_SUPER);
    }
    cx.reference_error(format_args!("Cannot access '{}' before initialization", name.describe(cx)))
}

pub extern "C" fn check_initialized(cx: &mut Cx, value: Value, name: Value) -> JsResult<Value> {
    value.present().ok_or_else(|| uninitialized(cx, name))
}

pub extern "C" fn throw(cx: &mut Cx, exception: Value) -> JsResult<Value> {
    cx.note_throw(exception);
    Err(cx.throw(exception))
}

/// The script is not being stopped, or its handler would not have been entered.
pub extern "C" fn catch(cx: &mut Cx, hint: &Hint) -> Value {
    hint.add(Hint::FAST);
    cx.catch(Throw).unwrap_or_default()
}

/// The callee, if it can be called.
#[inline(always)]
pub fn callable(cx: &mut Cx, callee: Value, site: &CallSite) -> JsResult<Object> {
    site.record(cx, callee);
    callee
        .as_object()
        .filter(|callee| callee.is_callable())
        .ok_or_else(|| cx.culprit_error(callee, "is not a function"))
}

pub extern "C" fn prepare_call(cx: &mut Cx, callee: Value, site: &CallSite) -> JsResult<Value> {
    callable(cx, callee, site).map(Value::from)
}

/// Checks a constructor, and yields the `this` for its frame.
pub extern "C" fn prepare_construct(cx: &mut Cx, callee: Value, new_target: Value, site: &CallSite) -> JsResult<Value> {
    site.record(cx, callee);
    match callee.as_object().filter(|callee| callee.is_constructor()).zip(new_target.as_object()) {
        Some((callee, new_target)) => callee.this_for_construction(cx, new_target),
        None => Err(cx.culprit_error(callee, "is not a constructor")),
    }
}

pub extern "C" fn call_forward(
    cx: &mut Cx,
    callee: Value,
    this: Value,
    site: &CallSite,
    frame: Frame,
) -> JsResult<Value> {
    callable(cx, callee, site)?.call(cx, this, frame.all())
}

pub extern "C" fn construct_forward(
    cx: &mut Cx,
    callee: Value,
    new_target: Value,
    site: &CallSite,
    frame: Frame,
) -> JsResult<Value> {
    site.record(cx, callee);
    construct(cx, callee, new_target, frame.all())
}

pub(crate) fn construct(cx: &mut Cx, callee: Value, new_target: Value, arguments: &[Value]) -> JsResult<Value> {
    match callee.as_object().filter(|callee| callee.is_constructor()).zip(new_target.as_object()) {
        Some((callee, new_target)) => callee.construct(cx, arguments, new_target).map(Value::from),
        None => Err(cx.culprit_error(callee, "is not a constructor")),
    }
}

pub extern "C" fn coerce_this(cx: &mut Cx, this: Value, hint: &Hint) -> JsResult<Value> {
    hint.add(if this.is_object() { Hint::FAST } else { Hint::SLOW });
    if this.is_nullish() { Ok(cx.global().into()) } else { this.to_object(cx).map(Value::from) }
}

pub extern "C" fn new_rest(cx: &mut Cx, frame: Frame, first: usize) -> Value {
    Array::from_values(cx, frame.rest(first)).into()
}

pub extern "C" fn new_arguments(cx: &mut Cx, frame: Frame) -> Value {
    crate::arguments::new(cx, frame).into()
}

pub extern "C" fn index_arguments(cx: &mut Cx, key: Value, hint: &Hint, frame: Frame) -> JsResult<Value> {
    if let Some(&value) = key.as_int32().and_then(|index| frame.all().get(index as usize)) {
        hint.add(Hint::FAST);
        return Ok(value);
    }
    hint.add(Hint::SLOW);
    let key = key.to_property_key(cx)?;
    if key.as_index().is_some_and(|index| index as usize >= frame.all().len())
        && !cx.intrinsic(crate::Intrinsic::ObjectPrototype).has(cx, key)?
    {
        return Ok(Value::UNDEFINED);
    }
    crate::arguments::new(cx, frame).get(cx, key)
}

pub extern "C" fn new_const_array(cx: &mut Cx, template: Value) -> Value {
    template.cast::<ArrayCell>().map_or(template, |template| template.instantiate(cx).into())
}

pub extern "C" fn get_import(_: &mut Cx, binding: crate::Scope) -> Value {
    let (scope, slot) = (binding.parent.get().cast::<crate::ScopeCell>(), binding.fields()[0].get().as_int32());
    scope.zip(slot).map_or(Value::HOLE, |(scope, slot)| scope.fields()[slot as usize].get())
}
