//! Reads and writes variables, wherever scope analysis put them.

use propfan_syntax::{HeapSlot, Location, Name, Ref, Resolution, VarId, VarKind};

use super::{Dest, Generator};
use crate::{Access, Fault, Instruction, Label, Predicate, Reg, RuntimeFunction, Src};

#[derive(Clone, Copy)]
pub enum Home {
    Register(Reg),
    Scoped { scope: Reg, serial: u32, slot: u32 },
    Outer { depth: u32, slot: u32 },
}

/// Names one variable throughout a function.
#[derive(Clone, Copy, PartialEq)]
pub enum Identity {
    Local(VarId),
    Scoped { serial: u32, slot: u32 },
    Outer { depth: u32, slot: u32 },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Assign,
    /// The first write, by a declaration.
    Initialize,
}

impl Generator<'_, '_> {
    pub(super) fn read(&mut self, home: Home, constant: bool, dest: Dest) -> Src {
        match home {
            Home::Register(reg) => reg.into(),
            Home::Scoped { scope, slot, .. } => {
                self.produce(dest, |dst| Instruction::GetScoped { dst, scope: scope.into(), slot, constant })
            }
            Home::Outer { depth, slot } => {
                self.produce(dest, |dst| Instruction::GetOuter { dst, depth, slot, constant })
            }
        }
    }

    pub(super) fn read_constant(&mut self, slot: HeapSlot, dest: Dest) -> Src {
        self.read(self.heap_home(slot), true, dest)
    }

    pub(super) fn write(&mut self, home: Home, value: Src) {
        match home {
            Home::Register(reg) => self.code.copy(reg, value),
            Home::Scoped { scope, slot, .. } => {
                self.code.emit(Instruction::SetScoped { scope: scope.into(), slot, value })
            }
            Home::Outer { depth, slot } => self.code.emit(Instruction::SetOuter { depth, slot, value }),
        }
    }

    /// None for a global.
    pub(super) fn home(&self, variable: &Resolution) -> Option<Home> {
        match variable.location {
            Location::Local(id) => Some(Home::Register(self.register(id))),
            Location::Heap(slot) | Location::Import(slot) => Some(self.heap_home(slot)),
            Location::Global => None,
        }
    }

    /// Reads a variable, under `typeof` if `access` says so.
    pub(super) fn variable(&mut self, reference: Ref, access: Access, dest: Dest) -> Src {
        let variable = self.scopes.resolve(reference);
        if variable.dynamic.is_empty() {
            return self.load_static(&variable, access, dest);
        }
        let holder = self.find_holder(&variable, None);
        self.load_dynamic(holder, &variable, access, dest)
    }

    /// Reads a variable that no `with` can hide.
    pub(super) fn synthetic(&mut self, reference: Ref) -> Src {
        self.load_static(&self.scopes.resolve(reference), Access::Get, Dest::Any)
    }

    pub(super) fn load_static(&mut self, variable: &Resolution, access: Access, dest: Dest) -> Src {
        let Some(home) = self.home(variable) else { return self.load_global(variable.name, access, dest) };
        self.note_mention(variable);
        let check = self.needs_check(variable);
        let dest = if check && matches!(dest, Dest::Final(_)) { Dest::Any } else { dest };
        let value = if let Location::Import(_) = variable.location {
            let mark = self.code.mark();
            let binding = self.read(home, true, Dest::Any);
            self.code.release(mark);
            self.produce(dest, |dst| Instruction::GetImport { dst, binding })
        } else {
            self.read(home, !variable.assigned, dest)
        };
        if check {
            let name = self.string(variable.name);
            self.code.emit(Instruction::CheckInitialized { value, name });
            self.note_initialized(variable);
        }
        value
    }

    fn load_global(&mut self, name: Name, access: Access, dest: Dest) -> Src {
        if let Some(literal) = self.global_literal(name) {
            return self.constant(literal);
        }
        let name = self.name_index(name);
        let cache = self.code.cache(access, Some(name));
        self.produce(dest, |dst| Instruction::GetGlobal { dst, cache })
    }

    pub(super) fn store_static(&mut self, variable: &Resolution, binding: Binding, value: Src) {
        let Some(home) = self.home(variable) else { return self.store_global(variable.name, binding, value) };
        self.note_mention(variable);
        if binding == Binding::Assign {
            if self.needs_check(variable) && variable.kind != VarKind::Import {
                let mark = self.code.mark();
                self.load_static(variable, Access::Get, Dest::Any);
                self.code.release(mark);
            }
            if variable.kind.is_constant() {
                if self.strict || variable.kind != VarKind::FunctionName {
                    self.code.raise(Fault::AssignToConstant, None);
                }
                return;
            }
        }
        self.write(home, value);
    }

    fn store_global(&mut self, name: Name, binding: Binding, value: Src) {
        let name = self.name_index(name);
        if binding == Binding::Initialize {
            return self.code.runtime_effect(RuntimeFunction::InitializeGlobal, &[Src::constant(name), value]);
        }
        let cache = self.code.cache(self.set_access(), Some(name));
        self.code.emit(Instruction::SetGlobal { value, cache });
    }

    pub(super) fn set_access(&self) -> Access {
        if self.strict { Access::SetStrict } else { Access::Set }
    }

