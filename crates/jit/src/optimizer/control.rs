//! Changes to the flow of control: dropping what cannot be reached, and leading jumps past branches that they decide.

use super::ir::{Block, BlockId, Exit, Graph, Id, Inputs, Op, Replacements};

/// Drops the edges that their blocks no longer take, and the blocks that nothing reaches. A block that is not in
/// `order`, which is a reverse postorder, is dropped too.
fn reorder(graph: &mut Graph, order: impl Iterator<Item = BlockId>) {
    let mut numbers = vec![None; graph.blocks.len()];
    let (mut is_reached, mut kept) = (vec![false; graph.blocks.len()], Vec::new());
    is_reached[0] = true;
    for block in order {
        if is_reached[block.index()] {
            graph[block].exit.successors().iter().for_each(|next| is_reached[next.index()] = true);
            numbers[block.index()] = Some(BlockId(kept.len() as u32));
            kept.push(block);
        }
    }
    for &block in &kept {
        for index in (0..graph[block].predecessors.len()).rev() {
            let from = graph[block].predecessors[index];
            if numbers[from.index()].is_none() || !graph[from].exit.successors().contains(&block) {
                let Graph { blocks, nodes, .. } = graph;
                blocks[block.index()].predecessors.remove(index);
                blocks[block.index()].phis.iter().for_each(|phi| _ = nodes[phi.index()].inputs.remove(index));
            }
        }
    }
    let renumber = |block: &mut BlockId| *block = numbers[block.index()].expect("the edge is taken");
    let moved = |block: BlockId| {
        let mut block = std::mem::replace(&mut graph[block], Block::new(&[]));
        block.predecessors.iter_mut().chain(block.exit.successors_mut()).for_each(renumber);
        block
    };
    graph.blocks = kept.into_iter().map(moved).collect();
}

pub fn remove_unreachable(graph: &mut Graph) {
    reorder(graph, graph.block_ids());
    remove_trivial_phis(graph);
}

pub fn remove_trivial_phis(graph: &mut Graph) {
    let (mut replacements, mut rounds, mut changed) = (Replacements::new(graph), 0, true);
    while std::mem::take(&mut changed) {
        for block in graph.block_ids() {
            let mut phis = std::mem::take(&mut graph[block].phis);
            phis.retain(|&phi| {
                let mut inputs =
                    graph[phi].inputs.iter().map(|&input| replacements.resolve(input)).filter(|&input| input != phi);
                let only = inputs.next().filter(|&first| inputs.all(|input| input == first));
                if let Some(only) = only {
                    replacements.set(phi, only);
                    changed = true;
                }
                only.is_none()
            });
            graph[block].phis = phis;
        }
        rounds += 1;
    }
    if rounds > 1 {
        replacements.apply(graph);
    }
}

fn use_counts(graph: &Graph) -> Vec<u32> {
    let mut counts = vec![0; graph.nodes.len()];
    for block in &graph.blocks {
        let inputs = block.phis.iter().chain(&block.nodes).flat_map(|&id| &graph[id].inputs);
        inputs.chain(&block.exit_inputs).for_each(|input| counts[input.index()] += 1);
    }
    graph.checkpoints.values.iter().for_each(|value| counts[value.index()] += 1);
    counts
}

/// The phi of a block that does nothing but branch on it, when nothing else uses it.
fn tested_phi(graph: &Graph, block: BlockId, counts: &[u32]) -> Option<Id> {
    let (&[phi], Exit::Branch(..)) = (&graph[block].phis[..], &graph[block].exit) else { return None };
    let Block { nodes, exit_inputs, .. } = &graph[block];
    // A test whose answer the branch asks again is left behind unused.
    let is_idle = |id: Id| matches!(graph[id].op, Op::Test(..)) && counts[id.index()] == 0;
    let local_uses = |value: Id| {
        nodes.iter().flat_map(|&id| &graph[id].inputs).chain(exit_inputs).filter(|&&input| input == value).count()
    };
    let is_private = |value: Id| local_uses(value) == counts[value.index()] as usize;
    let is_simple =
        nodes.len() <= 4 && nodes.iter().all(|&id| is_idle(id) || (graph[id].op == Op::Box && is_private(id)));
    (is_simple && is_private(phi) && graph.unboxed(exit_inputs[0]) == phi && graph.back_edge(block).is_none())
        .then_some(phi)
}

/// What an inlined predicate returns is usually a constant on each path, and is tested at once.
pub fn thread_jumps(graph: &mut Graph) {
    let (counts, count) = (use_counts(graph), graph.blocks.len());
    let mut order = Vec::with_capacity(count);
    for block in (0..count as u32).map(BlockId) {
        order.push(block);
        let (Some(phi), Exit::Branch(condition, targets)) =
            (tested_phi(graph, block, &counts), graph[block].exit.clone())
        else {
            continue;
        };
        for index in (0..graph[block].predecessors.len()).rev() {
            let mut inputs: Inputs = graph[block].exit_inputs.clone();
            inputs[0] = graph.fold(Op::Box, &[graph[phi].inputs[index]]).unwrap_or(graph[phi].inputs[index]);
            let answer = graph.decide_anywhere(condition, &inputs);
            let Some(target) = answer.map(|answer| targets[usize::from(!answer)]) else { continue };
            if graph[target].predecessors[0] == block {
                let bridge = BlockId(graph.blocks.len() as u32);
                graph.blocks.push(Block {
                    exit: Exit::Jump(target),
                    is_cold: graph[target].is_cold,
                    ..Block::new(&[block])
                });
                graph[block]
                    .exit
                    .successors_mut()
                    .iter_mut()
                    .filter(|next| **next == target)
                    .for_each(|next| *next = bridge);
                graph[target].predecessors[0] = bridge;
                order.push(bridge);
            }
            let from = graph[block].predecessors.remove(index);
            graph[phi].inputs.remove(index);
            graph[from].exit = Exit::Jump(target);
            graph[target].predecessors.push(from);
        }
    }
    if graph.blocks.len() > count {
        reorder(graph, order.into_iter());
        remove_trivial_phis(graph);
    }
}

/// A block that leads only to cold ones, or that only cold ones lead to, is cold.
pub fn spread_cold(graph: &mut Graph) {
    for block in graph.block_ids().rev().filter(|block| block.0 != 0) {
        let exit = &graph[block].exit;
        let leads_to_cold = exit.successors().iter().all(|&next| next > block && graph[next].is_cold);
        graph[block].is_cold |= leads_to_cold && !matches!(exit, Exit::Return);
    }
    for block in graph.block_ids().skip(1) {
        let mut forward = graph[block].predecessors.iter().filter(|&&from| from < block);
        graph[block].is_cold |= forward.all(|&from| graph[from].is_cold);
    }
}
