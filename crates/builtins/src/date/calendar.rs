//! Time values, and their parts in the proleptic Gregorian calendar.
//! <https://tc39.es/ecma262/#sec-overview-of-date-objects-and-definitions-of-abstract-operations>

pub const MS_PER_MINUTE: i64 = 60_000;
pub const MS_PER_DAY: i64 = 1440 * MS_PER_MINUTE;
/// The calendar, weekdays included, repeats after 400 years.
pub const DAYS_PER_CYCLE: i64 = 146_097;
pub const MAX_TIME: f64 = 8.64e15;

pub const YEAR: usize = 0;
/// From zero.
pub const MONTH: usize = 1;
pub const DAY: usize = 2;
pub const HOUR: usize = 3;
pub const MINUTE: usize = 4;
pub const SECOND: usize = 5;
pub const MILLISECOND: usize = 6;
pub const WEEKDAY: usize = 7;

/// Indexed by the constants above.
pub type Parts = [i32; 8];

pub const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const DAYS_BEFORE_MONTH: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];

/// The number of the month's first day, counted from 1970.
fn first_day(year: i64, month: usize) -> i64 {
    let last_february = if month < 2 { year - 1 } else { year };
    let leap_days = |year: i64| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    (year - 1970) * 365 + leap_days(last_february) - leap_days(1969) + DAYS_BEFORE_MONTH[month]
}

pub fn split(time: i64) -> Parts {
    let (days, ms) = (time.div_euclid(MS_PER_DAY), time.rem_euclid(MS_PER_DAY));
    // Each estimate is right, or one too high.
    let year = 1970 + ((days + 2) * 400).div_euclid(DAYS_PER_CYCLE);
    let year = year - i64::from(first_day(year, 0) > days);
    let month = ((days - first_day(year, 0)) as usize / 29).min(11);
    let month = month - usize::from(first_day(year, month) > days);
    let (day, weekday) = (days - first_day(year, month) + 1, (days + 4).rem_euclid(7));
    [year, month as i64, day, ms / 3_600_000, ms / MS_PER_MINUTE % 60, ms / 1000 % 60, ms % 1000, weekday]
        .map(|part| part as i32)
}

/// `MakeDate` of `MakeDay` and `MakeTime`. Each part may lie outside its usual range.
pub fn join(parts: [f64; 7]) -> f64 {
    let [year, month, day, hour, minute, second, ms] = parts.map(f64::trunc);
    let year = year + (month / 12.0).floor();
    if year.abs() > 1e9 || !parts.iter().all(|part| part.is_finite()) {
        return f64::NAN;
    }
    let day = first_day(year as i64, month.rem_euclid(12.0) as usize) as f64 + day - 1.0;
    day * MS_PER_DAY as f64 + (hour * 3.6e6 + minute * 6e4 + second * 1e3 + ms)
}

/// <https://tc39.es/ecma262/#sec-timeclip>
pub fn clip(time: f64) -> f64 {
    if time.abs() <= MAX_TIME { time.trunc() + 0.0 } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_day_of_two_cycles_splits_into_valid_parts_that_join_again() {
        for time in (-DAYS_PER_CYCLE..DAYS_PER_CYCLE).map(|day| day * MS_PER_DAY + 45_296_789) {
            let parts = split(time);
            assert!((1..=31).contains(&parts[DAY]) && parts[HOUR..WEEKDAY] == [12, 34, 56, 789]);
            assert_eq!(join(std::array::from_fn(|part| parts[part].into())), time as f64);
        }
        assert_eq!(split(951_825_600_000), [2000, 1, 29, 12, 0, 0, 0, 2]);
    }
}
