//! The functions that have a body, and the dropping of those bodies that have long gone unused: their feedback, their
//! baseline code, and their bytecode if it can be made again.

use crate::{Cx, FunctionCode};
use propfan_bytecode::Constant;
use propfan_heap::{Collection, Survivors};
use rustc_hash::FxHashSet;
use std::time::{Duration, Instant};

/// A function is idle if it was not called between two reviews.
const REVIEW_INTERVAL: Duration = Duration::from_secs(20);
const STRESS_INTERVAL: u32 = 16;

#[derive(Default)]
pub(crate) struct LinkedFunctions {
    /// Held weakly, with the count of calls at the last review.
    functions: Vec<(FunctionCode, Option<u32>)>,
    last_review: Option<Instant>,
    collections: u32,
}

impl LinkedFunctions {
    pub fn add(&mut self, code: FunctionCode) {
        self.functions.push((code, None));
    }

    pub fn iter(&self) -> impl Iterator<Item = FunctionCode> {
        self.functions.iter().map(|&(code, _)| code)
    }

    pub fn sweep(&mut self, survivors: Survivors) {
        self.functions.retain(|(code, _)| survivors.contains(code.address()));
    }
}

impl Cx {
    /// Called just after a major collection, when the heap remembers no slot of any body.
    pub(super) fn drop_idle_code(&mut self, collection: Collection) {
        let linked = &mut self.linked;
        linked.collections = linked.collections.wrapping_add(1);
        let is_due = linked.last_review.get_or_insert_with(Instant::now).elapsed() > REVIEW_INTERVAL
            || collection == Collection::Shrink
            || (self.options.gc_stress && linked.collections.is_multiple_of(STRESS_INTERVAL));
        // A tool may want to show what was learnt.
        if !is_due || self.is_observed() {
            return;
        }
        let running = self.frames().filter_map(|frame| Some(frame.closure()?.code.address()));
        let in_use: FxHashSet<_> = running.chain(self.tiering.cells_in_use()).collect();
        self.linked.last_review = Some(Instant::now());
        self.linked.functions.retain_mut(|(code, calls)| {
            let was_called = calls.replace(code.calls.get()) != Some(code.calls.get());
            // A tuple may hold a template object, whose identity scripts can see.
            let has_state = || code.linked().bytecode().constants.iter().any(|it| matches!(it, Constant::Tuple(_)));
            if was_called || in_use.contains(&code.address()) || has_state() {
                return true;
            }
            code.entry.set(crate::interpreter::ENTRY);
            code.calls.set(0);
            code.body.replace(None);
            code.template.forget_bytecode();
            false
        });
    }
}
