//! The changes that take an object from one shape to another, and that break the watches on an owned one.

use super::element_flags::{DERIVED, FROZEN, READ_ONLY};
use crate::shape::{HAS_INDEX_KEYS, LAZY_FUNCTION, NOT_EXTENSIBLE, PROTOTYPE, Table};
use crate::{
    Array, ArrayCell, Attributes, Cx, Degradation, JsResult, Kind, Object, Observation, Property, PropertyKey, Shape,
    ShapeEntry, Storage, Value, key,
};

/// An object that gets more properties than this, by keys that no object had before, is being used as a table.
const MAX_NOVEL_KEYS: u32 = 24;
const MAX_SHARED_KEYS: u32 = 1000;
/// A larger object changes an attribute in place, and stops sharing its shape.
const MAX_REPLAYED_KEYS: u32 = 64;
/// The longest run of holes that a store may leave in dense elements.
pub(super) const MAX_GAP: u32 = 1024;

/// How the key of a new property was chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeyOrigin {
    Source,
    Computed,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Integrity {
    Sealed,
    Frozen,
}

impl Object {
    /// The shape, once any lazy function properties are in it.
    #[inline(always)]
    pub fn full_shape(self, cx: &mut Cx) -> Shape {
        if self.shape(cx).has(LAZY_FUNCTION) {
            self.make_function_properties(cx);
        }
        self.shape(cx)
    }

    /// Gives the object a shape of its own, unless it has one.
    #[inline]
    pub fn own_shape(self, cx: &mut Cx) -> Shape {
        let shape = self.full_shape(cx);
        if shape.is_owned() {
            return shape;
        }
        let owned = shape.owned_copy(cx);
        self.set_shape(cx, owned);
        owned
    }

    /// A prototype has an owned shape and no dense elements, so that every change to it can break watches.
    #[inline]
    pub(crate) fn become_prototype(self, cx: &mut Cx) -> Shape {
        if !self.shape(cx).has(PROTOTYPE) {
            self.make_elements_sparse(cx);
            self.own_shape(cx).header().add_flags(PROTOTYPE);
        }
        self.shape(cx)
    }

    /// Adds a property that the object lacks, to its shape.
    #[inline]
    pub(crate) fn add_to_shape(self, cx: &mut Cx, key: PropertyKey, property: Property, origin: KeyOrigin) {
        let shape = self.full_shape(cx);
        let slot = shape.count();
        let limit = if origin == KeyOrigin::Source { MAX_SHARED_KEYS } else { MAX_NOVEL_KEYS };
        let shared = match shape.is_owned() || key.as_index().is_some() {
            true => None,
            false if slot < limit => Some(shape.with_key(cx, key, property.attributes)),
            false => shape.existing_transition(cx, key, property.attributes),
        };
        if shared.is_none() && !shape.is_owned() {
            let why = if key.as_index().is_some() { Degradation::SparseElements } else { Degradation::ManyKeys };
            cx.observe(Observation::Degraded(self, why));
        }
        self.reserve_overflow(cx, (slot + 1).saturating_sub(shape.inline_capacity()));
        match shared {
            Some(shared) => self.set_shape(cx, shared),
            None => self.add_to_owned_shape(cx, ShapeEntry { key, attributes: property.attributes }),
        }
        self.slot(cx, slot).set(cx, property.value);
    }

    fn add_to_owned_shape(self, cx: &mut Cx, entry: ShapeEntry) {
        let shape = self.own_shape(cx);
        cx.heap.pin(entry.key.bits());
        shape.edit(|table| table.push(entry));
        cx.heap.add_old_external_bytes(2 * size_of::<ShapeEntry>());
        if entry.key.as_index().is_some() {
            shape.header().add_flags(HAS_INDEX_KEYS);
            shape.properties.watches.invalidate(cx, key!(@AnyElement));
        } else {
            shape.properties.watches.invalidate(cx, entry.key);
        }
    }

    /// Adds an element that the object lacks. An array's length is writable, or above `index`.
    pub(crate) fn add_element(self, cx: &mut Cx, index: u32, property: Property) -> JsResult<()> {
        let array = self.cast::<ArrayCell>();
        let length = self.elements().map_or(0, |elements| elements.capacity.get());
        let can_be_dense = property.attributes == Attributes::DEFAULT
            && index.saturating_sub(length) <= if array.is_some() { MAX_GAP } else { MAX_GAP / 8 }.max(length / 2)
            && (index as usize) < Storage::MAX_LENGTH
            && !self.shape(cx).has(PROTOTYPE)
            && self.kind() != Kind::SparseArray;
        if can_be_dense {
            return self.elements_or_new(cx).store(cx, index, property.value);
        }
        if array.is_some() {
            if self.kind() == Kind::Array {
                cx.observe(Observation::Degraded(self, Degradation::SparseElements));
            }
            self.make_elements_sparse(cx);
        }
        self.add_to_shape(cx, PropertyKey::index(index), property, KeyOrigin::Computed);
        if let Some(array) = array {
            array.length.set(array.len().max(index + 1));
            array.densify_if_crowded(cx);
        }
        Ok(())
    }

