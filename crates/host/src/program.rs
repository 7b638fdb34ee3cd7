//! Running a program as Node does.

use std::path::PathBuf;

use propfan::{Context, Error, ErrorKind, IntoJs, Promise, PromiseState, Result, Value};

use crate::event_loop::{self, Policy, QUEUE_MICROTASK};
use crate::library::{self, LazyGlobals};
use crate::modules::{commonjs, es_modules};
use crate::repl::{self, Session};
use crate::system::files::js_path;
use crate::system::process::Process;
use crate::{define_natives, output, report};

pub enum Main {
    /// The path as it was given, made absolute, and the canonical one.
    File { given: PathBuf, real: PathBuf },
    /// A classic script that has `require`, and whose value may be printed; or an ES module, if only that parses.
    Text { name: &'static str, text: String, print: bool },
    /// What a person types into this line editor.
    Interactive(fn(Session)),
}

/// What the command line says about the program, beside which it is.
#[derive(Default)]
pub struct Settings {
    /// The program's own words.
    pub arguments: Vec<String>,
    /// The command's.
    pub flags: Vec<String>,
    pub conditions: Vec<String>,
    /// What to `require`, and then to `import`, before the program.
    pub required: Vec<String>,
    pub imported: Vec<String>,
}

/// The exit status that Node gives.
const UNSETTLED_AWAIT: i32 = 13;

const GLOBALS: &LazyGlobals = &[
    ("console", &["console"]),
    ("process", &["process"]),
    ("crypto", &["crypto"]),
    ("internal/url", &["URL", "URLSearchParams"]),
    ("buffer", &["Buffer", "Blob", "File", "atob", "btoa"]),
    ("perf_hooks", &["performance", "PerformanceObserver"]),
    ("internal/text", &["TextEncoder", "TextDecoder"]),
    ("stream/web", &["ReadableStream", "WritableStream", "TransformStream"]),
    ("internal/clone", &["structuredClone"]),
    ("internal/errors", &["DOMException"]),
    ("internal/channel", &["MessageChannel", "MessagePort"]),
    ("internal/event_target", &["Event", "CustomEvent", "EventTarget", "AbortController", "AbortSignal"]),
    ("timers", &["setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval", "clearImmediate"]),
];

/// Emits an event on `process`, and says whether anything listened.
pub(crate) fn emit(js: &mut Context, event: &str, details: &[Value]) -> Result<bool> {
    let Some(process) = library::if_loaded(js, "process") else { return Ok(false) };
    let arguments = [&[js.string(event)?], details].concat();
    Ok(process.call_method(js, "emit", &arguments)?.as_boolean() == Some(true))
}

/// Offers an error to the program's listeners, and says whether there were any.
fn offer(js: &mut Context, thrown: &Value, origin: &str) -> Result<bool> {
    let details = [thrown.clone(), js.string(origin)?];
    emit(js, "uncaughtExceptionMonitor", &details)?;
    emit(js, "uncaughtException", &details)
}

fn uncaught(js: &mut Context, error: Error) -> Result<()> {
    let origin = if std::mem::take(&mut js.data::<Reported>().1) { "unhandledRejection" } else { "uncaughtException" };
    match error.value() {
        Some(thrown) if offer(js, thrown, origin)? => Ok(()),
        _ => Err(error),
    }
}

/// Rejections that were reported to a program that wants to know if they get handled after all; and whether the
/// error on its way is a rejection.
#[derive(Default)]
struct Reported(Vec<Promise>, bool);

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
            js.data::<Reported>().1 = true;
            return Err(js.throw(&details[0]));
        }
        has_emitted = true;
    }
    Ok(has_emitted)
}

pub(crate) const POLICY: Policy = Policy { uncaught, rejections };

/// Calls a function that a module of the library, which is loaded first, has left in `shared`.
fn call_shared(js: &mut Context, module: &str, name: &str, argument: impl IntoJs) -> Result<Value> {
    let argument = argument.into_js(js)?;
    library::load(js, module)?;
    library::shared(js).call_method(js, name, &[argument])
}

fn start_text(js: &mut Context, name: &str, text: String, print: bool) -> Result<()> {
    let path = js_path(std::path::absolute(name).unwrap_or_else(|_| name.into()));
    let script = match js.without_code_cache(|js| js.compile_script(name, text.clone())) {
        Err(error) if !print && commonjs::has_module_syntax(&error) => return es_modules::start_text(js, &path, text),
        outcome => outcome?,
    };
    call_shared(js, "module", "exposeModule", path)?;
    let value = script.run(js)?;
    if print {
        library::load(js, "console")?.call_method(js, "log", &[value])?;
    }
    Ok(())
}

fn start(js: &mut Context, main: Main, settings: Settings) -> Result<()> {
    let global = js.global();
    global.define(js, "global", &global)?;
    define_natives(js, &global, &[QUEUE_MICROTASK])?;
    library::define_lazily(js, GLOBALS)?;
    js.set_module_loader(es_modules::Loader { has_commonjs: true });
    commonjs::set_conditions(js, settings.conditions);
    let Settings { mut arguments, flags, required, imported, .. } = settings;
    if let Main::File { given, .. } = &main {
        arguments.insert(0, js_path(given));
    }
    let process = js.data::<Process>();
    (process.arguments, process.flags) = (arguments, flags);
    required.into_iter().try_for_each(|specifier| call_shared(js, "module", "preload", specifier).map(drop))?;
    imported.iter().try_for_each(|specifier| es_modules::preload(js, specifier))?;
    match main {
        Main::File { real, .. } if es_modules::is_es_module(js, &js_path(&real))? => {
            es_modules::start_main(js, &js_path(real))
        }
        Main::File { real, .. } => call_shared(js, "module", "runMain", js_path(real)).map(drop),
        Main::Text { name, text, print } => start_text(js, name, text, print),
        Main::Interactive(editor) => repl::run(js, editor),
    }
}

fn exit_code(js: &mut Context) -> Result<Value> {
    let code = library::if_loaded(js, "process").map(|process| process.get(js, "exitCode")).transpose()?;
    Ok(code.filter(|code| !code.is_undefined()).map_or(Ok(0.0), |code| code.to_number(js))?.into())
}

fn run_to_end(js: &mut Context, main: Main, settings: Settings) -> Result<()> {
    let outcome = start(js, main, settings);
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
pub fn run(js: &mut Context, main: Main, settings: Settings) -> i32 {
    let (mut outcome, mut status) = (run_to_end(js, main, settings), 0);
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
        if !may_go_on || library::if_loaded(js, "process").is_none() {
            break;
        }
        outcome = call_shared(js, "process", "exit", (status != 0).then_some(status)).map(drop);
    }
    status
}
