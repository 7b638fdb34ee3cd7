//! Finding the file that a specifier names: <https://nodejs.org/api/modules.html#all-together> and
//! <https://nodejs.org/api/esm.html#resolution-algorithm-specification>.
//!
//! A file costs one `lstat`, since each folder's real path is worked out once.

use std::fs;
use std::path::Path;

use propfan::{Context, Error, ErrorClass, Result};
use rustc_hash::FxHashMap;

use super::packages::{Package, ancestors, folder_of};
use crate::library;
use crate::system::errors::{coded_error, with_code};
use crate::system::files::js_path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Require,
    Import,
}

pub struct Request<'a> {
    pub kind: Kind,
    pub specifier: &'a str,
    /// The file that asks, and the folder in which the search starts.
    pub referrer: &'a str,
    pub folder: &'a str,
    /// What `require` tries after a name.
    pub extensions: &'a [&'a str],
    /// The folders of packages, if not the `node_modules` above `folder`.
    pub search: Option<&'a [String]>,
}

/// The real path of each folder that has been found to exist.
#[derive(Default)]
struct Folders(FxHashMap<String, String>);

fn real_folder(js: &mut Context, folder: &str) -> Option<String> {
    let Some((parent, name)) = folder.rsplit_once('/') else { return Some(String::new()) };
    if let Some(known) = js.data::<Folders>().0.get(folder) {
        return Some(known.clone());
    }
    let real = match fs::symlink_metadata(folder).ok()? {
        found if found.is_dir() => format!("{}/{name}", real_folder(js, parent)?),
        _ => js_path(fs::canonicalize(folder).ok().filter(|real| real.is_dir())?).trim_end_matches('/').into(),
    };
    js.data::<Folders>().0.insert(folder.into(), real.clone());
    Some(real)
}

fn real_file(js: &mut Context, path: &str) -> Option<String> {
    match fs::symlink_metadata(path).ok()? {
        found if found.is_symlink() => fs::canonicalize(path).ok().filter(|real| real.is_file()).map(js_path),
        found if found.is_dir() => None,
        _ => Some(real_folder(js, folder_of(path))? + &path[folder_of(path).len()..]),
    }
}

/// `path` as seen from `folder`, without `.` and `..`.
pub fn join(folder: &str, path: &str) -> String {
    let mut joined = String::from(if path.starts_with('/') { "" } else { folder.trim_end_matches('/') });
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => joined.truncate(folder_of(&joined).len()),
            name => joined.extend(["/", name]),
        }
    }
    joined
}

pub fn is_path(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("" | "." | ".."))
}

/// Splits `@scope/name/rest` into the package and `/rest`.
fn split_package(specifier: &str) -> (&str, &str) {
    let end = specifier.match_indices('/').nth(specifier.starts_with('@').into());
    specifier.split_at(end.map_or(specifier.len(), |(at, _)| at))
}

