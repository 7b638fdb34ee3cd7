//! The hash table of maps and sets, which keeps its entries in the order of insertion.
//!
//! ```text
//! storage   successor | entries: link, key, (value)... | buckets...
//! ```
//! A deleted entry has a hole as its key until the table moves to new storage. The old storage then names its
//! successor, or `null` if it was cleared, which is how a [`Cursor`] finds its place again.

use propfan_vm::{Cx, Field, JsResult, Storage, Trace, Tracer, Value};
use std::cell::Cell;
use std::hash::BuildHasher;

pub const SET: usize = 2;
pub const MAP: usize = 3;

const LINK: usize = 0;
const KEY: usize = 1;
const MIN_CAPACITY: usize = 4;
const MAX_CAPACITY: usize = 1 << 24;

/// A bucket, or an entry's link: the slot at which the chain goes on (zero at its end), and the entry's hash.
#[derive(Clone, Copy)]
struct Link {
    next: usize,
    hash: u32,
}

impl Link {
    const NEXT_BITS: u32 = 28;

    #[inline(always)]
    fn read(field: &Field<Value>) -> Link {
        let bits = field.get().bits();
        Link { next: bits as usize & ((1 << Self::NEXT_BITS) - 1), hash: (bits >> Self::NEXT_BITS) as u32 }
    }

    /// Puts the entry at `slot`, whose link is `link`, first in a bucket's chain.
    #[inline(always)]
    fn prepend(bucket: &Field<Value>, link: &Field<Value>, slot: usize, hash: u32) {
        link.set_unbarriered(Link { next: Link::read(bucket).next, hash }.pack());
        bucket.set_unbarriered(Link { next: slot, hash: 0 }.pack());
    }

    #[inline(always)]
    fn pack(self) -> Value {
        // SAFETY: with bit 62 set and the sign clear, these are the bits of a number.
        unsafe { Value::from_bits(1 << 62 | u64::from(self.hash) << Self::NEXT_BITS | self.next as u64) }
    }
}

/// A value in the one form that keys equal to it have, and its hash.
#[derive(Clone, Copy)]
pub struct Key {
    pub value: Value,
    hash: u32,
}

impl Key {
    #[inline(always)]
    pub fn new(cx: &mut Cx, value: Value) -> Key {
        Key::known(cx, value)
            .unwrap_or_else(|| Key { value, hash: value.as_object().map_or(0, |object| object.identity_hash(cx)) })
    }

    /// `None` for an object that has never been a key.
    #[inline(always)]
    pub fn known(cx: &mut Cx, mut value: Value) -> Option<Key> {
        let hash = if let Some(string) = value.as_string() {
            string.hash(cx)
        } else if let Some(object) = value.as_object() {
            object.existing_hash()?
        } else if let Some(bigint) = value.as_bigint() {
            rustc_hash::FxBuildHasher.hash_one((bigint.is_negative(), bigint.digits())) as u32
        } else {
            if !value.is_int32()
                && let Some(number) = value.as_number()
            {
                value = (number + 0.0).into();
            }
            let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            (mix(mix(value.bits())) >> 32) as u32
        };
        Some(Key { value, hash })
    }

    pub fn hash(self) -> usize {
        self.hash as usize
    }
}

/// `WIDTH` is [`SET`] or [`MAP`]: the slots of an entry.
pub struct Table<const WIDTH: usize> {
    storage: Field<Storage>,
    capacity: Cell<u32>,
    /// The entries so far, deleted ones included.
    used: Cell<u32>,
    live: Cell<u32>,
    /// Every entry before this one is deleted.
    first: Cell<u32>,
}

impl<const WIDTH: usize> Trace for Table<WIDTH> {
    const IS_SHARED: bool = true;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.storage.trace(tracer);
    }
}

impl<const WIDTH: usize> Default for Table<WIDTH> {
    fn default() -> Self {
        Table { storage: Storage::empty().into(), capacity: 0.into(), used: 0.into(), live: 0.into(), first: 0.into() }
    }
}

/// The first `count` entries.
#[inline(always)]
fn entries<'a, const WIDTH: usize>(storage: Storage, count: u32) -> &'a [[Field<Value>; WIDTH]] {
    &storage.fields().get(1..).unwrap_or_default().as_chunks().0[..count as usize]
}

