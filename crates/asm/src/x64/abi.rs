//! The roles of registers, in the System V calling convention.
//!
//! The stack pointer must be a multiple of `STACK_ALIGNMENT` at a call to a Rust function. It is so
//! after `Masm::enter_frame`, if it was at the call that entered the code.

use crate::operand::{Fpr, Gpr};

pub(crate) const GPR_COUNT: usize = 16;
pub(crate) const FPR_COUNT: usize = 16;

pub(super) const RAX: Gpr = Gpr(0);
const RCX: Gpr = Gpr(1);
pub(super) const RDX: Gpr = Gpr(2);
const RBX: Gpr = Gpr(3);
const RSI: Gpr = Gpr(6);
const RDI: Gpr = Gpr(7);

pub(super) const SCRATCH: Gpr = Gpr(11);
pub(super) const FLOAT_SCRATCH: Fpr = Fpr(15);

pub const SP: Gpr = Gpr(4);
pub const FP: Gpr = Gpr(5);
pub const STACK_ALIGNMENT: usize = 16;
/// How far `Masm::push` moves the stack pointer.
pub const PUSH_BYTES: usize = 8;
/// What a call and `Masm::push_with_link` take together.
pub const LINK_BYTES: usize = 16;

pub const ARGS: [Gpr; 6] = [RDI, RSI, RDX, RCX, Gpr(8), Gpr(9)];
pub const RETURN: Gpr = RAX;
/// A call may change it, and it is no argument.
pub const CALL_TARGET: Gpr = RAX;
/// The second word of a returned `repr(C)` pair.
pub const RETURN_SECOND: Gpr = RDX;

/// Calls preserve these, and `SP` and `FP`.
pub const CALLEE_SAVED: [Gpr; 5] = [RBX, Gpr(12), Gpr(13), Gpr(14), Gpr(15)];
/// The allocatable registers that a call may change.
pub const CALLER_SAVED: [Gpr; 8] = [RAX, RCX, RDX, RSI, RDI, Gpr(8), Gpr(9), Gpr(10)];
/// All but `SP`, `FP` and the assembler's scratch register, those with the shortest encodings first.
pub const ALLOCATABLE: [Gpr; 13] =
    [RAX, RCX, RDX, RSI, RDI, RBX, Gpr(8), Gpr(9), Gpr(10), Gpr(12), Gpr(13), Gpr(14), Gpr(15)];

pub const FLOAT_ARGS: [Fpr; 8] = Fpr::sequence(0);
pub const FLOAT_RETURN: Fpr = Fpr(0);
/// All but the assembler's scratch register. A call may change any of them.
pub const FLOAT_ALLOCATABLE: [Fpr; 15] = Fpr::sequence(0);
