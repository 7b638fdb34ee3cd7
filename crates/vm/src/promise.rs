//! Promises. Resolving functions and capabilities are made only where a script could see them.
//! <https://tc39.es/ecma262/#sec-promise-abstract-operations>

use std::cell::Cell;

use crate::jobs::Reaction;
use crate::{
    Args, Class, Cx, Field, Gc, Handler, Internal, Intrinsic, JsResult, Kind, List, ListCell, NativeSpec, Object,
    Outcome, Protector, Storage, StorageCell, Trace, Value, key, trusted, values_of,
};

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Status {
    #[default]
    Pending,
    Fulfilled,
    Rejected,
}

#[derive(Default, Trace)]
pub struct PromiseData {
    /// The result; until there is one, `undefined`, one reaction or a list of them.
    value: Field<Value>,
    #[trace(skip)]
    status: Cell<Status>,
    #[trace(skip)]
    is_handled: Cell<bool>,
}
pub type Promise = Gc<Internal<PromiseData>>;

impl Class for PromiseData {
    const NAME: &'static str = "Promise";
}

impl Promise {
    #[inline]
    pub fn pending(cx: &mut Cx) -> Promise {
        Internal::new(cx, Intrinsic::PromisePrototype, PromiseData::default())
    }

    /// A new promise that is resolved or rejected.
    pub fn settled(cx: &mut Cx, outcome: Outcome) -> JsResult<Promise> {
        let promise = Promise::pending(cx);
        promise.settle(cx, outcome).map(|()| promise)
    }

    /// A new promise, which `start` sees to settling. If that throws instead, the promise is rejected.
    pub fn driven(cx: &mut Cx, start: impl FnOnce(&mut Cx, Promise) -> JsResult<()>) -> JsResult<Promise> {
        let promise = Promise::pending(cx);
        promise.drive(cx, |cx| start(cx, promise)).map(|()| promise)
    }

    pub(crate) fn drive(self, cx: &mut Cx, step: impl FnOnce(&mut Cx) -> JsResult<()>) -> JsResult<()> {
        step(cx).or_else(|throw| cx.catch(throw).map(|error| self.finish(cx, Err(error))))
    }

    /// `PromiseResolve(%Promise%, value)`
    #[inline]
    pub fn coerce(cx: &mut Cx, value: Value) -> JsResult<Promise> {
        match value.cast::<Internal<PromiseData>>() {
            Some(promise)
                if promise.is_pristine(cx)
                    || value.get(cx, key!("constructor"))? == cx.intrinsic(Intrinsic::Promise).into() =>
            {
                Ok(promise)
            }
            _ => Promise::settled(cx, Ok(value)),
        }
    }

    /// Whether its `then`, its `constructor` and the species are the original ones of the current realm.
    #[inline]
    pub fn is_pristine(self, cx: &mut Cx) -> bool {
        self.object().shape_id() == cx.root_shape(Intrinsic::PromisePrototype, Kind::Internal).id()
            && cx.is_intact(Protector::PromiseThen)
    }

    /// None while it is pending.
    #[inline]
    pub fn result(self) -> Option<Outcome> {
        match self.status.get() {
            Status::Pending => None,
            Status::Fulfilled => Some(Ok(self.value.get())),
            Status::Rejected => Some(Err(self.value.get())),
        }
    }

    pub fn is_handled(self) -> bool {
        self.is_handled.get()
    }

    pub fn mark_handled(self) {
        self.is_handled.set(true);
    }

    /// Resolves or rejects, which the caller does only once. Fails only if the script is being stopped.
    #[inline]
    pub fn settle(self, cx: &mut Cx, outcome: Outcome) -> JsResult<()> {
        match outcome.ok().and_then(Value::as_object) {
            Some(object) => self.resolve_with_object(cx, object),
            None => {
                self.finish(cx, outcome);
                Ok(())
            }
        }
    }

    fn resolve_with_object(self, cx: &mut Cx, object: Object) -> JsResult<()> {
        if object != self.object() && object.cast::<Internal<PromiseData>>().is_some_and(|inner| inner.is_pristine(cx))
        {
            cx.enqueue_handler(follow_promise, [self.into(), object.into(), Value::UNDEFINED]);
            return Ok(());
        }
        let then = if object == self.object() {
            Err(cx.type_error("Chaining cycle detected for promise #<Promise>"))
        } else {
            object.get_often(cx, key!("then"))
        };
        match cx.outcome(then)? {
            Ok(then) if then.is_callable() => cx.enqueue_handler(follow_thenable, [self.into(), object.into(), then]),
            found => self.finish(cx, found.map(|_| object.into())),
        }
        Ok(())
    }

