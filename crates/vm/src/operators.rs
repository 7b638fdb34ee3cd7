//! The operators of the language, for values of any type. Every tier falls back on these.

use crate::{BigInt, Cx, JsResult, Object, Preferred, Value, Variant, key, number};
use propfan_bytecode::{BinaryOp, CompareOp, Predicate, UnaryOp};
use std::cmp::Ordering;

/// The result for two int32s, if it is one too.
#[inline(always)]
pub fn int32_binary(op: BinaryOp, left: i32, right: i32) -> Option<i32> {
    match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Sub => left.checked_sub(right),
        BinaryOp::Mul => left.checked_mul(right).filter(|&product| product != 0 || (left | right) >= 0),
        BinaryOp::Div => (right > 0 && left % right == 0).then(|| left / right),
        BinaryOp::Mod => (left >= 0 && right > 0).then(|| left % right),
        BinaryOp::Pow => None,
        BinaryOp::BitAnd => Some(left & right),
        BinaryOp::BitOr => Some(left | right),
        BinaryOp::BitXor => Some(left ^ right),
        BinaryOp::Shl => Some(left.wrapping_shl(right as u32)),
        BinaryOp::Sar => Some(left.wrapping_shr(right as u32)),
        BinaryOp::Shr => i32::try_from((left as u32).wrapping_shr(right as u32)).ok(),
    }
}

#[inline(always)]
pub fn number_binary(op: BinaryOp, left: f64, right: f64) -> f64 {
    match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Div => left / right,
        BinaryOp::Mod => number::remainder(left, right),
        BinaryOp::Pow => number::pow(left, right),
        BinaryOp::Shr => (number::to_int32(left) as u32).wrapping_shr(number::to_int32(right) as u32).into(),
        BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor | BinaryOp::Shl | BinaryOp::Sar => {
            int32_binary(op, number::to_int32(left), number::to_int32(right)).unwrap_or_default().into()
        }
    }
}

/// Whether operands in this order, or in none, satisfy `op`.
#[inline(always)]
pub fn satisfies(op: CompareOp, order: Option<Ordering>) -> bool {
    // A bit for each of less, equal and greater.
    let accepted = match op {
        CompareOp::Less => 0b001,
        CompareOp::LessEqual => 0b011,
        CompareOp::Greater => 0b100,
        CompareOp::GreaterEqual => 0b110,
        CompareOp::Equal | CompareOp::StrictEqual => 0b010,
    };
    order.is_some_and(|order| accepted >> (order as i8 + 1) & 1 != 0)
}

impl Value {
    /// <https://tc39.es/ecma262/#sec-applystringornumericbinaryoperator>
    pub fn binary(mut self, cx: &mut Cx, op: BinaryOp, mut right: Value) -> JsResult<Value> {
        if op == BinaryOp::Add {
            (self, right) = (self.to_primitive(cx, Preferred::Default)?, right.to_primitive(cx, Preferred::Default)?);
            if self.is_string() || right.is_string() {
                let (left, right) = (self.to_js_string(cx)?, right.to_js_string(cx)?);
                return left.concat(cx, right).map(Value::from);
            }
        }
        match (self.to_numeric(cx)?.variant(), right.to_numeric(cx)?.variant()) {
            (Variant::Number(left), Variant::Number(right)) => Ok(number_binary(op, left, right).into()),
            (Variant::BigInt(left), Variant::BigInt(right)) => left.binary(cx, op, right).map(Value::from),
            _ => Err(cx.type_error("Cannot mix BigInt and other types, use explicit conversions")),
        }
    }

    #[inline]
    pub fn unary(self, cx: &mut Cx, op: UnaryOp) -> JsResult<Value> {
        let numeric = if self.is_number() {
            self
        } else if op == UnaryOp::ToNumber {
            self.to_number(cx)?.into()
        } else {
            self.to_numeric(cx)?
        };
        if let Some(bigint) = numeric.as_bigint() {
            return Ok(match op {
                UnaryOp::Negate => bigint.negated(cx),
                UnaryOp::BitNot => bigint.plus(cx, false, &[1]).negated(cx),
                UnaryOp::Increment | UnaryOp::Decrement => bigint.plus(cx, op == UnaryOp::Decrement, &[1]),
                UnaryOp::ToNumber | UnaryOp::ToNumeric => bigint,
            }
            .into());
        }
        let number = numeric.to_number(cx)?;
        Ok(match op {
            UnaryOp::Negate => (-number).into(),
            UnaryOp::BitNot => (!number::to_int32(number)).into(),
            UnaryOp::Increment => (number + 1.0).into(),
            UnaryOp::Decrement => (number - 1.0).into(),
            UnaryOp::ToNumber | UnaryOp::ToNumeric => numeric,
        })
    }

    #[inline]
    pub fn compare(self, cx: &mut Cx, op: CompareOp, right: Value) -> JsResult<bool> {
        match op {
            CompareOp::StrictEqual => Ok(self.strictly_equals(cx, right)),
            CompareOp::Equal => self.loosely_equals(cx, right),
            _ if let Some((left, right)) = self.as_string().zip(right.as_string()) => {
                Ok(satisfies(op, Some(left.chars(cx).cmp(&right.chars(cx)))))
            }
            _ => {
                let (left, right) =
                    (self.to_primitive(cx, Preferred::Number)?, right.to_primitive(cx, Preferred::Number)?);
                Ok(satisfies(op, left.order(cx, right)?))
            }
        }
    }

