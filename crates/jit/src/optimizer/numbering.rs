//! One pass that folds conversions, merges equal operations, forwards stores to loads, and hoists out of loops.
//!
//! Each region of memory has a version, which a write or a merge of different versions renews. Two operations are
//! equal if their inputs and the version that they read are, and one serves for the other if it dominates it.

use super::ir::{BlockId, Condition, Graph, Id, Inputs, Op, Region, Repr};
use super::prune::{identity, resolve};
use propfan_bytecode::Predicate;
use propfan_vm::{Value, exact_int32, number};
use rustc_hash::FxHashMap;

type Versions = [u32; Region::COUNT];

struct Loop {
    header: BlockId,
    last: BlockId,
    writes: u64,
}

struct Pass<'a> {
    graph: &'a mut Graph,
    dominators: Vec<BlockId>,
    homes: FxHashMap<Id, BlockId>,
    known: FxHashMap<(Op, Inputs, u32), (Id, BlockId)>,
    versions: Versions,
    last_version: u32,
}

fn dominators(graph: &Graph) -> Vec<BlockId> {
    let mut dominators = vec![BlockId(0); graph.blocks.len()];
    for block in graph.block_ids() {
        let forward = graph[block].predecessors.iter().copied().filter(|&predecessor| predecessor < block);
        let common = forward.reduce(|mut left, mut right| {
            while left != right {
                let later = if left > right { &mut left } else { &mut right };
                *later = dominators[later.0 as usize];
            }
            left
        });
        dominators[block.0 as usize] = common.unwrap_or(block);
    }
    dominators
}

/// The bits of a constant as a value.
pub fn boxed_bits(bits: u64, repr: Repr) -> u64 {
    match repr {
        Repr::Bool => Value::boolean(bits as u32 != 0).bits(),
        Repr::Int32 => Value::int32(bits as i32).bits(),
        Repr::Float64 => Value::from(f64::from_bits(bits)).bits(),
        Repr::Nothing | Repr::Tagged => bits,
    }
}

/// What a conversion of `input` comes to without any work, if anything.
pub fn fold_conversion(graph: &mut Graph, op: Op, input: Id) -> Option<Id> {
    let (from, is_phi) = (graph[input].repr, graph[input].op == Op::Phi);
    let number = graph.bits(input).and_then(|bits| match from {
        Repr::Int32 => Some(f64::from(bits as i32)),
        Repr::Float64 => Some(f64::from_bits(bits)),
        Repr::Nothing | Repr::Bool | Repr::Tagged => None,
    });
    let int = |graph: &mut Graph, int: i32| graph.constant(int.cast_unsigned().into(), Repr::Int32);
    match (op, from) {
        _ if is_phi => None,
        (Op::Box, Repr::Tagged) | (Op::ToInt32 | Op::Truncate, Repr::Int32) | (Op::ToFloat64, Repr::Float64) => {
            Some(input)
        }
        (Op::Box, _) => graph.bits(input).map(|bits| graph.constant(boxed_bits(bits, from), Repr::Tagged)),
        (Op::ToInt32, _) => number.and_then(exact_int32).map(|value| int(graph, value)),
        (Op::Truncate, _) => number.map(|number| int(graph, number::to_int32(number))),
        (Op::ToFloat64, _) => number.map(|number| graph.constant(number.to_bits(), Repr::Float64)),
        _ => None,
    }
}

