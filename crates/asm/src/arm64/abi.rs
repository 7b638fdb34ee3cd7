//! The roles of registers, in Arm's procedure call standard. `x18` is the platform's, and is left alone.

use crate::operand::{Fpr, Gpr};

pub(crate) const GPR_COUNT: usize = 32;
pub(crate) const FPR_COUNT: usize = 32;

/// For a left operand or a result, for a right operand, and for the address of a store.
pub(super) const LEFT: Gpr = Gpr(16);
pub(super) const RIGHT: Gpr = Gpr(17);
pub(super) const ADDRESS: Gpr = Gpr(15);
pub(super) const LINK: Gpr = Gpr(30);
/// It has the number of `SP` in an instruction, and the form of that decides which is meant.
pub(super) const ZERO: Gpr = Gpr(63);
pub(super) const FLOAT_SCRATCH: Fpr = Fpr(31);

pub const SP: Gpr = Gpr(31);
pub const FP: Gpr = Gpr(29);
pub const STACK_ALIGNMENT: usize = 16;
/// The stack pointer is aligned whenever it is used.
pub const PUSH_BYTES: usize = 16;
pub const LINK_BYTES: usize = 16;

pub const ARGS: [Gpr; 6] = Gpr::sequence(0);
pub const RETURN: Gpr = Gpr(0);
pub const CALL_TARGET: Gpr = Gpr(8);
pub const RETURN_SECOND: Gpr = Gpr(1);

pub const CALLEE_SAVED: [Gpr; 10] = Gpr::sequence(19);
pub const CALLER_SAVED: [Gpr; 15] = Gpr::sequence(0);
pub const ALLOCATABLE: [Gpr; 25] = join(&CALLER_SAVED, &CALLEE_SAVED);

pub const FLOAT_ARGS: [Fpr; 8] = Fpr::sequence(0);
pub const FLOAT_RETURN: Fpr = Fpr(0);
/// Without `d8` to `d15`, which every entry from Rust would have to save.
pub const FLOAT_ALLOCATABLE: [Fpr; 23] = join(&FLOAT_ARGS, &Fpr::sequence::<15>(16));

const fn join<T: Copy, const N: usize>(first: &[T], second: &[T]) -> [T; N] {
    let mut all = [first[0]; N];
    let (head, tail) = all.split_at_mut(first.len());
    head.copy_from_slice(first);
    tail.copy_from_slice(second);
    all
}
