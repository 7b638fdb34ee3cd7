//! Typed array objects and their internal methods. <https://tc39.es/ecma262/#sec-typedarray-exotic-objects>

use super::memory::Span;
use super::window::Window;
use super::{ArrayBuffer, Element};
use propfan_macros::Trace;
use propfan_vm::{
    Attributes, Class, Cx, Descriptor, Exotic, Gc, Internal, JsResult, Kind, List, Object, Property, PropertyKey,
    Shape, Storage, Value,
};

#[derive(Trace)]
#[repr(C)]
struct Slots {
    window: Window,
}

impl Class for Slots {
    const NAME: &'static str = "TypedArray";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&IntegerIndexed);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TypedArray(Gc<Internal<Slots>>);

impl From<TypedArray> for Value {
    #[inline(always)]
    fn from(array: TypedArray) -> Value {
        array.0.into()
    }
}

impl TypedArray {
    #[inline(always)]
    pub fn of(value: Value) -> Option<TypedArray> {
        // SAFETY: only `with_shape` makes objects of these kinds.
        value.kind()?.is_typed_array().then(|| TypedArray(unsafe { Gc::from_address(value.bits()) }))
    }

    /// `shape` is of the element's kind.
    #[inline]
    pub(super) fn with_shape(
        cx: &mut Cx,
        shape: Shape,
        buffer: ArrayBuffer,
        offset: u64,
        count: Option<u64>,
    ) -> JsResult<TypedArray> {
        let window = Window::new(cx, buffer, offset, count, element_of(shape.object_kind.get()).size())?;
        Ok(TypedArray(Internal::with_shape(cx, shape, Slots { window })))
    }

    pub(super) fn zeroed_with_shape(cx: &mut Cx, shape: Shape, length: u64) -> JsResult<TypedArray> {
        let buffer = ArrayBuffer::zeroed(cx, length.saturating_mul(element_of(shape.object_kind.get()).size() as u64))?;
        TypedArray::with_shape(cx, shape, buffer, 0, None)
    }

    pub fn zeroed(cx: &mut Cx, element: Element, length: u64) -> JsResult<TypedArray> {
        let shape = cx.root_shape(element.prototype(), element.kind());
        TypedArray::zeroed_with_shape(cx, shape, length)
    }

    /// A `Uint8Array` that owns `bytes`, and inherits from `prototype` if there is one.
    pub fn from_bytes(cx: &mut Cx, bytes: Vec<u8>, prototype: Option<Object>) -> JsResult<TypedArray> {
        let shape = match prototype {
            Some(_) => Shape::root_for(cx, prototype, Kind::Uint8Array, 0),
            None => cx.root_shape(Element::Uint8.prototype(), Kind::Uint8Array),
        };
        let buffer = ArrayBuffer::from_vec(cx, bytes)?;
        TypedArray::with_shape(cx, shape, buffer, 0, None)
    }

    #[inline(always)]
    pub fn object(self) -> Object {
        self.0.object()
    }

    #[inline(always)]
    pub fn element(self) -> Element {
        element_of(self.0.kind())
    }

    #[inline(always)]
    pub(super) fn window(&self) -> &Window {
        &self.0.window
    }

    pub fn buffer(self) -> ArrayBuffer {
        self.window().buffer()
    }

    #[inline(always)]
    pub(super) fn count_in(self, span: Span) -> usize {
        span.length >> self.element().size().trailing_zeros()
    }

    /// Zero if the array is out of bounds.
    #[inline(always)]
    pub fn length(self) -> usize {
        self.window().span().map_or(0, |span| self.count_in(span))
    }

    /// Throws if the array is out of bounds.
    #[inline(always)]
    pub fn valid_length(self, cx: &mut Cx) -> JsResult<usize> {
        self.window().valid_span(cx).map(|span| self.count_in(span))
    }

    /// As many of the `count` elements from `start` as there are. Throws if the array is out of bounds.
    #[inline(always)]
    pub(super) fn range(self, cx: &mut Cx, start: usize, count: usize) -> JsResult<Span> {
        let size = self.element().size();
        Ok(self.window().valid_span(cx)?.part(start.saturating_mul(size), count.saturating_mul(size)))
    }

    #[inline(always)]
    pub(super) fn load(self, index: usize) -> Option<u64> {
        self.window().span()?.load(self.element(), index.checked_mul(self.element().size())?)
    }

    /// Does nothing out of bounds.
    #[inline(always)]
    pub(super) fn store(self, index: usize, bits: u64) {
        if let Some(span) = self.window().span() {
            span.store(self.element(), index.saturating_mul(self.element().size()), bits);
        }
    }

    /// `undefined` out of bounds.
    #[inline]
    pub fn get(self, cx: &mut Cx, index: usize) -> Value {
        self.load(index).map_or(Value::UNDEFINED, |bits| self.element().decode(cx, bits))
    }

    /// <https://tc39.es/ecma262/#sec-typedarraysetelement>
    #[inline]
    pub fn set(self, cx: &mut Cx, index: usize, value: Value) -> JsResult<()> {
        self.element().encode(cx, value).map(|bits| self.store(index, bits))
    }

