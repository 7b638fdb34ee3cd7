//! Telling the user about an error that nothing caught.

use propfan::{Context, Error, FromJs, Location, Result, Value};

use crate::{library, output};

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

/// Where the error came from in the program, rather than in the built-in modules.
fn place_of(js: &mut Context, error: &Error) -> Option<Location> {
    let frames = error.value().and_then(|thrown| thrown.stack_trace(js).ok()).unwrap_or_default();
    error.location().into_iter().chain(frames).find(|location| !location.file.starts_with("node:"))
}

fn inspect(js: &mut Context, value: &Value) -> Result<String> {
    library::load(js, "internal/inspect")?.call(js, &Value::UNDEFINED, std::slice::from_ref(value))?.to_string(js)
}

/// The stack, without the module loader's frames, the other properties and any cause; or else the object's contents.
fn details(js: &mut Context, thrown: &Value) -> Result<String> {
    let Some(stack) = thrown.get(js, "stack").and_then(|stack| Option::<String>::from_js(js, stack))? else {
        return Ok(inspect(js, thrown)? + "\n");
    };
    let frames = stack.lines().filter(|line| line.starts_with("    at ") && !line.contains("node:module:"));
    let mut text: String = frames.flat_map(|frame| [frame, "\n"]).collect();
    for key in thrown.keys(js)?.iter().filter(|key| !matches!(key.as_str(), "name" | "message" | "stack" | "cause")) {
        let value = thrown.get(js, key.as_str())?;
        text += &format!("  {key}: {}\n", inspect(js, &value)?.replace('\n', "\n  "));
    }
    let cause = thrown.get(js, "cause")?;
    if !cause.is_undefined() {
        text += &format!("Caused by: {}\n", inspect(js, &cause)?);
    }
    Ok(text)
}

/// An error whose name and message are accessors, which the engine does not run for its own summary.
fn summary(js: &mut Context, thrown: &Value) -> Option<String> {
    let class = library::if_loaded(js, "internal/errors")?.get(js, "DOMException").ok()?.get(js, "prototype").ok()?;
    class
        .call_method(js, "isPrototypeOf", std::slice::from_ref(thrown))
        .ok()?
        .as_boolean()?
        .then(|| thrown.to_string(js).ok())?
}

/// Writes the error's name and message, the source line with a caret, and the stack to standard error.
pub fn report(js: &mut Context, error: &Error) {
    let mut text = match error.value() {
        Some(thrown) => format!("{}\n", summary(js, thrown).unwrap_or_else(|| error.to_string())),
        None => format!("propfan: {error}\n"),
    };
    text.extend(place_of(js, error).as_ref().map(excerpt));
    text.extend(error.value().filter(|thrown| thrown.is_object()).and_then(|thrown| details(js, thrown).ok()));
    let calls = error.stopped_calls().into_iter().filter(|call| !call.contains("node:module:"));
    text.extend(calls.flat_map(|call| ["    at ", call, "\n"]));
    output::write_err(text.as_bytes());
}
