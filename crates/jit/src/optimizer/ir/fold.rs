//! What an operation comes to without running it. The builder and every pass ask here.
//!
//! Each rule yields a value that exists already, or a constant, so folding ends; and none reads the heap.

use super::{Condition, Graph, Id, Op, Repr, Types};
use propfan_asm::{AluOp, CheckedOp, Cond, FloatOp};
use propfan_vm::{Value, exact_int32, number};

/// The bits of a constant as a value.
pub fn boxed_bits(bits: u64, repr: Repr) -> u64 {
    match repr {
        Repr::Bool => Value::boolean(bits as u32 != 0).bits(),
        Repr::Int32 => Value::int32(bits as i32).bits(),
        Repr::Float64 => Value::from(f64::from_bits(bits)).bits(),
        Repr::Nothing | Repr::Tagged => bits,
    }
}

pub fn compare_ints(cond: Cond, left: i32, right: i32) -> bool {
    let unsigned = left.cast_unsigned().cmp(&right.cast_unsigned());
    match cond {
        Cond::Eq => left == right,
        Cond::Ne => left != right,
        Cond::Lt => left < right,
        Cond::Le => left <= right,
        Cond::Gt => left > right,
        Cond::Ge => left >= right,
        Cond::Below => unsigned.is_lt(),
        Cond::BelowEq => unsigned.is_le(),
        Cond::Above => unsigned.is_gt(),
        Cond::AboveEq => unsigned.is_ge(),
    }
}

fn compute(op: AluOp, left: i32, right: i32) -> i32 {
    match op {
        AluOp::Add => left.wrapping_add(right),
        AluOp::Sub => left.wrapping_sub(right),
        AluOp::Mul => left.wrapping_mul(right),
        AluOp::And => left & right,
        AluOp::Or => left | right,
        AluOp::Xor => left ^ right,
        AluOp::Shl => left.wrapping_shl(right as u32),
        AluOp::Shr => left.cast_unsigned().wrapping_shr(right as u32) as i32,
        AluOp::Sar => left.wrapping_shr(right as u32),
        AluOp::Rol => left.rotate_left(right as u32),
    }
}

pub fn wrapping_op(op: CheckedOp) -> AluOp {
    match op {
        CheckedOp::Add => AluOp::Add,
        CheckedOp::Sub => AluOp::Sub,
        CheckedOp::Mul => AluOp::Mul,
    }
}

pub fn compute_float(op: FloatOp, left: f64, right: f64) -> f64 {
    match op {
        FloatOp::Add => left + right,
        FloatOp::Sub => left - right,
        FloatOp::Mul => left * right,
        FloatOp::Div => left / right,
    }
}

pub fn exact_op(op: CheckedOp) -> FloatOp {
    match op {
        CheckedOp::Add => FloatOp::Add,
        CheckedOp::Sub => FloatOp::Sub,
        CheckedOp::Mul => FloatOp::Mul,
    }
}

impl Graph {
    /// The value of a constant that is no cell and no raw word.
    pub fn immediate(&self, id: Id) -> Option<Value> {
        let id = self.origin(id);
        let bits = boxed_bits(self.bits(id)?, self[id].repr);
        // SAFETY: only the constants that stand for immediate values have types without cells.
        (!self[id].types.meets(Types::CELL)).then(|| unsafe { Value::from_bits(bits) })
    }

    /// A constant for a number or a boolean, in its narrowest representation.
    pub fn narrow_constant(&mut self, value: Value) -> Option<Id> {
        match (value.as_number(), value.as_boolean()) {
            (Some(number), _) => Some(match exact_int32(number) {
                Some(int) => self.int_constant(int),
                None => self.float_constant(number),
            }),
            (_, boolean) => boolean.map(|boolean| self.constant(boolean.into(), Repr::Bool)),
        }
    }

    /// The value before any boxing.
    pub fn unboxed(&self, id: Id) -> Id {
        let origin = &self[self.origin(id)];
        if origin.op == Op::Box { origin.inputs[0] } else { id }
    }