    /// Stores all of `source` from `start` on, converted. The caller has checked that it fits.
    pub(super) fn copy_from(self, cx: &mut Cx, start: usize, source: TypedArray) -> JsResult<()> {
        let (to_type, from_type, count) = (self.element(), source.element(), source.length());
        self.check_content(cx, source)?;
        let (to, from) = (self.range(cx, start, count)?, source.range(cx, 0, count)?);
        if to_type.copies_bits_of(from_type) {
            to.copy_from(from);
        } else if to.overlaps(from) {
            return source.duplicate(cx).and_then(|copy| self.copy_from(cx, start, copy));
        } else {
            for index in 0..count {
                let number =
                    from_type.decode_number(from.load(from_type, index * from_type.size()).unwrap_or_default());
                to.store(to_type, index * to_type.size(), to_type.encode_number(number));
            }
        }
        Ok(())
    }

    /// Stores the first `count` elements of any object from `start` on.
    pub(super) fn copy_from_array_like(self, cx: &mut Cx, start: usize, source: Object, count: u64) -> JsResult<()> {
        (0..count).try_for_each(|index| {
            cx.poll()?;
            let value = source.get_index(cx, index)?;
            self.set(cx, start + index as usize, value)
        })
    }

    /// A new array of the same type with the same elements.
    pub(super) fn duplicate(self, cx: &mut Cx) -> JsResult<TypedArray> {
        let length = self.valid_length(cx)?;
        let copy = TypedArray::zeroed(cx, self.element(), length as u64)?;
        copy.range(cx, 0, length)?.copy_from(self.range(cx, 0, length)?);
        Ok(copy)
    }

    pub(super) fn check_content(self, cx: &mut Cx, other: TypedArray) -> JsResult<()> {
        if self.element().is_bigint() == other.element().is_bigint() {
            Ok(())
        } else {
            Err(cx.type_error("Cannot mix BigInt and other types, use explicit conversions"))
        }
    }
}

#[inline(always)]
fn element_of(kind: Kind) -> Element {
    Element::ALL[kind as usize - Kind::Int8Array as usize]
}

struct IntegerIndexed;

/// The array, and the index that a numeric key names: one past any array's end if it is no whole number.
#[inline]
fn locate(object: Object, key: PropertyKey) -> (TypedArray, usize) {
    let large = || {
        key.canonical_number()
            .filter(|number| *number > 0.0 && number.fract() == 0.0)
            .map_or(usize::MAX, |number| number as usize)
    };
    (array_of(object), key.as_index().map_or_else(large, |index| index as usize))
}

#[inline]
fn array_of(object: Object) -> TypedArray {
    TypedArray::of(object.into()).expect("only typed arrays have these methods")
}

impl Exotic for IntegerIndexed {
    fn intercepts(&self, key: PropertyKey) -> bool {
        key.canonical_number().is_some()
    }

    fn prevent_extensions(&self, cx: &mut Cx, object: Object) -> JsResult<bool> {
        let array = array_of(object);
        let is_fixed =
            !array.window().tracks_length() && (array.buffer().is_shared() || !array.buffer().is_resizable());
        if is_fixed {
            object.ordinary_prevent_extensions(cx);
        }
        Ok(is_fixed)
    }

    fn get_own(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        let (array, index) = locate(object, key);
        Ok(array.load(index).map(|bits| Property::data(array.element().decode(cx, bits), Attributes::DEFAULT)))
    }

    fn define(&self, cx: &mut Cx, object: Object, key: PropertyKey, descriptor: &Descriptor) -> JsResult<bool> {
        let (array, index) = locate(object, key);
        let is_restricted =
            [descriptor.configurable, descriptor.enumerable, descriptor.writable].contains(&Some(false));
        if index >= array.length() || is_restricted || descriptor.is_accessor() {
            return Ok(false);
        }
        descriptor.value.map_or(Ok(()), |value| array.set(cx, index, value)).map(|()| true)
    }

    fn has(&self, _: &mut Cx, object: Object, key: PropertyKey) -> JsResult<bool> {
        let (array, index) = locate(object, key);
        Ok(index < array.length())
    }

    fn get(&self, cx: &mut Cx, object: Object, key: PropertyKey, _: Value) -> JsResult<Value> {
        let (array, index) = locate(object, key);
        Ok(array.get(cx, index))
    }

    fn set(&self, cx: &mut Cx, object: Object, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        let (array, index) = locate(object, key);
        if receiver == object.into() {
            return array.set(cx, index, value).map(|()| true);
        }
        Ok(index >= array.length() || object.ordinary_set(cx, key, value, receiver)?)
    }

    fn delete(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<bool> {
        self.has(cx, object, key).map(|has| !has)
    }

    fn own_keys(&self, cx: &mut Cx, object: Object) -> JsResult<List> {
        let (length, keys) = (array_of(object).length(), List::new(cx));
        if length > Storage::MAX_LENGTH / 2 {
            return Err(cx.range_error("Too many properties to enumerate"));
        }
        cx.ensure_room(length * 16)?;
        (0..length as u32).for_each(|index| keys.push(cx, PropertyKey::index(index).pack()));
        object.ordinary_own_keys(cx).values().iter().for_each(|&key| keys.push(cx, key));
        Ok(keys)
    }
}
