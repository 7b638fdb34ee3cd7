//! Statements and declarations.

use super::{Field, Walker, node};
use crate::ast::{Block, Case, Catch, DeclarationKind, Element, Expr, ExprKind, For, ForEach, ForEachKind};
use crate::ast::{HoistedFunction, Stmt, StmtKind};
use crate::scanner::Kind;

impl<'a> Walker<'a, '_> {
    fn hoist(&mut self, functions: &[HoistedFunction<'a>]) {
        self.hoisted.extend(functions.iter().map(|hoisted| (hoisted.function.info.span.start, *hoisted)));
    }

    pub(super) fn statements(&mut self, block: &Block<'a>, mut in_prologue: bool) -> Field {
        self.hoist(block.functions);
        let statement = |statement: &&Stmt<'a>| {
            let token = self.scanner.token;
            in_prologue &= self.at(Kind::String)
                && matches!(statement.kind, StmtKind::Expression(Expr { kind: ExprKind::String(_), .. }));
            let field = self.statement(statement);
            if let Some(node) = self.tree.nodes.last_mut().filter(|_| in_prologue) {
                node.fields.push(("directive", self.source[token.start as usize + 1..token.end as usize - 1].into()));
            }
            field
        };
        Vec::from_iter(block.statements.iter().map(statement)).into()
    }

    pub(super) fn braced(&mut self, kind: &'static str, start: u32, block: &Block<'a>, has_prologue: bool) -> Field {
        let body = self.scoped(block.scope, |this| this.enclosed(|this| this.statements(block, has_prologue)));
        node!(self, kind, start, "body": body)
    }

    fn block(&mut self, block: &Block<'a>) -> Field {
        self.braced("BlockStatement", self.position(), block, false)
    }

    /// A keyword, and an expression in parentheses.
    fn condition(&mut self, test: &Expr<'a>) -> Field {
        self.after(1, |this| this.enclosed(|this| this.expression(test)))
    }

    /// Ends a statement that may have a semicolon.
    pub(super) fn terminated<const N: usize>(
        &mut self,
        kind: &'static str,
        start: u32,
        fields: [(&'static str, Field); N],
    ) -> Field {
        self.eat(Kind::Semicolon);
        self.add(kind, self.since(start), fields.into())
    }

    /// A keyword, and what `operand` makes of the rest.
    fn simple(
        &mut self,
        kind: &'static str,
        name: &'static str,
        operand: impl FnOnce(&mut Self) -> Option<Field>,
    ) -> Field {
        let (start, operand) = (self.position(), self.after(1, |this| operand(this).into()));
        self.terminated(kind, start, [(name, operand)])
    }

    pub(super) fn statement(&mut self, statement: &Stmt<'a>) -> Field {
        let start = self.position();
        match statement.kind {
            _ if self.at(Kind::Export) => self.export_declaration(statement),
            StmtKind::Empty if self.at(Kind::Import) => self.import_declaration(),
            StmtKind::Empty | StmtKind::BlockFunction { .. } => match self.hoisted.remove(&start) {
                Some(hoisted) => self.function("FunctionDeclaration", hoisted.function, Some(hoisted.binding)),
                None => self.terminated("EmptyStatement", start, []),
            },
            StmtKind::Debugger => self.after(1, |this| this.terminated("DebuggerStatement", start, [])),
            StmtKind::Expression(value) => {
                let expression = self.expression(value);
                self.terminated("ExpressionStatement", start, [("expression", expression)])
            }
            StmtKind::Block(block) if self.at(Kind::LeftBrace) => self.block(&block),
            // A function that is an arm of an `if`.
            StmtKind::Block(block) => {
                self.hoist(block.functions);
                self.scoped(block.scope, |this| this.statement(block.statements[0]))
            }
            StmtKind::Declaration(declaration) => self.declaration(declaration.kind, declaration.declarators, true),
            StmtKind::Initialize { binding, value } => match value.kind {
                ExprKind::Class(class) if self.at(Kind::Class) => self.class("ClassDeclaration", class, Some(binding)),
                _ => self.expression(value),
            },
            StmtKind::If { branches, otherwise } => {
                let arms = branches.iter().enumerate().map(|(index, branch)| {
                    self.skip(index.min(1));
                    (self.position(), self.condition(branch.test), self.statement(branch.then))
                });
                let (arms, last) = (arms.collect(), otherwise.map(|last| self.after(1, |this| this.statement(last))));
                self.nest_branches("IfStatement", arms, last.into())
            }
            StmtKind::While { test, body } => {
                node!(self, "WhileStatement", start, "test": self.condition(test), "body": self.statement(body))
            }
            StmtKind::DoWhile { body, test } => {
                let fields = [("body", self.after(1, |this| this.statement(body))), ("test", self.condition(test))];
                self.terminated("DoWhileStatement", start, fields)
            }
            StmtKind::For(head) => self.scoped(Some(head.scope), |this| this.for_statement(head)),
            StmtKind::ForEach(head) => self.scoped(Some(head.scope), |this| this.for_each(head)),
            StmtKind::Switch(switch) => {
                self.hoist(switch.functions);
                let cases = |this: &mut Self| Vec::from_iter(switch.cases.iter().map(|case| this.case(case))).into();
                node!(self, "SwitchStatement", start, "discriminant": self.condition(switch.discriminant),
                    "cases": self.scoped(Some(switch.scope), |this| this.enclosed(cases)))
            }
            StmtKind::Labelled { body, .. } => {
                let label = self.leaf();
                node!(self, "LabeledStatement", start, "body": self.after(1, |this| this.statement(body)), "label": label)
            }
            StmtKind::Break(label) => self.simple("BreakStatement", "label", |this| label.map(|_| this.leaf())),
            StmtKind::Continue(label) => self.simple("ContinueStatement", "label", |this| label.map(|_| this.leaf())),
            StmtKind::Return(value) => {
                self.simple("ReturnStatement", "argument", |this| value.map(|it| this.expression(it)))
            }
            StmtKind::Throw(value) => self.simple("ThrowStatement", "argument", |this| Some(this.expression(value))),
            StmtKind::Try(parts) => node!(self, "TryStatement", start,
                "block": self.after(1, |this| this.block(&parts.block)),
                "handler": parts.catch.map(|catch| self.scoped(Some(catch.scope), |this| this.catch_clause(&catch))),
                "finalizer": parts.finally.map(|block| self.after(1, |this| this.block(&block)))),
            StmtKind::With { object, scope, body } => node!(self, "WithStatement", start,
                "object": self.condition(object), "body": self.scoped(Some(scope), |this| this.statement(body))),
        }
    }

    fn declaration(&mut self, kind: DeclarationKind, declarators: &[Element<'a>], is_statement: bool) -> Field {
        let start = self.position();
        let word = match kind {
            DeclarationKind::Var => "var",
            DeclarationKind::Let => "let",
            DeclarationKind::Const => "const",
            DeclarationKind::Using => "using",
            DeclarationKind::AwaitUsing => "await using",
        };
        self.skip(word.split(' ').count());
        let declarations = self.separated(declarators, |this, Element { target, initializer }| {
            node!(this, "VariableDeclarator", this.position(), "id": this.target(target),
                "init": initializer.map(|value| this.after(1, |this| this.expression(value))))
        });
        self.skip((is_statement && self.at(Kind::Semicolon)).into());
        node!(self, "VariableDeclaration", start, "declarations": declarations, "kind": word)
    }

    fn for_statement(&mut self, head: &For<'a>) -> Field {
        let start = self.position();
        self.skip(2);
        let init = head.init.and_then(|init| match init.kind {
            StmtKind::Declaration(declaration) => {
                Some(self.declaration(declaration.kind, declaration.declarators, false))
            }
            StmtKind::Expression(value) => Some(self.expression(value)),
            _ => None,
        });
        let [test, update] =
            [head.test, head.update].map(|it| self.after(1, |this| it.map(|it| this.expression(it)).into()));
        let body = self.after(1, |this| this.statement(head.body));
        node!(self, "ForStatement", start, "init": init, "test": test, "update": update, "body": body)
    }

    fn for_each(&mut self, head: &ForEach<'a>) -> Field {
        let (start, awaits) = (self.position(), head.kind == ForEachKind::AwaitOf);
        self.skip(2 + usize::from(awaits));
        let left = match head.declaration {
            Some(kind) => self.declaration(kind, &[head.element], false),
            None => self.target(head.element.target),
        };
        let (right, body) = (self.enclosed(|this| this.expression(head.subject)), self.statement(head.body));
        match head.kind {
            ForEachKind::In => node!(self, "ForInStatement", start, "left": left, "right": right, "body": body),
            _ => node!(self, "ForOfStatement", start, "await": awaits, "left": left, "right": right, "body": body),
        }
    }

    fn case(&mut self, case: &Case<'a>) -> Field {
        let (start, test) = (self.position(), self.enclosed(|this| case.test.map(|test| this.expression(test)).into()));
        let consequent = Vec::from_iter(case.statements.iter().map(|statement| self.statement(statement)));
        node!(self, "SwitchCase", start, "consequent": consequent, "test": test)
    }

    fn catch_clause(&mut self, catch: &Catch<'a>) -> Field {
        let start = self.position();
        self.skip(1);
        let parameter = catch.parameter.map(|target| self.enclosed(|this| this.target(target)));
        node!(self, "CatchClause", start, "param": parameter, "body": self.block(&catch.body))
    }
}
