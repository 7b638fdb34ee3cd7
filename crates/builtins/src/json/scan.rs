//! Finding the end of a run of plain text in a string literal, 16 bytes at a time.

use propfan_vm::Chars;

/// A code unit of either encoding.
pub(super) trait Unit: bytemuck::Pod + Into<u16> {
    fn chars(units: &[Self]) -> Chars<'_>;

    /// How many units at the start stand for themselves in a string literal. Surrogates are not counted.
    #[inline(always)]
    fn plain_prefix(units: &[Self]) -> usize {
        let bytes: &[u8] = bytemuck::cast_slice(units);
        let Some(last) = bytes.last_chunk() else {
            return units.iter().take_while(|&&unit| is_plain(unit.into())).count();
        };
        let end = |start: usize, marks: u32| (start + marks.trailing_zeros() as usize) / size_of::<Self>();
        for (index, chunk) in bytes.as_chunks().0.iter().enumerate() {
            let marks = special_bytes::<Self>(chunk);
            if marks != 0 {
                return end(index * CHUNK, marks);
            }
        }
        end(bytes.len() - CHUNK, special_bytes::<Self>(last) | 1 << CHUNK)
    }

    /// A short text is tested as one chunk, made of its start and its end.
    #[inline(always)]
    fn is_all_plain(units: &[Self]) -> bool {
        let bytes: &[u8] = bytemuck::cast_slice(units);
        let chunk = match (
            bytes.first_chunk::<8>().zip(bytes.last_chunk()),
            bytes.first_chunk::<4>().zip(bytes.last_chunk()),
        ) {
            (Some((&first, &last)), _) if bytes.len() <= CHUNK => bytemuck::cast([first, last]),
            (None, Some((&first, &last))) => bytemuck::cast([first, last, first, last]),
            _ => return Self::plain_prefix(units) == units.len(),
        };
        special_bytes::<Self>(&chunk) == 0
    }
}

impl Unit for u8 {
    #[inline(always)]
    fn chars(units: &[u8]) -> Chars<'_> {
        Chars::Latin1(units)
    }
}

impl Unit for u16 {
    #[inline(always)]
    fn chars(units: &[u16]) -> Chars<'_> {
        Chars::Utf16(units)
    }
}

const CHUNK: usize = 16;

#[inline(always)]
fn is_plain(unit: u16) -> bool {
    (unit >= 0x20) & (unit != 0x22) & (unit != 0x5C) & (unit & 0xF800 != 0xD800)
}

/// A bit for each byte of a unit that is not plain.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn special_bytes<U: Unit>(chunk: &[u8; CHUNK]) -> u32 {
    use std::arch::x86_64::*;
    let units: __m128i = bytemuck::cast(*chunk);
    // SAFETY: every x86-64 processor has SSE2.
    unsafe {
        let splat =
            |unit: u16| if size_of::<U>() == 1 { _mm_set1_epi8(unit as i8) } else { _mm_set1_epi16(unit as i16) };
        let matches = |mask: u16, value: u16| {
            let (left, right) = (_mm_and_si128(units, splat(mask)), splat(value));
            if size_of::<U>() == 1 { _mm_cmpeq_epi8(left, right) } else { _mm_cmpeq_epi16(left, right) }
        };
        let marks = _mm_or_si128(matches(!0x1F, 0), _mm_or_si128(matches(!0, 0x22), matches(!0, 0x5C)));
        _mm_movemask_epi8(if size_of::<U>() == 1 { marks } else { _mm_or_si128(marks, matches(0xF800, 0xD800)) }) as u32
    }
}

/// A bit for the first byte of each unit that is not plain.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn special_bytes<U: Unit>(chunk: &[u8; CHUNK]) -> u32 {
    let is_special = |unit: &[u8]| !is_plain(bytemuck::pod_read_unaligned::<U>(unit).into());
    chunk.chunks_exact(size_of::<U>()).rfold(0, |marks, unit| marks << size_of::<U>() | u32::from(is_special(unit)))
}

#[test]
fn a_special_unit_is_found_at_every_position() {
    for length in 0..40 {
        let plain = [0x20, 0x21, 0x7F, 0xA2, 0xD8, 0xFF, 0x5B].into_iter().cycle().take(length);
        let (narrow, wide): (Vec<u8>, Vec<u16>) = plain.map(|byte| (byte, u16::from(byte) + 0x2200)).unzip();
        assert_eq!((u8::plain_prefix(&narrow), u16::plain_prefix(&wide)), (length, length));
        for (at, special) in (0..length).flat_map(|at| [0, 0x1F, 0x22, 0x5C, 0xD800, 0xDF00].map(|unit| (at, unit))) {
            let (mut narrow, mut wide) = (narrow.clone(), wide.clone());
            (narrow[at], wide[at]) = (special as u8, special);
            assert_eq!((u8::plain_prefix(&narrow), u16::plain_prefix(&wide)), (at, at));
            assert!(!u8::is_all_plain(&narrow) && !u16::is_all_plain(&wide));
        }
    }
}
