//! Pattern text to a tree, with every early error: <https://tc39.es/ecma262/#sec-patterns> and Annex B.
//!
//! This file has the structure of a pattern: alternatives, groups and quantifiers.

mod class;
mod escape;

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ast::{NamedGroup, Node, Pattern, Quantifier, UNBOUNDED};
use crate::{error::Error, flags::Flags, text};

/// How deeply groups and classes may nest. It bounds the recursion of every pass over the tree.
pub const MAX_NESTING: u32 = 256;

/// Passes over a tree this deep fit what is left of any caller's stack.
const SHALLOW_NESTING: u32 = 12;
const DEEP_STACK_BYTES: usize = 4 << 20;

const MAX_CAPTURES: u32 = 1 << 15;

type Result<T> = std::result::Result<T, Error>;

/// Gives the tree to `work`. The rare deep one is parsed and worked on by a thread with a stack of its own.
pub(crate) fn with_tree<T: Send>(source: &[u16], flags: Flags, work: impl FnOnce(Pattern) -> T + Send) -> Result<T> {
    match parse(source, flags, SHALLOW_NESTING) {
        Err(Error::TooDeep) => std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES);
            let running = thread.spawn_scoped(scope, || parse(source, flags, MAX_NESTING).map(work));
            running.map_err(|_| Error::TooDeep)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }),
        parsed => parsed.map(work),
    }
}

pub(crate) fn parse(source: &[u16], flags: Flags, max_nesting: u32) -> Result<Pattern> {
    let mut parser = Parser {
        source,
        at: 0,
        unicode: flags.is_unicode(),
        unicode_sets: flags.contains(Flags::UNICODE_SETS),
        levels_left: max_nesting,
        capture_count: 1,
        census: None,
        names: Vec::new(),
        name_positions: FxHashMap::default(),
        referenced_names: Vec::new(),
        excluded_captures: Vec::new(),
        has_backreferences: false,
    };
    let root = parser.disjunction()?;
    if parser.at < source.len() {
        return Err(Error::UnmatchedParenthesis);
    }
    if !parser.referenced_names.iter().all(|name| parser.name_positions.contains_key(name)) {
        return Err(Error::UnknownGroupName);
    }
    let Parser { capture_count, names, has_backreferences, .. } = parser;
    Ok(Pattern { root, capture_count, names, has_backreferences })
}

/// What the whole pattern holds, which decides the meaning of `\1` and `\k` wherever they are.
#[derive(Clone, Copy, Default)]
struct Census {
    groups: u32,
    has_names: bool,
}

struct Parser<'a> {
    source: &'a [u16],
    at: usize,
    unicode: bool,
    unicode_sets: bool,
    levels_left: u32,
    capture_count: u32,
    census: Option<Census>,
    names: Vec<NamedGroup>,
    name_positions: FxHashMap<String, usize>,
    referenced_names: Vec<String>,
    /// For each open disjunction, the captures of its earlier alternatives. Their names may be used again.
    excluded_captures: Vec<Range<u32>>,
    has_backreferences: bool,
}

/// What a group's opening says that it is.
enum GroupKind {
    Capture(u32),
    Plain,
    Modified { add: Flags, remove: Flags },
    Look { behind: bool, negated: bool },
}

