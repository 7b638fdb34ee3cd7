//! Tools that show what the engine does with a program. Each watches a runtime only once it has been asked to.
//!
//! ```
//! use propfan_devtools::{HeapSnapshot, Profiler};
//!
//! let mut js = propfan::Runtime::new();
//! let profiler = Profiler::start(&mut js, Profiler::DEFAULT_INTERVAL)?;
//! js.eval::<()>("globalThis.squares = Array.from({ length: 1e5 }, (_, n) => n * n); undefined")?;
//! let (mut profile, mut snapshot) = (Vec::new(), Vec::new());
//! profiler.stop(&mut js).write(&mut profile)?; // a .cpuprofile
//! HeapSnapshot::take(&mut js).write(&mut snapshot)?; // a .heapsnapshot
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod explain;
mod functions;
mod heap;
mod inspector;
mod profile;
mod syntax;

pub use explain::{Explainer, Report};
pub use heap::HeapSnapshot;
pub use inspector::Inspector;
pub use profile::{CpuProfile, Profiler};
pub use syntax::SyntaxTree;

use propfan_vm::{Cx, State};

/// A tool's data in a runtime. It holds no cell that must stay alive.
struct Installed<T>(Option<Box<T>>);

impl<T> Default for Installed<T> {
    fn default() -> Self {
        Installed(None)
    }
}

impl<T: 'static> State for Installed<T> {}

fn installed<T: 'static>(cx: &mut Cx) -> &mut Option<Box<T>> {
    &mut cx.state::<Installed<T>>().0
}

/// Lends `work` the tool's data, unless there is none or it is lent out. So a tool does not observe itself.
fn with_tool<T: 'static, R>(cx: &mut Cx, work: impl FnOnce(&mut T, &mut Cx) -> R) -> Option<R> {
    let mut tool = installed::<T>(cx).take()?;
    let result = work(&mut tool, cx);
    *installed(cx) = Some(tool);
    Some(result)
}

/// Numbers values in the order in which they first come.
struct Interner<T> {
    items: Vec<T>,
    indices: rustc_hash::FxHashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner { items: Vec::new(), indices: Default::default() }
    }
}

impl<T: Clone + Eq + std::hash::Hash> Interner<T> {
    fn index(&mut self, item: impl Into<T>) -> u32 {
        *self.indices.entry(item.into()).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

impl<T> std::ops::Index<u32> for Interner<T> {
    type Output = T;

    fn index(&self, index: u32) -> &T {
        &self.items[index as usize]
    }
}
