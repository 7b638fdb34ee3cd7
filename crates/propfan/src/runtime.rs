//! Configuring and owning a runtime.

use std::fmt::Display;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use propfan_vm::{self as vm, Cx, Options, Termination};

use crate::context::{Context, Entries};
use crate::error::ignore_panic;
use crate::watchdog::Watchdog;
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

/// The settings of a new [`Runtime`].
#[derive(Default)]
#[must_use]
pub struct Builder {
    memory_limit: Option<usize>,
    time_limit: Option<Duration>,
    max_tier: Option<Tier>,
    jitless: bool,
    never_block: bool,
    eager_tier_up: bool,
    gc_stress: bool,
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

    /// Hands each of the chosen trace lines and listings to `sink`.
    pub fn trace(self, traces: Traces, sink: impl FnMut(&dyn Display) + Send + 'static) -> Builder {
        Builder { tracing: Some((traces, Box::new(sink))), ..self }
    }

    /// Makes the runtime.
    ///
    /// # Panics
    /// Where [`Builder::try_build`] fails.
    pub fn build(self) -> Runtime {
        self.try_build().expect("the system has room for a runtime")
    }

    /// Fails if the system refuses the address space.
    pub fn try_build(self) -> std::io::Result<Runtime> {
        let (traces, sink) = self.tracing.unzip();
        let options = Options {
            max_tier: if self.jitless { Tier::Interpreter } else { self.max_tier.unwrap_or(Tier::Optimizer) },
            eager_tier_up: self.eager_tier_up,
            gc_stress: self.gc_stress,
            memory_limit: self.memory_limit.unwrap_or_else(|| machine::memory() / 2),
            traces: traces.unwrap_or_default(),
        };
        let compiler = if self.jitless { None } else { propfan_jit::compiler() };
        let mut cx = Cx::new(&propfan_builtins::LIBRARY, compiler, options)?;
        if let Some(mut sink) = sink {
            cx.set_listener(Box::new(move |event| ignore_panic(|| sink(event))));
        }
        let watchdog = self.time_limit.map(|limit| Watchdog::new(limit, cx.interrupter()));
        cx.state::<Entries>().watchdog = watchdog;
        cx.state::<propfan_builtins::binary::NeverBlocks>().0 = self.never_block;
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
}
