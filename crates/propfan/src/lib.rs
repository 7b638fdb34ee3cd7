//! A JavaScript engine to embed in Rust programs.
//!
//! A [`Runtime`] owns a heap and starts with nothing but the language's own globals. Every [`Value`] is an owned
//! handle that keeps its object alive and works only with the runtime that made it.
//!
//! ```
//! use propfan::{Function, Runtime};
//!
//! let mut js = Runtime::builder().memory_limit(64 << 20).build();
//! js.set_function("withTax", |price: f64| price * 1.25)?;
//! let total: Function = js.eval("(a, b) => withTax(a + b)")?;
//! let sum: f64 = total.call(&mut js, (4, 8))?;
//! assert_eq!(sum, 15.0);
//! # Ok::<(), propfan::Error>(())
//! ```

#![deny(missing_docs)]

#[cfg(all(doctest, feature = "async", feature = "serde"))]
#[doc = include_str!("../../../docs/embedding.md")]
struct Guide;

mod alarm;
#[cfg(feature = "async")]
mod async_modules;
mod bytes;
mod class;
mod code_cache;
mod context;
mod convert;
mod error;
mod function;
mod grants;
mod handles;
mod hosting;
mod library;
mod machine;
mod module;
mod module_map;
mod promise;
mod runtime;
mod script;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "async")]
mod tasks;
mod trace;
mod value;
mod watchdog;

#[cfg(feature = "serde")]
pub use self::serde::Serde;
#[cfg(feature = "async")]
pub use async_modules::AsyncModuleLoader;
pub use class::{Class, Instance};
pub use code_cache::{CacheUsage, CodeCache};
pub use context::{Context, Realm};
pub use convert::{Arguments, FromJs, IntoJs};
pub use error::{Error, ErrorClass, ErrorKind, Location, Result};
pub use function::{Call, Function, HostFunction};
pub use grants::FileAccess;
pub use module::{CompiledModule, Module, ModuleLoader, ModuleSource};
pub use module_map::ModuleMap;
pub use promise::{Promise, PromiseState};
pub use propfan_builtins::binary::SharedMemory;
pub use propfan_heap::Statistics as HeapStatistics;
pub use propfan_macros::HostTrace as Trace;
/// Makes a Rust type a JavaScript class.
///
/// ```
/// use propfan::{Function, Runtime, Trace};
///
/// #[derive(Trace)]
/// struct Counter {
///     count: u32,
///     on_reset: Option<Function>,
/// }
///
/// #[propfan::class]
/// impl Counter {
///     #[js(constructor)]
///     fn new(on_reset: Option<Function>) -> Self {
///         Counter { count: 0, on_reset }
///     }
///
///     fn add_one(&mut self) {
///         self.count += 1;
///     }
///
///     #[js(get)]
///     fn count(&self) -> u32 {
///         self.count
///     }
/// }
///
/// let mut js = Runtime::new();
/// js.set_class::<Counter>()?;
/// assert_eq!(js.eval::<u32>("const counter = new Counter(); counter.addOne(); counter.count")?, 1);
/// # Ok::<(), propfan::Error>(())
/// ```
///
/// | Written | Means |
/// |---|---|
/// | `#[class(name = "Point")]` | The class's name, if not the type's. |
/// | `#[class(extends = Node)]` | It inherits from `Node`, which is the type of its field `base`. |
/// | `#[js(constructor)]` | What `new` calls. It returns `Self` or `Result<Self>`. Without one, only Rust makes instances. |
/// | `#[js(get)]`, `#[js(set)]` | An accessor. A setter's name loses its `set_`. |
/// | `#[js(name = "toJSON")]` | The member's name, if not the function's in camel case. |
/// | `#[js(skip)]` | Scripts do not see it. |
/// | `const` | A read-only property of the constructor. |
/// | `&self`, `&mut self` | The receiver's data, borrowed for the call. |
/// | `this: Instance<Self>` | The receiver itself. A function with neither is static. |
/// | `&mut Context` | The runtime. |
/// | `&[Value]` | The remaining arguments. |
/// | any other parameter | The next argument, through [`FromJs`]; `&str` works too. |
///
/// The type must be [`Trace`] and `Send`. It becomes [`IntoJs`], and [`Instance`] is the handle to one.
///
pub use propfan_macros::class;
pub use propfan_vm::{Tier, Traces};
pub use runtime::{Builder, Interrupter, Runtime};
pub use script::Script;
#[cfg(feature = "async")]
pub use tasks::AsyncHostFunction;
pub use trace::{Trace, Visitor};
pub use value::{Key, Type, Value};

/// What the code that [`class`] writes refers to.
#[doc(hidden)]
pub mod __private {
    pub use crate::class::{Behaviour, Constructed, Definition, Member, Role, part, part_mut};
    pub use crate::function::Invocation;
}
