//! The library's work on bytes and text, done by the usual crates.

pub mod compression;
pub mod encoding;
pub mod hashes;
pub mod urls;

use std::sync::{Mutex, PoisonError};

use propfan::{Call, Context, Result, Value};

/// A function that owns `state`, which is dropped when the function is collected. `step` must not run script.
fn stateful<T: Send + 'static>(
    js: &mut Context,
    state: T,
    step: fn(&mut Context, &Call, &mut T) -> Result<Value>,
) -> Value {
    let state = Mutex::new(state);
    js.function("", move |js, call| step(js, call, &mut state.lock().unwrap_or_else(PoisonError::into_inner)))
}