    /// A value that does for this operation.
    pub fn fold(&mut self, op: Op, inputs: &[Id]) -> Option<Id> {
        let &first = inputs.first()?;
        let int = |index: usize| inputs.get(index).and_then(|&input| self.int(self.origin(input)));
        match (op, int(0), int(1)) {
            _ if op.is_conversion() => self.fold_conversion(op, first),
            (Op::Int(op), Some(left), Some(right)) => Some(self.int_constant(compute(op, left, right))),
            (Op::CheckedInt(op), Some(left), Some(right)) => {
                exact_int32(compute_float(exact_op(op), left.into(), right.into())).map(|int| self.int_constant(int))
            }
            (Op::Int(AluOp::And), _, Some(-1))
            | (Op::Int(AluOp::Mul) | Op::CheckedInt(CheckedOp::Mul), _, Some(1))
            | (Op::CheckedInt(CheckedOp::Add | CheckedOp::Sub), _, Some(0)) => Some(first),
            (Op::Int(op), _, Some(0)) if !matches!(op, AluOp::And | AluOp::Mul) => Some(first),
            (Op::Uint32ToFloat64, Some(int), _) => Some(self.float_constant(int.cast_unsigned().into())),
            (Op::Float(op), ..) => {
                let [left, right] = [first, inputs[1]].map(|input| self.bits(input).map(f64::from_bits));
                match (op, left, right) {
                    (FloatOp::Mul | FloatOp::Div, _, Some(1.0)) => Some(first),
                    (FloatOp::Mul, Some(1.0), _) => Some(inputs[1]),
                    _ => Some(self.float_constant(compute_float(op, left?, right?))),
                }
            }
            _ => None,
        }
    }

    fn fold_conversion(&mut self, op: Op, input: Id) -> Option<Id> {
        // A phi's representation may yet change.
        if self[input].op == Op::Phi && !self.has_representations {
            return None;
        }
        let constant = self.immediate(input);
        let number = constant.and_then(Value::as_number);
        match (op, self[input].repr) {
            (Op::Box, Repr::Tagged) | (Op::ToInt32 | Op::Truncate, Repr::Int32) | (Op::ToFloat64, Repr::Float64) => {
                Some(input)
            }
            (Op::Box, _) => constant.map(|value| self.value_constant(value.bits(), Types::of_value(value))),
            (Op::ToInt32, _) => number.and_then(exact_int32).map(|int| self.int_constant(int)),
            (Op::Truncate, _) => number.map(|number| self.int_constant(number::to_int32(number))),
            _ => number.map(|number| self.float_constant(number)),
        }
    }

    /// The answer to a condition whose inputs have these types, if it is known.
    pub fn decide(&self, condition: Condition, inputs: &[Id], types: impl Fn(Id) -> Types) -> Option<bool> {
        let (first, second) = (self.origin(inputs[0]), self.origin(inputs[inputs.len() - 1]));
        match condition {
            Condition::Int(cond) => {
                return self.int(first).zip(self.int(second)).map(|(a, b)| compare_ints(cond, a, b));
            }
            Condition::Same | Condition::StrictlyEqual => {
                let widened = |types: Types| if types.meets(Types::NUMBER) { types | Types::NUMBER } else { types };
                let shared = widened(types(inputs[0])) & widened(types(inputs[1]));
                let by_bits = condition == Condition::Same || !shared.meets(Types::BY_CONTENT);
                let constants = self.bits(first).zip(self.bits(second)).filter(|_| by_bits);
                let is_same =
                    constants.map(|(left, right)| left == right).or((by_bits && first == second).then_some(true));
                return is_same.or((shared == Types::NONE).then_some(false));
            }
            Condition::Is(predicate) if let Some(value) = self.immediate(first) => return Some(value.test(predicate)),
            _ => {}
        }
        [true, false].into_iter().find(|&answer| !types(inputs[0]).meets(Types::given(self, condition, !answer)))
    }

    /// The same, by what is known of the inputs everywhere.
    pub fn decide_anywhere(&self, condition: Condition, inputs: &[Id]) -> Option<bool> {
        self.decide(condition, inputs, |input| self[input].types)
    }
}
