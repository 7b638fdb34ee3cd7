//! <https://tc39.es/ecma262/#sec-date-objects>

mod calendar;
mod format;
mod parse;
pub mod zone;

use crate::common::subclass_target;
use crate::environment::current_time;
use calendar::{DAY, HOUR, MILLISECOND, MINUTE, MONTH, MS_PER_MINUTE, Parts, SECOND, WEEKDAY, YEAR, clip};
use propfan_macros::{Trace, builtin};
use propfan_vm::{
    Args, Attributes, Class, Cx, Gc, Internal, Intrinsic, JsResult, JsString, Kind, Member, NativeSpec, ObjectSpec,
    Preferred, Value, WellKnown, key, string,
};
use std::cell::Cell;

const LOCAL: bool = true;
const UTC: bool = false;

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    static TO_UTC: ObjectSpec = ObjectSpec::function(&TO_UTC_STRING, &[]);
    Some(match intrinsic {
        Intrinsic::Date => &CONSTRUCTOR,
        Intrinsic::DatePrototype => &PROTOTYPE,
        Intrinsic::DateToUtcString => &TO_UTC,
        _ => return None,
    })
}

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &CONSTRUCT,
    &[
        Member::prototype(Intrinsic::DatePrototype),
        Member::method(&NOW),
        Member::method(&PARSE),
        Member::method(&FROM_UTC),
    ],
);

static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::Date),
    Member::method(&TO_STRING),
    Member::method(&TO_DATE_STRING),
    Member::method(&TO_TIME_STRING),
    Member::method(&TO_LOCALE_STRING),
    Member::method(&TO_LOCALE_DATE_STRING),
    Member::method(&TO_LOCALE_TIME_STRING),
    Member::link("toUTCString", Intrinsic::DateToUtcString),
    Member::link("toGMTString", Intrinsic::DateToUtcString),
    Member::method(&TO_ISO_STRING),
    Member::method(&TO_JSON),
    Member::method(&getter::<YEAR, LOCAL>("getFullYear")),
    Member::method(&getter::<YEAR, UTC>("getUTCFullYear")),
    Member::method(&setter::<YEAR, LOCAL>("setFullYear")),
    Member::method(&setter::<YEAR, UTC>("setUTCFullYear")),
    Member::method(&getter::<MONTH, LOCAL>("getMonth")),
    Member::method(&getter::<MONTH, UTC>("getUTCMonth")),
    Member::method(&setter::<MONTH, LOCAL>("setMonth")),
    Member::method(&setter::<MONTH, UTC>("setUTCMonth")),
    Member::method(&getter::<DAY, LOCAL>("getDate")),
    Member::method(&getter::<DAY, UTC>("getUTCDate")),
    Member::method(&setter::<DAY, LOCAL>("setDate")),
    Member::method(&setter::<DAY, UTC>("setUTCDate")),
    Member::method(&getter::<HOUR, LOCAL>("getHours")),
    Member::method(&getter::<HOUR, UTC>("getUTCHours")),
    Member::method(&setter::<HOUR, LOCAL>("setHours")),
    Member::method(&setter::<HOUR, UTC>("setUTCHours")),
    Member::method(&getter::<MINUTE, LOCAL>("getMinutes")),
    Member::method(&getter::<MINUTE, UTC>("getUTCMinutes")),
    Member::method(&setter::<MINUTE, LOCAL>("setMinutes")),
    Member::method(&setter::<MINUTE, UTC>("setUTCMinutes")),
    Member::method(&getter::<SECOND, LOCAL>("getSeconds")),
    Member::method(&getter::<SECOND, UTC>("getUTCSeconds")),
    Member::method(&setter::<SECOND, LOCAL>("setSeconds")),
    Member::method(&setter::<SECOND, UTC>("setUTCSeconds")),
    Member::method(&getter::<MILLISECOND, LOCAL>("getMilliseconds")),
    Member::method(&getter::<MILLISECOND, UTC>("getUTCMilliseconds")),
    Member::method(&setter::<MILLISECOND, LOCAL>("setMilliseconds")),
    Member::method(&setter::<MILLISECOND, UTC>("setUTCMilliseconds")),
    Member::method(&getter::<WEEKDAY, LOCAL>("getDay")),
    Member::method(&getter::<WEEKDAY, UTC>("getUTCDay")),
    Member::method(&GET_TIME),
    Member::method(&SET_TIME),
    Member::method(&GET_YEAR),
    Member::method(&SET_YEAR),
    Member::method(&GET_TIMEZONE_OFFSET),
    Member::method(&VALUE_OF),
    Member::method(&TO_PRIMITIVE).under(WellKnown::ToPrimitive).with_attributes(Attributes::CONFIGURABLE),
]);

#[derive(Trace)]
pub struct Date {
    time: Cell<f64>,
    /// The local parts of `time`, once they have been asked for.
    #[trace(skip)]
    local: Cell<Option<Parts>>,
}

impl Class for Date {
    const NAME: &'static str = "Date";
}

