//! The front end, tested through its public interface.

mod errors;
mod limits;
mod scopes;
mod tree;

use propfan_syntax::ast::{Code, Function, FunctionBody};
use propfan_syntax::{Arena, Error, Goal, Options, Parsed, parse};

/// Test threads have 2 MiB of stack.
const STACK_BUDGET: usize = 1 << 20;

fn options(eager: bool) -> Options {
    let marker = 0u8;
    let validate_regexp = |_: &[u8], flags: &[u8]| if flags == b"bad" { Err("Bad flags".into()) } else { Ok(()) };
    Options { stack_limit: (&raw const marker).addr() - STACK_BUDGET, validate_regexp, eager, debug: false }
}

fn parse_lazily<'a>(arena: &'a Arena, source: &str, goal: Goal<'_>) -> Result<Parsed<'a>, Error> {
    parse(arena, source.as_bytes(), goal, &options(false))
}

fn code<'a>(function: &Function<'a>) -> &'a Code<'a> {
    let FunctionBody::Parsed(code) = function.body else { panic!("the function was skipped") };
    code
}
