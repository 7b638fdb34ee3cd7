//! Left-hand-side expressions: member accesses, calls, `new`, `super` and `import`.

use super::context::Home;
use super::expression::{In, Operand, Shape};
use super::{Builder, EvalCall, Node, Parse, Parser, Reading};
use crate::ast::{Argument, EvalId, ExprKind, Link, LinkKind, MemberKey, SuperCall, SuperMember};
use crate::scanner::Kind;
use crate::scope::Access;
use crate::{Name, Ref};

impl<'a> Parser<'a, '_> {
    /// <https://tc39.es/ecma262/#prod-LeftHandSideExpression>
    #[inline]
    pub(super) fn left_hand_side<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        let start = self.position();
        let base = self.primary(b)?;
        self.chain(b, start, base, true)
    }

    #[inline]
    fn at_link(&self, calls: bool) -> bool {
        match self.kind() {
            Kind::Dot | Kind::LeftBracket | Kind::TemplateOpen | Kind::TemplateClose => true,
            Kind::LeftParen | Kind::QuestionDot => calls,
            _ => false,
        }
    }

    /// The member accesses after `base`, and the calls too unless it is the operand of `new`.
    #[inline]
    pub(super) fn chain<B: Builder>(
        &mut self,
        b: B,
        start: u32,
        base: Operand<'a, B>,
        calls: bool,
    ) -> Parse<Operand<'a, B>> {
        if self.at_link(calls) { self.links(b, start, base, calls) } else { Ok(base) }
    }

    fn links<B: Builder>(&mut self, b: B, start: u32, base: Operand<'a, B>, calls: bool) -> Parse<Operand<'a, B>> {
        if base.shape == Shape::Literal {
            self.readings.insert(start, Reading::ChainBase);
        } else if base.shape.is_identifier()
            && calls
            && self.at(Kind::LeftParen)
            && self.binder.last_name() == Some(Name::EVAL)
        {
            let call = self.direct_eval(b, start, base)?;
            return self.chain(b, start, call, calls);
        }
        let mut links = self.list();
        let (mut shape, mut in_optional_chain) = (Shape::Other, false);
        while self.at_link(calls) {
            let optional = self.eat(Kind::QuestionDot);
            in_optional_chain |= optional;
            let dotted = !optional && self.eat(Kind::Dot);
            let link_start = self.position();
            let kind = match self.kind() {
                Kind::LeftParen if !dotted => {
                    shape = Shape::Call;
                    let arguments = self.arguments(b)?;
                    b.node(|_| LinkKind::Call(arguments))
                }
                Kind::TemplateOpen | Kind::TemplateClose if !dotted => {
                    if in_optional_chain {
                        return self.fail("Invalid tagged template on optional chain");
                    }
                    shape = Shape::Other;
                    self.tagged_template(b)?
                }
                _ => {
                    shape = if self.at(Kind::PrivateName) { Shape::PrivateMember } else { Shape::Member };
                    let key = self.member_key(b, dotted)?;
                    b.node(|t| LinkKind::Member(t.get(key)))
                }
            };
            links.push(b, |t| Link { kind: t.get(kind), optional, span: self.span(link_start) });
        }
        if in_optional_chain {
            shape = if shape == Shape::PrivateMember { Shape::OptionalPrivateMember } else { Shape::Other };
        }
        Ok(Operand {
            node: self.expr(b, start, |t| ExprKind::Chain { base: t.get(base.node), links: links.finish() }),
            shape,
        })
    }

    #[inline]
    fn member_key<B: Builder>(&mut self, b: B, dotted: bool) -> Parse<Node<B, MemberKey<'a>>> {
        if self.kind().is_word() {
            let name = self.take_name(b);
            Ok(b.node(|t| MemberKey::Named(t.get(name))))
        } else if self.at(Kind::PrivateName) {
            let name = self.private_reference(b);
            Ok(b.node(|_| MemberKey::Private(name)))
        } else if !dotted && self.eat(Kind::LeftBracket) {
            let key = self.expression(b, In::Allowed)?.node;
            self.expect(Kind::RightBracket)?;
            Ok(b.node(|t| MemberKey::Computed(t.get(key))))
        } else {
            self.unexpected()
        }
    }

    pub(super) fn private_reference<B: Builder>(&mut self, b: B) -> Ref {
        let name = self.token_name();
        let reference = self.synthetic(b, name, Access::Private);
        self.advance();
        reference
    }

    #[inline]
    pub(super) fn argument<B: Builder>(&mut self, b: B) -> Parse<Node<B, Argument<'a>>> {
        let spread = self.eat(Kind::Ellipsis);
        let value = self.value(b)?;
        Ok(b.node(|t| Argument { value: t.get(value), spread }))
    }

    pub(super) fn arguments<B: Builder>(&mut self, b: B) -> Parse<&'a [Argument<'a>]> {
        self.advance();
        let mut arguments = self.list();
        while !self.eat(Kind::RightParen) {
            arguments.add(b, self.argument(b)?);
            if !self.eat(Kind::Comma) && !self.at(Kind::RightParen) {
                return self.fail("missing ) after argument list");
            }
        }
        Ok(arguments.finish())
    }

    #[inline(never)]
    fn direct_eval<B: Builder>(&mut self, b: B, start: u32, callee: Operand<'a, B>) -> Parse<Operand<'a, B>> {
        let arguments = self.arguments(b)?;
        self.binder.direct_eval(self.cx.strict, start);
        let site = EvalId(self.evals.len() as u32);
        b.node(|_| self.evals.push(EvalCall { context: self.cx, scope: self.binder.scope(), position: start }));
        let node = self.expr(b, start, |t| {
            let ExprKind::Identifier(callee) = t.get(callee.node).kind else {
                unreachable!("the shape is an identifier")
            };
            ExprKind::Eval { callee, arguments, site }
        });
        Ok(Operand { node, shape: Shape::Call })
    }

    #[inline(never)]
    pub(super) fn new_expression<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        self.check_stack()?;
        let start = self.position();
        self.advance();
        if self.eat(Kind::Dot) {
            let new_target = self.synthetic(b, Name::NEW_TARGET, Access::Read);
            self.expect_word("target")?;
            if !self.cx.has_new_target {
                return self.fail_at(start, "new.target expression is not allowed here");
            }
            return Ok(Operand::other(self.expr(b, start, |_| ExprKind::NewTarget(new_target))));
        }
        if matches!(self.kind(), Kind::Import | Kind::Super) && self.scanner.peek().kind == Kind::LeftParen {
            return self.fail(if self.at(Kind::Import) { "Cannot use new with import" } else { UNEXPECTED_SUPER });
        }
        let callee_start = self.position();
        let base = self.primary(b)?;
        let callee = self.chain(b, callee_start, base, false)?.node;
        let arguments = match self.kind() {
            Kind::LeftParen => self.arguments(b)?,
            Kind::QuestionDot => return self.fail("Invalid optional chain from new expression"),
            _ => &[],
        };
        Ok(Operand::other(self.expr(b, start, |t| ExprKind::New { callee: t.get(callee), arguments })))
    }

    #[inline(never)]
    pub(super) fn super_expression<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        let start = self.position();
        self.advance();
        let this = self.synthetic(b, Name::THIS, Access::Read);
        if self.at(Kind::LeftParen) && self.cx.can_call_super {
            let new_target = self.synthetic(b, Name::NEW_TARGET, Access::Read);
            let active_function = self.synthetic(b, Name::ACTIVE_FUNCTION, Access::Read);
            let field_initializer = self.field_initializer(b);
            let call =
                SuperCall { this, new_target, active_function, field_initializer, arguments: self.arguments(b)? };
            return Ok(Operand::other(self.expr(b, start, |_| ExprKind::SuperCall(self.alloc(call)))));
        }
        if !matches!(self.kind(), Kind::Dot | Kind::LeftBracket) || self.cx.home == Home::None {
            return self.fail_at(start, UNEXPECTED_SUPER);
        }
        let home_name = self.home_name(self.cx.home);
        let home_object = self.synthetic(b, home_name, Access::Read);
        let dotted = self.eat(Kind::Dot);
        if self.at(Kind::PrivateName) {
            return self.fail("Unexpected private field");
        }
        let key = self.member_key(b, dotted)?;
        let node = self
            .expr(b, start, |t| ExprKind::SuperMember(self.alloc(SuperMember { this, home_object, key: t.get(key) })));
        Ok(Operand { node, shape: Shape::Member })
    }

    #[inline(never)]
    pub(super) fn import_expression<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        let start = self.position();
        self.advance();
        if self.eat(Kind::Dot) {
            self.expect_word("meta")?;
            if !self.cx.module {
                return self.fail_at(start, "Cannot use 'import.meta' outside a module");
            }
            return Ok(Operand::other(self.expr(b, start, |_| ExprKind::ImportMeta)));
        }
        if !self.at(Kind::LeftParen) && !self.cx.module {
            return self.fail_at(start, "Cannot use import statement outside a module");
        }
        self.expect(Kind::LeftParen)?;
        let specifier = self.value(b)?;
        self.separator(Kind::RightParen)?;
        let options = if self.at(Kind::RightParen) { None } else { Some(self.value(b)?) };
        self.separator(Kind::RightParen)?;
        self.expect(Kind::RightParen)?;
        Ok(Operand::other(
            self.expr(b, start, |t| ExprKind::ImportCall { specifier: t.get(specifier), options: t.optional(options) }),
        ))
    }
}

const UNEXPECTED_SUPER: &str = "'super' keyword unexpected here";
