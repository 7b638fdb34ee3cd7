//! The machine code of each operation.

use super::{At, Generator, Operands};
use crate::helpers;
use crate::layout::*;
use crate::optimizer::deopt::Cause;
use crate::optimizer::ir::{Condition, Element, Id, OnThrow, Op, Region, Repr};
use propfan_asm::{AluOp, CheckedOp, Cond, FloatCond, Fpr, Gpr, Label, Mem, Operand, Width, Width::*, abi};
use propfan_vm::string::WIDE;
use propfan_vm::tiering::DISCARDED_SITE;
use propfan_vm::{Kind, Value, ops};

/// The width of an element, and whether an integer one is signed.
fn format(element: Element) -> (Width, bool) {
    match element {
        Element::Typed(kind @ (Kind::Int8Array | Kind::Uint8Array | Kind::Uint8ClampedArray)) => {
            (W8, kind == Kind::Int8Array)
        }
        Element::Typed(kind @ (Kind::Int16Array | Kind::Uint16Array)) => (W16, kind == Kind::Int16Array),
        Element::Typed(Kind::Int32Array | Kind::Uint32Array | Kind::Float32Array) => (W32, false),
        Element::Value | Element::BoxedDouble | Element::Typed(_) => (W64, false),
    }
}

fn element_address(element: Element, operands: &Operands<'_>) -> Mem {
    let (data, scale) = (operands.inputs[0].gpr(), format(element).0.bytes_log2());
    match operands.inputs[1] {
        // An index too large for this has failed its bounds check.
        At::Immediate(index) => Mem::at(data, (index as i32).wrapping_shl(scale.into())),
        index => Mem::indexed(data, index.gpr(), scale, 0),
    }
}