impl Parser<'_> {
    /// The unit `offset` ahead. Syntax is ASCII, so a surrogate may stand as U+FFFD here.
    fn peek_at(&self, offset: usize) -> Option<char> {
        let unit = text::unit_at(self.source, self.at + offset)?;
        Some(char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn peek(&self) -> Option<char> {
        self.peek_at(0)
    }

    fn sees(&self, expected: &str) -> bool {
        expected.bytes().enumerate().all(|(offset, byte)| self.source.get(self.at + offset) == Some(&byte.into()))
    }

    fn eat(&mut self, expected: &str) -> bool {
        let seen = self.sees(expected);
        if seen {
            self.at += expected.len();
        }
        seen
    }

    fn next_character(&mut self, join_pairs: bool) -> Option<u32> {
        let (character, at) = text::step(self.source, self.at, false, join_pairs)?;
        self.at = at;
        Some(character)
    }

    /// Runs `parse`, and gives back what it consumed if it finds nothing.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let result = parse(self);
        if result.is_none() {
            self.at = start;
        }
        result
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.levels_left = self.levels_left.checked_sub(1).ok_or(Error::TooDeep)?;
        let result = parse(self);
        self.levels_left += 1;
        result
    }

    /// Reads one digit or more, up to `most`. The value saturates.
    fn number(&mut self, radix: u32, most: usize) -> Option<u32> {
        let (start, mut value) = (self.at, 0u32);
        while let Some(digit) = self.peek().and_then(|next| next.to_digit(radix)).filter(|_| self.at - start < most) {
            value = value.saturating_mul(radix).saturating_add(digit);
            self.at += 1;
        }
        (self.at > start).then_some(value)
    }

    fn census(&mut self) -> Census {
        if let Some(census) = self.census {
            return census;
        }
        let (resume, mut census, mut class_depth) = (self.at, Census::default(), 0);
        self.at = 0;
        while let Some(next) = self.peek() {
            self.at += 1;
            match next {
                '\\' => self.at += 1,
                '[' if class_depth == 0 || self.unicode_sets => class_depth += 1,
                ']' if class_depth > 0 => class_depth -= 1,
                '(' if class_depth == 0 => {
                    let named = self.sees("?<") && !matches!(self.peek_at(2), Some('=' | '!'));
                    census.has_names |= named;
                    census.groups += u32::from(named || !self.sees("?"));
                }
                _ => {}
            }
        }
        self.at = resume;
        *self.census.insert(census)
    }

    fn disjunction(&mut self) -> Result<Node> {
        let first_capture = self.capture_count;
        let first = self.alternative()?;
        if !self.sees("|") {
            return Ok(first);
        }
        let mut alternatives = vec![first];
        while self.eat("|") {
            self.excluded_captures.push(first_capture..self.capture_count);
            alternatives.push(self.alternative()?);
            self.excluded_captures.pop();
        }
        Ok(Node::Alternatives(alternatives))
    }

    fn alternative(&mut self) -> Result<Node> {
        let mut terms = Vec::new();
        while !matches!(self.peek(), None | Some('|' | ')')) {
            let first_capture = self.capture_count;
            let is_group = self.sees("(");
            let is_lookbehind = is_group && (self.sees("(?<=") || self.sees("(?<!"));
            let is_lookahead = is_group && (self.sees("(?=") || self.sees("(?!"));
            let atom = if is_group { self.group()? } else { self.atom()? };
            let is_assertion = !is_group && matches!(atom, Node::Start | Node::End | Node::WordBoundary { .. });
            terms.push(match self.quantifier()? {
                None => atom,
                Some(_) if is_assertion => return Err(Error::NothingToRepeat),
                Some(_) if is_lookbehind || is_lookahead && self.unicode => return Err(Error::InvalidQuantifier),
                Some(quantifier) => {
                    Node::Repeat { quantifier, captures: first_capture..self.capture_count, body: Box::new(atom) }
                }
            });
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { Node::Sequence(terms) })
    }

    /// Any term but a group. It is not inlined, to keep the frames of the recursion small.
    #[inline(never)]
    fn atom(&mut self) -> Result<Node> {
        if self.sees("{") && self.braced_bounds().is_some() {
            return Err(Error::NothingToRepeat);
        }
        let character = self.next_character(self.unicode).expect("the caller saw a character");
        Ok(match char::from_u32(character) {
            Some('^') => Node::Start,
            Some('$') => Node::End,
            Some('.') => Node::Dot,
            Some('[') => Node::Class(self.class()?),
            Some('\\') => self.atom_escape()?,
            Some('*' | '+' | '?') => return Err(Error::NothingToRepeat),
            Some('{') if self.unicode => return Err(Error::NothingToRepeat),
            Some('}' | ']') if self.unicode => return Err(Error::LoneQuantifierBrackets),
            _ => Node::Char(character),
        })
    }

    fn quantifier(&mut self) -> Result<Option<Quantifier>> {
        let (min, max) = match self.peek() {
            Some('{') => match self.braced_bounds() {
                Some((min, max)) if min > max => return Err(Error::QuantifierOutOfOrder),
                Some(bounds) => bounds,
                None if self.unicode => return Err(Error::IncompleteQuantifier),
                None => return Ok(None),
            },
            Some(symbol @ ('*' | '+' | '?')) => {
                self.at += 1;
                (u32::from(symbol == '+'), if symbol == '?' { 1 } else { UNBOUNDED })
            }
            _ => return Ok(None),
        };
        Ok(Some(Quantifier { min, max, greedy: !self.eat("?") }))
    }

    fn braced_bounds(&mut self) -> Option<(u32, u32)> {
        self.attempt(|parser| {
            parser.at += 1;
            let min = parser.number(10, usize::MAX)?;
            let max = if parser.eat(",") { parser.number(10, usize::MAX).unwrap_or(UNBOUNDED) } else { min };
            parser.eat("}").then_some((min, max))
        })
    }

    fn group(&mut self) -> Result<Node> {
        let first_capture = self.capture_count;
        let kind = self.group_opening()?;
        let body = self.nested(Self::disjunction)?;
        if !self.eat(")") {
            return Err(Error::UnterminatedGroup);
        }
        Ok(match kind {
            GroupKind::Plain => body,
            GroupKind::Capture(index) => Node::Capture { index, body: Box::new(body) },
            GroupKind::Modified { add, remove } => Node::Modified { add, remove, body: Box::new(body) },
            GroupKind::Look { behind, negated } => {
                Node::Look { behind, negated, captures: first_capture..self.capture_count, body: Box::new(body) }
            }
        })
    }

    #[inline(never)]
    fn group_opening(&mut self) -> Result<GroupKind> {
        self.at += 1;
        if !self.eat("?") {
            return self.new_capture().map(GroupKind::Capture);
        }
        if self.eat(":") {
            return Ok(GroupKind::Plain);
        }
        let behind = self.eat("<");
        let negated = self.eat("!");
        if negated || self.eat("=") {
            Ok(GroupKind::Look { behind, negated })
        } else if behind {
            self.named_capture().map(GroupKind::Capture)
        } else {
            self.modifiers()
        }
    }

    fn new_capture(&mut self) -> Result<u32> {
        if self.capture_count == MAX_CAPTURES {
            return Err(Error::TooManyCaptures);
        }
        self.capture_count += 1;
        Ok(self.capture_count - 1)
    }

    fn named_capture(&mut self) -> Result<u32> {
        let name = self.group_name()?;
        let index = self.new_capture()?;
        if let Some(&position) = self.name_positions.get(&name) {
            // What excludes the last group of this name excludes the earlier ones, as the last one does.
            let indices = &mut self.names[position].indices;
            if !self.excluded_captures.iter().any(|excluded| excluded.contains(&indices[indices.len() - 1])) {
                return Err(Error::DuplicateGroupName);
            }
            indices.push(index);
        } else {
            self.name_positions.insert(name.clone(), self.names.len());
            self.names.push(NamedGroup { name, indices: vec![index] });
        }
        Ok(index)
    }

    fn modifiers(&mut self) -> Result<GroupKind> {
        let (mut add, mut remove, mut removing) = (Flags::NONE, Flags::NONE, false);
        while !self.eat(":") {
            match self.peek() {
                Some('-') if removing => return Err(Error::MultipleFlagDashes),
                Some('-') => removing = true,
                Some(letter @ ('i' | 'm' | 's')) => {
                    let flag = Flags::from_letter(letter.into()).filter(|&flag| !(add | remove).contains(flag));
                    let side = if removing { &mut remove } else { &mut add };
                    *side = *side | flag.ok_or(Error::RepeatedFlag)?;
                }
                _ => return Err(Error::InvalidGroup),
            }
            self.at += 1;
        }
        if add | remove == Flags::NONE { Err(Error::InvalidFlagGroup) } else { Ok(GroupKind::Modified { add, remove }) }
    }
}
