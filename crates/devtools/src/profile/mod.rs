//! The sampling profiler: turns what the sampler caught into stacks of functions, with inlined calls restored.

mod chrome;
mod sampler;

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, Instant};

use propfan::Context;
use propfan_vm::tiering::{OPTIMIZED_SITE, SITE_BITS};
use propfan_vm::{ClosureCell, Cx, Event, Header, MachineCode, Observation, Tier};
use rustc_hash::FxHashMap;

use crate::functions::{Functions, Place, is_programs};
use crate::{Interner, installed, with_tool};
use sampler::{Activity, Catch, RawFrame, Sampler};

/// Samples a runtime's call stack until it is stopped. The calling thread gets a real-time signal at each interval.
#[must_use]
pub struct Profiler(());

/// Where a runtime spent its time.
pub struct CpuProfile {
    pub(crate) functions: Functions,
    /// The tree of calls: each is its parent and its function. The first is the root.
    pub(crate) calls: Interner<(u32, u32)>,
    pub(crate) samples: Vec<Sample>,
    pub(crate) duration: Duration,
}

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    /// Since the start.
    pub time: Duration,
    pub call: u32,
    /// The innermost instruction of the program's own, and its tier.
    pub place: Option<(Place, Tier)>,
}

struct MappedCode {
    end: usize,
    function: u32,
    tier: Tier,
    /// Each with the index of its caller.
    origins: Vec<(Place, Option<u32>)>,
    marks: Vec<(u32, u32)>,
}

impl MappedCode {
    /// Innermost first. None in the prologue.
    fn places_at(&self, offset: usize) -> impl Iterator<Item = Place> {
        let mark = self.marks.partition_point(|&(start, _)| start as usize <= offset).checked_sub(1);
        let first = mark.map(|mark| self.origins[self.marks[mark].1 as usize]);
        std::iter::successors(first, |&(_, caller)| Some(self.origins[caller? as usize])).map(|(place, _)| place)
    }
}

pub(crate) struct Recorder {
    sampler: Sampler,
    pub started: Instant,
    pub profile: CpuProfile,
    /// By start.
    code: BTreeMap<usize, MappedCode>,
    /// When each function got baseline code.
    warmed: FxHashMap<u32, Instant>,
    /// The function that each word names, until the next collection.
    callees: FxHashMap<u64, Option<u32>>,
}

impl Profiler {
    /// A millisecond.
    pub const DEFAULT_INTERVAL: Duration = Duration::from_millis(1);

    /// Fails if the runtime is being profiled already, or the system has no timer for it.
    pub fn start(js: &mut Context, interval: Duration) -> io::Result<Profiler> {
        js.with_engine(|cx| Recorder::start(cx, interval)).map(|()| Profiler(()))
    }

    /// The profile is empty if `js` is not the runtime that this started on.
    pub fn stop(self, js: &mut Context) -> CpuProfile {
        js.with_engine(Recorder::stop)
    }
}

impl CpuProfile {
    fn new() -> CpuProfile {
        let (mut functions, mut calls) = (Functions::default(), Interner::default());
        calls.index((u32::MAX, functions.index("(root)")));
        CpuProfile { functions, calls, samples: Vec::new(), duration: Duration::ZERO }
    }

    /// Each sample, with the time until the next.
    pub(crate) fn weighted_samples(&self) -> impl Iterator<Item = (&Sample, Duration)> {
        let ends = self.samples.iter().skip(1).map(|next| next.time).chain([self.duration]);
        self.samples.iter().zip(ends).map(|(sample, end)| (sample, end.saturating_sub(sample.time)))
    }

    fn is_programs(&self, place: &Place) -> bool {
        self.functions[place.function].template().is_some_and(|template| is_programs(template.source()))
    }
}

fn observe(cx: &mut Cx, observation: &Observation<'_>) {
    let activity = match observation {
        Observation::MachineCode(code) => {
            return with_tool(cx, |recorder: &mut Recorder, _| recorder.map(code)).unwrap_or_default();
        }
        Observation::Collecting => Activity::Collecting,
        Observation::Task("idle") => Activity::Idle,
        Observation::Woken | Observation::Traced(Event::Collected { .. }) => Activity::Running,
        Observation::Task(kind) if *kind != "microtask" => Activity::Running,
        _ => return,
    };
    with_tool(cx, |recorder: &mut Recorder, cx| {
        recorder.sampler.follow();
        recorder.drain(cx, activity);
    });
}

