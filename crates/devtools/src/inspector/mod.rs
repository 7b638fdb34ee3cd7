//! A debugger that speaks the Chrome DevTools Protocol.
//!
//! The program's sources are compiled with [`Detail::Debug`]: every variable is in a heap scope, and each statement
//! announces itself with that scope. So frames look alike in every tier, and pausing never needs to deoptimize.
//! Messages are served on the runtime's thread: at a statement, in a pause, or when the host calls [`Inspector::serve`].

mod console;
mod debugger;
mod frames;
mod objects;
mod runtime;
mod scripts;
mod server;

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use propfan::Context;
use propfan_bytecode::Detail;
use propfan_vm::{Cx, Observation, State, Tracer};
use serde_json::{Value as Json, json};

use crate::functions::is_programs;
use crate::profile::Recorder;
use crate::{HeapSnapshot, Profiler};
use server::{Client, Mail, Server};

/// A server for one debugger at a time, which lasts as long as the process.
pub struct Inspector {
    url: String,
}

/// A result, or an error's message.
type Reply = Result<Json, String>;

#[derive(Default)]
struct Session {
    mail: Option<Receiver<Mail>>,
    /// Has the next statement take its slow path.
    attention: Arc<AtomicBool>,
    client: Option<Client>,
    /// Script that runs meanwhile is the debugger's own, and is never paused.
    is_serving: bool,
    is_waiting: bool,
    has_runtime: bool,
    wants_farewell: bool,
    console: VecDeque<console::Message>,
    console_state: console::Progress,
    awaited: Vec<runtime::Awaited>,
    objects: objects::Table,
    scripts: scripts::Scripts,
    calls: frames::Calls,
    debugger: debugger::Debugger,
    sampling_interval: Option<Duration>,
}

impl State for Session {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.objects.trace(tracer);
        self.calls.trace(tracer);
        self.debugger.trace(tracer);
    }
}

fn session(cx: &mut Cx) -> &mut Session {
    cx.state()
}

impl Session {
    fn send(&mut self, message: &Json) {
        self.client.iter_mut().for_each(|client| client.send(message));
    }

    fn notify(&mut self, method: &str, params: Json) {
        self.send(&json!({ "method": method, "params": params }));
    }
}

