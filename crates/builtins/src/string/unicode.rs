//! The methods of `String.prototype` that need Unicode: case, normal forms, collation and surrogates.

use super::search::widened;
use super::this_string;
use icu_collator::CollatorBorrowed;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use propfan_macros::builtin;
use propfan_vm::{Chars, Cx, JsResult, JsString, StringBuilder, Value};
use std::sync::LazyLock;

/// Converts each run of text between lone surrogates, which stay as they are.
fn convert_runs(cx: &mut Cx, chars: Chars<'_>, convert: &dyn Fn(&str) -> String) -> JsResult<JsString> {
    let (mut out, mut run) = (StringBuilder::with_capacity(chars.len()), String::new());
    for decoded in char::decode_utf16(chars.units()) {
        match decoded {
            Ok(char) => run.push(char),
            Err(lone) => {
                out.push_str(&convert(&std::mem::take(&mut run)));
                out.push_unit(lone.unpaired_surrogate());
            }
        }
    }
    out.push_str(&convert(&run));
    out.finish(cx)
}

#[inline(always)]
fn change_case(
    cx: &mut Cx,
    this: Value,
    method: &str,
    ascii: impl Fn(&u8) -> u8,
    general: fn(&str) -> String,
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

#[builtin("toLowerCase")]
pub(super) fn to_lower_case(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    change_case(cx, this, "toLowerCase", u8::to_ascii_lowercase, str::to_lowercase)
}

#[builtin("toUpperCase")]
pub(super) fn to_upper_case(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    change_case(cx, this, "toUpperCase", u8::to_ascii_uppercase, str::to_uppercase)
}

#[builtin("toLocaleLowerCase")]
pub(super) fn to_locale_lower_case(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    change_case(cx, this, "toLocaleLowerCase", u8::to_ascii_lowercase, str::to_lowercase)
}

#[builtin("toLocaleUpperCase")]
pub(super) fn to_locale_upper_case(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    change_case(cx, this, "toLocaleUpperCase", u8::to_ascii_uppercase, str::to_uppercase)
}

#[builtin("normalize")]
pub(super) fn normalize(cx: &mut Cx, this: Value, form: Value) -> JsResult<JsString> {
    let string = this_string(cx, this, "normalize")?;
    let form = if form.is_undefined() { "NFC".into() } else { form.to_js_string(cx)?.to_string() };
    let convert: fn(&str) -> String = match form.as_str() {
        "NFC" => |text| ComposingNormalizerBorrowed::new_nfc().normalize(text).into(),
        "NFD" => |text| DecomposingNormalizerBorrowed::new_nfd().normalize(text).into(),
        "NFKC" => |text| ComposingNormalizerBorrowed::new_nfkc().normalize(text).into(),
        "NFKD" => |text| DecomposingNormalizerBorrowed::new_nfkd().normalize(text).into(),
        _ => return Err(cx.range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD.")),
    };
    match string.chars(cx) {
        Chars::Latin1(units) if units.is_ascii() => Ok(string),
        chars => convert_runs(cx, chars, &convert),
    }
}

/// In Unicode's root order, which is also that of English.
#[builtin("localeCompare", length = 1)]
pub(super) fn locale_compare(cx: &mut Cx, this: Value, that: Value) -> JsResult<i8> {
    static COLLATOR: LazyLock<CollatorBorrowed<'static>> = LazyLock::new(|| {
        CollatorBorrowed::try_new(Default::default(), Default::default()).expect("the root collation is compiled in")
    });
    let (left, right) = (this_string(cx, this, "localeCompare")?, that.to_js_string(cx)?);
    Ok(COLLATOR.compare_utf16(&widened(left.chars(cx)), &widened(right.chars(cx))) as i8)
}

fn has_lone_surrogate(cx: &mut Cx, string: JsString) -> bool {
    string.is_wide() && char::decode_utf16(string.chars(cx).units()).any(|decoded| decoded.is_err())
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
