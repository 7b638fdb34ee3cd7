//! A JavaScript value in 64 bits.
//!
//! ```text
//! 0000 pppp pppp ppp0   a cell: its own address
//! 0002 .... to FFFC     a double, plus 2^49
//! FFFE 0000 iiii iiii   an int32
//! 0000 0000 0000 00xx   null, undefined, a boolean or a hole; bit 1 is set
//! ```
//! No value is zero, so a [`JsResult<Value>`] is one word in which zero means "threw".

use crate::{BigInt, Gc, JsString, Kind, Member, Object, Symbol};
use propfan_heap::Header;
use std::num::NonZeroU64;

/// An exception is pending in the [`Cx`](crate::Cx), or the script is being stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Throw;

pub type JsResult<T> = Result<T, Throw>;

/// `==` compares bits; the language's comparisons are methods.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(NonZeroU64);

/// A [`Value`], taken apart.
#[derive(Clone, Copy)]
pub enum Variant {
    Undefined,
    Null,
    Boolean(bool),
    Number(f64),
    String(JsString),
    Symbol(Symbol),
    BigInt(BigInt),
    Object(Object),
}

impl Value {
    /// The bits of an int32 above its payload. Some are set in every number, and subtracting them boxes a double.
    pub const NUMBER_TAG: u64 = 0xFFFE << 48;
    /// None of these bits is set in a cell.
    pub const NOT_CELL_MASK: u64 = Self::NUMBER_TAG | 2;
    /// The one bit in which `undefined` differs from `null`.
    pub const UNDEFINED_BIT: u64 = 8;

    pub const NULL: Value = Value::constant(2);
    pub const UNDEFINED: Value = Value::constant(2 | Self::UNDEFINED_BIT);
    pub const FALSE: Value = Value::constant(6);
    pub const TRUE: Value = Value::constant(7);
    /// A missing element, an uninitialized binding or the end of an iteration. Scripts never see it.
    pub const HOLE: Value = Value::constant(0x12);
    pub const NAN: Value = Value::double(f64::NAN);

    #[inline(always)]
    const fn constant(bits: u64) -> Value {
        // SAFETY: every caller sets at least one bit.
        Value(unsafe { NonZeroU64::new_unchecked(bits) })
    }

    /// # Safety
    /// `bits` came from [`Value::bits`] of a value that is still alive.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Value {
        Value::constant(bits)
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub const fn int32(value: i32) -> Value {
        Value::constant(Self::NUMBER_TAG | value as u32 as u64)
    }

    #[inline(always)]
    pub const fn boolean(value: bool) -> Value {
        Value::constant(Self::FALSE.bits() | value as u64)
    }

    /// A number that stays a double even if it is whole. `From<f64>` prefers an int32.
    #[inline(always)]
    pub const fn double(value: f64) -> Value {
        // A NaN with an arbitrary payload could look like another type.
        let value = if value.is_nan() { f64::NAN } else { value };
        Value::constant(value.to_bits().wrapping_sub(Self::NUMBER_TAG))
    }

    /// Stands in a builtin object's slot until the member is first needed.
    pub(crate) fn lazy(member: &'static Member) -> Value {
        Value::constant(std::ptr::from_ref(member) as u64 | 2)
    }

