//! Accesses that have no site of their own, or whose site sees many keys. They use the table of megamorphic sites.

use super::named::{get_cached, get_uncached, set_named, set_uncached};
use super::{CacheState, Case, PropertyCache};
use crate::object::KeyOrigin;
use crate::{Attributes, Cx, JsResult, Kind, Object, PropertyKey, Value};
use propfan_bytecode::Access;

fn megamorphic_site(access: Access, key: PropertyKey) -> PropertyCache {
    let site = PropertyCache::new(access, Some(key));
    site.state.set(CacheState::Megamorphic);
    site
}

#[inline(always)]
fn find_case(cx: &Cx, shape: u32, key: PropertyKey, access: Access) -> Option<Case> {
    // Field by field, it stays in registers.
    let &Case { index, watch, next, action, .. } = cx.shared_caches.find(shape, key, access)?;
    Some(Case { shape, index, watch, next, action }).filter(Case::is_valid)
}

impl Value {
    /// [`Value::get`], for a name or symbol that the engine asks many objects for.
    #[inline(always)]
    pub fn get_often(self, cx: &mut Cx, key: PropertyKey) -> JsResult<Value> {
        self.ask_often(cx, key, Access::Get)
    }

    #[inline(always)]
    fn ask_often(self, cx: &mut Cx, key: PropertyKey, access: Access) -> JsResult<Value> {
        match find_case(cx, self.shape_id(), key, access) {
            Some(case) => case.get(cx, self, self),
            None => self.ask_and_learn(cx, key, access),
        }
    }

    #[inline(never)]
    fn ask_and_learn(self, cx: &mut Cx, key: PropertyKey, access: Access) -> JsResult<Value> {
        if self.as_object().is_some_and(|object| object.shape(cx).is_owned() || object.exotic_for(key).is_some()) {
            return get_uncached(cx, self, key, access);
        }
        get_cached(cx, self, self, &megamorphic_site(access, key))
    }
}

impl Object {
    /// See [`Value::get_often`].
    #[inline(always)]
    pub fn get_often(self, cx: &mut Cx, key: PropertyKey) -> JsResult<Value> {
        Value::from(self).get_often(cx, key)
    }

    /// [`Object::get`], for a name that was computed. Only own slots are learnt, since most such names never come again.
    #[inline(always)]
    pub(super) fn get_computed(self, cx: &mut Cx, key: PropertyKey) -> JsResult<Value> {
        if let Some(case) = find_case(cx, self.shape_id(), key, Access::Get) {
            return case.get(cx, self.into(), self.into());
        }
        let shape = self.shape(cx);
        match (self.kind() == Kind::Plain).then(|| shape.find(key)) {
            Some(Some((slot, attributes))) if !attributes.has(Attributes::ACCESSOR) => {
                if !shape.is_owned() {
                    cx.shared_caches.insert(key, Access::Get, Case::own_slot(shape, slot, None));
                }
                Ok(self.materialized(cx, slot))
            }
            Some(None) => {
                shape.prototype.get().map_or(Ok(Value::UNDEFINED), |it| it.get_with_receiver(cx, key, self.into()))
            }
            _ => self.get(cx, key),
        }
    }

    /// [`Object::has`], likewise.
    #[inline]
    pub(crate) fn has_often(self, cx: &mut Cx, key: PropertyKey) -> JsResult<bool> {
        Ok(Value::from(self).ask_often(cx, key, Access::Has)? == Value::TRUE)
    }

    /// [`Object::set`], for a key that objects of this shape may well have been given before.
    #[inline]
    pub fn set_often(self, cx: &mut Cx, key: PropertyKey, value: Value) -> JsResult<()> {
        self.store_often(cx, key, value, Access::SetStrict, KeyOrigin::Computed)
    }

    #[inline(always)]
    pub(crate) fn store_often(
        self,
        cx: &mut Cx,
        key: PropertyKey,
        value: Value,
        access: Access,
        origin: KeyOrigin,
    ) -> JsResult<()> {
        let Some(case) = find_case(cx, self.shape_id(), key, access) else {
            return self.store_and_learn(cx, key, value, access, origin).map(drop);
        };
        if !case.set(cx, self, value)? && access == Access::SetStrict {
            return Err(self.refused_assignment(cx, key, self.into()));
        }
        Ok(())
    }

    /// A key that is new to the shape is not learnt, since the object may be a table whose keys never come again.
    #[inline(never)]
    fn store_and_learn(
        self,
        cx: &mut Cx,
        key: PropertyKey,
        value: Value,
        access: Access,
        origin: KeyOrigin,
    ) -> JsResult<Value> {
        let shape = self.shape(cx);
        if !shape.is_owned()
            && key.as_index().is_none()
            && (shape.find(key).is_some() || shape.existing_transition(cx, key, Attributes::DEFAULT).is_some())
        {
            return set_named(cx, self.into(), value, &megamorphic_site(access, key));
        }
        set_uncached(cx, self.into(), key, value, access, origin)
    }
}
