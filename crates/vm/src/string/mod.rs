//! Strings: Latin-1 or UTF-16; flat, a slice of a flat one, or a rope that is flattened when its text is first read.

mod atoms;
pub mod bytes;
mod chars;
mod ropes;
mod slivers;

pub(crate) use atoms::Atoms;
pub use atoms::StaticName;
pub use chars::{Chars, StringBuilder};
pub(crate) use slivers::detach_slivers;

use crate::gc::{Age, Tag, cell_types};
use crate::shape::STRING_SHAPE;
use crate::{Cx, Field, Gc, JsResult, Kind, Trace, Value};
use propfan_heap::{Header, Tracer};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{Ordering::Acquire, Ordering::Release, fence};

/// The units are 16 bits wide.
pub const WIDE: u8 = 2;
pub const ATOM: u8 = 4;
/// An atom whose text is an array index, and so no name.
pub const INDEX: u8 = 8;
/// The `hash` field holds the id of the atom with the same text.
pub const KNOWS_ATOM: u8 = 16;
/// A flat string that only slices refer to. Its `hash` field holds how many of its units have been written.
const BUFFER: u8 = 32;

/// A shorter string is copied, which takes no more room than a rope or a slice.
const MIN_INDIRECT_LENGTH: usize = 17;
/// A sum of up to this many bytes is copied, which costs less than flattening it later.
const MAX_JOINED_BYTES: usize = 2 * bytes::MARGIN;

/// The start of every string. A flat string's units follow.
#[repr(C)]
pub struct StringCell {
    header: Header,
    pub length: u32,
    /// Zero until computed.
    hash: Cell<u32>,
}
pub type JsString = Gc<StringCell>;

/// A rope or a slice. Flattening turns a rope into a slice.
#[repr(C)]
pub struct IndirectString {
    string: StringCell,
    /// A rope's left half, or the flat string that a slice is part of.
    pub first: Field<JsString>,
    /// A rope's right half, or a slice's offset as an int32.
    pub second: Field<Value>,
}

cell_types! {
    StringCell: Kind::FlatString | Kind::SliceString | Kind::RopeString,
    IndirectString: Kind::SliceString | Kind::RopeString,
}

impl Trace for StringCell {
    const IS_SHARED: bool = true;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        if self.header.has(KNOWS_ATOM) {
            fence(Acquire);
            tracer.id(self.hash.get());
        }
    }
}

impl JsString {
    pub const MAX_LENGTH: usize = (1 << 29) - 24;

    /// Throws if a string of this length is too long for the language or for the memory limit.
    #[inline]
    pub fn check_length(cx: &mut Cx, length: usize) -> JsResult<()> {
        if length > Self::MAX_LENGTH { Err(cx.range_error("Invalid string length")) } else { cx.ensure_room(length) }
    }

    /// A copy of `chars`, whose length the caller has bounded.
    #[inline(always)]
    pub fn new(cx: &mut Cx, chars: Chars<'_>) -> JsString {
        match chars {
            Chars::Latin1(units) => JsString::from_latin1(cx, units),
            Chars::Utf16(units) => JsString::from_utf16(cx, units),
        }
    }

    #[inline(always)]
    fn from_latin1(cx: &mut Cx, units: &[u8]) -> JsString {
        match *units {
            [] => JsString::empty(),
            [unit] => JsString::from_byte(unit),
            _ => Self::latin1_with(cx, units.len(), |to| bytes::copy(to, units)),
        }
    }

    fn from_utf16(cx: &mut Cx, units: &[u16]) -> JsString {
        match *units {
            [] => JsString::empty(),
            [unit @ ..0x100] => JsString::from_byte(unit as u8),
            _ => JsString::copy_of(cx, Age::Young, Chars::Utf16(units)),
        }
    }

    #[inline]
    pub fn from_unit(cx: &mut Cx, unit: u16) -> JsString {
        u8::try_from(unit).map_or_else(|_| JsString::from_utf16(cx, &[unit]), JsString::from_byte)
    }

    /// For text of bounded length; a [`StringBuilder`] checks the length.
    pub fn from_utf8(cx: &mut Cx, text: &str) -> JsString {
        JsString::from_wtf8(cx, text.as_bytes())
    }

    pub fn from_wtf8(cx: &mut Cx, text: &[u8]) -> JsString {
        if text.is_ascii() {
            return JsString::new(cx, Chars::Latin1(text));
        }
        let mut builder = StringBuilder::with_capacity(text.len());
        builder.push_wtf8(text);
        JsString::new(cx, builder.chars())
    }

    #[inline(always)]
    fn copy_of(cx: &mut Cx, age: Age, chars: Chars<'_>) -> JsString {
        match chars {
            Chars::Utf16(units) if !chars::fits_latin1(units) => {
                Self::flat(cx, age, units.len(), |to| chars.copy_to_utf16(to))
            }
            _ => Self::flat(cx, age, chars.len(), |to| chars.copy_to_latin1(to)),
        }
    }

