//! <https://tc39.es/ecma262/#sec-proxy-object-internal-methods-and-internal-slots>

use crate::common::object_or_null;
use propfan_macros::{Trace, builtin};
use propfan_vm::{
    Args, Array, Attributes, Class, Cx, Descriptor, Entry, Exotic, Field, Internal, Intrinsic, JsResult, Kind, List,
    Member, Object, ObjectSpec, Property, PropertyKey, Shape, Value, key,
};
use rustc_hash::FxHashSet;

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    (intrinsic == Intrinsic::Proxy).then_some(&CONSTRUCTOR)
}

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(&PROXY, &[Member::method(&REVOCABLE)]);

/// Both are none once the proxy is revoked.
#[derive(Trace)]
struct Proxy {
    target: Field<Option<Object>>,
    handler: Field<Option<Object>>,
}

impl Class for Proxy {
    const NAME: &'static str = "Proxy";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&Traps);
    const CALL: Entry = call_or_construct;
}

/// The target and the handler of a proxy that has not been revoked.
pub fn proxy_parts(object: Object) -> Option<(Object, Object)> {
    let proxy = object.cast::<Internal<Proxy>>()?;
    proxy.target.get().zip(proxy.handler.get())
}

fn create(cx: &mut Cx, target: Value, handler: Value) -> JsResult<Object> {
    let Some((target, handler)) = target.as_object().zip(handler.as_object()) else {
        return Err(cx.type_error("Cannot create proxy with a non-object as target or handler"));
    };
    let shape = Shape::root_for(cx, None, if target.is_callable() { Kind::CallableExotic } else { Kind::Exotic }, 0);
    let proxy = Internal::with_shape(cx, shape, Proxy { target: Some(target).into(), handler: Some(handler).into() });
    if target.is_constructor() {
        proxy.make_constructor();
    }
    Ok(proxy.object())
}

#[builtin("Proxy", length = 2, constructor)]
fn proxy(cx: &mut Cx, args: Args, _: Value, target: Value, handler: Value) -> JsResult<Object> {
    args.new_target().ok_or_else(|| cx.type_error("Constructor Proxy requires 'new'"))?;
    create(cx, target, handler)
}

#[builtin("revocable", length = 2)]
fn revocable(cx: &mut Cx, _: Value, target: Value, handler: Value) -> JsResult<Object> {
    let proxy = create(cx, target, handler)?;
    let (revoke, result) = (Object::native(cx, &REVOKE, proxy.into()), Object::new(cx));
    result.put(cx, key!("proxy"), proxy, Attributes::DEFAULT);
    result.put(cx, key!("revoke"), revoke, Attributes::DEFAULT);
    Ok(result)
}

#[builtin("")]
fn revoke(cx: &mut Cx, args: Args) -> JsResult<()> {
    if let Some(proxy) = args.data().cast::<Internal<Proxy>>() {
        proxy.target.set(cx, None);
        proxy.handler.set(cx, None);
    }
    Ok(())
}

/// One operation on a proxy.
struct Trap {
    name: PropertyKey,
    target: Object,
    handler: Object,
    function: Option<Object>,
}

impl Trap {
    #[inline(always)]
    fn find(cx: &mut Cx, proxy: Object, name: PropertyKey) -> JsResult<Trap> {
        cx.check_stack()?;
        let (target, handler) = live_parts(cx, proxy, name)?;
        Ok(Trap { name, target, handler, function: Value::from(handler).get_method(cx, name)? })
    }

    /// Calls the trap with the target, any key, and up to two more arguments. None if the handler has no such trap.
    #[inline(always)]
    fn run(&self, cx: &mut Cx, key: Option<PropertyKey>, more: &[Value]) -> JsResult<Option<Value>> {
        let Some(function) = self.function else { return Ok(None) };
        let (mut arguments, mut count) = ([self.target.into(); 4], 1);
        for argument in key.map(|key| key.to_value(cx)).into_iter().chain(more.iter().copied()) {
            arguments[count] = argument;
            count += 1;
        }
        function.call(cx, self.handler.into(), &arguments[..count]).map(Some)
    }

    fn ensure(&self, cx: &mut Cx, holds: bool, complaint: impl std::fmt::Display) -> JsResult<()> {
        if holds { Ok(()) } else { Err(cx.type_error(format_args!("'{}' on proxy: {complaint}", self.name))) }
    }

    fn ensure_of(&self, cx: &mut Cx, key: PropertyKey, holds: bool, reason: &str) -> JsResult<()> {
        self.ensure(cx, holds, format_args!("the trap's result for property '{key}' is not allowed, as {reason}"))
    }

    /// Checks that the target's property could be missing.
    fn ensure_may_be_absent(&self, cx: &mut Cx, key: PropertyKey, current: Option<Property>) -> JsResult<()> {
        let Some(current) = current else { return Ok(()) };
        self.ensure_of(cx, key, current.is_configurable(), "it is not configurable on the target")?;
        let is_extensible = self.target.is_extensible(cx)?;
        self.ensure_of(cx, key, is_extensible, "it exists on a target that is not extensible")
    }

