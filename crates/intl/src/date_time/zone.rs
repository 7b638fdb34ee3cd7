//! The time zone of a format. Its rules are those that `Date` has.

use icu_time::zone::iana::IanaParserExtended;
use icu_time::zone::models::AtTime;
use icu_time::zone::{UtcOffset, ZoneNameTimestamp};
use icu_time::{TimeZone, TimeZoneInfo};
use jiff::tz::{self, Offset};
use propfan_builtins::zone::timestamp;
use propfan_vm::{Cx, JsResult};

#[derive(Clone)]
pub struct Zone {
    pub name: String,
    id: TimeZone,
    rules: tz::TimeZone,
}

/// `±HH`, `±HHMM` or `±HH:MM`, in minutes.
fn parse_offset(text: &str) -> Option<i32> {
    let number =
        |tens: u8, ones: u8| Some((char::from(tens).to_digit(10)? * 10 + char::from(ones).to_digit(10)?) as i32);
    let (sign, hours, minutes) = match *text.as_bytes() {
        [sign, a, b] => (sign, number(a, b)?, 0),
        [sign, a, b, c, d] | [sign, a, b, b':', c, d] => (sign, number(a, b)?, number(c, d)?),
        _ => return None,
    };
    let total = (hours < 24 && minutes < 60).then_some(hours * 60 + minutes)?;
    match sign {
        b'+' => Some(total),
        b'-' => Some(-total),
        _ => None,
    }
}

fn offset_name(minutes: i32) -> String {
    format!("{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60)
}

fn primary(name: &str) -> &str {
    if matches!(name, "Etc/UTC" | "Etc/GMT") { "UTC" } else { name }
}

/// Sorted. A region is in small letters.
pub fn primary_names(region: Option<&str>) -> Vec<String> {
    // CLDR's id of a zone starts with its region, and has at least three letters more.
    let is_in = |id: &str, region| id.starts_with(region) && id.len() >= 5 && !id.starts_with("utc");
    let zones = IanaParserExtended::new().iter().filter(|zone| !zone.time_zone.is_unknown());
    let zones = zones.filter(|zone| region.is_none_or(|region| is_in(zone.time_zone.as_str(), region)));
    Vec::from_iter(zones.map(|zone| primary(zone.canonical).into()).collect::<std::collections::BTreeSet<_>>())
}

impl Zone {
    pub fn utc() -> Zone {
        Zone { name: "UTC".into(), id: TimeZoneInfo::utc().id(), rules: tz::TimeZone::UTC }
    }

    pub fn parse(text: &str) -> Option<Zone> {
        if let Some(minutes) = parse_offset(text) {
            let rules = Offset::from_seconds(minutes * 60).ok()?.to_time_zone();
            return Some(Zone { name: offset_name(minutes), id: TimeZone::UNKNOWN, rules });
        }
        let found = Some(IanaParserExtended::new().parse(text)).filter(|found| !found.time_zone.is_unknown())?;
        let rules = tz::TimeZone::get(found.canonical).or_else(|_| tz::TimeZone::get(found.normalized)).ok()?;
        Some(Zone { name: found.normalized.into(), id: found.time_zone, rules })
    }

    /// The runtime's. One with no name, such as a POSIX rule, goes by its present offset.
    pub fn local(cx: &mut Cx) -> JsResult<Zone> {
        let rules = propfan_builtins::time_zone(cx).clone();
        let found = IanaParserExtended::new().parse(rules.iana_name().unwrap_or_default());
        if !found.time_zone.is_unknown() {
            return Ok(Zone { name: primary(found.canonical).into(), id: found.time_zone, rules });
        }
        let minutes = rules.to_offset(timestamp(propfan_builtins::current_time(cx)? as i64)).seconds() / 60;
        Ok(Zone { name: if minutes == 0 { "UTC".into() } else { offset_name(minutes) }, id: TimeZone::UNKNOWN, rules })
    }

    pub fn at(&self, time: i64) -> (UtcOffset, TimeZoneInfo<AtTime>) {
        let offset = UtcOffset::from_seconds_unchecked(self.rules.to_offset(timestamp(time)).seconds());
        let moment = ZoneNameTimestamp::from_epoch_seconds(time.div_euclid(1000));
        (offset, self.id.with_offset(Some(offset)).with_zone_name_timestamp(moment))
    }
}
