//! Avoids making the `arguments` object.
//!
//! A function is first generated on the guess that the frame can answer every use. A use that it cannot answer raises
//! the plan that is needed, and the function is generated again.

use propfan_syntax::ast::{Argument, Code, Expr, ExprKind, Link, LinkKind, MemberKey};
use propfan_syntax::{Location, Resolution, VarId, VarKind};

use super::{Dest, Generator};
use crate::builder::Key;
use crate::{Access, Constant, Instruction, Predicate, Reg, RuntimeFunction, Src};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plan {
    /// Only `arguments.length` and `arguments[key]` are read.
    Frame,
    /// The same, but parameters that `arguments` would be tied to need their heap scope for another reason.
    FrameAndScope,
    /// There is also `f.apply(receiver, arguments)`. The variable is `undefined` until some `apply` is not the original.
    OnDemand,
    Object,
}

pub struct Arguments {
    plan: Plan,
    pub needed: Plan,
    /// The variable, unless it holds an object from the start.
    pub avoided: Option<VarId>,
}

impl Arguments {
    pub fn new(plan: Plan) -> Self {
        Arguments { plan, needed: Plan::Frame, avoided: None }
    }

    pub fn require(&mut self, plan: Plan) {
        self.needed = self.needed.max(plan);
    }
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn plan_arguments(&mut self, id: VarId) {
        let variable = self.scopes.variable(id);
        let mut parameters =
            self.scopes.variables(variable.scope).filter(|(_, other)| other.kind == VarKind::Parameter);
        let outdates_frame = self.maps_arguments() && parameters.any(|(_, parameter)| parameter.assigned_by_name);
        if self.arguments.plan < Plan::Object && variable.slot.is_none() && self.coroutine.is_none() && !outdates_frame
        {
            self.arguments.avoided = Some(id);
        }
    }

    /// Whether the elements of `arguments` are tied to parameters.
    pub(super) fn maps_arguments(&self) -> bool {
        !self.info.strict && self.info.simple_parameters && self.info.parameter_count > 0
    }

    /// The slot of each parameter of a function that maps its arguments. Of two with one name, the last has it.
    fn parameter_slots(&self, code: &Code<'a>) -> Vec<Option<u32>> {
        let mut taken = vec![false; self.scopes.heap_slots(code.scope).unwrap_or(0) as usize];
        let slots =
            code.parameters.iter().rev().map(|parameter| match self.named_variable(parameter.target)?.location {
                Location::Heap(place) if !std::mem::replace(&mut taken[place.slot as usize], true) => Some(place.slot),
                _ => None,
            });
        let mut slots: Vec<_> = slots.collect();
        slots.reverse();
        slots
    }

    /// Leaves the parameters in their registers if the function's scope would hold nothing else.
    pub(super) fn elide_parameter_scope(&mut self, code: &Code<'a>) -> bool {
        if self.arguments.avoided.is_none() || self.arguments.plan != Plan::Frame || !self.maps_arguments() {
            return false;
        }
        let slots = self.parameter_slots(code);
        let only_parameters = self.scopes.heap_slots(code.scope) == Some(slots.len() as u32) && !slots.contains(&None);
        if !only_parameters || slots.len() > Reg::ARGUMENT_SLOTS as usize {
            return false;
        }
        let mut registers = vec![Reg::THIS; slots.len()];
        for (index, slot) in slots.into_iter().flatten().enumerate() {
            registers[slot as usize] = Reg::argument(index as u32);
        }
        self.elide_scope(registers);
        true
    }

    pub(super) fn arguments_object(&mut self, code: &Code<'a>, dst: Reg) {
        self.code.emit(Instruction::NewArguments { dst });
        if self.maps_arguments() {
            let slots = self.parameter_slots(code).into_iter();
            let slots = slots.map(|slot| slot.map_or(Constant::Undefined, |slot| Constant::Int32(slot as i32)));
            let slots = self.code.unique(Constant::Tuple(slots.collect()));
            let scope = self.current_scope(Dest::Any);
            self.code.runtime(dst, RuntimeFunction::MapArguments, &[dst.into(), scope, slots]);
        }
    }

