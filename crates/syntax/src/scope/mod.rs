//! Scope analysis: where each variable lives, and where each reference leads.
//!
//! The [`Binder`] works while the parser does, and leaves the tables that [`Scopes`] answers from.

mod binder;
mod close;
mod info;
mod types;

use std::ops::Range;

pub(crate) use binder::{Access, Binder, BinderMark, FreeName, OpenScope};
pub(crate) use close::Closing;
use info::Layout;
pub use info::VisibleScope;
pub(crate) use info::{ChainNumber, FlatScopes, ScopeChain};
pub use types::*;

use crate::ast::{EvalId, LazyId};
use crate::{EvalSite, LazyFunction, Name, Names};

/// Scopes are numbered as they open, so an ancestor has a lower number than its descendants.
#[derive(Debug)]
struct Scope {
    layout: Layout,
    parent: Option<ScopeId>,
    variables: Range<u32>,
    /// How many of this scope and its ancestors in this parse are in the heap.
    heap_depth: u32,
    /// The nearest of this scope and its ancestors that has an object of names.
    dynamic: Option<ScopeId>,
}

#[derive(Clone, Copy, Debug)]
enum Destination {
    Nowhere,
    Variable {
        variable: VarId,
        check_initialized: bool,
    },
    /// Indexes `Scopes::outer`.
    Outer(u32),
}

#[derive(Clone, Copy, Debug)]
struct Reference {
    name: Name,
    scope: ScopeId,
    lookup: Lookup,
    destination: Destination,
}

/// The scopes, variables and references of one parse.
#[derive(Debug, Default)]
pub struct Scopes {
    scopes: Vec<Scope>,
    variables: Vec<Variable>,
    references: Vec<Reference>,
    /// Where names that this parse does not declare lead, seen from just outside it.
    outer: Vec<Resolution>,
    outer_declarations: Vec<OuterDeclaration>,
    outer_var_object: Option<HeapSlot>,
    pub(crate) lazy_functions: Vec<LazyFunction>,
    pub(crate) eval_sites: Vec<EvalSite>,
    pub(crate) sites_by_scope: rustc_hash::FxHashMap<ScopeId, EvalId>,
}

impl Scopes {
    fn scope(&self, scope: ScopeId) -> &Scope {
        &self.scopes[scope.0 as usize]
    }

    pub fn kind(&self, scope: ScopeId) -> ScopeKind {
        self.scope(scope).layout.kind
    }

    /// The size of the heap object to push on entering the scope, if it has one.
    pub fn heap_slots(&self, scope: ScopeId) -> Option<u32> {
        self.scope(scope).layout.heap_slots
    }

    pub fn variables(&self, scope: ScopeId) -> impl Iterator<Item = (VarId, &Variable)> {
        self.scope(scope).variables.clone().map(|index| (VarId(index), self.variable(VarId(index))))
    }

    pub fn variable(&self, variable: VarId) -> &Variable {
        &self.variables[variable.index()]
    }

    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    /// The scope's first variable of a kind. Takes time in proportion to the scope.
    pub fn find(&self, scope: ScopeId, kind: VarKind) -> Option<VarId> {
        self.variables(scope).find(|(_, variable)| variable.kind == kind).map(|(id, _)| id)
    }

    /// Where a variable is, seen from its own scope or one inside it.
    pub fn locate(&self, id: VarId, from: ScopeId) -> Location {
        let variable = self.variable(id);
        let Some(slot) = variable.slot else { return Location::Local(id) };
        let depth = self.scope(from).heap_depth - self.scope(variable.scope).heap_depth;
        Location::in_heap(variable.kind, HeapSlot { depth, slot })
    }

    pub fn name(&self, reference: Ref) -> Name {
        self.references[reference.0 as usize].name
    }

    pub fn resolve(&self, reference: Ref) -> Resolution {
        self.try_resolve(reference).expect("only references documented as optional lead nowhere")
    }

