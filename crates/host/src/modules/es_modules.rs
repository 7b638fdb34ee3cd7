//! ES modules. A module's name is its real path; or its URL, if it has a query or a fragment or is not a file.

use std::path::Path;

use propfan::{Call, Context, ErrorClass, IntoJs, ModuleLoader, ModuleSource, Promise, PromiseState, Result, Value};

use super::commonjs;
use super::export_names::Exports;
use super::packages::{Format, folder_of, format_of};
use super::resolve::{Kind, Request, is_path, join};
use crate::data::urls::{file_url, unescape};
use crate::library;
use crate::system::errors::{coded_error, with_code};
use crate::system::files::{js_path, read_source, read_with};

/// Before a name, the module that `require` gives for one with a default export.
const MARKED: &str = "required:";

pub struct Loader {
    /// Whether a file may be CommonJS, as in Node. In a shell, every one is an ES module.
    pub has_commonjs: bool,
}

/// Modules whose text the host has given.
#[derive(Default)]
struct Given(Option<(String, String)>);

fn split_suffix(url: &str) -> (&str, &str) {
    url.split_at(url.find(['?', '#']).unwrap_or(url.len()))
}

fn url_of(name: &str) -> String {
    if name.starts_with('/') { file_url(name) } else { name.into() }
}

fn path_of(name: &str) -> String {
    name.strip_prefix("file://").map_or_else(|| name.into(), |url| unescape(split_suffix(url).0))
}

fn name_of(js: &mut Context, referrer: &str, specifier: &str) -> Result<String> {
    if specifier.starts_with("data:") {
        return Ok(specifier.into());
    }
    let local = specifier.strip_prefix("file://").map(|url| url.trim_start_matches("localhost"));
    let (target, suffix) = match local.or_else(|| is_path(specifier).then_some(specifier)).map(split_suffix) {
        Some((path, suffix)) => (unescape(path), suffix),
        None if specifier.contains("://") => {
            let message =
                format_args!("Only URLs with a scheme in: file, data, and node are supported. Received '{specifier}'");
            return Err(coded_error(js, "ERR_UNSUPPORTED_ESM_URL_SCHEME", message));
        }
        None => (specifier.into(), ""),
    };
    let referrer = js_path(std::path::absolute(path_of(referrer)).unwrap_or_default());
    let request = Request::new(Kind::Import, &target, &referrer);
    let name = request.resolve(js)?.ok_or_else(|| request.not_found(js))?;
    Ok(if suffix.is_empty() { name } else { url_of(&name) + suffix })
}

/// A module that, when it runs, exports what `load` gives as `default`, and its properties under `names`.
fn deferred(
    js: &mut Context,
    mut names: Vec<String>,
    load: impl Fn(&mut Context) -> Result<Value> + Send + 'static,
) -> ModuleSource {
    const WHOLE: [&str; 2] = ["default", "module.exports"];
    names.push("default".into());
    names.sort_unstable();
    names.dedup();
    let keys = names.clone();
    let body = js.function("", move |js, _| {
        let (exports, object) = (load(js)?, js.object());
        for key in &keys {
            let value = if WHOLE.contains(&key.as_str()) {
                exports.clone()
            } else {
                exports.get(js, key.as_str()).unwrap_or_default()
            };
            object.define(js, key, &value)?;
        }
        Ok(object)
    });
    ModuleSource::Deferred(body, names)
}

/// The names that a CommonJS file exports, with those of the files that it forwards.
fn commonjs_names(js: &mut Context, path: &str, text: String) -> Vec<String> {
    let (mut names, mut files, mut texts) = (vec!["module.exports".into()], vec![path.to_owned()], vec![(0, text)]);
    while let Some((index, text)) = texts.pop() {
        let exports = Exports::of(&text);
        names.extend(exports.names.into_iter().map(String::from));
        for specifier in exports.forwarded {
            if let Ok(Some(file)) = Request::new(Kind::Require, specifier, &files[index]).resolve(js)
                && !files.contains(&file)
                && let Ok(text) = read_source(file.as_ref())
            {
                texts.push((files.len(), text));
                files.push(file);
            }
        }
    }
    names
}

