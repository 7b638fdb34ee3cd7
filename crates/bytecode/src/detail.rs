//! What a tool can have compiled into a source's functions, beyond what running them takes.

use crate::operand::enum_operand;
use crate::{Bytecode, Constant, Instruction, Label, Place, RuntimeFunction, Source, Src};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Detail {
    #[default]
    None,
    /// Every instruction has a position, and not only those that can throw.
    Positions,
    /// Every variable is in the heap, and the code announces each [`DebugPoint`] that it reaches.
    Debug,
}

impl Source {
    pub fn detail(&self) -> Detail {
        self.detail.get().copied().unwrap_or_default()
    }

    /// Only the first call counts, and it must come before the source is compiled.
    pub fn set_detail(&self, detail: Detail) {
        _ = self.detail.set(detail);
    }
}

enum_operand! {
    PointKind {
        /// Also the test or the update of a loop.
        Statement,
        /// A `debugger` statement.
        Debugger,
        Return,
        /// Just before an `await` suspends.
        Await,
        /// Just after a suspension.
        Resume,
    }
}

/// A place where a debugger may stop.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct DebugPoint {
    pub kind: PointKind,
    pub position: u32,
    /// Indexes [`Bytecode::eval_sites`], for the scopes here.
    pub site: u32,
    /// Whether a `catch` clause of this function covers it.
    pub is_guarded: bool,
}

impl DebugPoint {
    /// The first two arguments of [`RuntimeFunction::Debug`].
    pub(crate) fn encode(self) -> [i32; 2] {
        [self.site << 4 | u32::from(self.is_guarded) << 3 | self.kind as u32, self.position].map(u32::cast_signed)
    }

    #[inline]
    pub fn decode(words: [i32; 2]) -> DebugPoint {
        let [packed, position] = words.map(i32::cast_unsigned);
        DebugPoint {
            kind: PointKind::ALL[packed as usize & 7],
            position,
            site: packed >> 4,
            is_guarded: packed & 8 != 0,
        }
    }
}

impl Bytecode {
    /// In the order of the code.
    pub fn debug_points(&self) -> impl Iterator<Item = (Label, DebugPoint)> {
        let int = |src: Src| match src.place() {
            Place::Constant(index) if let Constant::Int32(int) = self.constants[index as usize] => Some(int),
            _ => None,
        };
        self.instructions().filter_map(move |(offset, instruction)| {
            let Instruction::Runtime { function: RuntimeFunction::Debug, arguments, .. } = instruction else {
                return None;
            };
            let arguments = self.list(arguments);
            Some((offset, DebugPoint::decode([int(arguments[0])?, int(arguments[1])?])))
        })
    }
}
