//! References between the two heaps: a script's values in Wasmtime's, and Wasmtime's objects in ours.
//!
//! Everything here runs in a scope of the store.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use propfan_vm::{
    Class, Cx, Field, Gc, Internal, JsResult, List, Object, Record, Trace, Tracer, Value, exact_int32, trusted,
};
use rustc_hash::FxHashMap;
use wasmtime::{AnyRef, ExnRef, ExternRef, HeapTopType, I31, OwnedRooted, Ref, RefType, RootScope, Rooted};

use crate::errors::OrRangeError;
use crate::function;
use crate::store::{Confined, Context, Group, Store, link};
use crate::values::untransferable;

/// The script's values that a group has been given.
#[derive(Trace)]
pub struct Lent {
    values: Field<List>,
    /// The places whose references have died.
    #[trace(skip)]
    vacant: Rc<RefCell<Vec<usize>>>,
    /// How many of those have been emptied.
    emptied: Cell<usize>,
}

impl Lent {
    pub fn new(values: List) -> Lent {
        Lent { values: values.into(), vacant: Rc::default(), emptied: 0.into() }
    }
}

/// The data of an `externref`.
struct Loan {
    group: Group,
    index: usize,
    vacant: Rc<RefCell<Vec<usize>>>,
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.vacant.borrow_mut().push(self.index);
    }
}

fn lend(cx: &mut Cx, group: Group, value: Value) -> JsResult<Rooted<ExternRef>> {
    group.store().collect_if_due(cx).or_range_error(cx)?;
    let lent = &group.lent;
    let (values, mut vacant) = (lent.values.get(), lent.vacant.borrow_mut());
    vacant[lent.emptied.get()..].iter().for_each(|&index| values.fields()[index].set_unbarriered(Value::UNDEFINED));
    let place = vacant.pop();
    lent.emptied.set(vacant.len());
    drop(vacant);
    match place {
        Some(index) => values.fields()[index].set(cx, value),
        None => values.push(cx, value),
    }
    let loan = Loan { group, index: place.unwrap_or_else(|| values.len() - 1), vacant: lent.vacant.clone() };
    ExternRef::new(group.store().context(), Confined::new(loan)).or_range_error(cx)
}

/// An object of Wasmtime's heap that scripts have seen.
pub enum Foreign {
    Aggregate(OwnedRooted<AnyRef>),
    Exception(OwnedRooted<ExnRef>),
}

impl Foreign {
    /// Where it is until Wasmtime next collects.
    fn place(&self, store: Store) -> wasmtime::Result<u32> {
        match self {
            Foreign::Aggregate(reference) => reference.to_raw(store.context()),
            Foreign::Exception(reference) => reference.to_raw(store.context()),
        }
    }
}

pub struct WrappedData {
    pub foreign: Foreign,
    /// Weak.
    wrapper: Field<Option<Object>>,
}
pub type Wrapped = Gc<Record<WrappedData>>;

impl Trace for WrappedData {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.weak(self.wrapper.slot(), 0);
    }
}

/// Gives each object of a store one identity in scripts.
#[derive(Trace)]
pub struct Wrappers {
    all: Field<List>,
    /// From an object's place to its index in `all`.
    #[trace(skip)]
    indices: RefCell<FxHashMap<u32, usize>>,
    /// Dies at Wasmtime's next collection, which moves objects.
    #[trace(skip)]
    canary: RefCell<Weak<()>>,
}

impl Wrappers {
    pub fn new(all: List) -> Wrappers {
        Wrappers { all: all.into(), indices: RefCell::default(), canary: RefCell::default() }
    }

    pub fn watch_for_collection(&self, store: Context<'_>) -> wasmtime::Result<()> {
        let canary = Rc::new(());
        self.canary.replace(Rc::downgrade(&canary));
        ExternRef::new(RootScope::new(store), Confined::new(canary)).map(drop)
    }

    /// Finds the objects again, and lets go of those that no script has any more.
    fn refresh(&self, cx: &mut Cx, store: Store) -> wasmtime::Result<()> {
        self.watch_for_collection(store.context())?;
        let (all, mut indices) = (self.all.get(), FxHashMap::default());
        for index in 0..all.len() {
            let wrapped: Wrapped = trusted(all.at(index));
            if wrapped.wrapper.get().is_some() {
                all.fields()[indices.len()].set(cx, wrapped.into());
                indices.insert(wrapped.foreign.place(store)?, indices.len());
            }
        }
        all.truncate(indices.len());
        self.indices.replace(indices);
        Ok(())
    }
}

