//! Register bytecode: the instruction set, and the compiled form of a function. Knows nothing of the heap.

mod function;
mod instruction;
mod opcodes;
mod operand;
mod runtime_function;

pub use function::{Access, Bytecode, CacheInfo, Code, Constant, Handler, WellKnownSymbol};
pub use instruction::{Flow, Operands};
pub use opcodes::{Binary, Instruction, Opcode, op};
pub use operand::*;
pub use runtime_function::RuntimeFunction;
