//! The file system's operations.

use std::fs::{self, DirBuilder, File, FileType, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, FromRawFd, IntoRawFd};
use std::os::unix::fs::{self as unix, DirBuilderExt, FileExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::path::Path;

use nix::fcntl::{AT_FDCWD, OFlag};
use nix::poll::{PollFd, PollFlags, PollTimeout};
use nix::sys::stat::{Mode, UtimensatFlags};
use nix::sys::time::TimeSpec;
use nix::unistd::AccessFlags;
use propfan::{Call, Context, FromJs, Result, Value};

use super::errors::{During, Failure};
use super::operations::{Data, Operation, Outcome, operations};
use crate::{Native, output};

pub fn decode(bytes: Vec<u8>) -> String {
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

pub fn js_path(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}

/// Reads the file at `path`, and throws as Node does.
pub fn read_with<T>(js: &mut Context, path: &str, read: fn(&Path) -> io::Result<T>) -> Result<T> {
    read(path.as_ref()).during("open", &[path]).map_err(|failure| failure.into_error(js))
}

/// The UTF-8 of a string, or a copy of a view's bytes.
pub struct Bytes(pub Vec<u8>);

impl FromJs for Bytes {
    fn from_js(js: &mut Context, value: Value) -> Result<Bytes> {
        if value.is_string() {
            value.to_string(js).map(String::into_bytes)
        } else {
            value.with_bytes(js, |bytes| bytes.to_vec())
        }
        .map(Bytes)
    }
}

/// A descriptor that the script owns.
#[derive(Clone, Copy)]
pub struct Descriptor(pub i32);

impl FromJs for Descriptor {
    fn from_js(js: &mut Context, value: Value) -> Result<Descriptor> {
        Ok(Descriptor(u32::from_js(js, value)?.min(i32::MAX as u32) as i32))
    }
}

impl Descriptor {
    pub fn file(self) -> ManuallyDrop<File> {
        // SAFETY: the number is not negative and is never closed through this file. If it is stale, calls fail.
        ManuallyDrop::new(unsafe { File::from_raw_fd(self.0) })
    }

    /// Does `work` again once the descriptor is ready, since another process may have made it non-blocking.
    fn patiently<T>(self, ready: PollFlags, mut work: impl FnMut(&File) -> io::Result<T>) -> io::Result<T> {
        let file = self.file();
        loop {
            match work(&file) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    _ = nix::poll::poll(&mut [PollFd::new(file.as_fd(), ready)], PollTimeout::NONE);
                }
                outcome => return outcome,
            }
        }
    }

    pub fn write_all(self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            bytes = &bytes[self.patiently(PollFlags::POLLOUT, |mut file| file.write(bytes))?..];
        }
        Ok(())
    }

    /// What the program has printed comes before it touches a standard stream in another way.
    fn in_order(self) -> Descriptor {
        if self.0 <= 2 {
            output::flush();
        }
        self
    }
}

/// A file by its name or by its descriptor.
enum Target {
    Path(String),
    Open(Descriptor),
}

impl FromJs for Target {
    fn from_js(js: &mut Context, value: Value) -> Result<Target> {
        if value.is_string() {
            value.to_string(js).map(Target::Path)
        } else {
            Descriptor::from_js(js, value).map(Target::Open)
        }
    }
}

impl Target {
    fn with_open(&self, flags: i32, mode: u32, work: impl FnOnce(Descriptor) -> Outcome) -> Outcome {
        match self {
            Target::Open(descriptor) => work(descriptor.in_order()),
            Target::Path(path) => {
                let file = open(path, flags, mode)?;
                work(Descriptor(std::os::fd::AsRawFd::as_raw_fd(&file)))
            }
        }
    }

