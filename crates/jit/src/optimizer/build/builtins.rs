//! The builtins that become graph. Each covers the usual argument types, and guards them.

use super::Builder;
use super::calls::Invocation;
use crate::helpers;
use crate::layout::*;
use crate::optimizer::ir::{Condition, Element, Id, Op, Region, Repr, Types, regions};
use propfan_asm::{AluOp, Cond, FloatCond, FloatOp, FloatUnaryOp};
use propfan_bytecode::{BinaryOp, Predicate};
use propfan_vm::element_flags::{DERIVED, FROZEN, READ_ONLY};
use propfan_vm::{Inline, JsString, Kind, NumberTest, Object, Protector, Shortcut, Storage, Value, Yields};

impl Builder<'_> {
    pub(super) fn can_inline_builtin(&mut self, id: Inline, call: &Invocation) -> bool {
        let count = call.arguments.len();
        match id {
            Inline::MathAbs
            | Inline::MathCeil
            | Inline::MathClz32
            | Inline::MathFloor
            | Inline::MathFround
            | Inline::MathRound
            | Inline::MathSqrt
            | Inline::MathTrunc
            | Inline::StringCharAt
            | Inline::StringCharCodeAt
            | Inline::StringFromCharCode
            | Inline::Boolean
            | Inline::NumberTest(_)
            | Inline::GlobalNumberTest(_)
            | Inline::ArrayIsArray => count == 1,
            Inline::MathImul | Inline::MathPow => count == 2,
            Inline::MathMax | Inline::MathMin => (2..=8).contains(&count),
            Inline::ArrayPop => count == 0,
            Inline::ArrayPush => (1..=4).contains(&count) && self.assume_intact(Protector::NoElements).is_some(),
            Inline::Array => {
                (count != 1 || !self.has_failed_here())
                    && self.known(call.callee).and_then(Value::as_object).and_then(Object::own_realm)
                        == Some(self.f.code.realm)
            }
            Inline::HasOwnProperty | Inline::Shortcut(Shortcut::Unary(_)) => count == 1,
            Inline::Shortcut(Shortcut::Binary(_)) => count == 2,
            Inline::Shortcut(Shortcut::Leaf(..) | Shortcut::View { .. }) => count <= 3 && !self.has_failed_here(),
            Inline::FunctionApply | Inline::FunctionCall | Inline::FunctionHasInstance | Inline::TypedArrayLength => {
                false
            }
        }
    }

    fn float_unary(&mut self, op: FloatUnaryOp, value: Id) -> Option<Id> {
        self.float64(value).map(|double| self.emit(Op::FloatUnary(op), Repr::Float64, &[double]))
    }

    /// The result of a call that the usual arguments do not reach, once the site has been seen to need it.
    fn unusual(&mut self, value: Value) -> Option<Id> {
        self.has_failed_here().then(|| self.constant(value))
    }

    pub(super) fn builtin(&mut self, id: Inline, call: &Invocation) -> Option<Id> {
        let undefined = self.undefined();
        let [first, second] = [0, 1].map(|index| call.arguments.get(index).copied().unwrap_or(undefined));
        let is_int32 = self.natural_repr(first) == Repr::Int32;
        match id {
            Inline::MathCeil | Inline::MathFloor | Inline::MathRound | Inline::MathTrunc if is_int32 => {
                self.int32(first)
            }
            Inline::MathAbs if is_int32 && !self.has_failed_here() => {
                let (int, zero) = (self.int32(first)?, self.int(0));
                let negated =
                    self.emit_guessing(Op::CheckedInt(propfan_asm::CheckedOp::Sub), Repr::Int32, &[zero, int]);
                Some(self.emit(Op::Choose(Cond::Gt), Repr::Int32, &[int, negated]))
            }
            Inline::MathAbs => self.float_unary(FloatUnaryOp::Abs, first),
            Inline::MathCeil => self.float_unary(FloatUnaryOp::Ceil, first),
            Inline::MathFloor => self.float_unary(FloatUnaryOp::Floor, first),
            Inline::MathTrunc => self.float_unary(FloatUnaryOp::Trunc, first),
            Inline::MathFround => self.float_unary(FloatUnaryOp::RoundToF32, first),
            Inline::MathSqrt => self.float_unary(FloatUnaryOp::Sqrt, first),
            Inline::MathRound => {
                let (number, half, one) = (self.float64(first)?, self.float(0.5), self.float(1.0));
                let ceiling = self.float_unary(FloatUnaryOp::Ceil, number)?;
                let midpoint = self.emit(Op::Float(FloatOp::Sub), Repr::Float64, &[ceiling, half]);
                let floor = |b: &mut Self| Some(b.emit(Op::Float(FloatOp::Sub), Repr::Float64, &[ceiling, one]));
                self.select(Condition::Float(FloatCond::Gt), &[midpoint, number], floor, |_| Some(ceiling))
            }
            Inline::MathClz32 => self.truncated(first).map(|int| self.emit(Op::CountLeadingZeros, Repr::Int32, &[int])),
            Inline::MathImul => {
                let inputs = [self.truncated(first)?, self.truncated(second)?];
                Some(self.emit(Op::Int(AluOp::Mul), Repr::Int32, &inputs))
            }
            Inline::MathPow => self.float_binary(BinaryOp::Pow, first, second),
            Inline::MathMax | Inline::MathMin => call.arguments[1..]
                .iter()
                .try_fold(first, |best, &next| self.extreme(id == Inline::MathMax, best, next)),
            Inline::StringCharAt | Inline::StringCharCodeAt => {
                let (string, index) = (self.satisfying(call.this, Predicate::String, true)?, self.int32(first)?);
                let wants_code = id == Inline::StringCharCodeAt;
                let outside = self
                    .unusual(if wants_code { Value::NAN } else { JsString::empty().into() })
                    .filter(|_| !wants_code || self.f.fallback.is_none());
                // As a tagged constant, NaN leaves the common result an int32 inside its box.
                let outside = outside.map(|outside| self.boxed(outside));
                self.char_code(
                    string,
                    index,
                    outside,
                    |b, unit| if wants_code { Some(unit) } else { b.string_of_unit(unit) },
                )
            }
            Inline::StringFromCharCode => {
                let inputs = [self.truncated(first)?, self.int(0xFFFF)];
                let unit = self.emit(Op::Int(AluOp::And), Repr::Int32, &inputs);
                self.string_of_unit(unit)
            }
            Inline::Boolean => {
                let (question, when) = self.question(Predicate::Truthy, first);
                Some(self.answer(question, when))
            }
            Inline::NumberTest(test) if !self.is_number(first) => {
                let (value, no) = (self.boxed(first), self.constant(Value::FALSE));
                let of_number = |b: &mut Self| {
                    let number = b.emit(Op::Pin, Repr::Tagged, &[value]);
                    b.test_number(test, number)
                };
                self.select(Condition::Is(Predicate::Number), &[value], of_number, |_| Some(no))
            }
            Inline::NumberTest(test) | Inline::GlobalNumberTest(test) => self.test_number(test, first),
            Inline::ArrayIsArray => self.is_array(first),
            Inline::ArrayPush => {
                let array = self.of_kind(call.this, Kind::Array)?;
                let (array, one) = (self.without_flags(array, FROZEN | DERIVED)?, self.int(1));
                let mut length = self.load_int32(array, ARRAY_LENGTH, Region::Extent);
                if call.arguments.len() > 1 {
                    // An exit after the first store would repeat it.
                    length = self.compare_int(Cond::Below, length, Storage::MAX_LENGTH as i32 / 2)?;
                }
                for &value in &call.arguments {
                    let inputs = [array, length, self.boxed(value)];
                    self.emit_guessing(Op::StoreDense, Repr::Int32, &inputs);
                    length = self.emit(Op::Int(AluOp::Add), Repr::Int32, &[length, one]);
                }
                Some(length)
            }
            Inline::Array if call.arguments.len() == 1 => {
                self.attempt(function!(helpers::array_of_length), 0, &[first], Types::of_kind(Kind::Array as u8))
            }
            Inline::Array => self.new_array(&call.arguments),
            Inline::HasOwnProperty => {
                let general =
                    |b: &mut Self| b.attempt(function!(helpers::has_own), 0, &[call.this, first], Types::BOOLEAN);
                match self.enumeration_of(first) {
                    Some(state) => self.has_enumerated(state, call.this, general),
                    None => general(self),
                }
            }
            Inline::Shortcut(shortcut) => self.shortcut(shortcut, call),
            Inline::ArrayPop => self.pop(call.this),
            Inline::FunctionApply | Inline::FunctionCall | Inline::FunctionHasInstance | Inline::TypedArrayLength => {
                unreachable!("{id:?} is refused")
            }
        }
    }

    fn test_number(&mut self, test: NumberTest, value: Id) -> Option<Id> {
        if self.graph[value].types == Types::INT32 {
            return Some(self.constant((test != NumberTest::NaN).into()));
        }
        let number = self.float64(value)?;
        let ask = |b: &mut Self, cond, inputs: [Id; 2]| Some(b.answer((Condition::Float(cond), inputs.into()), true));
        if test == NumberTest::NaN {
            return ask(self, FloatCond::Unordered, [number, number]);
        }
        let limit = if test == NumberTest::SafeInteger { propfan_vm::MAX_SAFE_INTEGER as f64 } else { f64::MAX };
        let range = [self.float_unary(FloatUnaryOp::Abs, number)?, self.float(limit)];
        if test == NumberTest::Finite {
            return ask(self, FloatCond::Le, range);
        }
        let (whole, no) = (self.float_unary(FloatUnaryOp::Trunc, number)?, self.constant(Value::FALSE));
        self.select(Condition::Float(FloatCond::Le), &range, |b| ask(b, FloatCond::Eq, [whole, number]), |_| Some(no))
    }

    fn shortcut(&mut self, shortcut: &Shortcut, call: &Invocation) -> Option<Id> {
        let function = match *shortcut {
            Shortcut::Unary(function) => function as usize,
            Shortcut::Binary(function) => function as usize,
            Shortcut::View { kind, is_store, leaf } => {
                return match self.viewed(kind, is_store, call) {
                    Some(element) => self.access_view(element, is_store, call),
                    None => self.shortcut(leaf, call),
                };
            }
            Shortcut::Leaf(function, yields) => {
                let undefined = self.undefined();
                let inputs: [Id; 4] = std::array::from_fn(|index| {
                    index.checked_sub(1).map_or(call.this, |at| call.arguments.get(at).copied().unwrap_or(undefined))
                });
                let types = match yields {
                    Yields::Any => !Types::HOLE,
                    Yields::Boolean => Types::BOOLEAN,
                    Yields::Int32 => Types::INT32,
                    Yields::String => Types::STRING,
                };
                // A key gets its hash in its overflow.
                let result = self.attempt(
                    function as usize as u64,
                    regions(&[Region::Overflow, Region::TypedElements]),
                    &inputs,
                    types,
                )?;
                return if yields == Yields::Int32 { self.int32(result) } else { Some(result) };
            }
        };
        let inputs: Vec<_> = call.arguments.iter().map(|&argument| self.float64(argument)).collect::<Option<_>>()?;
        let (result, nan) = (self.emit(Op::FloatCall(function as u64), Repr::Float64, &inputs), self.float(f64::NAN));
        // A NaN with a payload would not survive boxing.
        self.select(Condition::Float(FloatCond::Unordered), &[result, result], |_| Some(nan), |_| Some(result))
    }

    fn extreme(&mut self, is_max: bool, first: Id, second: Id) -> Option<Id> {
        let is_first_guess = self.unusual(Value::UNDEFINED).is_none();
        let reprs = [first, second].map(|id| self.natural_repr(id));
        if reprs == [Repr::Int32; 2]
            || (is_first_guess && !reprs.contains(&Repr::Float64) && reprs.contains(&Repr::Int32))
        {
            let (first, second) = (self.int32(first)?, self.int32(second)?);
            return Some(self.emit(
                Op::Choose(if is_max { Cond::Gt } else { Cond::Lt }),
                Repr::Int32,
                &[first, second],
            ));
        }
        let (first, second) = (self.float64(first)?, self.float64(second)?);
        let beats = Condition::Float(if is_max { FloatCond::Gt } else { FloatCond::Lt });
        // Of two zeros, a sum is negative only if both are; and a NaN spreads.
        let tie = |b: &mut Self| {
            let zero = b.float(0.0);
            let combine = |b: &mut Self| {
                if is_max {
                    return b.float_binary(BinaryOp::Add, first, second);
                }
                let negated = b.float_unary(FloatUnaryOp::Neg, first)?;
                b.float_binary(BinaryOp::Sub, negated, second).and_then(|sum| b.float_unary(FloatUnaryOp::Neg, sum))
            };
            b.select(Condition::Float(FloatCond::EqOrUnordered), &[second, zero], combine, |_| Some(first))
        };
        self.select(
            beats,
            &[first, second],
            |_| Some(first),
            |b| b.select(beats, &[second, first], |_| Some(second), tie),
        )
    }

    fn is_array(&mut self, value: Id) -> Option<Id> {
        let (value, no) = (self.boxed(value), self.constant(Value::FALSE));
        let of_cell = |b: &mut Self| {
            let cell = b.emit(Op::Pin, Repr::Tagged, &[value]);
            for kind in [Kind::Exotic, Kind::CallableExotic] {
                b.guard(Condition::HasKind(Cond::Eq, kind), &[cell], false)?;
            }
            let yes = b.constant(Value::TRUE);
            b.select(
                Condition::HasKind(Cond::Eq, Kind::Array),
                &[cell],
                |_| Some(yes),
                |b| Some(b.emit(Op::Test(Condition::HasKind(Cond::Eq, Kind::SparseArray), true), Repr::Bool, &[cell])),
            )
        };
        self.select(Condition::IsCell, &[value], of_cell, |_| Some(no))
    }

    fn pop(&mut self, array: Id) -> Option<Id> {
        let array = self.of_kind(array, Kind::Array).and_then(|array| self.without_flags(array, READ_ONLY))?;
        let inputs = [self.load_int32(array, ARRAY_LENGTH, Region::Extent), self.int(1)];
        let (last, outside) = (self.emit(Op::Int(AluOp::Sub), Repr::Int32, &inputs), self.unusual(Value::UNDEFINED));
        let inside = |b: &mut Self, last| {
            let element = b.dense_element(array, last);
            let element = b.satisfying(element, Predicate::Hole, false)?;
            let (data, hole) = (b.load(array, ARRAY_DATA, Region::Extent), b.constant(Value::HOLE));
            b.emit(Op::StoreElement(Element::Value), Repr::Nothing, &[data, last, hole]);
            b.emit(Op::Store(ARRAY_LENGTH, Region::Extent), Repr::Nothing, &[array, last]);
            Some(element)
        };
        self.bounded(last, inputs[0], inside, outside)
    }
}
