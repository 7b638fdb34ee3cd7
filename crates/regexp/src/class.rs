//! Evaluates a class to the characters and strings that it matches.
//!
//! Invariant: when case is ignored, every set of characters is closed under it and every string is
//! canonical. Complement, intersection and difference then mean what the specification says.

use std::collections::BTreeSet;

use crate::charset::{self, CharSet};
use crate::{ast::Class, case::Case, flags::Flags};

#[derive(Default)]
pub(crate) struct Members {
    pub characters: CharSet,
    /// The members that are not one character long.
    pub strings: BTreeSet<Vec<u32>>,
}

impl From<CharSet> for Members {
    fn from(characters: CharSet) -> Members {
        Members { characters, strings: BTreeSet::new() }
    }
}

pub(crate) fn word_characters(flags: Flags) -> CharSet {
    Case::of(flags).close(CharSet::new(charset::WORD))
}

pub(crate) fn evaluate(class: &Class, flags: Flags) -> Members {
    match class {
        Class::Not(operand) => evaluate(operand, flags).characters.complement().into(),
        Class::Union(operands) => union(operands, flags),
        Class::Intersection(operands) => filter(operands, flags, true),
        Class::Difference(operands) => filter(operands, flags, false),
        Class::Digit => CharSet::new(charset::DIGITS).into(),
        Class::Space => CharSet::new(charset::SPACES).into(),
        Class::Word => word_characters(flags).into(),
        &Class::Range(first, last) => Case::of(flags).close(CharSet::range(first, last)).into(),
        Class::String(string) => {
            Members { strings: [canonical(string.iter().copied(), flags)].into(), ..Members::default() }
        }
        &Class::Property { property, negated } => {
            let (case, characters) = (Case::of(flags), property.characters());
            let characters = match negated {
                false => case.close(characters),
                true if flags.contains(Flags::UNICODE_SETS) => case.close(characters).complement(),
                true => case.close(characters.complement()),
            };
            let strings = property.strings().into_iter().map(|string| canonical(string.chars().map(u32::from), flags));
            Members { characters, strings: strings.collect() }
        }
    }
}

fn canonical(string: impl Iterator<Item = u32>, flags: Flags) -> Vec<u32> {
    string.map(|character| Case::of(flags).canonicalize(character)).collect()
}

fn union(operands: &[Class], flags: Flags) -> Members {
    let (mut written, mut ranges, mut strings) = (Vec::new(), Vec::new(), BTreeSet::new());
    for operand in operands {
        if let &Class::Range(first, last) = operand {
            written.push((first, last));
        } else {
            let members = evaluate(operand, flags);
            ranges.extend(members.characters.ranges());
            strings.extend(members.strings);
        }
    }
    ranges.extend(Case::of(flags).close(CharSet::new(written)).ranges());
    Members { characters: CharSet::new(ranges), strings }
}

/// The members of the first operand that are in all of the others (`keep_shared`), or in none of them.
fn filter(operands: &[Class], flags: Flags, keep_shared: bool) -> Members {
    let mut result = evaluate(&operands[0], flags);
    for operand in &operands[1..] {
        let Members { characters, strings } = evaluate(operand, flags);
        result.characters =
            result.characters.difference(&if keep_shared { characters.complement() } else { characters });
        result.strings.retain(|string| strings.contains(string) == keep_shared);
    }
    result
}
