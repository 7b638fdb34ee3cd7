//! The queue of promise jobs, and the rejections that nothing has handled.
//!
//! A job is a reaction with an outcome. A reaction is one value, so that the commonest kinds allocate nothing:
//!
//! | Reaction | With the outcome |
//! |---|---|
//! | an async function or generator | resumes |
//! | a promise | is settled alike |
//! | a [`Reaction`] | calls its handler |

use std::collections::VecDeque;

use propfan_heap::Tracer;

use crate::coroutine::{AsyncCall, AsyncGeneratorData};
use crate::{Cx, Field, Internal, JsResult, Object, Promise, PromiseData, Record, Root, Trace, Value};

/// A value, or an exception that has been caught.
pub type Outcome = Result<Value, Value>;

/// Reacts to an outcome, given the values that it was set up with.
pub type Handler = fn(&mut Cx, [Value; 3], Outcome) -> JsResult<()>;

#[derive(Trace)]
pub(crate) struct Reaction {
    #[trace(skip)]
    handler: Handler,
    data: [Field<Value>; 3],
}

impl Reaction {
    #[inline]
    pub fn create(cx: &mut Cx, handler: Handler, data: [Value; 3]) -> Value {
        Record::new(cx, Reaction { handler, data: data.map(Field::new) }).into()
    }

    /// The promise that the handler settles, if it has said.
    pub fn dependent(&self) -> Option<Promise> {
        self.data[2].get().cast()
    }
}

struct Job {
    reaction: Root<Value>,
    value: Root<Value>,
    is_fulfilled: bool,
}

#[derive(Default)]
pub(crate) struct Jobs {
    queue: VecDeque<Job>,
    /// Those that had no handler when they were rejected.
    rejected: VecDeque<Root<Promise>>,
    /// The host's value that a reaction takes from the code that set it up. While there is none, nothing is recorded.
    context: Option<Root<Value>>,
}

impl Jobs {
    pub fn trace(&self, tracer: &mut Tracer<'_>) {
        self.queue.iter().flat_map(|job| [&job.reaction, &job.value]).for_each(|root| root.trace(tracer));
        self.rejected.iter().for_each(|promise| promise.trace(tracer));
        self.context.iter().for_each(|context| context.trace(tracer));
    }
}

impl Cx {
    /// Catches the exception, if there is one and the script is not being stopped.
    #[inline]
    pub fn outcome(&mut self, result: JsResult<Value>) -> JsResult<Outcome> {
        result.map(Ok).or_else(|throw| self.catch(throw).map(Err))
    }

    #[inline]
    pub(crate) fn enqueue(&mut self, reaction: Value, outcome: Outcome) {
        let (Ok(value) | Err(value)) = outcome;
        self.jobs.queue.push_back(Job {
            reaction: Root::new(reaction),
            value: Root::new(value),
            is_fulfilled: outcome.is_ok(),
        });
    }

    /// Has `handler` run as a job; its outcome is `undefined`.
    pub fn enqueue_handler(&mut self, handler: Handler, data: [Value; 3]) {
        let reaction = Reaction::create(self, handler, data);
        let reaction = self.in_async_context(reaction);
        self.enqueue(reaction, Ok(Value::UNDEFINED));
    }

    pub fn async_context(&self) -> Option<Value> {
        self.jobs.context.as_ref().map(Root::get)
    }

    pub fn set_async_context(&mut self, context: Option<Value>) {
        self.jobs.context = context.map(Root::new);
    }

    /// A reaction that does the same in the present context.
    #[inline]
    pub(crate) fn in_async_context(&mut self, reaction: Value) -> Value {
        #[cold]
        fn wrap(cx: &mut Cx, reaction: Value, context: Value) -> Value {
            let handler: Handler = |cx, [reaction, context, _], outcome| {
                cx.set_async_context(Some(context));
                cx.react(reaction, outcome)
            };
            Reaction::create(cx, handler, [reaction, context, Value::UNDEFINED])
        }
        self.async_context().map_or(reaction, |context| wrap(self, reaction, context))
    }

    /// Has `callback` called as a job, like `queueMicrotask`.
    pub fn enqueue_job(&mut self, callback: Object) {
        self.enqueue_handler(
            |cx, [callback, ..], _| callback.call(cx, Value::UNDEFINED, &[]).map(drop),
            [callback.into(); 3],
        );
    }

    pub fn has_jobs(&self) -> bool {
        !self.jobs.queue.is_empty()
    }

    /// Runs jobs until there are none, or one throws; the rest stay queued.
    pub fn run_jobs(&mut self) -> JsResult<()> {
        while self.run_next_job()? {
            self.poll()?;
        }
        Ok(())
    }

    /// False if there was none.
    #[inline]
    pub fn run_next_job(&mut self) -> JsResult<bool> {
        let Some(job) = self.jobs.queue.pop_front() else { return Ok(false) };
        let (reaction, value) = (job.reaction.get(), job.value.get());
        let outcome = if job.is_fulfilled { Ok(value) } else { Err(value) };
        self.jobs.context = None;
        self.observe(crate::Observation::Task("microtask"));
        self.react(reaction, outcome).map(|()| true)
    }

    #[inline(always)]
    fn react(&mut self, reaction: Value, outcome: Outcome) -> JsResult<()> {
        if let Some(call) = reaction.cast::<Record<AsyncCall>>() {
            call.resume(self, outcome)?;
        } else if let Some(reaction) = reaction.cast::<Record<Reaction>>() {
            (reaction.handler)(self, reaction.data.each_ref().map(Field::get), outcome)?;
        } else if let Some(promise) = reaction.cast::<Internal<PromiseData>>() {
            promise.settle(self, outcome)?;
        } else if let Some(generator) = reaction.cast::<Internal<AsyncGeneratorData>>() {
            generator.resume_after_await(self, outcome)?;
        }
        Ok(())
    }

    pub(crate) fn note_rejection(&mut self, promise: Promise) {
        let rejected = &mut self.jobs.rejected;
        if rejected.len() == rejected.capacity() {
            rejected.retain(|promise| !promise.get().is_handled());
            rejected.reserve(rejected.len());
        }
        rejected.push_back(Root::new(promise));
    }

    /// The oldest rejected promise that still has no handler and has not been taken before.
    pub fn take_unhandled_rejection(&mut self) -> Option<Promise> {
        std::iter::from_fn(|| self.jobs.rejected.pop_front())
            .map(|promise| promise.get())
            .find(|promise| !promise.is_handled())
    }
}
