//! Between strings and bytes.

use encoding_rs::{Decoder, DecoderResult, Encoding};
use memchr::memmem;
use propfan::{Call, Context, IntoJs, Result, Value};

use super::stateful;
use crate::Native;

/// Reads the part of `(bytes, start, end)`.
fn with_part<T>(js: &mut Context, call: &Call, read: fn(&[u8]) -> T) -> Result<T> {
    let [start, end] = [1, 2].map(|index| call.get(index).as_number().map(|number| number as usize));
    call.get(0)
        .with_bytes(js, |bytes| read(bytes.get(start.unwrap_or(0)..end.unwrap_or(bytes.len())).unwrap_or_default()))
}

fn utf8_text(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), String::from)
}

/// `(haystack, needle, from, isBackward)`
fn search(js: &mut Context, call: &Call) -> Result<Value> {
    let needle = call.get(1).with_bytes(js, |bytes| bytes.to_vec())?;
    let (from, is_backward): (usize, bool) = (call.argument(js, 2)?, call.argument(js, 3)?);
    let found = call.get(0).with_bytes(js, |bytes| match is_backward {
        true => memmem::rfind(&bytes[..bytes.len().min(from.saturating_add(needle.len()))], &needle),
        false => memmem::find(bytes.get(from..)?, &needle).map(|at| at + from),
    })?;
    Ok(found.map_or(-1.0, |at| at as f64).into())
}

/// `(bytes, isLast, isFatal)`: the text, or `undefined` for bytes that are fatal.
fn decode_more(js: &mut Context, call: &Call, decoder: &mut Decoder) -> Result<Value> {
    let (is_last, is_fatal) = (call.argument(js, 1)?, call.argument(js, 2)?);
    let text = call.get(0).with_bytes(js, |bytes| {
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len())?);
        if is_fatal {
            let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
            return (result == DecoderResult::InputEmpty).then_some(text);
        }
        _ = decoder.decode_to_string(bytes, &mut text, is_last);
        Some(text)
    })?;
    text.into_js(js)
}

fn encoding_of(js: &mut Context, call: &Call) -> Result<Option<&'static Encoding>> {
    Ok(Encoding::for_label_no_replacement(call.get(0).to_string(js)?.as_bytes()))
}

pub const NATIVES: &[Native] = &[
    ("encodeUtf8", |js, call| call.get(0).to_string(js).and_then(|text| js.owned_bytes(text.into_bytes()))),
    ("encodeLatin1", |js, call| {
        let bytes = call.get(0).to_units(js)?.into_iter().map(|unit| unit as u8).collect();
        js.owned_bytes(bytes)
    }),
    ("encodeUtf16", |js, call| {
        let bytes = call.get(0).to_units(js)?.into_iter().flat_map(u16::to_le_bytes).collect();
        js.owned_bytes(bytes)
    }),
    ("utf8Length", |js, call| call.get(0).to_string(js)?.len().into_js(js)),
    ("decodeUtf8", |js, call| with_part(js, call, utf8_text)?.into_js(js)),
    ("decodeLatin1", |js, call| with_part(js, call, <[u8]>::to_vec).and_then(|bytes| js.string_from_latin1(&bytes))),
    ("decodeUtf16", |js, call| {
        let units: Vec<_> =
            with_part(js, call, |bytes| bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect())?;
        js.string_from_units(&units)
    }),
    ("isUtf8", |js, call| call.get(0).with_bytes(js, |bytes| str::from_utf8(bytes).is_ok().into())),
    ("isAscii", |js, call| call.get(0).with_bytes(js, |bytes| bytes.is_ascii().into())),
    ("compareBytes", |js, call| {
        let left = call.get(0).with_bytes(js, |bytes| bytes.to_vec())?;
        call.get(1).with_bytes(js, |right| left[..].cmp(right) as i8)?.into_js(js)
    }),
    ("search", search),
    ("encodingName", |js, call| encoding_of(js, call)?.map(|encoding| encoding.name().to_lowercase()).into_js(js)),
    ("decoder", |js, call| {
        let (encoding, keeps_mark) = (encoding_of(js, call)?.unwrap_or(encoding_rs::UTF_8), call.argument(js, 1)?);
        let decoder = if keeps_mark {
            encoding.new_decoder_without_bom_handling()
        } else {
            encoding.new_decoder_with_bom_removal()
        };
        Ok(stateful(js, decoder, decode_more))
    }),
];
