//! Compiled patterns, and what a runtime keeps between matches: scratch space, recent patterns and the last match.

use crate::string::code_point;
use crate::string::replacer::{Captures, span};
use propfan_macros::Trace;
use propfan_regexp::{Abort, Flags, Regex, Scratch, Text};
use propfan_vm::{
    Attributes, Chars, Collection, Cx, Field, Gc, Interrupter, JsResult, JsString, Kind, Object, PropertyKey, Record,
    Root, Shape, State, Termination, Tracer, Value,
};
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Trace)]
pub(crate) struct PatternData {
    pub source: Field<JsString>,
    /// The shape of `groups` objects, once one has been made.
    groups_shape: Field<Option<Shape>>,
    #[trace(skip)]
    pub regex: Regex,
}
pub(super) type Pattern = Gc<Record<PatternData>>;

/// A match may use this many bytes to backtrack without asking what the memory limit has left.
const UNCOUNTED_STACK: usize = 1 << 20;
const MAX_STACK: usize = 1 << 29;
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
        self.scratch.last_match()
    }

    #[cold]
    fn set_up(cx: &mut Cx) {
        let (space, interrupter, is_eager) = (cx.code_space(), cx.interrupter(), cx.options.eager_tier_up);
        let matcher = cx.state::<Matcher>();
        space.into_iter().for_each(|space| matcher.scratch.set_code_space(space));
        if is_eager {
            matcher.scratch.compile_eagerly();
        }
        matcher.scratch.set_memory_limit(UNCOUNTED_STACK);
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
    cx.ensure_room(source.len() * BYTES_PER_UNIT)?;
    let regex = Regex::new(text(source.chars(cx)), flags)
        .map_err(|error| cx.syntax_error(format_args!("Invalid regular expression: /{source}/{flags}: {error}")))?;
    let pattern =
        Record::fixed(cx, PatternData { source: JsString::empty().into(), groups_shape: Field::default(), regex });
    pattern.source.set(cx, source);
    cx.heap.add_old_external_bytes((source.len() + 16) * BYTES_PER_UNIT);
    cx.state::<Matcher>().recent[slot].set(Some(pattern));
    Ok(pattern)
}

/// The range of a capture of the last successful match.
#[inline(always)]
pub(crate) fn last_span(cx: &mut Cx, index: usize) -> Option<Range<usize>> {
    span(cx.state::<Matcher>().last_spans(), index)
}

/// <https://tc39.es/ecma262/#sec-advancestringindex>
#[inline]
pub(super) fn advance(chars: Chars<'_>, index: usize, is_unicode: bool) -> usize {
    index + if is_unicode { code_point(chars, index).map_or(1, |(_, length)| length) } else { 1 }
}

enum Attempt {
    Found(u32, u32),
    Failed,
    Aborted(Abort),
}

impl PatternData {
    #[inline]
    pub fn has(&self, flag: Flags) -> bool {
        self.regex.flags().contains(flag)
    }

    /// The first match from `start`, or only there if `sticky`. It becomes the last match.
    #[inline(always)]
    pub(super) fn find(
        &self,
        cx: &mut Cx,
        input: JsString,
        start: usize,
        sticky: bool,
    ) -> JsResult<Option<Range<usize>>> {
        if input.ready_chars().is_some_and(|chars| self.regex.rules_out(text(chars), start, sticky)) {
            return Ok(None);
        }
        match self.attempt(cx, input, start, sticky) {
            Attempt::Found(start, end) => Ok(Some(start as usize..end as usize)),
            Attempt::Failed => Ok(None),
            Attempt::Aborted(abort) => self.retry(cx, input, start, sticky, abort),
        }
    }

    #[inline(never)]
    fn attempt(&self, cx: &mut Cx, input: JsString, start: usize, sticky: bool) -> Attempt {
        let chars = input.chars(cx);
        let Matcher { scratch, interrupter, last_input, assigned_input, .. } = cx.state::<Matcher>();
        let is_interrupted = || interrupter.as_ref().is_some_and(Interrupter::is_stop_requested);
        match self.regex.exec(scratch, text(chars), start, sticky, &is_interrupted) {
            Ok(true) => {
                last_input.set(Some(input));
                assigned_input.set(None);
                Attempt::Found(scratch.last_match()[0], scratch.last_match()[1])
            }
            Ok(false) => Attempt::Failed,
            Err(abort) => Attempt::Aborted(abort),
        }
    }

    /// Gives a match whose stack was too small all the room that the memory limit has left. Any other abort throws.
    #[cold]
    fn retry(
        &self,
        cx: &mut Cx,
        input: JsString,
        start: usize,
        sticky: bool,
        mut abort: Abort,
    ) -> JsResult<Option<Range<usize>>> {
        let mut is_collected = false;
        while abort == Abort::OutOfMemory {
            let room = cx.heap.limit().saturating_sub(cx.heap.used_bytes());
            cx.state::<Matcher>().scratch.set_memory_limit(room.min(MAX_STACK));
            let result = self.attempt(cx, input, start, sticky);
            cx.state::<Matcher>().scratch.set_memory_limit(UNCOUNTED_STACK);
            abort = match result {
                Attempt::Found(..) => return Ok(last_span(cx, 0)),
                Attempt::Failed => return Ok(None),
                Attempt::Aborted(abort) => abort,
            };
            if abort != Abort::OutOfMemory || room >= MAX_STACK {
                break;
            }
            if std::mem::replace(&mut is_collected, true) {
                return Err(cx.terminate(Termination::OutOfMemory));
            }
            cx.collect(Collection::Major);
        }
        cx.poll()?;
        Err(if abort == Abort::TooLarge { cx.syntax_error(abort) } else { cx.range_error(abort) })
    }

    /// The captures of the last match, which was of this pattern.
    #[inline(always)]
    pub(super) fn captures(&self) -> Captures<'static> {
        Captures::Last(self.regex.capture_count())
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

    /// For the last match, the object that maps each group's name to `value` of its capture's number;
    /// `undefined` if none has a name.
    #[inline]
    pub(super) fn groups(&self, cx: &mut Cx, value: &dyn Fn(&mut Cx, usize) -> Value) -> Value {
        if self.regex.named_groups().is_empty() { Value::UNDEFINED } else { self.named_groups(cx, value).into() }
    }

    fn named_groups(&self, cx: &mut Cx, value: &dyn Fn(&mut Cx, usize) -> Value) -> Object {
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
        let groups = Object::with_shape(
            cx,
            shape,
            &SmallVec::<Value, 16>::from_iter(std::iter::repeat_n(Value::UNDEFINED, names.len())),
        );
        for (slot, group) in (0..).zip(names) {
            if let Some(&index) = group.indices.iter().find(|&&index| last_span(cx, index as usize).is_some()) {
                let value = value(cx, index as usize);
                groups.slot(cx, slot).set(cx, value);
            }
        }
        groups
    }
}
