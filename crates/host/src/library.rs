//! The built-in modules, and the globals that come from them.
//!
//! Each is the body of a function that returns its exports. It is given `builtin(name)`, which loads another;
//! `natives(name)`, which makes a group of functions written in Rust; and `shared`, an object in which one module leaves
//! what another needs without having to load it.

use propfan::{Call, Context, IntoJs, Promise, PromiseState, Result, Value};
use rustc_hash::FxHashMap;

use crate::data::{compression, encoding, hashes, urls};
use crate::modules::commonjs;
use crate::system::errors::coded_error;
use crate::system::{files, machine, operations, process, signals, terminal};
use crate::{Native, define_natives, event_loop, scripts};

macro_rules! sources {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("library/", $name, ".js"))),)*] };
}

/// What programs may require.
const PUBLIC: &[(&str, &str)] = sources! {
    "assert" "async_hooks" "buffer" "child_process" "console" "crypto" "diagnostics_channel" "events" "fs" "fs/promises"
    "module" "os" "path" "path/win32" "perf_hooks" "process" "querystring" "readline" "stream" "stream/consumers"
    "string_decoder" "timers" "timers/promises" "tty" "url" "util" "util/types" "v8" "vm" "zlib"
};

/// Modules that are a property of another.
const PARTS: &[(&str, &str, &str)] = &[
    ("assert/strict", "assert", "strict"),
    ("path/posix", "path", "posix"),
    ("readline/promises", "readline", "promises"),
    ("stream/promises", "stream", "promises"),
];

/// Modules that `internal/absent` stands in for. Those from `node:` on can only be named with that prefix.
const ABSENT: &[&str] = &[
    "cluster",
    "constants",
    "dgram",
    "dns",
    "dns/promises",
    "domain",
    "http",
    "http2",
    "https",
    "inspector",
    "inspector/promises",
    "net",
    "punycode",
    "repl",
    "stream/web",
    "sys",
    "tls",
    "trace_events",
    "wasi",
    "worker_threads",
    "node:ffi",
    "node:sea",
    "node:sqlite",
    "node:test",
    "node:test/reporters",
];

const INTERNAL: &[(&str, &str)] = sources! {
    "internal/absent" "internal/assertion_error" "internal/blob" "internal/channel" "internal/clone" "internal/console" "internal/equal"
    "internal/errors" "internal/event_target" "internal/format" "internal/inspect" "internal/keys" "internal/layout"
    "internal/legacy_url" "internal/parse_args" "internal/pipe" "internal/repl" "internal/styles" "internal/text"
    "internal/url"
    "internal/fs/entries" "internal/fs/operations" "internal/fs/streams" "internal/fs/trees" "internal/fs/watch"
    "internal/stream/duplex" "internal/stream/lifetime" "internal/stream/operators" "internal/stream/pipeline"
    "internal/stream/readable" "internal/stream/writable"
};

const INTROSPECTION: &[Native] = &[
    ("classOf", |js, call| call.get(0).class(js)?.into_js(js)),
    ("proxyParts", |js, call| call.get(0).proxy_parts(js)?.map(Vec::from).into_js(js)),
    ("unbox", |js, call| call.get(0).boxed_primitive(js)?.into_js(js)),
    ("preview", |js, call| call.get(0).iterator_preview(js)?.into_js(js)),
    ("promiseState", |js, call| {
        let (state, value) = match call.argument::<Promise>(js, 0)?.state(js)? {
            PromiseState::Pending => ("pending", Value::UNDEFINED),
            PromiseState::Fulfilled(value) => ("fulfilled", value),
            PromiseState::Rejected(reason) => ("rejected", reason),
        };
        vec![js.string(state)?, value].into_js(js)
    }),
];

const NATIVES: &[(&str, &[Native])] = &[
    ("clock", process::CLOCK),
    ("compression", compression::NATIVES),
    ("encoding", encoding::NATIVES),
    ("files", files::NATIVES),
    ("hashes", hashes::NATIVES),
    ("introspection", INTROSPECTION),
    ("loader", commonjs::NATIVES),
    ("loop", event_loop::NATIVES),
    ("machine", machine::NATIVES),
    ("operations", operations::NATIVES),
    ("output", process::OUTPUT),
    ("process", process::NATIVES),
    ("scripts", scripts::NATIVES),
    ("signals", signals::NATIVES),
    ("terminal", terminal::NATIVES),
    ("timers", event_loop::TIMERS),
    ("urls", urls::NATIVES),
];

#[derive(Default)]
struct Library {
    loaded: FxHashMap<String, Value>,
    /// `builtin`, `natives` and `shared`.
    arguments: Vec<Value>,
}

pub fn public_names() -> impl Iterator<Item = &'static str> {
    PUBLIC.iter().map(|&(name, _)| name).chain(PARTS.iter().map(|&(name, ..)| name)).chain(ABSENT.iter().copied())
}

/// The name, without any `node:`, if it is that of a built-in module.
pub fn public_name(specifier: &str) -> Option<&str> {
    let name = specifier.strip_prefix("node:").unwrap_or(specifier);
    (!name.starts_with(['.', '/']) && public_names().any(|known| known == name || known == specifier)).then_some(name)
}

pub fn if_loaded(js: &mut Context, name: &str) -> Option<Value> {
    js.data::<Library>().loaded.get(name).cloned()
}

fn arguments(js: &mut Context) -> Vec<Value> {
    if js.data::<Library>().arguments.is_empty() {
        let builtin = js.function("", |js, call| call.argument::<String>(js, 0).and_then(|name| load(js, &name)));
        js.data::<Library>().arguments = vec![builtin, js.function("", natives), js.object()];
    }
    js.data::<Library>().arguments.clone()
}

pub fn shared(js: &mut Context) -> Value {
    arguments(js).pop().unwrap_or_default()
}

pub fn load(js: &mut Context, name: &str) -> Result<Value> {
    if let Some(exports) = if_loaded(js, name) {
        return Ok(exports);
    }
    let exports = if let Some(&(_, text)) = PUBLIC.iter().chain(INTERNAL).find(|&&(known, _)| known == name) {
        let (body, arguments) =
            (js.compile_function(&format!("node:{name}"), text, &["builtin", "natives", "shared"])?, arguments(js));
        body.call(js, &Value::UNDEFINED, &arguments)?
    } else if let Some(&(_, whole, part)) = PARTS.iter().find(|&&(known, ..)| known == name) {
        load(js, whole)?.get(js, part)?
    } else if ABSENT.iter().any(|known| known.trim_start_matches("node:") == name) {
        let name = js.string(name)?;
        load(js, "internal/absent")?.call(js, &Value::UNDEFINED, &[name])?
    } else {
        return Err(unknown(js, name));
    };
    js.data::<Library>().loaded.insert(name.into(), exports.clone());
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
