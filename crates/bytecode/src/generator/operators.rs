//! Unary and binary operators.

use propfan_syntax::Location;
use propfan_syntax::ast::{self, BinaryStep, Expr, ExprKind, Link, LinkKind};

use super::literals::Literal;
use super::{Dest, Generator};
use crate::builder::{Key, Mark};
use crate::{
    Access, BinaryOp, CompareOp, Constant, Fault, Instruction, Label, Predicate, RuntimeFunction, Src, UnaryOp,
};

/// The left operand of a binary operator, which has been evaluated if it is the start of a longer chain.
#[derive(Clone, Copy)]
enum Left<'a> {
    Expr(&'a Expr<'a>),
    Value(Src),
}

/// A comparison whose operands have been evaluated.
enum Question {
    Test(Predicate, Src),
    Compare(CompareOp, Src, Src),
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn unary(&mut self, op: ast::UnaryOp, operand: &'a Expr<'a>, start: u32, dest: Dest) -> Src {
        let mark = self.code.mark();
        let op = match op {
            ast::UnaryOp::Minus => UnaryOp::Negate,
            ast::UnaryOp::Plus => UnaryOp::ToNumber,
            ast::UnaryOp::BitNot => UnaryOp::BitNot,
            ast::UnaryOp::Not => return self.not(operand, dest),
            ast::UnaryOp::Delete => return self.delete(operand, start, dest),
            ast::UnaryOp::Void => {
                self.effect(operand);
                return self.code.undefined();
            }
            ast::UnaryOp::TypeOf => {
                let value = self.typeof_operand(operand);
                return self.runtime(mark, dest, RuntimeFunction::TypeOf, &[value]);
            }
        };
        let value = self.value(operand);
        let dst = self.result(mark, dest);
        self.code.at(start);
        self.code.unary(dst, op, value);
        dst.into()
    }

    fn not(&mut self, operand: &'a Expr<'a>, dest: Dest) -> Src {
        let mark = self.code.mark();
        let (operand, when) = match operand.kind {
            ExprKind::Unary { op: ast::UnaryOp::Not, operand } => (operand, true),
            _ => (operand, false),
        };
        let value = self.value(operand);
        self.answer(Question::Test(Predicate::Truthy, value), when, mark, dest)
    }

    fn typeof_operand(&mut self, operand: &'a Expr<'a>) -> Src {
        let ExprKind::Identifier(reference) = operand.kind else { return self.value(operand) };
        self.code.at(operand.span.start);
        self.variable(reference, Access::GetOrUndefined, Dest::Any)
    }

    fn delete(&mut self, operand: &'a Expr<'a>, start: u32, dest: Dest) -> Src {
        let result = self.scratch(dest);
        self.code.at(start);
        match operand.kind {
            ExprKind::Identifier(reference) => {
                let variable = self.scopes.resolve(reference);
                let holder = self.find_holder(&variable, None);
                let done = self.ask_holder(holder, result, RuntimeFunction::Delete, variable.name, None);
                if variable.location == Location::Global {
                    let name = self.string(variable.name);
                    self.code.runtime(result, RuntimeFunction::DeleteGlobal, &[name]);
                } else {
                    self.code.set_boolean(result, false);
                }
                self.code.bind(done);
            }
            ExprKind::Chain { base, links: [links @ .., Link { kind: LinkKind::Member(key), optional, .. }] } => {
                let absent = self.code.label();
                let object = self.links(base, links, absent, false, Dest::Any).value;
                if *optional {
                    self.code.jump_if_test(Predicate::Nullish, object, true, absent);
                }
                let (object, key) = self.object_and_key(object, *key, None);
                let strict = self.code.boolean(self.strict);
                self.code.at(start);
                self.code.runtime(result, RuntimeFunction::Delete, &[object, key.value(), strict]);
                self.otherwise(absent, |this| this.code.set_boolean(result, true));
            }
            ExprKind::SuperMember(member) => {
                self.super_reference(member, None, start);
                self.code.raise(Fault::DeleteSuper, None);
            }
            _ => {
                self.effect(operand);
                return self.code.boolean(true);
            }
        }
        result.into()
    }

