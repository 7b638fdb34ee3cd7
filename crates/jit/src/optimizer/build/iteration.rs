//! `for`-`of` loops and array patterns, over arrays and their entries.

use super::Builder;
use crate::layout::*;
use crate::optimizer::ir::{Condition, Id, Op, Region, Repr};
use propfan_asm::{AluOp, Cond};
use propfan_bytecode::Predicate;
use propfan_vm::feedback::Hint;
use propfan_vm::{ArrayCursor, ArrayItem, Intrinsic, IteratorRecord, Kind, KnownLayout, Protector, Value};
use std::mem::offset_of;

const CURSOR_ARRAY: i32 = (KnownLayout::START + offset_of!(ArrayCursor, array)) as i32;
const CURSOR_INDEX: i32 = (KnownLayout::START + offset_of!(ArrayCursor, index)) as i32;
const CURSOR_ITEM: i32 = (KnownLayout::START + offset_of!(ArrayCursor, yields)) as i32;

impl Builder<'_> {
    pub(super) fn iterator_open(&mut self, iterable: Id, hint: &Hint) -> Option<Id> {
        if hint.get() == Hint::FAST && self.assume_intact(Protector::ArrayIteration).is_none() {
            hint.add(Hint::SLOW);
        }
        self.hinted(hint, function!(propfan_vm::iterator_open), &[iterable], |b| {
            let shape = b.f.code.realm.root_shape(b.cx, Intrinsic::ArrayPrototype, Kind::Array);
            b.cell(iterable).and_then(|cell| b.with_shape(cell, &[shape.id()]))
        })
    }

    pub(super) fn iterator_step(&mut self, iterator: Id, index: Id, hint: &Hint) -> Option<Id> {
        if hint.get() == Hint::ENTRIES {
            let general = |b: &mut Self| {
                let inputs = [iterator, index, b.word(address(hint))];
                b.call_helper(function!(propfan_vm::iterator_step), &inputs)
            };
            return self.speculate(|b| b.next_entry(iterator), general);
        }
        self.hinted(hint, function!(propfan_vm::iterator_step), &[iterator, index], |b| {
            let (array, index, end) = (b.of_kind(iterator, Kind::Array)?, b.int32(index)?, b.constant(Value::HOLE));
            let length = b.load_int32(array, ARRAY_LENGTH, Region::Extent);
            let inside = |b: &mut Self, index| {
                let element = b.dense_element(array, index);
                b.satisfying(element, Predicate::Hole, false)
            };
            b.bounded(index, length, inside, Some(end))
        })
    }

    fn next_entry(&mut self, record: Id) -> Option<Id> {
        let (record, none) = (self.of_kind(record, Kind::Record)?, self.word(0));
        let [iterator, step] =
            IteratorRecord::OFFSETS.map(|offset| self.load(record, offset as i32, Region::Immutable));
        self.guard(Condition::Same, &[step, none], false)?;
        let cursor = self.with_layout(iterator, KnownLayout::ArrayIterator)?;
        let item = self.load_int32(cursor, CURSOR_ITEM, Region::Immutable);
        self.compare_int(Cond::Eq, item, ArrayItem::Entries as i32)?;
        let array = self.load(cursor, CURSOR_ARRAY, Region::Overflow);
        let array = self.guard(Condition::Same, &[array, none], false)?;
        let array = self.of_kind(array, Kind::Array)?;
        // An index into an array has 32 bits.
        let inputs = [
            self.load_int32(cursor, CURSOR_INDEX, Region::Extent),
            self.load_int32(array, ARRAY_LENGTH, Region::Extent),
        ];
        let inside = |b: &mut Self| {
            let (index, one) = (b.emit(Op::Pin, Repr::Int32, &inputs[..1]), b.int(1));
            let element = b.dense_element(array, index);
            let element = b.satisfying(element, Predicate::Hole, false)?;
            let next = b.emit(Op::Int(AluOp::Add), Repr::Int32, &[index, one]);
            b.emit(Op::Store(CURSOR_INDEX, Region::Extent), Repr::Nothing, &[cursor, next]);
            b.new_array(&[index, element])
        };
        let end = |b: &mut Self| {
            b.store(cursor, CURSOR_ARRAY, Region::Overflow, none);
            Some(b.constant(Value::HOLE))
        };
        self.select(Condition::Int(Cond::Below), &inputs, inside, end)
    }
}
