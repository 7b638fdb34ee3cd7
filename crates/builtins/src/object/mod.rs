//! <https://tc39.es/ecma262/#sec-object-constructor>

pub mod prototype;

use crate::common::{drain, object_or_null, plain_from_constructor, require_object};
use crate::guards::{always, of_inert_object, of_plain_object};
use propfan_macros::builtin;
use propfan_vm::{
    Args, Array, ArrayCell, Attributes, Cx, Descriptor, Integrity, Intrinsic, Iteration, JsResult, List, Member,
    Object, ObjectSpec, PropertyKey, Value,
};

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    match intrinsic {
        Intrinsic::Object => Some(&CONSTRUCTOR),
        Intrinsic::ObjectPrototype => Some(&prototype::PROTOTYPE),
        _ => None,
    }
}

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &OBJECT,
    &[
        Member::prototype(Intrinsic::ObjectPrototype),
        Member::method(&ASSIGN),
        Member::method(&GET_OWN_PROPERTY_DESCRIPTOR),
        Member::method(&GET_OWN_PROPERTY_DESCRIPTORS),
        Member::method(&GET_OWN_PROPERTY_NAMES),
        Member::method(&GET_OWN_PROPERTY_SYMBOLS),
        Member::method(&HAS_OWN),
        Member::method(&IS),
        Member::method(&PREVENT_EXTENSIONS),
        Member::method(&SEAL),
        Member::method(&CREATE),
        Member::method(&DEFINE_PROPERTIES),
        Member::method(&DEFINE_PROPERTY),
        Member::method(&FREEZE),
        Member::method(&GET_PROTOTYPE_OF),
        Member::method(&SET_PROTOTYPE_OF),
        Member::method(&IS_EXTENSIBLE),
        Member::method(&IS_FROZEN),
        Member::method(&IS_SEALED),
        Member::method(&KEYS),
        Member::method(&ENTRIES),
        Member::method(&FROM_ENTRIES),
        Member::method(&VALUES),
        Member::method(&GROUP_BY),
    ],
);

