//! Where errors come from: the frames that one keeps, and their text in V8's format.

use crate::{
    ClosureCell, Cx, ErrorData, FunctionCode, Gc, Internal, Intrinsic, NativeFunctionCell, Object, Record, Root,
    StackFrame, State, Storage, Trace, Tracer, Value, key, values_of,
};
use propfan_bytecode::{Label, LineColumn, Source};
use std::fmt;
use std::sync::Arc;

/// A byte of some source.
#[derive(Clone, Debug)]
pub struct SourceSite {
    pub source: Arc<Source>,
    pub offset: u32,
}

impl Trace for SourceSite {
    fn trace(&self, _: &mut Tracer<'_>) {}
}

impl SourceSite {
    /// Both count from zero.
    pub fn line_column(&self) -> LineColumn {
        self.source.locate(self.offset)
    }
}

/// `file:line:column`, counting from one.
impl fmt::Display for SourceSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let LineColumn { line, column } = self.line_column();
        write!(f, "{}:{}:{}", self.source.name(), line + 1, column + 1)
    }
}

/// The frames that a program may see at some moment, innermost first. Nothing is formatted until it is read.
#[derive(Clone, Copy)]
pub struct StackTrace(Storage);

/// A frame is kept as the fields of a [`StackFrame`].
const FRAME_VALUES: usize = 7;

impl StackTrace {
    /// Keeps up to `Error.stackTraceLimit` frames after the first `skipped`. None if that limit is not a number.
    pub fn capture(cx: &mut Cx, skipped: usize) -> Option<StackTrace> {
        let limit = cx.intrinsic(Intrinsic::Error).ordinary_get_own(cx, key!("stackTraceLimit"))?.value.as_number()?;
        let count = cx.visible_frames(skipped).take(limit as usize).count();
        let storage = Storage::filled(cx, count * FRAME_VALUES, Value::UNDEFINED);
        for (fields, frame) in storage.fields().chunks(FRAME_VALUES).zip(cx.visible_frames(skipped)) {
            let (code, Label(offset)) =
                frame.position.map_or((Value::UNDEFINED, Label(0)), |(code, label)| (code.into(), label));
            let values: [Value; FRAME_VALUES] = [
                frame.callee.into(),
                frame.this,
                frame.is_construct.into(),
                frame.is_inlined.into(),
                frame.is_async.into(),
                code,
                offset.into(),
            ];
            fields.iter().zip(values).for_each(|(field, value)| field.set_unbarriered(value));
        }
        cx.remember_written(storage.fields());
        Some(StackTrace(storage))
    }

    /// For keeping in a field.
    pub fn to_value(self) -> Value {
        self.0.into()
    }

    pub fn from_value(value: Value) -> Option<StackTrace> {
        value.cast().map(StackTrace)
    }

    pub fn frame(self, index: usize) -> Option<StackFrame> {
        let &[callee, this, is_construct, is_inlined, is_async, code, offset] =
            values_of(self.0.fields()).get(index * FRAME_VALUES..)?.first_chunk()?;
        let position = code.cast().zip(Some(Label(offset.as_number()? as _)));
        Some(StackFrame {
            callee: callee.as_object()?,
            this,
            is_construct: is_construct.is_truthy(),
            is_inlined: is_inlined.is_truthy(),
            is_async: is_async.is_truthy(),
            position,
        })
    }

    pub fn frames(self) -> impl Iterator<Item = StackFrame> {
        (0..).map_while(move |index| self.frame(index))
    }
}

/// The builtin objects that are named for themselves, not for a constructor.
const NAMESPACES: [(Intrinsic, &str); 4] = [
    (Intrinsic::Atomics, "Atomics"),
    (Intrinsic::Json, "JSON"),
    (Intrinsic::Math, "Math"),
    (Intrinsic::Reflect, "Reflect"),
];

impl StackFrame {
    /// Whether this is a call of `function`. An inlined call is known only by its code.
    pub fn runs(&self, function: Object) -> bool {
        let code = function.cast::<ClosureCell>().map(|closure| closure.code);
        if self.is_inlined { self.position.map(|(code, _)| code) == code } else { self.callee == function }
    }

    /// None in a builtin, however it is written.
    fn own_position(&self) -> Option<(FunctionCode, Label)> {
        self.position.filter(|(code, _)| !code.template.source().is_builtin())
    }

    /// Builtins are shown if they have a name, and do more than pass a call on.
    fn is_visible(&self) -> bool {
        match self.position {
            Some((code, _)) => self.own_position().is_some() || !code.template.name().is_empty(),
            None => self
                .callee
                .cast::<NativeFunctionCell>()
                .is_some_and(|native| !matches!(native.spec.name, "" | "apply" | "call" | "construct")),
        }
    }

    /// None in a builtin.
    pub fn source_site(&self) -> Option<SourceSite> {
        let (code, label) = self.own_position()?;
        Some(SourceSite {
            source: code.template.source().clone(),
            offset: code.template.bytecode(crate::native_stack_limit()).ok()?.position_at(label).at,
        })
    }

