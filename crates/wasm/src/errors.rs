//! The three kinds of error, and what becomes of Wasmtime's own.

use std::fmt::{self, Display};

use propfan_builtins::{create_error, error_kinds};
use propfan_vm::{Args, Cx, Intrinsic, JsResult, Object, ObjectSpec, Termination, Throw, Value, builtin};
use wasmtime::{GcHeapOutOfMemory, OutOfMemory, ThrownException, Trap};

use crate::exception;
use crate::store::Group;

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    error_kinds! { intrinsic:
        CompileError CompileErrorPrototype COMPILE_ERROR,
        LinkError LinkErrorPrototype LINK_ERROR,
        RuntimeError RuntimeErrorPrototype RUNTIME_ERROR,
    }
}

#[builtin("CompileError", length = 1, constructor)]
fn compile_error(cx: &mut Cx, args: Args, _: Value, message: Value, options: Value) -> JsResult<Object> {
    create_error(cx, args, Intrinsic::CompileErrorPrototype, message, options)
}

#[builtin("LinkError", length = 1, constructor)]
fn link_error(cx: &mut Cx, args: Args, _: Value, message: Value, options: Value) -> JsResult<Object> {
    create_error(cx, args, Intrinsic::LinkErrorPrototype, message, options)
}

#[builtin("RuntimeError", length = 1, constructor)]
fn runtime_error(cx: &mut Cx, args: Args, _: Value, message: Value, options: Value) -> JsResult<Object> {
    create_error(cx, args, Intrinsic::RuntimeErrorPrototype, message, options)
}

/// Our own reasons to unwind WebAssembly code, which it cannot catch.
#[derive(Debug)]
pub enum Abort {
    /// The context has an exception pending, or is stopping.
    Thrown,
    /// Something has asked the script to stop.
    Stopped,
    /// The memory limit, or the system, refuses more.
    NoRoom,
}

impl Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Abort::Thrown => "a script threw",
            Abort::Stopped => "the script was stopped",
            Abort::NoRoom => "out of memory",
        })
    }
}

impl std::error::Error for Abort {}

/// The words that programs know from V8.
fn describe(trap: Trap) -> String {
    match trap {
        Trap::UnreachableCodeReached => "unreachable",
        Trap::MemoryOutOfBounds => "memory access out of bounds",
        Trap::IntegerDivisionByZero => "divide by zero",
        Trap::IntegerOverflow => "integer result unrepresentable",
        Trap::BadConversionToInteger => "float unrepresentable in integer range",
        Trap::TableOutOfBounds => "table index is out of bounds",
        Trap::IndirectCallToNull => "null function",
        Trap::BadSignature => "function signature mismatch",
        other => return other.to_string().trim_start_matches("wasm trap: ").into(),
    }
    .into()
}

/// Throws a failure that may have come from running code. One of no known kind gets the prototype `otherwise`.
#[cold]
pub fn throw(cx: &mut Cx, group: Group, error: wasmtime::Error, otherwise: Intrinsic) -> Throw {
    if error.is::<ThrownException>() {
        return exception::rethrow_in_script(cx, group);
    }
    match (error.downcast_ref::<Abort>(), error.downcast_ref::<Trap>()) {
        (Some(Abort::Thrown), _) => Throw,
        (Some(Abort::Stopped), _) => {
            // The request may be too new to have reached the stack limit.
            cx.interrupter().wake();
            cx.poll().err().unwrap_or_else(|| cx.terminate(Termination::Interrupted))
        }
        (_, Some(Trap::StackOverflow)) => cx.stack_overflow(),
        (_, Some(&trap)) => {
            let error = cx.new_error(Intrinsic::RuntimeErrorPrototype, &describe(trap));
            exception::note_trap(cx, error);
            cx.throw(error)
        }
        (None, None) if !error.is::<OutOfMemory>() && !error.is::<GcHeapOutOfMemory<()>>() => {
            cx.throw_error(otherwise, &format_args!("{error:#}"))
        }
        _ => cx.range_error(format_args!("WebAssembly: {error:#}")),
    }
}

pub trait OrRangeError<T> {
    /// For what runs no code, and fails only for want of room or at a bound.
    fn or_range_error(self, cx: &mut Cx) -> JsResult<T>;
}

impl<T> OrRangeError<T> for wasmtime::Result<T> {
    fn or_range_error(self, cx: &mut Cx) -> JsResult<T> {
        self.map_err(|error| cx.range_error(format_args!("WebAssembly: {error:#}")))
    }
}
