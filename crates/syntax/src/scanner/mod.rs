//! The scanner: finds where tokens start and end. Their values are worked out only on request.
//!
//! It holds the one token that the parser has not consumed yet. Where the grammar decides what a
//! character means (`/`, and `}` in a template), the parser asks for that token to be scanned again.

mod literal;
mod token;

pub(crate) use literal::{bigint_digits, number_value};
pub(crate) use token::{Kind, RELATIONAL, Token};

use crate::wtf8;

const INVALID_TOKEN: &str = "Invalid or unexpected token";

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'$' || byte == b'_';
        byte += 1;
    }
    table
};

fn is_word_start(code: u32) -> bool {
    char::from_u32(code).is_some_and(|c| matches!(c, '$' | '_') || unicode_id_start::is_id_start(c))
}

fn is_word_part(code: u32) -> bool {
    char::from_u32(code)
        .is_some_and(|c| matches!(c, '$' | '\u{200C}' | '\u{200D}') || unicode_id_start::is_id_continue(c))
}

fn is_wide_space(code: u32) -> bool {
    matches!(code, 0xA0 | 0x1680 | 0x2000..=0x200A | 0x202F | 0x205F | 0x3000 | 0xFEFF)
}

/// A token's kind and end.
type Scanned = (Kind, usize);

#[derive(Clone)]
pub(crate) struct Scanner<'s> {
    source: &'s [u8],
    pub token: Token,
    /// Where the last token consumed ends.
    pub previous_end: u32,
    /// Why the token is `Illegal`.
    pub problem: &'static str,
    html_comments: bool,
}

impl<'s> Scanner<'s> {
    /// A scanner with no token until [`Self::seek`] or [`Self::start`].
    pub fn new(source: &'s [u8], html_comments: bool) -> Self {
        let token = Token { kind: Kind::End, after_newline: false, escaped: false, irregular: false, start: 0, end: 0 };
        Self { source, token, previous_end: 0, problem: INVALID_TOKEN, html_comments }
    }

    /// Scans the first token, after any byte order mark and hashbang.
    pub fn start(&mut self) {
        let text = self.source.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(self.source);
        self.seek(if text.starts_with(b"#!") { self.line_end(0) as u32 } else { 0 });
    }

    /// Scans the first token at or after `position`.
    pub fn seek(&mut self, position: u32) {
        self.token.end = position;
        self.advance();
    }

    pub fn peek(&self) -> Token {
        self.ahead().token
    }

    /// A copy that has consumed the current token.
    pub fn ahead(&self) -> Self {
        let mut ahead = self.clone();
        ahead.advance();
        ahead
    }

