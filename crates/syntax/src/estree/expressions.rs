//! Expressions and patterns. The engine's flat lists become nested nodes.

use super::{Field, TokenClass, Walker, node};
use crate::ast::{Argument, Element, Expr, ExprKind, Link, LinkKind, MemberKey, Property, PropertyKey, Span};
use crate::ast::{PatternProperty, Target, TargetKind};
use crate::scanner::Kind;

impl<'a> Walker<'a, '_> {
    /// With any parentheses around it.
    pub(super) fn expression(&mut self, expr: &Expr<'a>) -> Field {
        let parentheses = self.open_parentheses(expr.span.start).len();
        let field = self.bare_expression(expr);
        self.skip(parentheses);
        field
    }

    /// Consumes those before `end`, and yields where they are.
    fn open_parentheses(&mut self, end: u32) -> Vec<u32> {
        std::iter::from_fn(|| Some(self.position()).filter(|&at| at < end && self.eat(Kind::LeftParen))).collect()
    }

    fn bare_expression(&mut self, expr: &Expr<'a>) -> Field {
        let start = self.position();
        match expr.kind {
            ExprKind::Null => node!(self, "Literal", start, "value": None, "raw": self.take()),
            ExprKind::Boolean(value) => node!(self, "Literal", start, "value": value, "raw": self.take()),
            ExprKind::String(_) if self.at(Kind::TemplateClose) => self.template([]),
            ExprKind::Number(_) | ExprKind::BigInt { .. } | ExprKind::String(_) => self.leaf(),
            ExprKind::RegExp { .. } => {
                let (pattern, flags) = self.scanner.regexp().unwrap_or_default();
                let regex = Field::Object(vec![("pattern", pattern.into()), ("flags", flags.into())]);
                let raw = self.take_as(TokenClass::RegExp);
                node!(self, "Literal", start, "value": Field::Object(Vec::new()), "raw": raw, "regex": regex)
            }
            ExprKind::Template { parts, .. } => self.template(parts.iter().map(|part| part.substitution)),
            ExprKind::Identifier(reference) => self.mention(reference),
            ExprKind::This(_) => self.keyword("ThisExpression"),
            ExprKind::NewTarget(_) | ExprKind::ImportMeta => {
                node!(self, "MetaProperty", start, "meta": self.leaf(), "property": self.after(1, Self::leaf))
            }
            ExprKind::ImportCall { specifier, options } => {
                self.skip(2);
                let mut operands = self.separated([specifier].into_iter().chain(options), Self::expression).into_iter();
                self.skip(1);
                node!(self, "ImportExpression", start, "source": operands.next(), "options": operands.next())
            }
            ExprKind::Array(elements) => {
                let element = |this: &mut Self, it: &Option<Argument<'a>>| it.map(|it| this.argument(&it)).into();
                node!(self, "ArrayExpression", start, "elements": self.enclosed(|this| this.separated(elements, element).into()))
            }
            ExprKind::Object(properties) => {
                let properties = self.enclosed(|this| this.separated(properties, Self::property).into());
                node!(self, "ObjectExpression", start, "properties": properties)
            }
            ExprKind::Function(function) => self.function("FunctionExpression", function, None),
            ExprKind::Class(class) => self.class("ClassExpression", class, None),
            ExprKind::Chain { base, links } => self.chain(base, links),
            ExprKind::SuperMember(member) => {
                let object = self.keyword("Super");
                self.member(start, object, member.key, false)
            }
            ExprKind::SuperCall(call) => {
                let callee = self.keyword("Super");
                self.call(start, callee, call.arguments, false)
            }
            ExprKind::Eval { callee, arguments, .. } => {
                let callee = self.parenthesized_name(callee);
                self.call(start, callee, arguments, false)
            }
            ExprKind::New { callee, arguments } => {
                let callee = self.after(1, |this| this.expression(callee));
                let arguments =
                    if self.position() < expr.span.end { self.arguments(arguments) } else { Vec::new().into() };
                node!(self, "NewExpression", start, "callee": callee, "arguments": arguments)
            }
            ExprKind::Unary { operand, .. } => {
                node!(self, "UnaryExpression", start, "operator": self.take(), "prefix": true, "argument": self.expression(operand))
            }
            ExprKind::Update { increment, prefix, target } => {
                let argument = self.after(prefix.into(), |this| this.target(target));
                self.skip((!prefix).into());
                let operator = if increment { "++" } else { "--" };
                node!(self, "UpdateExpression", start, "operator": operator, "prefix": prefix, "argument": argument)
            }
            ExprKind::Binary { first, rest } => {
                let first = self.expression(first);
                self.operations("BinaryExpression", start, first, rest.iter().map(|step| step.right))
            }
            ExprKind::Logical { operands, .. } => {
                let first = self.expression(operands[0]);
                self.operations("LogicalExpression", start, first, operands[1..].iter().copied())
            }
            ExprKind::PrivateIn { object, .. } => {
                let name = self.leaf();
                self.operations("BinaryExpression", start, name, [object])
            }
            ExprKind::Conditional { branches, otherwise } => {
                let arms = branches.iter().map(|branch| {
                    (self.position(), self.expression(branch.test), self.enclosed(|this| this.expression(branch.then)))
                });
                let (arms, last) = (arms.collect(), self.expression(otherwise));
                self.nest_branches("ConditionalExpression", arms, last)
            }
            ExprKind::Assign { target, value, .. } => {
                let left = self.target(target);
                node!(self, "AssignmentExpression", start, "operator": self.take(), "left": left, "right": self.expression(value))
            }
            ExprKind::Sequence(items) => {
                let item = |(index, item): (usize, &&Expr<'a>)| self.after(index.min(1), |this| this.expression(item));
                let items: Vec<_> = items.iter().enumerate().map(item).collect();
                node!(self, "SequenceExpression", start, "expressions": items)
            }
            ExprKind::Await(operand) => {
                node!(self, "AwaitExpression", start, "argument": self.after(1, |this| this.expression(operand)))
            }
            ExprKind::Yield(operand) => self.yield_expression(operand),
            ExprKind::YieldAll(operand) => self.yield_expression(Some(operand)),
        }
    }

    fn keyword(&mut self, kind: &'static str) -> Field {
        let start = self.position();
        self.skip(1);
        node!(self, kind, start)
    }

    fn parenthesized_name(&mut self, reference: crate::Ref) -> Field {
        let (parentheses, name) = (self.open_parentheses(u32::MAX).len(), self.mention(reference));
        self.skip(parentheses);
        name
    }

    fn yield_expression(&mut self, operand: Option<&Expr<'a>>) -> Field {
        let start = self.position();
        self.skip(1);
        let delegate = operand.is_some() && self.eat(Kind::Mul);
        node!(self, "YieldExpression", start, "delegate": delegate, "argument": operand.map(|it| self.expression(it)))
    }

    fn operations(
        &mut self,
        kind: &'static str,
        start: u32,
        first: Field,
        rest: impl IntoIterator<Item = &'a Expr<'a>>,
    ) -> Field {
        rest.into_iter().fold(first, |left, right| {
            node!(self, kind, start, "left": left, "operator": self.take(), "right": self.expression(right))
        })
    }

    /// Each arm is its start, its test and its consequent.
    pub(super) fn nest_branches(&mut self, kind: &'static str, arms: Vec<(u32, Field, Field)>, last: Field) -> Field {
        arms.into_iter().rfold(last, |alternate, (start, test, consequent)| {
            node!(self, kind, start, "test": test, "consequent": consequent, "alternate": alternate)
        })
    }

    fn template(&mut self, substitutions: impl IntoIterator<Item = &'a Expr<'a>>) -> Field {
        let (start, mut expressions, mut quasis) = (self.position(), Vec::new(), vec![self.template_element()]);
        for substitution in substitutions {
            expressions.push(self.expression(substitution));
            self.scanner.continue_template();
            quasis.push(self.template_element());
        }
        node!(self, "TemplateLiteral", start, "expressions": expressions, "quasis": quasis)
    }

    fn template_element(&mut self) -> Field {
        let (token, is_tail) = (self.scanner.token, self.at(Kind::TemplateClose));
        let raw = self.scanner.raw_value(&mut Vec::new()).into();
        let value =
            Field::Object(vec![("raw", raw), ("cooked", (!token.irregular).then(|| self.token_value()).into())]);
        self.skip(1);
        let span = Span { start: token.start + 1, end: token.end - if is_tail { 1 } else { 2 } };
        self.add("TemplateElement", span, vec![("value", value), ("tail", is_tail.into())])
    }

    fn chain(&mut self, base: &Expr<'a>, links: &[Link<'a>]) -> Field {
        let (start, base) = (self.position(), self.expression(base));
        let chain = links.iter().fold(base, |inner, link| {
            self.skip(link.optional.into());
            match link.kind {
                LinkKind::Member(key) => self.member(start, inner, key, link.optional),
                LinkKind::Call(arguments) => self.call(start, inner, arguments, link.optional),
                LinkKind::TaggedTemplate { substitutions, .. } => {
                    let quasi = self.template(substitutions.iter().copied());
                    node!(self, "TaggedTemplateExpression", start, "tag": inner, "quasi": quasi)
                }
            }
        });
        if links.iter().any(|link| link.optional) {
            node!(self, "ChainExpression", start, "expression": chain)
        } else {
            chain
        }
    }

    fn member(&mut self, start: u32, object: Field, key: MemberKey<'a>, optional: bool) -> Field {
        let (property, computed) = match key {
            MemberKey::Computed(key) => (self.enclosed(|this| this.expression(key)), true),
            MemberKey::Named(_) | MemberKey::Private(_) => (self.after((!optional).into(), Self::leaf), false),
        };
        node!(self, "MemberExpression", start, "object": object, "property": property, "computed": computed, "optional": optional)
    }

    fn call(&mut self, start: u32, callee: Field, arguments: &[Argument<'a>], optional: bool) -> Field {
        node!(self, "CallExpression", start, "callee": callee, "arguments": self.arguments(arguments), "optional": optional)
    }

    fn arguments(&mut self, arguments: &[Argument<'a>]) -> Field {
        self.enclosed(|this| this.separated(arguments, Self::argument).into())
    }

    fn argument(&mut self, &Argument { value, spread }: &Argument<'a>) -> Field {
        if !spread {
            return self.expression(value);
        }
        node!(self, "SpreadElement", self.position(), "argument": self.after(1, |this| this.expression(value)))
    }

    /// The key, and whether it is computed.
    pub(super) fn key(&mut self, key: PropertyKey<'a>) -> (Field, bool) {
        match key {
            PropertyKey::Computed(key) if self.at(Kind::LeftBracket) => {
                (self.enclosed(|this| this.expression(key)), true)
            }
            _ => (self.leaf(), false),
        }
    }

    fn property(&mut self, property: &Property<'a>) -> Field {
        match *property {
            Property::Value { key, value } => self.keyed(key, |this| this.expression(value)),
            Property::Prototype(value) => self.keyed(PropertyKey::Number(0.0), |this| this.expression(value)),
            Property::Spread(value) => self.argument(&Argument { value, spread: true }),
            Property::Method { key, function, home_scope, .. } => self.scoped(Some(home_scope), |this| {
                let (start, (key, computed, kind, value)) = (this.position(), this.method(key, function));
                let is_method = kind == "method";
                node!(this, "Property", start, "method": is_method, "shorthand": false, "computed": computed, "key": key,
                    "value": value, "kind": if is_method { "init" } else { kind })
            }),
        }
    }

    /// `key: value`, or the shorthand, whose one token is both.
    fn keyed(&mut self, key: PropertyKey<'a>, value: impl FnOnce(&mut Self) -> Field) -> Field {
        let (start, before, (key, computed)) = (self.position(), self.scanner.clone(), self.key(key));
        let shorthand = !self.eat(Kind::Colon);
        if shorthand {
            self.scanner = before;
            self.tree.tokens.pop();
        }
        node!(self, "Property", start, "method": false, "shorthand": shorthand, "computed": computed, "key": key,
            "value": value(self), "kind": "init")
    }

    pub(super) fn target(&mut self, target: &Target<'a>) -> Field {
        let start = self.position();
        match target.kind {
            TargetKind::Identifier { reference, .. } => self.parenthesized_name(reference),
            TargetKind::Call(call) => self.expression(call),
            TargetKind::Member { object, key, .. } => {
                self.member_target(object.span.start, key, |this| this.bare_expression(object))
            }
            TargetKind::SuperMember(member) => self.member_target(u32::MAX, member.key, |this| this.keyword("Super")),
            TargetKind::Array { elements, rest } => {
                let element = |this: &mut Self, it: &Option<Element<'a>>| it.map(|it| this.element(&it)).into();
                node!(self, "ArrayPattern", start, "elements": self.enclosed(|this| this.with_rest(elements, element, rest)))
            }
            TargetKind::Object { properties, rest } => {
                let property =
                    |this: &mut Self, it: &PatternProperty<'a>| this.keyed(it.key, |this| this.element(&it.element));
                node!(self, "ObjectPattern", start, "properties": self.enclosed(|this| this.with_rest(properties, property, rest)))
            }
        }
    }

    /// Only the closing parentheses tell `(a).b` from `(a.b)`.
    fn member_target(
        &mut self,
        object_start: u32,
        key: MemberKey<'a>,
        object: impl FnOnce(&mut Self) -> Field,
    ) -> Field {
        let mut open = self.open_parentheses(object_start);
        let (mut start, object) = (self.position(), object(self));
        while let Some(parenthesis) = open.pop_if(|_| self.eat(Kind::RightParen)) {
            start = parenthesis;
        }
        let member = self.member(start, object, key, false);
        self.skip(open.len());
        member
    }

    pub(super) fn with_rest<T>(
        &mut self,
        items: &[T],
        make: impl FnMut(&mut Self, &T) -> Field,
        rest: Option<&Target<'a>>,
    ) -> Field {
        let mut fields = self.separated(items, make);
        if let Some(rest) = rest {
            fields
                .push(node!(self, "RestElement", self.position(), "argument": self.after(1, |this| this.target(rest))));
        }
        fields.into()
    }

    pub(super) fn element(&mut self, element: &Element<'a>) -> Field {
        let (start, left) = (self.position(), self.target(element.target));
        let Some(default) = element.initializer else { return left };
        node!(self, "AssignmentPattern", start, "left": left, "right": self.after(1, |this| this.expression(default)))
    }
}
