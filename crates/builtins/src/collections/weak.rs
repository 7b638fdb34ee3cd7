//! `WeakMap` and `WeakSet`: open-addressed tables of ephemerons.
//!
//! The key of a free entry is `undefined`; that of one that was deleted, or whose key died, is a hole.
//! Invariant: some entry is free, so every probe ends.

use super::Collection;
use super::table::Key;
use propfan_vm::{
    Class, Cx, Field, Gc, Intrinsic, JsResult, Member, NativeSpec, ObjectSpec, Record, Trace, Tracer, Value,
};
use std::cell::Cell;

pub type WeakMap = WeakTable<true>;
type WeakSet = WeakTable<false>;

static SET: NativeSpec = WeakMap::SET;
static ADD: NativeSpec = WeakSet::ADD;

pub static MAP_CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&WeakMap::CONSTRUCT, &[Member::prototype(Intrinsic::WeakMapPrototype)]);
pub static SET_CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&WeakSet::CONSTRUCT, &[Member::prototype(Intrinsic::WeakSetPrototype)]);

pub static MAP_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::WeakMap),
    Member::method(&WeakMap::DELETE),
    Member::method(&WeakMap::GET),
    Member::method(&SET),
    Member::method(&WeakMap::HAS),
    Member::method(&WeakMap::GET_OR_INSERT),
    Member::method(&WeakMap::GET_OR_INSERT_COMPUTED),
    Member::to_string_tag("WeakMap"),
]);

pub static SET_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::WeakSet),
    Member::method(&WeakSet::DELETE),
    Member::method(&WeakSet::HAS),
    Member::method(&ADD),
    Member::to_string_tag("WeakSet"),
]);

/// <https://tc39.es/ecma262/#sec-canbeheldweakly>
#[inline]
pub fn can_be_held_weakly(value: Value) -> bool {
    value.is_object() || value.as_symbol().is_some_and(|symbol| !symbol.is_registered())
}

#[derive(Default)]
struct Entry {
    key: Field<Value>,
    value: Field<Value>,
}

/// A power of two of them. Memory that the barrier has seen must last until a major collection has ended, so they have
/// a cell of their own, which is old from the start.
struct Entries(Box<[Entry]>);

impl Trace for Entries {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.external_bytes(size_of_val(&*self.0));
        for Entry { key, value } in &self.0 {
            if key.get().is_cell() {
                tracer.ephemeron(key.slot(), value.slot(), Value::HOLE.bits());
            } else {
                value.set_unbarriered(Value::UNDEFINED);
            }
        }
    }
}

impl Entries {
    /// The first entry on the key's path whose own key `stops` the probe.
    #[inline(always)]
    fn probe(&self, key: Key, stops: impl Fn(Value) -> bool) -> &Entry {
        let mut index = key.hash();
        loop {
            let entry = &self.0[index & (self.0.len() - 1)];
            if stops(entry.key.get()) {
                return entry;
            }
            index += 1;
        }
    }

    fn live(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(|entry| entry.key.get().is_cell())
    }
}

#[derive(Default)]
pub struct WeakTable<const HAS_VALUES: bool> {
    entries: Field<Option<Gc<Record<Entries>>>>,
    /// How many more free entries may be taken.
    room: Cell<usize>,
}

impl<const HAS_VALUES: bool> Trace for WeakTable<HAS_VALUES> {
    const IS_SHARED: bool = true;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.entries.trace(tracer);
    }
}

impl<const HAS_VALUES: bool> Class for WeakTable<HAS_VALUES> {
    const NAME: &'static str = if HAS_VALUES { "WeakMap" } else { "WeakSet" };
}

impl<const HAS_VALUES: bool> WeakTable<HAS_VALUES> {
    #[inline(always)]
    fn with_entry<R>(&self, cx: &mut Cx, key: Value, work: impl FnOnce(&mut Cx, &Entry) -> R) -> Option<R> {
        let key = can_be_held_weakly(key).then(|| Key::known(cx, key))??;
        let entries = self.entries.get()?;
        let entry = entries.probe(key, |other| other == key.value || other.is_undefined());
        (entry.key.get() == key.value).then(|| work(cx, entry))
    }

    #[inline(never)]
    fn rebuild(&self, cx: &mut Cx) -> JsResult<Gc<Record<Entries>>> {
        let live = self.entries.get().map_or(0, |old| old.live().count());
        let capacity = (live * 5 / 2).next_power_of_two().max(8);
        cx.ensure_room(capacity * size_of::<Entry>())?;
        let new = Record::fixed(cx, Entries(std::iter::repeat_with(Entry::default).take(capacity).collect()));
        cx.heap.add_old_external_bytes(capacity * size_of::<Entry>());
        for entry in self.entries.get().iter().flat_map(|old| old.live()) {
            let free = new.probe(Key::new(cx, entry.key.get()), Value::is_undefined);
            free.key.set_unbarriered(entry.key.get());
            free.value.set_unbarriered(entry.value.get());
        }
        self.entries.set(cx, Some(new));
        self.room.set(capacity * 5 / 8 - live);
        Ok(new)
    }
}

impl<const HAS_VALUES: bool> Collection for WeakTable<HAS_VALUES> {
    const HAS_VALUES: bool = HAS_VALUES;
    const PROTOTYPE: Intrinsic = if HAS_VALUES { Intrinsic::WeakMapPrototype } else { Intrinsic::WeakSetPrototype };

    #[inline(always)]
    fn lookup(&self, cx: &mut Cx, key: Value) -> Option<Value> {
        self.with_entry(cx, key, |_, entry| entry.value.get())
    }

    fn store(&self, cx: &mut Cx, key: Value, value: Value) -> JsResult<()> {
        if self.with_entry(cx, key, |cx, entry| entry.value.set(cx, value)).is_some() {
            return Ok(());
        }
        let key = Self::admit(cx, key).map(|key| Key::new(cx, key))?;
        let entries = self.entries.get().filter(|_| self.room.get() > 0).map_or_else(|| self.rebuild(cx), Ok)?;
        let entry = entries.probe(key, |other| !other.is_cell());
        self.room.update(|room| room - usize::from(entry.key.get().is_undefined()));
        entry.key.set(cx, key.value);
        entry.value.set(cx, value);
        Ok(())
    }

    fn discard(&self, cx: &mut Cx, key: Value) -> bool {
        self.with_entry(cx, key, |_, entry| [&entry.key, &entry.value].map(|field| field.set_unbarriered(Value::HOLE)))
            .is_some()
    }

    fn admit(cx: &mut Cx, key: Value) -> JsResult<Value> {
        let role = if HAS_VALUES { "as weak map key" } else { "in weak set" };
        if can_be_held_weakly(key) {
            Ok(key)
        } else {
            Err(cx.type_error(format_args!("Invalid value used {role}: {}", key.describe(cx))))
        }
    }

    fn adder() -> &'static NativeSpec {
        if HAS_VALUES { &SET } else { &ADD }
    }
}