    #[inline(always)]
    pub(crate) fn as_lazy(self) -> Option<&'static Member> {
        let is_lazy = self.bits() & Self::NOT_CELL_MASK == 2 && self.bits() > 0xFF;
        // SAFETY: only `lazy` makes such bits.
        is_lazy.then(|| unsafe { &*((self.bits() - 2) as *const Member) })
    }

    #[inline(always)]
    pub fn is_undefined(self) -> bool {
        self == Value::UNDEFINED
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self == Value::NULL
    }

    #[inline(always)]
    pub fn is_nullish(self) -> bool {
        self.bits() & !Self::UNDEFINED_BIT == Value::NULL.bits()
    }

    #[inline(always)]
    pub fn is_hole(self) -> bool {
        self == Value::HOLE
    }

    /// `None` for a hole.
    #[inline(always)]
    pub fn present(self) -> Option<Value> {
        (!self.is_hole()).then_some(self)
    }

    #[inline(always)]
    pub fn as_boolean(self) -> Option<bool> {
        (self.bits() & !1 == Value::FALSE.bits()).then_some(self == Value::TRUE)
    }

    #[inline(always)]
    pub fn is_int32(self) -> bool {
        self.bits() >= Self::NUMBER_TAG
    }

    /// Only if the number is stored as an int32; a whole number may also be stored as a double.
    #[inline(always)]
    pub fn as_int32(self) -> Option<i32> {
        self.is_int32().then_some(self.bits() as i32)
    }

    #[inline(always)]
    pub fn is_number(self) -> bool {
        self.bits() & Self::NUMBER_TAG != 0
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<f64> {
        match self.as_int32() {
            Some(int) => Some(int.into()),
            None => self.is_number().then(|| f64::from_bits(self.bits().wrapping_add(Self::NUMBER_TAG))),
        }
    }

    #[inline(always)]
    pub fn is_cell(self) -> bool {
        self.bits() & Self::NOT_CELL_MASK == 0
    }

    #[inline(always)]
    pub fn as_cell(self) -> Option<Gc<Header>> {
        // SAFETY: such bits are the address of a cell, and every cell starts with a header.
        self.is_cell().then(|| unsafe { Gc::from_address(self.bits()) })
    }

    #[inline(always)]
    pub fn kind(self) -> Option<Kind> {
        self.as_cell().map(Gc::kind)
    }

    /// The cell, if it has this type.
    #[inline(always)]
    pub fn cast<T: crate::CellType>(self) -> Option<Gc<T>> {
        self.as_cell()?.cast()
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<Object> {
        self.cast()
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        self.as_object().is_some()
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<JsString> {
        self.cast()
    }

    #[inline(always)]
    pub fn is_string(self) -> bool {
        self.as_string().is_some()
    }

    #[inline(always)]
    pub fn as_symbol(self) -> Option<Symbol> {
        self.cast()
    }

    #[inline(always)]
    pub fn as_bigint(self) -> Option<BigInt> {
        self.cast()
    }

    #[inline(always)]
    pub fn is_callable(self) -> bool {
        self.kind().is_some_and(Kind::is_callable)
    }

    #[inline]
    pub fn is_constructor(self) -> bool {
        self.as_object().is_some_and(Object::is_constructor)
    }

    /// A hole or an internal cell is `Undefined`.
    #[inline(always)]
    pub fn variant(self) -> Variant {
        if let Some(number) = self.as_number() {
            Variant::Number(number)
        } else if let Some(object) = self.as_object() {
            Variant::Object(object)
        } else if let Some(string) = self.as_string() {
            Variant::String(string)
        } else if let Some(boolean) = self.as_boolean() {
            Variant::Boolean(boolean)
        } else if let Some(symbol) = self.as_symbol() {
            Variant::Symbol(symbol)
        } else if let Some(bigint) = self.as_bigint() {
            Variant::BigInt(bigint)
        } else if self.is_null() {
            Variant::Null
        } else {
            Variant::Undefined
        }
    }
}

impl Default for Value {
    #[inline(always)]
    fn default() -> Value {
        Value::UNDEFINED
    }
}

impl<T> From<Gc<T>> for Value {
    #[inline(always)]
    fn from(cell: Gc<T>) -> Value {
        Value::constant(cell.address())
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(value: bool) -> Value {
        Value::boolean(value)
    }
}

impl From<()> for Value {
    #[inline(always)]
    fn from((): ()) -> Value {
        Value::UNDEFINED
    }
}

/// The int32 that equals `number`, which negative zero has none of.
#[inline(always)]
pub fn exact_int32(number: f64) -> Option<i32> {
    let int = crate::number::to_int32(number);
    (f64::from(int).to_bits() == number.to_bits()).then_some(int)
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(number: f64) -> Value {
        exact_int32(number).map_or_else(|| Value::double(number), Value::int32)
    }
}

macro_rules! from_integers {
    ($($type:ty)*) => {$(
        impl From<$type> for Value {
            #[inline(always)]
            fn from(number: $type) -> Value {
                let Ok(int) = i32::try_from(i128::from(number)) else {
                    // Or else the conversion is done every time, to save a branch.
                    std::hint::cold_path();
                    return Value::double(number as f64);
                };
                Value::int32(int)
            }
        }
    )*};
}
from_integers!(i8 u8 i16 u16 i32 u32 i64 u64);

impl From<usize> for Value {
    #[inline(always)]
    fn from(number: usize) -> Value {
        (number as u64).into()
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.variant() {
            Variant::Number(number) => write!(f, "{number}"),
            Variant::Boolean(boolean) => write!(f, "{boolean}"),
            Variant::String(string) => write!(f, "{:?}", string.to_string()),
            Variant::Null => f.write_str("null"),
            _ => match self.kind() {
                Some(kind) => write!(f, "<{kind:?}>"),
                None => f.write_str(if self.is_hole() { "<hole>" } else { "undefined" }),
            },
        }
    }
}
