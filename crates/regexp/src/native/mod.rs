//! Runs a program as machine code. This file is the Rust side: the call, and the helpers that the code calls.
//!
//! The code reads the input only below its length, touches only the program's registers, and keeps
//! the backtracking stack inside its vector: it checks for room at each back edge, and no path
//! between two checks pushes more than `slack` bytes.

mod block;
mod generator;
mod prefix;
mod scan;
mod step;

use std::{slice, sync::Arc};

use propfan_asm::{Code, CodeSpace};

use crate::budget::{Budget, Stop};
use crate::program::{Inst, Program};
use crate::text::{Encoding, Text, Unit};
use crate::{charset::CharSet, interpreter::match_backreference, regex::Start};

/// What the code looks things up in.
#[derive(Default)]
struct Data {
    bytes: Vec<u8>,
    /// Sets with too many ranges to test inline.
    sets: Vec<CharSet>,
    /// The size of all of the program's frames together.
    slack: usize,
}

pub(crate) struct Native {
    code: Code,
    data: Data,
    program: Arc<Program>,
    // What each search needs of the program, without a further load.
    encoding: Encoding,
    register_count: usize,
}

/// The state that the code starts from. Around a helper, the code saves and reloads its volatile registers here.
#[repr(C)]
struct Context<'a, 'b> {
    input: *const u8,
    length: usize,
    position: usize,
    last_start: usize,
    registers: *mut u32,
    data: *const u8,
    stack_base: usize,
    stack_top: usize,
    stack_limit: usize,
    fuel: isize,
    character: usize,
    first: usize,
    second: usize,

    text: Text<'a>,
    native: &'a Native,
    stack: &'a mut Vec<u64>,
    budget: &'a mut Budget<'b>,
    stop: Option<Stop>,
}

type Helper = extern "C" fn(&mut Context);

impl Native {
    /// Gives `None` for a program too large to be worth it, or if the system refuses executable memory.
    pub fn new(program: &Arc<Program>, space: &CodeSpace) -> Option<Native> {
        let (assembly, data) = generator::generate(program)?;
        Some(Native {
            code: space.install(assembly.bytes()).ok()?,
            data,
            program: Arc::clone(program),
            encoding: program.encoding,
            register_count: program.register_count as usize,
        })
    }

    /// Does what `interpreter::search` does.
    #[inline]
    pub fn search<U: Unit>(
        &self,
        input: &[U],
        start: Start,
        registers: &mut Vec<u32>,
        stack: &mut Vec<u64>,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        assert!(U::ENCODING == self.encoding && start.position <= input.len());
        if registers.len() < self.register_count {
            registers.resize(self.register_count, 0);
        }
        let (stack_base, stack_limit) = self.make_room(stack, 0, budget)?;
        let mut context = Context {
            input: input.as_ptr().cast(),
            length: input.len(),
            position: start.position,
            last_start: if start.sticky { start.position } else { input.len() },
            registers: registers.as_mut_ptr(),
            data: self.data.bytes.as_ptr(),
            stack_base,
            stack_top: stack_base,
            stack_limit,
            fuel: Budget::TANK,
            character: 0,
            first: 0,
            second: 0,
            text: U::text(input),
            native: self,
            stack,
            budget,
            stop: None,
        };
        // SAFETY: `generate` made a C function of this type, and `self` keeps it mapped. It stays within the
        // input, the registers, the data and the stack, whose encoding and sizes are established above.
        let found = unsafe {
            std::mem::transmute::<*const u8, extern "C" fn(&mut Context) -> bool>(self.code.entry())(&mut context)
        };
        // Code that is stopped finds nothing.
        if found { Ok(true) } else { context.stop.map_or(Ok(false), Err) }
    }

    /// Makes room for `slack` bytes after the `used` ones. Returns the stack's base, and the highest top that leaves as much.
    #[inline]
    fn make_room(&self, stack: &mut Vec<u64>, used: usize, budget: &Budget) -> Result<(usize, usize), Stop> {
        while size_of_val(&stack[..]) < used + self.data.slack {
            budget.grow(stack)?;
            stack.resize(stack.capacity(), 0);
        }
        let base = stack.as_mut_ptr().expose_provenance();
        Ok((base, base + size_of_val(&stack[..]) - self.data.slack))
    }
}

impl Context<'_, '_> {
    fn try_replenish(&mut self) -> Result<(), Stop> {
        let used = self.stack_top - self.stack_base;
        if self.fuel < 0 {
            self.fuel = self.budget.refuel(self.fuel, &self.native.program)?;
        }
        if self.stack_top > self.stack_limit {
            (self.stack_base, self.stack_limit) = self.native.make_room(self.stack, used, self.budget)?;
            self.stack_top = self.stack_base + used;
        }
        Ok(())
    }
}

/// Refuels and grows the stack, as needed. Leaves the fuel negative if the match has to stop.
extern "C" fn replenish(context: &mut Context) {
    if let Err(stop) = context.try_replenish() {
        (context.stop, context.fuel) = (Some(stop), -1);
    }
}

/// Sets `first`, the index of a large set, to whether `character` is in it.
extern "C" fn test_large_set(context: &mut Context) {
    context.first = context.native.data.sets[context.first].contains(context.character as u32).into();
}

/// Runs the backreference whose index is `first`, from the position in `second`. Leaves the new position there, or -1.
extern "C" fn backreference(context: &mut Context) {
    let program = &context.native.program;
    let Inst::Backreference(reference) = program.insts[context.first] else { unreachable!("the code names one") };
    // SAFETY: `search` provided at least this many registers, and the code is suspended in this call.
    let registers = unsafe { slice::from_raw_parts(context.registers, program.register_count as usize) };
    let (past, compared) = match context.text {
        Text::Latin1(input) => match_backreference(reference, input, registers, context.second),
        Text::Utf16(input) => match_backreference(reference, input, registers, context.second),
    };
    context.fuel -= compared as isize;
    context.second = past.unwrap_or(usize::MAX);
}
