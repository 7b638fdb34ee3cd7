//! Named properties and globals: each case of an inline cache, as graph.

use super::calls::Invocation;
use super::{Builder, Ids};
use crate::emit::Probe;
use crate::helpers;
use crate::layout::*;
use crate::optimizer::ir::{Condition, Id, Op, Region, Repr, regions};
use propfan_vm::cache::{self, Action, CacheState, Case, PropertyCache};
use propfan_vm::shape::{BIGINT_SHAPE, NULLISH_SHAPE};
use propfan_vm::{AccessorCell, Kind, Shape, Value, Watch, overflow_capacity};
use smallvec::SmallVec;

type Cases = SmallVec<Case, 4>;

/// The cases of a cache, if the graph can express them all.
pub(super) fn usable_cases(cases: Cases, is_store: bool) -> Option<Cases> {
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

/// Properties with different keys are different memory.
fn key_hash(cache: &PropertyCache) -> u8 {
    cache.key.get().map_or(0, |key| (key.spread() >> 56) as u8)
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

    /// The cases to compile. Shared code has seen many shapes, but a constant or a new object shows which one applies here.
    pub(super) fn cases_for(&self, receiver: Id, cache: &PropertyCache) -> Cases {
        let likely =
            self.known(receiver).map(Value::shape_id).or(self.likely_shapes.get(&self.graph.origin(receiver)).copied());
        let has_failed = self.f.body.promotion.failures.borrow().contains(&self.f.offset);
        let case = likely.filter(|_| !has_failed).and_then(|shape| cache.find(self.cx, shape));
        case.map_or_else(|| cache.cases().collect(), |case| Cases::from([case]))
    }

    /// Switches on the shape of `receiver`. Cases that do the same are applied together.
    pub(super) fn dispatch(
        &mut self,
        receiver: Id,
        cases: &[Case],
        apply: impl Fn(&mut Self, &[Case], Id) -> Option<Id>,
    ) -> Option<Id> {
        let mut groups: SmallVec<SmallVec<Case, 2>, 2> = SmallVec::new();
        for case in cases {
            case.watch.into_iter().for_each(|watch| _ = self.assume(watch));
            match groups.iter_mut().find(|group| behaviour(&group[0]) == behaviour(case)) {
                Some(group) => group.push(*case),
                None => groups.push([*case].into_iter().collect()),
            }
        }
        let (cell, last, mut arms) = (self.cell(receiver)?, groups.pop()?, SmallVec::<_, 2>::new());
        let ids = |group: &[Case]| group.iter().map(|case| case.shape).collect::<SmallVec<u32, 8>>();
        for group in &groups {
            let shapes = self.shapes(&ids(group));
            let other = self.branch(Condition::HasShape(shapes), &[cell], false);
            let result = self.block.and_then(|_| {
                let pinned = self.emit(Op::Pin, Repr::Tagged, &[cell]);
                apply(self, group, pinned)
            });
            arms.extend(self.arm(result));
            if self.resume(other.as_slice()).is_none() {
                return self.join(arms);
            }
        }
        let result = self.with_shape(cell, &ids(&last)).and_then(|checked| apply(self, &last, checked));
        arms.extend(self.arm(result));
        self.join(arms)
    }

    /// The cell that holds a slot, and the slot's offset.
    fn slot(&mut self, object: Id, is_inline: bool, index: u32) -> (Id, i32) {
        let cell = if is_inline { object } else { self.load(object, OVERFLOW, Region::Overflow) };
        (cell, FIRST_SLOT + index as i32 * 8)
    }

    fn watched_slot(&mut self, watch: Watch) -> Option<(Id, i32)> {
        let holder = watch.holder.get()?;
        let (object, in_overflow) =
            (self.constant(holder.into()), watch.slot.checked_sub(holder.shape(self.cx).inline_capacity()));
        Some(self.slot(object, in_overflow.is_none(), in_overflow.unwrap_or(watch.slot)))
    }

    /// A property of the object itself. One that is never assigned is read once, or now if the object is known.
    fn get_own(&mut self, cases: &[Case], object: Id, hash: u8) -> Id {
        let is_inline = cases[0].action == Action::Inline;
        let slot_in = |shape: Shape| cases[0].index + if is_inline { 0 } else { shape.inline_capacity() };
        let is_constant =
            cases.iter().all(|case| self.shape(case.shape).is_some_and(|shape| shape.assume_constant(slot_in(shape))));
        let known = self
            .known(object)
            .and_then(Value::as_object)
            .filter(|known| cases.iter().any(|case| case.shape == known.shape_id()));
        if let Some(known) = known.filter(|_| is_constant) {
            return self.constant(known.slot(self.cx, slot_in(known.shape(self.cx))).get());
        }
        let (cell, offset) = self.slot(object, is_inline, cases[0].index);
        self.load(cell, offset, if is_constant { Region::ConstantField(hash) } else { Region::Field(hash) })
    }

    pub(super) fn apply_get(&mut self, cases: &[Case], object: Id, receiver: Id, hash: u8) -> Option<Id> {
        let case = &cases[0];
        match case.action {
            Action::Inline | Action::Overflow => Some(self.get_own(cases, object, hash)),
            Action::Watched => match case.watch.map_or(Some(Value::UNDEFINED), |watch| watch.constant.get()) {
                Some(value) => Some(self.constant(value)),
                None => {
                    self.watched_slot(case.watch?).map(|(cell, offset)| self.load(cell, offset, Region::Field(hash)))
                }
            },
            Action::WatchedAccessor | Action::OwnAccessor => {
                let getter = self.constant(accessor_function(case, false)?);
                let this = if self.graph.origin(receiver) == self.graph.origin(object) { object } else { receiver };
                if let Some(length) = self.typed_array_length(getter, this) {
                    return length;
                }
                self.call_known(Invocation::call(getter, this, Ids::new()))
            }
            Action::ArrayLength => {
                let length = self.load_int32(object, ARRAY_LENGTH, Region::Extent);
                self.not_negative(length)
            }
            Action::StringLength => Some(self.load_int32(object, STRING_LENGTH, Region::Immutable)),
            Action::Has => Some(self.constant((case.index == 1).into())),
            Action::AddInline | Action::AddOverflow => unreachable!("no read has such a case"),
        }
    }

    /// Gives the object room for the overflow slot `index`, which its shape says that it lacks.
    fn grow_overflow(&mut self, object: Id, index: u32) -> Option<Id> {
        let by_helper = |b: &mut Self| {
            let slots = b.word((index + 1).into());
            b.leaf(function!(helpers::reserve_overflow), regions(&[Region::Overflow]), &[object, slots]);
            Some(object)
        };
        if index != 0 {
            return by_helper(self);
        }
        let (overflow, none) = (self.load(object, OVERFLOW, Region::Overflow), self.word(0));
        let inline = |b: &mut Self| {
            let words: Vec<_> =
                std::iter::once(none).chain(vec![b.undefined(); overflow_capacity(1) as usize]).collect();
            let overflow = b.allocate(Kind::Overflow, 0, 0, &words);
            b.store(object, OVERFLOW, Region::Overflow, overflow);
            Some(object)
        };
        self.select(Condition::Same, &[overflow, none], inline, |b| {
            b.mark_cold();
            by_helper(b)
        })
    }

    fn apply_set(&mut self, case: &Case, object: Id, value: Id, hash: u8) -> Option<Id> {
        if case.action == Action::AddOverflow && overflow_capacity(case.index + 1) > overflow_capacity(case.index) {
            self.grow_overflow(object, case.index)?;
        }
        let (cell, offset) = match case.action {
            Action::Inline | Action::AddInline => self.slot(object, true, case.index),
            Action::Overflow | Action::AddOverflow => self.slot(object, false, case.index),
            Action::Watched => self.watched_slot(case.watch?)?,
            Action::WatchedAccessor | Action::OwnAccessor => {
                let setter = self.constant(accessor_function(case, true)?);
                return self.call_known(Invocation::call(setter, object, Ids::from([value])));
            }
            Action::ArrayLength | Action::StringLength | Action::Has => unreachable!("no store has such a case"),
        };
        self.store(cell, offset, Region::Field(hash), value);
        if case.next != 0 {
            let next = self.shapes(&[case.next]);
            self.emit(Op::SetShape(next), Repr::Nothing, &[object]);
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
            b.dispatch(object, &cases, |b, group, object| b.apply_get(group, object, receiver, key_hash(cache)))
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
            b.dispatch(object, &cases, |b, group, object| b.apply_set(&group[0], object, value, key_hash(cache)))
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
        let case = cache.cases().last().filter(|case| case.watch.and_then(|watch| self.assume(watch)).is_some());
        let (unused, hash, cache) = (self.undefined(), key_hash(cache), self.word(address(cache)));
        match (case, value) {
            (Some(case), None) => self.apply_get(&[case], unused, unused, hash),
            (Some(case), Some(value)) => self.apply_set(&case, unused, value, hash),
            (None, None) => self.call_helper(function!(cache::get_global), &[cache]),
            (None, Some(value)) => self.call_helper(function!(cache::set_global), &[value, cache]),
        }
    }
}
