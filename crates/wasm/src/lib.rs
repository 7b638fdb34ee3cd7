//! The `WebAssembly` namespace, on Wasmtime. <https://webassembly.github.io/spec/js-api/>
//!
//! Nothing here runs, and Wasmtime installs no signal handler, until a script compiles a module or makes a memory, a
//! table, a global or a tag. [`store`] says who keeps what alive.

mod compiler;
mod errors;
mod exception;
mod function;
mod global;
mod idl;
mod instance;
mod linear;
mod memory;
mod module;
mod references;
mod store;
mod table;
mod values;

use propfan_vm::{Base, Cx, Intrinsic, Library, Member, Object, ObjectSpec, Realm};

use crate::idl::{attribute, operation};

/// The standard library with `WebAssembly`.
pub static LIBRARY: Library = Library { spec, ..propfan_builtins::LIBRARY };

fn spec(intrinsic: Intrinsic) -> &'static ObjectSpec {
    match intrinsic {
        Intrinsic::Global => &GLOBAL_OBJECT,
        Intrinsic::WebAssembly => &NAMESPACE,
        Intrinsic::WasmModule => &module::CONSTRUCTOR,
        Intrinsic::WasmModulePrototype => &module::PROTOTYPE,
        Intrinsic::WasmInstance => &instance::CONSTRUCTOR,
        Intrinsic::WasmInstancePrototype => &instance::PROTOTYPE,
        Intrinsic::WasmMemory => &memory::CONSTRUCTOR,
        Intrinsic::WasmMemoryPrototype => &memory::PROTOTYPE,
        Intrinsic::WasmTable => &table::CONSTRUCTOR,
        Intrinsic::WasmTablePrototype => &table::PROTOTYPE,
        Intrinsic::WasmGlobal => &global::CONSTRUCTOR,
        Intrinsic::WasmGlobalPrototype => &global::PROTOTYPE,
        Intrinsic::WasmTag => &exception::TAG_CONSTRUCTOR,
        Intrinsic::WasmTagPrototype => &exception::TAG_PROTOTYPE,
        Intrinsic::WasmJsTag => &exception::JS_TAG,
        Intrinsic::WasmException => &exception::CONSTRUCTOR,
        Intrinsic::WasmExceptionPrototype => &exception::PROTOTYPE,
        _ => errors::spec(intrinsic).unwrap_or_else(|| (propfan_builtins::LIBRARY.spec)(intrinsic)),
    }
}

fn standard_global(cx: &mut Cx, realm: Realm) -> Object {
    (propfan_builtins::LIBRARY.spec)(Intrinsic::Global).instantiate(cx, realm)
}

static GLOBAL_OBJECT: ObjectSpec =
    ObjectSpec { base: Base::With(standard_global), members: &[Member::link("WebAssembly", Intrinsic::WebAssembly)] };

static NAMESPACE: ObjectSpec = ObjectSpec::plain(&[
    operation(&module::COMPILE),
    operation(&module::VALIDATE),
    operation(&instance::INSTANTIATE),
    Member::link("Module", Intrinsic::WasmModule),
    Member::link("Instance", Intrinsic::WasmInstance),
    Member::link("Table", Intrinsic::WasmTable),
    Member::link("Memory", Intrinsic::WasmMemory),
    Member::link("Global", Intrinsic::WasmGlobal),
    Member::link("Tag", Intrinsic::WasmTag),
    attribute(&exception::GET_JS_TAG, None),
    Member::link("Exception", Intrinsic::WasmException),
    Member::link("CompileError", Intrinsic::CompileError),
    Member::link("LinkError", Intrinsic::LinkError),
    Member::link("RuntimeError", Intrinsic::RuntimeError),
    Member::to_string_tag("WebAssembly"),
]);
