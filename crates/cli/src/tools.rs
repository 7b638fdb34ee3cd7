//! The tools that watch a run: what was asked for, starting them, and writing what they found however the run ends.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use lexopt::{Error, Parser};
use propfan::Context;
use propfan_devtools::{Explainer, HeapSnapshot, Inspector, Profiler, SyntaxTree};
use propfan_host::output;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{BAD_INPUT, fail};

#[derive(Default)]
pub struct Explanation {
    pub report: Option<PathBuf>,
    pub is_json: bool,
}

#[derive(Default)]
pub struct Wanted {
    pub explanation: Option<Explanation>,
    profile: Option<PathBuf>,
    snapshot: Option<PathBuf>,
    /// The port, and whether to wait for a debugger.
    inspector: Option<(u16, bool)>,
}

impl Wanted {
    const FLAGS: [&str; 4] = ["cpu-prof", "heap-snapshot", "inspect", "inspect-brk"];

    pub fn is_flag(name: &str) -> bool {
        Self::FLAGS.contains(&name)
    }

    pub fn take(&mut self, name: &str, parser: &mut Parser) -> Result<(), Error> {
        let value = parser.optional_value();
        let file = |extension| {
            value.clone().unwrap_or_else(|| format!("propfan-{}.{extension}", std::process::id()).into()).into()
        };
        match name {
            "cpu-prof" => self.profile = Some(file("cpuprofile")),
            "heap-snapshot" => self.snapshot = Some(file("heapsnapshot")),
            _ => {
                let text = value.map_or_else(|| "9229".into(), |value| value.to_string_lossy().into_owned());
                let port =
                    ["127.0.0.1:", "localhost:", ""].iter().find_map(|host| text.strip_prefix(host)?.parse().ok());
                let refusal =
                    || format!("--{name} takes a port, not '{text}': the inspector listens on 127.0.0.1 only");
                self.inspector = Some((port.ok_or_else(refusal)?, name == "inspect-brk"));
            }
        }
        Ok(())
    }

    pub fn check(&self) -> Result<(), Error> {
        match self.explanation.is_some() && (self.profile.is_some() || self.inspector.is_some()) {
            true => Err("`propfan explain` cannot be combined with --cpu-prof or --inspect".into()),
            false => Ok(()),
        }
    }

    /// Whether every function must be compiled from its source.
    pub fn needs_sources(&self) -> bool {
        self.explanation.is_some() || self.inspector.is_some()
    }

    pub fn writes_files(&self) -> bool {
        self.explanation.is_some() || self.profile.is_some() || self.snapshot.is_some()
    }
}

/// It is opened before the run, which may be long and may change folder, but is emptied only after.
struct Destination(PathBuf, File);

impl Destination {
    fn open(path: PathBuf, inputs: &[&Path]) -> Destination {
        let refuse = |cause: &dyn std::fmt::Display| -> ! {
            fail(BAD_INPUT, format_args!("cannot write {}: {cause}", path.display()))
        };
        if path
            .canonicalize()
            .is_ok_and(|real| inputs.iter().any(|input| input.canonicalize().is_ok_and(|it| it == real)))
        {
            refuse(&"it is the program");
        }
        let file =
            File::options().write(true).create(true).truncate(false).open(&path).unwrap_or_else(|error| refuse(&error));
        Destination(path, file)
    }

    /// Says where it has written, or why not.
    fn fill(self, what: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> bool {
        let Destination(path, file) = self;
        // A pipe has no length.
        _ = file.set_len(0);
        let mut out = BufWriter::with_capacity(1 << 16, file);
        let outcome = write(&mut out).and_then(|()| out.flush());
        let is_ok = outcome.is_ok();
        let message = outcome.map_or_else(
            |error| format!("cannot write {}: {error}", path.display()),
            |()| format!("wrote the {what} to {}", path.display()),
        );
        output::write_err(format!("propfan: {message}\n").as_bytes());
        is_ok
    }
}

#[derive(Default)]
pub struct Running {
    name: String,
    explainer: Option<(Explainer, bool, Destination)>,
    profiler: Option<(Profiler, Destination)>,
    snapshot: Option<Destination>,
    inspector: Option<Inspector>,
    stop: Option<Stop>,
}

/// Ends the run from another thread, so that the main one can still write its files.
#[derive(Clone)]
pub struct Stop {
    interrupter: propfan::Interrupter,
    inbox: propfan_host::Inbox,
    /// The exit status, and what to call the ending.
    cause: std::sync::Arc<std::sync::OnceLock<(i32, &'static str)>>,
}

impl Stop {
    /// False if the run has been asked to end before.
    pub fn request(&self, status: i32, ending: &'static str) -> bool {
        let is_first = self.cause.set((status, ending)).is_ok();
        self.interrupter.interrupt();
        self.inbox.post(|_| Err(propfan::Error::interrupted()));
        is_first
    }

