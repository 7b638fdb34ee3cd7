//! What the heap asks of a runtime when it collects: the roots, the weak tables, and what to do about the outcome.

use super::Age;
use crate::cache::SharedCaches;
use crate::gc::idle_code::LinkedFunctions;
use crate::gc::sites::Samples;
use crate::jobs::Jobs;
use crate::shape::Transitions;
use crate::string::Atoms;
use crate::tiering::{OPTIMIZED_SITE, Tiering};
use crate::{Cx, Event, JsResult, State, Termination, Value};
use propfan_bytecode::{Label, Liveness, Reg};
use propfan_heap::{Collection, RawCell, Roots, Shedder, Slot, Survivors, Tracer, YoungSurvivors};
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::ops::Range;
use std::time::Instant;

/// How often the barrier's slow path runs before a script that allocates nothing is made to help with marking.
const BARRIERS_PER_STEP: u32 = 256;

impl Cx {
    /// Before a large allocation: stops the script if `bytes` more would pass the memory limit.
    #[inline(always)]
    pub fn ensure_room(&mut self, bytes: usize) -> JsResult<()> {
        if bytes < 1 << 20 || self.has_room(bytes) { Ok(()) } else { Err(self.terminate(Termination::OutOfMemory)) }
    }

    /// The same before compiling source that a script has made, whose tree and bytecode lie outside the heap.
    pub fn ensure_room_to_compile(&mut self, length: usize) -> JsResult<()> {
        const BYTES_PER_UNIT: usize = 16;
        self.ensure_room(length * BYTES_PER_UNIT)
    }

    /// Whether `bytes` more fit the memory limit, after a collection if need be.
    pub fn has_room(&mut self, bytes: usize) -> bool {
        let limit = self.heap.limit();
        let fits = |cx: &Cx, margin: usize| cx.heap.used_bytes().saturating_add(bytes) <= limit - margin;
        if fits(self, 0) || bytes > limit {
            return bytes <= limit;
        }
        self.collect(Collection::Major);
        // Fitting by a hair would only bring the next collection at once.
        fits(self, limit / 32)
    }

