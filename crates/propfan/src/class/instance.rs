//! Objects that own Rust data, and the borrowing of that data.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use propfan_heap::Tracer;
use propfan_vm::{self as vm, Cx, Internal, JsResult, Root, key};

use super::{Class, Definition, part, part_mut};
use crate::convert::mismatch;
use crate::error::{contain, ignore_panic};
use crate::function::Invocation;
use crate::handles::{Handle, Table};
use crate::{Context, Error, ErrorClass, FromJs, IntoJs, Result, Trace, Value, Visitor};

/// What [`Value::class`] says of every instance.
pub const HOST_CLASS: &str = "HostObject";

pub trait Payload: Trace {
    fn part(&self, class: TypeId) -> Option<&dyn Any>;
    fn part_mut(&mut self, class: TypeId) -> Option<&mut dyn Any>;
}

impl<T: Class> Payload for T {
    fn part(&self, class: TypeId) -> Option<&dyn Any> {
        part(self, class)
    }

    fn part_mut(&mut self, class: TypeId) -> Option<&mut dyn Any> {
        part_mut(self, class)
    }
}

/// The Rust side of an instance. It is outside the heap, so the host's references to it survive any collection.
pub struct Owned<T: ?Sized = dyn Payload> {
    /// The object that owns this.
    pub wrapper: Root<vm::Value>,
    class: &'static Definition,
    /// As of the last survey.
    bytes: Cell<usize>,
    data: RefCell<T>,
}

impl Owned {
    /// Shows the handles in the data, and measures it. Data that is in use shows none, which leaves them roots.
    pub fn survey(&self, handle: &mut dyn FnMut(&Handle)) {
        let Ok(data) = self.data.try_borrow_mut() else { return };
        let mut visitor = Visitor { handle, bytes: size_of_val(self) };
        ignore_panic(|| data.trace(&mut visitor));
        // The heap adds these up.
        self.bytes.set(visitor.bytes.min(1 << 40));
    }

    fn in_use(&self) -> Error {
        let message = format_args!("This {} is in use by a call that has not returned", self.class.name);
        Error::new(ErrorClass::TypeError, message)
    }

    #[inline]
    fn with<T: Class, R>(&self, work: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        let data = self.data.try_borrow().map_err(|_| self.in_use())?;
        work(data.part(TypeId::of::<T>()).and_then(<dyn Any>::downcast_ref).expect("the class has been checked"))
    }

    #[inline]
    fn with_mut<T: Class, R>(&self, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let mut data = self.data.try_borrow_mut().map_err(|_| self.in_use())?;
        work(data.part_mut(TypeId::of::<T>()).and_then(<dyn Any>::downcast_mut).expect("the class has been checked"))
    }
}

/// The internal slots of an instance. They are empty only while being dropped.
struct HostObject(Option<Rc<Owned>>);

impl vm::Class for HostObject {
    const NAME: &'static str = HOST_CLASS;
}

/// The handles in the data are the business of the [`Table`].
impl vm::Trace for HostObject {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        let Some(owned) = &self.0 else { return };
        tracer.external_bytes(owned.bytes.get());
        // A minor collection skips the table's list, which would keep every young instance alive.
        if tracer.is_minor()
            && let Some(moved) = tracer.relocate(owned.wrapper.slot().load())
        {
            owned.wrapper.slot().store_unbarriered(moved);
        }
    }
}

/// The collector drops it, perhaps beneath JavaScript frames.
impl Drop for HostObject {
    fn drop(&mut self) {
        ignore_panic(|| self.0 = None);
    }
}

#[inline]
fn owned_as<T: Class>(value: vm::Value) -> Option<Rc<Owned>> {
    value.cast::<Internal<HostObject>>()?.0.clone().filter(|owned| owned.class.is_or_extends(TypeId::of::<T>()))
}

fn own<T: Class>(data: T) -> HostObject {
    let (wrapper, bytes) = (Root::new(vm::Value::HOLE), Cell::new(0));
    HostObject(Some(Rc::new(Owned { wrapper, class: T::DEFINITION, bytes, data: RefCell::new(data) })))
}

/// The prototype is that of `new_target`, which may be a script's subclass.
fn wrap(cx: &mut Cx, slots: HostObject, new_target: Option<vm::Object>) -> JsResult<vm::Object> {
    let owned = slots.0.as_ref().expect("the slots are new");
    let asked = new_target.map(|constructor| constructor.get(cx, key!("prototype"))).transpose()?;
    let prototype = match asked.and_then(vm::Value::as_object) {
        Some(prototype) => prototype,
        None => owned.class.objects(cx)?.prototype,
    };
    owned.survey(&mut |_| {});
    cx.ensure_room(owned.bytes.get())?;
    let owned = owned.clone();
    let object = Internal::with_prototype(cx, Some(prototype), slots).object();
    owned.wrapper.set(object.into());
    cx.heap.add_external_bytes(owned.bytes.get());
    Table::add_host_object(cx, &owned);
    cx.collect_if_due();
    Ok(object)
}

