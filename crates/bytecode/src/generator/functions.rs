//! A function from entry to exit, and the making of closures.

use std::io::Write;
use std::sync::Arc;

use propfan_syntax::ast::{self, Code, Expr, ExprKind, FunctionBody, FunctionInfo, FunctionKind, HoistedFunction};
use propfan_syntax::{Location, Name, Resolution, ScopeId, VarKind};

use super::control::Exit;
use super::scopes::starts_undefined;
use super::variables::{Binding, Home};
use super::{Dest, Generator, Job};
use crate::template::{FunctionName, Origin};
use crate::{Fault, FunctionTemplate, Instruction, MethodRole, Predicate, Reg, RuntimeFunction, Src};

/// The name that an anonymous function takes from where it stands.
#[derive(Clone, Copy)]
pub enum Naming {
    None,
    Static(Name),
    Index(u32),
    /// A property key that is known only at run time.
    Dynamic(Src),
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn function(&mut self, code: &'a Code<'a>) {
        self.begin_coroutine();
        self.reserve_function_variables(code);
        match self.info.kind {
            FunctionKind::DerivedConstructor => self.derived_constructor(code),
            _ if self.info.is_async && !self.info.is_generator => self.async_function(|this| this.function_body(code)),
            _ => self.function_body(code),
        }
    }

    fn function_body(&mut self, code: &'a Code<'a>) {
        if matches!(self.info.kind, FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor) {
            self.require_new();
        }
        if self.info.kind == FunctionKind::Module {
            // The linker has made the module's scope, and the closure is over it.
            self.start_registers(code.scope);
        } else if self.elide_parameter_scope(code) {
            self.start_registers(code.scope);
            self.set_synthetic_variables(code.scope, Some(code));
        } else {
            self.start_scope(code.scope);
            self.set_synthetic_variables(code.scope, Some(code));
            if let Some(initializer) = code.field_initializer {
                self.initialize_fields(initializer, Reg::THIS.into());
            }
            self.bind_parameters(code);
        }
        if let Some(scope) = code.body.scope {
            self.start_body_scope(scope);
        }
        match self.info.kind {
            FunctionKind::Module => self.hoist_in_module(code, false),
            FunctionKind::Script | FunctionKind::Eval => self.begin_script(code),
            _ => self.hoist(code.body.functions),
        }
        if self.info.is_generator {
            self.start_generator();
        }
        self.statements(code.body.statements);
        if self.info.kind == FunctionKind::DerivedConstructor {
            self.return_this(code);
        } else if self.code.is_reachable() {
            let value = self.completion.map_or_else(|| self.code.undefined(), Src::from);
            self.leave(Exit::Return, value);
        }
    }

    pub(super) fn require_new(&mut self) {
        self.code.raise_if(
            Predicate::Undefined,
            Reg::NEW_TARGET.into(),
            true,
            Fault::ClassCall,
            Some(Reg::CALLEE.into()),
        );
    }

    /// Checks the result after every handler in the body has been left.
    fn derived_constructor(&mut self, code: &'a Code<'a>) {
        let result = self.code.temporary();
        let exits = self.intercept(result, |this| this.function_body(code));
        let Some(&(_, returned)) = exits.first() else { return };
        self.code.bind(returned);
        self.code.at(self.info.span.end - 1);
        let no_value = self.code.label();
        self.code.jump_if_test(Predicate::Undefined, result, true, no_value);
        self.code.raise_if(Predicate::Object, result.into(), false, Fault::DerivedResult, None);
        self.code.emit(Instruction::Return { value: result.into() });
        self.code.bind(no_value);
        self.return_this(code);
    }

    fn return_this(&mut self, code: &'a Code<'a>) {
        self.code.at(self.info.span.end - 1);
        let this = self.scopes.find(code.scope, VarKind::DerivedThis).expect("a derived constructor has `this`");
        let location = self.scopes.locate(this, code.body.scope.unwrap_or(code.scope));
        let (name, kind, dynamic) = (Name::THIS, VarKind::DerivedThis, Default::default());
        let this = Resolution { name, dynamic, location, kind, assigned: false, check_initialized: true };
        let value = self.read(self.home(&this).expect("`this` is no global"), true, Dest::Any);
        if self.needs_check(&this) {
            self.code.raise_if(Predicate::Hole, value, true, Fault::SuperNotCalled, None);
        }
        self.code.emit(Instruction::Return { value });
    }

