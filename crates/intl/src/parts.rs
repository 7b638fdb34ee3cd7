//! Formatted text in labelled parts. Every formatter makes these, and `format` joins them.

use crate::service::{Record, text};
use icu_pattern::{PatternItem, SinglePlaceholderPattern};
use propfan_vm::{Array, Cx, JsResult, Value};
use std::fmt;
use std::ops::Range;

pub const LITERAL: &str = "literal";

#[derive(Clone, PartialEq)]
pub struct Part {
    pub kind: &'static str,
    pub text: String,
    /// One more property: a `unit` or a `source`.
    pub note: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Parts(pub Vec<Part>);

impl Parts {
    pub fn add(&mut self, part: Part) {
        match self.0.last_mut() {
            _ if part.text.is_empty() => {}
            Some(last) if (last.kind, part.kind) == (LITERAL, LITERAL) && last.note == part.note => {
                last.text += &part.text
            }
            _ => self.0.push(part),
        }
    }

    pub fn push(&mut self, kind: &'static str, text: impl Into<String>) {
        self.add(Part { kind, text: text.into(), note: None });
    }

    /// The spaces and marks of direction around `text` are literals.
    pub fn push_trimmed(&mut self, kind: &'static str, text: &str) {
        let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{200E}' | '\u{200F}' | '\u{061C}');
        let (before, rest) = text.split_at(text.len() - text.trim_start_matches(is_padding).len());
        let (core, after) = rest.split_at(rest.trim_end_matches(is_padding).len());
        self.push(LITERAL, before);
        self.push(kind, core);
        self.push(LITERAL, after);
    }

    pub fn append(&mut self, other: Parts) {
        other.0.into_iter().for_each(|part| self.add(part));
    }

    pub fn noted(mut self, name: &'static str, value: &'static str) -> Parts {
        self.0.iter_mut().for_each(|part| part.note = Some((name, value)));
        self
    }

    /// These parts inside a pattern, whose own text is of the given kind.
    pub fn within(mut self, pattern: &SinglePlaceholderPattern, kind: &'static str) -> Parts {
        let mut out = Parts::default();
        for item in pattern.iter() {
            match item {
                PatternItem::Literal(text) => out.push_trimmed(kind, text),
                PatternItem::Placeholder(_) => out.append(std::mem::take(&mut self)),
            }
        }
        out
    }

    /// From `self` to `end`, which have the given numbers of parts in common at their starts and ends.
    pub fn range(&self, end: &Parts, (before, after): (usize, usize), separator: &str) -> Parts {
        let slice = |of: &Parts, range: Range<usize>, source| Parts(of.0[range].to_vec()).noted("source", source);
        let mut out = slice(self, 0..before, "shared");
        out.append(slice(self, before..self.0.len() - after, "startRange"));
        out.add(Part { kind: LITERAL, text: separator.into(), note: Some(("source", "shared")) });
        out.append(slice(end, before..end.0.len() - after, "endRange"));
        out.append(slice(end, end.0.len() - after..end.0.len(), "shared"));
        out
    }

    /// How many parts that `may_share` takes are the same at the starts of both, and at their ends.
    pub fn in_common(&self, other: &Parts, may_share: impl Fn(&Part) -> bool) -> (usize, usize) {
        let is_shared = |(ours, theirs): &(&Part, &Part)| ours == theirs && may_share(ours);
        let before = self.0.iter().zip(&other.0).take_while(is_shared).count();
        (before, self.0[before..].iter().rev().zip(other.0[before..].iter().rev()).take_while(is_shared).count())
    }

    pub fn joined(&self) -> String {
        self.0.iter().map(|part| part.text.as_str()).collect()
    }

    pub fn to_text(&self, cx: &mut Cx) -> JsResult<Value> {
        text(cx, &self.joined())
    }

    pub fn to_array(&self, cx: &mut Cx) -> JsResult<Value> {
        let array = Array::new(cx);
        for Part { kind, text, note } in &self.0 {
            let mut record = Record::new(cx);
            record.text("type", *kind).text("value", text.as_str());
            let record = note.map_or(record.finish(), |(name, value)| record.text(name, value).finish());
            array.push(cx, record)?;
        }
        Ok(array.into())
    }
}

/// Collects what ICU4X writes. Only its outermost parts count.
#[derive(Default)]
pub struct Sink {
    pub parts: Parts,
    is_in_part: bool,
}

impl fmt::Write for Sink {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        match self.parts.0.last_mut() {
            Some(part) if self.is_in_part => part.text += text,
            _ => self.parts.push(LITERAL, text),
        }
        Ok(())
    }
}

impl writeable::PartsWrite for Sink {
    type SubPartsWrite = Self;

    fn with_part(&mut self, part: writeable::Part, mut write: impl FnMut(&mut Self) -> fmt::Result) -> fmt::Result {
        if self.is_in_part || part.value == LITERAL {
            return write(self);
        }
        self.parts.0.push(Part { kind: part.value, text: String::new(), note: None });
        self.is_in_part = true;
        let result = write(self);
        self.is_in_part = false;
        result
    }
}
