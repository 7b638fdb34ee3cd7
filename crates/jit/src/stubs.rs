//! The machine code that all of a runtime's functions share.

use crate::layout::*;
use propfan_asm::{AluOp, Code, CodeSpace, Cond, FloatCond, Fpr, Gpr, Label, Masm, Mem, Operand, Width::*, abi};
use propfan_vm::Value;
use propfan_vm::tiering::Trampoline;

#[derive(Clone, Copy)]
pub struct Stubs {
    pub trampoline: Trampoline,
    /// Calls a helper and preserves every register. The helper's address, then three arguments from last to first,
    /// are pushed; the result replaces the first.
    pub preserving_call: u64,
    /// Calls the deoptimizer with a [`Snapshot`]; the exit's number, then the code's id, are pushed.
    pub deoptimize: u64,
    /// Each replaces the pushed value, which is no int32, with an int32; or leaves something in its upper half. They
    /// preserve every register.
    pub exact_int32: u64,
    pub truncate: u64,
}

/// The machine's state at an exit, as it lies on the stack. The spill slots follow.
#[repr(C)]
pub struct Snapshot {
    pub gprs: [u64; Gpr::COUNT],
    pub fprs: [u64; Fpr::COUNT],
    link: [u8; abi::LINK_BYTES],
    pub id: Pushed,
    pub exit: Pushed,
}

/// The value is the first word.
type Pushed = [u64; abi::PUSH_BYTES / 8];

const SAVED_BYTES: i32 = std::mem::offset_of!(Snapshot, link) as i32;

/// What a call that preserves registers pushes.
pub const PRESERVING_BYTES: usize = 4 * abi::PUSH_BYTES;

fn stack(offset: usize) -> Mem {
    Mem::at(abi::SP, offset as i32)
}

fn transfer_registers(masm: &mut Masm, gprs: &[Gpr], is_saving: bool) {
    for &gpr in gprs {
        if is_saving {
            masm.store(W64, stack(gpr.index() * 8), gpr)
        } else {
            masm.load(W64, gpr, stack(gpr.index() * 8))
        }
    }
    for fpr in abi::FLOAT_ALLOCATABLE {
        let slot = stack((Gpr::COUNT + fpr.index()) * 8);
        if is_saving { masm.store_f64(slot, fpr) } else { masm.load_f64(fpr, slot) }
    }
}

fn conversion(masm: &mut Masm, is_truncating: bool, preserving_call: Label) -> Label {
    let (start, value, temp, double) = (masm.here(), abi::ARGS[0], abi::ARGS[1], abi::FLOAT_ARGS[0]);
    let [not_double, huge, converted, failed, done] = std::array::from_fn(|_| masm.new_label());
    const LOCALS: usize = (16 + abi::PUSH_BYTES).next_multiple_of(abi::STACK_ALIGNMENT) - abi::PUSH_BYTES;
    let pushed = stack(LOCALS + abi::LINK_BYTES);
    masm.push_with_link(temp);
    masm.alu(W64, AluOp::Sub, abi::SP, abi::SP, LOCALS);
    masm.store(W64, stack(0), value);
    masm.store_f64(stack(8), double);
    masm.load(W64, value, pushed);
    masm.branch_test(W64, true, value, TAG, not_double);
    masm.alu(W64, AluOp::Add, value, value, TAG);
    masm.bits_to_f64(double, value);
    if is_truncating {
        masm.truncate_f64_checked(W64, temp, double, huge);
    } else {
        // A whole double has the same bits after the round trip; negative zero and all others do not.
        masm.truncate_f64(W32, temp, double);
        masm.int_to_f64(W32, double, temp);
        masm.store_f64(pushed, double);
        masm.branch(W64, Cond::Ne, value, pushed, failed);
    }
    masm.bind(converted);
    masm.zero_extend(W32, temp, temp);
    masm.bind(done);
    masm.store(W64, pushed, temp);
    masm.load(W64, value, stack(0));
    masm.load_f64(double, stack(8));
    masm.alu(W64, AluOp::Add, abi::SP, abi::SP, LOCALS);
    masm.pop_with_link(temp);
    masm.ret();

    masm.bind(huge);
    masm.mov(W32, temp, 0);
    masm.branch_f64(FloatCond::Unordered, double, double, done);
    [function!(crate::helpers::truncate).into(), 0.into(), 0.into(), Operand::from(value)]
        .into_iter()
        .for_each(|word| masm.push(word));
    masm.call_label(preserving_call);
    masm.load(W64, temp, stack(0));
    masm.alu(W64, AluOp::Add, abi::SP, abi::SP, PRESERVING_BYTES);
    masm.jump(converted);

    masm.bind(not_double);
    if is_truncating {
        masm.alu(W32, AluOp::And, temp, value, 1);
        masm.branch_test(W64, false, value, NOT_CELL_MASK, done);
    }
    masm.bind(failed);
    masm.mov(W64, temp, TAG);
    masm.jump(done);
    start
}

