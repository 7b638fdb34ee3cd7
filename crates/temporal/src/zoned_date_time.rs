//! <https://tc39.es/proposal-temporal/#sec-temporal-zoneddatetime-objects>

use crate::convert::{
    OrThrow, ToJs, Type, argument, named_calendar, optional, parse, require_string, slots, to_nanoseconds, to_zone,
};
use crate::fields::{DATE, Fields, OFFSET, REQUIRED_ZONE, TIME, ZONE};
use crate::options::{calendar_name, digits, option, or_shorthand, required, round_to, text_rounding_with};
use crate::shared::{between, compare, from, shift};
use crate::zones::Zones;
use propfan_builtins::Options;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};
use temporal_rs::options::{Disambiguation, OffsetDisambiguation, Overflow};
use temporal_rs::parsed_intermediates::ParsedZonedDateTime;
use temporal_rs::{Duration, TimeZone, ZonedDateTime};

impl Type for ZonedDateTime {
    const NAME: &'static str = "Temporal.ZonedDateTime";
    const PROTOTYPE: Intrinsic = Intrinsic::ZonedDateTimePrototype;

    fn construct(cx: &mut Cx, args: Args) -> JsResult<Self> {
        let time = to_nanoseconds(cx, args.get(0))?;
        let name = require_string(cx, args.get(1), "a time zone")?;
        let zone = TimeZone::try_from_identifier_str_with_provider(&name, &Zones).or_throw(cx)?;
        Self::try_new_with_provider(time, zone, named_calendar(cx, args.get(2))?, &Zones).or_throw(cx)
    }

    fn convert(cx: &mut Cx, item: Value, options: Value) -> JsResult<Self> {
        if let Some(same) = slots(item) {
            return resolution(cx, options).and(Ok(same));
        }
        if item.is_object() {
            let fields = Fields::whole(cx, item, DATE | TIME | OFFSET | ZONE | REQUIRED_ZONE)?;
            let (choice, offset, overflow) = resolution(cx, options)?;
            let partial = fields.into_zoned(cx, overflow)?;
            return Self::from_partial_with_provider(partial, Some(overflow), Some(choice), offset, &Zones)
                .or_throw(cx);
        }
        let read = |text: &[u8]| ParsedZonedDateTime::from_utf8_with_provider(text, &Zones);
        let parsed = parse(cx, item, "a zoned date and time", read)?;
        let (choice, offset, _) = resolution(cx, options)?;
        Self::from_parsed_with_provider(parsed, choice, offset.unwrap_or(OffsetDisambiguation::Reject), &Zones)
            .or_throw(cx)
    }

    fn to_text(&self, cx: &mut Cx, options: Options) -> JsResult<String> {
        let (calendar, precision) = (calendar_name(cx, options)?, digits(cx, options)?);
        let offset = option(cx, options, "offset")?.unwrap_or_default();
        let rounding = text_rounding_with(cx, options, precision)?;
        let zone = option(cx, options, "timeZoneName")?.unwrap_or_default();
        self.to_ixdtf_string_with_provider(offset, zone, calendar, rounding, &Zones).or_throw(cx)
    }
}

