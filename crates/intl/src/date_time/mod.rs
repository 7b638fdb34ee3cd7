//! <https://tc39.es/ecma402/#datetimeformat-objects>

mod components;
pub mod pattern;
mod range;
mod render;
#[cfg(feature = "temporal")]
mod temporal;
pub mod zone;

#[cfg(feature = "temporal")]
pub use temporal::to_string as temporal_to_string;

use crate::negotiation::{Resolved, keyword_option, set_keyword};
use crate::number::numerals::Numerals;
use crate::parts::Parts;
use crate::service::{Record, Service, cached, no_data, text};
use components::{Components, DATE, DAY, HOUR, MINUTE, MONTH, SECOND, Set, TIME};
use icu_calendar::AnyCalendarKind as Kind;
use icu_datetime::provider::fields::FieldLength;
use propfan_builtins::common::this_as;
use propfan_builtins::{Date, Options, current_time};
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};
use render::Format;
use std::cell::RefCell;
use std::rc::Rc;
use zone::Zone;

pub const CALENDARS: [(&str, Kind); 16] = [
    ("buddhist", Kind::Buddhist),
    ("chinese", Kind::Chinese),
    ("coptic", Kind::Coptic),
    ("dangi", Kind::Dangi),
    ("ethioaa", Kind::EthiopianAmeteAlem),
    ("ethiopic", Kind::Ethiopian),
    ("gregory", Kind::Gregorian),
    ("hebrew", Kind::Hebrew),
    ("indian", Kind::Indian),
    ("islamic-civil", Kind::HijriTabularTypeIIFriday),
    ("islamic-tbla", Kind::HijriTabularTypeIIThursday),
    ("islamic-umalqura", Kind::HijriUmmAlQura),
    ("iso8601", Kind::Iso),
    ("japanese", Kind::Japanese),
    ("persian", Kind::Persian),
    ("roc", Kind::Roc),
];

pub const HOUR_CYCLES: &[&str] = &["h11", "h12", "h23", "h24"];

pub fn calendar_name(kind: Kind) -> &'static str {
    CALENDARS.iter().find(|calendar| calendar.1 == kind).map_or("gregory", |calendar| calendar.0)
}

pub struct DateTimeFormat {
    locale: Resolved,
    calendar: Kind,
    numerals: Numerals,
    zone: Zone,
    hour_cycle: &'static str,
    /// As the options have them.
    asked: Components,
    /// With the defaults for a `Date`.
    components: Components,
    /// By the prototype of the values that they are for, made when first needed.
    formats: RefCell<Vec<(Intrinsic, Rc<Format>)>>,
}

/// Something to format.
struct Moment {
    /// Stands for its type.
    prototype: Intrinsic,
    time: i64,
    /// For a value with no time zone: the components that it has.
    plain: Option<Set>,
}