pub fn generate(space: &CodeSpace) -> Option<(Code, Stubs)> {
    let masm = &mut Masm::new();
    masm.enter_frame(8 * (abi::CALLEE_SAVED.len() as u32 + 1));
    (0..).zip(abi::CALLEE_SAVED).for_each(|(index, gpr)| masm.store(W64, stack(index * 8), gpr));
    masm.mov(W64, CX, abi::ARGS[0]);
    masm.mov(W64, TAG, Value::NUMBER_TAG);
    masm.store(W64, stack(8 * abi::CALLEE_SAVED.len()), abi::FP);
    masm.call(abi::ARGS[2]);
    masm.load(W64, abi::FP, stack(8 * abi::CALLEE_SAVED.len()));
    (0..).zip(abi::CALLEE_SAVED).for_each(|(index, gpr)| masm.load(W64, gpr, stack(index * 8)));
    masm.leave_frame();
    masm.ret();

    let preserving_call = masm.here();
    let pushed = |index: usize| stack(SAVED_BYTES as usize + abi::LINK_BYTES + index * abi::PUSH_BYTES);
    masm.push_with_link(FRAME);
    masm.alu(W64, AluOp::Sub, abi::SP, abi::SP, SAVED_BYTES);
    transfer_registers(masm, &abi::CALLER_SAVED, true);
    masm.store(W64, CURRENT_FRAME, FRAME);
    masm.mov(W64, abi::ARGS[0], CX);
    (0..3).for_each(|index| masm.load(W64, abi::ARGS[index + 1], pushed(index)));
    masm.call(pushed(3));
    masm.store(W64, pushed(0), abi::RETURN);
    transfer_registers(masm, &abi::CALLER_SAVED, false);
    masm.alu(W64, AluOp::Add, abi::SP, abi::SP, SAVED_BYTES);
    masm.pop_with_link(FRAME);
    masm.ret();

    let deoptimize = masm.here();
    masm.push_with_link(FRAME);
    masm.alu(W64, AluOp::Sub, abi::SP, abi::SP, SAVED_BYTES);
    transfer_registers(masm, &allocatable().collect::<Vec<_>>(), true);
    masm.mov(W64, abi::ARGS[0], CX);
    masm.mov(W64, abi::ARGS[1], FRAME);
    masm.mov(W64, abi::ARGS[2], abi::SP);
    masm.call(function!(crate::optimizer::deoptimize));
    masm.alu(W64, AluOp::Add, abi::SP, abi::SP, SAVED_BYTES);
    masm.pop_with_link(FRAME);
    masm.ret();

    let [exact_int32, truncate] = [false, true].map(|is_truncating| conversion(masm, is_truncating, preserving_call));

    let assembly = std::mem::replace(masm, Masm::new()).finish();
    let code = space.install(assembly.bytes()).ok()?;
    let [preserving_call, deoptimize, exact_int32, truncate] = [preserving_call, deoptimize, exact_int32, truncate]
        .map(|label| code.address_at(assembly.offset(label)) as u64);
    // SAFETY: the first stub has this signature, and the compiler keeps it for as long as the runtime lives.
    let trampoline = unsafe { std::mem::transmute::<*const u8, Trampoline>(code.entry()) };
    Some((code, Stubs { trampoline, preserving_call, deoptimize, exact_int32, truncate }))
}
