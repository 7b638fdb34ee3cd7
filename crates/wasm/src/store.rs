//! Who keeps what alive.
//!
//! Wasmtime links only what is in one store, and frees nothing of a store before the whole. So instances share a
//! [`Store`], and what is large belongs instead to a [`Group`], a cell of our heap: there is one for each instance, and
//! for each memory, table, global or tag that a script makes. When a group dies, its linear memories and the script's
//! values that it holds go. What it leaves in the store is debris; a store with too much takes no unrelated newcomers,
//! and is freed with its last group.
//!
//! Invariant: a group keeps alive every group whose code or data its own can reach. Where references can flow between
//! two without passing through a script, each keeps the other.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ptr::NonNull;
use std::rc::Rc;

use propfan_vm::{Collection, Cx, Field, Gc, JsResult, List, Record, Root, State, Trace, Tracer, Value};
use rustc_hash::FxHashSet;
use wasmtime::{AsContextMut, Engine, ResourceLimiter, RootScope, StoreContextMut, UpdateDeadline};

use crate::errors::{Abort, OrRangeError};
use crate::exception::Tags;
use crate::function::Functions;
use crate::references::{Lent, Wrappers};
use crate::{compiler, linear};

/// In bytes of code and tables.
const MAX_DEBRIS: usize = 16 << 20;
/// About what Wasmtime keeps for the smallest instance.
const GROUP_BYTES: usize = 2 << 10;
/// The specification's limit.
pub const MAX_TABLE_LENGTH: u64 = 10_000_000;

/// What Wasmtime keeps for us and wants to be thread-safe. It belongs to one runtime, and only that runtime's thread uses it.
#[derive(Clone, Copy)]
pub struct Confined<T>(T);

// SAFETY: a runtime moves between threads only as a whole, and compiler threads never call back into it.
unsafe impl<T> Send for Confined<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Confined<T> {}

impl<T> Confined<T> {
    pub fn new(value: T) -> Confined<T> {
        Confined(value)
    }

    #[inline(always)]
    pub fn get(&self) -> &T {
        &self.0
    }
}

/// The way back to a context from the callbacks that Wasmtime makes while the context is calling it.
#[derive(Clone, Copy)]
pub struct Caller(Confined<NonNull<Cx>>);

impl Caller {
    pub fn of(cx: &mut Cx) -> Caller {
        Caller(Confined(cx.into()))
    }

    /// # Safety
    /// The context is waiting for a call into Wasmtime, from which this is called.
    #[inline(always)]
    pub unsafe fn cx<'a>(self) -> &'a mut Cx {
        // SAFETY: a context never moves, and the caller vouches that it is otherwise unused.
        unsafe { &mut *self.0.0.as_ptr() }
    }
}

/// Counts `bytes` that a fixed cell will report, unless the memory limit has no room for them.
pub fn charge(cx: &mut Cx, bytes: usize) -> Result<(), Abort> {
    // WebAssembly takes little of the nursery, so waiting for that to fill would let its memory pile up.
    cx.collect_if_due();
    cx.has_room(bytes).then(|| cx.heap.add_old_external_bytes(bytes)).ok_or(Abort::NoRoom)
}

/// The bytes that only dropping a store frees.
#[derive(Default)]
struct Ledger {
    total: Cell<usize>,
    debris: Cell<usize>,
    /// The total when a collection last brought `debris` up to date for us.
    reviewed: Cell<usize>,
}

impl Ledger {
    fn is_cluttered(&self, cx: &mut Cx) -> bool {
        let allowance = MAX_DEBRIS.min(cx.heap.limit() / 8);
        if self.debris.get() < allowance && self.total.get() - self.reviewed.get() > allowance {
            self.reviewed.set(self.total.get());
            cx.collect(Collection::Major);
        }
        self.debris.get() >= allowance
    }
}

/// The data of a Wasmtime store.
pub struct Limits {
    caller: Caller,
    ledger: Confined<Rc<Ledger>>,
}

impl ResourceLimiter for Limits {
    // `linear` does the counting.
    fn memory_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        let bytes = (desired - current).saturating_mul(size_of::<usize>());
        let is_legal = desired as u64 <= MAX_TABLE_LENGTH && maximum.is_none_or(|maximum| desired <= maximum);
        // SAFETY: this is a callback.
        let is_granted = is_legal && charge(unsafe { self.caller.cx() }, bytes).is_ok();
        self.ledger.0.total.update(|total| if is_granted { total + bytes } else { total });
        Ok(is_granted)
    }

    fn instances(&self) -> usize {
        usize::MAX
    }

    fn tables(&self) -> usize {
        usize::MAX
    }

    fn memories(&self) -> usize {
        usize::MAX
    }
}

