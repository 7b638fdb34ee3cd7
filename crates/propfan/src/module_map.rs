//! A module loader for modules that are in memory or written in Rust.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{CompiledModule, Context, Error, ErrorClass, ModuleLoader, ModuleSource, Result, Value};

type Load = dyn Fn(&mut Context) -> Result<ModuleSource> + Send + Sync;
type Transform = dyn Fn(&str, String) -> Result<String> + Send + Sync;

/// A fixed set of modules. Each is made when it is first imported, and clones are cheap.
///
/// ```
/// # use propfan::{ModuleMap, Runtime, Value};
/// let mut js = Runtime::new();
/// js.set_module_loader(
///     ModuleMap::new()
///         .text("app/main.js", "export { root } from './math.js'")
///         .text("app/math.js", "import { sqrt } from 'host'; export const root = sqrt(81)")
///         .native("host", |js, exports| {
///             let sqrt = js.closure("sqrt", f64::sqrt);
///             exports.set(js, "sqrt", sqrt)
///         }),
/// );
/// let main: Value = js.import("app/main.js")?.finish(&mut js)?;
/// assert_eq!(main.get(&mut js, "root")?.as_number(), Some(9.0));
/// # Ok::<(), propfan::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct ModuleMap {
    modules: HashMap<String, Arc<Load>>,
    transform: Option<Arc<Transform>>,
}

impl ModuleMap {
    /// A set with no modules.
    pub fn new() -> ModuleMap {
        ModuleMap::default()
    }

    fn with(mut self, name: &str, load: Arc<Load>) -> ModuleMap {
        self.modules.insert(name.into(), load);
        self
    }

    /// Adds a module from its source.
    pub fn text(self, name: &str, text: impl Into<String>) -> ModuleMap {
        let text = text.into();
        self.with(name, Arc::new(move |_| Ok(ModuleSource::Text(text.clone()))))
    }

    /// Adds a module that has been compiled, under its own name.
    pub fn compiled(self, module: &CompiledModule) -> ModuleMap {
        let source = ModuleSource::Compiled(module.clone());
        self.with(module.name(), Arc::new(move |_| Ok(source.clone())))
    }

    /// Adds a module whose exports are the properties that `define` sets on an object.
    pub fn native(
        self,
        name: &str,
        define: impl Fn(&mut Context, &Value) -> Result<()> + Send + Sync + 'static,
    ) -> ModuleMap {
        let load = move |js: &mut Context| {
            let exports = js.object();
            define(js, &exports)?;
            exports.keys(js).map(|names| ModuleSource::Object(exports, names))
        };
        self.with(name, Arc::new(load))
    }

    /// Rewrites each source, given with its name, before it is compiled.
    pub fn transform(self, transform: impl Fn(&str, String) -> Result<String> + Send + Sync + 'static) -> ModuleMap {
        ModuleMap { transform: Some(Arc::new(transform)), ..self }
    }
}

impl ModuleLoader for ModuleMap {
    fn load(&self, js: &mut Context, name: &str) -> Result<ModuleSource> {
        let missing = || Error::new(ErrorClass::Error, format_args!("Cannot find module '{name}'"));
        match (self.modules.get(name).ok_or_else(missing)?(js)?, &self.transform) {
            (ModuleSource::Text(text), Some(transform)) => transform(name, text).map(ModuleSource::Text),
            (source, _) => Ok(source),
        }
    }
}
