//! Compiling and running source for the `vm` module and the REPL.

use std::time::Duration;

use propfan::{Call, Context, IntoJs, Result, Value};

use crate::Native;
use crate::system::errors::coded_error;

/// `(name, text, parameters)`: the function with that body, or without parameters one that runs the script.
fn compile(js: &mut Context, call: &Call) -> Result<Value> {
    let (name, text): (String, String) = (call.argument(js, 0)?, call.argument(js, 1)?);
    if let Some(parameters) = call.argument::<Option<Vec<String>>>(js, 2)? {
        let parameters: Vec<_> = parameters.iter().map(String::as_str).collect();
        return js.without_code_cache(|js| js.compile_function(&name, text, &parameters));
    }
    let script = js.without_code_cache(|js| js.compile_script(&name, text))?;
    Ok(js.function("", move |js, call| {
        let Some(milliseconds) = call.argument::<Option<u32>>(js, 0)? else { return script.run(js) };
        js.with_time_limit(Duration::from_millis(milliseconds.into()), |js| script.run(js))?.ok_or_else(|| {
            coded_error(
                js,
                "ERR_SCRIPT_EXECUTION_TIMEOUT",
                format_args!("Script execution timed out after {milliseconds}ms"),
            )
        })
    }))
}

pub const NATIVES: &[Native] = &[
    ("compile", compile),
    // The new realm's global object, and its own `compile`.
    ("newRealm", |js, _| {
        let realm = js.new_realm();
        js.in_realm(&realm, |js| Ok(vec![js.global(), js.function("", compile)]))?.into_js(js)
    }),
];
