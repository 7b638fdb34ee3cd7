//! Amounts of money.

use super::style::SignText;
use crate::data::experimental;
use crate::parts::{LITERAL, Parts};
use icu_experimental::dimension::provider::currency::essentials::CurrencyEssentialsV1;
use icu_experimental::dimension::provider::currency::extended::CurrencyExtendedDataV1;
use icu_experimental::dimension::provider::currency::patterns::CurrencyPatternsDataV1;
use icu_experimental::dimension::provider::currency::symbols::CurrencySymbolsV1;
use icu_experimental::provider::Baked;
use icu_locale::Locale;
use icu_pattern::{DoublePlaceholderKey, DoublePlaceholderPattern, PatternItem};
use icu_plurals::{PluralOperands, PluralRules};
use icu_provider::DataPayload;

/// In capitals, if it is well formed.
pub fn to_code(text: &str) -> Option<String> {
    (text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_alphabetic())).then(|| text.to_ascii_uppercase())
}

pub fn fraction_digits(code: &str) -> i16 {
    let known = code.to_ascii_lowercase().parse().ok();
    known.map_or(2, |currency| Baked::SINGLETON_CURRENCY_FRACTIONS_V1.resolve(currency).digits.into())
}

enum Label {
    /// The flags say whether its first and last characters are letters, which need a space from the digits.
    Symbol(String, (bool, bool), DataPayload<CurrencyEssentialsV1>),
    Name(Option<DataPayload<CurrencyExtendedDataV1>>, DataPayload<CurrencyPatternsDataV1>),
}

pub struct Currency {
    pub code: String,
    pub display: &'static str,
    pub sign: &'static str,
    label: Label,
}

impl Currency {
    pub fn new(locale: &Locale, code: String, display: &'static str, sign: &'static str) -> Option<Currency> {
        let label = if display == "name" {
            Label::Name(experimental(locale, &code), experimental(locale, "")?)
        } else {
            let find = |suffix| experimental::<CurrencySymbolsV1>(locale, &format!("{code}{suffix}"));
            let symbol = match display {
                "symbol" => find(""),
                "narrowSymbol" => find("n").or_else(|| find("")),
                _ => None,
            };
            let (text, letters) = symbol.as_ref().map(DataPayload::get).map_or((&*code, (true, true)), |symbol| {
                (symbol.as_str(), (symbol.starts_with_letter(), symbol.ends_with_letter()))
            });
            Label::Symbol(text.into(), letters, experimental(locale, "")?)
        };
        Some(Currency { code, display, sign, label })
    }

    pub fn wrap(&self, number: Parts, sign: Option<SignText<'_>>, count: PluralOperands, rules: &PluralRules) -> Parts {
        match &self.label {
            Label::Name(names, patterns) => {
                let name = names.as_ref().map_or(&*self.code, |names| names.get().get(count, rules));
                fill(patterns.get().get(count, rules), SignText::around(sign, number), name, None)
            }
            &Label::Symbol(ref symbol, (starts, ends), ref patterns) => {
                let patterns = patterns.get();
                let (positive, negative) = match self.sign {
                    "accounting" => {
                        (patterns.get_positive_accounting(starts, ends), patterns.get_negative_accounting(starts, ends))
                    }
                    _ => (patterns.get_positive(starts, ends), patterns.get_negative(starts, ends)),
                };
                let has_sign = |item| matches!(item, PatternItem::Literal(text) if text.contains('-'));
                match (sign, negative) {
                    (Some(text), Some(negative)) if text.is_minus() || negative.iter().any(has_sign) => {
                        fill(negative, number, symbol, sign)
                    }
                    _ => SignText::around(sign, fill(positive, number, symbol, None)),
                }
            }
        }
    }
}

/// `sign` takes the place of the pattern's hyphen.
fn fill(pattern: &DoublePlaceholderPattern, mut number: Parts, label: &str, sign: Option<SignText<'_>>) -> Parts {
    let mut out = Parts::default();
    for item in pattern.iter() {
        match item {
            PatternItem::Placeholder(DoublePlaceholderKey::Place0) => out.append(std::mem::take(&mut number)),
            PatternItem::Placeholder(DoublePlaceholderKey::Place1) => out.push("currency", label),
            PatternItem::Literal(text) => match sign.zip(text.split_once('-')) {
                Some((sign, (before, after))) => {
                    out.push(LITERAL, before);
                    out.append(SignText::around(Some(sign), Parts::default()));
                    out.push(LITERAL, after);
                }
                None => out.push(LITERAL, text),
            },
        }
    }
    out
}
