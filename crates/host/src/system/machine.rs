//! Facts about the machine and the user, and what the process has used.

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::stat::{Mode, umask};
use nix::sys::time::TimeValLike;
use nix::unistd::{self, User};
use propfan::{Call, Context, IntoJs, Result, Value};

use super::errors::{ERRORS, checked};
use super::files::js_path;
use crate::Native;

/// `[system, host, release, version, machine]`
fn uname(js: &mut Context, _: &Call) -> Result<Value> {
    let names = checked(js, "uname", nix::sys::utsname::uname())?;
    [names.sysname(), names.nodename(), names.release(), names.version(), names.machine()]
        .map(js_path)
        .to_vec()
        .into_js(js)
}

/// `[name, home, shell]`
fn user(js: &mut Context, _: &Call) -> Result<Value> {
    let user = User::from_uid(unistd::geteuid()).and_then(|user| user.ok_or(nix::Error::ENOENT));
    let user = checked(js, "uv_os_get_passwd", user)?;
    vec![user.name, js_path(user.dir), js_path(user.shell)].into_js(js)
}

/// `[user µs, system µs, the most resident kilobytes]`
fn usage(js: &mut Context, _: &Call) -> Result<Value> {
    let used = checked(js, "getrusage", getrusage(UsageWho::RUSAGE_SELF))?;
    vec![used.user_time().num_microseconds(), used.system_time().num_microseconds(), used.max_rss()].into_js(js)
}

/// The bytes in memory now, where the system tells.
fn resident(js: &mut Context, _: &Call) -> Result<Value> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    kilobytes.and_then(|count| count.trim().parse::<u64>().ok()).map(|count| count << 10).into_js(js)
}

pub const NATIVES: &[Native] = &[
    ("uname", uname),
    ("user", user),
    ("usage", usage),
    ("resident", resident),
    ("ids", |js, _| {
        vec![
            unistd::getuid().as_raw(),
            unistd::geteuid().as_raw(),
            unistd::getgid().as_raw(),
            unistd::getegid().as_raw(),
        ]
        .into_js(js)
    }),
    ("setUmask", |js, call| umask(Mode::from_bits_truncate(call.argument(js, 0)?)).bits().into_js(js)),
    ("parallelism", |js, _| std::thread::available_parallelism().map_or(1, usize::from).into_js(js)),
    ("heap", |js, _| {
        let heap = js.heap_statistics();
        // The heap counts the young generation a whole run at a time.
        let inside = heap.used.saturating_sub(heap.external).min(heap.committed);
        vec![inside, heap.committed, heap.external, heap.limit].into_js(js)
    }),
    ("errors", |js, _| {
        let describe = |&(number, code, meaning): &(i32, &str, &str)| {
            vec![number.into_js(js), js.string(code), js.string(meaning)]
        };
        ERRORS.iter().map(describe).collect::<Vec<_>>().into_js(js)
    }),
];
