//! Collects declarations and uses of names while the parser runs.
//!
//! Both wait on stacks until their scope closes, when all its declarations are known. Uses that the
//! scope does not answer stay for the next one out, and so do `var`s. The preparser goes through the
//! same steps, but records no scopes, variables or references.

use super::info::Layout;
use super::types::{Initialized, Lookup};
use super::{Destination, Location, Ref, Reference, Scope, ScopeChain, ScopeId, ScopeKind, Scopes, VarId, VarKind};
use crate::{Error, Name, Names};

/// Stands in for the reference of a use that the tree does not hold.
pub(super) const UNRECORDED: Ref = Ref(u32::MAX);

/// What a use does to its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Assign,
    /// A declaration gives the variable its first value.
    Bind,
    /// `var x = ...` outside any loop: an assignment only if something else also sets the variable.
    InitializeVar,
    /// Reads a private name, which some class must declare.
    Private,
    /// Reads a synthetic variable that may not exist.
    Optional,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    pub name: Name,
    pub access: Access,
    pub from_inner_function: bool,
    /// Where it is; or, once it has left a function, where that function is created.
    pub position: u32,
    pub reference: Ref,
}

/// A name that a skipped function takes from the scopes around it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FreeName {
    pub name: Name,
    pub access: Access,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Declared {
    pub name: Name,
    pub kind: VarKind,
    pub position: u32,
    pub initialized: Initialized,
    /// A plain function in a sloppy block, which may be declared there again.
    pub repeatable: bool,
    /// Becomes a variable: it is not a repeat, nor an unused synthetic one, nor declared outside.
    pub exists: bool,
    /// Belongs to the scope around a script or a sloppy eval.
    pub outer: bool,
    pub captured: bool,
    pub assigned: bool,
    pub needs_hole: bool,
    /// A `var` whose one initializing declaration has been seen.
    pub has_value: bool,
    pub is_implicit: bool,
    /// Set when the scope is recorded.
    pub variable: VarId,
}

impl Declared {
    pub fn new(name: Name, kind: VarKind, position: u32) -> Self {
        let is_unknown = matches!(kind, VarKind::Import | VarKind::DerivedThis);
        Self {
            name,
            kind,
            position,
            initialized: if is_unknown { Initialized::UNKNOWN } else { Initialized::ALWAYS },
            repeatable: false,
            exists: true,
            outer: false,
            captured: matches!(kind, VarKind::WithObject | VarKind::EvalVars),
            assigned: false,
            needs_hole: is_unknown,
            has_value: false,
            is_implicit: false,
            variable: VarId(0),
        }
    }
}

/// A `var` on its way out to the scope that takes it.
#[derive(Clone, Copy, Debug)]
pub(super) struct RisingVar {
    pub name: Name,
    pub position: u32,
    /// For the `var` of a sloppy block function, the reference that sets it. It gives way in a conflict.
    pub block_function: Option<Ref>,
    pub in_own_block: bool,
}

/// Where the stacks stood when a scope opened.
#[derive(Clone, Copy)]
pub(crate) struct OpenScope {
    pub id: ScopeId,
    pub recorded: bool,
    pub(super) uses: u32,
    pub(super) rising: u32,
    pub(super) parent: Innermost,
}

#[derive(Clone, Copy)]
pub(super) struct Innermost {
    pub id: Option<ScopeId>,
    pub kind: ScopeKind,
    /// Where its declarations start.
    pub declared: u32,
}

/// A point to go back to. Only expressions are parsed again, and they declare nothing in open scopes.
#[derive(Clone, Copy)]
pub(crate) struct BinderMark {
    uses: u32,
    scopes: u32,
    variables: u32,
    references: u32,
}

pub(crate) struct Binder {
    /// A debugger may read and write any variable.
    pub(super) exposes_all: bool,
    pub names: Names,
    pub(super) tables: Scopes,
    pub(super) outer: ScopeChain,
    pub(super) innermost: Innermost,
    pub(super) uses: Vec<Use>,
    pub(super) declared: Vec<Declared>,
    pub(super) rising: Vec<RisingVar>,
    pub(super) by_name: NameIndex,
    /// While a scope closes: each reference to it, the index of the declaration, and whether to check for the hole.
    pub(super) answered: Vec<(Ref, u32, bool)>,
}

/// A scratch map from names to indices, left empty between operations.
#[derive(Default)]
pub(super) struct NameIndex(Vec<u32>);