impl Date {
    pub fn new(time: f64) -> Date {
        Date { time: clip(time).into(), local: None.into() }
    }

    /// Milliseconds since 1970, or NaN.
    pub fn time(&self) -> f64 {
        self.time.get()
    }

    /// `None` for an invalid date.
    pub fn to_iso_string(&self) -> Option<String> {
        self.instant().map(format::iso)
    }

    fn instant(&self) -> Option<i64> {
        (!self.time().is_nan()).then(|| self.time() as i64)
    }

    fn parts(&self, cx: &mut Cx, is_local: bool) -> Option<Parts> {
        let time = self.instant()?;
        if is_local && self.local.get().is_none() {
            self.local.set(Some(calendar::split(time + zone::offset_at(cx, time))));
        }
        if is_local { self.local.get() } else { Some(calendar::split(time)) }
    }

    fn set(&self, time: f64) -> f64 {
        self.time.set(clip(time));
        self.local.set(None);
        self.time()
    }

    /// Takes the time that `old` stands for once `new` has replaced its parts from `first` on.
    fn replace_parts(&self, cx: &mut Cx, old: Option<Parts>, first: usize, new: &[f64], is_local: bool) -> f64 {
        let Some(old) = old.or_else(|| (first == YEAR).then(|| calendar::split(0))) else { return f64::NAN };
        let mut parts = std::array::from_fn(|part| old[part].into());
        parts[first..first + new.len()].copy_from_slice(new);
        let time = calendar::join(parts);
        self.set(if is_local { zone::local_to_utc(cx, time) } else { time })
    }
}

#[inline]
fn this_date(cx: &mut Cx, this: Value) -> JsResult<Gc<Internal<Date>>> {
    this.cast().ok_or_else(|| cx.type_error("this is not a Date object."))
}

/// <https://tc39.es/ecma262/#sec-makefullyear>
fn full_year(year: f64) -> f64 {
    if (0.0..100.0).contains(&year.trunc()) { 1900.0 + year.trunc() } else { year }
}

fn time_from_arguments(cx: &mut Cx, arguments: &[Value]) -> JsResult<f64> {
    let mut parts = [f64::NAN, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    for (part, argument) in parts.iter_mut().zip(arguments) {
        *part = argument.to_number(cx)?;
    }
    parts[YEAR] = full_year(parts[YEAR]);
    Ok(calendar::join(parts))
}

fn time_from_value(cx: &mut Cx, value: Value) -> JsResult<f64> {
    if let Some(date) = value.cast::<Internal<Date>>() {
        return Ok(date.time());
    }
    let primitive = value.to_primitive(cx, Preferred::Default)?;
    match primitive.as_string() {
        Some(text) => Ok(parse::parse(cx, text)),
        None => primitive.to_number(cx),
    }
}

/// <https://tc39.es/ecma262/#sec-date>
#[builtin("Date", length = 7, constructor)]
fn construct(cx: &mut Cx, args: Args) -> JsResult<Value> {
    if args.new_target().is_none() {
        let text = current_time(cx).map(|time| format::date_and_time(cx, clip(time) as i64))?;
        return Ok(JsString::from_utf8(cx, &text).into());
    }
    let time = match args.all() {
        [] => current_time(cx)?,
        &[value] => time_from_value(cx, value)?,
        parts => time_from_arguments(cx, parts).map(|time| zone::local_to_utc(cx, time))?,
    };
    let shape = cx.shape_from_constructor(subclass_target(args), Intrinsic::DatePrototype, Kind::Internal)?;
    Ok(Internal::with_shape(cx, shape, Date::new(time)).into())
}

#[builtin("now")]
fn now(cx: &mut Cx, _this: Value) -> JsResult<f64> {
    current_time(cx)
}

#[builtin("parse", length = 1)]
fn parse(cx: &mut Cx, _this: Value, text: Value) -> JsResult<f64> {
    text.to_js_string(cx).map(|text| parse::parse(cx, text))
}

#[builtin("UTC", length = 7)]
fn from_utc(cx: &mut Cx, _this: Value, parts: &[Value]) -> JsResult<f64> {
    time_from_arguments(cx, parts).map(clip)
}

const fn getter<const PART: usize, const IS_LOCAL: bool>(name: &'static str) -> NativeSpec {
    extern "C" fn get<const PART: usize, const IS_LOCAL: bool>(cx: &mut Cx, args: Args) -> JsResult<Value> {
        Ok(this_date(cx, args.this())?.parts(cx, IS_LOCAL).map_or(Value::NAN, |parts| parts[PART].into()))
    }
    NativeSpec { name, length: 0, is_constructor: false, inline: None, entry: get::<PART, IS_LOCAL> }
}

/// A setter takes its own part, and the smaller ones of the date or of the clock.
const fn settable_parts(first: usize) -> usize {
    (if first < HOUR { HOUR } else { WEEKDAY }) - first
}

const fn setter<const PART: usize, const IS_LOCAL: bool>(name: &'static str) -> NativeSpec {
    extern "C" fn set<const PART: usize, const IS_LOCAL: bool>(cx: &mut Cx, args: Args) -> JsResult<Value> {
        set_parts(cx, args, PART, IS_LOCAL).map(Value::from)
    }
    NativeSpec {
        name,
        length: settable_parts(PART) as u32,
        is_constructor: false,
        inline: None,
        entry: set::<PART, IS_LOCAL>,
    }
}

fn set_parts(cx: &mut Cx, args: Args, first: usize, is_local: bool) -> JsResult<f64> {
    let date = this_date(cx, args.this())?;
    let (old, mut new) = (date.parts(cx, is_local), [0.0; 4]);
    let new = &mut new[..args.all().len().clamp(1, settable_parts(first))];
    for (index, part) in new.iter_mut().enumerate() {
        *part = args.get(index).to_number(cx)?;
    }
    Ok(date.replace_parts(cx, old, first, new, is_local))
}

#[builtin("getTime")]
fn get_time(cx: &mut Cx, this: Value) -> JsResult<f64> {
    Ok(this_date(cx, this)?.time())
}

static VALUE_OF: NativeSpec = NativeSpec { name: "valueOf", ..GET_TIME };

#[builtin("setTime", length = 1)]
fn set_time(cx: &mut Cx, this: Value, time: Value) -> JsResult<f64> {
    Ok(this_date(cx, this)?.set(time.to_number(cx)?))
}

#[builtin("getYear")]
fn get_year(cx: &mut Cx, this: Value) -> JsResult<Value> {
    Ok(this_date(cx, this)?.parts(cx, LOCAL).map_or(Value::NAN, |parts| (parts[YEAR] - 1900).into()))
}

#[builtin("setYear", length = 1)]
fn set_year(cx: &mut Cx, this: Value, year: Value) -> JsResult<f64> {
    let date = this_date(cx, this)?;
    let (old, year) = (date.parts(cx, LOCAL), full_year(year.to_number(cx)?));
    Ok(date.replace_parts(cx, old, YEAR, &[year], LOCAL))
}

#[builtin("getTimezoneOffset")]
fn get_timezone_offset(cx: &mut Cx, this: Value) -> JsResult<f64> {
    Ok(this_date(cx, this)?.instant().map_or(f64::NAN, |time| -zone::offset_at(cx, time) as f64 / MS_PER_MINUTE as f64))
}

fn describe(cx: &mut Cx, this: Value, format: fn(&mut Cx, i64) -> String) -> JsResult<JsString> {
    let text = this_date(cx, this)?.instant().map(|time| format(cx, time));
    Ok(JsString::from_utf8(cx, text.as_deref().unwrap_or("Invalid Date")))
}

#[builtin("toString")]
fn to_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    describe(cx, this, format::date_and_time)
}

