//! Temporal's objects as things to format. <https://tc39.es/proposal-temporal/#sec-temporal-handledatetimevalue>

use super::components::{DATE, DAY, MONTH, Set, TIME, YEAR, ZONE_NAME};
use super::{DateTimeFormat, Moment, calendar_name};
use crate::service::cached;
use propfan_builtins::common::incompatible_receiver;
use propfan_temporal::Formattable;
use propfan_vm::{Args, Cx, Intrinsic, JsResult, Value};

fn plain_components(prototype: Intrinsic) -> Option<Set> {
    match prototype {
        Intrinsic::PlainDatePrototype => Some(DATE),
        Intrinsic::PlainDateTimePrototype => Some(DATE | TIME),
        Intrinsic::PlainMonthDayPrototype => Some(MONTH | DAY),
        Intrinsic::PlainTimePrototype => Some(TIME),
        Intrinsic::PlainYearMonthPrototype => Some(YEAR | MONTH),
        _ => None,
    }
}

fn checked(format: &DateTimeFormat, cx: &mut Cx, object: &Formattable) -> JsResult<Moment> {
    let (&Formattable { prototype, time, .. }, ours) = (object, calendar_name(format.calendar));
    let is_whole_date = !matches!(prototype, Intrinsic::PlainMonthDayPrototype | Intrinsic::PlainYearMonthPrototype);
    match object.calendar {
        Some(theirs) if theirs != ours && !(is_whole_date && theirs == "iso8601") => {
            Err(cx.range_error(format_args!("A value in the calendar {theirs} cannot be formatted in {ours}")))
        }
        _ => Ok(Moment { prototype, time, plain: plain_components(prototype) }),
    }
}

pub(super) fn moment(format: &DateTimeFormat, cx: &mut Cx, value: Value) -> JsResult<Option<Moment>> {
    let Some(object) = Formattable::of(value) else { return Ok(None) };
    if object.zone.is_some() {
        return Err(cx.type_error("Format a ZonedDateTime with its own toLocaleString()"));
    }
    checked(format, cx, &object).map(Some)
}

pub fn to_string(cx: &mut Cx, args: Args, prototype: Intrinsic) -> JsResult<Value> {
    let object = Formattable::of(args.this()).filter(|object| object.prototype == prototype);
    let object = object.ok_or_else(|| incompatible_receiver(cx, "toLocaleString", args.this()))?;
    let (method, shown) = match plain_components(prototype) {
        Some(TIME) => ("toLocaleTimeString", TIME),
        Some(components) if components & TIME == 0 => ("toLocaleDateString", DATE),
        _ => ("toLocaleString", DATE | TIME),
    };
    let (locales, options) = (args.get(0), args.get(1));
    let format = match &object.zone {
        Some(zone) => DateTimeFormat::new(cx, locales, options, (shown, shown | ZONE_NAME), Some(zone))?.into(),
        None => cached(cx, method, [locales, options], |cx, locales, options| {
            DateTimeFormat::new(cx, locales, options, (shown, shown), None)
        })?,
    };
    let moment = checked(&format, cx, &object)?;
    format.render(cx, &moment)?.to_text(cx)
}
