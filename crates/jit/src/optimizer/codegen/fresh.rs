//! Which stores need no barrier: those to a cell that has been made since the last chance to collect. It is young, or
//! else the next collection scans it.

use crate::optimizer::ir::{Condition, Exit, Graph, Id, Op, Room};
use smallvec::SmallVec;

/// Comparing strings may flatten them.
fn condition_may_collect(condition: Condition) -> bool {
    condition == Condition::StrictlyEqual
}

fn may_collect(op: Op) -> bool {
    match op {
        Op::Check(condition, _) | Op::Test(condition, _) => condition_may_collect(condition),
        Op::Allocate { room, .. } => matches!(room, Room::Reserve(_)),
        Op::StoreDense | Op::CharCode => true,
        _ => op.is_call() && !matches!(op, Op::FloatCall(_)),
    }
}

/// By node: whether its first input is fresh.
pub fn find(graph: &Graph) -> Vec<bool> {
    let (mut answers, mut ends) = (vec![false; graph.nodes.len()], Vec::<SmallVec<Id, 4>>::new());
    for block in &graph.blocks {
        // A loop polls for interrupts on its way back, and so its header, which has no end yet for that edge, has none.
        let is_fresh_from = |from: usize, cell: &Id| ends.get(from).is_some_and(|fresh| fresh.contains(cell));
        let mut fresh = block.predecessors.first().and_then(|from| ends.get(from.index())).cloned().unwrap_or_default();
        fresh.retain(|cell| block.predecessors.iter().all(|from| is_fresh_from(from.index(), cell)));
        for &id in &block.nodes {
            if may_collect(graph[id].op) {
                fresh.clear();
            }
            answers[id.index()] = graph[id].inputs.first().is_some_and(|first| fresh.contains(first));
            if let Op::Allocate { .. } = graph[id].op {
                fresh.push(id);
            }
        }
        if matches!(block.exit, Exit::Branch(condition, _) if condition_may_collect(condition)) {
            fresh.clear();
        }
        ends.push(fresh);
    }
    answers
}
