//! A source text, shared by every function compiled from it.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use propfan_syntax::{LineColumn, LineTable};

use crate::Store;

pub struct Source {
    name: Cow<'static, str>,
    text: Vec<u8>,
    is_builtin: bool,
    /// For the text of an `eval` or a `Function` call, the file whose code made the call.
    origin: Option<Arc<Source>>,
    lines: LineTable,
    store: Option<Box<dyn Store>>,
    pub(crate) detail: std::sync::OnceLock<crate::Detail>,
}

impl Source {
    /// `text` is WTF-8.
    pub fn new(name: impl Into<String>, text: impl Into<Vec<u8>>) -> Arc<Source> {
        Arc::new(Self::plain(name.into().into(), text.into()))
    }

    /// A source whose functions are looked for in `store`, and kept there. It is compiled for one goal only.
    pub fn stored(name: &str, text: String, store: Box<dyn Store>) -> Arc<Source> {
        Arc::new(Source { store: Some(store), ..Self::plain(String::from(name).into(), text.into()) })
    }

    /// A builtin written in JavaScript: see [`compile_builtin`](crate::compile_builtin).
    pub fn builtin(name: &'static str, text: &str) -> Arc<Source> {
        let script = ["'use strict';(", text, "\n)"].concat();
        Arc::new(Source { is_builtin: true, ..Self::plain(name.into(), script.into_bytes()) })
    }

    /// Text that a running program made.
    pub fn evaluated(text: Vec<u8>, caller: Option<&Arc<Source>>) -> Arc<Source> {
        let origin = caller.map(|caller| caller.origin().clone());
        Arc::new(Source { origin, ..Self::plain("<anonymous>".into(), text) })
    }

    fn plain(name: Cow<'static, str>, text: Vec<u8>) -> Source {
        Source {
            name,
            text,
            is_builtin: false,
            origin: None,
            lines: LineTable::default(),
            store: None,
            detail: Default::default(),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn slice(&self, range: Range<u32>) -> &[u8] {
        &self.text[range.start as usize..range.end as usize]
    }

    pub fn store(&self) -> Option<&dyn Store> {
        self.store.as_deref()
    }

    pub fn is_builtin(&self) -> bool {
        self.is_builtin
    }

    /// The source that `import()` resolves against: this one, unless another's code evaluated it.
    pub fn origin(self: &Arc<Self>) -> &Arc<Source> {
        self.origin.as_ref().unwrap_or(self)
    }

    pub fn locate(&self, offset: u32) -> LineColumn {
        self.lines.locate(&self.text, offset)
    }

    /// Counting from zero. Unlike a column, it takes no scan of the line.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.lines.line_of(&self.text, offset)
    }

    /// The text of a line, counting from zero.
    pub fn line(&self, line: u32) -> Option<&[u8]> {
        self.lines.line(&self.text, line)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name).finish()
    }
}
