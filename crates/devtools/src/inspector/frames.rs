//! The calls of debuggable functions that are on the stack, and the scopes that each can see.

use std::sync::Arc;

use propfan_bytecode::{DebugPoint, Detail, EvalSite, FunctionTemplate};
use propfan_syntax::{ScopeKind, VarKind};
use propfan_vm::{Cx, Field, Frame, Root, ScopeCell, Tracer, Value};
use serde_json::{Value as Json, json};

use super::objects::{self, Style};
use super::session;

pub const GROUP: &str = "backtrace";

struct Call {
    frame: usize,
    code: u64,
    point: DebugPoint,
    scope: Root<Value>,
}

/// The last point that each frame announced, outermost first. Nothing pops one but a later point further out, so some
/// are of frames that have returned.
#[derive(Default)]
pub struct Calls(Vec<Call>);

impl Calls {
    #[inline]
    pub fn note(&mut self, frame: Frame, code: u64, point: DebugPoint, scope: Value) {
        while self.0.pop_if(|call| call.frame <= frame.address()).is_some() {}
        self.0.push(Call { frame: frame.address(), code, point, scope: Root::new(scope) });
    }

    pub fn trace(&self, tracer: &mut Tracer<'_>) {
        for call in &self.0 {
            call.scope.trace(tracer);
            tracer.fixed(call.code);
        }
    }
}

#[derive(Clone)]
pub struct PausedFrame {
    pub address: usize,
    pub template: Arc<FunctionTemplate>,
    pub position: u32,
    pub point: DebugPoint,
    /// Indexes the [`Calls`], whose entries stay while their frames do.
    call: usize,
}

/// Innermost first.
pub fn capture(cx: &mut Cx) -> Vec<PausedFrame> {
    let physical = cx.frames().zip(cx.stack_frames().filter(|frame| !frame.is_inlined));
    let written = physical.filter_map(|(frame, seen)| Some((frame.address(), seen.position?)));
    let debuggable = Vec::from_iter(written.filter(|(_, (code, _))| code.template.source().detail() == Detail::Debug));
    let calls = &session(cx).calls.0;
    let paused = debuggable.into_iter().filter_map(|(address, (code, offset))| {
        let call = calls.partition_point(|call| call.frame > address);
        let point = calls.get(call).filter(|call| (call.frame, call.code) == (address, code.address()))?.point;
        let position = crate::functions::position_in(&code.template, offset.0);
        Some(PausedFrame { address, template: code.template.clone(), position, point, call })
    });
    paused.collect()
}

/// A slot of the scope so many parents above a frame's innermost.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    kind: VarKind,
    hops: usize,
    slot: usize,
}

impl Variable {
    pub fn field<'a>(&self, innermost: Value) -> Option<&'a Field<Value>> {
        let mut scopes = std::iter::successors(innermost.cast::<ScopeCell>(), |scope| scope.parent.get().cast());
        scopes.nth(self.hops)?.fields().get(self.slot)
    }

    /// `undefined` before it is initialized.
    pub fn read(&self, cx: &mut Cx, innermost: Value) -> Value {
        let value = self.field(innermost).map_or(Value::HOLE, Field::get);
        let imported = value
            .cast()
            .filter(|_| self.kind == VarKind::Import)
            .map(|binding| propfan_vm::ops::get_import(cx, binding));
        imported.unwrap_or(value).present().unwrap_or_default()
    }

    pub fn is_assignable(&self) -> bool {
        !self.kind.is_constant()
    }

    fn is_visible(&self) -> bool {
        !self.name.starts_with(['.', '#']) && !matches!(&*self.name, "this" | "new.target" | "default")
    }
}

impl PausedFrame {
    pub fn scope(&self, cx: &mut Cx) -> Value {
        session(cx).calls.0[self.call].scope.get()
    }

    pub fn site(&self) -> Option<EvalSite> {
        self.template.compiled()?.eval_sites.get(self.point.site as usize).cloned()
    }

    /// Each with its type in the protocol, and with all its variables. A function's parameters and body are one.
    fn all_scopes(&self) -> Vec<(&'static str, Vec<Variable>)> {
        let (mut scopes, mut hops, mut is_own, mut body) = (Vec::new(), 0, true, Vec::new());
        for scope in self.site().iter().flat_map(EvalSite::scopes) {
            let variables = scope.variables.into_iter().map(|(name, kind, slot)| Variable {
                name,
                kind,
                hops,
                slot: slot as usize,
            });
            let mut variables = Vec::from_iter(variables);
            hops += usize::from(scope.is_in_heap);
            let kind = match scope.kind {
                ScopeKind::Body => {
                    body = variables;
                    continue;
                }
                ScopeKind::Function | ScopeKind::Initializer if std::mem::take(&mut is_own) => "local",
                ScopeKind::Function | ScopeKind::Initializer => "closure",
                ScopeKind::Block | ScopeKind::Switch | ScopeKind::ClassBody | ScopeKind::Script => "block",
                ScopeKind::StrictEval | ScopeKind::SloppyEval => "eval",
                ScopeKind::Module => "module",
                ScopeKind::Catch => "catch",
                ScopeKind::With => "with",
            };
            variables.append(&mut body);
            scopes.push((kind, variables));
        }
        scopes
    }

    /// The scopes that the client is shown, before the script's and the global one.
    pub fn scopes(&self) -> Vec<(&'static str, Vec<Variable>)> {
        let mut scopes = self.all_scopes();
        scopes.retain_mut(|(kind, variables)| {
            variables.retain(|variable| variable.is_visible() || variable.kind == VarKind::WithObject);
            *kind == "local" || !variables.is_empty()
        });
        scopes
    }

    pub fn describe(&self, cx: &mut Cx, index: usize) -> Json {
        let (innermost, style, source) = (self.scope(cx), Style::in_group(GROUP), self.template.source());
        let mut variables = self.all_scopes().into_iter().flat_map(|(_, variables)| variables);
        let this =
            variables.find(|variable| variable.name == "this").map_or(Value::UNDEFINED, |it| it.read(cx, innermost));
        let mut chain = Vec::new();
        for (kind, variables) in self.scopes() {
            let object = match variables.first().filter(|_| kind == "with").map(|object| object.read(cx, innermost)) {
                Some(object) => objects::describe(cx, object, &style),
                None => objects::describe_scope(cx, innermost, variables),
            };
            chain.push(json!({ "type": kind, "object": object }));
        }
        let (lexicals, global) = (cx.realm().lexicals(cx), cx.global());
        for (kind, object) in
            [("script", lexicals), ("global", global)].into_iter().skip((lexicals.shape(cx).count() == 0).into())
        {
            chain.push(json!({ "type": kind, "object": objects::describe(cx, object.into(), &style) }));
        }
        let (this, scripts) = (objects::describe(cx, this, &style), &session(cx).scripts);
        json!({
            "callFrameId": index.to_string(),
            "functionName": String::from_utf8_lossy(self.template.name()),
            "functionLocation": scripts.location(source, self.template.span().start),
            "location": scripts.location(source, self.position),
            "url": crate::functions::url_of(source),
            "scopeChain": chain,
            "this": this,
            "canBeRestarted": false,
        })
    }
}
