//! Exact numbers, and how they are rounded. <https://tc39.es/ecma402/#sec-setnfdigitoptions>

use crate::service::Record;
use fixed_decimal::{Decimal, RoundingIncrement, Sign, SignedRoundingMode, UnsignedRoundingMode};
use propfan_builtins::Options;
use propfan_vm::{Cx, JsResult, Preferred, Value};

/// <https://tc39.es/ecma402/#sec-tointlmathematicalvalue>
#[derive(Clone)]
pub enum Number {
    NaN,
    Infinite(Sign),
    Finite(Decimal),
}

impl From<f64> for Number {
    fn from(number: f64) -> Number {
        let sign = if number.is_sign_negative() { Sign::Negative } else { Sign::None };
        if number.is_infinite() {
            Number::Infinite(sign)
        } else if number.abs() < 1e15 && number.fract() == 0.0 {
            Number::Finite(Decimal::from(number as i64).with_sign(sign))
        } else {
            Decimal::try_from_str(&number.to_string()).map_or(Number::NaN, Number::Finite)
        }
    }
}

impl Number {
    pub fn of(cx: &mut Cx, value: Value) -> JsResult<Number> {
        const MAX_BITS: usize = 100_000;
        let primitive = value.to_primitive(cx, Preferred::Number)?;
        if primitive.as_bigint().is_some_and(|bigint| bigint.bits() > MAX_BITS) {
            return Err(cx.range_error(format_args!("Cannot format a BigInt of more than {MAX_BITS} bits")));
        }
        let nearest = if primitive.as_bigint().is_some() { 1.0 } else { primitive.to_number(cx)? };
        if !primitive.is_number() && nearest.is_finite() && nearest != 0.0 {
            let text = primitive.to_js_string(cx)?.to_string();
            if let Ok(mut exact) = Decimal::try_from_str(text.trim().trim_start_matches('+')) {
                exact.absolute.trim_start();
                return Ok(Number::Finite(exact));
            }
        }
        Ok(nearest.into())
    }
}

const MODES: [(&str, SignedRoundingMode); 9] = [
    ("halfExpand", SignedRoundingMode::Unsigned(UnsignedRoundingMode::HalfExpand)),
    ("ceil", SignedRoundingMode::Ceil),
    ("floor", SignedRoundingMode::Floor),
    ("expand", SignedRoundingMode::Unsigned(UnsignedRoundingMode::Expand)),
    ("trunc", SignedRoundingMode::Unsigned(UnsignedRoundingMode::Trunc)),
    ("halfCeil", SignedRoundingMode::HalfCeil),
    ("halfFloor", SignedRoundingMode::HalfFloor),
    ("halfTrunc", SignedRoundingMode::Unsigned(UnsignedRoundingMode::HalfTrunc)),
    ("halfEven", SignedRoundingMode::Unsigned(UnsignedRoundingMode::HalfEven)),
];

/// Each pair is the least and the most digits.
#[derive(Clone, Copy)]
pub struct Digits {
    pub integer: i16,
    pub fraction: Option<(i16, i16)>,
    pub significant: Option<(i16, i16)>,
    pub increment: i16,
    pub mode: &'static str,
    pub priority: &'static str,
    pub trailing_zeros: &'static str,
}

impl Default for Digits {
    fn default() -> Digits {
        Digits {
            integer: 1,
            fraction: Some((0, 3)),
            significant: None,
            increment: 1,
            mode: "halfExpand",
            priority: "auto",
            trailing_zeros: "auto",
        }
    }
}

/// <https://tc39.es/ecma402/#sec-defaultnumberoption>
pub fn bounded(cx: &mut Cx, value: Option<Value>, name: &str, min: i16, max: i16) -> JsResult<Option<i16>> {
    let Some(number) = value.map(|value| value.to_number(cx)).transpose()? else { return Ok(None) };
    if (f64::from(min)..=f64::from(max)).contains(&number) {
        Ok(Some(number as i16))
    } else {
        Err(Options::invalid(cx, name, &number))
    }
}

pub fn bounded_option(cx: &mut Cx, options: Options, name: &str, min: i16, max: i16) -> JsResult<Option<i16>> {
    let value = options.get(cx, name)?;
    bounded(cx, value, name, min, max)
}

