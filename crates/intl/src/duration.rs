//! <https://tc39.es/ecma402/#durationformat-objects>

use crate::data::experimental;
use crate::list::Joiner;
use crate::negotiation::Resolved;
use crate::number::digits::{Number, bounded_option};
use crate::number::numerals::Numerals;
use crate::number::style::Formatter;
use crate::parts::{LITERAL, Parts};
use crate::service::{Record, Service};
use fixed_decimal::{Decimal, Sign};
use icu_experimental::duration::provider::UnitsDurationDigitalV1;
use propfan_builtins::Options;
use propfan_builtins::duration::UNITS;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};

#[cfg(feature = "temporal")]
use propfan_temporal::duration_fields;

const HOURS: usize = 4;
const MINUTES: usize = 5;
const SECONDS: usize = 6;

/// <https://tc39.es/ecma402/#sec-todurationrecord>
#[cfg(not(feature = "temporal"))]
fn duration_fields(cx: &mut Cx, value: Value) -> JsResult<[f64; 10]> {
    const NANOSECONDS: [i128; 7] =
        [86_400_000_000_000, 3_600_000_000_000, 60_000_000_000, 1_000_000_000, 1_000_000, 1000, 1];
    if value.is_string() {
        return Err(cx.range_error("A duration can be a string only in a build with Temporal"));
    }
    let fields = propfan_builtins::duration::read_duration(cx, value, [0.0; 10])?;
    let time = fields[3..].iter().zip(NANOSECONDS).map(|(count, size)| (count.abs() as i128).saturating_mul(size));
    let is_valid = time.fold(0, i128::saturating_add) < NANOSECONDS[3] << 53
        && fields[..3].iter().all(|count| count.abs() <= u32::MAX.into())
        && (fields.iter().all(|&count| count >= 0.0) || fields.iter().all(|&count| count <= 0.0));
    if is_valid { Ok(fields) } else { Err(cx.range_error("Invalid duration")) }
}

#[derive(Clone, Copy)]
struct UnitOptions {
    style: &'static str,
    is_always: bool,
}

impl UnitOptions {
    fn is_numeric(self) -> bool {
        matches!(self.style, "numeric" | "2-digit" | "fractional")
    }

    /// <https://tc39.es/ecma402/#sec-getdurationunitoptions>
    fn read(
        cx: &mut Cx,
        options: Options,
        index: usize,
        base: &'static str,
        previous: Option<UnitOptions>,
    ) -> JsResult<Self> {
        let (name, is_clock) = (UNITS[index], (HOURS..=SECONDS).contains(&index));
        let follows_number = previous.is_some_and(UnitOptions::is_numeric);
        let count = if index < HOURS {
            3
        } else if is_clock {
            5
        } else {
            4
        };
        let (mut style, mut is_always) =
            match options.choice(cx, name, &["long", "short", "narrow", "numeric", "2-digit"][..count])? {
                Some(style) => (style, true),
                None if base == "digital" => (if index < HOURS { "short" } else { "numeric" }, is_clock),
                None if follows_number => ("numeric", is_clock),
                None => (base, false),
            };
        if style == "numeric" && index > SECONDS {
            (style, is_always) = ("fractional", false);
        }
        let display = options.choice(cx, &format!("{name}Display"), &["auto", "always"])?;
        let unit = UnitOptions { style, is_always: display.map_or(is_always, |display| display == "always") };
        if style == "fractional" && unit.is_always {
            return Err(cx.range_error(format_args!("Numeric {name} are a fraction, and cannot always be displayed")));
        }
        if follows_number && !unit.is_numeric() {
            return Err(cx.range_error(format_args!("The {name} follow a numeric unit, so they must be numeric")));
        }
        Ok(if follows_number && is_clock { UnitOptions { style: "2-digit", ..unit } } else { unit })
    }
}

pub struct DurationFormat {
    locale: Resolved,
    numerals: Numerals,
    style: &'static str,
    units: Vec<UnitOptions>,
    fraction_digits: Option<i16>,
}

impl Service for DurationFormat {
    const NAME: &'static str = "Intl.DurationFormat";
    const PROTOTYPE: Intrinsic = Intrinsic::DurationFormatPrototype;

    fn create(cx: &mut Cx, locales: Value, options: Value) -> JsResult<Self> {
        let (mut locale, options) = Resolved::new(cx, locales, options, Options::require)?;
        let numerals = Numerals::read(cx, options, &mut locale)?;
        let (style, mut units) = (options.one_of(cx, "style", &["short", "long", "narrow", "digital"])?, Vec::new());
        for index in 0..UNITS.len() {
            units.push(UnitOptions::read(cx, options, index, style, units.last().copied())?);
        }
        let fraction_digits = bounded_option(cx, options, "fractionalDigits", 0, 9)?;
        Ok(DurationFormat { locale, numerals, style, units, fraction_digits })
    }

