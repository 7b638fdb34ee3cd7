//! <https://tc39.es/ecma262/#sec-arraybuffer-objects> and <https://tc39.es/ecma262/#sec-sharedarraybuffer-objects>

use super::memory::{self, Memory, Span};
use super::{DataView, TypedArray};
use crate::common::{SPECIES, not_an_instance, require_new, subclass_target};
use propfan_macros::builtin;
use propfan_vm::{
    Args, BUFFER_DETACHED, Class, Cx, Field, Gc, Internal, Intrinsic, JsResult, Kind, Member, Object, ObjectSpec,
    Throw, Trace, Tracer, Value, key,
};
use std::cell::RefCell;
use std::sync::Arc;

pub(super) static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &CONSTRUCT,
    &[Member::prototype(Intrinsic::ArrayBufferPrototype), Member::method(&IS_VIEW), SPECIES],
);

pub(super) static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::ArrayBuffer),
    Member::getter(&BYTE_LENGTH),
    Member::method(&SLICE),
    Member::getter(&MAX_BYTE_LENGTH),
    Member::getter(&RESIZABLE),
    Member::method(&RESIZE),
    Member::method(&TRANSFER),
    Member::method(&TRANSFER_TO_FIXED_LENGTH),
    Member::getter(&DETACHED),
    Member::to_string_tag("ArrayBuffer"),
]);

pub(super) static SHARED_CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&CONSTRUCT_SHARED, &[Member::prototype(Intrinsic::SharedArrayBufferPrototype), SPECIES]);

pub(super) static SHARED_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::SharedArrayBuffer),
    Member::getter(&SHARED_BYTE_LENGTH),
    Member::method(&SHARED_SLICE),
    Member::getter(&SHARED_MAX_BYTE_LENGTH),
    Member::getter(&GROWABLE),
    Member::method(&GROW),
    Member::to_string_tag("SharedArrayBuffer"),
]);

/// The bytes of a `SharedArrayBuffer`, which may be sent to a runtime on another thread.
#[derive(Clone)]
pub struct SharedMemory(Arc<Memory>);

enum Backing {
    /// Empty once detached.
    Own(RefCell<Memory>),
    Shared(SharedMemory),
    /// Bytes that belong to the cell, which alone may detach the buffer.
    Lent(RefCell<Memory>, Field<Value>),
}

impl Backing {
    #[inline(always)]
    fn with<R>(&self, read: impl FnOnce(&Memory) -> R) -> R {
        match self {
            Backing::Own(memory) | Backing::Lent(memory, _) => read(&memory.borrow()),
            Backing::Shared(memory) => read(&memory.0),
        }
    }
}

impl Trace for Backing {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        match self {
            Backing::Lent(_, owner) => owner.trace(tracer),
            Backing::Own(_) | Backing::Shared(_) => tracer.external_bytes(self.with(Memory::footprint)),
        }
    }
}

impl Class for Backing {
    const NAME: &'static str = "ArrayBuffer";
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sharing {
    Own,
    Shared,
}

impl Sharing {
    fn prototype(self) -> Intrinsic {
        if self == Sharing::Own { Intrinsic::ArrayBufferPrototype } else { Intrinsic::SharedArrayBufferPrototype }
    }

    fn name(self) -> &'static str {
        if self == Sharing::Own { "ArrayBuffer" } else { "SharedArrayBuffer" }
    }

    fn back(self, memory: Memory) -> Backing {
        if self == Sharing::Own { Backing::Own(memory.into()) } else { Backing::Shared(SharedMemory(memory.into())) }
    }
}

/// An `ArrayBuffer` or a `SharedArrayBuffer`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ArrayBuffer(Gc<Internal<Backing>>);

impl From<ArrayBuffer> for Value {
    fn from(buffer: ArrayBuffer) -> Value {
        buffer.0.into()
    }
}

impl ArrayBuffer {
    #[inline(always)]
    pub fn of(value: Value) -> Option<ArrayBuffer> {
        value.cast().map(ArrayBuffer)
    }

    /// # Safety
    /// `object` came from [`ArrayBuffer::object`].
    #[inline(always)]
    pub(super) unsafe fn from_object(object: Object) -> ArrayBuffer {
        // SAFETY: the caller vouches for the layout.
        ArrayBuffer(unsafe { Gc::from_address(object.address()) })
    }

