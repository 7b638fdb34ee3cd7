//! <https://tc39.es/ecma402/#locale-objects>

use crate::negotiation::{canonicalize, keyword, keyword_option, set_keyword, to_locale};
use crate::number::numerals::Numerals;
use crate::service::{Record, text, texts};
use crate::{collator, date_time};
use icu_calendar::week::WeekInformation;
use icu_locale::subtags::{Variant, Variants};
use icu_locale::{Direction, Locale, LocaleDirectionality, LocaleExpander};
use propfan_builtins::common::{require_new, this_as};
use propfan_builtins::{Options, native};
use propfan_vm::{
    Args, Array, Class, Cx, Internal, Intrinsic, JsResult, Kind, Member, ObjectSpec, Trace, Value, builtin,
};

const WEEKDAYS: [&str; 8] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];

#[derive(Trace)]
struct Slots(#[trace(skip)] Locale);

impl Class for Slots {
    const NAME: &'static str = "Intl.Locale";
}

pub fn of(value: Value) -> Option<Locale> {
    value.cast::<Internal<Slots>>().map(|object| object.0.clone())
}

fn this(cx: &mut Cx, args: Args) -> JsResult<Locale> {
    Ok(this_as::<Slots>(cx, args.this())?.0.clone())
}

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(&CONSTRUCT, &[Member::prototype(Intrinsic::LocalePrototype)]);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::Locale),
    native!("toString", 0, |cx, args| part(cx, args, |locale| Some(locale.to_string()))),
    native!("maximize", 0, |cx, args| changed(cx, args, |locale| _ =
        LocaleExpander::new_extended().maximize(&mut locale.id))),
    native!("minimize", 0, |cx, args| changed(cx, args, |locale| _ =
        LocaleExpander::new_extended().minimize(&mut locale.id))),
    native!(get "baseName", |cx, args| part(cx, args, |locale| Some(locale.id.to_string()))),
    native!(get "language", |cx, args| part(cx, args, |locale| Some(locale.id.language.to_string()))),
    native!(get "script", |cx, args| part(cx, args, |locale| Some(locale.id.script?.to_string()))),
    native!(get "region", |cx, args| part(cx, args, |locale| Some(locale.id.region?.to_string()))),
    native!(get "variants", |cx, args| part(cx, args, |locale| locale.id.variants.first().map(|_| locale.id.variants.to_string()))),
    native!(get "calendar", |cx, args| part(cx, args, |locale| keyword(locale, "ca"))),
    native!(get "caseFirst", |cx, args| part(cx, args, |locale| keyword(locale, "kf"))),
    native!(get "collation", |cx, args| part(cx, args, |locale| keyword(locale, "co"))),
    native!(get "firstDayOfWeek", |cx, args| part(cx, args, |locale| keyword(locale, "fw"))),
    native!(get "hourCycle", |cx, args| part(cx, args, |locale| keyword(locale, "hc"))),
    native!(get "numberingSystem", |cx, args| part(cx, args, |locale| keyword(locale, "nu"))),
    native!(get "numeric", |cx, args| Ok(keyword(&this(cx, args)?, "kn").is_some_and(|value| value.is_empty()).into())),
    native!("getCalendars", 0, |cx, args| preferred(cx, args, "ca", calendars)),
    native!("getCollations", 0, |cx, args| preferred(cx, args, "co", collations)),
    native!("getHourCycles", 0, |cx, args| preferred(cx, args, "hc", hour_cycles)),
    native!("getNumberingSystems", 0, |cx, args| preferred(cx, args, "nu", numbering_systems)),
    native!("getTimeZones", 0, time_zones),
    native!("getTextInfo", 0, text_info),
    native!("getWeekInfo", 0, week_info),
    Member::to_string_tag(Slots::NAME),
]);

fn parse_variants(text: &str) -> Option<Variants> {
    let mut variants: Vec<Variant> = text.split('-').map(|variant| variant.parse().ok()).collect::<Option<_>>()?;
    variants.sort();
    variants.windows(2).all(|pair| pair[0] != pair[1]).then(|| Variants::from_vec_unchecked(variants))
}

fn parse_weekday(text: &str) -> Option<String> {
    match *text.as_bytes() {
        [digit @ b'0'..=b'7'] => Some(WEEKDAYS[usize::from(digit - b'0')].into()),
        _ => crate::negotiation::to_keyword_value(text),
    }
}

