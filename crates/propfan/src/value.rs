//! Owned JavaScript values, and what can be done with one.

use std::fmt;

use propfan_vm::{self as vm, Attributes, Cx, Descriptor, JsResult, List, PropertyKey, Variant};

use crate::handles::Handle;
use crate::{Context, IntoJs, Result};

/// What `typeof` says, but for `null`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Type {
    /// The value `undefined`.
    Undefined,
    /// The value `null`.
    Null,
    /// `true` or `false`.
    Boolean,
    /// A 64-bit floating-point number.
    Number,
    /// A sequence of UTF-16 code units.
    String,
    /// A unique property key.
    Symbol,
    /// An integer of any size.
    BigInt,
    /// An object that cannot be called.
    Object,
    /// An object that can be called.
    Function,
}

/// Any JavaScript value. It keeps what it refers to alive; using that with another runtime is a `TypeError`.
#[derive(Clone, Default)]
pub struct Value(Repr);

#[derive(Clone, Default)]
enum Repr {
    #[default]
    Undefined,
    Null,
    Boolean(bool),
    Number(f64),
    Cell(Type, Handle),
}

/// The name of a property.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    /// A string.
    Name(&'a str),
    /// An array index.
    Index(u32),
    /// Any value, such as a symbol, converted as `object[value]` does.
    Value(&'a Value),
}

impl<'a> From<&'a str> for Key<'a> {
    fn from(name: &'a str) -> Key<'a> {
        Key::Name(name)
    }
}

impl From<u32> for Key<'_> {
    fn from(index: u32) -> Self {
        Key::Index(index)
    }
}

impl<'a> From<&'a Value> for Key<'a> {
    fn from(value: &'a Value) -> Key<'a> {
        Key::Value(value)
    }
}

impl Key<'_> {
    fn raw(self, cx: &mut Cx) -> JsResult<PropertyKey> {
        match self {
            Key::Name(name) => Ok(PropertyKey::from_utf8(cx, name)),
            Key::Index(index) => Ok(PropertyKey::from_integer(cx, index.into())),
            Key::Value(value) => value.raw(cx)?.to_property_key(cx),
        }
    }
}

impl Value {
    /// `undefined`, in any runtime.
    pub const UNDEFINED: Value = Value(Repr::Undefined);
    /// `null`, in any runtime.
    pub const NULL: Value = Value(Repr::Null);

    #[inline]
    pub(crate) fn new(cx: &mut Cx, value: vm::Value) -> Value {
        value.as_number().map_or_else(|| Value::other_than_number(cx, value), Value::from)
    }

    fn other_than_number(cx: &mut Cx, value: vm::Value) -> Value {
        if value.is_cell() {
            let kind = match value.as_object() {
                Some(object) if object.is_callable() => Type::Function,
                _ if value.is_string() => Type::String,
                _ if value.as_symbol().is_some() => Type::Symbol,
                _ if value.as_bigint().is_some() => Type::BigInt,
                _ => Type::Object,
            };
            return Value(Repr::Cell(kind, Handle::new(cx, value)));
        }
        Value(match value.variant() {
            Variant::Null => Repr::Null,
            Variant::Boolean(boolean) => Repr::Boolean(boolean),
            _ => Repr::Undefined,
        })
    }

    pub(crate) fn handle(&self) -> Option<&Handle> {
        if let Repr::Cell(_, handle) = &self.0 { Some(handle) } else { None }
    }

    #[inline]
    pub(crate) fn raw(&self, cx: &mut Cx) -> JsResult<vm::Value> {
        match &self.0 {
            Repr::Undefined => Ok(vm::Value::UNDEFINED),
            Repr::Null => Ok(vm::Value::NULL),
            Repr::Boolean(boolean) => Ok((*boolean).into()),
            Repr::Number(number) => Ok((*number).into()),
            Repr::Cell(_, handle) => handle.get(cx),
        }
    }

    pub(crate) fn raw_object(&self, cx: &mut Cx) -> JsResult<vm::Object> {
        let value = self.raw(cx)?;
        value.as_object().ok_or_else(|| cx.type_error(format_args!("{} is not an object", value.describe(cx))))
    }

