//! Scaling a number by a power of ten. <https://tc39.es/ecma402/#sec-computeexponent>

use super::digits::Digits;
use crate::data::{Erased, load};
use fixed_decimal::Decimal;
use icu_decimal::provider::{Baked, CompactPatterns, DecimalCompactLongV1, DecimalCompactShortV1};
use icu_locale::Locale;
use icu_pattern::{SinglePlaceholder, SinglePlaceholderPattern};
use icu_plurals::provider::PluralElementsPackedULE;

pub const NOTATIONS: &[&str] = &["standard", "scientific", "engineering", "compact"];

pub struct Notation {
    pub name: &'static str,
    pub compact_display: Option<&'static str>,
    patterns: Option<Erased<CompactPatterns<'static, SinglePlaceholder>>>,
}

impl Notation {
    pub const STANDARD: Notation = Notation { name: "standard", compact_display: None, patterns: None };

    pub fn new(locale: &Locale, name: &'static str, display: &'static str) -> Notation {
        let compact_display = (name == "compact").then_some(display);
        let patterns = compact_display.and_then(|display| match display {
            "long" => load::<DecimalCompactLongV1>(&Baked, locale, "").map(|data| data.cast()),
            _ => load::<DecimalCompactShortV1>(&Baked, locale, "").map(|data| data.cast()),
        });
        Notation { name, compact_display, patterns }
    }

    /// The compact patterns for numbers whose first digit is at `magnitude`, and the power of ten that they stand for.
    pub fn compact(&self, magnitude: i16) -> Option<(&PluralElementsPackedULE<SinglePlaceholderPattern>, i16)> {
        let entry =
            self.patterns.as_ref()?.get().0.iter().filter(|entry| i16::from(entry.sized) <= magnitude).last()?;
        Some((&entry.variable, i16::from(entry.sized) - i16::from(entry.variable.get_default().0.get())))
    }

    fn exponent(&self, magnitude: i16) -> i16 {
        match self.name {
            "scientific" => magnitude,
            "engineering" => magnitude.div_euclid(3) * 3,
            _ => self.compact(magnitude).map_or(0, |(_, exponent)| exponent),
        }
    }

    /// The rounded significand, and the exponent.
    pub fn scale(&self, number: &Decimal, digits: &Digits) -> (Decimal, i16) {
        if self.name == "standard" || number.is_zero() {
            return (digits.round(number), 0);
        }
        let at = |magnitude| {
            let (mut scaled, exponent) = (number.clone(), self.exponent(magnitude));
            scaled.absolute.multiply_pow10(-exponent);
            (digits.round(&scaled), exponent)
        };
        let magnitude = number.nonzero_magnitude_start();
        let (rounded, exponent) = at(magnitude);
        let has_carried = !rounded.is_zero() && rounded.nonzero_magnitude_start() + exponent > magnitude;
        if has_carried { at(magnitude + 1) } else { (rounded, exponent) }
    }
}
