//! System work that is written once and runs on either thread: an operation reads its arguments and gives a job, which
//! touches no JavaScript value.

use propfan::{Call, Context, IntoJs, Result, Value};

use super::errors::Failure;
use super::{children, files};
use crate::event_loop::{self, Callback};
use crate::workers::Lane;
use crate::{Native, library};

/// What a job gives.
pub enum Data {
    Nothing,
    Number(f64),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Data>),
}

impl From<()> for Data {
    fn from((): ()) -> Data {
        Data::Nothing
    }
}

impl Data {
    pub fn numbers(numbers: impl IntoIterator<Item = f64>) -> Data {
        Data::List(numbers.into_iter().map(Data::Number).collect())
    }
}

impl IntoJs for Data {
    fn into_js(self, js: &mut Context) -> Result<Value> {
        match self {
            Data::Nothing => Ok(Value::UNDEFINED),
            Data::Number(number) => Ok(number.into()),
            Data::Text(text) => js.string(&text),
            Data::Bytes(bytes) => js.owned_bytes(bytes),
            Data::List(items) => items.into_js(js),
        }
    }
}

pub type Outcome = std::result::Result<Data, Failure>;
pub type Job = Box<dyn FnOnce() -> Outcome + Send>;
pub type Operation = (&'static str, fn(&mut Context, &[Value]) -> Result<Job>);

/// A table of operations: each row is a name, typed parameters and the job's result.
macro_rules! operations {
    ($($name:literal ($($parameter:ident: $type:ty),*) => $body:expr,)*) => {
        &[$(($name, |js, arguments| {
            let mut arguments = arguments.iter().cloned();
            $(let $parameter: $type = propfan::FromJs::from_js(js, arguments.next().unwrap_or_default())?;)*
            Ok(Box::new(move || $body.map(Data::from)))
        }),)*]
    };
}
pub(crate) use operations;

fn all() -> impl Iterator<Item = &'static Operation> {
    files::OPERATIONS.iter().chain(children::OPERATIONS)
}

fn deliver(js: &mut Context, outcome: Outcome) -> Result<Value> {
    outcome.map_err(|failure| failure.into_error(js))?.into_js(js)
}

/// An object with a function for each operation, which does it at once.
fn synchronous(js: &mut Context, _: &Call) -> Result<Value> {
    let object = js.object();
    for &(name, prepare) in all() {
        let function = js.function(name, move |js, call| {
            let outcome = prepare(js, &call.arguments)?();
            deliver(js, outcome)
        });
        object.define(js, name, &function)?;
    }
    Ok(object)
}

/// `(name, callback, ...arguments)`: starts an operation on another thread, and returns the id of the wait.
fn start(js: &mut Context, call: &Call, lane: Lane) -> Result<Value> {
    let name: String = call.argument(js, 0)?;
    let (_, prepare) = all().find(|(known, _)| *known == name).ok_or_else(|| library::unknown(js, &name))?;
    let (job, callback) = (prepare(js, call.rest(2))?, Callback::new(js, call.get(1), &[])?);
    let work = move || -> event_loop::Delivery {
        let outcome = job();
        Box::new(move |js| match deliver(js, outcome) {
            Ok(value) => Ok(vec![Value::NULL, value]),
            Err(error) => error.value().map(|thrown| vec![thrown.clone()]).ok_or(error),
        })
    };
    event_loop::spawn(js, lane, callback, work)?.into_js(js)
}

pub const NATIVES: &[Native] = &[
    ("synchronous", synchronous),
    ("start", |js, call| start(js, call, Lane::Pool)),
    ("startWaiting", |js, call| start(js, call, Lane::Own)),
];
