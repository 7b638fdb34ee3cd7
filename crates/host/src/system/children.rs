//! Starting other programs, and waiting for them.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, IntoRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::sys::socket::{Shutdown, shutdown};
use nix::unistd::Pid;
use propfan::{Context, FromJs, Result, Value};

use super::errors::During;
use super::files::{Bytes, Descriptor};
use super::operations::{Data, Operation, operations};
use crate::output;

/// In a plan's `stdio`, what stands for a new pipe. Another negative number is for nothing.
const PIPE: i32 = -1;

struct Plan {
    command: Command,
    stdio: Vec<i32>,
    is_detached: bool,
}

fn field<T: FromJs>(js: &mut Context, object: &Value, name: &str) -> Result<T> {
    object.get(js, name).and_then(|value| T::from_js(js, value))
}

impl FromJs for Plan {
    fn from_js(js: &mut Context, plan: Value) -> Result<Plan> {
        let mut command = Command::new(field::<String>(js, &plan, "file")?);
        command.arg0(field::<String>(js, &plan, "argv0")?).args(field::<Vec<String>>(js, &plan, "args")?).env_clear();
        command.envs(field::<Vec<String>>(js, &plan, "env")?.as_chunks().0.iter().map(|[name, value]| (name, value)));
        field::<Option<String>>(js, &plan, "cwd")?.map(|folder| command.current_dir(folder));
        field::<Option<u32>>(js, &plan, "uid")?.map(|user| command.uid(user));
        field::<Option<u32>>(js, &plan, "gid")?.map(|group| command.gid(group));
        Ok(Plan { command, stdio: field(js, &plan, "stdio")?, is_detached: field(js, &plan, "detached")? })
    }
}

/// The child's end and ours.
fn connect(index: usize, wanted: i32) -> io::Result<(Option<OwnedFd>, Option<OwnedFd>)> {
    Ok(match (wanted, index) {
        (PIPE, 0) => io::pipe().map(|(reader, writer)| (Some(reader.into()), Some(writer.into())))?,
        (PIPE, 1 | 2) => io::pipe().map(|(reader, writer)| (Some(writer.into()), Some(reader.into())))?,
        (PIPE, _) => UnixStream::pair().map(|(theirs, ours)| (Some(theirs.into()), Some(ours.into())))?,
        (0.., _) => (Some(Descriptor(wanted).file().try_clone()?.into()), None),
        _ => (None, None),
    })
}

impl Plan {
    /// The child's id, and our end of each pipe.
    fn start(mut self) -> io::Result<(i32, Vec<Option<OwnedFd>>)> {
        output::flush();
        let (mut ours, mut further) = (Vec::new(), Vec::new());
        for (index, &wanted) in self.stdio.iter().enumerate() {
            let (theirs, our_end) = connect(index, wanted)?;
            let standard = |end: Option<OwnedFd>| end.map_or_else(Stdio::null, Stdio::from);
            match index {
                0 => _ = self.command.stdin(standard(theirs)),
                1 => _ = self.command.stdout(standard(theirs)),
                2 => _ = self.command.stderr(standard(theirs)),
                _ => further.extend(theirs.map(|end| (end, index as i32))),
            }
            ours.push(our_end);
        }
        // No end may sit at a number that another is about to take.
        let mut vacated = Vec::new();
        for (end, _) in &mut further {
            while (end.as_raw_fd() as usize) < self.stdio.len() {
                let higher = end.try_clone()?;
                vacated.push(std::mem::replace(end, higher));
            }
        }
        let is_detached = self.is_detached;
        if is_detached || !further.is_empty() {
            let prepare = move || {
                if is_detached {
                    nix::unistd::setsid()?;
                }
                further.iter().try_for_each(|(end, to)| {
                    // SAFETY: `dup2` touches no memory, and nothing else runs in the child.
                    nix::Error::result(unsafe { libc::dup2(end.as_raw_fd(), *to) }).map(drop)
                })?;
                Ok(())
            };
            // SAFETY: `setsid` and `dup2` may be called between `fork` and `exec`, and nothing is allocated.
            unsafe { self.command.pre_exec(prepare) };
        }
        Ok((self.command.spawn()?.id() as i32, ours))
    }
}

fn wait(child: i32, options: i32) -> io::Result<Option<ExitStatus>> {
    let mut status = 0;
    loop {
        // SAFETY: `status` is a valid place for the result.
        match nix::Error::result(unsafe { libc::waitpid(child, &raw mut status, options) }) {
            Err(nix::Error::EINTR) => {}
            outcome => return Ok((outcome? != 0).then(|| ExitStatus::from_raw(status))),
        }
    }
}

