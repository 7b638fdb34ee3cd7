//! What one parse leaves for later ones. None of it borrows from the arena, and all of it is `Send + Sync`.

use std::ops::Range;
use std::sync::Arc;

use crate::Names;
use crate::ast::FunctionInfo;
use crate::parser::{Context, Header};
use crate::scope::{FreeName, ScopeChain};

/// All that is needed, with the source, to parse a skipped function.
#[derive(Clone, Debug)]
pub struct LazyFunction {
    pub info: FunctionInfo,
    pub(crate) header: Header,
    /// That of the code around the function.
    pub(crate) context: Context,
    pub(crate) outer: ScopeChain,
    pub(crate) summaries: Arc<Summaries>,
}

/// What the code of a direct eval can see and may say.
#[derive(Clone, Debug)]
pub struct EvalSite {
    pub(crate) context: Context,
    pub(crate) outer: ScopeChain,
    pub(crate) position: u32,
}

/// What the preparser found out about a function: enough to skip it without scanning it again.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    pub info: FunctionInfo,
    /// A range of `Summaries::free_names`.
    pub free_names: Range<u32>,
}

/// The summary of each function that was preparsed in one source, sorted by where they start.
#[derive(Debug)]
pub(crate) struct Summaries {
    functions: Vec<Summary>,
    free_names: Vec<FreeName>,
    pub names: Arc<Names>,
}

impl Summaries {
    pub fn new(mut functions: Vec<Summary>, free_names: Vec<FreeName>, names: Arc<Names>) -> Self {
        functions.sort_by_key(|summary| summary.info.span.start);
        Self { functions, free_names, names }
    }

    pub fn find(&self, start: u32) -> Option<(FunctionInfo, &[FreeName])> {
        let index = self.functions.binary_search_by_key(&start, |summary| summary.info.span.start).ok()?;
        let Summary { info, free_names } = &self.functions[index];
        Some((*info, &self.free_names[free_names.start as usize..free_names.end as usize]))
    }
}
