//! `Intl`, on ICU4X. <https://tc39.es/ecma402/>
//!
//! ICU4X's formatters of numbers, units and relative times give no parts and take few of the options, so those are
//! written here, on its data.

#[macro_use]
mod service;

mod case;
mod collator;
mod data;
mod date_time;
mod display_names;
mod duration;
mod list;
mod locale;
mod negotiation;
mod number;
mod parts;
mod plural_rules;
mod relative_time;
mod segmenter;
mod values;

use propfan_builtins::native;
use propfan_vm::{Extension, Intrinsic, Member, ObjectSpec};

pub static EXTENSION: Extension = Extension {
    spec,
    members: &[
        (Intrinsic::Global, Member::link("Intl", Intrinsic::Intl)),
        (Intrinsic::StringPrototype, native!("localeCompare", 1, collator::locale_compare)),
        (Intrinsic::StringPrototype, native!("toLocaleLowerCase", 0, case::to_lower)),
        (Intrinsic::StringPrototype, native!("toLocaleUpperCase", 0, case::to_upper)),
        (Intrinsic::NumberPrototype, native!("toLocaleString", 0, number::number_to_string)),
        (Intrinsic::BigIntPrototype, native!("toLocaleString", 0, number::bigint_to_string)),
        (Intrinsic::DatePrototype, native!("toLocaleString", 0, date_time::to_string)),
        (Intrinsic::DatePrototype, native!("toLocaleDateString", 0, date_time::to_date_string)),
        (Intrinsic::DatePrototype, native!("toLocaleTimeString", 0, date_time::to_time_string)),
        #[cfg(feature = "temporal")]
        (Intrinsic::DurationPrototype, native!("toLocaleString", 0, duration::to_string)),
        #[cfg(feature = "temporal")]
        temporal_method!(InstantPrototype),
        #[cfg(feature = "temporal")]
        temporal_method!(PlainDatePrototype),
        #[cfg(feature = "temporal")]
        temporal_method!(PlainDateTimePrototype),
        #[cfg(feature = "temporal")]
        temporal_method!(PlainMonthDayPrototype),
        #[cfg(feature = "temporal")]
        temporal_method!(PlainTimePrototype),
        #[cfg(feature = "temporal")]
        temporal_method!(PlainYearMonthPrototype),
        #[cfg(feature = "temporal")]
        temporal_method!(ZonedDateTimePrototype),
    ],
};

fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::Intl => &NAMESPACE,
        Intrinsic::Collator => &collator::CONSTRUCTOR,
        Intrinsic::CollatorPrototype => &collator::PROTOTYPE,
        Intrinsic::DateTimeFormat => &date_time::CONSTRUCTOR,
        Intrinsic::DateTimeFormatPrototype => &date_time::PROTOTYPE,
        Intrinsic::DisplayNames => &display_names::CONSTRUCTOR,
        Intrinsic::DisplayNamesPrototype => &display_names::PROTOTYPE,
        Intrinsic::DurationFormat => &duration::CONSTRUCTOR,
        Intrinsic::DurationFormatPrototype => &duration::PROTOTYPE,
        Intrinsic::ListFormat => &list::CONSTRUCTOR,
        Intrinsic::ListFormatPrototype => &list::PROTOTYPE,
        Intrinsic::Locale => &locale::CONSTRUCTOR,
        Intrinsic::LocalePrototype => &locale::PROTOTYPE,
        Intrinsic::NumberFormat => &number::CONSTRUCTOR,
        Intrinsic::NumberFormatPrototype => &number::PROTOTYPE,
        Intrinsic::PluralRules => &plural_rules::CONSTRUCTOR,
        Intrinsic::PluralRulesPrototype => &plural_rules::PROTOTYPE,
        Intrinsic::RelativeTimeFormat => &relative_time::CONSTRUCTOR,
        Intrinsic::RelativeTimeFormatPrototype => &relative_time::PROTOTYPE,
        Intrinsic::Segmenter => &segmenter::CONSTRUCTOR,
        Intrinsic::SegmenterPrototype => &segmenter::PROTOTYPE,
        Intrinsic::SegmentsPrototype => &segmenter::SEGMENTS_PROTOTYPE,
        Intrinsic::SegmentIteratorPrototype => &segmenter::ITERATOR_PROTOTYPE,
        _ => return None,
    })
}

static NAMESPACE: ObjectSpec = ObjectSpec::plain(&[
    native!("getCanonicalLocales", 1, negotiation::get_canonical_locales),
    native!("supportedValuesOf", 1, values::supported_values_of),
    Member::link("DateTimeFormat", Intrinsic::DateTimeFormat),
    Member::link("NumberFormat", Intrinsic::NumberFormat),
    Member::link("Collator", Intrinsic::Collator),
    Member::link("PluralRules", Intrinsic::PluralRules),
    Member::link("RelativeTimeFormat", Intrinsic::RelativeTimeFormat),
    Member::link("ListFormat", Intrinsic::ListFormat),
    Member::link("Locale", Intrinsic::Locale),
    Member::link("DisplayNames", Intrinsic::DisplayNames),
    Member::link("Segmenter", Intrinsic::Segmenter),
    Member::link("DurationFormat", Intrinsic::DurationFormat),
    Member::to_string_tag("Intl"),
]);
