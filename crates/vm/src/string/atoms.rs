//! Interned strings. An atom never moves, and no other atom has its text.
//!
//! The empty string, the 256 one-character strings and the lines of `names.txt` are static cells that all runtimes
//! share, so a builtin's names cost nothing at run time. The rest live in the old space, held weakly.

use super::{ATOM, Chars, INDEX, JsString, STRING_SHAPE};
use crate::gc::Age;
use crate::{Cx, Gc, Kind};
use hashbrown::HashTable;
use propfan_heap::{FIRST_CELL_ID, Header, Survivors};

const NAMES: &[u8] = include_bytes!("names.txt");
const MAX_NAME: usize = 32;
const EMPTY: usize = 256;
const COUNT: usize = {
    let (mut count, mut at) = (EMPTY + 1, 0);
    while at < NAMES.len() {
        count += (NAMES[at] == b'\n') as usize;
        at += 1;
    }
    assert!(count < FIRST_CELL_ID as usize);
    count
};
const BUCKETS: usize = (COUNT * 3).next_power_of_two();

#[derive(Clone, Copy)]
#[repr(C)]
struct StaticAtom {
    header: u64,
    length: u32,
    hash: u32,
    text: [u8; MAX_NAME],
}

impl StaticAtom {
    const fn new(text: &[u8]) -> StaticAtom {
        let flags = if text.len() == 1 && text[0].is_ascii_digit() { ATOM | INDEX } else { ATOM };
        let header = Header::bits(Kind::FlatString as u8, flags, size_of::<StaticAtom>() / 8, STRING_SHAPE);
        let mut atom = StaticAtom { header, length: text.len() as u32, hash: hash_bytes(text), text: [0; MAX_NAME] };
        atom.text.split_at_mut(text.len()).0.copy_from_slice(text);
        atom
    }

    const fn has_text(&self, text: &[u8]) -> bool {
        let mut same = 0;
        while same < text.len() && same < self.length as usize && self.text[same] == text[same] {
            same += 1;
        }
        same == text.len() && same == self.length as usize
    }
}

static STATIC_ATOMS: [StaticAtom; COUNT] = {
    let mut atoms = [StaticAtom::new(b""); COUNT];
    let mut index = 0;
    while index < EMPTY {
        atoms[index] = StaticAtom::new(&[index as u8]);
        index += 1;
    }
    let (mut rest, mut length) = (NAMES, 0);
    while length < rest.len() {
        if rest[length] == b'\n' {
            index += 1;
            atoms[index] = StaticAtom::new(rest.split_at(length).0);
            (rest, length) = (rest.split_at(length + 1).1, 0);
        } else {
            length += 1;
        }
    }
    atoms
};

/// Open addressing over `STATIC_ATOMS`. Of two equal lines, the first is found.
static STATIC_INDEX: [u16; BUCKETS] = {
    let (mut buckets, mut index) = ([u16::MAX; BUCKETS], 0);
    while index < COUNT {
        let mut bucket = STATIC_ATOMS[index].hash as usize % BUCKETS;
        while buckets[bucket] != u16::MAX {
            bucket = (bucket + 1) % BUCKETS;
        }
        buckets[bucket] = index as u16;
        index += 1;
    }
    buckets
};

/// Never zero, which stands for "not computed".
#[inline]
pub(super) const fn hash_bytes(mut bytes: &[u8]) -> u32 {
    const fn mix(hash: u64, word: u64) -> u64 {
        let product = (hash ^ word) as u128 * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    }
    let mut hash = 0x243F_6A88_85A3_08D3 ^ (bytes.len() as u64) << 56;
    let last = match (bytes.last_chunk(), bytes.first_chunk(), bytes.last_chunk()) {
        (Some(last), ..) => u64::from_le_bytes(*last),
        (None, Some(first), Some(last)) => u32::from_le_bytes(*first) as u64 | (u32::from_le_bytes(*last) as u64) << 24,
        _ if bytes.is_empty() => 0,
        _ => bytes[0] as u64 | (bytes[bytes.len() / 2] as u64) << 8 | (bytes[bytes.len() - 1] as u64) << 16,
    };
    while let Some((word, rest)) = bytes.split_first_chunk()
        && !rest.is_empty()
    {
        (hash, bytes) = (mix(hash, u64::from_le_bytes(*word)), rest);
    }
    let hash = (mix(hash, last) >> 16) as u32;
    if hash == 0 { 1 } else { hash }
}

