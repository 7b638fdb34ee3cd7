//! The internal methods of any object, and the abstract operations on objects that are built from them.
//! <https://tc39.es/ecma262/#sec-operations-on-objects>

use super::reshape::KeyOrigin;
use crate::shape::LAZY_FUNCTION;
use crate::{
    Array, ArrayCell, Attributes, Cx, Descriptor, Intrinsic, JsResult, List, Object, Property, PropertyKey, Protector,
    Throw, Value, key,
};

impl Object {
    #[inline]
    pub fn get_prototype(self, cx: &mut Cx) -> JsResult<Option<Object>> {
        match self.exotic() {
            Some(exotic) => exotic.get_prototype(cx, self),
            None => Ok(self.prototype(cx)),
        }
    }

    pub fn set_prototype(self, cx: &mut Cx, prototype: Option<Object>) -> JsResult<bool> {
        match self.exotic() {
            Some(exotic) => exotic.set_prototype(cx, self, prototype),
            None => Ok(self.ordinary_set_prototype(cx, prototype)),
        }
    }

    pub fn is_extensible(self, cx: &mut Cx) -> JsResult<bool> {
        match self.exotic() {
            Some(exotic) => exotic.is_extensible(cx, self),
            None => Ok(self.ordinary_is_extensible(cx)),
        }
    }

    pub fn prevent_extensions(self, cx: &mut Cx) -> JsResult<bool> {
        match self.exotic() {
            Some(exotic) => exotic.prevent_extensions(cx, self),
            None => {
                self.ordinary_prevent_extensions(cx);
                Ok(true)
            }
        }
    }

    #[inline]
    pub fn get_own(self, cx: &mut Cx, key: PropertyKey) -> JsResult<Option<Property>> {
        match self.exotic_for(key) {
            Some(exotic) => exotic.get_own(cx, self, key),
            None => Ok(self.ordinary_get_own(cx, key)),
        }
    }

    #[inline]
    pub fn has_own(self, cx: &mut Cx, key: PropertyKey) -> JsResult<bool> {
        match self.exotic_for(key) {
            Some(exotic) => Ok(exotic.get_own(cx, self, key)?.is_some()),
            None => Ok(self.locate(cx, key).is_some()),
        }
    }

    /// `[[DefineOwnProperty]]`
    pub fn define(self, cx: &mut Cx, key: PropertyKey, descriptor: &Descriptor) -> JsResult<bool> {
        match self.exotic_for(key) {
            Some(exotic) => exotic.define(cx, self, key, descriptor),
            None => self.ordinary_define(cx, key, descriptor),
        }
    }

    pub fn define_or_throw(self, cx: &mut Cx, key: PropertyKey, descriptor: &Descriptor) -> JsResult<()> {
        if self.define(cx, key, descriptor)? { Ok(()) } else { Err(self.refused_definition(cx, key)) }
    }

    #[cold]
    pub(crate) fn refused_definition(self, cx: &mut Cx, key: PropertyKey) -> Throw {
        if self.exotic_for(key).is_none() && self.locate(cx, key).is_none() {
            cx.type_error(format_args!("Cannot define property {key}, object is not extensible"))
        } else {
            cx.type_error(format_args!("Cannot redefine property: {key}"))
        }
    }

    pub fn create_data_property(self, cx: &mut Cx, key: PropertyKey, value: impl Into<Value>) -> JsResult<bool> {
        self.create_from(cx, key, value.into(), KeyOrigin::Computed)
    }

    pub(crate) fn create_from(self, cx: &mut Cx, key: PropertyKey, value: Value, origin: KeyOrigin) -> JsResult<bool> {
        let property = Property::data(value, Attributes::DEFAULT);
        if self.exotic_for(key).is_none() && self.locate(cx, key).is_none() {
            return self.add(cx, key, property, origin);
        }
        self.define(cx, key, &property.into())
    }

