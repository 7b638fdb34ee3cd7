//! Standard output and standard error. A burst of output is written in large pieces, and the two streams keep their
//! order. Nothing stays in the buffer for longer than a moment; whoever ends the process calls [`finish`].

use std::io::{ErrorKind, IsTerminal};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::system::files::Descriptor;
use crate::system::terminal;

const CAPACITY: usize = 64 << 10;
const PAUSE: Duration = Duration::from_millis(5);
/// A program that prints no more often than this never starts the thread.
const DIRECT_WRITES: u32 = 16;

struct Buffer {
    bytes: Vec<u8>,
    direct_writes: u32,
    has_thread: bool,
}

static HAS_BYTES: Condvar = Condvar::new();

/// A program whose reader has gone, as in `propfan app.js | head`, ends quietly. Other failures have no one to tell.
fn write(stream: i32, bytes: &[u8]) {
    if Descriptor(stream).write_all(bytes).is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        terminal::restore();
        // SAFETY: this installs no handler.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        _ = nix::sys::signal::raise(nix::sys::signal::SIGPIPE);
    }
}

impl Buffer {
    fn flush(&mut self) {
        write(1, &self.bytes);
        self.bytes.clear();
    }

    fn may_hold(&mut self) -> bool {
        static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| std::io::stdout().is_terminal());
        if self.direct_writes < DIRECT_WRITES {
            self.direct_writes += 1;
        } else if !self.has_thread && !*IS_TERMINAL {
            self.has_thread = std::thread::Builder::new().spawn(flush_after_pauses).is_ok();
        }
        self.has_thread
    }
}

fn buffer() -> MutexGuard<'static, Buffer> {
    static BUFFER: Mutex<Buffer> = Mutex::new(Buffer { bytes: Vec::new(), direct_writes: 0, has_thread: false });
    BUFFER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn flush_after_pauses() {
    loop {
        drop(HAS_BYTES.wait_while(buffer(), |buffer| buffer.bytes.is_empty()));
        std::thread::sleep(PAUSE);
        flush();
    }
}

pub fn write_out(bytes: &[u8]) {
    let mut buffer = buffer();
    if bytes.len() >= CAPACITY || !buffer.may_hold() {
        buffer.flush();
        return write(1, bytes);
    }
    if buffer.bytes.is_empty() {
        HAS_BYTES.notify_one();
    }
    buffer.bytes.extend_from_slice(bytes);
    if buffer.bytes.len() >= CAPACITY {
        buffer.flush();
    }
}

pub fn write_err(bytes: &[u8]) {
    let mut buffer = buffer();
    buffer.flush();
    write(2, bytes);
}

pub fn flush() {
    buffer().flush();
}

/// Writes what is left, and leaves the terminal as it was found.
pub fn finish() {
    flush();
    terminal::restore();
}
