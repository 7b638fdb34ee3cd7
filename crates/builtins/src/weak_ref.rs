//! `WeakRef` and `FinalizationRegistry`. <https://tc39.es/ecma262/#sec-managing-memory>

use crate::collections::{Collection, Set, WeakMap, can_be_held_weakly};
use crate::common::{require_new, this_as};
use propfan_macros::builtin;
use propfan_vm::{
    Args, Class, Cx, Field, Gc, Internal, Intrinsic, JsResult, Kind, List, Member, Object, ObjectSpec, Record, Root,
    State, Trace, Tracer, Value,
};
use std::cell::Cell;

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::WeakRef => &REF_CONSTRUCTOR,
        Intrinsic::WeakRefPrototype => &REF_PROTOTYPE,
        Intrinsic::FinalizationRegistry => &REGISTRY_CONSTRUCTOR,
        Intrinsic::FinalizationRegistryPrototype => &REGISTRY_PROTOTYPE,
        _ => return None,
    })
}

static REF_CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&CONSTRUCT_REF, &[Member::prototype(Intrinsic::WeakRefPrototype)]);
static REF_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::WeakRef),
    Member::method(&DEREF),
    Member::to_string_tag("WeakRef"),
]);
static REGISTRY_CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&CONSTRUCT_REGISTRY, &[Member::prototype(Intrinsic::FinalizationRegistryPrototype)]);
static REGISTRY_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::FinalizationRegistry),
    Member::method(&REGISTER),
    Member::method(&UNREGISTER),
    Member::to_string_tag("FinalizationRegistry"),
]);

/// Becomes `undefined` when its cell dies.
struct Weak(Field<Value>);

impl Trace for Weak {
    const IS_SHARED: bool = true;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.weak(self.0.slot(), Value::UNDEFINED.bits());
    }
}

#[derive(Default)]
struct Liveness {
    /// The targets that this turn has seen.
    kept: Root<Option<Gc<Record<Set>>>>,
    /// Held weakly.
    registries: Vec<Root<Option<Gc<Internal<Registry>>>>>,
    has_collected: Cell<bool>,
}

impl State for Liveness {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.kept.trace(tracer);
        self.registries.iter().for_each(|registry| tracer.weak(registry.slot(), 0));
        self.has_collected.update(|before| before || tracer.is_marking());
    }
}

/// <https://tc39.es/ecma262/#sec-addtokeptobjects>
fn keep(cx: &mut Cx, target: Value) -> JsResult<Value> {
    let kept = cx.state::<Liveness>().kept.get().unwrap_or_else(|| Record::new(cx, Set::default()));
    cx.state::<Liveness>().kept.set(Some(kept));
    kept.insert(cx, target, target).map(|()| target)
}

/// Releases the targets of `WeakRef`s, and calls the cleanup callbacks that are due.
pub(crate) fn end_turn(cx: &mut Cx) -> JsResult<()> {
    let liveness = cx.state::<Liveness>();
    liveness.kept.set(None);
    if !liveness.has_collected.take() {
        return Ok(());
    }
    liveness.registries.retain(|registry| registry.get().is_some());
    let mut index = 0;
    while let Some(registry) = cx.state::<Liveness>().registries.get(index).map(Root::get) {
        index += 1;
        if let Some(registry) = registry {
            registry.clean_up(cx).inspect_err(|_| cx.state::<Liveness>().has_collected.set(true))?;
        }
    }
    Ok(())
}

fn weakly(cx: &mut Cx, value: Value, role: &str) -> JsResult<Value> {
    if can_be_held_weakly(value) {
        Ok(value)
    } else {
        Err(cx.type_error(format_args!("Invalid {role}: {}", value.describe(cx))))
    }
}

#[derive(Trace)]
struct WeakRef {
    target: Weak,
}

impl Class for WeakRef {
    const NAME: &'static str = "WeakRef";
}