    #[inline]
    fn finish(self, cx: &mut Cx, outcome: Outcome) {
        debug_assert!(self.result().is_none());
        let (reactions, Ok(value) | Err(value)) = (self.value.get(), outcome);
        self.value.set(cx, value);
        self.status.set(if outcome.is_ok() { Status::Fulfilled } else { Status::Rejected });
        if outcome.is_err() && !self.is_handled() {
            cx.note_rejection(self);
        }
        match reactions.cast::<ListCell>() {
            Some(list) => list.values().iter().for_each(|&reaction| cx.enqueue(reaction, outcome)),
            None if reactions.is_undefined() => {}
            None => cx.enqueue(reactions, outcome),
        }
    }

    /// See [`crate::jobs`] for what a reaction may be.
    #[inline]
    pub(crate) fn add_reaction(self, cx: &mut Cx, reaction: Value) {
        self.mark_handled();
        let reaction = cx.in_async_context(reaction);
        if let Some(outcome) = self.result() {
            return cx.enqueue(reaction, outcome);
        }
        let earlier = self.value.get();
        match earlier.cast::<ListCell>() {
            Some(list) => list.push(cx, reaction),
            None if earlier.is_undefined() => self.value.set(cx, reaction),
            None => {
                let list = List::from_values(cx, &[earlier, reaction]);
                self.value.set(cx, list.into());
            }
        }
    }

    /// What reacts to a pending promise, if only one thing does.
    pub(crate) fn sole_reaction(self) -> Option<Value> {
        Some(self.value.get()).filter(|reaction| self.result().is_none() && reaction.cast::<ListCell>().is_none())
    }

    /// Has `handler` run as a job once the promise has settled. If the last of `data` is a promise, stack traces take it
    /// to be the one that `handler` settles.
    #[inline]
    pub fn when_settled(self, cx: &mut Cx, handler: Handler, data: [Value; 3]) {
        let reaction = Reaction::create(cx, handler, data);
        self.add_reaction(cx, reaction);
    }

    /// <https://tc39.es/ecma262/#sec-promise.prototype.then>
    pub fn then(self, cx: &mut Cx, on_fulfilled: Value, on_rejected: Value) -> JsResult<Object> {
        let species = if self.is_pristine(cx) { None } else { self.object().species_constructor(cx)? };
        let derived = match species {
            Some(constructor) => Capability::new(cx, constructor.into())?,
            None => Capability(Promise::pending(cx).into()),
        };
        self.when_settled(cx, run_callback, [on_fulfilled, on_rejected, derived.0]);
        Ok(derived.promise())
    }

    /// <https://tc39.es/ecma262/#sec-createresolvingfunctions>
    pub fn resolving_functions(self, cx: &mut Cx) -> [Value; 2] {
        static SPECS: [NativeSpec; 2] =
            [NativeSpec::new("", 1, settle_once::<true>), NativeSpec::new("", 1, settle_once::<false>)];
        let shared = Storage::copy_of(cx, &[self.into()], 1);
        SPECS.each_ref().map(|spec| Object::native(cx, spec, shared.into()).into())
    }

    /// Passes a pair of resolving functions to `executor`, and rejects with anything that it throws.
    pub fn execute(self, cx: &mut Cx, executor: impl FnOnce(&mut Cx, [Value; 2]) -> JsResult<Value>) -> JsResult<()> {
        let functions = self.resolving_functions(cx);
        let result = executor(cx, functions);
        cx.outcome(result)?.or_else(|error| functions[1].call(cx, Value::UNDEFINED, &[error])).map(drop)
    }
}

