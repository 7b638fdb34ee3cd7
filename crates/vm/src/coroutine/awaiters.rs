//! The suspended calls that wait for the running one, which a stack trace shows as `at async f`. Nothing is recorded
//! for them in advance: they are found by following promises to their reactions.

use propfan_bytecode::{Instruction, Reg};

use super::{Activation, AsyncCall, AsyncGeneratorData};
use crate::jobs::Reaction;
use crate::{Cx, Internal, Promise, PromiseData, Record, StackFrame, Value};

/// Promises can wait for each other in a ring, so the search is bounded.
const MAX_LINKS: usize = 256;

impl Activation {
    fn suspended_frame(&self) -> Option<StackFrame> {
        let closure = self.closure.get();
        // Each suspension saves the registers and then awaits.
        let bytecode = closure.code.template.bytecode(crate::native_stack_limit()).ok()?;
        let mut instructions = bytecode.instructions();
        let is_save = |instruction| matches!(instruction, Instruction::SaveRegisters { .. });
        instructions.by_ref().filter(|&(_, instruction)| is_save(instruction)).nth(self.point()? as usize)?;
        Some(StackFrame {
            callee: closure.object(),
            this: Value::UNDEFINED,
            is_construct: false,
            is_inlined: false,
            is_async: true,
            position: Some((closure.code, instructions.next()?.0)),
        })
    }
}

/// The promise that a coroutine or another reaction will settle.
fn promise_of(reaction: Value) -> Option<Promise> {
    (reaction.cast::<Internal<PromiseData>>())
        .or_else(|| reaction.cast::<Record<AsyncCall>>().map(|call| call.promise.get()))
        .or_else(|| reaction.cast::<Internal<AsyncGeneratorData>>()?.promise())
        .or_else(|| reaction.cast::<Record<Reaction>>()?.dependent())
}

fn frame_of(reaction: Value) -> Option<StackFrame> {
    match reaction.cast::<Record<AsyncCall>>() {
        Some(call) => call.activation.suspended_frame(),
        None => reaction.cast::<Internal<AsyncGeneratorData>>()?.activation.suspended_frame(),
    }
}

impl Cx {
    /// From the call that awaits the running job outwards.
    pub fn awaiting_frames(&self) -> impl Iterator<Item = StackFrame> + use<> {
        // SAFETY: the frame is live, and every header has the register. A resumed call has its coroutine there.
        let coroutine = self.frames().last().map(|frame| unsafe { frame.register(Reg::NEW_TARGET).read() });
        let reactions = std::iter::successors(coroutine, |&reaction| promise_of(reaction)?.sole_reaction());
        reactions.skip(1).take(MAX_LINKS).filter_map(frame_of)
    }
}
