//! The texts of valid time values. The locale is always `en-US`.

use super::calendar::{MONTHS, MS_PER_MINUTE, Parts, split};
use super::zone;
use propfan_vm::Cx;

const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

fn local(cx: &mut Cx, time: i64) -> Parts {
    split(time + zone::offset_at(cx, time))
}

fn padded_year(year: i32) -> String {
    format!("{}{:04}", if year < 0 { "-" } else { "" }, year.abs())
}

pub fn date(cx: &mut Cx, time: i64) -> String {
    let [year, month, day, .., weekday] = local(cx, time);
    format!("{} {} {day:02} {}", WEEKDAYS[weekday as usize], MONTHS[month as usize], padded_year(year))
}

pub fn time(cx: &mut Cx, time: i64) -> String {
    let ([.., hour, minute, second, _, _], offset) = (local(cx, time), zone::offset_at(cx, time));
    let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / MS_PER_MINUTE);
    format!(
        "{hour:02}:{minute:02}:{second:02} GMT{sign}{:02}{:02} ({})",
        minutes / 60,
        minutes % 60,
        zone::name_at(cx, time)
    )
}

pub fn date_and_time(cx: &mut Cx, instant: i64) -> String {
    format!("{} {}", date(cx, instant), time(cx, instant))
}

pub fn utc(time: i64) -> String {
    let [year, month, day, hour, minute, second, _, weekday] = split(time);
    let (weekday, month, year) = (WEEKDAYS[weekday as usize], MONTHS[month as usize], padded_year(year));
    format!("{weekday}, {day:02} {month} {year} {hour:02}:{minute:02}:{second:02} GMT")
}

pub fn iso(time: i64) -> String {
    let [year, month, day, hour, minute, second, ms, _] = split(time);
    let year = if (0..=9999).contains(&year) { format!("{year:04}") } else { format!("{year:+07}") };
    format!("{year}-{:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{ms:03}Z", month + 1)
}

pub fn locale_date(cx: &mut Cx, time: i64) -> String {
    let [year, month, day, ..] = local(cx, time);
    format!("{}/{day}/{}", month + 1, if year > 0 { year } else { 1 - year })
}

pub fn locale_time(cx: &mut Cx, time: i64) -> String {
    let [.., hour, minute, second, _, _] = local(cx, time);
    format!("{}:{minute:02}:{second:02} {}", (hour + 11) % 12 + 1, if hour < 12 { "AM" } else { "PM" })
}

pub fn locale_date_and_time(cx: &mut Cx, time: i64) -> String {
    format!("{}, {}", locale_date(cx, time), locale_time(cx, time))
}
