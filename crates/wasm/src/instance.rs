//! <https://webassembly.github.io/spec/js-api/#instances>

use propfan_builtins::common::this_as;
use propfan_vm::{
    Args, Class, Cx, Field, Gc, Integrity, Internal, Intrinsic, JsResult, Kind, List, Member, Object, ObjectSpec,
    Promise, PropertyKey, Shape, Throw, Trace, Value, builtin,
};
use rustc_hash::FxHashMap;
use wasmtime::{Extern, ExternType, ImportType, ValType};

use crate::exception::Tag;
use crate::global::{self, Global};
use crate::idl::{argument_as, attribute, new_shape, record};
use crate::memory::Memory;
use crate::module::{self, Module};
use crate::store::{Group, GroupData, Placed, Store, StoreData};
use crate::table::Table;
use crate::{errors, function, linear};

pub static CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&CONSTRUCT, &[Member::prototype(Intrinsic::WasmInstancePrototype)]);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::WasmInstance),
    attribute(&EXPORTS, None),
    Member::to_string_tag(Instance::NAME),
]);

#[derive(Trace)]
struct Instance {
    exports: Field<Object>,
}

impl Class for Instance {
    const NAME: &'static str = "WebAssembly.Instance";
}

fn refuse(cx: &mut Cx, prototype: Intrinsic, import: &ImportType<'_>, complaint: &str) -> Throw {
    cx.throw_error(prototype, &format_args!("Import \"{}\" \"{}\": {complaint}", import.module(), import.name()))
}

fn check_import_object(cx: &mut Cx, imports: Value) -> JsResult<()> {
    if imports.is_object() || imports.is_undefined() {
        Ok(())
    } else {
        Err(cx.type_error("The imports must be an object"))
    }
}

/// The value for each import, which is all that may run script.
fn read_imports(cx: &mut Cx, module: &wasmtime::Module, imports: Value) -> JsResult<List> {
    check_import_object(cx, imports)?;
    let values = List::new(cx);
    for import in module.imports() {
        let (module, name) = (PropertyKey::from_utf8(cx, import.module()), PropertyKey::from_utf8(cx, import.name()));
        let namespace = imports.as_object().map(|imports| imports.get(cx, module)).transpose()?;
        let namespace = namespace.and_then(Value::as_object);
        let namespace = namespace
            .ok_or_else(|| refuse(cx, Intrinsic::TypeErrorPrototype, &import, "its module is not an object"))?;
        let value = namespace.get(cx, name)?;
        values.push(cx, value);
    }
    Ok(values)
}

/// The store of the imports that cannot be copied, or called, from another.
fn choose_store(cx: &mut Cx, values: List) -> JsResult<Store> {
    let find = |store_of: fn(Value) -> Option<Store>| values.values().iter().copied().find_map(store_of);
    let store = find(|value| value.cast::<Internal<Memory>>()?.0.bound_store())
        .or_else(|| find(|value| value.cast::<Internal<Table>>()?.0.bound_store()))
        .or_else(|| find(|value| value.cast::<Internal<Tag>>()?.0.as_ref()?.bound_store()))
        .or_else(|| find(|value| value.cast::<Internal<Global>>()?.bound_store()));
    store.map_or_else(|| StoreData::open(cx), Ok)
}

/// <https://webassembly.github.io/spec/js-api/#read-the-imports>; Wasmtime compares the types.
fn to_extern(cx: &mut Cx, group: Group, import: &ImportType<'_>, value: Value) -> JsResult<Extern> {
    let unlinkable = |cx: &mut Cx, complaint: &str| refuse(cx, Intrinsic::LinkErrorPrototype, import, complaint);
    let item = match import.ty() {
        ExternType::Func(ty) if let Some(callee) = value.as_object().filter(|object| object.is_callable()) => {
            Some(function::lower(cx, group, value).unwrap_or_else(|| function::import(cx, group, callee, ty)).into())
        }
        ExternType::Memory(_) if let Some(memory) = value.cast::<Internal<Memory>>() => {
            memory.import(cx, group)?.map(Extern::from)
        }
        ExternType::Table(_) if let Some(table) = value.cast::<Internal<Table>>() => {
            table.import(cx, group)?.map(Extern::from)
        }
        ExternType::Tag(_) if let Some(tag) = value.cast::<Internal<Tag>>() => tag.import(cx, group)?.map(Extern::from),
        ExternType::Global(_) if let Some(global) = value.cast::<Internal<Global>>() => {
            global.import(cx, group)?.map(Extern::from)
        }
        ExternType::Global(ty) if ty.mutability().is_const() && suits(value, ty.content()) => {
            match global::make(cx, group, ty.clone(), Some(value)) {
                Ok(global) => Some(global.into()),
                Err(throw) => {
                    return cx.catch(throw).and_then(|_| Err(unlinkable(cx, &format!("expected a {}", ty.content()))));
                }
            }
        }
        ty => return Err(unlinkable(cx, &format!("expected a {}, not {}", module::kind_of(&ty), value.describe(cx)))),
    };
    item.ok_or_else(|| {
        unlinkable(cx, "it cannot be linked with the other imports, whose instances are too far apart in age")
    })
}

