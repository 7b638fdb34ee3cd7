//! How tools watch a runtime. An observer sees every [`Event`] that is traced, and each [`Observation`] besides.
//!
//! Observations are made only on paths that are slow already, and only while there is an observer.

use crate::{Cx, Event, Frame, FunctionCode, JsResult, Object, Shape, Spot, Throw, Tier, Traces, Value};
use propfan_bytecode::{DebugPoint, Label, Source};
use propfan_heap::{RawCell, Survey};
use std::sync::Arc;

/// It keeps its data in a [`State`](crate::State), and must not allocate cells or run script but where that is allowed.
pub type Observer = fn(&mut Cx, &Observation<'_>);

pub enum Observation<'a> {
    Traced(&'a Event<'a>),
    /// The source is about to be compiled, so its detail can still be set.
    Compiling(&'a Arc<Source>),
    /// The function is about to get its first closure.
    Created(FunctionCode),
    /// The function is about to run for the first time.
    Linked(FunctionCode),
    MachineCode(&'a MachineCode<'a>),
    /// The script has polled after an [`Interrupter::wake`](crate::Interrupter::wake).
    Woken,
    /// A collection starts, which ends with [`Event::Collected`].
    Collecting,
    /// Room for a cell, not initialized yet, that is large or is the first of a run. So this samples by bytes.
    Reserved {
        cell: RawCell,
        words: usize,
    },
    ShapeMade {
        shape: Shape,
        parent: Shape,
    },
    /// The running instruction's cache is about to forget these shapes, for want of room or of a way to cache.
    CacheOverflowed(&'a [u32]),
    Degraded(Object, Degradation),
    /// The host starts a task of this kind, or a job starts.
    Task(&'static str),
    /// May run script.
    Thrown(Value),
    /// May run script. See [`RuntimeFunction::Debug`](propfan_bytecode::RuntimeFunction::Debug).
    Reached {
        point: DebugPoint,
        frame: Frame,
        scope: Value,
        value: Value,
    },
}

/// Why an object is about to get a slower layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Degradation {
    ManyKeys,
    DeletedProperty,
    SparseElements,
    StorePastEnd,
    DeletedElement,
    GrownLength,
}

/// An instruction that machine code was made for.
#[derive(Clone, Copy)]
pub struct Origin {
    pub code: FunctionCode,
    pub offset: Label,
    /// The index of the call into which the function was inlined.
    pub caller: Option<u32>,
    /// The first of the optimizer's values that stem from it.
    pub first_value: u32,
}

pub struct MachineCode<'a> {
    pub spot: Spot,
    pub tier: Tier,
    /// Where it runs.
    pub bytes: &'a [u8],
    pub origins: &'a [Origin],
    /// Ascending offsets into the bytes, each with the index of the origin of the code from there on.
    pub marks: &'a [(u32, u32)],
}

#[derive(Default)]
pub(crate) struct Observers {
    all: Vec<Observer>,
    /// What the listener asked for, once observers may have asked for more.
    pub listened: Option<Traces>,
}

impl Cx {
    /// From now on, what is added to the options' traces reaches only the observers.
    pub fn add_observer(&mut self, observer: Observer) {
        self.observers.listened.get_or_insert_with(|| self.options.traces.clone());
        self.observers.all.push(observer);
    }

    pub fn remove_observer(&mut self, observer: Observer) {
        self.observers.all.retain(|&other| !std::ptr::fn_addr_eq(other, observer));
    }

    #[inline(always)]
    pub fn is_observed(&self) -> bool {
        !self.observers.all.is_empty()
    }

    #[inline(always)]
    pub fn observe(&mut self, observation: Observation<'_>) {
        if self.is_observed() {
            self.tell_observers(&observation);
        }
    }

    #[cold]
    #[inline(never)]
    fn tell_observers(&mut self, observation: &Observation<'_>) {
        let mut index = 0;
        while let Some(&observer) = self.observers.all.get(index) {
            observer(self, observation);
            index += 1;
        }
    }

    pub(crate) fn reach_debug_point(&mut self, words: [Value; 2], scope: Value, value: Value) -> JsResult<()> {
        let point = DebugPoint::decode(words.map(|word| word.as_int32().unwrap_or_default()));
        self.frame.into_iter().for_each(|frame| self.observe(Observation::Reached { point, frame, scope, value }));
        if self.termination.is_some() { Err(Throw) } else { Ok(()) }
    }

    /// The addresses that JavaScript frames can have.
    pub fn stack_range(&self) -> std::ops::Range<usize> {
        self.stack.range()
    }

    /// What each root but the stacks points to, under the name of its type.
    pub fn survey_roots(&self) -> Vec<(&'static str, Survey)> {
        let realm = ("Realm", self.heap.survey(|tracer| self.first_realm.trace(tracer)));
        let jobs = ("Jobs", self.heap.survey(|tracer| self.jobs.trace(tracer)));
        let states = self.states.values().map(|state| (state.name(), self.heap.survey(|tracer| state.trace(tracer))));
        [realm, jobs].into_iter().chain(states).collect()
    }
}
