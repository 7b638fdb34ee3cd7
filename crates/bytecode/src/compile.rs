//! The entry points: each parses a kind of source and yields a function, of which the caller makes a closure to call.
//! Compiling fails once the native stack grows below the address `stack_limit`.

use std::sync::Arc;

use propfan_syntax::ast::{Code, Expr, ExprKind, Function, FunctionBody, FunctionInfo, StmtKind};
use propfan_syntax::{Arena, DynamicFunction, Goal, LazyFunction, ModuleRecord, Names, Options, Parsed};

use crate::generator::{Job, generate};
use crate::stored::{Record, load_source};
use crate::template::{FunctionName, Origin};
use crate::{CompileError, CompileErrorKind, EvalSite, FunctionTemplate, Source};

type Compiled = Result<Arc<FunctionTemplate>, CompileError>;

/// The function declares the script's globals, runs it and returns its completion value. It needs no scope or `this`.
pub fn compile_script(source: &Arc<Source>, stack_limit: usize) -> Compiled {
    compile(source, Goal::Script, stack_limit)
}

/// Compiles the source as the body of a function, such as a CommonJS module.
pub fn compile_function_body(source: &Arc<Source>, parameters: &[&str], stack_limit: usize) -> Compiled {
    compile(source, Goal::FunctionBody(parameters), stack_limit)
}

/// Compiles the text that [`DynamicFunction::assemble`] made.
pub fn compile_dynamic_function(source: &Arc<Source>, function: DynamicFunction, stack_limit: usize) -> Compiled {
    compile(source, Goal::DynamicFunction(function), stack_limit)
}

/// A direct eval has a site, and its closure is made over the scope there.
pub fn compile_eval(source: &Arc<Source>, site: Option<&EvalSite>, stack_limit: usize) -> Compiled {
    compile(source, Goal::Eval(site), stack_limit)
}

/// Compiles a [`Source::builtin`], whose text is one function expression. The result is that function, which is
/// strict and not a constructor. In it, these calls of undeclared names are instructions:
///
/// | Call | Instruction |
/// |---|---|
/// | `$call(f, receiver, ...arguments)` | `Call` |
/// | `$define(object, key, value)` | `SetKeyed` with `Access::Define` |
/// | `$isCallable(value)`, `$isObject(value)` | `Test` |
/// | `$Name(...arguments)` | `Runtime` with `RuntimeFunction::Name` |
pub fn compile_builtin(source: &Arc<Source>, stack_limit: usize) -> Compiled {
    let arena = Arena::new();
    let parsed = parse(&arena, source, Goal::Script, stack_limit)?;
    match code_of(parsed.function).body.statements.last().map(|statement| statement.kind) {
        Some(StmtKind::Expression(&Expr { kind: ExprKind::Function(function), .. })) => {
            compile_parsed(source, function, &parsed, stack_limit)
        }
        _ => Err(CompileError {
            kind: CompileErrorKind::Syntax,
            message: "a builtin must be one function".into(),
            position: 0,
        }),
    }
}

/// Both functions are closed over the module's scope, which the linker makes and fills with holes.
#[derive(Debug)]
pub struct CompiledModule {
    pub record: ModuleRecord,
    pub names: Arc<Names>,
    /// For each slot of the scope, whether it keeps its first value. With no slots there is no scope.
    pub constant_slots: Box<[bool]>,
    /// Makes the hoisted functions and variables.
    pub instantiate: Arc<FunctionTemplate>,
    /// Runs the body; it is an async function if the module has a top-level `await`.
    pub evaluate: Arc<FunctionTemplate>,
}

pub fn compile_module(source: &Arc<Source>, stack_limit: usize) -> Result<CompiledModule, CompileError> {
    if let Some(((record, names, constant_slots), [evaluate, instantiate])) = load_source(source) {
        return Ok(CompiledModule { record, names, constant_slots, instantiate, evaluate });
    }
    let arena = Arena::new();
    let parsed = parse(&arena, source, Goal::Module, stack_limit)?;
    let (code, info) = (code_of(parsed.function), parsed.function.info);
    let evaluate = compile_parsed(source, parsed.function, &parsed, stack_limit)?;
    let instantiate =
        FunctionTemplate::new(source, FunctionName::new(), FunctionInfo { is_async: false, ..info }, Origin::Eager);
    generate(&instantiate, Job::Instantiate(code), &parsed, stack_limit)?;
    let mut constant_slots = vec![false; parsed.scopes.heap_slots(code.scope).unwrap_or(0) as usize];
    for (_, variable) in parsed.scopes.variables(code.scope) {
        variable.slot.inspect(|&slot| constant_slots[slot as usize] = !variable.assigned);
    }
    let record = parsed.module.expect("a module has a record");
    keep(source, (&record, &parsed.names, &constant_slots), &[&evaluate, &instantiate]);
    Ok(CompiledModule { record, names: parsed.names, constant_slots: constant_slots.into(), instantiate, evaluate })
}

pub(crate) fn compile_lazy(
    template: &FunctionTemplate,
    lazy: &LazyFunction,
    stack_limit: usize,
) -> Result<(), CompileError> {
    let arena = Arena::new();
    let parsed = parse(&arena, template.source(), Goal::Lazy(lazy), stack_limit)?;
    generate(template, Job::Code(code_of(parsed.function)), &parsed, stack_limit)
}

fn compile(source: &Arc<Source>, goal: Goal<'_>, stack_limit: usize) -> Compiled {
    if let Some(((), [template])) = load_source(source) {
        return Ok(template);
    }
    let arena = Arena::new();
    let parsed = parse(&arena, source, goal, stack_limit)?;
    compile_parsed(source, parsed.function, &parsed, stack_limit).inspect(|template| keep(source, (), &[template]))
}

fn keep(source: &Source, details: impl serde::Serialize, roots: &[&Arc<FunctionTemplate>]) {
    if let Some(store) = source.store()
        && let Some(record) = Record::of_source(details, roots)
    {
        store.keep(record);
    }
}

fn parse<'a>(
    arena: &'a Arena,
    source: &Source,
    goal: Goal<'_>,
    stack_limit: usize,
) -> Result<Parsed<'a>, CompileError> {
    let options = Options {
        stack_limit,
        validate_regexp,
        eager: source.is_builtin(),
        debug: source.detail() == crate::Detail::Debug,
    };
    propfan_syntax::parse(arena, source.text(), goal, &options)
}

pub fn validate_regexp(pattern: &[u8], flags: &[u8]) -> Result<(), String> {
    let parsed = propfan_regexp::Flags::parse(flags).ok_or("Invalid regular expression flags")?;
    propfan_regexp::validate(pattern, parsed).map_err(|error| {
        let [pattern, flags] = [pattern, flags].map(String::from_utf8_lossy);
        format!("Invalid regular expression: /{pattern}/{flags}: {error}")
    })
}

fn compile_parsed<'a>(
    source: &Arc<Source>,
    function: &Function<'a>,
    parsed: &'a Parsed<'a>,
    stack_limit: usize,
) -> Compiled {
    let name = function.name.map_or_else(FunctionName::new, |name| parsed.names.bytes(name).into());
    let template = FunctionTemplate::new(source, name, function.info, Origin::Eager);
    generate(&template, Job::Code(code_of(function)), parsed, stack_limit)?;
    Ok(template)
}

fn code_of<'a>(function: &Function<'a>) -> &'a Code<'a> {
    match function.body {
        FunctionBody::Parsed(code) => code,
        FunctionBody::Lazy(_) => unreachable!("the goal of a parse is never skipped"),
    }
}
