//! <https://tc39.es/ecma262/#sec-keyed-collections>

mod iterator;
mod map;
mod set;
mod table;
mod weak;

use crate::common::{drain, require_new, this_as};
pub use iterator::preview;
use propfan_vm::{
    Args, ArrayCell, Class, Cx, Gc, Internal, Intrinsic, Iteration, JsResult, Kind, NativeSpec, Object, ObjectSpec,
    Value, key,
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
    const HAS: NativeSpec = method("has", 1, has::<Self>);
    const DELETE: NativeSpec = method("delete", 1, delete::<Self>);
    const GET: NativeSpec = method("get", 1, get::<Self>);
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
    let shape = cx.shape_from_constructor(args.new_target(), T::PROTOTYPE, Kind::Internal)?;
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

extern "C" fn has<T: Collection>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    Ok(this_as::<T>(cx, args.this())?.lookup(cx, args.get(0)).is_some().into())
}

extern "C" fn get<T: Collection>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    Ok(this_as::<T>(cx, args.this())?.lookup(cx, args.get(0)).unwrap_or_default())
}

extern "C" fn insert<T: Collection>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let value = if T::HAS_VALUES { args.get(1) } else { Value::UNDEFINED };
    this_as::<T>(cx, args.this())?.store(cx, args.get(0), value).map(|()| args.this())
}

extern "C" fn delete<T: Collection>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    Ok(this_as::<T>(cx, args.this())?.discard(cx, args.get(0)).into())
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
    const SIZE: NativeSpec = method("get size", 0, Self::get_size);
    const CLEAR: NativeSpec = method("clear", 0, Self::clear_all);
    const FOR_EACH: NativeSpec = method("forEach", 1, Self::for_each);

    extern "C" fn get_size(cx: &mut Cx, args: Args) -> JsResult<Value> {
        Ok(this_as::<Self>(cx, args.this())?.size().into())
    }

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
