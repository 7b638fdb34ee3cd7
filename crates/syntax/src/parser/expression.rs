//! Operators, from the comma down to the unary ones.

use super::context::Await;
use super::pattern::TargetUse;
use super::{Builder, ExprNode, Parse, Parser, Reading};
use crate::ast::{AssignOp, BinaryOp, BinaryStep, Branch, ExprKind, LogicalOp, UnaryOp};
use crate::scanner::{Kind, RELATIONAL};

/// Whether `in` is an operator. It is not in the head of a `for`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) enum In {
    Allowed,
    Forbidden,
}

/// As much of an expression's form as the early errors need.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Other,
    Identifier,
    ParenthesizedIdentifier,
    Member,
    PrivateMember,
    /// Ends an optional chain.
    OptionalPrivateMember,
    Call,
    /// An array or object literal, not in parentheses.
    Literal,
    /// A unary operator, not in parentheses.
    Unary,
    /// Parentheses that only an arrow's parameters can fill. Their contents are not consumed.
    Parameters,
    /// The test of a conditional that is the `else` part of another. The `?` is not consumed.
    Condition,
}

impl Shape {
    pub fn is_identifier(self) -> bool {
        matches!(self, Self::Identifier | Self::ParenthesizedIdentifier)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Operand<'a, B: Builder> {
    pub node: ExprNode<'a, B>,
    pub shape: Shape,
}

impl<'a, B: Builder> Operand<'a, B> {
    #[inline]
    pub fn other(node: ExprNode<'a, B>) -> Self {
        Self { node, shape: Shape::Other }
    }
}

impl<'a> Parser<'a, '_> {
    /// <https://tc39.es/ecma262/#prod-Expression>
    #[inline]
    pub(super) fn expression<B: Builder>(&mut self, b: B, allow_in: In) -> Parse<Operand<'a, B>> {
        let start = self.position();
        let first = self.assignment(b, allow_in)?;
        if self.at(Kind::Comma) { self.sequence(b, start, first, allow_in, false) } else { Ok(first) }
    }

    fn sequence<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        first: Operand<'a, B>,
        allow_in: In,
        may_be_parameters: bool,
    ) -> Parse<Operand<'a, B>> {
        let mut operands = self.list();
        operands.add(b, first.node);
        while self.eat(Kind::Comma) {
            if may_be_parameters && self.at_parameters_only() {
                return Ok(Operand { shape: Shape::Parameters, ..first });
            }
            operands.add(b, self.assignment(b, allow_in)?.node);
        }
        Ok(Operand::other(self.expr(b, start, |_| ExprKind::Sequence(operands.finish()))))
    }

    fn at_parameters_only(&self) -> bool {
        self.at(Kind::Ellipsis) || self.at(Kind::RightParen) && self.scanner.peek().kind == Kind::Arrow
    }

    /// An expression in parentheses.
    pub(super) fn group<B: Builder>(&mut self, b: B, may_be_parameters: bool) -> Parse<Operand<'a, B>> {
        self.advance();
        let start = self.position();
        if may_be_parameters && self.at_parameters_only() {
            return Ok(Operand { node: self.expr(b, start, |_| ExprKind::Null), shape: Shape::Parameters });
        }
        self.eager_position = start;
        let mut inner = self.assignment(b, In::Allowed)?;
        if self.at(Kind::Comma) {
            inner = self.sequence(b, start, inner, In::Allowed, may_be_parameters)?;
        }
        let shape = match inner.shape {
            Shape::Parameters => return Ok(inner),
            Shape::Identifier => Shape::ParenthesizedIdentifier,
            Shape::Literal | Shape::Unary => Shape::Other,
            shape => shape,
        };
        self.expect(Kind::RightParen)?;
        Ok(Operand { shape, ..inner })
    }

    /// An assignment expression where `in` is allowed and the shape does not matter.
    #[inline]
    pub(super) fn value<B: Builder>(&mut self, b: B) -> Parse<ExprNode<'a, B>> {
        Ok(self.assignment(b, In::Allowed)?.node)
    }

    /// <https://tc39.es/ecma262/#prod-AssignmentExpression>
    pub(super) fn assignment<B: Builder>(&mut self, b: B, allow_in: In) -> Parse<Operand<'a, B>> {
        self.check_stack()?;
        let start = self.position();
        let left = match self.kind() {
            Kind::LeftParen => return self.group_or_arrow(b, allow_in),
            Kind::LeftBracket | Kind::LeftBrace => return self.literal_or_destructuring(b, allow_in),
            Kind::Yield if self.cx.yield_is_operator => return self.yield_expression(b, allow_in),
            Kind::Async if self.at_async_arrow(b)? => return self.arrow(b, true, allow_in),
            _ => self.binary_operand(b, 0, allow_in)?,
        };
        if self.at(Kind::Arrow) && left.shape == Shape::Identifier {
            self.binder.retract_last();
            self.scanner.seek(start);
            return self.arrow(b, false, allow_in);
        }
        self.after_operand(b, start, left, allow_in)
    }

    #[inline(never)]
    fn group_or_arrow<B: Builder>(&mut self, b: B, allow_in: In) -> Parse<Operand<'a, B>> {
        if self.reading() != Some(Reading::Arrow) {
            let (checkpoint, eager_position) = (self.checkpoint(), self.eager_position);
            let group = self.group(b, true)?;
            if group.shape != Shape::Parameters && !self.at(Kind::Arrow) {
                return self.after_primary(b, checkpoint.position, group, allow_in);
            }
            self.reread(&checkpoint, Reading::Arrow);
            self.eager_position = eager_position;
        }
        self.arrow(b, false, allow_in)
    }

    #[inline(never)]
    fn literal_or_destructuring<B: Builder>(&mut self, b: B, allow_in: In) -> Parse<Operand<'a, B>> {
        let start = self.position();
        if self.reading() != Some(Reading::Pattern) {
            let checkpoint = self.checkpoint();
            let literal = self.primary(b)?;
            if !self.at(Kind::Assign) {
                return self.after_primary(b, start, literal, allow_in);
            }
            self.reread(&checkpoint, Reading::Pattern);
        }
        let target = self.assignment_pattern(b)?;
        self.expect(Kind::Assign)?;
        let value = self.assignment(b, allow_in)?.node;
        let op = AssignOp::Assign;
        Ok(Operand::other(self.expr(b, start, |t| ExprKind::Assign { op, target: t.get(target), value: t.get(value) })))
    }

    #[inline(never)]
    fn at_async_arrow<B: Builder>(&mut self, b: B) -> Parse<bool> {
        if self.peek_on_line() != Some(Kind::LeftParen) {
            return Ok(self.peek_on_line().is_some_and(Kind::is_identifier));
        }
        if self.reading().is_none() {
            let checkpoint = self.checkpoint();
            self.advance();
            self.arguments(b)?;
            self.reread(&checkpoint, if self.at(Kind::Arrow) { Reading::Arrow } else { Reading::Call });
        }
        Ok(self.reading() == Some(Reading::Arrow))
    }

    #[inline(never)]
    fn yield_expression<B: Builder>(&mut self, b: B, allow_in: In) -> Parse<Operand<'a, B>> {
        let start = self.position();
        self.suspension_keyword()?;
        let ends = matches!(self.kind(), Kind::RightParen | Kind::RightBracket | Kind::Comma | Kind::Colon | Kind::In);
        if ends || self.at_statement_end() {
            return Ok(Operand::other(self.expr(b, start, |_| ExprKind::Yield(None))));
        }
        let delegates = self.eat(Kind::Mul);
        let value = self.assignment(b, allow_in)?.node;
        Ok(Operand::other(self.expr(b, start, |t| {
            if delegates { ExprKind::YieldAll(t.get(value)) } else { ExprKind::Yield(Some(t.get(value))) }
        })))
    }

    /// The rest of an assignment expression that starts with a primary expression.
    fn after_primary<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        primary: Operand<'a, B>,
        allow_in: In,
    ) -> Parse<Operand<'a, B>> {
        let chain = self.chain(b, start, primary, true)?;
        let left = self.postfix(b, start, chain)?;
        self.after_operand(b, start, left, allow_in)
    }

    /// The rest of an assignment expression that starts with a unary expression.
    #[inline]
    fn after_operand<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        left: Operand<'a, B>,
        allow_in: In,
    ) -> Parse<Operand<'a, B>> {
        if self.kind().is_infix() { self.operators(b, start, left, allow_in) } else { Ok(left) }
    }

    fn operators<B: Builder>(&mut self, b: B, start: u32, left: Operand<'a, B>, allow_in: In) -> Parse<Operand<'a, B>> {
        let left = self.short_circuit(b, start, left, allow_in)?;
        match self.kind() {
            Kind::Question if start == self.else_position => Ok(Operand { shape: Shape::Condition, ..left }),
            Kind::Question => self.conditional(b, start, left, allow_in),
            _ => self.assign_to(b, start, left, allow_in),
        }
    }

    /// The assignment to `left`, if an assignment operator follows.
    fn assign_to<B: Builder>(&mut self, b: B, start: u32, left: Operand<'a, B>, allow_in: In) -> Parse<Operand<'a, B>> {
        let Some(op) = self.kind().assign_op() else { return Ok(left) };
        let usage =
            if matches!(op, AssignOp::Logical(_)) { TargetUse::LogicalAssignment } else { TargetUse::Assignment };
        let target = self.simple_target(b, start, left, usage)?;
        self.advance();
        let value = self.assignment(b, allow_in)?.node;
        Ok(Operand::other(self.expr(b, start, |t| ExprKind::Assign { op, target: t.get(target), value: t.get(value) })))
    }

    /// An `else` part that is another conditional comes back at its `?`, so a chain needs no recursion.
    #[inline(never)]
    fn conditional<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        mut last: Operand<'a, B>,
        allow_in: In,
    ) -> Parse<Operand<'a, B>> {
        let mut branches = self.list();
        while self.eat(Kind::Question) {
            let then = self.value(b)?;
            branches.push(b, |t| Branch { test: t.get(last.node), then: t.get(then) });
            self.expect(Kind::Colon)?;
            let outer = std::mem::replace(&mut self.else_position, self.scanner.token.start);
            last = self.assignment(b, allow_in)?;
            self.else_position = outer;
            if last.shape != Shape::Condition {
                break;
            }
        }
        Ok(Operand::other(
            self.expr(b, start, |t| ExprKind::Conditional { branches: branches.finish(), otherwise: t.get(last.node) }),
        ))
    }

    /// <https://tc39.es/ecma262/#prod-ShortCircuitExpression>, after its first unary expression
    #[inline]
    fn short_circuit<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        left: Operand<'a, B>,
        allow_in: In,
    ) -> Parse<Operand<'a, B>> {
        let mut left = self.binary_rest(b, start, left, 0, allow_in)?;
        if self.at(Kind::Coalesce) {
            return self.logical(b, start, left, LogicalOp::Coalesce, allow_in);
        }
        if self.at(Kind::And) {
            left = self.logical(b, start, left, LogicalOp::And, allow_in)?;
        }
        if self.at(Kind::Or) { self.logical(b, start, left, LogicalOp::Or, allow_in) } else { Ok(left) }
    }

    fn logical<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        first: Operand<'a, B>,
        op: LogicalOp,
        allow_in: In,
    ) -> Parse<Operand<'a, B>> {
        let operator = self.kind();
        let mut operands = self.list();
        operands.add(b, first.node);
        while self.eat(operator) {
            let start = self.position();
            let mut operand = self.binary(b, 0, allow_in)?;
            if op == LogicalOp::Or && self.at(Kind::And) {
                operand = self.logical(b, start, operand, LogicalOp::And, allow_in)?;
            }
            operands.add(b, operand.node);
        }
        Ok(Operand::other(self.expr(b, start, |_| ExprKind::Logical { op, operands: operands.finish() })))
    }

    /// An expression of the binary operators whose precedence is above `floor`.
    #[inline]
    fn binary<B: Builder>(&mut self, b: B, floor: u8, allow_in: In) -> Parse<Operand<'a, B>> {
        let start = self.position();
        let first = self.binary_operand(b, floor, allow_in)?;
        self.binary_rest(b, start, first, floor, allow_in)
    }

    #[inline]
    fn binary_operator(&self, floor: u8, allow_in: In) -> Option<(BinaryOp, u8)> {
        self.kind()
            .binary_op()
            .filter(|&(op, precedence)| precedence > floor && (op != BinaryOp::In || allow_in == In::Allowed))
    }

    #[inline]
    fn binary_rest<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        first: Operand<'a, B>,
        floor: u8,
        allow_in: In,
    ) -> Parse<Operand<'a, B>> {
        if self.binary_operator(floor, allow_in).is_some() {
            self.binary_steps(b, start, first, floor, allow_in)
        } else {
            Ok(first)
        }
    }

    fn binary_steps<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        first: Operand<'a, B>,
        floor: u8,
        allow_in: In,
    ) -> Parse<Operand<'a, B>> {
        if first.shape == Shape::Unary && self.at(Kind::Exp) {
            return self.fail_at(
                start,
                "Unary operator used immediately before exponentiation expression. \
                 Parenthesis must be used to disambiguate operator precedence",
            );
        }
        let mut rest = self.list();
        while let Some((op, precedence)) = self.binary_operator(floor, allow_in) {
            let position = self.position();
            self.advance();
            let right = self.binary(b, precedence - u8::from(op == BinaryOp::Exp), allow_in)?.node;
            rest.push(b, |t| BinaryStep { op, position, right: t.get(right) });
        }
        Ok(Operand::other(self.expr(b, start, |t| ExprKind::Binary { first: t.get(first.node), rest: rest.finish() })))
    }

    #[inline]
    fn binary_operand<B: Builder>(&mut self, b: B, floor: u8, allow_in: In) -> Parse<Operand<'a, B>> {
        if self.at(Kind::PrivateName) && floor < RELATIONAL && allow_in == In::Allowed {
            self.private_in(b)
        } else {
            self.unary(b)
        }
    }

    #[inline(never)]
    fn private_in<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        let start = self.position();
        if self.scanner.peek().kind != Kind::In {
            return self.unexpected();
        }
        let name = self.private_reference(b);
        self.advance();
        let object = self.binary(b, RELATIONAL, In::Allowed)?.node;
        Ok(Operand::other(self.expr(b, start, |t| ExprKind::PrivateIn { name, object: t.get(object) })))
    }

    /// <https://tc39.es/ecma262/#prod-UnaryExpression>
    fn unary<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        self.check_stack()?;
        let op = match self.kind() {
            Kind::Not => UnaryOp::Not,
            Kind::Sub => UnaryOp::Minus,
            Kind::Add => UnaryOp::Plus,
            Kind::BitNot => UnaryOp::BitNot,
            Kind::TypeOf => UnaryOp::TypeOf,
            Kind::Void => UnaryOp::Void,
            Kind::Delete => UnaryOp::Delete,
            Kind::Increment | Kind::Decrement => return self.prefix(b),
            Kind::Await if self.cx.await_is == Await::Operator => return self.await_expression(b),
            _ => {
                let start = self.position();
                let operand = self.left_hand_side(b)?;
                return self.postfix(b, start, operand);
            }
        };
        self.unary_operation(b, op)
    }

    #[inline(never)]
    fn unary_operation<B: Builder>(&mut self, b: B, op: UnaryOp) -> Parse<Operand<'a, B>> {
        let start = self.position();
        self.advance();
        if op == UnaryOp::Not {
            self.eager_position = self.position();
        }
        let operand = self.unary(b)?;
        if op == UnaryOp::Delete {
            if operand.shape.is_identifier() && self.cx.strict {
                return self.fail_at(start, "Delete of an unqualified identifier in strict mode.");
            }
            if matches!(operand.shape, Shape::PrivateMember | Shape::OptionalPrivateMember) {
                return self.fail_at(start, "Private fields can not be deleted");
            }
        }
        let node = self.expr(b, start, |t| ExprKind::Unary { op, operand: t.get(operand.node) });
        Ok(Operand { node, shape: Shape::Unary })
    }

    #[inline(never)]
    fn await_expression<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        let start = self.position();
        self.suspension_keyword()?;
        let operand = self.unary(b)?.node;
        Ok(Operand { node: self.expr(b, start, |t| ExprKind::Await(t.get(operand))), shape: Shape::Unary })
    }

    #[inline(never)]
    fn prefix<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        let (start, increment) = (self.position(), self.at(Kind::Increment));
        self.advance();
        let operand_start = self.position();
        let operand = self.unary(b)?;
        let target = self.simple_target(b, operand_start, operand, TargetUse::Prefix)?;
        Ok(Operand::other(self.expr(b, start, |t| ExprKind::Update { increment, prefix: true, target: t.get(target) })))
    }

    #[inline]
    fn postfix<B: Builder>(&mut self, b: B, start: u32, operand: Operand<'a, B>) -> Parse<Operand<'a, B>> {
        if !matches!(self.kind(), Kind::Increment | Kind::Decrement) || self.after_newline() {
            return Ok(operand);
        }
        let increment = self.at(Kind::Increment);
        let target = self.simple_target(b, start, operand, TargetUse::Postfix)?;
        self.advance();
        Ok(Operand::other(self.expr(b, start, |t| ExprKind::Update {
            increment,
            prefix: false,
            target: t.get(target),
        })))
    }
}