    pub(crate) fn raw_list(cx: &mut Cx, values: &[Value]) -> JsResult<List> {
        let list = List::new(cx);
        values.iter().try_for_each(|value| value.raw(cx).map(|value| list.push(cx, value)))?;
        Ok(list)
    }

    /// Its type, which is known without the runtime.
    #[inline]
    pub fn type_of(&self) -> Type {
        match self.0 {
            Repr::Undefined => Type::Undefined,
            Repr::Null => Type::Null,
            Repr::Boolean(_) => Type::Boolean,
            Repr::Number(_) => Type::Number,
            Repr::Cell(kind, _) => kind,
        }
    }

    /// `value === undefined`
    pub fn is_undefined(&self) -> bool {
        self.type_of() == Type::Undefined
    }

    /// `typeof value === "string"`
    pub fn is_string(&self) -> bool {
        self.type_of() == Type::String
    }

    /// `typeof value === "function"`
    pub fn is_function(&self) -> bool {
        self.type_of() == Type::Function
    }

    /// True of functions too.
    pub fn is_object(&self) -> bool {
        matches!(self.type_of(), Type::Object | Type::Function)
    }

    /// The boolean, if it is one.
    #[inline]
    pub fn as_boolean(&self) -> Option<bool> {
        if let Repr::Boolean(boolean) = self.0 { Some(boolean) } else { None }
    }

    /// The number, if it is one.
    #[inline]
    pub fn as_number(&self) -> Option<f64> {
        if let Repr::Number(number) = self.0 { Some(number) } else { None }
    }

    /// `Array.isArray(value)`
    pub fn is_array(&self, js: &mut Context) -> Result<bool> {
        js.run(|cx| self.raw(cx)?.is_array(cx))
    }

