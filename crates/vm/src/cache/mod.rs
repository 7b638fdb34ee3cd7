//! Inline caches. They are data: the interpreter and baseline code apply their cases, and the optimizer reads them as
//! its profile. A cache holds only cells that never move.

mod elements;
mod global;
mod named;
mod siteless;

pub use elements::{get_keyed, seen, set_keyed};
pub use global::{get_global, set_global};
pub use named::{get_named, get_super, set_named};

use crate::{Cx, Event, PropertyKey, Spot, Trace, Watch};
use propfan_bytecode::Access;
use propfan_heap::Tracer;
use std::cell::{Cell, UnsafeCell};

const MAX_CASES: usize = 8;
/// A site whose cases are broken more often than this stops making new ones.
const MAX_FILLS: u8 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CacheState {
    Uninitialized,
    Monomorphic,
    Polymorphic,
    Megamorphic,
}

/// What to do for receivers of one shape. `index` counts the slots of the object or of its overflow.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Action {
    /// Reads or writes the receiver's own slot.
    Inline,
    Overflow,
    /// Reads or writes what the watch found.
    Watched,
    /// Calls the getter or setter that the watch found.
    WatchedAccessor,
    /// Calls the getter or setter in the receiver's slot number `index`.
    OwnAccessor,
    ArrayLength,
    StringLength,
    /// Yields whether `index` is one.
    Has,
    /// Adds the slot, and gives the receiver the shape `next`.
    AddInline,
    AddOverflow,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Case {
    pub shape: u32,
    pub index: u32,
    /// The case applies only while this is valid.
    pub watch: Option<Watch>,
    pub next: u32,
    pub action: Action,
}

impl Case {
    #[inline(always)]
    pub fn is_valid(&self) -> bool {
        self.watch.is_none_or(Watch::is_valid)
    }
}

#[repr(C)]
pub struct PropertyCache {
    /// The case that every tier tests inline: objects of this shape have the property at this byte offset.
    pub inline_shape: Cell<u32>,
    pub inline_offset: Cell<u32>,
    /// For a keyed access, the only name or symbol so far.
    pub key: Cell<Option<PropertyKey>>,
    cases: UnsafeCell<Box<[Case]>>,
    /// For a keyed access, bits from [`seen`].
    pub seen: Cell<u32>,
    pub access: Access,
    pub state: Cell<CacheState>,
    fills: Cell<u8>,
}

impl PropertyCache {
    pub(crate) fn new(access: Access, key: Option<PropertyKey>) -> PropertyCache {
        PropertyCache {
            inline_shape: 0.into(),
            inline_offset: 0.into(),
            key: key.into(),
            cases: Default::default(),
            seen: 0.into(),
            access,
            state: CacheState::Uninitialized.into(),
            fills: 0.into(),
        }
    }

    /// The reference must not be held while the cache changes.
    #[inline(always)]
    fn stored(&self) -> &[Case] {
        // SAFETY: only `add` writes, and the readers copy cases out before anything can call it.
        unsafe { &*self.cases.get() }
    }

    /// The property's slot, if the inline case applies.
    #[inline(always)]
    pub(crate) fn inline_field<'a>(&self, receiver: crate::Value) -> Option<&'a crate::Field<crate::Value>> {
        let cell = receiver.as_cell().filter(|cell| cell.link.get() == self.inline_shape.get())?;
        // SAFETY: objects of this shape have a slot at this offset.
        Some(unsafe { &*((cell.address() + u64::from(self.inline_offset.get())) as *const _) })
    }

    /// The cases that still hold.
    pub fn cases(&self) -> impl Iterator<Item = Case> + use<> {
        let valid: smallvec::SmallVec<Case, MAX_CASES> = self.stored().iter().copied().filter(Case::is_valid).collect();
        valid.into_iter()
    }

    #[inline(always)]
    fn key(&self) -> PropertyKey {
        self.key.get().unwrap_or(PropertyKey::index(0))
    }

    #[inline(always)]
    pub fn find(&self, cx: &Cx, shape: u32) -> Option<Case> {
        let case = match self.is_megamorphic() {
            true => cx.shared_caches.find(shape, self.key(), self.access),
            false => self.stored().iter().find(|case| case.shape == shape),
        };
        case.copied().filter(Case::is_valid)
    }

    /// Grows with each thing that the cache learns.
    pub(crate) fn knowledge(&self) -> u32 {
        if self.is_megamorphic() { MAX_CASES as u32 + 1 } else { self.stored().len() as u32 }
    }

    #[inline(always)]
    pub fn is_megamorphic(&self) -> bool {
        self.state.get() == CacheState::Megamorphic
    }

