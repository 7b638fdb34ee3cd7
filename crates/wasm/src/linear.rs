//! The bytes of linear memories, which we map for Wasmtime so that our collector can count and free them.
//!
//! Invariant: a memory never moves, and the rest of its reservation, past its size, faults. Compiled code relies on that
//! in place of bounds checks.

use std::cell::Cell;
use std::ptr::NonNull;
use std::rc::{Rc, Weak};

use propfan_builtins::binary::ArrayBuffer;
use propfan_vm::{Cx, Field, Gc, List, Record, Root, State, Trace, Tracer, Value};
use wasmtime::{LinearMemory, MemoryCreator, MemoryKind, MemoryRequest};

use crate::errors::Abort;
use crate::store::{Caller, Confined, charge};

pub const PAGE_BYTES: usize = 64 << 10;

struct Pages {
    base: NonNull<u8>,
    reserved: usize,
    size: Cell<usize>,
}

impl Pages {
    fn reserve(reserved: usize) -> Result<Pages, Abort> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: an anonymous mapping at an address of the kernel's choice overlaps nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), reserved, libc::PROT_NONE, flags, -1, 0) };
        let base = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED).ok_or(Abort::NoRoom)?;
        Ok(Pages { base, reserved, size: 0.into() })
    }

    fn grow_to(&self, size: usize) -> Result<(), Abort> {
        assert!((self.size.get()..=self.reserved).contains(&size));
        // SAFETY: the range is in this mapping, and nothing in it loses access.
        let status = unsafe { libc::mprotect(self.base.as_ptr().cast(), size, libc::PROT_READ | libc::PROT_WRITE) };
        (status == 0).then(|| self.size.set(size)).ok_or(Abort::NoRoom)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and whatever could reach it has died.
        unsafe { libc::munmap(self.base.as_ptr().cast(), self.reserved) };
    }
}

pub struct LinearData {
    pages: Rc<Pages>,
    /// The `ArrayBuffer` that shows it at its present size.
    buffer: Field<Option<Value>>,
}
pub type Linear = Gc<Record<LinearData>>;

impl Trace for LinearData {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.buffer.trace(tracer);
        // The extra page makes even empty memories bring on a collection before the address space ends.
        tracer.external_bytes(self.size() + PAGE_BYTES);
    }
}

impl LinearData {
    pub fn size(&self) -> usize {
        self.pages.size.get()
    }

    pub fn detach_buffer(&self, cx: &mut Cx) {
        self.buffer.get().and_then(ArrayBuffer::of).into_iter().for_each(|buffer| buffer.detach(cx));
        self.buffer.set_unbarriered(None);
    }
}

pub fn buffer_of(cx: &mut Cx, linear: Linear) -> Value {
    linear.buffer.get().unwrap_or_else(|| {
        // SAFETY: the pages are the cell's, and never move or shrink.
        let buffer = unsafe { ArrayBuffer::lent(cx, linear.into(), linear.pages.base.as_ptr(), linear.size()) };
        linear.buffer.set(cx, Some(buffer.into()));
        buffer.into()
    })
}

/// What Wasmtime has of a memory. It outlives the cell, but no code can then reach it.
pub struct Handle {
    caller: Caller,
    linear: Confined<Linear>,
    pages: Confined<Weak<Pages>>,
    capacity: usize,
    /// Wasmtime may look at its own heap until the store is dropped.
    _own_heap: Confined<Option<Rc<Pages>>>,
}

impl Handle {
    /// Of a memory whose group is alive.
    pub fn linear(&self) -> Linear {
        *self.linear.get()
    }
}

// SAFETY: see the module's invariant. A fresh mapping is zero.
unsafe impl LinearMemory for Handle {
    fn byte_size(&self) -> usize {
        self.pages.get().upgrade().map_or(0, |pages| pages.size.get())
    }

    fn byte_capacity(&self) -> usize {
        self.capacity
    }

    fn grow_to(&mut self, size: usize) -> wasmtime::Result<()> {
        // SAFETY: this is a callback.
        let (cx, linear) = (unsafe { self.caller.cx() }, self.linear());
        if size > self.capacity {
            return Err(Abort::NoRoom.into());
        }
        charge(cx, size - linear.size())?;
        linear.pages.grow_to(size)?;
        linear.detach_buffer(cx);
        Ok(())
    }

    fn as_ptr(&self) -> *mut u8 {
        /// At a fault, Wasmtime insists that only one memory of the store covers the address. So a freed one, whose
        /// place another may have taken, claims to be where no mapping can.
        const NOWHERE: *mut u8 = std::ptr::without_provenance_mut(1 << 62);
        self.pages.get().upgrade().map_or(NOWHERE, |pages| pages.base.as_ptr())
    }
}

/// What to do when Wasmtime next asks for a memory.
#[derive(Default)]
struct Order {
    owner: Root<Option<List>>,
    existing: Root<Option<Linear>>,
}

impl State for Order {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.owner.trace(tracer);
        self.existing.trace(tracer);
    }
}

/// Runs `work`, and adds to `owner` the memories that it has Wasmtime make: new ones, or `existing`.
pub fn owned_by<R>(cx: &mut Cx, owner: List, existing: Option<Linear>, work: impl FnOnce() -> R) -> R {
    *cx.state() = Order { owner: Root::new(Some(owner)), existing: Root::new(existing) };
    let result = work();
    // An instance gets all its memories before its start function could give another order.
    *cx.state() = Order::default();
    result
}

pub struct Creator(pub Caller);

// SAFETY: a memory has the reservation and the guard that are asked for. One that exists is given only to the store
// that it moves to, with its own size as the minimum.
unsafe impl MemoryCreator for Creator {
    fn new_memory(&self, request: &MemoryRequest<'_>) -> wasmtime::Result<Box<dyn LinearMemory>> {
        // SAFETY: this is a callback.
        let cx = unsafe { self.0.cx() };
        let (order, capacity) = (cx.state::<Order>(), request.reserved_size_in_bytes());
        let owner = order.owner.get().filter(|_| request.minimum() <= capacity).ok_or(Abort::NoRoom)?;
        let linear = match order.existing.get() {
            Some(linear) => linear,
            None => {
                let pages = Pages::reserve(capacity + request.guard_size_in_bytes())?.into();
                let linear = Record::fixed(cx, LinearData { pages, buffer: Field::default() });
                charge(cx, request.minimum() + PAGE_BYTES)?;
                linear.pages.grow_to(request.minimum())?;
                linear
            }
        };
        owner.push(cx, linear);
        Ok(Box::new(Handle {
            caller: self.0,
            linear: Confined::new(linear),
            pages: Confined::new(Rc::downgrade(&linear.pages)),
            capacity,
            _own_heap: Confined::new(matches!(request.kind(), MemoryKind::GcHeap).then(|| linear.pages.clone())),
        }))
    }
}
