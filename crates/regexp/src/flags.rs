//! The flags that follow a pattern.

use std::{fmt, ops::BitOr};

/// A set of flags. It prints in the order of `RegExp.prototype.flags`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u8);

/// The letter of each flag, by bit.
const LETTERS: [u8; 8] = *b"dgimsuvy";

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const HAS_INDICES: Flags = Flags(1);
    pub const GLOBAL: Flags = Flags(1 << 1);
    pub const IGNORE_CASE: Flags = Flags(1 << 2);
    pub const MULTILINE: Flags = Flags(1 << 3);
    pub const DOT_ALL: Flags = Flags(1 << 4);
    pub const UNICODE: Flags = Flags(1 << 5);
    pub const UNICODE_SETS: Flags = Flags(1 << 6);
    pub const STICKY: Flags = Flags(1 << 7);

    /// Reads flag letters, as bytes or UTF-16 units. Unknown or repeated ones, and `u` with `v`, give `None`.
    pub fn parse<U: Copy + Into<u32>>(letters: &[U]) -> Option<Flags> {
        let flags = letters.iter().try_fold(Flags::NONE, |flags, &letter| {
            Flags::from_letter(letter.into()).filter(|&flag| !flags.contains(flag)).map(|flag| flags | flag)
        })?;
        (!flags.contains(Flags::UNICODE | Flags::UNICODE_SETS)).then_some(flags)
    }

    pub(crate) fn from_letter(letter: u32) -> Option<Flags> {
        LETTERS.iter().position(|&known| u32::from(known) == letter).map(|bit| Flags(1 << bit))
    }

    #[inline]
    pub const fn bits(self) -> u8 {
        self.0
    }

    pub const fn from_bits(bits: u8) -> Flags {
        Flags(bits)
    }

    /// Whether all of `flags` are set.
    #[inline]
    pub const fn contains(self, flags: Flags) -> bool {
        self.0 & flags.0 == flags.0
    }

    pub const fn without(self, flags: Flags) -> Flags {
        Flags(self.0 & !flags.0)
    }

    /// Whether `u` or `v` is set, so that pattern and input are read as code points.
    #[inline]
    pub const fn is_unicode(self) -> bool {
        self.contains(Flags::UNICODE) || self.contains(Flags::UNICODE_SETS)
    }
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut set = LETTERS.iter().enumerate().filter(|(bit, _)| self.0 >> bit & 1 != 0);
        set.try_for_each(|(_, &letter)| write!(f, "{}", char::from(letter)))
    }
}
