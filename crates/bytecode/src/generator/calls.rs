//! Chains of member accesses and calls, and the other expressions that call.

use propfan_syntax::Ref;
use propfan_syntax::ast::{Argument, EvalId, Expr, ExprKind, Link, LinkKind, MemberKey, SuperCall};

use super::literals::{MAX_LIST_LENGTH, Values};
use super::references::Reference;
use super::{Dest, Generator};
use crate::builder::{Key, Mark};
use crate::{Access, Fault, Instruction, Label, Position, Predicate, Reg, RuntimeFunction, Src};

/// A value, with the `this` that it gets if it is called.
#[derive(Clone, Copy)]
pub struct Callee {
    pub value: Src,
    this: Option<Src>,
}

impl From<Src> for Callee {
    fn from(value: Src) -> Self {
        Callee { value, this: None }
    }
}

/// The arguments of a call, evaluated.
enum Passed {
    List(Values),
    Array(Src),
}

fn is_call(link: &Link<'_>) -> bool {
    !matches!(link.kind, LinkKind::Member(_))
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn chain(&mut self, base: &'a Expr<'a>, links: &'a [Link<'a>], dest: Dest) -> Src {
        let absent = self.code.label();
        if !links.iter().any(|link| link.optional) {
            return self.links(base, links, absent, false, dest).value;
        }
        let result = self.target(dest);
        let mark = self.code.mark();
        let value = self.links(base, links, absent, false, Dest::Final(result)).value;
        self.code.copy(result, value);
        self.otherwise(absent, |this| this.code.set_undefined(result));
        self.code.release(mark);
        result.into()
    }

    /// Emits code that runs only after a jump to `label`, and then goes on as the code before does.
    pub(super) fn otherwise(&mut self, label: Label, emit: impl FnOnce(&mut Self)) {
        let done = self.code.label();
        self.code.jump(done);
        self.code.bind(label);
        emit(self);
        self.code.bind(done);
    }

    /// Applies the links, jumping to `absent` if an optional one finds nothing.
    pub(super) fn links(
        &mut self,
        base: &'a Expr<'a>,
        links: &'a [Link<'a>],
        absent: Label,
        is_called: bool,
        dest: Dest,
    ) -> Callee {
        let mark = self.code.mark();
        let called_after = |index: usize| links.get(index + 1).map_or(is_called, is_call);
        let dest_of = |index: usize| if index + 1 == links.len() { dest } else { Dest::Any };
        let Some(first) = links.first() else { return self.value(base).into() };
        let special = match first.kind {
            LinkKind::Call(arguments) if self.source.is_builtin() => self.intrinsic(base, arguments, dest_of(0)),
            LinkKind::Member(_) if !called_after(0) => self.read_from_frame(base, first, dest_of(0)),
            _ => None,
        };
        let mut current = match special {
            Some(value) => value.into(),
            None if is_call(first) => self.callee(base),
            None => self.value(base).into(),
        };
        for (index, link) in links.iter().enumerate().skip(special.is_some().into()) {
            if link.optional {
                self.code.jump_if_test(Predicate::Nullish, current.value, true, absent);
            }
            let LinkKind::Member(key) = link.kind else {
                current = self.call_link(current, base, &links[..=index], mark, dest_of(index)).into();
                continue;
            };
            let reference = self.member_reference(current.value, key, None, link.span.start);
            current = match reference {
                Reference::Member { object, .. } | Reference::Private { object, .. } if called_after(index) => {
                    Callee { value: self.load(&reference, Dest::Any), this: Some(object) }
                }
                Reference::Member { object, key, position } => {
                    let dst = self.result(mark, dest_of(index));
                    self.code.at(position);
                    self.code.get(dst, object, key, Access::Get);
                    Src::from(dst).into()
                }
                _ => self.load(&reference, dest_of(index)).into(),
            };
        }
        current
    }

    fn callee(&mut self, expr: &'a Expr<'a>) -> Callee {
        match expr.kind {
            _ if self.should_skip() => self.code.undefined().into(),
            ExprKind::Identifier(reference) => self.named_callee(reference, expr.span.start),
            ExprKind::SuperMember(member) => {
                let reference = self.super_reference(member, None, expr.span.start);
                let this = if let Reference::Super { this, .. } = reference { Some(this) } else { None };
                Callee { value: self.load(&reference, Dest::Any), this }
            }
            ExprKind::Chain { base, links } => {
                let absent = self.code.label();
                let (value, this) = (self.code.temporary(), self.code.temporary());
                let found = self.links(base, links, absent, true, Dest::Any);
                let receiver = found.this.unwrap_or_else(|| self.code.undefined());
                self.code.copy(value, found.value);
                self.code.copy(this, receiver);
                self.otherwise(absent, |generator| {
                    [value, this].into_iter().for_each(|reg| generator.code.set_undefined(reg))
                });
                Callee { value: value.into(), this: Some(this.into()) }
            }
            _ => self.value(expr).into(),
        }
    }

    fn named_callee(&mut self, reference: Ref, start: u32) -> Callee {
        self.code.at(start);
        let variable = self.scopes.resolve(reference);
        if variable.dynamic.is_empty() {
            return self.load_static(&variable, Access::Get, Dest::Any).into();
        }
        let this = self.code.temporary();
        let holder = self.find_holder(&variable, Some(this));
        Callee { value: self.load_dynamic(holder, &variable, Access::Get, Dest::Any), this: Some(this.into()) }
    }

    /// Makes the call that `links` end with.
    fn call_link(&mut self, callee: Callee, base: &Expr<'a>, links: &'a [Link<'a>], mark: Mark, dest: Dest) -> Src {
        let (link, earlier) = links.split_last().expect("the call is a link");
        let at = match (earlier.last(), base.kind) {
            (Some(Link { kind: LinkKind::Member(MemberKey::Named(_) | MemberKey::Private(_)), span, .. }), _) => {
                span.start
            }
            (None, ExprKind::Identifier(_)) => base.span.start,
            _ => link.span.start,
        };
        let position =
            Position { at, subject: base.span.start..earlier.last().map_or(base.span.end, |link| link.span.end) };
        let (value, this, passed) = match link.kind {
            LinkKind::Call(arguments) => {
                let (value, this) = self.keep_callee(callee, arguments.iter().map(|argument| argument.value));
                if let Some((receiver, object)) = earlier.last().and_then(|method| self.forwarded(method, arguments)) {
                    let receiver = self.value(receiver);
                    let dst = self.target(dest);
                    self.code.at_subject(position.at, position.subject);
                    self.forward(dst, value, this, receiver, object);
                    return dst.into();
                }
                (value, this, self.pass(arguments))
            }
            LinkKind::TaggedTemplate { strings, substitutions } => {
                let (value, this) = self.keep_callee(callee, substitutions.iter().copied());
                let arguments: Vec<_> = substitutions.iter().map(|&value| Argument { value, spread: false }).collect();
                let mut values = Values::from([self.template_object(strings)]);
                self.values(&arguments, &mut values);
                (value, this, Passed::List(values))
            }
            LinkKind::Member(_) => unreachable!("the link is a call"),
        };
        let dst = self.result(mark, dest);
        self.code.at_subject(position.at, position.subject);
        self.call(dst, value, this, &passed);
        dst.into()
    }

    fn keep_callee(&mut self, callee: Callee, arguments: impl Iterator<Item = &'a Expr<'a>> + Clone) -> (Src, Src) {
        let this = callee.this.unwrap_or_else(|| self.code.undefined());
        (self.keep(callee.value, arguments.clone()), self.keep(this, arguments))
    }

    fn pass(&mut self, arguments: &[Argument<'a>]) -> Passed {
        if let [Argument { value, spread: true }] = arguments {
            let (mark, iterable) = (self.code.mark(), self.value(value));
            self.code.at_subject(value.span.start, value.span.start..value.span.end);
            return Passed::Array(self.runtime(mark, Dest::Any, RuntimeFunction::SpreadArguments, &[iterable]));
        }
        if arguments.len() > MAX_LIST_LENGTH || arguments.iter().any(|argument| argument.spread) {
            return Passed::Array(self.array(arguments, Dest::Any));
        }
        let mut values = Values::new();
        self.values(arguments, &mut values);
        Passed::List(values)
    }

    fn call(&mut self, dst: Reg, callee: Src, this: Src, passed: &Passed) {
        match passed {
            Passed::List(values) => self.code.call(dst, callee, this, values),
            Passed::Array(array) => self.code.runtime(dst, RuntimeFunction::CallSpread, &[callee, this, *array]),
        }
    }

    fn construct(&mut self, dst: Reg, callee: Src, new_target: Src, passed: &Passed) {
        match passed {
            Passed::List(values) => {
                let (arguments, site) = (self.code.list(values), self.code.site());
                self.code.emit(Instruction::Construct { dst, callee, new_target, arguments, site });
            }
            Passed::Array(array) => {
                self.code.runtime(dst, RuntimeFunction::ConstructSpread, &[callee, new_target, *array])
            }
        }
    }

    pub(super) fn new_expression(
        &mut self,
        callee: &'a Expr<'a>,
        arguments: &'a [Argument<'a>],
        start: u32,
        dest: Dest,
    ) -> Src {
        let mark = self.code.mark();
        let constructor = self.value(callee);
        let constructor = self.keep(constructor, arguments.iter().map(|argument| argument.value));
        let passed = self.pass(arguments);
        let dst = self.result(mark, dest);
        self.code.at_subject(start, callee.span.start..callee.span.end);
        self.construct(dst, constructor, constructor, &passed);
        dst.into()
    }

    /// <https://tc39.es/ecma262/#sec-super-keyword-runtime-semantics-evaluation>
    pub(super) fn super_call(&mut self, call: &'a SuperCall<'a>, start: u32, dest: Dest) -> Src {
        let instance = self.scratch(dest);
        let mark = self.code.mark();
        let new_target = self.synthetic(call.new_target);
        let function = self.synthetic(call.active_function);
        let parent = self.code.runtime_value(RuntimeFunction::GetPrototype, &[function]);
        let passed = self.pass(call.arguments);
        self.code.at_subject(start, start..start + "super".len() as u32);
        self.construct(instance, parent, new_target, &passed);
        self.code.release(mark);

        let this = self.scopes.resolve(call.this);
        let home = self.home(&this).expect("`this` is no global");
        let earlier = self.read(home, false, Dest::Any);
        self.code.raise_if(Predicate::Hole, earlier, false, Fault::SuperCalledTwice, None);
        self.write(home, instance.into());
        self.note_initialized(&this);
        self.initialize_fields(call.field_initializer, instance.into());
        self.code.release(mark);
        instance.into()
    }

    pub(super) fn eval_call(
        &mut self,
        callee: Ref,
        arguments: &'a [Argument<'a>],
        site: EvalId,
        start: u32,
        dest: Dest,
    ) -> Src {
        let dst = self.target(dest);
        let callee = self.named_callee(callee, start);
        let (callee, this) = self.keep_callee(callee, arguments.iter().map(|argument| argument.value));
        let passed = self.pass(arguments);
        self.code.at_subject(start, start..start + "eval".len() as u32);
        let ordinary = self.code.label();
        let is_eval = self.code.runtime_value(RuntimeFunction::IsEval, &[callee]);
        self.code.jump_if(is_eval, false, ordinary);
        let text = match &passed {
            Passed::List(values) => values.first().copied().unwrap_or_else(|| self.code.undefined()),
            Passed::Array(array) => {
                let (text, first) = (self.code.temporary(), self.code.int(0));
                self.code.get(text, *array, Key::Computed(first), Access::Get);
                text.into()
            }
        };
        let index = self.code.int(self.eval_sites.len() as i32);
        self.eval_sites.push(self.scopes.eval_site(site));
        let scope = self.current_scope(Dest::Any);
        self.code.runtime(dst, RuntimeFunction::DirectEval, &[Reg::CALLEE.into(), index, scope, text]);
        self.otherwise(ordinary, |generator| generator.call(dst, callee, this, &passed));
        dst.into()
    }

    /// See [`compile_builtin`](crate::compile_builtin).
    fn intrinsic(&mut self, callee: &Expr<'a>, arguments: &[Argument<'a>], dest: Dest) -> Option<Src> {
        let ExprKind::Identifier(reference) = callee.kind else { return None };
        let name = self.names.bytes(self.scopes.name(reference)).strip_prefix(b"$")?;
        let (mark, mut values) = (self.code.mark(), Values::new());
        self.values(arguments, &mut values);
        let dst = self.result(mark, dest);
        self.code.at(callee.span.start);
        let test = |predicate, value| Instruction::Test { dst, predicate, value, when: true };
        match (name, values.as_slice()) {
            (b"call", &[function, this, ref arguments @ ..]) => self.code.call(dst, function, this, arguments),
            (b"isCallable", &[value]) => self.code.emit(test(Predicate::Callable, value)),
            (b"isObject", &[value]) => self.code.emit(test(Predicate::Object, value)),
            (b"define", &[object, key, value]) => {
                self.code.set(object, Key::Computed(key), value, Access::Define);
                return Some(self.code.undefined());
            }
            _ => {
                let index = RuntimeFunction::NAMES.iter().position(|known| known.as_bytes() == name);
                self.code.runtime(
                    dst,
                    RuntimeFunction::ALL[index.expect("a builtin names only intrinsics with `$`")],
                    &values,
                );
            }
        }
        Some(dst.into())
    }
}
