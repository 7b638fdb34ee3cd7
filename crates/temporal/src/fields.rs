//! Property bags, such as `{ year, month, day }`.

use crate::convert::{OrThrow, calendar_of, parse, slots, to_calendar, to_zone, truncated};
use propfan_builtins::Options;
use propfan_vm::{Cx, JsResult, Preferred, Value};
use temporal_rs::fields::{CalendarFields, DateTimeFields, ZonedDateTimeFields};
use temporal_rs::options::Overflow;
use temporal_rs::partial::{PartialDate, PartialTime, PartialZonedDateTime};
use temporal_rs::{Calendar, MonthCode, PlainTime, TemporalError, TemporalResult, TimeZone, TinyAsciiStr, UtcOffset};

/// The groups of fields that a type has.
pub type Wanted = u8;
pub const YEAR: Wanted = 1;
pub const MONTH: Wanted = 2;
pub const DAY: Wanted = 4;
pub const TIME: Wanted = 8;
pub const OFFSET: Wanted = 16;
pub const ZONE: Wanted = 32;
/// With `ZONE`: it must be there.
pub const REQUIRED_ZONE: Wanted = 64;
pub const DATE: Wanted = YEAR | MONTH | DAY;

#[derive(Default)]
pub struct Fields {
    pub calendar: Calendar,
    pub date: CalendarFields,
    pub zone: Option<TimeZone>,
    pub offset: Option<UtcOffset>,
    time: PartialTime,
    /// A field of `time` was negative, and has been constrained.
    has_negative_time: bool,
}

struct Reader {
    bag: Options,
    wanted: Wanted,
    is_empty: bool,
    has_negative_time: bool,
}

impl Reader {
    fn get(&mut self, cx: &mut Cx, group: Wanted, name: &str) -> JsResult<Option<Value>> {
        let value = if self.wanted & group == 0 { None } else { self.bag.get(cx, name)? };
        self.is_empty &= value.is_none();
        Ok(value)
    }

    /// The callers' casts saturate, which leaves a number that is too large still too large.
    fn integer(&mut self, cx: &mut Cx, group: Wanted, name: &str) -> JsResult<Option<f64>> {
        let Some(value) = self.get(cx, group, name)? else { return Ok(None) };
        let integer = truncated(cx, value, name)?;
        if matches!(group, MONTH | DAY) && integer < 1.0 {
            return Err(Options::invalid(cx, name, &integer));
        }
        self.has_negative_time |= group == TIME && integer < 0.0;
        Ok(Some(integer))
    }

    fn code<T>(
        &mut self,
        cx: &mut Cx,
        group: Wanted,
        name: &str,
        read: fn(&[u8]) -> TemporalResult<T>,
    ) -> JsResult<Option<T>> {
        let Some(value) = self.get(cx, group, name)? else { return Ok(None) };
        let primitive = value.to_primitive(cx, Preferred::String)?;
        parse(cx, primitive, name, read).map(Some)
    }
}

fn month_code(text: &[u8]) -> TemporalResult<MonthCode> {
    if text == b"M00" {
        Err(TemporalError::range().with_message("No month is M00."))
    } else {
        MonthCode::try_from_utf8(text)
    }
}

