//! The macro that derives operand structs, the decoder, the encoder and operand roles from the opcode table.

use crate::{Opcode, Word};

/// Where control goes after an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To the next instruction, or to a handler.
    Throws,
    /// To the next instruction or a label.
    Branches,
    /// To the next instruction, a label or a handler.
    BranchesOrThrows,
    /// To a label.
    Jumps,
    /// Out of the function.
    Returns,
    /// To a handler, or out of the function.
    AlwaysThrows,
}

impl Flow {
    pub fn falls_through(self) -> bool {
        !matches!(self, Flow::Jumps | Flow::Returns | Flow::AlwaysThrows)
    }

    pub fn can_throw(self) -> bool {
        matches!(self, Flow::Throws | Flow::BranchesOrThrows | Flow::AlwaysThrows)
    }
}

/// The operands of one opcode, for the interpreter, which has dispatched on the opcode already.
pub trait Operands: Sized {
    const OPCODE: Opcode;
    /// The length of the instruction, opcode included.
    const WORDS: usize;

    /// # Safety
    /// `pc` points at a whole instruction with this opcode.
    unsafe fn read<W: Word>(pc: *const W) -> Self;
}

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* } $flow:ident;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[repr(u8)]
        pub enum Opcode { $($name,)* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$name,)*];

            #[inline]
            pub const fn words(self) -> usize {
                match self { $(Opcode::$name => <op::$name as $crate::Operands>::WORDS,)* }
            }

            #[inline]
            pub const fn flow(self) -> $crate::Flow {
                match self { $(Opcode::$name => $crate::Flow::$flow,)* }
            }
        }

        /// A struct of operands for each opcode.
        pub mod op {
            use super::*;
            $(
                $(#[$doc])*
                #[derive(Clone, Copy, Debug)]
                pub struct $name { $(pub $field: $type,)* }

                impl $crate::Operands for $name {
                    const OPCODE: Opcode = Opcode::$name;
                    const WORDS: usize = [stringify!($name) $(, stringify!($field))*].len();

                    #[inline(always)]
                    unsafe fn read<W: Word>(pc: *const W) -> Self {
                        // SAFETY: the caller promises `WORDS` readable words.
                        let [_, $($field),*] = unsafe { pc.cast::<[W; Self::WORDS]>().read() };
                        Self { $($field: Operand::decode($field),)* }
                    }
                }
            )*
        }

        #[derive(Clone, Copy, PartialEq, Debug)]
        pub enum Instruction { $($(#[$doc])* $name { $($field: $type,)* },)* }

        impl Instruction {
            #[inline]
            pub fn opcode(&self) -> Opcode {
                match self { $(Instruction::$name { .. } => Opcode::$name,)* }
            }

            /// Decodes the instruction that `code` starts with.
            #[inline]
            pub fn decode<W: Word>(code: &[W]) -> Instruction {
                match (Opcode::ALL[code[0].unsigned() as usize], code) {
                    $((Opcode::$name, &[_, $($field,)* ..]) => Instruction::$name { $($field: Operand::decode($field),)* },)*
                    (opcode, _) => unreachable!("the code ends inside {opcode:?}"),
                }
            }

            #[inline]
            pub fn encode<W: Word>(&self, code: &mut Vec<W>) {
                match *self {
                    $(Instruction::$name { $($field),* } => {
                        code.extend_from_slice(&[Opcode::$name as i64 $(, $field.bits())*].map(W::from_bits))
                    })*
                }
            }

            /// Whether every operand fits a 16-bit word.
            #[inline]
            pub fn fits_narrow(&self) -> bool {
                match *self { $(Instruction::$name { $($field),* } => true $(&& $field.fits_narrow())*,)* }
            }

            /// Visits each operand with its name, in the table's order.
            #[inline]
            pub fn for_each_operand(&mut self, mut visit: impl FnMut(&'static str, Role<'_>)) {
                match self { $(Instruction::$name { $($field),* } => { $(visit(stringify!($field), $field.role());)* })* }
            }
        }
    };
}
pub(crate) use opcodes;
