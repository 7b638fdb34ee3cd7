//! `Date.parse`: the standard's format, and the loose ones of mail, HTTP and forms that programs expect to work.

use super::calendar::{self, MONTHS};
use super::zone;
use propfan_vm::{Cx, JsString, number};

const ZONES: [(&str, i32); 12] = [
    ("ut", 0),
    ("utc", 0),
    ("z", 0),
    ("gmt", 0),
    ("edt", -4),
    ("est", -5),
    ("cdt", -5),
    ("cst", -6),
    ("mdt", -6),
    ("mst", -7),
    ("pdt", -7),
    ("pst", -8),
];

pub fn parse(cx: &mut Cx, text: JsString) -> f64 {
    let narrow =
        |unit| if number::is_space(unit) { b' ' } else { u8::try_from(unit).unwrap_or(u8::MAX).to_ascii_lowercase() };
    let text: Vec<u8> = text.chars(cx).units().map(narrow).collect();
    let stamp =
        if text.starts_with(b"-000000") { None } else { standard(Reader(&text)).or_else(|| loose(Reader(&text))) };
    stamp.and_then(|stamp| stamp.time_value(cx)).unwrap_or(f64::NAN)
}

struct Stamp {
    /// Year, month from one, and day.
    date: [i32; 3],
    clock: [i32; 4],
    /// In minutes; `None` for local time.
    offset: Option<i32>,
}

impl Stamp {
    fn time_value(self, cx: &mut Cx) -> Option<f64> {
        let ([year, month, day], [hour, minute, second, ms]) = (self.date, self.clock);
        let is_clock = (hour < 24 && minute < 60 && second < 60) || self.clock == [24, 0, 0, 0];
        (is_clock && (1..=12).contains(&month) && is_day(day)).then_some(())?;
        let time = calendar::join([year, month - 1, day, hour, minute, second, ms].map(f64::from));
        Some(calendar::clip(
            self.offset.map_or_else(|| zone::local_to_utc(cx, time), |offset| time - f64::from(offset) * 6e4),
        ))
    }
}

fn is_day(number: i32) -> bool {
    (1..=31).contains(&number)
}

/// The rest of a text in lower case.
struct Reader<'a>(&'a [u8]);

fn value_of(digits: &[u8]) -> i32 {
    digits.iter().fold(0, |value, digit| (value * 10 + i32::from(digit - b'0')).min(9_999_999))
}

impl<'a> Reader<'a> {
    fn skip(&mut self, byte: u8) -> bool {
        self.0.first() == Some(&byte) && self.0.split_off_first().is_some()
    }

    fn run(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        let run;
        (run, self.0) = self.0.split_at(self.0.iter().take_while(|byte| belongs(byte)).count());
        run
    }

    fn digits(&mut self) -> Option<&'a [u8]> {
        Some(self.run(u8::is_ascii_digit)).filter(|digits| !digits.is_empty())
    }

    fn fixed(&mut self, width: usize) -> Option<i32> {
        self.0.split_off(..width).filter(|digits| digits.iter().all(u8::is_ascii_digit)).map(value_of)
    }

    /// Two digits after `separator`, or `default` without one.
    fn field(&mut self, separator: u8, default: i32) -> Option<i32> {
        if self.skip(separator) { self.fixed(2) } else { Some(default) }
    }

    fn sign(&mut self) -> Option<i32> {
        if self.skip(b'+') { Some(1) } else { self.skip(b'-').then_some(-1) }
    }

    fn fraction(&mut self) -> Option<i32> {
        let digits = if self.skip(b'.') { self.digits()? } else { &[] };
        Some(value_of(&[0, 1, 2].map(|place| digits.get(place).copied().unwrap_or(b'0'))))
    }

    /// What follows an hour and its colon.
    fn loose_clock(&mut self, hour: i32) -> Option<[i32; 4]> {
        let minute = self.digits().map_or(0, value_of);
        let second = if self.skip(b':') { self.digits().map_or(0, value_of) } else { 0 };
        Some([hour, minute, second, self.fraction()?])
    }

    /// The minutes of `h`, `hh`, `hmm`, `hhmm` or `hh:mm`.
    fn loose_offset(&mut self) -> Option<i32> {
        let digits = self.run(u8::is_ascii_digit);
        match (digits.len(), value_of(digits)) {
            (_, hours) if self.skip(b':') => Some(hours * 60 + self.digits().map_or(0, value_of)),
            (1..=2, hours) => Some(hours * 60),
            (3..=4, both) => Some(both / 100 * 60 + both % 100),
            _ => None,
        }
    }

    /// What follows an opening parenthesis.
    fn skip_comment(&mut self) {
        let mut depth = 1;
        while depth > 0
            && let Some(&byte) = self.0.split_off_first()
        {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
        }
    }
}

