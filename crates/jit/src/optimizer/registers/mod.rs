//! Register allocation, in one walk over the blocks.
//!
//! When registers run out, the value whose next use is furthest off gives way, and is stored only then, on that path. A
//! merge takes over the registers of its likeliest predecessor, and a loop starts with what it uses soonest. Each value
//! has one home in memory for life, so a checkpoint costs only a note of the registers that are dirty.

pub mod constraints;
mod edges;
mod liveness;
mod place;

pub use place::{At, Register};

use super::ir::{BlockId, Exit, Graph, Id, Op, Repr, Span};
use constraints::{Use, exit_as_op, has_result, reads_early, temporaries, use_of};
use liveness::Liveness;
use place::{Classes, RegisterFile};
use propfan_asm::abi;
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Step {
    Move(At, At),
    /// A node, or with none the block's exit. Its operands are its inputs, its result and its two temporaries.
    Do {
        node: Option<Id>,
        operands: u32,
        dirty: Span,
    },
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub operands: Vec<At>,
    pub dirty: Vec<(Register, Id)>,
    /// For each block, its steps, then the moves on its way to a merge.
    pub blocks: Vec<[Span; 2]>,
    pub homes: Vec<Option<At>>,
    pub spill_slots: u32,
}

struct Allocator<'a> {
    graph: &'a Graph,
    liveness: Liveness,
    classes: Classes,
    plan: Plan,
    block: BlockId,
    position: u32,
    file: RegisterFile,
    /// The registers that the current node needs as they are.
    locked: u64,
    /// For each value, its last use in the latest block that has used it.
    last_uses: Vec<u32>,
    /// For each register, the last position in this block at which its value is needed.
    expiries: [u32; 64],
    /// The phi that each value flows into, and the register that each phi has been given.
    phi_of: Vec<Option<Id>>,
    phi_registers: Vec<Option<Register>>,
    loops: Vec<Range<u32>>,
    /// The registers at the end of each block, and at the start of each loop header.
    ends: Vec<RegisterFile>,
    headers: Vec<(BlockId, RegisterFile)>,
    /// For each spill slot, the position after which it is free.
    slots: Vec<u32>,
    /// The slot that breaks cycles of moves.
    spare_slot: Option<At>,
}

/// None if the graph is too large.
pub fn allocate(graph: &Graph) -> Option<Plan> {
    let home = |node: &super::ir::Node| match node.op {
        Op::Constant(bits) => Some(At::Immediate(bits)),
        Op::Parameter(reg) => Some(At::Frame(reg)),
        _ => None,
    };
    let mut phi_of = vec![None; graph.nodes.len()];
    for &phi in graph.blocks.iter().rev().flat_map(|block| &block.phis) {
        graph[phi].inputs.iter().for_each(|input| phi_of[input.index()] = Some(phi));
    }
    let mut allocator = Allocator {
        graph,
        liveness: Liveness::new(graph)?,
        classes: Classes::new(),
        plan: Plan {
            homes: graph.nodes.iter().map(home).collect(),
            blocks: vec![Default::default(); graph.blocks.len()],
            ..Plan::default()
        },
        block: BlockId(0),
        position: 0,
        file: RegisterFile::EMPTY,
        locked: 0,
        last_uses: vec![0; graph.nodes.len()],
        expiries: [0; 64],
        phi_of,
        phi_registers: vec![None; graph.nodes.len()],
        loops: Vec::new(),
        ends: Vec::with_capacity(graph.blocks.len()),
        headers: Vec::new(),
        slots: Vec::new(),
        spare_slot: None,
    };
    graph.block_ids().for_each(|block| allocator.block(block));
    Some(Plan { spill_slots: allocator.slots.len() as u32, ..allocator.plan })
}

