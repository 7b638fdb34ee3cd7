//! What can be asked of a runtime, from outside or from a host function.

use propfan_heap::Collection;
use propfan_vm::{self as vm, Cx, JsResult, JsString, State};

use crate::error::contain;
use crate::grants::timers::Timers;
use crate::handles::Table;
use crate::watchdog::Watchdog;
use crate::{Error, Interrupter, Result, Value};

/// A borrowed runtime: what a [`Runtime`](crate::Runtime) dereferences to, and what a host function is given.
#[repr(C)]
pub struct Context {
    pub(crate) cx: Cx,
    /// Being unsized, a context cannot be swapped out from under the frames that point to it.
    immovable: [()],
}

#[derive(Default)]
pub(crate) struct Entries {
    depth: usize,
    /// The message of the panic that is stopping the script.
    pub panic: Option<String>,
    watchdog: Option<Watchdog>,
    /// What replaces it when the running call ends.
    next_watchdog: Option<Option<Watchdog>>,
    /// They are here so that a call finds all that it needs with one look-up.
    pub handles: Table,
}

impl State for Entries {
    fn trace(&self, tracer: &mut vm::Tracer<'_>) {
        self.handles.trace(tracer);
    }
}

impl Entries {
    #[inline]
    fn enter(&mut self) {
        self.watchdog.iter().filter(|_| self.depth == 0).for_each(Watchdog::arm);
        self.depth += 1;
    }

    #[inline]
    fn leave(cx: &mut Cx) {
        let entries = cx.state::<Entries>();
        entries.depth -= 1;
        if entries.depth > 0 {
            return;
        }
        entries.panic = None;
        // A deadline that passed as the call ended must not be left to stop the next one.
        let has_expired = entries.watchdog.as_ref().is_some_and(Watchdog::disarm);
        if entries.next_watchdog.is_some() {
            entries.watchdog = entries.next_watchdog.take().flatten();
        }
        if has_expired {
            let _ = cx.poll();
        }
        if cx.termination().is_some() {
            Entries::abandon_work(cx);
        }
    }

    /// A stopped script's jobs and timers would take it up again in a later call.
    #[cold]
    fn abandon_work(cx: &mut Cx) {
        // Each fails at its first check.
        while cx.has_jobs() {
            let _ = cx.run_next_job();
        }
        Timers::cancel_all(cx);
    }
}

#[derive(Default)]
struct Data<T>(T);

impl<T: 'static> State for Data<T> {}

/// A global object with its own builtins.
#[derive(Clone)]
pub struct Realm(Value);

impl Context {
    pub(crate) fn of(cx: &Cx) -> &Context {
        // SAFETY: a context with an empty tail has the layout of its first field.
        unsafe { &*(std::ptr::slice_from_raw_parts(std::ptr::from_ref(cx).cast::<()>(), 0) as *const Context) }
    }

    #[inline]
    pub(crate) fn of_mut(cx: &mut Cx) -> &mut Context {
        // SAFETY: as in `of`.
        unsafe { &mut *(std::ptr::slice_from_raw_parts_mut(std::ptr::from_mut(cx).cast::<()>(), 0) as *mut Context) }
    }

    /// Does work that may run script. No raw value may be in the result.
    pub(crate) fn run<T>(&mut self, work: impl FnOnce(&mut Cx) -> JsResult<T>) -> Result<T> {
        self.cx.enter(|cx| {
            cx.state::<Entries>().enter();
            let result = work(cx).map_err(|throw| Error::caught(cx, throw));
            Entries::leave(cx);
            result
        })
    }

    /// Does work that runs no script and soon ends, so that it needs no time limit.
    #[inline]
    pub(crate) fn run_briefly<T>(&mut self, work: impl FnOnce(&mut Cx) -> JsResult<T>) -> Result<T> {
        self.cx.enter(|cx| work(cx).map_err(|throw| Error::caught(cx, throw)))
    }

