//! The objects that box primitives.

use crate::{
    Attributes, Class, Cx, Descriptor, Exotic, Field, Internal, Intrinsic, JsResult, JsString, List, Object, Property,
    PropertyKey, Trace, Value, Variant, key,
};
use propfan_heap::Tracer;

/// A Boolean, Number, Symbol or BigInt object.
struct Wrapper(Field<Value>);
struct StringWrapper(Field<JsString>);

impl Trace for Wrapper {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace(tracer);
    }
}

impl Trace for StringWrapper {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace(tracer);
    }
}

impl Class for Wrapper {
    const NAME: &'static str = "Object";
}

impl Class for StringWrapper {
    const NAME: &'static str = "String";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&StringMethods);
}

/// <https://tc39.es/ecma262/#sec-string-exotic-objects>; `length` is an ordinary property.
struct StringMethods;

fn text_of(object: Object) -> JsString {
    object.unwrapped().and_then(Value::as_string).unwrap_or_else(JsString::empty)
}

impl Exotic for StringMethods {
    fn intercepts(&self, key: PropertyKey) -> bool {
        key.as_index().is_some()
    }

    fn get_own(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        Ok(text_of(object).own_property(cx, key).or_else(|| object.ordinary_get_own(cx, key)))
    }

    fn define(&self, cx: &mut Cx, object: Object, key: PropertyKey, descriptor: &Descriptor) -> JsResult<bool> {
        match text_of(object).own_property(cx, key) {
            Some(character) => Ok(descriptor.is_compatible(cx, character)),
            None => object.ordinary_define(cx, key, descriptor),
        }
    }

    fn delete(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(text_of(object).own_property(cx, key).is_none() && object.ordinary_delete(cx, key))
    }

    fn own_keys(&self, cx: &mut Cx, object: Object) -> JsResult<List> {
        let (keys, length) = (List::new(cx), text_of(object).length);
        cx.ensure_room(length as usize * 16)?;
        (0..length).for_each(|index| keys.push(cx, PropertyKey::index(index).pack()));
        object.ordinary_own_keys(cx).values().iter().for_each(|&key| keys.push(cx, key));
        Ok(keys)
    }
}

impl JsString {
    /// The length, or a character.
    #[inline]
    pub(crate) fn own_property(self, cx: &mut Cx, key: PropertyKey) -> Option<Property> {
        if key == key!("length") {
            return Some(Property::data(self.length, Attributes::NONE));
        }
        let index = key.as_index()?;
        let unit = self.chars(cx).get(index as usize)?;
        Some(Property::data(JsString::from_unit(cx, unit), Attributes::ENUMERABLE))
    }
}

impl Object {
    /// Boxes a primitive other than `null` and `undefined`.
    pub fn wrapping(cx: &mut Cx, primitive: Value, prototype: Object) -> Object {
        let Some(string) = primitive.as_string() else {
            return Internal::with_prototype(cx, Some(prototype), Wrapper(primitive.into())).object();
        };
        let object = Internal::with_prototype(cx, Some(prototype), StringWrapper(string.into())).object();
        object.put(cx, key!("length"), string.length, Attributes::NONE);
        object
    }

    /// The primitive that this object boxes.
    #[inline(always)]
    pub fn unwrapped(self) -> Option<Value> {
        let other = || self.cast::<Internal<Wrapper>>().map(|wrapper| wrapper.0.get());
        self.cast::<Internal<StringWrapper>>().map(|wrapper| wrapper.0.get().into()).or_else(other)
    }
}

impl Value {
    /// Where the lookup of a primitive's property starts; none for `null`, `undefined` and objects.
    pub fn wrapper_prototype(self, cx: &mut Cx) -> Option<Object> {
        Some(cx.intrinsic(match self.variant() {
            Variant::String(_) => Intrinsic::StringPrototype,
            Variant::Number(_) => Intrinsic::NumberPrototype,
            Variant::Boolean(_) => Intrinsic::BooleanPrototype,
            Variant::Symbol(_) => Intrinsic::SymbolPrototype,
            Variant::BigInt(_) => Intrinsic::BigIntPrototype,
            Variant::Undefined | Variant::Null | Variant::Object(_) => return None,
        }))
    }
}