impl Allocator<'_> {
    fn block(&mut self, block: BlockId) {
        let (graph, span) = (self.graph, self.liveness.spans[block.index()].clone());
        (self.block, self.position) = (block, span.start);
        self.loops.retain(|turn| turn.end > span.start);
        let last_uses = &mut self.last_uses;
        self.liveness
            .for_each_use(graph, block, |id, position| last_uses[id.index()] = last_uses[id.index()].max(position));
        self.enter(block);
        self.file.entries(u64::MAX).for_each(|(register, id)| self.expiries[register.index()] = self.expiry(id));

        let start = self.plan.steps.len();
        for &id in &graph[block].nodes {
            self.position += 2;
            if !matches!(graph[id].op, Op::Parameter(_)) {
                self.node(Some(id), graph[id].op, &graph[id].inputs, graph[id].state.is_some());
            }
        }
        self.position = span.end;
        if !matches!(graph[block].exit, Exit::Jump(_)) {
            self.node(
                None,
                exit_as_op(&graph[block].exit),
                &graph[block].exit_inputs,
                graph[block].exit.state().is_some(),
            );
        }
        self.plan.blocks[block.index()][0] = Span::since(start, &self.plan.steps);
        self.ends.push(self.file);
        if let Exit::Jump(header) = graph[block].exit
            && header <= block
        {
            self.close_loop(header);
        }
    }

    fn expiry(&self, id: Id) -> u32 {
        let is_live_out =
            self.graph[self.block].exit.successors().iter().any(|&next| self.liveness.is_live_in(next, id));
        if is_live_out { u32::MAX } else { self.last_uses[id.index()] }
    }

    fn put(&mut self, register: Register, id: Id, is_dirty: bool) {
        self.file.put(register, id, is_dirty);
        self.expiries[register.index()] = self.expiry(id);
    }

    fn expired_before(&self, position: u32) -> u64 {
        self.file.matching(|register, _| self.expiries[register.index()] < position)
    }

    /// A slot is the value's from its definition to its last use, since a store may yet be added on any edge between.
    fn home(&mut self, id: Id) -> At {
        if let Some(home) = self.plan.homes[id.index()] {
            return home;
        }
        let (mut start, mut end) =
            (self.liveness.position(id), self.liveness.ends[id.index()].max(self.last_uses[id.index()]));
        if self.graph[id].op == Op::Phi {
            let block = BlockId(self.liveness.spans.partition_point(|span| span.start < start) as u32);
            for edge in self.graph[block].predecessors.iter().map(|from| self.liveness.spans[from.index()].end) {
                (start, end) = (start.min(edge), end.max(edge));
            }
        }
        let slot = self.slots.iter().position(|&free_after| free_after < start).unwrap_or_else(|| {
            self.slots.push(0);
            self.slots.len() - 1
        });
        self.slots[slot] = end.max(self.position);
        *self.plan.homes[id.index()].insert(At::Spill(slot as u32))
    }

    /// Frees registers whose values are still needed.
    fn spill(&mut self, registers: u64) {
        for (register, id) in self.file.entries(registers & self.file.dirty) {
            let home = self.home(id);
            self.plan.steps.push(Step::Move(register.at(), home));
        }
        self.file.release(registers);
    }

    fn distance(&self, id: Id) -> u32 {
        self.liveness.distance(id, self.position, self.loops.last())
    }

    /// A register that is now locked, and holds nothing. `wishes` are taken in order, if they are free.
    fn take(&mut self, repr: Repr, wishes: &[u64]) -> Register {
        let allowed = self.classes.of(repr) & !self.locked;
        let free = allowed & !self.file.used;
        let register =
            wishes.iter().chain([&free]).find_map(|wish| Register::all_in(wish & free).next()).unwrap_or_else(|| {
                let cost =
                    |&(register, id): &(Register, Id)| (self.distance(id), self.file.dirty & register.bit() == 0);
                let (victim, _) =
                    self.file.entries(allowed).max_by_key(cost).expect("no operation needs every register");
                self.spill(victim.bit());
                victim
            });
        self.locked |= register.bit();
        register
    }

    /// The register of the loop's phi that the value flows into, perhaps through other phis.
    fn wish(&self, id: Id) -> u64 {
        let phis = std::iter::successors(self.phi_of[id.index()], |phi| self.phi_of[phi.index()]);
        phis.take(3).find_map(|phi| self.phi_registers[phi.index()]).map_or(0, Register::bit)
    }

    fn input(&mut self, id: Id, usage: Use) -> At {
        if let Some(register) = self.file.find(id) {
            self.locked |= register.bit();
            return register.at();
        }
        let (home, repr) = (self.home(id), self.graph[id].repr);
        let is_constant = matches!(home, At::Immediate(_));
        let is_worth_loading = || {
            self.classes.of(repr) & !self.locked & !self.file.used != 0
                && self.liveness.distance(id, self.position + 1, None) != u32::MAX
        };
        match usage {
            Use::Anywhere | Use::Argument(_) => return home,
            Use::Operand | Use::RegisterOrImmediate if is_constant => return home,
            Use::Operand if !is_worth_loading() => return home,
            Use::Operand | Use::RegisterOrImmediate | Use::Register => {}
        }
        let register = self.take(repr, &[]);
        self.plan.steps.push(Step::Move(home, register.at()));
        if !is_constant {
            self.put(register, id, false);
        }
        register.at()
    }

    fn node(&mut self, node: Option<Id>, op: Op, inputs: &[Id], has_state: bool) {
        let graph = self.graph;
        self.file.release(self.expired_before(self.position));
        // The inputs that are in registers keep them while the others are loaded.
        let is_flexible = |index: usize| use_of(op, index) == Use::Anywhere;
        let held = inputs
            .iter()
            .enumerate()
            .filter(|&(index, _)| !is_flexible(index))
            .filter_map(|(_, &input)| self.file.find(input));
        self.locked = held.fold(0, |set, register| set | register.bit());
        let mut operands: SmallVec<At, 16> = std::iter::repeat_n(At::Immediate(0), inputs.len() + 3).collect();
        for (index, &input) in inputs.iter().enumerate().filter(|&(index, _)| !is_flexible(index)) {
            operands[index] = self.input(input, use_of(op, index));
        }
        let result = node.filter(|&id| has_result(graph, id));
        let (general, float) = temporaries(op, graph, inputs);
        for (index, _, repr) in
            [(1, general, Repr::Tagged), (2, float, Repr::Float64)].into_iter().filter(|temporary| temporary.1)
        {
            operands[inputs.len() + index] = self.take(repr, &[]).at();
        }
        let register = result.map(|id| self.result_register(id, op, inputs));
        for (index, &input) in inputs.iter().enumerate().filter(|&(index, _)| is_flexible(index)) {
            operands[index] = self.input(input, Use::Anywhere);
        }
        if op.is_call() {
            self.prepare_call(op, inputs, &mut operands);
        }
        let first_dirty = self.plan.dirty.len();
        self.plan.dirty.extend(self.file.entries(if has_state { self.file.dirty } else { 0 }));
        if let Some((id, register)) = result.zip(register) {
            operands[inputs.len()] = register.at();
            self.put(register, id, true);
        }
        let dirty = Span::since(first_dirty, &self.plan.dirty);
        self.plan.steps.push(Step::Do { node, operands: self.plan.operands.len() as u32, dirty });
        self.plan.operands.extend_from_slice(&operands);
    }

    fn result_register(&mut self, id: Id, op: Op, inputs: &[Id]) -> Register {
        match op {
            Op::FloatCall(_) => return Register::float(abi::FLOAT_RETURN),
            _ if op.is_call() => return Register::general(abi::RETURN),
            _ => {}
        }
        let (class, wish) = (self.classes.of(self.graph[id].repr), self.wish(id));
        let dying = inputs.iter().filter_map(|&input| self.file.find(input)).filter(|register| {
            self.expiries[register.index()] <= self.position
                && class & register.bit() != 0
                && reads_early(op, self.graph, inputs)
        });
        let dying: SmallVec<Register, 4> = dying.collect();
        let is_wish_free = wish & class & !self.locked & !self.file.used != 0;
        let reused = dying.iter().find(|register| register.bit() == wish).or(dying.first().filter(|_| !is_wish_free));
        reused.copied().unwrap_or_else(|| self.take(self.graph[id].repr, &[wish]))
    }

    /// Saves what the call would destroy, and puts a C function's arguments in place.
    fn prepare_call(&mut self, op: Op, inputs: &[Id], operands: &mut [At]) {
        let clobbered = if let Op::Call(_) = op { u64::MAX } else { self.classes.volatile };
        self.file.release(self.expired_before(self.position + 1));
        self.spill(clobbered);
        let mut moves = SmallVec::new();
        for (index, operand) in operands[..inputs.len()].iter_mut().enumerate() {
            if let Use::Argument(position) = use_of(op, index) {
                let to = if let Op::FloatCall(_) = op {
                    At::Fpr(abi::FLOAT_ARGS[position])
                } else {
                    At::Gpr(abi::ARGS[position])
                };
                moves.push((std::mem::replace(operand, to), to));
            }
        }
        self.move_all(moves);
    }

    /// Makes the moves as if all at once.
    fn move_all(&mut self, mut moves: SmallVec<(At, At), 16>) {
        moves.retain(|(from, to)| from != to);
        while !moves.is_empty() {
            if let Some(index) = moves.iter().position(|(_, to)| moves.iter().all(|(from, _)| from != to)) {
                let (from, to) = moves.swap_remove(index);
                self.plan.steps.push(Step::Move(from, to));
                continue;
            }
            let (blocked, slots) = (moves[0].1, &mut self.slots);
            let spare = *self.spare_slot.get_or_insert_with(|| {
                slots.push(u32::MAX);
                At::Spill(slots.len() as u32 - 1)
            });
            self.plan.steps.push(Step::Move(blocked, spare));
            moves.iter_mut().filter(|(from, _)| *from == blocked).for_each(|(from, _)| *from = spare);
        }
    }
}
