//! What is written down while the program runs.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use propfan_bytecode::{Detail, Source};
use propfan_heap::{Report, Statistics};
use propfan_vm::cache::CacheState;
use propfan_vm::{
    Cx, Degradation, Event, FunctionCode, MachineCode, Observation, Root, Shape, Spot, State, Tier, Tracer, Value,
};
use rustc_hash::FxHashMap;

use crate::functions::{Place, is_programs};
use crate::profile::Recorder;
use crate::{Profiler, installed, with_tool};

/// A run of the nursery, whose first cell stands for it.
const SAMPLED_BYTES: usize = 32 << 10;
const MAX_TASKS: usize = 5000;
const MAX_SHAPES: usize = 200_000;
/// How many calls of the host's own functions a task may make before it is given up on naming it.
const MAX_TASK_WAKES: u32 = 1000;
const KEPT_COMPILATIONS: usize = 4;

pub struct Compilation {
    pub time: Duration,
    pub function: u32,
    pub tier: Tier,
    pub reason: String,
}

pub struct Deoptimization {
    pub time: Duration,
    pub place: Place,
    /// The function whose code was left.
    pub outermost: u32,
    pub cause: String,
    pub is_failed_guess: bool,
}

pub struct Code {
    pub time: Duration,
    pub tier: Tier,
    pub is_osr: bool,
    pub ir: String,
    pub bytes: Vec<u8>,
    /// Each with its caller, and its first value.
    pub origins: Vec<(Place, Option<u32>, u32)>,
    pub marks: Vec<(u32, u32)>,
}

pub struct ShapeRecord {
    pub parent: Option<u32>,
    /// The last key; for a root, what its objects are.
    pub label: String,
    pub place: Option<Place>,
}

pub struct Overflow {
    pub key: String,
    /// A description of each, and its record.
    pub shapes: Vec<(String, Option<u32>)>,
}

pub struct Task {
    pub kind: &'static str,
    pub start: Duration,
    pub end: Option<Duration>,
    pub function: Option<u32>,
    wakes: u32,
}

#[derive(Default)]
pub struct Journal {
    pub sources: Vec<Arc<Source>>,
    pub first_runs: FxHashMap<u32, Duration>,
    pub compilations: Vec<Compilation>,
    pub deoptimizations: Vec<Deoptimization>,
    /// By function: its baseline code, and the latest of the rest.
    pub code: FxHashMap<u32, Vec<Code>>,
    /// When each ended, and its pause.
    pub collections: Vec<(Duration, Duration, Report)>,
    pub heap: Vec<(Duration, Statistics)>,
    pub allocations: FxHashMap<Option<Place>, usize>,
    pub shapes: Vec<ShapeRecord>,
    pub overflows: FxHashMap<Place, Overflow>,
    /// How often, and what the first object was.
    pub degradations: FxHashMap<(Place, Degradation), (usize, String)>,
    pub tasks: Vec<Task>,
    pub task_count: usize,
    shapes_by_id: FxHashMap<u32, u32>,
    roots_by_label: FxHashMap<String, u32>,
    last_ir: String,
    last_overflow: Vec<(String, Option<u32>)>,
}

pub struct SampledCell {
    pub cell: Root<Value>,
    pub place: Place,
    pub bytes: usize,
}

/// The journal's cells.
#[derive(Default)]
pub struct Held {
    /// Every function of the program's that has run, so that its feedback lasts.
    pub functions: Vec<FunctionCode>,
    /// Held weakly.
    pub young: Vec<SampledCell>,
    pub old: Vec<SampledCell>,
}

impl State for Held {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        let (functions, old) = if tracer.is_minor() { (&[][..], &[][..]) } else { (&*self.functions, &*self.old) };
        functions.iter().for_each(|code| tracer.fixed(code.address()));
        self.young.iter().chain(old).for_each(|sample| tracer.weak(sample.cell.slot(), Value::HOLE.bits()));
    }
}

pub fn release(cx: &mut Cx) {
    *cx.state() = Held::default();
}

fn observe(cx: &mut Cx, observation: &Observation<'_>) {
    with_tool(cx, |journal: &mut Journal, cx| with_tool(cx, |recorder, cx| journal.note(cx, recorder, observation)));
}

fn place_of(recorder: &mut Recorder, Spot(code, offset): Spot) -> Place {
    Place { function: recorder.profile.functions.index(code), offset: offset.map_or(0, |offset| offset.0) }
}

