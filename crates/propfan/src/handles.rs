//! The roots behind owned handles.
//!
//! A slot is shared by its handles and its runtime's table. Once only the table has it, nothing can reach it again, so
//! a handle may be dropped on any thread without telling the runtime.
//!
//! A major collection counts the handles that host objects show it. A slot with no others is no root: it lives as long
//! as one of those objects. The count rests on the host's [`Trace`](crate::Trace), but safety does not: a slot whose
//! cell dies is emptied, and using it is an error.

use std::cell::Cell;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use propfan_heap::Tracer;
use propfan_vm::{self as vm, Cx, JsResult, Root};

use crate::class::Owned;
use crate::context::Entries;

const MIN_CAPACITY: usize = 64;
/// What a slot holds once its cell has died.
pub const CLEARED: u64 = vm::Value::HOLE.bits();

struct Slot {
    runtime: u64,
    root: Root<vm::Value>,
    /// While the table is being traced: how many of its handles are in host objects.
    owned_handles: Cell<usize>,
}

// SAFETY: all but `runtime`, which never changes, is used only by the runtime of that number, through its `&mut Cx`.
unsafe impl Send for Slot {}
// SAFETY: as above.
unsafe impl Sync for Slot {}

#[derive(Clone)]
pub struct Handle(Arc<Slot>);

pub struct Table {
    runtime: u64,
    /// Those that may hold a young cell. A minor collection looks at no others.
    recent: Vec<Arc<Slot>>,
    old: Vec<Arc<Slot>>,
    spare: Vec<Arc<Slot>>,
    host_objects: Vec<Weak<Owned>>,
}

impl Default for Table {
    fn default() -> Table {
        static RUNTIMES: AtomicU64 = AtomicU64::new(0);
        let (recent, old, spare, host_objects) = Default::default();
        Table { runtime: RUNTIMES.fetch_add(1, Relaxed), recent, old, spare, host_objects }
    }
}

fn handle_count(slot: &Arc<Slot>) -> usize {
    Arc::strong_count(slot) - 1
}

/// Makes room by dropping what is dead, seldom enough that a push takes constant time.
fn push_pruning<T>(items: &mut Vec<T>, item: T, is_alive: impl FnMut(&T) -> bool) {
    if items.len() == items.capacity() {
        items.retain(is_alive);
        items.reserve(items.len().max(MIN_CAPACITY));
    }
    items.push(item);
}

impl Table {
    #[inline]
    fn of(cx: &mut Cx) -> &mut Table {
        &mut cx.state::<Entries>().handles
    }

    pub fn add_host_object(cx: &mut Cx, object: &Rc<Owned>) {
        push_pruning(&mut Table::of(cx).host_objects, Rc::downgrade(object), |object| object.strong_count() > 0);
    }

    #[cold]
    fn sort_recent(cx: &mut Cx) {
        let mut recent = std::mem::take(&mut Table::of(cx).recent);
        let is_young = |cx: &Cx, slot: &Arc<Slot>| cx.heap.is_young(slot.root.get().bits());
        let mut kept = Vec::with_capacity(MIN_CAPACITY);
        for slot in recent.drain(..) {
            if handle_count(&slot) == 0 {
                let spare = &mut Table::of(cx).spare;
                spare.extend((spare.len() < MIN_CAPACITY).then_some(slot));
            } else if is_young(cx, &slot) {
                kept.push(slot);
            } else {
                push_pruning(&mut Table::of(cx).old, slot, |slot| handle_count(slot) > 0);
            }
        }
        kept.reserve(kept.len());
        Table::of(cx).recent = kept;
    }

    pub fn trace(&self, tracer: &mut Tracer<'_>) {
        let (old, objects) = if tracer.is_minor() { (&[][..], &[][..]) } else { (&*self.old, &*self.host_objects) };
        objects.iter().filter_map(Weak::upgrade).for_each(|object| self.trace_owned(&object, tracer));
        for slot in self.recent.iter().chain(old) {
            let (handles, owned) = (handle_count(slot), slot.owned_handles.take());
            if tracer.is_marking() && handles > owned {
                slot.root.trace(tracer);
            } else if handles > 0 {
                tracer.weak(slot.root.slot(), CLEARED);
            }
        }
    }

    fn trace_owned(&self, object: &Owned, tracer: &mut Tracer<'_>) {
        tracer.weak(object.wrapper.slot(), CLEARED);
        if !tracer.is_marking() || object.wrapper.get().is_hole() {
            return;
        }
        object.survey(&mut |Handle(slot)| {
            if slot.runtime == self.runtime {
                slot.owned_handles.update(|count| count + 1);
                tracer.ephemeron(object.wrapper.slot(), slot.root.slot(), CLEARED);
            }
        });
    }
}

impl Handle {
    #[inline]
    pub fn new(cx: &mut Cx, value: vm::Value) -> Handle {
        let Table { recent, .. } = Table::of(cx);
        if recent.len() == recent.capacity() {
            Table::sort_recent(cx);
        }
        let Table { runtime, recent, spare, .. } = Table::of(cx);
        let fresh = || Arc::new(Slot { runtime: *runtime, root: Root::default(), owned_handles: Cell::new(0) });
        let slot = spare.pop().unwrap_or_else(fresh);
        slot.root.set(value);
        recent.push(slot.clone());
        Handle(slot)
    }

    #[inline]
    pub fn get(&self, cx: &mut Cx) -> JsResult<vm::Value> {
        if Table::of(cx).runtime != self.0.runtime {
            return Err(cx.type_error("The value belongs to another runtime"));
        }
        self.0.root.get().present().ok_or_else(|| cx.type_error("The value was collected with the object that held it"))
    }

    /// Whether it has a clone.
    pub fn is_shared(&self) -> bool {
        handle_count(&self.0) > 1
    }
}
