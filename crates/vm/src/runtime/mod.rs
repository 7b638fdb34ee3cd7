//! The implementation of each [`RuntimeFunction`].

use crate::{Cx, Inline, Iteration, JsResult, Value, for_in};
use propfan_bytecode::RuntimeFunction;

/// Missing arguments have any value.
pub type Implementation = extern "C" fn(&mut Cx, Value, Value, Value, Value) -> JsResult<Value>;

/// Each row is a function's name, its parameters and its result.
macro_rules! implementations {
    ($cx:ident; $($name:ident($($parameter:ident),*) => $body:expr,)*) => {
        pub fn implementation(function: RuntimeFunction) -> Implementation {
            match function {
                $(RuntimeFunction::$name => {
                    extern "C" fn call($cx: &mut Cx, a: Value, b: Value, c: Value, d: Value) -> JsResult<Value> {
                        let [$($parameter,)* ..] = [a, b, c, d, d];
                        let _ = &$cx;
                        Ok(Value::from($body))
                    }
                    call
                })*
                _ => {
                    extern "C" fn missing(cx: &mut Cx, _: Value, _: Value, _: Value, _: Value) -> JsResult<Value> {
                        Err(cx.type_error("This part of the language is not supported"))
                    }
                    missing
                }
            }
        }
    };
}

implementations! { cx;
    TypeOf(value) => value.type_of(),
    ToString(value) => value.to_js_string(cx)?,
    ToObject(value) => value.to_object(cx)?,
    ToPropertyKey(value) => to_property_key(cx, value)?,
    GetPrototype(object) => object.as_object().and_then(|object| object.prototype(cx)).map_or(Value::NULL, Value::from),
    IsFunctionApply(value) => value.as_object().is_some_and(|function| function.inline_id() == Some(Inline::FunctionApply)),
    CallSpread(callee, this, array) => call_spread(cx, callee, this, array)?,
    ConstructSpread(callee, new_target, array) => {
        let arguments = array.to_arguments(cx)?;
        crate::ops::construct(cx, callee, new_target, arguments)?
    },
    ForInOpen(object) => for_in::open(cx, object)?,
    ForInStep(state) => for_in::step(cx, state)?,
    IteratorClose(state) => Iteration::resume(state, Value::UNDEFINED).close(cx)?,
    IteratorCloseQuietly(state) => Iteration::resume(state, Value::UNDEFINED).close(cx).or_else(|throw| cx.catch(throw).map(drop))?,
    IteratorSkip(state, index) => Iteration::resume(state, index).skip(cx)?.map_or(Value::HOLE, |_| Value::UNDEFINED),
}

fn to_property_key(cx: &mut Cx, value: Value) -> JsResult<Value> {
    if value.is_number() || value.is_string() { Ok(value) } else { Ok(value.to_property_key(cx)?.to_value(cx)) }
}

fn call_spread(cx: &mut Cx, callee: Value, this: Value, array: Value) -> JsResult<Value> {
    if !callee.is_callable() {
        return Err(cx.culprit_error(callee, "is not a function"));
    }
    let arguments = array.to_arguments(cx)?;
    callee.call(cx, this, arguments)
}
