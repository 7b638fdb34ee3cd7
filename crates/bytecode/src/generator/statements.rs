//! Statements other than loops and `try`.

use propfan_syntax::ast::{Block, Branch, Declaration, DeclarationKind, Expr, Stmt, StmtKind, Switch};
use propfan_syntax::{Name, Ref, ScopeId, VarKind};

use super::control::{Control, Exit};
use super::functions::Naming;
use super::literals::Literal;
use super::variables::Binding;
use super::{Dest, Generator};
use crate::{Access, CompareOp, Label, RuntimeFunction, Src};

/// A `switch` with fewer cases compares them one by one.
const MIN_TABLE_CASES: usize = 4;
/// How many entries of a jump table there may be for each case.
const MAX_TABLE_SPARSENESS: usize = 12;

impl<'a> Generator<'_, 'a> {
    pub(super) fn block(&mut self, block: &'a Block<'a>) {
        let open = block.scope.map(|scope| self.enter_scope(scope));
        self.hoist(block.functions);
        self.statements(block.statements);
        if let Some(open) = open {
            self.leave_scope(open);
        }
    }

    /// The statements of one scope.
    pub(super) fn statements(&mut self, statements: &'a [&'a Stmt<'a>]) {
        self.disposing(statements, |this, resources| {
            statements.iter().for_each(|statement| this.statement_in(statement, resources));
        });
    }

    /// Gives `body` a list of resources if any of the statements is a `using` declaration.
    pub(super) fn disposing(&mut self, statements: &[&'a Stmt<'a>], body: impl FnOnce(&mut Self, Option<Src>)) {
        let kinds = statements.iter().filter_map(|statement| match statement.kind {
            StmtKind::Declaration(declaration) => disposal(declaration.kind),
            _ => None,
        });
        match kinds.max() {
            Some(is_async) => self.with_resources(is_async, |this, resources| body(this, Some(resources))),
            None => body(self, None),
        }
    }

    pub(super) fn reset_completion(&mut self) {
        if let Some(completion) = self.completion {
            self.code.set_undefined(completion);
        }
    }

    pub(super) fn statement(&mut self, statement: &'a Stmt<'a>) {
        self.statement_in(statement, None);
    }

    pub(super) fn statement_in(&mut self, statement: &'a Stmt<'a>, resources: Option<Src>) {
        use StmtKind::*;
        if self.should_skip() {
            return;
        }
        if matches!(
            statement.kind,
            If { .. } | While { .. } | DoWhile { .. } | For(_) | ForEach(_) | Switch(_) | Try(_) | With { .. }
        ) {
            self.reset_completion();
        }
        let mark = self.code.mark();
        self.debug_statement(statement);
        self.code.at(statement.span.start);
        match statement.kind {
            Empty | Debugger => {}
            Expression(expr) => self.expression_to(expr, self.completion.map_or(Dest::Discard, Dest::Final)),
            Block(ref block) => self.block(block),
            Declaration(declaration) => self.declaration(declaration, resources),
            Initialize { binding, value } => {
                let variable = self.scopes.resolve(binding);
                let dest = self.variable_dest(&variable, Binding::Initialize);
                let value = self.named_expression(value, Naming::Static(Name::DEFAULT), dest);
                self.store_static(&variable, Binding::Initialize, value);
            }
            BlockFunction { function, var } => self.copy_block_function(function, var),
            If { branches, otherwise } => self.if_statement(branches, otherwise),
            While { test, body } => self.conditional_loop(Some(test), body, |_, _| {}),
            DoWhile { body, test } => self.conditional_loop(None, body, |this, done| {
                this.debug_step(test.span.start);
                this.branch(test, false, done)
            }),
            For(statement) => self.for_loop(statement),
            ForEach(statement) => self.for_each(statement),
            Switch(statement) => self.switch(statement),
            Labelled { label, body } => self.breakable(Some(label), |this, _| this.statement(body)),
            Break(name) => self.break_to(name),
            Continue(name) => self.continue_to(name),
            Return(value) => self.return_statement(value),
            Throw(error) => {
                let error = self.value(error);
                self.code.at(statement.span.start);
                self.code.throw(error);
            }
            Try(statement) => self.try_statement(statement),
            With { object, scope, body } => self.with_statement(object, scope, body),
        }
        self.code.release(mark);
    }

    /// Passes `body` the label of its own end.
    pub(super) fn breakable(&mut self, name: Option<Name>, body: impl FnOnce(&mut Self, Label)) {
        let end = self.code.label();
        self.within(Control::Break(name, end), |this| body(this, end));
        self.code.bind(end);
    }

    fn declaration(&mut self, Declaration { kind, declarators }: Declaration<'a>, resources: Option<Src>) {
        let mark = self.code.mark();
        for declarator in declarators {
            match (declarator.initializer, resources.zip(disposal(kind))) {
                (None, _) if kind == DeclarationKind::Var => {}
                (None, _) => self.bind_target(declarator.target, Binding::Initialize, |this, _| this.code.undefined()),
                (Some(value), None) => _ = self.assign(declarator.target, binding_of(Some(kind)), value),
                (Some(value), Some((resources, is_async))) => {
                    self.bind_target(declarator.target, Binding::Initialize, |this, _| {
                        let value = this.named_expression(value, this.naming_for(declarator.target), Dest::Any);
                        this.add_resource(resources, value, is_async)
                    })
                }
            }
            self.code.release(mark);
        }
    }

    pub(super) fn add_resource(&mut self, resources: Src, value: Src, is_async: bool) -> Src {
        let is_async = self.code.boolean(is_async);
        self.code.runtime_effect(RuntimeFunction::AddResource, &[resources, value, is_async]);
        value
    }

    /// <https://tc39.es/ecma262/#sec-block-level-function-declarations-web-legacy-compatibility-semantics>
    fn copy_block_function(&mut self, function: Ref, var: Ref) {
        if let Some(variable) = self.scopes.try_resolve(var) {
            let value = self.variable(function, Access::Get, Dest::Any);
            self.store_declared_function(variable, value, RuntimeFunction::SetBlockFunction);
        }
    }

    fn if_statement(&mut self, branches: &[Branch<'a, Stmt<'a>>], otherwise: Option<&'a Stmt<'a>>) {
        let done = self.code.label();
        for (index, branch) in branches.iter().enumerate() {
            let next = self.code.label();
            if index > 0 {
                self.debug_step(branch.test.span.start);
            }
            self.branch(branch.test, false, next);
            self.statement(branch.then);
            if otherwise.is_some() || index + 1 < branches.len() {
                self.code.jump(done);
            }
            self.code.bind(next);
        }
        otherwise.inspect(|otherwise| self.statement(otherwise));
        self.code.bind(done);
    }

    fn return_statement(&mut self, expr: Option<&'a Expr<'a>>) {
        let mut value = self.value_or_undefined(expr);
        if expr.is_some() && self.info.is_async && self.info.is_generator {
            value = self.await_value(value, Dest::Any);
        }
        self.leave(Exit::Return, value);
    }

    fn with_statement(&mut self, object: &'a Expr<'a>, scope: ScopeId, body: &'a Stmt<'a>) {
        let value = self.value(object);
        let object = self.code.runtime_value(RuntimeFunction::ToObject, &[value]);
        let open = self.enter_scope(scope);
        self.set_synthetic(scope, VarKind::WithObject, object);
        self.statement(body);
        self.leave_scope(open);
    }

    fn switch(&mut self, Switch { discriminant, scope, functions, cases }: &'a Switch<'a>) {
        let value = self.value(discriminant);
        let tests = cases.iter().filter_map(|case| case.test);
        let all_literal = tests.clone().all(|test| self.literal(test).is_some());
        let value = if all_literal { value } else { self.keep(value, tests) };
        let open = self.enter_scope(*scope);
        self.hoist(*functions);
        self.breakable(None, |this, end| {
            let labels: Vec<_> = cases.iter().map(|_| this.code.label()).collect();
            let default = cases.iter().position(|case| case.test.is_none()).map_or(end, |index| labels[index]);
            let tests = cases.iter().zip(&labels).filter_map(|(case, &label)| Some((case.test?, label)));
            if let Some((low, table)) = this.jump_table(tests.clone(), default) {
                this.code.switch(value, low, table);
            } else {
                let mark = this.code.mark();
                for (test, label) in tests {
                    let candidate = this.value(test);
                    this.code.jump_if_compare(CompareOp::StrictEqual, value, candidate, true, label);
                    this.code.release(mark);
                }
            }
            this.code.jump(default);
            for (case, label) in cases.iter().zip(labels) {
                this.code.bind(label);
                case.statements.iter().for_each(|statement| this.statement(statement));
            }
        });
        self.leave_scope(open);
    }

    /// The lowest case and the table, if the cases are integers that lie close together.
    fn jump_table(
        &self,
        tests: impl Iterator<Item = (&'a Expr<'a>, Label)>,
        default: Label,
    ) -> Option<(i32, Vec<Label>)> {
        let cases = tests.map(|(test, label)| match self.literal(test) {
            Some(Literal::Number(number)) if f64::from(number as i32) == number => Some((number as i32, label)),
            _ => None,
        });
        let cases: Vec<_> = cases.collect::<Option<_>>()?;
        let (low, high) = (cases.iter().min()?.0, cases.iter().max()?.0);
        let length = high.abs_diff(low) as usize + 1;
        (cases.len() >= MIN_TABLE_CASES && length <= cases.len() * MAX_TABLE_SPARSENESS).then(|| {
            let mut table = vec![default; length];
            cases.iter().rev().for_each(|&(case, label)| table[case.abs_diff(low) as usize] = label);
            (low, table)
        })
    }
}

/// For a `using` declaration, whether it awaits.
pub fn disposal(kind: DeclarationKind) -> Option<bool> {
    matches!(kind, DeclarationKind::Using | DeclarationKind::AwaitUsing).then_some(kind == DeclarationKind::AwaitUsing)
}

pub fn binding_of(declaration: Option<DeclarationKind>) -> Binding {
    if matches!(declaration, None | Some(DeclarationKind::Var)) { Binding::Assign } else { Binding::Initialize }
}
