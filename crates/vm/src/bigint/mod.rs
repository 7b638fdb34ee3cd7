//! BigInt values and their operators. The digits lie in the cell, and an operator writes its result straight into a new
//! one; `dashu` takes over where its algorithms beat the schoolbook ones, and for text.

mod digits;
mod division;

use crate::gc::{Age, Tag, cell_types};
use crate::shape::BIGINT_SHAPE;
use crate::{Chars, Cx, Gc, JsResult, Kind, MAX_SAFE_INTEGER, Throw, number};
use dashu_int::{IBig, UBig};
use digits::{BITS, complementer};
use division::Part;
use propfan_bytecode::BinaryOp;
use propfan_heap::Header;
use std::cmp::Ordering;

/// In the header. Zero is not negative.
const NEGATIVE: u8 = 2;
/// A product or quotient is worked out by the schoolbook method if one side has no more digits than this.
const MAX_SCHOOLBOOK: usize = 32;

/// The digits of the magnitude follow, of which the last is not zero.
#[repr(C)]
pub struct BigIntCell {
    header: Header,
    length: usize,
}
pub type BigInt = Gc<BigIntCell>;
cell_types! { BigIntCell: Kind::BigInt, }

fn too_big(cx: &mut Cx) -> Throw {
    cx.range_error("Maximum BigInt size exceeded")
}

impl BigInt {
    /// No operation can be interrupted, and at this size the slowest takes about a second.
    pub const MAX_BITS: usize = 1 << 24;

    /// The BigInt whose magnitude `fill` writes, all `capacity` digits of it.
    #[inline(always)]
    fn build(cx: &mut Cx, is_negative: bool, capacity: usize, fill: impl FnOnce(&mut [u64])) -> BigInt {
        let tag = Tag { kind: Kind::BigInt, flags: 0, link: BIGINT_SHAPE };
        let bigint = cx.alloc(Age::Young, tag, capacity, |header| BigIntCell { header, length: 0 });
        let cell = bigint.address() as *mut BigIntCell;
        // SAFETY: the new cell has room for the digits, any bytes are valid digits, and nothing else refers to it.
        unsafe {
            let out = std::slice::from_raw_parts_mut(cell.add(1).cast(), capacity);
            fill(out);
            (*cell).length = digits::trimmed(out).len();
        }
        if is_negative && !bigint.is_zero() {
            bigint.header.add_flags(NEGATIVE);
        }
        bigint
    }

    fn from_digits(cx: &mut Cx, is_negative: bool, digits: &[u64]) -> BigInt {
        Self::build(cx, is_negative, digits.len(), |out| out.copy_from_slice(digits))
    }

    pub fn new(cx: &mut Cx, value: impl Into<IBig>) -> BigInt {
        let value = value.into();
        Self::from_digits(cx, value < IBig::ZERO, value.as_sign_words().1)
    }

    #[inline]
    pub fn from_i64(cx: &mut Cx, value: i64) -> BigInt {
        Self::build(cx, value < 0, 1, |out| out[0] = value.unsigned_abs())
    }

    #[inline]
    pub fn from_u64(cx: &mut Cx, value: u64) -> BigInt {
        Self::build(cx, false, 1, |out| out[0] = value)
    }

    /// The magnitude, least significant digit first. The slice keeps the cell where it is.
    #[inline(always)]
    pub fn digits<'a>(self) -> &'a [u64] {
        // SAFETY: `length` digits follow the fixed part, and never change.
        unsafe { std::slice::from_raw_parts((self.address() as *const BigIntCell).add(1).cast(), self.length) }
    }

    #[inline(always)]
    pub fn is_negative(self) -> bool {
        self.header.has(NEGATIVE)
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.length == 0
    }

    pub fn to_ibig(self) -> IBig {
        let magnitude = IBig::from(UBig::from_words(self.digits()));
        if self.is_negative() { -magnitude } else { magnitude }
    }

    /// The nearest number.
    pub fn to_f64(self) -> f64 {
        match *self.digits() {
            [digit] if self.is_negative() => -(digit as f64),
            [digit] => digit as f64,
            _ => self.to_ibig().to_f64().value(),
        }
    }

