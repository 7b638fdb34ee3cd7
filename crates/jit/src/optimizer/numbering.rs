//! One pass that folds, drops the checks and branches that earlier ones decide, merges equal operations, forwards stores
//! to loads, and hoists out of loops.
//!
//! Each region of memory has a version, which a write or a merge of different versions renews. Two operations are
//! equal if their inputs and the version that they read are, and one serves for the other if it dominates it.

use super::facts::{Facts, Range};
use super::ir::{
    BlockId, Condition, Element, Exit, Graph, Id, Inputs, Op, Region, Replacements, Repr, Shapes, Types,
    common_dominator,
};
use propfan_asm::{AluOp, CheckedOp, Cond, FloatCond};
use propfan_bytecode::Predicate;
use propfan_vm::{Kind, Value};
use rustc_hash::FxHashMap;

type Versions = [u32; Region::COUNT];

struct Loop {
    header: BlockId,
    last: BlockId,
    writes: u64,
}

#[derive(PartialEq, Eq, Hash)]
struct Key(Op, [Id; 3], u32);

struct Pass<'a> {
    graph: &'a mut Graph,
    facts: Facts,
    replacements: Replacements,
    block: BlockId,
    /// The dominators by the edges that are still taken.
    dominators: Vec<BlockId>,
    /// For each block that every turn of its loop runs, that loop's header.
    always_in: Vec<Option<BlockId>>,
    loops: Vec<Loop>,
    homes: Vec<BlockId>,
    known: FxHashMap<Key, (Id, BlockId)>,
    /// For the id of an object's shape, the set that has only it.
    lone_shapes: FxHashMap<u32, u32>,
    versions: Versions,
    last_version: u32,
}

fn always_in(graph: &Graph) -> Vec<Option<BlockId>> {
    let (dominators, mut headers) = (graph.dominators(), vec![None; graph.blocks.len()]);
    for (header, last) in graph.block_ids().filter_map(|header| Some((header, graph.back_edge(header)?))) {
        let chain = std::iter::successors(Some(last), |&block| (block != header).then(|| dominators[block.index()]));
        chain.for_each(|block| headers[block.index()] = Some(header));
    }
    headers
}

pub fn number_and_hoist(graph: &mut Graph) {
    let writes_of =
        |block: &super::ir::Block| block.nodes.iter().fold(0, |writes, &id| writes | graph[id].op.effects().writes);
    let block_writes: Vec<u64> = graph.blocks.iter().map(writes_of).collect();
    let lone = (0..)
        .zip(&graph.shape_sets)
        .filter(|(_, set)| matches!(set.ids[..], [id] if id >= propfan_heap::FIRST_CELL_ID));
    let mut pass = Pass {
        facts: Facts::new(graph),
        replacements: Replacements::new(graph),
        block: BlockId(0),
        dominators: vec![BlockId(0); graph.blocks.len()],
        always_in: always_in(graph),
        loops: Vec::new(),
        homes: vec![BlockId(0); graph.nodes.len()],
        known: FxHashMap::with_capacity_and_hasher(graph.nodes.len() / 2, Default::default()),
        lone_shapes: lone.map(|(index, set)| (set.ids[0], index)).collect(),
        versions: [0; Region::COUNT],
        last_version: 0,
        graph,
    };
    let mut ends: Vec<Option<Versions>> = Vec::with_capacity(pass.graph.blocks.len());
    for block in pass.graph.block_ids() {
        let is_reached = pass.enter(block, &ends, &block_writes);
        if is_reached {
            let nodes = std::mem::take(&mut pass.graph[block].nodes);
            pass.graph[block].nodes.reserve(nodes.len());
            nodes.into_iter().for_each(|id| pass.node(id));
            pass.exit();
        }
        ends.push(is_reached.then_some(pass.versions));
    }
    pass.replacements.apply(graph);
    super::control::remove_unreachable(graph);
}

