//! <https://webassembly.github.io/spec/js-api/#modules>

use std::sync::Arc;

use propfan_builtins::binary::{ArrayBuffer, with_bytes};
use propfan_vm::{
    Args, Array, Class, Cx, Field, Gc, Internal, Intrinsic, JsResult, JsString, Kind, Member, Object, ObjectSpec,
    Outcome, Promise, Record, Shape, Trace, Tracer, Value, builtin, trusted,
};
use wasmtime::ExternType;
use wasmtime::wasmparser::{self, Parser, Payload};

use crate::compiler::{self, Compilation};
use crate::errors::OrRangeError;
use crate::idl::{argument_as, new_shape, operation, record};

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &CONSTRUCT,
    &[
        Member::prototype(Intrinsic::WasmModulePrototype),
        operation(&IMPORTS),
        operation(&EXPORTS),
        operation(&CUSTOM_SECTIONS),
    ],
);

pub static PROTOTYPE: ObjectSpec =
    ObjectSpec::plain(&[Member::link("constructor", Intrinsic::WasmModule), Member::to_string_tag(Module::NAME)]);

pub struct Module {
    pub compiled: wasmtime::Module,
    /// For each export, which of the things of its kind it is.
    pub export_indices: Vec<u32>,
    custom_sections: Vec<(String, Vec<u8>)>,
}

impl Trace for Module {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.external_bytes(self.bytes());
    }
}

impl Class for Module {
    const NAME: &'static str = "WebAssembly.Module";
}

impl Module {
    /// Reads from the binary what Wasmtime does not keep.
    fn new(compiled: wasmtime::Module, bytes: &[u8]) -> wasmparser::Result<Module> {
        let mut module = Module { compiled, export_indices: Vec::new(), custom_sections: Vec::new() };
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::ExportSection(exports) => {
                    let indices = exports.into_iter().map(|export| export.map(|export| export.index));
                    module.export_indices = indices.collect::<Result<_, _>>()?;
                }
                Payload::CustomSection(section) => {
                    module.custom_sections.push((section.name().into(), section.data().into()));
                }
                _ => {}
            }
        }
        Ok(module)
    }

    fn bytes(&self) -> usize {
        compiler::code_bytes(&self.compiled) + self.custom_sections.iter().map(|(_, data)| data.len()).sum::<usize>()
    }
}

fn copy_bytes(cx: &mut Cx, source: Value) -> JsResult<Arc<[u8]>> {
    // SAFETY: copying runs no script.
    let bytes = unsafe { with_bytes(source, |bytes| Arc::from(&*bytes)) };
    bytes.ok_or_else(|| cx.type_error(format_args!("Expected the bytes of a module, not {}", source.describe(cx))))
}

#[derive(Trace)]
struct Pending {
    #[trace(skip)]
    bytes: Arc<[u8]>,
    #[trace(skip)]
    compilation: Compilation,
}

impl Pending {
    fn start(cx: &mut Cx, source: Value) -> JsResult<Pending> {
        let bytes = copy_bytes(cx, source)?;
        cx.heap.add_external_bytes(bytes.len());
        Ok(Pending { compilation: Compilation::start(cx, bytes.clone())?, bytes })
    }

    fn finish(&self, cx: &mut Cx, shape: Shape) -> JsResult<Gc<Internal<Module>>> {
        let compiled = self.compilation.finish(cx)?;
        let module = Module::new(compiled, &self.bytes).map_err(wasmtime::Error::from).or_range_error(cx)?;
        cx.collect_if_due();
        cx.heap.add_external_bytes(module.bytes());
        Ok(Internal::with_shape(cx, shape, module))
    }
}

/// What a promise is resolved with, given the module and the value that was set aside.
pub type Sequel = fn(&mut Cx, Gc<Internal<Module>>, Value) -> JsResult<Value>;

#[derive(Trace)]
struct Job {
    pending: Pending,
    #[trace(skip)]
    sequel: Sequel,
    argument: Field<Value>,
}

