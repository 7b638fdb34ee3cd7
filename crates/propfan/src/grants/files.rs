//! The files of one folder.

use std::io::{self, ErrorKind::NotFound, ErrorKind::PermissionDenied};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::{Call, Context, Error, ErrorClass, IntoJs, Result, Value};

/// What [`Context::enable_files`] allows.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FileAccess {
    /// `files.readText(path)`, `files.readBytes(path)` and `files.list(path)`.
    Read,
    /// Also `files.write(path, textOrBytes)`. No limit of the runtime counts what is written.
    ReadWrite,
}

/// A path with its links followed, and the name by which the script knows it.
struct Place {
    path: PathBuf,
    name: String,
}

fn failure(name: impl std::fmt::Display, error: &io::Error) -> Error {
    Error::new(ErrorClass::Error, format_args!("'{name}': {error}"))
}

fn confine(root: &Path, name: &Path) -> io::Result<PathBuf> {
    let outside = || io::Error::new(PermissionDenied, "the path leaves the granted folder");
    if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(outside());
    }
    let joined = root.join(name);
    let path = match (joined.canonicalize(), joined.parent().zip(joined.file_name())) {
        (Err(error), Some((folder, file))) if error.kind() == NotFound && !joined.is_symlink() => {
            folder.canonicalize()?.join(file)
        }
        (found, _) => found?,
    };
    if path.starts_with(root) { Ok(path) } else { Err(outside()) }
}

impl Place {
    fn attempt<T>(&self, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
        work(&self.path).map_err(|error| failure(&self.name, &error))
    }

    /// Opening a pipe or a device could block beyond the reach of the time limit.
    fn refuse_special(&self) -> Result<()> {
        self.attempt(|path| if path.exists() && !path.is_file() { Err(io::Error::other("not a file")) } else { Ok(()) })
    }

    fn read(&self, js: &mut Context) -> Result<Vec<u8>> {
        self.refuse_special()?;
        let length = self.attempt(Path::metadata)?.len();
        js.run(|cx| cx.ensure_room(length as usize))?;
        self.attempt(|path| std::fs::read(path))
    }
}

type Operation = fn(&mut Context, &Place, &Call) -> Result<Value>;

const READING: &[(&str, Operation)] = &[
    ("readBytes", |js, place, _| place.read(js).and_then(|bytes| js.owned_bytes(bytes))),
    ("readText", |js, place, _| {
        let bytes = place.read(js)?;
        js.string(&String::from_utf8_lossy(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes)))
    }),
    ("list", |js, place, _| {
        let name_of = |entry: io::Result<std::fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
        let mut names: Vec<String> = place.attempt(|path| path.read_dir()?.map(name_of).collect())?;
        names.sort_unstable();
        names.into_js(js)
    }),
];

const WRITING: &[(&str, Operation)] = &[("write", |js, place, call| {
    place.refuse_special()?;
    let (data, write) = (call.get(1), |bytes: &[u8]| place.attempt(|path| std::fs::write(path, bytes)));
    if data.is_string() { write(data.to_string(js)?.as_bytes()) } else { data.with_bytes(js, |bytes| write(bytes))? }
        .into_js(js)
})];

impl Context {
    /// Defines the global `files`, whose paths are relative to `folder` and cannot leave it, not even by a link.
    ///
    /// Each path is checked before it is opened, so the folder must not be one where others may plant links meanwhile.
    pub fn enable_files(&mut self, folder: impl AsRef<Path>, access: FileAccess) -> Result<()> {
        let folder = folder.as_ref();
        let root = Arc::new(folder.canonicalize().map_err(|error| failure(folder.display(), &error))?);
        let (files, writing) = (self.object(), if access == FileAccess::ReadWrite { WRITING } else { &[] });
        for &(method, operation) in READING.iter().chain(writing) {
            let root = root.clone();
            let function = self.function(method, move |js, call| {
                let name: String = call.argument(js, 0)?;
                let path = confine(&root, name.as_ref()).map_err(|error| failure(&name, &error))?;
                operation(js, &Place { path, name }, call)
            });
            files.set(self, method, function)?;
        }
        self.global().define(self, "files", &files)
    }
}
