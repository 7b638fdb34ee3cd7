//! Every way in which a call into the runtime can fail.

use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use propfan_bytecode::{CompileError, Source};
use propfan_vm::{self as vm, Cx, Intrinsic, JsResult, PropertyKey, SourceSite, StackTrace, Termination, Throw, key};

use crate::context::Entries;
use crate::{Context, Value};

/// The result of a call into the runtime.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An exception, which may be a syntax error. Scripts can catch only this kind.
    Thrown,
    /// The call ran past [`Builder::time_limit`](crate::Builder::time_limit).
    TimedOut,
    /// The script passed [`Builder::memory_limit`](crate::Builder::memory_limit).
    OutOfMemory,
    /// An [`Interrupter`](crate::Interrupter) or [`Error::interrupted`] stopped the script.
    Interrupted,
    /// The host's own code panicked while the runtime was calling it.
    Panicked,
    /// An awaited promise is pending, and no job or future is left that could settle it.
    Stalled,
}

/// The constructors that [`Context::error`] makes errors of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ErrorClass {
    /// A failure of no particular kind.
    Error,
    /// A value is out of range.
    RangeError,
    /// A text is malformed.
    SyntaxError,
    /// A value has the wrong type.
    TypeError,
}

impl ErrorClass {
    fn throw(self, cx: &mut Cx, message: &str) -> Throw {
        let prototype = match self {
            ErrorClass::Error => Intrinsic::ErrorPrototype,
            ErrorClass::RangeError => Intrinsic::RangeErrorPrototype,
            ErrorClass::SyntaxError => Intrinsic::SyntaxErrorPrototype,
            ErrorClass::TypeError => Intrinsic::TypeErrorPrototype,
        };
        cx.throw_error(prototype, &message)
    }
}

/// A place in a source text. Lines and columns count from one, columns in UTF-16 code units.
#[derive(Clone, Debug)]
pub struct Location {
    /// The name that the source was compiled under.
    pub file: String,
    /// The number of the line.
    pub line: u32,
    /// The position in the line.
    pub column: u32,
    /// The text of the line.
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
///
/// ```
/// let error = propfan::Runtime::new().eval::<()>("\nnull.name").unwrap_err();
/// assert_eq!(error.kind(), propfan::ErrorKind::Thrown);
/// assert_eq!(error.location().map(|place| place.line), Some(2));
/// ```
#[derive(Clone, Debug)]
pub struct Error(Box<Failure>);

#[derive(Clone, Debug)]
enum Failure {
    Thrown { value: Value, summary: String, site: Option<SourceSite>, stack: Vec<SourceSite> },
    Unthrown(ErrorClass, String),
    Panicked(String),
    Invalid(Arc<Source>, Arc<CompileError>),
    Stalled,
    Stopped(Termination, Vec<(String, SourceSite)>),
}

/// Runs the host's code. A panic goes no further, and stops the script.
#[inline]
pub(crate) fn contain<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> T) -> JsResult<T> {
    catch_unwind(AssertUnwindSafe(|| work(cx))).map_err(|payload| {
        let message = payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref().map(String::as_str));
        Error(Box::new(Failure::Panicked(message.unwrap_or("no message").into()))).throw(cx)
    })
}

/// Runs the host's code for a script, and throws its error.
#[inline]
pub(crate) fn call_out<T>(cx: &mut Cx, work: impl FnOnce(&mut Context) -> Result<T>) -> JsResult<T> {
    let result = contain(cx, |cx| work(Context::of_mut(cx)))?.map_err(|error| error.throw(cx))?;
    // The script stops even if the host has dropped the error that said so.
    cx.poll().map(|()| result)
}

/// For the host's code in places that cannot fail. The panic hook has already reported it.
pub(crate) fn ignore_panic(work: impl FnOnce()) {
    let _ = catch_unwind(AssertUnwindSafe(work));
}

impl Error {
    /// An error for host code that has no [`Context`] at hand. It becomes an error object when it reaches a script.
    pub fn new(class: ErrorClass, message: impl Display) -> Error {
        Error(Box::new(Failure::Unthrown(class, message.to_string())))
    }

    pub(crate) fn invalid_source(source: Arc<Source>, error: CompileError) -> Error {
        Error(Box::new(Failure::Invalid(source, Arc::new(error))))
    }

    pub(crate) fn stalled() -> Error {
        Error(Box::new(Failure::Stalled))
    }

    /// Returned by a host function, this unwinds the script without running its `catch` or `finally` blocks.
    pub fn interrupted() -> Error {
        Error(Box::new(Failure::Stopped(Termination::Interrupted, Vec::new())))
    }

    pub(crate) fn caught(cx: &mut Cx, throw: Throw) -> Error {
        match cx.catch(throw) {
            Ok(value) => Error::of(cx, value),
            Err(Throw) if let Some(message) = cx.state::<Entries>().panic.clone() => {
                Error(Box::new(Failure::Panicked(message)))
            }
            Err(Throw) => {
                let stack = cx.stopped_stack().to_vec();
                Error(Box::new(Failure::Stopped(cx.termination().unwrap_or(Termination::Interrupted), stack)))
            }
        }
    }

