//! A recursive-descent parser, generic over a [`Builder`]. This file has its state and its token helpers.
//!
//! Arrow parameters and assignment patterns look like expressions until the token after them. They are
//! first parsed as expressions; then the parser goes back and parses them as what they are. It remembers
//! where it had to, so nesting them costs one more pass for each level and not twice as many.

mod builder;
mod chain;
mod class;
mod context;
mod declaration;
mod expression;
mod function;
mod literal;
mod loops;
mod module;
mod pattern;
mod program;
mod statement;

use std::borrow::Cow;
use std::sync::Arc;

use builder::{Builder, List, Node, Tree};
pub(crate) use context::Context;
pub(crate) use function::Header;
pub use program::parse;
use rustc_hash::FxHashMap;

use crate::ast::{Expr, ExprKind, FunctionInfo, HoistedFunction, Span, Stmt, StmtKind};
use crate::lazy::{Summaries, Summary};
use crate::scanner::{Kind, Scanner};
use crate::scope::{Access, Binder, BinderMark, Closing, FreeName, Lookup, OpenScope};
use crate::{Arena, Error, ErrorKind, Name, Options, Ref, ScopeId};

/// Parsing has failed; [`Parser::error`] says why.
struct Failed;

type Parse<T> = Result<T, Failed>;
type ExprNode<'a, B> = Node<B, &'a Expr<'a>>;
type StmtNode<'a, B> = Node<B, &'a Stmt<'a>>;

/// What the text at some position turned out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Arrow,
    /// `async (...)` with no arrow after it.
    Call,
    /// A pattern before `=`.
    Pattern,
    /// A pattern before `in` or `of`.
    LoopPattern,
    /// An array or object literal with a member access or call after it.
    ChainBase,
}

#[derive(Clone, Copy)]
struct Checkpoint {
    position: u32,
    binder: BinderMark,
    summaries: u32,
    free_names: u32,
    skipped: u32,
    evals: u32,
    pattern_only: Option<(u32, &'static str)>,
}

struct Label {
    name: Name,
    /// From the label to the start of the statement it labels.
    span: Span,
    is_loop: bool,
}

struct SkippedFunction {
    info: FunctionInfo,
    header: Header,
    context: Context,
    scope: ScopeId,
}

struct EvalCall {
    context: Context,
    scope: ScopeId,
    position: u32,
}

struct Parser<'a, 's> {
    scanner: Scanner<'s>,
    cx: Context,
    binder: Binder,
    arena: &'a Arena,
    options: Options,
    error: Option<Error>,
    /// Holds the value of a token that has escapes.
    buffer: Vec<u8>,
    labels: Vec<Label>,
    /// The function declarations of the open blocks.
    hoisted: Vec<HoistedFunction<'a>>,
    readings: FxHashMap<u32, Reading>,
    /// The first thing in an object literal that only a pattern may have. Going back to parse the pattern
    /// clears it, so it is an error if it is still here at the end.
    pattern_only: Option<(u32, &'static str)>,
    /// A function that starts here is likely to be called at once.
    eager_position: u32,
    /// Where the `else` part of the innermost conditional expression starts.
    else_position: u32,
    has_top_level_await: bool,
    /// Where the parameters of a function made by `new Function` must lie.
    dynamic_parameters: Option<Span>,
    /// What an earlier parse of this source found.
    known: Option<&'s Arc<Summaries>>,
    summaries: Vec<Summary>,
    free_names: Vec<FreeName>,
    skipped: Vec<SkippedFunction>,
    evals: Vec<EvalCall>,
}

impl<'a> Parser<'a, '_> {
    #[inline]
    fn kind(&self) -> Kind {
        self.scanner.token.kind
    }

    /// Where the current token starts.
    #[inline]
    fn position(&self) -> u32 {
        self.scanner.token.start
    }

    #[inline]
    fn at(&self, kind: Kind) -> bool {
        self.kind() == kind
    }

    /// Whether the token is this contextual keyword, written without escapes.
    fn at_word(&self, word: &str) -> bool {
        self.at(Kind::Identifier) && self.scanner.text() == word.as_bytes()
    }

    #[inline]
    fn after_newline(&self) -> bool {
        self.scanner.token.after_newline
    }

    /// The kind of the next token, if it is on the same line.
    fn peek_on_line(&self) -> Option<Kind> {
        let next = self.scanner.peek();
        (!next.after_newline).then_some(next.kind)
    }

    #[inline]
    fn advance(&mut self) {
        self.scanner.advance();
    }

    #[inline]
    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Parse<()> {
        if self.eat(kind) { Ok(()) } else { self.unexpected() }
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.at_word(word) && self.eat(Kind::Identifier)
    }

    fn expect_word(&mut self, word: &str) -> Parse<()> {
        if self.eat_word(word) { Ok(()) } else { self.unexpected() }
    }

    /// Steps over the comma after an item of a list, which the last item may lack.
    #[inline]
    fn separator(&mut self, close: Kind) -> Parse<()> {
        if self.at(close) { Ok(()) } else { self.expect(Kind::Comma) }
    }

    /// Whether a semicolon is here, or could be inserted here.
    #[inline]
    fn at_statement_end(&self) -> bool {
        matches!(self.kind(), Kind::Semicolon | Kind::RightBrace | Kind::End) || self.after_newline()
    }

    #[inline]
    fn semicolon(&mut self) -> Parse<()> {
        if self.eat(Kind::Semicolon) || self.at_statement_end() { Ok(()) } else { self.unexpected() }
    }

