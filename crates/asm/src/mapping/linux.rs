//! The memory is mapped twice: once to be written, and once to be executed.

use super::view::View;
use libc::{MAP_ANONYMOUS, MAP_SHARED, PROT_EXEC, PROT_READ, PROT_WRITE};
use std::{fs::File, io, os::fd::FromRawFd};

pub struct CodeMapping {
    writable: View,
    executable: View,
    /// The bytes from the start that have memory.
    supplied: usize,
    written: usize,
}

impl CodeMapping {
    /// Pages take no memory until they are written. `perf` reads names from a map only for memory with no file.
    pub fn new(len: usize, is_profiled: bool) -> io::Result<CodeMapping> {
        let (writable, executable) = if is_profiled { map_anonymous(len) } else { map_file(len) }?;
        Ok(CodeMapping { writable, executable, supplied: 0, written: 0 })
    }

    pub fn address(&self) -> usize {
        self.executable.address()
    }

    pub fn len(&self) -> usize {
        self.executable.len
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let end = offset + bytes.len();
        self.supply(end);
        // SAFETY: there are no references to the writable view.
        unsafe { self.writable.write(offset, bytes) };
        #[cfg(target_arch = "aarch64")]
        make_visible_to_fetches(self.address() + offset..self.address() + end, offset < self.written);
        self.written = self.written.max(end);
    }

    /// One page at a time, each would cost a fault in both views. A small program's code is left to do that.
    fn supply(&mut self, end: usize) {
        const BATCH: usize = 64 << 10;
        if end > self.supplied.max(BATCH / 4) {
            let start = std::mem::replace(&mut self.supplied, end.next_multiple_of(BATCH).min(self.writable.len));
            let address = self.writable.start.as_ptr().wrapping_add(start);
            // SAFETY: the advice changes no contents, and a refusal costs only speed.
            unsafe { libc::madvise(address.cast(), self.supplied - start, libc::MADV_POPULATE_WRITE) };
        }
    }
}

fn map_file(len: usize) -> io::Result<(View, View)> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"propfan-code".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is open, and nothing else owns it.
    let file = unsafe { File::from_raw_fd(descriptor) };
    file.set_len(len as u64)?;
    let map = |protection| View::map(len, PROT_READ | protection, MAP_SHARED, descriptor);
    Ok((map(PROT_WRITE)?, map(PROT_EXEC)?))
}

fn map_anonymous(len: usize) -> io::Result<(View, View)> {
    let writable = View::map(len, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1)?;
    // SAFETY: with an old size of zero, this makes a second view of shared memory and changes nothing else.
    let start = unsafe { libc::mremap(writable.start.as_ptr().cast(), 0, len, libc::MREMAP_MAYMOVE) };
    let executable = View::at(start, len)?;
    // SAFETY: nothing uses the new view yet.
    if unsafe { libc::mprotect(start, len, PROT_READ | PROT_EXEC) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((writable, executable))
}

/// The instruction cache does not follow the data cache. Both are told by the address at which the code runs.
#[cfg(target_arch = "aarch64")]
fn make_visible_to_fetches(code: std::ops::Range<usize>, is_reused: bool) {
    use std::arch::asm;
    let cache_type: usize;
    // SAFETY: Linux lets programs read this register, and maintain the caches of memory that they can read.
    unsafe {
        asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack, preserves_flags));
        let lines = |field: usize| {
            let bytes = 4 << (cache_type >> field & 15);
            (code.start / bytes * bytes..code.end).step_by(bytes)
        };
        lines(16).for_each(|line| asm!("dc cvau, {}", in(reg) line, options(nostack, preserves_flags)));
        asm!("dsb ish", options(nostack, preserves_flags));
        lines(0).for_each(|line| asm!("ic ivau, {}", in(reg) line, options(nostack, preserves_flags)));
        asm!("dsb ish", "isb", options(nostack, preserves_flags));
    }
    // QEMU before 8.1 ignores all that, and forgets what it has translated only when a page stops being executable.
    if is_reused {
        // SAFETY: the pages hold the code of one runtime, whose thread is here.
        unsafe {
            let start = code.start & !(libc::getauxval(libc::AT_PAGESZ) as usize - 1);
            libc::mprotect(start as *mut _, code.end - start, PROT_READ);
            libc::mprotect(start as *mut _, code.end - start, PROT_READ | PROT_EXEC);
        }
    }
}
