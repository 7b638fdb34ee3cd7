//! Which registers may still be read, at each instruction.
//!
//! Only the sets at the starts of blocks are stored, and equal ones are shared. Blocks are cut short, so a query
//! walks back over a few instructions.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Bytecode, Flow, Instruction, Label, Place, Reg, Role, Src};

/// A set of registers, as bits numbered by [`Reg::dense`].
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct RegisterSet(
    /// Never ends in a zero word.
    SmallVec<u64, 2>,
);

impl RegisterSet {
    #[inline]
    pub fn contains(&self, reg: Reg) -> bool {
        self.0.get(reg.dense() / 64).is_some_and(|word| word >> (reg.dense() % 64) & 1 != 0)
    }

    /// In the order of [`Reg::dense`].
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Reg> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| Reg::from_dense(index * 64 + rest.trailing_zeros() as usize))
        })
    }

    fn insert(&mut self, input: Src) {
        if let Place::Reg(reg) = input.place() {
            self.grow(reg.dense() / 64 + 1);
            self.0[reg.dense() / 64] |= 1 << (reg.dense() % 64);
        }
    }

    pub fn remove(&mut self, reg: Reg) {
        if let Some(word) = self.0.get_mut(reg.dense() / 64) {
            *word &= !(1 << (reg.dense() % 64));
            while self.0.last() == Some(&0) {
                self.0.pop();
            }
        }
    }

    pub fn union(&mut self, other: &RegisterSet) {
        self.grow(other.0.len());
        self.0.iter_mut().zip(&other.0).for_each(|(word, more)| *word |= more);
    }

    fn grow(&mut self, words: usize) {
        if self.0.len() < words {
            self.0.resize(words, 0);
        }
    }
}

const MAX_BLOCK_LENGTH: usize = 16;

struct Block {
    start: Label,
    handler: Option<Label>,
    /// The block of the header that this one jumps back to.
    header: Option<usize>,
    live_in: Arc<RegisterSet>,
}

pub struct LiveTable {
    /// By offset.
    indices: Box<[u32]>,
    sets: Vec<RegisterSet>,
}

impl LiveTable {
    /// See [`Liveness::live_in`].
    #[inline]
    pub fn live_in(&self, Label(offset): Label) -> &RegisterSet {
        &self.sets[self.indices[offset as usize] as usize]
    }
}

pub struct Liveness<'b> {
    bytecode: &'b Bytecode,
    blocks: Vec<Block>,
}

impl<'b> Liveness<'b> {
    pub fn new(bytecode: &'b Bytecode) -> Self {
        let mut liveness = Liveness { bytecode, blocks: find_blocks(bytecode) };
        let has_loops = liveness.blocks.iter().any(|block| block.header.is_some());
        while liveness.propagate() && has_loops {}
        liveness
    }

    /// The registers that may be read, before they are written, from this instruction on.
    pub fn live_in(&self, offset: Label) -> RegisterSet {
        let index = self.block_index(offset);
        let block = &self.blocks[index];
        if block.start == offset {
            RegisterSet::clone(&block.live_in)
        } else {
            self.walk_back(index, offset, |_, _| {})
        }
    }

    /// The answer for every instruction, for a user that asks about most of them.
    pub fn tabulate(&self) -> LiveTable {
        let mut table = LiveTable { indices: vec![0; self.bytecode.words() as usize].into(), sets: Vec::new() };
        for (index, block) in self.blocks.iter().enumerate() {
            self.walk_back(index, block.start, |offset, live| {
                if table.sets.last() != Some(live) {
                    table.sets.push(live.clone());
                }
                table.indices[offset.0 as usize] = table.sets.len() as u32 - 1;
            });
        }
        table
    }

    /// One pass backwards, which is all that code without loops needs.
    fn propagate(&mut self) -> bool {
        let mut changed = false;
        for index in (0..self.blocks.len()).rev() {
            // Most loops are left at their start, so this spares a pass for each level of nesting.
            if let Some(header) = self.blocks[index].header {
                changed |= self.update((header + 1).min(index)) | self.update(header);
            }
            changed |= self.update(index);
        }
        changed
    }

    fn update(&mut self, index: usize) -> bool {
        let live = self.walk_back(index, self.blocks[index].start, |_, _| {});
        let changed = live != *self.blocks[index].live_in;
        if changed {
            let next = self.blocks.get(index + 1).map(|next| &next.live_in).filter(|next| ***next == live);
            self.blocks[index].live_in = next.cloned().unwrap_or_else(|| Arc::new(live));
        }
        changed
    }