    /// A second signal ends the process at once, as when the program is blocked in a read.
    fn on_signals(js: &mut Context) -> io::Result<Stop> {
        let stop = Stop { interrupter: js.interrupter(), inbox: propfan_host::inbox(js), cause: Default::default() };
        let (mut signals, shared) = (signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?, stop.clone());
        let watch = move || {
            for signal in signals.forever().filter(|signal| !shared.request(128 + signal, "was interrupted")) {
                output::finish();
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        };
        std::thread::Builder::new().spawn(watch).map(|_| stop)
    }
}

impl Running {
    /// `inputs` are the program's files, which must not be overwritten.
    pub fn start(js: &mut Context, wanted: Wanted, inputs: &[&Path]) -> io::Result<Running> {
        let name = inputs.first().map(|path| path.display().to_string()).unwrap_or_default();
        let stop = wanted.writes_files().then(|| Stop::on_signals(js)).transpose()?;
        let mut running = Running { name, stop, ..Running::default() };
        running.snapshot = wanted.snapshot.map(|path| Destination::open(path, inputs));
        if let Some(destination) = wanted.profile.map(|path| Destination::open(path, inputs)) {
            running.profiler = Some((Profiler::start(js, Profiler::DEFAULT_INTERVAL)?, destination));
        }
        if let Some(Explanation { report, is_json }) = wanted.explanation {
            let default = if is_json { "propfan-report.json" } else { "propfan-report.html" };
            let destination = Destination::open(report.unwrap_or_else(|| default.into()), inputs);
            running.explainer = Some((Explainer::start(js)?, is_json, destination));
        }
        running.inspector =
            wanted.inspector.map(|(port, waits)| inspect(js, port, waits, &running.name)).transpose()?;
        Ok(running)
    }

    pub fn stop(&self) -> Option<Stop> {
        self.stop.clone()
    }

    /// Takes the program's exit status, and gives the command's.
    pub fn finish(self, js: &mut Context, status: i32) -> i32 {
        let cause = self.stop.and_then(|stop| stop.cause.get().copied());
        let ending = cause.map_or_else(|| format!("exited with status {status}"), |(_, ending)| ending.into());
        let mut is_written = true;
        if let Some((profiler, destination)) = self.profiler {
            is_written &= destination.fill("profile", |out| profiler.stop(js).write(out));
        }
        if let Some((explainer, is_json, destination)) = self.explainer {
            let report = explainer.finish(js, &self.name, &ending);
            output::write_err(report.summary().as_bytes());
            is_written &=
                destination.fill("report", |out| if is_json { report.write_json(out) } else { report.write_page(out) });
        }
        if let Some(destination) = self.snapshot {
            is_written &= destination.fill("heap snapshot", |out| HeapSnapshot::take(js).write(out));
        }
        if let Some(inspector) = self.inspector.filter(|_| cause.is_none()) {
            inspector.finish(js, || output::write_err(b"Waiting for the debugger to disconnect...\n"));
        }
        cause.map_or(status, |(status, _)| status).max((!is_written).into())
    }
}

fn inspect(js: &mut Context, port: u16, waits: bool, title: &str) -> io::Result<Inspector> {
    let inbox = propfan_host::inbox(js);
    let serve = |js: &mut Context| {
        Inspector::serve(js);
        Ok(())
    };
    let inspector = Inspector::listen(js, port, title, move || inbox.post(serve)).map_err(|error| {
        io::Error::new(error.kind(), format!("the inspector cannot listen on 127.0.0.1:{port}: {error}"))
    })?;
    // Editors look for this line.
    output::write_err(format!("Debugger listening on {}\n", inspector.url()).as_bytes());
    if waits {
        inspector.wait_and_break(js);
    }
    Ok(inspector)
}

/// Prints a file's syntax tree, indented for a terminal, and yields the exit status.
pub fn print_tree(path: &Path, text: &str, is_module: bool) -> i32 {
    let tree = SyntaxTree::parse(&path.display().to_string(), text, is_module);
    let Ok(tree) = tree.inspect_err(|error| output::write_err(format!("{error}\n").as_bytes())) else { return 1 };
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match tree.write(io::stdout().is_terminal(), &mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            fail(1, format_args!("cannot write the tree: {error}"))
        }
        _ => 0,
    }
}