    pub fn collect_if_due(&mut self) {
        self.heap.step_if_due();
        self.heap.collection_due().into_iter().for_each(|collection| self.collect(collection));
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn reserve_slowly(&mut self, age: Age, words: usize) -> RawCell {
        self.collect_if_due();
        let cell = match age {
            Age::Young => self.heap.reserve_young(words),
            Age::Pretenured => self.heap.reserve_pretenured(words),
            Age::Fixed => self.heap.reserve_fixed(words),
        };
        let cell = cell.expect("a script is stopped at its memory limit, long before the address space ends");
        if age != Age::Fixed {
            self.observe(crate::Observation::Reserved { cell, words });
        }
        cell
    }

    /// The slow path of machine code's write barrier, when its log is full.
    pub extern "C" fn flush_barrier_log(&mut self) {
        self.heap.flush_log();
        self.count_barrier();
    }

    /// The barrier for a constant of machine code that is stored in an old cell while the heap is being marked.
    pub extern "C" fn note_stored_constant(&mut self, word: u64) {
        self.heap.pin(word);
        self.count_barrier();
    }

    fn count_barrier(&mut self) {
        if self.heap.is_marking() {
            self.slow_barriers += 1;
            if self.slow_barriers.is_multiple_of(BARRIERS_PER_STEP) {
                self.interrupter().wake();
            }
        }
    }

    /// Where a script polls, it has no cell half made. Marking goes on here too, or a script that stops allocating would
    /// pay for the barrier for good.
    pub fn poll_from_script(&mut self) -> JsResult<()> {
        if self.slow_barriers >= BARRIERS_PER_STEP {
            self.slow_barriers = 0;
            if self.heap.step() {
                self.collect(Collection::Minor);
            }
        }
        self.poll()
    }

    /// Collects for the host. If no call into the runtime is under way, the native stack holds only stale words, and
    /// is not scanned.
    pub fn collect_for_host(&mut self, collection: Collection) {
        let is_idle = self.native_base == 0;
        self.enter(|cx| {
            if is_idle {
                cx.native_base = size_of::<usize>();
            }
            cx.collect(collection);
        });
    }

    pub fn collect(&mut self, collection: Collection) {
        assert!(self.native_base != 0, "the heap is used only inside `Cx::enter`");
        self.observe(crate::Observation::Collecting);
        let start = self.options.traces.gc.then(Instant::now);
        if collection != Collection::Minor || self.heap.is_cycle_due() {
            self.clear_dead_registers();
        }
        let mut roots = RuntimeRoots {
            native_base: self.native_base,
            stack: self.stack_floor().max(self.stack.range().start)..self.stack.range().end,
            heap_base: self.heap.address_of(0),
            slots: [self.first_realm.slot(), self.exception.slot(), self.no_detached_buffers.slot()],
            states: &self.states,
            jobs: &self.jobs,
            atoms: &mut self.atoms,
            transitions: &mut self.transitions,
            shared_caches: &mut self.shared_caches,
            tiering: &mut self.tiering,
            samples: &mut self.samples,
            linked: &mut self.linked,
        };
        // SAFETY: `alloc` initializes each cell at once, and cells are held only by stacks, other cells and these roots.
        let report = unsafe { self.heap.collect(collection, &mut roots) };
        if report.is_major && !self.heap.is_marking() {
            self.drop_idle_code(collection);
        }
        self.revise_sites();
        if let Some(start) = start {
            self.emit(&Event::Collected { pause: start.elapsed(), report });
        }
        if report.is_major && report.bytes_after > self.heap.limit() {
            // What died during concurrent marking has still been counted.
            if collection == Collection::Minor {
                self.collect(Collection::Major);
            } else {
                self.interrupter().terminate(Termination::OutOfMemory);
            }
        }
    }

    /// Overwrites the registers that no frame will read again, so that the stack scan does not find them.
    fn clear_dead_registers(&mut self) {
        let mut analyses = FxHashMap::default();
        // Only a frame that has made a call is sure to have its site up to date.
        for frame in self.frames().skip(1) {
            let Some(code) = frame.closure().map(|closure| closure.code) else { continue };
            let Some(bytecode) = code.body.get().map(|body| body.bytecode()) else { continue };
            let mut dead: Vec<_> = (0..bytecode.locals).map(Reg::local).collect();
            if frame.site() & OPTIMIZED_SITE == 0 {
                let liveness = analyses.entry(code.address()).or_insert_with(|| Liveness::new(bytecode));
                let live = liveness.live_in(Label(frame.site()));
                dead.retain(|&reg| !live.contains(reg));
                bytecode.for_each_output(bytecode.instruction_at(Label(frame.site())), |output| {
                    dead.retain(|&reg| reg != output)
                });
            } else if self.optimized_at_site(frame.site()).is_none_or(|optimized| optimized.osr.is_some()) {
                continue;
            }
            // SAFETY: a frame that has made a call has room for its locals.
            dead.into_iter().for_each(|reg| unsafe { frame.register(reg).write_volatile(Value::UNDEFINED) });
        }
    }
}

struct RuntimeRoots<'a> {
    native_base: usize,
    stack: Range<usize>,
    heap_base: u64,
    slots: [&'a Slot; 3],
    states: &'a FxHashMap<TypeId, Box<dyn State>>,
    jobs: &'a Jobs,
    atoms: &'a mut Atoms,
    transitions: &'a mut Transitions,
    shared_caches: &'a mut SharedCaches,
    tiering: &'a mut Tiering,
    samples: &'a mut Samples,
    linked: &'a mut LinkedFunctions,
}

impl Roots for RuntimeRoots<'_> {
    fn native_stack_base(&self) -> usize {
        self.native_base
    }

    fn stack(&self) -> Range<usize> {
        self.stack.clone()
    }

    fn trace(&mut self, tracer: &mut Tracer<'_>) {
        self.slots.iter().for_each(|slot| tracer.slot(slot));
        self.jobs.trace(tracer);
        self.states.values().for_each(|state| state.trace(tracer));
        if tracer.is_marking() {
            self.tiering.trace(tracer, propfan_heap::native_stack_pointer() & !7..self.native_base);
        }
    }

    fn sweep_young(&mut self, survivors: YoungSurvivors) {
        self.samples.sweep_young(survivors);
    }

    fn shed(&mut self, slices: Vec<RawCell>, shedder: &mut Shedder<'_>) {
        crate::string::detach_slivers(slices, shedder);
    }

    fn sweep(&mut self, survivors: Survivors) {
        self.atoms.sweep(survivors, self.heap_base);
        self.transitions.sweep(survivors);
        self.shared_caches.clear();
        self.tiering.sweep(survivors);
        self.samples.sweep(survivors);
        self.linked.sweep(survivors);
    }
}
