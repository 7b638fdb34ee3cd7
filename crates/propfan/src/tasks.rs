//! Futures as promises, and promises as futures, on any executor.
//!
//! The runtime owns the futures behind its promises, and polls them while the host awaits one of its promises.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{self, Poll};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use propfan_vm::{self as vm, State};

use crate::alarm::Alarm;
use crate::error::contain;
use crate::function::Invocation;
use crate::{Context, Error, ErrorClass, FromJs, Function, IntoJs, Promise, Result, Value};

/// A script may ask for a delay that no instant can hold.
const MAX_SLEEP: Duration = Duration::from_secs(3600);

/// Hands a future's output to its promise.
type Delivery = Box<dyn FnOnce(&mut Context) -> Result<()>>;

#[derive(Default)]
struct Tasks(FuturesUnordered<Pin<Box<dyn Future<Output = Delivery> + Send>>>);

impl State for Tasks {}

/// An `async fn`, or a closure that returns a future, whose parameters are [`FromJs`] and whose output is [`IntoJs`].
pub trait AsyncHostFunction<Parameters>: Send + 'static {
    #[doc(hidden)]
    const LENGTH: u32;

    #[doc(hidden)]
    fn start(&self, call: Invocation<'_>) -> Result<Value>;
}

macro_rules! async_host_functions {
    ($($length:literal($($type:ident $name:ident $index:tt)*))*) => {$(
        impl<Host, R, $($type: FromJs),*> AsyncHostFunction<($($type,)*)> for Host
        where
            Host: Fn($($type),*) -> R + Send + 'static,
            R: Future<Output: IntoJs> + Send + 'static,
        {
            const LENGTH: u32 = $length;

            fn start(&self, mut call: Invocation<'_>) -> Result<Value> {
                let future = self($(call.argument::<$type>($index)?),*);
                Ok(call.context().promise(future).0)
            }
        }
    )*};
}
crate::function::for_each_arity!(async_host_functions);

impl Context {
    /// A promise of the future's output; an `Err` rejects it. The future runs during [`Promise::wait`].
    pub fn promise(&mut self, future: impl Future<Output: IntoJs> + Send + 'static) -> Promise {
        let promise = Promise(self.make(vm::Promise::pending));
        let settled = promise.clone();
        self.cx.state::<Tasks>().0.push(Box::pin(async move {
            let output = future.await;
            Box::new(move |js: &mut Context| {
                let result = output.into_js(js);
                settled.settle(js, result)
            }) as Delivery
        }));
        promise
    }

    /// A function of the current realm that returns a promise. An argument of the wrong type throws at once.
    pub fn async_closure<Parameters, F: AsyncHostFunction<Parameters>>(&mut self, name: &str, function: F) -> Function {
        Function(self.boxed_function(name, F::LENGTH, Box::new(move |call| function.start(call))))
    }

    /// Makes an `async fn` a global function, as [`Context::async_closure`] does.
    pub fn set_async_function<Parameters>(
        &mut self,
        name: &str,
        function: impl AsyncHostFunction<Parameters>,
    ) -> Result<()> {
        let function = self.async_closure(name, function);
        self.global().define(self, name, &function.0)
    }
}

impl Promise {
    /// Runs promise jobs, timers and the host's futures until this promise settles. A rejection is an error, and so is
    /// running out of work first: [`ErrorKind::Stalled`](crate::ErrorKind::Stalled).
    ///
    /// The time limit applies to each poll, not to the waiting between polls. Dropping the future loses nothing.
    ///
    /// ```
    /// # use propfan::{Promise, Runtime};
    /// async fn double(n: f64) -> f64 { n * 2.0 }
    ///
    /// # futures_util::FutureExt::now_or_never(async {
    /// let mut js = Runtime::new();
    /// js.set_async_function("double", double)?;
    /// let promise: Promise = js.eval("double(20).then(n => n + 2)")?;
    /// assert_eq!(promise.wait::<i32>(&mut js).await?, 42);
    /// # Ok::<(), propfan::Error>(()) }).unwrap().unwrap();
    /// ```
    pub async fn wait<T: FromJs>(&self, js: &mut Context) -> Result<T> {
        self.mark_handled(js)?;
        let mut alarm = None;
        let value = poll_fn(|task| {
            js.as_one_call(|js| self.advance(js, task, &mut alarm)).transpose().map_or(Poll::Pending, Poll::Ready)
        });
        let value = value.await?;
        T::from_js(js, value)
    }

    /// `None` if the task will be woken.
    fn advance(
        &self,
        js: &mut Context,
        task: &mut task::Context<'_>,
        alarm: &mut Option<Alarm>,
    ) -> Result<Option<Value>> {
        js.run_turn()?;
        loop {
            if let Some(value) = self.outcome(js)? {
                return Ok(Some(value));
            }
            js.run(vm::Cx::poll)?;
            let next = js.run(|cx| contain(cx, |cx| cx.state::<Tasks>().0.poll_next_unpin(task)))?;
            match (next, js.time_until_turn()) {
                (Poll::Ready(Some(deliver)), _) => deliver(js).and_then(|()| js.run_jobs())?,
                (Poll::Ready(None), None) => return Err(Error::stalled()),
                (Poll::Pending, None) => return Ok(None),
                // No executor's timer can be assumed.
                (_, Some(delay)) => {
                    let (waker, due) = (task.waker().clone(), Instant::now() + delay.min(MAX_SLEEP));
                    let set = Alarm::set(due, move || waker.wake());
                    *alarm = Some(set.map_err(|error| Error::new(ErrorClass::Error, error))?);
                    return Ok(None);
                }
            }
        }
    }

    fn settle(&self, js: &mut Context, result: Result<Value>) -> Result<()> {
        js.run(|cx| {
            let result = result.map_err(|error| error.throw(cx)).and_then(|value| value.raw(cx));
            let outcome = cx.outcome(result)?;
            self.raw(cx)?.settle(cx, outcome)
        })
    }
}
