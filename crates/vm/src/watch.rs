//! Facts that caches and optimized code rely on until someone breaks them.
//!
//! The usual watch says "looking this key up from this object finds this". It is registered with the object's owned
//! shape and, if the key is further up, depends on the same watch of the prototype; so one flag guards a whole chain,
//! and a change breaks only the watches of the key that changed. Everything points to a watch weakly but its users.

use crate::gc::{Age, cell_types};
use crate::shape::HAS_INDEX_KEYS;
use crate::{Attributes, Cx, Field, Gc, Kind, Object, PropertyKey, Trace, Value, key};
use propfan_heap::{Header, Tracer};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};

#[repr(C)]
pub struct WatchCell {
    header: Header,
    pub valid: Cell<bool>,
    pub attributes: Attributes,
    pub slot: u32,
    /// The property's value or accessor, if that is part of the fact; `undefined` if there is no such property.
    pub constant: Field<Option<Value>>,
    /// None if no object of the chain has the key.
    pub holder: Field<Option<Object>>,
    key: Option<PropertyKey>,
    /// Keeps the watches that this one depends on alive.
    causes: RefCell<smallvec::SmallVec<Watch, 1>>,
    dependents: RefCell<Vec<Field<Option<Watch>>>>,
    /// The optimized code that this watch stands for.
    pub(crate) code: Cell<Option<crate::tiering::CodeId>>,
}
pub type Watch = Gc<WatchCell>;
cell_types! { WatchCell: Kind::Watch, }

impl Trace for WatchCell {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.constant.trace(tracer);
        self.holder.trace(tracer);
        if tracer.is_marking() {
            self.key.into_iter().for_each(|key| tracer.fixed(key.bits()));
            self.causes.borrow().iter().for_each(|cause| tracer.fixed(cause.address()));
        }
        self.dependents.borrow().iter().for_each(|dependent| tracer.weak(dependent.slot(), 0));
    }
}

/// The watches on one object, by key. A dead watch leaves a stale key behind, which is only ever compared.
#[derive(Default)]
pub(crate) struct Watches(RefCell<FxHashMap<PropertyKey, Field<Option<Watch>>>>);

impl Trace for Watches {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.borrow().values().for_each(|watch| tracer.weak(watch.slot(), 0));
    }
}

impl Watches {
    #[inline]
    pub fn invalidate(&self, cx: &mut Cx, key: PropertyKey) {
        if self.0.borrow().is_empty() {
            return;
        }
        let watch = self.0.borrow_mut().remove(&key);
        watch.and_then(|watch| watch.get()).into_iter().for_each(|watch| watch.invalidate(cx));
    }

    pub fn invalidate_all(&self, cx: &mut Cx) {
        self.0.take().values().filter_map(Field::get).for_each(|watch| watch.invalidate(cx));
    }

    fn insert(&self, key: PropertyKey, watch: Watch) {
        let mut watches = self.0.borrow_mut();
        if watches.len() == watches.capacity() {
            watches.retain(|_, watch| watch.get().is_some());
            let room = watches.len();
            watches.reserve(room);
        }
        watches.insert(key, Some(watch).into());
    }
}

/// Where a watched lookup ends.
#[derive(Clone, Copy)]
struct Outcome {
    holder: Option<Object>,
    slot: u32,
    attributes: Attributes,
    constant: Option<Value>,
}

const ABSENT: Outcome =
    Outcome { holder: None, slot: 0, attributes: Attributes::NONE, constant: Some(Value::UNDEFINED) };

/// Lookups along longer chains are not cached.
const MAX_CHAIN: u32 = 64;

impl Watch {
    /// A watch that holds for as long as everything it is made to depend on.
    pub fn new(cx: &mut Cx) -> Watch {
        Self::with_outcome(cx, None, ABSENT)
    }

    fn with_outcome(cx: &mut Cx, key: Option<PropertyKey>, outcome: Outcome) -> Watch {
        let watch = cx.alloc(Age::Fixed, Kind::Watch, 0, |header| WatchCell {
            header,
            valid: true.into(),
            attributes: outcome.attributes,
            slot: outcome.slot,
            constant: outcome.constant.into(),
            holder: outcome.holder.into(),
            key,
            causes: Default::default(),
            dependents: Default::default(),
            code: None.into(),
        });
        cx.heap.register_finalizer(watch.raw());
        watch
    }