    /// Does several things under one time limit.
    pub(crate) fn as_one_call<T>(&mut self, work: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
        self.run(|cx| contain(cx, |cx| work(Context::of_mut(cx))))?
    }

    pub(crate) fn run_for_value<T: Into<vm::Value>>(
        &mut self,
        work: impl FnOnce(&mut Cx) -> JsResult<T>,
    ) -> Result<Value> {
        self.run(|cx| work(cx).map(|value| Value::new(cx, value.into())))
    }

    /// Does work that runs no script and cannot fail.
    pub(crate) fn make<T: Into<vm::Value>>(&mut self, work: impl FnOnce(&mut Cx) -> T) -> Value {
        self.cx.enter(|cx| {
            let value = work(cx).into();
            Value::new(cx, value)
        })
    }

    /// The global object of the running function's realm.
    pub fn global(&mut self) -> Value {
        self.make(Cx::global)
    }

    /// A new empty object.
    pub fn object(&mut self) -> Value {
        self.make(vm::Object::new)
    }

    /// A new array of these elements.
    pub fn array(&mut self, elements: &[Value]) -> Result<Value> {
        self.run_for_value(|cx| Value::raw_list(cx, elements).map(|list| vm::Array::from_values(cx, list.values())))
    }

    /// A string with a copy of `text`.
    pub fn string(&mut self, text: &str) -> Result<Value> {
        self.run_briefly(|cx| {
            JsString::check_length(cx, text.len())?;
            let string = JsString::from_utf8(cx, text);
            Ok(Value::new(cx, string.into()))
        })
    }

    /// A string of these code units, which need not be well formed.
    pub fn string_from_units(&mut self, units: &[u16]) -> Result<Value> {
        self.run_for_value(|cx| {
            JsString::check_length(cx, units.len())?;
            Ok(vm::Chars::Utf16(units).with_narrowest(|chars| JsString::new(cx, chars)))
        })
    }

    /// The runtime's one `T`, made on first use: a place for the host's own state.
    pub fn data<T: Default + Send + 'static>(&mut self) -> &mut T {
        &mut self.cx.state::<Data<T>>().0
    }

    /// A handle that stops this runtime's script from any thread.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.cx.interrupter())
    }

    /// Changes [`Builder::time_limit`](crate::Builder::time_limit), from the next call into the runtime on.
    pub fn set_time_limit(&mut self, limit: Option<std::time::Duration>) {
        let watchdog = limit.map(|limit| Watchdog::new(limit, self.cx.interrupter()));
        let entries = self.cx.state::<Entries>();
        if entries.depth == 0 { entries.watchdog = watchdog } else { entries.next_watchdog = Some(watchdog) }
    }

    /// Collects the whole heap now.
    pub fn collect_garbage(&mut self) {
        self.cx.collect_for_host(Collection::Shrink);
    }

    /// The bytes that the heap uses, garbage included.
    pub fn heap_size(&self) -> usize {
        self.cx.heap.used_bytes()
    }

    /// The sizes of the heap's parts, its limit, and how often it has been collected.
    pub fn heap_statistics(&self) -> crate::HeapStatistics {
        self.cx.heap.statistics()
    }

    /// `JSON.parse(text)`
    pub fn parse_json(&mut self, text: &str) -> Result<Value> {
        let text = self.string(text)?;
        self.make(|cx| cx.intrinsic(vm::Intrinsic::Json)).call_method(self, "parse", &[text])
    }

    /// A new realm in this runtime's heap, with none of the host's globals.
    pub fn new_realm(&mut self) -> Realm {
        Realm(self.make(vm::Realm::create))
    }

    /// Runs `work` so that the objects, functions and scripts that it makes belong to `realm`.
    pub fn in_realm<T>(&mut self, realm: &Realm, work: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
        self.run(|cx| {
            let realm = realm.0.raw(cx)?.cast().expect("the handle was made of a realm");
            cx.in_realm(realm, |cx| contain(cx, |cx| work(Context::of_mut(cx))))
        })?
    }
}