/// An owned handle to an object whose Rust data is a `T`, or of a class that extends `T`.
///
/// The data is borrowed as from a `RefCell`, but a conflict is a `TypeError`.
pub struct Instance<T>(Value, PhantomData<fn() -> T>);

impl<T> Instance<T> {
    /// The object.
    pub fn as_value(&self) -> &Value {
        &self.0
    }
}

impl<T: Class> Instance<T> {
    /// An object of the current realm that owns `data`, and drops it when it is collected.
    pub fn new(js: &mut Context, data: T) -> Result<Instance<T>> {
        let slots = own(data);
        js.run_for_value(|cx| wrap(cx, slots, None)).map(|object| Instance(object, PhantomData))
    }

    /// Lends the data.
    pub fn with<R>(&self, js: &mut Context, work: impl FnOnce(&T, &mut Context) -> Result<R>) -> Result<R> {
        self.lend(js, |owned, js| owned.with(|data| work(data, js)))
    }

    /// Lends the data for changing. Until `work` returns, scripts cannot use the object's methods and accessors.
    pub fn with_mut<R>(&self, js: &mut Context, work: impl FnOnce(&mut T, &mut Context) -> Result<R>) -> Result<R> {
        self.lend(js, |owned, js| owned.with_mut(|data| work(data, js)))
    }

    fn lend<R>(&self, js: &mut Context, work: impl FnOnce(&Owned, &mut Context) -> Result<R>) -> Result<R> {
        js.run(|cx| {
            let owned = owned_as::<T>(self.0.raw(cx)?).expect("the class has been checked");
            contain(cx, |cx| work(&owned, Context::of_mut(cx)))
        })?
    }

    /// The same object as an instance of another class, if it is one.
    pub fn cast<U: Class>(&self, js: &mut Context) -> Result<Option<Instance<U>>> {
        self.0.as_instance(js)
    }

    /// Whether both are the same object.
    pub fn is<U>(&self, js: &mut Context, other: &Instance<U>) -> Result<bool> {
        js.run_briefly(|cx| Ok(self.0.raw_object(cx)? == other.0.raw_object(cx)?))
    }
}

impl Value {
    /// The value as an instance of a class, if it is one. Its prototype does not matter.
    pub fn as_instance<T: Class>(&self, js: &mut Context) -> Result<Option<Instance<T>>> {
        js.run_briefly(|cx| Ok(owned_as::<T>(self.raw(cx)?).map(|_| Instance(self.clone(), PhantomData))))
    }
}

impl<T> Clone for Instance<T> {
    fn clone(&self) -> Self {
        Instance(self.0.clone(), PhantomData)
    }
}

impl<T: Class> fmt::Debug for Instance<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(T::DEFINITION.name)
    }
}

impl<T> IntoJs for Instance<T> {
    fn into_js(self, _: &mut Context) -> Result<Value> {
        Ok(self.0)
    }
}

impl<T: Class> FromJs for Instance<T> {
    fn from_js(js: &mut Context, value: Value) -> Result<Self> {
        value.as_instance(js)?.ok_or_else(|| not_an_instance(js, T::DEFINITION, &value))
    }
}

fn not_an_instance(js: &mut Context, class: &Definition, value: &Value) -> Error {
    mismatch(js, &format!("an instance of {}", class.name), value)
}

/// What a constructor may return.
pub trait Constructed<T> {
    /// The data, or the error to throw.
    fn into_result(self) -> Result<T>;
}

impl<T: Class> Constructed<T> for T {
    fn into_result(self) -> Result<T> {
        Ok(self)
    }
}

impl<T: Class> Constructed<T> for Result<T> {
    fn into_result(self) -> Result<T> {
        self
    }
}

#[doc(hidden)]
impl Invocation<'_> {
    #[inline]
    fn receiver<T: Class>(&mut self) -> Result<Rc<Owned>> {
        owned_as::<T>(self.frame.this()).ok_or_else(|| {
            let this = Value::new(&mut self.js.cx, self.frame.this());
            not_an_instance(self.js, T::DEFINITION, &this)
        })
    }

    #[inline]
    pub fn with_this<T: Class>(mut self, work: impl FnOnce(&T, &mut Context) -> Result<Value>) -> Result<Value> {
        self.receiver::<T>()?.with(|data| work(data, self.js))
    }

    #[inline]
    pub fn with_this_mut<T: Class>(
        mut self,
        work: impl FnOnce(&mut T, &mut Context) -> Result<Value>,
    ) -> Result<Value> {
        self.receiver::<T>()?.with_mut(|data| work(data, self.js))
    }

    pub fn construct<T: Class, R: Constructed<T>>(self, make: impl FnOnce(&mut Context) -> R) -> Result<Value> {
        let slots = own(make(self.js).into_result()?);
        self.js.run_for_value(|cx| wrap(cx, slots, self.frame.new_target()))
    }
}
