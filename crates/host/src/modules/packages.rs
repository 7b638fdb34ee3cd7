//! `package.json` files, each read once, and their `exports` and `imports` maps.

use std::path::Path;
use std::sync::Arc;

use propfan::{Context, Result, Type, Value};
use rustc_hash::FxHashMap;

use crate::system::errors::coded_error;
use crate::system::files::read_source;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    CommonJs,
    EsModule,
    /// Nothing says, so the file's syntax decides.
    Unstated,
}

pub struct Package {
    pub folder: String,
    pub name: Option<String>,
    pub main: Option<String>,
    pub exports: Option<Value>,
    pub imports: Value,
    format: Format,
}

#[derive(Default)]
struct Packages(FxHashMap<String, Option<Arc<Package>>>);

/// The conditions that the command line adds.
#[derive(Default)]
pub struct Conditions(pub Vec<String>);

/// A folder and those above it, with the root as `""`.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder.trim_end_matches('/')), |folder| {
        folder.rsplit_once('/').map(|(parent, _)| parent)
    })
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The format that the file's extension, or else its package's `type`, gives it.
pub fn format_of(js: &mut Context, path: &str) -> Result<Format> {
    Ok(match Path::new(path).extension().and_then(|extension| extension.to_str()) {
        Some("mjs") => Format::EsModule,
        Some("js") | None => Package::around(js, folder_of(path))?.map_or(Format::Unstated, |package| package.format),
        Some(_) => Format::CommonJs,
    })
}

impl Package {
    fn parse(js: &mut Context, folder: &str, text: &str) -> Result<Package> {
        let invalid = |js: &mut Context, cause: &dyn std::fmt::Display| {
            coded_error(
                js,
                "ERR_INVALID_PACKAGE_CONFIG",
                format_args!("Invalid package config {folder}/package.json: {cause}"),
            )
        };
        // The engine's message does not always give the position.
        let manifest = js.parse_json(text).map_err(|error| match serde_json::from_str::<serde_json::Value>(text) {
            Err(located) => invalid(js, &located),
            Ok(_) => invalid(js, &error),
        })?;
        if !manifest.is_object() {
            return Err(invalid(js, &"it is not an object"));
        }
        let mut text_field =
            |name| manifest.get(js, name).and_then(|field| field.is_string().then(|| field.to_string(js)).transpose());
        let format = match text_field("type")?.as_deref() {
            Some("module") => Format::EsModule,
            Some("commonjs") => Format::CommonJs,
            _ => Format::Unstated,
        };
        let (name, main) = (text_field("name")?, text_field("main")?.filter(|main| !main.is_empty()));
        let exports = Some(manifest.get(js, "exports")?).filter(|map| map.is_object() || map.is_string());
        Ok(Package { folder: folder.into(), name, main, exports, imports: manifest.get(js, "imports")?, format })
    }

    pub fn at(js: &mut Context, folder: &str) -> Result<Option<Arc<Package>>> {
        if let Some(known) = js.data::<Packages>().0.get(folder) {
            return Ok(known.clone());
        }
        let text = read_source(format!("{folder}/package.json").as_ref()).ok();
        let package = text.map(|text| Package::parse(js, folder, &text)).transpose()?.map(Arc::new);
        js.data::<Packages>().0.insert(folder.into(), package.clone());
        Ok(package)
    }

    /// The nearest package around `folder`.
    pub fn around(js: &mut Context, folder: &str) -> Result<Option<Arc<Package>>> {
        let mut folders = ancestors(folder).take_while(|folder| !folder.ends_with("/node_modules"));
        folders.find_map(|folder| Package::at(js, folder).transpose()).transpose()
    }

    /// Looks `subpath` up in one of the package's maps, whose keys may have one `*`.
    pub fn look_up(&self, js: &mut Context, map: &Value, subpath: &str, condition: &str) -> Result<Option<String>> {
        let keys = if map.is_object() { map.keys(js)? } else { Vec::new() };
        let (target, filler) = if keys.iter().any(|key| key.starts_with(['.', '#'])) {
            let matches = keys.iter().filter_map(|key| match key.split_once('*') {
                None => (key == subpath).then_some((usize::MAX, key, None)),
                Some((start, end)) => {
                    let filler = subpath.strip_prefix(start)?.strip_suffix(end).filter(|filler| !filler.is_empty())?;
                    Some((start.len(), key, Some(filler)))
                }
            });
            let Some((_, key, filler)) = matches.max_by_key(|&(precision, key, _)| (precision, key.len())) else {
                return Ok(None);
            };
            (map.get(js, key.as_str())?, filler)
        } else if subpath == "." {
            (map.clone(), None)
        } else {
            return Ok(None);
        };
        let allows_packages = subpath.starts_with('#');
        let Some(target) = select(js, &target, condition, allows_packages, 0)?.flatten() else { return Ok(None) };
        let target = filler.map_or_else(|| target.clone(), |filler| target.replace('*', filler));
        if !is_valid(&target, allows_packages) {
            let message = format_args!(
                "Invalid target \"{target}\" defined for '{subpath}' in the package config {}/package.json",
                self.folder
            );
            return Err(coded_error(js, "ERR_INVALID_PACKAGE_TARGET", message));
        }
        Ok(Some(target))
    }
}

/// A target stays inside its package, unless it names another where that is allowed.
fn is_valid(target: &str, allows_packages: bool) -> bool {
    match target.strip_prefix("./") {
        Some(path) => !path.split('/').any(|part| matches!(part, ".." | "node_modules")),
        None => allows_packages && !target.starts_with(['.', '/']),
    }
}

/// The string that conditions and fallbacks select: `None` if none applies, `Some(None)` for a `null`.
fn select(
    js: &mut Context,
    target: &Value,
    condition: &str,
    allows_packages: bool,
    depth: u32,
) -> Result<Option<Option<String>>> {
    const MAX_DEPTH: u32 = 32;
    match target.type_of() {
        Type::String => return Ok(Some(Some(target.to_string(js)?))),
        Type::Object if depth < MAX_DEPTH => {}
        _ => return Ok(Some(None)),
    }
    let (is_list, mut fallback) = (target.is_array(js)?, None);
    for key in target.keys(js)? {
        if is_list
            || ["node", "default", "module-sync", condition].contains(&key.as_str())
            || js.data::<Conditions>().0.contains(&key)
        {
            let choice = target.get(js, key.as_str())?;
            match select(js, &choice, condition, allows_packages, depth + 1)? {
                None => {}
                Some(found) if is_list && !found.as_ref().is_some_and(|found| is_valid(found, allows_packages)) => {
                    fallback = Some(found)
                }
                selected => return Ok(selected),
            }
        }
    }
    Ok(fallback)
}
