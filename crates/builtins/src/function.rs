//! <https://tc39.es/ecma262/#sec-function-objects>

use crate::common::incompatible_receiver;
use propfan_bytecode::{DynamicFunction, Source, compile_dynamic_function};
use propfan_macros::builtin;
use propfan_vm::{
    Args, Attributes, Base, ClosureCell, Cx, FunctionCode, Init, Integrity, Intrinsic, JsResult, JsString, Member,
    NativeFunctionCell, Object, ObjectSpec, StringBuilder, Value, WellKnown, key, string,
};

static EVAL_FUNCTION: ObjectSpec = ObjectSpec::function(&EVAL, &[]);

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    match intrinsic {
        Intrinsic::Eval => Some(&EVAL_FUNCTION),
        Intrinsic::Function => Some(&CONSTRUCTOR),
        Intrinsic::FunctionPrototype => Some(&PROTOTYPE),
        Intrinsic::ThrowTypeError => Some(&THROWER),
        _ => None,
    }
}

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(&FUNCTION, &[Member::prototype(Intrinsic::FunctionPrototype)]);

static PROTOTYPE: ObjectSpec = ObjectSpec {
    base: Base::Function(&DO_NOTHING, Intrinsic::ObjectPrototype),
    members: &[
        restricted("arguments"),
        restricted("caller"),
        Member::link("constructor", Intrinsic::Function),
        Member::method(&APPLY),
        Member::method(&BIND),
        Member::method(&CALL),
        Member::method(&TO_STRING),
        Member::method(&HAS_INSTANCE).under(WellKnown::HasInstance).with_attributes(Attributes::NONE),
    ],
};

static THROWER: ObjectSpec = ObjectSpec {
    base: Base::With(|cx, realm| {
        let thrower = Object::native_in(cx, realm, &THROW_TYPE_ERROR, Value::UNDEFINED);
        thrower.ordinary_set_integrity(cx, Integrity::Frozen);
        thrower
    }),
    members: &[],
};

/// <https://tc39.es/ecma262/#sec-addrestrictedfunctionproperties>
const fn restricted(name: &'static str) -> Member {
    Member::new(
        name,
        Attributes::CONFIGURABLE.with(Attributes::ACCESSOR),
        Init::With(|cx, realm| realm.thrower(cx).into()),
    )
}

/// Old code reads `caller` and `arguments` of sloppy functions, so those are `undefined`, not errors.
#[builtin("")]
fn throw_type_error(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let template = this.cast::<ClosureCell>().map(|closure| closure.code.template.clone());
    if template.is_some_and(|template| !template.is_strict() && template.kind().is_constructor()) {
        return Ok(Value::UNDEFINED);
    }
    Err(cx.type_error(
        "'caller', 'callee', and 'arguments' properties may not be accessed on strict mode functions \
         or the arguments objects for calls to them",
    ))
}

#[builtin("")]
fn do_nothing() -> JsResult<()> {
    Ok(())
}

#[builtin("Function", length = 1, constructor)]
fn function(cx: &mut Cx, args: Args) -> JsResult<Object> {
    create_dynamic_function(cx, args, Intrinsic::FunctionPrototype)
}

#[builtin("eval", length = 1)]
fn eval(cx: &mut Cx, _: Value, text: Value) -> JsResult<Value> {
    let caller = calling_source(cx);
    propfan_vm::runtime::perform_eval(cx, text, caller.as_ref(), None, Value::UNDEFINED)
}

fn calling_source(cx: &mut Cx) -> Option<std::sync::Arc<Source>> {
    cx.stack_frames().find_map(|frame| frame.position).map(|(code, _)| code.template.source().clone())
}