impl Journal {
    pub fn start(cx: &mut Cx) -> io::Result<()> {
        Recorder::start(cx, Profiler::DEFAULT_INTERVAL / 2)?;
        *installed(cx) = Some(Box::<Journal>::default());
        cx.add_observer(observe);
        let traces = &mut cx.options.traces;
        (traces.opt, traces.deopt, traces.ic, traces.ir) = (true, true, true, Some(String::new()));
        observe(cx, &Observation::Task("script"));
        Ok(())
    }

    pub fn stop(cx: &mut Cx) -> Journal {
        observe(cx, &Observation::Task("idle"));
        observe(cx, &Observation::Collecting);
        cx.remove_observer(observe);
        installed(cx).take().map_or_else(Journal::default, |journal| *journal)
    }

    fn note(&mut self, cx: &mut Cx, recorder: &mut Recorder, observation: &Observation<'_>) {
        let time = recorder.started.elapsed();
        match *observation {
            Observation::Traced(event) => self.note_event(cx, recorder, time, event),
            Observation::Compiling(source) if is_programs(source) => {
                source.set_detail(Detail::Positions);
                self.sources.push(source.clone());
            }
            Observation::Linked(code) if is_programs(code.template.source()) => {
                self.first_runs.entry(recorder.profile.functions.index(code)).or_insert(time);
                cx.state::<Held>().functions.push(code);
            }
            Observation::MachineCode(code) => self.note_code(recorder, time, code),
            Observation::Collecting => self.heap.push((time, cx.heap.statistics())),
            Observation::Reserved { cell, words } => {
                let (place, bytes) = (recorder.current_place(cx, observation), SAMPLED_BYTES.max(words * 8));
                *self.allocations.entry(place).or_default() += bytes;
                // SAFETY: the room is a cell by the next collection, and nothing reads it before.
                let cell = Root::new(unsafe { Value::from_bits(cell.address()) });
                cx.state::<Held>().young.extend(place.map(|place| SampledCell { cell, place, bytes }));
                if self.heap.last().is_none_or(|&(last, _)| time - last > time / 200) {
                    self.heap.push((time, cx.heap.statistics()));
                }
            }
            Observation::ShapeMade { shape, parent } if self.shapes.len() < MAX_SHAPES => {
                let parent = self.record_of(parent).unwrap_or_else(|| self.root_for(cx, parent));
                let label = shape.entry(shape.count() - 1).key.to_string();
                self.shapes_by_id.insert(shape.id(), self.shapes.len() as u32);
                self.shapes.push(ShapeRecord {
                    parent: Some(parent),
                    label,
                    place: recorder.direct_place(cx, observation),
                });
            }
            Observation::ShapeMade { shape, .. } => _ = self.shapes_by_id.remove(&shape.id()),
            Observation::CacheOverflowed(ids) => {
                let record = |id| shape_with(cx, id).and_then(|shape| self.record_of(shape));
                self.last_overflow = ids.iter().map(|&id| (describe_shape(cx, id), record(id))).collect();
            }
            Observation::Degraded(object, why) if let Some(place) = recorder.direct_place(cx, observation) => {
                self.degradations
                    .entry((place, why))
                    .or_insert_with(|| (0, describe_shape(cx, object.shape_id())))
                    .0 += 1;
            }
            Observation::Task(kind) => {
                self.tasks.last_mut().into_iter().for_each(|last| _ = last.end.get_or_insert(time));
                self.task_count += usize::from(kind != "idle");
                if kind != "idle" && self.tasks.len() < MAX_TASKS {
                    self.tasks.push(Task { kind, start: time, end: None, function: None, wakes: 0 });
                    cx.interrupter().wake();
                }
            }
            Observation::Woken => self.name_task(cx, recorder),
            _ => {}
        }
    }

    /// Every function polls as it starts, so a task is woken until one of the program's has.
    fn name_task(&mut self, cx: &Cx, recorder: &mut Recorder) {
        let Some(task) = self.tasks.last_mut().filter(|task| task.end.is_none() && task.function.is_none()) else {
            return;
        };
        let running = cx.frames().filter_map(|frame| Some(frame.closure()?.code));
        task.function = running
            .filter(|code| is_programs(code.template.source()))
            .last()
            .map(|code| recorder.profile.functions.index(code));
        task.wakes += 1;
        if task.function.is_none() && (task.wakes < MAX_TASK_WAKES || task.kind == "script") {
            cx.interrupter().wake();
        }
    }

