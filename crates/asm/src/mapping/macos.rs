//! The memory is mapped once, with `MAP_JIT`: on Apple silicon, a thread either writes it or runs it.

use super::view::View;
use libc::{MAP_ANON, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};
use std::io;

unsafe extern "C" {
    fn sys_icache_invalidate(start: *mut libc::c_void, len: usize);
}

pub struct CodeMapping(View);

impl CodeMapping {
    /// It fails under the hardened runtime, unless the program has the entitlement `allow-jit`.
    pub fn new(len: usize, _is_profiled: bool) -> io::Result<CodeMapping> {
        View::map(len, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT, -1).map(CodeMapping)
    }

    pub fn address(&self) -> usize {
        self.0.address()
    }

    pub fn len(&self) -> usize {
        self.0.len
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        // SAFETY: this thread runs no generated code while it may write, and nothing refers to a free range.
        unsafe {
            libc::pthread_jit_write_protect_np(0);
            self.0.write(offset, bytes);
            libc::pthread_jit_write_protect_np(1);
            sys_icache_invalidate(self.0.start.add(offset).as_ptr().cast(), bytes.len());
        }
    }
}