    /// Does a system call or its `f` form, which `names` gives in that order.
    fn either<T>(
        &self,
        names: [&'static str; 2],
        by_path: impl FnOnce(&str) -> io::Result<T>,
        by_file: impl FnOnce(&File) -> io::Result<T>,
    ) -> std::result::Result<T, Failure> {
        match self {
            Target::Path(path) => by_path(path).during(names[0], &[path]),
            Target::Open(descriptor) => by_file(&descriptor.file()).during(names[1], &[]),
        }
    }
}

fn open(path: &str, flags: i32, mode: u32) -> std::result::Result<File, Failure> {
    if path.starts_with("/dev/") {
        output::flush();
    }
    let flags = OFlag::from_bits_retain(flags) | OFlag::O_CLOEXEC;
    nix::fcntl::open(path, flags, Mode::from_bits_truncate(mode as _)).map(File::from).during("open", &[path])
}

fn read_all(descriptor: Descriptor, as_text: bool) -> Outcome {
    let mut bytes = Vec::new();
    descriptor.patiently(PollFlags::POLLIN, |mut file| file.read_to_end(&mut bytes)).during("read", &[])?;
    Ok(if as_text { Data::Text(decode(bytes)) } else { Data::Bytes(bytes) })
}

fn read(descriptor: Descriptor, length: u32, position: Option<u64>) -> Outcome {
    let mut bytes = vec![0; length as usize];
    let count = descriptor.in_order().patiently(PollFlags::POLLIN, |mut file| match position {
        Some(position) => file.read_at(&mut bytes, position),
        None => file.read(&mut bytes),
    });
    bytes.truncate(count.during("read", &[])?);
    bytes.shrink_to_fit();
    Ok(Data::Bytes(bytes))
}

fn write(descriptor: Descriptor, bytes: &[u8], position: Option<u64>) -> Outcome {
    let outcome = match position {
        Some(position) => descriptor.in_order().file().write_all_at(bytes, position),
        None => descriptor.in_order().write_all(bytes),
    };
    outcome.map(|()| Data::Number(bytes.len() as f64)).during("write", &[])
}

/// The fields of `fs.Stats`, in its order.
fn describe(of: Metadata) -> Data {
    let time = |seconds: i64, nanoseconds: i64| seconds as f64 * 1e3 + nanoseconds as f64 / 1e6;
    let born = of.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).unwrap_or_default();
    let (mode, uid, gid) = (of.mode().into(), of.uid().into(), of.gid().into());
    let counts = [of.dev(), mode, of.nlink(), uid, gid, of.rdev(), of.blksize(), of.ino(), of.size(), of.blocks()];
    let times = [
        time(of.atime(), of.atime_nsec()),
        time(of.mtime(), of.mtime_nsec()),
        time(of.ctime(), of.ctime_nsec()),
        time(born.as_secs() as i64, born.subsec_nanos().into()),
    ];
    Data::numbers(counts.map(|count| count as f64).into_iter().chain(times))
}

fn stat(target: &Target, follows: bool, may_be_missing: bool) -> Outcome {
    let look = |path: &str| match if follows { fs::metadata(path) } else { fs::symlink_metadata(path) } {
        Err(error) if may_be_missing && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        outcome => outcome.map(Some),
    };
    let found =
        target.either([if follows { "stat" } else { "lstat" }, "fstat"], look, |file| file.metadata().map(Some));
    Ok(found?.map_or(Data::Nothing, describe))
}

fn mode_of(kind: FileType) -> f64 {
    let kinds = [
        (kind.is_file(), libc::S_IFREG),
        (kind.is_dir(), libc::S_IFDIR),
        (kind.is_symlink(), libc::S_IFLNK),
        (kind.is_fifo(), libc::S_IFIFO),
        (kind.is_socket(), libc::S_IFSOCK),
        (kind.is_char_device(), libc::S_IFCHR),
    ];
    kinds.into_iter().find_map(|(matches, mode)| matches.then_some(mode)).unwrap_or(libc::S_IFBLK).into()
}

/// The names in order, each followed by its type's mode bits if those are wanted.
fn list(path: &str, with_types: bool) -> io::Result<Data> {
    let describe =
        |entry: fs::DirEntry| Ok((js_path(entry.file_name()), with_types.then(|| entry.file_type()).transpose()?));
    let mut entries = fs::read_dir(path)?.map(|entry| describe(entry?)).collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
    let parts = |(name, kind): (_, Option<_>)| [Some(Data::Text(name)), kind.map(mode_of).map(Data::Number)];
    Ok(Data::List(entries.into_iter().flat_map(parts).flatten().collect()))
}

