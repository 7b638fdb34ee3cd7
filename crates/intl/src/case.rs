//! <https://tc39.es/ecma402/#sec-transform-case>

use crate::negotiation::requested;
use icu_casemap::CaseMapper;
use propfan_builtins::{convert_runs, this_string};
use propfan_vm::{Args, Cx, JsResult, Value};

fn transform(cx: &mut Cx, args: Args, method: &str, is_upper: bool) -> JsResult<Value> {
    let string = this_string(cx, args.this(), method)?;
    let language = requested(cx, args.get(0))?.into_iter().next().map_or(icu_locale::langid!("en"), |first| first.id);
    let (chars, mapper) = (string.chars(cx), CaseMapper::new());
    let result = convert_runs(cx, chars, &|run, out| {
        let run = String::from_utf16_lossy(run);
        out.push_str(&if is_upper {
            mapper.uppercase_to_string(&run, &language)
        } else {
            mapper.lowercase_to_string(&run, &language)
        });
    });
    result.map(Value::from)
}

pub fn to_lower(cx: &mut Cx, args: Args) -> JsResult<Value> {
    transform(cx, args, "toLocaleLowerCase", false)
}

pub fn to_upper(cx: &mut Cx, args: Args) -> JsResult<Value> {
    transform(cx, args, "toLocaleUpperCase", true)
}
