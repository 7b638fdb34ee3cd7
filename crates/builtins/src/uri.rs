//! <https://tc39.es/ecma262/#sec-uri-handling-functions>, and Annex B's `escape` and `unescape`.

use crate::string::search::find_unit;
use propfan_macros::builtin;
use propfan_vm::{Chars, Cx, Intrinsic, JsResult, JsString, StringBuilder, Throw, Value};

const MARKS: &[u8] = b"-_.!~*'()";
const RESERVED: &[u8] = b";/?:@&=+$,#";

fn malformed(cx: &mut Cx) -> Throw {
    cx.throw_error(Intrinsic::UriErrorPrototype, &"URI malformed")
}

fn push_escape(out: &mut StringBuilder, prefix: &str, bytes: &[u8]) {
    out.push_str(prefix);
    for byte in bytes {
        out.push(Chars::Latin1(&[byte >> 4, byte & 15].map(|digit| b"0123456789ABCDEF"[usize::from(digit)])));
    }
}

/// The value of `count` hexadecimal digits, at most four.
pub(crate) fn hex_at(chars: Chars<'_>, start: usize, count: usize) -> Option<u16> {
    (start..start + count)
        .try_fold(0, |sum, at| Some(sum << 4 | char::from_u32(chars.get(at)?.into())?.to_digit(16)? as u16))
}

fn encode(cx: &mut Cx, text: Value, kept: &[u8]) -> JsResult<JsString> {
    let chars = text.to_js_string(cx)?.chars(cx);
    let mut out = StringBuilder::with_capacity(chars.len());
    for decoded in char::decode_utf16(chars.units()) {
        for byte in decoded.map_err(|_| malformed(cx))?.encode_utf8(&mut [0; 4]).bytes() {
            if byte.is_ascii_alphanumeric() || MARKS.contains(&byte) || kept.contains(&byte) {
                out.push_unit(byte.into());
            } else {
                push_escape(&mut out, "%", &[byte]);
            }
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
    let (chars, mut out, mut done) = (string.chars(cx), StringBuilder::default(), 0);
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
            out.push_str(str::from_utf8(bytes).ok()?);
        }
        Some(at + 3 * bytes.len())
    })
}

#[builtin("encodeURI", length = 1)]
pub(crate) fn encode_uri(cx: &mut Cx, _this: Value, text: Value) -> JsResult<JsString> {
    encode(cx, text, RESERVED)
}

#[builtin("encodeURIComponent", length = 1)]
pub(crate) fn encode_uri_component(cx: &mut Cx, _this: Value, text: Value) -> JsResult<JsString> {
    encode(cx, text, b"")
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
    let mut out = StringBuilder::default();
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