    pub fn create_data_property_or_throw(self, cx: &mut Cx, key: PropertyKey, value: impl Into<Value>) -> JsResult<()> {
        if self.create_data_property(cx, key, value)? { Ok(()) } else { Err(self.refused_definition(cx, key)) }
    }

    pub fn has(self, cx: &mut Cx, key: PropertyKey) -> JsResult<bool> {
        let mut next = Some(self);
        while let Some(object) = next {
            if let Some(exotic) = object.exotic_for(key) {
                cx.check_stack()?;
                return exotic.has(cx, object, key);
            }
            if object.locate(cx, key).is_some() {
                return Ok(true);
            }
            next = object.prototype(cx);
        }
        Ok(false)
    }

    #[inline]
    pub fn get(self, cx: &mut Cx, key: PropertyKey) -> JsResult<Value> {
        self.own_value_by_shape(cx, key).map_or_else(|rest| rest.get_with_receiver(cx, key, self.into()), Ok)
    }

    /// What reading a key from an ordinary object gives if its shape alone says so, which runs no script; or else the object
    /// at which the search goes on.
    #[inline(always)]
    fn own_value_by_shape(self, cx: &Cx, key: PropertyKey) -> Result<Value, Object> {
        if self.kind().is_exotic() || key.as_index().is_some() {
            return Err(self);
        }
        let shape = self.shape(cx);
        let Some((slot, attributes)) = shape.find(key) else {
            if shape.has(LAZY_FUNCTION) || self.is_array_length(key) {
                return Err(self);
            }
            return shape.prototype.get().map_or(Ok(Value::UNDEFINED), Err);
        };
        let value = self.slot(cx, slot).get();
        if attributes.has(Attributes::ACCESSOR) || value.as_lazy().is_some() { Err(self) } else { Ok(value) }
    }

    pub fn get_with_receiver(self, cx: &mut Cx, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        let mut next = Some(self);
        while let Some(object) = next {
            if let Some(exotic) = object.exotic_for(key) {
                cx.check_stack()?;
                return exotic.get(cx, object, key, receiver);
            }
            if let Some(property) = object.ordinary_get_own(cx, key) {
                return property.read(cx, receiver);
            }
            next = object.prototype(cx);
        }
        Ok(Value::UNDEFINED)
    }

    /// `Get` of an integer key up to 2^53.
    #[inline(always)]
    pub fn get_index(self, cx: &mut Cx, index: u64) -> JsResult<Value> {
        if let Some(value) = u32::try_from(index).ok().and_then(|index| self.elements()?.element(index))
            && !self.kind().is_exotic()
        {
            return Ok(value);
        }
        if let Some(value) = self.cast::<super::TypedArrayCell>().and_then(|array| array.try_get(index as usize)) {
            return Ok(value);
        }
        let key = PropertyKey::from_integer(cx, index);
        self.get_with_receiver(cx, key, self.into())
    }

    /// `[[Set]]`
    pub fn set_with_receiver(self, cx: &mut Cx, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        self.set_from(cx, key, value, receiver, KeyOrigin::Computed)
    }

    /// `Set(O, P, V, true)`
    pub fn set(self, cx: &mut Cx, key: PropertyKey, value: impl Into<Value>) -> JsResult<()> {
        let is_done = self.set_with_receiver(cx, key, value.into(), self.into())?;
        if is_done { Ok(()) } else { Err(self.refused_assignment(cx, key, self.into())) }
    }

