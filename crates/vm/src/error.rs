//! Making and throwing errors.

use crate::{
    Attributes, Class, Cx, Internal, Intrinsic, JsResult, JsString, Kind, Object, Shape, Throw, Trace, Value, key,
};
use propfan_bytecode::{CompileError, CompileErrorKind, Source};
use propfan_heap::Tracer;
use std::fmt::Display;
use std::sync::Arc;

/// The `[[ErrorData]]` slot.
pub struct ErrorData;

impl Trace for ErrorData {
    fn trace(&self, _: &mut Tracer<'_>) {}
}

impl Class for ErrorData {
    const NAME: &'static str = "Error";
}

impl Cx {
    /// An error of a root `shape` of [`Kind::Internal`].
    pub fn new_error_with_shape(&mut self, shape: Shape, message: Option<JsString>) -> Object {
        let error = Internal::with_shape(self, shape, ErrorData).object();
        message.into_iter().for_each(|message| error.put(self, key!("message"), message, Attributes::HIDDEN));
        error
    }

    pub fn new_error(&mut self, prototype: Intrinsic, message: &dyn Display) -> Object {
        let (shape, message) =
            (self.root_shape(prototype, Kind::Internal), JsString::from_utf8(self, &message.to_string()));
        self.new_error_with_shape(shape, Some(message))
    }

    pub fn throw(&mut self, exception: impl Into<Value>) -> Throw {
        self.exception.set(exception.into());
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
    pub fn compile_error(&mut self, _source: &Arc<Source>, error: &CompileError) -> Throw {
        if matches!(error.kind, CompileErrorKind::TooDeep) {
            self.stack_overflow()
        } else {
            self.syntax_error(&error.message)
        }
    }
}
