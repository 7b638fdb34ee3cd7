//! Running a program as Node does.

use std::path::{Path, PathBuf};

use propfan::{Call, Context, Error, ErrorKind, IntoJs, Promise, PromiseState, Result, Value};

use crate::event_loop::{self, Policy, QUEUE_MICROTASK};
use crate::files::{at_path, js_path, read_source};
use crate::library::{self, LazyGlobals};
use crate::process::Process;
use crate::resolve::{self, Request, is_es_module};
use crate::{Native, define_natives, es_modules, output, report};

pub enum Main {
    /// A canonical path.
    File(PathBuf),
    /// A classic script that has `require`, and whose value may be printed.
    Text { name: &'static str, text: String, print: bool },
}

/// The exit status that Node gives.
const UNSETTLED_AWAIT: i32 = 13;

const GLOBALS: &LazyGlobals = &[
    ("console", &["console"]),
    ("process", &["process"]),
    ("crypto", &["crypto"]),
    ("url", &["URL"]),
    ("buffer", &["Buffer"]),
    ("perf_hooks", &["performance"]),
    ("internal/text", &["TextEncoder", "TextDecoder"]),
    ("timers", &["setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval", "clearImmediate"]),
];

fn resolve_required(js: &mut Context, call: &Call) -> Result<Value> {
    let (specifier, folder): (String, String) = (call.argument(js, 0)?, call.argument(js, 1)?);
    resolve::resolve(js, &specifier, folder.as_ref(), Request::Require).into_js(js)
}

pub(crate) const NATIVES: &[Native] = &[
    ("resolve", resolve_required),
    ("isEsModule", |js, call| {
        call.argument::<String>(js, 0).and_then(|path| is_es_module(js, path.as_ref())).into_js(js)
    }),
    ("requireEsModule", es_modules::require),
    ("readSource", |js, call| at_path(js, call, "open", read_source)?.into_js(js)),
    ("compile", |js, call| {
        let (name, text): (String, _) = (call.argument(js, 0)?, at_path(js, call, "open", read_source)?);
        js.compile_function(&name, text, &["exports", "require", "module", "__filename", "__dirname"])
    }),
];

/// Emits an event on `process`, and says whether anything listened.
fn emit(js: &mut Context, event: &str, details: &[Value]) -> Result<bool> {
    let Some(process) = library::if_loaded(js, "process") else { return Ok(false) };
    let arguments = [&[js.string(event)?], details].concat();
    Ok(process.call_method(js, "emit", &arguments)?.as_boolean() == Some(true))
}

fn uncaught(js: &mut Context, error: Error) -> Result<()> {
    match error.value() {
        Some(thrown) if emit(js, "uncaughtException", std::slice::from_ref(thrown))? => Ok(()),
        _ => Err(error),
    }
}

/// Rejections that were reported to a program that wants to know if they get handled after all.
#[derive(Default)]
struct Reported(Vec<Promise>);

fn has_listener(js: &mut Context, event: &str) -> Result<bool> {
    let Some(process) = library::if_loaded(js, "process") else { return Ok(false) };
    let event = js.string(event)?;
    Ok(process.call_method(js, "listenerCount", &[event])?.as_number() != Some(0.0))
}

fn rejections(js: &mut Context) -> Result<bool> {
    es_modules::check_main(js)?;
    let mut has_emitted = false;
    for promise in std::mem::take(&mut js.data::<Reported>().0) {
        if promise.is_handled(js)? {
            let promise = promise.into_js(js)?;
            has_emitted |= emit(js, "rejectionHandled", &[promise])?;
        } else {
            js.data::<Reported>().0.push(promise);
        }
    }
    while let Some(promise) = js.take_unhandled_rejection() {
        let PromiseState::Rejected(reason) = promise.state(js)? else { continue };
        if has_listener(js, "rejectionHandled")? {
            js.data::<Reported>().0.push(promise.clone());
        }
        let details = [reason, promise.into_js(js)?];
        if !emit(js, "unhandledRejection", &details)? {
            return Err(js.throw(&details[0]));
        }
        has_emitted = true;
    }
    Ok(has_emitted)
}

const POLICY: Policy = Policy { uncaught, rejections };

fn start(js: &mut Context, main: Main) -> Result<()> {
    let global = js.global();
    global.define(js, "global", &global)?;
    define_natives(js, &global, &[QUEUE_MICROTASK])?;
    library::define_lazily(js, GLOBALS)?;
    js.set_module_loader(es_modules::Loader { has_commonjs: true });
    match main {
        Main::File(path) if is_es_module(js, &path)? => es_modules::start_main(js, &path)?,
        Main::File(path) => {
            let path = js_path(path).into_js(js)?;
            library::load(js, "module")?.call_method(js, "runMain", &[path])?;
        }
        Main::Text { name, text, print } => {
            let path = js_path(std::path::absolute(Path::new(name)).unwrap_or_else(|_| name.into())).into_js(js)?;
            library::load(js, "module")?.call_method(js, "_exposeAsGlobals", &[path])?;
            let value = js.compile_script(name, text)?.run(js)?;
            if print {
                library::load(js, "console")?.call_method(js, "log", &[value])?;
            }
        }
    }
    Ok(())
}

fn exit_code(js: &mut Context) -> Result<Value> {
    let code = library::if_loaded(js, "process").map(|process| process.get(js, "exitCode")).transpose()?;
    Ok(code.filter(|code| !code.is_undefined()).map_or(Ok(0.0), |code| code.to_number(js))?.into())
}

fn run_to_end(js: &mut Context, main: Main) -> Result<()> {
    let outcome = start(js, main);
    POLICY.finish_task(js, outcome)?;
    loop {
        POLICY.run(js)?;
        let outcome = exit_code(js).and_then(|code| emit(js, "beforeExit", &[code]));
        POLICY.finish_task(js, outcome.map(drop))?;
        if !event_loop::is_alive(js) {
            return Ok(());
        }
    }
}

/// Runs the program and its event loop, reports what went uncaught, and returns the exit status.
pub fn run(js: &mut Context, main: Main, mut arguments: Vec<String>) -> i32 {
    if let Main::File(path) = &main {
        arguments.insert(0, js_path(path));
    }
    js.data::<Process>().arguments = arguments;
    let (mut outcome, mut status) = (run_to_end(js, main), 0);
    if outcome.is_ok() && matches!(es_modules::check_main(js), Ok(true)) {
        output::write_err(b"propfan: the program ended while a top-level await was waiting\n");
        status = UNSETTLED_AWAIT;
    }
    // `process.exit` emits `exit` once, and always fails, so the second round only reports a listener's exception.
    for is_first_round in [true, false] {
        if let Some(requested) = js.data::<Process>().exit_status {
            return requested;
        }
        if let Err(error) = &outcome {
            report(js, error);
            status = 1;
        }
        let may_go_on = is_first_round && outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Thrown);
        let Some(process) = library::if_loaded(js, "process").filter(|_| may_go_on) else { break };
        let code = if status == 0 { Value::UNDEFINED } else { f64::from(status).into() };
        outcome = process.call_method(js, "exit", &[code]).map(drop);
    }
    status
}
