//! The bytes of buffers, which lie outside the heap and never move.
//!
//! Invariant: the memory is aligned for every element type, has room for its maximum length, and is zero past its length.

use propfan_vm::{Cx, JsResult, Throw};
use std::alloc::Layout;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const ALIGNMENT: usize = 8;
/// The most address space that a resizable buffer may set aside.
const MAX_RESERVED: u64 = 1 << 35;
/// One byte in this many of such address space counts as memory, so that a script cannot use all of it up.
const RESERVED_SHARE: usize = 256;

pub struct Memory {
    data: *mut u8,
    layout: Layout,
    length: AtomicUsize,
    /// What counts toward the memory limit. Shrinking gives no pages back, so it never falls.
    footprint: AtomicUsize,
    /// Only if resizable.
    max_length: Option<usize>,
}

// SAFETY: the memory is owned, and only plain bytes live in it.
unsafe impl Send for Memory {}
// SAFETY: the length is atomic. Scripts may race on the bytes, and any bytes are valid elements.
unsafe impl Sync for Memory {}

fn refuse(cx: &mut Cx) -> Throw {
    cx.range_error("Array buffer allocation failed")
}

/// Counts `bytes` more against the memory limit.
pub(super) fn charge(cx: &mut Cx, bytes: usize) -> JsResult<()> {
    // Buffers take little of the nursery, so waiting for it to fill would let their memory pile up.
    cx.collect_if_due();
    if bytes >= 1 << 20 && !cx.has_room(bytes) {
        return Err(refuse(cx));
    }
    cx.heap.add_external_bytes(bytes);
    Ok(())
}

impl Memory {
    pub(super) fn empty(max_length: Option<usize>) -> Memory {
        Memory {
            data: std::ptr::dangling_mut::<u64>().cast(),
            layout: Layout::new::<()>(),
            length: 0.into(),
            footprint: 0.into(),
            max_length,
        }
    }

    /// Bytes that something else frees.
    pub(super) fn lent(data: *mut u8, length: usize) -> Memory {
        Memory { data, layout: Layout::new::<()>(), length: length.into(), footprint: 0.into(), max_length: None }
    }

    pub(super) fn zeroed(cx: &mut Cx, length: u64, max_length: Option<u64>) -> JsResult<Memory> {
        if max_length.is_some_and(|max| max < length || max > MAX_RESERVED) {
            return Err(cx.range_error("Invalid array buffer max length"));
        }
        let (length, max_length) = (length as usize, max_length.map(|max| max as usize));
        let layout = Layout::from_size_align(max_length.unwrap_or(length), ALIGNMENT).map_err(|_| refuse(cx))?;
        if layout.size() == 0 {
            return Ok(Memory::empty(max_length));
        }
        let footprint = length.max(layout.size() / RESERVED_SHARE);
        charge(cx, footprint)?;
        // SAFETY: the size is not zero.
        let data = unsafe { std::alloc::alloc_zeroed(layout) };
        if data.is_null() {
            return Err(refuse(cx));
        }
        Ok(Memory { data, layout, length: length.into(), footprint: footprint.into(), max_length })
    }

