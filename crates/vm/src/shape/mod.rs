//! Shapes (hidden classes): an object's kind, prototype and keys. A shape never moves, and a header names it by id.
//!
//! A **shared** shape is immutable and lies in a tree of transitions whose edges are weak. A chain of them shares one
//! table, of which each sees a prefix. An **owned** shape belongs to one object and changes in place: dictionaries,
//! prototypes, constructors and builtin objects have one. What is cached about it rests on a [`Watch`].

mod stability;
mod table;

pub(crate) use table::Table;
pub use table::{Attributes, Entry};

use crate::gc::{Age, cell_types};
use crate::watch::Watches;
use crate::{Cx, Field, Gc, Kind, Object, PropertyKey, Realm, Record, Storage, Trace, Value, Watch};
use propfan_heap::{Header, Survivors, Tracer};
use rustc_hash::FxHashMap;
use std::cell::{Cell, UnsafeCell};

/// The ids that caches use for primitives. Those of cells stand in their headers.
pub const STRING_SHAPE: u32 = 1;
pub const SYMBOL_SHAPE: u32 = 2;
pub const BIGINT_SHAPE: u32 = 3;
pub const NUMBER_SHAPE: u32 = 4;
pub const BOOLEAN_SHAPE: u32 = 5;
pub const NULLISH_SHAPE: u32 = 6;

// The flags in a shape's own header.
pub(crate) const OWNED: u8 = 2;
pub(crate) const NOT_EXTENSIBLE: u8 = 4;
/// Some array indices are in the table.
pub(crate) const HAS_INDEX_KEYS: u8 = 8;
/// A function whose `length`, `name` and `prototype` have not been made yet.
pub(crate) const LAZY_FUNCTION: u8 = 16;
pub(crate) const PROTOTYPE: u8 = 32;
/// Some object has left this shared shape for another.
const UNSTABLE: u8 = 64;

/// The inline slots of a constructor's first instances, from which it learns how many they need.
const TRIAL_CAPACITY: u8 = 64;
const TRIAL_INSTANCES: u8 = 8;

/// What a chain of shared shapes, or one owned shape, keeps outside the heap.
#[derive(Default)]
pub(crate) struct Properties {
    table: UnsafeCell<Table>,
    pub watches: Watches,
    /// Of a builtin object: where its lazy members belong.
    pub realm: Field<Option<Realm>>,
    /// Of a prototype: the shape that constructors give its instances.
    instance_root: Field<Option<Shape>>,
    /// Of a constructor: the watches on `prototype` and `Symbol.hasInstance`, without the search.
    pub prototype_watch: Field<Option<Watch>>,
    pub has_instance_watch: Field<Option<Watch>>,
}

impl Properties {
    /// The reference must not be held while the table changes.
    #[inline(always)]
    fn table(&self) -> &Table {
        // SAFETY: only `edit` writes, and no reference from here is alive across a call of it.
        unsafe { &*self.table.get() }
    }
}

impl Trace for Properties {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.watches.trace(tracer);
        if tracer.is_marking() {
            self.table().entries().iter().for_each(|entry| tracer.fixed(entry.key.bits()));
            tracer.external_bytes(self.table().bytes());
            self.realm.trace(tracer);
            self.instance_root.trace(tracer);
            self.prototype_watch.trace(tracer);
            self.has_instance_watch.trace(tracer);
        }
    }
}

