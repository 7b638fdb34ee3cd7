//! The methods of `RegExp.prototype` that strings call, for any object that acts like a regular expression.

use super::exec::{regexp_exec, set_last_index};
use super::matcher::advance;
use super::{direct, instantiate, this_object, untouched};
use crate::common::{object_or_null, require_slots};
use crate::iterator;
use crate::string::replacer::{Captures, Match, Replacer};
use crate::string::search::find_unit;
use propfan_macros::{Trace, builtin};
use propfan_regexp::Flags;
use propfan_vm::{
    Array, Class, Cx, Field, Internal, Intrinsic, JsResult, JsString, List, Member, NativeSpec, Object, ObjectSpec,
    Step, StringBuilder, Value, key,
};

/// The value of a `flags` property.
#[derive(Clone, Copy)]
struct Letters(JsString);

impl Letters {
    fn of(cx: &mut Cx, object: Object) -> JsResult<Letters> {
        object.get(cx, key!("flags"))?.to_js_string(cx).map(Letters)
    }

    fn has(self, cx: &mut Cx, letter: u8) -> bool {
        find_unit(self.0.chars(cx), letter.into(), 0).is_some()
    }

    fn is_unicode(self, cx: &mut Cx) -> bool {
        self.has(cx, b'u') || self.has(cx, b'v')
    }
}

fn species(cx: &mut Cx, object: Object) -> JsResult<Object> {
    Ok(object.species_constructor(cx)?.unwrap_or_else(|| cx.intrinsic(Intrinsic::RegExp)))
}

fn last_index(cx: &mut Cx, object: Object) -> JsResult<usize> {
    Ok(object.get(cx, key!("lastIndex"))?.to_length(cx)? as usize)
}

/// The next result of a global search, and its text. An empty match moves `lastIndex` on.
fn next_match(cx: &mut Cx, object: Object, input: JsString, is_unicode: bool) -> JsResult<Option<(Object, JsString)>> {
    let Some(result) = regexp_exec(cx, object, input)? else { return Ok(None) };
    let text = result.get_index(cx, 0)?.to_js_string(cx)?;
    if text.is_empty() {
        let next = advance(input.chars(cx), last_index(cx, object)?, is_unicode);
        object.set(cx, key!("lastIndex"), next)?;
    }
    Ok(Some((result, text)))
}

#[builtin("[Symbol.match]", length = 1)]
pub(crate) fn match_once(cx: &mut Cx, this: Value, input: Value) -> JsResult<Value> {
    let (object, input) = (this_object(cx, this, "[Symbol.match]")?, input.to_js_string(cx)?);
    if let Some(regexp) = untouched(cx, this) {
        return direct::match_once(cx, regexp, input).map(object_or_null);
    }
    let letters = Letters::of(cx, object)?;
    if !letters.has(cx, b'g') {
        return regexp_exec(cx, object, input).map(object_or_null);
    }
    object.set(cx, key!("lastIndex"), 0)?;
    let (matches, is_unicode) = (Array::new(cx), letters.is_unicode(cx));
    while let Some((_, text)) = next_match(cx, object, input, is_unicode)? {
        matches.push(cx, text)?;
    }
    Ok(object_or_null((!matches.is_empty()).then(|| matches.object())))
}

#[builtin("[Symbol.replace]", length = 2)]
pub(crate) fn replace(cx: &mut Cx, this: Value, input: Value, replacement: Value) -> JsResult<Value> {
    let (object, input) = (this_object(cx, this, "[Symbol.replace]")?, input.to_js_string(cx)?);
    let replacer = Replacer::new(cx, replacement)?;
    match untouched(cx, this) {
        Some(regexp) => direct::replace(cx, regexp, input, replacer),
        None => replace_results(cx, object, input, replacer),
    }
    .map(Value::from)
}

