//! Decides when a variable's register can stand for a value that was read from it earlier.

use propfan_syntax::Location;
use propfan_syntax::ast::{Argument, Expr, ExprKind, LinkKind, MemberKey, Property, PropertyKey, Target, TargetKind};

use super::Generator;
use crate::{Reg, Src};

/// How many nodes one search looks at before it assumes the worst, which keeps compile time linear.
const BUDGET: u32 = 48;

impl<'a> Generator<'_, 'a> {
    /// Makes sure that `value` survives the evaluation of `later`.
    #[inline]
    pub(super) fn keep(&mut self, value: Src, later: impl IntoIterator<Item = &'a Expr<'a>>) -> Src {
        let Some(reg) = self.code.as_assignable(value) else { return value };
        let mut search = Search { generator: self, reg, budget: BUDGET };
        if later.into_iter().any(|expr| search.writes(expr)) { self.snapshot(value) } else { value }
    }

    /// Makes sure that `value` survives any assignment.
    pub(super) fn snapshot(&mut self, value: Src) -> Src {
        if self.code.as_assignable(value).is_none() {
            return value;
        }
        let copy = self.code.temporary();
        self.code.copy(copy, value);
        copy.into()
    }
}

struct Search<'g, 'u, 'a> {
    generator: &'g Generator<'u, 'a>,
    reg: Reg,
    budget: u32,
}

impl Search<'_, '_, '_> {
    fn is_spent(&mut self) -> bool {
        self.budget = self.budget.saturating_sub(1);
        self.budget == 0
    }

    fn writes(&mut self, expr: &Expr<'_>) -> bool {
        use ExprKind::*;
        self.is_spent()
            || match expr.kind {
                Null | Boolean(_) | Number(_) | BigInt { .. } | String(_) | RegExp { .. } => false,
                Identifier(_) | This(_) | NewTarget(_) | ImportMeta | Function(_) | Yield(None) => false,
                Unary { operand, .. } | PrivateIn { object: operand, .. } | Await(operand) | Yield(Some(operand)) => {
                    self.writes(operand)
                }
                Template { parts, .. } => parts.iter().any(|part| self.writes(part.substitution)),
                Array(elements) => {
                    elements.iter().any(|element| element.is_some_and(|element| self.writes(element.value)))
                }
                Object(properties) => properties.iter().any(|property| match *property {
                    Property::Value { key: PropertyKey::Named(_), value } | Property::Spread(value) => {
                        self.writes(value)
                    }
                    _ => true,
                }),
                Chain { base, links } => {
                    self.writes(base)
                        || links.iter().any(|link| match link.kind {
                            LinkKind::Member(key) => self.key_writes(key),
                            LinkKind::Call(arguments) => self.arguments_write(arguments),
                            LinkKind::TaggedTemplate { .. } => true,
                        })
                }
                New { callee, arguments } => self.writes(callee) || self.arguments_write(arguments),
                Update { target, .. } => self.target_writes(target),
                Assign { target, value, .. } => self.target_writes(target) || self.writes(value),
                Binary { first, rest } => self.writes(first) || rest.iter().any(|step| self.writes(step.right)),
                Logical { operands, .. } | Sequence(operands) => operands.iter().any(|operand| self.writes(operand)),
                Conditional { branches, otherwise } => {
                    branches.iter().any(|branch| self.writes(branch.test) || self.writes(branch.then))
                        || self.writes(otherwise)
                }
                ImportCall { .. } | Class(_) | SuperMember(_) | SuperCall(_) | Eval { .. } | YieldAll(_) => true,
            }
    }

    fn key_writes(&mut self, key: MemberKey<'_>) -> bool {
        matches!(key, MemberKey::Computed(key) if self.writes(key))
    }

    fn arguments_write(&mut self, arguments: &[Argument<'_>]) -> bool {
        arguments.iter().any(|argument| self.writes(argument.value))
    }

    fn target_writes(&mut self, target: &Target<'_>) -> bool {
        match target.kind {
            TargetKind::Identifier { reference, .. } => {
                matches!(self.generator.scopes.resolve(reference).location, Location::Local(id) if self.generator.register(id) == self.reg)
            }
            TargetKind::Member { object, key, .. } => self.writes(object) || self.key_writes(key),
            _ => true,
        }
    }
}
