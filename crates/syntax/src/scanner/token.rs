//! Tokens, and the table that tells keywords from identifiers.

use crate::ast::{AssignOp, BinaryOp, LogicalOp};

/// The words come first, from the least reserved to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Identifier,
    Async,
    Using,
    Await,
    Yield,
    Let,
    Static,
    StrictReserved,
    Break,
    Case,
    Catch,
    Class,
    Const,
    Continue,
    Debugger,
    Default,
    Delete,
    Do,
    Else,
    Enum,
    Export,
    Extends,
    False,
    Finally,
    For,
    Function,
    If,
    Import,
    In,
    InstanceOf,
    New,
    Null,
    Return,
    Super,
    Switch,
    This,
    Throw,
    True,
    Try,
    TypeOf,
    Var,
    Void,
    While,
    With,
    EscapedKeyword,

    PrivateName,
    String,
    Number,
    BigInt,
    /// Template text up to a `${`.
    TemplateOpen,
    /// Template text up to the closing backquote.
    TemplateClose,

    LeftParen,
    RightParen,
    LeftBracket,
    RightBracket,
    LeftBrace,
    RightBrace,
    Dot,
    Ellipsis,
    QuestionDot,
    Comma,
    Semicolon,
    Colon,
    Arrow,
    Not,
    BitNot,
    Increment,
    Decrement,

    Question,
    And,
    Or,
    Coalesce,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Exp,
    Shl,
    Shr,
    UnsignedShr,
    BitAnd,
    BitOr,
    BitXor,
    Eq,
    NotEq,
    StrictEq,
    StrictNotEq,
    Less,
    LessEq,
    Greater,
    GreaterEq,
    Assign,
    AddAssign,
    SubAssign,
    MulAssign,
    DivAssign,
    RemAssign,
    ExpAssign,
    ShlAssign,
    ShrAssign,
    UnsignedShrAssign,
    BitAndAssign,
    BitOrAssign,
    BitXorAssign,
    AndAssign,
    OrAssign,
    CoalesceAssign,

    End,
    /// Text that is no token; the scanner says why.
    Illegal,
}

/// The precedence of `<` and `in`.
pub(crate) const RELATIONAL: u8 = 5;

impl Kind {
    /// Whether some code may use the word as a variable.
    pub fn is_identifier(self) -> bool {
        self <= Self::StrictReserved
    }

    pub fn is_strict_reserved(self) -> bool {
        (Self::Yield..=Self::StrictReserved).contains(&self)
    }

    /// <https://tc39.es/ecma262/#prod-IdentifierName>
    pub fn is_word(self) -> bool {
        self <= Self::EscapedKeyword
    }

    pub fn starts_property_key(self) -> bool {
        self <= Self::BigInt || self == Self::LeftBracket
    }

    pub fn is_template(self) -> bool {
        matches!(self, Self::TemplateOpen | Self::TemplateClose)
    }

    /// Whether the token can follow an operand as a binary, logical, conditional or assignment operator.
    pub fn is_infix(self) -> bool {
        (Self::Question..=Self::CoalesceAssign).contains(&self) || matches!(self, Self::In | Self::InstanceOf)
    }

    /// The operator and its precedence, which is at least 1.
    pub fn binary_op(self) -> Option<(BinaryOp, u8)> {
        Some(match self {
            Self::BitOr => (BinaryOp::BitOr, 1),
            Self::BitXor => (BinaryOp::BitXor, 2),
            Self::BitAnd => (BinaryOp::BitAnd, 3),
            Self::Eq => (BinaryOp::Eq, 4),
            Self::NotEq => (BinaryOp::NotEq, 4),
            Self::StrictEq => (BinaryOp::StrictEq, 4),
            Self::StrictNotEq => (BinaryOp::StrictNotEq, 4),
            Self::Less => (BinaryOp::Less, RELATIONAL),
            Self::LessEq => (BinaryOp::LessEq, RELATIONAL),
            Self::Greater => (BinaryOp::Greater, RELATIONAL),
            Self::GreaterEq => (BinaryOp::GreaterEq, RELATIONAL),
            Self::In => (BinaryOp::In, RELATIONAL),
            Self::InstanceOf => (BinaryOp::InstanceOf, RELATIONAL),
            Self::Shl => (BinaryOp::Shl, 6),
            Self::Shr => (BinaryOp::Shr, 6),
            Self::UnsignedShr => (BinaryOp::UnsignedShr, 6),
            Self::Add => (BinaryOp::Add, 7),
            Self::Sub => (BinaryOp::Sub, 7),
            Self::Mul => (BinaryOp::Mul, 8),
            Self::Div => (BinaryOp::Div, 8),
            Self::Rem => (BinaryOp::Rem, 8),
            Self::Exp => (BinaryOp::Exp, 9),
            _ => return None,
        })
    }

