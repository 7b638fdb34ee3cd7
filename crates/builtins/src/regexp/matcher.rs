//! Compiled patterns, and what a runtime keeps between matches: scratch space, recent patterns and the last match.

use crate::string::code_point;
use crate::string::replacer::span;
use propfan_macros::Trace;
use propfan_regexp::{Abort, Flags, Regex, Scratch, Text};
use propfan_vm::{
    Attributes, Chars, Cx, Field, Gc, Interrupter, JsResult, JsString, Kind, Object, PropertyKey, Record, Root, Shape,
    State, Throw, Tracer, Value,
};
use smallvec::SmallVec;
use std::ops::Range;

/// The start and end of each capture.
pub(super) type Spans = SmallVec<[u32; 32]>;

#[derive(Trace)]
pub(crate) struct PatternData {
    pub source: Field<JsString>,
    /// The shape of `groups` objects, once one has been made.
    groups_shape: Field<Option<Shape>>,
    #[trace(skip)]
    pub regex: Regex,
}
pub(super) type Pattern = Gc<Record<PatternData>>;

const CACHED_PATTERNS: usize = 512;
/// About what a pattern comes to own outside the heap, for each unit of its source.
const BYTES_PER_UNIT: usize = 64;

#[derive(Default)]
pub(super) struct Matcher {
    scratch: Scratch,
    /// None until the first pattern is compiled.
    interrupter: Option<Interrupter>,
    /// By the hash of the source and flags.
    recent: Vec<Root<Option<Pattern>>>,
    /// Starts with the spans of the last successful match.
    spans: Vec<u32>,
    span_count: usize,
    pub last_input: Root<Option<JsString>>,
    /// `RegExp.input`, if it was assigned since the last match.
    pub assigned_input: Root<Option<JsString>>,
}

impl State for Matcher {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        // Patterns are old.
        if tracer.is_marking() {
            self.recent.iter().for_each(|pattern| pattern.trace(tracer));
        }
        self.last_input.trace(tracer);
        self.assigned_input.trace(tracer);
    }
}

impl Matcher {
    #[inline]
    pub fn last_spans(&self) -> &[u32] {
        &self.spans[..self.span_count]
    }

    #[cold]
    fn set_up(cx: &mut Cx) {
        let (space, interrupter, is_eager) = (cx.code_space(), cx.interrupter(), cx.options.eager_tier_up);
        let memory_limit = cx.options.memory_limit.min(1 << 29);
        let matcher = cx.state::<Matcher>();
        space.into_iter().for_each(|space| matcher.scratch.set_code_space(space));
        if is_eager {
            matcher.scratch.compile_eagerly();
        }
        matcher.scratch.set_memory_limit(memory_limit);
        matcher.interrupter = Some(interrupter);
        matcher.recent.resize_with(CACHED_PATTERNS, Root::default);
    }
}

