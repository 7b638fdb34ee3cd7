//! The part of a buffer that a typed array or a data view shows.

use super::ArrayBuffer;
use super::buffer::detached_error;
use super::memory::Span;
use propfan_vm::{Cx, JsResult, Throw, Trace, Tracer, Value, View};

#[repr(C)]
pub(super) struct Window {
    view: View,
    offset: usize,
    /// In bytes. Without one, the window ends where a resizable buffer does.
    length: Option<usize>,
    /// The logarithm of an element's size.
    shift: u32,
}

impl Trace for Window {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.view.trace(tracer);
    }
}

impl Window {
    /// Throws unless `count` elements of `size` bytes, or else all from `offset` on, fit the attached buffer.
    #[inline]
    pub fn new(cx: &mut Cx, buffer: ArrayBuffer, offset: u64, count: Option<u64>, size: usize) -> JsResult<Window> {
        buffer.check_attached(cx)?;
        let (offset, all, shift) = (offset as usize, buffer.span(), size.trailing_zeros());
        assert!(offset & (size - 1) == 0);
        let Some(room) = all.length.checked_sub(offset) else {
            return Err(cx.range_error(format_args!("Start offset {offset} is outside the bounds of the buffer")));
        };
        let length = match count {
            Some(count) if count as usize > room >> shift => {
                return Err(cx.range_error(format_args!("Invalid typed array length: {count}")));
            }
            Some(count) => Some((count as usize) << shift),
            None if buffer.is_resizable() => None,
            None if room & (size - 1) != 0 => {
                return Err(cx.range_error(format_args!("byte length of the buffer should be a multiple of {size}")));
            }
            None => Some(room),
        };
        let fast_length = length.filter(|_| buffer.is_shared() || !buffer.is_resizable()).unwrap_or(0) >> shift;
        let fast_length = if i32::try_from(fast_length).is_ok() { fast_length } else { 0 };
        let view = View { buffer: buffer.object().into(), data: all.part(offset, 0).address(), fast_length };
        Ok(Window { view, offset, length, shift })
    }

    #[inline(always)]
    pub fn buffer(&self) -> ArrayBuffer {
        // SAFETY: `new` stored a buffer.
        unsafe { ArrayBuffer::from_object(self.view.buffer.get()) }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn tracks_length(&self) -> bool {
        self.length.is_none()
    }

    /// `None` if the buffer is detached, or has become too short.
    #[inline(always)]
    pub fn span(&self) -> Option<Span> {
        let buffer = self.buffer();
        if buffer.is_detached() {
            return None;
        }
        let length =
            if self.view.fast_length == 0 { self.present_length()? } else { self.view.fast_length << self.shift };
        // SAFETY: an attached buffer's memory never moves, and has this many bytes from the offset on.
        Some(unsafe { Span::new(buffer.object(), self.view.data, length) })
    }

    fn present_length(&self) -> Option<usize> {
        let room = self.buffer().byte_length().checked_sub(self.offset)?;
        Some(self.length.unwrap_or(room >> self.shift << self.shift)).filter(|&length| length <= room)
    }

    #[inline(always)]
    pub fn valid_span(&self, cx: &mut Cx) -> JsResult<Span> {
        self.span().ok_or_else(|| self.out_of_bounds(cx))
    }

    #[cold]
    fn out_of_bounds(&self, cx: &mut Cx) -> Throw {
        if self.buffer().is_detached() {
            detached_error(cx)
        } else {
            cx.type_error("The view is outside the bounds of its ArrayBuffer")
        }
    }
}

/// An optional length argument.
pub(super) fn to_count(cx: &mut Cx, length: Value, what: &str) -> JsResult<Option<u64>> {
    (!length.is_undefined()).then(|| length.to_index(cx, what)).transpose()
}
