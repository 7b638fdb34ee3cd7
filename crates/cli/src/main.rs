//! The `propfan` command.

mod cache;
mod command_line;
mod completions;
mod editor;
mod tools;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use command_line::{CommandLine, Task};
use propfan::{Interrupter, Runtime};
use propfan_host::program::{self, Main};
use propfan_host::{output, read_source, shell};

const BAD_INPUT: i32 = 2;

fn exit(status: i32) -> ! {
    output::finish();
    std::process::exit(status)
}

/// Leaves the heap to the operating system.
fn finish(status: i32, mut js: Runtime, tools: tools::Running) -> ! {
    output::flush();
    let status = tools.finish(&mut js, status);
    js.close_code_cache();
    exit(status)
}

fn fail(status: i32, message: impl std::fmt::Display) -> ! {
    output::write_err(format!("propfan: {message}\n").as_bytes());
    exit(status)
}

fn or_unreadable<T>(path: &Path, outcome: io::Result<T>) -> T {
    outcome.unwrap_or_else(|error| {
        let cause = if error.kind() == ErrorKind::NotFound { "no such file".into() } else { error.to_string() };
        fail(BAD_INPUT, format_args!("cannot read {}: {cause}", path.display()))
    })
}

/// The canonical path of a file that can be read.
fn readable(path: &Path) -> std::path::PathBuf {
    let check = |file: File| if file.metadata()?.is_dir() { Err(ErrorKind::IsADirectory.into()) } else { Ok(()) };
    or_unreadable(path, File::open(path).and_then(check));
    // A pipe, as in `propfan <(generate)`, has no other name.
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// As in Node, the name may lack its `.js`, or be that of a folder with an `index.js`.
fn main_file(path: &Path) -> Main {
    let mut candidates = [path.into(), path.with_added_extension("js"), path.join("index.js")].into_iter();
    let real = readable(&candidates.find(|file| file.is_file()).unwrap_or_else(|| path.into()));
    Main::File { given: or_unreadable(path, std::path::absolute(path)), real }
}

/// Ends the process after `limit`, whether it is running script or waiting.
fn start_timeout(limit: Duration, script: Interrupter, tools: Option<tools::Stop>) -> io::Result<()> {
    /// For a running script to stop and report where it was.
    const SCRIPT_GRACE: Duration = Duration::from_millis(250);
    /// For tools to write their files.
    const TOOLS_GRACE: Duration = Duration::from_secs(60);
    let watch = move || {
        std::thread::sleep(limit);
        if tools.is_none() {
            script.time_out();
            std::thread::sleep(SCRIPT_GRACE);
        }
        output::write_err(format!("propfan: timed out after {} seconds\n", limit.as_secs_f64()).as_bytes());
        if tools.is_some_and(|tools| tools.request(1, "timed out")) {
            std::thread::sleep(TOOLS_GRACE);
        }
        exit(1)
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

fn start(command: &CommandLine) -> Result<Runtime, Box<dyn std::error::Error>> {
    let mut builder = command.engine.builder();
    if let Some(cache) = command.uses_cache.then(cache::locate).flatten() {
        builder = builder.code_cache(cache, cache::program_name(&command.task));
    }
    let mut js = builder.try_build()?;
    if command.expose_gc {
        propfan_host::expose_gc(&mut js)?;
    }
    Ok(js)
}

/// Starts the tools and the time limit for the program in `inputs`.
fn watch(js: &mut Runtime, wanted: tools::Wanted, timeout: Option<Duration>, inputs: &[&Path]) -> tools::Running {
    let running = tools::Running::start(js, wanted, inputs).and_then(|running| {
        timeout.map_or(Ok(()), |limit| start_timeout(limit, js.interrupter(), running.stop())).map(|()| running)
    });
    running.unwrap_or_else(|error| fail(1, format_args!("cannot start: {error}")))
}

fn main() {
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        output::flush();
        report_panic(panic);
    }));
    // SAFETY: ignoring a signal runs no code. A write past the limit on a file's size then just fails, as in Node.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let command = CommandLine::parse(&std::env::args_os().skip(1).collect::<Vec<_>>())
        .unwrap_or_else(|error| fail(BAD_INPUT, format_args!("{error} (see propfan --help)")));
    let mut js = start(&command).unwrap_or_else(|error| fail(1, format_args!("cannot start: {error}")));
    let mut input = None;
    let main = match command.task {
        Task::File(path) => main_file(input.insert(path)),
        Task::Interactive => Main::Interactive(editor::run),
        Task::Text { text, print } => Main::Text { name: "[eval]", text, print },
        Task::StandardInput => {
            let text = or_unreadable("standard input".as_ref(), io::read_to_string(io::stdin()));
            Main::Text { name: "[stdin]", text, print: false }
        }
        Task::Scripts { scripts, module } => {
            let read = |path: &Path| (path.display().to_string(), or_unreadable(path, read_source(path)));
            let texts = scripts.iter().map(|path| read(path)).collect();
            let module = module.as_deref().map(readable);
            let inputs = Vec::from_iter(scripts.iter().chain(&module).map(|path| path.as_path()));
            let tools = watch(&mut js, command.tools, command.timeout, &inputs);
            finish(shell::run(&mut js, texts, module.as_deref(), command.settings.arguments), js, tools)
        }
        Task::Tree { file, is_module } => {
            exit(tools::print_tree(&file, &or_unreadable(&file, read_source(&file)), is_module))
        }
        Task::Cache { clear } => {
            return output::write_out(cache::describe(clear).unwrap_or_else(|error| fail(1, error)).as_bytes());
        }
        Task::Completions(script) => return output::write_out(script.as_bytes()),
        Task::Help => return output::write_out(completions::HELP.as_bytes()),
        Task::Version => return output::write_out(concat!("propfan ", env!("CARGO_PKG_VERSION"), "\n").as_bytes()),
    };
    let tools = watch(&mut js, command.tools, command.timeout, input.as_deref().as_slice());
    finish(program::run(&mut js, main, command.settings), js, tools)
}
