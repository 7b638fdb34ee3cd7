//! The tree of a pattern. Classes stay as written, so that checking syntax builds no Unicode sets.

use std::ops::Range;

use crate::{flags::Flags, property::Property};

/// The `max` of a quantifier that has none.
pub(crate) const UNBOUNDED: u32 = u32::MAX;

/// A name, and the capture groups that have it. At most one of them takes part in any match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedGroup {
    pub name: String,
    pub indices: Vec<u32>,
}

pub(crate) struct Pattern {
    pub root: Node,
    /// Counts the whole match, which is capture 0.
    pub capture_count: u32,
    pub names: Vec<NamedGroup>,
    pub has_backreferences: bool,
}

pub(crate) enum Node {
    Char(u32),
    Dot,
    Class(Class),
    Start,
    End,
    WordBoundary { negated: bool },
    Sequence(Vec<Node>),
    Alternatives(Vec<Node>),
    Capture { index: u32, body: Box<Node> },
    Modified { add: Flags, remove: Flags, body: Box<Node> },
    Look { behind: bool, negated: bool, captures: Range<u32>, body: Box<Node> },
    Repeat { quantifier: Quantifier, captures: Range<u32>, body: Box<Node> },
    Backreference(u32),
    NamedBackreference(String),
}

#[derive(Clone, Copy)]
pub(crate) struct Quantifier {
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
}

pub(crate) enum Class {
    Range(u32, u32),
    /// An alternative of `\q{…}` that is not one character long.
    String(Vec<u32>),
    Digit,
    Space,
    Word,
    Property {
        property: Property,
        negated: bool,
    },
    Not(Box<Class>),
    Union(Vec<Class>),
    Intersection(Vec<Class>),
    Difference(Vec<Class>),
}

impl Node {
    /// False only if every match of the node consumes something.
    pub fn may_be_empty(&self) -> bool {
        match self {
            Node::Char(_) | Node::Dot => false,
            Node::Class(class) => class.may_contain_strings(),
            Node::Start | Node::End | Node::WordBoundary { .. } | Node::Look { .. } => true,
            Node::Backreference(_) | Node::NamedBackreference(_) => true,
            Node::Sequence(terms) => terms.iter().all(Node::may_be_empty),
            Node::Alternatives(alternatives) => alternatives.iter().any(Node::may_be_empty),
            Node::Capture { body, .. } | Node::Modified { body, .. } => body.may_be_empty(),
            Node::Repeat { quantifier, body, .. } => quantifier.min == 0 || body.may_be_empty(),
        }
    }
}

impl Class {
    /// <https://tc39.es/ecma262/#sec-static-semantics-maycontainstrings>
    pub fn may_contain_strings(&self) -> bool {
        match self {
            Class::Range(..) | Class::Digit | Class::Space | Class::Word | Class::Not(_) => false,
            Class::String(_) => true,
            Class::Property { property, .. } => property.is_of_strings(),
            Class::Union(operands) => operands.iter().any(Class::may_contain_strings),
            Class::Intersection(operands) => operands.iter().all(Class::may_contain_strings),
            Class::Difference(operands) => operands[0].may_contain_strings(),
        }
    }
}
