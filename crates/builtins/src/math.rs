//! <https://tc39.es/ecma262/#sec-math-object>

use crate::guards::always;
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use propfan_macros::builtin;
use propfan_vm::{Cx, Intrinsic, Iteration, JsResult, Member, ObjectSpec, Shortcut, Value, number};
use std::f64::consts;

/// The method that applies a function to one number.
macro_rules! unary {
    ($name:literal, $function:expr) => {{
        extern "C" fn direct(x: f64) -> f64 {
            let function: fn(f64) -> f64 = $function;
            function(x)
        }
        unary!($name, $function, Shortcut(&Shortcut::Unary(direct)))
    }};
    ($name:literal, $function:expr, $($inline:tt)+) => {{
        #[builtin($name, length = 1, inline = $($inline)+)]
        fn apply(cx: &mut Cx, _this: Value, x: Value) -> JsResult<f64> {
            x.to_number(cx).map($function)
        }
        Member::method(&APPLY)
    }};
}

static MATH: ObjectSpec = ObjectSpec::plain(&[
    unary!("abs", f64::abs, MathAbs),
    unary!("acos", f64::acos),
    // The standard library's inverse hyperbolic functions lose precision at both ends.
    unary!("acosh", |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
    unary!("asin", f64::asin),
    unary!("asinh", libm::asinh),
    unary!("atan", f64::atan),
    unary!("atanh", libm::atanh),
    Member::method(&ATAN2),
    unary!("ceil", f64::ceil, MathCeil),
    unary!("cbrt", f64::cbrt),
    unary!("expm1", f64::exp_m1),
    unary!("clz32", |x| number::to_int32(x).leading_zeros().into(), MathClz32),
    unary!("cos", f64::cos),
    unary!("cosh", f64::cosh),
    unary!("exp", f64::exp),
    unary!("floor", f64::floor, MathFloor),
    unary!("fround", |x| (x as f32).into(), MathFround),
    unary!("f16round", crate::binary::round_to_float16),
    Member::method(&HYPOT),
    Member::method(&IMUL),
    unary!("log", f64::ln),
    unary!("log1p", f64::ln_1p),
    unary!("log2", f64::log2),
    unary!("log10", f64::log10),
    Member::method(&MAX),
    Member::method(&MIN),
    Member::method(&POW),
    Member::method(&RANDOM),
    unary!("round", round, MathRound),
    unary!("sign", |x| if x == 0.0 { x } else { x.signum() }),
    unary!("sin", f64::sin),
    unary!("sinh", f64::sinh),
    unary!("sqrt", f64::sqrt, MathSqrt),
    Member::method(&SUM_PRECISE),
    unary!("tan", f64::tan),
    unary!("tanh", f64::tanh),
    unary!("trunc", f64::trunc, MathTrunc),
    Member::constant("E", consts::E),
    Member::constant("LN10", consts::LN_10),
    Member::constant("LN2", consts::LN_2),
    Member::constant("LOG10E", consts::LOG10_E),
    Member::constant("LOG2E", consts::LOG2_E),
    Member::constant("PI", consts::PI),
    Member::constant("SQRT1_2", consts::FRAC_1_SQRT_2),
    Member::constant("SQRT2", consts::SQRT_2),
    Member::to_string_tag("Math"),
]);

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    (intrinsic == Intrinsic::Math).then_some(&MATH)
}

/// Halves round up.
fn round(x: f64) -> f64 {
    let ceiling = x.ceil();
    if ceiling - 0.5 > x { ceiling - 1.0 } else { ceiling }
}

extern "C" fn angle(y: f64, x: f64) -> f64 {
    y.atan2(x)
}

#[builtin("atan2", length = 2, inline = Shortcut(&Shortcut::Binary(angle)))]
fn atan2(cx: &mut Cx, _this: Value, y: Value, x: Value) -> JsResult<f64> {
    Ok(angle(y.to_number(cx)?, x.to_number(cx)?))
}