fn replace_results(cx: &mut Cx, object: Object, input: JsString, replacer: Replacer) -> JsResult<JsString> {
    let (letters, results) = (Letters::of(cx, object)?, Array::new(cx));
    if letters.has(cx, b'g') {
        object.set(cx, key!("lastIndex"), 0)?;
        let is_unicode = letters.is_unicode(cx);
        while let Some((result, _)) = next_match(cx, object, input, is_unicode)? {
            results.push(cx, result)?;
        }
    } else if let Some(result) = regexp_exec(cx, object, input)? {
        results.push(cx, result)?;
    }
    let (chars, mut out, mut done) = (input.chars(cx), StringBuilder::default(), 0);
    for result in results.fields().iter().filter_map(|result| result.get().as_object()) {
        let count = result.length_of_array_like(cx)?;
        cx.check_argument_count(count as usize)?;
        let matched = result.get_index(cx, 0)?.to_js_string(cx)?;
        let position = (result.get(cx, key!("index"))?.to_integer_or_infinity(cx)? as usize).min(chars.len());
        let captures = List::from_values(cx, &[matched.into()]);
        for index in 1..count {
            let capture = result.get_index(cx, index)?;
            let capture = if capture.is_undefined() { capture } else { capture.to_js_string(cx)?.into() };
            captures.push(cx, capture);
        }
        let groups = result.get(cx, key!("groups"))?;
        if groups.is_null() && !matches!(replacer, Replacer::Function(_)) {
            groups.to_object(cx)?;
        }
        let found = Match { input, position, captures: Captures::Values(captures.values()), groups };
        if position < done {
            replacer.append(cx, &found, &mut StringBuilder::default())?;
            continue;
        }
        out.push(chars.slice(done..position));
        replacer.append(cx, &found, &mut out)?;
        done = position + matched.len();
    }
    out.push(chars.slice(done.min(chars.len())..chars.len()));
    out.finish(cx)
}

#[builtin("[Symbol.search]", length = 1)]
pub(crate) fn search(cx: &mut Cx, this: Value, input: Value) -> JsResult<Value> {
    let (object, input) = (this_object(cx, this, "[Symbol.search]")?, input.to_js_string(cx)?);
    if let Some(pattern) = untouched(cx, this).map(|regexp| regexp.pattern.get()) {
        return Ok(pattern
            .find(cx, input, 0, pattern.has(Flags::STICKY))?
            .map_or(Value::int32(-1), |found| found.start.into()));
    }
    let exchange = |cx: &mut Cx, wanted: Value| {
        let current = object.get(cx, key!("lastIndex"))?;
        if !current.same_value(cx, wanted) {
            object.set(cx, key!("lastIndex"), wanted)?;
        }
        Ok(current)
    };
    let previous = exchange(cx, Value::int32(0))?;
    let result = regexp_exec(cx, object, input)?;
    exchange(cx, previous)?;
    result.map_or(Ok(Value::int32(-1)), |result| result.get(cx, key!("index")))
}

/// The most parts that `split` may return.
pub(crate) fn to_limit(cx: &mut Cx, limit: Value) -> JsResult<u32> {
    if limit.is_undefined() { Ok(u32::MAX) } else { limit.to_uint32(cx) }
}

