//! `parseInt` and `parseFloat`, which read the longest number at the start of a string.

use crate::guards::of_primitives;
use dashu_int::UBig;
use propfan_macros::builtin;
use propfan_vm::{Chars, Cx, JsResult, Value, number};

/// The position after the run of units from `start` that pass `test`.
#[inline]
fn skip(chars: Chars<'_>, start: usize, test: impl Fn(u16) -> bool) -> usize {
    start + chars.slice(start..chars.len()).units().take_while(|&unit| test(unit)).count()
}

#[inline(always)]
fn is_one_of(chars: Chars<'_>, at: usize, options: &[u8]) -> bool {
    options.iter().any(|&option| chars.get(at) == Some(option.into()))
}

/// The sign after any white space, and the text after that.
#[inline(always)]
fn split_sign(chars: Chars<'_>) -> (f64, Chars<'_>) {
    let start = skip(chars, 0, number::is_space);
    let sign = if is_one_of(chars, start, b"-") { -1.0 } else { 1.0 };
    (sign, chars.slice(start + usize::from(is_one_of(chars, start, b"+-"))..chars.len()))
}

#[builtin("parseFloat", length = 1, leaf(Any, of_primitives))]
pub(super) fn parse_float(cx: &mut Cx, _this: Value, text: Value) -> JsResult<f64> {
    if let Some(x) = text.as_number() {
        return Ok(x + 0.0);
    }
    let chars = text.to_js_string(cx)?.chars(cx);
    if let Some(x) = number::short_decimal(chars) {
        return Ok(x);
    }
    let (sign, chars) = split_sign(chars);
    let digits = |start| skip(chars, start, |unit| matches!(unit, 0x30..=0x39));
    let mut end = digits(0);
    if is_one_of(chars, end, b".") {
        end = digits(end + 1);
    }
    if end == 0 {
        let is_infinite = chars.slice(0..chars.len().min(8)) == Chars::Latin1(b"Infinity");
        return Ok(if is_infinite { sign * f64::INFINITY } else { f64::NAN });
    }
    if is_one_of(chars, end, b"eE") {
        let exponent = end + 1 + usize::from(is_one_of(chars, end + 1, b"+-"));
        end = Some(digits(exponent)).filter(|&after| after > exponent).unwrap_or(end);
    }
    Ok(sign * number::parse(chars.slice(0..end)))
}

#[builtin("parseInt", length = 2, leaf(Any, of_primitives))]
pub(super) fn parse_int(cx: &mut Cx, _this: Value, text: Value, radix: Value) -> JsResult<f64> {
    // Such a number prints without an exponent.
    if let Some(x) = text.as_number().filter(|x| (1.0..1e15).contains(&x.abs()))
        && (radix.is_undefined() || radix == Value::int32(10))
    {
        return Ok(x as i64 as f64);
    }
    let (text, radix) = (text.to_js_string(cx)?, radix.to_uint32(cx)?);
    let (sign, chars) = split_sign(text.chars(cx));
    let (radix, start) = match radix {
        0 | 16 if is_one_of(chars, 0, b"0") && is_one_of(chars, 1, b"xX") => (16, 2),
        0 => (10, 0),
        2..=36 => (radix, 0),
        _ => return Ok(f64::NAN),
    };
    let digit = |unit: u16| char::from(u8::try_from(unit).ok()?).to_digit(radix);
    // So many digits fit 64 bits in any radix.
    const SHORT: usize = 12;
    let (mut end, mut sum) = (start, 0u64);
    while let Some(digit) = chars.get(end).and_then(digit) {
        (end, sum) = (end + 1, sum.wrapping_mul(radix.into()).wrapping_add(digit.into()));
    }
    Ok(match end - start {
        0 => f64::NAN,
        1..=SHORT => sign * sum as i64 as f64,
        _ => sign * large_integer(chars.slice(start..end), radix),
    })
}

fn large_integer(digits: Chars<'_>, radix: u32) -> f64 {
    let digits = digits.slice(skip(digits, 0, |unit| unit == b'0'.into())..digits.len());
    if digits.len() > f64::MAX_EXP as usize {
        return f64::INFINITY;
    }
    UBig::from_str_radix(&digits.to_string(), radix).map_or(f64::NAN, |integer| integer.to_f64().value())
}
