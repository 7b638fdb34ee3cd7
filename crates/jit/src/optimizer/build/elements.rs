//! Keyed accesses: the elements of arrays, typed arrays and strings.

use super::{Builder, Ids};
use crate::helpers;
use crate::layout::*;
use crate::optimizer::ir::{Condition, Element, Id, Op, Region, Repr, Types};
use propfan_asm::{AluOp, Cond};
use propfan_bytecode::{Access, Predicate};
use propfan_vm::cache::{self, PropertyCache, seen};
use propfan_vm::element_flags::{ANY, DERIVED, DOUBLE, FROZEN, INT32, KIND, READ_ONLY};
use propfan_vm::{BUFFER_DETACHED, Inline, JsString, Kind, Protector, TypedArrayCell, Value};

const TYPED_KINDS: [Kind; 9] = [
    Kind::Int8Array,
    Kind::Uint8Array,
    Kind::Uint8ClampedArray,
    Kind::Int16Array,
    Kind::Uint16Array,
    Kind::Int32Array,
    Kind::Uint32Array,
    Kind::Float32Array,
    Kind::Float64Array,
];

#[derive(Clone, Copy, PartialEq)]
enum Receiver {
    Array,
    Typed(Kind),
    String,
    /// A plain object with dense elements.
    Object,
}

/// The receivers that a site has seen, if it has seen only those that the graph can index.
fn receivers(seen: u32) -> Option<Vec<Receiver>> {
    let typed = TYPED_KINDS.map(|kind| (seen::typed_array(kind), Receiver::Typed(kind)));
    let all =
        [(seen::ARRAY_FLAGS, Receiver::Array), (seen::STRING, Receiver::String), (seen::OBJECT, Receiver::Object)]
            .into_iter()
            .chain(typed);
    let unsupported = all.clone().fold(seen::NAMED | seen::OTHER | seen::TYPED_ARRAYS, |rest, (bits, _)| rest & !bits);
    let receivers: Vec<_> = all.filter(|(bits, _)| seen & bits != 0).map(|(_, receiver)| receiver).collect();
    (seen & unsupported == 0 && (1..=4).contains(&receivers.len())).then_some(receivers)
}

pub(super) fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::Float32Array | Kind::Float64Array)
}

