//! Which fields a format shows, and how wide. <https://tc39.es/ecma402/#table-datetimeformat-components>

use crate::number::digits::bounded_option;
use crate::service::Record;
use propfan_builtins::Options;
use propfan_vm::{Cx, JsResult};

/// A set of components, with a bit for each row of `TABLE`.
pub type Set = u16;
pub const WEEKDAY: Set = 1;
pub const ERA: Set = 1 << 1;
pub const YEAR: Set = 1 << 2;
pub const MONTH: Set = 1 << 3;
pub const DAY: Set = 1 << 4;
pub const DAY_PERIOD: Set = 1 << 5;
pub const HOUR: Set = 1 << 6;
pub const MINUTE: Set = 1 << 7;
pub const SECOND: Set = 1 << 8;
pub const FRACTION: Set = 1 << 9;
pub const ZONE_NAME: Set = 1 << 10;
pub const DATE: Set = WEEKDAY | YEAR | MONTH | DAY;
pub const TIME: Set = DAY_PERIOD | HOUR | MINUTE | SECOND | FRACTION;
/// What a date or a time shows by default.
pub const USUAL: Set = YEAR | MONTH | DAY | HOUR | MINUTE | SECOND;

const WORDS: &[&str] = &["narrow", "short", "long"];
const NUMBERS: &[&str] = &["2-digit", "numeric"];
const FRACTION_DIGITS: &str = "fractionalSecondDigits";

const TABLE: [(&str, &[&str]); 11] = [
    ("weekday", WORDS),
    ("era", WORDS),
    ("year", NUMBERS),
    ("month", &["2-digit", "numeric", "narrow", "short", "long"]),
    ("day", NUMBERS),
    ("dayPeriod", WORDS),
    ("hour", NUMBERS),
    ("minute", NUMBERS),
    ("second", NUMBERS),
    (FRACTION_DIGITS, &["1", "2", "3"]),
    ("timeZoneName", &["short", "long", "shortOffset", "longOffset", "shortGeneric", "longGeneric"]),
];

#[derive(Clone, Copy, Default)]
pub struct Components {
    widths: [Option<&'static str>; 11],
    pub date_style: Option<&'static str>,
    pub time_style: Option<&'static str>,
}

impl Components {
    pub fn read(cx: &mut Cx, options: Options) -> JsResult<Components> {
        const STYLES: &[&str] = &["full", "long", "medium", "short"];
        let mut components = Components::default();
        for (width, (name, choices)) in components.widths.iter_mut().zip(TABLE) {
            *width = match name {
                FRACTION_DIGITS => bounded_option(cx, options, name, 1, 3)?.map(|count| choices[count as usize - 1]),
                _ => options.choice(cx, name, choices)?,
            };
        }
        options.choice(cx, "formatMatcher", &["basic", "best fit"])?;
        components.date_style = options.choice(cx, "dateStyle", STYLES)?;
        components.time_style = options.choice(cx, "timeStyle", STYLES)?;
        if components.has_style() && components.has(Set::MAX) {
            return Err(cx.type_error("dateStyle and timeStyle cannot be used with options for single fields"));
        }
        Ok(components)
    }

    pub fn report(&self, out: &mut Record<'_>) {
        for (width, (name, _)) in self.widths.into_iter().zip(TABLE) {
            if name == FRACTION_DIGITS {
                out.optional(name, self.fraction_digits())
            } else {
                out.text(name, width)
            };
        }
        out.text("dateStyle", self.date_style).text("timeStyle", self.time_style);
    }

    pub fn has_style(&self) -> bool {
        self.date_style.or(self.time_style).is_some()
    }

    pub fn width(&self, component: Set) -> Option<&'static str> {
        self.widths[component.trailing_zeros() as usize]
    }

    pub fn fraction_digits(&self) -> Option<u8> {
        self.width(FRACTION)?.parse().ok()
    }

    pub fn present(&self) -> Set {
        self.widths.iter().rev().fold(0, |set, width| set << 1 | Set::from(width.is_some()))
    }

    pub fn has(&self, any: Set) -> bool {
        self.present() & any != 0
    }

    pub fn set(&mut self, set: Set, width: Option<&'static str>) {
        self.widths.iter_mut().enumerate().filter(|(bit, _)| set >> bit & 1 == 1).for_each(|(_, old)| *old = width);
    }

    /// With the components that its styles stand for.
    pub fn spelled_out(mut self) -> Components {
        if let Some(style) = self.date_style {
            self.set(YEAR | DAY, Some("numeric"));
            self.set(WEEKDAY, (style == "full").then_some("long"));
            self.set(
                MONTH,
                Some(match style {
                    "medium" => "short",
                    "short" => "numeric",
                    _ => "long",
                }),
            );
        }
        if let Some(style) = self.time_style {
            self.set(if style == "short" { HOUR | MINUTE } else { HOUR | MINUTE | SECOND }, Some("numeric"));
            self.set(
                ZONE_NAME,
                match style {
                    "full" => Some("long"),
                    "long" => Some("short"),
                    _ => None,
                },
            );
        }
        self
    }

    /// For the `all` of <https://tc39.es/proposal-temporal/#sec-getdatetimeformat>.
    pub fn or_defaults(mut self, required: Set, defaults: Set) -> Components {
        if !self.has_style() && !self.has(required) {
            self.set(defaults & USUAL, Some("numeric"));
            self.set(defaults & ZONE_NAME, self.width(ZONE_NAME).or(Some("short")));
        }
        self
    }

    /// Spelled out, for a value that has only the components in `relevant`. None if it has none of those asked for.
    pub fn narrowed(self, relevant: Set) -> Option<Components> {
        let mut narrowed = self.spelled_out();
        if narrowed.has(DATE | TIME) && !narrowed.has(relevant) {
            return None;
        }
        narrowed.set(!(if relevant & YEAR == 0 { relevant } else { relevant | ERA }), None);
        Some(narrowed.or_defaults(relevant, relevant))
    }
}
