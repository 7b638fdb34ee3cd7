//! Rust types as JavaScript classes.

mod instance;

use std::any::{Any, TypeId};
use std::collections::HashMap;

#[cfg(feature = "serde")]
pub(crate) use instance::HOST_CLASS;
pub(crate) use instance::Owned;
pub use instance::{Constructed, Instance};
use propfan_heap::Tracer;
use propfan_vm::{self as vm, Attributes, Cx, Intrinsic, JsString, PropertyKey, Root, State, key};
use rustc_hash::FxBuildHasher;

use crate::function::{Invocation, host_function};
use crate::handles::CLEARED;
use crate::{Context, Error, ErrorClass, Result, Trace, Value};

/// A Rust type whose values are JavaScript objects. The [`class`](crate::class) attribute implements it.
pub trait Class: Trace + Send + Sized + 'static {
    #[doc(hidden)]
    const DEFINITION: &'static Definition;

    /// The part that is an instance of the parent class, or of one of its ancestors.
    #[doc(hidden)]
    fn ancestor(&self, _: TypeId) -> Option<&dyn Any> {
        None
    }

    #[doc(hidden)]
    fn ancestor_mut(&mut self, _: TypeId) -> Option<&mut dyn Any> {
        None
    }
}

#[doc(hidden)]
pub fn part<T: Class>(data: &T, class: TypeId) -> Option<&dyn Any> {
    if class == TypeId::of::<T>() { Some(data) } else { data.ancestor(class) }
}

#[doc(hidden)]
pub fn part_mut<T: Class>(data: &mut T, class: TypeId) -> Option<&mut dyn Any> {
    if class == TypeId::of::<T>() { Some(data) } else { data.ancestor_mut(class) }
}

#[doc(hidden)]
pub struct Definition {
    pub name: &'static str,
    pub id: TypeId,
    pub parent: Option<&'static Definition>,
    pub members: &'static [Member],
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub enum Role {
    Constructor,
    Method,
    Getter,
    Setter,
    Constant,
}

#[doc(hidden)]
pub struct Member {
    pub name: &'static str,
    pub role: Role,
    pub is_static: bool,
    pub length: u32,
    pub behaviour: Behaviour,
}

#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Behaviour {
    Call(fn(Invocation<'_>) -> Result<Value>),
    Value(fn(&mut Context) -> Result<Value>),
}

/// A class as one realm has it, for as long as that realm lives.
struct Made {
    realm: Root<vm::Value>,
    constructor: Root<vm::Value>,
    prototype: Root<vm::Value>,
}

#[derive(Default)]
struct Classes(HashMap<TypeId, Vec<Made>, FxBuildHasher>);

impl State for Classes {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        for made in self.0.values().flatten() {
            tracer.ephemeron(made.realm.slot(), made.constructor.slot(), CLEARED);
            tracer.ephemeron(made.realm.slot(), made.prototype.slot(), CLEARED);
        }
    }
}

#[derive(Clone, Copy)]
struct Objects {
    constructor: vm::Object,
    prototype: vm::Object,
}

impl Definition {
    fn is_or_extends(&self, class: TypeId) -> bool {
        self.id == class || self.parent.is_some_and(|parent| parent.is_or_extends(class))
    }

    /// The class in the current realm, made on first use.
    fn objects(&'static self, cx: &mut Cx) -> vm::JsResult<Objects> {
        let realm = vm::Value::from(cx.realm()).bits();
        let known = cx.state::<Classes>().0.get(&self.id).and_then(|realms| {
            let made = realms.iter().find(|made| made.realm.get().bits() == realm)?;
            Some(Objects {
                constructor: vm::trusted(made.constructor.get()),
                prototype: vm::trusted(made.prototype.get()),
            })
        });
        known.map_or_else(|| self.make(cx), Ok)
    }

