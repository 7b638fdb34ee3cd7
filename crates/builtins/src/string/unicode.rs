//! The methods of `String.prototype` that need Unicode: case, normal forms, collation and surrogates.

use super::collation::compare_in_root_order;
use super::search::widened;
use super::{code_point, this_string};
use crate::guards::on_string;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use propfan_macros::builtin;
use propfan_vm::{Chars, Cx, JsResult, JsString, StringBuilder, Value};

/// Converts each run of text between lone surrogates, which stay as they are.
pub fn convert_runs(cx: &mut Cx, chars: Chars<'_>, convert: &dyn Fn(&[u16], &mut StringBuilder)) -> JsResult<JsString> {
    let (mut out, widened) = (StringBuilder::with_capacity(chars.len()), widened(chars));
    let mut rest = &widened[..];
    while let Some(lone) = find_lone_surrogate(rest) {
        convert(&rest[..lone], &mut out);
        out.push_unit(rest[lone]);
        rest = &rest[lone + 1..];
    }
    convert(rest, &mut out);
    out.finish(cx)
}

fn find_lone_surrogate(units: &[u16]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += units[at..].iter().position(|unit| (0xD800..0xE000).contains(unit))?;
        if code_point(Chars::Utf16(units), at)?.1 == 1 {
            return Some(at);
        }
        at += 2;
    }
}

#[inline(always)]
fn map_characters<I: Iterator<Item = char>>(
    run: &[u16],
    out: &mut StringBuilder,
    ascii: fn(&u8) -> u8,
    map: impl Fn(char) -> I,
) {
    for char in char::decode_utf16(run.iter().copied()).flatten() {
        if char.is_ascii() {
            out.push_unit(ascii(&(char as u8)).into());
            continue;
        }
        for mapped in map(char) {
            out.push_code_point(mapped.into());
        }
    }
}

fn lower(run: &[u16], out: &mut StringBuilder) {
    // Only this letter's lower case depends on its neighbours.
    if run.contains(&('Σ' as u16)) {
        out.push_str(&String::from_utf16_lossy(run).to_lowercase());
    } else {
        map_characters(run, out, u8::to_ascii_lowercase, char::to_lowercase);
    }
}

fn upper(run: &[u16], out: &mut StringBuilder) {
    map_characters(run, out, u8::to_ascii_uppercase, char::to_uppercase);
}

#[inline(always)]
fn change_case(
    cx: &mut Cx,
    this: Value,
    method: &str,
    ascii: impl Fn(&u8) -> u8,
    general: fn(&[u16], &mut StringBuilder),
) -> JsResult<JsString> {
    let string = this_string(cx, this, method)?;
    // A slice of a wide string is wide, though it is most often ASCII.
    string.chars(cx).with_narrowest(|chars| match chars {
        Chars::Latin1(units) if units.is_ascii() => Ok(match units {
            [unit] => JsString::from_byte(ascii(unit)),
            _ if units.iter().all(|unit| ascii(unit) == *unit) => string,
            _ => JsString::latin1_with(cx, units.len(), |to| {
                to.iter_mut().zip(units).for_each(|(to, unit)| *to = ascii(unit))
            }),
        }),
        chars => convert_runs(cx, chars, &general),
    })
}

#[builtin("toLowerCase", leaf(String, on_string))]
pub(super) fn to_lower_case(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    change_case(cx, this, "toLowerCase", u8::to_ascii_lowercase, lower)
}

#[builtin("toUpperCase", leaf(String, on_string))]
pub(super) fn to_upper_case(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    change_case(cx, this, "toUpperCase", u8::to_ascii_uppercase, upper)
}

#[builtin("toLocaleLowerCase")]
pub(super) fn to_locale_lower_case(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    change_case(cx, this, "toLocaleLowerCase", u8::to_ascii_lowercase, lower)
}

#[builtin("toLocaleUpperCase")]
pub(super) fn to_locale_upper_case(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    change_case(cx, this, "toLocaleUpperCase", u8::to_ascii_uppercase, upper)
}

#[builtin("normalize")]
pub(super) fn normalize(cx: &mut Cx, this: Value, form: Value) -> JsResult<JsString> {
    let string = this_string(cx, this, "normalize")?;
    let form = if form.is_undefined() { "NFC".into() } else { form.to_js_string(cx)?.to_string() };
    let convert: fn(&[u16], &mut StringBuilder) = match form.as_str() {
        "NFC" => |run, out| out.push(Chars::Utf16(&ComposingNormalizerBorrowed::new_nfc().normalize_utf16(run))),
        "NFD" => |run, out| out.push(Chars::Utf16(&DecomposingNormalizerBorrowed::new_nfd().normalize_utf16(run))),
        "NFKC" => |run, out| out.push(Chars::Utf16(&ComposingNormalizerBorrowed::new_nfkc().normalize_utf16(run))),
        "NFKD" => |run, out| out.push(Chars::Utf16(&DecomposingNormalizerBorrowed::new_nfkd().normalize_utf16(run))),
        _ => return Err(cx.range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD.")),
    };
    match string.chars(cx) {
        Chars::Latin1(units) if units.is_ascii() => Ok(string),
        chars => {
            check_decomposed_length(cx, chars, form.contains('K'))?;
            convert_runs(cx, chars, &convert)
        }
    }
}

/// One character may decompose into eighteen, so a long result is measured before it is made.
fn check_decomposed_length(cx: &mut Cx, chars: Chars<'_>, is_compatible: bool) -> JsResult<()> {
    if chars.len() < 1 << 20 {
        return Ok(());
    }
    let normalizer = if is_compatible {
        DecomposingNormalizerBorrowed::new_nfkd()
    } else {
        DecomposingNormalizerBorrowed::new_nfd()
    };
    let letters = char::decode_utf16(chars.units()).map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER));
    JsString::check_length(cx, normalizer.normalize_iter(letters).take(JsString::MAX_LENGTH + 1).count())
}

#[builtin("localeCompare", length = 1)]
pub(super) fn locale_compare(cx: &mut Cx, this: Value, that: Value) -> JsResult<i8> {
    let (left, right) = (this_string(cx, this, "localeCompare")?, that.to_js_string(cx)?);
    Ok(compare_in_root_order(left.chars(cx), right.chars(cx)) as i8)
}

fn has_lone_surrogate(cx: &mut Cx, string: JsString) -> bool {
    matches!(string.chars(cx), Chars::Utf16(units) if find_lone_surrogate(units).is_some())
}

#[builtin("isWellFormed")]
pub(super) fn is_well_formed(cx: &mut Cx, this: Value) -> JsResult<bool> {
    let string = this_string(cx, this, "isWellFormed")?;
    Ok(!has_lone_surrogate(cx, string))
}

#[builtin("toWellFormed")]
pub(super) fn to_well_formed(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    let string = this_string(cx, this, "toWellFormed")?;
    Ok(if has_lone_surrogate(cx, string) { JsString::from_utf8(cx, &string.to_string()) } else { string })
}
