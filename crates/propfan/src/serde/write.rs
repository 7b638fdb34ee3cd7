//! Building JavaScript values from Rust data.
//!
//! A `Serialize` may move its serializer to the Rust heap, where the collector would not see a raw value. So each
//! value is pushed on one list, and what the caller holds is only a position in it.

use propfan_builtins::binary::TypedArray;
use propfan_vm::{Array, BigInt, Cx, JsResult, JsString, List, Object, PropertyKey, Value, trusted};
use serde::ser::{self, Serialize, Serializer};

use super::{Copied, Fault, attempt};

pub fn write(cx: &mut Cx, data: &impl Serialize) -> Copied<Value> {
    Writer { stack: List::new(cx), cx }.value(data)
}

struct Writer<'cx> {
    cx: &'cx mut Cx,
    stack: List,
}

impl<'cx> Writer<'cx> {
    fn value(&mut self, data: &(impl Serialize + ?Sized)) -> Copied<Value> {
        attempt(self.cx, |cx| cx.check_stack().and_then(|()| cx.poll()))?;
        let height = self.stack.len();
        let value = data.serialize(&mut *self).map(|()| self.stack.at(height));
        self.stack.truncate(height);
        value
    }

    fn push<T: Into<Value>>(&mut self, make: impl FnOnce(&mut Cx) -> JsResult<T>) -> Copied {
        attempt(self.cx, make).map(|value| self.stack.push(self.cx, value))
    }

    fn integer(&mut self, integer: i128) -> Copied {
        if integer as f64 as i128 != integer {
            return Err(Fault::new(format_args!("{integer} is too large for a number")));
        }
        self.serialize_f64(integer as f64)
    }

    /// Starts an array or object; that of a variant goes inside `{ Name: … }`.
    fn open<T: Into<Value>>(&mut self, variant: Option<&'static str>, make: fn(&mut Cx) -> T) -> Copied<Open<'_, 'cx>> {
        let content = make(self.cx).into();
        if let Some(name) = variant {
            self.push_variant(name, content)?;
        }
        let position = self.stack.len();
        self.stack.push(self.cx, content);
        Ok(Open { writer: self, position, variant })
    }

    fn push_variant(&mut self, name: &str, content: Value) -> Copied {
        self.push(|cx| {
            let (object, key) = (Object::new(cx), PropertyKey::from_utf8(cx, name));
            object.create_data_property(cx, key, content).map(|_| object)
        })
    }
}

macro_rules! scalars {
    ($($method:ident($($parameter:tt: $type:ty),*) |$writer:ident| $body:expr;)*) => {$(
        fn $method(self, $($parameter: $type),*) -> Copied {
            let $writer = self;
            $body
        }
    )*};
}

