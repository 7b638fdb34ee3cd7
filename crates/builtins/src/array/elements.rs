//! The steps on the elements of any array-like object, whose indices go up to 2^53.

use propfan_vm::element_flags::HOLEY;
use propfan_vm::{
    Array, ArrayCell, Attributes, Cx, JsResult, MAX_SAFE_INTEGER, Object, PropertyKey, Storage, Value, key,
};
use std::ops::Range;

/// An object, and the length that it had when a method began.
#[derive(Clone, Copy)]
pub struct ArrayLike {
    pub object: Object,
    pub length: u64,
}

impl ArrayLike {
    #[inline(always)]
    pub fn of(cx: &mut Cx, value: Value) -> JsResult<ArrayLike> {
        let object = value.to_object(cx)?;
        Ok(ArrayLike { object, length: object.length_of_array_like(cx)? })
    }

    /// The object, if it is a simple array that still has that length. A hole in it reads as `undefined`.
    #[inline]
    pub fn simple(self, cx: &mut Cx) -> Option<Array> {
        self.object.cast::<ArrayCell>().filter(|array| u64::from(array.len()) == self.length && array.is_simple(cx))
    }

    #[inline]
    pub fn writable(self, cx: &mut Cx) -> Option<Array> {
        writable(cx, self.object.into()).filter(|array| u64::from(array.len()) == self.length)
    }

    /// A new array with the same elements, if the object is a simple array without holes: reading those runs no script.
    #[inline]
    pub fn packed_copy(self, cx: &mut Cx) -> Option<Array> {
        Some(self.simple(cx).filter(|array| !array.has(HOLEY))?.slice(cx, 0..self.length as usize))
    }

    #[inline]
    pub fn get(self, cx: &mut Cx, index: u64) -> JsResult<Value> {
        cx.poll()?;
        self.object.get_index(cx, index)
    }

    /// `HasProperty`, then `Get`.
    #[inline]
    pub fn get_present(self, cx: &mut Cx, index: u64) -> JsResult<Option<Value>> {
        let key = polled_key(cx, index)?;
        if let Some(value) = self.object.cast::<ArrayCell>().and_then(|array| array.element(key.as_index()?)) {
            return Ok(Some(value));
        }
        self.object.has(cx, key)?.then(|| self.object.get_index(cx, index)).transpose()
    }

    /// Assigns to an element, or deletes it.
    pub fn set(self, cx: &mut Cx, index: u64, value: Option<Value>) -> JsResult<()> {
        let key = polled_key(cx, index)?;
        match value {
            Some(value) => self.object.set(cx, key, value),
            None => self.object.delete_or_throw(cx, key),
        }
    }

    pub fn set_all(self, cx: &mut Cx, start: u64, values: &[Value]) -> JsResult<()> {
        (start..).zip(values).try_for_each(|(index, &value)| self.set(cx, index, Some(value)))
    }

    pub fn set_length(self, cx: &mut Cx, length: u64) -> JsResult<()> {
        self.object.set(cx, key!("length"), length)
    }

    /// Copies the elements and holes of `from` to start at `to`.
    pub fn copy(self, cx: &mut Cx, from: Range<u64>, to: u64, is_descending: bool) -> JsResult<()> {
        let count = from.end.saturating_sub(from.start);
        (0..count).map(|step| if is_descending { count - 1 - step } else { step }).try_for_each(|offset| {
            let value = self.get_present(cx, from.start + offset)?;
            self.set(cx, to + offset, value)
        })
    }

    /// The indices in `range` at which there may be an element, for a loop that runs no script of its own. In a sparse
    /// object that is far fewer than all of them.
    pub fn candidates(self, cx: &mut Cx, range: Range<u64>) -> Box<dyn DoubleEndedIterator<Item = u64>> {
        let (object, shape) = (self.object, self.object.shape(cx));
        let is_sparse = object.elements().is_none()
            && range.end.saturating_sub(range.start) > u64::from(shape.count()) * 4 + 64
            && range.end <= u32::MAX.into()
            && object.exotic().is_none()
            && !object.may_inherit_elements(cx)
            && !shape.entries().any(|(_, entry)| entry.attributes.has(Attributes::ACCESSOR));
        if !is_sparse {
            return Box::new(range);
        }
        let indices = shape.entries().filter_map(|(_, entry)| entry.key.as_index()).map(u64::from);
        let mut indices: Vec<u64> = indices.filter(|index| range.contains(index)).collect();
        indices.sort_unstable();
        Box::new(indices.into_iter())
    }
}

#[inline]
fn polled_key(cx: &mut Cx, index: u64) -> JsResult<PropertyKey> {
    cx.poll()?;
    Ok(PropertyKey::from_integer(cx, index))
}

/// The value, if it is a simple array that may be changed.
#[inline(always)]
pub fn writable(cx: &mut Cx, value: Value) -> Option<Array> {
    value.cast::<ArrayCell>().filter(|array| array.is_simple_and_writable(cx))
}

/// `CreateDataPropertyOrThrow`
#[inline]
pub fn create_element(cx: &mut Cx, object: Object, index: u64, value: Value) -> JsResult<()> {
    let key = polled_key(cx, index)?;
    match writable(cx, object.into()).filter(|array| index <= array.len().into()) {
        Some(array) => array.store(cx, index as u32, value),
        None => object.create_data_property_or_throw(cx, key, value),
    }
}

/// A new array of the `length` values that `element` gives in turn.
pub fn tabulate(cx: &mut Cx, length: u64, mut element: impl FnMut(&mut Cx, u64) -> JsResult<Value>) -> JsResult<Array> {
    check_dense_length(cx, length)?;
    let array = Array::new(cx);
    array.reserve(cx, length as usize)?;
    for index in 0..length {
        let value = element(cx, index)?;
        array.push(cx, value)?;
    }
    Ok(array)
}

/// Throws if an array cannot hold this many elements at once.
pub fn check_dense_length(cx: &mut Cx, length: u64) -> JsResult<()> {
    if length > Storage::MAX_LENGTH as u64 { Err(cx.range_error("Invalid array length")) } else { Ok(()) }
}

pub fn safe_length(cx: &mut Cx, length: u64) -> JsResult<u64> {
    if length > MAX_SAFE_INTEGER { Err(cx.type_error("Invalid array length: more than 2^53 - 1")) } else { Ok(length) }
}

#[inline(always)]
pub fn or_undefined(element: Value) -> Value {
    element.present().unwrap_or_default()
}

pub fn dense_range(range: Range<u64>) -> Range<usize> {
    range.start as usize..range.end.max(range.start) as usize
}

/// The indices between two relative ones, as `slice` takes them.
pub fn relative_range(cx: &mut Cx, length: u64, start: Value, end: Value) -> JsResult<Range<u64>> {
    let start = start.to_relative_index(cx, length, 0)?;
    Ok(start..end.to_relative_index(cx, length, length)?.max(start))
}
