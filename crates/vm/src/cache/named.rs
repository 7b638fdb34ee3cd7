//! Accesses by a name or symbol: applying a case, making one, and the access that has none.

use super::{Action, Case, PropertyCache};
use crate::object::{KeyOrigin, Location};
use crate::shape::{LAZY_FUNCTION, NOT_EXTENSIBLE, STRING_SHAPE};
use crate::{
    AccessorCell, ArrayCell, Attributes, Cx, Field, Gc, JsResult, Object, ObjectCell, OverflowCell, Property,
    PropertyKey, Shape, Value, Watch, key,
};
use propfan_bytecode::Access;

impl Case {
    pub(super) fn new(shape: u32, action: Action, index: u32, watch: Option<Watch>) -> Case {
        Case { shape, index, watch, next: 0, action }
    }

    pub(super) fn own_slot(shape: Shape, slot: u32, watch: Option<Watch>) -> Case {
        match slot.checked_sub(shape.inline_capacity()) {
            None => Case::new(shape.id(), Action::Inline, slot, watch),
            Some(index) => Case::new(shape.id(), Action::Overflow, index, watch),
        }
    }

    /// The receiver's slot that an `Inline`, `Overflow` or adding case names.
    #[inline(always)]
    fn field<'a>(&self, object: Object, is_inline: bool) -> &'a Field<Value> {
        const { assert!(size_of::<ObjectCell>() == size_of::<OverflowCell>()) };
        let cell = if is_inline { object.address() } else { object.overflow.get().map_or(0, Gc::address) };
        // SAFETY: the object has the case's shape, which says that the slot exists.
        unsafe { &*((cell as usize + size_of::<ObjectCell>()) as *const Field<Value>).add(self.index as usize) }
    }

    #[inline(always)]
    fn watched(&self, cx: &Cx) -> Value {
        self.watch.map_or(Value::UNDEFINED, |watch| watch.value(cx))
    }

    fn accessor(&self, cx: &Cx, object: Object) -> crate::Accessor {
        let value =
            if self.action == Action::OwnAccessor { object.slot(cx, self.index).get() } else { self.watched(cx) };
        value.cast::<AccessorCell>().expect("the attributes say that it is an accessor")
    }

    /// `value` has the case's shape.
    #[inline(always)]
    pub(super) fn get(&self, cx: &mut Cx, value: Value, receiver: Value) -> JsResult<Value> {
        // SAFETY: only the actions whose shapes are those of objects use this.
        let object = unsafe { Object::from_address(value.bits()) };
        Ok(match self.action {
            Action::Inline | Action::AddInline => self.field(object, true).get(),
            Action::Overflow | Action::AddOverflow => self.field(object, false).get(),
            Action::Watched => self.watched(cx),
            Action::WatchedAccessor | Action::OwnAccessor => return self.call_getter(cx, object, receiver),
            Action::ArrayLength => value.cast::<ArrayCell>().map_or(0, |array| array.len()).into(),
            Action::StringLength => value.as_string().map_or(0, |string| string.length).into(),
            Action::Has => (self.index == 1).into(),
        })
    }

    #[inline(never)]
    fn call_getter(self, cx: &mut Cx, object: Object, receiver: Value) -> JsResult<Value> {
        self.accessor(cx, object).read(cx, receiver)
    }

    /// False if the assignment was refused.
    #[inline(always)]
    pub(super) fn set(&self, cx: &mut Cx, object: Object, value: Value) -> JsResult<bool> {
        match self.action {
            Action::Inline => self.field(object, true).set(cx, value),
            Action::Overflow => self.field(object, false).set(cx, value),
            Action::AddInline | Action::AddOverflow => {
                if self.action == Action::AddOverflow {
                    // The shared table holds the next shape weakly, so the stack must keep it through this allocation.
                    let next = std::hint::black_box(cx.heap.address_of(self.next));
                    object.reserve_overflow(cx, self.index + 1);
                    std::hint::black_box(next);
                }
                self.field(object, self.action == Action::AddInline).set(cx, value);
                cx.heap.note_id(self.next);
                object.header().link.set(self.next);
            }
            Action::Watched => {
                let slot = self.watch.and_then(|watch| Some(watch.holder.get()?.slot(cx, watch.slot)));
                slot.into_iter().for_each(|slot| slot.set(cx, value));
            }
            Action::WatchedAccessor | Action::OwnAccessor => {
                return self.accessor(cx, object).write(cx, object.into(), value);
            }
            Action::ArrayLength | Action::StringLength | Action::Has => return Ok(false),
        }
        Ok(true)
    }
}