    /// The holder of dense elements, for an object that may have them.
    pub(crate) fn elements_or_new(self, cx: &mut Cx) -> Array {
        self.elements().unwrap_or_else(|| {
            let elements = Array::hidden(cx);
            self.overflow_or_new(cx).elements.set(cx, Some(elements));
            elements
        })
    }

    /// Moves the dense elements to the shape.
    pub(crate) fn make_elements_sparse(self, cx: &mut Cx) {
        let Some(elements) = self.elements() else { return };
        let (fields, attributes) = (elements.fields(), elements.element_attributes());
        let shape = self.own_shape(cx);
        if self.kind() == Kind::Array {
            elements.replace_storage(cx, Storage::empty());
            self.header.kind.set(Kind::SparseArray as u8);
            shape.object_kind.set(Kind::SparseArray);
        } else {
            self.overflow_or_new(cx).elements.set_unbarriered(None);
        }
        for (index, value) in (0..).zip(fields).filter_map(|(index, field)| Some((index, field.get().present()?))) {
            self.add_to_shape(cx, PropertyKey::index(index), Property { value, attributes }, KeyOrigin::Computed);
        }
    }

    /// Assigns to the existing data property in `slot`.
    #[inline(always)]
    pub(crate) fn assign_slot(self, cx: &mut Cx, slot: u32, attributes: Attributes, value: Value) {
        let shape = self.shape(cx);
        shape.note_assignment(cx, slot);
        if shape.is_owned() && !attributes.has(Attributes::MUTABLE) {
            let learnt = if attributes.has(Attributes::ASSIGNED) { Attributes::MUTABLE } else { Attributes::ASSIGNED };
            self.set_owned_attributes(cx, slot, attributes.without(Attributes::PRISTINE).with(learnt));
        }
        self.slot(cx, slot).set(cx, value);
    }

    fn set_owned_attributes(self, cx: &mut Cx, slot: u32, attributes: Attributes) {
        let shape = self.own_shape(cx);
        let names =
            shape.enumerable_names.get().filter(|_| shape.entry(slot).attributes.visible() == attributes.visible());
        shape.edit(|table| table.set_attributes(slot, attributes));
        shape.enumerable_names.set(cx, names);
        shape.properties.watches.invalidate(cx, shape.entry(slot).key);
    }

    /// Replaces the existing property in `slot`.
    pub(crate) fn redefine_slot(self, cx: &mut Cx, slot: u32, property: Property) {
        let shape = self.shape(cx);
        let ShapeEntry { key, attributes } = shape.entry(slot);
        if attributes.visible() == property.attributes {
            return self.assign_slot(cx, slot, attributes, property.value);
        }
        if shape.is_owned() || shape.count() > MAX_REPLAYED_KEYS {
            self.set_owned_attributes(cx, slot, property.attributes);
        } else {
            let change = |entry: ShapeEntry| if entry.key == key { property.attributes } else { entry.attributes };
            let next = shape.replayed(cx, shape.root(), change);
            self.set_shape(cx, next);
        }
        self.slot(cx, slot).set(cx, property.value);
    }

    pub(crate) fn delete_slot(self, cx: &mut Cx, slot: u32) {
        self.slot(cx, slot).set_unbarriered(Value::UNDEFINED);
        let shape = self.shape(cx);
        if let Some(parent) = shape.without_last_key().filter(|_| slot + 1 == shape.count()) {
            return self.set_shape(cx, parent);
        }
        if !shape.is_owned() {
            cx.observe(Observation::Degraded(self, Degradation::DeletedProperty));
        }
        let shape = self.own_shape(cx);
        shape.properties.watches.invalidate(cx, shape.entry(slot).key);
        if shape.edit(|table| table.delete(slot)) {
            self.retain_slots(cx, |_| true);
        }
    }

    /// Drops some entries of an owned shape, and closes all gaps.
    fn retain_slots(self, cx: &mut Cx, keep: impl Fn(ShapeEntry) -> bool) {
        let shape = self.shape(cx);
        let mut entries = Vec::new();
        for (slot, entry) in shape.entries().filter(|&(_, entry)| keep(entry)) {
            self.slot(cx, entries.len() as u32).set(cx, self.slot(cx, slot).get());
            entries.push(entry);
        }
        (entries.len() as u32..shape.count()).for_each(|slot| self.slot(cx, slot).set_unbarriered(Value::UNDEFINED));
        shape.edit(|table| *table = Table::from_entries(entries));
        shape.properties.watches.invalidate_all(cx);
    }