    /// A Latin-1 string whose every unit `fill` writes. The caller has bounded `length`.
    #[inline(always)]
    pub fn latin1_with(cx: &mut Cx, length: usize, fill: impl FnOnce(&mut [u8])) -> JsString {
        Self::flat(cx, Age::Young, length, fill)
    }

    #[inline(always)]
    pub fn utf16_with(cx: &mut Cx, length: usize, fill: impl FnOnce(&mut [u16])) -> JsString {
        Self::flat(cx, Age::Young, length, fill)
    }

    #[inline(always)]
    fn flat<Unit: Into<u16>>(cx: &mut Cx, age: Age, length: usize, fill: impl FnOnce(&mut [Unit])) -> JsString {
        let tag =
            Tag { kind: Kind::FlatString, flags: if size_of::<Unit>() == 2 { WIDE } else { 0 }, link: STRING_SHAPE };
        let words = (length * size_of::<Unit>()).div_ceil(8);
        let string =
            cx.alloc(age, tag, words, |header| StringCell { header, length: length as u32, hash: Cell::new(0) });
        // SAFETY: the new cell has room for the units, any bytes are valid units, and nothing else refers to it.
        fill(unsafe { std::slice::from_raw_parts_mut(string.units_start().cast(), length) });
        string
    }

    #[inline(always)]
    fn indirect(cx: &mut Cx, kind: Kind, length: usize, wide: bool, first: JsString, second: Value) -> JsString {
        let tag = Tag { kind, flags: if wide { WIDE } else { 0 }, link: STRING_SHAPE };
        let cell = cx.alloc(Age::Young, tag, 0, |header| IndirectString {
            string: StringCell { header, length: length as u32, hash: Cell::new(0) },
            first: first.into(),
            second: second.into(),
        });
        // SAFETY: the cell starts with a `StringCell`.
        unsafe { Gc::from_address(cell.address()) }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.length as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    #[inline(always)]
    pub fn is_wide(self) -> bool {
        self.header.has(WIDE)
    }

    #[inline(always)]
    pub fn is_atom(self) -> bool {
        self.header.has(ATOM)
    }

    #[inline(always)]
    fn units_start(self) -> *mut u8 {
        (self.address() as usize + size_of::<StringCell>()) as *mut u8
    }

    /// The flat string that holds the text of this flat string or slice, and the offset in it.
    #[inline(always)]
    fn base(self) -> (JsString, usize) {
        debug_assert_ne!(self.kind(), Kind::RopeString);
        match self.cast::<IndirectString>() {
            Some(slice) => (slice.first.get(), slice.second.get().bits() as u32 as usize),
            None => (self, 0),
        }
    }

    /// The text of a string that is not a rope, such as an atom.
    #[inline(always)]
    pub(crate) fn flat_chars<'a>(self) -> Chars<'a> {
        let (base, offset) = self.base();
        // SAFETY: the base has `offset + len` units of this width, which never change, and the slice pins it.
        unsafe {
            if self.is_wide() {
                Chars::Utf16(std::slice::from_raw_parts(base.units_start().cast::<u16>().add(offset), self.len()))
            } else {
                Chars::Latin1(std::slice::from_raw_parts(base.units_start().add(offset), self.len()))
            }
        }
    }

    /// The text. It stays valid across allocations for as long as it is on the stack.
    #[inline(always)]
    pub fn chars<'a>(self, cx: &mut Cx) -> Chars<'a> {
        self.flattened(cx).flat_chars()
    }

    /// A string with the same text that is no rope.
    #[inline(always)]
    pub fn flattened(self, cx: &mut Cx) -> JsString {
        if self.kind() == Kind::RopeString { self.flatten(cx) } else { self }
    }

    /// The text, unless this is a rope that has not been read yet.
    #[inline(always)]
    pub fn ready_chars<'a>(self) -> Option<Chars<'a>> {
        (self.kind() != Kind::RopeString).then(|| self.flat_chars())
    }

    #[inline]
    pub fn concat(self, cx: &mut Cx, right: JsString) -> JsResult<JsString> {
        if self.is_empty() || right.is_empty() {
            return Ok(if self.is_empty() { right } else { self });
        }
        let (length, wide) = (self.len() + right.len(), self.is_wide() || right.is_wide());
        if length << u8::from(wide) <= MAX_JOINED_BYTES {
            return Ok(self.joined(cx, right));
        }
        // The longer part has passed this check, so a string that grows by appending needs it once in a mebibyte.
        if length > Self::MAX_LENGTH || length >> 20 != self.len().max(right.len()) >> 20 {
            Self::check_length(cx, length)?;
        }
        Ok(Self::indirect(cx, Kind::RopeString, length, wide, self, right.into()))
    }

    /// Where the units of a narrow string that is no rope start. The cell that holds them has a margin before.
    #[inline(always)]
    fn narrow_start(self) -> *const u8 {
        const { assert!(size_of::<StringCell>() == bytes::MARGIN) };
        let (base, offset) = self.base();
        base.units_start().wrapping_add(offset)
    }

    /// A string of at most [`MAX_JOINED_BYTES`] from these ranges of narrow strings.
    ///
    /// # Safety
    /// No string is a rope or wide, and no range is empty or out of bounds.
    #[inline(always)]
    unsafe fn short<const N: usize>(cx: &mut Cx, pieces: [(JsString, Range<usize>); N]) -> JsString {
        let mut end = pieces.iter().map(|(_, range)| range.len()).sum();
        let string = Self::latin1_with(cx, end, |_| ());
        // SAFETY: each copy clobbers only earlier pieces, which come later, and the new cell's start, which is restored.
        unsafe {
            let start = (string.address() as *const [u64; 2]).read();
            for (piece, range) in pieces.into_iter().rev() {
                end -= range.len();
                let (to, from) = (string.units_start().add(end), piece.narrow_start().add(range.start));
                bytes::copy_clobbering(to, from, range.len());
            }
            (string.address() as *mut [u64; 2]).write(start);
        }
        string
    }

    /// Neither is empty; nor a rope, since both are short.
    #[inline(always)]
    fn joined(self, cx: &mut Cx, right: JsString) -> JsString {
        if self.is_wide() || right.is_wide() {
            return self.joined_wide(cx, right);
        }
        // SAFETY: the ranges are the whole strings.
        unsafe { Self::short(cx, [(self, 0..self.len()), (right, 0..right.len())]) }
    }

    #[inline(never)]
    fn joined_wide(self, cx: &mut Cx, right: JsString) -> JsString {
        let (length, head, tail) = (self.len() + right.len(), self.flat_chars(), right.flat_chars());
        Self::utf16_with(cx, length, |to| {
            head.copy_to_utf16(&mut to[..head.len()]);
            tail.copy_to_utf16(&mut to[head.len()..]);
        })
    }

    #[inline(always)]
    pub fn substring(self, cx: &mut Cx, range: Range<usize>) -> JsString {
        if range.len() == self.len() {
            return self;
        }
        let whole = self.flattened(cx);
        let chars = whole.flat_chars().slice(range.clone());
        if chars.len() < MIN_INDIRECT_LENGTH {
            return match chars {
                Chars::Latin1([]) => JsString::empty(),
                Chars::Latin1(&[unit]) => JsString::from_byte(unit),
                // SAFETY: `whole` is no rope, and slicing has checked the range.
                Chars::Latin1(_) => unsafe { Self::short(cx, [(whole, range)]) },
                Chars::Utf16(units) => JsString::from_utf16(cx, units),
            };
        }
        let (base, offset) = whole.base();
        Self::indirect(
            cx,
            Kind::SliceString,
            chars.len(),
            self.is_wide(),
            base,
            Value::int32((offset + range.start) as i32),
        )
    }

    /// The atom with this text, if it is known without a search.
    #[inline(always)]
    pub fn known_atom(self, cx: &Cx) -> Option<JsString> {
        if self.is_atom() { Some(self) } else { self.header.has(KNOWS_ATOM).then(|| cx.atom_by_id(self.hash.get())) }
    }

    #[inline(always)]
    pub fn to_atom(self, cx: &mut Cx) -> JsString {
        self.known_atom(cx).unwrap_or_else(|| self.find_atom(cx))
    }

    #[inline(never)]
    fn find_atom(self, cx: &mut Cx) -> JsString {
        let (chars, hash) = (self.chars(cx), self.hash(cx));
        let id = cx.intern_hashed(chars, hash);
        self.hash.set(id);
        cx.heap.note_id(id);
        // The collector's thread must not see the flag before the id.
        fence(Release);
        self.header.add_flags(KNOWS_ATOM);
        cx.atom_by_id(id)
    }

    #[inline(always)]
    pub fn hash(self, cx: &mut Cx) -> u32 {
        let known = self.known_atom(cx).unwrap_or(self).hash.get();
        if known == 0 { self.compute_hash(cx) } else { known }
    }

    fn compute_hash(self, cx: &mut Cx) -> u32 {
        self.hash.set(self.chars(cx).hash());
        self.hash.get()
    }

    #[inline(always)]
    pub fn equals(self, cx: &mut Cx, other: JsString) -> bool {
        if self == other || self.length != other.length {
            return self == other;
        }
        match (self.known_atom(cx), other.known_atom(cx)) {
            (Some(left), Some(right)) => left == right,
            _ => self.has_same_text(cx, other),
        }
    }

    #[inline]
    fn has_same_text(self, cx: &mut Cx, other: JsString) -> bool {
        self.chars(cx) == other.chars(cx)
    }
}

/// Allocates nothing in the heap. A lone surrogate prints as U+FFFD.
impl std::fmt::Display for JsString {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.kind() != Kind::RopeString {
            return self.flat_chars().fmt(f);
        }
        let mut units = vec![0; self.len()];
        self.for_each_piece(0, |at, piece| piece.flat_chars().copy_to_utf16(&mut units[at..at + piece.len()]));
        Chars::Utf16(&units).fmt(f)
    }
}