impl Generator<'_> {
    pub(super) fn branch(&mut self, condition: Condition, operands: &Operands<'_>, when: bool, target: Label) {
        let (e, first, second) =
            (&mut self.e, operands.inputs[0], operands.inputs.get(1).copied().unwrap_or(At::Immediate(0)));
        let skip = e.new_label();
        let (yes, no) = if when { (target, skip) } else { (skip, target) };
        match condition {
            Condition::Int(cond) => e.branch_if(when, W32, cond, first.gpr(), second.operand(), target),
            Condition::Float(cond) => {
                e.branch_f64(if when { cond } else { cond.invert() }, first.fpr(), second.fpr(), target)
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
                self.fresh = None;
            }
            Condition::Is(predicate) => e.branch_predicate(predicate, first.gpr(), operands.temp.gpr(), when, target),
            Condition::IsInt32 => e.branch_int32(first.gpr(), when, target),
            Condition::IsCell => e.branch_cell(first.gpr(), when, target),
            Condition::HasShape(id) => e.branch_if(when, W32, Cond::Eq, Mem::at(first.gpr(), LINK), id, target),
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

    /// Where the node goes when its guess is wrong.
    fn failure(&mut self, id: Id, operands: &Operands<'_>) -> Label {
        let node = &self.graph[id];
        let subject = (operands.inputs[0], self.graph[node.inputs[0]].repr);
        self.exit(
            node.state.expect("an operation that guesses has a checkpoint"),
            Cause::Guess(node.op),
            Some(subject),
            operands.checkpoint,
        )
    }

    /// Stores a value in `slot`, which lies in `holder`, whose header is at `header`.
    fn store_value(&mut self, (holder, header): (Id, Mem), slot: Mem, (value, at): (Id, At), temp: Gpr) {
        match self.graph[value].op {
            _ if self.is_fresh(holder) => {}
            Op::Box => {}
            Op::Constant(bits) if bits == 0 || bits & Value::NOT_CELL_MASK != 0 => {}
            Op::Constant(cell) => self.e.constant_barrier(header, cell),
            _ => return self.e.store_with_barrier(header, slot, at.gpr(), temp),
        }
        self.e.store(W64, slot, at.operand());
    }

    /// Whether there has been no chance to collect since the cell was made, so that the next collection scans it.
    fn is_fresh(&self, cell: Id) -> bool {
        self.fresh == Some(self.graph.origin(cell))
    }

    pub(super) fn node(&mut self, id: Id, operands: &Operands<'_>) {
        let node = &self.graph[id];
        let (inputs, result, temp) = (&operands.inputs, operands.result, operands.temp);
        match node.op {
            Op::Constant(_) | Op::Phi | Op::Pin => unreachable!("{:?} has no code", node.op),
            Op::Parameter(reg) => self.e.load(W64, result.gpr(), register(reg)),
            Op::Frame => self.e.mov(W64, result.gpr(), FRAME),
            Op::Check(condition, expected) => {
                let failure = self.failure(id, operands);
                self.branch(condition, operands, !expected, failure);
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
                self.branch(condition, operands, when, done);
                self.e.mov(W32, result.gpr(), 0);
                self.e.bind(done);
            }
            Op::Box => self.box_value(self.graph[node.inputs[0]].repr, operands),
            Op::ToInt32 | Op::ToFloat64 | Op::Truncate => self.unbox(id, operands),
            Op::Uint32ToFloat64 => self.e.int_to_f64(W64, result.fpr(), inputs[0].gpr()),
            Op::UnboxDouble => self.e.unbox_double(result.fpr(), inputs[0].gpr(), temp.gpr()),
            Op::Int(op) => self.e.alu(W32, op, result.gpr(), inputs[0].gpr(), inputs[1].operand()),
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
                    _ => self.store_value((node.inputs[0], holder), slot, (node.inputs[1], inputs[1]), temp.gpr()),
                }
            }
            Op::SetShape(shape) => {
                if !self.is_fresh(node.inputs[0]) {
                    self.e.constant_barrier(Mem::at(inputs[0].gpr(), 0), self.graph.heap_base + u64::from(shape) * 8);
                }
                self.e.store(W32, Mem::at(inputs[0].gpr(), LINK), shape);
            }
            Op::LoadElement(element) => self.load_element(element, operands),
            Op::StoreElement(Element::Value) => {
                let (storage, slot) = (Mem::at(inputs[0].gpr(), -8), element_address(Element::Value, operands));
                self.store_value((node.inputs[0], storage), slot, (node.inputs[2], inputs[2]), temp.gpr());
            }
            Op::StoreElement(element) => self.store_element(element, operands),
            Op::StoreDense => self.store_dense(id, operands),
            Op::CharCode => self.char_code(inputs[0].gpr(), inputs[1].gpr(), result.gpr(), temp.gpr()),
            Op::Allocate(header, site) => {
                self.e.allocate(result.gpr(), temp.gpr(), header, inputs.len() + 1, site);
                (1..)
                    .zip(inputs)
                    .for_each(|(word, input)| self.e.store(W64, Mem::at(result.gpr(), word * 8), input.operand()));
                self.fresh = Some(id);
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
            Op::Poll => self.poll(temp.gpr()),
            Op::CallLeaf(..) | Op::CallHelper(..) | Op::Call(_) => self.call(id, operands),
        }
    }

    /// Converts a double that is an int32, and jumps for any other.
    fn exact_int32(&mut self, int: Gpr, double: Fpr, (temp, float_temp): (Gpr, Fpr), inexact: Label) {
        let done = self.e.new_label();
        self.e.truncate_f64(W32, int, double);
        self.e.int_to_f64(W32, float_temp, int);
        self.e.branch_f64(FloatCond::NeOrUnordered, float_temp, double, inexact);
        self.e.branch(W32, Cond::Ne, int, 0, done);
        self.e.f64_to_bits(temp, double);
        self.e.branch(W64, Cond::Ne, temp, 0, inexact);
        self.e.bind(done);
    }

    fn box_value(&mut self, from: Repr, operands: &Operands<'_>) {
        let (input, result) = (operands.inputs[0], operands.result.gpr());
        match from {
            Repr::Int32 => self.e.box_int32(result, input.gpr()),
            Repr::Bool => self.e.lea(result, Mem::at(input.gpr(), Value::FALSE.bits() as i32)),
            Repr::Nothing | Repr::Tagged => self.e.mov(W64, result, input.gpr()),
            Repr::Float64 => {
                // A whole number becomes an int32, as in the lower tiers, so that feedback does not depend on the tier.
                let (double, done) = (self.e.new_label(), self.e.new_label());
                self.exact_int32(result, input.fpr(), (operands.temp.gpr(), operands.float_temp.fpr()), double);
                self.e.box_int32(result, result);
                self.e.jump(done);
                self.e.bind(double);
                self.e.box_double(result, input.fpr());
                self.e.bind(done);
            }
        }
    }

    fn unbox(&mut self, id: Id, operands: &Operands<'_>) {
        let (op, from) = (self.graph[id].op, self.graph[self.graph[id].inputs[0]].repr);
        let (input, result, temp) = (operands.inputs[0], operands.result, operands.temp.gpr());
        match (op, from) {
            (Op::ToFloat64, Repr::Int32) => return self.e.int_to_f64(W32, result.fpr(), input.gpr()),
            (Op::Truncate, Repr::Int32 | Repr::Bool) => return self.e.mov(W32, result.gpr(), input.gpr()),
            (Op::Truncate, Repr::Float64) => return truncate(&mut self.e, result.gpr(), input.fpr()),
            _ => {}
        }
        let (failure, done) = (self.failure(id, operands), self.e.new_label());
        match (op, from) {
            (Op::ToFloat64, Repr::Tagged) => self.e.unbox_number(result.fpr(), input.gpr(), temp, failure),
            (Op::ToInt32, Repr::Float64) => {
                self.exact_int32(result.gpr(), input.fpr(), (temp, operands.float_temp.fpr()), failure)
            }
            (_, Repr::Tagged) => {
                let (value, int, double) = (input.gpr(), result.gpr(), operands.float_temp.fpr());
                let not_int32 = self.e.defer(move |e| {
                    let other = if op == Op::Truncate { e.new_label() } else { failure };
                    e.branch_test(W64, true, value, TAG, other);
                    e.unbox_double(double, value, temp);
                    if op == Op::ToInt32 {
                        // A whole double has the same bits after the round trip; negative zero and all others do not.
                        e.truncate_f64(W32, temp, double);
                        e.int_to_f64(W32, double, temp);
                        e.box_double(temp, double);
                        e.branch(W64, Cond::Ne, temp, value, failure);
                    }
                    truncate(e, int, double);
                    e.jump(done);
                    if op == Op::Truncate {
                        e.bind(other);
                        e.branch_cell(value, true, failure);
                        e.alu(W32, AluOp::And, int, value, 1);
                        e.jump(done);
                    }
                });
                self.e.branch_int32(value, false, not_int32);
                self.e.mov(W32, int, value);
            }
            _ => self.e.jump(failure),
        }
        self.e.bind(done);
    }

    fn load_element(&mut self, element: Element, operands: &Operands<'_>) {
        let (address, (width, is_signed), e) = (element_address(element, operands), format(element), &mut self.e);
        match operands.result {
            At::Fpr(result) => {
                if width == W32 {
                    e.load_f32(result, address)
                } else {
                    e.load_f64(result, address)
                }
                // A NaN with a payload would not survive boxing.
                let done = e.new_label();
                let nan = e.defer(move |e| {
                    e.const_f64(result, f64::NAN);
                    e.jump(done);
                });
                e.branch_f64(FloatCond::Unordered, result, result, nan);
                e.bind(done);
            }
            result if is_signed => e.load_signed(width, result.gpr(), address),
            result => e.load(width, result.gpr(), address),
        }
    }

    fn store_element(&mut self, element: Element, operands: &Operands<'_>) {
        let (address, (width, _), e) = (element_address(element, operands), format(element), &mut self.e);
        match (element, operands.inputs[2]) {
            (Element::BoxedDouble, value) => {
                e.box_double(operands.temp.gpr(), value.fpr());
                e.store(W64, address, operands.temp.gpr());
            }
            (_, At::Fpr(value)) if width == W32 => e.store_f32(address, value),
            (_, At::Fpr(value)) => e.store_f64(address, value),
            (_, value) => e.store(width, address, value.gpr()),
        }
    }

    /// The result register serves as a second temporary.
    fn store_dense(&mut self, id: Id, operands: &Operands<'_>) {
        let [array, index, value] = [0, 1, 2].map(|input| operands.inputs[input].gpr());
        let (data, temp, failure, done) =
            (operands.result.gpr(), operands.temp.gpr(), self.failure(id, operands), self.e.new_label());
        let e = &mut self.e;
        let slow = e.defer(move |e| {
            e.preserving_call(function!(helpers::store_dense), &[array, index, value].map(Operand::from), Some(temp));
            e.branch(W64, Cond::Eq, temp, 0, failure);
            e.jump(done);
        });
        e.branch(W32, Cond::AboveEq, index, Mem::at(array, ARRAY_CAPACITY), slow);
        e.branch(W32, Cond::Above, index, Mem::at(array, ARRAY_LENGTH), slow);
        e.branch_unless_storable(array, value, slow);
        e.load(W64, data, Mem::at(array, ARRAY_DATA));
        e.store_with_barrier(Mem::at(data, -8), Mem::indexed(data, index, 3, 0), value, temp);
        e.branch(W32, Cond::Below, index, Mem::at(array, ARRAY_LENGTH), done);
        e.alu_mem(W32, AluOp::Add, Mem::at(array, ARRAY_LENGTH), 1);
        e.bind(done);
        self.fresh = None;
    }

    fn char_code(&mut self, string: Gpr, index: Gpr, result: Gpr, flat: Gpr) {
        let e = &mut self.e;
        let (load, done) = (e.new_label(), e.new_label());
        let indirect = e.defer(move |e| {
            let slice = e.new_label();
            e.branch(W8, Cond::Eq, Mem::at(string, KIND), Kind::SliceString as i32, slice);
            e.preserving_call(function!(helpers::flatten), &[string.into()], None);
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
        self.fresh = None;
    }

    fn poll(&mut self, temp: Gpr) {
        let (done, leave) = (self.e.new_label(), self.leave);
        let serve = self.e.defer(move |e| {
            e.preserving_call(function!(helpers::poll), &[], Some(temp));
            e.branch(W64, Cond::Ne, temp, 0, done);
            e.mov(W64, abi::RETURN, 0);
            e.jump(leave);
        });
        self.fresh = None;
        self.e.branch(W64, Cond::Below, FRAME, STACK_LIMIT, serve);
        self.e.bind(done);
    }

    fn call(&mut self, id: Id, operands: &Operands<'_>) {
        let (node, inputs) = (&self.graph[id], &operands.inputs);
        self.fresh = None;
        if let Some(state) = node.state {
            self.e.store(W32, SITE, crate::optimizer::site_of(self.id) | self.tables.sites.len() as u32);
            self.tables.sites.push(state.0);
        }
        if let Op::CallLeaf(helper, _) | Op::CallHelper(helper, _) = node.op {
            let immediates = abi::ARGS[1..].iter().zip(inputs).filter(|(_, input)| matches!(input, At::Immediate(_)));
            immediates.for_each(|(&gpr, input)| self.e.mov(W64, gpr, input.operand()));
            self.e.call_helper(helper);
        } else {
            let values: Vec<_> = inputs[1..].iter().map(|input| input.operand()).collect();
            let frame = self.e.push_frame(self.graph.locals, &values);
            self.e.mov(W64, abi::RETURN, inputs[0].operand());
            self.e.call_entry(frame, abi::RETURN);
        }
        let (Op::CallHelper(_, on_throw) | Op::Call(on_throw), Some(state)) = (node.op, node.state) else { return };
        let exit = self.exit(state, Cause::Call, None, operands.checkpoint);
        match on_throw {
            OnThrow::Propagate => self.e.branch(W64, Cond::Eq, abi::RETURN, 0, self.leave),
            OnThrow::Exit => self.e.branch(W64, Cond::Eq, abi::RETURN, 0, exit),
            OnThrow::Continue => {}
        }
        self.e.branch_test(W32, false, SITE, DISCARDED_SITE, exit);
    }
}

fn truncate(e: &mut crate::emit::Emitter, int: Gpr, double: Fpr) {
    let done = e.new_label();
    let huge = e.defer(move |e| {
        e.f64_to_bits(int, double);
        e.preserving_call(function!(helpers::truncate), &[int.into()], Some(int));
        e.jump(done);
    });
    e.truncate_f64_checked(W64, int, double, huge);
    e.mov(W32, int, int);
    e.bind(done);
}