    fn note_event(&mut self, cx: &mut Cx, recorder: &mut Recorder, time: Duration, event: &Event<'_>) {
        match *event {
            Event::Compiled { spot, tier, reason } => {
                let function = place_of(recorder, spot).function;
                self.compilations.push(Compilation { time, function, tier, reason: reason.into() });
            }
            Event::Deoptimized { spot, outermost, cause, is_failed_guess } => {
                let (place, outermost) = (place_of(recorder, spot), recorder.profile.functions.index(outermost));
                self.deoptimizations.push(Deoptimization {
                    time,
                    place,
                    outermost,
                    cause: cause.into(),
                    is_failed_guess,
                });
            }
            Event::CacheChanged { spot, key, to: CacheState::Megamorphic, .. } => {
                let overflow = Overflow { key: key.to_string(), shapes: std::mem::take(&mut self.last_overflow) };
                self.overflows.insert(place_of(recorder, spot), overflow);
            }
            Event::Collected { pause, report } => {
                self.collections.push((time, pause, report));
                self.heap.push((time, cx.heap.statistics()));
                let mut held = std::mem::take(cx.state::<Held>());
                held.old.extend(held.young.extract_if(.., |sample| !cx.heap.is_young(sample.cell.get().bits())));
                if report.is_major {
                    held.old.retain(|sample| !sample.cell.get().is_hole());
                }
                *cx.state() = held;
            }
            Event::Listing { what: "IR", text, .. } => self.last_ir = text.to_string(),
            _ => {}
        }
    }

    fn note_code(&mut self, recorder: &mut Recorder, time: Duration, code: &MachineCode<'_>) {
        if !is_programs(code.spot.0.template.source()) {
            return;
        }
        let origins = code
            .origins
            .iter()
            .map(|it| (place_of(recorder, Spot(it.code, Some(it.offset))), it.caller, it.first_value));
        let (origins, tier, is_osr) = (origins.collect(), code.tier, code.spot.1.is_some());
        let ir = if tier == Tier::Optimizer { std::mem::take(&mut self.last_ir) } else { String::new() };
        let kept = self.code.entry(place_of(recorder, code.spot).function).or_default();
        if kept.len() == KEPT_COMPILATIONS {
            kept.remove(1);
        }
        kept.push(Code { time, tier, is_osr, ir, bytes: code.bytes.into(), origins, marks: code.marks.into() });
    }

    /// Ids are reused, but only a shape that `ShapeMade` announced has a last key and is shared.
    pub fn record_of(&self, shape: Shape) -> Option<u32> {
        self.shapes_by_id.get(&shape.id()).copied().filter(|_| shape.count() > 0 && !shape.is_owned())
    }

    fn root_for(&mut self, cx: &Cx, shape: Shape) -> u32 {
        *self.roots_by_label.entry(describe_shape(cx, shape.id())).or_insert_with_key(|label| {
            self.shapes.push(ShapeRecord { parent: None, label: label.clone(), place: None });
            self.shapes.len() as u32 - 1
        })
    }
}

/// `id` is what some cache holds.
fn shape_with(cx: &Cx, id: u32) -> Option<Shape> {
    // SAFETY: a cache keeps its shapes alive.
    (id >= propfan_heap::FIRST_CELL_ID).then(|| unsafe { cx.shape_by_id(id) })
}

/// As in `Point {x, y}`.
pub fn describe_shape(cx: &Cx, id: u32) -> String {
    use propfan_vm::shape::{BOOLEAN_SHAPE, NUMBER_SHAPE, STRING_SHAPE};
    let Some(shape) = shape_with(cx, id) else {
        let names = [(STRING_SHAPE, "a string"), (NUMBER_SHAPE, "a number"), (BOOLEAN_SHAPE, "a boolean")];
        return names.into_iter().find(|&(known, _)| known == id).map_or("a primitive", |(_, name)| name).into();
    };
    match shape.prototype.get().map(|prototype| prototype.constructor_name(cx)).filter(|name| name != "Object") {
        Some(class) if shape.count() == 0 => class,
        Some(class) => format!("{class} {shape}"),
        None => shape.to_string(),
    }
}
