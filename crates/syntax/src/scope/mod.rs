//! Scope analysis: where each variable lives, and where each reference leads.

mod types;

pub use types::*;

use crate::Name;
use crate::ast::{EvalId, FunctionInfo, LazyId};

/// The scopes, variables and references of one parse.
#[derive(Debug, Default)]
pub struct Scopes {
    scopes: Vec<(ScopeKind, Option<u32>, std::ops::Range<u32>)>,
    variables: Vec<Variable>,
    references: Vec<(Name, Option<Resolution>)>,
    outer_declarations: Vec<OuterDeclaration>,
    outer_var_object: Option<HeapSlot>,
    lazy_functions: Vec<LazyFunction>,
    eval_sites: Vec<EvalSite>,
}

/// All that is needed, with the source, to parse a skipped function. `Send + Sync`.
#[derive(Clone, Debug)]
pub struct LazyFunction {
    pub info: FunctionInfo,
}

/// What the code of a direct eval can see and may say. `Send + Sync`.
#[derive(Clone, Debug)]
pub struct EvalSite {}

impl Scopes {
    pub fn kind(&self, scope: ScopeId) -> ScopeKind {
        self.scopes[scope.0 as usize].0
    }

    /// The size of the heap object to push on entering the scope, if it has one.
    pub fn heap_slots(&self, scope: ScopeId) -> Option<u32> {
        self.scopes[scope.0 as usize].1
    }

    pub fn variables(&self, scope: ScopeId) -> impl Iterator<Item = (VarId, &Variable)> {
        self.scopes[scope.0 as usize].2.clone().map(|index| (VarId(index), self.variable(VarId(index))))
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
    pub fn locate(&self, variable: VarId, _from: ScopeId) -> Location {
        Location::Local(variable)
    }

    pub fn name(&self, reference: Ref) -> Name {
        self.references[reference.0 as usize].0
    }

    pub fn resolve(&self, reference: Ref) -> Resolution {
        self.try_resolve(reference).expect("only references documented as optional lead nowhere")
    }

    /// Resolves a reference that the tree documents as optional. `None` means there is nothing to do:
    /// the class has no field initializer, or the block function has no `var`.
    pub fn try_resolve(&self, reference: Ref) -> Option<Resolution> {
        self.references[reference.0 as usize].1.clone()
    }

    /// What a script or a sloppy eval must declare before it runs, each name once. An eval's list leaves
    /// out the variables that its caller has already.
    pub fn outer_declarations(&self) -> &[OuterDeclaration] {
        &self.outer_declarations
    }

    /// The `EvalVars` object that takes those declarations, seen from inside [`Code::scope`](crate::ast::Code::scope).
    /// `None` if they are global.
    pub fn outer_var_object(&self) -> Option<HeapSlot> {
        self.outer_var_object
    }

    pub fn lazy_function(&self, id: LazyId) -> LazyFunction {
        self.lazy_functions[id.0 as usize].clone()
    }

    pub fn eval_site(&self, id: EvalId) -> EvalSite {
        self.eval_sites[id.0 as usize].clone()
    }
}
