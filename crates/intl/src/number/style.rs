//! From a number to its parts. <https://tc39.es/ecma402/#sec-partitionnumberpattern>

use super::currency::Currency;
use super::digits::{Digits, Number};
use super::notation::Notation;
use super::numerals::Numerals;
use super::units::Unit;
use crate::data::experimental;
use crate::parts::{LITERAL, Part, Parts};
use crate::service::no_data;
use fixed_decimal::{CompactDecimal, Decimal, Sign};
use icu_experimental::dimension::provider::percent::DecimalPercentV1;
use icu_locale::Locale;
use icu_pattern::{DoublePlaceholderKey, PatternItem};
use icu_plurals::{PluralOperands, PluralRules};
use icu_provider::DataPayload;
use propfan_vm::{Cx, JsResult};

pub enum Style {
    Decimal,
    Percent(DataPayload<DecimalPercentV1>),
    Currency(Currency),
    Unit(Unit),
}

#[derive(Clone, Copy)]
pub struct SignText<'a> {
    kind: &'static str,
    before: &'a str,
    after: &'a str,
}

impl SignText<'_> {
    pub fn is_minus(self) -> bool {
        self.kind == "minusSign"
    }

    pub fn around(sign: Option<Self>, number: Parts) -> Parts {
        let Some(SignText { kind, before, after }) = sign else { return number };
        let mut out = Parts::default();
        out.push_trimmed(kind, before);
        out.append(number);
        out.push_trimmed(kind, after);
        out
    }
}

/// What chooses the plural form of a scaled number.
pub fn operands(significand: &Decimal, exponent: i16) -> PluralOperands {
    match u8::try_from(exponent) {
        Ok(exponent @ 1..) => (&CompactDecimal::from_significand_and_exponent(significand.clone(), exponent)).into(),
        _ => (&significand.absolute.clone().multiplied_pow10(exponent)).into(),
    }
}

pub struct Formatter {
    pub locale: Locale,
    pub numerals: Numerals,
    pub rules: PluralRules,
    pub style: Style,
    pub notation: Notation,
    pub digits: Digits,
    /// None for no groups.
    pub grouping: Option<&'static str>,
    pub sign_display: &'static str,
}

impl Formatter {
    /// With the default options.
    pub fn new(cx: &mut Cx, locale: &Locale, numerals: Numerals) -> JsResult<Formatter> {
        Ok(Formatter {
            locale: locale.clone(),
            numerals,
            rules: PluralRules::try_new_cardinal(locale.into()).map_err(|_| no_data(cx, "plurals", locale))?,
            style: Style::Decimal,
            notation: Notation::STANDARD,
            digits: Digits::default(),
            grouping: Some("auto"),
            sign_display: "auto",
        })
    }

    pub fn set_unit(&mut self, cx: &mut Cx, name: &str, display: &'static str) -> JsResult<()> {
        let unit = Unit::new(&self.locale, name.into(), display, &self.rules);
        self.style = Style::Unit(
            unit.ok_or_else(|| no_data(cx, format_args!("the {display} name of the unit {name}"), &self.locale))?,
        );
        Ok(())
    }

