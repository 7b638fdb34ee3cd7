//! <https://tc39.es/ecma262/#sec-bigint-objects>

use crate::common::{conversion, this_primitive};
use crate::guards::of_primitives;
use crate::number::{format, is_whole, to_radix};
use propfan_macros::builtin;
use propfan_vm::{Args, BigInt, Cx, Intrinsic, JsResult, JsString, Member, ObjectSpec, Preferred, Shortcut, Value};

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &CONSTRUCT,
    &[Member::prototype(Intrinsic::BigIntPrototype), Member::method(&AS_UINT_N), Member::method(&AS_INT_N)],
);

static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::BigInt),
    Member::method(&TO_LOCALE_STRING),
    Member::method(&TO_STRING),
    Member::method(&VALUE_OF),
    Member::to_string_tag("BigInt"),
]);

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::BigInt => &CONSTRUCTOR,
        Intrinsic::BigIntPrototype => &PROTOTYPE,
        _ => return None,
    })
}

static CONVERT: &Shortcut =
    conversion!(Any, |cx, value| (!value.is_object()).then(|| convert(cx, value).ok().map(Value::from))?);

#[builtin("BigInt", length = 1, constructor, inline = Shortcut(CONVERT))]
fn construct(cx: &mut Cx, args: Args) -> JsResult<BigInt> {
    if args.new_target().is_some() {
        return Err(cx.type_error("BigInt is not a constructor"));
    }
    let primitive = args.get(0).to_primitive(cx, Preferred::Number)?;
    convert(cx, primitive)
}

#[inline(always)]
fn convert(cx: &mut Cx, primitive: Value) -> JsResult<BigInt> {
    match (primitive.as_int32(), primitive.as_number()) {
        (Some(int), _) => Ok(BigInt::from_i64(cx, int.into())),
        (_, Some(x)) if is_whole(x) => Ok(BigInt::new(cx, BigInt::truncating(x))),
        (_, Some(_)) => {
            let shown = primitive.describe(cx);
            Err(cx.range_error(format_args!(
                "The number {shown} cannot be converted to a BigInt because it is not an integer"
            )))
        }
        _ => primitive.to_bigint(cx),
    }
}

/// The lowest `bits` of a BigInt in two's complement.
fn wrap(cx: &mut Cx, bits: Value, bigint: Value, is_signed: bool) -> JsResult<BigInt> {
    let (bits, bigint) = (bits.to_index(cx, "number of bits")? as usize, bigint.to_bigint(cx)?);
    bigint.wrap(cx, bits, is_signed)
}

#[builtin("asIntN", length = 2, leaf(Any, of_primitives))]
fn as_int_n(cx: &mut Cx, _this: Value, bits: Value, bigint: Value) -> JsResult<BigInt> {
    wrap(cx, bits, bigint, true)
}

#[builtin("asUintN", length = 2, leaf(Any, of_primitives))]
fn as_uint_n(cx: &mut Cx, _this: Value, bits: Value, bigint: Value) -> JsResult<BigInt> {
    wrap(cx, bits, bigint, false)
}

#[builtin("toLocaleString")]
fn to_locale_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    let bigint = this_primitive(cx, this, "BigInt.prototype.toLocaleString", Value::as_bigint)?;
    JsString::check_length(cx, bigint.bits() / 2)?;
    Ok(JsString::from_utf8(cx, &format::grouped(&bigint.to_ibig().to_string())))
}

#[builtin("toString")]
fn to_string(cx: &mut Cx, this: Value, radix: Value) -> JsResult<JsString> {
    let bigint = this_primitive(cx, this, "BigInt.prototype.toString", Value::as_bigint)?;
    let radix = to_radix(cx, radix)?;
    JsString::check_length(cx, bigint.bits() / radix.ilog2() as usize + 2)?;
    Ok(JsString::from_utf8(cx, &bigint.to_ibig().in_radix(radix as _).to_string()))
}

#[builtin("valueOf")]
fn value_of(cx: &mut Cx, this: Value) -> JsResult<BigInt> {
    this_primitive(cx, this, "BigInt.prototype.valueOf", Value::as_bigint)
}