fn required(js: &mut Context, path: &str) -> Result<Value> {
    let path = js.string(path)?;
    library::load(js, "module")?.call_method(js, "_load", &[path])
}

fn is_json(name: &str) -> bool {
    path_of(name).ends_with(".json") || name.starts_with("data:application/json")
}

fn load_data_url(js: &mut Context, url: &str) -> Result<ModuleSource> {
    let (kind, data) = url.split_once(',').unwrap_or_default();
    let mut text = unescape(data);
    if kind.ends_with(";base64") {
        let arguments = [js.string(&text)?, js.string("base64")?];
        text = library::load(js, "buffer")?.get(js, "Buffer")?.call_method(js, "from", &arguments)?.to_string(js)?;
    }
    if is_json(url) { js.parse_json(&text).map(ModuleSource::Default) } else { Ok(ModuleSource::Text(text)) }
}

impl Loader {
    fn load_file(&self, js: &mut Context, path: String) -> Result<ModuleSource> {
        let extension = Path::new(&path).extension().map(js_path);
        match extension.as_deref() {
            Some("json") if self.has_commonjs => return required(js, &path).map(ModuleSource::Default),
            Some("json") => {
                return read_with(js, &path, read_source)
                    .and_then(|text| js.parse_json(&text))
                    .map(ModuleSource::Default);
            }
            Some(other) if self.has_commonjs && !matches!(other, "js" | "mjs" | "cjs") => {
                let message = format_args!("Unknown file extension \".{other}\" for {path}");
                return Err(with_code(js, ErrorClass::TypeError, "ERR_UNKNOWN_FILE_EXTENSION", message));
            }
            _ => {}
        }
        let text = read_with(js, &path, read_source)?;
        let format = if self.has_commonjs { format_of(js, &path)? } else { Format::EsModule };
        if format == Format::EsModule || !commonjs::prepare(js, &path, &text, format)? {
            return Ok(ModuleSource::Text(text));
        }
        let names = commonjs_names(js, &path, text);
        Ok(deferred(js, names, move |js| required(js, &path)))
    }
}

impl ModuleLoader for Loader {
    fn resolve(
        &self,
        js: &mut Context,
        referrer: &str,
        specifier: &str,
        attributes: &[(String, String)],
    ) -> Result<String> {
        if let Some(name) = referrer.strip_prefix(MARKED) {
            return Ok(name.into());
        } else if let Some((key, _)) = attributes.iter().find(|(key, _)| key != "type") {
            return Err(js.error(ErrorClass::SyntaxError, format_args!("Unsupported import attribute '{key}'")));
        }
        let name = name_of(js, referrer, specifier)?;
        let (code, complaint) = match (attributes.first().map(|(_, kind)| kind.as_str()), is_json(&name)) {
            (None, false) | (Some("json"), true) => return Ok(name),
            (None, true) => ("ERR_IMPORT_ATTRIBUTE_MISSING", "needs an import attribute of \"type: json\"".into()),
            (Some(kind), _) => ("ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE", format!("is not of type \"{kind}\"")),
        };
        Err(with_code(js, ErrorClass::TypeError, code, format_args!("Module \"{}\" {complaint}", url_of(&name))))
    }

    fn load(&self, js: &mut Context, name: &str) -> Result<ModuleSource> {
        if let Some((_, text)) = js.data::<Given>().0.take_if(|(given, _)| given == name) {
            Ok(ModuleSource::Text(text))
        } else if let Some(builtin) = name.strip_prefix("node:") {
            let exports = library::load(js, builtin)?;
            let names = exports.keys(js)?;
            Ok(deferred(js, names, move |_| Ok(exports.clone())))
        } else if name.starts_with(MARKED) {
            Ok(ModuleSource::Text(
                "export * from ''; export { default } from ''; export const __esModule = true;".into(),
            ))
        } else if name.starts_with("data:") {
            load_data_url(js, name)
        } else {
            self.load_file(js, path_of(name))
        }
    }

