//! The constructors and prototypes of generators, async functions and async generators.
//! <https://tc39.es/ecma262/#sec-control-abstraction-objects>

use propfan_vm::*;

use crate::function::create_dynamic_function;

const fn constructor(spec: &'static NativeSpec, members: &'static [Member]) -> ObjectSpec {
    ObjectSpec { base: Base::Function(spec, Intrinsic::Function), members }
}

const fn inheriting(parent: Intrinsic, members: &'static [Member]) -> ObjectSpec {
    ObjectSpec { base: Base::Plain(Some(parent)), members }
}

const fn read_only(name: &'static str, target: Intrinsic) -> Member {
    Member::link(name, target).with_attributes(Attributes::CONFIGURABLE)
}

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::GeneratorFunction => &GENERATOR_FUNCTION,
        Intrinsic::GeneratorFunctionPrototype => &GENERATOR_FUNCTION_PROTOTYPE,
        Intrinsic::GeneratorPrototype => &GENERATOR_PROTOTYPE,
        Intrinsic::AsyncFunction => &ASYNC_FUNCTION,
        Intrinsic::AsyncFunctionPrototype => &ASYNC_FUNCTION_PROTOTYPE,
        Intrinsic::AsyncGeneratorFunction => &ASYNC_GENERATOR_FUNCTION,
        Intrinsic::AsyncGeneratorFunctionPrototype => &ASYNC_GENERATOR_FUNCTION_PROTOTYPE,
        Intrinsic::AsyncGeneratorPrototype => &ASYNC_GENERATOR_PROTOTYPE,
        Intrinsic::AsyncIteratorPrototype => &ASYNC_ITERATOR_PROTOTYPE,
        Intrinsic::AsyncFromSyncIteratorPrototype => &ASYNC_FROM_SYNC_ITERATOR_PROTOTYPE,
        _ => return None,
    })
}

static GENERATOR_FUNCTION: ObjectSpec =
    constructor(&NEW_GENERATOR_FUNCTION, &[Member::prototype(Intrinsic::GeneratorFunctionPrototype)]);
static ASYNC_FUNCTION: ObjectSpec =
    constructor(&NEW_ASYNC_FUNCTION, &[Member::prototype(Intrinsic::AsyncFunctionPrototype)]);
static ASYNC_GENERATOR_FUNCTION: ObjectSpec =
    constructor(&NEW_ASYNC_GENERATOR_FUNCTION, &[Member::prototype(Intrinsic::AsyncGeneratorFunctionPrototype)]);

static GENERATOR_FUNCTION_PROTOTYPE: ObjectSpec = inheriting(
    Intrinsic::FunctionPrototype,
    &[
        read_only("prototype", Intrinsic::GeneratorPrototype),
        read_only("constructor", Intrinsic::GeneratorFunction),
        Member::to_string_tag("GeneratorFunction"),
    ],
);

static ASYNC_FUNCTION_PROTOTYPE: ObjectSpec = inheriting(
    Intrinsic::FunctionPrototype,
    &[read_only("constructor", Intrinsic::AsyncFunction), Member::to_string_tag("AsyncFunction")],
);

static ASYNC_GENERATOR_FUNCTION_PROTOTYPE: ObjectSpec = inheriting(
    Intrinsic::FunctionPrototype,
    &[
        read_only("prototype", Intrinsic::AsyncGeneratorPrototype),
        read_only("constructor", Intrinsic::AsyncGeneratorFunction),
        Member::to_string_tag("AsyncGeneratorFunction"),
    ],
);

static GENERATOR_PROTOTYPE: ObjectSpec = inheriting(
    Intrinsic::IteratorPrototype,
    &[
        read_only("constructor", Intrinsic::GeneratorFunctionPrototype),
        Member::method(&GENERATOR_METHODS[0]),
        Member::method(&GENERATOR_METHODS[2]),
        Member::method(&GENERATOR_METHODS[1]),
        Member::to_string_tag("Generator"),
    ],
);

