//! The last passes over the graph: removing what nothing needs, and joining allocations.

use super::ir::{Graph, Id, Op, Room};
use propfan_asm::FloatOp;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Need {
    None,
    /// Only checkpoints use it, and the deoptimizer can compute it from its inputs.
    AtExits,
    Always,
}

fn is_recomputable(graph: &Graph, id: Id) -> bool {
    match graph[id].op {
        Op::Box | Op::Uint32ToFloat64 | Op::CheckedInt(_) | Op::Float(FloatOp::Add | FloatOp::Sub) => true,
        Op::ToFloat64 => graph[id].state.is_none(),
        _ => false,
    }
}

/// Nothing moves after this, so uses of checks and pins become uses of their inputs.
pub fn remove_dead_code(graph: &mut Graph) {
    /// Longer chains would keep more values alive than they spare.
    const MAX_DEPTH: u8 = 4;
    let origins: Vec<Id> = (0..graph.nodes.len() as u32).map(|id| graph.origin(Id(id))).collect();
    graph.rewrite(|id| origins[id.index()]);
    let (mut needs, mut is_seen) = (vec![Need::None; graph.nodes.len()], vec![false; graph.checkpoints.states.len()]);
    // With each value, how many more steps the deoptimizer would take for it.
    let mut pending = Vec::<(Id, u8)>::new();
    let mut keep_state = |pending: &mut Vec<_>, state| {
        let is_new = |state: super::ir::StateId| !std::mem::replace(&mut is_seen[state.index()], true);
        graph.checkpoints.for_each_value(state, is_new, |value| pending.push((value, MAX_DEPTH)));
    };
    pending.extend(graph.relied_on.iter().map(|&id| (id, 0)));
    for block in &graph.blocks {
        let has_effect = |id: Id| {
            !graph[id].op.effects().is_removable && (!graph[id].op.is_conversion() || graph[id].state.is_some())
        };
        pending.extend(block.nodes.iter().filter(|&&id| has_effect(id)).chain(&block.exit_inputs).map(|&id| (id, 0)));
        block.exit.state().into_iter().for_each(|state| keep_state(&mut pending, state));
        while let Some((id, depth)) = pending.pop() {
            let need = if depth > 0 && is_recomputable(graph, id) { Need::AtExits } else { Need::Always };
            if needs[id.index()] < need {
                needs[id.index()] = need;
                pending.extend(
                    graph[id].inputs.iter().map(|&input| (input, if need == Need::Always { 0 } else { depth - 1 })),
                );
                graph[id]
                    .state
                    .filter(|_| need == Need::Always)
                    .into_iter()
                    .for_each(|state| keep_state(&mut pending, state));
            }
        }
    }
    for block in &mut graph.blocks {
        block.phis.retain(|id| needs[id.index()] == Need::Always);
        block.nodes.retain(|id| needs[id.index()] == Need::Always);
    }
}

/// Cells of one age that are made with nothing between them that could exit or collect take their room together.
pub fn fold_allocations(graph: &mut Graph) {
    const MAX_WORDS: u16 = 128;
    const YOUNG: u64 = (propfan_heap::Header::YOUNG as u64) << (8 * propfan_heap::Header::FLAGS_OFFSET);
    let Graph { blocks, nodes, .. } = graph;
    for block in blocks {
        // The allocation that follows, with its age, and the words from its start on.
        let mut later: Option<(Id, u64, u16)> = None;
        for &id in block.nodes.iter().rev() {
            let words = nodes[id.index()].inputs.len() as u16 + 1;
            match nodes[id.index()].op {
                Op::Allocate { header, site, .. } => {
                    let joined = later.filter(|&(_, age, rest)| age == header & YOUNG && rest + words <= MAX_WORDS);
                    if let Some(Op::Allocate { room, .. }) = joined.map(|(next, ..)| &mut nodes[next.index()].op)
                        && let Room::Reserve(after) = *room
                    {
                        *room = Room::Reserved(after);
                    }
                    let rest = joined.map_or(0, |(.., rest)| rest);
                    nodes[id.index()].op = Op::Allocate { header, site, room: Room::Reserve(rest) };
                    later = Some((id, header & YOUNG, rest + words));
                }
                Op::Box | Op::AddWord => {}
                _ => later = None,
            }
        }
    }
}
