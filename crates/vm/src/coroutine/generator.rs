//! <https://tc39.es/ecma262/#sec-generator-objects>

use std::cell::Cell;

use propfan_bytecode::ResumeMode;

use super::Activation;
use crate::{Args, Class, Cx, Gc, Internal, JsResult, NativeSpec, Object, Step, Trace, Value, key, trusted};

#[derive(Trace)]
pub(super) struct GeneratorData {
    activation: Activation,
    /// Set by a `yield*` as it passes on another iterator's result.
    #[trace(skip)]
    yields_result: Cell<bool>,
}
type Generator = Gc<Internal<GeneratorData>>;

impl GeneratorData {
    pub fn new(activation: Activation) -> Self {
        GeneratorData { activation, yields_result: false.into() }
    }
}

impl Class for GeneratorData {
    const NAME: &'static str = "Generator";
    const STEP: Option<(&'static NativeSpec, Step)> = Some((&GENERATOR_METHODS[0], step));
}

/// `next`, `throw` and `return`.
pub static GENERATOR_METHODS: [NativeSpec; 3] = [
    NativeSpec::new("next", 1, method::<0>),
    NativeSpec::new("throw", 1, method::<1>),
    NativeSpec::new("return", 1, method::<2>),
];

enum Resumed {
    Yielded(Value),
    YieldedResult(Value),
    Returned(Value),
}

#[inline(always)]
fn resume(cx: &mut Cx, generator: Generator, mode: ResumeMode, value: Value) -> JsResult<Resumed> {
    let activation = &generator.activation;
    activation.end_if_unstarted(mode);
    if activation.point().is_none() {
        return match mode {
            _ if !activation.has_ended() => Err(cx.type_error("Generator is already running")),
            ResumeMode::Next => Ok(Resumed::Returned(Value::UNDEFINED)),
            ResumeMode::Throw => Err(cx.throw(value)),
            ResumeMode::Return => Ok(Resumed::Returned(value)),
        };
    }
    let value = activation.resume(cx, generator.into(), mode, value)?;
    Ok(match (activation.has_ended(), generator.yields_result.take()) {
        (true, _) => Resumed::Returned(value),
        (false, true) => Resumed::YieldedResult(value),
        (false, false) => Resumed::Yielded(value),
    })
}

extern "C" fn method<const MODE: usize>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let Some(generator) = args.this().cast() else {
        let (name, receiver) = (GENERATOR_METHODS[MODE].name, args.this().describe(cx));
        return Err(cx.type_error(format_args!("{name} method called on incompatible receiver {receiver}")));
    };
    Ok(match resume(cx, generator, ResumeMode::ALL[MODE], args.get(0))? {
        Resumed::Yielded(value) => cx.iterator_result(value, false).into(),
        Resumed::YieldedResult(result) => result,
        Resumed::Returned(value) => cx.iterator_result(value, true).into(),
    })
}

fn step(cx: &mut Cx, generator: Object) -> JsResult<Value> {
    match resume(cx, trusted(generator.into()), ResumeMode::Next, Value::UNDEFINED)? {
        Resumed::Yielded(value) => Ok(value),
        Resumed::YieldedResult(result) if !result.get_often(cx, key!("done"))?.is_truthy() => {
            result.get_often(cx, key!("value"))
        }
        Resumed::YieldedResult(_) | Resumed::Returned(_) => Ok(Value::HOLE),
    }
}

pub(crate) fn yield_result(_: &mut Cx, generator: Value, result: Value) -> JsResult<Value> {
    let generator: Generator = trusted(generator);
    generator.yields_result.set(true);
    Ok(result)
}
