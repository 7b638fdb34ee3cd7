//! The internal methods of ordinary objects and arrays.
//! <https://tc39.es/ecma262/#sec-ordinary-object-internal-methods-and-internal-slots>

use super::element_flags::FROZEN;
use super::reshape::KeyOrigin;
use crate::shape::{HAS_INDEX_KEYS, LAZY_FUNCTION, NOT_EXTENSIBLE};
use crate::{
    Array, ArrayCell, Attributes, Cx, Descriptor, Intrinsic, JsResult, List, Object, Property, PropertyKey, Storage,
    Value, key,
};

/// Where an own property is kept.
#[derive(Clone, Copy)]
pub(crate) enum Location {
    /// The attributes include what the engine has learnt.
    Slot(u32, Attributes),
    Element(Array, u32),
    Length(Array),
}

impl Object {
    /// The prototype in the shape, which is `[[GetPrototypeOf]]` for everything but a proxy.
    #[inline(always)]
    pub fn prototype(self, cx: &Cx) -> Option<Object> {
        self.shape(cx).prototype.get()
    }

    #[inline(always)]
    pub(crate) fn is_array_length(self, key: PropertyKey) -> bool {
        key == key!("length") && self.cast::<ArrayCell>().is_some()
    }

    /// Whether a prototype has an element, or might claim to.
    pub fn may_inherit_elements(self, cx: &Cx) -> bool {
        std::iter::successors(self.prototype(cx), |object| object.prototype(cx))
            .any(|object| object.shape(cx).has(HAS_INDEX_KEYS) || object.kind().is_exotic())
    }

    #[inline(always)]
    pub(crate) fn locate(self, cx: &mut Cx, key: PropertyKey) -> Option<Location> {
        let mut shape = self.shape(cx);
        if let Some(index) = key.as_index() {
            if let Some(elements) = self.elements().filter(|elements| elements.element(index).is_some()) {
                return Some(Location::Element(elements, index));
            }
            if !shape.has(HAS_INDEX_KEYS) {
                return None;
            }
        } else if self.is_array_length(key) {
            return self.cast().map(Location::Length);
        } else if shape.has(LAZY_FUNCTION) && [key!("length"), key!("name"), key!("prototype")].contains(&key) {
            shape = self.full_shape(cx);
        }
        shape.find(key).map(|(slot, attributes)| Location::Slot(slot, attributes))
    }

    #[inline(always)]
    fn property_at(self, cx: &mut Cx, location: Location) -> Property {
        match location {
            Location::Slot(slot, attributes) => {
                Property { value: self.materialized(cx, slot), attributes: attributes.visible() }
            }
            Location::Element(elements, index) => {
                Property::data(elements.fields()[index as usize].get(), elements.element_attributes())
            }
            Location::Length(array) => {
                Property::data(array.len(), Attributes::NONE.with_if(Attributes::WRITABLE, !array.has(FROZEN)))
            }
        }
    }

    #[inline(always)]
    pub fn ordinary_get_own(self, cx: &mut Cx, key: PropertyKey) -> Option<Property> {
        let location = self.locate(cx, key)?;
        Some(self.property_at(cx, location))
    }

    #[inline]
    pub fn ordinary_is_extensible(self, cx: &Cx) -> bool {
        !self.shape(cx).has(NOT_EXTENSIBLE)
    }

    pub fn ordinary_set_prototype(self, cx: &mut Cx, prototype: Option<Object>) -> bool {
        if prototype == self.prototype(cx) {
            return true;
        }
        let is_immutable =
            self.shape(cx).properties.realm.get().is_some_and(|realm| realm.is(self, Intrinsic::ObjectPrototype));
        // Only an object that is a prototype already can close a cycle. A proxy's shape has no prototype.
        let makes_cycle = prototype == Some(self)
            || (self.shape(cx).has(crate::shape::PROTOTYPE)
                && std::iter::successors(prototype, |object| object.prototype(cx)).any(|object| object == self));
        if is_immutable || makes_cycle || !self.ordinary_is_extensible(cx) {
            return false;
        }
        self.replace_prototype(cx, prototype);
        true
    }

    /// Adds or replaces a name or symbol with no checks: for objects that the engine has just made.
    pub fn put(self, cx: &mut Cx, key: PropertyKey, value: impl Into<Value>, attributes: Attributes) {
        let property = Property { value: value.into(), attributes };
        match self.full_shape(cx).find(key) {
            Some((slot, _)) => self.redefine_slot(cx, slot, property),
            None => self.add_to_shape(cx, key, property, KeyOrigin::Source),
        }
    }

