//! Meters the work of a match, to poll for interrupts and to notice runaway backtracking.

use crate::{error::Abort, program::Program};

/// Why a matcher gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Abort(Abort),
    /// It has done more work than memoizing would cost.
    TooMuchWork,
}

impl From<Abort> for Stop {
    fn from(abort: Abort) -> Stop {
        Stop::Abort(abort)
    }
}

/// A matcher burns a unit of fuel for each choice resumed, loop iteration and unit run over.
/// When it has none left, it asks its budget for more.
pub(crate) struct Budget<'a> {
    pub interrupted: &'a dyn Fn() -> bool,
    pub memory_limit: usize,
    /// The length of the input that is searched, if the match can start again with memoization.
    pub fallback_length: Option<usize>,
    pub spent: u64,
}

impl Budget<'_> {
    /// The fuel between two polls.
    pub const TANK: isize = 1 << 15;

    /// About how many plain steps cost as much as a memoized one.
    const MEMO_COST: u64 = 8;

    /// Takes the fuel that is left, which is negative, and returns a full tank.
    #[cold]
    pub fn refuel(&mut self, left: isize, program: &Program) -> Result<isize, Stop> {
        if (self.interrupted)() {
            return Err(Abort::Interrupted.into());
        }
        self.spent += Budget::TANK.abs_diff(left) as u64;
        let allowance = |length| Budget::MEMO_COST * (u64::from(program.choice_count) + 1) * (length as u64 + 1);
        match self.fallback_length {
            Some(length) if self.spent > allowance(length) => Err(Stop::TooMuchWork),
            _ => Ok(Budget::TANK),
        }
    }

    /// Doubles the capacity of a backtracking stack, within the memory limit.
    #[cold]
    pub fn grow<T>(&self, stack: &mut Vec<T>) -> Result<(), Abort> {
        let capacity = (stack.capacity() * 2).max(256).min(self.memory_limit / size_of::<T>());
        if capacity <= stack.capacity() {
            return Err(Abort::OutOfMemory);
        }
        stack.try_reserve_exact(capacity - stack.len()).map_err(|_| Abort::OutOfMemory)
    }
}