    fn with_memory(cx: &mut Cx, sharing: Sharing, memory: Memory) -> ArrayBuffer {
        ArrayBuffer(Internal::new(cx, sharing.prototype(), sharing.back(memory)))
    }

    pub fn zeroed(cx: &mut Cx, length: u64) -> JsResult<ArrayBuffer> {
        Self::owning(cx, |cx| Memory::zeroed(cx, length, None))
    }

    pub fn from_vec(cx: &mut Cx, bytes: Vec<u8>) -> JsResult<ArrayBuffer> {
        Self::owning(cx, |cx| Memory::from_vec(cx, bytes))
    }

    /// The shape comes first: making it may collect, which would forget memory that no cell owns yet.
    #[inline(always)]
    fn owning(cx: &mut Cx, allocate: impl FnOnce(&mut Cx) -> JsResult<Memory>) -> JsResult<ArrayBuffer> {
        let shape = cx.root_shape(Intrinsic::ArrayBufferPrototype, Kind::Internal);
        allocate(cx).map(|memory| Self::with_new_memory(cx, shape, Sharing::Own, memory))
    }

    #[inline(always)]
    fn with_new_memory(cx: &mut Cx, shape: propfan_vm::Shape, sharing: Sharing, memory: Memory) -> ArrayBuffer {
        /// Tools sample the heap about this often, and so would miss what a larger buffer holds outside it.
        const OBSERVED_BYTES: usize = 32 << 10;
        let (bytes, buffer) = (memory.length(), Internal::with_shape(cx, shape, sharing.back(memory)));
        if bytes >= OBSERVED_BYTES
            && cx.is_observed()
            && let Some(cell) = cx.heap.cell_at(buffer.address())
        {
            cx.observe(propfan_vm::Observation::Reserved { cell, words: bytes / 8 });
        }
        ArrayBuffer(buffer)
    }

    pub fn from_shared(cx: &mut Cx, memory: SharedMemory) -> ArrayBuffer {
        ArrayBuffer(Internal::new(cx, Intrinsic::SharedArrayBufferPrototype, Backing::Shared(memory)))
    }

    /// A buffer over bytes that it does not own.
    ///
    /// # Safety
    /// The bytes are aligned for every element type, and last until `owner` dies or the buffer is detached.
    pub unsafe fn lent(cx: &mut Cx, owner: Value, data: *mut u8, length: usize) -> ArrayBuffer {
        let shape = cx.root_shape(Intrinsic::ArrayBufferPrototype, Kind::Internal);
        ArrayBuffer(Internal::with_shape(cx, shape, Backing::Lent(Memory::lent(data, length).into(), owner.into())))
    }

    pub fn shared_memory(self) -> Option<SharedMemory> {
        if let Backing::Shared(memory) = &**self.0 { Some(memory.clone()) } else { None }
    }

    #[inline(always)]
    pub fn object(self) -> Object {
        self.0.object()
    }

    #[inline(always)]
    pub fn byte_length(self) -> usize {
        self.0.with(Memory::length)
    }

    #[inline(always)]
    pub fn is_detached(self) -> bool {
        self.0.header().has(BUFFER_DETACHED)
    }

    #[inline(always)]
    pub fn is_shared(self) -> bool {
        matches!(**self.0, Backing::Shared(_))
    }

    #[inline(always)]
    pub(super) fn is_resizable(self) -> bool {
        self.0.with(Memory::max_length).is_some()
    }

    #[inline(always)]
    pub(super) fn span(self) -> Span {
        // SAFETY: this buffer has its memory's bytes.
        self.0.with(|memory| unsafe { Span::new(self.object(), memory.data(), memory.length()) })
    }

    /// Frees the bytes, unless they are shared.
    pub fn detach(self, cx: &mut Cx) {
        self.take_memory(cx);
    }

    fn take_memory(self, cx: &mut Cx) -> Option<Memory> {
        let (Backing::Own(memory) | Backing::Lent(memory, _)) = &**self.0 else { return None };
        cx.no_detached_buffers().invalidate(cx);
        self.0.header().add_flags(BUFFER_DETACHED);
        Some(memory.replace_with(|memory| Memory::empty(memory.max_length().map(|_| 0))))
    }

