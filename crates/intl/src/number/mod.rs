//! <https://tc39.es/ecma402/#numberformat-objects>

pub mod currency;
pub mod digits;
pub mod notation;
pub mod numerals;
pub mod style;
pub mod units;

use crate::data::experimental;
use crate::negotiation::Resolved;
use crate::parts::Parts;
use crate::service::{Record, Service, cached, no_data};
use currency::Currency;
use digits::{Digits, Number};
use notation::{NOTATIONS, Notation};
use numerals::Numerals;
use propfan_builtins::Options;
use propfan_builtins::common::this_primitive;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};
use style::{Formatter, Style};

pub struct NumberFormat {
    locale: Resolved,
    formatter: Formatter,
}

/// <https://tc39.es/ecma402/#sec-getbooleanorstringnumberformatoption>
fn read_grouping(cx: &mut Cx, options: Options, default: &'static str) -> JsResult<Option<&'static str>> {
    let Some(value) = options.get(cx, "useGrouping")? else { return Ok(Some(default)) };
    if value.as_boolean().is_some() || !value.is_truthy() {
        return Ok(value.is_truthy().then_some("always"));
    }
    match value.to_js_string(cx)?.to_string().as_str() {
        "true" | "false" => Ok(Some(default)),
        text => (["min2", "auto", "always"].into_iter().find(|&known| known == text).map(Some))
            .ok_or_else(|| Options::invalid(cx, "useGrouping", &text)),
    }
}

impl Service for NumberFormat {
    const NAME: &'static str = "Intl.NumberFormat";
    const PROTOTYPE: Intrinsic = Intrinsic::NumberFormatPrototype;
    const NEEDS_NEW: bool = false;

    fn create(cx: &mut Cx, locales: Value, options: Value) -> JsResult<Self> {
        let (mut locale, options) = Resolved::new(cx, locales, options, Options::coerce)?;
        let numerals = Numerals::read(cx, options, &mut locale)?;
        let (data, mut formatter) = (&locale.data, Formatter::new(cx, &locale.data, numerals)?);
        let style = options.one_of(cx, "style", &["decimal", "percent", "currency", "unit"])?;
        let require = |cx: &mut Cx, name: &str, value: Option<String>| match value {
            None if style == name => Err(cx.type_error(format_args!("The style {name} needs the option {name}"))),
            _ => Ok(value.filter(|_| style == name)),
        };
        let code = options.parsed(cx, "currency", currency::to_code)?;
        let code = require(cx, "currency", code)?;
        let display = options.one_of(cx, "currencyDisplay", &["symbol", "code", "narrowSymbol", "name"])?;
        let sign = options.one_of(cx, "currencySign", &["standard", "accounting"])?;
        let unit = options.parsed(cx, "unit", |unit| units::is_well_formed(unit).then(|| unit.into()))?;
        let unit = require(cx, "unit", unit)?;
        let unit_display = options.one_of(cx, "unitDisplay", &["short", "narrow", "long"])?;
        let notation = options.one_of(cx, "notation", NOTATIONS)?;
        let fraction = match code.as_deref().map(currency::fraction_digits) {
            Some(digits) if notation == "standard" => (digits, digits),
            _ => (0, if style == "percent" { 0 } else { 3 }),
        };
        formatter.digits = Digits::read(cx, options, fraction, notation)?;
        formatter.notation = Notation::new(data, notation, options.one_of(cx, "compactDisplay", &["short", "long"])?);
        formatter.grouping = read_grouping(cx, options, if notation == "compact" { "min2" } else { "auto" })?;
        formatter.sign_display =
            options.one_of(cx, "signDisplay", &["auto", "never", "always", "exceptZero", "negative"])?;
        if let Some(code) = code {
            formatter.style = Style::Currency(
                Currency::new(data, code, display, sign).ok_or_else(|| no_data(cx, "currencies", data))?,
            );
        } else if let Some(unit) = unit {
            formatter.set_unit(cx, &unit, unit_display)?;
        } else if style == "percent" {
            formatter.style = Style::Percent(experimental(data, "").ok_or_else(|| no_data(cx, "percentages", data))?);
        }
        Ok(NumberFormat { locale, formatter })
    }

    fn resolved_options(&self, out: &mut Record<'_>) {
        let Formatter { numerals, style, notation, digits, grouping, sign_display, .. } = &self.formatter;
        out.text("locale", &*self.locale.tag()).text("numberingSystem", numerals.name);
        match style {
            Style::Decimal => out.text("style", "decimal"),
            Style::Percent(_) => out.text("style", "percent"),
            Style::Currency(Currency { code, display, sign, .. }) => out
                .text("style", "currency")
                .text("currency", &**code)
                .text("currencyDisplay", *display)
                .text("currencySign", *sign),
            Style::Unit(unit) => out.text("style", "unit").text("unit", &*unit.name).text("unitDisplay", unit.display),
        };
        digits.report_counts(out);
        out.text("useGrouping", *grouping).optional("useGrouping", grouping.is_none().then_some(false));
        out.text("notation", notation.name)
            .text("compactDisplay", notation.compact_display)
            .text("signDisplay", *sign_display);
        digits.report_rounding(out);
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(NumberFormat, 0);

pub static PROTOTYPE: ObjectSpec = prototype!(
    NumberFormat,
    [
        bound_formatter!(NumberFormat, format),
        formatter!("formatToParts", 1, format, to_array),
        formatter!("formatRange", 2, format_range, to_text),
        formatter!("formatRangeToParts", 2, format_range, to_array),
    ]
);

fn format(this: &NumberFormat, cx: &mut Cx, args: Args) -> JsResult<Parts> {
    Ok(this.formatter.format(Number::of(cx, args.get(0))?))
}

pub fn require_range(cx: &mut Cx, args: Args) -> JsResult<()> {
    if args.get(0).is_undefined() || args.get(1).is_undefined() {
        Err(cx.type_error("A range needs a start and an end"))
    } else {
        Ok(())
    }
}

pub fn range_arguments(cx: &mut Cx, args: Args) -> JsResult<(Number, Number)> {
    require_range(cx, args)?;
    match (Number::of(cx, args.get(0))?, Number::of(cx, args.get(1))?) {
        (Number::NaN, _) | (_, Number::NaN) => Err(cx.range_error("A range cannot start or end at NaN")),
        range => Ok(range),
    }
}

fn format_range(this: &NumberFormat, cx: &mut Cx, args: Args) -> JsResult<Parts> {
    range_arguments(cx, args).map(|(start, end)| this.formatter.format_range(start, end))
}

fn to_locale_string(cx: &mut Cx, args: Args, method: &str, pick: fn(Value) -> Option<Value>) -> JsResult<Value> {
    let number = this_primitive(cx, args.this(), method, pick)?;
    let format = cached(cx, "toLocaleString", [args.get(0), args.get(1)], NumberFormat::create)?;
    format.formatter.format(Number::of(cx, number)?).to_text(cx)
}

pub fn number_to_string(cx: &mut Cx, args: Args) -> JsResult<Value> {
    to_locale_string(cx, args, "Number.prototype.toLocaleString", |value| value.as_number().and(Some(value)))
}

pub fn bigint_to_string(cx: &mut Cx, args: Args) -> JsResult<Value> {
    to_locale_string(cx, args, "BigInt.prototype.toLocaleString", |value| value.as_bigint().and(Some(value)))
}
