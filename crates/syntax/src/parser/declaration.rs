//! Declarations of variables, functions and classes.

use super::expression::In;
use super::function::Header;
use super::pattern::Leaves;
use super::{Builder, ExprNode, Node, Parse, Parser, StmtNode};
use crate::ast::{Declaration, DeclarationKind, Element, HoistedFunction, StmtKind};
use crate::scanner::Kind;
use crate::scope::{Access, Lookup};
use crate::{Name, ScopeKind, VarKind};

/// One declarator, before it is known whether a `for`-`in` or `for`-`of` owns it.
pub(super) struct Declarator<'a, B: Builder> {
    pub element: Node<B, Element<'a>>,
    pub start: u32,
    pub is_pattern: bool,
    pub has_initializer: bool,
    /// Where its names start among the binder's declarations.
    pub first_declared: usize,
}

impl<'a> Parser<'a, '_> {
    /// The kind of variable declaration that starts here, if one does.
    #[inline]
    pub(super) fn declaration_kind(&self) -> Option<DeclarationKind> {
        match self.kind() {
            Kind::Var => Some(DeclarationKind::Var),
            Kind::Const => Some(DeclarationKind::Const),
            Kind::Let => {
                let next = self.scanner.peek().kind;
                (next.is_identifier() || matches!(next, Kind::LeftBracket | Kind::LeftBrace))
                    .then_some(DeclarationKind::Let)
            }
            Kind::Using => self.peek_on_line().is_some_and(Kind::is_identifier).then_some(DeclarationKind::Using),
            Kind::Await if self.at_await_operator() && self.peek_on_line() == Some(Kind::Using) => {
                let name = self.scanner.ahead().peek();
                (name.kind.is_identifier() && !name.after_newline).then_some(DeclarationKind::AwaitUsing)
            }
            _ => None,
        }
    }

    pub(super) fn declaration_keywords(&mut self, kind: DeclarationKind) -> Parse<()> {
        if kind == DeclarationKind::AwaitUsing {
            self.suspension_keyword()?;
        }
        self.advance();
        Ok(())
    }

    pub(super) fn variable_statement<B: Builder>(&mut self, b: B, kind: DeclarationKind) -> Parse<StmtNode<'a, B>> {
        let start = self.position();
        if matches!(kind, DeclarationKind::Using | DeclarationKind::AwaitUsing) {
            match self.binder.scope_kind() {
                ScopeKind::Script | ScopeKind::StrictEval | ScopeKind::SloppyEval => {
                    return self.fail("Using declarations are not allowed at the top level of a script");
                }
                ScopeKind::Switch => {
                    return self.fail("Using declarations are not allowed directly in a switch clause");
                }
                _ => {}
            }
        }
        self.declaration_keywords(kind)?;
        let first = self.declarator(b, kind, In::Allowed)?;
        let declaration = self.declarators(b, kind, first, In::Allowed)?;
        self.semicolon()?;
        Ok(self.stmt(b, start, |_| StmtKind::Declaration(declaration)))
    }

    pub(super) fn declarator<B: Builder>(
        &mut self,
        b: B,
        kind: DeclarationKind,
        allow_in: In,
    ) -> Parse<Declarator<'a, B>> {
        let (start, is_pattern, first_declared) = (self.position(), self.at_pattern(), self.binder.declaration_count());
        let leaves = match kind {
            DeclarationKind::Var => Leaves::Declare(VarKind::Var, self.var_access(B::BUILDS && !is_pattern, allow_in)),
            DeclarationKind::Let => Leaves::bind(VarKind::Let),
            DeclarationKind::Const => Leaves::bind(VarKind::Const),
            _ if is_pattern => return self.fail("Using declarations may not have binding patterns"),
            DeclarationKind::Using => Leaves::bind(VarKind::Using),
            DeclarationKind::AwaitUsing => Leaves::bind(VarKind::AwaitUsing),
        };
        let (element, has_initializer) = self.element(b, leaves, allow_in)?;
        Ok(Declarator { element, start, is_pattern, has_initializer, first_declared })
    }

    /// What the `var` declarator that starts here does to its variables.
    fn var_access(&self, is_name: bool, allow_in: In) -> Access {
        let in_for_head = allow_in == In::Forbidden;
        if is_name && !in_for_head && self.scanner.peek().kind != Kind::Assign {
            Access::Read
        } else if self.cx.in_loop || in_for_head {
            Access::Assign
        } else {
            Access::InitializeVar
        }
    }

    /// The declarators after the first.
    pub(super) fn declarators<B: Builder>(
        &mut self,
        b: B,
        kind: DeclarationKind,
        mut last: Declarator<'a, B>,
        allow_in: In,
    ) -> Parse<Declaration<'a>> {
        let mut declarators = self.list();
        loop {
            match kind {
                _ if last.has_initializer => {}
                _ if last.is_pattern => {
                    return self.fail_at(last.start, "Missing initializer in destructuring declaration");
                }
                DeclarationKind::Var | DeclarationKind::Let => {}
                DeclarationKind::Const => return self.fail_at(last.start, "Missing initializer in const declaration"),
                _ => return self.fail_at(last.start, "Missing initializer in using declaration"),
            }
            self.binder.initialize(last.first_declared, self.scanner.previous_end);
            declarators.add(b, last.element);
            if !self.eat(Kind::Comma) {
                return Ok(Declaration { kind, declarators: declarators.finish() });
            }
            last = self.declarator(b, kind, allow_in)?;
        }
    }

    /// After `export default` the name is optional. Gives the name that is bound.
    #[inline(never)]
    pub(super) fn function_declaration<B: Builder>(
        &mut self,
        b: B,
        is_default_export: bool,
    ) -> Parse<(StmtNode<'a, B>, Name)> {
        let mut header = Header { created_at: self.cx.block_start, ..self.function_keywords() };
        let position = self.position();
        let name = match self.kind() {
            Kind::LeftParen if is_default_export => None,
            Kind::LeftParen => return self.fail_at(header.start, "Function statements require a function name"),
            _ => Some(self.binding_identifier()?),
        };
        header.name_position = name.map(|_| position);
        let bound = name.unwrap_or(Name::DEFAULT);
        let is_lexical = matches!(self.binder.scope_kind(), ScopeKind::Block | ScopeKind::Switch | ScopeKind::Module);
        let mut var = None;
        if is_lexical && !self.cx.strict && !header.is_async && !header.is_generator {
            var = Some(self.binder.declare_block_function(B::BUILDS, bound, position));
        } else {
            self.binder.declare(bound, if is_lexical { VarKind::LexicalFunction } else { VarKind::Function }, position);
        }
        let function = self.function(b, header, name)?;
        let kind = b.node(|t| {
            let binding = self.binder.refer(true, bound, Lookup::VarScope, Access::Bind, position);
            self.hoisted.push(HoistedFunction { binding, function: t.get(function) });
            var.map_or(StmtKind::Empty, |var| StmtKind::BlockFunction { function: binding, var })
        });
        Ok((self.stmt(b, header.start, |t| t.get(kind)), bound))
    }

    /// After `export default` the name is optional. Gives the name that is bound.
    #[inline(never)]
    pub(super) fn class_declaration<B: Builder>(
        &mut self,
        b: B,
        is_default_export: bool,
    ) -> Parse<(StmtNode<'a, B>, Name)> {
        let start = self.position();
        let (class, name) = self.class(b, !is_default_export)?;
        let (name, position) = name.unwrap_or((Name::DEFAULT, start));
        self.declare_initialized(name, VarKind::Let, position);
        Ok((self.initialization(b, start, name, class), name))
    }

    /// Declares a name that the text just parsed initializes.
    pub(super) fn declare_initialized(&mut self, name: Name, kind: VarKind, position: u32) {
        let first = self.binder.declaration_count();
        self.binder.declare(name, kind, position);
        self.binder.initialize(first, self.scanner.previous_end);
    }

    pub(super) fn initialization<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        name: Name,
        value: ExprNode<'a, B>,
    ) -> StmtNode<'a, B> {
        let binding = self.binder.refer(B::BUILDS, name, Lookup::Identifier, Access::Bind, start);
        self.stmt(b, start, |t| StmtKind::Initialize { binding, value: t.get(value) })
    }
}
