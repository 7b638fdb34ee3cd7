//! Loads and stores of elements that need no barrier.

use super::{Generator, Operands};
use crate::optimizer::ir::Element;
use crate::optimizer::registers::At;
use propfan_asm::Width::{self, W8, W16, W32, W64};
use propfan_asm::{AluOp, FloatCond, Mem};
use propfan_vm::Kind;

/// The width of an element, and whether an integer one is signed.
fn format(element: Element) -> (Width, bool) {
    match element {
        Element::Typed(kind @ (Kind::Int8Array | Kind::Uint8Array | Kind::Uint8ClampedArray)) => {
            (W8, kind == Kind::Int8Array)
        }
        Element::Typed(kind @ (Kind::Int16Array | Kind::Uint16Array)) => (W16, kind == Kind::Int16Array),
        Element::Typed(Kind::Int32Array | Kind::Uint32Array | Kind::Float32Array) => (W32, false),
        Element::Viewed(kind, _) => format(Element::Typed(kind)),
        Element::Value | Element::BoxedDouble | Element::Typed(_) => (W64, false),
    }
}

pub fn element_address(element: Element, operands: &Operands<'_>) -> Mem {
    let data = operands.inputs[0].gpr();
    let scale = if let Element::Viewed(..) = element { 0 } else { format(element).0.bytes_log2() };
    match operands.inputs[1] {
        // An index too large for this has failed its bounds check.
        At::Immediate(index) => Mem::at(data, (index as i32).wrapping_shl(scale.into())),
        index => Mem::indexed(data, index.gpr(), scale, 0),
    }
}

impl Generator<'_> {
    pub(super) fn load_element(&mut self, element: Element, operands: &Operands<'_>) {
        let (address, (width, is_signed), e) = (element_address(element, operands), format(element), &mut self.e);
        let is_swapped = matches!(element, Element::Viewed(_, true));
        if is_swapped {
            e.load(width, operands.temp.gpr(), address);
            e.swap_bytes(width.max(W32), operands.temp.gpr(), operands.temp.gpr());
        }
        match operands.result {
            At::Fpr(result) => {
                if is_swapped {
                    e.bits_to_f64(result, operands.temp.gpr())
                } else if width == W32 {
                    e.load_f32(result, address)
                } else {
                    e.load_f64(result, address)
                }
                // A NaN with a payload would not survive boxing.
                let done = e.new_label();
                let nan = e.defer(move |e| {
                    e.const_f64(result, f64::NAN);
                    e.jump(done);
                });
                e.branch_f64(FloatCond::Unordered, result, result, nan);
                e.bind(done);
            }
            result if is_swapped => {
                let shift = if is_signed { AluOp::Sar } else { AluOp::Shr };
                e.alu(W32, shift, result.gpr(), operands.temp.gpr(), 32 - width.bits())
            }
            result if is_signed => e.load_signed(width, result.gpr(), address),
            result => e.load(width, result.gpr(), address),
        }
    }

    pub(super) fn store_element(&mut self, element: Element, operands: &Operands<'_>) {
        let (address, (width, _), e) = (element_address(element, operands), format(element), &mut self.e);
        match (element, operands.inputs[2]) {
            (Element::BoxedDouble, value) => {
                e.box_double(operands.temp.gpr(), value.fpr());
                e.store(W64, address, operands.temp.gpr());
            }
            (Element::Viewed(_, true), value) => {
                let temp = operands.temp.gpr();
                match value {
                    At::Fpr(value) => e.f64_to_bits(temp, value),
                    _ => e.alu(W32, AluOp::Shl, temp, value.gpr(), 32 - width.bits()),
                }
                e.swap_bytes(width.max(W32), temp, temp);
                e.store(width, address, temp);
            }
            (_, At::Fpr(value)) if width == W32 => e.store_f32(address, value),
            (_, At::Fpr(value)) => e.store_f64(address, value),
            (_, value) => e.store(width, address, value.gpr()),
        }
    }
}
