//! <https://tc39.es/ecma262/#sec-number-objects>, and the global functions on numbers.

pub(crate) mod format;
mod parse;

use crate::common::{box_if_constructing, conversion, this_primitive};
use crate::guards::on_number;
use propfan_macros::builtin;
use propfan_vm::{
    Args, Base, Cx, Intrinsic, JsResult, JsString, MAX_SAFE_INTEGER, Member, NumberTest, Object, ObjectSpec, Shortcut,
    Value, number,
};
use std::ops::RangeInclusive;

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &CONSTRUCT,
    &[
        Member::prototype(Intrinsic::NumberPrototype),
        Member::method(&NUMBER_IS_FINITE),
        Member::method(&IS_INTEGER),
        Member::method(&NUMBER_IS_NAN),
        Member::method(&IS_SAFE_INTEGER),
        Member::link("parseFloat", Intrinsic::ParseFloat),
        Member::link("parseInt", Intrinsic::ParseInt),
        Member::constant("MAX_VALUE", f64::MAX),
        Member::constant("MIN_VALUE", f64::from_bits(1)),
        Member::constant("NaN", f64::NAN),
        Member::constant("NEGATIVE_INFINITY", f64::NEG_INFINITY),
        Member::constant("POSITIVE_INFINITY", f64::INFINITY),
        Member::constant("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER as f64),
        Member::constant("MIN_SAFE_INTEGER", -(MAX_SAFE_INTEGER as f64)),
        Member::constant("EPSILON", f64::EPSILON),
    ],
);

static PROTOTYPE: ObjectSpec = ObjectSpec {
    base: Base::With(|cx, realm| {
        let parent = realm.intrinsic(cx, Intrinsic::ObjectPrototype);
        Object::wrapping(cx, Value::int32(0), parent)
    }),
    members: &[
        Member::link("constructor", Intrinsic::Number),
        Member::method(&TO_EXPONENTIAL),
        Member::method(&TO_FIXED),
        Member::method(&TO_PRECISION),
        Member::method(&TO_STRING),
        Member::method(&VALUE_OF),
        Member::method(&TO_LOCALE_STRING),
    ],
};

static PARSE_FLOAT: ObjectSpec = ObjectSpec::function(&parse::PARSE_FLOAT, &[]);
static PARSE_INT: ObjectSpec = ObjectSpec::function(&parse::PARSE_INT, &[]);

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::Number => &CONSTRUCTOR,
        Intrinsic::NumberPrototype => &PROTOTYPE,
        Intrinsic::ParseFloat => &PARSE_FLOAT,
        Intrinsic::ParseInt => &PARSE_INT,
        _ => return None,
    })
}

#[inline(always)]
fn convert(cx: &mut Cx, value: Value) -> JsResult<Value> {
    value.to_numeric(cx).map(|numeric| numeric.as_bigint().map_or(numeric, |bigint| bigint.to_f64().into()))
}

static CONVERT: &Shortcut =
    conversion!(Any, |cx, value| (!value.is_object() && !value.is_undefined()).then(|| convert(cx, value).ok())?);

#[builtin("Number", length = 1, constructor, inline = Shortcut(CONVERT))]
fn construct(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let number = args.all().first().map_or(Ok(Value::int32(0)), |&value| convert(cx, value))?;
    box_if_constructing(cx, args, number, Intrinsic::NumberPrototype)
}

#[builtin("isFinite", length = 1, inline = GlobalNumberTest(NumberTest::Finite))]
pub(crate) fn is_finite(cx: &mut Cx, _this: Value, value: Value) -> JsResult<bool> {
    value.to_number(cx).map(f64::is_finite)
}

#[builtin("isNaN", length = 1, inline = GlobalNumberTest(NumberTest::NaN))]
pub(crate) fn is_nan(cx: &mut Cx, _this: Value, value: Value) -> JsResult<bool> {
    value.to_number(cx).map(f64::is_nan)
}

#[builtin("isFinite", length = 1, inline = NumberTest(NumberTest::Finite))]
fn number_is_finite(_this: Value, value: Value) -> JsResult<bool> {
    Ok(value.as_number().is_some_and(f64::is_finite))
}

#[builtin("isNaN", length = 1, inline = NumberTest(NumberTest::NaN))]
fn number_is_nan(_this: Value, value: Value) -> JsResult<bool> {
    Ok(value.as_number().is_some_and(f64::is_nan))
}

