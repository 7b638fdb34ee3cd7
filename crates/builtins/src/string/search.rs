//! Finding one text in another, in any pair of encodings.

use bytemuck::cast_slice;
use memchr::memmem;
use propfan_vm::Chars;
use smallvec::SmallVec;

/// The units, 16 bits wide.
pub(crate) fn widened(chars: Chars<'_>) -> SmallVec<u16, 32> {
    let mut units: SmallVec<u16, 32> = std::iter::repeat_n(0, chars.len()).collect();
    chars.copy_to_utf16(&mut units);
    units
}

/// The first `unit` at or after `from`, which is at most the length.
#[inline(always)]
pub(crate) fn find_unit(haystack: Chars<'_>, unit: u16, from: usize) -> Option<usize> {
    let offset = match haystack {
        Chars::Latin1(units) if units.len() - from < 8 => units[from..].iter().position(|&byte| unit == byte.into())?,
        Chars::Latin1(units) => memchr::memchr(u8::try_from(unit).ok()?, &units[from..])?,
        Chars::Utf16(units) => find_wide_unit(&units[from..], unit)?,
    };
    Some(from + offset)
}

#[inline(never)]
fn find_wide_unit(units: &[u16], unit: u16) -> Option<usize> {
    const CHUNK: usize = 16;
    // Without an early exit, the test of a chunk is a few vector instructions.
    let lacks = |chunk: &&[u16; CHUNK]| !chunk.iter().fold(false, |seen, &other| seen | (other == unit));
    let skipped = units.as_chunks().0.iter().take_while(lacks).count() * CHUNK;
    Some(skipped + units[skipped..].iter().position(|&other| other == unit)?)
}

/// Whether `needle` lies at `at`.
#[inline(always)]
pub(crate) fn is_at(haystack: Chars<'_>, needle: Chars<'_>, at: usize) -> bool {
    at + needle.len() <= haystack.len() && haystack.slice(at..at + needle.len()) == needle
}

/// <https://tc39.es/ecma262/#sec-stringindexof>
#[inline]
pub(crate) fn find(haystack: Chars<'_>, needle: Chars<'_>, mut from: usize) -> Option<usize> {
    /// Most searches end within this many tries, and so never pay for setting up a searcher.
    const TRIES: usize = 4;
    let starts = haystack.slice(0..(haystack.len() + 1).checked_sub(needle.len().max(1))?);
    let Some(first) = needle.get(0) else { return (from <= haystack.len()).then_some(from) };
    for _ in 0..TRIES {
        let at = find_unit(starts, first, from.min(starts.len()))?;
        if needle.len() == 1 || is_at(haystack, needle, at) {
            return Some(at);
        }
        from = at + 1;
    }
    let found = with_bytes(haystack.slice(from..haystack.len()), needle, |haystack, needle, width| {
        let mut at = memmem::find(haystack, needle)?;
        while !at.is_multiple_of(width) {
            at += 1 + memmem::find(&haystack[at + 1..], needle)?;
        }
        Some(at / width)
    });
    Some(from + found?)
}

/// The last occurrence that starts at or before `from`.
pub(super) fn find_last(haystack: Chars<'_>, needle: Chars<'_>, from: usize) -> Option<usize> {
    with_bytes(haystack.slice(0..haystack.len().min(from + needle.len())), needle, |haystack, needle, width| {
        let mut at =
            if let &[byte] = needle { memchr::memrchr(byte, haystack) } else { memmem::rfind(haystack, needle) }?;
        while !at.is_multiple_of(width) {
            at = memmem::rfind(&haystack[..at + needle.len() - 1], needle)?;
        }
        Some(at / width)
    })
}

/// Calls `search` with both texts in the haystack's encoding, and the bytes in a unit of that.
fn with_bytes(
    haystack: Chars<'_>,
    needle: Chars<'_>,
    search: impl FnOnce(&[u8], &[u8], usize) -> Option<usize>,
) -> Option<usize> {
    match haystack {
        Chars::Utf16(units) => search(cast_slice(units), cast_slice(&widened(needle)), 2),
        Chars::Latin1(units) => needle.with_narrowest(|needle| match needle {
            Chars::Latin1(needle) => search(units, needle, 1),
            Chars::Utf16(_) => None,
        }),
    }
}
