//! What the `module` library needs to find and compile CommonJS files.

use propfan::{Call, Context, Error, IntoJs, Result, Value};
use rustc_hash::FxHashMap;

use super::es_modules;
use super::packages::{Conditions, Format, format_of};
use super::resolve::{Kind, Request};
use crate::Native;
use crate::system::files::{read_source, read_with};

/// Files that were compiled when an `import` looked at them, and have yet to run.
#[derive(Default)]
struct Prepared(FxHashMap<String, Value>);

pub fn set_conditions(js: &mut Context, conditions: Vec<String>) {
    js.data::<Conditions>().0 = conditions;
}

/// Whether CommonJS was refused at something that an ES module may have.
pub fn has_module_syntax(error: &Error) -> bool {
    let hints = ["import", "export", "await", "already been declared"];
    let line = error.location().map(|place| place.source_line).unwrap_or_default() + &error.to_string();
    line.contains("SyntaxError") && hints.iter().any(|hint| line.contains(hint))
}

/// The module's function, or `None` if it is an ES module.
fn compile(js: &mut Context, path: &str, text: String, format: Format) -> Result<Option<Value>> {
    match js.compile_function(path, text, &["exports", "require", "module", "__filename", "__dirname"]) {
        Err(error) if format == Format::Unstated && has_module_syntax(&error) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Whether the file is CommonJS. If so, it is now compiled.
pub(super) fn prepare(js: &mut Context, path: &str, text: &str, format: Format) -> Result<bool> {
    let Some(function) = compile(js, path, text.into(), format)? else { return Ok(false) };
    js.data::<Prepared>().0.insert(path.into(), function);
    Ok(true)
}

fn compile_file(js: &mut Context, call: &Call) -> Result<Value> {
    let path: String = call.argument(js, 0)?;
    match (js.data::<Prepared>().0.remove(&path), format_of(js, &path)?) {
        (Some(function), _) => Ok(function),
        (None, Format::EsModule) => Ok(Value::UNDEFINED),
        (None, format) => {
            read_with(js, &path, read_source).and_then(|text| compile(js, &path, text, format)).into_js(js)
        }
    }
}

/// `(specifier, referrer, folder, extensions, search)`, where the extensions are joined by spaces.
fn resolve(js: &mut Context, call: &Call) -> Result<Value> {
    let (specifier, referrer, folder): (String, String, String) =
        (call.argument(js, 0)?, call.argument(js, 1)?, call.argument(js, 2)?);
    let (extensions, search): (String, Option<Vec<String>>) = (call.argument(js, 3)?, call.argument(js, 4)?);
    let (extensions, search) = (&extensions.split(' ').collect::<Vec<_>>(), search.as_deref());
    Request { folder: &folder, extensions, search, ..Request::new(Kind::Require, &specifier, &referrer) }
        .resolve(js)
        .into_js(js)
}

pub const NATIVES: &[Native] = &[
    ("resolve", resolve),
    ("compileFile", compile_file),
    ("compileText", |js, call| {
        let (path, text): (String, _) = (call.argument(js, 0)?, call.argument(js, 1)?);
        js.without_code_cache(|js| compile(js, &path, text, Format::CommonJs)).into_js(js)
    }),
    ("isEsModule", |js, call| {
        call.argument::<String>(js, 0)
            .and_then(|path| format_of(js, &path))
            .map(|format| (format == Format::EsModule).into())
    }),
    ("requireEsModule", es_modules::require),
    ("startEsModule", |js, call| {
        call.argument::<String>(js, 0).and_then(|path| es_modules::start_main(js, &path)).into_js(js)
    }),
    ("readSource", |js, call| {
        call.argument::<String>(js, 0).and_then(|path| read_with(js, &path, read_source)).into_js(js)
    }),
    ("isBuiltin", |js, call| Ok(crate::library::public_name(&call.get(0).to_string(js)?).is_some().into())),
    ("builtinModules", |js, _| crate::library::public_names().collect::<Vec<_>>().into_js(js)),
];
