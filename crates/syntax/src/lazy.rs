//! What one parse leaves for later ones. None of it borrows from the arena, and all of it is `Send + Sync`.

use std::ops::Range;
use std::sync::Arc;

use crate::Names;
use crate::ast::FunctionInfo;
use crate::parser::{Context, Header};
use crate::scope::{ChainNumber, FlatScopes, FreeName, ScopeChain};

/// All that is needed, with the source, to parse a skipped function.
#[derive(Clone, Debug)]
pub struct LazyFunction {
    pub info: FunctionInfo,
    pub(crate) header: Header,
    /// That of the code around the function.
    pub(crate) context: Context,
    pub(crate) outer: ScopeChain,
    /// Without these, its inner functions are preparsed again.
    pub(crate) summaries: Option<Arc<Summaries>>,
}

/// The functions that one parse skipped, in a form that can be written out.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct SkippedFunctions {
    scopes: FlatScopes,
    functions: Vec<(FunctionInfo, Header, Context, ChainNumber)>,
}

/// The scopes around the code that was parsed: a function, or else a whole source.
fn scopes_around(parsed: Option<&LazyFunction>) -> ScopeChain {
    parsed.map(|function| function.outer.clone()).unwrap_or_default()
}

impl SkippedFunctions {
    pub fn new(functions: &[&LazyFunction], parsed: Option<&LazyFunction>) -> SkippedFunctions {
        let (scopes, chains) = FlatScopes::of(functions.iter().map(|function| &function.outer), &scopes_around(parsed));
        let functions = functions.iter().zip(chains).map(|(it, chain)| (it.info, it.header, it.context, chain));
        SkippedFunctions { scopes, functions: functions.collect() }
    }

    /// The inverse of `new`.
    pub fn restore(self, parsed: Option<&LazyFunction>) -> Vec<LazyFunction> {
        let chains = self.scopes.link(scopes_around(parsed));
        let restore = |(info, header, context, chain): (_, _, _, ChainNumber)| LazyFunction {
            info,
            header,
            context,
            outer: chains[chain as usize].clone(),
            summaries: None,
        };
        self.functions.into_iter().map(restore).collect()
    }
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
