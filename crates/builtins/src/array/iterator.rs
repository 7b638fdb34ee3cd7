//! <https://tc39.es/ecma262/#sec-array-iterator-objects>

use crate::binary::TypedArray;
use crate::common::require_slots;
use propfan_macros::{Trace, builtin};
pub use propfan_vm::ArrayItem as Yields;
use propfan_vm::{
    Array, ArrayCell, ArrayCursor, Class, Cx, Internal, Intrinsic, JsResult, KnownLayout, Member, NativeSpec, Object,
    ObjectSpec, Step, TypedArrayCell, Value,
};

pub(super) static PROTOTYPE: ObjectSpec =
    crate::iterator::prototype(&[Member::method(&NEXT), Member::to_string_tag("Array Iterator")]);

#[derive(Trace)]
#[repr(C)]
struct ArrayIterator(ArrayCursor);

impl std::ops::Deref for ArrayIterator {
    type Target = ArrayCursor;

    fn deref(&self) -> &ArrayCursor {
        &self.0
    }
}

impl Class for ArrayIterator {
    const NAME: &'static str = "Array Iterator";
    const STEP: Option<(&'static NativeSpec, Step)> = Some((&NEXT, step));
    const LAYOUT: KnownLayout = KnownLayout::ArrayIterator;
}

/// <https://tc39.es/ecma262/#sec-createarrayiterator>
pub fn create_array_iterator(cx: &mut Cx, array: Object, yields: Yields) -> Object {
    let iterator = ArrayIterator(ArrayCursor { array: Some(array).into(), index: 0.into(), yields });
    Internal::new(cx, Intrinsic::ArrayIteratorPrototype, iterator).object()
}

fn step(cx: &mut Cx, this: Object) -> JsResult<Value> {
    advance(cx, this.into())
}

#[inline(always)]
fn advance(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let iterator = require_slots::<ArrayIterator>(cx, this, "Array Iterator.prototype.next")?;
    let (Some(array), index) = (iterator.array.get(), iterator.index.get()) else { return Ok(Value::HOLE) };
    let Some(value) = plain_element(array, index) else { return advance_generally(cx, &iterator, array, index) };
    iterator.index.set(index + 1);
    Ok(iterator.yields.item(cx, index.into(), value))
}

/// An element that an array or a typed array holds itself. It is below the length, and reading either runs no script.
#[inline(always)]
fn plain_element(array: Object, index: u64) -> Option<Value> {
    match array.cast::<ArrayCell>() {
        Some(array) => array.element(u32::try_from(index).ok()?),
        None => array.cast::<TypedArrayCell>()?.try_get(index as usize),
    }
}

#[inline(never)]
fn advance_generally(cx: &mut Cx, iterator: &ArrayIterator, array: Object, index: u64) -> JsResult<Value> {
    let typed = TypedArray::of(array.into());
    let length = match typed {
        Some(typed) => typed.valid_length(cx)? as u64,
        None => array.length_of_array_like(cx)?,
    };
    if index >= length {
        iterator.array.set(cx, None);
        return Ok(Value::HOLE);
    }
    iterator.index.set(index + 1);
    match iterator.yields {
        Yields::Keys => Ok(index.into()),
        Yields::Values => {
            typed.map(|typed| typed.get(cx, index as usize)).map_or_else(|| array.get_index(cx, index), Ok)
        }
        Yields::Entries => array.get_index(cx, index).map(|value| Array::pair(cx, index.into(), value).into()),
    }
}

#[builtin("next")]
fn next(cx: &mut Cx, this: Value) -> JsResult<Value> {
    advance(cx, this).map(|value| crate::iterator::step_result(cx, value))
}

#[builtin("keys")]
pub(super) fn keys(cx: &mut Cx, this: Value) -> JsResult<Object> {
    this.to_object(cx).map(|array| create_array_iterator(cx, array, Yields::Keys))
}

#[builtin("values")]
pub(super) fn values(cx: &mut Cx, this: Value) -> JsResult<Object> {
    this.to_object(cx).map(|array| create_array_iterator(cx, array, Yields::Values))
}

#[builtin("entries")]
pub(super) fn entries(cx: &mut Cx, this: Value) -> JsResult<Object> {
    this.to_object(cx).map(|array| create_array_iterator(cx, array, Yields::Entries))
}
