//! The accesses of data views whose byte order is a constant.

use super::Builder;
use super::calls::Invocation;
use super::elements::is_float;
use crate::optimizer::ir::{Element, Id, Op, Region, Repr};
use propfan_asm::{AluOp, Cond};
use propfan_vm::{Kind, KnownLayout};

fn size_of_element(kind: Kind) -> Option<i32> {
    match kind {
        Kind::Int8Array | Kind::Uint8Array => Some(1),
        Kind::Int16Array | Kind::Uint16Array => Some(2),
        Kind::Int32Array | Kind::Uint32Array | Kind::Float32Array => Some(4),
        Kind::Float64Array => Some(8),
        _ => None,
    }
}

impl Builder<'_> {
    pub(super) fn with_layout(&mut self, value: Id, layout: KnownLayout) -> Option<Id> {
        let object = self.of_kind(value, Kind::Internal)?;
        let class = self.load(object, KnownLayout::PATH[0] as i32, Region::Immutable);
        let found = self.load_int32(class, KnownLayout::PATH[1] as i32, Region::Immutable);
        self.compare_int(Cond::Eq, found, layout as i32).map(|checked| self.after(object, checked))
    }

    /// What the call reads or writes, and its size, if it can become graph.
    pub(super) fn viewed(&mut self, kind: Kind, is_store: bool, call: &Invocation) -> Option<(Element, i32)> {
        let (size, count) = (size_of_element(kind)?, 1 + usize::from(is_store));
        let is_little_endian = match call.arguments.get(count) {
            Some(&order) => self.known(order)?.is_truthy(),
            None => false,
        };
        let is_swapped = size > 1 && is_little_endian != cfg!(target_endian = "little");
        (call.arguments.len() >= count && !(is_swapped && kind == Kind::Float32Array))
            .then_some((Element::Viewed(kind, is_swapped), size))
    }

    pub(super) fn access_view(
        &mut self,
        (element, size): (Element, i32),
        is_store: bool,
        call: &Invocation,
    ) -> Option<Id> {
        let Element::Viewed(kind, _) = element else { unreachable!("`viewed` has made it") };
        let (view, offset) = (self.with_layout(call.this, KnownLayout::DataView)?, self.int32(call.arguments[0])?);
        let stored = match is_store {
            true if is_float(kind) => Some(self.float64(call.arguments[1])?),
            true => Some(self.truncated(call.arguments[1])?),
            false => None,
        };
        let (data, length) = self.view(view)?;
        let inputs = [self.compare_int(Cond::Ge, length, size)?, self.int(size - 1)];
        let starts = self.emit(Op::Int(AluOp::Sub), Repr::Int32, &inputs);
        let offset = self.bounded(offset, starts, |_, offset| Some(offset), None)?;
        if let Some(stored) = stored {
            self.emit(Op::StoreElement(element), Repr::Nothing, &[data, offset, stored, view]);
            return Some(self.undefined());
        }
        let repr = if is_float(kind) { Repr::Float64 } else { Repr::Int32 };
        let value = self.emit(Op::LoadElement(element), repr, &[data, offset, view]);
        Some(if kind == Kind::Uint32Array { self.emit(Op::Uint32ToFloat64, Repr::Float64, &[value]) } else { value })
    }
}