    /// Says why `[[Set]]` failed, without running script again.
    #[cold]
    pub(crate) fn refused_assignment(self, cx: &mut Cx, key: PropertyKey, receiver: Value) -> Throw {
        let mut next = Some(self);
        let subject = receiver.describe(cx);
        while let Some(object) = next {
            if object.exotic_for(key).is_some_and(|exotic| exotic.runs_script()) {
                return cx.type_error(format_args!("'set' on proxy: trap returned falsish for property '{key}'"));
            }
            match object.get_own(cx, key) {
                Ok(Some(property)) if property.accessor().is_some() => {
                    return cx
                        .type_error(format_args!("Cannot set property {key} of {subject} which has only a getter"));
                }
                Ok(Some(property)) if !property.is_writable() => {
                    let kind = receiver.type_of();
                    return cx
                        .type_error(format_args!("Cannot assign to read only property '{key}' of {kind} '{subject}'"));
                }
                Ok(Some(_)) => break,
                Ok(None) => next = object.prototype(cx),
                Err(throw) => return throw,
            }
        }
        if receiver.is_object() {
            cx.type_error(format_args!("Cannot add property {key}, object is not extensible"))
        } else {
            cx.type_error(format_args!("Cannot create property '{key}' on {} '{subject}'", receiver.type_of()))
        }
    }

    pub fn delete(self, cx: &mut Cx, key: PropertyKey) -> JsResult<bool> {
        match self.exotic_for(key) {
            Some(exotic) => exotic.delete(cx, self, key),
            None => Ok(self.ordinary_delete(cx, key)),
        }
    }

    pub fn delete_or_throw(self, cx: &mut Cx, key: PropertyKey) -> JsResult<()> {
        if self.delete(cx, key)? {
            return Ok(());
        }
        Err(cx.type_error(format_args!("Cannot delete property '{key}' of {}", Value::from(self).describe(cx))))
    }

    /// [Packed](PropertyKey::pack) keys.
    pub fn own_keys(self, cx: &mut Cx) -> JsResult<List> {
        match self.exotic() {
            Some(exotic) => exotic.own_keys(cx, self),
            None => Ok(self.ordinary_own_keys(cx)),
        }
    }

    /// <https://tc39.es/ecma262/#sec-lengthofarraylike>
    #[inline(always)]
    pub fn length_of_array_like(self, cx: &mut Cx) -> JsResult<u64> {
        match self.cast::<ArrayCell>() {
            Some(array) => Ok(array.len().into()),
            None => self.read_length(cx),
        }
    }

    fn read_length(self, cx: &mut Cx) -> JsResult<u64> {
        self.get_often(cx, key!("length"))?.to_length(cx)
    }

    /// The object behind any number of proxies.
    #[inline]
    pub fn behind_proxies(mut self, cx: &mut Cx) -> JsResult<Object> {
        while let Some(target) = self.exotic().map_or(Ok(None), |exotic| exotic.target(cx, self))? {
            self = target;
        }
        Ok(self)
    }

    /// <https://tc39.es/ecma262/#sec-speciesconstructor>; `None` stands for the default.
    pub fn species_constructor(self, cx: &mut Cx) -> JsResult<Option<Object>> {
        let constructor = self.get_often(cx, key!("constructor"))?;
        if constructor.is_undefined() {
            return Ok(None);
        }
        let constructor =
            constructor.as_object().ok_or_else(|| cx.type_error("The .constructor property is not an object"))?;
        let species = constructor.get(cx, key!(@Species))?;
        if !species.is_nullish() && !species.is_constructor() {
            return Err(cx.type_error("object.constructor[Symbol.species] is not a constructor"));
        }
        Ok(species.as_object())
    }
}

impl Array {
    /// Whether `ArraySpeciesCreate` of it would run no script, and make a plain array.
    #[inline]
    pub fn has_default_species(self, cx: &mut Cx) -> bool {
        let is_plain = !self.has(super::element_flags::DERIVED);
        is_plain && self.object().shape(cx).find(key!("constructor")).is_none() && cx.is_intact(Protector::ArraySpecies)
    }
}