pub type Context<'a> = StoreContextMut<'a, Limits>;

pub struct StoreData {
    inner: UnsafeCell<wasmtime::Store<Limits>>,
    ledger: Rc<Ledger>,
    /// Holds the memory of Wasmtime's own heap.
    kept: Field<List>,
    /// The native stack that entering WebAssembly code may use.
    stack_bytes: usize,
    /// The modules whose code has been counted.
    modules: RefCell<FxHashSet<usize>>,
    /// The least that our heap has held since Wasmtime was last made to collect.
    low_water: Cell<usize>,
    pub functions: Functions,
    pub tags: Tags,
    pub wrappers: Wrappers,
}
pub type Store = Gc<Record<StoreData>>;

impl Trace for StoreData {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.kept.trace(tracer);
        self.tags.trace(tracer);
        self.wrappers.trace(tracer);
        tracer.external_bytes(self.ledger.total.get());
    }
}

/// The store that takes newcomers, held weakly.
#[derive(Default)]
struct Open(Root<Option<Store>>);

impl State for Open {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.weak(self.0.slot(), 0);
    }
}

impl StoreData {
    pub fn open(cx: &mut Cx) -> JsResult<Store> {
        if let Some(store) = cx.state::<Open>().0.get().filter(|store| !store.ledger.is_cluttered(cx)) {
            return Ok(store);
        }
        let engine = compiler::engine(cx)?;
        let store = StoreData::create(cx, &engine);
        // Wasmtime makes its heap with the first object, and only here do we know whose that is.
        let made =
            linear::owned_by(cx, store.kept.get(), None, || store.wrappers.watch_for_collection(store.context()));
        made.or_range_error(cx)?;
        cx.state::<Open>().0.set(Some(store));
        Ok(store)
    }

    fn create(cx: &mut Cx, engine: &Engine) -> Store {
        let ledger = Rc::<Ledger>::default();
        let mut inner =
            wasmtime::Store::new(engine, Limits { caller: Caller::of(cx), ledger: Confined(ledger.clone()) });
        inner.limiter(|limits| limits);
        inner.set_epoch_deadline(1);
        // Looking only now misses no request that comes meanwhile.
        if cx.is_stop_requested() {
            inner.set_epoch_deadline(0);
        }
        let interrupter = cx.interrupter();
        // The epoch advances at each request to stop, but the request may have been served since.
        inner.epoch_deadline_callback(move |_| {
            if interrupter.is_stop_requested() { Err(Abort::Stopped.into()) } else { Ok(UpdateDeadline::Continue(1)) }
        });
        let (kept, wrappers) = (List::new(cx), List::new(cx));
        let data = StoreData {
            inner: inner.into(),
            ledger,
            kept: kept.into(),
            stack_bytes: engine.get_max_wasm_stack(),
            modules: RefCell::default(),
            low_water: usize::MAX.into(),
            functions: Functions::default(),
            tags: Tags::default(),
            wrappers: Wrappers::new(wrappers),
        };
        Record::fixed(cx, data)
    }

    /// For one operation of Wasmtime's.
    #[inline(always)]
    pub fn context(&self) -> Context<'_> {
        // SAFETY: operations overlap only where one runs WebAssembly code that calls a script, and there Wasmtime has
        // lent the whole store to the host.
        unsafe { &mut *self.inner.get() }.as_context_mut()
    }

    /// Until this is dropped, the references that the store hands out stay valid.
    pub fn scope(&self) -> RootScope<Context<'_>> {
        RootScope::new(self.context())
    }

    /// Wasmtime collects when its own heap is full, and cannot know how much of ours its dead references hold.
    pub fn collect_if_due(&self, cx: &Cx) -> wasmtime::Result<()> {
        const MAX_GROWTH: usize = 32 << 20;
        let used = cx.heap.used_bytes();
        self.low_water.update(|least| least.min(used));
        // A collection takes time in proportion to Wasmtime's heap.
        // SAFETY: as in `context`.
        let cost = unsafe { &*self.inner.get() }.gc_heap_capacity();
        if used - self.low_water.get() < MAX_GROWTH.min(cx.heap.limit() / 8).max(cost) {
            return Ok(());
        }
        self.low_water.set(used);
        self.context().gc(None)
    }

    /// Wasmtime checks its frames against a fixed distance from where it was entered, so all of that must be there.
    #[inline(always)]
    pub fn check_stack(&self, cx: &mut Cx) -> JsResult<()> {
        let has_room = propfan_heap::native_stack_pointer() >= cx.native_limit + self.stack_bytes;
        if has_room { Ok(()) } else { Err(cx.stack_overflow()) }
    }
}

