//! What all the closures of one function share: its description, and its bytecode once it has been called.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use propfan_syntax::LazyFunction;
use propfan_syntax::ast::{FunctionInfo, FunctionKind as Form};
use smallvec::SmallVec;

use crate::{Bytecode, CompileError, Source};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FunctionKind {
    form: Form,
    is_async: bool,
    is_generator: bool,
}

impl FunctionKind {
    pub fn is_constructor(self) -> bool {
        self.is_class_constructor() || (self.form == Form::Normal && !self.is_coroutine())
    }

    pub fn is_class_constructor(self) -> bool {
        matches!(self.form, Form::BaseConstructor | Form::DerivedConstructor)
    }

    pub fn is_derived_constructor(self) -> bool {
        self.form == Form::DerivedConstructor
    }

    /// Async generators included.
    pub fn is_generator(self) -> bool {
        self.is_generator
    }

    /// Async generators and modules with top-level `await` included.
    pub fn is_async(self) -> bool {
        self.is_async
    }

    /// Whether it can be suspended and resumed.
    pub fn is_coroutine(self) -> bool {
        self.is_async || self.is_generator
    }

    pub fn is_arrow(self) -> bool {
        self.form == Form::Arrow
    }

    /// The code of a script, an eval or a module.
    pub fn is_top_level(self) -> bool {
        matches!(self.form, Form::Script | Form::Eval | Form::Module)
    }

    pub fn is_eval(self) -> bool {
        self.form == Form::Eval
    }
}

pub(crate) type FunctionName = SmallVec<u8, 16>;

pub struct FunctionTemplate {
    source: Arc<Source>,
    name: FunctionName,
    info: FunctionInfo,
    /// None for a function that is compiled along with the code around it.
    lazy: Option<LazyFunction>,
    bytecode: OnceLock<Box<Bytecode>>,
}

impl FunctionTemplate {
    pub(crate) fn new(
        source: &Arc<Source>,
        name: FunctionName,
        mut info: FunctionInfo,
        lazy: Option<LazyFunction>,
    ) -> Arc<Self> {
        if source.is_builtin() && info.kind == Form::Normal {
            info.kind = Form::Method;
        }
        Arc::new(Self { source: source.clone(), name, info, lazy, bytecode: OnceLock::new() })
    }

    /// The first value of the `name` property, in WTF-8.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The first value of the `length` property.
    pub fn length(&self) -> u32 {
        self.info.length
    }

    pub fn kind(&self) -> FunctionKind {
        FunctionKind { form: self.info.kind, is_async: self.info.is_async, is_generator: self.info.is_generator }
    }

    pub fn is_strict(&self) -> bool {
        self.info.strict
    }

    pub fn has_simple_parameters(&self) -> bool {
        self.info.simple_parameters
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// The text that `toString` gives.
    pub fn span(&self) -> Range<u32> {
        self.info.span.start..self.info.span.end
    }

    /// Compiles the function on first use, which fails only if the native stack grows below `stack_limit`.
    pub fn bytecode(&self, stack_limit: usize) -> Result<&Bytecode, CompileError> {
        if let (None, Some(lazy)) = (self.bytecode.get(), &self.lazy) {
            crate::compile::compile_lazy(self, lazy, stack_limit)?;
        }
        Ok(self.compiled().expect("a function is lazy or compiled with its parent"))
    }

    pub fn compiled(&self) -> Option<&Bytecode> {
        self.bytecode.get().map(Box::as_ref)
    }

    /// Of two threads that compile one function, the first to finish wins.
    pub(crate) fn install(&self, bytecode: Bytecode) {
        self.bytecode.get_or_init(|| Box::new(bytecode));
    }

    pub(crate) fn info(&self) -> FunctionInfo {
        self.info
    }
}

impl fmt::Debug for FunctionTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "function {} at {}:{}", String::from_utf8_lossy(&self.name), self.source.name(), self.span().start)
    }
}
