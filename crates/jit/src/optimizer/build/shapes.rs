//! What the graph knows and assumes about shapes.

use super::Builder;
use crate::optimizer::ir::{Condition, Id, ShapeSet, Shapes, Types};
use propfan_vm::shape::{BIGINT_SHAPE, STRING_SHAPE, SYMBOL_SHAPE};
use propfan_vm::{Kind, Shape};

impl Builder<'_> {
    /// None for the id of a primitive.
    pub(super) fn shape(&self, id: u32) -> Option<Shape> {
        // SAFETY: the builder's ids are from caches and constants, which keep their shapes alive.
        (id >= propfan_heap::FIRST_CELL_ID).then(|| unsafe { self.cx.shape_by_id(id) })
    }

    pub(super) fn shapes(&mut self, ids: &[u32]) -> Shapes {
        let mut set = ShapeSet { ids: ids.into(), types: Types::NONE, is_dense_array: true };
        let are_stable = ids.iter().all(|&id| self.shape(id).is_none_or(Shape::is_stable));
        for &id in ids {
            let shape = self.shape(id);
            let kind = match (shape, id) {
                (Some(shape), _) => shape.object_kind.get(),
                (_, STRING_SHAPE) => Kind::FlatString,
                (_, SYMBOL_SHAPE) => Kind::Symbol,
                (_, id) => (id == BIGINT_SHAPE).then_some(Kind::BigInt).expect("only cells have their shapes checked"),
            };
            set.types = set.types | Types::of_kind(kind as u8);
            set.is_dense_array &= kind == Kind::Array && shape.is_some_and(|shape| !shape.is_owned());
            if let Some(shape) = shape {
                self.constant(shape.into());
                if are_stable && !shape.is_owned() {
                    let watch = shape.stability_watch(self.cx);
                    self.assume(watch);
                }
            }
        }
        let sets = &mut self.graph.shape_sets;
        let index = *self.shape_indices.entry(set.ids.clone()).or_insert_with(|| {
            sets.push(set);
            sets.len() as u32 - 1
        });
        Shapes { index, are_stable }
    }

    /// Guards that a cell has one of these shapes.
    pub(super) fn with_shape(&mut self, cell: Id, ids: &[u32]) -> Option<Id> {
        let known = self.known(cell).map(|value| value.shape_id());
        if let Some(id) = known.filter(|id| ids.contains(id))
            && self.shapes(&[id]).are_stable
        {
            return Some(cell);
        }
        let shapes = self.shapes(ids);
        self.guard(Condition::HasShape(shapes), &[cell], true)
    }
}
