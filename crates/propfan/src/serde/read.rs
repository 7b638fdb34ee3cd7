//! Building Rust data from JavaScript values.
//!
//! The collector sees raw values only on the stack, so a visitor is lent references to what holds them, never the
//! holders themselves.

use propfan_builtins::binary;
use propfan_vm::{Cx, List, Object, PropertyKey, Value};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Unexpected, Visitor};

use super::{Copied, Fault, attempt};
use crate::convert::exact_integer;
use crate::value::{enumerable_keys, text_of};

/// Their contents are not properties, so they would pass for empty objects.
const OPAQUE_CLASSES: [&str; 8] =
    ["Map", "Set", "WeakMap", "WeakSet", "Date", "RegExp", "Promise", crate::class::HOST_CLASS];

pub fn read<T: DeserializeOwned>(cx: &mut Cx, value: Value) -> Copied<T> {
    T::deserialize(&mut Reader::new(cx, value)?)
}

struct Reader<'cx> {
    cx: &'cx mut Cx,
    value: Value,
    /// A property's name is a string even where it stands for a number or a boolean.
    is_key: bool,
}

impl<'cx> Reader<'cx> {
    fn new(cx: &'cx mut Cx, value: Value) -> Copied<Reader<'cx>> {
        attempt(cx, |cx| cx.check_stack().and_then(|()| cx.poll()))?;
        Ok(Reader { cx, value, is_key: false })
    }

    fn of_key(cx: &'cx mut Cx, key: PropertyKey) -> Reader<'cx> {
        Reader { value: key.to_value(cx), cx, is_key: true }
    }

    fn text(&mut self) -> Copied<String> {
        attempt(self.cx, |cx| text_of(cx, self.value))
    }

    fn bytes(&mut self) -> Option<Vec<u8>> {
        // SAFETY: the closure only copies.
        unsafe { binary::with_bytes(self.value, |bytes| bytes.to_vec()) }
    }

    fn visit_bigint<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Copied<V::Value> {
        let digits = self.text()?;
        match (digits.parse::<i128>(), digits.parse::<u128>()) {
            (Ok(integer), _) => visit_integer(integer, visitor),
            (_, Ok(integer)) => visitor.visit_u128(integer),
            _ => Err(de::Error::invalid_value(Unexpected::Other("a BigInt of over 128 bits"), &visitor)),
        }
    }

    fn visit_elements<'de, V: Visitor<'de>>(&mut self, object: Object, visitor: V) -> Copied<V::Value> {
        let length = attempt(self.cx, |cx| {
            let length = object.length_of_array_like(cx)?;
            // A sparse array can be far longer than the memory that it takes.
            cx.ensure_room(length as usize * size_of::<Value>()).map(|()| length)
        })?;
        let mut elements = Elements { cx: self.cx, object, indices: 0..length };
        let data = visitor.visit_seq(&mut elements)?;
        if elements.indices.is_empty() {
            return Ok(data);
        }
        Err(Fault::new(format_args!("invalid length {length}, expected {} elements", elements.indices.start)))
    }

    fn properties(&mut self, object: Object) -> Copied<Properties<'_>> {
        let keys = attempt(self.cx, |cx| enumerable_keys(cx, object))?;
        Ok(Properties { cx: self.cx, object, keys, next: 0, entry: None })
    }
}

fn visit_integer<'de, V: Visitor<'de>>(integer: i128, visitor: V) -> Copied<V::Value> {
    match (u64::try_from(integer), i64::try_from(integer)) {
        (Ok(integer), _) => visitor.visit_u64(integer),
        (_, Ok(integer)) => visitor.visit_i64(integer),
        _ => visitor.visit_i128(integer),
    }
}

macro_rules! scalars {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Copied<V::Value> {
            if self.is_key && let Ok(scalar) = self.text()?.parse() {
                return visitor.$visit(scalar);
            }
            self.deserialize_any(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reader<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Copied<V::Value> {
        let value = self.value;
        if let Some(number) = value.as_number() {
            return match exact_integer(number).filter(|integer| (i64::MIN.into()..=u64::MAX.into()).contains(integer)) {
                Some(integer) => visit_integer(integer, visitor),
                None => visitor.visit_f64(number),
            };
        }
        let refused = match value.as_object() {
            None if value.is_nullish() => return visitor.visit_unit(),
            None if value.is_string() => return visitor.visit_string(self.text()?),
            None if value.as_bigint().is_some() => return self.visit_bigint(visitor),
            None if let Some(boolean) = value.as_boolean() => return visitor.visit_bool(boolean),
            None => "symbol",
            Some(object) if object.is_callable() => "function",
            Some(object) if attempt(self.cx, |cx| value.is_array(cx))? => return self.visit_elements(object, visitor),
            Some(object) if let Some(class) = object.class_name().filter(|name| OPAQUE_CLASSES.contains(name)) => class,
            Some(_) if let Some(bytes) = self.bytes() => return visitor.visit_byte_buf(bytes),
            Some(object) => return visitor.visit_map(&mut self.properties(object)?),
        };
        Err(de::Error::invalid_type(Unexpected::Other(refused), &visitor))
    }

    scalars! {
        deserialize_bool visit_bool
        deserialize_i8 visit_i64 deserialize_i16 visit_i64 deserialize_i32 visit_i64 deserialize_i64 visit_i64
        deserialize_u8 visit_u64 deserialize_u16 visit_u64 deserialize_u32 visit_u64 deserialize_u64 visit_u64
        deserialize_i128 visit_i128 deserialize_u128 visit_u128
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Copied<V::Value> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Copied<V::Value> {
        if let Some(number) = self.value.as_number() {
            visitor.visit_f64(number)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Copied<V::Value> {
        match self.value.as_object().filter(|_| binary::TypedArray::of(self.value).is_some()) {
            Some(typed_array) => self.visit_elements(typed_array, visitor),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Copied<V::Value> {
        if self.value.is_nullish() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Copied<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Copied<V::Value> {
        if self.value.is_string() {
            return visitor.visit_enum(de::value::StringDeserializer::new(self.text()?));
        }
        let Some(object) = self.value.as_object() else { return self.deserialize_any(visitor) };
        let mut properties = self.properties(object)?;
        if properties.keys.len() != 1 {
            return Err(Fault::new("expected a variant's name, or an object with that one property"));
        }
        visitor.visit_enum(de::value::MapAccessDeserializer::new(&mut properties))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Copied<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct tuple tuple_struct map struct identifier
    }
}

struct Elements<'cx> {
    cx: &'cx mut Cx,
    object: Object,
    indices: std::ops::Range<u64>,
}

impl<'de> de::SeqAccess<'de> for Elements<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Copied<Option<S::Value>> {
        let Some(index) = self.indices.next() else { return Ok(None) };
        let value = attempt(self.cx, |cx| self.object.get_index(cx, index))?;
        seed.deserialize(&mut Reader::new(self.cx, value)?).map(Some).map_err(|fault| fault.in_element(index))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.indices.size_hint().0)
    }
}

struct Properties<'cx> {
    cx: &'cx mut Cx,
    object: Object,
    keys: List,
    next: usize,
    entry: Option<(PropertyKey, Value)>,
}

impl<'de> de::MapAccess<'de> for Properties<'_> {
    type Error = Fault;

    /// A property that is `undefined` counts as missing.
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Copied<Option<S::Value>> {
        while self.next < self.keys.len() {
            let key = PropertyKey::unpack(self.keys.at(self.next));
            self.next += 1;
            let value = attempt(self.cx, |cx| self.object.get(cx, key))?;
            if !value.is_undefined() {
                self.entry = Some((key, value));
                return seed.deserialize(&mut Reader::of_key(self.cx, key)).map(Some);
            }
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Copied<S::Value> {
        let (key, value) = self.entry.ok_or_else(|| Fault::new("a map's value was asked for before its key"))?;
        seed.deserialize(&mut Reader::new(self.cx, value)?).map_err(|fault| fault.in_property(key))
    }
}
