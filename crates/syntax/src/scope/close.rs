//! Closes a scope: checks its declarations against each other, answers the uses inside it, and
//! decides which variables go to the heap.

use super::binder::{Declared, RisingVar, UNRECORDED, Use};
use super::info::OuterVar;
use super::types::{Initialized, Lookup};
use super::{
    Access, Binder, Destination, OpenScope, OuterDeclaration, PrivateMethodKind, ScopeKind, VarId, VarKind, Variable,
};
use crate::{Error, Name};

/// What only the parser knows about a scope.
#[derive(Clone, Copy, Default)]
pub(crate) struct Closing<'c> {
    /// Synthetic variables, made only if something uses them and no declaration has taken the name.
    pub implicit: &'c [(Name, VarKind)],
    /// Set if the scope is that of a closure: the earliest position from which it can run.
    pub created_at: Option<u32>,
    pub repeats_parameters: bool,
    /// An `arguments` object would alias the parameters.
    pub aliases_parameters: bool,
    /// The scope holds parameters, and the body has its own.
    pub parameters_only: bool,
    /// The scope is a function's, or its body's, and the function is no arrow.
    pub has_arguments: bool,
}

type Checked = Result<(), Box<Error>>;

impl Binder {
    #[inline]
    pub fn close(&mut self, scope: OpenScope, closing: &Closing) -> Checked {
        let kind = self.innermost.kind;
        if self.declared.len() > self.innermost.declared as usize
            || kind.collects_vars()
            || !closing.implicit.is_empty()
        {
            self.settle(scope, closing)?;
        }
        self.innermost = scope.parent;
        Ok(())
    }

    fn settle(&mut self, scope: OpenScope, closing: &Closing) -> Checked {
        let (kind, start) = (self.innermost.kind, self.innermost.declared as usize);
        for index in start..self.declared.len() {
            self.install(index, closing)?;
        }
        if kind == ScopeKind::Body || kind == ScopeKind::Block && scope.parent.kind == ScopeKind::Catch {
            self.check_against_parameters(scope)?;
        }
        if kind.collects_vars() {
            self.collect_vars(scope, closing)?;
        } else {
            self.pass_vars(scope)?;
        }
        self.install_implicit(closing);
        let sees_eval = self.answer_uses(scope, closing);
        if scope.recorded {
            self.record(scope, closing, sees_eval);
        }
        self.declared.drain(start..).for_each(|declared| self.by_name.remove(declared.name));
        Ok(())
    }

    #[cold]
    fn redeclared(&self, name: Name, position: u32) -> Box<Error> {
        let name = self.names.display(name);
        Box::new(Error::syntax(position, format!("Identifier '{name}' has already been declared")))
    }

    /// Makes a declaration findable by name, or merges it into an earlier one.
    #[inline]
    fn install(&mut self, index: usize, closing: &Closing) -> Checked {
        let name = self.declared[index].name;
        match self.by_name.get(name) {
            Some(earlier) => self.merge(earlier, index, closing),
            None => {
                self.by_name.set(name, index);
                Ok(())
            }
        }
    }

    fn merge(&mut self, earlier: usize, later: usize, closing: &Closing) -> Checked {
        use PrivateMethodKind::{Getter, GetterAndSetter, Setter};
        self.declared[later].exists = false;
        let later = self.declared[later];
        let earlier = &mut self.declared[earlier];
        match (earlier.kind, later.kind) {
            (VarKind::Parameter, VarKind::Parameter) if !closing.repeats_parameters => {
                return Err(Box::new(Error::syntax(
                    later.position,
                    "Duplicate parameter name not allowed in this context",
                )));
            }
            (first, second) if first.is_var_like() && second.is_var_like() => earlier.assigned = true,
            _ if earlier.repeatable && later.repeatable => earlier.assigned = true,
            (
                VarKind::PrivateMethod { is_static, kind: first },
                VarKind::PrivateMethod { is_static: same, kind: second },
            ) if is_static == same && matches!((first, second), (Getter, Setter) | (Setter, Getter)) => {
                earlier.kind = VarKind::PrivateMethod { is_static, kind: GetterAndSetter };
            }
            _ => return Err(self.redeclared(later.name, later.position)),
        }
        Ok(())
    }

    /// The declarations of the scope just outside the innermost one.
    fn parameters(&self, scope: OpenScope) -> &[Declared] {
        &self.declared[scope.parent.declared as usize..self.innermost.declared as usize]
    }

    /// The body of a function or a `catch` may not declare a parameter's name lexically.
    fn check_against_parameters(&self, scope: OpenScope) -> Checked {
        let shadows = self.parameters(scope).iter().filter_map(|parameter| self.by_name.get(parameter.name));
        match shadows.map(|index| self.declared[index]).find(|declared| !declared.kind.is_var_like()) {
            Some(declared) => Err(self.redeclared(declared.name, declared.position)),
            None => Ok(()),
        }
    }

