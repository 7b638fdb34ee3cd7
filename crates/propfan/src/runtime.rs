//! Configuring and owning a runtime.

use std::fmt::Display;
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use propfan_builtins::Environment;
use propfan_vm::{self as vm, Cx, JsResult, Options, State, Termination};

use crate::code_cache::{Caching, CodeCache};
use crate::context::Context;
use crate::error::{contain, ignore_panic};
use crate::{Tier, Traces, machine};

/// A heap and the scripts that run in it. It is used through the [`Context`] that it dereferences to, and may move
/// between threads while idle.
pub struct Runtime(Box<Cx>);

impl Runtime {
    /// A runtime with the default limits.
    pub fn new() -> Runtime {
        Runtime::builder().build()
    }

    /// Starts the settings of a runtime.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Default for Runtime {
    fn default() -> Runtime {
        Runtime::new()
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.close_code_cache();
    }
}

impl Deref for Runtime {
    type Target = Context;

    fn deref(&self) -> &Context {
        Context::of(&self.0)
    }
}

impl DerefMut for Runtime {
    fn deref_mut(&mut self) -> &mut Context {
        Context::of_mut(&mut self.0)
    }
}

type TraceSink = Box<dyn FnMut(&dyn Display) + Send>;

#[derive(Default)]
struct Clock(Option<Box<dyn FnMut() -> SystemTime + Send>>);

impl State for Clock {}

fn read_clock(cx: &mut Cx) -> JsResult<f64> {
    let time = contain(cx, |cx| cx.state::<Clock>().0.as_mut().map_or_else(SystemTime::now, |clock| clock()))?;
    Ok(match time.duration_since(UNIX_EPOCH) {
        Ok(since) => since.as_millis() as f64,
        Err(before) => -(before.duration().as_nanos().div_ceil(1_000_000) as f64),
    })
}

/// The settings of a new [`Runtime`].
///
/// ```
/// # use std::time::{Duration, UNIX_EPOCH};
/// let mut js = propfan::Runtime::builder()
///     .memory_limit(16 << 20)
///     .time_limit(Duration::from_secs(5))
///     .clock(|| UNIX_EPOCH)
///     .time_zone("EST5")
///     .build();
/// assert_eq!(js.eval::<u8>("new Date().getHours()")?, 19);
/// # Ok::<(), propfan::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Builder {
    memory_limit: Option<usize>,
    time_limit: Option<Duration>,
    clock: Clock,
    time_zone: Option<String>,
    random_seed: Option<u64>,
    code_cache: Option<(CodeCache, Vec<u8>)>,
    max_tier: Option<Tier>,
    jitless: bool,
    never_block: bool,
    eager_tier_up: bool,
    gc_stress: bool,
    deopt_stress: bool,
    tracing: Option<(Traces, TraceSink)>,
}

impl Builder {
    /// Stops a script that keeps more than this many bytes alive. The default is half of the machine or container.
    pub fn memory_limit(self, bytes: usize) -> Builder {
        Builder { memory_limit: Some(bytes), ..self }
    }

    /// Stops each call into the runtime that takes longer. By default there is no limit.
    pub fn time_limit(self, limit: Duration) -> Builder {
        Builder { time_limit: Some(limit), ..self }
    }

    /// Where `Date` gets the time. Time limits and timers keep to real time.
    pub fn clock(self, clock: impl FnMut() -> SystemTime + Send + 'static) -> Builder {
        Builder { clock: Clock(Some(Box::new(clock))), ..self }
    }

    /// The local time zone: a name from the system's database, such as `Europe/Paris`, or a POSIX rule, such as `EST5`.
    /// The default is the machine's.
    pub fn time_zone(self, name: impl Into<String>) -> Builder {
        Builder { time_zone: Some(name.into()), ..self }
    }

    /// Makes `Math.random` give the same numbers in every run.
    pub fn random_seed(self, seed: u64) -> Builder {
        Builder { random_seed: Some(seed), ..self }
    }

    /// Keeps what the runtime compiles, other than by `eval`, for the next runtime whose `program` has the same name.
    pub fn code_cache(self, cache: CodeCache, program: impl Into<Vec<u8>>) -> Builder {
        Builder { code_cache: Some((cache, program.into())), ..self }
    }

