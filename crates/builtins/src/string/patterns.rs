//! The methods of `String.prototype` that hand their work to a pattern object, or else do it with a string.

use super::nullish_receiver;
use super::replacer::{Captures, Match, Replacer};
use super::search::{find, find_unit};
use crate::array::elements::check_dense_length;
use crate::regexp::{self, is_regexp, protocol};
use propfan_macros::builtin;
use propfan_regexp::Flags;
use propfan_vm::{Array, Cx, JsResult, JsString, PropertyKey, StringBuilder, Value, key};

/// One of the methods of `RegExp.prototype` that have a symbol as their key.
struct Hook {
    method: &'static str,
    key: PropertyKey,
    builtin: fn(&mut Cx, Value, Value, Value) -> JsResult<Value>,
}

impl Hook {
    /// What the pattern's method returns, if it has one. `arguments` start with the receiver of the string method.
    #[inline(always)]
    fn call(&self, cx: &mut Cx, pattern: Value, arguments: &[Value]) -> JsResult<Option<Value>> {
        if arguments[0].is_nullish() {
            return Err(nullish_receiver(cx, self.method));
        }
        if !pattern.is_object() {
            return Ok(None);
        }
        if regexp::untouched(cx, pattern).is_some() {
            return (self.builtin)(cx, pattern, arguments[0], arguments.get(1).copied().unwrap_or_default()).map(Some);
        }
        pattern.get_method(cx, self.key)?.map(|method| method.call(cx, pattern, arguments)).transpose()
    }

    /// Calls the method of the pattern, or else of a regular expression made from it.
    #[inline(always)]
    fn call_or_create(&self, cx: &mut Cx, this: Value, pattern: Value, flags: Flags) -> JsResult<Value> {
        if let Some(result) = self.call(cx, pattern, &[this])? {
            return Ok(result);
        }
        let string = this.to_js_string(cx)?;
        Value::from(regexp::create(cx, pattern, flags)?).invoke(cx, self.key, &[string.into()])
    }
}

/// Throws if `pattern` is a regular expression without the `g` flag.
fn require_global(cx: &mut Cx, this: Value, pattern: Value, method: &str) -> JsResult<()> {
    let is_global = match regexp::untouched(cx, pattern) {
        Some(regexp) => regexp.flags().contains(Flags::GLOBAL),
        None if this.is_nullish() || !is_regexp(cx, pattern)? => true,
        None => {
            let flags = pattern.get(cx, key!("flags"))?;
            !flags.is_nullish() && find_unit(flags.to_js_string(cx)?.chars(cx), b'g'.into(), 0).is_some()
        }
    };
    if is_global {
        Ok(())
    } else {
        Err(cx.type_error(format_args!("String.prototype.{method} called with a non-global RegExp argument")))
    }
}

#[builtin("match", length = 1)]
pub(super) fn match_once(cx: &mut Cx, this: Value, pattern: Value) -> JsResult<Value> {
    let hook = Hook {
        method: "match",
        key: key!(@Match),
        builtin: |cx, this, string, _| protocol::match_once(cx, this, string),
    };
    hook.call_or_create(cx, this, pattern, Flags::NONE)
}

#[builtin("matchAll", length = 1)]
pub(super) fn match_all(cx: &mut Cx, this: Value, pattern: Value) -> JsResult<Value> {
    require_global(cx, this, pattern, "matchAll")?;
    let hook = Hook {
        method: "matchAll",
        key: key!(@MatchAll),
        builtin: |cx, this, string, _| protocol::match_all(cx, this, string),
    };
    hook.call_or_create(cx, this, pattern, Flags::GLOBAL)
}

#[builtin("search", length = 1)]
pub(super) fn search(cx: &mut Cx, this: Value, pattern: Value) -> JsResult<Value> {
    let hook = Hook {
        method: "search",
        key: key!(@Search),
        builtin: |cx, this, string, _| protocol::search(cx, this, string),
    };
    hook.call_or_create(cx, this, pattern, Flags::NONE)
}

#[inline(always)]
fn replace_matches(cx: &mut Cx, this: Value, pattern: Value, replacement: Value, all: bool) -> JsResult<Value> {
    let hook =
        Hook { method: if all { "replaceAll" } else { "replace" }, key: key!(@Replace), builtin: protocol::replace };
    if let Some(result) = hook.call(cx, pattern, &[this, replacement])? {
        return Ok(result);
    }
    let (input, needle) = (this.to_js_string(cx)?, pattern.to_js_string(cx)?);
    let replacer = Replacer::new(cx, replacement)?;
    let (chars, needle, matched) = (input.chars(cx), needle.chars(cx), [needle.into()]);
    let at = |position| Match { input, position, captures: Captures::Values(&matched), groups: Value::UNDEFINED };
    let Some(first) = find(chars, needle, 0) else { return Ok(input.into()) };
    if !all {
        return Ok(replacer.splice(cx, &at(first), first + needle.len())?.into());
    }
    let (mut out, mut done) = (StringBuilder::recycled(cx), 0);
    for position in std::iter::successors(Some(first), |last| find(chars, needle, last + needle.len().max(1))) {
        out.push(chars.slice(done..position));
        replacer.append(cx, &at(position), &mut out)?;
        done = position + needle.len();
    }
    out.push(chars.slice(done..chars.len()));
    Ok(out.finish(cx)?.into())
}

#[builtin("replace", length = 2)]
pub(super) fn replace(cx: &mut Cx, this: Value, pattern: Value, replacement: Value) -> JsResult<Value> {
    replace_matches(cx, this, pattern, replacement, false)
}

#[builtin("replaceAll", length = 2)]
pub(super) fn replace_all(cx: &mut Cx, this: Value, pattern: Value, replacement: Value) -> JsResult<Value> {
    require_global(cx, this, pattern, "replaceAll")?;
    replace_matches(cx, this, pattern, replacement, true)
}

#[builtin("split", length = 2)]
pub(super) fn split(cx: &mut Cx, this: Value, separator: Value, limit: Value) -> JsResult<Value> {
    if let Some(result) =
        (Hook { method: "split", key: key!(@Split), builtin: protocol::split }).call(cx, separator, &[this, limit])?
    {
        return Ok(result);
    }
    let (string, limit) = (this.to_js_string(cx)?, protocol::to_limit(cx, limit)?);
    let (needle, chars, parts) = (separator.to_js_string(cx)?.chars(cx), string.chars(cx), Array::new(cx));
    if needle.is_empty() {
        let count = chars.len().min(limit as usize);
        check_dense_length(cx, count as u64)?;
        cx.ensure_room(count * 8)?;
        let part = |cx: &mut Cx, index| JsString::from_unit(cx, chars.get(index).unwrap_or_default()).into();
        return Ok(Array::of_references(cx, count, part).into());
    }
    let mut next = Some(0);
    while let Some(start) = next.filter(|_| parts.len() < limit) {
        let end = if separator.is_undefined() { None } else { find(chars, needle, start) };
        let part = string.substring(cx, start..end.unwrap_or(chars.len()));
        parts.push(cx, part)?;
        cx.poll()?;
        next = end.map(|end| end + needle.len());
    }
    Ok(parts.into())
}
