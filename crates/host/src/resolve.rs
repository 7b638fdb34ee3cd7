//! Finding the file that a specifier names: <https://nodejs.org/api/modules.html#all-together> and
//! <https://nodejs.org/api/esm.html#resolution-algorithm-specification>.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use propfan::{Context, Result, Type, Value};

use crate::files::{coded_error, js_path, read_source};
use crate::library;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    Require,
    Import,
}

/// The parsed `package.json` of each folder that was asked for one.
#[derive(Default)]
struct Manifests(HashMap<PathBuf, Option<Value>>);

fn manifest(js: &mut Context, folder: &Path) -> Result<Option<Value>> {
    if let Some(known) = js.data::<Manifests>().0.get(folder) {
        return Ok(known.clone());
    }
    let path = folder.join("package.json");
    let parse = |text: String| {
        js.parse_json(&text).map_err(|error| {
            coded_error(js, "ERR_INVALID_PACKAGE_CONFIG", format_args!("Invalid {}: {error}", path.display()))
        })
    };
    let manifest = read_source(&path).ok().map(parse).transpose()?.filter(Value::is_object);
    js.data::<Manifests>().0.insert(folder.into(), manifest.clone());
    Ok(manifest)
}

/// The nearest package around `folder`.
fn scope<'a>(js: &mut Context, folder: &'a Path) -> Result<Option<(&'a Path, Value)>> {
    for folder in folder.ancestors().take_while(|folder| !folder.ends_with("node_modules")) {
        if let Some(manifest) = manifest(js, folder)? {
            return Ok(Some((folder, manifest)));
        }
    }
    Ok(None)
}

fn text_field(js: &mut Context, manifest: &Value, name: &str) -> Result<Option<String>> {
    let field = manifest.get(js, name)?;
    field.is_string().then(|| field.to_string(js)).transpose()
}

/// Whether the file's extension, or else its package's `type`, makes it an ES module.
pub fn is_es_module(js: &mut Context, path: &Path) -> Result<bool> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("mjs") => Ok(true),
        Some("js") | None => match scope(js, path.parent().unwrap_or(path))? {
            Some((_, manifest)) => Ok(text_field(js, &manifest, "type")?.as_deref() == Some("module")),
            None => Ok(false),
        },
        Some(_) => Ok(false),
    }
}

fn with_extension(path: &Path) -> Option<PathBuf> {
    let extended = |extension| {
        let mut name = path.as_os_str().to_owned();
        name.push(extension);
        PathBuf::from(name)
    };
    ["", ".js", ".json"].into_iter().map(extended).find(|path| path.is_file())
}

fn main_of(js: &mut Context, folder: &Path) -> Result<Option<PathBuf>> {
    let main = manifest(js, folder)?.map(|manifest| text_field(js, &manifest, "main")).transpose()?.flatten();
    let main = main.map(|main| folder.join(main));
    let index = |folder: &Path| with_extension(&folder.join("index"));
    Ok(main.and_then(|main| with_extension(&main).or_else(|| index(&main))).or_else(|| index(folder)))
}

/// Splits `@scope/name/rest` into the package and `/rest`.
fn split_package(specifier: &str) -> (&str, &str) {
    let end = specifier.match_indices('/').nth(specifier.starts_with('@').into());
    specifier.split_at(end.map_or(specifier.len(), |(at, _)| at))
}

impl Request {
    fn file(self, js: &mut Context, path: &Path) -> Result<Option<PathBuf>> {
        match self {
            Request::Import => Ok(path.is_file().then(|| path.into())),
            Request::Require => with_extension(path).map_or_else(|| main_of(js, path), |file| Ok(Some(file))),
        }
    }

    /// The string that conditions and fallbacks select: `None` if none applies, `Some(None)` for a `null`.
    fn select(self, js: &mut Context, target: &Value, depth: u32) -> Result<Option<Option<String>>> {
        const MAX_DEPTH: u32 = 32;
        match target.type_of() {
            Type::String => return Ok(Some(Some(target.to_string(js)?))),
            Type::Object if depth < MAX_DEPTH => {}
            _ => return Ok(Some(None)),
        }
        let conditions = ["node", "default", if self == Request::Import { "import" } else { "require" }];
        let is_list = target.is_array(js)?;
        for key in target.keys(js)?.iter().filter(|key| is_list || conditions.contains(&key.as_str())) {
            let choice = target.get(js, key.as_str())?;
            if let Some(selected) = self.select(js, &choice, depth + 1)? {
                return Ok(Some(selected));
            }
        }
        Ok(None)
    }

