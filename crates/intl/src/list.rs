//! <https://tc39.es/ecma402/#listformat-objects>

use crate::negotiation::Resolved;
use crate::parts::{LITERAL, Parts, Sink};
use crate::service::{Record, Service, no_data, receiver};
use icu_list::ListFormatter;
use icu_list::options::{ListFormatterOptions, ListLength};
use icu_locale::Locale;
use propfan_builtins::common::drain;
use propfan_builtins::{Options, native};
use propfan_vm::{Args, Array, Cx, Intrinsic, Iteration, JsResult, JsString, List, ObjectSpec, StringBuilder, Value};
use writeable::Writeable;

pub struct Joiner(ListFormatter);

impl Joiner {
    pub fn new(cx: &mut Cx, locale: &Locale, kind: &str, style: &str) -> JsResult<Joiner> {
        let options = ListFormatterOptions::default().with_length(match style {
            "long" => ListLength::Wide,
            "narrow" => ListLength::Narrow,
            _ => ListLength::Short,
        });
        let formatter = match kind {
            "conjunction" => ListFormatter::try_new_and(locale.into(), options),
            "disjunction" => ListFormatter::try_new_or(locale.into(), options),
            _ => ListFormatter::try_new_unit(locale.into(), options),
        };
        formatter.map(Joiner).map_err(|_| no_data(cx, "lists", locale))
    }

    /// Literals, and an `element` for each text.
    pub fn join(&self, texts: &[String]) -> Parts {
        let mut sink = Sink::default();
        _ = self.0.format(texts.iter()).write_to_parts(&mut sink);
        sink.parts
    }
}

pub struct ListFormat {
    locale: Resolved,
    kind: &'static str,
    style: &'static str,
    joiner: Joiner,
}

impl Service for ListFormat {
    const NAME: &'static str = "Intl.ListFormat";
    const PROTOTYPE: Intrinsic = Intrinsic::ListFormatPrototype;

    fn create(cx: &mut Cx, locales: Value, options: Value) -> JsResult<Self> {
        let (locale, options) = Resolved::new(cx, locales, options, Options::require)?;
        let kind = options.one_of(cx, "type", &["conjunction", "disjunction", "unit"])?;
        let style = options.one_of(cx, "style", &["long", "short", "narrow"])?;
        Ok(ListFormat { joiner: Joiner::new(cx, &locale.data, kind, style)?, locale, kind, style })
    }

    fn resolved_options(&self, out: &mut Record<'_>) {
        out.text("locale", &*self.locale.tag()).text("type", self.kind).text("style", self.style);
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(ListFormat, 0);

pub static PROTOTYPE: ObjectSpec =
    prototype!(ListFormat, [native!("format", 1, format), native!("formatToParts", 1, format_to_parts)]);

/// Gives `visit` each part. An element is the script's own string, so that a lone surrogate stays.
fn visit_parts(
    cx: &mut Cx,
    args: Args,
    mut visit: impl FnMut(&mut Cx, &str, JsString) -> JsResult<()>,
) -> JsResult<()> {
    let (this, elements, mut texts) = (receiver::<ListFormat>(cx, args.this())?, List::new(cx), Vec::new());
    if !args.get(0).is_undefined() {
        let (iteration, mut length) = (Iteration::open(cx, args.get(0))?, 0);
        drain(cx, iteration, |cx, element, _| {
            let string = element
                .as_string()
                .ok_or_else(|| cx.type_error(format_args!("{} is not a string", element.describe(cx))))?;
            length += string.len() + size_of::<crate::parts::Part>();
            JsString::check_length(cx, length)?;
            texts.push(string.to_string());
            elements.push(cx, element);
            Ok(())
        })?;
    }
    let mut next = 0;
    for part in this.joiner.join(&texts).0 {
        let string = if part.kind == LITERAL {
            JsString::from_utf8(cx, &part.text)
        } else {
            elements.at(next).to_js_string(cx)?
        };
        next += usize::from(part.kind != LITERAL);
        visit(cx, part.kind, string)?;
    }
    Ok(())
}

fn format(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let mut out = StringBuilder::with_capacity(0);
    visit_parts(cx, args, |cx, _, string| {
        out.push_string(cx, string);
        out.check(cx)
    })?;
    out.finish(cx).map(Value::from)
}

fn format_to_parts(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let array = Array::new(cx);
    visit_parts(cx, args, |cx, kind, string| {
        let part = Record::new(cx).text("type", kind).value("value", string).finish();
        array.push(cx, part)
    })?;
    Ok(array.into())
}
