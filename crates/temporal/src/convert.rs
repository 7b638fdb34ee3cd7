//! Between scripts' values and the library's.

use crate::zones::Zones;
use propfan_builtins::Options;
use propfan_vm::{Args, BigInt, Class, Cx, Internal, Intrinsic, JsResult, JsString, Trace, Tracer, Value};
use std::cmp::Ordering;
use std::mem::ManuallyDrop;
use temporal_rs::error::ErrorKind;
use temporal_rs::unix_time::EpochNanoseconds;
use temporal_rs::{
    Calendar, MonthCode, PlainDate, PlainDateTime, PlainMonthDay, PlainYearMonth, TemporalResult, TimeZone,
    TinyAsciiStr, ZonedDateTime,
};

/// One of Temporal's eight types.
pub trait Type: Clone + 'static {
    const NAME: &'static str;
    const PROTOTYPE: Intrinsic;

    fn construct(cx: &mut Cx, args: Args) -> JsResult<Self>;

    /// The specification's `ToTemporal…`.
    fn convert(cx: &mut Cx, item: Value, options: Value) -> JsResult<Self>;

    fn to_text(&self, cx: &mut Cx, options: Options) -> JsResult<String>;
}

/// Packed, since cells are aligned to 8 bytes and some of the types to 16.
#[repr(C, packed(8))]
pub struct Slots<T>(T);

impl<T: Type> Slots<T> {
    pub fn new(value: T) -> Self {
        Slots(value)
    }

    pub fn value(&self) -> T {
        // SAFETY: the field is initialized, and its bitwise copy is only borrowed, never dropped.
        T::clone(&ManuallyDrop::new(unsafe { (&raw const self.0).read_unaligned() }))
    }
}

impl<T: Type> Trace for Slots<T> {
    const IS_SHARED: bool = true;

