//! Borrowed text in either encoding, and a buffer that builds it.

use super::atoms::hash_bytes;
use super::{JsString, bytes};
use crate::{Cx, JsResult};
use smallvec::SmallVec;
use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::Range;

/// Code units. `Utf16` may hold units that would all fit Latin-1.
#[derive(Clone, Copy, Debug)]
pub enum Chars<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl<'a> Chars<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Chars::Latin1(units) => units.len(),
            Chars::Utf16(units) => units.len(),
        }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<u16> {
        match self {
            Chars::Latin1(units) => units.get(index).map(|&unit| unit.into()),
            Chars::Utf16(units) => units.get(index).copied(),
        }
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Chars<'a> {
        match self {
            Chars::Latin1(units) => Chars::Latin1(&units[range]),
            Chars::Utf16(units) => Chars::Utf16(&units[range]),
        }
    }

    #[inline]
    pub fn units(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + Clone + 'a {
        (0..self.len()).map(move |index| self.get(index).unwrap_or_default())
    }

    /// Calls `f` with the text as Latin-1 if it fits.
    #[inline]
    pub fn with_narrowest<R>(self, f: impl FnOnce(Chars<'_>) -> R) -> R {
        match self {
            Chars::Utf16(units) if fits_latin1(units) => {
                f(Chars::Latin1(&units.iter().map(|&unit| unit as u8).collect::<SmallVec<u8, 64>>()))
            }
            _ => f(self),
        }
    }

    /// The same for the same text in either encoding.
    #[inline]
    pub fn hash(self) -> u32 {
        self.with_narrowest(|chars| match chars {
            Chars::Latin1(units) => hash_bytes(units),
            // SAFETY: any integers can be read as their bytes.
            Chars::Utf16(units) => hash_bytes(unsafe { units.align_to::<u8>().1 }),
        })
    }

    /// The integer below 2^32 - 1 that prints as exactly this text.
    #[inline]
    pub fn to_array_index(self) -> Option<u32> {
        let first = self.get(0).filter(|&unit| unit.wrapping_sub(b'0'.into()) < 10)?;
        if self.len() > 10 || (first == b'0'.into() && self.len() > 1) {
            return None;
        }
        let digit = |unit: u16| Some(u64::from(unit).wrapping_sub(b'0'.into())).filter(|&digit| digit < 10);
        let index = self.units().try_fold(0, |index, unit| Some(index * 10 + digit(unit)?))?;
        (index < u32::MAX.into()).then_some(index as u32)
    }

    /// `to` has the same length, and every unit fits a byte.
    #[inline(always)]
    pub fn copy_to_latin1(self, to: &mut [u8]) {
        match self {
            Chars::Latin1(units) => bytes::copy(to, units),
            Chars::Utf16(units) => to.iter_mut().zip(units).for_each(|(to, &unit)| *to = unit as u8),
        }
    }

    #[inline(always)]
    pub fn copy_to_utf16(self, to: &mut [u16]) {
        match self {
            Chars::Latin1(units) => to.iter_mut().zip(units).for_each(|(to, &unit)| *to = unit.into()),
            // SAFETY: any integers can be read and written as their bytes.
            Chars::Utf16(units) => unsafe { bytes::copy(to.align_to_mut().1, units.align_to().1) },
        }
    }

    /// UTF-8 in which a lone surrogate is encoded like any other code point.
    pub fn to_wtf8(self) -> Vec<u8> {
        if let Chars::Latin1(units) = self
            && units.is_ascii()
        {
            return units.to_vec();
        }
        let mut bytes = Vec::with_capacity(self.len());
        for decoded in char::decode_utf16(self.units()) {
            match decoded.map_err(|lone| lone.unpaired_surrogate()) {
                Ok(char) => bytes.extend_from_slice(char.encode_utf8(&mut [0; 4]).as_bytes()),
                Err(unit) => bytes.extend([0xED, 0x80 | (unit >> 6 & 0x3F) as u8, 0x80 | (unit & 0x3F) as u8]),
            }
        }
        bytes
    }
}

#[inline]
pub(super) fn fits_latin1(units: &[u16]) -> bool {
    units.first().is_none_or(|&first| first < 0x100)
        && units.chunks(64).all(|chunk| chunk.iter().fold(0, |all, unit| all | unit) < 0x100)
}

#[inline]
fn are_equal_widened(narrow: &[u8], wide: &[u16]) -> bool {
    let differ =
        |narrow: &[u8], wide: &[u16]| narrow.iter().zip(wide).fold(0, |bits, (&a, &b)| bits | u16::from(a) ^ b) != 0;
    // Without an early exit, the test of a chunk is a few vector instructions.
    narrow.len() == wide.len() && !narrow.chunks(64).zip(wide.chunks(64)).any(|(narrow, wide)| differ(narrow, wide))
}

