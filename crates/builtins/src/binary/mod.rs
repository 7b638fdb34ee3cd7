//! Binary data: buffers, and the typed arrays and data views that show them.

mod atomics;
mod buffer;
mod constructors;
mod data_view;
mod element;
mod encodings;
mod memory;
mod prototype;
mod search;
mod sort;
mod typed_array;
mod waiters;
mod window;

pub use buffer::{ArrayBuffer, SharedMemory};
pub use element::Element;
pub(crate) use element::round_to_float16;
pub use typed_array::TypedArray;
pub(crate) use waiters::settle_waits;
pub use waiters::{NeverBlocks, time_until_waits_end};

use data_view::DataView;
use propfan_vm::{Internal, Intrinsic, ObjectSpec, Value};

pub(crate) fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::ArrayBuffer => &buffer::CONSTRUCTOR,
        Intrinsic::ArrayBufferPrototype => &buffer::PROTOTYPE,
        Intrinsic::SharedArrayBuffer => &buffer::SHARED_CONSTRUCTOR,
        Intrinsic::SharedArrayBufferPrototype => &buffer::SHARED_PROTOTYPE,
        Intrinsic::Atomics => &atomics::ATOMICS,
        Intrinsic::DataView => &data_view::CONSTRUCTOR,
        Intrinsic::DataViewPrototype => &data_view::PROTOTYPE,
        Intrinsic::TypedArray => &constructors::ABSTRACT,
        Intrinsic::TypedArrayPrototype => &prototype::PROTOTYPE,
        Intrinsic::TypedArrayValues => &prototype::VALUES_FUNCTION,
        _ => {
            let intrinsics = Element::ALL.iter().flat_map(|element| [element.constructor(), element.prototype()]);
            intrinsics.zip(constructors::CONCRETE.as_flattened()).find(|(concrete, _)| *concrete == intrinsic)?.1
        }
    })
}

/// Lends the bytes of a buffer, a typed array or a data view; none if it is detached or out of bounds.
///
/// # Safety
/// `work` runs no script, detaches no buffer, and borrows no bytes that overlap these.
pub unsafe fn with_bytes<R>(value: Value, work: impl FnOnce(&mut [u8]) -> R) -> Option<R> {
    let (buffer, span) = match (TypedArray::of(value), value.cast::<Internal<DataView>>()) {
        (Some(array), _) => (array.buffer(), array.window().span()),
        (_, Some(view)) => (view.window.buffer(), view.window.span()),
        _ => ArrayBuffer::of(value).map(|buffer| (buffer, Some(buffer.span())))?,
    };
    let Some(span) = span else { return Some(work(&mut [])) };
    if !buffer.is_shared() {
        return Some(span.with(work));
    }
    // Another thread may change the bytes under `work`, and its changes must survive those that `work` leaves alone.
    let before = span.with(|bytes: &mut [u8]| bytes.to_vec());
    let mut after = before.clone();
    let result = work(&mut after);
    for offset in (0..span.length).filter(|&offset| before[offset] != after[offset]) {
        span.store(Element::Uint8, offset, after[offset].into());
    }
    Some(result)
}