fn is_test(access: Access) -> bool {
    matches!(access, Access::Has | Access::HasPrivate)
}

fn case_for_get(cx: &mut Cx, value: Value, key: PropertyKey, access: Access) -> Option<Case> {
    let Some(object) = value.as_object() else {
        if access != Access::Get {
            return None;
        }
        if value.is_string() && key == key!("length") {
            return Some(Case::new(STRING_SHAPE, Action::StringLength, 0, None));
        }
        return watched_case(value.shape_id(), value.wrapper_prototype(cx)?.watch(cx, key)?, access);
    };
    if object.exotic_for(key).is_some() {
        return None;
    }
    let location = object.locate(cx, key);
    let shape = object.shape(cx);
    let constant_test = |is_present: bool| Some(Case::new(shape.id(), Action::Has, is_present.into(), None));
    match location {
        Some(Location::Length(_)) if is_test(access) => constant_test(true),
        Some(Location::Length(_)) => Some(Case::new(shape.id(), Action::ArrayLength, 0, None)),
        _ if shape.is_owned() => {
            let watch = object.watch(cx, key)?;
            let is_own_variable = watch.holder.get() == Some(object)
                && watch.constant.get().is_none()
                && !watch.attributes.has(Attributes::ACCESSOR);
            if is_own_variable && !is_test(access) {
                Some(Case::own_slot(shape, watch.slot, Some(watch)))
            } else {
                watched_case(shape.id(), watch, access)
            }
        }
        Some(_) if is_test(access) => constant_test(true),
        Some(Location::Slot(slot, attributes)) if attributes.has(Attributes::ACCESSOR) => {
            Some(Case::new(shape.id(), Action::OwnAccessor, slot, None))
        }
        Some(Location::Slot(slot, _)) => Some(Case::own_slot(shape, slot, None)),
        Some(Location::Element(..)) => None,
        None => match shape.prototype.get().filter(|_| !key.is_private()) {
            Some(prototype) => watched_case(shape.id(), prototype.watch(cx, key)?, access),
            None if is_test(access) => constant_test(false),
            None => (access == Access::Get).then(|| Case::new(shape.id(), Action::Watched, 0, None)),
        },
    }
}

pub(super) fn watched_case(shape: u32, watch: Watch, access: Access) -> Option<Case> {
    let is_present = watch.holder.get().is_some();
    let action = match access {
        Access::Has | Access::HasPrivate => Action::Has,
        Access::GetPrivate if !is_present => return None,
        _ if watch.attributes.has(Attributes::ACCESSOR) => Action::WatchedAccessor,
        _ => Action::Watched,
    };
    Some(Case::new(shape, action, is_present.into(), Some(watch)))
}

/// Whether a site should look past its cache without learning anything: a dictionary has its own table already.
fn bypasses(cx: &Cx, cache: &PropertyCache, value: Value) -> bool {
    cache.is_megamorphic() && value.as_object().is_some_and(|object| object.shape(cx).is_owned())
}

#[inline(always)]
pub(super) fn get_cached(cx: &mut Cx, value: Value, receiver: Value, cache: &PropertyCache) -> JsResult<Value> {
    match cache.find(cx, value.shape_id()) {
        Some(case) => case.get(cx, value, receiver),
        None => get_missed(cx, value, receiver, cache),
    }
}