impl Builder<'_> {
    /// Switches on the kind of `target`.
    fn for_receivers(
        &mut self,
        target: Id,
        receivers: &[Receiver],
        apply: impl Fn(&mut Self, Receiver, Id) -> Option<Id>,
    ) -> Option<Id> {
        let (&receiver, rest) = receivers.split_first()?;
        let condition = match receiver {
            Receiver::Array => Condition::HasKind(Cond::Eq, Kind::Array),
            Receiver::Typed(kind) => Condition::HasKind(Cond::Eq, kind),
            Receiver::String => Condition::HasKind(Cond::BelowEq, Kind::LAST_STRING),
            Receiver::Object => Condition::HasKind(Cond::Eq, Kind::Plain),
        };
        let cell = self.cell(target)?;
        if rest.is_empty() {
            let checked = self.guard(condition, &[cell], true)?;
            return apply(self, receiver, checked);
        }
        let other = self.branch(condition, &[cell], false);
        let result = self.block.and_then(|_| {
            let pinned = self.emit(Op::Pin, Repr::Tagged, &[cell]);
            apply(self, receiver, pinned)
        });
        let first = self.arm(result);
        let result = self.resume(other.as_slice()).and_then(|()| self.for_receivers(cell, rest, apply));
        let second = self.arm(result);
        self.join(first.into_iter().chain(second))
    }

    /// Accesses an index below `length`; any other leads to `outside`, or fails the guard if there is none.
    pub(super) fn bounded(
        &mut self,
        index: Id,
        length: Id,
        inside: impl FnOnce(&mut Self, Id) -> Option<Id>,
        outside: Option<Id>,
    ) -> Option<Id> {
        let Some(outside) = outside else {
            let index = self.guard(Condition::Int(Cond::Below), &[index, length], true)?;
            return inside(self, index);
        };
        let pinned = |b: &mut Self| {
            let index = b.emit(Op::Pin, Repr::Int32, &[index]);
            inside(b, index)
        };
        self.select(Condition::Int(Cond::Below), &[index, length], pinned, |_| Some(outside))
    }

    pub(super) fn assume_intact(&mut self, protector: Protector) -> Option<()> {
        let watch = self.f.code.realm.protector(self.cx, protector);
        self.assume(watch)
    }

    pub(super) fn without_flags(&mut self, cell: Id, flags: u8) -> Option<Id> {
        self.guard(Condition::HasAnyFlag(flags), &[cell], false)
    }

    pub(super) fn dense_element(&mut self, array: Id, index: Id) -> Id {
        let data = self.load(array, ARRAY_DATA, Region::Extent);
        self.emit(Op::LoadElement(Element::Value), Repr::Tagged, &[data, index])
    }

    fn get_dense(&mut self, array: Id, index: Id, seen: u32) -> Option<Id> {
        let length = self.load_int32(array, ARRAY_LENGTH, Region::Extent);
        if seen & seen::MISSING != 0 && self.assume_intact(Protector::NoElements).is_some() {
            let (array, index, undefined) =
                (self.without_flags(array, DERIVED)?, self.not_negative(index)?, self.undefined());
            let inside = |b: &mut Self, index| {
                let element = b.dense_element(array, index);
                b.select(Condition::Is(Predicate::Hole), &[element], |_| Some(undefined), |_| Some(element))
            };
            return self.bounded(index, length, inside, Some(undefined));
        }
        let inside = |b: &mut Self, index| {
            let element = b.dense_element(array, index);
            // A hole fails these conversions too.
            match seen as u8 & KIND {
                INT32 if b.may_guess() => b.int32(element),
                kinds if kinds & (DOUBLE | ANY) == DOUBLE && b.may_guess() => b.float64(element),
                _ => b.satisfying(element, Predicate::Hole, false),
            }
        };
        self.bounded(index, length, inside, None)
    }

    fn has_dense(&mut self, array: Id, index: Id, seen: u32) -> Option<Id> {
        if seen & seen::MISSING == 0 || self.assume_intact(Protector::NoElements).is_none() {
            return self.get_dense(array, index, 0).map(|_| self.constant(Value::TRUE));
        }
        let (array, index) = (self.without_flags(array, DERIVED)?, self.not_negative(index)?);
        let (length, no) = (self.load_int32(array, ARRAY_LENGTH, Region::Extent), self.constant(Value::FALSE));
        let inside = |b: &mut Self, index| {
            let element = b.dense_element(array, index);
            Some(b.answer((Condition::Is(Predicate::Hole), Ids::from([element])), false))
        };
        self.bounded(index, length, inside, Some(no))
    }

    /// `value`, for uses that must stay below `check`.
    pub(super) fn after(&mut self, value: Id, check: Id) -> Id {
        self.emit(Op::Pin, self.graph[value].repr, &[value, check])
    }

    /// The hidden array with the elements of a plain object.
    fn elements_of(&mut self, object: Id) -> Option<Id> {
        let none = self.word(0);
        let overflow = self.load(object, OVERFLOW, Region::Overflow);
        let overflow = self.guard(Condition::Same, &[overflow, none], false)?;
        let elements = self.load(overflow, OVERFLOW_ELEMENTS, Region::Overflow);
        self.guard(Condition::Same, &[elements, none], false)
    }

    /// The data and the length of a typed array whose buffer is attached.
    pub(super) fn view(&mut self, array: Id) -> Option<(Id, Id)> {
        let watch = self.cx.no_detached_buffers();
        let array = if self.assume(watch).is_some() {
            array
        } else {
            let buffer = self.load(array, VIEW_BUFFER, Region::Immutable);
            let attached = self.without_flags(buffer, BUFFER_DETACHED)?;
            self.after(array, attached)
        };
        if let Some(known) = self.known(array).and_then(Value::cast::<TypedArrayCell>)
            && let Ok(length) = i32::try_from(known.view.fast_length)
        {
            return Some((self.word(known.view.data as u64), self.int(length)));
        }
        Some((self.load(array, VIEW_DATA, Region::Immutable), self.load_int32(array, VIEW_LENGTH, Region::Immutable)))
    }

    /// The result of `getter`, if it is the `length` of typed arrays and the object is one.
    pub(super) fn typed_array_length(&mut self, getter: Id, array: Id) -> Option<Option<Id>> {
        self.known(getter)?.as_object()?.inline_id().filter(|&id| id == Inline::TypedArrayLength)?;
        let typed = TYPED_KINDS.into_iter().fold(Types::NONE, |all, kind| all | Types::of_kind(kind as u8));
        self.graph[array].types.is_within(typed).then_some(())?;
        let length = self.view(array);
        // A view that can shrink has no fast length.
        let zero = self.int(0);
        let ask = |b: &mut Self| {
            b.mark_cold();
            b.call_known(super::calls::Invocation::call(getter, array, Ids::new()))
        };
        Some(length.and_then(|(_, length)| match self.has_failed_here() {
            true => self.select(Condition::Int(Cond::Eq), &[length, zero], ask, |_| Some(length)),
            false => self.compare_int(Cond::Ne, length, 0),
        }))
    }

    /// What an access past the end of a typed array yields, if the site has made one.
    fn past_typed_end(&mut self, length: Id, seen: u32) -> Option<Option<Id>> {
        if seen & seen::MISSING == 0 {
            Some(None)
        } else {
            self.compare_int(Cond::Ne, length, 0).map(|_| Some(self.undefined()))
        }
    }

    fn get_typed(&mut self, kind: Kind, array: Id, index: Id, seen: u32) -> Option<Id> {
        let (data, length) = self.view(array)?;
        let outside = self.past_typed_end(length, seen)?;
        let inside = |b: &mut Self, index| {
            let element = b.emit(
                Op::LoadElement(Element::Typed(kind)),
                if is_float(kind) { Repr::Float64 } else { Repr::Int32 },
                &[data, index, array],
            );
            match kind {
                Kind::Uint32Array if seen & seen::LARGE != 0 => {
                    Some(b.emit(Op::Uint32ToFloat64, Repr::Float64, &[element]))
                }
                Kind::Uint32Array => b.not_negative(element),
                _ => Some(element),
            }
        };
        self.bounded(index, length, inside, outside)
    }

    fn set_typed(&mut self, kind: Kind, array: Id, index: Id, value: Id, seen: u32) -> Option<Id> {
        let element = match kind {
            _ if is_float(kind) => self.float64(value)?,
            Kind::Uint8ClampedArray if self.natural_repr(value) == Repr::Float64 || self.has_failed_here() => {
                let double = self.float64(value)?;
                let clamped = self.emit(Op::FloatCall(function!(helpers::clamp)), Repr::Float64, &[double]);
                self.truncated(clamped)?
            }
            Kind::Uint8ClampedArray => {
                let inputs = [self.int32(value)?, self.int(0)];
                let inputs = [self.emit(Op::Choose(Cond::Gt), Repr::Int32, &inputs), self.int(255)];
                self.emit(Op::Choose(Cond::Lt), Repr::Int32, &inputs)
            }
            _ => self.truncated(value)?,
        };
        let (data, length) = self.view(array)?;
        let outside = self.past_typed_end(length, seen)?;
        let inside = |b: &mut Self, index| {
            b.emit(Op::StoreElement(Element::Typed(kind)), Repr::Nothing, &[data, index, element, array]);
            Some(b.undefined())
        };
        self.bounded(index, length, inside, outside)
    }

    pub(super) fn char_code(
        &mut self,
        string: Id,
        index: Id,
        outside: Option<Id>,
        then: impl FnOnce(&mut Self, Id) -> Option<Id>,
    ) -> Option<Id> {
        let length = self.load_int32(string, STRING_LENGTH, Region::Immutable);
        let inside = |b: &mut Self, index| {
            let unit = b.emit(Op::CharCode, Repr::Int32, &[string, index]);
            then(b, unit)
        };
        self.bounded(index, length, inside, outside)
    }

    pub(super) fn string_of_unit(&mut self, unit: Id) -> Option<Id> {
        let (limit, stride, table) =
            (self.int(256), self.int(JsString::STATIC_STRIDE as i32), self.constant(JsString::from_byte(0).into()));
        let latin1 = |b: &mut Self| {
            let offset = b.emit(Op::Int(AluOp::Mul), Repr::Int32, &[unit, stride]);
            let offset = b.emit(Op::Pin, Repr::Int32, &[offset]);
            let string = b.emit(Op::AddWord, Repr::Tagged, &[table, offset]);
            Some(b.typed(string, Types::STRING))
        };
        self.select(Condition::Int(Cond::Below), &[unit, limit], latin1, |b| {
            b.mark_cold();
            let string = b.emit(Op::CallLeaf(function!(helpers::string_from_unit), 0), Repr::Tagged, &[unit]);
            Some(b.typed(string, Types::STRING))
        })
    }

    /// Stores at or near the end of a dense array.
    pub(super) fn store_growing(&mut self, array: Id, index: Id, value: Id) -> Option<Id> {
        let array = self.without_flags(array, FROZEN | DERIVED)?;
        let index = if self.f.fallback.is_some() {
            let length = self.load_int32(array, ARRAY_LENGTH, Region::Extent);
            self.guard(Condition::Int(Cond::BelowEq), &[index, length], true)?
        } else {
            index
        };
        let inputs = [array, index, self.boxed(value)];
        self.emit_guessing(Op::StoreDense, Repr::Int32, &inputs);
        Some(value)
    }

    fn set_dense(&mut self, array: Id, index: Id, value: Id, seen: u32) -> Option<Id> {
        // Filling a hole is safe only while no prototype has elements.
        let may_fill = self.assume_intact(Protector::NoElements).is_some() && seen as u8 & DERIVED == 0;
        if may_fill && seen & (seen::GROWS | u32::from(READ_ONLY)) != 0 {
            return self.store_growing(array, index, value);
        }
        let (element, stored) = match seen as u8 & (DOUBLE | ANY) {
            DOUBLE if !self.has_failed_here() => (Element::BoxedDouble, self.float64(value)?),
            _ => (Element::Value, self.boxed(value)),
        };
        let array = self.without_flags(array, READ_ONLY | if may_fill { DERIVED } else { 0 })?;
        let length = self.load_int32(array, ARRAY_LENGTH, Region::Extent);
        let inside = |b: &mut Self, index| {
            if !may_fill {
                let old = b.dense_element(array, index);
                b.satisfying(old, Predicate::Hole, false)?;
            }
            let data = b.load(array, ARRAY_DATA, Region::Extent);
            if b.graph[stored].types != Types::INT32 {
                b.emit(Op::Admit, Repr::Nothing, &[array, stored]);
            }
            b.emit(Op::StoreElement(element), Repr::Nothing, &[data, index, stored]);
            Some(value)
        };
        self.bounded(index, length, inside, None)
    }

    pub(super) fn get_keyed(&mut self, target: Id, key: Id, cache: &PropertyCache) -> Option<Id> {
        let seen = cache.seen.get();
        let general = |b: &mut Self| {
            let inputs = [target, key, b.word(address(cache))];
            b.call_helper(function!(cache::get_keyed), &inputs)
        };
        if let Some(state) = self.enumeration_of(key).filter(|_| cache.access == Access::Get && seen != 0) {
            return self.get_enumerated(state, target, general);
        }
        if seen & !seen::NAMED == 0 {
            return self.get_named((target, target), Some(key), cache, general);
        }
        if cache.access == Access::Has && seen & !(seen::ARRAY_FLAGS | seen::MISSING) == 0 {
            let is_present = |b: &mut Self| {
                let (array, index) = (b.of_kind(target, Kind::Array)?, b.int32(key)?);
                b.has_dense(array, index, seen)
            };
            return self.speculate(is_present, general);
        }
        let Some(receivers) = receivers(seen).filter(|_| cache.access == Access::Get) else { return general(self) };
        let fast = |b: &mut Self| {
            let index = b.int32(key)?;
            b.for_receivers(target, &receivers, |b, receiver, target| match receiver {
                Receiver::Array => b.get_dense(target, index, seen),
                Receiver::Object => b.elements_of(target).and_then(|elements| b.get_dense(elements, index, 0)),
                Receiver::Typed(kind) => b.get_typed(kind, target, index, seen),
                Receiver::String => b.char_code(target, index, None, Self::string_of_unit),
            })
        };
        self.speculate(fast, general)
    }

    pub(super) fn set_keyed(&mut self, target: Id, key: Id, value: Id, cache: &PropertyCache) -> Option<Id> {
        let seen = cache.seen.get();
        let general = |b: &mut Self| {
            let inputs = [target, key, value, b.word(address(cache))];
            b.call_helper(function!(cache::set_keyed), &inputs)
        };
        if seen & !seen::NAMED == 0 {
            return self.set_named((target, value), Some(key), cache, general);
        }
        let is_supported =
            seen & (seen::OBJECT | seen::STRING) == 0 && (seen as u8 & DERIVED == 0 || seen & seen::MISSING == 0);
        let Some(receivers) = receivers(seen).filter(|_| is_supported) else { return general(self) };
        let fast = |b: &mut Self| {
            let index = b.int32(key)?;
            b.for_receivers(target, &receivers, |b, receiver, target| match receiver {
                Receiver::Typed(kind) => b.set_typed(kind, target, index, value, seen),
                Receiver::Array | Receiver::Object | Receiver::String => b.set_dense(target, index, value, seen),
            })
        };
        self.speculate(fast, general)
    }
}
