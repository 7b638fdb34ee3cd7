//! Operators, specialized on the types that their operands have had.

use super::{Builder, Ids};
use crate::emit::{bitwise_op, int_condition};
use crate::helpers;
use crate::layout::{address, function};
use crate::optimizer::ir::{Condition, Id, Op, Repr, Types};
use propfan_asm::{AluOp, CheckedOp, Cond, FloatCond, FloatOp, FloatUnaryOp};
use propfan_bytecode::{BinaryOp, CompareOp, Predicate, UnaryOp};
use propfan_vm::feedback::Hint;
use propfan_vm::{number, ops};

const NUMERIC: u8 = Hint::INT32 | Hint::DOUBLE | Hint::OVERFLOW;

/// A condition with its inputs.
pub(super) type Question = (Condition, Ids);

impl Builder<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, left: Id, right: Id, hint: &Hint) -> Option<Id> {
        let seen = hint.get();
        self.require_run(seen != 0)?;
        let general = |b: &mut Self| {
            let inputs = [left, right, b.word(address(hint)), b.word(op as u64)];
            let result = b.call_helper(function!(ops::binary), &inputs)?;
            // With a number on one side, these operators yield an int32 or throw.
            let is_int32 =
                bitwise_op(op).is_some_and(|op| op != AluOp::Shr) && (b.is_number(left) || b.is_number(right));
            Some(if is_int32 { b.emit_guessing(Op::ToInt32, Repr::Int32, &[result]) } else { result })
        };
        let accepted = if bitwise_op(op).is_some() { NUMERIC | Hint::ODDBALL } else { NUMERIC };
        if seen & !accepted == 0 && (seen != 0 || !self.may_guess()) {
            return self.speculate(|b| b.numeric(op, left, right, seen), general);
        }
        let fast = |b: &mut Self| match seen {
            Hint::STRING if op == BinaryOp::Add => {
                let inputs =
                    [b.satisfying(left, Predicate::String, true)?, b.satisfying(right, Predicate::String, true)?];
                b.attempt(function!(helpers::concat), 0, &inputs, Types::STRING)
            }
            Hint::BIGINT => {
                let inputs = [
                    b.satisfying(left, Predicate::BigInt, true)?,
                    b.satisfying(right, Predicate::BigInt, true)?,
                    b.word(op as u64),
                ];
                b.attempt(function!(helpers::bigint_binary), 0, &inputs, Types::BIGINT)
            }
            _ if seen & Hint::STRING != 0 => {
                b.attempt(function!(helpers::concat_primitives), 0, &[left, right], Types::STRING)
            }
            _ => {
                let (left, right) = (b.as_number(left)?, b.as_number(right)?);
                let are_ints =
                    [left, right].iter().all(|&value| b.graph[value].repr == Repr::Int32) && !b.has_failed_here();
                b.numeric(
                    op,
                    left,
                    right,
                    if are_ints && seen & !(Hint::ODDBALL | Hint::INT32) == 0 { Hint::INT32 } else { Hint::DOUBLE },
                )
            }
        };
        let joins_strings = op == BinaryOp::Add
            && seen & Hint::STRING != 0
            && seen & (Hint::OBJECT | Hint::SYMBOL) == 0
            && !self.has_failed_here();
        let is_alike = (seen == Hint::BIGINT && op != BinaryOp::Shr) || (seen == Hint::STRING && op == BinaryOp::Add);
        if joins_strings || is_alike || (seen != 0 && seen & !(NUMERIC | Hint::ODDBALL) == 0) {
            self.speculate(fast, general)
        } else {
            general(self)
        }
    }

    /// Of a number, a boolean, `null` or `undefined`.
    fn as_number(&mut self, value: Id) -> Option<Id> {
        match self.graph[value].types {
            types if types.is_within(Types::NUMBER) => Some(value),
            types if types.is_within(Types::BOOLEAN | Types::NULL) => self.truncated(value),
            _ => self.oddball_to_float64(value),
        }
    }

    fn numeric(&mut self, op: BinaryOp, left: Id, right: Id, seen: u8) -> Option<Id> {
        if let Some(alu) = bitwise_op(op) {
            let inputs = [self.truncated(left)?, self.truncated(right)?];
            let is_identity = self.graph.int(inputs[1]) == Some(0) && alu != AluOp::And;
            let bits = if is_identity { inputs[0] } else { self.emit(Op::Int(alu), Repr::Int32, &inputs) };
            if alu != AluOp::Shr || self.graph.int(inputs[1]).is_some_and(|count| count & 31 != 0) {
                return Some(bits);
            }
            return if seen == Hint::INT32 && self.may_guess() {
                self.not_negative(bits)
            } else {
                Some(self.emit(Op::Uint32ToFloat64, Repr::Float64, &[bits]))
            };
        }
        let is_float = |b: &Self, id| b.natural_repr(id) == Repr::Float64 && b.graph[id].op != Op::Uint32ToFloat64;
        if seen & !Hint::OVERFLOW == Hint::INT32 && !is_float(self, left) && !is_float(self, right) {
            let (left, right) = (self.int32(left)?, self.int32(right)?);
            let stays_int32 = seen == Hint::INT32 && op != BinaryOp::Pow;
            return if stays_int32 { self.int32_binary(op, left, right) } else { self.float_binary(op, left, right) };
        }
        self.float_binary(op, left, right)
    }

    pub(super) fn compare_int(&mut self, cond: Cond, left: Id, right: i32) -> Option<Id> {
        let right = self.int(right);
        self.guard(Condition::Int(cond), &[left, right], true)
    }

    pub(super) fn not_negative(&mut self, int: Id) -> Option<Id> {
        self.compare_int(Cond::Ge, int, 0)
    }

    fn int32_binary(&mut self, op: BinaryOp, left: Id, right: Id) -> Option<Id> {
        let (checked, wrapping) = match op {
            BinaryOp::Add => (CheckedOp::Add, AluOp::Add),
            BinaryOp::Sub => (CheckedOp::Sub, AluOp::Sub),
            BinaryOp::Mul => (CheckedOp::Mul, AluOp::Mul),
            BinaryOp::Mod if self.graph.int(right).is_none_or(|divisor| divisor > 0) => {
                return self.int32_remainder(left, right);
            }
            _ => {
                let result = self.float_binary(op, left, right)?;
                return if self.may_guess() { self.int32(result) } else { Some(result) };
            }
        };
        if self.f.fallback.is_none() {
            return Some(self.emit_guessing(Op::CheckedInt(checked), Repr::Int32, &[left, right]));
        }
        let left = self.guard(Condition::Overflows(checked), &[left, right], false)?;
        let result = self.emit(Op::Int(wrapping), Repr::Int32, &[left, right]);
        let may_be_negative_zero = op == BinaryOp::Mul && self.graph.int(right).is_none_or(|factor| factor <= 0);
        if may_be_negative_zero { self.compare_int(Cond::Ne, result, 0) } else { Some(result) }
    }

    fn int32_remainder(&mut self, left: Id, right: Id) -> Option<Id> {
        let (right, zero) = (self.compare_int(Cond::Gt, right, 0)?, self.int(0));
        let divide =
            |b: &mut Self| b.emit(Op::Divide { is_signed: true, is_remainder: true }, Repr::Int32, &[left, right]);
        let of_natural = |b: &mut Self| match b.graph.int(right).filter(|divisor| divisor.count_ones() == 1) {
            Some(divisor) => {
                let mask = b.int(divisor - 1);
                Some(b.emit(Op::Int(AluOp::And), Repr::Int32, &[left, mask]))
            }
            None => Some(divide(b)),
        };
        let of_negative = |b: &mut Self| {
            let remainder = divide(b);
            b.compare_int(Cond::Ne, remainder, 0)
        };
        self.select(Condition::Int(Cond::Ge), &[left, zero], of_natural, of_negative)
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, left: Id, right: Id) -> Option<Id> {
        let inputs = [self.float64(left)?, self.float64(right)?];
        let op = match op {
            BinaryOp::Add => Op::Float(FloatOp::Add),
            BinaryOp::Sub => Op::Float(FloatOp::Sub),
            BinaryOp::Mul => Op::Float(FloatOp::Mul),
            BinaryOp::Div => Op::Float(FloatOp::Div),
            BinaryOp::Mod => Op::FloatCall(function!(number::remainder)),
            _ => Op::FloatCall(function!(number::pow)),
        };
        Some(self.emit(op, Repr::Float64, &inputs))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, value: Id, hint: &Hint) -> Option<Id> {
        let seen = hint.get();
        self.require_run(seen != 0)?;
        let general = |b: &mut Self| {
            let inputs = [value, b.word(address(hint)), b.word(op as u64)];
            b.call_helper(function!(ops::unary), &inputs)
        };
        if seen & !(NUMERIC | Hint::ODDBALL) != 0 || seen == 0 {
            return general(self);
        }
        let (one, minus_one) = (self.int(1), self.int(-1));
        let of_number = |b: &mut Self, value: Id, seen: u8| match op {
            UnaryOp::Increment => b.numeric(BinaryOp::Add, value, one, seen),
            UnaryOp::Decrement => b.numeric(BinaryOp::Sub, value, one, seen),
            UnaryOp::BitNot => b.numeric(BinaryOp::BitXor, value, minus_one, seen),
            UnaryOp::Negate if seen == Hint::INT32 => b.numeric(BinaryOp::Mul, value, minus_one, seen),
            UnaryOp::Negate => {
                b.float64(value).map(|double| b.emit(Op::FloatUnary(FloatUnaryOp::Neg), Repr::Float64, &[double]))
            }
            UnaryOp::ToNumber | UnaryOp::ToNumeric if b.is_number(value) => Some(value),
            UnaryOp::ToNumber | UnaryOp::ToNumeric if seen == Hint::INT32 => b.int32(value),
            UnaryOp::ToNumber | UnaryOp::ToNumeric => b.float64(value),
        };
        let fast = |b: &mut Self| match seen & Hint::ODDBALL {
            0 => of_number(b, value, seen),
            _ => b.as_number(value).and_then(|number| of_number(b, number, Hint::DOUBLE)),
        };
        self.speculate(fast, general)
    }

    pub(super) fn answer(&mut self, (condition, inputs): Question, when: bool) -> Id {
        match self.decide(condition, &inputs) {
            Some(known) => self.constant((known == when).into()),
            None => self.emit(Op::Test(condition, when), Repr::Bool, &inputs),
        }
    }

    /// A boolean that is `when` if the comparison holds.
    pub(super) fn compare(&mut self, op: CompareOp, left: Id, right: Id, when: bool, hint: &Hint) -> Option<Id> {
        let seen = hint.get();
        self.require_run(seen != 0)?;
        let general = |b: &mut Self| b.compare_any(op, [left, right], when, hint);
        let shared_type = match (op, seen) {
            (CompareOp::Equal, Hint::STRING) => Some(Predicate::String),
            (CompareOp::Equal, Hint::SYMBOL) => Some(Predicate::Symbol),
            (CompareOp::Equal, Hint::OBJECT) => Some(Predicate::Object),
            (CompareOp::Equal, _) if seen == Hint::OBJECT | Hint::ODDBALL => Some(Predicate::TypeofObject),
            _ if seen != 0 && seen & !NUMERIC == 0 => None,
            (CompareOp::StrictEqual, _) | (_, 0) => return general(self),
            (_, Hint::STRING) => Some(Predicate::String),
            (_, Hint::BIGINT) => Some(Predicate::BigInt),
            _ if op != CompareOp::Equal && seen & !(NUMERIC | Hint::ODDBALL) == 0 => None,
            _ => return general(self),
        };
        let fast = |b: &mut Self| {
            let question = match shared_type {
                Some(predicate) => {
                    let inputs =
                        Ids::from([b.satisfying(left, predicate, true)?, b.satisfying(right, predicate, true)?]);
                    match (op, predicate) {
                        (CompareOp::Equal, Predicate::String | Predicate::BigInt) => (Condition::StrictlyEqual, inputs),
                        (CompareOp::Equal, _) => (Condition::Same, inputs),
                        _ => {
                            let inputs = [inputs[0], inputs[1], b.word(op as u64)];
                            let answer = b.attempt(function!(helpers::compare_alike), 0, &inputs, Types::BOOLEAN)?;
                            (Condition::Is(Predicate::Truthy), Ids::from([answer]))
                        }
                    }
                }
                None if seen & Hint::ODDBALL != 0 => {
                    let (left, right) = (b.as_number(left)?, b.as_number(right)?);
                    b.compare_numbers(op, left, right, Hint::DOUBLE)?
                }
                None => b.compare_numbers(op, left, right, seen)?,
            };
            Some(b.answer(question, when))
        };
        self.speculate(fast, general)
    }

    /// A comparison of operands of several types. It makes no guess, but two of one usual type need no call.
    fn compare_any(&mut self, op: CompareOp, operands: [Id; 2], when: bool, hint: &Hint) -> Option<Id> {
        if op == CompareOp::StrictEqual {
            let question = self.strictly_equal(operands[0], operands[1]);
            return Some(self.answer(question, when));
        }
        let (operands, mut arms) = (operands.map(|operand| self.boxed(operand)), Vec::new());
        let equal_kinds =
            [(Hint::STRING, Predicate::String), (Hint::OBJECT, Predicate::Object), (Hint::SYMBOL, Predicate::Symbol)];
        let kinds = equal_kinds.into_iter().filter(|_| op == CompareOp::Equal);
        for (_, kind) in kinds.chain([(NUMERIC, Predicate::Number)]).filter(|(bits, _)| hint.get() & bits != 0) {
            let mut others = Vec::new();
            for operand in operands {
                others.extend(self.block.and_then(|_| self.branch(Condition::Is(kind), &[operand], false)));
            }
            let result = self.block.map(|_| {
                let pinned = operands.map(|operand| self.emit(Op::Pin, Repr::Tagged, &[operand]));
                let question = match kind {
                    Predicate::String => (Condition::StrictlyEqual, pinned.into()),
                    Predicate::Number => (
                        Condition::Float(float_condition(op)),
                        pinned.map(|number| self.emit_guessing(Op::ToFloat64, Repr::Float64, &[number])).into(),
                    ),
                    _ => (Condition::Same, pinned.into()),
                };
                self.answer(question, when)
            });
            arms.extend(self.arm(result));
            if self.resume(&others).is_none() {
                return self.join(arms);
            }
        }
        let inputs = [operands[0], operands[1], self.word(address(hint)), self.word(op as u64)];
        let inputs =
            Ids::from([self.call_helper(function!(ops::compare), &inputs)?, self.word(propfan_vm::Value::TRUE.bits())]);
        let result = self.answer((Condition::Same, inputs), when);
        arms.extend(self.arm(Some(result)));
        self.join(arms)
    }

    fn compare_numbers(&mut self, op: CompareOp, left: Id, right: Id, seen: u8) -> Option<Question> {
        let reprs = [left, right].map(|id| self.natural_repr(id));
        if reprs == [Repr::Int32; 2] || (seen == Hint::INT32 && !reprs.contains(&Repr::Float64)) {
            return Some((Condition::Int(int_condition(op)), Ids::from([self.int32(left)?, self.int32(right)?])));
        }
        Some((Condition::Float(float_condition(op)), Ids::from([self.float64(left)?, self.float64(right)?])))
    }

    fn strictly_equal(&mut self, left: Id, right: Id) -> Question {
        let is_identity = |id| {
            self.natural_repr(id) == Repr::Bool
                || self
                    .known(id)
                    .is_some_and(|value| Hint::of(value) & (Hint::OBJECT | Hint::SYMBOL | Hint::ODDBALL) != 0)
        };
        let (left, right) = if self.known(left).is_some() { (right, left) } else { (left, right) };
        let condition =
            if is_identity(left) || is_identity(right) { Condition::Same } else { Condition::StrictlyEqual };
        (condition, Ids::from([self.boxed(left), self.boxed(right)]))
    }

    /// The question that a predicate comes to, and the answer to it that makes the predicate hold.
    pub(super) fn question(&mut self, predicate: Predicate, value: Id) -> (Question, bool) {
        let value = if predicate == Predicate::Truthy { self.graph.unboxed(value) } else { value };
        let node = &self.graph[value];
        match (predicate, node.op, node.repr) {
            (Predicate::Truthy, Op::Test(condition, when), _) if condition_is_stable(condition) => {
                ((condition, Ids::from(&node.inputs[..])), when)
            }
            (Predicate::Truthy, _, Repr::Bool | Repr::Int32) => {
                ((Condition::Int(Cond::Eq), Ids::from([value, self.int(0)])), false)
            }
            (Predicate::Truthy, _, Repr::Float64) => {
                ((Condition::Float(FloatCond::EqOrUnordered), Ids::from([value, self.float(0.0)])), false)
            }
            _ => ((Condition::Is(predicate), Ids::from([self.boxed(value)])), true),
        }
    }
}

/// Whether asking again later gives the same answer.
fn condition_is_stable(condition: Condition) -> bool {
    Op::Test(condition, true).effects().reads.index().is_none()
}

fn float_condition(op: CompareOp) -> FloatCond {
    match op {
        CompareOp::Less => FloatCond::Lt,
        CompareOp::LessEqual => FloatCond::Le,
        CompareOp::Greater => FloatCond::Gt,
        CompareOp::GreaterEqual => FloatCond::Ge,
        CompareOp::Equal | CompareOp::StrictEqual => FloatCond::Eq,
    }
}
