//! References, and the operators that write to them.

use propfan_syntax::ast::{self, AssignOp, Expr, ExprKind, LogicalOp, MemberKey, SuperMember, Target, TargetKind};
use propfan_syntax::{Ref, Resolution};

use super::functions::Naming;
use super::operators::arithmetic;
use super::variables::Binding;
use super::{Dest, Generator};
use crate::builder::Key;
use crate::{Access, Fault, Instruction, Predicate, Reg, RuntimeFunction, Src, UnaryOp};

/// A place to read or write, with its parts evaluated.
pub enum Reference<'a> {
    /// `holder` is there if the name is looked up at run time.
    Variable {
        variable: Resolution,
        holder: Option<Reg>,
        position: u32,
    },
    Member {
        object: Src,
        key: Key,
        position: u32,
    },
    Private {
        object: Src,
        name: Ref,
        position: u32,
    },
    Super {
        object: Src,
        this: Src,
        key: Key,
        position: u32,
    },
    Pattern(&'a Target<'a>),
    /// A call, which has thrown already.
    Invalid,
}

impl<'a> Generator<'_, 'a> {
    /// Evaluates a target. `later` is evaluated before the reference is last used.
    pub(super) fn reference(&mut self, target: &'a Target<'a>, later: Option<&'a Expr<'a>>) -> Reference<'a> {
        let start = target.span.start;
        match target.kind {
            TargetKind::Identifier { reference, .. } => {
                let variable = self.scopes.resolve(reference);
                let holder = (!variable.dynamic.is_empty()).then(|| self.find_holder(&variable, None));
                Reference::Variable { variable, holder, position: start }
            }
            TargetKind::Member { object, key, position } => {
                let object = self.value(object);
                self.member_reference(object, key, later, position)
            }
            TargetKind::SuperMember(member) => self.super_reference(member, later, start),
            TargetKind::Call(call) => {
                self.effect(call);
                self.code.at(start);
                self.code.raise(Fault::AssignToCall, None);
                Reference::Invalid
            }
            TargetKind::Array { .. } | TargetKind::Object { .. } => Reference::Pattern(target),
        }
    }

    pub(super) fn named_variable(&self, target: &Target<'_>) -> Option<Resolution> {
        let TargetKind::Identifier { reference, .. } = target.kind else { return None };
        Some(self.scopes.resolve(reference))
    }

    pub(super) fn member_reference(
        &mut self,
        object: Src,
        key: MemberKey<'a>,
        later: Option<&'a Expr<'a>>,
        position: u32,
    ) -> Reference<'a> {
        if let MemberKey::Private(name) = key {
            return Reference::Private { object: self.keep(object, later), name, position };
        }
        let (object, key) = self.object_and_key(object, key, later);
        Reference::Member { object, key, position }
    }

    pub(super) fn object_and_key(
        &mut self,
        object: Src,
        key: MemberKey<'a>,
        later: Option<&'a Expr<'a>>,
    ) -> (Src, Key) {
        match key {
            MemberKey::Named(name) => (self.keep(object, later), Key::Named(self.name_index(name))),
            MemberKey::Computed(&Expr { kind: ExprKind::String(name), .. }) => {
                (self.keep(object, later), self.named_key(name))
            }
            MemberKey::Computed(key) => {
                let object = self.keep(object, [key].into_iter().chain(later));
                let key = self.value(key);
                (object, Key::Computed(self.keep(key, later)))
            }
            MemberKey::Private(_) => unreachable!("a private name cannot be deleted or follow `super`"),
        }
    }

    pub(super) fn super_reference(
        &mut self,
        member: &SuperMember<'a>,
        later: Option<&'a Expr<'a>>,
        position: u32,
    ) -> Reference<'a> {
        self.code.at(position);
        let this = self.synthetic(member.this);
        let (this, key) = self.object_and_key(this, member.key, later);
        let mark = self.code.mark();
        let home = self.synthetic(member.home_object);
        let object = self.runtime(mark, Dest::Any, RuntimeFunction::GetPrototype, &[home]);
        Reference::Super { object, this, key, position }
    }

    /// A reference that is both read and written, whose key must be converted only once.
    fn reused_reference(&mut self, target: &'a Target<'a>, later: Option<&'a Expr<'a>>) -> Reference<'a> {
        let mut reference = self.reference(target, later);
        let is_primitive =
            matches!(target.kind, TargetKind::Member { key: MemberKey::Computed(key), .. } if is_primitive(key));
        if let Reference::Member { object, key: Key::Computed(key), position }
        | Reference::Super { object, key: Key::Computed(key), position, .. } = &mut reference
            && !is_primitive
        {
            let (converted, done) = (self.code.temporary(), self.code.label());
            self.code.copy(converted, *key);
            self.code.jump_if_test(Predicate::Object, converted, false, done);
            self.code.at(*position);
            self.code.runtime(converted, RuntimeFunction::ToElementKey, &[*object, converted.into()]);
            self.code.bind(done);
            *key = converted.into();
        }
        reference
    }

    pub(super) fn load(&mut self, reference: &Reference<'a>, dest: Dest) -> Src {
        self.locate(reference);
        match *reference {
            Reference::Variable { ref variable, holder: None, .. } => self.load_static(variable, Access::Get, dest),
            Reference::Variable { ref variable, holder: Some(holder), .. } => {
                self.load_dynamic(holder, variable, Access::Get, dest)
            }
            Reference::Member { object, key, .. } => {
                let dst = self.target(dest);
                self.code.get(dst, object, key, Access::Get);
                dst.into()
            }
            Reference::Private { object, name, .. } => self.load_private(object, name, dest),
            Reference::Super { object, this, key: Key::Named(name), .. } => {
                let cache = self.code.cache(Access::Get, Some(name));
                self.produce(dest, |dst| Instruction::GetSuper { dst, object, receiver: this, cache })
            }
            Reference::Super { object, this, key: Key::Computed(key), .. } => {
                self.runtime(self.code.mark(), dest, RuntimeFunction::GetSuperKeyed, &[object, key, this])
            }
            Reference::Pattern(_) | Reference::Invalid => self.code.undefined(),
        }
    }

    pub(super) fn store(&mut self, reference: &Reference<'a>, binding: Binding, value: Src) {
        self.locate(reference);
        match *reference {
            Reference::Variable { ref variable, holder: None, .. } => self.store_static(variable, binding, value),
            Reference::Variable { ref variable, holder: Some(holder), .. } => {
                self.store_dynamic(holder, variable, value)
            }
            Reference::Member { object, key, .. } => self.code.set(object, key, value, self.set_access()),
            Reference::Private { object, name, .. } => self.store_private(object, name, value),
            Reference::Super { object, this, key, .. } => {
                let function = if self.strict { RuntimeFunction::SetSuperStrict } else { RuntimeFunction::SetSuper };
                self.code.runtime_effect(function, &[object, key.value(), value, this]);
            }
            Reference::Pattern(pattern) => {
                let value = self.snapshot(value);
                self.destructure(pattern, binding, value, pattern.span.start..pattern.span.start);
            }
            Reference::Invalid => {}
        }
    }

    fn locate(&mut self, reference: &Reference<'a>) {
        use Reference::*;
        if let Variable { position, .. } | Member { position, .. } | Private { position, .. } | Super { position, .. } =
            *reference
        {
            self.code.at(position);
        }
    }

    /// Where to compute a value that is about to be stored.
    pub(super) fn dest_for(&self, reference: &Reference<'a>, binding: Binding) -> Dest {
        match reference {
            Reference::Variable { variable, .. } => self.variable_dest(variable, binding),
            _ => Dest::Any,
        }
    }

    pub(super) fn naming_for(&self, target: &Target<'_>) -> Naming {
        match target.kind {
            TargetKind::Identifier { reference, parenthesized: false } => Naming::Static(self.scopes.name(reference)),
            _ => Naming::None,
        }
    }

    /// `target = expr`, in an expression or a declaration.
    pub(super) fn assign(&mut self, target: &'a Target<'a>, binding: Binding, expr: &'a Expr<'a>) -> Src {
        let reference = self.reference(target, Some(expr));
        let mut value = self.named_expression(expr, self.naming_for(target), self.dest_for(&reference, binding));
        if let Reference::Pattern(pattern) = reference {
            value = self.snapshot(value);
            self.destructure(pattern, binding, value, expr.span.start..expr.span.end);
        } else {
            self.store(&reference, binding, value);
        }
        value
    }

    pub(super) fn assignment(&mut self, op: AssignOp, target: &'a Target<'a>, value: &'a Expr<'a>, dest: Dest) -> Src {
        match op {
            AssignOp::Assign => self.assign(target, Binding::Assign, value),
            AssignOp::Binary(op) => self.compound_assignment(op, target, value),
            AssignOp::Logical(op) => self.logical_assignment(op, target, value, dest),
        }
    }

    fn compound_assignment(&mut self, op: ast::BinaryOp, target: &'a Target<'a>, value: &'a Expr<'a>) -> Src {
        let reference = self.reused_reference(target, Some(value));
        let mark = self.code.mark();
        let lhs = self.load(&reference, Dest::Any);
        let lhs = self.keep(lhs, [value]);
        let rhs = self.value(value);
        let dst = self.result(mark, self.dest_for(&reference, Binding::Assign));
        self.code.at(value.span.start);
        self.code.binary(dst, arithmetic(op).expect("only arithmetic combines with `=`"), lhs, rhs);
        self.store(&reference, Binding::Assign, dst.into());
        dst.into()
    }

    fn logical_assignment(&mut self, op: LogicalOp, target: &'a Target<'a>, value: &'a Expr<'a>, dest: Dest) -> Src {
        let (result, done) = (self.scratch(dest), self.code.label());
        let reference = self.reused_reference(target, Some(value));
        let old = self.load(&reference, Dest::Scratch(result));
        if dest != Dest::Discard {
            self.code.copy(result, old);
        }
        self.short_circuit(op, old, done);
        self.named_expression_to(value, self.naming_for(target), Dest::Scratch(result));
        self.store(&reference, Binding::Assign, result.into());
        self.code.bind(done);
        result.into()
    }

    pub(super) fn update(&mut self, target: &'a Target<'a>, increment: bool, prefix: bool, dest: Dest) -> Src {
        let kept = (!prefix && dest != Dest::Discard).then(|| self.scratch(dest));
        let start = self.code.mark();
        let reference = self.reused_reference(target, None);
        let mark = self.code.mark();
        let mut old = self.load(&reference, Dest::Any);
        if let Some(kept) = kept {
            self.code.unary(kept, UnaryOp::ToNumeric, old);
            old = kept.into();
        }
        let new = self.result(mark, self.dest_for(&reference, Binding::Assign));
        self.code.unary(new, if increment { UnaryOp::Increment } else { UnaryOp::Decrement }, old);
        self.store(&reference, Binding::Assign, new.into());
        kept.inspect(|_| self.code.release(start)).unwrap_or(new).into()
    }
}

/// Whether the form of an expression shows that its value is no object.
fn is_primitive(expr: &Expr<'_>) -> bool {
    use ExprKind::*;
    matches!(expr.kind, Number(_) | String(_) | Template { .. } | Unary { .. } | Update { .. } | Binary { .. })
}
