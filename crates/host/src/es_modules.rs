//! ES modules from files. A module's name is its canonical path, or `node:` and that of a built-in one.

use std::path::Path;

use propfan::{Call, Context, ErrorClass, IntoJs, ModuleLoader, ModuleSource, Promise, PromiseState, Result, Value};

use crate::files::{coded_error, js_path, read_source, system_error};
use crate::library;
use crate::resolve::{Request, is_es_module, resolve};

pub struct Loader {
    /// Whether a file may be CommonJS, as in Node. In a shell, every one is an ES module.
    pub has_commonjs: bool,
}

fn call_global(js: &mut Context, name: &str, text: &str) -> Result<String> {
    let text = js.string(text)?;
    js.global().call_method(js, name, &[text])?.to_string(js)
}

fn url_of(js: &mut Context, name: &str) -> Result<String> {
    if name.starts_with("node:") {
        return Ok(name.into());
    }
    Ok(format!("file://{}", call_global(js, "encodeURI", name)?.replace('?', "%3F").replace('#', "%23")))
}

fn name_of(js: &mut Context, referrer: &str, specifier: &str) -> Result<String> {
    let specifier = match specifier.strip_prefix("file://") {
        Some(path) => call_global(js, "decodeURIComponent", path)?,
        None => specifier.into(),
    };
    let referrer = std::path::absolute(referrer).unwrap_or_default();
    resolve(js, &specifier, referrer.parent().unwrap_or(&referrer), Request::Import)
}

/// The exports of a CommonJS module as `default`, and each of them under its own name.
fn wrap_commonjs(js: &mut Context, exports: Value) -> Result<ModuleSource> {
    let mut names = if exports.is_object() { exports.keys(js)? } else { Vec::new() };
    names.retain(|name| name != "default");
    let object = js.object();
    for name in &names {
        let value = exports.get(js, name.as_str())?;
        object.define(js, name, &value)?;
    }
    object.define(js, "default", &exports)?;
    names.push("default".into());
    Ok(ModuleSource::Object(object, names))
}

impl ModuleLoader for Loader {
    fn resolve(
        &self,
        js: &mut Context,
        referrer: &str,
        specifier: &str,
        attributes: &[(String, String)],
    ) -> Result<String> {
        if let Some((key, _)) = attributes.iter().find(|(key, _)| key != "type") {
            return Err(js.error(ErrorClass::SyntaxError, format_args!("Unsupported import attribute '{key}'")));
        }
        let name = name_of(js, referrer, specifier)?;
        match (attributes.first().map(|(_, kind)| kind.as_str()), name.ends_with(".json")) {
            (None, false) | (Some("json"), true) => Ok(name),
            (None, true) => {
                Err(js.error(ErrorClass::TypeError, format_args!("'{name}' needs `with {{ type: \"json\" }}`")))
            }
            (Some(kind), _) => Err(js.error(ErrorClass::TypeError, format_args!("'{name}' is not of type \"{kind}\""))),
        }
    }

    fn load(&self, js: &mut Context, name: &str) -> Result<ModuleSource> {
        let read =
            |js: &mut Context| read_source(name.as_ref()).map_err(|cause| system_error(js, &cause, "open", name));
        let exports = match name.strip_prefix("node:") {
            Some(builtin) => library::load(js, builtin)?,
            None if name.ends_with(".json") => {
                return read(js).and_then(|text| js.parse_json(&text)).map(ModuleSource::Default);
            }
            None if !self.has_commonjs || is_es_module(js, name.as_ref())? => return read(js).map(ModuleSource::Text),
            None => {
                let name = js.string(name)?;
                library::load(js, "module")?.call_method(js, "_load", &[name])?
            }
        };
        wrap_commonjs(js, exports)
    }

    fn import_meta(&self, js: &mut Context, name: &str, meta: &Value) -> Result<()> {
        let (url, referrer) = (url_of(js, name)?, name.to_owned());
        let resolve = js.function("resolve", move |js, call| {
            let specifier: String = call.argument(js, 0)?;
            name_of(js, &referrer, &specifier).and_then(|name| url_of(js, &name)).into_js(js)
        });
        meta.set(js, "dirname", Path::new(name).parent().map(js_path))?;
        meta.set(js, "filename", name)?;
        meta.set(js, "resolve", resolve)?;
        meta.set(js, "url", url)
    }
}

/// `require` of the ES module whose name is the first argument.
pub fn require(js: &mut Context, call: &Call) -> Result<Value> {
    let name: String = call.argument(js, 0)?;
    let module = js.load_module(&name)?;
    let evaluation = module.evaluate(js)?;
    evaluation.mark_handled(js)?;
    match evaluation.state(js)? {
        PromiseState::Fulfilled(_) => module.namespace(js),
        PromiseState::Rejected(reason) => Err(js.throw(&reason)),
        PromiseState::Pending => {
            let message = format_args!("Cannot require '{name}', which has a top-level await; import it instead");
            Err(coded_error(js, "ERR_REQUIRE_ASYNC_MODULE", message))
        }
    }
}

/// The evaluation of the main module, until it ends.
#[derive(Default)]
struct Main(Option<Promise>);

/// Starts the main module. [`check_main`] throws what it throws.
pub fn start_main(js: &mut Context, path: &Path) -> Result<()> {
    let evaluation = js.load_module(&js_path(path))?.evaluate(js)?;
    evaluation.mark_handled(js)?;
    js.data::<Main>().0 = Some(evaluation);
    check_main(js).map(drop)
}

/// Whether the main module is still waiting. If it has failed since the last check, that is the error.
pub fn check_main(js: &mut Context) -> Result<bool> {
    let Some(evaluation) = js.data::<Main>().0.take() else { return Ok(false) };
    match evaluation.state(js)? {
        PromiseState::Pending => Ok(js.data::<Main>().0.replace(evaluation).is_none()),
        PromiseState::Fulfilled(_) => Ok(false),
        PromiseState::Rejected(reason) => Err(js.throw(&reason)),
    }
}