    fn sign_text(&self, is_minus: bool) -> SignText<'_> {
        let symbols = &self.numerals.symbols().strings;
        if is_minus {
            SignText { kind: "minusSign", before: symbols.minus_sign_prefix(), after: symbols.minus_sign_suffix() }
        } else {
            SignText { kind: "plusSign", before: symbols.plus_sign_prefix(), after: symbols.plus_sign_suffix() }
        }
    }

    fn sign(&self, sign: Sign, is_zero: bool) -> Option<SignText<'_>> {
        let is_negative = sign == Sign::Negative;
        let is_shown = match self.sign_display {
            "auto" => is_negative,
            "always" => true,
            "exceptZero" => !is_zero,
            "negative" => is_negative && !is_zero,
            _ => false,
        };
        is_shown.then(|| self.sign_text(is_negative))
    }

    pub fn digits_of(&self, number: &Decimal) -> Parts {
        let (sizes, places) = (self.numerals.symbols().grouping_sizes, number.magnitude_range());
        let (primary, secondary) =
            (i16::from(sizes.primary), i16::from(if sizes.secondary == 0 { sizes.primary } else { sizes.secondary }));
        let least = match self.grouping {
            Some("always") => 1,
            Some("min2") => 2,
            _ => i16::from(sizes.min_grouping),
        };
        let has_groups = self.grouping.is_some() && primary > 0 && *places.end() + 1 >= primary + least;
        let (mut out, mut group) = (Parts::default(), String::new());
        for place in (0..=*places.end()).rev() {
            group.push(self.numerals.digit(number.digit_at(place)));
            if has_groups && place >= primary && (place - primary) % secondary == 0 {
                out.push("integer", std::mem::take(&mut group));
                out.push("group", self.numerals.group_separator());
            }
        }
        out.push("integer", group);
        if *places.start() < 0 {
            out.push("decimal", self.numerals.decimal_separator());
            out.push(
                "fraction",
                (*places.start()..0).rev().map(|place| self.numerals.digit(number.digit_at(place))).collect::<String>(),
            );
        }
        out
    }

    fn with_exponent(&self, significand: &Decimal, exponent: i16) -> Parts {
        let mut out = self.digits_of(significand);
        if let Some((patterns, _)) = self.notation.compact(significand.nonzero_magnitude_start() + exponent) {
            return out.within(patterns.get(significand.into(), &self.rules).1, "compact");
        }
        if matches!(self.notation.name, "scientific" | "engineering") {
            out.push("exponentSeparator", "E");
            if exponent < 0 {
                out.push_trimmed("exponentMinusSign", self.sign_text(true).before);
            }
            out.push("exponentInteger", self.numerals.translate(&exponent.unsigned_abs().to_string()));
        }
        out
    }

    pub fn format(&self, number: Number) -> Parts {
        let word = |kind, text: &str| Parts(vec![Part { kind, text: text.into(), note: None }]);
        // Any fraction takes the most general plural form.
        let general = || operands(&Decimal::from(1005), -1);
        let (mut body, sign, count) = match number {
            Number::NaN => (word("nan", "NaN"), self.sign(Sign::None, true), general()),
            Number::Infinite(sign) => (word("infinity", "∞"), self.sign(sign, false), general()),
            Number::Finite(mut number) => {
                if let Style::Percent(_) = self.style {
                    number.absolute.multiply_pow10(2);
                }
                let (rounded, exponent) = self.notation.scale(&number, &self.digits);
                (
                    self.with_exponent(&rounded, exponent),
                    self.sign(number.sign, rounded.is_zero()),
                    operands(&rounded, exponent),
                )
            }
        };
        match &self.style {
            Style::Decimal => SignText::around(sign, body),
            Style::Currency(currency) => currency.wrap(body, sign, count, &self.rules),
            Style::Unit(unit) => unit.wrap(SignText::around(sign, body), count, &self.rules),
            Style::Percent(patterns) if sign.is_none() => body.within(&patterns.get().unsigned_pattern, "percentSign"),
            Style::Percent(patterns) => {
                let mut out = Parts::default();
                for item in patterns.get().signed_pattern.iter() {
                    match item {
                        PatternItem::Literal(text) => out.push_trimmed("percentSign", text),
                        PatternItem::Placeholder(DoublePlaceholderKey::Place0) => out.append(std::mem::take(&mut body)),
                        PatternItem::Placeholder(_) => out.append(SignText::around(sign, Parts::default())),
                    }
                }
                out
            }
        }
    }

    /// <https://tc39.es/ecma402/#sec-partitionnumberrangepattern>
    pub fn format_range(&self, start: Number, end: Number) -> Parts {
        let (start, end) = (self.format(start), self.format(end));
        if start == end {
            let mut out = Parts::default();
            let signs = experimental::<DecimalPercentV1>(&self.locale, "");
            out.push_trimmed("approximatelySign", signs.as_ref().map_or("~", |signs| &signs.get().approximately_sign));
            out.append(start);
            return out.noted("source", "shared");
        }
        // What surrounds both numbers is written once, unless it is a single character.
        let is_affix =
            |part: &Part| matches!(part.kind, LITERAL | "currency" | "unit" | "percentSign" | "plusSign" | "minusSign");
        let (before, after) = start.in_common(&end, is_affix);
        let affixes = |parts: &Parts| parts.0.iter().filter(|part| is_affix(part)).count();
        let length: usize = start.0.iter().filter(|part| is_affix(part)).map(|part| part.text.chars().count()).sum();
        let is_shared = before + after == affixes(&start).max(affixes(&end)) && length > 1;
        let is_bare = |parts: &Parts| parts.0.iter().all(|part| !is_affix(part) && part.kind != "compact");
        let dash = match self.locale.id.language.as_str() {
            "ja" => "～",
            "ko" => "~",
            "es" | "it" | "nl" | "zh" => "-",
            _ => "–",
        };
        let separator = if is_shared || is_bare(&start) && is_bare(&end) { dash.into() } else { format!(" {dash} ") };
        start.range(&end, if is_shared { (before, after) } else { (0, 0) }, &separator)
    }
}