#[builtin("Locale", length = 1, constructor)]
fn construct(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let new_target = require_new(cx, args)?;
    let shape = cx.shape_from_constructor(Some(new_target), Intrinsic::LocalePrototype, Kind::Internal)?;
    let (mut locale, options) = (to_locale(cx, args.get(0))?, Options::coerce(cx, args.get(1))?);
    let id = &mut locale.id;
    id.language = options.parsed(cx, "language", |text| text.parse().ok())?.unwrap_or(id.language);
    id.script = options.parsed(cx, "script", |text| text.parse().ok())?.or(id.script);
    id.region = options.parsed(cx, "region", |text| text.parse().ok())?.or(id.region);
    id.variants = options.parsed(cx, "variants", parse_variants)?.unwrap_or_else(|| id.variants.clone());
    let keywords = [
        ("ca", keyword_option(cx, options, "calendar")?),
        ("co", keyword_option(cx, options, "collation")?),
        ("fw", options.parsed(cx, "firstDayOfWeek", parse_weekday)?),
        ("hc", options.choice(cx, "hourCycle", date_time::HOUR_CYCLES)?.map(String::from)),
        ("kf", options.choice(cx, "caseFirst", &["upper", "lower", "false"])?.map(String::from)),
        ("kn", options.flag(cx, "numeric")?.map(|numeric| numeric.to_string())),
        ("nu", keyword_option(cx, options, "numberingSystem")?),
    ];
    for (name, value) in keywords {
        value.inspect(|value| set_keyword(&mut locale, name, value));
    }
    canonicalize(&mut locale);
    Ok(Internal::with_shape(cx, shape, Slots(locale)).into())
}

fn part(cx: &mut Cx, args: Args, read: fn(&Locale) -> Option<String>) -> JsResult<Value> {
    read(&this(cx, args)?).map_or(Ok(Value::UNDEFINED), |part| text(cx, &part))
}

fn changed(cx: &mut Cx, args: Args, change: fn(&mut Locale)) -> JsResult<Value> {
    let mut locale = this(cx, args)?;
    // ICU4X leaves out the last resort, which is that `und` is English.
    let mut likely = locale.id.clone();
    LocaleExpander::new_extended().maximize(&mut likely);
    if likely.language.is_unknown() && likely.script.is_none() {
        locale.id.language = icu_locale::subtags::language!("en");
    }
    change(&mut locale);
    Ok(Internal::new(cx, Intrinsic::LocalePrototype, Slots(locale)).into())
}

/// The value of the keyword if the locale has it, or else its usual values.
fn preferred(cx: &mut Cx, args: Args, name: &str, usual: fn(&Locale) -> Vec<&'static str>) -> JsResult<Value> {
    let locale = this(cx, args)?;
    Ok(match keyword(&locale, name) {
        Some(value) => texts(cx, &[value]),
        None => texts(cx, &usual(&locale)),
    })
}

fn calendars(locale: &Locale) -> Vec<&'static str> {
    let first = date_time::pattern::preferences(locale).map(|(calendar, _)| date_time::calendar_name(calendar));
    first.filter(|&name| name != "gregory").into_iter().chain(["gregory"]).collect()
}

fn collations(locale: &Locale) -> Vec<&'static str> {
    collator::COLLATIONS.into_iter().filter(|name| collator::has_collation(locale, name)).collect()
}

fn hour_cycles(locale: &Locale) -> Vec<&'static str> {
    vec![date_time::pattern::preferences(locale).map_or("h23", |(_, cycle)| cycle)]
}

fn numbering_systems(locale: &Locale) -> Vec<&'static str> {
    vec![Numerals::new(locale, None).map_or("latn", |numerals| numerals.name)]
}

fn time_zones(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let Some(region) = this(cx, args)?.id.region else { return Ok(Value::UNDEFINED) };
    Ok(texts(cx, &date_time::zone::primary_names(Some(&region.as_str().to_ascii_lowercase()))))
}

fn text_info(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let direction = LocaleDirectionality::new_extended().get(&this(cx, args)?.id);
    let name = direction.map(|direction| if direction == Direction::RightToLeft { "rtl" } else { "ltr" });
    Ok(Record::new(cx).value("direction", ()).text("direction", name).finish())
}

fn week_info(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let locale = this(cx, args)?;
    let week = WeekInformation::try_new((&locale).into()).map_err(|_| crate::service::no_data(cx, "weeks", &locale))?;
    let mut weekend: Vec<_> = week.weekend().map(|day| day as u8).collect();
    weekend.sort_unstable();
    let weekend = Array::from_values(cx, &weekend.into_iter().map(Value::from).collect::<Vec<_>>());
    Ok(Record::new(cx).value("firstDay", week.first_weekday as u8).value("weekend", weekend).finish())
}
