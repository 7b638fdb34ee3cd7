//! The element types of typed arrays. An element travels as its bits, in the low end of a `u64`.

use propfan_vm::{BigInt, Cx, Intrinsic, JsResult, Kind, Value, number};

macro_rules! elements {
    ($($element:ident $size:literal $array:ident $prototype:ident;)*) => {
        /// In the order of the arrays' kinds.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Element { $($element,)* }

        impl Element {
            pub const ALL: [Element; 12] = [$(Element::$element,)*];

            #[inline(always)]
            pub const fn size(self) -> usize {
                match self { $(Element::$element => $size,)* }
            }

            pub const fn array_name(self) -> &'static str {
                match self { $(Element::$element => stringify!($array),)* }
            }

            pub(super) const fn kind(self) -> Kind {
                match self { $(Element::$element => Kind::$array,)* }
            }

            pub(super) const fn constructor(self) -> Intrinsic {
                match self { $(Element::$element => Intrinsic::$array,)* }
            }

            pub(super) const fn prototype(self) -> Intrinsic {
                match self { $(Element::$element => Intrinsic::$prototype,)* }
            }
        }
    };
}

elements! {
    Int8 1 Int8Array Int8ArrayPrototype;
    Uint8 1 Uint8Array Uint8ArrayPrototype;
    Uint8Clamped 1 Uint8ClampedArray Uint8ClampedArrayPrototype;
    Int16 2 Int16Array Int16ArrayPrototype;
    Uint16 2 Uint16Array Uint16ArrayPrototype;
    Int32 4 Int32Array Int32ArrayPrototype;
    Uint32 4 Uint32Array Uint32ArrayPrototype;
    Float32 4 Float32Array Float32ArrayPrototype;
    Float64 8 Float64Array Float64ArrayPrototype;
    Float16 2 Float16Array Float16ArrayPrototype;
    BigInt64 8 BigInt64Array BigInt64ArrayPrototype;
    BigUint64 8 BigUint64Array BigUint64ArrayPrototype;
}

impl Element {
    #[inline(always)]
    pub(super) fn is_bigint(self) -> bool {
        matches!(self, Element::BigInt64 | Element::BigUint64)
    }

    #[inline(always)]
    pub(super) fn is_float(self) -> bool {
        matches!(self, Element::Float16 | Element::Float32 | Element::Float64)
    }

    /// Whether converting any element of `source` to this type keeps its bits.
    pub(super) fn copies_bits_of(self, source: Element) -> bool {
        let wraps = self.size() == source.size() && !self.is_float() && !source.is_float();
        self == source || (wraps && (self, source) != (Element::Uint8Clamped, Element::Int8))
    }

    /// The bits for any value; converting it may run script.
    #[inline(always)]
    pub(super) fn encode(self, cx: &mut Cx, value: Value) -> JsResult<u64> {
        if self.is_bigint() {
            return Ok(value.to_bigint(cx)?.low_bits());
        }
        match value.as_int32().filter(|_| !self.is_float() && self != Element::Uint8Clamped) {
            Some(int) => Ok(int as u64 & (u64::MAX >> (64 - 8 * self.size()))),
            None => Ok(self.encode_number(value.to_number(cx)?)),
        }
    }

    #[inline(always)]
    pub(super) fn encode_number(self, number: f64) -> u64 {
        match self {
            Element::Float16 => to_float16(number).into(),
            Element::Float32 => (number as f32).to_bits().into(),
            Element::Float64 => number.to_bits(),
            Element::Uint8Clamped => number::to_uint8_clamp(number).into(),
            _ => number::to_int32(number) as u64 & (u64::MAX >> (64 - 8 * self.size())),
        }
    }

    #[inline(always)]
    pub(super) fn decode(self, cx: &mut Cx, bits: u64) -> Value {
        match self {
            Element::BigInt64 => BigInt::from_i64(cx, bits as i64).into(),
            Element::BigUint64 => BigInt::from_u64(cx, bits).into(),
            _ if self.is_float() => self.decode_number(bits).into(),
            _ => self.decode_integer(bits).into(),
        }
    }

    #[inline(always)]
    pub(super) fn decode_number(self, bits: u64) -> f64 {
        match self {
            Element::Float16 => from_float16(bits as u16),
            Element::Float32 => f32::from_bits(bits as u32).into(),
            Element::Float64 => f64::from_bits(bits),
            _ => self.decode_integer(bits) as f64,
        }
    }

    #[inline(always)]
    fn decode_integer(self, bits: u64) -> i64 {
        match self {
            Element::Int8 => (bits as i8).into(),
            Element::Int16 => (bits as i16).into(),
            Element::Int32 => (bits as i32).into(),
            _ => bits as i64,
        }
    }

    /// # Safety
    /// An element's bytes are at `address`.
    #[inline(always)]
    pub(super) unsafe fn load(self, address: *const u8) -> u64 {
        // SAFETY: each arm reads the element's size.
        unsafe {
            match self.size() {
                1 => address.read().into(),
                2 => address.cast::<u16>().read_unaligned().into(),
                4 => address.cast::<u32>().read_unaligned().into(),
                _ => address.cast::<u64>().read_unaligned(),
            }
        }
    }

    /// # Safety
    /// An element's bytes are at `address`.
    #[inline(always)]
    pub(super) unsafe fn store(self, address: *mut u8, bits: u64) {
        // SAFETY: each arm writes the element's size.
        unsafe {
            match self.size() {
                1 => address.write(bits as u8),
                2 => address.cast::<u16>().write_unaligned(bits as u16),
                4 => address.cast::<u32>().write_unaligned(bits as u32),
                _ => address.cast::<u64>().write_unaligned(bits),
            }
        }
    }
}

pub(crate) fn round_to_float16(number: f64) -> f64 {
    from_float16(to_float16(number))
}

/// The nearest binary16 number, rounded once.
fn to_float16(number: f64) -> u16 {
    let (sign, magnitude) = (u16::from(number.is_sign_negative()) << 15, number.abs());
    if number.is_nan() {
        return 0x7E00;
    }
    if magnitude >= 65520.0 {
        return sign | 0x7C00;
    }
    let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(-14);
    // The significand's leading bit, and any carry, add to the exponent.
    sign | ((((exponent + 14) as u16) << 10) + (magnitude * 2f64.powi(10 - exponent)).round_ties_even() as u16)
}

fn from_float16(bits: u16) -> f64 {
    let magnitude = match (i32::from(bits >> 10 & 31), bits & 0x3FF) {
        (31, 0) => f64::INFINITY,
        (31, _) => f64::NAN,
        (0, fraction) => f64::from(fraction) * 2f64.powi(-24),
        (exponent, fraction) => f64::from(fraction | 0x400) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float16_keeps_its_values_and_rounds_ties_to_even() {
        for bits in 0..0x7BFF {
            let (low, high) = (from_float16(bits), from_float16(bits + 1));
            let tie = low.midpoint(high);
            assert_eq!(
                [low, -low, tie, tie.next_up()].map(to_float16),
                [bits, bits | 0x8000, bits + bits % 2, bits + 1]
            );
        }
    }
}
