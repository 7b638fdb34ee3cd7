//! Binary data, as `Uint8Array`s.

use propfan_vm::{BUFFER_DETACHED, Cx, Intrinsic, JsResult, Kind, TypedArrayCell};

use crate::{Context, Result, Value};

/// The memory of a `Uint8Array` of fixed length. It stays valid until script runs.
fn memory_of(cx: &mut Cx, array: &Value) -> JsResult<*mut [u8]> {
    let array = array.raw(cx)?.cast::<TypedArrayCell>().filter(|array| array.kind() == Kind::Uint8Array);
    let array = array.ok_or_else(|| cx.type_error("Expected a Uint8Array"))?;
    let view = &array.view;
    if view.fast_length == 0 || view.buffer.get().header().has(BUFFER_DETACHED) {
        return Ok(&mut []);
    }
    Ok(std::ptr::slice_from_raw_parts_mut(view.data, view.fast_length))
}

impl Context {
    /// A `Uint8Array` with a copy of `bytes`.
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<Value> {
        let array =
            self.make(|cx| cx.intrinsic(Intrinsic::Uint8Array)).construct(self, &[(bytes.len() as f64).into()])?;
        array.with_bytes(self, |memory| memory.copy_from_slice(bytes))?;
        Ok(array)
    }
}

impl Value {
    /// Lends the bytes of a `Uint8Array`.
    pub fn with_bytes<R>(&self, js: &mut Context, work: impl FnOnce(&mut [u8]) -> R) -> Result<R> {
        // SAFETY: `work` has no context, so no script runs and nothing is collected while it has the bytes.
        js.run(|cx| memory_of(cx, self).map(|memory| work(unsafe { &mut *memory })))
    }
}
