//! Calls in both directions: Rust closures as JavaScript functions, and JavaScript functions with typed results.

use propfan_heap::Tracer;
use propfan_vm::{self as vm, Args, Attributes, Cx, JsResult, JsString, NativeSpec, Record, Trace, key};

use crate::error::{call_out, ignore_panic};
use crate::{Arguments, Context, FromJs, IntoJs, Result, Value};

/// A value that is known to be callable.
#[derive(Clone, Debug)]
pub struct Function(pub(crate) Value);

impl Function {
    /// Calls it with a tuple of arguments and no `this`, and converts the result.
    pub fn call<R: FromJs>(&self, js: &mut Context, arguments: impl Arguments) -> Result<R> {
        let arguments = arguments.into_values(js)?;
        let result = self.0.call(js, &Value::UNDEFINED, &arguments)?;
        R::from_js(js, result)
    }
}

/// What a host function was called with.
pub struct Call {
    /// The receiver.
    pub this: Value,
    /// As many as the script passed.
    pub arguments: Vec<Value>,
}

impl Call {
    /// An argument, or `undefined`.
    pub fn get(&self, index: usize) -> &Value {
        static UNDEFINED: Value = Value::UNDEFINED;
        self.arguments.get(index).unwrap_or(&UNDEFINED)
    }

    /// The arguments from `first` on.
    pub fn rest(&self, first: usize) -> &[Value] {
        self.arguments.get(first..).unwrap_or_default()
    }

    /// Converts an argument; a missing one is `undefined`.
    pub fn argument<T: FromJs>(&self, js: &mut Context, index: usize) -> Result<T> {
        T::from_js(js, self.get(index).clone())
    }
}

/// A closure whose parameters are [`FromJs`] and whose result is [`IntoJs`].
pub trait HostFunction<Parameters>: Send + 'static {
    /// Converts the arguments, calls the closure and converts its result.
    fn invoke(&self, js: &mut Context, call: &Call) -> Result<Value>;
}

macro_rules! host_functions {
    ($($call:tt($($type:ident $index:tt)*))*) => {$(
        impl<F: Fn($($type),*) -> R + Send + 'static, R: IntoJs, $($type: FromJs),*> HostFunction<($($type,)*)> for F {
            fn invoke(&self, js: &mut Context, $call: &Call) -> Result<Value> {
                self($($call.argument::<$type>(js, $index)?),*).into_js(js)
            }
        }
    )*};
}

macro_rules! for_each_arity {
    ($implement:ident) => {
        $implement! { _() call(A 0) call(A 0 B 1) call(A 0 B 1 C 2) call(A 0 B 1 C 2 D 3) call(A 0 B 1 C 2 D 3 E 4) }
    };
}
#[cfg(feature = "async")]
pub(crate) use for_each_arity;
for_each_arity!(host_functions);

type Behaviour = dyn Fn(&mut Context, &Call) -> Result<Value> + Send;

/// The handles that it captures are roots of their own.
struct Closure(Box<Behaviour>);

/// The collector drops it, perhaps beneath JavaScript frames.
impl Drop for Closure {
    fn drop(&mut self) {
        let behaviour = std::mem::replace(&mut self.0, Box::new(|_, _| Ok(Value::UNDEFINED)));
        ignore_panic(|| drop(behaviour));
    }
}

impl Trace for Closure {
    fn trace(&self, _: &mut Tracer<'_>) {}
}

static HOST: NativeSpec = NativeSpec { length: 0, is_constructor: false, inline: None, entry: call_host, name: "" };

extern "C" fn call_host(cx: &mut Cx, args: Args) -> JsResult<vm::Value> {
    cx.check_stack()?;
    let closure = args.data().cast::<Record<Closure>>().expect("a host function is made with a closure");
    let arguments = args.all().iter().map(|&argument| Value::new(cx, argument)).collect();
    let call = Call { this: Value::new(cx, args.this()), arguments };
    call_out(cx, |js| (closure.0)(js, &call))?.raw(cx)
}

impl Context {
    /// A function of the current realm that runs `behaviour`, and throws its error.
    ///
    /// A panic in it stops the script with [`ErrorKind::Panicked`](crate::ErrorKind::Panicked).
    pub fn function(
        &mut self,
        name: &str,
        behaviour: impl Fn(&mut Context, &Call) -> Result<Value> + Send + 'static,
    ) -> Value {
        self.boxed_function(name, Box::new(behaviour))
    }

    fn boxed_function(&mut self, name: &str, behaviour: Box<Behaviour>) -> Value {
        self.make(|cx| {
            let closure = Record::new(cx, Closure(behaviour));
            let function = vm::Object::native(cx, &HOST, closure.into());
            if !name.is_empty() {
                let name = JsString::from_utf8(cx, name);
                function.put(cx, key!("name"), name, Attributes::CONFIGURABLE);
            }
            function
        })
    }

    /// Makes a Rust closure a global function.
    pub fn set_function<Parameters>(&mut self, name: &str, closure: impl HostFunction<Parameters>) -> Result<()> {
        let function = self.function(name, move |js, call| closure.invoke(js, call));
        self.global().define(self, name, &function)
    }
}