    /// Lets the `var`s inside a block out past its own declarations.
    fn pass_vars(&mut self, scope: OpenScope) -> Checked {
        let mut kept = scope.rising as usize;
        for index in scope.rising as usize..self.rising.len() {
            let var = self.rising[index];
            let rival = self.by_name.get(var.name).map(|rival| self.declared[rival]);
            match rival.filter(|rival| rival.kind != VarKind::CatchParameter && !var.in_own_block) {
                Some(_) if var.block_function.is_some() => {}
                Some(rival) => return Err(self.redeclared(var.name, var.position.max(rival.position))),
                None => {
                    self.rising[kept] = RisingVar { in_own_block: false, ..var };
                    kept += 1;
                }
            }
        }
        self.rising.truncate(kept);
        Ok(())
    }

    fn add(&mut self, declared: Declared) {
        self.by_name.set(declared.name, self.declared.len());
        self.declared.push(declared);
    }

    fn collect_vars(&mut self, scope: OpenScope, closing: &Closing) -> Checked {
        let rising = scope.rising as usize..self.rising.len();
        for index in rising.clone() {
            let RisingVar { name, position, block_function: None, .. } = self.rising[index] else { continue };
            match self.by_name.get(name).map(|rival| self.declared[rival]) {
                None => self.add(Declared::new(name, VarKind::Var, position)),
                Some(rival) if rival.kind.is_var_like() => {}
                Some(rival) => return Err(self.redeclared(name, position.max(rival.position))),
            }
        }
        let first_for_block_function = self.declared.len();
        for index in rising.clone() {
            let RisingVar { name, position, block_function: Some(reference), .. } = self.rising[index] else {
                continue;
            };
            if self.takes_block_function(scope, closing, name) {
                if self.by_name.get(name).is_none() {
                    self.add(Declared::new(name, VarKind::Var, position));
                }
                self.uses.push(Use { name, access: Access::Assign, from_inner_function: false, position, reference });
            }
        }
        self.rising.truncate(rising.start);
        if matches!(self.innermost.kind, ScopeKind::Script | ScopeKind::SloppyEval) {
            self.declare_outside(first_for_block_function)?;
        }
        Ok(())
    }

    fn takes_block_function(&self, scope: OpenScope, closing: &Closing, name: Name) -> bool {
        let rival = self.by_name.get(name).map(|rival| self.declared[rival].kind);
        let is_taken_outside = match self.innermost.kind {
            ScopeKind::Body => self.parameters(scope).iter().any(|parameter| parameter.name == name),
            ScopeKind::SloppyEval => self.outer.outer_var(self.names.bytes(name)) == OuterVar::Conflicts,
            _ => false,
        };
        matches!(rival, None | Some(VarKind::Var | VarKind::Function))
            && !is_taken_outside
            && !(closing.has_arguments && name == Name::ARGUMENTS)
    }

    /// Hands the declarations of a script, or the `var`s and functions of a sloppy eval, to the scope around it.
    fn declare_outside(&mut self, first_for_block_function: usize) -> Checked {
        for index in self.innermost.declared as usize..self.declared.len() {
            let Declared { name, kind, position, exists, .. } = self.declared[index];
            if !exists || self.innermost.kind == ScopeKind::SloppyEval && !kind.is_var_like() {
                continue;
            }
            (self.declared[index].outer, self.declared[index].exists) = (true, false);
            match self.outer.outer_var(self.names.bytes(name)) {
                OuterVar::Conflicts => return Err(self.redeclared(name, position)),
                OuterVar::Exists => {}
                OuterVar::New => {
                    let for_block_function = index >= first_for_block_function;
                    self.tables.outer_declarations.push(OuterDeclaration { name, kind, for_block_function });
                }
            }
        }
        Ok(())
    }

    fn install_implicit(&mut self, closing: &Closing) {
        for &(name, kind) in closing.implicit {
            match self.by_name.get(name).map(|index| &mut self.declared[index]) {
                None => self.add(Declared {
                    exists: kind == VarKind::DerivedThis,
                    is_implicit: true,
                    ..Declared::new(name, kind, 0)
                }),
                Some(declared) if declared.kind == VarKind::Var && kind == VarKind::Arguments => declared.kind = kind,
                Some(_) => {}
            }
        }
    }

    /// Answers the uses that name a declaration here, and keeps the rest. Tells whether one is a direct eval.
    fn answer_uses(&mut self, scope: OpenScope, closing: &Closing) -> bool {
        let mut sees_eval = false;
        let mut kept = scope.uses as usize;
        for index in scope.uses as usize..self.uses.len() {
            let mut next = self.uses[index];
            if let Some(found) = self.by_name.get(next.name)
                && let declared = &mut self.declared[found]
                && !declared.outer
            {
                if scope.recorded {
                    let check_initialized = note_use(declared, next);
                    if next.reference != UNRECORDED {
                        self.answered.push((next.reference, found as u32, check_initialized));
                    }
                }
                continue;
            }
            sees_eval |= next.name == Name::EVERYTHING;
            if let Some(created_at) = closing.created_at {
                next.from_inner_function = true;
                // A private name needs no check for initialization, but may need an error's position.
                if next.access != Access::Private {
                    next.position = created_at;
                }
            }
            self.uses[kept] = next;
            kept += 1;
        }
        self.uses.truncate(kept);
        sees_eval
    }

