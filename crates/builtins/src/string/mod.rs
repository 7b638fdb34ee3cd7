//! <https://tc39.es/ecma262/#sec-string-objects>

mod collation;
mod iterator;
mod methods;
mod patterns;
pub(crate) mod replacer;
pub(crate) mod search;
mod unicode;

pub use collation::{compare_in_root_order, compare_with};
pub use unicode::convert_runs;

use crate::common::{box_if_constructing, conversion, this_primitive};
use crate::guards::always;
use methods::*;
use patterns::*;
use propfan_macros::builtin;
use propfan_vm::{
    Args, Base, Chars, Cx, Intrinsic, JsResult, JsString, Member, Object, ObjectSpec, Shortcut, StringBuilder, Throw,
    Value, WellKnown, key,
};
use unicode::*;

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &CONSTRUCT,
    &[
        Member::prototype(Intrinsic::StringPrototype),
        Member::method(&FROM_CHAR_CODE),
        Member::method(&FROM_CODE_POINT),
        Member::method(&RAW),
    ],
);

/// One of Annex B's methods that wrap a string in an element.
macro_rules! html {
    ($name:literal, $length:literal, $tag:literal, $attribute:expr) => {{
        #[builtin($name, length = $length)]
        fn wrap(cx: &mut Cx, this: Value, value: Value) -> JsResult<JsString> {
            let string = this_string(cx, this, $name)?;
            create_html(cx, string, $tag, $attribute, value)
        }
        Member::method(&WRAP)
    }};
}

static PROTOTYPE: ObjectSpec = ObjectSpec {
    base: Base::With(|cx, realm| {
        let parent = realm.intrinsic(cx, Intrinsic::ObjectPrototype);
        Object::wrapping(cx, JsString::empty().into(), parent)
    }),
    members: &[
        Member::link("constructor", Intrinsic::String),
        Member::method(&AT),
        Member::method(&CHAR_AT),
        Member::method(&CHAR_CODE_AT),
        Member::method(&CODE_POINT_AT),
        Member::method(&CONCAT),
        Member::method(&ENDS_WITH),
        Member::method(&INCLUDES),
        Member::method(&INDEX_OF),
        Member::method(&IS_WELL_FORMED),
        Member::method(&LAST_INDEX_OF),
        Member::method(&LOCALE_COMPARE),
        Member::method(&MATCH_ONCE),
        Member::method(&MATCH_ALL),
        Member::method(&NORMALIZE),
        Member::method(&PAD_END),
        Member::method(&PAD_START),
        Member::method(&REPEAT),
        Member::method(&REPLACE),
        Member::method(&REPLACE_ALL),
        Member::method(&SEARCH),
        Member::method(&SLICE),
        Member::method(&SPLIT),
        Member::method(&STARTS_WITH),
        Member::method(&SUBSTR),
        Member::method(&SUBSTRING),
        Member::method(&TO_LOCALE_LOWER_CASE),
        Member::method(&TO_LOCALE_UPPER_CASE),
        Member::method(&TO_LOWER_CASE),
        Member::method(&TO_STRING),
        Member::method(&TO_UPPER_CASE),
        Member::method(&TO_WELL_FORMED),
        Member::method(&TRIM),
        Member::link("trimStart", Intrinsic::StringTrimStart),
        Member::link("trimLeft", Intrinsic::StringTrimStart),
        Member::link("trimEnd", Intrinsic::StringTrimEnd),
        Member::link("trimRight", Intrinsic::StringTrimEnd),
        Member::method(&VALUE_OF),
        html!("anchor", 1, "a", Some("name")),
        html!("big", 0, "big", None),
        html!("blink", 0, "blink", None),
        html!("bold", 0, "b", None),
        html!("fixed", 0, "tt", None),
        html!("fontcolor", 1, "font", Some("color")),
        html!("fontsize", 1, "font", Some("size")),
        html!("italics", 0, "i", None),
        html!("link", 1, "a", Some("href")),
        html!("small", 0, "small", None),
        html!("strike", 0, "strike", None),
        html!("sub", 0, "sub", None),
        html!("sup", 0, "sup", None),
        Member::method(&iterator::ITERATE).under(WellKnown::Iterator),
    ],
};

static TRIM_START_FUNCTION: ObjectSpec = ObjectSpec::function(&TRIM_START, &[]);
static TRIM_END_FUNCTION: ObjectSpec = ObjectSpec::function(&TRIM_END, &[]);

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::String => &CONSTRUCTOR,
        Intrinsic::StringPrototype => &PROTOTYPE,
        Intrinsic::StringIteratorPrototype => &iterator::PROTOTYPE,
        Intrinsic::StringTrimStart => &TRIM_START_FUNCTION,
        Intrinsic::StringTrimEnd => &TRIM_END_FUNCTION,
        _ => return None,
    })
}

#[cold]
fn nullish_receiver(cx: &mut Cx, method: &str) -> Throw {
    cx.type_error(format_args!("String.prototype.{method} called on null or undefined"))
}

#[inline(always)]
pub fn this_string(cx: &mut Cx, this: Value, method: &str) -> JsResult<JsString> {
    if this.is_nullish() { Err(nullish_receiver(cx, method)) } else { this.to_js_string(cx) }
}

