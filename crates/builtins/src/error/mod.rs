//! <https://tc39.es/ecma262/#sec-error-objects>

mod call_site;
mod stack;

use crate::common::{drain, require_object, subclass_target, text};
use propfan_macros::builtin;
use propfan_vm::{
    Args, Array, Attributes, Cx, ErrorData, Init, Internal, Intrinsic, Iteration, JsResult, JsString, Kind, Member,
    Object, ObjectSpec, Value, key, string,
};

/// The spec of `$intrinsic`, if it is in a row. Each is a kind of error below `Error`: its constructor, its prototype,
/// and the function that makes one.
#[macro_export]
macro_rules! error_kinds {
    ($intrinsic:ident: $($constructor:ident $prototype:ident $function:ident,)*) => {{
        use propfan_vm::{Base, Intrinsic, Member, ObjectSpec};
        match $intrinsic {
            $(Intrinsic::$constructor => {
                static SPEC: ObjectSpec = ObjectSpec {
                    base: Base::Function(&$function, Intrinsic::Error),
                    members: &[Member::prototype(Intrinsic::$prototype)],
                };
                Some(&SPEC)
            }
            Intrinsic::$prototype => {
                static SPEC: ObjectSpec = ObjectSpec {
                    base: Base::Plain(Some(Intrinsic::ErrorPrototype)),
                    members: &[
                        Member::link("constructor", Intrinsic::$constructor),
                        $crate::common::text("name", $function.name),
                        $crate::common::text("message", ""),
                    ],
                };
                Some(&SPEC)
            })*
            _ => None,
        }
    }};
}

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    match intrinsic {
        Intrinsic::Error => Some(&CONSTRUCTOR),
        Intrinsic::ErrorPrototype => Some(&PROTOTYPE),
        Intrinsic::CallSitePrototype => Some(&call_site::PROTOTYPE),
        _ => error_kinds! { intrinsic:
            AggregateError AggregateErrorPrototype AGGREGATE_ERROR,
            EvalError EvalErrorPrototype EVAL_ERROR,
            RangeError RangeErrorPrototype RANGE_ERROR,
            ReferenceError ReferenceErrorPrototype REFERENCE_ERROR,
            SuppressedError SuppressedErrorPrototype SUPPRESSED_ERROR,
            SyntaxError SyntaxErrorPrototype SYNTAX_ERROR,
            TypeError TypeErrorPrototype TYPE_ERROR,
            UriError UriErrorPrototype URI_ERROR,
        },
    }
}

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &ERROR,
    &[
        Member::prototype(Intrinsic::ErrorPrototype),
        Member::method(&stack::CAPTURE_STACK_TRACE),
        Member::method(&IS_ERROR),
        Member::new("stackTraceLimit", Attributes::DEFAULT, Init::Number(10.0)),
    ],
);

static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::Error),
    text("name", "Error"),
    text("message", ""),
    Member::method(&TO_STRING),
    Member::accessor("stack", &stack::GET_STACK, Some(&stack::SET_STACK)),
]);

/// What the constructors of all kinds of error do.
pub fn create(cx: &mut Cx, args: Args, prototype: Intrinsic, message: Value, options: Value) -> JsResult<Object> {
    let shape = cx.shape_from_constructor(subclass_target(args), prototype, Kind::Internal)?;
    let message = (!message.is_undefined()).then(|| message.to_js_string(cx)).transpose()?;
    // The trace starts at the `new`, not in the constructors of subclasses.
    let outermost =
        |new_target| cx.stack_frames().take_while(|frame| frame.is_construct).position(|frame| frame.runs(new_target));
    let skipped = args.new_target().and_then(outermost).unwrap_or(0) + 1;
    let error = cx.new_error_below(skipped, shape, message);
    if let Some(options) = options.as_object()
        && options.has(cx, key!("cause"))?
    {
        let cause = options.get(cx, key!("cause"))?;
        error.put(cx, key!("cause"), cause, Attributes::HIDDEN);
    }
    Ok(error)
}

#[builtin("Error", length = 1, constructor)]
fn error(cx: &mut Cx, args: Args, _: Value, message: Value, options: Value) -> JsResult<Object> {
    create(cx, args, Intrinsic::ErrorPrototype, message, options)
}

#[builtin("EvalError", length = 1, constructor)]
fn eval_error(cx: &mut Cx, args: Args, _: Value, message: Value, options: Value) -> JsResult<Object> {
    create(cx, args, Intrinsic::EvalErrorPrototype, message, options)
}

#[builtin("RangeError", length = 1, constructor)]
fn range_error(cx: &mut Cx, args: Args, _: Value, message: Value, options: Value) -> JsResult<Object> {
    create(cx, args, Intrinsic::RangeErrorPrototype, message, options)
}

#[builtin("ReferenceError", length = 1, constructor)]
fn reference_error(cx: &mut Cx, args: Args, _: Value, message: Value, options: Value) -> JsResult<Object> {
    create(cx, args, Intrinsic::ReferenceErrorPrototype, message, options)
}

#[builtin("SyntaxError", length = 1, constructor)]
fn syntax_error(cx: &mut Cx, args: Args, _: Value, message: Value, options: Value) -> JsResult<Object> {
    create(cx, args, Intrinsic::SyntaxErrorPrototype, message, options)
}

#[builtin("TypeError", length = 1, constructor)]
fn type_error(cx: &mut Cx, args: Args, _: Value, message: Value, options: Value) -> JsResult<Object> {
    create(cx, args, Intrinsic::TypeErrorPrototype, message, options)
}

#[builtin("URIError", length = 1, constructor)]
fn uri_error(cx: &mut Cx, args: Args, _: Value, message: Value, options: Value) -> JsResult<Object> {
    create(cx, args, Intrinsic::UriErrorPrototype, message, options)
}

#[builtin("AggregateError", length = 2, constructor)]
fn aggregate_error(
    cx: &mut Cx,
    args: Args,
    _: Value,
    errors: Value,
    message: Value,
    options: Value,
) -> JsResult<Object> {
    let error = create(cx, args, Intrinsic::AggregateErrorPrototype, message, options)?;
    let (list, iteration) = (Array::new(cx), Iteration::open(cx, errors)?);
    drain(cx, iteration, |cx, value, _| list.push(cx, value))?;
    error.put(cx, key!("errors"), list, Attributes::HIDDEN);
    Ok(error)
}

#[builtin("SuppressedError", length = 3, constructor)]
fn suppressed_error(
    cx: &mut Cx,
    args: Args,
    _: Value,
    later: Value,
    earlier: Value,
    message: Value,
) -> JsResult<Object> {
    let error = create(cx, args, Intrinsic::SuppressedErrorPrototype, message, Value::UNDEFINED)?;
    error.put(cx, key!("error"), later, Attributes::HIDDEN);
    error.put(cx, key!("suppressed"), earlier, Attributes::HIDDEN);
    Ok(error)
}

#[builtin("isError", length = 1)]
fn is_error(_: Value, value: Value) -> JsResult<bool> {
    Ok(value.cast::<Internal<ErrorData>>().is_some())
}

#[builtin("toString")]
fn to_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    let error = require_object(cx, this, "Error.prototype.toString")?;
    let mut part = |key, default| {
        let value = error.get(cx, key)?;
        if value.is_undefined() { Ok(default) } else { value.to_js_string(cx) }
    };
    let (name, message) = (part(key!("name"), string!("Error"))?, part(key!("message"), JsString::empty())?);
    let separator = if name.is_empty() || message.is_empty() { JsString::empty() } else { string!(": ") };
    name.concat(cx, separator)?.concat(cx, message)
}
