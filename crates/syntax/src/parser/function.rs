//! Functions of every kind, and the choice between building, preparsing and skipping one.

use super::builder::Preparser;
use super::context::{Await, Context, Home};
use super::expression::{In, Operand};
use super::literal::Modifiers;
use super::pattern::{Leaves, TargetNode};
use super::{Builder, ExprNode, Node, Parse, Parser, SkippedFunction};
use crate::ast::{
    Block, Code, Element, ExprKind, Function, FunctionBody, FunctionInfo, FunctionKind, LazyId, MethodKind, Span,
    StmtKind,
};
use crate::lazy::Summary;
use crate::scanner::Kind;
use crate::scope::{Closing, FreeName, OpenScope};
use crate::{Name, ScopeKind, VarKind};

pub(super) type FunctionNode<'a, B> = Node<B, &'a Function<'a>>;

/// What is known of a function when its parameters start.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Header {
    pub(super) kind: FunctionKind,
    pub(super) is_async: bool,
    pub(super) is_generator: bool,
    /// An expression's name is a variable of the function; a declaration's is not.
    pub(super) is_expression: bool,
    /// Only an arrow's expression body inherits this.
    pub(super) allow_in: In,
    pub(super) home: Home,
    pub(super) start: u32,
    pub(super) name_position: Option<u32>,
    pub(super) parameters_position: u32,
    /// The earliest position in the code around it from which it can run.
    pub(super) created_at: u32,
}

impl Header {
    pub(super) fn new(kind: FunctionKind, start: u32) -> Self {
        Self {
            kind,
            is_async: false,
            is_generator: false,
            is_expression: false,
            allow_in: In::Allowed,
            home: Home::None,
            start,
            name_position: None,
            parameters_position: start,
            created_at: start,
        }
    }

    /// The context of the function's body.
    pub(super) fn context(&self, outer: Context, first_label: usize) -> Context {
        let nested = Context { can_return: true, await_is: outer.await_in(self.is_async), ..outer.nested(first_label) };
        if self.kind == FunctionKind::Arrow {
            return nested;
        }
        Context {
            yield_is_operator: self.is_generator,
            has_new_target: true,
            can_call_super: self.kind == FunctionKind::DerivedConstructor,
            forbids_arguments: false,
            home: self.home,
            ..nested
        }
    }
}

pub(super) struct Parameters<'a, B: Builder> {
    pub elements: &'a [Element<'a>],
    pub rest: Option<TargetNode<'a, B>>,
    pub count: u32,
    pub length: u32,
    pub simple: bool,
}

impl<B: Builder> Parameters<'_, B> {
    pub fn none() -> Self {
        Self { elements: &[], rest: None, count: 0, length: 0, simple: true }
    }
}

