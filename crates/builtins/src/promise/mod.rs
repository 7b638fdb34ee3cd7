//! <https://tc39.es/ecma262/#sec-promise-objects>

mod combinators;

use propfan_vm::*;

use crate::common::{SPECIES, require_object, require_slots};

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::Promise => &CONSTRUCTOR,
        Intrinsic::PromisePrototype => &PROTOTYPE,
        _ => return None,
    })
}

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &CONSTRUCT,
    &[
        Member::prototype(Intrinsic::PromisePrototype),
        Member::method(&combinators::ALL),
        Member::method(&combinators::ALL_SETTLED),
        Member::method(&combinators::ANY),
        Member::method(&RESOLVE),
        Member::method(&WITH_RESOLVERS),
        Member::method(&combinators::RACE),
        Member::method(&REJECT),
        Member::method(&TRY_CALL),
        SPECIES,
    ],
);

static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::Promise),
    Member::method(&THEN),
    Member::method(&CATCH),
    Member::method(&FINALLY),
    Member::to_string_tag("Promise"),
]);

#[builtin("Promise", length = 1, constructor)]
fn construct(cx: &mut Cx, args: Args) -> JsResult<Promise> {
    let executor = args.get(0);
    if args.new_target().is_none() {
        return Err(cx.type_error("Promise constructor cannot be invoked without 'new'"));
    }
    if !executor.is_callable() {
        return Err(cx.type_error(format_args!("Promise resolver {} is not a function", executor.describe(cx))));
    }
    let new_target = crate::common::subclass_target(args);
    let shape = cx.shape_from_constructor(new_target, Intrinsic::PromisePrototype, Kind::Internal)?;
    let promise = Internal::with_shape(cx, shape, PromiseData::default());
    promise.execute(cx, |cx, functions| executor.call(cx, Value::UNDEFINED, &functions))?;
    Ok(promise)
}

fn settled(cx: &mut Cx, constructor: Value, outcome: Outcome) -> JsResult<Object> {
    let capability = Capability::new(cx, constructor)?;
    capability.settle(cx, outcome).map(|_| capability.promise())
}

/// <https://tc39.es/ecma262/#sec-promise-resolve>
#[builtin("resolve", length = 1)]
fn resolve(cx: &mut Cx, this: Value, value: Value) -> JsResult<Object> {
    if require_object(cx, this, "PromiseResolve")? == cx.intrinsic(Intrinsic::Promise) {
        return Promise::coerce(cx, value).map(Promise::object);
    }
    match value.cast::<Internal<PromiseData>>() {
        Some(promise) if value.get(cx, key!("constructor"))? == this => Ok(promise.object()),
        _ => settled(cx, this, Ok(value)),
    }
}

#[builtin("reject", length = 1)]
fn reject(cx: &mut Cx, this: Value, reason: Value) -> JsResult<Object> {
    settled(cx, this, Err(reason))
}

#[builtin("try", length = 1)]
fn try_call(cx: &mut Cx, this: Value, callback: Value, arguments: &[Value]) -> JsResult<Object> {
    let capability = Capability::new(cx, this)?;
    let result = callback.call(cx, Value::UNDEFINED, arguments);
    let outcome = cx.outcome(result)?;
    capability.settle(cx, outcome).map(|_| capability.promise())
}

#[builtin("withResolvers")]
fn with_resolvers(cx: &mut Cx, this: Value) -> JsResult<Object> {
    let (capability, [resolve, reject]) = Capability::new(cx, this)?.with_functions(cx);
    Ok(object_of(
        cx,
        [(key!("promise"), capability.promise().into()), (key!("resolve"), resolve), (key!("reject"), reject)],
    ))
}

fn object_of<const N: usize>(cx: &mut Cx, properties: [(PropertyKey, Value); N]) -> Object {
    let object = Object::new(cx);
    properties.into_iter().for_each(|(key, value)| object.put(cx, key, value, Attributes::DEFAULT));
    object
}

#[builtin("then", length = 2)]
fn then(cx: &mut Cx, this: Value, on_fulfilled: Value, on_rejected: Value) -> JsResult<Object> {
    let promise: Promise = require_slots(cx, this, "Promise.prototype.then")?;
    promise.then(cx, on_fulfilled, on_rejected)
}

#[builtin("catch", length = 1)]
fn catch(cx: &mut Cx, this: Value, on_rejected: Value) -> JsResult<Value> {
    this.invoke(cx, key!("then"), &[Value::UNDEFINED, on_rejected])
}

/// <https://tc39.es/ecma262/#sec-promise.prototype.finally>
#[builtin("finally", length = 1)]
fn finally(cx: &mut Cx, this: Value, on_finally: Value) -> JsResult<Value> {
    let species = require_object(cx, this, "Promise.prototype.finally")?.species_constructor(cx)?;
    let constructor = species.unwrap_or_else(|| cx.intrinsic(Intrinsic::Promise));
    let mut callbacks = [on_finally; 2];
    if on_finally.is_callable() {
        let shared = Storage::copy_of(cx, &[on_finally, constructor.into()], 2);
        callbacks = [&THEN_FINALLY, &CATCH_FINALLY].map(|spec| Object::native(cx, spec, shared.into()).into());
    }
    this.invoke(cx, key!("then"), &callbacks)
}

/// The values that a native function closes over.
fn captured(args: Args) -> [Value; 2] {
    let storage: Option<Storage> = args.data().cast();
    storage.and_then(|storage| values_of(storage.fields()).try_into().ok()).expect("the function was made with a pair")
}

/// Calls the callback of `finally`, and once its result has settled passes the argument on with `forward`.
fn run_finally(cx: &mut Cx, args: Args, forward: &'static NativeSpec) -> JsResult<Value> {
    let [on_finally, constructor] = captured(args);
    let result = on_finally.call(cx, Value::UNDEFINED, &[])?;
    let promise = resolve(cx, constructor, result)?;
    let forward = Object::native(cx, forward, args.get(0));
    Value::from(promise).invoke(cx, key!("then"), &[forward.into()])
}

#[builtin("", length = 1)]
fn then_finally(cx: &mut Cx, args: Args) -> JsResult<Value> {
    run_finally(cx, args, &RETURN_CAPTURED)
}

#[builtin("", length = 1)]
fn catch_finally(cx: &mut Cx, args: Args) -> JsResult<Value> {
    run_finally(cx, args, &THROW_CAPTURED)
}

#[builtin("")]
fn return_captured(args: Args) -> JsResult<Value> {
    Ok(args.data())
}

#[builtin("")]
fn throw_captured(cx: &mut Cx, args: Args) -> JsResult<Value> {
    Err(cx.throw(args.data()))
}