impl DateTimeFormat {
    /// <https://tc39.es/proposal-temporal/#sec-createdatetimeformat>. `own_zone` is that of a `ZonedDateTime`.
    fn new(
        cx: &mut Cx,
        locales: Value,
        options: Value,
        (required, defaults): (Set, Set),
        own_zone: Option<&str>,
    ) -> JsResult<Self> {
        let (mut locale, options) = Resolved::new(cx, locales, options, Options::coerce)?;
        let base = locale.data.clone();
        let find = |name: &str| match name {
            "islamic" | "islamic-rgsa" => Some(Kind::HijriUmmAlQura),
            _ => CALENDARS.iter().find(|calendar| calendar.0 == name).map(|calendar| calendar.1),
        };
        let calendar = keyword_option(cx, options, "calendar")?;
        let calendar = locale.keyword("ca", calendar.as_deref(), |name| find(name).is_some());
        let numerals = Numerals::read(cx, options, &mut locale)?;
        let (usual_calendar, usual_cycle) = pattern::preferences(&base).ok_or_else(|| no_data(cx, "dates", &base))?;
        let calendar = calendar.and_then(|name| find(&name)).unwrap_or(usual_calendar);
        set_keyword(&mut locale.data, "ca", if calendar == Kind::Iso { "gregory" } else { calendar_name(calendar) });

        let hour_cycle = match (options.flag(cx, "hour12")?, options.choice(cx, "hourCycle", HOUR_CYCLES)?) {
            (Some(true), _) => {
                if base.id.language.as_str() == "ja" {
                    "h11"
                } else {
                    "h12"
                }
            }
            (Some(false), _) => "h23",
            (None, option) => {
                let chosen = locale.keyword("hc", option, |cycle| HOUR_CYCLES.contains(&cycle));
                HOUR_CYCLES.iter().copied().find(|&cycle| Some(cycle) == chosen.as_deref()).unwrap_or(usual_cycle)
            }
        };
        set_keyword(&mut locale.data, "hc", if hour_cycle == "h24" { "h23" } else { hour_cycle });

        let zone = match own_zone {
            Some(_) if options.get(cx, "timeZone")?.is_some() => {
                return Err(cx.type_error("A ZonedDateTime is shown in its own time zone"));
            }
            Some(name) => Some(Zone::parse(name).ok_or_else(|| Options::invalid(cx, "timeZone", &name))?),
            None => options.parsed(cx, "timeZone", Zone::parse)?,
        };
        let (zone, asked) = (zone.map_or_else(|| Zone::local(cx), Ok)?, Components::read(cx, options)?);
        for (style, name, set) in [(asked.date_style, "dateStyle", DATE), (asked.time_style, "timeStyle", TIME)] {
            if style.is_some() && required & set == 0 {
                return Err(cx.type_error(format_args!("The option {name} does not apply here")));
            }
        }
        if asked.has(components::DAY_PERIOD) && base.id.language.as_str() != "en" {
            return Err(no_data(cx, "the option dayPeriod", &base));
        }
        let components = asked.or_defaults(required, defaults);
        Ok(DateTimeFormat {
            locale,
            calendar,
            numerals,
            zone,
            hour_cycle,
            asked,
            components,
            formats: RefCell::default(),
        })
    }

    fn new_format(&self, moment: &Moment) -> Result<Option<Format>, &'static str> {
        let components = match (moment.prototype, moment.plain) {
            (_, Some(relevant)) => {
                self.asked.narrowed(relevant).ok_or("The format shows none of the fields that the value has")?
            }
            (Intrinsic::InstantPrototype, _) => self.asked.or_defaults(DATE | TIME, DATE | TIME).spelled_out(),
            _ => self.components.spelled_out(),
        };
        Ok(Format::new(&self.locale.data, self.calendar, components))
    }

    fn format_for(&self, cx: &mut Cx, moment: &Moment) -> JsResult<Rc<Format>> {
        if let Some((_, format)) = self.formats.borrow().iter().find(|made| made.0 == moment.prototype) {
            return Ok(format.clone());
        }
        let format = self.new_format(moment).map_err(|message| cx.type_error(message))?;
        let format = Rc::new(format.ok_or_else(|| no_data(cx, "this format of dates", &self.locale.data))?);
        self.formats.borrow_mut().push((moment.prototype, format.clone()));
        Ok(format)
    }

    fn render(&self, cx: &mut Cx, moment: &Moment) -> JsResult<Parts> {
        let utc = moment.plain.map(|_| Zone::utc());
        Ok(self.format_for(cx, moment)?.render(
            moment.time,
            utc.as_ref().unwrap_or(&self.zone),
            &self.numerals,
            self.hour_cycle,
        ))
    }

    /// `value` has been through [`to_formattable`].
    fn moment(&self, cx: &mut Cx, value: Value) -> JsResult<Moment> {
        #[cfg(feature = "temporal")]
        if let Some(moment) = temporal::moment(self, cx, value)? {
            return Ok(moment);
        }
        let time = Date::new(value.to_number(cx)?).time();
        if time.is_nan() { Err(cx.range_error("Invalid time value")) } else { Ok(Moment::of_date(time)) }
    }
}

impl Moment {
    fn of_date(time: f64) -> Moment {
        Moment { prototype: Intrinsic::DatePrototype, time: time as i64, plain: None }
    }
}