/// <https://tc39.es/ecma262/#sec-codepointat>, with its length in units.
#[inline]
pub(crate) fn code_point(chars: Chars<'_>, at: usize) -> Option<(u32, usize)> {
    Some(match (u32::from(chars.get(at)?), chars.get(at + 1).map(u32::from)) {
        (lead @ 0xD800..0xDC00, Some(trail @ 0xDC00..0xE000)) => {
            (0x10000 + ((lead - 0xD800) << 10) + (trail - 0xDC00), 2)
        }
        (unit, _) => (unit, 1),
    })
}

static CONVERT: &Shortcut = conversion!(String, |cx, value| {
    let is_usual = !value.is_object() && !value.is_undefined() && value.as_symbol().is_none();
    is_usual.then(|| value.to_js_string(cx).ok().map(Value::from))?
});

#[builtin("String", length = 1, constructor, inline = Shortcut(CONVERT))]
fn construct(cx: &mut Cx, args: Args) -> JsResult<Value> {
    if let Some(symbol) = args.get(0).as_symbol().filter(|_| args.new_target().is_none()) {
        return crate::symbol::descriptive_string(cx, symbol).map(Value::from);
    }
    let string = args.all().first().map_or(Ok(JsString::empty()), |value| value.to_js_string(cx))?;
    box_if_constructing(cx, args, string.into(), Intrinsic::StringPrototype)
}

#[builtin("fromCharCode", length = 1, inline = StringFromCharCode)]
fn from_char_code(cx: &mut Cx, _this: Value, rest: &[Value]) -> JsResult<JsString> {
    let byte = |code: &Value| u8::try_from(code.as_int32()?).ok();
    if rest.len() > 1 && rest.iter().all(|code| byte(code).is_some()) {
        return Ok(JsString::latin1_with(cx, rest.len(), |to| {
            to.iter_mut().zip(rest).for_each(|(to, code)| *to = byte(code).unwrap_or_default())
        }));
    }
    let mut units = smallvec::SmallVec::<u16, 32>::with_capacity(rest.len());
    for code in rest {
        units.push(code.to_int32(cx)? as u16);
    }
    Ok(JsString::new(cx, Chars::Utf16(&units)))
}

#[builtin("fromCodePoint", length = 1)]
fn from_code_point(cx: &mut Cx, _this: Value, rest: &[Value]) -> JsResult<JsString> {
    if let Some(char) =
        rest.first().filter(|_| rest.len() == 1).and_then(|code| char::from_u32(code.as_int32()? as u32))
    {
        return Ok(JsString::new(cx, Chars::Utf16(char.encode_utf16(&mut [0; 2]))));
    }
    let mut units = smallvec::SmallVec::<u16, 32>::with_capacity(rest.len());
    for value in rest {
        let number = value.to_number(cx)?;
        let code = number as u32;
        if f64::from(code) != number || code > char::MAX.into() {
            return Err(cx.range_error(format_args!("Invalid code point {}", value.describe(cx))));
        }
        match char::from_u32(code) {
            Some(char) => units.extend(&*char.encode_utf16(&mut [0; 2])),
            None => units.push(code as u16),
        }
    }
    Ok(JsString::new(cx, Chars::Utf16(&units)))
}

#[builtin("raw", length = 1)]
fn raw(cx: &mut Cx, _this: Value, template: Value, rest: &[Value]) -> JsResult<JsString> {
    let literals = template.to_object(cx)?.get(cx, key!("raw"))?.to_object(cx)?;
    let (count, mut out) = (literals.length_of_array_like(cx)?, StringBuilder::recycled(cx));
    for index in 0..count {
        out.push(literals.get_index(cx, index)?.to_js_string(cx)?.chars(cx));
        if let Some(substitution) = rest.get(index as usize).filter(|_| index + 1 < count) {
            out.push(substitution.to_js_string(cx)?.chars(cx));
        }
        out.check(cx)?;
        cx.poll()?;
    }
    out.finish(cx)
}

#[builtin("toString", leaf(String, always))]
fn to_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    this_primitive(cx, this, "String.prototype.toString", Value::as_string)
}

#[builtin("valueOf", leaf(String, always))]
fn value_of(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    this_primitive(cx, this, "String.prototype.valueOf", Value::as_string)
}

/// <https://tc39.es/ecma262/#sec-createhtml>
fn create_html(cx: &mut Cx, content: JsString, tag: &str, attribute: Option<&str>, value: Value) -> JsResult<JsString> {
    let mut out = StringBuilder::recycled(cx);
    out.push_str(&format!("<{tag}"));
    if let Some(attribute) = attribute {
        out.push_str(&format!(" {attribute}=\""));
        for unit in value.to_js_string(cx)?.chars(cx).units() {
            if unit == b'"'.into() { out.push_str("&quot;") } else { out.push_unit(unit) }
        }
        out.push_str("\"");
    }
    out.push_str(">");
    out.push_string(cx, content);
    out.push_str(&format!("</{tag}>"));
    out.finish(cx)
}