impl Recorder {
    pub fn start(cx: &mut Cx, interval: Duration) -> io::Result<()> {
        const MIN_INTERVAL: Duration = Duration::from_micros(50);
        if installed::<Recorder>(cx).is_some() {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "the runtime is being profiled already"));
        }
        let (started, sampler) = (Instant::now(), Sampler::start(cx, interval.max(MIN_INTERVAL))?);
        let (code, warmed, callees) = Default::default();
        *installed(cx) =
            Some(Box::new(Recorder { sampler, started, profile: CpuProfile::new(), code, warmed, callees }));
        cx.add_observer(observe);
        cx.options.traces.gc = true;
        // What was optimized unobserved has no table of what it inlined where.
        cx.discard_all_optimized();
        Ok(())
    }

    pub fn stop(cx: &mut Cx) -> CpuProfile {
        cx.remove_observer(observe);
        let Some(mut recorder) = installed::<Recorder>(cx).take() else { return CpuProfile::new() };
        recorder.drain(cx, Activity::Idle);
        CpuProfile { duration: recorder.started.elapsed(), ..recorder.profile }
    }

    fn map(&mut self, code: &MachineCode<'_>) {
        let (functions, addresses) = (&mut self.profile.functions, code.bytes.as_ptr_range());
        let (start, end) = (addresses.start.addr(), addresses.end.addr());
        let mut last = (code.spot.0, functions.index(code.spot.0));
        let (function, tier, marks) = (last.1, code.tier, code.marks.to_vec());
        let origins = code.origins.iter().map(|origin| {
            if origin.code != last.0 {
                last = (origin.code, functions.index(origin.code));
            }
            (Place { function: last.1, offset: origin.offset.0 }, origin.caller)
        });
        self.warmed.entry(function).or_insert_with(Instant::now);
        let mapped = MappedCode { end, function, tier, origins: origins.collect(), marks };
        self.sampler.with_trap(|trap| {
            while let Some((&freed, _)) = self.code.range(..end).next_back().filter(|(_, old)| old.end > start) {
                self.code.remove(&freed);
                trap.code.remove(&freed);
            }
            trap.code.insert(start, end);
        });
        self.code.insert(start, mapped);
    }

    /// Names what has been caught, while no cell has moved since.
    fn drain(&mut self, cx: &Cx, next: Activity) {
        let (catches, frames) = self.sampler.with_trap(|trap| {
            trap.activity = next;
            (Vec::from_iter(trap.catches.drain(..)), Vec::from_iter(trap.frames.drain(..)))
        });
        for catch in catches {
            self.record(cx, &catch, &frames[catch.frames.clone()]);
        }
        if next == Activity::Collecting {
            self.callees.clear();
        }
    }

    fn record(&mut self, cx: &Cx, catch: &Catch, frames: &[RawFrame]) {
        let stack = self.stack(cx, frames, catch.address);
        let label = match catch.activity {
            Activity::Collecting => Some("(garbage collector)"),
            Activity::Idle if stack.is_empty() => Some("(idle)"),
            _ => stack.is_empty().then_some("(program)"),
        };
        let profile = &mut self.profile;
        let functions = stack.iter().rev().map(|(place, _)| place.function);
        let functions = functions.chain(label.map(|label| profile.functions.index(label)));
        let call = functions.fold(0, |parent, function| profile.calls.index((parent, function)));
        let place = stack.into_iter().find(|(place, _)| label.is_none() && profile.is_programs(place));
        // A frame's site does not tell the two lower tiers apart.
        let is_warm = |place: Place| self.warmed.get(&place.function).is_some_and(|&since| since < catch.first);
        let place = place.map(|(place, tier)| (place, if is_warm(place) { tier.max(Tier::Baseline) } else { tier }));
        let (first, step) = (catch.first - self.started, (catch.last - catch.first) / (catch.count - 1).max(1));
        profile.samples.extend((0..catch.count).map(|index| Sample { time: first + step * index, call, place }));
    }

    /// [`Recorder::current_place`], unless one of the host's modules is at work for the program.
    pub fn direct_place(&mut self, cx: &Cx, observation: &Observation<'_>) -> Option<Place> {
        let mut codes = cx.stack_frames().filter_map(|frame| Some(frame.position?.0));
        let innermost = codes.find(|code| !code.template.source().is_builtin())?;
        is_programs(innermost.template.source()).then(|| self.current_place(cx, observation))?
    }

    /// Where the program's own code is now, also in optimized code that has called a helper without saying from where.
    pub fn current_place(&mut self, cx: &Cx, observation: &Observation<'_>) -> Option<Place> {
        const DEPTH: usize = 8;
        let frames =
            cx.frames().take(DEPTH).map(|frame| RawFrame { callee: frame.callee().address(), site: frame.site() });
        // The observation lies in the engine's own frame, above those of the tools.
        let address = self.sampler.with_trap(|trap| trap.nearest_call(std::ptr::from_ref(observation).addr()));
        let stack = self.stack_with(cx, frames, address, |recorder, word| {
            // SAFETY: the word is the callee of a live frame.
            recorder.function_of(cx, unsafe { propfan_vm::Gc::from_address(word) })
        });
        stack.into_iter().map(|(place, _)| place).find(|place| self.profile.is_programs(place))
    }

    fn stack(&mut self, cx: &Cx, frames: &[RawFrame], address: Option<usize>) -> Vec<(Place, Tier)> {
        self.stack_with(cx, frames.iter().copied(), address, |recorder, word| {
            recorder.callees.get(&word).copied().unwrap_or_else(|| {
                // SAFETY: the heap has a cell there.
                let cell = cx.heap.cell_at(word).map(|cell| unsafe { propfan_vm::Gc::from_address(cell.address()) });
                let function = cell.and_then(|cell| recorder.function_of(cx, cell));
                *recorder.callees.entry(word).or_insert(function)
            })
        })
    }

    fn function_of(&mut self, cx: &Cx, cell: propfan_vm::Gc<Header>) -> Option<u32> {
        if let Some(closure) = cell.cast::<ClosureCell>() {
            return Some(self.profile.functions.index(closure.code));
        }
        let native =
            cell.cast::<propfan_vm::ObjectCell>().filter(|object| object.is_callable() && object.bound().is_none())?;
        let name = native.function_name(cx).filter(|name| !name.is_empty())?;
        Some(self.profile.functions.index(name.as_str()))
    }

    /// Innermost first. `address` says more than the site of the frame that runs the code there.
    fn stack_with(
        &mut self,
        cx: &Cx,
        frames: impl Iterator<Item = RawFrame>,
        mut address: Option<usize>,
        mut function_of: impl FnMut(&mut Self, u64) -> Option<u32>,
    ) -> Vec<(Place, Tier)> {
        let mut stack = Vec::new();
        for RawFrame { callee, site } in frames {
            let Some(function) = function_of(self, callee) else { continue };
            let is_written = matches!(self.profile.functions[function], crate::functions::Function::Written(_));
            let depth = stack.len();
            if let Some(address) = address.take_if(|_| is_written)
                && let Some((start, code)) = self.code.range(..=address).next_back()
                && code.function == function
            {
                stack.extend(code.places_at(address - start).map(|place| (place, code.tier)));
                stack.extend((stack.len() == depth).then_some((Place { function, offset: 0 }, code.tier)));
            } else if site & OPTIMIZED_SITE != 0 {
                let job = cx.optimized_at_site(site).filter(|job| self.profile.functions.index(job.code) == function);
                let artifact = job.as_ref().and_then(|job| job.artifact.get());
                for inlined in artifact.map_or(&[][..], |artifact| artifact.positions_at(site % (1 << SITE_BITS))) {
                    let place =
                        Place { function: self.profile.functions.index(inlined.code), offset: inlined.offset.0 };
                    stack.push((place, Tier::Optimizer));
                }
                stack.extend((stack.len() == depth).then_some((Place { function, offset: 0 }, Tier::Optimizer)));
            } else {
                stack.push((Place { function, offset: site }, Tier::Interpreter));
            }
        }
        stack
    }
}
