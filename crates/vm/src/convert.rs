//! <https://tc39.es/ecma262/#sec-type-conversion>

use crate::{BigInt, Cx, JsResult, JsString, Kind, Object, PropertyKey, Value, Variant, key, number, string};

pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Preferred {
    Default,
    Number,
    String,
}

impl Object {
    fn to_primitive(self, cx: &mut Cx, preferred: Preferred) -> JsResult<Value> {
        let Some(method) = Value::from(self).get_method(cx, key!(@ToPrimitive))? else {
            return self.ordinary_to_primitive(cx, preferred);
        };
        let hint = match preferred {
            Preferred::Default => string!("default"),
            Preferred::Number => string!("number"),
            Preferred::String => string!("string"),
        };
        let result = method.call(cx, self.into(), &[hint.into()])?;
        if result.is_object() { Err(cx.type_error("Cannot convert object to primitive value")) } else { Ok(result) }
    }

    pub fn ordinary_to_primitive(self, cx: &mut Cx, preferred: Preferred) -> JsResult<Value> {
        let (value_of, to_string) = (key!("valueOf"), key!("toString"));
        for name in if preferred == Preferred::String { [to_string, value_of] } else { [value_of, to_string] } {
            let method = self.get_often(cx, name)?;
            if method.is_callable() {
                let result = method.call(cx, self.into(), &[])?;
                if !result.is_object() {
                    return Ok(result);
                }
            }
        }
        Err(cx.type_error("Cannot convert object to primitive value"))
    }
}

impl Value {
    /// `ToBoolean`
    #[inline(always)]
    pub fn is_truthy(self) -> bool {
        match self.kind() {
            Some(kind) if kind.is_object() => true,
            Some(Kind::BigInt) => self.as_bigint().is_some_and(|bigint| !bigint.is_zero()),
            Some(_) => self.as_string().is_none_or(|string| !string.is_empty()),
            None => self.as_number().map_or(self == Value::TRUE, |number| number.abs() > 0.0),
        }
    }

    #[inline]
    pub fn to_primitive(self, cx: &mut Cx, preferred: Preferred) -> JsResult<Value> {
        self.as_object().map_or(Ok(self), |object| object.to_primitive(cx, preferred))
    }

    #[inline(always)]
    pub fn to_number(self, cx: &mut Cx) -> JsResult<f64> {
        self.as_number().map_or_else(|| self.convert_to_number(cx), Ok)
    }

    fn convert_to_number(self, cx: &mut Cx) -> JsResult<f64> {
        match self.to_primitive(cx, Preferred::Number)?.variant() {
            Variant::Number(number) => Ok(number),
            Variant::Undefined | Variant::Object(_) => Ok(f64::NAN),
            Variant::Null => Ok(0.0),
            Variant::Boolean(boolean) => Ok(boolean.into()),
            Variant::String(string) => Ok(number::parse(string.chars(cx))),
            Variant::Symbol(_) => Err(cx.type_error("Cannot convert a Symbol value to a number")),
            Variant::BigInt(_) => Err(cx.type_error("Cannot convert a BigInt value to a number")),
        }
    }

    /// A number or a BigInt.
    #[inline]
    pub fn to_numeric(self, cx: &mut Cx) -> JsResult<Value> {
        let primitive = self.to_primitive(cx, Preferred::Number)?;
        if primitive.is_number() || primitive.as_bigint().is_some() {
            Ok(primitive)
        } else {
            primitive.to_number(cx).map(Value::from)
        }
    }

    #[inline]
    pub fn to_integer_or_infinity(self, cx: &mut Cx) -> JsResult<f64> {
        if let Some(int) = self.as_int32() {
            return Ok(int.into());
        }
        // Adding zero drops the sign of a zero.
        self.to_number(cx).map(|number| if number.is_nan() { 0.0 } else { number.trunc() + 0.0 })
    }

    #[inline]
    pub fn to_int32(self, cx: &mut Cx) -> JsResult<i32> {
        self.as_int32().map_or_else(|| self.to_number(cx).map(number::to_int32), Ok)
    }

    #[inline]
    pub fn to_uint32(self, cx: &mut Cx) -> JsResult<u32> {
        self.to_int32(cx).map(i32::cast_unsigned)
    }

    #[inline(always)]
    pub fn to_length(self, cx: &mut Cx) -> JsResult<u64> {
        if let Some(int) = self.as_int32() {
            return Ok(int.max(0) as u64);
        }
        Ok((self.to_integer_or_infinity(cx)? as u64).min(MAX_SAFE_INTEGER))
    }

    /// `what` names the value in the RangeError.
    #[inline]
    pub fn to_index(self, cx: &mut Cx, what: &str) -> JsResult<u64> {
        let integer = self.to_integer_or_infinity(cx)?;
        if (0.0..=MAX_SAFE_INTEGER as f64).contains(&integer) {
            return Ok(integer as u64);
        }
        Err(cx.range_error(format_args!("Invalid {what}: {}", Value::from(integer).describe(cx))))
    }

    /// A position in `0..=length`, counted from the end if negative, as `slice` takes them; `default` if `undefined`.
    #[inline(always)]
    pub fn to_relative_index(self, cx: &mut Cx, length: u64, default: u64) -> JsResult<u64> {
        if self.is_undefined() {
            return Ok(default);
        }
        let index = self
            .as_int32()
            .map_or_else(|| self.to_integer_or_infinity(cx).map(|index| index as i64), |int| Ok(int.into()))?;
        Ok(if index < 0 { length.saturating_add_signed(index) } else { length.min(index as u64) })
    }

