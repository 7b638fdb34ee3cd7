//! The rules of Web IDL, in which the API is specified. <https://webidl.spec.whatwg.org/#javascript-binding>

use propfan_builtins::common::require_new;
use propfan_vm::{
    Args, Attributes, Class, Cx, Gc, Internal, Intrinsic, JsResult, Kind, Member, NativeSpec, Object, PropertyKey,
    Shape, Value,
};

pub const fn operation(spec: &'static NativeSpec) -> Member {
    Member::method(spec).with_attributes(Attributes::DEFAULT)
}

pub const fn attribute(getter: &'static NativeSpec, setter: Option<&'static NativeSpec>) -> Member {
    let member = Member::accessor(getter.name.split_at("get ".len()).1, getter, setter);
    member.with_attributes(member.attributes.with(Attributes::ENUMERABLE))
}

/// The shape of what a constructor makes.
pub fn new_shape(cx: &mut Cx, args: Args, prototype: Intrinsic) -> JsResult<Shape> {
    let new_target = require_new(cx, args)?;
    cx.shape_from_constructor(Some(new_target), prototype, Kind::Internal)
}

pub fn argument_as<T: Class>(cx: &mut Cx, value: Value) -> JsResult<Gc<Internal<T>>> {
    value.cast().ok_or_else(|| cx.type_error(format_args!("Expected a {}, not {}", T::NAME, value.describe(cx))))
}

/// An object with these properties.
pub fn record(cx: &mut Cx, members: &[(&str, Value)]) -> Object {
    let object = Object::new(cx);
    for &(name, value) in members {
        let key = PropertyKey::from_utf8(cx, name);
        object.put(cx, key, value, Attributes::DEFAULT);
    }
    object
}

/// The width of a memory's or a table's indices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Address {
    I32,
    I64,
}

impl Address {
    pub fn of(is_64: bool) -> Address {
        if is_64 { Address::I64 } else { Address::I32 }
    }

    /// <https://webassembly.github.io/spec/js-api/#addressvaluetou64>
    pub fn read(self, cx: &mut Cx, value: Value, what: &str) -> JsResult<u64> {
        let index = match self {
            Address::I32 => {
                let number = value.to_number(cx)?.trunc();
                (0.0..=u32::MAX.into()).contains(&number).then_some(number as u64)
            }
            Address::I64 => {
                let integer = value.to_bigint(cx)?;
                (!integer.is_negative() && integer.digits().len() <= 1).then(|| integer.low_bits())
            }
        };
        index.ok_or_else(|| {
            cx.type_error(format_args!("The {what} must be an unsigned integer, not {}", value.describe(cx)))
        })
    }

    pub fn write(self, cx: &mut Cx, index: u64) -> Value {
        if self == Address::I64 { propfan_vm::BigInt::new(cx, index).into() } else { index.into() }
    }
}

/// The descriptor that a constructor takes.
#[derive(Clone, Copy)]
pub struct Dictionary(Object);

impl Dictionary {
    pub fn of(cx: &mut Cx, value: Value) -> JsResult<Dictionary> {
        let object = value.as_object().map(Dictionary);
        object.ok_or_else(|| cx.type_error(format_args!("Expected a descriptor object, not {}", value.describe(cx))))
    }

    pub fn get(self, cx: &mut Cx, name: &str) -> JsResult<Value> {
        let key = PropertyKey::from_utf8(cx, name);
        self.0.get(cx, key)
    }

    pub fn address(self, cx: &mut Cx) -> JsResult<Address> {
        let name = self.get(cx, "address")?;
        if name.is_undefined() {
            return Ok(Address::I32);
        }
        match &*name.to_js_string(cx)?.to_string() {
            "i32" => Ok(Address::I32),
            "i64" => Ok(Address::I64),
            other => Err(cx.type_error(format_args!("The address type must be 'i32' or 'i64', not '{other}'"))),
        }
    }

    /// The initial size and the maximum.
    pub fn limits(self, cx: &mut Cx, address: Address) -> JsResult<(u64, Option<u64>)> {
        let initial = self.get(cx, "initial").and_then(|size| address.read(cx, size, "initial size"))?;
        let maximum = self.get(cx, "maximum")?;
        let maximum = (!maximum.is_undefined()).then(|| address.read(cx, maximum, "maximum size")).transpose()?;
        if maximum.is_some_and(|maximum| maximum < initial) {
            return Err(cx.range_error("The maximum size is below the initial one"));
        }
        Ok((initial, maximum))
    }
}