fn compare_widened(narrow: &[u8], wide: &[u16]) -> Ordering {
    narrow.iter().map(|&unit| u16::from(unit)).cmp(wide.iter().copied())
}

impl PartialEq for Chars<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Chars::Latin1(left), Chars::Latin1(right)) => bytes::are_equal(left, right),
            (Chars::Utf16(left), Chars::Utf16(right)) => left == right,
            (Chars::Latin1(narrow), Chars::Utf16(wide)) | (Chars::Utf16(wide), Chars::Latin1(narrow)) => {
                are_equal_widened(narrow, wide)
            }
        }
    }
}

impl Eq for Chars<'_> {}

impl PartialOrd for Chars<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Chars<'_> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Chars::Latin1([left, ..]), Chars::Latin1([right, ..])) if left != right => left.cmp(right),
            (Chars::Latin1(left), Chars::Latin1(right)) => bytes::compare(left, right),
            (Chars::Utf16(left), Chars::Utf16(right)) => left.cmp(right),
            (Chars::Latin1(narrow), Chars::Utf16(wide)) => compare_widened(narrow, wide),
            (Chars::Utf16(wide), Chars::Latin1(narrow)) => compare_widened(narrow, wide).reverse(),
        }
    }
}

/// A lone surrogate prints as U+FFFD.
impl std::fmt::Display for Chars<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Chars::Latin1(units) if units.is_ascii() => f.write_str(&String::from_utf8_lossy(units)),
            Chars::Latin1(units) => f.write_str(&units.iter().map(|&unit| char::from(unit)).collect::<String>()),
            Chars::Utf16(units) => f.write_str(&String::from_utf16_lossy(units)),
        }
    }
}

/// Builds a string, as Latin-1 for as long as it can. It stops growing past [`JsString::MAX_LENGTH`], which
/// makes `finish` throw.
#[derive(Default)]
pub struct StringBuilder {
    /// Has no capacity while the text is wide.
    narrow: Vec<u8>,
    /// Once this is not empty, it holds all the text.
    wide: Vec<u16>,
    too_long: bool,
    /// The length that was last checked.
    checked: Cell<usize>,
}

impl StringBuilder {
    /// A builder that reuses the buffer of an earlier one.
    #[inline]
    pub fn recycled(cx: &mut Cx) -> StringBuilder {
        StringBuilder { narrow: std::mem::take(&mut cx.spare_text), ..Default::default() }
    }

    pub fn with_capacity(capacity: usize) -> StringBuilder {
        StringBuilder { narrow: Vec::with_capacity(capacity.min(JsString::MAX_LENGTH)), ..Default::default() }
    }

