//! What the library asks of the process: its arguments, environment, clock, output and end.

use std::io::IsTerminal;
use std::time::{Instant, SystemTime};

use propfan::{Call, Context, Error, ErrorClass, IntoJs, Result, Value};

use crate::files::js_path;
use crate::{Native, output};

pub struct Process {
    /// The program's file, if any, and its arguments.
    pub arguments: Vec<String>,
    /// What `process.exit` asked for.
    pub exit_status: Option<i32>,
    started: Instant,
}

impl Default for Process {
    fn default() -> Process {
        Process { arguments: Vec::new(), exit_status: None, started: Instant::now() }
    }
}

fn write(js: &mut Context, call: &Call) -> Result<Value> {
    let write = if call.get(0).as_number() == Some(2.0) { output::write_err } else { output::write_out };
    match call.get(1) {
        text if text.is_string() => write(text.to_string(js)?.as_bytes()),
        bytes => bytes.with_bytes(js, |bytes| write(bytes))?,
    }
    Ok(Value::UNDEFINED)
}

fn environment(js: &mut Context, _: &Call) -> Result<Value> {
    let object = js.object();
    std::env::vars_os().try_for_each(|(name, value)| object.set(js, js_path(name).as_str(), js_path(value)))?;
    Ok(object)
}

pub const OUTPUT: &[Native] = &[("write", write)];

pub const CLOCK: &[Native] = &[
    ("now", |js, _| Ok((js.data::<Process>().started.elapsed().as_secs_f64() * 1e3).into())),
    ("timeOrigin", |js, _| {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Ok((since_epoch.saturating_sub(js.data::<Process>().started.elapsed()).as_secs_f64() * 1e3).into())
    }),
];

pub const NATIVES: &[Native] = &[
    ("programArguments", |js, _| js.data::<Process>().arguments.clone().into_js(js)),
    ("environment", environment),
    ("executable", |js, _| std::env::current_exe().ok().map(js_path).into_js(js)),
    ("cwd", |js, _| {
        std::env::current_dir().map(js_path).map_err(|error| js.error(ErrorClass::Error, error)).into_js(js)
    }),
    ("pid", |js, _| std::process::id().into_js(js)),
    ("system", |js, _| vec![std::env::consts::OS, std::env::consts::ARCH, env!("CARGO_PKG_VERSION")].into_js(js)),
    ("parallelism", |js, _| std::thread::available_parallelism().map_or(1, usize::from).into_js(js)),
    ("fillRandomly", |js, call| {
        call.get(0).with_bytes(js, getrandom::fill)?.map_err(|error| js.error(ErrorClass::Error, error)).into_js(js)
    }),
    ("heapSize", |js, _| js.heap_size().into_js(js)),
    ("isTerminal", |js, call| match call.get(0).as_number() {
        Some(0.0) => std::io::stdin().is_terminal().into_js(js),
        Some(1.0) => std::io::stdout().is_terminal().into_js(js),
        Some(2.0) => std::io::stderr().is_terminal().into_js(js),
        _ => false.into_js(js),
    }),
    ("exit", |js, call| {
        js.data::<Process>().exit_status = Some(call.argument(js, 0)?);
        Err(Error::interrupted())
    }),
];
