//! The interpreter's ways in: a call, and the continuation of a frame that another tier has left.

mod dispatch;
mod view;

pub use view::execute;

use crate::{Cx, Entry, Frame, FunctionCode, JsResult, Throw, Tier, Value};
use propfan_bytecode::{Code, Label, Reg};

/// The entry of every function that has no machine code. A static has one address, which a function need not have.
pub static ENTRY: Entry = enter;

/// Makes a new frame ready for its first instruction.
#[inline(always)]
fn prepare(cx: &mut Cx, frame: Frame, code: FunctionCode) -> JsResult<()> {
    let body = code.link(cx)?;
    let bytecode = body.bytecode();
    cx.check_room(frame.address(), body.frame_words)?;
    // SAFETY: every caller leaves room for the argument registers, and the check covers the locals.
    unsafe {
        (frame.all().len()..bytecode.parameters as usize)
            .for_each(|index| frame.argument(index).write_volatile(Value::UNDEFINED));
        (0..bytecode.cleared_locals)
            .for_each(|index| frame.register(Reg::local(index)).write_volatile(Value::UNDEFINED));
    }
    code.calls.set(code.calls.get().wrapping_add(1));
    code.budget.set(code.budget.get() - FunctionCode::call_cost(bytecode.words()));
    if code.budget.get() < 0 {
        cx.budget_spent(frame, Tier::Interpreter, None)?;
    }
    Ok(())
}

#[inline(always)]
fn is_interpreted(code: FunctionCode) -> bool {
    std::ptr::fn_addr_eq(code.entry.get(), ENTRY)
}

fn code_of(frame: Frame) -> FunctionCode {
    frame.closure().expect("only closures are interpreted").code
}

extern "C" fn enter(cx: &mut Cx, frame: Frame) -> JsResult<Value> {
    let code = code_of(frame);
    cx.frame = Some(frame);
    prepare(cx, frame, code)?;
    if is_interpreted(code) { resume(cx, frame, Label(0)) } else { cx.run_entry(frame, code.entry.get()) }
}

/// Interprets from `offset` until the frame, whose live registers are set, returns.
pub fn resume(cx: &mut Cx, frame: Frame, offset: Label) -> JsResult<Value> {
    cx.frame = Some(frame);
    match code_of(frame).linked().bytecode().code {
        Code::Narrow(_) => dispatch::run::<u16>(cx, frame, offset),
        Code::Wide(_) => dispatch::run::<u32>(cx, frame, offset),
    }
}

/// Where the frame catches what its running instruction threw.
pub fn handler_for(cx: &Cx, frame: Frame) -> JsResult<Label> {
    let handler = code_of(frame).body.get().and_then(|body| body.bytecode().handler_at(Label(frame.site())));
    handler.filter(|_| cx.termination().is_none()).ok_or(Throw)
}
