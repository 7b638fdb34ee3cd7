//! Where each value is needed. Nodes are numbered in block order, two positions apart; a checkpoint of a call is used
//! at the odd position after it.

use super::constraints::{Use, use_of};
use crate::optimizer::ir::{BlockId, Exit, Graph, Id, StateId};
use std::ops::Range;

const UNPLACED: u32 = u32::MAX;
/// The most words in the sets of all blocks together.
const MAX_SET_WORDS: usize = 8 << 20;

pub struct Liveness {
    /// Of each value's definition.
    positions: Vec<u32>,
    /// Of each block: its phis, and its exit.
    pub spans: Vec<Range<u32>>,
    /// The bit of each value that is placed.
    bits: Vec<u32>,
    words: usize,
    live_in: Vec<u64>,
    /// The last position of the last block into which each value is live.
    pub ends: Vec<u32>,
    /// For each value, where its run in `uses` starts: the positions at which it is wanted in a register.
    first_uses: Vec<u32>,
    uses: Vec<u32>,
    /// The pass over a block that has last seen each state.
    stamps: Vec<u32>,
    stamp: u32,
}

impl Liveness {
    pub fn new(graph: &Graph) -> Option<Liveness> {
        let (mut positions, mut bits) = (vec![UNPLACED; graph.nodes.len()], vec![0; graph.nodes.len()]);
        let (mut spans, mut values, mut position) = (Vec::with_capacity(graph.blocks.len()), Vec::new(), 0);
        for block in &graph.blocks {
            let start = position;
            for (index, &id) in block.phis.iter().chain(&block.nodes).enumerate() {
                position += if index < block.phis.len() { 0 } else { 2 };
                (positions[id.index()], bits[id.index()]) = (position, values.len() as u32);
                values.extend(super::constraints::has_result(graph, id).then_some(id));
            }
            spans.push(start..position + 2);
            position += 4;
        }
        let words = values.len().div_ceil(64);
        let live_in = vec![0; Some(words * graph.blocks.len()).filter(|&total| total <= MAX_SET_WORDS)?];
        let (ends, stamps) = (vec![0; graph.nodes.len()], vec![0; graph.checkpoints.states.len()]);
        let (first_uses, uses) = Default::default();
        let mut liveness =
            Liveness { positions, spans, bits, words, live_in, ends, first_uses, uses, stamps, stamp: 0 };
        liveness.solve(graph, &values);
        liveness.list_uses(graph);
        Some(liveness)
    }

    pub fn position(&self, id: Id) -> u32 {
        self.positions[id.index()]
    }

    fn set(&self, block: BlockId) -> Range<usize> {
        block.index() * self.words..(block.index() + 1) * self.words
    }

    #[inline]
    pub fn is_live_in(&self, block: BlockId, id: Id) -> bool {
        let bit = self.bits[id.index()] as usize;
        self.live_in[block.index() * self.words + bit / 64] >> (bit % 64) & 1 != 0
    }

    /// Visits the placed values that a value stands for at `position`.
    #[inline]
    fn expand(positions: &[u32], graph: &Graph, value: Id, position: u32, visit: &mut impl FnMut(Id, u32)) {
        match positions[value.index()] {
            UNPLACED => {
                graph[value].inputs.iter().for_each(|&input| Self::expand(positions, graph, input, position, visit))
            }
            // A checkpoint may name a cell that is made later, and then has its contents.
            defined if defined < position & !1 => visit(value, position),
            _ => {}
        }
    }

    /// Visits the uses in a block, from last to first. Of a state that several nodes share, only the last use counts.
    pub fn for_each_use(&mut self, graph: &Graph, block: BlockId, mut visit: impl FnMut(Id, u32)) {
        self.stamp += 1;
        let Liveness { positions, stamps, stamp, spans, .. } = self;
        let mut at = |position: u32, inputs: &mut dyn Iterator<Item = Id>, state: Option<(StateId, bool)>| {
            if let Some((state, is_late)) = state {
                let is_new = |state: StateId| std::mem::replace(&mut stamps[state.index()], *stamp) != *stamp;
                let position = position + u32::from(is_late);
                graph
                    .checkpoints
                    .for_each_value(state, is_new, |value| Self::expand(positions, graph, value, position, &mut visit));
            }
            inputs.filter(|input| positions[input.index()] != UNPLACED).for_each(|input| visit(input, position));
        };
        let end = spans[block.index()].end;
        at(
            end,
            &mut graph[block].exit_inputs.iter().copied().chain(phi_inputs(graph, block)),
            graph[block].exit.state().map(|state| (state, false)),
        );
        for (index, node) in graph[block].nodes.iter().map(|&id| &graph[id]).enumerate().rev() {
            let position = spans[block.index()].start + 2 * (index as u32 + 1);
            at(position, &mut node.inputs.iter().copied(), node.state.map(|state| (state, node.op.is_call())));
        }
    }

