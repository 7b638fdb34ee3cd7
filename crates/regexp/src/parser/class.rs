//! Bracketed classes: the classic form, and the set notation of the `v` flag.

use super::{Parser, Result};
use crate::{ast::Class, error::Error};

/// Only a character can be the end of a range.
enum Operand {
    Char(u32),
    Class(Class),
}

impl From<Operand> for Class {
    fn from(operand: Operand) -> Class {
        match operand {
            Operand::Char(character) => Class::Range(character, character),
            Operand::Class(class) => class,
        }
    }
}

fn range(first: u32, last: u32) -> Result<Class> {
    if first <= last { Ok(Class::Range(first, last)) } else { Err(Error::RangeOutOfOrder) }
}

impl Parser<'_> {
    /// Reads what follows `[`.
    pub(super) fn class(&mut self) -> Result<Class> {
        let negated = self.eat("^");
        let class = if self.unicode_sets { self.nested(Self::set_expression)? } else { self.classic_ranges()? };
        match negated {
            true if class.may_contain_strings() => Err(Error::NegatedStrings),
            true => Ok(Class::Not(Box::new(class))),
            false => Ok(class),
        }
    }

    fn classic_ranges(&mut self) -> Result<Class> {
        let mut items = Vec::new();
        while !self.eat("]") {
            let first = self.classic_atom()?;
            if self.sees("-]") || !self.eat("-") {
                items.push(first.into());
                continue;
            }
            match (first, self.classic_atom()?) {
                (Operand::Char(first), Operand::Char(last)) => items.push(range(first, last)?),
                _ if self.unicode => return Err(Error::InvalidClass),
                (first, last) => items.extend([first, Operand::Char('-'.into()), last].map(Class::from)),
            }
        }
        Ok(Class::Union(items))
    }

    fn classic_atom(&mut self) -> Result<Operand> {
        if !self.eat("\\") {
            return self.next_character(self.unicode).map(Operand::Char).ok_or(Error::UnterminatedClass);
        }
        match self.class_escape(Error::InvalidClassPropertyName)? {
            Some(class) => Ok(Operand::Class(class)),
            None => self.character_escape(true).map(Operand::Char),
        }
    }

    fn set_expression(&mut self) -> Result<Class> {
        let mut items = Vec::new();
        while !self.eat("]") {
            if self.sees("--") {
                return Err(Error::InvalidSetOperation);
            }
            let first = self.set_operand()?;
            if items.is_empty() && self.sees("&&") {
                return self.set_operation(first, "&&").map(Class::Intersection);
            } else if items.is_empty() && self.sees("--") {
                return self.set_operation(first, "--").map(Class::Difference);
            } else if self.sees("--") || !self.eat("-") {
                items.push(first.into());
            } else if let (Operand::Char(first), Operand::Char(last)) = (first, self.set_operand()?) {
                items.push(range(first, last)?);
            } else {
                return Err(Error::InvalidClass);
            }
        }
        Ok(Class::Union(items))
    }

    fn set_operation(&mut self, first: Operand, operator: &str) -> Result<Vec<Class>> {
        let mut operands = vec![first.into()];
        while !self.eat("]") {
            if !self.eat(operator) {
                return Err(if self.peek().is_some() { Error::InvalidSetOperation } else { Error::UnterminatedClass });
            }
            if operator == "&&" && self.sees("&") {
                return Err(Error::InvalidClassCharacter);
            }
            operands.push(self.set_operand()?.into());
        }
        Ok(operands)
    }

    fn set_operand(&mut self) -> Result<Operand> {
        if self.eat("[") {
            return self.class().map(Operand::Class);
        }
        if self.eat("\\q{") {
            return self.string_alternatives().map(Operand::Class);
        }
        if self.eat("\\") {
            match self.class_escape(Error::InvalidClassPropertyName)? {
                Some(class) => return Ok(Operand::Class(class)),
                None => self.at -= 1,
            }
        }
        self.set_character().map(Operand::Char)
    }

    fn string_alternatives(&mut self) -> Result<Class> {
        let mut alternatives = Vec::new();
        loop {
            let mut string = Vec::new();
            while !matches!(self.peek(), Some('|' | '}')) {
                string.push(self.set_character()?);
            }
            alternatives.push(if let [only] = string[..] { Class::Range(only, only) } else { Class::String(string) });
            if self.eat("}") {
                return Ok(Class::Union(alternatives));
            }
            self.at += 1;
        }
    }

    fn set_character(&mut self) -> Result<u32> {
        match (self.peek(), self.peek_at(1)) {
            (Some('\\'), Some(punctuator)) if "&-!#%,:;<=>@`~".contains(punctuator) => {
                self.at += 2;
                Ok(punctuator.into())
            }
            (Some('\\'), _) => {
                self.at += 1;
                self.character_escape(true)
            }
            (Some(next), _) if "()[]{}/-|".contains(next) => Err(Error::InvalidClassCharacter),
            (Some(next), Some(after)) if next == after && "&!#$%*+,.:;<=>?@^`~".contains(next) => {
                Err(Error::InvalidSetOperation)
            }
            _ => self.next_character(true).ok_or(Error::UnterminatedClass),
        }
    }
}
