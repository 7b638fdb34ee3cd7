//! The dispatch on expressions, and those that only choose between others.

use propfan_syntax::ast::{self, Branch, Expr, ExprKind, LogicalOp};

use super::functions::Naming;
use super::{Dest, Generator};
use crate::builder::Mark;
use crate::{Access, Label, MethodRole, Predicate, Reg, RuntimeFunction, Src};

impl<'a> Generator<'_, 'a> {
    pub(super) fn value(&mut self, expr: &'a Expr<'a>) -> Src {
        self.expression(expr, Dest::Any)
    }

    pub(super) fn effect(&mut self, expr: &'a Expr<'a>) {
        let mark = self.code.mark();
        if self.literal(expr).is_none() {
            self.expression(expr, Dest::Discard);
        }
        self.code.release(mark);
    }

    /// Leaves the value in the register that `dest` names, if any, and no temporary taken.
    pub(super) fn expression_to(&mut self, expr: &'a Expr<'a>, dest: Dest) {
        self.named_expression_to(expr, Naming::None, dest);
    }

    pub(super) fn named_expression_to(&mut self, expr: &'a Expr<'a>, naming: Naming, dest: Dest) {
        let (Dest::Scratch(reg) | Dest::Final(reg)) = dest else { return self.effect(expr) };
        let mark = self.code.mark();
        let value = self.named_expression(expr, naming, dest);
        self.code.copy(reg, value);
        self.code.release(mark);
    }

    pub(super) fn expression(&mut self, expr: &'a Expr<'a>, dest: Dest) -> Src {
        if self.should_skip() {
            return self.code.undefined();
        }
        let start = expr.span.start;
        match expr.kind {
            ExprKind::Null => self.code.null(),
            ExprKind::Boolean(value) => self.code.boolean(value),
            ExprKind::Number(value) => self.code.number(value),
            ExprKind::String(name) => self.string(name),
            ExprKind::BigInt { digits, radix } => self.big_int(digits, radix),
            ExprKind::RegExp { pattern, flags } => self.regexp(pattern, flags, dest),
            ExprKind::Template { head, parts } => self.template(head, parts, dest),
            ExprKind::Identifier(reference) => {
                self.code.at(start);
                self.variable(reference, Access::Get, dest)
            }
            ExprKind::This(reference) | ExprKind::NewTarget(reference) => {
                self.code.at(start);
                self.load_static(&self.scopes.resolve(reference), Access::Get, dest)
            }
            ExprKind::ImportMeta => {
                self.runtime(self.code.mark(), dest, RuntimeFunction::ImportMeta, &[Reg::CALLEE.into()])
            }
            ExprKind::ImportCall { specifier, options } => self.import_call(specifier, options, start, dest),
            ExprKind::Array(elements) => self.placed(start, |this| this.array_literal(elements, dest)),
            ExprKind::Object(properties) => self.placed(start, |this| this.object_literal(properties, dest)),
            ExprKind::Function(function) => {
                self.placed(start, |this| this.closure(function, Naming::None, MethodRole::Method, dest))
            }
            ExprKind::Class(class) => self.class(class, Naming::None, dest),
            ExprKind::Chain { base, links } => self.chain(base, links, dest),
            ExprKind::SuperMember(member) => {
                let reference = self.super_reference(member, None, start);
                self.load(&reference, dest)
            }
            ExprKind::SuperCall(call) => self.super_call(call, start, dest),
            ExprKind::Eval { callee, arguments, site } => self.eval_call(callee, arguments, site, start, dest),
            ExprKind::New { callee, arguments } => self.new_expression(callee, arguments, start, dest),
            ExprKind::Unary { op, operand } => match self.literal(expr) {
                Some(literal) => self.constant(literal),
                None => self.unary(op, operand, start, dest),
            },
            ExprKind::Update { increment, prefix, target } => self.update(target, increment, prefix, dest),
            ExprKind::Binary { first, rest } => self.binary(first, rest, dest),
            ExprKind::Logical { op, operands } => self.logical(op, operands, dest),
            ExprKind::PrivateIn { name, object } => self.private_in(name, object, start, dest),
            ExprKind::Conditional { branches, otherwise } => self.conditional(branches, otherwise, dest),
            ExprKind::Assign { op, target, value } => self.assignment(op, target, value, dest),
            ExprKind::Sequence(items) => {
                let last = self.all_but_last(items);
                self.expression(last, dest)
            }
            ExprKind::Await(operand) => self.await_expression(operand, start, dest),
            ExprKind::Yield(operand) => self.yield_expression(operand, start, dest),
            ExprKind::YieldAll(operand) => self.yield_all(operand, dest),
        }
    }

    /// Calls a runtime function as the last step of an expression, whose temporaries began at `inputs`.
    pub(super) fn runtime(&mut self, inputs: Mark, dest: Dest, function: RuntimeFunction, arguments: &[Src]) -> Src {
        let dst = self.result(inputs, dest);
        self.code.runtime(dst, function, arguments);
        dst.into()
    }

    /// Evaluates the start of a comma expression.
    fn all_but_last(&mut self, items: &[&'a Expr<'a>]) -> &'a Expr<'a> {
        let (last, others) = items.split_last().expect("a sequence is not empty");
        others.iter().for_each(|item| self.effect(item));
        last
    }

    fn import_call(&mut self, specifier: &'a Expr<'a>, options: Option<&'a Expr<'a>>, start: u32, dest: Dest) -> Src {
        let mark = self.code.mark();
        let specifier = self.value(specifier);
        let specifier = self.keep(specifier, options);
        let options = self.value_or_undefined(options);
        self.code.at(start);
        self.runtime(mark, dest, RuntimeFunction::Import, &[Reg::CALLEE.into(), specifier, options])
    }

    pub(super) fn value_or_undefined(&mut self, expr: Option<&'a Expr<'a>>) -> Src {
        match expr {
            Some(expr) => self.value(expr),
            None => self.code.undefined(),
        }
    }

    /// Jumps if `value` decides the result of the operator.
    pub(super) fn short_circuit(&mut self, op: LogicalOp, value: Src, target: Label) {
        match op {
            LogicalOp::And => self.code.jump_if(value, false, target),
            LogicalOp::Or => self.code.jump_if(value, true, target),
            LogicalOp::Coalesce => self.code.jump_if_test(Predicate::Nullish, value, false, target),
        }
    }

    fn logical(&mut self, op: LogicalOp, operands: &[&'a Expr<'a>], dest: Dest) -> Src {
        let (last, others) = operands.split_last().expect("a logical expression has operands");
        let done = self.code.label();
        let result = self.scratch(dest);
        for operand in others {
            if dest == Dest::Discard && op != LogicalOp::Coalesce {
                self.branch(operand, op == LogicalOp::Or, done);
            } else {
                self.expression_to(operand, Dest::Scratch(result));
                self.short_circuit(op, result.into(), done);
            }
        }
        self.expression_to(last, if dest == Dest::Discard { dest } else { Dest::Scratch(result) });
        self.code.bind(done);
        result.into()
    }

    fn conditional(&mut self, branches: &[Branch<'a, Expr<'a>>], otherwise: &'a Expr<'a>, dest: Dest) -> Src {
        let result = self.target(dest);
        let dest = if dest == Dest::Any { Dest::Scratch(result) } else { dest };
        let done = self.code.label();
        for branch in branches {
            let next = self.code.label();
            self.branch(branch.test, false, next);
            self.expression_to(branch.then, dest);
            self.code.jump(done);
            self.code.bind(next);
        }
        self.expression_to(otherwise, dest);
        self.code.bind(done);
        result.into()
    }

    /// Jumps to `target` if the truthiness of the expression is `when`.
    pub(super) fn branch(&mut self, expr: &'a Expr<'a>, when: bool, target: Label) {
        if self.should_skip() {
            return;
        }
        let mark = self.code.mark();
        match expr.kind {
            ExprKind::Unary { op: ast::UnaryOp::Not, operand } => self.branch(operand, !when, target),
            ExprKind::Logical { op: op @ (LogicalOp::And | LogicalOp::Or), operands: [others @ .., last] } => {
                let (decisive, skip) = (op == LogicalOp::Or, self.code.label());
                for operand in others {
                    self.branch(operand, decisive, if decisive == when { target } else { skip });
                }
                self.branch(last, when, target);
                self.code.bind(skip);
            }
            ExprKind::Sequence(items) => {
                let last = self.all_but_last(items);
                self.branch(last, when, target);
            }
            ExprKind::Binary { first, rest } => self.branch_on_binary(first, rest, when, target),
            _ => {
                let value = self.value(expr);
                self.code.jump_if(value, when, target);
            }
        }
        self.code.release(mark);
    }
}
