//! Values on their way between scripts and WebAssembly.
//!
//! Numbers go straight to and from the raw slots of a call. References are rooted in a scope of the store first, since
//! making one may move the others.

use propfan_vm::{BigInt, Cx, JsResult, Throw, Value};
use smallvec::SmallVec;
use wasmtime::{Val, ValRaw, ValType};

use crate::errors::OrRangeError;
use crate::references;
use crate::store::Group;

/// As many values as nearly all calls have.
pub const USUAL_COUNT: usize = 12;

#[cold]
pub fn untransferable(cx: &mut Cx, ty: &dyn std::fmt::Display) -> Throw {
    cx.type_error(format_args!("A value of type {ty} cannot pass between WebAssembly and JavaScript"))
}

/// <https://webassembly.github.io/spec/js-api/#tovaluetype>
pub fn type_named(cx: &mut Cx, name: Value) -> JsResult<ValType> {
    Ok(match &*name.to_js_string(cx)?.to_string() {
        "i32" => ValType::I32,
        "i64" => ValType::I64,
        "f32" => ValType::F32,
        "f64" => ValType::F64,
        "v128" => ValType::V128,
        "externref" => ValType::EXTERNREF,
        "anyfunc" => ValType::FUNCREF,
        other => return Err(cx.type_error(format_args!("'{other}' is not a WebAssembly type"))),
    })
}

/// `ty` is no reference.
#[inline(always)]
pub fn lower_number(cx: &mut Cx, value: Value, ty: &ValType) -> JsResult<ValRaw> {
    Ok(match ty {
        ValType::I32 => ValRaw::i32(value.as_int32().map_or_else(|| value.to_int32(cx), Ok)?),
        ValType::I64 => ValRaw::u64(value.to_bigint(cx)?.low_bits()),
        ValType::F32 => ValRaw::f32((value.to_number(cx)? as f32).to_bits()),
        ValType::F64 => ValRaw::f64(value.to_number(cx)?.to_bits()),
        ValType::V128 | ValType::Ref(_) => return Err(untransferable(cx, ty)),
    })
}

/// `ty` is that of `raw`, and no reference.
#[inline(always)]
pub fn lift_number(cx: &mut Cx, raw: ValRaw, ty: &ValType) -> JsResult<Value> {
    Ok(match ty {
        ValType::I32 => raw.get_i32().into(),
        ValType::I64 => BigInt::from_i64(cx, raw.get_i64()).into(),
        ValType::F32 => f64::from(f32::from_bits(raw.get_f32())).into(),
        ValType::F64 => f64::from_bits(raw.get_f64()).into(),
        ValType::V128 | ValType::Ref(_) => return Err(untransferable(cx, ty)),
    })
}

/// <https://webassembly.github.io/spec/js-api/#towebassemblyvalue>, in a scope.
pub fn lower(cx: &mut Cx, group: Group, value: Value, ty: &ValType) -> JsResult<Val> {
    if let ValType::Ref(ty) = ty {
        return references::lower(cx, group, value, ty).map(Val::from);
    }
    let raw = lower_number(cx, value, ty)?;
    // SAFETY: the slot holds a number of this type.
    unsafe { Val::from_raw(group.store().context(), raw, ty.clone()) }.or_range_error(cx)
}

/// The same for an optional argument. <https://webassembly.github.io/spec/js-api/#defaultvalue>
pub fn lower_or_default(cx: &mut Cx, group: Group, value: Option<Value>, ty: &ValType) -> JsResult<Val> {
    match (value, Val::default_for_ty(ty)) {
        (None, Some(default)) if !ValType::eq(ty, &ValType::EXTERNREF) => Ok(default),
        _ => lower(cx, group, value.unwrap_or_default(), ty),
    }
}

/// <https://webassembly.github.io/spec/js-api/#tojsvalue>, in a scope.
pub fn lift(cx: &mut Cx, group: Group, value: Val) -> JsResult<Value> {
    let (raw, ty) = match value {
        Val::I32(number) => (ValRaw::i32(number), ValType::I32),
        Val::I64(number) => (ValRaw::i64(number), ValType::I64),
        Val::F32(bits) => (ValRaw::f32(bits), ValType::F32),
        Val::F64(bits) => (ValRaw::f64(bits), ValType::F64),
        other => {
            let reference = other.ref_().ok_or_else(|| untransferable(cx, &ValType::V128))?;
            return references::lift(cx, group, reference);
        }
    };
    lift_number(cx, raw, &ty)
}

/// Converts `value(i)` for each of the types, and hands it to `put`. Nothing may allocate in the store before the
/// slots are used. In a scope.
pub fn lower_all(
    cx: &mut Cx,
    group: Group,
    types: &[ValType],
    value: impl Fn(usize) -> Value,
    mut put: impl FnMut(usize, ValRaw),
) -> JsResult<()> {
    let mut rooted = SmallVec::<Val, USUAL_COUNT>::new();
    for (index, ty) in types.iter().enumerate() {
        rooted.push(lower(cx, group, value(index), ty)?);
    }
    for (index, value) in rooted.iter().enumerate() {
        put(index, value.to_raw(group.store().context()).or_range_error(cx)?);
    }
    Ok(())
}

/// Converts `slot(i)` for each of the types, and hands it to `put`. In a scope.
///
/// # Safety
/// The slots hold values of these types, and nothing has allocated in the store since they were written.
pub unsafe fn lift_all(
    cx: &mut Cx,
    group: Group,
    types: &[ValType],
    slot: impl Fn(usize) -> ValRaw,
    mut put: impl FnMut(&mut Cx, Value),
) -> JsResult<()> {
    let mut rooted = SmallVec::<Val, USUAL_COUNT>::new();
    for (index, ty) in types.iter().enumerate() {
        // SAFETY: the caller vouches for the slot.
        rooted.push(unsafe { Val::from_raw(group.store().context(), slot(index), ty.clone()) }.or_range_error(cx)?);
    }
    rooted.into_iter().try_for_each(|value| lift(cx, group, value).map(|value| put(cx, value)))
}
