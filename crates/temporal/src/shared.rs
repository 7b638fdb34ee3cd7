//! The methods that are the same for several types.

use crate::convert::{Type, argument};
use crate::options::{difference, overflow};
use propfan_builtins::Options;
use propfan_vm::{Args, Cx, JsResult, Value};
use std::cmp::Ordering;
use temporal_rs::options::{DifferenceSettings, Overflow};
use temporal_rs::{Duration, TemporalResult};

pub fn from<T: Type>(cx: &mut Cx, args: Args) -> JsResult<T> {
    T::convert(cx, args.get(0), args.get(1))
}

pub fn compare<T: Type>(cx: &mut Cx, args: Args, compare: fn(&T, &T) -> Ordering) -> JsResult<Ordering> {
    Ok(compare(&argument(cx, args, 0)?, &argument(cx, args, 1)?))
}

pub fn equals<T: Type + PartialEq>(cx: &mut Cx, this: T, args: Args) -> JsResult<bool> {
    Ok(this == argument(cx, args, 0)?)
}

pub fn to_string<T: Type>(cx: &mut Cx, this: T, args: Args) -> JsResult<String> {
    let options = Options::require(cx, args.get(0))?;
    this.to_text(cx, options)
}

pub fn to_json<T: Type>(cx: &mut Cx, this: T, _: Args) -> JsResult<String> {
    this.to_text(cx, Options::default())
}

pub fn value_of<T: Type>(cx: &mut Cx, _: Args) -> JsResult<Value> {
    Err(cx.type_error(format_args!("A {} has no primitive value: use compare() or equals()", T::NAME)))
}

/// The arguments of `add` and `subtract`.
pub fn shift(cx: &mut Cx, args: Args) -> JsResult<(Duration, Overflow)> {
    Ok((argument(cx, args, 0)?, overflow(cx, args.get(1))?))
}

/// `until` or `since`.
pub fn between<T: Type>(
    cx: &mut Cx,
    this: T,
    args: Args,
    measure: fn(&T, &T, DifferenceSettings) -> TemporalResult<Duration>,
) -> JsResult<TemporalResult<Duration>> {
    Ok(measure(&this, &argument(cx, args, 0)?, difference(cx, args.get(1))?))
}
