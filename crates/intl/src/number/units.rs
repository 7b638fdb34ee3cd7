//! Units of measure. ICU4X names only those of area, time, length, mass and volume.

use crate::data::{Erased, erased, experimental};
use crate::parts::Parts;
use icu_experimental::dimension::provider::units::categorized_display_names::*;
use icu_experimental::dimension::provider::units::display_names::UnitsDisplayNames;
use icu_experimental::dimension::provider::units::essentials::UnitsEssentialsV1;
use icu_locale::Locale;
use icu_pattern::PatternItem;
use icu_plurals::{PluralCategory, PluralOperands, PluralRules};

type Names = Erased<UnitsDisplayNames<'static>>;
type Loader = fn(&Locale, &str) -> Option<Names>;

/// Each kind of unit, and the three sets of data that its names are spread over.
const IN_DATA: [(&[&str], [Loader; 3]); 5] = [
    (
        &["acre", "hectare"],
        [erased::<UnitsNamesAreaCoreV1>, erased::<UnitsNamesAreaExtendedV1>, erased::<UnitsNamesAreaOutlierV1>],
    ),
    (
        &["year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond", "nanosecond"],
        [
            erased::<UnitsNamesDurationCoreV1>,
            erased::<UnitsNamesDurationExtendedV1>,
            erased::<UnitsNamesDurationOutlierV1>,
        ],
    ),
    (
        &["centimeter", "foot", "inch", "kilometer", "meter", "mile", "mile-scandinavian", "millimeter", "yard"],
        [erased::<UnitsNamesLengthCoreV1>, erased::<UnitsNamesLengthExtendedV1>, erased::<UnitsNamesLengthOutlierV1>],
    ),
    (
        &["gram", "kilogram", "ounce", "pound", "stone"],
        [erased::<UnitsNamesMassCoreV1>, erased::<UnitsNamesMassExtendedV1>, erased::<UnitsNamesMassOutlierV1>],
    ),
    (
        &["fluid-ounce", "gallon", "liter", "milliliter"],
        [erased::<UnitsNamesVolumeCoreV1>, erased::<UnitsNamesVolumeExtendedV1>, erased::<UnitsNamesVolumeOutlierV1>],
    ),
];

/// The other units, with their international symbols.
const SYMBOLS: [(&str, &str); 15] = [
    ("bit", "bit"),
    ("byte", "byte"),
    ("celsius", "°C"),
    ("degree", "°"),
    ("fahrenheit", "°F"),
    ("gigabit", "Gb"),
    ("gigabyte", "GB"),
    ("kilobit", "kb"),
    ("kilobyte", "kB"),
    ("megabit", "Mb"),
    ("megabyte", "MB"),
    ("percent", "%"),
    ("petabyte", "PB"),
    ("terabit", "Tb"),
    ("terabyte", "TB"),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    IN_DATA.into_iter().flat_map(|kind| kind.0.iter().copied()).chain(SYMBOLS.map(|unit| unit.0))
}

pub fn is_well_formed(unit: &str) -> bool {
    unit.splitn(2, "-per-").all(|simple| names().any(|known| known == simple))
}

enum Simple {
    Named(Names),
    /// What follows one, and what follows any other number.
    Suffix(String, String),
}

impl Simple {
    fn new(locale: &Locale, unit: &str, display: &str) -> Option<Simple> {
        if let Some((_, loaders)) = IN_DATA.into_iter().find(|kind| kind.0.contains(&unit)) {
            let attributes = format!("{display}-{unit}");
            // The root's symbol is in one set even if the locale's name is in another.
            let own = loaders
                .iter()
                .filter_map(|load| Some((load(locale, &attributes)?, load(&Locale::UNKNOWN, &attributes))));
            let best = own.min_by_key(|(names, root)| root.as_ref().is_some_and(|root| root.get() == names.get()));
            return best.map(|(names, _)| Simple::Named(names));
        }
        let (symbol, is_english) =
            (SYMBOLS.iter().find(|known| known.0 == unit)?.1, locale.id.language.as_str() == "en");
        let same = |text: String| Some(Simple::Suffix(text.clone(), text));
        match (display, unit) {
            ("long", _) if !is_english => None,
            ("long", "celsius") => Some(Simple::Suffix(" degree Celsius".into(), " degrees Celsius".into())),
            ("long", "fahrenheit") => Some(Simple::Suffix(" degree Fahrenheit".into(), " degrees Fahrenheit".into())),
            ("long", "percent") => same(" percent".into()),
            ("long", _) => Some(Simple::Suffix(format!(" {unit}"), format!(" {unit}s"))),
            ("short", "degree") if is_english => same(" deg".into()),
            ("narrow", "byte") => same("B".into()),
            ("narrow", _) | (_, "celsius" | "fahrenheit" | "percent" | "degree") => same(symbol.into()),
            _ => same(format!(" {symbol}")),
        }
    }

    /// The name with no number.
    fn bare(&self, rules: &PluralRules) -> String {
        let text = match self {
            Simple::Suffix(one, _) => one.clone(),
            Simple::Named(names) => (names.get().get(1_u8.into(), rules).iter())
                .filter_map(|item| if let PatternItem::Literal(text) = item { Some(text) } else { None })
                .collect(),
        };
        text.trim().into()
    }
}

pub struct Unit {
    pub name: String,
    pub display: &'static str,
    simple: Simple,
    /// What goes before and after the whole, for a unit such as `meter-per-second`.
    per: Option<(String, String)>,
}

impl Unit {
    pub fn new(locale: &Locale, name: String, display: &'static str, rules: &PluralRules) -> Option<Unit> {
        if name == "mile-per-hour" && display != "long" && locale.id.language.as_str() == "en" {
            let text = if display == "short" { " mph" } else { "mph" };
            return Some(Unit { name, display, simple: Simple::Suffix(text.into(), text.into()), per: None });
        }
        let (numerator, denominator) =
            name.split_once("-per-").map_or((&*name, None), |(over, under)| (over, Some(under)));
        let mut per = None;
        if let Some(unit) = denominator {
            let under = if display == "long" {
                Simple::new(locale, unit, "long")
            } else {
                Simple::new(&Locale::UNKNOWN, unit, "short")
            };
            let pattern =
                experimental::<UnitsEssentialsV1>(locale, display)?.get().per.replace("{1}", &under?.bare(rules));
            per = pattern.split_once("{0}").map(|(before, after)| (before.into(), after.into()));
        }
        Some(Unit { simple: Simple::new(locale, numerator, display)?, name, display, per })
    }

    pub fn wrap(&self, mut number: Parts, count: PluralOperands, rules: &PluralRules) -> Parts {
        match &self.simple {
            Simple::Named(names) => number = number.within(names.get().get(count, rules), "unit"),
            Simple::Suffix(one, other) => {
                number.push_trimmed("unit", if rules.category_for(count) == PluralCategory::One { one } else { other })
            }
        }
        let Some((before, after)) = &self.per else { return number };
        let mut out = Parts::default();
        out.push_trimmed("unit", before);
        out.append(number);
        match out.0.last_mut() {
            Some(last) if last.kind == "unit" => last.text += after,
            _ => out.push_trimmed("unit", after),
        }
        out
    }
}