impl Pass<'_> {
    fn dominates(&self, above: BlockId, mut block: BlockId) -> bool {
        while block > above {
            block = self.dominators[block.0 as usize];
        }
        block == above
    }

    fn renew(&mut self, writes: u64) {
        self.last_version += 1;
        (0..Region::COUNT)
            .filter(|index| writes >> index & 1 != 0)
            .for_each(|index| self.versions[index] = self.last_version);
    }

    fn key(&self, op: Op, inputs: &[Id]) -> (Op, Inputs, u32) {
        let version = op.effects().reads.index().map_or(0, |index| self.versions[index]);
        (op, inputs.iter().map(|&input| self.graph.origin(input)).collect(), version)
    }

    /// A value that the node can be replaced by outright.
    fn simplify(&mut self, id: Id) -> Option<Id> {
        let graph = &mut *self.graph;
        let (op, &input) = (graph[id].op, graph[id].inputs.first()?);
        match op {
            Op::Box | Op::ToInt32 | Op::ToFloat64 | Op::Truncate => {
                let origin = graph.origin(input);
                let input = if op != Op::Box && graph[origin].op == Op::Box { graph[origin].inputs[0] } else { input };
                let from = graph[input].repr;
                graph[id].inputs[0] = input;
                let is_total = matches!(
                    (op, from),
                    (Op::Truncate, Repr::Int32 | Repr::Float64 | Repr::Bool) | (Op::ToFloat64, Repr::Int32)
                );
                graph[id].state = graph[id].state.filter(|_| !is_total);
                if from == graph[id].repr { Some(input) } else { fold_conversion(graph, op, input) }
            }
            Op::Check(Condition::IsCell, true) | Op::Check(Condition::Is(Predicate::Hole), false) => {
                let is_known = matches!(graph[graph.origin(input)].op, Op::Allocate(..));
                is_known.then_some(input)
            }
            _ => None,
        }
    }

    /// Records what a write lets later reads know.
    fn learn(&mut self, id: Id, block: BlockId) {
        let inputs = self.graph[id].inputs.clone();
        let (read, operands, value) = match self.graph[id].op {
            Op::Store(offset, region) => (Op::Load(offset, region), &inputs[..1], inputs[1]),
            Op::SetShape(shape) => (Op::Check(Condition::HasShape(shape), true), &inputs[..1], inputs[0]),
            Op::Allocate(header, _) => (Op::Check(Condition::HasShape(header as u32), true), &[id][..], id),
            _ => return,
        };
        self.known.insert(self.key(read, operands), (value, block));
    }

    /// The block before the outermost loop that the node can leave, and the state for its exit there.
    fn hoist(&mut self, id: Id, mut block: BlockId, loops: &[Loop]) -> BlockId {
        let reads = self.graph[id].op.effects().reads.index().map_or(0, |index| 1 << index);
        for Loop { header, last, writes } in loops.iter().rev() {
            let is_outside = |input: &Id| self.homes.get(input).is_none_or(|home| home < header);
            let state = self.graph[*header].entry_state;
            let can_exit_early = self.graph[id].state.is_none() || state.is_some();
            if writes & reads != 0
                || !can_exit_early
                || !self.graph[id].inputs.iter().all(is_outside)
                || !self.dominates(block, *last)
            {
                break;
            }
            self.graph[id].state = self.graph[id].state.and(state);
            block = self.graph[*header].predecessors[0];
        }
        block
    }
}

pub fn number_and_hoist(graph: &mut Graph) {
    let mut replacements = identity(graph);
    let writes_of = |graph: &Graph, block: BlockId| {
        graph[block].nodes.iter().fold(0, |writes, &id| writes | graph[id].op.effects().writes)
    };
    let block_writes: Vec<u64> = graph.block_ids().map(|block| writes_of(graph, block)).collect();
    let (mut loops, mut final_versions) = (Vec::<Loop>::new(), Vec::<Versions>::new());
    let (dominators, versions) = (dominators(graph), [0; Region::COUNT]);
    let mut pass =
        Pass { graph, dominators, homes: FxHashMap::default(), known: FxHashMap::default(), versions, last_version: 0 };
    for block in pass.graph.block_ids() {
        let mut incoming =
            pass.graph[block].predecessors.iter().filter_map(|predecessor| final_versions.get(predecessor.0 as usize));
        pass.versions = incoming.next().copied().unwrap_or(versions);
        let differences = |other: &Versions| {
            (0..Region::COUNT).fold(0, |mask, index| mask | u64::from(other[index] != pass.versions[index]) << index)
        };
        let mut stale = incoming.fold(0, |mask, other| mask | differences(other));
        loops.retain(|open| open.last >= block);
        if let Some(last) = pass.graph.back_edge(block) {
            let writes = block_writes[block.0 as usize..=last.0 as usize].iter().fold(0, |all, writes| all | writes);
            loops.push(Loop { header: block, last, writes });
            stale |= writes;
        }
        pass.renew(stale);
        pass.homes.extend(pass.graph[block].phis.iter().map(|&phi| (phi, block)));
        for id in std::mem::take(&mut pass.graph[block].nodes) {
            pass.graph[id].inputs.iter_mut().for_each(|input| *input = resolve(&replacements, *input));
            if let Some(simpler) = pass.simplify(id) {
                replacements[id.0 as usize] = simpler;
                continue;
            }
            let (effects, mut home) = (pass.graph[id].op.effects(), block);
            if effects.is_movable {
                let key = pass.key(pass.graph[id].op, &pass.graph[id].inputs);
                if let Some(&(equal, _)) = pass.known.get(&key).filter(|&&(_, home)| pass.dominates(home, block)) {
                    replacements[id.0 as usize] = equal;
                    continue;
                }
                home = pass.hoist(id, block, &loops);
                pass.known.insert(key, (id, home));
            } else if effects.writes != 0 {
                pass.renew(effects.writes);
            }
            pass.learn(id, block);
            pass.homes.insert(id, home);
            pass.graph[home].nodes.push(id);
        }
        final_versions.push(pass.versions);
    }
    graph.rewrite(|id| resolve(&replacements, id));
}
