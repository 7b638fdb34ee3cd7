//! The entry point: sets the parser up for a goal, and packs up what it found.

use std::sync::Arc;

use super::builder::TreeBuilder;
use super::context::{Await, Context};
use super::function::{Header, Parameters};
use super::module::ModuleItems;
use super::{EvalCall, Failed, Parse, Parser, SkippedFunction};
use crate::ast::{
    Block, Code, Element, EvalId, Function, FunctionBody, FunctionInfo, FunctionKind, Span, Target, TargetKind,
};
use crate::lazy::Summaries;
use crate::scanner::{Kind, Scanner};
use crate::scope::{Access, Binder, Closing, Lookup, ScopeChain};
use crate::{
    Arena, DynamicFunction, Error, EvalSite, Goal, LazyFunction, Name, Options, Parsed, ScopeId, ScopeKind, VarKind,
};

/// Positions are 32 bits wide, and the greatest means "never".
const MAX_SOURCE_LENGTH: usize = u32::MAX as usize - 1;

/// Parses WTF-8 source, checks it for early errors, and resolves its names.
pub fn parse<'a>(arena: &'a Arena, source: &[u8], goal: Goal<'_>, options: &Options) -> Result<Parsed<'a>, Error> {
    if source.len() > MAX_SOURCE_LENGTH {
        return Err(Error::syntax(0, "Source text is longer than 4 GiB"));
    }
    let top_level = Context::default();
    let (cx, outer, known) = match goal {
        Goal::Module => (
            Context { strict: true, module: true, await_is: Await::Operator, ..top_level },
            ScopeChain::default(),
            None,
        ),
        Goal::Eval(Some(site)) => (Context { module: false, ..site.context }.nested(0), site.outer.clone(), None),
        Goal::Lazy(lazy) => (lazy.context, lazy.outer.clone(), lazy.summaries.as_ref()),
        _ => (top_level, ScopeChain::default(), None),
    };
    let mut parser = Parser {
        scanner: Scanner::new(source, !cx.module),
        cx,
        binder: Binder::new(outer.clone(), options.debug),
        arena,
        options: *options,
        error: None,
        buffer: Vec::new(),
        labels: Vec::new(),
        hoisted: Vec::new(),
        readings: Default::default(),
        pattern_only: None,
        eager_position: u32::MAX,
        else_position: u32::MAX,
        has_top_level_await: false,
        dynamic_parameters: None,
        known,
        summaries: Vec::new(),
        free_names: Vec::new(),
        skipped: Vec::new(),
        evals: Vec::new(),
    };
    let mut module = matches!(goal, Goal::Module).then(ModuleItems::default);
    let function = match goal {
        Goal::Script | Goal::Module | Goal::Eval(_) => parser.program(goal, module.as_mut()),
        Goal::DynamicFunction(function) => parser.dynamic_function(function),
        Goal::FunctionBody(parameters) => parser.bare_function_body(parameters),
        Goal::Lazy(lazy) => parser.lazy_function(lazy),
    };
    match (function, parser.pattern_only) {
        (Err(Failed), _) => Err(parser.error.expect("a failure is reported before it is returned")),
        (Ok(_), Some((position, message))) => Err(Error::syntax(position, message)),
        (Ok(function), None) => parser.finish(function, module, &outer),
    }
}

