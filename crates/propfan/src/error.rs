//! Every way in which a call into the runtime can fail.

use std::fmt::{self, Display};

use propfan_vm::{self as vm, Cx, Intrinsic, PropertyKey, SourceSite, StackTrace, Termination, Throw, key};

use crate::{Context, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An exception, which may be a syntax error. Scripts can catch only this kind.
    Thrown,
    TimedOut,
    OutOfMemory,
    Interrupted,
}

/// The constructors that [`Context::error`] makes errors of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ErrorClass {
    Error,
    RangeError,
    SyntaxError,
    TypeError,
}

/// A place in a source text. Lines and columns count from one, columns in UTF-16 code units.
#[derive(Clone, Debug)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub source_line: String,
}

impl Location {
    fn new(SourceSite { source, offset }: &SourceSite) -> Location {
        let place = source.locate(*offset);
        let source_line = String::from_utf8_lossy(source.line(place.line).unwrap_or_default()).into();
        Location { file: source.name().into(), line: place.line + 1, column: place.column + 1, source_line }
    }
}

/// A failure. The runtime goes on working after any of them. It displays as a line such as `TypeError: message`.
#[derive(Clone, Debug)]
pub struct Error(Box<Failure>);

#[derive(Clone, Debug)]
enum Failure {
    Thrown { value: Value, summary: String, site: Option<SourceSite> },
    Stopped(Termination),
}

impl Error {
    /// Returned by a host function, this unwinds the script without running its `catch` or `finally` blocks.
    pub fn interrupted() -> Error {
        Error(Box::new(Failure::Stopped(Termination::Interrupted)))
    }

    pub(crate) fn caught(cx: &mut Cx, throw: Throw) -> Error {
        match cx.catch(throw) {
            Ok(value) => Error::of(cx, value),
            Err(Throw) => Error(Box::new(Failure::Stopped(cx.termination().unwrap_or(Termination::Interrupted)))),
        }
    }

    fn of(cx: &mut Cx, value: vm::Value) -> Error {
        let (site, summary) = (cx.exception_site(value), summarize(cx, value));
        Error(Box::new(Failure::Thrown { value: Value::new(cx, value), summary, site }))
    }

    pub(crate) fn throw(self, cx: &mut Cx) -> Throw {
        match *self.0 {
            Failure::Thrown { value, .. } => value.raw(cx).map_or_else(|throw| throw, |value| cx.throw(value)),
            Failure::Stopped(reason) => cx.terminate(reason),
        }
    }

    pub fn kind(&self) -> ErrorKind {
        match *self.0 {
            Failure::Thrown { .. } => ErrorKind::Thrown,
            Failure::Stopped(Termination::TimedOut) => ErrorKind::TimedOut,
            Failure::Stopped(Termination::OutOfMemory) => ErrorKind::OutOfMemory,
            Failure::Stopped(Termination::Interrupted) => ErrorKind::Interrupted,
        }
    }

    /// What was thrown.
    pub fn value(&self) -> Option<&Value> {
        if let Failure::Thrown { value, .. } = &*self.0 { Some(value) } else { None }
    }

    /// Where it was thrown, or where the source is wrong.
    pub fn location(&self) -> Option<Location> {
        if let Failure::Thrown { site, .. } = &*self.0 { site.as_ref().map(Location::new) } else { None }
    }
}

/// A string that the object has or inherits, if finding it runs no script.
fn quiet_string(cx: &mut Cx, object: vm::Object, key: PropertyKey) -> Option<String> {
    let mut holder = object;
    loop {
        match holder.ordinary_get_own(cx, key) {
            Some(property) => return property.value.as_string().map(|text| text.to_string()),
            None => holder = holder.prototype(cx)?,
        }
    }
}

fn summarize(cx: &mut Cx, thrown: vm::Value) -> String {
    let parts = thrown.as_object().and_then(|object| Some((object, quiet_string(cx, object, key!("message"))?)));
    let Some((object, message)) = parts else { return format!("Uncaught {}", thrown.describe(cx)) };
    let name = quiet_string(cx, object, key!("name")).unwrap_or_else(|| object.constructor_name(cx));
    if message.is_empty() { name } else { format!("{name}: {message}") }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &*self.0 {
            Failure::Thrown { summary, .. } => summary,
            Failure::Stopped(Termination::TimedOut) => "the script ran past its time limit",
            Failure::Stopped(Termination::OutOfMemory) => "out of memory: the script passed its heap limit",
            Failure::Stopped(Termination::Interrupted) => "the script was interrupted",
        })
    }
}

impl std::error::Error for Error {}

impl Value {
    /// The calls in which an error object was made, innermost first. Any other value has none.
    pub fn stack_trace(&self, js: &mut Context) -> Result<Vec<Location>> {
        js.run(|cx| {
            let frames =
                self.raw(cx)?.as_object().and_then(vm::Object::stack_trace).into_iter().flat_map(StackTrace::frames);
            Ok(frames.filter_map(|frame| frame.source_site()).map(|site| Location::new(&site)).collect())
        })
    }
}

impl Context {
    /// A new error object, for a host function to return.
    pub fn error(&mut self, class: ErrorClass, message: impl Display) -> Error {
        let prototype = match class {
            ErrorClass::Error => Intrinsic::ErrorPrototype,
            ErrorClass::RangeError => Intrinsic::RangeErrorPrototype,
            ErrorClass::SyntaxError => Intrinsic::SyntaxErrorPrototype,
            ErrorClass::TypeError => Intrinsic::TypeErrorPrototype,
        };
        self.cx.enter(|cx| {
            let throw = cx.throw_error(prototype, &message);
            Error::caught(cx, throw)
        })
    }

    /// The error that throws `value`.
    pub fn throw(&mut self, value: &Value) -> Error {
        self.run(|cx| value.raw(cx).map(|value| Error::of(cx, value))).unwrap_or_else(|error| error)
    }
}
