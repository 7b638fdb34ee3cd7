//! Modules. <https://tc39.es/ecma262/#sec-modules>
//!
//! A module never moves and lives as long as its runtime, so one may be kept anywhere. Its top-level variables are the
//! slots of one scope, which exists from the start.

mod evaluate;
mod import;
mod link;
mod namespace;

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

pub(crate) use import::{import, import_meta};
use propfan_bytecode::{CompiledModule, Source, compile_module};
use propfan_heap::Tracer;
use rustc_hash::FxHashMap;

use crate::{Cx, Field, FunctionCode, Gc, JsResult, Object, PropertyKey, Record, Root, Scope, State, Trace, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleRequest {
    pub specifier: String,
    /// Sorted by key.
    pub attributes: Vec<(String, String)>,
}

impl ModuleRequest {
    pub fn all_of(CompiledModule { record, names, .. }: &CompiledModule) -> Vec<ModuleRequest> {
        let text = |name| names.display(name).into_owned();
        let requests = record.requests.iter().map(|request| ModuleRequest {
            specifier: text(request.specifier),
            attributes: request.attributes.iter().map(|&(key, value)| (text(key), text(value))).collect(),
        });
        requests.collect()
    }
}

/// The host's side of modules.
pub trait ModuleLoader: Send + Sync {
    /// Finds the module that the source named `referrer` asks for: the same one each time. See [`Module::cached`].
    fn load(&self, cx: &mut Cx, referrer: &str, request: &ModuleRequest) -> JsResult<Module>;

    /// A promise that `import()` waits for before it loads the request.
    fn prepare(&self, cx: &mut Cx, referrer: &str, request: &ModuleRequest) -> JsResult<Option<crate::Promise>>;

    /// Gives a module's `import.meta` its properties, when it is first read.
    fn import_meta(&self, _cx: &mut Cx, _module: Module, _meta: Object) -> JsResult<()> {
        Ok(())
    }
}

#[derive(Default)]
struct Modules {
    loader: Option<Arc<dyn ModuleLoader>>,
    /// Every module, by the address of its source.
    all: FxHashMap<usize, Root<Module>>,
    cache: FxHashMap<String, Module>,
    async_evaluations: u32,
}

impl State for Modules {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        if tracer.is_marking() {
            self.all.values().for_each(|module| module.trace(tracer));
        }
    }
}

impl Cx {
    pub fn set_module_loader(&mut self, loader: Arc<dyn ModuleLoader>) {
        self.state::<Modules>().loader = Some(loader);
    }

    fn load_module(&mut self, referrer: &Source, request: &ModuleRequest) -> JsResult<Module> {
        match self.state::<Modules>().loader.clone() {
            Some(loader) => loader.load(self, referrer.name(), request),
            None => Err(self
                .type_error(format_args!("Cannot import '{}': this runtime has no module loader", request.specifier))),
        }
    }
}

/// The name of an export, in WTF-8.
type Name = Box<[u8]>;

/// A name in the module of request number `request`, or its namespace.
struct Foreign {
    request: usize,
    name: Option<Name>,
}

enum Export {
    Slot(u32),
    Foreign(Foreign),
}

/// What a module's source says of it.
#[derive(Default)]
struct Declarations {
    requests: Vec<ModuleRequest>,
    /// Each with its slot.
    imports: Vec<(u32, Foreign)>,
    exports: FxHashMap<Name, Export>,
    star_exports: Vec<usize>,
    constant_slots: Box<[bool]>,
    has_await: bool,
    is_synthetic: bool,
}

#[derive(Trace)]
pub struct ModuleData {
    #[trace(skip)]
    source: Arc<Source>,
    #[trace(skip)]
    declared: Declarations,
    scope: Field<Scope>,
    /// Each is a function, or `undefined` if there is nothing to do.
    instantiate: Field<Value>,
    body: Field<Value>,
    namespace: Field<Option<Object>>,
    meta: Field<Option<Object>>,
    /// The module of each request.
    #[trace(skip)]
    dependencies: OnceCell<Vec<Module>>,
    #[trace(skip)]
    is_linked: Cell<bool>,
    evaluation: evaluate::Evaluation,
}
pub type Module = Gc<Record<ModuleData>>;

impl Module {
    pub fn from_source(cx: &mut Cx, source: &Arc<Source>) -> JsResult<Module> {
        cx.observe(crate::Observation::Compiling(source));
        let compiled = compile_module(source, cx.native_limit).map_err(|error| cx.compile_error(source, &error))?;
        Ok(Module::from_compiled(cx, &compiled))
    }

    /// For a module that was compiled elsewhere, perhaps on another thread.
    pub fn from_compiled(cx: &mut Cx, compiled: &CompiledModule) -> Module {
        let module = Module::with_declarations(cx, compiled.evaluate.source().clone(), Declarations::of(compiled));
        for (field, template) in [(&module.instantiate, &compiled.instantiate), (&module.body, &compiled.evaluate)] {
            let closure = FunctionCode::new(cx, cx.realm(), template.clone()).closure(cx, module.scope.get().into());
            field.set(cx, closure.into());
        }
        module
    }