    /// The highest tier that may run a function. The default is the optimizer.
    pub fn max_tier(self, tier: Tier) -> Builder {
        Builder { max_tier: Some(tier), ..self }
    }

    /// Never maps executable memory.
    pub fn jitless(self, jitless: bool) -> Builder {
        Builder { jitless, ..self }
    }

    /// Makes `Atomics.wait` throw, as on a browser's main thread, for a runtime whose thread must not sleep.
    pub fn never_block(self, never_block: bool) -> Builder {
        Builder { never_block, ..self }
    }

    /// For testing: compiles each function almost at once, on the calling thread.
    pub fn eager_tier_up(self, eager_tier_up: bool) -> Builder {
        Builder { eager_tier_up, ..self }
    }

    /// For testing: collects very often and poisons what is freed.
    pub fn gc_stress(self, gc_stress: bool) -> Builder {
        Builder { gc_stress, ..self }
    }

    /// For testing: makes optimized code leave for the interpreter at checks that have not failed.
    pub fn deopt_stress(self, deopt_stress: bool) -> Builder {
        Builder { deopt_stress, ..self }
    }

    /// Hands each of the chosen trace lines and listings to `sink`.
    pub fn trace(self, traces: Traces, sink: impl FnMut(&dyn Display) + Send + 'static) -> Builder {
        Builder { tracing: Some((traces, Box::new(sink))), ..self }
    }

    /// Makes the runtime.
    ///
    /// # Panics
    /// Where [`Builder::try_build`] fails.
    pub fn build(self) -> Runtime {
        self.try_build().unwrap_or_else(|error| panic!("cannot make a runtime: {error}"))
    }

    /// Fails if the system refuses the address space, or the time zone is unknown.
    pub fn try_build(self) -> std::io::Result<Runtime> {
        static MACHINE_MEMORY: LazyLock<usize> = LazyLock::new(machine::memory);
        let (traces, sink) = self.tracing.unzip();
        let options = Options {
            max_tier: if self.jitless { Tier::Interpreter } else { self.max_tier.unwrap_or(Tier::Optimizer) },
            eager_tier_up: self.eager_tier_up,
            gc_stress: self.gc_stress,
            deopt_stress: self.deopt_stress,
            memory_limit: self.memory_limit.unwrap_or_else(|| *MACHINE_MEMORY / 2),
            traces: traces.unwrap_or_default(),
        };
        let compiler = if self.jitless { None } else { propfan_jit::compiler(&options.traces) };
        let library = &crate::library::LIBRARY;
        // WebAssembly runs only as machine code.
        #[cfg(feature = "wasm")]
        let library = if self.jitless { library } else { &crate::library::WITH_WASM };
        let mut cx = Cx::new(library, compiler, options)?;
        if let Some(mut sink) = sink {
            cx.set_listener(Box::new(move |event| ignore_panic(|| sink(event))));
        }
        Context::of_mut(&mut cx).set_time_limit(self.time_limit);
        let environment = cx.state::<Environment>();
        let zone = self.time_zone.map_or(Ok(()), |name| environment.set_time_zone(&name));
        zone.map_err(|error| std::io::Error::new(std::io::ErrorKind::InvalidInput, error))?;
        self.random_seed.into_iter().for_each(|seed| environment.seed_random(seed));
        if self.clock.0.is_some() {
            environment.clock = Some(read_clock);
            *cx.state() = self.clock;
        }
        cx.state::<propfan_builtins::binary::NeverBlocks>().0 = self.never_block;
        self.code_cache.into_iter().for_each(|(cache, program)| Caching::start(&mut cx, cache, &program));
        Ok(Runtime(cx))
    }
}

/// Stops a runtime's script from any thread.
#[derive(Clone)]
pub struct Interrupter(pub(crate) vm::Interrupter);

impl Interrupter {
    /// The running call, or else the next, fails with [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted).
    pub fn interrupt(&self) {
        self.0.terminate(Termination::Interrupted);
    }

    /// The same with [`ErrorKind::TimedOut`](crate::ErrorKind::TimedOut), for a deadline that the host keeps.
    pub fn time_out(&self) {
        self.0.terminate(Termination::TimedOut);
    }
}