/// <https://tc39.es/ecma262/#sec-createdynamicfunction>; `kind` is the prototype of such functions.
pub fn create_dynamic_function(cx: &mut Cx, args: Args, kind: Intrinsic) -> JsResult<Object> {
    let is_async = matches!(kind, Intrinsic::AsyncFunctionPrototype | Intrinsic::AsyncGeneratorFunctionPrototype);
    let is_generator =
        matches!(kind, Intrinsic::GeneratorFunctionPrototype | Intrinsic::AsyncGeneratorFunctionPrototype);
    let (&body, names) = args.all().split_last().unwrap_or((&Value::HOLE, &[]));
    let mut parameters = StringBuilder::default();
    for (index, name) in names.iter().enumerate() {
        let name = name.to_js_string(cx)?;
        parameters.push_str(if index == 0 { "" } else { "," });
        parameters.push_string(cx, name);
        parameters.check(cx)?;
    }
    let body = body.present().map_or(Ok(JsString::empty()), |body| body.to_js_string(cx))?;
    JsString::check_length(cx, parameters.len() + body.len())?;
    cx.ensure_room_to_compile(parameters.len() + body.len())?;

    let (parameters, body) = (parameters.chars().to_wtf8(), body.chars(cx).to_wtf8());
    let (text, goal) = DynamicFunction::assemble(is_async, is_generator, &parameters, &body);
    let source = Source::evaluated(text, calling_source(cx).as_ref());
    cx.observe(propfan_vm::Observation::Compiling(&source));
    let template =
        compile_dynamic_function(&source, goal, cx.native_limit).map_err(|error| cx.compile_error(&source, &error))?;
    let prototype = cx.prototype_from_constructor(args.new_target().unwrap_or(args.callee()), kind)?;
    let function = FunctionCode::new(cx, cx.realm(), template).closure(cx, Value::UNDEFINED).object();
    function.ordinary_set_prototype(cx, Some(prototype));
    Ok(function)
}

#[builtin("apply", length = 2, inline = FunctionApply)]
fn apply(cx: &mut Cx, this: Value, receiver: Value, list: Value) -> JsResult<Value> {
    let function = this.to_callable(cx)?;
    let arguments = if list.is_nullish() { &[] } else { list.to_arguments(cx)? };
    function.call(cx, receiver, arguments)
}

#[builtin("call", length = 1, inline = FunctionCall)]
fn call(cx: &mut Cx, this: Value, receiver: Value, arguments: &[Value]) -> JsResult<Value> {
    this.call(cx, receiver, arguments)
}

#[builtin("bind", length = 1)]
fn bind(cx: &mut Cx, this: Value, receiver: Value, arguments: &[Value]) -> JsResult<Object> {
    let target = this.as_object().filter(|target| target.is_callable());
    let target = target.ok_or_else(|| cx.type_error("Bind must be called on a function"))?;
    if let Some(function) = target.bind_lazily(cx, receiver, arguments) {
        return Ok(function);
    }
    let function = target.bind(cx, receiver, arguments)?;
    let length = if target.has_own(cx, key!("length"))? { target.get(cx, key!("length"))?.as_number() } else { None };
    // `max` also turns a NaN into zero, and the sum drops the sign of a zero.
    let length = (length.unwrap_or(0.0).trunc() - arguments.len() as f64).max(0.0) + 0.0;
    let name = target.get(cx, key!("name"))?.as_string().unwrap_or_else(JsString::empty);
    let name = string!("bound ").concat(cx, name)?;
    function.put(cx, key!("length"), length, Attributes::CONFIGURABLE);
    function.put(cx, key!("name"), name, Attributes::CONFIGURABLE);
    Ok(function)
}

#[builtin("toString")]
fn to_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    if !this.is_callable() {
        return Err(incompatible_receiver(cx, "Function.prototype.toString", this));
    }
    let code = this.cast::<ClosureCell>().map(|closure| closure.code);
    let name = match &code {
        Some(code) if code.template.source().is_builtin() => code.template.name(),
        Some(code) => return Ok(JsString::from_wtf8(cx, code.template.source().slice(code.template.span()))),
        None => this.cast::<NativeFunctionCell>().map_or("", |native| native.spec.name).as_bytes(),
    };
    // The text must parse, which the names of RegExp's legacy accessors, such as `get $&`, would prevent.
    let name = if name.iter().any(|byte| b"&+`'".contains(byte)) { &[] } else { name };
    Ok(JsString::from_wtf8(cx, &[b"function ", name, b"() { [native code] }"].concat()))
}

#[builtin("[Symbol.hasInstance]", length = 1, inline = FunctionHasInstance)]
fn has_instance(cx: &mut Cx, this: Value, value: Value) -> JsResult<bool> {
    value.ordinary_instance_of(cx, this)
}
