//! An instruction's view of its frame, and the instructions that are too long to belong in the dispatch loop.

use crate::feedback::{Body, CallSite, Hint};
use crate::{Array, Closure, Cx, Field, Frame, Gc, JsResult, Object, Scope, Value, cache::PropertyCache, ops};
use propfan_bytecode::{CacheSlot, CallSlot, HintSlot, Instruction, Label, List, Place, Reg, Src};

/// Every access is unchecked: the generator sizes frames and tables by the operands that it emits, and gives each
/// instruction operands of the types that it takes.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub frame: Frame,
    pub body: &'static Body,
    /// Offset so that a `Src` indexes it directly.
    constants: *const Value,
}

impl View {
    #[inline(always)]
    pub fn of(frame: Frame) -> View {
        // SAFETY: only closures have bytecode.
        let body = unsafe { Closure::from_address(frame.callee().address()) }.code.linked();
        View { frame, body, constants: body.constants.as_ptr().cast::<Value>().wrapping_offset(-Src::FIRST_CONSTANT) }
    }

    #[inline(always)]
    pub fn closure(self) -> Closure {
        // SAFETY: as in `of`.
        unsafe { Closure::from_address(self.frame.callee().address()) }
    }

    #[inline(always)]
    pub fn get(self, src: Src) -> Value {
        let base = std::hint::select_unpredictable(
            src.slot() < Src::FIRST_CONSTANT,
            self.frame.slot(0).cast_const(),
            self.constants,
        );
        // SAFETY: see the type; no register is read before it is written.
        unsafe { base.wrapping_offset(src.slot()).read() }
    }

    #[inline(always)]
    pub fn set(self, dst: Reg, value: impl Into<Value>) {
        // SAFETY: see the type.
        unsafe { self.frame.register(dst).write(value.into()) };
    }

    #[inline(always)]
    pub fn hint(self, HintSlot(index): HintSlot) -> &'static Hint {
        // SAFETY: see the type.
        unsafe { self.body.hints.get_unchecked(index as usize) }
    }

    #[inline(always)]
    pub fn cache(self, CacheSlot(index): CacheSlot) -> &'static PropertyCache {
        // SAFETY: see the type.
        unsafe { self.body.caches.get_unchecked(index as usize) }
    }

    #[inline(always)]
    pub fn site(self, CallSlot(index): CallSlot) -> &'static CallSite {
        // SAFETY: see the type.
        unsafe { self.body.calls.get_unchecked(index as usize) }
    }

    #[inline(always)]
    pub fn scope(value: Value) -> Scope {
        // SAFETY: see the type.
        unsafe { Gc::from_address(value.bits()) }
    }

    #[inline(always)]
    pub fn variable(scope: Value, slot: u32) -> &'static Field<Value> {
        // SAFETY: see the type.
        unsafe { Self::scope(scope).fields().get_unchecked(slot as usize) }
    }

    #[inline(always)]
    pub fn outer(self, depth: u32, slot: u32) -> &'static Field<Value> {
        Self::variable((0..depth).fold(self.closure().scope.get(), |scope, _| Self::scope(scope).parent.get()), slot)
    }

    /// Copies a list to the room below the frame. The registers keep the values alive.
    #[inline(always)]
    fn gather<'a>(self, list: List) -> &'a [Value] {
        let list = self.body.bytecode().list(list);
        let start = self.frame.slot(-((self.body.bytecode().locals as usize + list.len()) as isize));
        // SAFETY: a frame's room includes its longest list.
        unsafe {
            list.iter().enumerate().for_each(|(index, &src)| start.add(index).write(self.get(src)));
            std::slice::from_raw_parts(start, list.len())
        }
    }

    /// Sets up the frame of a call.
    #[inline(always)]
    pub fn push(self, callee: Object, new_target: Value, this: Value, arguments: List) -> Frame {
        let bytecode = self.body.bytecode();
        let (arguments, floor) = (bytecode.list(arguments), self.frame.address() - bytecode.locals as usize * 8);
        // SAFETY: a frame's room includes a call with its longest list, and each argument is written.
        unsafe {
            let frame = Frame::push(floor, Some(self.frame), callee, new_target, this, arguments.len());
            arguments.iter().enumerate().for_each(|(index, &src)| frame.argument(index).write_volatile(self.get(src)));
            frame
        }
    }
}

/// Runs the instruction at the frame's site, which is one that no tier below the optimizer does inline.
pub extern "C" fn execute(cx: &mut Cx, frame: Frame) -> JsResult<Value> {
    let view = View::of(frame);
    let bytecode = view.body.bytecode();
    let (dst, value) = match bytecode.instruction_at(Label(frame.site())) {
        Instruction::NewObject { dst, shape, values } => {
            let Place::Constant(index) = shape.place() else { unreachable!("a literal's shape is a constant") };
            let shape = view.body.literal_shape(cx, index);
            (dst, Object::with_shape(cx, shape, view.gather(values)).into())
        }
        Instruction::NewArray { dst, values } => (dst, Array::from_values(cx, view.gather(values)).into()),
        Instruction::NewConstArray { dst, elements } => (dst, ops::new_const_array(cx, view.get(elements))),
        Instruction::NewClosure { dst, function, scope } => {
            (dst, view.body.function(cx, view.closure().code, function).closure(cx, view.get(scope)).into())
        }
        Instruction::NewArguments { dst } => (dst, ops::new_arguments(cx, frame)),
        Instruction::NewRest { dst, first } => (dst, ops::new_rest(cx, frame, first as usize)),
        Instruction::GetImport { dst, binding } => (dst, ops::get_import(cx, View::scope(view.get(binding)))),
        Instruction::GetArgument { dst, index } => (dst, frame.get(index as usize)),
        Instruction::IndexArguments { dst, key, hint } => {
            (dst, ops::index_arguments(cx, view.get(key), view.hint(hint), frame)?)
        }
        Instruction::CallForward { dst, callee, this, site } => {
            (dst, ops::call_forward(cx, view.get(callee), view.get(this), view.site(site), frame)?)
        }
        Instruction::ConstructForward { dst, callee, new_target, site } => {
            (dst, ops::construct_forward(cx, view.get(callee), view.get(new_target), view.site(site), frame)?)
        }
        Instruction::SaveRegisters { storage, values } => {
            (0..)
                .zip(bytecode.list(values))
                .for_each(|(slot, &src)| View::variable(view.get(storage), slot).set(cx, view.get(src)));
            return Ok(Value::UNDEFINED);
        }
        Instruction::RestoreRegisters { storage, registers } => {
            let storage = view.get(storage);
            (0..)
                .zip(bytecode.def_list(registers))
                .for_each(|(slot, dst)| view.set(dst, View::variable(storage, slot).get()));
            return Ok(Value::UNDEFINED);
        }
        other => unreachable!("every tier does {other:?} itself"),
    };
    view.set(dst, value);
    Ok(value)
}
