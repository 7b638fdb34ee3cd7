//! A session in which a person types code. The event loop runs on the main thread all the while; the line editor has a
//! thread of its own, and talks to it through a [`Session`].

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use propfan::{Context, Error, ErrorKind, FromJs, Interrupter, Result, Value};

use crate::event_loop::{self, Inbox, Policy};
use crate::system::files::Descriptor;
use crate::system::process::Process;
use crate::system::terminal;
use crate::{library, output, program};

#[derive(Clone)]
pub struct Session {
    inbox: Inbox,
    interrupter: Interrupter,
    /// Tells the editor that the entry that it waits for is done.
    waiting: Arc<Mutex<Option<Sender<()>>>>,
    is_busy: Arc<AtomicBool>,
}

fn call(js: &mut Context, name: &str, arguments: &[Value]) -> Result<Value> {
    library::load(js, "internal/repl")?.call_method(js, name, arguments)
}

impl Session {
    fn ask<T: FromJs + Default + Send + 'static>(&self, question: &'static str, text: &str) -> T {
        let ((reply, answer), text) = (channel(), text.to_owned());
        self.inbox.post(move |js| {
            let value = js.string(&text).and_then(|text| call(js, question, &[text]))?;
            _ = reply.send(T::from_js(js, value)?);
            Ok(())
        });
        // Script that never yields must not freeze the editor, or Ctrl-C could not be typed.
        answer.recv_timeout(std::time::Duration::from_secs(1)).unwrap_or_default()
    }

    /// Whether more lines could make the text valid.
    pub fn is_unfinished(&self, text: &str) -> bool {
        self.ask("isUnfinished", text)
    }

    /// The names that could stand for the last word of `text`.
    pub fn completions(&self, text: &str) -> Vec<String> {
        self.ask("complete", text)
    }

    /// Runs an entry and prints its value. Returns when that is done, or has been interrupted.
    pub fn evaluate(&self, text: String) {
        let ((done, wait), session) = (channel(), self.clone());
        self.set_waiting(Some(done));
        self.inbox.post(move |js| {
            let finish = js.function("", move |js, _| {
                // The entry's ticks and promise jobs come before the next prompt.
                let session = session.clone();
                event_loop::inbox(js).post(move |_| {
                    session.set_waiting(None);
                    Ok(())
                });
                Ok(Value::UNDEFINED)
            });
            js.string(&text).and_then(|text| call(js, "evaluate", &[text, finish])).map(drop)
        });
        _ = wait.recv();
    }

    fn set_waiting(&self, done: Option<Sender<()>>) {
        self.is_busy.store(done.is_some(), Relaxed);
        *self.waiting.lock().unwrap_or_else(PoisonError::into_inner) = done;
    }

    /// Stops the script that is running, if the loop does not answer, and any wait for a top-level `await`.
    pub fn interrupt(&self) {
        if self.is_busy.load(Relaxed) || !self.ask::<bool>("isIdle", "") {
            self.interrupter.interrupt();
            let session = self.clone();
            self.inbox.post(move |js| {
                // If nothing was running, this takes the interruption.
                let outcome = js.compile_script("", "(() => {})()").and_then(|script| script.run(js));
                let outcome = outcome.map(drop).or_else(|error| uncaught(js, error));
                session.set_waiting(None);
                outcome.and_then(|()| call(js, "abandon", &[]).map(drop))
            });
        }
    }

    /// Ends the program as `process.exit()` does.
    pub fn exit(&self) {
        self.inbox.post(|js| library::load(js, "process")?.call_method(js, "exit", &[]).map(drop));
    }
}

fn uncaught(js: &mut Context, error: Error) -> Result<()> {
    match error.value() {
        Some(thrown) => call(js, "report", std::slice::from_ref(thrown)).map(drop),
        None if error.kind() == ErrorKind::Interrupted && js.data::<Process>().exit_status.is_none() => {
            output::write_out(b"\nInterrupted\n");
            Ok(())
        }
        None => Err(error),
    }
}

const POLICY: Policy = Policy { uncaught, ..program::POLICY };

/// Starts `editor` on its thread, and serves it until the program exits.
pub(crate) fn run(js: &mut Context, editor: fn(Session)) -> Result<()> {
    let (inbox, interrupter) = (event_loop::inbox(js), js.interrupter());
    let session = Session { inbox, interrupter, waiting: Arc::default(), is_busy: Arc::default() };
    library::load(js, "internal/repl")?;
    _ = terminal::remember(Descriptor(0));
    let start = || {
        let (mut signals, stopper) = (signal_hook::iterator::Signals::new([libc::SIGINT])?, session.clone());
        std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| stopper.interrupt()))?;
        std::thread::Builder::new().spawn(move || editor(session))
    };
    crate::system::errors::checked(js, "pthread_create", start())?;
    event_loop::hold_open(js);
    POLICY.run(js)
}
