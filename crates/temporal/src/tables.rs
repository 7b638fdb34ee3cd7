//! The rows of the types' tables of members. Each function in a row returns anything that is [`ToJs`].

use crate::convert::{Slots, ToJs, Type};
use propfan_builtins::common::{require_new, this_as};
use propfan_vm::{Args, Cx, Internal, JsResult, Kind, Member, Value};

pub fn call_function<R: ToJs>(cx: &mut Cx, args: Args, run: fn(&mut Cx, Args) -> JsResult<R>) -> JsResult<Value> {
    run(cx, args)?.to_js(cx)
}

pub fn call_method<T: Type, R: ToJs>(
    cx: &mut Cx,
    args: Args,
    run: fn(&mut Cx, T, Args) -> JsResult<R>,
) -> JsResult<Value> {
    let this = this_as::<Slots<T>>(cx, args.this())?.value();
    run(cx, this, args)?.to_js(cx)
}

pub fn call_getter<T: Type, R: ToJs>(cx: &mut Cx, args: Args, read: fn(&T) -> R) -> JsResult<Value> {
    read(&this_as::<Slots<T>>(cx, args.this())?.value()).to_js(cx)
}

pub extern "C" fn construct<T: Type>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let new_target = require_new(cx, args)?;
    let value = T::construct(cx, args)?;
    let shape = cx.shape_from_constructor(Some(new_target), T::PROTOTYPE, Kind::Internal)?;
    Ok(Internal::with_shape(cx, shape, Slots::new(value)).into())
}

/// `$run` takes the context and the frame.
macro_rules! function {
    ($name:literal, $length:literal, $run:expr) => {
        propfan_builtins::native!($name, $length, |cx, args| crate::tables::call_function(cx, args, $run))
    };
}

/// `$run` takes the context, the receiver and the frame.
macro_rules! method {
    ($name:literal, $length:literal, $run:expr) => {
        propfan_builtins::native!($name, $length, |cx, args| crate::tables::call_method(cx, args, $run))
    };
}

macro_rules! getter {
    ($name:literal, $read:expr) => {
        propfan_builtins::native!(get $name, |cx, args| crate::tables::call_getter(cx, args, $read))
    };
}

/// A method that only reads its receiver.
macro_rules! reader {
    ($name:literal, $read:expr) => {
        propfan_builtins::native!($name, 0, |cx, args| crate::tables::call_getter(cx, args, $read))
    };
}

macro_rules! year_getters {
    ($type:ident) => {
        [
            getter!("calendarId", |this: &$type| this.calendar().identifier()),
            getter!("era", $type::era),
            getter!("eraYear", $type::era_year),
            getter!("year", $type::year),
            getter!("month", $type::month),
            getter!("monthCode", $type::month_code),
            getter!("daysInMonth", $type::days_in_month),
            getter!("daysInYear", $type::days_in_year),
            getter!("monthsInYear", $type::months_in_year),
            getter!("inLeapYear", $type::in_leap_year),
        ]
    };
}

macro_rules! day_members {
    ($type:ident) => {
        [
            getter!("day", $type::day),
            getter!("dayOfWeek", $type::day_of_week),
            getter!("dayOfYear", $type::day_of_year),
            getter!("weekOfYear", $type::week_of_year),
            getter!("yearOfWeek", $type::year_of_week),
            getter!("daysInWeek", $type::days_in_week),
            method!("withCalendar", 1, |cx, this: $type, args| {
                Ok(this.with_calendar(crate::convert::to_calendar(cx, args.get(0))?))
            }),
        ]
    };
}

macro_rules! time_getters {
    ($type:ident) => {
        [
            getter!("hour", $type::hour),
            getter!("minute", $type::minute),
            getter!("second", $type::second),
            getter!("millisecond", $type::millisecond),
            getter!("microsecond", $type::microsecond),
            getter!("nanosecond", $type::nanosecond),
        ]
    };
}

macro_rules! constructor {
    ($type:ident, $length:literal, [$($member:expr),* $(,)?]) => {
        ObjectSpec::function(
            &propfan_vm::NativeSpec {
                is_constructor: true,
                ..propfan_vm::NativeSpec::new(stringify!($type), $length, crate::tables::construct::<$type>)
            },
            &[propfan_vm::Member::prototype(<$type as Type>::PROTOTYPE), $($member),*],
        )
    };
}

/// The members that every type has, and then those of each group.
macro_rules! prototype {
    ($type:ident, $($group:expr),* $(,)?) => {{
        const GROUPS: &[&[propfan_vm::Member]] = &[
            &[
                propfan_vm::Member::link("constructor", Intrinsic::$type),
                propfan_vm::Member::to_string_tag(<$type as Type>::NAME),
                method!("toString", 0, crate::shared::to_string::<$type>),
                method!("toJSON", 0, crate::shared::to_json::<$type>),
                method!("toLocaleString", 0, crate::shared::to_json::<$type>),
                function!("valueOf", 0, crate::shared::value_of::<$type>),
            ],
            $(&$group),*
        ];
        static MEMBERS: [propfan_vm::Member; crate::tables::count(GROUPS)] = crate::tables::join(GROUPS);
        ObjectSpec::plain(&MEMBERS)
    }};
}

pub const fn join<const N: usize>(groups: &[&[Member]]) -> [Member; N] {
    let (mut all, mut group, mut at) = ([groups[0][0]; N], 0, 0);
    while group < groups.len() {
        all.split_at_mut(at).1.split_at_mut(groups[group].len()).0.copy_from_slice(groups[group]);
        at += groups[group].len();
        group += 1;
    }
    all
}

pub const fn count(groups: &[&[Member]]) -> usize {
    match groups {
        [] => 0,
        [first, rest @ ..] => first.len() + count(rest),
    }
}
