//! Classic scripts in one global, with the functions that engine shells share and test262's `$262`.

use std::path::Path;

use propfan::{Call, Context, Error, ErrorKind, IntoJs, Result, Value};

use crate::event_loop::{Policy, TIMERS};
use crate::modules::es_modules;
use crate::system::files::{decode, js_path, read_source, read_with};
use crate::system::process::Process;
use crate::{GC, Native, define_natives, library, output, report};

fn line_of(js: &mut Context, call: &Call) -> Result<String> {
    let string = js.global().get(js, "String")?;
    let word = |value: &Value| match value.type_of() {
        propfan::Type::Symbol => string.call(js, &Value::UNDEFINED, std::slice::from_ref(value))?.to_string(js),
        _ => value.to_string(js),
    };
    Ok(call.arguments.iter().map(word).collect::<Result<Vec<_>>>()?.join(" ") + "\n")
}

fn read(js: &mut Context, call: &Call) -> Result<Value> {
    let path: String = call.argument(js, 0)?;
    let bytes = read_with(js, &path, |path| std::fs::read(path))?;
    match call.argument::<Option<String>>(js, 1)?.as_deref() {
        Some("binary") => js.owned_bytes(bytes),
        _ => decode(bytes).into_js(js),
    }
}

fn evaluate(js: &mut Context, call: &Call) -> Result<Value> {
    let text = call.get(0).to_string(js)?;
    js.without_code_cache(|js| js.compile_script("<string>", text))?.run(js)
}

/// Does `work` in a new realm that has the shell's globals, and returns that realm's global object.
fn in_new_realm(js: &mut Context, work: &dyn Fn(&mut Context) -> Result<()>) -> Result<Value> {
    let realm = js.new_realm();
    js.in_realm(&realm, |js| install(js).and_then(|()| work(js)).map(|()| js.global()))
}

const GLOBALS: &[Native] = &[
    ("print", |js, call| line_of(js, call).map(|line| output::write_out(line.as_bytes())).into_js(js)),
    ("printErr", |js, call| line_of(js, call).map(|line| output::write_err(line.as_bytes())).into_js(js)),
    ("load", |js, call| {
        let name: String = call.argument(js, 0)?;
        let text = read_with(js, &name, read_source)?;
        js.compile_script(&name, text)?.run(js)
    }),
    ("read", read),
    ("readFile", read),
    ("loadString", evaluate),
    ("runString", |js, call| in_new_realm(js, &|js| evaluate(js, call).map(drop))),
];

const TEST262: &[Native] = &[
    ("createRealm", |js, _| in_new_realm(js, &|_| Ok(()))?.get(js, "$262")),
    ("detachArrayBuffer", |js, call| call.get(0).detach_buffer(js).map(|()| Value::NULL)),
    ("evalScript", evaluate),
    GC,
];

/// Gives the current realm the shell's globals.
pub fn install(js: &mut Context) -> Result<()> {
    let (global, test262) = (js.global(), js.object());
    js.set_module_loader(es_modules::Loader { has_commonjs: false });
    define_natives(js, &global, GLOBALS)?;
    define_natives(js, &global, TIMERS)?;
    define_natives(js, &test262, TEST262)?;
    let agent = js.object();
    define_natives(js, &agent, crate::agents::NATIVES)?;
    test262.define(js, "agent", &agent)?;
    test262.define(js, "global", &global)?;
    global.define(js, "$262", &test262)?;
    library::define_lazily(js, &[("console", &["console"]), ("perf_hooks", &["performance"])])
}

#[derive(Default)]
struct HasFailed(bool);

/// An exception ends only its own task.
const POLICY: Policy = Policy {
    uncaught: |js, error| {
        if error.kind() != ErrorKind::Thrown {
            return Err(error);
        }
        report(js, &error);
        js.data::<HasFailed>().0 = true;
        Ok(())
    },
    rejections: |js| {
        while js.take_unhandled_rejection().is_some() {}
        es_modules::check_main(js).map(|_| false)
    },
};

/// Runs promise jobs and timers until none is left or one throws.
pub fn run_event_loop(js: &mut Context) -> Result<()> {
    let policy = Policy { uncaught: |_, error: Error| Err(error), ..POLICY };
    policy.finish_task(js, Ok(()))?;
    policy.run(js)
}

/// Runs each `(name, text)`, then any module, then the event loop, and returns the exit status.
pub fn run(js: &mut Context, scripts: Vec<(String, String)>, module: Option<&Path>, arguments: Vec<String>) -> i32 {
    js.data::<Process>();
    let run_all = |js: &mut Context| {
        install(js)?;
        let arguments = arguments.into_js(js)?;
        js.global().define(js, "arguments", &arguments)?;
        for (name, text) in scripts {
            let outcome = js.compile_script(&name, text).and_then(|script| script.run(js));
            POLICY.finish_task(js, outcome.map(drop))?;
        }
        let outcome = module.map_or(Ok(()), |path| es_modules::start_main(js, &js_path(path)));
        POLICY.finish_task(js, outcome)?;
        POLICY.run(js)
    };
    let is_stopped = run_all(js).inspect_err(|error| report(js, error)).is_err();
    (is_stopped || js.data::<HasFailed>().0).into()
}