    fn solve(&mut self, graph: &Graph, values: &[Id]) {
        let (mut live, bits) = (vec![0; self.words], std::mem::take(&mut self.bits));
        for block in graph.block_ids().rev() {
            live.fill(0);
            for &next in graph[block].exit.successors() {
                live.iter_mut().zip(&self.live_in[self.set(next)]).for_each(|(word, more)| *word |= more);
            }
            let place = |id: Id| (bits[id.index()] as usize / 64, 1 << (bits[id.index()] % 64));
            self.for_each_use(graph, block, |id, _| live[place(id).0] |= place(id).1);
            let defined = graph[block]
                .phis
                .iter()
                .chain(&graph[block].nodes)
                .filter(|&&id| super::constraints::has_result(graph, id));
            defined.for_each(|&id| live[place(id).0] &= !place(id).1);
            // What is live at a loop's header is live all through the loop.
            for within in block.0..=graph.back_edge(block).unwrap_or(block).0 {
                let set = self.set(BlockId(within));
                self.live_in[set].iter_mut().zip(&live).for_each(|(word, more)| *word |= more);
            }
        }
        self.bits = bits;
        live.fill(0);
        for block in graph.block_ids().rev() {
            for (index, (seen, &word)) in live.iter_mut().zip(&self.live_in[self.set(block)]).enumerate() {
                let mut new = word & !std::mem::replace(seen, *seen | word);
                while new != 0 {
                    self.ends[values[index * 64 + new.trailing_zeros() as usize].index()] =
                        self.spans[block.index()].end;
                    new &= new - 1;
                }
            }
        }
    }

    fn list_uses(&mut self, graph: &Graph) {
        let mut wanted = Vec::new();
        for block in graph.block_ids().filter(|&block| !graph[block].is_cold) {
            for &id in &graph[block].nodes {
                let inputs = graph[id]
                    .inputs
                    .iter()
                    .enumerate()
                    .filter(|&(index, _)| use_of(graph[id].op, index) != Use::Anywhere);
                wanted.extend(inputs.map(|(_, &input)| (input, self.position(id))));
            }
            let end = self.spans[block.index()].end;
            wanted.extend(
                graph[block].exit_inputs.iter().copied().chain(phi_inputs(graph, block)).map(|input| (input, end)),
            );
        }
        self.first_uses = vec![0; graph.nodes.len() + 1];
        wanted.iter().for_each(|(id, _)| self.first_uses[id.index()] += 1);
        (1..self.first_uses.len()).for_each(|index| self.first_uses[index] += self.first_uses[index - 1]);
        self.uses = vec![0; wanted.len()];
        for (id, position) in wanted.into_iter().rev() {
            self.first_uses[id.index()] -= 1;
            self.uses[self.first_uses[id.index()] as usize] = position;
        }
    }

    /// How far off the next use of a value in a register is. `turn` is the innermost loop around `position`.
    pub fn distance(&self, id: Id, position: u32, turn: Option<&Range<u32>>) -> u32 {
        const BEYOND_LOOP: u32 = 1 << 28;
        let uses = &self.uses[self.first_uses[id.index()] as usize..self.first_uses[id.index() + 1] as usize];
        let first_from = |start: u32| uses.get(uses.partition_point(|&at| at < start)).copied();
        let Some(turn) = turn else { return first_from(position).map_or(u32::MAX, |next| next - position) };
        match first_from(position) {
            Some(next) if next <= turn.end => next - position,
            next => match first_from(turn.start).filter(|&early| early <= turn.end && self.position(id) < turn.start) {
                Some(early) => turn.end - position + (early - turn.start),
                None => next.map_or(u32::MAX, |next| BEYOND_LOOP + (next - position)),
            },
        }
    }
}

/// What a block that jumps gives its target's phis.
pub fn phi_inputs(graph: &Graph, block: BlockId) -> impl Iterator<Item = Id> {
    let (phis, edge) = match graph[block].exit {
        Exit::Jump(target) if !graph[target].phis.is_empty() => {
            (&graph[target].phis[..], graph.edge_index(block, target))
        }
        _ => (&[][..], 0),
    };
    phis.iter().map(move |&phi| graph[phi].inputs[edge])
}
