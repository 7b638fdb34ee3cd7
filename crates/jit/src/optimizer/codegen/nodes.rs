//! The machine code of each operation.

use super::elements::element_address;
use super::{Generator, Operands};
use crate::helpers;
use crate::layout::*;
use crate::optimizer::deopt::Cause;
use crate::optimizer::ir::{Condition, Element, Id, OnThrow, Op, Region, Repr, Room, Types, wrapping_op};
use crate::optimizer::registers::At;
use propfan_asm::{AluOp, CheckedOp, Cond, Gpr, Label, Mem, Operand, Width::*, abi};
use propfan_heap::Header;
use propfan_vm::element_flags::READ_ONLY;
use propfan_vm::string::{ATOM, WIDE};
use propfan_vm::tiering::DISCARDED_SITE;
use propfan_vm::{Kind, Value, ops};

impl Generator<'_> {
    pub(super) fn branch(
        &mut self,
        condition: Condition,
        inputs: &[Id],
        operands: &Operands<'_>,
        when: bool,
        target: Label,
    ) {
        let (e, first, second) =
            (&mut self.e, operands.inputs[0], operands.inputs.get(1).copied().unwrap_or(At::Immediate(0)));
        let skip = e.new_label();
        let (yes, no) = if when { (target, skip) } else { (skip, target) };
        match condition {
            Condition::Int(cond) => e.branch_if(when, W32, cond, first.gpr(), second.operand(), target),
            Condition::Float(cond) => {
                e.branch_f64(if when { cond } else { cond.invert() }, first.fpr(), second.fpr(), target)
            }
            Condition::StrictlyEqual if self.graph[inputs[1]].types == Types::STRING => {
                let (value, temp) = (first.gpr(), operands.temp.gpr());
                let unknown = e.defer(move |e| {
                    e.load(W32, temp, Mem::at(value, STRING_LENGTH));
                    e.branch(W32, Cond::Ne, temp, Mem::at(second.gpr(), STRING_LENGTH), no);
                    e.branch_if_first_units_differ(value, second.gpr(), temp, no);
                    e.preserving_call(function!(ops::strictly_equal), &[value.into(), second.gpr().into()], Some(temp));
                    e.branch(W32, Cond::Eq, temp, Value::TRUE.bits(), yes);
                    e.jump(no);
                });
                e.branch(W64, Cond::Eq, value, second.gpr(), yes);
                if !self.graph[inputs[0]].types.is_within(Types::STRING) {
                    e.branch_kind(value, Cond::BelowEq, Kind::LAST_STRING, false, no);
                }
                e.load(W8, temp, Mem::at(second.gpr(), FLAGS));
                e.alu(W32, AluOp::And, temp, temp, i32::from(ATOM));
                e.branch_test(W8, true, Mem::at(value, FLAGS), temp, unknown);
                e.jump(no);
            }
            Condition::Same => e.branch_if(when, W64, Cond::Eq, first.gpr(), second.operand(), target),
            Condition::StrictlyEqual => {
                let (left, right, temp) = (first.gpr(), second.gpr(), operands.temp.gpr());
                let unknown = e.defer(move |e| {
                    e.preserving_call(function!(ops::strictly_equal), &[left.into(), right.into()], Some(temp));
                    e.branch(W32, Cond::Eq, temp, Value::TRUE.bits(), yes);
                    e.jump(no);
                });
                e.branch_strictly_equal((left, right, temp), yes, no, unknown);
            }
            Condition::Is(predicate) => e.branch_predicate(predicate, first.gpr(), operands.temp.gpr(), when, target),
            Condition::IsInt32 => e.branch_int32(first.gpr(), when, target),
            Condition::IsCell => e.branch_cell(first.gpr(), when, target),
            Condition::HasShape(shapes) => {
                let (link, ids) = (Mem::at(first.gpr(), LINK), self.graph.shape_ids(shapes));
                ids[1..].iter().for_each(|&id| e.branch(W32, Cond::Eq, link, id, yes));
                e.branch_if(when, W32, Cond::Eq, link, ids[0], target);
            }
            Condition::HasKind(cond, kind) => {
                e.branch_if(when, W8, cond, Mem::at(first.gpr(), KIND), kind as i32, target)
            }
            Condition::HasAnyFlag(flags) => {
                e.branch_test(W8, !when, Mem::at(first.gpr(), FLAGS), i32::from(flags), target)
            }
            Condition::Overflows(op) => {
                e.checked(op, operands.temp.gpr(), first.gpr(), second.operand(), yes);
                e.jump(no);
            }
        }
        self.e.bind(skip);
    }

    /// Where the node goes when its guess is wrong. This comes before any of the node's code.
    pub(super) fn failure(&mut self, id: Id, operands: &Operands<'_>) -> Label {
        self.force_exit(id, Cause::Unreached, operands);
        let node = &self.graph[id];
        let cause = Cause::Guess(node.op, operands.inputs[0], self.graph[node.inputs[0]].repr);
        self.exit(node.state.expect("an operation that guesses has a checkpoint"), cause, operands)
    }

    /// Has the node `store` put a value in `slot`, which lies in the cell whose header is at `header`.
    fn store_value(&mut self, (store, header): (Id, Mem), slot: Mem, (value, at): (Id, At), temp: Gpr) {
        match self.graph[value].op {
            _ if self.is_to_fresh_cell[store.index()] => {}
            _ if !self.graph[value].types.meets(Types::CELL) => {}
            Op::Constant(bits) if bits == 0 || bits & Value::NOT_CELL_MASK != 0 => {}
            Op::Constant(cell) => self.e.constant_barrier(header, cell),
            _ => return self.e.store_with_barrier(header, slot, at.gpr(), temp),
        }
        self.e.store(W64, slot, at.operand());
    }

    pub(super) fn node(&mut self, id: Id, operands: &Operands<'_>) {
        let node = &self.graph[id];
        let (inputs, result, temp) = (operands.inputs, operands.result, operands.temp);
        match node.op {
            Op::Constant(_) | Op::Parameter(_) | Op::Phi | Op::Pin | Op::Virtual => {
                unreachable!("{:?} has no code", node.op)
            }
            Op::Frame => self.e.mov(W64, result.gpr(), FRAME),
            Op::Check(condition, expected) => {
                let failure = self.failure(id, operands);
                self.branch(condition, &node.inputs, operands, !expected, failure);
            }
            Op::Test(Condition::Int(cond), when) => self.e.set(
                W32,
                if when { cond } else { cond.invert() },
                result.gpr(),
                inputs[0].gpr(),
                inputs[1].operand(),
            ),
            Op::Test(condition, when) => {
                let done = self.e.new_label();
                self.e.mov(W32, result.gpr(), 1);
                self.branch(condition, &node.inputs, operands, when, done);
                self.e.mov(W32, result.gpr(), 0);
                self.e.bind(done);
            }
            Op::Box => self.box_value(node.inputs[0], operands),
            Op::ToInt32 | Op::ToFloat64 | Op::Truncate => self.unbox(id, operands),
            Op::Uint32ToFloat64 => self.e.int_to_f64(W64, result.fpr(), inputs[0].gpr()),
            Op::Int(op) => self.e.alu(W32, op, result.gpr(), inputs[0].gpr(), inputs[1].operand()),
            Op::CheckedInt(op) if node.state.is_none() => {
                self.e.alu(W32, wrapping_op(op), result.gpr(), inputs[0].gpr(), inputs[1].operand())
            }
            Op::Choose(cond) => {
                let (first, second) = (inputs[0].gpr(), inputs[1].gpr());
                self.e.select(W32, cond, result.gpr(), first, second, (first, second));
            }
            Op::CheckedInt(op) => {
                let failure = self.failure(id, operands);
                let (left, right) = (inputs[0].gpr(), inputs[1].operand());
                self.e.checked(op, result.gpr(), left, right, failure);
                if op == CheckedOp::Mul && self.graph.int(node.inputs[1]).is_none_or(|factor| factor <= 0) {
                    let done = self.e.new_label();
                    let zero = self.e.defer(move |e| {
                        e.alu(W32, AluOp::Or, temp.gpr(), left, right);
                        e.branch(W32, Cond::Lt, temp.gpr(), 0, failure);
                        e.jump(done);
                    });
                    self.e.branch(W32, Cond::Eq, result.gpr(), 0, zero);
                    self.e.bind(done);
                }
            }
            Op::Divide { is_signed, is_remainder: false } => {
                self.e.div(W32, is_signed, result.gpr(), inputs[0].gpr(), inputs[1].operand())
            }
            Op::Divide { is_signed, is_remainder: true } => {
                self.e.rem(W32, is_signed, result.gpr(), inputs[0].gpr(), inputs[1].operand())
            }
            Op::CountLeadingZeros => self.e.clz32(result.gpr(), inputs[0].gpr()),
            Op::Float(op) => self.e.alu_f64(op, result.fpr(), inputs[0].fpr(), inputs[1].fpr()),
            Op::FloatUnary(op) => self.e.unary_f64(op, result.fpr(), inputs[0].fpr()),
            Op::FloatCall(function) => self.e.call(function),
            Op::AddWord => self.e.alu(W64, AluOp::Add, result.gpr(), inputs[0].gpr(), inputs[1].operand()),
            Op::Load(offset, _) => self.e.load(
                if node.repr == Repr::Int32 { W32 } else { W64 },
                result.gpr(),
                Mem::at(inputs[0].gpr(), offset),
            ),
            Op::Store(offset, region) => {
                let (holder, slot) = (Mem::at(inputs[0].gpr(), 0), Mem::at(inputs[0].gpr(), offset));
                match region {
                    Region::Extent => self.e.store(W32, slot, inputs[1].operand()),
                    _ => self.store_value((id, holder), slot, (node.inputs[1], inputs[1]), temp.gpr()),
                }
            }
            Op::SetShape(shapes) => {
                let shape = self.graph.shape_ids(shapes)[0];
                if !self.is_to_fresh_cell[id.index()] {
                    self.e.constant_barrier(Mem::at(inputs[0].gpr(), 0), self.graph.heap_base + u64::from(shape) * 8);
                }
                self.e.store(W32, Mem::at(inputs[0].gpr(), LINK), shape);
            }
            Op::LoadElement(element) => self.load_element(element, operands),
            Op::StoreElement(Element::Value) => {
                let (storage, slot) = (Mem::at(inputs[0].gpr(), -8), element_address(Element::Value, operands));
                self.store_value((id, storage), slot, (node.inputs[2], inputs[2]), temp.gpr());
            }
            Op::StoreElement(element) => self.store_element(element, operands),
            Op::LoadSlot(offset) => {
                self.e.load(W64, result.gpr(), Mem::indexed(inputs[0].gpr(), inputs[1].gpr(), 3, offset))
            }
            Op::Admit => self.admit(inputs[0].gpr(), node.inputs[1], inputs[1]),
            Op::Inherits => self.inherits(inputs[0].gpr(), inputs[1].gpr(), result.gpr(), temp.gpr()),
            Op::StoreDense => self.store_dense(id, operands),
            Op::CharCode => self.char_code(inputs[0].gpr(), inputs[1].gpr(), result.gpr(), temp.gpr()),
            Op::Allocate { header, site, room } => {
                match room {
                    Room::Reserve(more) => {
                        self.e.allocate(result.gpr(), temp.gpr(), header, inputs.len() + 1 + usize::from(more), site);
                    }
                    Room::Reserved(after) => {
                        self.e.allocate_reserved(result.gpr(), header, inputs.len() + 1 + usize::from(after))
                    }
                }
                (1..)
                    .zip(inputs)
                    .for_each(|(word, input)| self.e.store(W64, Mem::at(result.gpr(), word * 8), input.operand()));
            }
            Op::Probe(probe) => {
                let done = self.e.new_label();
                let miss = self.e.defer(move |e| {
                    e.mov(W64, result.gpr(), 0);
                    e.jump(done);
                });
                self.e.branch_cell(inputs[0].gpr(), false, miss);
                self.e.probe(probe, (inputs[0].gpr(), result.gpr(), temp.gpr()), miss);
                self.e.bind(done);
            }
            Op::CallLeaf(..) | Op::CallPure(..) | Op::CallHelper(..) | Op::Call(_) => self.call(id, operands),
        }
    }

    fn admit(&mut self, array: Gpr, value: Id, at: At) {
        match self.graph[value].types {
            Types::INT32 => {}
            types if types.is_within(Types::NUMBER) => self.e.admit_number(array),
            _ => self.e.admit(array, at.gpr()),
        }
    }

    fn inherits(&mut self, object: Gpr, prototype: Gpr, result: Gpr, current: Gpr) {
        let (e, shapes) = (&mut self.e, self.graph.heap_base + SHAPE_PROTOTYPE as u64);
        let (found, done) = (e.new_label(), e.new_label());
        e.mov(W64, result, object);
        let next = e.here();
        e.mov(W64, current, result);
        e.load(W32, result, Mem::at(current, LINK));
        e.alu(W64, AluOp::Shl, result, result, 3);
        e.alu(W64, AluOp::Add, result, result, shapes);
        e.load(W64, result, Mem::at(result, 0));
        e.branch(W64, Cond::Eq, result, prototype, found);
        e.branch(W64, Cond::Ne, result, 0, next);
        // A proxy's shape has no prototype.
        e.branch(W8, Cond::Below, Mem::at(current, KIND), Kind::Exotic as i32, done);
        e.branch(W8, Cond::Above, Mem::at(current, KIND), Kind::CallableExotic as i32, done);
        e.mov(W32, result, 2);
        e.jump(done);
        e.bind(found);
        e.mov(W32, result, 1);
        e.bind(done);
    }

    /// The result register serves as a second temporary.
    fn store_dense(&mut self, id: Id, operands: &Operands<'_>) {
        let [array, index, value] = [0, 1, 2].map(|input| operands.inputs[input].gpr());
        let (data, temp, failure, done) =
            (operands.result.gpr(), operands.temp.gpr(), self.failure(id, operands), self.e.new_label());
        let e = &mut self.e;
        let has_room = e.new_label();
        let slow = e.defer(move |e| {
            e.preserving_call(function!(helpers::store_dense), &[array, index, value].map(Operand::from), Some(temp));
            e.branch(W64, Cond::Eq, temp, 0, failure);
            e.jump(done);
        });
        // A young array gets its first storage here.
        let full = e.defer(move |e| {
            const CAPACITY: usize = 4;
            e.branch(W32, Cond::Ne, Mem::at(array, ARRAY_CAPACITY), 0, slow);
            e.branch(W32, Cond::Ne, index, 0, slow);
            e.branch_test(W8, true, Mem::at(array, FLAGS), i32::from(Header::YOUNG), slow);
            e.allocate_or(
                data,
                temp,
                Header::bits(Kind::Storage as u8, Header::YOUNG, CAPACITY + 1, CAPACITY as u32),
                CAPACITY + 1,
                slow,
            );
            (1..=CAPACITY as i32).for_each(|word| e.store(W64, Mem::at(data, word * 8), Value::HOLE.bits()));
            e.alu(W64, AluOp::Add, data, data, 8);
            e.store(W64, Mem::at(array, ARRAY_DATA), data);
            e.store(W32, Mem::at(array, ARRAY_CAPACITY), CAPACITY as u32);
            e.jump(has_room);
        });
        e.branch(W32, Cond::AboveEq, index, Mem::at(array, ARRAY_CAPACITY), full);
        e.bind(has_room);
        e.branch(W32, Cond::Above, index, Mem::at(array, ARRAY_LENGTH), slow);
        e.branch_test(W8, false, Mem::at(array, FLAGS), i32::from(READ_ONLY), slow);
        let stored = self.graph[id].inputs[2];
        self.admit(array, stored, operands.inputs[2]);
        self.e.load(W64, data, Mem::at(array, ARRAY_DATA));
        self.store_value((id, Mem::at(data, -8)), Mem::indexed(data, index, 3, 0), (stored, operands.inputs[2]), temp);
        let e = &mut self.e;
        e.branch(W32, Cond::Below, index, Mem::at(array, ARRAY_LENGTH), done);
        e.alu_mem(W32, AluOp::Add, Mem::at(array, ARRAY_LENGTH), 1);
        e.bind(done);
    }

    fn char_code(&mut self, string: Gpr, index: Gpr, result: Gpr, flat: Gpr) {
        let e = &mut self.e;
        let (load, done) = (e.new_label(), e.new_label());
        let indirect = e.defer(move |e| {
            let slice = e.new_label();
            e.branch(W8, Cond::Eq, Mem::at(string, KIND), Kind::SliceString as i32, slice);
            e.preserving_call(function!(helpers::flatten), &[string.into()], Some(flat));
            e.mov(W32, result, index);
            e.jump(load);
            e.bind(slice);
            e.alu(W32, AluOp::Add, result, index, Mem::at(string, SLICE_OFFSET));
            e.load(W64, flat, Mem::at(string, SLICE_BASE));
            e.jump(load);
        });
        let wide = e.defer(move |e| {
            e.load(W16, result, Mem::indexed(flat, result, 1, STRING_UNITS));
            e.jump(done);
        });
        e.branch(W8, Cond::Ne, Mem::at(string, KIND), Kind::FlatString as i32, indirect);
        e.mov(W64, flat, string);
        e.mov(W32, result, index);
        e.bind(load);
        e.branch_test(W8, false, Mem::at(flat, FLAGS), i32::from(WIDE), wide);
        e.load(W8, result, Mem::indexed(flat, result, 0, STRING_UNITS));
        e.bind(done);
    }

    fn call(&mut self, id: Id, operands: &Operands<'_>) {
        let (node, inputs) = (&self.graph[id], &operands.inputs);
        if let Some(state) = node.state {
            self.e.store(W32, SITE, crate::optimizer::site_of(self.id) | self.tables.sites.len() as u32);
            self.tables.sites.push(state);
        }
        if let Op::CallLeaf(helper, _) | Op::CallPure(helper, _) | Op::CallHelper(helper, _) = node.op {
            self.e.call_helper(helper);
        } else {
            let values: smallvec::SmallVec<_, 12> = inputs[1..].iter().map(|input| input.operand()).collect();
            let frame = self.e.push_frame(self.graph.locals, &values);
            self.e.mov(W64, abi::CALL_TARGET, inputs[0].operand());
            let is_closure = self.graph[node.inputs[1]].types == Types::of_kind(Kind::Closure as u8);
            self.e.call_entry(frame, is_closure);
        }
        let (Op::CallHelper(_, on_throw) | Op::Call(on_throw), Some(state)) = (node.op, node.state) else { return };
        let exit = self.exit(state, Cause::Call, operands);
        match on_throw {
            OnThrow::Propagate => self.e.branch(W64, Cond::Eq, abi::RETURN, 0, self.leave),
            OnThrow::Exit => self.e.branch(W64, Cond::Eq, abi::RETURN, 0, exit),
            OnThrow::Continue => {}
        }
        self.e.branch_test(W32, false, SITE, DISCARDED_SITE, exit);
        self.force_exit(id, Cause::Call, operands);
    }
}