    pub(super) fn from_vec(cx: &mut Cx, bytes: Vec<u8>) -> JsResult<Memory> {
        let mut bytes = bytes.into_boxed_slice();
        if !bytes.as_mut_ptr().cast::<u64>().is_aligned() {
            let memory = Memory::zeroed(cx, bytes.len() as u64, None)?;
            // SAFETY: the new memory is as long as `bytes`.
            unsafe { memory.data.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            return Ok(memory);
        }
        charge(cx, bytes.len())?;
        Ok(Memory {
            layout: Layout::for_value(&*bytes),
            length: bytes.len().into(),
            footprint: bytes.len().into(),
            max_length: None,
            data: Box::into_raw(bytes).cast(),
        })
    }

    #[inline(always)]
    pub(super) fn data(&self) -> *mut u8 {
        self.data
    }

    #[inline(always)]
    pub(super) fn length(&self) -> usize {
        self.length.load(SeqCst)
    }

    pub(super) fn footprint(&self) -> usize {
        self.footprint.load(SeqCst)
    }

    #[inline(always)]
    pub(super) fn max_length(&self) -> Option<usize> {
        self.max_length
    }

    /// False, with no change, if `length` is past the maximum or, unless the memory `may_shrink`, below the present one.
    pub(super) fn resize(&self, length: usize, may_shrink: bool) -> bool {
        let is_allowed = |old| self.max_length.is_some_and(|max| length <= max) && (may_shrink || length >= old);
        let Ok(old) = self.length.try_update(SeqCst, SeqCst, |old| is_allowed(old).then_some(length)) else {
            return false;
        };
        self.footprint.fetch_max(length, SeqCst);
        // SAFETY: both lengths are within the maximum.
        unsafe { self.data.add(length).write_bytes(0, old.saturating_sub(length)) };
        true
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.layout.size() != 0 {
            // SAFETY: the global allocator gave out `data` with this layout.
            unsafe { std::alloc::dealloc(self.data, self.layout) };
        }
    }
}

/// Some of a buffer's bytes. It is used up before any script runs, since that could detach the buffer.
#[derive(Clone, Copy)]
pub(super) struct Span {
    data: *mut u8,
    pub length: usize,
    /// Keeps the buffer on the stack, and so alive, for as long as the span is.
    owner: propfan_vm::Object,
}

impl Span {
    /// # Safety
    /// `owner` is a buffer that has these bytes.
    #[inline(always)]
    pub unsafe fn new(owner: propfan_vm::Object, data: *mut u8, length: usize) -> Span {
        Span { data, length, owner }
    }

    /// As much of the `length` bytes from `start` as there is.
    #[inline(always)]
    pub fn part(self, start: usize, length: usize) -> Span {
        let start = start.min(self.length);
        Span { data: self.data.wrapping_add(start), length: length.min(self.length - start), ..self }
    }

    #[inline(always)]
    pub fn address(self) -> *mut u8 {
        self.data
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.data < other.data.wrapping_add(other.length) && other.data < self.data.wrapping_add(self.length)
    }

    /// Copies as much as both spans have. They may overlap.
    #[inline]
    pub fn copy_from(self, source: Span) {
        // SAFETY: both spans have this many bytes.
        unsafe { self.data.copy_from(source.data, self.length.min(source.length)) };
    }

    /// The element at a byte offset.
    #[inline(always)]
    pub fn load(self, element: super::Element, offset: usize) -> Option<u64> {
        // SAFETY: the span has the element's bytes.
        (self.part(offset, element.size()).length == element.size())
            .then(|| unsafe { element.load(self.data.add(offset)) })
    }

    #[inline(always)]
    pub fn store(self, element: super::Element, offset: usize, bits: u64) -> Option<()> {
        // SAFETY: the span has the element's bytes.
        (self.part(offset, element.size()).length == element.size())
            .then(|| unsafe { element.store(self.data.add(offset), bits) })
    }

    /// Lends the span, which is aligned for them, as integers or floats. `work` runs no script and borrows no other span.
    #[inline(always)]
    pub fn with<T: Scalar, R>(self, work: impl FnOnce(&mut [T]) -> R) -> R {
        assert!(self.data.cast::<T>().is_aligned());
        // SAFETY: the bytes are there and aligned, and any are a valid `T`.
        let result = work(unsafe { std::slice::from_raw_parts_mut(self.data.cast(), self.length / size_of::<T>()) });
        std::hint::black_box(self.owner);
        result
    }
}

/// A type whose every bit pattern is a value.
pub(super) trait Scalar: Copy {}

macro_rules! scalars {
    ($($type:ty)*) => { $(impl Scalar for $type {})* };
}
scalars!(u8 i8 u16 i16 u32 i32 u64 i64);
