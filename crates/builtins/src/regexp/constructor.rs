//! The `RegExp` constructor, with `escape` and the legacy properties that describe the last match.

use super::matcher::Matcher;
use super::{RegExpData, allocate, is_regexp, to_pattern};
use crate::common::subclass_target;
use crate::string::replacer::span;
use propfan_macros::builtin;
use propfan_vm::{
    Args, Cx, Internal, Intrinsic, JsResult, JsString, Kind, Member, ObjectSpec, StringBuilder, Value, key, number,
};
use std::ops::Range;

/// The accessor for the part of the last match's input that `$part` picks, given the spans and the length.
macro_rules! legacy {
    ($name:literal, $part:expr) => {{
        #[builtin($name)]
        fn read(cx: &mut Cx, this: Value) -> JsResult<JsString> {
            part_of_last_input(cx, this, $part)
        }
        Member::getter(&READ)
    }};
}

pub(super) static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &CONSTRUCT,
    &[
        Member::prototype(Intrinsic::RegExpPrototype),
        Member::accessor("input", &INPUT, Some(&SET_INPUT)),
        Member::accessor("$_", &INPUT, Some(&SET_INPUT)),
        legacy!("get lastMatch", |spans, _| span(spans, 0)),
        legacy!("get $&", |spans, _| span(spans, 0)),
        legacy!("get lastParen", last_paren),
        legacy!("get $+", last_paren),
        legacy!("get leftContext", left_context),
        legacy!("get $`", left_context),
        legacy!("get rightContext", right_context),
        legacy!("get $'", right_context),
        legacy!("get $1", |spans, _| span(spans, 1)),
        legacy!("get $2", |spans, _| span(spans, 2)),
        legacy!("get $3", |spans, _| span(spans, 3)),
        legacy!("get $4", |spans, _| span(spans, 4)),
        legacy!("get $5", |spans, _| span(spans, 5)),
        legacy!("get $6", |spans, _| span(spans, 6)),
        legacy!("get $7", |spans, _| span(spans, 7)),
        legacy!("get $8", |spans, _| span(spans, 8)),
        legacy!("get $9", |spans, _| span(spans, 9)),
        Member::method(&ESCAPE),
        crate::common::SPECIES,
    ],
);

#[builtin("RegExp", length = 2, constructor)]
fn construct(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (mut source, mut flags, callee) = (args.get(0), args.get(1), args.callee());
    let acts_as_regexp = is_regexp(cx, source)?;
    if args.new_target().is_none()
        && acts_as_regexp
        && flags.is_undefined()
        && source.get(cx, key!("constructor"))? == callee.into()
    {
        return Ok(source);
    }
    let mut same = None;
    if let Some(pattern) = source.cast::<Internal<RegExpData>>().map(|regexp| regexp.pattern.get()) {
        (source, same) = (pattern.source.get().into(), flags.is_undefined().then_some(pattern));
    } else if acts_as_regexp {
        (source, flags) = (
            source.get(cx, key!("source"))?,
            if flags.is_undefined() { source.get(cx, key!("flags"))? } else { flags },
        );
    }
    let subclass = subclass_target(args);
    let root = cx.shape_from_constructor(subclass, Intrinsic::RegExpPrototype, Kind::Internal)?;
    let pattern = same.map_or_else(|| to_pattern(cx, source, flags), Ok)?;
    Ok(allocate(cx, root, pattern, subclass.is_none()).into())
}

#[builtin("escape", length = 1)]
fn escape(cx: &mut Cx, _this: Value, text: Value) -> JsResult<JsString> {
    let string =
        text.as_string().ok_or_else(|| cx.type_error(format_args!("{} is not a string", text.describe(cx))))?;
    let mut out = StringBuilder::default();
    for decoded in char::decode_utf16(string.chars(cx).units()) {
        let is_space = |char: char| u16::try_from(char).is_ok_and(number::is_space);
        match decoded {
            Ok(char @ '\t'..='\r') => out.push_wtf8(&[b'\\', b"tnvfr"[char as usize - 9]]),
            Ok(char) if r"^$\.*+?()[]{}|/".contains(char) => out.push_wtf8(&[b'\\', char as u8]),
            Ok(char)
                if (out.is_empty() && char.is_ascii_alphanumeric())
                    || ",-=<>#&!%:;@~'`\"".contains(char)
                    || is_space(char) =>
            {
                let code = u32::from(char);
                out.push_str(&if code <= 0xFF { format!("\\x{code:02x}") } else { format!("\\u{code:04x}") });
            }
            Ok(char) => out.push_code_point(char.into()),
            Err(lone) => out.push_str(&format!("\\u{:04x}", lone.unpaired_surrogate())),
        }
    }
    out.finish(cx)
}

/// <https://github.com/tc39/proposal-regexp-legacy-features>: only the constructor itself has these properties.
fn legacy_state(cx: &mut Cx, this: Value) -> JsResult<&mut Matcher> {
    if this.as_object().is_some_and(|object| cx.realm().is(object, Intrinsic::RegExp)) {
        return Ok(cx.state());
    }
    Err(cx.type_error("The properties of the last match are only on RegExp itself"))
}

type Part = Option<Range<usize>>;

fn part_of_last_input(cx: &mut Cx, this: Value, part: fn(&[u32], usize) -> Part) -> JsResult<JsString> {
    let input = legacy_state(cx, this)?.last_input.get().unwrap_or_else(JsString::empty);
    let range = part(cx.state::<Matcher>().last_spans(), input.len());
    Ok(input.substring(cx, range.unwrap_or_default()))
}

fn last_paren(spans: &[u32], _: usize) -> Part {
    span(spans, (spans.len() / 2).max(2) - 1)
}

fn left_context(spans: &[u32], _: usize) -> Part {
    Some(0..span(spans, 0)?.start)
}

fn right_context(spans: &[u32], length: usize) -> Part {
    Some(span(spans, 0)?.end..length)
}

#[builtin("get input")]
fn input(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    let state = legacy_state(cx, this)?;
    Ok(state.assigned_input.get().or(state.last_input.get()).unwrap_or_else(JsString::empty))
}

#[builtin("set input", length = 1)]
fn set_input(cx: &mut Cx, this: Value, value: Value) -> JsResult<()> {
    legacy_state(cx, this)?;
    let string = value.to_js_string(cx)?;
    cx.state::<Matcher>().assigned_input.set(Some(string));
    Ok(())
}
