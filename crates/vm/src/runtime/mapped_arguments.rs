//! The arguments object whose elements are the parameters of a sloppy function.
//! <https://tc39.es/ecma262/#sec-arguments-exotic-objects>

use crate::{
    Class, Cx, Descriptor, Exotic, Field, Gc, Internal, Intrinsic, JsResult, Object, Property, PropertyKey, Scope,
    ScopeCell, Storage, Trace, Value, trusted, values_of,
};

#[derive(Trace)]
struct MappedArguments {
    scope: Field<Scope>,
    /// For each of the first elements, its slot in the scope while it is mapped.
    slots: Field<Storage>,
}

impl Class for MappedArguments {
    const NAME: &'static str = "Arguments";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&Methods);
}

pub fn map_arguments(cx: &mut Cx, unmapped: Value, scope: Value, slots: Value) -> JsResult<Value> {
    let unmapped: Object = trusted(unmapped);
    let Some(elements) = unmapped.elements().filter(|elements| !elements.is_empty()) else {
        return Ok(unmapped.into());
    };
    let slots = values_of(trusted::<ScopeCell>(slots).fields());
    let count = slots.len().min(elements.len() as usize);
    let slots = Storage::copy_of(cx, &slots[..count], count);
    let mapped = Internal::new(
        cx,
        Intrinsic::ObjectPrototype,
        MappedArguments { scope: Field::new(trusted(scope)), slots: slots.into() },
    )
    .object();
    let shape = unmapped.shape(cx).replayed(cx, mapped.shape(cx), |entry| entry.attributes);
    let values = [0, 1, 2].map(|slot| unmapped.slot(cx, slot).get());
    mapped.adopt_shape(cx, shape, &values);
    mapped.adopt_elements(cx, elements);
    Ok(mapped.into())
}

/// The tie between an element and a parameter.
struct Mapping<'a> {
    slot: &'a Field<Value>,
    parameter: &'a Field<Value>,
}

impl Mapping<'_> {
    fn find(object: Object, key: PropertyKey) -> Option<Self> {
        let arguments: Gc<Internal<MappedArguments>> = object.cast()?;
        let slot = arguments.slots.get().fields().get(key.as_index()? as usize)?;
        Some(Mapping { slot, parameter: &arguments.scope.get().fields()[slot.get().as_int32()? as usize] })
    }

    fn end(self) {
        self.slot.set_unbarriered(Value::UNDEFINED);
    }
}

/// The default `[[Get]]` and `[[Set]]` go through these, which has the effect that the specification gives them.
struct Methods;

impl Exotic for Methods {
    fn intercepts(&self, key: PropertyKey) -> bool {
        key.as_index().is_some()
    }

    fn get_own(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        let current = |property: Property| {
            Mapping::find(object, key)
                .map_or(property, |mapping| Property { value: mapping.parameter.get(), ..property })
        };
        Ok(object.ordinary_get_own(cx, key).map(current))
    }

    fn define(&self, cx: &mut Cx, object: Object, key: PropertyKey, descriptor: &Descriptor) -> JsResult<bool> {
        let Some(mapping) = Mapping::find(object, key) else { return object.ordinary_define(cx, key, descriptor) };
        let freezes = descriptor.writable == Some(false);
        let value = descriptor.value.or(freezes.then(|| mapping.parameter.get()));
        if !object.ordinary_define(cx, key, &Descriptor { value, ..*descriptor })? {
            return Ok(false);
        }
        value.inspect(|&value| mapping.parameter.set(cx, value));
        if freezes || descriptor.is_accessor() {
            mapping.end();
        }
        Ok(true)
    }

    fn delete(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<bool> {
        let is_deleted = object.ordinary_delete(cx, key);
        Mapping::find(object, key).filter(|_| is_deleted).into_iter().for_each(Mapping::end);
        Ok(is_deleted)
    }
}
