//! Standard output and standard error. A burst of output is written in large pieces, and the two streams keep their
//! order. Whoever ends the process, or waits, calls [`flush`].

use std::io::{IsTerminal, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const CAPACITY: usize = 64 << 10;
/// A write that comes this long after the last flush is not part of a burst.
const PAUSE: Duration = Duration::from_millis(5);

struct Buffer {
    bytes: Vec<u8>,
    flushed: Option<Instant>,
}

impl Buffer {
    fn flush(&mut self) {
        if !self.bytes.is_empty() {
            let mut stdout = std::io::stdout().lock();
            // There is nowhere to report that output is broken.
            let _ = stdout.write_all(&self.bytes).and_then(|()| stdout.flush());
            self.bytes.clear();
            self.flushed = Some(Instant::now());
        }
    }
}

fn buffer() -> MutexGuard<'static, Buffer> {
    static BUFFER: Mutex<Buffer> = Mutex::new(Buffer { bytes: Vec::new(), flushed: None });
    BUFFER.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn write_out(bytes: &[u8]) {
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| std::io::stdout().is_terminal());
    let mut buffer = buffer();
    buffer.bytes.extend_from_slice(bytes);
    if *IS_TERMINAL || buffer.bytes.len() >= CAPACITY || buffer.flushed.is_none_or(|time| time.elapsed() >= PAUSE) {
        buffer.flush();
    }
}

pub fn write_err(bytes: &[u8]) {
    let mut buffer = buffer();
    buffer.flush();
    let _ = std::io::stderr().write_all(bytes);
}

pub fn flush() {
    buffer().flush();
}
