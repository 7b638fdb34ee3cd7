//! `for`-`in` loops. While the object keeps its shape, a step is a load, and so is reading the property that it names.

use super::Builder;
use crate::layout::*;
use crate::optimizer::ir::{Condition, Element, Id, Op, Region, Repr};
use propfan_asm::{AluOp, Cond};
use propfan_vm::Value;
use propfan_vm::for_in::{DATA_KEYS, INLINE_KEYS, KEYS, NEXT, OBJECT, SHAPE_ID};

impl Builder<'_> {
    fn int_of_state(&mut self, state: Id, slot: u32) -> Id {
        let value = self.get_variable(state, slot, false);
        self.emit_guessing(Op::ToInt32, Repr::Int32, &[value])
    }

    /// `fast` if the cell has the shape that the state lists, and otherwise `general`.
    fn if_listed(
        &mut self,
        (state, cell): (Id, Id),
        fast: impl FnOnce(&mut Self) -> Option<Id>,
        general: impl FnOnce(&mut Self) -> Option<Id>,
    ) -> Option<Id> {
        let shapes = [self.load_int32(cell, LINK, Region::Shape), self.int_of_state(state, SHAPE_ID)];
        self.select(Condition::Int(Cond::Eq), &shapes, fast, general)
    }

    pub(super) fn for_in_step(&mut self, state: Id, general: impl FnOnce(&mut Self) -> Option<Id>) -> Option<Id> {
        let fast = |b: &mut Self| {
            let (state, one, end) = (b.boxed(state), b.int(1), b.constant(Value::HOLE));
            let state = b.emit(Op::Pin, Repr::Tagged, &[state]);
            let (keys, index) = (b.get_variable(state, KEYS, false), b.int_of_state(state, NEXT));
            let count = b.load_int32(keys, LINK, Region::Immutable);
            let inside = |b: &mut Self, index| {
                let (next, inputs) = (b.emit(Op::Int(AluOp::Add), Repr::Int32, &[index, one]), [keys, b.word(8)]);
                b.set_variable(state, NEXT, next);
                let data = b.emit(Op::AddWord, Repr::Tagged, &inputs);
                Some(b.emit(Op::LoadElement(Element::Value), Repr::Tagged, &[data, index]))
            };
            b.bounded(index, count, inside, Some(end))
        };
        let object = self.get_variable(state, OBJECT, false);
        let key = self.if_listed((state, object), fast, general)?;
        self.enumerations.insert(key, state);
        Some(key)
    }

    /// The state of the loop whose current key this is.
    pub(super) fn enumeration_of(&self, key: Id) -> Option<Id> {
        self.enumerations.get(&self.graph.origin(key)).copied().filter(|_| self.may_guess())
    }

    /// Reads the current key's property.
    pub(super) fn get_enumerated(
        &mut self,
        state: Id,
        target: Id,
        general: impl Fn(&mut Self) -> Option<Id>,
    ) -> Option<Id> {
        let cell = self.cell(target)?;
        let (next, limit) = (self.int_of_state(state, NEXT), self.int_of_state(state, INLINE_KEYS));
        let inline = |b: &mut Self| {
            // The loop has gone past the key already.
            let object = b.emit(Op::Pin, Repr::Tagged, &[cell]);
            Some(b.emit(Op::LoadSlot(FIRST_SLOT - 8), Repr::Tagged, &[object, next]))
        };
        let in_overflow = |b: &mut Self| {
            let object = b.emit(Op::Pin, Repr::Tagged, &[cell]);
            let inputs =
                [b.load(object, OVERFLOW, Region::Overflow), b.emit(Op::Int(AluOp::Sub), Repr::Int32, &[next, limit])];
            Some(b.emit(Op::LoadSlot(FIRST_SLOT - 8), Repr::Tagged, &inputs))
        };
        let not_inline = |b: &mut Self| {
            let data = b.int_of_state(state, DATA_KEYS);
            b.select(Condition::Int(Cond::Le), &[next, data], in_overflow, &general)
        };
        let listed = |b: &mut Self| b.select(Condition::Int(Cond::Le), &[next, limit], inline, not_inline);
        self.if_listed((state, cell), listed, &general)
    }

    /// Whether the target has the current key as its own.
    pub(super) fn has_enumerated(
        &mut self,
        state: Id,
        target: Id,
        general: impl FnOnce(&mut Self) -> Option<Id>,
    ) -> Option<Id> {
        let (cell, yes) = (self.cell(target)?, self.constant(Value::TRUE));
        self.if_listed((state, cell), |_| Some(yes), general)
    }
}