impl NameIndex {
    #[inline]
    pub fn get(&self, name: Name) -> Option<usize> {
        (*self.0.get(name.index())? as usize).checked_sub(1)
    }

    #[inline]
    pub fn set(&mut self, name: Name, index: usize) {
        if name.index() >= self.0.len() {
            self.0.resize((name.index() + 32) * 2, 0);
        }
        self.0[name.index()] = index as u32 + 1;
    }

    #[inline]
    pub fn remove(&mut self, name: Name) {
        if let Some(entry) = self.0.get_mut(name.index()) {
            *entry = 0;
        }
    }
}

impl Binder {
    pub fn new(outer: ScopeChain, exposes_all: bool) -> Self {
        Self {
            exposes_all,
            names: Names::with_well_known(),
            tables: Scopes::default(),
            outer,
            innermost: Innermost { id: None, kind: ScopeKind::Script, declared: 0 },
            uses: Vec::with_capacity(64),
            declared: Vec::with_capacity(16),
            rising: Vec::new(),
            by_name: NameIndex::default(),
            answered: Vec::new(),
        }
    }

    #[inline]
    pub fn open(&mut self, recorded: bool, kind: ScopeKind) -> OpenScope {
        let parent = self.innermost;
        let id = ScopeId(self.tables.scopes.len() as u32);
        if recorded {
            let layout = Layout { kind, heap_slots: None, object_slot: None, created_at: None, parameters_only: false };
            self.tables.scopes.push(Scope { layout, parent: parent.id, variables: 0..0, heap_depth: 0, dynamic: None });
        }
        self.innermost = Innermost { id: Some(id), kind, declared: self.declared.len() as u32 };
        OpenScope { id, recorded, uses: self.uses.len() as u32, rising: self.rising.len() as u32, parent }
    }

    pub fn scope(&self) -> ScopeId {
        self.innermost.id.expect("all code is inside a scope")
    }

    pub fn scope_kind(&self) -> ScopeKind {
        self.innermost.kind
    }

    pub fn mark(&self) -> BinderMark {
        BinderMark {
            uses: self.uses.len() as u32,
            scopes: self.tables.scopes.len() as u32,
            variables: self.tables.variables.len() as u32,
            references: self.tables.references.len() as u32,
        }
    }

    pub fn rewind(&mut self, mark: BinderMark) {
        self.uses.truncate(mark.uses as usize);
        self.tables.scopes.truncate(mark.scopes as usize);
        self.tables.variables.truncate(mark.variables as usize);
        self.tables.references.truncate(mark.references as usize);
    }

    #[inline]
    pub fn declare(&mut self, name: Name, kind: VarKind, position: u32) {
        if kind == VarKind::Var {
            self.rising.push(RisingVar { name, position, block_function: None, in_own_block: false });
        } else {
            self.declared.push(Declared::new(name, kind, position));
        }
    }

    /// Declares a plain function in a sloppy block, and gives the reference to its `var`.
    /// <https://tc39.es/ecma262/#sec-block-level-function-declarations-web-legacy-compatibility-semantics>
    pub fn declare_block_function(&mut self, recorded: bool, name: Name, position: u32) -> Ref {
        self.declared.push(Declared { repeatable: true, ..Declared::new(name, VarKind::LexicalFunction, position) });
        let reference = self.new_reference(recorded, name, Lookup::VarScope);
        self.rising.push(RisingVar { name, position, block_function: Some(reference), in_own_block: true });
        reference
    }

    /// Declares the brands of a class ahead of its other variables, which gives them their fixed slots.
    pub fn declare_brands(&mut self) {
        let brands = [(Name::BRAND, VarKind::Brand), (Name::STATIC_BRAND, VarKind::StaticBrand)];
        let start = self.innermost.declared as usize;
        self.declared.splice(start..start, brands.map(|(name, kind)| Declared::new(name, kind, 0)));
    }

    pub fn name(&self, reference: Ref) -> Name {
        self.tables.name(reference)
    }

    /// Counts the declarations waiting, other than `var`s, to pass to the methods that take `since`.
    pub fn declaration_count(&self) -> usize {
        self.declared.len()
    }

    pub fn declarations(&self, since: usize) -> impl Iterator<Item = (Name, u32)> {
        self.declared[since..].iter().map(|declared| (declared.name, declared.position))
    }

    /// The latest declarations have no value until the code at `position` is reached.
    pub fn initialize(&mut self, since: usize, position: u32) {
        self.declared[since..].iter_mut().for_each(|declared| declared.initialized.from = position);
    }