    fn resolved_options(&self, out: &mut Record<'_>) {
        out.text("locale", &*self.locale.tag()).text("numberingSystem", self.numerals.name).text("style", self.style);
        for (name, unit) in UNITS.into_iter().zip(&self.units) {
            out.text(name, if unit.style == "fractional" { "numeric" } else { unit.style });
            out.text(&format!("{name}Display"), if unit.is_always { "always" } else { "auto" });
        }
        out.optional("fractionalDigits", self.fraction_digits);
    }
}

impl DurationFormat {
    fn has_fraction(&self, index: usize) -> bool {
        self.units.get(index + 1).is_some_and(|next| next.style == "fractional")
    }

    /// Without its sign, and with any smaller units as its fraction.
    fn amount(&self, fields: &[f64; 10], index: usize) -> Decimal {
        let parts = &fields[index..if self.has_fraction(index) { fields.len() } else { index + 1 }];
        let mut amount = Decimal::from(parts.iter().fold(0, |sum: u128, part| sum * 1000 + part.abs() as u128));
        amount.absolute.multiply_pow10(-3 * (parts.len() as i16 - 1));
        amount
    }

    fn format_unit(&self, cx: &mut Cx, index: usize, amount: Decimal) -> JsResult<Parts> {
        let (unit, name) = (self.units[index], UNITS[index].trim_end_matches('s'));
        let mut numbers = Formatter::new(cx, &self.locale.data, self.numerals.clone())?;
        if self.has_fraction(index) {
            numbers.digits.fraction = Some(self.fraction_digits.map_or((0, 9), |digits| (digits, digits)));
            numbers.digits.mode = "trunc";
        }
        if unit.is_numeric() {
            numbers.grouping = None;
            numbers.digits.integer = if unit.style == "2-digit" { 2 } else { 1 };
        } else {
            numbers.set_unit(cx, name, unit.style)?;
        }
        Ok(numbers.format(Number::Finite(amount)).noted("unit", name))
    }

    /// <https://tc39.es/ecma402/#sec-partitiondurationformatpattern>
    fn format(&self, cx: &mut Cx, duration: Value) -> JsResult<Parts> {
        let fields = duration_fields(cx, duration)?;
        let is_wanted = |index: usize| self.units[index].is_always || !self.amount(&fields, index).is_zero();
        let clock = experimental::<UnitsDurationDigitalV1>(&self.locale.data, "");
        let (mut items, mut is_in_clock): (Vec<Parts>, _) = (Vec::new(), false);
        for (index, unit) in self.units.iter().enumerate().take_while(|(_, unit)| unit.style != "fractional") {
            if !is_wanted(index) && !(index == MINUTES && is_in_clock && is_wanted(SECONDS)) {
                continue;
            }
            let is_negative = items.is_empty() && fields.iter().any(|&field| field < 0.0);
            let amount = self.amount(&fields, index).with_sign(if is_negative { Sign::Negative } else { Sign::None });
            let parts = self.format_unit(cx, index, amount)?;
            match items.last_mut().filter(|_| is_in_clock) {
                Some(last) => {
                    last.push(LITERAL, clock.as_ref().map_or(":", |clock| &clock.get().separator));
                    last.append(parts);
                }
                None => items.push(parts),
            }
            is_in_clock = unit.is_numeric();
        }
        let list = Joiner::new(cx, &self.locale.data, "unit", self.style)?
            .join(&Vec::from_iter(items.iter().map(Parts::joined)));
        let (mut out, mut items) = (Parts::default(), items.into_iter());
        for part in list.0 {
            if part.kind == LITERAL { out.add(part) } else { out.append(items.next().unwrap_or_default()) }
        }
        Ok(out)
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(DurationFormat, 0);

pub static PROTOTYPE: ObjectSpec = prototype!(
    DurationFormat,
    [formatter!("format", 1, format, to_text), formatter!("formatToParts", 1, format, to_array)]
);

fn format(this: &DurationFormat, cx: &mut Cx, args: Args) -> JsResult<Parts> {
    this.format(cx, args.get(0))
}

#[cfg(feature = "temporal")]
pub fn to_string(cx: &mut Cx, args: Args) -> JsResult<Value> {
    propfan_temporal::require_duration(cx, args.this())?;
    let format = crate::service::cached(cx, "toLocaleString", [args.get(0), args.get(1)], DurationFormat::create)?;
    format.format(cx, args.this())?.to_text(cx)
}
