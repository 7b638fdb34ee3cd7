//! The same work through each library's own API.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Does something so many times, and checks the outcome.
pub type Work = Box<dyn FnMut(u32)>;

pub trait Data: Serialize + DeserializeOwned + PartialEq + Debug + 'static {}

impl<T: Serialize + DeserializeOwned + PartialEq + Debug + 'static> Data for T {}

const ADD: &str = "(a, b) => a + b";
const IDENTITY: &str = "value => value";
const TEXT: &str = "a short text";

/// Each turn of it adds one to `n`.
fn host_loop(statement: &str) -> String {
    format!("count => {{ let n = 0; for (let i = 0; i < count; i++) {statement}; return n }}")
}

fn measure(text: String) -> u32 {
    (text.len() / TEXT.len()) as u32
}

pub trait Engine: 'static {
    fn start() -> i32;
    fn call_script() -> Work;
    fn call_host(statement: &str) -> Work;
    fn echo_string() -> Work;
    fn round_trip<T: Data>(data: T) -> Work;
}

pub struct Propfan;

impl Propfan {
    fn work(source: &str, run: impl Fn(&mut propfan::Runtime, &propfan::Function, u32) + 'static) -> Work {
        let mut js = propfan::Runtime::new();
        js.set_function("add", |a: u32, b: u32| a + b).unwrap();
        js.set_function("measure", measure).unwrap();
        let function = js.eval(source).unwrap();
        Box::new(move |count| run(&mut js, &function, count))
    }
}

impl Engine for Propfan {
    fn start() -> i32 {
        propfan::Runtime::new().eval("1 + 1").unwrap()
    }

    fn call_script() -> Work {
        Self::work(ADD, |js, add, count| assert_eq!((0..count).fold(0, |n, _| add.call(js, (n, 1)).unwrap()), count))
    }

    fn call_host(statement: &str) -> Work {
        Self::work(&host_loop(statement), |js, run, count| assert_eq!(run.call::<u32>(js, (count,)).unwrap(), count))
    }

    fn echo_string() -> Work {
        Self::work(IDENTITY, |js, echo, count| {
            (0..count).for_each(|_| assert_eq!(echo.call::<String>(js, (TEXT,)).unwrap(), TEXT));
        })
    }

    fn round_trip<T: Data>(data: T) -> Work {
        use propfan::Serde;
        Self::work(IDENTITY, move |js, echo, count| {
            (0..count).for_each(|_| assert_eq!(echo.call::<Serde<T>>(js, (Serde(&data),)).unwrap().0, data));
        })
    }
}

pub struct QuickJs;

impl QuickJs {
    fn context() -> rquickjs::Context {
        rquickjs::Context::full(&rquickjs::Runtime::new().unwrap()).unwrap()
    }

    fn work(source: &str, run: impl for<'js> Fn(&rquickjs::Ctx<'js>, &rquickjs::Function<'js>, u32) + 'static) -> Work {
        use rquickjs::function::Func;
        let context = Self::context();
        context.with(|js| {
            js.globals().set("add", Func::from(|a: u32, b: u32| a + b)).unwrap();
            js.globals().set("measure", Func::from(measure)).unwrap();
            js.globals().set("subject", js.eval::<rquickjs::Function, _>(source).unwrap()).unwrap();
        });
        Box::new(move |count| context.with(|js| run(&js, &js.globals().get("subject").unwrap(), count)))
    }
}

impl Engine for QuickJs {
    fn start() -> i32 {
        Self::context().with(|js| js.eval("1 + 1").unwrap())
    }

    fn call_script() -> Work {
        Self::work(ADD, |_, add, count| assert_eq!((0..count).fold(0, |n, _| add.call((n, 1)).unwrap()), count))
    }

    fn call_host(statement: &str) -> Work {
        Self::work(&host_loop(statement), |_, run, count| assert_eq!(run.call::<_, u32>((count,)).unwrap(), count))
    }

    fn echo_string() -> Work {
        Self::work(IDENTITY, |_, echo, count| {
            (0..count).for_each(|_| assert_eq!(echo.call::<_, String>((TEXT,)).unwrap(), TEXT));
        })
    }

    fn round_trip<T: Data>(data: T) -> Work {
        Self::work(IDENTITY, move |js, echo, count| {
            for _ in 0..count {
                let value = echo.call((rquickjs_serde::to_value(js.clone(), &data).unwrap(),)).unwrap();
                assert_eq!(rquickjs_serde::from_value::<T>(value).unwrap(), data);
            }
        })
    }
}

pub struct Boa;

use boa_engine::{IntoJsFunctionCopied, JsObject, JsString, JsValue, Source};

impl Boa {
    fn work(source: &str, run: impl Fn(&mut boa_engine::Context, &JsObject, u32) + 'static) -> Work {
        let mut js = boa_engine::Context::default();
        let (add, measure) =
            ((|a: u32, b: u32| a + b).into_js_function_copied(&mut js), measure.into_js_function_copied(&mut js));
        js.register_global_builtin_callable("add".into(), 2, add).unwrap();
        js.register_global_builtin_callable("measure".into(), 1, measure).unwrap();
        let function = js.eval(Source::from_bytes(source)).unwrap().as_object().unwrap();
        Box::new(move |count| run(&mut js, &function, count))
    }

    fn call(js: &mut boa_engine::Context, function: &JsObject, arguments: &[JsValue]) -> JsValue {
        function.call(&JsValue::undefined(), arguments, js).unwrap()
    }
}

impl Engine for Boa {
    fn start() -> i32 {
        boa_engine::Context::default().eval(Source::from_bytes("1 + 1")).unwrap().as_i32().unwrap()
    }

    fn call_script() -> Work {
        Self::work(ADD, |js, add, count| {
            let sum = (0..count).fold(0, |n, _| Self::call(js, add, &[n.into(), 1.into()]).as_i32().unwrap());
            assert_eq!(sum as u32, count);
        })
    }

    fn call_host(statement: &str) -> Work {
        Self::work(&host_loop(statement), |js, run, count| {
            assert_eq!(Self::call(js, run, &[count.into()]).as_number(), Some(count.into()));
        })
    }

    fn echo_string() -> Work {
        Self::work(IDENTITY, |js, echo, count| {
            for _ in 0..count {
                let text = Self::call(js, echo, &[JsString::from(TEXT).into()]).as_string().unwrap();
                assert_eq!(text.to_std_string_lossy(), TEXT);
            }
        })
    }

    /// Boa's only way from serde is through a `serde_json::Value`.
    fn round_trip<T: Data>(data: T) -> Work {
        Self::work(IDENTITY, move |js, echo, count| {
            for _ in 0..count {
                let value = JsValue::from_json(&serde_json::to_value(&data).unwrap(), js).unwrap();
                let json = Self::call(js, echo, &[value]).to_json(js).unwrap().unwrap();
                assert_eq!(serde_json::from_value::<T>(json).unwrap(), data);
            }
        })
    }
}