    pub fn assign_op(self) -> Option<AssignOp> {
        Some(match self {
            Self::Assign => AssignOp::Assign,
            Self::AddAssign => AssignOp::Binary(BinaryOp::Add),
            Self::SubAssign => AssignOp::Binary(BinaryOp::Sub),
            Self::MulAssign => AssignOp::Binary(BinaryOp::Mul),
            Self::DivAssign => AssignOp::Binary(BinaryOp::Div),
            Self::RemAssign => AssignOp::Binary(BinaryOp::Rem),
            Self::ExpAssign => AssignOp::Binary(BinaryOp::Exp),
            Self::ShlAssign => AssignOp::Binary(BinaryOp::Shl),
            Self::ShrAssign => AssignOp::Binary(BinaryOp::Shr),
            Self::UnsignedShrAssign => AssignOp::Binary(BinaryOp::UnsignedShr),
            Self::BitAndAssign => AssignOp::Binary(BinaryOp::BitAnd),
            Self::BitOrAssign => AssignOp::Binary(BinaryOp::BitOr),
            Self::BitXorAssign => AssignOp::Binary(BinaryOp::BitXor),
            Self::AndAssign => AssignOp::Logical(LogicalOp::And),
            Self::OrAssign => AssignOp::Logical(LogicalOp::Or),
            Self::CoalesceAssign => AssignOp::Logical(LogicalOp::Coalesce),
            _ => return None,
        })
    }

    /// The kind of a word written without escapes.
    #[inline]
    pub fn of_word(word: &[u8]) -> Self {
        let [first, second, .., last] = *word else { return Self::of_short_word(word) };
        let (text, kind) = KEYWORD_TABLE[keyword_hash(first, second, last, word.len(), KEYWORD_MULTIPLIER)];
        if text.len() == word.len() && text.iter().zip(word).all(|(a, b)| a == b) { kind } else { Self::Identifier }
    }

    fn of_short_word(word: &[u8]) -> Self {
        match word {
            b"do" => Self::Do,
            b"if" => Self::If,
            b"in" => Self::In,
            _ => Self::Identifier,
        }
    }

    /// The kind of a word written with escapes: it keeps its restrictions, but cannot act as a keyword.
    pub fn of_escaped_word(word: &[u8]) -> Self {
        match Self::of_word(word) {
            Self::Identifier | Self::Async | Self::Using => Self::Identifier,
            kind @ (Self::Await | Self::Yield) => kind,
            Self::Let | Self::Static | Self::StrictReserved => Self::StrictReserved,
            _ => Self::EscapedKeyword,
        }
    }
}

#[rustfmt::skip]
const KEYWORDS: &[(&str, Kind)] = &[
    ("async", Kind::Async), ("await", Kind::Await), ("break", Kind::Break), ("case", Kind::Case),
    ("catch", Kind::Catch), ("class", Kind::Class), ("const", Kind::Const), ("continue", Kind::Continue),
    ("debugger", Kind::Debugger), ("default", Kind::Default), ("delete", Kind::Delete), ("else", Kind::Else),
    ("enum", Kind::Enum), ("export", Kind::Export), ("extends", Kind::Extends), ("false", Kind::False),
    ("finally", Kind::Finally), ("for", Kind::For), ("function", Kind::Function), ("import", Kind::Import),
    ("instanceof", Kind::InstanceOf), ("let", Kind::Let), ("new", Kind::New), ("null", Kind::Null),
    ("return", Kind::Return), ("static", Kind::Static), ("super", Kind::Super), ("switch", Kind::Switch),
    ("this", Kind::This), ("throw", Kind::Throw), ("true", Kind::True), ("try", Kind::Try),
    ("typeof", Kind::TypeOf), ("using", Kind::Using), ("var", Kind::Var), ("void", Kind::Void),
    ("while", Kind::While), ("with", Kind::With), ("yield", Kind::Yield),
    ("implements", Kind::StrictReserved), ("interface", Kind::StrictReserved), ("package", Kind::StrictReserved),
    ("private", Kind::StrictReserved), ("protected", Kind::StrictReserved), ("public", Kind::StrictReserved),
];

type KeywordTable = [(&'static [u8], Kind); 256];

const fn keyword_hash(first: u8, second: u8, last: u8, length: usize, multiplier: u32) -> usize {
    (u32::from_le_bytes([first, second, last, length as u8]).wrapping_mul(multiplier) >> 24) as usize
}

/// The table for a multiplier, if it gives each keyword a place of its own.
const fn keyword_table(multiplier: u32) -> Option<KeywordTable> {
    let mut table: KeywordTable = [(&[], Kind::Identifier); 256];
    let mut index = 0;
    while index < KEYWORDS.len() {
        let word = KEYWORDS[index].0.as_bytes();
        let place = keyword_hash(word[0], word[1], word[word.len() - 1], word.len(), multiplier);
        if !table[place].0.is_empty() {
            return None;
        }
        table[place] = (word, KEYWORDS[index].1);
        index += 1;
    }
    Some(table)
}

const KEYWORD_MULTIPLIER: u32 = {
    let mut multiplier: u32 = 1;
    while keyword_table(multiplier).is_none() {
        multiplier = multiplier.wrapping_add(0x9E37_79BA);
    }
    multiplier
};

static KEYWORD_TABLE: KeywordTable = keyword_table(KEYWORD_MULTIPLIER).unwrap();

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub after_newline: bool,
    /// A word, string or template has a backslash in it.
    pub escaped: bool,
    /// Strict code refuses this number or string; or only a tag can take this template.
    pub irregular: bool,
    pub start: u32,
    pub end: u32,
}
