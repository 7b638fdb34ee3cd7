//! The keys of a `for`-`in` loop. <https://tc39.es/ecma262/#sec-enumerate-object-properties>

use crate::shape::HAS_INDEX_KEYS;
use crate::{Array, Cx, JsResult, List, Object, PropertyKey, Scope, ScopeCell, Storage, StorageCell, Value, trusted};
use rustc_hash::FxHashSet;

// A loop's state is a scope, so that optimized code can read it. Its parent keeps the shape alive.
/// A cell, though not always an object.
pub const OBJECT: u32 = 0;
/// A storage of packed keys.
pub const KEYS: u32 = 1;
/// While the object has this shared shape, it has all the keys, and they are names; -1 if that cannot be known.
pub const SHAPE_ID: u32 = 2;
/// In that shape, so many of the first keys are data properties in the slots at their positions; and so many of those
/// are inline.
pub const DATA_KEYS: u32 = 3;
pub const INLINE_KEYS: u32 = 4;
pub const NEXT: u32 = 5;

/// The object's own names, if its prototypes add nothing to them.
fn cached_keys(cx: &mut Cx, object: Object) -> Option<Storage> {
    let mut next = object.prototype(cx);
    while let Some(prototype) = next {
        prototype.enumerable_names(cx).filter(|names| names.fields().is_empty())?;
        next = prototype.prototype(cx);
    }
    object.enumerable_names(cx)
}

/// The keys of a short chain of ordinary objects, from the lists that their shapes keep. Only the first has elements.
fn merged_keys(cx: &mut Cx, object: Object) -> Option<List> {
    const MAX_HOLDERS: usize = 12;
    let shape = object.shape(cx);
    if object.kind().is_exotic() || shape.has(HAS_INDEX_KEYS) {
        return None;
    }
    let elements = object.elements().map_or(&[][..], Array::fields);
    let keys = List::with_capacity(cx, elements.len().min(1024) + shape.count() as usize);
    for (index, _) in (0..).zip(elements).filter(|(_, element)| !element.get().is_hole()) {
        keys.push(cx, PropertyKey::index(index).pack());
    }
    let (mut holders, mut next) = ([object; MAX_HOLDERS], Some(object));
    for depth in 0..MAX_HOLDERS {
        let Some(holder) = next else { return Some(keys) };
        let names = if depth == 0 { shape.listed_names(cx) } else { holder.enumerable_names(cx)? };
        for name in names.fields() {
            let key = PropertyKey::unpack(name.get());
            if holders[..depth].iter().all(|nearer| nearer.locate(cx, key).is_none()) {
                keys.push(cx, key.pack());
            }
        }
        (holders[depth], next) = (holder, holder.prototype(cx));
    }
    None
}

#[inline(never)]
fn collect_keys(cx: &mut Cx, object: Object) -> JsResult<Storage> {
    if let Some(keys) = merged_keys(cx, object) {
        return Ok(Storage::copy_of(cx, keys.values(), keys.len()));
    }
    // `visited` keeps the keys in `seen` alive.
    let (keys, visited, mut seen) = (List::new(cx), List::new(cx), FxHashSet::default());
    let mut next = Some(object);
    while let Some(holder) = next {
        cx.poll()?;
        next = holder.get_prototype(cx)?;
        if next.is_none() && holder.enumerable_names(cx).is_some_and(|names| names.fields().is_empty()) {
            break;
        }
        let own = holder.own_keys(cx)?;
        visited.push(cx, own);
        for key in own.values().iter().map(|&key| PropertyKey::unpack(key)).filter(|key| key.as_symbol().is_none()) {
            let is_enumerable = match holder.exotic_for(key).map_or_else(|| holder.shape(cx).find(key), |_| None) {
                // Asking the shape leaves a builtin's lazy members unmade.
                Some((_, attributes)) => Some(attributes.has(crate::Attributes::ENUMERABLE)),
                None => holder.get_own(cx, key)?.map(|property| property.is_enumerable()),
            };
            if is_enumerable.is_some_and(|is_enumerable| seen.insert(key) && is_enumerable) {
                keys.push(cx, key.pack());
            }
        }
    }
    std::hint::black_box(visited);
    Ok(Storage::copy_of(cx, keys.values(), keys.len()))
}

fn data_keys(cx: &Cx, object: Object, keys: Storage) -> u32 {
    object.shape_listing(cx, keys).map_or(0, |shape| shape.leading_data.get())
}

pub(crate) fn open(cx: &mut Cx, value: Value) -> JsResult<Value> {
    let (object, keys, shape, data): (Value, _, _, _) = if value.is_nullish() {
        (Storage::empty().into(), Storage::empty(), None, 0)
    } else {
        let object = value.to_object(cx)?;
        match cached_keys(cx, object) {
            Some(keys) => (
                object.into(),
                keys,
                Some(object.shape(cx)).filter(|shape| !shape.is_owned()),
                data_keys(cx, object, keys),
            ),
            None => (object.into(), collect_keys(cx, object)?, None, 0),
        }
    };
    let state = Scope::new(cx, shape.map_or(Value::UNDEFINED, Value::from), NEXT + 1, Value::int32(0));
    let id = Value::int32(shape.map_or(-1, |shape| shape.id().cast_signed()));
    state
        .fields()
        .iter()
        .zip([object, keys.into(), id, data.into(), shape.map_or(0, |shape| data.min(shape.inline_capacity())).into()])
        .for_each(|(field, value)| field.set_unbarriered(value));
    Ok(state.into())
}

/// The next key, or a hole at the end.
#[inline]
pub(crate) fn step(cx: &mut Cx, state: Value) -> JsResult<Value> {
    let state = trusted::<ScopeCell>(state).fields();
    let slot = |slot: u32| state[slot as usize].get();
    let Some(object) = slot(OBJECT).as_object() else { return Ok(Value::HOLE) };
    let (keys, first) = (trusted::<StorageCell>(slot(KEYS)).fields(), slot(NEXT).as_int32().unwrap_or_default());
    for (next, key) in (first + 1..).zip(&keys[first as usize..]) {
        state[NEXT as usize].set_unbarriered(Value::int32(next));
        let key = PropertyKey::unpack(key.get());
        if slot(SHAPE_ID) == Value::int32(object.shape_id().cast_signed())
            || object.exotic().is_some_and(|exotic| exotic.runs_script())
            || object.has(cx, key)?
        {
            return Ok(key.to_value(cx));
        }
    }
    Ok(Value::HOLE)
}