    /// The builtin class whose internal slots the object has, such as `Map`, `Date` or `Error`.
    pub fn class(&self, js: &mut Context) -> Result<Option<&'static str>> {
        js.run(|cx| Ok(self.raw(cx)?.as_object().and_then(vm::Object::class_name)))
    }

    /// `+value`
    pub fn to_number(&self, js: &mut Context) -> Result<f64> {
        js.run(|cx| self.raw(cx)?.to_number(cx))
    }

    /// `${value}`, with U+FFFD for each lone surrogate.
    pub fn to_string(&self, js: &mut Context) -> Result<String> {
        let convert = |cx: &mut Cx| self.raw(cx).and_then(|value| text_of(cx, value));
        if self.is_string() { js.run_briefly(convert) } else { js.run(convert) }
    }

    /// The code units of `${value}`.
    pub fn to_units(&self, js: &mut Context) -> Result<Vec<u16>> {
        js.run(|cx| Ok(self.raw(cx)?.to_js_string(cx)?.chars(cx).units().collect()))
    }

    /// `value[key]`
    pub fn get<'a>(&self, js: &mut Context, key: impl Into<Key<'a>>) -> Result<Value> {
        self.get_key(js, key.into())
    }

    fn get_key(&self, js: &mut Context, key: Key<'_>) -> Result<Value> {
        js.run_for_value(|cx| key.raw(cx).and_then(|key| self.raw(cx)?.get(cx, key)))
    }

    /// `object[key] = value`, as strict code does it.
    pub fn set<'a>(&self, js: &mut Context, key: impl Into<Key<'a>>, value: impl IntoJs) -> Result<()> {
        let value = value.into_js(js)?;
        self.set_key(js, key.into(), &value)
    }

    fn set_key(&self, js: &mut Context, key: Key<'_>, value: &Value) -> Result<()> {
        js.run(|cx| {
            let (object, key, value) = (self.raw_object(cx)?, key.raw(cx)?, value.raw(cx)?);
            object.set(cx, key, value)
        })
    }

    /// Defines a property as builtins are: writable and configurable, but not enumerable.
    pub fn define(&self, js: &mut Context, name: &str, value: &Value) -> Result<()> {
        self.define_as(js, name, |cx| Ok(Descriptor::data(value.raw(cx)?, Attributes::HIDDEN)))
    }

    /// Defines a configurable accessor that is not enumerable.
    pub fn define_accessor(&self, js: &mut Context, name: &str, getter: &Value, setter: &Value) -> Result<()> {
        self.define_as(js, name, |cx| {
            let (getter, setter) = (getter.raw(cx)?, setter.raw(cx)?);
            Ok(vm::Property::with_accessor(vm::Accessor::new(cx, getter, setter), Attributes::CONFIGURABLE).into())
        })
    }

    fn define_as(
        &self,
        js: &mut Context,
        name: &str,
        describe: impl Fn(&mut Cx) -> JsResult<Descriptor>,
    ) -> Result<()> {
        js.run(|cx| {
            let (object, key, descriptor) = (self.raw_object(cx)?, PropertyKey::from_utf8(cx, name), describe(cx)?);
            object.define_or_throw(cx, key, &descriptor)
        })
    }

    /// `Object.keys(object)`
    pub fn keys(&self, js: &mut Context) -> Result<Vec<String>> {
        js.run(|cx| {
            let object = self.raw_object(cx)?;
            Ok(enumerable_keys(cx, object)?.values().iter().map(|&key| PropertyKey::unpack(key).to_string()).collect())
        })
    }

    /// `value.call(this, ...arguments)`
    pub fn call(&self, js: &mut Context, this: &Value, arguments: &[Value]) -> Result<Value> {
        js.run_for_value(|cx| self.call_raw(cx, this, arguments))
    }

    #[inline]
    pub(crate) fn call_raw(&self, cx: &mut Cx, this: &Value, arguments: &[Value]) -> JsResult<vm::Value> {
        let (callee, this, mut few) = (self.raw(cx)?, this.raw(cx)?, [vm::Value::UNDEFINED; 8]);
        let Some(raw) = few.get_mut(..arguments.len()) else {
            return Value::raw_list(cx, arguments).and_then(|many| callee.call(cx, this, many.values()));
        };
        for (raw, argument) in raw.iter_mut().zip(arguments) {
            *raw = argument.raw(cx)?;
        }
        callee.call(cx, this, raw)
    }

    /// `value[name](...arguments)`
    pub fn call_method(&self, js: &mut Context, name: &str, arguments: &[Value]) -> Result<Value> {
        self.get(js, name)?.call(js, self, arguments)
    }

    /// `new value(...arguments)`
    pub fn construct(&self, js: &mut Context, arguments: &[Value]) -> Result<Value> {
        js.run_for_value(|cx| {
            let (constructor, arguments) = (self.raw_object(cx)?, Value::raw_list(cx, arguments)?);
            constructor.construct(cx, arguments.values(), constructor)
        })
    }
}

/// `${value}`
#[inline]
pub(crate) fn text_of(cx: &mut Cx, value: vm::Value) -> JsResult<String> {
    Ok(match value.to_js_string(cx)?.chars(cx) {
        // SAFETY: ASCII is UTF-8.
        vm::Chars::Latin1(units) if units.is_ascii() => unsafe { String::from_utf8_unchecked(units.to_vec()) },
        chars => chars.to_string(),
    })
}

/// The packed keys that `Object.keys` lists.
pub(crate) fn enumerable_keys(cx: &mut Cx, object: vm::Object) -> JsResult<List> {
    let (all, keys) = (object.own_keys(cx)?, List::new(cx));
    for index in 0..all.len() {
        let key = PropertyKey::unpack(all.at(index));
        if key.as_symbol().is_none() && object.get_own(cx, key)?.is_some_and(vm::Property::is_enumerable) {
            keys.push(cx, key.pack());
        }
    }
    Ok(keys)
}

impl From<bool> for Value {
    #[inline]
    fn from(boolean: bool) -> Value {
        Value(Repr::Boolean(boolean))
    }
}

impl From<f64> for Value {
    #[inline]
    fn from(number: f64) -> Value {
        Value(Repr::Number(number))
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Repr::Boolean(boolean) => boolean.fmt(f),
            Repr::Number(number) => number.fmt(f),
            _ => self.type_of().fmt(f),
        }
    }
}