/// How fields become an instant.
fn resolution(cx: &mut Cx, options: Value) -> JsResult<(Disambiguation, Option<OffsetDisambiguation>, Overflow)> {
    let options = Options::require(cx, options)?;
    let choice = option(cx, options, "disambiguation")?.unwrap_or_default();
    Ok((choice, option(cx, options, "offset")?, option(cx, options, "overflow")?.unwrap_or_default()))
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(
    ZonedDateTime,
    2,
    [
        function!("from", 1, from::<ZonedDateTime>),
        function!("compare", 2, |cx, args| compare(cx, args, ZonedDateTime::compare_instant))
    ]
);

pub static PROTOTYPE: ObjectSpec = prototype!(
    ZonedDateTime,
    year_getters!(ZonedDateTime),
    day_members!(ZonedDateTime),
    time_getters!(ZonedDateTime),
    [
        getter!("timeZoneId", |this: &ZonedDateTime| this.time_zone().identifier_with_provider(&Zones)),
        getter!("epochMilliseconds", ZonedDateTime::epoch_milliseconds),
        getter!("epochNanoseconds", |this: &ZonedDateTime| *this.epoch_nanoseconds()),
        getter!("hoursInDay", |this: &ZonedDateTime| this.hours_in_day_with_provider(&Zones)),
        getter!("offsetNanoseconds", ZonedDateTime::offset_nanoseconds),
        getter!("offset", ZonedDateTime::offset),
        method!("with", 1, with),
        method!("withPlainTime", 0, with_plain_time),
        method!("withTimeZone", 1, with_time_zone),
        method!("add", 1, add),
        method!("subtract", 1, subtract),
        method!("until", 1, until),
        method!("since", 1, since),
        method!("round", 1, round),
        method!("equals", 1, equals),
        reader!("startOfDay", |this: &ZonedDateTime| this.start_of_day_with_provider(&Zones)),
        method!("getTimeZoneTransition", 1, transition),
        reader!("toInstant", ZonedDateTime::to_instant),
        reader!("toPlainDate", ZonedDateTime::to_plain_date),
        reader!("toPlainTime", ZonedDateTime::to_plain_time),
        reader!("toPlainDateTime", ZonedDateTime::to_plain_date_time),
    ]
);

fn with(cx: &mut Cx, this: ZonedDateTime, args: Args) -> JsResult<ZonedDateTime> {
    let fields = Fields::changes(cx, args.get(0), this.calendar(), DATE | TIME | OFFSET)?;
    let (choice, offset, overflow) = resolution(cx, args.get(1))?;
    let offset = offset.or(Some(OffsetDisambiguation::Prefer));
    this.with_with_provider(fields.into_zoned(cx, overflow)?.fields, Some(choice), offset, Some(overflow), &Zones)
        .or_throw(cx)
}

fn with_plain_time(cx: &mut Cx, this: ZonedDateTime, args: Args) -> JsResult<ZonedDateTime> {
    this.with_plain_time_and_provider(optional(cx, args.get(0))?, &Zones).or_throw(cx)
}

fn with_time_zone(cx: &mut Cx, this: ZonedDateTime, args: Args) -> JsResult<ZonedDateTime> {
    this.with_time_zone_with_provider(to_zone(cx, args.get(0))?, &Zones).or_throw(cx)
}

fn add(cx: &mut Cx, this: ZonedDateTime, args: Args) -> JsResult<ZonedDateTime> {
    let (duration, overflow) = shift(cx, args)?;
    this.add_with_provider(&duration, Some(overflow), &Zones).or_throw(cx)
}

fn subtract(cx: &mut Cx, this: ZonedDateTime, args: Args) -> JsResult<ZonedDateTime> {
    let (duration, overflow) = shift(cx, args)?;
    this.subtract_with_provider(&duration, Some(overflow), &Zones).or_throw(cx)
}

fn until(cx: &mut Cx, this: ZonedDateTime, args: Args) -> JsResult<Duration> {
    between(cx, this, args, |this, other, settings| this.until_with_provider(other, settings, &Zones))?.or_throw(cx)
}

fn since(cx: &mut Cx, this: ZonedDateTime, args: Args) -> JsResult<Duration> {
    between(cx, this, args, |this, other, settings| this.since_with_provider(other, settings, &Zones))?.or_throw(cx)
}

fn round(cx: &mut Cx, this: ZonedDateTime, args: Args) -> JsResult<ZonedDateTime> {
    this.round_with_provider(round_to(cx, args.get(0))?, &Zones).or_throw(cx)
}

fn equals(cx: &mut Cx, this: ZonedDateTime, args: Args) -> JsResult<bool> {
    this.equals_with_provider(&argument(cx, args, 0)?, &Zones).or_throw(cx)
}

fn transition(cx: &mut Cx, this: ZonedDateTime, args: Args) -> JsResult<Value> {
    let options = or_shorthand(cx, args.get(0), "direction")?;
    let found =
        this.get_time_zone_transition_with_provider(required(cx, options, "direction")?, &Zones).or_throw(cx)?;
    found.map_or(Ok(Value::NULL), |found| found.to_js(cx))
}
