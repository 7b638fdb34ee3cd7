//! What `Intl` needs to know of Temporal's objects.

use crate::convert::{Type, calendar_of, slots};
use crate::zones::Zones;
use propfan_vm::{Cx, Intrinsic, JsResult, Value};
use temporal_rs::unix_time::EpochNanoseconds;
use temporal_rs::{
    Duration, Instant, PlainDate, PlainDateTime, PlainMonthDay, PlainTime, PlainYearMonth, ZonedDateTime,
};

pub struct Formattable {
    /// Stands for its type.
    pub prototype: Intrinsic,
    /// Milliseconds since 1970. A plain object is taken to be in UTC.
    pub time: i64,
    pub calendar: Option<&'static str>,
    pub zone: Option<String>,
}

impl Formattable {
    pub fn of(value: Value) -> Option<Formattable> {
        fn read<T: Type>(value: Value, time: fn(&T) -> EpochNanoseconds) -> Option<(Intrinsic, EpochNanoseconds)> {
            slots(value).map(|object| (T::PROTOTYPE, time(&object)))
        }
        let (prototype, time) = read(value, PlainDate::epoch_ns_for_utc)
            .or_else(|| read(value, PlainTime::epoch_ns_for_utc))
            .or_else(|| read(value, PlainDateTime::epoch_ns_for_utc))
            .or_else(|| read(value, PlainYearMonth::epoch_ns_for_utc))
            .or_else(|| read(value, PlainMonthDay::epoch_ns_for_utc))
            .or_else(|| read(value, |instant: &Instant| *instant.epoch_nanoseconds()))
            .or_else(|| read(value, |zoned: &ZonedDateTime| *zoned.epoch_nanoseconds()))?;
        Some(Formattable {
            prototype,
            time: time.0.div_euclid(1_000_000) as i64,
            calendar: calendar_of(value).map(|calendar| calendar.identifier()),
            zone: slots::<ZonedDateTime>(value)
                .and_then(|zoned| zoned.time_zone().identifier_with_provider(&Zones).ok()),
        })
    }
}

/// The fields of anything that converts to a duration, from years to nanoseconds.
pub fn duration_fields(cx: &mut Cx, value: Value) -> JsResult<[f64; 10]> {
    Duration::convert(cx, value, Value::UNDEFINED).map(|duration| crate::duration::to_fields(&duration))
}

/// Throws unless `this` is a duration.
pub fn require_duration(cx: &mut Cx, this: Value) -> JsResult<()> {
    propfan_builtins::common::this_as::<crate::convert::Slots<Duration>>(cx, this).map(drop)
}
