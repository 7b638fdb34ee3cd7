//! Numbering systems, and a locale's signs and separators.

use crate::data::load;
use crate::negotiation::{Resolved, keyword_option};
use crate::service::no_data;
use icu_decimal::provider::{Baked, DecimalSymbols, DecimalSymbolsV1};
use icu_locale::Locale;
use icu_provider::DataPayload;
use propfan_builtins::Options;
use propfan_vm::{Cx, JsResult};

/// Each decimal system and its zero, which the other digits follow. ICU4X has only those that some locale prefers.
#[rustfmt::skip]
const ZEROS: &[(&str, u32)] = &[
    ("latn", 0x30), ("adlm", 0x1E950), ("ahom", 0x11730), ("arab", 0x660), ("arabext", 0x6F0), ("bali", 0x1B50),
    ("beng", 0x9E6), ("bhks", 0x11C50), ("brah", 0x11066), ("cakm", 0x11136), ("cham", 0xAA50), ("deva", 0x966),
    ("diak", 0x11950), ("fullwide", 0xFF10), ("gara", 0x10D40), ("gong", 0x11DA0), ("gonm", 0x11D50), ("gujr", 0xAE6),
    ("gukh", 0x16130), ("guru", 0xA66), ("hanidec", 0x3007), ("hmng", 0x16B50), ("hmnp", 0x1E140), ("java", 0xA9D0),
    ("kali", 0xA900), ("kawi", 0x11F50), ("khmr", 0x17E0), ("knda", 0xCE6), ("krai", 0x16D70), ("lana", 0x1A80),
    ("lanatham", 0x1A90), ("laoo", 0xED0), ("lepc", 0x1C40), ("limb", 0x1946), ("mathbold", 0x1D7CE),
    ("mathdbl", 0x1D7D8), ("mathmono", 0x1D7F6), ("mathsanb", 0x1D7EC), ("mathsans", 0x1D7E2), ("mlym", 0xD66),
    ("modi", 0x11650), ("mong", 0x1810), ("mroo", 0x16A60), ("mtei", 0xABF0), ("mymr", 0x1040), ("mymrepka", 0x116DA),
    ("mymrpao", 0x116D0), ("mymrshan", 0x1090), ("mymrtlng", 0xA9F0), ("nagm", 0x1E4F0), ("newa", 0x11450),
    ("nkoo", 0x7C0), ("olck", 0x1C50), ("onao", 0x1E5F1), ("orya", 0xB66), ("osma", 0x104A0), ("outlined", 0x1CCF0),
    ("rohg", 0x10D30), ("saur", 0xA8D0), ("segment", 0x1FBF0), ("shrd", 0x111D0), ("sind", 0x112F0), ("sinh", 0xDE6),
    ("sora", 0x110F0), ("sund", 0x1BB0), ("sunu", 0x11BF0), ("takr", 0x116C0), ("talu", 0x19D0), ("tamldec", 0xBE6),
    ("telu", 0xC66), ("thai", 0xE50), ("tibt", 0xF20), ("tirh", 0x114D0), ("tnsa", 0x16AC0), ("tols", 0x11DE0),
    ("vaii", 0xA620), ("wara", 0x118E0), ("wcho", 0x1E2F0),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    ZEROS.iter().map(|system| system.0)
}

#[derive(Clone)]
pub struct Numerals {
    pub name: &'static str,
    digits: [char; 10],
    symbols: DataPayload<DecimalSymbolsV1>,
}

impl Numerals {
    /// Reads the option `numberingSystem`.
    pub fn read(cx: &mut Cx, options: Options, locale: &mut Resolved) -> JsResult<Numerals> {
        let option = keyword_option(cx, options, "numberingSystem")?;
        let name = locale.keyword("nu", option.as_deref(), |name| names().any(|known| known == name));
        Numerals::new(&locale.data, name.as_deref()).ok_or_else(|| no_data(cx, "numbers", &locale.data))
    }

    pub fn new(locale: &Locale, name: Option<&str>) -> Option<Numerals> {
        let symbols = name
            .and_then(|name| load::<DecimalSymbolsV1>(&Baked, locale, name))
            .or_else(|| load(&Baked, locale, ""))?;
        let wanted = name.unwrap_or(symbols.get().strings.numsys());
        let &(name, zero) = ZEROS.iter().find(|system| system.0 == wanted)?;
        let digits = match name {
            "hanidec" => ['〇', '一', '二', '三', '四', '五', '六', '七', '八', '九'],
            _ => std::array::from_fn(|digit| char::from_u32(zero + digit as u32).unwrap_or_default()),
        };
        Some(Numerals { name, digits, symbols })
    }

    pub fn symbols(&self) -> &DecimalSymbols<'_> {
        self.symbols.get()
    }

    pub fn decimal_separator(&self) -> &str {
        if self.name.starts_with("arab") { "٫" } else { self.symbols().strings.decimal_separator() }
    }

    pub fn group_separator(&self) -> &str {
        if self.name.starts_with("arab") { "٬" } else { self.symbols().strings.grouping_separator() }
    }

    pub fn digit(&self, digit: u8) -> char {
        self.digits[usize::from(digit)]
    }

    /// `text`, with its ASCII digits in this system.
    pub fn translate(&self, text: &str) -> String {
        text.chars().map(|c| c.to_digit(10).map_or(c, |digit| self.digit(digit as u8))).collect()
    }
}
