//! Baseline code for operators: int32 inline, and everything else by a call.

use super::{A, B, Baseline, RESULT, TEMP};
use crate::emit::{bitwise_op, int_condition};
use crate::layout::*;
use propfan_asm::{AluOp, CheckedOp, Cond, Gpr, Label, Operand, Width::*};
use propfan_bytecode::{Binary, BinaryOp, CompareOp, HintSlot, Reg, Src, UnaryOp};
use propfan_vm::feedback::Hint;
use propfan_vm::{Value, ops};

impl Baseline<'_> {
    /// Loads an operand, which must be an int32.
    fn int32_operand(&mut self, gpr: Gpr, src: Src, slow: Label) {
        self.load(gpr, src);
        if !self.constant(src).is_some_and(Value::is_int32) {
            self.e.branch_int32(gpr, false, slow);
        }
    }

    fn right_operand(&mut self, src: Src, slow: Label) -> Operand {
        self.constant(src).and_then(Value::as_int32).map(Operand::from).unwrap_or_else(|| {
            self.int32_operand(B, src, slow);
            B.into()
        })
    }

    fn box_result(&mut self) {
        self.e.mov(W32, RESULT, RESULT);
        self.e.box_int32(RESULT, RESULT);
    }

    pub(super) fn binary(&mut self, Binary { op, dst, lhs, rhs, hint }: Binary) {
        let has_int32_path = self.hint(hint).get() & Hint::INT32 != 0 && !matches!(op, BinaryOp::Div | BinaryOp::Pow);
        let arguments = [self.operand(lhs), self.operand(rhs), address(self.hint(hint)).into(), (op as u32).into()];
        self.fast_or_call(has_int32_path, function!(ops::binary), &arguments, |b, slow| {
            b.int32_operand(A, lhs, slow);
            let right = b.right_operand(rhs, slow);
            match (bitwise_op(op), op) {
                (Some(alu), _) => b.e.alu(W32, alu, RESULT, A, right),
                (_, BinaryOp::Add) => b.e.checked(CheckedOp::Add, RESULT, A, right, slow),
                (_, BinaryOp::Sub) => b.e.checked(CheckedOp::Sub, RESULT, A, right, slow),
                (_, BinaryOp::Mul) => b.e.checked(CheckedOp::Mul, RESULT, A, right, slow),
                _ => {
                    b.e.mov(W32, B, right);
                    b.e.branch(W32, Cond::Lt, A, 0, slow);
                    b.e.branch(W32, Cond::Le, B, 0, slow);
                    b.e.rem(W32, false, RESULT, A, B);
                }
            }
            match op {
                // Zero may be negative.
                BinaryOp::Mul => b.e.branch(W32, Cond::Eq, RESULT, 0, slow),
                BinaryOp::Shr => b.e.branch(W32, Cond::Lt, RESULT, 0, slow),
                _ => {}
            }
            b.box_result();
        });
        self.put(dst);
    }

    pub(super) fn unary(&mut self, dst: Reg, op: UnaryOp, value: Src, hint: HintSlot) {
        let has_int32_path = self.hint(hint).get() & Hint::INT32 != 0 && op != UnaryOp::Negate;
        let arguments = [self.operand(value), address(self.hint(hint)).into(), (op as u32).into()];
        self.fast_or_call(has_int32_path, function!(ops::unary), &arguments, |b, slow| {
            b.int32_operand(RESULT, value, slow);
            match op {
                UnaryOp::Increment => b.e.checked(CheckedOp::Add, RESULT, RESULT, 1, slow),
                UnaryOp::Decrement => b.e.checked(CheckedOp::Sub, RESULT, RESULT, 1, slow),
                UnaryOp::BitNot => b.e.alu(W32, AluOp::Xor, RESULT, RESULT, -1),
                UnaryOp::Negate | UnaryOp::ToNumber | UnaryOp::ToNumeric => return,
            }
            b.box_result();
        });
        self.put(dst);
    }

    pub(super) fn compare(&mut self, op: CompareOp, (lhs, rhs): (Src, Src), when: bool, hint: HintSlot, target: Label) {
        let (seen, next) = (self.hint(hint).get(), self.e.new_label());
        let call = self.helper_call(
            function!(ops::compare),
            &[self.operand(lhs), self.operand(rhs), address(self.hint(hint)).into(), (op as u32).into()],
        );
        let slow = self.e.defer(move |e| {
            call.emit(e);
            e.branch_if(when, W32, Cond::Eq, RESULT, Value::TRUE.bits(), target);
            e.jump(next);
        });
        // Once a site has seen several types, the optimizer assumes nothing of it, so there is no more to record.
        if op == CompareOp::StrictEqual && seen & !(Hint::INT32 | Hint::DOUBLE) != 0 {
            let (yes, no) = if when { (target, next) } else { (next, target) };
            self.load(A, lhs);
            self.load(B, rhs);
            self.e.branch_strictly_equal((A, B, TEMP), yes, no, slow);
        } else if seen & Hint::INT32 != 0 {
            self.int32_operand(A, lhs, slow);
            let right = self.right_operand(rhs, slow);
            self.e.branch_if(when, W32, int_condition(op), A, right, target);
        } else {
            self.e.jump(slow);
        }
        self.e.bind(next);
    }
}
