//! A call's actual arguments: in its frame or, if it is inlined, in the graph.

use super::{Builder, Ids};
use crate::layout::*;
use crate::optimizer::ir::{Condition, Element, Id, Op, Region, Repr, Types};
use propfan_asm::Cond;
use propfan_bytecode::Reg;
use propfan_vm::arguments::{ARGUMENTS, Layout};
use propfan_vm::{Kind, ops};

impl Builder<'_> {
    pub(super) fn frame(&mut self) -> Id {
        self.emit(Op::Frame, Repr::Tagged, &[])
    }

    pub(super) fn inlined_arguments(&self) -> Option<Ids> {
        self.f.inlined.as_ref().map(|inlined| inlined.arguments.clone())
    }

    /// Loads the frame's actual argument at `index`, if there is one.
    pub(super) fn actual_argument(&mut self, index: Id, outside: Option<Id>) -> Option<Id> {
        if let Some(arguments) = self.inlined_arguments() {
            if let Some(known) = self.graph.int(index).and_then(|index| arguments.get(index as usize)) {
                return Some(*known);
            }
            let count = self.argument_count();
            return self.bounded(index, count, |b, index| b.nth(&arguments, index, 0), outside);
        }
        let (count, inputs) = (self.argument_count(), [self.frame(), self.word(FIRST_ARGUMENT as u64)]);
        let arguments = self.emit(Op::AddWord, Repr::Tagged, &inputs);
        self.bounded(
            index,
            count,
            |b, index| Some(b.emit(Op::LoadElement(Element::Value), Repr::Tagged, &[arguments, index])),
            outside,
        )
    }

    /// The value at `index`, which is in bounds and not below `first`.
    fn nth(&mut self, values: &[Id], index: Id, first: usize) -> Option<Id> {
        let value = values.get(first).copied().unwrap_or_else(|| self.undefined());
        if first + 1 >= values.len() {
            return Some(value);
        }
        let position = self.int(first as i32);
        self.select(Condition::Int(Cond::Eq), &[index, position], |_| Some(value), |b| b.nth(values, index, first + 1))
    }

    pub(super) fn argument_count(&mut self) -> Id {
        if let Some(arguments) = self.inlined_arguments() {
            return self.int(arguments.len() as i32);
        }
        let frame = self.frame();
        self.load_int32(frame, std::mem::offset_of!(propfan_vm::FrameHeader, count) as i32, Region::Immutable)
    }

    pub(super) fn new_rest(&mut self, first: u32) -> Option<Id> {
        if let Some(arguments) = self.inlined_arguments() {
            return self.new_array(arguments.get(first as usize..).unwrap_or_default());
        }
        let inputs = [self.frame(), self.word(first.into())];
        let array = self.leaf(function!(ops::new_rest), 0, &inputs);
        Some(self.typed(array, Types::of_kind(Kind::Array as u8)))
    }

    pub(super) fn new_arguments(&mut self) -> Option<Id> {
        let Layout { shape, thrower, iterator } = Layout::of(self.cx, self.f.code);
        self.constant(shape.into());
        let (elements, count, iterator) = (self.new_rest(0)?, self.argument_count(), self.constant(iterator));
        let callee = thrower.map(|thrower| self.constant(thrower)).unwrap_or_else(|| self.get(Reg::CALLEE.into()));
        let overflow = self.allocate(Kind::Overflow, 0, 0, &[elements]);
        Some(self.allocate(Kind::Plain, ARGUMENTS, shape.id(), &[overflow, count, callee, iterator]))
    }
}
