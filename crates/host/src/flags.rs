//! The command-line flags that configure the engine.

use propfan::{Builder, Runtime, Tier, Traces};

use crate::output;

/// The flags seen so far.
#[derive(Clone, Default)]
pub struct EngineFlags {
    max_tier: Option<Tier>,
    max_heap: Option<usize>,
    jitless: bool,
    eager_tier_up: bool,
    gc_stress: bool,
    deopt_stress: bool,
    traces: Traces,
}

impl EngineFlags {
    /// Takes the flag `--name`, whose value the parser may have next. Any other flag is an error.
    pub fn take(&mut self, name: &str, parser: &mut lexopt::Parser) -> Result<(), lexopt::Error> {
        let mut function = || Some(parser.optional_value().unwrap_or_default().to_string_lossy().into_owned());
        match name {
            "jitless" => self.jitless = true,
            "eager-tier-up" => self.eager_tier_up = true,
            "gc-stress" => self.gc_stress = true,
            "deopt-stress" => self.deopt_stress = true,
            "trace-opt" => self.traces.opt = true,
            "trace-deopt" => self.traces.deopt = true,
            "trace-ic" => self.traces.ic = true,
            "trace-gc" => self.traces.gc = true,
            "perf-map" => self.traces.perf_map = true,
            "print-bytecode" => self.traces.bytecode = function(),
            "print-ir" => self.traces.ir = function(),
            "print-code" => self.traces.code = function(),
            "max-tier" => {
                self.max_tier =
                    Some(value_of(name, parser, "interpreter, baseline or optimizer", |tier| match tier {
                        "interpreter" => Some(Tier::Interpreter),
                        "baseline" => Some(Tier::Baseline),
                        "optimizer" => Some(Tier::Optimizer),
                        _ => None,
                    })?);
            }
            "max-heap" | "max-old-space-size" => {
                let bytes = |text: &str| text.parse().ok().filter(|&count: &usize| count > 0)?.checked_mul(1 << 20);
                self.max_heap = Some(value_of(name, parser, "a positive number of megabytes", bytes)?);
            }
            _ => return Err(lexopt::Error::UnexpectedOption(format!("--{name}"))),
        }
        Ok(())
    }

    /// Traces go to standard error.
    pub fn builder(&self) -> Builder {
        let builder = Runtime::builder()
            .max_tier(self.max_tier.unwrap_or(Tier::Optimizer))
            .jitless(self.jitless)
            .eager_tier_up(self.eager_tier_up)
            .gc_stress(self.gc_stress)
            .deopt_stress(self.deopt_stress)
            .trace(self.traces.clone(), |event| output::write_err(format!("{event}\n").as_bytes()));
        self.max_heap.into_iter().fold(builder, Builder::memory_limit)
    }
}

/// The value of the flag `--name`, or an error that says what it takes.
pub fn value_of<T>(
    name: &str,
    parser: &mut lexopt::Parser,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<T, lexopt::Error> {
    let text = parser.value()?.to_string_lossy().into_owned();
    parse(&text).ok_or_else(|| format!("--{name} takes {expected}, not '{text}'").into())
}