    /// `None` is a receiver that no case can describe.
    fn add(&self, cx: &mut Cx, case: Option<Case>) {
        let from = self.state.get();
        if from == CacheState::Megamorphic {
            // What a primitive inherits depends on the realm, which the shared table does not know.
            let is_shareable = |case: &Case| {
                case.shape >= propfan_heap::FIRST_CELL_ID || case.watch.is_none() || !cx.has_several_realms
            };
            return case
                .filter(is_shareable)
                .into_iter()
                .for_each(|case| cx.shared_caches.insert(self.key(), self.access, case));
        }
        let mut cases: Vec<_> = self.cases().collect();
        if let Some(case) = case {
            [case.shape, case.next].into_iter().for_each(|id| cx.heap.note_id(id));
            case.watch.into_iter().for_each(|watch| cx.heap.pin(watch.address()));
            cases.push(case);
        }
        self.fills.set(self.fills.get() + 1);
        let to = match cases.len() {
            count if case.is_none() || count > MAX_CASES || self.fills.get() > MAX_FILLS => CacheState::Megamorphic,
            1 => CacheState::Monomorphic,
            _ => CacheState::Polymorphic,
        };
        if let Some(Case { shape, index, watch: None, action: Action::Inline, .. }) = case {
            self.inline_shape.set(shape);
            self.inline_offset.set(size_of::<crate::ObjectCell>() as u32 + index * 8);
        }
        if to == CacheState::Megamorphic {
            if cx.is_observed() {
                cx.observe(crate::Observation::CacheOverflowed(&Vec::from_iter(cases.iter().map(|case| case.shape))));
            }
            cases.clear();
        }
        // SAFETY: see `stored`.
        unsafe { *self.cases.get() = cases.into() };
        self.state.set(to);
        if cx.options.traces.ic && from != to {
            let position = cx.stack_frames().next().and_then(|frame| frame.position);
            if let Some((code, offset)) = position {
                cx.emit(&Event::CacheChanged { spot: Spot(code, Some(offset)), key: self.key(), from, to });
            }
        }
    }
}

impl Trace for PropertyCache {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.fixed(self.key().bits());
        tracer.id(self.inline_shape.get());
        for case in self.stored() {
            tracer.id(case.shape);
            tracer.id(case.next);
            case.watch.into_iter().for_each(|watch| tracer.fixed(watch.address()));
        }
    }
}

/// A case of a megamorphic site. One that is all zeros matches nothing.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SharedEntry {
    /// The key's bits, with the access in the top byte.
    pub tag: u64,
    pub case: Case,
}

/// The table that all megamorphic sites of a runtime share. A major collection empties it.
#[derive(Default)]
pub struct SharedCaches {
    table: Option<Box<[SharedEntry; SharedCaches::ENTRIES]>>,
    /// The cases that were offered before there was a table.
    declined: u16,
}

impl SharedCaches {
    pub const ENTRIES: usize = 4096;

    #[inline(always)]
    pub fn tag(key: PropertyKey, access: Access) -> u64 {
        key.bits() ^ (access as u64) << 56
    }

    /// An entry's position is this plus its shape id, wrapped.
    #[inline(always)]
    pub fn seed(key: PropertyKey, access: Access) -> u32 {
        (key.spread() >> 44) as u32 + access as u32
    }

    #[inline(always)]
    fn position(shape: u32, key: PropertyKey, access: Access) -> usize {
        shape.wrapping_add(Self::seed(key, access)) as usize % Self::ENTRIES
    }

    #[inline(always)]
    fn find(&self, shape: u32, key: PropertyKey, access: Access) -> Option<&Case> {
        let entry = &self.table.as_ref()?[Self::position(shape, key, access)];
        (entry.case.shape == shape && entry.tag == Self::tag(key, access)).then_some(&entry.case)
    }

    /// The table, which stays at this address.
    pub fn entries(&mut self) -> &mut [SharedEntry; Self::ENTRIES] {
        // SAFETY: all zeros is a valid entry.
        self.table.get_or_insert_with(|| unsafe { Box::new_zeroed().assume_init() })
    }

    fn insert(&mut self, key: PropertyKey, access: Access, case: Case) {
        // A short program would spend longer touching the table's pages than the table saves it.
        const MAX_DECLINED: u16 = 200;
        if self.table.is_none() && self.declined < MAX_DECLINED {
            return self.declined += 1;
        }
        self.entries()[Self::position(case.shape, key, access)] = SharedEntry { tag: Self::tag(key, access), case };
    }

    pub(crate) fn clear(&mut self) {
        self.table.iter_mut().flat_map(|entries| entries.iter_mut()).for_each(|entry| entry.tag = 0);
    }
}
