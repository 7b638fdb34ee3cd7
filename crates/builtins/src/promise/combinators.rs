//! `Promise.all`, `allSettled`, `any` and `race`, which differ in the outcomes that they collect. Any other outcome
//! settles the result at once.

use std::cell::Cell;

use propfan_vm::*;

use super::{RESOLVE, captured, object_of};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Combinator {
    All,
    AllSettled,
    Any,
    Race,
}

impl Combinator {
    fn collects(self, is_fulfilled: bool) -> bool {
        self == Combinator::AllSettled || self == if is_fulfilled { Combinator::All } else { Combinator::Any }
    }
}

#[derive(Trace)]
struct Group {
    #[trace(skip)]
    combinator: Combinator,
    /// The result's resolving functions.
    functions: [Field<Value>; 2],
    result: Field<Object>,
    /// A hole for each promise that has yet to settle.
    collected: Field<List>,
    /// The holes, and one more until the iteration has ended.
    remaining: Cell<usize>,
}

#[builtin("all", length = 1)]
pub fn all(cx: &mut Cx, this: Value, iterable: Value) -> JsResult<Object> {
    combine(cx, this, iterable, Combinator::All)
}

#[builtin("allSettled", length = 1)]
pub fn all_settled(cx: &mut Cx, this: Value, iterable: Value) -> JsResult<Object> {
    combine(cx, this, iterable, Combinator::AllSettled)
}

#[builtin("any", length = 1)]
pub fn any(cx: &mut Cx, this: Value, iterable: Value) -> JsResult<Object> {
    combine(cx, this, iterable, Combinator::Any)
}

#[builtin("race", length = 1)]
pub fn race(cx: &mut Cx, this: Value, iterable: Value) -> JsResult<Object> {
    combine(cx, this, iterable, Combinator::Race)
}

fn combine(cx: &mut Cx, constructor: Value, iterable: Value, combinator: Combinator) -> JsResult<Object> {
    let (capability, functions) = Capability::new(cx, constructor)?.with_functions(cx);
    let collected = List::new(cx);
    let group = Record::new(
        cx,
        Group {
            combinator,
            functions: functions.map(Field::new),
            result: capability.promise().into(),
            collected: collected.into(),
            remaining: 1.into(),
        },
    );
    if let Err(throw) = watch_all(cx, group, constructor, iterable) {
        let error = cx.catch(throw)?;
        capability.settle(cx, Err(error))?;
    }
    Ok(capability.promise())
}

fn watch_all(cx: &mut Cx, group: Gc<Record<Group>>, constructor: Value, iterable: Value) -> JsResult<()> {
    let resolve = constructor.get(cx, key!("resolve"))?.to_callable(cx)?;
    let is_builtin = constructor == cx.intrinsic(Intrinsic::Promise).into();
    let mut iteration = Iteration::open(cx, iterable)?;
    while let Some(value) = iteration.step(cx)? {
        let promise = match is_builtin && resolve.is_native(&RESOLVE) {
            true => Promise::coerce(cx, value).map(Value::from),
            false => resolve.call(cx, constructor, &[value]),
        };
        promise
            .and_then(|promise| watch(cx, group, promise, is_builtin))
            .map_err(|throw| iteration.close_after(cx, throw))?;
        cx.poll()?;
    }
    match group.count_down(cx) {
        Some(Err(error)) => Err(cx.throw(error)),
        Some(outcome) => group.settle(cx, outcome).map(drop),
        None => Ok(()),
    }
}

fn watch(cx: &mut Cx, group: Gc<Record<Group>>, promise: Value, is_builtin: bool) -> JsResult<()> {
    let data = [group.into(), group.collected.get().len().into()];
    group.collected.get().push(cx, Value::HOLE);
    group.remaining.update(|count| count + 1);
    if let Some(promise) =
        promise.cast::<Internal<PromiseData>>().filter(|promise| is_builtin && promise.is_pristine(cx))
    {
        // No script would see the callbacks, or the promise that `then` makes, which nothing can reject.
        promise.when_settled(
            cx,
            |cx, [group, index, _], outcome| report(cx, [group, index], outcome).map(drop),
            [data[0], data[1], group.result.get().into()],
        );
        return Ok(());
    }
    let data = Storage::copy_of(cx, &data, 2);
    let callbacks =
        [(&ON_FULFILLED, 0), (&ON_REJECTED, 1)].map(|(spec, index)| match group.combinator.collects(index == 0) {
            true => Object::native(cx, spec, data.into()).into(),
            false => group.functions[index].get(),
        });
    promise.invoke(cx, key!("then"), &callbacks).map(drop)
}

#[builtin("", length = 1)]
fn on_fulfilled(cx: &mut Cx, args: Args) -> JsResult<Value> {
    report(cx, captured(args), Ok(args.get(0)))
}

#[builtin("", length = 1)]
fn on_rejected(cx: &mut Cx, args: Args) -> JsResult<Value> {
    report(cx, captured(args), Err(args.get(0)))
}

/// Takes the outcome of one promise; only its first counts.
fn report(cx: &mut Cx, [group, index]: [Value; 2], outcome: Outcome) -> JsResult<Value> {
    let group: Gc<Record<Group>> = group.cast().expect("the callback was made with a group");
    if !group.combinator.collects(outcome.is_ok()) {
        return group.settle(cx, outcome);
    }
    let slot = &group.collected.get().fields()[index.as_int32().unwrap_or_default() as usize];
    if !slot.get().is_hole() {
        return Ok(Value::UNDEFINED);
    }
    let entry = match (group.combinator, outcome) {
        (Combinator::AllSettled, Ok(value)) => {
            object_of(cx, [(key!("status"), string!("fulfilled").into()), (key!("value"), value)]).into()
        }
        (Combinator::AllSettled, Err(reason)) => {
            object_of(cx, [(key!("status"), string!("rejected").into()), (key!("reason"), reason)]).into()
        }
        (_, Ok(value) | Err(value)) => value,
    };
    slot.set(cx, entry);
    group.count_down(cx).map_or(Ok(Value::UNDEFINED), |outcome| group.settle(cx, outcome))
}

impl Group {
    /// The outcome of the whole, once nothing remains.
    fn count_down(&self, cx: &mut Cx) -> Option<Outcome> {
        self.remaining.update(|count| count - 1);
        (self.remaining.get() == 0 && self.combinator != Combinator::Race).then(|| {
            let collected = Array::from_values(cx, self.collected.get().values());
            if self.combinator != Combinator::Any {
                return Ok(collected.into());
            }
            let error = cx.new_error(Intrinsic::AggregateErrorPrototype, &"All promises were rejected");
            error.put(cx, key!("errors"), collected, Attributes::HIDDEN);
            Err(error.into())
        })
    }

    fn settle(&self, cx: &mut Cx, outcome: Outcome) -> JsResult<Value> {
        let (Ok(value) | Err(value)) = outcome;
        self.functions[usize::from(outcome.is_err())].get().call(cx, Value::UNDEFINED, &[value])
    }
}
