//! Strings: Latin-1 or UTF-16; flat, a slice of a flat one, or a rope that is flattened when its text is first read.

mod atoms;
mod chars;
mod slivers;

pub(crate) use atoms::Atoms;
pub use atoms::StaticName;
pub use chars::{Chars, StringBuilder};
pub(crate) use slivers::detach_slivers;

use crate::gc::{Age, Tag, cell_types};
use crate::shape::STRING_SHAPE;
use crate::{Cx, Field, Gc, JsResult, Kind, Trace, Value};
use propfan_heap::{Header, Tracer};
use smallvec::SmallVec;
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

/// A shorter string is copied, which takes no more room than a rope or a slice.
const MIN_INDIRECT_LENGTH: usize = 17;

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
    #[inline]
    pub fn new(cx: &mut Cx, chars: Chars<'_>) -> JsString {
        match (chars.len(), chars.get(0)) {
            (0, _) => JsString::empty(),
            (1, Some(unit @ ..0x100)) => JsString::from_byte(unit as u8),
            _ => JsString::copy_of(cx, Age::Young, chars),
        }
    }

    #[inline]
    pub fn from_unit(cx: &mut Cx, unit: u16) -> JsString {
        JsString::new(cx, Chars::Utf16(&[unit]))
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

    #[inline]
    fn copy_of(cx: &mut Cx, age: Age, chars: Chars<'_>) -> JsString {
        match chars {
            Chars::Utf16(units) if !chars::fits_latin1(units) => {
                Self::flat(cx, age, units.len(), |to| chars.copy_to_utf16(to))
            }
            _ => Self::flat(cx, age, chars.len(), |to| chars.copy_to_latin1(to)),
        }
    }

    /// A Latin-1 string whose every unit `fill` writes. The caller has bounded `length`.
    #[inline]
    pub fn latin1_with(cx: &mut Cx, length: usize, fill: impl FnOnce(&mut [u8])) -> JsString {
        Self::flat(cx, Age::Young, length, fill)
    }

    #[inline]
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
        if self.kind() == Kind::RopeString {
            self.flatten(cx);
        }
        self.flat_chars()
    }

    /// Visits the pieces from last to first, with the offset of each. Appending makes ropes that lean left, and this
    /// order walks those without a stack.
    #[inline(always)]
    fn for_each_piece(self, mut visit: impl FnMut(usize, Chars<'_>)) {
        let (mut pending, mut end) = (SmallVec::<[JsString; 16]>::new(), self.len());
        let mut next = Some(self);
        while let Some(string) = next {
            next = match string.cast::<IndirectString>().filter(|_| string.kind() == Kind::RopeString) {
                Some(rope) => {
                    pending.push(rope.first.get());
                    rope.second.get().as_string()
                }
                None => {
                    end -= string.len();
                    visit(end, string.flat_chars());
                    pending.pop()
                }
            };
        }
    }

    #[inline(never)]
    fn flatten(self, cx: &mut Cx) {
        let flat = if self.is_wide() {
            Self::utf16_with(cx, self.len(), |to| {
                self.for_each_piece(|at, piece| piece.copy_to_utf16(&mut to[at..at + piece.len()]))
            })
        } else {
            Self::latin1_with(cx, self.len(), |to| {
                self.for_each_piece(|at, piece| piece.copy_to_latin1(&mut to[at..at + piece.len()]))
            })
        };
        if let Some(rope) = self.cast::<IndirectString>() {
            rope.first.set(cx, flat);
            rope.second.set_unbarriered(Value::int32(0));
            self.header.kind.set(Kind::SliceString as u8);
        }
    }

    #[inline]
    pub fn concat(self, cx: &mut Cx, right: JsString) -> JsResult<JsString> {
        if self.is_empty() || right.is_empty() {
            return Ok(if self.is_empty() { right } else { self });
        }
        let (length, wide) = (self.len() + right.len(), self.is_wide() || right.is_wide());
        if length < MIN_INDIRECT_LENGTH && !wide {
            return Ok(Self::latin1_with(cx, length, |to| {
                let (head, tail) = to.split_at_mut(self.len());
                self.flat_chars().copy_to_latin1(head);
                right.flat_chars().copy_to_latin1(tail);
            }));
        }
        Self::check_length(cx, length)?;
        Ok(Self::indirect(cx, Kind::RopeString, length, wide, self, right.into()))
    }

    #[inline]
    pub fn substring(self, cx: &mut Cx, range: Range<usize>) -> JsString {
        if range.len() == self.len() {
            return self;
        }
        let chars = self.chars(cx).slice(range.clone());
        if chars.len() < MIN_INDIRECT_LENGTH {
            return JsString::new(cx, chars);
        }
        let (base, offset) = self.base();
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

    #[inline]
    pub fn hash(self, cx: &mut Cx) -> u32 {
        let string = self.known_atom(cx).unwrap_or(self);
        if string.hash.get() == 0 {
            string.hash.set(string.chars(cx).hash());
        }
        string.hash.get()
    }

    #[inline]
    pub fn equals(self, cx: &mut Cx, other: JsString) -> bool {
        if self == other || self.length != other.length {
            return self == other;
        }
        match (self.known_atom(cx), other.known_atom(cx)) {
            (Some(left), Some(right)) => left == right,
            _ => self.chars(cx) == other.chars(cx),
        }
    }
}

/// Allocates nothing in the heap. A lone surrogate prints as U+FFFD.
impl std::fmt::Display for JsString {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.kind() != Kind::RopeString {
            return self.flat_chars().fmt(f);
        }
        let mut units = vec![0; self.len()];
        self.for_each_piece(|at, piece| piece.copy_to_utf16(&mut units[at..at + piece.len()]));
        Chars::Utf16(&units).fmt(f)
    }
}
