//! <https://tc39.es/ecma262/#sec-asyncgenerator-objects>
//!
//! The first request in the queue is the one being served. A generator that is not busy has an empty queue.

use std::cell::Cell;

use propfan_bytecode::ResumeMode;

use super::{Activation, resumption};
use crate::{Class, Cx, Field, Gc, Internal, JsResult, Outcome, Promise, Record, Trace, Value, trusted};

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
        let request =
            Record::new(cx, Request { mode, value: value.into(), promise: promise.into(), next: Link::default() });
        match self.last.get() {
            Some(last) => last.next.set(cx, Some(request)),
            None => self.first.set(cx, Some(request)),
        }
        self.last.set(cx, Some(request));
        if !self.is_busy.replace(true) {
            self.serve(cx)?;
        }
        Ok(promise)
    }

    /// The promise of the request being served.
    pub(super) fn promise(self) -> Option<Promise> {
        self.first.get().map(|request| request.promise.get())
    }

    /// Serves requests until there are none, or one must wait.
    fn serve(self, cx: &mut Cx) -> JsResult<()> {
        while !self.is_awaiting.get() {
            let Some(request) = self.first.get() else {
                self.is_busy.set(false);
                break;
            };
            let value = request.value.get();
            self.activation.end_if_unstarted(request.mode);
            match request.mode {
                mode if !self.activation.has_ended() => self.run(cx, mode, value)?,
                ResumeMode::Next => self.answer(cx, Ok(Value::UNDEFINED))?,
                ResumeMode::Throw => self.answer(cx, Err(value))?,
                ResumeMode::Return => {
                    let waiting = self.wait_for(cx, value).map(Value::from);
                    if let Err(error) = cx.outcome(waiting)? {
                        self.answer(cx, Err(error))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn run(self, cx: &mut Cx, mode: ResumeMode, value: Value) -> JsResult<()> {
        let result = self.activation.resume(cx, self.into(), mode, value);
        let outcome = cx.outcome(result)?;
        if self.is_awaiting.get() { Ok(()) } else { self.answer(cx, outcome) }
    }

    /// <https://tc39.es/ecma262/#sec-asyncgeneratorcompletestep>
    fn answer(self, cx: &mut Cx, outcome: Outcome) -> JsResult<()> {
        let request: Gc<Record<Request>> = trusted(self.first.get().map_or(Value::UNDEFINED, Value::from));
        self.first.set(cx, request.next.get());
        if request.next.get().is_none() {
            self.last.set_unbarriered(None);
        }
        let outcome = outcome.map(|value| cx.iterator_result(value, self.activation.has_ended()).into());
        request.promise.get().settle(cx, outcome)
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
