//! <https://tc39.es/ecma262/#sec-iterator-helper-objects>: the generators that the lazy methods return, each as a
//! function that computes its next value.

use super::step_result;
use crate::common::require_slots;
use propfan_macros::{Trace, builtin};
use propfan_vm::{
    Class, Cx, Field, Gc, Internal, Intrinsic, Iteration, JsResult, List, Member, NativeSpec, Object, ObjectSpec, Step,
    Value,
};
use std::cell::Cell;

pub static PROTOTYPE: ObjectSpec =
    super::prototype(&[Member::method(&NEXT), Member::method(&STOP), Member::to_string_tag("Iterator Helper")]);

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Fresh,
    Suspended,
    Running,
    Finished,
}

/// The next value, or none at the end. Whatever is still open after that, or after a throw, gets closed.
pub type Advance = fn(&mut Cx, &Helper) -> JsResult<Option<Value>>;

#[derive(Trace)]
pub struct Helper {
    pub sources: Sources,
    /// What the method was called with, in the form that `advance` wants.
    pub arguments: [Field<Value>; 2],
    pub count: Cell<u64>,
    #[trace(skip)]
    advance: Advance,
    #[trace(skip)]
    state: Cell<State>,
}

impl Class for Helper {
    const NAME: &'static str = "Iterator Helper";
    const STEP: Option<(&'static NativeSpec, Step)> = Some((&NEXT, |cx, this| resume(cx, this.into())));
}

impl Helper {
    pub fn create(cx: &mut Cx, sources: Sources, arguments: [Value; 2], advance: Advance) -> Object {
        let helper = Helper {
            sources,
            arguments: arguments.map(Field::new),
            count: 0.into(),
            advance,
            state: State::Fresh.into(),
        };
        Internal::new(cx, Intrinsic::IteratorHelperPrototype, helper).object()
    }

    /// Counts one more, and returns the count before.
    pub fn tick(&self) -> u64 {
        self.count.replace(self.count.get() + 1)
    }
}

/// The iterators that a helper reads, with a hole for each that has ended or failed. None is a bare array's.
#[derive(Trace)]
pub struct Sources(Field<List>);

impl Sources {
    pub fn new(cx: &mut Cx) -> Sources {
        Sources(List::new(cx).into())
    }

    pub fn len(&self) -> usize {
        self.0.get().len()
    }

    pub fn add(&self, cx: &mut Cx, iteration: Iteration) {
        self.0.get().push(cx, iteration.state());
    }

    pub fn truncate(&self, length: usize) {
        self.0.get().truncate(length);
    }

    #[inline]
    pub fn step(&self, cx: &mut Cx, index: usize) -> JsResult<Option<Value>> {
        self.advance(cx, index, Iteration::step)
    }

    /// A step that does not read the value. False at the end.
    pub fn skip(&self, cx: &mut Cx, index: usize) -> JsResult<bool> {
        Ok(self.advance(cx, index, Iteration::skip)?.is_some())
    }

    #[inline(always)]
    fn advance(
        &self,
        cx: &mut Cx,
        index: usize,
        step: impl FnOnce(&mut Iteration, &mut Cx) -> JsResult<Option<Value>>,
    ) -> JsResult<Option<Value>> {
        let Some(mut iteration) = self.0.get().values().get(index).copied().and_then(resumed) else { return Ok(None) };
        let result = step(&mut iteration, cx);
        if !matches!(result, Ok(Some(_))) {
            self.0.get().fields()[index].set(cx, Value::HOLE);
        }
        result
    }

    /// <https://tc39.es/ecma262/#sec-iteratorcloseall>
    pub fn close(&self, cx: &mut Cx, mut completion: JsResult<()>) -> JsResult<()> {
        while let Some(state) = self.0.get().pop() {
            let Some(iteration) = resumed(state) else { continue };
            completion =
                completion.map_err(|throw| iteration.close_after(cx, throw)).and_then(|()| iteration.close(cx));
        }
        completion
    }
}

fn resumed(state: Value) -> Option<Iteration> {
    state.present().map(|state| Iteration::resume(state, Value::UNDEFINED))
}

fn idle_helper(cx: &mut Cx, this: Value, method: &str) -> JsResult<Gc<Internal<Helper>>> {
    let helper = require_slots::<Helper>(cx, this, method)?;
    if helper.state.get() == State::Running { Err(cx.type_error("Generator is already running")) } else { Ok(helper) }
}

fn finish(cx: &mut Cx, helper: &Helper, completion: JsResult<()>) -> JsResult<Value> {
    let completion = helper.sources.close(cx, completion);
    helper.state.set(State::Finished);
    completion.map(|()| Value::HOLE)
}

fn resume(cx: &mut Cx, this: Value) -> JsResult<Value> {
    cx.check_stack()?;
    let helper = idle_helper(cx, this, "Iterator Helper.prototype.next")?;
    if helper.state.get() == State::Finished {
        return Ok(Value::HOLE);
    }
    helper.state.set(State::Running);
    match (helper.advance)(cx, &helper) {
        Ok(Some(value)) => {
            helper.state.set(State::Suspended);
            Ok(value)
        }
        end => finish(cx, &helper, end.map(drop)),
    }
}

#[builtin("next")]
fn next(cx: &mut Cx, this: Value) -> JsResult<Value> {
    resume(cx, this).map(|value| step_result(cx, value))
}

#[builtin("return")]
fn stop(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let helper = idle_helper(cx, this, "Iterator Helper.prototype.return")?;
    if helper.state.get() == State::Finished {
        return Ok(step_result(cx, Value::HOLE));
    }
    helper.state.set(if helper.state.get() == State::Fresh { State::Finished } else { State::Running });
    finish(cx, &helper, Ok(())).map(|end| step_result(cx, end))
}