impl<'w, 'cx> Serializer for &'w mut Writer<'cx> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Open<'w, 'cx>;
    type SerializeTuple = Open<'w, 'cx>;
    type SerializeTupleStruct = Open<'w, 'cx>;
    type SerializeTupleVariant = Open<'w, 'cx>;
    type SerializeMap = Open<'w, 'cx>;
    type SerializeStruct = Open<'w, 'cx>;
    type SerializeStructVariant = Open<'w, 'cx>;

    scalars! {
        serialize_bool(boolean: bool) |writer| writer.push(|_| Ok(boolean));
        serialize_i8(integer: i8) |writer| writer.serialize_f64(integer.into());
        serialize_i16(integer: i16) |writer| writer.serialize_f64(integer.into());
        serialize_i32(integer: i32) |writer| writer.serialize_f64(integer.into());
        serialize_u8(integer: u8) |writer| writer.serialize_f64(integer.into());
        serialize_u16(integer: u16) |writer| writer.serialize_f64(integer.into());
        serialize_u32(integer: u32) |writer| writer.serialize_f64(integer.into());
        serialize_i64(integer: i64) |writer| writer.integer(integer.into());
        serialize_u64(integer: u64) |writer| writer.integer(integer.into());
        serialize_i128(integer: i128) |writer| writer.push(|cx| Ok(BigInt::new(cx, integer)));
        serialize_u128(integer: u128) |writer| writer.push(|cx| Ok(BigInt::new(cx, integer)));
        serialize_f32(number: f32) |writer| writer.serialize_f64(number.into());
        serialize_f64(number: f64) |writer| writer.push(|_| Ok(number));
        serialize_char(character: char) |writer| writer.serialize_str(character.encode_utf8(&mut [0; 4]));
        serialize_bytes(bytes: &[u8]) |writer| writer.push(|cx| TypedArray::from_bytes(cx, bytes.to_vec(), None));
        serialize_none() |writer| writer.serialize_unit();
        serialize_unit() |writer| writer.push(|_| Ok(Value::NULL));
        serialize_unit_struct(_: &'static str) |writer| writer.serialize_unit();
        serialize_unit_variant(_: &'static str, _: u32, name: &'static str) |writer| writer.serialize_str(name);
    }

    fn serialize_str(self, text: &str) -> Copied {
        self.push(|cx| JsString::check_length(cx, text.len()).map(|_| JsString::from_utf8(cx, text)))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, data: &T) -> Copied {
        data.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, data: &T) -> Copied {
        data.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, name: &str, data: &T) -> Copied {
        let content = self.value(data).map_err(|fault| fault.in_property(name))?;
        self.push_variant(name, content)
    }

    fn serialize_seq(self, _: Option<usize>) -> Copied<Open<'w, 'cx>> {
        self.open(None, Array::new)
    }

    fn serialize_tuple(self, _: usize) -> Copied<Open<'w, 'cx>> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Copied<Open<'w, 'cx>> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, name: &'static str, _: usize) -> Copied<Open<'w, 'cx>> {
        self.open(Some(name), Array::new)
    }

    fn serialize_map(self, _: Option<usize>) -> Copied<Open<'w, 'cx>> {
        self.open(None, Object::new)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Copied<Open<'w, 'cx>> {
        self.serialize_map(None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, name: &'static str, _: usize) -> Copied<Open<'w, 'cx>> {
        self.open(Some(name), Object::new)
    }
}

/// An array or object that is being filled.
struct Open<'w, 'cx> {
    writer: &'w mut Writer<'cx>,
    position: usize,
    variant: Option<&'static str>,
}

impl Open<'_, '_> {
    fn element(&mut self, data: &(impl Serialize + ?Sized)) -> Copied {
        let array: Array = trusted(self.writer.stack.at(self.position));
        let value = self.writer.value(data).map_err(|fault| self.locate(fault.in_element(array.len())))?;
        attempt(self.writer.cx, |cx| array.push(cx, value))
    }

    fn property(&mut self, key: PropertyKey, data: &(impl Serialize + ?Sized)) -> Copied {
        let value = self.writer.value(data).map_err(|fault| self.locate(fault.in_property(key)))?;
        let object = self.writer.stack.at(self.position).as_object().expect("a map or struct opens an object");
        attempt(self.writer.cx, |cx| object.create_data_property_or_throw(cx, key, value))
    }

    fn field(&mut self, name: &str, data: &(impl Serialize + ?Sized)) -> Copied {
        let key = PropertyKey::from_utf8(self.writer.cx, name);
        self.property(key, data)
    }

    fn locate(&self, fault: Fault) -> Fault {
        self.variant.into_iter().fold(fault, Fault::in_property)
    }
}

macro_rules! compounds {
    ($($trait:ident $method:ident($($name:ident)?) $add:ident;)*) => {$(
        impl ser::$trait for Open<'_, '_> {
            type Ok = ();
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? data: &T) -> Copied {
                self.$add($($name,)? data)
            }

            fn end(self) -> Copied {
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq serialize_element() element;
    SerializeTuple serialize_element() element;
    SerializeTupleStruct serialize_field() element;
    SerializeTupleVariant serialize_field() element;
    SerializeStruct serialize_field(name) field;
    SerializeStructVariant serialize_field(name) field;
}

impl ser::SerializeMap for Open<'_, '_> {
    type Ok = ();
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, data: &T) -> Copied {
        let key = self.writer.value(data)?;
        if key.is_object() || key.is_null() {
            return Err(Fault::new("a map's key must be a string, a number or a boolean"));
        }
        self.writer.push(|_| Ok(key))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, data: &T) -> Copied {
        let stack = self.writer.stack;
        let key = (stack.len() > self.position + 1).then(|| stack.pop()).flatten();
        let key = key.ok_or_else(|| Fault::new("a map's value came before its key"))?;
        let key = attempt(self.writer.cx, |cx| key.to_property_key(cx))?;
        self.property(key, data)
    }

    fn end(self) -> Copied {
        Ok(())
    }
}
