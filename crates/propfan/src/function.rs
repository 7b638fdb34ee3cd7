//! Calls in both directions: Rust closures as JavaScript functions, and JavaScript functions with typed results.

use propfan_heap::Tracer;
use propfan_vm::{self as vm, Args, Attributes, Cx, JsResult, JsString, NativeSpec, Record, Trace, key};

use crate::convert::Raw;
use crate::error::{call_out, contain, ignore_panic};
use crate::{Arguments, Context, FromJs, IntoJs, Result, Value};

/// A value that is known to be callable.
///
/// ```
/// # use propfan::{Function, Runtime};
/// let mut js = Runtime::new();
/// let greet: Function = js.eval("(name, times) => `hi ${name}! `.repeat(times)")?;
/// assert_eq!(greet.call::<String>(&mut js, ("Ada", 2))?, "hi Ada! hi Ada! ");
/// # Ok::<(), propfan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Function(pub(crate) Value);

impl Function {
    /// Calls it with a tuple of arguments and no `this`, and converts the result.
    #[inline]
    pub fn call<R: FromJs>(&self, js: &mut Context, arguments: impl Arguments) -> Result<R> {
        self.call_on(js, &Value::UNDEFINED, arguments)
    }

    /// The same, as a method of `this`.
    #[inline]
    pub fn call_on<R: FromJs>(&self, js: &mut Context, this: &Value, arguments: impl Arguments) -> Result<R> {
        let arguments = arguments.into_values(js)?;
        js.run(|cx| {
            let value = self.0.call_raw(cx, this, arguments.as_ref())?;
            contain(cx, |cx| R::from_raw(Raw { js: Context::of_mut(cx), value }))
        })?
    }

    /// The function object.
    pub fn as_value(&self) -> &Value {
        &self.0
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

/// A call whose arguments are still in its frame, so that typed code allocates nothing for them. It holds the context
/// so that they cannot be taken into another runtime.
pub struct Invocation<'a> {
    pub(crate) js: &'a mut Context,
    pub(crate) frame: Args,
}

#[doc(hidden)]
impl Invocation<'_> {
    #[inline]
    pub fn context(&mut self) -> &mut Context {
        self.js
    }

    #[inline]
    pub fn this<T: FromJs>(&mut self) -> Result<T> {
        T::from_raw(Raw { js: self.js, value: self.frame.this() })
    }

    #[inline]
    pub fn argument<T: FromJs>(&mut self, index: usize) -> Result<T> {
        T::from_raw(Raw { js: self.js, value: self.frame.get(index) })
    }

    pub fn rest(&mut self, first: usize) -> Vec<Value> {
        self.frame.rest(first).iter().map(|&argument| Value::new(&mut self.js.cx, argument)).collect()
    }
}

/// A closure of up to eight parameters that are [`FromJs`], perhaps after a `&mut Context`, whose result is [`IntoJs`].
pub trait HostFunction<Parameters>: Send + 'static {
    #[doc(hidden)]
    const LENGTH: u32;

    #[doc(hidden)]
    fn invoke(&self, call: Invocation<'_>) -> Result<Value>;
}

macro_rules! host_functions {
    ($($length:literal($($type:ident $name:ident $index:tt)*))*) => {$(
        impl<Host, R: IntoJs, $($type: FromJs),*> HostFunction<($($type,)*)> for Host
        where
            Host: Fn($($type),*) -> R + Send + 'static,
        {
            const LENGTH: u32 = $length;

            #[inline]
            fn invoke(&self, mut call: Invocation<'_>) -> Result<Value> {
                self($(call.argument::<$type>($index)?),*).into_js(call.context())
            }
        }

        impl<Host, R: IntoJs, $($type: FromJs),*> HostFunction<fn(&mut Context, $($type),*)> for Host
        where
            Host: Fn(&mut Context, $($type),*) -> R + Send + 'static,
        {
            const LENGTH: u32 = $length;

            #[inline]
            fn invoke(&self, mut call: Invocation<'_>) -> Result<Value> {
                $(let $name = call.argument::<$type>($index)?;)*
                self(call.context(), $($name),*).into_js(call.js)
            }
        }
    )*};
}

