//! Entering and leaving scopes. Each heap scope that the function makes has a register, so leaving one emits nothing.

use propfan_syntax::{HeapSlot, Location, ScopeId, VarId, VarKind, Variable};

use super::arguments::Plan;
use super::variables::Home;
use super::{Dest, Generator};
use crate::builder::Mark;
use crate::{Instruction, Reg, Src};

enum HeapScope {
    /// `serial` tells apart the scopes that one register holds in turn.
    Made { reg: Reg, serial: u32 },
    /// Holds only parameters, for the sake of an arguments object that is never made. These registers are its slots.
    Elided(Vec<Reg>),
}

/// The heap scopes of this function that enclose the current code, outermost first.
#[derive(Default)]
pub struct Chain {
    scopes: Vec<HeapScope>,
    serials: u32,
}

#[must_use]
pub struct OpenScope {
    mark: Mark,
    depth: usize,
    outer: Option<ScopeId>,
}

impl Generator<'_, '_> {
    pub(super) fn enter_scope(&mut self, scope: ScopeId) -> OpenScope {
        let open = self.reserve_scope(scope);
        self.start_scope(scope);
        open
    }

    /// Gives the scope's variables their registers, and emits nothing.
    pub(super) fn reserve_scope(&mut self, scope: ScopeId) -> OpenScope {
        let open = OpenScope { mark: self.code.mark(), depth: self.chain.scopes.len(), outer: self.debugging.scope };
        for (id, _) in self.scopes.variables(scope).filter(|(_, variable)| variable.slot.is_none()) {
            self.reserve(id);
        }
        open
    }

    pub(super) fn leave_scope(&mut self, open: OpenScope) {
        self.chain.scopes.truncate(open.depth);
        self.debugging.scope = open.outer;
        self.code.release(open.mark);
    }

    pub(super) fn reserve(&mut self, id: VarId) {
        let reg = self.code.temporary();
        self.set_register(id, reg);
    }

    pub(super) fn set_register(&mut self, id: VarId, reg: Reg) {
        self.code.set_assignable(reg, self.scopes.variable(id).assigned);
        self.unit.registers[id.index()] = Some(reg);
    }

    pub(super) fn register(&self, id: VarId) -> Reg {
        self.unit.registers[id.index()].expect("a variable has a register while its scope is open")
    }

    /// Makes the heap scope, if there is one, and stores the hole in the variables that need it.
    pub(super) fn start_scope(&mut self, scope: ScopeId) {
        self.start_registers(scope);
        let Some(size) = self.scopes.heap_slots(scope) else { return };
        let captured = || self.scopes.variables(scope).filter_map(|(_, variable)| Some((variable.slot?, variable)));
        let count = |wanted: fn(&Variable) -> bool| captured().filter(|(_, variable)| wanted(variable)).count();
        let fill_holes = count(starts_as_hole) > count(starts_undefined);
        let exceptions = captured()
            .filter(|(_, variable)| if fill_holes { starts_undefined(variable) } else { starts_as_hole(variable) });
        let exceptions: Vec<_> = exceptions.map(|(slot, _)| slot).collect();

        let reg = self.code.temporary();
        let parent = self.current_scope(Dest::Scratch(reg));
        let fill = self.hole_or_undefined(fill_holes);
        self.code.emit(Instruction::NewScope { dst: reg, parent, size, fill });
        for slot in exceptions {
            let value = self.hole_or_undefined(!fill_holes);
            self.code.emit(Instruction::SetScoped { scope: reg.into(), slot, value });
        }
        self.chain.serials += 1;
        self.chain.scopes.push(HeapScope::Made { reg, serial: self.chain.serials });
    }

    pub(super) fn start_registers(&mut self, scope: ScopeId) {
        self.debugging.scope = Some(scope);
        for (id, variable) in self.scopes.variables(scope) {
            if variable.slot.is_none() && starts_as_hole(variable) {
                let hole = self.code.hole();
                self.code.copy(self.register(id), hole);
                self.forget_initialized(id);
            }
        }
    }

    pub(super) fn elide_scope(&mut self, slots: Vec<Reg>) {
        self.chain.scopes.push(HeapScope::Elided(slots));
    }

    fn hole_or_undefined(&mut self, hole: bool) -> Src {
        if hole { self.code.hole() } else { self.code.undefined() }
    }

    /// The scope for a closure or a new scope to point to.
    pub(super) fn current_scope(&mut self, dest: Dest) -> Src {
        self.scope_at(self.chain.scopes.len(), dest)
    }

    fn scope_at(&mut self, depth: usize, dest: Dest) -> Src {
        match self.chain.scopes[..depth].last() {
            Some(HeapScope::Made { reg, .. }) => return (*reg).into(),
            Some(HeapScope::Elided(_)) => self.arguments.require(Plan::FrameAndScope),
            None => {}
        }
        self.produce(dest, |dst| Instruction::ClosureScope { dst })
    }

    /// Replaces the innermost scope with a copy, so that closures made so far keep the old one.
    pub(super) fn renew_scope(&mut self, size: u32) {
        let Some(&HeapScope::Made { reg, .. }) = self.chain.scopes.last() else { return };
        let mark = self.code.mark();
        let (copy, value) = (self.code.temporary(), self.code.temporary());
        let parent = self.scope_at(self.chain.scopes.len() - 1, Dest::Scratch(copy));
        let fill = self.code.undefined();
        self.code.emit(Instruction::NewScope { dst: copy, parent, size, fill });
        for slot in 0..size {
            self.code.emit(Instruction::GetScoped { dst: value, scope: reg.into(), slot, constant: false });
            self.code.emit(Instruction::SetScoped { scope: copy.into(), slot, value: value.into() });
        }
        self.code.copy(reg, copy);
        self.code.release(mark);
    }

    pub(super) fn heap_home(&self, HeapSlot { depth, slot }: HeapSlot) -> Home {
        let made = self.chain.scopes.len() as u32;
        match made.checked_sub(depth + 1).map(|index| &self.chain.scopes[index as usize]) {
            Some(&HeapScope::Made { reg, serial }) => Home::Scoped { scope: reg, serial, slot },
            Some(HeapScope::Elided(slots)) => Home::Register(slots[slot as usize]),
            None => Home::Outer { depth: depth - made, slot },
        }
    }

    /// Where a variable is, seen from `scope`, which is the current one.
    pub(super) fn home_of(&self, id: VarId, scope: ScopeId) -> Home {
        match self.scopes.locate(id, scope) {
            Location::Heap(slot) | Location::Import(slot) => self.heap_home(slot),
            Location::Local(_) | Location::Global => Home::Register(self.register(id)),
        }
    }

    /// Sets the current scope's variable of a synthetic kind, if anything uses it.
    pub(super) fn set_synthetic(&mut self, scope: ScopeId, kind: VarKind, value: impl Into<Src>) {
        if let Some(id) = self.scopes.find(scope, kind) {
            self.write(self.home_of(id, scope), value.into());
        }
    }
}

fn starts_as_hole(variable: &Variable) -> bool {
    variable.needs_hole || variable.kind == VarKind::DerivedThis
}

pub fn starts_undefined(variable: &Variable) -> bool {
    variable.kind == VarKind::Var && variable.copies.is_none()
}