extern "C" fn diagonal(x: f64, y: f64) -> f64 {
    x.hypot(y)
}

#[builtin("hypot", length = 2, inline = Shortcut(&Shortcut::Binary(diagonal)))]
fn hypot(cx: &mut Cx, _this: Value, rest: &[Value]) -> JsResult<f64> {
    rest.iter().try_fold(0.0, |length, side| Ok(diagonal(length, side.to_number(cx)?)))
}

#[builtin("imul", length = 2, inline = MathImul)]
fn imul(cx: &mut Cx, _this: Value, x: Value, y: Value) -> JsResult<i32> {
    Ok(x.to_int32(cx)?.wrapping_mul(y.to_int32(cx)?))
}

/// NaN if there is one; otherwise the number that `beats` all others.
#[inline(always)]
fn extreme(cx: &mut Cx, values: &[Value], worst: f64, beats: fn(std::cmp::Ordering) -> bool) -> JsResult<f64> {
    values.iter().try_fold(worst, |best, value| {
        let x = value.to_number(cx)?;
        Ok(if x.is_nan() || (!best.is_nan() && beats(x.total_cmp(&best))) { x } else { best })
    })
}

#[builtin("max", length = 2, inline = MathMax)]
fn max(cx: &mut Cx, _this: Value, rest: &[Value]) -> JsResult<f64> {
    extreme(cx, rest, f64::NEG_INFINITY, |order| order.is_gt())
}

#[builtin("min", length = 2, inline = MathMin)]
fn min(cx: &mut Cx, _this: Value, rest: &[Value]) -> JsResult<f64> {
    extreme(cx, rest, f64::INFINITY, |order| order.is_lt())
}

#[builtin("pow", length = 2, inline = MathPow)]
fn pow(cx: &mut Cx, _this: Value, base: Value, exponent: Value) -> JsResult<f64> {
    Ok(number::pow(base.to_number(cx)?, exponent.to_number(cx)?))
}

#[builtin("random", leaf(Any, always))]
fn random(cx: &mut Cx) -> JsResult<Value> {
    Ok(Value::double(crate::environment::random(cx)))
}

/// Every finite double is a whole multiple of two to this power.
const LEAST_EXPONENT: i32 = f64::MIN_EXP - f64::MANTISSA_DIGITS as i32;

#[builtin("sumPrecise", length = 1)]
fn sum_precise(cx: &mut Cx, _this: Value, items: Value) -> JsResult<f64> {
    // Zeros, infinities and NaN follow the rules of ordinary addition.
    let (mut finite, mut special) = (IBig::ZERO, -0.0);
    let mut iteration = Iteration::open(cx, items)?;
    while let Some(item) = iteration.step(cx)? {
        cx.poll()?;
        let Some(x) = item.as_number() else {
            let throw = cx.type_error(format_args!("{} is not a number", item.describe(cx)));
            return Err(iteration.close_after(cx, throw));
        };
        if x == 0.0 || !x.is_finite() {
            special += x;
            continue;
        }
        let exponent = (libm::ilogb(x) + 1 - f64::MANTISSA_DIGITS as i32).max(LEAST_EXPONENT);
        finite += IBig::from(libm::scalbn(x, -exponent) as i64) << (exponent - LEAST_EXPONENT) as usize;
        special += 0.0;
    }
    if finite.is_zero() || special != 0.0 {
        return Ok(special);
    }
    let sign = if finite < IBig::ZERO { -1.0 } else { 1.0 };
    Ok(sign * unscale(&finite.unsigned_abs()))
}

/// The double nearest to `units` times the least double.
fn unscale(units: &UBig) -> f64 {
    let dropped = units.bit_len().saturating_sub(64);
    let is_inexact = units.trailing_zeros() < Some(dropped);
    let top = u64::try_from(units >> dropped).unwrap_or_default() | u64::from(is_inexact);
    libm::scalbn(top as f64, dropped as i32 + LEAST_EXPONENT)
}
