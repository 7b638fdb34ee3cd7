//! The file system, with errors as Node spells them.

use std::fs::{self, FileType};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use propfan::{Call, Context, Error, ErrorClass, IntoJs, Result, Value};

use crate::{Native, event_loop};

fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// A file's text, without any byte order mark.
pub fn read_source(path: &Path) -> io::Result<String> {
    let mut text = decode(fs::read(path)?);
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    Ok(text)
}

/// An `Error` with a `code`.
pub fn coded_error(js: &mut Context, code: &str, message: impl std::fmt::Display) -> Error {
    let error = js.error(ErrorClass::Error, message);
    error.value().and_then(|object| object.set(js, "code", code).err()).unwrap_or(error)
}

pub fn system_error(js: &mut Context, cause: &io::Error, syscall: &str, path: &str) -> Error {
    let (code, meaning) = match cause.kind() {
        ErrorKind::NotFound => ("ENOENT", "no such file or directory".into()),
        ErrorKind::PermissionDenied => ("EACCES", "permission denied".into()),
        ErrorKind::AlreadyExists => ("EEXIST", "file already exists".into()),
        ErrorKind::IsADirectory => ("EISDIR", "illegal operation on a directory".into()),
        ErrorKind::NotADirectory => ("ENOTDIR", "not a directory".into()),
        ErrorKind::InvalidInput => ("EINVAL", "invalid argument".into()),
        _ => ("EIO", cause.to_string()),
    };
    let error = coded_error(js, code, format_args!("{code}: {meaning}, {syscall} '{path}'"));
    let mut describe = |object: &Value| {
        object.set(js, "errno", cause.raw_os_error().map(|number| -number))?;
        object.set(js, "syscall", syscall)?;
        object.set(js, "path", path)
    };
    error.value().and_then(|object| describe(object).err()).unwrap_or(error)
}

/// Does something to the path that is the call's first argument.
pub fn at_path<T>(
    js: &mut Context,
    call: &Call,
    syscall: &str,
    work: impl FnOnce(&Path) -> io::Result<T>,
) -> Result<T> {
    let path: String = call.argument(js, 0)?;
    work(path.as_ref()).map_err(|cause| system_error(js, &cause, syscall, &path))
}

pub fn read_bytes(js: &mut Context, call: &Call) -> Result<Value> {
    let bytes = at_path(js, call, "open", |path| fs::read(path))?;
    js.bytes(&bytes)
}

pub fn read_text(js: &mut Context, call: &Call) -> Result<Value> {
    decode(at_path(js, call, "open", |path| fs::read(path))?).into_js(js)
}

fn read_in_background(js: &mut Context, call: &Call) -> Result<Value> {
    let (path, callback): (String, _) = (call.argument(js, 0)?, call.get(1).clone());
    event_loop::spawn(js, move || {
        let outcome = fs::read(&path);
        Box::new(move |js| {
            let arguments = match outcome {
                Ok(bytes) => vec![Value::NULL, js.bytes(&bytes)?],
                Err(cause) => system_error(js, &cause, "open", &path).value().into_iter().cloned().collect(),
            };
            callback.call(js, &Value::UNDEFINED, &arguments).map(drop)
        })
    })?
    .into_js(js)
}

fn kind_of(file: FileType) -> &'static str {
    let kinds = [(file.is_file(), "file"), (file.is_dir(), "directory"), (file.is_symlink(), "link")];
    kinds.into_iter().find_map(|(matches, kind)| matches.then_some(kind)).unwrap_or("other")
}

/// `[kind, size, mode, mtimeMs]`
fn stat(js: &mut Context, call: &Call) -> Result<Value> {
    let metadata = match call.argument(js, 1)? {
        true => at_path(js, call, "stat", |path| fs::metadata(path))?,
        false => at_path(js, call, "lstat", |path| fs::symlink_metadata(path))?,
    };
    let modified = metadata.mtime() as f64 * 1e3 + metadata.mtime_nsec() as f64 / 1e6;
    let kind = js.string(kind_of(metadata.file_type()))?;
    js.array(&[kind, (metadata.len() as f64).into(), f64::from(metadata.mode()).into(), modified.into()])
}

/// `[name, kind]` for each entry, by name.
fn list(path: &Path) -> io::Result<Vec<Vec<String>>> {
    let describe = |entry: fs::DirEntry| {
        Ok(vec![entry.file_name().to_string_lossy().into_owned(), kind_of(entry.file_type()?).into()])
    };
    let mut entries = fs::read_dir(path)?.map(|entry| describe(entry?)).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries)
}

fn write(js: &mut Context, call: &Call) -> Result<Value> {
    let (bytes, append): (_, bool) = (call.get(1).with_bytes(js, |bytes| bytes.to_vec())?, call.argument(js, 2)?);
    let mut options = fs::File::options();
    options.create(true).write(true).append(append).truncate(!append);
    at_path(js, call, "open", |path| options.open(path)?.write_all(&bytes))?.into_js(js)
}

pub const NATIVES: &[Native] = &[
    ("readBytes", read_bytes),
    ("readText", read_text),
    ("readInBackground", read_in_background),
    ("write", write),
    ("stat", stat),
    ("list", |js, call| at_path(js, call, "scandir", list)?.into_js(js)),
    ("realpath", |js, call| js_path(at_path(js, call, "realpath", |path| fs::canonicalize(path))?).into_js(js)),
];

pub fn js_path(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}
