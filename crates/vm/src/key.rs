//! Property keys: one word, equal exactly when the keys are the same.

use crate::string::{ATOM, INDEX};
use crate::{Chars, Cx, JsString, Symbol, Value};

/// An array index (below 2^32 - 1), an atom that is no array index, or a symbol. It never moves, but one in a `Vec`
/// is not kept alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct PropertyKey(Value);

impl PropertyKey {
    #[inline(always)]
    pub const fn index(index: u32) -> PropertyKey {
        debug_assert!(index != u32::MAX);
        PropertyKey(Value::int32(index as i32))
    }

    /// `atom` is not an array index.
    #[inline(always)]
    pub fn from_atom(atom: JsString) -> PropertyKey {
        debug_assert_eq!(atom.header().flags.get() & (ATOM | INDEX), ATOM);
        PropertyKey(atom.into())
    }

    #[inline(always)]
    pub fn from_string(cx: &mut Cx, string: JsString) -> PropertyKey {
        string.known_name(cx).unwrap_or_else(|| Self::from_unknown_string(cx, string))
    }

    fn from_unknown_string(cx: &mut Cx, string: JsString) -> PropertyKey {
        string.chars(cx).to_array_index().map_or_else(|| PropertyKey::from_atom(string.to_atom(cx)), PropertyKey::index)
    }

    #[inline]
    pub fn from_chars(cx: &mut Cx, chars: Chars<'_>) -> PropertyKey {
        chars.to_array_index().map_or_else(|| PropertyKey::from_atom(cx.intern(chars)), PropertyKey::index)
    }

    pub fn from_utf8(cx: &mut Cx, text: &str) -> PropertyKey {
        if text.is_ascii() {
            return Self::from_chars(cx, Chars::Latin1(text.as_bytes()));
        }
        let string = JsString::from_utf8(cx, text);
        Self::from_string(cx, string)
    }

    /// The key of an integer up to 2^53.
    #[inline]
    pub fn from_integer(cx: &mut Cx, integer: u64) -> PropertyKey {
        if integer < u32::MAX.into() {
            PropertyKey::index(integer as u32)
        } else {
            Self::from_utf8(cx, &integer.to_string())
        }
    }

    #[inline(always)]
    pub fn as_index(self) -> Option<u32> {
        self.0.as_int32().map(i32::cast_unsigned)
    }

    #[inline(always)]
    pub fn as_name(self) -> Option<JsString> {
        self.0.as_string()
    }

    #[inline(always)]
    pub fn as_symbol(self) -> Option<Symbol> {
        self.0.as_symbol()
    }

    #[inline(always)]
    pub fn is_private(self) -> bool {
        self.as_symbol().is_some_and(Symbol::is_private)
    }

    /// <https://tc39.es/ecma262/#sec-canonicalnumericindexstring>
    #[inline]
    pub fn canonical_number(self) -> Option<f64> {
        let Some(name) = self.as_name() else { return self.as_index().map(f64::from) };
        let chars = name.flat_chars();
        if !matches!(u8::try_from(chars.get(0)?), Ok(b'0'..=b'9' | b'-' | b'I' | b'N')) {
            return None;
        }
        let (number, is) = (crate::number::parse(chars), |text: &[u8]| chars == Chars::Latin1(text));
        (is(b"-0") || crate::number::with_text(number, is)).then_some(number)
    }

    /// The string or symbol that a script sees.
    #[inline]
    pub fn to_value(self, cx: &mut Cx) -> Value {
        self.as_index().map_or(self.0, |index| crate::number::to_string(cx, index.into()).into())
    }

    /// The key in a form that a [`List`](crate::List) can hold. An index is not the number that it looks like.
    #[inline(always)]
    pub fn pack(self) -> Value {
        self.0
    }

    /// The inverse of [`PropertyKey::pack`].
    #[inline(always)]
    pub fn unpack(packed: Value) -> PropertyKey {
        PropertyKey(packed)
    }

    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0.bits()
    }

    /// A hash whose high bits are the good ones.
    #[inline(always)]
    pub fn spread(self) -> u64 {
        self.bits().wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }
}

impl JsString {
    /// The key with this text, if it is known without a search and is no index.
    #[inline(always)]
    pub(crate) fn known_name(self, cx: &Cx) -> Option<PropertyKey> {
        self.known_atom(cx).filter(|atom| !atom.header().has(INDEX)).map(PropertyKey::from_atom)
    }
}

impl From<Symbol> for PropertyKey {
    #[inline(always)]
    fn from(symbol: Symbol) -> PropertyKey {
        PropertyKey(symbol.into())
    }
}

impl std::fmt::Display for PropertyKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.as_name(), self.as_symbol()) {
            (Some(name), _) => name.fmt(f),
            (_, Some(symbol)) => symbol.fmt(f),
            _ => self.as_index().unwrap_or_default().fmt(f),
        }
    }
}
