//! Baseline code that makes scopes, closures, objects and arrays.

use super::{Baseline, RESULT, TEMP};
use crate::helpers;
use crate::layout::*;
use propfan_asm::{Mem, Operand, Width::W64};
use propfan_bytecode::{List, Place, Reg, Src};
use propfan_heap::Header;
use propfan_vm::shape::ShapeCell;
use propfan_vm::{Kind, Value, interpreter};
use smallvec::SmallVec;

/// A larger cell is filled by a loop in the virtual machine.
const MAX_INLINE_WORDS: usize = 24;

type Words = SmallVec<Operand, MAX_INLINE_WORDS>;

impl Baseline<'_> {
    fn allocate(&mut self, dst: Reg, (kind, flags, link): (Kind, u8, u32), words: &[Operand]) {
        let header = Header::bits(kind as u8, flags | Header::YOUNG, words.len() + 1, link);
        self.e.allocate(RESULT, TEMP, header, words.len() + 1, 0);
        (1..).zip(words).for_each(|(index, &word)| self.e.store(W64, Mem::at(RESULT, index * 8), word));
        self.put(dst);
    }

    pub(super) fn new_scope(&mut self, dst: Reg, parent: Src, size: u32, fill: Src) {
        let (parent, fill) = (self.operand(parent), self.operand(fill));
        if size as usize >= MAX_INLINE_WORDS {
            return self.call_into(dst, function!(helpers::new_scope), &[parent, size.into(), fill]);
        }
        let words: Words = std::iter::once(parent).chain(std::iter::repeat_n(fill, size as usize)).collect();
        self.allocate(dst, (Kind::Scope, 0, size), &words);
    }

    pub(super) fn new_closure(&mut self, dst: Reg, function: u32, scope: Src) {
        let scope = self.operand(scope);
        match self.code.inner_function(function).get().filter(|code| code.closures.get() > 1) {
            Some(code) => self.allocate(
                dst,
                (Kind::Closure, code.closure_flags, code.closure_shape.id()),
                &[0.into(), code.address().into(), scope],
            ),
            None => self.call_into(
                dst,
                function!(helpers::new_closure),
                &[self.code.address().into(), function.into(), scope],
            ),
        }
    }

    pub(super) fn new_object(&mut self, dst: Reg, shape: Src, values: List) {
        let Place::Constant(index) = shape.place() else { unreachable!("a literal's shape is a constant") };
        let shape = self.body.constants[index as usize].get().cast::<ShapeCell>();
        let Some(shape) = shape.filter(|shape| (shape.inline_capacity() as usize) < MAX_INLINE_WORDS) else {
            return self.call(function!(interpreter::execute), &[FRAME.into()]);
        };
        let values = self.body.bytecode().list(values).iter().map(|&src| self.operand(src));
        let slots =
            values.chain(std::iter::repeat(Value::UNDEFINED.bits().into())).take(shape.inline_capacity() as usize);
        let words: Words = std::iter::once(0.into()).chain(slots).collect();
        self.allocate(dst, (Kind::Plain, 0, shape.id()), &words);
    }

    pub(super) fn new_array(&mut self, dst: Reg, values: List) {
        let bytecode = self.body.bytecode();
        let values = bytecode.list(values);
        if values.len() > MAX_INLINE_WORDS {
            return self.call(function!(interpreter::execute), &[FRAME.into()]);
        }
        // A frame has room below it for its longest list, and its registers keep the values alive.
        let start = Mem::at(FRAME, -8 * (bytecode.locals as usize + values.len()) as i32);
        for (index, &src) in (0..).zip(values) {
            let value = self.operand(src);
            self.e.store(W64, start.offset(index * 8), value);
        }
        self.e.lea(RESULT, start);
        self.call_into(dst, function!(helpers::new_array), &[RESULT.into(), (values.len() as u64).into()]);
    }
}
