//! <https://tc39.es/ecma262/#sec-iterator-objects>

mod adapters;
mod consumers;
mod helper;
mod zip;

use crate::common::{plain_from_constructor, require_object, require_slots, set_ignoring_prototype};
use propfan_macros::{Trace, builtin};
use propfan_vm::{
    Args, Base, Class, Cx, Field, Internal, Intrinsic, Iteration, JsResult, JsString, Member, Object, ObjectSpec,
    Value, WellKnown, key, string,
};

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    match intrinsic {
        Intrinsic::Iterator => Some(&CONSTRUCTOR),
        Intrinsic::IteratorPrototype => Some(&PROTOTYPE),
        Intrinsic::IteratorHelperPrototype => Some(&helper::PROTOTYPE),
        Intrinsic::WrapForValidIteratorPrototype => Some(&WRAPPER_PROTOTYPE),
        _ => None,
    }
}

/// The prototype of a kind of builtin iterator.
pub const fn prototype(members: &'static [Member]) -> ObjectSpec {
    ObjectSpec { base: Base::Plain(Some(Intrinsic::IteratorPrototype)), members }
}

/// What `next` returns for the outcome of a [`Step`](propfan_vm::Step).
pub fn step_result(cx: &mut Cx, value: Value) -> Value {
    cx.iterator_result(value.present().unwrap_or_default(), value.is_hole()).into()
}

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &ITERATOR,
    &[
        Member::prototype(Intrinsic::IteratorPrototype),
        Member::method(&FROM),
        Member::method(&adapters::CONCAT),
        Member::method(&zip::ZIP),
        Member::method(&zip::ZIP_KEYED),
    ],
);

static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::accessor("constructor", &GET_CONSTRUCTOR, Some(&SET_CONSTRUCTOR)),
    Member::method(&adapters::CHUNKS),
    Member::method(&adapters::DROP),
    Member::method(&adapters::FILTER),
    Member::method(&adapters::FLAT_MAP),
    Member::method(&adapters::MAP),
    Member::method(&adapters::TAKE),
    Member::method(&adapters::WINDOWS),
    Member::method(&consumers::EVERY),
    Member::method(&consumers::FIND),
    Member::method(&consumers::FOR_EACH),
    Member::method(&consumers::INCLUDES),
    Member::method(&consumers::JOIN),
    Member::method(&consumers::REDUCE),
    Member::method(&consumers::SOME),
    Member::method(&consumers::TO_ARRAY),
    Member::method(&ITSELF).under(WellKnown::Iterator),
    Member::method(&DISPOSE).under(WellKnown::Dispose),
    Member::accessor("", &GET_TAG, Some(&SET_TAG)).under(WellKnown::ToStringTag),
]);

static WRAPPER_PROTOTYPE: ObjectSpec = prototype(&[Member::method(&WRAPPER_NEXT), Member::method(&WRAPPER_RETURN)]);

#[builtin("Iterator", constructor)]
fn iterator(cx: &mut Cx, args: Args) -> JsResult<Object> {
    if args.new_target().is_none_or(|new_target| new_target == args.callee()) {
        return Err(cx.type_error("Abstract class Iterator not directly constructable"));
    }
    plain_from_constructor(cx, args, Intrinsic::IteratorPrototype)
}

#[builtin("[Symbol.iterator]")]
fn itself(this: Value) -> JsResult<Value> {
    Ok(this)
}

#[builtin("[Symbol.dispose]")]
fn dispose(cx: &mut Cx, this: Value) -> JsResult<()> {
    this.get_method(cx, key!("return"))?.map_or(Ok(()), |method| method.call(cx, this, &[]).map(drop))
}

#[builtin("get constructor")]
fn get_constructor(cx: &mut Cx) -> JsResult<Object> {
    Ok(cx.intrinsic(Intrinsic::Iterator))
}

#[builtin("set constructor", length = 1)]
fn set_constructor(cx: &mut Cx, this: Value, value: Value) -> JsResult<()> {
    set_ignoring_prototype(cx, this, Intrinsic::IteratorPrototype, key!("constructor"), value)
}

#[builtin("get [Symbol.toStringTag]")]
fn get_tag() -> JsResult<JsString> {
    Ok(string!("Iterator"))
}

#[builtin("set [Symbol.toStringTag]", length = 1)]
fn set_tag(cx: &mut Cx, this: Value, value: Value) -> JsResult<()> {
    set_ignoring_prototype(cx, this, Intrinsic::IteratorPrototype, key!(@ToStringTag), value)
}

/// <https://tc39.es/ecma262/#sec-getiteratordirect>
fn direct(cx: &mut Cx, iterator: Object) -> JsResult<Iteration> {
    let next = iterator.get_often(cx, key!("next"))?;
    Ok(Iteration::new(cx, iterator, next))
}

/// Iterates the receiver of a method, once `validate` has taken its arguments. If that throws, the receiver is closed.
fn receive<T>(cx: &mut Cx, this: Value, validate: impl FnOnce(&mut Cx) -> JsResult<T>) -> JsResult<(Iteration, T)> {
    let iterator = require_object(cx, this, "A method of Iterator.prototype")?;
    let arguments =
        validate(cx).map_err(|throw| Iteration::new(cx, iterator, Value::UNDEFINED).close_after(cx, throw))?;
    Ok((direct(cx, iterator)?, arguments))
}

/// The iterator of an iterable, or else the value itself.
fn iterator_of(cx: &mut Cx, value: Value) -> JsResult<Object> {
    let iterator = value.get_method(cx, key!(@Iterator))?.map_or(Ok(value), |method| method.call(cx, value, &[]))?;
    iterator.as_object().ok_or_else(|| cx.type_error(format_args!("{} is not an iterator", iterator.describe(cx))))
}

/// <https://tc39.es/ecma262/#sec-getiteratorflattenable>, rejecting primitives.
fn flattenable(cx: &mut Cx, value: Value) -> JsResult<Iteration> {
    if !value.is_object() {
        return Err(cx.type_error(format_args!("{} is not an iterable object", value.describe(cx))));
    }
    let iterator = iterator_of(cx, value)?;
    direct(cx, iterator)
}

#[derive(Trace)]
struct Wrapper {
    iterator: Field<Value>,
    next: Field<Value>,
}

impl Class for Wrapper {
    const NAME: &'static str = "Iterator";
}

#[builtin("from", length = 1)]
fn from(cx: &mut Cx, _: Value, value: Value) -> JsResult<Value> {
    if !value.is_string() {
        require_object(cx, value, "Iterator.from")?;
    }
    let iterator = Value::from(iterator_of(cx, value)?);
    let (next, prototype) = (iterator.get_often(cx, key!("next"))?, cx.intrinsic(Intrinsic::IteratorPrototype));
    if iterator.inherits_from(cx, prototype)? {
        return Ok(iterator);
    }
    Ok(Internal::new(
        cx,
        Intrinsic::WrapForValidIteratorPrototype,
        Wrapper { iterator: iterator.into(), next: next.into() },
    )
    .into())
}

#[builtin("next")]
fn wrapper_next(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let wrapper = require_slots::<Wrapper>(cx, this, "next")?;
    wrapper.next.get().call(cx, wrapper.iterator.get(), &[])
}

#[builtin("return")]
fn wrapper_return(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let iterator = require_slots::<Wrapper>(cx, this, "return")?.iterator.get();
    match iterator.get_method(cx, key!("return"))? {
        Some(method) => method.call(cx, iterator, &[]),
        None => Ok(step_result(cx, Value::HOLE)),
    }
}