    #[inline]
    pub fn chars(&self) -> Chars<'_> {
        if self.wide.is_empty() { Chars::Latin1(&self.narrow) } else { Chars::Utf16(&self.wide) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.narrow.len() + self.wide.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn clear(&mut self) {
        self.narrow.clear();
        self.wide.clear();
        self.too_long = false;
    }

    #[inline(always)]
    pub fn push(&mut self, chars: Chars<'_>) {
        match chars {
            Chars::Latin1(units) if units.len() <= self.narrow.capacity() - self.narrow.len() => {
                let length = self.narrow.len();
                // SAFETY: there is room for the units, and the copy initializes all of them.
                unsafe {
                    bytes::copy_to(self.narrow.as_mut_ptr().add(length), units);
                    self.narrow.set_len(length + units.len());
                }
            }
            _ => self.push_slowly(chars),
        }
    }

    /// Appends a Latin-1 text between two short ones, with one check for room.
    #[inline(always)]
    pub fn push_between<const M: usize, const N: usize>(&mut self, before: &[u8; M], text: &[u8], after: &[u8; N]) {
        let (start, end) = (self.narrow.len(), self.narrow.len() + M + text.len() + N);
        if end > self.narrow.capacity() {
            return self.push_between_slowly(before, text, after);
        }
        // SAFETY: there is room for the units, and the copies initialize all of them.
        unsafe {
            let to = self.narrow.as_mut_ptr().add(start);
            to.cast::<[u8; M]>().write(*before);
            bytes::copy_to(to.add(M), text);
            to.add(M + text.len()).cast::<[u8; N]>().write(*after);
            self.narrow.set_len(end);
        }
    }

    #[inline(never)]
    fn push_between_slowly(&mut self, before: &[u8], text: &[u8], after: &[u8]) {
        if self.wide.is_empty() || self.len() + before.len() + text.len() + after.len() > JsString::MAX_LENGTH {
            return [before, text, after].into_iter().for_each(|piece| self.push_slowly(Chars::Latin1(piece)));
        }
        [before, text, after].into_iter().for_each(|piece| self.wide.extend(piece.iter().map(|&unit| u16::from(unit))));
    }

    fn push_slowly(&mut self, chars: Chars<'_>) {
        /// Spares a short text the first few doublings.
        const FIRST_CAPACITY: usize = 256;
        if self.len() + chars.len() > JsString::MAX_LENGTH {
            self.too_long = true;
            return;
        }
        let room = chars.len().max(FIRST_CAPACITY.saturating_sub(self.len()));
        match chars {
            Chars::Latin1(units) if self.wide.is_empty() => {
                self.narrow.reserve(room);
                self.narrow.extend_from_slice(units);
            }
            Chars::Latin1(units) => self.wide.extend(units.iter().map(|&unit| u16::from(unit))),
            Chars::Utf16(units) if !self.wide.is_empty() => self.wide.extend_from_slice(units),
            Chars::Utf16(units) if fits_latin1(units) => {
                self.narrow.reserve(room);
                self.narrow.extend(units.iter().map(|&unit| unit as u8));
            }
            Chars::Utf16(units) => {
                self.wide.reserve(self.narrow.capacity().max(self.narrow.len() + room));
                self.wide.extend(std::mem::take(&mut self.narrow).into_iter().map(u16::from));
                self.wide.extend_from_slice(units);
            }
        }
    }

    #[inline(always)]
    pub fn push_unit(&mut self, unit: u16) {
        match u8::try_from(unit) {
            Ok(byte) if self.narrow.len() < self.narrow.capacity() => self.narrow.push(byte),
            Ok(_) | Err(_) if self.wide.len() < self.wide.capacity() && !self.wide.is_empty() => self.wide.push(unit),
            Ok(byte) => self.push_slowly(Chars::Latin1(&[byte])),
            Err(_) => self.push_slowly(Chars::Utf16(&[unit])),
        }
    }

    #[inline(always)]
    pub fn push_code_point(&mut self, code_point: u32) {
        match code_point.checked_sub(0x10000) {
            Some(bits) => {
                self.push_unit(0xD800 | (bits >> 10) as u16);
                self.push_unit(0xDC00 | (bits & 0x3FF) as u16);
            }
            None => self.push_unit(code_point as u16),
        }
    }

    #[inline]
    pub fn push_str(&mut self, text: &str) {
        self.push_wtf8(text.as_bytes());
    }

    /// `bytes` is UTF-8, in which surrogates may be encoded.
    pub fn push_wtf8(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let whole = bytes.as_chunks::<16>().0.iter().take_while(|chunk| chunk.is_ascii()).count() * 16;
            let ascii = whole + bytes[whole..].iter().take_while(|byte| byte.is_ascii()).count();
            self.push(Chars::Latin1(&bytes[..ascii]));
            bytes = &bytes[ascii..];
            while let Some(&lead @ 0x80..) = bytes.first() {
                let (sequence, rest) = bytes.split_at((lead.leading_ones() as usize).min(bytes.len()));
                let bits = u32::from(lead) & 0x7F >> sequence.len();
                self.push_code_point(sequence[1..].iter().fold(bits, |bits, &byte| bits << 6 | u32::from(byte & 0x3F)));
                bytes = rest;
            }
        }
    }

    #[inline(always)]
    pub fn push_string(&mut self, cx: &mut Cx, string: JsString) {
        self.push(string.chars(cx));
    }

    /// Throws if the text has grown too long; a loop that may run long calls this to stop early.
    #[inline]
    pub fn check(&self, cx: &mut Cx) -> JsResult<()> {
        const STEP: usize = 1 << 20;
        if self.too_long || self.len() >= self.checked.get() + STEP {
            self.check_now(cx)?;
            self.checked.set(self.len());
        }
        Ok(())
    }

    fn check_now(&self, cx: &mut Cx) -> JsResult<()> {
        JsString::check_length(cx, if self.too_long { usize::MAX } else { self.len() })
    }

    pub fn finish(mut self, cx: &mut Cx) -> JsResult<JsString> {
        const MAX_RECYCLED: usize = 64 << 10;
        self.check_now(cx)?;
        let string = JsString::new(cx, self.chars());
        if (cx.spare_text.capacity()..=MAX_RECYCLED).contains(&self.narrow.capacity()) {
            self.narrow.clear();
            cx.spare_text = self.narrow;
        }
        Ok(string)
    }
}
