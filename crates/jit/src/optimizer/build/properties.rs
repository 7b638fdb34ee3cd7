//! Named properties and globals: each case of an inline cache, as graph.

use super::Builder;
use super::calls::Invocation;
use crate::emit::Probe;
use crate::helpers;
use crate::layout::*;
use crate::optimizer::ir::{Condition, Id, Op, Region, Repr, regions};
use propfan_vm::cache::{self, Action, CacheState, Case, PropertyCache};
use propfan_vm::shape::{BIGINT_SHAPE, NULLISH_SHAPE};
use propfan_vm::{AccessorCell, Value, Watch, overflow_capacity};

/// The cases of a cache, if the graph can express them all.
fn usable_cases(cases: Vec<Case>, is_store: bool) -> Option<Vec<Case>> {
    let is_usable = |case: &Case| match case.action {
        _ if (BIGINT_SHAPE + 1..=NULLISH_SHAPE).contains(&case.shape) => false,
        Action::OwnAccessor => false,
        Action::WatchedAccessor => accessor_function(case, is_store).is_some(),
        _ => true,
    };
    Some(cases).filter(|cases| !cases.is_empty() && cases.iter().all(is_usable))
}

fn accessor_function(case: &Case, is_store: bool) -> Option<Value> {
    let accessor = case.watch?.constant.get()?.cast::<AccessorCell>()?;
    Some(if is_store { accessor.setter.get() } else { accessor.getter.get() }).filter(|function| function.is_callable())
}

/// Cases with the same key do the same thing.
fn behaviour(case: &Case) -> (Action, u32, u32, Option<Value>) {
    let is_watched = matches!(case.action, Action::Watched | Action::WatchedAccessor);
    let source = case.watch.filter(|_| is_watched).map(|watch| watch.constant.get().unwrap_or(watch.into()));
    (case.action, case.index, case.next, source)
}

