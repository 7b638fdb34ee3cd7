//! Errors as Node spells them: with a `code`, and for a failed system call its name and paths.

use std::fmt::Display;
use std::io::{self, ErrorKind};

use propfan::{Context, Error, ErrorClass, Value};

macro_rules! errors {
    ($($code:ident $meaning:literal,)*) => { &[$((libc::$code, stringify!($code), $meaning),)*] };
}

/// Each number, with its code and the words that programs know from Node's messages.
pub const ERRORS: &[(i32, &str, &str)] = errors! {
    E2BIG "argument list too long", EACCES "permission denied", EAGAIN "resource temporarily unavailable",
    EBADF "bad file descriptor", EBUSY "resource busy or locked", ECHILD "no child processes",
    ECONNRESET "connection reset by peer", EEXIST "file already exists", EFBIG "file too large",
    EINTR "interrupted system call", EINVAL "invalid argument", EIO "i/o error",
    EISDIR "illegal operation on a directory", ELOOP "too many symbolic links encountered",
    EMFILE "too many open files", EMLINK "too many links", ENAMETOOLONG "name too long", ENFILE "file table overflow",
    ENOBUFS "no buffer space available", ENODEV "no such device", ENOENT "no such file or directory",
    ENOEXEC "exec format error", ENOMEM "not enough memory", ENOSPC "no space left on device",
    ENOSYS "function not implemented", ENOTDIR "not a directory", ENOTEMPTY "directory not empty",
    ENOTSUP "operation not supported on socket", ENOTTY "inappropriate ioctl for device",
    ENXIO "no such device or address", EPERM "operation not permitted", EPIPE "broken pipe",
    EROFS "read-only file system", ESPIPE "invalid seek", ESRCH "no such process", ETIMEDOUT "connection timed out",
    ETXTBSY "text file is busy", EXDEV "cross-device link not permitted",
};

pub fn with_code(js: &mut Context, class: ErrorClass, code: &str, message: impl Display) -> Error {
    let error = js.error(class, message);
    error.value().and_then(|object| object.set(js, "code", code).err()).unwrap_or(error)
}

/// An `Error` with a `code`.
pub fn coded_error(js: &mut Context, code: &str, message: impl Display) -> Error {
    with_code(js, ErrorClass::Error, code, message)
}

/// A system call that failed, perhaps on another thread.
pub struct Failure {
    cause: io::Error,
    syscall: &'static str,
    /// The path, and any destination.
    paths: Vec<String>,
}

pub trait During<T> {
    fn during(self, syscall: &'static str, paths: &[&str]) -> Result<T, Failure>;
}

impl<T, E: Into<io::Error>> During<T> for Result<T, E> {
    fn during(self, syscall: &'static str, paths: &[&str]) -> Result<T, Failure> {
        let paths = || paths.iter().map(|&path| path.into()).collect();
        self.map_err(|cause| Failure { cause: cause.into(), syscall, paths: paths() })
    }
}

impl Failure {
    pub fn into_error(self, js: &mut Context) -> Error {
        let Failure { cause, syscall, paths } = self;
        let fallback = if cause.kind() == ErrorKind::OutOfMemory { libc::ENOMEM } else { libc::EINVAL };
        let number = cause.raw_os_error().unwrap_or(fallback);
        let known = ERRORS.iter().find(|&&(known, ..)| known == number);
        let (code, meaning) = known.map_or(("UNKNOWN", cause.to_string()), |&(_, code, words)| (code, words.into()));
        let places: Vec<_> = paths.iter().map(|path| format!(" '{path}'")).collect();
        let error = js.error(ErrorClass::Error, format_args!("{code}: {meaning}, {syscall}{}", places.join(" ->")));
        let describe = |object: &Value| {
            object.set(js, "errno", -number)?;
            object.set(js, "code", code)?;
            object.set(js, "syscall", syscall)?;
            ["path", "dest"].into_iter().zip(paths).try_for_each(|(key, path)| object.set(js, key, path))
        };
        error.value().map(describe).and_then(Result::err).unwrap_or(error)
    }
}

/// Throws the failure of a system call that has no path.
pub fn checked<T>(
    js: &mut Context,
    syscall: &'static str,
    outcome: Result<T, impl Into<io::Error>>,
) -> propfan::Result<T> {
    outcome.during(syscall, &[]).map_err(|failure| failure.into_error(js))
}
