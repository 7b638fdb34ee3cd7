//! Keyed accesses: the fast paths for elements, and a record of what each site has seen.

use super::PropertyCache;
use super::named::{get_cached, get_uncached, set_named, set_uncached};
use crate::element_flags::FROZEN;
use crate::object::KeyOrigin;
use crate::{ArrayCell, Cx, JsResult, JsString, Kind, PropertyKey, TypedArrayCell, Value, exact_int32};
use propfan_bytecode::Access;

/// The bits of [`PropertyCache::seen`].
pub mod seen {
    use crate::Kind;

    /// The flags of all the dense arrays, together.
    pub const ARRAY_FLAGS: u32 = 0xFF;
    pub const TYPED_ARRAYS: u32 = 0xFFF << 8;
    pub const STRING: u32 = 1 << 20;
    /// The dense elements of an object that is no array.
    pub const OBJECT: u32 = 1 << 21;
    /// A hole, or an index past the end.
    pub const MISSING: u32 = 1 << 22;
    /// A store made an array longer.
    pub const GROWS: u32 = 1 << 23;
    /// An index that was stored as a double.
    pub const DOUBLE_INDEX: u32 = 1 << 24;
    /// A Uint32Array element that is no int32.
    pub const LARGE: u32 = 1 << 25;
    /// The cache's key.
    pub const NAMED: u32 = 1 << 26;
    pub const OTHER: u32 = 1 << 27;

    pub fn typed_array(kind: Kind) -> u32 {
        1 << (8 + kind as u32 - Kind::Int8Array as u32)
    }
}

impl PropertyCache {
    #[inline(always)]
    fn note(&self, bits: u32) {
        self.seen.set(self.seen.get() | bits);
    }

    #[inline(always)]
    fn index_of(&self, key: Value) -> Option<i32> {
        key.as_int32().or_else(|| key.as_number().and_then(exact_int32).inspect(|_| self.note(seen::DOUBLE_INDEX)))
    }

    /// Whether the site has seen no other name or symbol, so that its cases serve this one.
    #[inline(always)]
    fn specializes_on(&self, cx: &mut Cx, key: PropertyKey) -> bool {
        let is_named = key.as_index().is_none() && self.key.get().is_none_or(|known| known == key);
        if is_named {
            cx.heap.pin(key.bits());
            self.key.set(Some(key));
        }
        self.note(if is_named { seen::NAMED } else { seen::OTHER });
        is_named
    }
}

#[inline(always)]
fn get_element(cx: &mut Cx, target: Value, index: i32, cache: &PropertyCache) -> Option<Value> {
    if let Some(array) = target.cast::<ArrayCell>().filter(|array| array.is_dense()) {
        cache.note(array.flags().into());
        return array.element(index as u32).or_else(|| {
            cache.note(seen::MISSING);
            (index >= 0 && array.is_simple(cx)).then_some(Value::UNDEFINED)
        });
    }
    if let Some(array) = target.cast::<TypedArrayCell>() {
        let value = array.try_get(index as usize);
        let is_large = array.kind() == Kind::Uint32Array && value.is_some_and(|value| !value.is_int32());
        cache.note(seen::typed_array(array.kind()) | if is_large { seen::LARGE } else { 0 });
        return value.or_else(|| is_outside(array, index, cache).then_some(Value::UNDEFINED));
    }
    if let Some(string) = target.as_string() {
        cache.note(seen::STRING);
        return string.chars(cx).get(index as usize).map(|unit| JsString::from_unit(cx, unit).into());
    }
    let object = target.as_object().filter(|object| !object.kind().is_exotic())?;
    cache.note(seen::OBJECT);
    object.elements()?.element(index as u32)
}

/// Whether the index is past the end of a typed array whose length is fixed.
fn is_outside(array: crate::Gc<TypedArrayCell>, index: i32, cache: &PropertyCache) -> bool {
    cache.note(seen::MISSING);
    array.view.fast_length != 0 && index as usize >= array.view.fast_length && array.kind() < Kind::BigInt64Array
}

