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
        // SAFETY: the range is inside the writable view, to which there are no references.
        unsafe { self.writable.start.add(offset).copy_from_nonoverlapping(NonNull::from(bytes).cast(), bytes.len()) };
    }

    #[cfg(not(target_os = "linux"))]
    pub fn new(_len: usize) -> io::Result<DualMapping> {
        Err(io::ErrorKind::Unsupported.into())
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
                writable: View::map(&file, len, libc::PROT_READ | libc::PROT_WRITE)?,
                executable: View::map(&file, len, libc::PROT_READ | libc::PROT_EXEC)?,
            })
        }
    }

    impl View {
        fn map(file: &File, len: usize, protection: libc::c_int) -> io::Result<View> {
            // SAFETY: the kernel chooses the address, so no existing mapping is replaced.
            let start = unsafe { libc::mmap(ptr::null_mut(), len, protection, libc::MAP_SHARED, file.as_raw_fd(), 0) };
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
