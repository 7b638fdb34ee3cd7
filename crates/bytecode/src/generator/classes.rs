//! Classes, their synthetic functions, and private names.
//!
//! A private field is a property whose key is a private symbol. A private method is a closure in the class's scope:
//! instances carry one more private symbol, the brand, to show that they may use it.

use propfan_syntax::ast::{Class, ClassMember, Expr, FunctionInfo, FunctionKind, MethodKind, PropertyKey};
use propfan_syntax::{BRAND_SLOT, HeapSlot, Location, PrivateMethodKind, Ref, STATIC_BRAND_SLOT, ScopeId, VarKind};

use super::control::Exit;
use super::functions::Naming;
use super::literals::method_role;
use super::scopes::starts_undefined;
use super::{Dest, Generator, Job};
use crate::builder::Key;
use crate::template::FunctionName;
use crate::{Access, CompareOp, Fault, Instruction, MethodRole, Predicate, Reg, RuntimeFunction, Src};

/// A private method or accessor.
#[derive(Clone, Copy)]
struct PrivateMethod {
    place: HeapSlot,
    kind: PrivateMethodKind,
    is_static: bool,
}

impl PrivateMethod {
    fn setter(self) -> HeapSlot {
        HeapSlot { slot: self.place.slot + 1, ..self.place }
    }

    fn brand(self) -> HeapSlot {
        HeapSlot { slot: if self.is_static { STATIC_BRAND_SLOT } else { BRAND_SLOT }, ..self.place }
    }
}

fn synthetic_info(class: &Class<'_>, kind: FunctionKind) -> FunctionInfo {
    let (is_async, is_generator) = (false, false);
    FunctionInfo {
        kind,
        is_async,
        is_generator,
        strict: true,
        simple_parameters: true,
        length: 0,
        parameter_count: 0,
        span: class.span,
    }
}