#[repr(C)]
pub struct ShapeCell {
    /// The link is this shape's own id.
    header: Header,
    pub prototype: Field<Option<Object>>,
    parent: Option<Shape>,
    /// The start of the tree, which holds the numbers that the tree shares; none in the root itself.
    root: Option<Shape>,
    pub(crate) properties: Gc<Record<Properties>>,
    /// The enumerable names, as strings, once something has asked for them.
    pub(crate) enumerable_names: Field<Option<Storage>>,
    /// In a shared shape whose names have been listed, how many properties come before the first accessor.
    pub(crate) leading_data: Cell<u32>,
    /// Valid while no object leaves the shape, and none of the `assumed` slots is assigned.
    stability: Field<Option<Watch>>,
    /// A bit for each slot, the last for all the rest.
    assigned: Cell<u32>,
    assumed: Cell<u32>,
    count: Cell<u32>,
    pub object_kind: Cell<Kind>,
    inline_capacity: Cell<u8>,
    /// The most slots that any shape of the tree uses.
    most_slots: Cell<u8>,
    trials_left: Cell<u8>,
}
pub type Shape = Gc<ShapeCell>;
cell_types! { ShapeCell: Kind::Shape, }

impl Trace for ShapeCell {
    const IS_SHARED: bool = true;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.prototype.trace(tracer);
        self.enumerable_names.trace(tracer);
        self.stability.trace(tracer);
        tracer.fixed(self.properties.address());
        self.parent.into_iter().for_each(|parent| tracer.fixed(parent.address()));
    }
}

/// The weak edges of all trees: from a shape by a new key, and from a prototype's shape to the roots above it.
#[derive(Default)]
pub(crate) struct Transitions(FxHashMap<(u32, Attributes, Value), Shape>);

impl Transitions {
    /// A living target keeps its source and its key alive.
    pub fn sweep(&mut self, survivors: Survivors) {
        self.0.retain(|_, shape| survivors.contains(shape.address()));
    }
}

struct Blueprint {
    prototype: Option<Object>,
    parent: Option<Shape>,
    properties: Gc<Record<Properties>>,
    count: u32,
    kind: Kind,
    inline_capacity: u8,
    flags: u8,
}

impl Blueprint {
    fn build(self, cx: &mut Cx) -> Shape {
        let shape = cx.alloc(Age::Fixed, Kind::Shape, 0, |header| ShapeCell {
            header,
            prototype: self.prototype.into(),
            parent: self.parent,
            root: self.parent.map(Shape::root),
            properties: self.properties,
            enumerable_names: Field::default(),
            leading_data: Cell::new(0),
            stability: Field::default(),
            assigned: 0.into(),
            assumed: 0.into(),
            count: self.count.into(),
            object_kind: self.kind.into(),
            inline_capacity: self.inline_capacity.into(),
            most_slots: 0.into(),
            trials_left: 0.into(),
        });
        shape.header.link.set(cx.id_of(shape));
        shape.header.add_flags(self.flags);
        shape
    }
}

fn new_properties(cx: &mut Cx, entries: Vec<Entry>) -> Gc<Record<Properties>> {
    let table = Table::from_entries(entries);
    cx.heap.add_old_external_bytes(table.bytes());
    Record::fixed(cx, Properties { table: table.into(), ..Properties::default() })
}

impl Shape {
    /// The shared shape of empty objects of `kind`. Only plain objects have inline slots.
    pub fn root_for(cx: &mut Cx, prototype: Option<Object>, kind: Kind, inline_capacity: u8) -> Shape {
        Self::flagged_root(cx, prototype, kind, inline_capacity, 0)
    }

    pub(crate) fn flagged_root(
        cx: &mut Cx,
        prototype: Option<Object>,
        kind: Kind,
        inline_capacity: u8,
        flags: u8,
    ) -> Shape {
        let source = prototype.map_or(0, |prototype| prototype.become_prototype(cx).id());
        let edge =
            (source, Attributes::NONE, Value::int32(i32::from_le_bytes([kind as u8, inline_capacity, flags, 0xFF])));
        // An index key has the same form, but an owned shape has no transitions by key.
        cx.transitions.0.get(&edge).copied().unwrap_or_else(|| {
            let properties = new_properties(cx, Vec::new());
            let root =
                Blueprint { prototype, parent: None, properties, count: 0, kind, inline_capacity, flags }.build(cx);
            cx.transitions.0.insert(edge, root);
            root
        })
    }

