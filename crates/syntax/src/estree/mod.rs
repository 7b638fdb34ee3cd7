//! The syntax tree as [ESTree](https://github.com/estree/estree) has it, in acorn's dialect.
//!
//! The engine's tree leaves out what compiling does not need, such as where a key is. So this walks that tree in source
//! order with a scanner beside it: the tree says what comes next, and the tokens say where. Nothing here can fail, since
//! the source has been parsed.

mod expressions;
mod functions;
mod json;
mod modules;
mod statements;

use rustc_hash::FxHashMap;

use crate::ast::{FunctionKind, HoistedFunction, Span};
use crate::scanner::{Kind, Scanner};
use crate::{Parsed, Ref, ScopeId};

pub enum Field {
    Null,
    Boolean(bool),
    Number(f64),
    Word(&'static str),
    /// In WTF-8.
    Text(Box<[u8]>),
    /// Indexes [`Tree::nodes`].
    Node(u32),
    List(Vec<Field>),
    Object(Fields),
}

pub type Fields = Vec<(&'static str, Field)>;

pub struct Node {
    pub kind: &'static str,
    pub span: Span,
    pub fields: Fields,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TokenClass {
    Name,
    Keyword,
    Number,
    String,
    RegExp,
    Punctuator,
}

#[derive(Default)]
pub struct Tree {
    /// Each comes after its children, so the program is the last.
    pub nodes: Vec<Node>,
    pub tokens: Vec<(TokenClass, Span)>,
    pub scopes: Vec<(ScopeId, Span)>,
    /// Each mention of a variable.
    pub references: Vec<(Ref, Span)>,
}

impl Tree {
    /// `parsed` is an eager parse of all of `source`. This takes a few times the native stack that the parse took.
    pub fn new(source: &[u8], parsed: &Parsed<'_>) -> Tree {
        let is_module = parsed.function.info.kind == FunctionKind::Module;
        let scanner = Scanner::new(source, !is_module);
        let mut walker = Walker { source, scanner, tree: Tree::default(), hoisted: FxHashMap::default() };
        walker.scanner.start();
        let code = functions::code_of(parsed.function);
        let body = walker.statements(&code.body, true);
        let fields = vec![("body", body), ("sourceType", Field::Word(if is_module { "module" } else { "script" }))];
        let span = Span { start: 0, end: source.len() as u32 };
        walker.tree.scopes.push((code.scope, span));
        walker.add("Program", span, fields);
        walker.tree
    }
}

struct Walker<'a, 's> {
    source: &'s [u8],
    scanner: Scanner<'s>,
    tree: Tree,
    /// By where they start.
    hoisted: FxHashMap<u32, HoistedFunction<'a>>,
}

/// A node that starts at `$start`, and ends with the last token that making its fields consumes.
macro_rules! node {
    ($walker:ident, $kind:expr, $start:expr $(, $name:literal: $value:expr)*) => {{
        let (start, fields) = ($start, vec![$(($name, Field::from($value))),*]);
        $walker.add($kind, $walker.since(start), fields)
    }};
}
use node;

impl From<bool> for Field {
    fn from(value: bool) -> Field {
        Field::Boolean(value)
    }
}

impl From<&'static str> for Field {
    fn from(word: &'static str) -> Field {
        Field::Word(word)
    }
}

impl From<&[u8]> for Field {
    fn from(text: &[u8]) -> Field {
        Field::Text(text.into())
    }
}

impl From<Option<Field>> for Field {
    fn from(field: Option<Field>) -> Field {
        field.unwrap_or(Field::Null)
    }
}

impl From<Vec<Field>> for Field {
    fn from(items: Vec<Field>) -> Field {
        Field::List(items)
    }
}

impl<'s> Walker<'_, 's> {
    fn position(&self) -> u32 {
        self.scanner.token.start
    }

    fn since(&self, start: u32) -> Span {
        Span { start, end: self.scanner.previous_end }
    }

    fn at(&self, kind: Kind) -> bool {
        self.scanner.token.kind == kind
    }

    fn add(&mut self, kind: &'static str, span: Span, fields: Fields) -> Field {
        self.tree.nodes.push(Node { kind, span, fields });
        Field::Node(self.tree.nodes.len() as u32 - 1)
    }

    fn take_as(&mut self, class: TokenClass) -> &'s [u8] {
        let (token, text) = (self.scanner.token, self.scanner.text());
        self.tree.tokens.push((class, Span { start: token.start, end: token.end }));
        self.scanner.advance();
        text
    }

