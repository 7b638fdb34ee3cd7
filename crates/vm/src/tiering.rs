//! When to compile a function, and the life of its optimized code. The compilers are behind one trait.
//!
//! Calls and loop turns spend a function's budget in proportion to their length; when it runs out, the policy here
//! decides what comes next.
//!
//! An optimized frame's site is `OPTIMIZED_SITE | id << SITE_BITS | number`, where `number` counts the code's calls.
//! Discarding code sets `DISCARDED_SITE` in its frames, which each tests after every call.

use crate::profile::Ripeness;
use crate::{
    AllocationSite, Cx, Entry, Event, Field, Frame, FunctionCode, Gc, JsResult, Record, Spot, Trace, Value, Watch,
};
use propfan_asm::{Code, CodeSpace};
use propfan_bytecode::{Bytecode, Label, LiveTable, Liveness};
use propfan_heap::{Survivors, Tracer};
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;

pub const OPTIMIZED_SITE: u32 = 1 << 31;
pub const DISCARDED_SITE: u32 = 1 << 30;
pub const SITE_BITS: u32 = 14;
const MAX_IDS: usize = (DISCARDED_SITE >> SITE_BITS) as usize;

/// After this many failed guesses, a function's guards branch to the general case and no longer exit.
const MAX_FAILED_GUESSES: u8 = 8;
/// After this many exits from code that had never run, such code is compiled with caches.
const MAX_UNREACHED_EXITS: u8 = 6;
const MAX_COMPILATIONS: u8 = 100;
/// Longer functions stay in baseline code.
const MAX_OPTIMIZED_WORDS: u32 = 60_000;
/// How long a loop runs between looks at interrupts and finished compilations.
const POLL_BUDGET: i32 = 30_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Tier {
    Interpreter,
    Baseline,
    Optimizer,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct CodeId(pub u32);

pub type Trampoline = extern "C" fn(&mut Cx, Frame, Entry) -> JsResult<Value>;

pub trait Compiler: Send {
    /// How Rust enters machine code; none if the system refuses executable memory.
    fn trampoline(&mut self) -> Option<Trampoline>;
    fn code_space(&self) -> CodeSpace;
    fn compile_baseline(&mut self, cx: &mut Cx, code: FunctionCode) -> Option<BaselineCode>;
    /// Starts on `job`, whose result `take_finished` gives. `frame` is the one that asks for a loop entry.
    fn optimize(&mut self, cx: &mut Cx, job: Optimized, frame: Frame);
    /// The function has spent another budget while it waits for this job.
    fn hasten(&mut self, id: CodeId);
    fn take_finished(&mut self, cx: &mut Cx) -> Option<(CodeId, Option<Box<dyn Artifact>>)>;
}

pub struct BaselineCode {
    pub code: Code,
    pub entry: Entry,
    /// Each continues a frame at a loop header.
    pub loops: Vec<(Label, Entry)>,
    /// The address of each handler.
    pub handlers: Vec<(Label, usize)>,
    /// The fixed cells that the code names, beside its function's constants.
    pub cells: Vec<u64>,
}

#[derive(Clone, Copy)]
pub struct InlinedPosition {
    pub code: FunctionCode,
    pub offset: Label,
    pub is_construct: bool,
}

/// Optimized machine code with its side tables.
pub trait Artifact: Any {
    fn entry(&self) -> Entry;
    fn addresses(&self) -> Range<usize>;
    /// Where each inlined function is at a site, innermost first; the last is the compiled function.
    fn positions_at(&self, site: u32) -> &[InlinedPosition];
}

/// One compilation by the optimizer, from its start for as long as a function or a frame uses it.
pub struct OptimizedData {
    pub id: CodeId,
    pub code: FunctionCode,
    /// The loop at which it is entered, if not at the start.
    pub osr: Option<Label>,
    /// Depends on everything that the code assumes.
    pub watch: Watch,
    /// The cells that the code names. None of them moves.
    pub constants: RefCell<Vec<Value>>,
    pub artifact: OnceCell<Box<dyn Artifact>>,
}
pub type Optimized = Gc<Record<OptimizedData>>;

impl Trace for OptimizedData {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        if tracer.is_marking() {
            tracer.fixed(self.code.address());
            tracer.fixed(self.watch.address());
            self.constants.borrow().iter().for_each(|constant| tracer.fixed(constant.bits()));
        }
    }
}