impl Digits {
    pub fn read(cx: &mut Cx, options: Options, (least, mut most): (i16, i16), notation: &str) -> JsResult<Digits> {
        let integer = bounded_option(cx, options, "minimumIntegerDigits", 1, 21)?.unwrap_or(1);
        let (min_fraction, max_fraction) =
            (options.get(cx, "minimumFractionDigits")?, options.get(cx, "maximumFractionDigits")?);
        let (min_significant, max_significant) =
            (options.get(cx, "minimumSignificantDigits")?, options.get(cx, "maximumSignificantDigits")?);
        let increment = bounded_option(cx, options, "roundingIncrement", 1, 5000)?.unwrap_or(1);
        if ![1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000].contains(&increment) {
            return Err(Options::invalid(cx, "roundingIncrement", &increment));
        }
        let mode = options.one_of(cx, "roundingMode", &MODES.map(|mode| mode.0))?;
        let priority = options.one_of(cx, "roundingPriority", &["auto", "morePrecision", "lessPrecision"])?;
        let trailing_zeros = options.one_of(cx, "trailingZeroDisplay", &["auto", "stripIfInteger"])?;
        let mut digits =
            Digits { integer, fraction: None, significant: None, increment, mode, priority, trailing_zeros };
        if increment != 1 {
            most = least;
        }
        let has_significant = min_significant.or(max_significant).is_some();
        if has_significant || priority != "auto" {
            let min = bounded(cx, min_significant, "minimumSignificantDigits", 1, 21)?.unwrap_or(1);
            digits.significant =
                Some((min, bounded(cx, max_significant, "maximumSignificantDigits", min, 21)?.unwrap_or(21)));
        }
        if priority != "auto" || !has_significant && (min_fraction.or(max_fraction).is_some() || notation != "compact")
        {
            let min = bounded(cx, min_fraction, "minimumFractionDigits", 0, 100)?;
            let max = bounded(cx, max_fraction, "maximumFractionDigits", min.unwrap_or(0), 100)?;
            let min = min.unwrap_or(least.min(max.unwrap_or(least)));
            digits.fraction = Some((min, max.unwrap_or(most.max(min))));
        } else if !has_significant {
            digits = Digits { fraction: Some((0, 0)), significant: Some((1, 2)), priority: "morePrecision", ..digits };
        }
        match (digits.fraction, digits.significant) {
            _ if increment == 1 => Ok(digits),
            (Some((min, max)), None) if min == max => Ok(digits),
            (_, None) => Err(cx.range_error("roundingIncrement needs equal minimum and maximum fraction digits")),
            _ => Err(cx.type_error("roundingIncrement cannot be used with significant digits")),
        }
    }

    pub fn report_counts(&self, out: &mut Record<'_>) {
        out.value("minimumIntegerDigits", self.integer);
        for (name, counts) in [("Fraction", self.fraction), ("Significant", self.significant)] {
            if let Some((min, max)) = counts {
                out.value(&format!("minimum{name}Digits"), min).value(&format!("maximum{name}Digits"), max);
            }
        }
    }

    pub fn report_rounding(&self, out: &mut Record<'_>) {
        out.value("roundingIncrement", self.increment).text("roundingMode", self.mode);
        out.text("roundingPriority", self.priority).text("trailingZeroDisplay", self.trailing_zeros);
    }

    /// <https://tc39.es/ecma402/#sec-formatnumberstring>
    pub fn round(&self, number: &Decimal) -> Decimal {
        let mode = MODES.iter().find(|mode| mode.0 == self.mode).unwrap_or(&MODES[0]).1;
        // Each is the rounded number, and the places of the last digit that it must show and that it may.
        let by_significance = self.significant.map(|(min, max)| {
            let rounded = number.clone().rounded_with_mode(number.nonzero_magnitude_start() - max + 1, mode);
            let first = rounded.nonzero_magnitude_start();
            (rounded, first - min + 1, first - max + 1)
        });
        let by_fraction = self.fraction.map(|(min, max)| {
            let tens = (0..4).rfind(|&power| self.increment % 10_i16.pow(power) == 0).unwrap_or(0);
            let step = match self.increment / 10_i16.pow(tens) {
                2 => RoundingIncrement::MultiplesOf2,
                5 => RoundingIncrement::MultiplesOf5,
                25 => RoundingIncrement::MultiplesOf25,
                _ => RoundingIncrement::MultiplesOf1,
            };
            (number.clone().rounded_with_mode_and_increment(tens as i16 - max, mode, step), -min, -max)
        });
        let (mut rounded, last, _) =
            match (by_significance, by_fraction) {
                (Some(significant), Some(fixed)) => {
                    if (significant.2 <= fixed.2) == (self.priority == "morePrecision") { significant } else { fixed }
                }
                (one, other) => one.or(other).unwrap_or_else(|| (number.clone(), 0, 0)),
            };
        rounded.absolute.trim_end();
        if last < 0 && (self.trailing_zeros == "auto" || rounded.nonzero_magnitude_end() < 0) {
            rounded.absolute.pad_end(last);
        }
        rounded.absolute.trim_start();
        rounded.absolute.pad_start(self.integer);
        rounded
    }
}