    /// The root for the plain objects that constructors make with this prototype. It starts roomy, and shrinks to what
    /// its first instances needed; those keep their spare room.
    #[inline]
    pub fn instance_root(cx: &mut Cx, prototype: Object) -> Shape {
        let known = Some(prototype.shape(cx))
            .filter(|shape| shape.is_owned())
            .and_then(|shape| shape.properties.instance_root.get());
        known.unwrap_or_else(|| {
            let owner = prototype.become_prototype(cx);
            let (prototype, properties) = (Some(prototype), new_properties(cx, Vec::new()));
            let (kind, inline_capacity) = (Kind::Plain, TRIAL_CAPACITY);
            let root =
                Blueprint { prototype, parent: None, properties, count: 0, kind, inline_capacity, flags: 0 }.build(cx);
            root.trials_left.set(TRIAL_INSTANCES);
            owner.properties.instance_root.set(cx, Some(root));
            root
        })
    }

    /// Notes that a constructor is about to use this root.
    #[inline(always)]
    pub(crate) fn count_instance(self) {
        match self.trials_left.get() {
            0 => {}
            1 => self.settle_capacity(),
            left => self.trials_left.set(left - 1),
        }
    }

    /// Ends the trial of a root, after which the size of its instances is fixed.
    pub fn settle_capacity(self) {
        if self.trials_left.replace(0) != 0 {
            self.inline_capacity.set(self.most_slots.get().clamp(2, TRIAL_CAPACITY));
        }
    }

    #[inline(always)]
    pub fn id(self) -> u32 {
        self.header.link.get()
    }

    #[inline(always)]
    pub(crate) fn has(self, flags: u8) -> bool {
        self.header.has(flags)
    }

    #[inline(always)]
    pub fn is_owned(self) -> bool {
        self.has(OWNED)
    }

    #[inline(always)]
    pub(crate) fn root(self) -> Shape {
        self.root.unwrap_or(self)
    }

    /// The slots below this are in the object; the rest are in its overflow.
    #[inline(always)]
    pub fn inline_capacity(self) -> u32 {
        self.root().inline_capacity.get().into()
    }

    /// The number of slots, those of deleted entries included.
    #[inline(always)]
    pub fn count(self) -> u32 {
        self.count.get()
    }

    #[inline(always)]
    pub fn find(self, key: PropertyKey) -> Option<(u32, Attributes)> {
        if self.count() == 0 {
            return None;
        }
        self.properties.table().find(key).filter(|&(slot, _)| slot < self.count())
    }

    #[inline(always)]
    pub fn entry(self, slot: u32) -> Entry {
        self.properties.table().entries()[slot as usize]
    }

    /// Each entry with its slot. An owned shape must not lose keys meanwhile.
    #[inline]
    pub fn entries(self) -> impl DoubleEndedIterator<Item = (u32, Entry)> {
        (0..self.count()).map(move |slot| (slot, self.entry(slot))).filter(|(_, entry)| !entry.is_deleted())
    }

    /// `change` does not allocate or look at shapes.
    #[inline]
    pub(crate) fn edit<R>(self, change: impl FnOnce(&mut Table) -> R) -> R {
        // SAFETY: readers copy what they need out of the table, so this is the only reference.
        let table = unsafe { &mut *self.properties.table.get() };
        let result = change(table);
        if self.is_owned() {
            self.count.set(table.entries().len() as u32);
            self.enumerable_names.set_unbarriered(None);
        }
        result
    }

    fn copy_entries(self) -> Vec<Entry> {
        self.properties.table().entries()[..self.count() as usize].to_vec()
    }

    fn child(self, properties: Gc<Record<Properties>>, count: u32, flags: u8) -> Blueprint {
        let (prototype, kind, flags) =
            (self.prototype.get(), self.object_kind.get(), self.header.flags.get() & !UNSTABLE | flags);
        Blueprint { prototype, parent: Some(self), properties, count, kind, inline_capacity: 0, flags }
    }

