//! What the checks and branches on the way to a block show about values: their types, shapes and ranges.

use super::ir::{BlockId, Condition, Element, Graph, Id, Op, Region, Repr, Shapes, Types, exact_op};
use propfan_asm::{AluOp, CheckedOp, Cond, FloatOp};
use propfan_vm::Kind;

/// A value keeps only its latest facts in reach, so that asking takes bounded time.
const MAX_FACTS: usize = 24;

/// The least and the most that an integer may be.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Range(pub i64, pub i64);

impl Range {
    pub const ANY: Range = Range(i32::MIN as i64, i32::MAX as i64);

    pub fn fits(self) -> bool {
        self.0 >= Range::ANY.0 && self.1 <= Range::ANY.1
    }

    fn within(self, other: Range) -> Range {
        Range(self.0.max(other.0), self.1.min(other.1))
    }

    pub fn exact(op: CheckedOp, Range(a, b): Range, Range(c, d): Range) -> Range {
        match exact_op(op) {
            FloatOp::Add => Range(a + c, b + d),
            FloatOp::Sub => Range(a - d, b - c),
            _ => [a * d, b * c, b * d]
                .into_iter()
                .fold(Range(a * c, a * c), |all, end| Range(all.0.min(end), all.1.max(end))),
        }
    }
}

#[derive(Clone, Copy)]
enum Claim {
    Types(Types),
    /// True while the shapes in memory have this version, or for good if they are stable.
    Shape(Shapes, u32),
    Range(Range),
    /// It is less than this value.
    Below(Id),
}

struct Fact {
    claim: Claim,
    /// It holds in the blocks that this one dominates.
    block: BlockId,
    earlier: Option<u32>,
}

pub struct Facts {
    facts: Vec<Fact>,
    latest: Vec<Option<u32>>,
    /// What holds wherever the value is used.
    ranges: Vec<Range>,
    /// The dominators of the current block, by depth.
    chain: Vec<BlockId>,
    depths: Vec<usize>,
    /// The last block whose facts an answer has rested on.
    pub reliance: BlockId,
}

impl Facts {
    pub fn new(graph: &Graph) -> Facts {
        let (latest, ranges) = (vec![None; graph.nodes.len()], vec![Range::ANY; graph.nodes.len()]);
        Facts {
            facts: Vec::new(),
            latest,
            ranges,
            chain: Vec::new(),
            depths: vec![0; graph.blocks.len()],
            reliance: BlockId(0),
        }
    }

    pub fn enter(&mut self, mut block: BlockId, dominators: &[BlockId]) {
        let mut depth = if block.0 == 0 { 0 } else { self.depths[dominators[block.index()].index()] + 1 };
        self.depths[block.index()] = depth;
        self.chain.resize(depth + 1, BlockId(u32::MAX));
        while self.chain[depth] != block {
            self.chain[depth] = block;
            (block, depth) = (dominators[block.index()], depth.saturating_sub(1));
        }
    }

    #[inline]
    pub fn dominates_here(&self, block: BlockId) -> bool {
        self.chain.get(self.depths[block.index()]) == Some(&block)
    }

    fn add(&mut self, graph: &Graph, value: Id, claim: Claim, block: BlockId) {
        if let Some(latest) = self.latest.get_mut(graph.origin(value).index()) {
            self.facts.push(Fact { claim, block, earlier: latest.replace(self.facts.len() as u32) });
        }
    }

    fn about(&self, graph: &Graph, value: Id) -> impl Iterator<Item = &Fact> {
        let first = self.latest.get(graph.origin(value).index()).copied().flatten();
        let all = std::iter::successors(first.map(|at| &self.facts[at as usize]), |fact| {
            fact.earlier.map(|at| &self.facts[at as usize])
        });
        all.take(MAX_FACTS).filter(|fact| self.dominates_here(fact.block))
    }

    pub fn learn_types(&mut self, graph: &Graph, value: Id, types: Types, block: BlockId) {
        if !graph[graph.origin(value)].types.is_within(types) {
            self.add(graph, value, Claim::Types(types), block);
        }
    }

    /// The condition has this answer in `block`, where the shapes in memory have this version.
    pub fn learn(
        &mut self,
        graph: &Graph,
        (condition, answer): (Condition, bool),
        inputs: &[Id],
        block: BlockId,
        version: u32,
    ) {
        match condition {
            Condition::HasShape(shapes) if answer => self.add(graph, inputs[0], Claim::Shape(shapes, version), block),
            Condition::Same if answer => self.learn_types(graph, inputs[0], graph[inputs[1]].types, block),
            Condition::Int(cond) => match if answer { cond } else { cond.invert() } {
                cond @ (Cond::Lt | Cond::Le) => self.learn_order(graph, inputs[0], inputs[1], cond == Cond::Lt, block),
                cond @ (Cond::Gt | Cond::Ge) => self.learn_order(graph, inputs[1], inputs[0], cond == Cond::Gt, block),
                Cond::Below if self.static_range(graph, inputs[1]).0 >= 0 => {
                    self.add(graph, inputs[0], Claim::Range(Range(0, Range::ANY.1)), block);
                    self.learn_order(graph, inputs[0], inputs[1], true, block);
                }
                _ => {}
            },
            _ => self.learn_types(graph, inputs[0], Types::given(graph, condition, answer), block),
        }
    }

