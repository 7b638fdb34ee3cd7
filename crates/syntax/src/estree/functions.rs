//! Functions and classes.

use super::{Field, Walker, node};
use crate::Ref;
use crate::ast::{Class, ClassMember, Code, Function, FunctionBody, FunctionKind, PropertyKey, StmtKind};
use crate::scanner::Kind;

pub(super) fn code_of<'a>(function: &Function<'a>) -> &'a Code<'a> {
    match function.body {
        FunctionBody::Parsed(code) => code,
        FunctionBody::Lazy(_) => unreachable!("the parse was eager"),
    }
}

impl<'a> Walker<'a, '_> {
    /// One with the `function` keyword, or an arrow. A declaration has a binding.
    pub(super) fn function(&mut self, kind: &'static str, function: &Function<'a>, binding: Option<Ref>) -> Field {
        let (start, info) = (self.position(), function.info);
        if info.kind == FunctionKind::Arrow {
            return self.after(info.is_async.into(), |this| {
                this.function_rest("ArrowFunctionExpression", start, None, function)
            });
        }
        self.skip(1 + usize::from(info.is_async) + usize::from(info.is_generator));
        let name = function.name.map(|_| self.declared_name(binding));
        self.function_rest(kind, start, name, function)
    }

    fn declared_name(&mut self, binding: Option<Ref>) -> Field {
        match binding {
            Some(binding) => self.mention(binding),
            None => self.leaf(),
        }
    }

    /// From the parameters on.
    fn function_rest(&mut self, kind: &'static str, start: u32, name: Option<Field>, function: &Function<'a>) -> Field {
        let (code, info) = (code_of(function), function.info);
        self.tree.scopes.push((code.scope, info.span));
        let parameters = match self.at(Kind::LeftParen) {
            true => self.enclosed(|this| this.with_rest(code.parameters, Self::element, code.rest)),
            false => vec![self.element(&code.parameters[0])].into(),
        };
        self.eat(Kind::Arrow);
        let (body, is_expression) = match code.body.statements.first().map(|statement| statement.kind) {
            Some(StmtKind::Return(Some(value))) if !self.at(Kind::LeftBrace) => {
                (self.scoped(code.body.scope, |this| this.expression(value)), true)
            }
            _ => (self.braced("BlockStatement", self.position(), &code.body, true), false),
        };
        node!(self, kind, start, "id": name, "expression": is_expression, "generator": info.is_generator,
            "async": info.is_async, "params": parameters, "body": body)
    }

    /// The key, whether it is computed, the kind and the function.
    pub(super) fn method(
        &mut self,
        key: PropertyKey<'a>,
        function: &Function<'a>,
    ) -> (Field, bool, &'static str, Field) {
        let info = function.info;
        let (kind, words) = match info.kind {
            FunctionKind::Getter => ("get", 1),
            FunctionKind::Setter => ("set", 1),
            FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor => ("constructor", 0),
            _ => ("method", usize::from(info.is_async) + usize::from(info.is_generator)),
        };
        self.skip(words);
        let (key, computed) = self.key(key);
        (key, computed, kind, self.function_rest("FunctionExpression", self.position(), None, function))
    }

    pub(super) fn class(&mut self, kind: &'static str, class: &Class<'a>, binding: Option<Ref>) -> Field {
        self.scoped(Some(class.scope), |this| {
            let start = this.position();
            this.skip(1);
            let name = class.name.map(|_| this.declared_name(binding));
            let heritage = class.heritage.map(|heritage| this.after(1, |this| this.expression(heritage)));
            let body = this.scoped(Some(class.body_scope), |this| {
                node!(this, "ClassBody", this.position(), "body": this.enclosed(|this| this.class_members(class)))
            });
            node!(this, kind, start, "id": name, "superClass": heritage, "body": body)
        })
    }

    fn class_members(&mut self, class: &Class<'a>) -> Field {
        let mut members = class.members.iter().copied();
        let next = || {
            while self.eat(Kind::Semicolon) {}
            let start = self.position();
            let constructor = class.constructor.filter(|function| function.info.span.start == start).map(|function| {
                let (kind, key) = (crate::ast::MethodKind::Method, PropertyKey::Number(0.0));
                ClassMember::Method { is_static: false, kind, key, function }
            });
            Some(self.class_member(start, constructor.or_else(|| members.next())?))
        };
        Vec::from_iter(std::iter::from_fn(next)).into()
    }

    fn class_member(&mut self, start: u32, member: ClassMember<'a>) -> Field {
        match member {
            ClassMember::Method { is_static, key, function, .. } => {
                self.skip(is_static.into());
                let (key, computed, kind, value) = self.method(key, function);
                node!(self, "MethodDefinition", start, "static": is_static, "computed": computed, "key": key, "kind": kind, "value": value)
            }
            ClassMember::Field { is_static, key, initializer, .. } => {
                self.skip(is_static.into());
                let (key, computed) = self.key(key);
                let value = initializer.map(|(scope, value)| {
                    self.after(1, |this| this.scoped(Some(scope), |this| this.expression(value)))
                });
                self.eat(Kind::Semicolon);
                node!(self, "PropertyDefinition", start, "static": is_static, "computed": computed, "key": key, "value": value)
            }
            ClassMember::StaticBlock(block) => self.after(1, |this| this.braced("StaticBlock", start, &block, false)),
        }
    }
}