    /// Interns the value of the current word, string or template.
    #[inline]
    fn token_name(&mut self) -> Name {
        self.binder.names.intern(self.scanner.value(&mut self.buffer))
    }

    /// Consumes a token whose value only the tree needs.
    #[inline]
    fn take_name<B: Builder>(&mut self, b: B) -> Node<B, Name> {
        let name = b.node(|_| self.token_name());
        self.advance();
        name
    }

    #[cold]
    fn report(&mut self, error: Error) -> Failed {
        self.error = Some(error);
        Failed
    }

    #[cold]
    #[inline(never)]
    fn fail_at<T>(&mut self, position: u32, message: impl Into<Cow<'static, str>>) -> Parse<T> {
        Err(self.report(Error::syntax(position, message)))
    }

    #[cold]
    fn fail<T>(&mut self, message: &'static str) -> Parse<T> {
        self.fail_at(self.position(), message)
    }

    /// Fails with a message that has a name in place of its `{}`.
    #[cold]
    #[inline(never)]
    fn fail_naming<T>(&mut self, position: u32, message: &str, name: Name) -> Parse<T> {
        self.fail_at(position, message.replace("{}", &self.binder.names.display(name)))
    }

    #[cold]
    fn unexpected<T>(&mut self) -> Parse<T> {
        Err(self.report_unexpected())
    }

    #[inline(never)]
    fn report_unexpected(&mut self) -> Failed {
        let text = || String::from_utf8_lossy(self.scanner.text());
        let message: Cow<_> = match self.kind() {
            Kind::End => "Unexpected end of input".into(),
            Kind::Illegal => self.scanner.problem.into(),
            Kind::Number | Kind::BigInt => "Unexpected number".into(),
            Kind::String => "Unexpected string".into(),
            Kind::TemplateOpen | Kind::TemplateClose => "Unexpected template string".into(),
            Kind::EscapedKeyword => context::ESCAPED_KEYWORD.into(),
            Kind::Await | Kind::Enum => "Unexpected reserved word".into(),
            kind if kind.is_strict_reserved() && self.cx.strict => context::STRICT_RESERVED.into(),
            kind if kind.is_identifier() || kind == Kind::PrivateName => {
                format!("Unexpected identifier '{}'", text()).into()
            }
            _ => format!("Unexpected token '{}'", text()).into(),
        };
        self.report(Error::syntax(self.position(), message))
    }

    /// Every cycle in the grammar passes through a call of this.
    #[inline]
    fn check_stack(&mut self) -> Parse<()> {
        let marker = 0u8;
        if (&raw const marker).addr() < self.options.stack_limit { Err(self.report_too_deep()) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn report_too_deep(&mut self) -> Failed {
        let message = "Maximum call stack size exceeded".into();
        self.report(Error { kind: ErrorKind::TooDeep, message, position: self.position() })
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            position: self.position(),
            binder: self.binder.mark(),
            summaries: self.summaries.len() as u32,
            free_names: self.free_names.len() as u32,
            skipped: self.skipped.len() as u32,
            evals: self.evals.len() as u32,
            pattern_only: self.pattern_only,
        }
    }

    /// Goes back to parse the same text another way.
    fn reread(&mut self, checkpoint: &Checkpoint, reading: Reading) {
        self.readings.insert(checkpoint.position, reading);
        self.scanner.seek(checkpoint.position);
        self.binder.rewind(checkpoint.binder);
        self.summaries.truncate(checkpoint.summaries as usize);
        self.free_names.truncate(checkpoint.free_names as usize);
        self.skipped.truncate(checkpoint.skipped as usize);
        self.evals.truncate(checkpoint.evals as usize);
        self.pattern_only = checkpoint.pattern_only;
    }

    /// What the text at the current token is known to be.
    #[inline]
    fn reading(&self) -> Option<Reading> {
        self.readings.get(&self.position()).copied()
    }

    /// From `start` to the end of the last token consumed.
    #[inline]
    fn span(&self, start: u32) -> Span {
        Span { start, end: self.scanner.previous_end }
    }

    #[inline]
    fn alloc<T>(&self, value: T) -> &'a T {
        self.arena.alloc(value)
    }

    #[inline]
    fn list<B: Builder, T: Copy>(&self) -> List<'a, B, T> {
        List::new(self.arena)
    }

    #[inline]
    fn expr<B: Builder>(&self, b: B, start: u32, kind: impl FnOnce(Tree<B>) -> ExprKind<'a>) -> ExprNode<'a, B> {
        b.node(|t| self.alloc(Expr { kind: kind(t), span: self.span(start) }))
    }

    #[inline]
    fn stmt<B: Builder>(&self, b: B, start: u32, kind: impl FnOnce(Tree<B>) -> StmtKind<'a>) -> StmtNode<'a, B> {
        b.node(|t| self.alloc(Stmt { kind: kind(t), span: self.span(start) }))
    }

    /// Refers to a synthetic variable or a private name.
    #[inline]
    fn synthetic<B: Builder>(&mut self, _: B, name: Name, access: Access) -> Ref {
        self.binder.refer(B::BUILDS, name, Lookup::Static, access, self.position())
    }

    #[inline]
    fn close_scope_with(&mut self, scope: OpenScope, closing: &Closing) -> Parse<ScopeId> {
        self.binder.close(scope, closing).map_err(|error| self.report(*error))?;
        if self.options.debug && scope.recorded {
            self.evals.push(EvalCall { context: self.cx, scope: scope.id, position: 0 });
        }
        Ok(scope.id)
    }

    #[inline]
    fn close_scope(&mut self, scope: OpenScope) -> Parse<ScopeId> {
        self.close_scope_with(scope, &Closing::default())
    }
}
