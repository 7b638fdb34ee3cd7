//! The call stack as scripts think of it, with inlined calls restored.

use crate::{Cx, FunctionCode, Object, Value};
use propfan_bytecode::Label;

#[derive(Clone, Copy)]
pub struct StackFrame {
    /// For an inlined call, the function that it was inlined into; `position` has the real code.
    pub callee: Object,
    /// `undefined` for an inlined call.
    pub this: Value,
    pub is_construct: bool,
    pub is_inlined: bool,
    /// Whether the call is not on the stack, but awaits one that is.
    pub is_async: bool,
    /// None for a native function.
    pub position: Option<(FunctionCode, Label)>,
}

impl Cx {
    /// From the running function outwards. Nothing may allocate while this is being iterated.
    pub fn stack_frames(&self) -> impl Iterator<Item = StackFrame> {
        self.frames().flat_map(|frame| {
            let code = frame.closure().map(|closure| closure.code);
            let inlined = self.tiering.positions_at(frame.site());
            let offset = inlined.last().map_or(Label(frame.site()), |position| position.offset);
            let is_construct =
                frame.new_target().is_some() && code.is_none_or(|code| code.template.kind().is_constructor());
            let position = code.map(|code| (code, offset));
            let own = StackFrame {
                callee: frame.callee(),
                this: frame.this(),
                is_construct,
                is_inlined: false,
                is_async: false,
                position,
            };
            let inner = inlined[..inlined.len().saturating_sub(1)].iter().map(move |inner| StackFrame {
                this: Value::UNDEFINED,
                is_construct: inner.is_construct,
                is_inlined: true,
                position: Some((inner.code, inner.offset)),
                ..own
            });
            inner.chain([own])
        })
    }
}
