//! What optimized code may assume of the objects that have a shape: that they keep it, and that some of their properties
//! are never assigned. Every cached transition and assignment was first made the slow way, which reports here.

use super::UNSTABLE;
use crate::{Cx, Kind, Shape, Watch};

fn bit(slot: u32) -> u32 {
    1 << slot.min(u32::BITS - 1)
}

impl Shape {
    /// Whether no object has ever left it. An object keeps an owned shape for life.
    pub fn is_stable(self) -> bool {
        !self.has(UNSTABLE)
    }

    /// Of a stable shape: valid for as long as it is, and as what [`Shape::assume_constant`] has said holds.
    pub fn stability_watch(self, cx: &mut Cx) -> Watch {
        self.stability.get().filter(|watch| watch.is_valid()).unwrap_or_else(|| {
            let watch = Watch::new(cx);
            self.stability.set(cx, Some(watch));
            watch
        })
    }

    /// Whether the slot has never been assigned in an object of this shape. The stability watch then covers that too.
    pub fn assume_constant(self, slot: u32) -> bool {
        // Builtins write to the slots of other kinds directly.
        let is_tracked = self.is_stable() && !self.is_owned() && self.object_kind.get() == Kind::Plain;
        let is_constant = is_tracked && self.assigned.get() & bit(slot) == 0;
        self.assumed.set(self.assumed.get() | if is_constant { bit(slot) } else { 0 });
        is_constant
    }

    #[inline(always)]
    pub(crate) fn note_departure(self, cx: &mut Cx) {
        if self.is_stable() {
            self.header.add_flags(UNSTABLE);
            self.break_stability(cx);
        }
    }

    #[inline(always)]
    pub(crate) fn note_assignment(self, cx: &mut Cx, slot: u32) {
        self.assigned.set(self.assigned.get() | bit(slot));
        if self.assumed.get() & bit(slot) != 0 {
            self.break_stability(cx);
        }
    }

    #[cold]
    fn break_stability(self, cx: &mut Cx) {
        self.assumed.set(0);
        self.stability.get().into_iter().for_each(|watch| watch.invalidate(cx));
    }
}
