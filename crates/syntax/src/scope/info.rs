//! Scopes that outlive their parse: what a lazy function or a direct eval sees around it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::types::{Initialized, Lookup};
use super::{DynamicScope, HeapSlot, Location, Resolution, ScopeKind, VarKind, Variable};
use crate::{Name, Names};

/// What a scope is, apart from its variables.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Layout {
    pub kind: ScopeKind,
    pub heap_slots: Option<u32>,
    /// The slot of the `WithObject` or `EvalVars` variable.
    pub object_slot: Option<u32>,
    /// For a function or an eval, the earliest position in the code around it from which it can run.
    pub created_at: Option<u32>,
    /// A `Function` scope that has a `Body` scope inside.
    pub parameters_only: bool,
}

impl Layout {
    pub fn dynamic(&self, depth: u32) -> Option<DynamicScope> {
        let is_with = self.kind == ScopeKind::With;
        self.object_slot.map(|slot| DynamicScope { object: HeapSlot { depth, slot }, is_with })
    }

    /// Whether the `var`s of a sloppy eval inside it end up here.
    fn takes_eval_vars(&self) -> bool {
        self.kind.collects_vars() && self.kind != ScopeKind::SloppyEval
    }
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
struct HeapVariable {
    kind: VarKind,
    slot: u32,
    assigned: bool,
    initialized: Initialized,
}

#[derive(Debug)]
struct ScopeInfo {
    layout: Layout,
    /// Numbers the variables.
    names: Names,
    variables: Vec<HeapVariable>,
    parent: ScopeChain,
}

impl ScopeInfo {
    fn find(&self, text: &[u8]) -> Option<HeapVariable> {
        self.names.find(text).map(|name| self.variables[name.index()])
    }
}

/// Evals within evals can make a chain of any length, so it is not dropped by recursion.
impl Drop for ScopeInfo {
    fn drop(&mut self) {
        while let Some(mut parent) = self.parent.0.take().and_then(Arc::into_inner) {
            self.parent.0 = parent.parent.0.take();
        }
    }
}

/// A scope around an [`EvalSite`](crate::EvalSite).
pub struct VisibleScope {
    pub kind: ScopeKind,
    /// Whether it has a heap object. Those objects are chained in the same order.
    pub is_in_heap: bool,
    /// The name, kind and slot of each variable in that object.
    pub variables: Vec<(String, VarKind, u32)>,
}

impl crate::EvalSite {
    /// Innermost first.
    pub fn scopes(&self) -> impl Iterator<Item = VisibleScope> {
        self.outer.scopes().map(|(scope, _)| VisibleScope {
            kind: scope.layout.kind,
            is_in_heap: scope.layout.heap_slots.is_some(),
            variables: (0..)
                .zip(&scope.variables)
                .map(|(index, variable)| (scope.names.display(Name(index)).into(), variable.kind, variable.slot))
                .collect(),
        })
    }
}

/// What a `var` in a sloppy eval meets on its way out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OuterVar {
    New,
    Exists,
    Conflicts,
}

/// An immutable chain of scopes, innermost first.
#[derive(Clone, Debug, Default)]
pub(crate) struct ScopeChain(Option<Arc<ScopeInfo>>);

impl ScopeChain {
    pub(super) fn extended(&self, layout: Layout, declared: &[Variable], all_names: &Names) -> Self {
        if layout.heap_slots.is_none() && !layout.kind.collects_vars() {
            return self.clone();
        }
        let count = layout.heap_slots.unwrap_or(0) as usize;
        let (mut names, mut variables) = (Names::with_capacity(count), Vec::with_capacity(count));
        for &Variable { name, kind, slot, assigned, initialized, .. } in declared {
            if let Some(slot) = slot {
                names.intern(all_names.bytes(name));
                variables.push(HeapVariable { kind, slot, assigned, initialized });
            }
        }
        Self(Some(Arc::new(ScopeInfo { layout, names, variables, parent: self.clone() })))
    }