#[inline(never)]
fn get_missed(cx: &mut Cx, value: Value, receiver: Value, cache: &PropertyCache) -> JsResult<Value> {
    if !bypasses(cx, cache, value) {
        let case = case_for_get(cx, value, cache.key(), cache.access);
        // Making a function's properties changes its shape, perhaps to one that is known.
        if case.is_none_or(|case| cache.find(cx, case.shape).is_none()) {
            cache.add(cx, case);
        }
        if let Some(case) = case {
            return case.get(cx, value, receiver);
        }
    }
    match value.as_object().filter(|_| value != receiver) {
        Some(object) => object.get_with_receiver(cx, cache.key(), receiver),
        None => get_uncached(cx, value, cache.key(), cache.access),
    }
}

#[inline]
pub(super) fn get_uncached(cx: &mut Cx, value: Value, key: PropertyKey, access: Access) -> JsResult<Value> {
    let own = |cx: &mut Cx| value.as_object().and_then(|object| object.ordinary_get_own(cx, key));
    match (access, value.as_object()) {
        (Access::Has | Access::HasPrivate, None) => {
            Err(cx.type_error(format_args!("Cannot use 'in' operator to search for '{key}' in {}", value.describe(cx))))
        }
        (Access::Has, Some(object)) => object.has(cx, key).map(Value::from),
        (Access::HasPrivate, _) => Ok(own(cx).is_some().into()),
        (Access::GetPrivate, _) => own(cx).map(|property| property.value).ok_or_else(|| {
            cx.type_error(format_args!(
                "Cannot read private member {key} from an object whose class did not declare it"
            ))
        }),
        _ => value.get(cx, key),
    }
}

pub extern "C" fn get_named(cx: &mut Cx, value: Value, cache: &PropertyCache) -> JsResult<Value> {
    match cache.inline_field(value) {
        Some(field) => Ok(field.get()),
        None => get_cached(cx, value, value, cache),
    }
}

pub extern "C" fn get_super(cx: &mut Cx, object: Value, receiver: Value, cache: &PropertyCache) -> JsResult<Value> {
    get_cached(cx, object, receiver, cache)
}

/// The case for an assignment or definition that is about to happen. For a new property, `next` is not known yet.
fn case_for_set(cx: &mut Cx, object: Object, key: PropertyKey, access: Access) -> Option<Case> {
    if object.exotic_for(key).is_some() {
        return None;
    }
    let is_assignment = matches!(access, Access::Set | Access::SetStrict);
    let shape = object.full_shape(cx);
    let own_watch = if shape.is_owned() { Some(object.watch(cx, key)?) } else { None };
    match object.locate(cx, key) {
        Some(Location::Slot(slot, attributes)) if attributes.has(Attributes::ACCESSOR) => {
            is_assignment.then(|| Case::new(shape.id(), Action::OwnAccessor, slot, own_watch))
        }
        Some(Location::Slot(slot, attributes)) => {
            let is_plain_store = match access {
                Access::Define => attributes.visible() == Attributes::DEFAULT,
                _ => access != Access::DefinePrivate && attributes.has(Attributes::WRITABLE),
            };
            shape.note_assignment(cx, slot);
            is_plain_store.then(|| Case::own_slot(shape, slot, own_watch))
        }
        Some(_) => None,
        None => {
            let inherited = shape.prototype.get().filter(|_| is_assignment).map(|prototype| prototype.watch(cx, key));
            let watch = inherited.map_or(Some(None), |watch| watch.map(Some))?;
            let found = watch.filter(|watch| watch.holder.get().is_some()).map(|watch| watch.attributes);
            if found.is_some_and(|attributes| attributes.has(Attributes::ACCESSOR)) {
                return Some(Case::new(shape.id(), Action::WatchedAccessor, 0, own_watch.or(watch)));
            }
            let can_add = found.is_none_or(|attributes| attributes.has(Attributes::WRITABLE))
                && !shape.has(NOT_EXTENSIBLE)
                && access != Access::SetPrivate;
            let slot = Case::own_slot(shape, shape.count(), watch);
            can_add.then_some(Case {
                action: if slot.action == Action::Inline { Action::AddInline } else { Action::AddOverflow },
                ..slot
            })
        }
    }
}

