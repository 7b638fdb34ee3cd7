//! A private, bounded folder of files that hold checksummed records. It knows nothing of what they mean.
//!
//! Whatever is missing or damaged reads as absent, and a file appears only once it is whole.

mod folder;
mod pack;

pub use folder::{Folder, Usage};
pub use pack::{Entry, Pack, PackWriter};

/// Names a file, or a group of records in one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Key([u64; 2]);

impl Key {
    pub fn of(parts: &[&[u8]]) -> Key {
        let hash = twox_hash::XxHash3_128::oneshot;
        let hashes: Vec<_> = parts.iter().map(|part| hash(part)).collect();
        Key(bytemuck::cast(hash(bytemuck::cast_slice(&hashes))))
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}{:016x}", self.0[0], self.0[1])
    }
}
