//! The entry points: each parses a kind of source and yields a function, of which the caller makes a closure to call.
//! Compiling fails once the native stack grows below the address `stack_limit`.

use std::sync::Arc;

use propfan_syntax::{DynamicFunction, Goal, LazyFunction, ModuleRecord, Names};

use crate::{CompileError, EvalSite, FunctionTemplate, Source};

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
    compile(source, Goal::Script, stack_limit)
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
    Err(compile(source, Goal::Module, stack_limit).unwrap_err())
}

pub(crate) fn compile_lazy(
    template: &FunctionTemplate,
    lazy: &LazyFunction,
    stack_limit: usize,
) -> Result<(), CompileError> {
    compile(template.source(), Goal::Lazy(lazy), stack_limit).map(drop)
}

fn compile(_: &Arc<Source>, _: Goal<'_>, _: usize) -> Compiled {
    Err(CompileError { kind: crate::CompileErrorKind::Syntax, message: "this build has no parser".into(), position: 0 })
}
