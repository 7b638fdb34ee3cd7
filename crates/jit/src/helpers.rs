//! Thin adapters that let generated code call the virtual machine. Zero stands for "threw" or "cannot".

use propfan_bytecode::Label;
use propfan_vm::feedback::Hint;
use propfan_vm::{
    Array, Cx, Frame, FunctionCode, JsResult, JsString, Kind, Object, Scope, Throw, Tier, Value, interpreter, number,
    ops,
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

pub extern "C" fn flatten(cx: &mut Cx, string: JsString) {
    string.chars(cx);
}

pub extern "C" fn string_from_unit(cx: &mut Cx, unit: u32) -> Value {
    JsString::from_unit(cx, unit as u16).into()
}

pub extern "C" fn concat(cx: &mut Cx, left: JsString, right: JsString) -> JsResult<Value> {
    left.concat(cx, right).map(Value::from)
}

pub extern "C" fn reserve_overflow(cx: &mut Cx, object: Object, slots: u32) -> Value {
    object.reserve_overflow(cx, slots);
    object.into()
}

/// Stores in a simple, writable array, unless the index is far past its end.
pub extern "C" fn store_dense(cx: &mut Cx, array: Array, index: u32, value: Value) -> usize {
    let is_near = index <= array.capacity.get() + 1024 && (index as usize) < propfan_vm::Storage::MAX_LENGTH;
    usize::from(is_near && array.store(cx, index, value).is_ok())
}

/// `undefined` if an exotic object is in the way.
pub extern "C" fn inherits_from(cx: &mut Cx, mut object: Object, prototype: Object) -> Value {
    while object.kind() != Kind::Exotic && object.kind() != Kind::CallableExotic {
        match object.prototype(cx) {
            Some(parent) if parent != prototype => object = parent,
            found => return found.is_some().into(),
        }
    }
    Value::UNDEFINED
}

pub extern "C" fn type_of(_: &mut Cx, value: Value) -> Value {
    value.type_of().into()
}

/// Adds an item of a long literal, which may be a hole. Running out of memory stops the script at its next check.
pub extern "C" fn append(cx: &mut Cx, array: Array, value: Value) -> JsResult<Value> {
    let end = array.len() as usize;
    array.splice(cx, end..end, &[value]).map(Value::from)
}
