//! The built-in modules, and the globals that come from them.
//!
//! Each is the body of a function that returns its exports. It is given `builtin(name)`, which loads another, and
//! `natives(name)`, which makes a group of functions written in Rust.

use std::collections::HashMap;

use propfan::{Call, Context, IntoJs, Promise, PromiseState, Result, Value};

use crate::files::coded_error;
use crate::{Native, define_natives, encoding, event_loop, files, process, program};

macro_rules! sources {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("library/", $name, ".js"))),)*] };
}

/// What programs may require.
const PUBLIC: &[(&str, &str)] = sources! {
    "assert" "async_hooks" "buffer" "console" "crypto" "events" "fs" "fs/promises" "module" "os" "path" "perf_hooks"
    "process" "stream" "timers" "tty" "url" "util" "v8"
};
const INTERNAL: &[(&str, &str)] = sources! { "internal/inspect" "internal/format" "internal/text" };

const INTROSPECTION: &[Native] = &[
    ("classOf", |js, call| call.get(0).class(js)?.into_js(js)),
    ("promiseState", |js, call| {
        let (state, value) = match call.argument::<Promise>(js, 0)?.state(js)? {
            PromiseState::Pending => ("pending", Value::UNDEFINED),
            PromiseState::Fulfilled(value) => ("fulfilled", value),
            PromiseState::Rejected(reason) => ("rejected", reason),
        };
        vec![js.string(state)?, value].into_js(js)
    }),
    ("builtinModules", |js, _| PUBLIC.iter().map(|&(name, _)| name).collect::<Vec<_>>().into_js(js)),
];

const NATIVES: &[(&str, &[Native])] = &[
    ("clock", process::CLOCK),
    ("encoding", encoding::NATIVES),
    ("files", files::NATIVES),
    ("introspection", INTROSPECTION),
    ("loader", program::NATIVES),
    ("loop", event_loop::NATIVES),
    ("output", process::OUTPUT),
    ("process", process::NATIVES),
    ("timers", event_loop::TIMERS),
];

#[derive(Default)]
struct Loaded(HashMap<&'static str, Value>);

/// The name, without any `node:`, if it is that of a built-in module.
pub fn public_name(specifier: &str) -> Option<&'static str> {
    let name = specifier.strip_prefix("node:").unwrap_or(specifier);
    PUBLIC.iter().map(|&(known, _)| known).find(|&known| known == name)
}

pub fn if_loaded(js: &mut Context, name: &str) -> Option<Value> {
    js.data::<Loaded>().0.get(name).cloned()
}

pub fn load(js: &mut Context, name: &str) -> Result<Value> {
    if let Some(exports) = if_loaded(js, name) {
        return Ok(exports);
    }
    let Some(&(name, text)) = PUBLIC.iter().chain(INTERNAL).find(|&&(known, _)| known == name) else {
        return Err(unknown(js, name));
    };
    let body = js.compile_function(&format!("node:{name}"), text, &["builtin", "natives"])?;
    let builtin = js.function("", |js, call| call.argument::<String>(js, 0).and_then(|name| load(js, &name)));
    let natives = js.function("", natives);
    let exports = body.call(js, &Value::UNDEFINED, &[builtin, natives])?;
    js.data::<Loaded>().0.insert(name, exports.clone());
    Ok(exports)
}

pub fn unknown(js: &mut Context, name: &str) -> propfan::Error {
    coded_error(js, "ERR_UNKNOWN_BUILTIN_MODULE", format_args!("No such built-in module: node:{name}"))
}

fn natives(js: &mut Context, call: &Call) -> Result<Value> {
    let (name, object): (String, _) = (call.argument(js, 0)?, js.object());
    let (_, group) = NATIVES.iter().find(|&&(known, _)| known == name).ok_or_else(|| unknown(js, &name))?;
    define_natives(js, &object, group)?;
    Ok(object)
}

/// Globals that a module exports under the same names. A global named like its module is the whole module.
pub type LazyGlobals = [(&'static str, &'static [&'static str])];

/// Defines accessors that load a module on first use and then turn into plain properties.
pub fn define_lazily(js: &mut Context, globals: &LazyGlobals) -> Result<()> {
    let global = js.global();
    for (module, name) in globals.iter().flat_map(|&(module, names)| names.iter().map(move |&name| (module, name))) {
        let accessor = js.function("", move |js, call| {
            let value = match call.arguments.first() {
                Some(assigned) => assigned.clone(),
                None if name == module => load(js, module)?,
                None => load(js, module)?.get(js, name)?,
            };
            // On a frozen global object, the accessor stays.
            let _ = js.global().define(js, name, &value);
            Ok(value)
        });
        global.define_accessor(js, name, &accessor, &accessor)?;
    }
    Ok(())
}
