//! Spread, rest and the other parts of literals that have no opcode.

use crate::object::KeyOrigin;
use crate::shape::HAS_INDEX_KEYS;
use crate::{
    Array, ArrayCell, Attributes, Cx, Integrity, Intrinsic, Iteration, JsResult, Kind, List, Object, PropertyKey,
    Scope, Shape, Value, key, trusted, values_of,
};
use propfan_bytecode::Access;

pub fn append_elements(cx: &mut Cx, array: Value, piece: Value) -> JsResult<()> {
    trusted::<ArrayCell>(array).append(cx, trusted::<ArrayCell>(piece).values())
}

pub fn spread_arguments(cx: &mut Cx, iterable: Value) -> JsResult<Array> {
    let iteration = Iteration::open(cx, iterable)?;
    let packed = iteration.state().cast::<ArrayCell>().filter(|array| !array.has(crate::element_flags::HOLEY));
    packed.map_or_else(|| iteration.append_to(Array::new(cx), cx), Ok)
}

pub fn append_iterable(cx: &mut Cx, array: Value, iterable: Value) -> JsResult<Array> {
    Iteration::open(cx, iterable)?.append_to(trusted(array), cx)
}

/// The shape of an object all of whose properties it lists, if no change to an object can alter that shape.
fn shared_shape(cx: &Cx, object: Object) -> Option<Shape> {
    let shape = object.shape(cx);
    (object.kind() == Kind::Plain && !shape.is_owned() && !shape.has(HAS_INDEX_KEYS) && object.elements().is_none())
        .then_some(shape)
}

pub fn clone_object(cx: &mut Cx, source: Value) -> JsResult<Value> {
    const MAX_CLONED: usize = 48;
    if let Some(source) = source.as_object()
        && let Some(shape) = shared_shape(cx, source).filter(|shape| shape.count() as usize <= MAX_CLONED)
        && shape.prototype.get() == Some(cx.intrinsic(Intrinsic::ObjectPrototype))
        && source.ordinary_is_extensible(cx)
        && shape.entries().all(|(_, entry)| entry.attributes == Attributes::DEFAULT && !entry.key.is_private())
    {
        // A copy would get the same keys and attributes, so it can have the same shape.
        let values = &mut [Value::UNDEFINED; MAX_CLONED][..shape.count() as usize];
        values.iter_mut().zip(0..).for_each(|(value, slot)| *value = source.slot(cx, slot).get());
        return Ok(Object::with_shape(cx, shape, values).into());
    }
    let target = Object::new(cx);
    copy_data_properties(cx, target, source, &[])
}

pub fn copy_properties(cx: &mut Cx, target: Value, source: Value) -> JsResult<Value> {
    copy_data_properties(cx, trusted(target), source, &[])
}

pub fn object_rest(cx: &mut Cx, source: Value, taken: Value) -> JsResult<Value> {
    let excluded = List::new(cx);
    for key in trusted::<ArrayCell>(taken).values() {
        let key = key.to_property_key(cx)?;
        excluded.push(cx, key.pack());
    }
    let target = Object::new(cx);
    copy_data_properties(cx, target, source, excluded.values())
}

/// <https://tc39.es/ecma262/#sec-copydataproperties>; `excluded` holds packed keys.
fn copy_data_properties(cx: &mut Cx, target: Object, source: Value, excluded: &[Value]) -> JsResult<Value> {
    if source.is_nullish() {
        return Ok(target.into());
    }
    let source = source.to_object(cx)?;
    let is_wanted = |key: PropertyKey| !excluded.contains(&key.pack());
    let has_plain_names = |shape: &Shape| {
        shape.entries().all(|(_, entry)| entry.key.as_name().is_some() && !entry.attributes.has(Attributes::ACCESSOR))
    };
    if let Some(shape) = shared_shape(cx, source).filter(has_plain_names) {
        // Nothing here runs script, so the source stays as it is.
        for (slot, entry) in
            shape.entries().filter(|(_, entry)| entry.attributes.has(Attributes::ENUMERABLE) && is_wanted(entry.key))
        {
            target.store_often(cx, entry.key, source.slot(cx, slot).get(), Access::Define, KeyOrigin::Source)?;
        }
        return Ok(target.into());
    }
    for key in source.own_keys(cx)?.values().iter().map(|&key| PropertyKey::unpack(key)).filter(|&key| is_wanted(key)) {
        if source.get_own(cx, key)?.is_some_and(|property| property.is_enumerable()) {
            let value = source.get(cx, key)?;
            target.create_data_property(cx, key, value)?;
        }
    }
    Ok(target.into())
}

pub fn set_literal_prototype(cx: &mut Cx, object: Value, prototype: Value) -> JsResult<Value> {
    if prototype.is_object() || prototype.is_null() {
        let object: Object = trusted(object);
        object.replace_prototype(cx, prototype.as_object());
    }
    Ok(Value::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-gettemplateobject>
pub fn get_template_object(cx: &mut Cx, site: Value) -> JsResult<Value> {
    let site: Scope = trusted(site);
    let (kept, strings) = site.fields().split_first().expect("a site has a slot for its object");
    if kept.get().is_undefined() {
        let [cooked, raw] = [(); 2].map(|()| Array::with_capacity(cx, strings.len() / 2));
        for pair in values_of(strings).as_chunks::<2>().0 {
            cooked.push(cx, pair[0])?;
            raw.push(cx, pair[1])?;
        }
        cooked.object().put(cx, key!("raw"), raw, Attributes::NONE);
        [cooked, raw].into_iter().for_each(|array| array.object().ordinary_set_integrity(cx, Integrity::Frozen));
        kept.set(cx, cooked.into());
    }
    Ok(kept.get())
}

pub fn delete(cx: &mut Cx, object: Value, key: Value, strict: Value) -> JsResult<Value> {
    let (object, key) = (object.to_object(cx)?, key.to_property_key(cx)?);
    if strict == Value::TRUE {
        object.delete_or_throw(cx, key).map(|()| Value::TRUE)
    } else {
        object.delete(cx, key).map(Value::from)
    }
}

pub fn to_element_key(cx: &mut Cx, object: Value, key: Value) -> JsResult<Value> {
    if object.is_nullish() {
        return Err(
            cx.type_error(format_args!("Cannot read properties of {object:?} (reading '{}')", key.describe(cx)))
        );
    }
    Ok(key.to_property_key(cx)?.to_value(cx))
}
