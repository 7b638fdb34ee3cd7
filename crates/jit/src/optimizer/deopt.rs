//! Leaving optimized code: the side tables that say where each value is, and the interpreter frames made from them.

use super::ir::{Condition, Op, Repr, Resume, State};
use super::numbering::boxed_bits;
use crate::stubs::Snapshot;
use propfan_asm::Code;
use propfan_bytecode::{Instruction, Label, Predicate, Reg};
use propfan_vm::tiering::{Artifact, CodeId, InlinedPosition};
use propfan_vm::{Cx, Entry, Event, Frame, FunctionCode, JsResult, Kind, Spot, Throw, Value, Variant, interpreter};
use std::any::Any;
use std::cell::OnceCell;

#[derive(Clone, Copy)]
pub enum Place {
    Gpr(u8),
    Fpr(u8),
    Spill(u32),
    /// An index into the table's constants.
    Constant(u32),
    /// The frame has the value already.
    Unchanged,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// This operation's guess about the value at the start of the exit's places was wrong.
    Guess(Op),
    Unreached,
    /// A call has returned or thrown.
    Call,
}

pub struct ExitRecord {
    pub cause: Cause,
    pub state: u32,
    /// Where its places start: the operation's first input, then the values of each frame from the innermost.
    pub places: u32,
}

#[derive(Default)]
pub struct Tables {
    pub states: Vec<State>,
    pub exits: Vec<ExitRecord>,
    pub places: Vec<(Place, Repr)>,
    pub constants: Vec<u64>,
    /// The state of each call.
    pub sites: Vec<u32>,
}

impl Tables {
    fn frames(&self, state: u32) -> impl Iterator<Item = &State> {
        std::iter::successors(Some(&self.states[state as usize]), |state| {
            state.parent.map(|parent| &self.states[parent.0 as usize])
        })
    }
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
        self.positions[site as usize]
            .get_or_init(|| self.tables.frames(self.tables.sites[site as usize]).map(position).collect())
    }
}

fn read(snapshot: *const Snapshot, tables: &Tables, (place, repr): (Place, Repr)) -> Option<Value> {
    // SAFETY: the stub has saved every register, the spill slots follow, and the table says that the place holds a value.
    unsafe {
        let bits = match place {
            Place::Gpr(index) => (*snapshot).gprs[usize::from(index)],
            Place::Fpr(index) => (*snapshot).fprs[usize::from(index)],
            Place::Spill(index) => snapshot.add(1).cast::<u64>().add(index as usize).read(),
            Place::Constant(index) => tables.constants[index as usize],
            Place::Unchanged => return None,
        };
        Some(boxed_bits(bits, repr)).filter(|&bits| bits != 0).map(|bits| Value::from_bits(bits))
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
        unsafe { ((*snapshot).id, (*snapshot).exit, (*snapshot).gprs[propfan_asm::abi::RETURN.index()]) };
    let job = cx.optimized_at_site(super::site_of(CodeId(id as u32))).expect("running code is alive");
    let artifact: &dyn Any = &**job.artifact.get().expect("running code is installed");
    let tables = &artifact.downcast_ref::<Compiled>().expect("this compiler made it").tables;
    let exit = &tables.exits[exit as usize];
    let mut places = &tables.places[exit.places as usize + 1..];
    let split = |state: &State| places.split_off(..state.values.len()).unwrap_or_default();
    let states: Vec<_> = tables.frames(exit.state).collect();
    let values: Vec<_> = states.iter().copied().map(split).collect();

    // Nothing allocates until the frames are whole. The snapshot keeps all their values in place until this returns.
    let (mut frames, mut constructed) = (Vec::<Rebuilt>::new(), Vec::new());
    for (state, places) in states.iter().zip(&values).rev() {
        let value = |index: usize| places.get(index).and_then(|&place| read(snapshot, tables, place));
        let frame = frames.last().map_or(frame, |caller| {
            let callee = value(0).and_then(Value::as_object).expect("an inlined frame starts with its callee");
            let (undefined, count) = (Value::UNDEFINED, state.argument_count as usize);
            // SAFETY: the code's stack check covered its inlined frames, and each argument is written.
            unsafe {
                let frame = Frame::push(caller.frame.floor(), Some(caller.frame), callee, undefined, undefined, count);
                let saved = |index: usize| {
                    value(state.registers.len() + index).filter(|_| index < state.saved_arguments as usize)
                };
                (0..count.max(Reg::ARGUMENT_SLOTS as usize))
                    .for_each(|index| frame.argument(index).write(saved(index).unwrap_or_default()));
                frame
            }
        });
        for (index, &reg) in state.registers.iter().enumerate() {
            // SAFETY: the register is one of this function's.
            value(index).into_iter().for_each(|value| unsafe { frame.register(reg).write(value) });
        }
        frame.set_site(state.offset.0);
        constructed.push(value(state.registers.len() + state.saved_arguments as usize));
        frames.push(Rebuilt { frame, resume: state.resume });
    }

    let (code, offset) = (code_of(states[0]), states[0].offset);
    cx.frame = frames.last().map(|innermost| innermost.frame);
    match exit.cause {
        Cause::Guess(op) => {
            if cx.options.traces.deopt {
                let cause = explain(cx, op, read(snapshot, tables, tables.places[exit.places as usize]));
                cx.emit(&Event::Deoptimized { spot: Spot(code, Some(offset)), cause: &cause });
            }
            code.linked().promotion.note_failed_guess(cx, offset);
        }
        Cause::Unreached | Cause::Call if job.watch.is_valid() => code.linked().promotion.note_unreached_exit(),
        Cause::Unreached | Cause::Call => {}
    }
    if cx.options.traces.deopt && !matches!(exit.cause, Cause::Guess(_)) {
        let cause = if job.watch.is_valid() {
            "reached code that had never run"
        } else {
            "something that it assumed has changed"
        };
        cx.emit(&Event::Deoptimized { spot: Spot(code, Some(offset)), cause });
    }
    job.watch.invalidate(cx);

    let mut outcome = match (exit.cause, returned) {
        (Cause::Call, 0) => Err(Throw),
        // SAFETY: after a call, the register holds its result.
        (Cause::Call, bits) => Ok(unsafe { Value::from_bits(bits) }),
        (Cause::Guess(_) | Cause::Unreached, _) => Ok(Value::UNDEFINED),
    };
    for (Rebuilt { frame, resume }, constructed) in frames.into_iter().zip(constructed).rev() {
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

fn explain(cx: &Cx, op: Op, value: Option<Value>) -> String {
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
        Op::Check(Condition::HasShape(id), _) if id >= propfan_heap::FIRST_CELL_ID => {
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
