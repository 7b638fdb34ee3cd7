//! The AArch64 back end. It needs nothing beyond Armv8.0. The x86-64 one documents the operations.

pub mod abi;
mod control;
#[cfg(feature = "disassemble")]
pub(crate) mod disassemble;
mod encode;
mod float;
mod integer;
mod reference;
mod vector;

pub(crate) use reference::{Reference, pad};

/// Whether this machine can run what [`crate::Masm`] makes.
pub fn is_supported() -> bool {
    cfg!(any(target_os = "linux", target_os = "macos"))
}
