//! <https://tc39.es/proposal-temporal/#sec-temporal-duration-objects>

use crate::convert::{OrThrow, Type, argument, parse, require_string, slots};
use crate::fields::{DATE, Fields, OFFSET, TIME, ZONE};
use crate::options::{option, or_shorthand, required, rounding, text_rounding};
use crate::shared::from;
use crate::zones::Zones;
use propfan_builtins::Options;
use propfan_builtins::duration::{UNITS, integral, read_duration};
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};
use std::cmp::Ordering;
use temporal_rs::options::{Overflow, RelativeTo};
use temporal_rs::{Duration, PlainDate, PlainDateTime, ZonedDateTime};

impl Type for Duration {
    const NAME: &'static str = "Temporal.Duration";
    const PROTOTYPE: Intrinsic = Intrinsic::DurationPrototype;

    fn construct(cx: &mut Cx, args: Args) -> JsResult<Self> {
        let mut fields = [0.0; 10];
        for (index, field) in fields.iter_mut().enumerate().filter(|(index, _)| !args.get(*index).is_undefined()) {
            *field = integral(cx, args.get(index), UNITS[index])?;
        }
        from_fields(cx, fields)
    }

    fn convert(cx: &mut Cx, item: Value, _: Value) -> JsResult<Self> {
        if let Some(duration) = slots(item) {
            return Ok(duration);
        }
        if !item.is_object() {
            return parse(cx, item, "a duration", Duration::from_utf8);
        }
        let fields = read_duration(cx, item, [0.0; 10])?;
        from_fields(cx, fields)
    }

    fn to_text(&self, cx: &mut Cx, options: Options) -> JsResult<String> {
        self.as_temporal_string(text_rounding(cx, options)?).or_throw(cx)
    }
}

/// The casts saturate, at values that the library refuses.
fn from_fields(cx: &mut Cx, fields: [f64; 10]) -> JsResult<Duration> {
    if let Some(at) = fields.iter().position(|field| field.abs() > 1e30) {
        return Err(Options::invalid(cx, UNITS[at], &fields[at]));
    }
    let [years, months, weeks, days, hours, minutes, seconds, milli, ..] =
        fields.map(|field| (field as i64).max(-i64::MAX));
    Duration::new(years, months, weeks, days, hours, minutes, seconds, milli, fields[8] as i128, fields[9] as i128)
        .or_throw(cx)
}

pub static CONSTRUCTOR: ObjectSpec =
    constructor!(Duration, 0, [function!("from", 1, from::<Duration>), function!("compare", 2, compare)]);

pub static PROTOTYPE: ObjectSpec = prototype!(
    Duration,
    [
        getter!("years", Duration::years),
        getter!("months", Duration::months),
        getter!("weeks", Duration::weeks),
        getter!("days", Duration::days),
        getter!("hours", Duration::hours),
        getter!("minutes", Duration::minutes),
        getter!("seconds", Duration::seconds),
        getter!("milliseconds", Duration::milliseconds),
        getter!("microseconds", Duration::microseconds),
        getter!("nanoseconds", Duration::nanoseconds),
        getter!("sign", |this: &Duration| this.sign() as i32),
        getter!("blank", Duration::is_zero),
        method!("with", 1, with),
        reader!("negated", Duration::negated),
        reader!("abs", Duration::abs),
        method!("add", 1, |cx, this: Duration, args| Ok(this.add(&argument(cx, args, 0)?))),
        method!("subtract", 1, |cx, this: Duration, args| Ok(this.subtract(&argument(cx, args, 0)?))),
        method!("round", 1, round),
        method!("total", 1, total),
    ]
);

/// <https://tc39.es/proposal-temporal/#sec-temporal-gettemporalrelativetooption>
fn relative_to(cx: &mut Cx, options: Options) -> JsResult<Option<RelativeTo>> {
    let Some(value) = options.get(cx, "relativeTo")? else { return Ok(None) };
    let start = if let Some(zoned) = slots::<ZonedDateTime>(value) {
        Ok(zoned.into())
    } else if let Some(date) = slots::<PlainDate>(value).or_else(|| slots::<PlainDateTime>(value).map(Into::into)) {
        Ok(date.into())
    } else if value.is_object() {
        let fields = Fields::whole(cx, value, DATE | TIME | OFFSET | ZONE)?;
        if fields.zone.is_some() {
            let partial = fields.into_zoned(cx, Overflow::Constrain)?;
            ZonedDateTime::from_partial_with_provider(partial, None, None, None, &Zones).map(Into::into)
        } else {
            PlainDate::from_partial(fields.into_date(), None).map(Into::into)
        }
    } else {
        RelativeTo::try_from_str_with_provider(&require_string(cx, value, "a date")?, &Zones)
    };
    start.map(Some).or_throw(cx)
}

fn compare(cx: &mut Cx, args: Args) -> JsResult<Ordering> {
    let (one, two): (Duration, Duration) = (argument(cx, args, 0)?, argument(cx, args, 1)?);
    let options = Options::require(cx, args.get(2))?;
    one.compare_with_provider(&two, relative_to(cx, options)?, &Zones).or_throw(cx)
}

pub fn to_fields(duration: &Duration) -> [f64; 10] {
    let large = [
        Duration::years,
        Duration::months,
        Duration::weeks,
        Duration::days,
        Duration::hours,
        Duration::minutes,
        Duration::seconds,
        Duration::milliseconds,
    ];
    std::array::from_fn(|index| match index {
        8 => duration.microseconds() as f64,
        9 => duration.nanoseconds() as f64,
        _ => large[index](duration) as f64,
    })
}

fn with(cx: &mut Cx, this: Duration, args: Args) -> JsResult<Duration> {
    let fields = read_duration(cx, args.get(0), to_fields(&this))?;
    from_fields(cx, fields)
}

fn round(cx: &mut Cx, this: Duration, args: Args) -> JsResult<Duration> {
    let options = or_shorthand(cx, args.get(0), "smallestUnit")?;
    let (largest_unit, start) = (option(cx, options, "largestUnit")?, relative_to(cx, options)?);
    let mut rounding = rounding(cx, options)?;
    rounding.largest_unit = largest_unit;
    this.round_with_provider(rounding, start, &Zones).or_throw(cx)
}

fn total(cx: &mut Cx, this: Duration, args: Args) -> JsResult<f64> {
    let options = or_shorthand(cx, args.get(0), "unit")?;
    let start = relative_to(cx, options)?;
    Ok(this.total_with_provider(required(cx, options, "unit")?, start, &Zones).or_throw(cx)?.as_inner())
}
