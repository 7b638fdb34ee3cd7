//! The bag of options that the functions of `Temporal` and `Intl` take.

use propfan_vm::{Cx, JsResult, Object, PropertyKey, Throw, Value};
use std::fmt::Display;

#[derive(Clone, Copy, Default)]
pub struct Options(pub Option<Object>);

impl Options {
    /// <https://tc39.es/ecma402/#sec-getoptionsobject>
    pub fn require(cx: &mut Cx, value: Value) -> JsResult<Options> {
        if !value.is_undefined() && !value.is_object() {
            return Err(cx.type_error(format_args!("Options must be an object, not {}", value.describe(cx))));
        }
        Ok(Options(value.as_object()))
    }

    /// <https://tc39.es/ecma402/#sec-coerceoptionstoobject>
    pub fn coerce(cx: &mut Cx, value: Value) -> JsResult<Options> {
        (!value.is_undefined()).then(|| value.to_object(cx)).transpose().map(Options)
    }

    /// None for `undefined`.
    pub fn get(self, cx: &mut Cx, name: &str) -> JsResult<Option<Value>> {
        let Some(object) = self.0 else { return Ok(None) };
        let key = PropertyKey::from_utf8(cx, name);
        Ok(Some(object.get(cx, key)?).filter(|value| !value.is_undefined()))
    }

    pub fn flag(self, cx: &mut Cx, name: &str) -> JsResult<Option<bool>> {
        Ok(self.get(cx, name)?.map(Value::is_truthy))
    }

    pub fn number(self, cx: &mut Cx, name: &str) -> JsResult<Option<f64>> {
        self.get(cx, name)?.map(|value| value.to_number(cx)).transpose()
    }

    /// A string option, which `parse` must accept.
    pub fn parsed<T>(self, cx: &mut Cx, name: &str, parse: impl FnOnce(&str) -> Option<T>) -> JsResult<Option<T>> {
        let Some(value) = self.get(cx, name)? else { return Ok(None) };
        let text = value.to_js_string(cx)?.to_string();
        parse(&text).map(Some).ok_or_else(|| Options::invalid(cx, name, &text))
    }

    pub fn choice(self, cx: &mut Cx, name: &str, choices: &[&'static str]) -> JsResult<Option<&'static str>> {
        self.parsed(cx, name, |text| choices.iter().copied().find(|&choice| choice == text))
    }

    /// The first choice is the default.
    pub fn one_of(self, cx: &mut Cx, name: &str, choices: &[&'static str]) -> JsResult<&'static str> {
        Ok(self.choice(cx, name, choices)?.unwrap_or(choices[0]))
    }

    #[cold]
    pub fn invalid(cx: &mut Cx, name: &str, value: &dyn Display) -> Throw {
        cx.range_error(format_args!("Value {value} is out of range for {name}"))
    }
}
