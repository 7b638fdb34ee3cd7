//! From the locales that a script asks for to the one that it gets. <https://tc39.es/ecma402/#locale-and-parameter-negotiation>

use crate::data::has_own;
use crate::service::texts;
use icu_experimental::relativetime::provider::DatetimeRelativeDayLongV1;
use icu_locale::extensions::unicode::Key;
use icu_locale::{LanguageIdentifier, Locale, LocaleCanonicalizer, locale};
use propfan_builtins::Options;
use propfan_vm::{Args, Cx, JsResult, PropertyKey, Value};
use rustc_hash::FxHashSet;

/// The old values of keywords, which ICU4X leaves alone.
const ALIASES: &[(&str, &str, &str)] = &[
    ("ca", "ethiopic-amete-alem", "ethioaa"),
    ("ca", "islamicc", "islamic-civil"),
    ("kb", "yes", "true"),
    ("kc", "yes", "true"),
    ("kh", "yes", "true"),
    ("kk", "yes", "true"),
    ("kn", "yes", "true"),
    ("ks", "primary", "level1"),
    ("ks", "tertiary", "level3"),
    ("ms", "imperial", "uksystem"),
];

fn key(name: &str) -> Key {
    name.parse().expect("the name of a keyword is two letters")
}

fn canonical_value<'a>(name: &str, value: &'a str) -> &'a str {
    ALIASES.iter().find(|alias| (alias.0, alias.1) == (name, value)).map_or(value, |alias| alias.2)
}

/// Empty for `true`.
pub fn keyword(locale: &Locale, name: &str) -> Option<String> {
    locale.extensions.unicode.keywords.get(&key(name)).map(ToString::to_string)
}

pub fn set_keyword(locale: &mut Locale, name: &str, value: &str) {
    if let Ok(value) = canonical_value(name, value).parse() {
        locale.extensions.unicode.keywords.set(key(name), value);
    }
}

pub fn canonicalize(locale: &mut Locale) {
    LocaleCanonicalizer::new_extended().canonicalize(locale);
    if !locale.extensions.unicode.keywords.is_empty() {
        for &(name, old, new) in ALIASES {
            if keyword(locale, name).is_some_and(|value| value == old) {
                set_keyword(locale, name, new);
            }
        }
    }
}

/// A tag, or an `Intl.Locale`.
pub fn to_locale(cx: &mut Cx, value: Value) -> JsResult<Locale> {
    if let Some(locale) = crate::locale::of(value) {
        return Ok(locale);
    }
    if !value.is_string() && !value.is_object() {
        return Err(cx.type_error(format_args!("A locale is a string or an object, not {}", value.describe(cx))));
    }
    let tag = value.to_js_string(cx)?.to_string();
    let mut locale =
        Locale::try_from_str(&tag).map_err(|_| cx.range_error(format_args!("Invalid language tag: {tag}")))?;
    canonicalize(&mut locale);
    Ok(locale)
}

/// <https://tc39.es/ecma402/#sec-canonicalizelocalelist>
pub fn requested(cx: &mut Cx, locales: Value) -> JsResult<Vec<Locale>> {
    if locales.is_undefined() {
        return Ok(Vec::new());
    }
    if locales.is_string() || crate::locale::of(locales).is_some() {
        return Ok(vec![to_locale(cx, locales)?]);
    }
    let (list, mut found, mut seen) = (locales.to_object(cx)?, Vec::new(), FxHashSet::default());
    for index in 0..list.length_of_array_like(cx)? {
        cx.poll()?;
        let key = PropertyKey::from_integer(cx, index);
        if list.has(cx, key)? {
            let element = list.get(cx, key)?;
            found.extend(Some(to_locale(cx, element)?).filter(|locale| seen.insert(locale.clone())));
        }
    }
    Ok(found)
}

/// The locale's language, with its script and region if there is data for those.
fn available(locale: &Locale) -> Option<Locale> {
    let LanguageIdentifier { language, script, region, .. } = locale.id;
    // Any language with data has its own word for "yesterday".
    let has_data = |locale: &Locale| has_own::<DatetimeRelativeDayLongV1>(&icu_experimental::provider::Baked, locale);
    [Locale::from((language, script, region)), language.into()]
        .into_iter()
        .find(|locale| !language.is_unknown() && has_data(locale))
}

fn read_matcher(cx: &mut Cx, options: Options) -> JsResult<()> {
    options.choice(cx, "localeMatcher", &["lookup", "best fit"]).map(drop)
}

fn tags(cx: &mut Cx, locales: &[Locale]) -> JsResult<Value> {
    Ok(texts(cx, &locales.iter().map(Locale::to_string).collect::<Vec<_>>()))
}

pub fn get_canonical_locales(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let locales = requested(cx, args.get(0))?;
    tags(cx, &locales)
}

pub fn supported_locales_of(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (mut locales, options) = (requested(cx, args.get(0))?, Options::coerce(cx, args.get(1))?);
    read_matcher(cx, options)?;
    locales.retain(|locale| available(locale).is_some());
    tags(cx, &locales)
}

/// In small letters, if it is well formed.
pub fn to_keyword_value(text: &str) -> Option<String> {
    let is_subtag = |part: &str| (3..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    text.split('-').all(is_subtag).then(|| text.to_ascii_lowercase())
}

/// An option that stands for a keyword, such as `calendar`.
pub fn keyword_option(cx: &mut Cx, options: Options, name: &str) -> JsResult<Option<String>> {
    options.parsed(cx, name, to_keyword_value)
}

/// <https://tc39.es/ecma402/#sec-resolvelocale>
#[derive(Clone)]
pub struct Resolved {
    asked: Locale,
    /// With the keywords that were asked for in the tag, and hold.
    reported: Locale,
    /// With all the keywords that hold.
    pub data: Locale,
}

impl Resolved {
    /// The first steps of every constructor. `convert` is one of the ways to make [`Options`].
    pub fn new(
        cx: &mut Cx,
        locales: Value,
        options: Value,
        convert: fn(&mut Cx, Value) -> JsResult<Options>,
    ) -> JsResult<(Resolved, Options)> {
        let (locales, options) = (requested(cx, locales)?, convert(cx, options)?);
        Ok((Resolved::among(cx, locales, options)?, options))
    }

    pub fn among(cx: &mut Cx, locales: Vec<Locale>, options: Options) -> JsResult<Resolved> {
        read_matcher(cx, options)?;
        let found = locales.into_iter().find_map(|locale| Some((available(&locale)?, locale)));
        let (data, asked) = found.unwrap_or((locale!("en-US"), locale!("en-US")));
        Ok(Resolved { asked, reported: data.clone(), data })
    }

    /// The value of a keyword: the option's or else the tag's, whichever is supported.
    pub fn keyword(&mut self, name: &str, option: Option<&str>, is_supported: impl Fn(&str) -> bool) -> Option<String> {
        let in_tag = keyword(&self.asked, name).map(|value| if value.is_empty() { "true".into() } else { value });
        let in_tag = in_tag.filter(|value| is_supported(value));
        let option = option.map(|value| canonical_value(name, value)).filter(|value| is_supported(value));
        let value = option.map(String::from).or(in_tag.clone())?;
        if in_tag.as_ref() == Some(&value) {
            set_keyword(&mut self.reported, name, &value);
        }
        set_keyword(&mut self.data, name, &value);
        Some(value)
    }

    pub fn tag(&self) -> String {
        self.reported.to_string()
    }
}
