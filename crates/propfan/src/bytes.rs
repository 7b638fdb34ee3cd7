//! Binary data, and memory that runtimes share.

use propfan_builtins::binary::{self, ArrayBuffer, TypedArray};

use crate::error::contain;
use crate::{Context, Result, SharedMemory, Value};

impl Context {
    /// A `Uint8Array` with a copy of `bytes`.
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<Value> {
        self.owned_bytes(bytes.to_vec())
    }

    /// A `Uint8Array` that takes over `bytes`.
    pub fn owned_bytes(&mut self, bytes: Vec<u8>) -> Result<Value> {
        self.run_for_value(|cx| TypedArray::from_bytes(cx, bytes, None))
    }

    /// A `SharedArrayBuffer` of memory that came from any runtime.
    pub fn shared_buffer(&mut self, memory: SharedMemory) -> Value {
        self.make(|cx| ArrayBuffer::from_shared(cx, memory))
    }
}

impl Value {
    /// Lends the bytes of a typed array, a `DataView` or a buffer. Shared memory is lent as a copy, which is then written back.
    pub fn with_bytes<R>(&self, js: &mut Context, work: impl FnOnce(&mut [u8]) -> R) -> Result<R> {
        js.run(|cx| {
            let value = self.raw(cx)?;
            // SAFETY: `work` has no context, so it can neither run script nor borrow other bytes of this runtime.
            let result = contain(cx, |_| unsafe { binary::with_bytes(value, work) })?;
            result.ok_or_else(|| cx.type_error("Expected a typed array, a DataView or an ArrayBuffer"))
        })
    }

    /// Frees the bytes of an `ArrayBuffer`, which leaves it and its views empty.
    pub fn detach_buffer(&self, js: &mut Context) -> Result<()> {
        js.run(|cx| {
            let buffer = ArrayBuffer::of(self.raw(cx)?).filter(|buffer| !buffer.is_shared());
            buffer.map(|buffer| buffer.detach(cx)).ok_or_else(|| cx.type_error("Expected an ArrayBuffer"))
        })
    }

    /// The memory of a `SharedArrayBuffer`, for [`Context::shared_buffer`].
    pub fn shared_memory(&self, js: &mut Context) -> Result<SharedMemory> {
        js.run(|cx| {
            let memory = ArrayBuffer::of(self.raw(cx)?).and_then(ArrayBuffer::shared_memory);
            memory.ok_or_else(|| cx.type_error("Expected a SharedArrayBuffer"))
        })
    }
}
