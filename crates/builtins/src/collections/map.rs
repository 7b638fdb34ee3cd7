//! <https://tc39.es/ecma262/#sec-map-objects>

use super::table::MAP;
use super::{Collection, Map, iterator};
use crate::array::iterator::Yields;
use crate::common::{SPECIES, drain};
use propfan_macros::builtin;
use propfan_vm::{
    Array, ArrayCell, Cx, Internal, Intrinsic, Iteration, JsResult, Member, NativeSpec, ObjectSpec, Value, WellKnown,
};

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &Map::CONSTRUCT,
    &[Member::prototype(Intrinsic::MapPrototype), Member::method(&GROUP_BY), SPECIES],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::Map),
    Member::method(&Map::GET),
    Member::method(&SET),
    Member::method(&Map::HAS),
    Member::method(&Map::DELETE),
    Member::method(&Map::CLEAR),
    Member::link("entries", Intrinsic::MapEntries),
    Member::method(&Map::FOR_EACH),
    Member::method(&KEYS),
    Member::getter(&Map::SIZE),
    Member::method(&VALUES),
    Member::method(&Map::GET_OR_INSERT),
    Member::method(&Map::GET_OR_INSERT_COMPUTED),
    Member::to_string_tag("Map"),
    Member::link("entries", Intrinsic::MapEntries).under(WellKnown::Iterator),
]);

pub static ENTRIES_FUNCTION: ObjectSpec = ObjectSpec::function(&ENTRIES, &[]);
pub static SET: NativeSpec = Map::SET;

#[builtin("entries")]
fn entries(cx: &mut Cx, this: Value) -> JsResult<Value> {
    iterator::create::<MAP>(cx, this, Yields::Entries)
}

#[builtin("keys")]
fn keys(cx: &mut Cx, this: Value) -> JsResult<Value> {
    iterator::create::<MAP>(cx, this, Yields::Keys)
}

#[builtin("values")]
fn values(cx: &mut Cx, this: Value) -> JsResult<Value> {
    iterator::create::<MAP>(cx, this, Yields::Values)
}

/// <https://tc39.es/ecma262/#sec-map.groupby>
#[builtin("groupBy", length = 2)]
fn group_by(cx: &mut Cx, _this: Value, items: Value, callback: Value) -> JsResult<Value> {
    let callback = callback.to_callable(cx)?;
    let (groups, iteration) = (Internal::new(cx, Intrinsic::MapPrototype, Map::default()), Iteration::open(cx, items)?);
    drain(cx, iteration, |cx, item, index| {
        let key = callback.call(cx, Value::UNDEFINED, &[item, index.into()])?;
        if let Some(group) = groups.get(cx, key).and_then(Value::cast::<ArrayCell>) {
            return group.push(cx, item);
        }
        let group = Array::from_values(cx, &[item]);
        groups.insert(cx, key, group.into())
    })?;
    Ok(groups.into())
}
