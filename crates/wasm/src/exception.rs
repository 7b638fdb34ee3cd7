//! Tags and exceptions, and throwing across the boundary. <https://webassembly.github.io/spec/js-api/#exceptions>

use std::cell::OnceCell;

use propfan_builtins::common::this_as;
use propfan_vm::{
    Args, Base, Class, Cx, Field, Gc, Internal, Intrinsic, JsResult, Kind, Member, Object, ObjectSpec, Realm, Root,
    Shape, State, Throw, Trace, Tracer, Value, builtin, key,
};
use wasmtime::{ExnRef, ExnRefPre, ExnType, FuncType, Rooted, TagType, Val, ValType};

use crate::errors::{Abort, OrRangeError};
use crate::function::to_list;
use crate::idl::{Address, Dictionary, argument_as, attribute, new_shape, operation};
use crate::references::{self, Foreign, Wrapped};
use crate::store::{Group, GroupData, Placed, Store, link};
use crate::values;

pub static TAG_CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&CONSTRUCT_TAG, &[Member::prototype(Intrinsic::WasmTagPrototype)]);

pub static TAG_PROTOTYPE: ObjectSpec =
    ObjectSpec::plain(&[Member::link("constructor", Intrinsic::WasmTag), Member::to_string_tag(Tag::NAME)]);

pub static JS_TAG: ObjectSpec = ObjectSpec { base: Base::With(make_js_tag), members: &[] };

pub static CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&CONSTRUCT, &[Member::prototype(Intrinsic::WasmExceptionPrototype)]);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::WasmException),
    operation(&GET_ARG),
    operation(&IS),
    attribute(&STACK, None),
    Member::to_string_tag(Exception::NAME),
]);

/// `None` is `WebAssembly.JSTag`, of which each store has its own.
#[derive(Trace)]
pub struct Tag(pub Option<Placed<wasmtime::Tag>>);

impl Class for Tag {
    const NAME: &'static str = "WebAssembly.Tag";
}

/// The tag under which a store's code sees what scripts throw.
#[derive(Default)]
pub struct Tags {
    js: OnceCell<(wasmtime::Tag, ExnRefPre)>,
    /// Weak: one of the instances that import it, which can all throw references to each other.
    importer: Field<Option<Group>>,
}

impl Trace for Tags {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.weak(self.importer.slot(), 0);
    }
}

fn make_tag(store: Store, parameters: impl IntoIterator<Item = ValType>) -> wasmtime::Result<wasmtime::Tag> {
    let ty = FuncType::new(store.context().engine(), parameters, []);
    wasmtime::Tag::new(store.context(), &TagType::new(ty))
}

fn allocator(store: Store, tag: wasmtime::Tag) -> wasmtime::Result<ExnRefPre> {
    ExnType::from_tag_type(&tag.ty(store.context())).map(|ty| ExnRefPre::new(store.context(), ty))
}

fn js_tag(store: &Store) -> wasmtime::Result<&(wasmtime::Tag, ExnRefPre)> {
    if let Some(known) = store.tags.js.get() {
        return Ok(known);
    }
    let tag = make_tag(*store, [ValType::EXTERNREF])?;
    allocator(*store, tag).map(|allocator| store.tags.js.get_or_init(|| (tag, allocator)))
}

impl Tag {
    pub fn import(&self, cx: &mut Cx, importer: Group) -> JsResult<Option<wasmtime::Tag>> {
        let Some(placed) = &self.0 else {
            let store = importer.store();
            link(cx, importer, store.tags.importer.get().unwrap_or(importer), true);
            store.tags.importer.set(cx, Some(importer));
            return js_tag(&store).map(|&(tag, _)| Some(tag)).or_range_error(cx);
        };
        let (group, tag) = placed.get();
        let ty = tag.ty(group.store().context());
        let passes_references = ty.ty().params().any(|ty| ty.is_ref());
        placed.import(cx, importer, passes_references, |cx, group| {
            make_tag(group.store(), ty.ty().params()).or_range_error(cx)
        })
    }
}

