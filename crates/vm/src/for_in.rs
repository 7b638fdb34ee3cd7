//! The keys of a `for`-`in` loop. <https://tc39.es/ecma262/#sec-enumerate-object-properties>

use crate::{Cx, Field, JsResult, List, Object, PropertyKey, Record, Storage, Trace, Tracer, Value};
use rustc_hash::FxHashSet;
use std::cell::Cell;

struct ForIn {
    object: Field<Value>,
    /// Packed keys.
    keys: Field<Storage>,
    /// While the object has this shared shape, it has all the keys; zero if that cannot be known.
    shape: u32,
    next: Cell<usize>,
}

impl Trace for ForIn {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.object.trace(tracer);
        self.keys.trace(tracer);
        tracer.id(self.shape);
    }
}

/// The object's own names, if its prototypes add nothing to them.
fn cached_keys(cx: &mut Cx, object: Object) -> Option<Storage> {
    let mut next = object.prototype(cx);
    while let Some(prototype) = next {
        prototype.enumerable_names(cx).filter(|names| names.fields().is_empty())?;
        next = prototype.prototype(cx);
    }
    object.enumerable_names(cx)
}

fn collect_keys(cx: &mut Cx, object: Object) -> JsResult<Storage> {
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

pub(crate) fn open(cx: &mut Cx, value: Value) -> JsResult<Value> {
    let (object, keys, shape) = if value.is_nullish() {
        (value, Storage::empty(), 0)
    } else {
        let object = value.to_object(cx)?;
        match cached_keys(cx, object) {
            Some(keys) => (object.into(), keys, if object.shape(cx).is_owned() { 0 } else { object.shape_id() }),
            None => (object.into(), collect_keys(cx, object)?, 0),
        }
    };
    Ok(Record::new(cx, ForIn { object: object.into(), keys: keys.into(), shape, next: 0.into() }).into())
}

/// The next key, or a hole at the end. While the object keeps its shared shape, the keys are names that it still has.
#[inline]
pub(crate) fn step(cx: &mut Cx, state: Value) -> JsResult<Value> {
    let Some(state) = state.cast::<Record<ForIn>>() else { return Ok(Value::HOLE) };
    if state.object.get().shape_id() != state.shape {
        return step_checking(cx, &state);
    }
    let index = state.next.replace(state.next.get() + 1);
    Ok(state.keys.get().fields().get(index).map_or(Value::HOLE, Field::get))
}

#[inline(never)]
fn step_checking(cx: &mut Cx, state: &ForIn) -> JsResult<Value> {
    while let Some((key, object)) = state.keys.get().fields().get(state.next.get()).zip(state.object.get().as_object())
    {
        state.next.set(state.next.get() + 1);
        let key = PropertyKey::unpack(key.get());
        if object.exotic().is_some_and(|exotic| exotic.runs_script()) || object.has(cx, key)? {
            return Ok(key.to_value(cx));
        }
    }
    Ok(Value::HOLE)
}
