//! <https://tc39.es/ecma262/#sec-set-objects>

use super::table::SET;
use super::{Collection, Set, iterator};
use crate::array::iterator::Yields;
use crate::common::{SPECIES, this_as};
use propfan_macros::builtin;
use propfan_vm::{
    Cx, Gc, Internal, Intrinsic, Iteration, JsResult, Member, NativeSpec, Object, ObjectSpec, Value, WellKnown, key,
};

pub static CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&Set::CONSTRUCT, &[Member::prototype(Intrinsic::SetPrototype), SPECIES]);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::Set),
    Member::method(&HAS),
    Member::method(&ADD),
    Member::method(&Set::DELETE),
    Member::method(&Set::CLEAR),
    Member::method(&ENTRIES),
    Member::method(&Set::FOR_EACH),
    Member::getter(&Set::SIZE),
    Member::link("values", Intrinsic::SetValues),
    Member::link("keys", Intrinsic::SetValues),
    Member::method(&UNION),
    Member::method(&INTERSECTION),
    Member::method(&DIFFERENCE),
    Member::method(&SYMMETRIC_DIFFERENCE),
    Member::method(&IS_SUBSET_OF),
    Member::method(&IS_SUPERSET_OF),
    Member::method(&IS_DISJOINT_FROM),
    Member::to_string_tag("Set"),
    Member::link("values", Intrinsic::SetValues).under(WellKnown::Iterator),
]);

pub static VALUES_FUNCTION: ObjectSpec = ObjectSpec::function(&VALUES, &[]);
static HAS: NativeSpec = Set::HAS;
pub static ADD: NativeSpec = Set::ADD;

type SetObject = Gc<Internal<Set>>;

#[builtin("entries")]
fn entries(cx: &mut Cx, this: Value) -> JsResult<Value> {
    iterator::create::<SET>(cx, this, Yields::Entries)
}

#[builtin("values")]
fn values(cx: &mut Cx, this: Value) -> JsResult<Value> {
    iterator::create::<SET>(cx, this, Yields::Values)
}

/// <https://tc39.es/ecma262/#sec-set-records>
struct SetLike {
    object: Value,
    size: usize,
    has: Object,
    keys: Object,
}

impl SetLike {
    #[inline]
    fn has(&self, cx: &mut Cx, key: Value) -> JsResult<bool> {
        match self.object.cast::<Internal<Set>>().filter(|_| self.has.is_native(&HAS)) {
            // The builtin method only looks in the table.
            Some(set) => Ok(set.has(cx, key)),
            None => self.has.call(cx, self.object, &[key]).map(Value::is_truthy),
        }
    }

    fn keys(&self, cx: &mut Cx) -> JsResult<Iteration> {
        Iteration::from_method(cx, self.object, self.keys.into())
    }
}

fn operands(cx: &mut Cx, this: Value, object: Value) -> JsResult<(SetObject, SetLike)> {
    let set = this_as::<Set>(cx, this)?;
    let other = object
        .as_object()
        .ok_or_else(|| cx.type_error(format_args!("{} is not a set-like object", object.describe(cx))))?;
    let size = other.get_often(cx, key!("size"))?.to_number(cx)?;
    if size.is_nan() {
        return Err(cx.type_error("The .size property must be a number"));
    }
    if size.trunc() < 0.0 {
        return Err(cx.range_error("The .size property must not be negative"));
    }
    let (has, keys) =
        (other.get_often(cx, key!("has"))?.to_callable(cx)?, other.get_often(cx, key!("keys"))?.to_callable(cx)?);
    Ok((set, SetLike { object, size: size as usize, has, keys }))
}

/// Visits each key while `visit` returns true, and closes the iterator if that is not to its end.
fn all(cx: &mut Cx, mut keys: Iteration, mut visit: impl FnMut(&mut Cx, Value) -> JsResult<bool>) -> JsResult<bool> {
    while let Some(key) = keys.step(cx)? {
        cx.poll()?;
        if !visit(cx, key)? {
            return keys.close(cx).map(|()| false);
        }
    }
    Ok(true)
}

fn copy(cx: &mut Cx, source: &Set) -> SetObject {
    let set = Internal::new(cx, Intrinsic::SetPrototype, Set::default());
    set.copy_from(cx, source);
    set
}

/// Adds or removes a key, and asks the walk to go on.
#[inline(always)]
fn put(cx: &mut Cx, set: SetObject, key: Value, is_member: bool) -> JsResult<bool> {
    if is_member {
        set.insert(cx, key, key)?;
    } else {
        set.remove(cx, key);
    }
    Ok(true)
}

#[builtin("union", length = 1)]
fn union(cx: &mut Cx, this: Value, other: Value) -> JsResult<SetObject> {
    let (set, other) = operands(cx, this, other)?;
    let (keys, result) = (other.keys(cx)?, copy(cx, &set));
    all(cx, keys, |cx, key| put(cx, result, key, true)).map(|_| result)
}

#[builtin("intersection", length = 1)]
fn intersection(cx: &mut Cx, this: Value, other: Value) -> JsResult<SetObject> {
    let ((set, other), result) = (operands(cx, this, other)?, copy(cx, &Set::default()));
    if set.size() <= other.size {
        set.all(cx, |cx, key, _| Ok(!other.has(cx, key)? || put(cx, result, key, true)?))?;
    } else {
        let keys = other.keys(cx)?;
        all(cx, keys, |cx, key| Ok(!set.has(cx, key) || put(cx, result, key, true)?))?;
    }
    Ok(result)
}

#[builtin("difference", length = 1)]
fn difference(cx: &mut Cx, this: Value, other: Value) -> JsResult<SetObject> {
    let (set, other) = operands(cx, this, other)?;
    let result = copy(cx, &set);
    if set.size() <= other.size {
        result.all(cx, |cx, key, _| Ok(!other.has(cx, key)? || put(cx, result, key, false)?))?;
    } else {
        let keys = other.keys(cx)?;
        all(cx, keys, |cx, key| put(cx, result, key, false))?;
    }
    Ok(result)
}

#[builtin("symmetricDifference", length = 1)]
fn symmetric_difference(cx: &mut Cx, this: Value, other: Value) -> JsResult<SetObject> {
    let (set, other) = operands(cx, this, other)?;
    let (keys, result) = (other.keys(cx)?, copy(cx, &set));
    all(cx, keys, |cx, key| {
        let is_in_both = set.has(cx, key);
        put(cx, result, key, !is_in_both)
    })?;
    Ok(result)
}

#[builtin("isSubsetOf", length = 1)]
fn is_subset_of(cx: &mut Cx, this: Value, other: Value) -> JsResult<bool> {
    let (set, other) = operands(cx, this, other)?;
    Ok(set.size() <= other.size && set.all(cx, |cx, key, _| other.has(cx, key))?)
}

#[builtin("isSupersetOf", length = 1)]
fn is_superset_of(cx: &mut Cx, this: Value, other: Value) -> JsResult<bool> {
    let (set, other) = operands(cx, this, other)?;
    Ok(set.size() >= other.size && other.keys(cx).and_then(|keys| all(cx, keys, |cx, key| Ok(set.has(cx, key))))?)
}

#[builtin("isDisjointFrom", length = 1)]
fn is_disjoint_from(cx: &mut Cx, this: Value, other: Value) -> JsResult<bool> {
    let (set, other) = operands(cx, this, other)?;
    if set.size() <= other.size {
        return set.all(cx, |cx, key, _| Ok(!other.has(cx, key)?));
    }
    other.keys(cx).and_then(|keys| all(cx, keys, |cx, key| Ok(!set.has(cx, key))))
}
