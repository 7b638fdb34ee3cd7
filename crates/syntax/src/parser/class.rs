//! Classes.

use super::context::{Await, Context, Home};
use super::function::FunctionNode;
use super::literal::Modifiers;
use super::{Builder, ExprNode, Node, Parse, Parser};
use crate::ast::{Block, Class, ClassMember, ExprKind, FunctionKind, MethodKind, PropertyKey};
use crate::scanner::Kind;
use crate::scope::{Access, Closing, OpenScope};
use crate::{Name, PrivateMethodKind, ScopeId, ScopeKind, VarKind};

/// A name and its position.
type NameAt = (Name, u32);

/// What the members so far have told about their class.
struct ClassState<'a, B: Builder> {
    depth: u32,
    constructor_kind: FunctionKind,
    constructor: Option<FunctionNode<'a, B>>,
    has_private_methods: bool,
    initializes_instances: bool,
}

impl<B: Builder> ClassState<'_, B> {
    fn home(&self, is_static: bool) -> Home {
        if is_static { Home::Constructor(self.depth) } else { Home::Prototype(self.depth) }
    }
}

/// A member up to the end of its key.
struct MemberHead<'a, B: Builder> {
    is_static: bool,
    modifiers: Modifiers,
    key: Node<B, PropertyKey<'a>>,
    position: u32,
    private_name: Option<Name>,
    is_computed: bool,
    is_named_constructor: bool,
}