    /// Each scope, with the number of heap scopes before it.
    fn scopes(&self) -> impl Iterator<Item = (&ScopeInfo, u32)> {
        std::iter::successors(self.0.as_deref().map(|scope| (scope, 0)), |(scope, depth)| {
            Some((scope.parent.0.as_deref()?, depth + u32::from(scope.layout.heap_slots.is_some())))
        })
    }

    /// Resolves a name for code that can run from `position` on.
    pub(super) fn resolve(&self, name: Name, text: &[u8], lookup: Lookup, mut position: u32) -> Resolution {
        let mut resolution = Resolution::global(name);
        let only_var_scope = lookup == Lookup::VarScope;
        for (scope, depth) in self.scopes().filter(|(scope, _)| !only_var_scope || scope.layout.takes_eval_vars()) {
            let found = scope.find(text);
            // The name of a function expression lies just outside the variables that eval adds.
            let is_shadowable = found.is_none_or(|variable| variable.kind == VarKind::FunctionName);
            if is_shadowable && lookup != Lookup::Static {
                resolution.dynamic.extend(scope.layout.dynamic(depth));
            }
            if let Some(HeapVariable { kind, slot, assigned, initialized }) = found {
                let location = Location::in_heap(kind, HeapSlot { depth, slot });
                return Resolution {
                    location,
                    kind,
                    assigned,
                    check_initialized: !initialized.at(position),
                    ..resolution
                };
            }
            if only_var_scope {
                break;
            }
            position = scope.layout.created_at.unwrap_or(position);
        }
        resolution
    }

    /// <https://tc39.es/ecma262/#sec-evaldeclarationinstantiation>, step 3
    pub(super) fn outer_var(&self, text: &[u8]) -> OuterVar {
        for (scope, _) in self.scopes() {
            match scope.find(text).map(|variable| variable.kind) {
                None | Some(VarKind::CatchParameter | VarKind::FunctionName) => {}
                Some(kind) if kind.is_var_like() && !scope.layout.parameters_only => return OuterVar::Exists,
                Some(_) => return OuterVar::Conflicts,
            }
            if scope.layout.takes_eval_vars() {
                break;
            }
        }
        OuterVar::New
    }

    pub(super) fn eval_vars(&self) -> Option<HeapSlot> {
        let (scope, depth) = self.scopes().find(|(scope, _)| scope.layout.takes_eval_vars())?;
        Some(scope.layout.dynamic(depth)?.object)
    }
}

/// Chains with a common tail, as a list in which each scope names an earlier one as its parent.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct FlatScopes(Vec<(Layout, Names, Vec<HeapVariable>, ChainNumber)>);

/// Zero for the common tail, and otherwise one more than a position in [`FlatScopes`].
pub(crate) type ChainNumber = u32;

impl FlatScopes {
    /// With the number of each of `chains`, all of which end in `tail`.
    pub fn of<'a>(chains: impl Iterator<Item = &'a ScopeChain>, tail: &ScopeChain) -> (FlatScopes, Vec<ChainNumber>) {
        let identity = |chain: &ScopeChain| chain.0.as_ref().map(Arc::as_ptr);
        let (mut flat, mut numbers) = (FlatScopes::default(), FxHashMap::from_iter([(identity(tail), 0)]));
        let number_of = |mut chain: &'a ScopeChain| {
            let mut unlisted = Vec::new();
            while let Some(scope) = chain.0.as_ref().filter(|_| !numbers.contains_key(&identity(chain))) {
                unlisted.push(scope);
                chain = &scope.parent;
            }
            unlisted.into_iter().rfold(numbers[&identity(chain)], |parent, scope| {
                flat.0.push((scope.layout, scope.names.clone(), scope.variables.clone(), parent));
                numbers.insert(Some(Arc::as_ptr(scope)), flat.0.len() as u32);
                flat.0.len() as u32
            })
        };
        let numbers = chains.map(number_of).collect();
        (flat, numbers)
    }

    /// The chains, by number.
    pub fn link(self, tail: ScopeChain) -> Vec<ScopeChain> {
        let mut chains = vec![tail];
        for (layout, names, variables, parent) in self.0 {
            let parent = chains[parent as usize].clone();
            chains.push(ScopeChain(Some(Arc::new(ScopeInfo { layout, names, variables, parent }))));
        }
        chains
    }
}
