//! The registers with which each block starts, and the moves on the edges that lead to it.

use super::constraints::{Use, use_of};
use super::place::{Register, RegisterFile};
use super::{Allocator, At};
use crate::optimizer::ir::{BlockId, Id, Op, Span};
use smallvec::SmallVec;

/// The registers of each class that a loop's header leaves for the values of its body.
const WORKING_REGISTERS: u32 = 3;
/// A longer loop is likely to run out of registers, so what it keeps in them is stored before it starts.
const MAX_SHORT_LOOP: u32 = 60;

impl Allocator<'_> {
    pub(super) fn enter(&mut self, block: BlockId) {
        let graph = self.graph;
        let forward = || graph[block].predecessors.iter().copied().filter(|&from| from < block);
        let likelihood = |&from: &BlockId| (!graph[from].is_cold, self.live_part(from, block).used.count_ones());
        let Some(likeliest) = forward().max_by_key(likelihood) else { return };
        self.file = self.live_part(likeliest, block);
        if let Some(last) = graph.back_edge(block) {
            self.loops.push(self.position..self.liveness.spans[last.index()].end);
            self.open_loop(block, last, likeliest);
            self.headers.push((block, self.file));
        } else if graph[block].predecessors.len() > 1 {
            // A value is in its home only if it is so on every path.
            for other in forward().map(|from| self.ends[from.index()]) {
                self.file.dirty |= self
                    .file
                    .matching(|_, id| other.find(id).is_some_and(|register| other.dirty & register.bit() != 0));
            }
            graph[block].phis.iter().for_each(|&phi| self.place_phi(phi, likeliest, block));
        } else {
            return;
        }
        forward().for_each(|from| self.connect(from, block, self.file));
    }

    fn live_part(&self, from: BlockId, block: BlockId) -> RegisterFile {
        let mut file = self.ends[from.index()];
        file.release(file.matching(|_, id| !self.liveness.is_live_in(block, id)));
        file
    }

    /// Gives the phi a register if one is free, at best the one that its input has.
    fn place_phi(&mut self, phi: Id, from: BlockId, block: BlockId) {
        let input = self.graph[phi].inputs[self.graph.edge_index(from, block)];
        let free = self.classes.of(self.graph[phi].repr) & !self.file.used;
        let (own, others) =
            (self.ends[from.index()].find(input).map_or(0, Register::bit), !self.ends[from.index()].used);
        let register =
            [own, self.wish(phi), others, free].into_iter().find_map(|wish| Register::all_in(wish & free).next());
        let furthest =
            || self.file.entries(self.classes.of(self.graph[phi].repr)).max_by_key(|&(_, id)| self.distance(id));
        let register = register.or_else(|| {
            furthest().filter(|&(_, id)| self.distance(id) > self.distance(phi)).map(|(register, _)| register)
        });
        register.into_iter().for_each(|register| self.file.put(register, phi, true));
    }

    fn open_loop(&mut self, header: BlockId, last: BlockId, before: BlockId) {
        let graph = self.graph;
        let hot_blocks = || graph.blocks[header.index()..=last.index()].iter().filter(|block| !block.is_cold);
        let mut candidates: Vec<Id> = graph[header].phis.clone();
        // Across a call, a value is no better off in a register; so only what comes before the first one counts.
        let mut has_call = false;
        for block in hot_blocks() {
            for node in block.nodes.iter().map(|&id| &graph[id]) {
                has_call |= matches!(node.op, Op::Call(_) | Op::CallHelper(..));
                candidates.extend(
                    node.inputs
                        .iter()
                        .enumerate()
                        .filter(|&(index, _)| use_of(node.op, index) != Use::Anywhere)
                        .map(|(_, &id)| id),
                );
            }
            candidates.extend(&block.exit_inputs);
        }
        let is_phi = |id: Id| self.liveness.position(id) == self.position;
        candidates.retain(|&id| is_phi(id) || (!has_call && self.liveness.position(id) < self.position));
        candidates.sort_unstable();
        candidates.dedup();
        candidates.retain(|&id| self.distance(id) != u32::MAX);
        candidates.sort_by_cached_key(|&id| (!is_phi(id), self.distance(id)));

        let mut taken = [0; 2];
        candidates.retain(|&id| {
            let class = self.classes.of(graph[id].repr);
            let count = &mut taken[usize::from(graph[id].repr == crate::optimizer::ir::Repr::Float64)];
            *count += 1;
            *count + WORKING_REGISTERS <= class.count_ones()
        });
        self.file.release(self.file.matching(|_, id| !candidates.contains(&id)));
        if self.liveness.spans[last.index()].end - self.position > 2 * MAX_SHORT_LOOP {
            self.file.dirty = 0;
        }
        for id in candidates {
            if graph[header].phis.contains(&id) {
                self.place_phi(id, before, header);
                self.phi_registers[id.index()] = self.file.find(id);
            } else if self.file.find(id).is_none() {
                let free = self.classes.of(graph[id].repr) & !self.file.used;
                Register::all_in(free).last().into_iter().for_each(|register| self.file.put(register, id, false));
            }
        }
    }

    pub(super) fn close_loop(&mut self, header: BlockId) {
        let index = self.headers.iter().rposition(|&(block, _)| block == header).expect("the loop has been entered");
        let (_, start) = self.headers.swap_remove(index);
        self.connect(self.block, header, start);
    }

    /// Plans the moves that take the registers at the end of `from` to those with which `to` starts.
    fn connect(&mut self, from: BlockId, to: BlockId, start: RegisterFile) {
        let (graph, end, first_step) = (self.graph, self.ends[from.index()], self.plan.steps.len());
        let mut moves = SmallVec::new();
        let source = |this: &mut Self, id: Id| -> At { end.find(id).map_or_else(|| this.home(id), Register::at) };
        for (register, id) in end.entries(end.dirty) {
            let stays_dirty = start.find(id).is_some_and(|register| start.dirty & register.bit() != 0);
            if self.liveness.is_live_in(to, id) && !stays_dirty {
                moves.push((register.at(), self.home(id)));
            }
        }
        for (register, id) in start.entries(u64::MAX) {
            if self.liveness.is_live_in(to, id) {
                moves.push((source(self, id), register.at()));
            }
        }
        let edge = graph.edge_index(from, to);
        for &phi in &graph[to].phis {
            let target = start.find(phi).map_or_else(|| self.home(phi), Register::at);
            moves.push((source(self, graph[phi].inputs[edge]), target));
        }
        self.move_all(moves);
        self.plan.blocks[from.index()][1] = Span::since(first_step, &self.plan.steps);
    }
}
