//! <https://tc39.es/proposal-temporal/#sec-temporal-plaintime-objects>

use crate::convert::{OrThrow, Type, argument, component, parse, slots};
use crate::fields::{Fields, TIME};
use crate::options::{overflow, round_to, text_rounding};
use crate::shared::{between, compare, equals, from};
use propfan_builtins::Options;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};
use temporal_rs::{Calendar, PlainDateTime, PlainTime, TemporalResult, ZonedDateTime};

impl Type for PlainTime {
    const NAME: &'static str = "Temporal.PlainTime";
    const PROTOTYPE: Intrinsic = Intrinsic::PlainTimePrototype;

    fn construct(cx: &mut Cx, args: Args) -> JsResult<Self> {
        time_arguments(cx, args, 0)?.or_throw(cx)
    }

    fn convert(cx: &mut Cx, item: Value, options: Value) -> JsResult<Self> {
        let time = if let Some(time) = slots(item)
            .or_else(|| slots::<ZonedDateTime>(item).map(|zoned| zoned.to_plain_time()))
            .or_else(|| slots::<PlainDateTime>(item).map(Into::into))
        {
            time
        } else if item.is_object() {
            let (fields, overflow) = (Fields::some(cx, item, &Calendar::ISO, TIME)?, overflow(cx, options)?);
            return PlainTime::from_partial(fields.time(cx, overflow)?, Some(overflow)).or_throw(cx);
        } else {
            parse(cx, item, "a time", PlainTime::from_utf8)?
        };
        overflow(cx, options).and(Ok(time))
    }

    fn to_text(&self, cx: &mut Cx, options: Options) -> JsResult<String> {
        self.to_ixdtf_string(text_rounding(cx, options)?).or_throw(cx)
    }
}

pub fn time_arguments(cx: &mut Cx, args: Args, first: usize) -> JsResult<TemporalResult<PlainTime>> {
    let mut parts = [0; 6];
    for (index, name) in ["hour", "minute", "second", "millisecond", "microsecond", "nanosecond"].iter().enumerate() {
        if !args.get(first + index).is_undefined() {
            parts[index] = component(cx, args.get(first + index), name, u16::MAX)?;
        }
    }
    let [hour, minute, second, ..] = parts.map(|part| part.try_into().unwrap_or(u8::MAX));
    Ok(PlainTime::try_new(hour, minute, second, parts[3], parts[4], parts[5]))
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(
    PlainTime,
    0,
    [function!("from", 1, from::<PlainTime>), function!("compare", 2, |cx, args| compare(cx, args, PlainTime::cmp))]
);

pub static PROTOTYPE: ObjectSpec = prototype!(
    PlainTime,
    time_getters!(PlainTime),
    [
        method!("add", 1, |cx, this: PlainTime, args| Ok(this.add(&argument(cx, args, 0)?))),
        method!("subtract", 1, |cx, this: PlainTime, args| Ok(this.subtract(&argument(cx, args, 0)?))),
        method!("with", 1, with),
        method!("until", 1, |cx, this, args| between(cx, this, args, PlainTime::until)),
        method!("since", 1, |cx, this, args| between(cx, this, args, PlainTime::since)),
        method!("round", 1, |cx, this: PlainTime, args| Ok(this.round(round_to(cx, args.get(0))?))),
        method!("equals", 1, equals::<PlainTime>),
    ]
);

fn with(cx: &mut Cx, this: PlainTime, args: Args) -> JsResult<PlainTime> {
    let (fields, overflow) = (Fields::changes(cx, args.get(0), &Calendar::ISO, TIME)?, overflow(cx, args.get(1))?);
    this.with(fields.time(cx, overflow)?, Some(overflow)).or_throw(cx)
}
