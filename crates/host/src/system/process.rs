//! What the library asks of the process: its arguments, environment, folder, clock, output and end.

use std::time::{Instant, SystemTime};

use propfan::{Call, Context, Error, IntoJs, Result, Value};

use super::errors::{During, checked};
use super::files::js_path;
use super::terminal::IS_TERMINAL;
use crate::{Native, output};

pub struct Process {
    /// The program's file, if any, and its arguments.
    pub arguments: Vec<String>,
    /// The words before those.
    pub flags: Vec<String>,
    /// What `process.exit` asked for.
    pub exit_status: Option<i32>,
    started: Instant,
}

impl Default for Process {
    fn default() -> Process {
        Process { arguments: Vec::new(), flags: Vec::new(), exit_status: None, started: Instant::now() }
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

fn change_folder(js: &mut Context, call: &Call) -> Result<Value> {
    let (from, to): (_, String) = (js_path(std::env::current_dir().unwrap_or_default()), call.argument(js, 0)?);
    std::env::set_current_dir(&to).during("chdir", &[&from, &to]).map_err(|failure| failure.into_error(js)).into_js(js)
}

pub const OUTPUT: &[Native] = &[
    ("write", write),
    IS_TERMINAL,
    ("hasVariable", |js, call| Ok(std::env::var_os(call.argument::<String>(js, 0)?).is_some().into())),
    ("environment", environment),
];

pub const CLOCK: &[Native] = &[
    ("now", |js, _| Ok((js.data::<Process>().started.elapsed().as_secs_f64() * 1e3).into())),
    ("timeOrigin", |js, _| {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Ok((since_epoch.saturating_sub(js.data::<Process>().started.elapsed()).as_secs_f64() * 1e3).into())
    }),
];

pub const NATIVES: &[Native] = &[
    ("programArguments", |js, _| js.data::<Process>().arguments.clone().into_js(js)),
    ("flags", |js, _| js.data::<Process>().flags.clone().into_js(js)),
    ("environment", environment),
    ("executable", |js, _| std::env::current_exe().ok().map(js_path).into_js(js)),
    ("cwd", |js, _| checked(js, "uv_cwd", std::env::current_dir()).map(js_path).into_js(js)),
    ("chdir", change_folder),
    ("pids", |js, _| vec![std::process::id(), std::os::unix::process::parent_id()].into_js(js)),
    ("system", |js, _| vec![std::env::consts::OS, std::env::consts::ARCH, env!("CARGO_PKG_VERSION")].into_js(js)),
    ("exit", |js, call| {
        js.data::<Process>().exit_status = Some(call.argument(js, 0)?);
        Err(Error::interrupted())
    }),
];
