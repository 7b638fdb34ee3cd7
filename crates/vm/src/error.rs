//! Making and throwing errors.

use crate::{
    Attributes, Class, Cx, Field, Gc, Internal, Intrinsic, JsResult, JsString, Kind, Object, Record, Shape, SourceSite,
    StackTrace, Throw, Trace, Value, key,
};
use propfan_bytecode::{CompileError, CompileErrorKind, Source};
use propfan_heap::Tracer;
use std::fmt::Display;
use std::sync::Arc;

/// The `[[ErrorData]]` slot.
pub struct ErrorData {
    /// A [`StackTrace`], or `undefined`.
    pub(crate) frames: Field<Value>,
    /// What `stack` reads as, once it has been read.
    pub stack: Field<Option<Value>>,
    pub(crate) faulty_source: Field<Option<Gc<Record<SourceSite>>>>,
}

impl Trace for ErrorData {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.frames.trace(tracer);
        self.stack.trace(tracer);
        self.faulty_source.trace(tracer);
    }
}

impl Class for ErrorData {
    const NAME: &'static str = "Error";
}

impl Cx {
    /// An error of a root `shape` of [`Kind::Internal`].
    pub fn new_error_with_shape(&mut self, shape: Shape, message: Option<JsString>) -> Object {
        self.new_error_below(0, shape, message)
    }

    /// The same, with the innermost `skipped` frames left out of its stack trace.
    pub fn new_error_below(&mut self, skipped: usize, shape: Shape, message: Option<JsString>) -> Object {
        let frames = StackTrace::capture(self, skipped).map_or(Value::UNDEFINED, StackTrace::to_value);
        let data = ErrorData { frames: frames.into(), stack: Field::default(), faulty_source: Field::default() };
        let error = Internal::with_shape(self, shape, data).object();
        message.into_iter().for_each(|message| error.put(self, key!("message"), message, Attributes::HIDDEN));
        error
    }

    pub fn new_error(&mut self, prototype: Intrinsic, message: &dyn Display) -> Object {
        let (shape, message) =
            (self.root_shape(prototype, Kind::Internal), JsString::from_utf8(self, &message.to_string()));
        self.new_error_with_shape(shape, Some(message))
    }

    pub fn throw(&mut self, exception: impl Into<Value>) -> Throw {
        let exception = exception.into();
        self.observe(crate::Observation::Thrown(exception));
        self.exception.set(exception);
        Throw
    }

    /// Takes the pending exception, unless the script is being stopped.
    pub fn catch(&mut self, throw: Throw) -> JsResult<Value> {
        let exception = self.exception.get();
        self.exception.set(Value::UNDEFINED);
        if self.termination.is_some() { Err(throw) } else { Ok(exception) }
    }

    #[cold]
    pub fn throw_error(&mut self, prototype: Intrinsic, message: &dyn Display) -> Throw {
        let error = self.new_error(prototype, message);
        self.throw(error)
    }

    #[cold]
    pub fn type_error(&mut self, message: impl Display) -> Throw {
        self.throw_error(Intrinsic::TypeErrorPrototype, &message)
    }

    #[cold]
    pub fn range_error(&mut self, message: impl Display) -> Throw {
        self.throw_error(Intrinsic::RangeErrorPrototype, &message)
    }

    #[cold]
    pub fn syntax_error(&mut self, message: impl Display) -> Throw {
        self.throw_error(Intrinsic::SyntaxErrorPrototype, &message)
    }

    #[cold]
    pub fn reference_error(&mut self, message: impl Display) -> Throw {
        self.throw_error(Intrinsic::ReferenceErrorPrototype, &message)
    }

    #[cold]
    pub fn stack_overflow(&mut self) -> Throw {
        self.range_error("Maximum call stack size exceeded")
    }

    #[cold]
    pub fn not_a_function(&mut self, value: Value) -> Throw {
        self.type_error(format_args!("{} is not a function", value.describe(self)))
    }

    /// A TypeError about the callee or the iterated value of the running instruction, as the source spells it.
    #[cold]
    pub fn culprit_error(&mut self, value: Value, complaint: &str) -> Throw {
        let spelling = self.stack_frames().next().and_then(|frame| {
            let (code, offset) = frame.position?;
            let source = code.template.source();
            let subject = source.slice(code.template.compiled()?.position_at(offset).subject);
            let is_usable = !source.is_builtin() && (1..=100).contains(&subject.len()) && !subject.contains(&b'\n');
            is_usable.then(|| String::from_utf8_lossy(subject).into_owned())
        });
        self.type_error(format_args!("{} {complaint}", spelling.unwrap_or_else(|| value.describe(self))))
    }

    /// The SyntaxError or RangeError for source that did not compile.
    #[cold]
    pub fn compile_error(&mut self, source: &Arc<Source>, error: &CompileError) -> Throw {
        let is_too_deep = matches!(error.kind, CompileErrorKind::TooDeep);
        let throw = if is_too_deep { self.stack_overflow() } else { self.syntax_error(&error.message) };
        let site = Record::new(self, SourceSite { source: source.clone(), offset: error.position });
        if let Some(thrown) = self.exception.get().cast::<Internal<ErrorData>>() {
            thrown.faulty_source.set(self, Some(site));
        }
        throw
    }
}
