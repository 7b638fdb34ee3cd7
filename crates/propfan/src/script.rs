//! Compiling and running source text.

use std::sync::Arc;

use propfan_bytecode::{CompileError, FunctionTemplate, Source, compile_function_body, compile_script};
use propfan_vm::{self as vm, FunctionCode};

use crate::{Context, FromJs, Result, Value};

/// A classic script that has passed the parser.
#[derive(Clone)]
pub struct Script(Value);

impl Script {
    /// Declares the script's globals in the realm that compiled it, runs it, and returns its completion value.
    pub fn run(&self, js: &mut Context) -> Result<Value> {
        js.run_for_value(|cx| {
            let function = self.0.raw_object(cx)?;
            let global = function.function_realm(cx)?.global(cx);
            function.call(cx, global.into(), &[])
        })
    }
}

type Compiled = std::result::Result<Arc<FunctionTemplate>, CompileError>;

impl Context {
    /// Runs a script, then the promise jobs that it queued, and converts its completion value.
    pub fn eval<T: FromJs>(&mut self, text: &str) -> Result<T> {
        self.as_one_call(|js| {
            let value = js.compile_script("<eval>", text)?.run(js)?;
            if js.cx.frame.is_none() {
                js.run_jobs()?;
            }
            T::from_js(js, value)
        })
    }

    /// `name` is what stacks and errors call the source.
    pub fn compile_script(&mut self, name: &str, text: impl Into<String>) -> Result<Script> {
        self.compile(&Source::new(name, text.into()), &compile_script).map(Script)
    }

    /// The function with these parameters whose body is `text`.
    pub fn compile_function(&mut self, name: &str, text: impl Into<String>, parameters: &[&str]) -> Result<Value> {
        self.compile(&Source::new(name, text.into()), &|source, limit| compile_function_body(source, parameters, limit))
    }

    fn compile(&mut self, source: &Arc<Source>, compile: &dyn Fn(&Arc<Source>, usize) -> Compiled) -> Result<Value> {
        self.run_for_value(|cx| {
            let template = compile(source, cx.native_limit).map_err(|error| cx.compile_error(source, &error))?;
            Ok(FunctionCode::new(cx, cx.realm(), template).closure(cx, vm::Value::UNDEFINED))
        })
    }
}
