//! <https://tc39.es/ecma262/#sec-dataview-objects>

use super::window::{Window, to_count};
use super::{ArrayBuffer, Element};
use crate::common::{require_new, this_as};
use propfan_macros::{Trace, builtin};
use propfan_vm::{Args, Class, Cx, Internal, Intrinsic, JsResult, Kind, Member, NativeSpec, ObjectSpec, Throw, Value};

pub(super) static CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&CONSTRUCT, &[Member::prototype(Intrinsic::DataViewPrototype)]);

macro_rules! prototype {
    ($($element:ident $get:literal $set:literal;)*) => {
        pub(super) static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
            Member::link("constructor", Intrinsic::DataView),
            Member::getter(&BUFFER),
            Member::getter(&BYTE_LENGTH),
            Member::getter(&BYTE_OFFSET),
            $(
                Member::method(&NativeSpec { name: $get, length: 1, entry: get::<{ Element::$element as usize }>, is_constructor: false, inline: None }),
                Member::method(&NativeSpec { name: $set, length: 2, entry: set::<{ Element::$element as usize }>, is_constructor: false, inline: None }),
            )*
            Member::to_string_tag("DataView"),
        ]);
    };
}

prototype! {
    Int8 "getInt8" "setInt8";
    Uint8 "getUint8" "setUint8";
    Int16 "getInt16" "setInt16";
    Uint16 "getUint16" "setUint16";
    Int32 "getInt32" "setInt32";
    Uint32 "getUint32" "setUint32";
    Float16 "getFloat16" "setFloat16";
    Float32 "getFloat32" "setFloat32";
    Float64 "getFloat64" "setFloat64";
    BigInt64 "getBigInt64" "setBigInt64";
    BigUint64 "getBigUint64" "setBigUint64";
}

#[derive(Trace)]
pub(super) struct DataView {
    pub window: Window,
}

impl Class for DataView {
    const NAME: &'static str = "DataView";
}

/// <https://tc39.es/ecma262/#sec-dataview-buffer-byteoffset-bytelength>
#[builtin("DataView", length = 1, constructor)]
fn construct(cx: &mut Cx, args: Args) -> JsResult<Value> {
    require_new(cx, args)?;
    let buffer = ArrayBuffer::of(args.get(0))
        .ok_or_else(|| cx.type_error("First argument to DataView constructor must be an ArrayBuffer"))?;
    let offset = args.get(1).to_index(cx, "DataView offset")?;
    let room = Window::new(cx, buffer, offset, None, 1)?.valid_span(cx)?.length;
    let length = to_count(cx, args.get(2), "DataView length")?;
    if let Some(length) = length.filter(|&length| length > room as u64) {
        return Err(cx.range_error(format_args!("Invalid DataView length {length}")));
    }
    let shape = cx.shape_from_constructor(args.new_target(), Intrinsic::DataViewPrototype, Kind::Internal)?;
    let window = Window::new(cx, buffer, offset, length, 1)?;
    Ok(Internal::with_shape(cx, shape, DataView { window }).into())
}

#[builtin("get buffer")]
fn buffer(cx: &mut Cx, this: Value) -> JsResult<ArrayBuffer> {
    Ok(this_as::<DataView>(cx, this)?.window.buffer())
}

#[builtin("get byteLength")]
fn byte_length(cx: &mut Cx, this: Value) -> JsResult<usize> {
    Ok(this_as::<DataView>(cx, this)?.window.valid_span(cx)?.length)
}

#[builtin("get byteOffset")]
fn byte_offset(cx: &mut Cx, this: Value) -> JsResult<usize> {
    let view = this_as::<DataView>(cx, this)?;
    view.window.valid_span(cx).map(|_| view.window.offset())
}

#[inline(always)]
fn to_offset(cx: &mut Cx, value: Value) -> JsResult<usize> {
    match value.as_int32() {
        Some(offset @ 0..) => Ok(offset as usize),
        _ => value.to_index(cx, "DataView offset").map(|offset| offset as usize),
    }
}

/// Converts between the machine's byte order and the one asked for.
#[inline(always)]
fn reorder(element: Element, bits: u64, little_endian: Value) -> u64 {
    if little_endian.is_truthy() == cfg!(target_endian = "little") {
        bits
    } else {
        bits.swap_bytes() >> (64 - 8 * element.size())
    }
}

#[cold]
fn outside(cx: &mut Cx) -> Throw {
    cx.range_error("Offset is outside the bounds of the DataView")
}

/// <https://tc39.es/ecma262/#sec-getviewvalue>
extern "C" fn get<const ELEMENT: usize>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (element, view) = (Element::ALL[ELEMENT], this_as::<DataView>(cx, args.this())?);
    let offset = to_offset(cx, args.get(0))?;
    let bits = view.window.valid_span(cx)?.load(element, offset).ok_or_else(|| outside(cx))?;
    Ok(element.decode(cx, reorder(element, bits, args.get(1))))
}

/// <https://tc39.es/ecma262/#sec-setviewvalue>
extern "C" fn set<const ELEMENT: usize>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (element, view) = (Element::ALL[ELEMENT], this_as::<DataView>(cx, args.this())?);
    let offset = to_offset(cx, args.get(0))?;
    let bits = reorder(element, element.encode(cx, args.get(1))?, args.get(2));
    view.window.valid_span(cx)?.store(element, offset, bits).map(Value::from).ok_or_else(|| outside(cx))
}
