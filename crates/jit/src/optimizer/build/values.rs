//! Values in the graph: constants, conversions, what is known of each, and new cells.

use super::{Builder, Ids};
use crate::layout::{FIRST_VARIABLE, SCOPE_PARENT};
use crate::optimizer::ir::{Condition, Id, Node, Op, Region, Repr, Room, Types, boxed_bits};
use propfan_asm::{AluOp, CheckedOp, Cond, FloatOp};
use propfan_bytecode::{List, Place, Predicate, Reg, Src};
use propfan_heap::Header;
use propfan_vm::{Kind, ScopeCell, Value, Watch};
use smallvec::SmallVec;

impl Builder<'_> {
    pub(super) fn emit(&mut self, op: Op, repr: Repr, inputs: &[Id]) -> Id {
        if let Some(folded) = self.graph.fold(op, inputs) {
            return folded;
        }
        let (id, block) = (self.graph.add(op, repr, inputs, None), self.current());
        self.graph[block].nodes.push(id);
        id
    }

    pub(super) fn emit_guessing(&mut self, op: Op, repr: Repr, inputs: &[Id]) -> Id {
        if let Some(folded) = self.graph.fold(op, inputs) {
            return folded;
        }
        let (state, id) = (self.state_before(), self.emit(op, repr, inputs));
        self.graph[id].state = Some(state);
        if self.graph.forces_exits
            && self.graph.nodes[self.f.first_node..id.index()].iter().any(|node| node.op.effects().writes != 0)
        {
            self.graph.unforceable.push(id);
        }
        id
    }

    /// Makes the code depend on `watch`, if that is still valid.
    pub(super) fn assume(&mut self, watch: Watch) -> Option<()> {
        watch.is_valid().then(|| self.job.watch.depend_on(self.cx, watch))
    }

    pub(super) fn constant(&mut self, value: Value) -> Id {
        if let Some(narrow) = self.graph.narrow_constant(value) {
            return narrow;
        }
        let count = self.graph.nodes.len();
        let id = self.graph.value_constant(value.bits(), Types::of_value(value));
        if value.is_cell() && self.graph.nodes.len() > count {
            self.cx.heap.pin(value.bits());
            self.job.constants.borrow_mut().push(value);
        }
        id
    }

    /// An address or a number for a helper.
    pub(super) fn word(&mut self, bits: u64) -> Id {
        self.graph.constant(bits, Repr::Tagged)
    }

    pub(super) fn int(&mut self, int: i32) -> Id {
        self.graph.int_constant(int)
    }

    pub(super) fn float(&mut self, number: f64) -> Id {
        self.graph.float_constant(number)
    }

    pub(super) fn undefined(&mut self) -> Id {
        self.constant(Value::UNDEFINED)
    }

    /// The value, if it is a constant.
    pub(super) fn known(&self, id: Id) -> Option<Value> {
        let id = self.graph.origin(id);
        let bits = self
            .graph
            .bits(id)
            .filter(|_| self.graph[id].types != Types::ANY)
            .map(|bits| boxed_bits(bits, self.graph[id].repr))?;
        // SAFETY: the constants that stand for values came from `constant`, which keeps them alive and in place.
        Some(unsafe { Value::from_bits(bits) })
    }

    /// The kind and the words of a cell that this code allocates.
    pub(super) fn allocation(&self, id: Id) -> Option<(u8, &[Id])> {
        let node = &self.graph[self.graph.origin(id)];
        if let Op::Allocate { header, .. } = node.op { Some(((header >> 56) as u8, &node.inputs)) } else { None }
    }

    /// The representation of the value before any boxing.
    pub(super) fn natural_repr(&self, id: Id) -> Repr {
        self.graph[self.graph.unboxed(id)].repr
    }

    pub(super) fn is_number(&self, id: Id) -> bool {
        matches!(self.natural_repr(id), Repr::Int32 | Repr::Float64)
    }

    /// The answer to a condition, if the graph shows it.
    pub(super) fn decide(&self, condition: Condition, inputs: &[Id]) -> Option<bool> {
        match (condition, self.known(inputs[0])) {
            (Condition::Is(predicate), Some(value)) => Some(value.test(predicate)),
            _ => self.graph.decide_anywhere(condition, inputs),
        }
    }

    /// Says that a call's result has one of these types.
    pub(super) fn typed(&mut self, result: Id, types: Types) -> Id {
        self.graph[result].types = types;
        result
    }

    pub(super) fn get(&mut self, src: Src) -> Id {
        match src.place() {
            Place::Reg(reg) => self.f.registers[reg.dense()].unwrap_or_else(|| self.undefined()),
            Place::Constant(index) => self.constant(self.f.body.constants[index as usize].get()),
        }
    }

    pub(super) fn get_boxed(&mut self, src: Src) -> Id {
        let value = self.get(src);
        self.boxed(value)
    }

    pub(super) fn get_list(&mut self, list: List) -> Ids {
        self.f.body.bytecode().list(list).iter().map(|&src| self.get(src)).collect()
    }

    pub(super) fn set(&mut self, dst: Reg, value: Id) {
        self.f.registers[dst.dense()] = Some(value);
    }

    pub(super) fn boxed(&mut self, value: Id) -> Id {
        self.emit(Op::Box, Repr::Tagged, &[value])
    }

    pub(super) fn all_boxed(&mut self, values: &[Id]) -> SmallVec<Id, 12> {
        values.iter().map(|&value| self.boxed(value)).collect()
    }

    fn convert(&mut self, op: Op, repr: Repr, value: Id) -> Option<Id> {
        let mut value = self.graph.unboxed(value);
        if let Some(folded) = self.graph.fold(op, &[value]) {
            return Some(folded);
        }
        if self.f.fallback.is_some() && (op == Op::ToInt32 || !self.is_number(value)) {
            let boxed = self.boxed(value);
            value = self.guard(
                if op == Op::ToInt32 { Condition::IsInt32 } else { Condition::Is(Predicate::Number) },
                &[boxed],
                true,
            )?;
        }
        Some(self.emit_guessing(op, repr, &[value]))
    }

    pub(super) fn int32(&mut self, value: Id) -> Option<Id> {
        self.convert(Op::ToInt32, Repr::Int32, value)
    }

    pub(super) fn float64(&mut self, value: Id) -> Option<Id> {
        self.convert(Op::ToFloat64, Repr::Float64, value)
    }

    /// The language's `ToInt32`.
    pub(super) fn truncated(&mut self, value: Id) -> Option<Id> {
        let value = self.graph.unboxed(value);
        self.wrapping(value, 0).or_else(|| self.convert(Op::Truncate, Repr::Int32, value))
    }

    /// The low 32 bits of a small sum of integers, which a double holds exactly, computed without checks.
    fn wrapping(&mut self, value: Id, depth: u32) -> Option<Id> {
        let node = self.graph[self.graph.origin(value)].clone();
        let op = match node.op {
            Op::CheckedInt(CheckedOp::Add) | Op::Float(FloatOp::Add) if depth < 6 => AluOp::Add,
            Op::CheckedInt(CheckedOp::Sub) | Op::Float(FloatOp::Sub) if depth < 6 => AluOp::Sub,
            Op::Uint32ToFloat64 => return Some(node.inputs[0]),
            Op::ToFloat64 if self.graph[node.inputs[0]].repr == Repr::Int32 => {
                return self.wrapping(node.inputs[0], depth);
            }
            Op::Constant(bits) if node.repr == Repr::Float64 => {
                let number = f64::from_bits(bits);
                return (number.fract() == 0.0 && number.abs() <= u32::MAX.into())
                    .then(|| self.int(number as i64 as i32));
            }
            _ => return (node.repr == Repr::Int32).then_some(value),
        };
        let inputs = [self.wrapping(node.inputs[0], depth + 1)?, self.wrapping(node.inputs[1], depth + 1)?];
        Some(self.emit(Op::Int(op), Repr::Int32, &inputs))
    }

    pub(super) fn cell(&mut self, value: Id) -> Option<Id> {
        let boxed = self.boxed(value);
        self.guard(Condition::IsCell, &[boxed], true)
    }

    pub(super) fn of_kind(&mut self, value: Id, kind: Kind) -> Option<Id> {
        let cell = self.cell(value)?;
        self.guard(Condition::HasKind(Cond::Eq, kind), &[cell], true)
    }

    pub(super) fn satisfying(&mut self, value: Id, predicate: Predicate, expected: bool) -> Option<Id> {
        let boxed = self.boxed(value);
        self.guard(Condition::Is(predicate), &[boxed], expected)
    }

    /// Guards that the value is this one, and yields the constant.
    pub(super) fn exactly(&mut self, value: Id, expected: Value) -> Option<Id> {
        let inputs = [self.boxed(value), self.constant(expected)];
        self.guard(Condition::Same, &inputs, true).map(|_| inputs[1])
    }

    pub(super) fn load(&mut self, cell: Id, offset: i32, region: Region) -> Id {
        let cell = self.boxed(cell);
        self.emit(Op::Load(offset, region), Repr::Tagged, &[cell])
    }

    pub(super) fn load_int32(&mut self, cell: Id, offset: i32, region: Region) -> Id {
        self.emit(Op::Load(offset, region), Repr::Int32, &[cell])
    }

    pub(super) fn store(&mut self, cell: Id, offset: i32, region: Region, value: Id) -> Id {
        let inputs = [self.boxed(cell), self.boxed(value)];
        self.emit(Op::Store(offset, region), Repr::Nothing, &inputs);
        value
    }

    pub(super) fn leaf(&mut self, helper: u64, writes: u64, inputs: &[Id]) -> Id {
        let inputs = self.all_boxed(inputs);
        self.emit(Op::CallLeaf(helper, writes), Repr::Tagged, &inputs)
    }

    /// A leaf that may refuse or throw. The instruction is then run again in the usual way.
    pub(super) fn attempt(&mut self, helper: u64, writes: u64, inputs: &[Id], types: Types) -> Option<Id> {
        let inputs = [self.leaf(helper, writes, inputs), self.word(0)];
        let result = self.guard(Condition::Same, &inputs, false)?;
        Some(self.typed(result, types))
    }

    /// The elements of an array that this code has made a moment ago, and that nothing can have changed.
    pub(super) fn fresh_elements(&self, array: Id) -> Option<Ids> {
        const MAX_AGE: usize = 400;
        let (array, graph) = (self.graph.origin(array), &self.graph);
        let (_, words) = self.allocation(array).filter(|&(kind, _)| kind == Kind::Array as u8)?;
        let later = graph.nodes.get(array.index() + 1..).filter(|later| later.len() <= MAX_AGE)?;
        let is_harmless = |node: &Node| {
            matches!(node.op, Op::Check(..) | Op::Test(..) | Op::Pin)
                || node.inputs.iter().all(|&input| graph.origin(input) != array)
        };
        // A later part of a loop that has begun since could change it.
        if !later.iter().all(is_harmless) || self.last_loop_start > array.index() {
            return None;
        }
        match graph[words[1]].op {
            Op::AddWord if graph.bits(words[2]) == Some(0) => Some(Ids::new()),
            Op::AddWord => self.allocation(graph[words[1]].inputs[0]).map(|(_, elements)| Ids::from(elements)),
            _ => None,
        }
        .filter(|elements| {
            elements.len() < 64 && elements.iter().all(|&element| self.known(element) != Some(Value::HOLE))
        })
    }

    /// A number, a boolean, `null` or `undefined`, as a double.
    pub(super) fn oddball_to_float64(&mut self, value: Id) -> Option<Id> {
        let boxed = self.boxed(value);
        let of_number = |b: &mut Self| {
            let number = b.emit(Op::Pin, Repr::Tagged, &[boxed]);
            Some(b.emit_guessing(Op::ToFloat64, Repr::Float64, &[number]))
        };
        let of_other = |b: &mut Self| {
            let (other, nan) = (b.guard(Condition::IsCell, &[boxed], false)?, b.float(f64::NAN));
            let of_rest = |b: &mut Self| {
                let int = b.emit_guessing(Op::Truncate, Repr::Int32, &[other]);
                b.float64(int)
            };
            b.select(Condition::Is(Predicate::Undefined), &[other], |_| Some(nan), of_rest)
        };
        self.select(Condition::Is(Predicate::Number), &[boxed], of_number, of_other)
    }

    pub(super) fn allocate(&mut self, kind: Kind, flags: u8, link: u32, words: &[Id]) -> Id {
        let words = self.all_boxed(words);
        let site = self.f.body.promotion.allocation_site(self.cx, self.f.offset);
        let watch = site.watch(self.cx);
        self.assume(watch);
        let flags = if site.is_pretenured() { flags } else { flags | Header::YOUNG };
        let header = Header::bits(kind as u8, flags, words.len() + 1, link);
        self.emit(Op::Allocate { header, site: site.address(), room: Room::Reserve(0) }, Repr::Tagged, &words)
    }

    pub(super) fn parent_scope(&mut self, scope: Id) -> Id {
        match (self.known(scope).and_then(Value::cast::<ScopeCell>), self.allocation(scope)) {
            (Some(scope), _) => self.constant(scope.parent.get()),
            (_, Some((_, words))) => words[0],
            _ => self.load(scope, SCOPE_PARENT, Region::Immutable),
        }
    }

    pub(super) fn get_variable(&mut self, scope: Id, slot: u32, is_constant: bool) -> Id {
        let value =
            self.known(scope).and_then(Value::cast::<ScopeCell>).map(|scope| scope.fields()[slot as usize].get());
        match value.filter(|value| is_constant && !value.is_hole() && !value.is_undefined()) {
            Some(value) => self.constant(value),
            None => self.load(scope, FIRST_VARIABLE + slot as i32 * 8, Region::Variable(slot as u8)),
        }
    }

    pub(super) fn set_variable(&mut self, scope: Id, slot: u32, value: Id) {
        self.store(scope, FIRST_VARIABLE + slot as i32 * 8, Region::Variable(slot as u8), value);
    }
}