    pub fn to_bigint(self, cx: &mut Cx) -> JsResult<BigInt> {
        let primitive = self.to_primitive(cx, Preferred::Number)?;
        let message = |cx: &Cx| format!("Cannot convert {} to a BigInt", primitive.describe(cx));
        match primitive.variant() {
            Variant::BigInt(bigint) => Ok(bigint),
            Variant::Boolean(boolean) => Ok(BigInt::new(cx, boolean)),
            Variant::String(string) => match BigInt::parse(string.chars(cx)) {
                Some(value) => {
                    let bigint = BigInt::new(cx, value);
                    BigInt::check_size(cx, bigint.bits()).map(|()| bigint)
                }
                None => Err(cx.syntax_error(message(cx))),
            },
            _ => Err(cx.type_error(message(cx))),
        }
    }

    /// `ToString`
    #[inline(always)]
    pub fn to_js_string(self, cx: &mut Cx) -> JsResult<JsString> {
        self.as_string().map_or_else(|| self.convert_to_string(cx), Ok)
    }

    fn convert_to_string(self, cx: &mut Cx) -> JsResult<JsString> {
        if let Some(int) = self.as_int32() {
            return Ok(JsString::new(cx, crate::Chars::Latin1(itoa::Buffer::new().format(int).as_bytes())));
        }
        Ok(match self.to_primitive(cx, Preferred::String)?.variant() {
            Variant::Number(number) => number::to_string(cx, number),
            Variant::String(string) => string,
            Variant::Undefined | Variant::Object(_) => string!("undefined"),
            Variant::Null => string!("null"),
            Variant::Boolean(true) => string!("true"),
            Variant::Boolean(false) => string!("false"),
            Variant::BigInt(bigint) => JsString::from_utf8(cx, &bigint.to_ibig().to_string()),
            Variant::Symbol(_) => return Err(cx.type_error("Cannot convert a Symbol value to a string")),
        })
    }

    #[inline(always)]
    pub fn to_object(self, cx: &mut Cx) -> JsResult<Object> {
        self.as_object().map_or_else(|| self.wrap(cx), Ok)
    }

    fn wrap(self, cx: &mut Cx) -> JsResult<Object> {
        let prototype =
            self.wrapper_prototype(cx).ok_or_else(|| cx.type_error("Cannot convert undefined or null to object"))?;
        Ok(Object::wrapping(cx, self, prototype))
    }

    #[inline(always)]
    pub fn to_property_key(self, cx: &mut Cx) -> JsResult<PropertyKey> {
        match (self.as_int32(), self.as_string()) {
            (Some(index @ 0..), _) => Ok(PropertyKey::index(index as u32)),
            (_, Some(string)) => Ok(PropertyKey::from_string(cx, string)),
            _ => self.convert_to_key(cx),
        }
    }

    fn convert_to_key(self, cx: &mut Cx) -> JsResult<PropertyKey> {
        let primitive = self.to_primitive(cx, Preferred::String)?;
        match primitive.variant() {
            Variant::Symbol(symbol) => Ok(symbol.into()),
            Variant::Number(number) if f64::from(number as u32) == number => {
                Ok(PropertyKey::from_integer(cx, number as u64))
            }
            _ => primitive.to_js_string(cx).map(|string| PropertyKey::from_string(cx, string)),
        }
    }

    /// The value as an object that can be called, or a TypeError.
    #[inline]
    pub fn to_callable(self, cx: &mut Cx) -> JsResult<Object> {
        self.as_object().filter(|object| object.is_callable()).ok_or_else(|| cx.not_a_function(self))
    }

    /// `typeof`
    #[inline]
    pub fn type_of(self) -> JsString {
        match self.variant() {
            Variant::Undefined => string!("undefined"),
            Variant::Boolean(_) => string!("boolean"),
            Variant::Number(_) => string!("number"),
            Variant::String(_) => string!("string"),
            Variant::Symbol(_) => string!("symbol"),
            Variant::BigInt(_) => string!("bigint"),
            Variant::Object(object) if object.is_callable() => string!("function"),
            Variant::Object(_) | Variant::Null => string!("object"),
        }
    }

    /// A short text for a message, found without running script or allocating in the heap.
    pub fn describe(self, cx: &Cx) -> String {
        const MAX_SHOWN: usize = 128;
        match self.variant() {
            Variant::Number(number) => number::with_text(number, |text| String::from_utf8_lossy(text).into_owned()),
            Variant::String(string) if string.len() > MAX_SHOWN * 1024 => "<a very long string>".into(),
            Variant::String(string) => string.to_string().chars().take(MAX_SHOWN).collect(),
            Variant::Symbol(symbol) => symbol.to_string(),
            Variant::BigInt(bigint) if bigint.bits() > MAX_SHOWN * 3 => "<a very large BigInt>".into(),
            Variant::BigInt(bigint) => bigint.to_ibig().to_string(),
            Variant::Object(object) => format!("#<{}>", object.constructor_name(cx)),
            Variant::Undefined | Variant::Null | Variant::Boolean(_) => format!("{self:?}"),
        }
    }
}

impl Object {
    /// The name of the nearest `constructor` that is a function, found without running script.
    pub fn constructor_name(self, cx: &Cx) -> String {
        let name_at = |object: Object| {
            let (slot, _) = object.shape(cx).find(key!("constructor"))?;
            let value = object.slot(cx, slot).get();
            let name = value.as_lazy().map_or_else(
                || value.as_object()?.function_name(cx),
                |member| member.function_name(cx).map(String::from),
            );
            name.filter(|name| !name.is_empty())
        };
        std::iter::successors(Some(self), |object| object.prototype(cx))
            .find_map(name_at)
            .unwrap_or_else(|| "Object".into())
    }
}
