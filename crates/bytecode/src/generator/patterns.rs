//! Destructuring, and the binding of one element with its default.

use std::ops::Range;

use propfan_syntax::ast::{Element, PatternProperty, PropertyKey, Target, TargetKind};

use super::loops::Iteration;
use super::variables::Binding;
use super::{Dest, Generator};
use crate::{Access, Fault, Instruction, Predicate, Reg, RuntimeFunction, Src};

impl<'a> Generator<'_, 'a> {
    /// Evaluates the target, then has `fetch` give the value, then applies any default.
    pub(super) fn bind_element(
        &mut self,
        element: &Element<'a>,
        binding: Binding,
        fetch: impl FnOnce(&mut Self, Dest) -> Src,
    ) {
        let mark = self.code.mark();
        let reference = self.reference(element.target, element.initializer);
        let dest = self.dest_for(&reference, binding);
        let value = if let Some(initializer) = element.initializer {
            let (reg, present) = (self.scratch(dest), self.code.label());
            let value = fetch(self, Dest::Scratch(reg));
            self.code.copy(reg, value);
            self.code.jump_if_test(Predicate::Undefined, reg, false, present);
            self.named_expression_to(initializer, self.naming_for(element.target), Dest::Scratch(reg));
            self.code.bind(present);
            reg.into()
        } else {
            fetch(self, dest)
        };
        self.store(&reference, binding, value);
        self.code.release(mark);
    }

    pub(super) fn bind_target(
        &mut self,
        target: &'a Target<'a>,
        binding: Binding,
        fetch: impl FnOnce(&mut Self, Dest) -> Src,
    ) {
        self.bind_element(&Element { target, initializer: None }, binding, fetch);
    }

    /// `value` must survive the pattern's assignments. `subject` is its source, if it has any.
    pub(super) fn destructure(&mut self, pattern: &'a Target<'a>, binding: Binding, value: Src, subject: Range<u32>) {
        if self.should_skip() {
            return;
        }
        let mark = self.code.mark();
        self.code.at_subject(subject.start, subject);
        match pattern.kind {
            TargetKind::Object { properties, rest } => self.object_pattern(properties, rest, binding, value),
            TargetKind::Array { elements, rest } => {
                let (iterator, hint) = (self.code.temporary(), self.code.hint());
                self.code.emit(Instruction::IteratorOpen { dst: iterator, iterable: value, hint });
                if rest.is_none() && elements.iter().flatten().all(|element| self.is_plain_element(element, binding)) {
                    self.plain_array_pattern(elements, binding, iterator);
                } else {
                    self.array_pattern(elements, rest, binding, iterator);
                }
            }
            _ => unreachable!("the target is a pattern"),
        }
        self.code.release(mark);
    }

    fn object_pattern(
        &mut self,
        properties: &[PatternProperty<'a>],
        rest: Option<&'a Target<'a>>,
        binding: Binding,
        source: Src,
    ) {
        // If the first thing to happen is a read from the source, that read is the check.
        let reads_first = properties.first().is_some_and(|PatternProperty { key, element }| {
            matches!(key, PropertyKey::Named(_))
                && self.named_variable(element.target).is_some_and(|variable| variable.dynamic.is_empty())
        });
        if !reads_first {
            self.code.raise_if(Predicate::Nullish, source, true, Fault::Destructure, Some(source));
        }
        let mut taken = Vec::new();
        for PatternProperty { key, element } in properties {
            let mark = self.code.mark();
            let (key, _) = self.property_key(*key);
            self.bind_element(element, binding, |this, dest| {
                let dst = this.target(dest);
                this.code.at(element.target.span.start);
                this.code.get(dst, source, key, Access::Get);
                dst.into()
            });
            match rest {
                Some(_) => taken.push(key.value()),
                None => self.code.release(mark),
            }
        }
        if let Some(rest) = rest {
            self.bind_target(rest, binding, |this, dest| {
                let (mark, keys) = (this.code.mark(), this.code.temporary());
                this.code.new_array(keys, &taken);
                this.runtime(mark, dest, RuntimeFunction::ObjectRest, &[source, keys.into()])
            });
        }
    }

    /// Whether binding the element can neither throw nor run script.
    fn is_plain_element(&self, element: &Element<'a>, binding: Binding) -> bool {
        element.initializer.is_none()
            && self.named_variable(element.target).is_some_and(|variable| self.is_plain_store(&variable, binding))
    }

    /// Gives the next value or a hole; the value of an elision is not read.
    fn step(&mut self, dst: Reg, iterator: Reg, index: usize, is_elision: bool) {
        let index = self.code.int(index as i32);
        if is_elision {
            return self.code.runtime(dst, RuntimeFunction::IteratorSkip, &[iterator.into(), index]);
        }
        let hint = self.code.hint();
        self.code.emit(Instruction::IteratorStep { dst, iterator: iterator.into(), index, hint });
    }

    /// With nothing to throw between steps there is no handler, and where the code is says whether the iterator is done.
    fn plain_array_pattern(&mut self, elements: &[Option<Element<'a>>], binding: Binding, iterator: Reg) {
        let mut ended = Vec::with_capacity(elements.len());
        for (index, element) in elements.iter().enumerate() {
            let (mark, label) = (self.code.mark(), self.code.label());
            let variable = element.and_then(|element| self.named_variable(element.target));
            let dst =
                self.scratch(variable.as_ref().map_or(Dest::Any, |variable| self.variable_dest(variable, binding)));
            self.step(dst, iterator, index, element.is_none());
            self.code.jump_if_test(Predicate::Hole, dst, true, label);
            variable.as_ref().inspect(|variable| self.store_static(variable, binding, dst.into()));
            ended.push((label, variable));
            self.code.release(mark);
        }
        self.code.runtime_effect(RuntimeFunction::IteratorClose, &[iterator.into()]);
        let (done, undefined) = (self.code.label(), self.code.undefined());
        self.code.jump(done);
        for (label, variable) in ended {
            self.code.bind(label);
            variable.inspect(|variable| self.store_static(variable, binding, undefined));
        }
        self.code.bind(done);
    }

    fn array_pattern(
        &mut self,
        elements: &[Option<Element<'a>>],
        rest: Option<&'a Target<'a>>,
        binding: Binding,
        iterator: Reg,
    ) {
        // Also set while stepping, since an iterator that throws is not closed.
        let done = self.code.temporary();
        self.code.set_boolean(done, false);
        let outcome = self.code.temporary();
        let escapes = self.protect(outcome, |this| {
            for (index, element) in elements.iter().enumerate() {
                let next = |this: &mut Self, dest| {
                    let (dst, ended) = (this.scratch(dest), this.code.label());
                    if index > 0 {
                        this.code.jump_if(done, true, ended);
                    }
                    this.code.set_boolean(done, true);
                    this.step(dst, iterator, index, element.is_none());
                    this.code.jump_if_test(Predicate::Hole, dst, true, ended);
                    this.code.set_boolean(done, false);
                    this.otherwise(ended, |this| this.code.set_undefined(dst));
                    dst.into()
                };
                match element {
                    Some(element) => this.bind_element(element, binding, next),
                    None => _ = next(this, Dest::Scratch(outcome)),
                }
            }
            let Some(rest) = rest else { return };
            this.bind_target(rest, binding, |this, dest| {
                let (dst, ended, index) = (this.target(dest), this.code.label(), this.code.int(elements.len() as i32));
                this.code.jump_if(done, true, ended);
                this.code.set_boolean(done, true);
                this.code.runtime(dst, RuntimeFunction::IteratorRest, &[iterator.into(), index]);
                this.otherwise(ended, |this| this.code.new_array(dst, &[]));
                dst.into()
            });
        });
        let iteration = Iteration::Sync { iterator, done: Some(done) };
        if rest.is_none() {
            self.close(iteration);
        }
        self.close_on_escape(iteration, escapes, outcome);
    }
}
