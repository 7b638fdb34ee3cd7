//! Where each operation needs its inputs, and what else it needs.

use crate::optimizer::ir::{Condition, Element, Exit, Graph, Id, Op, Repr};
use propfan_asm::CheckedOp;

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Register,
    RegisterOrImmediate,
    /// A register, an immediate or memory.
    Operand,
    /// The same, and it gains nothing from a register.
    Anywhere,
    /// The register for this argument of a C function.
    Argument(usize),
}

pub fn use_of(op: Op, index: usize) -> Use {
    let compares = |condition| matches!(condition, Condition::Int(_) | Condition::Same | Condition::Overflows(_));
    match (op, index) {
        (Op::CallLeaf(..) | Op::CallPure(..) | Op::CallHelper(..), _) => Use::Argument(index + 1),
        (Op::FloatCall(_), _) => Use::Argument(index),
        (Op::Call(_) | Op::Allocate { .. }, _) | (Op::LoadElement(_), 2) | (Op::StoreElement(_), 3) => Use::Anywhere,
        (Op::Check(condition, _) | Op::Test(condition, _), 1) if compares(condition) => Use::Operand,
        (Op::Int(_) | Op::CheckedInt(_), 1) => Use::Operand,
        (Op::Divide { .. } | Op::AddWord | Op::Store(..) | Op::LoadElement(_) | Op::StoreElement(_), 1)
        | (Op::StoreElement(Element::Value), 2) => Use::RegisterOrImmediate,
        _ => Use::Register,
    }
}

/// The operation whose constraints a block's exit has.
pub fn exit_as_op(exit: &Exit) -> Op {
    if let Exit::Branch(condition, _) = *exit { Op::Check(condition, true) } else { Op::Pin }
}

/// Whether it needs a general and a floating-point temporary.
pub fn temporaries(op: Op, graph: &Graph, inputs: &[Id]) -> (bool, bool) {
    let from = |repr| inputs.first().is_some_and(|&input| graph[input].repr == repr);
    match op {
        Op::Check(condition, _) | Op::Test(condition, _) => {
            (matches!(condition, Condition::StrictlyEqual | Condition::Is(_) | Condition::Overflows(_)), false)
        }
        Op::Box | Op::ToInt32 => (from(Repr::Float64), from(Repr::Float64)),
        Op::ToFloat64 => (from(Repr::Tagged), false),
        Op::CheckedInt(op) => (op == CheckedOp::Mul, false),
        Op::Store(..) | Op::StoreDense | Op::Inherits | Op::CharCode | Op::Allocate { .. } | Op::Probe(_) => {
            (true, false)
        }
        Op::LoadElement(Element::Viewed(_, is_swapped)) | Op::StoreElement(Element::Viewed(_, is_swapped)) => {
            (is_swapped, false)
        }
        Op::StoreElement(element) => (!matches!(element, Element::Typed(_)), false),
        _ => (false, false),
    }
}

/// Whether it writes its result only once it has read its inputs and can no longer exit.
pub fn reads_early(op: Op, graph: &Graph, inputs: &[Id]) -> bool {
    match op {
        Op::Int(_)
        | Op::Divide { .. }
        | Op::Choose(_)
        | Op::CountLeadingZeros
        | Op::Float(_)
        | Op::FloatUnary(_)
        | Op::Load(..)
        | Op::LoadElement(_)
        | Op::LoadSlot(_)
        | Op::AddWord
        | Op::Box
        | Op::Test(Condition::Int(_), _)
        | Op::CheckedInt(CheckedOp::Add | CheckedOp::Sub) => true,
        Op::ToInt32 | Op::Truncate => graph[inputs[0]].repr == Repr::Tagged,
        _ => false,
    }
}

pub fn has_result(graph: &Graph, id: Id) -> bool {
    graph[id].repr != Repr::Nothing && !matches!(graph[id].op, Op::Check(..))
}
