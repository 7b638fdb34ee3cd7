//! The frames of a stack trace, as `Error.prepareStackTrace` sees them.

use crate::common::incompatible_receiver;
use propfan_macros::{Trace, builtin};
use propfan_vm::{
    Array, Class, Cx, Field, Internal, Intrinsic, JsResult, JsString, Member, ObjectSpec, SourceSite, StackFrame,
    StackTrace, Value,
};

#[derive(Trace)]
struct CallSite {
    trace: Field<Value>,
    index: usize,
}

impl Class for CallSite {
    const NAME: &'static str = "CallSite";
}

pub fn list(cx: &mut Cx, trace: StackTrace) -> JsResult<Array> {
    let sites = Array::new(cx);
    for index in 0..trace.frames().count() {
        let site = Internal::new(cx, Intrinsic::CallSitePrototype, CallSite { trace: trace.to_value().into(), index });
        sites.push(cx, site)?;
    }
    Ok(sites)
}

/// Each row is a method, and what it answers about the frame.
macro_rules! methods {
    ($($name:literal => $answer:expr,)*) => {
        pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[$({
            #[builtin($name)]
            fn method(cx: &mut Cx, this: Value) -> JsResult<Value> {
                let answer: fn(&mut Cx, StackFrame) -> Value = $answer;
                this_frame(cx, this, $name).map(|frame| answer(cx, frame))
            }
            Member::method(&METHOD)
        },)*]);
    };
}

methods! {
    "getColumnNumber" => |_, frame| number(frame, |site| site.line_column().column + 1),
    "getEvalOrigin" => |_, _| Value::UNDEFINED,
    "getFileName" => file_name,
    "getFunction" => |_, frame| if frame.is_inlined { Value::UNDEFINED } else { if_sloppy(&frame, frame.callee.into()) },
    "getFunctionName" => |cx, frame| text(frame.function_name(cx), cx),
    "getLineNumber" => |_, frame| number(frame, |site| site.line_column().line + 1),
    "getMethodName" => |cx, frame| text(frame.type_name(cx).and(frame.function_name(cx)), cx),
    "getPosition" => |_, frame| number(frame, |site| site.offset),
    "getPromiseIndex" => |_, _| Value::NULL,
    "getScriptNameOrSourceURL" => file_name,
    "getThis" => |_, frame| if_sloppy(&frame, frame.this.present().unwrap_or_default()),
    "getTypeName" => |cx, frame| text(frame.type_name(cx), cx),
    "isAsync" => |_, frame| frame.is_async.into(),
    "isConstructor" => |_, frame| frame.is_construct.into(),
    "isEval" => |_, frame| frame.position.is_some_and(|(code, _)| code.template.kind().is_eval()).into(),
    "isNative" => |_, frame| frame.source_site().is_none().into(),
    "isPromiseAll" => |_, _| Value::FALSE,
    "isToplevel" => |cx, frame| (!frame.is_construct && frame.type_name(cx).is_none()).into(),
    "toString" => |cx, frame| text(Some(frame.describe(cx)), cx),
}

fn this_frame(cx: &mut Cx, this: Value, method: &str) -> JsResult<StackFrame> {
    let frame =
        this.cast::<Internal<CallSite>>().and_then(|site| StackTrace::from_value(site.trace.get())?.frame(site.index));
    frame.ok_or_else(|| incompatible_receiver(cx, method, this))
}

fn text(text: Option<String>, cx: &mut Cx) -> Value {
    text.map_or(Value::NULL, |text| JsString::from_utf8(cx, &text).into())
}

fn number(frame: StackFrame, measure: fn(SourceSite) -> u32) -> Value {
    frame.source_site().map_or(Value::NULL, |site| measure(site).into())
}

fn file_name(cx: &mut Cx, frame: StackFrame) -> Value {
    text(frame.source_site().map(|site| site.source.name().into()), cx)
}

/// Strict code keeps its function and its receiver to itself, and top-level code has none that a script may call.
fn if_sloppy(frame: &StackFrame, value: Value) -> Value {
    let is_open =
        frame.position.is_some_and(|(code, _)| !code.template.is_strict() && !code.template.kind().is_top_level());
    if is_open { value } else { Value::UNDEFINED }
}
