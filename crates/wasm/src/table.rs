//! <https://webassembly.github.io/spec/js-api/#tables>

use propfan_builtins::common::this_as;
use propfan_vm::{Args, Class, Cx, Gc, Internal, Intrinsic, JsResult, Member, ObjectSpec, Trace, Value, builtin};
use wasmtime::{Ref, RefType, TableType, ValType};

use crate::errors::OrRangeError;
use crate::idl::{Address, Dictionary, attribute, new_shape, operation};
use crate::store::{Group, GroupData, Placed};
use crate::{references, values};

pub static CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&CONSTRUCT, &[Member::prototype(Intrinsic::WasmTablePrototype)]);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::WasmTable),
    attribute(&LENGTH, None),
    operation(&GROW),
    operation(&SET),
    operation(&GET),
    Member::to_string_tag(Table::NAME),
]);

#[derive(Trace)]
pub struct Table(pub Placed<wasmtime::Table>);

impl Class for Table {
    const NAME: &'static str = "WebAssembly.Table";
}

/// In a scope.
fn element(cx: &mut Cx, group: Group, value: Option<Value>, ty: &RefType) -> JsResult<Ref> {
    let value = values::lower_or_default(cx, group, value, &ValType::Ref(ty.clone()))?;
    Ok(value.ref_().expect("the type is a reference"))
}

fn make(
    cx: &mut Cx,
    group: Group,
    address: Address,
    (length, maximum): (u64, Option<u64>),
    ty: &RefType,
    fill: Option<Value>,
) -> JsResult<wasmtime::Table> {
    let store = group.store();
    let _scope = store.scope();
    let fill = element(cx, group, fill, ty)?;
    let ty = match address {
        Address::I32 => TableType::new(ty.clone(), length as u32, maximum.map(|maximum| maximum as u32)),
        Address::I64 => TableType::new64(ty.clone(), length, maximum),
    };
    group.claiming_tables(|| wasmtime::Table::new(store.context(), ty?, fill)).or_range_error(cx)
}

impl Table {
    fn ty(&self) -> TableType {
        let (group, table) = self.0.get();
        table.ty(group.store().context())
    }

    fn length(&self) -> u64 {
        let (group, table) = self.0.get();
        table.size(group.store().context())
    }

    fn index(&self, cx: &mut Cx, value: Value) -> JsResult<u64> {
        let (index, length) = (Address::of(self.ty().is_64()).read(cx, value, "index")?, self.length());
        if index < length {
            Ok(index)
        } else {
            Err(cx.range_error(format_args!("Invalid index {index} in a table of {length}")))
        }
    }

    fn get(&self, cx: &mut Cx, index: u64) -> JsResult<Value> {
        let (group, table) = self.0.get();
        let store = group.store();
        let _scope = store.scope();
        references::lift(cx, group, table.get(store.context(), index).expect("a table never shrinks"))
    }

    pub fn import(&self, cx: &mut Cx, importer: Group) -> JsResult<Option<wasmtime::Table>> {
        self.0.import(cx, importer, true, |cx, group| {
            let (ty, length) = (self.ty(), self.length());
            let copy =
                make(cx, group, Address::of(ty.is_64()), (length, ty.maximum()), ty.element(), Some(Value::NULL))?;
            for index in 0..length {
                cx.poll()?;
                self.get(cx, index).and_then(|value| put(cx, (group, copy), index, Some(value), ty.element()))?;
            }
            Ok(copy)
        })
    }
}

fn put(
    cx: &mut Cx,
    (group, table): (Group, wasmtime::Table),
    index: u64,
    value: Option<Value>,
    ty: &RefType,
) -> JsResult<()> {
    let store = group.store();
    let _scope = store.scope();
    let value = element(cx, group, value, ty)?;
    table.set(store.context(), index, value).or_range_error(cx)
}

#[builtin("Table", length = 1, constructor)]
fn construct(cx: &mut Cx, args: Args, _: Value, descriptor: Value, fill: Value) -> JsResult<Gc<Internal<Table>>> {
    let (shape, descriptor) = (new_shape(cx, args, Intrinsic::WasmTablePrototype)?, Dictionary::of(cx, descriptor)?);
    let address = descriptor.address(cx)?;
    let ValType::Ref(ty) = descriptor.get(cx, "element").and_then(|name| values::type_named(cx, name))? else {
        return Err(cx.type_error("The element type must be 'anyfunc' or 'externref'"));
    };
    let (limits, group) = (descriptor.limits(cx, address)?, GroupData::open(cx)?);
    let table = make(cx, group, address, limits, &ty, Some(fill).filter(|fill| !fill.is_undefined()))?;
    Ok(Internal::with_shape(cx, shape, Table(Placed::new(group, table))))
}

#[builtin("get length")]
fn length(cx: &mut Cx, this: Value) -> JsResult<Value> {
    this_as::<Table>(cx, this).map(|this| Address::of(this.ty().is_64()).write(cx, this.length()))
}

#[builtin("grow", length = 1)]
fn grow(cx: &mut Cx, this: Value, delta: Value, fill: &[Value]) -> JsResult<Value> {
    let this = this_as::<Table>(cx, this)?;
    let (ty, address) = (this.ty(), Address::of(this.ty().is_64()));
    let (delta, (group, table)) = (address.read(cx, delta, "number of elements")?, this.0.get());
    let store = group.store();
    let _scope = store.scope();
    let fill = element(cx, group, fill.first().copied(), ty.element())?;
    let before = group.claiming_tables(|| table.grow(store.context(), delta, fill)).or_range_error(cx)?;
    Ok(address.write(cx, before))
}

#[builtin("get", length = 1)]
fn get(cx: &mut Cx, this: Value, index: Value) -> JsResult<Value> {
    let this = this_as::<Table>(cx, this)?;
    this.index(cx, index).and_then(|index| this.get(cx, index))
}

#[builtin("set", length = 1)]
fn set(cx: &mut Cx, this: Value, index: Value, value: &[Value]) -> JsResult<()> {
    let this = this_as::<Table>(cx, this)?;
    let index = this.index(cx, index)?;
    put(cx, this.0.get(), index, value.first().copied(), this.ty().element())
}