    /// Whether a store is a plain write, which cannot fail.
    pub(super) fn is_plain_store(&self, variable: &Resolution, binding: Binding) -> bool {
        variable.dynamic.is_empty()
            && variable.location != Location::Global
            && (binding == Binding::Initialize || !(variable.kind.is_constant() || self.needs_check(variable)))
    }

    /// Where to compute a value that is about to be stored in the variable.
    pub(super) fn variable_dest(&self, variable: &Resolution, binding: Binding) -> Dest {
        match variable.location {
            Location::Local(id) if self.is_plain_store(variable, binding) => {
                let unseen = binding == Binding::Initialize && !self.scopes.variable(id).needs_hole;
                if unseen { Dest::Scratch(self.register(id)) } else { Dest::Final(self.register(id)) }
            }
            _ => Dest::Any,
        }
    }

    fn identity(&self, variable: &Resolution) -> Option<Identity> {
        match (variable.location, self.home(variable)?) {
            (Location::Local(id), _) => Some(Identity::Local(id)),
            (_, Home::Scoped { serial, slot, .. }) => Some(Identity::Scoped { serial, slot }),
            (_, Home::Outer { depth, slot }) => Some(Identity::Outer { depth, slot }),
            (_, Home::Register(_)) => None,
        }
    }

    /// The bit of the builder's facts that stands for a variable, or zero.
    fn fact(&self, identity: Option<Identity>) -> u64 {
        self.checked.iter().position(|&known| Some(known) == identity).map_or(0, |index| 1 << index)
    }

    pub(super) fn needs_check(&self, variable: &Resolution) -> bool {
        variable.check_initialized && self.code.facts & self.fact(self.identity(variable)) == 0
    }

    pub(super) fn note_initialized(&mut self, variable: &Resolution) {
        let identity = self.identity(variable);
        if self.fact(identity) == 0 && self.checked.len() < u64::BITS as usize {
            self.checked.extend(identity);
        }
        self.code.facts |= self.fact(identity);
    }

    pub(super) fn forget_initialized(&mut self, id: VarId) {
        self.code.facts &= !self.fact(Some(Identity::Local(id)));
    }

    /// Finds the `with` object, or the object of eval variables, that has the name; `undefined` if none has.
    /// `receiver` gets the `this` of a call.
    pub(super) fn find_holder(&mut self, variable: &Resolution, receiver: Option<Reg>) -> Reg {
        let (holder, found) = (self.code.temporary(), self.code.label());
        let mark = self.code.mark();
        let name = self.string(variable.name);
        for scope in &variable.dynamic {
            let object = self.read_constant(scope.object, Dest::Scratch(holder));
            if let Some(receiver) = receiver {
                let value = if scope.is_with { object } else { self.code.undefined() };
                self.code.copy(receiver, value);
            }
            let is_with = self.code.boolean(scope.is_with);
            let has = self.code.runtime_value(RuntimeFunction::HasBinding, &[object, name, is_with]);
            self.code.jump_if(has, true, found);
            self.code.release(mark);
        }
        for reg in [holder].into_iter().chain(receiver) {
            self.code.set_undefined(reg);
        }
        self.code.bind(found);
        holder
    }

    /// Runs a function on the holder, and goes on to the code for when there is none, which ends at the label.
    pub(super) fn ask_holder(
        &mut self,
        holder: Reg,
        dst: Reg,
        function: RuntimeFunction,
        name: Name,
        value: Option<Src>,
    ) -> Label {
        let (absent, done) = (self.code.label(), self.code.label());
        self.code.jump_if_test(Predicate::Undefined, holder, true, absent);
        let arguments = [Some(holder.into()), Some(self.string(name)), value, Some(self.code.boolean(self.strict))];
        self.code.runtime(dst, function, &arguments.into_iter().flatten().collect::<Vec<_>>());
        self.code.jump(done);
        self.code.bind(absent);
        done
    }

    pub(super) fn load_dynamic(&mut self, holder: Reg, variable: &Resolution, access: Access, dest: Dest) -> Src {
        let dst = self.scratch(dest);
        let done = self.ask_holder(holder, dst, RuntimeFunction::GetBinding, variable.name, None);
        let value = self.load_static(variable, access, Dest::Scratch(dst));
        self.code.copy(dst, value);
        self.code.bind(done);
        dst.into()
    }

    pub(super) fn store_dynamic(&mut self, holder: Reg, variable: &Resolution, value: Src) {
        let unused = self.code.temporary();
        let done = self.ask_holder(holder, unused, RuntimeFunction::SetBinding, variable.name, Some(value));
        self.store_static(variable, Binding::Assign, value);
        self.code.bind(done);
    }

    /// Stores a function in the variable that its declaration made, which no `with` object can stand in for.
    pub(super) fn store_declared_function(&mut self, mut variable: Resolution, value: Src, global: RuntimeFunction) {
        variable.dynamic.retain(|scope| !scope.is_with);
        let mut done = None;
        if !variable.dynamic.is_empty() {
            let holder = self.find_holder(&variable, None);
            done = Some(self.ask_holder(holder, holder, RuntimeFunction::SetBinding, variable.name, Some(value)));
        }
        if variable.location == Location::Global {
            let name = self.string(variable.name);
            self.code.runtime_effect(global, &[name, value]);
        } else {
            self.store_static(&variable, Binding::Initialize, value);
        }
        if let Some(done) = done {
            self.code.bind(done);
        }
    }
}