    pub fn function_name(&self, cx: &Cx) -> Option<String> {
        let inlined = self
            .position
            .filter(|_| self.is_inlined)
            .map(|(code, _)| String::from_utf8_lossy(code.template.name()).into());
        inlined.or_else(|| self.callee.function_name(cx)).filter(|name| !name.is_empty())
    }

    /// What the function was called as a method of, if anything.
    pub fn type_name(&self, cx: &Cx) -> Option<String> {
        let is_method = !self.is_construct && self.position.is_none_or(|(code, _)| !code.template.kind().is_arrow());
        let this = is_method.then_some(self.this)?;
        let primitive = || this.as_string().map(|_| "String").or(this.as_number().map(|_| "Number"));
        let Some(this) = this.as_object() else { return primitive().map(String::from) };
        if cx.realm().is(this, Intrinsic::Global) {
            return None;
        }
        if let Some(&(_, name)) = NAMESPACES.iter().find(|&&(namespace, _)| cx.realm().is(this, namespace)) {
            return Some(name.into());
        }
        let own_name = Some(this).filter(|this| this.is_callable()).and_then(|class| class.function_name(cx));
        Some(own_name.filter(|name| !name.is_empty()).unwrap_or_else(|| this.constructor_name(cx)))
    }

    /// A line of `error.stack`, after its "at".
    pub fn describe(&self, cx: &Cx) -> String {
        let site = self.source_site().map_or_else(|| "<anonymous>".into(), |site| site.to_string());
        let (name, type_name) = (self.function_name(cx), self.type_name(cx));
        let prefix =
            if self.is_construct { "new ".into() } else { type_name.map(|name| name + ".").unwrap_or_default() };
        let manner = if self.is_async { "async " } else { "" };
        if name.is_none() && prefix.is_empty() {
            return format!("{manner}{site}");
        }
        format!("{manner}{prefix}{} ({site})", name.as_deref().unwrap_or("<anonymous>"))
    }
}

/// The latest thing other than an error that a `throw` statement threw, and where.
#[derive(Default)]
struct BareThrow(Option<(Root<Value>, SourceSite)>);

impl State for BareThrow {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.iter().for_each(|(thrown, _)| thrown.trace(tracer));
    }
}

/// The innermost calls that were running when a script was last stopped.
#[derive(Default)]
struct Stopped(Vec<(String, SourceSite)>);

impl State for Stopped {}

impl Cx {
    /// Allocates nothing in the heap, which may be full.
    pub(crate) fn note_stop(&mut self) {
        const FRAMES: usize = 10;
        let frames = self.stack_frames().filter(StackFrame::is_visible);
        let calls =
            frames.filter_map(|frame| Some((frame.describe(self), frame.source_site()?))).take(FRAMES).collect();
        self.state::<Stopped>().0 = calls;
    }

    /// Where the script was when it was last stopped: each call's line of a stack trace, and its place.
    pub fn stopped_stack(&mut self) -> &[(String, SourceSite)] {
        &self.state::<Stopped>().0
    }

    /// The frames to show, past the first `skipped` of any kind, and then the calls that await them.
    fn visible_frames(&self, skipped: usize) -> impl Iterator<Item = StackFrame> {
        let mut running = self.stack_frames().skip(skipped).peekable();
        let awaiting = running.peek().is_some().then_some(self).into_iter().flat_map(Cx::awaiting_frames);
        running.chain(awaiting).filter(StackFrame::is_visible)
    }

    /// Notes that bytecode is throwing `exception`, unless a `finally` or an `await` only passes it on.
    pub(crate) fn note_throw(&mut self, exception: Value) {
        if exception.cast::<Internal<ErrorData>>().is_none() {
            let site = self.stack_frames().find_map(|frame| frame.source_site());
            if let Some(site) = site.filter(|site| site.source.text()[site.offset as usize..].starts_with(b"throw")) {
                self.state::<BareThrow>().0 = Some((Root::new(exception), site));
            }
        }
    }

    /// What a report of an exception that was just caught points at: the fault in source that did not compile, where
    /// any other error was made, or else the `throw` of any other value.
    pub fn exception_site(&mut self, exception: Value) -> Option<SourceSite> {
        let Some(error) = exception.cast::<Internal<ErrorData>>() else {
            let (thrown, site) = self.state::<BareThrow>().0.as_ref()?;
            return (thrown.get() == exception).then(|| site.clone());
        };
        let faulty: Option<Gc<Record<SourceSite>>> = error.faulty_source.get();
        faulty
            .map(|site| SourceSite::clone(&site))
            .or_else(|| error.object().stack_trace()?.frames().find_map(|frame| frame.source_site()))
    }
}

impl Object {
    /// The frames that an error was made in.
    pub fn stack_trace(self) -> Option<StackTrace> {
        StackTrace::from_value(self.cast::<Internal<ErrorData>>()?.frames.get())
    }
}
