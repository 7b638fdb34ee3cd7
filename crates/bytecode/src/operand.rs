//! The operands of instructions, and how each is stored in a word of code.

/// A slot of the frame, as a signed index from the frame pointer.
///
/// ```text
///   5 + n   argument n (the first `ARGUMENT_SLOTS` always exist)
///   4       this
///   3       new.target, or the generator that is running
///   2       callee
///   0, 1    the virtual machine's
///  -1 - n   local n
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Reg(i32);

impl Reg {
    /// Every caller leaves room for this many arguments, so a callee pads missing ones in place. Later
    /// parameters are read with `GetArgument`.
    pub const ARGUMENT_SLOTS: u32 = 8;
    pub const CALLEE: Reg = Reg(2);
    pub const NEW_TARGET: Reg = Reg(3);
    pub const THIS: Reg = Reg(4);
    const FIRST_ARGUMENT: i32 = 5;
    const END: i32 = Self::FIRST_ARGUMENT + Self::ARGUMENT_SLOTS as i32;
    /// How many registers are not locals.
    pub const FIXED: usize = (Self::END - Self::CALLEE.0) as usize;

    pub const fn local(index: u32) -> Reg {
        Reg(-1 - index as i32)
    }

    pub const fn argument(index: u32) -> Reg {
        assert!(index < Self::ARGUMENT_SLOTS);
        Reg(Self::FIRST_ARGUMENT + index as i32)
    }

    /// Words from the frame pointer.
    #[inline(always)]
    pub const fn slot(self) -> isize {
        self.0 as isize
    }

    /// A number from zero for tables: callee, `new.target`, `this`, the arguments, then the locals.
    #[inline]
    pub const fn dense(self) -> usize {
        if self.0 < 0 { Self::FIXED + (-1 - self.0) as usize } else { (self.0 - Self::CALLEE.0) as usize }
    }

    #[inline]
    pub const fn from_dense(index: usize) -> Reg {
        if index < Self::FIXED { Reg(index as i32 + Self::CALLEE.0) } else { Reg::local((index - Self::FIXED) as u32) }
    }
}

/// An input: a register or a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, serde::Serialize, serde::Deserialize)]
#[repr(transparent)]
pub struct Src(i32);

/// A [`Src`], taken apart.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Reg(Reg),
    Constant(u32),
}

impl Src {
    /// Constant `n` is stored as `FIRST_CONSTANT + n`, so reading an input is a choice of base and one load.
    pub const FIRST_CONSTANT: isize = Reg::END as isize;

    pub const fn constant(index: u32) -> Src {
        Src(Reg::END + index as i32)
    }

    #[inline(always)]
    pub const fn slot(self) -> isize {
        self.0 as isize
    }

    #[inline(always)]
    pub const fn place(self) -> Place {
        if self.0 < Reg::END { Place::Reg(Reg(self.0)) } else { Place::Constant((self.0 - Reg::END) as u32) }
    }
}

impl From<Reg> for Src {
    fn from(reg: Reg) -> Src {
        Src(reg.0)
    }
}

/// One unit of code. A function uses 16-bit words when every operand fits one, and 32-bit words otherwise.
pub trait Word: Copy + 'static {
    fn signed(self) -> i32;
    fn unsigned(self) -> u32;
    fn from_bits(bits: i64) -> Self;
}

macro_rules! words {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        impl Word for $unsigned {
            #[inline(always)]
            fn signed(self) -> i32 { (self as $signed).into() }
            #[inline(always)]
            fn unsigned(self) -> u32 { self.into() }
            #[inline(always)]
            fn from_bits(bits: i64) -> Self { bits as Self }
        }
    )*};
}
words! { u16, i16; u32, i32; }

