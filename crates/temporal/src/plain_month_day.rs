//! <https://tc39.es/proposal-temporal/#sec-temporal-plainmonthday-objects>

use crate::convert::{OrThrow, Type, component, named_calendar, parse, slots};
use crate::fields::{DATE, Fields, YEAR};
use crate::options::{calendar_name, overflow};
use crate::shared::{equals, from};
use propfan_builtins::Options;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};
use temporal_rs::options::Overflow;
use temporal_rs::parsed_intermediates::ParsedDate;
use temporal_rs::{PlainDate, PlainMonthDay};

impl Type for PlainMonthDay {
    const NAME: &'static str = "Temporal.PlainMonthDay";
    const PROTOTYPE: Intrinsic = Intrinsic::PlainMonthDayPrototype;

    fn construct(cx: &mut Cx, args: Args) -> JsResult<Self> {
        let (month, day) = (component(cx, args.get(0), "month", 0)?, component(cx, args.get(1), "day", 0)?);
        let calendar = named_calendar(cx, args.get(2))?;
        let year = (!args.get(3).is_undefined()).then(|| component(cx, args.get(3), "year", i32::MAX)).transpose()?;
        PlainMonthDay::new_with_overflow(month, day, calendar, Overflow::Reject, year).or_throw(cx)
    }

    fn convert(cx: &mut Cx, item: Value, options: Value) -> JsResult<Self> {
        let day = if let Some(day) = slots(item) {
            Ok(day)
        } else if item.is_object() {
            let fields = Fields::whole(cx, item, DATE)?;
            return PlainMonthDay::from_partial(fields.into_date(), Some(overflow(cx, options)?)).or_throw(cx);
        } else {
            PlainMonthDay::from_parsed(parse(cx, item, "a month and day", ParsedDate::month_day_from_utf8)?)
        };
        overflow(cx, options)?;
        day.or_throw(cx)
    }

    fn to_text(&self, cx: &mut Cx, options: Options) -> JsResult<String> {
        Ok(self.to_ixdtf_string(calendar_name(cx, options)?))
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(PlainMonthDay, 2, [function!("from", 1, from::<PlainMonthDay>)]);

pub static PROTOTYPE: ObjectSpec = prototype!(
    PlainMonthDay,
    [
        getter!("calendarId", PlainMonthDay::calendar_id),
        getter!("monthCode", PlainMonthDay::month_code),
        getter!("day", PlainMonthDay::day),
        method!("with", 1, with),
        method!("equals", 1, equals::<PlainMonthDay>),
        method!("toPlainDate", 1, to_plain_date),
    ]
);

fn with(cx: &mut Cx, this: PlainMonthDay, args: Args) -> JsResult<PlainMonthDay> {
    let fields = Fields::changes(cx, args.get(0), this.calendar(), DATE)?;
    this.with(fields.date, Some(overflow(cx, args.get(1))?)).or_throw(cx)
}

fn to_plain_date(cx: &mut Cx, this: PlainMonthDay, args: Args) -> JsResult<PlainDate> {
    this.to_plain_date(Some(Fields::some(cx, args.get(0), this.calendar(), YEAR)?.date)).or_throw(cx)
}