    /// Turns the declarations into variables.
    fn record(&mut self, scope: OpenScope, closing: &Closing, sees_eval: bool) {
        let first_variable = self.tables.variables.len();
        let (kind, start) = (self.innermost.kind, self.innermost.declared as usize);
        let arguments = self.by_name.get(Name::ARGUMENTS).map(|index| self.declared[index]);
        let aliases_parameters = closing.aliases_parameters
            && arguments.is_some_and(|declared| declared.kind == VarKind::Arguments && (declared.exists || sees_eval));
        // Other modules and direct evals reach variables in ways that no use shows.
        let is_exposed = sees_eval || kind == ScopeKind::Module || self.exposes_all;
        let (mut slots, mut object_slot) = (0, None);
        for declared in &mut self.declared[start..] {
            declared.exists |= sees_eval && declared.is_implicit && declared.kind != VarKind::EvalVars;
            if self.exposes_all {
                declared.exists |= declared.kind == VarKind::This;
                declared.assigned = true;
            }
            if !declared.exists {
                continue;
            }
            let is_aliased = aliases_parameters && declared.kind == VarKind::Parameter;
            let in_heap = declared.captured || is_exposed || is_aliased || kind == ScopeKind::ClassBody;
            let slot = in_heap.then_some(slots);
            slots += u32::from(in_heap) * slot_count(declared.kind);
            if matches!(declared.kind, VarKind::WithObject | VarKind::EvalVars) {
                object_slot = slot;
            }
            declared.variable = VarId(self.tables.variables.len() as u32);
            self.tables.variables.push(Variable {
                name: declared.name,
                kind: declared.kind,
                scope: scope.id,
                slot,
                assigned: is_assignable(declared.kind) && (declared.assigned || sees_eval || is_aliased),
                assigned_by_name: declared.assigned || sees_eval,
                needs_hole: declared.needs_hole || is_exposed && declared.initialized != Initialized::ALWAYS,
                copies: None,
                initialized: declared.initialized,
            });
        }
        for (reference, index, check_initialized) in self.answered.drain(..) {
            let variable = self.declared[index as usize].variable;
            self.tables.references[reference.0 as usize].destination =
                Destination::Variable { variable, check_initialized };
        }
        let entry = &mut self.tables.scopes[scope.id.0 as usize];
        entry.variables = first_variable as u32..self.tables.variables.len() as u32;
        entry.layout.heap_slots = (slots > 0 || kind == ScopeKind::Module).then_some(slots);
        entry.layout.object_slot = object_slot;
        entry.layout.created_at = closing.created_at;
        entry.layout.parameters_only = closing.parameters_only;
        if kind == ScopeKind::Body
            && closing.has_arguments
            && arguments.is_some_and(|declared| declared.kind == VarKind::Var)
        {
            self.refer(false, Name::ARGUMENTS, Lookup::Static, Access::Read, 0);
        }
        if closing.parameters_only {
            self.link_copies(scope, first_variable);
        }
    }

    /// A `var` in a function's body starts with the value of the parameter it shadows.
    fn link_copies(&mut self, function: OpenScope, first_variable: usize) {
        let body = self.tables.variables[..first_variable].iter_mut().rev().take_while(|variable| {
            let scope = &self.tables.scopes[variable.scope.0 as usize];
            scope.layout.kind == ScopeKind::Body && scope.parent == Some(function.id)
        });
        for variable in body.filter(|variable| variable.kind == VarKind::Var) {
            let shadowed = self.by_name.get(variable.name).map(|index| self.declared[index]);
            variable.copies = shadowed.filter(|declared| declared.kind.is_var_like()).map(|declared| declared.variable);
            variable.assigned |= variable.copies.is_some();
        }
    }
}

/// Notes what a use does to its variable, and tells whether it may come before the initialization.
fn note_use(declared: &mut Declared, next: Use) -> bool {
    declared.exists = true;
    declared.captured |= next.from_inner_function;
    declared.assigned |= match next.access {
        Access::Assign => true,
        Access::InitializeVar => declared.kind != VarKind::Var || std::mem::replace(&mut declared.has_value, true),
        Access::Read | Access::Bind | Access::Private | Access::Optional => false,
    };
    let check_initialized = next.access != Access::Bind && !declared.initialized.at(next.position);
    declared.needs_hole |= check_initialized;
    check_initialized
}

fn is_assignable(kind: VarKind) -> bool {
    kind.is_var_like() || matches!(kind, VarKind::LexicalFunction | VarKind::CatchParameter | VarKind::Let)
}

fn slot_count(kind: VarKind) -> u32 {
    match kind {
        VarKind::PrivateMethod { kind, .. } if kind != PrivateMethodKind::Method => 2,
        _ => 1,
    }
}