pub extern "C" fn set_named(cx: &mut Cx, target: Value, value: Value, cache: &PropertyCache) -> JsResult<Value> {
    let Some((case, object)) = cache.find(cx, target.shape_id()).zip(target.as_object()) else {
        return set_missed(cx, target, value, cache);
    };
    if !case.set(cx, object, value)? && cache.access == Access::SetStrict {
        return Err(object.refused_assignment(cx, cache.key(), target));
    }
    Ok(value)
}

#[inline(never)]
fn set_missed(cx: &mut Cx, target: Value, value: Value, cache: &PropertyCache) -> JsResult<Value> {
    let (key, access) = (cache.key(), cache.access);
    let store = |cx: &mut Cx| set_uncached(cx, target, key, value, access, KeyOrigin::Source);
    let Some(object) = target.as_object().filter(|_| !bypasses(cx, cache, target)) else {
        cache.add(cx, None);
        return store(cx);
    };
    let before = object.shape(cx);
    let may_change_in_place = before.is_owned()
        && before
            .find(key)
            .is_none_or(|(_, attributes)| !attributes.has(Attributes::MUTABLE.with(Attributes::ACCESSOR)));
    if may_change_in_place || before.has(LAZY_FUNCTION) {
        // The store breaks the watch that a case would rest on. A site that does so again and again is megamorphic.
        cache.fills.set(cache.fills.get().saturating_add(super::MAX_FILLS / 8).min(super::MAX_FILLS));
        if cache.fills.get() == super::MAX_FILLS {
            cache.add(cx, None);
        }
        cache.seen.set(cache.seen.get() | super::seen::NAMED);
        return store(cx);
    }
    let case = case_for_set(cx, object, key, access);
    if case.is_none_or(|case| !matches!(case.action, Action::AddInline | Action::AddOverflow)) {
        cache.add(cx, case);
        return store(cx);
    }
    store(cx)?;
    let after = object.shape(cx);
    cache.add(
        cx,
        case.filter(|_| after.without_last_key() == Some(before)).map(|case| Case { next: after.id(), ..case }),
    );
    Ok(value)
}

pub(super) fn set_uncached(
    cx: &mut Cx,
    target: Value,
    key: PropertyKey,
    value: Value,
    access: Access,
    origin: KeyOrigin,
) -> JsResult<Value> {
    match (access, target.as_object()) {
        (Access::SetPrivate, object) => match object.and_then(|object| Some((object, object.locate(cx, key)?))) {
            Some((object, Location::Slot(slot, attributes))) => object.assign_slot(cx, slot, attributes, value),
            _ => {
                return Err(cx.type_error(format_args!(
                    "Cannot write private member {key} to an object whose class did not declare it"
                )));
            }
        },
        (Access::DefinePrivate, Some(object)) if object.locate(cx, key).is_some() => {
            return Err(cx.type_error(format_args!("Cannot initialize {key} twice on the same object")));
        }
        (Access::DefinePrivate, Some(object)) => {
            object.add_to_shape(cx, key, Property::data(value, Attributes::WRITABLE), KeyOrigin::Source)
        }
        (Access::Define, Some(object)) => {
            if !object.create_from(cx, key, value, origin)? {
                return Err(object.refused_definition(cx, key));
            }
        }
        (_, object) => {
            if target.is_nullish() {
                return Err(cx.type_error(format_args!("Cannot set properties of {target:?} (setting '{key}')")));
            }
            let object = object.map_or_else(|| target.to_object(cx), Ok)?;
            if !object.set_from(cx, key, value, target, origin)? && access == Access::SetStrict {
                return Err(object.refused_assignment(cx, key, target));
            }
        }
    }
    Ok(value)
}
