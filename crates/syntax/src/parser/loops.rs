//! Iteration statements.

use super::expression::{In, Shape};
use super::pattern::TargetUse;
use super::statement::Place;
use super::{Builder, ExprNode, Node, Parse, Parser, Reading, StmtNode};
use crate::ScopeKind;
use crate::ast::{DeclarationKind, Element, For, ForEach, ForEachKind, StmtKind};
use crate::scanner::Kind;
use crate::scope::OpenScope;

/// What stands before the first `;`, `in` or `of`.
enum Head<'a, B: Builder> {
    Init(Option<StmtNode<'a, B>>),
    Each(Option<DeclarationKind>, Node<B, Element<'a>>),
}

impl<'a> Parser<'a, '_> {
    /// Lets `continue` name the labels that stand just before the current token.
    fn mark_loop_labels(&mut self) {
        let mut start = self.position();
        for label in self.labels.iter_mut().rev() {
            if label.span.end != start {
                break;
            }
            (label.is_loop, start) = (true, label.span.start);
        }
    }

    fn loop_body<B: Builder>(&mut self, b: B) -> Parse<StmtNode<'a, B>> {
        let outer = (self.cx.in_loop, self.cx.can_break);
        (self.cx.in_loop, self.cx.can_break) = (true, true);
        let body = self.statement(b, Place::Body)?;
        (self.cx.in_loop, self.cx.can_break) = outer;
        Ok(body)
    }

    #[inline(never)]
    pub(super) fn while_statement<B: Builder>(&mut self, b: B) -> Parse<Node<B, StmtKind<'a>>> {
        self.mark_loop_labels();
        let test = self.keyword_and_condition(b)?;
        let body = self.loop_body(b)?;
        Ok(b.node(|t| StmtKind::While { test: t.get(test), body: t.get(body) }))
    }

    #[inline(never)]
    pub(super) fn do_statement<B: Builder>(&mut self, b: B) -> Parse<Node<B, StmtKind<'a>>> {
        self.mark_loop_labels();
        self.advance();
        let body = self.loop_body(b)?;
        if !self.at(Kind::While) {
            return self.unexpected();
        }
        let test = self.keyword_and_condition(b)?;
        self.eat(Kind::Semicolon);
        Ok(b.node(|t| StmtKind::DoWhile { body: t.get(body), test: t.get(test) }))
    }

    #[inline(never)]
    pub(super) fn for_statement<B: Builder>(&mut self, b: B) -> Parse<Node<B, StmtKind<'a>>> {
        self.mark_loop_labels();
        self.advance();
        let is_await = self.at_await_operator();
        if is_await {
            self.suspension_keyword()?;
        }
        self.expect(Kind::LeftParen)?;
        let (scope, first_declared) = (self.binder.open(B::BUILDS, ScopeKind::Block), self.binder.declaration_count());
        let head = match self.declaration_kind() {
            Some(kind) if !self.at_using_of() => self.declaration_head(b, kind)?,
            _ if self.at(Kind::Semicolon) => Head::Init(None),
            _ => self.expression_head(b, is_await)?,
        };
        if is_await && !(matches!(head, Head::Each(..)) && self.at_word("of")) {
            return self.unexpected();
        }
        let (declaration, element) = match head {
            Head::Init(init) => return self.counted_loop(b, scope, init),
            Head::Each(declaration, element) => (declaration, element),
        };
        let kind = match self.kind() {
            Kind::In => ForEachKind::In,
            _ if is_await => ForEachKind::AwaitOf,
            _ => ForEachKind::Of,
        };
        self.advance();
        let subject = if kind == ForEachKind::In { self.expression(b, In::Allowed)?.node } else { self.value(b)? };
        self.binder.initialize(first_declared, self.position());
        self.expect(Kind::RightParen)?;
        let body = self.loop_body(b)?;
        let scope = self.close_scope(scope)?;
        Ok(b.node(|t| {
            let (element, subject, body) = (t.get(element), t.get(subject), t.get(body));
            StmtKind::ForEach(self.alloc(ForEach { kind, scope, declaration, element, subject, body }))
        }))
    }

    /// In `for (using of x)`, `using` is the variable.
    fn at_using_of(&self) -> bool {
        self.at(Kind::Using) && {
            let next = self.scanner.ahead();
            next.text() == b"of" && next.peek().kind != Kind::Assign
        }
    }

    fn at_in_or_of(&self) -> bool {
        self.at(Kind::In) || self.at_word("of")
    }

    fn declaration_head<B: Builder>(&mut self, b: B, kind: DeclarationKind) -> Parse<Head<'a, B>> {
        let start = self.position();
        self.declaration_keywords(kind)?;
        let first = self.declarator(b, kind, In::Forbidden)?;
        if !self.at_in_or_of() {
            let declaration = self.declarators(b, kind, first, In::Forbidden)?;
            return Ok(Head::Init(Some(self.stmt(b, start, |_| StmtKind::Declaration(declaration)))));
        }
        let is_in = self.at(Kind::In);
        let allows_initializer = is_in && kind == DeclarationKind::Var && !first.is_pattern && !self.cx.strict;
        if first.has_initializer && !allows_initializer {
            let keyword = if is_in { "in" } else { "of" };
            return self
                .fail_at(first.start, format!("for-{keyword} loop variable declaration may not have an initializer."));
        }
        if is_in && matches!(kind, DeclarationKind::Using | DeclarationKind::AwaitUsing) {
            return self.fail_at(start, "Invalid 'using' in for-in loop");
        }
        Ok(Head::Each(Some(kind), first.element))
    }

    fn expression_head<B: Builder>(&mut self, b: B, is_await: bool) -> Parse<Head<'a, B>> {
        let (checkpoint, starts_with_let) = (self.checkpoint(), self.at(Kind::Let));
        let start = checkpoint.position;
        let target = if self.reading() == Some(Reading::LoopPattern) {
            self.assignment_pattern(b)?
        } else {
            let operand = if is_await { self.left_hand_side(b)? } else { self.expression(b, In::Forbidden)? };
            if !self.at_in_or_of() {
                return Ok(Head::Init(Some(self.stmt(b, start, |t| StmtKind::Expression(t.get(operand.node))))));
            }
            if starts_with_let && !self.at(Kind::In) {
                return self.fail_at(start, "The left-hand side of a for-of loop may not be 'let'.");
            }
            if operand.shape == Shape::Literal {
                self.reread(&checkpoint, Reading::LoopPattern);
                self.assignment_pattern(b)?
            } else {
                self.simple_target(b, start, operand, TargetUse::ForEach)?
            }
        };
        Ok(Head::Each(None, b.node(|t| Element { target: t.get(target), initializer: None })))
    }

    fn counted_loop<B: Builder>(
        &mut self,
        b: B,
        scope: OpenScope,
        init: Option<StmtNode<'a, B>>,
    ) -> Parse<Node<B, StmtKind<'a>>> {
        self.expect(Kind::Semicolon)?;
        let test = self.optional_expression(b, Kind::Semicolon)?;
        let update = self.optional_expression(b, Kind::RightParen)?;
        let body = self.loop_body(b)?;
        let scope = self.close_scope(scope)?;
        Ok(b.node(|t| {
            let (init, test, update) = (t.optional(init), t.optional(test), t.optional(update));
            StmtKind::For(self.alloc(For { scope, init, test, update, body: t.get(body) }))
        }))
    }

    fn optional_expression<B: Builder>(&mut self, b: B, close: Kind) -> Parse<Option<ExprNode<'a, B>>> {
        let value = if self.at(close) { None } else { Some(self.expression(b, In::Allowed)?.node) };
        self.expect(close)?;
        Ok(value)
    }
}