/// <https://tc39.es/ecma262/#sec-date-time-string-format>
fn standard(mut reader: Reader<'_>) -> Option<Stamp> {
    let year = match reader.sign() {
        Some(sign) => sign * reader.fixed(6)?,
        None => reader.fixed(4)?,
    };
    let mut stamp =
        Stamp { date: [year, reader.field(b'-', 1)?, reader.field(b'-', 1)?], clock: [0; 4], offset: Some(0) };
    if reader.skip(b't') {
        let hour = reader.fixed(2).filter(|_| reader.skip(b':'))?;
        stamp.clock = [hour, reader.fixed(2)?, reader.field(b':', 0)?, reader.fraction()?];
        stamp.offset = match reader.sign() {
            Some(sign) => {
                let hours = reader.fixed(2).filter(|&hours| hours < 24)?;
                reader.skip(b':');
                Some(sign * (hours * 60 + reader.fixed(2).filter(|&minutes| minutes < 60)?))
            }
            None => reader.skip(b'z').then_some(0),
        };
    }
    reader.0.is_empty().then_some(stamp)
}

/// Numbers, a month's name, a clock and a zone, in almost any order. Other words may come only before the first number.
fn loose(mut reader: Reader<'_>) -> Option<Stamp> {
    let (mut numbers, mut month, mut clock, mut offset) = (Vec::new(), None, None::<[i32; 4]>, None);
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    while let Some(next) = reader.0.first() {
        let has_begun = !numbers.is_empty() || clock.is_some();
        if let Some(number) = reader.digits().map(value_of) {
            if clock.is_none() && reader.skip(b':') {
                clock = Some(reader.loose_clock(number)?);
            } else {
                (numbers.len() < 3).then(|| numbers.push(number))?;
                reader.skip(b'-');
            }
        } else if is_letter(next) {
            let word = reader.run(is_letter);
            let names_month =
                |name: &&str| word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()));
            if let (b"am" | b"pm", Some([hour @ 0..=12, ..])) = (word, &mut clock) {
                *hour = *hour % 12 + if word == b"pm" { 12 } else { 0 };
            } else if let Some(index) = MONTHS.iter().position(names_month) {
                month = Some(index as i32 + 1);
                reader.skip(b'-');
            } else if let Some((_, hours)) = ZONES.iter().find(|(name, _)| has_begun && name.as_bytes() == word) {
                offset = Some(hours * 60);
            } else if has_begun || reader.0.first().is_some_and(u8::is_ascii_digit) {
                return None;
            }
        } else if (clock.is_some() || offset == Some(0))
            && let Some(sign) = reader.sign()
        {
            offset = Some(sign * reader.loose_offset()?);
        } else if reader.skip(b'(') {
            reader.skip_comment();
        } else if b"+-)".contains(reader.0.split_off_first()?) && has_begun {
            return None;
        }
    }
    let [first, second, third] = [*numbers.first()?, *numbers.get(1).unwrap_or(&1), *numbers.get(2).unwrap_or(&1)];
    let [year, month, day] = match (month, is_day(first)) {
        (None, true) => [third, first, second],
        (None, false) => [first, second, third],
        (Some(month), true) => [second, month, first],
        (Some(month), false) => [first, month, second],
    };
    let century = match year {
        ..50 => 2000,
        50..100 => 1900,
        _ => 0,
    };
    Some(Stamp { date: [century + year, month, day], clock: clock.unwrap_or_default(), offset })
}
