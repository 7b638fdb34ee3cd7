//! Who may have written the files, and how many may stay.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::{Key, Pack, PackWriter};

const MAX_BYTES: u64 = 512 << 20;
const MAX_FILES: usize = 1000;
/// Only files that end so are ever deleted, since the folder may hold others.
const SUFFIX: &str = ".propfan";

#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

/// What a folder holds, and may hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Usage {
    /// The number of files.
    pub files: usize,
    /// Their total size.
    pub bytes: u64,
    /// Past this size, the files that were used longest ago are deleted.
    pub max_bytes: u64,
}

fn require_private(metadata: Metadata) -> io::Result<Metadata> {
    // SAFETY: `geteuid` takes nothing and cannot fail.
    let is_private = metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0;
    is_private.then_some(metadata).ok_or_else(|| io::Error::new(ErrorKind::PermissionDenied, "others can write to it"))
}

impl Folder {
    /// The folder is made when something is first written.
    pub fn new(path: &Path) -> Folder {
        Folder(std::path::absolute(path).unwrap_or_else(|_| path.into()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Fails if the folder is missing, or must not be trusted.
    pub fn check(&self) -> io::Result<()> {
        self.0.metadata().and_then(require_private).map(drop)
    }

    fn path_of(&self, name: Key) -> PathBuf {
        self.0.join(format!("{name}{SUFFIX}"))
    }

    pub fn read(&self, name: Key) -> Option<Pack> {
        let file = File::open(self.path_of(name)).ok()?;
        self.check().and_then(|()| file.metadata()).and_then(require_private).ok()?;
        Pack::map(&file)
    }

    pub fn write(&self, name: Key) -> io::Result<PackWriter> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        self.check()?;
        self.trim()?;
        let file = tempfile::Builder::new().prefix("unfinished-").suffix(SUFFIX).tempfile_in(&self.0)?;
        Ok(PackWriter::new(file, self.path_of(name)))
    }

    pub fn remove(&self, name: Key) -> io::Result<()> {
        fs::remove_file(self.path_of(name))
    }

    fn files(&self) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let entries = match self.0.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?.flatten(),
        };
        let ours = entries.filter(|entry| entry.file_name().as_encoded_bytes().ends_with(SUFFIX.as_bytes()));
        Ok(ours.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect())
    }

    /// Leaves room for one more file.
    fn trim(&self) -> io::Result<()> {
        let mut files = self.files()?;
        files.sort_by_key(|(_, metadata)| std::cmp::Reverse(metadata.atime().max(metadata.mtime())));
        let mut bytes = PackWriter::MAX_BYTES as u64;
        for (count, (path, metadata)) in (1..).zip(files) {
            bytes += metadata.len();
            if bytes > MAX_BYTES || count >= MAX_FILES {
                // Another process may be doing the same.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    pub fn usage(&self) -> io::Result<Usage> {
        let files = self.files()?;
        let bytes = files.iter().map(|(_, metadata)| metadata.len()).sum();
        Ok(Usage { files: files.len(), bytes, max_bytes: MAX_BYTES })
    }

    pub fn clear(&self) -> io::Result<()> {
        self.files()?.into_iter().try_for_each(|(path, _)| fs::remove_file(path))
    }
}