    /// <https://tc39.es/ecma262/#sec-islessthan>, for primitives.
    fn order(self, cx: &mut Cx, right: Value) -> JsResult<Option<Ordering>> {
        Ok(match (self.variant(), right.variant()) {
            (Variant::String(left), Variant::String(right)) => Some(left.chars(cx).cmp(&right.chars(cx))),
            (Variant::BigInt(left), Variant::BigInt(right)) => Some(left.compare(right)),
            (Variant::BigInt(left), Variant::String(right)) => {
                BigInt::parse(right.chars(cx)).map(|right| left.to_ibig().cmp(&right))
            }
            (Variant::BigInt(left), _) => left.compare_to_number(right.to_number(cx)?),
            (_, Variant::BigInt(_)) => right.order(cx, self)?.map(Ordering::reverse),
            _ => self.to_number(cx)?.partial_cmp(&right.to_number(cx)?),
        })
    }

    #[inline(always)]
    pub fn strictly_equals(self, cx: &mut Cx, other: Value) -> bool {
        if let Some(left) = self.as_string() {
            return matches!(other.as_string(), Some(right) if left.equals(cx, right));
        }
        if let Some(left) = self.as_number() {
            return other.as_number() == Some(left);
        }
        self == other
            || self.as_bigint().zip(other.as_bigint()).is_some_and(|(left, right)| left.compare(right).is_eq())
    }

    #[inline]
    pub fn same_value_zero(self, cx: &mut Cx, other: Value) -> bool {
        self == other
            || self.strictly_equals(cx, other)
            || self.as_number().zip(other.as_number()).is_some_and(|(left, right)| left.is_nan() && right.is_nan())
    }

    pub fn same_value(self, cx: &mut Cx, other: Value) -> bool {
        let signs_differ =
            |(left, right): (f64, f64)| left == 0.0 && left.is_sign_negative() != right.is_sign_negative();
        self.same_value_zero(cx, other) && !self.as_number().zip(other.as_number()).is_some_and(signs_differ)
    }

    /// <https://tc39.es/ecma262/#sec-islooselyequal>
    pub fn loosely_equals(self, cx: &mut Cx, other: Value) -> JsResult<bool> {
        if self.is_nullish() || other.is_nullish() {
            return Ok(self.is_nullish() && other.is_nullish());
        }
        if self.is_object() && other.is_object() {
            return Ok(self == other);
        }
        let (left, right) = (self.to_primitive(cx, Preferred::Default)?, other.to_primitive(cx, Preferred::Default)?);
        let has_no_number = |value: Value| value.is_nullish() || value.as_symbol().is_some();
        if has_no_number(left) || has_no_number(right) || (left.is_string() && right.is_string()) {
            return Ok(left.strictly_equals(cx, right));
        }
        Ok(left.order(cx, right)? == Some(Ordering::Equal))
    }

    #[inline(always)]
    pub fn test(self, predicate: Predicate) -> bool {
        match predicate {
            Predicate::Truthy => self.is_truthy(),
            Predicate::Nullish => self.is_nullish(),
            Predicate::Undefined => self.is_undefined(),
            Predicate::Null => self.is_null(),
            Predicate::Hole => self.is_hole(),
            Predicate::Object => self.is_object(),
            Predicate::Callable => self.is_callable(),
            Predicate::Boolean => self.as_boolean().is_some(),
            Predicate::Number => self.is_number(),
            Predicate::String => self.is_string(),
            Predicate::Symbol => self.as_symbol().is_some(),
            Predicate::BigInt => self.as_bigint().is_some(),
            Predicate::TypeofObject => self.is_null() || (self.is_object() && !self.is_callable()),
        }
    }

    /// <https://tc39.es/ecma262/#sec-instanceofoperator>
    #[inline]
    pub fn instance_of(self, cx: &mut Cx, constructor: Value) -> JsResult<bool> {
        match constructor.as_object().and_then(|constructor| constructor.prototype_for_instance_of(cx)) {
            Some(prototype) => self.inherits_from(cx, prototype),
            None => self.ask_has_instance(cx, constructor),
        }
    }

    #[inline(never)]
    fn ask_has_instance(self, cx: &mut Cx, constructor: Value) -> JsResult<bool> {
        if !constructor.is_object() {
            return Err(cx.type_error("Right-hand side of 'instanceof' is not an object"));
        }
        match constructor.get_method(cx, key!(@HasInstance))? {
            Some(method) => Ok(method.call(cx, constructor, &[self])?.is_truthy()),
            None if constructor.is_callable() => self.ordinary_instance_of(cx, constructor),
            None => Err(cx.type_error("Right-hand side of 'instanceof' is not callable")),
        }
    }

    /// <https://tc39.es/ecma262/#sec-ordinaryhasinstance>
    pub fn ordinary_instance_of(self, cx: &mut Cx, constructor: Value) -> JsResult<bool> {
        let Some(constructor) = constructor.as_object().filter(|object| object.is_callable()) else { return Ok(false) };
        if let Some(bound) = constructor.bound() {
            cx.check_stack()?;
            return self.instance_of(cx, bound.target.into());
        }
        if !self.is_object() {
            return Ok(false);
        }
        let prototype = constructor.get(cx, key!("prototype"))?;
        let Some(prototype) = prototype.as_object() else {
            let shown = prototype.describe(cx);
            return Err(cx.type_error(format_args!("Function has non-object prototype '{shown}' in instanceof check")));
        };
        self.inherits_from(cx, prototype)
    }

    #[inline]
    pub fn inherits_from(self, cx: &mut Cx, prototype: Object) -> JsResult<bool> {
        let mut next = self.as_object();
        while let Some(object) = next {
            next = if object.kind().is_exotic() {
                cx.poll().and_then(|()| object.get_prototype(cx))?
            } else {
                object.prototype(cx)
            };
            if next == Some(prototype) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
