//! The steps that builtins of several families share.

use propfan_macros::builtin;
use propfan_vm::{
    Args, Attributes, Class, Cx, Gc, Init, Internal, Intrinsic, Iteration, JsResult, Kind, Member, Object, PropertyKey,
    Throw, Value, WellKnown,
};

#[builtin("get [Symbol.species]")]
fn get_species(this: Value) -> JsResult<Value> {
    Ok(this)
}

pub const SPECIES: Member = Member::getter(&GET_SPECIES).under(WellKnown::Species);

/// A writable, configurable string, such as the `name` of a kind of error.
pub const fn text(name: &'static str, value: &'static str) -> Member {
    Member::new(name, Attributes::HIDDEN, Init::String(value))
}

#[cold]
pub fn incompatible_receiver(cx: &mut Cx, method: &str, this: Value) -> Throw {
    cx.type_error(format_args!("Method {method} called on incompatible receiver {}", this.describe(cx)))
}

/// <https://tc39.es/ecma262/#sec-requireinternalslot>
#[inline]
pub fn require_slots<T: Class>(cx: &mut Cx, this: Value, method: &str) -> JsResult<Gc<Internal<T>>> {
    this.cast().ok_or_else(|| incompatible_receiver(cx, method, this))
}

/// The receiver of a method of the class `T`. The error names the running function.
#[inline(always)]
pub fn this_as<T: Class>(cx: &mut Cx, this: Value) -> JsResult<Gc<Internal<T>>> {
    this.cast().ok_or_else(|| not_an_instance(cx, T::NAME, this))
}

#[cold]
pub fn not_an_instance(cx: &mut Cx, class: &str, this: Value) -> Throw {
    let name = cx.frame.and_then(|frame| frame.callee().function_name(cx)).unwrap_or_default();
    let (prefix, name) = name.strip_prefix("get ").map_or(("", &*name), |name| ("get ", name));
    incompatible_receiver(cx, &format!("{prefix}{class}.prototype.{name}"), this)
}

#[inline]
pub fn require_new(cx: &mut Cx, args: Args) -> JsResult<Object> {
    args.new_target().ok_or_else(|| {
        let name = args.callee().function_name(cx).unwrap_or_default();
        cx.type_error(format_args!("Constructor {name} requires 'new'"))
    })
}

/// `new.target`, unless that is the running constructor itself, whose `prototype` cannot change.
#[inline(always)]
pub fn subclass_target(args: Args) -> Option<Object> {
    args.new_target().filter(|&target| target != args.callee())
}

#[inline]
pub fn require_object(cx: &mut Cx, value: Value, method: &str) -> JsResult<Object> {
    value.as_object().ok_or_else(|| cx.type_error(format_args!("{method} called on non-object")))
}

pub fn require_constructor(cx: &mut Cx, value: Value) -> JsResult<Object> {
    let constructor = value.as_object().filter(|object| object.is_constructor());
    constructor.ok_or_else(|| cx.type_error(format_args!("{} is not a constructor", value.describe(cx))))
}

/// `None` for `undefined`; anything else must be callable.
pub fn optional_callback(cx: &mut Cx, value: Value) -> JsResult<Option<Object>> {
    (!value.is_undefined()).then(|| value.to_callable(cx)).transpose()
}

pub fn object_or_null(object: Option<Object>) -> Value {
    object.map_or(Value::NULL, Value::from)
}

/// The primitive that `this` is or boxes.
#[inline]
pub fn unboxed(this: Value) -> Value {
    this.as_object().and_then(Object::unwrapped).unwrap_or(this)
}

/// The shortcut of a wrapper's constructor, which converts its argument when it is called. A shortcut cannot tell
/// `undefined` from no argument, so `$convert` must refuse it where the two differ.
macro_rules! conversion {
    ($yields:ident, $convert:expr) => {{
        extern "C" fn leaf(cx: &mut Cx, _: Value, value: Value, _: Value, _: Value) -> Option<Value> {
            let convert: fn(&mut Cx, Value) -> Option<Value> = $convert;
            convert(cx, value)
        }
        &propfan_vm::Shortcut::Leaf(leaf, propfan_vm::Yields::$yields)
    }};
}
pub(crate) use conversion;

/// What a wrapper's constructor returns: `primitive` in a call, and its box in a construction.
pub fn box_if_constructing(cx: &mut Cx, args: Args, primitive: Value, default: Intrinsic) -> JsResult<Value> {
    let Some(new_target) = args.new_target() else { return Ok(primitive) };
    let prototype = cx.prototype_from_constructor(new_target, default)?;
    Ok(Object::wrapping(cx, primitive, prototype).into())
}

/// The primitive that `this` is or boxes, if `pick` takes it. `method` is a path such as `Number.prototype.valueOf`.
#[inline]
pub fn this_primitive<T>(cx: &mut Cx, this: Value, method: &str, pick: impl Fn(Value) -> Option<T>) -> JsResult<T> {
    pick(unboxed(this)).ok_or_else(|| {
        let class = method.split('.').next().unwrap_or(method);
        cx.type_error(format_args!("{method} requires that 'this' be a {class}"))
    })
}

/// <https://tc39.es/ecma262/#sec-ordinarycreatefromconstructor>, for an object with no internal slots.
pub fn plain_from_constructor(cx: &mut Cx, args: Args, default: Intrinsic) -> JsResult<Object> {
    let shape = cx.shape_from_constructor(args.new_target(), default, Kind::Plain)?;
    Ok(Object::with_shape(cx, shape, &[]))
}

/// Gives `visit` each remaining value and its position, and closes the iterator if that throws.
pub fn drain(
    cx: &mut Cx,
    mut iteration: Iteration,
    mut visit: impl FnMut(&mut Cx, Value, u64) -> JsResult<()>,
) -> JsResult<u64> {
    let mut count = 0;
    while let Some(value) = iteration.step(cx)? {
        cx.poll()?;
        visit(cx, value, count).map_err(|throw| iteration.close_after(cx, throw))?;
        count += 1;
    }
    Ok(count)
}

/// <https://tc39.es/ecma262/#sec-SetterThatIgnoresPrototypeProperties>
pub fn set_ignoring_prototype(
    cx: &mut Cx,
    this: Value,
    home: Intrinsic,
    key: PropertyKey,
    value: Value,
) -> JsResult<()> {
    let object = require_object(cx, this, "A setter")?;
    if cx.realm().is(object, home) {
        return Err(cx.type_error(format_args!("Cannot assign to read only property '{key}' of a builtin prototype")));
    }
    if object.has_own(cx, key)? {
        object.set(cx, key, value)
    } else {
        object.create_data_property_or_throw(cx, key, value)
    }
}

/// A method or, with `get`, a getter, whose `$run` takes the context and the frame.
#[macro_export]
macro_rules! native {
    (get $name:literal, $run:expr) => {
        propfan_vm::Member::getter(&$crate::native!(@spec concat!("get ", $name), 0, $run))
    };
    (@spec $name:expr, $length:expr, $run:expr) => {{
        extern "C" fn entry(cx: &mut propfan_vm::Cx, args: propfan_vm::Args) -> propfan_vm::JsResult<propfan_vm::Value> {
            let run: fn(&mut propfan_vm::Cx, propfan_vm::Args) -> propfan_vm::JsResult<propfan_vm::Value> = $run;
            run(cx, args)
        }
        propfan_vm::NativeSpec::new($name, $length, entry)
    }};
    ($name:literal, $length:literal, $run:expr) => {
        propfan_vm::Member::method(&$crate::native!(@spec $name, $length, $run))
    };
}