/// What an operand means to passes that treat all instructions alike.
#[derive(Debug)]
pub enum Role<'a> {
    Def(&'a mut Reg),
    Use(&'a mut Src),
    DefList(&'a mut DefList),
    UseList(&'a mut List),
    Label(&'a mut Label),
    Table(&'a mut JumpTable),
    Cache(&'a mut CacheSlot),
    Site(&'a mut CallSlot),
    Hint(&'a mut HintSlot),
    Other(&'a dyn std::fmt::Debug),
}

pub trait Operand: Copy {
    fn decode<W: Word>(word: W) -> Self;
    fn bits(self) -> i64;
    fn fits_narrow(self) -> bool {
        u16::try_from(self.bits()).is_ok()
    }
    fn role(&mut self) -> Role<'_>;
}

macro_rules! signed_operands {
    ($($name:ident => $role:ident,)*) => {$(
        impl Operand for $name {
            #[inline(always)]
            fn decode<W: Word>(word: W) -> Self { Self(word.signed()) }
            fn bits(self) -> i64 { self.0.into() }
            fn fits_narrow(self) -> bool { i16::try_from(self.0).is_ok() }
            fn role(&mut self) -> Role<'_> { Role::$role(self) }
        }
    )*};
}
signed_operands! { Reg => Def, Src => Use, }

macro_rules! index_operands {
    ($($(#[$doc:meta])* $name:ident => $role:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u32);

        impl Operand for $name {
            #[inline(always)]
            fn decode<W: Word>(word: W) -> Self { Self(word.unsigned()) }
            fn bits(self) -> i64 { self.0.into() }
            fn role(&mut self) -> Role<'_> { Role::$role(self) }
        }
    )*};
}
index_operands! {
    /// The offset of an instruction, in words.
    Label => Label,
    /// Inputs, read with [`Bytecode::list`](crate::Bytecode::list).
    List => UseList,
    /// Registers that are written, read with [`Bytecode::def_list`](crate::Bytecode::def_list).
    DefList => DefList,
    /// An index into [`Bytecode::jump_tables`](crate::Bytecode::jump_tables).
    JumpTable => Table,
    /// An inline cache; [`Bytecode::caches`](crate::Bytecode::caches) says what it is for. One for each instruction.
    CacheSlot => Cache,
    /// Where the targets of one call are recorded.
    CallSlot => Site,
    /// Where the operand types of one instruction are recorded.
    HintSlot => Hint,
}

impl Operand for u32 {
    #[inline(always)]
    fn decode<W: Word>(word: W) -> Self {
        word.unsigned()
    }
    fn bits(self) -> i64 {
        self.into()
    }
    fn role(&mut self) -> Role<'_> {
        Role::Other(self)
    }
}

impl Operand for bool {
    #[inline(always)]
    fn decode<W: Word>(word: W) -> Self {
        word.unsigned() != 0
    }
    fn bits(self) -> i64 {
        self.into()
    }
    fn role(&mut self) -> Role<'_> {
        Role::Other(self)
    }
}

macro_rules! enum_operand {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u8)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];
            pub const NAMES: &[&str] = &[$(stringify!($variant),)*];
        }

        impl $crate::Operand for $name {
            #[inline(always)]
            fn decode<W: $crate::Word>(word: W) -> Self { Self::ALL[word.unsigned() as usize] }
            fn bits(self) -> i64 { self as i64 }
            fn role(&mut self) -> $crate::Role<'_> { $crate::Role::Other(self) }
        }
    };
}
pub(crate) use enum_operand;

enum_operand! {
    BinaryOp { Add, Sub, Mul, Div, Mod, Pow, BitAnd, BitOr, BitXor, Shl, Sar, Shr, }
}

enum_operand! {
    UnaryOp { Negate, BitNot, Increment, Decrement, ToNumber, ToNumeric, }
}

enum_operand! {
    CompareOp { Less, LessEqual, Greater, GreaterEqual, Equal, StrictEqual, }
}

enum_operand! {
    /// A question about one value that runs no script.
    Predicate {
        Truthy,
        Nullish,
        Undefined,
        Null,
        /// The marker of an uninitialized binding or a finished iteration.
        Hole,
        /// Any object, functions included.
        Object,
        Callable,
        Boolean,
        Number,
        String,
        Symbol,
        BigInt,
        /// `typeof value === "object"`
        TypeofObject,
    }
}
