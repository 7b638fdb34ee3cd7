//! <https://tc39.es/proposal-temporal/#sec-temporal-instant-objects>

use crate::convert::{OrThrow, Type, argument, parse, slots, to_nanoseconds, to_zone};
use crate::options::{round_to, text_rounding};
use crate::shared::{between, compare, equals, from};
use crate::zones::Zones;
use propfan_builtins::Date;
use propfan_builtins::Options;
use propfan_builtins::common::this_as;
use propfan_builtins::duration::integral;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};
use propfan_vm::{Member, Preferred};
use temporal_rs::{Instant, ZonedDateTime};

impl Type for Instant {
    const NAME: &'static str = "Temporal.Instant";
    const PROTOTYPE: Intrinsic = Intrinsic::InstantPrototype;

    fn construct(cx: &mut Cx, args: Args) -> JsResult<Self> {
        Instant::try_new(to_nanoseconds(cx, args.get(0))?).or_throw(cx)
    }

    fn convert(cx: &mut Cx, item: Value, _: Value) -> JsResult<Self> {
        if let Some(instant) = slots(item).or_else(|| slots::<ZonedDateTime>(item).map(|zoned| zoned.to_instant())) {
            return Ok(instant);
        }
        let primitive = item.to_primitive(cx, Preferred::String)?;
        parse(cx, primitive, "an instant", Instant::from_utf8)
    }

    fn to_text(&self, cx: &mut Cx, options: Options) -> JsResult<String> {
        let rounding = text_rounding(cx, options)?;
        let zone = options.get(cx, "timeZone")?.map(|zone| to_zone(cx, zone)).transpose()?;
        self.to_ixdtf_string_with_provider(zone, rounding, &Zones).or_throw(cx)
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(
    Instant,
    1,
    [
        function!("from", 1, from::<Instant>),
        function!("fromEpochMilliseconds", 1, |cx, args| from_milliseconds(cx, args.get(0))),
        function!("fromEpochNanoseconds", 1, Instant::construct),
        function!("compare", 2, |cx, args| compare(cx, args, Instant::cmp)),
    ]
);

pub static PROTOTYPE: ObjectSpec = prototype!(
    Instant,
    [
        getter!("epochMilliseconds", Instant::epoch_milliseconds),
        getter!("epochNanoseconds", |this: &Instant| *this.epoch_nanoseconds()),
        method!("add", 1, |cx, this: Instant, args| Ok(this.add(&argument(cx, args, 0)?))),
        method!("subtract", 1, |cx, this: Instant, args| Ok(this.subtract(&argument(cx, args, 0)?))),
        method!("until", 1, |cx, this, args| between(cx, this, args, Instant::until)),
        method!("since", 1, |cx, this, args| between(cx, this, args, Instant::since)),
        method!("round", 1, |cx, this: Instant, args| Ok(this.round(round_to(cx, args.get(0))?))),
        method!("equals", 1, equals::<Instant>),
        method!("toZonedDateTimeISO", 1, to_zoned_date_time),
    ]
);

/// For `Date.prototype`.
pub const FROM_DATE: Member = function!("toTemporalInstant", 0, from_date);

fn from_date(cx: &mut Cx, args: Args) -> JsResult<Instant> {
    let time = this_as::<Date>(cx, args.this())?.time();
    from_milliseconds(cx, time.into())
}

fn from_milliseconds(cx: &mut Cx, time: Value) -> JsResult<Instant> {
    Instant::from_epoch_milliseconds(integral(cx, time, "epochMilliseconds")? as i64).or_throw(cx)
}

fn to_zoned_date_time(cx: &mut Cx, this: Instant, args: Args) -> JsResult<ZonedDateTime> {
    this.to_zoned_date_time_iso_with_provider(to_zone(cx, args.get(0))?, &Zones).or_throw(cx)
}
