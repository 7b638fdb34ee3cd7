//! An owned range of addresses.

use std::{ffi::c_int, io, ptr, ptr::NonNull};

/// One mapping of some memory, which is unmapped when dropped.
pub struct View {
    pub start: NonNull<u8>,
    pub len: usize,
}

// SAFETY: a view owns its mapping, which belongs to no thread.
unsafe impl Send for View {}

impl View {
    pub fn map(len: usize, protection: c_int, flags: c_int, descriptor: c_int) -> io::Result<View> {
        // SAFETY: the kernel chooses the address, so no existing mapping is replaced.
        View::at(unsafe { libc::mmap(ptr::null_mut(), len, protection, flags, descriptor, 0) }, len)
    }

    /// Takes over what a system call has just mapped.
    pub fn at(start: *mut libc::c_void, len: usize) -> io::Result<View> {
        let start = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED);
        Ok(View { start: start.ok_or_else(io::Error::last_os_error)?, len })
    }

    pub fn address(&self) -> usize {
        self.start.as_ptr().expose_provenance()
    }

    /// # Safety
    /// This thread may write to the view, and nothing refers to those bytes.
    pub unsafe fn write(&mut self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.len);
        // SAFETY: the range is inside the view.
        unsafe { self.start.add(offset).copy_from_nonoverlapping(NonNull::from(bytes).cast(), bytes.len()) };
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: the view owns exactly this range.
        unsafe { libc::munmap(self.start.as_ptr().cast(), self.len) };
    }
}