fn optional(number: Option<i32>) -> Data {
    number.map_or(Data::Nothing, |number| Data::Number(number.into()))
}

/// `[code, signal]`
fn ending(status: Option<ExitStatus>) -> Data {
    Data::List(vec![optional(status.and_then(|end| end.code())), optional(status.and_then(|end| end.signal()))])
}

/// Feeds and drains the pipes until all have closed. Gives the error number of a limit that was passed.
fn exchange(
    pipes: &mut [(Option<File>, Vec<u8>)],
    mut input: &[u8],
    deadline: Option<Instant>,
    limit: f64,
) -> io::Result<Option<i32>> {
    let mut chunk = vec![0; 64 << 10];
    pipes
        .iter()
        .flat_map(|(pipe, _)| pipe)
        .try_for_each(|pipe| fcntl(pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).map(drop))?;
    loop {
        for (index, (pipe, received)) in pipes.iter_mut().enumerate() {
            let Some(file) = pipe else { continue };
            match if index == 0 { file.write(input) } else { file.read(&mut chunk) } {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                Ok(0) | Err(_) => *pipe = None,
                Ok(count) if index == 0 => input = &input[count..],
                Ok(count) => received.extend_from_slice(&chunk[..count]),
            }
            if received.len() as f64 > limit {
                return Ok(Some(libc::ENOBUFS));
            }
        }
        let interest = |index| if index == 0 { PollFlags::POLLOUT } else { PollFlags::POLLIN };
        let open = pipes
            .iter()
            .enumerate()
            .filter_map(|(index, (pipe, _))| Some(PollFd::new(pipe.as_ref()?.as_fd(), interest(index))));
        let (mut open, left): (Vec<_>, _) =
            (open.collect(), deadline.map(|end| end.saturating_duration_since(Instant::now())));
        if open.is_empty() {
            return Ok(None);
        } else if left == Some(Duration::ZERO) {
            return Ok(Some(libc::ETIMEDOUT));
        }
        _ = poll(&mut open, left.map_or(PollTimeout::NONE, |left| left.try_into().unwrap_or(PollTimeout::MAX)));
    }
}

/// `[pid, error number, [code, signal], outputs]`
fn run(plan: Plan, input: &[u8], milliseconds: Option<u32>, limit: f64, signal: i32) -> io::Result<Data> {
    let deadline = milliseconds.map(|time| Instant::now() + Duration::from_millis(time.into()));
    let (child, ends) = plan.start()?;
    let mut pipes: Vec<_> = ends.into_iter().map(|end| (end.map(File::from), Vec::new())).collect();
    let (mut failure, mut status) = (exchange(&mut pipes, input, deadline, limit)?, None);
    while let Some(deadline) = deadline.filter(|_| failure.is_none() && status.is_none()) {
        status = wait(child, libc::WNOHANG)?;
        if status.is_none() {
            std::thread::sleep(Duration::from_millis(1));
            failure = (Instant::now() >= deadline).then_some(libc::ETIMEDOUT);
        }
    }
    if failure.is_some() {
        _ = kill(Pid::from_raw(child), Signal::try_from(signal).ok());
    }
    let outputs = Data::List(pipes.into_iter().map(|(_, received)| Data::Bytes(received)).collect());
    let status = if status.is_some() { status } else { wait(child, 0)? };
    Ok(Data::List(vec![Data::Number(child.into()), optional(failure), ending(status), outputs]))
}

/// `[pid, ...descriptors]`
fn spawn(plan: Plan) -> io::Result<Data> {
    let (child, ends) = plan.start()?;
    let ends = ends.into_iter().map(|end| end.map(IntoRawFd::into_raw_fd));
    Ok(Data::List([Some(child)].into_iter().chain(ends).map(optional).collect()))
}

pub const OPERATIONS: &[Operation] = operations! {
    "spawn"(plan: Plan) => spawn(plan).during("spawn", &[]),
    "run"(plan: Plan, input: Bytes, milliseconds: Option<u32>, limit: f64, signal: i32) =>
        run(plan, &input.0, milliseconds, limit, signal).during("spawnSync", &[]),
    "wait"(child: i32) => wait(child, 0).map(ending).during("waitpid", &[]),
    "shutdown"(socket: Descriptor) => shutdown(socket.0, Shutdown::Write).during("shutdown", &[]),
};