/// How far one function has come.
#[derive(Default)]
pub struct Promotion {
    pub baseline: OnceCell<BaselineCode>,
    pub optimized: Field<Option<Optimized>>,
    osr: Field<Option<Optimized>>,
    /// Valid until the function stops guessing; code that inlines it depends on this.
    pub guessing: Field<Option<Watch>>,
    /// Each failed guess.
    pub failures: RefCell<Vec<Label>>,
    /// The allocations that optimized code has made here, by instruction.
    pub(crate) sites: RefCell<Vec<(Label, AllocationSite)>>,
    liveness: OnceCell<LiveTable>,
    unreached_exits: Cell<u8>,
    compilations: Cell<u8>,
    /// The times that the budget has run out since the last decision.
    ticks: Cell<u16>,
    pub(crate) ripeness: Ripeness,
}

impl Trace for Promotion {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.optimized.trace(tracer);
        self.osr.trace(tracer);
        self.guessing.trace(tracer);
        self.baseline.get().into_iter().flat_map(|baseline| &baseline.cells).for_each(|&cell| tracer.fixed(cell));
        self.sites.borrow().iter().for_each(|(_, site)| tracer.fixed(site.address()));
    }
}

impl Promotion {
    pub fn may_guess(&self) -> bool {
        self.failures.borrow().len() < MAX_FAILED_GUESSES.into()
    }

    pub fn allocation_site(&self, cx: &mut Cx, offset: Label) -> AllocationSite {
        let position = self.sites.borrow().binary_search_by_key(&offset, |&(label, _)| label);
        let index = position.unwrap_or_else(|index| {
            let site = AllocationSite::create(cx);
            self.sites.borrow_mut().insert(index, (offset, site));
            index
        });
        self.sites.borrow()[index].1
    }

    /// `bytecode` is this function's.
    pub fn liveness(&self, bytecode: &Bytecode) -> &LiveTable {
        self.liveness.get_or_init(|| Liveness::new(bytecode).tabulate())
    }

    pub fn may_skip_unreached(&self) -> bool {
        self.unreached_exits.get() < MAX_UNREACHED_EXITS
    }

    pub fn note_unreached_exit(&self) {
        self.unreached_exits.set(self.unreached_exits.get().saturating_add(1));
    }

    pub fn note_failed_guess(&self, cx: &mut Cx, offset: Label) {
        self.failures.borrow_mut().push(offset);
        if !self.may_guess() {
            self.guessing.get().into_iter().for_each(|watch| watch.invalidate(cx));
        }
    }
}

pub(crate) struct Tiering {
    compiler: Option<Box<dyn Compiler>>,
    /// By id, held weakly once finished.
    optimized: Vec<Option<Optimized>>,
    free_ids: Vec<u32>,
    pending: Vec<Optimized>,
}

impl Tiering {
    pub fn new(compiler: Option<Box<dyn Compiler>>) -> Tiering {
        Tiering { compiler, optimized: Vec::new(), free_ids: Vec::new(), pending: Vec::new() }
    }

    fn at_site(&self, site: u32) -> Option<Optimized> {
        if site & OPTIMIZED_SITE == 0 { None } else { *self.optimized.get((site >> SITE_BITS) as usize % MAX_IDS)? }
    }

    pub fn positions_at<'a>(&self, site: u32) -> &'a [InlinedPosition] {
        let Some(optimized) = self.at_site(site) else { return &[] };
        let positions =
            optimized.artifact.get().map_or(&[][..], |artifact| artifact.positions_at(site % (1 << SITE_BITS)));
        // SAFETY: the frame at this site keeps the artifact alive.
        unsafe { &*std::ptr::from_ref(positions) }
    }

    /// Optimized code lives at least for as long as a call on the native `stack` will return to it.
    pub fn trace(&self, tracer: &mut Tracer<'_>, stack: Range<usize>) {
        self.pending.iter().for_each(|optimized| tracer.fixed(optimized.address()));
        let placed = |&job: &Optimized| Some((job.artifact.get()?.addresses(), job));
        let mut code: Vec<_> = self.optimized.iter().flatten().filter_map(placed).collect();
        code.sort_unstable_by_key(|(addresses, _)| addresses.start);
        for address in stack.step_by(8) {
            // SAFETY: this part of the stack is in use.
            let word = unsafe { (address as *const usize).read_volatile() };
            let next = code.get(code.partition_point(|(addresses, _)| addresses.end < word));
            next.filter(|(addresses, _)| addresses.start <= word)
                .into_iter()
                .for_each(|(_, job)| tracer.fixed(job.address()));
        }
    }

    /// The addresses of all that optimized code names, which includes each function that it runs.
    pub fn cells_in_use(&self) -> impl Iterator<Item = u64> {
        let named = |job: &Optimized| job.constants.borrow().iter().map(|constant| constant.bits()).collect::<Vec<_>>();
        self.optimized.iter().flatten().flat_map(move |job| named(job).into_iter().chain([job.code.address()]))
    }