#[builtin("toDateString")]
fn to_date_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    describe(cx, this, format::date)
}

#[builtin("toTimeString")]
fn to_time_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    describe(cx, this, format::time)
}

#[builtin("toUTCString")]
fn to_utc_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    describe(cx, this, |_, time| format::utc(time))
}

#[builtin("toLocaleString")]
fn to_locale_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    describe(cx, this, format::locale_date_and_time)
}

#[builtin("toLocaleDateString")]
fn to_locale_date_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    describe(cx, this, format::locale_date)
}

#[builtin("toLocaleTimeString")]
fn to_locale_time_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    describe(cx, this, format::locale_time)
}

#[builtin("toISOString")]
fn to_iso_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    let text = this_date(cx, this)?.to_iso_string().ok_or_else(|| cx.range_error("Invalid time value"))?;
    Ok(JsString::from_utf8(cx, &text))
}

/// <https://tc39.es/ecma262/#sec-date.prototype.tojson>
#[builtin("toJSON", length = 1)]
fn to_json(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let object = Value::from(this.to_object(cx)?);
    if object.to_primitive(cx, Preferred::Number)?.as_number().is_some_and(|time| !time.is_finite()) {
        return Ok(Value::NULL);
    }
    object.invoke(cx, key!("toISOString"), &[])
}

/// <https://tc39.es/ecma262/#sec-date.prototype-%symbol.toprimitive%>
#[builtin("[Symbol.toPrimitive]", length = 1)]
fn to_primitive(cx: &mut Cx, this: Value, hint: Value) -> JsResult<Value> {
    let object =
        this.as_object().ok_or_else(|| cx.type_error("Date.prototype[Symbol.toPrimitive] called on non-object"))?;
    let hints = [
        (string!("number"), Preferred::Number),
        (string!("default"), Preferred::String),
        (string!("string"), Preferred::String),
    ];
    match hints.into_iter().find(|&(name, _)| hint.strictly_equals(cx, name.into())) {
        Some((_, preferred)) => object.ordinary_to_primitive(cx, preferred),
        None => Err(cx.type_error(format_args!("Invalid hint: {}", hint.describe(cx)))),
    }
}