impl Pass<'_> {
    /// Says whether the block is reached.
    fn enter(&mut self, block: BlockId, ends: &[Option<Versions>], block_writes: &[u64]) -> bool {
        let graph = &*self.graph;
        let is_taken = |from: &BlockId| {
            ends.get(from.index()).is_some_and(Option::is_some) && graph[*from].exit.successors().contains(&block)
        };
        let taken: Vec<_> =
            graph[block].predecessors.iter().copied().enumerate().filter(|(_, from)| is_taken(from)).collect();
        match common_dominator(&self.dominators, taken.iter().map(|&(_, from)| from)) {
            Some(dominator) => self.dominators[block.index()] = dominator,
            None if block.0 != 0 => return false,
            None => {}
        }
        self.block = block;
        self.facts.enter(block, &self.dominators);
        let mut incoming = taken.iter().filter_map(|(_, from)| ends[from.index()].as_ref());
        self.versions = incoming.next().copied().unwrap_or(self.versions);
        let differences = |other: &Versions| {
            (0..Region::COUNT).fold(0, |mask, at| mask | u64::from(other[at] != self.versions[at]) << at)
        };
        let mut stale = incoming.fold(0, |mask, other| mask | differences(other));
        self.loops.retain(|open| open.last >= block);
        let last = graph.back_edge(block);
        if let Some(last) = last {
            let writes = block_writes[block.index()..=last.index()].iter().fold(0, |all, writes| all | writes);
            self.loops.push(Loop { header: block, last, writes });
            stale |= writes;
        }
        self.renew(stale);

        for index in 0..self.graph[block].phis.len() {
            let phi = self.graph[block].phis[index];
            let inputs: Inputs = self.graph[phi].inputs.iter().map(|&input| self.replacements.resolve(input)).collect();
            let first = inputs[taken[0].0];
            if last.is_none() && taken.iter().all(|&(edge, _)| inputs[edge] == first) {
                self.replacements.set(phi, first);
            } else if last.is_none() {
                self.graph[phi].types =
                    taken.iter().fold(Types::NONE, |all, &(edge, _)| all | self.graph[inputs[edge]].types);
            }
            self.graph[phi].inputs = inputs;
            self.homes[phi.index()] = block;
            self.facts.define(self.graph, phi, last.is_some());
        }
        if let [from] = self.graph[block].predecessors[..]
            && let Exit::Branch(condition, [if_true, _]) = self.graph[from].exit
        {
            let inputs = self.graph[from].exit_inputs.clone();
            self.learn_answer(condition, block == if_true, &inputs, block);
        }
        true
    }

    fn renew(&mut self, mut writes: u64) {
        self.last_version += 1;
        if writes == u64::MAX {
            return self.versions.fill(self.last_version);
        }
        while writes != 0 {
            self.versions[writes.trailing_zeros() as usize] = self.last_version;
            writes &= writes - 1;
        }
    }

    fn version(&self, region: Region) -> u32 {
        region.index().map_or(0, |index| self.versions[index])
    }

    fn key(&self, op: Op, inputs: &[Id]) -> Key {
        // What only keeps an element's data alive does not tell two loads apart.
        let inputs = if let Op::LoadElement(_) = op { &inputs[..2] } else { inputs };
        let origins =
            std::array::from_fn(|index| inputs.get(index).map_or(Id(u32::MAX), |&input| self.graph.origin(input)));
        Key(op, origins, self.version(op.effects().reads))
    }

    fn find(&self, op: Op, inputs: &[Id]) -> Option<(Id, BlockId)> {
        self.known.get(&self.key(op, inputs)).copied().filter(|&(_, home)| self.facts.dominates_here(home))
    }

    fn remember(&mut self, op: Op, inputs: &[Id], value: Id, block: BlockId) {
        self.known.insert(self.key(op, inputs), (value, block));
    }

    fn learn_answer(&mut self, condition: Condition, answer: bool, inputs: &[Id], block: BlockId) {
        self.facts.learn(self.graph, (condition, answer), inputs, block, self.version(Region::Shape));
        if !is_about_types(condition) {
            let answer = self.graph.constant(answer.into(), Repr::Bool);
            self.remember(Op::Test(condition, true), inputs, answer, block);
        }
    }

    /// The answer to a condition here. The facts' reliance then says from which block on it holds.
    fn decide(&mut self, condition: Condition, inputs: &[Id]) -> Option<bool> {
        self.facts.reliance = inputs.iter().map(|&input| self.home(input)).max().unwrap_or(self.block);
        if let Some((answer, block)) =
            Some(condition).filter(|&it| !is_about_types(it)).and_then(|it| self.find(Op::Test(it, true), inputs))
            && let Some(answer) = self.graph.int(answer)
        {
            self.facts.reliance = self.facts.reliance.max(block);
            return Some(answer != 0);
        }
        let answer = self.facts.decide(self.graph, condition, inputs, self.version(Region::Shape));
        if answer.is_some() && matches!(condition, Condition::Int(_)) {
            self.graph.relied_on.extend(inputs);
        }
        answer
    }

    fn home(&self, id: Id) -> BlockId {
        self.homes.get(id.index()).copied().unwrap_or(BlockId(0))
    }

    /// A cheaper question with the same answer here, and whether that answer is inverted.
    fn cheapen(&mut self, condition: Condition, inputs: &mut Inputs) -> Option<(Condition, bool)> {
        let types = self.facts.types(self.graph, inputs[0]);
        let sources: Inputs = inputs.iter().map(|&input| self.graph.unboxed(input)).collect();
        let are = |graph: &Graph, repr| sources.iter().all(|&source| graph[source].repr == repr);
        let of_cell = |cond, kind| types.is_within(Types::CELL).then_some((Condition::HasKind(cond, kind), false));
        match condition {
            Condition::Is(Predicate::Truthy) if are(self.graph, Repr::Bool) || are(self.graph, Repr::Int32) => {
                *inputs = Inputs::from([sources[0], self.graph.int_constant(0)]);
                Some((Condition::Int(Cond::Eq), true))
            }
            Condition::Is(Predicate::Truthy) if are(self.graph, Repr::Float64) => {
                *inputs = Inputs::from([sources[0], self.graph.float_constant(0.0)]);
                Some((Condition::Float(FloatCond::EqOrUnordered), true))
            }
            Condition::Is(Predicate::Truthy) if types.is_within(Types::BOOLEAN) => {
                inputs.push(self.graph.value_constant(Value::TRUE.bits(), Types::TRUE));
                Some((Condition::Same, false))
            }
            Condition::Is(Predicate::Truthy) if types.is_within(Types::OBJECT | Types::UNDEFINED | Types::NULL) => {
                Some((Condition::IsCell, false))
            }
            Condition::Is(Predicate::Object) => of_cell(Cond::AboveEq, Kind::FIRST_OBJECT),
            Condition::Is(Predicate::Callable) => of_cell(Cond::AboveEq, Kind::FIRST_CALLABLE),
            Condition::Is(Predicate::String) => of_cell(Cond::BelowEq, Kind::LAST_STRING),
            Condition::StrictlyEqual | Condition::Same if are(self.graph, Repr::Int32) => {
                *inputs = sources;
                Some((Condition::Int(Cond::Eq), false))
            }
            Condition::StrictlyEqual => {
                let other = self.facts.types(self.graph, inputs[1]);
                let by_bits = !types.meets(Types::BY_CONTENT)
                    || !other.meets(Types::BY_CONTENT)
                    || (types | other).is_within(Types::INT32);
                by_bits.then_some((Condition::Same, false))
            }
            Condition::Float(cond) => {
                let cond = match cond {
                    FloatCond::Lt => Cond::Lt,
                    FloatCond::Le => Cond::Le,
                    FloatCond::Gt => Cond::Gt,
                    FloatCond::Ge => Cond::Ge,
                    FloatCond::Eq => Cond::Eq,
                    _ => return None,
                };
                let (ints, cond) = match self.integer_sources(inputs, Op::ToFloat64) {
                    Some(ints) => (ints, cond),
                    None => (self.integer_sources(inputs, Op::Uint32ToFloat64)?, unsigned(cond)),
                };
                *inputs = ints;
                Some((Condition::Int(cond), false))
            }
            _ => None,
        }
    }

    /// The integers that these doubles are, each by this conversion.
    fn integer_sources(&mut self, doubles: &[Id], conversion: Op) -> Option<Inputs> {
        let source = |&double: &Id| match self.graph[double].op {
            Op::Constant(bits) => {
                let (number, int) = (f64::from_bits(bits), f64::from_bits(bits) as i64 as i32);
                let back = if conversion == Op::ToFloat64 { f64::from(int) } else { f64::from(int.cast_unsigned()) };
                (back == number).then(|| self.graph.int_constant(int))
            }
            op => Some(self.graph[double].inputs.first().copied()?)
                .filter(|&int| op == conversion && self.graph[int].repr == Repr::Int32),
        };
        doubles.iter().map(source).collect()
    }

    fn place(&mut self, id: Id, block: BlockId) {
        self.homes[id.index()] = block;
        self.graph[block].nodes.push(id);
        self.facts.define(self.graph, id, false);
    }

    fn convert(&mut self, id: Id) -> Option<Id> {
        let (op, mut input) = (self.graph[id].op, self.graph[id].inputs[0]);
        if op != Op::Box {
            input = self.graph.unboxed(input);
            let source = &self.graph[self.graph.origin(input)];
            let is_widened = source.op == Op::ToFloat64 || (op == Op::Truncate && source.op == Op::Uint32ToFloat64);
            if is_widened && self.graph[source.inputs[0]].repr == Repr::Int32 {
                input = source.inputs[0];
            }
            // An int32 that has been taken out of its box once serves for every conversion.
            input = self.find(Op::ToInt32, &[input]).map_or(input, |(int, _)| int);
        } else if let Op::ToInt32 = self.graph[input].op
            && let boxed = self.graph[input].inputs[0]
            && self.graph[boxed].types == Types::INT32
            && self.graph[boxed].repr == Repr::Tagged
        {
            return Some(boxed);
        }
        let from = self.graph[input].repr;
        let is_total = matches!(
            (op, from),
            (Op::Truncate, Repr::Int32 | Repr::Float64 | Repr::Bool) | (Op::ToFloat64, Repr::Int32)
        );
        let types = if op == Op::Box { self.graph[input].types & Types::of_repr(from) } else { self.graph[id].types };
        let node = &mut self.graph[id];
        (node.inputs[0], node.state, node.types) = (input, node.state.filter(|_| !is_total), types);
        self.graph.fold(op, &[input])
    }

    /// Simplifies the node in place, and says whether it may still move; or yields what it comes to.
    fn simplify(&mut self, id: Id) -> Result<bool, Id> {
        let (op, mut inputs) = (self.graph[id].op, self.graph[id].inputs.clone());
        let mut may_move = true;
        match op {
            _ if op.is_conversion() => return self.convert(id).map_or(Ok(true), Err),
            Op::Check(condition, expected) | Op::Test(condition, expected) => {
                let is_check = matches!(op, Op::Check(..));
                match self.decide(condition, &inputs) {
                    Some(answer) if !is_check => {
                        return Err(self.graph.constant((answer == expected).into(), Repr::Bool));
                    }
                    Some(answer) if answer == expected => {
                        // What relied on the check now relies on whatever has shown that it passes.
                        let node = &mut self.graph[id];
                        (node.op, node.state) = (Op::Pin, None);
                        node.inputs.truncate(1);
                        self.place(id, self.facts.reliance);
                        return Err(id);
                    }
                    _ => {}
                }
                if let Some((cheaper, is_inverted)) = self.cheapen(condition, &mut inputs)
                    && (!is_check || inputs[0] == self.graph[id].inputs[0])
                {
                    let make = if is_check { Op::Check } else { Op::Test };
                    (self.graph[id].op, self.graph[id].inputs) = (make(cheaper, expected != is_inverted), inputs);
                    may_move =
                        self.loops.last().is_none_or(|open| self.facts.reliance < open.header && self.loops.len() == 1);
                }
            }
            _ if let Some(folded) = self.graph.fold(op, &inputs) => return Err(folded),
            Op::CheckedInt(checked) => {
                let [left, right] = [inputs[0], inputs[1]].map(|input| self.facts.range(self.graph, input));
                let has_no_negative_zero =
                    checked != CheckedOp::Mul || (left.0 >= 0 && right.0 >= 0) || left.0 > 0 || right.0 > 0;
                let is_invariant =
                    self.loops.last().is_some_and(|open| inputs.iter().all(|&input| self.home(input) < open.header));
                if Range::exact(checked, left, right).fits() && has_no_negative_zero && !is_invariant {
                    (self.graph[id].state, may_move) = (None, false);
                }
            }
            Op::Int(AluOp::Or | AluOp::Xor) => self.find_rotation(id),
            Op::Load(offset, Region::ConstantField(hash)) => {
                if let Some((stored, _)) = self.find(Op::Load(offset, Region::Field(hash)), &inputs) {
                    return Err(stored);
                }
            }
            _ => {}
        }
        Ok(may_move)
    }

    /// `x << n | x >>> 32 - n`, as hashes write it.
    fn find_rotation(&mut self, id: Id) {
        let halves = [0, 1].map(|index| &self.graph[self.graph.origin(self.graph[id].inputs[index])]);
        let (left, right) = match halves.map(|half| half.op) {
            [Op::Int(AluOp::Shl), Op::Int(AluOp::Shr)] => (halves[0], halves[1]),
            [Op::Int(AluOp::Shr), Op::Int(AluOp::Shl)] => (halves[1], halves[0]),
            _ => return,
        };
        let counts = self.graph.int(left.inputs[1]).zip(self.graph.int(right.inputs[1]));
        if left.inputs[0] == right.inputs[0] && counts.is_some_and(|(up, down)| (up & 31) + (down & 31) == 32) {
            let inputs = left.inputs.clone();
            (self.graph[id].op, self.graph[id].inputs) = (Op::Int(AluOp::Rol), inputs);
        }
    }

    fn node(&mut self, id: Id) {
        let Pass { graph, replacements, .. } = self;
        graph[id].inputs.iter_mut().for_each(|input| *input = replacements.resolve(*input));
        let may_move = match self.simplify(id) {
            Ok(may_move) => may_move,
            Err(replacement) => return self.replacements.set(id, replacement),
        };
        let (op, inputs) = (self.graph[id].op, self.graph[id].inputs.clone());
        let (effects, mut home) = (op.effects(), self.block);
        if effects.is_movable && inputs.len() <= 3 {
            let is_check = matches!(op, Op::Check(..));
            if !is_check && let Some((equal, _)) = self.find(op, &inputs) {
                return self.replacements.set(id, equal);
            }
            if may_move {
                home = self.hoist(id, effects.reads);
            }
            if !is_check {
                self.remember(op, &inputs, id, home);
            }
        } else if effects.writes != 0 {
            self.renew(effects.writes);
        }
        self.place(id, home);
        match op {
            Op::Check(condition, answer) => self.learn_answer(condition, answer, &inputs, home),
            Op::ToInt32 | Op::ToFloat64 => self.facts.learn_types(self.graph, inputs[0], Types::NUMBER, home),
            Op::Store(offset, region) => self.remember(Op::Load(offset, region), &inputs[..1], inputs[1], home),
            Op::StoreElement(element @ (Element::Value | Element::Typed(Kind::Int32Array | Kind::Float64Array))) => {
                self.remember(Op::LoadElement(element), &inputs, inputs[2], home)
            }
            Op::Allocate { header, .. } if let Some(&index) = self.lone_shapes.get(&(header as u32)) => {
                self.learn_answer(Condition::HasShape(Shapes { index, are_stable: false }), true, &[id], home)
            }
            Op::SetShape(shapes) => self.learn_answer(Condition::HasShape(shapes), true, &inputs, home),
            _ => {}
        }
    }

    fn exit(&mut self) {
        let block = self.block;
        let mut inputs: Inputs =
            self.graph[block].exit_inputs.iter().map(|&input| self.replacements.resolve(input)).collect();
        match self.graph[block].exit {
            Exit::Branch(mut condition, mut targets) => {
                if let Some((cheaper, is_inverted)) = self.cheapen(condition, &mut inputs) {
                    condition = cheaper;
                    targets.rotate_left(is_inverted.into());
                }
                // A boolean that a comparison made is that comparison.
                if let (Condition::Int(Cond::Eq), Op::Test(tested, when)) = (condition, self.graph[inputs[0]].op)
                    && self.graph.int(inputs[1]) == Some(0)
                    && tested.reads() == Region::Immutable
                {
                    (condition, inputs) = (tested, self.graph[inputs[0]].inputs.clone());
                    targets.rotate_left(when.into());
                }
                self.graph[block].exit = match self.decide(condition, &inputs) {
                    Some(answer) => Exit::Jump(targets[usize::from(!answer)]),
                    None => Exit::Branch(condition, targets),
                };
            }
            Exit::Switch(ref targets) if let Some(index) = self.graph.int(inputs[0]) => {
                self.graph[block].exit = Exit::Jump(targets[(index as usize).min(targets.len() - 1)]);
            }
            _ => {}
        }
        self.graph[block].exit_inputs = if let Exit::Jump(_) = self.graph[block].exit { Inputs::new() } else { inputs };
    }

    /// The block before the outermost loop that the node can leave. Its exit there gets that loop's state.
    fn hoist(&mut self, id: Id, reads: Region) -> BlockId {
        let mut block = self.block;
        for &Loop { header, writes, .. } in self.loops.iter().rev() {
            let (node, state) = (&self.graph[id], self.graph[header].entry_state);
            if writes & reads.mask() != 0
                || (node.state.is_some() && state.is_none())
                || self.always_in[block.index()] != Some(header)
                || node.inputs.iter().any(|&input| self.home(input) >= header)
            {
                break;
            }
            self.graph[id].state = node.state.and(state);
            block = self.graph[header].predecessors[0];
        }
        block
    }
}

/// Whether the facts about types and shapes keep all that an answer says.
fn is_about_types(condition: Condition) -> bool {
    match condition {
        Condition::Is(predicate) => predicate != Predicate::Truthy,
        Condition::IsCell | Condition::IsInt32 | Condition::HasShape(_) => true,
        _ => false,
    }
}

fn unsigned(cond: Cond) -> Cond {
    match cond {
        Cond::Lt => Cond::Below,
        Cond::Le => Cond::BelowEq,
        Cond::Gt => Cond::Above,
        Cond::Ge => Cond::AboveEq,
        other => other,
    }
}
