//! Schoolbook arithmetic on magnitudes: 64-bit digits, the least significant first.
//!
//! An operand has no leading zero. A result fills all of `out`, and may have some.

use std::cmp::Ordering;

pub const BITS: usize = u64::BITS as usize;

#[inline(always)]
pub fn trimmed(digits: &[u64]) -> &[u64] {
    &digits[..digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1)]
}

#[inline(always)]
pub fn compare(left: &[u64], right: &[u64]) -> Ordering {
    if left.len() != right.len() {
        return left.len().cmp(&right.len());
    }
    left.iter().zip(right).rfind(|(left, right)| left != right).map_or(Ordering::Equal, |(left, right)| left.cmp(right))
}

/// Runs `step` over `long` and `short`, padded with zeros, and returns the last carry.
#[inline(always)]
fn ripple(out: &mut [u64], long: &[u64], short: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) -> bool {
    let mut carry = false;
    for (index, (out, &digit)) in out.iter_mut().zip(long).enumerate() {
        (*out, carry) = step(digit, short.get(index).copied().unwrap_or(0), carry);
    }
    carry
}

/// `out` has one digit more than `long`.
#[inline(always)]
pub fn add(out: &mut [u64], long: &[u64], short: &[u64]) {
    out[long.len()] = ripple(out, long, short, u64::carrying_add).into();
}

/// `out` is as long as `large`.
#[inline(always)]
pub fn subtract(out: &mut [u64], large: &[u64], small: &[u64]) {
    ripple(out, large, small, u64::borrowing_sub);
}

/// `out` is as long as both operands together, of which neither is zero.
#[inline(always)]
pub fn multiply(out: &mut [u64], long: &[u64], short: &[u64]) {
    // A copy that knows the lengths has its loops unrolled.
    match (long.len(), short.len()) {
        (1, 1) => multiply_rows(out, &long[..1], &short[..1]),
        (2, 2) => multiply_rows(out, &long[..2], &short[..2]),
        (4, 4) => multiply_rows(out, &long[..4], &short[..4]),
        (6, 6) => multiply_rows(out, &long[..6], &short[..6]),
        (4, _) => multiply_rows(out, &long[..4], short),
        (_, 4) => multiply_rows(out, &short[..4], long),
        _ => multiply_rows(out, long, short),
    }
}

#[inline(always)]
fn multiply_rows(out: &mut [u64], long: &[u64], short: &[u64]) {
    let (out, mut carry) = (&mut out[..long.len() + short.len()], 0);
    for (out, &digit) in out[..long.len()].iter_mut().zip(long) {
        (*out, carry) = digit.carrying_mul(short[0], carry);
    }
    out[long.len()] = carry;
    for (at, &factor) in short.iter().enumerate().skip(1) {
        carry = 0;
        for (out, &digit) in out[at..at + long.len()].iter_mut().zip(long) {
            (*out, carry) = digit.carrying_mul_add(factor, *out, carry);
        }
        out[at + long.len()] = carry;
    }
}

/// `out` has `count / BITS + 1` digits more than `digits`.
#[inline(always)]
pub fn shift_left(out: &mut [u64], digits: &[u64], count: usize) {
    let ((low, high), mut below) = (out.split_at_mut(count / BITS), 0);
    low.iter_mut().for_each(|digit| *digit = 0);
    for (out, &digit) in high.iter_mut().zip(digits) {
        (*out, below) = ((join(digit, below) << (count % BITS) >> BITS) as u64, digit);
    }
    high[digits.len()] = (u128::from(below) << (count % BITS) >> BITS) as u64;
}

#[inline(always)]
pub fn shift_right(out: &mut [u64], digits: &[u64], count: usize) {
    let digit = |index: usize| digits.get(count / BITS + index).copied().unwrap_or(0);
    for (index, out) in out.iter_mut().enumerate() {
        *out = (join(digit(index + 1), digit(index)) >> (count % BITS)) as u64;
    }
}

#[inline(always)]
pub fn join(high: u64, low: u64) -> u128 {
    u128::from(high) << BITS | u128::from(low)
}

/// The digits of a signed value in two's complement, without end. The same turns such digits back into a magnitude.
#[inline(always)]
pub fn complementer(is_negative: bool) -> impl FnMut(u64) -> u64 {
    let (flip, mut carry) = (if is_negative { u64::MAX } else { 0 }, is_negative);
    move |digit| {
        let sum;
        (sum, carry) = (digit ^ flip).overflowing_add(carry.into());
        sum
    }
}