    pub(super) fn binary(&mut self, first: &'a Expr<'a>, steps: &'a [BinaryStep<'a>], dest: Dest) -> Src {
        let mark = self.code.mark();
        let (left, last) = self.all_but_last_step(first, steps);
        self.binary_step(left, last, mark, dest)
    }

    pub(super) fn branch_on_binary(
        &mut self,
        first: &'a Expr<'a>,
        steps: &'a [BinaryStep<'a>],
        when: bool,
        target: Label,
    ) {
        let mark = self.code.mark();
        let (left, last) = self.all_but_last_step(first, steps);
        match self.question(left, last) {
            Some((Question::Test(predicate, value), sense)) => {
                self.code.jump_if_test(predicate, value, when == sense, target)
            }
            Some((Question::Compare(op, lhs, rhs), sense)) => {
                self.code.jump_if_compare(op, lhs, rhs, when == sense, target)
            }
            None => {
                let value = self.binary_step(left, last, mark, Dest::Any);
                self.code.jump_if(value, when, target);
            }
        }
    }

    fn all_but_last_step(
        &mut self,
        first: &'a Expr<'a>,
        steps: &'a [BinaryStep<'a>],
    ) -> (Left<'a>, &'a BinaryStep<'a>) {
        let mark = self.code.mark();
        let (last, others) = steps.split_last().expect("a binary expression has an operator");
        (
            others
                .iter()
                .fold(Left::Expr(first), |left, step| Left::Value(self.binary_step(left, step, mark, Dest::Any))),
            last,
        )
    }

    fn left_value(&mut self, left: Left<'a>) -> Src {
        match left {
            Left::Expr(expr) => self.value(expr),
            Left::Value(value) => value,
        }
    }

    fn operands(&mut self, left: Left<'a>, step: &BinaryStep<'a>) -> (Src, Src) {
        let lhs = self.left_value(left);
        let lhs = self.keep(lhs, [step.right]);
        let rhs = self.value(step.right);
        self.code.at(step.position);
        (lhs, rhs)
    }

    fn binary_step(&mut self, left: Left<'a>, step: &BinaryStep<'a>, mark: Mark, dest: Dest) -> Src {
        if let Some((question, when)) = self.question(left, step) {
            return self.answer(question, when, mark, dest);
        }
        let (lhs, rhs) = self.operands(left, step);
        if let Some(folded) =
            arithmetic(step.op).and_then(|op| fold(op, self.code.constant_of(lhs)?, self.code.constant_of(rhs)?))
        {
            return self.code.number(folded);
        }
        let dst = self.result(mark, dest);
        match arithmetic(step.op) {
            Some(op) => self.code.binary(dst, op, lhs, rhs),
            None if step.op == ast::BinaryOp::In => self.code.get(dst, rhs, Key::Computed(lhs), Access::Has),
            None => {
                let site = self.code.site();
                self.code.emit(Instruction::InstanceOf { dst, value: lhs, constructor: rhs, site });
            }
        }
        dst.into()
    }

    fn answer(&mut self, question: Question, when: bool, mark: Mark, dest: Dest) -> Src {
        let dst = self.result(mark, dest);
        let instruction = match question {
            Question::Test(predicate, value) => Instruction::Test { dst, predicate, value, when },
            Question::Compare(op, lhs, rhs) => Instruction::Compare { dst, op, lhs, rhs, when, hint: self.code.hint() },
        };
        self.code.emit(instruction);
        dst.into()
    }

    /// If the step is a comparison, evaluates its operands. The flag is the answer that makes the comparison true.
    fn question(&mut self, left: Left<'a>, step: &BinaryStep<'a>) -> Option<(Question, bool)> {
        let (op, sense) = comparison(step.op)?;
        let swapped = match (left, op) {
            (Left::Expr(expr), CompareOp::Equal | CompareOp::StrictEqual) => Some((Left::Expr(step.right), expr)),
            _ => None,
        };
        for (subject, other) in [(left, step.right)].into_iter().chain(swapped) {
            if let Some((question, answer)) =
                self.literal(other).and_then(|literal| self.test_against(subject, op, literal))
            {
                return Some((question, answer == sense));
            }
        }
        let (lhs, rhs) = self.operands(left, step);
        Some((Question::Compare(op, lhs, rhs), sense))
    }

    /// Evaluates `subject` if comparing it with the literal is a predicate.
    fn test_against(&mut self, subject: Left<'a>, op: CompareOp, literal: Literal) -> Option<(Question, bool)> {
        let predicate = match (op, literal, subject) {
            (CompareOp::Equal, Literal::Undefined | Literal::Null, _) => Predicate::Nullish,
            (CompareOp::StrictEqual, Literal::Undefined, _) => Predicate::Undefined,
            (CompareOp::StrictEqual, Literal::Null, _) => Predicate::Null,
            (
                _,
                Literal::String(name),
                Left::Expr(&Expr { kind: ExprKind::Unary { op: ast::UnaryOp::TypeOf, operand }, .. }),
            ) => {
                let (predicate, answer) = typeof_predicate(op, self.names.bytes(name))?;
                return Some((Question::Test(predicate, self.typeof_operand(operand)), answer));
            }
            _ => return None,
        };
        Some((Question::Test(predicate, self.left_value(subject)), true))
    }
}

