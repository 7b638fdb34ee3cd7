//! <https://tc39.es/ecma402/#sec-intl.supportedvaluesof>

use crate::service::texts;
use crate::{collator, date_time, display_names, number};
use icu_locale::locale;
use propfan_builtins::Options;
use propfan_vm::{Args, Cx, JsResult, Value};

/// The data cannot be listed, so each code is tried.
fn currencies() -> Vec<String> {
    let letter = |index: u32| char::from(b'A' + (index % 26) as u8);
    let codes = (0..26 * 26 * 26).map(|index| String::from_iter([index / (26 * 26), index / 26, index].map(letter)));
    codes.filter(|code| display_names::currency_name(&locale!("en"), code).is_some()).collect()
}

pub fn supported_values_of(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let mut values: Vec<String> = match args.get(0).to_js_string(cx)?.to_string().as_str() {
        "calendar" => date_time::CALENDARS.iter().map(|calendar| calendar.0.into()).collect(),
        "collation" => collator::COLLATIONS.map(String::from).into(),
        "currency" => currencies(),
        "numberingSystem" => number::numerals::names().map(String::from).collect(),
        "timeZone" => date_time::zone::primary_names(None),
        "unit" => number::units::names().map(String::from).collect(),
        key => return Err(Options::invalid(cx, "key", &key)),
    };
    values.sort();
    Ok(texts(cx, &values))
}
