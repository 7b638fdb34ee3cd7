//! Leaving optimized code: the side tables that say where each value is, and the interpreter frames made from them.

use super::ir::{Checkpoints, Condition, Id, Node, Op, Repr, Resume, ShapeSet, Span, State, StateId, Unmade};
use super::ir::{boxed_bits, compute_float, exact_op};
use super::registers::{At, Register};
use crate::stubs::Snapshot;
use propfan_asm::{Code, FloatOp};
use propfan_bytecode::{Instruction, Label, Predicate, Reg};
use propfan_vm::tiering::{Artifact, CodeId, InlinedPosition, Optimized};
use propfan_vm::{
    Cx, Entry, Event, Frame, FunctionCode, JsResult, Kind, List, Spot, Throw, Value, Variant, interpreter,
};
use std::any::Any;
use std::cell::OnceCell;

/// How to find a value that is in no dirty register.
#[derive(Clone, Copy)]
pub enum Source {
    Spill(u32),
    Frame(Reg),
    Constant(u64),
    /// The code does not compute these.
    Same(Id),
    Unsigned(Id),
    Arithmetic(FloatOp, Id, Id),
    Nowhere,
}

#[derive(Clone, Copy)]
pub struct Home(Source, Repr);

impl Home {
    pub fn of(node: &Node, home: Option<At>) -> Home {
        let source = match (home, node.op) {
            (Some(At::Spill(index)), _) => Source::Spill(index),
            (Some(At::Frame(reg)), _) => Source::Frame(reg),
            (Some(At::Immediate(bits)), _) => Source::Constant(bits),
            (_, Op::Box | Op::ToFloat64) => Source::Same(node.inputs[0]),
            (_, Op::Uint32ToFloat64) => Source::Unsigned(node.inputs[0]),
            (_, Op::Float(op)) => Source::Arithmetic(op, node.inputs[0], node.inputs[1]),
            (_, Op::CheckedInt(op)) => Source::Arithmetic(exact_op(op), node.inputs[0], node.inputs[1]),
            _ => Source::Nowhere,
        };
        Home(source, node.repr)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// This operation's guess about this value was wrong.
    Guess(Op, At, Repr),
    Unreached,
    /// A call has returned or thrown.
    Call,
}

pub struct ExitRecord {
    pub cause: Cause,
    pub state: StateId,
    pub dirty: Span,
    pub is_forced: bool,
}

#[derive(Default)]
pub struct Tables {
    pub checkpoints: Checkpoints,
    pub shape_sets: Vec<ShapeSet>,
    pub exits: Vec<ExitRecord>,
    pub homes: Vec<Home>,
    pub dirty: Vec<(Register, Id)>,
    /// The state of each call.
    pub sites: Vec<StateId>,
}

fn code_of(state: &State) -> FunctionCode {
    // SAFETY: optimized code keeps every function that it inlines alive.
    unsafe { FunctionCode::from_address(state.code) }
}

pub struct Compiled {
    code: Code,
    tables: Tables,
    positions: Box<[OnceCell<Box<[InlinedPosition]>>]>,
}

impl Compiled {
    pub fn new(code: Code, tables: Tables) -> Compiled {
        Compiled { code, positions: tables.sites.iter().map(|_| OnceCell::new()).collect(), tables }
    }
}

impl Artifact for Compiled {
    fn entry(&self) -> Entry {
        crate::entry_at(&self.code, 0)
    }

    fn addresses(&self) -> std::ops::Range<usize> {
        self.code.entry() as usize..self.code.entry() as usize + self.code.bytes().len()
    }

    fn positions_at(&self, site: u32) -> &[InlinedPosition] {
        let position = |state: &State| InlinedPosition {
            code: code_of(state),
            offset: state.offset,
            is_construct: state.is_construct,
        };
        // A profiler may ask about a frame that it caught half written.
        let Some(known) = self.positions.get(site as usize) else { return &[] };
        known.get_or_init(|| self.tables.checkpoints.frames(self.tables.sites[site as usize]).map(position).collect())
    }
}

/// The machine's state at one exit. The snapshot is on the stack, so nothing that it names moves.
struct Reader<'a> {
    snapshot: *const Snapshot,
    frame: Frame,
    tables: &'a Tables,
    dirty: &'a [(Register, Id)],
    unmade: &'a [Unmade],
    /// The cells of `unmade`, once they have been made.
    made: List,
}

