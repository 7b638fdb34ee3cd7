//! Which instruction each piece of machine code was made for. It is recorded only while a tool is watching.

use propfan_asm::Code;
use propfan_bytecode::Label;
use propfan_vm::{Cx, FunctionCode, MachineCode, Observation, Origin, Spot, Tier};

#[derive(Default)]
pub struct Origins {
    all: Vec<Origin>,
    /// The latest origin at each depth of inlining.
    stack: Vec<u32>,
    /// How many values the graph had once it was built.
    pub built: u32,
    pub marks: Vec<(u32, u32)>,
}

// SAFETY: only the runtime's thread follows the pointers, to code that the compilation keeps alive and in place.
unsafe impl Send for Origins {}

impl Origins {
    pub fn if_observed(cx: &Cx) -> Option<Box<Origins>> {
        cx.is_observed().then(Box::default)
    }

    /// Notes that an instruction is being compiled, and yields its index.
    #[cold]
    pub fn begin(&mut self, depth: usize, code: FunctionCode, offset: Label, first_value: usize) -> u32 {
        self.stack.truncate(depth);
        self.all.push(Origin { code, offset, caller: self.stack.last().copied(), first_value: first_value as u32 });
        *self.stack.push_mut(self.all.len() as u32 - 1)
    }

    /// None for a value that a pass has added.
    pub fn of_value(&self, value: u32) -> Option<u32> {
        let after = self.all.partition_point(|origin| origin.first_value <= value) as u32;
        after.checked_sub(1).filter(|_| value < self.built)
    }

    pub fn report(&self, cx: &mut Cx, spot: Spot, tier: Tier, code: &Code) {
        let (origins, marks) = (&self.all, &self.marks);
        cx.observe(Observation::MachineCode(&MachineCode { spot, tier, bytes: code.bytes(), origins, marks }));
    }
}
