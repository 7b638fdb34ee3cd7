//! The declarations of scripts, evals and modules.

use propfan_syntax::ast::{Code, FunctionKind};
use propfan_syntax::{Location, OuterDeclaration, VarKind};

use super::control::Exit;
use super::scopes::starts_undefined;
use super::{Dest, Generator};
use crate::builder::string_constant;
use crate::{Constant, DeclaredAs, RuntimeFunction};

impl<'a> Generator<'_, 'a> {
    /// <https://tc39.es/ecma262/#sec-globaldeclarationinstantiation> and its counterpart for eval.
    pub(super) fn begin_script(&mut self, code: &'a Code<'a>) {
        let completion = self.code.temporary();
        self.code.set_undefined(completion);
        self.completion = Some(completion);
        let declarations = self.scopes.outer_declarations();
        if !declarations.is_empty() {
            let pair = |declaration: &OuterDeclaration| {
                [string_constant(self.names.bytes(declaration.name)), Constant::Int32(declared_as(declaration) as i32)]
            };
            let declarations = self.code.unique(Constant::Tuple(declarations.iter().flat_map(pair).collect()));
            if let Some(slot) = self.scopes.outer_var_object() {
                let object = self.read_constant(slot, Dest::Any);
                self.code.runtime_effect(RuntimeFunction::DeclareEvalVariables, &[object, declarations]);
            } else {
                let is_eval = self.code.boolean(self.info.kind == FunctionKind::Eval);
                self.code.runtime_effect(RuntimeFunction::DeclareGlobals, &[declarations, is_eval]);
            }
        }
        self.hoist(code.body.functions);
    }

    /// Sets up what other modules can reach before this one has run: the variables in its heap scope.
    pub(super) fn instantiate_module(&mut self, code: &'a Code<'a>) {
        let undefined = self.code.undefined();
        for (id, variable) in self.scopes.variables(code.scope) {
            if variable.slot.is_some() && starts_undefined(variable) {
                self.write(self.home_of(id, code.scope), undefined);
            }
        }
        self.hoist_in_module(code, true);
        self.leave(Exit::Return, undefined);
    }

    /// Makes the functions that are in the heap, or else sets up the variables that are not.
    pub(super) fn hoist_in_module(&mut self, code: &'a Code<'a>, in_heap: bool) {
        let scopes = self.scopes;
        if !in_heap {
            let undefined = self.code.undefined();
            self.set_synthetic(code.scope, VarKind::This, undefined);
        }
        let functions = code.body.functions.iter();
        self.hoist(
            functions
                .filter(|function| matches!(scopes.resolve(function.binding).location, Location::Heap(_)) == in_heap),
        );
    }
}

fn declared_as(declaration: &OuterDeclaration) -> DeclaredAs {
    match declaration.kind {
        VarKind::Function => DeclaredAs::Function,
        VarKind::Let => DeclaredAs::Let,
        VarKind::Const => DeclaredAs::Const,
        _ if declaration.for_block_function => DeclaredAs::BlockFunction,
        _ => DeclaredAs::Var,
    }
}