    /// The shared shape with one more key, if some object has had it.
    #[inline]
    pub(crate) fn existing_transition(self, cx: &Cx, key: PropertyKey, attributes: Attributes) -> Option<Shape> {
        cx.transitions.0.get(&(self.id(), attributes, key.pack())).copied()
    }

    /// The shared shape with one more key, which is a name or a symbol that this shared shape lacks.
    pub fn with_key(self, cx: &mut Cx, key: PropertyKey, attributes: Attributes) -> Shape {
        debug_assert!(!self.is_owned() && key.as_index().is_none() && self.find(key).is_none());
        self.existing_transition(cx, key, attributes).unwrap_or_else(|| {
            let ends_table = self.properties.table().entries().len() == self.count() as usize;
            let properties = if ends_table { self.properties } else { new_properties(cx, self.copy_entries()) };
            let child = self.child(properties, self.count() + 1, 0).build(cx);
            cx.heap.pin(key.bits());
            child.edit(|table| table.push(Entry { key, attributes }));
            let most_slots = &self.root().most_slots;
            most_slots.set(most_slots.get().max(child.count().min(u8::MAX.into()) as u8));
            cx.transitions.0.insert((self.id(), attributes, key.pack()), child);
            cx.observe(crate::Observation::ShapeMade { shape: child, parent: self });
            child
        })
    }

    /// The shared shape like this one that takes no new keys.
    pub(crate) fn not_extensible(self, cx: &mut Cx) -> Shape {
        let edge = (self.id(), Attributes::NONE, Value::NULL);
        cx.transitions.0.get(&edge).copied().unwrap_or_else(|| {
            let child = self.child(self.properties, self.count(), NOT_EXTENSIBLE).build(cx);
            cx.transitions.0.insert(edge, child);
            child
        })
    }

    /// The shared shape without the last key, if adding that key is what made this one.
    pub(crate) fn without_last_key(self) -> Option<Shape> {
        self.parent.filter(|parent| parent.count() < self.count())
    }

    /// The shared shape with the same keys above `root`, and the attributes that `change` gives them.
    pub(crate) fn replayed(self, cx: &mut Cx, root: Shape, change: impl Fn(Entry) -> Attributes) -> Shape {
        let shape = self.entries().fold(root, |shape, (_, entry)| shape.with_key(cx, entry.key, change(entry)));
        if self.has(NOT_EXTENSIBLE) { shape.not_extensible(cx) } else { shape }
    }

    pub(crate) fn owned_copy(self, cx: &mut Cx) -> Shape {
        let properties = new_properties(cx, self.copy_entries());
        let inline_capacity = self.inline_capacity() as u8;
        Blueprint { parent: None, inline_capacity, ..self.child(properties, self.count(), OWNED) }.build(cx)
    }
}

/// The keys, as in `{x, y}`.
impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // Long shapes of one family tend to differ at their ends.
        const FIRST: usize = 3;
        const LAST: usize = 5;
        let mut entries = self.entries().map(|(_, entry)| entry.key.to_string());
        let (mut keys, last): (Vec<_>, Vec<_>) =
            (entries.by_ref().take(FIRST).collect(), entries.by_ref().rev().take(LAST).collect());
        keys.extend(entries.next().map(|_| "…".into()).into_iter().chain(last.into_iter().rev()));
        write!(f, "{{{}}}", keys.join(", "))
    }
}

impl Cx {
    /// # Safety
    /// `id` names a living shape, and not a primitive.
    #[inline(always)]
    pub unsafe fn shape_by_id(&self, id: u32) -> Shape {
        // SAFETY: the caller vouches for the id.
        unsafe { Gc::from_address(self.heap.address_of(id)) }
    }
}

impl Value {
    /// What an inline cache compares.
    #[inline(always)]
    pub fn shape_id(self) -> u32 {
        match self.as_cell() {
            Some(cell) => cell.link.get(),
            None if self.is_number() => NUMBER_SHAPE,
            None if self.as_boolean().is_some() => BOOLEAN_SHAPE,
            None => NULLISH_SHAPE,
        }
    }
}
