//! Method calls. The shape that the lookup has checked also says which cases of the method's own caches apply to `this`.

use super::Builder;
use super::calls::Invocation;
use crate::optimizer::ir::Id;
use propfan_bytecode::{Instruction, Label, Reg, Src};
use propfan_vm::cache::{Action, Case, PropertyCache};
use propfan_vm::feedback::CallSite;

/// A register that was loaded from an object of this shape.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    method: Reg,
    receiver: Id,
    shape: u32,
}

fn finds_constant(case: &Case) -> bool {
    case.action == Action::Watched && case.watch.is_some_and(|watch| watch.constant.get().is_some())
}

impl Builder<'_> {
    pub(super) fn note_lookup(&mut self, method: Reg, receiver: Id, cases: &[Case]) {
        self.f.lookups.retain(|lookup| lookup.method != method);
        if let [case] = cases
            && finds_constant(case)
            && case.shape >= propfan_heap::FIRST_CELL_ID
            && self.may_guess()
        {
            self.f.lookups.push(Lookup { method, receiver: self.graph.origin(receiver), shape: case.shape });
        }
    }

    pub(super) fn call_method(&mut self, callee: Src, call: Invocation, site: &CallSite) -> Option<Id> {
        let receiver = self.graph.origin(call.this);
        let found = self.f.lookups.iter().position(|it| Src::from(it.method) == callee && it.receiver == receiver);
        let Some(Lookup { shape, .. }) = found.map(|index| self.f.lookups.swap_remove(index)) else {
            return self.call(call, site);
        };
        let was_known = self.likely_shapes.insert(receiver, shape).is_some();
        let result = self.call(call, site);
        if !was_known {
            self.likely_shapes.remove(&receiver);
        }
        result
    }

    /// Builds a lookup that finds several methods together with the call at `next`, so that each arm of the switch on
    /// shapes goes straight on to its own method. False if the two instructions are not such a pair.
    pub(super) fn call_in_each_arm(&mut self, method: Reg, object: Src, cache: &PropertyCache, next: Label) -> bool {
        let (body, receiver) = (self.f.body, self.get(object));
        let cases = self.cases_for(receiver, cache);
        if cases.len() < 2 || !cases.iter().all(finds_constant) || !self.may_guess() || object == method.into() {
            return false;
        }
        let instruction = body.bytecode().instruction_at(next);
        let Instruction::Call { dst, callee, this, arguments, site } = instruction else { return false };
        let (site, after) = (&body.calls[site.0 as usize], Label(next.0 + instruction.opcode().words() as u32));
        let is_used_later = dst != method && self.f.liveness.live_in(after).contains(method);
        let Some(cases) = super::properties::usable_cases(cases, false) else { return false };
        if (callee, this) != (method.into(), object) || is_used_later || self.f.pending.contains_key(&next) {
            return false;
        }
        let (offset, before) = (self.f.offset, self.f.registers[method.dense()]);
        let result = self.dispatch(receiver, &cases, |b, group, checked| {
            let function = b.apply_get(group, checked, receiver, 0)?;
            let state = b.f.state;
            b.set(method, function);
            b.note_lookup(method, receiver, group);
            (b.f.offset, b.f.state, b.f.first_node) = (next, None, b.graph.nodes.len());
            let call = Invocation::call(function, checked, b.get_list(arguments));
            let result = b.call_method(callee, call.with_share(group.len() as f32 / cases.len() as f32), site);
            (b.f.offset, b.f.state, b.f.registers[method.dense()]) = (offset, state, before);
            result
        });
        result.into_iter().for_each(|result| self.set(dst, result));
        true
    }
}
