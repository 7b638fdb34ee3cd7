//! One file: its records, then their entries in the order of their keys, then the number of those.
//!
//! A record's checksum covers its key too, so a damaged entry can only make a record go missing.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::Range;
use std::path::PathBuf;

use memmap2::Mmap;
use tempfile::NamedTempFile;

use crate::Key;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Entry {
    pub group: Key,
    pub item: u32,
    /// How many times the file has been written since the record was of use.
    pub age: u32,
    offset: u32,
    length: u32,
    checksum: u64,
}

fn checksum(Key([low, high]): Key, item: u32, record: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot_with_seed(low.wrapping_add(item.into()), record) ^ high
}

pub struct Pack(Mmap);

impl Pack {
    pub(crate) fn map(file: &File) -> Option<Pack> {
        // SAFETY: only this user can write to the file, and we replace files whole and never change one.
        unsafe { Mmap::map(file) }.ok().map(Pack)
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    pub fn entries(&self) -> &[Entry] {
        let find = || {
            let (rest, count) = self.0.split_last_chunk()?;
            let length = (u32::from_le_bytes(*count) as usize).checked_mul(size_of::<Entry>())?;
            bytemuck::try_cast_slice(&rest[rest.len().checked_sub(length)?..]).ok()
        };
        find().unwrap_or_default()
    }

    pub fn record(&self, entry: &Entry) -> Option<&[u8]> {
        let record = self.0.get(entry.offset as usize..)?.get(..entry.length as usize)?;
        (checksum(entry.group, entry.item, record) == entry.checksum).then_some(record)
    }

    pub fn find(&self, group: Key, item: u32) -> Option<&[u8]> {
        self.find_among(self.positions_of(group), group, item)
    }

    /// Where a group's entries are.
    pub fn positions_of(&self, group: Key) -> Range<usize> {
        let entries = self.entries();
        entries.partition_point(|entry| entry.group < group)..entries.partition_point(|entry| entry.group <= group)
    }

    pub fn find_among(&self, positions: Range<usize>, group: Key, item: u32) -> Option<&[u8]> {
        let entries = self.entries().get(positions)?;
        let entry = &entries[entries.binary_search_by_key(&item, |entry| entry.item).ok()?];
        self.record(entry).filter(|_| entry.group == group)
    }
}

/// Dropping it leaves nothing behind.
pub struct PackWriter {
    file: BufWriter<NamedTempFile>,
    destination: PathBuf,
    entries: Vec<Entry>,
    length: usize,
}

impl PackWriter {
    pub(crate) const MAX_BYTES: usize = 128 << 20;

    pub(crate) fn new(file: NamedTempFile, destination: PathBuf) -> PackWriter {
        PackWriter { file: BufWriter::with_capacity(64 << 10, file), destination, entries: Vec::new(), length: 0 }
    }

    /// Replaces any earlier record of this key. After an error other than `FileTooLarge`, the file is of no use.
    pub fn add(&mut self, group: Key, item: u32, age: u32, record: &[u8]) -> io::Result<()> {
        if self.length + record.len() + (self.entries.len() + 2) * size_of::<Entry>() > Self::MAX_BYTES {
            return Err(ErrorKind::FileTooLarge.into());
        }
        self.file.write_all(record)?;
        let (offset, length, checksum) = (self.length as u32, record.len() as u32, checksum(group, item, record));
        self.entries.push(Entry { group, item, age, offset, length, checksum });
        self.length += record.len();
        Ok(())
    }

    /// Makes these groups' records new again.
    pub fn renew(&mut self, is_used: impl Fn(Key) -> bool) {
        self.entries.iter_mut().filter(|entry| is_used(entry.group)).for_each(|entry| entry.age = 0);
    }

    pub fn commit(mut self) -> io::Result<()> {
        self.entries.sort_unstable_by_key(|entry| (entry.group, entry.item, !entry.offset));
        self.entries.dedup_by_key(|entry| (entry.group, entry.item));
        self.file.write_all(&[0; 8][..self.length.next_multiple_of(align_of::<Entry>()) - self.length])?;
        self.file.write_all(bytemuck::cast_slice(&self.entries))?;
        self.file.write_all(&(self.entries.len() as u32).to_le_bytes())?;
        let file = self.file.into_inner()?;
        // Renaming over a file makes some file systems write the new one out first, which a cache has no need of.
        _ = std::fs::remove_file(&self.destination);
        file.persist(self.destination).map(drop).map_err(io::Error::from)
    }
}