#[builtin("WeakRef", length = 1, constructor)]
fn construct_ref(cx: &mut Cx, args: Args) -> JsResult<Value> {
    require_new(cx, args)?;
    let target = weakly(cx, args.get(0), "WeakRef target")?;
    let shape = cx.shape_from_constructor(args.new_target(), Intrinsic::WeakRefPrototype, Kind::Internal)?;
    keep(cx, target)?;
    Ok(Internal::with_shape(cx, shape, WeakRef { target: Weak(target.into()) }).into())
}

#[builtin("deref")]
fn deref(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let target = this_as::<WeakRef>(cx, this)?.target.0.get();
    keep(cx, target)
}

#[derive(Trace)]
struct Registration {
    target: Weak,
    /// A hole once it has been cleaned up or unregistered.
    held: Field<Value>,
    /// The previous registration with the same token.
    sibling: Field<Option<Gc<Record<Registration>>>>,
}

#[derive(Trace)]
struct Registry {
    cleanup: Field<Object>,
    registrations: Field<List>,
    /// From each token to its last registration.
    tokens: WeakMap,
}

impl Class for Registry {
    const NAME: &'static str = "FinalizationRegistry";
}

impl Registry {
    fn clean_up(&self, cx: &mut Cx) -> JsResult<()> {
        let (list, mut index) = (self.registrations.get(), 0);
        while let Some(registration) =
            list.fields().get(index).and_then(|field| field.get().cast::<Record<Registration>>())
        {
            let held = registration.held.get().present();
            if held.is_some() && !registration.target.0.get().is_undefined() {
                index += 1;
                continue;
            }
            list.fields()[index].set(cx, list.at(list.len() - 1));
            list.pop();
            registration.held.set_unbarriered(Value::HOLE);
            if let Some(held) = held {
                self.cleanup.get().call(cx, Value::UNDEFINED, &[held])?;
            }
        }
        Ok(())
    }

    fn last_with(&self, cx: &mut Cx, token: Value) -> Option<Gc<Record<Registration>>> {
        self.tokens.lookup(cx, token)?.cast()
    }
}

#[builtin("FinalizationRegistry", length = 1, constructor)]
fn construct_registry(cx: &mut Cx, args: Args) -> JsResult<Value> {
    require_new(cx, args)?;
    let cleanup = args.get(0).to_callable(cx)?.into();
    let shape =
        cx.shape_from_constructor(args.new_target(), Intrinsic::FinalizationRegistryPrototype, Kind::Internal)?;
    let registrations = List::new(cx).into();
    let registry = Internal::with_shape(cx, shape, Registry { cleanup, registrations, tokens: WeakMap::default() });
    cx.state::<Liveness>().registries.push(Root::new(Some(registry)));
    Ok(registry.into())
}

#[builtin("register", length = 2)]
fn register(cx: &mut Cx, this: Value, target: Value, held: Value, token: Value) -> JsResult<()> {
    let (registry, target) = (this_as::<Registry>(cx, this)?, weakly(cx, target, "FinalizationRegistry target")?);
    if target == held {
        return Err(cx.type_error("The target and the held value must not be the same"));
    }
    let sibling =
        registry.last_with(cx, token).filter(|last| !last.held.get().is_hole() || last.sibling.get().is_some()).into();
    let registration = Record::new(cx, Registration { target: Weak(target.into()), held: held.into(), sibling });
    if !token.is_undefined() {
        weakly(cx, token, "unregister token")?;
        registry.tokens.store(cx, token, registration.into())?;
    }
    registry.registrations.get().push(cx, registration);
    Ok(())
}

#[builtin("unregister", length = 1)]
fn unregister(cx: &mut Cx, this: Value, token: Value) -> JsResult<bool> {
    let (registry, token) = (this_as::<Registry>(cx, this)?, weakly(cx, token, "unregister token")?);
    let mut has_removed = false;
    for registration in std::iter::successors(registry.last_with(cx, token), |registration| registration.sibling.get())
    {
        has_removed |= !registration.held.get().is_hole();
        registration.held.set_unbarriered(Value::HOLE);
    }
    registry.tokens.discard(cx, token);
    Ok(has_removed)
}