    #[inline]
    pub fn text(&self) -> &'s [u8] {
        &self.source[self.token.start as usize..self.token.end as usize]
    }

    /// The byte at `at`, or zero past the end.
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    pub fn advance(&mut self) {
        self.previous_end = self.token.end;
        let mut at = self.token.end as usize;
        (self.token.after_newline, self.token.escaped, self.token.irregular) = (false, false, false);
        let (kind, end) = loop {
            at += usize::from(self.byte(at) == b' ');
            let one = |kind| (kind, at + 1);
            break match self.byte(at) {
                b' ' | b'\t' | 0x0B | 0x0C => {
                    at += 1;
                    continue;
                }
                b'\n' | b'\r' => {
                    self.token.after_newline = true;
                    at = self.skip_indentation(at + 1);
                    continue;
                }
                b'a'..=b'z' | b'A'..=b'Z' | b'$' | b'_' => self.word(at),
                b'(' => one(Kind::LeftParen),
                b')' => one(Kind::RightParen),
                b'[' => one(Kind::LeftBracket),
                b']' => one(Kind::RightBracket),
                b'{' => one(Kind::LeftBrace),
                b'}' => one(Kind::RightBrace),
                b',' => one(Kind::Comma),
                b';' => one(Kind::Semicolon),
                b':' => one(Kind::Colon),
                b'~' => one(Kind::BitNot),
                b'.' => match self.byte(at + 1) {
                    b'0'..=b'9' => self.number(at),
                    b'.' if self.byte(at + 2) == b'.' => (Kind::Ellipsis, at + 3),
                    _ => one(Kind::Dot),
                },
                b'=' => match (self.byte(at + 1), self.byte(at + 2)) {
                    (b'=', b'=') => (Kind::StrictEq, at + 3),
                    (b'=', _) => (Kind::Eq, at + 2),
                    (b'>', _) => (Kind::Arrow, at + 2),
                    _ => one(Kind::Assign),
                },
                b'0'..=b'9' => self.number(at),
                quote @ (b'"' | b'\'') => self.string(at + 1, quote),
                b'`' => self.template(at + 1),
                b'/' if self.byte(at + 1) == b'/' => {
                    at = self.line_end(at + 2);
                    continue;
                }
                b'/' if self.byte(at + 1) == b'*' => {
                    let Some(end) = self.block_comment_end(at + 2) else { break self.illegal(INVALID_TOKEN) };
                    at = end;
                    continue;
                }
                b'<' | b'-' if self.is_html_comment(at) => {
                    at = self.line_end(at);
                    continue;
                }
                b'#' => match self.unusual_word(at + 1) {
                    (Kind::Illegal, end) => (Kind::Illegal, end),
                    (_, end) => (Kind::PrivateName, end),
                },
                b'\\' => self.unusual_word(at),
                0x80.. => {
                    let (code, length) = wtf8::decode(&self.source[at..]);
                    let is_newline = matches!(code, 0x2028 | 0x2029);
                    if !is_newline && !is_wide_space(code) {
                        break self.unusual_word(at);
                    }
                    self.token.after_newline |= is_newline;
                    at += length;
                    continue;
                }
                0 if at >= self.source.len() => (Kind::End, at),
                _ => self.operator(at),
            };
        };
        (self.token.kind, self.token.start, self.token.end) = (kind, at as u32, end as u32);
    }

    /// An illegal token takes the rest of the source.
    #[cold]
    fn illegal(&mut self, problem: &'static str) -> Scanned {
        self.problem = problem;
        (Kind::Illegal, self.source.len())
    }

    #[inline]
    fn skip_indentation(&self, mut at: usize) -> usize {
        while let Some(chunk) = self.source[at..].first_chunk() {
            let others = u64::from_le_bytes(*chunk) ^ u64::from_le_bytes([b' '; 8]);
            if others != 0 {
                return at + others.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        at
    }

    fn line_end(&self, at: usize) -> usize {
        wtf8::find_line_terminator(&self.source[at..]).map_or(self.source.len(), |(offset, _)| at + offset)
    }

    fn block_comment_end(&mut self, at: usize) -> Option<usize> {
        let text = &self.source[at..];
        let slash = memchr::memchr_iter(b'/', text).find(|&slash| text[..slash].ends_with(b"*"))?;
        self.token.after_newline = self.token.after_newline || wtf8::find_line_terminator(&text[..slash]).is_some();
        Some(at + slash + 1)
    }

    /// <https://tc39.es/ecma262/#sec-html-like-comments>
    fn is_html_comment(&self, at: usize) -> bool {
        let text = &self.source[at..];
        let starts_line = self.token.after_newline || self.previous_end == 0;
        self.html_comments && (text.starts_with(b"<!--") || starts_line && text.starts_with(b"-->"))
    }

    fn operator(&mut self, at: usize) -> Scanned {
        let or_assign = |length: usize, plain, assign| {
            if self.byte(at + length) == b'=' { (assign, at + length + 1) } else { (plain, at + length) }
        };
        match (self.byte(at), self.byte(at + 1)) {
            (b'!', b'=') => or_assign(2, Kind::NotEq, Kind::StrictNotEq),
            (b'!', _) => (Kind::Not, at + 1),
            (b'+', b'+') => (Kind::Increment, at + 2),
            (b'+', _) => or_assign(1, Kind::Add, Kind::AddAssign),
            (b'-', b'-') => (Kind::Decrement, at + 2),
            (b'-', _) => or_assign(1, Kind::Sub, Kind::SubAssign),
            (b'*', b'*') => or_assign(2, Kind::Exp, Kind::ExpAssign),
            (b'*', _) => or_assign(1, Kind::Mul, Kind::MulAssign),
            (b'/', _) => or_assign(1, Kind::Div, Kind::DivAssign),
            (b'%', _) => or_assign(1, Kind::Rem, Kind::RemAssign),
            (b'^', _) => or_assign(1, Kind::BitXor, Kind::BitXorAssign),
            (b'&', b'&') => or_assign(2, Kind::And, Kind::AndAssign),
            (b'&', _) => or_assign(1, Kind::BitAnd, Kind::BitAndAssign),
            (b'|', b'|') => or_assign(2, Kind::Or, Kind::OrAssign),
            (b'|', _) => or_assign(1, Kind::BitOr, Kind::BitOrAssign),
            (b'<', b'<') => or_assign(2, Kind::Shl, Kind::ShlAssign),
            (b'<', _) => or_assign(1, Kind::Less, Kind::LessEq),
            (b'>', b'>') if self.byte(at + 2) == b'>' => or_assign(3, Kind::UnsignedShr, Kind::UnsignedShrAssign),
            (b'>', b'>') => or_assign(2, Kind::Shr, Kind::ShrAssign),
            (b'>', _) => or_assign(1, Kind::Greater, Kind::GreaterEq),
            (b'?', b'?') => or_assign(2, Kind::Coalesce, Kind::CoalesceAssign),
            (b'?', b'.') if !self.byte(at + 2).is_ascii_digit() => (Kind::QuestionDot, at + 2),
            (b'?', _) => (Kind::Question, at + 1),
            _ => self.illegal(INVALID_TOKEN),
        }
    }

    #[inline]
    fn word(&mut self, start: usize) -> Scanned {
        let rest = &self.source[start..];
        let length = rest.iter().position(|&byte| !IS_WORD_BYTE[usize::from(byte)]).unwrap_or(rest.len());
        if matches!(rest.get(length), Some(b'\\' | 0x80..)) {
            return self.unusual_word(start);
        }
        (Kind::of_word(&rest[..length]), start + length)
    }

    /// A word that may hold escapes or characters beyond ASCII.
    #[inline(never)]
    fn unusual_word(&mut self, start: usize) -> Scanned {
        let mut at = start;
        while at < self.source.len() {
            let fits = if at == start { is_word_start } else { is_word_part };
            let (code, length) = wtf8::decode(&self.source[at..]);
            if code == u32::from(b'\\') {
                self.token.escaped = true;
                match literal::escape(&self.source[at..]) {
                    Ok((Some(code), length)) if self.byte(at + 1) == b'u' && fits(code) => at += length,
                    _ => return self.illegal(literal::INVALID_UNICODE_ESCAPE),
                }
            } else if fits(code) {
                at += length;
            } else {
                break;
            }
        }
        let word = &self.source[start..at];
        if word.is_empty() {
            self.illegal(INVALID_TOKEN)
        } else if self.token.escaped {
            (Kind::of_escaped_word(literal::cook(word, true, &mut Vec::new())), at)
        } else {
            (Kind::of_word(word), at)
        }
    }
}
