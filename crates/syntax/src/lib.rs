//! The front end: JavaScript source to a syntax tree with every name resolved.
//!
//! Source is WTF-8, and each kind of source is a [`Goal`] for [`parse`].
//! Inner functions are only checked, and appear in the tree as stubs to parse when first called.

pub mod ast;
mod error;
pub mod estree;
mod lazy;
mod lines;
mod module;
mod names;
mod parser;
mod scanner;
mod scope;
pub mod wtf8;

pub use bumpalo::Bump as Arena;
pub use error::{Error, ErrorKind};
pub use lazy::{EvalSite, LazyFunction, SkippedFunctions};
pub use lines::{LineColumn, LineTable};
pub use module::*;
pub use names::{Name, Names};
pub use parser::parse;
pub use scope::*;

/// Differs between any two builds whose parsers may differ.
pub const DIGEST: u64 = propfan_macros::source_digest!();

/// What a source text is to be parsed as.
#[derive(Clone, Copy, Debug)]
pub enum Goal<'g> {
    Script,
    Module,
    /// Direct eval has a site; indirect eval has none.
    Eval(Option<&'g EvalSite>),
    /// The text that [`DynamicFunction::assemble`] made. The result is the function itself.
    DynamicFunction(DynamicFunction),
    /// The body of a sloppy function with these parameters, such as a CommonJS module.
    FunctionBody(&'g [&'g str]),
    /// A function that an earlier parse skipped. The source is the whole text that parse was given.
    Lazy(&'g LazyFunction),
}

/// Checks the body and flags of a regular expression literal. An error is the whole message.
pub type RegExpValidator = fn(pattern: &[u8], flags: &[u8]) -> Result<(), String>;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Parsing fails with [`ErrorKind::TooDeep`] once the native stack grows below this address.
    pub stack_limit: usize,
    pub validate_regexp: RegExpValidator,
    /// Builds every function now, leaving no stubs.
    pub eager: bool,
    /// For a debugger: keeps every variable in the heap, and gives each scope a [`Scopes::debug_site`].
    pub debug: bool,
}

#[derive(Debug)]
pub struct Parsed<'a> {
    /// The function, or the top-level code as one. Its body is never lazy.
    pub function: &'a ast::Function<'a>,
    pub names: std::sync::Arc<Names>,
    pub scopes: Scopes,
    pub module: Option<ModuleRecord>,
}

/// Marks the source of a function made by `new Function` or its kin.
#[derive(Clone, Copy, Debug)]
pub struct DynamicFunction {
    /// The parameters must end just here, or they and the body would not each parse alone.
    pub parameters_end: usize,
}

impl DynamicFunction {
    /// Makes the function's source text. `parameters` are already joined by commas.
    pub fn assemble(is_async: bool, is_generator: bool, parameters: &[u8], body: &[u8]) -> (Vec<u8>, Self) {
        let prefix: &[u8] = if is_async { b"async " } else { b"" };
        let star: &[u8] = if is_generator { b"*" } else { b"" };
        let mut source = [prefix, b"function", star, b" anonymous(", parameters, b"\n)"].concat();
        let parameters_end = source.len();
        for part in [b" {\n", body, b"\n}"] {
            source.extend_from_slice(part);
        }
        (source, Self { parameters_end })
    }
}
