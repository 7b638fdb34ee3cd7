//! Long division of magnitudes, as in Knuth's Algorithm D.
//!
//! Both sides are scaled so that the divisor's top bit is set. The running remainder has the divisor's length and takes
//! in one digit of the dividend at a time, so for a short divisor it stays in registers.

use super::digits::{BITS, join};
use smallvec::SmallVec;

/// The part of a division that is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// `out` has one digit more than the difference in length.
    Quotient,
    /// `out` is as long as the divisor.
    Remainder,
}

/// `dividend` is no shorter than `divisor`, which is not zero.
#[inline(always)]
pub fn divide(out: &mut [u64], dividend: &[u64], divisor: &[u64], part: Part) {
    match divisor.len() {
        1 => by_digit(out, dividend, divisor[0], part),
        2 => by_few::<2>(out, dividend, divisor, part),
        3 => by_few::<3>(out, dividend, divisor, part),
        4 => by_few::<4>(out, dividend, divisor, part),
        6 => by_few::<6>(out, dividend, divisor, part),
        _ => by_many(out, dividend, divisor, part),
    }
}

#[inline(always)]
fn by_digit(out: &mut [u64], dividend: &[u64], divisor: u64, part: Part) {
    let mut rest = 0;
    for (at, &digit) in dividend.iter().enumerate().rev() {
        let quotient = divide_pair(rest, digit, divisor);
        rest = digit.wrapping_sub(quotient.wrapping_mul(divisor));
        if part == Part::Quotient {
            out[at] = quotient;
        }
    }
    if part == Part::Remainder {
        out[0] = rest;
    }
}

#[inline(never)]
fn by_few<const LENGTH: usize>(out: &mut [u64], dividend: &[u64], divisor: &[u64], part: Part) {
    long_division(out, dividend, &divisor[..LENGTH], part, [&mut [0; LENGTH], &mut [0; LENGTH]])
}

#[inline(never)]
fn by_many(out: &mut [u64], dividend: &[u64], divisor: &[u64], part: Part) {
    let mut scratch: SmallVec<u64, 32> = std::iter::repeat_n(0, 2 * divisor.len()).collect();
    long_division(out, dividend, divisor, part, scratch.split_at_mut(divisor.len()).into())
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

/// `rest` and `scaled` are scratch space, each as long as the divisor.
#[inline(always)]
fn long_division(out: &mut [u64], dividend: &[u64], divisor: &[u64], part: Part, [rest, scaled]: [&mut [u64]; 2]) {
    let (length, steps) = (divisor.len(), dividend.len() - divisor.len() + 1);
    let shift = divisor[length - 1].leading_zeros() as usize % BITS;
    let digit = |digits: &[u64], at: usize| digits.get(at).copied().unwrap_or(0);
    let scale =
        |digits, at: usize| (join(digit(digits, at), digit(digits, at.wrapping_sub(1))) << shift >> BITS) as u64;
    for at in 0..length {
        (rest[at], scaled[at]) = (scale(dividend, steps + at), scale(divisor, at));
    }
    let is_near_power = scaled[0] != 0 && scaled[1..].iter().all(|&digit| digit == u64::MAX);
    for at in (0..steps).rev() {
        let top = rest.iter_mut().fold(scale(dividend, at), |below, digit| std::mem::replace(digit, below));
        let quotient =
            if is_near_power { fold(top, rest, scaled[0].wrapping_neg()) } else { reduce(top, rest, scaled) };
        if part == Part::Quotient {
            out[at] = quotient;
        }
    }
    if part == Part::Remainder {
        for (at, out) in out[..length].iter_mut().enumerate() {
            *out = (join(digit(rest, at + 1), rest[at]) >> shift) as u64;
        }
    }
}

/// Divides `rest`, with `top` above it, by `divisor`. The quotient is one digit, and the remainder stays in `rest`.
#[inline(always)]
fn reduce(top: u64, rest: &mut [u64], divisor: &[u64]) -> u64 {
    let last = divisor.len() - 1;
    if top == 0 && rest[last] < divisor[last] {
        return 0;
    }
    // The guess is at most two too large, and rarely any once the second digit has had its say.
    let mut guess = if top == divisor[last] { u64::MAX } else { divide_pair(top, rest[last], divisor[last]) };
    let mut excess = join(top, rest[last]) - u128::from(guess) * u128::from(divisor[last]);
    while excess >> BITS == 0 && u128::from(guess) * u128::from(divisor[last - 1]) > join(excess as u64, rest[last - 1])
    {
        (guess, excess) = (guess - 1, excess + u128::from(divisor[last]));
    }
    let mut owed = 0;
    for (digit, &factor) in rest.iter_mut().zip(divisor) {
        let (low, high) = factor.carrying_mul(guess, owed);
        let (difference, borrow) = digit.overflowing_sub(low);
        (*digit, owed) = (difference, high + u64::from(borrow));
    }
    if top >= owed {
        return guess;
    }
    let mut carry = false;
    for (digit, &other) in rest.iter_mut().zip(divisor) {
        (*digit, carry) = digit.carrying_add(other, carry);
    }
    guess - 1
}

/// The same for a divisor that is `gap` short of the unit of `top`, as moduli are chosen to be. Each such unit leaves
/// `gap` over, so nothing has to be guessed.
#[inline(always)]
fn fold(top: u64, rest: &mut [u64], gap: u64) -> u64 {
    #[inline(always)]
    fn overflows_adding(digits: &mut [u64], amount: u128) -> bool {
        let mut carry = false;
        for (at, digit) in digits.iter_mut().enumerate() {
            (*digit, carry) = digit.carrying_add(if at < 2 { (amount >> (at * BITS)) as u64 } else { 0 }, carry);
        }
        carry
    }
    let mut quotient = top;
    if overflows_adding(rest, u128::from(top) * u128::from(gap)) {
        overflows_adding(rest, gap.into());
        quotient += 1;
    }
    if rest[1..].iter().rev().all(|&digit| digit == u64::MAX) && rest[0] >= gap.wrapping_neg() {
        overflows_adding(rest, gap.into());
        quotient += 1;
    }
    quotient
}

#[test]
fn agrees_with_the_library_on_awkward_digits() {
    use dashu_int::UBig;
    let mut state = 1u64;
    let mut digits = |length: usize| -> Vec<u64> {
        let mut next = || {
            state = state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
            [0, 1, u64::MAX, u64::MAX, u64::MAX, u64::MAX - 18, u64::MAX >> 1, 1 << 63, state]
                [(state >> 33) as usize % 9]
        };
        (1..=length).map(|count| next().max((count == length).into())).collect()
    };
    for round in 0..40_000 {
        let (length, extra) = (1 + round % 7, round / 7 % 6);
        let (dividend, divisor) = (digits(length + extra), digits(length));
        let (mut quotient, mut remainder) = (vec![7; extra + 1], vec![7; length]);
        divide(&mut quotient, &dividend, &divisor, Part::Quotient);
        divide(&mut remainder, &dividend, &divisor, Part::Remainder);
        let [dividend, divisor, quotient, remainder] =
            [dividend, divisor, quotient, remainder].map(|words| UBig::from_words(&words));
        assert_eq!((quotient, remainder), (&dividend / &divisor, &dividend % &divisor), "{dividend:x} {divisor:x}");
    }
}
