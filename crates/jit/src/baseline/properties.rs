//! Baseline code for property accesses: the cases that a cache has when its function is compiled, and dense elements.

use super::{A, B, Baseline, C, D, RESULT, TEMP};
use crate::layout::*;
use propfan_asm::{AluOp, Cond, Gpr, Label, Mem, Operand, Width::*};
use propfan_bytecode::{Access, CacheSlot, Reg, Src};
use propfan_vm::cache::{self, Action, Case, PropertyCache, seen};
use propfan_vm::shape::BIGINT_SHAPE;
use propfan_vm::{Kind, Value, Watch, WatchCell, overflow_capacity};
use smallvec::SmallVec;
use std::mem::offset_of;

const MAX_INLINE_CASES: usize = 3;

fn is_inline_get(case: &Case) -> bool {
    match case.action {
        Action::Inline | Action::Overflow | Action::ArrayLength | Action::StringLength => true,
        Action::Watched => case.watch.is_none_or(|watch| watch.constant.get().is_some()),
        Action::WatchedAccessor | Action::OwnAccessor | Action::Has | Action::AddInline | Action::AddOverflow => false,
    }
}

fn is_inline_set(case: &Case) -> bool {
    match case.action {
        Action::Inline | Action::Overflow | Action::AddInline => true,
        Action::AddOverflow => overflow_capacity(case.index + 1) == overflow_capacity(case.index),
        Action::Watched
        | Action::WatchedAccessor
        | Action::OwnAccessor
        | Action::Has
        | Action::ArrayLength
        | Action::StringLength => false,
    }
}

