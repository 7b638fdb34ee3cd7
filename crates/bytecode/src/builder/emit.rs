//! Emits the instructions that need a label, a list or a feedback slot.

use super::Builder;
use crate::*;

/// What a property access names.
#[derive(Clone, Copy)]
pub enum Key {
    /// The index of a string constant that is no array index.
    Named(u32),
    Computed(Src),
}

impl Key {
    pub fn value(self) -> Src {
        match self {
            Key::Named(index) => Src::constant(index),
            Key::Computed(value) => value,
        }
    }
}

impl Builder {
    pub fn hint(&mut self) -> HintSlot {
        self.hint_slots += 1;
        HintSlot(self.hint_slots - 1)
    }

    pub fn site(&mut self) -> CallSlot {
        self.call_slots += 1;
        CallSlot(self.call_slots - 1)
    }

    pub fn cache(&mut self, access: Access, name: Option<u32>) -> CacheSlot {
        self.caches.push(CacheInfo { access, name });
        CacheSlot(self.caches.len() as u32 - 1)
    }

    pub fn copy(&mut self, dst: Reg, src: impl Into<Src>) {
        let src = src.into();
        if src != dst.into() {
            self.emit(Instruction::Move { dst, src });
        }
    }

    pub fn set_undefined(&mut self, dst: Reg) {
        let undefined = self.undefined();
        self.copy(dst, undefined);
    }

    pub fn set_boolean(&mut self, dst: Reg, value: bool) {
        let value = self.boolean(value);
        self.copy(dst, value);
    }

    pub fn set_int(&mut self, dst: Reg, value: i32) {
        let value = self.int(value);
        self.copy(dst, value);
    }

    pub fn unary(&mut self, dst: Reg, op: UnaryOp, value: impl Into<Src>) {
        let hint = self.hint();
        self.emit(Instruction::Unary { dst, op, value: value.into(), hint });
    }

    pub fn binary(&mut self, dst: Reg, op: BinaryOp, lhs: Src, rhs: Src) {
        let hint = self.hint();
        self.emit(Binary { op, dst, lhs, rhs, hint }.into());
    }

    pub fn jump(&mut self, target: Label) {
        self.emit_jump(Instruction::Jump { target }, target);
    }

    pub fn jump_if(&mut self, value: impl Into<Src>, when: bool, target: Label) {
        let value = value.into();
        match self.truthiness(value) {
            Some(truthy) if truthy == when => self.jump(target),
            Some(_) => {}
            None => self.emit_jump(Instruction::JumpIf { value, when, target }, target),
        }
    }

    pub fn jump_if_test(&mut self, predicate: Predicate, value: impl Into<Src>, when: bool, target: Label) {
        self.emit_jump(Instruction::JumpIfTest { predicate, value: value.into(), when, target }, target);
    }

    pub fn jump_if_compare(&mut self, op: CompareOp, lhs: Src, rhs: Src, when: bool, target: Label) {
        let hint = self.hint();
        self.emit_jump(Instruction::JumpIfCompare { op, lhs, rhs, when, hint, target }, target);
    }

    /// Starts a handler. The code before it must not fall through.
    pub fn catch(&mut self, handler: Label, dst: Reg) {
        debug_assert!(!self.is_reachable());
        self.bind(handler);
        let hint = self.hint();
        self.emit(Instruction::Catch { dst, hint });
    }

    pub fn throw(&mut self, value: impl Into<Src>) {
        self.emit(Instruction::Throw { value: value.into() });
    }

    pub fn get(&mut self, dst: Reg, object: impl Into<Src>, key: Key, access: Access) {
        let object = object.into();
        let instruction = match key {
            Key::Named(name) => Instruction::GetNamed { dst, object, cache: self.cache(access, Some(name)) },
            Key::Computed(key) => Instruction::GetKeyed { dst, object, key, cache: self.cache(access, None) },
        };
        self.emit(instruction);
    }

    pub fn get_named(&mut self, dst: Reg, object: impl Into<Src>, name: &'static str) {
        let key = Key::Named(self.text(name));
        self.get(dst, object, key, Access::Get);
    }

    pub fn set(&mut self, object: impl Into<Src>, key: Key, value: Src, access: Access) {
        let object = object.into();
        let instruction = match key {
            Key::Named(name) => Instruction::SetNamed { object, value, cache: self.cache(access, Some(name)) },
            Key::Computed(key) => Instruction::SetKeyed { object, key, value, cache: self.cache(access, None) },
        };
        self.emit(instruction);
    }

    pub fn new_array(&mut self, dst: Reg, values: &[Src]) {
        let values = self.list(values);
        self.emit(Instruction::NewArray { dst, values });
    }

    pub fn call(&mut self, dst: Reg, callee: impl Into<Src>, this: impl Into<Src>, arguments: &[Src]) {
        let (arguments, site) = (self.list(arguments), self.site());
        self.emit(Instruction::Call { dst, callee: callee.into(), this: this.into(), arguments, site });
    }

    pub fn runtime(&mut self, dst: Reg, function: RuntimeFunction, arguments: &[Src]) {
        let arguments = self.list(arguments);
        self.emit(Instruction::Runtime { dst, function, arguments });
    }

    /// Calls a runtime function, and keeps its result in a new temporary.
    pub fn runtime_value(&mut self, function: RuntimeFunction, arguments: &[Src]) -> Src {
        let dst = self.temporary();
        self.runtime(dst, function, arguments);
        dst.into()
    }

    /// Calls a runtime function, and drops its result.
    pub fn runtime_effect(&mut self, function: RuntimeFunction, arguments: &[Src]) {
        let mark = self.mark();
        self.runtime_value(function, arguments);
        self.release(mark);
    }

    pub fn raise(&mut self, fault: Fault, subject: Option<Src>) {
        let mark = self.mark();
        let arguments = [self.int(fault as i32), subject.unwrap_or_else(|| self.undefined())];
        let error = self.runtime_value(RuntimeFunction::NewError, &arguments);
        self.throw(error);
        self.release(mark);
    }

    /// Raises the fault if `predicate(value) == when`.
    pub fn raise_if(&mut self, predicate: Predicate, value: Src, when: bool, fault: Fault, subject: Option<Src>) {
        let fine = self.label();
        self.jump_if_test(predicate, value, !when, fine);
        self.raise(fault, subject);
        self.bind(fine);
    }
}
