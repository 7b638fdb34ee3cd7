//! The state of one runtime, which every operation takes first.

use crate::cache::SharedCaches;
use crate::gc::{KINDS, Samples};
use crate::jobs::Jobs;
use crate::shape::Transitions;
use crate::string::Atoms;
use crate::tiering::{Compiler, Tier, Tiering};
use crate::{Args, Entry, Frame, JsResult, Library, NativeSpec, Object, Realm, Root, Throw, Traces, Value, Watch};
use propfan_heap::{Heap, Mapping, Tracer};
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

const STACK_BYTES: usize = 8 << 20;
/// Below each limit, room for frames that do not check, for deoptimizing, and for making the error.
const STACK_MARGIN: usize = 256 << 10;
const NATIVE_MARGIN: usize = 96 << 10;

#[derive(Clone, Debug)]
pub struct Options {
    pub max_tier: Tier,
    pub eager_tier_up: bool,
    pub gc_stress: bool,
    pub deopt_stress: bool,
    /// In bytes.
    pub memory_limit: usize,
    pub traces: Traces,
}

/// Why a script is being stopped. It cannot catch this.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Termination {
    Interrupted = 1,
    TimedOut,
    OutOfMemory,
}

/// Rust data that belongs to a runtime. Every collection traces it, so it keeps cells in [`Root`]s.
pub trait State: Any {
    fn trace(&self, _tracer: &mut Tracer<'_>) {}

    /// What a heap snapshot calls this root.
    fn name(&self) -> &'static str {
        std::any::type_name::<Self>()
    }
}

/// The folder of the runtime's code cache, if it has one, for parts that keep files of their own there.
#[derive(Default)]
pub struct CacheFolder(pub Option<std::path::PathBuf>);

impl State for CacheFolder {}

struct Requests {
    termination: AtomicU8,
    /// The address of the context's stack limit; zero once the context is gone.
    limit_address: Mutex<usize>,
    on_terminate: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

/// Gets the attention of a runtime from any thread.
#[derive(Clone)]
pub struct Interrupter(Arc<Requests>);

impl Interrupter {
    #[inline]
    pub fn is_stop_requested(&self) -> bool {
        self.0.termination.load(Relaxed) != 0
    }

    pub fn terminate(&self, reason: Termination) {
        self.0.termination.store(reason as u8, SeqCst);
        self.wake();
        self.0.on_terminate.get().into_iter().for_each(|notify| notify());
    }

    /// For code that does not look at the stack limit: has every request to stop call `notify`. Only the first counts.
    pub fn on_terminate(&self, notify: Box<dyn Fn() + Send + Sync>) {
        _ = self.0.on_terminate.set(notify);
    }

