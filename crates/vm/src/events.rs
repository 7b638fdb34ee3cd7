//! What the engine reports about its own work. Each event prints as one trace line or listing.

use crate::cache::CacheState;
use crate::{Cx, FunctionCode, PropertyKey, Tier};
use propfan_bytecode::Label;
use propfan_heap::Report;
use std::fmt::{Display, Formatter, Result};
use std::time::Duration;

/// Which events are wanted. A listing is wanted for the function of that name, or for all if the name is empty.
#[derive(Clone, Default, Debug)]
pub struct Traces {
    pub opt: bool,
    pub deopt: bool,
    pub ic: bool,
    pub gc: bool,
    /// The operations and exits that the optimizer compiles, and the exits that are taken.
    pub coverage: bool,
    /// Names machine code for Linux's `perf`, in `/tmp/perf-PID.map`.
    pub perf_map: bool,
    pub bytecode: Option<String>,
    pub ir: Option<String>,
    pub code: Option<String>,
}

/// A function, or one instruction of it.
#[derive(Clone, Copy)]
pub struct Spot(pub FunctionCode, pub Option<Label>);

pub enum Event<'a> {
    Compiled {
        spot: Spot,
        tier: Tier,
        reason: &'a str,
    },
    /// `outermost` is the function whose code is left, into which that of the spot may have been inlined.
    Deoptimized {
        spot: Spot,
        outermost: FunctionCode,
        cause: &'a str,
        is_failed_guess: bool,
    },
    CacheChanged {
        spot: Spot,
        key: PropertyKey,
        from: CacheState,
        to: CacheState,
    },
    Collected {
        pause: Duration,
        report: Report,
    },
    Covered {
        what: &'a str,
        name: &'a str,
    },
    Listing {
        spot: Spot,
        what: &'a str,
        text: &'a dyn Display,
    },
}

impl Traces {
    fn include(&self, event: &Event<'_>) -> bool {
        match *event {
            Event::Compiled { .. } => self.opt,
            Event::Deoptimized { .. } => self.deopt,
            Event::CacheChanged { .. } => self.ic,
            Event::Collected { .. } => self.gc,
            Event::Listing { spot, what: "IR", .. } => spot.0.matches(&self.ir),
            // No observer asks for the others.
            _ => true,
        }
    }
}

impl FunctionCode {
    pub fn matches(self, filter: &Option<String>) -> bool {
        filter.as_ref().is_some_and(|name| name.is_empty() || name.as_bytes() == self.template.name())
    }
}

impl Display for Spot {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let template = &self.0.template;
        let in_code = self.1.zip(template.compiled()).map(|(offset, bytecode)| bytecode.position_at(offset).at);
        let place = template
            .source()
            .locate(in_code.filter(|at| template.span().contains(at)).unwrap_or(template.span().start));
        let name =
            if template.name().is_empty() { "<anonymous>".into() } else { String::from_utf8_lossy(template.name()) };
        let file = template.source().name().rsplit('/').next().unwrap_or_default();
        write!(f, "{name} ({file}:{}:{})", place.line + 1, place.column + 1)
    }
}

impl Display for Event<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let lower = |name: &dyn std::fmt::Debug| format!("{name:?}").to_lowercase();
        match self {
            Event::Compiled { spot, tier, reason } => write!(f, "[opt] {spot} {}: {reason}", lower(tier)),
            Event::Deoptimized { spot, cause, .. } => write!(f, "[deopt] {spot}: {cause}"),
            Event::CacheChanged { spot, key, from, to } => {
                write!(f, "[ic] {spot} .{key}: {} -> {}", lower(from), lower(to))
            }
            Event::Collected { pause, report } => {
                let [before, after] =
                    [report.bytes_before, report.bytes_after].map(|bytes| bytes as f64 / f64::from(1 << 20));
                write!(
                    f,
                    "[gc] {} {:.2} ms, {before:.1} -> {after:.1} MB",
                    if report.is_major { "major" } else { "minor" },
                    pause.as_secs_f64() * 1e3
                )
            }
            Event::Covered { what, name } => write!(f, "[coverage] {what} {name}"),
            Event::Listing { spot, what, text } => write!(f, "{what} of {spot}\n{text}"),
        }
    }
}

pub type Listener = Box<dyn FnMut(&Event<'_>) + Send>;

impl Cx {
    pub fn set_listener(&mut self, listener: Listener) {
        self.listener = Some(listener);
    }

    pub fn emit(&mut self, event: &Event<'_>) {
        if self.observers.listened.as_ref().is_none_or(|traces| traces.include(event)) {
            self.listener.iter_mut().for_each(|listener| listener(event));
        }
        self.observe(crate::Observation::Traced(event));
    }
}