fn make_js_tag(cx: &mut Cx, realm: Realm) -> Object {
    let shape = realm.root_shape(cx, Intrinsic::WasmTagPrototype, Kind::Internal);
    Internal::with_shape(cx, shape, Tag(None)).object()
}

#[builtin("get JSTag")]
pub fn get_js_tag(cx: &mut Cx) -> JsResult<Object> {
    Ok(cx.intrinsic(Intrinsic::WasmJsTag))
}

#[builtin("Tag", length = 1, constructor)]
fn construct_tag(cx: &mut Cx, args: Args, _: Value, descriptor: Value) -> JsResult<Gc<Internal<Tag>>> {
    /// The specification's limit.
    const MAX_PARAMETERS: u32 = 1000;
    let (shape, descriptor) = (new_shape(cx, args, Intrinsic::WasmTagPrototype)?, Dictionary::of(cx, descriptor)?);
    let names = descriptor.get(cx, "parameters").and_then(|names| to_list(cx, names))?;
    if names.len() > MAX_PARAMETERS {
        return Err(cx.type_error(format_args!("A tag has at most {MAX_PARAMETERS} parameters")));
    }
    let types = (0..names.len() as usize).map(|index| values::type_named(cx, names.values()[index]));
    let (types, group) = (types.collect::<JsResult<Vec<_>>>()?, GroupData::open(cx)?);
    let tag = make_tag(group.store(), types).or_range_error(cx)?;
    Ok(Internal::with_shape(cx, shape, Tag(Some(Placed::new(group, tag)))))
}

#[derive(Trace)]
struct Exception {
    group: Field<Group>,
    wrapped: Field<Wrapped>,
    /// The error whose stack it shows.
    origin: Field<Option<Object>>,
}

impl Class for Exception {
    const NAME: &'static str = "WebAssembly.Exception";
}

impl Exception {
    fn wrap(
        cx: &mut Cx,
        group: Group,
        thrown: Rooted<ExnRef>,
        shape: Shape,
        origin: Option<Object>,
    ) -> JsResult<Object> {
        let foreign = Foreign::Exception(thrown.to_owned_rooted(group.store().context()).or_range_error(cx)?);
        references::wrapper(cx, group.store(), foreign, |cx, wrapped| {
            let data = Exception { group: group.into(), wrapped: wrapped.into(), origin: origin.into() };
            Ok(Internal::with_shape(cx, shape, data).object())
        })
    }

    /// In a scope.
    fn thrown(&self) -> Rooted<ExnRef> {
        let Foreign::Exception(thrown) = &self.wrapped.get().foreign else { unreachable!("`wrap` made it") };
        thrown.to_rooted(self.group.get().store().context())
    }

    /// In a scope.
    fn is(&self, cx: &mut Cx, tag: Value) -> JsResult<bool> {
        let (tag, store) = (argument_as::<Tag>(cx, tag)?, self.group.get().store());
        let tag = tag.0.as_ref().map(Placed::get).filter(|(group, _)| group.store() == store);
        tag.map_or(Ok(false), |(_, tag)| has_tag(store, self.thrown(), tag)).or_range_error(cx)
    }
}

fn has_tag(store: Store, thrown: Rooted<ExnRef>, tag: wasmtime::Tag) -> wasmtime::Result<bool> {
    Ok(wasmtime::Tag::eq(&thrown.tag(store.context())?, &tag, store.context()))
}

#[builtin("Exception", length = 1, constructor)]
fn construct(cx: &mut Cx, args: Args, _: Value, tag: Value, payload: Value, options: Value) -> JsResult<Object> {
    let (shape, tag) = (new_shape(cx, args, Intrinsic::WasmExceptionPrototype)?, argument_as::<Tag>(cx, tag)?);
    let placed = tag.0.as_ref().ok_or_else(|| cx.type_error("An exception cannot be made with WebAssembly.JSTag"))?;
    let payload = to_list(cx, payload)?;
    let is_traced = !options.is_nullish() && Dictionary::of(cx, options)?.get(cx, "traceStack")?.is_truthy();
    let (group, tag) = placed.get();
    let store = group.store();
    group.is_bound.set(true);
    let types: Vec<_> = tag.ty(store.context()).ty().params().collect();
    if types.len() != payload.len() as usize {
        return Err(cx.type_error(format_args!("The tag takes {} values, not {}", types.len(), payload.len())));
    }
    let _scope = store.scope();
    let fields = types.iter().enumerate().map(|(index, ty)| values::lower(cx, group, payload.values()[index], ty));
    let fields = fields.collect::<JsResult<Vec<_>>>()?;
    let thrown = allocator(store, tag).and_then(|allocator| ExnRef::new(store.context(), &allocator, &tag, &fields));
    let (thrown, origin) =
        (thrown.or_range_error(cx)?, is_traced.then(|| cx.new_error(Intrinsic::ErrorPrototype, &"")));
    Exception::wrap(cx, group, thrown, shape, origin)
}