    /// Checks that the target's property could be as `claim` says.
    fn ensure_may_match(
        &self,
        cx: &mut Cx,
        key: PropertyKey,
        claim: &Descriptor,
        current: Option<Property>,
        is_extensible: bool,
    ) -> JsResult<()> {
        let is_compatible = current.map_or(is_extensible, |current| claim.is_compatible(cx, current));
        self.ensure_of(cx, key, is_compatible, "the descriptor is incompatible with the target")?;
        let fixed = current.filter(|current| !current.is_configurable());
        let may_be_fixed = claim.configurable != Some(false) || fixed.is_some();
        self.ensure_of(cx, key, may_be_fixed, "it is configurable or missing on the target")?;
        let may_be_constant = claim.writable != Some(false) || !fixed.is_some_and(Property::is_writable);
        self.ensure_of(cx, key, may_be_constant, "it is writable on the target")
    }

    /// The target's property, if it is not configurable.
    #[inline(always)]
    fn fixed(&self, cx: &mut Cx, key: PropertyKey) -> JsResult<Option<Descriptor>> {
        Ok(self.target.get_own(cx, key)?.filter(|current| !current.is_configurable()).map(Descriptor::from))
    }

    fn ensure_may_hold(&self, cx: &mut Cx, key: PropertyKey, fixed: &Descriptor, value: Value) -> JsResult<()> {
        let holds = fixed.writable != Some(false) || value.same_value(cx, fixed.value.unwrap_or_default());
        self.ensure_of(cx, key, holds, "it is read-only and non-configurable on the target, with another value")
    }

    fn ensure_may_inherit(&self, cx: &mut Cx, prototype: Option<Object>) -> JsResult<()> {
        let holds = self.target.is_extensible(cx)? || self.target.get_prototype(cx)? == prototype;
        self.ensure(cx, holds, "the target is not extensible, and has another prototype")
    }
}

fn live_parts(cx: &mut Cx, proxy: Object, operation: impl std::fmt::Display) -> JsResult<(Object, Object)> {
    proxy_parts(proxy)
        .ok_or_else(|| cx.type_error(format_args!("Cannot perform '{operation}' on a proxy that has been revoked")))
}

extern "C" fn call_or_construct(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let trap =
        Trap::find(cx, args.callee(), if args.new_target().is_some() { key!("construct") } else { key!("apply") })?;
    let list = trap.function.map_or(Value::UNDEFINED, |_| Array::from_values(cx, args.all()).into());
    let Some(new_target) = args.new_target() else {
        return trap
            .run(cx, None, &[args.this(), list])?
            .map_or_else(|| trap.target.call(cx, args.this(), args.all()), Ok);
    };
    match trap.run(cx, None, &[list, new_target.into()])? {
        Some(result) => trap.ensure(cx, result.is_object(), "the trap returned a non-object").map(|()| result),
        None => trap.target.construct(cx, args.all(), new_target).map(Value::from),
    }
}

struct Traps;

impl Exotic for Traps {
    fn runs_script(&self) -> bool {
        true
    }

    fn target(&self, cx: &mut Cx, proxy: Object) -> JsResult<Option<Object>> {
        Ok(Some(live_parts(cx, proxy, "IsArray")?.0))
    }

    fn get_prototype(&self, cx: &mut Cx, proxy: Object) -> JsResult<Option<Object>> {
        let trap = Trap::find(cx, proxy, key!("getPrototypeOf"))?;
        let Some(result) = trap.run(cx, None, &[])? else { return trap.target.get_prototype(cx) };
        trap.ensure(cx, result.is_object() || result.is_null(), "the trap returned neither object nor null")?;
        trap.ensure_may_inherit(cx, result.as_object())?;
        Ok(result.as_object())
    }