impl<'a> Parser<'a, '_> {
    /// Whether `function` or `async function` starts here.
    pub(super) fn at_function(&self) -> bool {
        self.at(Kind::Function) || self.at(Kind::Async) && self.peek_on_line() == Some(Kind::Function)
    }

    /// Consumes `async function *`, or as much of it as there is.
    pub(super) fn function_keywords(&mut self) -> Header {
        let start = self.position();
        let is_async = self.eat(Kind::Async);
        self.advance();
        Header { is_async, is_generator: self.eat(Kind::Mul), ..Header::new(FunctionKind::Normal, start) }
    }

    #[inline(never)]
    pub(super) fn function_expression<B: Builder>(&mut self, b: B) -> Parse<ExprNode<'a, B>> {
        let mut header = Header { is_expression: true, ..self.function_keywords() };
        let mut name = None;
        if !self.at(Kind::LeftParen) {
            let outer = self.cx;
            self.cx = header.context(outer, 0);
            header.name_position = Some(self.position());
            name = Some(self.binding_identifier()?);
            self.cx = outer;
        }
        let function = self.function(b, header, name)?;
        Ok(self.expr(b, header.start, |t| ExprKind::Function(t.get(function))))
    }

    #[inline(never)]
    pub(super) fn arrow<B: Builder>(&mut self, b: B, is_async: bool, allow_in: In) -> Parse<Operand<'a, B>> {
        let header = Header { is_async, allow_in, ..Header::new(FunctionKind::Arrow, self.position()) };
        if is_async {
            self.advance();
        }
        let function = self.function(b, header, None)?;
        Ok(Operand::other(self.expr(b, header.start, |t| ExprKind::Function(t.get(function)))))
    }

    /// A method from its parameters on.
    pub(super) fn method<B: Builder>(
        &mut self,
        b: B,
        modifiers: Modifiers,
        constructor: Option<FunctionKind>,
        home: Home,
    ) -> Parse<FunctionNode<'a, B>> {
        let Modifiers { start, kind, is_async, is_generator } = modifiers;
        let kind = constructor.unwrap_or(match kind {
            MethodKind::Method => FunctionKind::Method,
            MethodKind::Getter => FunctionKind::Getter,
            MethodKind::Setter => FunctionKind::Setter,
        });
        self.function(b, Header { is_async, is_generator, home, ..Header::new(kind, start) }, None)
    }

    /// A function from its parameters on.
    pub(super) fn function<B: Builder>(
        &mut self,
        b: B,
        header: Header,
        name: Option<Name>,
    ) -> Parse<FunctionNode<'a, B>> {
        self.check_stack()?;
        let header = Header { parameters_position: self.position(), ..header };
        if B::BUILDS && (self.options.eager || header.start == self.eager_position) {
            return self.built_function(b, &header, name);
        }
        let info = match self.skip_known_function(&header) {
            Some(info) => info,
            None => self.preparse_function(&header, name)?,
        };
        Ok(b.node(|_| {
            let body = FunctionBody::Lazy(LazyId(self.skipped.len() as u32));
            self.skipped.push(SkippedFunction { info, header, context: self.cx, scope: self.binder.scope() });
            self.alloc(Function { name, info, body })
        }))
    }

    pub(super) fn built_function<B: Builder>(
        &mut self,
        b: B,
        header: &Header,
        name: Option<Name>,
    ) -> Parse<FunctionNode<'a, B>> {
        let scope = self.binder.open(B::BUILDS, ScopeKind::Function);
        let (info, code) = self.function_code(b, scope, header, name)?;
        Ok(b.node(|t| self.alloc(Function { name, info, body: FunctionBody::Parsed(t.get(code)) })))
    }

    fn skip_known_function(&mut self, header: &Header) -> Option<FunctionInfo> {
        let known = self.known?;
        let (info, free_names) = known.find(header.start)?;
        for &free in free_names {
            let name = self.binder.names.intern(known.names.bytes(free.name));
            self.binder.use_free_name(FreeName { name, ..free }, header.created_at);
        }
        self.scanner.seek(info.span.end);
        Some(info)
    }

    fn preparse_function(&mut self, header: &Header, name: Option<Name>) -> Parse<FunctionInfo> {
        let scope = self.binder.open(false, ScopeKind::Function);
        let (info, _) = self.function_code(Preparser, scope, header, name)?;
        let first = self.free_names.len() as u32;
        self.free_names.extend(self.binder.free_names(scope));
        self.summaries.push(Summary { info, free_names: first..self.free_names.len() as u32 });
        Ok(info)
    }

    fn function_code<B: Builder>(
        &mut self,
        b: B,
        scope: OpenScope,
        header: &Header,
        name: Option<Name>,
    ) -> Parse<(FunctionInfo, Node<B, &'a Code<'a>>)> {
        let outer = self.cx;
        let inner = header.context(outer, self.labels.len());
        let is_arrow = header.kind == FunctionKind::Arrow;
        self.cx = Context { in_parameters: true, ..inner };
        if is_arrow {
            self.cx.yield_is_operator = outer.yield_is_operator;
            self.cx.await_is = if header.is_async { Await::Operator } else { outer.await_is };
        }
        let field_initializer = (header.kind == FunctionKind::BaseConstructor).then(|| self.field_initializer(b));
        let first_parameter = self.binder.declaration_count();
        let parameters = self.parameters(b, header)?;
        self.cx = inner;
        if is_arrow {
            if self.after_newline() {
                return self.unexpected();
            }
            self.expect(Kind::Arrow)?;
        }
        let last_parameter = self.binder.declaration_count();
        let body = self.function_body(b, header, parameters.simple)?;
        if self.cx.strict && !outer.strict {
            let bound = self.binder.declarations(first_parameter).take(last_parameter - first_parameter);
            for (name, position) in name.zip(header.name_position).into_iter().chain(bound).collect::<Vec<_>>() {
                self.check_strict_binding(name, position)?;
            }
        }
        let info = self.close_function(scope, header, name, &parameters)?;
        self.cx = outer;
        let code = b.node(|t| {
            let (parameters, rest) = (parameters.elements, t.optional(parameters.rest));
            self.alloc(Code { scope: scope.id, parameters, rest, field_initializer, body: t.get(body) })
        });
        Ok((info, code))
    }

    pub(super) fn close_function<B: Builder>(
        &mut self,
        scope: OpenScope,
        header: &Header,
        name: Option<Name>,
        parameters: &Parameters<'a, B>,
    ) -> Parse<FunctionInfo> {
        let Header { kind, is_async, is_generator, start, .. } = *header;
        let is_derived = kind == FunctionKind::DerivedConstructor;
        let mut implicit = smallvec::SmallVec::<_, 6>::new();
        if kind != FunctionKind::Arrow {
            implicit.push((Name::THIS, if is_derived { VarKind::DerivedThis } else { VarKind::This }));
            implicit.push((Name::NEW_TARGET, VarKind::NewTarget));
            implicit.push((Name::ARGUMENTS, VarKind::Arguments));
        }
        if is_derived {
            implicit.push((Name::ACTIVE_FUNCTION, VarKind::ActiveFunction));
        }
        if !self.cx.strict {
            implicit.push((Name::EVAL_VARS, VarKind::EvalVars));
        }
        if let Some(name) = name.filter(|_| header.is_expression) {
            implicit.push((name, VarKind::FunctionName));
        }
        let sloppy_and_simple = parameters.simple && !self.cx.strict;
        let closing = Closing {
            implicit: &implicit,
            created_at: Some(header.created_at),
            repeats_parameters: sloppy_and_simple && kind == FunctionKind::Normal,
            aliases_parameters: sloppy_and_simple,
            parameters_only: !parameters.simple,
            has_arguments: kind != FunctionKind::Arrow,
        };
        self.close_scope_with(scope, &closing)?;
        Ok(FunctionInfo {
            kind,
            is_async,
            is_generator,
            strict: self.cx.strict,
            simple_parameters: parameters.simple,
            length: parameters.length,
            parameter_count: parameters.count,
            span: Span { start, end: self.scanner.previous_end },
        })
    }

    fn parameters<B: Builder>(&mut self, b: B, header: &Header) -> Parse<Parameters<'a, B>> {
        let leaves = Leaves::bind(VarKind::Parameter);
        let mut elements = self.list();
        let mut parameters = Parameters::none();
        if header.kind == FunctionKind::Arrow && !self.at(Kind::LeftParen) {
            let target = self.target(b, leaves)?;
            elements.push(b, |t| Element { target: t.get(target), initializer: None });
            return Ok(Parameters { elements: elements.finish(), count: 1, length: 1, ..parameters });
        }
        self.expect(Kind::LeftParen)?;
        let mut counts_for_length = true;
        while !matches!(self.kind(), Kind::RightParen | Kind::Ellipsis) {
            let (first, is_pattern) = (self.binder.declaration_count(), self.at_pattern());
            let (element, has_default) = self.element(b, leaves, In::Allowed)?;
            elements.add(b, element);
            parameters.simple &= !is_pattern && !has_default;
            counts_for_length &= !has_default;
            parameters.count += 1;
            parameters.length += u32::from(counts_for_length);
            // Before the first default or pattern, no code runs that could find a parameter unset.
            if !parameters.simple {
                self.binder.initialize(first, self.scanner.previous_end);
            }
            self.separator(Kind::RightParen)?;
        }
        let first = self.binder.declaration_count();
        parameters.rest = self.rest(b, leaves, Kind::RightParen)?;
        self.binder.initialize(first, self.scanner.previous_end);
        parameters.simple &= parameters.rest.is_none();
        parameters.elements = elements.finish();
        let problem = match header.kind {
            FunctionKind::Getter if parameters.count > 0 || parameters.rest.is_some() => {
                "Getter must not have any formal parameters."
            }
            FunctionKind::Setter if parameters.rest.is_some() => {
                "Setter function argument must not be a rest parameter"
            }
            FunctionKind::Setter if parameters.count != 1 => "Setter must have exactly one formal parameter.",
            _ if self.dynamic_parameters.is_some_and(|span| {
                span.start == header.parameters_position && span.end != self.scanner.previous_end
            }) =>
            {
                "Arg string terminates parameters early"
            }
            _ => return Ok(parameters),
        };
        self.fail_at(header.parameters_position, problem)
    }

    fn function_body<B: Builder>(
        &mut self,
        b: B,
        header: &Header,
        simple_parameters: bool,
    ) -> Parse<Node<B, Block<'a>>> {
        let scope = (!simple_parameters).then(|| self.binder.open(B::BUILDS, ScopeKind::Body));
        let block = if header.kind == FunctionKind::Arrow && !self.at(Kind::LeftBrace) {
            let start = self.position();
            let value = self.assignment(b, header.allow_in)?.node;
            let statement = self.stmt(b, start, |t| StmtKind::Return(Some(t.get(value))));
            b.node(|t| Block { scope: None, functions: &[], statements: self.alloc([t.get(statement)]) })
        } else {
            self.expect(Kind::LeftBrace)?;
            self.directives(simple_parameters)?;
            self.statements(b, Kind::RightBrace)?
        };
        let Some(scope) = scope else { return Ok(block) };
        let has_arguments = header.kind != FunctionKind::Arrow;
        let closing =
            Closing { implicit: &[(Name::EVAL_VARS, VarKind::EvalVars)], has_arguments, ..Closing::default() };
        let scope = Some(self.close_scope_with(scope, &closing)?);
        Ok(b.node(|t| Block { scope, ..t.get(block) }))
    }

    /// Looks ahead through the directive prologue for `"use strict"`. The directives are left to be parsed as statements.
    #[inline]
    pub(super) fn directives(&mut self, simple_parameters: bool) -> Parse<()> {
        if !self.at(Kind::String) {
            return Ok(());
        }
        let mut ahead = self.scanner.clone();
        while ahead.token.kind == Kind::String {
            let (position, text) = (ahead.token.start, ahead.text());
            ahead.advance();
            let next = ahead.token.kind;
            let continues = next.is_infix()
                || next.is_template()
                || matches!(next, Kind::LeftParen | Kind::LeftBracket | Kind::Dot | Kind::QuestionDot | Kind::Comma);
            if next == Kind::Semicolon {
                ahead.advance();
            } else if continues || !(ahead.token.after_newline || matches!(next, Kind::RightBrace | Kind::End)) {
                break;
            }
            if &text[1..text.len() - 1] == b"use strict" {
                if !simple_parameters {
                    return self.fail_at(
                        position,
                        "Illegal 'use strict' directive in function with non-simple parameter list",
                    );
                }
                self.cx.strict = true;
            }
        }
        Ok(())
    }
}
