//! A portable macro assembler, and the memory that its code runs from. Knows nothing of JavaScript.
//!
//! The rules that hold for every operation of [`Masm`]:
//! - Operands come in the order width, operation, destination, sources. Any of them may be the same register.
//! - Only the destination changes. No flags are exposed, and the scratch registers are the assembler's alone.
//! - A result narrower than 64 bits is zero-extended, and a narrow source may have anything above its width.
//! - An immediate is cut to the width of its operation, so `-1` and `u32::MAX` are the same at 32 bits.
//! - Addresses use all 64 bits of their base and index.
//! - Code that makes a call starts with `push_with_link` or `enter_frame`, which keep its return address.
//!
//! ```
//! use propfan_asm::{AluOp, CodeSpace, Masm, Width, abi};
//!
//! let mut masm = Masm::new();
//! masm.alu(Width::W32, AluOp::Add, abi::RETURN, abi::ARGS[0], 40);
//! masm.ret();
//! if propfan_asm::is_supported() {
//!     let code = CodeSpace::new().install(masm.finish().bytes()).unwrap();
//!     // SAFETY: the code follows the C convention with this signature, and outlives the call.
//!     let add = unsafe { std::mem::transmute::<*const u8, extern "C" fn(i32) -> i32>(code.entry()) };
//!     assert_eq!(add(2), 42);
//! }
//! ```

#[cfg_attr(target_arch = "aarch64", path = "arm64/mod.rs")]
#[cfg_attr(not(target_arch = "aarch64"), path = "x64/mod.rs")]
mod backend;
mod buffer;
mod code_space;
mod mapping;
mod masm;
mod operand;

#[cfg(feature = "disassemble")]
pub use backend::disassemble::disassemble;
pub use backend::{abi, is_supported};
pub use buffer::Assembly;
pub use code_space::{Code, CodeSpace};
pub use masm::Masm;
pub use operand::{
    AluOp, CheckedOp, Cond, FloatCond, FloatOp, FloatUnaryOp, Fpr, Gpr, Label, Mem, Operand, VectorOp, Width,
};
