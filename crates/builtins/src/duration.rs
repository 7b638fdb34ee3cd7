//! A duration as a property bag, which both `Temporal` and `Intl` take.

use crate::Options;
use propfan_vm::{Cx, JsResult, Value};

pub const UNITS: [&str; 10] =
    ["years", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds"];

/// <https://tc39.es/ecma402/#sec-tointegerifintegral>
pub fn integral(cx: &mut Cx, value: Value, name: &str) -> JsResult<f64> {
    let number = value.to_number(cx)?;
    if number.fract() == 0.0 { Ok(number + 0.0) } else { Err(Options::invalid(cx, name, &number)) }
}

/// `fields`, with those that `item` has in their place. It must have one.
pub fn read_duration(cx: &mut Cx, item: Value, mut fields: [f64; 10]) -> JsResult<[f64; 10]> {
    const BY_NAME: [usize; 10] = [3, 4, 8, 7, 5, 1, 9, 6, 2, 0];
    let mut is_empty = true;
    for index in BY_NAME {
        if let Some(value) = Options(item.as_object()).get(cx, UNITS[index])? {
            (fields[index], is_empty) = (integral(cx, value, UNITS[index])?, false);
        }
    }
    if is_empty { Err(cx.type_error("Expected an object with at least one field of a duration")) } else { Ok(fields) }
}