    fn trace(&self, _: &mut Tracer<'_>) {}
}

impl<T: Type> Class for Slots<T> {
    const NAME: &'static str = T::NAME;
}

/// What `value` holds, if it is a `T`.
pub fn slots<T: Type>(value: Value) -> Option<T> {
    value.cast::<Internal<Slots<T>>>().map(|object| object.value())
}

pub fn argument<T: Type>(cx: &mut Cx, args: Args, index: usize) -> JsResult<T> {
    T::convert(cx, args.get(index), Value::UNDEFINED)
}

pub fn optional<T: Type>(cx: &mut Cx, value: Value) -> JsResult<Option<T>> {
    (!value.is_undefined()).then(|| T::convert(cx, value, Value::UNDEFINED)).transpose()
}

pub trait OrThrow<T> {
    fn or_throw(self, cx: &mut Cx) -> JsResult<T>;
}

impl<T> OrThrow<T> for TemporalResult<T> {
    fn or_throw(self, cx: &mut Cx) -> JsResult<T> {
        self.map_err(|error| {
            let class = match error.kind() {
                ErrorKind::Type => Intrinsic::TypeErrorPrototype,
                _ => Intrinsic::RangeErrorPrototype,
            };
            let message = Some(error.into_message()).filter(|message| !message.is_empty());
            cx.throw_error(class, &format_args!("Temporal error: {}", message.unwrap_or("Invalid value.")))
        })
    }
}

pub trait ToJs {
    fn to_js(self, cx: &mut Cx) -> JsResult<Value>;
}

impl<T: Type> ToJs for T {
    fn to_js(self, cx: &mut Cx) -> JsResult<Value> {
        Ok(Internal::new(cx, T::PROTOTYPE, Slots(self)).into())
    }
}

impl<T: ToJs> ToJs for TemporalResult<T> {
    fn to_js(self, cx: &mut Cx) -> JsResult<Value> {
        self.or_throw(cx)?.to_js(cx)
    }
}

impl<T: ToJs> ToJs for Option<T> {
    fn to_js(self, cx: &mut Cx) -> JsResult<Value> {
        self.map_or(Ok(Value::UNDEFINED), |value| value.to_js(cx))
    }
}

macro_rules! to_js {
    ($($($type:ty),+ => |$cx:pat_param, $value:ident| $convert:expr;)*) => {$($(
        impl ToJs for $type {
            fn to_js(self, $cx: &mut Cx) -> JsResult<Value> {
                let $value = self;
                Ok($convert.into())
            }
        }
    )+)*};
}

to_js! {
    Value, bool, u8, u16, i32, f64 => |_, value| value;
    i64, i128 => |_, number| number as f64;
    Ordering => |_, order| order as i8;
    String => |cx, text| JsString::from_utf8(cx, &text);
    &str => |cx, text| JsString::from_utf8(cx, text);
    MonthCode, TinyAsciiStr<16> => |cx, code| JsString::from_utf8(cx, code.as_str());
    EpochNanoseconds => |cx, time| BigInt::new(cx, time.0);
}

/// <https://tc39.es/proposal-temporal/#sec-tointegerwithtruncation>
pub fn truncated(cx: &mut Cx, value: Value, name: &str) -> JsResult<f64> {
    let number = value.to_number(cx)?;
    if number.is_finite() { Ok(number.trunc()) } else { Err(Options::invalid(cx, name, &number)) }
}

/// A constructor's argument. One that `T` cannot hold becomes `invalid`, which the library refuses in its turn.
pub fn component<T: TryFrom<i64>>(cx: &mut Cx, value: Value, name: &str, invalid: T) -> JsResult<T> {
    Ok(T::try_from(truncated(cx, value, name)? as i64).unwrap_or(invalid))
}

/// One that is out of range stays so.
pub fn to_nanoseconds(cx: &mut Cx, value: Value) -> JsResult<i128> {
    Ok(i128::try_from(value.to_bigint(cx)?.to_ibig()).unwrap_or(i128::MAX))
}

/// Nothing else is converted to a string.
pub fn require_string(cx: &mut Cx, value: Value, what: &str) -> JsResult<String> {
    let string = value.as_string().map(|string| string.to_string());
    string.ok_or_else(|| cx.type_error(format_args!("Cannot convert {} to {what}", value.describe(cx))))
}

pub fn parse<T>(cx: &mut Cx, value: Value, what: &str, parse: fn(&[u8]) -> TemporalResult<T>) -> JsResult<T> {
    parse(require_string(cx, value, what)?.as_bytes()).or_throw(cx)
}

pub fn calendar_of(value: Value) -> Option<Calendar> {
    (slots::<PlainDate>(value).map(Calendar::from))
        .or_else(|| slots::<PlainDateTime>(value).map(Calendar::from))
        .or_else(|| slots::<ZonedDateTime>(value).map(Calendar::from))
        .or_else(|| slots::<PlainYearMonth>(value).map(Calendar::from))
        .or_else(|| slots::<PlainMonthDay>(value).map(Calendar::from))
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-totemporalcalendaridentifier>
pub fn to_calendar(cx: &mut Cx, value: Value) -> JsResult<Calendar> {
    calendar_of(value).map_or_else(|| calendar_text(cx, value)?.parse::<Calendar>().or_throw(cx), Ok)
}

/// The library takes `islamic`, which does not say which of those calendars is meant.
fn calendar_text(cx: &mut Cx, value: Value) -> JsResult<String> {
    let text = require_string(cx, value, "a calendar")?;
    if text.eq_ignore_ascii_case("islamic") { Err(Options::invalid(cx, "calendar", &text)) } else { Ok(text) }
}

/// A constructor takes only a calendar's name.
pub fn named_calendar(cx: &mut Cx, value: Value) -> JsResult<Calendar> {
    if value.is_undefined() {
        Ok(Calendar::ISO)
    } else {
        Calendar::try_from_utf8(calendar_text(cx, value)?.as_bytes()).or_throw(cx)
    }
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-totemporaltimezoneidentifier>
pub fn to_zone(cx: &mut Cx, value: Value) -> JsResult<TimeZone> {
    match slots::<ZonedDateTime>(value) {
        Some(zoned) => Ok(*zoned.time_zone()),
        None => TimeZone::try_from_str_with_provider(&require_string(cx, value, "a time zone")?, &Zones).or_throw(cx),
    }
}
