//! <https://tc39.es/ecma262/#sec-keyed-collections>

mod iterator;
mod map;
mod set;
mod table;
mod weak;

use crate::common::{drain, require_new, subclass_target, this_as};
pub use iterator::preview;
use propfan_vm::{
    Args, ArrayCell, Class, Cx, Gc, Inline, Internal, Intrinsic, Iteration, JsResult, Kind, NativeSpec, Object,
    ObjectSpec, Shortcut, Value, Yields, key,
};
use table::{MAP, Table};
pub(crate) use weak::{WeakMap, can_be_held_weakly};

pub type Map = Table<{ table::MAP }>;
pub type Set = Table<{ table::SET }>;

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::Map => &map::CONSTRUCTOR,
        Intrinsic::MapPrototype => &map::PROTOTYPE,
        Intrinsic::MapEntries => &map::ENTRIES_FUNCTION,
        Intrinsic::MapIteratorPrototype => &iterator::MAP_PROTOTYPE,
        Intrinsic::Set => &set::CONSTRUCTOR,
        Intrinsic::SetPrototype => &set::PROTOTYPE,
        Intrinsic::SetValues => &set::VALUES_FUNCTION,
        Intrinsic::SetIteratorPrototype => &iterator::SET_PROTOTYPE,
        Intrinsic::WeakMap => &weak::MAP_CONSTRUCTOR,
        Intrinsic::WeakMapPrototype => &weak::MAP_PROTOTYPE,
        Intrinsic::WeakSet => &weak::SET_CONSTRUCTOR,
        Intrinsic::WeakSetPrototype => &weak::SET_PROTOTYPE,
        _ => return None,
    })
}

impl<const WIDTH: usize> Class for Table<WIDTH> {
    const NAME: &'static str = if WIDTH == MAP { "Map" } else { "Set" };
}

/// A method that runs no script, and so is its own shortcut.
macro_rules! leaf_method {
    ($name:literal, $length:literal, $yields:ident, $function:ident::<$class:ty>) => {{
        extern "C" fn entry<T: Collection>(cx: &mut Cx, args: Args) -> JsResult<Value> {
            let collection = this_as::<T>(cx, args.this())?;
            $function(cx, collection, args.get(0), args.get(1))
        }
        extern "C" fn leaf<T: Collection>(
            cx: &mut Cx,
            this: Value,
            key: Value,
            value: Value,
            _: Value,
        ) -> Option<Value> {
            $function::<T>(cx, this.cast()?, key, value).ok()
        }
        let inline = Some(Inline::Shortcut(&Shortcut::Leaf(leaf::<$class>, Yields::$yields)));
        NativeSpec { inline, ..method($name, $length, entry::<$class>) }
    }};
}

/// What maps, sets and their weak kin have in common, and the methods that follow from it.
pub(crate) trait Collection: Class + Default {
    const HAS_VALUES: bool;
    const PROTOTYPE: Intrinsic;

    fn lookup(&self, cx: &mut Cx, key: Value) -> Option<Value>;
    fn store(&self, cx: &mut Cx, key: Value, value: Value) -> JsResult<()>;
    fn discard(&self, cx: &mut Cx, key: Value) -> bool;
    /// Says that about this many keys are coming.
    fn expect(&self, _cx: &mut Cx, _count: usize) {}
    /// The number of keys, where that is known.
    fn count(&self) -> usize {
        0
    }
    /// The key as it would be stored; throws if it cannot be.
    fn admit(cx: &mut Cx, key: Value) -> JsResult<Value>;

    const CONSTRUCT: NativeSpec = NativeSpec { is_constructor: true, ..method(Self::NAME, 0, construct::<Self>) };
    const HAS: NativeSpec = leaf_method!("has", 1, Boolean, has::<Self>);
    const DELETE: NativeSpec = leaf_method!("delete", 1, Boolean, delete::<Self>);
    const GET: NativeSpec = leaf_method!("get", 1, Any, get::<Self>);
    const SET: NativeSpec = leaf_method!("set", 2, Any, insert::<Self>);
    const ADD: NativeSpec = leaf_method!("add", 1, Any, insert::<Self>);
    const GET_OR_INSERT: NativeSpec = method("getOrInsert", 2, get_or_insert::<Self>);
    const GET_OR_INSERT_COMPUTED: NativeSpec = method("getOrInsertComputed", 2, get_or_insert_computed::<Self>);

    /// `set` or `add`.
    fn adder() -> &'static NativeSpec;
}

const fn method(name: &'static str, length: u32, entry: propfan_vm::Entry) -> NativeSpec {
    NativeSpec { name, length, entry, is_constructor: false, inline: None }
}

impl<const WIDTH: usize> Collection for Table<WIDTH> {
    const HAS_VALUES: bool = WIDTH == MAP;
    const PROTOTYPE: Intrinsic = if WIDTH == MAP { Intrinsic::MapPrototype } else { Intrinsic::SetPrototype };

    #[inline(always)]
    fn lookup(&self, cx: &mut Cx, key: Value) -> Option<Value> {
        self.get(cx, key)
    }

    #[inline(always)]
    fn store(&self, cx: &mut Cx, key: Value, value: Value) -> JsResult<()> {
        self.insert(cx, key, value)
    }

