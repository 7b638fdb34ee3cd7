//! Local time, in the runtime's time zone.

use super::calendar::{DAYS_PER_CYCLE, MAX_TIME, MS_PER_DAY};
use crate::environment::time_zone;
use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset};
use propfan_vm::Cx;

/// The instant itself or, past the years that the library knows, the same point of a nearer calendar cycle.
pub fn timestamp(time: i64) -> Timestamp {
    const CYCLE: i64 = DAYS_PER_CYCLE * MS_PER_DAY;
    let time = if time.abs() < 11 * CYCLE { time } else { time % CYCLE + time.signum() * 10 * CYCLE };
    Timestamp::from_second(time.div_euclid(1000)).unwrap_or_default()
}

/// The milliseconds by which local time is ahead at an instant.
pub fn offset_at(cx: &mut Cx, time: i64) -> i64 {
    i64::from(time_zone(cx).to_offset(timestamp(time)).seconds()) * 1000
}

/// <https://tc39.es/ecma262/#sec-utc-t>: a skipped or repeated time takes the offset from before the change.
pub fn local_to_utc(cx: &mut Cx, local: f64) -> f64 {
    if local.is_nan() || local.abs() > MAX_TIME * 2.0 {
        return f64::NAN;
    }
    let clock = Offset::UTC.to_datetime(timestamp(local as i64));
    let (AmbiguousOffset::Unambiguous { offset }
    | AmbiguousOffset::Gap { before: offset, .. }
    | AmbiguousOffset::Fold { before: offset, .. }) = time_zone(cx).to_ambiguous_timestamp(clock).offset();
    local - f64::from(offset.seconds()) * 1000.0
}

pub fn name_at(cx: &mut Cx, time: i64) -> String {
    match time_zone(cx).to_offset_info(timestamp(time)).abbreviation() {
        "UTC" => "Coordinated Universal Time".into(),
        abbreviation => abbreviation.into(),
    }
}
