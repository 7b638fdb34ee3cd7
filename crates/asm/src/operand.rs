//! What operations are made of, on any CPU: registers, addresses, widths and conditions.

use crate::abi;

macro_rules! register_class {
    ($(#[$doc:meta])* $name:ident, $count:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u8);

        impl $name {
            /// Every index is below this.
            pub const COUNT: usize = $count;

            #[inline]
            pub const fn from_index(index: usize) -> $name {
                assert!(index < $name::COUNT);
                $name(index as u8)
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// Consecutive registers.
            pub const fn sequence<const N: usize>(first: usize) -> [$name; N] {
                let (mut registers, mut index) = ([$name(0); N], 0);
                while index < N {
                    registers[index] = $name::from_index(first + index);
                    index += 1;
                }
                registers
            }
        }
    };
}

register_class!(
    /// A general-purpose register.
    Gpr,
    abi::GPR_COUNT
);
register_class!(
    /// A floating-point register.
    Fpr,
    abi::FPR_COUNT
);

/// A place in the code. It may be used before it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) u32);

/// The address `base + (index << scale_log2) + disp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mem {
    pub base: Gpr,
    pub index: Option<Gpr>,
    pub scale_log2: u8,
    pub disp: i32,
}

impl Mem {
    #[inline]
    pub const fn at(base: Gpr, disp: i32) -> Mem {
        Mem { base, index: None, scale_log2: 0, disp }
    }

    /// `scale_log2` is at most 3, and `index` is not the stack pointer.
    #[inline]
    pub const fn indexed(base: Gpr, index: Gpr, scale_log2: u8, disp: i32) -> Mem {
        debug_assert!(scale_log2 <= 3 && index.0 != abi::SP.0);
        Mem { base, index: Some(index), scale_log2, disp }
    }

    /// The address `bytes` further on.
    #[inline]
    pub const fn offset(self, bytes: i32) -> Mem {
        Mem { disp: self.disp + bytes, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Gpr),
    Imm(i64),
    Mem(Mem),
}

impl Operand {
    /// Whether its value depends on `reg`.
    #[inline]
    pub fn uses(self, reg: Gpr) -> bool {
        match self {
            Operand::Reg(own) => own == reg,
            Operand::Imm(_) => false,
            Operand::Mem(mem) => mem.base == reg || mem.index == Some(reg),
        }
    }
}

impl From<Gpr> for Operand {
    #[inline]
    fn from(reg: Gpr) -> Operand {
        Operand::Reg(reg)
    }
}

impl From<Mem> for Operand {
    #[inline]
    fn from(mem: Mem) -> Operand {
        Operand::Mem(mem)
    }
}

macro_rules! immediates {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Operand {
            #[inline]
            fn from(value: $integer) -> Operand {
                Operand::Imm(value as i64)
            }
        }
    )*};
}

immediates!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    W8,
    W16,
    W32,
    W64,
}

impl Width {
    #[inline]
    pub const fn bytes_log2(self) -> u8 {
        self as u8
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        8 << self as u32
    }

    /// The low bits of `value`, read as signed.
    #[inline]
    pub const fn sign_extend(self, value: i64) -> i64 {
        value << (64 - self.bits()) >> (64 - self.bits())
    }

    /// The low bits of `value`, read as unsigned.
    #[inline]
    pub const fn zero_extend(self, value: i64) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits())
    }
}

/// Wrapping arithmetic. Shifts and rotations take their count modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AluOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    /// Shifts zeros in.
    Shr,
    /// Shifts the sign in.
    Sar,
    Rol,
}

/// Signed 32-bit arithmetic that can overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckedOp {
    Add,
    Sub,
    Mul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatUnaryOp {
    Sqrt,
    Abs,
    Neg,
    Floor,
    Ceil,
    Trunc,
    /// The nearest integer, and the even one of two.
    RoundTiesEven,
    /// The nearest `f32`, as an `f64`.
    RoundToF32,
}

/// An operation on each lane of two vectors. A comparison gives all ones or all zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    And,
    Or,
    /// Wraps around.
    Sub,
    Eq,
    /// Signed.
    Gt,
}

/// A comparison of integers. `Lt` to `Ge` are signed; `Below` to `AboveEq` are unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Below,
    BelowEq,
    Above,
    AboveEq,
}

impl Cond {
    /// The condition that holds exactly when this one does not.
    #[inline]
    pub const fn invert(self) -> Cond {
        match self {
            Cond::Eq => Cond::Ne,
            Cond::Ne => Cond::Eq,
            Cond::Lt => Cond::Ge,
            Cond::Le => Cond::Gt,
            Cond::Gt => Cond::Le,
            Cond::Ge => Cond::Lt,
            Cond::Below => Cond::AboveEq,
            Cond::BelowEq => Cond::Above,
            Cond::Above => Cond::BelowEq,
            Cond::AboveEq => Cond::Below,
        }
    }

    /// The condition that gives the same answer with its operands exchanged.
    #[inline]
    pub const fn swap(self) -> Cond {
        match self {
            Cond::Eq | Cond::Ne => self,
            Cond::Lt => Cond::Gt,
            Cond::Le => Cond::Ge,
            Cond::Gt => Cond::Lt,
            Cond::Ge => Cond::Le,
            Cond::Below => Cond::Above,
            Cond::BelowEq => Cond::AboveEq,
            Cond::Above => Cond::Below,
            Cond::AboveEq => Cond::BelowEq,
        }
    }
}

/// A comparison of doubles. With a NaN, only those with `Unordered` in their name hold: `!=` is `NeOrUnordered`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Ordered,
    EqOrUnordered,
    NeOrUnordered,
    LtOrUnordered,
    LeOrUnordered,
    GtOrUnordered,
    GeOrUnordered,
    Unordered,
}

impl FloatCond {
    /// The condition that holds exactly when this one does not.
    #[inline]
    pub const fn invert(self) -> FloatCond {
        match self {
            FloatCond::Eq => FloatCond::NeOrUnordered,
            FloatCond::Ne => FloatCond::EqOrUnordered,
            FloatCond::Lt => FloatCond::GeOrUnordered,
            FloatCond::Le => FloatCond::GtOrUnordered,
            FloatCond::Gt => FloatCond::LeOrUnordered,
            FloatCond::Ge => FloatCond::LtOrUnordered,
            FloatCond::Ordered => FloatCond::Unordered,
            FloatCond::EqOrUnordered => FloatCond::Ne,
            FloatCond::NeOrUnordered => FloatCond::Eq,
            FloatCond::LtOrUnordered => FloatCond::Ge,
            FloatCond::LeOrUnordered => FloatCond::Gt,
            FloatCond::GtOrUnordered => FloatCond::Le,
            FloatCond::GeOrUnordered => FloatCond::Lt,
            FloatCond::Unordered => FloatCond::Ordered,
        }
    }
}