impl<'a> Baseline<'a> {
    fn cache(&self, CacheSlot(index): CacheSlot) -> &'a PropertyCache {
        &self.body.caches[index as usize]
    }

    pub(super) fn cache_address(&self, cache: CacheSlot) -> Operand {
        address(self.cache(cache)).into()
    }

    fn inline_cases(&self, cache: CacheSlot, is_inline: fn(&Case) -> bool) -> SmallVec<Case, MAX_INLINE_CASES> {
        let is_of_cell = |case: &Case| case.shape <= BIGINT_SHAPE || case.shape >= propfan_heap::FIRST_CELL_ID;
        self.cache(cache).cases().filter(|case| is_inline(case) && is_of_cell(case)).take(MAX_INLINE_CASES).collect()
    }

    /// Leaves the watch in `RESULT`.
    fn check_watch(&mut self, watch: Watch, slow: Label) {
        self.cells.push(watch.address());
        self.e.mov(W64, RESULT, watch.address());
        self.e.branch(W8, Cond::Eq, Mem::at(RESULT, offset_of!(WatchCell, valid) as i32), 0, slow);
    }

    fn keep_shape(&mut self, id: u32) -> u64 {
        let shape = self.heap_base + u64::from(id) * 8;
        self.cells.extend((id >= propfan_heap::FIRST_CELL_ID).then_some(shape));
        shape
    }

    /// Applies the case that the object in `A` matches.
    fn dispatch(&mut self, cases: &[Case], slow: Label, apply: impl Fn(&mut Self, &Case)) {
        let done = self.e.new_label();
        self.e.branch_cell(A, false, slow);
        for (index, case) in cases.iter().enumerate() {
            let other = if index + 1 == cases.len() { slow } else { self.e.new_label() };
            self.keep_shape(case.shape);
            self.e.branch(W32, Cond::Ne, Mem::at(A, LINK), case.shape, other);
            case.watch.into_iter().for_each(|watch| self.check_watch(watch, slow));
            apply(self, case);
            if other != slow {
                self.e.jump(done);
                self.e.bind(other);
            }
        }
        self.e.bind(done);
    }

    /// The cell that holds a slot of the object in `A`, and the slot.
    fn slot(&mut self, is_inline: bool, index: u32) -> (Mem, Mem) {
        if !is_inline {
            self.e.load(W64, RESULT, Mem::at(A, OVERFLOW));
        }
        let holder = Mem::at(if is_inline { A } else { RESULT }, 0);
        (holder, holder.offset(FIRST_SLOT + index as i32 * 8))
    }

    pub(super) fn get_named(&mut self, dst: Reg, object: Src, cache: CacheSlot) {
        let (cases, arguments) = (self.inline_cases(cache, is_inline_get), [A.into(), self.cache_address(cache)]);
        self.load(A, object);
        self.fast_or_call(!cases.is_empty(), function!(cache::get_named), &arguments, |b, slow| {
            b.dispatch(&cases, slow, |b, case| match case.action {
                Action::Watched if case.watch.is_none() => b.e.mov(W64, RESULT, Value::UNDEFINED.bits()),
                Action::Watched => b.e.load(W64, RESULT, Mem::at(RESULT, offset_of!(WatchCell, constant) as i32)),
                Action::ArrayLength | Action::StringLength => {
                    b.e.load(
                        W32,
                        RESULT,
                        Mem::at(A, if case.action == Action::ArrayLength { ARRAY_LENGTH } else { STRING_LENGTH }),
                    );
                    b.e.branch(W32, Cond::Lt, RESULT, 0, slow);
                    b.e.box_int32(RESULT, RESULT);
                }
                _ => {
                    let (_, slot) = b.slot(case.action == Action::Inline, case.index);
                    b.e.load(W64, RESULT, slot);
                }
            })
        });
        self.put(dst);
    }

    pub(super) fn set_named(&mut self, object: Src, value: Src, cache: CacheSlot) {
        let (cases, arguments) =
            (self.inline_cases(cache, is_inline_set), [A.into(), B.into(), self.cache_address(cache)]);
        self.load(A, object);
        self.load(B, value);
        self.fast_or_call(!cases.is_empty(), function!(cache::set_named), &arguments, |b, slow| {
            b.dispatch(&cases, slow, |b, case| {
                let (holder, slot) = b.slot(matches!(case.action, Action::Inline | Action::AddInline), case.index);
                b.store(holder, slot, B, value, TEMP);
                if case.next != 0 {
                    let next = b.keep_shape(case.next);
                    b.e.constant_barrier(Mem::at(A, 0), next);
                    b.e.store(W32, Mem::at(A, LINK), case.next);
                }
            })
        });
    }

    pub(super) fn get_global(&mut self, dst: Reg, cache: CacheSlot) {
        let watch =
            self.cache(cache).cases().find_map(|case| case.watch).filter(|watch| watch.constant.get().is_some());
        self.fast_or_call(watch.is_some(), function!(cache::get_global), &[self.cache_address(cache)], |b, slow| {
            watch.into_iter().for_each(|watch| b.check_watch(watch, slow));
            b.e.load(W64, RESULT, Mem::at(RESULT, offset_of!(WatchCell, constant) as i32));
        });
        self.put(dst);
    }

    /// Loads the operands, and then the cache's address, into the registers of a helper's arguments.
    fn load_arguments(&mut self, operands: &[Src], cache: CacheSlot) -> SmallVec<Operand, 4> {
        let (gprs, cache) = (&[A, B, C, D][..=operands.len()], self.cache_address(cache));
        gprs.iter().zip(operands).for_each(|(&gpr, &src)| self.load(gpr, src));
        self.e.mov(W64, gprs[operands.len()], cache);
        gprs.iter().map(|&gpr| gpr.into()).collect()
    }

    /// The slot of element `B` of the array in `A`, which is no hole. It uses `RESULT` and `TEMP`.
    fn dense_slot(&mut self, cache: Gpr, slow: Label) -> Mem {
        self.e.branch_kind(A, Cond::Eq, Kind::Array, false, slow);
        self.e.branch_int32(B, false, slow);
        self.e.branch(W32, Cond::AboveEq, B, Mem::at(A, ARRAY_LENGTH), slow);
        self.e.load(W8, RESULT, Mem::at(A, FLAGS));
        self.e.alu_mem(W32, AluOp::Or, Mem::at(cache, offset_of!(PropertyCache, seen) as i32), RESULT);
        self.e.load(W64, RESULT, Mem::at(A, ARRAY_DATA));
        self.e.mov(W32, TEMP, B);
        let slot = Mem::indexed(RESULT, TEMP, 3, 0);
        self.e.branch(W64, Cond::Eq, slot, Value::HOLE.bits(), slow);
        slot
    }

    fn has_seen_arrays(&self, cache: CacheSlot) -> bool {
        self.cache(cache).seen.get() & seen::ARRAY_FLAGS != 0
    }

    pub(super) fn get_keyed(&mut self, dst: Reg, object: Src, key: Src, cache: CacheSlot) {
        let arguments = self.load_arguments(&[object, key], cache);
        let is_wanted = self.has_seen_arrays(cache) && self.cache(cache).access == Access::Get;
        self.fast_or_call(is_wanted, function!(cache::get_keyed), &arguments, |b, slow| {
            let slot = b.dense_slot(C, slow);
            b.e.load(W64, RESULT, slot);
        });
        self.put(dst);
    }

    pub(super) fn set_keyed(&mut self, object: Src, key: Src, value: Src, cache: CacheSlot) {
        let arguments = self.load_arguments(&[object, key, value], cache);
        self.fast_or_call(self.has_seen_arrays(cache), function!(cache::set_keyed), &arguments, |b, slow| {
            let slot = b.dense_slot(D, slow);
            b.e.branch_test(W8, false, Mem::at(A, FLAGS), i32::from(propfan_vm::element_flags::READ_ONLY), slow);
            b.e.admit(A, C);
            b.store(Mem::at(RESULT, -8), slot, C, value, A);
        });
    }
}
