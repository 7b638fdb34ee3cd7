//! Gives out executable memory, from chunks that are mapped when first needed.
//!
//! Invariant: every byte of a chunk is in exactly one `Code` or one free range, and no two free
//! ranges of a chunk touch. So a chunk stays mapped for as long as it holds any code.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io, ptr, slice};

use crate::mapping::CodeMapping;

const CHUNK_BYTES: usize = 1 << 20;

/// The executable memory of one runtime. A clone is another handle to the same memory.
#[derive(Clone, Default)]
pub struct CodeSpace(Arc<Mutex<Chunks>>);

impl CodeSpace {
    /// All code starts at a multiple of this.
    pub const ALIGNMENT: usize = 32;

    /// Maps nothing yet.
    pub fn new() -> CodeSpace {
        CodeSpace::default()
    }

    /// A space in which `perf` can name code.
    pub fn profiled() -> CodeSpace {
        CodeSpace(Arc::new(Mutex::new(Chunks { is_profiled: true, ..Chunks::default() })))
    }

    /// Copies position-independent code to where it can run. It fails if the system refuses such memory.
    pub fn install(&self, bytes: &[u8]) -> io::Result<Code> {
        let mut chunks = self.lock();
        let address = chunks.allocate(footprint(bytes.len()))?;
        let chunk = chunks.containing(address);
        chunk.write(address - chunk.address(), bytes);
        Ok(Code { space: self.clone(), address, len: bytes.len() })
    }

    /// How much memory the live code takes.
    pub fn used_bytes(&self) -> usize {
        self.lock().used
    }

    fn lock(&self) -> MutexGuard<'_, Chunks> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn footprint(len: usize) -> usize {
    len.max(1).next_multiple_of(CodeSpace::ALIGNMENT)
}

/// Installed code. Dropping it frees its memory, so it must outlive every call into it.
pub struct Code {
    space: CodeSpace,
    address: usize,
    len: usize,
}

impl Code {
    /// The address of the first byte.
    #[inline]
    pub fn entry(&self) -> *const u8 {
        ptr::with_exposed_provenance(self.address)
    }

    /// The address of a label, from `Assembly::offset`.
    #[inline]
    pub fn address_at(&self, offset: u32) -> *const u8 {
        debug_assert!(offset as usize <= self.len);
        self.entry().wrapping_add(offset as usize)
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the range is mapped readable while `self` lives, and nothing writes to it until it is freed.
        unsafe { slice::from_raw_parts(self.entry(), self.len) }
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Code({} bytes at {:#x})", self.len, self.address)
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        self.space.lock().free(self.address, footprint(self.len));
    }
}

/// Everything here is keyed by executable addresses.
#[derive(Default)]
struct Chunks {
    mappings: BTreeMap<usize, CodeMapping>,
    free_by_address: BTreeMap<usize, usize>,
    /// Sizes and addresses, to find the best fit.
    free_by_size: BTreeSet<(usize, usize)>,
    used: usize,
    is_profiled: bool,
}

impl Chunks {
    fn containing(&mut self, address: usize) -> &mut CodeMapping {
        self.mappings.range_mut(..=address).next_back().expect("the address is in a chunk").1
    }

    fn add_free(&mut self, address: usize, size: usize) {
        self.free_by_address.insert(address, size);
        self.free_by_size.insert((size, address));
    }

    /// Returns the size of the free range that started at `address`, or zero.
    fn take_free(&mut self, address: usize) -> usize {
        let size = self.free_by_address.remove(&address).unwrap_or(0);
        self.free_by_size.remove(&(size, address));
        size
    }

    fn allocate(&mut self, size: usize) -> io::Result<usize> {
        let (address, available) = match self.free_by_size.range((size, 0)..).next() {
            Some(&(_, address)) => (address, self.take_free(address)),
            None => {
                let mapping = CodeMapping::new(size.next_multiple_of(CHUNK_BYTES), self.is_profiled)?;
                let range = (mapping.address(), mapping.len());
                self.mappings.insert(range.0, mapping);
                range
            }
        };
        if available > size {
            self.add_free(address + size, available - size);
        }
        self.used += size;
        Ok(address)
    }

    fn free(&mut self, mut address: usize, mut size: usize) {
        self.used -= size;
        let chunk = self.containing(address);
        let (chunk_start, chunk_len) = (chunk.address(), chunk.len());
        if address + size < chunk_start + chunk_len {
            size += self.take_free(address + size);
        }
        if let Some((&before, &gap)) = self.free_by_address.range(chunk_start..address).next_back()
            && before + gap == address
        {
            size += self.take_free(before);
            address = before;
        }
        if size == chunk_len && (self.mappings.len() > 1 || chunk_len > CHUNK_BYTES) {
            self.mappings.remove(&chunk_start);
        } else {
            self.add_free(address, size);
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn freed_ranges_are_merged_and_reused_and_empty_chunks_are_unmapped() {
        let space = CodeSpace::new();
        assert!(space.lock().mappings.is_empty());
        let [a, b, c, kept] = [1, 2, 3, 4].map(|byte| space.install(&[byte; 100]).unwrap());
        let first = a.entry();
        drop((a, c, b));
        let merged = space.install(&[5; 384]).unwrap();
        assert_eq!((merged.entry(), kept.bytes(), space.used_bytes()), (first, &[4; 100][..], 512));
        let huge = space.install(&vec![6; 3 * CHUNK_BYTES]).unwrap();
        assert_eq!((huge.bytes().last(), space.lock().mappings.len()), (Some(&6), 2));
        drop(huge);
        assert_eq!(space.lock().mappings.len(), 1);
        drop(space);
        assert_eq!(merged.bytes(), [5; 384]);
    }

    #[test]
    fn code_is_not_writable_where_it_runs() {
        let code = CodeSpace::new().install(&[0]).unwrap();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let line = maps.lines().find(|line| line.starts_with(&format!("{:x}-", code.address))).unwrap();
        assert!(line.contains(" r-xs "), "{line}");
    }
}
