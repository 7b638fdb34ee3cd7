//! Numbers, strings, templates and regular expressions: their extent and their values.

use super::{INVALID_TOKEN, Kind, Scanned, Scanner, is_word_part, is_word_start};
use crate::wtf8;

pub(super) const INVALID_UNICODE_ESCAPE: &str = "Invalid Unicode escape sequence";

impl<'s> Scanner<'s> {
    pub(super) fn number(&mut self, start: usize) -> Scanned {
        match self.number_extent(start) {
            Ok((_, end)) if self.touches_number(end) => self.illegal(INVALID_TOKEN),
            Ok(scanned) => scanned,
            Err(problem) => self.illegal(problem),
        }
    }

    fn touches_number(&self, at: usize) -> bool {
        match self.byte(at) {
            0x80.. => is_word_start(wtf8::decode(&self.source[at..]).0),
            byte => super::IS_WORD_BYTE[usize::from(byte)] || byte == b'\\',
        }
    }

    fn number_extent(&mut self, start: usize) -> Result<Scanned, &'static str> {
        let radix = radix_prefix(&self.source[start..]);
        let mut at = start;
        if let Some(radix) = radix {
            at = self.digits(start + 2, radix)?;
        } else if self.byte(at) == b'0' {
            at += self.source[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            self.token.irregular = at > start + 1;
            if is_legacy_octal(&self.source[start..at]) {
                return Ok((Kind::Number, at));
            }
        } else if self.byte(at) != b'.' {
            at = self.digits(at, 10)?;
        }
        if self.byte(at) == b'n' && !self.token.irregular {
            // At four bits a digit, this is as large as a BigInt may be.
            return if at - start > 1 << 22 { Err("BigInt literal is too large") } else { Ok((Kind::BigInt, at + 1)) };
        }
        if radix.is_none() && self.byte(at) == b'.' {
            at = if self.byte(at + 1).is_ascii_digit() { self.digits(at + 1, 10)? } else { at + 1 };
        }
        if radix.is_none() && matches!(self.byte(at), b'e' | b'E') {
            at = self.digits(at + 1 + usize::from(matches!(self.byte(at + 1), b'+' | b'-')), 10)?;
        }
        Ok((Kind::Number, at))
    }

    /// One or more digits, with single separators between them.
    fn digits(&self, mut at: usize, radix: u8) -> Result<usize, &'static str> {
        let is_digit = |at| char::from(self.byte(at)).is_digit(radix.into());
        if !is_digit(at) {
            return Err(INVALID_TOKEN);
        }
        loop {
            at += 1;
            match self.byte(at) {
                b'_' if is_digit(at + 1) => {}
                b'_' if self.byte(at + 1) == b'_' => return Err("Only one underscore is allowed as numeric separator"),
                b'_' => return Err("Numeric separators are not allowed at the end of numeric literals"),
                _ if is_digit(at) => {}
                _ => return Ok(at),
            }
        }
    }

    pub(super) fn string(&mut self, mut at: usize, quote: u8) -> Scanned {
        loop {
            let is_special = |&byte: &u8| byte == quote || matches!(byte, b'\\' | b'\n' | b'\r');
            at = self.source[at..].iter().position(is_special).map_or(self.source.len(), |offset| at + offset);
            match self.byte(at) {
                b'\\' => match self.skip_escape(at) {
                    Ok(end) => at = end,
                    Err(problem) => return self.illegal(problem),
                },
                byte if byte == quote => return (Kind::String, at + 1),
                _ => return self.illegal(INVALID_TOKEN),
            }
        }
    }

    fn skip_escape(&mut self, at: usize) -> Result<usize, &'static str> {
        self.token.escaped = true;
        self.token.irregular |= matches!(self.source[at + 1..], [b'1'..=b'9', ..] | [b'0', b'0'..=b'9', ..]);
        escape(&self.source[at..]).map(|(_, length)| at + length)
    }

    pub(super) fn template(&mut self, mut at: usize) -> Scanned {
        while let Some(offset) = memchr::memchr3(b'`', b'$', b'\\', &self.source[at..]) {
            at += offset;
            match self.source[at] {
                b'`' => return (Kind::TemplateClose, at + 1),
                b'$' if self.byte(at + 1) == b'{' => return (Kind::TemplateOpen, at + 2),
                b'$' => at += 1,
                _ => {
                    let end = self.skip_escape(at);
                    self.token.irregular |= end.is_err();
                    at = end.unwrap_or(at + 1);
                }
            }
        }
        self.illegal("Unterminated template literal")
    }

    /// Scans the current `}` again, as the start of more template text.
    pub fn continue_template(&mut self) {
        let (kind, end) = self.template(self.token.end as usize);
        (self.token.kind, self.token.end) = (kind, end as u32);
    }

    /// Extends the current `/` or `/=` over a regular expression, and gives its pattern and flags.
    pub fn regexp(&mut self) -> Option<(&'s [u8], &'s [u8])> {
        let start = self.token.start as usize + 1;
        let (mut at, mut in_class, mut escaped) = (start, false, false);
        loop {
            let byte = *self.source.get(at)?;
            match byte {
                _ if wtf8::line_terminator(&self.source[at..]).is_some() => return None,
                _ if escaped => {}
                b'/' if !in_class => break,
                b'[' | b']' => in_class = byte == b'[',
                _ => {}
            }
            escaped = !escaped && byte == b'\\';
            at += 1;
        }
        let mut end = at + 1;
        while end < self.source.len()
            && let (code, length) = wtf8::decode(&self.source[end..])
            && is_word_part(code)
        {
            end += length;
        }
        self.token.end = end as u32;
        Some((&self.source[start..at], &self.source[at + 1..end]))
    }

    /// The text that a word, string or template stands for.
    #[inline]
    pub fn value<'v>(&self, buffer: &'v mut Vec<u8>) -> &'v [u8]
    where
        's: 'v,
    {
        if self.token.kind <= Kind::PrivateName && !self.token.escaped {
            return self.text();
        }
        cook(self.contents(), true, buffer)
    }

    /// A template's text with its escapes left as they are.
    pub fn raw_value<'v>(&self, buffer: &'v mut Vec<u8>) -> &'v [u8]
    where
        's: 'v,
    {
        cook(self.contents(), false, buffer)
    }

    fn contents(&self) -> &'s [u8] {
        let text = self.text();
        match self.token.kind {
            Kind::String | Kind::TemplateClose => &text[1..text.len() - 1],
            Kind::TemplateOpen => &text[1..text.len() - 2],
            _ => text,
        }
    }
}