#[builtin("[Symbol.split]", length = 2)]
pub(crate) fn split(cx: &mut Cx, this: Value, input: Value, limit: Value) -> JsResult<Value> {
    let (object, input) = (this_object(cx, this, "[Symbol.split]")?, input.to_js_string(cx)?);
    if let Some(regexp) = untouched(cx, this).filter(|_| !limit.is_object()) {
        let limit = to_limit(cx, limit)?;
        return Ok(
            if limit == 0 { Array::new(cx) } else { direct::split(cx, regexp.pattern.get(), input, limit)? }.into()
        );
    }
    let (constructor, letters) = (species(cx, object)?, Letters::of(cx, object)?);
    let sticky = if letters.has(cx, b'y') { letters.0 } else { letters.0.concat(cx, JsString::from_byte(b'y'))? };
    let splitter = constructor.construct(cx, &[this, sticky.into()], constructor)?;
    let (parts, limit, length) = (Array::new(cx), to_limit(cx, limit)?, input.len());
    if limit == 0 || (length == 0 && regexp_exec(cx, splitter, input)?.is_some()) {
        return Ok(parts.into());
    }
    let (mut done, mut start) = (0, 0);
    while start < length {
        splitter.set(cx, key!("lastIndex"), start)?;
        let result = regexp_exec(cx, splitter, input)?;
        let end = if result.is_some() { last_index(cx, splitter)?.min(length) } else { done };
        let Some(result) = result.filter(|_| end != done) else {
            start = advance(input.chars(cx), start, letters.is_unicode(cx));
            continue;
        };
        let part = input.substring(cx, done..start);
        parts.push(cx, part)?;
        if parts.len() < limit {
            for index in (1..result.length_of_array_like(cx)?).take((limit - parts.len()) as usize) {
                let capture = result.get_index(cx, index)?;
                parts.push(cx, capture)?;
                cx.poll()?;
            }
        }
        if parts.len() == limit {
            return Ok(parts.into());
        }
        (done, start) = (end, end);
    }
    let rest = input.substring(cx, done..length);
    parts.push(cx, rest)?;
    Ok(parts.into())
}

pub(super) static ITERATOR_PROTOTYPE: ObjectSpec =
    iterator::prototype(&[Member::method(&NEXT), Member::to_string_tag("RegExp String Iterator")]);

#[derive(Trace)]
struct MatchIterator {
    /// None once it is done.
    matcher: Field<Option<Object>>,
    input: Field<JsString>,
    is_global: bool,
    is_unicode: bool,
}

impl Class for MatchIterator {
    const NAME: &'static str = "RegExp String Iterator";
    const STEP: Option<(&'static NativeSpec, Step)> = Some((&NEXT, |cx, object| step(cx, object.into())));
}

#[builtin("[Symbol.matchAll]", length = 1)]
pub(crate) fn match_all(cx: &mut Cx, this: Value, input: Value) -> JsResult<Value> {
    let (object, input) = (this_object(cx, this, "[Symbol.matchAll]")?, input.to_js_string(cx)?);
    let (matcher, is_global, is_unicode) = if let Some(regexp) = untouched(cx, this) {
        let (copy, start) = (instantiate(cx, regexp.pattern.get()), last_index(cx, object)?);
        set_last_index(cx, copy, start)?;
        (copy.object(), regexp.flags().contains(Flags::GLOBAL), regexp.flags().is_unicode())
    } else {
        let (constructor, letters) = (species(cx, object)?, Letters::of(cx, object)?);
        let (copy, start) =
            (constructor.construct(cx, &[this, letters.0.into()], constructor)?, last_index(cx, object)?);
        copy.set(cx, key!("lastIndex"), start)?;
        (copy, letters.has(cx, b'g'), letters.is_unicode(cx))
    };
    let iterator = MatchIterator { matcher: Some(matcher).into(), input: input.into(), is_global, is_unicode };
    Ok(Internal::new(cx, Intrinsic::RegExpStringIteratorPrototype, iterator).into())
}

fn step(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let iterator = require_slots::<MatchIterator>(cx, this, "RegExp String Iterator.prototype.next")?;
    let Some(matcher) = iterator.matcher.get() else { return Ok(Value::HOLE) };
    let result = match iterator.is_global {
        true => next_match(cx, matcher, iterator.input.get(), iterator.is_unicode)?.map(|(result, _)| result),
        false => regexp_exec(cx, matcher, iterator.input.get())?,
    };
    if result.is_none() || !iterator.is_global {
        iterator.matcher.set_unbarriered(None);
    }
    Ok(result.map_or(Value::HOLE, Value::from))
}

#[builtin("next")]
fn next(cx: &mut Cx, this: Value) -> JsResult<Value> {
    step(cx, this).map(|value| iterator::step_result(cx, value))
}
