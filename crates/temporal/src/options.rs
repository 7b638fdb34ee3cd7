//! The options that several methods take. Each function reads them in the order of their names.

use crate::convert::OrThrow;
use propfan_builtins::Options;
use propfan_vm::{Attributes, Cx, JsResult, Object, PropertyKey, Value};
use std::str::FromStr;
use temporal_rs::options::{
    DifferenceSettings, DisplayCalendar, Overflow, RoundingIncrement, RoundingOptions, ToStringRoundingOptions,
};
use temporal_rs::parsers::Precision;

pub fn option<T: FromStr>(cx: &mut Cx, options: Options, name: &str) -> JsResult<Option<T>> {
    options.parsed(cx, name, |text| text.parse().ok())
}

pub fn required<T: FromStr>(cx: &mut Cx, options: Options, name: &str) -> JsResult<T> {
    option(cx, options, name)?.ok_or_else(|| cx.range_error(format_args!("The option {name} is required")))
}

/// Options that may be given as the value of the one called `name`.
pub fn or_shorthand(cx: &mut Cx, value: Value, name: &str) -> JsResult<Options> {
    if value.is_undefined() {
        return Err(cx.type_error(format_args!("Expected a {name}, or options")));
    }
    if !value.is_string() {
        return Options::require(cx, value);
    }
    let (object, key) = (Object::with_prototype(cx, None), PropertyKey::from_utf8(cx, name));
    object.put(cx, key, value, Attributes::DEFAULT);
    Ok(Options(Some(object)))
}

pub fn overflow(cx: &mut Cx, options: Value) -> JsResult<Overflow> {
    let options = Options::require(cx, options)?;
    Ok(option(cx, options, "overflow")?.unwrap_or_default())
}

pub fn calendar_name(cx: &mut Cx, options: Options) -> JsResult<DisplayCalendar> {
    Ok(option(cx, options, "calendarName")?.unwrap_or_default())
}

/// All but `largestUnit`.
pub fn rounding(cx: &mut Cx, options: Options) -> JsResult<RoundingOptions> {
    let mut rounding = RoundingOptions::default();
    rounding.largest_unit = None;
    let increment = options.number(cx, "roundingIncrement")?;
    rounding.increment = increment.map(RoundingIncrement::try_from).transpose().or_throw(cx)?;
    rounding.rounding_mode = option(cx, options, "roundingMode")?;
    rounding.smallest_unit = option(cx, options, "smallestUnit")?;
    Ok(rounding)
}

/// The argument of `round`.
pub fn round_to(cx: &mut Cx, value: Value) -> JsResult<RoundingOptions> {
    let options = or_shorthand(cx, value, "smallestUnit")?;
    rounding(cx, options)
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-getdifferencesettings>
pub fn difference(cx: &mut Cx, options: Value) -> JsResult<DifferenceSettings> {
    let (options, mut settings) = (Options::require(cx, options)?, DifferenceSettings::default());
    settings.largest_unit = option(cx, options, "largestUnit")?;
    RoundingOptions {
        increment: settings.increment,
        rounding_mode: settings.rounding_mode,
        smallest_unit: settings.smallest_unit,
        ..
    } = rounding(cx, options)?;
    Ok(settings)
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-gettemporalfractionalseconddigitsoption>
pub fn digits(cx: &mut Cx, options: Options) -> JsResult<Precision> {
    const NAME: &str = "fractionalSecondDigits";
    let Some(value) = options.get(cx, NAME)? else { return Ok(Precision::Auto) };
    if let Some(number) = value.as_number().filter(|number| (0.0..10.0).contains(number)) {
        return Ok(Precision::Digit(number as u8));
    }
    let text = value.to_js_string(cx)?.to_string();
    if text == "auto" { Ok(Precision::Auto) } else { Err(Options::invalid(cx, NAME, &text)) }
}

pub fn text_rounding_with(cx: &mut Cx, options: Options, precision: Precision) -> JsResult<ToStringRoundingOptions> {
    let rounding_mode = option(cx, options, "roundingMode")?;
    Ok(ToStringRoundingOptions { precision, rounding_mode, smallest_unit: option(cx, options, "smallestUnit")? })
}

pub fn text_rounding(cx: &mut Cx, options: Options) -> JsResult<ToStringRoundingOptions> {
    let precision = digits(cx, options)?;
    text_rounding_with(cx, options, precision)
}
