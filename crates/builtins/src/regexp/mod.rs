//! <https://tc39.es/ecma262/#sec-regexp-regular-expression-objects>: the objects, and their flags and source.

mod constructor;
mod direct;
mod exec;
mod matcher;
pub(crate) mod protocol;

use crate::common::incompatible_receiver;
use matcher::Pattern;
pub(crate) use matcher::last_span;
use propfan_macros::{Trace, builtin};
use propfan_regexp::Flags;
use propfan_vm::{
    Attributes, Chars, Class, Cx, Field, Gc, Internal, Intrinsic, JsResult, JsString, Kind, Member, Object, ObjectSpec,
    Protector, Realm, Scope, Shape, SpecialShape, StringBuilder, Throw, Value, WellKnown, key,
};

/// The getter of one flag.
macro_rules! flag {
    ($name:literal, $flag:ident) => {{
        #[builtin($name)]
        fn has(cx: &mut Cx, this: Value) -> JsResult<Value> {
            Ok(regexp_or_prototype(cx, this, &$name["get ".len()..])?
                .map_or(Value::UNDEFINED, |regexp| regexp.flags().contains(Flags::$flag).into()))
        }
        Member::getter(&HAS)
    }};
}

static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::RegExp),
    Member::method(&exec::EXEC),
    flag!("get dotAll", DOT_ALL),
    Member::getter(&FLAGS),
    flag!("get global", GLOBAL),
    flag!("get hasIndices", HAS_INDICES),
    flag!("get ignoreCase", IGNORE_CASE),
    flag!("get multiline", MULTILINE),
    Member::getter(&SOURCE),
    flag!("get sticky", STICKY),
    flag!("get unicode", UNICODE),
    flag!("get unicodeSets", UNICODE_SETS),
    Member::method(&COMPILE),
    Member::method(&TO_STRING),
    Member::method(&exec::TEST),
    Member::method(&protocol::MATCH_ONCE).under(WellKnown::Match),
    Member::method(&protocol::MATCH_ALL).under(WellKnown::MatchAll),
    Member::method(&protocol::REPLACE).under(WellKnown::Replace),
    Member::method(&protocol::SEARCH).under(WellKnown::Search),
    Member::method(&protocol::SPLIT).under(WellKnown::Split),
]);

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::RegExp => &constructor::CONSTRUCTOR,
        Intrinsic::RegExpPrototype => &PROTOTYPE,
        Intrinsic::RegExpStringIteratorPrototype => &protocol::ITERATOR_PROTOTYPE,
        _ => return None,
    })
}

/// The internal slots of a regular expression.
#[derive(Trace)]
pub struct RegExpData {
    pattern: Field<Pattern>,
    /// The realm whose `compile` may change it; none for an instance of a subclass.
    legacy_realm: Field<Option<Realm>>,
}
pub type RegExp = Gc<Internal<RegExpData>>;

impl Class for RegExpData {
    const NAME: &'static str = "RegExp";
}

impl RegExpData {
    #[inline]
    pub fn flags(&self) -> Flags {
        self.pattern.get().regex.flags()
    }

    /// <https://tc39.es/ecma262/#sec-escaperegexppattern>
    pub fn source(&self, cx: &mut Cx) -> JsResult<JsString> {
        let source = self.pattern.get().source.get();
        let may_need_escape = |unit: u16| matches!(unit, 0x2F | 0x0A | 0x0D | 0x2028 | 0x2029);
        if !source.is_empty() && !source.chars(cx).units().any(may_need_escape) {
            return Ok(source);
        }
        let (mut out, mut is_escaped, mut is_in_class) = (StringBuilder::with_capacity(source.len()), false, false);
        for unit in source.chars(cx).units() {
            let char = char::from_u32(unit.into()).unwrap_or_default();
            let escape = match char {
                '/' if !is_in_class => Some("/"),
                '\n' => Some("n"),
                '\r' => Some("r"),
                '\u{2028}' => Some("u2028"),
                '\u{2029}' => Some("u2029"),
                _ => None,
            };
            match escape {
                Some(escape) => {
                    [if is_escaped { "" } else { "\\" }, escape].into_iter().for_each(|text| out.push_str(text))
                }
                None => out.push_unit(unit),
            }
            if !is_escaped && matches!(char, '[' | ']') {
                is_in_class = char == '[';
            }
            is_escaped = !is_escaped && char == '\\';
        }
        if out.is_empty() {
            out.push_str("(?:)");
        }
        if out.chars() == source.chars(cx) { Ok(source) } else { out.finish(cx) }
    }
}

