//! Statements other than loops and declarations.

use super::expression::{In, Shape};
use super::pattern::Leaves;
use super::{Builder, ExprNode, Label, Node, Parse, Parser, StmtNode};
use crate::ast::{Block, Branch, Case, Catch, DeclarationKind, HoistedFunction, Span, StmtKind, Switch, Try};
use crate::scanner::Kind;
use crate::{Name, ScopeKind, VarKind};

/// Where a statement stands, which decides what it may declare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    List,
    /// After a label that stands in a list.
    Labelled,
    /// The body of another statement.
    Body,
}

impl<'a> Parser<'a, '_> {
    /// Parses statements up to `close`, and consumes that. The block's scope is left for the caller to fill in.
    #[inline]
    pub(super) fn statements<B: Builder>(&mut self, b: B, close: Kind) -> Parse<Node<B, Block<'a>>> {
        self.items(b, close, |parser| parser.statement(b, Place::List))
    }

    pub(super) fn items<B: Builder>(
        &mut self,
        b: B,
        close: Kind,
        mut item: impl FnMut(&mut Self) -> Parse<StmtNode<'a, B>>,
    ) -> Parse<Node<B, Block<'a>>> {
        let mut statements = self.list();
        let functions = self.hoisting(b, |parser| {
            while !parser.eat(close) {
                statements.add(b, item(parser)?);
            }
            Ok(())
        })?;
        Ok(b.node(|t| Block { scope: None, functions: t.get(functions), statements: statements.finish() }))
    }

    /// Collects the functions declared in what `contents` parses.
    #[inline]
    fn hoisting<B: Builder>(
        &mut self,
        b: B,
        contents: impl FnOnce(&mut Self) -> Parse<()>,
    ) -> Parse<Node<B, &'a [HoistedFunction<'a>]>> {
        let (first, outer_start) = (self.hoisted.len(), self.cx.block_start);
        self.cx.block_start = self.position();
        contents(self)?;
        self.cx.block_start = outer_start;
        Ok(b.node(|_| &*self.arena.alloc_slice_fill_iter(self.hoisted.drain(first..))))
    }

    fn block<B: Builder>(&mut self, b: B) -> Parse<Node<B, Block<'a>>> {
        self.expect(Kind::LeftBrace)?;
        let scope = self.binder.open(B::BUILDS, ScopeKind::Block);
        let block = self.statements(b, Kind::RightBrace)?;
        let scope = Some(self.close_scope(scope)?);
        Ok(b.node(|t| Block { scope, ..t.get(block) }))
    }

    pub(super) fn statement<B: Builder>(&mut self, b: B, place: Place) -> Parse<StmtNode<'a, B>> {
        self.check_stack()?;
        let start = self.position();
        let kind = match self.kind() {
            Kind::LeftBrace => {
                let block = self.block(b)?;
                b.node(|t| StmtKind::Block(t.get(block)))
            }
            Kind::Semicolon => {
                self.advance();
                b.node(|_| StmtKind::Empty)
            }
            Kind::Debugger => {
                self.advance();
                self.semicolon()?;
                b.node(|_| StmtKind::Debugger)
            }
            Kind::If => self.if_statement(b)?,
            Kind::Return => self.return_statement(b)?,
            Kind::Throw => self.throw_statement(b)?,
            Kind::Break | Kind::Continue => self.jump(b)?,
            Kind::For => self.for_statement(b)?,
            Kind::While => self.while_statement(b)?,
            Kind::Do => self.do_statement(b)?,
            Kind::Switch => self.switch_statement(b)?,
            Kind::Try => self.try_statement(b)?,
            Kind::With => self.with_statement(b)?,
            Kind::Function | Kind::Async if self.at_function() => {
                if place != Place::List {
                    self.check_legacy_function(place == Place::Labelled)?;
                }
                return Ok(self.function_declaration(b, false)?.0);
            }
            Kind::Class if place == Place::List => return Ok(self.class_declaration(b, false)?.0),
            Kind::Class => return self.unexpected(),
            _ => match self.declaration_kind() {
                Some(kind) if place == Place::List || kind == DeclarationKind::Var => {
                    return self.variable_statement(b, kind);
                }
                Some(_) if !self.at_lone_let() => {
                    return self.fail("Lexical declaration cannot appear in a single-statement context");
                }
                _ => self.expression_statement(b, place)?,
            },
        };
        Ok(self.stmt(b, start, |t| t.get(kind)))
    }

    /// Whether `let` is a variable here, with a semicolon to be inserted after it.
    fn at_lone_let(&self) -> bool {
        let next = self.scanner.peek();
        self.at(Kind::Let) && next.after_newline && next.kind != Kind::LeftBracket
    }

    /// Sloppy code may declare a plain function after a label or as an arm of an `if`.
    fn check_legacy_function(&mut self, is_allowed_here: bool) -> Parse<()> {
        if self.at(Kind::Async) {
            self.fail("Async functions can only be declared at the top level or inside a block.")
        } else if self.cx.strict {
            self.fail("In strict mode code, functions can only be declared at top level or inside a block.")
        } else if !is_allowed_here {
            self.fail("In non-strict mode code, functions can only be declared at top level, inside a block, or as the body of an if statement.")
        } else if self.scanner.peek().kind == Kind::Mul {
            self.fail("Generators can only be declared at the top level or inside a block.")
        } else {
            Ok(())
        }
    }

    #[inline]
    fn expression_statement<B: Builder>(&mut self, b: B, place: Place) -> Parse<Node<B, StmtKind<'a>>> {
        let (start, starts_with_await) = (self.position(), self.at(Kind::Await));
        let value = self.expression(b, In::Allowed)?;
        if value.shape == Shape::Identifier {
            if self.at(Kind::Colon) {
                return self.labelled(b, start, place);
            }
            if starts_with_await && !self.at_statement_end() {
                return self
                    .fail_at(start, "await is only valid in async functions and the top level bodies of modules");
            }
        }
        self.semicolon()?;
        Ok(b.node(|t| StmtKind::Expression(t.get(value.node))))
    }

    fn find_label(&self, name: Name) -> Option<&Label> {
        self.labels[self.cx.first_label as usize..].iter().find(|label| label.name == name)
    }

    #[inline(never)]
    fn labelled<B: Builder>(&mut self, b: B, start: u32, place: Place) -> Parse<Node<B, StmtKind<'a>>> {
        let label = self.binder.retract_last();
        if self.find_label(label).is_some() {
            return self.fail_naming(start, "Label '{}' has already been declared", label);
        }
        self.advance();
        self.labels.push(Label { name: label, span: Span { start, end: self.position() }, is_loop: false });
        let body = self.statement(b, if place == Place::Body { Place::Body } else { Place::Labelled })?;
        self.labels.pop();
        Ok(b.node(|t| StmtKind::Labelled { label, body: t.get(body) }))
    }

    #[inline(never)]
    fn jump<B: Builder>(&mut self, b: B) -> Parse<Node<B, StmtKind<'a>>> {
        let (start, is_break) = (self.position(), self.at(Kind::Break));
        self.advance();
        let position = self.position();
        let label = if self.at_statement_end() { None } else { Some(self.identifier()?) };
        match label.map(|name| (name, self.find_label(name))) {
            Some((name, None)) => return self.fail_naming(position, "Undefined label '{}'", name),
            Some((name, Some(label))) if !is_break && !label.is_loop => {
                return self.fail_naming(
                    position,
                    "Illegal continue statement: '{}' does not denote an iteration statement",
                    name,
                );
            }
            None if is_break && !self.cx.can_break => return self.fail_at(start, "Illegal break statement"),
            None if !is_break && !self.cx.in_loop => {
                return self.fail_at(start, "Illegal continue statement: no surrounding iteration statement");
            }
            _ => self.semicolon()?,
        }
        Ok(b.node(|_| if is_break { StmtKind::Break(label) } else { StmtKind::Continue(label) }))
    }

    /// Consumes the current keyword and the expression in parentheses after it.
    pub(super) fn keyword_and_condition<B: Builder>(&mut self, b: B) -> Parse<ExprNode<'a, B>> {
        self.advance();
        self.expect(Kind::LeftParen)?;
        let value = self.expression(b, In::Allowed)?.node;
        self.expect(Kind::RightParen)?;
        Ok(value)
    }

    #[inline(never)]
    fn if_statement<B: Builder>(&mut self, b: B) -> Parse<Node<B, StmtKind<'a>>> {
        let mut branches = self.list();
        let otherwise = loop {
            let test = self.keyword_and_condition(b)?;
            let then = self.if_arm(b)?;
            branches.push(b, |t| Branch { test: t.get(test), then: t.get(then) });
            if !self.eat(Kind::Else) {
                break None;
            }
            if !self.at(Kind::If) {
                break Some(self.if_arm(b)?);
            }
        };
        Ok(b.node(|t| StmtKind::If { branches: branches.finish(), otherwise: t.optional(otherwise) }))
    }

    #[inline]
    fn if_arm<B: Builder>(&mut self, b: B) -> Parse<StmtNode<'a, B>> {
        if self.at(Kind::Function) { self.function_as_block(b) } else { self.statement(b, Place::Body) }
    }

    /// <https://tc39.es/ecma262/#sec-functiondeclarations-in-ifstatement-statement-clauses>
    #[inline(never)]
    fn function_as_block<B: Builder>(&mut self, b: B) -> Parse<StmtNode<'a, B>> {
        self.check_legacy_function(true)?;
        let (start, scope) = (self.position(), self.binder.open(B::BUILDS, ScopeKind::Block));
        let mut statements = self.list();
        let functions = self.hoisting(b, |parser| {
            statements.add(b, parser.function_declaration(b, false)?.0);
            Ok(())
        })?;
        let scope = Some(self.close_scope(scope)?);
        Ok(self.stmt(b, start, |t| {
            StmtKind::Block(Block { scope, functions: t.get(functions), statements: statements.finish() })
        }))
    }

    fn return_statement<B: Builder>(&mut self, b: B) -> Parse<Node<B, StmtKind<'a>>> {
        if !self.cx.can_return {
            return self.fail("Illegal return statement");
        }
        self.advance();
        let value = if self.at_statement_end() { None } else { Some(self.expression(b, In::Allowed)?.node) };
        self.semicolon()?;
        Ok(b.node(|t| StmtKind::Return(t.optional(value))))
    }

    fn throw_statement<B: Builder>(&mut self, b: B) -> Parse<Node<B, StmtKind<'a>>> {
        let start = self.position();
        self.advance();
        if self.after_newline() {
            return self.fail_at(start, "Illegal newline after throw");
        }
        let value = self.expression(b, In::Allowed)?.node;
        self.semicolon()?;
        Ok(b.node(|t| StmtKind::Throw(t.get(value))))
    }

    #[inline(never)]
    fn switch_statement<B: Builder>(&mut self, b: B) -> Parse<Node<B, StmtKind<'a>>> {
        let discriminant = self.keyword_and_condition(b)?;
        self.expect(Kind::LeftBrace)?;
        let scope = self.binder.open(B::BUILDS, ScopeKind::Switch);
        let could_break = std::mem::replace(&mut self.cx.can_break, true);
        let mut cases = self.list();
        let functions = self.hoisting(b, |parser| {
            let mut has_default = false;
            while !parser.eat(Kind::RightBrace) {
                if parser.at(Kind::Default) && std::mem::replace(&mut has_default, true) {
                    return parser.fail("More than one default clause in switch statement");
                }
                cases.add(b, parser.case(b)?);
            }
            Ok(())
        })?;
        self.cx.can_break = could_break;
        let scope = self.close_scope(scope)?;
        Ok(b.node(|t| {
            let (discriminant, functions) = (t.get(discriminant), t.get(functions));
            StmtKind::Switch(self.alloc(Switch { discriminant, scope, functions, cases: cases.finish() }))
        }))
    }

    fn case<B: Builder>(&mut self, b: B) -> Parse<Node<B, Case<'a>>> {
        let mut test = None;
        if !self.eat(Kind::Default) {
            self.expect(Kind::Case)?;
            test = Some(self.expression(b, In::Allowed)?.node);
        }
        self.expect(Kind::Colon)?;
        let (first_declared, mut statements) = (self.binder.declaration_count(), self.list());
        while !matches!(self.kind(), Kind::Case | Kind::Default | Kind::RightBrace) {
            statements.add(b, self.statement(b, Place::List)?);
        }
        self.binder.end_case(first_declared, self.position());
        Ok(b.node(|t| Case { test: t.optional(test), statements: statements.finish() }))
    }

    #[inline(never)]
    fn try_statement<B: Builder>(&mut self, b: B) -> Parse<Node<B, StmtKind<'a>>> {
        self.advance();
        let block = self.block(b)?;
        let catch = if self.eat(Kind::Catch) { Some(self.catch_clause(b)?) } else { None };
        let finally = if self.eat(Kind::Finally) { Some(self.block(b)?) } else { None };
        if catch.is_none() && finally.is_none() {
            return self.fail("Missing catch or finally after try");
        }
        Ok(b.node(|t| {
            StmtKind::Try(self.alloc(Try {
                block: t.get(block),
                catch: t.optional(catch),
                finally: t.optional(finally),
            }))
        }))
    }

    fn catch_clause<B: Builder>(&mut self, b: B) -> Parse<Node<B, Catch<'a>>> {
        let (scope, first) = (self.binder.open(B::BUILDS, ScopeKind::Catch), self.binder.declaration_count());
        let mut parameter = None;
        if self.eat(Kind::LeftParen) {
            let is_pattern = self.at_pattern();
            parameter =
                Some(self.target(b, Leaves::bind(if is_pattern { VarKind::Let } else { VarKind::CatchParameter }))?);
            if is_pattern {
                self.binder.initialize(first, self.position());
            }
            self.expect(Kind::RightParen)?;
        }
        let body = self.block(b)?;
        let scope = self.close_scope(scope)?;
        Ok(b.node(|t| Catch { scope, parameter: t.optional(parameter), body: t.get(body) }))
    }

    #[inline(never)]
    fn with_statement<B: Builder>(&mut self, b: B) -> Parse<Node<B, StmtKind<'a>>> {
        if self.cx.strict {
            return self.fail("Strict mode code may not include a with statement");
        }
        let object = self.keyword_and_condition(b)?;
        let scope = self.binder.open(B::BUILDS, ScopeKind::With);
        self.binder.declare(Name::WITH_OBJECT, VarKind::WithObject, self.position());
        let body = self.statement(b, Place::Body)?;
        let scope = self.close_scope(scope)?;
        Ok(b.node(|t| StmtKind::With { object: t.get(object), scope, body: t.get(body) }))
    }
}
