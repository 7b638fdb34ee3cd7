//! Calls and constructions, and the inlining of both.

use super::{Builder, Function, Ids, Inlined, MAX_DEPTH};
use crate::layout::*;
use crate::optimizer::ir::{Condition, Id, Op, Region, Repr};
use propfan_asm::Cond;
use propfan_bytecode::{Instruction, Label, Predicate, Reg};
use propfan_vm::feedback::{Body, CallSite, Hint};
use propfan_vm::function::BASE_CONSTRUCTOR;
use propfan_vm::{
    ClosureCell, Frame, FunctionCode, FunctionCodeCell, Inline, Kind, NativeFunctionCell, Object, Shape, Value, Watch,
    ops,
};
use smallvec::SmallVec;

// Sizes are in words of bytecode.
const ALWAYS_INLINED: u32 = 50;
const MAX_INLINED: u32 = 600;
/// For calls that run once for each run of the compiled function. Those in its loops get up to three times as much.
const INLINING_BUDGET: f32 = 900.0;
const SMALL_INLINING_BUDGET: u32 = 6000;
const MAX_TARGETS: usize = 6;
/// In runs of a call for each run of the compiled function.
const MIN_FREQUENCY: f32 = 0.2;
/// In runs of a call for each run of its own function: below this, its block is cold.
const RARE: f32 = 0.02;

#[derive(Clone)]
pub(super) struct Invocation {
    pub callee: Id,
    pub this: Id,
    pub arguments: Ids,
    new_target: Option<Id>,
    /// How often it runs for each run of its function.
    frequency: f32,
}

impl Invocation {
    pub fn call(callee: Id, this: Id, arguments: Ids) -> Invocation {
        Invocation { callee, this, arguments, new_target: None, frequency: 1.0 }
    }

    /// For one of several calls that stand for one site.
    pub fn with_share(self, frequency: f32) -> Invocation {
        Invocation { frequency, ..self }
    }
}

/// Whether a function reads its actual arguments in a way that only a real frame can serve.
fn needs_frame(body: &Body, count: usize) -> bool {
    const MAX_INDEXED: usize = 6;
    let promotion = &body.promotion;
    body.bytecode().instructions().any(|(_, instruction)| match instruction {
        Instruction::IndexArguments { hint, .. } => {
            let is_settled = promotion.may_skip_unreached() && promotion.failures.borrow().is_empty();
            count > MAX_INDEXED || !is_settled || body.hints[hint.0 as usize].get() & Hint::SLOW != 0
        }
        _ => false,
    })
}

