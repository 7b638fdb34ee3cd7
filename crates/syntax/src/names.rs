//! Interned identifiers and string values. A [`Name`] means something only to the table of its own parse.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::wtf8;

/// An identifier, a private name (with its `#`) or the value of a string. Equal text, equal name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Name(pub(crate) u32);

macro_rules! well_known_names {
    ($($visibility:vis $name:ident = $text:literal,)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum WellKnown { $($name),* }

        impl Name {
            $($visibility const $name: Name = Name(WellKnown::$name as u32);)*
        }

        const WELL_KNOWN: &[&str] = &[$($text),*];
    };
}

// Synthetic variables are spelt so that no identifier can collide with them.
well_known_names! {
    pub EVAL = "eval",
    pub ARGUMENTS = "arguments",
    pub UNDEFINED = "undefined",
    pub DEFAULT = "default",
    pub THIS = "this",
    pub NEW_TARGET = "new.target",
    pub ACTIVE_FUNCTION = ".function",
    pub HOME_OBJECT = ".home",
    pub WITH_OBJECT = ".with",
    pub BRAND = ".brand",
    pub STATIC_BRAND = ".static_brand",
    pub EVAL_VARS = ".vars",
    pub EVERYTHING = ".everything",
}

impl Name {
    /// Names are numbered densely from zero.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    text: Vec<u8>,
    ranges: Vec<(usize, usize)>,
    table: HashTable<Name>,
}

#[inline]
fn hash(text: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(text);
    hasher.finish()
}

impl Names {
    /// A table that holds the constants of [`Name`].
    pub fn with_well_known() -> Self {
        let mut names = Self::with_capacity(48);
        for text in WELL_KNOWN {
            names.intern(text.as_bytes());
        }
        names
    }

    pub(crate) fn with_capacity(count: usize) -> Self {
        Self {
            text: Vec::with_capacity(count * 8),
            ranges: Vec::with_capacity(count),
            table: HashTable::with_capacity(count),
        }
    }

    /// The text in WTF-8: UTF-8 that may also encode unpaired surrogates.
    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        let (start, end) = self.ranges[name.index()];
        &self.text[start..end]
    }

    pub fn utf16(&self, name: Name) -> impl Iterator<Item = u16> {
        wtf8::utf16_units(self.bytes(name))
    }

    /// The text for a message.
    pub fn display(&self, name: Name) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(name))
    }

    /// One more than the greatest [`Name::index`].
    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    #[inline]
    pub fn find(&self, text: &[u8]) -> Option<Name> {
        self.table.find(hash(text), |&name| self.bytes(name) == text).copied()
    }

    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> Name {
        self.find(text).unwrap_or_else(|| self.add(text))
    }

    fn add(&mut self, new: &[u8]) -> Name {
        let Self { text, ranges, table } = self;
        let name = Name(ranges.len() as u32);
        ranges.push((text.len(), text.len() + new.len()));
        text.extend_from_slice(new);
        table.insert_unique(hash(new), name, |name| {
            let (start, end) = ranges[name.index()];
            hash(&text[start..end])
        });
        name
    }
}

impl serde::Serialize for Names {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.ranges.iter().map(|&(start, end)| &self.text[start..end]))
    }
}

impl<'de> serde::Deserialize<'de> for Names {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Names, D::Error> {
        let texts = Vec::<&[u8]>::deserialize(deserializer)?;
        let mut names = Names::with_capacity(texts.len());
        texts.into_iter().for_each(|text| _ = names.add(text));
        Ok(names)
    }
}