    /// Adds a property that the object lacks, if it may have one more.
    #[inline]
    pub(crate) fn add(self, cx: &mut Cx, key: PropertyKey, property: Property, origin: KeyOrigin) -> JsResult<bool> {
        if !self.ordinary_is_extensible(cx) && !key.is_private() {
            return Ok(false);
        }
        match key.as_index() {
            Some(index) if self.cast::<ArrayCell>().is_some_and(|array| array.has(FROZEN) && index >= array.len()) => {
                return Ok(false);
            }
            Some(index) => self.add_element(cx, index, property)?,
            None => self.add_to_shape(cx, key, property, origin),
        }
        Ok(true)
    }

    pub fn ordinary_define(self, cx: &mut Cx, key: PropertyKey, descriptor: &Descriptor) -> JsResult<bool> {
        let Some(location) = self.locate(cx, key) else {
            let property = descriptor.apply(cx, None);
            return self.add(cx, key, property, KeyOrigin::Computed);
        };
        if let Location::Length(array) = location {
            return array.define_length(cx, descriptor);
        }
        let current = self.property_at(cx, location);
        if !descriptor.is_compatible(cx, current) {
            return Ok(false);
        }
        let property = descriptor.apply(cx, Some(current));
        match location {
            _ if (property.value, property.attributes) == (current.value, current.attributes) => {}
            Location::Slot(slot, _) => self.redefine_slot(cx, slot, property),
            Location::Element(elements, _) if elements.has(FROZEN) => {}
            Location::Element(elements, index) if property.attributes == current.attributes => {
                elements.store(cx, index, property.value)?
            }
            Location::Element(..) | Location::Length(_) => {
                self.make_elements_sparse(cx);
                return self.ordinary_define(cx, key, descriptor);
            }
        }
        Ok(true)
    }

    /// `[[Set]]` of an object whose own `[[GetOwnProperty]]` may be exotic.
    pub fn ordinary_set(self, cx: &mut Cx, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        match (self.get_own(cx, key)?, self.prototype(cx)) {
            (None, Some(parent)) => parent.set_with_receiver(cx, key, value, receiver),
            (found, _) => set_past(cx, found, key, value, receiver),
        }
    }

    #[inline]
    pub(crate) fn set_from(
        self,
        cx: &mut Cx,
        key: PropertyKey,
        value: Value,
        receiver: Value,
        origin: KeyOrigin,
    ) -> JsResult<bool> {
        let (is_receiver, mut holder) = (receiver == self.into(), self);
        let found = loop {
            if let Some(exotic) = holder.exotic_for(key) {
                cx.check_stack()?;
                return exotic.set(cx, holder, key, value, receiver);
            }
            match (holder.locate(cx, key), holder.prototype(cx)) {
                (Some(Location::Slot(slot, attributes)), _)
                    if is_receiver && holder == self && attributes.has(Attributes::WRITABLE) =>
                {
                    self.assign_slot(cx, slot, attributes, value);
                    return Ok(true);
                }
                (Some(location), _) => break Some(holder.property_at(cx, location)),
                (None, Some(parent)) => holder = parent,
                (None, None) => break None,
            }
        };
        if is_receiver && found.is_none_or(|found| holder != self && found.is_writable()) {
            return self.add(cx, key, Property::data(value, Attributes::DEFAULT), origin);
        }
        set_past(cx, found, key, value, receiver)
    }

    pub fn ordinary_delete(self, cx: &mut Cx, key: PropertyKey) -> bool {
        match self.locate(cx, key) {
            None => true,
            Some(Location::Slot(slot, attributes)) if attributes.has(Attributes::CONFIGURABLE) => {
                self.delete_slot(cx, slot);
                true
            }
            // Unsharing a literal's elements fails only when the script is being stopped anyway.
            Some(Location::Element(elements, index)) => !elements.has(FROZEN) && elements.punch(cx, index).is_ok(),
            Some(Location::Slot(..) | Location::Length(_)) => false,
        }
    }

    /// [Packed](PropertyKey::pack) keys: indices in ascending order, then names, then symbols.
    pub fn ordinary_own_keys(self, cx: &mut Cx) -> List {
        let shape = self.full_shape(cx);
        let keys = List::with_capacity(cx, shape.count() as usize + 1);
        let dense = self.elements().map_or(&[][..], Array::values);
        let mut indices: Vec<u32> =
            (0..).zip(dense).filter(|(_, value)| !value.is_hole()).map(|(index, _)| index).collect();
        if shape.has(HAS_INDEX_KEYS) {
            indices.extend(shape.entries().filter_map(|(_, entry)| entry.key.as_index()));
            indices.sort_unstable();
        }
        indices.into_iter().for_each(|index| keys.push(cx, PropertyKey::index(index).pack()));
        if self.cast::<ArrayCell>().is_some() {
            keys.push(cx, key!("length").pack());
        }
        shape.entries().filter_map(|(_, entry)| entry.key.as_name()).for_each(|name| keys.push(cx, name));
        let symbols = shape.entries().filter_map(|(_, entry)| entry.key.as_symbol());
        symbols.filter(|symbol| !symbol.is_private()).for_each(|symbol| keys.push(cx, symbol));
        keys
    }

