//! <https://tc39.es/proposal-temporal/#sec-temporal-plaindatetime-objects>

use crate::convert::{OrThrow, Type, named_calendar, optional, parse, slots, to_zone};
use crate::fields::{DATE, Fields, TIME};
use crate::options::{calendar_name, option, overflow, round_to, text_rounding};
use crate::plain_date::date_arguments;
use crate::plain_time::time_arguments;
use crate::shared::{between, compare, equals, from, shift};
use crate::zones::Zones;
use propfan_builtins::Options;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};
use temporal_rs::parsed_intermediates::ParsedDateTime;
use temporal_rs::partial::PartialDateTime;
use temporal_rs::{PlainDate, PlainDateTime, ZonedDateTime};

impl Type for PlainDateTime {
    const NAME: &'static str = "Temporal.PlainDateTime";
    const PROTOTYPE: Intrinsic = Intrinsic::PlainDateTimePrototype;

    fn construct(cx: &mut Cx, args: Args) -> JsResult<Self> {
        let ((year, month, day), time) = (date_arguments(cx, args)?, time_arguments(cx, args, 3)?);
        let date = PlainDate::try_new(year, month, day, named_calendar(cx, args.get(9))?);
        date.and_then(|date| date.to_plain_date_time(Some(time?))).or_throw(cx)
    }

    fn convert(cx: &mut Cx, item: Value, options: Value) -> JsResult<Self> {
        let result =
            if let Some(same) = slots(item).or_else(|| Some(slots::<ZonedDateTime>(item)?.to_plain_date_time())) {
                Ok(same)
            } else if let Some(date) = slots::<PlainDate>(item) {
                date.to_plain_date_time(None)
            } else if item.is_object() {
                let (bag, overflow) = (Fields::whole(cx, item, DATE | TIME)?, overflow(cx, options)?);
                let partial = PartialDateTime { fields: bag.date_time(cx, overflow)?, calendar: bag.calendar };
                return PlainDateTime::from_partial(partial, Some(overflow)).or_throw(cx);
            } else {
                PlainDateTime::from_parsed(parse(cx, item, "a date and time", ParsedDateTime::from_utf8)?)
            };
        overflow(cx, options)?;
        result.or_throw(cx)
    }

    fn to_text(&self, cx: &mut Cx, options: Options) -> JsResult<String> {
        let calendar = calendar_name(cx, options)?;
        self.to_ixdtf_string(text_rounding(cx, options)?, calendar).or_throw(cx)
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(
    PlainDateTime,
    3,
    [
        function!("from", 1, from::<PlainDateTime>),
        function!("compare", 2, |cx, args| compare(cx, args, PlainDateTime::compare_iso))
    ]
);

pub static PROTOTYPE: ObjectSpec = prototype!(
    PlainDateTime,
    year_getters!(PlainDateTime),
    day_members!(PlainDateTime),
    time_getters!(PlainDateTime),
    [
        method!("with", 1, with),
        method!("withPlainTime", 0, |cx, this: PlainDateTime, args| Ok(this.with_time(optional(cx, args.get(0))?))),
        method!("add", 1, |cx, this: PlainDateTime, args| shift(cx, args).map(|(by, how)| this.add(&by, Some(how)))),
        method!("subtract", 1, |cx, this: PlainDateTime, args| shift(cx, args)
            .map(|(by, how)| this.subtract(&by, Some(how)))),
        method!("until", 1, |cx, this, args| between(cx, this, args, PlainDateTime::until)),
        method!("since", 1, |cx, this, args| between(cx, this, args, PlainDateTime::since)),
        method!("round", 1, |cx, this: PlainDateTime, args| Ok(this.round(round_to(cx, args.get(0))?))),
        method!("equals", 1, equals::<PlainDateTime>),
        method!("toZonedDateTime", 1, to_zoned_date_time),
        reader!("toPlainDate", PlainDateTime::to_plain_date),
        reader!("toPlainTime", PlainDateTime::to_plain_time),
    ]
);

fn with(cx: &mut Cx, this: PlainDateTime, args: Args) -> JsResult<PlainDateTime> {
    let fields = Fields::changes(cx, args.get(0), this.calendar(), DATE | TIME)?;
    let overflow = overflow(cx, args.get(1))?;
    this.with(fields.date_time(cx, overflow)?, Some(overflow)).or_throw(cx)
}

fn to_zoned_date_time(cx: &mut Cx, this: PlainDateTime, args: Args) -> JsResult<ZonedDateTime> {
    let (zone, options) = (to_zone(cx, args.get(0))?, Options::require(cx, args.get(1))?);
    let disambiguation = option(cx, options, "disambiguation")?.unwrap_or_default();
    this.to_zoned_date_time_with_provider(zone, disambiguation, &Zones).or_throw(cx)
}