extern "C" fn settle_once<const RESOLVE: bool>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let shared = &trusted::<StorageCell>(args.data()).fields()[0];
    if let Some(promise) = shared.get().cast::<Internal<PromiseData>>() {
        shared.set_unbarriered(Value::UNDEFINED);
        promise.settle(cx, if RESOLVE { Ok(args.get(0)) } else { Err(args.get(0)) })?;
    }
    Ok(Value::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-newpromiseresolvethenablejob>
fn follow_thenable(cx: &mut Cx, [promise, thenable, then]: [Value; 3], _: Outcome) -> JsResult<()> {
    let promise: Promise = trusted(promise);
    promise.execute(cx, |cx, functions| then.call(cx, thenable, &functions))
}

/// The same job, where `then` was the original.
fn follow_promise(cx: &mut Cx, [promise, leader, _]: [Value; 3], _: Outcome) -> JsResult<()> {
    let (promise, leader): (Promise, Promise) = (trusted(promise), trusted(leader));
    if leader.is_pristine(cx) {
        leader.add_reaction(cx, promise.into());
        return Ok(());
    }
    promise.execute(cx, |cx, [resolve, reject]| leader.then(cx, resolve, reject).map(Value::from))
}

/// <https://tc39.es/ecma262/#sec-newpromisereactionjob>
fn run_callback(cx: &mut Cx, [on_fulfilled, on_rejected, derived]: [Value; 3], mut outcome: Outcome) -> JsResult<()> {
    let (callback, Ok(argument) | Err(argument)) = (if outcome.is_ok() { on_fulfilled } else { on_rejected }, outcome);
    if callback.is_callable() {
        let result = callback.call(cx, Value::UNDEFINED, &[argument]);
        outcome = cx.outcome(result)?;
    }
    Capability(derived).settle(cx, outcome).map(drop)
}

/// A promise of any constructor, with the means to settle it. It is a builtin promise that will be settled once, or
/// a storage of the promise and its two functions.
#[derive(Clone, Copy)]
pub struct Capability(pub Value);

impl Capability {
    /// <https://tc39.es/ecma262/#sec-newpromisecapability>
    pub fn new(cx: &mut Cx, constructor: Value) -> JsResult<Capability> {
        static EXECUTOR: NativeSpec = NativeSpec::new("", 2, capture_functions);
        let Some(constructor) = constructor.as_object().filter(|constructor| constructor.is_constructor()) else {
            return Err(cx.type_error(format_args!("{} is not a constructor", constructor.describe(cx))));
        };
        if cx.realm().is(constructor, Intrinsic::Promise) {
            return Ok(Capability(Promise::pending(cx).into()));
        }
        let parts = Storage::filled(cx, 3, Value::UNDEFINED);
        let executor = Object::native(cx, &EXECUTOR, parts.into());
        let promise = constructor.construct(cx, &[executor.into()], constructor)?;
        if !values_of(&parts.fields()[1..]).iter().all(|function| function.is_callable()) {
            return Err(cx.type_error("Promise resolve or reject function is not callable"));
        }
        parts.fields()[0].set(cx, promise.into());
        Ok(Capability(parts.into()))
    }

    /// The same capability in the form that has functions, which may be called any number of times.
    pub fn with_functions(self, cx: &mut Cx) -> (Capability, [Value; 2]) {
        if let Some([_, resolve, reject]) = self.parts() {
            return (self, [resolve, reject]);
        }
        let [resolve, reject] = trusted::<Internal<PromiseData>>(self.0).resolving_functions(cx);
        (Capability(Storage::copy_of(cx, &[self.0, resolve, reject], 3).into()), [resolve, reject])
    }

    fn parts(self) -> Option<[Value; 3]> {
        values_of(self.0.cast::<StorageCell>()?.fields()).try_into().ok()
    }

    pub fn promise(self) -> Object {
        trusted(self.parts().map_or(self.0, |[promise, ..]| promise))
    }

    /// Gives what the constructor's function returned.
    #[inline]
    pub fn settle(self, cx: &mut Cx, outcome: Outcome) -> JsResult<Value> {
        match (self.parts(), outcome) {
            (Some([_, function, _]), Ok(value)) | (Some([_, _, function]), Err(value)) => {
                function.call(cx, Value::UNDEFINED, &[value])
            }
            (None, _) => trusted::<Internal<PromiseData>>(self.0).settle(cx, outcome).map(Value::from),
        }
    }
}

extern "C" fn capture_functions(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let functions = &trusted::<StorageCell>(args.data()).fields()[1..];
    if !functions.iter().all(|function| function.get().is_undefined()) {
        return Err(cx.type_error("Promise executor has already been invoked with non-undefined arguments"));
    }
    functions.iter().enumerate().for_each(|(index, function)| function.set(cx, args.get(index)));
    Ok(Value::UNDEFINED)
}
