//! Chooses how each phi is held, and converts its inputs.
//!
//! A phi takes the narrowest representation that covers its inputs. A loop's phi ignores a tagged value from before
//! the loop, and guesses that it is a number like the ones that the loop makes.

use super::ir::{BlockId, Graph, Id, Op, Repr, Types};

fn join(left: Repr, right: Repr) -> Repr {
    match (left, right) {
        (Repr::Nothing, other) | (other, Repr::Nothing) => other,
        _ if left == right => left,
        (Repr::Int32, Repr::Float64) | (Repr::Float64, Repr::Int32) => Repr::Float64,
        _ => Repr::Tagged,
    }
}

fn inferred(graph: &Graph, block: BlockId, phi: Id) -> Repr {
    let inputs = &graph[phi].inputs;
    let all = |inputs: &[Id]| inputs.iter().fold(graph[phi].repr, |repr, &input| join(repr, graph[input].repr));
    let may_guess = graph[block].entry_state.is_some()
        && graph.back_edge(block).is_some()
        && graph[inputs[0]].repr == Repr::Tagged
        && graph.bits(inputs[0]).is_none();
    match join(all(&inputs[1..]), graph.observed.get(&inputs[0]).copied().unwrap_or(Repr::Nothing)) {
        repr if may_guess && repr != Repr::Bool => repr,
        _ => all(inputs),
    }
}

pub fn select(graph: &mut Graph) {
    let phis: Vec<_> =
        graph.block_ids().flat_map(|block| graph[block].phis.iter().map(move |&phi| (block, phi))).collect();
    phis.iter().for_each(|&(_, phi)| graph[phi].repr = Repr::Nothing);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(block, phi) in &phis {
            let repr = inferred(graph, block, phi);
            changed |= std::mem::replace(&mut graph[phi].repr, repr) != repr;
        }
        if !changed {
            let undecided: Vec<_> = phis.iter().filter(|&&(_, phi)| graph[phi].repr == Repr::Nothing).collect();
            undecided.into_iter().for_each(|&(_, phi)| (graph[phi].repr, changed) = (Repr::Tagged, true));
        }
    }
    graph.has_representations = true;
    for (block, phi) in phis {
        graph[phi].types =
            if graph[phi].repr == Repr::Tagged { graph[phi].types } else { Types::of_repr(graph[phi].repr) };
        for index in 0..graph[phi].inputs.len() {
            let (input, repr) = (graph[phi].inputs[index], graph[phi].repr);
            let op = match repr {
                _ if graph[input].repr == repr => continue,
                Repr::Int32 => Op::ToInt32,
                Repr::Float64 => Op::ToFloat64,
                Repr::Nothing | Repr::Bool | Repr::Tagged => Op::Box,
            };
            let converted =
                graph.add(op, repr, &[input], graph[block].entry_state.filter(|_| op != Op::Box && index == 0));
            let predecessor = graph[block].predecessors[index];
            graph[predecessor].nodes.push(converted);
            graph[phi].inputs[index] = converted;
        }
    }
}
