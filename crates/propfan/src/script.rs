//! Compiling and running source text.

use std::sync::Arc;

use propfan_bytecode::{CompileError, FunctionTemplate, Source, compile_function_body, compile_script};
use propfan_vm::{self as vm, Cx, FunctionCode};

use crate::code_cache::Caching;
use crate::{Context, Error, FromJs, Result, Value};

/// A compiled classic script. It belongs to no runtime: any number of them, on any threads, can run it, and share the
/// bytecode that each of its functions gets at its first call.
///
/// ```
/// # use propfan::{Runtime, Script};
/// let script = Script::compile("answer.js", "6 * 7")?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| assert_eq!(script.eval::<i32>(&mut Runtime::new()).unwrap(), 42));
///     scope.spawn(|| assert_eq!(script.eval::<i32>(&mut Runtime::new()).unwrap(), 42));
/// });
/// # Ok::<(), propfan::Error>(())
/// ```
#[derive(Clone)]
pub struct Script(Arc<FunctionTemplate>);

impl Script {
    /// `name` is what stacks and errors call the source.
    pub fn compile(name: &str, text: impl Into<String>) -> Result<Script> {
        compile_alone(name, text.into(), compile_script).map(Script)
    }

    /// Declares the script's globals in the current realm, runs it, and returns its completion value.
    pub fn run(&self, js: &mut Context) -> Result<Value> {
        js.run_for_value(|cx| {
            let global = cx.global();
            instantiate(cx, self.0.clone()).call(cx, global.into(), &[])
        })
    }

    /// Runs it as [`Context::eval`] does.
    pub fn eval<T: FromJs>(&self, js: &mut Context) -> Result<T> {
        js.as_one_call(|js| {
            let value = self.run(js)?;
            if js.cx.frame.is_some() {
                return T::from_js(js, value);
            }
            js.run(propfan_builtins::run_jobs)?;
            let result = T::from_js(js, value.clone());
            js.report_rejections(Some(&value).filter(|value| value.handle().is_some_and(|it| it.is_shared())))?;
            result
        })
    }
}

type Compiled<T> = std::result::Result<T, CompileError>;

/// Compiles with no runtime.
pub(crate) fn compile_alone<T>(name: &str, text: String, compile: fn(&Arc<Source>, usize) -> Compiled<T>) -> Result<T> {
    let source = Source::new(name, text);
    compile(&source, vm::native_stack_limit()).map_err(|error| Error::invalid_source(source, error))
}

fn instantiate(cx: &mut Cx, template: Arc<FunctionTemplate>) -> vm::Object {
    FunctionCode::new(cx, cx.realm(), template).closure(cx, vm::Value::UNDEFINED).object()
}

impl Context {
    /// Runs a script, then the promise jobs that it queued, and converts its completion value.
    pub fn eval<T: FromJs>(&mut self, text: &str) -> Result<T> {
        self.as_one_call(|js| js.compile(&Source::new("<eval>", text), &compile_script).map(Script)?.eval(js))
    }

    /// As [`Script::compile`], but a syntax error has an error object.
    pub fn compile_script(&mut self, name: &str, text: impl Into<String>) -> Result<Script> {
        let source = Caching::source(&mut self.cx, name, text.into(), &["script"]);
        self.compile(&source, &compile_script).map(Script)
    }

    /// The function with these parameters whose body is `text`.
    pub fn compile_function(&mut self, name: &str, text: impl Into<String>, parameters: &[&str]) -> Result<Value> {
        let source = Caching::source(&mut self.cx, name, text.into(), &[&["function"], parameters].concat());
        let template = self.compile(&source, &|source, limit| compile_function_body(source, parameters, limit))?;
        Ok(self.make(|cx| instantiate(cx, template)))
    }

    fn compile<T>(&mut self, source: &Arc<Source>, compile: &dyn Fn(&Arc<Source>, usize) -> Compiled<T>) -> Result<T> {
        self.cx.observe(vm::Observation::Compiling(source));
        self.run(|cx| compile(source, cx.native_limit).map_err(|error| cx.compile_error(source, &error)))
    }
}
