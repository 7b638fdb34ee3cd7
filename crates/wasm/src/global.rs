//! <https://webassembly.github.io/spec/js-api/#globals>

use propfan_builtins::common::this_as;
use propfan_vm::{Args, Class, Cx, Gc, Internal, Intrinsic, JsResult, Member, ObjectSpec, Trace, Value, builtin};
use wasmtime::{GlobalType, Mutability};

use crate::errors::OrRangeError;
use crate::idl::{Dictionary, attribute, new_shape, operation};
use crate::store::{Group, GroupData, Placed, Store};
use crate::values;

pub static CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&CONSTRUCT, &[Member::prototype(Intrinsic::WasmGlobalPrototype)]);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::WasmGlobal),
    operation(&VALUE_OF),
    attribute(&GET_VALUE, Some(&SET_VALUE)),
    Member::to_string_tag(Global::NAME),
]);

#[derive(Trace)]
pub struct Global(pub Placed<wasmtime::Global>);

impl Class for Global {
    const NAME: &'static str = "WebAssembly.Global";
}

pub fn make(cx: &mut Cx, group: Group, ty: GlobalType, value: Option<Value>) -> JsResult<wasmtime::Global> {
    let store = group.store();
    let _scope = store.scope();
    let value = values::lower_or_default(cx, group, value, ty.content())?;
    wasmtime::Global::new(store.context(), ty, value).or_range_error(cx)
}

impl Global {
    fn ty(&self) -> GlobalType {
        let (group, global) = self.0.get();
        global.ty(group.store().context())
    }

    fn value(&self, cx: &mut Cx) -> JsResult<Value> {
        let (group, global) = self.0.get();
        let store = group.store();
        let _scope = store.scope();
        values::lift(cx, group, global.get(store.context()))
    }

    /// A constant is bound to none, since it can be copied.
    pub fn bound_store(&self) -> Option<Store> {
        self.0.bound_store().filter(|_| self.ty().mutability().is_var())
    }

    pub fn import(&self, cx: &mut Cx, importer: Group) -> JsResult<Option<wasmtime::Global>> {
        let copy = |cx: &mut Cx, group| self.value(cx).and_then(|value| make(cx, group, self.ty(), Some(value)));
        match self.0.import(cx, importer, self.ty().content().is_ref(), copy)? {
            None if self.ty().mutability().is_const() => copy(cx, importer).map(Some),
            global => Ok(global),
        }
    }
}

#[builtin("Global", length = 1, constructor)]
fn construct(cx: &mut Cx, args: Args, _: Value, descriptor: Value, value: Value) -> JsResult<Gc<Internal<Global>>> {
    let (shape, descriptor) = (new_shape(cx, args, Intrinsic::WasmGlobalPrototype)?, Dictionary::of(cx, descriptor)?);
    let mutability = if descriptor.get(cx, "mutable")?.is_truthy() { Mutability::Var } else { Mutability::Const };
    let ty = descriptor.get(cx, "value").and_then(|name| values::type_named(cx, name))?;
    if ty.is_v128() {
        return Err(values::untransferable(cx, &ty));
    }
    let group = GroupData::open(cx)?;
    let global = make(cx, group, GlobalType::new(ty, mutability), Some(value).filter(|value| !value.is_undefined()))?;
    Ok(Internal::with_shape(cx, shape, Global(Placed::new(group, global))))
}

#[builtin("valueOf")]
fn value_of(cx: &mut Cx, this: Value) -> JsResult<Value> {
    get_value(cx, this)
}

#[builtin("get value")]
fn get_value(cx: &mut Cx, this: Value) -> JsResult<Value> {
    this_as::<Global>(cx, this)?.value(cx)
}

#[builtin("set value", length = 1)]
fn set_value(cx: &mut Cx, this: Value, value: Value) -> JsResult<()> {
    let this = this_as::<Global>(cx, this)?;
    if this.ty().mutability().is_const() {
        return Err(cx.type_error("Cannot set the value of an immutable global"));
    }
    let store = this.0.get().0.store();
    let _scope = store.scope();
    let value = values::lower(cx, this.0.get().0, value, this.ty().content())?;
    // Converting a number may have run a script that moved the global.
    let (group, global) = this.0.get();
    global.set(group.store().context(), value).or_range_error(cx)
}
