//! Virtual memory and stack bounds.

use std::io;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Mapping, first touches and unmapping are most of what a short-lived runtime costs, so a few mappings are kept.
const MAX_KEPT: usize = 8;

fn kept() -> MutexGuard<'static, Vec<Mapping>> {
    static KEPT: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Address space that takes memory only where it is touched. It starts as zeros, or as the last one of its size was
/// left for [reuse](Mapping::keep_for_reuse).
pub struct Mapping {
    start: usize,
    bytes: usize,
    is_reusable: bool,
}

impl Mapping {
    pub fn new(bytes: usize) -> io::Result<Mapping> {
        if let Some(mapping) = kept().extract_if(.., |mapping| mapping.bytes == bytes).next() {
            return Ok(mapping);
        }
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: an anonymous mapping at an address of the kernel's choice overlaps nothing.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            let error = io::Error::last_os_error();
            kept().clear();
            return Err(error);
        }
        Ok(Mapping { start: start as usize, bytes, is_reusable: false })
    }

    /// Lets the mapping outlive its drop. Little of it has memory, and all that its next user expects to be zero is.
    pub(crate) fn keep_for_reuse(&mut self) {
        self.is_reusable = true;
    }

    /// The same for a stack, which gives back all but its top.
    ///
    /// # Safety
    /// Nothing needs its contents.
    pub unsafe fn keep_stack_for_reuse(&mut self) {
        const TOP: usize = 64 << 10;
        // SAFETY: the caller gives up the contents.
        unsafe { self.release(self.start..self.start + self.bytes.saturating_sub(TOP)) };
        self.keep_for_reuse();
    }

    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.bytes
    }

    /// Gives the memory back to the system.
    ///
    /// # Safety
    /// `range` is whole pages of this mapping whose contents nothing needs.
    pub(crate) unsafe fn release(&self, range: Range<usize>) {
        // SAFETY: the caller gives up the contents.
        unsafe { libc::madvise(range.start as *mut _, range.len(), libc::MADV_DONTNEED) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if self.is_reusable {
            let mut kept = kept();
            let oldest = (kept.len() == MAX_KEPT).then(|| kept.remove(0));
            kept.push(Mapping { is_reusable: false, ..*self });
            return drop((kept, oldest));
        }
        // SAFETY: this value owns the mapping.
        unsafe { libc::munmap(self.start as *mut _, self.bytes) };
    }
}

/// Asks for huge pages, which take far fewer faults. A refusal costs only speed.
pub(crate) fn prefer_huge_pages(range: Range<usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no contents.
    unsafe {
        libc::madvise(range.start as *mut _, range.len(), libc::MADV_HUGEPAGE);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = range;
}

/// Whether another thread that sees a pointer also sees the cell that was written before it. The concurrent marker
/// needs that. Elsewhere it would take a fence at every allocation, so marking is incremental.
pub(crate) const STORES_KEEP_ORDER: bool = cfg!(target_arch = "x86_64");

pub(crate) fn has_several_cores() -> bool {
    static ANSWER: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().is_ok_and(|count| count.get() > 1));
    *ANSWER
}

/// An address close to the top of the native stack.
#[inline(always)]
pub fn native_stack_pointer() -> usize {
    let marker = std::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr() as usize
}

/// The addresses of the current thread's stack.
pub fn native_stack_bounds() -> Range<usize> {
    thread_local!(static BOUNDS: Range<usize> = query_stack_bounds());
    BOUNDS.with(Range::clone)
}

/// For the first thread, the C library reads `/proc`, which is a tenth of a short program's time.
#[cfg(target_os = "linux")]
fn first_stack_bounds() -> Option<Range<usize>> {
    /// The kernel maps nothing this close to the stack, whatever the limit was at the start.
    const MIN_GAP: usize = 128 << 20;
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the calls only fill `limit`.
    let name = unsafe { (libc::getrlimit(libc::RLIMIT_STACK, &mut limit), libc::getauxval(libc::AT_EXECFN)).1 };
    // The program's name is the last thing on that stack.
    let top = name as usize + libc::PATH_MAX as usize + (64 << 10);
    let bounds = top.checked_sub(limit.rlim_cur as usize)?..name as usize;
    (bounds.len() <= MIN_GAP && bounds.contains(&native_stack_pointer())).then_some(bounds)
}

#[cfg(target_os = "linux")]
fn query_stack_bounds() -> Range<usize> {
    if let Some(bounds) = first_stack_bounds() {
        return bounds;
    }
    // SAFETY: each call gets pointers to locals of the types that it fills, and `attributes` is read only once filled.
    unsafe {
        let mut attributes = std::mem::MaybeUninit::uninit();
        let status = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr());
        assert_eq!(status, 0, "the system does not say where this thread's stack is");
        let (mut low, mut bytes) = (std::ptr::null_mut(), 0);
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut bytes);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        low as usize..low as usize + bytes
    }
}

#[cfg(target_os = "macos")]
fn query_stack_bounds() -> Range<usize> {
    // SAFETY: both functions accept the current thread.
    unsafe {
        let high = libc::pthread_get_stackaddr_np(libc::pthread_self()) as usize;
        high - libc::pthread_get_stacksize_np(libc::pthread_self())..high
    }
}

/// The registers that may hold the only copy of a caller's pointer, and the stack pointer.
#[inline(always)]
pub(crate) fn callee_saved_registers() -> ([u64; 20], usize) {
    let mut words = [0; 20];
    let stack_pointer;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: writes six words of `words`.
    unsafe {
        std::arch::asm!(
            "mov [rdi], rbx", "mov [rdi+8], rbp", "mov [rdi+16], r12", "mov [rdi+24], r13", "mov [rdi+32], r14",
            "mov [rdi+40], r15", "mov rax, rsp",
            in("rdi") words.as_mut_ptr(), out("rax") stack_pointer, options(nostack, preserves_flags),
        );
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: writes twenty words of `words`.
    unsafe {
        std::arch::asm!(
            "stp x19, x20, [x0]", "stp x21, x22, [x0, 16]", "stp x23, x24, [x0, 32]", "stp x25, x26, [x0, 48]",
            "stp x27, x28, [x0, 64]", "stp x29, x30, [x0, 80]", "stp d8, d9, [x0, 96]", "stp d10, d11, [x0, 112]",
            "stp d12, d13, [x0, 128]", "stp d14, d15, [x0, 144]", "mov x1, sp",
            in("x0") words.as_mut_ptr(), out("x1") stack_pointer, options(nostack, preserves_flags),
        );
    }
    (words, stack_pointer)
}

#[inline(always)]
pub(crate) fn prefetch(address: u64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect that a program can see.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address as *const _);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
