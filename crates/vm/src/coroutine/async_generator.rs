//! <https://tc39.es/ecma262/#sec-asyncgenerator-objects>
//!
//! Only the requests that arrive while one is being served are queued.

use std::cell::Cell;

use propfan_bytecode::ResumeMode;

use super::{Activation, resumption};
use crate::{Class, Cx, Field, Gc, Internal, JsResult, Outcome, Promise, Record, Trace, Value};

#[derive(Trace)]
struct Request {
    #[trace(skip)]
    mode: ResumeMode,
    value: Field<Value>,
    promise: Field<Promise>,
    next: Link,
}
type Link = Field<Option<Gc<Record<Request>>>>;

#[derive(Trace)]
pub struct AsyncGeneratorData {
    pub(super) activation: Activation,
    /// The promise of the request being served, or else of the last one. Keeping that spares the next a barrier.
    current: Field<Option<Promise>>,
    first: Link,
    last: Link,
    #[trace(skip)]
    is_busy: Cell<bool>,
    #[trace(skip)]
    is_awaiting: Cell<bool>,
}
pub type AsyncGenerator = Gc<Internal<AsyncGeneratorData>>;

impl AsyncGeneratorData {
    pub(super) fn new(activation: Activation) -> Self {
        Self {
            activation,
            current: Field::default(),
            first: Link::default(),
            last: Link::default(),
            is_busy: false.into(),
            is_awaiting: false.into(),
        }
    }
}

impl Class for AsyncGeneratorData {
    const NAME: &'static str = "AsyncGenerator";
}

impl AsyncGenerator {
    /// `next`, `throw` or `return`.
    pub fn request(self, cx: &mut Cx, mode: ResumeMode, value: Value) -> JsResult<Promise> {
        let promise = Promise::pending(cx);
        if !self.is_busy.replace(true) {
            self.start(cx, mode, value, promise)?;
            return self.serve(cx).map(|()| promise);
        }
        let request =
            Record::new(cx, Request { mode, value: value.into(), promise: promise.into(), next: Link::default() });
        match self.last.get() {
            Some(last) => last.next.set(cx, Some(request)),
            None => self.first.set(cx, Some(request)),
        }
        self.last.set(cx, Some(request));
        Ok(promise)
    }

    /// The promise of the request being served.
    pub(super) fn promise(self) -> Option<Promise> {
        self.current.get().filter(|_| self.is_busy.get())
    }

    /// Serves requests until there are none, or one must wait.
    #[inline]
    fn serve(self, cx: &mut Cx) -> JsResult<()> {
        while !self.is_awaiting.get() {
            let Some(request) = self.first.get() else {
                self.is_busy.set(false);
                break;
            };
            self.first.set(cx, request.next.get());
            if request.next.get().is_none() {
                self.last.set_unbarriered(None);
            }
            self.start(cx, request.mode, request.value.get(), request.promise.get())?;
        }
        Ok(())
    }

    fn start(self, cx: &mut Cx, mode: ResumeMode, value: Value, promise: Promise) -> JsResult<()> {
        self.current.set(cx, Some(promise));
        self.activation.end_if_unstarted(mode);
        match mode {
            _ if !self.activation.has_ended() => self.run(cx, mode, value),
            ResumeMode::Next => self.answer(cx, Ok(Value::UNDEFINED)),
            ResumeMode::Throw => self.answer(cx, Err(value)),
            ResumeMode::Return => {
                let waiting = self.wait_for(cx, value).map(Value::from);
                cx.outcome(waiting)?.err().map_or(Ok(()), |error| self.answer(cx, Err(error)))
            }
        }
    }

    #[inline(always)]
    fn run(self, cx: &mut Cx, mode: ResumeMode, value: Value) -> JsResult<()> {
        let result = self.activation.resume(cx, self.into(), mode, value);
        let outcome = cx.outcome(result)?;
        if self.is_awaiting.get() { Ok(()) } else { self.answer(cx, outcome) }
    }

    /// <https://tc39.es/ecma262/#sec-asyncgeneratorcompletestep>
    fn answer(self, cx: &mut Cx, outcome: Outcome) -> JsResult<()> {
        let promise = self.current.get().expect("a request is being served");
        let outcome = outcome.map(|value| cx.iterator_result(value, self.activation.has_ended()).into());
        promise.settle(cx, outcome)
    }

    pub(super) fn wait_for(self, cx: &mut Cx, value: Value) -> JsResult<()> {
        self.activation.wait_for(cx, self.into(), value).map(|()| self.is_awaiting.set(true))
    }

    pub(crate) fn resume_after_await(self, cx: &mut Cx, outcome: Outcome) -> JsResult<()> {
        self.is_awaiting.set(false);
        let (mode, value) = resumption(outcome);
        if self.activation.has_ended() { self.answer(cx, outcome) } else { self.run(cx, mode, value) }?;
        self.serve(cx)
    }
}