impl<'a> Parser<'a, '_> {
    fn program(&mut self, goal: Goal<'_>, module: Option<&mut ModuleItems>) -> Parse<&'a Function<'a>> {
        let b = TreeBuilder;
        self.scanner.start();
        self.directives(true)?;
        let (kind, scope_kind) = match goal {
            Goal::Module => (FunctionKind::Module, ScopeKind::Module),
            Goal::Eval(_) if self.cx.strict => (FunctionKind::Eval, ScopeKind::StrictEval),
            Goal::Eval(_) => (FunctionKind::Eval, ScopeKind::SloppyEval),
            _ => (FunctionKind::Script, ScopeKind::Script),
        };
        let scope = self.binder.open(true, scope_kind);
        let body = match module {
            Some(items) => self.items(b, Kind::End, |parser| parser.module_item(items))?,
            None => self.statements(b, Kind::End)?,
        };
        let closing = match goal {
            Goal::Eval(Some(site)) => Closing { created_at: Some(site.position), ..Closing::default() },
            _ => Closing { implicit: &[(Name::THIS, VarKind::This)], ..Closing::default() },
        };
        let scope = self.close_scope_with(scope, &closing)?;
        let info = FunctionInfo {
            kind,
            is_async: self.has_top_level_await,
            is_generator: false,
            strict: self.cx.strict,
            simple_parameters: true,
            length: 0,
            parameter_count: 0,
            span: self.span(0),
        };
        Ok(self.whole_source_function(info, scope, &[], b.get(body)))
    }

    fn whole_source_function(
        &self,
        info: FunctionInfo,
        scope: ScopeId,
        parameters: &'a [Element<'a>],
        body: Block<'a>,
    ) -> &'a Function<'a> {
        let code = self.alloc(Code { scope, parameters, rest: None, field_initializer: None, body });
        self.alloc(Function { name: None, info, body: FunctionBody::Parsed(code) })
    }

    fn dynamic_function(&mut self, function: DynamicFunction) -> Parse<&'a Function<'a>> {
        self.scanner.start();
        let header = self.function_keywords();
        let name = self.identifier()?;
        let header = Header { parameters_position: self.position(), ..header };
        self.dynamic_parameters = Some(Span { start: self.position(), end: function.parameters_end as u32 });
        let function = self.built_function(TreeBuilder, &header, Some(name))?;
        self.expect(Kind::End)?;
        Ok(TreeBuilder.get(function))
    }

    fn bare_function_body(&mut self, names: &[&str]) -> Parse<&'a Function<'a>> {
        let header = Header::new(FunctionKind::Normal, 0);
        self.cx = header.context(self.cx, 0);
        let scope = self.binder.open(true, ScopeKind::Function);
        let elements = self.arena.alloc_slice_fill_iter(names.iter().map(|name| {
            let name = self.binder.names.intern(name.as_bytes());
            self.binder.declare(name, VarKind::Parameter, 0);
            let reference = self.binder.refer(true, name, Lookup::Identifier, Access::Bind, 0);
            let kind = TargetKind::Identifier { reference, parenthesized: false };
            Element { target: self.arena.alloc(Target { kind, span: Span::default() }), initializer: None }
        }));
        self.scanner.start();
        self.directives(true)?;
        let body = self.statements(TreeBuilder, Kind::End)?;
        let count = names.len() as u32;
        let parameters = Parameters::<TreeBuilder> { count, length: count, ..Parameters::none() };
        let info = self.close_function(scope, &header, None, &parameters)?;
        Ok(self.whole_source_function(info, scope.id, elements, TreeBuilder.get(body)))
    }

    fn lazy_function(&mut self, lazy: &LazyFunction) -> Parse<&'a Function<'a>> {
        let name = lazy.header.name_position.map(|position| {
            self.scanner.seek(position);
            self.token_name()
        });
        self.scanner.seek(lazy.header.parameters_position);
        Ok(TreeBuilder.get(self.built_function(TreeBuilder, &lazy.header, name)?))
    }

    fn finish(
        self,
        function: &'a Function<'a>,
        module: Option<ModuleItems>,
        outer: &ScopeChain,
    ) -> Result<Parsed<'a>, Error> {
        let Self { binder, known, summaries, free_names, skipped, evals, options: Options { debug, .. }, .. } = self;
        let (mut scopes, names) = binder.finish()?;
        let module = module.map(|items| items.finish(&scopes, ScopeId(0), &names)).transpose()?;
        let names = Arc::new(names);
        if !skipped.is_empty() || !evals.is_empty() {
            let wanted = skipped.iter().map(|function| function.scope).chain(evals.iter().map(|call| call.scope));
            let chains = scopes.chains(wanted, outer, &names);
            let chain = |scope: ScopeId| chains[scope.0 as usize].clone();
            let summaries =
                known.cloned().unwrap_or_else(|| Arc::new(Summaries::new(summaries, free_names, names.clone())));
            scopes.lazy_functions.extend(skipped.into_iter().map(
                |SkippedFunction { info, header, context, scope }| LazyFunction {
                    info,
                    header,
                    context,
                    outer: chain(scope),
                    summaries: Some(summaries.clone()),
                },
            ));
            scopes
                .sites_by_scope
                .extend((0..).zip(&evals).filter(|_| debug).map(|(id, call)| (call.scope, EvalId(id))));
            scopes.eval_sites.extend(evals.into_iter().map(|EvalCall { context, scope, position }| EvalSite {
                context,
                outer: chain(scope),
                position,
            }));
        }
        Ok(Parsed { function, names, scopes, module })
    }
}
