//! Thin adapters that let generated code call the virtual machine. Zero stands for "threw" or "cannot".

use propfan_bytecode::{BinaryOp, CompareOp, Label};
use propfan_vm::feedback::Hint;
use propfan_vm::{
    Array, BigInt, Cx, Frame, FunctionCode, JsResult, JsString, Kind, Object, Scope, Throw, Tier, Value, interpreter,
    number, ops,
};

pub extern "C" fn check_room(cx: &mut Cx, frame: Frame, words: usize) -> JsResult<Value> {
    cx.poll_from_script()?;
    cx.check_room(frame.address(), words).map(Value::from)
}

pub extern "C" fn poll(cx: &mut Cx) -> JsResult<Value> {
    cx.poll_from_script().map(Value::from)
}

pub extern "C" fn call_budget_spent(cx: &mut Cx, frame: Frame) -> JsResult<Value> {
    cx.budget_spent(frame, Tier::Baseline, None).map(|_| Value::UNDEFINED)
}

/// The entry at which to continue the loop, or one to stay.
pub extern "C" fn loop_budget_spent(cx: &mut Cx, frame: Frame) -> usize {
    cx.budget_spent(frame, Tier::Baseline, Some(Label(frame.site())))
        .map_or(0, |entry| entry.map_or(1, |entry| entry as usize))
}

/// The address of the baseline handler for the frame's site.
pub extern "C" fn find_handler(cx: &mut Cx, frame: Frame) -> usize {
    let find = |label: Label| {
        let handlers = &frame.closure()?.code.linked().promotion.baseline.get()?.handlers;
        handlers.binary_search_by_key(&label, |&(label, _)| label).ok().map(|index| handlers[index].1)
    };
    interpreter::handler_for(cx, frame).ok().and_then(find).unwrap_or(0)
}

pub extern "C" fn catch(cx: &mut Cx, hint: &Hint) -> JsResult<Value> {
    if cx.termination().is_some() { Err(Throw) } else { Ok(ops::catch(cx, hint)) }
}

/// A `switch` value as an int32, or `undefined`.
pub extern "C" fn switch_case(_: &mut Cx, value: Value) -> Value {
    value.as_number().and_then(|number| propfan_vm::exact_int32(number + 0.0)).map_or(Value::UNDEFINED, Value::int32)
}

pub extern "C" fn new_scope(cx: &mut Cx, parent: Value, size: u32, fill: Value) -> Value {
    Scope::new(cx, parent, size, fill).into()
}

pub extern "C" fn new_closure(cx: &mut Cx, outer: FunctionCode, index: u32, scope: Value) -> Value {
    outer.linked().function(cx, outer, index).closure(cx, scope).into()
}

pub extern "C" fn truncate(_: &mut Cx, bits: u64) -> u64 {
    number::to_int32(f64::from_bits(bits)).cast_unsigned().into()
}

pub extern "C" fn flatten(cx: &mut Cx, rope: JsString) -> JsString {
    rope.buffer_of_rope(cx)
}

pub extern "C" fn string_from_unit(cx: &mut Cx, unit: u32) -> Value {
    JsString::from_unit(cx, unit as u16).into()
}

pub extern "C" fn concat(cx: &mut Cx, left: JsString, right: JsString) -> JsResult<Value> {
    left.concat(cx, right).map(Value::from)
}

/// For a string and any primitive but a symbol; zero for all else.
pub extern "C" fn concat_primitives(cx: &mut Cx, left: Value, right: Value) -> JsResult<Value> {
    if left.is_object() || right.is_object() || !(left.is_string() || right.is_string()) {
        return Err(Throw);
    }
    let (left, right) = (left.to_js_string(cx)?, right.to_js_string(cx)?);
    concat(cx, left, right)
}

pub extern "C" fn bigint_binary(cx: &mut Cx, left: BigInt, right: BigInt, op: BinaryOp) -> JsResult<Value> {
    left.binary(cx, op, right).map(Value::from)
}

/// Of two strings or two BigInts.
pub extern "C" fn compare_alike(cx: &mut Cx, left: Value, right: Value, op: CompareOp) -> JsResult<Value> {
    left.compare(cx, op, right).map(Value::from)
}

pub extern "C" fn clamp(number: f64) -> f64 {
    number::to_uint8_clamp(number).into()
}

/// Zero for an object that has no table of keys to search at once.
pub extern "C" fn has_own(cx: &mut Cx, object: Value, key: Value) -> Option<Value> {
    let object =
        object.as_object().filter(|object| matches!(object.kind(), Kind::Plain | Kind::Array) && !key.is_object())?;
    key.to_property_key(cx).and_then(|key| object.has_own(cx, key)).ok().map(Value::from)
}

/// # Safety
/// There are `count` values at `start`, and the stack holds them too.
pub unsafe extern "C" fn new_array(cx: &mut Cx, start: *const Value, count: usize) -> Value {
    // SAFETY: the caller vouches for the values.
    Array::from_values(cx, unsafe { std::slice::from_raw_parts(start, count) }).into()
}

/// `Array(length)`, for a short one.
pub extern "C" fn array_of_length(cx: &mut Cx, length: Value) -> Option<Value> {
    let length = length.as_int32().filter(|length| (0..1 << 16).contains(length))?;
    Some(Array::of_holes(cx, length as u32).into())
}

pub extern "C" fn reserve_overflow(cx: &mut Cx, object: Object, slots: u32) -> Value {
    object.reserve_overflow(cx, slots);
    object.into()
}

/// Stores in a simple, writable array, unless the index is far past its end.
pub extern "C" fn store_dense(cx: &mut Cx, array: Array, index: u32, value: Value) -> usize {
    usize::from(array.is_near(index) && array.store(cx, index, value).is_ok())
}

pub extern "C" fn type_of(_: &mut Cx, value: Value) -> Value {
    value.type_of().into()
}

/// Adds an item of a long literal, which may be a hole. Running out of memory stops the script at its next check.
pub extern "C" fn append(cx: &mut Cx, array: Array, value: Value) -> JsResult<Value> {
    let end = array.len() as usize;
    array.splice(cx, end..end, &[value]).map(Value::from)
}