/// With `recursive`, gives the first folder that had to be made.
fn make_folder(path: &str, mode: u32, recursive: bool) -> Outcome {
    let is_missing = |folder: &&Path| recursive && !folder.as_os_str().is_empty() && !folder.exists();
    let first = Path::new(path).ancestors().take_while(is_missing).last();
    DirBuilder::new().mode(mode).recursive(recursive).create(path).during("mkdir", &[path])?;
    Ok(first.map_or(Data::Nothing, |first| Data::Text(js_path(first))))
}

fn make_temporary_folder(prefix: &str) -> Outcome {
    let template = format!("{prefix}XXXXXX");
    nix::unistd::mkdtemp(template.as_str()).map(text).during("mkdtemp", &[&template])
}

fn remove(path: &str, recursive: bool, force: bool) -> std::result::Result<(), Failure> {
    match fs::symlink_metadata(path) {
        Err(error) if force && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
        Err(error) => Err(error).during("lstat", &[path]),
        Ok(found) if found.is_dir() && recursive => fs::remove_dir_all(path).during("rm", &[path]),
        Ok(_) => fs::remove_file(path).during("rm", &[path]),
    }
}

fn copy(from: &str, to: &str, is_exclusive: bool) -> io::Result<()> {
    let source = fs::metadata(from)?;
    match fs::metadata(to) {
        Ok(_) if is_exclusive => Err(nix::Error::EEXIST.into()),
        _ if source.is_dir() => Err(nix::Error::EISDIR.into()),
        // Copying a file onto itself would empty it.
        Ok(target) if (target.dev(), target.ino()) == (source.dev(), source.ino()) => Ok(()),
        _ => fs::copy(from, to).map(drop),
    }
}

fn set_times(target: &Target, seconds: [f64; 2], follows: bool) -> std::result::Result<(), Failure> {
    let [access, change] = seconds.map(|time| {
        TimeSpec::new(time.floor() as _, ((time - time.floor()) * 1e6).round().min(999_999.0) as libc::c_long * 1000)
    });
    let flags = if follows { UtimensatFlags::FollowSymlink } else { UtimensatFlags::NoFollowSymlink };
    target.either(
        ["utime", "futime"],
        |path| Ok(nix::sys::stat::utimensat(AT_FDCWD, path, &access, &change, flags)?),
        |file| Ok(nix::sys::stat::futimens(file, &access, &change)?),
    )
}

fn set_owner(target: &Target, ids: [i64; 2], follows: bool) -> std::result::Result<(), Failure> {
    let [user, group] = ids.map(|id| u32::try_from(id).ok());
    let by_path = |path: &str| if follows { unix::chown(path, user, group) } else { unix::lchown(path, user, group) };
    target.either(["chown", "fchown"], by_path, |file| unix::fchown(file, user, group))
}

fn describe_file_system(path: &str) -> Outcome {
    let of = nix::sys::statvfs::statvfs(path).during("statfs", &[path])?;
    let counts = [of.blocks(), of.blocks_free(), of.blocks_available(), of.files(), of.files_free()];
    Ok(Data::numbers([of.block_size() as f64].into_iter().chain(counts.map(|count| count as f64))))
}

fn text(path: impl AsRef<Path>) -> Data {
    Data::Text(js_path(path))
}

