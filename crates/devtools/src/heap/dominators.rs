//! What each node alone keeps alive, by the Semi-NCA algorithm for dominators (Georgiadis, 2005).

use super::{EdgeType, HeapSnapshot};

pub struct Dominators {
    /// The nodes that strong edges reach, each after its dominator.
    pub order: Vec<u32>,
    /// By node; the root for the root and for what is not reached.
    pub immediate: Vec<u32>,
    /// By node: the bytes that would be freed with it.
    pub retained: Vec<usize>,
}

const UNSEEN: u32 = u32::MAX;

/// Each vertex is its number in depth-first order.
fn immediate_dominators(parents: &[u32], mut incoming: Vec<(u32, u32)>) -> Vec<u32> {
    let count = parents.len() as u32;
    let (mut semi, mut lowest, mut ancestors) = (Vec::from_iter(0..count), Vec::from_iter(0..count), parents.to_vec());
    incoming.sort_unstable();
    let mut path = Vec::new();
    for &(vertex, from) in incoming.iter().rev() {
        // The vertices after this one are linked into a forest, whose paths are compressed as they are walked.
        let mut top = from;
        while top > vertex && ancestors[top as usize] > vertex {
            path.push(top as usize);
            top = ancestors[top as usize];
        }
        for below in path.drain(..).rev() {
            let above = ancestors[below] as usize;
            (lowest[below], ancestors[below]) = (lowest[below].min(lowest[above]), ancestors[above]);
        }
        semi[vertex as usize] = semi[vertex as usize].min(if from > vertex { lowest[from as usize] } else { from });
        lowest[vertex as usize] = semi[vertex as usize];
    }
    let mut dominators = parents.to_vec();
    for vertex in 1..parents.len() {
        while dominators[vertex] > semi[vertex] {
            dominators[vertex] = dominators[dominators[vertex] as usize];
        }
    }
    dominators
}

impl HeapSnapshot {
    pub(crate) fn dominators(&self) -> Dominators {
        let (mut numbers, mut order, mut parents) = (vec![UNSEEN; self.nodes.len()], Vec::new(), Vec::new());
        let (mut pending, mut incoming) = (vec![(0, 0)], Vec::new());
        while let Some((node, from)) = pending.pop() {
            let number = &mut numbers[node as usize];
            if *number == UNSEEN {
                *number = order.len() as u32;
                order.push(node);
                parents.push(from);
                let strong = self.edges_from(node).iter().filter(|edge| edge.kind != EdgeType::Weak);
                pending.extend(strong.map(|edge| (edge.to, *number)));
            }
            incoming.push((*number, from));
        }
        let mut immediate = vec![0; self.nodes.len()];
        for (&node, dominator) in order.iter().zip(immediate_dominators(&parents, incoming)) {
            immediate[node as usize] = order[dominator as usize];
        }
        let mut retained = Vec::from_iter(self.nodes.iter().map(|node| node.size));
        order[1..]
            .iter()
            .rev()
            .for_each(|&node| retained[immediate[node as usize] as usize] += retained[node as usize]);
        Dominators { order, immediate, retained }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Edge, Node, NodeType};
    use super::*;

    fn reached(edges: &[Edge], count: usize, without: u32) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; count], vec![0]);
        while let Some(node) = pending.pop() {
            if node != without && !std::mem::replace(&mut seen[node as usize], true) {
                pending.extend(edges.iter().filter(|edge| edge.from == node).map(|edge| edge.to));
            }
        }
        seen
    }

    #[test]
    fn a_node_retains_what_is_unreachable_without_it() {
        let mut seed = 1u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as u32 % limit as u32
        };
        for round in 0..600 {
            let count = 2 + round % 24;
            let edge = |_| Edge { from: below(count), to: below(count), kind: EdgeType::Element, name: 0 };
            let mut edges = Vec::from_iter((0..count * (2 + round % 3) / 2 + 2).map(edge));
            edges.sort_by_key(|edge| edge.from);
            let nodes = (0..count).map(|_| Node { kind: NodeType::Object, name: 0, size: 1 }).collect();
            let snapshot = HeapSnapshot { nodes, edges, ..HeapSnapshot::default() };
            let size = |without| reached(&snapshot.edges, count, without).iter().filter(|&&seen| seen).count();
            let dominators = snapshot.dominators();
            for &node in &dominators.order {
                assert_eq!(dominators.retained[node as usize], size(UNSEEN) - size(node), "round {round}");
            }
        }
    }
}
