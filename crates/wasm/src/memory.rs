//! <https://webassembly.github.io/spec/js-api/#memories>

use propfan_builtins::common::this_as;
use propfan_vm::{Args, Class, Cx, Gc, Internal, Intrinsic, JsResult, Member, ObjectSpec, Trace, Value, builtin};
use wasmtime::MemoryType;

use crate::errors::OrRangeError;
use crate::idl::{Address, Dictionary, attribute, new_shape, operation};
use crate::linear::{self, Handle, Linear, PAGE_BYTES};
use crate::store::{Group, GroupData, Placed};

pub static CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&CONSTRUCT, &[Member::prototype(Intrinsic::WasmMemoryPrototype)]);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::WasmMemory),
    operation(&GROW),
    attribute(&BUFFER, None),
    Member::to_string_tag(Memory::NAME),
]);

#[derive(Trace)]
pub struct Memory(pub Placed<wasmtime::Memory>);

impl Class for Memory {
    const NAME: &'static str = "WebAssembly.Memory";
}

fn make(
    cx: &mut Cx,
    group: Group,
    address: Address,
    (pages, maximum): (u64, Option<u64>),
    existing: Option<Linear>,
) -> JsResult<wasmtime::Memory> {
    let ty =
        MemoryType::builder().memory64(address == Address::I64).min(pages).max(maximum).build().or_range_error(cx)?;
    linear::owned_by(cx, group.kept(), existing, || wasmtime::Memory::new(group.store().context(), ty))
        .or_range_error(cx)
}

impl Memory {
    fn linear(&self) -> Linear {
        let (group, memory) = self.0.get();
        memory.linear_memory::<Handle, _>(&group.store().context()).expect("we make every memory").linear()
    }

    fn ty(&self) -> MemoryType {
        let (group, memory) = self.0.get();
        memory.ty(group.store().context())
    }

    pub fn import(&self, cx: &mut Cx, importer: Group) -> JsResult<Option<wasmtime::Memory>> {
        self.0.import(cx, importer, false, |cx, group| {
            let (ty, linear) = (self.ty(), self.linear());
            make(cx, group, Address::of(ty.is_64()), ((linear.size() / PAGE_BYTES) as u64, ty.maximum()), Some(linear))
        })
    }
}

#[builtin("Memory", length = 1, constructor)]
fn construct(cx: &mut Cx, args: Args, _: Value, descriptor: Value) -> JsResult<Gc<Internal<Memory>>> {
    let (shape, descriptor) = (new_shape(cx, args, Intrinsic::WasmMemoryPrototype)?, Dictionary::of(cx, descriptor)?);
    let address = descriptor.address(cx)?;
    let limits = descriptor.limits(cx, address)?;
    if descriptor.get(cx, "shared")?.is_truthy() {
        return Err(cx.type_error("Shared WebAssembly memories are not supported"));
    }
    let group = GroupData::open(cx)?;
    let memory = make(cx, group, address, limits, None)?;
    Ok(Internal::with_shape(cx, shape, Memory(Placed::new(group, memory))))
}

#[builtin("grow", length = 1)]
fn grow(cx: &mut Cx, this: Value, delta: Value) -> JsResult<Value> {
    let this = this_as::<Memory>(cx, this)?;
    let address = Address::of(this.ty().is_64());
    let (delta, (group, memory)) = (address.read(cx, delta, "number of pages")?, this.0.get());
    let before = memory.grow(group.store().context(), delta).or_range_error(cx)?;
    // Growing by nothing detaches too.
    this.linear().detach_buffer(cx);
    Ok(address.write(cx, before))
}

#[builtin("get buffer")]
fn buffer(cx: &mut Cx, this: Value) -> JsResult<Value> {
    this_as::<Memory>(cx, this).map(|this| linear::buffer_of(cx, this.linear()))
}
