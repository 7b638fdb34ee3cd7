//! The methods of `String.prototype` that index, cut, search and pad.

use super::search::{find, find_last, is_at};
use super::{code_point, this_string};
use crate::guards::on_string;
use crate::regexp::is_regexp;
use propfan_macros::builtin;
use propfan_vm::{Chars, Cx, JsResult, JsString, Value, number};

/// `ToIntegerOrInfinity`, saturated.
#[inline(always)]
fn to_integer(cx: &mut Cx, value: Value) -> JsResult<isize> {
    value.as_int32().map_or_else(|| Ok(value.to_integer_or_infinity(cx)? as isize), |int| Ok(int as isize))
}

/// A position clamped to `0..=length`; `default` if `undefined`.
#[inline(always)]
fn to_position(cx: &mut Cx, value: Value, length: usize, default: usize) -> JsResult<usize> {
    if value.is_undefined() { Ok(default) } else { Ok(to_integer(cx, value)?.clamp(0, length as isize) as usize) }
}

#[inline(always)]
fn unit_at(cx: &mut Cx, this: Value, method: &str, position: Value) -> JsResult<Option<u16>> {
    let (string, position) = (this_string(cx, this, method)?, to_integer(cx, position)?);
    Ok(string.chars(cx).get(position as usize))
}

#[builtin("at", length = 1, leaf(Any, on_string))]
pub(super) fn at(cx: &mut Cx, this: Value, index: Value) -> JsResult<Value> {
    let (string, index) = (this_string(cx, this, "at")?, to_integer(cx, index)?);
    let unit = string.chars(cx).get(if index < 0 { index + string.len() as isize } else { index } as usize);
    Ok(unit.map_or(Value::UNDEFINED, |unit| JsString::from_unit(cx, unit).into()))
}

#[builtin("charAt", length = 1, inline = StringCharAt)]
pub(super) fn char_at(cx: &mut Cx, this: Value, position: Value) -> JsResult<JsString> {
    Ok(unit_at(cx, this, "charAt", position)?.map_or_else(JsString::empty, |unit| JsString::from_unit(cx, unit)))
}

#[builtin("charCodeAt", length = 1, inline = StringCharCodeAt)]
pub(super) fn char_code_at(cx: &mut Cx, this: Value, position: Value) -> JsResult<Value> {
    Ok(unit_at(cx, this, "charCodeAt", position)?.map_or(Value::NAN, Value::from))
}

#[builtin("codePointAt", length = 1, leaf(Any, on_string))]
pub(super) fn code_point_at(cx: &mut Cx, this: Value, position: Value) -> JsResult<Value> {
    let (string, position) = (this_string(cx, this, "codePointAt")?, to_integer(cx, position)?);
    Ok(code_point(string.chars(cx), position as usize).map_or(Value::UNDEFINED, |(code, _)| code.into()))
}

#[builtin("concat", length = 1)]
pub(super) fn concat(cx: &mut Cx, this: Value, rest: &[Value]) -> JsResult<JsString> {
    rest.iter().try_fold(this_string(cx, this, "concat")?, |left, right| {
        let right = right.to_js_string(cx)?;
        left.concat(cx, right)
    })
}

/// The receiver and the search string of a method that takes no regular expression.
#[inline(always)]
fn literal_search<'a>(cx: &mut Cx, this: Value, method: &str, search: Value) -> JsResult<(Chars<'a>, Chars<'a>)> {
    let string = this_string(cx, this, method)?;
    if is_regexp(cx, search)? {
        return Err(
            cx.type_error(format_args!("First argument to String.prototype.{method} must not be a regular expression"))
        );
    }
    Ok((string.chars(cx), search.to_js_string(cx)?.chars(cx)))
}

#[builtin("startsWith", length = 1, leaf(Boolean, on_string))]
pub(super) fn starts_with(cx: &mut Cx, this: Value, search: Value, position: Value) -> JsResult<bool> {
    let (chars, search) = literal_search(cx, this, "startsWith", search)?;
    Ok(is_at(chars, search, to_position(cx, position, chars.len(), 0)?))
}

#[builtin("endsWith", length = 1, leaf(Boolean, on_string))]
pub(super) fn ends_with(cx: &mut Cx, this: Value, search: Value, position: Value) -> JsResult<bool> {
    let (chars, search) = literal_search(cx, this, "endsWith", search)?;
    let end = to_position(cx, position, chars.len(), chars.len())?;
    Ok(end.checked_sub(search.len()).is_some_and(|start| is_at(chars, search, start)))
}

#[builtin("includes", length = 1, leaf(Boolean, on_string))]
pub(super) fn includes(cx: &mut Cx, this: Value, search: Value, position: Value) -> JsResult<bool> {
    let (chars, search) = literal_search(cx, this, "includes", search)?;
    Ok(find(chars, search, to_position(cx, position, chars.len(), 0)?).is_some())
}

#[builtin("indexOf", length = 1, leaf(Int32, on_string))]
pub(super) fn index_of(cx: &mut Cx, this: Value, search: Value, position: Value) -> JsResult<i32> {
    let (string, search) = (this_string(cx, this, "indexOf")?, search.to_js_string(cx)?);
    let start = to_position(cx, position, string.len(), 0)?;
    Ok(find(string.chars(cx), search.chars(cx), start).map_or(-1, |index| index as i32))
}

