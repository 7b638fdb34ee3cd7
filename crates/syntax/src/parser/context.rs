//! What the code being parsed may say, and the rules for identifiers that follow from it.

use super::{Builder, Parse, Parser};
use crate::scanner::Kind;
use crate::scope::{Access, Lookup};
use crate::{Name, Ref};

pub(super) const ESCAPED_KEYWORD: &str = "Keyword must not contain escaped characters";
pub(super) const STRICT_RESERVED: &str = "Unexpected strict mode reserved word";
pub(super) const STRICT_EVAL_ARGUMENTS: &str = "Unexpected eval or arguments in strict mode";

/// What `await` means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) enum Await {
    #[default]
    Identifier,
    Operator,
    Reserved,
}

/// Whose prototype `super.x` looks in. A class is known by how many classes enclose it, because its
/// computed keys lie inside its scope yet belong to the method around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) enum Home {
    #[default]
    None,
    Object,
    Prototype(u32),
    Constructor(u32),
}

#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Context {
    pub(super) strict: bool,
    pub(super) module: bool,
    pub(super) yield_is_operator: bool,
    pub(super) await_is: Await,
    pub(super) in_parameters: bool,
    pub(super) can_return: bool,
    pub(super) has_new_target: bool,
    pub(super) can_call_super: bool,
    /// In a field initializer or a static block.
    pub(super) forbids_arguments: bool,
    pub(super) in_loop: bool,
    pub(super) can_break: bool,
    pub(super) home: Home,
    pub(super) class_depth: u32,
    /// The labels before this index belong to outer functions.
    pub(super) first_label: u32,
    /// Where the functions declared in the current block are created.
    pub(super) block_start: u32,
}

impl Context {
    /// For code that runs apart from this code, but shares its `this`, `super` and `new.target`.
    pub(super) fn nested(self, first_label: usize) -> Self {
        Self {
            yield_is_operator: false,
            await_is: self.await_in(false),
            in_parameters: false,
            can_return: false,
            in_loop: false,
            can_break: false,
            first_label: first_label as u32,
            ..self
        }
    }

    /// What `await` means in a function within this code.
    pub(super) fn await_in(self, is_async: bool) -> Await {
        match (is_async, self.module) {
            (true, _) => Await::Operator,
            (false, true) => Await::Reserved,
            (false, false) => Await::Identifier,
        }
    }
}

impl Parser<'_, '_> {
    /// Fails unless the current token can name a variable or a label here.
    #[inline]
    pub(super) fn check_identifier(&mut self) -> Parse<()> {
        let allowed = match self.kind() {
            Kind::Identifier | Kind::Async | Kind::Using => true,
            Kind::Await => self.cx.await_is == Await::Identifier,
            Kind::Yield => !self.cx.strict && !self.cx.yield_is_operator,
            kind => kind.is_identifier() && !self.cx.strict,
        };
        if allowed { Ok(()) } else { self.unexpected() }
    }

    #[inline]
    pub(super) fn identifier(&mut self) -> Parse<Name> {
        self.check_identifier()?;
        let name = self.token_name();
        self.advance();
        Ok(name)
    }

    #[inline]
    pub(super) fn identifier_reference<B: Builder>(&mut self, _: B) -> Parse<Ref> {
        let position = self.position();
        let name = self.identifier()?;
        if name == Name::ARGUMENTS && self.cx.forbids_arguments {
            return self.fail_at(
                position,
                "'arguments' is not allowed in class field initializer or static initialization block",
            );
        }
        Ok(self.binder.refer(B::BUILDS, name, Lookup::Identifier, Access::Read, position))
    }

    #[inline]
    pub(super) fn binding_identifier(&mut self) -> Parse<Name> {
        let position = self.position();
        let name = self.identifier()?;
        self.check_assignable(name, position)?;
        Ok(name)
    }

    #[inline]
    pub(super) fn check_assignable(&mut self, name: Name, position: u32) -> Parse<()> {
        if matches!(name, Name::EVAL | Name::ARGUMENTS) && self.cx.strict {
            return self.fail_at(position, STRICT_EVAL_ARGUMENTS);
        }
        Ok(())
    }

    /// Checks a name that was bound before a `"use strict"` that covers it.
    pub(super) fn check_strict_binding(&mut self, name: Name, position: u32) -> Parse<()> {
        if Kind::of_word(self.binder.names.bytes(name)).is_strict_reserved() {
            return self.fail_at(position, STRICT_RESERVED);
        }
        self.check_assignable(name, position)
    }

    /// Consumes `await` or `yield` as an operator.
    pub(super) fn suspension_keyword(&mut self) -> Parse<()> {
        let is_await = self.at(Kind::Await);
        if self.scanner.token.escaped {
            return self.fail(ESCAPED_KEYWORD);
        }
        if self.cx.in_parameters {
            return self.fail(if is_await {
                "Illegal await-expression in formal parameters of an async function"
            } else {
                "Yield expression not allowed in formal parameter"
            });
        }
        self.has_top_level_await |= is_await && !self.cx.can_return;
        self.advance();
        Ok(())
    }

    pub(super) fn at_await_operator(&self) -> bool {
        self.at(Kind::Await) && self.cx.await_is == Await::Operator
    }

    /// The name of a synthetic variable of which there are several.
    #[inline(never)]
    pub(super) fn numbered_name(&mut self, prefix: &str, number: u32) -> Name {
        self.binder.names.intern(format!("{prefix}{number}").as_bytes())
    }

    pub(super) fn home_name(&mut self, home: Home) -> Name {
        match home {
            Home::None | Home::Object => Name::HOME_OBJECT,
            Home::Prototype(depth) => self.numbered_name(".prototype", depth),
            Home::Constructor(depth) => self.numbered_name(".constructor", depth),
        }
    }

    pub(super) fn field_initializer_name(&mut self, class_depth: u32) -> Name {
        self.numbered_name(".fields", class_depth)
    }

    /// Refers to the field initializer of the class whose constructor this code is in.
    pub(super) fn field_initializer<B: Builder>(&mut self, b: B) -> Ref {
        let Home::Prototype(depth) = self.cx.home else {
            unreachable!("a constructor's home is its class's prototype")
        };
        let name = self.field_initializer_name(depth);
        self.synthetic(b, name, Access::Optional)
    }
}