    /// The enumerable own names, as atoms, if they are all the enumerable string keys that the object has. The shape
    /// keeps them, so they are the same storage for as long as the keys stay the same.
    #[inline(always)]
    pub fn enumerable_names(self, cx: &mut Cx) -> Option<Storage> {
        let shape = self.shape(cx);
        if self.kind().is_exotic()
            || shape.has(HAS_INDEX_KEYS)
            || self.elements().is_some_and(|elements| !elements.is_empty())
        {
            return None;
        }
        Some(shape.listed_names(cx))
    }

    /// The shape, if it is shared and its keys are exactly these [enumerable names](Object::enumerable_names). It never
    /// changes, so while the object keeps it, the value of each name is in the slot at the name's position.
    #[inline(always)]
    pub fn shape_listing(self, cx: &Cx, names: Storage) -> Option<crate::Shape> {
        Some(self.shape(cx)).filter(|shape| !shape.is_owned() && shape.count() as usize == names.fields().len())
    }

    /// The value in a slot, if the object still has this shared shape and the property is no accessor.
    #[inline(always)]
    pub fn data_in_slot(self, cx: &Cx, shape: crate::Shape, slot: u32) -> Option<Value> {
        if self.shape_id() != shape.id() {
            return None;
        }
        Some(self.slot(cx, slot).get()).filter(|value| value.kind() != Some(crate::Kind::Accessor))
    }
}

impl crate::Shape {
    /// The enumerable names, as atoms.
    #[inline(always)]
    pub(crate) fn listed_names(self, cx: &mut Cx) -> Storage {
        self.enumerable_names.get().unwrap_or_else(|| list_enumerable_names(cx, self))
    }
}

#[inline(never)]
fn list_enumerable_names(cx: &mut Cx, shape: crate::Shape) -> Storage {
    let entries = shape.entries().filter(|(_, entry)| entry.attributes.has(Attributes::ENUMERABLE));
    // The shape keeps the names alive.
    let names: Vec<Value> = entries.filter_map(|(_, entry)| Some(entry.key.as_name()?.into())).collect();
    let names = if names.is_empty() { Storage::empty() } else { Storage::copy_of(cx, &names, names.len()) };
    shape.enumerable_names.set(cx, Some(names));
    let data = shape.entries().take_while(|(_, entry)| !entry.attributes.has(Attributes::ACCESSOR));
    shape.leading_data.set(data.count() as u32);
    names
}

/// <https://tc39.es/ecma262/#sec-ordinarysetwithowndescriptor>, from step 2.
fn set_past(cx: &mut Cx, found: Option<Property>, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
    if let Some(accessor) = found.and_then(Property::accessor) {
        return accessor.write(cx, receiver, value);
    }
    let Some(receiver) = receiver.as_object().filter(|_| found.is_none_or(Property::is_writable)) else {
        return Ok(false);
    };
    match receiver.get_own(cx, key)? {
        Some(existing) => Ok(existing.is_writable()
            && receiver.define(cx, key, &Descriptor { value: Some(value), ..Descriptor::default() })?),
        None => receiver.create_data_property(cx, key, value),
    }
}

impl Array {
    /// <https://tc39.es/ecma262/#sec-arraysetlength>
    fn define_length(self, cx: &mut Cx, descriptor: &Descriptor) -> JsResult<bool> {
        let length = match descriptor.value {
            Some(value) => {
                let length = value.to_uint32(cx)?;
                if f64::from(length) != value.to_number(cx)? {
                    return Err(cx.range_error("Invalid array length"));
                }
                length
            }
            None => self.len(),
        };
        let current = self.object().property_at(cx, Location::Length(self));
        if !(Descriptor { value: Some(length.into()), ..*descriptor }).is_compatible(cx, current) {
            return Ok(false);
        }
        let is_complete = length == self.len() || self.set_length(cx, length)?;
        if descriptor.writable == Some(false) && !self.has(FROZEN) {
            self.object().make_elements_sparse(cx);
            self.header().add_flags(FROZEN);
        }
        Ok(is_complete)
    }
}
