//! Futures and promises, on the smallest executor there is.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};
use std::time::Duration;

use propfan::{Error, ErrorClass, ErrorKind, FromJs, Promise, Result, Runtime};

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

pub fn block_on<T>(future: impl Future<Output = T> + Send) -> T {
    let (mut future, waker) = (std::pin::pin!(future), Arc::new(Unpark(thread::current())).into());
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

fn finish<T: FromJs>(js: &mut Runtime, source: &str) -> Result<T> {
    block_on(js.eval::<Promise>(source)?.wait(js))
}

/// It is pending until another thread wakes it.
async fn halve(n: u32) -> Result<u32> {
    let mut worker = None;
    poll_fn(|task| {
        let (waker, is_first) = (task.waker().clone(), worker.is_none());
        worker.get_or_insert_with(|| thread::spawn(move || waker.wake()));
        if is_first { Poll::Pending } else { Poll::Ready(()) }
    })
    .await;
    assert!(n != 0, "nothing to halve");
    if n.is_multiple_of(2) { Ok(n / 2) } else { Err(Error::new(ErrorClass::RangeError, "odd")) }
}

#[test]
fn futures_and_promises_wait_for_each_other() -> Result<()> {
    let mut js = Runtime::builder().gc_stress(true).build();
    js.set_async_function("halve", halve)?;
    assert_eq!(finish::<Vec<u32>>(&mut js, "Promise.all([8, 4].map(async n => halve(await halve(n))))")?, [2, 1]);
    assert!(finish::<bool>(&mut js, "halve(1).catch(error => error instanceof RangeError)")?);
    assert_eq!(finish::<()>(&mut js, "halve(3)").unwrap_err().to_string(), "RangeError: odd");
    assert!(js.take_unhandled_rejection().is_none());
    assert_eq!(finish::<()>(&mut js, "halve(0)").unwrap_err().kind(), ErrorKind::Panicked);
    assert_eq!(finish::<u32>(&mut js, "Promise.race([new Promise(() => {}), halve(6)])")?, 3);
    let timed = "Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20).value";
    assert_eq!(finish::<String>(&mut js, timed)?, "timed-out");
    Ok(())
}

#[test]
fn a_promise_that_never_settles_is_an_error() -> Result<()> {
    let mut js = Runtime::builder().time_limit(Duration::from_millis(300)).build();
    js.set_async_function("ready", || async {})?;
    assert_eq!(
        finish::<()>(&mut js, "ready().then(() => new Promise(() => {}))").unwrap_err().kind(),
        ErrorKind::Stalled
    );
    assert_eq!(
        finish::<()>(&mut js, "(async () => { for (;;) await ready() })()").unwrap_err().kind(),
        ErrorKind::TimedOut
    );
    assert_eq!(js.eval::<i32>("6 * 7")?, 42);
    Ok(())
}

#[test]
fn timers_fire_while_a_promise_is_awaited() -> Result<()> {
    let mut js = Runtime::new();
    js.enable_timers()?;
    assert_eq!(finish::<u8>(&mut js, "new Promise(resolve => setTimeout(() => setTimeout(resolve, 2, 7)))")?, 7);
    Ok(())
}
