//! Signals, which a thread of their own turns into events.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use propfan::{Call, Context, IntoJs, Result, Value};
use signal_hook::iterator::{Handle, Signals};

use super::errors::checked;
use crate::{Native, event_loop, output, program};

/// The thread, and a bit for each signal that the program listens to.
#[derive(Default)]
struct Listening(Option<Handle>, Arc<AtomicU64>);

fn start(js: &mut Context) -> std::io::Result<Handle> {
    let (mut signals, inbox) = (Signals::new([0; 0])?, event_loop::inbox(js));
    let (handle, wanted) = (signals.handle(), js.data::<Listening>().1.clone());
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever().filter_map(|number| Signal::try_from(number).ok()) {
            if wanted.load(Relaxed) & 1 << signal as i32 == 0 {
                output::finish();
                _ = signal_hook::low_level::emulate_default_handler(signal as i32);
                continue;
            }
            inbox.post(move |js| {
                let details = [js.string(signal.as_str())?, f64::from(signal as i32).into()];
                program::emit(js, signal.as_str(), &details).map(drop)
            });
        }
    })?;
    Ok(handle)
}

/// `(number, isWanted)`
fn listen(js: &mut Context, call: &Call) -> Result<Value> {
    let (number, is_wanted): (i32, bool) = (call.argument(js, 0)?, call.argument(js, 1)?);
    let is_catchable = Signal::try_from(number).is_ok() && !signal_hook::consts::FORBIDDEN.contains(&number);
    if !is_catchable {
        let is_refused = is_wanted && matches!(number, libc::SIGKILL | libc::SIGSTOP);
        return checked(js, "uv_signal_start", if is_refused { Err(nix::Error::EINVAL) } else { Ok(Value::UNDEFINED) });
    }
    if !is_wanted {
        js.data::<Listening>().1.fetch_and(!(1 << number), Relaxed);
        return Ok(Value::UNDEFINED);
    }
    js.data::<Listening>().1.fetch_or(1 << number, Relaxed);
    let handle = js.data::<Listening>().0.take().map_or_else(|| start(js), Ok);
    let outcome = handle.and_then(|handle| js.data::<Listening>().0.insert(handle).add_signal(number));
    checked(js, "uv_signal_start", outcome).into_js(js)
}

fn send(js: &mut Context, call: &Call) -> Result<Value> {
    let (process, number): (i32, i32) = (call.argument(js, 0)?, call.argument(js, 1)?);
    output::flush();
    let signal = (number != 0).then(|| Signal::try_from(number)).transpose();
    checked(js, "kill", signal.and_then(|signal| kill(Pid::from_raw(process), signal)))?;
    // The thread would end the process too, but only after the script had gone on.
    let Listening(thread, wanted) = js.data();
    if thread.is_some()
        && process == std::process::id() as i32
        && number != 0
        && wanted.load(Relaxed) & 1 << number == 0
    {
        _ = signal_hook::low_level::emulate_default_handler(number);
    }
    Ok(Value::UNDEFINED)
}

pub const NATIVES: &[Native] = &[
    ("listen", listen),
    ("send", send),
    ("numbers", |js, _| {
        let object = js.object();
        Signal::iterator().try_for_each(|signal| object.set(js, signal.as_str(), signal as i32))?;
        Ok(object)
    }),
];