    /// Variables that start as `undefined` come first, so that entering the function clears them. Those whose value the
    /// caller passes stay where it put them, where they can.
    fn reserve_function_variables(&mut self, code: &'a Code<'a>) {
        let scopes = self.scopes;
        let in_registers = || {
            let variables = [code.scope].into_iter().chain(code.body.scope).flat_map(|scope| scopes.variables(scope));
            variables.filter(|(_, variable)| variable.slot.is_none())
        };
        let arguments = scopes.find(code.scope, VarKind::Arguments);
        arguments.inspect(|&id| self.plan_arguments(id));
        for (id, variable) in in_registers() {
            self.unit.registers[id.index()] = None;
            if starts_undefined(variable) || (self.arguments.avoided == Some(id) && self.makes_arguments_on_demand()) {
                self.reserve(id);
            }
        }
        self.code.clear_below(self.code.mark());

        let count = code.parameters.len() as u32;
        self.code.parameters = self.code.parameters.max(count.min(Reg::ARGUMENT_SLOTS));
        let reads_arguments = arguments.is_some() || code.rest.is_some() || count > Reg::ARGUMENT_SLOTS;
        for (index, parameter) in code.parameters.iter().enumerate().rev() {
            let Some(Location::Local(id)) = self.named_variable(parameter.target).map(|variable| variable.location)
            else {
                continue;
            };
            let variable = scopes.variable(id);
            let is_written = variable.assigned || parameter.initializer.is_some();
            let moves = self.coroutine.is_some() || variable.needs_hole || (reads_arguments && is_written);
            match self.unit.registers[id.index()] {
                Some(_) => {}
                None if moves || index >= Reg::ARGUMENT_SLOTS as usize => self.reserve(id),
                None => self.set_register(id, Reg::argument(index as u32)),
            }
        }
        for (id, variable) in in_registers() {
            match self.frame_register(variable.kind) {
                Some(reg) => self.set_register(id, reg),
                None if self.unit.registers[id.index()].is_none() => self.reserve(id),
                None => {}
            }
        }
    }

    /// The register that holds the value of a synthetic variable for as long as the function runs.
    fn frame_register(&self, kind: VarKind) -> Option<Reg> {
        match kind {
            VarKind::ActiveFunction | VarKind::FunctionName => Some(Reg::CALLEE),
            VarKind::This if self.coroutine.is_none() && !self.coerces_this() => Some(Reg::THIS),
            VarKind::NewTarget if self.coroutine.is_none() => Some(Reg::NEW_TARGET),
            _ => None,
        }
    }

    fn coerces_this(&self) -> bool {
        !self.info.strict || matches!(self.info.kind, FunctionKind::Script | FunctionKind::Eval)
    }

    /// `code` is the function's, if this is its outermost scope.
    pub(super) fn set_synthetic_variables(&mut self, scope: ScopeId, code: Option<&'a Code<'a>>) {
        use VarKind::*;
        for (id, variable) in self.scopes.variables(scope) {
            if !matches!(variable.kind, This | NewTarget | ActiveFunction | FunctionName | Arguments | EvalVars) {
                continue;
            }
            let (mark, home) = (self.code.mark(), self.home_of(id, scope));
            let dest = if let Home::Register(reg) = home { Dest::Scratch(reg) } else { Dest::Any };
            let value = match (variable.kind, self.frame_register(variable.kind), code) {
                (_, Some(reg), _) => reg.into(),
                (This, ..) if self.coerces_this() => {
                    let hint = self.code.hint();
                    self.produce(dest, |dst| Instruction::CoerceThis { dst, hint })
                }
                (This, ..) => Reg::THIS.into(),
                (Arguments, ..) if self.arguments.avoided.is_some() => continue,
                (Arguments, _, Some(code)) => {
                    let dst = self.target(dest);
                    self.arguments_object(code, dst);
                    dst.into()
                }
                (EvalVars, ..) => self.code.runtime_value(RuntimeFunction::NewEvalVariables, &[]),
                _ => self.code.undefined(),
            };
            self.write(home, value);
            self.code.release(mark);
        }
    }

    fn bind_parameters(&mut self, code: &'a Code<'a>) {
        let mark = self.code.mark();
        for (parameter, index) in code.parameters.iter().zip(0..) {
            let home = self.named_variable(parameter.target).and_then(|variable| self.home(&variable));
            let in_place = matches!(home, Some(Home::Register(reg)) if reg.slot() > 0);
            if in_place && parameter.initializer.is_none() {
                continue;
            }
            self.bind_element(parameter, Binding::Initialize, |this, dest| match index < Reg::ARGUMENT_SLOTS {
                true => Reg::argument(index).into(),
                false => this.produce(dest, |dst| Instruction::GetArgument { dst, index }),
            });
        }
        if let Some(target) = code.rest {
            let first = code.parameters.len() as u32;
            self.bind_target(target, Binding::Initialize, |this, dest| {
                this.produce(dest, |dst| Instruction::NewRest { dst, first })
            });
        }
        self.code.release(mark);
    }

