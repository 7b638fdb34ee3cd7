//! <https://tc39.es/ecma262/#sec-uri-handling-functions>, and Annex B's `escape` and `unescape`.

use crate::string::code_point;
use crate::string::search::find_unit;
use propfan_macros::builtin;
use propfan_vm::{Chars, Cx, Intrinsic, JsResult, JsString, StringBuilder, Throw, Value};

const MARKS: &[u8] = b"-_.!~*'()";
const RESERVED: &[u8] = b";/?:@&=+$,#";

fn malformed(cx: &mut Cx) -> Throw {
    cx.throw_error(Intrinsic::UriErrorPrototype, &"URI malformed")
}

#[inline(always)]
fn push_escape(out: &mut StringBuilder, prefix: &str, bytes: &[u8]) {
    out.push(Chars::Latin1(prefix.as_bytes()));
    for byte in bytes {
        out.push(Chars::Latin1(&[byte >> 4, byte & 15].map(|digit| b"0123456789ABCDEF"[usize::from(digit)])));
    }
}

/// The value of `count` hexadecimal digits, at most four.
#[inline]
pub(crate) fn hex_at(chars: Chars<'_>, start: usize, count: usize) -> Option<u16> {
    (start..start + count)
        .try_fold(0, |sum, at| Some(sum << 4 | char::from_u32(chars.get(at)?.into())?.to_digit(16)? as u16))
}

/// The set of the letters, the digits and some more ASCII characters, as bits.
const fn alphanumerics_and(more: &[&[u8]]) -> u128 {
    let (mut set, mut group, mut at) = (0x3FF << b'0' | 0x3FF_FFFF << b'A' | 0x3FF_FFFF << b'a', 0, 0);
    while group < more.len() {
        set |= 1 << more[group][at];
        (group, at) = if at + 1 == more[group].len() { (group + 1, 0) } else { (group, at + 1) };
    }
    set
}

fn encode(cx: &mut Cx, text: Value, kept: u128) -> JsResult<JsString> {
    let string = text.to_js_string(cx)?;
    let (chars, words) = (string.chars(cx), [kept as u64, (kept >> 64) as u64]);
    let is_kept = |unit: u16| words.get(usize::from(unit / 64)).is_some_and(|word| word >> (unit % 64) & 1 == 1);
    let Some(mut at) = chars.units().position(|unit| !is_kept(unit)) else { return Ok(string) };
    let mut out = StringBuilder::recycled(cx);
    out.push(chars.slice(0..at));
    while let Some(unit) = chars.get(at) {
        if is_kept(unit) {
            out.push_unit(unit);
            at += 1;
            continue;
        }
        let (code, length) = code_point(chars, at).unwrap_or_default();
        at += length;
        for byte in char::from_u32(code).ok_or_else(|| malformed(cx))?.encode_utf8(&mut [0; 4]).bytes() {
            push_escape(&mut out, "%", &[byte]);
        }
    }
    out.finish(cx)
}

/// Copies `text`, but lets `read` take over at each `%`; it returns where to go on.
fn replace_escapes(
    cx: &mut Cx,
    text: Value,
    read: impl Fn(Chars<'_>, usize, &mut StringBuilder) -> Option<usize>,
) -> JsResult<JsString> {
    let string = text.to_js_string(cx)?;
    let (chars, mut out, mut done) = (string.chars(cx), StringBuilder::recycled(cx), 0);
    while let Some(at) = find_unit(chars, b'%'.into(), done) {
        out.push(chars.slice(done..at));
        done = read(chars, at, &mut out).ok_or_else(|| malformed(cx))?;
    }
    if done == 0 {
        return Ok(string);
    }
    out.push(chars.slice(done..chars.len()));
    out.finish(cx)
}

fn decode(cx: &mut Cx, text: Value, kept: &[u8]) -> JsResult<JsString> {
    replace_escapes(cx, text, |chars, at, out| {
        let byte = |index: usize| {
            hex_at(chars, at + 3 * index + 1, 2)
                .filter(|_| chars.get(at + 3 * index) == Some(b'%'.into()))
                .map(|byte| byte as u8)
        };
        let mut buffer = [0; 4];
        let bytes = buffer.get_mut(..byte(0)?.leading_ones().max(1) as usize)?;
        for (index, slot) in bytes.iter_mut().enumerate() {
            *slot = byte(index)?;
        }
        if kept.contains(&bytes[0]) {
            out.push(chars.slice(at..at + 3));
        } else {
            out.push_code_point(match *bytes {
                [ascii @ ..0x80] => ascii.into(),
                _ => str::from_utf8(bytes).ok()?.chars().next()?.into(),
            });
        }
        Some(at + 3 * bytes.len())
    })
}

#[builtin("encodeURI", length = 1)]
pub(crate) fn encode_uri(cx: &mut Cx, _this: Value, text: Value) -> JsResult<JsString> {
    encode(cx, text, const { alphanumerics_and(&[MARKS, RESERVED]) })
}

#[builtin("encodeURIComponent", length = 1)]
pub(crate) fn encode_uri_component(cx: &mut Cx, _this: Value, text: Value) -> JsResult<JsString> {
    encode(cx, text, const { alphanumerics_and(&[MARKS]) })
}

#[builtin("decodeURI", length = 1)]
pub(crate) fn decode_uri(cx: &mut Cx, _this: Value, text: Value) -> JsResult<JsString> {
    decode(cx, text, RESERVED)
}

#[builtin("decodeURIComponent", length = 1)]
pub(crate) fn decode_uri_component(cx: &mut Cx, _this: Value, text: Value) -> JsResult<JsString> {
    decode(cx, text, b"")
}

#[builtin("escape", length = 1)]
pub(crate) fn escape(cx: &mut Cx, _this: Value, text: Value) -> JsResult<JsString> {
    let mut out = StringBuilder::recycled(cx);
    for unit in text.to_js_string(cx)?.chars(cx).units() {
        match unit.to_be_bytes() {
            [0, byte] if byte.is_ascii_alphanumeric() || b"@*_+-./".contains(&byte) => out.push_unit(unit),
            [0, byte] => push_escape(&mut out, "%", &[byte]),
            bytes => push_escape(&mut out, "%u", &bytes),
        }
    }
    out.finish(cx)
}

#[builtin("unescape", length = 1)]
pub(crate) fn unescape(cx: &mut Cx, _this: Value, text: Value) -> JsResult<JsString> {
    replace_escapes(cx, text, |chars, at, out| {
        let escape = match chars.get(at + 1) == Some(b'u'.into()) {
            true => hex_at(chars, at + 2, 4).zip(Some(6)),
            false => hex_at(chars, at + 1, 2).zip(Some(3)),
        };
        let (unit, length) = escape.unwrap_or((b'%'.into(), 1));
        out.push_unit(unit);
        Some(at + length)
    })
}
