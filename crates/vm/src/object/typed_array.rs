//! What every tier reads of a typed array. The rest of it, and its buffer, are builtins.

use super::InternalHead;
use crate::{CellType, Field, Gc, Kind, Object, Trace, Value, number};
use propfan_heap::{Header, Tracer};

/// In the header of an array buffer: its memory is gone. Whoever sets it breaks
/// [`Cx::no_detached_buffers`](crate::Cx::no_detached_buffers).
pub const BUFFER_DETACHED: u8 = 2;

/// The first field of a typed array's internal slots, which are `repr(C)`.
#[repr(C)]
pub struct View {
    pub buffer: Field<Object>,
    /// The first element. Until the buffer is detached, `fast_length` aligned elements are there.
    pub data: *mut u8,
    /// Zero if the view can shrink or its length is no int32, so that every access asks the array's internal methods.
    pub fast_length: usize,
}

impl Trace for View {
    const IS_SHARED: bool = true;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.buffer.trace(tracer);
    }
}

#[repr(C)]
pub struct TypedArrayCell {
    head: InternalHead,
    pub view: View,
}

// SAFETY: `Internal::with_shape` asks for this layout of these kinds.
unsafe impl CellType for TypedArrayCell {
    #[inline(always)]
    fn describes(cell: Gc<Header>) -> bool {
        cell.kind().is_typed_array()
    }
}

impl Gc<TypedArrayCell> {
    #[inline(always)]
    fn reaches(self, index: usize) -> bool {
        index < self.view.fast_length && !self.view.buffer.get().header().has(BUFFER_DETACHED)
    }

    /// The element, if reading it needs no more than a load.
    #[inline]
    pub fn try_get(self, index: usize) -> Option<Value> {
        if !self.reaches(index) {
            return None;
        }
        let data = self.view.data;
        // SAFETY: the index is in bounds. The accesses are volatile because another thread may share the memory.
        unsafe {
            Some(match self.kind() {
                Kind::Int8Array => data.cast::<i8>().add(index).read_volatile().into(),
                Kind::Uint8Array | Kind::Uint8ClampedArray => data.add(index).read_volatile().into(),
                Kind::Int16Array => data.cast::<i16>().add(index).read_volatile().into(),
                Kind::Uint16Array => data.cast::<u16>().add(index).read_volatile().into(),
                Kind::Int32Array => data.cast::<i32>().add(index).read_volatile().into(),
                Kind::Uint32Array => data.cast::<u32>().add(index).read_volatile().into(),
                Kind::Float32Array => Value::double(data.cast::<f32>().add(index).read_volatile().into()),
                Kind::Float64Array => Value::double(data.cast::<f64>().add(index).read_volatile()),
                _ => return None,
            })
        }
    }

    /// Stores a number, if that needs no more than a store.
    #[inline]
    pub fn try_set(self, index: usize, value: Value) -> bool {
        let Some(double) = value.as_number().filter(|_| self.reaches(index)) else { return false };
        let (data, int) = (self.view.data, value.as_int32().unwrap_or_else(|| number::to_int32(double)));
        // SAFETY: as in `try_get`.
        unsafe {
            match self.kind() {
                Kind::Int8Array | Kind::Uint8Array => data.add(index).write_volatile(int as u8),
                Kind::Uint8ClampedArray => data.add(index).write_volatile(number::to_uint8_clamp(double)),
                Kind::Int16Array | Kind::Uint16Array => data.cast::<u16>().add(index).write_volatile(int as u16),
                Kind::Int32Array | Kind::Uint32Array => data.cast::<i32>().add(index).write_volatile(int),
                Kind::Float32Array => data.cast::<f32>().add(index).write_volatile(double as f32),
                Kind::Float64Array => data.cast::<f64>().add(index).write_volatile(double),
                _ => return false,
            }
        }
        true
    }
}