#[inline(always)]
fn text(chars: Chars<'_>) -> Text<'_> {
    match chars {
        Chars::Latin1(units) => Text::Latin1(units),
        Chars::Utf16(units) => Text::Utf16(units),
    }
}

pub(super) fn compile(cx: &mut Cx, source: JsString, flags: Flags) -> JsResult<Pattern> {
    if cx.state::<Matcher>().interrupter.is_none() {
        Matcher::set_up(cx);
    }
    let slot = (source.hash(cx) ^ u32::from(flags.bits())) as usize % CACHED_PATTERNS;
    let known = cx.state::<Matcher>().recent[slot].get();
    if let Some(pattern) = known.filter(|known| known.regex.flags() == flags && known.source.get().equals(cx, source)) {
        return Ok(pattern);
    }
    let regex = Regex::new(text(source.chars(cx)), flags)
        .map_err(|error| cx.syntax_error(format_args!("Invalid regular expression: /{source}/{flags}: {error}")))?;
    let pattern =
        Record::fixed(cx, PatternData { source: JsString::empty().into(), groups_shape: Field::default(), regex });
    pattern.source.set(cx, source);
    cx.heap.add_old_external_bytes((source.len() + 16) * BYTES_PER_UNIT);
    cx.state::<Matcher>().recent[slot].set(Some(pattern));
    Ok(pattern)
}

#[cold]
fn aborted(cx: &mut Cx, abort: Abort) -> Throw {
    match (cx.poll(), abort) {
        (Err(throw), _) => throw,
        (_, Abort::TooLarge) => cx.syntax_error(abort),
        (_, Abort::Interrupted | Abort::OutOfMemory) => cx.range_error(abort),
    }
}

/// The spans of the last successful match.
#[inline]
pub(super) fn last_spans(cx: &mut Cx) -> Spans {
    Spans::from_slice(cx.state::<Matcher>().last_spans())
}

/// <https://tc39.es/ecma262/#sec-advancestringindex>
#[inline]
pub(super) fn advance(chars: Chars<'_>, index: usize, is_unicode: bool) -> usize {
    index + if is_unicode { code_point(chars, index).map_or(1, |(_, length)| length) } else { 1 }
}

impl PatternData {
    #[inline]
    pub fn has(&self, flag: Flags) -> bool {
        self.regex.flags().contains(flag)
    }

    /// The first match from `start`, or only there if `sticky`. It becomes the last match.
    #[inline]
    pub(super) fn find(
        &self,
        cx: &mut Cx,
        input: JsString,
        start: usize,
        sticky: bool,
    ) -> JsResult<Option<Range<usize>>> {
        let (chars, count) = (input.chars(cx), 2 * self.regex.capture_count());
        let Matcher { scratch, interrupter, spans, span_count, last_input, assigned_input, .. } = cx.state::<Matcher>();
        if spans.len() < count {
            spans.resize(count, 0);
        }
        let is_interrupted = || interrupter.as_ref().is_some_and(Interrupter::is_stop_requested);
        match self.regex.exec(scratch, text(chars), start, sticky, spans, &is_interrupted) {
            Ok(true) => {
                *span_count = count;
                last_input.set(Some(input));
                assigned_input.set(None);
                Ok(Some(spans[0] as usize..spans[1] as usize))
            }
            Ok(false) => Ok(None),
            Err(abort) => Err(aborted(cx, abort)),
        }
    }

    /// Calls `visit` with each match of a global search, while it is the last match.
    #[inline(always)]
    pub(super) fn for_each_match(
        &self,
        cx: &mut Cx,
        input: JsString,
        mut visit: impl FnMut(&mut Cx, Range<usize>) -> JsResult<()>,
    ) -> JsResult<()> {
        let mut start = 0;
        while let Some(found) = self.find(cx, input, start, self.has(Flags::STICKY))? {
            start = if found.is_empty() {
                advance(input.chars(cx), found.end, self.regex.flags().is_unicode())
            } else {
                found.end
            };
            visit(cx, found)?;
            cx.poll()?;
        }
        Ok(())
    }

    /// The object that maps each group's name to `value` of its capture's number; `undefined` if none has a name.
    #[inline]
    pub(super) fn groups(&self, cx: &mut Cx, spans: &[u32], value: &dyn Fn(&mut Cx, usize) -> Value) -> Value {
        if self.regex.named_groups().is_empty() { Value::UNDEFINED } else { self.named_groups(cx, spans, value).into() }
    }

    fn named_groups(&self, cx: &mut Cx, spans: &[u32], value: &dyn Fn(&mut Cx, usize) -> Value) -> Object {
        let names = self.regex.named_groups();
        let shape = self.groups_shape.get().unwrap_or_else(|| {
            let root = Shape::root_for(cx, None, Kind::Plain, names.len().min(32) as u8);
            let shape = names.iter().fold(root, |shape, group| {
                let key = PropertyKey::from_utf8(cx, &group.name);
                shape.with_key(cx, key, Attributes::DEFAULT)
            });
            self.groups_shape.set(cx, Some(shape));
            shape
        });
        let groups = Object::with_shape(cx, shape, &SmallVec::<[Value; 16]>::from_elem(Value::UNDEFINED, names.len()));
        for (slot, group) in (0..).zip(names) {
            if let Some(&index) = group.indices.iter().find(|&&index| span(spans, index as usize).is_some()) {
                let value = value(cx, index as usize);
                groups.slot(cx, slot).set(cx, value);
            }
        }
        groups
    }
}
