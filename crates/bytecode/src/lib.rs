//! Register bytecode: the instruction set, the compiled form of a function, and the generator that makes it from a
//! syntax tree. Knows nothing of the heap.

mod builder;
mod compile;
mod detail;
mod function;
mod generator;
mod instruction;
mod liveness;
mod opcodes;
mod operand;
mod positions;
mod print;
mod runtime_function;
mod source;
mod stored;
mod template;
mod verify;

pub use compile::*;
pub use detail::{DebugPoint, Detail, PointKind};
pub use function::{Access, Bytecode, CacheInfo, Code, Constant, Handler, WellKnownSymbol};
pub use instruction::{Flow, Operands};
pub use liveness::{LiveTable, Liveness, RegisterSet};
pub use opcodes::{Binary, Instruction, Opcode, op};
pub use operand::*;
pub use positions::{Position, Positions};
pub use propfan_syntax::wtf8::utf16_units;
pub use propfan_syntax::{DynamicFunction, Error as CompileError, ErrorKind as CompileErrorKind, EvalSite, LineColumn};
pub use runtime_function::*;
pub use source::Source;
pub use stored::{DIGEST, Record, Store};
pub use template::{FunctionKind, FunctionTemplate};