pub extern "C" fn get_keyed(cx: &mut Cx, target: Value, key: Value, cache: &PropertyCache) -> JsResult<Value> {
    if cache.seen.get() & seen::OTHER != 0
        && cache.access == Access::Get
        && let Some((object, name)) = target.as_object().zip(key.as_string().and_then(|key| key.known_name(cx)))
    {
        return object.get_computed(cx, name);
    }
    if cache.access == Access::Get
        && let Some(value) = cache.index_of(key).and_then(|index| get_element(cx, target, index, cache))
    {
        return Ok(value);
    }
    if cache.access == Access::Has
        && let Some(array) = target.cast::<ArrayCell>().filter(|array| array.is_dense())
        && let Some(index @ 0..) = key.as_int32()
        && let is_present = array.element(index as u32).is_some()
        && (is_present || array.is_simple(cx))
    {
        cache.note(u32::from(array.flags()) | if is_present { 0 } else { seen::MISSING });
        return Ok(is_present.into());
    }
    get_by_key(cx, target, key, cache)
}

/// The key of an access whose target is refused before the key is converted.
fn refused_key(cx: &mut Cx, key: Value, cache: &PropertyCache) -> PropertyKey {
    cache.note(seen::OTHER);
    key.as_symbol().map_or_else(|| PropertyKey::from_utf8(cx, &key.describe(cx)), PropertyKey::from)
}

#[inline(never)]
fn get_by_key(cx: &mut Cx, target: Value, key: Value, cache: &PropertyCache) -> JsResult<Value> {
    if target.is_nullish() || (cache.access == Access::Has && !target.is_object()) {
        let key = refused_key(cx, key, cache);
        return get_uncached(cx, target, key, cache.access);
    }
    let key = key.to_property_key(cx)?;
    if cache.specializes_on(cx, key) {
        get_cached(cx, target, target, cache)
    } else {
        get_uncached(cx, target, key, cache.access)
    }
}

/// Whether the value has been stored.
#[inline(always)]
fn set_element(cx: &mut Cx, target: Value, index: i32, value: Value, cache: &PropertyCache) -> JsResult<bool> {
    if let Some(array) = target.cast::<TypedArrayCell>().filter(|_| cache.access != Access::Define) {
        cache.note(seen::typed_array(array.kind()));
        return Ok(array.try_set(index as usize, value) || (value.is_number() && is_outside(array, index, cache)));
    }
    let Some(object) = target.as_object().filter(|object| !object.kind().is_exotic()) else { return Ok(false) };
    let Some(elements) = object.elements().filter(|elements| !elements.has(FROZEN)) else { return Ok(false) };
    let (is_array, flags, index) = (object.kind() == Kind::Array, elements.flags(), index as u32);
    cache.note(if is_array { flags.into() } else { seen::OBJECT });
    if elements.element(index).is_none() {
        cache.note(if index < elements.len() { seen::MISSING } else { seen::MISSING | seen::GROWS });
        if !is_array || !elements.is_near(index) || !elements.is_simple(cx) {
            return Ok(false);
        }
    }
    elements.store(cx, index, value)?;
    cache.note(if is_array { elements.flags().into() } else { 0 });
    Ok(true)
}

pub extern "C" fn set_keyed(
    cx: &mut Cx,
    target: Value,
    key: Value,
    value: Value,
    cache: &PropertyCache,
) -> JsResult<Value> {
    if let Some(index) = cache.index_of(key)
        && set_element(cx, target, index, value, cache)?
    {
        return Ok(value);
    }
    let key = if target.is_nullish() { refused_key(cx, key, cache) } else { key.to_property_key(cx)? };
    if cache.specializes_on(cx, key) {
        set_named(cx, target, value, cache)
    } else if let Some(object) = target.as_object() {
        object.store_often(cx, key, value, cache.access, KeyOrigin::Computed).map(|()| value)
    } else {
        set_uncached(cx, target, key, value, cache.access, KeyOrigin::Computed)
    }
}
