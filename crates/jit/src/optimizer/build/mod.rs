//! Builds the graph by running over the bytecode once, specializing each instruction from its feedback.
//!
//! A method that yields `None` has ended the current block: what follows cannot be reached.

mod arguments;
mod arithmetic;
mod builtins;
mod calls;
mod elements;
mod enumeration;
mod flow;
mod instructions;
mod iteration;
mod methods;
mod properties;
mod shapes;
mod values;
mod views;

use super::ir::{BlockId, Graph, Id, Op, Repr, StateId};
use propfan_bytecode::{Label, LiveTable, Reg};
use propfan_vm::feedback::Body;
use propfan_vm::tiering::Optimized;
use propfan_vm::{Cx, Frame, FunctionCode, Watch};
use std::collections::BTreeMap;

/// The most calls that are inlined into each other.
pub const MAX_DEPTH: usize = 7;

/// The value of each register, by [`Reg::dense`].
type Registers = smallvec::SmallVec<Option<Id>, 32>;
/// Arguments, or the items of a literal.
type Ids = smallvec::SmallVec<Id, 8>;

/// A block that is waiting for its `Jump`.
struct Edge {
    block: BlockId,
    registers: Registers,
}

struct OpenLoop {
    offset: Label,
    header: BlockId,
    phis: Vec<(Reg, Id)>,
}

/// The function being compiled, or one inlined call.
struct Function {
    code: FunctionCode,
    body: &'static Body,
    liveness: &'static LiveTable,
    /// How often it runs for each run of the compiled function.
    frequency: f32,
    registers: Registers,
    offset: Label,
    /// How many nodes there were when the current instruction began.
    first_node: usize,
    /// The state before the current instruction, once something has asked for it.
    state: Option<StateId>,
    /// While this is set, a failed guard leads here and does not exit.
    fallback: Option<Vec<BlockId>>,
    pending: BTreeMap<Label, Vec<Edge>>,
    loops: Vec<OpenLoop>,
    /// The header of the loop whose first turn was last built on its own.
    peeled: Option<Label>,
    lookups: smallvec::SmallVec<methods::Lookup, 4>,
    inlined: Option<Inlined>,
}

struct Inlined {
    caller: StateId,
    /// Whether some caller has a handler around the call.
    is_in_try: bool,
    is_construct: bool,
    arguments: Ids,
    returns: Vec<(BlockId, Id)>,
}

impl Function {
    fn new(code: FunctionCode, frequency: f32, inlined: Option<Inlined>) -> Function {
        let body = code.linked();
        Function {
            code,
            body,
            liveness: body.promotion.liveness(body.bytecode()),
            frequency,
            registers: std::iter::repeat_n(None, Reg::FIXED + body.bytecode().locals as usize).collect(),
            offset: Label(0),
            first_node: 0,
            state: None,
            fallback: None,
            pending: BTreeMap::new(),
            loops: Vec::new(),
            peeled: None,
            lookups: Default::default(),
            inlined,
        }
    }
}

struct Builder<'a> {
    cx: &'a mut Cx,
    job: Optimized,
    graph: Graph,
    block: Option<BlockId>,
    f: Function,
    /// The functions that the current one is inlined into.
    callers: Vec<FunctionCode>,
    inlined_words: u32,
    /// How many nodes there were when the latest loop began.
    last_loop_start: usize,
    /// For the `this` of an inlined constructor or method, the shape that it was last known to have. It is only a hint.
    likely_shapes: rustc_hash::FxHashMap<Id, u32>,
    /// For the key of each `for`-`in` loop, its state.
    enumerations: rustc_hash::FxHashMap<Id, Id>,
    shape_indices: rustc_hash::FxHashMap<smallvec::SmallVec<u32, 4>, u32>,
}

pub fn build(cx: &mut Cx, job: Optimized, frame: Frame) -> Option<Graph> {
    let mut builder = Builder {
        cx,
        job,
        graph: Graph::default(),
        block: None,
        f: Function::new(job.code, 1.0, None),
        callers: Vec::new(),
        inlined_words: 0,
        last_loop_start: 0,
        likely_shapes: Default::default(),
        enumerations: Default::default(),
        shape_indices: Default::default(),
    };
    builder.graph.reserve(builder.f.body.bytecode().words() as usize + 64);
    builder.graph.forces_exits = builder.cx.options.deopt_stress;
    builder.graph.origins = crate::origins::Origins::if_observed(builder.cx);
    builder.enter(frame)?;
    builder.run(job.osr.unwrap_or(Label(0)));
    builder.graph.origins.iter_mut().for_each(|origins| origins.built = builder.graph.nodes.len() as u32);
    Some(builder.graph)
}

impl Builder<'_> {
    fn enter(&mut self, frame: Frame) -> Option<()> {
        let (code, bytecode) = (self.f.code, self.f.body.bytecode());
        (self.graph.locals, self.graph.frame_words) = (bytecode.locals, self.f.body.frame_words);
        self.graph.heap_base = self.cx.heap.address_of(0);
        self.start(&[]);
        let start = self.job.osr.unwrap_or(Label(0));
        for reg in self.f.liveness.live_in(start).iter().chain([Reg::CALLEE]) {
            if self.job.osr.is_none() && reg.dense() >= Reg::FIXED {
                self.f.registers[reg.dense()] = Some(self.undefined());
                continue;
            }
            let parameter = self.emit(Op::Parameter(reg), Repr::Tagged, &[]);
            self.f.registers[reg.dense()] = Some(parameter);
            if self.job.osr.is_some() {
                // SAFETY: the frame is at this loop, so its live registers hold values.
                let value = unsafe { frame.register(reg).read() };
                let repr = if value.is_int32() {
                    Repr::Int32
                } else if value.is_number() {
                    Repr::Float64
                } else {
                    Repr::Tagged
                };
                self.graph.observed.insert(parameter, repr);
            }
        }
        self.graph.parameters = if self.job.osr.is_none() { bytecode.parameters } else { 0 };
        if code.closures.get() == 1 {
            let watch = code.only_closure.get().unwrap_or_else(|| Watch::new(self.cx));
            code.only_closure.set(self.cx, Some(watch));
            self.assume(watch)?;
            self.f.registers[Reg::CALLEE.dense()] = Some(self.constant(frame.callee().into()));
        }
        Some(())
    }
}