impl Reader<'_> {
    fn at(&self, at: At, repr: Repr) -> u64 {
        // SAFETY: the stub has saved every register, the spill slots follow, and the frame has not been written yet.
        let bits = unsafe {
            match at {
                At::Gpr(gpr) => (*self.snapshot).gprs[gpr.index()],
                At::Fpr(fpr) => (*self.snapshot).fprs[fpr.index()],
                At::Spill(index) => self.snapshot.add(1).cast::<u64>().add(index as usize).read(),
                At::Frame(reg) => self.frame.register(reg).cast::<u64>().read(),
                At::Immediate(bits) => bits,
            }
        };
        boxed_bits(bits, repr)
    }

    /// The bits of a value, boxed, or of a raw word.
    fn bits(&self, id: Id) -> u64 {
        if let Some(index) = self.unmade.iter().position(|cell| cell.id == id) {
            let Unmade { header, words, .. } = self.unmade[index];
            return if header == 0 {
                self.bits(words.of(&self.tables.checkpoints.values)[0]) + 8
            } else {
                self.made.at(index).bits()
            };
        }
        let Home(source, repr) = self.tables.homes[id.index()];
        let number = |id| self.value(id).and_then(Value::as_number).unwrap_or(f64::NAN);
        match (self.dirty.iter().find(|&&(_, value)| value == id), source) {
            (Some(&(register, _)), _) => self.at(register.at(), repr),
            (_, Source::Spill(index)) => self.at(At::Spill(index), repr),
            (_, Source::Frame(reg)) => self.at(At::Frame(reg), repr),
            (_, Source::Constant(bits)) => boxed_bits(bits, repr),
            (_, Source::Same(input)) => self.bits(input),
            (_, Source::Unsigned(input)) => Value::from((number(input) as i32).cast_unsigned()).bits(),
            (_, Source::Arithmetic(op, left, right)) => {
                Value::from(compute_float(op, number(left), number(right))).bits()
            }
            (_, Source::Nowhere) => unreachable!("a checkpoint keeps its values"),
        }
    }

    fn value(&self, id: Id) -> Option<Value> {
        // SAFETY: a checkpoint's values are values, or zero for a call that threw.
        Some(self.bits(id)).filter(|&bits| bits != 0).map(|bits| unsafe { Value::from_bits(bits) })
    }

    /// Makes the cells that escape analysis left out: first empty, since they may hold each other.
    fn make_cells(&self, cx: &mut Cx) {
        let words_of = |cell: &Unmade| cell.words.of(&self.tables.checkpoints.values);
        let is_array = |cell: &Unmade| (cell.header >> 56) as u8 == Kind::Array as u8;
        self.unmade.iter().for_each(|_| self.made.push(cx, Value::UNDEFINED));
        let cells = || self.unmade.iter().enumerate().filter(|(_, cell)| cell.header != 0);
        for (index, cell) in cells().filter(|(_, cell)| !is_array(cell)) {
            // SAFETY: the code keeps the header's shape alive, and every word of these kinds is a slot.
            let empty = unsafe { cx.cell_with_header(cell.header, words_of(cell).len(), |_| 0) };
            self.made.fields()[index].set(cx, empty);
        }
        for (index, cell) in cells().filter(|(_, cell)| is_array(cell)) {
            // SAFETY: these are the words that the code would have stored, read once there is room for them.
            let array = unsafe {
                cx.cell_with_header(cell.header, words_of(cell).len(), |word| self.bits(words_of(cell)[word]))
            };
            self.made.fields()[index].set(cx, array);
        }
        for (index, cell) in cells().filter(|(_, cell)| !is_array(cell)) {
            for (word, &value) in words_of(cell).iter().enumerate() {
                // SAFETY: the cell has this many slots after its header.
                cx.heap.store(
                    unsafe { &*(self.made.at(index).bits() as *const propfan_heap::Slot).add(word + 1) },
                    self.bits(value),
                );
            }
        }
    }
}

/// A frame that has been written, and what it needs to go on.
struct Rebuilt {
    frame: Frame,
    resume: Resume,
}

