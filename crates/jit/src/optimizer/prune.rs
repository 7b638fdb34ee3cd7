//! Removes phis that choose nothing, and operations whose results nothing needs.

use super::ir::{Exit, Graph, Id, Op, StateId};

/// Follows a chain of replacements.
pub fn resolve(replacements: &[Id], mut id: Id) -> Id {
    while let Some(&next) = replacements.get(id.0 as usize).filter(|&&next| next != id) {
        id = next;
    }
    id
}

pub fn identity(graph: &Graph) -> Vec<Id> {
    (0..graph.nodes.len() as u32).map(Id).collect()
}

pub fn remove_trivial_phis(graph: &mut Graph) {
    let (mut replacements, mut changed) = (identity(graph), true);
    while std::mem::take(&mut changed) {
        for block in graph.block_ids() {
            let mut phis = std::mem::take(&mut graph[block].phis);
            phis.retain(|&phi| {
                let mut inputs =
                    graph[phi].inputs.iter().map(|&input| resolve(&replacements, input)).filter(|&input| input != phi);
                let only = inputs.next().filter(|&first| inputs.all(|input| input == first));
                only.into_iter().for_each(|only| (replacements[phi.0 as usize], changed) = (only, true));
                only.is_none()
            });
            graph[block].phis = phis;
        }
    }
    graph.rewrite(|id| resolve(&replacements, id));
}

/// Nothing moves after this, so uses of checks and pins become uses of their inputs.
pub fn remove_dead_code(graph: &mut Graph) {
    let origins: Vec<Id> = identity(graph).into_iter().map(|id| graph.origin(id)).collect();
    graph.rewrite(|id| origins[id.0 as usize]);
    let (mut is_live, mut state_is_live) = (vec![false; graph.nodes.len()], vec![false; graph.states.len()]);
    let (mut nodes, mut states) = (Vec::<Id>::new(), Vec::<StateId>::new());
    for block in &graph.blocks {
        let cannot_fail =
            |id: Id| matches!(graph[id].op, Op::ToInt32 | Op::ToFloat64 | Op::Truncate) && graph[id].state.is_none();
        nodes.extend(
            block
                .nodes
                .iter()
                .filter(|&&id| !graph[id].op.effects().is_removable && !cannot_fail(id))
                .chain(&block.exit_inputs),
        );
        if let Exit::Unreached(state) = block.exit {
            states.push(state);
        }
    }
    while !nodes.is_empty() || !states.is_empty() {
        if let Some(state) = states.pop().filter(|state| !std::mem::replace(&mut state_is_live[state.0 as usize], true))
        {
            nodes.extend(&graph[state].values);
            states.extend(graph[state].parent);
        }
        if let Some(id) = nodes.pop().filter(|id| !std::mem::replace(&mut is_live[id.0 as usize], true)) {
            nodes.extend(&graph[id].inputs);
            states.extend(graph[id].state);
        }
    }
    for block in &mut graph.blocks {
        block.phis.retain(|id| is_live[id.0 as usize]);
        block.nodes.retain(|id| is_live[id.0 as usize]);
    }
}
