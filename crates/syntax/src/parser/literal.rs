//! Primary expressions: literals of every kind, and the keys and modifiers that classes share with objects.

use super::context::Home;
use super::expression::{In, Operand, Shape};
use super::{Builder, ExprNode, Node, Parse, Parser};
use crate::ast::{ExprKind, LinkKind, MethodKind, Property, PropertyKey, TemplatePart, TemplateString};
use crate::scanner::{Kind, bigint_digits, number_value};
use crate::scope::{Access, Closing};
use crate::{Name, ScopeKind, VarKind};

/// What stands before the key of a method.
#[derive(Clone, Copy)]
pub(super) struct Modifiers {
    pub start: u32,
    pub kind: MethodKind,
    pub is_async: bool,
    pub is_generator: bool,
}

impl Modifiers {
    pub fn any(self) -> bool {
        self.kind != MethodKind::Method || self.is_async || self.is_generator
    }
}

impl<'a> Parser<'a, '_> {
    /// <https://tc39.es/ecma262/#prod-PrimaryExpression>, and whatever else can start a chain
    #[inline]
    pub(super) fn primary<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        if self.at(Kind::Identifier) { self.identifier_expression(b) } else { self.other_primary(b) }
    }

    #[inline]
    fn identifier_expression<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        let start = self.position();
        let reference = self.identifier_reference(b)?;
        Ok(Operand { node: self.expr(b, start, |_| ExprKind::Identifier(reference)), shape: Shape::Identifier })
    }

    fn other_primary<B: Builder>(&mut self, b: B) -> Parse<Operand<'a, B>> {
        let start = self.position();
        let kind = match self.kind() {
            Kind::This => {
                let this = self.synthetic(b, Name::THIS, Access::Read);
                b.node(|_| ExprKind::This(this))
            }
            Kind::Null => b.node(|_| ExprKind::Null),
            Kind::True | Kind::False => b.node(|_| ExprKind::Boolean(self.at(Kind::True))),
            Kind::Number | Kind::String | Kind::BigInt => {
                self.check_strict_literal()?;
                b.node(|_| self.literal_value())
            }
            Kind::Div | Kind::DivAssign => self.regexp(b)?,
            Kind::LeftParen => return self.group(b, false),
            Kind::LeftBracket => return Ok(Operand { node: self.array(b)?, shape: Shape::Literal }),
            Kind::LeftBrace => return Ok(Operand { node: self.object(b)?, shape: Shape::Literal }),
            Kind::TemplateOpen | Kind::TemplateClose => return self.template(b).map(Operand::other),
            Kind::Function | Kind::Async if self.at_function() => {
                return self.function_expression(b).map(Operand::other);
            }
            Kind::Class => return self.class_expression(b).map(Operand::other),
            Kind::New => return self.new_expression(b),
            Kind::Super => return self.super_expression(b),
            Kind::Import => return self.import_expression(b),
            _ => return self.identifier_expression(b),
        };
        self.advance();
        Ok(Operand::other(self.expr(b, start, |t| t.get(kind))))
    }

    #[inline]
    pub(super) fn check_strict_literal(&mut self) -> Parse<()> {
        if !(self.scanner.token.irregular && self.cx.strict) {
            return Ok(());
        }
        self.fail(if self.at(Kind::String) {
            "Octal escape sequences are not allowed in strict mode."
        } else {
            "Octal literals are not allowed in strict mode."
        })
    }

    /// The current number, BigInt or string.
    fn literal_value(&mut self) -> ExprKind<'a> {
        match self.kind() {
            Kind::Number => ExprKind::Number(number_value(self.scanner.text())),
            Kind::BigInt => {
                let (digits, radix) = bigint_digits(self.scanner.text());
                ExprKind::BigInt { digits: self.binder.names.intern(&digits), radix }
            }
            _ => ExprKind::String(self.token_name()),
        }
    }

    #[inline(never)]
    fn regexp<B: Builder>(&mut self, b: B) -> Parse<Node<B, ExprKind<'a>>> {
        let Some((pattern, flags)) = self.scanner.regexp() else {
            return self.fail("Invalid regular expression: missing /");
        };
        // A lazy function has been checked once already.
        if self.known.is_none()
            && let Err(message) = (self.options.validate_regexp)(pattern, flags)
        {
            return self.fail_at(self.position(), message);
        }
        let names = &mut self.binder.names;
        Ok(b.node(|_| ExprKind::RegExp { pattern: names.intern(pattern), flags: names.intern(flags) }))
    }

    /// Consumes the text of an untagged template, and tells whether a substitution follows.
    fn template_text<B: Builder>(&mut self, b: B) -> Parse<(Node<B, Name>, bool)> {
        if self.scanner.token.irregular {
            return self.fail("Invalid escape sequence in template string");
        }
        let continues = self.at(Kind::TemplateOpen);
        Ok((self.take_name(b), continues))
    }

    /// Parses a substitution, leaving the text after it as the current token.
    fn substitution<B: Builder>(&mut self, b: B) -> Parse<ExprNode<'a, B>> {
        let value = self.expression(b, In::Allowed)?.node;
        if !self.at(Kind::RightBrace) {
            return self.fail("Missing } in template expression");
        }
        self.scanner.continue_template();
        if self.kind().is_template() { Ok(value) } else { self.unexpected() }
    }

    #[inline(never)]
    fn template<B: Builder>(&mut self, b: B) -> Parse<ExprNode<'a, B>> {
        let start = self.position();
        let (head, mut continues) = self.template_text(b)?;
        let mut parts = self.list();
        while continues {
            let substitution = self.substitution(b)?;
            let text;
            (text, continues) = self.template_text(b)?;
            parts.push(b, |t| TemplatePart { substitution: t.get(substitution), text: t.get(text) });
        }
        Ok(self.expr(b, start, |t| match parts.finish() {
            [] => ExprKind::String(t.get(head)),
            parts => ExprKind::Template { head: t.get(head), parts },
        }))
    }

    #[inline(never)]
    pub(super) fn tagged_template<B: Builder>(&mut self, b: B) -> Parse<Node<B, LinkKind<'a>>> {
        let (mut strings, mut substitutions) = (self.list(), self.list());
        loop {
            strings.push(b, |_| TemplateString {
                cooked: (!self.scanner.token.irregular).then(|| self.token_name()),
                raw: self.binder.names.intern(self.scanner.raw_value(&mut self.buffer)),
            });
            if self.eat(Kind::TemplateClose) {
                return Ok(b.node(|_| LinkKind::TaggedTemplate {
                    strings: strings.finish(),
                    substitutions: substitutions.finish(),
                }));
            }
            self.advance();
            substitutions.add(b, self.substitution(b)?);
        }
    }

    #[inline(never)]
    fn array<B: Builder>(&mut self, b: B) -> Parse<ExprNode<'a, B>> {
        let start = self.position();
        self.advance();
        let mut elements = self.list();
        while !self.eat(Kind::RightBracket) {
            let element = if self.at(Kind::Comma) { None } else { Some(self.argument(b)?) };
            elements.push(b, |t| t.optional(element));
            self.separator(Kind::RightBracket)?;
        }
        Ok(self.expr(b, start, |_| ExprKind::Array(elements.finish())))
    }

    #[inline(never)]
    fn object<B: Builder>(&mut self, b: B) -> Parse<ExprNode<'a, B>> {
        let start = self.position();
        self.advance();
        let mut properties = self.list();
        let mut has_prototype = false;
        while !self.eat(Kind::RightBrace) {
            properties.add(b, self.property(b, &mut has_prototype)?);
            self.separator(Kind::RightBrace)?;
        }
        Ok(self.expr(b, start, |_| ExprKind::Object(properties.finish())))
    }

    fn property<B: Builder>(&mut self, b: B, has_prototype: &mut bool) -> Parse<Node<B, Property<'a>>> {
        if self.eat(Kind::Ellipsis) {
            let value = self.value(b)?;
            return Ok(b.node(|t| Property::Spread(t.get(value))));
        }
        let modifiers = self.modifiers();
        let (first, is_prototype) = (self.scanner.token, self.at_key("__proto__"));
        let key = self.property_key(b)?;
        if modifiers.any() || self.at(Kind::LeftParen) {
            let scope = self.binder.open(B::BUILDS, ScopeKind::Block);
            let function = self.method(b, modifiers, None, Home::Object)?;
            let closing = Closing { implicit: &[(Name::HOME_OBJECT, VarKind::HomeObject)], ..Closing::default() };
            let home_scope = self.close_scope_with(scope, &closing)?;
            let kind = modifiers.kind;
            return Ok(b.node(|t| Property::Method { kind, key: t.get(key), function: t.get(function), home_scope }));
        }
        let value = if self.eat(Kind::Colon) {
            if is_prototype && std::mem::replace(has_prototype, true) {
                self.pattern_only
                    .get_or_insert((first.start, "Duplicate __proto__ fields are not allowed in object literals"));
            }
            let value = self.value(b)?;
            if is_prototype {
                return Ok(b.node(|t| Property::Prototype(t.get(value))));
            }
            value
        } else if first.kind.is_word() {
            self.scanner.token = first;
            let value = self.identifier_expression(b)?.node;
            if self.at(Kind::Assign) {
                self.pattern_only.get_or_insert((self.scanner.token.start, "Invalid shorthand property initializer"));
                self.advance();
                self.value(b)?;
            }
            value
        } else {
            return self.unexpected();
        };
        Ok(b.node(|t| Property::Value { key: t.get(key), value: t.get(value) }))
    }

    /// Consumes `async`, `*`, `get` or `set`, unless the word is the key itself.
    pub(super) fn modifiers(&mut self) -> Modifiers {
        let start = self.position();
        let is_async = self.at(Kind::Async)
            && self.peek_on_line().is_some_and(|next| next.starts_property_key() || next == Kind::Mul)
            && self.eat(Kind::Async);
        let is_generator = self.eat(Kind::Mul);
        let mut kind = MethodKind::Method;
        if !is_async
            && !is_generator
            && (self.at_word("get") || self.at_word("set"))
            && self.scanner.peek().kind.starts_property_key()
        {
            kind = if self.at_word("get") { MethodKind::Getter } else { MethodKind::Setter };
            self.advance();
        }
        Modifiers { start, kind, is_async, is_generator }
    }

    /// Whether the current token is a word, private name or string with this value.
    pub(super) fn at_key(&mut self, key: &str) -> bool {
        self.kind() <= Kind::String
            && self.scanner.text().len() >= key.len()
            && self.scanner.value(&mut self.buffer) == key.as_bytes()
    }

    /// <https://tc39.es/ecma262/#prod-PropertyName>
    pub(super) fn property_key<B: Builder>(&mut self, b: B) -> Parse<Node<B, PropertyKey<'a>>> {
        let key = match self.kind() {
            Kind::LeftBracket => {
                self.advance();
                let key = self.value(b)?;
                self.expect(Kind::RightBracket)?;
                return Ok(b.node(|t| PropertyKey::Computed(t.get(key))));
            }
            Kind::BigInt => {
                let key = self.other_primary(b)?.node;
                return Ok(b.node(|t| PropertyKey::Computed(t.get(key))));
            }
            Kind::Number => b.node(|_| PropertyKey::Number(number_value(self.scanner.text()))),
            kind if kind.is_word() || kind == Kind::String => b.node(|_| PropertyKey::Named(self.token_name())),
            _ => return self.unexpected(),
        };
        self.check_strict_literal()?;
        self.advance();
        Ok(key)
    }
}
