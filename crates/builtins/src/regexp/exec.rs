//! Running one match of a regular expression object, and the array that describes it.

use super::matcher::{Matcher, Pattern, last_span};
use super::{RegExp, RegExpData, has_first_shape, this_object, this_regexp};
use crate::guards::of_primitives;
use crate::string::replacer::span;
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

#[inline(always)]
pub(super) fn set_last_index(cx: &mut Cx, regexp: RegExp, index: usize) -> JsResult<()> {
    if !has_first_shape(cx, regexp) {
        return regexp.object().set(cx, key!("lastIndex"), index);
    }
    regexp.object().slot(cx, LAST_INDEX_SLOT).set_unbarriered(index.into());
    Ok(())
}

/// Whether a match starts at `lastIndex`, and moves it.
#[inline(always)]
fn goes_on(pattern: Pattern) -> bool {
    pattern.has(Flags::GLOBAL) || pattern.has(Flags::STICKY)
}

/// <https://tc39.es/ecma262/#sec-regexpbuiltinexec>, up to making the result.
#[inline(always)]
pub(super) fn run(cx: &mut Cx, regexp: RegExp, input: JsString) -> JsResult<Option<Range<usize>>> {
    let start = last_index(cx, regexp).to_length(cx)? as usize;
    let pattern = regexp.pattern.get();
    let goes_on = goes_on(pattern);
    let found = pattern.find(cx, input, if goes_on { start } else { 0 }, pattern.has(Flags::STICKY))?;
    if goes_on {
        set_last_index(cx, regexp, found.as_ref().map_or(0, |found| found.end))?;
    }
    Ok(found)
}

/// The result of the last match, which was of `pattern`.
#[inline(never)]
fn match_array(cx: &mut Cx, pattern: Pattern, input: JsString, position: usize) -> Object {
    let captures = pattern.captures();
    // SAFETY: only a match changes the spans, and making strings runs none.
    let spans = unsafe { &*std::ptr::from_ref(cx.state::<Matcher>().last_spans()) };
    let array = Array::of_references(
        cx,
        captures.count(),
        #[inline(always)]
        |cx, index| match span(spans, index) {
            Some(range) => input.substring(cx, range).into(),
            None => Value::UNDEFINED,
        },
    );
    let groups = pattern.groups(cx, &|_, index| array.values()[index]);
    let shape = cx.realm().special_shape(cx, SpecialShape::MatchResult, |cx| {
        let root = cx.root_shape(Intrinsic::ArrayPrototype, Kind::Array);
        [key!("index"), key!("input"), key!("groups")]
            .into_iter()
            .fold(root, |shape, key| shape.with_key(cx, key, Attributes::DEFAULT))
    });
    array.object().adopt_shape(cx, shape, &[position.into(), input.into(), groups]);
    if pattern.has(Flags::HAS_INDICES) {
        let indices = Array::of_references(cx, captures.count(), |cx, index| {
            last_span(cx, index)
                .map_or(Value::UNDEFINED, |range| Array::pair(cx, range.start.into(), range.end.into()).into())
        });
        let groups = pattern.groups(cx, &|_, index| indices.values()[index]);
        indices.object().put(cx, key!("groups"), groups, Attributes::DEFAULT);
        array.object().put(cx, key!("indices"), indices, Attributes::DEFAULT);
    }
    array.object()
}

#[inline(always)]
pub(super) fn builtin_exec(cx: &mut Cx, regexp: RegExp, input: JsString) -> JsResult<Option<Object>> {
    Ok(run(cx, regexp, input)?.map(|found| match_array(cx, regexp.pattern.get(), input, found.start)))
}

#[inline(always)]
fn has_builtin_exec(cx: &mut Cx, regexp: RegExp) -> bool {
    has_first_shape(cx, regexp) && cx.is_intact(Protector::RegExpExec)
}

/// What `RegExpExec` runs.
enum Exec {
    Builtin(RegExp),
    Custom(Object),
}

impl Exec {
    #[inline(always)]
    fn of(cx: &mut Cx, object: Object) -> JsResult<Exec> {
        if let Some(regexp) = object.cast::<Internal<RegExpData>>()
            && has_builtin_exec(cx, regexp)
        {
            return Ok(Exec::Builtin(regexp));
        }
        Exec::look_up(cx, object)
    }

    fn look_up(cx: &mut Cx, object: Object) -> JsResult<Exec> {
        let (regexp, method) = (object.into(), object.get_often(cx, key!("exec"))?);
        let is_custom = |method: &Object| {
            method.is_callable() && !(method.is_native(&EXEC) && method.own_realm() == Some(cx.realm()))
        };
        match method.as_object().filter(is_custom) {
            Some(method) => Ok(Exec::Custom(method)),
            None => this_regexp(cx, regexp, "exec").map(Exec::Builtin),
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

/// Whether a search runs no script and leaves `lastIndex` alone.
#[inline(always)]
fn is_stateless(cx: &mut Cx, this: Value, arguments: &[Value]) -> bool {
    let regexp = this.cast::<Internal<RegExpData>>().filter(|&regexp| has_builtin_exec(cx, regexp));
    regexp.is_some_and(|regexp| !goes_on(regexp.pattern.get()) && last_index(cx, regexp).is_number())
        && of_primitives(cx, this, arguments)
}

#[builtin("test", length = 1, leaf(Boolean, is_stateless))]
pub(super) fn test(cx: &mut Cx, this: Value, input: Value) -> JsResult<bool> {
    let (object, input) = (this_object(cx, this, "test")?, input.to_js_string(cx)?);
    Ok(match Exec::of(cx, object)? {
        Exec::Builtin(regexp) => run(cx, regexp, input)?.is_some(),
        Exec::Custom(method) => call_custom(cx, method, object, input)?.is_some(),
    })
}