fn is_live<const WIDTH: usize>(entry: &&[Field<Value>; WIDTH]) -> bool {
    !entry[KEY].get().is_hole()
}

impl<const WIDTH: usize> Table<WIDTH> {
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.live.get() as usize
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> usize {
        let capacity = self.capacity.get() as usize;
        1 + capacity * WIDTH + (hash as usize & (capacity - 1))
    }

    #[inline(always)]
    fn find<'a>(&self, cx: &mut Cx, key: Key) -> Option<&'a [Field<Value>; WIDTH]> {
        if self.size() == 0 {
            return None;
        }
        let fields = self.storage.get().fields();
        let mut slot = Link::read(&fields[self.bucket(key.hash)]).next;
        while slot != 0 {
            let entry: &[_; WIDTH] = fields[slot..].first_chunk()?;
            let (link, other) = (Link::read(&entry[LINK]), entry[KEY].get());
            if other == key.value || (link.hash == key.hash && other.is_cell() && other.strictly_equals(cx, key.value))
            {
                return Some(entry);
            }
            slot = link.next;
        }
        None
    }

    /// A set's values are its keys.
    #[inline(always)]
    pub fn get(&self, cx: &mut Cx, key: Value) -> Option<Value> {
        let key = Key::known(cx, key)?;
        Some(self.find(cx, key)?[WIDTH - 1].get())
    }

    #[inline(always)]
    pub fn has(&self, cx: &mut Cx, key: Value) -> bool {
        self.get(cx, key).is_some()
    }

    /// A set ignores `value`.
    #[inline(always)]
    pub fn insert(&self, cx: &mut Cx, key: Value, value: Value) -> JsResult<()> {
        let key = Key::new(cx, key);
        let entry = match self.find(cx, key) {
            Some(entry) => entry,
            None => {
                if self.used == self.capacity {
                    self.make_room(cx)?;
                }
                let entry = self.append(key.hash);
                entry[KEY].set(cx, key.value);
                entry
            }
        };
        if WIDTH == MAP {
            entry[WIDTH - 1].set(cx, value);
        }
        Ok(())
    }

    /// Links a new entry, for which there is room.
    #[inline(always)]
    fn append<'a>(&self, hash: u32) -> &'a [Field<Value>; WIDTH] {
        let (storage, index) = (self.storage.get(), self.used.get());
        let (bucket, slot) = (&storage.fields()[self.bucket(hash)], 1 + index as usize * WIDTH);
        let entry = &entries(storage, index + 1)[index as usize];
        Link::prepend(bucket, &entry[LINK], slot, hash);
        self.used.update(|used| used + 1);
        self.live.update(|live| live + 1);
        entry
    }

    #[inline(never)]
    fn make_room(&self, cx: &mut Cx) -> JsResult<()> {
        let capacity = (self.size() + self.size() / 2 + 1).next_power_of_two().clamp(MIN_CAPACITY, MAX_CAPACITY);
        if self.size() == capacity {
            return Err(cx.range_error(if WIDTH == MAP {
                "Map maximum size exceeded"
            } else {
                "Set maximum size exceeded"
            }));
        }
        cx.ensure_room(capacity * (WIDTH + 1) * 8)?;
        self.move_storage(cx, capacity);
        Ok(())
    }

    /// Spares a table its first doublings. Many of the keys may be the same, so it trusts `count` only so far.
    pub fn reserve(&self, cx: &mut Cx, count: usize) {
        if count > MIN_CAPACITY && self.capacity.get() == 0 {
            self.move_storage(cx, count.min(256).next_power_of_two());
        }
    }

    fn move_storage(&self, cx: &mut Cx, capacity: usize) {
        let old = self.storage.get();
        self.refill(cx, capacity, self);
        old.fields().iter().take(1).for_each(|successor| successor.set(cx, self.storage.get().into()));
    }

    /// Takes new storage that holds the live entries of `source`, which may be this table.
    fn refill(&self, cx: &mut Cx, capacity: usize, source: &Self) {
        let storage = Storage::filled(cx, 1 + capacity * (WIDTH + 1), Link { next: 0, hash: 0 }.pack());
        let kept = entries::<WIDTH>(source.storage.get(), source.used.get());
        let (room, buckets) = storage.fields()[1..].split_at(capacity * WIDTH);
        let mut count = 0;
        for (new, old) in room.as_chunks::<WIDTH>().0.iter().zip(kept.iter().filter(is_live)) {
            let hash = Link::read(&old[LINK]).hash;
            Link::prepend(&buckets[hash as usize & (capacity - 1)], &new[LINK], 1 + count * WIDTH, hash);
            (KEY..WIDTH).for_each(|slot| new[slot].set_unbarriered(old[slot].get()));
            count += 1;
        }
        self.reset(cx, storage, capacity);
        [&self.used, &self.live].iter().for_each(|total| total.set(count as u32));
    }