    fn block_index(&self, offset: Label) -> usize {
        self.blocks.partition_point(|block| block.start <= offset) - 1
    }

    fn live_at_block(&self, start: Label) -> &RegisterSet {
        &self.blocks[self.block_index(start)].live_in
    }

    /// Goes from the end of a block back to the instruction at `offset`.
    fn walk_back(&self, index: usize, mut offset: Label, mut visit: impl FnMut(Label, &RegisterSet)) -> RegisterSet {
        let next = self.blocks.get(index + 1);
        let end = next.map_or(Label(self.bytecode.words()), |next| next.start);
        let mut instructions = SmallVec::<Instruction, MAX_BLOCK_LENGTH>::new();
        while offset < end {
            let instruction = self.bytecode.instruction_at(offset);
            offset.0 += instruction.opcode().words() as u32;
            instructions.push(instruction);
        }
        let handler = self.blocks[index].handler.map(|handler| self.live_at_block(handler));
        let mut live = next.map(|next| RegisterSet::clone(&next.live_in)).unwrap_or_default();
        for instruction in instructions.iter_mut().rev() {
            self.step_back(instruction, handler, &mut live);
            offset.0 -= instruction.opcode().words() as u32;
            visit(offset, &live);
        }
        live
    }

    fn step_back(&self, instruction: &mut Instruction, handler: Option<&RegisterSet>, live: &mut RegisterSet) {
        let flow = instruction.opcode().flow();
        if !flow.falls_through() {
            live.0.clear();
        }
        if flow != Flow::Next && flow != Flow::Throws {
            self.bytecode.for_each_target(*instruction, |target| live.union(self.live_at_block(target)));
        }
        self.bytecode.for_each_output(*instruction, |reg| live.remove(reg));
        if let (true, Some(handler)) = (flow.can_throw(), handler) {
            live.union(handler);
        }
        self.bytecode.for_each_input(*instruction, |input| live.insert(input));
    }
}

/// A block is entered only at its start and has one handler; it may be left anywhere.
fn find_blocks(bytecode: &Bytecode) -> Vec<Block> {
    let (mut starts, mut back_edges) = (Vec::new(), Vec::new());
    for (index, (offset, instruction)) in bytecode.instructions().enumerate() {
        if index % MAX_BLOCK_LENGTH == 0 {
            starts.push(offset);
        }
        if let Instruction::Loop { header } = instruction {
            back_edges.push([offset, header]);
        }
        bytecode.for_each_target(instruction, |target| starts.push(target));
    }
    starts.extend(bytecode.handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.target]));
    starts.sort_unstable();
    starts.dedup();
    let empty = Arc::new(RegisterSet::default());
    let block = |&start| Block { start, handler: bytecode.handler_at(start), header: None, live_in: empty.clone() };
    let mut blocks: Vec<_> = starts.iter().map(block).collect();
    for edge in back_edges {
        let [latch, header] = edge.map(|offset| starts.partition_point(|&start| start <= offset) - 1);
        blocks[latch].header = Some(header);
    }
    blocks
}

impl Bytecode {
    /// Visits the labels that an instruction may jump to; a handler is not one.
    pub fn for_each_target(&self, mut instruction: Instruction, mut visit: impl FnMut(Label)) {
        instruction.for_each_operand(|_, role| match role {
            Role::Label(label) => visit(*label),
            Role::Table(table) => self.jump_tables[table.0 as usize].iter().copied().for_each(&mut visit),
            _ => {}
        });
    }

    pub fn for_each_input(&self, mut instruction: Instruction, mut visit: impl FnMut(Src)) {
        if let Instruction::CoerceThis { .. } = instruction {
            visit(Reg::THIS.into());
        }
        instruction.for_each_operand(|_, role| match role {
            Role::Use(input) => visit(*input),
            Role::UseList(list) => self.list(*list).iter().copied().for_each(&mut visit),
            _ => {}
        });
    }

    pub fn for_each_output(&self, mut instruction: Instruction, mut visit: impl FnMut(Reg)) {
        instruction.for_each_operand(|_, role| match role {
            Role::Def(reg) => visit(*reg),
            Role::DefList(list) => self.def_list(*list).for_each(&mut visit),
            _ => {}
        });
    }
}
