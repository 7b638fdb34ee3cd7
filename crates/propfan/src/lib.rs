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

#![warn(missing_docs)]

#[cfg(all(doctest, feature = "async", feature = "serde"))]
#[doc = include_str!("../../../docs/embedding.md")]
struct Guide;

mod bytes;
mod context;
mod convert;
mod error;
mod function;
mod handles;
mod machine;
mod module;
mod promise;
mod runtime;
mod script;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "async")]
mod tasks;
mod value;
mod watchdog;

#[cfg(feature = "serde")]
pub use self::serde::Serde;
pub use context::{Context, Realm};
pub use convert::{Arguments, FromJs, IntoJs};
pub use error::{Error, ErrorClass, ErrorKind, Location, Result};
pub use function::{Call, Function, HostFunction};
pub use module::{Module, ModuleLoader, ModuleSource};
pub use promise::{Promise, PromiseState};
pub use propfan_builtins::binary::SharedMemory;
pub use propfan_vm::{Tier, Traces};
pub use runtime::{Builder, Interrupter, Runtime};
pub use script::Script;
#[cfg(feature = "async")]
pub use tasks::AsyncHostFunction;
pub use value::{Key, Type, Value};
