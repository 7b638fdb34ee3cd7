//! Operations on numbers that need no context, and numbers as text.

use crate::{Chars, Cx, JsString};

/// <https://tc39.es/ecma262/#sec-toint32>
#[inline(always)]
pub fn to_int32(number: f64) -> i32 {
    const EXACT_LIMIT: f64 = (1u64 << 63) as f64;
    // SAFETY: the magnitude is below 2^63, so the number is finite and fits.
    if number.abs() < EXACT_LIMIT { unsafe { number.to_int_unchecked::<i64>() as i32 } } else { wrap_huge(number) }
}

/// <https://tc39.es/ecma262/#sec-touint8clamp>
#[inline(always)]
pub fn to_uint8_clamp(number: f64) -> u8 {
    // A sum this large has no fraction, so adding rounds, with ties to even. `round_ties_even` would be a call.
    const WHOLE: f64 = (1u64 << 52) as f64;
    (number + WHOLE - WHOLE) as u8
}

#[cold]
fn wrap_huge(number: f64) -> i32 {
    // The lowest bit is worth 2^11 or more, so the implicit one is shifted out; and so is all of a NaN or an infinity.
    let shift = (number.to_bits() >> 52 & 0x7FF) as u32 - 1075;
    let low = (number.to_bits() as i32).unbounded_shl(shift);
    if number < 0.0 { low.wrapping_neg() } else { low }
}

/// <https://tc39.es/ecma262/#sec-numeric-types-number-exponentiate>
pub extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        return base * base;
    }
    let whole = exponent as i32;
    if base == 2.0 && f64::from(whole) == exponent && (-1022..=1023).contains(&whole) {
        return f64::from_bits(((whole + 1023) as u64) << 52);
    }
    // C gives 1 for these.
    if exponent.is_nan() || (base.abs() == 1.0 && exponent.is_infinite()) { f64::NAN } else { base.powf(exponent) }
}

/// <https://tc39.es/ecma262/#sec-numeric-types-number-remainder>
pub extern "C" fn remainder(dividend: f64, divisor: f64) -> f64 {
    let (whole_dividend, whole_divisor) = (dividend as i64, divisor as i64);
    let is_whole = whole_dividend as f64 == dividend && whole_divisor as f64 == divisor;
    if is_whole && (1..1 << 53).contains(&whole_dividend) && (1..1 << 53).contains(&whole_divisor) {
        return (whole_dividend % whole_divisor) as f64;
    }
    dividend % divisor
}

/// <https://tc39.es/ecma262/#sec-numeric-types-number-tostring>, in base ten.
#[inline]
pub fn with_text<R>(number: f64, f: impl FnOnce(&[u8]) -> R) -> R {
    let whole = number as i64;
    if whole as f64 != number || whole.unsigned_abs() >= 1 << 53 {
        return f(ryu_js::Buffer::new().format(number).as_bytes());
    }
    f(itoa::Buffer::new().format(whole).as_bytes())
}

pub fn to_string(cx: &mut Cx, number: f64) -> JsString {
    with_text(number, |text| JsString::new(cx, Chars::Latin1(text)))
}

/// White space or a line terminator.
#[inline]
pub fn is_space(unit: u16) -> bool {
    matches!(unit, 9..=13 | 0x20 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000 | 0xFEFF)
}

/// Calls `f` with the text between any white space, unless that has units above 0xFF.
pub(crate) fn with_trimmed<R>(chars: Chars<'_>, f: impl FnOnce(&[u8]) -> Option<R>) -> Option<R> {
    let start = chars.units().position(|unit| !is_space(unit)).unwrap_or(0);
    let end = chars.units().rposition(|unit| !is_space(unit)).map_or(0, |last| last + 1);
    chars.slice(start..end).with_narrowest(|chars| match chars {
        Chars::Latin1(text) => f(text),
        Chars::Utf16(_) => None,
    })
}

/// The radix that a `0x`, `0o` or `0b` prefix names, and the digits after it.
pub(crate) fn split_radix(text: &[u8]) -> Option<(u32, &[u8])> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => Some((16, digits)),
        [b'0', b'o' | b'O', digits @ ..] => Some((8, digits)),
        [b'0', b'b' | b'B', digits @ ..] => Some((2, digits)),
        _ => None,
    }
}

/// The value of up to 15 digits with at most one point among them. Both the digits and the power of ten are exact
/// doubles, so their quotient is rounded once, as it must be.
#[inline]
pub fn short_decimal(chars: Chars<'_>) -> Option<f64> {
    let Chars::Latin1(text @ [b'0'..=b'9', ..]) = chars else { return None };
    if text.len() > 15 {
        return None;
    }
    let (mut digits, mut scale) = (0i64, 0i64);
    for &byte in text {
        match byte {
            b'0'..=b'9' => (digits, scale) = (digits * 10 + i64::from(byte - b'0'), scale * 10),
            b'.' if scale == 0 => scale = 1,
            _ => return None,
        }
    }
    Some(if scale == 0 { digits as f64 } else { digits as f64 / scale as f64 })
}

/// <https://tc39.es/ecma262/#sec-stringtonumber>
pub fn parse(chars: Chars<'_>) -> f64 {
    if let Some(number) = short_decimal(chars) {
        return number;
    }
    let parse_trimmed = |text: &[u8]| match text {
        b"" => Some(0.0),
        b"Infinity" | b"+Infinity" => Some(f64::INFINITY),
        b"-Infinity" => Some(f64::NEG_INFINITY),
        _ if split_radix(text).is_some() => Some(crate::bigint::parse_trimmed(text)?.to_f64().value()),
        // Rust's grammar is the language's, but for the words "inf" and "nan".
        [.., b'0'..=b'9' | b'.'] => str::from_utf8(text).ok()?.parse().ok(),
        _ => None,
    };
    with_trimmed(chars, parse_trimmed).unwrap_or(f64::NAN)
}
