//! The public face of the crate: a checked pattern, and the choice of how to match it.

use std::sync::OnceLock;

use crate::budget::{Budget, Stop};
use crate::error::{Abort, Error};
use crate::text::{self, Encoding, Text, Unit};
use crate::{ast::NamedGroup, compiler, flags::Flags, interpreter, parser, program::Program};

/// Both ends of a capture that took no part in the match.
pub const UNSET: u32 = u32::MAX;

/// Reports the early errors of a pattern in WTF-8, without compiling it.
pub fn validate(pattern: &[u8], flags: Flags) -> Result<(), Error> {
    parser::parse(&text::wtf8_to_utf16(pattern), flags).map(drop)
}

/// The working memory of matches. Keep one, and pass it to every `exec`.
pub struct Scratch {
    registers: Vec<u32>,
    stack: Vec<interpreter::Frame>,
    memory_limit: usize,
}

impl Default for Scratch {
    fn default() -> Scratch {
        Scratch::new()
    }
}

impl Scratch {
    const DEFAULT_MEMORY_LIMIT: usize = 1 << 29;
    /// A stack with room for more frames than this is freed after its match.
    const KEPT_FRAMES: usize = 1 << 14;

    /// Allocates nothing until it is used.
    pub fn new() -> Scratch {
        Scratch { registers: Vec::new(), stack: Vec::new(), memory_limit: Scratch::DEFAULT_MEMORY_LIMIT }
    }

    /// Sets how many bytes a match may use to backtrack before it ends in `Abort::OutOfMemory`: 512 MiB at first.
    pub fn set_memory_limit(&mut self, bytes: usize) {
        self.memory_limit = bytes.min(u32::MAX as usize);
    }
}

type LazyProgram = OnceLock<Result<Box<Program>, Abort>>;

/// What has been compiled for one encoding.
#[derive(Default)]
struct Compiled {
    plain: LazyProgram,
    memoizing: LazyProgram,
}

/// A valid pattern. It is compiled when it is first matched.
pub struct Regex {
    source: Box<[u16]>,
    flags: Flags,
    capture_count: u32,
    names: Box<[NamedGroup]>,
    has_backreferences: bool,
    /// Indexed by `Encoding`.
    compiled: [Compiled; 2],
}

impl Regex {
    pub fn new(pattern: Text, flags: Flags) -> Result<Regex, Error> {
        let source = pattern.to_utf16();
        let parsed = parser::parse(&source, flags)?;
        Ok(Regex {
            source,
            flags,
            capture_count: parsed.capture_count,
            names: parsed.names.into(),
            has_backreferences: parsed.has_backreferences,
            compiled: Default::default(),
        })
    }

    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// The number of captures, counting the whole match, which is capture 0.
    pub fn capture_count(&self) -> usize {
        self.capture_count as usize
    }

    /// The names of groups, in the order of their first appearance.
    pub fn named_groups(&self) -> &[NamedGroup] {
        &self.names
    }

    /// Finds the first match that starts at `start` or, unless `sticky`, after it. The `g` and `y` flags play no part.
    ///
    /// Only if there is a match, `captures[2 * n]` and `captures[2 * n + 1]` become the start and end of capture
    /// `n`, or [`UNSET`], for as many as there is room for. With `u` or `v`, a `start` inside a surrogate pair
    /// means the start of the pair.
    ///
    /// A long match calls `interrupted` every few tens of thousands of steps, and stops if that returns true.
    #[inline]
    pub fn exec(
        &self,
        scratch: &mut Scratch,
        input: Text,
        start: usize,
        sticky: bool,
        captures: &mut [u32],
        interrupted: &dyn Fn() -> bool,
    ) -> Result<bool, Abort> {
        let found = match input {
            Text::Latin1(units) => self.search(scratch, units, start, sticky, interrupted),
            Text::Utf16(units) => self.search(scratch, units, start, sticky, interrupted),
        }?;
        if found {
            let count = captures.len().min(2 * self.capture_count());
            captures[..count].copy_from_slice(&scratch.registers[..count]);
        }
        Ok(found)
    }

    fn search<U: Unit>(
        &self,
        scratch: &mut Scratch,
        input: &[U],
        mut start: usize,
        sticky: bool,
        interrupted: &dyn Fn() -> bool,
    ) -> Result<bool, Abort> {
        if start > input.len() {
            return Ok(false);
        }
        if input.len() > i32::MAX as usize {
            return Err(Abort::OutOfMemory);
        }
        if self.flags.is_unicode() && text::is_inside_pair(input, start) {
            start -= 1;
        }
        let fallback_length = (!self.has_backreferences).then_some(input.len() - start);
        let mut budget = Budget { interrupted, memory_limit: scratch.memory_limit, fallback_length, spent: 0 };
        loop {
            let program = self.program(U::ENCODING, budget.fallback_length != fallback_length)?;
            let Scratch { registers, stack, .. } = scratch;
            registers.clear();
            registers.resize(program.register_count as usize, UNSET);
            let result = interpreter::search(program, input, start, sticky, registers, stack, &mut budget);
            if stack.capacity() > Scratch::KEPT_FRAMES {
                *stack = Vec::new();
            }
            match result {
                Ok(found) => return Ok(found),
                Err(Stop::Abort(abort)) => return Err(abort),
                Err(Stop::TooMuchWork) => budget.fallback_length = None,
            }
        }
    }

    #[inline]
    fn program(&self, encoding: Encoding, memoize: bool) -> Result<&Program, Abort> {
        let compiled = &self.compiled[encoding as usize];
        let program = if memoize { &compiled.memoizing } else { &compiled.plain }.get_or_init(|| {
            let pattern = parser::parse(&self.source, self.flags).expect("`Regex::new` parsed the same source");
            compiler::compile(&pattern, self.flags, encoding, memoize).map(Box::new)
        });
        program.as_deref().map_err(|&abort| abort)
    }
}