impl Fields {
    /// <https://tc39.es/proposal-temporal/#sec-temporal-preparecalendarfields>. Also says whether there were none.
    fn prepare(cx: &mut Cx, item: Value, calendar: Calendar, wanted: Wanted) -> JsResult<(Fields, bool)> {
        let mut bag = Reader { bag: Options::require(cx, item)?, wanted, is_empty: true, has_negative_time: false };
        let has_eras = !matches!(calendar.identifier(), "iso8601" | "chinese" | "dangi");
        let mut fields = Fields { calendar, ..Fields::default() };
        let Fields { date, time, offset, zone, .. } = &mut fields;
        date.day = bag.integer(cx, DAY, "day")?.map(|day| day as u8);
        if has_eras {
            if let Some(era) = bag.get(cx, YEAR, "era")? {
                let era = era.to_js_string(cx)?.to_string();
                date.era = Some(TinyAsciiStr::try_from_str(&era).map_err(|_| Options::invalid(cx, "era", &era))?);
            }
            date.era_year = bag.integer(cx, YEAR, "eraYear")?.map(|year| year as i32);
        }
        time.hour = bag.integer(cx, TIME, "hour")?.map(|count| count as u8);
        time.microsecond = bag.integer(cx, TIME, "microsecond")?.map(|count| count as u16);
        time.millisecond = bag.integer(cx, TIME, "millisecond")?.map(|count| count as u16);
        time.minute = bag.integer(cx, TIME, "minute")?.map(|count| count as u8);
        date.month = bag.integer(cx, MONTH, "month")?.map(|month| month as u8);
        date.month_code = bag.code(cx, MONTH, "monthCode", month_code)?;
        time.nanosecond = bag.integer(cx, TIME, "nanosecond")?.map(|count| count as u16);
        *offset = bag.code(cx, OFFSET, "offset", UtcOffset::from_utf8)?;
        time.second = bag.integer(cx, TIME, "second")?.map(|count| count as u8);
        *zone = bag.get(cx, ZONE, "timeZone")?.map(|zone| to_zone(cx, zone)).transpose()?;
        if wanted & REQUIRED_ZONE != 0 && zone.is_none() {
            return Err(cx.type_error("The field timeZone is required"));
        }
        date.year = bag.integer(cx, YEAR, "year")?.map(|year| year as i32);
        fields.has_negative_time = bag.has_negative_time;
        Ok((fields, bag.is_empty))
    }

    /// The fields of a bag that names its own calendar.
    pub fn whole(cx: &mut Cx, item: Value, wanted: Wanted) -> JsResult<Fields> {
        let calendar = match calendar_of(item) {
            Some(calendar) => Some(calendar),
            None => Options(item.as_object()).get(cx, "calendar")?.map(|name| to_calendar(cx, name)).transpose()?,
        };
        Ok(Fields::prepare(cx, item, calendar.unwrap_or_default(), wanted)?.0)
    }

    /// At least one field.
    pub fn some(cx: &mut Cx, item: Value, calendar: &Calendar, wanted: Wanted) -> JsResult<Fields> {
        let (fields, is_empty) = Fields::prepare(cx, item, calendar.clone(), wanted)?;
        if is_empty { Err(cx.type_error("Expected an object with at least one field of the type")) } else { Ok(fields) }
    }

    /// The argument of `with`. <https://tc39.es/proposal-temporal/#sec-temporal-ispartialtemporalobject>
    pub fn changes(cx: &mut Cx, item: Value, calendar: &Calendar, wanted: Wanted) -> JsResult<Fields> {
        let bag = Options(item.as_object());
        if calendar_of(item).is_some()
            || slots::<PlainTime>(item).is_some()
            || bag.get(cx, "calendar")?.is_some()
            || bag.get(cx, "timeZone")?.is_some()
        {
            return Err(cx.type_error("with() takes a plain object that has no calendar or timeZone"));
        }
        Fields::some(cx, item, calendar, wanted)
    }

    pub fn time(&self, cx: &mut Cx, overflow: Overflow) -> JsResult<PartialTime> {
        if self.has_negative_time && overflow == Overflow::Reject {
            return Err(TemporalError::range().with_message("A time's fields cannot be negative.")).or_throw(cx);
        }
        Ok(self.time)
    }

    pub fn into_date(self) -> PartialDate {
        PartialDate { calendar_fields: self.date, calendar: self.calendar }
    }

    pub fn date_time(&self, cx: &mut Cx, overflow: Overflow) -> JsResult<DateTimeFields> {
        Ok(DateTimeFields { calendar_fields: self.date.clone(), time: self.time(cx, overflow)? })
    }

    pub fn into_zoned(self, cx: &mut Cx, overflow: Overflow) -> JsResult<PartialZonedDateTime> {
        let time = self.time(cx, overflow)?;
        let fields = ZonedDateTimeFields { calendar_fields: self.date, time, offset: self.offset };
        Ok(PartialZonedDateTime { fields, timezone: self.zone, calendar: self.calendar })
    }
}