/// The object that stands for `foreign`. If there is none, `make` makes it.
pub fn wrapper(
    cx: &mut Cx,
    store: Store,
    foreign: Foreign,
    make: impl FnOnce(&mut Cx, Wrapped) -> JsResult<Object>,
) -> JsResult<Object> {
    let wrappers = &store.wrappers;
    if wrappers.canary.borrow().strong_count() == 0 {
        wrappers.refresh(cx, store).or_range_error(cx)?;
    }
    let (all, place) = (wrappers.all.get(), foreign.place(store).or_range_error(cx)?);
    let known = wrappers.indices.borrow().get(&place).map(|&index| trusted(all.at(index)));
    let wrapped: Wrapped = known.unwrap_or_else(|| {
        let wrapped = Record::new(cx, WrappedData { foreign, wrapper: Field::default() });
        wrappers.indices.borrow_mut().insert(place, all.len());
        all.push(cx, wrapped);
        wrapped
    });
    let object = wrapped.wrapper.get().map_or_else(|| make(cx, wrapped), Ok)?;
    wrapped.wrapper.set(cx, Some(object));
    Ok(object)
}

/// A struct or an array, which scripts can only hold.
#[derive(Trace)]
struct Opaque {
    group: Field<Group>,
    wrapped: Field<Wrapped>,
}

impl Class for Opaque {
    const NAME: &'static str = "WebAssembly object";
}

/// Anything but `null`.
fn lower_any(cx: &mut Cx, group: Group, value: Value) -> JsResult<Rooted<AnyRef>> {
    let store = group.store();
    if let Some(small) = value.as_number().and_then(exact_int32).and_then(I31::new_i32) {
        return Ok(AnyRef::from_i31(store.context(), small));
    }
    if let Some(opaque) = value.cast::<Internal<Opaque>>().filter(|opaque| opaque.group.get().store() == store)
        && let Foreign::Aggregate(reference) = &opaque.wrapped.get().foreign
    {
        link(cx, group, opaque.group.get(), true);
        return Ok(reference.to_rooted(store.context()));
    }
    AnyRef::convert_extern(store.context(), lend(cx, group, value)?).or_range_error(cx)
}

fn lift_any(cx: &mut Cx, group: Group, reference: Rooted<AnyRef>) -> JsResult<Value> {
    let store = group.store();
    if let Some(small) = reference.as_i31(store.context()).or_range_error(cx)? {
        return Ok(small.get_i32().into());
    }
    let (external, context) = (ExternRef::convert_any(store.context(), reference).or_range_error(cx)?, store.context());
    let loan = external.data(&context).or_range_error(cx)?.and_then(|data| data.downcast_ref::<Confined<Loan>>());
    if let Some(Loan { group, index, .. }) = loan.map(Confined::get) {
        return Ok(group.lent.values.get().at(*index));
    }
    let foreign = Foreign::Aggregate(reference.to_owned_rooted(store.context()).or_range_error(cx)?);
    let make = |cx: &mut Cx, wrapped: Wrapped| {
        let object =
            Internal::with_prototype(cx, None, Opaque { group: group.into(), wrapped: wrapped.into() }).object();
        object.ordinary_prevent_extensions(cx);
        Ok(object)
    };
    wrapper(cx, store, foreign, make).map(Value::from)
}

pub fn lower(cx: &mut Cx, group: Group, value: Value, ty: &RefType) -> JsResult<Ref> {
    let store = group.store();
    let reference = match ty.heap_type().top() {
        HeapTopType::Exn | HeapTopType::Cont => return Err(untransferable(cx, ty)),
        _ if value.is_null() => Some(Ref::null(ty.heap_type())),
        HeapTopType::Func => function::lower(cx, group, value).map(Ref::from),
        HeapTopType::Any => Some(lower_any(cx, group, value)?.into()),
        HeapTopType::Extern => {
            let any = lower_any(cx, group, value)?;
            Some(ExternRef::convert_any(store.context(), any).or_range_error(cx)?.into())
        }
    };
    let reference = reference.filter(|reference| reference.matches_ty(store.context(), ty).unwrap_or(false));
    reference.ok_or_else(|| cx.type_error(format_args!("{} is not of the WebAssembly type {ty}", value.describe(cx))))
}

pub fn lift(cx: &mut Cx, group: Group, reference: Ref) -> JsResult<Value> {
    let store = group.store();
    let any = match reference {
        Ref::Exn(_) => return Err(untransferable(cx, &RefType::EXNREF)),
        Ref::Func(None) | Ref::Extern(None) | Ref::Any(None) => return Ok(Value::NULL),
        Ref::Func(Some(function)) => return Ok(function::lift(cx, group, function, None).into()),
        Ref::Extern(Some(external)) => {
            external.to_rooted(store.context()).and_then(|external| AnyRef::convert_extern(store.context(), external))
        }
        Ref::Any(Some(any)) => any.to_rooted(store.context()),
    };
    any.or_range_error(cx).and_then(|any| lift_any(cx, group, any))
}
