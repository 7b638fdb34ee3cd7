//! The iterators of maps and sets.

use super::table::{Cursor, MAP, SET, Table};
use crate::array::iterator::Yields;
use crate::common::this_as;
use crate::iterator::{prototype, step_result};
use propfan_vm::{
    Args, Array, Class, Cx, Field, Gc, Internal, Intrinsic, JsResult, Member, NativeSpec, Object, ObjectSpec, Step,
    Storage, Trace, Tracer, Value,
};
use std::cell::Cell;

static MAP_NEXT: NativeSpec =
    NativeSpec { name: "next", length: 0, is_constructor: false, inline: None, entry: next::<MAP> };
static SET_NEXT: NativeSpec = NativeSpec { entry: next::<SET>, ..MAP_NEXT };

pub static MAP_PROTOTYPE: ObjectSpec = prototype(&[Member::method(&MAP_NEXT), Member::to_string_tag("Map Iterator")]);
pub static SET_PROTOTYPE: ObjectSpec = prototype(&[Member::method(&SET_NEXT), Member::to_string_tag("Set Iterator")]);

struct TableIterator<const WIDTH: usize> {
    /// `None` after the end.
    table: Field<Option<Gc<Internal<Table<WIDTH>>>>>,
    storage: Field<Storage>,
    index: Cell<u32>,
    yields: Yields,
}

impl<const WIDTH: usize> Trace for TableIterator<WIDTH> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.table.trace(tracer);
        self.storage.trace(tracer);
    }
}

impl<const WIDTH: usize> Class for TableIterator<WIDTH> {
    const NAME: &'static str = if WIDTH == MAP { "Map Iterator" } else { "Set Iterator" };
    const STEP: Option<(&'static NativeSpec, Step)> =
        Some((if WIDTH == MAP { &MAP_NEXT } else { &SET_NEXT }, step::<WIDTH>));
}

pub fn create<const WIDTH: usize>(cx: &mut Cx, this: Value, yields: Yields) -> JsResult<Value> {
    let table = this_as::<Table<WIDTH>>(cx, this)?;
    let prototype = if WIDTH == MAP { Intrinsic::MapIteratorPrototype } else { Intrinsic::SetIteratorPrototype };
    let iterator =
        TableIterator { table: Some(table).into(), storage: table.start().storage.into(), index: 0.into(), yields };
    Ok(Internal::new(cx, prototype, iterator).into())
}

fn step<const WIDTH: usize>(cx: &mut Cx, iterator: Object) -> JsResult<Value> {
    let iterator = this_as::<TableIterator<WIDTH>>(cx, iterator.into())?;
    let mut cursor = Cursor { storage: iterator.storage.get(), index: iterator.index.get() };
    let Some((key, value)) = iterator.table.get().and_then(|table| table.advance(&mut cursor)) else {
        iterator.table.set_unbarriered(None);
        iterator.storage.set_unbarriered(Storage::empty());
        return Ok(Value::HOLE);
    };
    if cursor.storage != iterator.storage.get() {
        iterator.storage.set(cx, cursor.storage);
    }
    iterator.index.set(cursor.index);
    Ok(iterator.yields.item(cx, key, value))
}

extern "C" fn next<const WIDTH: usize>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let iterator = this_as::<TableIterator<WIDTH>>(cx, args.this())?;
    step::<WIDTH>(cx, iterator.object()).map(|value| step_result(cx, value))
}

/// What an iterator over a map or a set has left, without moving it, and whether those are entries.
pub fn preview(cx: &mut Cx, iterator: Value) -> Option<(Array, bool)> {
    fn of<const WIDTH: usize>(cx: &mut Cx, iterator: Value) -> Option<(Array, bool)> {
        let iterator = iterator.cast::<Internal<TableIterator<WIDTH>>>()?;
        let (mut cursor, items) =
            (Cursor { storage: iterator.storage.get(), index: iterator.index.get() }, propfan_vm::List::new(cx));
        while let Some((key, value)) = iterator.table.get().and_then(|table| table.advance(&mut cursor)) {
            let item = iterator.yields.item(cx, key, value);
            items.push(cx, item);
        }
        Some((Array::from_values(cx, items.values()), matches!(iterator.yields, Yields::Entries)))
    }
    of::<MAP>(cx, iterator).or_else(|| of::<{ super::table::SET }>(cx, iterator))
}
