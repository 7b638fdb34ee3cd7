//! Why source was refused.

use std::borrow::Cow;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: Cow<'static, str>,
    /// A byte offset into the source.
    pub position: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The source is not JavaScript, or is longer than positions can count.
    Syntax,
    /// Parsing reached the limit of the native stack.
    TooDeep,
}

impl Error {
    pub(crate) fn syntax(position: u32, message: impl Into<Cow<'static, str>>) -> Self {
        Self { kind: ErrorKind::Syntax, message: message.into(), position }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