    /// A `case` ends at `position`, and a jump to the next one would pass over its declarations.
    pub fn end_case(&mut self, since: usize, position: u32) {
        for declared in self.declared[since..].iter_mut().filter(|declared| declared.kind != VarKind::LexicalFunction) {
            declared.initialized.until = position;
        }
    }

    #[inline]
    fn new_reference(&mut self, recorded: bool, name: Name, lookup: Lookup) -> Ref {
        if !recorded {
            return UNRECORDED;
        }
        self.tables.references.push(Reference { name, scope: self.scope(), lookup, destination: Destination::Nowhere });
        Ref(self.tables.references.len() as u32 - 1)
    }

    #[inline]
    pub fn refer(&mut self, recorded: bool, name: Name, lookup: Lookup, access: Access, position: u32) -> Ref {
        let reference = self.new_reference(recorded, name, lookup);
        self.uses.push(Use { name, access, from_inner_function: false, position, reference });
        reference
    }

    /// The name of the identifier just parsed.
    pub fn last_name(&self) -> Option<Name> {
        self.uses.last().map(|last| last.name)
    }

    /// The identifier just parsed is the target of an assignment.
    pub fn assign_last(&mut self) {
        if let Some(last) = self.uses.last_mut() {
            last.access = Access::Assign;
        }
    }

    /// The identifier just parsed was not a use after all.
    pub fn retract_last(&mut self) -> Name {
        self.uses.pop().expect("an identifier was just parsed").name
    }

    /// A direct eval may use any variable in sight; a sloppy one may add some.
    pub fn direct_eval(&mut self, strict: bool, position: u32) {
        self.refer(false, Name::EVERYTHING, Lookup::Static, Access::Optional, position);
        if !strict {
            self.refer(false, Name::EVAL_VARS, Lookup::Static, Access::Optional, position);
        }
    }

    /// Stands for the uses in a function that is skipped without being scanned.
    pub fn use_free_name(&mut self, FreeName { name, access }: FreeName, position: u32) {
        self.uses.push(Use { name, access, from_inner_function: true, position, reference: UNRECORDED });
    }

    /// Leaves one use of each name that the preparsed function just closed did not answer, and lists them.
    pub fn free_names(&mut self, function: OpenScope) -> impl Iterator<Item = FreeName> {
        let start = function.uses as usize;
        let mut kept = start;
        for index in start..self.uses.len() {
            let next = self.uses[index];
            match self.by_name.get(next.name) {
                Some(first) if next.access == Access::Assign => self.uses[first].access = Access::Assign,
                Some(_) => {}
                None => {
                    self.by_name.set(next.name, kept);
                    self.uses[kept] = next;
                    kept += 1;
                }
            }
        }
        self.uses.truncate(kept);
        self.uses[start..].iter().for_each(|free| self.by_name.remove(free.name));
        self.uses[start..].iter().map(|free| FreeName { name: free.name, access: free.access })
    }

    /// Resolves what the outermost scope left unanswered.
    pub fn finish(self) -> Result<(Scopes, Names), Error> {
        let Self { names, mut tables, outer, uses, mut by_name, .. } = self;
        tables.link();
        let root = &tables.scopes[0];
        let created_at = root.layout.created_at.unwrap_or(0);
        if root.layout.kind == ScopeKind::SloppyEval {
            let depth = root.heap_depth;
            tables.outer_var_object =
                outer.eval_vars().map(|place| super::HeapSlot { depth: place.depth + depth, ..place });
        }
        for Use { name, access, position, reference, .. } in uses {
            let reference = tables.references.get_mut(reference.0 as usize);
            if reference.is_none() && access != Access::Private {
                continue;
            }
            let lookup = reference.as_ref().map_or(Lookup::Static, |reference| reference.lookup);
            let is_shared = lookup != Lookup::VarScope;
            let index = by_name.get(name).filter(|_| is_shared).unwrap_or_else(|| {
                if is_shared {
                    by_name.set(name, tables.outer.len());
                }
                tables.outer.push(outer.resolve(name, names.bytes(name), lookup, created_at));
                tables.outer.len() - 1
            });
            match (tables.outer[index].location, access, reference) {
                (Location::Global, Access::Private, _) => {
                    let message =
                        format!("Private field '{}' must be declared in an enclosing class", names.display(name));
                    return Err(Error::syntax(position, message));
                }
                (Location::Global, Access::Optional, _) | (_, _, None) => {}
                (_, _, Some(reference)) => reference.destination = Destination::Outer(index as u32),
            }
        }
        Ok((tables, names))
    }
}