#[builtin("Object", length = 1, constructor)]
fn object(cx: &mut Cx, args: Args, _: Value, value: Value) -> JsResult<Object> {
    if args.new_target().is_some_and(|new_target| new_target != args.callee()) {
        return plain_from_constructor(cx, args, Intrinsic::ObjectPrototype);
    }
    if value.is_nullish() { Ok(Object::new(cx)) } else { value.to_object(cx) }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keys {
    Strings,
    All,
}

/// Visits the own keys that are enumerable when their turn comes, with their values.
#[inline(always)]
pub fn for_each_enumerable(
    cx: &mut Cx,
    object: Object,
    keys: Keys,
    mut visit: impl FnMut(&mut Cx, PropertyKey, Value) -> JsResult<()>,
) -> JsResult<()> {
    let names = object.enumerable_names(cx);
    let shape = names.and_then(|names| object.shape_listing(cx, names));
    let list = match names.filter(|_| shape.is_some()) {
        Some(names) => names.fields(),
        None => object.own_keys(cx)?.fields(),
    };
    for (slot, key) in (0..).zip(list) {
        let key = PropertyKey::unpack(key.get());
        let value = match shape.and_then(|shape| object.data_in_slot(cx, shape, slot)) {
            Some(value) => value,
            None if keys == Keys::Strings && key.as_symbol().is_some() => continue,
            None if is_enumerable(cx, object, key)? => object.get(cx, key)?,
            None => continue,
        };
        visit(cx, key, value)?;
    }
    cx.poll()
}

fn is_enumerable(cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<bool> {
    Ok(object.get_own(cx, key)?.is_some_and(|property| property.is_enumerable()))
}

/// The own keys that pass `test`, as scripts see them.
pub fn keys_where(
    cx: &mut Cx,
    object: Object,
    mut test: impl FnMut(&mut Cx, PropertyKey) -> JsResult<bool>,
) -> JsResult<Array> {
    let keys = object.own_keys(cx)?;
    let array = Array::with_capacity(cx, keys.len());
    for index in 0..keys.len() {
        let key = PropertyKey::unpack(keys.at(index));
        if test(cx, key)? {
            let key = key.to_value(cx);
            array.push(cx, key)?;
        }
    }
    Ok(array)
}

#[builtin("assign", length = 2)]
fn assign(cx: &mut Cx, _: Value, target: Value, sources: &[Value]) -> JsResult<Object> {
    let target = target.to_object(cx)?;
    for source in sources.iter().filter(|source| !source.is_nullish()) {
        let source = source.to_object(cx)?;
        for_each_enumerable(cx, source, Keys::All, |cx, key, value| target.set_often(cx, key, value))?;
    }
    Ok(target)
}

pub fn to_prototype(cx: &mut Cx, value: Value) -> JsResult<Option<Object>> {
    if !value.is_object() && !value.is_null() {
        return Err(
            cx.type_error(format_args!("Object prototype may only be an Object or null: {}", value.describe(cx)))
        );
    }
    Ok(value.as_object())
}

#[builtin("create", length = 2)]
fn create(cx: &mut Cx, this: Value, prototype: Value, properties: Value) -> JsResult<Object> {
    let prototype = to_prototype(cx, prototype)?;
    let object = Object::with_prototype(cx, prototype);
    if properties.is_undefined() { Ok(object) } else { define_properties(cx, this, object.into(), properties) }
}

#[builtin("defineProperties", length = 2)]
fn define_properties(cx: &mut Cx, _: Value, object: Value, properties: Value) -> JsResult<Object> {
    let object = require_object(cx, object, "Object.defineProperties")?;
    let properties = properties.to_object(cx)?;
    // The list keeps each descriptor's key and values, with holes for absent ones, where the collector sees them.
    let (cells, mut flags) = (List::new(cx), Vec::new());
    for_each_enumerable(cx, properties, Keys::All, |cx, key, value| {
        let Descriptor { value, getter, setter, writable, enumerable, configurable } =
            Descriptor::from_value(cx, value)?;
        [Some(key.pack()), value, getter, setter]
            .into_iter()
            .for_each(|cell| cells.push(cx, cell.unwrap_or(Value::HOLE)));
        flags.push([writable, enumerable, configurable]);
        Ok(())
    })?;
    for (index, [writable, enumerable, configurable]) in flags.into_iter().enumerate() {
        let [value, getter, setter] = [1, 2, 3].map(|field| cells.at(index * 4 + field).present());
        let descriptor = Descriptor { value, getter, setter, writable, enumerable, configurable };
        object.define_or_throw(cx, PropertyKey::unpack(cells.at(index * 4)), &descriptor)?;
    }
    Ok(object)
}

#[builtin("defineProperty", length = 3)]
fn define_property(cx: &mut Cx, _: Value, object: Value, key: Value, descriptor: Value) -> JsResult<Object> {
    let object = require_object(cx, object, "Object.defineProperty")?;
    let key = key.to_property_key(cx)?;
    let descriptor = Descriptor::from_value(cx, descriptor)?;
    object.define_or_throw(cx, key, &descriptor)?;
    Ok(object)
}

#[builtin("keys", length = 1, leaf(Any, of_plain_object))]
fn keys(cx: &mut Cx, _: Value, object: Value) -> JsResult<Array> {
    let object = object.to_object(cx)?;
    match object.enumerable_names(cx) {
        Some(names) => Ok(Array::from_values(cx, propfan_vm::values_of(names.fields()))),
        None => keys_where(cx, object, |cx, key| Ok(key.as_symbol().is_none() && is_enumerable(cx, object, key)?)),
    }
}

fn collect(cx: &mut Cx, object: Value, item: impl Fn(&mut Cx, PropertyKey, Value) -> Value) -> JsResult<Array> {
    let object = object.to_object(cx)?;
    let items = Array::with_capacity(cx, object.shape(cx).count() as usize);
    for_each_enumerable(cx, object, Keys::Strings, |cx, key, value| {
        let item = item(cx, key, value);
        items.push(cx, item)
    })?;
    Ok(items)
}

#[builtin("values", length = 1)]
fn values(cx: &mut Cx, _: Value, object: Value) -> JsResult<Array> {
    collect(cx, object, |_, _, value| value)
}

/// The entries of an object whose shape lists them all. With no getter among them, reading them runs no script.
#[inline(always)]
fn data_entries(cx: &mut Cx, object: Object) -> Option<Array> {
    let names = object.enumerable_names(cx)?;
    let (shape, names) = (object.shape_listing(cx, names)?, names.fields());
    (0..shape.count()).try_for_each(|slot| object.data_in_slot(cx, shape, slot).map(drop))?;
    let entry =
        |cx: &mut Cx, slot: usize| Array::pair(cx, names[slot].get(), object.slot(cx, slot as u32).get()).into();
    Some(Array::of_references(cx, names.len(), entry))
}

#[builtin("entries", length = 1)]
fn entries(cx: &mut Cx, _: Value, object: Value) -> JsResult<Array> {
    if let Some(entries) = object.as_object().and_then(|object| data_entries(cx, object)) {
        return Ok(entries);
    }
    collect(cx, object, |cx, key, value| {
        let key = key.to_value(cx);
        Array::pair(cx, key, value).into()
    })
}

#[builtin("fromEntries", length = 1)]
fn from_entries(cx: &mut Cx, _: Value, iterable: Value) -> JsResult<Object> {
    let (object, iteration) = (Object::new(cx), Iteration::open(cx, iterable)?);
    drain(cx, iteration, |cx, entry, _| {
        let Some(entry) = entry.as_object() else {
            return Err(cx.type_error(format_args!("Iterator value {} is not an entry object", entry.describe(cx))));
        };
        let (key, value) = (entry.get_index(cx, 0)?, entry.get_index(cx, 1)?);
        let key = key.to_property_key(cx)?;
        object.create_data_property_or_throw(cx, key, value)
    })?;
    Ok(object)
}

#[builtin("groupBy", length = 2)]
fn group_by(cx: &mut Cx, _: Value, items: Value, callback: Value) -> JsResult<Object> {
    let callback = callback.to_callable(cx)?;
    let (groups, iteration) = (Object::with_prototype(cx, None), Iteration::open(cx, items)?);
    drain(cx, iteration, |cx, value, index| {
        let key = callback.call(cx, Value::UNDEFINED, &[value, index.into()])?.to_property_key(cx)?;
        if let Some(group) = groups.get(cx, key)?.cast::<ArrayCell>() {
            return group.push(cx, value);
        }
        let group = Array::from_values(cx, &[value]);
        groups.create_data_property_or_throw(cx, key, group)
    })?;
    Ok(groups)
}

/// The descriptor object of an own property, or `undefined`.
pub fn describe_own(cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<Value> {
    Ok(object.get_own(cx, key)?.map_or(Value::UNDEFINED, |property| Descriptor::from(property).to_object(cx).into()))
}

#[builtin("getOwnPropertyDescriptor", length = 2)]
fn get_own_property_descriptor(cx: &mut Cx, _: Value, object: Value, key: Value) -> JsResult<Value> {
    let (object, key) = (object.to_object(cx)?, key.to_property_key(cx)?);
    describe_own(cx, object, key)
}

#[builtin("getOwnPropertyDescriptors", length = 1)]
fn get_own_property_descriptors(cx: &mut Cx, _: Value, object: Value) -> JsResult<Object> {
    let (object, descriptors) = (object.to_object(cx)?, Object::new(cx));
    for key in object.own_keys(cx)?.fields().iter().map(|key| PropertyKey::unpack(key.get())) {
        let descriptor = describe_own(cx, object, key)?;
        if !descriptor.is_undefined() {
            descriptors.create_data_property_or_throw(cx, key, descriptor)?;
        }
    }
    Ok(descriptors)
}

#[builtin("getOwnPropertyNames", length = 1)]
fn get_own_property_names(cx: &mut Cx, _: Value, object: Value) -> JsResult<Array> {
    let object = object.to_object(cx)?;
    keys_where(cx, object, |_, key| Ok(key.as_symbol().is_none()))
}

#[builtin("getOwnPropertySymbols", length = 1)]
fn get_own_property_symbols(cx: &mut Cx, _: Value, object: Value) -> JsResult<Array> {
    let object = object.to_object(cx)?;
    keys_where(cx, object, |_, key| Ok(key.as_symbol().is_some()))
}

#[builtin("getPrototypeOf", length = 1, leaf(Any, of_inert_object))]
fn get_prototype_of(cx: &mut Cx, _: Value, object: Value) -> JsResult<Value> {
    object.to_object(cx)?.get_prototype(cx).map(object_or_null)
}

fn set_prototype_or_throw(cx: &mut Cx, value: Value, prototype: Option<Object>) -> JsResult<()> {
    let Some(object) = value.as_object() else { return Ok(()) };
    if object.set_prototype(cx, prototype)? {
        return Ok(());
    }
    Err(if object.exotic().is_some() || cx.realm().is(object, Intrinsic::ObjectPrototype) {
        cx.type_error(format_args!("Cannot set the prototype of {}", value.describe(cx)))
    } else if object.ordinary_is_extensible(cx) {
        cx.type_error("Cyclic __proto__ value")
    } else {
        cx.type_error(format_args!("{} is not extensible", value.describe(cx)))
    })
}

fn require_coercible(cx: &mut Cx, value: Value, method: &str) -> JsResult<()> {
    if value.is_nullish() { Err(cx.type_error(format_args!("{method} called on null or undefined"))) } else { Ok(()) }
}

#[builtin("setPrototypeOf", length = 2)]
fn set_prototype_of(cx: &mut Cx, _: Value, object: Value, prototype: Value) -> JsResult<Value> {
    require_coercible(cx, object, "Object.setPrototypeOf")?;
    let prototype = to_prototype(cx, prototype)?;
    set_prototype_or_throw(cx, object, prototype)?;
    Ok(object)
}

#[builtin("hasOwn", length = 2, leaf(Boolean, of_plain_object))]
fn has_own(cx: &mut Cx, _: Value, object: Value, key: Value) -> JsResult<bool> {
    let (object, key) = (object.to_object(cx)?, key.to_property_key(cx)?);
    object.has_own(cx, key)
}

#[builtin("is", length = 2, leaf(Boolean, always))]
fn is(cx: &mut Cx, _: Value, left: Value, right: Value) -> JsResult<bool> {
    Ok(left.same_value(cx, right))
}

#[builtin("isExtensible", length = 1)]
fn is_extensible(cx: &mut Cx, _: Value, object: Value) -> JsResult<bool> {
    object.as_object().map_or(Ok(false), |object| object.is_extensible(cx))
}

#[builtin("preventExtensions", length = 1)]
fn prevent_extensions(cx: &mut Cx, _: Value, value: Value) -> JsResult<Value> {
    if value.as_object().map_or(Ok(true), |object| object.prevent_extensions(cx))? {
        return Ok(value);
    }
    Err(cx.type_error(format_args!("Cannot prevent extensions of {}", value.describe(cx))))
}

/// <https://tc39.es/ecma262/#sec-setintegritylevel>
fn set_integrity(cx: &mut Cx, value: Value, level: Integrity) -> JsResult<Value> {
    let Some(object) = value.as_object() else { return Ok(value) };
    if object.exotic().is_none() {
        object.ordinary_set_integrity(cx, level);
        return Ok(value);
    }
    prevent_extensions(cx, Value::UNDEFINED, value)?;
    for key in object.own_keys(cx)?.fields().iter().map(|key| PropertyKey::unpack(key.get())) {
        let mut descriptor = Descriptor { configurable: Some(false), ..Descriptor::default() };
        if level == Integrity::Frozen {
            let Some(current) = object.get_own(cx, key)? else { continue };
            descriptor.writable = current.accessor().is_none().then_some(false);
        }
        object.define_or_throw(cx, key, &descriptor)?;
    }
    Ok(value)
}

/// <https://tc39.es/ecma262/#sec-testintegritylevel>
fn test_integrity(cx: &mut Cx, value: Value, level: Integrity) -> JsResult<bool> {
    let Some(object) = value.as_object() else { return Ok(true) };
    if object.is_extensible(cx)? {
        return Ok(false);
    }
    let forbidden = Attributes::CONFIGURABLE.with_if(Attributes::WRITABLE, level == Integrity::Frozen);
    for key in object.own_keys(cx)?.fields() {
        if object
            .get_own(cx, PropertyKey::unpack(key.get()))?
            .is_some_and(|property| property.attributes.has(forbidden))
        {
            return Ok(false);
        }
    }
    Ok(true)
}

#[builtin("freeze", length = 1)]
fn freeze(cx: &mut Cx, _: Value, object: Value) -> JsResult<Value> {
    set_integrity(cx, object, Integrity::Frozen)
}

#[builtin("seal", length = 1)]
fn seal(cx: &mut Cx, _: Value, object: Value) -> JsResult<Value> {
    set_integrity(cx, object, Integrity::Sealed)
}

#[builtin("isFrozen", length = 1)]
fn is_frozen(cx: &mut Cx, _: Value, object: Value) -> JsResult<bool> {
    test_integrity(cx, object, Integrity::Frozen)
}

#[builtin("isSealed", length = 1)]
fn is_sealed(cx: &mut Cx, _: Value, object: Value) -> JsResult<bool> {
    test_integrity(cx, object, Integrity::Sealed)
}