static ASYNC_GENERATOR_PROTOTYPE: ObjectSpec = inheriting(
    Intrinsic::AsyncIteratorPrototype,
    &[
        read_only("constructor", Intrinsic::AsyncGeneratorFunctionPrototype),
        Member::method(&REQUEST_NEXT),
        Member::method(&REQUEST_RETURN),
        Member::method(&REQUEST_THROW),
        Member::to_string_tag("AsyncGenerator"),
    ],
);

static ASYNC_ITERATOR_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::method(&ASYNC_ITERATOR).under(WellKnown::AsyncIterator),
    Member::method(&ASYNC_DISPOSE).under(WellKnown::AsyncDispose),
]);

static ASYNC_FROM_SYNC_ITERATOR_PROTOTYPE: ObjectSpec = inheriting(
    Intrinsic::AsyncIteratorPrototype,
    &[
        Member::method(&ASYNC_FROM_SYNC_METHODS[0]),
        Member::method(&ASYNC_FROM_SYNC_METHODS[1]),
        Member::method(&ASYNC_FROM_SYNC_METHODS[2]),
    ],
);

#[builtin("GeneratorFunction", length = 1, constructor)]
fn new_generator_function(cx: &mut Cx, args: Args) -> JsResult<Object> {
    create_dynamic_function(cx, args, Intrinsic::GeneratorFunctionPrototype)
}

#[builtin("AsyncFunction", length = 1, constructor)]
fn new_async_function(cx: &mut Cx, args: Args) -> JsResult<Object> {
    create_dynamic_function(cx, args, Intrinsic::AsyncFunctionPrototype)
}

#[builtin("AsyncGeneratorFunction", length = 1, constructor)]
fn new_async_generator_function(cx: &mut Cx, args: Args) -> JsResult<Object> {
    create_dynamic_function(cx, args, Intrinsic::AsyncGeneratorFunctionPrototype)
}

fn request(cx: &mut Cx, this: Value, mode: ResumeMode, value: Value) -> JsResult<Promise> {
    if let Some(generator) = this.cast::<Internal<AsyncGeneratorData>>() {
        return generator.request(cx, mode, value);
    }
    let error =
        cx.new_error(Intrinsic::TypeErrorPrototype, &format_args!("{} is not an async generator", this.describe(cx)));
    Promise::settled(cx, Err(error.into()))
}

#[builtin("next", length = 1)]
fn request_next(cx: &mut Cx, this: Value, value: Value) -> JsResult<Promise> {
    request(cx, this, ResumeMode::Next, value)
}

#[builtin("return", length = 1)]
fn request_return(cx: &mut Cx, this: Value, value: Value) -> JsResult<Promise> {
    request(cx, this, ResumeMode::Return, value)
}

#[builtin("throw", length = 1)]
fn request_throw(cx: &mut Cx, this: Value, value: Value) -> JsResult<Promise> {
    request(cx, this, ResumeMode::Throw, value)
}

#[builtin("[Symbol.asyncIterator]")]
fn async_iterator(this: Value) -> JsResult<Value> {
    Ok(this)
}

/// <https://tc39.es/ecma262/#sec-%asynciteratorprototype%-%symbol.asyncdispose%>
#[builtin("[Symbol.asyncDispose]")]
fn async_dispose(cx: &mut Cx, this: Value) -> JsResult<Promise> {
    Promise::driven(cx, |cx, promise| {
        let Some(method) = this.get_method(cx, key!("return"))? else {
            return promise.settle(cx, Ok(Value::UNDEFINED));
        };
        let result = method.call(cx, this, &[])?;
        let discard: Handler = |cx, [promise, ..], outcome| {
            trusted::<Internal<PromiseData>>(promise).settle(cx, outcome.map(|_| Value::UNDEFINED))
        };
        Promise::coerce(cx, result).map(|closing| closing.when_settled(cx, discard, [promise.into(); 3]))
    })
}