    fn discard(&self, cx: &mut Cx, key: Value) -> bool {
        self.remove(cx, key)
    }

    fn expect(&self, cx: &mut Cx, count: usize) {
        self.reserve(cx, count);
    }

    fn count(&self) -> usize {
        self.size()
    }

    fn admit(cx: &mut Cx, key: Value) -> JsResult<Value> {
        Ok(table::Key::new(cx, key).value)
    }

    fn adder() -> &'static NativeSpec {
        if WIDTH == MAP { &map::SET } else { &set::ADD }
    }
}

/// <https://tc39.es/ecma262/#sec-map-iterable> and its kin.
extern "C" fn construct<T: Collection>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    require_new(cx, args)?;
    let shape = cx.shape_from_constructor(subclass_target(args), T::PROTOTYPE, Kind::Internal)?;
    let collection = Internal::with_shape(cx, shape, T::default());
    if !args.get(0).is_nullish() {
        let adder = collection
            .object()
            .get_often(cx, if T::HAS_VALUES { key!("set") } else { key!("add") })?
            .to_callable(cx)?;
        let iteration = Iteration::open(cx, args.get(0))?;
        if let Some(array) = args.get(0).cast::<ArrayCell>() {
            collection.expect(cx, array.len() as usize);
        } else if let Some(source) = args.get(0).cast::<Internal<T>>() {
            collection.expect(cx, source.count());
        }
        drain(cx, iteration, |cx, item, _| add_item(cx, collection, adder, item))?;
    }
    Ok(collection.into())
}

#[inline(always)]
fn add_item<T: Collection>(cx: &mut Cx, collection: Gc<Internal<T>>, adder: Object, item: Value) -> JsResult<()> {
    let pair = match item.as_object() {
        _ if !T::HAS_VALUES => [item, Value::UNDEFINED],
        Some(entry) => [entry.get_index(cx, 0)?, entry.get_index(cx, 1)?],
        None => return Err(cx.type_error(format_args!("Iterator value {} is not an entry object", item.describe(cx)))),
    };
    if adder.is_native(T::adder()) {
        return collection.store(cx, pair[0], pair[1]);
    }
    adder.call(cx, collection.into(), &pair[..1 + usize::from(T::HAS_VALUES)]).map(drop)
}

#[inline(always)]
fn has<T: Collection>(cx: &mut Cx, collection: Gc<Internal<T>>, key: Value, _: Value) -> JsResult<Value> {
    Ok(collection.lookup(cx, key).is_some().into())
}

#[inline(always)]
fn get<T: Collection>(cx: &mut Cx, collection: Gc<Internal<T>>, key: Value, _: Value) -> JsResult<Value> {
    Ok(collection.lookup(cx, key).unwrap_or_default())
}

#[inline(always)]
fn insert<T: Collection>(cx: &mut Cx, collection: Gc<Internal<T>>, key: Value, value: Value) -> JsResult<Value> {
    collection.store(cx, key, if T::HAS_VALUES { value } else { Value::UNDEFINED }).map(|()| collection.into())
}

#[inline(always)]
fn delete<T: Collection>(cx: &mut Cx, collection: Gc<Internal<T>>, key: Value, _: Value) -> JsResult<Value> {
    Ok(collection.discard(cx, key).into())
}

#[inline(always)]
fn size<T: Collection>(_: &mut Cx, collection: Gc<Internal<T>>, _: Value, _: Value) -> JsResult<Value> {
    Ok(collection.count().into())
}

extern "C" fn get_or_insert<T: Collection>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (map, key, value) = (this_as::<T>(cx, args.this())?, args.get(0), args.get(1));
    map.lookup(cx, key).map_or_else(|| map.store(cx, key, value).map(|()| value), Ok)
}

extern "C" fn get_or_insert_computed<T: Collection>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (map, key, compute) =
        (this_as::<T>(cx, args.this())?, T::admit(cx, args.get(0))?, args.get(1).to_callable(cx)?);
    if let Some(value) = map.lookup(cx, key) {
        return Ok(value);
    }
    let value = compute.call(cx, Value::UNDEFINED, &[key])?;
    map.store(cx, key, value).map(|()| value)
}

impl<const WIDTH: usize> Table<WIDTH> {
    const SIZE: NativeSpec = leaf_method!("get size", 0, Int32, size::<Self>);
    const CLEAR: NativeSpec = method("clear", 0, Self::clear_all);
    const FOR_EACH: NativeSpec = method("forEach", 1, Self::for_each);

    extern "C" fn clear_all(cx: &mut Cx, args: Args) -> JsResult<Value> {
        this_as::<Self>(cx, args.this())?.clear(cx);
        Ok(Value::UNDEFINED)
    }

    extern "C" fn for_each(cx: &mut Cx, args: Args) -> JsResult<Value> {
        let (table, callback) = (this_as::<Self>(cx, args.this())?, args.get(0).to_callable(cx)?);
        table.all(cx, |cx, key, value| callback.call_back(cx, args.get(1), [value, key, args.this()]).map(|_| true))?;
        Ok(Value::UNDEFINED)
    }
}