fn suits(value: Value, ty: &ValType) -> bool {
    match ty {
        ValType::I32 | ValType::F32 | ValType::F64 => value.is_number(),
        ValType::I64 => value.as_bigint().is_some(),
        ValType::V128 => false,
        ValType::Ref(_) => true,
    }
}

fn to_object(cx: &mut Cx, group: Group, item: Extern, index: u32) -> Value {
    match item {
        Extern::Func(function) => function::lift(cx, group, function, Some(index)).into(),
        Extern::Memory(memory) => {
            Internal::new(cx, Intrinsic::WasmMemoryPrototype, Memory(Placed::new(group, memory))).into()
        }
        Extern::Table(table) => {
            Internal::new(cx, Intrinsic::WasmTablePrototype, Table(Placed::new(group, table))).into()
        }
        Extern::Global(global) => {
            Internal::new(cx, Intrinsic::WasmGlobalPrototype, Global(Placed::new(group, global))).into()
        }
        Extern::Tag(tag) => Internal::new(cx, Intrinsic::WasmTagPrototype, Tag(Some(Placed::new(group, tag)))).into(),
        Extern::SharedMemory(_) => unreachable!("the engine makes no shared memories"),
    }
}

/// <https://webassembly.github.io/spec/js-api/#create-an-exports-object>, given the list of imports, which it adds to.
fn make_exports(
    cx: &mut Cx,
    group: Group,
    module: &Module,
    instance: wasmtime::Instance,
    known: List,
) -> JsResult<Object> {
    // What is exported twice, or was imported, has one object.
    let (mut places, mut counts) = (FxHashMap::default(), FxHashMap::<_, u32>::default());
    for (place, import) in module.compiled.imports().enumerate() {
        let (kind, value) = (module::kind_of(&import.ty()), known.at(place));
        let count = counts.entry(kind).or_default();
        let is_own_object = match import.ty() {
            ExternType::Func(_) => function::is_exported(value),
            ExternType::Global(_) => value.cast::<Internal<Global>>().is_some(),
            _ => true,
        };
        places.extend(is_own_object.then_some(((kind, *count), place)));
        *count += 1;
    }
    let (exports, store) = (Object::with_prototype(cx, None), group.store());
    for (export, &index) in module.compiled.exports().zip(&module.export_indices) {
        let place = *places.entry((module::kind_of(&export.ty()), index)).or_insert_with(|| {
            let item = instance.get_export(store.context(), export.name()).expect("the module has this export");
            let object = to_object(cx, group, item, index);
            known.push(cx, object);
            known.len() - 1
        });
        let key = PropertyKey::from_utf8(cx, export.name());
        exports.create_data_property_or_throw(cx, key, known.at(place))?;
    }
    exports.ordinary_set_integrity(cx, Integrity::Frozen);
    Ok(exports)
}

fn create(cx: &mut Cx, shape: Shape, module: Gc<Internal<Module>>, imports: Value) -> JsResult<Value> {
    let values = read_imports(cx, &module.compiled, imports)?;
    let store = choose_store(cx, values)?;
    store.check_stack(cx)?;
    let group = GroupData::create(cx, store);
    group.is_bound.set(true);
    group.count_code(cx, &module.compiled);
    let items =
        module.compiled.imports().enumerate().map(|(place, import)| to_extern(cx, group, &import, values.at(place)));
    let items = items.collect::<JsResult<Vec<_>>>()?;
    let link = || group.claiming_tables(|| wasmtime::Instance::new(store.context(), &module.compiled, &items));
    let instance = linear::owned_by(cx, group.kept(), None, link);
    let instance = instance.map_err(|error| errors::throw(cx, group, error, Intrinsic::LinkErrorPrototype))?;
    let exports = make_exports(cx, group, &module, instance, values)?;
    cx.collect_if_due();
    Ok(Internal::with_shape(cx, shape, Instance { exports: exports.into() }).into())
}

fn create_plain(cx: &mut Cx, module: Gc<Internal<Module>>, imports: Value) -> JsResult<Value> {
    let shape = cx.root_shape(Intrinsic::WasmInstancePrototype, Kind::Internal);
    create(cx, shape, module, imports)
}

#[builtin("Instance", length = 1, constructor)]
fn construct(cx: &mut Cx, args: Args, _: Value, module: Value, imports: Value) -> JsResult<Value> {
    let (shape, module) = (new_shape(cx, args, Intrinsic::WasmInstancePrototype)?, argument_as::<Module>(cx, module)?);
    create(cx, shape, module, imports)
}

#[builtin("instantiate", length = 1)]
pub fn instantiate(cx: &mut Cx, _: Value, source: Value, imports: Value) -> JsResult<Promise> {
    let with_module: module::Sequel = |cx, module, imports| {
        let instance = create_plain(cx, module, imports)?;
        Ok(record(cx, &[("module", module.into()), ("instance", instance)]).into())
    };
    Promise::driven(cx, |cx, promise| {
        check_import_object(cx, imports)?;
        match source.cast() {
            Some(module) => create_plain(cx, module, imports).and_then(|instance| promise.settle(cx, Ok(instance))),
            None => module::compile_then(cx, promise, source, with_module, imports),
        }
    })
}

#[builtin("get exports")]
fn exports(cx: &mut Cx, this: Value) -> JsResult<Object> {
    this_as::<Instance>(cx, this).map(|this| this.exports.get())
}
