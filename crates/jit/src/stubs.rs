//! The machine code that all of a runtime's functions share.

use crate::layout::*;
use propfan_asm::{AluOp, Code, CodeSpace, Fpr, Gpr, Masm, Mem, Width::W64, abi};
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
}

/// The machine's state at an exit, as it lies on the stack. The spill slots follow.
#[repr(C)]
pub struct Snapshot {
    pub gprs: [u64; Gpr::COUNT],
    pub fprs: [u64; Fpr::COUNT],
    padding: u64,
    return_address: u64,
    pub id: u64,
    pub exit: u64,
}

const SAVED_BYTES: i32 = std::mem::offset_of!(Snapshot, return_address) as i32;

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
    let pushed = |index: usize| stack(SAVED_BYTES as usize + 8 + index * 8);
    masm.alu(W64, AluOp::Sub, abi::SP, abi::SP, SAVED_BYTES);
    transfer_registers(masm, &abi::CALLER_SAVED, true);
    masm.store(W64, CURRENT_FRAME, FRAME);
    masm.mov(W64, abi::ARGS[0], CX);
    (0..3).for_each(|index| masm.load(W64, abi::ARGS[index + 1], pushed(index)));
    masm.call(pushed(3));
    masm.store(W64, pushed(0), abi::RETURN);
    transfer_registers(masm, &abi::CALLER_SAVED, false);
    masm.alu(W64, AluOp::Add, abi::SP, abi::SP, SAVED_BYTES);
    masm.ret();

    let deoptimize = masm.here();
    masm.alu(W64, AluOp::Sub, abi::SP, abi::SP, SAVED_BYTES);
    transfer_registers(masm, &allocatable().collect::<Vec<_>>(), true);
    masm.mov(W64, abi::ARGS[0], CX);
    masm.mov(W64, abi::ARGS[1], FRAME);
    masm.mov(W64, abi::ARGS[2], abi::SP);
    masm.call(function!(crate::optimizer::deoptimize));
    masm.alu(W64, AluOp::Add, abi::SP, abi::SP, SAVED_BYTES);
    masm.ret();

    let assembly = std::mem::replace(masm, Masm::new()).finish();
    let code = space.install(assembly.bytes()).ok()?;
    let [preserving_call, deoptimize] =
        [preserving_call, deoptimize].map(|label| code.address_at(assembly.offset(label)) as u64);
    // SAFETY: the first stub has this signature, and the compiler keeps it for as long as the runtime lives.
    let trampoline = unsafe { std::mem::transmute::<*const u8, Trampoline>(code.entry()) };
    Some((code, Stubs { trampoline, preserving_call, deoptimize }))
}
