//! <https://tc39.es/proposal-temporal/#sec-temporal-plaindate-objects>

use crate::convert::{OrThrow, Type, component, named_calendar, optional, parse, slots, to_zone};
use crate::fields::{DATE, Fields};
use crate::options::{calendar_name, overflow};
use crate::shared::{between, compare, equals, from, shift};
use crate::zones::Zones;
use propfan_builtins::Options;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};
use temporal_rs::parsed_intermediates::ParsedDate;
use temporal_rs::{PlainDate, PlainDateTime, ZonedDateTime};

impl Type for PlainDate {
    const NAME: &'static str = "Temporal.PlainDate";
    const PROTOTYPE: Intrinsic = Intrinsic::PlainDatePrototype;

    fn construct(cx: &mut Cx, args: Args) -> JsResult<Self> {
        let (year, month, day) = date_arguments(cx, args)?;
        PlainDate::try_new(year, month, day, named_calendar(cx, args.get(3))?).or_throw(cx)
    }

    fn convert(cx: &mut Cx, item: Value, options: Value) -> JsResult<Self> {
        let date = if let Some(date) = slots(item)
            .or_else(|| slots::<ZonedDateTime>(item).map(|zoned| zoned.to_plain_date()))
            .or_else(|| slots::<PlainDateTime>(item).map(Into::into))
        {
            Ok(date)
        } else if item.is_object() {
            let fields = Fields::whole(cx, item, DATE)?;
            return PlainDate::from_partial(fields.into_date(), Some(overflow(cx, options)?)).or_throw(cx);
        } else {
            PlainDate::from_parsed(parse(cx, item, "a date", ParsedDate::from_utf8)?)
        };
        overflow(cx, options)?;
        date.or_throw(cx)
    }

    fn to_text(&self, cx: &mut Cx, options: Options) -> JsResult<String> {
        Ok(self.to_ixdtf_string(calendar_name(cx, options)?))
    }
}

pub fn date_arguments(cx: &mut Cx, args: Args) -> JsResult<(i32, u8, u8)> {
    let year = component(cx, args.get(0), "year", i32::MAX)?;
    Ok((year, component(cx, args.get(1), "month", 0)?, component(cx, args.get(2), "day", 0)?))
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(
    PlainDate,
    3,
    [
        function!("from", 1, from::<PlainDate>),
        function!("compare", 2, |cx, args| compare(cx, args, PlainDate::compare_iso))
    ]
);

pub static PROTOTYPE: ObjectSpec = prototype!(
    PlainDate,
    year_getters!(PlainDate),
    day_members!(PlainDate),
    [
        reader!("toPlainYearMonth", PlainDate::to_plain_year_month),
        reader!("toPlainMonthDay", PlainDate::to_plain_month_day),
        method!("add", 1, |cx, this: PlainDate, args| shift(cx, args).map(|(by, how)| this.add(&by, Some(how)))),
        method!("subtract", 1, |cx, this: PlainDate, args| shift(cx, args)
            .map(|(by, how)| this.subtract(&by, Some(how)))),
        method!("with", 1, with),
        method!("until", 1, |cx, this, args| between(cx, this, args, PlainDate::until)),
        method!("since", 1, |cx, this, args| between(cx, this, args, PlainDate::since)),
        method!("equals", 1, equals::<PlainDate>),
        method!("toPlainDateTime", 0, |cx, this: PlainDate, args| Ok(
            this.to_plain_date_time(optional(cx, args.get(0))?)
        )),
        method!("toZonedDateTime", 1, to_zoned_date_time),
    ]
);

fn with(cx: &mut Cx, this: PlainDate, args: Args) -> JsResult<PlainDate> {
    let fields = Fields::changes(cx, args.get(0), this.calendar(), DATE)?;
    this.with(fields.date, Some(overflow(cx, args.get(1))?)).or_throw(cx)
}

fn to_zoned_date_time(cx: &mut Cx, this: PlainDate, args: Args) -> JsResult<ZonedDateTime> {
    let bag = Options(args.get(0).as_object());
    let (zone, time) = match bag.get(cx, "timeZone")? {
        Some(zone) => (to_zone(cx, zone)?, bag.get(cx, "plainTime")?),
        None => (to_zone(cx, args.get(0))?, None),
    };
    this.to_zoned_date_time_with_provider(zone, optional(cx, time.unwrap_or(Value::UNDEFINED))?, &Zones).or_throw(cx)
}