/// Goes on in the interpreter from an exit, and yields what the optimized function would have.
pub extern "C" fn deoptimize(cx: &mut Cx, frame: Frame, snapshot: *const Snapshot) -> JsResult<Value> {
    // SAFETY: the stub passes the snapshot that it has made.
    let (id, exit, returned) =
        unsafe { ((*snapshot).id[0], (*snapshot).exit[0], (*snapshot).gprs[propfan_asm::abi::RETURN.index()]) };
    let job = cx.optimized_at_site(super::site_of(CodeId(id as u32))).expect("running code is alive");
    let artifact: &dyn Any = &**job.artifact.get().expect("running code is installed");
    let tables = &artifact.downcast_ref::<Compiled>().expect("this compiler made it").tables;
    let exit = &tables.exits[exit as usize];
    cx.frame = Some(frame);
    let (checkpoints, made) = (&tables.checkpoints, List::new(cx));
    let states: Vec<_> = checkpoints.frames(exit.state).collect();
    let (dirty, unmade) = (exit.dirty.of(&tables.dirty), states[0].unmade.of(&checkpoints.unmade));
    let reader = Reader { snapshot, frame, tables, dirty, unmade, made };
    reader.make_cells(cx);

    // Nothing allocates from here until the frames are whole.
    let read_all =
        |state: &&State| state.values.of(&checkpoints.values).iter().map(|&id| reader.value(id)).collect::<Vec<_>>();
    let values: Vec<_> = states.iter().map(read_all).collect();
    let explanation = match exit.cause {
        Cause::Guess(op, at, repr) if cx.options.traces.deopt => {
            // SAFETY: the subject of a guess is a value, or a pointer that may be zero.
            let subject =
                Some(reader.at(at, repr)).filter(|&bits| bits != 0).map(|bits| unsafe { Value::from_bits(bits) });
            Some(explain(cx, tables, op, subject))
        }
        _ => None,
    };
    // The objects under construction are on the stack, where the collector sees them.
    let (mut frames, mut constructed) = (Vec::<Rebuilt>::new(), [None; super::build::MAX_DEPTH + 1]);
    for (state, values) in states.iter().zip(&values).rev() {
        let (registers, value) =
            (state.registers.of(&checkpoints.registers), |index: usize| values.get(index).copied().flatten());
        let frame = frames.last().map_or(frame, |caller| {
            let callee = value(0).and_then(Value::as_object).expect("an inlined frame starts with its callee");
            let (undefined, count) = (Value::UNDEFINED, state.argument_count as usize);
            // SAFETY: the code's stack check covered its inlined frames, and each argument is written.
            unsafe {
                let frame = Frame::push(caller.frame.floor(), Some(caller.frame), callee, undefined, undefined, count);
                let saved =
                    |index: usize| value(registers.len() + index).filter(|_| index < state.saved_arguments as usize);
                (0..count.max(Reg::ARGUMENT_SLOTS as usize))
                    .for_each(|index| frame.argument(index).write(saved(index).unwrap_or_default()));
                frame
            }
        });
        for (index, &reg) in registers.iter().enumerate() {
            // SAFETY: the register is one of this function's.
            value(index).into_iter().for_each(|value| unsafe { frame.register(reg).write(value) });
        }
        frame.set_site(state.offset.0);
        constructed[frames.len()] = value(registers.len() + state.saved_arguments as usize);
        frames.push(Rebuilt { frame, resume: state.resume });
    }

    cx.frame = frames.last().map(|innermost| innermost.frame);
    if exit.is_forced {
        super::testing::restart_countdown(cx);
        // Each entry into a loop's code lies deeper in the native stack.
        if job.osr.is_some() && cx.forced_exits.is_multiple_of(4) {
            job.watch.invalidate(cx);
        }
    } else {
        learn_from_exit(cx, job, exit.cause, states[0], explanation);
    }

    let mut outcome = match (exit.cause, returned) {
        (Cause::Call, 0) => Err(Throw),
        // SAFETY: after a call, the register holds its result.
        (Cause::Call, bits) => Ok(unsafe { Value::from_bits(bits) }),
        (Cause::Guess(..) | Cause::Unreached, _) => Ok(Value::UNDEFINED),
    };
    for (index, Rebuilt { frame, resume }) in frames.into_iter().enumerate().rev() {
        let constructed = std::hint::black_box(&constructed)[index];
        cx.frame = Some(frame);
        let next = match (outcome, resume) {
            (Err(_), _) => interpreter::handler_for(cx, frame),
            (Ok(_), Resume::Before) => Ok(Label(frame.site())),
            (Ok(result), Resume::After) => {
                Ok(finish_instruction(frame, constructed.filter(|_| !result.is_object()).unwrap_or(result)))
            }
        };
        outcome = next.and_then(|next| interpreter::resume(cx, frame, next));
    }
    // The machine code that this returns to lives as long as the job.
    std::hint::black_box(job);
    outcome
}

