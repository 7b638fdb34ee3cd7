//! Where a value can be, and which value each register holds.

use crate::optimizer::ir::{Id, Repr};
use propfan_asm::{Fpr, Gpr, Mem, Operand, abi};
use propfan_bytecode::Reg;

/// Where an operand is.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum At {
    Gpr(Gpr),
    Fpr(Fpr),
    Spill(u32),
    /// In the JavaScript frame, which optimized code never writes.
    Frame(Reg),
    Immediate(u64),
}

impl At {
    pub fn gpr(self) -> Gpr {
        let At::Gpr(gpr) = self else { unreachable!("the constraint asks for a general register") };
        gpr
    }

    pub fn fpr(self) -> Fpr {
        let At::Fpr(fpr) = self else { unreachable!("the constraint asks for a floating-point register") };
        fpr
    }

    pub fn memory(self) -> Option<Mem> {
        match self {
            At::Spill(index) => Some(Mem::at(abi::SP, index as i32 * 8)),
            At::Frame(reg) => Some(crate::layout::register(reg)),
            At::Gpr(_) | At::Fpr(_) | At::Immediate(_) => None,
        }
    }

    pub fn operand(self) -> Operand {
        match self {
            At::Immediate(bits) => bits.into(),
            _ => self.memory().map_or_else(|| self.gpr().into(), Operand::from),
        }
    }
}

/// The general registers, then the floating-point ones.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Register(pub u8);

const COUNT: usize = Gpr::COUNT + Fpr::COUNT;

impl Register {
    pub fn general(gpr: Gpr) -> Register {
        Register(gpr.index() as u8)
    }

    pub fn float(fpr: Fpr) -> Register {
        Register((Gpr::COUNT + fpr.index()) as u8)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn bit(self) -> u64 {
        1 << self.0
    }

    pub fn at(self) -> At {
        match self.index().checked_sub(Gpr::COUNT) {
            None => At::Gpr(Gpr::from_index(self.index())),
            Some(index) => At::Fpr(Fpr::from_index(index)),
        }
    }

    pub fn all_in(mut set: u64) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let lowest = (set != 0).then(|| Register(set.trailing_zeros() as u8));
            set &= set.wrapping_sub(1);
            lowest
        })
    }
}

/// Sets of registers, as bits.
pub struct Classes {
    general: u64,
    float: u64,
    /// What a C function may overwrite.
    pub volatile: u64,
}

impl Classes {
    pub fn new() -> Classes {
        let general = crate::layout::allocatable().fold(0, |set, gpr| set | Register::general(gpr).bit());
        let float = abi::FLOAT_ALLOCATABLE.into_iter().fold(0, |set, fpr| set | Register::float(fpr).bit());
        Classes {
            general,
            float,
            volatile: abi::CALLER_SAVED.into_iter().fold(float, |set, gpr| set | Register::general(gpr).bit()),
        }
    }

    pub fn of(&self, repr: Repr) -> u64 {
        if repr == Repr::Float64 { self.float } else { self.general }
    }
}

/// A live value is in at most one register, and is in its home unless that register is dirty.
#[derive(Clone, Copy)]
pub struct RegisterFile {
    pub values: [Id; COUNT],
    pub used: u64,
    pub dirty: u64,
}

impl RegisterFile {
    pub const EMPTY: RegisterFile = RegisterFile { values: [Id(0); COUNT], used: 0, dirty: 0 };

    #[inline]
    pub fn find(&self, id: Id) -> Option<Register> {
        let holding = (0..COUNT).fold(0, |set, index| set | u64::from(self.values[index] == id) << index);
        Register::all_in(holding & self.used).next()
    }

    pub fn put(&mut self, register: Register, id: Id, is_dirty: bool) {
        self.values[register.index()] = id;
        self.used |= register.bit();
        self.dirty = if is_dirty { self.dirty | register.bit() } else { self.dirty & !register.bit() };
    }

    pub fn release(&mut self, registers: u64) {
        self.used &= !registers;
        self.dirty &= !registers;
    }

    pub fn entries(&self, among: u64) -> impl Iterator<Item = (Register, Id)> + use<> {
        let values = self.values;
        Register::all_in(self.used & among).map(move |register| (register, values[register.index()]))
    }

    /// The registers whose values pass the test.
    #[inline]
    pub fn matching(&self, test: impl Fn(Register, Id) -> bool) -> u64 {
        Register::all_in(self.used)
            .filter(|&register| test(register, self.values[register.index()]))
            .fold(0, |set, register| set | register.bit())
    }
}