/// Gives well-formed WTF-8 with line ends as LF, and with escapes replaced if asked.
pub(super) fn cook<'v>(mut text: &'v [u8], escapes: bool, buffer: &'v mut Vec<u8>) -> &'v [u8] {
    let is_special = |byte: &u8| matches!(byte, b'\\' | b'\r' | 0x80..);
    if !text.iter().any(is_special) {
        return text;
    }
    buffer.clear();
    while let Some(offset) = text.iter().position(is_special) {
        buffer.extend_from_slice(&text[..offset]);
        text = &text[offset..];
        let (code, length) = match text[0] {
            b'\\' if escapes => escape(text).unwrap_or((None, 1)),
            b'\r' => (Some(b'\n'.into()), 1 + usize::from(text.starts_with(b"\r\n"))),
            _ => code_point(text),
        };
        if let Some(code) = code {
            wtf8::push(buffer, code);
        }
        text = &text[length..];
    }
    buffer.extend_from_slice(text);
    buffer
}

fn code_point(text: &[u8]) -> (Option<u32>, usize) {
    let (code, length) = wtf8::decode(text);
    (Some(code), length)
}

/// The code point and length of the escape that `text` starts with. A line continuation has no code point.
pub(super) fn escape(text: &[u8]) -> Result<(Option<u32>, usize), &'static str> {
    let rest = &text[1..];
    let (code, length) = match *rest.first().ok_or(INVALID_TOKEN)? {
        b'b' => (8, 1),
        b't' => (9, 1),
        b'n' => (10, 1),
        b'v' => (11, 1),
        b'f' => (12, 1),
        b'r' => (13, 1),
        b'x' => (rest.get(1..3).and_then(hex).ok_or("Invalid hexadecimal escape sequence")?, 3),
        b'u' if rest.get(1) == Some(&b'{') => {
            let end = 2 + rest[2..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
            match hex(&rest[2..end]) {
                Some(0x11_0000..) => return Err("Undefined Unicode code-point"),
                Some(code) if end > 2 && rest.get(end) == Some(&b'}') => (code, end + 1),
                _ => return Err(INVALID_UNICODE_ESCAPE),
            }
        }
        b'u' => (rest.get(1..5).and_then(hex).ok_or(INVALID_UNICODE_ESCAPE)?, 5),
        first @ b'0'..=b'7' => {
            let digits =
                rest.iter().take(if first < b'4' { 3 } else { 2 }).take_while(|byte| matches!(byte, b'0'..=b'7'));
            digits.fold((0, 0), |(code, length), digit| (code * 8 + u32::from(digit - b'0'), length + 1))
        }
        _ => match wtf8::line_terminator(rest) {
            Some(length) => return Ok((None, length + 1)),
            None => wtf8::decode(rest),
        },
    };
    Ok((Some(code), length + 1))
}

fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0u32, |code, &digit| Some(code.saturating_mul(16) | char::from(digit).to_digit(16)?))
}

fn radix_prefix(text: &[u8]) -> Option<u8> {
    match text {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    }
}

fn is_legacy_octal(text: &[u8]) -> bool {
    matches!(text, [b'0', _, ..]) && text.iter().all(|byte| matches!(byte, b'0'..=b'7'))
}

/// The value of a `Number` token.
pub(crate) fn number_value(text: &[u8]) -> f64 {
    if let Some(radix) = radix_prefix(text) {
        return power_of_two_value(&text[2..], radix);
    }
    if is_legacy_octal(text) {
        return power_of_two_value(text, 8);
    }
    if text.len() <= 15 && text.iter().all(u8::is_ascii_digit) {
        return text.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0')) as f64;
    }
    let digits: String = text.iter().filter(|&&byte| byte != b'_').map(|&byte| char::from(byte)).collect();
    digits.parse().expect("the scanner accepts only decimal literals")
}

/// Rounds once: digits that do not fit only set the lowest bit, which is enough to break a tie.
fn power_of_two_value(text: &[u8], radix: u8) -> f64 {
    let (mut significand, mut scale) = (0u64, 1.0);
    for digit in text.iter().filter_map(|&byte| char::from(byte).to_digit(radix.into())) {
        if significand >> 60 == 0 {
            significand = significand * u64::from(radix) + u64::from(digit);
        } else {
            significand |= u64::from(digit != 0);
            scale *= f64::from(radix);
        }
    }
    significand as f64 * scale
}

/// The bare digits and the radix of a `BigInt` token.
pub(crate) fn bigint_digits(text: &[u8]) -> (Vec<u8>, u8) {
    let (digits, radix) = radix_prefix(text).map_or((text, 10), |radix| (&text[2..], radix));
    (digits.iter().copied().filter(u8::is_ascii_hexdigit).collect(), radix)
}