/// Starts compiling now, and waits for the end in a job.
pub fn compile_then(cx: &mut Cx, promise: Promise, source: Value, sequel: Sequel, argument: Value) -> JsResult<()> {
    let job = Job { pending: Pending::start(cx, source)?, sequel, argument: argument.into() };
    let job = Record::new(cx, job);
    cx.enqueue_handler(finish_job, [job.into(), cx.realm().into(), promise.into()]);
    Ok(())
}

fn finish_job(cx: &mut Cx, [job, realm, promise]: [Value; 3], _: Outcome) -> JsResult<()> {
    let (job, promise): (Gc<Record<Job>>, Promise) = (trusted(job), trusted(promise));
    let result = cx.in_realm(trusted(realm), |cx| {
        let shape = cx.root_shape(Intrinsic::WasmModulePrototype, Kind::Internal);
        job.pending.finish(cx, shape).and_then(|module| (job.sequel)(cx, module, job.argument.get()))
    });
    let outcome = cx.outcome(result)?;
    promise.settle(cx, outcome)
}

#[builtin("Module", length = 1, constructor)]
fn construct(cx: &mut Cx, args: Args, _: Value, source: Value) -> JsResult<Gc<Internal<Module>>> {
    let shape = new_shape(cx, args, Intrinsic::WasmModulePrototype)?;
    Pending::start(cx, source)?.finish(cx, shape)
}

#[builtin("compile", length = 1)]
pub fn compile(cx: &mut Cx, _: Value, source: Value) -> JsResult<Promise> {
    Promise::driven(cx, |cx, promise| {
        compile_then(cx, promise, source, |_, module, _| Ok(module.into()), Value::UNDEFINED)
    })
}

#[builtin("validate", length = 1)]
pub fn validate(cx: &mut Cx, _: Value, source: Value) -> JsResult<bool> {
    let bytes = copy_bytes(cx, source)?;
    Ok(wasmtime::Module::validate(&compiler::engine(cx)?, &bytes).is_ok())
}

pub fn kind_of(ty: &ExternType) -> &'static str {
    match ty {
        ExternType::Func(_) => "function",
        ExternType::Global(_) => "global",
        ExternType::Table(_) => "table",
        ExternType::Memory(_) => "memory",
        ExternType::Tag(_) => "tag",
    }
}

/// An array of objects whose properties are strings.
fn listing<'a, const N: usize>(
    cx: &mut Cx,
    rows: impl Iterator<Item = [(&'static str, &'a str); N]>,
) -> JsResult<Object> {
    let array = Array::new(cx);
    for row in rows {
        let members = row.map(|(name, text)| (name, JsString::from_utf8(cx, text).into()));
        let object = record(cx, &members);
        array.push(cx, object)?;
    }
    Ok(array.object())
}

#[builtin("imports", length = 1)]
fn imports(cx: &mut Cx, _: Value, module: Value) -> JsResult<Object> {
    let module = argument_as::<Module>(cx, module)?.compiled.clone();
    listing(cx, module.imports().map(|it| [("module", it.module()), ("name", it.name()), ("kind", kind_of(&it.ty()))]))
}

#[builtin("exports", length = 1)]
fn exports(cx: &mut Cx, _: Value, module: Value) -> JsResult<Object> {
    let module = argument_as::<Module>(cx, module)?.compiled.clone();
    listing(cx, module.exports().map(|export| [("name", export.name()), ("kind", kind_of(&export.ty()))]))
}

#[builtin("customSections", length = 2)]
fn custom_sections(cx: &mut Cx, args: Args, _: Value, module: Value, name: Value) -> JsResult<Array> {
    let module = argument_as::<Module>(cx, module)?;
    if args.all().len() < 2 {
        return Err(cx.type_error("The name of the section is missing"));
    }
    let (name, sections) = (name.to_js_string(cx)?.to_string(), Array::new(cx));
    for (_, data) in module.custom_sections.iter().filter(|(own, _)| *own == name) {
        let buffer = ArrayBuffer::from_vec(cx, data.clone())?;
        sections.push(cx, buffer)?;
    }
    Ok(sections)
}