impl Object {
    /// <https://tc39.es/ecma262/#sec-arrayspeciescreate>
    pub fn array_species_create(self, cx: &mut Cx, length: u64) -> JsResult<Object> {
        let mut species = Value::UNDEFINED;
        if !self.cast::<ArrayCell>().is_some_and(|array| array.has_default_species(cx))
            && Value::from(self).is_array(cx)?
        {
            species = self.get(cx, key!("constructor"))?;
        }
        if let Some(constructor) = species.as_object() {
            let realm = if constructor.is_constructor() { constructor.function_realm(cx)? } else { cx.realm() };
            let is_foreign = realm != cx.realm() && realm.is(constructor, Intrinsic::Array);
            species = if is_foreign { Value::NULL } else { constructor.get(cx, key!(@Species))? };
            species = if species.is_null() { Value::UNDEFINED } else { species };
        }
        match species.as_object() {
            Some(constructor) => constructor.construct(cx, &[length.into()], constructor),
            None if species.is_undefined() => Array::with_length(cx, length).map(Array::object),
            None => Err(cx.type_error("object.constructor[Symbol.species] is not a constructor")),
        }
    }
}

impl Value {
    /// <https://tc39.es/ecma262/#sec-getv>
    #[inline]
    pub fn get(self, cx: &mut Cx, key: PropertyKey) -> JsResult<Value> {
        match self.as_object() {
            Some(object) => object.get(cx, key),
            None => self.get_of_primitive(cx, key),
        }
    }

    fn get_of_primitive(self, cx: &mut Cx, key: PropertyKey) -> JsResult<Value> {
        if let Some(own) = self.as_string().and_then(|string| string.own_property(cx, key)) {
            return Ok(own.value);
        }
        match self.wrapper_prototype(cx) {
            Some(prototype) => prototype.get_with_receiver(cx, key, self),
            None => Err(cx.type_error(format_args!("Cannot read properties of {self:?} (reading '{key}')"))),
        }
    }

    /// <https://tc39.es/ecma262/#sec-getmethod>
    #[inline]
    pub fn get_method(self, cx: &mut Cx, key: PropertyKey) -> JsResult<Option<Object>> {
        let method = self.get_often(cx, key)?;
        if method.is_nullish() { Ok(None) } else { method.to_callable(cx).map(Some) }
    }

    /// <https://tc39.es/ecma262/#sec-invoke>
    pub fn invoke(self, cx: &mut Cx, key: PropertyKey, arguments: &[Value]) -> JsResult<Value> {
        self.get_often(cx, key)?.call(cx, self, arguments)
    }

    /// <https://tc39.es/ecma262/#sec-isarray>
    #[inline]
    pub fn is_array(self, cx: &mut Cx) -> JsResult<bool> {
        self.as_object().map_or(Ok(false), |object| Ok(object.behind_proxies(cx)?.cast::<ArrayCell>().is_some()))
    }

    /// <https://tc39.es/ecma262/#sec-createlistfromarraylike>, for use as arguments: the result may be the array's
    /// own elements, so it must be copied before any script runs.
    #[inline(always)]
    pub fn to_arguments<'a>(self, cx: &mut Cx) -> JsResult<&'a [Value]> {
        match self.cast::<ArrayCell>().filter(|array| array.is_dense() && !array.has(super::element_flags::HOLEY)) {
            Some(packed) => Ok(packed.values()),
            None => self.array_like_to_arguments(cx),
        }
    }

    fn array_like_to_arguments<'a>(self, cx: &mut Cx) -> JsResult<&'a [Value]> {
        let object = self.as_object().ok_or_else(|| cx.type_error("CreateListFromArrayLike called on non-object"))?;
        let length = object.length_of_array_like(cx)?;
        if let Some(elements) = object.elements().filter(|_| !object.kind().is_exotic())
            && u64::from(elements.len()) == length
            && !elements.has(super::element_flags::HOLEY)
        {
            return Ok(elements.values());
        }
        cx.check_argument_count(length as usize)?;
        let list = List::with_capacity(cx, length as usize);
        if let Some(typed) = object.cast::<super::TypedArrayCell>() {
            (0..length as usize).map_while(|index| typed.try_get(index)).for_each(|value| list.push(cx, value));
        }
        for index in list.len() as u64..length {
            let value = object.get_index(cx, index)?;
            list.push(cx, value);
        }
        Ok(list.values())
    }
}