    /// Resolves a reference that the tree documents as optional. `None` means there is nothing to do:
    /// the class has no field initializer, or the block function has no `var`.
    pub fn try_resolve(&self, reference: Ref) -> Option<Resolution> {
        let Reference { name, scope, lookup, destination } = self.references[reference.0 as usize];
        let heap_depth = self.scope(scope).heap_depth;
        let (mut resolution, outermost_between) = match destination {
            Destination::Nowhere => return None,
            Destination::Variable { variable, check_initialized } => {
                let location = self.locate(variable, scope);
                let Variable { kind, assigned, scope: home, .. } = *self.variable(variable);
                let resolution = Resolution { location, kind, assigned, check_initialized, ..Resolution::global(name) };
                // The name of a function expression lies just outside the variables that eval adds.
                (resolution, home.0 + u32::from(kind != VarKind::FunctionName))
            }
            Destination::Outer(index) => {
                let mut resolution = self.outer[index as usize].clone();
                if let Location::Heap(place) | Location::Import(place) = &mut resolution.location {
                    place.depth += heap_depth;
                }
                resolution.dynamic.iter_mut().for_each(|dynamic| dynamic.object.depth += heap_depth);
                (resolution, 0)
            }
        };
        if lookup == Lookup::Identifier
            && let Some(innermost) = self.scope(scope).dynamic
        {
            let between = std::iter::successors(Some(innermost), |&id| self.scope(self.scope(id).parent?).dynamic)
                .take_while(|id| id.0 >= outermost_between)
                .filter_map(|id| self.scope(id).layout.dynamic(heap_depth - self.scope(id).heap_depth));
            resolution.dynamic = between.chain(resolution.dynamic).collect();
        }
        Some(resolution)
    }

    /// What a script or a sloppy eval must declare before it runs, each name once. An eval's list leaves
    /// out the variables that its caller has already.
    pub fn outer_declarations(&self) -> &[OuterDeclaration] {
        &self.outer_declarations
    }

    /// The `EvalVars` object that takes those declarations, seen from inside
    /// [`Code::scope`](crate::ast::Code::scope). `None` if they are global.
    pub fn outer_var_object(&self) -> Option<HeapSlot> {
        self.outer_var_object
    }

    pub fn lazy_function(&self, id: LazyId) -> LazyFunction {
        self.lazy_functions[id.0 as usize].clone()
    }

    pub fn eval_site(&self, id: EvalId) -> EvalSite {
        self.eval_sites[id.0 as usize].clone()
    }

    /// What code that a debugger evaluates in this scope sees. See [`Options::debug`](crate::Options::debug).
    pub fn debug_site(&self, scope: ScopeId) -> EvalSite {
        self.eval_site(self.sites_by_scope[&scope])
    }

    pub fn parent(&self, scope: ScopeId) -> Option<ScopeId> {
        self.scope(scope).parent
    }

    /// The variable that a reference names, if this parse declares it.
    pub fn variable_of(&self, reference: Ref) -> Option<VarId> {
        match self.references[reference.0 as usize].destination {
            Destination::Variable { variable, .. } => Some(variable),
            Destination::Nowhere | Destination::Outer(_) => None,
        }
    }

    /// Fills in what depends on a scope's ancestors, which close after it does.
    fn link(&mut self) {
        for index in 0..self.scopes.len() {
            let parent = self.scopes[index].parent.map(|parent| self.scope(parent));
            let (heap_depth, dynamic) = parent.map_or((0, None), |parent| (parent.heap_depth, parent.dynamic));
            let scope = &mut self.scopes[index];
            scope.heap_depth = heap_depth + u32::from(scope.layout.heap_slots.is_some());
            scope.dynamic = if scope.layout.object_slot.is_some() { Some(ScopeId(index as u32)) } else { dynamic };
        }
    }

    /// The lasting chain of each scope, filled in only for the `wanted` ones and their ancestors.
    pub(crate) fn chains(
        &self,
        wanted: impl Iterator<Item = ScopeId>,
        outer: &ScopeChain,
        names: &Names,
    ) -> Vec<ScopeChain> {
        let mut is_wanted = vec![false; self.scopes.len()];
        for scope in wanted {
            let mut next = Some(scope);
            while let Some(scope) = next.filter(|scope| !std::mem::replace(&mut is_wanted[scope.0 as usize], true)) {
                next = self.scope(scope).parent;
            }
        }
        let mut chains = vec![ScopeChain::default(); self.scopes.len()];
        for (index, scope) in self.scopes.iter().enumerate().filter(|&(index, _)| is_wanted[index]) {
            let parent = scope.parent.map_or(outer, |parent| &chains[parent.0 as usize]);
            let variables = &self.variables[scope.variables.start as usize..scope.variables.end as usize];
            chains[index] = parent.extended(scope.layout, variables, names);
        }
        chains
    }
}