pub const OPERATIONS: &[Operation] = operations! {
    "open"(path: String, flags: i32, mode: u32) => open(&path, flags, mode).map(|file| Data::Number(file.into_raw_fd().into())),
    "close"(file: Descriptor) => nix::unistd::close(file.in_order().0).during("close", &[]),
    "read"(file: Descriptor, length: u32, position: Option<u64>) => read(file, length, position),
    "write"(file: Descriptor, bytes: Bytes, position: Option<u64>) => write(file, &bytes.0, position),
    "readFile"(target: Target, flags: i32, as_text: bool) => target.with_open(flags, 0o666, |file| read_all(file, as_text)),
    "writeFile"(target: Target, bytes: Bytes, flags: i32, mode: u32) =>
        target.with_open(flags, mode, |file| write(file, &bytes.0, None)).map(drop),
    "stat"(target: Target, follows: bool, may_be_missing: bool) => stat(&target, follows, may_be_missing),
    "statfs"(path: String) => describe_file_system(&path),
    "access"(path: String, mode: i32) =>
        nix::unistd::access(path.as_str(), AccessFlags::from_bits_truncate(mode)).during("access", &[&path]),
    "list"(path: String, with_types: bool) => list(&path, with_types).during("scandir", &[&path]),
    "realpath"(path: String) => fs::canonicalize(if path.is_empty() { "." } else { &path }).map(text).during("realpath", &[&path]),
    "readlink"(path: String) => fs::read_link(&path).map(text).during("readlink", &[&path]),
    "mkdir"(path: String, mode: u32, recursive: bool) => make_folder(&path, mode, recursive),
    "mkdtemp"(prefix: String) => make_temporary_folder(&prefix),
    "rmdir"(path: String) => fs::remove_dir(&path).during("rmdir", &[&path]),
    "unlink"(path: String) => fs::remove_file(&path).during("unlink", &[&path]),
    "rm"(path: String, recursive: bool, force: bool) => remove(&path, recursive, force),
    "rename"(from: String, to: String) => fs::rename(&from, &to).during("rename", &[&from, &to]),
    "link"(from: String, to: String) => fs::hard_link(&from, &to).during("link", &[&from, &to]),
    "symlink"(from: String, to: String) => unix::symlink(&from, &to).during("symlink", &[&from, &to]),
    "copyFile"(from: String, to: String, is_exclusive: bool) => copy(&from, &to, is_exclusive).during("copyfile", &[&from, &to]),
    "truncate"(target: Target, length: u64) =>
        target.with_open(libc::O_RDWR, 0, |file| file.file().set_len(length).map(Data::from).during("ftruncate", &[])),
    "chmod"(target: Target, mode: u32) => target.either(
        ["chmod", "fchmod"],
        |path| fs::set_permissions(path, Permissions::from_mode(mode)),
        |file| file.set_permissions(Permissions::from_mode(mode)),
    ),
    "chown"(target: Target, user: i64, group: i64, follows: bool) => set_owner(&target, [user, group], follows),
    "utimes"(target: Target, access: f64, change: f64, follows: bool) => set_times(&target, [access, change], follows),
    "fsync"(file: Descriptor) => file.file().sync_all().during("fsync", &[]),
};

macro_rules! constants {
    ($($name:ident)*) => { [$((stringify!($name), libc::$name as f64),)*] };
}

fn constants(js: &mut Context, _: &Call) -> Result<Value> {
    let object = js.object();
    let constants = constants! {
        O_RDONLY O_WRONLY O_RDWR O_CREAT O_EXCL O_NOCTTY O_TRUNC O_APPEND O_DIRECTORY O_NOFOLLOW O_SYNC O_DSYNC O_NONBLOCK
        S_IFMT S_IFREG S_IFDIR S_IFCHR S_IFBLK S_IFIFO S_IFLNK S_IFSOCK
        S_IRWXU S_IRUSR S_IWUSR S_IXUSR S_IRWXG S_IRGRP S_IWGRP S_IXGRP S_IRWXO S_IROTH S_IWOTH S_IXOTH F_OK R_OK W_OK X_OK
    };
    constants.into_iter().try_for_each(|(name, value)| object.set(js, name, value))?;
    Ok(object)
}

pub const NATIVES: &[Native] = &[
    ("constants", constants),
    ("exists", |js, call| {
        Ok(nix::unistd::access(call.get(0).to_string(js)?.as_str(), AccessFlags::F_OK).is_ok().into())
    }),
];
