//! Turns the collected instructions into code.

use super::{Builder, NOTHING, Patch};
use crate::*;

/// The code so far, for analysis.
pub struct Draft {
    pub bytecode: Bytecode,
    offsets: Vec<u32>,
}

impl Draft {
    pub fn offset_of(&self, Patch(index): Patch) -> Label {
        Label(self.offsets[index])
    }
}

impl Builder {
    /// The result has no inner functions or eval sites yet.
    pub fn assemble(self) -> Bytecode {
        let Draft { bytecode, offsets } = self.draft();
        let positions = self.positions.into_iter().map(|(index, position)| (Label(offsets[index]), position));
        Bytecode {
            positions: Positions::new(positions),
            constants: self.constants.into(),
            caches: self.caches.into(),
            ..bytecode
        }
    }

    /// Leaves out the tables that have no bearing on control or data flow.
    pub fn draft(&self) -> Draft {
        let mut offsets = Vec::with_capacity(self.code.len() + 1);
        let (mut words, mut reads_arguments) = (0, false);
        for instruction in &self.code {
            offsets.push(words);
            if !is_nothing(instruction) {
                words += instruction.opcode().words() as u32;
                reads_arguments |= instruction.opcode().reads_arguments();
            }
        }
        offsets.push(words);
        let locate = |label: Label| Label(offsets[self.labels[label.0 as usize].index as usize]);
        let located = || {
            self.code.iter().zip(&offsets).filter(|(instruction, _)| !is_nothing(instruction)).map(
                |(&(mut instruction), offset)| {
                    if let Instruction::LoopHeader { weight } = &mut instruction {
                        *weight = offsets[*weight as usize] - offset;
                    }
                    instruction.for_each_operand(|_, role| {
                        if let Role::Label(label) = role {
                            *label = locate(*label);
                        }
                    });
                    instruction
                },
            )
        };
        let mut narrow = Vec::with_capacity(words as usize);
        let code = if located().all(|instruction| {
            instruction.encode(&mut narrow);
            instruction.fits_narrow()
        }) {
            Code::Narrow(narrow.into())
        } else {
            let mut wide = Vec::with_capacity(words as usize);
            located().for_each(|instruction| instruction.encode(&mut wide));
            Code::Wide(wide.into())
        };
        let handler = |&Handler { start, end, target, outer }| Handler {
            start: locate(start),
            end: locate(end),
            target: locate(target),
            outer,
        };
        let bytecode = Bytecode {
            code,
            constants: Box::default(),
            lists: self.lists.as_slice().into(),
            jump_tables: self.jump_tables.iter().map(|table| table.iter().copied().map(locate).collect()).collect(),
            handlers: self.handlers.iter().map(handler).collect(),
            caches: Box::default(),
            functions: Box::default(),
            eval_sites: Box::default(),
            positions: Positions::default(),
            call_slots: self.call_slots,
            hint_slots: self.hint_slots,
            locals: (self.assignable.len() - Reg::FIXED) as u32,
            cleared_locals: self.cleared_locals,
            parameters: self.parameters,
            reads_arguments,
        };
        Draft { bytecode, offsets }
    }
}

#[inline]
fn is_nothing(instruction: &Instruction) -> bool {
    matches!(*instruction, NOTHING)
}

impl Opcode {
    /// Whether the instruction reads the frame's actual arguments.
    pub fn reads_arguments(self) -> bool {
        use Opcode::*;
        matches!(
            self,
            ArgumentCount | GetArgument | IndexArguments | NewArguments | NewRest | CallForward | ConstructForward
        )
    }
}