fn typeof_predicate(op: CompareOp, text: &[u8]) -> Option<(Predicate, bool)> {
    let predicate = match (op, text) {
        // Only "undefined" sorts after "u", which minifiers make use of.
        (CompareOp::Less | CompareOp::Greater, b"u") => return Some((Predicate::Undefined, op == CompareOp::Greater)),
        (CompareOp::Less | CompareOp::LessEqual | CompareOp::Greater | CompareOp::GreaterEqual, _) => return None,
        (_, b"undefined") => Predicate::Undefined,
        (_, b"object") => Predicate::TypeofObject,
        (_, b"function") => Predicate::Callable,
        (_, b"boolean") => Predicate::Boolean,
        (_, b"number") => Predicate::Number,
        (_, b"string") => Predicate::String,
        (_, b"symbol") => Predicate::Symbol,
        (_, b"bigint") => Predicate::BigInt,
        _ => return None,
    };
    Some((predicate, true))
}

fn comparison(op: ast::BinaryOp) -> Option<(CompareOp, bool)> {
    Some(match op {
        ast::BinaryOp::Eq => (CompareOp::Equal, true),
        ast::BinaryOp::NotEq => (CompareOp::Equal, false),
        ast::BinaryOp::StrictEq => (CompareOp::StrictEqual, true),
        ast::BinaryOp::StrictNotEq => (CompareOp::StrictEqual, false),
        ast::BinaryOp::Less => (CompareOp::Less, true),
        ast::BinaryOp::LessEq => (CompareOp::LessEqual, true),
        ast::BinaryOp::Greater => (CompareOp::Greater, true),
        ast::BinaryOp::GreaterEq => (CompareOp::GreaterEqual, true),
        _ => return None,
    })
}

pub fn arithmetic(op: ast::BinaryOp) -> Option<BinaryOp> {
    Some(match op {
        ast::BinaryOp::Add => BinaryOp::Add,
        ast::BinaryOp::Sub => BinaryOp::Sub,
        ast::BinaryOp::Mul => BinaryOp::Mul,
        ast::BinaryOp::Div => BinaryOp::Div,
        ast::BinaryOp::Rem => BinaryOp::Mod,
        ast::BinaryOp::Exp => BinaryOp::Pow,
        ast::BinaryOp::Shl => BinaryOp::Shl,
        ast::BinaryOp::Shr => BinaryOp::Sar,
        ast::BinaryOp::UnsignedShr => BinaryOp::Shr,
        ast::BinaryOp::BitAnd => BinaryOp::BitAnd,
        ast::BinaryOp::BitOr => BinaryOp::BitOr,
        ast::BinaryOp::BitXor => BinaryOp::BitXor,
        _ => return None,
    })
}

/// Folds the operators on number literals whose meaning is Rust's own.
fn fold(op: BinaryOp, lhs: &Constant, rhs: &Constant) -> Option<f64> {
    let number = |constant: &Constant| match *constant {
        Constant::Int32(value) => Some(f64::from(value)),
        Constant::Double(value) => Some(value),
        _ => None,
    };
    Some(match (op, lhs, rhs) {
        (BinaryOp::Add, ..) => number(lhs)? + number(rhs)?,
        (BinaryOp::Sub, ..) => number(lhs)? - number(rhs)?,
        (BinaryOp::Mul, ..) => number(lhs)? * number(rhs)?,
        (BinaryOp::Div, ..) => number(lhs)? / number(rhs)?,
        (BinaryOp::BitAnd, Constant::Int32(lhs), Constant::Int32(rhs)) => (lhs & rhs).into(),
        (BinaryOp::BitOr, Constant::Int32(lhs), Constant::Int32(rhs)) => (lhs | rhs).into(),
        (BinaryOp::Shl, Constant::Int32(lhs), Constant::Int32(rhs)) => lhs.wrapping_shl(*rhs as u32).into(),
        _ => return None,
    })
    .filter(|result| !result.is_nan())
}
