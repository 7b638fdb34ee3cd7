//! `Temporal`, on `temporal_rs`. <https://tc39.es/proposal-temporal/>
//!
//! The library does the arithmetic. This crate does what scripts can observe: which properties are read, in what order,
//! and how they are converted.

#[macro_use]
mod tables;

mod convert;
mod duration;
mod fields;
mod formattable;
mod instant;
mod now;
mod options;
mod plain_date;
mod plain_date_time;
mod plain_month_day;
mod plain_time;
mod plain_year_month;
mod shared;
mod zoned_date_time;
mod zones;

pub use formattable::{Formattable, duration_fields, require_duration};

use propfan_vm::{Extension, Intrinsic, Member, ObjectSpec};

pub static EXTENSION: Extension = Extension {
    spec,
    members: &[
        (Intrinsic::Global, Member::link("Temporal", Intrinsic::Temporal)),
        (Intrinsic::DatePrototype, instant::FROM_DATE),
    ],
};

fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::Temporal => &NAMESPACE,
        Intrinsic::TemporalNow => &now::NOW,
        Intrinsic::Duration => &duration::CONSTRUCTOR,
        Intrinsic::DurationPrototype => &duration::PROTOTYPE,
        Intrinsic::Instant => &instant::CONSTRUCTOR,
        Intrinsic::InstantPrototype => &instant::PROTOTYPE,
        Intrinsic::PlainDate => &plain_date::CONSTRUCTOR,
        Intrinsic::PlainDatePrototype => &plain_date::PROTOTYPE,
        Intrinsic::PlainDateTime => &plain_date_time::CONSTRUCTOR,
        Intrinsic::PlainDateTimePrototype => &plain_date_time::PROTOTYPE,
        Intrinsic::PlainMonthDay => &plain_month_day::CONSTRUCTOR,
        Intrinsic::PlainMonthDayPrototype => &plain_month_day::PROTOTYPE,
        Intrinsic::PlainTime => &plain_time::CONSTRUCTOR,
        Intrinsic::PlainTimePrototype => &plain_time::PROTOTYPE,
        Intrinsic::PlainYearMonth => &plain_year_month::CONSTRUCTOR,
        Intrinsic::PlainYearMonthPrototype => &plain_year_month::PROTOTYPE,
        Intrinsic::ZonedDateTime => &zoned_date_time::CONSTRUCTOR,
        Intrinsic::ZonedDateTimePrototype => &zoned_date_time::PROTOTYPE,
        _ => return None,
    })
}

static NAMESPACE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("Now", Intrinsic::TemporalNow),
    Member::link("PlainDate", Intrinsic::PlainDate),
    Member::link("PlainTime", Intrinsic::PlainTime),
    Member::link("PlainDateTime", Intrinsic::PlainDateTime),
    Member::link("ZonedDateTime", Intrinsic::ZonedDateTime),
    Member::link("Duration", Intrinsic::Duration),
    Member::link("Instant", Intrinsic::Instant),
    Member::link("PlainYearMonth", Intrinsic::PlainYearMonth),
    Member::link("PlainMonthDay", Intrinsic::PlainMonthDay),
    Member::to_string_tag("Temporal"),
]);