    /// Sets the prototype with no checks.
    pub fn replace_prototype(self, cx: &mut Cx, prototype: Option<Object>) {
        prototype.into_iter().for_each(|prototype| _ = prototype.become_prototype(cx));
        let shape = self.full_shape(cx);
        if self.cast::<ArrayCell>().is_some() {
            self.header.add_flags(DERIVED);
        }
        if shape.is_owned() || shape.count() > MAX_REPLAYED_KEYS {
            let shape = self.own_shape(cx);
            shape.prototype.set(cx, prototype);
            shape.properties.watches.invalidate_all(cx);
        } else {
            let root = Shape::root_for(cx, prototype, self.kind(), shape.inline_capacity() as u8);
            let next = shape.replayed(cx, root, |entry| entry.attributes);
            self.set_shape(cx, next);
        }
    }

    pub fn ordinary_prevent_extensions(self, cx: &mut Cx) {
        if self.ordinary_is_extensible(cx) {
            self.make_elements_sparse(cx);
            self.mark_not_extensible(cx);
        }
    }

    fn mark_not_extensible(self, cx: &mut Cx) {
        let shape = self.full_shape(cx);
        if shape.is_owned() {
            shape.header().add_flags(NOT_EXTENSIBLE);
        } else if !shape.has(NOT_EXTENSIBLE) {
            let next = shape.not_extensible(cx);
            self.set_shape(cx, next);
        }
    }

    /// <https://tc39.es/ecma262/#sec-setintegritylevel>, for an object that is not exotic.
    pub fn ordinary_set_integrity(self, cx: &mut Cx, level: Integrity) {
        let lost = Attributes::CONFIGURABLE.with_if(Attributes::WRITABLE, level == Integrity::Frozen);
        if level == Integrity::Frozen && self.cast::<ArrayCell>().is_some() {
            self.header.add_flags(FROZEN | READ_ONLY);
        } else if self.kind() != Kind::Array || !self.header.has(FROZEN) {
            self.make_elements_sparse(cx);
        }
        let change =
            |entry: ShapeEntry| if entry.key.is_private() { entry.attributes } else { entry.attributes.without(lost) };
        let shape = self.full_shape(cx);
        if shape.is_owned() || shape.count() > MAX_REPLAYED_KEYS {
            for (slot, entry) in shape.entries().filter(|&(_, entry)| change(entry) != entry.attributes) {
                self.set_owned_attributes(cx, slot, change(entry));
            }
        } else {
            let next = shape.replayed(cx, shape.root(), change);
            self.set_shape(cx, next);
        }
        self.mark_not_extensible(cx);
    }
}

impl Array {
    #[inline(always)]
    pub(super) fn element_attributes(self) -> Attributes {
        if self.has(FROZEN) { Attributes::ENUMERABLE } else { Attributes::DEFAULT }
    }

    pub(super) fn set_sparse_length(self, cx: &mut Cx, wanted: u32) -> bool {
        let (object, old_length) = (self.object(), self.len());
        let shape = object.shape(cx);
        if old_length.saturating_sub(wanted) <= shape.count() {
            let blocked =
                (wanted..old_length).rev().find(|&index| !object.ordinary_delete(cx, PropertyKey::index(index)));
            self.length.set(blocked.map_or(wanted, |index| index + 1));
        } else {
            let fixed = shape.entries().filter(|(_, entry)| !entry.attributes.has(Attributes::CONFIGURABLE));
            self.length.set(fixed.filter_map(|(_, entry)| Some(entry.key.as_index()? + 1)).fold(wanted, u32::max));
            object.retain_slots(cx, |entry| entry.key.as_index().is_none_or(|index| index < self.len()));
        }
        self.len() == wanted
    }

    /// Makes a sparse array dense again once enough of its elements exist, as when it is filled from the end.
    fn densify_if_crowded(self, cx: &mut Cx) {
        let (object, length) = (self.object(), self.len());
        let shape = object.shape(cx);
        let elements =
            || shape.entries().filter_map(|(slot, entry)| Some((slot, entry.key.as_index()?, entry.attributes)));
        let is_worthwhile =
            shape.count().is_power_of_two() && length / 16 < shape.count() && length < Array::MAX_PREALLOCATED;
        if !is_worthwhile
            || shape.has(PROTOTYPE | NOT_EXTENSIBLE)
            || self.has(FROZEN)
            || elements().any(|(.., attributes)| attributes.visible() != Attributes::DEFAULT)
        {
            return;
        }
        let storage = Storage::filled(cx, length as usize, Value::HOLE);
        elements()
            .for_each(|(slot, index, _)| storage.fields()[index as usize].set_unbarriered(object.slot(cx, slot).get()));
        object.retain_slots(cx, |entry| entry.key.as_index().is_none());
        shape.header().remove_flags(HAS_INDEX_KEYS);
        shape.object_kind.set(Kind::Array);
        self.header().kind.set(Kind::Array as u8);
        self.header().remove_flags(super::element_flags::KIND | READ_ONLY);
        self.header().add_flags(super::element_flags::ANY | super::element_flags::HOLEY);
        self.replace_storage(cx, storage);
    }
}