    /// Looks `subpath` up in an `exports` or `imports` map, whose keys may have one `*`.
    fn look_up(self, js: &mut Context, map: &Value, subpath: &str) -> Result<Option<String>> {
        let keys = if map.is_object() { map.keys(js)? } else { Vec::new() };
        if !keys.iter().any(|key| key.starts_with(['.', '#'])) {
            return if subpath == "." { Ok(self.select(js, map, 0)?.flatten()) } else { Ok(None) };
        }
        let matches = keys.iter().filter_map(|key| match key.split_once('*') {
            None => (key == subpath).then_some((usize::MAX, key, "")),
            Some((start, end)) => {
                let filler = subpath.strip_prefix(start)?.strip_suffix(end).filter(|filler| !filler.is_empty())?;
                Some((start.len(), key, filler))
            }
        });
        let best = matches.max_by_key(|&(precision, key, _)| (precision, key.len()));
        let Some((_, key, filler)) = best else { return Ok(None) };
        let target = map.get(js, key.as_str())?;
        Ok(self.select(js, &target, 0)?.flatten().map(|target| target.replace('*', filler)))
    }

    fn exported(self, js: &mut Context, package: &Path, exports: &Value, rest: &str) -> Result<Option<PathBuf>> {
        let is_inside = |target: &String| target.starts_with("./") && !target.split('/').any(|part| part == "..");
        match self.look_up(js, exports, &format!(".{rest}"))?.filter(is_inside) {
            Some(target) => Request::Import.file(js, &package.join(target)),
            None => {
                let manifest = package.join("package.json");
                let message =
                    format!("Package subpath '.{rest}' is not defined by \"exports\" in {}", manifest.display());
                Err(coded_error(js, "ERR_PACKAGE_PATH_NOT_EXPORTED", message))
            }
        }
    }

    fn in_packages(self, js: &mut Context, specifier: &str, folder: &Path) -> Result<Option<PathBuf>> {
        let exports_of = |js: &mut Context, manifest: &Value| {
            manifest.get(js, "exports").map(|map| Some(map).filter(|map| map.is_object() || map.is_string()))
        };
        let (name, rest) = split_package(specifier);
        if let Some((package, manifest)) = scope(js, folder)?
            && text_field(js, &manifest, "name")?.as_deref() == Some(name)
            && let Some(exports) = exports_of(js, &manifest)?
        {
            return self.exported(js, package, &exports, rest);
        }
        for ancestor in folder.ancestors().filter(|folder| !folder.ends_with("node_modules")) {
            let modules = ancestor.join("node_modules");
            let package = modules.join(name);
            if let Some(manifest) = manifest(js, &package)?
                && let Some(exports) = exports_of(js, &manifest)?
            {
                return self.exported(js, &package, &exports, rest);
            }
            let request = if rest.is_empty() { Request::Require } else { self };
            if let Some(file) = request.file(js, &modules.join(specifier))? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    fn find(self, js: &mut Context, specifier: &str, folder: &Path) -> Result<Option<PathBuf>> {
        match specifier.split('/').next() {
            _ if specifier.is_empty() => Ok(None),
            Some("" | "." | "..") => self.file(js, &folder.join(specifier)),
            _ => self.in_packages(js, specifier, folder),
        }
    }
}

/// What `specifier` means in a module that lies in `folder`: a canonical path, or `node:` and a built-in module.
pub fn resolve(js: &mut Context, specifier: &str, folder: &Path, request: Request) -> Result<String> {
    let mut mapped = None;
    if specifier.starts_with('#')
        && let Some((package, manifest)) = scope(js, folder)?
    {
        let imports = manifest.get(js, "imports")?;
        mapped = request.look_up(js, &imports, specifier)?.map(|target| (target, package));
    }
    let (target, base) = mapped.as_ref().map_or((specifier, folder), |(target, package)| (target, package));
    match (library::public_name(target), target.strip_prefix("node:")) {
        (Some(name), _) => return Ok(format!("node:{name}")),
        (None, Some(name)) => return Err(library::unknown(js, name)),
        (None, None) => {}
    }
    let file = request.find(js, target, base)?.and_then(|file| file.canonicalize().ok());
    file.map(js_path).ok_or_else(|| {
        let code = if request == Request::Import { "ERR_MODULE_NOT_FOUND" } else { "MODULE_NOT_FOUND" };
        coded_error(js, code, format_args!("Cannot find module '{specifier}' from '{}'", folder.display()))
    })
}
