//! A range of dates, in which what both ends have in common is written once.

use super::components::TIME;
use super::pattern::has_month_name;
use super::render::Format;
use crate::parts::{LITERAL, Part, Parts};

/// Lower for the larger fields.
fn rank(part: &Part) -> u8 {
    match part.kind {
        "era" => 0,
        "year" | "relatedYear" | "yearName" => 1,
        "month" => 2,
        "day" | "weekday" => 3,
        "timeZoneName" => 4,
        "dayPeriod" => 5,
        _ => 6,
    }
}

pub fn join(format: &Format, start: Parts, end: Parts, separator: &str) -> Parts {
    if start == end {
        return start.noted("source", "shared");
    }
    let differences = start.0.iter().zip(&end.0).filter(|(one, other)| one != other && one.kind != LITERAL);
    let largest = differences.map(|(part, _)| rank(part)).min().unwrap_or(0);
    let has_time = format.components.has(TIME);
    let may_share = largest > 3 || !has_time && has_month_name(&format.items) && largest > 1;
    if !may_share {
        return start.range(&end, (0, 0), separator);
    }
    let (mut before, mut after) = start.in_common(&end, |part| part.kind == LITERAL || rank(part) < largest);
    // Punctuation is shared only beside a field that is.
    if start.0[..before].iter().all(|part| part.kind == LITERAL) {
        before = 0;
    }
    if start.0[start.0.len() - after..].iter().all(|part| part.kind == LITERAL) {
        after = 0;
    }
    start.range(&end, (before, after), separator)
}
