//! <https://tc39.es/proposal-temporal/#sec-temporal-now-object>, by the clock and zone that `Date` has.

use crate::convert::{OrThrow, to_zone};
use crate::zones::Zones;
use propfan_builtins::{current_time, time_zone, zone};
use propfan_vm::{Args, Cx, JsResult, Member, ObjectSpec};
use temporal_rs::{Instant, TimeZone, UtcOffset, ZonedDateTime};

pub static NOW: ObjectSpec = ObjectSpec::plain(&[
    function!("instant", 0, |cx, _| instant(cx)),
    function!("timeZoneId", 0, |cx, _| Ok(local_zone(cx)?.identifier_with_provider(&Zones))),
    function!("plainDateTimeISO", 0, |cx, args| Ok(zoned(cx, args)?.to_plain_date_time())),
    function!("zonedDateTimeISO", 0, zoned),
    function!("plainDateISO", 0, |cx, args| Ok(zoned(cx, args)?.to_plain_date())),
    function!("plainTimeISO", 0, |cx, args| Ok(zoned(cx, args)?.to_plain_time())),
    Member::to_string_tag("Temporal.Now"),
]);

fn instant(cx: &mut Cx) -> JsResult<Instant> {
    Instant::from_epoch_milliseconds(current_time(cx)? as i64).or_throw(cx)
}

/// A zone with no name, such as a POSIX rule, stands as its present offset.
fn local_zone(cx: &mut Cx) -> JsResult<TimeZone> {
    let name = time_zone(cx).iana_name();
    if let Some(zone) = name.and_then(|name| TimeZone::try_from_identifier_str_with_provider(name, &Zones).ok()) {
        return zone.primary_identifier_with_provider(&Zones).or_throw(cx);
    }
    let now = current_time(cx)? as i64;
    Ok(match zone::offset_at(cx, now) / 60_000 {
        0 => TimeZone::utc_with_provider(&Zones),
        minutes => UtcOffset::from_minutes(minutes as i16).into(),
    })
}

fn zoned(cx: &mut Cx, args: Args) -> JsResult<ZonedDateTime> {
    let zone = if args.get(0).is_undefined() { local_zone(cx)? } else { to_zone(cx, args.get(0))? };
    instant(cx)?.to_zoned_date_time_iso_with_provider(zone, &Zones).or_throw(cx)
}