impl<'a> Parser<'a, '_> {
    #[inline(never)]
    pub(super) fn class_expression<B: Builder>(&mut self, b: B) -> Parse<ExprNode<'a, B>> {
        Ok(self.class(b, false)?.0)
    }

    /// Gives the class, and its name.
    pub(super) fn class<B: Builder>(&mut self, b: B, needs_name: bool) -> Parse<(ExprNode<'a, B>, Option<NameAt>)> {
        self.check_stack()?;
        let (start, outer) = (self.position(), self.cx);
        self.cx.strict = true;
        self.advance();
        let name_position = self.position();
        let has_name = needs_name || !matches!(self.kind(), Kind::Extends | Kind::LeftBrace);
        let name = if has_name { Some(self.binding_identifier()?) } else { None };
        let (scope, first) = (self.binder.open(B::BUILDS, ScopeKind::Block), self.binder.declaration_count());
        if let Some(name) = name {
            self.binder.declare(name, VarKind::ClassName, name_position);
        }
        let heritage = if self.eat(Kind::Extends) { Some(self.left_hand_side(b)?.node) } else { None };
        let mut state = ClassState {
            depth: outer.class_depth,
            constructor_kind: if heritage.is_some() {
                FunctionKind::DerivedConstructor
            } else {
                FunctionKind::BaseConstructor
            },
            constructor: None,
            has_private_methods: false,
            initializes_instances: false,
        };
        self.cx.class_depth += 1;
        self.expect(Kind::LeftBrace)?;
        let body_scope = self.binder.open(B::BUILDS, ScopeKind::ClassBody);
        let mut members = self.list();
        while !self.eat(Kind::RightBrace) {
            if !self.eat(Kind::Semicolon)
                && let Some(member) = self.class_member(b, &mut state)?
            {
                members.add(b, member);
            }
        }
        let body_scope = self.close_class_body(body_scope, &state)?;
        self.binder.initialize(first, self.scanner.previous_end);
        let scope = self.close_scope(scope)?;
        self.cx = outer;
        let node = self.expr(b, start, |t| {
            let (heritage, constructor) = (t.optional(heritage), t.optional(state.constructor));
            let (span, members) = (self.span(start), members.finish());
            ExprKind::Class(self.alloc(Class { name, span, scope, heritage, body_scope, constructor, members }))
        });
        Ok((node, name.map(|name| (name, name_position))))
    }

    fn close_class_body<B: Builder>(&mut self, scope: OpenScope, state: &ClassState<'a, B>) -> Parse<ScopeId> {
        if state.has_private_methods {
            self.binder.declare_brands();
        }
        if state.initializes_instances {
            let name = self.field_initializer_name(state.depth);
            self.binder.declare(name, VarKind::FieldInitializer, 0);
        }
        let implicit = [
            (self.home_name(state.home(false)), VarKind::HomeObject),
            (self.home_name(state.home(true)), VarKind::StaticHomeObject),
        ];
        self.close_scope_with(scope, &Closing { implicit: &implicit, ..Closing::default() })
    }

    /// Gives nothing for the constructor.
    fn class_member<B: Builder>(
        &mut self,
        b: B,
        state: &mut ClassState<'a, B>,
    ) -> Parse<Option<Node<B, ClassMember<'a>>>> {
        let is_modifier = |next: Kind| next.starts_property_key() || matches!(next, Kind::Mul | Kind::LeftBrace);
        let is_static = self.at(Kind::Static) && is_modifier(self.scanner.peek().kind) && self.eat(Kind::Static);
        if is_static && self.eat(Kind::LeftBrace) {
            let (scope, block) = self.initializer(b, state.home(true), |parser| {
                parser.cx.await_is = Await::Reserved;
                parser.statements(b, Kind::RightBrace)
            })?;
            return Ok(Some(b.node(|t| ClassMember::StaticBlock(Block { scope: Some(scope), ..t.get(block) }))));
        }
        let head = self.member_head(b, is_static)?;
        if head.modifiers.any() || self.at(Kind::LeftParen) {
            self.class_method(b, state, &head)
        } else {
            self.field(b, state, &head).map(Some)
        }
    }

    fn member_head<B: Builder>(&mut self, b: B, is_static: bool) -> Parse<MemberHead<'a, B>> {
        let modifiers = self.modifiers();
        let (position, is_computed) = (self.position(), matches!(self.kind(), Kind::LeftBracket | Kind::BigInt));
        if is_static && self.at_key("prototype") {
            return self.fail("Classes may not have a static property named 'prototype'");
        }
        let is_named_constructor = self.at_key("constructor");
        let private_name = self.at(Kind::PrivateName).then(|| self.token_name());
        let key = if private_name.is_some() {
            if self.at_key("#constructor") {
                return self.fail("Classes may not have a field named '#constructor'");
            }
            let reference = self.private_reference(b);
            b.node(|_| PropertyKey::Private(reference))
        } else {
            self.property_key(b)?
        };
        Ok(MemberHead { is_static, modifiers, key, position, private_name, is_computed, is_named_constructor })
    }

    fn class_method<B: Builder>(
        &mut self,
        b: B,
        state: &mut ClassState<'a, B>,
        head: &MemberHead<'a, B>,
    ) -> Parse<Option<Node<B, ClassMember<'a>>>> {
        let MemberHead { is_static, modifiers, key, position, .. } = *head;
        let home = state.home(is_static);
        if head.is_named_constructor && !is_static {
            let problem = match modifiers {
                Modifiers { is_generator: true, .. } => "Class constructor may not be a generator",
                Modifiers { is_async: true, .. } => "Class constructor may not be an async method",
                _ if modifiers.any() => "Class constructor may not be an accessor",
                _ if state.constructor.is_some() => "A class may only have one constructor",
                _ => {
                    state.constructor = Some(self.method(b, modifiers, Some(state.constructor_kind), home)?);
                    return Ok(None);
                }
            };
            return self.fail_at(position, problem);
        }
        if let Some(name) = head.private_name {
            let kind = match modifiers.kind {
                MethodKind::Method => PrivateMethodKind::Method,
                MethodKind::Getter => PrivateMethodKind::Getter,
                MethodKind::Setter => PrivateMethodKind::Setter,
            };
            self.binder.declare(name, VarKind::PrivateMethod { is_static, kind }, position);
            state.has_private_methods = true;
            state.initializes_instances |= !is_static;
        }
        let function = self.method(b, modifiers, None, home)?;
        Ok(Some(b.node(|t| ClassMember::Method {
            is_static,
            kind: modifiers.kind,
            key: t.get(key),
            function: t.get(function),
        })))
    }

    fn field<B: Builder>(
        &mut self,
        b: B,
        state: &mut ClassState<'a, B>,
        head: &MemberHead<'a, B>,
    ) -> Parse<Node<B, ClassMember<'a>>> {
        let MemberHead { is_static, key, position, .. } = *head;
        if head.is_named_constructor {
            return self.fail_at(position, "Classes may not have a field named 'constructor'");
        }
        state.initializes_instances |= !is_static;
        if let Some(name) = head.private_name {
            self.binder.declare(name, VarKind::PrivateField, position);
        }
        let key_variable = head.is_computed.then(|| {
            let name = self.numbered_name(".key", position);
            self.binder.declare(name, VarKind::FieldKey, position);
            self.synthetic(b, name, Access::Read)
        });
        let initializer = if self.eat(Kind::Assign) {
            Some(self.initializer(b, state.home(is_static), |parser| parser.value(b))?)
        } else {
            None
        };
        self.semicolon()?;
        Ok(b.node(|t| {
            let initializer = initializer.map(|(scope, value)| (scope, t.get(value)));
            ClassMember::Field { is_static, key: t.get(key), key_variable, initializer, position }
        }))
    }

    /// Parses a field's value or a static block as the body of a method.
    fn initializer<B: Builder, T>(
        &mut self,
        _: B,
        home: Home,
        body: impl FnOnce(&mut Self) -> Parse<T>,
    ) -> Parse<(ScopeId, T)> {
        let (outer, created_at) = (self.cx, Some(self.position()));
        self.cx = Context {
            has_new_target: true,
            can_call_super: false,
            forbids_arguments: true,
            home,
            ..outer.nested(self.labels.len())
        };
        let scope = self.binder.open(B::BUILDS, ScopeKind::Initializer);
        let body = body(self)?;
        let implicit = &[(Name::THIS, VarKind::This), (Name::NEW_TARGET, VarKind::NewTarget)];
        let scope = self.close_scope_with(scope, &Closing { implicit, created_at, ..Closing::default() })?;
        self.cx = outer;
        Ok((scope, body))
    }
}
