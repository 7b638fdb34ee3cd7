//! The keys and attributes of a shape, in the order in which they were added. An entry's position is its slot.

use crate::{PropertyKey, Value};

/// The attributes of a property, and what the engine has learnt about it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Attributes(u8);

impl Attributes {
    pub const NONE: Self = Self(0);
    pub const WRITABLE: Self = Self(1);
    pub const ENUMERABLE: Self = Self(2);
    pub const CONFIGURABLE: Self = Self(4);
    /// The slot holds an [`Accessor`](crate::Accessor).
    pub const ACCESSOR: Self = Self(8);
    /// What assignment gives a new property.
    pub const DEFAULT: Self = Self(7);
    /// What a builtin method has: writable and configurable.
    pub const HIDDEN: Self = Self(5);

    /// In an owned shape: a builtin's member that still has its first value.
    pub(crate) const PRISTINE: Self = Self(16);
    /// In an owned shape: assigned once since it was added.
    pub(crate) const ASSIGNED: Self = Self(32);
    /// In an owned shape: assigned again, so no watch treats the value as constant.
    pub(crate) const MUTABLE: Self = Self(64);

    #[inline(always)]
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    pub const fn with_if(self, other: Self, condition: bool) -> Self {
        if condition { self.with(other) } else { self.without(other) }
    }

    /// Without what the engine has learnt.
    #[inline(always)]
    pub(crate) const fn visible(self) -> Self {
        Self(self.0 & 15)
    }
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: PropertyKey,
    pub attributes: Attributes,
}

impl Entry {
    #[inline(always)]
    pub fn is_deleted(self) -> bool {
        self.key.pack().is_hole()
    }
}

/// Up to this many entries are searched one by one.
const MAX_UNINDEXED: usize = 8;

#[derive(Default)]
pub(crate) struct Table {
    entries: Vec<Entry>,
    /// Open addressing, at most half full; each bucket is a position plus one, or zero.
    buckets: Box<[u32]>,
    deleted: usize,
}

impl Table {
    pub fn from_entries(entries: Vec<Entry>) -> Table {
        let mut table = Table { entries, ..Table::default() };
        table.rebuild_index();
        table
    }

    #[inline(always)]
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>() + size_of_val(&*self.buckets)
    }

    #[inline(always)]
    pub fn find(&self, key: PropertyKey) -> Option<(u32, Attributes)> {
        if self.buckets.is_empty() {
            return self
                .entries
                .iter()
                .zip(0..)
                .find(|(entry, _)| entry.key == key)
                .map(|(entry, slot)| (slot, entry.attributes));
        }
        let mut bucket = (key.spread() >> 32) as usize;
        loop {
            let slot = self.buckets[bucket & (self.buckets.len() - 1)].checked_sub(1)?;
            let entry = self.entries[slot as usize];
            if entry.key == key {
                return Some((slot, entry.attributes));
            }
            bucket += 1;
        }
    }

    pub fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
        if self.entries.len() * 2 > self.buckets.len() {
            self.rebuild_index()
        } else {
            self.index(self.entries.len() - 1)
        }
    }

    fn rebuild_index(&mut self) {
        if self.entries.len() > MAX_UNINDEXED {
            self.buckets = vec![0; (self.entries.len() * 2 + 1).next_power_of_two()].into();
            (0..self.entries.len()).for_each(|slot| self.index(slot));
        }
    }

    #[inline]
    fn index(&mut self, slot: usize) {
        if self.entries[slot].is_deleted() {
            return;
        }
        let mask = self.buckets.len() - 1;
        let mut bucket = (self.entries[slot].key.spread() >> 32) as usize;
        while self.buckets[bucket & mask] != 0 {
            bucket += 1;
        }
        self.buckets[bucket & mask] = slot as u32 + 1;
    }

    pub fn set_attributes(&mut self, slot: u32, attributes: Attributes) {
        self.entries[slot as usize].attributes = attributes;
    }

    /// Leaves a gap, and says whether the gaps are now worth closing.
    pub fn delete(&mut self, slot: u32) -> bool {
        self.entries[slot as usize].key = PropertyKey::unpack(Value::HOLE);
        self.deleted += 1;
        self.deleted > MAX_UNINDEXED && self.deleted * 2 > self.entries.len()
    }
}
