//! The public face of the crate: a checked pattern, and the choice of how to match it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use propfan_asm::CodeSpace;

use crate::budget::{Budget, Stop};
use crate::error::{Abort, Error};
use crate::lookahead::Next;
use crate::text::{self, Encoding, Text, Unit};
use crate::{
    ast::NamedGroup, compiler, flags::Flags, interpreter, native::Native, parser, program::Program, search::Search,
};

/// Both ends of a capture that took no part in the match.
pub const UNSET: u32 = u32::MAX;

/// Reports the early errors of a pattern in WTF-8, without compiling it.
pub fn validate(pattern: &[u8], flags: Flags) -> Result<(), Error> {
    parser::with_tree(&text::wtf8_to_utf16(pattern), flags, drop)
}

/// The working memory of matches. Keep one, and pass it to every `exec`.
pub struct Scratch {
    /// One set keeps the last match while the other is in use, so that nothing is copied.
    registers: [Vec<u32>; 2],
    found: usize,
    found_length: usize,
    stack: Vec<interpreter::Frame>,
    native_stack: Vec<u64>,
    memory_limit: usize,
    code_space: Option<CodeSpace>,
    hot: u32,
}

impl Default for Scratch {
    fn default() -> Scratch {
        Scratch::new()
    }
}

impl Scratch {
    const DEFAULT_MEMORY_LIMIT: usize = 1 << 29;
    /// A stack with room for more entries than this is freed after its match.
    const KEPT_ENTRIES: usize = 1 << 14;
    /// The heat at which interpreting has cost about as much as compiling will.
    const DEFAULT_HOT: u32 = 2048;

    /// Only interprets, until it is given a code space. Allocates nothing before it is used.
    pub fn new() -> Scratch {
        Scratch {
            registers: Default::default(),
            found: 0,
            found_length: 0,
            stack: Vec::new(),
            native_stack: Vec::new(),
            memory_limit: Scratch::DEFAULT_MEMORY_LIMIT,
            code_space: None,
            hot: Scratch::DEFAULT_HOT,
        }
    }

    /// The start and end of each capture of the last successful match, or [`UNSET`].
    #[inline(always)]
    pub fn last_match(&self) -> &[u32] {
        &self.registers[self.found & 1][..self.found_length]
    }

    /// Lets hot patterns become machine code, where the CPU and the system allow it.
    pub fn set_code_space(&mut self, code_space: CodeSpace) {
        self.code_space = propfan_asm::is_supported().then_some(code_space);
    }

    /// Counts every pattern as hot from its first match.
    pub fn compile_eagerly(&mut self) {
        self.hot = 0;
    }

    /// Sets how many bytes a match may use to backtrack before it ends in `Abort::OutOfMemory`: 512 MiB at first.
    pub fn set_memory_limit(&mut self, bytes: usize) {
        self.memory_limit = bytes.min(u32::MAX as usize);
    }

    #[inline]
    fn trim<T>(stack: &mut Vec<T>) {
        if stack.capacity() > Scratch::KEPT_ENTRIES {
            *stack = Vec::new();
        }
    }
}

type LazyProgram = OnceLock<Result<Arc<Program>, Abort>>;

/// What has been compiled for one encoding.
#[derive(Default)]
struct Compiled {
    opening: OnceLock<Opening>,
    plain: LazyProgram,
    memoizing: LazyProgram,
    /// Holds `None` if machine code could not be made.
    native: OnceLock<Option<Box<Native>>>,
    /// Roughly how many units the interpreter has been given.
    heat: AtomicU32,
}

/// What a program needs at the start of a match.
struct Opening {
    first: Next,
    is_anchored: bool,
}