impl Inspector {
    /// Listens on 127.0.0.1; port 0 picks a free one. Only what is compiled from now on can be debugged, and the
    /// runtime must have no code cache. `wake` is called on another thread, to ask for a call of [`Inspector::serve`].
    pub fn listen(
        js: &mut Context,
        port: u16,
        title: &str,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> io::Result<Inspector> {
        let ((sender, receiver), attention) = (channel(), Arc::new(AtomicBool::new(true)));
        let flag = attention.clone();
        let deliver = move |mail| {
            _ = sender.send(mail);
            flag.store(true, Relaxed);
            wake();
        };
        let url = Server::start(port, title, Box::new(deliver))?;
        js.with_engine(|cx| {
            *session(cx) = Session { mail: Some(receiver), attention, ..Session::default() };
            cx.add_observer(observe);
        });
        Ok(Inspector { url })
    }

    /// What a debugger connects to.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Answers the messages that have come while no script was running.
    pub fn serve(js: &mut Context) {
        js.with_engine(|cx| serve_while(cx, |_| false));
    }

    /// Waits until a debugger says to run, and then pauses at the first statement.
    pub fn wait_and_break(&self, js: &mut Context) {
        js.with_engine(|cx| {
            session(cx).is_waiting = true;
            serve_while(cx, |session| session.is_waiting);
            session(cx).debugger.step = debugger::Step::Anywhere("Break on start");
        });
    }

    /// Tells any debugger that the program has ended, calls `before_waiting`, and serves it until it leaves.
    pub fn finish(self, js: &mut Context, before_waiting: impl FnOnce()) {
        js.with_engine(|cx| {
            serve_while(cx, |_| false);
            if session(cx).client.is_some() {
                if session(cx).wants_farewell {
                    session(cx).notify("NodeRuntime.waitingForDisconnect", json!({}));
                }
                session(cx).notify("Runtime.executionContextDestroyed", json!({ "executionContextId": 1 }));
                before_waiting();
                serve_while(cx, |session| session.client.is_some());
            }
        });
    }
}

fn observe(cx: &mut Cx, observation: &Observation<'_>) {
    match *observation {
        Observation::Reached { point, frame, scope, value } => debugger::reached(cx, point, frame, scope, value),
        Observation::Thrown(exception) => debugger::thrown(cx, exception),
        Observation::Compiling(source)
            if is_programs(source) && !(session(cx).is_serving && source.name() == "<anonymous>") =>
        {
            source.set_detail(Detail::Debug);
            session(cx).scripts.expect(source);
        }
        Observation::Created(code) if session(cx).scripts.note(&code.template) => {
            session(cx).attention.store(true, Relaxed)
        }
        _ => {}
    }
}

/// Answers what has come, and waits for more while `is_held`.
fn serve_while(cx: &mut Cx, is_held: impl Fn(&Session) -> bool) {
    if std::mem::replace(&mut session(cx).is_serving, true) {
        return;
    }
    let mut was_held = false;
    loop {
        scripts::announce(cx);
        runtime::answer_awaited(cx);
        let session = session(cx);
        let (Some(mail), holds) = (&session.mail, is_held(session)) else { break };
        // What follows the message that lets the program go is for later.
        if was_held && !holds {
            session.attention.store(true, Relaxed);
            break;
        }
        was_held = holds;
        match if holds { mail.recv().ok() } else { mail.try_recv().ok() } {
            Some(Mail::Connected(client)) => session.client = Some(client),
            Some(Mail::Message(text)) => answer(cx, &text),
            Some(Mail::Disconnected) => {
                (session.client, session.has_runtime, session.awaited) = (None, false, Vec::new());
                session.objects.release(|group| group != console::GROUP);
                debugger::disable(session);
            }
            None => break,
        }
    }
    session(cx).is_serving = false;
}

fn answer(cx: &mut Cx, text: &str) {
    let request: Json = serde_json::from_str(text).unwrap_or_default();
    let (id, params) = (&request["id"], &request["params"]);
    let Some(method) = request["method"].as_str().filter(|_| id.is_number()) else {
        let message = "A message must be a JSON object with an 'id' and a 'method'";
        return session(cx).send(&json!({ "id": id, "error": { "code": -32600, "message": message } }));
    };
    let awaited = session(cx).awaited.len();
    let reply = match method.split_once('.').unwrap_or_default() {
        ("Runtime", name) => runtime::call(cx, name, id, params),
        ("Debugger", name) => debugger::call(cx, name, params),
        ("NodeRuntime", "notifyWhenWaitingForDisconnect") => {
            session(cx).wants_farewell = params["enabled"] == true;
            Some(Ok(json!({})))
        }
        _ => profile(cx, method, params),
    };
    // Clients set many options at the start, and give up if one is refused.
    let is_option = |name: &str| {
        ["enable", "disable", "setAsyncCallStackDepth", "setBlackbox", "setCustomObject", "setMax"]
            .iter()
            .any(|it| name.starts_with(it))
    };
    let message = match reply {
        _ if session(cx).awaited.len() > awaited => return,
        Some(Ok(result)) => json!({ "id": id, "result": result }),
        Some(Err(message)) => json!({ "id": id, "error": { "code": -32000, "message": message } }),
        None if method.split_once('.').is_some_and(|(_, name)| is_option(name)) => json!({ "id": id, "result": {} }),
        None => json!({ "id": id, "error": { "code": -32601, "message": format!("'{method}' wasn't found") } }),
    };
    session(cx).send(&message);
}

fn profile(cx: &mut Cx, method: &str, params: &Json) -> Option<Reply> {
    const CHUNK_BYTES: usize = 1 << 20;
    match method {
        "Profiler.setSamplingInterval" => {
            session(cx).sampling_interval = params["interval"].as_u64().map(Duration::from_micros)
        }
        "Profiler.start" => {
            let interval = session(cx).sampling_interval.unwrap_or(Profiler::DEFAULT_INTERVAL);
            return Some(Recorder::start(cx, interval).map(|()| json!({})).map_err(|error| error.to_string()));
        }
        "Profiler.stop" => {
            let profile = Recorder::stop(cx).to_json(&mut |source| session(cx).scripts.id_of(source).unwrap_or(0));
            return Some(Ok(json!({ "profile": profile })));
        }
        "HeapProfiler.collectGarbage" => cx.collect(propfan_vm::Collection::Major),
        "HeapProfiler.takeHeapSnapshot" => {
            let mut bytes = Vec::new();
            HeapSnapshot::of(cx).write(&mut bytes).ok()?;
            if params["reportProgress"] == true {
                session(cx).notify(
                    "HeapProfiler.reportHeapSnapshotProgress",
                    json!({ "done": 1, "total": 1, "finished": true }),
                );
            }
            let text = String::from_utf8_lossy(&bytes);
            let mut rest = &*text;
            while !rest.is_empty() {
                let chunk;
                (chunk, rest) = rest.split_at(rest.floor_char_boundary(CHUNK_BYTES));
                session(cx).notify("HeapProfiler.addHeapSnapshotChunk", json!({ "chunk": chunk }));
            }
        }
        _ => return None,
    }
    Some(Ok(json!({})))
}