/// Records why the code has exited, so that the next compilation does better, and discards it.
fn learn_from_exit(cx: &mut Cx, job: Optimized, cause: Cause, state: &State, explanation: Option<String>) {
    let (code, offset) = (code_of(state), state.offset);
    if cx.options.traces.coverage {
        super::testing::report_exit(cx, "taken", cause);
    }
    match cause {
        Cause::Guess(..) => {
            explanation.iter().for_each(|cause| {
                cx.emit(&Event::Deoptimized {
                    spot: Spot(code, Some(offset)),
                    outermost: job.code,
                    cause,
                    is_failed_guess: true,
                })
            });
            code.linked().promotion.note_failed_guess(cx, offset);
        }
        Cause::Unreached | Cause::Call if job.watch.is_valid() => code.linked().promotion.note_unreached_exit(),
        Cause::Unreached | Cause::Call => {}
    }
    if cx.options.traces.deopt && explanation.is_none() {
        let cause = if job.watch.is_valid() {
            "reached code that had never run"
        } else {
            "something that it assumed has changed"
        };
        cx.emit(&Event::Deoptimized {
            spot: Spot(code, Some(offset)),
            outermost: job.code,
            cause,
            is_failed_guess: false,
        });
    }
    job.watch.invalidate(cx);
}

/// Gives the frame's instruction the result of its call, and yields where to go on.
fn finish_instruction(frame: Frame, mut result: Value) -> Label {
    let bytecode = frame.closure().expect("only closures are optimized").code.linked().bytecode();
    let instruction = bytecode.instruction_at(Label(frame.site()));
    match instruction {
        Instruction::JumpIfCompare { when, target, .. } if result == when.into() => return target,
        Instruction::Compare { when, .. } => result = (result == when.into()).into(),
        _ => {}
    }
    // SAFETY: the register is one of this function's.
    bytecode.for_each_output(instruction, |dst| unsafe { frame.register(dst).write(result) });
    Label(frame.site() + instruction.opcode().words() as u32)
}

fn explain(cx: &Cx, tables: &Tables, op: Op, value: Option<Value>) -> String {
    let got = match value.filter(|value| !value.is_hole()).map(Value::variant) {
        Some(Variant::Object(object)) if !object.is_callable() => object.shape(cx).to_string(),
        Some(Variant::Number(number)) => number.to_string(),
        Some(Variant::Undefined) => "undefined".into(),
        Some(Variant::Null) => "null".into(),
        Some(_) => format!("a {}", value.unwrap_or_default().type_of()),
        None => "nothing".into(),
    };
    let is_number = value.is_some_and(Value::is_number);
    let expected = match op {
        Op::Check(Condition::HasShape(shapes), _)
            if let id @ propfan_heap::FIRST_CELL_ID.. = tables.shape_sets[shapes.index as usize].ids[0] =>
        {
            // SAFETY: optimized code keeps the shapes that it checks for alive.
            format!("shape {}", unsafe { cx.shape_by_id(id) })
        }
        Op::Check(Condition::HasShape(_) | Condition::Is(Predicate::String), _) => "a string".into(),
        Op::Check(Condition::HasKind(..), false) => "an ordinary object".into(),
        Op::Check(Condition::HasKind(_, Kind::Closure), _) => "a function written in JavaScript".into(),
        Op::Check(Condition::HasKind(_, Kind::Array), _) => "a dense array".into(),
        Op::Check(Condition::HasKind(_, Kind::Plain), _) => "a plain object".into(),
        Op::Check(Condition::HasKind(_, Kind::LAST_STRING), _) => "a string".into(),
        Op::Check(Condition::HasKind(_, kind), _) => format!("a {kind:?}"),
        Op::Check(Condition::IsCell | Condition::Is(Predicate::Object), _) => "an object".into(),
        Op::Check(Condition::Is(Predicate::Hole), _) => {
            return "found a missing element or an uninitialized variable".into();
        }
        Op::Check(Condition::HasAnyFlag(_), _) | Op::StoreDense => {
            return "an array holds another kind of element, or is far from full".into();
        }
        Op::Check(Condition::Int(_) | Condition::Float(_), _) => {
            return format!("{got} is outside the range that was expected");
        }
        Op::Check(Condition::Same | Condition::Is(Predicate::Callable), _) => {
            return "met another function or key than before".into();
        }
        Op::CheckedInt(_) => return "the result is no 32-bit integer".into(),
        Op::ToInt32 if is_number => "a 32-bit integer".into(),
        Op::ToInt32 | Op::ToFloat64 | Op::Truncate => "a number".into(),
        _ => "another type".into(),
    };
    let difference =
        if expected.strip_prefix("shape ") == Some(&got) { " with another prototype or layout" } else { "" };
    format!("expected {expected}, got {got}{difference}")
}