/// Where a match may start.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub position: usize,
    /// Only there, and not after it.
    pub sticky: bool,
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
        let (capture_count, names, has_backreferences) =
            parser::with_tree(&source, flags, |tree| (tree.capture_count, tree.names.into(), tree.has_backreferences))?;
        Ok(Regex { source, flags, capture_count, names, has_backreferences, compiled: Default::default() })
    }

    #[inline]
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// The number of captures, counting the whole match, which is capture 0.
    #[inline]
    pub fn capture_count(&self) -> usize {
        self.capture_count as usize
    }

    /// The names of groups, in the order of their first appearance.
    #[inline]
    pub fn named_groups(&self) -> &[NamedGroup] {
        &self.names
    }

    /// Whether a glance shows that `exec` would find nothing: a match could start in only one place, and the unit there
    /// is wrong. Most attempts of a tokenizer end so.
    #[inline(always)]
    pub fn rules_out(&self, input: Text, start: usize, sticky: bool) -> bool {
        let (encoding, unit, length) = match input {
            Text::Latin1(units) => (Encoding::Latin1, units.get(start).map(|&unit| unit.into()), units.len()),
            Text::Utf16(units) => (Encoding::Utf16, units.get(start).map(|&unit| unit.into()), units.len()),
        };
        self.compiled[encoding as usize].opening.get().is_some_and(|Opening { first, is_anchored }| {
            (sticky || *is_anchored || (start + 1 == length && !first.end))
                && !first.admits(unit)
                // The match would start at the half before.
                && unit.is_none_or(|unit| !(text::FIRST_TRAIL..=text::LAST_TRAIL).contains(&unit))
        })
    }

    /// Finds the first match that starts at `start` or, unless `sticky`, after it. The `g` and `y` flags play no part.
    ///
    /// A match becomes [`Scratch::last_match`]. With `u` or `v`, a `start` inside a surrogate pair means the start of
    /// the pair.
    ///
    /// A long match calls `interrupted` every few tens of thousands of steps, and stops if that returns true.
    /// It must not panic.
    #[inline(always)]
    pub fn exec(
        &self,
        scratch: &mut Scratch,
        input: Text,
        start: usize,
        sticky: bool,
        interrupted: &dyn Fn() -> bool,
    ) -> Result<bool, Abort> {
        let start = Start { position: start, sticky };
        let found = match input {
            Text::Latin1(units) => self.search(scratch, units, start, interrupted),
            Text::Utf16(units) => self.search(scratch, units, start, interrupted),
        }?;
        if found {
            scratch.found = 1 - scratch.found;
            scratch.found_length = 2 * self.capture_count();
        }
        Ok(found)
    }

    #[inline]
    fn search<U: Unit>(
        &self,
        scratch: &mut Scratch,
        input: &[U],
        mut start: Start,
        interrupted: &dyn Fn() -> bool,
    ) -> Result<bool, Abort> {
        if start.position > input.len() {
            return Ok(false);
        }
        if input.len() > i32::MAX as usize {
            return Err(Abort::OutOfMemory);
        }
        if U::ENCODING == Encoding::Utf16 && self.flags.is_unicode() && text::is_inside_pair(input, start.position) {
            start.position -= 1;
        }
        let length = input.len() - start.position;
        let fallback_length = (!self.has_backreferences).then_some(length);
        let mut budget = Budget { interrupted, memory_limit: scratch.memory_limit, fallback_length, spent: 0 };
        let native = match self.compiled[U::ENCODING as usize].native.get() {
            _ if scratch.code_space.is_none() => None,
            Some(native) => native.as_deref(),
            None => self.warm_up(scratch, U::ENCODING, if start.sticky { 0 } else { length })?,
        };
        let result = match native {
            Some(native) => {
                let result = native.search(
                    input,
                    start,
                    &mut scratch.registers[!scratch.found & 1],
                    &mut scratch.native_stack,
                    &mut budget,
                );
                Scratch::trim(&mut scratch.native_stack);
                result
            }
            None => self.interpret(scratch, input, start, &mut budget, false),
        };
        result.or_else(|stop| self.recover(stop, scratch, input, start, &mut budget))
    }

    #[cold]
    fn recover<U: Unit>(
        &self,
        stop: Stop,
        scratch: &mut Scratch,
        input: &[U],
        start: Start,
        budget: &mut Budget,
    ) -> Result<bool, Abort> {
        if let Stop::Abort(abort) = stop {
            return Err(abort);
        }
        budget.fallback_length = None;
        self.interpret(scratch, input, start, budget, true)
            .or_else(|stop| self.recover(stop, scratch, input, start, budget))
    }

    #[inline(never)]
    fn interpret<U: Unit>(
        &self,
        scratch: &mut Scratch,
        input: &[U],
        start: Start,
        budget: &mut Budget,
        memoize: bool,
    ) -> Result<bool, Stop> {
        let program = self.program(U::ENCODING, memoize)?;
        let result = interpreter::search(
            program,
            input,
            start,
            &mut scratch.registers[!scratch.found & 1],
            &mut scratch.stack,
            budget,
        );
        Scratch::trim(&mut scratch.stack);
        result
    }

    /// Counts a search of `length` units, and makes machine code once the pattern is hot.
    #[inline(never)]
    fn warm_up(&self, scratch: &Scratch, encoding: Encoding, length: usize) -> Result<Option<&Native>, Abort> {
        const HEAT_OF_A_CALL: u32 = 32;
        let (compiled, program) = (&self.compiled[encoding as usize], self.program(encoding, false)?);
        let searched = if matches!(program.search, Search::Anchored) { 0 } else { length as u32 };
        let heat = compiled.heat.load(Relaxed).saturating_add(HEAT_OF_A_CALL + searched);
        compiled.heat.store(heat, Relaxed);
        let space = scratch.code_space.as_ref().filter(|_| heat >= scratch.hot);
        Ok(space.and_then(|space| compiled.native.get_or_init(|| Native::new(program, space).map(Box::new)).as_deref()))
    }

    #[inline]
    fn program(&self, encoding: Encoding, memoize: bool) -> Result<&Arc<Program>, Abort> {
        let compiled = &self.compiled[encoding as usize];
        let program = if memoize { &compiled.memoizing } else { &compiled.plain }.get_or_init(|| {
            let flags = self.flags;
            let compile = |pattern| compiler::compile(&pattern, flags, encoding, memoize).map(Arc::new);
            // The source has been parsed once, so only the lack of a thread can stop that now.
            let program = parser::with_tree(&self.source, flags, compile).unwrap_or(Err(Abort::TooLarge))?;
            let is_anchored = matches!(program.search, Search::Anchored);
            compiled.opening.get_or_init(|| Opening { first: program.next[0], is_anchored });
            Ok(program)
        });
        program.as_ref().map_err(|&abort| abort)
    }
}
