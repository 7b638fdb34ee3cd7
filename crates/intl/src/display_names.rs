//! <https://tc39.es/ecma402/#intl-displaynames-objects>

use crate::data::experimental;
use crate::negotiation::{Resolved, canonicalize, to_keyword_value};
use crate::number::currency;
use crate::service::{Record, Service, no_data, receiver, text};
use icu_experimental::dimension::provider::currency::displayname::CurrencyDisplaynameV1;
use icu_experimental::displaynames::multi::{
    LanguageDisplayNames, LocaleDisplayNamesFormatter, RegionDisplayNames, ScriptDisplayNames,
};
use icu_experimental::displaynames::{DisplayNamesOptions, LanguageDisplay, Style};
use icu_locale::subtags::{Region, Script};
use icu_locale::{LanguageIdentifier, Locale};
use propfan_builtins::{Options, native};
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};

/// ICU4X names neither calendars nor fields, so these are only in English.
const CALENDARS: [(&str, &str); 16] = [
    ("buddhist", "Buddhist Calendar"),
    ("chinese", "Chinese Calendar"),
    ("coptic", "Coptic Calendar"),
    ("dangi", "Dangi Calendar"),
    ("ethioaa", "Ethiopic Amete Alem Calendar"),
    ("ethiopic", "Ethiopic Calendar"),
    ("gregory", "Gregorian Calendar"),
    ("hebrew", "Hebrew Calendar"),
    ("indian", "Indian National Calendar"),
    ("islamic-civil", "Hijri Calendar (tabular, civil epoch)"),
    ("islamic-tbla", "Hijri Calendar (tabular, astronomical epoch)"),
    ("islamic-umalqura", "Hijri Calendar (Umm al-Qura)"),
    ("iso8601", "ISO-8601 Calendar"),
    ("japanese", "Japanese Calendar"),
    ("persian", "Persian Calendar"),
    ("roc", "Minguo Calendar"),
];

fn field_name(code: &str) -> Option<&str> {
    match code {
        "era" | "year" | "quarter" | "month" | "day" | "hour" | "minute" | "second" => Some(code),
        "weekOfYear" => Some("week"),
        "weekday" => Some("day of the week"),
        "dayPeriod" => Some("AM/PM"),
        "timeZoneName" => Some("time zone"),
        _ => None,
    }
}

pub fn currency_name(locale: &Locale, code: &str) -> Option<String> {
    experimental::<CurrencyDisplaynameV1>(locale, code).map(|name| String::from(&**name.get()))
}

pub struct DisplayNames {
    locale: Resolved,
    style: &'static str,
    kind: &'static str,
    fallback: &'static str,
    language_display: &'static str,
}

impl Service for DisplayNames {
    const NAME: &'static str = "Intl.DisplayNames";
    const PROTOTYPE: Intrinsic = Intrinsic::DisplayNamesPrototype;

    fn create(cx: &mut Cx, locales: Value, options: Value) -> JsResult<Self> {
        let (locale, options) = Resolved::new(cx, locales, options, Options::require)?;
        let style = options.one_of(cx, "style", &["long", "short", "narrow"])?;
        let kind =
            options.choice(cx, "type", &["language", "region", "script", "currency", "calendar", "dateTimeField"])?;
        let kind = kind.ok_or_else(|| cx.type_error("The option type is required"))?;
        let fallback = options.one_of(cx, "fallback", &["code", "none"])?;
        let language_display = options.one_of(cx, "languageDisplay", &["dialect", "standard"])?;
        if matches!(kind, "calendar" | "dateTimeField") && locale.data.id.language.as_str() != "en" {
            return Err(no_data(cx, format_args!("names of the type {kind}"), &locale.data));
        }
        Ok(DisplayNames { locale, style, kind, fallback, language_display })
    }

    fn resolved_options(&self, out: &mut Record<'_>) {
        out.text("locale", &*self.locale.tag())
            .text("style", self.style)
            .text("type", self.kind)
            .text("fallback", self.fallback);
        out.text("languageDisplay", (self.kind == "language").then_some(self.language_display));
    }
}

impl DisplayNames {
    /// The canonical code and any name for it. None if it is malformed.
    fn look_up(&self, code: &str) -> Option<(String, Option<String>)> {
        let (preferences, mut options) = ((&self.locale.data).into(), DisplayNamesOptions::default());
        options.style = (self.style != "long").then_some(Style::Short);
        options.language_display =
            if self.language_display == "dialect" { LanguageDisplay::Dialect } else { LanguageDisplay::Standard };
        Some(match self.kind {
            "language" => {
                let mut locale = Locale::from(code.parse::<LanguageIdentifier>().ok()?);
                canonicalize(&mut locale);
                let is_known = LanguageDisplayNames::try_new(preferences, options)
                    .is_ok_and(|names| names.of(locale.id.language).is_some());
                let names = LocaleDisplayNamesFormatter::try_new(preferences, options).ok().filter(|_| is_known);
                (locale.to_string(), names.map(|names| names.of(&locale).into_owned()))
            }
            "region" => {
                let (region, names) = (code.parse::<Region>().ok()?, RegionDisplayNames::try_new(preferences, options));
                (region.to_string(), names.ok().and_then(|names| names.of(region).map(String::from)))
            }
            "script" => {
                let (script, names) = (code.parse::<Script>().ok()?, ScriptDisplayNames::try_new(preferences, options));
                (script.to_string(), names.ok().and_then(|names| names.of(script).map(String::from)))
            }
            "currency" => {
                currency::to_code(code).map(|code| (code.clone(), currency_name(&self.locale.data, &code)))?
            }
            "calendar" => {
                let code = to_keyword_value(code)?;
                let name = CALENDARS.iter().find(|calendar| calendar.0 == code).map(|calendar| calendar.1.into());
                (code, name)
            }
            _ => (code.into(), Some(field_name(code)?.into())),
        })
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(DisplayNames, 2);

pub static PROTOTYPE: ObjectSpec = prototype!(DisplayNames, [native!("of", 1, of)]);

fn of(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (this, code) = (receiver::<DisplayNames>(cx, args.this())?, args.get(0).to_js_string(cx)?.to_string());
    let (code, name) = this.look_up(&code).ok_or_else(|| Options::invalid(cx, this.kind, &code))?;
    name.or((this.fallback == "code").then_some(code)).map_or(Ok(Value::UNDEFINED), |name| text(cx, &name))
}
