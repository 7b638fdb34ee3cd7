//! Values in the graph: constants, conversions, what is known of each, and new cells.

use super::Builder;
use crate::layout::{FIRST_VARIABLE, SCOPE_PARENT};
use crate::optimizer::ir::{Condition, Id, Op, Region, Repr};
use crate::optimizer::numbering::{boxed_bits, fold_conversion};
use propfan_asm::{AluOp, CheckedOp, Cond, FloatOp};
use propfan_bytecode::{List, Place, Predicate, Reg, Src};
use propfan_heap::Header;
use propfan_vm::{Kind, ScopeCell, Value, Watch};

impl Builder<'_> {
    pub(super) fn emit(&mut self, op: Op, repr: Repr, inputs: &[Id]) -> Id {
        let (id, block) = (self.graph.add(op, repr, inputs, None), self.current());
        self.graph[block].nodes.push(id);
        id
    }

    pub(super) fn emit_guessing(&mut self, op: Op, repr: Repr, inputs: &[Id]) -> Id {
        let (state, id) = (self.state_before(), self.emit(op, repr, inputs));
        self.graph[id].state = Some(state);
        id
    }

    /// Makes the code depend on `watch`, if that is still valid.
    pub(super) fn assume(&mut self, watch: Watch) -> Option<()> {
        watch.is_valid().then(|| self.job.watch.depend_on(self.cx, watch))
    }

    pub(super) fn constant(&mut self, value: Value) -> Id {
        if let Some(number) = value.as_number() {
            return propfan_vm::exact_int32(number).map_or(self.float(number), |int| self.int(int));
        }
        if let Some(boolean) = value.as_boolean() {
            return self.graph.constant(boolean.into(), Repr::Bool);
        }
        let count = self.graph.nodes.len();
        let id = self.word(value.bits());
        if value.is_cell() && self.graph.nodes.len() > count {
            self.cx.heap.pin(value.bits());
            self.job.constants.borrow_mut().push(value);
        }
        id
    }

    /// An address or a number for a helper, which `known` must not be asked about.
    pub(super) fn word(&mut self, bits: u64) -> Id {
        self.graph.constant(bits, Repr::Tagged)
    }

    pub(super) fn int(&mut self, int: i32) -> Id {
        self.graph.constant(int.cast_unsigned().into(), Repr::Int32)
    }

    pub(super) fn float(&mut self, number: f64) -> Id {
        self.graph.constant(number.to_bits(), Repr::Float64)
    }

    pub(super) fn undefined(&mut self) -> Id {
        self.constant(Value::UNDEFINED)
    }

    /// The value, if it is a constant.
    pub(super) fn known(&self, id: Id) -> Option<Value> {
        let id = self.graph.origin(id);
        let bits = self.graph.bits(id).map(|bits| boxed_bits(bits, self.graph[id].repr)).filter(|&bits| bits != 0)?;
        // SAFETY: the constants that stand for values came from `constant`, which keeps them alive and in place.
        Some(unsafe { Value::from_bits(bits) })
    }

    /// The kind and the words of a cell that this code allocates.
    pub(super) fn allocation(&self, id: Id) -> Option<(u8, &[Id])> {
        let node = &self.graph[self.graph.origin(id)];
        if let Op::Allocate(header, _) = node.op { Some(((header >> 56) as u8, &node.inputs)) } else { None }
    }

    /// The representation of the value before any boxing.
    pub(super) fn natural_repr(&self, id: Id) -> Repr {
        self.graph[self.unboxed(id)].repr
    }

    fn unboxed(&self, id: Id) -> Id {
        let origin = &self.graph[self.graph.origin(id)];
        if origin.op == Op::Box { origin.inputs[0] } else { id }
    }

    pub(super) fn is_number(&self, id: Id) -> bool {
        matches!(self.natural_repr(id), Repr::Int32 | Repr::Float64)
    }

    /// The answer to a condition, if the graph shows it.
    pub(super) fn decide(&self, condition: Condition, inputs: &[Id]) -> Option<bool> {
        let (first, is_object) =
            (inputs[0], self.allocation(inputs[0]).is_some_and(|(kind, _)| kind >= Kind::FIRST_OBJECT as u8));
        match condition {
            Condition::Is(predicate) => {
                self.known(first).map(|value| value.test(predicate)).or(match (self.natural_repr(first), predicate) {
                    (_, Predicate::Truthy | Predicate::Object) if is_object => Some(true),
                    (_, Predicate::Nullish | Predicate::Undefined | Predicate::Null | Predicate::Hole) if is_object => {
                        Some(false)
                    }
                    (_, Predicate::Callable) if is_object => {
                        self.allocation(first).map(|(kind, _)| kind == Kind::Closure as u8)
                    }
                    (Repr::Tagged | Repr::Nothing, _) | (_, Predicate::Truthy) => None,
                    (repr, _) => {
                        Some(predicate == if repr == Repr::Bool { Predicate::Boolean } else { Predicate::Number })
                    }
                })
            }
            Condition::IsCell => self.known(first).map(Value::is_cell).or(is_object.then_some(true)),
            Condition::IsInt32 => (self.natural_repr(first) == Repr::Int32).then_some(true),
            Condition::Same => self
                .graph
                .bits(self.graph.origin(first))
                .zip(self.graph.bits(inputs[1]))
                .map(|(left, right)| left == right),
            Condition::HasKind(Cond::Eq, kind) if kind != Kind::Array => {
                self.known(first).map(|value| value.kind() == Some(kind))
            }
            Condition::Int(cond) => {
                self.graph.int(first).zip(self.graph.int(inputs[1])).and_then(|(left, right)| match cond {
                    Cond::Eq => Some(left == right),
                    Cond::Lt => Some(left < right),
                    Cond::Le => Some(left <= right),
                    Cond::Gt => Some(left > right),
                    Cond::Ge => Some(left >= right),
                    Cond::Below => Some(left.cast_unsigned() < right.cast_unsigned()),
                    _ => None,
                })
            }
            _ => None,
        }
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

    pub(super) fn get_list(&mut self, list: List) -> Vec<Id> {
        self.f.body.bytecode().list(list).iter().map(|&src| self.get(src)).collect()
    }

    pub(super) fn set(&mut self, dst: Reg, value: Id) {
        self.f.registers[dst.dense()] = Some(value);
    }

    pub(super) fn boxed(&mut self, value: Id) -> Id {
        fold_conversion(&mut self.graph, Op::Box, value).unwrap_or_else(|| self.emit(Op::Box, Repr::Tagged, &[value]))
    }

    fn convert(&mut self, op: Op, repr: Repr, value: Id) -> Option<Id> {
        let mut value = self.unboxed(value);
        if let Some(folded) = fold_conversion(&mut self.graph, op, value) {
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
        let value = self.unboxed(value);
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
        let inputs: Vec<_> = inputs.iter().map(|&input| self.boxed(input)).collect();
        self.emit(Op::CallLeaf(helper, writes), Repr::Tagged, &inputs)
    }

    pub(super) fn allocate(&mut self, kind: Kind, flags: u8, link: u32, words: &[Id]) -> Id {
        let words: Vec<_> = words.iter().map(|&word| self.boxed(word)).collect();
        let site = self.f.body.promotion.allocation_site(self.cx, self.f.offset);
        let watch = site.watch(self.cx);
        self.assume(watch);
        let flags = if site.is_pretenured() { flags } else { flags | Header::YOUNG };
        let header = Header::bits(kind as u8, flags, words.len() + 1, link);
        self.emit(Op::Allocate(header, site.address()), Repr::Tagged, &words)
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
            None => self.load(scope, FIRST_VARIABLE + slot as i32 * 8, Region::Variable(slot)),
        }
    }

    pub(super) fn set_variable(&mut self, scope: Id, slot: u32, value: Id) {
        self.store(scope, FIRST_VARIABLE + slot as i32 * 8, Region::Variable(slot), value);
    }
}