impl Request<'_> {
    fn with_extension(&self, js: &mut Context, path: &str) -> Option<String> {
        self.extensions.iter().find_map(|extension| real_file(js, &format!("{path}{extension}")))
    }

    fn main_of(&self, js: &mut Context, folder: &str) -> Result<Option<String>> {
        if real_folder(js, folder).is_none() {
            return Ok(None);
        }
        let main = Package::at(js, folder)?.and_then(|package| Some(join(folder, package.main.as_ref()?)));
        let index = |js: &mut Context, folder: &str| self.with_extension(js, &format!("{folder}/index"));
        let main = main.and_then(|main| {
            real_file(js, &main).or_else(|| self.with_extension(js, &main)).or_else(|| index(js, &main))
        });
        Ok(main.or_else(|| index(js, folder)))
    }

    /// The file itself, as `import` and the maps of a package need it.
    fn exact_file(&self, js: &mut Context, path: &str) -> Result<String> {
        real_file(js, path).ok_or_else(|| match (self.kind, Path::new(path).is_dir()) {
            (Kind::Require, _) => coded_error(
                js,
                "MODULE_NOT_FOUND",
                format_args!("Cannot find module '{path}'\nRequire stack:\n- {}", self.referrer),
            ),
            (Kind::Import, true) => self.error(
                js,
                "ERR_UNSUPPORTED_DIR_IMPORT",
                &format!("Directory import '{path}' is not supported resolving ES modules"),
            ),
            (Kind::Import, false) => self.error(js, "ERR_MODULE_NOT_FOUND", &format!("Cannot find module '{path}'")),
        })
    }

    fn error(&self, js: &mut Context, code: &str, message: &str) -> Error {
        let verb = if self.kind == Kind::Import { "imported" } else { "required" };
        coded_error(js, code, format_args!("{message} {verb} from {}", self.referrer))
    }

    fn file(&self, js: &mut Context, folder: &str, name: &str) -> Result<Option<String>> {
        let path = join(folder, name);
        if self.kind == Kind::Import {
            return self.exact_file(js, &path).map(Some);
        }
        let may_be_file = !matches!(name.rsplit('/').next(), Some("" | "." | ".."));
        match may_be_file.then(|| real_file(js, &path).or_else(|| self.with_extension(js, &path))).flatten() {
            None => self.main_of(js, &path),
            file => Ok(file),
        }
    }

    fn condition(&self) -> &str {
        if self.kind == Kind::Import { "import" } else { "require" }
    }

    /// `None` if the package has no `exports`.
    fn exported(&self, js: &mut Context, package: &Package, rest: &str) -> Result<Option<String>> {
        let Some(exports) = &package.exports else { return Ok(None) };
        let Some(target) = package.look_up(js, exports, &format!(".{rest}"), self.condition())? else {
            let what = if rest.is_empty() {
                "No \"exports\" main defined".into()
            } else {
                format!("Package subpath '.{rest}' is not defined by \"exports\"")
            };
            return Err(self.error(
                js,
                "ERR_PACKAGE_PATH_NOT_EXPORTED",
                &format!("{what} in {}/package.json", package.folder),
            ));
        };
        self.exact_file(js, &join(&package.folder, &target)).map(Some)
    }

    fn in_folder_of_packages(&self, js: &mut Context, modules: &str) -> Result<Option<String>> {
        let (name, rest) = split_package(self.specifier);
        if real_folder(js, modules).is_none() {
            return Ok(None);
        }
        let folder = real_folder(js, &join(modules, name));
        if let Some(package) = folder.as_ref().map(|folder| Package::at(js, folder)).transpose()?.flatten()
            && let Some(file) = self.exported(js, &package, rest)?
        {
            return Ok(Some(file));
        }
        match (self.kind, folder) {
            (Kind::Import, None) => Ok(None),
            (Kind::Import, Some(folder)) if rest.is_empty() => self.main_of(js, &folder),
            _ => self.file(js, modules, self.specifier),
        }
    }

    fn in_packages(&self, js: &mut Context) -> Result<Option<String>> {
        let (name, rest) = split_package(self.specifier);
        if let Some(own) = Package::around(js, self.folder)?.filter(|package| package.name.as_deref() == Some(name))
            && let Some(file) = self.exported(js, &own, rest)?
        {
            return Ok(Some(file));
        }
        let above = ancestors(self.folder).filter(|folder| self.search.is_none() && !folder.ends_with("/node_modules"));
        let mut folders =
            above.map(|folder| format!("{folder}/node_modules")).chain(self.search.into_iter().flatten().cloned());
        folders.find_map(|modules| self.in_folder_of_packages(js, &modules).transpose()).transpose()
    }

    fn in_imports(&self, js: &mut Context) -> Result<Option<String>> {
        let package = Package::around(js, self.folder)?.filter(|package| package.imports.is_object());
        if let Some(package) = &package
            && let Some(target) = package.look_up(js, &package.imports, self.specifier, self.condition())?
            && !target.starts_with('#')
        {
            return Request { specifier: &target, folder: &package.folder, ..*self }.resolve(js);
        } else if package.is_none() && self.kind == Kind::Require {
            return self.in_packages(js);
        }
        let message = format_args!(
            "Package import specifier \"{}\" is not defined, imported from {}",
            self.specifier, self.referrer
        );
        Err(with_code(js, ErrorClass::TypeError, "ERR_PACKAGE_IMPORT_NOT_DEFINED", message))
    }

    /// A real path, or `node:` and the name of a built-in module; `None` if there is no such thing.
    pub fn resolve(&self, js: &mut Context) -> Result<Option<String>> {
        match (library::public_name(self.specifier), self.specifier.strip_prefix("node:")) {
            (Some(name), _) => Ok(Some(format!("node:{name}"))),
            (None, Some(name)) => Err(library::unknown(js, name)),
            _ if is_path(self.specifier) => self.file(js, self.folder, self.specifier),
            _ if self.specifier.starts_with('#') => self.in_imports(js),
            _ => self.in_packages(js),
        }
    }

    pub fn not_found(&self, js: &mut Context) -> Error {
        self.error(js, "ERR_MODULE_NOT_FOUND", &format!("Cannot find package '{}'", split_package(self.specifier).0))
    }
}

impl<'a> Request<'a> {
    pub fn new(kind: Kind, specifier: &'a str, referrer: &'a str) -> Request<'a> {
        Request {
            kind,
            specifier,
            referrer,
            folder: folder_of(referrer),
            extensions: &[".js", ".json", ".node"],
            search: None,
        }
    }
}
