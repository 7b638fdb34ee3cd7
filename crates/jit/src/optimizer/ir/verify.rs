//! Checks a graph against its invariants. Builds with assertions do so after every pass.

use super::{BlockId, Condition, Element, Exit, Graph, Id, Op, Repr};

/// The representation that an operation needs of an input, if it needs one.
fn wanted(op: Op, index: usize) -> Option<Repr> {
    match op {
        Op::Check(condition, _) | Op::Test(condition, _) => match condition {
            Condition::Int(_) | Condition::Overflows(_) => None,
            Condition::Float(_) => Some(Repr::Float64),
            _ => Some(Repr::Tagged),
        },
        Op::Int(_) | Op::CheckedInt(_) | Op::Divide { .. } | Op::Choose(_) | Op::Uint32ToFloat64 => Some(Repr::Int32),
        Op::Float(_) | Op::FloatUnary(_) | Op::FloatCall(_) => Some(Repr::Float64),
        Op::LoadElement(_) | Op::StoreElement(_) | Op::StoreDense | Op::CharCode if index == 1 => Some(Repr::Int32),
        Op::StoreElement(Element::Value) | Op::StoreDense | Op::Allocate { .. } | Op::Call(_) | Op::Load(..) => {
            Some(Repr::Tagged)
        }
        _ => None,
    }
}

impl Graph {
    /// Says what is wrong, if anything is.
    pub fn verify(&self) -> Result<(), String> {
        let dominators = self.dominators();
        let mut places = vec![None; self.nodes.len()];
        for block in self.block_ids() {
            let ids = self[block].phis.iter().chain(&self[block].nodes);
            for (position, id) in ids.enumerate() {
                if places[id.index()].replace((block, position)).is_some() {
                    return Err(format!("{id:?} is placed twice"));
                }
            }
        }
        let is_available = |value: Id, mut block: BlockId, position: usize| {
            let Some((home, at)) = places[value.index()] else { return self.bits(value).is_some() };
            let is_earlier = home != block || at < position;
            while block > home {
                block = dominators[block.index()];
            }
            block == home && is_earlier
        };
        for (id, block) in self.block_ids().zip(&self.blocks) {
            self.verify_edges(id)?;
            for &phi in &block.phis {
                let mut inputs = self[phi].inputs.iter().zip(&block.predecessors);
                let fits = |input: Id| !self.has_representations || self[input].repr == self[phi].repr;
                if self[phi].inputs.len() != block.predecessors.len()
                    || !inputs.all(|(&input, &from)| is_available(input, from, usize::MAX) && fits(input))
                {
                    return Err(format!("{phi:?} does not match the edges into {id:?}"));
                }
            }
            for (position, &node) in (block.phis.len()..).zip(&block.nodes) {
                for (index, &input) in self[node].inputs.iter().enumerate() {
                    if !is_available(input, id, position) {
                        return Err(format!("{node:?} uses {input:?}, which does not dominate it"));
                    }
                    if wanted(self[node].op, index).is_some_and(|repr| repr != self[input].repr) {
                        return Err(format!("{node:?} cannot take {input:?} as a {:?}", self[input].repr));
                    }
                }
                let must_exit =
                    matches!(self[node].op, Op::Check(..) | Op::StoreDense | Op::Call(_) | Op::CallHelper(..));
                if must_exit && self[node].state.is_none() {
                    return Err(format!("{node:?} has no checkpoint"));
                }
            }
            if let Some(input) = block.exit_inputs.iter().find(|&&input| !is_available(input, id, usize::MAX)) {
                return Err(format!("the end of {id:?} uses {input:?}, which does not dominate it"));
            }
        }
        Ok(())
    }

    fn verify_edges(&self, id: BlockId) -> Result<(), String> {
        let block = &self[id];
        let back_edges = block.predecessors.iter().filter(|&&from| from >= id).count();
        let leads_here = |&from: &BlockId| {
            self[from].exit.successors().contains(&id)
                && (block.predecessors.len() == 1 || matches!(self[from].exit, Exit::Jump(_)))
        };
        let is_sound = block.predecessors.iter().all(leads_here)
            && block.exit.successors().iter().all(|&next| self[next].predecessors.contains(&id))
            && back_edges == usize::from(self.back_edge(id).is_some())
            && (block.predecessors.len() > back_edges) == (id.0 != 0);
        if is_sound { Ok(()) } else { Err(format!("the edges of {id:?} are wrong")) }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Block;
    use super::*;
    use propfan_asm::AluOp;
    use propfan_bytecode::Reg;

    fn verdict(arrange: impl FnOnce(&mut Graph, Id) -> Vec<Id>) -> Result<(), String> {
        let mut graph = Graph::default();
        let parameter = graph.add(Op::Parameter(Reg::THIS), Repr::Tagged, &[], None);
        let nodes = arrange(&mut graph, parameter);
        graph.blocks.push(Block { nodes: nodes.into(), ..Block::new(&[]) });
        graph.verify()
    }

    #[test]
    fn a_use_must_follow_its_definition() {
        let boxed = |graph: &mut Graph, parameter| graph.add(Op::Box, Repr::Tagged, &[parameter], None);
        assert_eq!(verdict(|graph, parameter| vec![parameter, boxed(graph, parameter)]), Ok(()));
        assert!(verdict(|graph, parameter| vec![boxed(graph, parameter), parameter]).unwrap_err().contains("dominate"));
    }

    #[test]
    fn arithmetic_refuses_a_boxed_value() {
        let sum = |graph: &mut Graph, parameter| {
            vec![parameter, graph.add(Op::Int(AluOp::Add), Repr::Int32, &[parameter; 2], None)]
        };
        assert!(verdict(sum).unwrap_err().contains("cannot take"));
    }

    #[test]
    fn a_check_needs_a_checkpoint() {
        let check = Op::Check(Condition::IsCell, true);
        let checked =
            |graph: &mut Graph, parameter| vec![parameter, graph.add(check, Repr::Tagged, &[parameter], None)];
        assert!(verdict(checked).unwrap_err().contains("no checkpoint"));
    }
}
