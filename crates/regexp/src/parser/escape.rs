//! What follows a backslash, and group names.

use icu_properties::CodePointSetData;
use icu_properties::props::{IdContinue, IdStart};

use super::{Parser, Result};
use crate::ast::{Class, Node};
use crate::{error::Error, property::Property, text};

impl Parser<'_> {
    pub(super) fn atom_escape(&mut self) -> Result<Node> {
        let negated = self.eat("B");
        if negated || self.eat("b") {
            return Ok(Node::WordBoundary { negated });
        }
        if let Some(reference) = self.backreference()? {
            self.has_backreferences = true;
            return Ok(reference);
        }
        match self.class_escape(Error::InvalidPropertyName)? {
            Some(class) => Ok(Node::Class(class)),
            None => self.character_escape(false).map(Node::Char),
        }
    }

    fn backreference(&mut self) -> Result<Option<Node>> {
        match self.peek() {
            Some('1'..='9') => {
                let groups = self.census().groups;
                match self.attempt(|parser| parser.number(10, usize::MAX).filter(|&index| index <= groups)) {
                    None if self.unicode => Err(Error::InvalidEscape),
                    index => Ok(index.map(Node::Backreference)),
                }
            }
            Some('k') if self.unicode || self.census().has_names => {
                if !self.eat("k<") {
                    return Err(Error::InvalidNamedReference);
                }
                let name = self.group_name()?;
                self.referenced_names.push(name.clone());
                Ok(Some(Node::NamedBackreference(name)))
            }
            _ => Ok(None),
        }
    }

    /// Reads `\d`, `\p{…}` or one of their kin, if that is what follows.
    pub(super) fn class_escape(&mut self, bad_property: Error) -> Result<Option<Class>> {
        let letter = self.peek().ok_or(Error::EscapeAtEnd)?;
        let negated = letter.is_ascii_uppercase();
        let class = match letter.to_ascii_lowercase() {
            'd' => Class::Digit,
            's' => Class::Space,
            'w' => Class::Word,
            'p' if self.unicode => {
                self.at += 1;
                let strings_allowed = self.unicode_sets && !negated;
                let property = self.property().filter(|property| strings_allowed || !property.is_of_strings());
                return Ok(Some(Class::Property { property: property.ok_or(bad_property)?, negated }));
            }
            _ => return Ok(None),
        };
        self.at += 1;
        Ok(Some(if negated { Class::Not(Box::new(class)) } else { class }))
    }

    fn property(&mut self) -> Option<Property> {
        self.eat("{").then_some(())?;
        let mut expression = String::new();
        while !self.eat("}") {
            expression.push(self.peek().filter(|&next| next.is_ascii_alphanumeric() || matches!(next, '_' | '='))?);
            self.at += 1;
        }
        Property::parse(&expression)
    }

    pub(super) fn character_escape(&mut self, in_class: bool) -> Result<u32> {
        let letter = self.peek().ok_or(Error::EscapeAtEnd)?;
        let character = self.next_character(self.unicode).ok_or(Error::EscapeAtEnd)?;
        // Without `u` or `v`, a malformed escape stands for its own letter.
        let unicode = self.unicode;
        let identity = |error| if unicode { Err(error) } else { Ok(character) };
        match letter {
            'b' if in_class => Ok(0x08),
            't' => Ok(0x09),
            'n' => Ok(0x0A),
            'v' => Ok(0x0B),
            'f' => Ok(0x0C),
            'r' => Ok(0x0D),
            'c' => self.control_escape(in_class),
            '0' if !self.peek().is_some_and(|next| next.is_ascii_digit()) => Ok(0),
            '0'..='9' if unicode => Err(Error::InvalidDecimalEscape),
            '0'..='7' => {
                self.at -= 1;
                self.number(8, if letter < '4' { 3 } else { 2 }).ok_or(Error::InvalidDecimalEscape)
            }
            'x' => self.hex_digits(2).map_or(identity(Error::InvalidEscape), Ok),
            'u' => self.unicode_escape(unicode).map_or(identity(Error::InvalidUnicodeEscape), Ok),
            'k' if self.census().has_names => Err(Error::InvalidEscape),
            '-' if in_class => Ok(character),
            _ if r"^$\.*+?()[]{}|/".contains(letter) => Ok(character),
            _ => identity(Error::InvalidEscape),
        }
    }

    fn control_escape(&mut self, in_class: bool) -> Result<u32> {
        let lenient = in_class && !self.unicode;
        match self.peek() {
            Some(next) if next.is_ascii_alphabetic() || lenient && matches!(next, '0'..='9' | '_') => {
                self.at += 1;
                Ok(u32::from(next) % 32)
            }
            _ if self.unicode => Err(Error::InvalidUnicodeEscape),
            _ => {
                // The backslash stands for itself, and the `c` is read again.
                self.at -= 1;
                Ok('\\'.into())
            }
        }
    }

    fn hex_digits(&mut self, count: usize) -> Option<u32> {
        let end = self.at + count;
        self.attempt(|parser| parser.number(16, count).filter(|_| parser.at == end))
    }

    /// Reads what follows `\u`.
    fn unicode_escape(&mut self, unicode: bool) -> Option<u32> {
        if unicode && self.eat("{") {
            return self.number(16, usize::MAX).filter(|&code| code <= text::LAST_CODE_POINT && self.eat("}"));
        }
        let unit = self.hex_digits(4)?;
        let pair = self.attempt(|parser| {
            (unicode && parser.eat("\\u")).then_some(())?;
            text::join_pair(unit, parser.hex_digits(4)?)
        });
        Some(pair.unwrap_or(unit))
    }

    /// Reads a name and the `>` that ends it.
    pub(super) fn group_name(&mut self) -> Result<String> {
        let mut name = String::new();
        while name.is_empty() || !self.eat(">") {
            let code = if self.eat("\\u") {
                self.unicode_escape(true).ok_or(Error::InvalidUnicodeEscape)?
            } else {
                self.next_character(true).ok_or(Error::InvalidGroupName)?
            };
            let character = char::from_u32(code).filter(|&character| is_name_character(character, name.is_empty()));
            name.push(character.ok_or(Error::InvalidGroupName)?);
        }
        Ok(name)
    }
}

fn is_name_character(character: char, is_first: bool) -> bool {
    match character {
        '$' | '_' | 'a'..='z' | 'A'..='Z' => true,
        '\u{200C}' | '\u{200D}' => !is_first,
        _ if is_first => CodePointSetData::new::<IdStart>().contains(character),
        _ => CodePointSetData::new::<IdContinue>().contains(character),
    }
}
