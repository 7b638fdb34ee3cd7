//! BigInt values and their operators. One of up to 128 bits lies in its cell.

use crate::gc::{Age, Tag, cell_types};
use crate::shape::BIGINT_SHAPE;
use crate::{Chars, Cx, Gc, JsResult, Kind, Throw, number};
use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use propfan_bytecode::BinaryOp;
use propfan_heap::Header;
use std::cmp::Ordering;

#[repr(C)]
pub struct BigIntCell {
    header: Header,
    pub value: IBig,
}
pub type BigInt = Gc<BigIntCell>;
cell_types! { BigIntCell: Kind::BigInt, }

/// The bits in the magnitude.
fn bits(value: &IBig) -> usize {
    let (_, words) = value.as_sign_words();
    words.last().map_or(0, |last| words.len() * dashu_int::Word::BITS as usize - last.leading_zeros() as usize)
}

fn too_big(cx: &mut Cx) -> Throw {
    cx.range_error("Maximum BigInt size exceeded")
}

impl BigInt {
    pub const MAX_BITS: usize = 1 << 30;

    #[inline]
    pub fn new(cx: &mut Cx, value: impl Into<IBig>) -> BigInt {
        let value = value.into();
        let words = value.as_sign_words().1.len();
        let tag = Tag { kind: Kind::BigInt, flags: 0, link: BIGINT_SHAPE };
        let bigint = cx.alloc(Age::Young, tag, 0, |header| BigIntCell { header, value });
        // An `IBig` of up to two words owns no memory.
        if words > 2 {
            cx.heap.register_finalizer(bigint.raw());
            cx.heap.add_external_bytes(words * 8);
        }
        bigint
    }

    /// Throws unless a result of this many bits may be made.
    pub fn check_size(cx: &mut Cx, bits: usize) -> JsResult<()> {
        if bits > Self::MAX_BITS { Err(too_big(cx)) } else { cx.ensure_room(bits / 8) }
    }

    pub fn bits(self) -> usize {
        bits(&self.value)
    }

    /// <https://tc39.es/ecma262/#sec-stringtobigint>
    pub fn parse(chars: Chars<'_>) -> Option<IBig> {
        number::with_trimmed(chars, parse_trimmed)
    }

    /// The whole part of a finite number.
    pub fn truncating(number: f64) -> IBig {
        IBig::try_from(number.trunc()).unwrap_or_default()
    }

    pub fn compare_to_number(self, number: f64) -> Option<Ordering> {
        if !number.is_finite() {
            return 0.0.partial_cmp(&number);
        }
        Some(self.value.cmp(&BigInt::truncating(number)).then(0.0.partial_cmp(&number.fract())?))
    }

    pub(crate) fn binary(self, cx: &mut Cx, op: BinaryOp, other: BigInt) -> JsResult<BigInt> {
        let (left, right) = (&self.value, &other.value);
        let result = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Sub => left - right,
            BinaryOp::Mul => {
                Self::check_size(cx, bits(left) + bits(right))?;
                left * right
            }
            BinaryOp::Div | BinaryOp::Mod if right.is_zero() => return Err(cx.range_error("Division by zero")),
            BinaryOp::Div => left / right,
            BinaryOp::Mod => left % right,
            BinaryOp::Pow if *right < IBig::ZERO => return Err(cx.range_error("Exponent must be non-negative")),
            BinaryOp::Pow if bits(left) <= 1 => {
                left.pow(if right.is_zero() { 0 } else { 2 - usize::from(right.bit(0)) })
            }
            BinaryOp::Pow => {
                let exponent = usize::try_from(right).unwrap_or(usize::MAX);
                Self::check_size(cx, (bits(left) - 1).saturating_mul(exponent))?;
                left.pow(exponent)
            }
            BinaryOp::BitAnd => left & right,
            BinaryOp::BitOr => left | right,
            BinaryOp::BitXor => left ^ right,
            BinaryOp::Shl | BinaryOp::Sar => {
                let count = usize::try_from(right.unsigned_abs()).unwrap_or(usize::MAX);
                if left.is_zero() || (op == BinaryOp::Sar) == (*right >= IBig::ZERO) {
                    left >> count.min(bits(left))
                } else {
                    Self::check_size(cx, bits(left).saturating_add(count))?;
                    left << count
                }
            }
            BinaryOp::Shr => return Err(cx.type_error("BigInts have no unsigned right shift, use >> instead")),
        };
        Ok(BigInt::new(cx, result))
    }
}

pub(crate) fn parse_trimmed(text: &[u8]) -> Option<IBig> {
    let (radix, digits) = number::split_radix(text).unwrap_or(match text {
        [] => (10, b"0"),
        [b'+' | b'-', digits @ ..] | digits => (10, digits),
    });
    // The library would also take signs and separators.
    if !digits.iter().all(u8::is_ascii_alphanumeric) {
        return None;
    }
    let magnitude = IBig::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?;
    Some(if text.starts_with(b"-") { -magnitude } else { magnitude })
}
