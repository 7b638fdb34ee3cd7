//! <https://tc39.es/ecma402/#relativetimeformat-objects>

use crate::data::{Erased, erased};
use crate::negotiation::Resolved;
use crate::number::digits::Number;
use crate::number::numerals::Numerals;
use crate::number::style::Formatter;
use crate::parts::{LITERAL, Parts};
use crate::service::{Record, Service, no_data};
use icu_experimental::relativetime::provider::*;
use icu_locale::Locale;
use propfan_builtins::Options;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};

type Loader = fn(&Locale, &str) -> Option<Erased<RelativeTimePatternData<'static>>>;

const STYLES: [&str; 3] = ["long", "short", "narrow"];

/// Each unit, and its patterns in each style.
const UNITS: [(&str, [Loader; 3]); 8] = [
    (
        "second",
        [
            erased::<DatetimeRelativeSecondLongV1>,
            erased::<DatetimeRelativeSecondShortV1>,
            erased::<DatetimeRelativeSecondNarrowV1>,
        ],
    ),
    (
        "minute",
        [
            erased::<DatetimeRelativeMinuteLongV1>,
            erased::<DatetimeRelativeMinuteShortV1>,
            erased::<DatetimeRelativeMinuteNarrowV1>,
        ],
    ),
    (
        "hour",
        [
            erased::<DatetimeRelativeHourLongV1>,
            erased::<DatetimeRelativeHourShortV1>,
            erased::<DatetimeRelativeHourNarrowV1>,
        ],
    ),
    (
        "day",
        [
            erased::<DatetimeRelativeDayLongV1>,
            erased::<DatetimeRelativeDayShortV1>,
            erased::<DatetimeRelativeDayNarrowV1>,
        ],
    ),
    (
        "week",
        [
            erased::<DatetimeRelativeWeekLongV1>,
            erased::<DatetimeRelativeWeekShortV1>,
            erased::<DatetimeRelativeWeekNarrowV1>,
        ],
    ),
    (
        "month",
        [
            erased::<DatetimeRelativeMonthLongV1>,
            erased::<DatetimeRelativeMonthShortV1>,
            erased::<DatetimeRelativeMonthNarrowV1>,
        ],
    ),
    (
        "quarter",
        [
            erased::<DatetimeRelativeQuarterLongV1>,
            erased::<DatetimeRelativeQuarterShortV1>,
            erased::<DatetimeRelativeQuarterNarrowV1>,
        ],
    ),
    (
        "year",
        [
            erased::<DatetimeRelativeYearLongV1>,
            erased::<DatetimeRelativeYearShortV1>,
            erased::<DatetimeRelativeYearNarrowV1>,
        ],
    ),
];

pub struct RelativeTimeFormat {
    locale: Resolved,
    style: usize,
    numeric: &'static str,
    numbers: Formatter,
}

impl Service for RelativeTimeFormat {
    const NAME: &'static str = "Intl.RelativeTimeFormat";
    const PROTOTYPE: Intrinsic = Intrinsic::RelativeTimeFormatPrototype;

    fn create(cx: &mut Cx, locales: Value, options: Value) -> JsResult<Self> {
        let (mut locale, options) = Resolved::new(cx, locales, options, Options::coerce)?;
        let numerals = Numerals::read(cx, options, &mut locale)?;
        let style = options.parsed(cx, "style", |text| STYLES.iter().position(|&style| style == text))?.unwrap_or(0);
        let numeric = options.one_of(cx, "numeric", &["always", "auto"])?;
        Ok(RelativeTimeFormat { numbers: Formatter::new(cx, &locale.data, numerals)?, locale, style, numeric })
    }

    fn resolved_options(&self, out: &mut Record<'_>) {
        out.text("locale", &*self.locale.tag()).text("style", STYLES[self.style]).text("numeric", self.numeric);
        out.text("numberingSystem", self.numbers.numerals.name);
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(RelativeTimeFormat, 0);

pub static PROTOTYPE: ObjectSpec = prototype!(
    RelativeTimeFormat,
    [formatter!("format", 2, format, to_text), formatter!("formatToParts", 2, format, to_array)]
);

fn format(this: &RelativeTimeFormat, cx: &mut Cx, args: Args) -> JsResult<Parts> {
    let (value, name) = (args.get(0).to_number(cx)?, args.get(1).to_js_string(cx)?.to_string());
    let Number::Finite(count) = value.abs().into() else { return Err(Options::invalid(cx, "a relative time", &value)) };
    let found = UNITS.into_iter().find(|unit| unit.0 == name.strip_suffix('s').unwrap_or(&name));
    let (unit, loaders) = found.ok_or_else(|| Options::invalid(cx, "unit", &name))?;
    let data =
        loaders[this.style](&this.locale.data, "").ok_or_else(|| no_data(cx, "relative times", &this.locale.data))?;
    if this.numeric == "auto"
        && f64::from(value as i8) == value
        && let Some(word) = data.get().get_relative(value as i8).filter(|word| !word.is_empty())
    {
        let mut out = Parts::default();
        out.push(LITERAL, word);
        return Ok(out);
    }
    let count = this.numbers.digits.round(&count);
    let patterns = if value.is_sign_negative() { &data.get().past } else { &data.get().future };
    Ok(this
        .numbers
        .digits_of(&count)
        .noted("unit", unit)
        .within(patterns.get((&count).into(), &this.numbers.rules), LITERAL))
}
