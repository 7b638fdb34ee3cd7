//! Running one match of a regular expression object, and the array that describes it.

use super::matcher::{Pattern, last_spans};
use super::{RegExp, RegExpData, has_first_shape, this_object, this_regexp};
use crate::string::replacer::{Captures, span};
use propfan_macros::builtin;
use propfan_regexp::Flags;
use propfan_vm::{
    Array, Attributes, Cx, Internal, Intrinsic, JsResult, JsString, Kind, Object, Protector, SpecialShape, Value, key,
};
use std::ops::Range;

/// `lastIndex` is the first property of every regular expression, and cannot be deleted.
const LAST_INDEX_SLOT: u32 = 0;

#[inline]
pub(super) fn last_index(cx: &Cx, regexp: RegExp) -> Value {
    regexp.object().slot(cx, LAST_INDEX_SLOT).get()
}

#[inline]
pub(super) fn set_last_index(cx: &mut Cx, regexp: RegExp, index: usize) -> JsResult<()> {
    if !has_first_shape(cx, regexp) {
        return regexp.object().set(cx, key!("lastIndex"), index);
    }
    regexp.object().slot(cx, LAST_INDEX_SLOT).set_unbarriered(index.into());
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-regexpbuiltinexec>, up to making the result.
#[inline]
pub(super) fn run(cx: &mut Cx, regexp: RegExp, input: JsString) -> JsResult<Option<Range<usize>>> {
    let start = last_index(cx, regexp).to_length(cx)? as usize;
    let pattern = regexp.pattern.get();
    if !pattern.has(Flags::GLOBAL) && !pattern.has(Flags::STICKY) {
        return pattern.find(cx, input, 0, false);
    }
    let found = pattern.find(cx, input, start, pattern.has(Flags::STICKY))?;
    set_last_index(cx, regexp, found.as_ref().map_or(0, |found| found.end))?;
    Ok(found)
}

#[inline(always)]
fn array_of(cx: &mut Cx, count: usize, element: impl Fn(&mut Cx, usize) -> Value) -> JsResult<Array> {
    let array = Array::with_capacity(cx, count);
    for index in 0..count {
        let value = element(cx, index);
        array.push(cx, value)?;
    }
    Ok(array)
}

/// The result of the last match, which was of `pattern`.
fn match_array(cx: &mut Cx, pattern: Pattern, input: JsString) -> JsResult<Object> {
    let spans = last_spans(cx);
    let captures = Captures::Spans(&spans);
    let array = array_of(cx, captures.count(), |cx, index| captures.value(cx, input, index))?;
    let groups = pattern.groups(cx, &spans, &|_, index| array.values()[index]);
    let shape = cx.realm().special_shape(cx, SpecialShape::MatchResult, |cx| {
        let root = cx.root_shape(Intrinsic::ArrayPrototype, Kind::Array);
        [key!("index"), key!("input"), key!("groups")]
            .into_iter()
            .fold(root, |shape, key| shape.with_key(cx, key, Attributes::DEFAULT))
    });
    array.object().adopt_shape(cx, shape, &[spans[0].into(), input.into(), groups]);
    if pattern.has(Flags::HAS_INDICES) {
        let indices = array_of(cx, captures.count(), |cx, index| {
            span(&spans, index).map_or(Value::UNDEFINED, |range| {
                Array::from_values(cx, &[range.start.into(), range.end.into()]).into()
            })
        })?;
        let groups = pattern.groups(cx, &spans, &|_, index| indices.values()[index]);
        indices.object().put(cx, key!("groups"), groups, Attributes::DEFAULT);
        array.object().put(cx, key!("indices"), indices, Attributes::DEFAULT);
    }
    Ok(array.object())
}

pub(super) fn builtin_exec(cx: &mut Cx, regexp: RegExp, input: JsString) -> JsResult<Option<Object>> {
    run(cx, regexp, input)?.map(|_| match_array(cx, regexp.pattern.get(), input)).transpose()
}

/// What `RegExpExec` runs.
enum Exec {
    Builtin(RegExp),
    Custom(Object),
}

impl Exec {
    #[inline]
    fn of(cx: &mut Cx, object: Object) -> JsResult<Exec> {
        let regexp = object.cast::<Internal<RegExpData>>();
        if let Some(regexp) =
            regexp.filter(|&regexp| has_first_shape(cx, regexp) && cx.is_intact(Protector::RegExpExec))
        {
            return Ok(Exec::Builtin(regexp));
        }
        let method = object.get(cx, key!("exec"))?;
        let is_custom = |method: &Object| {
            method.is_callable() && !(method.is_native(&EXEC) && method.own_realm() == Some(cx.realm()))
        };
        match method.as_object().filter(is_custom) {
            Some(method) => Ok(Exec::Custom(method)),
            None => this_regexp(cx, object.into(), "exec").map(Exec::Builtin),
        }
    }
}

fn call_custom(cx: &mut Cx, method: Object, object: Object, input: JsString) -> JsResult<Option<Object>> {
    let result = method.call(cx, object.into(), &[input.into()])?;
    if result.is_object() || result.is_null() {
        return Ok(result.as_object());
    }
    Err(cx.type_error(format_args!("{} is not an object or null", result.describe(cx))))
}

/// <https://tc39.es/ecma262/#sec-regexpexec>
pub(super) fn regexp_exec(cx: &mut Cx, object: Object, input: JsString) -> JsResult<Option<Object>> {
    cx.poll()?;
    match Exec::of(cx, object)? {
        Exec::Builtin(regexp) => builtin_exec(cx, regexp, input),
        Exec::Custom(method) => call_custom(cx, method, object, input),
    }
}

#[builtin("exec", length = 1)]
pub(super) fn exec(cx: &mut Cx, this: Value, input: Value) -> JsResult<Value> {
    let (regexp, input) = (this_regexp(cx, this, "exec")?, input.to_js_string(cx)?);
    Ok(builtin_exec(cx, regexp, input)?.map_or(Value::NULL, Value::from))
}

#[builtin("test", length = 1)]
pub(super) fn test(cx: &mut Cx, this: Value, input: Value) -> JsResult<bool> {
    let (object, input) = (this_object(cx, this, "test")?, input.to_js_string(cx)?);
    Ok(match Exec::of(cx, object)? {
        Exec::Builtin(regexp) => run(cx, regexp, input)?.is_some(),
        Exec::Custom(method) => call_custom(cx, method, object, input)?.is_some(),
    })
}
