//! Targets: what declarations bind and what assignments write. One grammar serves the patterns of both.

use super::expression::{In, Operand, Shape};
use super::{Builder, Node, Parse, Parser, Reading};
use crate::VarKind;
use crate::ast::{Element, Expr, ExprKind, Link, LinkKind, PatternProperty, Span, Target, TargetKind};
use crate::scanner::Kind;
use crate::scope::{Access, Lookup};

pub(super) type TargetNode<'a, B> = Node<B, &'a Target<'a>>;

/// Where an expression is used as a target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TargetUse {
    Assignment,
    LogicalAssignment,
    Prefix,
    Postfix,
    ForEach,
    Destructuring,
}

/// What the leaves of a pattern are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leaves {
    Assign,
    Declare(VarKind, Access),
}

impl Leaves {
    pub fn bind(kind: VarKind) -> Self {
        Self::Declare(kind, Access::Bind)
    }
}

impl<'a> Parser<'a, '_> {
    /// Turns the expression just parsed into a target.
    pub(super) fn simple_target<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        operand: Operand<'a, B>,
        usage: TargetUse,
    ) -> Parse<TargetNode<'a, B>> {
        let allows_call = !self.cx.strict && !matches!(usage, TargetUse::LogicalAssignment | TargetUse::Destructuring);
        match operand.shape {
            Shape::Identifier | Shape::ParenthesizedIdentifier => {
                if let Some(name) = self.binder.last_name() {
                    self.check_assignable(name, start)?;
                }
                self.binder.assign_last();
            }
            Shape::Member | Shape::PrivateMember => {}
            Shape::Call if allows_call => {}
            _ => {
                let message = match usage {
                    TargetUse::Assignment | TargetUse::LogicalAssignment => "Invalid left-hand side in assignment",
                    TargetUse::Prefix => "Invalid left-hand side expression in prefix operation",
                    TargetUse::Postfix => "Invalid left-hand side expression in postfix operation",
                    TargetUse::ForEach => "Invalid left-hand side in for-loop",
                    TargetUse::Destructuring => "Invalid destructuring assignment target",
                };
                return self.fail_at(start, message);
            }
        }
        Ok(b.node(|t| self.target_of(t.get(operand.node), operand.shape)))
    }

    fn target_of(&self, expr: &'a Expr<'a>, shape: Shape) -> &'a Target<'a> {
        let kind = match expr.kind {
            ExprKind::Identifier(reference) => {
                TargetKind::Identifier { reference, parenthesized: shape != Shape::Identifier }
            }
            ExprKind::SuperMember(member) => TargetKind::SuperMember(member),
            ExprKind::Chain { base, links: [links @ .., Link { kind: LinkKind::Member(key), span, .. }] } => {
                let object = links.last().map_or(base, |last| {
                    self.alloc(Expr {
                        kind: ExprKind::Chain { base, links },
                        span: Span { end: last.span.end, ..expr.span },
                    })
                });
                TargetKind::Member { object, key: *key, position: span.start }
            }
            _ => TargetKind::Call(expr),
        };
        self.alloc(Target { kind, span: expr.span })
    }

    /// An array or object pattern, whose text has been parsed as a literal before.
    pub(super) fn assignment_pattern<B: Builder>(&mut self, b: B) -> Parse<TargetNode<'a, B>> {
        self.pattern(b, Leaves::Assign)
    }

    pub(super) fn at_pattern(&self) -> bool {
        matches!(self.kind(), Kind::LeftBracket | Kind::LeftBrace)
    }

    #[inline]
    pub(super) fn target<B: Builder>(&mut self, b: B, leaves: Leaves) -> Parse<TargetNode<'a, B>> {
        if self.at_nested_pattern(leaves) { self.pattern(b, leaves) } else { self.leaf(b, leaves) }
    }

    fn at_nested_pattern(&self, leaves: Leaves) -> bool {
        self.at_pattern() && (leaves != Leaves::Assign || self.reading() != Some(Reading::ChainBase))
    }

    fn leaf<B: Builder>(&mut self, b: B, leaves: Leaves) -> Parse<TargetNode<'a, B>> {
        let start = self.position();
        let Leaves::Declare(kind, access) = leaves else {
            let operand = self.left_hand_side(b)?;
            return self.simple_target(b, start, operand, TargetUse::Destructuring);
        };
        let may_be_let = self.kind().is_strict_reserved();
        let name = self.binding_identifier()?;
        if may_be_let && self.binder.names.bytes(name) == b"let" && self.binds_lexically(kind) {
            return self.fail_at(start, "let is disallowed as a lexically bound name");
        }
        self.binder.declare(name, kind, start);
        // A binding tells the preparser nothing, since it cannot refer past its own function.
        Ok(b.node(|_| {
            let reference = self.binder.refer(true, name, Lookup::Identifier, access, start);
            self.alloc(Target {
                kind: TargetKind::Identifier { reference, parenthesized: false },
                span: self.span(start),
            })
        }))
    }

    fn binds_lexically(&self, kind: VarKind) -> bool {
        !kind.is_var_like() && self.binder.scope_kind() != crate::ScopeKind::Catch
    }

    /// A target and its optional initializer.
    #[inline]
    pub(super) fn element<B: Builder>(
        &mut self,
        b: B,
        leaves: Leaves,
        allow_in: In,
    ) -> Parse<(Node<B, Element<'a>>, bool)> {
        let target = self.target(b, leaves)?;
        let initializer = if self.eat(Kind::Assign) { Some(self.assignment(b, allow_in)?.node) } else { None };
        Ok((b.node(|t| Element { target: t.get(target), initializer: t.optional(initializer) }), initializer.is_some()))
    }

    #[inline(never)]
    fn pattern<B: Builder>(&mut self, b: B, leaves: Leaves) -> Parse<TargetNode<'a, B>> {
        self.check_stack()?;
        let start = self.position();
        let kind =
            if self.eat(Kind::LeftBracket) { self.array_pattern(b, leaves)? } else { self.object_pattern(b, leaves)? };
        Ok(b.node(|t| self.alloc(Target { kind: t.get(kind), span: self.span(start) })))
    }

    fn array_pattern<B: Builder>(&mut self, b: B, leaves: Leaves) -> Parse<Node<B, TargetKind<'a>>> {
        let mut elements = self.list();
        while !matches!(self.kind(), Kind::RightBracket | Kind::Ellipsis) {
            let element = if self.at(Kind::Comma) { None } else { Some(self.element(b, leaves, In::Allowed)?.0) };
            elements.push(b, |t| t.optional(element));
            self.separator(Kind::RightBracket)?;
        }
        let rest = self.rest(b, leaves, Kind::RightBracket)?;
        Ok(b.node(|t| TargetKind::Array { elements: elements.finish(), rest: t.optional(rest) }))
    }

    fn object_pattern<B: Builder>(&mut self, b: B, leaves: Leaves) -> Parse<Node<B, TargetKind<'a>>> {
        self.advance();
        let mut properties = self.list();
        while !matches!(self.kind(), Kind::RightBrace | Kind::Ellipsis) {
            let first = self.scanner.token;
            let key = self.property_key(b)?;
            if !self.eat(Kind::Colon) {
                if !first.kind.is_word() || !matches!(self.kind(), Kind::Comma | Kind::RightBrace | Kind::Assign) {
                    return self.unexpected();
                }
                self.scanner.token = first;
                self.check_identifier()?;
            }
            let (element, _) = self.element(b, leaves, In::Allowed)?;
            properties.push(b, |t| PatternProperty { key: t.get(key), element: t.get(element) });
            self.separator(Kind::RightBrace)?;
        }
        let rest = self.rest(b, leaves, Kind::RightBrace)?;
        Ok(b.node(|t| TargetKind::Object { properties: properties.finish(), rest: t.optional(rest) }))
    }

    /// The optional `...target` that ends a pattern or a parameter list, and the closing token.
    pub(super) fn rest<B: Builder>(&mut self, b: B, leaves: Leaves, close: Kind) -> Parse<Option<TargetNode<'a, B>>> {
        let mut rest = None;
        if self.eat(Kind::Ellipsis) {
            if close == Kind::RightBrace && self.at_nested_pattern(leaves) {
                return self
                    .fail("`...` must be followed by an identifier or an assignable reference in an object pattern");
            }
            rest = Some(self.target(b, leaves)?);
            match (self.kind(), close) {
                (Kind::Comma, Kind::RightParen) => return self.fail("Rest parameter must be last formal parameter"),
                (Kind::Assign, Kind::RightParen) => {
                    return self.fail("Rest parameter may not have a default initializer");
                }
                (Kind::Comma, _) => return self.fail("Rest element must be last element"),
                _ => {}
            }
        }
        self.expect(close)?;
        Ok(rest)
    }
}
