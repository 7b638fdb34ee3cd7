//! ES modules, and the host's part in finding them.

use std::sync::Arc;

use propfan_bytecode::Source;
use propfan_vm::{self as vm, Cx, JsResult, ModuleRequest};

use crate::error::call_out;
use crate::{Context, Promise, Result, Value};

/// What a module is made of.
pub enum ModuleSource {
    /// Source text.
    Text(String),
    /// Its one export, `default`.
    Default(Value),
    /// An object, and the properties of it that are exported.
    Object(Value, Vec<String>),
}

/// Finds modules. Each has a name, and is loaded once under it.
pub trait ModuleLoader: Send + Sync + 'static {
    /// The name of the module that the script or module named `referrer` asks for.
    fn resolve(
        &self,
        js: &mut Context,
        referrer: &str,
        specifier: &str,
        attributes: &[(String, String)],
    ) -> Result<String>;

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
            ModuleSource::Text(text) => vm::Module::from_source(cx, &Source::new(name, text)),
            ModuleSource::Default(value) => value.raw(cx).map(|value| vm::Module::with_default(cx, name, value)),
            ModuleSource::Object(object, exports) => {
                let body = Context::of_mut(cx).function("", move |_, _| Ok(object.clone())).raw_object(cx)?;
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
