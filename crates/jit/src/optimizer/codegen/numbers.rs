//! The machine code that boxes, unboxes and converts numbers.

use super::{Generator, Operands};
use crate::emit::Emitter;
use crate::helpers;
use crate::layout::*;
use crate::optimizer::ir::{Graph, Id, Op, Repr, Types};
use propfan_asm::{AluOp, Cond, FloatCond, FloatUnaryOp, Fpr, Gpr, Label, Mem, Width::*};
use propfan_vm::{Value, number};

/// Whether a double is likely to be an integer, which is then worth boxing as one.
fn is_usually_whole(graph: &Graph, id: Id, depth: u32) -> bool {
    let inputs_are = || depth == 0 || graph[id].inputs.iter().all(|&input| is_usually_whole(graph, input, depth - 1));
    match graph[id].op {
        _ if graph[id].repr != Repr::Float64 => graph[id].repr != Repr::Tagged,
        Op::Constant(bits) => f64::from_bits(bits).fract() == 0.0,
        Op::FloatUnary(FloatUnaryOp::Floor | FloatUnaryOp::Ceil | FloatUnaryOp::Trunc) => true,
        Op::FloatUnary(FloatUnaryOp::Abs) => true,
        Op::FloatCall(function) => {
            function == function!(number::remainder) || (function == function!(number::pow) && inputs_are())
        }
        Op::FloatUnary(FloatUnaryOp::Sqrt | FloatUnaryOp::RoundToF32) | Op::LoadElement(_) => false,
        Op::Phi => {
            depth == 0
                || graph[id]
                    .inputs
                    .iter()
                    .filter(|&&input| graph[input].op != Op::ToFloat64)
                    .all(|&input| is_usually_whole(graph, input, depth - 1))
        }
        _ => inputs_are(),
    }
}

impl Generator<'_> {
    /// Converts a double that is an int32, and jumps for any other.
    fn exact_int32(&mut self, int: Gpr, double: Fpr, (temp, float_temp): (Gpr, Fpr), inexact: Label) {
        let done = self.e.new_label();
        self.e.truncate_f64(W32, int, double);
        self.e.int_to_f64(W32, float_temp, int);
        self.e.branch_f64(FloatCond::NeOrUnordered, float_temp, double, inexact);
        let zero = self.e.defer(move |e| {
            e.f64_to_bits(temp, double);
            e.branch(W64, Cond::Ne, temp, 0, inexact);
            e.jump(done);
        });
        self.e.branch(W32, Cond::Eq, int, 0, zero);
        self.e.bind(done);
    }

    pub(super) fn box_value(&mut self, value: Id, operands: &Operands<'_>) {
        let (input, result) = (operands.inputs[0], operands.result.gpr());
        match self.graph[value].repr {
            Repr::Int32 => self.e.box_int32(result, input.gpr()),
            Repr::Bool => self.e.lea(result, Mem::at(input.gpr(), Value::FALSE.bits() as i32)),
            Repr::Nothing | Repr::Tagged => self.e.mov(W64, result, input.gpr()),
            Repr::Float64 if is_usually_whole(self.graph, value, 4) => {
                let done = self.e.new_label();
                let double = self.e.defer(move |e| {
                    e.box_double(result, input.fpr());
                    e.jump(done);
                });
                self.exact_int32(result, input.fpr(), (operands.temp.gpr(), operands.float_temp.fpr()), double);
                self.e.box_int32(result, result);
                self.e.bind(done);
            }
            Repr::Float64 => self.e.box_double(result, input.fpr()),
        }
    }

    pub(super) fn unbox(&mut self, id: Id, operands: &Operands<'_>) {
        let (op, source) = (self.graph[id].op, &self.graph[self.graph[id].inputs[0]]);
        let (input, result) = (operands.inputs[0], operands.result);
        match (op, source.repr) {
            (Op::ToFloat64, Repr::Int32) => return self.e.int_to_f64(W32, result.fpr(), input.gpr()),
            (Op::Truncate, Repr::Int32 | Repr::Bool) => return self.e.mov(W32, result.gpr(), input.gpr()),
            (Op::Truncate, Repr::Float64) => return truncate(&mut self.e, result.gpr(), input.fpr()),
            (Op::ToInt32 | Op::Truncate, Repr::Tagged) if source.types == Types::INT32 => {
                return self.e.zero_extend(W32, result.gpr(), input.gpr());
            }
            _ => {}
        }
        let failure = self.failure(id, operands);
        match (op, source.repr) {
            (Op::ToFloat64, Repr::Tagged) => {
                self.e.unbox_number(result.fpr(), input.gpr(), operands.temp.gpr(), failure)
            }
            (Op::ToInt32, Repr::Float64) => {
                self.exact_int32(result.gpr(), input.fpr(), (operands.temp.gpr(), operands.float_temp.fpr()), failure)
            }
            (_, Repr::Tagged) => {
                let (value, int, done) = (input.gpr(), result.gpr(), self.e.new_label());
                let stub = if op == Op::Truncate { self.e.stubs.truncate } else { self.e.stubs.exact_int32 };
                let not_int32 = self.e.defer(move |e| e.convert_by_stub(stub, value, int, done, failure));
                self.e.branch_int32(value, false, not_int32);
                self.e.mov(W32, int, value);
                self.e.bind(done);
            }
            _ => self.e.jump(failure),
        }
    }
}

fn truncate(e: &mut Emitter, int: Gpr, double: Fpr) {
    let done = e.new_label();
    let huge = e.defer(move |e| {
        e.mov(W32, int, 0);
        e.branch_f64(FloatCond::Unordered, double, double, done);
        e.f64_to_bits(int, double);
        e.preserving_call(function!(helpers::truncate), &[int.into()], Some(int));
        e.jump(done);
    });
    e.truncate_f64_checked(W64, int, double, huge);
    e.bind(done);
    e.alu(W64, AluOp::And, int, int, u64::from(u32::MAX));
}