    /// Makes the running script's next stack check or loop turn take its slow path.
    pub fn wake(&self) {
        let address = self.0.limit_address.lock().unwrap_or_else(PoisonError::into_inner);
        if *address != 0 {
            // SAFETY: the context clears the address, under this lock, before it is freed.
            unsafe { &*(*address as *const AtomicUsize) }.store(usize::MAX, SeqCst);
        }
    }
}

#[repr(C)]
pub struct Cx {
    /// The running frame. Machine code sets it before it calls Rust.
    pub frame: Option<Frame>,
    /// The lowest address that JavaScript frames may use, or the highest there is while an interrupt waits.
    pub stack_limit: AtomicUsize,
    /// The lowest address that native frames may use.
    pub native_limit: usize,
    /// [`Value::NOT_CELL_MASK`], as an operand for machine code.
    pub not_cell_mask: u64,
    /// Unboxed as if it were a double, any other value has at least these bits.
    pub first_not_double: u64,
    pub heap: Heap,
    /// Calls an entry, which may be machine code.
    pub(crate) trampoline: extern "C" fn(&mut Cx, Frame, Entry) -> JsResult<Value>,
    pub(crate) first_realm: Root<Option<Realm>>,
    pub(crate) has_several_realms: bool,
    /// While there is one realm, the shape of its new arrays; zero before the first.
    pub(crate) array_shape_id: u32,
    pub(crate) exception: Root<Value>,
    pub(crate) termination: Option<Termination>,
    pub(crate) atoms: Atoms,
    pub(crate) transitions: Transitions,
    pub shared_caches: SharedCaches,
    pub(crate) last_hash: u32,
    /// The emptied buffer of a finished [`StringBuilder`](crate::StringBuilder).
    pub(crate) spare_text: Vec<u8>,
    pub library: &'static Library,
    pub options: Options,
    pub(crate) tiering: Tiering,
    pub(crate) listener: Option<crate::Listener>,
    pub(crate) linked: crate::gc::idle_code::LinkedFunctions,
    pub(crate) observers: crate::observers::Observers,
    pub(crate) jobs: Jobs,
    pub(crate) samples: Samples,
    pub(crate) slow_barriers: u32,
    /// Under deopt stress: how many checkpoints pass before the next forced exit, and how many exits there have been.
    pub exit_countdown: i32,
    pub forced_exits: u32,
    pub(crate) no_detached_buffers: Root<Option<Watch>>,
    pub(crate) states: FxHashMap<TypeId, Box<dyn State>>,
    /// The state that was last asked for; at first a type that is none.
    last_state: (TypeId, NonNull<()>),
    interrupter: Interrupter,
    pub(crate) stack: Mapping,
    pub(crate) native_base: usize,
}

// SAFETY: a context owns everything that it points to and shares nothing mutable, and `enter` finds the stack anew.
unsafe impl Send for Cx {}

/// The lowest address that recursion on this thread may reach.
#[inline]
pub fn native_stack_limit() -> usize {
    propfan_heap::native_stack_bounds().start + NATIVE_MARGIN
}

extern "C" fn call_directly(cx: &mut Cx, frame: Frame, entry: Entry) -> JsResult<Value> {
    entry(cx, frame)
}

impl Cx {
    /// Without a `compiler`, everything is interpreted.
    pub fn new(
        library: &'static Library,
        compiler: Option<Box<dyn Compiler>>,
        options: Options,
    ) -> std::io::Result<Box<Cx>> {
        let stack = Mapping::new(STACK_BYTES)?;
        let mut cx = Box::new(Cx {
            frame: None,
            stack_limit: (stack.range().start + STACK_MARGIN).into(),
            native_limit: 0,
            not_cell_mask: Value::NOT_CELL_MASK,
            first_not_double: Value::NUMBER_TAG.wrapping_add(Value::NUMBER_TAG),
            heap: Heap::new(&KINDS, propfan_heap::Options { limit: options.memory_limit, stress: options.gc_stress })?,
            trampoline: call_directly,
            first_realm: Root::default(),
            has_several_realms: false,
            array_shape_id: 0,
            exception: Root::default(),
            termination: None,
            atoms: Atoms::default(),
            transitions: Transitions::default(),
            shared_caches: SharedCaches::default(),
            last_hash: 0,
            spare_text: Vec::new(),
            library,
            options,
            tiering: Tiering::new(compiler),
            listener: None,
            linked: Default::default(),
            observers: Default::default(),
            jobs: Jobs::default(),
            samples: Samples::default(),
            slow_barriers: 0,
            exit_countdown: 0,
            forced_exits: 0,
            no_detached_buffers: Root::default(),
            states: FxHashMap::default(),
            last_state: (TypeId::of::<()>(), NonNull::dangling()),
            interrupter: Interrupter(Arc::new(Requests {
                termination: 0.into(),
                limit_address: Mutex::new(0),
                on_terminate: OnceLock::new(),
            })),
            stack,
            native_base: 0,
        });
        cx.publish_limit(&raw const cx.stack_limit as usize);
        cx.enter(|cx| {
            let realm = Realm::create(cx);
            cx.first_realm.set(Some(realm));
        });
        Ok(cx)
    }

    fn publish_limit(&self, address: usize) {
        *self.interrupter.0.limit_address.lock().unwrap_or_else(PoisonError::into_inner) = address;
    }

    /// All use of cells happens inside this, which may nest. The outermost one takes the bounds of the thread's stack
    /// and, at its end, forgets any termination.
    #[inline(never)]
    pub fn enter<R>(&mut self, work: impl FnOnce(&mut Cx) -> R) -> R {
        #[inline(never)]
        fn below<R>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> R) -> R {
            work(cx)
        }
        if self.native_base != 0 {
            return work(self);
        }
        self.native_limit = native_stack_limit();
        self.native_base = propfan_heap::native_stack_pointer() & !7;
        let result = below(self, work);
        self.native_base = 0;
        if self.termination.take().is_some() {
            self.interrupter.0.termination.store(0, SeqCst);
        }
        result
    }

    /// Runs `work` as if a function of `realm` had called it.
    pub fn in_realm<R>(&mut self, realm: Realm, work: impl FnOnce(&mut Cx) -> JsResult<R>) -> JsResult<R> {
        extern "C" fn unused(_: &mut Cx, _: Args) -> JsResult<Value> {
            Ok(Value::UNDEFINED)
        }
        static MARKER: NativeSpec =
            NativeSpec { length: 0, is_constructor: false, inline: None, entry: unused, name: "" };
        if realm == self.realm() {
            return work(self);
        }
        let (callee, caller, floor) =
            (Object::native_in(self, realm, &MARKER, Value::UNDEFINED), self.frame, self.stack_floor());
        self.check_room(floor, Frame::call_words(0))?;
        // SAFETY: the check leaves room, and there are no arguments.
        self.frame = Some(unsafe { Frame::push(floor, caller, callee, Value::UNDEFINED, Value::UNDEFINED, 0) });
        let result = work(self);
        self.frame = caller;
        result
    }

