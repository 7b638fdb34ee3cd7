//! The roots behind owned handles.
//!
//! A root is shared by its handles and its runtime's table. Once only the table has it, nothing can reach it again, so
//! a handle may be dropped on any thread without telling the runtime.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use propfan_heap::Tracer;
use propfan_vm::{self as vm, Cx, JsResult, Root, State};

const MIN_CAPACITY: usize = 64;

struct Slot {
    runtime: u64,
    root: Root<vm::Value>,
}

// SAFETY: the root is read and written only through `&mut Cx` of the runtime that owns it.
unsafe impl Send for Slot {}
// SAFETY: as above.
unsafe impl Sync for Slot {}

#[derive(Clone)]
pub struct Handle(Arc<Slot>);

struct Table {
    runtime: u64,
    slots: Vec<Arc<Slot>>,
}

impl Default for Table {
    fn default() -> Table {
        static RUNTIMES: AtomicU64 = AtomicU64::new(0);
        Table { runtime: RUNTIMES.fetch_add(1, Relaxed), slots: Vec::new() }
    }
}

fn is_held(slot: &Arc<Slot>) -> bool {
    Arc::strong_count(slot) > 1
}

impl State for Table {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.slots.iter().filter(|slot| is_held(slot)).for_each(|slot| slot.root.trace(tracer));
    }
}

impl Handle {
    pub fn new(cx: &mut Cx, value: vm::Value) -> Handle {
        let Table { runtime, slots } = cx.state();
        if slots.len() == slots.capacity() {
            slots.retain(is_held);
            slots.reserve(slots.len().max(MIN_CAPACITY));
        }
        let slot = Arc::new(Slot { runtime: *runtime, root: Root::new(value) });
        slots.push(slot.clone());
        Handle(slot)
    }

    pub fn get(&self, cx: &mut Cx) -> JsResult<vm::Value> {
        if cx.state::<Table>().runtime == self.0.runtime {
            Ok(self.0.root.get())
        } else {
            Err(cx.type_error("The value belongs to another runtime"))
        }
    }
}