fn with_last_index(cx: &mut Cx, root: Shape) -> Shape {
    root.with_key(cx, key!("lastIndex"), Attributes::WRITABLE)
}

/// The shape of the current realm's regular expressions, until a script changes one.
#[inline(always)]
fn first_shape(cx: &mut Cx) -> Shape {
    cx.realm().special_shape(cx, SpecialShape::RegExp, |cx| {
        let root = cx.root_shape(Intrinsic::RegExpPrototype, Kind::Internal);
        with_last_index(cx, root)
    })
}

#[inline(always)]
fn has_first_shape(cx: &mut Cx, regexp: RegExp) -> bool {
    regexp.object().shape_id() == first_shape(cx).id()
}

/// The value, if it is a regular expression whose methods and flags are all the builtin ones, and whose `lastIndex`
/// runs no script when it is read.
#[inline(always)]
pub(crate) fn untouched(cx: &mut Cx, value: Value) -> Option<RegExp> {
    let regexp = value.cast()?;
    (has_first_shape(cx, regexp) && exec::last_index(cx, regexp).is_number() && cx.is_intact(Protector::RegExpProtocol))
        .then_some(regexp)
}

#[inline(always)]
fn allocate(cx: &mut Cx, root: Shape, pattern: Pattern, is_direct_instance: bool) -> RegExp {
    let shape = if is_direct_instance { first_shape(cx) } else { with_last_index(cx, root) };
    let legacy_realm = is_direct_instance.then(|| cx.realm()).into();
    let regexp = Internal::with_shape(cx, root, RegExpData { pattern: pattern.into(), legacy_realm });
    regexp.object().adopt_shape(cx, shape, &[Value::int32(0)]);
    regexp
}

#[inline(always)]
fn instantiate(cx: &mut Cx, pattern: Pattern) -> RegExp {
    let root = cx.root_shape(Intrinsic::RegExpPrototype, Kind::Internal);
    allocate(cx, root, pattern, true)
}

fn text_or_empty(cx: &mut Cx, value: Value) -> JsResult<JsString> {
    if value.is_undefined() { Ok(JsString::empty()) } else { value.to_js_string(cx) }
}

fn to_pattern(cx: &mut Cx, source: Value, flags: Value) -> JsResult<Pattern> {
    let (source, letters) = (text_or_empty(cx, source)?, text_or_empty(cx, flags)?);
    let flags = match letters.chars(cx) {
        Chars::Latin1(letters) => Flags::parse(letters),
        Chars::Utf16(letters) => Flags::parse(letters),
    };
    let flags = flags
        .ok_or_else(|| cx.syntax_error(format_args!("Invalid flags supplied to RegExp constructor '{letters}'")))?;
    matcher::compile(cx, source, flags)
}

/// <https://tc39.es/ecma262/#sec-regexpcreate>
pub fn create(cx: &mut Cx, source: Value, flags: Flags) -> JsResult<RegExp> {
    let source = text_or_empty(cx, source)?;
    let pattern = matcher::compile(cx, source, flags)?;
    Ok(instantiate(cx, pattern))
}

/// Evaluates a literal. Its `site` holds the compiled pattern, once there is one, then the source and the flags.
pub(crate) fn from_literal(cx: &mut Cx, site: Scope) -> JsResult<Object> {
    let slots = site.fields();
    let pattern = match slots[0].get().cast() {
        Some(pattern) => pattern,
        None => {
            let pattern = to_pattern(cx, slots[1].get(), slots[2].get())?;
            slots[0].set(cx, pattern.into());
            pattern
        }
    };
    Ok(instantiate(cx, pattern).object())
}