/// `fract` would be a call.
#[inline(always)]
pub(crate) fn is_whole(x: f64) -> bool {
    if x.abs() <= MAX_SAFE_INTEGER as f64 { x as i64 as f64 == x } else { x.is_finite() }
}

#[builtin("isInteger", length = 1, inline = NumberTest(NumberTest::Integer))]
fn is_integer(_this: Value, value: Value) -> JsResult<bool> {
    Ok(value.is_int32() || value.as_number().is_some_and(is_whole))
}

#[builtin("isSafeInteger", length = 1, inline = NumberTest(NumberTest::SafeInteger))]
fn is_safe_integer(_this: Value, value: Value) -> JsResult<bool> {
    Ok(value.as_number().is_some_and(|x| x.abs() <= MAX_SAFE_INTEGER as f64 && x as i64 as f64 == x))
}

fn within(cx: &mut Cx, integer: f64, range: RangeInclusive<usize>, what: &str) -> JsResult<usize> {
    if integer >= 0.0 && range.contains(&(integer as usize)) {
        return Ok(integer as usize);
    }
    Err(cx.range_error(format_args!("{what} must be between {} and {}", range.start(), range.end())))
}

/// The argument of a number's or a BigInt's `toString`.
pub(crate) fn to_radix(cx: &mut Cx, radix: Value) -> JsResult<u32> {
    let radix = if radix.is_undefined() { 10.0 } else { radix.to_integer_or_infinity(cx)? };
    Ok(within(cx, radix, 2..=36, "toString() radix")? as u32)
}

#[builtin("toExponential", length = 1)]
fn to_exponential(cx: &mut Cx, this: Value, fraction_digits: Value) -> JsResult<JsString> {
    let x = this_primitive(cx, this, "Number.prototype.toExponential", Value::as_number)?;
    let count = fraction_digits.to_integer_or_infinity(cx)?;
    if !x.is_finite() {
        return Ok(number::to_string(cx, x));
    }
    let count = within(cx, count, 0..=100, "toExponential() argument")?;
    Ok(JsString::from_utf8(cx, &format::exponential(x, (!fraction_digits.is_undefined()).then_some(count + 1))))
}

#[builtin("toFixed", length = 1, leaf(String, on_number))]
fn to_fixed(cx: &mut Cx, this: Value, fraction_digits: Value) -> JsResult<JsString> {
    let x = this_primitive(cx, this, "Number.prototype.toFixed", Value::as_number)?;
    let count = fraction_digits.to_integer_or_infinity(cx)?;
    let count = within(cx, count, 0..=100, "toFixed() digits argument")?;
    Ok(JsString::from_utf8(cx, ryu_js::Buffer::new().format_to_fixed(x, count as u8)))
}

#[builtin("toPrecision", length = 1)]
fn to_precision(cx: &mut Cx, this: Value, precision: Value) -> JsResult<JsString> {
    let x = this_primitive(cx, this, "Number.prototype.toPrecision", Value::as_number)?;
    let count = precision.to_integer_or_infinity(cx)?;
    if precision.is_undefined() || !x.is_finite() {
        return Ok(number::to_string(cx, x));
    }
    let count = within(cx, count, 1..=100, "toPrecision() argument")?;
    Ok(JsString::from_utf8(cx, &format::precision(x, count)))
}

#[builtin("toString", length = 1, leaf(String, on_number))]
fn to_string(cx: &mut Cx, this: Value, radix: Value) -> JsResult<JsString> {
    let x = this_primitive(cx, this, "Number.prototype.toString", Value::as_number)?;
    let radix = to_radix(cx, radix)?;
    if radix == 10 || !x.is_finite() {
        return Ok(number::to_string(cx, x));
    }
    Ok(JsString::from_wtf8(cx, &format::in_radix(x, radix)))
}

#[builtin("toLocaleString")]
fn to_locale_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    let x = this_primitive(cx, this, "Number.prototype.toLocaleString", Value::as_number)?;
    Ok(JsString::from_utf8(cx, &format::for_people(x)))
}

#[builtin("valueOf")]
fn value_of(cx: &mut Cx, this: Value) -> JsResult<f64> {
    this_primitive(cx, this, "Number.prototype.valueOf", Value::as_number)
}