impl Builder<'_> {
    pub(super) fn has_run(cache: &PropertyCache) -> bool {
        cache.state.get() != CacheState::Uninitialized || cache.seen.get() != 0
    }

    fn keep_shape(&mut self, id: u32) {
        if id >= propfan_heap::FIRST_CELL_ID {
            // SAFETY: the id is from a cache, which keeps its shapes alive.
            self.constant(unsafe { self.cx.shape_by_id(id) }.into());
        }
    }

    /// The cases to compile. Shared code has seen many shapes, but a constant or a new object shows which one applies here.
    fn cases_for(&self, receiver: Id, cache: &PropertyCache) -> Vec<Case> {
        let likely =
            self.known(receiver).map(Value::shape_id).or(self.likely_shapes.get(&self.graph.origin(receiver)).copied());
        let has_failed = self.f.body.promotion.failures.borrow().contains(&self.f.offset);
        let case = likely.filter(|_| !has_failed).and_then(|shape| cache.find(self.cx, shape));
        case.map_or_else(|| cache.cases(), |case| vec![case])
    }

    /// Switches on the shape of `receiver`.
    fn dispatch(
        &mut self,
        receiver: Id,
        mut cases: Vec<Case>,
        apply: impl Fn(&mut Self, &Case, Id) -> Option<Id>,
    ) -> Option<Id> {
        for case in &cases {
            case.watch.into_iter().for_each(|watch| _ = self.assume(watch));
            self.keep_shape(case.shape);
            self.keep_shape(case.next);
        }
        let cell = self.cell(receiver)?;
        let last = cases.pop()?;
        if cases.is_empty() {
            // An object keeps an owned shape for life, and so does a string.
            let is_certain = self.known(cell).is_some_and(|value| {
                value.shape_id() == last.shape
                    && value.as_object().is_none_or(|object| object.shape(self.cx).is_owned())
            });
            let checked = if is_certain { cell } else { self.guard(Condition::HasShape(last.shape), &[cell], true)? };
            return apply(self, &last, checked);
        }
        let mut groups: Vec<(Case, Vec<_>)> = Vec::new();
        for (index, case) in cases.iter().chain([&last]).enumerate() {
            let edge = if index < cases.len() {
                self.branch(Condition::HasShape(case.shape), &[cell], true)
            } else {
                self.guard(Condition::HasShape(case.shape), &[cell], true).and_then(|_| self.block.take())
            };
            match groups.iter_mut().find(|(other, _)| behaviour(other) == behaviour(case)) {
                Some((_, edges)) => edges.extend(edge),
                None => groups.push((*case, edge.into_iter().collect())),
            }
        }
        let mut arms = Vec::new();
        for (case, edges) in groups {
            let result = self.resume(&edges).and_then(|()| {
                let pinned = self.emit(Op::Pin, Repr::Tagged, &[cell]);
                apply(self, &case, pinned)
            });
            arms.extend(self.arm(result));
        }
        self.join(arms)
    }

    /// The cell that holds a slot, and the slot's offset and region.
    fn slot(&mut self, object: Id, is_inline: bool, index: u32) -> (Id, i32, Region) {
        let cell = if is_inline { object } else { self.load(object, OVERFLOW, Region::Overflow) };
        (cell, FIRST_SLOT + index as i32 * 8, Region::Field(index))
    }

    fn watched_slot(&mut self, watch: Watch) -> Option<(Id, i32, Region)> {
        let holder = watch.holder.get()?;
        let (object, in_overflow) =
            (self.constant(holder.into()), watch.slot.checked_sub(holder.shape(self.cx).inline_capacity()));
        Some(self.slot(object, in_overflow.is_none(), in_overflow.unwrap_or(watch.slot)))
    }

    fn apply_get(&mut self, case: &Case, object: Id, receiver: Id) -> Option<Id> {
        let (cell, offset, region) = match case.action {
            Action::Inline | Action::AddInline => self.slot(object, true, case.index),
            Action::Overflow | Action::AddOverflow => self.slot(object, false, case.index),
            Action::Watched => match case.watch.map_or(Some(Value::UNDEFINED), |watch| watch.constant.get()) {
                Some(value) => return Some(self.constant(value)),
                None => self.watched_slot(case.watch?)?,
            },
            Action::WatchedAccessor | Action::OwnAccessor => {
                let getter = self.constant(accessor_function(case, false)?);
                let this = if self.graph.origin(receiver) == self.graph.origin(object) { object } else { receiver };
                if let Some(length) = self.typed_array_length(getter, this, case.shape) {
                    return length;
                }
                return self.call_known(Invocation::call(getter, this, Vec::new()));
            }
            Action::ArrayLength => {
                let length = self.load_int32(object, ARRAY_LENGTH, Region::Extent);
                return self.not_negative(length);
            }
            Action::StringLength => return Some(self.load_int32(object, STRING_LENGTH, Region::Immutable)),
            Action::Has => return Some(self.constant((case.index == 1).into())),
        };
        Some(self.load(cell, offset, region))
    }

    fn apply_set(&mut self, case: &Case, object: Id, value: Id) -> Option<Id> {
        if case.action == Action::AddOverflow && overflow_capacity(case.index + 1) > overflow_capacity(case.index) {
            let slots = self.word((case.index + 1).into());
            self.leaf(function!(helpers::reserve_overflow), regions(&[Region::Overflow]), &[object, slots]);
        }
        let (cell, offset, region) = match case.action {
            Action::Inline | Action::AddInline => self.slot(object, true, case.index),
            Action::Overflow | Action::AddOverflow => self.slot(object, false, case.index),
            Action::Watched => self.watched_slot(case.watch?)?,
            Action::WatchedAccessor | Action::OwnAccessor => {
                let setter = self.constant(accessor_function(case, true)?);
                return self.call_known(Invocation::call(setter, object, vec![value]));
            }
            Action::ArrayLength | Action::StringLength | Action::Has => unreachable!("no store has such a case"),
        };
        self.store(cell, offset, region, value);
        if case.next != 0 {
            self.emit(Op::SetShape(case.next), Repr::Nothing, &[object]);
            let origin = self.graph.origin(object);
            if self.likely_shapes.remove(&origin) == Some(case.shape) {
                self.likely_shapes.insert(origin, case.next);
            }
        }
        Some(value)
    }

    /// A read by the cache's key. `key` is what must be that key, if the instruction computes one.
    pub(super) fn get_named(
        &mut self,
        (object, receiver): (Id, Id),
        key: Option<Id>,
        cache: &PropertyCache,
        general: impl FnOnce(&mut Self) -> Option<Id>,
    ) -> Option<Id> {
        self.require_run(Self::has_run(cache))?;
        let Some(cases) = usable_cases(self.cases_for(object, cache), false) else {
            let Some(probe) = Probe::of(self.cx, cache).filter(|_| key.is_none()) else { return general(self) };
            let (object, missed) = (self.boxed(object), self.word(0));
            let found = self.emit(Op::Probe(probe), Repr::Tagged, &[object]);
            let cold = |b: &mut Self| {
                b.mark_cold();
                general(b)
            };
            let hit = |b: &mut Self| Some(b.emit(Op::Pin, Repr::Tagged, &[found]));
            return self.select(Condition::Same, &[found, missed], cold, hit);
        };
        let fast = |b: &mut Self| {
            b.guard_key(key, cache)?;
            b.dispatch(object, cases, |b, case, object| b.apply_get(case, object, receiver))
        };
        self.speculate(fast, general)
    }

    pub(super) fn set_named(
        &mut self,
        (object, value): (Id, Id),
        key: Option<Id>,
        cache: &PropertyCache,
        general: impl FnOnce(&mut Self) -> Option<Id>,
    ) -> Option<Id> {
        self.require_run(Self::has_run(cache))?;
        let Some(cases) = usable_cases(self.cases_for(object, cache), true) else { return general(self) };
        let fast = |b: &mut Self| {
            b.guard_key(key, cache)?;
            b.dispatch(object, cases, |b, case, object| b.apply_set(case, object, value))
        };
        self.speculate(fast, general)
    }

    fn guard_key(&mut self, key: Option<Id>, cache: &PropertyCache) -> Option<()> {
        let Some((key, expected)) = key.zip(cache.key.get()) else { return Some(()) };
        if expected.as_symbol().is_some() || self.known(key) == Some(expected.pack()) {
            return self.exactly(key, expected.pack()).map(drop);
        }
        let inputs = [self.boxed(key), self.constant(expected.pack())];
        self.guard(Condition::StrictlyEqual, &inputs, true).map(drop)
    }

    /// Reads a global, or assigns `value` to it.
    pub(super) fn global(&mut self, cache: &PropertyCache, value: Option<Id>) -> Option<Id> {
        self.require_run(Self::has_run(cache))?;
        let case = cache.cases().pop().filter(|case| case.watch.and_then(|watch| self.assume(watch)).is_some());
        let (unused, cache) = (self.undefined(), self.word(address(cache)));
        match (case, value) {
            (Some(case), None) => self.apply_get(&case, unused, unused),
            (Some(case), Some(value)) => self.apply_set(&case, unused, value),
            (None, None) => self.call_helper(function!(cache::get_global), &[cache]),
            (None, Some(value)) => self.call_helper(function!(cache::set_global), &[value, cache]),
        }
    }
}
