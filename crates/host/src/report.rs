//! Telling the user about an error that nothing caught.

use std::fmt::Write;

use propfan::{Context, Error, Location};

use crate::output;

/// Of a longer line, this many characters are shown on each side of the caret.
const REACH: usize = 80;

fn excerpt(location: &Location) -> String {
    let Location { file, line, column, source_line } = location;
    let mut units = 0;
    let caret = source_line.char_indices().find(|(_, char)| {
        units += char.len_utf16();
        units >= *column as usize
    });
    let (before, after) = source_line.split_at(caret.map_or(source_line.len(), |(at, _)| at));
    let before = &before[before.char_indices().nth_back(REACH).map_or(0, |(at, _)| at)..];
    let after: String = after.chars().take(REACH).collect();
    let indent: String = before.chars().map(|char| if char == '\t' { char } else { ' ' }).collect();
    format!("{file}:{line}:{column}\n{before}{after}\n{indent}^\n")
}

fn stack_of(js: &mut Context, error: &Error) -> Option<String> {
    let stack = error.value().filter(|thrown| thrown.is_object())?.get(js, "stack").ok()?;
    stack.is_string().then(|| stack.to_string(js).ok())?
}

/// Writes the error's name and message, the source line with a caret, and the stack to standard error.
pub fn report(js: &mut Context, error: &Error) {
    let mut text = if error.value().is_some() { format!("{error}\n") } else { format!("propfan: {error}\n") };
    text.extend(error.location().as_ref().map(excerpt));
    let stack = stack_of(js, error).unwrap_or_default();
    if let Some(frames) = stack.find("\n    at ") {
        let _ = writeln!(text, "{}", &stack[frames + 1..]);
    }
    output::write_err(text.as_bytes());
}
