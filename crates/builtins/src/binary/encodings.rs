//! `Uint8Array` to and from base64 and hexadecimal text. <https://tc39.es/ecma262/#sec-additional-properties-of-the-uint8array-constructor>
//!
//! The decoders keep the bytes that came before an error, and stop where the target is full, as the standard asks.

use super::{Element, TypedArray};
use propfan_macros::builtin;
use propfan_vm::{Attributes, Chars, Cx, JsResult, JsString, Object, PropertyKey, Throw, Value};

const DIGITS: [&[u8; 64]; 2] = [
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum LastChunk {
    Loose,
    Strict,
    StopBeforePartial,
}

#[derive(Clone, Copy)]
enum Encoding {
    Base64(&'static [u8; 64], LastChunk),
    Hex,
}

#[derive(Default)]
struct Decoded {
    bytes: Vec<u8>,
    /// The units of text that gave the bytes.
    read: usize,
}

impl Decoded {
    /// The bytes of two to four digits.
    fn push_chunk(&mut self, chunk: u32, digits: usize) {
        self.bytes.extend(&(chunk << (32 - 6 * digits)).to_be_bytes()[..digits - 1]);
    }

    /// <https://tc39.es/ecma262/#sec-frombase64>; `None` is a syntax error.
    fn base64(&mut self, text: Chars<'_>, alphabet: &[u8; 64], last_chunk: LastChunk, room: usize) -> Option<()> {
        let mut values = [None; 128];
        alphabet.iter().zip(0u8..).for_each(|(&digit, value)| values[usize::from(digit)] = Some(value));
        let is_space = |unit| u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_whitespace());
        let mut units = text.units().enumerate().filter(|&(_, unit)| !is_space(unit));
        let (mut chunk, mut digits, mut padding) = (0, 0, 0);
        while self.bytes.len() < room {
            let Some((index, unit)) = units.next() else { break };
            if unit == u16::from(b'=') {
                (digits >= 2 && digits + padding < 4).then(|| padding += 1)?;
                continue;
            }
            let value = (*values.get(usize::from(unit))?).filter(|_| padding == 0)?;
            if digits > room - self.bytes.len() {
                return Some(());
            }
            (chunk, digits) = (chunk << 6 | u32::from(value), digits + 1);
            if digits == 4 {
                self.push_chunk(chunk, digits);
                (chunk, digits, self.read) = (0, 0, index + 1);
            }
        }
        let is_partial = digits > 0 && digits + padding < 4;
        if self.bytes.len() == room || (is_partial && last_chunk == LastChunk::StopBeforePartial) {
            return Some(());
        }
        let has_stray_bits = chunk & ((1 << (6 * digits % 8)) - 1) != 0;
        if digits == 1
            || (is_partial && padding > 0)
            || (last_chunk == LastChunk::Strict && (is_partial || has_stray_bits))
        {
            return None;
        }
        if digits > 0 {
            self.push_chunk(chunk, digits);
        }
        self.read = text.len();
        Some(())
    }

    /// <https://tc39.es/ecma262/#sec-fromhex>; `None` is a syntax error.
    fn hex(&mut self, text: Chars<'_>, room: usize) -> Option<()> {
        let digit = |index| char::from_u32(text.get(index)?.into())?.to_digit(16);
        text.len().is_multiple_of(2).then_some(())?;
        while self.read < text.len() && self.bytes.len() < room {
            self.bytes.push((digit(self.read)? << 4 | digit(self.read + 1)?) as u8);
            self.read += 2;
        }
        Some(())
    }
}

impl Encoding {
    /// What could be decoded, and the error that stopped it.
    fn decode(self, cx: &mut Cx, text: JsString, room: usize) -> (Decoded, Result<(), Throw>) {
        let mut decoded = Decoded::default();
        let (outcome, name) = match self {
            Encoding::Base64(alphabet, last_chunk) => {
                (decoded.base64(text.chars(cx), alphabet, last_chunk, room), "base64")
            }
            Encoding::Hex => (decoded.hex(text.chars(cx), room), "hexadecimal"),
        };
        let outcome =
            outcome.ok_or_else(|| cx.syntax_error(format_args!("Invalid {name} text after position {}", decoded.read)));
        (decoded, outcome)
    }

    fn create(self, cx: &mut Cx, text: JsString) -> JsResult<TypedArray> {
        let (decoded, outcome) = self.decode(cx, text, usize::MAX);
        outcome.and_then(|()| TypedArray::from_bytes(cx, decoded.bytes, None))
    }

    fn overwrite(self, cx: &mut Cx, array: TypedArray, text: JsString) -> JsResult<Object> {
        let span = array.window().valid_span(cx)?;
        let (Decoded { bytes, read }, outcome) = self.decode(cx, text, span.length);
        span.with(|target| target[..bytes.len()].copy_from_slice(&bytes));
        outcome?;
        let result = Object::new(cx);
        for (name, count) in [("read", read), ("written", bytes.len())] {
            let key = PropertyKey::from_utf8(cx, name);
            result.put(cx, key, count, Attributes::DEFAULT);
        }
        Ok(result)
    }
}

fn this_bytes(cx: &mut Cx, this: Value) -> JsResult<TypedArray> {
    TypedArray::of(this)
        .filter(|array| array.element() == Element::Uint8)
        .ok_or_else(|| cx.type_error("this is not a Uint8Array."))
}

fn require_string(cx: &mut Cx, value: Value) -> JsResult<JsString> {
    value.as_string().ok_or_else(|| cx.type_error("The input must be a string"))
}

fn option(cx: &mut Cx, options: Value, name: &str) -> JsResult<Value> {
    let key = PropertyKey::from_utf8(cx, name);
    match options.as_object() {
        Some(options) => options.get(cx, key),
        None if options.is_undefined() => Ok(Value::UNDEFINED),
        None => Err(cx.type_error("The options must be an object")),
    }
}

/// The position of an option's value among `choices`, the first of which is the default.
fn choice(cx: &mut Cx, options: Value, name: &str, choices: &[&str]) -> JsResult<usize> {
    let value = option(cx, options, name)?;
    let position = value
        .as_string()
        .and_then(|text| choices.iter().position(|choice| text.chars(cx) == Chars::Latin1(choice.as_bytes())));
    position
        .or(value.is_undefined().then_some(0))
        .ok_or_else(|| cx.type_error(format_args!("The {name} option must be one of {}", choices.join(", "))))
}

fn alphabet(cx: &mut Cx, options: Value) -> JsResult<&'static [u8; 64]> {
    Ok(DIGITS[choice(cx, options, "alphabet", &["base64", "base64url"])?])
}