    #[inline]
    pub(super) fn check_attached(self, cx: &mut Cx) -> JsResult<()> {
        if self.is_detached() { Err(detached_error(cx)) } else { Ok(()) }
    }
}

#[cold]
pub(super) fn detached_error(cx: &mut Cx) -> Throw {
    cx.type_error("Cannot perform this operation on a detached ArrayBuffer")
}

#[inline]
fn this_buffer(cx: &mut Cx, this: Value, sharing: Sharing) -> JsResult<ArrayBuffer> {
    let buffer = ArrayBuffer::of(this).filter(|buffer| buffer.is_shared() == (sharing == Sharing::Shared));
    buffer.ok_or_else(|| not_an_instance(cx, sharing.name(), this))
}

/// <https://tc39.es/ecma262/#sec-arraybuffer-length>
fn construct_buffer(cx: &mut Cx, args: Args, sharing: Sharing) -> JsResult<ArrayBuffer> {
    require_new(cx, args)?;
    let length = args.get(0).to_index(cx, "array buffer length")?;
    let max_length =
        args.get(1).as_object().map_or(Ok(Value::UNDEFINED), |options| options.get(cx, key!("maxByteLength")))?;
    let max_length =
        (!max_length.is_undefined()).then(|| max_length.to_index(cx, "array buffer max length")).transpose()?;
    if max_length.is_some_and(|max| max < length) {
        return Err(cx.range_error("Invalid array buffer max length"));
    }
    let shape = cx.shape_from_constructor(subclass_target(args), sharing.prototype(), Kind::Internal)?;
    let memory = Memory::zeroed(cx, length, max_length)?;
    Ok(ArrayBuffer::with_new_memory(cx, shape, sharing, memory))
}

#[builtin("ArrayBuffer", length = 1, constructor)]
fn construct(cx: &mut Cx, args: Args) -> JsResult<ArrayBuffer> {
    construct_buffer(cx, args, Sharing::Own)
}

#[builtin("SharedArrayBuffer", length = 1, constructor)]
fn construct_shared(cx: &mut Cx, args: Args) -> JsResult<ArrayBuffer> {
    construct_buffer(cx, args, Sharing::Shared)
}

#[builtin("isView", length = 1)]
fn is_view(_cx: &mut Cx, _this: Value, value: Value) -> JsResult<bool> {
    Ok(TypedArray::of(value).is_some() || value.cast::<Internal<DataView>>().is_some())
}

#[builtin("get byteLength")]
fn byte_length(cx: &mut Cx, this: Value) -> JsResult<usize> {
    this_buffer(cx, this, Sharing::Own).map(ArrayBuffer::byte_length)
}

#[builtin("get byteLength")]
fn shared_byte_length(cx: &mut Cx, this: Value) -> JsResult<usize> {
    this_buffer(cx, this, Sharing::Shared).map(ArrayBuffer::byte_length)
}

fn max_length_of(buffer: ArrayBuffer) -> usize {
    buffer.0.with(Memory::max_length).unwrap_or(buffer.byte_length())
}

#[builtin("get maxByteLength")]
fn max_byte_length(cx: &mut Cx, this: Value) -> JsResult<usize> {
    this_buffer(cx, this, Sharing::Own).map(max_length_of)
}

#[builtin("get maxByteLength")]
fn shared_max_byte_length(cx: &mut Cx, this: Value) -> JsResult<usize> {
    this_buffer(cx, this, Sharing::Shared).map(max_length_of)
}

#[builtin("get resizable")]
fn resizable(cx: &mut Cx, this: Value) -> JsResult<bool> {
    this_buffer(cx, this, Sharing::Own).map(ArrayBuffer::is_resizable)
}

#[builtin("get growable")]
fn growable(cx: &mut Cx, this: Value) -> JsResult<bool> {
    this_buffer(cx, this, Sharing::Shared).map(ArrayBuffer::is_resizable)
}

#[builtin("get detached")]
fn detached(cx: &mut Cx, this: Value) -> JsResult<bool> {
    this_buffer(cx, this, Sharing::Own).map(ArrayBuffer::is_detached)
}