    #[inline(always)]
    pub fn is_valid(self) -> bool {
        self.valid.get()
    }

    /// A watch with the same outcome as this valid one, which can be given more causes.
    pub(crate) fn dependent_copy(self, cx: &mut Cx) -> Watch {
        let (holder, constant) = (self.holder.get(), self.constant.get());
        let copy = Watch::with_outcome(
            cx,
            self.key,
            Outcome { holder, slot: self.slot, attributes: self.attributes, constant },
        );
        copy.depend_on(cx, self);
        copy
    }

    /// `cause` is valid.
    pub fn depend_on(self, cx: &mut Cx, cause: Watch) {
        if cause.dependents.borrow().last().is_none_or(|last| last.get() != Some(self)) {
            self.follow(cx, cause);
            self.causes.borrow_mut().push(cause);
        }
    }

    /// Like `depend_on`, for only as long as something else keeps `cause` alive.
    pub(crate) fn follow(self, cx: &mut Cx, cause: Watch) {
        debug_assert!(cause.is_valid());
        let mut dependents = cause.dependents.borrow_mut();
        if dependents.len() == dependents.capacity() {
            dependents.retain(|dependent| dependent.get().is_some_and(Watch::is_valid));
            let room = dependents.len();
            dependents.reserve(room);
        }
        [self, cause].into_iter().for_each(|watch| cx.heap.pin(watch.address()));
        dependents.push(Some(self).into());
    }

    /// Allocates nothing.
    pub fn invalidate(self, cx: &mut Cx) {
        if self.valid.replace(false) {
            if let Some(code) = self.code.get() {
                cx.discard_optimized(code);
            }
            // A cache that is never reached again would keep the old value alive.
            self.constant.set(cx, Some(Value::UNDEFINED));
            self.causes.take();
            self.dependents.take().iter().filter_map(Field::get).for_each(|dependent| dependent.invalidate(cx));
        }
    }

    /// The current value or accessor of the property that a valid watch found.
    #[inline(always)]
    pub fn value(self, cx: &Cx) -> Value {
        self.constant
            .get()
            .unwrap_or_else(|| self.holder.get().map_or(Value::UNDEFINED, |holder| holder.slot(cx, self.slot).get()))
    }
}

impl Object {
    /// A watch on the lookup of a name or symbol from this object, which gets an owned shape. None if an exotic object
    /// would have a say.
    pub fn watch(self, cx: &mut Cx, key: PropertyKey) -> Option<Watch> {
        self.watch_within(cx, key, MAX_CHAIN)
    }

    /// A watch that no object of this chain has or gets an element.
    pub fn watch_no_elements(self, cx: &mut Cx) -> Option<Watch> {
        self.watch(cx, key!(@AnyElement))
    }

    fn watch_within(self, cx: &mut Cx, key: PropertyKey, depth: u32) -> Option<Watch> {
        let is_elements = key == key!(@AnyElement);
        if self.exotic_for(if is_elements { PropertyKey::index(0) } else { key }).is_some() || self.is_array_length(key)
        {
            return None;
        }
        let shape = self.own_shape(cx);
        let known = shape.properties.watches.0.borrow().get(&key).and_then(Field::get);
        if let Some(watch) = known.filter(|watch| watch.is_valid()) {
            return Some(watch);
        }
        if is_elements && (shape.has(HAS_INDEX_KEYS) || self.elements().is_some()) {
            return None;
        }
        let watch = match (shape.find(key), shape.prototype.get().filter(|_| is_elements || !key.is_private())) {
            (Some((slot, attributes)), _) => {
                let value = self.materialized(cx, slot);
                let constant = (!attributes.has(Attributes::MUTABLE)).then_some(value);
                Watch::with_outcome(cx, Some(key), Outcome { holder: Some(self), slot, attributes, constant })
            }
            (None, None) => Watch::with_outcome(cx, Some(key), ABSENT),
            (None, Some(prototype)) => {
                let cause = prototype.watch_within(cx, key, depth.checked_sub(1)?)?;
                cause.dependent_copy(cx)
            }
        };
        cx.heap.pin(watch.address());
        shape.properties.watches.insert(key, watch);
        Some(watch)
    }
}
