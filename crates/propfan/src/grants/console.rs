//! A small `console`.

use std::sync::Arc;

use propfan_vm::Intrinsic;

use crate::{Context, ErrorKind, Result, Type, Value};

fn show(js: &mut Context, value: &Value) -> Result<String> {
    let text = match (value.type_of(), value.class(js)?) {
        (Type::Object, Some("Error")) => value.get(js, "stack"),
        (Type::Object, None) => {
            js.make(|cx| cx.intrinsic(Intrinsic::Json)).call_method(js, "stringify", std::slice::from_ref(value))
        }
        _ => Ok(value.clone()),
    };
    match text {
        Ok(text) if text.is_string() => text.to_string(js),
        Err(error) if error.kind() != ErrorKind::Thrown => Err(error),
        _ => js.run(|cx| Ok(value.raw(cx)?.describe(cx))),
    }
}

impl Context {
    /// Defines `console.log`, `info`, `warn`, `error` and `debug`. Each call gives `sink` the method's name and its
    /// arguments as one text: strings as they are, plain objects as JSON, and errors with their stacks.
    pub fn enable_console(&mut self, sink: impl Fn(&str, &str) + Send + Sync + 'static) -> Result<()> {
        let (console, sink) = (self.object(), Arc::new(sink));
        for level in ["log", "info", "warn", "error", "debug"] {
            let sink = sink.clone();
            let method = self.function(level, move |js, call| {
                let mut line = String::new();
                for (index, argument) in call.arguments.iter().enumerate() {
                    line.extend([if index == 0 { "" } else { " " }, &show(js, argument)?]);
                    js.run(|cx| cx.ensure_room(line.len()))?;
                }
                sink(level, &line);
                Ok(Value::UNDEFINED)
            });
            console.set(self, level, method)?;
        }
        self.global().define(self, "console", &console)
    }
}
