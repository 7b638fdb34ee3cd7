//! Literals, from numbers to objects.

use propfan_syntax::ast::{
    self, Argument, Expr, ExprKind, MethodKind, Property, PropertyKey, TemplatePart, TemplateString,
};
use propfan_syntax::{Location, Name, ScopeId, VarKind};
use smallvec::SmallVec;

use super::functions::Naming;
use super::{Dest, Generator};
use crate::builder::{Key, number_constant, string_constant};
use crate::{Access, BinaryOp, Bytecode, Constant, Instruction, MethodRole, Reg, RuntimeFunction, Src};

/// How many values of a list are held in registers at once.
pub const MAX_LIST_LENGTH: usize = 128;

pub type Values = SmallVec<Src, 8>;

/// A primitive that is known without running anything.
#[derive(Clone, Copy)]
pub enum Literal {
    Undefined,
    Null,
    Boolean(bool),
    Number(f64),
    String(Name),
}

pub fn method_role(kind: MethodKind) -> MethodRole {
    match kind {
        MethodKind::Method => MethodRole::Method,
        MethodKind::Getter => MethodRole::Getter,
        MethodKind::Setter => MethodRole::Setter,
    }
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn literal(&self, expr: &Expr<'_>) -> Option<Literal> {
        Some(match expr.kind {
            ExprKind::Null => Literal::Null,
            ExprKind::Boolean(value) => Literal::Boolean(value),
            ExprKind::Number(value) => Literal::Number(value),
            ExprKind::String(name) => Literal::String(name),
            ExprKind::Identifier(reference) => {
                let literal = self.global_literal(self.scopes.name(reference))?;
                let variable = self.scopes.resolve(reference);
                return (variable.location == Location::Global && variable.dynamic.is_empty()).then_some(literal);
            }
            ExprKind::Unary { op, operand: &Expr { kind: ExprKind::Number(value), .. } } => match op {
                ast::UnaryOp::Minus => Literal::Number(-value),
                ast::UnaryOp::Plus => Literal::Number(value),
                ast::UnaryOp::Not => Literal::Boolean(value == 0.0),
                ast::UnaryOp::Void => Literal::Undefined,
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The globals that no program can change or shadow with another global.
    pub(super) fn global_literal(&self, name: Name) -> Option<Literal> {
        match self.names.bytes(name) {
            b"undefined" => Some(Literal::Undefined),
            b"NaN" => Some(Literal::Number(f64::NAN)),
            b"Infinity" => Some(Literal::Number(f64::INFINITY)),
            _ => None,
        }
    }

    pub(super) fn constant(&mut self, literal: Literal) -> Src {
        match literal {
            Literal::Undefined => self.code.undefined(),
            Literal::Null => self.code.null(),
            Literal::Boolean(value) => self.code.boolean(value),
            Literal::Number(value) => self.code.number(value),
            Literal::String(name) => self.string(name),
        }
    }

    /// A constant that is part of another.
    fn nested_constant(&self, literal: Literal) -> Constant {
        match literal {
            Literal::Undefined => Constant::Undefined,
            Literal::Null => Constant::Null,
            Literal::Boolean(value) => Constant::Boolean(value),
            Literal::Number(value) => number_constant(value),
            Literal::String(name) => string_constant(self.names.bytes(name)),
        }
    }

    pub(super) fn big_int(&mut self, digits: Name, radix: u8) -> Src {
        let prefix = match radix {
            2 => "0b",
            8 => "0o",
            16 => "0x",
            _ => "",
        };
        self.code.unique(Constant::BigInt(format!("{prefix}{}", self.names.display(digits)).into()))
    }

    /// A tuple whose first slot is for a runtime function to fill.
    fn site(&mut self, strings: impl IntoIterator<Item = Option<Name>>) -> Src {
        let slots = [None].into_iter().chain(strings);
        let slots = slots.map(|text| self.nested_constant(text.map_or(Literal::Undefined, Literal::String))).collect();
        self.code.unique(Constant::Tuple(slots))
    }

    pub(super) fn regexp(&mut self, pattern: Name, flags: Name, dest: Dest) -> Src {
        let site = self.site([Some(pattern), Some(flags)]);
        self.runtime(self.code.mark(), dest, RuntimeFunction::NewRegExp, &[site])
    }

    pub(super) fn template_object(&mut self, strings: &[TemplateString]) -> Src {
        let site = self.site(strings.iter().flat_map(|string| [string.cooked, Some(string.raw)]));
        self.code.runtime_value(RuntimeFunction::GetTemplateObject, &[site])
    }

    pub(super) fn template(&mut self, head: Name, parts: &[TemplatePart<'a>], dest: Dest) -> Src {
        let mark = self.code.mark();
        let is_empty = |this: &Self, text| this.names.bytes(text).is_empty();
        let mut joined = (!is_empty(self, head)).then(|| self.string(head));
        for (index, part) in parts.iter().enumerate() {
            let piece_mark = self.code.mark();
            let value = self.value(part.substitution);
            self.code.at(part.substitution.span.start);
            let piece = self.runtime(piece_mark, Dest::Any, RuntimeFunction::ToString, &[value]);
            let text = (!is_empty(self, part.text)).then(|| self.string(part.text));
            for (piece, ends_part) in [(piece, text.is_none())].into_iter().chain(text.map(|text| (text, true))) {
                joined = Some(joined.map_or(piece, |start| {
                    let dst = self.result(mark, if ends_part && index + 1 == parts.len() { dest } else { Dest::Any });
                    self.code.binary(dst, BinaryOp::Add, start, piece);
                    dst.into()
                }));
            }
        }
        joined.unwrap_or_else(|| self.string(head))
    }

    pub(super) fn array_literal(&mut self, elements: &'a [Option<Argument<'a>>], dest: Dest) -> Src {
        let literal = |element: &Option<Argument<'a>>| self.literal(element.filter(|element| !element.spread)?.value);
        if !elements.is_empty() && elements.iter().all(|element| literal(element).is_some()) {
            let constants = elements.iter().filter_map(literal).map(|literal| self.nested_constant(literal)).collect();
            let elements = self.code.unique(Constant::Array(constants));
            return self.produce(dest, |dst| Instruction::NewConstArray { dst, elements });
        }
        self.array(elements, dest)
    }

    /// Evaluates elements of which none is spread.
    pub(super) fn values<E: Copy + Into<Option<Argument<'a>>>>(&mut self, elements: &[E], values: &mut Values) {
        for (index, &element) in elements.iter().enumerate() {
            let value = match element.into() {
                Some(element) => self.value(element.value),
                None => self.code.hole(),
            };
            values.push(self.keep(value, elements[index + 1..].iter().filter_map(|&later| Some(later.into()?.value))));
        }
    }

    /// Builds an array in pieces, each of which is a spread or a bounded run of other elements.
    pub(super) fn array<E: Copy + Into<Option<Argument<'a>>>>(&mut self, elements: &[E], dest: Dest) -> Src {
        let as_spread = |element: E| element.into().filter(|element| element.spread);
        let run_length =
            |rest: &[E]| rest.iter().take(MAX_LIST_LENGTH).take_while(|&&element| as_spread(element).is_none()).count();
        let (first, mut rest) = elements.split_at(run_length(elements));
        let dest = if !rest.is_empty() && matches!(dest, Dest::Final(_)) { Dest::Any } else { dest };
        let array = self.array_piece(first, dest);
        let mark = self.code.mark();
        while let Some(&next) = rest.first() {
            let (piece, function, length) = match as_spread(next) {
                Some(Argument { value, .. }) => {
                    let iterable = self.value(value);
                    self.code.at_subject(value.span.start, value.span.start..value.span.end);
                    (iterable, RuntimeFunction::AppendIterable, 1)
                }
                None => {
                    let length = run_length(rest);
                    (self.array_piece(&rest[..length], Dest::Any), RuntimeFunction::AppendElements, length)
                }
            };
            self.code.runtime_effect(function, &[array, piece]);
            self.code.release(mark);
            rest = &rest[length..];
        }
        array
    }

    fn array_piece<E: Copy + Into<Option<Argument<'a>>>>(&mut self, elements: &[E], dest: Dest) -> Src {
        let (mark, mut values) = (self.code.mark(), Values::new());
        self.values(elements, &mut values);
        let dst = self.result(mark, dest);
        self.code.new_array(dst, &values);
        dst.into()
    }

    /// A name as a key, which may spell an array index.
    pub(super) fn named_key(&mut self, name: Name) -> Key {
        if self.may_be_index(name) { Key::Computed(self.string(name)) } else { Key::Named(self.name_index(name)) }
    }

    fn may_be_index(&self, name: Name) -> bool {
        let text = self.names.bytes(name);
        !text.is_empty() && text.iter().all(u8::is_ascii_digit)
    }

    /// Evaluates and converts a key. A private one gives its symbol.
    pub(super) fn property_key(&mut self, key: PropertyKey<'a>) -> (Key, Naming) {
        let value = match key {
            PropertyKey::Named(name) => return (self.named_key(name), Naming::Static(name)),
            PropertyKey::Private(name) => {
                return (Key::Computed(self.synthetic(name)), Naming::Static(self.scopes.name(name)));
            }
            PropertyKey::Number(number) if f64::from(number as u32) == number => {
                return (Key::Computed(self.code.number(number)), Naming::Index(number as u32));
            }
            PropertyKey::Number(number) => self.code.number(number),
            PropertyKey::Computed(expr) => {
                let mark = self.code.mark();
                let value = self.value(expr);
                self.code.at(expr.span.start);
                self.runtime(mark, Dest::Any, RuntimeFunction::ToPropertyKey, &[value])
            }
        };
        (Key::Computed(value), Naming::Dynamic(value))
    }

    /// The key of a property that can be part of the literal's first shape.
    fn plain_key(&self, property: &Property<'a>) -> Option<Name> {
        match *property {
            Property::Value { key: PropertyKey::Named(name), .. } => Some(name),
            Property::Method { kind: MethodKind::Method, key: PropertyKey::Named(name), home_scope, .. } => {
                self.scopes.heap_slots(home_scope).is_none().then_some(name)
            }
            _ => None,
        }
        .filter(|&name| !self.may_be_index(name))
    }

    pub(super) fn object_literal(&mut self, properties: &'a [Property<'a>], dest: Dest) -> Src {
        let mut keys = SmallVec::<Name, 16>::new();
        for property in properties.iter().take(Bytecode::MAX_LITERAL_KEYS) {
            let Some(name) = self.plain_key(property).filter(|name| !keys.contains(name)) else { break };
            keys.push(name);
        }
        let first_step =
            |done: usize| if done < properties.len() && matches!(dest, Dest::Final(_)) { Dest::Any } else { dest };
        let mark = self.code.mark();
        let (object, rest) = if let [Property::Spread(source), rest @ ..] = properties {
            let source = self.value(source);
            let object = self.result(mark, first_step(1));
            self.code.runtime(object, RuntimeFunction::CloneObject, &[source]);
            (object, rest)
        } else {
            let (plain, rest) = properties.split_at(keys.len());
            (self.plain_object(plain, &keys, first_step(keys.len())), rest)
        };
        let mark = self.code.mark();
        for property in rest {
            self.add_property(object, property);
            self.code.release(mark);
        }
        object.into()
    }

    fn plain_object(&mut self, properties: &'a [Property<'a>], keys: &[Name], dest: Dest) -> Reg {
        let (mark, mut values) = (self.code.mark(), Values::new());
        let expression_of =
            |property: &Property<'a>| if let Property::Value { value, .. } = *property { Some(value) } else { None };
        for (index, (property, &key)) in properties.iter().zip(keys).enumerate() {
            let value = match *property {
                Property::Method { function, .. } => {
                    self.closure(function, Naming::Static(key), MethodRole::Method, Dest::Any)
                }
                _ => self.named_expression(
                    expression_of(property).expect("the key is plain"),
                    Naming::Static(key),
                    Dest::Any,
                ),
            };
            values.push(self.keep(value, properties[index + 1..].iter().filter_map(expression_of)));
        }
        let shape = Constant::Shape(keys.iter().map(|&key| self.name_index(key)).collect());
        let (shape, values) = (self.code.unique(shape), self.code.list(&values));
        let dst = self.result(mark, dest);
        self.code.emit(Instruction::NewObject { dst, shape, values });
        dst
    }

    fn add_property(&mut self, object: Reg, property: &Property<'a>) {
        match *property {
            Property::Value { key, value } => {
                let (key, naming) = self.property_key(key);
                let value = self.named_expression(value, naming, Dest::Any);
                self.code.set(object, key, value, Access::Define);
            }
            Property::Method { kind, key, function, home_scope } => {
                let (key, naming) = self.property_key(key);
                let method = self.method_with_home(function, home_scope, object, naming, method_role(kind));
                if kind == MethodKind::Method {
                    return self.code.set(object, key, method, Access::Define);
                }
                let role = self.code.int(method_role(kind) as i32);
                self.code.runtime_effect(RuntimeFunction::DefineAccessor, &[object.into(), key.value(), method, role]);
            }
            Property::Prototype(value) => {
                let value = self.value(value);
                self.code.runtime_effect(RuntimeFunction::SetLiteralPrototype, &[object.into(), value]);
            }
            Property::Spread(source) => {
                let source = self.value(source);
                self.code.runtime_effect(RuntimeFunction::CopyProperties, &[object.into(), source]);
            }
        }
    }

    fn method_with_home(
        &mut self,
        function: &'a ast::Function<'a>,
        scope: ScopeId,
        home: Reg,
        naming: Naming,
        role: MethodRole,
    ) -> Src {
        let method = self.code.temporary();
        let open = self.enter_scope(scope);
        self.set_synthetic(scope, VarKind::HomeObject, home);
        self.closure(function, naming, role, Dest::Scratch(method));
        self.leave_scope(open);
        method.into()
    }
}
