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
pub fn multiply(out: &mut [u64], long: &[u64], short: &[u64]) {
    unrolled(
        long,
        #[inline(always)]
        |long| multiply_rows(out, long, short),
    )
}

/// Calls a copy of `work` that knows the length of a few digits, so that its loops over them are unrolled.
#[inline(always)]
fn unrolled(digits: &[u64], work: impl FnOnce(&[u64])) {
    match digits.len() {
        2 => work(&digits[..2]),
        3 => work(&digits[..3]),
        4 => work(&digits[..4]),
        _ => work(digits),
    }
}

#[inline(always)]
fn multiply_rows(out: &mut [u64], long: &[u64], short: &[u64]) {
    let mut carry = 0;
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
fn join(high: u64, low: u64) -> u128 {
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

/// The part of a division that is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// `out` has one digit more than the difference in length.
    Quotient,
    /// `out` is as long as the divisor.
    Remainder,
}

/// The quotient of two digits by one, where `high < divisor`.
#[inline(always)]
fn divide_pair(high: u64, low: u64, divisor: u64) -> u64 {
    assert!(high < divisor);
    #[cfg(target_arch = "x86_64")]
    {
        let quotient;
        // SAFETY: the quotient fits a digit, so the instruction does not fault.
        unsafe {
            std::arch::asm!("div {}", in(reg) divisor, inout("rax") low => quotient, inout("rdx") high => _, options(pure, nomem, nostack))
        };
        quotient
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        (join(high, low) / u128::from(divisor)) as u64
    }
}

/// Long division, as in Knuth's Algorithm D. `dividend` is no shorter than `divisor`, which is not zero.
pub fn divide(out: &mut [u64], dividend: &[u64], divisor: &[u64], part: Part) {
    unrolled(
        divisor,
        #[inline(always)]
        |divisor| long_division(out, dividend, divisor, part),
    )
}

#[inline(always)]
fn long_division(out: &mut [u64], dividend: &[u64], divisor: &[u64], part: Part) {
    let mut note = |at: usize, digit: u64| {
        if part == Part::Quotient {
            out[at] = digit;
        }
    };
    if let &[divisor] = divisor {
        let rest = dividend.iter().enumerate().rfold(0, |rest, (at, &digit)| {
            let quotient = divide_pair(rest, digit, divisor);
            note(at, quotient);
            digit.wrapping_sub(quotient.wrapping_mul(divisor))
        });
        return if part == Part::Remainder {
            out[0] = rest
        };
    }
    // With the divisor's top bit set, a guess from the leading digits is at most one too large.
    let (length, shift) = (divisor.len(), divisor[divisor.len() - 1].leading_zeros() as usize);
    let (mut few, mut many, needed) = ([0; 24], Vec::new(), dividend.len() + length + 2);
    let scratch = few.get_mut(..needed).unwrap_or_else(|| {
        many.resize(needed, 0);
        &mut many
    });
    let (rest, scaled) = scratch.split_at_mut(dividend.len() + 1);
    shift_left(rest, dividend, shift);
    shift_left(scaled, divisor, shift);
    let (divisor, top) = (&scaled[..length], scaled[length - 1]);
    for at in (0..=dividend.len() - length).rev() {
        let window = &mut rest[at..][..length + 1];
        let leading = join(window[length], window[length - 1]);
        let mut guess =
            if window[length] == top { u64::MAX } else { divide_pair(window[length], window[length - 1], top) };
        let mut excess = leading - u128::from(guess) * u128::from(top);
        while excess >> BITS == 0
            && u128::from(guess) * u128::from(divisor[length - 2]) > join(excess as u64, window[length - 2])
        {
            (guess, excess) = (guess - 1, excess + u128::from(top));
        }
        let mut owed = 0;
        for (digit, &factor) in window.iter_mut().zip(divisor) {
            let (low, high) = factor.carrying_mul(guess, owed);
            let (difference, borrow) = digit.overflowing_sub(low);
            (*digit, owed) = (difference, high + u64::from(borrow));
        }
        if window[length] < owed {
            guess -= 1;
            let mut carry = false;
            for (digit, &other) in window.iter_mut().zip(divisor) {
                (*digit, carry) = digit.carrying_add(other, carry);
            }
        }
        note(at, guess);
    }
    if part == Part::Remainder {
        shift_right(&mut out[..length], &rest[..length], shift);
    }
}