    pub fn sweep(&mut self, survivors: Survivors) {
        for (id, entry) in (0..).zip(&mut self.optimized) {
            if entry.take_if(|optimized| !survivors.contains(optimized.address())).is_some() {
                self.free_ids.push(id);
            }
        }
    }
}

impl FunctionCode {
    /// What a call takes from the budget.
    #[inline(always)]
    pub fn call_cost(words: u32) -> i32 {
        words.min(100) as i32 + 10
    }

    pub(crate) fn start_budget(self, cx: &Cx) {
        let body = self.linked();
        let words = body.bytecode().words().min(MAX_OPTIMIZED_WORDS) as i32;
        self.budget.set(match body.promotion.baseline.get() {
            _ if cx.options.eager_tier_up => 0,
            None => 800 + words * 10,
            Some(_) => (40_000 + words * 100) / body.promotion.ripeness.haste(),
        });
    }

    fn unoptimized_entry(self) -> Entry {
        self.linked().promotion.baseline.get().map_or(crate::interpreter::ENTRY, |baseline| baseline.entry)
    }
}

impl Cx {
    /// Executable memory, unless this runtime must not have any.
    pub fn code_space(&self) -> Option<CodeSpace> {
        self.tiering.compiler.as_ref().map(|compiler| compiler.code_space())
    }

    pub fn optimized_at_site(&self, site: u32) -> Option<Optimized> {
        self.tiering.at_site(site)
    }

    fn with_compiler<R>(&mut self, work: impl FnOnce(&mut dyn Compiler, &mut Cx) -> Option<R>) -> Option<R> {
        let mut compiler = self.tiering.compiler.take()?;
        let result = work(&mut *compiler, self);
        self.tiering.compiler = Some(compiler);
        result
    }

    fn report_compiled(&mut self, spot: Spot, tier: Tier, reason: &str) {
        if self.options.traces.opt {
            self.emit(&Event::Compiled { spot, tier, reason });
        }
    }

    /// The budget of the frame's function has run out, at its start or at the loop `header`. Yields an entry that
    /// continues the frame at that loop in a higher tier than `tier`, if there is one.
    #[cold]
    pub fn budget_spent(&mut self, frame: Frame, tier: Tier, header: Option<Label>) -> JsResult<Option<Entry>> {
        let Some(code) = frame.closure().map(|closure| closure.code) else { return Ok(None) };
        let promotion = &code.linked().promotion;
        code.budget.set(POLL_BUDGET);
        self.poll_from_script()?;
        if promotion.baseline.get().is_none() {
            self.make_baseline(code);
        } else if tier == Tier::Baseline && self.options.max_tier == Tier::Optimizer {
            return Ok(self.consider_optimizing(frame, code, header));
        }
        let loops =
            promotion.baseline.get().filter(|_| tier == Tier::Interpreter).map_or(&[][..], |baseline| &baseline.loops);
        Ok(loops.iter().find(|(label, _)| Some(*label) == header).map(|&(_, entry)| entry))
    }

    fn make_baseline(&mut self, code: FunctionCode) {
        if self.options.max_tier == Tier::Interpreter {
            return;
        }
        let compiled = self.with_compiler(|compiler, cx| {
            cx.trampoline = compiler.trampoline()?;
            code.recall_profile(cx);
            compiler.compile_baseline(cx, code)
        });
        if let Some(baseline) = compiled {
            baseline.cells.iter().for_each(|&cell| self.heap.pin(cell));
            code.entry.set(code.linked().promotion.baseline.get_or_init(|| baseline).entry);
            code.start_budget(self);
            self.report_compiled(Spot(code, None), Tier::Baseline, "warm");
        }
    }

