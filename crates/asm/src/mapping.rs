//! Memory that is mapped twice: once to be written, and once to be executed.

use std::{io, ptr::NonNull};

/// One mapping of the memory, which is unmapped when dropped.
struct View {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: a view owns its mapping, which belongs to no thread.
unsafe impl Send for View {}

pub(crate) struct DualMapping {
    writable: View,
    executable: View,
    /// The bytes from the start that have memory.
    supplied: usize,
}

impl DualMapping {
    /// The address of the executable view.
    pub fn address(&self) -> usize {
        self.executable.start.as_ptr().expose_provenance()
    }

    pub fn len(&self) -> usize {
        self.executable.len
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.writable.len);
        #[cfg(target_os = "linux")]
        self.supply(offset + bytes.len());
        // SAFETY: the range is inside the writable view, to which there are no references.
        unsafe { self.writable.start.add(offset).copy_from_nonoverlapping(NonNull::from(bytes).cast(), bytes.len()) };
    }

    #[cfg(not(target_os = "linux"))]
    pub fn new(_len: usize) -> io::Result<DualMapping> {
        Err(io::ErrorKind::Unsupported.into())
    }

    #[cfg(not(target_os = "linux"))]
    pub fn anonymous(len: usize) -> io::Result<DualMapping> {
        DualMapping::new(len)
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::os::fd::{AsRawFd, FromRawFd};
    use std::{fs::File, ptr};

    use super::{DualMapping, NonNull, View, io};

    impl DualMapping {
        /// Pages take no memory until they are written.
        pub fn new(len: usize) -> io::Result<DualMapping> {
            // SAFETY: the name is a C string.
            let descriptor = unsafe { libc::memfd_create(c"propfan-code".as_ptr(), libc::MFD_CLOEXEC) };
            if descriptor < 0 {
                return Err(io::Error::last_os_error());
            }
            // SAFETY: the descriptor is open, and nothing else owns it.
            let file = unsafe { File::from_raw_fd(descriptor) };
            file.set_len(len as u64)?;
            Ok(DualMapping {
                writable: View::map(Some(&file), len, libc::PROT_READ | libc::PROT_WRITE)?,
                executable: View::map(Some(&file), len, libc::PROT_READ | libc::PROT_EXEC)?,
                supplied: 0,
            })
        }

        /// One page at a time, each would cost a fault in both views. A small program's code is left to do that.
        pub(super) fn supply(&mut self, end: usize) {
            const BATCH: usize = 64 << 10;
            if end > self.supplied.max(BATCH / 4) {
                let start = std::mem::replace(&mut self.supplied, end.next_multiple_of(BATCH).min(self.writable.len));
                let address = self.writable.start.as_ptr().wrapping_add(start);
                // SAFETY: the advice changes no contents, and a refusal costs only speed.
                unsafe { libc::madvise(address.cast(), self.supplied - start, libc::MADV_POPULATE_WRITE) };
            }
        }

        /// The same with no file behind it, which is the only kind of memory whose names `perf` reads from a map.
        pub fn anonymous(len: usize) -> io::Result<DualMapping> {
            let writable = View::map(None, len, libc::PROT_READ | libc::PROT_WRITE)?;
            // SAFETY: with an old size of zero, this makes a second view of shared memory and changes nothing else.
            let start = unsafe { libc::mremap(writable.start.as_ptr().cast(), 0, len, libc::MREMAP_MAYMOVE) };
            let executable = View::at(start, len)?;
            // SAFETY: nothing uses the new view yet.
            if unsafe { libc::mprotect(start, len, libc::PROT_READ | libc::PROT_EXEC) } != 0 {
                return Err(io::Error::last_os_error());
            }
            Ok(DualMapping { writable, executable, supplied: 0 })
        }
    }

    impl View {
        fn map(file: Option<&File>, len: usize, protection: libc::c_int) -> io::Result<View> {
            let (flags, descriptor) = file.map_or((libc::MAP_ANONYMOUS, -1), |file| (0, file.as_raw_fd()));
            // SAFETY: the kernel chooses the address, so no existing mapping is replaced.
            View::at(
                unsafe { libc::mmap(ptr::null_mut(), len, protection, libc::MAP_SHARED | flags, descriptor, 0) },
                len,
            )
        }

        fn at(start: *mut libc::c_void, len: usize) -> io::Result<View> {
            let start = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED);
            Ok(View { start: start.ok_or_else(io::Error::last_os_error)?, len })
        }
    }

    impl Drop for View {
        fn drop(&mut self) {
            // SAFETY: the view owns exactly this range.
            unsafe { libc::munmap(self.start.as_ptr().cast(), self.len) };
        }
    }
}
