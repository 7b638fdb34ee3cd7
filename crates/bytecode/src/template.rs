//! What all the closures of one function share: its description, and its bytecode once it has been called.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use propfan_syntax::LazyFunction;
use propfan_syntax::ast::{FunctionInfo, FunctionKind as Form};
use smallvec::SmallVec;

use crate::stored::{self, Record, Tail};
use crate::{Bytecode, CompileError, CompileErrorKind, Source};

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

/// Where a function's bytecode comes from.
#[derive(Clone)]
pub(crate) enum Origin {
    /// It is compiled along with the code around it.
    Eager,
    Skipped(Arc<LazyFunction>),
    /// An earlier run skipped it, as the function of this number.
    Stored(Arc<Tail>, u32),
}

impl Origin {
    pub fn lazy(&self) -> Option<&LazyFunction> {
        match self {
            Origin::Eager => None,
            Origin::Skipped(lazy) => Some(lazy),
            Origin::Stored(tail, index) => tail.function(*index),
        }
    }

    pub fn tail(&self) -> Option<&Tail> {
        if let Origin::Stored(tail, _) = self { Some(tail) } else { None }
    }
}

pub struct FunctionTemplate {
    source: Arc<Source>,
    name: FunctionName,
    info: FunctionInfo,
    origin: Origin,
    bytecode: Mutex<Option<Arc<Bytecode>>>,
}

impl FunctionTemplate {
    pub(crate) fn new(source: &Arc<Source>, name: FunctionName, mut info: FunctionInfo, origin: Origin) -> Arc<Self> {
        if source.is_builtin() && info.kind == Form::Normal {
            info.kind = Form::Method;
        }
        Arc::new(Self { source: source.clone(), name, info, origin, bytecode: Mutex::new(None) })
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
    pub fn bytecode(self: &Arc<Self>, stack_limit: usize) -> Result<Arc<Bytecode>, CompileError> {
        let mut is_new = false;
        // Another thread may forget it again at once.
        let bytecode = loop {
            if let Some(bytecode) = self.compiled() {
                break bytecode;
            }
            if stored::load_function(self).is_none() {
                let lazy = self.origin.lazy().ok_or_else(|| CompileError {
                    kind: CompileErrorKind::Syntax,
                    message: "The code cache was overwritten while in use".into(),
                    position: self.span().start,
                })?;
                crate::compile::compile_lazy(self, lazy, stack_limit)?;
                is_new = true;
            }
        };
        if let Some(store) = self.source.store().filter(|_| is_new) {
            store.keep(Record::of_function(self.clone(), bytecode.clone()));
        }
        Ok(bytecode)
    }

    fn slot(&self) -> MutexGuard<'_, Option<Arc<Bytecode>>> {
        self.bytecode.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn compiled(&self) -> Option<Arc<Bytecode>> {
        self.slot().clone()
    }

    /// Frees the bytecode, if nothing uses it and it can be made again.
    pub fn forget_bytecode(&self) {
        self.slot().take_if(|bytecode| self.is_lazy() && Arc::strong_count(bytecode) == 1);
    }

    /// Of two threads that compile one function, the first to finish wins.
    pub(crate) fn install(&self, bytecode: Bytecode) {
        self.slot().get_or_insert_with(|| Arc::new(bytecode));
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(crate) fn is_lazy(&self) -> bool {
        !matches!(self.origin, Origin::Eager)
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