    /// Called for every ordinary read or write of a variable.
    pub(super) fn note_mention(&mut self, variable: &Resolution) {
        if variable.kind == VarKind::Arguments && self.arguments.avoided.map(Location::Local) == Some(variable.location)
        {
            self.arguments.require(Plan::Object);
        }
    }

    /// The variable's register, if the expression is an `arguments` that is being avoided.
    fn avoided_arguments(&self, expr: &Expr<'a>) -> Option<Reg> {
        let (Some(id), ExprKind::Identifier(reference)) = (self.arguments.avoided, expr.kind) else { return None };
        let variable = self.scopes.resolve(reference);
        (variable.location == Location::Local(id) && variable.dynamic.is_empty()).then(|| self.register(id))
    }

    /// Reads `arguments.length` or `arguments[key]` from the frame, if that is what these are.
    pub(super) fn read_from_frame(&mut self, base: &Expr<'a>, link: &Link<'a>, dest: Dest) -> Option<Src> {
        let object = self.avoided_arguments(base)?;
        let mark = self.code.mark();
        let key = match link.kind {
            LinkKind::Member(MemberKey::Named(name)) if self.names.bytes(name) == b"length" => None,
            LinkKind::Member(MemberKey::Computed(key)) => Some(self.value(key)),
            _ => return None,
        };
        let dst = self.result(mark, dest);
        self.code.at(link.span.start);
        let done = self.code.label();
        if self.arguments.plan == Plan::OnDemand {
            let unmade = self.code.label();
            self.code.jump_if_test(Predicate::Undefined, object, true, unmade);
            let key = key.map_or_else(|| Key::Named(self.code.text("length")), Key::Computed);
            self.code.get(dst, object, key, Access::Get);
            self.code.jump(done);
            self.code.bind(unmade);
        }
        let instruction = match key {
            Some(key) => Instruction::IndexArguments { dst, key, hint: self.code.hint() },
            None => Instruction::ArgumentCount { dst },
        };
        self.code.emit(instruction);
        self.code.bind(done);
        Some(dst.into())
    }

    /// For the arguments `(receiver, arguments)` of a method named `apply`: the first, and the register of the second.
    pub(super) fn forwarded(&self, method: &Link<'a>, arguments: &[Argument<'a>]) -> Option<(&'a Expr<'a>, Reg)> {
        let [Argument { value: receiver, spread: false }, Argument { value: list, spread: false }] = arguments else {
            return None;
        };
        let object = self.avoided_arguments(list)?;
        let is_apply =
            matches!(method.kind, LinkKind::Member(MemberKey::Named(name)) if self.names.bytes(name) == b"apply");
        (is_apply && !self.maps_arguments()).then_some((receiver, object))
    }

    /// `function.apply(receiver, arguments)`, where `method` is the value of `function.apply`.
    pub(super) fn forward(&mut self, dst: Reg, method: Src, function: Src, receiver: Src, object: Reg) {
        self.arguments.require(Plan::OnDemand);
        let [make, made, done] = [(); 3].map(|()| self.code.label());
        self.code.jump_if_test(Predicate::Undefined, object, false, made);
        let is_original = self.code.runtime_value(RuntimeFunction::IsFunctionApply, &[method]);
        self.code.jump_if(is_original, false, make);
        let site = self.code.site();
        self.code.emit(Instruction::CallForward { dst, callee: function, this: receiver, site });
        self.code.jump(done);
        self.code.bind(make);
        self.code.emit(Instruction::NewArguments { dst: object });
        self.code.bind(made);
        self.code.call(dst, method, function, &[receiver, object.into()]);
        self.code.bind(done);
    }

    pub(super) fn makes_arguments_on_demand(&self) -> bool {
        self.arguments.plan == Plan::OnDemand
    }
}