impl<'a> Generator<'_, 'a> {
    /// <https://tc39.es/ecma262/#sec-runtime-semantics-classdefinitionevaluation>
    pub(super) fn class(&mut self, class: &'a Class<'a>, naming: Naming, dest: Dest) -> Src {
        let naming = class.name.map_or(naming, Naming::Static);
        let constructor = self.scratch(dest);
        let was_strict = std::mem::replace(&mut self.strict, true);
        let outer = self.enter_scope(class.scope);
        let heritage = match class.heritage {
            Some(heritage) => self.value(heritage),
            None => self.code.hole(),
        };
        let body = self.enter_scope(class.body_scope);
        self.create_private_names(class, naming);
        self.class_constructor(class, naming, constructor);
        self.code.at(class.heritage.map_or(class.span, |heritage| heritage.span).start);
        let prototype = self.code.runtime_value(RuntimeFunction::NewClass, &[constructor.into(), heritage]);
        self.set_dynamic_name(constructor.into(), naming, MethodRole::Method);
        self.set_synthetic(class.body_scope, VarKind::HomeObject, prototype);
        self.set_synthetic(class.body_scope, VarKind::StaticHomeObject, constructor);
        self.set_synthetic(class.body_scope, VarKind::StaticBrand, constructor);

        let mark = self.code.mark();
        for member in class.members {
            self.class_member(member, constructor.into(), prototype);
            self.code.release(mark);
        }
        if self.scopes.find(class.body_scope, VarKind::FieldInitializer).is_some() {
            let initializer = self.initializer_closure(class, false);
            self.set_synthetic(class.body_scope, VarKind::FieldInitializer, initializer);
        }
        if let Some(name) = self.scopes.find(class.scope, VarKind::ClassName) {
            self.write(self.home_of(name, class.body_scope), constructor.into());
        }
        if class
            .members
            .iter()
            .any(|member| matches!(member, ClassMember::Field { is_static: true, .. } | ClassMember::StaticBlock(_)))
        {
            let initializer = self.initializer_closure(class, true);
            self.code.at(class.span.start);
            self.code.call(initializer, initializer, constructor, &[]);
        }
        self.leave_scope(body);
        self.leave_scope(outer);
        self.strict = was_strict;
        constructor.into()
    }

    fn create_private_names(&mut self, class: &Class<'a>, naming: Naming) {
        let mark = self.code.mark();
        for (id, variable) in self.scopes.variables(class.body_scope) {
            let description = match (variable.kind, naming) {
                (VarKind::PrivateField, _) => self.string(variable.name),
                (VarKind::Brand, Naming::Static(name)) => self.string(name),
                (VarKind::Brand, _) => Src::constant(self.code.text("anonymous")),
                _ => continue,
            };
            let symbol = self.code.runtime_value(RuntimeFunction::NewPrivateName, &[description]);
            self.write(self.home_of(id, class.body_scope), symbol);
            self.code.release(mark);
        }
    }

    fn class_constructor(&mut self, class: &'a Class<'a>, naming: Naming, dst: Reg) {
        let name = self.function_name(naming, MethodRole::Method);
        let function = match class.constructor {
            Some(function) => self.inner_function(function, FunctionInfo { span: class.span, ..function.info }, name),
            None => {
                let kind = if class.heritage.is_some() {
                    FunctionKind::DerivedConstructor
                } else {
                    FunctionKind::BaseConstructor
                };
                self.compiled_function(Job::DefaultConstructor(class), synthetic_info(class, kind), name)
            }
        };
        self.new_closure(function, Dest::Scratch(dst));
    }

    fn initializer_closure(&mut self, class: &'a Class<'a>, is_static: bool) -> Reg {
        let name = if is_static { "<static_initializer>" } else { "<instance_members_initializer>" };
        let (info, name) = (synthetic_info(class, FunctionKind::Method), FunctionName::from(name.as_bytes()));
        let (function, closure) =
            (self.compiled_function(Job::Fields { class, is_static }, info, name), self.code.temporary());
        self.new_closure(function, Dest::Scratch(closure));
        closure
    }

    fn class_member(&mut self, member: &ClassMember<'a>, constructor: Src, prototype: Src) {
        match *member {
            ClassMember::Method { kind, key: PropertyKey::Private(name), function, .. } => {
                let closure =
                    self.closure(function, Naming::Static(self.scopes.name(name)), method_role(kind), Dest::Any);
                let method = self.private_method(name).expect("the name is this method's");
                self.write(
                    self.heap_home(if kind == MethodKind::Setter { method.setter() } else { method.place }),
                    closure,
                );
            }
            ClassMember::Method { is_static, kind, key, function } => {
                let (key, naming) = self.property_key(key);
                let closure = self.closure(function, naming, method_role(kind), Dest::Any);
                let (holder, role) =
                    (if is_static { constructor } else { prototype }, self.code.int(method_role(kind) as i32));
                self.code.runtime_effect(RuntimeFunction::DefineMethod, &[holder, key.value(), closure, role]);
            }
            ClassMember::Field { key, key_variable: Some(variable), .. } => {
                let (key, _) = self.property_key(key);
                self.store_static(&self.scopes.resolve(variable), super::variables::Binding::Initialize, key.value());
            }
            ClassMember::Field { .. } | ClassMember::StaticBlock(_) => {}
        }
    }

    pub(super) fn default_constructor(&mut self, class: &'a Class<'a>) {
        self.require_new();
        let mut instance = Reg::THIS;
        if class.heritage.is_some() {
            let parent = self.code.runtime_value(RuntimeFunction::GetPrototype, &[Reg::CALLEE.into()]);
            let site = self.code.site();
            instance = self.code.temporary();
            self.code.emit(Instruction::ConstructForward {
                dst: instance,
                callee: parent,
                new_target: Reg::NEW_TARGET.into(),
                site,
            });
        }
        if let Some(id) = self.scopes.find(class.body_scope, VarKind::FieldInitializer) {
            let initializer = self.read(self.home_of(id, class.body_scope), true, Dest::Any);
            self.call_initializer(initializer, instance.into());
        }
        self.leave(Exit::Return, instance.into());
    }

    pub(super) fn initialize_fields(&mut self, initializer: Ref, instance: Src) {
        if let Some(variable) = self.scopes.try_resolve(initializer) {
            let mark = self.code.mark();
            let initializer = self.load_static(&variable, Access::Get, Dest::Any);
            self.call_initializer(initializer, instance);
            self.code.release(mark);
        }
    }

    fn call_initializer(&mut self, initializer: Src, instance: Src) {
        let unused = self.code.temporary();
        self.code.call(unused, initializer, instance, &[]);
    }

    /// The method that defines the fields of `this`, which is an instance or the class itself.
    pub(super) fn field_initializer(&mut self, class: &'a Class<'a>, for_class: bool) {
        let is_branded = |member: &ClassMember<'_>| {
            matches!(member, ClassMember::Method { is_static: false, key: PropertyKey::Private(_), .. })
        };
        let undefined = self.code.undefined();
        if !for_class && class.members.iter().any(is_branded) {
            let brand = self.read_constant(HeapSlot { depth: 0, slot: BRAND_SLOT }, Dest::Any);
            let mark = self.code.boolean(true);
            self.code.set(Reg::THIS, Key::Computed(brand), mark, Access::DefinePrivate);
        }
        let mark = self.code.mark();
        for member in class.members {
            match *member {
                ClassMember::Field { is_static, key, key_variable, initializer, position }
                    if is_static == for_class =>
                {
                    let access =
                        if matches!(key, PropertyKey::Private(_)) { Access::DefinePrivate } else { Access::Define };
                    let (key, naming) = match key_variable.map(|variable| self.synthetic(variable)) {
                        Some(key) => (Key::Computed(key), Naming::Dynamic(key)),
                        None => self.property_key(key),
                    };
                    let mut value = undefined;
                    if let Some((scope, expr)) = initializer {
                        self.in_initializer(scope, |this| value = this.named_expression(expr, naming, Dest::Any));
                    }
                    self.code.at(position);
                    self.code.set(Reg::THIS, key, value, access);
                }
                ClassMember::StaticBlock(ref block) if for_class => {
                    self.in_initializer(block.scope.expect("a static block has a scope"), |this| {
                        this.hoist(block.functions);
                        this.statements(block.statements);
                    });
                }
                _ => {}
            }
            self.code.release(mark);
        }
        self.leave(Exit::Return, undefined);
    }

    fn in_initializer(&mut self, scope: ScopeId, body: impl FnOnce(&mut Self)) {
        let open = self.enter_scope(scope);
        for (id, variable) in self.scopes.variables(scope) {
            if variable.slot.is_none() && starts_undefined(variable) {
                self.code.set_undefined(self.register(id));
            }
        }
        self.set_synthetic_variables(scope, None);
        body(self);
        self.leave_scope(open);
    }

    fn private_method(&self, name: Ref) -> Option<PrivateMethod> {
        let variable = self.scopes.resolve(name);
        let (VarKind::PrivateMethod { is_static, kind }, Location::Heap(place)) = (variable.kind, variable.location)
        else {
            return None;
        };
        Some(PrivateMethod { place, kind, is_static })
    }

    fn check_brand(&mut self, object: Src, method: PrivateMethod) {
        let (mark, found) = (self.code.mark(), self.code.temporary());
        let brand = self.read_constant(method.brand(), Dest::Scratch(found));
        if method.is_static {
            let fine = self.code.label();
            self.code.jump_if_compare(CompareOp::StrictEqual, object, brand, true, fine);
            self.code.raise(Fault::StaticBrand, Some(brand));
            self.code.bind(fine);
        } else {
            self.code.get(found, object, Key::Computed(brand), Access::GetPrivate);
        }
        self.code.release(mark);
    }

    fn raise_about(&mut self, fault: Fault, name: Ref) {
        let name = self.string(self.scopes.name(name));
        self.code.raise(fault, Some(name));
    }

    pub(super) fn load_private(&mut self, object: Src, name: Ref, dest: Dest) -> Src {
        let mark = self.code.mark();
        let Some(method) = self.private_method(name) else {
            let key = Key::Computed(self.synthetic(name));
            let dst = self.result(mark, dest);
            self.code.get(dst, object, key, Access::GetPrivate);
            return dst.into();
        };
        self.check_brand(object, method);
        match method.kind {
            PrivateMethodKind::Method => return self.read_constant(method.place, dest),
            PrivateMethodKind::Setter => self.raise_about(Fault::PrivateWithoutGetter, name),
            PrivateMethodKind::Getter | PrivateMethodKind::GetterAndSetter => {}
        }
        let getter = self.read_constant(method.place, Dest::Any);
        let dst = self.result(mark, dest);
        self.code.call(dst, getter, object, &[]);
        dst.into()
    }

    pub(super) fn store_private(&mut self, object: Src, name: Ref, value: Src) {
        let Some(method) = self.private_method(name) else {
            let key = Key::Computed(self.synthetic(name));
            return self.code.set(object, key, value, Access::SetPrivate);
        };
        self.check_brand(object, method);
        match method.kind {
            PrivateMethodKind::Method => self.raise_about(Fault::PrivateMethodWrite, name),
            PrivateMethodKind::Getter => self.raise_about(Fault::PrivateWithoutSetter, name),
            PrivateMethodKind::Setter | PrivateMethodKind::GetterAndSetter => {
                let unused = self.code.temporary();
                let setter = self.read_constant(method.setter(), Dest::Scratch(unused));
                self.code.call(unused, setter, object, &[value]);
            }
        }
    }

    pub(super) fn private_in(&mut self, name: Ref, object: &'a Expr<'a>, start: u32, dest: Dest) -> Src {
        let mark = self.code.mark();
        let object = self.value(object);
        self.code.at(start);
        let method = self.private_method(name);
        let key = match method {
            Some(method) => self.read_constant(method.brand(), Dest::Any),
            None => self.synthetic(name),
        };
        let is_static = method.is_some_and(|method| method.is_static);
        if is_static {
            self.code.raise_if(Predicate::Object, object, false, Fault::PrivateInPrimitive, Some(object));
        }
        let dst = self.result(mark, dest);
        if is_static {
            let hint = self.code.hint();
            self.code.emit(Instruction::Compare {
                dst,
                op: CompareOp::StrictEqual,
                lhs: object,
                rhs: key,
                when: true,
                hint,
            });
        } else {
            self.code.get(dst, object, Key::Computed(key), Access::HasPrivate);
        }
        dst.into()
    }
}
