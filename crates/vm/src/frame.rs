//! Frames on the JavaScript stack, which grows down. Every tier uses this layout; `Reg` has the picture.

use crate::{Closure, JsResult, Object, Value};
use propfan_bytecode::Reg;
use std::ptr::NonNull;

/// How every callable is entered. The caller has filled the frame and made it the context's current one.
pub type Entry = extern "C" fn(&mut crate::Cx, Frame) -> JsResult<Value>;

/// What a builtin calls its frame.
pub type Args = Frame;

#[repr(C)]
pub struct FrameHeader {
    pub caller: Option<Frame>,
    pub count: u32,
    /// The offset of the running instruction, or an optimized site: see [`crate::tiering`].
    pub site: u32,
    pub callee: Object,
    pub new_target: Value,
    pub this: Value,
}

/// A frame that has not returned yet.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Frame(NonNull<FrameHeader>);

impl Frame {
    pub const HEADER_WORDS: usize = size_of::<FrameHeader>() / 8;

    /// The words that a caller sets aside for a header and `count` arguments.
    #[inline(always)]
    pub const fn call_words(count: usize) -> usize {
        Self::HEADER_WORDS + if count > Reg::ARGUMENT_SLOTS as usize { count } else { Reg::ARGUMENT_SLOTS as usize }
    }

    /// Writes a header for `count` arguments below `floor`, the lowest address in use.
    ///
    /// # Safety
    /// The stack has room, and the caller writes the arguments before anything reads them.
    #[inline(always)]
    pub unsafe fn push(
        floor: usize,
        caller: Option<Frame>,
        callee: Object,
        new_target: Value,
        this: Value,
        count: usize,
    ) -> Frame {
        let header = (floor - Self::call_words(count) * 8) as *mut FrameHeader;
        // SAFETY: the caller vouches for the room.
        unsafe {
            header.write(FrameHeader { caller, count: count as u32, site: 0, callee, new_target, this });
            Frame(NonNull::new_unchecked(header))
        }
    }

    #[inline(always)]
    fn header<'a>(self) -> &'a FrameHeader {
        // SAFETY: the frame is live, and the callers copy one field out at once.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// The lowest address that the frame uses.
    #[inline(always)]
    pub fn floor(self) -> usize {
        self.address() - self.closure().map_or(0, |closure| closure.code.locals.get() as usize * 8)
    }

    #[inline(always)]
    pub fn caller(self) -> Option<Frame> {
        self.header().caller
    }

    #[inline(always)]
    pub fn callee(self) -> Object {
        self.header().callee
    }

    #[inline(always)]
    pub fn closure(self) -> Option<Closure> {
        self.callee().cast()
    }

    #[inline(always)]
    pub fn this(self) -> Value {
        self.header().this
    }

    /// None in a plain call.
    #[inline(always)]
    pub fn new_target(self) -> Option<Object> {
        self.header().new_target.as_object()
    }

    #[inline(always)]
    pub fn site(self) -> u32 {
        self.header().site
    }

    #[inline(always)]
    pub fn set_site(self, site: u32) {
        // SAFETY: the frame is live.
        unsafe { (*self.0.as_ptr()).site = site };
    }

    /// The actual arguments, which last as long as the call.
    #[inline(always)]
    pub fn all<'a>(self) -> &'a [Value] {
        // SAFETY: the caller wrote `count` values after the header.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(1).cast(), self.header().count as usize) }
    }

    /// An argument, or `undefined`.
    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        self.all().get(index).copied().unwrap_or_default()
    }

    /// The arguments from `first` on.
    #[inline(always)]
    pub fn rest<'a>(self, first: usize) -> &'a [Value] {
        self.all().get(first..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn register(self, reg: Reg) -> *mut Value {
        self.slot(reg.slot())
    }

    #[inline(always)]
    pub fn slot(self, slot: isize) -> *mut Value {
        self.0.as_ptr().cast::<Value>().wrapping_offset(slot)
    }

    /// Where an argument goes.
    #[inline(always)]
    pub fn argument(self, index: usize) -> *mut Value {
        self.slot((Self::HEADER_WORDS + index) as isize)
    }
}