    fn of(cx: &mut Cx, value: vm::Value) -> Error {
        let (site, summary) = (cx.exception_site(value), summarize(cx, value));
        Error(Box::new(Failure::Thrown {
            value: Value::new(cx, value),
            summary,
            site,
            stack: stack_of(value).collect(),
        }))
    }

    pub(crate) fn throw(self, cx: &mut Cx) -> Throw {
        match *self.0 {
            Failure::Thrown { value, .. } => value.raw(cx).map_or_else(|throw| throw, |value| cx.throw(value)),
            Failure::Stopped(reason, _) => cx.terminate(reason),
            Failure::Unthrown(class, message) => class.throw(cx, &message),
            Failure::Invalid(source, error) => cx.compile_error(&source, &error),
            Failure::Panicked(message) => {
                cx.state::<Entries>().panic = Some(message);
                cx.terminate(Termination::Interrupted)
            }
            Failure::Stalled => ErrorClass::Error.throw(cx, &self.to_string()),
        }
    }

    /// Whether something was thrown, or else what stopped the script.
    pub fn kind(&self) -> ErrorKind {
        match *self.0 {
            Failure::Thrown { .. } | Failure::Unthrown(..) | Failure::Invalid(..) => ErrorKind::Thrown,
            Failure::Panicked(_) => ErrorKind::Panicked,
            Failure::Stalled => ErrorKind::Stalled,
            Failure::Stopped(Termination::TimedOut, _) => ErrorKind::TimedOut,
            Failure::Stopped(Termination::OutOfMemory, _) => ErrorKind::OutOfMemory,
            Failure::Stopped(Termination::Interrupted, _) => ErrorKind::Interrupted,
        }
    }

    /// What was thrown.
    pub fn value(&self) -> Option<&Value> {
        if let Failure::Thrown { value, .. } = &*self.0 { Some(value) } else { None }
    }

    /// Where it was thrown, or where the source is wrong.
    pub fn location(&self) -> Option<Location> {
        match &*self.0 {
            Failure::Thrown { site, .. } => site.as_ref().map(Location::new),
            Failure::Invalid(source, error) => {
                Some(Location::new(&SourceSite { source: source.clone(), offset: error.position }))
            }
            _ => None,
        }
    }

    /// The calls in which the thrown error object was made, or the script was stopped, innermost first.
    pub fn stack(&self) -> Vec<Location> {
        match &*self.0 {
            Failure::Thrown { stack, .. } => stack.iter().map(Location::new).collect(),
            Failure::Stopped(_, calls) => calls.iter().map(|(_, site)| Location::new(site)).collect(),
            _ => Vec::new(),
        }
    }

    /// The calls in which the script was stopped, as a stack trace shows them: `name (file:line:column)`.
    pub fn stopped_calls(&self) -> Vec<&str> {
        let Failure::Stopped(_, calls) = &*self.0 else { return Vec::new() };
        calls.iter().map(|(line, _)| line.as_str()).collect()
    }
}

fn stack_of(value: vm::Value) -> impl Iterator<Item = SourceSite> {
    let frames = value.as_object().and_then(vm::Object::stack_trace).into_iter().flat_map(StackTrace::frames);
    frames.filter_map(|frame| frame.source_site())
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
            Failure::Unthrown(class, message) => return write!(f, "{class:?}: {message}"),
            Failure::Invalid(_, error) => return write!(f, "SyntaxError: {}", error.message),
            Failure::Panicked(message) => return write!(f, "the host panicked: {message}"),
            Failure::Stalled => "the promise can never settle: no job or future is left to run",
            Failure::Stopped(Termination::TimedOut, _) => "timed out: the script ran past its time limit",
            Failure::Stopped(Termination::OutOfMemory, _) => "out of memory: the script passed its heap limit",
            Failure::Stopped(Termination::Interrupted, _) => "the script was interrupted",
        })
    }
}

impl std::error::Error for Error {}

impl Value {
    /// The calls in which an error object was made, innermost first. Any other value has none.
    pub fn stack_trace(&self, js: &mut Context) -> Result<Vec<Location>> {
        js.run(|cx| Ok(stack_of(self.raw(cx)?).map(|site| Location::new(&site)).collect()))
    }
}

impl Context {
    /// A new error object, for a host function to return.
    pub fn error(&mut self, class: ErrorClass, message: impl Display) -> Error {
        let message = message.to_string();
        self.cx.enter(|cx| {
            let throw = class.throw(cx, &message);
            Error::caught(cx, throw)
        })
    }

    /// The error that throws `value`.
    pub fn throw(&mut self, value: &Value) -> Error {
        self.run(|cx| value.raw(cx).map(|value| Error::of(cx, value))).unwrap_or_else(|error| error)
    }
}
