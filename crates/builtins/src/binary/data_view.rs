//! <https://tc39.es/ecma262/#sec-dataview-objects>

use super::window::{Window, to_count};
use super::{ArrayBuffer, Element};
use crate::common::{require_new, subclass_target, this_as};
use propfan_macros::{Trace, builtin};
use propfan_vm::{
    Args, Class, Cx, Inline, Internal, Intrinsic, JsResult, Kind, KnownLayout, Member, NativeSpec, ObjectSpec,
    Shortcut, Throw, Value, Yields,
};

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
                Member::method(&Accessors::<{ Element::$element as usize }>::getter($get)),
                Member::method(&Accessors::<{ Element::$element as usize }>::setter($set)),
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
#[repr(C)]
pub(super) struct DataView {
    pub window: Window,
}

impl Class for DataView {
    const NAME: &'static str = "DataView";
    const LAYOUT: KnownLayout = KnownLayout::DataView;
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
    let shape = cx.shape_from_constructor(subclass_target(args), Intrinsic::DataViewPrototype, Kind::Internal)?;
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
#[inline(always)]
fn get(cx: &mut Cx, element: Element, view: &DataView, [offset, little_endian]: [Value; 2]) -> JsResult<Value> {
    let offset = to_offset(cx, offset)?;
    let bits = view.window.valid_span(cx)?.load(element, offset).ok_or_else(|| outside(cx))?;
    Ok(element.decode(cx, reorder(element, bits, little_endian)))
}

/// <https://tc39.es/ecma262/#sec-setviewvalue>
#[inline(always)]
fn set(cx: &mut Cx, element: Element, view: &DataView, [offset, value, little_endian]: [Value; 3]) -> JsResult<Value> {
    let offset = to_offset(cx, offset)?;
    let bits = reorder(element, element.encode(cx, value)?, little_endian);
    view.window.valid_span(cx)?.store(element, offset, bits).map(Value::from).ok_or_else(|| outside(cx))
}

/// The methods for one type of element.
struct Accessors<const ELEMENT: usize>;

impl<const ELEMENT: usize> Accessors<ELEMENT> {
    const ELEMENT: Element = Element::ALL[ELEMENT];
    const YIELDS: Yields = match Self::ELEMENT {
        Element::Int8 | Element::Uint8 | Element::Int16 | Element::Uint16 | Element::Int32 => Yields::Int32,
        _ => Yields::Any,
    };

    const GET: Shortcut = Shortcut::View {
        kind: Self::ELEMENT.kind(),
        is_store: false,
        leaf: &Shortcut::Leaf(Self::get_directly, Self::YIELDS),
    };
    const SET: Shortcut = Shortcut::View {
        kind: Self::ELEMENT.kind(),
        is_store: true,
        leaf: &Shortcut::Leaf(Self::set_directly, Yields::Any),
    };

    const fn getter(name: &'static str) -> NativeSpec {
        NativeSpec { inline: Some(Inline::Shortcut(&Self::GET)), ..NativeSpec::new(name, 1, Self::get) }
    }

    const fn setter(name: &'static str) -> NativeSpec {
        NativeSpec { inline: Some(Inline::Shortcut(&Self::SET)), ..NativeSpec::new(name, 2, Self::set) }
    }

    extern "C" fn get(cx: &mut Cx, args: Args) -> JsResult<Value> {
        let view = this_as::<DataView>(cx, args.this())?;
        get(cx, Self::ELEMENT, &view, [args.get(0), args.get(1)])
    }

    extern "C" fn set(cx: &mut Cx, args: Args) -> JsResult<Value> {
        let view = this_as::<DataView>(cx, args.this())?;
        set(cx, Self::ELEMENT, &view, [args.get(0), args.get(1), args.get(2)])
    }

    extern "C" fn get_directly(cx: &mut Cx, this: Value, offset: Value, order: Value, _: Value) -> Option<Value> {
        let view = this.cast::<Internal<DataView>>().filter(|_| offset.is_number())?;
        get(cx, Self::ELEMENT, &view, [offset, order]).ok()
    }

    extern "C" fn set_directly(cx: &mut Cx, this: Value, offset: Value, value: Value, order: Value) -> Option<Value> {
        let view = this.cast::<Internal<DataView>>().filter(|_| offset.is_number() && !value.is_object())?;
        set(cx, Self::ELEMENT, &view, [offset, value, order]).ok()
    }
}
