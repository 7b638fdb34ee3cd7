//! What takes the place of a match, for every kind of `replace`.

use super::search::find_unit;
use crate::regexp::last_span;
use propfan_regexp::UNSET;
use propfan_vm::{Chars, Cx, JsResult, JsString, List, Object, PropertyKey, StringBuilder, Value};
use std::ops::Range;

/// The captures of a match, of which the first is the match itself.
#[derive(Clone, Copy)]
pub(crate) enum Captures<'a> {
    /// Those of the last match of a regular expression, with their number. Script that runs may replace them.
    Last(usize),
    /// Strings and `undefined`.
    Values(&'a [Value]),
}

/// The range of a capture that took part in the match.
#[inline]
pub(crate) fn span(spans: &[u32], index: usize) -> Option<Range<usize>> {
    let start = *spans.get(2 * index).filter(|&&start| start != UNSET)?;
    Some(start as usize..spans[2 * index + 1] as usize)
}

impl Captures<'_> {
    #[inline]
    pub fn count(self) -> usize {
        match self {
            Captures::Last(count) => count,
            Captures::Values(values) => values.len(),
        }
    }

    #[inline(always)]
    pub fn value(self, cx: &mut Cx, input: JsString, index: usize) -> Value {
        match self {
            Captures::Last(_) => match last_span(cx, index) {
                Some(range) => input.substring(cx, range).into(),
                None => Value::UNDEFINED,
            },
            Captures::Values(values) => values[index],
        }
    }

    /// Empty if the capture took no part.
    #[inline(always)]
    fn chars<'a>(self, cx: &mut Cx, input: JsString, index: usize) -> Chars<'a> {
        match self {
            Captures::Last(_) => input.chars(cx).slice(last_span(cx, index).unwrap_or_default()),
            Captures::Values(values) => values[index].as_string().unwrap_or_else(JsString::empty).chars(cx),
        }
    }
}

pub(crate) struct Match<'a> {
    pub input: JsString,
    pub position: usize,
    pub captures: Captures<'a>,
    /// The named captures, or `undefined`.
    pub groups: Value,
}

#[derive(Clone, Copy)]
pub(crate) enum Replacer {
    Function(Object),
    /// Text without a `$`.
    Literal(JsString),
    Template(JsString),
}

impl Replacer {
    #[inline]
    pub fn new(cx: &mut Cx, value: Value) -> JsResult<Replacer> {
        if let Some(function) = value.as_object().filter(|object| object.is_callable()) {
            return Ok(Replacer::Function(function));
        }
        let text = value.to_js_string(cx)?;
        Ok(if find_unit(text.chars(cx), b'$'.into(), 0).is_some() {
            Replacer::Template(text)
        } else {
            Replacer::Literal(text)
        })
    }

    /// Appends the replacement of `found`.
    #[inline]
    pub fn append(self, cx: &mut Cx, found: &Match<'_>, out: &mut StringBuilder) -> JsResult<()> {
        match self {
            Replacer::Function(function) => out.push(found.call(cx, function)?.chars(cx)),
            Replacer::Literal(text) => out.push_string(cx, text),
            Replacer::Template(template) => found.substitute(cx, template, out)?,
        }
        out.check(cx)?;
        cx.poll()
    }

    /// The input with only `found` replaced, which ends at `end`. The text around it is shared and not copied.
    pub fn splice(self, cx: &mut Cx, found: &Match<'_>, end: usize) -> JsResult<JsString> {
        let middle = match self {
            Replacer::Function(function) => found.call(cx, function)?,
            Replacer::Literal(text) => text,
            Replacer::Template(template) => {
                let mut out = StringBuilder::recycled(cx);
                found.substitute(cx, template, &mut out)?;
                out.finish(cx)?
            }
        };
        let (head, tail) =
            (found.input.substring(cx, 0..found.position), found.input.substring(cx, end..found.input.len()));
        head.concat(cx, middle)?.concat(cx, tail)
    }
}

impl Match<'_> {
    fn call(&self, cx: &mut Cx, function: Object) -> JsResult<JsString> {
        let count = self.captures.count();
        if count == 1 && self.groups.is_undefined() {
            let arguments = [self.captures.value(cx, self.input, 0), self.position.into(), self.input.into()];
            return function.call_back(cx, Value::UNDEFINED, arguments)?.to_js_string(cx);
        }
        let argument = |cx: &mut Cx, index: usize| match index.checked_sub(count) {
            None => self.captures.value(cx, self.input, index),
            Some(after) => [self.position.into(), self.input.into(), self.groups][after],
        };
        let (mut few, total) = ([Value::UNDEFINED; 12], count + if self.groups.is_undefined() { 2 } else { 3 });
        let arguments = if total <= few.len() {
            (0..total).for_each(|index| few[index] = argument(cx, index));
            &few[..total]
        } else {
            cx.check_argument_count(total)?;
            let many = List::new(cx);
            for index in 0..total {
                let value = argument(cx, index);
                many.push(cx, value);
            }
            many.values()
        };
        function.call(cx, Value::UNDEFINED, arguments)?.to_js_string(cx)
    }

    /// <https://tc39.es/ecma262/#sec-getsubstitution>
    fn substitute(&self, cx: &mut Cx, template: JsString, out: &mut StringBuilder) -> JsResult<()> {
        let (template, input, count) = (template.chars(cx), self.input.chars(cx), self.captures.count());
        let groups = if self.groups.is_undefined() { None } else { Some(self.groups.to_object(cx)?) };
        let byte = |at: usize| u8::try_from(template.get(at)?).ok();
        let digit = |at: usize| byte(at).filter(u8::is_ascii_digit).map(|digit| usize::from(digit - b'0'));
        // Looked for only while there is one, so that many `$<` cost one search.
        let (mut done, mut may_close) = (0, groups.is_some());
        while let Some(at) = find_unit(template, b'$'.into(), done) {
            out.push(template.slice(done..at));
            let dollar = template.slice(at..at + 1);
            let (text, length) = match (byte(at + 1), digit(at + 1)) {
                (Some(b'$'), _) => (dollar, 2),
                (Some(b'&'), _) => (self.captures.chars(cx, self.input, 0), 2),
                (Some(b'`'), _) => (input.slice(0..self.position), 2),
                (Some(b'\''), _) => {
                    let end = self.position + self.captures.chars(cx, self.input, 0).len();
                    (input.slice(end.min(input.len())..input.len()), 2)
                }
                (_, Some(first)) => {
                    let long = digit(at + 2).map(|second| first * 10 + second).filter(|&index| index < count);
                    let (index, length) = long.map_or((first, 2), |index| (index, 3));
                    if (1..count).contains(&index) {
                        (self.captures.chars(cx, self.input, index), length)
                    } else {
                        (dollar, 1)
                    }
                }
                (Some(b'<'), _) if may_close => match groups.zip(find_unit(template, b'>'.into(), at)) {
                    Some((groups, close)) => {
                        let key = PropertyKey::from_chars(cx, template.slice(at + 2..close));
                        let capture = groups.get(cx, key)?;
                        let text = if capture.is_undefined() { JsString::empty() } else { capture.to_js_string(cx)? };
                        (text.chars(cx), close + 1 - at)
                    }
                    None => {
                        may_close = false;
                        (dollar, 1)
                    }
                },
                _ => (dollar, 1),
            };
            out.push(text);
            out.check(cx)?;
            done = at + length;
        }
        out.push(template.slice(done..template.len()));
        Ok(())
    }
}
