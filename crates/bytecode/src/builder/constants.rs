//! The constant pool of the function being built.

use propfan_syntax::{Name, wtf8};

use super::Builder;
use crate::{Constant, Place, Src};

/// Identifies a constant that the pool holds only once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ConstantKey {
    Undefined,
    Null,
    Hole,
    Boolean(bool),
    Number(u64),
    Name(Name),
    Text(&'static str),
}

pub fn number_constant(number: f64) -> Constant {
    let int = number as i32;
    if f64::from(int).to_bits() == number.to_bits() { Constant::Int32(int) } else { Constant::Double(number) }
}

pub fn string_constant(text: &[u8]) -> Constant {
    if text.is_ascii() {
        return Constant::Latin1(text.into());
    }
    let units: Box<[u16]> = wtf8::utf16_units(text).collect();
    match units.iter().map(|&unit| u8::try_from(unit)).collect() {
        Ok(bytes) => Constant::Latin1(bytes),
        Err(_) => Constant::Utf16(units),
    }
}

impl Builder {
    pub fn intern(&mut self, key: ConstantKey, make: impl FnOnce() -> Constant) -> u32 {
        *self.constant_indices.entry(key).or_insert_with(|| {
            self.constants.push(make());
            self.constants.len() as u32 - 1
        })
    }

    /// Adds a constant that belongs to one instruction.
    pub fn unique(&mut self, constant: Constant) -> Src {
        self.constants.push(constant);
        Src::constant(self.constants.len() as u32 - 1)
    }

    pub fn constant_of(&self, value: Src) -> Option<&Constant> {
        match value.place() {
            Place::Constant(index) => Some(&self.constants[index as usize]),
            Place::Reg(_) => None,
        }
    }

    pub fn undefined(&mut self) -> Src {
        Src::constant(self.intern(ConstantKey::Undefined, || Constant::Undefined))
    }

    pub fn null(&mut self) -> Src {
        Src::constant(self.intern(ConstantKey::Null, || Constant::Null))
    }

    pub fn hole(&mut self) -> Src {
        Src::constant(self.intern(ConstantKey::Hole, || Constant::Hole))
    }

    pub fn boolean(&mut self, value: bool) -> Src {
        Src::constant(self.intern(ConstantKey::Boolean(value), || Constant::Boolean(value)))
    }

    pub fn number(&mut self, value: f64) -> Src {
        Src::constant(self.intern(ConstantKey::Number(value.to_bits()), || number_constant(value)))
    }

    pub fn int(&mut self, value: i32) -> Src {
        self.number(value.into())
    }

    pub fn text(&mut self, text: &'static str) -> u32 {
        self.intern(ConstantKey::Text(text), || string_constant(text.as_bytes()))
    }

    pub fn truthiness(&self, value: Src) -> Option<bool> {
        match self.constant_of(value)? {
            Constant::Undefined | Constant::Null => Some(false),
            Constant::Boolean(value) => Some(*value),
            Constant::Int32(value) => Some(*value != 0),
            Constant::Latin1(text) => Some(!text.is_empty()),
            _ => None,
        }
    }
}