pub struct GroupData {
    store: Field<Store>,
    kept: Field<List>,
    /// The addresses of the groups in `kept`.
    links: RefCell<FxHashSet<u64>>,
    /// Whether an instance refers to the group's object, which then cannot change stores.
    pub is_bound: Cell<bool>,
    pub lent: Lent,
    /// Its share of the ledger's total.
    bytes: Cell<usize>,
    ledger: Rc<Ledger>,
}
pub type Group = Gc<Record<GroupData>>;

impl Trace for GroupData {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.store.trace(tracer);
        self.kept.trace(tracer);
        self.lent.trace(tracer);
    }
}

impl Drop for GroupData {
    fn drop(&mut self) {
        self.ledger.debris.update(|debris| debris + self.bytes.get());
    }
}

impl GroupData {
    pub fn create(cx: &mut Cx, store: Store) -> Group {
        let (kept, lent) = (List::new(cx), List::new(cx));
        let data = GroupData {
            store: store.into(),
            kept: kept.into(),
            links: RefCell::default(),
            is_bound: false.into(),
            lent: Lent::new(lent),
            bytes: 0.into(),
            ledger: store.ledger.clone(),
        };
        let group = Record::fixed(cx, data);
        group.count(cx, GROUP_BYTES);
        group
    }

    /// A group in the store that takes newcomers.
    pub fn open(cx: &mut Cx) -> JsResult<Group> {
        StoreData::open(cx).map(|store| GroupData::create(cx, store))
    }

    #[inline(always)]
    pub fn store(&self) -> Store {
        self.store.get()
    }

    pub fn kept(&self) -> List {
        self.kept.get()
    }

    pub fn keep(&self, cx: &mut Cx, value: impl Into<Value>) {
        self.kept().push(cx, value);
    }

    /// Counts bytes that the store will hold for this group.
    pub fn count(&self, cx: &mut Cx, bytes: usize) {
        cx.heap.add_old_external_bytes(bytes);
        self.ledger.total.update(|total| total + bytes);
        self.bytes.update(|own| own + bytes);
    }

    pub fn count_code(&self, cx: &mut Cx, module: &wasmtime::Module) {
        if self.store().modules.borrow_mut().insert(module.image_range().start.addr()) {
            self.count(cx, compiler::code_bytes(module));
        }
    }

    /// Runs `work`, and takes as this group's the tables that it makes or grows.
    pub fn claiming_tables<R>(&self, work: impl FnOnce() -> R) -> R {
        let before = self.ledger.total.get();
        let result = work();
        self.bytes.update(|own| own + self.ledger.total.get() - before);
        result
    }
}

/// Has `group` keep `other` alive and, if they can exchange references, the reverse.
pub fn link(cx: &mut Cx, group: Group, other: Group, passes_references: bool) {
    if group != other && group.links.borrow_mut().insert(other.address()) {
        group.keep(cx, other);
    }
    if passes_references {
        link(cx, other, group, false);
    }
}

/// One of Wasmtime's handles, with the group that it belongs to.
#[derive(Trace)]
pub struct Placed<T: Copy + 'static> {
    group: Field<Group>,
    #[trace(skip)]
    handle: Cell<T>,
}

impl<T: Copy> Placed<T> {
    pub fn new(group: Group, handle: T) -> Placed<T> {
        Placed { group: group.into(), handle: handle.into() }
    }

    #[inline(always)]
    pub fn get(&self) -> (Group, T) {
        (self.group.get(), self.handle.get())
    }

    /// The store that it cannot leave.
    pub fn bound_store(&self) -> Option<Store> {
        Some(self.group.get()).filter(|group| group.is_bound.get()).map(|group| group.store())
    }

    /// The handle for the instance `importer`, unless it is bound to another store. `copy` remakes it for a new group.
    pub fn import(
        &self,
        cx: &mut Cx,
        importer: Group,
        passes_references: bool,
        copy: impl FnOnce(&mut Cx, Group) -> JsResult<T>,
    ) -> JsResult<Option<T>> {
        if self.group.get().store() != importer.store() {
            if self.bound_store().is_some() {
                return Ok(None);
            }
            let group = GroupData::create(cx, importer.store());
            self.handle.set(copy(cx, group)?);
            self.group.set(cx, group);
        }
        let (group, handle) = self.get();
        group.is_bound.set(true);
        link(cx, importer, group, passes_references);
        Ok(Some(handle))
    }
}