/// <https://tc39.es/ecma262/#sec-arraybuffer.prototype.resize>
fn resize_buffer(cx: &mut Cx, this: Value, length: Value, sharing: Sharing) -> JsResult<()> {
    let buffer = this_buffer(cx, this, sharing)?;
    if !buffer.is_resizable() {
        return Err(cx.type_error(format_args!("Cannot resize a fixed-length {}", sharing.name())));
    }
    let length = length.to_index(cx, "array buffer length")? as usize;
    buffer.check_attached(cx)?;
    memory::charge(cx, length.min(max_length_of(buffer)).saturating_sub(buffer.0.with(Memory::footprint)))?;
    if buffer.0.with(|memory| memory.resize(length, sharing == Sharing::Own)) {
        Ok(())
    } else {
        Err(cx.range_error(format_args!("Invalid array buffer length: {length}")))
    }
}

#[builtin("resize", length = 1)]
fn resize(cx: &mut Cx, this: Value, length: Value) -> JsResult<()> {
    resize_buffer(cx, this, length, Sharing::Own)
}

#[builtin("grow", length = 1)]
fn grow(cx: &mut Cx, this: Value, length: Value) -> JsResult<()> {
    resize_buffer(cx, this, length, Sharing::Shared)
}

/// <https://tc39.es/ecma262/#sec-arraybuffer.prototype.slice>
fn slice_buffer(cx: &mut Cx, this: Value, start: Value, end: Value, sharing: Sharing) -> JsResult<ArrayBuffer> {
    let buffer = this_buffer(cx, this, sharing)?;
    buffer.check_attached(cx)?;
    let length = buffer.byte_length() as u64;
    let start = start.to_relative_index(cx, length, 0)?;
    let count = end.to_relative_index(cx, length, length)?.saturating_sub(start);
    let copy = match buffer.object().species_constructor(cx)? {
        Some(species) => {
            species.construct(cx, &[count.into()], species).and_then(|copy| this_buffer(cx, copy.into(), sharing))?
        }
        None => Memory::zeroed(cx, count, None).map(|memory| ArrayBuffer::with_memory(cx, sharing, memory))?,
    };
    copy.check_attached(cx)?;
    if copy == buffer || (copy.byte_length() as u64) < count {
        return Err(cx.type_error("The species constructor returned the same buffer, or too short a one"));
    }
    buffer.check_attached(cx)?;
    copy.span().copy_from(buffer.span().part(start as usize, count as usize));
    Ok(copy)
}

#[builtin("slice", length = 2)]
fn slice(cx: &mut Cx, this: Value, start: Value, end: Value) -> JsResult<ArrayBuffer> {
    slice_buffer(cx, this, start, end, Sharing::Own)
}

#[builtin("slice", length = 2)]
fn shared_slice(cx: &mut Cx, this: Value, start: Value, end: Value) -> JsResult<ArrayBuffer> {
    slice_buffer(cx, this, start, end, Sharing::Shared)
}

/// <https://tc39.es/ecma262/#sec-arraybuffercopyanddetach>
fn copy_and_detach(cx: &mut Cx, this: Value, length: Value, stays_resizable: bool) -> JsResult<ArrayBuffer> {
    let buffer = this_buffer(cx, this, Sharing::Own)?;
    let length =
        if length.is_undefined() { buffer.byte_length() as u64 } else { length.to_index(cx, "array buffer length")? };
    buffer.check_attached(cx)?;
    if let Backing::Lent(..) = **buffer.0 {
        return Err(cx.type_error("This ArrayBuffer is not detachable, and cannot be transferred"));
    }
    let old_max = buffer.0.with(Memory::max_length);
    let max_length = old_max.filter(|_| stays_resizable);
    if length == buffer.byte_length() as u64
        && max_length == old_max
        && let Some(memory) = buffer.take_memory(cx)
    {
        return Ok(ArrayBuffer::with_memory(cx, Sharing::Own, memory));
    }
    let memory = Memory::zeroed(cx, length, max_length.map(|max| max as u64))?;
    let copy = ArrayBuffer::with_memory(cx, Sharing::Own, memory);
    copy.span().copy_from(buffer.span());
    buffer.detach(cx);
    Ok(copy)
}

#[builtin("transfer")]
fn transfer(cx: &mut Cx, this: Value, length: Value) -> JsResult<ArrayBuffer> {
    copy_and_detach(cx, this, length, true)
}

#[builtin("transferToFixedLength")]
fn transfer_to_fixed_length(cx: &mut Cx, this: Value, length: Value) -> JsResult<ArrayBuffer> {
    copy_and_detach(cx, this, length, false)
}