    /// The value modulo 2^64.
    #[inline]
    pub fn low_bits(self) -> u64 {
        self.complement()(0)
    }

    /// Gives the digits in two's complement, when it is asked for each in turn.
    #[inline(always)]
    fn complement(self) -> impl FnMut(usize) -> u64 {
        let (digits, mut convert) = (self.digits(), complementer(self.is_negative()));
        move |index| convert(digits.get(index).copied().unwrap_or(0))
    }

    /// Throws unless a result of this many bits may be made.
    #[inline]
    pub fn check_size(cx: &mut Cx, bits: usize) -> JsResult<()> {
        if bits > Self::MAX_BITS { Err(too_big(cx)) } else { cx.ensure_room(bits / 8) }
    }

    /// The bits in the magnitude.
    #[inline]
    pub fn bits(self) -> usize {
        self.digits().last().map_or(0, |last| self.length * BITS - last.leading_zeros() as usize)
    }

    /// <https://tc39.es/ecma262/#sec-stringtobigint>. The result may be past [`BigInt::MAX_BITS`].
    pub fn parse(chars: Chars<'_>) -> Option<IBig> {
        number::with_trimmed(chars, parse_trimmed)
    }

    /// The whole part of a finite number.
    pub fn truncating(number: f64) -> IBig {
        IBig::try_from(number.trunc()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn compare(self, other: BigInt) -> Ordering {
        let (left, right) = if self.is_negative() { (other, self) } else { (self, other) };
        match other.is_negative().cmp(&self.is_negative()) {
            Ordering::Equal => digits::compare(left.digits(), right.digits()),
            by_sign => by_sign,
        }
    }

    pub fn compare_to_number(self, number: f64) -> Option<Ordering> {
        if !number.is_finite() {
            return 0.0.partial_cmp(&number);
        }
        if self.bits() <= f64::MANTISSA_DIGITS as usize {
            return self.to_f64().partial_cmp(&number);
        }
        if number.abs() <= MAX_SAFE_INTEGER as f64 {
            return Some(if self.is_negative() { Ordering::Less } else { Ordering::Greater });
        }
        Some(self.to_ibig().cmp(&BigInt::truncating(number)).then(0.0.partial_cmp(&number.fract())?))
    }

    /// The lowest `bits` in two's complement.
    pub fn wrap(self, cx: &mut Cx, bits: usize, is_signed: bool) -> JsResult<BigInt> {
        if self.bits() < bits && (is_signed || !self.is_negative()) {
            return Ok(self);
        }
        if (1..=BITS).contains(&bits) {
            let (top, spare) = (self.low_bits() << (BITS - bits), BITS - bits);
            return Ok(if is_signed {
                Self::from_i64(cx, top as i64 >> spare)
            } else {
                Self::from_u64(cx, top >> spare)
            });
        }
        Self::check_size(cx, bits)?;
        let (length, spare, mut digit) = (bits.div_ceil(BITS), bits.wrapping_neg() % BITS, self.complement());
        let top = (0..length).fold(0, |_, index| digit(index)) << spare;
        let is_negative = is_signed && (top as i64) < 0;
        let (mut digit, mut convert) = (self.complement(), complementer(is_negative));
        Ok(Self::build(cx, is_negative, length, |out| {
            out.iter_mut().enumerate().for_each(|(index, out)| *out = convert(digit(index)));
            out.last_mut().into_iter().for_each(|top| *top &= u64::MAX >> spare);
        }))
    }

    pub(crate) fn negated(self, cx: &mut Cx) -> BigInt {
        Self::from_digits(cx, !self.is_negative(), self.digits())
    }

    /// The sum with the value that has this sign and these digits.
    #[inline(never)]
    pub(crate) fn plus(self, cx: &mut Cx, is_negative: bool, other: &[u64]) -> BigInt {
        // A copy that knows the lengths has its loops unrolled.
        let own = self.digits();
        match (own.len(), other.len()) {
            (1, 1) => self.sum(cx, &own[..1], is_negative, &other[..1]),
            (4, 4) => self.sum(cx, &own[..4], is_negative, &other[..4]),
            _ => self.sum(cx, own, is_negative, other),
        }
    }

    #[inline(always)]
    fn sum(self, cx: &mut Cx, own: &[u64], is_negative: bool, other: &[u64]) -> BigInt {
        if is_negative == self.is_negative() {
            let (long, short) = if own.len() < other.len() { (other, own) } else { (own, other) };
            return Self::build(cx, is_negative, long.len() + 1, |out| digits::add(out, long, short));
        }
        let (large, small, is_negative) =
            if digits::compare(own, other).is_lt() { (other, own, is_negative) } else { (own, other, !is_negative) };
        Self::build(cx, is_negative, large.len(), |out| digits::subtract(out, large, small))
    }

    #[inline(never)]
    fn times(self, cx: &mut Cx, other: BigInt) -> JsResult<BigInt> {
        let (long, short) = if self.length < other.length { (other, self) } else { (self, other) };
        if short.is_zero() {
            return Ok(short);
        }
        if long.length > MAX_SCHOOLBOOK {
            Self::check_size(cx, self.bits() + other.bits())?;
        }
        if short.length > MAX_SCHOOLBOOK {
            return Ok(BigInt::new(cx, self.to_ibig() * other.to_ibig()));
        }
        let (is_negative, long, short) = (self.is_negative() != other.is_negative(), long.digits(), short.digits());
        Ok(Self::build(cx, is_negative, long.len() + short.len(), |out| digits::multiply(out, long, short)))
    }

    #[inline(never)]
    fn divided(self, cx: &mut Cx, other: BigInt, part: Part) -> JsResult<BigInt> {
        let (dividend, divisor) = (self.digits(), other.digits());
        if other.is_zero() {
            return Err(cx.range_error("Division by zero"));
        }
        if digits::compare(dividend, divisor).is_lt() {
            return Ok(if part == Part::Remainder { self } else { BigInt::from_i64(cx, 0) });
        }
        let quotient_length = dividend.len() - divisor.len() + 1;
        if divisor.len().min(quotient_length) > MAX_SCHOOLBOOK {
            let (left, right) = (self.to_ibig(), other.to_ibig());
            return Ok(BigInt::new(cx, if part == Part::Remainder { left % right } else { left / right }));
        }
        let (is_negative, length) = match part {
            Part::Quotient => (self.is_negative() != other.is_negative(), quotient_length),
            Part::Remainder => (self.is_negative(), divisor.len()),
        };
        Ok(Self::build(cx, is_negative, length, |out| division::divide(out, dividend, divisor, part)))
    }

    /// The magnitude, saturated.
    #[inline(always)]
    fn to_count(self) -> usize {
        if self.length > 1 { usize::MAX } else { self.digits().first().map_or(0, |&digit| digit as usize) }
    }

    #[inline(never)]
    fn power(self, cx: &mut Cx, exponent: BigInt) -> JsResult<BigInt> {
        if exponent.is_negative() {
            return Err(cx.range_error("Exponent must be non-negative"));
        }
        let exponent = match self.bits() {
            0 | 1 if !exponent.is_zero() => 2 - (exponent.low_bits() & 1) as usize,
            _ => exponent.to_count(),
        };
        if let &[digit] = self.digits()
            && let Some(power) =
                u32::try_from(exponent).ok().and_then(|exponent| u128::from(digit).checked_pow(exponent))
        {
            let is_negative = self.is_negative() && exponent % 2 == 1;
            return Ok(Self::from_digits(cx, is_negative, &[power as u64, (power >> BITS) as u64]));
        }
        let logarithm = if self.length > 8 { self.bits() as f64 - 1.0 } else { self.to_f64().abs().log2() };
        Self::check_size(cx, (logarithm * exponent as f64 + 1.0) as usize)?;
        Ok(BigInt::new(cx, self.to_ibig().pow(exponent)))
    }

    #[inline(never)]
    fn shifted(self, cx: &mut Cx, count: usize, is_left: bool) -> JsResult<BigInt> {
        let (own, is_negative) = (self.digits(), self.is_negative());
        if is_left && !self.is_zero() {
            Self::check_size(cx, self.bits().saturating_add(count))?;
            let length = own.len() + count / BITS + 1;
            return Ok(Self::build(cx, is_negative, length, |out| digits::shift_left(out, own, count)));
        }
        let count = count.min(self.bits());
        let truncated =
            Self::build(cx, is_negative, own.len() - count / BITS, |out| digits::shift_right(out, own, count));
        let loses_bits = |lowest: usize| lowest * BITS + (own[lowest].trailing_zeros() as usize) < count;
        // The result is rounded down.
        let is_too_large = is_negative && own.iter().position(|&digit| digit != 0).is_some_and(loses_bits);
        Ok(if is_too_large { truncated.plus(cx, true, &[1]) } else { truncated })
    }

    #[inline(never)]
    fn bitwise(self, cx: &mut Cx, other: BigInt, combine: impl Fn(u64, u64) -> u64) -> BigInt {
        if let (false, [left], [right]) = (self.is_negative() || other.is_negative(), self.digits(), other.digits()) {
            return Self::from_u64(cx, combine(*left, *right));
        }
        let is_negative = combine(self.is_negative().into(), other.is_negative().into()) == 1;
        // Past its last digit, a mask leaves nothing of the other side.
        let reach = |side: BigInt| if combine(0, 1) == 0 && !side.is_negative() { side.length } else { usize::MAX };
        let length = (self.length.max(other.length) + usize::from(is_negative)).min(reach(self)).min(reach(other));
        let (mut left, mut right, mut convert) = (self.complement(), other.complement(), complementer(is_negative));
        Self::build(cx, is_negative, length, |out| {
            out.iter_mut().enumerate().for_each(|(index, out)| *out = convert(combine(left(index), right(index))))
        })
    }

    #[inline]
    pub fn binary(self, cx: &mut Cx, op: BinaryOp, other: BigInt) -> JsResult<BigInt> {
        match op {
            BinaryOp::Add | BinaryOp::Sub => {
                let sum = self.plus(cx, other.is_negative() == (op == BinaryOp::Add), other.digits());
                if sum.length > Self::MAX_BITS / BITS { Err(too_big(cx)) } else { Ok(sum) }
            }
            BinaryOp::Mul => self.times(cx, other),
            BinaryOp::Div => self.divided(cx, other, Part::Quotient),
            BinaryOp::Mod => self.divided(cx, other, Part::Remainder),
            BinaryOp::Pow => self.power(cx, other),
            BinaryOp::BitAnd => Ok(self.bitwise(cx, other, |left, right| left & right)),
            BinaryOp::BitOr => Ok(self.bitwise(cx, other, |left, right| left | right)),
            BinaryOp::BitXor => Ok(self.bitwise(cx, other, |left, right| left ^ right)),
            BinaryOp::Shl | BinaryOp::Sar => {
                self.shifted(cx, other.to_count(), other.is_negative() == (op == BinaryOp::Sar))
            }
            BinaryOp::Shr => Err(cx.type_error("BigInts have no unsigned right shift, use >> instead")),
        }
    }
}

/// Text for a number far past the limit is not worked out: it yields another that compares and rounds the same.
pub(crate) fn parse_trimmed(text: &[u8]) -> Option<IBig> {
    let (radix, digits) = number::split_radix(text).unwrap_or(match text {
        [] => (10, b"0"),
        [b'+' | b'-', digits @ ..] | digits => (10, digits),
    });
    // The library would also take signs and separators.
    if !digits.iter().all(|&digit| char::from(digit).is_digit(radix)) {
        return None;
    }
    let significant = digits.iter().skip_while(|&&digit| digit == b'0').count();
    let magnitude = if significant.saturating_sub(1) * radix.ilog2() as usize > BigInt::MAX_BITS + BITS {
        IBig::ONE << (BigInt::MAX_BITS + BITS)
    } else {
        IBig::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?
    };
    Some(if text.starts_with(b"-") { -magnitude } else { magnitude })
}