#[builtin("lastIndexOf", length = 1, leaf(Int32, on_string))]
pub(super) fn last_index_of(cx: &mut Cx, this: Value, search: Value, position: Value) -> JsResult<i32> {
    let (string, search) = (this_string(cx, this, "lastIndexOf")?, search.to_js_string(cx)?);
    // `min` ignores a NaN.
    let start = position.to_number(cx)?.min(string.len() as f64) as usize;
    Ok(find_last(string.chars(cx), search.chars(cx), start).map_or(-1, |index| index as i32))
}

#[builtin("slice", length = 2, leaf(String, on_string))]
pub(super) fn slice(cx: &mut Cx, this: Value, start: Value, end: Value) -> JsResult<JsString> {
    let string = this_string(cx, this, "slice")?;
    let length = string.len() as u64;
    let (start, end) = (start.to_relative_index(cx, length, 0)?, end.to_relative_index(cx, length, length)?);
    Ok(string.substring(cx, start as usize..end.max(start) as usize))
}

#[builtin("substring", length = 2, leaf(String, on_string))]
pub(super) fn substring(cx: &mut Cx, this: Value, start: Value, end: Value) -> JsResult<JsString> {
    let string = this_string(cx, this, "substring")?;
    let (start, end) = (to_position(cx, start, string.len(), 0)?, to_position(cx, end, string.len(), string.len())?);
    Ok(string.substring(cx, start.min(end)..start.max(end)))
}

#[builtin("substr", length = 2, leaf(String, on_string))]
pub(super) fn substr(cx: &mut Cx, this: Value, start: Value, length: Value) -> JsResult<JsString> {
    let string = this_string(cx, this, "substr")?;
    let start = start.to_relative_index(cx, string.len() as u64, 0)? as usize;
    let length = to_position(cx, length, string.len() - start, string.len() - start)?;
    Ok(string.substring(cx, start..start + length))
}

/// `length` units of `filler` over and over.
fn cycle(cx: &mut Cx, filler: JsString, length: usize) -> JsResult<JsString> {
    /// Up to this length, a loop beats copying by halves.
    const SHORT: usize = 24;
    fn fill<Unit: Copy>(to: &mut [Unit], filler: &[Unit]) {
        let mut filled = filler.len();
        to[..filled].copy_from_slice(filler);
        while filled < to.len() {
            let count = filled.min(to.len() - filled);
            to.copy_within(..count, filled);
            filled += count;
        }
    }
    if length <= filler.len() {
        return Ok(filler.substring(cx, 0..length));
    }
    JsString::check_length(cx, length)?;
    Ok(match filler.chars(cx) {
        Chars::Latin1(units) if length <= SHORT => JsString::latin1_with(cx, length, |to| {
            to.iter_mut().zip(units.iter().cycle()).for_each(|(to, &unit)| *to = unit)
        }),
        Chars::Latin1(units) => JsString::latin1_with(cx, length, |to| fill(to, units)),
        Chars::Utf16(units) => JsString::utf16_with(cx, length, |to| fill(to, units)),
    })
}

#[builtin("repeat", length = 1, leaf(String, on_string))]
pub(super) fn repeat(cx: &mut Cx, this: Value, count: Value) -> JsResult<JsString> {
    let (string, times) = (this_string(cx, this, "repeat")?, count.to_integer_or_infinity(cx)?);
    if times < 0.0 || times.is_infinite() {
        return Err(cx.range_error(format_args!("Invalid count value: {}", count.describe(cx))));
    }
    cycle(cx, string, string.len().saturating_mul(times as usize))
}

/// What makes `string` as long as `max_length`.
fn padding(cx: &mut Cx, string: JsString, max_length: Value, filler: Value) -> JsResult<JsString> {
    let missing = (max_length.to_length(cx)? as usize).saturating_sub(string.len());
    let filler =
        if missing == 0 || filler.is_undefined() { JsString::from_byte(b' ') } else { filler.to_js_string(cx)? };
    if filler.is_empty() { Ok(filler) } else { cycle(cx, filler, missing) }
}

#[builtin("padStart", length = 1, leaf(String, on_string))]
pub(super) fn pad_start(cx: &mut Cx, this: Value, max_length: Value, filler: Value) -> JsResult<JsString> {
    let string = this_string(cx, this, "padStart")?;
    padding(cx, string, max_length, filler)?.concat(cx, string)
}

#[builtin("padEnd", length = 1, leaf(String, on_string))]
pub(super) fn pad_end(cx: &mut Cx, this: Value, max_length: Value, filler: Value) -> JsResult<JsString> {
    let string = this_string(cx, this, "padEnd")?;
    let padding = padding(cx, string, max_length, filler)?;
    string.concat(cx, padding)
}

#[inline(always)]
fn trim_string(cx: &mut Cx, this: Value, method: &str, at_start: bool, at_end: bool) -> JsResult<JsString> {
    let string = this_string(cx, this, method)?;
    let (chars, is_space) = (string.chars(cx), |&unit: &u16| number::is_space(unit));
    let start = if at_start { chars.units().take_while(is_space).count() } else { 0 };
    let cut = if at_end { chars.slice(start..chars.len()).units().rev().take_while(is_space).count() } else { 0 };
    Ok(string.substring(cx, start..chars.len() - cut))
}

#[builtin("trim", leaf(String, on_string))]
pub(super) fn trim(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    trim_string(cx, this, "trim", true, true)
}

#[builtin("trimStart", leaf(String, on_string))]
pub(super) fn trim_start(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    trim_string(cx, this, "trimStart", true, false)
}

#[builtin("trimEnd", leaf(String, on_string))]
pub(super) fn trim_end(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    trim_string(cx, this, "trimEnd", false, true)
}