macro_rules! for_each_arity {
    ($implement:ident) => {
        $implement! {
            0()
            1(A a 0)
            2(A a 0 B b 1)
            3(A a 0 B b 1 C c 2)
            4(A a 0 B b 1 C c 2 D d 3)
            5(A a 0 B b 1 C c 2 D d 3 E e 4)
            6(A a 0 B b 1 C c 2 D d 3 E e 4 F f 5)
            7(A a 0 B b 1 C c 2 D d 3 E e 4 F f 5 G g 6)
            8(A a 0 B b 1 C c 2 D d 3 E e 4 F f 5 G g 6 H h 7)
        }
    };
}
pub(crate) use for_each_arity;
for_each_arity!(host_functions);

type Behaviour = dyn Fn(Invocation<'_>) -> Result<Value> + Send;

/// The handles that it captures are roots of their own.
struct Closure(Box<Behaviour>);

/// The collector drops it, perhaps beneath JavaScript frames.
impl Drop for Closure {
    fn drop(&mut self) {
        let behaviour = std::mem::replace(&mut self.0, Box::new(|_| Ok(Value::UNDEFINED)));
        ignore_panic(|| drop(behaviour));
    }
}

impl Trace for Closure {
    fn trace(&self, _: &mut Tracer<'_>) {}
}

static HOST: NativeSpec = NativeSpec { length: 0, is_constructor: false, inline: None, entry: call_host, name: "" };
static HOST_CONSTRUCTOR: NativeSpec = NativeSpec { is_constructor: true, ..HOST };

extern "C" fn call_host(cx: &mut Cx, frame: Args) -> JsResult<vm::Value> {
    cx.check_stack()?;
    let closure = frame.data().cast::<Record<Closure>>().expect("a host function is made with a closure");
    call_out(cx, |js| (closure.0)(Invocation { js, frame }))?.raw(cx)
}

/// To the caches and the compilers it is a builtin like any other.
pub(crate) fn host_function(
    cx: &mut Cx,
    name: &str,
    length: u32,
    is_constructor: bool,
    behaviour: Box<Behaviour>,
) -> vm::Object {
    let closure = Record::new(cx, Closure(behaviour));
    let function = vm::Object::native(cx, if is_constructor { &HOST_CONSTRUCTOR } else { &HOST }, closure.into());
    if !name.is_empty() {
        let name = JsString::from_utf8(cx, name);
        function.put(cx, key!("name"), name, Attributes::CONFIGURABLE);
    }
    if length != 0 {
        function.put(cx, key!("length"), length, Attributes::CONFIGURABLE);
    }
    function
}

impl Context {
    /// A function of the current realm that takes any arguments, runs `behaviour`, and throws its error.
    ///
    /// A panic in it stops the script with [`ErrorKind::Panicked`](crate::ErrorKind::Panicked).
    pub fn function(
        &mut self,
        name: &str,
        behaviour: impl Fn(&mut Context, &Call) -> Result<Value> + Send + 'static,
    ) -> Value {
        let behaviour = move |mut call: Invocation<'_>| {
            let details = Call { this: call.this()?, arguments: call.rest(0) };
            behaviour(call.js, &details)
        };
        self.boxed_function(name, 0, Box::new(behaviour))
    }

    pub(crate) fn boxed_function(&mut self, name: &str, length: u32, behaviour: Box<Behaviour>) -> Value {
        self.make(|cx| host_function(cx, name, length, false, behaviour))
    }

    /// A function of the current realm whose arguments and result are converted by type.
    pub fn closure<Parameters, F: HostFunction<Parameters>>(&mut self, name: &str, closure: F) -> Function {
        Function(self.boxed_function(name, F::LENGTH, Box::new(move |call| closure.invoke(call))))
    }

    /// Makes a Rust closure a global function.
    ///
    /// ```
    /// # use propfan::{Context, Function, Runtime};
    /// let mut js = Runtime::new();
    /// js.set_function("hypot", |x: f64, y: f64| x.hypot(y))?;
    /// js.set_function("atFour", |js: &mut Context, f: Function| f.call::<f64>(js, (4,)))?;
    /// assert_eq!(js.eval::<f64>("atFour(x => hypot(3, x))")?, 5.0);
    /// # Ok::<(), propfan::Error>(())
    /// ```
    pub fn set_function<Parameters>(&mut self, name: &str, closure: impl HostFunction<Parameters>) -> Result<()> {
        let function = self.closure(name, closure);
        self.global().define(self, name, &function.0)
    }
}
