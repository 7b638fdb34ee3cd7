//! A tree as JSON. It is written with a stack of its own, since a long chain of operators nests as deep as it is long.

use std::io::{Result, Write};

use super::{Field, Tree};
use crate::wtf8::{self, Utf16Offsets};

/// Deeper lines are not indented further, so the text grows no faster than the tree.
const MAX_INDENT: usize = 200;

enum Open<'t> {
    List(std::slice::Iter<'t, Field>),
    Object(std::slice::Iter<'t, (&'static str, Field)>),
}

impl Tree {
    /// Positions count the UTF-16 units of `source`.
    pub fn write_json(&self, source: &[u8], is_indented: bool, out: &mut dyn Write) -> Result<()> {
        let (offsets, root) = (Utf16Offsets::new(source), Field::Node(self.nodes.len() as u32 - 1));
        let colon = if is_indented { ": " } else { ":" };
        let line = |out: &mut dyn Write, depth: usize| match is_indented {
            true => write!(out, "\n{:1$}", "", (2 * depth).min(MAX_INDENT)),
            false => Ok(()),
        };
        let (mut open, mut next, mut is_empty) = (Vec::new(), Some(&root), false);
        loop {
            match next {
                None => {}
                Some(Field::Boolean(value)) => write!(out, "{value}")?,
                Some(Field::Number(value)) if value.is_finite() => {
                    out.write_all(ryu_js::Buffer::new().format(*value).as_bytes())?
                }
                Some(Field::Null | Field::Number(_)) => out.write_all(b"null")?,
                Some(Field::Word(word)) => write!(out, "\"{word}\"")?,
                Some(Field::Text(text)) => write_string(text, out)?,
                Some(Field::List(items)) => {
                    out.write_all(b"[")?;
                    open.push(Open::List(items.iter()));
                    is_empty = true;
                }
                Some(Field::Object(fields)) => {
                    out.write_all(b"{")?;
                    open.push(Open::Object(fields.iter()));
                    is_empty = true;
                }
                Some(&Field::Node(index)) => {
                    let node = &self.nodes[index as usize];
                    open.push(Open::Object(node.fields.iter()));
                    out.write_all(b"{")?;
                    line(out, open.len())?;
                    write!(out, "\"type\"{colon}\"{}\"", node.kind)?;
                    for (name, offset) in [("start", node.span.start), ("end", node.span.end)] {
                        out.write_all(b",")?;
                        line(out, open.len())?;
                        write!(out, "\"{name}\"{colon}{}", offsets.of(offset))?;
                    }
                }
            }
            let (item, closer) = match open.last_mut() {
                None => return out.write_all(b"\n"),
                Some(Open::List(items)) => (items.next().map(|item| (None, item)), b"]"),
                Some(Open::Object(fields)) => (fields.next().map(|(name, field)| (Some(name), field)), b"}"),
            };
            let was_empty = std::mem::take(&mut is_empty);
            next = item.map(|(_, field)| field);
            if let Some((name, _)) = item {
                out.write_all(if was_empty { b"" } else { b"," })?;
                line(out, open.len())?;
                name.map_or(Ok(()), |name| write!(out, "\"{name}\"{colon}"))?;
            } else {
                open.pop();
                if !was_empty {
                    line(out, open.len())?;
                }
                out.write_all(closer)?;
            }
        }
    }
}

/// As `JSON.stringify` does, an unpaired surrogate included.
fn write_string(mut text: &[u8], out: &mut dyn Write) -> Result<()> {
    out.write_all(b"\"")?;
    while let Some(plain) = text.iter().position(|byte| matches!(byte, ..0x20 | b'"' | b'\\' | 0x80..)) {
        out.write_all(&text[..plain])?;
        let (code, length) = wtf8::decode(&text[plain..]);
        match char::from_u32(code) {
            Some(special @ ('"' | '\\' | '\n' | '\r' | '\t')) => write!(out, "{}", special.escape_default())?,
            Some('\u{8}') => out.write_all(b"\\b")?,
            Some('\u{c}') => out.write_all(b"\\f")?,
            Some(wide @ '\u{80}'..) => write!(out, "{wide}")?,
            _ => write!(out, "\\u{code:04x}")?,
        }
        text = &text[plain + length..];
    }
    out.write_all(text)?;
    out.write_all(b"\"")
}
