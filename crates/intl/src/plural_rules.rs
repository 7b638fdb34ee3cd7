//! <https://tc39.es/ecma402/#pluralrules-objects>

use crate::negotiation::Resolved;
use crate::number::digits::{Digits, Number};
use crate::number::notation::{NOTATIONS, Notation};
use crate::number::range_arguments;
use crate::number::style::operands;
use crate::service::{Record, Service, no_data, receiver, text, texts};
use icu_plurals::{PluralCategory, PluralOperands, PluralRulesWithRanges};
use propfan_builtins::{Options, native};
use propfan_vm::{Args, Cx, Intrinsic, JsResult, ObjectSpec, Value};

pub struct PluralRules {
    locale: Resolved,
    kind: &'static str,
    notation: Notation,
    digits: Digits,
    rules: PluralRulesWithRanges<icu_plurals::PluralRules>,
}

fn name(category: PluralCategory) -> &'static str {
    ["zero", "one", "two", "few", "many", "other"][category as usize]
}

impl Service for PluralRules {
    const NAME: &'static str = "Intl.PluralRules";
    const PROTOTYPE: Intrinsic = Intrinsic::PluralRulesPrototype;

    fn create(cx: &mut Cx, locales: Value, options: Value) -> JsResult<Self> {
        let (locale, options) = Resolved::new(cx, locales, options, Options::coerce)?;
        let kind = options.one_of(cx, "type", &["cardinal", "ordinal"])?;
        let notation = options.one_of(cx, "notation", NOTATIONS)?;
        let notation = Notation::new(&locale.data, notation, options.one_of(cx, "compactDisplay", &["short", "long"])?);
        let digits = Digits::read(cx, options, (0, 3), notation.name)?;
        let load = if kind == "cardinal" {
            PluralRulesWithRanges::try_new_cardinal
        } else {
            PluralRulesWithRanges::try_new_ordinal
        };
        let rules = load((&locale.data).into()).map_err(|_| no_data(cx, "plurals", &locale.data))?;
        Ok(PluralRules { locale, kind, notation, digits, rules })
    }

    fn resolved_options(&self, out: &mut Record<'_>) {
        out.text("locale", &*self.locale.tag()).text("type", self.kind);
        out.text("notation", self.notation.name).text("compactDisplay", self.notation.compact_display);
        self.digits.report_counts(out);
        let categories = texts(out.cx, &self.rules.rules().categories().map(name).collect::<Vec<_>>());
        self.digits.report_rounding(out.value("pluralCategories", categories));
    }
}

impl PluralRules {
    fn operands(&self, number: Number) -> Option<PluralOperands> {
        let Number::Finite(number) = number else { return None };
        let (significand, exponent) = self.notation.scale(&number, &self.digits);
        Some(operands(&significand, exponent))
    }

    fn category(&self, operands: Option<PluralOperands>) -> PluralCategory {
        operands.map_or(PluralCategory::Other, |operands| self.rules.rules().category_for(operands))
    }
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(PluralRules, 0);

pub static PROTOTYPE: ObjectSpec =
    prototype!(PluralRules, [native!("select", 1, select), native!("selectRange", 2, select_range)]);

fn select(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (this, number) = (receiver::<PluralRules>(cx, args.this())?, Number::of(cx, args.get(0))?);
    text(cx, name(this.category(this.operands(number))))
}

fn select_range(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (this, (start, end)) = (receiver::<PluralRules>(cx, args.this())?, range_arguments(cx, args)?);
    let (start, end) = (this.operands(start), this.operands(end));
    let (first, last) = (this.category(start), this.category(end));
    text(cx, name(if start == end { first } else { this.rules.resolve_range(first, last) }))
}
