//! Baseline code for property accesses: a cache's inline case and dense elements.

use super::{A, B, Baseline, C, D, RESULT, TEMP};
use crate::layout::*;
use propfan_asm::{AluOp, Cond, Gpr, Label, Mem, Operand, Width::*};
use propfan_bytecode::{Access, CacheSlot, Reg, Src};
use propfan_vm::cache::{self, PropertyCache, seen};
use propfan_vm::{Kind, Value};
use std::mem::offset_of;

impl Baseline<'_> {
    fn cache(&self, CacheSlot(index): CacheSlot) -> &PropertyCache {
        &self.body.caches[index as usize]
    }

    pub(super) fn cache_address(&self, cache: CacheSlot) -> Operand {
        address(self.cache(cache)).into()
    }

    /// Loads the operands, and then the cache's address, into the registers of a helper's arguments.
    fn load_arguments(&mut self, operands: &[Src], cache: CacheSlot) -> Vec<Operand> {
        let (gprs, cache) = (&[A, B, C, D][..=operands.len()], self.cache_address(cache));
        gprs.iter().zip(operands).for_each(|(&gpr, &src)| self.load(gpr, src));
        self.e.mov(W64, gprs[operands.len()], cache);
        gprs.iter().map(|&gpr| gpr.into()).collect()
    }

    /// The slot of the object in `A`.
    fn inline_slot(&mut self, cache: Gpr, slow: Label) -> Mem {
        self.e.branch_cell(A, false, slow);
        self.e.load(W32, RESULT, Mem::at(A, LINK));
        self.e.branch(W32, Cond::Ne, RESULT, Mem::at(cache, offset_of!(PropertyCache, inline_shape) as i32), slow);
        self.e.load(W32, RESULT, Mem::at(cache, offset_of!(PropertyCache, inline_offset) as i32));
        Mem::indexed(A, RESULT, 0, 0)
    }

    pub(super) fn get_named(&mut self, dst: Reg, object: Src, cache: CacheSlot) {
        let arguments = self.load_arguments(&[object], cache);
        self.fast_or_call(
            self.cache(cache).inline_shape.get() != 0,
            function!(cache::get_named),
            &arguments,
            |b, slow| {
                let slot = b.inline_slot(B, slow);
                b.e.load(W64, RESULT, slot);
            },
        );
        self.put(dst);
    }

    pub(super) fn set_named(&mut self, object: Src, value: Src, cache: CacheSlot) {
        let arguments = self.load_arguments(&[object, value], cache);
        self.fast_or_call(
            self.cache(cache).inline_shape.get() != 0,
            function!(cache::set_named),
            &arguments,
            |b, slow| {
                let slot = b.inline_slot(C, slow);
                b.e.store_with_barrier(Mem::at(A, 0), slot, B, TEMP);
            },
        );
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
            b.e.branch_unless_storable(A, C, slow);
            b.e.store_with_barrier(Mem::at(RESULT, -8), slot, C, A);
        });
    }
}