    /// Consumes a token that is not a name, and yields its text.
    fn take(&mut self) -> &'s [u8] {
        self.take_as(match self.scanner.token.kind {
            kind if kind.is_word() => TokenClass::Keyword,
            Kind::Number | Kind::BigInt => TokenClass::Number,
            Kind::String | Kind::TemplateOpen | Kind::TemplateClose => TokenClass::String,
            _ => TokenClass::Punctuator,
        })
    }

    fn skip(&mut self, tokens: usize) {
        (0..tokens).for_each(|_| _ = self.take());
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        self.skip(found.into());
        found
    }

    /// What `make` makes of the text after this many tokens.
    fn after(&mut self, tokens: usize, make: impl FnOnce(&mut Self) -> Field) -> Field {
        self.skip(tokens);
        make(self)
    }

    /// What `make` makes of the text between two tokens.
    fn enclosed(&mut self, make: impl FnOnce(&mut Self) -> Field) -> Field {
        let field = self.after(1, make);
        self.skip(1);
        field
    }

    /// Items that commas separate, and may end.
    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut make: impl FnMut(&mut Self, T) -> Field,
    ) -> Vec<Field> {
        let field = |item| {
            let field = make(self, item);
            self.eat(Kind::Comma);
            field
        };
        items.into_iter().map(field).collect()
    }

    /// Notes that the text which `make` consumes is a scope.
    fn scoped(&mut self, scope: Option<ScopeId>, make: impl FnOnce(&mut Self) -> Field) -> Field {
        let (start, field) = (self.position(), make(self));
        let span = self.since(start);
        self.tree.scopes.extend(scope.map(|scope| (scope, span)));
        field
    }

    fn token_value(&self) -> Field {
        self.scanner.value(&mut Vec::new()).into()
    }

    /// A word, a private name, a string or a number.
    fn leaf(&mut self) -> Field {
        let (start, text) = (self.position(), self.scanner.text());
        match self.scanner.token.kind {
            Kind::String => node!(self, "Literal", start, "value": self.token_value(), "raw": self.take()),
            Kind::Number => {
                let value = Field::Number(crate::scanner::number_value(text));
                node!(self, "Literal", start, "value": value, "raw": self.take())
            }
            Kind::BigInt => {
                node!(self, "Literal", start, "value": None, "raw": self.take(), "bigint": &decimal_digits(text)[..])
            }
            kind => {
                let (mut buffer, is_private) = (Vec::new(), kind == Kind::PrivateName);
                let name = Field::from(&self.scanner.value(&mut buffer)[is_private.into()..]);
                self.take_as(TokenClass::Name);
                node!(self, if is_private { "PrivateIdentifier" } else { "Identifier" }, start, "name": name)
            }
        }
    }

    fn mention(&mut self, reference: Ref) -> Field {
        let token = self.scanner.token;
        self.tree.references.push((reference, Span { start: token.start, end: token.end }));
        self.leaf()
    }
}

/// The value of a BigInt token.
fn decimal_digits(token: &[u8]) -> Vec<u8> {
    let (digits, radix) = crate::scanner::bigint_digits(token);
    if radix == 10 {
        return digits;
    }
    const BASE: u64 = 10u64.pow(18);
    let mut limbs = vec![0];
    for digit in digits.iter().filter_map(|&digit| char::from(digit).to_digit(16)) {
        let carry = limbs.iter_mut().fold(u64::from(digit), |carry, limb| {
            let sum = *limb * u64::from(radix) + carry;
            *limb = sum % BASE;
            sum / BASE
        });
        limbs.extend((carry > 0).then_some(carry));
    }
    let first = limbs.pop().unwrap_or_default().to_string();
    limbs.iter().rfold(first, |text, limb| text + &format!("{limb:018}")).into_bytes()
}
