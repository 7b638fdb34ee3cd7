//! The operations that are the same on every CPU, or are made of others.

use crate::abi::{self, FP, SP};
use crate::backend::Reference;
use crate::buffer::{Assembly, Buffer, Fixup};
use crate::operand::Width::{self, W32, W64};
use crate::operand::{AluOp, Gpr, Label, Mem, Operand};

/// Assembles one piece of position-independent code.
#[derive(Default)]
pub struct Masm {
    pub(crate) buffer: Buffer,
}

impl Masm {
    pub const VECTOR_BYTES: usize = 16;
    /// How far a jump reaches on every CPU.
    pub const MAX_CODE_BYTES: usize = 120 << 20;

    pub fn new() -> Masm {
        Masm::default()
    }

    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.buffer.new_label()
    }

    /// Makes `label` stand for the next instruction.
    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.buffer.bind(label);
    }

    /// A new label, bound here.
    #[inline]
    pub fn here(&mut self) -> Label {
        let label = self.new_label();
        self.bind(label);
        label
    }

    /// An upper bound on the size of the code so far. For an exact offset, bind a label.
    pub fn size_bound(&self) -> usize {
        self.buffer.len()
    }

    /// Resolves labels and shortens jumps.
    ///
    /// # Panics
    /// If a label is used but not bound, and perhaps if `size_bound` is over `MAX_CODE_BYTES`.
    pub fn finish(self) -> Assembly {
        self.buffer.finish()
    }

    /// A jump to the very next instruction takes no bytes.
    #[inline]
    pub fn jump(&mut self, target: Label) {
        self.refer(Reference::Jump, target);
    }

    #[inline]
    pub(crate) fn refer(&mut self, reference: Reference, target: Label) {
        self.buffer.fixup(Fixup::To(reference, target));
    }

    /// Data: for each target, its distance from its own entry.
    pub(crate) fn table(&mut self, table: Label, targets: &[Label]) {
        self.trap();
        self.align(8);
        self.bind(table);
        targets.iter().for_each(|&target| self.buffer.fixup(Fixup::TableEntry(target)));
    }

    /// Pads with no-ops to a multiple of `bytes`, a power of two up to `CodeSpace::ALIGNMENT`.
    pub fn align(&mut self, bytes: u8) {
        debug_assert!(bytes.is_power_of_two());
        self.buffer.fixup(Fixup::Align(bytes));
    }

    /// Loads `width` bits and zero-extends them.
    #[inline]
    pub fn load(&mut self, width: Width, dst: Gpr, src: Mem) {
        self.mov(width, dst, src);
    }

    /// Loads `width` bits and sign-extends them to 32, or a 32-bit value to 64. `sign_extend` lets you choose.
    #[inline]
    pub fn load_signed(&mut self, width: Width, dst: Gpr, src: Mem) {
        self.sign_extend(width, if width < W32 { W32 } else { W64 }, dst, src);
    }

    /// `dst = src`, zero-extended from `from`. It is another name for `mov`.
    #[inline]
    pub fn zero_extend(&mut self, from: Width, dst: Gpr, src: impl Into<Operand>) {
        self.mov(from, dst, src);
    }

    /// Saves `FP` and points it at the saved one, with the return address above. Then reserves at least
    /// `bytes` below it, keeping the stack aligned. A frame larger than a page needs a stack check first.
    pub fn enter_frame(&mut self, bytes: u32) {
        self.push_with_link(FP);
        self.mov(W64, FP, SP);
        if bytes > 0 {
            self.alu(W64, AluOp::Sub, SP, SP, bytes.next_multiple_of(abi::STACK_ALIGNMENT as u32));
        }
    }

    /// Undoes `enter_frame`, and whatever was pushed since.
    pub fn leave_frame(&mut self) {
        self.mov(W64, SP, FP);
        self.pop_with_link(FP);
    }
}
