//! Pretenuring: optimized code allocates straight in the old space where its cells have been seen to survive.
//!
//! The cell that ends a run of free memory is a sample, so sites are sampled by the bytes that they allocate, and the
//! fast path counts nothing. A young sample is followed until it dies or is promoted, an old one to the end of a cycle.

use super::Age;
use crate::{Cx, Field, Gc, Record, Trace, Watch};
use propfan_heap::{Header, RawCell, Survivors, YoungSurvivors};
use std::cell::Cell;

/// The outcomes on which a site is judged.
const QUORUM: u8 = 64;
const MAX_OLD_SAMPLES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Tenure {
    #[default]
    Young,
    Old,
    /// Pretenuring has been tried, and most of the cells died.
    YoungForGood,
}

/// One instruction that allocates.
#[derive(Default, Trace)]
pub struct SiteData {
    /// Valid until the site's age changes.
    watch: Field<Option<Watch>>,
    #[trace(skip)]
    tenure: Cell<Tenure>,
    survived: Cell<u8>,
    judged: Cell<u8>,
}
pub type AllocationSite = Gc<Record<SiteData>>;

impl AllocationSite {
    pub fn create(cx: &mut Cx) -> AllocationSite {
        Record::fixed(cx, SiteData::default())
    }

    pub fn is_pretenured(self) -> bool {
        self.tenure.get() == Tenure::Old
    }

    pub(crate) fn pretenure(self) {
        self.tenure.set(Tenure::Old);
    }

    pub fn watch(self, cx: &mut Cx) -> Watch {
        self.watch.get().filter(|watch| watch.is_valid()).unwrap_or_else(|| {
            let watch = Watch::new(cx);
            self.watch.set(cx, Some(watch));
            watch
        })
    }

    /// Says whether the site's age has changed.
    fn note(self, has_survived: bool) -> bool {
        self.survived.update(|count| count + u8::from(has_survived));
        self.judged.update(|count| count + 1);
        if self.judged.get() < QUORUM {
            return false;
        }
        self.judged.set(0);
        let next = match (self.tenure.get(), self.survived.take()) {
            (Tenure::Young, survived) if survived >= QUORUM - QUORUM / 8 => Tenure::Old,
            (Tenure::Old, survived) if survived < QUORUM / 8 => Tenure::YoungForGood,
            (tenure, _) => tenure,
        };
        self.tenure.replace(next) != next
    }
}

#[derive(Default)]
pub(crate) struct Samples {
    young: Vec<(RawCell, AllocationSite)>,
    old: Vec<(RawCell, AllocationSite)>,
    changed: Vec<AllocationSite>,
}

impl Samples {
    pub fn sweep_young(&mut self, survivors: YoungSurvivors) {
        self.young.retain_mut(|(cell, site)| match survivors.find(*cell) {
            Some(survivor) if survivor.shared_header().has(Header::YOUNG) => {
                *cell = survivor;
                true
            }
            outcome => {
                self.changed.extend((!site.is_pretenured() && site.note(outcome.is_some())).then_some(*site));
                false
            }
        });
    }

    /// No cell is young now.
    pub fn sweep(&mut self, survivors: Survivors) {
        self.changed.retain(|site| survivors.contains(site.address()));
        for (cell, site) in self.old.drain(..).filter(|(_, site)| survivors.contains(site.address())) {
            self.changed
                .extend((site.is_pretenured() && site.note(survivors.contains(cell.address()))).then_some(site));
        }
    }
}

impl Cx {
    /// Room for a young cell, which machine code initializes before it allocates again.
    pub extern "C" fn reserve_young(&mut self, words: usize, site: Option<AllocationSite>) -> RawCell {
        let cell = self.reserve_slowly(Age::Young, words);
        self.samples.young.extend(site.filter(|site| site.tenure.get() == Tenure::Young).map(|site| (cell, site)));
        cell
    }

    /// The same, for a small old cell.
    pub extern "C" fn reserve_pretenured(&mut self, words: usize, site: Option<AllocationSite>) -> RawCell {
        let cell = self.reserve_slowly(Age::Pretenured, words);
        // What is allocated during marking counts as live, and so says nothing.
        if self.samples.old.len() < MAX_OLD_SAMPLES && !self.heap.is_marking() {
            self.samples.old.extend(site.map(|site| (cell, site)));
        }
        cell
    }

    /// Discards the code that allocates at the wrong age.
    pub(super) fn revise_sites(&mut self) {
        while let Some(site) = self.samples.changed.pop() {
            site.watch.get().into_iter().for_each(|watch| watch.invalidate(self));
        }
    }
}
