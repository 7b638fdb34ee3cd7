//! `$262.agent`: runtimes on other threads that share memory with the shell's own.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use propfan::{Call, Context, ErrorClass, Interrupter, IntoJs, Result, Runtime, SharedMemory, Value};

use crate::{Native, shell};

const STACK_BYTES: usize = 8 << 20;

type Broadcast = (SharedMemory, f64);

/// Stops its runtime when dropped.
struct Child {
    broadcasts: SyncSender<Broadcast>,
    interrupter: Interrupter,
}

impl Drop for Child {
    fn drop(&mut self) {
        self.interrupter.interrupt();
    }
}

#[derive(Default)]
struct Agent {
    /// One queue for an agent and all that it starts.
    reports: Arc<Mutex<VecDeque<String>>>,
    children: Vec<Child>,
    broadcasts: Option<Receiver<Broadcast>>,
}

fn with_reports<R>(js: &mut Context, work: impl FnOnce(&mut VecDeque<String>) -> R) -> R {
    work(&mut js.data::<Agent>().reports.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Runs the script, and then its jobs for as long as the parent lives, since another thread may end a wait.
fn serve(js: &mut Context, text: String) -> Result<()> {
    shell::install(js)?;
    js.without_code_cache(|js| js.compile_script("<agent>", text))?.run(js)?;
    let is_orphan = |broadcasts: &Receiver<Broadcast>| {
        matches!(broadcasts.recv_timeout(Duration::from_millis(5)), Err(RecvTimeoutError::Disconnected))
    };
    loop {
        shell::run_event_loop(js)?;
        if js.data::<Agent>().broadcasts.as_ref().is_none_or(is_orphan) {
            return Ok(());
        }
    }
}

fn start(js: &mut Context, call: &Call) -> Result<Value> {
    let (text, (broadcasts, received)) = (call.get(0).to_string(js)?, sync_channel(0));
    let mut runtime = Runtime::builder().try_build().map_err(|error| js.error(ErrorClass::Error, error))?;
    let agent = js.data::<Agent>();
    *runtime.data() = Agent { reports: agent.reports.clone(), children: Vec::new(), broadcasts: Some(received) };
    agent.children.push(Child { broadcasts, interrupter: runtime.interrupter() });
    let run = move || {
        serve(&mut runtime, text)
            .map_err(|error| with_reports(&mut runtime, |reports| reports.push_back(error.to_string())))
    };
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(run)
        .map_err(|error| js.error(ErrorClass::Error, error))?;
    Ok(Value::UNDEFINED)
}

/// Returns once every agent has the memory.
fn broadcast(js: &mut Context, call: &Call) -> Result<Value> {
    let message = (call.get(0).shared_memory(js)?, call.get(1).as_number().unwrap_or_default());
    js.data::<Agent>().children.retain(|child| child.broadcasts.send(message.clone()).is_ok());
    Ok(Value::UNDEFINED)
}

fn receive_broadcast(js: &mut Context, call: &Call) -> Result<Value> {
    let message = js.data::<Agent>().broadcasts.as_ref().and_then(|broadcasts| broadcasts.recv().ok());
    let (memory, id) = message.ok_or_else(|| js.error(ErrorClass::Error, "No agent can broadcast to this one"))?;
    let buffer = js.shared_buffer(memory);
    call.get(0).call(js, &Value::UNDEFINED, &[buffer, id.into()])
}

pub const NATIVES: &[Native] = &[
    ("start", start),
    ("broadcast", broadcast),
    ("receiveBroadcast", receive_broadcast),
    ("report", |js, call| {
        let report = call.get(0).to_string(js)?;
        with_reports(js, |reports| reports.push_back(report));
        Ok(Value::UNDEFINED)
    }),
    ("getReport", |js, _| with_reports(js, VecDeque::pop_front).map_or(Ok(Value::NULL), |report| report.into_js(js))),
    ("sleep", |js, call| {
        std::thread::sleep(Duration::from_millis(call.get(0).to_number(js)? as u64));
        Ok(Value::UNDEFINED)
    }),
    ("leaving", |_, _| Ok(Value::UNDEFINED)),
    ("monotonicNow", |_, _| {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        Ok((START.elapsed().as_secs_f64() * 1e3).into())
    }),
];
