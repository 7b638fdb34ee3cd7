//! <https://tc39.es/ecma262/#sec-array-constructor>

use super::elements::{ArrayLike, create_element, tabulate};
use crate::common::{drain, optional_callback, subclass_target};
use propfan_macros::builtin;
use propfan_vm::Iteration;
use propfan_vm::element_flags::HOLEY;
use propfan_vm::{Args, Array, ArrayCell, Cx, Intrinsic, JsResult, Kind, Object, Protector, Value, key};

#[builtin("Array", length = 1, constructor, inline = Array)]
pub fn array(cx: &mut Cx, args: Args) -> JsResult<Array> {
    let array = match subclass_target(args) {
        None if let (1, Some(length @ 0..)) = (args.all().len(), args.get(0).as_int32()) => {
            return Array::with_length(cx, length as u64);
        }
        None => Array::new(cx),
        new_target => {
            let shape = cx.shape_from_constructor(new_target, Intrinsic::ArrayPrototype, Kind::Array)?;
            Array::with_shape(cx, shape)
        }
    };
    match args.get(0).as_number().filter(|_| args.all().len() == 1) {
        Some(length) if f64::from(length as u32) != length => return Err(cx.range_error("Invalid array length")),
        Some(length) => _ = array.set_length(cx, length as u32)?,
        None => array.splice(cx, 0..0, args.all())?,
    }
    Ok(array)
}

#[builtin("isArray", length = 1, inline = ArrayIsArray)]
pub fn is_array(cx: &mut Cx, _: Value, value: Value) -> JsResult<bool> {
    value.is_array(cx)
}

/// The constructor that a static method was called on, unless a plain array will do.
fn subclass(cx: &Cx, this: Value) -> Option<Object> {
    this.as_object().filter(|&object| object.is_constructor() && !cx.realm().is(object, Intrinsic::Array))
}

/// An instance of `constructor` with the `length` values that `element` gives in turn.
fn build(
    cx: &mut Cx,
    constructor: Option<Object>,
    length: u64,
    mut element: impl FnMut(&mut Cx, u64) -> JsResult<Value>,
) -> JsResult<Object> {
    let Some(constructor) = constructor else { return tabulate(cx, length, element).map(Array::object) };
    let result = constructor.construct(cx, &[length.into()], constructor)?;
    for index in 0..length {
        let value = element(cx, index)?;
        create_element(cx, result, index, value)?;
    }
    result.set(cx, key!("length"), length)?;
    Ok(result)
}

#[builtin("from", length = 1)]
pub fn from(cx: &mut Cx, this: Value, items: Value, mapper: Value, receiver: Value) -> JsResult<Object> {
    let (constructor, mapper) = (subclass(cx, this), optional_callback(cx, mapper)?);
    let map = |cx: &mut Cx, value, index: u64| {
        mapper.map_or(Ok(value), |mapper| mapper.call_back(cx, receiver, [value, index.into()]))
    };
    let Some(method) = items.get_method(cx, key!(@Iterator))? else {
        let source = ArrayLike::of(cx, items)?;
        return build(cx, constructor, source.length, |cx, index| {
            source.get(cx, index).and_then(|value| map(cx, value, index))
        });
    };
    if let Some(array) = items.cast::<ArrayCell>().filter(|array| array.is_dense() && !array.has(HOLEY))
        && constructor.or(mapper).is_none()
        && cx.realm().is(method, Intrinsic::ArrayValues)
        && cx.is_intact(Protector::ArrayIteration)
    {
        return Ok(Array::from_values(cx, array.values()).object());
    }
    let result = match constructor {
        Some(constructor) => constructor.construct(cx, &[], constructor)?,
        None => Array::new(cx).object(),
    };
    let iteration = Iteration::from_method(cx, items, method.into())?;
    // No script can see an array of this realm until it is returned.
    if let Some(array) = result.cast::<ArrayCell>().filter(|_| constructor.is_none()) {
        drain(cx, iteration, |cx, value, index| map(cx, value, index).and_then(|value| array.push(cx, value)))?;
        return Ok(result);
    }
    let length = drain(cx, iteration, |cx, value, index| {
        let value = map(cx, value, index)?;
        create_element(cx, result, index, value)
    })?;
    result.set(cx, key!("length"), length)?;
    Ok(result)
}

#[builtin("of")]
pub fn of(cx: &mut Cx, this: Value, items: &[Value]) -> JsResult<Object> {
    build(cx, subclass(cx, this), items.len() as u64, |_, index| Ok(items[index as usize]))
}