    fn learn_order(&mut self, graph: &Graph, low: Id, high: Id, is_strict: bool, block: BlockId) {
        let gap = i64::from(is_strict);
        if graph.bits(low).is_none() {
            self.add(graph, low, Claim::Range(Range(Range::ANY.0, self.static_range(graph, high).1 - gap)), block);
            if is_strict && graph.bits(high).is_none() {
                self.add(graph, low, Claim::Below(graph.origin(high)), block);
            }
        }
        if graph.bits(high).is_none() {
            self.add(graph, high, Claim::Range(Range(self.static_range(graph, low).0 + gap, Range::ANY.1)), block);
        }
    }

    pub fn types(&mut self, graph: &Graph, value: Id) -> Types {
        let (mut types, mut reliance) = (graph[value].types & graph[graph.origin(value)].types, self.reliance);
        for fact in self.about(graph, value) {
            let more = match fact.claim {
                Claim::Types(types) => types,
                Claim::Shape(shapes, _) => graph.shape_sets[shapes.index as usize].types,
                Claim::Range(_) | Claim::Below(_) => Types::ANY,
            };
            if !types.is_within(more) {
                (types, reliance) = (types & more, reliance.max(fact.block));
            }
        }
        self.reliance = reliance;
        types
    }

    fn static_range(&self, graph: &Graph, value: Id) -> Range {
        let value = graph.origin(value);
        graph.int(value).map_or_else(
            || self.ranges.get(value.index()).copied().unwrap_or(Range::ANY),
            |int| Range(int.into(), int.into()),
        )
    }

    pub fn range(&mut self, graph: &Graph, value: Id) -> Range {
        let (mut range, mut reliance) = (self.static_range(graph, value), self.reliance);
        for fact in self.about(graph, value) {
            if let Claim::Range(more) = fact.claim
                && range.within(more) != range
            {
                (range, reliance) = (range.within(more), reliance.max(fact.block));
            }
        }
        self.reliance = reliance;
        range
    }

    fn rely(&mut self, found: Option<(bool, BlockId)>) -> Option<bool> {
        found.map(|(answer, block)| {
            self.reliance = self.reliance.max(block);
            answer
        })
    }

    fn is_less(&mut self, graph: &Graph, (low, high): (Id, Id), is_strict: bool) -> bool {
        let is_named = |fact: &&Fact| matches!(fact.claim, Claim::Below(other) if other == graph.origin(high));
        let named = self.about(graph, low).find(is_named).map(|fact| (true, fact.block));
        self.rely(named).is_some() || self.range(graph, low).1 + i64::from(is_strict) <= self.range(graph, high).0
    }

    fn compare(&mut self, graph: &Graph, cond: Cond, left: Id, right: Id) -> Option<bool> {
        let is_unsigned = matches!(cond, Cond::Below | Cond::BelowEq | Cond::Above | Cond::AboveEq);
        if is_unsigned && (self.range(graph, left).0 < 0 || self.range(graph, right).0 < 0) {
            return None;
        }
        let (pair, is_strict) = match cond {
            Cond::Eq | Cond::Ne => {
                return (self.is_less(graph, (left, right), true) || self.is_less(graph, (right, left), true))
                    .then_some(cond == Cond::Ne);
            }
            Cond::Lt | Cond::Below | Cond::Le | Cond::BelowEq => {
                ((left, right), matches!(cond, Cond::Lt | Cond::Below))
            }
            Cond::Gt | Cond::Above | Cond::Ge | Cond::AboveEq => {
                ((right, left), matches!(cond, Cond::Gt | Cond::Above))
            }
        };
        self.is_less(graph, pair, is_strict)
            .then_some(true)
            .or_else(|| self.is_less(graph, (pair.1, pair.0), !is_strict).then_some(false))
    }

    /// The answer to a condition here, where the shapes in memory have this version.
    pub fn decide(&mut self, graph: &Graph, condition: Condition, inputs: &[Id], version: u32) -> Option<bool> {
        let current_shapes = |fact: &Fact| match fact.claim {
            Claim::Shape(shapes, known) if shapes.are_stable || known == version => Some((shapes, fact.block)),
            _ => None,
        };
        let by_shape = |(known, block): (Shapes, BlockId)| {
            let (set, ids) = (&graph.shape_sets[known.index as usize], graph.shape_ids(known));
            let answer = match condition {
                Condition::HasShape(wanted) => {
                    match ids.iter().filter(|id| graph.shape_ids(wanted).contains(id)).count() {
                        0 => Some(false),
                        shared => (shared == ids.len()).then_some(true),
                    }
                }
                _ => set.is_dense_array.then_some(true),
            };
            answer.map(|answer| (answer, block))
        };
        let known = match condition {
            Condition::Int(cond) => return self.compare(graph, cond, inputs[0], inputs[1]),
            Condition::HasShape(_) | Condition::HasKind(Cond::Eq, Kind::Array) => {
                self.about(graph, inputs[0]).filter_map(current_shapes).find_map(by_shape)
            }
            _ => None,
        };
        self.rely(known).or_else(|| {
            let types = [inputs[0], inputs[inputs.len() - 1]].map(|input| self.types(graph, input));
            graph.decide(condition, inputs, |input| types[usize::from(input != inputs[0])])
        })
    }

