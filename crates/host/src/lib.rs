//! What programs find around the language: an event loop, modules, a part of Node's library, and the globals of an
//! engine shell. It is built on the public API of `propfan` alone, and builds each part when a program first asks.

mod agents;
mod encoding;
mod es_modules;
mod event_loop;
mod files;
pub mod flags;
mod library;
pub mod output;
mod process;
pub mod program;
mod report;
mod resolve;
pub mod shell;
mod timers;

pub use files::read_source;
pub use report::report;

use propfan::{Call, Context, Result, Value};

/// A function written in Rust, under its name.
type Native = (&'static str, fn(&mut Context, &Call) -> Result<Value>);

fn define_natives(js: &mut Context, object: &Value, natives: &[Native]) -> Result<()> {
    natives.iter().try_for_each(|&(name, behaviour)| {
        let function = js.function(name, behaviour);
        object.define(js, name, &function)
    })
}

const GC: Native = ("gc", |js, _| {
    js.collect_garbage();
    Ok(Value::UNDEFINED)
});

/// Defines the global `gc()`.
pub fn expose_gc(js: &mut Context) -> Result<()> {
    let global = js.global();
    define_natives(js, &global, &[GC])
}
