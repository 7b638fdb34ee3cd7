//! What one run learnt about a warm function, for the next to start from. It holds no value, name or shape.
//!
//! All of it is what the function's own feedback could have come to say, so a stale profile can only cost time.

use crate::cache::seen;
use crate::feedback::Body;
use crate::{Cx, FunctionCode};
use propfan_bytecode::{FunctionTemplate, Label};
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::sync::Arc;

/// How many times sooner than usual a function that was hot is first considered for the optimizer.
const HASTE: i32 = 8;
/// How often it is then put off, because its sites have yet to see what they saw last time.
const MAX_WAITS: u8 = 16;

#[derive(Serialize, Deserialize)]
struct Profile {
    /// These tell apart the functions that start at one position.
    words: u32,
    hints: Vec<u8>,
    elements: Vec<u32>,
    megamorphic_calls: Vec<u32>,
    failures: Vec<Label>,
    pretenured: Vec<Label>,
    knowledge_when_optimized: Option<u32>,
}

/// How much of what only this run can supply a function's sites have: shapes, and the targets of calls.
fn knowledge(body: &Body) -> u32 {
    let calls = body.calls.iter().filter(|call| call.count.get() != 0).count() as u32;
    calls + body.caches.iter().map(|cache| cache.knowledge()).sum::<u32>()
}

/// Whether a function knows enough to be optimized.
#[derive(Default)]
pub(crate) struct Ripeness {
    /// Its knowledge when it was last optimized, in an earlier run and in this one.
    expected: Cell<Option<u32>>,
    reached: Cell<Option<u32>>,
    waits: Cell<u8>,
}

impl Ripeness {
    pub fn haste(&self) -> i32 {
        if self.expected.get().is_some() && self.waits.get() < MAX_WAITS { HASTE } else { 1 }
    }

    pub fn should_wait(&self, body: &Body) -> bool {
        let is_early = self.haste() > 1 && self.expected.get() > Some(knowledge(body));
        self.waits.set(if is_early { self.waits.get() + 1 } else { MAX_WAITS });
        is_early
    }

    pub fn note_optimized(&self, body: &Body) {
        self.reached.set(Some(knowledge(body)));
    }
}

impl FunctionCode {
    pub(crate) fn recall_profile(self, cx: &mut Cx) -> Option<()> {
        let (body, position) = (self.linked(), self.template.span().start);
        let profile: Profile = postcard::from_bytes(self.template.source().store()?.profile(position)?).ok()?;
        if (profile.words, profile.hints.len()) != (body.bytecode().words(), body.hints.len()) {
            return None;
        }
        body.hints.iter().zip(profile.hints).for_each(|(hint, bits)| hint.add(bits));
        body.caches.iter().zip(profile.elements).for_each(|(cache, bits)| cache.seen.update(|seen| seen | bits));
        for call in profile.megamorphic_calls.into_iter().filter_map(|index| body.calls.get(index as usize)) {
            call.give_up();
        }
        body.promotion.failures.borrow_mut().extend(profile.failures);
        profile.pretenured.into_iter().for_each(|offset| body.promotion.allocation_site(cx, offset).pretenure());
        body.promotion.ripeness.expected.set(profile.knowledge_when_optimized);
        Some(())
    }

    fn profile(self) -> Profile {
        let body = self.linked();
        let (promotion, sites) = (&body.promotion, body.promotion.sites.borrow());
        let megamorphic = (0..).zip(&body.calls).filter(|(_, call)| call.is_megamorphic.get());
        Profile {
            words: body.bytecode().words(),
            hints: body.hints.iter().map(|hint| hint.get()).collect(),
            elements: body.caches.iter().map(|cache| cache.seen.get() & !seen::NAMED).collect(),
            megamorphic_calls: megamorphic.map(|(index, _)| index).collect(),
            failures: promotion.failures.borrow().clone(),
            pretenured: sites.iter().filter(|(_, site)| site.is_pretenured()).map(|&(offset, _)| offset).collect(),
            knowledge_when_optimized: promotion.ripeness.reached.get(),
        }
    }
}

impl Cx {
    fn warm_stored_functions(&self) -> impl Iterator<Item = FunctionCode> {
        let is_warm = |code: &FunctionCode| code.linked().promotion.baseline.get().is_some();
        self.linked.iter().filter(is_warm).filter(|code| code.template.source().store().is_some())
    }

    /// The profile of each warm function whose source has a store.
    pub fn profiles(&self) -> impl Iterator<Item = (Arc<FunctionTemplate>, Vec<u8>)> {
        let encode = |code: FunctionCode| Some((code.template.clone(), postcard::to_vec(&code.profile()).ok()?));
        self.warm_stored_functions().filter_map(encode)
    }

    /// How many of those functions were optimized, and how many of these a profile had foreseen.
    pub fn optimized_and_foreseen(&self) -> (usize, usize) {
        let all = self.warm_stored_functions().map(|code| &code.linked().promotion.ripeness);
        all.filter(|ripeness| ripeness.reached.get().is_some())
            .fold((0, 0), |(all, foreseen), it| (all + 1, foreseen + usize::from(it.expected.get().is_some())))
    }
}