fn base64_encoding(cx: &mut Cx, options: Value) -> JsResult<Encoding> {
    let (alphabet, last_chunk) = (
        alphabet(cx, options)?,
        choice(cx, options, "lastChunkHandling", &["loose", "strict", "stop-before-partial"])?,
    );
    Ok(Encoding::Base64(alphabet, [LastChunk::Loose, LastChunk::Strict, LastChunk::StopBeforePartial][last_chunk]))
}

#[builtin("fromBase64", length = 1)]
pub(super) fn from_base64(cx: &mut Cx, _this: Value, text: Value, options: Value) -> JsResult<TypedArray> {
    let text = require_string(cx, text)?;
    base64_encoding(cx, options)?.create(cx, text)
}

#[builtin("fromHex", length = 1)]
pub(super) fn from_hex(cx: &mut Cx, _this: Value, text: Value) -> JsResult<TypedArray> {
    require_string(cx, text).and_then(|text| Encoding::Hex.create(cx, text))
}

#[builtin("setFromBase64", length = 1)]
pub(super) fn set_from_base64(cx: &mut Cx, this: Value, text: Value, options: Value) -> JsResult<Object> {
    let (array, text) = (this_bytes(cx, this)?, require_string(cx, text)?);
    base64_encoding(cx, options)?.overwrite(cx, array, text)
}

#[builtin("setFromHex", length = 1)]
pub(super) fn set_from_hex(cx: &mut Cx, this: Value, text: Value) -> JsResult<Object> {
    let (array, text) = (this_bytes(cx, this)?, require_string(cx, text)?);
    Encoding::Hex.overwrite(cx, array, text)
}

/// The array as digits of `bits` bits each, padded to a multiple of `group` digits.
fn encode(cx: &mut Cx, array: TypedArray, digits: &[u8], bits: usize, group: usize) -> JsResult<JsString> {
    let span = array.window().valid_span(cx)?;
    let count = (span.length * 8).div_ceil(bits);
    JsString::check_length(cx, count.next_multiple_of(group))?;
    Ok(JsString::latin1_with(cx, count.next_multiple_of(group), |text| {
        let (text, padding) = text.split_at_mut(count);
        padding.fill(b'=');
        span.with(|bytes: &mut [u8]| {
            for (start, digit) in (0..).step_by(bits).zip(text) {
                let pair = u16::from_be_bytes([bytes[start / 8], bytes.get(start / 8 + 1).copied().unwrap_or(0)]);
                *digit = digits[usize::from(pair << (start % 8) >> (16 - bits))];
            }
        });
    }))
}

#[builtin("toBase64")]
pub(super) fn to_base64(cx: &mut Cx, this: Value, options: Value) -> JsResult<JsString> {
    let (array, alphabet) = (this_bytes(cx, this)?, alphabet(cx, options)?);
    let group = if option(cx, options, "omitPadding")?.is_truthy() { 1 } else { 4 };
    encode(cx, array, alphabet, 6, group)
}

#[builtin("toHex")]
pub(super) fn to_hex(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    this_bytes(cx, this).and_then(|array| encode(cx, array, b"0123456789abcdef", 4, 1))
}
