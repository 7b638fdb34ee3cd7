//! Rust data as JavaScript values, by way of serde.

use propfan_vm::Intrinsic;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Context, ErrorClass, FromJs, IntoJs, Result, Value};

/// Data that crosses as JSON does: it is copied, and what JSON cannot hold, such as `NaN`, becomes `null`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Serde<T>(pub T);

impl<T: Serialize> IntoJs for Serde<T> {
    fn into_js(self, js: &mut Context) -> Result<Value> {
        let text = serde_json::to_string(&self.0).map_err(|error| js.error(ErrorClass::TypeError, error))?;
        js.parse_json(&text)
    }
}

impl<T: DeserializeOwned> FromJs for Serde<T> {
    fn from_js(js: &mut Context, value: Value) -> Result<Self> {
        let text = js.make(|cx| cx.intrinsic(Intrinsic::Json)).call_method(js, "stringify", &[value])?;
        let text = Option::<String>::from_js(js, text)?;
        serde_json::from_str(text.as_deref().unwrap_or("null"))
            .map(Serde)
            .map_err(|error| js.error(ErrorClass::TypeError, error))
    }
}
