//! What programs find around the language: an event loop, modules, Node's core library, and the globals of an
//! engine shell. It is built on the public API of `propfan` alone, and builds each part when a program first asks.

mod agents;
mod data;
mod event_loop;
pub mod flags;
mod library;
mod modules;
pub mod output;
pub mod program;
pub mod repl;
mod report;
mod scripts;
pub mod shell;
mod system;
mod timers;
mod workers;

pub use event_loop::{Inbox, inbox};
pub use report::report;
pub use system::files::read_source;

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