    fn consider_optimizing(&mut self, frame: Frame, code: FunctionCode, header: Option<Label>) -> Option<Entry> {
        /// How many other loop headers may pass before the one that was compiled for is given up on.
        const MAX_WAIT: u16 = 2000;
        let (body, is_eager) = (code.linked(), self.options.eager_tier_up);
        let promotion = &body.promotion;
        let ticks = promotion.ticks.replace(promotion.ticks.get().saturating_add(1));
        if is_eager {
            code.budget.set(0);
        }
        if let Some((osr, artifact)) =
            promotion.osr.get().as_ref().and_then(|osr| Some((osr, osr.artifact.get()?))).filter(|_| header.is_some())
        {
            code.budget.set(0);
            if osr.osr == header {
                promotion.ticks.set(0);
                return Some(artifact.entry());
            }
            if ticks < MAX_WAIT && !is_eager {
                return None;
            }
        }
        let is_pending = |slot: &Field<Option<Optimized>>| slot.get().is_some_and(|job| job.artifact.get().is_none());
        if let Some((job, compiler)) = [&promotion.osr, &promotion.optimized]
            .into_iter()
            .find(|slot| is_pending(slot))
            .and_then(Field::get)
            .zip(self.tiering.compiler.as_mut())
        {
            compiler.hasten(job.id);
        }
        if body.bytecode().words() > MAX_OPTIMIZED_WORDS || promotion.compilations.get() >= MAX_COMPILATIONS {
            code.budget.set(POLL_BUDGET * 16);
            return None;
        }
        if (is_eager && ticks < 2) || is_pending(&promotion.osr) {
            return None;
        }
        if !is_eager && promotion.optimized.get().is_none() && promotion.ripeness.should_wait(body) {
            code.start_budget(self);
            return None;
        }
        // Most hot loops end soon enough for the next call to use whole-function code.
        let wants_whole = promotion.optimized.get().is_none()
            && (header.is_none()
                || !(is_eager || code.template.kind().is_top_level() || body.bytecode().words() > 5000));
        if wants_whole {
            self.start_optimizing(frame, code, None);
        } else if header.is_some() && !is_pending(&promotion.optimized) {
            self.start_optimizing(frame, code, header);
        }
        None
    }

    fn start_optimizing(&mut self, frame: Frame, code: FunctionCode, osr: Option<Label>) {
        let watch = Watch::new(self);
        let id = self.tiering.free_ids.pop().unwrap_or(self.tiering.optimized.len() as u32);
        if id as usize == MAX_IDS {
            return;
        }
        if id as usize == self.tiering.optimized.len() {
            self.tiering.optimized.push(None);
        }
        let job = Record::fixed(
            self,
            OptimizedData {
                id: CodeId(id),
                code,
                osr,
                watch,
                constants: RefCell::default(),
                artifact: OnceCell::new(),
            },
        );
        watch.code.set(Some(job.id));
        self.tiering.optimized[id as usize] = Some(job);
        self.tiering.pending.push(job);
        let promotion = &code.linked().promotion;
        if osr.is_some() { &promotion.osr } else { &promotion.optimized }.set(self, Some(job));
        promotion.compilations.set(promotion.compilations.get() + 1);
        promotion.ticks.set(0);
        promotion.ripeness.note_optimized(code.linked());
        self.with_compiler(|compiler, cx| {
            compiler.optimize(cx, job, frame);
            Some(())
        });
        self.install_optimized();
    }

    /// Puts finished code to use, if what it assumes still holds.
    pub(crate) fn install_optimized(&mut self) {
        while let Some((id, artifact)) = self.with_compiler(|compiler, cx| compiler.take_finished(cx)) {
            let Some(job) = self.tiering.pending.extract_if(.., |job| job.id == id).next() else { continue };
            let Some(artifact) = artifact else {
                job.code.linked().promotion.compilations.set(MAX_COMPILATIONS);
                job.watch.invalidate(self);
                continue;
            };
            if !job.watch.is_valid() {
                continue;
            }
            let entry = job.artifact.get_or_init(|| artifact).entry();
            if job.osr.is_some() {
                job.code.budget.set(0)
            } else {
                job.code.entry.set(entry)
            }
            let reason = if job.osr.is_some() { "hot loop, entered by OSR" } else { "hot function" };
            self.report_compiled(Spot(job.code, job.osr), Tier::Optimizer, reason);
        }
    }

    pub fn discard_all_optimized(&mut self) {
        self.tiering.optimized.clone().into_iter().flatten().for_each(|job| job.watch.invalidate(self));
    }

    /// Takes code out of use. Its frames deoptimize when their calls return.
    pub(crate) fn discard_optimized(&mut self, id: CodeId) {
        let Some(job) = self.tiering.optimized[id.0 as usize] else { return };
        let promotion = &job.code.linked().promotion;
        if promotion.optimized.get() == Some(job) {
            promotion.optimized.set_unbarriered(None);
            job.code.entry.set(job.code.unoptimized_entry());
        } else if promotion.osr.get() == Some(job) {
            promotion.osr.set_unbarriered(None);
        }
        promotion.ticks.set(0);
        job.code.start_budget(self);
        for frame in self.frames().filter(|frame| self.tiering.at_site(frame.site()) == Some(job)) {
            frame.set_site(frame.site() | DISCARDED_SITE);
        }
    }
}