/// A number or one of Temporal's objects, and the prototype that stands for its type.
fn to_formattable(cx: &mut Cx, value: Value) -> JsResult<(Value, Intrinsic)> {
    #[cfg(feature = "temporal")]
    if let Some(object) = propfan_temporal::Formattable::of(value) {
        return Ok((value, object.prototype));
    }
    Ok((value.to_number(cx)?.into(), Intrinsic::DatePrototype))
}

impl Service for DateTimeFormat {
    const NAME: &'static str = "Intl.DateTimeFormat";
    const PROTOTYPE: Intrinsic = Intrinsic::DateTimeFormatPrototype;
    const NEEDS_NEW: bool = false;

    fn create(cx: &mut Cx, locales: Value, options: Value) -> JsResult<Self> {
        DateTimeFormat::new(cx, locales, options, (DATE | TIME, DATE), None)
    }

    fn resolved_options(&self, out: &mut Record<'_>) {
        out.text("locale", &*self.locale.tag()).text("calendar", calendar_name(self.calendar));
        out.text("numberingSystem", self.numerals.name).text("timeZone", &*self.zone.name);
        let mut components = self.components;
        if components.has(HOUR) || components.time_style.is_some() {
            out.text("hourCycle", self.hour_cycle).value("hour12", matches!(self.hour_cycle, "h11" | "h12"));
        }
        let items = pattern::build(&self.locale.data, &components).unwrap_or_default();
        for component in [MONTH, DAY, HOUR, MINUTE, SECOND] {
            let is_padded = pattern::find(&items, component).is_some_and(|field| field.length == FieldLength::Two);
            if is_padded && components.width(component) == Some("numeric") {
                components.set(component, Some("2-digit"));
            }
        }
        components.report(out);
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(DateTimeFormat, 0);

pub static PROTOTYPE: ObjectSpec = prototype!(
    DateTimeFormat,
    [
        bound_formatter!(DateTimeFormat, format),
        formatter!("formatToParts", 1, format, to_array),
        formatter!("formatRange", 2, format_range, to_text),
        formatter!("formatRangeToParts", 2, format_range, to_array),
    ]
);

fn format(this: &DateTimeFormat, cx: &mut Cx, args: Args) -> JsResult<Parts> {
    let value = if args.get(0).is_undefined() { current_time(cx)?.into() } else { to_formattable(cx, args.get(0))?.0 };
    let moment = this.moment(cx, value)?;
    this.render(cx, &moment)
}

fn format_range(this: &DateTimeFormat, cx: &mut Cx, args: Args) -> JsResult<Parts> {
    crate::number::require_range(cx, args)?;
    let (start, end) = (to_formattable(cx, args.get(0))?, to_formattable(cx, args.get(1))?);
    if start.1 != end.1 {
        return Err(cx.type_error("The ends of a range must be of the same type"));
    }
    let (start, end) = (this.moment(cx, start.0)?, this.moment(cx, end.0)?);
    let separator =
        pattern::range_separator(&this.locale.data).ok_or_else(|| no_data(cx, "ranges", &this.locale.data))?;
    Ok(range::join(&*this.format_for(cx, &start)?, this.render(cx, &start)?, this.render(cx, &end)?, &separator))
}

fn date_to_string(cx: &mut Cx, args: Args, method: &'static str, shown: Set) -> JsResult<Value> {
    let time = this_as::<Date>(cx, args.this())?.time();
    if time.is_nan() {
        return text(cx, "Invalid Date");
    }
    let create = |cx: &mut Cx, locales, options| DateTimeFormat::new(cx, locales, options, (shown, shown), None);
    cached(cx, method, [args.get(0), args.get(1)], create)?.render(cx, &Moment::of_date(time))?.to_text(cx)
}

pub fn to_string(cx: &mut Cx, args: Args) -> JsResult<Value> {
    date_to_string(cx, args, "toLocaleString", DATE | TIME)
}

pub fn to_date_string(cx: &mut Cx, args: Args) -> JsResult<Value> {
    date_to_string(cx, args, "toLocaleDateString", DATE)
}

pub fn to_time_string(cx: &mut Cx, args: Args) -> JsResult<Value> {
    date_to_string(cx, args, "toLocaleTimeString", TIME)
}
