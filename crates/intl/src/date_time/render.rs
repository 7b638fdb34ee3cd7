//! From a pattern and a time to parts.

use super::components::{Components, DAY_PERIOD, MINUTE, SECOND};
use super::pattern::Items;
use super::zone::Zone;
use crate::negotiation::set_keyword;
use crate::number::numerals::Numerals;
use crate::parts::{LITERAL, Parts, Sink};
use icu_calendar::AnyCalendarKind as Kind;
use icu_calendar::cal::hijri::{TabularAlgorithmEpoch, TabularAlgorithmLeapYears};
use icu_calendar::cal::{self, Iso};
use icu_datetime::fieldsets::enums::CompositeFieldSet;
use icu_datetime::pattern::{DateTimePattern, FixedCalendarDateTimeNames};
use icu_datetime::provider::pattern::runtime;
use icu_locale::Locale;
use icu_time::zone::models::AtTime;
use icu_time::{Time, TimeZoneInfo, ZonedDateTime};
use writeable::TryWriteable;

type Write = Box<dyn Fn(&ZonedDateTime<Iso, TimeZoneInfo<AtTime>>, &mut Sink)>;

/// ICU4X formats by a pattern only in a calendar whose type it knows.
fn writer(locale: &Locale, calendar: Kind, pattern: DateTimePattern) -> Option<Write> {
    macro_rules! writer {
        ($calendar:expr) => {{
            let calendar = $calendar;
            let mut names = FixedCalendarDateTimeNames::<_, CompositeFieldSet>::try_new(locale.into()).ok()?;
            names.include_for_pattern(&pattern).ok()?;
            Box::new(move |&ZonedDateTime { date, time, zone }, sink| {
                let input = ZonedDateTime { date: date.to_calendar(calendar.clone()), time, zone };
                _ = names.with_pattern_unchecked(&pattern).format(&input).try_write_to_parts(sink);
            })
        }};
    }
    let tabular = |epoch| cal::Hijri::new_tabular(TabularAlgorithmLeapYears::TypeII, epoch);
    let writer: Write = match calendar {
        Kind::Buddhist => writer!(cal::Buddhist),
        Kind::Chinese => writer!(cal::ChineseTraditional::new()),
        Kind::Coptic => writer!(cal::Coptic),
        Kind::Dangi => writer!(cal::KoreanTraditional::new()),
        Kind::Ethiopian => writer!(cal::Ethiopian::new()),
        Kind::EthiopianAmeteAlem => writer!(cal::Ethiopian::new_with_era_style(cal::EthiopianEraStyle::AmeteAlem)),
        Kind::Hebrew => writer!(cal::Hebrew),
        Kind::HijriTabularTypeIIFriday => writer!(tabular(TabularAlgorithmEpoch::Friday)),
        Kind::HijriTabularTypeIIThursday => writer!(tabular(TabularAlgorithmEpoch::Thursday)),
        Kind::HijriUmmAlQura => writer!(cal::Hijri::new_umm_al_qura()),
        Kind::Indian => writer!(cal::Indian),
        Kind::Japanese => writer!(cal::Japanese::new()),
        Kind::Persian => writer!(cal::Persian),
        Kind::Roc => writer!(cal::Roc),
        _ => writer!(cal::Gregorian),
    };
    Some(writer)
}

pub struct Format {
    pub components: Components,
    pub items: Items,
    write: Write,
}

impl Format {
    pub fn new(locale: &Locale, calendar: Kind, components: Components) -> Option<Format> {
        // The digits are translated afterwards, since ICU4X lacks most numbering systems.
        let mut locale = locale.clone();
        set_keyword(&mut locale, "nu", "latn");
        let items = super::pattern::build(&locale, &components)?;
        let write = writer(&locale, calendar, runtime::Pattern::from(items.clone()).into())?;
        Some(Format { components, items, write })
    }

    /// In English. ICU4X has these names only for the few locales whose usual patterns need them.
    fn day_period(&self, time: Time) -> &'static str {
        let hides = |component, number: u8| number == 0 || !self.components.has(component);
        let is_on_the_hour = hides(MINUTE, time.minute.number()) && hides(SECOND, time.second.number());
        match time.hour.number() {
            0..12 => "in the morning",
            12 if is_on_the_hour && self.components.width(DAY_PERIOD) == Some("narrow") => "n",
            12 if is_on_the_hour => "noon",
            12..18 => "in the afternoon",
            18..21 => "in the evening",
            _ => "at night",
        }
    }

    /// `time` is in milliseconds since 1970.
    pub fn render(&self, time: i64, zone: &Zone, numerals: &Numerals, hour_cycle: &str) -> Parts {
        let ((offset, zone), mut sink, mut out) = (zone.at(time), Sink::default(), Parts::default());
        let ZonedDateTime { date, time, .. } = ZonedDateTime::from_epoch_milliseconds_and_utc_offset(time, offset);
        (self.write)(&ZonedDateTime { date, time, zone }, &mut sink);
        for part in sink.parts.0 {
            match (part.kind, part.text.split_once(|c: char| !c.is_ascii_digit())) {
                ("second", Some((whole, fraction))) => {
                    if self.components.has(SECOND) {
                        out.push("second", numerals.translate(whole));
                        out.push(LITERAL, numerals.decimal_separator());
                    }
                    out.push("fractionalSecond", numerals.translate(fraction));
                }
                ("dayPeriod", _) if self.components.has(DAY_PERIOD) => out.push("dayPeriod", self.day_period(time)),
                ("hour", _) if hour_cycle == "h24" && time.hour.is_zero() => out.push("hour", numerals.translate("24")),
                (kind, _) if kind == LITERAL || numerals.name == "latn" => out.add(part),
                (kind, _) => out.push(kind, numerals.translate(&part.text)),
            }
        }
        out
    }
}