    /// The runtime's one `T`, made on first use.
    #[inline(always)]
    pub fn state<T: State + Default>(&mut self) -> &mut T {
        if self.last_state.0 != TypeId::of::<T>() {
            self.find_state::<T>();
        }
        // SAFETY: the pointer is to the boxed state of this type, which lasts as long as the context that is borrowed.
        unsafe { self.last_state.1.cast().as_mut() }
    }

    #[inline(never)]
    fn find_state<T: State + Default>(&mut self) {
        let state = self.states.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        self.last_state = (TypeId::of::<T>(), NonNull::from(&mut **state).cast());
    }

    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    /// The frames from the running one outwards. An optimized one stands for all that it has inlined.
    pub fn frames(&self) -> impl Iterator<Item = Frame> + use<> {
        std::iter::successors(self.frame, |frame| frame.caller())
    }

    #[inline(always)]
    pub(crate) fn stack_floor(&self) -> usize {
        self.frame.map_or(self.stack.range().end, Frame::floor)
    }

    #[inline(always)]
    pub fn run_entry(&mut self, frame: Frame, entry: Entry) -> JsResult<Value> {
        if frame.closure().is_some() { (self.trampoline)(self, frame, entry) } else { entry(self, frame) }
    }

    /// Checks that both stacks have room, the JavaScript one for `words` below `floor`, and serves any interrupt.
    #[inline(always)]
    pub fn check_room(&mut self, floor: usize, words: usize) -> JsResult<()> {
        let lowest = floor.saturating_sub(words * 8);
        if lowest < self.stack_limit.load(Relaxed) || propfan_heap::native_stack_pointer() < self.native_limit {
            return self.past_limit(lowest);
        }
        Ok(())
    }

    #[cold]
    fn past_limit(&mut self, lowest: usize) -> JsResult<()> {
        self.poll()?;
        if lowest < self.stack.range().start + STACK_MARGIN { Err(self.stack_overflow()) } else { self.check_stack() }
    }

    /// Every recursive Rust function calls this.
    #[inline(always)]
    pub fn check_stack(&mut self) -> JsResult<()> {
        if propfan_heap::native_stack_pointer() < self.native_limit { Err(self.stack_overflow()) } else { Ok(()) }
    }

    /// Throws if a call with this many arguments could never fit the stack.
    pub fn check_argument_count(&mut self, count: usize) -> JsResult<()> {
        if count > STACK_BYTES / 8 { Err(self.stack_overflow()) } else { Ok(()) }
    }

    /// Every loop that may run long calls this. It runs no script.
    #[inline(always)]
    pub fn poll(&mut self) -> JsResult<()> {
        if self.is_interrupt_pending() { self.serve_interrupt() } else { Ok(()) }
    }

    #[inline(always)]
    pub(crate) fn is_interrupt_pending(&self) -> bool {
        self.stack_limit.load(Relaxed) == usize::MAX
    }

    /// Whether the next [`Cx::poll`] would stop the script.
    #[inline]
    pub fn is_stop_requested(&self) -> bool {
        self.interrupter.is_stop_requested()
    }

    #[cold]
    fn serve_interrupt(&mut self) -> JsResult<()> {
        self.stack_limit.store(self.stack.range().start + STACK_MARGIN, SeqCst);
        let requested = self.interrupter.0.termination.load(SeqCst);
        let reasons = [Termination::Interrupted, Termination::TimedOut, Termination::OutOfMemory];
        if let Some(reason) = reasons.into_iter().find(|&reason| reason as u8 == requested) {
            return Err(self.terminate(reason));
        }
        self.observe(crate::Observation::Woken);
        self.install_optimized();
        Ok(())
    }

    /// Stops the script. Until the outermost [`Cx::enter`] ends, every check throws again.
    pub fn terminate(&mut self, reason: Termination) -> Throw {
        self.interrupter.terminate(reason);
        if self.termination.replace(reason).is_none() {
            self.note_stop();
        }
        Throw
    }

    /// Lets script run again before the outermost [`Cx::enter`] ends.
    pub fn cancel_termination(&mut self) {
        self.termination = None;
        self.interrupter.0.termination.store(0, SeqCst);
    }

    pub fn termination(&self) -> Option<Termination> {
        self.termination
    }

    /// Valid until some array buffer is detached.
    pub fn no_detached_buffers(&mut self) -> Watch {
        self.no_detached_buffers.get().unwrap_or_else(|| {
            let watch = Watch::new(self);
            self.no_detached_buffers.set(Some(watch));
            watch
        })
    }
}

impl Drop for Cx {
    fn drop(&mut self) {
        self.publish_limit(0);
        // SAFETY: no frame outlives a borrow of the context.
        unsafe { self.stack.keep_stack_for_reuse() };
    }
}
