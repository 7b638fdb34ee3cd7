//! Names for functions and places that outlive the cells behind them.

use std::sync::Arc;

use propfan_bytecode::{FunctionTemplate, Label, Source};
use propfan_vm::FunctionCode;

use crate::Interner;

#[derive(Clone)]
pub enum Function {
    Written(Arc<FunctionTemplate>),
    /// One in Rust, or something like `(idle)`.
    Native(String),
}

impl Function {
    fn identity(&self) -> Result<*const FunctionTemplate, &str> {
        match self {
            Function::Written(template) => Ok(Arc::as_ptr(template)),
            Function::Native(name) => Err(name),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Function::Written(template) => String::from_utf8_lossy(template.name()).into(),
            Function::Native(name) => name.clone(),
        }
    }

    /// None for a builtin, however it is written.
    pub fn template(&self) -> Option<&Arc<FunctionTemplate>> {
        match self {
            Function::Written(template) if !template.source().is_builtin() => Some(template),
            _ => None,
        }
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Function {}

impl std::hash::Hash for Function {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl From<FunctionCode> for Function {
    fn from(code: FunctionCode) -> Function {
        Function::Written(code.template.clone())
    }
}

impl From<&str> for Function {
    fn from(name: &str) -> Function {
        Function::Native(name.into())
    }
}

pub type Functions = Interner<Function>;

/// An instruction of one of the [`Functions`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub function: u32,
    pub offset: u32,
}

/// The byte of the source that an instruction was made for.
pub fn position_in(template: &Arc<FunctionTemplate>, offset: u32) -> u32 {
    let bytecode = template.bytecode(propfan_vm::native_stack_limit()).ok();
    let position = bytecode.map(|bytecode| bytecode.position_at(Label(offset)).at);
    position.filter(|at| template.span().contains(at)).unwrap_or(template.span().start)
}

/// Whether the source is the program's, and not the engine's or the host's.
pub fn is_programs(source: &Source) -> bool {
    !source.is_builtin() && !source.name().starts_with("node:")
}

/// What Chrome's tools call a source.
pub fn url_of(source: &Source) -> String {
    match source.name() {
        "<anonymous>" => String::new(),
        name => url::Url::from_file_path(name).map_or_else(|()| name.into(), String::from),
    }
}