    fn import_meta(&self, js: &mut Context, name: &str, meta: &Value) -> Result<()> {
        let (path, referrer) = (path_of(name), name.to_owned());
        let resolve = js.function("resolve", move |js, call| {
            let specifier: String = call.argument(js, 0)?;
            // A relative URL resolves whether or not the file is there.
            let absent = || {
                file_url(&join(folder_of(&path_of(&referrer)), &specifier))
                    + if specifier.ends_with('/') { "/" } else { "" }
            };
            match name_of(js, &referrer, &specifier) {
                Err(_) if is_path(&specifier) => absent().into_js(js),
                outcome => url_of(&outcome?).into_js(js),
            }
        });
        if path.starts_with('/') {
            meta.set(js, "dirname", Path::new(&path).parent().map(js_path))?;
            meta.set(js, "filename", path)?;
        }
        let is_main = js.data::<Main>().name == name;
        meta.set(js, "main", is_main)?;
        meta.set(js, "resolve", resolve)?;
        meta.set(js, "url", url_of(name))
    }
}

fn evaluate_now(js: &mut Context, name: &str) -> Result<Value> {
    let module = js.load_module(name)?;
    let evaluation = module.evaluate(js)?;
    evaluation.mark_handled(js)?;
    match evaluation.state(js)? {
        PromiseState::Fulfilled(_) => module.namespace(js),
        PromiseState::Rejected(reason) => Err(js.throw(&reason)),
        PromiseState::Pending => {
            let message = format_args!(
                "Cannot require '{name}', which has a top-level await or is still loading; import it instead"
            );
            Err(coded_error(js, "ERR_REQUIRE_ASYNC_MODULE", message))
        }
    }
}

/// `require` of the ES module whose name is the first argument.
pub(super) fn require(js: &mut Context, call: &Call) -> Result<Value> {
    let name: String = call.argument(js, 0)?;
    let namespace = evaluate_now(js, &name)?;
    let keys = namespace.keys(js)?;
    match ["module.exports", "default", "__esModule"].map(|wanted| keys.iter().any(|key| key == wanted)) {
        [true, ..] => namespace.get(js, "module.exports"),
        [_, true, false] => evaluate_now(js, &format!("{MARKED}{name}")),
        _ => Ok(namespace),
    }
}

#[derive(Default)]
struct Main {
    name: String,
    /// Until it ends.
    evaluation: Option<Promise>,
}

/// Whether the file's name or package makes it an ES module.
pub fn is_es_module(js: &mut Context, path: &str) -> Result<bool> {
    Ok(format_of(js, path)? == Format::EsModule)
}

/// Starts the main module, and runs its promise jobs ahead of the ticks. [`check_main`] throws what it throws.
pub fn start_main(js: &mut Context, name: &str) -> Result<()> {
    js.data::<Main>().name = name.into();
    let evaluation = js.load_module(name)?.evaluate(js)?;
    evaluation.mark_handled(js)?;
    js.data::<Main>().evaluation = Some(evaluation);
    check_main(js).and_then(|_| js.run_jobs())
}

/// Starts a main module that is in no file.
pub fn start_text(js: &mut Context, name: &str, text: String) -> Result<()> {
    js.data::<Given>().0 = Some((name.into(), text));
    start_main(js, name)
}

/// Runs what `--import` names, as far as its first `await`.
pub fn preload(js: &mut Context, specifier: &str) -> Result<()> {
    let name = name_of(js, "[preload]", specifier)?;
    js.load_module(&name)?.evaluate(js).and_then(|_| js.run_jobs())
}

/// Whether the main module is still waiting. If it has failed since the last check, that is the error.
pub fn check_main(js: &mut Context) -> Result<bool> {
    let Some(evaluation) = js.data::<Main>().evaluation.take() else { return Ok(false) };
    match evaluation.state(js)? {
        PromiseState::Pending => Ok(js.data::<Main>().evaluation.replace(evaluation).is_none()),
        PromiseState::Fulfilled(_) => Ok(false),
        PromiseState::Rejected(reason) => Err(js.throw(&reason)),
    }
}
