//! From components to a pattern. ICU4X has patterns for a few sets of fields in three lengths; the nearest is taken, and
//! its fields are then dropped or resized.

use super::components::*;
use crate::data::load;
use icu_calendar::{AnyCalendarKind, Date};
use icu_datetime::DateTimeFormatter;
use icu_datetime::fieldsets::builder::{DateFields, FieldSetBuilder, ZoneStyle};
use icu_datetime::options::{Length, SubsecondDigits, TimePrecision, YearStyle};
use icu_datetime::provider::Baked;
use icu_datetime::provider::fields::{self, DayPeriod, Field, FieldLength, FieldSymbol, Hour};
use icu_datetime::provider::pattern::{GenericPatternItem, PatternItem, runtime};
use icu_datetime::provider::range_patterns::DatetimePatternsRangeGlueV1;
use icu_datetime::provider::semantic_skeletons::DatetimePatternsGlueV1;
use icu_locale::Locale;
use icu_time::zone::ZoneNameTimestamp;
use icu_time::{Time, TimeZoneInfo, ZonedDateTime};

pub type Items = Vec<PatternItem>;

/// The languages whose short style pads the day and month, while their numeric dates do not. ICU4X has only the former.
const UNPADDED: [&str; 26] = [
    "am", "cs", "cy", "da", "de", "dz", "et", "fy", "gd", "gl", "id", "ja", "ka", "lb", "mt", "nb", "nl", "nn", "no",
    "rm", "si", "so", "sw", "te", "ug", "yi",
];

/// ICU4X's pattern for a date of this century, and the calendar that it is for.
fn lookup(locale: &Locale, builder: FieldSetBuilder) -> Option<(Items, AnyCalendarKind)> {
    let formatter = DateTimeFormatter::try_new(locale.into(), builder.build_composite().ok()?).ok()?;
    let zone = TimeZoneInfo::utc().with_zone_name_timestamp(ZoneNameTimestamp::far_in_future());
    let sample = ZonedDateTime { date: Date::try_new_iso(2025, 1, 15).ok()?, time: Time::noon(), zone };
    let items = runtime::Pattern::from(formatter.format(&sample).pattern()).items.iter().collect();
    Some((items, formatter.calendar().0.kind()))
}

fn component(item: &PatternItem) -> Option<Set> {
    let PatternItem::Field(field) = item else { return None };
    Some(match field.symbol {
        FieldSymbol::Era => ERA,
        FieldSymbol::Year(_) => YEAR,
        FieldSymbol::Month(_) => MONTH,
        FieldSymbol::Week(_) | FieldSymbol::Day(_) => DAY,
        FieldSymbol::Weekday(_) => WEEKDAY,
        FieldSymbol::DayPeriod(_) => DAY_PERIOD,
        FieldSymbol::Hour(_) => HOUR,
        FieldSymbol::Minute => MINUTE,
        FieldSymbol::Second(_) | FieldSymbol::DecimalSecond(_) => SECOND,
        FieldSymbol::TimeZone(_) => ZONE_NAME,
    })
}

pub fn find(items: &[PatternItem], wanted: Set) -> Option<Field> {
    match items.iter().find(|item| component(item) == Some(wanted))? {
        PatternItem::Field(field) => Some(*field),
        PatternItem::Literal(_) => None,
    }
}

/// Each field goes with the text after it or, if it is the last, with the punctuation before it.
fn remove(items: &mut Items, unwanted: Set) {
    while let Some(at) = items.iter().position(|item| component(item).is_some_and(|found| found & unwanted != 0)) {
        let end = (at + 1..items.len()).find(|&next| component(&items[next]).is_some());
        items.drain(at..end.unwrap_or(items.len()));
        while end.is_none()
            && items.pop_if(|item| matches!(item, PatternItem::Literal(c) if !c.is_alphabetic())).is_some()
        {}
    }
}

fn beside(mut first: Items, second: Items) -> Items {
    first.extend((!first.is_empty() && !second.is_empty()).then_some(PatternItem::Literal(' ')));
    first.extend(second);
    first
}

fn is_text(field: Field) -> bool {
    matches!(field.length, FieldLength::Three | FieldLength::Four | FieldLength::Five)
}

pub fn has_month_name(items: &[PatternItem]) -> bool {
    find(items, MONTH).is_some_and(is_text)
}

fn text_length(width: &str) -> FieldLength {
    match width {
        "long" => FieldLength::Four,
        "narrow" => FieldLength::Five,
        _ => FieldLength::Three,
    }
}

fn length_of(components: &Components) -> Length {
    match components.width(MONTH) {
        Some("long") => Length::Long,
        Some("short" | "narrow") => Length::Medium,
        _ => Length::Short,
    }
}

fn date_items(locale: &Locale, components: &Components) -> Option<Items> {
    let (present, mut builder) = (components.present() & DATE, FieldSetBuilder::new());
    let has = |set| present & set == set;
    builder.date_fields = Some(match present {
        0 => return Some(Vec::new()),
        WEEKDAY => DateFields::E,
        MONTH => DateFields::M,
        YEAR => DateFields::Y,
        DAY => DateFields::D,
        _ if present == YEAR | MONTH => DateFields::YM,
        _ if present == MONTH | DAY => DateFields::MD,
        _ if present == WEEKDAY | DAY => DateFields::DE,
        _ if has(YEAR | WEEKDAY) => DateFields::YMDE,
        _ if has(YEAR) => DateFields::YMD,
        _ => DateFields::MDE,
    });
    builder.length = Some(length_of(components));
    builder.year_style = has(YEAR).then_some(match components.date_style {
        Some(_) => YearStyle::Auto,
        None if components.has(ERA) => YearStyle::WithEra,
        None => YearStyle::Full,
    });
    let mut items = lookup(locale, builder.clone())?.0;
    // Some languages write a medium date in numbers, as German does.
    if components.date_style.is_none() && builder.length == Some(Length::Medium) && !has_month_name(&items) {
        builder.length = Some(Length::Long);
        items = lookup(locale, builder)?.0;
    }
    remove(&mut items, DATE & !present);
    // Japanese sets a short weekday off from the day, which the long pattern has no need to.
    if locale.id.language.as_str() == "ja"
        && components.width(WEEKDAY) != Some("long")
        && let [.., PatternItem::Literal('日'), weekday @ PatternItem::Field(_)] = items[..]
    {
        items.splice(items.len() - 1.., ['('.into(), weekday, ')'.into()]);
    }
    Some(items)
}

