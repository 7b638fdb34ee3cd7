//! `match`, `replace` and `split` for an [untouched](super::untouched) regular expression.
//!
//! All the properties that the protocol would read are the builtin ones, so no script can see that no result arrays are
//! made. A replacer function may change that, but the protocol finds every match before the first call.

use super::RegExp;
use super::exec::{builtin_exec, run, set_last_index};
use super::matcher::{Pattern, advance};
use crate::string::replacer::{Match, Replacer};
use propfan_regexp::Flags;
use propfan_vm::{Array, Cx, JsResult, JsString, Object, StringBuilder};

pub(super) fn match_once(cx: &mut Cx, regexp: RegExp, input: JsString) -> JsResult<Option<Object>> {
    let pattern = regexp.pattern.get();
    if !pattern.has(Flags::GLOBAL) {
        return builtin_exec(cx, regexp, input);
    }
    set_last_index(cx, regexp, 0)?;
    let matches = Array::new(cx);
    pattern.for_each_match(cx, input, |cx, found| {
        let text = input.substring(cx, found);
        matches.push(cx, text)
    })?;
    Ok((!matches.is_empty()).then(|| matches.object()))
}

/// The last match, which was of `pattern` at `position`.
#[inline(always)]
fn last_match(cx: &mut Cx, pattern: Pattern, input: JsString, position: usize) -> Match<'static> {
    let captures = pattern.captures();
    Match { input, position, captures, groups: pattern.groups(cx, &|cx, index| captures.value(cx, input, index)) }
}

pub(super) fn replace(cx: &mut Cx, regexp: RegExp, input: JsString, replacer: Replacer) -> JsResult<JsString> {
    let pattern = regexp.pattern.get();
    if !pattern.has(Flags::GLOBAL) {
        let Some(range) = run(cx, regexp, input)? else { return Ok(input) };
        let found = last_match(cx, pattern, input, range.start);
        return replacer.splice(cx, &found, range.end);
    }
    set_last_index(cx, regexp, 0)?;
    let (chars, mut output, mut done) = (input.chars(cx), None, 0);
    pattern.for_each_match(cx, input, |cx, range| {
        let out = output.get_or_insert_with(|| StringBuilder::recycled(cx));
        out.push(chars.slice(done.min(range.start)..range.start));
        done = range.end;
        if let Replacer::Literal(text) = replacer {
            out.push_string(cx, text);
            return out.check(cx);
        }
        let found = last_match(cx, pattern, input, range.start);
        replacer.append(cx, &found, out)
    })?;
    let Some(mut out) = output else { return Ok(input) };
    out.push(chars.slice(done..chars.len()));
    out.finish(cx)
}

/// One search does the work of the protocol's sticky attempts at each position. `limit` is not zero.
pub(super) fn split(cx: &mut Cx, pattern: Pattern, input: JsString, limit: u32) -> JsResult<Array> {
    let (parts, length) = (Array::new(cx), input.len());
    if length == 0 && pattern.find(cx, input, 0, false)?.is_some() {
        return Ok(parts);
    }
    let (mut done, mut start) = (0, 0);
    while start < length
        && let Some(found) = pattern.find(cx, input, start, false)?.filter(|found| found.start < length)
    {
        cx.poll()?;
        if found.end == done {
            start = advance(input.chars(cx), start, pattern.regex.flags().is_unicode());
            continue;
        }
        let captures = pattern.captures();
        for index in 0..captures.count() {
            let part = if index == 0 {
                input.substring(cx, done..found.start.max(done)).into()
            } else {
                captures.value(cx, input, index)
            };
            parts.push(cx, part)?;
            if parts.len() == limit {
                return Ok(parts);
            }
        }
        (done, start) = (found.end, found.end);
    }
    let rest = input.substring(cx, done..length);
    parts.push(cx, rest)?;
    Ok(parts)
}
