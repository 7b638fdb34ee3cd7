//! `error.stack`, and V8's ways to control it. The text is made when it is first read.
//! <https://v8.dev/docs/stack-trace-api>

use crate::common::{require_object, set_ignoring_prototype};
use propfan_macros::builtin;
use propfan_vm::{
    Accessor, Args, Attributes, Cx, Descriptor, ErrorData, Internal, Intrinsic, JsResult, Object, Property, StackTrace,
    State, StringBuilder, Value, key,
};

/// Whether `Error.prepareStackTrace` is running; a stack that it reads gets the usual text.
#[derive(Default)]
struct Preparing(bool);

impl State for Preparing {}

fn format(cx: &mut Cx, holder: Object, trace: StackTrace) -> JsResult<Value> {
    let constructor = cx.intrinsic(Intrinsic::Error);
    let prepare = constructor.get(cx, key!("prepareStackTrace"))?;
    if prepare.is_callable() && !cx.state::<Preparing>().0 {
        let sites = super::call_site::list(cx, trace)?;
        cx.state::<Preparing>().0 = true;
        let result = prepare.call(cx, constructor.into(), &[holder.into(), sites.into()]);
        cx.state::<Preparing>().0 = false;
        return result;
    }
    let (mut text, heading) = (StringBuilder::default(), super::to_string(cx, holder.into())?);
    text.push_string(cx, heading);
    for frame in trace.frames() {
        text.push_str("\n    at ");
        text.push_str(&frame.describe(cx));
    }
    text.finish(cx).map(Value::from)
}

#[builtin("get stack")]
pub fn get_stack(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let object = require_object(cx, this, "Error.prototype.stack")?;
    let Some((error, trace)) = object.cast::<Internal<ErrorData>>().zip(object.stack_trace()) else {
        return Ok(Value::UNDEFINED);
    };
    let stack = error.stack.get().map_or_else(|| format(cx, object, trace), Ok)?;
    error.stack.set(cx, Some(stack));
    Ok(stack)
}

/// Programs written for V8 assign any value, so this takes more than strings, and keeps the property hidden.
#[builtin("set stack", length = 1)]
pub fn set_stack(cx: &mut Cx, this: Value, stack: Value) -> JsResult<()> {
    if let Some(error) = this.cast::<Internal<ErrorData>>().filter(|error| error.object().stack_trace().is_some())
        && !error.object().has_own(cx, key!("stack"))?
    {
        return error.object().define_or_throw(cx, key!("stack"), &Descriptor::data(stack, Attributes::HIDDEN));
    }
    set_ignoring_prototype(cx, this, Intrinsic::ErrorPrototype, key!("stack"), stack)
}

#[builtin("captureStackTrace", length = 2)]
pub fn capture_stack_trace(cx: &mut Cx, _: Value, object: Value, cut: Value) -> JsResult<()> {
    let object = require_object(cx, object, "Error.captureStackTrace")?;
    let above = cut
        .as_object()
        .filter(|cut| cut.is_callable())
        .map(|cut| cx.stack_frames().take_while(|frame| !frame.runs(cut)).count());
    let trace = StackTrace::capture(cx, above.unwrap_or(0) + 1);
    let [getter, setter] = [&GET_CAPTURED, &SET_CAPTURED].map(|spec| Object::native(cx, spec, object.into()).into());
    let property = Property::with_accessor(Accessor::new(cx, getter, setter), Attributes::CONFIGURABLE);
    object.define_or_throw(cx, key!("stack"), &property.into())?;
    keep(cx, object, trace.map_or(Value::UNDEFINED, StackTrace::to_value));
    Ok(())
}

/// Gives an object its frames, or what they were formatted as.
fn keep(cx: &mut Cx, holder: Object, stack: Value) {
    holder.put(cx, key!(@CapturedStack), stack, Attributes::WRITABLE);
}

#[builtin("")]
fn get_captured(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let holder = args.data().to_object(cx)?;
    let kept = holder.ordinary_get_own(cx, key!(@CapturedStack)).map_or(Value::UNDEFINED, |kept| kept.value);
    let Some(trace) = StackTrace::from_value(kept) else { return Ok(kept) };
    let stack = format(cx, holder, trace)?;
    keep(cx, holder, stack);
    Ok(stack)
}

#[builtin("", length = 1)]
fn set_captured(cx: &mut Cx, args: Args, this: Value, stack: Value) -> JsResult<()> {
    let object = this.to_object(cx)?;
    if this != args.data() {
        return object.define_or_throw(cx, key!("stack"), &Descriptor::data(stack, Attributes::HIDDEN));
    }
    keep(cx, object, stack);
    Ok(())
}
