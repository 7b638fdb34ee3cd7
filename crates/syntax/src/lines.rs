//! Turns byte offsets into lines and columns.

use std::sync::OnceLock;

use crate::wtf8;

/// Both count from zero; the column counts UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

/// The line starts of one source, found at the first query. Every query must pass that same source.
#[derive(Debug, Default)]
pub struct LineTable {
    starts: OnceLock<Box<[u32]>>,
}

impl LineTable {
    pub fn locate(&self, source: &[u8], offset: u32) -> LineColumn {
        let (starts, line) = (self.starts(source), self.line_of(source, offset) as usize);
        let before = &source[starts[line] as usize..source.len().min(offset as usize)];
        let column = if before.is_ascii() { before.len() } else { wtf8::utf16_units(before).count() };
        LineColumn { line: line as u32, column: column as u32 }
    }

    pub fn line_of(&self, source: &[u8], offset: u32) -> u32 {
        self.starts(source).partition_point(|&start| start <= offset) as u32 - 1
    }

    /// The text of a line, without its terminator.
    pub fn line<'s>(&self, source: &'s [u8], line: u32) -> Option<&'s [u8]> {
        let rest = &source[*self.starts(source).get(line as usize)? as usize..];
        Some(wtf8::find_line_terminator(rest).map_or(rest, |(end, _)| &rest[..end]))
    }

    fn starts(&self, source: &[u8]) -> &[u32] {
        self.starts.get_or_init(|| {
            let next = |&start: &u32| {
                let (at, length) = wtf8::find_line_terminator(&source[start as usize..])?;
                Some(start + (at + length) as u32)
            };
            std::iter::successors(Some(0), next).collect()
        })
    }
}
