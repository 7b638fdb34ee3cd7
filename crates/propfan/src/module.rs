//! ES modules, and the host's part in finding them.

use std::sync::Arc;

use propfan_bytecode::{Source, compile_module};
use propfan_vm::{self as vm, Cx, JsResult, ModuleRequest};

use crate::code_cache::Caching;
use crate::error::call_out;
use crate::script::compile_alone;
use crate::{Context, Promise, Result, Value};

/// A compiled module. Like a [`Script`](crate::Script), it may be shared by runtimes on any threads.
#[derive(Clone)]
pub struct CompiledModule(pub(crate) Arc<propfan_bytecode::CompiledModule>);

impl CompiledModule {
    /// A runtime has one module of each `name`, which is also the referrer of its imports.
    pub fn compile(name: &str, text: impl Into<String>) -> Result<CompiledModule> {
        compile_alone(name, text.into(), compile_module).map(|module| CompiledModule(Arc::new(module)))
    }

    /// The name that it was compiled under.
    pub fn name(&self) -> &str {
        self.0.evaluate.source().name()
    }
}

pub(crate) fn resolve_path(referrer: &str, specifier: &str) -> String {
    if !specifier.starts_with("./") && !specifier.starts_with("../") {
        return specifier.into();
    }
    let mut path: Vec<_> = referrer.split('/').collect();
    path.pop();
    for part in specifier.split('/') {
        match part {
            "." => {}
            ".." => drop(path.pop_if(|last| !last.is_empty())),
            _ => path.push(part),
        }
    }
    path.join("/")
}

/// What a module is made of.
#[derive(Clone)]
pub enum ModuleSource {
    /// Bytecode.
    Compiled(CompiledModule),
    /// Source text.
    Text(String),
    /// Its one export, `default`.
    Default(Value),
    /// An object, and the properties of it that are exported.
    Object(Value, Vec<String>),
    /// Like `Object`, but a function returns the object when the module's turn to run comes.
    Deferred(Value, Vec<String>),
}

/// Finds modules. Each has a name, and is loaded once under it.
pub trait ModuleLoader: Send + Sync + 'static {
    /// The name of the module that the script or module named `referrer` asks for. By default, a specifier that
    /// starts with `./` or `../` is a path from the referrer, and any other is the name itself.
    fn resolve(
        &self,
        _js: &mut Context,
        referrer: &str,
        specifier: &str,
        _attributes: &[(String, String)],
    ) -> Result<String> {
        Ok(resolve_path(referrer, specifier))
    }

    /// A promise that `import()` waits for before it resolves and loads anything. Its rejection fails the import.
    fn prepare(
        &self,
        _js: &mut Context,
        _referrer: &str,
        _specifier: &str,
        _attributes: &[(String, String)],
    ) -> Result<Option<Promise>> {
        Ok(None)
    }

    /// The module of a name that `resolve` gave, or that the host asked for.
    fn load(&self, js: &mut Context, name: &str) -> Result<ModuleSource>;

    /// Gives a module's `import.meta` its properties.
    fn import_meta(&self, _js: &mut Context, _name: &str, _meta: &Value) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
struct Loader(Arc<dyn ModuleLoader>);

impl Loader {
    fn named(&self, cx: &mut Cx, name: &str) -> JsResult<vm::Module> {
        vm::Module::cached(cx, name, |cx| match call_out(cx, |js| self.0.load(js, name))? {
            ModuleSource::Text(text) => {
                // A `data:` URL is its own text, which a program may have computed.
                let source = match name.starts_with("data:") {
                    true => Source::new(name, text),
                    false => Caching::source(cx, name, text, &["module"]),
                };
                vm::Module::from_source(cx, &source)
            }
            ModuleSource::Compiled(module) => {
                vm::Module::cached(cx, module.name(), |cx| Ok(vm::Module::from_compiled(cx, &module.0)))
            }
            ModuleSource::Default(value) => value.raw(cx).map(|value| vm::Module::with_default(cx, name, value)),
            ModuleSource::Object(object, exports) => {
                let body = Context::of_mut(cx).function("", move |_, _| Ok(object.clone())).raw_object(cx)?;
                Ok(vm::Module::synthetic(cx, name, &exports.iter().map(String::as_str).collect::<Vec<_>>(), body))
            }
            ModuleSource::Deferred(body, exports) => {
                let body = body.raw_object(cx)?;
                Ok(vm::Module::synthetic(cx, name, &exports.iter().map(String::as_str).collect::<Vec<_>>(), body))
            }
        })
    }
}

impl vm::ModuleLoader for Loader {
    fn load(&self, cx: &mut Cx, referrer: &str, request: &ModuleRequest) -> JsResult<vm::Module> {
        let name = call_out(cx, |js| self.0.resolve(js, referrer, &request.specifier, &request.attributes))?;
        self.named(cx, &name)
    }

    fn prepare(&self, cx: &mut Cx, referrer: &str, request: &ModuleRequest) -> JsResult<Option<vm::Promise>> {
        let prepared = call_out(cx, |js| self.0.prepare(js, referrer, &request.specifier, &request.attributes))?;
        prepared.map(|promise| promise.raw(cx)).transpose()
    }

    fn import_meta(&self, cx: &mut Cx, module: vm::Module, meta: vm::Object) -> JsResult<()> {
        let meta = Value::new(cx, meta.into());
        call_out(cx, |js| self.0.import_meta(js, module.name(), &meta))
    }
}

/// A module that has been linked with all that it imports.
#[derive(Clone)]
pub struct Module(Value);

impl Module {
    /// Runs the module, if it has not run. The promise tells how that went.
    pub fn evaluate(&self, js: &mut Context) -> Result<Promise> {
        js.run_for_value(|cx| self.raw(cx)?.evaluate(cx)).map(Promise)
    }

    /// What `import * as namespace` gives.
    pub fn namespace(&self, js: &mut Context) -> Result<Value> {
        js.run_for_value(|cx| self.raw(cx)?.namespace(cx))
    }

    fn raw(&self, cx: &mut Cx) -> JsResult<vm::Module> {
        self.0.raw(cx).map(vm::trusted)
    }
}

impl Context {
    /// Until this is called, every import fails.
    pub fn set_module_loader(&mut self, loader: impl ModuleLoader) {
        let loader = Loader(Arc::new(loader));
        *self.data() = Some(loader.clone());
        self.cx.set_module_loader(Arc::new(loader));
    }

    /// `import(specifier)`, from a referrer with an empty name: a promise of the namespace of the evaluated module.
    pub fn import(&mut self, specifier: &str) -> Result<Promise> {
        let import = self.compile_function("", "return import(specifier)", &["specifier"])?;
        crate::Function(import).call(self, (specifier,))
    }

    /// Has the loader load the module of this name and its imports, and links them.
    pub fn load_module(&mut self, name: &str) -> Result<Module> {
        let loader = self.data::<Option<Loader>>().clone();
        let load = |cx: &mut Cx| {
            let module = loader.ok_or_else(|| cx.type_error("This runtime has no module loader"))?.named(cx, name)?;
            module.link(cx).map(|()| module)
        };
        self.run_for_value(load).map(Module)
    }
}
