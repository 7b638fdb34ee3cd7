//! <https://tc39.es/ecma402/#collator-objects>

use crate::data::{has_own, load};
use crate::negotiation::{Resolved, keyword_option};
use crate::service::{Record, Service, bound, cached, no_data, receiver};
use icu_collator::CollatorBorrowed;
use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu_collator::preferences::{CollationCaseFirst, CollationNumericOrdering};
use icu_collator::provider::{Baked, CollationMetadataV1};
use icu_locale::Locale;
use propfan_builtins::{Options, compare_in_root_order, compare_with, native, this_string};
use propfan_vm::{Args, Cx, Intrinsic, JsResult, JsString, NativeSpec, ObjectSpec, Value};

pub const COLLATIONS: [&str; 10] =
    ["compat", "dict", "emoji", "eor", "phonebk", "pinyin", "stroke", "trad", "unihan", "zhuyin"];

pub fn has_collation(locale: &Locale, name: &str) -> bool {
    let is_chinese = locale.id.language.as_str() == "zh" && matches!(name, "pinyin" | "stroke");
    COLLATIONS.contains(&name) && (is_chinese || load::<CollationMetadataV1>(&Baked, locale, name).is_some())
}

pub struct Collator {
    locale: Resolved,
    usage: &'static str,
    sensitivity: &'static str,
    collation: Option<String>,
    collator: CollatorBorrowed<'static>,
    is_root_order: bool,
}

impl Service for Collator {
    const NAME: &'static str = "Intl.Collator";
    const PROTOTYPE: Intrinsic = Intrinsic::CollatorPrototype;
    const NEEDS_NEW: bool = false;

    fn create(cx: &mut Cx, locales: Value, options: Value) -> JsResult<Self> {
        let locales = crate::negotiation::requested(cx, locales)?;
        let options = Options::coerce(cx, options)?;
        let usage = options.one_of(cx, "usage", &["sort", "search"])?;
        let mut locale = Resolved::among(cx, locales, options)?;
        let (collation, base) = (keyword_option(cx, options, "collation")?, locale.data.clone());
        let collation =
            locale.keyword("co", collation.as_deref(), |name| usage == "sort" && has_collation(&base, name));
        let numeric = options.flag(cx, "numeric")?.map(|numeric| if numeric { "true" } else { "false" });
        locale.keyword("kn", numeric, |value| matches!(value, "true" | "false"));
        const CASES: &[&str] = &["upper", "lower", "false"];
        locale.keyword("kf", options.choice(cx, "caseFirst", CASES)?, |value| CASES.contains(&value));
        let sensitivity = options.one_of(cx, "sensitivity", &["variant", "base", "accent", "case"])?;
        let ignores_punctuation = options.flag(cx, "ignorePunctuation")?;

        let mut settings = CollatorOptions::default();
        settings.strength = Some(match sensitivity {
            "variant" => Strength::Tertiary,
            "accent" => Strength::Secondary,
            _ => Strength::Primary,
        });
        settings.case_level = (sensitivity == "case").then_some(CaseLevel::On);
        settings.alternate_handling = ignores_punctuation
            .map(|ignores| if ignores { AlternateHandling::Shifted } else { AlternateHandling::NonIgnorable });
        // The data has no orders for searching. German's is that of its phone books, and most others are as for sorting.
        if usage == "search" && base.id.language.as_str() == "de" {
            crate::negotiation::set_keyword(&mut locale.data, "co", "phonebk");
        }
        let collator =
            CollatorBorrowed::try_new((&locale.data).into(), settings).map_err(|_| no_data(cx, "sorting", &base))?;
        let is_plain = locale.data == base && sensitivity == "variant" && ignores_punctuation != Some(true);
        let is_root_order = is_plain && !has_own::<CollationMetadataV1>(&Baked, &base);
        Ok(Collator { locale, usage, sensitivity, collation, collator, is_root_order })
    }

    fn resolved_options(&self, out: &mut Record<'_>) {
        let resolved = self.collator.resolved_options();
        let case_first = match resolved.case_first {
            CollationCaseFirst::Upper => "upper",
            CollationCaseFirst::Lower => "lower",
            _ => "false",
        };
        out.text("locale", &*self.locale.tag()).text("usage", self.usage).text("sensitivity", self.sensitivity);
        out.value("ignorePunctuation", resolved.alternate_handling == AlternateHandling::Shifted);
        out.text("collation", self.collation.as_deref().unwrap_or("default"));
        out.value("numeric", resolved.numeric == CollationNumericOrdering::True).text("caseFirst", case_first);
    }
}

impl Collator {
    fn compare(&self, cx: &mut Cx, left: JsString, right: JsString) -> Value {
        let (left, right) = (left.chars(cx), right.chars(cx));
        let order = if self.is_root_order {
            compare_in_root_order(left, right)
        } else {
            compare_with(&self.collator, left, right)
        };
        (order as i8).into()
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(Collator, 0);

pub static PROTOTYPE: ObjectSpec =
    prototype!(Collator, [native!(get "compare", |cx, args| bound::<Collator>(cx, args, &COMPARE))]);

static COMPARE: NativeSpec = native!(@spec "", 2, compare);

fn compare(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (left, right) = (args.get(0).to_js_string(cx)?, args.get(1).to_js_string(cx)?);
    Ok(receiver::<Collator>(cx, args.data())?.compare(cx, left, right))
}

pub fn locale_compare(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (left, right) = (this_string(cx, args.this(), "localeCompare")?, args.get(0).to_js_string(cx)?);
    if args.get(1).is_undefined() && args.get(2).is_undefined() {
        return Ok((compare_in_root_order(left.chars(cx), right.chars(cx)) as i8).into());
    }
    Ok(cached(cx, "localeCompare", [args.get(1), args.get(2)], Collator::create)?.compare(cx, left, right))
}
