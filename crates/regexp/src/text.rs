//! The two encodings of patterns and inputs, and surrogate pairs.

/// Borrowed text, in either of the encodings that JavaScript strings have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl Text<'_> {
    /// The length in code units.
    pub fn len(self) -> usize {
        match self {
            Text::Latin1(units) => units.len(),
            Text::Utf16(units) => units.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub(crate) fn to_utf16(self) -> Box<[u16]> {
        match self {
            Text::Latin1(units) => units.iter().map(|&unit| unit.into()).collect(),
            Text::Utf16(units) => units.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Latin1,
    Utf16,
}

impl Encoding {
    pub fn last_unit(self) -> u32 {
        match self {
            Encoding::Latin1 => u8::MAX.into(),
            Encoding::Utf16 => u16::MAX.into(),
        }
    }
}

/// A code unit of one of the encodings.
pub(crate) trait Unit: Copy + Eq + Into<u32> {
    const ENCODING: Encoding;

    fn text(units: &[Self]) -> Text<'_>;
}

impl Unit for u8 {
    const ENCODING: Encoding = Encoding::Latin1;

    #[inline]
    fn text(units: &[u8]) -> Text<'_> {
        Text::Latin1(units)
    }
}

impl Unit for u16 {
    const ENCODING: Encoding = Encoding::Utf16;

    #[inline]
    fn text(units: &[u16]) -> Text<'_> {
        Text::Utf16(units)
    }
}

pub(crate) const FIRST_LEAD: u32 = 0xD800;
pub(crate) const FIRST_TRAIL: u32 = 0xDC00;
pub(crate) const LAST_TRAIL: u32 = 0xDFFF;
pub(crate) const FIRST_ASTRAL: u32 = 0x1_0000;
pub(crate) const LAST_CODE_POINT: u32 = 0x10_FFFF;

/// The code point of a surrogate pair, if the units are one.
pub(crate) fn join_pair(lead: u32, trail: u32) -> Option<u32> {
    let is_pair = (FIRST_LEAD..FIRST_TRAIL).contains(&lead) && (FIRST_TRAIL..=LAST_TRAIL).contains(&trail);
    is_pair.then(|| FIRST_ASTRAL + ((lead - FIRST_LEAD) << 10) + (trail - FIRST_TRAIL))
}

pub(crate) fn split_pair(astral: u32) -> [u16; 2] {
    let offset = astral - FIRST_ASTRAL;
    [(FIRST_LEAD + (offset >> 10)) as u16, (FIRST_TRAIL + (offset & 0x3FF)) as u16]
}

pub(crate) fn unit_at<U: Unit>(units: &[U], at: usize) -> Option<u32> {
    units.get(at).map(|&unit| unit.into())
}

/// The code point of the surrogate pair that starts at `at`, if there is one.
pub(crate) fn pair_at<U: Unit>(units: &[U], at: usize) -> Option<u32> {
    join_pair(unit_at(units, at)?, unit_at(units, at.wrapping_add(1))?)
}

pub(crate) fn is_inside_pair<U: Unit>(units: &[U], at: usize) -> bool {
    pair_at(units, at.wrapping_sub(1)).is_some()
}

/// Reads the character after `at`, or the one before it. Returns it with the position on its other side.
#[inline]
pub(crate) fn step<U: Unit>(units: &[U], at: usize, backward: bool, join_pairs: bool) -> Option<(u32, usize)> {
    let past = |length| if backward { at.wrapping_sub(length) } else { at + length };
    if join_pairs && let Some(astral) = pair_at(units, if backward { past(2) } else { at }) {
        return Some((astral, past(2)));
    }
    Some((unit_at(units, if backward { past(1) } else { at })?, past(1)))
}

/// Decodes UTF-8 that may hold surrogates. Malformed bytes decode to something, without panicking.
pub(crate) fn wtf8_to_utf16(mut bytes: &[u8]) -> Vec<u16> {
    let mut units = Vec::with_capacity(bytes.len());
    while let Some((&first, rest)) = bytes.split_first() {
        let marks = first.leading_ones().min(4) as usize;
        let (tail, rest) = rest.split_at(marks.saturating_sub(1).min(rest.len()));
        match tail.iter().fold(u32::from(first & 0x7F >> marks), |code, &byte| code << 6 | u32::from(byte & 0x3F)) {
            code @ FIRST_ASTRAL.. => units.extend(split_pair(code)),
            code => units.push(code as u16),
        }
        bytes = rest;
    }
    units
}