/// <https://tc39.es/ecma262/#sec-isregexp>
#[inline]
pub(crate) fn is_regexp(cx: &mut Cx, value: Value) -> JsResult<bool> {
    let Some(object) = value.as_object() else { return Ok(false) };
    let matcher = object.get_often(cx, key!(@Match))?;
    Ok(if matcher.is_undefined() { object.cast::<Internal<RegExpData>>().is_some() } else { matcher.is_truthy() })
}

#[cold]
fn incompatible(cx: &mut Cx, this: Value, method: &str) -> Throw {
    incompatible_receiver(cx, &format!("RegExp.prototype.{method}"), this)
}

#[inline]
fn this_object(cx: &mut Cx, this: Value, method: &str) -> JsResult<Object> {
    this.as_object().ok_or_else(|| incompatible(cx, this, method))
}

#[inline]
fn this_regexp(cx: &mut Cx, this: Value, method: &str) -> JsResult<RegExp> {
    this.cast().ok_or_else(|| incompatible(cx, this, method))
}

/// None for `RegExp.prototype`, on which the getters also work.
fn regexp_or_prototype(cx: &mut Cx, this: Value, getter: &str) -> JsResult<Option<RegExp>> {
    let is_prototype = this.as_object().is_some_and(|object| cx.realm().is(object, Intrinsic::RegExpPrototype));
    if is_prototype { Ok(None) } else { this_regexp(cx, this, getter).map(Some) }
}

#[builtin("get source")]
fn source(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    match regexp_or_prototype(cx, this, "source")? {
        Some(regexp) => regexp.source(cx),
        None => Ok(JsString::from_utf8(cx, "(?:)")),
    }
}

#[builtin("get flags")]
fn flags(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    let (object, mut flags) = (this_object(cx, this, "flags")?, Flags::NONE);
    if let Some(regexp) = untouched(cx, this) {
        return Ok(JsString::from_utf8(cx, &regexp.flags().to_string()));
    }
    for (key, flag) in [
        (key!("hasIndices"), Flags::HAS_INDICES),
        (key!("global"), Flags::GLOBAL),
        (key!("ignoreCase"), Flags::IGNORE_CASE),
        (key!("multiline"), Flags::MULTILINE),
        (key!("dotAll"), Flags::DOT_ALL),
        (key!("unicode"), Flags::UNICODE),
        (key!("unicodeSets"), Flags::UNICODE_SETS),
        (key!("sticky"), Flags::STICKY),
    ] {
        if object.get(cx, key)?.is_truthy() {
            flags = flags | flag;
        }
    }
    Ok(JsString::from_utf8(cx, &flags.to_string()))
}

#[builtin("toString")]
fn to_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    let (object, mut out) = (this_object(cx, this, "toString")?, StringBuilder::default());
    for key in [key!("source"), key!("flags")] {
        out.push_str("/");
        out.push(object.get(cx, key)?.to_js_string(cx)?.chars(cx));
    }
    out.finish(cx)
}

#[builtin("compile", length = 2)]
fn compile(cx: &mut Cx, this: Value, source: Value, flags: Value) -> JsResult<RegExp> {
    let regexp = this_regexp(cx, this, "compile")?;
    if regexp.legacy_realm.get() != Some(cx.realm()) {
        return Err(incompatible(cx, this, "compile"));
    }
    let pattern = match source.cast::<Internal<RegExpData>>() {
        Some(other) if flags.is_undefined() => other.pattern.get(),
        Some(_) => return Err(cx.type_error("Cannot supply flags when constructing one RegExp from another")),
        None => to_pattern(cx, source, flags)?,
    };
    regexp.pattern.set(cx, pattern);
    exec::set_last_index(cx, regexp, 0)?;
    Ok(regexp)
}