fn time_items(locale: &Locale, components: &Components) -> Option<Items> {
    let mut builder = FieldSetBuilder::new();
    builder.zone_style = components.width(ZONE_NAME).map(|style| match style {
        "short" => ZoneStyle::SpecificShort,
        "long" => ZoneStyle::SpecificLong,
        "shortOffset" => ZoneStyle::LocalizedOffsetShort,
        "longOffset" => ZoneStyle::LocalizedOffsetLong,
        "shortGeneric" => ZoneStyle::GenericShort,
        _ => ZoneStyle::GenericLong,
    });
    if !components.has(HOUR | MINUTE | SECOND | FRACTION) {
        let period =
            components.has(DAY_PERIOD).then_some((FieldSymbol::DayPeriod(DayPeriod::AmPm), FieldLength::One).into());
        let zone = if components.has(ZONE_NAME) { lookup(locale, builder)?.0 } else { Vec::new() };
        return Some(beside(Vec::from_iter(period), zone));
    }
    builder.length = Some(Length::Short);
    builder.time_precision = Some(match components.fraction_digits().and_then(SubsecondDigits::try_from_int) {
        Some(digits) => TimePrecision::Subsecond(digits),
        None if components.has(SECOND) => TimePrecision::Second,
        None if components.has(MINUTE) => TimePrecision::Minute,
        None => TimePrecision::Hour,
    });
    let mut items = lookup(locale, builder)?.0;
    if !components.has(HOUR) {
        remove(&mut items, HOUR | DAY_PERIOD | MINUTE & !components.present());
    }
    Some(items)
}

fn resize(field: &mut Field, component: Set, components: &Components, locale: &Locale) {
    let Some(width) = components.width(component) else { return };
    let is_alone = components.present() & (DATE | TIME) == component;
    let is_number = matches!(field.length, FieldLength::One | FieldLength::Two);
    field.length = match (component, width) {
        (YEAR, _) if field.symbol != FieldSymbol::Year(fields::Year::Calendar) => return,
        (WEEKDAY | ERA, _) => text_length(width),
        (MONTH, "long" | "short" | "narrow") if is_text(*field) => text_length(width),
        (MONTH, "numeric") if is_alone => FieldLength::One,
        (_, "2-digit") if is_number && !(is_alone && component & (MINUTE | SECOND) != 0) => FieldLength::Two,
        (MINUTE | SECOND, _) if is_alone => FieldLength::One,
        (MONTH | DAY, "numeric") if is_number && UNPADDED.contains(&locale.id.language.as_str()) => FieldLength::One,
        _ => return,
    };
}

/// `components` is spelled out, and the locale has the hour cycle as a keyword if one was asked for.
pub fn build(locale: &Locale, components: &Components) -> Option<Items> {
    let (mut date, time) = (date_items(locale, components)?, time_items(locale, components)?);
    if components.has(ERA) && !components.has(YEAR) {
        date = beside(date, vec![(FieldSymbol::Era, FieldLength::One).into()]);
    }
    let mut items = if date.is_empty() || time.is_empty() || components.present() & DATE == WEEKDAY {
        beside(date, time)
    } else {
        let length = match length_of(components) {
            Length::Long => "ldt",
            Length::Medium => "mdt",
            _ => "sdt",
        };
        let glue = load::<DatetimePatternsGlueV1>(&Baked, locale, length)?;
        let expand = |item| match item {
            GenericPatternItem::Placeholder(0) => time.clone(),
            GenericPatternItem::Placeholder(_) => date.clone(),
            GenericPatternItem::Literal(literal) => vec![literal.into()],
        };
        glue.get().pattern.items.iter().flat_map(expand).collect()
    };
    for item in &mut items {
        match (component(item), item) {
            (Some(component), PatternItem::Field(field)) if !components.has_style() => {
                resize(field, component, components, locale)
            }
            // As in V8: too many programs expect a plain space before "AM".
            (_, PatternItem::Literal(space @ '\u{202F}')) => *space = ' ',
            _ => {}
        }
    }
    Some(items)
}

/// The calendar and the hour cycle that the locale prefers.
pub fn preferences(locale: &Locale) -> Option<(AnyCalendarKind, &'static str)> {
    let mut builder = FieldSetBuilder::new();
    builder.time_precision = Some(TimePrecision::Minute);
    let (items, calendar) = lookup(locale, builder)?;
    let cycle = match find(&items, HOUR)?.symbol {
        FieldSymbol::Hour(Hour::H11) => "h11",
        FieldSymbol::Hour(Hour::H12) => "h12",
        _ => "h23",
    };
    Some((calendar, cycle))
}

pub fn range_separator(locale: &Locale) -> Option<String> {
    let glue = load::<DatetimePatternsRangeGlueV1>(&Baked, locale, "")?;
    let literal = |item| if let GenericPatternItem::Literal(literal) = item { Some(literal) } else { None };
    Some(glue.get().pattern.items.iter().filter_map(literal).collect())
}
