//! The methods that turn an array into a string.

use super::elements::ArrayLike;
use propfan_macros::builtin;
use propfan_vm::{
    Array, Chars, Cx, JsResult, JsString, Object, Root, State, StringBuilder, Tracer, Value, key, number,
};

/// The objects being joined. One that contains itself joins as nothing there, which the web relies on.
#[derive(Default)]
struct Joining(Vec<Root<Object>>);

impl State for Joining {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.iter().for_each(|object| object.trace(tracer));
    }
}

/// The separator that an argument of `join` stands for.
pub fn to_separator(cx: &mut Cx, separator: Value) -> JsResult<JsString> {
    if separator.is_undefined() { Ok(JsString::from_byte(b',')) } else { separator.to_js_string(cx) }
}

/// Joins the first `length` elements, each of which `convert` sees first unless it is `null` or `undefined`.
pub fn join_elements(
    cx: &mut Cx,
    object: Object,
    length: u64,
    separator: JsString,
    convert: impl Fn(&mut Cx, Value) -> JsResult<Value>,
) -> JsResult<JsString> {
    let joining = &mut cx.state::<Joining>().0;
    if joining.iter().any(|outer| outer.get() == object) {
        return Ok(JsString::empty());
    }
    joining.push(Root::new(object));
    let result = (|| {
        JsString::check_length(cx, separator.len().saturating_mul(length.saturating_sub(1) as usize))?;
        let (mut text, separator) = (StringBuilder::recycled(cx), separator.chars(cx));
        for index in 0..length {
            if index > 0 {
                text.push(separator);
            }
            let element = ArrayLike { object, length }.get(cx, index)?;
            if !element.is_nullish() {
                let element = convert(cx, element)?;
                append(cx, &mut text, element)?;
            }
        }
        text.finish(cx)
    })();
    cx.state::<Joining>().0.pop();
    result
}

/// Appends `ToString(value)`.
#[inline]
pub fn append(cx: &mut Cx, text: &mut StringBuilder, value: Value) -> JsResult<()> {
    match value.as_number() {
        Some(number) => number::with_text(number, |digits| text.push(Chars::Latin1(digits))),
        None => value.to_js_string(cx).map(|string| text.push_string(cx, string))?,
    }
    text.check(cx)
}

#[builtin("join", length = 1)]
pub fn join(cx: &mut Cx, this: Value, separator: Value) -> JsResult<JsString> {
    let (ArrayLike { object, length }, separator) = (ArrayLike::of(cx, this)?, to_separator(cx, separator)?);
    if let Some(array) = (ArrayLike { object, length }).simple(cx)
        && let Some(joined) = join_strings(cx, array, separator)?
    {
        return Ok(joined);
    }
    join_elements(cx, object, length, separator, |_, element| Ok(element))
}

/// Joins an array whose elements are all strings. Those convert without script, and say how long the result is.
fn join_strings(cx: &mut Cx, array: Array, separator: JsString) -> JsResult<Option<JsString>> {
    #[inline(always)]
    fn write<U>(array: Array, separator: Chars<'_>, mut to: &mut [U], copy: impl Fn(Chars<'_>, &mut [U])) {
        for (index, field) in array.fields().iter().enumerate() {
            let text = field.get().as_string().and_then(JsString::ready_chars).unwrap_or(Chars::Latin1(&[]));
            if index > 0 && !separator.is_empty() {
                copy(separator, to.split_off_mut(..separator.len()).unwrap_or_default());
            }
            copy(text, to.split_off_mut(..text.len()).unwrap_or_default());
        }
    }
    if array.is_empty() || !array.values().iter().all(|value| value.is_string()) {
        return Ok(None);
    }
    let strings = || array.fields().iter().filter_map(|field| field.get().as_string());
    let (length, is_wide) = strings().fold((0, separator.is_wide()), |(length, is_wide), string| {
        (length + string.len() + separator.len(), is_wide | string.is_wide())
    });
    let length = length - separator.len();
    if let Some(only) = strings().next().filter(|first| first.len() == length) {
        return Ok(Some(only));
    }
    JsString::check_length(cx, length)?;
    strings().try_for_each(|string| {
        string.chars(cx);
        cx.poll()
    })?;
    // Ropes stay ropes once a stop has been asked for, which the last poll may have just missed.
    if cx.is_stop_requested() {
        return Ok(None);
    }
    let separator = separator.chars(cx);
    Ok(Some(match is_wide {
        true => JsString::utf16_with(cx, length, |to| {
            write(
                array,
                separator,
                to,
                #[inline(always)]
                |chars, to| chars.copy_to_utf16(to),
            )
        }),
        false => JsString::latin1_with(cx, length, |to| {
            write(
                array,
                separator,
                to,
                #[inline(always)]
                |chars, to| chars.copy_to_latin1(to),
            )
        }),
    }))
}

#[builtin("toLocaleString")]
pub fn to_locale_string(cx: &mut Cx, this: Value, locales: Value, options: Value) -> JsResult<JsString> {
    let ArrayLike { object, length } = ArrayLike::of(cx, this)?;
    join_for_locale(cx, object, length, [locales, options])
}

pub fn join_for_locale(cx: &mut Cx, object: Object, length: u64, arguments: [Value; 2]) -> JsResult<JsString> {
    let has_intl = cx.library.optional_spec(propfan_vm::Intrinsic::Intl).is_some();
    let arguments = if has_intl { &arguments[..] } else { &[] };
    let convert = |cx: &mut Cx, element: Value| element.invoke(cx, key!("toLocaleString"), arguments);
    join_elements(cx, object, length, JsString::from_byte(b','), convert)
}

#[builtin("toString")]
pub fn to_string(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let array = this.to_object(cx)?;
    match array.get(cx, key!("join"))? {
        join if join.is_callable() => join.call(cx, array.into(), &[]),
        _ => crate::object::prototype::to_string(cx, array.into()).map(Value::from),
    }
}