    fn reset(&self, cx: &mut Cx, storage: Storage, capacity: usize) {
        self.storage.set(cx, storage);
        self.capacity.set(capacity as u32);
        [&self.used, &self.live, &self.first].iter().for_each(|count| count.set(0));
    }

    /// Fills a new table.
    pub fn copy_from(&self, cx: &mut Cx, source: &Self) {
        if source.size() > 0 {
            self.refill(cx, source.size().next_power_of_two().max(MIN_CAPACITY), source);
        }
    }

    pub fn remove(&self, cx: &mut Cx, key: Value) -> bool {
        let Some(entry) = Key::known(cx, key).and_then(|key| self.find(cx, key)) else { return false };
        entry[KEY..].iter().for_each(|slot| slot.set_unbarriered(Value::HOLE));
        self.unlink(entry);
        self.live.update(|live| live - 1);
        let rest = &entries::<WIDTH>(self.storage.get(), self.used.get())[self.first.get() as usize..];
        self.first.update(|first| first + rest.iter().take_while(|entry| !is_live(entry)).count() as u32);
        let capacity = self.capacity.get() as usize;
        if capacity > 64 && self.size() < capacity / 8 {
            self.move_storage(cx, capacity / 4);
        }
        true
    }

    /// Takes an entry out of its chain, which a key that comes and goes would otherwise make ever longer.
    fn unlink(&self, entry: &[Field<Value>; WIDTH]) {
        let (fields, removed) = (self.storage.get().fields(), Link::read(&entry[LINK]));
        let mut before = &fields[self.bucket(removed.hash)];
        while !std::ptr::eq(&fields[Link::read(before).next], &entry[LINK]) {
            before = &fields[Link::read(before).next];
        }
        before.set_unbarriered(Link { next: removed.next, ..Link::read(before) }.pack());
    }

    pub fn clear(&self, cx: &mut Cx) {
        self.storage.get().fields().iter().take(1).for_each(|successor| successor.set_unbarriered(Value::NULL));
        self.reset(cx, Storage::empty(), 0);
    }

    /// The key and value of the next entry. Entries that are added meanwhile are visited too.
    #[inline(always)]
    pub fn advance(&self, cursor: &mut Cursor) -> Option<(Value, Value)> {
        if cursor.storage != self.storage.get() {
            self.catch_up(cursor);
        }
        let start = cursor.index.max(self.first.get());
        let rest = entries::<WIDTH>(cursor.storage, self.used.get()).get(start as usize..)?;
        let (skipped, entry) = rest.iter().enumerate().find(|(_, entry)| is_live(entry))?;
        cursor.index = start + skipped as u32 + 1;
        Some((entry[KEY].get(), entry[WIDTH - 1].get()))
    }

    fn catch_up(&self, cursor: &mut Cursor) {
        while cursor.index > 0 && cursor.storage != self.storage.get() {
            let passed = || entries::<WIDTH>(cursor.storage, cursor.index).iter().filter(is_live).count() as u32;
            *cursor = cursor.storage.fields()[0]
                .get()
                .cast()
                .map_or(self.start(), |storage| Cursor { storage, index: passed() });
        }
        cursor.storage = self.storage.get();
    }

    pub fn start(&self) -> Cursor {
        Cursor { storage: self.storage.get(), index: 0 }
    }

    /// Visits each key and value, while `visit` returns true. It may change the table.
    #[inline]
    pub fn all(&self, cx: &mut Cx, mut visit: impl FnMut(&mut Cx, Value, Value) -> JsResult<bool>) -> JsResult<bool> {
        let mut cursor = self.start();
        while let Some((key, value)) = self.advance(&mut cursor) {
            if !visit(cx, key, value)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A place in a table, which may change under it.
pub struct Cursor {
    pub storage: Storage,
    pub index: u32,
}