    /// A module that the host supplies. When it is evaluated, `body` is called, and each export is read from the
    /// object that it returns.
    pub fn synthetic(cx: &mut Cx, name: &str, exports: &[&str], body: Object) -> Module {
        let module = Module::with_exports(cx, name, exports);
        module.body.set(cx, body.into());
        module
    }

    /// A module whose one export is `default`, such as a JSON file.
    pub fn with_default(cx: &mut Cx, name: &str, value: Value) -> Module {
        let module = Module::with_exports(cx, name, &["default"]);
        module.scope.get().fields()[0].set(cx, value);
        module
    }

    fn with_exports(cx: &mut Cx, name: &str, names: &[&str]) -> Module {
        let exports = names.iter().zip(0..).map(|(name, slot)| (name.as_bytes().into(), Export::Slot(slot))).collect();
        let declared = Declarations {
            exports,
            constant_slots: vec![true; names.len()].into(),
            is_synthetic: true,
            ..Declarations::default()
        };
        let module = Module::with_declarations(cx, Source::new(name, ""), declared);
        module.scope.get().fields().iter().for_each(|slot| slot.set_unbarriered(Value::UNDEFINED));
        module
    }

    fn with_declarations(cx: &mut Cx, source: Arc<Source>, declared: Declarations) -> Module {
        let (address, scope) = (
            Arc::as_ptr(&source).addr(),
            Scope::new(cx, Value::UNDEFINED, declared.constant_slots.len() as u32, Value::HOLE),
        );
        let (instantiate, body, namespace, meta, dependencies, is_linked, evaluation) = Default::default();
        let module = Record::fixed(
            cx,
            ModuleData {
                source,
                declared,
                scope: scope.into(),
                instantiate,
                body,
                namespace,
                meta,
                dependencies,
                is_linked,
                evaluation,
            },
        );
        module.scope.set(cx, scope);
        cx.state::<Modules>().all.insert(address, Root::new(module));
        module
    }

    /// The module that a loader has kept under `key`, which `make` is asked for the first time.
    pub fn cached(cx: &mut Cx, key: &str, make: impl FnOnce(&mut Cx) -> JsResult<Module>) -> JsResult<Module> {
        if let Some(&module) = cx.state::<Modules>().cache.get(key) {
            return Ok(module);
        }
        let module = make(cx)?;
        Ok(*cx.state::<Modules>().cache.entry(key.into()).or_insert(module))
    }

    fn dependency(self, request: usize) -> Module {
        self.dependencies.get().expect("a module's graph is loaded before it is used")[request]
    }

    fn run_body(self, cx: &mut Cx) -> JsResult<Value> {
        let Some(body) = self.body.get().as_object() else { return Ok(Value::UNDEFINED) };
        self.body.set_unbarriered(Value::UNDEFINED);
        let result = body.call(cx, Value::UNDEFINED, &[])?;
        for (name, export) in self.declared.exports.iter().filter(|_| self.declared.is_synthetic) {
            let (Export::Slot(slot), key) = (export, key_of(cx, name)) else { continue };
            let value = result.get(cx, key)?;
            self.scope.get().fields()[*slot as usize].set(cx, value);
        }
        Ok(result)
    }
}

impl ModuleData {
    pub fn name(&self) -> &str {
        self.source.name()
    }

    pub fn requests(&self) -> &[ModuleRequest] {
        &self.declared.requests
    }
}

fn key_of(cx: &mut Cx, name: &[u8]) -> PropertyKey {
    let text = crate::JsString::from_wtf8(cx, name);
    PropertyKey::from_string(cx, text)
}

impl Declarations {
    fn of(compiled: &CompiledModule) -> Declarations {
        let CompiledModule { record, names, constant_slots, evaluate, .. } = compiled;
        let name = |name| Name::from(names.bytes(name));
        let foreign =
            |request: u32, imported: Option<_>| Foreign { request: request as usize, name: imported.map(name) };
        let local = record.local_exports.iter().map(|export| (name(export.exported), Export::Slot(export.slot)));
        let indirect = record
            .indirect_exports
            .iter()
            .map(|export| (name(export.exported), Export::Foreign(foreign(export.request, export.imported))));
        Declarations {
            requests: ModuleRequest::all_of(compiled),
            imports: record
                .imports
                .iter()
                .map(|import| (import.slot, foreign(import.request, import.imported)))
                .collect(),
            exports: local.chain(indirect).collect(),
            star_exports: record.star_exports.iter().map(|&request| request as usize).collect(),
            constant_slots: constant_slots.clone(),
            has_await: evaluate.kind().is_async(),
            is_synthetic: false,
        }
    }
}
