//! What a host like Node needs beyond ordinary embedding: a context that follows promises, a time limit for a nested
//! call, and a look inside objects.

use std::time::Duration;

use propfan_vm::{self as vm, JsString, Termination};

use crate::watchdog::Watchdog;
use crate::{Context, Result, Value};

impl Context {
    /// What [`Context::set_async_context`] set, here or in the code that the running job continues.
    pub fn async_context(&mut self) -> Value {
        self.cx.async_context().map_or(Value::UNDEFINED, |context| self.make(|_| context))
    }

    /// Sets the value that `await`, `then` and queued jobs carry to their continuations. `undefined` costs nothing.
    pub fn set_async_context(&mut self, context: &Value) -> Result<()> {
        if context.is_undefined() {
            self.cx.set_async_context(None);
            return Ok(());
        }
        self.run(|cx| context.raw(cx).map(|context| cx.set_async_context(Some(context))))
    }

    /// Runs `work`, and gives `None` if that had to be stopped after `limit`. The calling script goes on.
    pub fn with_time_limit<T>(
        &mut self,
        limit: Duration,
        work: impl FnOnce(&mut Context) -> Result<T>,
    ) -> Result<Option<T>> {
        let watchdog = Watchdog::new(limit, self.cx.interrupter());
        watchdog.arm();
        let outcome = work(self);
        if watchdog.disarm() && self.cx.termination().is_none_or(|reason| reason == Termination::TimedOut) {
            self.cx.cancel_termination();
            return Ok(None);
        }
        outcome.map(Some)
    }

    /// Tells any tool that watches the runtime that a task of this kind starts; `"idle"` ends one.
    #[inline]
    pub fn note_task(&mut self, kind: &'static str) {
        self.cx.observe(vm::Observation::Task(kind));
    }

    /// For `propfan-devtools`, which is released together with the engine. No raw value may outlive `work`.
    #[doc(hidden)]
    pub fn with_engine<T>(&mut self, work: impl FnOnce(&mut vm::Cx) -> T) -> T {
        self.cx.enter(work)
    }

    /// A string with a code unit for each byte.
    pub fn string_from_latin1(&mut self, bytes: &[u8]) -> Result<Value> {
        self.run_for_value(|cx| {
            JsString::check_length(cx, bytes.len())?;
            Ok(JsString::new(cx, vm::Chars::Latin1(bytes)))
        })
    }
}

impl Value {
    /// The target and the handler of a proxy that has not been revoked.
    pub fn proxy_parts(&self, js: &mut Context) -> Result<Option<[Value; 2]>> {
        js.run(|cx| {
            let parts = self.raw(cx)?.as_object().and_then(propfan_builtins::proxy_parts);
            Ok(parts.map(|(target, handler)| [target, handler].map(|part| Value::new(cx, part.into()))))
        })
    }

    /// For an iterator over a map or a set: an array of what it has left, and whether those are entries.
    pub fn iterator_preview(&self, js: &mut Context) -> Result<Option<Vec<Value>>> {
        js.run(|cx| {
            let preview = self.raw(cx).map(|iterator| propfan_builtins::collections::preview(cx, iterator))?;
            Ok(preview.map(|(items, are_entries)| vec![Value::new(cx, items.into()), are_entries.into()]))
        })
    }

    /// The primitive in an object such as `new Number(1)`.
    pub fn boxed_primitive(&self, js: &mut Context) -> Result<Option<Value>> {
        js.run(|cx| Ok(self.raw(cx)?.as_object().and_then(vm::Object::unwrapped).map(|value| Value::new(cx, value))))
    }
}
