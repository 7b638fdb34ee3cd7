//! What code that is compiled for a tool has besides: the calls that tell a debugger where it is, and more positions.

use propfan_syntax::ScopeId;
use propfan_syntax::ast::{DeclarationKind, Stmt, StmtKind};
use rustc_hash::FxHashMap;

use super::{Dest, Generator};
use crate::{DebugPoint, PointKind, Reg, RuntimeFunction, Src};

#[derive(Default)]
pub struct Debugging {
    pub is_on: bool,
    /// The innermost scope that has started; none in the functions that no source spells out.
    pub scope: Option<ScopeId>,
    /// How many `try` blocks with a `catch` clause enclose the current code.
    pub guards: u32,
    sites: FxHashMap<ScopeId, u32>,
}

impl Debugging {
    pub fn new(is_on: bool) -> Debugging {
        Debugging { is_on, ..Debugging::default() }
    }
}

impl Generator<'_, '_> {
    /// A statement that only leads into others is not a place to stop.
    #[inline]
    pub(super) fn debug_statement(&mut self, statement: &Stmt<'_>) {
        use StmtKind::*;
        if !self.debugging.is_on {
            return;
        }
        let kind = match statement.kind {
            Empty | Block(_) | BlockFunction { .. } | Labelled { .. } | Try(_) | While { .. } | DoWhile { .. } => {
                return;
            }
            For(head) if !head.init.is_some_and(|init| matches!(init.kind, Expression(_))) => return,
            Declaration(declaration)
                if declaration.kind == DeclarationKind::Var
                    && declaration.declarators.iter().all(|declarator| declarator.initializer.is_none()) =>
            {
                return;
            }
            Debugger => PointKind::Debugger,
            _ => PointKind::Statement,
        };
        self.debug_point(kind, statement.span.start, None);
    }

    #[inline(always)]
    pub(super) fn placed(&mut self, position: u32, literal: impl FnOnce(&mut Self) -> Src) -> Src {
        let value = literal(self);
        self.code.place_literal(position);
        value
    }

    /// Even a loop that does nothing can be paused.
    pub(super) fn debug_loop_body(&mut self, body: &Stmt<'_>) {
        if matches!(body.kind, StmtKind::Empty) || matches!(body.kind, StmtKind::Block(it) if it.statements.is_empty())
        {
            self.debug_step(body.span.start);
        }
    }

    #[inline]
    pub(super) fn debug_step(&mut self, position: u32) {
        self.debug_point(PointKind::Statement, position, None);
    }

    #[inline]
    pub(super) fn debug_point(&mut self, kind: PointKind, position: u32, returned: Option<Src>) {
        if self.debugging.is_on
            && let Some(scope) = self.debugging.scope
        {
            self.emit_debug_point(kind, position, scope, returned);
        }
    }

    #[cold]
    fn emit_debug_point(&mut self, kind: PointKind, position: u32, scope: ScopeId, returned: Option<Src>) {
        let site = *self.debugging.sites.entry(scope).or_insert_with(|| {
            self.eval_sites.push(self.scopes.debug_site(scope));
            self.eval_sites.len() as u32 - 1
        });
        let point = DebugPoint { kind, position, site, is_guarded: self.debugging.guards > 0 };
        let (mark, [packed, at]) = (self.code.mark(), point.encode().map(|word| self.code.int(word)));
        let coroutine = self.coroutine.is_some().then(|| Reg::NEW_TARGET.into());
        let value = returned.or(coroutine).unwrap_or_else(|| self.code.undefined());
        let scope = self.current_scope(Dest::Any);
        self.code.at(position);
        self.code.runtime_effect(RuntimeFunction::Debug, &[packed, at, scope, value]);
        self.code.release(mark);
    }
}
