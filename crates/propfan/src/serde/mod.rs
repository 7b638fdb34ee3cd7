//! Rust data as JavaScript values, by way of serde.

mod read;
mod write;

use std::fmt::{self, Display};

use propfan_vm::{Cx, JsResult};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::contain;
use crate::{Context, Error, ErrorClass, FromJs, IntoJs, Result, Value};

/// Data that is copied to or from JavaScript through its serde traits.
///
/// Structs and maps are objects, sequences and tuples are arrays, `None` and `()` are `null`, bytes are a `Uint8Array`,
/// and 128-bit integers are BigInts. A variant is its name, or `{ Name: content }`. A failure is a `TypeError` that
/// names the field.
///
/// ```
/// # use propfan::{Runtime, Serde};
/// let mut js = Runtime::new();
/// let Serde(rows): Serde<Vec<(String, u8)>> = js.eval("[['tea', 2]]")?;
/// assert_eq!(rows, [("tea".to_owned(), 2)]);
/// # Ok::<(), propfan::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Serde<T>(pub T);

impl<T: Serialize> IntoJs for Serde<T> {
    fn into_js(self, js: &mut Context) -> Result<Value> {
        let written = js.run(|cx| contain(cx, |cx| write::write(cx, &self.0).map(|value| Value::new(cx, value))))?;
        written.map_err(|fault| fault.into_error(js))
    }
}

impl<T: DeserializeOwned> FromJs for Serde<T> {
    fn from_js(js: &mut Context, value: Value) -> Result<Self> {
        let read = js.run(|cx| value.raw(cx).and_then(|value| contain(cx, |cx| read::read(cx, value))))?;
        read.map(Serde).map_err(|fault| fault.into_error(js))
    }
}

#[derive(Debug)]
enum Fault {
    Script(Error),
    /// The path runs from the innermost step outwards.
    Mismatch {
        message: String,
        path: Vec<String>,
    },
}

type Copied<T = ()> = Result<T, Fault>;

/// Does engine work, which may throw.
fn attempt<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> JsResult<T>) -> Copied<T> {
    work(cx).map_err(|throw| Fault::Script(Error::caught(cx, throw)))
}

impl Fault {
    fn new(message: impl Display) -> Fault {
        Fault::Mismatch { message: message.to_string(), path: Vec::new() }
    }

    fn within(mut self, step: fmt::Arguments<'_>) -> Fault {
        if let Fault::Mismatch { path, .. } = &mut self {
            path.push(step.to_string());
        }
        self
    }

    fn in_element(self, index: impl Display) -> Fault {
        self.within(format_args!("[{index}]"))
    }

    fn in_property(self, key: impl Display) -> Fault {
        self.within(format_args!(".{key}"))
    }

    fn into_error(self, js: &mut Context) -> Error {
        if let Fault::Script(error) = self { error } else { js.error(ErrorClass::TypeError, self) }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Script(error) => error.fmt(f),
            Fault::Mismatch { message, path } if path.is_empty() => f.write_str(message),
            Fault::Mismatch { message, path } => {
                let path: String = path.iter().rev().map(String::as_str).collect();
                write!(f, "{}: {message}", path.strip_prefix('.').unwrap_or(&path))
            }
        }
    }
}

impl std::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: Display>(message: T) -> Fault {
        Fault::new(message)
    }
}

impl serde::de::Error for Fault {
    fn custom<T: Display>(message: T) -> Fault {
        Fault::new(message)
    }
}