    #[cold]
    fn make(&'static self, cx: &mut Cx) -> vm::JsResult<Objects> {
        let parent = self.parent.map(|parent| parent.objects(cx)).transpose()?;
        let inherited = parent.map_or_else(|| cx.intrinsic(Intrinsic::ObjectPrototype), |parent| parent.prototype);
        let (constructor, prototype) = (self.make_constructor(cx), vm::Object::with_prototype(cx, Some(inherited)));
        if let Some(parent) = parent {
            constructor.ordinary_set_prototype(cx, Some(parent.constructor));
        }
        let name = JsString::from_utf8(cx, self.name);
        constructor.put(cx, key!("prototype"), prototype, Attributes::NONE);
        prototype.put(cx, key!("constructor"), constructor, Attributes::HIDDEN);
        prototype.put(cx, key!(@ToStringTag), name, Attributes::CONFIGURABLE);

        let made = Made {
            realm: Root::new(cx.realm().into()),
            constructor: Root::new(constructor.into()),
            prototype: Root::new(prototype.into()),
        };
        // A constant may be an instance of this very class.
        let realms = cx.state::<Classes>().0.entry(self.id).or_default();
        realms.retain(|made| !made.realm.get().is_hole());
        realms.push(made);
        let holder = |member: &Member| if member.is_static { constructor } else { prototype };
        let defined = self.members.iter().try_for_each(|member| member.define(cx, holder(member)));
        if defined.is_err() {
            let realms = cx.state::<Classes>().0.entry(self.id).or_default();
            realms.retain(|made| made.constructor.get().as_object() != Some(constructor));
        }
        defined.map(|()| Objects { constructor, prototype })
    }

    fn make_constructor(&'static self, cx: &mut Cx) -> vm::Object {
        let member = self.members.iter().find(|member| member.role == Role::Constructor);
        let construct = move |call: Invocation<'_>| {
            let problem = match member.map(|member| member.behaviour) {
                _ if call.frame.new_target().is_none() => "cannot be invoked without 'new'",
                Some(Behaviour::Call(construct)) => return construct(call),
                _ => "cannot be invoked by scripts",
            };
            Err(Error::new(ErrorClass::TypeError, format_args!("Class constructor {} {problem}", self.name)))
        };
        host_function(cx, self.name, member.map_or(0, |member| member.length), true, Box::new(construct))
    }
}

impl Member {
    fn define(&self, cx: &mut Cx, holder: vm::Object) -> vm::JsResult<()> {
        let prefix = match self.role {
            Role::Constructor => return Ok(()),
            Role::Method | Role::Constant => "",
            Role::Getter => "get ",
            Role::Setter => "set ",
        };
        let value = match self.behaviour {
            Behaviour::Value(make) => crate::error::call_out(cx, make)?.raw(cx)?,
            Behaviour::Call(call) => {
                host_function(cx, &format!("{prefix}{}", self.name), self.length, false, Box::new(call)).into()
            }
        };
        let (key, accessor) = (PropertyKey::from_utf8(cx, self.name), vm::Descriptor::default());
        let accessor = vm::Descriptor { configurable: Some(true), ..accessor };
        let descriptor = match self.role {
            Role::Getter => vm::Descriptor { getter: Some(value), ..accessor },
            Role::Setter => vm::Descriptor { setter: Some(value), ..accessor },
            Role::Constant => vm::Descriptor::data(value, Attributes::ENUMERABLE),
            Role::Method | Role::Constructor => vm::Descriptor::data(value, Attributes::HIDDEN),
        };
        holder.define_or_throw(cx, key, &descriptor)
    }
}

impl Context {
    /// The constructor of a class in the current realm: the same one each time.
    pub fn class<T: Class>(&mut self) -> Result<Value> {
        self.run_for_value(|cx| Ok(T::DEFINITION.objects(cx)?.constructor))
    }

    /// Makes a class a global, under its own name. Its instances work without this.
    pub fn set_class<T: Class>(&mut self) -> Result<()> {
        let constructor = self.class::<T>()?;
        self.global().define(self, T::DEFINITION.name, &constructor)
    }
}