#[builtin("getArg", length = 2)]
fn get_arg(cx: &mut Cx, this: Value, tag: Value, index: Value) -> JsResult<Value> {
    let this = this_as::<Exception>(cx, this)?;
    let (group, store) = (this.group.get(), this.group.get().store());
    let _scope = store.scope();
    if !this.is(cx, tag)? {
        return Err(cx.type_error("The exception has another tag"));
    }
    let index = Address::I32.read(cx, index, "index")?;
    let field = this.thrown().field(store.context(), index as usize).or_range_error(cx)?;
    values::lift(cx, group, field)
}

#[builtin("is", length = 1)]
fn is(cx: &mut Cx, this: Value, tag: Value) -> JsResult<bool> {
    let this = this_as::<Exception>(cx, this)?;
    let store = this.group.get().store();
    let _scope = store.scope();
    this.is(cx, tag)
}

#[builtin("get stack")]
fn stack(cx: &mut Cx, this: Value) -> JsResult<Value> {
    this_as::<Exception>(cx, this)?.origin.get().map_or(Ok(Value::UNDEFINED), |error| error.get(cx, key!("stack")))
}

/// The error of the latest trap, held weakly. WebAssembly code cannot catch it, even after it has crossed a script.
#[derive(Default)]
struct LastTrap(Root<Option<Object>>);

impl State for LastTrap {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.weak(self.0.slot(), 0);
    }
}

pub fn note_trap(cx: &mut Cx, error: Object) {
    cx.state::<LastTrap>().0.set(Some(error));
}

/// Throws the exception that has left the code of `group`.
pub fn rethrow_in_script(cx: &mut Cx, group: Group) -> Throw {
    let store = group.store();
    let _scope = store.scope();
    let mut take = || {
        let thrown = store.context().take_pending_exception().expect("Wasmtime has said that there is one");
        if js_tag(&store).and_then(|&(tag, _)| has_tag(store, thrown, tag)).or_range_error(cx)? {
            let value = thrown.field(store.context(), 0).or_range_error(cx)?;
            return values::lift(cx, group, value);
        }
        let shape = cx.root_shape(Intrinsic::WasmExceptionPrototype, Kind::Internal);
        Exception::wrap(cx, group, thrown, shape, None).map(Value::from)
    };
    take().map_or_else(|throw| throw, |value| cx.throw(value))
}

/// Throws the context's exception into the code of `group`. In a scope.
#[cold]
pub fn rethrow_in_wasm(cx: &mut Cx, group: Group, throw: Throw) -> wasmtime::Result<()> {
    let (store, value) = (group.store(), cx.catch(throw).map_err(|_| Abort::Thrown)?);
    if cx.state::<LastTrap>().0.get().map(Value::from) == Some(value) {
        cx.throw(value);
        return Err(Abort::Thrown.into());
    }
    let thrown = match value.cast::<Internal<Exception>>().filter(|known| known.group.get().store() == store) {
        Some(exception) => {
            link(cx, group, exception.group.get(), false);
            exception.thrown()
        }
        None => {
            let payload: Val = values::lower(cx, group, value, &ValType::EXTERNREF).map_err(|_| Abort::Thrown)?;
            let (tag, allocator) = js_tag(&store)?;
            ExnRef::new(store.context(), allocator, tag, &[payload])?
        }
    };
    store.context().throw(thrown)
}
