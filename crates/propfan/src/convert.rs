//! Conversions between Rust and JavaScript values. None of them coerces: a value of the wrong type is a `TypeError`.

use crate::value::text_of;
use crate::{Context, Error, ErrorClass, Function, Promise, Result, Type, Value};

/// A Rust value that can be handed to a script.
pub trait IntoJs {
    /// Makes the JavaScript value.
    fn into_js(self, js: &mut Context) -> Result<Value>;
}

/// A Rust value that can be taken from a script.
pub trait FromJs: Sized {
    /// Converts without coercion: a value of the wrong type is a `TypeError`.
    fn from_js(js: &mut Context, value: Value) -> Result<Self>;

    /// Lets a type be read with no handle made first.
    #[doc(hidden)]
    #[inline]
    fn from_raw(raw: Raw<'_>) -> Result<Self> {
        let value = Value::new(&mut raw.js.cx, raw.value);
        Self::from_js(raw.js, value)
    }
}

/// A value on the stack, in a runtime that has been entered. No other crate can name this type.
pub struct Raw<'a> {
    pub(crate) js: &'a mut Context,
    pub(crate) value: propfan_vm::Value,
}

impl FromJs for String {
    fn from_js(js: &mut Context, value: Value) -> Result<String> {
        if value.is_string() { value.to_string(js) } else { Err(mismatch(js, "a string", &value)) }
    }

    #[inline]
    fn from_raw(Raw { js, value }: Raw<'_>) -> Result<String> {
        if value.is_string() {
            return js.run_briefly(|cx| text_of(cx, value));
        }
        let value = Value::new(&mut js.cx, value);
        String::from_js(js, value)
    }
}

/// A tuple of up to eight arguments.
pub trait Arguments {
    /// An array of as many values.
    type Values: AsRef<[Value]>;

    /// Converts each argument, in order.
    fn into_values(self, js: &mut Context) -> Result<Self::Values>;
}

#[cold]
pub(crate) fn mismatch(js: &mut Context, expected: &str, value: &Value) -> Error {
    match js.run(|cx| Ok(value.raw(cx)?.describe(cx))) {
        Ok(found) => js.error(ErrorClass::TypeError, format_args!("Expected {expected}, got {found}")),
        Err(error) => error,
    }
}

macro_rules! into_js {
    ($($type:ty: |$js:pat_param, $value:pat_param| $result:expr,)*) => {$(
        impl IntoJs for $type {
            #[inline]
            fn into_js(self, $js: &mut Context) -> Result<Value> {
                let $value = self;
                $result
            }
        }
    )*};
}

into_js! {
    (): |_, ()| Ok(Value::UNDEFINED),
    bool: |_, boolean| Ok(boolean.into()),
    f64: |_, number| Ok(number.into()),
    f32: |_, number| Ok(f64::from(number).into()),
    &String: |js, text| js.string(text),
    &Function: |_, function| Ok(function.0.clone()),
    &str: |js, text| js.string(text),
    String: |js, text| js.string(&text),
    Value: |_, value| Ok(value),
    &Value: |_, value| Ok(value.clone()),
    Function: |_, function| Ok(function.0),
    Promise: |_, promise| Ok(promise.0),
}

macro_rules! from_js {
    ($($type:ty: $expected:expr, |$js:pat_param, $value:pat_param| $found:expr,)*) => {$(
        impl FromJs for $type {
            #[inline]
            fn from_js(js: &mut Context, value: Value) -> Result<Self> {
                let found = { let ($js, $value) = (&mut *js, &value); $found };
                found.ok_or_else(|| mismatch(js, $expected, &value))
            }
        }
    )*};
}

from_js! {
    bool: "a boolean", |_, value| value.as_boolean(),
    f64: "a number", |_, value| value.as_number(),
    f32: "a number", |_, value| value.as_number().map(|number| number as f32),
    Promise: "a promise", |js, value| value.as_promise(js)?,
    Function: "a function", |_, value| value.is_function().then(|| Function(value.clone())),
}

#[inline]
pub(crate) fn exact_integer(number: f64) -> Option<i128> {
    // Neither rounding nor 128 bits has an instruction on every processor.
    let small = number as i32;
    if f64::from(small) == number { Some(small.into()) } else { (number.fract() == 0.0).then_some(number as i128) }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl IntoJs for $type {
            #[inline]
            fn into_js(self, js: &mut Context) -> Result<Value> {
                if size_of::<Self>() <= 4 || self as f64 as i128 == self as i128 {
                    return Ok((self as f64).into());
                }
                Err(js.error(ErrorClass::RangeError, format_args!("{self} is too large for a number")))
            }
        }

        from_js! {
            $type: concat!("an integer that fits ", stringify!($type)), |_, value| {
                value.as_number().and_then(exact_integer).and_then(|integer| integer.try_into().ok())
            },
        }
    )*};
}
integers! { i8 u8 i16 u16 i32 u32 i64 u64 isize usize }

impl FromJs for Value {
    fn from_js(_: &mut Context, value: Value) -> Result<Value> {
        Ok(value)
    }
}

/// Ignores the value.
impl FromJs for () {
    fn from_js(_: &mut Context, _: Value) -> Result<()> {
        Ok(())
    }
}

/// `None` is `undefined`.
impl<T: IntoJs> IntoJs for Option<T> {
    fn into_js(self, js: &mut Context) -> Result<Value> {
        self.map_or(Ok(Value::UNDEFINED), |value| value.into_js(js))
    }
}

/// `undefined` and `null` are `None`.
impl<T: FromJs> FromJs for Option<T> {
    fn from_js(js: &mut Context, value: Value) -> Result<Self> {
        if matches!(value.type_of(), Type::Undefined | Type::Null) { Ok(None) } else { T::from_js(js, value).map(Some) }
    }
}

/// `Err` is thrown.
impl<T: IntoJs> IntoJs for Result<T> {
    fn into_js(self, js: &mut Context) -> Result<Value> {
        self?.into_js(js)
    }
}

impl<T: IntoJs> IntoJs for Vec<T> {
    fn into_js(self, js: &mut Context) -> Result<Value> {
        let elements = self.into_iter().map(|element| element.into_js(js)).collect::<Result<Vec<_>>>()?;
        js.array(&elements)
    }
}

impl<T: FromJs> FromJs for Vec<T> {
    fn from_js(js: &mut Context, array: Value) -> Result<Self> {
        if !array.is_array(js)? {
            return Err(mismatch(js, "an array", &array));
        }
        let length = array.get(js, "length")?.to_number(js)? as u32;
        // A sparse array can be far longer than the memory that it takes.
        js.run(|cx| cx.ensure_room(length as usize * size_of::<T>()))?;
        (0..length).map(|index| array.get(js, index).and_then(|element| T::from_js(js, element))).collect()
    }
}

macro_rules! tuples {
    ($($length:literal($($type:ident $name:ident $index:tt)*))*) => {$(
        impl<$($type: IntoJs),*> Arguments for ($($type,)*) {
            type Values = [Value; $length];

            #[inline]
            fn into_values(self, _js: &mut Context) -> Result<Self::Values> {
                Ok([$(self.$index.into_js(_js)?),*])
            }
        }
    )*};
}
crate::function::for_each_arity!(tuples);