impl Builder<'_> {
    fn frequency_of(&mut self, site: &CallSite) -> f32 {
        let frequency = site.count.get() as f32 / self.f.code.calls.get().max(1) as f32;
        if frequency < RARE && !self.cx.options.eager_tier_up {
            self.mark_cold();
        }
        frequency
    }

    /// The code of a closure, if the graph shows it.
    fn code_of(&self, callee: Id) -> Option<FunctionCode> {
        let allocated = || {
            self.allocation(callee)
                .filter(|&(kind, _)| kind == Kind::Closure as u8)
                .and_then(|(_, words)| self.known(words[1])?.cast::<FunctionCodeCell>())
        };
        self.known(callee).and_then(Value::cast::<ClosureCell>).map(|closure| closure.code).or_else(allocated)
    }

    pub(super) fn closure_scope(&mut self) -> Id {
        let callee = self.get(Reg::CALLEE.into());
        match (self.known(callee).and_then(Value::cast::<ClosureCell>), self.allocation(callee)) {
            (Some(closure), _) => self.constant(closure.scope.get()),
            (_, Some((_, words))) => words[2],
            _ => self.load(callee, CLOSURE_SCOPE, Region::Immutable),
        }
    }

    pub(super) fn call(&mut self, mut call: Invocation, site: &CallSite) -> Option<Id> {
        self.require_run(site.count.get() != 0)?;
        call.frequency *= self.frequency_of(site);
        if self.known(call.callee).is_some_and(Value::is_callable) || self.code_of(call.callee).is_some() {
            return self.call_known(call);
        }
        let inputs =
            Some(&self.graph[call.callee]).filter(|node| node.op == Op::Phi).map(|phi| self.choices(&phi.inputs));
        if let Some((targets, is_complete)) = inputs.filter(|(targets, _)| (1..=MAX_TARGETS).contains(&targets.len())) {
            call.frequency /= targets.len() as f32;
            return self.call_one_of(&targets, &call, (!is_complete).then_some(site));
        }
        // The site holds these weakly, and building may collect.
        let (target, code) = (site.target.get(), site.code.get());
        let fast = |b: &mut Self| match (target, code) {
            (Some(target), _) => {
                b.exactly(call.callee, target).and_then(|callee| b.call_known(Invocation { callee, ..call.clone() }))
            }
            (None, Some(code)) => {
                let callee = b.of_kind(call.callee, Kind::Closure)?;
                let actual = b.load(callee, CALLABLE_CODE, Region::Immutable);
                b.exactly(actual, code.into())?;
                let callee = b.emit(Op::Pin, Repr::Tagged, &[callee]);
                b.invoke(Invocation { callee, ..call.clone() }, Some(code))
            }
            (None, None) => b
                .satisfying(call.callee, Predicate::Callable, true)
                .and_then(|callee| b.invoke(Invocation { callee, ..call.clone() }, None)),
        };
        self.speculate(fast, |b| b.call_any(call.clone(), site))
    }

    /// The distinct functions among a phi's inputs and theirs, and whether it can be nothing else.
    fn choices(&self, inputs: &[Id]) -> (Vec<Value>, bool) {
        let nested =
            |&input: &Id| if self.graph[input].op == Op::Phi { self.graph[input].inputs.to_vec() } else { vec![input] };
        // A loop's phi does not have all its inputs yet.
        let is_open = |&input: &Id| self.graph[input].op == Op::Phi && self.graph[input].inputs.len() == 1;
        let (mut targets, mut is_complete) = (Vec::new(), inputs.len() > 1 && !inputs.iter().any(is_open));
        for input in inputs.iter().flat_map(nested) {
            match self.known(input).filter(|value| value.is_callable()) {
                Some(target) => targets.extend(Some(target).filter(|target| !targets.contains(target))),
                None => is_complete = false,
            }
        }
        (targets, is_complete)
    }

    /// A call of a method that a switch on shapes has found. With a site, it may be another.
    fn call_one_of(&mut self, targets: &[Value], call: &Invocation, site: Option<&CallSite>) -> Option<Id> {
        let Some((&target, rest)) = targets.split_first() else { return self.call_any(call.clone(), site?) };
        let callee = self.constant(target);
        let first = |b: &mut Self| b.call_known(Invocation { callee, ..call.clone() });
        if rest.is_empty() && site.is_none() {
            return first(self);
        }
        let actual = self.boxed(call.callee);
        self.select(Condition::Same, &[actual, callee], first, |b| b.call_one_of(rest, call, site))
    }

    /// A call that no site has recorded.
    pub(super) fn call_unprofiled(&mut self, call: Invocation) -> Option<Id> {
        let callee = self.satisfying(call.callee, Predicate::Callable, true)?;
        self.call_known(Invocation { callee, ..call })
    }

    fn call_any(&mut self, call: Invocation, site: &CallSite) -> Option<Id> {
        let (callee, site) = (self.boxed(call.callee), self.word(address(site)));
        let pinned = |b: &mut Self| Some(b.emit(Op::Pin, Repr::Tagged, &[callee]));
        let callee = self.select(Condition::Is(Predicate::Callable), &[callee], pinned, |b| {
            b.call_helper(function!(ops::prepare_call), &[callee, site])
        })?;
        self.invoke(Invocation { callee, ..call }, None)
    }

    /// The graph shows that the callee can be called.
    pub(super) fn call_known(&mut self, mut call: Invocation) -> Option<Id> {
        let function = self.known(call.callee).and_then(Value::as_object);
        match function.and_then(Object::inline_id) {
            Some(Inline::FunctionCall) if self.may_guess() => {
                let this = if call.arguments.is_empty() { self.undefined() } else { call.arguments.remove(0) };
                self.call_unprofiled(Invocation { callee: call.this, this, ..call })
            }
            Some(Inline::FunctionApply)
                if let [this, array] = call.arguments[..]
                    && let Some(arguments) = self.fresh_elements(array).filter(|_| self.may_guess()) =>
            {
                self.call_unprofiled(Invocation { callee: call.this, this, arguments, ..call })
            }
            _ if let Some(bound) = function
                .and_then(Object::bound)
                .filter(|bound| bound.arguments.len() < 8 && bound.target.bound().is_none()) =>
            {
                let (callee, this) = (self.constant(bound.target.into()), self.constant(bound.this));
                let arguments =
                    bound.arguments.iter().map(|&argument| self.constant(argument)).chain(call.arguments).collect();
                self.call_known(Invocation { callee, this, arguments, ..call })
            }
            Some(id) if self.can_inline_builtin(id, &call) => {
                self.speculate(|b| b.builtin(id, &call), |b| b.invoke(call.clone(), None))
            }
            _ => self.invoke(call.clone(), self.code_of(call.callee)),
        }
    }

    /// Inlines or calls a callable, which is a closure of `code` if that is given.
    fn invoke(&mut self, call: Invocation, code: Option<FunctionCode>) -> Option<Id> {
        let constructed = call.new_target.map(|_| call.this);
        let result = match code.filter(|&code| self.should_inline(code, &call)) {
            Some(code) => self.inline(code, call, constructed)?,
            None => {
                let native = self.known(call.callee).and_then(Value::cast::<NativeFunctionCell>);
                let pointer = match (code, native) {
                    (Some(code), _) => self.constant(code.into()),
                    (_, Some(native)) => self.word(address(native.spec)),
                    _ => self.load(call.callee, CALLABLE_CODE, Region::Immutable),
                };
                let new_target = call.new_target.unwrap_or_else(|| self.undefined());
                let inputs: SmallVec<Id, 12> =
                    [pointer, call.callee, new_target, call.this].into_iter().chain(call.arguments).collect();
                self.graph.frame_words =
                    self.graph.frame_words.max(self.graph.locals as usize + Frame::call_words(inputs.len()));
                let state = self.state_after(constructed);
                self.emit_call(Op::Call, &inputs, state)
            }
        };
        let Some(this) = constructed else { return Some(result) };
        let boxed = self.boxed(result);
        self.select(Condition::Is(Predicate::Object), &[boxed], |_| Some(boxed), |_| Some(this))
    }

    fn should_inline(&self, code: FunctionCode, call: &Invocation) -> bool {
        let Some(bytecode) = code.body.get().map(|body| body.bytecode()) else { return false };
        let total = self.inlined_words + bytecode.words();
        let frequency = call.frequency * self.f.frequency;
        let is_worthwhile = match bytecode.words() {
            ..=ALWAYS_INLINED => total <= SMALL_INLINING_BUDGET && call.frequency >= RARE,
            words => {
                words <= MAX_INLINED
                    && total as f32 <= INLINING_BUDGET * frequency.clamp(1.0, 3.0)
                    && frequency >= MIN_FREQUENCY
                    && self.job.code.linked().bytecode().words() < 8000
            }
        };
        // One level of recursion halves the calls.
        let recursions = self.callers.iter().chain([&self.f.code]).filter(|&&caller| caller == code).count();
        is_worthwhile
            && self.callers.len() < MAX_DEPTH
            && recursions <= usize::from(bytecode.words() <= 2 * ALWAYS_INLINED)
            && code.realm == self.f.code.realm
            && !code.template.kind().is_coroutine()
            // A debugger tells calls apart by their frames.
            && code.template.source().detail() != propfan_bytecode::Detail::Debug
            && self.live_handler().is_none()
            && !(bytecode.reads_arguments && needs_frame(code.linked(), call.arguments.len()))
            && (!self.is_in_try() || code.linked().promotion.may_skip_unreached())
            && self.cx.native_limit + (64 << 10) < propfan_heap::native_stack_pointer()
    }

    fn inline(&mut self, code: FunctionCode, call: Invocation, constructed: Option<Id>) -> Option<Id> {
        let (body, undefined) = (code.linked(), self.undefined());
        self.constant(code.into());
        if body.promotion.may_guess() {
            let watch = body.promotion.guessing.get().unwrap_or_else(|| Watch::new(self.cx));
            body.promotion.guessing.set(self.cx, Some(watch));
            self.assume(watch);
        }
        self.inlined_words += body.bytecode().words();
        self.graph.frame_words += body.frame_words + call.arguments.len();
        let (caller, is_in_try, is_construct) =
            (self.state_after(constructed), self.is_in_try(), constructed.is_some());
        let mut callee = Function::new(
            code,
            call.frequency * self.f.frequency,
            Some(Inlined { caller, is_in_try, is_construct, arguments: call.arguments.clone(), returns: Vec::new() }),
        );
        let fixed = [call.callee, call.new_target.unwrap_or(undefined), call.this].into_iter().chain(call.arguments);
        callee.registers.fill(Some(undefined));
        callee.registers[..Reg::FIXED].iter_mut().zip(fixed).for_each(|(register, value)| *register = Some(value));

        self.callers.push(self.f.code);
        let caller = std::mem::replace(&mut self.f, callee);
        self.run(Label(0));
        let callee = std::mem::replace(&mut self.f, caller);
        self.callers.pop();
        self.join(callee.inlined?.returns)
    }

    pub(super) fn new_plain_object(&mut self, shape: Shape, values: &[Id]) -> Id {
        self.constant(shape.into());
        let (no_overflow, undefined) = (self.word(0), self.undefined());
        let slots = values.iter().copied().chain(std::iter::repeat(undefined)).take(shape.inline_capacity() as usize);
        self.allocate(
            Kind::Plain,
            0,
            shape.id(),
            &std::iter::once(no_overflow).chain(slots).collect::<SmallVec<Id, 12>>(),
        )
    }

    /// The `prototype` of a function, for as long as the code lives.
    fn constant_prototype(&mut self, function: Object) -> Option<Object> {
        let watch = function.prototype_watch(self.cx)?;
        let prototype = watch.constant.get()?.as_object()?;
        self.assume(watch).map(|()| prototype)
    }

    pub(super) fn construct(&mut self, callee: Id, new_target: Id, arguments: Ids, site: &CallSite) -> Option<Id> {
        self.require_run(site.count.get() != 0)?;
        let call = Invocation {
            callee,
            this: self.undefined(),
            arguments,
            new_target: Some(new_target),
            frequency: self.frequency_of(site),
        };
        let prepared = |b: &mut Self, callee: Id, code| {
            let (inputs, state) = ([callee, new_target, b.word(address(site))], b.state_before());
            let this =
                b.emit_call(|on_throw| Op::CallHelper(function!(ops::prepare_construct), on_throw), &inputs, state);
            let callee = b.boxed(callee);
            let callee = b.emit(Op::Pin, Repr::Tagged, &[callee]);
            b.invoke(Invocation { callee, this, ..call.clone() }, code)
        };
        let Some(target) = self
            .known(callee)
            .or(site.target.get())
            .and_then(Value::as_object)
            .filter(|target| target.is_constructor())
        else {
            return prepared(self, callee, None);
        };
        let fast = |b: &mut Self| {
            let constant = b.exactly(callee, target.into())?;
            let (new_target, code) = (if new_target == callee { constant } else { new_target }, b.code_of(constant));
            let call = Invocation { callee: constant, new_target: Some(new_target), ..call.clone() };
            if target.inline_id() == Some(Inline::Array)
                && new_target == constant
                && b.can_inline_builtin(Inline::Array, &call)
            {
                return b.builtin(Inline::Array, &call);
            }
            if code.is_none() || !target.header().has(BASE_CONSTRUCTOR) {
                return b.invoke(call, code);
            }
            let Some(prototype) =
                b.known(new_target).and_then(Value::as_object).and_then(|function| b.constant_prototype(function))
            else {
                return prepared(b, constant, code);
            };
            let shape = Shape::instance_root(b.cx, prototype);
            shape.settle_capacity();
            let this = b.new_plain_object(shape, &[]);
            b.likely_shapes.insert(this, shape.id());
            let object = b.invoke(Invocation { this, ..call }, code);
            b.likely_shapes.remove(&this);
            object
        };
        self.speculate(fast, |b| prepared(b, callee, None))
    }

    pub(super) fn instance_of(&mut self, value: Id, constructor: Id, site: &CallSite) -> Option<Id> {
        self.require_run(site.count.get() != 0)?;
        let general = |b: &mut Self| {
            let inputs = [value, constructor, b.word(address(site))];
            b.call_helper(function!(ops::instance_of), &inputs)
        };
        let function = self.known(constructor).or(site.target.get()).and_then(Value::as_object);
        let Some((function, prototype)) = function.and_then(|function| {
            let watch = function.has_instance_watch(self.cx)?;
            self.assume(watch)?;
            Some((function, self.constant_prototype(function)?))
        }) else {
            return general(self);
        };
        let (prototype, no) = (self.constant(prototype.into()), self.constant(Value::FALSE));
        let fast = |b: &mut Self| {
            b.exactly(constructor, function.into())?;
            let value = b.boxed(value);
            let of_object = |b: &mut Self| {
                let inputs = [b.emit(Op::Pin, Repr::Tagged, &[value]), prototype];
                let answer = b.emit(Op::Inherits, Repr::Int32, &inputs);
                let inputs = Ids::from([b.compare_int(Cond::Ne, answer, 2)?, b.int(0)]);
                Some(b.answer((Condition::Int(Cond::Eq), inputs), false))
            };
            b.select(Condition::Is(Predicate::Object), &[value], of_object, |_| Some(no))
        };
        self.speculate(fast, general)
    }
}