    fn set_prototype(&self, cx: &mut Cx, proxy: Object, prototype: Option<Object>) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, key!("setPrototypeOf"))?;
        match trap.run(cx, None, &[object_or_null(prototype)])?.map(Value::is_truthy) {
            None => trap.target.set_prototype(cx, prototype),
            Some(false) => Ok(false),
            Some(true) => trap.ensure_may_inherit(cx, prototype).map(|()| true),
        }
    }

    fn is_extensible(&self, cx: &mut Cx, proxy: Object) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, key!("isExtensible"))?;
        let (claim, actual) = (trap.run(cx, None, &[])?, trap.target.is_extensible(cx)?);
        trap.ensure(cx, claim.is_none_or(|claim| claim.is_truthy() == actual), "the trap disagrees with the target")?;
        Ok(actual)
    }

    fn prevent_extensions(&self, cx: &mut Cx, proxy: Object) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, key!("preventExtensions"))?;
        let Some(result) = trap.run(cx, None, &[])? else { return trap.target.prevent_extensions(cx) };
        let is_false_claim = result.is_truthy() && trap.target.is_extensible(cx)?;
        trap.ensure(cx, !is_false_claim, "the trap returned truish but the target is extensible")?;
        Ok(result.is_truthy())
    }

    fn get_own(&self, cx: &mut Cx, proxy: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        let trap = Trap::find(cx, proxy, key!("getOwnPropertyDescriptor"))?;
        let Some(result) = trap.run(cx, Some(key), &[])? else { return trap.target.get_own(cx, key) };
        trap.ensure_of(cx, key, result.is_object() || result.is_undefined(), "it is neither object nor undefined")?;
        let current = trap.target.get_own(cx, key)?;
        if result.is_undefined() {
            return trap.ensure_may_be_absent(cx, key, current).map(|()| None);
        }
        let is_extensible = trap.target.is_extensible(cx)?;
        let claim = Descriptor::from_value(cx, result)?.apply(cx, None);
        trap.ensure_may_match(cx, key, &claim.into(), current, is_extensible)?;
        Ok(Some(claim))
    }

    fn define(&self, cx: &mut Cx, proxy: Object, key: PropertyKey, descriptor: &Descriptor) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, key!("defineProperty"))?;
        let argument = trap.function.map_or(Value::UNDEFINED, |_| descriptor.to_object(cx).into());
        let Some(result) = trap.run(cx, Some(key), &[argument])? else {
            return trap.target.define(cx, key, descriptor);
        };
        if result.is_truthy() {
            let (current, is_extensible) = (trap.target.get_own(cx, key)?, trap.target.is_extensible(cx)?);
            trap.ensure_may_match(cx, key, descriptor, current, is_extensible)?;
        }
        Ok(result.is_truthy())
    }

    fn has(&self, cx: &mut Cx, proxy: Object, key: PropertyKey) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, key!("has"))?;
        let Some(result) = trap.run(cx, Some(key), &[])? else { return trap.target.has(cx, key) };
        let hidden = if result.is_truthy() { None } else { trap.target.get_own(cx, key)? };
        trap.ensure_may_be_absent(cx, key, hidden)?;
        Ok(result.is_truthy())
    }

    fn get(&self, cx: &mut Cx, proxy: Object, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        let trap = Trap::find(cx, proxy, key!("get"))?;
        let Some(value) = trap.run(cx, Some(key), &[receiver])? else {
            return trap.target.get_with_receiver(cx, key, receiver);
        };
        if let Some(fixed) = trap.fixed(cx, key)? {
            trap.ensure_may_hold(cx, key, &fixed, value)?;
            let is_readable = fixed.getter != Some(Value::UNDEFINED);
            trap.ensure_of(cx, key, is_readable || value.is_undefined(), "it can never have a getter on the target")?;
        }
        Ok(value)
    }

    fn set(&self, cx: &mut Cx, proxy: Object, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, key!("set"))?;
        let Some(result) = trap.run(cx, Some(key), &[value, receiver])? else {
            return trap.target.set_with_receiver(cx, key, value, receiver);
        };
        if result.is_truthy()
            && let Some(fixed) = trap.fixed(cx, key)?
        {
            trap.ensure_may_hold(cx, key, &fixed, value)?;
            trap.ensure_of(
                cx,
                key,
                fixed.setter != Some(Value::UNDEFINED),
                "it can never have a setter on the target",
            )?;
        }
        Ok(result.is_truthy())
    }

    fn delete(&self, cx: &mut Cx, proxy: Object, key: PropertyKey) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, key!("deleteProperty"))?;
        let Some(result) = trap.run(cx, Some(key), &[])? else { return trap.target.delete(cx, key) };
        let remaining = if result.is_truthy() { trap.target.get_own(cx, key)? } else { None };
        trap.ensure_may_be_absent(cx, key, remaining)?;
        Ok(result.is_truthy())
    }

    fn own_keys(&self, cx: &mut Cx, proxy: Object) -> JsResult<List> {
        let trap = Trap::find(cx, proxy, key!("ownKeys"))?;
        let Some(result) = trap.run(cx, None, &[])? else { return trap.target.own_keys(cx) };
        let result = result.as_object().ok_or_else(|| cx.type_error("CreateListFromArrayLike called on non-object"))?;
        let keys = List::new(cx);
        for index in 0..result.length_of_array_like(cx)? {
            cx.poll()?;
            let key = result.get_index(cx, index)?;
            trap.ensure(cx, key.is_string() || key.as_symbol().is_some(), "a key is neither a string nor a symbol")?;
            let key = key.to_property_key(cx)?;
            keys.push(cx, key.pack());
        }
        // Keys never move, and the list keeps these alive.
        let mut unmatched: FxHashSet<Value> = keys.values().iter().copied().collect();
        trap.ensure(cx, unmatched.len() == keys.len(), "the trap returned duplicate entries")?;

        let (is_extensible, mut missing) = (trap.target.is_extensible(cx)?, None);
        for key in trap.target.own_keys(cx)?.fields().iter().map(|key| PropertyKey::unpack(key.get())) {
            if (trap.fixed(cx, key)?.is_some() || !is_extensible) && !unmatched.remove(&key.pack()) {
                missing = missing.or(Some(key));
            }
        }
        if let Some(key) = missing {
            trap.ensure(cx, false, format_args!("the trap's result did not include '{key}'"))?;
        }
        trap.ensure(
            cx,
            is_extensible || unmatched.is_empty(),
            "the trap returned extra keys but the target is not extensible",
        )?;
        Ok(keys)
    }
}