#[inline]
const fn find_static(text: &[u8], hash: u32) -> Option<u32> {
    let mut bucket = hash as usize % BUCKETS;
    while STATIC_INDEX[bucket] != u16::MAX {
        let atom = &STATIC_ATOMS[STATIC_INDEX[bucket] as usize];
        if atom.hash == hash && atom.has_text(text) {
            return Some(STATIC_INDEX[bucket] as u32);
        }
        bucket = (bucket + 1) % BUCKETS;
    }
    None
}

/// The number of a static atom.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StaticName(pub(crate) u32);

impl StaticName {
    pub const fn of(text: &str) -> StaticName {
        StaticName(find_static(text.as_bytes(), hash_bytes(text.as_bytes())).expect("add the name to names.txt"))
    }

    #[inline(always)]
    pub fn string(self) -> JsString {
        // SAFETY: a static atom has the layout of a flat string, and nothing writes to an atom.
        unsafe { Gc::from_address(&raw const STATIC_ATOMS[self.0 as usize] as u64) }
    }
}

/// A [`JsString`] that is listed in `names.txt`.
#[macro_export]
macro_rules! string {
    ($text:expr) => {
        const { $crate::StaticName::of($text) }.string()
    };
}

/// A [`PropertyKey`](crate::PropertyKey): `key!("length")`, listed in `names.txt`, or `key!(@Iterator)`.
#[macro_export]
macro_rules! key {
    (@$symbol:ident) => {
        $crate::PropertyKey::from($crate::WellKnown::$symbol.symbol())
    };
    ($text:expr) => {
        $crate::PropertyKey::from_atom($crate::string!($text))
    };
}

/// Each entry is an atom's hash and id.
#[derive(Default)]
pub(crate) struct Atoms(HashTable<(u32, u32)>);

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Atoms {
    pub fn sweep(&mut self, survivors: Survivors, heap_base: u64) {
        self.0.retain(|&mut (_, id)| survivors.contains(heap_base + u64::from(id) * 8));
    }
}

impl JsString {
    /// The distance between the one-character strings, for machine code.
    pub const STATIC_STRIDE: usize = size_of::<StaticAtom>();

    #[inline(always)]
    pub fn empty() -> JsString {
        StaticName(EMPTY as u32).string()
    }

    #[inline(always)]
    pub fn from_byte(latin1: u8) -> JsString {
        StaticName(latin1.into()).string()
    }
}

impl Cx {
    #[inline(always)]
    pub(super) fn atom_by_id(&self, id: u32) -> JsString {
        // SAFETY: a string that holds an atom's id keeps the atom alive.
        if id < FIRST_CELL_ID { StaticName(id).string() } else { unsafe { Gc::from_address(self.heap.address_of(id)) } }
    }

    /// The atom with this text.
    pub fn intern(&mut self, chars: Chars<'_>) -> JsString {
        let id = self.intern_hashed(chars, chars.hash());
        self.atom_by_id(id)
    }

    pub(super) fn intern_hashed(&mut self, chars: Chars<'_>, hash: u32) -> u32 {
        let is_match = |&(other, id): &(u32, u32)| other == hash && self.atom_by_id(id).flat_chars() == chars;
        if let Some(&(_, id)) = self.atoms.0.find(spread(hash), is_match) {
            return id;
        }
        chars.with_narrowest(|chars| {
            if let Chars::Latin1(text) = chars
                && let Some(id) = find_static(text, hash)
            {
                return id;
            }
            let atom = JsString::copy_of(self, Age::Fixed, chars);
            atom.hash.set(hash);
            atom.header.add_flags(if chars.to_array_index().is_some() { ATOM | INDEX } else { ATOM });
            let id = self.id_of(atom);
            self.atoms.0.insert_unique(spread(hash), (hash, id), |&(hash, _)| spread(hash));
            id
        })
    }
}
