//! Between strings and bytes.

use propfan::{Context, IntoJs, Result, Value};

use crate::Native;

fn units_of(js: &mut Context, bytes: &Value, decode: fn(&mut [u8]) -> Vec<u16>) -> Result<Value> {
    let units = bytes.with_bytes(js, decode)?;
    js.string_from_units(&units)
}

pub const NATIVES: &[Native] = &[
    ("encodeUtf8", |js, call| {
        let text = call.get(0).to_string(js)?;
        js.bytes(text.as_bytes())
    }),
    ("encodeLatin1", |js, call| {
        let bytes: Vec<u8> = call.get(0).to_units(js)?.into_iter().map(|unit| unit as u8).collect();
        js.bytes(&bytes)
    }),
    ("encodeUtf16", |js, call| {
        let bytes: Vec<u8> = call.get(0).to_units(js)?.into_iter().flat_map(u16::to_le_bytes).collect();
        js.bytes(&bytes)
    }),
    ("decodeUtf8", |js, call| {
        call.get(0).with_bytes(js, |bytes| String::from_utf8_lossy(bytes).into_owned())?.into_js(js)
    }),
    ("decodeLatin1", |js, call| units_of(js, call.get(0), |bytes| bytes.iter().map(|&byte| byte.into()).collect())),
    ("decodeUtf16", |js, call| {
        units_of(js, call.get(0), |bytes| bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect())
    }),
    ("isUtf8", |js, call| call.get(0).with_bytes(js, |bytes| str::from_utf8(bytes).is_ok().into())),
    ("compareBytes", |js, call| {
        let left = call.get(0).with_bytes(js, |bytes| bytes.to_vec())?;
        call.get(1).with_bytes(js, |right| left[..].cmp(right) as i8)?.into_js(js)
    }),
];
