//! <https://tc39.es/proposal-temporal/#sec-temporal-plainyearmonth-objects>

use crate::convert::{OrThrow, Type, component, named_calendar, parse, slots};
use crate::fields::{DAY, Fields, MONTH, YEAR};
use crate::options::{calendar_name, overflow};
use crate::shared::{between, compare, equals, from, shift};
use propfan_builtins::Options;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};
use temporal_rs::parsed_intermediates::ParsedDate;
use temporal_rs::partial::PartialYearMonth;
use temporal_rs::{PlainDate, PlainYearMonth};

impl Type for PlainYearMonth {
    const NAME: &'static str = "Temporal.PlainYearMonth";
    const PROTOTYPE: Intrinsic = Intrinsic::PlainYearMonthPrototype;

    fn construct(cx: &mut Cx, args: Args) -> JsResult<Self> {
        let (year, month) = (component(cx, args.get(0), "year", i32::MAX)?, component(cx, args.get(1), "month", 0)?);
        let calendar = named_calendar(cx, args.get(2))?;
        let day = (!args.get(3).is_undefined()).then(|| component(cx, args.get(3), "day", 0)).transpose()?;
        PlainYearMonth::try_new(year, month, day, calendar).or_throw(cx)
    }

    fn convert(cx: &mut Cx, item: Value, options: Value) -> JsResult<Self> {
        let month = if let Some(month) = slots(item) {
            Ok(month)
        } else if item.is_object() {
            let Fields { date, calendar, .. } = Fields::whole(cx, item, YEAR | MONTH)?;
            let partial = PartialYearMonth { calendar_fields: date.into(), calendar };
            return PlainYearMonth::from_partial(partial, Some(overflow(cx, options)?)).or_throw(cx);
        } else {
            PlainYearMonth::from_parsed(parse(cx, item, "a year and month", ParsedDate::year_month_from_utf8)?)
        };
        overflow(cx, options)?;
        month.or_throw(cx)
    }

    fn to_text(&self, cx: &mut Cx, options: Options) -> JsResult<String> {
        Ok(self.to_ixdtf_string(calendar_name(cx, options)?))
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(
    PlainYearMonth,
    2,
    [
        function!("from", 1, from::<PlainYearMonth>),
        function!("compare", 2, |cx, args| compare(cx, args, PlainYearMonth::compare_iso))
    ]
);

pub static PROTOTYPE: ObjectSpec = prototype!(
    PlainYearMonth,
    year_getters!(PlainYearMonth),
    [
        method!("with", 1, with),
        method!("add", 1, |cx, this: PlainYearMonth, args| shift(cx, args).map(|(by, how)| this.add(&by, how))),
        method!("subtract", 1, |cx, this: PlainYearMonth, args| shift(cx, args)
            .map(|(by, how)| this.subtract(&by, how))),
        method!("until", 1, |cx, this, args| between(cx, this, args, PlainYearMonth::until)),
        method!("since", 1, |cx, this, args| between(cx, this, args, PlainYearMonth::since)),
        method!("equals", 1, equals::<PlainYearMonth>),
        method!("toPlainDate", 1, to_plain_date),
    ]
);

fn with(cx: &mut Cx, this: PlainYearMonth, args: Args) -> JsResult<PlainYearMonth> {
    let fields = Fields::changes(cx, args.get(0), this.calendar(), YEAR | MONTH)?;
    this.with(fields.date.into(), Some(overflow(cx, args.get(1))?)).or_throw(cx)
}

fn to_plain_date(cx: &mut Cx, this: PlainYearMonth, args: Args) -> JsResult<PlainDate> {
    this.to_plain_date(Some(Fields::some(cx, args.get(0), this.calendar(), DAY)?.date)).or_throw(cx)
}
