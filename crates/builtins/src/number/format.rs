//! Numbers as text, with a given number of digits or in another radix.

use propfan_vm::{BigInt, MAX_SAFE_INTEGER};
use smallvec::SmallVec;

/// No double has more significant decimal digits.
const EXACT_DIGITS: usize = 767;

/// A magnitude as `d.ddd` times ten to the `exponent`.
struct Decimal {
    digits: String,
    exponent: i32,
}

impl Decimal {
    /// The digits and the exponent as they are written, which is right if one digit precedes the point.
    fn read(text: &str) -> Decimal {
        let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        Decimal { digits: [whole, fraction].concat(), exponent: exponent.parse().unwrap_or_default() }
    }

    fn shortest(x: f64) -> Decimal {
        let mut buffer = ryu_js::Buffer::new();
        let text = buffer.format(x.abs());
        let Decimal { mut digits, exponent } = Decimal::read(text);
        let whole = text.find(['.', 'e']).unwrap_or(text.len());
        let Some(zeros) = digits.find(|digit| digit != '0') else { return Decimal { digits, exponent } };
        digits.truncate(digits.trim_end_matches('0').len());
        digits.drain(..zeros);
        Decimal { digits, exponent: exponent + whole as i32 - zeros as i32 - 1 }
    }

    /// Rust rounds a tie to even, and the language rounds it up; only a next digit of 5 can hide which it is.
    fn rounded(x: f64, count: usize) -> Decimal {
        // No halfway point lies between a number and its shortest digits, unless they are that point.
        let shortest = Decimal::shortest(x);
        if shortest.digits.len() > count && &shortest.digits[count..] != "5" {
            return shortest.cut(count);
        }
        let with_fraction = |length: usize| Decimal::read(&format!("{:.length$e}", x.abs()));
        let longer = with_fraction(count);
        if longer.digits.ends_with('5') { with_fraction(EXACT_DIGITS) } else { longer }.cut(count)
    }

    /// Keeps `count` digits, rounding halves up.
    fn cut(mut self, count: usize) -> Decimal {
        let rounds_up = self.digits.as_bytes().get(count) >= Some(&b'5');
        self.digits.truncate(count);
        if rounds_up {
            self.digits.truncate(self.digits.trim_end_matches('9').len());
            let last = self.digits.pop();
            self.exponent += i32::from(last.is_none());
            self.digits.push(last.map_or('1', |digit| (digit as u8 + 1).into()));
        }
        self.digits.extend(std::iter::repeat_n('0', count.saturating_sub(self.digits.len())));
        self
    }

    fn scientific(&self) -> String {
        let (first, rest) = self.digits.split_at(1);
        let (point, mark) = (if rest.is_empty() { "" } else { "." }, if self.exponent < 0 { "e" } else { "e+" });
        [first, point, rest, mark, &self.exponent.to_string()].concat()
    }

    fn positional(&self) -> String {
        match usize::try_from(self.exponent).map(|exponent| exponent + 1) {
            Ok(whole) if whole >= self.digits.len() => self.digits.clone() + &"0".repeat(whole - self.digits.len()),
            Ok(whole) => [&self.digits[..whole], ".", &self.digits[whole..]].concat(),
            Err(_) => format!("0.{}{}", "0".repeat(!self.exponent as usize), self.digits),
        }
    }
}

fn signed(is_negative: bool, magnitude: String) -> String {
    if is_negative { format!("-{magnitude}") } else { magnitude }
}

/// With `count` significant digits, or as many as it takes.
pub(super) fn exponential(x: f64, count: Option<usize>) -> String {
    signed(x < 0.0, count.map_or_else(|| Decimal::shortest(x), |count| Decimal::rounded(x, count)).scientific())
}

pub(super) fn precision(x: f64, count: usize) -> String {
    let decimal = Decimal::rounded(x, count);
    signed(
        x < 0.0,
        if (-6..count as i32).contains(&decimal.exponent) { decimal.positional() } else { decimal.scientific() },
    )
}

/// As in American English: grouped, with at most three decimals.
pub(super) fn for_people(x: f64) -> String {
    if x.is_nan() {
        return "NaN".into();
    }
    let decimal = Decimal::shortest(if x.is_finite() { x } else { 0.0 });
    let magnitude = match usize::try_from(decimal.exponent + 4) {
        _ if x.is_infinite() => "∞".into(),
        Ok(count) if x.abs() >= 0.0005 => {
            let text = decimal.cut(count).positional();
            let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
            format!("{}.{}", grouped(whole), fraction.trim_end_matches('0')).trim_end_matches('.').into()
        }
        _ => "0".into(),
    };
    signed(x.is_sign_negative(), magnitude)
}

/// An integer with commas between its thousands.
pub(crate) fn grouped(integer: &str) -> String {
    let digits = integer.trim_start_matches('-');
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    signed(digits.len() < integer.len(), groups.join(","))
}

/// The digits of a finite number, until they tell it from its neighbours.
pub(super) fn in_radix(x: f64, radix: u32) -> SmallVec<u8, 32> {
    let symbol = |digit: u32| b"0123456789abcdefghijklmnopqrstuvwxyz"[digit as usize];
    let (magnitude, mut text) = (x.abs(), SmallVec::new());
    if x < 0.0 {
        text.push(b'-');
    }
    if magnitude > MAX_SAFE_INTEGER as f64 {
        text.extend(BigInt::truncating(magnitude).in_radix(radix as _).to_string().bytes());
        return text;
    }
    let (mut whole, mut fraction) = (magnitude as u64, SmallVec::<u32, 16>::new());
    let mut rest = magnitude - whole as f64;
    let mut tolerance = ((magnitude.next_up() - magnitude) / 2.0).max(f64::from_bits(1));
    while rest >= tolerance {
        (rest, tolerance) = (rest * f64::from(radix), tolerance * f64::from(radix));
        let digit = rest as u32;
        rest -= f64::from(digit);
        fraction.push(digit);
        if (rest > 0.5 || (rest == 0.5 && digit % 2 == 1)) && rest + tolerance > 1.0 {
            fraction.truncate(fraction.iter().rposition(|digit| digit + 1 < radix).map_or(0, |last| last + 1));
            match fraction.last_mut() {
                Some(digit) => *digit += 1,
                None => whole += 1,
            }
            break;
        }
    }
    let (mut digits, mut start, base) = ([0; u64::BITS as usize], u64::BITS as usize, u64::from(radix));
    while whole > 0 || start == digits.len() {
        let rest = if radix.is_power_of_two() { whole >> radix.trailing_zeros() } else { whole / base };
        start -= 1;
        (digits[start], whole) = (symbol((whole - rest * base) as u32), rest);
    }
    text.extend(&digits[start..]);
    if !fraction.is_empty() {
        text.push(b'.');
        text.extend(fraction.into_iter().map(symbol));
    }
    text
}
