//! The x86-64 back end. It assembles on any host; `is_supported` says whether the result can run here.

pub mod abi;
pub(crate) mod buffer;
mod control;
#[cfg(any(test, feature = "disassemble"))]
pub(crate) mod disassemble;
mod encode;
mod float;
mod integer;
mod vector;

use crate::operand::Label;
use buffer::{Assembly, Buffer};

/// Whether this machine can run what [`Masm`] makes: Linux on x86-64 with AVX, BMI2 and LZCNT.
pub fn is_supported() -> bool {
    #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
    return is_x86_feature_detected!("avx") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("lzcnt");
    #[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
    false
}

/// Assembles one piece of position-independent code.
#[derive(Default)]
pub struct Masm {
    buffer: Buffer,
}

impl Masm {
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
    /// If a label is used but not bound.
    pub fn finish(self) -> Assembly {
        self.buffer.finish()
    }
}