    fn start_body_scope(&mut self, scope: ScopeId) {
        self.start_scope(scope);
        self.set_synthetic_variables(scope, None);
        let mark = self.code.mark();
        for (id, variable) in self.scopes.variables(scope) {
            let Some(original) = variable.copies else { continue };
            if self.arguments.avoided == Some(original) {
                self.arguments.require(super::arguments::Plan::Object);
            }
            let value = self.read(self.home_of(original, scope), false, Dest::Any);
            self.write(self.home_of(id, scope), value);
            self.code.release(mark);
        }
    }

    pub(super) fn hoist(&mut self, functions: impl IntoIterator<Item = &'a HoistedFunction<'a>>) {
        let mut functions = functions.into_iter().peekable();
        if functions.peek().is_none() {
            return;
        }
        let start = self.code.mark();
        let scope = self.current_scope(Dest::Any);
        let mark = self.code.mark();
        for HoistedFunction { binding, function } in functions {
            let variable = self.scopes.resolve(*binding);
            let name = self.function_name(Naming::Static(function.name.unwrap_or(Name::DEFAULT)), MethodRole::Method);
            let function = self.inner_function(function, function.info, name);
            let dest = self.variable_dest(&variable, Binding::Initialize);
            let closure = self.produce(dest, |dst| Instruction::NewClosure { dst, function, scope });
            self.store_declared_function(variable, closure, RuntimeFunction::InitializeGlobal);
            self.code.release(mark);
        }
        self.code.release(start);
    }

    /// <https://tc39.es/ecma262/#sec-runtime-semantics-namedevaluation>, for any expression.
    pub(super) fn named_expression(&mut self, expr: &'a Expr<'a>, naming: Naming, dest: Dest) -> Src {
        match expr.kind {
            _ if self.should_skip() => self.code.undefined(),
            ExprKind::Function(function) => self.closure(function, naming, MethodRole::Method, dest),
            ExprKind::Class(class) => self.class(class, naming, dest),
            _ => self.expression(expr, dest),
        }
    }

    pub(super) fn closure(
        &mut self,
        function: &'a ast::Function<'a>,
        naming: Naming,
        role: MethodRole,
        dest: Dest,
    ) -> Src {
        let naming = function.name.map_or(naming, Naming::Static);
        let index = self.inner_function(function, function.info, self.function_name(naming, role));
        let closure = self.new_closure(index, dest);
        self.set_dynamic_name(closure, naming, role);
        closure
    }

    pub(super) fn set_dynamic_name(&mut self, closure: Src, naming: Naming, role: MethodRole) {
        if let Naming::Dynamic(key) = naming {
            let role = self.code.int(role as i32);
            self.code.runtime_effect(RuntimeFunction::SetFunctionName, &[closure, key, role]);
        }
    }

    pub(super) fn function_name(&self, naming: Naming, role: MethodRole) -> FunctionName {
        let mut digits = Vec::new();
        let key = match naming {
            Naming::None | Naming::Dynamic(_) => return FunctionName::new(),
            Naming::Static(name) => self.names.bytes(name),
            Naming::Index(index) => {
                write!(digits, "{index}").expect("a vector takes any write");
                &digits
            }
        };
        let mut name = FunctionName::from(role.prefix().as_bytes());
        name.extend(key);
        name
    }

    pub(super) fn new_closure(&mut self, function: u32, dest: Dest) -> Src {
        let mark = self.code.mark();
        let scope = self.current_scope(Dest::Any);
        self.code.release(mark);
        self.produce(dest, |dst| Instruction::NewClosure { dst, function, scope })
    }

    pub(super) fn inner_function(
        &mut self,
        function: &'a ast::Function<'a>,
        info: FunctionInfo,
        name: FunctionName,
    ) -> u32 {
        match function.body {
            FunctionBody::Parsed(code) => self.compiled_function(Job::Code(code), info, name),
            FunctionBody::Lazy(id) => {
                self.add_function(info, name, Origin::Skipped(Arc::new(self.scopes.lazy_function(id))))
            }
        }
    }

    /// Adds an inner function that is compiled straight after this one.
    pub(super) fn compiled_function(&mut self, job: Job<'a>, info: FunctionInfo, name: FunctionName) -> u32 {
        let index = self.add_function(info, name, Origin::Eager);
        self.unit.pending.push((Arc::clone(&self.functions[index as usize]), job));
        index
    }

    fn add_function(&mut self, info: FunctionInfo, name: FunctionName, origin: Origin) -> u32 {
        self.functions.push(FunctionTemplate::new(self.source, name, info, origin));
        self.functions.len() as u32 - 1
    }
}