    /// Works out the range that an integer has wherever it is used.
    pub fn define(&mut self, graph: &Graph, id: Id, is_in_loop_header: bool) {
        if graph[id].repr != Repr::Int32 || id.index() >= self.ranges.len() {
            return;
        }
        let inputs = &graph[id].inputs;
        let input = |index: usize| self.static_range(graph, inputs[index]);
        let shift = || graph.int(inputs[1]).map(|count| count & 31);
        let wrapped =
            |op| Some(Range::exact(op, input(0), input(1))).filter(|range| range.fits()).unwrap_or(Range::ANY);
        let bits = |most: i64| Range(0, (most as u64 + 1).next_power_of_two() as i64 - 1);
        let both = || Range(input(0).0.min(input(1).0), input(0).1.max(input(1).1));
        self.ranges[id.index()] = match graph[id].op {
            Op::Phi if is_in_loop_header => match counter_step(graph, id) {
                Some(0..) => Range(input(0).0, Range::ANY.1),
                Some(_) => Range(Range::ANY.0, input(0).1),
                None => Range::ANY,
            },
            Op::Phi => {
                (1..inputs.len()).map(input).fold(input(0), |all, one| Range(all.0.min(one.0), all.1.max(one.1)))
            }
            Op::Choose(_) => both(),
            Op::CheckedInt(op) => Range::exact(op, input(0), input(1)).within(Range::ANY),
            Op::Int(AluOp::Add) => wrapped(CheckedOp::Add),
            Op::Int(AluOp::Sub) => wrapped(CheckedOp::Sub),
            Op::Int(AluOp::Mul) => wrapped(CheckedOp::Mul),
            Op::Int(AluOp::And) => [input(0), input(1)]
                .into_iter()
                .filter(|range| range.0 >= 0)
                .fold(Range::ANY, |all, one| all.within(Range(0, one.1))),
            Op::Int(AluOp::Or | AluOp::Xor) if both().0 >= 0 => bits(both().1),
            Op::Int(AluOp::Sar) if let Some(count) = shift() => Range(input(0).0 >> count, input(0).1 >> count),
            Op::Int(AluOp::Shr)
                if let Some(count) = shift()
                    && input(0).0 >= 0 =>
            {
                Range(input(0).0 >> count, input(0).1 >> count)
            }
            Op::Int(AluOp::Shr) if let Some(count @ 1..) = shift() => Range(0, i64::from(u32::MAX >> count)),
            Op::Int(AluOp::Shl) if let Some(count) = shift() => {
                Some(Range(input(0).0 << count, input(0).1 << count)).filter(|range| range.fits()).unwrap_or(Range::ANY)
            }
            Op::Divide { is_signed: true, is_remainder: true } if input(1).0 > 0 => {
                Range(if input(0).0 >= 0 { 0 } else { 1 - input(1).1 }, input(1).1 - 1)
            }
            Op::CountLeadingZeros => Range(0, 32),
            Op::CharCode | Op::LoadElement(Element::Typed(Kind::Uint16Array)) => Range(0, 0xFFFF),
            Op::LoadElement(Element::Typed(Kind::Uint8Array | Kind::Uint8ClampedArray)) => Range(0, 0xFF),
            Op::LoadElement(Element::Typed(Kind::Int8Array)) => Range(-0x80, 0x7F),
            Op::LoadElement(Element::Typed(Kind::Int16Array)) => Range(-0x8000, 0x7FFF),
            // These are the lengths of strings and typed arrays, and counts of arguments.
            Op::Load(_, Region::Immutable) => Range(0, Range::ANY.1),
            _ => Range::ANY,
        };
    }
}

/// What each turn adds to a loop's phi, if that is a constant and the sum cannot wrap.
fn counter_step(graph: &Graph, phi: Id) -> Option<i64> {
    // Conversions of the phi that the loop's body still has change nothing.
    let plain = |mut id: Id| {
        while matches!(graph[id].op, Op::Check(..) | Op::Pin | Op::Box | Op::ToInt32) {
            id = graph[id].inputs[0];
        }
        id
    };
    let next = &graph[plain(graph[phi].inputs[1])];
    let Op::CheckedInt(op @ (CheckedOp::Add | CheckedOp::Sub)) = next.op else { return None };
    let step = i64::from(graph.int(next.inputs[1]).filter(|_| plain(next.inputs[0]) == phi)?);
    Some(if op == CheckedOp::Add { step } else { -step })
}
