//! WTF-8: UTF-8 that may also hold unpaired surrogates. A malformed byte reads as U+FFFD.

const REPLACEMENT: u32 = 0xFFFD;

/// The first code point of `bytes`, which is not empty, and its length.
pub fn decode(bytes: &[u8]) -> (u32, usize) {
    let (length, least) = match bytes[0] {
        byte @ 0..0x80 => return (byte.into(), 1),
        0xC2..0xE0 => (2, 0x80),
        0xE0..0xF0 => (3, 0x800),
        0xF0..0xF5 => (4, 0x1_0000),
        _ => return (REPLACEMENT, 1),
    };
    let mut code = u32::from(bytes[0]) & (0x7F >> length);
    for index in 1..length {
        match bytes.get(index) {
            Some(byte @ 0x80..0xC0) => code = code << 6 | u32::from(byte & 0x3F),
            _ => return (REPLACEMENT, index),
        }
    }
    (if (least..=0x10_FFFF).contains(&code) { code } else { REPLACEMENT }, length)
}

/// Appends a code point, joining a trail surrogate to a lead surrogate just before it.
pub fn push(text: &mut Vec<u8>, mut code: u32) {
    if let (0xDC00..0xE000, [.., 0xED, 0xA0..0xB0, _]) = (code, &text[..]) {
        let start = text.len() - 3;
        code = 0x1_0000 + ((decode(&text[start..]).0 - 0xD800) << 10) + (code - 0xDC00);
        text.truncate(start);
    }
    match char::from_u32(code) {
        Some(scalar) => text.extend_from_slice(scalar.encode_utf8(&mut [0; 4]).as_bytes()),
        None => text.extend([0xED, 0x80 | (code >> 6 & 0x3F) as u8, 0x80 | (code & 0x3F) as u8]),
    }
}

pub fn utf16_units(mut bytes: &[u8]) -> impl Iterator<Item = u16> {
    let mut trail = None;
    std::iter::from_fn(move || {
        if trail.is_some() || bytes.is_empty() {
            return trail.take();
        }
        let (code, length) = decode(bytes);
        bytes = &bytes[length..];
        let Some(offset) = code.checked_sub(0x1_0000) else { return Some(code as u16) };
        trail = Some(0xDC00 | (offset & 0x3FF) as u16);
        Some(0xD800 | (offset >> 10) as u16)
    })
}

/// The length of the line terminator that `bytes` starts with, if any. CR LF is one terminator.
#[inline]
pub fn line_terminator(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'\r', b'\n', ..] => Some(2),
        [b'\n' | b'\r', ..] => Some(1),
        [0xE2, 0x80, 0xA8 | 0xA9, ..] => Some(3),
        _ => None,
    }
}

/// The offset and length of the first line terminator.
pub fn find_line_terminator(bytes: &[u8]) -> Option<(usize, usize)> {
    memchr::memchr3_iter(b'\n', b'\r', 0xE2, bytes).find_map(|at| Some((at, line_terminator(&bytes[at..])?)))
}

/// Converts between the byte offsets of one text and the UTF-16 offsets that JavaScript counts.
pub struct Utf16Offsets(
    /// Both offsets just after each character beyond ASCII.
    Vec<(u32, u32)>,
);

impl Utf16Offsets {
    pub fn new(text: &[u8]) -> Utf16Offsets {
        let next = |&(byte, unit): &(u32, u32)| {
            let ascii = text[byte as usize..].iter().position(|byte| !byte.is_ascii())? as u32;
            let (code, length) = decode(&text[(byte + ascii) as usize..]);
            Some((byte + ascii + length as u32, unit + ascii + 1 + u32::from(code > 0xFFFF)))
        };
        Utf16Offsets(std::iter::successors(Some((0, 0)), next).collect())
    }

    pub fn of(&self, offset: u32) -> u32 {
        let (byte, unit) = self.0[self.0.partition_point(|&(byte, _)| byte <= offset) - 1];
        unit + (offset - byte)
    }
}
