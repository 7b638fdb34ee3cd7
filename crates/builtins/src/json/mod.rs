//! <https://tc39.es/ecma262/#sec-json-object>

mod parse;
mod revive;
mod stringify;

use parse::{Leaves, parse_text};
use propfan_macros::{Trace, builtin};
use propfan_vm::{
    Attributes, Chars, Class, Cx, Field, Integrity, Internal, Intrinsic, JsResult, JsString, List, Member, Object,
    ObjectSpec, PropertyKey, Value, key,
};

static JSON: ObjectSpec = ObjectSpec::plain(&[
    Member::method(&PARSE),
    Member::method(&stringify::STRINGIFY),
    Member::method(&RAW_JSON),
    Member::method(&IS_RAW_JSON),
    Member::to_string_tag("JSON"),
]);

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    (intrinsic == Intrinsic::Json).then_some(&JSON)
}

/// The value of a JSON text, or a SyntaxError.
pub fn parse_json(cx: &mut Cx, text: JsString) -> JsResult<Value> {
    parse_text(cx, text, Leaves::Values)
}

#[builtin("parse", length = 2)]
fn parse(cx: &mut Cx, _this: Value, text: Value, reviver: Value) -> JsResult<Value> {
    let text = text.to_js_string(cx)?;
    match reviver.as_object().filter(|reviver| reviver.is_callable()) {
        Some(reviver) => revive::parse(cx, text, reviver),
        None => parse_json(cx, text),
    }
}

/// The text that `stringify` writes for the object.
#[derive(Trace)]
struct RawJson {
    text: Field<JsString>,
}

impl Class for RawJson {
    const NAME: &'static str = "Object";
}

#[builtin("rawJSON", length = 1)]
fn raw_json(cx: &mut Cx, _this: Value, text: Value) -> JsResult<Object> {
    let text = text.to_js_string(cx)?;
    let (source, length) = (parse_text(cx, text, Leaves::Sources)?, text.len());
    if source.as_string().is_none_or(|source| source.len() != length) {
        return Err(cx.syntax_error("Invalid value for JSON.rawJSON"));
    }
    let object = Internal::with_prototype(cx, None, RawJson { text: text.into() }).object();
    object.put(cx, key!("rawJSON"), text, Attributes::DEFAULT);
    object.ordinary_set_integrity(cx, Integrity::Frozen);
    Ok(object)
}

#[builtin("isRawJSON", length = 1)]
fn is_raw_json(_this: Value, value: Value) -> JsResult<bool> {
    Ok(value.cast::<Internal<RawJson>>().is_some())
}

/// The object in which a reviver or a replacer finds the whole value, and its key there.
fn root_holder(cx: &mut Cx, value: Value) -> (Object, PropertyKey) {
    let (holder, key) = (Object::new(cx), PropertyKey::from_atom(JsString::empty()));
    holder.put(cx, key, value, Attributes::DEFAULT);
    (holder, key)
}

/// The packed keys of an object's enumerable own properties, without symbols.
fn enumerable_keys(cx: &mut Cx, object: Object) -> JsResult<List> {
    let keys = List::new(cx);
    for field in object.own_keys(cx)?.fields() {
        let key = PropertyKey::unpack(field.get());
        if key.as_symbol().is_none() && object.get_own(cx, key)?.is_some_and(|property| property.is_enumerable()) {
            keys.push(cx, key.pack());
        }
    }
    Ok(keys)
}

/// A code unit of either encoding.
trait Unit: Copy + Into<u16> {
    fn chars(units: &[Self]) -> Chars<'_>;

    /// How many units at the start stand for themselves in a string literal. Surrogates are not counted.
    fn plain_prefix(units: &[Self]) -> usize;
}

#[inline(always)]
fn is_plain(unit: u16) -> bool {
    !matches!(unit, ..0x20 | 0x22 | 0x5C | 0xD800..0xE000)
}

impl Unit for u8 {
    #[inline(always)]
    fn chars(units: &[u8]) -> Chars<'_> {
        Chars::Latin1(units)
    }

    #[inline(always)]
    fn plain_prefix(units: &[u8]) -> usize {
        let each = |byte: u8| u64::from_le_bytes([byte; 8]);
        // A borrow can mark a byte wrongly only after one that is marked rightly.
        let below = |word: u64, bound: u8| word.wrapping_sub(each(bound)) & !word & each(0x80);
        let (words, rest) = units.as_chunks();
        for (index, &word) in words.iter().enumerate() {
            let word = u64::from_le_bytes(word);
            let marks = below(word, 0x20) | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1);
            if marks != 0 {
                return index * 8 + marks.trailing_zeros() as usize / 8;
            }
        }
        words.len() * 8 + rest.iter().take_while(|&&unit| is_plain(unit.into())).count()
    }
}

impl Unit for u16 {
    #[inline(always)]
    fn chars(units: &[u16]) -> Chars<'_> {
        Chars::Utf16(units)
    }

    #[inline(always)]
    fn plain_prefix(units: &[u16]) -> usize {
        units.iter().take_while(|&&unit| is_plain(unit)).count()
    }
}

/// Each control character or mark that has a short escape, and the letter after its backslash.
const ESCAPES: [(u8, u8); 7] =
    [(b'"', b'"'), (b'\\', b'\\'), (b'\n', b'n'), (b'\r', b'r'), (b'\t', b't'), (8, b'b'), (12, b'f')];
